/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects behind the verbs. */
#ifndef MANA_IB_VERBS_H
#define MANA_IB_VERBS_H

#include <linux/irq_work.h>
#include <rdma/uverbs_ioctl.h>

#include "cmd.h"

struct mana_ib_context {
	struct ib_ucontext ibcontext;
	u32 doorbell_page;
	unsigned long doorbell_pfn;
};

/* Only a PD with @kernel may have regions that reach all memory. */
struct mana_ib_pd {
	struct ib_pd ibpd;
	u64 handle;
	u32 pdn;
	bool kernel;
};

/**
 * struct mana_ib_mr - a memory region
 * @ibmr: the core's part
 * @handle: the device's
 * @buffer: a user's range, or the page list of a fast registration
 * @max_pages: how many pages that list has room for; 0 in any other region
 * @pages: how many it has
 */
struct mana_ib_mr {
	struct ib_mr ibmr;
	u64 handle;
	struct mana_ib_buffer buffer;
	u32 max_pages;
	u32 pages;
};

struct mana_ib_mw {
	struct ib_mw ibmw;
	u64 handle;
};

struct mana_ib_ah {
	struct ib_ah ibah;
	struct mana_hw_av *av;
	dma_addr_t dma;
};

/**
 * struct mana_ib_cq - a completion queue
 * @ibcq: the core's part
 * @entry: in the device's table, while the CQ has an id
 * @buffer: the ring
 * @handle: of a RoCE CQ
 * @vector: the completion vector
 * @raw: the CQ exists in the device only as part of an Ethernet work queue
 * @attached: it does so now. Under the device's raw_lock.
 * @kernel: the kernel polls it, and the members from @armed on are in use
 * @handler_lock: lets one completion handler run at a time
 * @armed: the consumer has asked for an event, and not had one since
 * @lock: guards all that follows, and the consuming end of each work queue that
 *	completes here. Nests inside a work queue's lock.
 * @doorbell: the register
 * @head: the next entry to read; it counts the laps too
 * @rung_at: @head at the last doorbell
 * @lap_shift: turns @head into its lap
 * @queues: the work queues that complete here, by mana_ib_source_key()
 * @last_source: names the queue of the last entry, for want of a search
 * @last_wq: that queue
 * @unfinished: an RC QP with finished sends that did not fit the caller's array
 * @flushing: stopped work queues that have requests left
 */
struct mana_ib_cq {
	struct ib_cq ibcq;
	struct hca_entry entry;
	struct mana_ib_buffer buffer;
	u64 handle;
	u32 vector;
	bool raw;
	bool attached;
	bool kernel;
	spinlock_t handler_lock; /* see above */

	unsigned int armed;
	spinlock_t lock; /* see above */
	void __iomem *doorbell;
	u32 head;
	u32 rung_at;
	u32 lap_shift;
	struct xarray queues;
	u32 last_source;
	struct mana_ib_kernel_wq *last_wq;
	struct mana_ib_qp *unfinished;
	struct list_head flushing;
};

/* No entry has this as its MANA_HW_CQE_QUEUE and MANA_HW_CQE_IS_SQ. */
#define MANA_IB_NO_SOURCE U32_MAX

/* A raw packet receive queue. Like its CQ, it is in the device only during an RSS QP. */
struct mana_ib_wq {
	struct ib_wq ibwq;
	struct mana_ib_buffer buffer;
	struct mana_ib_raw_queue queue;
};

/**
 * struct mana_ib_ring - one of a RoCE QP's work queues, as the device sees it
 * @buffer: the ring; the kernel's has entries of struct mana_hw_sge, its slots
 * @id: the queue's number
 * @tail: the kernel's: the slots that have been posted
 */
struct mana_ib_ring {
	struct mana_ib_buffer buffer;
	u32 id;
	u32 tail;
};

/**
 * struct mana_ib_request - what a completion needs to know of a kernel request
 * @wr_id: the consumer's
 * @length: the bytes in its buffers
 * @psn: RC: a message's last PSN, or the first PSN after a memory request.
 *	Once the peer has acknowledged that one, the request is done.
 * @offset: a receive's place in its ring, in bytes, running free
 * @seq: a memory request's sequence number
 * @opcode: a send's enum ib_wc_opcode
 * @signalled: its success is reported
 * @memory: it went to the memory queue
 */
struct mana_ib_request {
	u64 wr_id;
	u32 length;
	union {
		u32 psn;
		u32 offset;
	};
	u32 seq;
	u8 opcode;
	bool signalled;
	bool memory;
};

