// SPDX-License-Identifier: GPL-2.0-only
/* What a QP sends: its own requests, from fetch to completion, and responses to reads. */
#include "internal.h"

static bool is_local(const struct iwarp_wqe *wqe)
{
	return wqe->wr.op == ROCE_OP_LOCAL || wqe->wr.op == ROCE_OP_LOCAL_INV;
}

static void refuse_request(struct iwarp_wqe *wqe, const char *why)
{
	wqe->error = IWARP_EVENT_BAD_REQUEST;
	wqe->why = why;
}

static bool note_fault(struct iwarp_wqe *wqe, enum roce_mr_fault fault)
{
	if (fault) {
		wqe->error = IWARP_EVENT_KEY;
		wqe->why = roce_mr_fault_name(fault);
	}
	return fault;
}

static const char *why_unusable(const struct iwarp_qp *qp, const struct roce_send_wr *wr)
{
	if (wr->num_sge > ROCE_MAX_SGE || wr->data_len > ROCE_MAX_INLINE)
		return "too many SGEs or inline bytes";
	if (roce_sge_total(wr->sge, wr->num_sge) > ROCE_MAX_MESSAGE)
		return "the message is too long";
	if (wr->flags & IWARP_SEND_STREAM && wr->op != ROCE_OP_SEND)
		return "only a send can be streamed";
	switch (wr->op) {
	case ROCE_OP_SEND:
	case ROCE_OP_SEND_INV:
	case ROCE_OP_WRITE:
	case ROCE_OP_LOCAL_INV:
	case ROCE_OP_LOCAL:
		return NULL;
	case ROCE_OP_WRITE_IMM:
		return qp->attr.immediate ? NULL : "the QP has no immediate data";
	case ROCE_OP_READ:
	case ROCE_OP_READ_INV:
		if (wr->flags & ROCE_SEND_INLINE)
			return "a read cannot be inline";
		return qp->attr.max_reads_out ? NULL : "the QP may have no read outstanding";
	default:
		return "the request is malformed, or not one of iWARP";
	}
}

static struct iwarp_wqe *fetch(struct iwarp_qp *qp)
{
	struct roce_send_wr wr = {};
	struct iwarp_wqe *wqe;

	if ((qp->out.awaits_peer && !qp->in.heard) || !iwarp_common(qp)->next_send(qp->priv, &wr))
		return NULL;
	wqe = zalloc(sizeof(*wqe));
	wqe->wr = wr;
	refuse_request(wqe, why_unusable(qp, &wr));
	if (!wqe->why && !is_local(wqe))
		wqe->length = wr.flags & ROCE_SEND_INLINE ? wr.data_len :
							    roce_sge_total(wr.sge, wr.num_sge);
	STAILQ_INSERT_TAIL(&qp->out.wqes, wqe, link);
	return wqe;
}

static bool must_wait(const struct iwarp_qp *qp, const struct iwarp_wqe *wqe)
{
	if (is_local(wqe))
		return wqe != STAILQ_FIRST(&qp->out.wqes);
	return (wqe->wr.flags & ROCE_SEND_FENCE && qp->out.reads) ||
	       (iwarp_is_read(wqe) && qp->out.reads >= qp->attr.max_reads_out);
}

static void check_buffers(struct iwarp_qp *qp, struct iwarp_wqe *wqe)
{
	unsigned int access = iwarp_is_read(wqe) ? iwarp_sink_access(qp) : ROCE_ACCESS_LOCAL_READ;

	if (is_local(wqe) || wqe->wr.flags & ROCE_SEND_INLINE)
		return;
	for (unsigned int i = 0; i < wqe->wr.num_sge; i++)
		if (note_fault(wqe, roce_sge_check(iwarp_domain(qp), &wqe->wr.sge[i], access)))
			return;
}

/* Each of these takes a request one step on, and says whether that was its last. */

static bool run_local(struct iwarp_qp *qp, struct iwarp_wqe *wqe)
{
	if (wqe->wr.op == ROCE_OP_LOCAL_INV)
		note_fault(wqe, roce_invalidate(iwarp_domain(qp), wqe->wr.invalidate_key));
	else if (iwarp_common(qp)->local_op(qp->priv, &wqe->wr))
		refuse_request(wqe, "the device refused the operation");
	return !wqe->why;
}

