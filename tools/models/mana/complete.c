// SPDX-License-Identifier: GPL-2.0-only
/* From the engine's completions and events to CQEs and EQEs. */
#include "mana.h"

static void post(const struct qp *qp, const struct wq *source, const char *name,
		 struct mana_hw_cqe *cqe, const char *why)
{
	count("completions", name);
	if (why || trace_data_path) {
		json_object *record = trace_begin("completion", name);

		trace_id(record, "qpn", qp->qpn);
		trace_id(record, "queue", source->id);
		trace_id(record, "seq", LOAD(cqe->seq));
		trace_field(record, "code", field_get(MANA_HW_CQE_CODE, LOAD(cqe->kind)));
		if (why)
			put_text(record, "why", why);
		trace_end(record);
	}
	cq_post(source, cqe);
}

/* Without error CQEs, only the event that follows tells the driver. */
static void post_error(const struct qp *qp, struct wq *source, enum mana_hw_error error, u32 seq,
		       const char *why)
{
	struct roce_qp_status status = roce_qp_status(qp->transport);
	struct mana_hw_cqe cqe = {
		.kind = htole32(MANA_HW_CQE_ERROR | field_put(MANA_HW_CQE_CODE, error)),
		.ack = htole32(qp->progress.acked_msn),
		.seq = htole32(seq & MANA_HW_SEQ),
		/* In an error, these two words say how far the responder had come. */
		.imm = htole32(status.msn),
		.recv_offset = htole32(status.rq_psn),
	};

	source->failed = true;
	if (error != MANA_HW_ERR_RX_DISABLED)
		counters_note_error(error);
	if (device.adapter.error_cqes)
		post(qp, source, "error", &cqe, why);
}

/*
 * A command has stopped the QP. The provider flushes a side of it only after an
 * error CQE for that side, and must not get two.
 */
void complete_stop(struct qp *qp)
{
	struct wq *sq = &qp->wq[MANA_HW_RC_SQ], *rq = &qp->wq[MANA_HW_RC_RQ];
	struct wq *requester = qp->type == ROCE_QP_RC ? &qp->wq[MANA_HW_RC_READ_RQ] : sq;

	if (sq->rung != sq->released && !sq->failed && !requester->failed &&
	    !qp->wq[MANA_HW_RC_MEMORY_SQ].failed)
		post_error(qp, requester, MANA_HW_ERR_RX_DISABLED, qp->progress.acked_psn + 1,
			   NULL);
	if (rq->rung != rq->released && !rq->failed)
		post_error(qp, rq, MANA_HW_ERR_RX_DISABLED, roce_qp_status(qp->transport).rq_psn,
			   NULL);
}

static void report_acked(struct qp *qp)
{
	struct progress *progress = &qp->progress;
	struct mana_hw_cqe cqe = {
		.kind = htole32(MANA_HW_CQE_ACKED),
		.ack = htole32(progress->acked_msn),
		.seq = htole32(progress->acked_psn),
	};

	if (!progress->armed || seq_before(progress->acked_psn, progress->armed_psn))
		return;
	progress->armed = false;
	post(qp, &qp->wq[MANA_HW_RC_READ_RQ], "acked", &cqe, NULL);
}

/* A program may poll an old completion, and so arm, after it has reset the QP. */
void complete_arm_psn(struct qp *qp, u32 psn)
{
	if (!qp->progress.started || device.halted) {
		count("arms", "not_sending");
		return;
	}
	qp->progress.armed = true;
	qp->progress.armed_psn = psn;
	report_acked(qp);
}

