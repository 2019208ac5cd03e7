// SPDX-License-Identifier: GPL-2.0-only
/*
 * The queues of a kernel QP: their sizes, their place in the CQs, and what a
 * change of state does to them. The device flushes nothing, so the poller does.
 */

#include "verbs.h"

static struct mana_ib_cq *mana_ib_wq_cq(const struct mana_ib_kernel_wq *wq)
{
	return to_mana_cq(wq->is_send ? wq->qp->ibqp.send_cq : wq->qp->ibqp.recv_cq);
}

static void mana_ib_wq_stop(struct mana_ib_kernel_wq *wq)
{
	unsigned long flags;

	spin_lock_irqsave(&wq->lock, flags);
	wq->open = false;
	WRITE_ONCE(wq->stopped, true);
	spin_unlock_irqrestore(&wq->lock, flags);
}

static void mana_ib_wq_flush(struct mana_ib_kernel_wq *wq)
{
	struct mana_ib_cq *cq = mana_ib_wq_cq(wq);
	unsigned long flags;
	bool pending;

	mana_ib_wq_stop(wq);

	spin_lock_irqsave(&cq->lock, flags);
	pending = wq->tail != READ_ONCE(wq->head);
	if (pending && list_empty(&wq->flush_link))
		list_add_tail(&wq->flush_link, &cq->flushing);
	spin_unlock_irqrestore(&cq->lock, flags);

	if (pending)
		mana_ib_cq_notify(cq);
}

static void mana_ib_flush_work(struct irq_work *work)
{
	struct mana_ib_qp *qp = container_of(work, struct mana_ib_qp, kernel.flush);

	if (!READ_ONCE(qp->broken))
		return;
	mana_ib_wq_flush(&qp->kernel.sq);
	mana_ib_wq_flush(&qp->kernel.rq);
}

/* The device has stopped the QP. May be called in any context, and under any lock. */
void mana_ib_kernel_qp_flush(struct mana_ib_qp *qp)
{
	WRITE_ONCE(qp->broken, true);
	irq_work_queue(&qp->kernel.flush);
}

static int mana_ib_ring_alloc(struct mana_ib_qp *qp, u32 index, u32 entries, u32 entry_slots)
{
	u32 slots = max_t(u32, entries * entry_slots, MANA_HW_PAGE_SIZE / MANA_IB_SLOT_SIZE);

	return hca_ring_alloc(&qp->rings[index].buffer.ring,
			      to_mana_dev(qp->ibqp.device)->parent.dev, roundup_pow_of_two(slots),
			      MANA_IB_SLOT_SIZE);
}

static int mana_ib_wq_alloc(struct mana_ib_qp *qp, struct mana_ib_kernel_wq *wq, u32 index,
			    u32 entry_slots)
{
	const struct ib_qp_cap *cap = &qp->attr.cap;

	wq->qp = qp;
	wq->ring = &qp->rings[index];
	wq->depth = wq->is_send ? cap->max_send_wr : cap->max_recv_wr;
	wq->max_sge = wq->is_send ? cap->max_send_sge : cap->max_recv_sge;
	wq->mask = roundup_pow_of_two(wq->depth) - 1;
	INIT_LIST_HEAD(&wq->flush_link);

	wq->requests = kvmalloc_array(wq->mask + 1, sizeof(*wq->requests), GFP_KERNEL);
	if (!wq->requests)
		return -ENOMEM;
	return mana_ib_ring_alloc(qp, index, wq->depth, entry_slots);
}

