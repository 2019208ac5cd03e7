/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The RDMA device. The Ethernet driver owns the PCI function and alone can reset
 * it; this driver owns the control queue, the event queues and the host memory
 * in which the device keeps its objects.
 */
#ifndef IRDMA_H
#define IRDMA_H

#include <linux/bitfield.h>
#include <linux/io.h>
#include <linux/netdevice.h>
#include <linux/pci.h>
#include <rdma/ib_verbs.h>

#include "common/ids.h"
#include "common/ring.h"
#include "common/table.h"
#include "hw.h"
#include "parent.h"

#define IRDMA_PORT		1

/* Lower numbers belong to the control queue, QP 1 and iWARP's two private queues. */
#define IRDMA_FIRST_QP		3
#define IRDMA_FIRST_CQ		3
#define IRDMA_FIRST_PD		3

/* What a generation can do, whatever memory it is given. Quanta are 32 bytes. */
struct irdma_limits {
	u64 mr_size;
	unsigned long page_sizes;
	u32 message_size;
	u32 pds;
	u32 cqs;
	u32 ceqs;
	u32 min_cqes;
	u32 max_cqes;
	u32 slots_per_cqe;
	u32 sq_quanta;
	u32 rq_quanta;
	u32 min_wq_size;
	u32 quanta_per_wr;
	u32 sges;
	u32 read_sges;
	u32 inline_size;
	u32 inbound_reads;
	u32 outbound_reads;
	u32 opening_quanta;
	u32 default_qps;
};

/* A CQ's ring has an even number of slots, and two stay empty. */
static inline u32 irdma_most_completions(const struct irdma_limits *limits)
{
	return (round_down(limits->max_cqes, 2) - 2) / limits->slots_per_cqe;
}

/* Where a generation has the registers that all have in one form; see hw.h. */
struct irdma_registers {
	u32 bar_layout;
	u32 cpu_status;
	u32 cmd_db;
	u32 cmd_tail;
	u32 cmd_status;
	u32 cmd_setup_low;
	u32 cmd_setup_high;
	u32 cmd_error;
	u32 sq_db;
	u32 cq_arm;
	u32 cq_ack;
	u32 aeq_irq;
	u32 aeq_return;
	u32 page_forget;
	u32 user_page;
};

/* What this device has been given memory for. Reserved numbers are counted. */
struct irdma_caps {
	u32 qps;
	u32 cqs;
	u32 mrs;
	u32 ahs;
	u32 groups;
	u32 arps;
	u32 ceqs;
	u32 most_qps;	/* what devlink can raise @qps to */
	u16 fw_major;
	u16 fw_minor;
};

enum irdma_layout {
	IRDMA_CONTIGUOUS = IRDMA_LIST_NONE,
	IRDMA_FLAT = IRDMA_LIST_FLAT,
	IRDMA_TREE = IRDMA_LIST_TREE,
};

/**
 * struct irdma_span - how the device finds a ring or a region
 * @layout: what @start is
 * @start: a bus address if contiguous, else the index of a page list's first entry
 */
struct irdma_span {
	enum irdma_layout layout;
	u64 start;
};

/**
 * struct irdma_pbl - a page list, in the device's one table of page addresses
 * @count: its length; 0 while there is none
 * @index: its first entry or, for a tree, that of its root
 * @leaves: for a tree, each leaf's first entry, else NULL
 */
struct irdma_pbl {
	u32 count;
	u32 index;
	u32 *leaves;
};

/**
 * struct irdma_flow - a QP's place in the transmit scheduler; starts zeroed
 * @node: in the scheduler's list
 * @qpn: the QP
 * @priority: its user priority
 * @qset: the handle for its context, stable between irdma_flows_lock() and unlock
 */
struct irdma_flow {
	struct hlist_node node;
	u32 qpn;
	u8 priority;
	u16 qset;
};

/**
 * struct irdma_event - an asynchronous event of a QP; the device chose every value
 * @context: the cookie of the QP's context
 * @code: what happened
 * @wqe: the index of the entry at fault, if @source names a work queue
 * @source: which part of the QP it happened to
 * @state: the QP's state in the device
 * @tcp_state: that of an iWARP QP's connection
 * @has_frame: an iWARP QP's struct irdma_q2 holds the frame at fault
 */
struct irdma_event {
	u64 context;
	u16 code;
	u16 wqe;
	u8 source;
	u8 state;
	u8 tcp_state;
	bool has_frame;
};

