// SPDX-License-Identifier: GPL-2.0-only
/*
 * Errors of QPs. The device reports one by an event, never by a completion. The
 * driver then puts the QP into the error state and has it flushed, with the status
 * that the event stands for.
 *
 * A flush gives each queue one completion at most. For a user's QP the provider
 * makes up the others, and asks again for what it posts later. For a kernel QP the
 * poller completes whatever is outstanding once the device can add nothing more.
 */

#include "verbs.h"

const struct irdma_fault irdma_no_fault = {
	.event = IB_EVENT_QP_FATAL,
	.sq_code = IRDMA_FLUSH_PLAIN,
	.rq_code = IRDMA_FLUSH_PLAIN,
};

static enum irdma_flush_code irdma_event_code(u16 event)
{
	switch (event) {
	case IRDMA_AE_STAG_FREE ... IRDMA_AE_STAG_WRAP:
	case IRDMA_AE_NOT_PRIVILEGED:
		return IRDMA_FLUSH_PROTECTION;
	case IRDMA_AE_INV_NOT_REMOTE:
	case IRDMA_AE_NAK_ACCESS:
		return IRDMA_FLUSH_REMOTE_ACCESS;
	case IRDMA_AE_INVALID_REQUEST:
		return IRDMA_FLUSH_REMOTE_INVALID;
	case IRDMA_AE_NAK_OPERATION:
	case IRDMA_AE_RESPONSE_LENGTH:
	case IRDMA_AE_BAD_CRC:
	case IRDMA_AE_PACKET_TOO_SHORT:
		return IRDMA_FLUSH_REMOTE_OPERATION;
	case IRDMA_AE_RETRIES:
		return IRDMA_FLUSH_RETRIES;
	case IRDMA_AE_RNR_RETRIES:
		return IRDMA_FLUSH_RNR_RETRIES;
	case IRDMA_AE_RECV_TOO_LONG:
	case IRDMA_AE_RECV_OFFSET:
	case IRDMA_AE_UD_TOO_LONG:
	case IRDMA_AE_UD_TOO_SHORT:
	case IRDMA_AE_UD_HEADER_LENGTH:
		return IRDMA_FLUSH_LENGTH;
	case IRDMA_AE_WQE_OPCODE:
	case IRDMA_AE_UD_OTHER_PD:
		return IRDMA_FLUSH_QP_OPERATION;
	case IRDMA_AE_BIND_STILL_VALID:
	case IRDMA_AE_BIND_RIGHTS:
	case IRDMA_AE_BIND_BOUNDS:
	case IRDMA_AE_BIND_DISABLED:
		return IRDMA_FLUSH_BIND;
	case IRDMA_AE_QP_FATAL:
		return IRDMA_FLUSH_FATAL;
	default:
		return IRDMA_FLUSH_PLAIN;
	}
}

static enum ib_event_type irdma_event_type(enum irdma_flush_code code)
{
	if (code == IRDMA_FLUSH_PROTECTION || code == IRDMA_FLUSH_REMOTE_ACCESS ||
	    code == IRDMA_FLUSH_BIND)
		return IB_EVENT_QP_ACCESS_ERR;
	return code == IRDMA_FLUSH_REMOTE_INVALID ? IB_EVENT_QP_REQ_ERR : IB_EVENT_QP_FATAL;
}

/* In any context. Only a QP's first fault counts. */
static void irdma_qp_fault(struct irdma_qp *qp, const struct irdma_fault *fault)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->fault_lock, flags);
	if (!qp->faulted) {
		qp->faulted = true;
		qp->fault = *fault;
		queue_work(to_irdma_dev(qp->ibqp.device)->verbs->wq, &qp->fault_work);
	}
	spin_unlock_irqrestore(&qp->fault_lock, flags);
}

/* For a fault that is no request's. */
void irdma_qp_condemn(struct irdma_qp *qp)
{
	irdma_qp_fault(qp, &irdma_no_fault);
}

/* Returns false, with a fault that blames nothing, if there is none since the last reset. */
bool irdma_qp_get_fault(struct irdma_qp *qp, struct irdma_fault *fault)
{
	bool faulted;

	lockdep_assert_held(&qp->lock);
	spin_lock_irq(&qp->fault_lock);
	faulted = qp->faulted;
	*fault = faulted ? qp->fault : irdma_no_fault;
	spin_unlock_irq(&qp->fault_lock);
	return faulted;
}

void irdma_qp_event(struct hca_entry *entry, const struct irdma_event *event)
{
	struct irdma_qp *qp = container_of(entry, struct irdma_qp, entry);
	enum irdma_flush_code code = irdma_event_code(event->code);
	u8 source = event->source & IRDMA_SOURCE_QP_MASK;
	struct irdma_fault fault = {
		.event = irdma_event_type(code),
		.sq_code = source == IRDMA_SOURCE_SQ ? code : IRDMA_FLUSH_PLAIN,
		.rq_code = source == IRDMA_SOURCE_RQ ? code : IRDMA_FLUSH_PLAIN,
		.has_rqe = source == IRDMA_SOURCE_RQ,
		.rqe = source == IRDMA_SOURCE_RQ ? event->wqe : 0,
	};

	if (event->code == IRDMA_AE_SUSPENDED) {
		complete(&qp->drained);
	} else if (event->code != IRDMA_AE_PEER_SLOW &&
		   event->code != IRDMA_AE_SHORT_OF_RESOURCES) {
		ibdev_dbg(qp->ibqp.device, "QP %u has event %#x from source %#x\n", entry->id,
			  event->code, event->source);
		irdma_qp_fault(qp, &fault);
	}
}

