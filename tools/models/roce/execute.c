// SPDX-License-Identifier: GPL-2.0-only
/* A connected responder's listening half: checks each request and executes it once. */
#include <endian.h>

#include "internal.h"

/* These three record why the connection ends, and return false: "not executed". */
static bool refuse(struct roce_qp *qp, uint8_t nak, enum roce_status status, const char *why)
{
	qp->resp.fault = (struct roce_fault) { .nak = nak, .status = status, .why = why };
	return false;
}

static bool invalid(struct roce_qp *qp, const char *why)
{
	return refuse(qp, ROCE_NAK_INVALID, ROCE_WC_REM_INV_REQ_ERR, why);
}

static bool denied(struct roce_qp *qp, enum roce_mr_fault fault)
{
	return refuse(qp, fault == ROCE_MR_DMA_FAILED ? ROCE_NAK_OPERATION : ROCE_NAK_ACCESS,
		      ROCE_WC_LOC_ACCESS_ERR, roce_mr_fault_name(fault));
}

static bool claim_receive(struct roce_qp *qp)
{
	if (roce_rq_claim(qp))
		return true;
	if (qp->attr.no_recv_is_fatal)
		return invalid(qp, "no receive is posted");
	qp->resp.nak_due = ROCE_SYN_RNR | qp->attr.min_rnr_timer;
	qp->resp.stalled = true;
	return false;
}

static bool check_remote(struct roce_qp *qp, const struct roce_sge *target, unsigned int access)
{
	enum roce_mr_fault fault;

	if (!(qp->attr.access & access))
		return invalid(qp, "the QP does not serve this operation");
	if (target->length > ROCE_MAX_MESSAGE)
		return invalid(qp, "the message is too long");
	fault = roce_sge_check(roce_domain(qp), target, access);
	return fault ? denied(qp, fault) : true;
}

static bool fits_segment(const struct roce_qp *qp, const struct roce_packet *pkt)
{
	uint32_t len = pkt->payload_len;

	switch (pkt->shape & ROCE_ONLY) {
	case ROCE_ONLY:
		return qp->attr.any_peer_mtu || len <= qp->attr.mtu;
	case ROCE_FIRST:
		return qp->attr.any_peer_mtu ? roce_mtu_is_legal(len) : len == qp->attr.mtu;
	case ROCE_LAST:
		return len && len <= qp->resp.segment;
	default:
		return len == qp->resp.segment;
	}
}

static void complete_receive(struct roce_qp *qp, const struct roce_packet *pkt, enum roce_op op)
{
	struct roce_wc wc = {
		.op = op,
		.byte_len = qp->resp.received + pkt->payload_len,
		.imm = pkt->shape & ROCE_IMM ? pkt->imm_or_key : 0,
		.invalidated_key = pkt->shape & ROCE_INV ? pkt->imm_or_key : 0,
		.solicited = pkt->solicited,
		.psn = pkt->psn,
	};

	roce_rq_complete(qp, &wc);
}

static bool execute_send(struct roce_qp *qp, const struct roce_packet *pkt)
{
	enum roce_mr_fault fault;
	enum roce_status status;
	const char *why;

	if (!claim_receive(qp))
		return false;
	status = roce_rq_fill(qp, qp->resp.received, pkt->payload, pkt->payload_len, &why);
	if (status)
		return refuse(qp, status == ROCE_WC_LOC_LEN_ERR ? ROCE_NAK_INVALID :
				  ROCE_NAK_OPERATION, status, why);

	if (pkt->shape & ROCE_INV) {
		fault = roce_invalidate(roce_domain(qp), pkt->imm_or_key);
		if (fault)
			return denied(qp, fault);
		complete_receive(qp, pkt, ROCE_OP_RECV_INV);
	} else if (pkt->shape & ROCE_LAST) {
		complete_receive(qp, pkt, pkt->shape & ROCE_IMM ? ROCE_OP_RECV_IMM : ROCE_OP_RECV);
	}
	return true;
}

