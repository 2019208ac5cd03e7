// SPDX-License-Identifier: GPL-2.0-only
/* The RC responder: takes requests in order and once only, under r_lock. */

#include "qp.h"

#define MAX_ACKS_OWED	16

static void answer(struct rvt_qp *qp, u32 psn, u8 syndrome)
{
	hfi2_qp(qp)->acks_owed = 0;
	spin_lock(&qp->s_lock);
	hfi2_queue_ack(qp, psn, syndrome);
	hfi2_send_locked(qp);
	spin_unlock(&qp->s_lock);
}

void hfi2_rc_pay_acks(struct rvt_qp *qp)
{
	if (hfi2_qp(qp)->acks_owed)
		answer(qp, qp->r_psn - 1, HFI2_AETH_ACK);
}

/* One ACK at the end of the batch does for all of a QP's packets in it. */
static void owe_ack(struct rvt_qp *qp, struct hfi2_rx *rx)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (own->acks_owed++) {
		if (own->acks_owed == MAX_ACKS_OWED)
			hfi2_rc_pay_acks(qp);
	} else if (rx->num_owed < HFI2_RX_MAX_OWED) {
		rx->owed[rx->num_owed++] = qp->ibqp.qp_num;
	} else {
		hfi2_rc_pay_acks(qp);
	}
}

/*
 * Under both locks, as the QP stops; rdmavt releases the replies' regions. A consumer may
 * stop it as soon as it sees a message, whose sender must still get the ACK.
 */
void hfi2_rc_stop_responder(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (own->acks_owed)
		hfi2_queue_ack(qp, qp->r_psn - 1, HFI2_AETH_ACK);
	own->acks_owed = 0;
	qp->s_tail_ack_queue = qp->r_head_ack_queue;
	qp->s_flags &= ~RVT_S_RESP_PENDING;
}

/* The packets behind the one that we wait for get no NAK of their own. */
static void nak(struct rvt_qp *qp, u8 syndrome)
{
	qp->r_nak_state = syndrome;
	answer(qp, qp->r_psn, syndrome);
}

static noinline void refuse(struct rvt_qp *qp, enum hfi2_verdict verdict)
{
	static const struct {
		u8 syndrome;
		u8 status;	/* for the receive in use, if there is one */
	} fatal[] = {
		[HFI2_INVALID] = { HFI2_NAK_INVALID, IB_WC_LOC_QP_OP_ERR },
		[HFI2_TOO_LONG] = { HFI2_NAK_INVALID, IB_WC_LOC_LEN_ERR },
		[HFI2_NO_ACCESS] = { HFI2_NAK_ACCESS, IB_WC_LOC_PROT_ERR },
		[HFI2_BAD_RECEIVE] = { HFI2_NAK_OPERATION, IB_WC_LOC_QP_OP_ERR },
	};

	if (verdict == HFI2_NO_RECEIVE) {
		nak(qp, HFI2_AETH_RNR | qp->r_min_rnr_timer);
		return;
	}

	nak(qp, fatal[verdict].syndrome);
	hfi2_qp_receive_error(qp, fatal[verdict].status);
}

static u32 read_packets(struct rvt_qp *qp, const struct hfi2_reth *reth)
{
	u32 length = be32_to_cpu(reth->length);

	return length ? rvt_div_mtu(qp, length - 1) + 1 : 1;
}

static enum hfi2_verdict start_read(struct rvt_qp *qp, struct rvt_ack_entry *entry,
				    const struct hfi2_reth *reth)
{
	u32 length = be32_to_cpu(reth->length);
	struct rvt_sge sge = {};

	if (!(qp->qp_access_flags & IB_ACCESS_REMOTE_READ) || length > HFI2_MAX_MESSAGE)
		return HFI2_INVALID;
	if (length &&
	    !hfi2_remote_access(qp, &sge, reth->address, reth->rkey, length, IB_ACCESS_REMOTE_READ))
		return HFI2_NO_ACCESS;

	entry->rdma_sge = sge;
	entry->lpsn += read_packets(qp, reth) - 1;
	return HFI2_ACCEPTED;
}

static enum hfi2_verdict run_atomic(struct rvt_qp *qp, struct rvt_ack_entry *entry,
				    const struct hfi2_atomic_eth *request)
{
	u64 operand = be64_to_cpu(request->operand);
	struct hfi2_qp *own = hfi2_qp(qp);
	struct rvt_sge sge;

	if (!(qp->qp_access_flags & IB_ACCESS_REMOTE_ATOMIC) ||
	    !IS_ALIGNED(be64_to_cpu(request->address), sizeof(u64)))
		return HFI2_INVALID;
	if (!hfi2_remote_access(qp, &sge, request->address, request->rkey, sizeof(u64),
				IB_ACCESS_REMOTE_ATOMIC))
		return HFI2_NO_ACCESS;

	/* A region's own address need not be aligned as its memory is. */
	if (!IS_ALIGNED((unsigned long)sge.vaddr, sizeof(u64))) {
		rvt_put_mr(sge.mr);
		return HFI2_INVALID;
	}

	if (entry->opcode == HFI2_OP_FETCH_ADD)
		entry->atomic_data = atomic64_fetch_add(operand, sge.vaddr);
	else
		entry->atomic_data = atomic64_cmpxchg(sge.vaddr, be64_to_cpu(request->compare),
						      operand);
	rvt_put_mr(sge.mr);

	own->results[own->next_result++ % HFI2_MAX_REPLIES] = (struct hfi2_atomic_result) {
		.original = entry->atomic_data, .psn = entry->psn, .valid = true,
	};
	return HFI2_ACCEPTED;
}