static void sent(struct qp *qp, union send_ticket ticket, u32 last_psn)
{
	struct wq *sq = &qp->wq[ticket.in_memory_sq ? MANA_HW_RC_MEMORY_SQ : MANA_HW_RC_SQ];
	struct progress *progress = &qp->progress;
	struct mana_hw_cqe cqe = {};

	sq->released += ticket.blocks * MANA_HW_BLOCK_SIZE;
	if (ticket.in_memory_sq) {
		progress->done_fsn = (progress->done_fsn + 1) & MANA_HW_SEQ;
		STORE(cqe.kind, MANA_HW_CQE_MEMORY);
		STORE(cqe.ack, progress->acked_psn);
		STORE(cqe.seq, progress->done_fsn);
		if (ticket.signalled)
			post(qp, sq, "memory", &cqe, NULL);
		return;
	}

	/* Whole messages only, so that it never covers a read whose data is still to come. */
	progress->acked_psn = last_psn;
	progress->acked_msn = (progress->acked_msn + 1) & MANA_HW_SEQ;
	if (qp->type == ROCE_QP_RC) {
		qp->wq[MANA_HW_RC_READ_RQ].released += ticket.read_blocks * MANA_HW_BLOCK_SIZE;
		report_acked(qp);
	} else if (ticket.signalled || (qp->type == ROCE_QP_UD && !settings.silent_unsignalled)) {
		STORE(cqe.kind, MANA_HW_CQE_UD);
		STORE(cqe.sent, field_put(MANA_HW_CQE_SENT_BLOCK, ticket.block));
		post(qp, sq, "sent", &cqe, NULL);
	}
}

/* What the peer did, or failed to do, shows on the requester's RQ. */
static enum mana_hw_error remote_error(enum roce_status status)
{
	switch (status) {
	case ROCE_WC_BAD_RESP_ERR:
		return MANA_HW_ERR_RX_READ_LENGTH;
	case ROCE_WC_REM_INV_REQ_ERR:
		return MANA_HW_ERR_NAK_INVALID;
	case ROCE_WC_REM_ACCESS_ERR:
		return MANA_HW_ERR_NAK_ACCESS;
	case ROCE_WC_REM_OP_ERR:
		return MANA_HW_ERR_NAK_OPERATION;
	case ROCE_WC_RETRY_EXC_ERR:
		return MANA_HW_ERR_RETRIES;
	case ROCE_WC_RNR_RETRY_EXC_ERR:
		return MANA_HW_ERR_RNR_RETRIES;
	default:
		return MANA_HW_ERR_NONE;
	}
}

static enum mana_hw_error local_error(const struct qp *qp, const struct roce_wc *wc)
{
	if (wc->status != ROCE_WC_LOC_PROT_ERR)
		return MANA_HW_ERR_TX_OPCODE;
	if (wc->op == ROCE_OP_LOCAL)
		return qp->memory_error;
	return wc->op == ROCE_OP_LOCAL_INV ? MANA_HW_ERR_MEMORY_TAG : MANA_HW_ERR_TX_DATA_RIGHTS;
}

static void send_failed(struct qp *qp, union send_ticket ticket, const struct roce_wc *wc)
{
	enum mana_hw_error remote = remote_error(wc->status);
	enum mana_hw_error error = ticket.error ?: remote ?: local_error(qp, wc);
	struct wq *sq = &qp->wq[MANA_HW_RC_SQ];
	struct mana_hw_cqe cqe = {
		.kind = htole32(MANA_HW_CQE_UD | field_put(MANA_HW_CQE_UD_CODE, error)),
		.sent = htole32(field_put(MANA_HW_CQE_SENT_BLOCK, ticket.block)),
	};

	if (ticket.in_memory_sq)
		post_error(qp, &qp->wq[MANA_HW_RC_MEMORY_SQ], error, qp->progress.done_fsn + 1,
			   wc->why);
	else
		post_error(qp, remote ? &qp->wq[MANA_HW_RC_READ_RQ] : sq, error,
			   qp->progress.acked_psn + 1, wc->why);
	if (qp->type == ROCE_QP_UD && !device.adapter.error_cqes)
		post(qp, sq, "error", &cqe, wc->why);
}

static enum mana_hw_cqe_type receive_type(const struct qp *qp, enum roce_op op)
{
	bool datagram = qp->type == ROCE_QP_UD;

