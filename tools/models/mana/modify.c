// SPDX-License-Identifier: GPL-2.0-only
/* MODIFY_QP, which passes on the verb's own mask and enums. */
#include "mana.h"

enum attribute {
	STATE		= BIT(0),
	CURRENT_STATE	= BIT(1),
	DRAIN_EVENT	= BIT(2),
	ACCESS		= BIT(3),
	PKEY		= BIT(4),
	PORT		= BIT(5),
	QKEY		= BIT(6),
	PATH		= BIT(7),
	MTU		= BIT(8),
	TIMEOUT		= BIT(9),
	RETRIES		= BIT(10),
	RNR_RETRIES	= BIT(11),
	RQ_PSN		= BIT(12),
	READS		= BIT(13),
	OTHER_PATH	= BIT(14),
	RNR_TIMER	= BIT(15),
	SQ_PSN		= BIT(16),
	DEST_READS	= BIT(17),
	MIGRATION	= BIT(18),
	DEST_QPN	= BIT(20),
	RATE_LIMIT	= BIT(25),
};

#define OF_ALL		(STATE | CURRENT_STATE | DRAIN_EVENT | PKEY | PORT | SQ_PSN | RATE_LIMIT)
#define OF_CONNECTIONS	(OF_ALL | ACCESS | PATH | MTU | RQ_PSN | OTHER_PATH | MIGRATION | DEST_QPN)
#define OF_RC		(TIMEOUT | RETRIES | RNR_RETRIES | READS | RNR_TIMER | DEST_READS)
#define WHILE_RUNNING	(CURRENT_STATE | ACCESS | QKEY | OTHER_PATH | MIGRATION | RNR_TIMER | \
			 RATE_LIMIT)

#define VERBS_REMOTE_WRITE	BIT(1)
#define VERBS_REMOTE_READ	BIT(2)
#define VERBS_MTU_4096		5
#define VERBS_RETRY_FOREVER	7
#define TIMEOUT_UNIT_NS		4096ULL
#define SHORT_TIMEOUT_NS	(150 * NS_PER_MS)
#define MAX_DSCP		63
#define MAX_FLOW_LABEL		0xfffff

static const u32 attributes_of[] = {
	[ROCE_QP_RC] = OF_CONNECTIONS | OF_RC,
	[ROCE_QP_UC] = OF_CONNECTIONS,
	[ROCE_QP_UD] = OF_ALL | QKEY,
};

/* The verbs state diagram. Each mask counts as far as the QP's type has those attributes. */
static const struct transition {
	enum roce_qp_state from, to;
	u32 required, optional;
} transitions[] = {
	{ ROCE_QP_RESET, ROCE_QP_INIT, PKEY | PORT | QKEY | ACCESS, 0 },
	{ ROCE_QP_INIT, ROCE_QP_INIT, 0, PKEY | PORT | QKEY | ACCESS },
	{ ROCE_QP_INIT, ROCE_QP_RTR, PATH | MTU | DEST_QPN | RQ_PSN | DEST_READS | RNR_TIMER,
	  PKEY | QKEY | ACCESS | OTHER_PATH | RATE_LIMIT },
	{ ROCE_QP_RTR, ROCE_QP_RTS, SQ_PSN | TIMEOUT | RETRIES | RNR_RETRIES | READS,
	  WHILE_RUNNING },
	{ ROCE_QP_RTS, ROCE_QP_RTS, 0, WHILE_RUNNING },
	{ ROCE_QP_RTS, ROCE_QP_SQD, 0, DRAIN_EVENT },
	{ ROCE_QP_SQD, ROCE_QP_SQD, 0, WHILE_RUNNING | OF_RC | PKEY | PORT | PATH },
	{ ROCE_QP_SQD, ROCE_QP_RTS, 0, WHILE_RUNNING },
};

static bool may_move(const struct qp *qp, u32 to, u64 mask)
{
	bool known = to == ROCE_QP_RESET || (to == ROCE_QP_ERROR && qp->state != ROCE_QP_RESET);
	u64 required = 0, allowed = STATE;

	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
		if (transitions[i].from != qp->state || transitions[i].to != to)
			continue;
		known = true;
		required = transitions[i].required & attributes_of[qp->type];
		allowed |= (required | transitions[i].optional) & attributes_of[qp->type];
	}
	/* The GSI QP is made for its port. */
	if (qp->qpn == MANA_HW_GSI_QPN)
		required &= ~PORT;
	if (!known || required & ~mask || mask & ~allowed)
		return refuse("qp-state", "QP %u from state %u to %u, with the mask %#" PRIx64,
			      qp->qpn, qp->state, to, mask);
	return true;
}

