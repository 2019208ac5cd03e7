// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gets every request of a stopped kernel QP completed, and every send of the GSI
 * QP. Consumers wait for that without a time-out, so a device that fails to do it
 * is halted, and the poller completes the requests in its place.
 */

#include "cmd.h"

#define ERDMA_FLUSH_TIMEOUT msecs_to_jiffies(ERDMA_CMD_TIMEOUT_MS)

static bool erdma_qp_is_idle(const struct erdma_qp *qp)
{
	return READ_ONCE(qp->kernel.sq.head) == READ_ONCE(qp->kernel.sq.tail) &&
	       READ_ONCE(qp->kernel.rq.head) == READ_ONCE(qp->kernel.rq.tail);
}

static void erdma_flush_work(struct work_struct *work)
{
	struct erdma_qp *qp = container_of(work, struct erdma_qp, kernel.flush);
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);

	if (erdma_qp_is_idle(qp))
		return;

	erdma_cmd_reflush(dev, qp->ibqp.qp_num, READ_ONCE(qp->kernel.sq.head),
			  READ_ONCE(qp->kernel.rq.head));

	if (!READ_ONCE(dev->halted)) {
		mod_delayed_work(qp->kernel.flusher, &qp->kernel.watchdog, ERDMA_FLUSH_TIMEOUT);
		return;
	}

	/* A halted device raises no events, and polling completes the requests. */
	erdma_cq_notify(to_erdma_cq(qp->ibqp.send_cq));
	erdma_cq_notify(to_erdma_cq(qp->ibqp.recv_cq));
}

/*
 * Only a request that came after the stop is sure to get a completion: an earlier
 * send may have succeeded unsignalled. Returns true if the queue is still owed one.
 */
static bool erdma_flush_check(struct erdma_wq *wq, struct erdma_cq *cq)
{
	bool owed, lost;

	spin_lock_irq(&wq->lock);
	owed = wq->posted_late && READ_ONCE(wq->tail) != wq->head &&
	       time_after_eq(jiffies, wq->posted_at + ERDMA_FLUSH_TIMEOUT);
	lost = owed && erdma_cq_has_nothing_for(cq, wq);
	spin_unlock_irq(&wq->lock);

	if (lost)
		erdma_fail(to_erdma_dev(wq->ibqp->device), "a flushed request never completed");
	else if (owed && READ_ONCE(cq->armed))
		erdma_cq_notify(cq);	/* It may be the event that was lost. */
	return owed;
}

/*
 * A datagram waits for no peer, so a whole period without a completion means that one
 * was lost. The connection manager could then destroy no id, and would block an unbind.
 */
static void erdma_gsi_check(struct erdma_qp *qp)
{
	struct erdma_cq *cq = to_erdma_cq(qp->ibqp.send_cq);
	struct erdma_wq *sq = &qp->kernel.sq;
	bool sending, stalled, lost;
	u32 index;

	spin_lock_irq(&sq->lock);
	sending = READ_ONCE(sq->tail) != sq->head;
	index = READ_ONCE(cq->index);
	stalled = sending && qp->kernel.was_sending && index == qp->kernel.cq_index;
	lost = stalled && erdma_cq_has_nothing_for(cq, sq) && index == READ_ONCE(cq->index);
	spin_unlock_irq(&sq->lock);
	qp->kernel.was_sending = sending;
	qp->kernel.cq_index = index;

	if (lost)
		erdma_fail(to_erdma_dev(qp->ibqp.device), "a management datagram never completed");
	else if (stalled && READ_ONCE(cq->armed))
		erdma_cq_notify(cq);
}

static void erdma_flush_watchdog(struct work_struct *work)
{
	struct erdma_qp *qp = container_of(work, struct erdma_qp, kernel.watchdog.work);
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);
	bool gsi = qp->ibqp.qp_type == IB_QPT_GSI, owed = false;
	enum ib_qp_state state = READ_ONCE(qp->state);

	/* Of the states that stop a QP, this is the one in which consumers drain it. */
	if (state == IB_QPS_ERR) {
		owed = erdma_flush_check(&qp->kernel.sq, to_erdma_cq(qp->ibqp.send_cq));
		owed |= erdma_flush_check(&qp->kernel.rq, to_erdma_cq(qp->ibqp.recv_cq));
	} else if (gsi && state == IB_QPS_RTS) {
		erdma_gsi_check(qp);
	}
	if ((owed || gsi) && !erdma_has_failed(dev))
		queue_delayed_work(qp->kernel.flusher, &qp->kernel.watchdog, ERDMA_FLUSH_TIMEOUT);
}

