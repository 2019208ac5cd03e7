// SPDX-License-Identifier: GPL-2.0-only
/*
 * Posting to the queues of kernel QPs. A request counts as posted once its
 * queue's head has passed it, so an entry that fails half-way is overwritten.
 */

#include <rdma/ib_mad.h>

#include "verbs.h"

/* A Q_Key with this bit is not the sender's to choose. */
#define MANA_IB_CONTROLLED_QKEY	BIT(31)

/* PSNs in flight must be told from those that are done, in 24 bits. */
#define MANA_IB_PSN_WINDOW	BIT(23)

#define MANA_IB_MAX_RQ_COUNT	FIELD_MAX(MANA_HW_DB_RQ_COUNT)

#define MANA_IB_CLIENT(size)	FIELD_PREP(MANA_HW_WQE_CLIENT, MANA_HW_CLIENT_##size)

/* The first two slots of an entry are one block, and so never apart. */
static __always_inline void *mana_ib_slot(const struct mana_ib_ring *ring, u32 slot)
{
	return hca_ring_entry(&ring->buffer.ring, struct mana_hw_sge, ring->tail + slot);
}

static __always_inline void mana_ib_put_sge(struct mana_hw_sge *to, u64 addr, u32 key, u32 length)
{
	to->addr = cpu_to_le64(addr);
	to->key = cpu_to_le32(key);
	to->length = cpu_to_le32(length);
}

/* Writes max(@count, 1) buffers from slot @first on, and returns their bytes. */
static __always_inline u64 mana_ib_put_list(const struct mana_ib_ring *ring, u32 first,
					    const struct ib_sge *sge, u32 count)
{
	struct mana_hw_sge *slots = ring->buffer.ring.entries;
	u32 mask = ring->buffer.ring.mask, slot = ring->tail + first;
	u64 length = 0;

	if (unlikely(!count))
		mana_ib_put_sge(&slots[slot & mask], MANA_HW_EMPTY_SGE_ADDR, 0, 0);

	for (; count; count--, sge++, slot++) {
		mana_ib_put_sge(&slots[slot & mask], sge->addr, sge->lkey, sge->length);
		length += sge->length;
	}
	return length;
}

/* writeq() orders the entries before the doorbell. */
static __always_inline void mana_ib_ring_doorbell(const struct mana_ib_qp *qp, u32 offset,
						  const struct mana_ib_ring *ring, u32 count)
{
	u32 bytes = ring->tail * MANA_IB_SLOT_SIZE;

	writeq(ring->id | FIELD_PREP(MANA_HW_DB_RQ_COUNT, count) |
	       FIELD_PREP(MANA_HW_DB_WQ_TAIL, bytes), qp->kernel.doorbells + offset);
}

void mana_ib_arm_psn(struct mana_ib_qp *qp, u32 psn)
{
	writeq(qp->rings[MANA_HW_RC_READ_RQ].id | MANA_HW_DB_PSN_ARM |
	       FIELD_PREP(MANA_HW_DB_PSN_VALUE, psn & MANA_HW_SEQ),
	       qp->kernel.doorbells + MANA_HW_DB_PSN);
}

/* Returns the place for the next request, or NULL if the queue is full. */
static __always_inline struct mana_ib_request *mana_ib_reserve(const struct mana_ib_kernel_wq *wq)
{
	/* Pairs with mana_ib_retire(), after which the poller is done with the place. */
	if (unlikely(wq->head - smp_load_acquire(&wq->tail) >= wq->depth))
		return NULL;
	return &wq->requests[wq->head & wq->mask];
}

static __always_inline void mana_ib_commit(struct mana_ib_kernel_wq *wq)
{
	/* Pairs with mana_ib_posted(), whose caller reads the request. */
	smp_store_release(&wq->head, wq->head + 1);
}

