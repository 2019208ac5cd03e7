// SPDX-License-Identifier: GPL-2.0-only
/*
 * Posting to the queues of kernel QPs. Each verb looks at the generation once. It
 * is a constant in the functions below that, so their switches cost nothing.
 */

#include "verbs.h"

#define IRDMA_SENDS	(BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_IMM) | \
			 BIT_ULL(IB_WR_SEND_WITH_INV))
#define IRDMA_WRITES	(BIT_ULL(IB_WR_RDMA_WRITE) | BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM))
#define IRDMA_READS	(BIT_ULL(IB_WR_RDMA_READ) | BIT_ULL(IB_WR_RDMA_READ_WITH_INV))
#define IRDMA_LOCALS	(BIT_ULL(IB_WR_REG_MR) | BIT_ULL(IB_WR_LOCAL_INV))

/* A Q_Key with this bit is not the sender's to choose. */
#define IRDMA_CONTROLLED_QKEY	BIT(31)

#define IRDMA_OP(op, bits)	((u64)IRDMA_OP_##op << __bf_shf(IRDMA_WQE_OP) | (bits))

/* By opcode, the header without and with IB_SEND_SOLICITED, and what the completion says. */
static const struct {
	u64 header[2];
	u8 wc_opcode;
} irdma_ops[] = {
	[IB_WR_SEND] = { { IRDMA_OP(SEND, 0), IRDMA_OP(SEND_SOLICITED, 0) }, IB_WC_SEND },
	[IB_WR_SEND_WITH_IMM] = { { IRDMA_OP(SEND, IRDMA_WQE_IMMEDIATE),
				    IRDMA_OP(SEND_SOLICITED, IRDMA_WQE_IMMEDIATE) }, IB_WC_SEND },
	[IB_WR_SEND_WITH_INV] = { { IRDMA_OP(SEND_INV, 0), IRDMA_OP(SEND_SOLICITED_INV, 0) },
				  IB_WC_SEND },
	[IB_WR_RDMA_WRITE] = { { IRDMA_OP(WRITE, 0), IRDMA_OP(WRITE_SOLICITED, 0) },
			       IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { { IRDMA_OP(WRITE, IRDMA_WQE_IMMEDIATE),
					  IRDMA_OP(WRITE_SOLICITED, IRDMA_WQE_IMMEDIATE) },
					IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_READ] = { { IRDMA_OP(READ, 0), IRDMA_OP(READ, 0) }, IB_WC_RDMA_READ },
	[IB_WR_RDMA_READ_WITH_INV] = { { IRDMA_OP(READ_INV, 0), IRDMA_OP(READ_INV, 0) },
				       IB_WC_RDMA_READ },
	[IB_WR_LOCAL_INV] = { { IRDMA_OP(LOCAL_INV, IRDMA_WQE_LOCAL_FENCE),
				IRDMA_OP(LOCAL_INV, IRDMA_WQE_LOCAL_FENCE) }, IB_WC_LOCAL_INV },
	[IB_WR_REG_MR] = { { IRDMA_OP(FAST_REG, IRDMA_WQE_LOCAL_FENCE),
			     IRDMA_OP(FAST_REG, IRDMA_WQE_LOCAL_FENCE) }, IB_WC_REG_MR },
};

#define IRDMA_SEND_FLAGS (IB_SEND_FENCE | IB_SEND_SIGNALED)

static const u64 irdma_send_flags[IRDMA_SEND_FLAGS + 1] = {
	[IB_SEND_FENCE] = IRDMA_WQE_READ_FENCE,
	[IB_SEND_SIGNALED] = IRDMA_WQE_SIGNALLED,
	[IRDMA_SEND_FLAGS] = IRDMA_WQE_READ_FENCE | IRDMA_WQE_SIGNALLED,
};

u64 irdma_send_opcodes(bool datagram, u32 abilities)
{
	u64 opcodes = IRDMA_SENDS | IRDMA_WRITES | IRDMA_READS | IRDMA_LOCALS;

	if (datagram)
		opcodes = IRDMA_SENDS & ~BIT_ULL(IB_WR_SEND_WITH_INV);
	if (!(abilities & IRDMA_CAN_SEND_IMMEDIATE))
		opcodes &= ~BIT_ULL(IB_WR_SEND_WITH_IMM);
	if (!(abilities & IRDMA_CAN_WRITE_IMMEDIATE))
		opcodes &= ~BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM);
	return opcodes;
}

