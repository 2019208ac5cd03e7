// SPDX-License-Identifier: GPL-2.0-only
/* Creating and destroying RDMA QPs. */
#include "mana.h"

#define GSI_SLOT	0
#define RC_FLAGS	(MANA_HW_RC_NO_MEMORY_SQ | MANA_HW_RC_FIXED_SQE | MANA_HW_RC_MSN_IN_WQE)

static const struct role {
	const char *key, *name;
	bool is_sq, uses_send_cq;
	u8 number;
} roles[MANA_HW_RC_QUEUES] = {
	[MANA_HW_RC_SQ] = { "sq", "an SQ", true, true, MANA_HW_ROLE_SQ_REQUESTER },
	[MANA_HW_RC_RESPONDER_SQ] = {
		"responder_sq", "a responder's SQ", true, false, MANA_HW_ROLE_SQ_RESPONDER
	},
	[MANA_HW_RC_MEMORY_SQ] = { "memory_sq", "a memory SQ", true, true, MANA_HW_ROLE_SQ_MEMORY },
	[MANA_HW_RC_READ_RQ] = {
		"read_rq", "a requester's RQ", false, true, MANA_HW_ROLE_RQ_REQUESTER
	},
	[MANA_HW_RC_RQ] = { "rq", "an RQ", false, false, MANA_HW_ROLE_RQ_RESPONDER },
};

/* The three commands that create a QP, in one form. */
struct plan {
	enum roce_qp_type type;
	bool gsi;
	u64 flags;
	u32 sqe_size;
	const struct mana_hw_qp_owners *owners;
	const struct mana_hw_qp_limits *limits;
	const __le64 *handles;
	/* Which queue each region of the request, and each id of the reply, is for. */
	const enum mana_hw_rc_queue *order;
	unsigned int queues;

	struct pd *pd;
	struct cq *send_cq, *recv_cq;
	struct object *page;
	struct region *regions[MANA_HW_RC_QUEUES];
};

struct wq *qp_find_wq(u32 id, bool is_sq, struct qp **qp)
{
	*qp = object_at(KIND_QP, id / ROLES - (is_sq ? GROUP_OF_SQS : GROUP_OF_RQS));
	for (int i = 0; *qp && i < MANA_HW_RC_QUEUES; i++) {
		struct wq *wq = &(*qp)->wq[i];

		if (wq->ring.size && wq->id == id && wq->is_sq == is_sq)
			return wq;
	}
	return NULL;
}

bool qp_stopped(const struct qp *qp)
{
	return roce_qp_status(qp->transport).state == ROCE_QP_ERROR;
}

void qp_check_mapped(const struct qp *qp)
{
	for (int i = 0; i < MANA_HW_RC_QUEUES; i++)
		ring_check_mapped(&qp->wq[i].ring);
}

void qp_close(struct qp *qp)
{
	roce_qp_destroy(qp->transport);
	for (int i = 0; i < MANA_HW_RC_QUEUES; i++)
		wq_close(&qp->wq[i]);
	object_drop(qp->pd);
}

static bool find_owners(struct command *cmd, struct plan *plan)
{
	plan->pd = object_named(cmd, "pd", KIND_PD, plan->owners->pd);
	plan->send_cq = object_named(cmd, "send_cq", KIND_CQ, plan->owners->send_cq);
	plan->recv_cq = object_named(cmd, "recv_cq", KIND_CQ, plan->owners->recv_cq);
	plan->page = page_for_rdma(cmd, plan->limits->doorbell_page);
	return adapter_named(cmd, plan->owners->adapter) && plan->pd && plan->send_cq &&
	       plan->recv_cq && plan->page;
}

static bool limits_fit(struct command *cmd, const struct mana_hw_qp_limits *limits)
{
	return command_in_range("send_wrs", FIELD(cmd, "send_wrs", limits->send_wrs), 0, MAX_WRS) &&
	       command_in_range("recv_wrs", FIELD(cmd, "recv_wrs", limits->recv_wrs), 0, MAX_WRS) &&
	       command_in_range("send_sges", FIELD(cmd, "send_sges", limits->send_sges), 0,
				MANA_HW_MAX_SEND_SGE) &&
	       command_in_range("recv_sges", FIELD(cmd, "recv_sges", limits->recv_sges), 0,
				MANA_HW_MAX_RECV_SGE);
}

