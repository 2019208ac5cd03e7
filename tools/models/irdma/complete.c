// SPDX-License-Identifier: GPL-2.0-only
/* How WQEs end: with a CQE, with an event that stops their QP, or in a flush. */
#include "function.h"

/* No source gives this value. A driver only tells it from the other three. */
#define FLUSHED_BOTH	4

/* A receive's CQE has the opcode of the message's last packet. */
enum packet_op {
	PACKET_SEND_LAST = 0x02,
	PACKET_SEND_LAST_IMM = 0x03,
	PACKET_SEND_ONLY = 0x04,
	PACKET_SEND_ONLY_IMM = 0x05,
	PACKET_SEND_LAST_INV = 0x16,
	PACKET_SEND_ONLY_INV = 0x17,
	PACKET_DATAGRAM = 0x64,
	PACKET_DATAGRAM_IMM = 0x65,
};

const struct layout flush_layout[] = {
	{ "event_source", IN_CMD(flush.event), AS_FIELD, IRDMA_FLUSH_EVENT_SOURCE },
	{ "event_code", IN_CMD(flush.event), AS_FIELD, IRDMA_FLUSH_EVENT_CODE },
	{ "sq_codes", IN_CMD(flush.codes), AS_FIELD, IRDMA_FLUSH_SQ_CODES },
	{ "rq_codes", IN_CMD(flush.codes), AS_FIELD, IRDMA_FLUSH_RQ_CODES },
	{ "rq", IN_HEADER, AS_FIELD, IRDMA_FLUSH_RQ },
	{ "sq", IN_HEADER, AS_FIELD, IRDMA_FLUSH_SQ },
	{ "with_codes", IN_HEADER, AS_FIELD, IRDMA_FLUSH_WITH_CODES },
	{ "raise", IN_HEADER, AS_FIELD, IRDMA_FLUSH_RAISE },
	{ "qpn", IN_HEADER, AS_ID, IRDMA_QP_NUMBER },
	{}
};

static struct irdma_cqe make_cqe(const struct qp *qp, const struct wq *wq, u32 position, u64 header)
{
	return (struct irdma_cqe){
		.cookie = htole64(qp->cookie),
		.detail = htole64(field_put(IRDMA_CQE_QPN, qp->object.id)),
		.header = htole64(header | (wq == &qp->sq ? IRDMA_CQE_SEND : 0) |
				  field_put(IRDMA_CQE_INDEX, position % wq->ring.slots)),
	};
}

static void trace_completion(const struct qp *qp, const struct wq *wq, u32 position,
			     const char *name, u32 length, const char *why)
{
	json_object *record;

	count("completions", name);
	if (!why && !trace_data_path)
		return;
	record = trace_begin("completion", name);
	trace_id(record, "qpn", qp->object.id);
	trace_id(record, "index", position % wq->ring.slots);
	trace_field(record, "receive", wq == &qp->rq);
	trace_field(record, "length", length);
	if (why)
		put_text(record, "why", why);
	trace_end(record);
}

static u8 packet_op(const struct qp *qp, const struct roce_wc *wc)
{
	bool only = !qp->transport || wc->byte_len <= roce_qp_attr(qp->transport)->mtu;

	if (qp->kind == IRDMA_QP_UD)
		return wc->op == ROCE_OP_RECV_IMM ? PACKET_DATAGRAM_IMM : PACKET_DATAGRAM;
	switch (wc->op) {
	case ROCE_OP_RECV_WRITE_IMM:
		return only ? IRDMA_RECV_WRITE_ONLY : IRDMA_RECV_WRITE_LAST;
	case ROCE_OP_RECV_IMM:
		return only ? PACKET_SEND_ONLY_IMM : PACKET_SEND_LAST_IMM;
	case ROCE_OP_RECV_INV:
		return only ? PACKET_SEND_ONLY_INV : PACKET_SEND_LAST_INV;
	default:
		return only ? PACKET_SEND_ONLY : PACKET_SEND_LAST;
	}
}

