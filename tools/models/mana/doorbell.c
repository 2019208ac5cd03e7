// SPDX-License-Identifier: GPL-2.0-only
/* Doorbell pages, and the way from a doorbell to its queue. */
#include "mana.h"

static const struct doorbell {
	const char *name;
	u32 offset;
	u64 id, other_bits;
} doorbells[] = {
	{ "sq", MANA_HW_DB_SQ, MANA_HW_DB_ID, MANA_HW_DB_WQ_TAIL },
	{ "rq", MANA_HW_DB_RQ, MANA_HW_DB_ID, MANA_HW_DB_WQ_TAIL | MANA_HW_DB_RQ_COUNT },
	{ "psn", MANA_HW_DB_PSN, MANA_HW_DB_ID, MANA_HW_DB_PSN_ARM | MANA_HW_SEQ << 32 },
	{ "cq", MANA_HW_DB_CQ, MANA_HW_DB_ID, MANA_HW_DB_INDEX | MANA_HW_DB_ARM },
	{ "eq", MANA_HW_DB_EQ, MANA_HW_DB_EQ_ID, MANA_HW_DB_INDEX | MANA_HW_DB_ARM },
};

struct stroke {
	const struct doorbell *bell;
	struct object *page;
	u32 id;
	u64 value;
};

/* @ring is NULL if the id names nothing. */
static bool may_ring(const struct stroke *stroke, const struct ring *ring)
{
	if (!ring)
		return refuse("doorbell-queue", "%s %u does not exist", stroke->bell->name,
			      stroke->id);
	if (ring->page != stroke->page)
		return refuse("doorbell-owner", "%s %u has page %u, but was rung on page %u",
			      stroke->bell->name, stroke->id, ring->page->id, stroke->page->id);
	return true;
}

static void ring_qp(const struct stroke *stroke, bool is_sq)
{
	struct qp *qp;
	struct wq *wq = qp_find_wq(stroke->id, is_sq, &qp);

	if (!may_ring(stroke, wq ? &wq->ring : NULL))
		return;
	if (wq == &qp->wq[MANA_HW_RC_RESPONDER_SQ])
		violation("doorbell-queue", "sq %u is the device's own", stroke->id);
	/* Software frees the entries of a stopped QP by itself, so any offset may come. */
	else if (qp_stopped(qp))
		wq->rung = field_get(MANA_HW_DB_WQ_TAIL, stroke->value);
	else if (wq_doorbell(wq, stroke->value) && is_sq)
		roce_qp_kick(qp->transport);
}

static void ring_psn(const struct stroke *stroke)
{
	struct qp *qp;
	struct wq *wq = qp_find_wq(stroke->id, false, &qp);

	if (!may_ring(stroke, wq ? &wq->ring : NULL))
		return;
	if (wq != &qp->wq[MANA_HW_RC_READ_RQ])
		violation("doorbell-queue", "psn %u is not a requester's RQ", stroke->id);
	else if (!(stroke->value & MANA_HW_DB_PSN_ARM))
		violation("doorbell-value", "psn %u was rung without its arm bit", stroke->id);
	else
		complete_arm_psn(qp, field_get(MANA_HW_DB_PSN_VALUE, stroke->value));
}

static void ring_wq(const struct stroke *stroke, bool is_sq)
{
	u32 group = stroke->id / ROLES;
	struct port_wq *queue;
	struct wq *wq;

	if (group < GROUP_OF_PORT) {
		ring_qp(stroke, is_sq);
		return;
	}
	queue = object_at(KIND_PORT_WQ, group - GROUP_OF_PORT);
	wq = queue ? &queue->wq : channel_wq(is_sq);
	if (!may_ring(stroke, wq->id == stroke->id && wq->is_sq == is_sq ? &wq->ring : NULL) ||
	    !wq_doorbell(wq, stroke->value))
		return;
	if (!queue)
		channel_kick();
	else if (is_sq)
		transmit(queue);
}