	switch (op) {
	case ROCE_OP_RECV_IMM:
		return datagram ? MANA_HW_CQE_UD_IMM : MANA_HW_CQE_RECV_IMM;
	case ROCE_OP_RECV_INV:
		return MANA_HW_CQE_RECV_INV;
	case ROCE_OP_RECV_WRITE_IMM:
		return MANA_HW_CQE_WRITE_IMM;
	default:
		return datagram ? MANA_HW_CQE_UD : MANA_HW_CQE_RECV;
	}
}

static void received(struct qp *qp, const struct roce_wc *wc)
{
	struct wq *rq = &qp->wq[MANA_HW_RC_RQ];
	struct mana_hw_cqe cqe = {
		.kind = htole32(receive_type(qp, wc->op)),
		.length = htole32(wc->byte_len),
		.seq = htole32(qp->type == ROCE_QP_UD ? wc->src_qpn : wc->psn),
		.imm = htole32(wc->op == ROCE_OP_RECV_INV ? wc->invalidated_key : wc->imm),
		.recv_offset = htole32(wc->id),
	};

	rq->released = rq->fetched;
	post(qp, rq, "received", &cqe, NULL);
}

static enum mana_hw_error receive_error(enum roce_status status)
{
	switch (status) {
	case ROCE_WC_LOC_LEN_ERR:
		return MANA_HW_ERR_RX_TOO_LONG;
	case ROCE_WC_LOC_QP_OP_ERR:
		return MANA_HW_ERR_RX_BAD_ENTRY;
	case ROCE_WC_LOC_PROT_ERR:
		return MANA_HW_ERR_RX_DATA_KEY;
	case ROCE_WC_LOC_ACCESS_ERR:
		return MANA_HW_ERR_RX_RKEY_RIGHTS;
	default:
		return MANA_HW_ERR_RX_OPCODE;
	}
}

static void responder_failed(struct qp *qp, enum mana_hw_error error, const char *why)
{
	struct wq *rq = &qp->wq[MANA_HW_RC_RQ];

	/* An error CQE ends the QP, and anyone can send a long datagram. The receive is kept. */
	if (qp->type == ROCE_QP_UD && error == MANA_HW_ERR_RX_TOO_LONG) {
		counters_note_error(error);
		rq->fetched = rq->released;
		return;
	}
	post_error(qp, rq, error, roce_qp_status(qp->transport).rq_psn, why);
}

void complete_request(void *owner, const struct roce_wc *wc)
{
	union send_ticket ticket = { wc->id };

	if (wc->status == ROCE_WC_FLUSH_ERR)
		return;
	if (wc->is_recv && wc->status)
		responder_failed(owner, receive_error(wc->status), wc->why);
	else if (wc->is_recv)
		received(owner, wc);
	else if (wc->status)
		send_failed(owner, ticket, wc);
	else
		sent(owner, ticket, wc->psn);
}

void complete_event(void *owner, enum roce_event event, const char *why)
{
	struct qp *qp = owner;
	json_object *record;

	switch (event) {
	case ROCE_EVENT_ESTABLISHED:
	case ROCE_EVENT_SQ_DRAINED:
		return;
	case ROCE_EVENT_FAILED:
		break;
	case ROCE_EVENT_ACCESS_ERR:
		responder_failed(qp, MANA_HW_ERR_RX_RKEY_RIGHTS, why);
		break;
	case ROCE_EVENT_REQUEST_ERR:
		responder_failed(qp, MANA_HW_ERR_RX_OPCODE, why);
		break;
	case ROCE_EVENT_FATAL:
		responder_failed(qp, MANA_HW_ERR_RX_BUS, why);
		break;
	}
	record = trace_begin("event", "qp-fatal");
	trace_id(record, "qpn", qp->qpn);
	put_text(record, "why", why);
	trace_end(record);
	count("events", "qp-fatal");
	eq_post(device.adapter.eq, MANA_HW_EQE_QP_FATAL, qp->qpn);
}