/* The peer is told of the first buffer alone. The response is scattered by its offset. */
static bool send_read(struct iwarp_qp *qp, struct iwarp_wqe *wqe)
{
	struct iwarp_read read = {
		.sink_stag = wqe->wr.sge[0].key, .sink = wqe->wr.sge[0].addr,
		.source_stag = wqe->wr.rkey, .source = wqe->wr.remote_addr, .len = wqe->length,
	};
	u8 body[IWARP_READ_LEN];
	struct iwarp_fpdu fpdu = {
		.opcode = IWARP_OP_READ_REQUEST, .last = true, .queue = IWARP_QUEUE_READ,
		.msn = ++qp->out.msn[IWARP_QUEUE_READ], .payload = body, .len = sizeof(body),
	};

	iwarp_read_build(&read, body);
	iwarp_mpa_send(qp, &fpdu);
	qp->out.reads++;
	return true;
}

static bool send_immediate(struct iwarp_qp *qp, struct iwarp_wqe *wqe)
{
	bool solicited = wqe->wr.flags & ROCE_SEND_SOLICITED;
	u8 body[IWARP_IMMEDIATE_LEN];
	struct iwarp_fpdu fpdu = {
		.opcode = solicited ? IWARP_OP_IMMEDIATE_SE : IWARP_OP_IMMEDIATE, .last = true,
		.msn = ++qp->out.msn[IWARP_QUEUE_SEND], .payload = body, .len = sizeof(body),
	};

	store_be(body, sizeof(body), wqe->wr.imm);
	iwarp_mpa_send(qp, &fpdu);
	return true;
}

static struct iwarp_fpdu header_of(const struct iwarp_qp *qp, const struct iwarp_wqe *wqe)
{
	static const u8 sends[2][2] = {
		{ IWARP_OP_SEND, IWARP_OP_SEND_SE }, { IWARP_OP_SEND_INV, IWARP_OP_SEND_SE_INV },
	};
	const struct roce_send_wr *wr = &wqe->wr;
	bool invalidates = wr->op == ROCE_OP_SEND_INV;

	if (wr->op == ROCE_OP_WRITE || wr->op == ROCE_OP_WRITE_IMM)
		return (struct iwarp_fpdu){
			.tagged = true, .opcode = IWARP_OP_WRITE, .stag = wr->rkey,
			.offset = wr->remote_addr + wqe->done,
		};
	return (struct iwarp_fpdu){
		.opcode = sends[invalidates][!!(wr->flags & ROCE_SEND_SOLICITED)],
		.stag = invalidates ? wr->invalidate_key : 0,
		.msn = qp->out.msn[IWARP_QUEUE_SEND] + 1, .offset = wqe->done,
	};
}

static bool send_data(struct iwarp_qp *qp, struct iwarp_wqe *wqe)
{
	bool streamed = wqe->wr.flags & IWARP_SEND_STREAM;
	struct iwarp_fpdu fpdu = header_of(qp, wqe);
	u8 bytes[IWARP_MAX_MSS];

	fpdu.payload = bytes;
	fpdu.len = streamed ? iwarp_tcp_room(qp) : iwarp_mpa_room(qp, fpdu.tagged);
	fpdu.len = MIN(fpdu.len, wqe->length - wqe->done);
	if (wqe->wr.flags & ROCE_SEND_INLINE)
		fpdu.payload = wqe->wr.data + wqe->done;
	else if (note_fault(wqe, roce_gather(iwarp_domain(qp), wqe->wr.sge, ROCE_ACCESS_LOCAL_READ,
					     wqe->done, bytes, fpdu.len)))
		return false;
	wqe->done += fpdu.len;
	fpdu.last = wqe->done == wqe->length;
	if (streamed) {
		iwarp_tcp_queue(qp, fpdu.payload, fpdu.len, false);
		return fpdu.last;
	}
	iwarp_mpa_send(qp, &fpdu);
	qp->out.msn[IWARP_QUEUE_SEND] += fpdu.last && !fpdu.tagged;
	wqe->written = fpdu.last && wqe->wr.op == ROCE_OP_WRITE_IMM;
	return fpdu.last && !wqe->written;
}

static bool advance(struct iwarp_qp *qp, struct iwarp_wqe *wqe)
{
	if (is_local(wqe))
		return run_local(qp, wqe);
	if (iwarp_is_read(wqe))
		return send_read(qp, wqe);
	return wqe->written ? send_immediate(qp, wqe) : send_data(qp, wqe);
}

