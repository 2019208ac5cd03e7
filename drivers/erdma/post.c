// SPDX-License-Identifier: GPL-2.0-only
/* Posting to the queues of kernel QPs. */

#include "verbs.h"

/* Entries are laid out in halves of a block, each the size of one buffer. */
#define ERDMA_HALVES (ERDMA_BLOCK_SIZE / sizeof(struct erdma_buf))

#define ERDMA_DATAGRAM_OPCODES	(BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_IMM))
#define ERDMA_SEND_OPCODES	(ERDMA_DATAGRAM_OPCODES | BIT_ULL(IB_WR_SEND_WITH_INV))
#define ERDMA_WRITE_OPCODES	(BIT_ULL(IB_WR_RDMA_WRITE) | BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM))
#define ERDMA_READ_OPCODES	(BIT_ULL(IB_WR_RDMA_READ) | BIT_ULL(IB_WR_RDMA_READ_WITH_INV))
#define ERDMA_LOCAL_OPCODES	(BIT_ULL(IB_WR_REG_MR) | BIT_ULL(IB_WR_LOCAL_INV))
#define ERDMA_ATOMIC_OPCODES	(BIT_ULL(IB_WR_ATOMIC_CMP_AND_SWP) | \
				 BIT_ULL(IB_WR_ATOMIC_FETCH_AND_ADD))

/* A Q_Key with this bit is not the sender's to choose. */
#define ERDMA_CONTROLLED_QKEY	BIT(31)

#define ERDMA_OP(op, wc) { .header = (u32)(op) << __bf_shf(ERDMA_SQE_OP), .wc_opcode = (wc) }

static const struct {
	u32 header;
	u32 wc_opcode;
} erdma_ops[] = {
	[IB_WR_SEND] = ERDMA_OP(ERDMA_OP_SEND, IB_WC_SEND),
	[IB_WR_SEND_WITH_IMM] = ERDMA_OP(ERDMA_OP_SEND_IMM, IB_WC_SEND),
	[IB_WR_SEND_WITH_INV] = ERDMA_OP(ERDMA_OP_SEND_INV, IB_WC_SEND),
	[IB_WR_RDMA_WRITE] = ERDMA_OP(ERDMA_OP_WRITE, IB_WC_RDMA_WRITE),
	[IB_WR_RDMA_WRITE_WITH_IMM] = ERDMA_OP(ERDMA_OP_WRITE_IMM, IB_WC_RDMA_WRITE),
	[IB_WR_RDMA_READ] = ERDMA_OP(ERDMA_OP_READ, IB_WC_RDMA_READ),
	[IB_WR_RDMA_READ_WITH_INV] = ERDMA_OP(ERDMA_OP_READ_INV, IB_WC_RDMA_READ),
	[IB_WR_ATOMIC_CMP_AND_SWP] = ERDMA_OP(ERDMA_OP_CMP_SWAP, IB_WC_COMP_SWAP),
	[IB_WR_ATOMIC_FETCH_AND_ADD] = ERDMA_OP(ERDMA_OP_FETCH_ADD, IB_WC_FETCH_ADD),
	[IB_WR_LOCAL_INV] = ERDMA_OP(ERDMA_OP_LOCAL_INV, IB_WC_LOCAL_INV),
	[IB_WR_REG_MR] = ERDMA_OP(ERDMA_OP_FAST_REG, IB_WC_REG_MR),
};

#define ERDMA_SEND_FLAGS (IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED)

static const u32 erdma_send_flags[ERDMA_SEND_FLAGS + 1] = {
	[IB_SEND_FENCE] = ERDMA_SQE_FENCE,
	[IB_SEND_SIGNALED] = ERDMA_SQE_SIGNALLED,
	[IB_SEND_SOLICITED] = ERDMA_SQE_SOLICITED,
	[IB_SEND_FENCE | IB_SEND_SIGNALED] = ERDMA_SQE_FENCE | ERDMA_SQE_SIGNALLED,
	[IB_SEND_FENCE | IB_SEND_SOLICITED] = ERDMA_SQE_FENCE | ERDMA_SQE_SOLICITED,
	[IB_SEND_SIGNALED | IB_SEND_SOLICITED] = ERDMA_SQE_SIGNALLED | ERDMA_SQE_SOLICITED,
	[ERDMA_SEND_FLAGS] = ERDMA_SQE_FENCE | ERDMA_SQE_SIGNALLED | ERDMA_SQE_SOLICITED,
};

