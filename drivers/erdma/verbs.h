/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects and verbs that do not depend on the transport. */
#ifndef ERDMA_VERBS_H
#define ERDMA_VERBS_H

#include <rdma/uverbs_ioctl.h>

#include "common/pages.h"
#include "erdma.h"

struct erdma_record_page;

/* A context's own doorbell pages, numbered and named as the commands have them. */
struct erdma_db_pages {
	u16 sq;
	u16 rq;
	u16 cq;
};

enum erdma_db_kind {
	ERDMA_DB_SQ,
	ERDMA_DB_RQ,
	ERDMA_DB_CQ,
	ERDMA_DB_COUNT
};

struct erdma_context {
	struct ib_ucontext ibcontext;
	struct erdma_db_pages db;
	struct rdma_user_mmap_entry *offers[ERDMA_DB_COUNT];
	/* Guards record_pages and the use counts in it. */
	struct mutex record_lock;
	struct xarray record_pages;
};

/* A doorbell record in user memory. */
struct erdma_user_record {
	struct erdma_record_page *page;
	dma_addr_t dma;
};

struct erdma_pd {
	struct ib_pd ibpd;
	u32 number;
};

struct erdma_ah {
	struct ib_ah ibah;
	u32 number;
	struct erdma_path path;
};

/**
 * struct erdma_mr - a memory region
 * @ibmr: the core's part, whose keys a consumer of fast registration changes
 * @type: which kind
 * @key: the key that the device first knew it by
 * @pages: a user region's memory
 * @fast: a fast-register region's table, with room for @fast.capacity pages
 */
struct erdma_mr {
	struct ib_mr ibmr;
	enum erdma_mr_type type;
	u32 key;
	union {
		struct hca_pages pages;
		struct {
			struct hca_pages_table table;
			u32 capacity;
			u32 count;
		} fast;
	};
};

/**
 * struct erdma_slot - what is remembered of a posted request
 * @wr_id: the consumer's cookie
 * @length: a receive's buffer size
 * @start: the index of a send's first block, to recognise its completion
 * @blocks: how many blocks it takes
 * @opcode: its enum ib_wc_opcode
 */
struct erdma_slot {
	u64 wr_id;
	union {
		u32 length;
		struct {
			u16 start;
			u8 blocks;
			u8 opcode;
		};
	};
};

/**
 * struct erdma_wq - a kernel QP's send or receive queue
 * @lock: serialises posting, and guards @head against writers, @flushing, @posted_late
 *	and @posted_at
 * @head: where the next request goes; read by pollers without @lock
 * @tail: the oldest unfinished request; written under the CQ's lock
 * @flushing: the device completes new requests only when told to flush again
 * @posted_late: there has been such a request
 * @datagram: the QP is UD or GSI
 * @signal_all: every send has a completion of its own
 * @key: the queue's place in its CQ, see erdma_wq_key()
 * @queue: the ring
 * @slots: one for each entry of the ring
 * @ibqp: the QP
 * @posted_at: when the last late request came, in jiffies
 */
struct erdma_wq {
	spinlock_t lock; /* see above; taken from interrupts */
	u16 head;
	u16 tail;
	bool flushing;
	bool posted_late;
	bool datagram;
	bool signal_all;
	unsigned long key;
	struct erdma_queue queue;
	struct erdma_slot *slots;
	struct ib_qp *ibqp;
	unsigned long posted_at;
};

static inline unsigned long erdma_wq_key(u32 qpn, enum erdma_cqe_queue queue)
{
	return (unsigned long)qpn << 1 | queue;
}

/* QP numbers go round, so up to half as many QPs that were made in a row never collide. */
#define ERDMA_CQ_CACHE 64

/**
 * struct erdma_cq - a completion queue
 * @ibcq: the core's part
 * @entry: its number
 * @context: its owner, or NULL for the kernel
 * @handler_lock: keeps the consumer's completion handler to one CPU at a time
 * @user: the memory of a user's CQ
 * @lock: guards the rest, which only a kernel CQ has, and the tails of @queues
 * @queue: the ring
 * @index: the next entry to read
 * @arms: how often the CQ has been armed
 * @events: how many completion events it has had; written under @handler_lock
 * @wants_events: the CQ has been armed at least once
 * @armed: it has been armed since its last event
 * @queues: the work queues that complete here, so that no entry can name another
 * @cache: those that completed last, by the low bits of their keys
 */
struct erdma_cq {
	struct ib_cq ibcq;
	struct hca_entry entry;
	struct erdma_context *context;
	spinlock_t handler_lock; /* see above; taken from interrupts */
	struct {
		struct hca_pages pages;
		struct erdma_user_record record;
	} user;

	spinlock_t lock; /* see above; taken from interrupts */
	struct erdma_queue queue;
	u32 index;
	u8 arms;
	u8 events;
	bool wants_events;
	bool armed;
	struct xarray queues;
	struct erdma_wq *cache[ERDMA_CQ_CACHE];
};

/**
 * struct erdma_qp - what a QP is on either transport
 * @ibqp: the core's part
 * @entry: its number
 * @context: its owner, or NULL for the kernel
 * @lock: guards @state and @qkey against writers, and the transport's own part
 * @state: the state that the device was last put in
 * @cap: its sizes
 * @signal_all: every send completes
 * @qkey: what a datagram send uses in place of a controlled Q_Key
 * @cookie: what an iWARP peer must quote
 * @user: the memory of a user's QP
 * @kernel: the queues of a kernel QP
 * @kernel.sq: its send queue
 * @kernel.rq: its receive queue
 * @kernel.header: the bits that all of its sends share
 * @kernel.opcodes: a bitmap of the enum ib_wr_opcode that it can post
 * @kernel.flusher: runs the next two
 * @kernel.flush: has the device, or after a halt the poller, flush its requests
 * @kernel.watchdog: looks whether the device has done so
 * @kernel.was_sending: at its last look, the GSI QP had a send outstanding
 * @kernel.cq_index: and its CQ had been read this far
 * @kernel.link: in the device's kernel_qps
 */