/* The valid bit of the lap that a free-running count of quanta lies on. */
static __always_inline u64 irdma_lap(const struct irdma_wq *wq, u32 position)
{
	return position & hca_ring_depth(&wq->ring) ? 0 : IRDMA_VALID;
}

static __always_inline void irdma_publish(struct irdma_wqe *wqe, u64 header)
{
	/* The device reads ahead of the doorbell, and a receive ring has none. */
	dma_wmb();
	WRITE_ONCE(wqe->header, cpu_to_le64(header));
}

static __always_inline void irdma_wq_count(struct irdma_wq *wq)
{
	/* Pairs with irdma_wq_head(): the slot is filled before it is read. */
	smp_store_release(&wq->head, wq->head + 1);
}

/* A request can complete as soon as it is valid, and pollers must know of it by then. */
static __always_inline void irdma_submit(struct irdma_wq *wq, struct irdma_wqe *wqe, u64 header)
{
	irdma_wq_count(wq);
	irdma_publish(wqe, header);
}

static __always_inline void irdma_set_fragment(enum irdma_gen gen, struct irdma_fragment *fragment,
					       u64 address, u32 length, u32 key, u64 valid)
{
	fragment->address = cpu_to_le64(address);
	fragment->extent = irdma_fragment_extent(gen, length, key, valid);
}

/* Writes the fragments that follow the first quantum. Returns the header's count of them. */
static __always_inline u64 irdma_set_more(enum irdma_gen gen, struct irdma_wqe *wqe,
					  const struct ib_sge *sge, u32 count, u64 valid)
{
	struct irdma_fragment *fragment = (struct irdma_fragment *)(wqe + 1);
	const struct ib_sge *end = sge + count;

	for (; sge < end; sge++)
		irdma_set_fragment(gen, fragment++, sge->addr, sge->length, sge->lkey, valid);

	switch (gen) {
	case IRDMA_GEN1:
		break;
	case IRDMA_GEN2:
		if (count % 2) {
			irdma_set_fragment(gen, fragment, 0, 0, 0, valid);
			count++;
		}
		break;
	}
	return FIELD_PREP(IRDMA_WQE_MORE_FRAGMENTS, count);
}

/* Writes all fragments of a WQE without immediate data. Returns their bits of its header. */
static __always_inline u64 irdma_set_fragments(enum irdma_gen gen, struct irdma_wqe *wqe,
					       const struct ib_sge *sge, u32 count, u64 valid)
{
	if (unlikely(!count)) {
		irdma_set_fragment(gen, &wqe->first, 0, 0, 0, valid);
		return 0;
	}

	irdma_set_fragment(gen, &wqe->first, sge->addr, sge->length, sge->lkey, valid);
	return count == 1 ? 0 : irdma_set_more(gen, wqe, sge + 1, count - 1, valid);
}

static __always_inline u64 irdma_total_length(const struct ib_sge *sge, u32 count)
{
	u64 length = 0;

	if (likely(count == 1))
		return sge->length;
	for (; count; count--, sge++)
		length += sge->length;
	return length;
}

