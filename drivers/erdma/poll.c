// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polling and arming kernel CQs. An entry is believed only as far as it agrees
 * with what was posted: it must name a queue of this CQ and a request that is
 * outstanding there.
 */

#include "trace.h"
#include "verbs.h"

/* Consumers log the vendor code, so it keeps the values that operators know. */
static const struct {
	u8 status;
	u8 vendor;
} erdma_errors[] = {
	[ERDMA_STATUS_GENERAL] = { IB_WC_GENERAL_ERR },
	[ERDMA_STATUS_FLUSHED] = { IB_WC_WR_FLUSH_ERR },
	[ERDMA_STATUS_RETRIES] = { IB_WC_RETRY_EXC_ERR },
	[ERDMA_STATUS_RQ_FORMAT] = { IB_WC_GENERAL_ERR, 0x01 },
	[ERDMA_STATUS_RQ_KEY] = { IB_WC_REM_ACCESS_ERR, 0x02 },
	[ERDMA_STATUS_RQ_RANGE] = { IB_WC_REM_ACCESS_ERR, 0x03 },
	[ERDMA_STATUS_RQ_RIGHTS] = { IB_WC_REM_ACCESS_ERR, 0x04 },
	[ERDMA_STATUS_RQ_PD] = { IB_WC_REM_ACCESS_ERR, 0x05 },
	[ERDMA_STATUS_RQ_WRAP] = { IB_WC_REM_ACCESS_ERR, 0x06 },
	[ERDMA_STATUS_SQ_FORMAT] = { IB_WC_LOC_QP_OP_ERR, 0x20 },
	[ERDMA_STATUS_SQ_ORD] = { IB_WC_GENERAL_ERR, 0x21 },
	[ERDMA_STATUS_SQ_KEY] = { IB_WC_LOC_ACCESS_ERR, 0x30 },
	[ERDMA_STATUS_SQ_RANGE] = { IB_WC_LOC_ACCESS_ERR, 0x31 },
	[ERDMA_STATUS_SQ_RIGHTS] = { IB_WC_LOC_ACCESS_ERR, 0x32 },
	[ERDMA_STATUS_SQ_PD] = { IB_WC_LOC_ACCESS_ERR, 0x33 },
	[ERDMA_STATUS_SQ_WRAP] = { IB_WC_LOC_ACCESS_ERR, 0x34 },
};

static __always_inline struct erdma_cqe *erdma_cqe_at(const struct erdma_cq *cq, u32 index)
{
	return hca_ring_entry(&cq->queue.ring, struct erdma_cqe, index);
}

static __always_inline bool erdma_cqe_is_new(const struct erdma_cq *cq, u32 index)
{
	__be32 header = READ_ONCE(erdma_cqe_at(cq, index)->header);

	return hca_ring_is_new(&cq->queue.ring, index, header & cpu_to_be32(ERDMA_OWNER));
}

static __always_inline unsigned long erdma_cqe_key(const struct erdma_cqe *cqe, u32 header)
{
	u32 queue = FIELD_GET(ERDMA_CQE_QUEUE, header);

	/* There is no QP 0. */
	if (unlikely(queue > ERDMA_QUEUE_RECV))
		return erdma_wq_key(0, ERDMA_QUEUE_SEND);
	return erdma_wq_key(be32_to_cpu(READ_ONCE(cqe->qpn)), queue);
}

static __always_inline bool erdma_key_is_recv(unsigned long key)
{
	return key & erdma_wq_key(0, ERDMA_QUEUE_RECV);
}

/* With the device halted, nobody but the poller can complete what is outstanding. */
static bool erdma_cq_is_orphan(const struct erdma_cq *cq)
{
	/* Pairs with erdma_halt(). */
	return smp_load_acquire(&to_erdma_dev(cq->ibcq.device)->halted);
}

static __always_inline u16 erdma_wq_pending(const struct erdma_wq *wq)
{
	/* Pairs with erdma_announce(). */
	return smp_load_acquire(&wq->head) - wq->tail;
}

static __always_inline void erdma_wq_retire(struct erdma_wq *wq, u16 end)
{
	/* Pairs with erdma_wq_used(). */
	smp_store_release(&wq->tail, end);
}

