// SPDX-License-Identifier: GPL-2.0-only
/* The QPs of iWARP: their commands, the hand-over of a connection, and the events that end it. */
#include "function.h"
#include "iwarp/fpdu.h"

#define SETS		(IRDMA_QP_SET_ARP | IRDMA_QP_SET_MAC | IRDMA_QP_SET_CQS | \
			 IRDMA_QP_SET_ORD | IRDMA_QP_SET_TCP)
#define HANDS_OVER	(SETS & ~IRDMA_QP_SET_MAC)
#define ENDINGS		(IRDMA_QP_RESET | IRDMA_QP_NO_TERMINATE | IRDMA_QP_NO_FIN)

/* The header control bits of a terminate message, and the bit that marks a tagged DDP header. */
#define TERMINATE_CONTROL_LEN	4
#define TERMINATE_HAS_LENGTH	BIT(7)
#define TERMINATE_HAS_DDP	BIT(6)
#define TERMINATE_HAS_READ	BIT(5)
#define DDP_TAGGED		BIT(7)

const struct layout connection_layout[] = {
	QP_FIELDS,
	{ "terminate_bytes", IRDMA_QP_TERMINATE_WORD, AS_FIELD, IRDMA_QP_TERMINATE_BYTES },
	{ "reset", IN_HEADER, AS_FIELD, IRDMA_QP_RESET },
	{ "no_terminate", IN_HEADER, AS_FIELD, IRDMA_QP_NO_TERMINATE },
	{ "no_fin", IN_HEADER, AS_FIELD, IRDMA_QP_NO_FIN },
	{ "set_tcp", IN_HEADER, AS_FIELD, IRDMA_QP_SET_TCP },
	{}
};

void connection_count(void)
{
	const struct iwarp_counters *now = iwarp_counters(iwarp_engine);
	static struct iwarp_counters last;

	stats_add(STAT_RX_WRITES, now->rx_writes - last.rx_writes);
	stats_add(STAT_RX_READS, now->rx_reads - last.rx_reads);
	stats_add(STAT_RX_SENDS, now->rx_sends - last.rx_sends);
	stats_add(STAT_TCP_RETRANSMITS, now->tx_retransmits - last.tx_retransmits);
	last = *now;
}

u64 connection_event_bits(const struct qp *qp)
{
	static const enum irdma_tcp_state states[] = {
		[IWARP_TCP_ESTABLISHED] = IRDMA_TCP_ESTABLISHED,
		[IWARP_TCP_CLOSE_WAIT] = IRDMA_TCP_CLOSE_WAIT,
		[IWARP_TCP_FIN_WAIT_1] = IRDMA_TCP_FIN_WAIT_1,
		[IWARP_TCP_FIN_WAIT_2] = IRDMA_TCP_FIN_WAIT_2,
		[IWARP_TCP_CLOSING] = IRDMA_TCP_CLOSING,
		[IWARP_TCP_LAST_ACK] = IRDMA_TCP_LAST_ACK,
		[IWARP_TCP_TIME_WAIT] = IRDMA_TCP_TIME_WAIT,
		[IWARP_TCP_CLOSED] = IRDMA_TCP_CLOSED,
	};

	if (!qp->stream)
		return 0;
	return field_put(IRDMA_AEQE_TCP_STATE, states[iwarp_qp_tcp_state(qp->stream)]) |
	       field_put(IRDMA_AEQE_Q2, qp->q2_has_frame);
}