static bool step_request(struct iwarp_qp *qp)
{
	struct iwarp_outbound *out = &qp->out;
	struct iwarp_wqe *wqe = out->current ?: fetch(qp);

	out->current = wqe;
	if (!wqe || wqe->why || (!wqe->started && must_wait(qp, wqe)))
		return false;
	if (!wqe->started)
		check_buffers(qp, wqe);
	wqe->started = !wqe->why;
	if (wqe->started && advance(qp, wqe)) {
		wqe->end = qp->tcp.end;
		out->current = NULL;
		out->awaits_peer |= wqe->wr.flags & IWARP_SEND_AWAIT_PEER;
		out->request_is_next = false;
	}
	return true;
}

static bool step_response(struct iwarp_qp *qp)
{
	struct iwarp_outbound *out = &qp->out;
	const struct iwarp_read *read = &out->responses[out->answered % IWARP_MAX_READS_IN];
	struct roce_sge source = { read->source, read->len, read->source_stag };
	u8 bytes[IWARP_MAX_MSS];
	struct iwarp_fpdu fpdu = {
		.tagged = true, .opcode = IWARP_OP_READ_RESPONSE, .stag = read->sink_stag,
		.offset = read->sink + out->response_done, .payload = bytes,
		.len = MIN(read->len - out->response_done, iwarp_mpa_room(qp, true)),
	};
	enum roce_mr_fault fault;

	if (out->answered == out->asked)
		return false;
	fault = roce_gather(iwarp_domain(qp), &source, ROCE_ACCESS_REMOTE_READ, out->response_done,
			    bytes, fpdu.len);
	if (fault) {
		iwarp_fail(qp, &(struct iwarp_event){
			.type = IWARP_EVENT_KEY, .origin = IWARP_IN_PEER_READ,
			.why = roce_mr_fault_name(fault),
		});
		return true;
	}
	out->response_done += fpdu.len;
	fpdu.last = out->response_done == read->len;
	iwarp_mpa_send(qp, &fpdu);
	if (fpdu.last) {
		out->response_done = 0;
		out->answered++;
		out->request_is_next = true;
	}
	return true;
}

/* Messages are never interleaved: a peer may keep one context for all tagged ones. */
bool iwarp_outbound_step(struct iwarp_qp *qp)
{
	const struct iwarp_outbound *out = &qp->out;

	if (qp->halted || !iwarp_tcp_wants_more(qp))
		return false;
	if (out->response_done)
		return step_response(qp);
	if (out->request_is_next || (out->current && out->current->started))
		return step_request(qp) || step_response(qp);
	return step_response(qp) || step_request(qp);
}

static void free_oldest(struct iwarp_outbound *out)
{
	struct iwarp_wqe *wqe = STAILQ_FIRST(&out->wqes);

	STAILQ_REMOVE_HEAD(&out->wqes, link);
	free(wqe);
}

static bool is_over(const struct iwarp_qp *qp, const struct iwarp_wqe *wqe)
{
	if (wqe == qp->out.current)
		return false;
	if (iwarp_is_read(wqe))
		return wqe->answered;
	/* After a long read, @end may lie more than half of all sequence numbers back. */
	return is_local(wqe) || wqe->end - qp->tcp.unacked - 1 >= qp->tcp.end - qp->tcp.unacked ||
	       iwarp_before(qp->tcp.end, qp->tcp.unacked);
}

void iwarp_outbound_retire(struct iwarp_qp *qp)
{
	for (struct iwarp_wqe *wqe; (wqe = STAILQ_FIRST(&qp->out.wqes)); free_oldest(&qp->out)) {
		struct roce_wc wc = { .id = wqe->wr.id, .op = wqe->wr.op, .byte_len = wqe->length };

		if (wqe->answered && wqe->wr.op == ROCE_OP_READ_INV)
			note_fault(wqe, roce_invalidate(iwarp_domain(qp), wqe->wr.sge[0].key));
		if (wqe->why) {
			iwarp_fail(qp, &(struct iwarp_event){
				.type = wqe->error, .origin = IWARP_IN_SEND_QUEUE, .id = wc.id,
				.why = wqe->why,
			});
			return;
		}
		if (!is_over(qp, wqe))
			return;
		if (wqe->wr.flags & ROCE_SEND_SIGNALED)
			iwarp_common(qp)->complete(qp->priv, &wc);
	}
}

bool iwarp_outbound_is_busy(const struct iwarp_qp *qp)
{
	return qp->out.current || qp->out.reads || qp->out.asked != qp->out.answered;
}

void iwarp_outbound_discard(struct iwarp_qp *qp)
{
	while (!STAILQ_EMPTY(&qp->out.wqes))
		free_oldest(&qp->out);
	qp->out.current = NULL;
	qp->out.reads = 0;
	qp->out.answered = qp->out.asked;
}