u64 erdma_send_opcodes(const struct erdma_caps *caps, bool datagram)
{
	if (datagram)
		return ERDMA_DATAGRAM_OPCODES;
	return ERDMA_SEND_OPCODES | ERDMA_WRITE_OPCODES | ERDMA_READ_OPCODES |
	       ERDMA_LOCAL_OPCODES | (caps->atomics ? ERDMA_ATOMIC_OPCODES : 0);
}

/*
 * An entry in the making. The functions that fill it return the number of halves
 * that it takes, or a negative errno.
 */
struct erdma_draft {
	struct hca_ring ring;
	struct erdma_sqe *sqe;
	u64 header;
	u32 opcode;
	u16 start;
};

static __always_inline struct erdma_buf *erdma_half(const struct erdma_draft *draft, u32 half)
{
	struct erdma_buf *halves = draft->ring.entries;
	u32 mask = draft->ring.mask * ERDMA_HALVES + 1;

	if (__builtin_constant_p(half) && half < ERDMA_HALVES)
		return (struct erdma_buf *)draft->sqe + half;
	return halves + ((draft->start * ERDMA_HALVES + half) & mask);
}

static __always_inline void erdma_set_buf(struct erdma_buf *buf, u64 addr, u32 length, u32 key)
{
	buf->addr = cpu_to_le64(addr);
	buf->length = cpu_to_le32(length);
	buf->key = cpu_to_le32(key);
}

static __always_inline void erdma_set_rdma(struct erdma_sqe *sqe, u64 addr, u32 key)
{
	sqe->msg.rdma.key = cpu_to_le32(key);
	sqe->msg.rdma.addr_low = cpu_to_le32(lower_32_bits(addr));
	sqe->msg.rdma.addr_high = cpu_to_le32(upper_32_bits(addr));
	sqe->msg.rdma.reserved = 0;
}

/* Copies a request's data to byte @offset of the ring. Returns its length. */
static noinline int erdma_copy_inline(void *ring, u32 size, u32 offset,
				      const struct ib_send_wr *wr)
{
	u32 total = 0, length, first;
	const void *data;
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		data = (const void *)(uintptr_t)wr->sg_list[i].addr;
		length = wr->sg_list[i].length;
		if (length > ERDMA_MAX_INLINE - total)
			return -EINVAL;

		offset &= size - 1;
		first = min(length, size - offset);
		memcpy(ring + offset, data, first);
		memcpy(ring, data + first, length - first);
		offset += length;
		total += length;
	}
	return total;
}

/* Appends the data of a send or write to the @half halves before it. */
static __always_inline int erdma_fill_data(struct erdma_draft *draft, const struct ib_send_wr *wr,
					   u32 half)
{
	const struct ib_sge *sge = wr->sg_list;
	u32 count = wr->num_sge;
	u64 length = 0;

	if (unlikely(wr->send_flags & IB_SEND_INLINE)) {
		int bytes = erdma_copy_inline(draft->ring.entries,
					      hca_ring_depth(&draft->ring) * ERDMA_BLOCK_SIZE,
					      draft->start * ERDMA_BLOCK_SIZE +
					      half * sizeof(struct erdma_buf), wr);

		if (bytes < 0)
			return bytes;
		draft->sqe->msg.length = cpu_to_le32(bytes);
		draft->header |= ERDMA_SQE_INLINE | FIELD_PREP(ERDMA_SQE_COUNT, bytes);
		return half + DIV_ROUND_UP(bytes, sizeof(struct erdma_buf));
	}

	if (likely(count == 1)) {
		draft->header |= FIELD_PREP(ERDMA_SQE_COUNT, 1);
		draft->sqe->msg.length = cpu_to_le32(sge->length);
		erdma_set_buf(erdma_half(draft, half), sge->addr, sge->length, sge->lkey);
		return half + 1;
	}

	if (unlikely(count > ERDMA_MAX_SEND_SGE))
		return -EINVAL;
	draft->header |= FIELD_PREP(ERDMA_SQE_COUNT, count);

	for (; count; count--, sge++) {
		erdma_set_buf(erdma_half(draft, half++), sge->addr, sge->length, sge->lkey);
		length += sge->length;
	}
	if (unlikely(length > U32_MAX))
		return -EINVAL;
	draft->sqe->msg.length = cpu_to_le32(length);
	return half;
}