/*
 * An emulated peer can stall for seconds. So a time-out is no shorter than the
 * engine's default and doubles, unless a test is waiting for the failure.
 */
static void set_timeout(struct roce_qp_attr *attr, u64 ns)
{
	struct roce_qp_attr defaults;

	roce_qp_attr_init(&defaults);
	attr->ack_timeout_ns = ns ? MAX(ns, defaults.ack_timeout_ns) : 0;
	attr->max_ack_timeout_ns = defaults.max_ack_timeout_ns;
	if (settings.short_retries) {
		attr->ack_timeout_ns = MIN(attr->ack_timeout_ns, SHORT_TIMEOUT_NS);
		attr->max_ack_timeout_ns = 0;
	}
}

/* What version 1 cannot say stays like this. One read at a time suits any peer. */
struct roce_qp_attr qp_default_attr(const struct pd *pd, enum roce_qp_type type)
{
	struct roce_qp_attr attr;

	roce_qp_attr_init(&attr);
	attr.pd = pd->object.id;
	attr.access = ROCE_ACCESS_REMOTE_READ | ROCE_ACCESS_REMOTE_WRITE;
	attr.max_rd_atomic = 1;
	attr.send_error_is_fatal = true;
	/* Each datagram's entry has its own. */
	if (type == ROCE_QP_UD)
		attr.mtu = ROCE_MAX_MTU;
	set_timeout(&attr, attr.ack_timeout_ns);
	return attr;
}

static bool take_path(struct command *cmd, const struct mana_hw_path *path, struct roce_av *av)
{
	u32 dscp = FIELD(cmd, "dscp", path->dscp);

	*av = (struct roce_av){
		.udp_sport = ID(cmd, "src_port", path->src_port),
		.hop_limit = FIELD(cmd, "hop_limit", path->hop_limit),
		.traffic_class = dscp << 2,
	};
	if (cmd->version >= MANA_HW_MODIFY_QP_VERSION)
		av->flow_label = ID(cmd, "flow_label", path->flow_label);
	reverse_bytes(av->sgid, path->src_gid, sizeof(av->sgid));
	reverse_bytes(av->dgid, path->dest_gid, sizeof(av->dgid));
	reverse_bytes(av->smac, path->src_mac, MAC_LEN);
	reverse_bytes(av->dmac, path->dest_mac, MAC_LEN);
	if (!gid_has_type(av->sgid, FIELD(cmd, "ip_type", path->src_type)) ||
	    !gid_has_type(av->dgid, path->src_type) || !gid_has_type(av->dgid, path->dest_type) ||
	    !command_in_range("dscp", dscp, 0, MAX_DSCP) ||
	    !command_in_range("flow_label", av->flow_label, 0, MAX_FLOW_LABEL) ||
	    !command_in_range("dest_port", FIELD(cmd, "dest_port", path->dest_port), ROCE_UDP_PORT,
			      ROCE_UDP_PORT))
		return false;
	if (!adapter_has_mac(av->smac))
		return refuse("object-missing", "a path from a MAC address that was never added");
	/* No violation: an address can leave the netdev while a verb is under way. */
	return adapter_has_gid(NULL, av->sgid);
}