static bool execute_write(struct roce_qp *qp, const struct roce_packet *pkt)
{
	struct roce_responder *resp = &qp->resp;
	enum roce_mr_fault fault;
	uint32_t missing;

	if (pkt->shape & ROCE_IMM && !claim_receive(qp))
		return false;
	if (pkt->shape & ROCE_FIRST) {
		resp->target = (struct roce_sge) { pkt->addr, pkt->dma_len, pkt->rkey };
		if (!check_remote(qp, &resp->target, ROCE_ACCESS_REMOTE_WRITE))
			return false;
	}
	missing = resp->target.length - resp->received;
	if (pkt->shape & ROCE_LAST ? pkt->payload_len != missing : pkt->payload_len >= missing)
		return invalid(qp, "the payload does not add up to the DMA length");

	fault = roce_scatter(roce_domain(qp), &resp->target, ROCE_ACCESS_REMOTE_WRITE,
			     resp->received, pkt->payload, pkt->payload_len);
	if (fault)
		return denied(qp, fault);
	if (pkt->shape & ROCE_IMM)
		complete_receive(qp, pkt, ROCE_OP_RECV_WRITE_IMM);
	return true;
}

static void take_payload(struct roce_qp *qp, const struct roce_packet *pkt)
{
	struct roce_responder *resp = &qp->resp;

	if (!fits_segment(qp, pkt)) {
		invalid(qp, "the payload does not fit the path MTU");
		return;
	}
	if (pkt->shape & ROCE_FIRST) {
		resp->kind = pkt->kind;
		resp->segment = pkt->payload_len;
		resp->received = 0;
	}
	if (!(pkt->kind == ROCE_KIND_SEND ? execute_send(qp, pkt) : execute_write(qp, pkt)))
		return;

	resp->received += pkt->payload_len;
	resp->in_message = !(pkt->shape & ROCE_LAST);
	resp->ack_psn = pkt->psn;
	resp->ack_due |= pkt->ack_request;
	resp->expected++;
	if (pkt->shape & ROCE_LAST) {
		resp->msn++;
		qp->engine->count.rx_requests++;
		qp->engine->count.rx_sends += pkt->kind == ROCE_KIND_SEND;
		qp->engine->count.rx_writes += pkt->kind == ROCE_KIND_WRITE;
	}
}

/* Atomic among this device's operations, since nothing else runs meanwhile. */
static bool execute_atomic(struct roce_qp *qp, const struct roce_packet *pkt, uint64_t *original)
{
	struct roce_sge target = { pkt->addr, ROCE_ATOMIC_LEN, pkt->rkey };
	enum roce_mr_fault fault;
	uint64_t word;

	if (pkt->addr % ROCE_ATOMIC_LEN)
		return invalid(qp, "misaligned atomic");
	if (!check_remote(qp, &target, ROCE_ACCESS_REMOTE_ATOMIC))
		return false;
	fault = roce_gather(roce_domain(qp), &target, ROCE_ACCESS_REMOTE_ATOMIC, 0, &word,
			    sizeof(word));
	if (fault)
		return denied(qp, fault);

	*original = le64toh(word);
	if (pkt->kind == ROCE_KIND_CMP_SWAP && *original != pkt->compare)
		return true;
	word = htole64(pkt->swap_add + (pkt->kind == ROCE_KIND_FETCH_ADD ? *original : 0));
	fault = roce_scatter(roce_domain(qp), &target, ROCE_ACCESS_REMOTE_ATOMIC, 0, &word,
			     sizeof(word));
	return fault ? denied(qp, fault) : true;
}