/* Copies @length bytes, which the QP's limit has let through. */
static noinline void irdma_set_inline(enum irdma_gen gen, struct irdma_wqe *wqe,
				      const struct ib_send_wr *wr, u32 length, u64 valid)
{
	u8 bytes[IRDMA_GEN2_MAX_INLINE] = {}, *next = bytes, *quantum;
	int i;

	for (i = 0; i < wr->num_sge; next += wr->sg_list[i++].length)
		memcpy(next, (const void *)(uintptr_t)wr->sg_list[i].addr, wr->sg_list[i].length);

	/* No more gets here, but clang cannot know that, and warns of a read past the end. */
	length = min_t(u32, length, sizeof(bytes));
	switch (gen) {
	case IRDMA_GEN1:
		memcpy(&wqe->first, bytes, IRDMA_GEN1_INLINE_FIRST);
		if (length > IRDMA_GEN1_INLINE_FIRST)
			memcpy(wqe + 1, bytes + IRDMA_GEN1_INLINE_FIRST, IRDMA_QUANTUM);
		break;
	case IRDMA_GEN2:
		memcpy(wqe->data, bytes, IRDMA_INLINE_FIRST);
		for (i = IRDMA_INLINE_FIRST; i < length; i += IRDMA_INLINE_PER_QUANTUM) {
			wqe++;
			quantum = (u8 *)wqe;
			memcpy(quantum, bytes + i, IRDMA_INLINE_PER_QUANTUM);
			quantum[IRDMA_INLINE_PER_QUANTUM] = valid ? IRDMA_INLINE_VALID : 0;
		}
		break;
	}
}

static_assert((IRDMA_GEN2_MAX_INLINE - IRDMA_INLINE_FIRST) % IRDMA_INLINE_PER_QUANTUM == 0);

/* Fills the rest of a chunk with NOPs. Returns where the next one starts. */
static noinline u32 irdma_pad(struct irdma_wq *sq, u32 position, u32 chunk)
{
	struct irdma_wqe *wqe;

	for (; position % chunk; position++) {
		wqe = hca_ring_entry(&sq->ring, struct irdma_wqe, position);
		memset(wqe, 0, offsetof(struct irdma_wqe, header));
		irdma_publish(wqe, IRDMA_OP(NOP, irdma_lap(sq, position)));
	}
	return position;
}

/* Keeps the device from taking what an earlier lap left in the next block for a WQE. */
static noinline void irdma_wipe_ahead(struct irdma_wq *sq, u32 position)
{
	u32 next = position + IRDMA_SQ_WIPE;

	memset64((u64 *)hca_ring_entry(&sq->ring, struct irdma_wqe, next),
		 irdma_lap(sq, next) ? 0 : U64_MAX, IRDMA_SQ_WIPE * IRDMA_QUANTUM / sizeof(u64));
}

/*
 * Finds the place of a send. Even with padding, n requests span less than n times
 * the largest size, so the queue's capacity leaves the ring's spare quanta free.
 */
static __always_inline struct irdma_wqe *irdma_place(enum irdma_gen gen, struct irdma_wq *sq,
						     struct irdma_slot *slot, u32 quanta,
						     u64 *valid)
{
	u32 position = sq->position, chunk = 0;

	switch (gen) {
	case IRDMA_GEN1:
		chunk = IRDMA_GEN1_CHUNK_QUANTA;
		/* The device reads a chunk at once, and an earlier lap may have left data here. */
		if (quanta == 1 && position % chunk == 0)
			hca_ring_entry(&sq->ring, struct irdma_wqe, position + 1)->header =
				cpu_to_le64(irdma_lap(sq, position) ^ IRDMA_VALID);
		break;
	case IRDMA_GEN2:
		chunk = IRDMA_GEN2_CHUNK_QUANTA;
		break;
	}
	if (quanta > 1 && position % chunk + quanta > chunk)
		position = irdma_pad(sq, position, chunk);
	if (unlikely(position % IRDMA_SQ_WIPE == 0))
		irdma_wipe_ahead(sq, position);

	sq->position = position + quanta;
	slot->start = position & sq->ring.mask;
	*valid = irdma_lap(sq, position);
	return hca_ring_entry(&sq->ring, struct irdma_wqe, position);
}