static __always_inline void erdma_fill_datagram(struct erdma_sqe *sqe, const struct erdma_qp *qp,
						const struct ib_ud_wr *wr)
{
	u32 qkey = wr->remote_qkey & ERDMA_CONTROLLED_QKEY ? READ_ONCE(qp->qkey) : wr->remote_qkey;

	sqe->msg.ud.qkey = cpu_to_le32(qkey);
	sqe->msg.ud.qpn = cpu_to_le32(wr->remote_qpn);
	sqe->msg.ud.ah = cpu_to_le32(to_erdma_ah(wr->ah)->number);
	sqe->msg.ud.reserved = 0;
}

static __always_inline int erdma_fill_read(struct erdma_draft *draft, const struct ib_rdma_wr *wr)
{
	const struct ib_sge *sink = wr->wr.sg_list;

	if (unlikely(wr->wr.num_sge != ERDMA_MAX_READ_SGE))
		return -EINVAL;

	/* A read that invalidates does so to the key of its own buffer. */
	draft->sqe->msg.invalidate_key = cpu_to_le32(wr->wr.ex.invalidate_rkey);
	draft->sqe->msg.length = cpu_to_le32(sink->length);
	erdma_set_rdma(draft->sqe, sink->addr, sink->lkey);
	erdma_set_buf(erdma_half(draft, ERDMA_HALVES), wr->remote_addr, sink->length, wr->rkey);
	return ERDMA_HALVES + 1;
}

static __always_inline int erdma_fill_atomic(struct erdma_draft *draft,
					     const struct ib_atomic_wr *wr)
{
	bool swap = wr->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP;
	const struct ib_sge *result = wr->wr.sg_list;

	if (unlikely(wr->wr.num_sge != 1))
		return -EINVAL;

	draft->sqe->atomic.reserved = 0;
	draft->sqe->atomic.operand = cpu_to_le64(swap ? wr->swap : wr->compare_add);
	draft->sqe->atomic.compare = cpu_to_le64(swap ? wr->compare_add : 0);
	erdma_set_buf(erdma_half(draft, ERDMA_HALVES), wr->remote_addr, 0, wr->rkey);
	erdma_set_buf(erdma_half(draft, ERDMA_HALVES + 1), result->addr, result->length,
		      result->lkey);
	return ERDMA_HALVES + 2;
}

static __always_inline int erdma_fill_fast_reg(struct erdma_draft *draft,
					       const struct ib_reg_wr *wr)
{
	const struct erdma_mr *mr = to_erdma_mr(wr->mr);
	bool in_table = mr->fast.count > ERDMA_INLINE_PAGES;
	u8 rights = erdma_rights(wr->access);
	__le64 *pages;
	u32 i;

	if (unlikely(mr->type != ERDMA_MR_FAST_REG || mr->ibmr.length > U32_MAX))
		return -EINVAL;

	draft->sqe->reg.iova = cpu_to_le64(mr->ibmr.iova);
	draft->sqe->reg.length = cpu_to_le32(mr->ibmr.length);
	draft->sqe->reg.key = cpu_to_le32(wr->key);
	draft->sqe->reg.attrs = cpu_to_le32(FIELD_PREP(ERDMA_FAST_REG_PAGES, mr->fast.count) |
					    FIELD_PREP(ERDMA_FAST_REG_LEVEL, in_table) |
					    FIELD_PREP(ERDMA_FAST_REG_RIGHTS, rights));
	draft->sqe->reg.reserved = 0;
	if (in_table || !mr->fast.count)
		return ERDMA_HALVES;

	pages = (__le64 *)erdma_half(draft, ERDMA_HALVES);
	for (i = 0; i < mr->fast.count; i++)
		pages[i] = mr->fast.table.entries[i];
	return 2 * ERDMA_HALVES;
}

