/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects and verbs that do not depend on the transport. */
#ifndef IRDMA_VERBS_H
#define IRDMA_VERBS_H

#include <linux/kref.h>
#include <rdma/irdma-abi.h>
#include <rdma/uverbs_ioctl.h>

#include "cmd.h"
#include "hw.h"

struct irdma_counters;
struct irdma_cq;
struct irdma_qp;

/**
 * struct irdma_verbs - the verbs' part of a device
 * @wq: handles QPs' errors and announces flushes, even when memory is short
 * @lock: guards @kernel_qps, @gsi and @gsi_posted
 * @kernel_qps: the QPs that must still drain once the device has failed
 * @gsi: the one of them that the core's connection manager uses, if it exists
 * @gsi_posted: how many sends that had been given at the last irdma_verbs_hurry()
 * @counters: counters.c's state
 */
struct irdma_verbs {
	struct workqueue_struct *wq;
	struct mutex lock; /* see above */
	struct list_head kernel_qps;
	struct irdma_qp *gsi;
	u32 gsi_posted;
	struct irdma_counters *counters;
};

/**
 * struct irdma_context - an open device
 * @ibcontext: the core's part
 * @doorbells: the offer of the doorbell page
 * @raw_sizes: the provider passes on the QP sizes that the application asked for
 * @buffers: the queue memory that no queue has taken yet, by page number
 */
struct irdma_context {
	struct ib_ucontext ibcontext;
	struct rdma_user_mmap_entry *doorbells;
	bool raw_sizes;
	struct xarray buffers;
};

struct irdma_pd {
	struct ib_pd ibpd;
	u32 number;
};

/**
 * struct irdma_pages - pinned memory, as the device finds it
 * @umem: the memory, or NULL
 * @pbl: its page list, unless it is contiguous on the bus
 * @span: the address of its first page, or @pbl
 * @page_size: the size of its pages
 */
struct irdma_pages {
	struct ib_umem *umem;
	struct irdma_pbl pbl;
	struct irdma_span span;
	u32 page_size;
};

/**
 * struct irdma_buffer - memory that a provider has registered for a queue
 * @users: its registration, and the queue that has taken it
 * @context: its owner
 * @address: where it starts in the process
 * @layout: what it is for, and the sizes of its parts
 * @pages: the memory
 */
struct irdma_buffer {
	struct kref users;
	struct irdma_context *context;
	u64 address;
	struct irdma_mem_reg_req layout;
	struct irdma_pages pages;
};

enum irdma_mr_kind {
	IRDMA_MR_USER,
	IRDMA_MR_DMA,
	IRDMA_MR_FAST,
	IRDMA_MR_OWN,		/* memory of this driver's */
	IRDMA_MR_QUEUE,		/* has no key */
};

/**
 * struct irdma_mr - a memory region
 * @ibmr: the core's part, whose keys a consumer of fast registration changes
 * @kind: what it is for
 * @key: the key that it was given first
 * @pd: the PD under which the device knows @key
 * @known: the device holds @key; for a dma-buf, under its reservation lock
 * @access: a user region's IB_ACCESS_* flags
 * @pages: a user region's memory, or just the page list of a fast one
 * @mapped: how many entries of that list are in use
 * @first_page: and the first of them
 * @buffer: a queue's memory
 */
struct irdma_mr {
	struct ib_mr ibmr;
	enum irdma_mr_kind kind;
	u32 key;
	u32 pd;
	bool known;
	int access;
	struct irdma_pages pages;
	u32 mapped;
	u64 first_page;
	struct irdma_buffer *buffer;
};

/* What a datagram's send needs of an address handle. The transport has the rest. */
struct irdma_ah {
	struct ib_ah ibah;
	u32 number;
};

/**
 * struct irdma_slot - what is remembered of a posted request
 * @wr_id: the consumer's cookie
 * @length: the bytes in its buffers
 * @start: a send's first quantum, by which its completion names it
 * @opcode: a send's enum ib_wc_opcode
 * @signalled: a send completes even if it succeeds
 */