struct irdma_arp;
struct irdma_arps;
struct irdma_cqp;
struct irdma_eqs;
struct irdma_hmc;
struct irdma_iwarp;
struct irdma_pbles;
struct irdma_roce;
struct irdma_sched;
struct irdma_verbs;

/* Bits of irdma_dev.state. Only the first is ever cleared. */
enum irdma_state {
	IRDMA_HAS_VERBS,	/* between irdma_verbs_start() and irdma_verbs_stop() */
	IRDMA_IN_SERVICE,	/* registered, so any further object is a consumer's */
	IRDMA_LEAVING,		/* being unregistered */
	IRDMA_FAILED,		/* in an unknown state, and sent no more commands */
	IRDMA_RESET_ASKED,	/* or known to be under way */
};

/**
 * struct irdma_dev - an RDMA device
 * @ibdev: the core's part
 * @parent: what the Ethernet driver provides
 * @regs: BAR 0
 * @gen: the chip's generation
 * @transport: what it speaks
 * @limits: that generation's numbers
 * @reg: and its registers
 * @caps: what this device has room for
 * @state: a bitmap of enum irdma_state
 * @consumer_qps: how many QPs other than QP 1 the device may hold
 * @failure: tells the consumers that the device has failed
 * @watchdog: with RoCEv2, looks for sends on QP 1 that do not complete
 * @port_state: the state that was last announced, under the RTNL
 * @qps: QPs by number, from IRDMA_FIRST_QP; QP 1 is reserved by its number
 * @cqs: CQs by number, from IRDMA_FIRST_CQ
 * @pds: numbers of PDs, from IRDMA_FIRST_PD
 * @mrs: indices of keys, from 1
 * @ahs: numbers of address handles, from 1
 * @groups: numbers of multicast groups, from 1
 * @scratch: a page for the control side's commands, which take turns with it
 * @cqp: cqp.c's state
 * @hmc: hmc.c's
 * @pbles: pble.c's
 * @eqs: eq.c's
 * @arps: arp.c's
 * @sched: sched.c's
 * @verbs: the verbs'
 * @roce: their transport's, or NULL
 * @iwarp: likewise
 */
struct irdma_dev {
	struct ib_device ibdev;
	struct irdma_parent *parent;
	void __iomem *regs;
	enum irdma_gen gen;
	enum irdma_transport transport;
	const struct irdma_limits *limits;
	const struct irdma_registers *reg;
	struct irdma_caps caps;
	unsigned long state;
	atomic_t consumer_qps;
	struct work_struct failure;
	struct delayed_work watchdog;
	enum ib_port_state port_state;

	struct hca_table qps;
	struct hca_table cqs;
	struct hca_ids pds;
	struct hca_ids mrs;
	struct hca_ids ahs;
	struct hca_ids groups;

	struct hca_ring scratch;
	struct irdma_cqp *cqp;
	struct irdma_hmc *hmc;
	struct irdma_pbles *pbles;
	struct irdma_eqs *eqs;
	struct irdma_arps *arps;
	struct irdma_sched *sched;
	struct irdma_verbs *verbs;
	struct irdma_roce *roce;
	struct irdma_iwarp *iwarp;
};

static inline struct irdma_dev *to_irdma_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct irdma_dev, ibdev);
}

/* For DMA and messages. */
static inline struct device *irdma_device(const struct irdma_dev *dev)
{
	return &dev->parent->pdev->dev;
}

static inline bool irdma_has_failed(const struct irdma_dev *dev)
{
	return test_bit(IRDMA_FAILED, &dev->state);
}

/* device.c */

/* Gives the device up, in any context. */
void irdma_fail(struct irdma_dev *dev, const char *cause);

/*
 * The first step of a verb that makes a CQ, QP or MR, before it pins anything.
 * Returns -ENODEV if the device has failed, and then asks for the reset that an
 * idle driver holds back.
 */
int irdma_demand(struct irdma_dev *dev);

/*
 * Memory that a command has named goes back only through the last two, which
 * quarantine it once the device has failed. They may sleep, and ignore what is
 * NULL or zeroed. The memory of irdma_dma_alloc() is zeroed and page-aligned.
 */
int irdma_dma_alloc(struct irdma_dev *dev, struct hca_ring *memory, u32 size);
void irdma_dma_free(struct irdma_dev *dev, struct hca_ring *memory);
void irdma_umem_release(struct irdma_dev *dev, struct ib_umem *umem);

/* Logs how to get more @objects, such as "QPs", when their numbers have run out. */
void irdma_limit_reached(struct irdma_dev *dev, const char *objects);

