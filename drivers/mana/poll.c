// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polling and arming kernel CQs. An entry stands for one datagram or one receive.
 * For RC sends it only reports progress, which may finish any number of them.
 */

#include "verbs.h"

#define MANA_IB_SOURCE		(MANA_HW_CQE_QUEUE | MANA_HW_CQE_IS_SQ)

/* An entry that has been overwritten with this type stands for nothing. */
#define MANA_IB_CQE_FORGOTTEN	0

/* An AETH syndrome without these bits is an ACK. */
#define MANA_IB_NOT_ACK		GENMASK(7, 5)

static enum ib_wc_status mana_ib_status(u32 code)
{
	switch (code) {
	case MANA_HW_ERR_RX_PACKET_LENGTH:
	case MANA_HW_ERR_RX_TOO_LONG:
	case MANA_HW_ERR_RX_READ_LENGTH:
	case MANA_HW_ERR_TX_LENGTH:
	case MANA_HW_ERR_TX_MTU:
		return IB_WC_LOC_LEN_ERR;
	case MANA_HW_ERR_RX_DATA_KEY:
	case MANA_HW_ERR_RX_DATA_RIGHTS:
	case MANA_HW_ERR_RX_DATA_RANGE:
	case MANA_HW_ERR_TX_DATA_RIGHTS ... MANA_HW_ERR_TX_DATA_KEY:
	case MANA_HW_ERR_MEMORY_MISSING ... MANA_HW_ERR_MEMORY_OPCODE:
		return IB_WC_LOC_PROT_ERR;
	case MANA_HW_ERR_RX_BAD_ENTRY:
	case MANA_HW_ERR_TX_BAD_ENTRY:
	case MANA_HW_ERR_TX_ENTRY_SIZE ... MANA_HW_ERR_TX_OPCODE:
		return IB_WC_LOC_QP_OP_ERR;
	case MANA_HW_ERR_RX_OPCODE:
	case MANA_HW_ERR_NAK_INVALID:
		return IB_WC_REM_INV_REQ_ERR;
	case MANA_HW_ERR_RX_RKEY_INVALID:
	case MANA_HW_ERR_RX_RKEY_RIGHTS:
	case MANA_HW_ERR_RX_RKEY_RANGE:
	case MANA_HW_ERR_NAK_ACCESS:
		return IB_WC_REM_ACCESS_ERR;
	case MANA_HW_ERR_NAK_OPERATION:
		return IB_WC_REM_OP_ERR;
	case MANA_HW_ERR_RNR_RETRIES:
		return IB_WC_RNR_RETRY_EXC_ERR;
	case MANA_HW_ERR_RETRIES:
		return IB_WC_RETRY_EXC_ERR;
	default:
		return IB_WC_GENERAL_ERR;
	}
}

static noinline void mana_ib_bad_entry(struct mana_ib_cq *cq, const struct mana_hw_cqe *cqe)
{
	dev_warn_ratelimited(to_mana_dev(cq->ibcq.device)->parent.dev,
			     "CQ %u: ignoring an entry of kind %#x from %#x\n", cq->entry.id,
			     le32_to_cpu(cqe->kind), le32_to_cpu(cqe->source));
}

/* Returns the entry at @index if the device has written it, with its last word. */
static __always_inline struct mana_hw_cqe *mana_ib_peek(const struct mana_ib_cq *cq, u32 index,
							u32 *source)
{
	struct mana_hw_cqe *cqe = hca_ring_entry(&cq->buffer.ring, struct mana_hw_cqe, index);

	*source = le32_to_cpu(READ_ONCE(cqe->source));
	if (FIELD_GET(MANA_HW_LAP, *source) != (index >> cq->lap_shift) % MANA_HW_LAPS)
		return NULL;

	/* The device writes the last word last. */
	dma_rmb();
	return cqe;
}