/* The state that an event leads to; IRDMA_STATE_NONE leaves it. */
static const struct outcome {
	unsigned int code, state;
} outcomes[IWARP_EVENTS] = {
	[IWARP_EVENT_FIN] = { IRDMA_AE_FIN_RECEIVED, IRDMA_STATE_NONE },
	[IWARP_EVENT_CLOSED] = { IRDMA_AE_CLOSED, IRDMA_STATE_NONE },
	[IWARP_EVENT_RESET] = { IRDMA_AE_RESET_RECEIVED, IRDMA_STATE_ERROR },
	[IWARP_EVENT_TIMED_OUT] = { IRDMA_AE_RETRIES, IRDMA_STATE_ERROR },
	[IWARP_EVENT_BAD_CLOSE] = { IRDMA_AE_BAD_CLOSE, IRDMA_STATE_ERROR },
	[IWARP_EVENT_BAD_PEER_CLOSE] = { IRDMA_AE_BAD_PEER_CLOSE, IRDMA_STATE_ERROR },
	[IWARP_EVENT_TERMINATE] = { IRDMA_AE_TERMINATE_RECEIVED, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_BAD_REQUEST] = { IRDMA_AE_WQE_OPCODE, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_KEY] = { IRDMA_AE_QP_FATAL, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_CRC] = { IRDMA_AE_BAD_CRC, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_TOO_SHORT] = { IRDMA_AE_PACKET_TOO_SHORT, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_DDP_VERSION] = { IRDMA_AE_DDP_VERSION, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_RDMAP_VERSION] = { IRDMA_AE_RDMAP_VERSION, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_OPCODE] = { IRDMA_AE_PACKET_OPCODE, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_QUEUE] = { IRDMA_AE_DDP_QUEUE, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_MSN] = { IRDMA_AE_DDP_MSN, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_OFFSET] = { IRDMA_AE_RECV_OFFSET, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_NOT_LAST] = { IRDMA_AE_DDP_NOT_LAST, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_NO_RECEIVE] = { IRDMA_AE_DDP_NO_BUFFER, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_TOO_LONG] = { IRDMA_AE_RECV_TOO_LONG, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_BAD_READ] = { IRDMA_AE_BAD_READ_IN, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_TOO_MANY_READS] = { IRDMA_AE_TOO_MANY_READS_IN, IRDMA_STATE_TERMINATE },
	[IWARP_EVENT_BAD_TAGGED] = { IRDMA_AE_BAD_WRITE_IN, IRDMA_STATE_TERMINATE },
};

static bool show_frame(const struct qp *qp, const struct iwarp_segment *cause)
{
	struct iwarp_segment untagged = *cause;
	u8 frame[IWARP_MAX_FRAME] = {};

	untagged.path.vlan_tci = 0;
	iwarp_segment_build(&untagged, frame);
	return dma_write(qp->q2 + offsetof(struct irdma_q2, frame), frame,
			 sizeof(struct irdma_q2) - offsetof(struct irdma_q2, frame), "a QP's Q2");
}

void connection_event(void *owner, const struct iwarp_event *event)
{
	static const unsigned int sources[] = {
		[IWARP_IN_CONNECTION] = IRDMA_SOURCE_NONE, [IWARP_IN_SEND_QUEUE] = IRDMA_SOURCE_SQ,
		[IWARP_IN_RECV_QUEUE] = IRDMA_SOURCE_RQ, [IWARP_IN_FPDU] = IRDMA_SOURCE_INBOUND,
		[IWARP_IN_PEER_READ] = IRDMA_SOURCE_PEER_READ,
	};
	unsigned int source = sources[event->origin], code = outcomes[event->type].code;
	union ticket ticket = { .id = event->id };
	struct qp *qp = owner;
	u32 index = 0;

	if (event->type == IWARP_EVENT_KEY)
		code = event_of_fault(event->why);
	if (source == IRDMA_SOURCE_SQ || source == IRDMA_SOURCE_RQ) {
		index = ticket.position % (source == IRDMA_SOURCE_SQ ? qp->sq : qp->rq).ring.slots;
		code = ticket.error ? (unsigned int)ticket.error : qp->local_error ?: code;
	}
	qp->state = outcomes[event->type].state ?: qp->state;
	qp->stopped |= event->type != IWARP_EVENT_FIN;
	qp->q2_has_frame = event->segment && show_frame(qp, event->segment);
	aeq_post(code, source, qp->object.id, index, event->why);
	qp->q2_has_frame = false;
}

static void tell(const struct qp *qp, unsigned int code, const char *why)
{
	aeq_post(code, IRDMA_SOURCE_NONE, qp->object.id, 0, why);
}

bool connection_q2_is_mapped(const struct qp *qp)
{
	return dma_check(qp->q2, sizeof(struct irdma_q2), true, "a QP's Q2");
}