/* A stopped queue takes any request, even one that ib_drain_sq() has made up. */
static int mana_ib_post_to_closed(struct mana_ib_kernel_wq *wq, u64 wr_id)
{
	struct mana_ib_request *request = mana_ib_reserve(wq);

	if (!wq->stopped)
		return -EINVAL;
	if (!request)
		return -ENOMEM;

	/* No acknowledgment can reach a PSN that has not been sent. */
	*request = (struct mana_ib_request) {
		.wr_id = wr_id,
		.psn = READ_ONCE(wq->qp->kernel.psn),
	};
	mana_ib_commit(wq);
	mana_ib_kernel_qp_flush(wq->qp);
	return 0;
}

/* Writes an entry of either receive queue, but leaves the ring's tail. */
static __always_inline u64 mana_ib_put_recv(const struct mana_ib_ring *ring, u32 control, u32 psn,
					    u32 msn, const struct ib_sge *sge, u32 count)
{
	struct mana_hw_recv *entry = mana_ib_slot(ring, 0);

	entry->wqe.format = 0;
	entry->wqe.control = cpu_to_le32(control | MANA_IB_CLIENT(8) | max(count, 1U));
	entry->psn = cpu_to_le32(psn & MANA_HW_SEQ);
	entry->msn = cpu_to_le32(msn & MANA_HW_SEQ);
	return mana_ib_put_list(ring, MANA_IB_RECV_SLOTS, sge, count);
}

static __always_inline int mana_ib_post_one_recv(struct mana_ib_kernel_wq *rq,
						 const struct ib_recv_wr *wr)
{
	struct mana_ib_request *request = mana_ib_reserve(rq);
	struct mana_ib_ring *ring = rq->ring;
	u32 count = wr->num_sge;

	if (unlikely(count > rq->max_sge))
		return -EINVAL;
	if (unlikely(!request))
		return -ENOMEM;

	request->wr_id = wr->wr_id;
	request->offset = ring->tail * MANA_IB_SLOT_SIZE;
	request->length = min_t(u64, mana_ib_put_recv(ring, 0, 0, 0, wr->sg_list, count), U32_MAX);
	ring->tail += mana_ib_entry_slots(MANA_IB_RECV_SLOTS, count);
	mana_ib_commit(rq);
	return 0;
}

int mana_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	struct mana_ib_qp *qp = to_mana_qp(ibqp);
	struct mana_ib_kernel_wq *rq = &qp->kernel.rq;
	/* Only the doorbell of an RC QP says how many entries are new. */
	u32 counted = ibqp->qp_type == IB_QPT_RC ? MANA_IB_MAX_RQ_COUNT : 0;
	unsigned long flags;
	u32 count = 0;
	int err = 0;

	spin_lock_irqsave(&rq->lock, flags);
	for (; wr; wr = wr->next) {
		err = likely(rq->open) ? mana_ib_post_one_recv(rq, wr) :
					 mana_ib_post_to_closed(rq, wr->wr_id);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
		if (unlikely(++count == counted) && rq->open) {
			mana_ib_ring_doorbell(qp, MANA_HW_DB_RQ, rq->ring, count);
			count = 0;
		}
	}
	if (likely(count && rq->open))
		mana_ib_ring_doorbell(qp, MANA_HW_DB_RQ, rq->ring, count & counted);
	spin_unlock_irqrestore(&rq->lock, flags);
	return err;
}

