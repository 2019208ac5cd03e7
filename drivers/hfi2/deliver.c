// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts the sends and writes of RC and UC into memory, under r_lock.
 *
 * r_sge holds the regions of the message in progress, where rdmavt finds them when the
 * QP fails or a region goes. An unreliable message that breaks off leaves its receive
 * there for the next, with RVT_R_WRID_VALID still set.
 */

#include "qp.h"

/* Like rvt_rkey_ok(), with two checks that it lacks. */
bool hfi2_remote_access(struct rvt_qp *qp, struct rvt_sge *sge, __be64 address, __be32 rkey,
			u32 length, int access)
{
	u64 start = be64_to_cpu(address);

	/* Key 0 is all of the kernel's memory. A consumer must have asked to expose that. */
	if (unlikely(!rkey && !(qp->ibqp.pd->flags & IB_PD_UNSAFE_GLOBAL_RKEY)))
		return false;
	if (unlikely(start + length < start))
		return false;
	return rvt_rkey_ok(qp, sge, length, start, be32_to_cpu(rkey), access);
}

enum hfi2_verdict hfi2_take_receive(struct rvt_qp *qp, bool id_only)
{
	int got;

	if (unlikely(test_bit(RVT_R_WRID_VALID, &qp->r_aflags)))
		return HFI2_ACCEPTED;

	got = rvt_get_rwqe(qp, id_only);
	if (likely(got > 0))
		return HFI2_ACCEPTED;
	return got ? HFI2_BAD_RECEIVE : HFI2_NO_RECEIVE;
}

/* Finishes the receive in use. @wc has what depends on the transport. */
void hfi2_complete_receive(struct rvt_qp *qp, const struct hfi2_packet *packet, struct ib_wc *wc)
{
	rvt_put_ss(&qp->r_sge);
	__clear_bit(RVT_R_WRID_VALID, &qp->r_aflags);

	wc->wr_id = qp->r_wr_id;
	wc->qp = &qp->ibqp;
	wc->slid = be16_to_cpu(packet->lrh->slid);
	wc->port_num = qp->port_num;
	if (packet->traits & HFI2_HAS_IMM) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = *packet->last_word;
	}

	if (unlikely(!rvt_cq_enter(ibcq_to_rvtcq(qp->ibqp.recv_cq), wc,
				   packet->bth->flags & HFI2_BTH_SOLICITED)))
		hfi2_qp_receive_error(qp, IB_WC_LOC_QP_OP_ERR);
}

static enum hfi2_verdict begin_write(struct rvt_qp *qp, const struct hfi2_reth *reth)
{
	u32 length = be32_to_cpu(reth->length);
	struct rvt_sge sge = {};

	if (unlikely(!(qp->qp_access_flags & IB_ACCESS_REMOTE_WRITE)))
		return HFI2_INVALID;
	if (length && !hfi2_remote_access(qp, &sge, reth->address, reth->rkey, length,
					  IB_ACCESS_REMOTE_WRITE))
		return HFI2_NO_ACCESS;

	/* UC alone can have a receive left over. rdmavt knows to release it from here. */
	if (unlikely(test_bit(RVT_R_WRID_VALID, &qp->r_aflags))) {
		qp->s_rdma_read_sge = qp->r_sge;
		__set_bit(RVT_R_REWIND_SGE, &qp->r_aflags);
	}

	qp->r_sge.sge = sge;
	qp->r_sge.num_sge = !!length;
	hfi2_qp(qp)->room = length;
	return HFI2_ACCEPTED;
}

static enum hfi2_verdict begin_message(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	struct hfi2_qp *own = hfi2_qp(qp);
	enum hfi2_verdict verdict;

	if (packet->traits & HFI2_IS_WRITE) {
		verdict = begin_write(qp, hfi2_extension(packet));
	} else {
		verdict = hfi2_take_receive(qp, false);
		own->room = qp->r_len;
	}
	if (unlikely(verdict != HFI2_ACCEPTED))
		return verdict;

	own->cursor = qp->r_sge;
	own->inbound = packet->traits & HFI2_IS_MESSAGE;
	qp->r_rcv_len = 0;
	return HFI2_ACCEPTED;
}

