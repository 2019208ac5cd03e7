/* SPDX-License-Identifier: GPL-2.0-only */
/* What the Ethernet driver does for this one, without any of its types. */
#ifndef IRDMA_PARENT_H
#define IRDMA_PARENT_H

#include <linux/types.h>

struct auxiliary_device;
struct irdma_binding;
struct msix_entry;
struct net_device;
struct pci_dev;

/* The values are those that a provider is told. */
enum irdma_gen {
	IRDMA_GEN1 = 1,
	IRDMA_GEN2 = 2,
};

/* A function speaks one. ice changes it by replacing the auxiliary device. */
enum irdma_transport {
	IRDMA_ROCE,
	IRDMA_IWARP,
};

/* One for asynchronous events, and one for completions. */
#define IRDMA_MIN_VECTORS	2

#define IRDMA_PRIORITIES	8
#define IRDMA_TRAFFIC_CLASSES	8
#define IRDMA_DSCP_VALUES	64

/**
 * struct irdma_parent - the PCI function, as this driver may use it
 * @binding: main.c's own; the parent's files never look at it
 * @adev: the auxiliary device, which a reset of ice takes away and makes anew
 * @pdev: the function, for DMA and messages; it outlasts a reset
 * @netdev: its Ethernet interface
 * @regs: BAR 0, mapped at least as far as the kernel's doorbells
 * @gen: the chip's generation
 * @transport: what the function speaks
 * @function: the function's number within the chip
 * @vsi: the chip's number for the switch port of @netdev
 * @num_vectors: from IRDMA_MIN_VECTORS up to one more than there are CPUs
 * @vectors: for each, its index in the MSI-X table (entry) and its IRQ (vector)
 *
 * All but @binding is constant, and valid from irdma_probe() until irdma_remove() returns.
 */
struct irdma_parent {
	struct irdma_binding *binding;
	struct auxiliary_device *adev;
	struct pci_dev *pdev;
	struct net_device *netdev;
	void __iomem *regs;
	enum irdma_gen gen;
	enum irdma_transport transport;
	u8 function;
	u16 vsi;
	u32 num_vectors;
	struct msix_entry *vectors;
};

/**
 * struct irdma_qos - the port's traffic classes; every index in it is in range
 * @num_classes: at least 1
 * @by_dscp: a packet's priority follows from its DSCP, not from its VLAN tag
 * @class_of: by priority; the identity if @by_dscp
 * @share: by class, its percentage of the bandwidth, which may be 0
 * @priority_of: by DSCP, if @by_dscp
 * @qset_of: by priority, on generation 1, whose Ethernet driver makes the queue sets
 */
struct irdma_qos {
	u8 num_classes;
	bool by_dscp;
	u8 class_of[IRDMA_PRIORITIES];
	u8 share[IRDMA_TRAFFIC_CLASSES];
	u8 priority_of[IRDMA_DSCP_VALUES];
	u16 qset_of[IRDMA_PRIORITIES];
};

/**
 * struct irdma_qset - a leaf of the port's transmit scheduler
 * @handle: from the device's answer to the command that added our node
 * @traffic_class: where it hangs
 * @node: the Ethernet driver's name for it, set by irdma_parent_add_qset()
 */
struct irdma_qset {
	u16 handle;
	u8 traffic_class;
	u32 node;
};

/* For the module's init and exit. */
int irdma_parent_register(void);
void irdma_parent_unregister(void);

/* These may sleep. None takes the RTNL or the auxiliary device's lock. */
void irdma_parent_get_qos(struct irdma_parent *parent, struct irdma_qos *qos);
int irdma_parent_add_qset(struct irdma_parent *parent, struct irdma_qset *qset);
int irdma_parent_del_qset(struct irdma_parent *parent, const struct irdma_qset *qset);
int irdma_parent_steer(struct irdma_parent *parent, bool to_rdma);

/* Logs @cause and returns at once, in any context. Removal and a new probe follow. */
void irdma_parent_request_reset(struct irdma_parent *parent, const char *cause);

/*
 * What the parent's files call in main.c. The Ethernet driver lets no two run at
 * once, and events come only between a good probe and removal. The RTNL may be
 * held during the two calls about traffic classes. The first of those can come
 * twice in a row, and either can come without the other.
 */
int irdma_probe(struct irdma_parent *parent);
void irdma_remove(struct irdma_parent *parent);
void irdma_mtu_changed(struct irdma_parent *parent);
void irdma_classes_changing(struct irdma_parent *parent);
void irdma_classes_changed(struct irdma_parent *parent);
/* @causes is the function's register of miscellaneous interrupt causes, PFINT_OICR. */
void irdma_critical_error(struct irdma_parent *parent, u32 causes);

/* For parents.c. A kernel may lack either Ethernet driver, and then its file is left out. */
int irdma_ice_register(void);
void irdma_ice_unregister(void);
void irdma_ice_get_qos(struct irdma_parent *parent, struct irdma_qos *qos);
int irdma_ice_add_qset(struct irdma_parent *parent, struct irdma_qset *qset);
int irdma_ice_del_qset(struct irdma_parent *parent, const struct irdma_qset *qset);
int irdma_ice_steer(struct irdma_parent *parent, bool to_rdma);
void irdma_ice_request_reset(struct irdma_parent *parent);

int irdma_i40e_register(void);
void irdma_i40e_unregister(void);
void irdma_i40e_get_qos(struct irdma_parent *parent, struct irdma_qos *qos);
void irdma_i40e_request_reset(struct irdma_parent *parent);

#endif
