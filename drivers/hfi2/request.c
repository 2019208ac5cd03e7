// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the requests of RC and UC into packets, under s_lock. A packet follows from its
 * request and its PSN alone, so a retry has only to move s_cur and s_psn back.
 */

#include "qp.h"

/* With the longest message on top, outstanding PSNs still compare by their difference. */
#define MAX_WINDOW	BIT(29)
/* A stream of packets asks for an ACK this often, so that the timer sees progress. */
#define ACK_INTERVAL	32

static bool takes_receive(const struct rvt_swqe *wqe)
{
	return wqe->wr.opcode != IB_WR_RDMA_WRITE && !hfi2_wqe_fetches(wqe);
}

static bool invalidates_late(const struct rvt_swqe *wqe)
{
	return wqe->wr.opcode == IB_WR_LOCAL_INV &&
	       !(wqe->wr.send_flags & RVT_SEND_COMPLETION_ONLY);
}

static bool has_credit(const struct rvt_qp *qp, const struct rvt_swqe *wqe)
{
	return qp->s_flags & RVT_S_UNLIMITED_CREDIT || rvt_cmp_msn(wqe->ssn, qp->s_lsn + 1) <= 0 ||
	       !takes_receive(wqe);
}

/* Each wait here is for a response, after which the QP sends again. */
static bool may_start(struct rvt_qp *qp, const struct rvt_swqe *wqe)
{
	if (unlikely(qp->state != IB_QPS_RTS))
		return false;
	if (qp->s_acked == qp->s_cur)
		return true;

	if (unlikely(hfi2_wqe_is_local(wqe)))
		return !invalidates_late(wqe);
	if (wqe->wr.send_flags & IB_SEND_FENCE && qp->s_num_rd_atomic)
		return false;
	if (unlikely(hfi2_psn_diff(qp->s_psn, qp->s_last_psn) > MAX_WINDOW))
		return false;
	if (hfi2_wqe_fetches(wqe))
		return qp->s_num_rd_atomic < qp->s_max_rd_atomic;

	if (unlikely(!has_credit(qp, wqe))) {
		hfi2_qp_port(qp)->rvp.n_rc_crwaits++;
		return false;
	}
	return true;
}

/* rdmavt has done these when they were posted, but for an invalidation with a fence. */
static noinline bool run_local(struct rvt_qp *qp, struct rvt_swqe *wqe)
{
	u32 next = rvt_qp_swqe_incr(qp, qp->s_cur);

	if (qp->s_cur == qp->s_tail) {
		if (invalidates_late(wqe)) {
			if (rvt_invalidate_rkey(qp, wqe->wr.ex.invalidate_rkey)) {
				hfi2_qp_fault(qp, IB_WC_LOC_PROT_ERR);
				return false;
			}
			atomic_dec(&qp->local_ops_pending);
		}
		wqe->priv = NULL;
		qp->s_tail = next;
	}

	if (qp->s_acked == qp->s_cur)
		qp->s_acked = next;
	qp->s_cur = next;
	hfi2_retire(qp);
	return true;
}

static void fill_reth(struct hfi2_reth *reth, const struct rvt_swqe *wqe, u32 offset)
{
	reth->address = cpu_to_be64(wqe->rdma_wr.remote_addr + offset);
	reth->rkey = cpu_to_be32(wqe->rdma_wr.rkey);
	reth->length = cpu_to_be32(wqe->length - offset);
}

