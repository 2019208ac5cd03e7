/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the control side's files say to each other. A part whose start has
 * failed, or never came, is for its stop function to clean up all the same.
 */
#ifndef IRDMA_CONTROL_H
#define IRDMA_CONTROL_H

#include "cmd.h"

/* Counts of QPs are powers of two, and every other table grows with them. */
#define IRDMA_FEWEST_QPS	128

struct irdma_memo;

/**
 * struct irdma_binding - this driver on one auxiliary device
 * @parent: what the Ethernet driver provides
 * @memo: what outlasts a reset, which ends the binding
 * @lock: held while @dev changes, and while one of the parent's events uses it
 * @dev: NULL during a reload through devlink, and after one that failed
 * @most_qps: the highest limit that the device has memory tables for
 */
struct irdma_binding {
	struct irdma_parent *parent;
	struct irdma_memo *memo;
	struct mutex lock; /* see above */
	struct irdma_dev *dev;
	u32 most_qps;
};

/* main.c */
int irdma_binding_up(struct irdma_binding *binding, u32 qps);
void irdma_binding_down(struct irdma_binding *binding);

/* devlink.c */
struct irdma_binding *irdma_devlink_alloc(struct irdma_parent *parent);
int irdma_devlink_register(struct irdma_binding *binding);
void irdma_devlink_unregister(struct irdma_binding *binding);
void irdma_devlink_free(struct irdma_binding *binding);

/* device.c: everything below the verbs, for a zeroed @dev. */
u32 irdma_default_qps(const struct irdma_parent *parent);
bool irdma_is_running(const struct irdma_parent *parent);
void irdma_device_init(struct irdma_dev *dev, struct irdma_parent *parent);
int irdma_device_start(struct irdma_dev *dev, u32 qps);
void irdma_device_stop(struct irdma_dev *dev);
void irdma_device_error(struct irdma_dev *dev, u32 causes);

/* port.c */
int irdma_ports_watch(void);
void irdma_ports_unwatch(void);
void irdma_port_check_mtu(struct irdma_dev *dev);

/* cqp.c */

enum irdma_cmd_mode {
	IRDMA_CMD_NORMAL,	/* sleeps; only a time-out fails the device */
	IRDMA_CMD_VITAL,	/* sleeps; a refusal fails it too */
	IRDMA_CMD_ATOMIC,	/* spins for a moment, and may then still run */
	IRDMA_CMD_POSTED,	/* waits for room in the ring, and not for the answer */
};

/**
 * struct irdma_request - a command and its answer
 * @opcode: the command
 * @mode: how to wait for it
 * @cmd: its entry, without the opcode and the valid bit
 * @result: the value that it returned
 * @major: why it was refused, else 0
 * @minor: more about the refusal or the success
 */
struct irdma_request {
	u8 opcode;
	enum irdma_cmd_mode mode;
	union irdma_cmd cmd;
	u32 result;
	u16 major;
	u16 minor;
};

int irdma_cqp_start(struct irdma_dev *dev);
void irdma_cqp_stop(struct irdma_dev *dev);
int irdma_ccq_start(struct irdma_dev *dev);
void irdma_ccq_stop(struct irdma_dev *dev);
void irdma_ccq_interrupt(struct irdma_dev *dev);
void irdma_ccq_use_interrupts(struct irdma_dev *dev, bool on);
void irdma_cqp_abort(struct irdma_dev *dev);
int irdma_cqp_run(struct irdma_dev *dev, struct irdma_request *req);

/* hmc.c */

/**
 * struct irdma_backing - 2 MiB of the address space in which the device keeps objects
 * @memory: all of it or, if there are @pages, the table of their addresses
 * @pages: its 4 KiB pages, if no contiguous memory was to be had
 * @mapped: the device has been told
 */
struct irdma_backing {
	struct hca_ring memory;
	struct hca_ring *pages;
	bool mapped;
};

/**
 * struct irdma_hmc - the host memory behind that address space
 * @pble_base: where the table of page addresses starts
 * @pble_count: its entries
 * @count: how many segments the device may use
 * @segments: once the device runs, changed only under the lock of the page lists
 */
struct irdma_hmc {
	u64 pble_base;
	u32 pble_count;
	u32 count;
	struct irdma_backing segments[];
};

int irdma_hmc_start(struct irdma_dev *dev, u32 qps);
void irdma_hmc_unmap(struct irdma_dev *dev);
void irdma_hmc_free(struct irdma_dev *dev);
int irdma_hmc_add_segment(struct irdma_dev *dev, u32 index);

/* pble.c */
int irdma_pbles_start(struct irdma_dev *dev);
void irdma_pbles_stop(struct irdma_dev *dev);

/* eq.c */
int irdma_eqs_start(struct irdma_dev *dev);
void irdma_eqs_stop(struct irdma_dev *dev);

/* arp.c */
int irdma_arps_start(struct irdma_dev *dev);
void irdma_arps_stop(struct irdma_dev *dev);

/* sched.c */
int irdma_sched_start(struct irdma_dev *dev);
void irdma_sched_stop(struct irdma_dev *dev);
void irdma_sched_suspend(struct irdma_dev *dev);
void irdma_sched_resume(struct irdma_dev *dev);
bool irdma_sched_is_changing(struct irdma_dev *dev);
void irdma_sched_take_suspension(struct irdma_dev *dev, u32 qpn);

/* cmd.c: the commands that no verb sends. */

/**
 * struct irdma_node_desc - a node of the transmit scheduler
 * @id: its number
 * @parent: that of the node above; the root names itself
 * @leaf: QPs hang from it
 * @enabled: it may send
 * @traffic_class: a leaf's
 * @weight: its share among its siblings
 */
struct irdma_node_desc {
	u16 id;
	u16 parent;
	bool leaf;
	bool enabled;
	u8 traffic_class;
	u8 weight;
};

/* These three leave their answer in dev->scratch, and the third reads it first. */
int irdma_cmd_query_features(struct irdma_dev *dev);
int irdma_cmd_query_memory(struct irdma_dev *dev);
int irdma_cmd_commit_memory(struct irdma_dev *dev);
/* More than three at once go through dev->scratch. */
int irdma_cmd_set_segments(struct irdma_dev *dev, const u32 *indices, u32 count, bool valid);
int irdma_cmd_memory_ready(struct irdma_dev *dev);
int irdma_cmd_create_ceq(struct irdma_dev *dev, u32 id, dma_addr_t ring, u32 entries);
void irdma_cmd_destroy_ceq(struct irdma_dev *dev, u32 id, u32 entries);
int irdma_cmd_create_aeq(struct irdma_dev *dev, dma_addr_t ring, u32 entries);
void irdma_cmd_destroy_aeq(struct irdma_dev *dev, u32 entries);
int irdma_cmd_add_arp(struct irdma_dev *dev, u16 index, const u8 *mac, bool may_sleep);
void irdma_cmd_delete_arp(struct irdma_dev *dev, u16 index);
int irdma_cmd_add_node(struct irdma_dev *dev, const struct irdma_node_desc *node, u16 *qset);
int irdma_cmd_modify_node(struct irdma_dev *dev, const struct irdma_node_desc *node);
void irdma_cmd_delete_node(struct irdma_dev *dev, const struct irdma_node_desc *node);
int irdma_cmd_suspend_qp(struct irdma_dev *dev, u32 qpn);
int irdma_cmd_resume_qp(struct irdma_dev *dev, u32 qpn, u16 qset);

#endif
