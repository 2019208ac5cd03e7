// SPDX-License-Identifier: GPL-2.0-only
/* DDP and RDMAP on the way in: checks an FPDU of the peer's, and places it. */
#include "internal.h"

/* Each step returns one of these. Without a reason it means success. */
static struct iwarp_event error(enum iwarp_event_type type, enum iwarp_origin origin,
				const char *why)
{
	return (struct iwarp_event){ .type = type, .origin = origin, .why = why };
}

static struct iwarp_event bad_fpdu(enum iwarp_event_type type, const char *why)
{
	return error(type, IWARP_IN_FPDU, why);
}

static struct iwarp_event of_fault(enum roce_mr_fault fault, enum iwarp_origin origin)
{
	return error(IWARP_EVENT_KEY, origin, fault ? roce_mr_fault_name(fault) : NULL);
}

static const struct iwarp_event success;

static struct iwarp_event take_write(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu)
{
	struct roce_sge target = { fpdu->offset, fpdu->len, fpdu->stag };
	unsigned int access = ROCE_ACCESS_REMOTE_WRITE;
	struct iwarp_inbound *in = &qp->in;
	enum roce_mr_fault fault;

	if (fpdu->len && !(qp->attr.access & access))
		return bad_fpdu(IWARP_EVENT_BAD_TAGGED, "the QP takes no writes");
	fault = roce_sge_check(iwarp_domain(qp), &target, access) ?:
		roce_scatter(iwarp_domain(qp), &target, access, 0, fpdu->payload, fpdu->len);
	in->written = (in->in_write ? in->written : 0) + fpdu->len;
	in->in_write = !fpdu->last;
	qp->engine->count.rx_writes += fpdu->last && !fault;
	return of_fault(fault, IWARP_IN_FPDU);
}

static struct iwarp_wqe *oldest_read(const struct iwarp_qp *qp)
{
	struct iwarp_wqe *wqe = qp->out.reads ? STAILQ_FIRST(&qp->out.wqes) : NULL;

	while (wqe && (!iwarp_is_read(wqe) || wqe->answered))
		wqe = STAILQ_NEXT(wqe, link);
	return wqe;
}

static struct iwarp_event take_response(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu)
{
	struct iwarp_wqe *wqe = oldest_read(qp);
	enum roce_mr_fault fault;

	if (!wqe)
		return bad_fpdu(IWARP_EVENT_BAD_TAGGED, "a response to no read");
	if (fpdu->len && (fpdu->stag != wqe->wr.sge[0].key ||
			  fpdu->offset != wqe->wr.sge[0].addr + wqe->done))
		return bad_fpdu(IWARP_EVENT_BAD_TAGGED, "a response for another buffer");
	if (fpdu->len > wqe->length - wqe->done ||
	    (fpdu->last && fpdu->len != wqe->length - wqe->done))
		return bad_fpdu(IWARP_EVENT_BAD_TAGGED, "a response of another length");
	fault = roce_scatter(iwarp_domain(qp), wqe->wr.sge, iwarp_sink_access(qp), wqe->done,
			     fpdu->payload, fpdu->len);
	if (fault)
		return of_fault(fault, IWARP_IN_FPDU);
	wqe->done += fpdu->len;
	wqe->answered = fpdu->last;
	qp->out.reads -= fpdu->last;
	return success;
}

static struct iwarp_event take_read(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu)
{
	struct iwarp_outbound *out = &qp->out;
	enum roce_mr_fault fault;
	struct iwarp_read read;
	struct roce_sge source;

	if (fpdu->len != IWARP_READ_LEN)
		return bad_fpdu(IWARP_EVENT_BAD_READ, "a read request of the wrong size");
	read = iwarp_read_parse(fpdu->payload);
	source = (struct roce_sge){ read.source, read.len, read.source_stag };
	if (read.len && !(qp->attr.access & ROCE_ACCESS_REMOTE_READ))
		return bad_fpdu(IWARP_EVENT_BAD_READ, "the QP takes no reads");
	if (out->asked - out->answered >= qp->attr.max_reads_in)
		return bad_fpdu(IWARP_EVENT_TOO_MANY_READS, "more reads than were agreed");
	fault = roce_sge_check(iwarp_domain(qp), &source, ROCE_ACCESS_REMOTE_READ);
	if (fault)
		return of_fault(fault, IWARP_IN_PEER_READ);
	out->responses[out->asked++ % IWARP_MAX_READS_IN] = read;
	qp->engine->count.rx_reads++;
	return success;
}

static struct iwarp_event claim_receive(struct iwarp_qp *qp)
{
	struct iwarp_inbound *in = &qp->in;

	if (in->has_recv)
		return success;
	memset(&in->recv, 0, sizeof(in->recv));
	in->has_recv = iwarp_common(qp)->next_recv(qp->priv, &in->recv);
	if (!in->has_recv)
		return bad_fpdu(IWARP_EVENT_NO_RECEIVE, "no receive is posted");
	if (in->recv.num_sge > ROCE_MAX_SGE)
		return error(IWARP_EVENT_BAD_REQUEST, IWARP_IN_RECV_QUEUE, "a malformed receive");
	return success;
}

static void complete_receive(struct iwarp_qp *qp, struct roce_wc *wc)
{
	wc->id = qp->in.recv.id;
	wc->is_recv = true;
	qp->in.has_recv = false;
	qp->in.received = 0;
	iwarp_common(qp)->complete(qp->priv, wc);
}