/*
 * The engine keeps its own copy of what it may have to send again, so only this is read
 * of it. The provider of rdma-core 65 writes it after the QP has been created.
 */
bool qp_can_send(const struct qp *qp)
{
	const struct pages *pages = &qp->wq[MANA_HW_RC_SQ].ring.pages;
	struct mana_hw_rollback trailer;

	if (qp->type != ROCE_QP_RC || qp->sqe_size)
		return true;
	if (!dma_read(ring_address(pages, pages->length - sizeof(trailer)), &trailer,
		      sizeof(trailer), "an SQ's trailer"))
		return false;
	return (LOAD(trailer.magic) == MANA_HW_ROLLBACK_MAGIC &&
		LOAD(trailer.size) == sizeof(trailer)) ||
	       refuse("queue-layout", "an SQ's trailer starts with %#x", le32toh(trailer.magic));
}

static bool find_ring(struct command *cmd, struct plan *plan, enum mana_hw_rc_queue queue,
		      const __le64 *handle)
{
	bool trailer = queue == MANA_HW_RC_SQ && plan->type == ROCE_QP_RC && !plan->sqe_size;
	const struct role *role = &roles[queue];
	struct region *region;

	if (queue == MANA_HW_RC_MEMORY_SQ && plan->flags & MANA_HW_RC_NO_MEMORY_SQ)
		return RESERVED(cmd, *handle);
	region = region_named(cmd, role->key, *handle);
	if (!region)
		return false;
	for (int i = 0; i < MANA_HW_RC_QUEUES; i++)
		if (plan->regions[i] == region)
			return refuse("queue-layout", "two queues of a QP in one region");
	plan->regions[queue] = region;
	return ring_fits(&region->pages, role->name, trailer ? sizeof(struct mana_hw_rollback) : 0,
			 role->is_sq ? MAX_SQ_SIZE : MAX_RQ_SIZE);
}

static void open_queue(struct qp *qp, const struct plan *plan, enum mana_hw_rc_queue queue)
{
	const struct role *role = &roles[queue];
	u32 group = (role->is_sq ? GROUP_OF_SQS : GROUP_OF_RQS) + qp->object.id;
	u32 id = queue == MANA_HW_RC_RQ ? qp->qpn : group * ROLES + role->number;
	struct ring ring = ring_make(region_take(plan->regions[queue]), role->name, plan->page);

	qp->wq[queue] = wq_make(ring, id, role->is_sq,
				role->uses_send_cq ? plan->send_cq : plan->recv_cq);
}

static struct qp *build(const struct plan *plan)
{
	struct qp *qp = plan->gsi ? object_new_at(KIND_QP, GSI_SLOT) : object_new(KIND_QP);
	struct roce_qp_attr attr = qp_default_attr(plan->pd, plan->type);

	if (!qp)
		return NULL;
	qp->qpn = plan->gsi ? MANA_HW_GSI_QPN : qp->object.id * ROLES;
	qp->type = plan->type;
	qp->pd = object_hold(plan->pd);
	qp->sqe_size = plan->sqe_size;
	qp->msn_in_wqe = plan->flags & MANA_HW_RC_MSN_IN_WQE;
	for (int i = 0; i < MANA_HW_RC_QUEUES; i++)
		if (plan->regions[i])
			open_queue(qp, plan, i);
	qp->transport = roce_qp_create(engine, qp->qpn, qp->type, &attr, qp);
	if (!qp->transport)
		fatal("cannot create QP %u: %m", qp->qpn);
	return qp;
}

static bool create(struct command *cmd, struct plan *plan)
{
	struct mana_hw_create_qp_reply *reply = reply_of(cmd);
	struct qp *qp;

	if (!find_owners(cmd, plan) || !limits_fit(cmd, plan->limits))
		return false;
	for (unsigned int i = 0; i < plan->queues; i++)
		if (!find_ring(cmd, plan, plan->order[i], &plan->handles[i]))
			return false;
	qp = build(plan);
	if (!qp)
		return false;
	trace_id(cmd->record, "qpn", qp->qpn);
	STORE(reply->handle, trace_id(cmd->record, "qp", qp->object.handle));
	for (unsigned int i = 0; i < plan->queues; i++)
		STORE(reply->ids[i], qp->wq[plan->order[i]].id);
	return true;
}