/**
 * struct mana_ib_kernel_wq - the send or the receive half of a kernel QP
 * @lock: serialises posting; guards @head, @open, @stopped and the rings' tails
 * @open: the QP's state lets requests go to the device
 * @stopped: the device has stopped the QP, and requests are only flushed
 * @is_send: which half this is
 * @head: counts posted requests; the poller reads it with acquire semantics
 * @tail: counts completed ones. Written under the CQ's lock, as is all from
 *	@error_code on, and read by the poster with acquire semantics.
 * @depth: the most requests at a time. The rings have room for that many of the
 *	largest size, so nothing else needs counting.
 * @mask: turns @head or @tail into an index of @requests
 * @max_sge: the most buffers in a request
 * @requests: in the order of posting, whichever ring they went to
 * @ring: the SQ, or the responder's RQ
 * @qp: the owner
 * @error_code: why the device failed a request, or 0
 * @error_index: which request that was
 * @flush_link: in the CQ's list
 */
struct mana_ib_kernel_wq {
	spinlock_t lock; /* see above */
	bool open;
	bool stopped;
	bool is_send;
	u32 head;
	u32 tail;
	u32 depth;
	u32 mask;
	u32 max_sge;
	struct mana_ib_request *requests;
	struct mana_ib_ring *ring;
	struct mana_ib_qp *qp;
	u32 error_code;
	u32 error_index;
	struct list_head flush_link;
};

/**
 * struct mana_ib_kernel_qp - the data path of a kernel QP
 * @sq: sends
 * @rq: receives
 * @doorbells: the doorbell page
 * @port: where datagrams leave
 * @signal_all: IB_SEND_SIGNALED if every send is, else 0
 * @psn: the next PSN. Sequence numbers run free in 32 bits here, and are cut to
 *	size for the device. From here to @fence_memory, under the lock of @sq.
 * @msn: RC: the next message's number
 * @read_seq: RC: the next read's
 * @memory_seq: RC: the next memory request's
 * @mtu_shift: RC: the path's MTU
 * @fence_memory: RC: the next message has memory requests to wait for
 * @sqe_slots: RC: the size of every entry in the SQ
 * @max_read_sge: RC: the most buffers in a read
 * @acked: RC: the last PSN known to be done. Written under the send CQ's lock.
 * @memory_done: RC: likewise the last memory request
 * @flush: has the CQs flush a stopped QP. Their handlers must not run inside a
 *	verb, and expect an interrupt.
 */
struct mana_ib_kernel_qp {
	struct mana_ib_kernel_wq sq;
	struct mana_ib_kernel_wq rq;
	void __iomem *doorbells;
	const struct mana_ib_port *port;
	int signal_all;
	u32 psn;
	u32 msn;
	u16 read_seq;
	u32 memory_seq;
	u8 mtu_shift;
	bool fence_memory;
	u8 sqe_slots;
	u8 max_read_sge;
	u32 acked;
	u32 memory_done;
	struct irq_work flush;
};

/**
 * struct mana_ib_qp - a queue pair
 * @ibqp: the core's part
 * @is_kernel: the kernel posts to it, and @kernel is in use
 * @signal_all: as the creator asked
 * @lock: serialises modifying and querying; guards @attr
 * @attr: all that the QP has been told, since the device cannot be asked
 * @raw: a raw packet QP that sends
 * @raw.buffer: its ring
 * @raw.queue: its queue in the device
 * @entry: RoCE: in the device's table
 * @handle: RoCE: the device's
 * @broken: RoCE: the QP is in the error state, whatever @attr says
 * @rings: RoCE: in the order of the QP's kind in hw.h
 * @kernel: RoCE: see @is_kernel
 */
struct mana_ib_qp {
	struct ib_qp ibqp;
	bool is_kernel;
	bool signal_all;
	struct mutex lock; /* see above */
	struct ib_qp_attr attr;
	union {
		struct {
			struct mana_ib_buffer buffer;
			struct mana_ib_raw_queue queue;
		} raw;
		struct {
			struct hca_entry entry;
			u64 handle;
			bool broken;
			struct mana_ib_ring rings[MANA_HW_RC_QUEUES];
			struct mana_ib_kernel_qp kernel;
		};
	};
};

#define MANA_IB_SLOT_SIZE	sizeof(struct mana_hw_sge)
#define MANA_IB_BLOCK_SLOTS	(MANA_HW_BLOCK_SIZE / MANA_IB_SLOT_SIZE)

/* The slots of an entry ahead of the consumer's buffers. A datagram's include its AV. */
#define MANA_IB_RECV_SLOTS	1
#define MANA_IB_SEND_SLOTS	3
#define MANA_IB_MEMORY_SLOTS	(MANA_IB_SEND_SLOTS + 1)

/* An entry has at least one buffer, and ends with a block. */
static inline u32 mana_ib_entry_slots(u32 head_slots, u32 sges)
{
	return ALIGN(head_slots + max(sges, 1U), MANA_IB_BLOCK_SLOTS);
}

/* Each of the kernel's sends spends one of the device's buffers on something else. */
static inline u32 mana_ib_kernel_send_sges(const struct mana_ib_dev *dev)
{
	return dev->caps.send_sges - 1;
}