static __always_inline struct mana_ib_kernel_wq *mana_ib_find_wq(struct mana_ib_cq *cq, u32 source)
{
	struct mana_ib_kernel_wq *wq;

	source &= MANA_IB_SOURCE;
	if (likely(source == cq->last_source))
		return cq->last_wq;

	wq = xa_load(&cq->queues, mana_ib_source_key(source & MANA_HW_CQE_QUEUE,
						     source & MANA_HW_CQE_IS_SQ));
	if (wq) {
		cq->last_source = source;
		cq->last_wq = wq;
	}
	return wq;
}

static __always_inline u32 mana_ib_posted(const struct mana_ib_kernel_wq *wq)
{
	/* Pairs with mana_ib_commit(), before which the poster has written the request. */
	return smp_load_acquire(&wq->head);
}

static __always_inline struct mana_ib_request *mana_ib_oldest(const struct mana_ib_kernel_wq *wq)
{
	return likely(wq->tail != mana_ib_posted(wq)) ? &wq->requests[wq->tail & wq->mask] : NULL;
}

static __always_inline void mana_ib_retire(struct mana_ib_kernel_wq *wq)
{
	/* Pairs with mana_ib_reserve(), after which the poster may reuse the place. */
	smp_store_release(&wq->tail, wq->tail + 1);
}

/* Describes the oldest request as a success. */
static __always_inline void mana_ib_fill_wc(struct ib_wc *wc, const struct mana_ib_kernel_wq *wq,
					    const struct mana_ib_request *request,
					    enum ib_wc_opcode opcode, u32 length)
{
	wc->wr_id = request->wr_id;
	wc->status = IB_WC_SUCCESS;
	wc->opcode = opcode;
	wc->vendor_err = 0;
	wc->byte_len = length;
	wc->qp = &wq->qp->ibqp;
	wc->wc_flags = 0;
}

static void mana_ib_fail_wc(struct ib_wc *wc, u32 code)
{
	wc->status = mana_ib_status(code);
	wc->vendor_err = code;
}

/* The mana_ib_take_*() functions return the number of completions in @wc, or -EPROTO. */
static __always_inline int mana_ib_take_sent(struct mana_ib_kernel_wq *sq, u32 kind,
					     struct ib_wc *wc)
{
	struct mana_ib_request *request = mana_ib_oldest(sq);
	u32 code = FIELD_GET(MANA_HW_CQE_UD_CODE, kind);
	int reported;

	if (unlikely(!request))
		return -EPROTO;

	mana_ib_fill_wc(wc, sq, request, IB_WC_SEND, request->length);
	reported = request->signalled;
	if (unlikely(code)) {
		mana_ib_fail_wc(wc, code);
		reported = 1;
	}
	mana_ib_retire(sq);
	return reported;
}

static __always_inline int mana_ib_take_received(struct mana_ib_kernel_wq *rq, u32 type,
						 const struct mana_hw_cqe *cqe, struct ib_wc *wc)
{
	struct mana_ib_request *request = mana_ib_oldest(rq);
	u32 length = le32_to_cpu(READ_ONCE(cqe->length));
	bool is_rc = rq->qp->ibqp.qp_type == IB_QPT_RC;

	if (unlikely(!request || (is_rc && le32_to_cpu(cqe->recv_offset) != request->offset)))
		return -EPROTO;

	mana_ib_fill_wc(wc, rq, request, IB_WC_RECV, length);
	if (!is_rc) {
		wc->wc_flags = IB_WC_GRH;
		wc->src_qp = le32_to_cpu(cqe->src_qpn) & MANA_HW_ID;
		wc->slid = 0;
		wc->pkey_index = 0;
		wc->sl = 0;
		wc->dlid_path_bits = 0;
		wc->port_num = rq->qp->attr.port_num;
	}

	if (type == MANA_HW_CQE_RECV_INV) {
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = le32_to_cpu(cqe->imm);
	} else if (unlikely(type != MANA_HW_CQE_UD && type != MANA_HW_CQE_RECV)) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cpu_to_be32(le32_to_cpu(cqe->imm));
	}

	/* A consumer reads as many bytes as it is told. */
	if (type == MANA_HW_CQE_WRITE_IMM)
		wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
	else if (unlikely(length > request->length))
		wc->status = IB_WC_LOC_LEN_ERR;

	mana_ib_retire(rq);
	return 1;
}