struct irdma_slot {
	u64 wr_id;
	u32 length;
	u16 start;
	u8 opcode;
	bool signalled;
};

enum irdma_wq_state {
	IRDMA_WQ_LIVE,
	IRDMA_WQ_STOPPED,	/* the device takes no requests, but may still complete some */
	IRDMA_WQ_FLUSHED,	/* the device will complete nothing more: the poller does */
};

/**
 * struct irdma_wq - a kernel QP's send or receive queue
 * @lock: serialises posting, and guards @head against writers, and @position
 * @state: changes under both @lock and the CQ's lock, which nests inside it
 * @head: how many requests have been posted; pollers read it without @lock
 * @position: how many quanta the send ring has been given
 * @capacity: the most requests that may be outstanding, which always fit the ring
 * @sges: the most buffers in one
 * @mask: the number of @slots, less one
 * @shift: log2 of the quanta that the largest request takes
 * @datagram: the QP is UD or GSI
 * @send_immediate: a send can bring immediate data, and not just a write
 * @opening: how many quanta at the start of a send ring are the transport's
 * @ring: the ring, whose mask counts quanta
 * @slots: the outstanding requests
 * @ibqp: the QP
 * @cq: where they complete. Its lock guards the rest against writers.
 * @key: what a completion must quote, see irdma_wq_key()
 * @tail: how many requests have completed
 * @code: the enum irdma_flush_code of the next request that is flushed
 * @flushing: in the CQ's list of that name, or empty
 */
struct irdma_wq {
	spinlock_t lock; /* see above; taken from interrupts */
	enum irdma_wq_state state;
	u32 head;
	u32 position;
	u32 capacity;
	u32 sges;
	u32 mask;
	u8 shift;
	bool datagram;
	bool send_immediate;
	u8 opening;
	struct hca_ring ring;
	struct irdma_slot *slots;

	struct ib_qp *ibqp;
	struct irdma_cq *cq;
	u64 key;
	u32 tail;
	u16 code;
	struct list_head flushing;
};

static inline struct irdma_slot *irdma_wq_slot(const struct irdma_wq *wq, u32 request)
{
	return &wq->slots[request & wq->mask];
}

/*
 * A kernel QP's cookie is its number below a serial number, so what a destroyed
 * QP has left in a CQ never matches another. The low half of a key is unique
 * among the queues that exist.
 */
#define IRDMA_COOKIE_SERIAL	GENMASK_ULL(62, 31)

static inline u64 irdma_wq_key(u64 cookie, bool send)
{
	return cookie << 1 | send;
}

/* QP numbers go round, so up to half as many QPs that were made in a row never collide. */
#define IRDMA_CQ_CACHE 64

/**
 * struct irdma_cq - a completion queue
 * @ibcq: the core's part
 * @entry: its number
 * @desc: what the device has been told
 * @context: its owner, or NULL for the kernel
 * @handler_lock: keeps the consumer's completion handler to one CPU at a time
 * @user: a user's CQ
 * @user.lock: serialises resizing, and guards @desc and @user.ring
 * @user.ring: its entries
 * @user.shadow: its shadow area, unless that follows the entries
 * @lock: guards the rest, which only a kernel CQ has, and the tails of @queues
 * @memory: the entries, then @shadow
 * @shadow: tells the device how far the entries have been read
 * @doorbell: where to arm it
 * @index: the next entry to read
 * @valid: the IRDMA_VALID bit of a new entry there
 * @arms: how often the device has been asked for an event
 * @armed: the IRDMA_ARM_* bits that it was asked for since the last event
 * @wants_events: the CQ has been armed at least once
 * @nudge: stands in for the event of a completion that the poller will make up
 * @flushing: the queues for which it has to do so
 * @queues: all that complete here, by the low half of their keys
 * @cache: those that completed last, by the low bits of their keys
 */