static bool take_numbers(struct command *cmd, u64 mask, struct roce_qp_attr *attr)
{
	const struct mana_hw_modify_qp_req *req = request_of(cmd);
	u32 mtu = 0, rnr_timer = attr->min_rnr_timer, timeout = 0;
	const struct {
		enum attribute attribute;
		const char *name;
		u64 (*trace)(json_object *record, const char *name, u64 value);
		u32 value, min, max, *to;
	} numbers[] = {
		{ MTU, "path_mtu", trace_field, LOAD(req->path_mtu), 1, VERBS_MTU_4096, &mtu },
		{ RQ_PSN, "rq_psn", trace_id, LOAD(req->rq_psn), 0, MANA_HW_SEQ, &attr->rq_psn },
		{ SQ_PSN, "sq_psn", trace_id, LOAD(req->sq_psn), 0, MANA_HW_SEQ, &attr->sq_psn },
		{ DEST_QPN, "dest_qpn", trace_id, LOAD(req->dest_qpn), 0, MANA_HW_ID,
		  &attr->dest_qpn },
		{ DEST_READS, "max_dest_rd_atomic", trace_field, LOAD(req->max_dest_rd_atomic), 0,
		  MAX_READS, &attr->max_dest_rd_atomic },
		{ READS, "max_rd_atomic", trace_field, req->max_rd_atomic, 0, MAX_READS,
		  &attr->max_rd_atomic },
		{ RETRIES, "retry_count", trace_field, LOAD(req->retry_count), 0, 7,
		  &attr->retry_count },
		{ RNR_RETRIES, "rnr_retry", trace_field, LOAD(req->rnr_retry), 0,
		  VERBS_RETRY_FOREVER, &attr->rnr_retry },
		{ RNR_TIMER, "min_rnr_timer", trace_field, LOAD(req->min_rnr_timer), 0, 31,
		  &rnr_timer },
		{ TIMEOUT, "ack_timeout", trace_field, req->ack_timeout, 0, 31, &timeout },
		{ QKEY, "qkey", trace_field, LOAD(req->qkey), 0, UINT32_MAX, &attr->qkey },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (!(mask & numbers[i].attribute))
			continue;
		*numbers[i].to = numbers[i].trace(cmd->record, numbers[i].name, numbers[i].value);
		if (!command_in_range(numbers[i].name, numbers[i].value, numbers[i].min,
				      numbers[i].max))
			return false;
	}
	if (mask & MTU)
		attr->mtu = 128 << mtu;
	if (mask & TIMEOUT)
		set_timeout(attr, timeout ? TIMEOUT_UNIT_NS << timeout : 0);
	if (attr->rnr_retry == VERBS_RETRY_FOREVER)
		attr->rnr_retry = ROCE_RETRY_FOREVER;
	attr->min_rnr_timer = rnr_timer;
	return true;
}

static bool take_attributes(struct command *cmd, u64 mask, struct roce_qp_attr *attr)
{
	const struct mana_hw_modify_qp_req *req = request_of(cmd);

	if (cmd->version < MANA_HW_MODIFY_QP_VERSION)
		mask &= ~(ACCESS | TIMEOUT | READS | QKEY | RATE_LIMIT);
	if (mask & RATE_LIMIT)
		FIELD(cmd, "rate_limit", req->rate_limit);
	if (mask & ACCESS) {
		u32 access = FIELD(cmd, "access", req->access);

		attr->access = (access & VERBS_REMOTE_WRITE ? ROCE_ACCESS_REMOTE_WRITE : 0) |
			       (access & VERBS_REMOTE_READ ? ROCE_ACCESS_REMOTE_READ : 0);
	}
	return RESERVED(cmd, req->reserved0) && RESERVED(cmd, req->reserved1) &&
	       take_numbers(cmd, mask, attr) &&
	       (!(mask & PATH) || take_path(cmd, &req->path, &attr->av));
}

static void rewind_queues(struct qp *qp)
{
	for (struct wq *wq = qp->wq; wq < qp->wq + MANA_HW_RC_QUEUES; wq++) {
		wq->rung = 0;
		wq->fetched = 0;
		wq->released = 0;
		wq->failed = false;
	}
	qp->progress = (struct progress){};
}

bool cmd_modify_qp(struct command *cmd)
{
	const struct mana_hw_modify_qp_req *req = request_of(cmd);
	struct qp *qp = object_named(cmd, "qp", KIND_QP, req->handle);
	u64 mask = FIELD(cmd, "mask", req->mask);
	struct roce_qp_attr attr;
	bool stops;
	u32 to;

	if (!adapter_named(cmd, req->adapter) || !qp)
		return false;
	trace_id(cmd->record, "qpn", qp->qpn);
	to = mask & STATE ? FIELD(cmd, "state", req->state) : qp->state;
	attr = *roce_qp_attr(qp->transport);
	if (!may_move(qp, to, mask) || !take_attributes(cmd, mask, &attr) ||
	    (mask & SQ_PSN && !qp_can_send(qp)))
		return false;
	/* No violation: the driver may not have heard of the failure yet. */
	if (qp_stopped(qp) && to != ROCE_QP_RESET && to != ROCE_QP_ERROR)
		return false;

	if (to == ROCE_QP_RESET) {
		rewind_queues(qp);
		attr = qp_default_attr(qp->pd, qp->type);
	} else if (mask & SQ_PSN) {
		qp->progress = (struct progress){
			.started = true, .psn = attr.sq_psn, .msn = 1, .fsn = 1, .read = 1,
			.acked_psn = (attr.sq_psn - 1) & MANA_HW_SEQ,
		};
	}
	stops = to == ROCE_QP_ERROR && qp->state != ROCE_QP_ERROR;
	qp->state = to;
	if (roce_qp_modify(qp->transport, to, &attr))
		fatal("the engine will not take QP %u to state %u", qp->qpn, to);
	if (stops)
		complete_stop(qp);
	return true;
}
