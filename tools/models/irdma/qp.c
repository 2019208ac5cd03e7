// SPDX-License-Identifier: GPL-2.0-only
/* Queue pairs: their life, their states, and pausing them. */
#include "function.h"

#define SETS	(IRDMA_QP_SET_ARP | IRDMA_QP_SET_MAC | IRDMA_QP_SET_CQS | IRDMA_QP_SET_ORD)

const struct layout qp_layout[] = {
	QP_FIELDS,
	{}
};

const struct layout pause_layout[] = {
	{ "qset", IN_CMD(pause.qset), AS_ID, GENMASK_ULL(31, 0) },
	{ "qpn", IN_HEADER, AS_ID, IRDMA_QP_NUMBER },
	{}
};

#define FROM(state)	BIT(IRDMA_STATE_##state)

/* By the state that is asked for. */
static const struct move {
	u32 from;
	u64 sets;		/* what the command must say that it sets */
	enum roce_qp_state transport;
} moves[8] = {
	[IRDMA_STATE_INIT] = { FROM(INIT), 0, ROCE_QP_INIT },
	[IRDMA_STATE_RTR] = { FROM(INIT), IRDMA_QP_SET_ARP | IRDMA_QP_SET_CQS, ROCE_QP_RTR },
	[IRDMA_STATE_RTS] = {
		FROM(RTR) | FROM(RTS) | FROM(SQD),
		IRDMA_QP_SET_ARP | IRDMA_QP_SET_CQS | IRDMA_QP_SET_ORD, ROCE_QP_RTS
	},
	/* The engine finishes what it has, and is given no more. */
	[IRDMA_STATE_SQD] = { FROM(RTS), 0, ROCE_QP_RTS },
	[IRDMA_STATE_ERROR] = {
		FROM(INIT) | FROM(RTR) | FROM(RTS) | FROM(SQD) | FROM(ERROR), 0, ROCE_QP_ERROR
	},
};

/* The engine flushes whatever it is handed then, but only a command may flush. */
bool qp_is_dead(const struct qp *qp)
{
	return qp->stopped ||
	       (qp->transport && roce_qp_status(qp->transport).state == ROCE_QP_ERROR);
}

void qp_kick(struct qp *qp)
{
	if (qp->transport)
		roce_qp_kick(qp->transport);
	else if (qp->stream)
		iwarp_qp_kick(qp->stream);
	else if (qp->kind == IRDMA_QP_RAW)
		raw_send(qp);
}

void qp_note_drained(struct qp *qp)
{
	if (!qp->draining || qp->in_flight)
		return;
	qp->draining = false;
	aeq_post(IRDMA_AE_SUSPENDED, IRDMA_SOURCE_NONE, qp->object.id, 0, "the SQ has drained");
}

void qp_follow_arp(const struct arp *arp)
{
	for (struct qp *qp = NULL; (qp = object_next(KIND_QP, qp));) {
		struct roce_qp_attr attr;

		if (qp->stream && qp->arp == arp->object.id)
			iwarp_qp_set_peer_mac(qp->stream, arp->mac);
		if (qp->kind != IRDMA_QP_RC || qp->arp != arp->object.id || qp_is_dead(qp))
			continue;
		attr = *roce_qp_attr(qp->transport);
		memcpy(attr.av.dmac, arp->mac, MAC_LEN);
		roce_qp_modify(qp->transport, roce_qp_status(qp->transport).state, &attr);
	}
}

static bool shadow_is_mapped(u64 shadow)
{
	return dma_check(shadow, sizeof(struct irdma_qp_shadow), true, "a QP's shadow");
}

bool qp_shadow_is_usable(u64 shadow)
{
	return is_aligned("a QP's shadow", shadow, IRDMA_SHADOW_ALIGN) && shadow_is_mapped(shadow);
}