struct irdma_cq {
	struct ib_cq ibcq;
	struct hca_entry entry;
	struct irdma_cq_desc desc;
	struct irdma_context *context;
	spinlock_t handler_lock; /* see above; taken from interrupts */
	struct {
		struct mutex lock; /* see above */
		struct irdma_buffer *ring;
		struct irdma_buffer *shadow;
	} user;

	spinlock_t lock; /* see above; taken from interrupts */
	struct hca_ring memory;
	struct irdma_cq_shadow *shadow;
	void __iomem *doorbell;
	u32 index;
	u64 valid;
	u32 arms;
	u32 armed;
	bool wants_events;
	struct work_struct nudge;
	struct list_head flushing;
	struct xarray queues;
	struct irdma_wq *cache[IRDMA_CQ_CACHE];
};

/**
 * struct irdma_fault - why a QP has to go to the error state
 * @event: what its consumer is told
 * @sq_code: the enum irdma_flush_code of its oldest send
 * @rq_code: and of its oldest receive
 * @has_rqe: the device has named a receive
 * @rqe: that one's index
 */
struct irdma_fault {
	enum ib_event_type event;
	u16 sq_code;
	u16 rq_code;
	bool has_rqe;
	u16 rqe;
};

/**
 * struct irdma_geometry - the shape of a work queue, which a provider works out too
 * @quanta: the ring's size, a power of two
 * @shift: log2 of the quanta that the largest request takes
 * @start: the ring's bus address, or its first page list entry
 */
struct irdma_geometry {
	u32 quanta;
	u8 shift;
	u64 start;
};

/**
 * struct irdma_qp - what a QP is on any transport
 * @ibqp: the core's part
 * @entry: its number
 * @context: its owner, or NULL for the kernel
 * @lock: guards the members down to @flow, and the transport's own part
 * @state: the state that its consumer sees
 * @hw_state: the state that the device was last put in
 * @cookie: what its completions quote
 * @qkey: what a datagram send uses in place of a controlled Q_Key
 * @flow: its place in the scheduler
 * @desc: how commands name it
 * @host: its context, the shadow area of a kernel QP, and @host_extra bytes more
 * @host_extra: the transport's, from IRDMA_QP_HOST_EXTRA on; set before preparing
 * @opening: likewise, how many quanta at the start of the send ring it fills itself
 * @cap: its sizes
 * @sq: the send ring
 * @rq: the receive ring
 * @signal_all: every send completes
 * @drained: the device has finished the sends that it had begun
 * @fault_lock: guards @faulted and @fault, and nests inside a CQ's lock
 * @faulted: there has been an error
 * @fault: the first one
 * @fault_work: the transport's handler for it
 * @buffer: the memory of a user's QP
 * @kernel: the rest of a kernel QP
 * @kernel.sq: its send queue
 * @kernel.rq: its receive queue
 * @kernel.gen: the device's generation
 * @kernel.opcodes: a bitmap of the enum ib_wr_opcode that it can post
 * @kernel.flags: the enum ib_send_flags that all of its sends have
 * @kernel.doorbell: where sends are announced
 * @kernel.link: in the device's kernel_qps
 */
struct irdma_qp {
	struct ib_qp ibqp;
	struct hca_entry entry;
	struct irdma_context *context;

	struct mutex lock; /* see above */
	enum ib_qp_state state;
	enum irdma_hw_state hw_state;
	u64 cookie;
	u32 qkey;
	struct irdma_flow flow;

	struct irdma_qp_desc desc;
	struct hca_ring host;
	u16 host_extra;
	u8 opening;
	struct ib_qp_cap cap;
	struct irdma_geometry sq;
	struct irdma_geometry rq;
	bool signal_all;
	struct completion drained;

	spinlock_t fault_lock; /* see above; taken from interrupts */
	bool faulted;
	struct irdma_fault fault;
	struct work_struct fault_work;

	struct irdma_buffer *buffer;
	struct {
		struct irdma_wq sq;
		struct irdma_wq rq;
		enum irdma_gen gen;
		u64 opcodes;
		u32 flags;
		void __iomem *doorbell;
		struct list_head link;
	} kernel;
};

