/* SPDX-License-Identifier: GPL-2.0-only */
/* The device, its own queues, and its life from probe to halt. */
#ifndef ERDMA_H
#define ERDMA_H

#include <linux/bitfield.h>
#include <linux/io.h>
#include <linux/pci.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

#include "common/ids.h"
#include "common/ring.h"
#include "common/table.h"
#include "hw.h"

#define ERDMA_PORT 1
/* The core numbers GIDs with a u8 and allocates the whole table at once. */
#define ERDMA_MAX_GIDS 256

struct erdma_cm;
struct erdma_dev;
struct erdma_waiter;

/**
 * struct erdma_queue - a ring in kernel memory, with its doorbell
 * @ring: the entries
 * @doorbell: the register
 * @record: the copy of its last value, which the device may read instead
 * @record_dma: the bus address of @record
 */
struct erdma_queue {
	struct hca_ring ring;
	void __iomem *doorbell;
	__le64 *record;
	dma_addr_t record_dma;
};

/**
 * struct erdma_eq - an event queue
 * @queue: the ring
 * @dev: its device
 * @index: the next entry to read; only the queue's interrupt handler moves it,
 *	or the holder of the command queue's lock for that queue's own EQ
 * @number: the EQ number and MSI-X vector
 */
struct erdma_eq {
	struct erdma_queue queue;
	struct erdma_dev *dev;
	u16 index;
	u8 number;
};

/**
 * struct erdma_cmdq - the command queue
 * @lock: guards all of this, and the results of the waiters
 * @sq: commands, one to a slot
 * @cq: replies
 * @eq: announces replies
 * @sq_index: where the next command goes, in blocks
 * @cq_index: the next reply to read
 * @events: how often @eq has announced replies
 * @armed: replies raise an interrupt
 * @busy: slots whose reply is due
 * @waiters: who waits for each; NULL if the caller has given up
 * @room: woken when a slot falls free
 */
struct erdma_cmdq {
	spinlock_t lock; /* see above; taken from interrupts */
	struct erdma_queue sq;
	struct erdma_queue cq;
	struct erdma_eq eq;
	u16 sq_index;
	u32 cq_index;
	u8 events;
	bool armed;
	DECLARE_BITMAP(busy, ERDMA_CMD_SLOTS);
	struct erdma_waiter **waiters;
	wait_queue_head_t room;
};

/* What the device reports, cut to what its commands and our indices can express. */
struct erdma_caps {
	u64 max_mr_size;
	u32 qps;
	u32 cqs;
	u32 mrs;
	u32 ahs;
	u32 gids;
	u32 max_cqe;
	u32 max_recv_wr;
	u32 dma_lkey;
	u32 fw_version;
	u8 congestion;
	bool atomics;
	bool table_trees;
	bool private_db;
};

/**
 * struct erdma_function - a PCI function that this driver is bound to
 * @pdev: the function
 * @regs: BAR 0
 * @mac: the permanent address of the network interface that it belongs to
 * @lock: serialises starting and stopping, and guards @dev, @held and
 *	@wants_parent
 * @dev: the running device, if any
 * @held: the PCI core is resetting or removing the function, so start nothing
 * @wants_parent: start a device when the network interface appears
 * @restart: replaces a device that has failed or lost its network interface
 * @pci_error: removes the device for the PCI core's error handler
 * @notifier: watches network interfaces
 * @attached: the device that @notifier serves; guarded by the RTNL
 *
 * The function outlives its devices: recovery removes one and probes another.
 */
struct erdma_function {
	struct pci_dev *pdev;
	void __iomem *regs;
	u8 mac[ETH_ALEN] __aligned(2);
	struct mutex lock; /* see above */
	struct erdma_dev *dev;
	bool held;
	bool wants_parent;
	struct work_struct restart;
	struct work_struct pci_error;
	struct notifier_block notifier;
	struct erdma_dev *attached;
};