void qp_check_mapped(const struct qp *qp)
{
	ring_check_mapped(&qp->sq.ring);
	ring_check_mapped(&qp->rq.ring);
	shadow_is_mapped(qp->shadow);
	if (qp->kind == IRDMA_QP_IWARP)
		connection_q2_is_mapped(qp);
}

void qp_close(struct qp *qp)
{
	roce_qp_destroy(qp->transport);
	iwarp_qp_destroy(qp->stream);
	flow_release(qp);
	qp->sq.cq->object.users--;
	qp->rq.cq->object.users--;
}

struct qp *qp_named(const struct command *cmd)
{
	return object_named(KIND_QP, field_get(IRDMA_QP_NUMBER, cmd->header));
}

static void take_settings(struct qp *qp, const struct irdma_qp_context *context,
			  const struct roce_qp_attr *attr)
{
	qp->pd = attr->pd;
	qp->rights = le64toh(context->rights);
	qp->arp = GET(IRDMA_CTX_ARP, context->link);
	qp->qset = GET(IRDMA_CTX_QSET, context->schedule);
}

static bool may_create(const struct command *cmd, const struct qp *qp, u32 qpn)
{
	if (!in_range("the kind", qp->kind, IRDMA_QP_RC, IRDMA_QP_UD))
		return false;
	if (qpn < IRDMA_FIRST_QPN && (qpn != IRDMA_GSI_QPN || qp->kind != IRDMA_QP_UD))
		return refuse("command-field", "QP %u is reserved", qpn);
	if (qp->state != IRDMA_STATE_INIT ||
	    (cmd->header & SETS) != (IRDMA_QP_SET_MAC | IRDMA_QP_SET_CQS))
		return refuse("qp-state", "QP %u is created with %#" PRIx64, qpn, cmd->header);
	return qp_shadow_is_usable(qp->shadow);
}

struct qp qp_of_command(const struct command *cmd)
{
	return (struct qp){
		.kind = field_get(IRDMA_QP_KIND, cmd->header),
		.state = field_get(IRDMA_QP_STATE, cmd->header),
		.shadow = le64toh(cmd->in.qp.shadow),
	};
}

struct qp *qp_add(const struct command *cmd, struct qp *made)
{
	u32 qpn = field_get(IRDMA_QP_NUMBER, cmd->header);
	struct qp *qp;

	if (!object_is_new(KIND_QP, qpn))
		return NULL;
	qp = object_new(KIND_QP, qpn);
	made->object = qp->object;
	*qp = *made;
	qp->sq.cq->object.users++;
	qp->rq.cq->object.users++;
	return qp;
}

bool cmd_create_qp(struct command *cmd)
{
	u32 qpn = field_get(IRDMA_QP_NUMBER, cmd->header);
	struct qp *qp, made = qp_of_command(cmd);
	enum roce_qp_type type = made.kind == IRDMA_QP_RC ? ROCE_QP_RC : ROCE_QP_UD;
	struct irdma_qp_context context;
	struct roce_qp_attr attr;

	if (!context_read(cmd, &context) || !may_create(cmd, &made, qpn) ||
	    !context_shape(&context, cmd->header & IRDMA_QP_LISTED, &made) ||
	    !context_attr(&context, &made, IRDMA_STATE_INIT, &attr))
		return false;
	qp = qp_add(cmd, &made);
	if (!qp)
		return false;
	take_settings(qp, &context, &attr);
	qp->transport = roce_qp_create(engine, qpn, type, &attr, qp);
	if (!qp->transport)
		fatal("out of memory");
	return true;
}

bool qp_is_named_alike(const struct command *cmd, const struct qp *qp)
{
	return in_range("the kind", field_get(IRDMA_QP_KIND, cmd->header), qp->kind, qp->kind) &&
	       in_range("the shadow", le64toh(cmd->in.qp.shadow), qp->shadow, qp->shadow);
}