static int mana_ib_rc_alloc(struct mana_ib_qp *qp, struct mana_ib_qp_params *params,
			    u32 send_slots, u32 recv_slots)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	u32 depth = qp->attr.cap.max_send_wr;

	kernel->acked = kernel->psn - 1;
	kernel->sqe_slots = roundup_pow_of_two(send_slots);
	kernel->max_read_sge = min(qp->attr.cap.max_send_sge, dev->caps.recv_sges);
	params->sqe_blocks = kernel->sqe_slots / MANA_IB_BLOCK_SLOTS;
	params->rc_flags = MANA_HW_RC_FIXED_SQE;
	if (mana_ib_has(dev, MANA_HW_FEATURE_MSN_IN_WQE))
		params->rc_flags |= MANA_HW_RC_MSN_IN_WQE;

	return mana_ib_wq_alloc(qp, &kernel->sq, MANA_HW_RC_SQ, kernel->sqe_slots) ?:
	       mana_ib_wq_alloc(qp, &kernel->rq, MANA_HW_RC_RQ, recv_slots) ?:
	       mana_ib_ring_alloc(qp, MANA_HW_RC_RESPONDER_SQ, 0, 0) ?:
	       mana_ib_ring_alloc(qp, MANA_HW_RC_MEMORY_SQ, depth, MANA_IB_MEMORY_SLOTS) ?:
	       mana_ib_ring_alloc(qp, MANA_HW_RC_READ_RQ, depth,
				  mana_ib_entry_slots(MANA_IB_RECV_SLOTS, kernel->max_read_sge));
}

/* On failure too, the QP is for mana_ib_kernel_qp_free() to clean up. */
int mana_ib_kernel_qp_alloc(struct mana_ib_qp *qp, struct mana_ib_qp_params *params)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	struct ib_qp_cap *cap = &qp->attr.cap;
	u32 send_slots = mana_ib_entry_slots(MANA_IB_SEND_SLOTS, cap->max_send_sge);
	u32 recv_slots = mana_ib_entry_slots(MANA_IB_RECV_SLOTS, cap->max_recv_sge);

	/* Even a half that is not meant to be used gets a request when it is drained. */
	cap->max_send_wr = max(cap->max_send_wr, 1U);
	cap->max_recv_wr = max(cap->max_recv_wr, 1U);

	spin_lock_init(&kernel->sq.lock);
	spin_lock_init(&kernel->rq.lock);
	init_irq_work(&kernel->flush, mana_ib_flush_work);
	kernel->sq.is_send = true;
	kernel->doorbells = dev->parent.doorbells;
	kernel->signal_all = qp->signal_all ? IB_SEND_SIGNALED : 0;
	params->doorbell_page = dev->parent.doorbell_page;

	if (params->type == IB_QPT_RC)
		return mana_ib_rc_alloc(qp, params, send_slots, recv_slots);
	return mana_ib_wq_alloc(qp, &kernel->sq, MANA_HW_UD_SQ, send_slots) ?:
	       mana_ib_wq_alloc(qp, &kernel->rq, MANA_HW_UD_RQ, recv_slots);
}

void mana_ib_kernel_qp_free(struct mana_ib_qp *qp)
{
	kvfree(qp->kernel.sq.requests);
	kvfree(qp->kernel.rq.requests);
}

/* How a CQ's entries name one of the QP's rings, and the half that they are about. */
struct mana_ib_source {
	unsigned long key;
	struct mana_ib_kernel_wq *wq;
};

static struct mana_ib_source mana_ib_ring_source(struct mana_ib_qp *qp, u32 index)
{
	bool is_sq = index == MANA_HW_UD_SQ, is_send = is_sq;

	if (qp->ibqp.qp_type == IB_QPT_RC) {
		is_sq = index != MANA_HW_RC_READ_RQ && index != MANA_HW_RC_RQ;
		is_send = index != MANA_HW_RC_RESPONDER_SQ && index != MANA_HW_RC_RQ;
	}
	return (struct mana_ib_source) {
		.key = mana_ib_source_key(qp->rings[index].id, is_sq),
		.wq = is_send ? &qp->kernel.sq : &qp->kernel.rq,
	};
}

static u32 mana_ib_ring_count(const struct mana_ib_qp *qp)
{
	if (qp->ibqp.qp_type == IB_QPT_RC)
		return MANA_HW_RC_QUEUES;
	return MANA_HW_UD_QUEUES;
}

static void mana_ib_unlist(struct mana_ib_qp *qp, u32 rings)
{
	while (rings--) {
		struct mana_ib_source source = mana_ib_ring_source(qp, rings);

		xa_erase(&mana_ib_wq_cq(source.wq)->queues, source.key);
	}
}

