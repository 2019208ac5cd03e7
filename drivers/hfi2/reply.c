// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the RC responder has yet to send, under s_lock: the replies to reads and atomics,
 * in s_ack_queue from s_tail_ack_queue to r_head_ack_queue, and behind them one ACK or NAK.
 * An entry holds its region only until it has been sent, and its psn is the next to go.
 */

#include "qp.h"

#define SLOTS	(HFI2_MAX_REPLIES + 1)

static u8 slot_after(u8 slot)
{
	return slot + 1 == SLOTS ? 0 : slot + 1;
}

static void release(struct rvt_ack_entry *entry)
{
	if (entry->rdma_sge.mr)
		rvt_put_mr(entry->rdma_sge.mr);
	entry->rdma_sge.mr = NULL;
}

static void note_if_empty(struct rvt_qp *qp)
{
	if (qp->s_tail_ack_queue == qp->r_head_ack_queue)
		qp->s_flags &= ~RVT_S_RESP_PENDING;
}

/* It replaces one that has not left yet. */
void hfi2_queue_ack(struct rvt_qp *qp, u32 psn, u8 syndrome)
{
	qp->s_ack_psn = psn;
	qp->s_nak_state = syndrome;
	qp->s_flags |= RVT_S_ACK_PENDING;
}

/* Returns the entry to fill before hfi2_queue_reply(), or NULL if there is no room. */
struct rvt_ack_entry *hfi2_next_reply(struct rvt_qp *qp)
{
	if (slot_after(qp->r_head_ack_queue) == qp->s_tail_ack_queue)
		return NULL;
	return &qp->s_ack_queue[qp->r_head_ack_queue];
}

/* The reply confirms all that came before it, so no ACK need follow. */
void hfi2_queue_reply(struct rvt_qp *qp)
{
	qp->s_ack_queue[qp->r_head_ack_queue].sent = false;
	qp->r_head_ack_queue = slot_after(qp->r_head_ack_queue);
	qp->s_flags = (qp->s_flags & ~RVT_S_ACK_PENDING) | RVT_S_RESP_PENDING;
}

/* The peer has gone back to @psn, and will ask again for everything from there on. */
void hfi2_forget_replies(struct rvt_qp *qp, u32 psn)
{
	while (qp->r_head_ack_queue != qp->s_tail_ack_queue) {
		u8 newest = (qp->r_head_ack_queue ?: SLOTS) - 1;

		if (hfi2_psn_diff(qp->s_ack_queue[newest].lpsn, psn) < 0)
			break;
		release(&qp->s_ack_queue[newest]);
		qp->r_head_ack_queue = newest;
	}
	note_if_empty(qp);
}

static __always_inline bool send_ack(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	struct hfi2_qp *own = hfi2_qp(qp);
	/* It must not pass a reply, but a later one that passes it says all that it would. */
	struct hfi2_stream stream = { .dma_mark = own->replies.dma_mark };
	__be32 *aeth;

	aeth = hfi2_build(&burst->tx, &own->path, HFI2_OP_ACK, 0, qp->s_ack_psn & HFI2_BTH_PSN,
			  sizeof(*aeth), 0);
	if (likely(!qp->s_nak_state))
		*aeth = rvt_compute_aeth(qp);
	else
		*aeth = cpu_to_be32(qp->s_nak_state << HFI2_AETH_SHIFT |
				    (READ_ONCE(qp->r_msn) & HFI2_AETH_MSN));

	burst->tx.mr = NULL;
	if (unlikely(!hfi2_transmit(qp, burst, &stream))) {
		this_cpu_inc(*own->path.port->rvp.rc_qacks);
		return false;
	}

	qp->s_flags &= ~RVT_S_ACK_PENDING;
	return true;
}

static void build_data(struct rvt_qp *qp, struct hfi2_tx *tx, struct rvt_ack_entry *entry,
		       bool last)
{
	static const u8 opcodes[] = {
		HFI2_OP_DATA_MIDDLE, HFI2_OP_DATA_FIRST, HFI2_OP_DATA_LAST, HFI2_OP_DATA_ONLY
	};
	struct rvt_sge_state *data = &qp->s_ack_rdma_sge;
	bool first = !entry->sent;
	__be32 *aeth;

	if (first) {
		data->sge = entry->rdma_sge;
		data->num_sge = 1;
	}

	aeth = hfi2_build(tx, &hfi2_qp(qp)->path, opcodes[first + 2 * last], 0,
			  entry->psn & HFI2_BTH_PSN, first || last ? sizeof(*aeth) : 0,
			  last ? data->sge.sge_length : qp->pmtu);
	if (first || last)
		*aeth = rvt_compute_aeth(qp);
	tx->payload = data;
}

static void build_original(struct rvt_qp *qp, struct hfi2_tx *tx, const struct rvt_ack_entry *entry)
{
	struct hfi2_atomic_ack *ack;

	ack = hfi2_build(tx, &hfi2_qp(qp)->path, HFI2_OP_ATOMIC_ACK, 0, entry->psn & HFI2_BTH_PSN,
			 sizeof(*ack), 0);
	ack->aeth = rvt_compute_aeth(qp);
	ack->original = cpu_to_be64(entry->atomic_data);
}

static noinline bool send_queued(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	struct rvt_ack_entry *entry = &qp->s_ack_queue[qp->s_tail_ack_queue];
	bool last = entry->psn == entry->lpsn;

	if (entry->opcode == HFI2_OP_READ)
		build_data(qp, &burst->tx, entry, last);
	else
		build_original(qp, &burst->tx, entry);

	burst->tx.mr = entry->rdma_sge.mr;
	if (!hfi2_transmit(qp, burst, &hfi2_qp(qp)->replies))
		return false;

	entry->sent = true;
	entry->psn++;
	if (last) {
		release(entry);
		qp->s_tail_ack_queue = slot_after(qp->s_tail_ack_queue);
		note_if_empty(qp);
	}
	return true;
}

static __always_inline bool send_next(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	return qp->s_flags & RVT_S_RESP_PENDING ? send_queued(qp, burst) : send_ack(qp, burst);
}

static noinline bool send_with_becn(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	struct hfi2_bth *bth = &hfi2_qp(qp)->path.bth;
	bool sent;

	bth->qpn |= cpu_to_be32(HFI2_BTH_BECN);
	sent = send_next(qp, burst);
	bth->qpn &= ~cpu_to_be32(HFI2_BTH_BECN);
	if (sent)
		qp->s_flags &= ~RVT_S_ECN;
	return sent;
}

/* A reply or an ACK is pending. Returns false if it has to wait. */
bool hfi2_send_reply(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	return unlikely(qp->s_flags & RVT_S_ECN) ? send_with_becn(qp, burst) : send_next(qp, burst);
}