/* Leaves the message in progress, if there is one. A receive stays in use. */
static void leave_message(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (own->inbound == HFI2_IS_WRITE) {
		rvt_put_ss(&qp->r_sge);
		if (unlikely(__test_and_clear_bit(RVT_R_REWIND_SGE, &qp->r_aflags)))
			qp->r_sge = qp->s_rdma_read_sge;
	}
	own->inbound = 0;
}

static void finish_message(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	struct ib_wc wc = {
		.opcode = packet->traits & HFI2_IS_SEND ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM,
		.byte_len = qp->r_rcv_len,
		.src_qp = qp->remote_qpn,
		.sl = rdma_ah_get_sl(&qp->remote_ah_attr),
	};

	/* If the key is bad, the completion lacks the flag, as hfi1's does. */
	if (packet->traits & HFI2_HAS_INV &&
	    !rvt_invalidate_rkey(qp, be32_to_cpup(packet->last_word))) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = be32_to_cpup(packet->last_word);
	}
	hfi2_complete_receive(qp, packet, &wc);
}

/* A write must bring just what it announced, and one with immediate data needs a receive. */
static enum hfi2_verdict check_write(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	u32 room = hfi2_qp(qp)->room;
	enum hfi2_verdict verdict;

	if (packet->traits & HFI2_IS_LAST ? packet->length != room : packet->length >= room)
		return HFI2_INVALID;
	if (!(packet->traits & HFI2_HAS_IMM))
		return HFI2_ACCEPTED;

	verdict = hfi2_take_receive(qp, true);
	if (verdict != HFI2_ACCEPTED && packet->traits & HFI2_IS_FIRST)
		leave_message(qp);
	return verdict;
}

/* After HFI2_NO_RECEIVE, all is as it was, and the same packet can come again. */
enum hfi2_verdict hfi2_deliver(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	bool first = packet->traits & HFI2_IS_FIRST, last = packet->traits & HFI2_IS_LAST;
	bool write = packet->traits & HFI2_IS_WRITE;
	enum hfi2_verdict verdict = HFI2_ACCEPTED;
	struct hfi2_qp *own = hfi2_qp(qp);

	if (unlikely(own->inbound != (first ? 0 : packet->traits & HFI2_IS_MESSAGE)))
		return HFI2_INVALID;
	if (unlikely(last ? packet->length > qp->pmtu : packet->length != qp->pmtu))
		return HFI2_INVALID;

	if (first)
		verdict = begin_message(qp, packet);
	if (write && verdict == HFI2_ACCEPTED)
		verdict = check_write(qp, packet);
	if (unlikely(verdict != HFI2_ACCEPTED))
		return verdict;
	if (unlikely(packet->length > own->room))
		return HFI2_TOO_LONG;

	/* Programs poll the end of a write, so that has to land after the rest. */
	rvt_copy_sge(qp, &own->cursor, (void *)packet->payload, packet->length, false,
		     write && last && rvt_is_user_qp(qp));
	own->room -= packet->length;
	qp->r_rcv_len += packet->length;

	if (last) {
		leave_message(qp);
		if (packet->traits & (HFI2_IS_SEND | HFI2_HAS_IMM))
			finish_message(qp, packet);
	}
	return HFI2_ACCEPTED;
}

/* UC drops a message that has a gap or a fault, and starts afresh with the next. */
void hfi2_uc_receive(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	u32 psn = hfi2_packet_psn(packet);
	enum hfi2_verdict verdict;

	if (packet->traits & HFI2_IS_FIRST || hfi2_psn_diff(psn, qp->r_psn))
		leave_message(qp);
	qp->r_psn = psn + 1;

	verdict = hfi2_deliver(qp, packet);
	if (likely(verdict == HFI2_ACCEPTED))
		return;

	leave_message(qp);
	hfi2_qp_port(qp)->rvp.n_pkt_drops++;
	if (verdict == HFI2_BAD_RECEIVE)
		hfi2_qp_receive_error(qp, IB_WC_LOC_QP_OP_ERR);
}