static __always_inline int erdma_fill(struct erdma_draft *draft, const struct erdma_qp *qp,
				      const struct ib_send_wr *wr)
{
	struct erdma_sqe *sqe = draft->sqe;
	u64 opcode = BIT_ULL(draft->opcode);

	if (opcode & ERDMA_SEND_OPCODES) {
		if (draft->opcode == IB_WR_SEND_WITH_INV)
			sqe->msg.invalidate_key = cpu_to_le32(wr->ex.invalidate_rkey);
		else
			sqe->msg.imm = wr->ex.imm_data;
		if (!qp->kernel.sq.datagram)
			return erdma_fill_data(draft, wr,
					       ERDMA_SQE_SEND_HEAD / sizeof(struct erdma_buf));

		erdma_fill_datagram(sqe, qp, ud_wr(wr));
		return erdma_fill_data(draft, wr, ERDMA_HALVES);
	}
	if (opcode & ERDMA_WRITE_OPCODES) {
		sqe->msg.imm = wr->ex.imm_data;
		erdma_set_rdma(sqe, rdma_wr(wr)->remote_addr, rdma_wr(wr)->rkey);
		return erdma_fill_data(draft, wr, ERDMA_HALVES);
	}
	if (opcode & ERDMA_READ_OPCODES)
		return erdma_fill_read(draft, rdma_wr(wr));
	if (opcode & ERDMA_ATOMIC_OPCODES)
		return erdma_fill_atomic(draft, atomic_wr(wr));
	if (draft->opcode == IB_WR_REG_MR)
		return erdma_fill_fast_reg(draft, reg_wr(wr));

	*sqe = (struct erdma_sqe) { .reg.key = cpu_to_le32(wr->ex.invalidate_rkey) };
	return ERDMA_HALVES;
}

/* Writes a request at @start, where there is room for the largest. Returns its blocks. */
static __always_inline int erdma_write_send(struct erdma_qp *qp, const struct ib_send_wr *wr,
					    u16 start)
{
	struct erdma_wq *sq = &qp->kernel.sq;
	struct erdma_draft draft = {
		.ring = sq->queue.ring,
		.sqe = hca_ring_entry(&sq->queue.ring, struct erdma_sqe, start),
		.opcode = wr->opcode,
		.start = start,
	};
	struct erdma_slot *slot = &sq->slots[start & sq->queue.ring.mask];
	u32 opcode = draft.opcode, blocks, i;
	int halves;

	if (unlikely(opcode >= ARRAY_SIZE(erdma_ops) || !(qp->kernel.opcodes & BIT_ULL(opcode))))
		return -EINVAL;

	draft.header = qp->kernel.header | erdma_ops[opcode].header |
		       erdma_send_flags[wr->send_flags & ERDMA_SEND_FLAGS];
	slot->opcode = erdma_ops[opcode].wc_opcode;
	slot->wr_id = wr->wr_id;
	slot->start = start;

	halves = erdma_fill(&draft, qp, wr);
	if (unlikely(halves < 0))
		return halves;

	blocks = DIV_ROUND_UP((u32)halves, ERDMA_HALVES);
	slot->blocks = blocks;
	/* What earlier requests left in these slots must not match a completion. */
	for (i = 1; i < blocks; i++)
		sq->slots[(start + i) & draft.ring.mask].start = start;
	draft.sqe->header = cpu_to_le64(draft.header |
					FIELD_PREP(ERDMA_SQE_MORE_BLOCKS, blocks - 1) |
					FIELD_PREP(ERDMA_SQE_END, (u16)(start + blocks)));
	return blocks;
}