/*
 * Storage consumers drain their QPs to make progress under memory pressure. That
 * takes a rescuer thread, which a device that has only its GSI QP can do without.
 */
static struct workqueue_struct *erdma_flusher(struct erdma_dev *dev, enum ib_qp_type type)
{
	struct workqueue_struct *wq = type == IB_QPT_GSI ? ib_wq : READ_ONCE(dev->flush_wq);

	if (wq)
		return wq;

	wq = alloc_workqueue("erdma_flush", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (wq && cmpxchg(&dev->flush_wq, NULL, wq))
		destroy_workqueue(wq);
	return READ_ONCE(dev->flush_wq);
}

/*
 * Called before the device learns of a kernel QP, which therefore cannot miss a halt.
 * On failure too, erdma_flush_exit() has to follow.
 */
int erdma_flush_init(struct erdma_qp *qp)
{
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);

	qp->kernel.flusher = erdma_flusher(dev, qp->ibqp.qp_type);
	INIT_WORK(&qp->kernel.flush, erdma_flush_work);
	INIT_DELAYED_WORK(&qp->kernel.watchdog, erdma_flush_watchdog);

	mutex_lock(&dev->halt_lock);
	list_add(&qp->kernel.link, &dev->kernel_qps);
	mutex_unlock(&dev->halt_lock);

	if (qp->ibqp.qp_type == IB_QPT_GSI)
		queue_delayed_work(qp->kernel.flusher, &qp->kernel.watchdog, ERDMA_FLUSH_TIMEOUT);
	return qp->kernel.flusher ? 0 : -ENOMEM;
}

/* After this, nothing sends a command about the QP. */
void erdma_flush_exit(struct erdma_qp *qp)
{
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);

	if (qp->context)
		return;

	mutex_lock(&dev->halt_lock);
	list_del(&qp->kernel.link);
	mutex_unlock(&dev->halt_lock);
	cancel_work_sync(&qp->kernel.flush);
	cancel_delayed_work_sync(&qp->kernel.watchdog);
}

static void erdma_wq_set_flushing(struct erdma_wq *wq)
{
	spin_lock_irq(&wq->lock);
	wq->flushing = true;
	spin_unlock_irq(&wq->lock);
}

/*
 * The device has stopped the QP. It flushed what it had seen by then, and from
 * now on every post is followed by a command that flushes again.
 */
void erdma_qp_flush(struct erdma_qp *qp)
{
	if (qp->context)
		return;

	erdma_wq_set_flushing(&qp->kernel.sq);
	erdma_wq_set_flushing(&qp->kernel.rq);
	if (!erdma_qp_is_idle(qp))
		queue_work(qp->kernel.flusher, &qp->kernel.flush);
}

/*
 * The device has refused to put the QP into the error state. A kernel consumer
 * goes on to free its buffers all the same, so the whole device is stopped.
 * Returns true if it was.
 */
bool erdma_qp_force_stop(struct erdma_qp *qp)
{
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);

	if (qp->context)
		return false;

	erdma_fail(dev, "a kernel QP could not be stopped");
	erdma_halt(dev);
	return true;
}

static void erdma_wq_rewind(struct erdma_dev *dev, struct erdma_wq *wq, struct ib_cq *ibcq)
{
	spin_lock_irq(&wq->lock);
	erdma_cq_forget(to_erdma_cq(ibcq), wq);
	memset(wq->queue.ring.entries, 0, wq->queue.ring.size);
	WRITE_ONCE(*wq->queue.record, 0);
	wq->posted_late = false;
	/* A halt that has begun will not come back to this queue. */
	wq->flushing = erdma_has_failed(dev);
	spin_unlock_irq(&wq->lock);
}

/* The device has reset the QP: its requests vanish, and its indices restart at 0. */
void erdma_qp_rewind(struct erdma_qp *qp)
{
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);

	if (qp->context)
		return;

	erdma_wq_rewind(dev, &qp->kernel.sq, qp->ibqp.send_cq);
	erdma_wq_rewind(dev, &qp->kernel.rq, qp->ibqp.recv_cq);
}
