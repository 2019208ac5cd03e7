// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides when a QP sends, and by which of the chip's queues. Whoever makes sending
 * possible does it at once, under s_lock: the poster, or the handler of a packet. The
 * QP's worker takes over only after a wait or a long burst.
 *
 * Nothing is kept for a packet that finds no room. The transports move on only once
 * hfi2_transmit() has succeeded, so they build the same packet again later.
 */

#include "qp.h"

/* Above this, copying to the chip costs more than having it fetch. */
#define PIO_THRESHOLD	256
/* These bound the time with interrupts off, and that which a poster gives. */
#define BURST_ROUNDS	32
#define LOOP_PACKETS	16

static bool dma_idle(const struct hfi2_qp *own)
{
	return own->dma_done == own->dma_queued;
}

/* Returns true: to the transport, a lost packet has been sent. */
static bool lose(struct hfi2_tx *tx)
{
	if (tx->length)
		rvt_skip_sge(tx->payload, tx->length, false);
	return true;
}

static noinline bool refused(struct rvt_qp *qp, struct hfi2_tx *tx, int err)
{
	if (err != -EAGAIN || !tx->waiter) {
		hfi2_port_count_discard(hfi2_qp(qp)->path.port, tx->vl);
		return lose(tx);
	}

	hfi2_qp(qp)->blocked = true;
	return false;
}

static noinline bool detour(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	const struct hfi2_path *path = &hfi2_qp(qp)->path;

	if (path->route == HFI2_ROUTE_LOCAL)
		return hfi2_loop_take(qp, burst);

	if (path->route == HFI2_ROUTE_BAD_PKEY)
		hfi2_port_bad_egress_pkey(path->port, be16_to_cpu(path->bth.pkey),
					  be16_to_cpu(path->lrh.slid));
	else
		hfi2_port_count_discard(path->port, path->vl);
	return lose(&burst->tx);
}

/* Counting finished packets says which they were only while one engine has them all. */
static noinline bool change_lane(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (!dma_idle(own)) {
		qp->s_flags |= RVT_S_WAIT_DMA;
		return false;
	}

	own->lane_port = own->path.port;
	own->lane_vl = own->path.vl;
	own->requests.in_pio = false;
	own->replies.in_pio = false;
	return true;
}

static bool send_by_dma(struct rvt_qp *qp, struct hfi2_burst *burst, struct hfi2_stream *stream)
{
	struct hfi2_qp *own = hfi2_qp(qp);
	struct hfi2_tx *tx = &burst->tx;
	int err;

	if (stream->in_pio) {
		tx->ticket = stream->ticket;
		if (!hfi2_pio_drained(own->lane_port, tx))
			return refused(qp, tx, -EAGAIN);
		stream->in_pio = false;
	}

	tx->qp = qp;
	tx->more = true;
	err = hfi2_sdma_send(own->lane_port, tx);
	if (unlikely(err))
		return refused(qp, tx, err);

	if (tx->mr)
		rvt_get_mr(tx->mr);
	stream->dma_mark = ++own->dma_queued;
	burst->unkicked = true;
	return true;
}

/*
 * Sends what hfi2_build() has made; the caller also sets the payload, and the region to
 * hold while SDMA reads it. Returns false if the QP must wait, and has arranged for it
 * to run again then.
 */
bool hfi2_transmit(struct rvt_qp *qp, struct hfi2_burst *burst, struct hfi2_stream *stream)
{
	struct hfi2_qp *own = hfi2_qp(qp);
	const struct hfi2_path *path = &own->path;
	struct hfi2_tx *tx = &burst->tx;
	int err;

	if (unlikely(path->route != HFI2_ROUTE_WIRE))
		return detour(qp, burst);
	if (unlikely(path->vl != own->lane_vl || path->port != own->lane_port) && !change_lane(qp))
		return false;

	tx->dlid = path->dlid;
	tx->sc = path->sc;
	tx->vl = path->vl;
	tx->rate = path->rate;
	if (stream->dma_mark > own->dma_done ||
	    (tx->length > PIO_THRESHOLD && path->vl != HFI2_PORT_VL15))
		return send_by_dma(qp, burst, stream);

	err = hfi2_pio_send(path->port, tx);
	if (unlikely(err))
		return refused(qp, tx, err);

	stream->ticket = tx->ticket;
	stream->in_pio = true;
	return true;
}