#define IRDMA_QP_HOST_EXTRA	512

/* What a transport lets a QP do, in the bits that a provider is told. */
#define IRDMA_CAN_WRITE_IMMEDIATE	BIT(0)
#define IRDMA_CAN_SEND_IMMEDIATE	BIT(1)
#define IRDMA_CAN_ROCE			BIT(2)

static inline struct irdma_context *irdma_udata_context(struct ib_udata *udata)
{
	if (!udata)
		return NULL;
	return rdma_udata_to_drv_context(udata, struct irdma_context, ibcontext);
}

static inline u32 irdma_pd_number(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct irdma_pd, ibpd)->number;
}

static inline struct irdma_mr *to_irdma_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct irdma_mr, ibmr);
}

static inline struct irdma_cq *to_irdma_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct irdma_cq, ibcq);
}

static inline struct irdma_qp *to_irdma_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct irdma_qp, ibqp);
}

static inline u8 irdma_rights(int access)
{
	u8 rights = IRDMA_RIGHT_LOCAL_READ;

	if (access & IB_ACCESS_LOCAL_WRITE)
		rights |= IRDMA_RIGHT_LOCAL_WRITE;
	if (access & IB_ACCESS_REMOTE_READ)
		rights |= IRDMA_RIGHT_REMOTE_READ;
	if (access & IB_ACCESS_REMOTE_WRITE)
		rights |= IRDMA_RIGHT_REMOTE_WRITE | IRDMA_RIGHT_LOCAL_WRITE;
	return rights;
}

/* The first quantum holds one fragment and each other holds two. */
static inline u32 irdma_fragment_quanta(u32 fragments)
{
	return 1 + fragments / 2;
}

static __always_inline u32 irdma_inline_quanta(enum irdma_gen gen, u32 bytes)
{
	switch (gen) {
	case IRDMA_GEN1:
		return 1 + (bytes > IRDMA_GEN1_INLINE_FIRST);
	case IRDMA_GEN2:
		break;
	}
	return DIV_ROUND_UP(bytes + IRDMA_INLINE_PER_QUANTUM - IRDMA_INLINE_FIRST,
			    IRDMA_INLINE_PER_QUANTUM);
}

/* The second word of a fragment. */
static __always_inline __le64 irdma_fragment_extent(enum irdma_gen gen, u32 length, u32 key,
						    u64 valid)
{
	switch (gen) {
	case IRDMA_GEN1:
		return cpu_to_le64(FIELD_PREP(IRDMA_GEN1_FRAGMENT_LENGTH, length) |
				   FIELD_PREP(IRDMA_GEN1_FRAGMENT_STAG, key));
	case IRDMA_GEN2:
		break;
	}
	return cpu_to_le64(valid | FIELD_PREP(IRDMA_FRAGMENT_LENGTH, length) |
			   FIELD_PREP(IRDMA_FRAGMENT_STAG, key));
}

/* Passes on the result of taking a number, and says what to do if there was none. */
static inline int irdma_check_number(struct irdma_dev *dev, int result, const char *objects)
{
	if (result == -ENOSPC)
		irdma_limit_reached(dev, objects);
	return result;
}

/* context.c */
int irdma_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void irdma_dealloc_ucontext(struct ib_ucontext *ibcontext);
void irdma_disassociate_ucontext(struct ib_ucontext *ibcontext);
int irdma_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int irdma_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

/* buffer.c */
int irdma_pages_list(struct irdma_dev *dev, struct irdma_pages *pages, u64 iova, bool ring);
void irdma_pages_release(struct irdma_dev *dev, struct irdma_pages *pages);
struct irdma_buffer *irdma_buffer_offer(struct irdma_context *context, u64 address, u64 length,
					const struct irdma_mem_reg_req *layout);