static __always_inline const struct erdma_slot *erdma_wq_slot(const struct erdma_wq *wq, u16 index)
{
	return &wq->slots[index & wq->queue.ring.mask];
}

static noinline struct erdma_wq *erdma_cq_look_up(struct erdma_cq *cq, unsigned long key)
{
	struct erdma_wq *wq = xa_load(&cq->queues, key);

	if (wq)
		cq->cache[key % ERDMA_CQ_CACHE] = wq;
	return wq;
}

static noinline void erdma_wc_fail(const struct erdma_wq *wq, struct ib_wc *wc, u32 header,
				   u16 index)
{
	u8 status = FIELD_GET(ERDMA_CQE_STATUS, header);

	trace_erdma_error_completion(to_erdma_dev(wq->ibqp->device), wq->ibqp->qp_num,
				     header, index);
	if (status == ERDMA_STATUS_OK || status >= ARRAY_SIZE(erdma_errors))
		status = ERDMA_STATUS_GENERAL;
	wc->status = erdma_errors[status].status;
	wc->vendor_err = erdma_errors[status].vendor;
}

/* A send's completion also retires the unsignalled requests before it. */
static __always_inline bool erdma_complete_send(struct erdma_wq *sq, u32 header, u16 index,
						struct ib_wc *wc)
{
	const struct erdma_slot *slot = erdma_wq_slot(sq, index);

	/* Devices repeat completions when they flush. */
	if (unlikely((u16)(index - sq->tail) >= erdma_wq_pending(sq) || slot->start != index))
		return false;

	/* The consumer would wait for ever for a signalled one, unless a halt flushes it. */
	if (unlikely(sq->signal_all && index != sq->tail) &&
	    FIELD_GET(ERDMA_CQE_STATUS, header) != ERDMA_STATUS_FLUSHED) {
		erdma_fail(to_erdma_dev(sq->ibqp->device), "a send completed out of order");
		return false;
	}

	wc->wr_id = slot->wr_id;
	wc->opcode = slot->opcode;
	erdma_wq_retire(sq, index + slot->blocks);
	return true;
}

static void erdma_wc_datagram(const struct erdma_cqe *cqe, struct ib_wc *wc)
{
	u32 ud = be32_to_cpu(cqe->ud);

	wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = ud & ERDMA_CQE_UD_IPV6 ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_IPV4;
	wc->src_qp = FIELD_GET(ERDMA_CQE_UD_QPN, ud);
	wc->sl = FIELD_GET(ERDMA_CQE_UD_SL, ud);
	wc->slid = 0;
	wc->pkey_index = 0;
	wc->dlid_path_bits = 0;
	wc->port_num = ERDMA_PORT;
}

/* Returns false if no receive into @capacity bytes can have ended this way. */
static __always_inline bool erdma_wc_message(const struct erdma_cqe *cqe, u32 header, u32 capacity,
					     struct ib_wc *wc)
{
	u8 op = FIELD_GET(ERDMA_CQE_OP, header);

	if (likely(op == ERDMA_OP_RECV))
		return wc->byte_len <= capacity;

	if (op == ERDMA_OP_RECV_INV) {
		wc->ex.invalidate_rkey = be32_to_cpu(cqe->invalidated_key);
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
		return wc->byte_len <= capacity;
	}

	wc->ex.imm_data = cpu_to_be32(le32_to_cpu(cqe->imm));
	wc->wc_flags = IB_WC_WITH_IMM;
	if (op == ERDMA_OP_RECV_WRITE_IMM) {
		wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
		return true;
	}
	return op == ERDMA_OP_RECV_SEND_IMM && wc->byte_len <= capacity;
}

/*
 * Receives complete in order. One that skips others means that a completion was
 * lost or this one is wrong, and only a halt tells whose the buffers are again. But
 * a flush may be repeated, and one that is lost is noticed by erdma_flush_watchdog().
 */
static noinline void erdma_recv_out_of_order(const struct erdma_wq *rq, u32 header, u16 skipped)
{
	if (skipped < erdma_wq_pending(rq) &&
	    FIELD_GET(ERDMA_CQE_STATUS, header) != ERDMA_STATUS_FLUSHED)
		erdma_fail(to_erdma_dev(rq->ibqp->device), "a receive completed out of order");
}