/* Adds to @header what names the remote side, and returns the word that does the rest. */
static __always_inline u64 irdma_aim(const struct irdma_qp *qp, const struct ib_send_wr *wr,
				     u32 opcode, u64 *header)
{
	const struct ib_ud_wr *ud = ud_wr(wr);

	if (!(BIT_ULL(opcode) & IRDMA_SENDS)) {
		*header |= FIELD_PREP(IRDMA_WQE_STAG, rdma_wr(wr)->rkey);
		return rdma_wr(wr)->remote_addr;
	}
	if (!qp->kernel.sq.datagram) {
		if (opcode == IB_WR_SEND_WITH_INV)
			*header |= FIELD_PREP(IRDMA_WQE_STAG, wr->ex.invalidate_rkey);
		return 0;
	}

	*header |= FIELD_PREP(IRDMA_WQE_AH, container_of(ud->ah, struct irdma_ah, ibah)->number);
	return FIELD_PREP(IRDMA_UD_QPN, ud->remote_qpn) |
	       FIELD_PREP(IRDMA_UD_QKEY, ud->remote_qkey & IRDMA_CONTROLLED_QKEY ?
					 READ_ONCE(qp->qkey) : ud->remote_qkey);
}

/* Whether a read has more buffers than the generation can scatter it into. */
static __always_inline bool irdma_read_is_too_wide(enum irdma_gen gen, u32 opcode, u32 count)
{
	switch (gen) {
	case IRDMA_GEN1:
		return count > IRDMA_GEN1_MAX_READ_SGE && (BIT_ULL(opcode) & IRDMA_READS);
	case IRDMA_GEN2:
		break;
	}
	return false;
}

/* A send, a write or a read. */
static __always_inline int irdma_write_transfer(enum irdma_gen gen, struct irdma_qp *qp,
						const struct ib_send_wr *wr, u32 opcode,
						struct irdma_slot *slot, u64 header)
{
	bool immediate = header & IRDMA_WQE_IMMEDIATE;
	struct irdma_wq *sq = &qp->kernel.sq;
	u32 count = wr->num_sge;
	struct irdma_wqe *wqe;
	u64 length, valid;

	if (unlikely(count > sq->sges || irdma_read_is_too_wide(gen, opcode, count)))
		return -EINVAL;
	length = irdma_total_length(wr->sg_list, count);
	if (unlikely(length > IRDMA_MESSAGE_MAX))
		return -EINVAL;
	slot->length = length;

	if (unlikely(wr->send_flags & IB_SEND_INLINE) && !(BIT_ULL(opcode) & IRDMA_READS)) {
		if (length > qp->cap.max_inline_data)
			return -EINVAL;
		wqe = irdma_place(gen, sq, slot, irdma_inline_quanta(gen, length), &valid);
		wqe->immediate = cpu_to_le64(immediate ? be32_to_cpu(wr->ex.imm_data) : 0);
		irdma_set_inline(gen, wqe, wr, length, valid);
		header |= IRDMA_WQE_INLINE | FIELD_PREP(IRDMA_WQE_INLINE_BYTES, length);
	} else if (unlikely(immediate)) {
		wqe = irdma_place(gen, sq, slot, irdma_fragment_quanta(count + 1), &valid);
		wqe->immediate = cpu_to_le64(be32_to_cpu(wr->ex.imm_data));
		memset(wqe->data, 0, sizeof(wqe->data));
		header |= irdma_set_more(gen, wqe, wr->sg_list, count, valid);
	} else {
		wqe = irdma_place(gen, sq, slot, irdma_fragment_quanta(count), &valid);
		header |= irdma_set_fragments(gen, wqe, wr->sg_list, count, valid);
	}

	wqe->target = cpu_to_le64(irdma_aim(qp, wr, opcode, &header));
	irdma_submit(sq, wqe, header | valid);
	return 0;
}

static __always_inline enum irdma_page_code irdma_page_code(u32 size)
{
	if (likely(size == SZ_4K))
		return IRDMA_PAGE_4K;
	return size == SZ_2M ? IRDMA_PAGE_2M : IRDMA_PAGE_1G;
}