static struct iwarp_event finish_send(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu)
{
	struct roce_wc wc = {
		.op = ROCE_OP_RECV, .byte_len = qp->in.received,
		.solicited = fpdu->opcode >= IWARP_OP_SEND_SE,
	};

	if (fpdu->opcode == IWARP_OP_SEND_INV || fpdu->opcode == IWARP_OP_SEND_SE_INV) {
		enum roce_mr_fault fault = roce_invalidate(iwarp_domain(qp), fpdu->stag);

		if (fault)
			return of_fault(fault, IWARP_IN_RECV_QUEUE);
		wc.op = ROCE_OP_RECV_INV;
		wc.invalidated_key = fpdu->stag;
	}
	qp->engine->count.rx_sends++;
	complete_receive(qp, &wc);
	return success;
}

static struct iwarp_event take_send(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu)
{
	struct iwarp_event event = claim_receive(qp);
	struct iwarp_inbound *in = &qp->in;
	u64 end = (u64)in->received + fpdu->len;
	enum roce_mr_fault fault;

	if (event.why)
		return event;
	if (end > MIN(roce_sge_total(in->recv.sge, in->recv.num_sge), ROCE_MAX_MESSAGE))
		return error(IWARP_EVENT_TOO_LONG, IWARP_IN_RECV_QUEUE,
			     "the message is longer than the receive buffer");
	fault = roce_scatter(iwarp_domain(qp), in->recv.sge, ROCE_ACCESS_LOCAL_WRITE, in->received,
			     fpdu->payload, fpdu->len);
	if (fault)
		return of_fault(fault, IWARP_IN_RECV_QUEUE);
	in->received = end;
	return fpdu->last ? finish_send(qp, fpdu) : success;
}

static struct iwarp_event take_immediate(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu)
{
	struct roce_wc wc = {
		.op = ROCE_OP_RECV_WRITE_IMM, .byte_len = qp->in.written,
		.solicited = fpdu->opcode == IWARP_OP_IMMEDIATE_SE,
	};
	struct iwarp_event event;

	if (!qp->attr.immediate || qp->in.has_recv || fpdu->len != IWARP_IMMEDIATE_LEN)
		return bad_fpdu(IWARP_EVENT_OPCODE, "immediate data that is out of place");
	event = claim_receive(qp);
	if (event.why)
		return event;
	wc.imm = load_be(fpdu->payload, IWARP_IMMEDIATE_LEN);
	qp->in.written = 0;
	complete_receive(qp, &wc);
	return success;
}

static struct iwarp_event take_terminate(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu)
{
	return error(IWARP_EVENT_TERMINATE, IWARP_IN_CONNECTION, "the peer has terminated");
}

static const struct message {
	struct iwarp_event (*take)(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu);
	bool tagged;
	bool single;		/* it is always one FPDU */
	enum iwarp_queue queue;
} messages[16] = {
	[IWARP_OP_WRITE] = { .take = take_write, .tagged = true },
	[IWARP_OP_READ_RESPONSE] = { .take = take_response, .tagged = true },
	[IWARP_OP_READ_REQUEST] = { .take = take_read, .single = true, .queue = IWARP_QUEUE_READ },
	[IWARP_OP_SEND] = { .take = take_send },
	[IWARP_OP_SEND_INV] = { .take = take_send },
	[IWARP_OP_SEND_SE] = { .take = take_send },
	[IWARP_OP_SEND_SE_INV] = { .take = take_send },
	[IWARP_OP_IMMEDIATE] = { .take = take_immediate, .single = true },
	[IWARP_OP_IMMEDIATE_SE] = { .take = take_immediate, .single = true },
	[IWARP_OP_TERMINATE] = {
		.take = take_terminate, .single = true, .queue = IWARP_QUEUE_TERMINATE
	},
};

static struct iwarp_event take(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu)
{
	const struct message *message = &messages[fpdu->opcode];

	if (fpdu->ddp_version != IWARP_VERSION)
		return bad_fpdu(IWARP_EVENT_DDP_VERSION, "another version of DDP");
	if (fpdu->rdmap_version != IWARP_VERSION)
		return bad_fpdu(IWARP_EVENT_RDMAP_VERSION, "another version of RDMAP");
	if (!message->take || message->tagged != fpdu->tagged)
		return bad_fpdu(IWARP_EVENT_OPCODE, "an unknown opcode");
	if (fpdu->tagged)
		return message->take(qp, fpdu);

	if (fpdu->queue != message->queue)
		return bad_fpdu(IWARP_EVENT_QUEUE, "the queue is not the opcode's");
	if (fpdu->msn != qp->in.msn[fpdu->queue] + 1)
		return bad_fpdu(IWARP_EVENT_MSN, "the message is not the next of its queue");
	if (fpdu->offset != (message->single ? 0 : qp->in.received))
		return bad_fpdu(IWARP_EVENT_OFFSET, "the offset is not the next of its message");
	if (message->single && !fpdu->last)
		return bad_fpdu(IWARP_EVENT_NOT_LAST, "a message of one FPDU does not end");
	qp->in.msn[fpdu->queue] += fpdu->last;
	return message->take(qp, fpdu);
}

void iwarp_inbound(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu,
		   const struct iwarp_segment *at)
{
	struct iwarp_event event = take(qp, fpdu);

	qp->in.heard = true;
	if (!event.why) {
		/* Before a later FPDU of the segment can halt the QP. */
		iwarp_outbound_retire(qp);
		return;
	}
	event.id = qp->in.recv.id;
	event.segment = at;
	iwarp_fail(qp, &event);
}