/* pble.c: only irdma_pbl_set() and irdma_pbl_span() may be called without sleeping. */

/* Rings and fast registration need a flat list, of at most IRDMA_MAX_FLAT entries. */
#define IRDMA_MAX_FLAT		(SZ_2M / sizeof(__le64))

int irdma_pbl_alloc(struct irdma_dev *dev, struct irdma_pbl *pbl, size_t count, bool flat);
void irdma_pbl_free(struct irdma_dev *dev, struct irdma_pbl *pbl);
void irdma_pbl_set(struct irdma_dev *dev, const struct irdma_pbl *pbl, u32 i, u64 addr);
/* Lists the first pbl->count pages of @umem. */
void irdma_pbl_fill(struct irdma_dev *dev, const struct irdma_pbl *pbl, struct ib_umem *umem,
		    unsigned long page_size);

static inline struct irdma_span irdma_pbl_span(const struct irdma_pbl *pbl)
{
	return (struct irdma_span) { pbl->leaves ? IRDMA_TREE : IRDMA_FLAT, pbl->index };
}

/* arp.c: a QP or an address handle holds its peer's entry for as long as it names it. */

/* Returns an ERR_PTR() on failure. */
struct irdma_arp *irdma_arp_get(struct irdma_dev *dev, const union ib_gid *gid, const u8 *mac,
				bool may_sleep);
/* In any context; NULL is ignored. */
void irdma_arp_put(struct irdma_dev *dev, struct irdma_arp *arp);
u16 irdma_arp_index(const struct irdma_arp *arp);

/* sched.c */

/*
 * A change of traffic classes suspends every QP and gives it a new queue set.
 * This shared lock keeps that out. It is held from before a QP's context is
 * written until the command that creates, modifies or destroys the QP is done,
 * nests inside a QP's mutex, and is not held twice or around the RTNL.
 */
void irdma_flows_lock(struct irdma_dev *dev);
void irdma_flows_unlock(struct irdma_dev *dev);
/*
 * Under that lock. A QP joins at priority 0 before it is created, again when it
 * gets a path, and leaves once it is destroyed or could not be created. Joining
 * fails with -EBUSY while classes change, and a failure leaves @flow as it was.
 */
int irdma_flow_join(struct irdma_dev *dev, struct irdma_flow *flow, u32 qpn, u8 priority);
void irdma_flow_leave(struct irdma_dev *dev, struct irdma_flow *flow);
/* Under that lock too: the queue set of a priority, for what is no QP. It fails like joining. */
int irdma_priority_qset(struct irdma_dev *dev, u8 priority, u16 *qset);

/* In any context: the priority of a type of service, before a VLAN's egress map. */
u8 irdma_priority(struct irdma_dev *dev, u8 tos);
/* In any context: packets outside a VLAN need a tag of VLAN 0, to carry their priority. */
bool irdma_needs_tag(struct irdma_dev *dev);

/* What the verbs provide. */

/*
 * Before registration, with the device running: sets the ops, the node's type
 * and GUID, and the verbs' own state. Stopping follows unregistration, or a
 * registration that failed.
 */
int irdma_verbs_start(struct irdma_dev *dev);
void irdma_verbs_stop(struct irdma_dev *dev);

/* From a work item, once the device has failed: kernel QPs must still drain. */
void irdma_verbs_abort(struct irdma_dev *dev);

/* Every few seconds of a slow unregistration: ends sends on QP 1 that are stuck. */
void irdma_verbs_hurry(struct irdma_dev *dev, bool suspended);

/* These must not sleep. The caller holds @entry, a published one of dev->cqs or dev->qps. */
void irdma_cq_completed(struct hca_entry *entry);
void irdma_cq_failed(struct hca_entry *entry);
void irdma_qp_event(struct hca_entry *entry, const struct irdma_event *event);
/* The QP has lost its queue set, and must go to the error state. */
void irdma_qp_stranded(struct hca_entry *entry);

/* What iWARP provides. The first two are like their namesakes above. */

/* For the CQs below IRDMA_FIRST_CQ. */
void irdma_tap_completed(struct hca_entry *entry);
void irdma_iwarp_qp_event(struct hca_entry *entry, const struct irdma_event *event);
/* In any context: the interface's addresses or its MTU have changed. */
void irdma_iwarp_refresh(struct irdma_dev *dev);
/* From a work item, once the device has failed: ends every connection. */
void irdma_iwarp_abort(struct irdma_dev *dev);
/* For the module's init and exit. */
int irdma_addresses_watch(void);
void irdma_addresses_unwatch(void);

#endif