/* Leaves nothing of the QP's past in its CQs, and no flush on its way. */
static void mana_ib_forget(struct mana_ib_qp *qp)
{
	struct mana_ib_kernel_wq *sq = &qp->kernel.sq, *rq = &qp->kernel.rq;

	/* A flush that is still under way finds no requests, and so does nothing. */
	mana_ib_cq_forget(mana_ib_wq_cq(sq), sq);
	mana_ib_cq_forget(mana_ib_wq_cq(rq), rq);
	WRITE_ONCE(qp->broken, false);
	irq_work_sync(&qp->kernel.flush);
}

int mana_ib_kernel_qp_attach(struct mana_ib_qp *qp)
{
	int err;
	u32 i;

	for (i = 0; i < mana_ib_ring_count(qp); i++) {
		struct mana_ib_source source = mana_ib_ring_source(qp, i);

		err = xa_insert(&mana_ib_wq_cq(source.wq)->queues, source.key, source.wq,
				GFP_KERNEL);
		if (err) {
			mana_ib_unlist(qp, i);
			mana_ib_forget(qp);
			return err == -EBUSY ? -EPROTO : err;
		}
	}
	return 0;
}

/* The device has let go of the QP, or has failed. */
void mana_ib_kernel_qp_detach(struct mana_ib_qp *qp)
{
	mana_ib_unlist(qp, mana_ib_ring_count(qp));
	mana_ib_forget(qp);
}

static void mana_ib_wq_set_open(struct mana_ib_kernel_wq *wq, bool open)
{
	unsigned long flags;

	spin_lock_irqsave(&wq->lock, flags);
	wq->open = open && !wq->stopped;
	spin_unlock_irqrestore(&wq->lock, flags);
}

/* The device has reset the QP: its requests vanish, and its rings restart at 0. */
static void mana_ib_rewind(struct mana_ib_qp *qp)
{
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	u32 i;

	mana_ib_wq_set_open(&kernel->sq, false);
	mana_ib_wq_set_open(&kernel->rq, false);
	mana_ib_forget(qp);

	WRITE_ONCE(kernel->sq.stopped, false);
	WRITE_ONCE(kernel->rq.stopped, false);
	for (i = 0; i < mana_ib_ring_count(qp); i++)
		qp->rings[i].tail = 0;
}

/* Comes before the send queue opens, so no lock is needed. */
static void mana_ib_start_sequence(struct mana_ib_qp *qp)
{
	struct mana_ib_kernel_qp *kernel = &qp->kernel;

	kernel->psn = qp->attr.sq_psn;
	if (qp->ibqp.qp_type != IB_QPT_RC)
		return;

	kernel->acked = kernel->psn - 1;
	kernel->msn = 1;
	kernel->read_seq = 1;
	kernel->memory_seq = 1;
	kernel->memory_done = 0;
	kernel->fence_memory = false;
	kernel->mtu_shift = ilog2(ib_mtu_enum_to_int(qp->attr.path_mtu));
	mana_ib_arm_psn(qp, kernel->psn);
}

/* The QP's attributes have been updated, by @mask. */
void mana_ib_kernel_qp_modified(struct mana_ib_qp *qp, int mask)
{
	struct mana_ib_kernel_qp *kernel = &qp->kernel;
	enum ib_qp_state state = qp->attr.qp_state;

	if (state == IB_QPS_RESET) {
		mana_ib_rewind(qp);
	} else if (state == IB_QPS_ERR) {
		/* No request may reach the device once the verb has returned. */
		mana_ib_wq_stop(&kernel->sq);
		mana_ib_wq_stop(&kernel->rq);
		mana_ib_kernel_qp_flush(qp);
	} else {
		kernel->port = mana_ib_port(to_mana_dev(qp->ibqp.device), qp->attr.port_num);
		if (mask & IB_QP_SQ_PSN)
			mana_ib_start_sequence(qp);
		mana_ib_wq_set_open(&kernel->sq, state >= IB_QPS_RTS);
		mana_ib_wq_set_open(&kernel->rq, true);
	}
}