static bool mana_ib_reached(u32 position, u32 target)
{
	return (s32)(position - target) >= 0;
}

/* Moves *@done up to the device's 24-bit @seq, if that lies before @next. */
static void mana_ib_advance(u32 *done, u32 seq, u32 next)
{
	u32 step = (seq - *done) & MANA_HW_SEQ;

	if (step < next - *done)
		WRITE_ONCE(*done, *done + step);
}

/*
 * Completes an RC QP's sends in the order of posting, as far as they are done.
 * An unsignalled memory request has no entry, but the next message waited for it.
 */
static int mana_ib_finish_sends(struct mana_ib_cq *cq, struct mana_ib_qp *qp, struct ib_wc *wc,
				int room)
{
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	struct mana_ib_request *request;
	int count = 0;

	cq->unfinished = NULL;
	while ((request = mana_ib_oldest(&kernel->sq))) {
		bool known = request->memory && mana_ib_reached(kernel->memory_done, request->seq);

		if (!known && !mana_ib_reached(kernel->acked, request->psn))
			break;
		if (request->signalled && count == room) {
			cq->unfinished = qp;
			break;
		}

		if (request->signalled)
			mana_ib_fill_wc(&wc[count++], &kernel->sq, request, request->opcode,
					request->length);
		if (request->memory && !known)
			kernel->memory_done = request->seq;
		mana_ib_retire(&kernel->sq);
	}
	return count;
}

/*
 * The device reports an acknowledgment only when asked, and once. The next one
 * that matters is that which lets a signalled request complete. With no such
 * request posted yet, it has to be any at all: posting does not ask.
 */
static void mana_ib_ask_for_ack(struct mana_ib_qp *qp)
{
	const struct mana_ib_kernel_wq *sq = &qp->kernel.sq;
	u32 acked = qp->kernel.acked, head = mana_ib_posted(sq), i;

	for (i = sq->tail; i != head; i++) {
		const struct mana_ib_request *request = &sq->requests[i & sq->mask];
		u32 needed = request->psn - request->memory;

		if (request->signalled && !mana_ib_reached(acked, needed)) {
			mana_ib_arm_psn(qp, needed);
			return;
		}
	}
	mana_ib_arm_psn(qp, acked + 1);
}

/* Finds the RC send that failed. All before it in the same ring have succeeded. */
static u32 mana_ib_find_failed(struct mana_ib_qp *qp, u32 seq, bool memory)
{
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	u32 head = mana_ib_posted(&kernel->sq), i;

	if (memory)
		mana_ib_advance(&kernel->memory_done, seq - 1, READ_ONCE(kernel->memory_seq));
	else
		mana_ib_advance(&kernel->acked, seq - 1, READ_ONCE(kernel->psn));

	for (i = kernel->sq.tail; i != head; i++) {
		const struct mana_ib_request *request = &kernel->sq.requests[i & kernel->sq.mask];

		if (!request->memory) {
			if (!memory && !mana_ib_reached(kernel->acked, request->psn))
				return i;
		} else if (!mana_ib_reached(kernel->memory_done, request->seq)) {
			if (memory)
				return i;
			/* The message that failed has waited for this request. */
			if (!mana_ib_reached(kernel->acked + 1, request->psn) ||
			    request->psn == READ_ONCE(kernel->psn))
				break;
			kernel->memory_done = request->seq;
		}
	}
	return i;
}

/* An error stops the whole QP. The flush reports it, in its request's turn. */
static noinline int mana_ib_take_error(struct mana_ib_cq *cq, struct mana_ib_kernel_wq *wq,
				       const struct mana_hw_cqe *cqe, u32 source,
				       struct ib_wc *wc, int room)
{
	bool memory = source & MANA_HW_CQE_IS_SQ &&
		      (source & MANA_HW_ID_ROLE) == MANA_HW_ROLE_SQ_MEMORY;
	bool rc_send = wq->is_send && wq->qp->ibqp.qp_type == IB_QPT_RC;
	u32 code = FIELD_GET(MANA_HW_CQE_CODE, le32_to_cpu(cqe->kind));