static bool shape_raw(const struct command *cmd, const union context *context, struct qp *qp)
{
	u32 qpn = field_get(IRDMA_QP_NUMBER, cmd->header);

	qp->buffer_bytes = GET(IRDMA_CTX_MTU, context->iwarp.link);
	if (qp->state != IRDMA_STATE_RTS || (cmd->header & SETS) != IRDMA_QP_SET_CQS)
		return refuse("qp-state", "QP %u is created with %#" PRIx64, qpn, cmd->header);
	return in_range("a raw QP's number", qpn, IRDMA_LISTEN_QPN, IRDMA_EXCEPTION_QPN) &&
	       in_range("the privileged flag", field_get(IRDMA_CTX_PRIVILEGED, qp->rights), 1, 1) &&
	       in_range("the flag for headers", le64toh(context->iwarp.raw), rdma_is_gen1(),
			rdma_is_gen1()) &&
	       qset_is_usable(qp->qset);
}

static bool shape_connected(const struct command *cmd, const union context *context, struct qp *qp)
{
	u32 qpn = field_get(IRDMA_QP_NUMBER, cmd->header);

	qp->q2 = le64toh(context->iwarp.q2);
	if (qp->state != IRDMA_STATE_INIT ||
	    (cmd->header & SETS) != (IRDMA_QP_SET_MAC | IRDMA_QP_SET_CQS))
		return refuse("qp-state", "QP %u is created with %#" PRIx64, qpn, cmd->header);
	return in_range("the QP's number", qpn, IRDMA_FIRST_QPN, UINT32_MAX) &&
	       connection_q2_is_mapped(qp);
}

bool cmd_create_connection(struct command *cmd)
{
	struct qp made = qp_of_command(cmd);
	union context context;

	if (!in_range("the kind", made.kind, IRDMA_QP_IWARP, IRDMA_QP_RAW) ||
	    !in_range("the flags for an ending", cmd->header & ENDINGS, 0, 0) ||
	    !context_read(cmd, &context.common))
		return false;
	made.rights = le64toh(context.iwarp.rights);
	made.qset = GET(IRDMA_CTX_QSET, context.iwarp.schedule);
	return (made.kind == IRDMA_QP_RAW ? shape_raw : shape_connected)(cmd, &context, &made) &&
	       qp_shadow_is_usable(made.shadow) &&
	       context_shape(&context.common, cmd->header & IRDMA_QP_LISTED, &made) &&
	       qp_add(cmd, &made);
}

/* The event that has moved the QP may not have reached the driver yet, so this is no violation. */
static bool too_late(struct command *cmd)
{
	cmd->minor = IRDMA_MINOR_WRONG_STATE;
	return false;
}

static bool hand_over(struct command *cmd, struct qp *qp, const union context *context)
{
	u32 qset = GET(IRDMA_CTX_QSET, context->iwarp.schedule);
	struct iwarp_attr attr = { .qpn = qp->object.id };

	if ((cmd->header & HANDS_OVER) != HANDS_OVER)
		return refuse("qp-state", "QP %u goes to RTS with %#" PRIx64, attr.qpn,
			      cmd->header);
	/* A process may ask for RTS again. The context's numbers are stale by then. */
	if (qp->state == IRDMA_STATE_RTS)
		return true;
	if (qp->state != IRDMA_STATE_INIT || qp->stopped)
		return too_late(cmd);
	if (!context_connection(context, &attr) || (!qp->suspended && !qset_is_usable(qset)) ||
	    !object_named(KIND_QP, IRDMA_EXCEPTION_QPN))
		return false;
	qp->stream = iwarp_qp_create(iwarp_engine, &attr, qp);
	if (!qp->stream)
		return refuse("command-field", "QP %u has no receive window", attr.qpn);
	if (!flow_take_over(qp, &attr)) {
		iwarp_qp_destroy(qp->stream);
		qp->stream = NULL;
		return false;
	}
	qp->pd = attr.pd;
	qp->rights = le64toh(context->iwarp.rights);
	qp->arp = GET(IRDMA_CTX_ARP, context->iwarp.link);
	qp->qset = qset;
	qp->state = IRDMA_STATE_RTS;
	qp->awake = true;
	iwarp_qp_kick(qp->stream);
	return true;
}

static bool start_close(struct command *cmd, struct qp *qp)
{
	if (qp->state != IRDMA_STATE_RTS && qp->state != IRDMA_STATE_CLOSING)
		return too_late(cmd);
	qp->state = IRDMA_STATE_CLOSING;
	iwarp_qp_close(qp->stream);
	return true;
}