static __always_inline int mana_ib_post_datagram(struct mana_ib_qp *qp, const struct ib_ud_wr *wr)
{
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	struct mana_ib_request *request = mana_ib_reserve(&kernel->sq);
	struct mana_ib_ring *ring = &qp->rings[MANA_HW_UD_SQ];
	struct mana_hw_send *entry = mana_ib_slot(ring, 0);
	int flags = wr->wr.send_flags | kernel->signal_all;
	u32 count = wr->wr.num_sge, qkey = wr->remote_qkey;

	if (unlikely(wr->wr.opcode != IB_WR_SEND || count > kernel->sq.max_sge ||
		     flags & IB_SEND_INLINE))
		return -EINVAL;
	if (unlikely(!request))
		return -ENOMEM;

	if (qp->ibqp.qp_type == IB_QPT_GSI)
		qkey = IB_QP1_QKEY;
	else if (unlikely(qkey & MANA_IB_CONTROLLED_QKEY))
		qkey = qp->attr.qkey;

	entry->wqe.format = 0;
	entry->wqe.control = cpu_to_le32(MANA_IB_CLIENT(24) | MANA_HW_WQE_METADATA |
					 FIELD_PREP(MANA_HW_WQE_MTU, READ_ONCE(kernel->port->mtu)) |
					 (1 + max(count, 1U)));
	/* Whether the device would complete an unsignalled one is unknown. */
	entry->request = cpu_to_le32(MANA_HW_OP_UD_SEND | MANA_HW_SEND_SIGNALLED |
				     (flags & IB_SEND_SOLICITED ? MANA_HW_SEND_SOLICITED : 0) |
				     FIELD_PREP(MANA_HW_SEND_SEQ, kernel->psn));
	entry->qpn = cpu_to_le32(wr->remote_qpn & MANA_HW_ID);
	memset(&entry->rdma, 0, sizeof(entry->rdma));
	entry->qkey = cpu_to_le32(qkey);
	mana_ib_put_sge(mana_ib_slot(ring, MANA_IB_BLOCK_SLOTS), to_mana_ah(wr->ah)->dma,
			qp->ibqp.pd->local_dma_lkey, sizeof(struct mana_hw_av));

	request->wr_id = wr->wr.wr_id;
	request->length = mana_ib_put_list(ring, MANA_IB_SEND_SLOTS, wr->wr.sg_list, count);
	request->opcode = IB_WC_SEND;
	request->signalled = flags & IB_SEND_SIGNALED;
	kernel->psn++;
	ring->tail += mana_ib_entry_slots(MANA_IB_SEND_SLOTS, count);
	mana_ib_commit(&kernel->sq);
	return 0;
}

/* Starts an entry of either of an RC QP's send queues. It is never split. */
static struct mana_hw_send *mana_ib_begin_extended(struct mana_ib_qp *qp,
						   const struct mana_ib_ring *ring, u32 seq,
						   const struct ib_send_wr *wr,
						   struct mana_ib_request *request)
{
	struct mana_hw_send *entry = mana_ib_slot(ring, 0);

	request->wr_id = wr->wr_id;
	request->signalled = (wr->send_flags | qp->kernel.signal_all) & IB_SEND_SIGNALED;

	memset(entry, 0, sizeof(*entry));
	memset(mana_ib_slot(ring, MANA_IB_BLOCK_SLOTS), 0, sizeof(struct mana_hw_send_ext));
	entry->request = cpu_to_le32(FIELD_PREP(MANA_HW_SEND_SIGNALLED, request->signalled) |
				     FIELD_PREP(MANA_HW_SEND_SEQ, seq));
	entry->msn = cpu_to_le32(qp->kernel.msn & MANA_HW_SEQ);
	return entry;
}

/* Completes the region's page list, and names it in @sge. */
static int mana_ib_put_fast_reg(struct mana_ib_qp *qp, const struct ib_reg_wr *wr,
				struct mana_hw_sge *sge)
{
	const struct mana_ib_mr *mr = to_mana_mr(wr->mr);
	size_t used = mr->pages * sizeof(__le64), offset = mana_ib_fast_reg_offset(mr->pages);
	u32 access = mana_ib_access(wr->access) | MANA_HW_ACCESS_INVALIDATE |
		     MANA_HW_ACCESS_FAST_REG;
	void *list = mr->buffer.ring.entries;
	struct mana_hw_fast_reg *descriptor;

	if (!mr->pages || wr->access & IB_ZERO_BASED)
		return -EINVAL;

