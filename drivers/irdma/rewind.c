// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing leads out of the device's error state, so a QP that is to run again is
 * made anew there. That one starts at the beginning of both rings.
 */

#include <linux/iopoll.h>
#include <rdma/ib_umem.h>

#include "verbs.h"

/* How long a consumer is given to poll the sends that were flushed. */
#define IRDMA_POLLER_US (5 * USEC_PER_SEC)

/* A receive with one buffer, while its ring is cleared. */
struct irdma_kept_receive {
	struct irdma_wqe wqe;
	struct irdma_slot slot;
};

static bool irdma_ring_is_unused(const struct irdma_buffer *buffer, u32 page)
{
	struct irdma_wqe first;

	return !ib_umem_copy_from(&first, buffer->pages.umem, page * IRDMA_PAGE_SIZE,
				  sizeof(first)) &&
	       !memchr_inv(&first, 0, sizeof(first));
}

/*
 * Providers keep their rings as they are across a reset, while a new QP in the
 * device starts at the beginning. It would carry out the old requests again.
 */
bool irdma_qp_can_rewind(struct irdma_qp *qp)
{
	const struct irdma_buffer *buffer = qp->buffer;

	return !buffer || (irdma_ring_is_unused(buffer, 0) &&
			   irdma_ring_is_unused(buffer, buffer->layout.sq_pages));
}

/* Keeps out both posters and pollers. */
static void irdma_wq_lock(struct irdma_wq *wq)
	__acquires(&wq->lock) __acquires(&wq->cq->lock)
{
	spin_lock_irq(&wq->lock);
	spin_lock(&wq->cq->lock);
}

static void irdma_wq_unlock(struct irdma_wq *wq)
	__releases(&wq->cq->lock) __releases(&wq->lock)
{
	spin_unlock(&wq->cq->lock);
	spin_unlock_irq(&wq->lock);
}

/* The caller has locked the queue, and has given the QP a new cookie. */
static void irdma_wq_rewind(struct irdma_qp *qp, struct irdma_wq *wq, enum irdma_wq_state state)
{
	wq->key = irdma_wq_key(qp->cookie, wq == &qp->kernel.sq);
	wq->state = state;
	wq->code = IRDMA_FLUSH_PLAIN;
	wq->position = 0;
	WRITE_ONCE(wq->head, 0);
	WRITE_ONCE(wq->tail, 0);
	list_del_init(&wq->flushing);
	memset(wq->ring.entries, 0, wq->ring.size);
}

static void irdma_wq_reset(struct irdma_qp *qp, struct irdma_wq *wq)
{
	irdma_wq_lock(wq);
	irdma_wq_rewind(qp, wq, IRDMA_WQ_LIVE);
	irdma_wq_unlock(wq);
}

static void irdma_qp_forget(struct irdma_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (!qp->context) {
		qp->cookie = irdma_new_cookie(qp);
		memset(qp->host.entries, 0, qp->host.size);
	}

	spin_lock_irq(&qp->fault_lock);
	qp->faulted = false;
	spin_unlock_irq(&qp->fault_lock);
}

/* The device has let go of the QP. Its requests and their completions vanish. */
void irdma_qp_rewind(struct irdma_qp *qp)
{
	irdma_qp_forget(qp);
	if (!qp->context) {
		irdma_wq_reset(qp, &qp->kernel.sq);
		irdma_wq_reset(qp, &qp->kernel.rq);
	}
}

static bool irdma_sq_rewind_if_empty(struct irdma_qp *qp)
{
	struct irdma_wq *sq = &qp->kernel.sq;
	bool empty;

	irdma_wq_lock(sq);
	empty = sq->head == sq->tail;
	if (empty)
		irdma_wq_rewind(qp, sq, IRDMA_WQ_STOPPED);
	irdma_wq_unlock(sq);
	return empty;
}

static void irdma_rq_carry_over(struct irdma_qp *qp, struct irdma_kept_receive *kept)
{
	struct irdma_wq *rq = &qp->kernel.rq;
	struct irdma_wqe *ring = rq->ring.entries;
	u32 count, i;

	irdma_wq_lock(rq);
	count = rq->head - rq->tail;
	for (i = 0; i < count; i++) {
		kept[i].wqe = ring[(rq->tail + i) & rq->mask];
		kept[i].slot = *irdma_wq_slot(rq, rq->tail + i);
	}

	irdma_wq_rewind(qp, rq, IRDMA_WQ_STOPPED);
	for (i = 0; i < count; i++) {
		/* They are all on the first lap now. */
		switch (qp->kernel.gen) {
		case IRDMA_GEN1:
			break;
		case IRDMA_GEN2:
			kept[i].wqe.first.extent |= cpu_to_le64(IRDMA_VALID);
			break;
		}
		kept[i].wqe.header |= cpu_to_le64(IRDMA_VALID);
		ring[i] = kept[i].wqe;
		rq->slots[i] = kept[i].slot;
	}
	WRITE_ONCE(rq->head, count);
	irdma_wq_unlock(rq);
}

/*
 * For a kernel QP that the device has let go of, and whose sends have been flushed.
 * Every receive that has not been polled is posted again. Success leaves both queues
 * stopped, until irdma_qp_resume() or a flush.
 */
int irdma_qp_rewind_with_receives(struct irdma_qp *qp)
{
	struct irdma_kept_receive *kept;
	bool empty;
	int err;

	if (qp->kernel.rq.shift)
		return -EOPNOTSUPP;
	kept = kvmalloc_array(qp->kernel.rq.capacity, sizeof(*kept), GFP_KERNEL);
	if (!kept)
		return -ENOMEM;

	irdma_qp_forget(qp);
	err = read_poll_timeout(irdma_sq_rewind_if_empty, empty, empty, USEC_PER_MSEC,
				IRDMA_POLLER_US, false, qp);
	if (!err)
		irdma_rq_carry_over(qp, kept);
	kvfree(kept);
	return err;
}

static void irdma_wq_resume(struct irdma_wq *wq)
{
	irdma_wq_lock(wq);
	if (wq->state == IRDMA_WQ_STOPPED)
		wq->state = IRDMA_WQ_LIVE;
	irdma_wq_unlock(wq);
}

/* The device is ready to send again. What was posted meanwhile has had no doorbell. */
void irdma_qp_resume(struct irdma_qp *qp)
{
	irdma_wq_resume(&qp->kernel.rq);
	irdma_wq_resume(&qp->kernel.sq);
	writel(qp->desc.id, qp->kernel.doorbell);
}