static bool same_wq(const struct wq *a, const struct wq *b)
{
	return a->cq == b->cq && a->ring.slots == b->ring.slots &&
	       a->ring.pages.kind == b->ring.pages.kind &&
	       a->ring.pages.first == b->ring.pages.first;
}

bool qp_keeps_shape(const struct command *cmd, const struct irdma_qp_context *context,
		    const struct qp *qp)
{
	struct qp now = { .kind = qp->kind };

	if (!context_shape(context, cmd->header & IRDMA_QP_LISTED, &now))
		return false;
	return (same_wq(&now.sq, &qp->sq) && same_wq(&now.rq, &qp->rq) &&
		now.rqe_quanta == qp->rqe_quanta && now.cookie == qp->cookie) ||
	       refuse("command-field", "QP %u changes its rings, CQs or cookie", qp->object.id);
}

static bool may_move(struct command *cmd, const struct qp *qp, enum irdma_hw_state state)
{
	const struct move *move = &moves[state];

	if (!(move->from & BIT(qp->state)) || (cmd->header & move->sets) != move->sets)
		return refuse("qp-state", "QP %u goes from state %u to %u with %#" PRIx64,
			      qp->object.id, qp->state, state, cmd->header);
	/* The event may not have reached the driver yet. */
	if (qp->stopped && state != IRDMA_STATE_ERROR) {
		cmd->minor = IRDMA_MINOR_WRONG_STATE;
		return false;
	}
	return true;
}

/* Only now is the queue set looked at: Linux 6.12 makes its first one after its first QP. */
static bool apply(struct qp *qp, const struct irdma_qp_context *context, enum irdma_hw_state state)
{
	struct roce_qp_attr attr;

	if (!context_attr(context, qp, state, &attr) ||
	    (state == IRDMA_STATE_RTS && !qp->suspended &&
	     !qset_is_usable(GET(IRDMA_CTX_QSET, context->schedule))))
		return false;
	take_settings(qp, context, &attr);
	qp->state = state;
	qp->draining = false;
	roce_qp_modify(qp->transport, moves[state].transport, &attr);
	return true;
}

bool cmd_modify_qp(struct command *cmd)
{
	enum irdma_hw_state state = field_get(IRDMA_QP_STATE, cmd->header);
	struct qp *qp = qp_named(cmd);
	struct irdma_qp_context context;

	if (!qp || !context_read(cmd, &context) || !qp_is_named_alike(cmd, qp) ||
	    !qp_keeps_shape(cmd, &context, qp) || !may_move(cmd, qp, state))
		return false;
	if (state != IRDMA_STATE_ERROR && state != IRDMA_STATE_SQD)
		return apply(qp, &context, state);
	qp->state = state;
	qp->draining = state == IRDMA_STATE_SQD;
	roce_qp_modify(qp->transport, moves[state].transport, NULL);
	qp_note_drained(qp);
	return true;
}

bool cmd_destroy_qp(struct command *cmd)
{
	struct qp *qp = qp_named(cmd);

	if (qp && qp->flow && !(cmd->header & IRDMA_QP_UNHASH))
		return refuse("object-busy", "QP %u still has its flow", qp->object.id);
	return qp && qp_is_named_alike(cmd, qp) && object_destroy(qp);
}

bool cmd_suspend_qp(struct command *cmd)
{
	struct qp *qp = qp_named(cmd);

	if (!qp)
		return false;
	qp->suspended = true;
	aeq_post(IRDMA_AE_SUSPENDED, IRDMA_SOURCE_NONE, qp->object.id, 0, "SUSPEND_QP");
	return true;
}

bool cmd_resume_qp(struct command *cmd)
{
	u32 qset = le64toh(cmd->in.pause.qset);
	struct qp *qp = qp_named(cmd);

	if (!qp || !qset_is_usable(qset))
		return false;
	qp->qset = qset;
	qp->suspended = false;
	qp_kick(qp);
	return true;
}