static void take_fetch(struct roce_qp *qp, const struct roce_packet *pkt)
{
	struct roce_sge source = { pkt->addr, pkt->dma_len, pkt->rkey };
	uint64_t original = 0;

	if (!roce_reply_has_room(qp)) {
		invalid(qp, "too many reads and atomics are outstanding");
		return;
	}
	if (pkt->kind == ROCE_KIND_READ ? !check_remote(qp, &source, ROCE_ACCESS_REMOTE_READ) :
					  !execute_atomic(qp, pkt, &original))
		return;
	qp->resp.msn++;
	qp->engine->count.rx_requests++;
	qp->engine->count.rx_reads += pkt->kind == ROCE_KIND_READ;
	roce_reply_add(qp, pkt, original);
	qp->resp.expected += roce_packet_count(pkt->dma_len, qp->attr.mtu);
}

static bool carries_payload(const struct roce_packet *pkt)
{
	return pkt->kind == ROCE_KIND_SEND || pkt->kind == ROCE_KIND_WRITE;
}

static void take_expected(struct roce_qp *qp, const struct roce_packet *pkt)
{
	struct roce_responder *resp = &qp->resp;
	bool starts = pkt->shape & ROCE_FIRST;

	resp->stalled = false;
	resp->nak_due = 0;
	if (qp->state == ROCE_QP_RTR && !resp->established) {
		resp->established = true;
		qp->engine->ops->event(qp->priv, ROCE_EVENT_ESTABLISHED, NULL);
	}

	if (pkt->kind == ROCE_KIND_UNKNOWN)
		invalid(qp, "unsupported opcode");
	else if (resp->in_message ? starts || pkt->kind != resp->kind : !starts)
		invalid(qp, "opcode out of sequence");
	else if (carries_payload(pkt))
		take_payload(qp, pkt);
	else
		take_fetch(qp, pkt);
}

/*
 * UC answers nothing. Whatever RC would NAK costs only this message, and a
 * receive that it had claimed serves the next. A bad buffer of our own is fatal.
 */
static void take_unreliable(struct roce_qp *qp, const struct roce_packet *pkt)
{
	struct roce_counters *count = &qp->engine->count;
	struct roce_responder *resp = &qp->resp;
	struct roce_fault fault;

	if (pkt->shape & ROCE_FIRST) {
		resp->in_message = false;
		resp->expected = pkt->psn;
	} else if (!resp->in_message || (resp->expected - pkt->psn) & ROCE_24_BITS) {
		resp->in_message = false;
		count->rx_out_of_sequence++;
		return;
	}
	take_expected(qp, pkt);

	fault = resp->fault;
	count->drop_invalid += !!fault.nak;
	count->drop_no_recv += !!resp->nak_due;
	resp->in_message &= !fault.nak && !resp->nak_due;
	resp->fault.nak = 0;
	resp->nak_due = 0;
	resp->ack_due = false;
	if (fault.nak == ROCE_NAK_OPERATION && pkt->kind == ROCE_KIND_SEND) {
		roce_rq_fail(qp, fault.status, fault.why);
		roce_qp_fail(qp, ROCE_EVENT_FAILED, fault.why);
	}
}

void roce_request_arrived(struct roce_qp *qp, const struct roce_packet *pkt)
{
	struct roce_responder *resp = &qp->resp;
	uint32_t behind = (resp->expected - pkt->psn) & ROCE_24_BITS;

	if (qp->type == ROCE_QP_UC) {
		take_unreliable(qp, pkt);
	} else if (resp->fault.nak) {
		qp->engine->count.drop_state++;
	} else if (!behind) {
		take_expected(qp, pkt);
	} else if (behind > ROCE_HALF_PSN_SPACE) {
		qp->engine->count.rx_out_of_sequence++;
		if (!resp->stalled)
			resp->nak_due = ROCE_NAK_SEQUENCE;
		resp->stalled = true;
	} else {
		qp->engine->count.rx_duplicates++;
		if (carries_payload(pkt))
			resp->ack_due = true;
		else
			roce_reply_repeat(qp, pkt, resp->expected - behind);
	}
}