static __always_inline bool erdma_complete_recv(struct erdma_wq *rq, const struct erdma_cqe *cqe,
						u32 header, u16 index, struct ib_wc *wc)
{
	/* No shipped driver relies on more of a receive's index than the ring needs. */
	u16 skipped = (index - rq->tail) & rq->queue.ring.mask;
	const struct erdma_slot *slot = erdma_wq_slot(rq, index);

	if (unlikely(skipped || !erdma_wq_pending(rq))) {
		erdma_recv_out_of_order(rq, header, skipped);
		return false;
	}

	wc->wr_id = slot->wr_id;
	wc->opcode = IB_WC_RECV;
	if (unlikely(!erdma_wc_message(cqe, header, slot->length, wc)) &&
	    !(header & ERDMA_CQE_STATUS))
		erdma_wc_fail(rq, wc, header, index);
	if (rq->datagram)
		erdma_wc_datagram(cqe, wc);
	erdma_wq_retire(rq, rq->tail + 1);
	return true;
}

/* Returns false for an entry that completes nothing. */
static __always_inline bool erdma_complete(struct erdma_cq *cq, const struct erdma_cqe *cqe,
					   struct ib_wc *wc)
{
	u32 header = be32_to_cpu(READ_ONCE(cqe->header));
	u16 index = be32_to_cpu(READ_ONCE(cqe->index));
	unsigned long key = erdma_cqe_key(cqe, header);
	bool recv = erdma_key_is_recv(key);
	struct erdma_wq *wq = cq->cache[key % ERDMA_CQ_CACHE];

	if (unlikely(!wq || wq->key != key)) {
		wq = erdma_cq_look_up(cq, key);
		if (!wq)
			return false;
	}

	wc->qp = wq->ibqp;
	wc->status = IB_WC_SUCCESS;
	wc->vendor_err = 0;
	wc->wc_flags = 0;
	wc->byte_len = be32_to_cpu(READ_ONCE(cqe->length));

	if (recv ? !erdma_complete_recv(wq, cqe, header, index, wc) :
		   !erdma_complete_send(wq, header, index, wc))
		return false;
	if (unlikely(header & ERDMA_CQE_STATUS))
		erdma_wc_fail(wq, wc, header, index);
	return true;
}

/* Completes the oldest outstanding request of a queue as flushed. */
static void erdma_flush_one(struct erdma_wq *wq, struct ib_wc *wc)
{
	const struct erdma_slot *slot = erdma_wq_slot(wq, wq->tail);
	bool recv = erdma_key_is_recv(wq->key);

	*wc = (struct ib_wc) {
		.wr_id = slot->wr_id,
		.status = IB_WC_WR_FLUSH_ERR,
		.opcode = recv ? IB_WC_RECV : slot->opcode,
		.qp = wq->ibqp,
	};
	erdma_wq_retire(wq, wq->tail + (recv ? 1 : slot->blocks));
}

static noinline int erdma_cq_flush(struct erdma_cq *cq, int max, struct ib_wc *wc)
{
	struct erdma_wq *wq;
	unsigned long key;
	int count = 0;

	xa_for_each(&cq->queues, key, wq) {
		while (count < max && erdma_wq_pending(wq))
			erdma_flush_one(wq, &wc[count++]);
		if (count == max)
			break;
	}
	return count;
}

int erdma_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct erdma_cq *cq = to_erdma_cq(ibcq);
	/* Read first, so that the ring holds every real completion when it is true. */
	bool orphan = erdma_cq_is_orphan(cq);
	struct ib_wc *next = wc, *end = wc + max;
	u32 index, ignored = 0;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	for (index = cq->index; next < end && erdma_cqe_is_new(cq, index);) {
		/* The rest of the entry is valid only once the owner bit is. */
		dma_rmb();
		if (likely(erdma_complete(cq, erdma_cqe_at(cq, index++), next)))
			next++;
		else if (++ignored > cq->queue.ring.mask)
			break;	/* A device must not keep this CPU forever. */
	}
	WRITE_ONCE(cq->index, index);

	if (unlikely(orphan) && next < end)
		next += erdma_cq_flush(cq, end - next, next);
	spin_unlock_irqrestore(&cq->lock, flags);
	return next - wc;
}