void irdma_buffer_revoke(struct irdma_buffer *buffer);
struct irdma_buffer *irdma_buffer_take(struct irdma_context *context, u64 address,
				       enum irdma_memreg_type type);
void irdma_buffer_put(struct irdma_buffer *buffer);
dma_addr_t irdma_buffer_page(const struct irdma_buffer *buffer, u32 page);

/* mr.c */
struct ib_mr *irdma_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length, u64 iova, int access,
				struct ib_dmah *dmah, struct ib_udata *udata);
struct ib_mr *irdma_reg_dmabuf(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova, int fd,
			       int access, struct ib_dmah *dmah);
struct ib_mr *irdma_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address, u64 length, u64 iova,
				  int access, struct ib_pd *ibpd, struct ib_udata *udata);
struct ib_mr *irdma_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *irdma_reg_own(struct ib_pd *ibpd, dma_addr_t address, u32 length);
struct ib_mr *irdma_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages);
int irdma_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		    unsigned int *sg_offset);
int irdma_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

/* cq.c */
int irdma_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct uverbs_attr_bundle *attrs);
int irdma_resize_cq(struct ib_cq *ibcq, unsigned int entries, struct ib_udata *udata);
int irdma_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);

/* qp.c */
int irdma_qp_prepare(struct irdma_qp *qp, struct ib_qp_init_attr *attr, u32 abilities,
		     struct ib_udata *udata);
u64 irdma_new_cookie(const struct irdma_qp *qp);
void irdma_qp_isolate(struct irdma_qp *qp);
void irdma_qp_free(struct irdma_qp *qp);
void irdma_qp_query(struct irdma_qp *qp, struct ib_qp_attr *attr, struct ib_qp_init_attr *init);
enum irdma_ird_code irdma_ird_code(u32 reads);
int irdma_qp_read_request(struct irdma_modify_qp_req *req, struct ib_udata *udata);
void irdma_qp_set_state(struct irdma_qp *qp, enum ib_qp_state state);
void irdma_qp_report(struct irdma_qp *qp, enum ib_event_type type);

/* rewind.c */
bool irdma_qp_can_rewind(struct irdma_qp *qp);
void irdma_qp_rewind(struct irdma_qp *qp);
int irdma_qp_rewind_with_receives(struct irdma_qp *qp);
void irdma_qp_resume(struct irdma_qp *qp);

/* flush.c */
extern const struct irdma_fault irdma_no_fault;
void irdma_qp_condemn(struct irdma_qp *qp);
bool irdma_qp_get_fault(struct irdma_qp *qp, struct irdma_fault *fault);
int irdma_qp_flush(struct irdma_qp *qp, const struct irdma_fault *fault);
int irdma_qp_flush_again(struct irdma_qp *qp, bool sq, bool rq);
void irdma_qp_flush_sends(struct irdma_qp *qp);
void irdma_wq_flush_late(struct irdma_wq *wq);

/* post.c */
u64 irdma_send_opcodes(bool datagram, u32 abilities);
int irdma_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		    const struct ib_send_wr **bad_wr);
int irdma_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr);

/* poll.c */
int irdma_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc);
int irdma_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
void irdma_cq_owe_flush(struct irdma_wq *wq);
int irdma_cq_attach(struct irdma_wq *wq);
void irdma_cq_detach(struct irdma_wq *wq);

/* query.c */
int irdma_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
		       struct ib_udata *udata);
void irdma_query_link(struct irdma_dev *dev, struct ib_port_attr *attr);
void irdma_get_dev_fw_str(struct ib_device *ibdev, char *text);
int irdma_fill_res_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr);
int irdma_fill_res_cq_entry(struct sk_buff *msg, struct ib_cq *ibcq);
int irdma_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp);

/* counters.c */
int irdma_counters_start(struct irdma_dev *dev);
void irdma_counters_stop(struct irdma_dev *dev);
struct rdma_hw_stats *irdma_alloc_hw_port_stats(struct ib_device *ibdev, u32 port);
int irdma_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index);

#endif