/* Keeps the five queues of a QP close together in an xarray. */
static inline unsigned long mana_ib_source_key(u32 id, bool is_sq)
{
	return (unsigned long)id << 1 | is_sq;
}

/* An event may name either receive queue of a QP. */
static inline u32 mana_ib_qp_key(u32 rq_id)
{
	return rq_id & MANA_HW_ID & ~MANA_HW_ID_ROLE;
}

static inline u32 mana_ib_access(int access)
{
	return MANA_HW_ACCESS_LOCAL_READ |
	       (access & IB_ACCESS_LOCAL_WRITE ? MANA_HW_ACCESS_LOCAL_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_READ ? MANA_HW_ACCESS_REMOTE_READ : 0) |
	       (access & IB_ACCESS_REMOTE_WRITE ? MANA_HW_ACCESS_REMOTE_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_ATOMIC ? MANA_HW_ACCESS_ATOMIC : 0) |
	       (access & IB_ACCESS_MW_BIND ? MANA_HW_ACCESS_BIND : 0);
}

/* Where a fast registration's descriptor goes, behind this many pages. */
static inline size_t mana_ib_fast_reg_offset(u32 pages)
{
	return ALIGN(pages * sizeof(__le64), sizeof(struct mana_hw_fast_reg));
}

static inline struct mana_ib_context *mana_ib_udata_context(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct mana_ib_context, ibcontext);
}

static inline struct mana_ib_pd *to_mana_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct mana_ib_pd, ibpd);
}

static inline struct mana_ib_mr *to_mana_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mana_ib_mr, ibmr);
}

static inline struct mana_ib_ah *to_mana_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct mana_ib_ah, ibah);
}

static inline struct mana_ib_cq *to_mana_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct mana_ib_cq, ibcq);
}

static inline struct mana_ib_qp *to_mana_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct mana_ib_qp, ibqp);
}

/* context.c */
int mana_ib_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void mana_ib_dealloc_ucontext(struct ib_ucontext *ibcontext);
void mana_ib_disassociate_ucontext(struct ib_ucontext *ibcontext);
int mana_ib_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);
int mana_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int mana_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

/* query.c */
int mana_ib_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			 struct ib_udata *udata);
int mana_ib_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr);
int mana_ib_get_port_immutable(struct ib_device *ibdev, u32 port,
			       struct ib_port_immutable *immutable);
int mana_ib_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey);
enum rdma_link_layer mana_ib_get_link_layer(struct ib_device *ibdev, u32 port);
enum ib_mtu mana_ib_roce_mtu(const struct net_device *netdev);

/* mr.c */
struct ib_mr *mana_ib_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
				  struct ib_dmah *dmah, struct ib_udata *udata);
struct ib_mr *mana_ib_reg_dmabuf(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova, int fd,
				 int access, struct ib_dmah *dmah);
struct ib_mr *mana_ib_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *mana_ib_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages);
int mana_ib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		      unsigned int *sg_offset);
int mana_ib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
int mana_ib_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int mana_ib_dealloc_mw(struct ib_mw *ibmw);
struct ib_dm *mana_ib_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
			       struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs);
int mana_ib_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs);
struct ib_mr *mana_ib_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm, struct ib_dm_mr_attr *attr,
				struct uverbs_attr_bundle *attrs);

/* cq.c */
int mana_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		      struct uverbs_attr_bundle *attrs);
int mana_ib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int mana_ib_cq_listen(struct mana_ib_cq *cq, u32 id);
void mana_ib_cq_unlisten(struct mana_ib_cq *cq);
void mana_ib_cq_notify(struct mana_ib_cq *cq);

/* qp.c */
int mana_ib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int mana_ib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int mana_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		      struct ib_udata *udata);
int mana_ib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_qp_init_attr *init);

/* raw.c */
void mana_ib_raw_init(struct mana_ib_dev *dev);
int mana_ib_raw_create_qp(struct mana_ib_qp *qp, struct ib_qp_init_attr *init,
			  struct ib_udata *udata);
void mana_ib_raw_destroy_qp(struct mana_ib_qp *qp);

/* queue.c */
int mana_ib_kernel_qp_alloc(struct mana_ib_qp *qp, struct mana_ib_qp_params *params);
void mana_ib_kernel_qp_free(struct mana_ib_qp *qp);
int mana_ib_kernel_qp_attach(struct mana_ib_qp *qp);
void mana_ib_kernel_qp_detach(struct mana_ib_qp *qp);
void mana_ib_kernel_qp_modified(struct mana_ib_qp *qp, int mask);
void mana_ib_kernel_qp_flush(struct mana_ib_qp *qp);

/* post.c */
int mana_ib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr);
int mana_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr);
void mana_ib_arm_psn(struct mana_ib_qp *qp, u32 psn);

/* poll.c */
int mana_ib_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int mana_ib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
void mana_ib_cq_forget(struct mana_ib_cq *cq, struct mana_ib_kernel_wq *wq);

#endif