static bool erdma_cq_has_completions(struct erdma_cq *cq)
{
	struct erdma_wq *wq;
	unsigned long key;

	if (erdma_cqe_is_new(cq, cq->index))
		return true;
	if (!erdma_cq_is_orphan(cq))
		return false;

	xa_for_each(&cq->queues, key, wq)
		if (erdma_wq_pending(wq))
			return true;
	return false;
}

int erdma_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct erdma_cq *cq = to_erdma_cq(ibcq);
	unsigned long irq_flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, irq_flags);
	WRITE_ONCE(cq->wants_events, true);
	WRITE_ONCE(cq->armed, true);
	if (!erdma_has_failed(to_erdma_dev(ibcq->device)))
		erdma_queue_ring(&cq->queue, ERDMA_CQ_DB_ARM |
				 FIELD_PREP(ERDMA_CQ_DB_SOLICITED, solicited) |
				 FIELD_PREP(ERDMA_CQ_DB_CQN, cq->entry.id) |
				 FIELD_PREP(ERDMA_CQ_DB_ARM_COUNT, cq->arms++) |
				 FIELD_PREP(ERDMA_CQ_DB_EVENT_COUNT, READ_ONCE(cq->events)) |
				 FIELD_PREP(ERDMA_CQ_DB_INDEX, cq->index));

	missed = (flags & IB_CQ_REPORT_MISSED_EVENTS) && erdma_cq_has_completions(cq);
	spin_unlock_irqrestore(&cq->lock, irq_flags);
	return missed;
}

/* Tells whether a queue, whose lock is held, waits on a CQ that has been polled dry. */
bool erdma_cq_has_nothing_for(struct erdma_cq *cq, const struct erdma_wq *wq)
{
	bool nothing;

	spin_lock(&cq->lock);
	nothing = erdma_wq_pending(wq) && !erdma_cqe_is_new(cq, cq->index);
	spin_unlock(&cq->lock);
	return nothing;
}

/* Takes a queue's entries out of the ring, by moving the older ones up over them. */
static void erdma_cq_purge(struct erdma_cq *cq, unsigned long key)
{
	const __be32 owner = cpu_to_be32(ERDMA_OWNER);
	u32 from = cq->index, to;
	struct erdma_cqe kept;

	while (from - cq->index <= cq->queue.ring.mask && erdma_cqe_is_new(cq, from))
		from++;
	/* The rest of each entry is valid only once its owner bit is. */
	dma_rmb();

	for (to = from; from != cq->index;) {
		kept = *erdma_cqe_at(cq, --from);
		if (erdma_cqe_key(&kept, be32_to_cpu(kept.header)) == key || --to == from)
			continue;
		/* The owner bit belongs to the place, which may be on the next lap. */
		kept.header = (kept.header & ~owner) | (erdma_cqe_at(cq, to)->header & owner);
		*erdma_cqe_at(cq, to) = kept;
	}
	WRITE_ONCE(cq->index, to);
}

int erdma_cq_attach(struct erdma_cq *cq, struct erdma_wq *wq)
{
	return xa_insert_irq(&cq->queues, wq->key, wq, GFP_KERNEL);
}

/* For a queue that the device has let go of, or that was never attached. */
void erdma_cq_detach(struct erdma_cq *cq, struct erdma_wq *wq)
{
	xa_erase_irq(&cq->queues, wq->key);

	/* Whoever has found the queue holds the lock until it is done with it. */
	spin_lock_irq(&cq->lock);
	cq->cache[wq->key % ERDMA_CQ_CACHE] = NULL;
	erdma_cq_purge(cq, wq->key);
	spin_unlock_irq(&cq->lock);
}

/* Empties a queue without completing anything. The caller holds its lock. */
void erdma_cq_forget(struct erdma_cq *cq, struct erdma_wq *wq)
{
	spin_lock(&cq->lock);
	erdma_cq_purge(cq, wq->key);
	WRITE_ONCE(wq->head, 0);
	WRITE_ONCE(wq->tail, 0);
	spin_unlock(&cq->lock);
}