	/* A QP that was told to stop reports that too, but no request has failed. */
	if (!wq->error_code && code != MANA_HW_ERR_RX_DISABLED) {
		wq->error_index = rc_send ? mana_ib_find_failed(wq->qp, le32_to_cpu(cqe->seq),
								memory) : wq->tail;
		/* An error that is no request's must not be pinned on a later one. */
		if (wq->error_index != mana_ib_posted(wq))
			wq->error_code = code;
	}
	if (list_empty(&wq->flush_link))
		list_add_tail(&wq->flush_link, &cq->flushing);
	mana_ib_kernel_qp_flush(wq->qp);
	return rc_send ? mana_ib_finish_sends(cq, wq->qp, wc, room) : 0;
}

static noinline int mana_ib_take_progress(struct mana_ib_cq *cq, struct mana_ib_qp *qp,
					  const struct mana_hw_cqe *cqe, u32 type,
					  struct ib_wc *wc, int room)
{
	u32 syndrome = FIELD_GET(MANA_HW_CQE_SYNDROME, le32_to_cpu(cqe->ack));
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	u32 seq = le32_to_cpu(cqe->seq);
	int count;

	if (type == MANA_HW_CQE_MEMORY)
		mana_ib_advance(&kernel->memory_done, seq, READ_ONCE(kernel->memory_seq));
	else if (!(syndrome & MANA_IB_NOT_ACK))
		mana_ib_advance(&kernel->acked, seq, READ_ONCE(kernel->psn));

	count = mana_ib_finish_sends(cq, qp, wc, room);
	if (type == MANA_HW_CQE_ACKED && !READ_ONCE(qp->broken))
		mana_ib_ask_for_ack(qp);
	return count;
}

static __always_inline int mana_ib_take(struct mana_ib_cq *cq, const struct mana_hw_cqe *cqe,
					u32 source, struct ib_wc *wc, int room)
{
	struct mana_ib_kernel_wq *wq = mana_ib_find_wq(cq, source);
	u32 kind = le32_to_cpu(READ_ONCE(cqe->kind));
	u32 type = FIELD_GET(MANA_HW_CQE_TYPE, kind);

	if (unlikely(!wq))
		return type == MANA_IB_CQE_FORGOTTEN ? 0 : -EPROTO;

	if (wq->qp->ibqp.qp_type != IB_QPT_RC) {
		if (likely(type == MANA_HW_CQE_UD) && wq->is_send)
			return mana_ib_take_sent(wq, kind, wc);
		if (likely(type == MANA_HW_CQE_UD || type == MANA_HW_CQE_UD_IMM) && !wq->is_send)
			return mana_ib_take_received(wq, type, cqe, wc);
	} else if (wq->is_send) {
		if (likely(type == MANA_HW_CQE_ACKED || type == MANA_HW_CQE_MEMORY))
			return mana_ib_take_progress(cq, wq->qp, cqe, type, wc, room);
	} else if (likely(type >= MANA_HW_CQE_RECV && type <= MANA_HW_CQE_WRITE_IMM)) {
		return mana_ib_take_received(wq, type, cqe, wc);
	}

	if (type == MANA_HW_CQE_ERROR)
		return mana_ib_take_error(cq, wq, cqe, source, wc, room);
	return type == MANA_IB_CQE_FORGOTTEN ? 0 : -EPROTO;
}

static noinline int mana_ib_flush_queues(struct mana_ib_cq *cq, struct ib_wc *wc, int room)
{
	struct mana_ib_kernel_wq *wq, *next;
	struct mana_ib_request *request;
	int count = 0;

	list_for_each_entry_safe(wq, next, &cq->flushing, flush_link) {
		for (; (request = mana_ib_oldest(wq)); count++) {
			if (count == room)
				return count;

			mana_ib_fill_wc(&wc[count], wq, request,
					wq->is_send ? request->opcode : IB_WC_RECV, 0);
			wc[count].status = IB_WC_WR_FLUSH_ERR;
			if (wq->error_code && wq->tail == wq->error_index)
				mana_ib_fail_wc(&wc[count], wq->error_code);
			mana_ib_retire(wq);
		}
		list_del_init(&wq->flush_link);
	}
	return count;
}