static const u8 completion_opcodes[RVT_OPERATION_MAX] = {
	[IB_WR_SEND] = IB_WC_SEND,
	[IB_WR_SEND_WITH_IMM] = IB_WC_SEND,
	[IB_WR_SEND_WITH_INV] = IB_WC_SEND,
	[IB_WR_RDMA_WRITE] = IB_WC_RDMA_WRITE,
	[IB_WR_RDMA_WRITE_WITH_IMM] = IB_WC_RDMA_WRITE,
	[IB_WR_RDMA_READ] = IB_WC_RDMA_READ,
	[IB_WR_ATOMIC_CMP_AND_SWP] = IB_WC_COMP_SWAP,
	[IB_WR_ATOMIC_FETCH_AND_ADD] = IB_WC_FETCH_ADD,
	[IB_WR_REG_MR] = IB_WC_REG_MR,
	[IB_WR_LOCAL_INV] = IB_WC_LOCAL_INV,
};

static void release_oldest(struct rvt_qp *qp, struct rvt_swqe *wqe)
{
	rvt_put_qp_swqe(qp, wqe);
	/* From here on, a poster can fill the slot again. */
	smp_store_release(&qp->s_last, rvt_qp_swqe_incr(qp, qp->s_last));
}

/* Not rvt_send_complete(), which changes the QP's state without r_lock if the CQ is full. */
static void complete_oldest(struct rvt_qp *qp, struct rvt_swqe *wqe, enum ib_wc_status status)
{
	struct ib_wc wc = {
		.wr_id = wqe->wr.wr_id,
		.status = status,
		.opcode = completion_opcodes[wqe->wr.opcode],
		.byte_len = wqe->length,
		.qp = &qp->ibqp,
	};

	release_oldest(qp, wqe);
	if (unlikely(!rvt_cq_enter(ibcq_to_rvtcq(qp->ibqp.send_cq), &wc, false)))
		hfi2_qp_fault(qp, IB_WC_WR_FLUSH_ERR);
}

/* Under s_lock. Completes the requests that are done, and whose memory the chip has left. */
void hfi2_retire(struct rvt_qp *qp)
{
	while (qp->s_last != qp->s_acked) {
		struct rvt_swqe *wqe = rvt_get_swqe_ptr(qp, qp->s_last);

		if ((unsigned long)wqe->priv > hfi2_qp(qp)->dma_done)
			return;

		if (hfi2_wqe_is_signaled(qp, wqe))
			complete_oldest(qp, wqe, IB_WC_SUCCESS);
		else
			release_oldest(qp, wqe);
	}

	if (unlikely(qp->s_draining) && qp->s_last == qp->s_tail)
		qp->s_draining = 0;
}

static void flush(struct rvt_qp *qp)
{
	/* Pairs with the barrier with which rdmavt publishes a request. */
	u32 head = smp_load_acquire(&qp->s_head);
	struct hfi2_qp *own = hfi2_qp(qp);

	if (!dma_idle(own)) {
		qp->s_flags |= RVT_S_WAIT_DMA;
		return;
	}

	hfi2_retire(qp);
	while (qp->s_last != head) {
		complete_oldest(qp, rvt_get_swqe_ptr(qp, qp->s_last), own->status);
		own->status = IB_WC_WR_FLUSH_ERR;
	}
	qp->s_acked = head;
	qp->s_cur = head;
	qp->s_tail = head;
}

static void refresh_path(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (unlikely(own->path.epoch != atomic_read(&own->dev->verbs.epoch)))
		hfi2_path_init(qp, &qp->remote_ah_attr, qp->s_pkey_index, qp->remote_qpn);
}