struct erdma_qp {
	struct ib_qp ibqp;
	struct hca_entry entry;
	struct erdma_context *context;
	struct mutex lock; /* see above */
	enum ib_qp_state state;
	struct ib_qp_cap cap;
	bool signal_all;
	u32 qkey;
	u32 cookie;
	union {
		struct {
			struct hca_pages sq;
			struct hca_pages rq;
			struct erdma_user_record record;
		} user;
		struct {
			struct erdma_wq sq;
			struct erdma_wq rq;
			u64 header;
			u64 opcodes;
			struct workqueue_struct *flusher;
			struct work_struct flush;
			struct delayed_work watchdog;
			bool was_sending;
			u32 cq_index;
			struct list_head link;
		} kernel;
	};
};

static inline struct erdma_context *erdma_udata_context(struct ib_udata *udata)
{
	if (!udata)
		return NULL;
	return rdma_udata_to_drv_context(udata, struct erdma_context, ibcontext);
}

static inline struct erdma_pd *to_erdma_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct erdma_pd, ibpd);
}

static inline struct erdma_ah *to_erdma_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct erdma_ah, ibah);
}

static inline struct erdma_mr *to_erdma_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct erdma_mr, ibmr);
}

static inline struct erdma_cq *to_erdma_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct erdma_cq, ibcq);
}

static inline struct erdma_qp *to_erdma_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct erdma_qp, ibqp);
}

/* The result is for hca_table_put(&qp->entry). */
static inline struct erdma_qp *erdma_qp_get(struct erdma_dev *dev, u32 qpn)
{
	struct hca_entry *entry = hca_table_get(&dev->qps, qpn);

	return entry ? container_of(entry, struct erdma_qp, entry) : NULL;
}

static inline u8 erdma_rights(int access)
{
	u8 rights = ERDMA_RIGHT_LOCAL_READ;

	if (access & IB_ACCESS_LOCAL_WRITE)
		rights |= ERDMA_RIGHT_LOCAL_WRITE;
	if (access & IB_ACCESS_REMOTE_READ)
		rights |= ERDMA_RIGHT_REMOTE_READ;
	if (access & IB_ACCESS_REMOTE_WRITE)
		rights |= ERDMA_RIGHT_REMOTE_WRITE;
	if (access & IB_ACCESS_REMOTE_ATOMIC)
		rights |= ERDMA_RIGHT_ATOMIC;
	return rights;
}

/* context.c */
int erdma_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void erdma_dealloc_ucontext(struct ib_ucontext *ibcontext);
void erdma_disassociate_ucontext(struct ib_ucontext *ibcontext);
int erdma_record_pin(struct erdma_context *context, struct erdma_user_record *record,
		     u64 addr, size_t size);
void erdma_record_unpin(struct erdma_context *context, struct erdma_user_record *record);

/* query.c */
int erdma_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
		       struct ib_udata *udata);
void erdma_query_link(struct erdma_dev *dev, struct ib_port_attr *attr);
struct rdma_hw_stats *erdma_alloc_hw_port_stats(struct ib_device *ibdev, u32 port);
int erdma_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
		       int index);
int erdma_fill_res_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr);
int erdma_fill_res_cq_entry(struct sk_buff *msg, struct ib_cq *ibcq);
int erdma_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp);

/* mr.c */
int erdma_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int erdma_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
struct ib_mr *erdma_reg_user_mr(struct ib_pd *ibpd, u64 addr, u64 length, u64 iova, int access,
				struct ib_dmah *dmah, struct ib_udata *udata);
struct ib_mr *erdma_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *erdma_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages);
int erdma_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		    unsigned int *sg_offset);
int erdma_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

/* cq.c */
int erdma_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct uverbs_attr_bundle *attrs);
int erdma_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
void erdma_cq_notify(struct erdma_cq *cq);

/* qp.c */
int erdma_qp_create(struct erdma_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata);
void erdma_qp_destroy(struct erdma_qp *qp);
void erdma_qp_query(struct erdma_qp *qp, struct ib_qp_attr *attr, struct ib_qp_init_attr *init);
void erdma_qp_set_state(struct erdma_qp *qp, enum ib_qp_state state);

/* flush.c */
int erdma_flush_init(struct erdma_qp *qp);
void erdma_flush_exit(struct erdma_qp *qp);
void erdma_qp_flush(struct erdma_qp *qp);
bool erdma_qp_force_stop(struct erdma_qp *qp);
void erdma_qp_rewind(struct erdma_qp *qp);

/* post.c */
u64 erdma_send_opcodes(const struct erdma_caps *caps, bool datagram);
int erdma_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		    const struct ib_send_wr **bad_wr);
int erdma_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr);

/* poll.c */
int erdma_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc);
int erdma_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
bool erdma_cq_has_nothing_for(struct erdma_cq *cq, const struct erdma_wq *wq);
int erdma_cq_attach(struct erdma_cq *cq, struct erdma_wq *wq);
void erdma_cq_detach(struct erdma_cq *cq, struct erdma_wq *wq);
void erdma_cq_forget(struct erdma_cq *cq, struct erdma_wq *wq);

#endif