static noinline void build_fetch(struct rvt_qp *qp, struct hfi2_tx *tx,
				 const struct rvt_swqe *wqe, u32 offset)
{
	bool add = wqe->wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
	const struct hfi2_path *path = &hfi2_qp(qp)->path;
	const struct ib_atomic_wr *wr = &wqe->atomic_wr;
	u32 psn = qp->s_psn | HFI2_BTH_ACK_REQUEST;
	struct hfi2_atomic_eth *atomic;

	if (wqe->wr.opcode == IB_WR_RDMA_READ) {
		fill_reth(hfi2_build(tx, path, HFI2_OP_READ, 0, psn, sizeof(struct hfi2_reth), 0),
			  wqe, offset);
		return;
	}

	atomic = hfi2_build(tx, path, add ? HFI2_OP_FETCH_ADD : HFI2_OP_COMPARE_SWAP, 0, psn,
			    sizeof(*atomic), 0);
	atomic->address = cpu_to_be64(wr->remote_addr);
	atomic->rkey = cpu_to_be32(wr->rkey);
	atomic->operand = cpu_to_be64(add ? wr->compare_add : wr->swap);
	atomic->compare = cpu_to_be64(add ? 0 : wr->compare_add);
}

/* The opcodes of a message's packets: in the middle, first, last, and both. */
static const u8 message_opcodes[][4] = {
	[IB_WR_SEND] = {
		HFI2_OP_SEND_MIDDLE, HFI2_OP_SEND_FIRST, HFI2_OP_SEND_LAST, HFI2_OP_SEND_ONLY },
	[IB_WR_SEND_WITH_IMM] = {
		HFI2_OP_SEND_MIDDLE, HFI2_OP_SEND_FIRST,
		HFI2_OP_SEND_LAST_IMM, HFI2_OP_SEND_ONLY_IMM },
	[IB_WR_SEND_WITH_INV] = {
		HFI2_OP_SEND_MIDDLE, HFI2_OP_SEND_FIRST,
		HFI2_OP_SEND_LAST_INV, HFI2_OP_SEND_ONLY_INV },
	[IB_WR_RDMA_WRITE] = {
		HFI2_OP_WRITE_MIDDLE, HFI2_OP_WRITE_FIRST, HFI2_OP_WRITE_LAST, HFI2_OP_WRITE_ONLY },
	[IB_WR_RDMA_WRITE_WITH_IMM] = {
		HFI2_OP_WRITE_MIDDLE, HFI2_OP_WRITE_FIRST,
		HFI2_OP_WRITE_LAST_IMM, HFI2_OP_WRITE_ONLY_IMM },
};

/* Whether a message is posted behind the current one, and needs no response to start. */
static bool another_follows(struct rvt_qp *qp)
{
	u32 next = rvt_qp_swqe_incr(qp, qp->s_cur);
	const struct rvt_swqe *wqe;

	/* Pairs with the barrier with which rdmavt publishes a request. */
	if (next == smp_load_acquire(&qp->s_head) || qp->state != IB_QPS_RTS)
		return false;

	wqe = rvt_get_swqe_ptr(qp, next);
	return !hfi2_wqe_is_local(wqe) && !hfi2_wqe_fetches(wqe) &&
	       !(wqe->wr.send_flags & IB_SEND_FENCE) && has_credit(qp, wqe);
}

/* An ACK costs an interrupt. A message that nobody waits for can share that of the next. */
static bool needs_ack(struct rvt_qp *qp, const struct rvt_swqe *wqe, bool last)
{
	if (qp->allowed_ops != HFI2_OP_RC)
		return false;
	if (last && (hfi2_wqe_is_signaled(qp, wqe) || !another_follows(qp)))
		return true;
	return qp->s_psn - hfi2_qp(qp)->asked_psn >= ACK_INTERVAL;
}