static bool rc_flags_are_valid(u64 flags, u32 sqe_size)
{
	bool fixed = flags & MANA_HW_RC_FIXED_SQE;

	if (flags & ~RC_FLAGS || (fixed ? !is_power_of_2(sqe_size) : sqe_size) ||
	    sqe_size > MANA_HW_MAX_SQE_SIZE)
		return refuse("command-field",
			      "an RC QP with the flags %#" PRIx64 " and entries of %u bytes",
			      flags, sqe_size);
	if ((fixed && !settings.plain_sq) ||
	    (flags & MANA_HW_RC_MSN_IN_WQE && !settings.msn_in_wqe) ||
	    (!(flags & MANA_HW_RC_NO_MEMORY_SQ) && !settings.extended_wqe))
		return refuse("not-offered", "this device has no RC QP with the flags %#" PRIx64,
			      flags);
	return true;
}

bool cmd_create_rc_qp(struct command *cmd)
{
	static const enum mana_hw_rc_queue order[] = {
		MANA_HW_RC_SQ, MANA_HW_RC_RESPONDER_SQ, MANA_HW_RC_MEMORY_SQ, MANA_HW_RC_READ_RQ,
		MANA_HW_RC_RQ,
	};
	const struct mana_hw_create_rc_qp_req *req = request_of(cmd);
	struct plan plan = {
		.type = ROCE_QP_RC, .owners = &req->owners, .limits = &req->limits,
		.handles = req->regions, .order = order, .queues = ARRAY_SIZE(order),
		.flags = FIELD(cmd, "flags", req->flags),
		.sqe_size = FIELD(cmd, "sqe_blocks", req->sqe_blocks) * MANA_HW_BLOCK_SIZE,
	};

	return RESERVED(cmd, req->reserved0) && RESERVED(cmd, req->reserved1) &&
	       rc_flags_are_valid(plan.flags, plan.sqe_size) && create(cmd, &plan);
}

bool cmd_create_uc_qp(struct command *cmd)
{
	static const enum mana_hw_rc_queue order[] = {
		[MANA_HW_UC_SQ] = MANA_HW_RC_SQ,
		[MANA_HW_UC_RQ] = MANA_HW_RC_RQ,
		[MANA_HW_UC_MEMORY_SQ] = MANA_HW_RC_MEMORY_SQ,
	};
	const struct mana_hw_create_uc_qp_req *req = request_of(cmd);
	struct plan plan = {
		.type = ROCE_QP_UC, .owners = &req->owners, .limits = &req->limits,
		.handles = req->regions, .order = order, .queues = ARRAY_SIZE(order),
	};

	return RESERVED(cmd, req->flags) && RESERVED(cmd, req->reserved) && create(cmd, &plan);
}

bool cmd_create_ud_qp(struct command *cmd)
{
	static const enum mana_hw_rc_queue order[] = {
		[MANA_HW_UD_SQ] = MANA_HW_RC_SQ,
		[MANA_HW_UD_RQ] = MANA_HW_RC_RQ,
	};
	const struct mana_hw_create_ud_qp_req *req = request_of(cmd);
	u32 type = FIELD(cmd, "type", req->type);
	struct plan plan = {
		.type = ROCE_QP_UD, .owners = &req->owners, .limits = &req->limits,
		.handles = req->regions, .order = order, .queues = ARRAY_SIZE(order),
		.gsi = type == MANA_HW_UD_GSI,
	};

	if (!plan.gsi && type != MANA_HW_UD_PLAIN)
		return refuse("command-field", "a datagram QP of type %u", type);
	if (plan.gsi && object_at(KIND_QP, GSI_SLOT))
		return refuse("object-exists", "there is a GSI QP already");
	return create(cmd, &plan);
}

static bool destroy(struct command *cmd, bool datagram)
{
	const struct mana_hw_destroy_req *req = request_of(cmd);
	struct qp *qp = object_named(cmd, "qp", KIND_QP, req->handle);

	if (!adapter_named(cmd, req->adapter) || !qp)
		return false;
	trace_id(cmd->record, "qpn", qp->qpn);
	if (datagram ? qp->type != ROCE_QP_UD : qp->type == ROCE_QP_UD)
		return refuse("command-field", "QP %u takes the other command to destroy", qp->qpn);
	return object_destroy(qp);
}

bool cmd_destroy_qp(struct command *cmd)
{
	return destroy(cmd, false);
}

bool cmd_destroy_ud_qp(struct command *cmd)
{
	return destroy(cmd, true);
}