static __always_inline int irdma_write_fast_reg(enum irdma_gen gen, struct irdma_wq *sq,
						const struct ib_reg_wr *wr, struct irdma_slot *slot,
						u64 header)
{
	const struct irdma_mr *mr = to_irdma_mr(wr->mr);
	u32 list = mr->pages.pbl.index;
	struct irdma_wqe *wqe;
	u64 valid;

	if (unlikely(!mr->mapped || mr->ibmr.length > FIELD_MAX(IRDMA_FAST_REG_LENGTH)))
		return -EINVAL;

	wqe = irdma_place(gen, sq, slot, 1, &valid);
	wqe->start = cpu_to_le64(mr->ibmr.iova);
	wqe->source = cpu_to_le64((mr->first_page & IRDMA_FAST_REG_ADDRESS) |
				  FIELD_PREP(IRDMA_FAST_REG_PBLE_HIGH, upper_16_bits(list)));
	wqe->target = cpu_to_le64(mr->ibmr.length |
				  FIELD_PREP(IRDMA_FAST_REG_PBLE_LOW, lower_16_bits(list)));
	header |= IRDMA_WQE_BY_ADDRESS | FIELD_PREP(IRDMA_WQE_STAG, wr->key) |
		  FIELD_PREP(IRDMA_WQE_RIGHTS, irdma_rights(wr->access)) |
		  FIELD_PREP(IRDMA_LIST_PAGE, irdma_page_code(mr->ibmr.page_size)) |
		  FIELD_PREP(IRDMA_LIST_KIND, mr->mapped > 1 ? IRDMA_LIST_FLAT : IRDMA_LIST_NONE);
	irdma_submit(sq, wqe, header | valid);
	return 0;
}

/* Fails only for a request that is malformed. */
static __always_inline int irdma_write_send(enum irdma_gen gen, struct irdma_qp *qp,
					    const struct ib_send_wr *wr, struct irdma_slot *slot)
{
	u32 opcode = wr->opcode, flags = wr->send_flags | qp->kernel.flags;
	struct irdma_wq *sq = &qp->kernel.sq;
	struct irdma_wqe *wqe;
	u64 header, valid;

	if (unlikely(opcode >= ARRAY_SIZE(irdma_ops) || !(qp->kernel.opcodes & BIT_ULL(opcode))))
		return -EINVAL;

	header = irdma_ops[opcode].header[!!(flags & IB_SEND_SOLICITED)] |
		 irdma_send_flags[flags & IRDMA_SEND_FLAGS];
	slot->wr_id = wr->wr_id;
	slot->opcode = irdma_ops[opcode].wc_opcode;
	slot->signalled = flags & IB_SEND_SIGNALED;
	if (likely(!(header & IRDMA_WQE_LOCAL_FENCE)))
		return irdma_write_transfer(gen, qp, wr, opcode, slot, header);

	slot->length = 0;
	if (opcode == IB_WR_REG_MR)
		return irdma_write_fast_reg(gen, sq, reg_wr(wr), slot, header);

	wqe = irdma_place(gen, sq, slot, 1, &valid);
	irdma_set_fragment(gen, &wqe->first, 0, 0, wr->ex.invalidate_rkey, 0);
	wqe->target = 0;
	irdma_submit(sq, wqe, header | valid);
	return 0;
}

/* The value of the queue's head at which it is full. */
static __always_inline u32 irdma_wq_limit(const struct irdma_wq *wq)
{
	/* Pairs with irdma_wq_retire(): the slots are read before they are reused. */
	return smp_load_acquire(&wq->tail) + wq->capacity;
}

/* ib_drain_sq() posts a write to any kind of QP. No device will see it. */
static noinline int irdma_note_drain(struct irdma_wq *sq, const struct ib_send_wr *wr)
{
	if (sq->state != IRDMA_WQ_FLUSHED || wr->opcode != IB_WR_RDMA_WRITE || wr->num_sge)
		return -EINVAL;

	*irdma_wq_slot(sq, sq->head) = (struct irdma_slot) {
		.wr_id = wr->wr_id,
		.opcode = IB_WC_RDMA_WRITE,
		.signalled = true,
	};
	irdma_wq_count(sq);
	return 0;
}