	memset(list + used, 0, offset - used + sizeof(*descriptor));
	descriptor = list + offset;
	descriptor->attrs = cpu_to_le32(FIELD_PREP(MANA_HW_FAST_REG_PAGE_ORDER,
						   ilog2(wr->mr->page_size) - MANA_HW_PAGE_SHIFT) |
					FIELD_PREP(MANA_HW_FAST_REG_ACCESS, access) |
					FIELD_PREP(MANA_HW_FAST_REG_TYPE, MANA_HW_MR_GVA));
	descriptor->iova = cpu_to_le64(wr->mr->iova);
	descriptor->length = cpu_to_le64(wr->mr->length);
	mana_ib_put_sge(sge, mr->buffer.ring.dma, qp->ibqp.pd->local_dma_lkey,
			offset + sizeof(*descriptor));
	return 0;
}

static int mana_ib_post_memory(struct mana_ib_qp *qp, const struct ib_send_wr *wr,
			       struct mana_ib_request *request)
{
	struct mana_ib_ring *ring = &qp->rings[MANA_HW_RC_MEMORY_SQ];
	struct mana_hw_send_ext *ext = mana_ib_slot(ring, MANA_IB_BLOCK_SLOTS);
	struct mana_hw_sge *sge = mana_ib_slot(ring, MANA_IB_SEND_SLOTS);
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	u32 control = MANA_IB_CLIENT(40) | 1;
	struct mana_hw_send *entry;
	int err;

	entry = mana_ib_begin_extended(qp, ring, kernel->memory_seq, wr, request);
	if (wr->opcode == IB_WR_REG_MR) {
		err = mana_ib_put_fast_reg(qp, reg_wr(wr), sge);
		if (err)
			return err;
		if (mana_ib_has(to_mana_dev(qp->ibqp.device), MANA_HW_FEATURE_FMR_METADATA))
			control |= MANA_HW_WQE_METADATA;
		entry->request |= cpu_to_le32(MANA_HW_OP_FAST_REG);
		entry->key = cpu_to_le32(reg_wr(wr)->key);
		request->opcode = IB_WC_REG_MR;
	} else {
		mana_ib_put_sge(sge, MANA_HW_EMPTY_SGE_ADDR, 0, 0);
		entry->request |= cpu_to_le32(MANA_HW_OP_LOCAL_INV);
		entry->key = cpu_to_le32(wr->ex.invalidate_rkey);
		request->opcode = IB_WC_LOCAL_INV;
	}

	if (wr->send_flags & IB_SEND_FENCE)
		control |= MANA_HW_WQE_FENCE | MANA_HW_WQE_FENCE_BOTH;
	entry->wqe.format = cpu_to_le32(MANA_HW_WQE_EXTENDED);
	entry->wqe.control = cpu_to_le32(control);
	ext->other_seq = cpu_to_le32(kernel->psn & MANA_HW_SEQ);

	request->memory = true;
	request->length = 0;
	request->psn = kernel->psn;
	request->seq = kernel->memory_seq;
	WRITE_ONCE(kernel->memory_seq, request->seq + 1);
	kernel->fence_memory = true;
	ring->tail += MANA_IB_MEMORY_SLOTS;
	return 0;
}

static void mana_ib_put_remote(struct mana_hw_send *entry, const struct ib_rdma_wr *wr, u32 length)
{
	entry->rdma.addr_high = cpu_to_le32(upper_32_bits(wr->remote_addr));
	entry->rdma.addr_low = cpu_to_le32(lower_32_bits(wr->remote_addr));
	entry->rdma.key = cpu_to_le32(wr->rkey);
	entry->rdma.length = cpu_to_le32(length);
}