static size_t terminate_length(const u8 *body)
{
	size_t len = TERMINATE_CONTROL_LEN;

	if (body[2] & TERMINATE_HAS_LENGTH)
		len += IWARP_LENGTH_LEN;
	if (body[2] & TERMINATE_HAS_DDP)
		len += body[len] & DDP_TAGGED ? IWARP_TAGGED_LEN : IWARP_UNTAGGED_LEN;
	return len + (body[2] & TERMINATE_HAS_READ ? IWARP_READ_LEN : 0);
}

/* A consumer that asks for this state itself gives neither a message nor a length. */
static bool terminate(struct command *cmd, struct qp *qp)
{
	u64 told = GET(IRDMA_QP_TERMINATE_BYTES, cmd->in.words[IRDMA_QP_TERMINATE_WORD]);
	bool message = !(cmd->header & IRDMA_QP_NO_TERMINATE), sent = false;
	bool fin = !(cmd->header & IRDMA_QP_NO_FIN);
	u8 body[IWARP_MAX_TERMINATE];
	size_t len;

	if (qp->state == IRDMA_STATE_ERROR)
		return too_late(cmd);
	if (!dma_read(qp->q2, body, sizeof(body), "a QP's Q2"))
		return false;
	len = terminate_length(body);
	if (message && told && told != len % (field_get(IRDMA_QP_TERMINATE_BYTES, WHOLE) + 1))
		return refuse("command-field", "a terminate message of %zu bytes is given as %"
			      PRIu64, len, told);
	qp->state = IRDMA_STATE_TERMINATE;
	qp->stopped = true;
	if (message)
		sent = iwarp_qp_terminate(qp->stream, body, len);
	else
		iwarp_qp_halt(qp->stream);
	if (fin)
		iwarp_qp_close(qp->stream);
	else if (sent)
		tell(qp, IRDMA_AE_TERMINATE_SENT, "MODIFY_QP");
	return true;
}

static bool abort_connection(const struct command *cmd, struct qp *qp)
{
	bool reset = cmd->header & IRDMA_QP_RESET;
	bool sent = qp->stream && iwarp_qp_abort(qp->stream, reset);

	qp->state = IRDMA_STATE_ERROR;
	qp->stopped = true;
	if (cmd->header & IRDMA_QP_UNHASH)
		flow_release(qp);
	if (reset)
		tell(qp, sent ? IRDMA_AE_RESET_SENT : IRDMA_AE_RESET_NOT_SENT, "MODIFY_QP");
	return true;
}

static bool flags_fit(u64 header, unsigned int state)
{
	if (state == IRDMA_STATE_ERROR)
		header &= ~(IRDMA_QP_RESET | IRDMA_QP_UNHASH);
	if (state == IRDMA_STATE_TERMINATE)
		header &= ~(IRDMA_QP_NO_TERMINATE | IRDMA_QP_NO_FIN);
	return !(header & (ENDINGS | IRDMA_QP_UNHASH));
}

bool cmd_modify_connection(struct command *cmd)
{
	unsigned int state = field_get(IRDMA_QP_STATE, cmd->header);
	struct qp *qp = qp_named(cmd);
	union context context;

	if (!qp || !in_range("the kind", qp->kind, IRDMA_QP_IWARP, IRDMA_QP_IWARP) ||
	    !context_read(cmd, &context.common) || !qp_is_named_alike(cmd, qp) ||
	    !qp_keeps_shape(cmd, &context.common, qp) ||
	    !in_range("the address of Q2", le64toh(context.iwarp.q2), qp->q2, qp->q2))
		return false;
	if (flags_fit(cmd->header, state)) {
		if (state == IRDMA_STATE_INIT && qp->state == IRDMA_STATE_INIT)
			return true;
		if (state == IRDMA_STATE_RTS)
			return hand_over(cmd, qp, &context);
		if (state == IRDMA_STATE_CLOSING && qp->stream)
			return start_close(cmd, qp);
		if (state == IRDMA_STATE_TERMINATE && qp->stream)
			return terminate(cmd, qp);
		if (state == IRDMA_STATE_ERROR)
			return abort_connection(cmd, qp);
	}
	return refuse("qp-state", "QP %u goes from state %u to %u with %#" PRIx64, qp->object.id,
		      qp->state, state, cmd->header);
}