static __always_inline int irdma_send_chain(enum irdma_gen gen, struct irdma_qp *qp,
					    const struct ib_send_wr *wr,
					    const struct ib_send_wr **bad_wr)
{
	struct irdma_wq *sq = &qp->kernel.sq;
	u32 first = sq->head, limit = irdma_wq_limit(sq);
	int err = 0;

	for (; wr; wr = wr->next) {
		if (unlikely(sq->head == limit))
			err = -ENOMEM;
		else if (unlikely(irdma_write_send(gen, qp, wr, irdma_wq_slot(sq, sq->head))))
			err = irdma_note_drain(sq, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}

	if (likely(sq->state == IRDMA_WQ_LIVE && sq->head != first))
		writel(qp->desc.id, qp->kernel.doorbell);
	else if (sq->state == IRDMA_WQ_FLUSHED)
		irdma_wq_flush_late(sq);
	return err;
}

int irdma_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		    const struct ib_send_wr **bad_wr)
{
	struct irdma_qp *qp = to_irdma_qp(ibqp);
	unsigned long flags;
	int err = -EINVAL;

	spin_lock_irqsave(&qp->kernel.sq.lock, flags);
	switch (qp->kernel.gen) {
	case IRDMA_GEN1:
		err = irdma_send_chain(IRDMA_GEN1, qp, wr, bad_wr);
		break;
	case IRDMA_GEN2:
		err = irdma_send_chain(IRDMA_GEN2, qp, wr, bad_wr);
		break;
	}
	spin_unlock_irqrestore(&qp->kernel.sq.lock, flags);
	return err;
}

static __always_inline int irdma_write_recv(enum irdma_gen gen, struct irdma_wq *rq,
					    const struct ib_recv_wr *wr)
{
	struct irdma_slot *slot = irdma_wq_slot(rq, rq->head);
	u32 position = rq->head << rq->shift, count = wr->num_sge;
	struct irdma_wqe *wqe = hca_ring_entry(&rq->ring, struct irdma_wqe, position);
	u64 valid = irdma_lap(rq, position), length;

	if (unlikely(count > rq->sges))
		return -EINVAL;
	if (unlikely(rq->head == irdma_wq_limit(rq)))
		return -ENOMEM;
	length = irdma_total_length(wr->sg_list, count);
	if (unlikely(length > IRDMA_MESSAGE_MAX))
		return -EINVAL;

	slot->wr_id = wr->wr_id;
	slot->length = length;
	wqe->target = 0;
	irdma_submit(rq, wqe, irdma_set_fragments(gen, wqe, wr->sg_list, count, valid) | valid);
	return 0;
}

static __always_inline int irdma_recv_chain(enum irdma_gen gen, struct irdma_wq *rq,
					    const struct ib_recv_wr *wr,
					    const struct ib_recv_wr **bad_wr)
{
	int err = 0;

	for (; wr; wr = wr->next) {
		err = irdma_write_recv(gen, rq, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	if (unlikely(rq->state == IRDMA_WQ_FLUSHED))
		irdma_wq_flush_late(rq);
	return err;
}

int irdma_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr)
{
	struct irdma_qp *qp = to_irdma_qp(ibqp);
	unsigned long flags;
	int err = -EINVAL;

	spin_lock_irqsave(&qp->kernel.rq.lock, flags);
	switch (qp->kernel.gen) {
	case IRDMA_GEN1:
		err = irdma_recv_chain(IRDMA_GEN1, &qp->kernel.rq, wr, bad_wr);
		break;
	case IRDMA_GEN2:
		err = irdma_recv_chain(IRDMA_GEN2, &qp->kernel.rq, wr, bad_wr);
		break;
	}
	spin_unlock_irqrestore(&qp->kernel.rq.lock, flags);
	return err;
}