/**
 * struct erdma_dev - an RDMA device, from one reset of the function to the next
 * @ibdev: the core's part
 * @func: the function
 * @protocol: iWARP or RoCEv2, fixed by the platform
 * @caps: limits and features
 * @netdev: the network interface, held
 * @port_active: the port state last reported; guarded by the RTNL
 * @orphaned: @netdev is going away
 * @failed: commands are refused, and a halt is under way
 * @halted: the device touches no memory any more
 * @halt_lock: serialises halting, and guards @kernel_qps
 * @kernel_qps: the QPs that a halt must flush
 * @flush_wq: runs their flushes; NULL until the first of them that is not the GSI QP
 * @records: doorbell records of kernel queues
 * @cmdq: the command queue
 * @aeq: asynchronous events
 * @ceqs: completion events, a queue for each completion vector
 * @ceq_count: how many of them the device has accepted
 * @contexts: the number of user contexts
 * @pds: PD numbers
 * @mrs: memory region indices
 * @ahs: address handle numbers
 * @cqs: CQs by number
 * @qps: QPs by number
 * @cm: iWARP's connections
 * @stale_gids: RoCE's GID indices that the device has refused to clear
 */
struct erdma_dev {
	struct ib_device ibdev;
	struct erdma_function *func;
	enum erdma_protocol protocol;
	struct erdma_caps caps;

	struct net_device *netdev;
	bool port_active;
	bool orphaned;

	atomic_t failed;
	bool halted;
	struct mutex halt_lock; /* see above */
	struct list_head kernel_qps;
	struct workqueue_struct *flush_wq;

	struct dma_pool *records;
	struct erdma_cmdq cmdq;
	struct erdma_eq aeq;
	struct erdma_eq *ceqs;
	u32 ceq_count;

	atomic_t contexts;
	struct hca_ids pds;
	struct hca_ids mrs;
	struct hca_ids ahs;
	struct hca_table cqs;
	struct hca_table qps;

	struct erdma_cm *cm;
	DECLARE_BITMAP(stale_gids, ERDMA_MAX_GIDS);
};

static inline struct erdma_dev *to_erdma_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct erdma_dev, ibdev);
}

/* The PCI function, for DMA and for messages that may precede registration. */
static inline struct device *erdma_device(const struct erdma_dev *dev)
{
	return &dev->func->pdev->dev;
}

static inline bool erdma_has_failed(const struct erdma_dev *dev)
{
	return atomic_read(&dev->failed);
}

static inline void erdma_queue_ring(const struct erdma_queue *queue, u64 value)
{
	/* A device that reads the record must find the entries that it announces. */
	dma_wmb();
	WRITE_ONCE(*queue->record, cpu_to_le64(value));
	writeq(value, queue->doorbell);
}

/* queue.c */
int erdma_queue_alloc(struct erdma_dev *dev, struct erdma_queue *queue, u32 depth,
		      u32 entry_size, u32 doorbell);
void erdma_queue_free(struct erdma_dev *dev, struct erdma_queue *queue);
void erdma_queue_announce(struct erdma_dev *dev, const struct erdma_queue *queue,
			  u32 addr_reg, u32 record_reg);

/* device.c */
int erdma_hw_start(struct erdma_dev *dev);
void erdma_hw_stop(struct erdma_dev *dev);
void erdma_fail(struct erdma_dev *dev, const char *cause);
void erdma_halt(struct erdma_dev *dev);

/* eq.c */
int erdma_eq_alloc(struct erdma_dev *dev, struct erdma_eq *eq, u32 depth, u32 doorbell);
const struct erdma_eqe *erdma_eq_next(struct erdma_eq *eq);
void erdma_eq_arm(const struct erdma_eq *eq);
int erdma_aeq_init(struct erdma_dev *dev);
int erdma_ceqs_create(struct erdma_dev *dev, u32 count);
void erdma_ceqs_destroy(struct erdma_dev *dev);
void erdma_eqs_free(struct erdma_dev *dev);
int erdma_irqs_request(struct erdma_dev *dev);
void erdma_completion_irqs_free(struct erdma_dev *dev);
void erdma_device_irq_free(struct erdma_dev *dev);

/* parent.c */
int erdma_parent_watch(struct erdma_function *func);
void erdma_parent_unwatch(struct erdma_function *func);
int erdma_parent_find(struct erdma_dev *dev);
int erdma_parent_attach(struct erdma_dev *dev);
void erdma_parent_detach(struct erdma_dev *dev);

#endif