static struct irdma_cqe_extra make_extra(const struct qp *qp, const struct roce_wc *wc)
{
	struct irdma_cqe_extra extra = {};
	u64 header = 0;

	if (wc->op == ROCE_OP_RECV_IMM || wc->op == ROCE_OP_RECV_WRITE_IMM) {
		header |= IRDMA_EXTRA_HAS_IMMEDIATE;
		extra.immediate = htole64(wc->imm);
	}
	if (qp->kind == IRDMA_QP_UD && qp->rights & IRDMA_CTX_UD_DETAILS) {
		header |= IRDMA_EXTRA_HAS_MAC | (wc->vlan_tci ? IRDMA_EXTRA_HAS_VLAN : 0);
		extra.source = htole64(field_put(IRDMA_EXTRA_VLAN_TAG, wc->vlan_tci) |
				       load_be(wc->smac, MAC_LEN));
	}
	extra.header = htole64(header);
	return extra;
}

static void finish_receive(struct qp *qp, const struct roce_wc *wc, union ticket ticket)
{
	struct irdma_cqe_extra extra = make_extra(qp, wc);
	u64 header = field_put(IRDMA_CQE_OP, packet_op(qp, wc)) |
		     field_put(IRDMA_CQE_SOLICITED, wc->solicited);
	struct irdma_cqe cqe;

	if (qp->kind == IRDMA_QP_UD && !wc->ipv6)
		header |= IRDMA_CQE_IPV4;
	if (wc->op == ROCE_OP_RECV_INV) {
		header |= IRDMA_CQE_INVALIDATED;
		stats_count(STAT_INVALIDATIONS);
	}
	cqe = make_cqe(qp, &qp->rq, ticket.position, header);
	cqe.length = htole64(wc->byte_len);
	cqe.detail |= htole64(qp->kind == IRDMA_QP_UD ? wc->src_qpn : wc->invalidated_key);
	cq_post(qp->rq.cq, &cqe, extra.header ? &extra : NULL);
}

static void count_send(enum roce_op op)
{
	if (op == ROCE_OP_SEND || op == ROCE_OP_SEND_IMM || op == ROCE_OP_SEND_INV)
		stats_count(STAT_TX_SENDS);
	if (op == ROCE_OP_WRITE || op == ROCE_OP_WRITE_IMM)
		stats_count(STAT_TX_WRITES);
	if (op == ROCE_OP_READ || op == ROCE_OP_READ_INV)
		stats_count(STAT_TX_READS);
	if (op == ROCE_OP_LOCAL_INV || op == ROCE_OP_READ_INV)
		stats_count(STAT_INVALIDATIONS);
}

static void finish_send(struct qp *qp, const struct roce_wc *wc, union ticket ticket)
{
	struct irdma_cqe cqe = make_cqe(qp, &qp->sq, ticket.position,
					field_put(IRDMA_CQE_OP, ticket.op));

	count_send(wc->op);
	cqe.length = htole64(wc->byte_len);
	if (ticket.signalled)
		cq_post(qp->sq.cq, &cqe, NULL);
	qp_note_drained(qp);
}

void complete_raw(struct qp *qp, struct wq *wq, u32 position, u64 header, u32 length, u64 detail,
		  struct irdma_cqe_extra *extra)
{
	struct irdma_cqe cqe = make_cqe(qp, wq, position, header);

	trace_completion(qp, wq, position, "raw", length, NULL);
	cqe.length = htole64(length);
	cqe.detail |= htole64(detail);
	cq_post(wq->cq, &cqe, extra);
}

enum irdma_ae event_of_fault(const char *why)
{
	static const enum irdma_ae events[] = {
		[ROCE_MR_OK] = IRDMA_AE_QP_FATAL,
		[ROCE_MR_BAD_KEY] = IRDMA_AE_STAG_KEY,
		[ROCE_MR_INVALID] = IRDMA_AE_STAG_INVALID,
		[ROCE_MR_BAD_PD] = IRDMA_AE_STAG_OTHER_PD,
		[ROCE_MR_BAD_QP] = IRDMA_AE_STAG_OTHER_QP,
		[ROCE_MR_NO_RIGHT] = IRDMA_AE_STAG_RIGHTS,
		[ROCE_MR_BAD_RANGE] = IRDMA_AE_STAG_BOUNDS,
		[ROCE_MR_DMA_FAILED] = IRDMA_AE_QP_FATAL,
	};