static void mana_ib_ring_cq(struct mana_ib_cq *cq, u64 arm)
{
	u32 index = cq->head & ((MANA_HW_LAPS << cq->lap_shift) - 1);

	cq->rung_at = cq->head;
	writeq(cq->entry.id | FIELD_PREP(MANA_HW_DB_INDEX, index) | arm, cq->doorbell);
}

int mana_ib_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct mana_ib_cq *cq = to_mana_cq(ibcq);
	const struct mana_hw_cqe *cqe;
	int count = 0, taken;
	unsigned long flags;
	u32 source, end;

	spin_lock_irqsave(&cq->lock, flags);
	if (unlikely(cq->unfinished))
		count = mana_ib_finish_sends(cq, cq->unfinished, wc, budget);

	/* Entries need not yield completions, so the budget alone would be no bound. */
	end = cq->head + hca_ring_depth(&cq->buffer.ring);
	for (; count < budget && cq->head != end; cq->head++) {
		cqe = mana_ib_peek(cq, cq->head, &source);
		if (!cqe) {
			/* Only now is all that the device did for a stopped QP accounted for. */
			if (unlikely(!list_empty(&cq->flushing)))
				count += mana_ib_flush_queues(cq, wc + count, budget - count);
			break;
		}

		taken = mana_ib_take(cq, cqe, source, wc + count, budget - count);
		if (unlikely(taken < 0))
			mana_ib_bad_entry(cq, cqe);
		else
			count += taken;
	}

	/* The device must hear of the consumer before their laps look alike again. */
	if (unlikely((cq->head - cq->rung_at) >> cq->lap_shift >= MANA_HW_LAPS / 2))
		mana_ib_ring_cq(cq, 0);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

/* The device cannot wait for solicited entries alone, so any entry raises the event. */
int mana_ib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct mana_ib_cq *cq = to_mana_cq(ibcq);
	unsigned long flags;
	bool missed;
	u32 source;

	spin_lock_irqsave(&cq->lock, flags);
	WRITE_ONCE(cq->armed, true);
	mana_ib_ring_cq(cq, MANA_HW_DB_ARM);
	missed = cq->unfinished || !list_empty(&cq->flushing) ||
		 mana_ib_peek(cq, cq->head, &source);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed && notify & IB_CQ_REPORT_MISSED_EVENTS;
}

/* Drops the requests of a queue that the device has reset or destroyed, and its entries. */
void mana_ib_cq_forget(struct mana_ib_cq *cq, struct mana_ib_kernel_wq *wq)
{
	struct mana_ib_qp *qp = wq->qp;
	/* A QP's rings differ only in their role, among SQs as among RQs. */
	u32 sqs = (qp->kernel.sq.ring->id & ~MANA_HW_ID_ROLE) | MANA_HW_CQE_IS_SQ;
	u32 rqs = qp->kernel.rq.ring->id & ~MANA_HW_ID_ROLE;
	struct mana_hw_cqe *cqe;
	u32 index, end, source;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	end = cq->head + hca_ring_depth(&cq->buffer.ring);
	for (index = cq->head; index != end && (cqe = mana_ib_peek(cq, index, &source)); index++) {
		source &= MANA_IB_SOURCE & ~MANA_HW_ID_ROLE;
		if (source == sqs || source == rqs)
			cqe->kind = cpu_to_le32(MANA_IB_CQE_FORGOTTEN);
	}

	cq->last_source = MANA_IB_NO_SOURCE;
	if (cq->unfinished == qp)
		cq->unfinished = NULL;
	list_del_init(&wq->flush_link);
	wq->error_code = 0;
	WRITE_ONCE(wq->tail, READ_ONCE(wq->head));
	spin_unlock_irqrestore(&cq->lock, flags);
}