/* Fills in what depends on a message's opcode. Returns the device's, or -EINVAL. */
static int mana_ib_put_operands(struct mana_hw_send *entry, struct mana_hw_send_ext *ext,
				const struct ib_send_wr *wr, struct mana_ib_request *request)
{
	__le32 imm = cpu_to_le32(be32_to_cpu(wr->ex.imm_data));

	request->opcode = IB_WC_SEND;
	switch (wr->opcode) {
	case IB_WR_SEND:
		return MANA_HW_OP_SEND;
	case IB_WR_SEND_WITH_IMM:
		entry->imm = imm;
		return MANA_HW_OP_SEND_IMM;
	case IB_WR_SEND_WITH_INV:
		entry->key = cpu_to_le32(wr->ex.invalidate_rkey);
		return MANA_HW_OP_SEND_INV;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		ext->imm = imm;
		fallthrough;
	case IB_WR_RDMA_WRITE:
		request->opcode = IB_WC_RDMA_WRITE;
		mana_ib_put_remote(entry, rdma_wr(wr), request->length);
		return wr->opcode == IB_WR_RDMA_WRITE ? MANA_HW_OP_WRITE : MANA_HW_OP_WRITE_IMM;
	case IB_WR_RDMA_READ:
		request->opcode = IB_WC_RDMA_READ;
		mana_ib_put_remote(entry, rdma_wr(wr), request->length);
		return MANA_HW_OP_READ;
	default:
		return -EINVAL;
	}
}

/*
 * The memory queue runs by itself, so the first message after its requests has to
 * wait for them. One fence bit then means that, and two mean reads as well.
 */
static u32 mana_ib_put_fence(struct mana_ib_kernel_qp *kernel, struct mana_hw_send *entry,
			     struct mana_hw_send_ext *ext, bool fence_reads)
{
	if (!kernel->fence_memory)
		return fence_reads ? MANA_HW_WQE_FENCE : 0;

	kernel->fence_memory = false;
	entry->request |= cpu_to_le32(MANA_HW_SEND_FENCE);
	ext->other_seq = cpu_to_le32(kernel->memory_seq & MANA_HW_SEQ);
	return MANA_HW_WQE_FENCE | (fence_reads ? MANA_HW_WQE_FENCE_BOTH : 0);
}

static int mana_ib_post_message(struct mana_ib_qp *qp, const struct ib_send_wr *wr,
				struct mana_ib_request *request)
{
	struct mana_ib_ring *ring = &qp->rings[MANA_HW_RC_SQ];
	struct mana_ib_ring *reads = &qp->rings[MANA_HW_RC_READ_RQ];
	struct mana_hw_send_ext *ext = mana_ib_slot(ring, MANA_IB_BLOCK_SLOTS);
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	u32 room = kernel->sqe_slots - MANA_IB_SEND_SLOTS, count = wr->num_sge;
	bool is_read = wr->opcode == IB_WR_RDMA_READ;
	u32 listed = is_read ? 0 : count, control, last_psn;
	struct mana_hw_send *entry;
	u64 length;
	int op;

	if (count > (is_read ? kernel->max_read_sge : kernel->sq.max_sge) ||
	    wr->send_flags & IB_SEND_INLINE)
		return -EINVAL;

	length = mana_ib_put_list(ring, MANA_IB_SEND_SLOTS, wr->sg_list, listed);
	if (is_read)
		length = mana_ib_put_recv(reads, MANA_HW_WQE_CHECK_SEQ, kernel->psn, kernel->msn,
					  wr->sg_list, count);
	if (length > MANA_HW_MAX_TRANSFER)
		return -EINVAL;

	last_psn = kernel->psn + (length ? (length - 1) >> kernel->mtu_shift : 0);
	if (last_psn - READ_ONCE(kernel->acked) >= MANA_IB_PSN_WINDOW)
		return -ENOMEM;

	request->length = length;
	entry = mana_ib_begin_extended(qp, ring, kernel->psn, wr, request);
	op = mana_ib_put_operands(entry, ext, wr, request);
	if (op < 0)
		return op;

