// SPDX-License-Identifier: GPL-2.0-only
/* The completion event queues, and the one for asynchronous events. */
#include "function.h"

#define MAX_HELD	256

#define EQ_FIELDS \
	{ "slots", IN_CMD(eq.slots), AS_FIELD, WHOLE }, \
	{ "listed", IN_HEADER, AS_FIELD, IRDMA_RING_LISTED }, \
	{ "list_kind", IN_HEADER, AS_FIELD, IRDMA_LIST_KIND }, \
	{ "ring", IN_CMD(eq.address), AS_ADDRESS, WHOLE }, \
	{ "first_pble", IN_CMD(eq.first_pble), AS_ID, IRDMA_PBLE_INDEX }

const struct layout aeq_layout[] = { EQ_FIELDS, {} };

const struct layout ceq_layout[] = {
	EQ_FIELDS,
	{ "ceq", IN_HEADER, AS_ID, IRDMA_CEQ_NUMBER },
	{ "vsi", IN_CMD(eq.vsi), AS_ID, IRDMA_RING_VSI },
	{}
};

/* CEQEs that are on their way, for as long as a test likes. */
static struct {
	bool on;
	unsigned int count;
	struct {
		u32 ceqn;
		u64 cookie;
	} entries[MAX_HELD];
} held;

void ceq_post(u32 ceqn, u64 cookie, bool of_commands)
{
	struct eq *eq = object_find(KIND_CEQ, ceqn);
	__le64 entry = htole64(cookie);

	if (!eq)
		return;
	if (held.on && !of_commands && held.count < MAX_HELD) {
		held.entries[held.count].ceqn = ceqn;
		held.entries[held.count++].cookie = cookie;
		return;
	}
	count("entries", of_commands ? "command_eqe" : "ceqe");
	ring_post(&eq->ring, eq->produced++, &entry, of_commands ? "command_eqe" : "ceqe");
	port_signal_ceq(ceqn);
}

void ceq_hold(void)
{
	held.on = true;
}

unsigned int ceq_release(bool post)
{
	unsigned int total = held.count;

	held.on = false;
	held.count = 0;
	for (unsigned int i = 0; i < total && post; i++)
		ceq_post(held.entries[i].ceqn, held.entries[i].cookie, false);
	return total;
}

u32 aeq_room(void)
{
	const struct eq *eq = object_find(KIND_AEQ, 0);

	return eq ? eq->ring.slots - (eq->produced - eq->returned) : 0;
}

/* The last free slot says that there was no room for what followed. */
static void aeq_write(u64 cookie, u64 header)
{
	struct irdma_aeqe entry = {
		htole64(cookie), htole64(header | (aeq_room() == 1 ? IRDMA_AEQE_OVERFLOW : 0))
	};
	struct eq *eq = object_find(KIND_AEQ, 0);

	if (!aeq_room()) {
		count("dropped", "events");
		return;
	}
	count("entries", "aeqe");
	ring_post(&eq->ring, eq->produced++, &entry, "aeqe");
	port_signal_aeq();
}

void aeq_post(unsigned int code, unsigned int source, u32 id, u32 index, const char *why)
{
	bool about_cq = (source & IRDMA_SOURCE_CQ_MASK) == IRDMA_SOURCE_CQ;
	const struct qp *qp = about_cq ? NULL : object_find(KIND_QP, id);
	const struct cq *cq = about_cq ? object_find(KIND_CQ, id) : NULL;
	enum irdma_hw_state state = IRDMA_STATE_NONE;
	json_object *record = trace_begin("event", "async");
	u64 cookie = cq ? cq->cookie : 0, connection = 0;

	if (qp) {
		cookie = qp->cookie;
		state = qp->stopped && !speaks_iwarp() ? IRDMA_STATE_ERROR : qp->state;
		connection = connection_event_bits(qp);
	}
	if (connection)
		trace_field(record, "tcp_state", field_get(IRDMA_AEQE_TCP_STATE, connection));
	put_text(record, "why", why);
	aeq_write(cookie, field_put(IRDMA_AEQE_CODE, trace_field(record, "code", code)) |
			  field_put(IRDMA_AEQE_SOURCE, trace_field(record, "source", source)) |
			  field_put(IRDMA_AEQE_STATE, trace_field(record, "state", state)) |
			  field_put(IRDMA_AEQE_INDEX, trace_id(record, "index", index)) |
			  field_put(IRDMA_AEQE_NUMBER, trace_id(record, "queue", id)) |
			  field_put(IRDMA_AEQE_NUMBER_HIGH, id / (IRDMA_AEQE_NUMBER + 1)) |
			  connection);
	trace_end(record);
}

void aeq_overflow(void)
{
	aeq_write(0, IRDMA_AEQE_OVERFLOW);
}

void aeq_return(u32 entries)
{
	struct eq *eq = object_find(KIND_AEQ, 0);

	if (!eq)
		violation("doorbell-queue", "there is no AEQ");
	else if (entries > eq->produced - eq->returned)
		violation("doorbell-index", "%u AEQEs are returned, of %" PRIu64, entries,
			  eq->produced - eq->returned);
	else
		eq->returned += entries;
}

static bool create(struct command *cmd, enum kind kind, struct ring ring, u32 max_slots)
{
	const struct irdma_cmd_eq *in = &cmd->in.eq;
	u32 id = field_get(IRDMA_CEQ_NUMBER, cmd->header);
	struct eq *eq;

	ring.slots = le64toh(in->slots);
	ring.device_writes = true;
	if (!in_range("the number of slots", le64toh(in->slots), 1, max_slots) ||
	    !ring_place(&ring, cmd->header, le64toh(in->address), le64toh(in->first_pble),
			IRDMA_RING_ALIGN) ||
	    !object_is_new(kind, id))
		return false;
	eq = object_new(kind, id);
	eq->ring = ring;
	return true;
}

bool cmd_create_ceq(struct command *cmd)
{
	u16 vsi = GET(IRDMA_RING_VSI, cmd->in.eq.vsi);

	if (!port_has_vsi(vsi))
		return refuse("object-missing", "there is no VSI %u", vsi);
	return create(cmd, KIND_CEQ, (struct ring){ .name = "a CEQ", .slot_size = IRDMA_CEQE_SIZE },
		      IRDMA_CEQ_MAX_SLOTS);
}

bool cmd_destroy_ceq(struct command *cmd)
{
	return object_destroy(object_named(KIND_CEQ, field_get(IRDMA_CEQ_NUMBER, cmd->header)));
}

bool cmd_create_aeq(struct command *cmd)
{
	return create(cmd, KIND_AEQ,
		      (struct ring){ .name = "the AEQ", .slot_size = sizeof(struct irdma_aeqe) },
		      IRDMA_AEQ_MAX_SLOTS);
}

bool cmd_destroy_aeq(struct command *cmd)
{
	return object_destroy(object_named(KIND_AEQ, 0));
}