/* The peer's last request still gets its answer, if that takes no waiting. */
static noinline void wind_down(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	if (qp->s_flags & RVT_S_ACK_PENDING) {
		burst->tx.waiter = NULL;
		refresh_path(qp);
		hfi2_send_reply(qp, burst);
	}
	if (hfi2_qp_can(qp, RVT_FLUSH_SEND))
		flush(qp);
}

/* Sends a packet of each stream, so that neither starves. Returns whether to go on. */
static bool send_round(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	const u32 replying = RVT_S_ACK_PENDING | RVT_S_RESP_PENDING;
	struct hfi2_qp *own = hfi2_qp(qp);
	bool requested = false;

	if (qp->allowed_ops == HFI2_OP_UD)
		return hfi2_has_unsent(qp) && hfi2_send_datagram(qp, burst);

	refresh_path(qp);
	if (qp->s_flags & replying && !hfi2_send_reply(qp, burst))
		return false;
	if (hfi2_has_unsent(qp))
		requested = hfi2_send_request(qp, burst) && hfi2_has_unsent(qp);

	return (requested || qp->s_flags & replying) && !own->blocked && !own->faulted;
}

static void send_burst(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	struct hfi2_qp *own = hfi2_qp(qp);
	unsigned int rounds = BURST_ROUNDS;

	burst->unkicked = false;
	burst->looped = false;
	burst->tx.selector = qp->ibqp.qp_num >> 1;
	burst->tx.waiter = &own->waiter;

	if (unlikely(qp->state != IB_QPS_RTS) &&
	    (!hfi2_qp_can(qp, RVT_PROCESS_RECV_OK) || hfi2_qp_can(qp, RVT_FLUSH_SEND))) {
		wind_down(qp, burst);
	} else if (likely(!own->blocked && !own->faulted)) {
		while (send_round(qp, burst)) {
			if (!--rounds) {
				hfi2_count(&own->dev->events, HFI2_DEV_LONG_BURST);
				hfi2_qp_schedule(qp);
				break;
			}
		}
	}

	if (burst->unkicked)
		hfi2_sdma_kick(own->lane_port, &burst->tx);
}

/* Under s_lock. */
void hfi2_send_locked(struct rvt_qp *qp)
{
	struct hfi2_burst burst __uninitialized;

	burst.may_loop = false;
	send_burst(qp, &burst);
}

/* With no lock of any QP held, so that local packets can be delivered from here. */
void hfi2_send(struct rvt_qp *qp)
{
	struct hfi2_burst burst __uninitialized;
	struct hfi2_qp *own = hfi2_qp(qp);
	unsigned int packets = 0;
	unsigned long flags;

	burst.may_loop = true;
	spin_lock_irqsave(&qp->s_lock, flags);
	send_burst(qp, &burst);
	while (unlikely(burst.looped)) {
		spin_unlock(&qp->s_lock);
		hfi2_loop_deliver(own->dev);
		spin_lock(&qp->s_lock);
		own->looping = false;
		burst.may_loop = ++packets < LOOP_PACKETS;
		send_burst(qp, &burst);
	}
	spin_unlock_irqrestore(&qp->s_lock, flags);
}

void hfi2_verbs_sent(struct rvt_qp *qp, struct rvt_mregion *mr)
{
	struct hfi2_qp *own = hfi2_qp(qp);
	unsigned long flags;

	/* A reset reads the count under this lock, so the QP lasts until it is dropped. */
	spin_lock_irqsave(&qp->s_lock, flags);
	if (mr)
		rvt_put_mr(mr);
	own->dma_done++;

	if (unlikely(qp->state == IB_QPS_RESET)) {
		wake_up(&qp->wait);
	} else {
		if (qp->s_last != qp->s_acked)
			hfi2_retire(qp);
		if (unlikely(qp->s_flags & RVT_S_WAIT_DMA) && dma_idle(own)) {
			qp->s_flags &= ~RVT_S_WAIT_DMA;
			hfi2_qp_schedule(qp);
		}
	}
	spin_unlock_irqrestore(&qp->s_lock, flags);
}