	control = mana_ib_put_fence(kernel, entry, ext, wr->send_flags & IB_SEND_FENCE);
	control |= is_read ? MANA_HW_WQE_CHECK_READS : MANA_HW_WQE_CHECK_SEQ;
	entry->wqe.format = cpu_to_le32(MANA_HW_WQE_EXTENDED | (room - max(listed, 1U)));
	entry->wqe.control = cpu_to_le32(control | MANA_IB_CLIENT(40) | room |
					 FIELD_PREP(MANA_HW_WQE_MTU, BIT(kernel->mtu_shift)));
	if (wr->send_flags & IB_SEND_SOLICITED)
		op |= MANA_HW_SEND_SOLICITED;
	entry->request |= cpu_to_le32(op);
	if (is_read) {
		ext->read_seq = cpu_to_le32(kernel->read_seq++);
		reads->tail += mana_ib_entry_slots(MANA_IB_RECV_SLOTS, count);
	}

	request->memory = false;
	request->psn = last_psn;
	/* The poller checks acknowledgments against this. */
	WRITE_ONCE(kernel->psn, last_psn + 1);
	kernel->msn++;
	ring->tail += kernel->sqe_slots;
	return 0;
}

/* These three return the request that failed with *@err, or NULL. */
static noinline const struct ib_send_wr *mana_ib_post_rc(struct mana_ib_qp *qp,
							 const struct ib_send_wr *wr, int *err)
{
	const struct mana_ib_ring *reads = &qp->rings[MANA_HW_RC_READ_RQ];
	const struct mana_ib_ring *memory = &qp->rings[MANA_HW_RC_MEMORY_SQ];
	const struct mana_ib_ring *sends = &qp->rings[MANA_HW_RC_SQ];
	u32 reads_tail = reads->tail, memory_tail = memory->tail, sends_tail = sends->tail;
	struct mana_ib_request *request;

	for (; wr; wr = wr->next) {
		request = mana_ib_reserve(&qp->kernel.sq);
		if (!request)
			*err = -ENOMEM;
		else if (wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV)
			*err = mana_ib_post_memory(qp, wr, request);
		else
			*err = mana_ib_post_message(qp, wr, request);
		if (*err)
			break;
		mana_ib_commit(&qp->kernel.sq);
	}

	/* The SQ's entries may depend on those of the other two. */
	if (reads->tail != reads_tail)
		mana_ib_ring_doorbell(qp, MANA_HW_DB_RQ, reads, 0);
	if (memory->tail != memory_tail)
		mana_ib_ring_doorbell(qp, MANA_HW_DB_SQ, memory, 0);
	if (sends->tail != sends_tail)
		mana_ib_ring_doorbell(qp, MANA_HW_DB_SQ, sends, 0);
	return wr;
}

static __always_inline const struct ib_send_wr *
mana_ib_post_ud(struct mana_ib_qp *qp, const struct ib_send_wr *first, int *err)
{
	const struct ib_send_wr *wr;

	for (wr = first; wr; wr = wr->next) {
		*err = mana_ib_post_datagram(qp, ud_wr(wr));
		if (unlikely(*err))
			break;
	}
	if (likely(wr != first))
		mana_ib_ring_doorbell(qp, MANA_HW_DB_SQ, &qp->rings[MANA_HW_UD_SQ], 0);
	return wr;
}

static const struct ib_send_wr *mana_ib_post_unsent(struct mana_ib_qp *qp,
						    const struct ib_send_wr *wr, int *err)
{
	for (; wr; wr = wr->next) {
		*err = mana_ib_post_to_closed(&qp->kernel.sq, wr->wr_id);
		if (*err)
			break;
	}
	return wr;
}

int mana_ib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr)
{
	struct mana_ib_qp *qp = to_mana_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->kernel.sq.lock, flags);
	if (unlikely(!qp->kernel.sq.open))
		wr = mana_ib_post_unsent(qp, wr, &err);
	else if (ibqp->qp_type == IB_QPT_RC)
		wr = mana_ib_post_rc(qp, wr, &err);
	else
		wr = mana_ib_post_ud(qp, wr, &err);
	spin_unlock_irqrestore(&qp->kernel.sq.lock, flags);

	if (unlikely(err))
		*bad_wr = wr;
	return err;
}