void irdma_qp_stranded(struct hca_entry *entry)
{
	irdma_qp_condemn(container_of(entry, struct irdma_qp, entry));
}

/* The caller holds the queue's lock, and the queue is flushed. */
void irdma_wq_flush_late(struct irdma_wq *wq)
{
	struct irdma_cq *cq = wq->cq;

	spin_lock(&cq->lock);
	if (wq->head != wq->tail) {
		irdma_cq_owe_flush(wq);
		/* A CQ that is armed later finds the list for itself. */
		if (READ_ONCE(cq->armed))
			queue_work(to_irdma_dev(cq->ibcq.device)->verbs->wq, &cq->nudge);
	} else {
		/* What is posted from now on is not to blame. */
		wq->code = IRDMA_FLUSH_PLAIN;
	}
	spin_unlock(&cq->lock);
}

/* A queue never goes back, but in rewind.c. */
static void irdma_wq_advance(struct irdma_wq *wq, enum irdma_wq_state state, u16 code)
{
	spin_lock_irq(&wq->lock);
	spin_lock(&wq->cq->lock);
	if (wq->state == IRDMA_WQ_LIVE)
		wq->code = code;
	wq->state = max(wq->state, state);
	spin_unlock(&wq->cq->lock);

	if (state == IRDMA_WQ_FLUSHED)
		irdma_wq_flush_late(wq);
	spin_unlock_irq(&wq->lock);
}

static void irdma_qp_advance(struct irdma_qp *qp, enum irdma_wq_state state,
			     const struct irdma_fault *fault)
{
	irdma_wq_advance(&qp->kernel.sq, state, fault->sq_code);
	irdma_wq_advance(&qp->kernel.rq, state, fault->rq_code);
}

/* The device has put the QP into the error state, or has failed. */
int irdma_qp_flush(struct irdma_qp *qp, const struct irdma_fault *fault)
{
	struct irdma_dev *dev = to_irdma_dev(qp->ibqp.device);
	struct irdma_flush flush = {
		.sq = true,
		.rq = true,
		.sq_code = fault->sq_code,
		.rq_code = fault->rq_code,
	};
	int err = 0;

	lockdep_assert_held(&qp->lock);
	if (!qp->context)
		irdma_qp_advance(qp, IRDMA_WQ_STOPPED, fault);
	if (qp->hw_state == IRDMA_STATE_ERROR)
		err = irdma_cmd_flush_qp(dev, qp->desc.id, &flush);
	if (qp->context)
		return irdma_has_failed(dev) ? 0 : err;

	/* A QP in error touches no buffer, whatever has become of the command. */
	irdma_qp_advance(qp, IRDMA_WQ_FLUSHED, fault);
	return 0;
}

/* For a kernel QP that the device has stopped, and whose receives are to be kept. */
void irdma_qp_flush_sends(struct irdma_qp *qp)
{
	irdma_wq_advance(&qp->kernel.rq, IRDMA_WQ_STOPPED, IRDMA_FLUSH_PLAIN);
	irdma_wq_advance(&qp->kernel.sq, IRDMA_WQ_FLUSHED, IRDMA_FLUSH_PLAIN);
}

/* For what a process has posted to a QP that was flushed before. */
int irdma_qp_flush_again(struct irdma_qp *qp, bool sq, bool rq)
{
	struct irdma_dev *dev = to_irdma_dev(qp->ibqp.device);
	struct irdma_flush flush = {
		.sq = sq,
		.rq = rq,
		.sq_code = IRDMA_FLUSH_PLAIN,
		.rq_code = IRDMA_FLUSH_PLAIN,
	};
	int err;

	lockdep_assert_held(&qp->lock);
	if (!qp->context || qp->hw_state != IRDMA_STATE_ERROR)
		return 0;

	err = irdma_cmd_flush_qp(dev, qp->desc.id, &flush);
	return irdma_has_failed(dev) ? 0 : err;
}

void irdma_verbs_abort(struct irdma_dev *dev)
{
	struct irdma_qp *qp;

	guard(mutex)(&dev->verbs->lock);
	list_for_each_entry(qp, &dev->verbs->kernel_qps, kernel.link)
		irdma_qp_advance(qp, IRDMA_WQ_FLUSHED, &irdma_no_fault);
}

/*
 * The connection manager waits for each of its sends without a time-out, so one
 * completion that is lost would hold up its user, or an unbind, for ever. A datagram
 * waits for no peer, so one that has been outstanding since the last call is lost,
 * unless the QPs are @suspended.
 */
void irdma_verbs_hurry(struct irdma_dev *dev, bool suspended)
{
	struct irdma_verbs *verbs = dev->verbs;
	u32 head, tail;

	guard(mutex)(&verbs->lock);
	if (!verbs->gsi)
		return;

	tail = READ_ONCE(verbs->gsi->kernel.sq.tail);
	head = READ_ONCE(verbs->gsi->kernel.sq.head);
	if (suspended) {
		verbs->gsi_posted = tail;
	} else if (verbs->gsi_posted - tail - 1 < head - tail) {
		irdma_qp_condemn(verbs->gsi);
		verbs->gsi_posted = 0;
	} else {
		verbs->gsi_posted = head;
	}
}