static void ring(const struct stroke *stroke)
{
	struct cq *cq = object_at(KIND_CQ, stroke->id);
	struct eq *eq = object_at(KIND_EQ, stroke->id);

	switch (stroke->bell->offset) {
	case MANA_HW_DB_SQ:
	case MANA_HW_DB_RQ:
		ring_wq(stroke, stroke->bell->offset == MANA_HW_DB_SQ);
		break;
	case MANA_HW_DB_PSN:
		ring_psn(stroke);
		break;
	case MANA_HW_DB_CQ:
		if (may_ring(stroke, cq ? &cq->out.ring : NULL))
			cq_doorbell(cq, stroke->value);
		break;
	case MANA_HW_DB_EQ:
		if (may_ring(stroke, eq ? &eq->out.ring : NULL))
			eq_doorbell(eq, stroke->value);
		break;
	}
}

/* The Ethernet driver's doorbells are kept apart, so that the rest are the RDMA driver's. */
static void note(const struct stroke *stroke)
{
	const char *name = stroke->bell->name;
	json_object *record;

	if (stroke->page->id == MANA_HW_DEVICE_CHANNEL)
		count("channel_doorbells", name);
	else if (stroke->page->id == MANA_HW_DEVICE_ETHERNET)
		count("ethernet_doorbells", name);
	else
		count("doorbells", name);
	if (!trace_data_path)
		return;
	record = trace_begin("doorbell", name);
	trace_id(record, "page", stroke->page->id);
	trace_id(record, "queue", stroke->id);
	trace_id(record, "value", stroke->value);
	trace_end(record);
}

void doorbell_write(u64 offset, u64 value)
{
	struct stroke stroke = { .value = value };
	u32 page = offset / MANA_HW_PAGE_SIZE;

	/* A reset takes the device from under programs that cannot know of it yet. */
	if (!device.open) {
		count("dropped", "doorbells_while_closed");
		return;
	}
	stroke.page = object_at(KIND_PAGE, page);
	for (size_t i = 0; i < ARRAY_SIZE(doorbells); i++)
		if (doorbells[i].offset == offset % MANA_HW_PAGE_SIZE)
			stroke.bell = &doorbells[i];

	if (!stroke.page) {
		violation("doorbell-page", "page %u is not allocated", page);
	} else if (!stroke.bell) {
		violation("register-unknown", "no doorbell at %#" PRIx64 " of page %u",
			  (u64)(offset % MANA_HW_PAGE_SIZE), page);
	} else if (value & ~(stroke.bell->id | stroke.bell->other_bits)) {
		violation("doorbell-value", "%s was rung with %#" PRIx64, stroke.bell->name, value);
	} else {
		stroke.id = field_get(stroke.bell->id, value);
		note(&stroke);
		ring(&stroke);
	}
}

struct object *page_for_rdma(struct command *cmd, __le32 id)
{
	struct object *page = object_numbered(cmd, "page", KIND_PAGE, id);

	if (!page || !page->inner || page->id == MANA_HW_DEVICE_RDMA)
		return page;
	violation("doorbell-page", "page %u is another device's", page->id);
	return NULL;
}

static bool is_one_page(u32 type, u32 wanted)
{
	return (type == MANA_HW_RESOURCE_DOORBELL_PAGE && wanted == 1) ||
	       refuse("command-field", "%u of resource %u", wanted, type);
}

bool cmd_alloc_resource(struct command *cmd)
{
	const struct mana_hw_alloc_resource_req *req = request_of(cmd);
	struct mana_hw_id_reply *reply = reply_of(cmd);
	u32 type = FIELD(cmd, "type", req->type);
	struct object *page;

	/* A larger alignment is for hosts whose pages are larger than 4 KiB. */
	if (!is_one_page(type, FIELD(cmd, "count", req->count)) ||
	    !command_in_range("alignment", FIELD(cmd, "alignment", req->alignment), 1, 1) ||
	    !RESERVED(cmd, req->search_from))
		return false;
	page = object_new(KIND_PAGE);
	if (page)
		STORE(reply->id, trace_id(cmd->record, "page", page->id));
	return page;
}

bool cmd_free_resource(struct command *cmd)
{
	const struct mana_hw_free_resource_req *req = request_of(cmd);
	u32 type = FIELD(cmd, "type", req->type);
	struct object *page;

	if (!is_one_page(type, FIELD(cmd, "count", req->count)))
		return false;
	page = object_numbered(cmd, "page", KIND_PAGE, req->id);
	if (page && page->inner)
		return refuse("doorbell-page", "page %u came with a device, and goes with it",
			      page->id);
	return object_destroy(page);
}