static void build_message(struct rvt_qp *qp, struct hfi2_tx *tx, const struct rvt_swqe *wqe,
			  u32 index, bool last, bool ask)
{
	enum ib_wr_opcode op = wqe->wr.opcode;
	bool reth = !index && (op == IB_WR_RDMA_WRITE || op == IB_WR_RDMA_WRITE_WITH_IMM);
	bool word = last && op != IB_WR_SEND && op != IB_WR_RDMA_WRITE;
	u32 extension = reth * sizeof(struct hfi2_reth) + word * sizeof(__be32);
	u32 length = last ? wqe->length - (index << qp->log_pmtu) : qp->pmtu;
	u32 psn = (qp->s_psn & HFI2_BTH_PSN) | (ask ? HFI2_BTH_ACK_REQUEST : 0);
	u8 flags = 0;
	void *next;

	if (wqe->wr.send_flags & IB_SEND_SOLICITED && last && op != IB_WR_RDMA_WRITE)
		flags = HFI2_BTH_SOLICITED;

	next = hfi2_build(tx, &hfi2_qp(qp)->path,
			  qp->allowed_ops | message_opcodes[op][!index + 2 * last], flags, psn,
			  extension, length);
	if (reth)
		fill_reth(next, wqe, 0);
	if (word)
		*(__be32 *)(next + extension - sizeof(__be32)) = op == IB_WR_SEND_WITH_INV ?
			cpu_to_be32(wqe->wr.ex.invalidate_rkey) : wqe->wr.ex.imm_data;
}

static void seek(struct rvt_qp *qp, struct rvt_swqe *wqe, u32 index)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (!index)
		hfi2_wqe_data(&qp->s_sge, wqe);
	else if (unlikely(own->rewound))
		rvt_restart_sge(&qp->s_sge, wqe, index << qp->log_pmtu);
	own->rewound = false;
}

/* @psn is the last that the packet covers: a read takes those of all its responses. */
static void move_on(struct rvt_qp *qp, struct rvt_swqe *wqe, u32 psn, bool last)
{
	u32 next = rvt_qp_swqe_incr(qp, qp->s_cur);

	wqe->priv = (void *)hfi2_qp(qp)->requests.dma_mark;
	if (qp->s_cur == qp->s_tail) {
		qp->s_tail = next;
		qp->s_num_rd_atomic += hfi2_wqe_fetches(wqe);
		/* The peer's limit is a message number, and this one costs it no receive. */
		qp->s_lsn += !takes_receive(wqe);
	}
	if (last)
		qp->s_cur = next;

	if (qp->allowed_ops == HFI2_OP_RC) {
		if (hfi2_psn_diff(qp->s_psn, qp->s_last_psn) == 1)
			hfi2_rc_watch(qp);
		if (hfi2_psn_diff(psn, qp->s_sending_hpsn) > 0)
			qp->s_sending_hpsn = psn;
	} else if (last) {
		qp->s_acked = next;
		hfi2_retire(qp);
	}
	qp->s_psn = psn + 1;
}

/* There is a request at s_cur. Returns false if it has to wait. */
bool hfi2_send_request(struct rvt_qp *qp, struct hfi2_burst *burst)
{
	struct rvt_swqe *wqe = rvt_get_swqe_ptr(qp, qp->s_cur);
	u32 index = (qp->s_psn - wqe->psn) & HFI2_BTH_PSN;
	struct hfi2_tx *tx = &burst->tx;
	bool last = true, ask = true;

	if (unlikely(qp->s_flags & RVT_S_WAIT_RNR))
		return false;
	if (qp->s_cur == qp->s_tail && !may_start(qp, wqe))
		return false;
	if (unlikely(hfi2_wqe_is_local(wqe)))
		return run_local(qp, wqe);

	if (hfi2_wqe_fetches(wqe)) {
		build_fetch(qp, tx, wqe, index << qp->log_pmtu);
	} else {
		last = index == wqe->lpsn - wqe->psn;
		ask = needs_ack(qp, wqe, last);
		seek(qp, wqe, index);
		build_message(qp, tx, wqe, index, last, ask);
	}

	tx->payload = &qp->s_sge;
	tx->mr = NULL;
	if (!hfi2_transmit(qp, burst, &hfi2_qp(qp)->requests))
		return false;

	move_on(qp, wqe, last ? wqe->lpsn : qp->s_psn, last);
	if (ask)
		hfi2_qp(qp)->asked_psn = qp->s_psn - 1;
	return true;
}