/* Newest first, since PSNs come round again. */
static bool recall_atomic(struct rvt_qp *qp, struct rvt_ack_entry *entry)
{
	struct hfi2_qp *own = hfi2_qp(qp);
	unsigned int age;

	for (age = 1; age <= HFI2_MAX_REPLIES; age++) {
		const struct hfi2_atomic_result *result =
			&own->results[(own->next_result - age) % HFI2_MAX_REPLIES];

		if (result->valid && result->psn == entry->psn) {
			entry->atomic_data = result->original;
			return true;
		}
	}
	return false;
}

static struct rvt_ack_entry *begin_reply(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	struct rvt_ack_entry *entry = hfi2_next_reply(qp);

	if (entry) {
		entry->opcode = packet->bth->opcode;
		entry->psn = hfi2_packet_psn(packet);
		entry->lpsn = entry->psn;
	}
	return entry;
}

static noinline enum hfi2_verdict take_fetch(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	enum hfi2_verdict verdict = HFI2_INVALID;
	struct hfi2_qp *own = hfi2_qp(qp);
	struct rvt_ack_entry *entry;

	spin_lock(&qp->s_lock);
	entry = begin_reply(qp, packet);
	if (entry && !own->inbound)
		verdict = packet->traits & HFI2_IS_READ ?
			  start_read(qp, entry, hfi2_extension(packet)) :
			  run_atomic(qp, entry, hfi2_extension(packet));

	if (verdict == HFI2_ACCEPTED) {
		qp->r_psn = entry->lpsn + 1;
		qp->r_msn++;
		qp->r_nak_state = 0;
		own->acks_owed = 0;
		hfi2_queue_reply(qp);
		hfi2_send_locked(qp);
	}
	spin_unlock(&qp->s_lock);
	return verdict;
}

/* A read runs again, and is checked again. An atomic must not: it gets its first result. */
static void repeat_fetch(struct rvt_qp *qp, const struct hfi2_packet *packet, u32 behind)
{
	bool read = packet->traits & HFI2_IS_READ;
	struct rvt_ack_entry *entry;

	if (read && read_packets(qp, hfi2_extension(packet)) > behind)
		return;

	hfi2_forget_replies(qp, hfi2_packet_psn(packet));
	entry = begin_reply(qp, packet);
	if (entry && (read ? start_read(qp, entry, hfi2_extension(packet)) == HFI2_ACCEPTED :
			     recall_atomic(qp, entry)))
		hfi2_queue_reply(qp);
}

/*
 * The ACK is for the duplicate's own PSN. A newer one could pass a read that the peer is
 * about to repeat, and would tell it that the response was lost once more.
 */
static void repeat_ack(struct rvt_qp *qp, const struct hfi2_packet *packet)
{
	u32 psn = hfi2_packet_psn(packet);

	if (!(qp->s_flags & RVT_S_ACK_PENDING) || hfi2_psn_diff(psn, qp->s_ack_psn) > 0)
		hfi2_queue_ack(qp, psn, HFI2_AETH_ACK);
}

static bool wants_ack(const struct hfi2_packet *packet)
{
	return packet->bth->psn & cpu_to_be32(HFI2_BTH_ACK_REQUEST);
}

static noinline void out_of_order(struct rvt_qp *qp, const struct hfi2_packet *packet, s32 ahead)
{
	struct rvt_ibport *counters = &hfi2_qp_port(qp)->rvp;

	if (ahead > 0) {
		if (!qp->r_nak_state) {
			counters->n_rc_seqnak++;
			nak(qp, HFI2_NAK_SEQUENCE);
		}
		return;
	}

	counters->n_rc_dupreq++;
	spin_lock(&qp->s_lock);
	if (!(packet->traits & HFI2_IS_MESSAGE))
		repeat_fetch(qp, packet, -ahead);
	else if (wants_ack(packet))
		repeat_ack(qp, packet);
	hfi2_send_locked(qp);
	spin_unlock(&qp->s_lock);
}

static enum hfi2_verdict take_message(struct rvt_qp *qp, const struct hfi2_packet *packet,
				      struct hfi2_rx *rx)
{
	enum hfi2_verdict verdict = hfi2_deliver(qp, packet);

	if (unlikely(verdict != HFI2_ACCEPTED))
		return verdict;

	qp->r_psn++;
	qp->r_nak_state = 0;
	if (packet->traits & HFI2_IS_LAST)
		qp->r_msn++;
	/* A full CQ has stopped the QP, and the message is lost. */
	if (unlikely(qp->state == IB_QPS_ERR))
		return HFI2_ACCEPTED;

	/* The sender slows down by the number of BECNs, so marked packets share no ACK. */
	if (unlikely(hfi2_is_marked(packet, HFI2_BTH_FECN)))
		answer(qp, qp->r_psn - 1, HFI2_AETH_ACK);
	else if (wants_ack(packet))
		owe_ack(qp, rx);
	return HFI2_ACCEPTED;
}

void hfi2_rc_request(struct rvt_qp *qp, const struct hfi2_packet *packet, struct hfi2_rx *rx)
{
	s32 ahead = hfi2_psn_diff(hfi2_packet_psn(packet), qp->r_psn);
	enum hfi2_verdict verdict;

	if (unlikely(ahead)) {
		out_of_order(qp, packet, ahead);
		return;
	}

	verdict = packet->traits & HFI2_IS_MESSAGE ? take_message(qp, packet, rx) :
						     take_fetch(qp, packet);
	if (unlikely(verdict != HFI2_ACCEPTED))
		refuse(qp, verdict);
}