static noinline void erdma_announce_late(struct erdma_wq *wq, u64 doorbell)
{
	struct erdma_qp *qp = to_erdma_qp(wq->ibqp);

	wq->posted_late = true;
	wq->posted_at = jiffies;
	if (!erdma_has_failed(to_erdma_dev(qp->ibqp.device)))
		erdma_queue_ring(&wq->queue, doorbell);
	queue_work(qp->kernel.flusher, &qp->kernel.flush);
}

/* Hands the requests before @head to the device. */
static __always_inline void erdma_announce(struct erdma_wq *wq, u16 head, u64 doorbell)
{
	/* Pairs with erdma_wq_pending(): the slots are filled before they are read. */
	smp_store_release(&wq->head, head);
	if (likely(!wq->flushing))
		erdma_queue_ring(&wq->queue, doorbell);
	else
		erdma_announce_late(wq, doorbell);
}

static __always_inline u16 erdma_wq_used(const struct erdma_wq *wq, u16 head)
{
	/* Pairs with erdma_wq_retire(): the slots are read before they are reused. */
	return head - smp_load_acquire(&wq->tail);
}

int erdma_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		    const struct ib_send_wr **bad_wr)
{
	struct erdma_qp *qp = to_erdma_qp(ibqp);
	struct erdma_wq *sq = &qp->kernel.sq;
	unsigned long flags;
	int blocks = 0;
	u16 head, last;

	spin_lock_irqsave(&sq->lock, flags);
	head = sq->head;
	/* The last index that leaves room for the largest request */
	last = head - erdma_wq_used(sq, head) + hca_ring_depth(&sq->queue.ring) -
	       ERDMA_SQE_MAX_BLOCKS;

	for (; wr; wr = wr->next, head += blocks) {
		blocks = likely((s16)(last - head) >= 0) ? erdma_write_send(qp, wr, head) : -ENOMEM;
		if (unlikely(blocks < 0)) {
			*bad_wr = wr;
			break;
		}
	}
	if (likely(head != sq->head))
		erdma_announce(sq, head, (qp->kernel.header & ERDMA_WQ_DB_QPN) | head);
	spin_unlock_irqrestore(&sq->lock, flags);
	return min(blocks, 0);
}

static __always_inline int erdma_post_one_recv(struct erdma_qp *qp, const struct ib_recv_wr *wr)
{
	static const struct ib_sge no_buffer;
	const struct ib_sge *sge = wr->sg_list;
	struct erdma_wq *rq = &qp->kernel.rq;
	u16 start = rq->head, end = start + 1;
	struct erdma_rqe *rqe = hca_ring_entry(&rq->queue.ring, struct erdma_rqe, start);
	struct erdma_slot *slot = &rq->slots[start & rq->queue.ring.mask];
	u64 doorbell = (qp->kernel.header & ERDMA_WQ_DB_QPN) | end;

	if (unlikely(wr->num_sge != ERDMA_MAX_RECV_SGE)) {
		if (wr->num_sge)
			return -EINVAL;
		sge = &no_buffer;
	}
	if (unlikely(erdma_wq_used(rq, start) > rq->queue.ring.mask))
		return -ENOMEM;

	slot->wr_id = wr->wr_id;
	slot->length = sge->length;
	rqe->doorbell = cpu_to_le64(doorbell);
	erdma_set_buf(&rqe->buf, sge->addr, sge->length, sge->lkey);

	/* No device is known to take one doorbell for several receives. */
	erdma_announce(rq, end, doorbell);
	return 0;
}

int erdma_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr)
{
	struct erdma_qp *qp = to_erdma_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->kernel.rq.lock, flags);
	for (; wr; wr = wr->next) {
		err = erdma_post_one_recv(qp, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&qp->kernel.rq.lock, flags);
	return err;
}
