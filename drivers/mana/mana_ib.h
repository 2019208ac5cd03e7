/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The RDMA device. The Ethernet driver owns the PCI function, with its command
 * channel and its interrupts, and this driver is its child on the auxiliary bus.
 */
#ifndef MANA_IB_H
#define MANA_IB_H

#include <linux/bitfield.h>
#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#include "common/ring.h"
#include "common/table.h"
#include "hw.h"
#include "parent.h"

/* The device reports no limit. A kernel CQ also has to fit one allocation. */
#define MANA_IB_MAX_CQE		BIT(18)

/* What the device has reported, within what the rings' formats can carry. */
struct mana_ib_caps {
	u64 features;
	unsigned long page_sizes;
	u32 qps;
	u32 cqs;
	u32 mrs;
	u32 mws;
	u32 pds;
	u32 wrs;
	u32 send_sges;
	u32 recv_sges;
	u32 inbound_reads;
	u32 outbound_reads;
};

/* Commands that the device has turned out to know only in their older version. */
enum mana_ib_legacy {
	MANA_IB_LEGACY_MR,
	MANA_IB_LEGACY_MODIFY,
	MANA_IB_LEGACY_COUNTERS,
};

/**
 * struct mana_ib_port - one of the function's Ethernet ports
 * @netdev: its interface, which outlives this driver's binding
 * @upper: RoCE: the interface that has its addresses, @netdev or its master.
 *	Only ever compared. Under the RTNL, as is @state.
 * @state: RoCE: the state that was last seen
 * @mtu: RoCE: the most payload in one packet, in bytes
 * @owner: raw: the PD that has taken the port from @netdev. From here on, under
 *	the device's raw_lock.
 * @users: raw: the QPs of @owner on this port
 * @vport: raw: what the device said when @owner took the port
 * @steered: raw: an RSS QP gets what the port receives
 */
struct mana_ib_port {
	struct net_device *netdev;
	const struct net_device *upper;
	enum ib_port_state state;
	u32 mtu;
	const struct ib_pd *owner;
	u32 users;
	struct mana_ib_vport vport;
	bool steered;
};

/**
 * struct mana_ib_dev - an RDMA device, with RoCE, raw packet or both
 * @ibdev: the core's part
 * @parent: what the Ethernet driver provides
 * @caps: the limits
 * @legacy: a bitmap of enum mana_ib_legacy
 * @failed: the device's state is unknown, so no more commands are sent
 * @ports: one for each port of @ibdev
 * @cqs: the CQs that have an id, for their events
 * @raw_lock: guards the ports' raw state, and which WQs and raw CQs are in use
 * @roce_ports: the ports up to this one have RoCE; 0 if none has
 * @adapter: the RDMA device's handle
 * @qps: RoCE QPs by mana_ib_qp_key(), for their events
 * @qp_lock: held from the command that makes or destroys a RoCE QP until the
 *	tables agree with it, since the device may reuse an id at once
 * @address_lock: guards @addresses
 * @addresses: the GIDs and MAC addresses that the device has been given
 * @av_pool: address vectors
 * @notifier: follows the ports' interfaces
 * @gsi: the watch on QP 1
 * @gsi.watchdog: stops QP 1 if it has stalled, or if unregistering takes too long
 * @gsi.leaving: unregistering has begun
 * @gsi.was_sending: at the last look, a send was outstanding
 * @gsi.tail: and this many had completed
 */
struct mana_ib_dev {
	struct ib_device ibdev;
	struct mana_ib_parent parent;
	struct mana_ib_caps caps;
	unsigned long legacy;
	unsigned int failed;
	struct mana_ib_port *ports;
	struct hca_table cqs;
	struct mutex raw_lock; /* see above */

	u32 roce_ports;
	u64 adapter;
	struct hca_table qps;
	struct mutex qp_lock; /* see above */
	struct mutex address_lock; /* see above */
	struct list_head addresses;
	struct dma_pool *av_pool;
	struct notifier_block notifier;
	struct {
		struct delayed_work watchdog;
		bool leaving;
		bool was_sending;
		u32 tail;
	} gsi;
};

/**
 * struct mana_ib_buffer - memory for the device: a ring, or the range of an MR
 * @umem: a user's, or NULL
 * @ring: the kernel's, or zeroed
 * @region: its page list in the device, until a queue or MR takes that over
 * @exposed: an object that the device has not yet given up may access it
 */
struct mana_ib_buffer {
	struct ib_umem *umem;
	struct hca_ring ring;
	u64 region;
	bool exposed;
};

static inline struct mana_ib_dev *to_mana_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct mana_ib_dev, ibdev);
}

static inline struct mana_ib_port *mana_ib_port(struct mana_ib_dev *dev, u32 port)
{
	return &dev->ports[port - 1];
}

static inline bool mana_ib_has(const struct mana_ib_dev *dev, u64 features)
{
	return (dev->caps.features & features) == features;
}

/* RC QPs and fast registration for kernel clients. */
static inline bool mana_ib_has_kernel_rc(const struct mana_ib_dev *dev)
{
	return mana_ib_has(dev, MANA_HW_FEATURE_EXTENDED_WQE | MANA_HW_FEATURE_PLAIN_SQ);
}

/* The device stores addresses last byte first. */
static inline void mana_ib_reverse(u8 *to, const u8 *from, size_t size)
{
	while (size--)
		*to++ = from[size];
}

/* main.c */
void mana_ib_fail(struct mana_ib_dev *dev, u32 command, int err);

/* buffer.c */
int mana_ib_buffer_pin(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer, u64 addr,
		       u32 size);
int mana_ib_buffer_describe(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer, u64 iova);
void mana_ib_buffer_hand_over(struct mana_ib_buffer *buffer);
void mana_ib_buffer_take_back(struct mana_ib_buffer *buffer, int destroy_err);
void mana_ib_buffer_withdraw(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer);
void mana_ib_buffer_free(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer);

/* counters.c */
void mana_ib_counters_init(struct mana_ib_dev *dev);

/* netdev.c */
int mana_ib_netdev_attach(struct mana_ib_dev *dev);
void mana_ib_netdev_detach(struct mana_ib_dev *dev);
int mana_ib_netdev_watch(struct mana_ib_dev *dev);
void mana_ib_netdev_unwatch(struct mana_ib_dev *dev);
int mana_ib_add_gid(const struct ib_gid_attr *attr, void **context);
int mana_ib_del_gid(const struct ib_gid_attr *attr, void **context);

/* roce.c */
int mana_ib_roce_start(struct mana_ib_dev *dev);
void mana_ib_roce_stop(struct mana_ib_dev *dev);
void mana_ib_roce_registered(struct mana_ib_dev *dev);
void mana_ib_roce_unregister(struct mana_ib_dev *dev);

/* Called by parent.c, from an interrupt, with a number that the device chose. */
void mana_ib_cq_event(struct mana_ib_dev *dev, u32 id);
void mana_ib_qp_fatal(struct mana_ib_dev *dev, u32 qpn);

#endif