	return events[roce_mr_fault_of(why)];
}

static enum irdma_ae event_of(const struct qp *qp, const struct roce_wc *wc)
{
	switch (wc->status) {
	case ROCE_WC_LOC_LEN_ERR:
		if (wc->is_recv)
			return IRDMA_AE_RECV_TOO_LONG;
		return qp->kind == IRDMA_QP_UD ? IRDMA_AE_UD_TOO_LONG : IRDMA_AE_WQE_PARAMETER;
	case ROCE_WC_LOC_QP_OP_ERR:
		return IRDMA_AE_WQE_OPCODE;
	case ROCE_WC_LOC_PROT_ERR:
	case ROCE_WC_LOC_ACCESS_ERR:
		return qp->local_error ?: event_of_fault(wc->why);
	case ROCE_WC_BAD_RESP_ERR:
		return IRDMA_AE_RESPONSE_LENGTH;
	case ROCE_WC_REM_INV_REQ_ERR:
		return IRDMA_AE_INVALID_REQUEST;
	case ROCE_WC_REM_ACCESS_ERR:
		return IRDMA_AE_NAK_ACCESS;
	case ROCE_WC_REM_OP_ERR:
		return IRDMA_AE_NAK_OPERATION;
	case ROCE_WC_RETRY_EXC_ERR:
		return IRDMA_AE_RETRIES;
	case ROCE_WC_RNR_RETRY_EXC_ERR:
		return IRDMA_AE_RNR_RETRIES;
	case ROCE_WC_SUCCESS:
	case ROCE_WC_FLUSH_ERR:
		break;
	}
	return IRDMA_AE_QP_FATAL;
}

static void stop(struct qp *qp, enum irdma_ae code, unsigned int source, u32 index, const char *why)
{
	if (qp->stopped)
		return;
	qp->stopped = true;
	qp->draining = false;
	aeq_post(code, source, qp->object.id, index, why);
}

static void fail(struct qp *qp, struct wq *wq, const struct roce_wc *wc, union ticket ticket)
{
	/* Anyone can send a long datagram. It is dropped, and the receive serves the next. */
	if (qp->kind == IRDMA_QP_UD && wc->is_recv && wc->status == ROCE_WC_LOC_LEN_ERR) {
		count("dropped", "datagrams_too_long");
		wq->fetched = ticket.position;
		return;
	}
	stop(qp, ticket.error ? (enum irdma_ae)ticket.error : event_of(qp, wc),
	     wc->is_recv ? IRDMA_SOURCE_RQ : IRDMA_SOURCE_SQ, ticket.position % wq->ring.slots,
	     wc->why);
}

void complete_request(void *owner, const struct roce_wc *wc)
{
	union ticket ticket = { .id = wc->id };
	struct qp *qp = owner;
	struct wq *wq = wc->is_recv ? &qp->rq : &qp->sq;

	qp->in_flight -= !wc->is_recv;
	if (wc->status == ROCE_WC_FLUSH_ERR)
		return;
	trace_completion(qp, wq, ticket.position, roce_status_name(wc->status), wc->byte_len,
			 wc->why);
	if (wc->status) {
		fail(qp, wq, wc, ticket);
		return;
	}
	wq->finished = ticket.position + ticket.quanta;
	(wc->is_recv ? finish_receive : finish_send)(qp, wc, ticket);
}

void complete_event(void *owner, enum roce_event event, const char *why)
{
	if (event == ROCE_EVENT_REQUEST_ERR)
		stop(owner, IRDMA_AE_INVALID_REQUEST, IRDMA_SOURCE_INBOUND, 0, why);
	else if (event == ROCE_EVENT_ACCESS_ERR || event == ROCE_EVENT_FATAL)
		stop(owner, event_of_fault(why), IRDMA_SOURCE_INBOUND, 0, why);
}

/* Passes over all that the host has posted. One CQE names the first WQE that is not padding. */
static bool flush(struct qp *qp, struct wq *wq, u32 codes)
{
	u32 position = wq->finished, first = 0;
	struct irdma_wqe wqe;
	struct irdma_cqe cqe;
	bool found = false;
	u8 first_op = 0;

	/* Without a connection, the kernel's quanta before the consumer's were never written. */
	if (qp->kind == IRDMA_QP_IWARP && wq == &qp->sq && !position && !qp->stream &&
	    !ring_fetch(&wq->ring, 0, &wqe))
		position = OF_GENERATION(IRDMA_GEN2, OPENING_QUANTA);
	while (position - wq->finished < wq->ring.slots && ring_fetch(&wq->ring, position, &wqe)) {
		u8 op = wq == &qp->sq ? GET(IRDMA_WQE_OP, wqe.header) : 0;

		if (!found && op != IRDMA_OP_NOP) {
			found = true;
			first = position;
			first_op = op;
		}
		position += wq == &qp->sq ? wqe_quanta(le64toh(wqe.header)) : qp->rqe_quanta;
	}
	wq->finished = position;
	wq->fetched = position;
	if (!found)
		return false;
	trace_completion(qp, wq, first, roce_status_name(ROCE_WC_FLUSH_ERR), 0, "FLUSH");
	cqe = make_cqe(qp, wq, first, IRDMA_CQE_FAILED | field_put(IRDMA_CQE_OP, first_op) | codes);
	cq_post(wq->cq, &cqe, NULL);
	return true;
}

static bool may_flush(struct command *cmd, const struct qp *qp)
{
	if (!in_range("the flag for codes", field_get(IRDMA_FLUSH_WITH_CODES, cmd->header), 1, 1))
		return false;
	/* A driver gives up on a close by flushing, in whatever state the device then is. */
	if (qp->state == IRDMA_STATE_ERROR || qp->kind == IRDMA_QP_IWARP)
		return true;
	/* The kernel's own driver flushes after a move to SQD, and shrugs at this answer. */
	if (qp->state != IRDMA_STATE_SQD)
		violation("qp-state", "QP %u is flushed in state %u", qp->object.id, qp->state);
	cmd->minor = IRDMA_MINOR_WRONG_STATE;
	return false;
}

bool cmd_flush(struct command *cmd)
{
	struct qp *qp = object_named(KIND_QP, field_get(IRDMA_QP_NUMBER, cmd->header));
	const struct irdma_cmd_flush *in = &cmd->in.flush;
	bool sq = cmd->header & IRDMA_FLUSH_SQ, rq = cmd->header & IRDMA_FLUSH_RQ;
	bool raise = cmd->header & IRDMA_FLUSH_RAISE;

	if (!sq && !rq && !raise)
		return refuse("command-field", "a flush of nothing");
	if (!qp || ((sq || rq) && !may_flush(cmd, qp)))
		return false;
	if ((sq || rq) && qp->kind == IRDMA_QP_IWARP) {
		qp->stopped = true;
		if (qp->stream)
			iwarp_qp_halt(qp->stream);
	}
	sq = sq && flush(qp, &qp->sq, GET(IRDMA_FLUSH_SQ_CODES, in->codes));
	rq = rq && flush(qp, &qp->rq, GET(IRDMA_FLUSH_RQ_CODES, in->codes));
	if (sq)
		cmd->minor = rq ? FLUSHED_BOTH : IRDMA_FLUSHED_SQ;
	else
		cmd->minor = rq ? IRDMA_FLUSHED_RQ : IRDMA_FLUSHED_NEITHER;
	if (raise)
		aeq_post(GET(IRDMA_FLUSH_EVENT_CODE, in->event),
			 GET(IRDMA_FLUSH_EVENT_SOURCE, in->event), qp->object.id, 0, "FLUSH");
	return true;
}
