// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues, that of the commands among them. */
#include "function.h"

#define SEQUENCES	4

#define CQ_FIELDS(prefix) \
	{ "slots", IN_CMD(cq.slots), AS_FIELD, WHOLE }, \
	{ "cookie", IN_CMD(cq.cookie), AS_ADDRESS, IRDMA_CEQE_COOKIE }, \
	{ "threshold", IN_CMD(cq.threshold), AS_FIELD, IRDMA_CQ_THRESHOLD }, \
	{ "has_ceq", IN_HEADER, AS_FIELD, IRDMA_CQ_HAS_CEQ }, \
	{ "one_event", IN_HEADER, AS_FIELD, IRDMA_CQ_ONE_EVENT }, \
	{ "listed", IN_HEADER, AS_FIELD, IRDMA_RING_LISTED }, \
	{ "check_overflow", IN_HEADER, AS_FIELD, IRDMA_CQ_CHECK_OVERFLOW }, \
	{ "list_kind", IN_HEADER, AS_FIELD, IRDMA_LIST_KIND }, \
	{ "resize", IN_HEADER, AS_FIELD, IRDMA_CQ_RESIZE }, \
	{ "ceq", IN_HEADER, AS_ID, prefix##_CQ_CEQ }, \
	{ "cqn", IN_HEADER, AS_ID, prefix##_CQ_NUMBER }, \
	{ "ring", IN_CMD(cq.address), AS_ADDRESS, WHOLE }, \
	{ "shadow", IN_CMD(cq.shadow), AS_ADDRESS, WHOLE }, \
	{ "first_pble", IN_CMD(cq.first_pble), AS_ID, IRDMA_PBLE_INDEX }, \
	{ "vsi", IN_CMD(cq.vsi), AS_ID, IRDMA_RING_VSI }

const struct layout cq_layout[] = { CQ_FIELDS(IRDMA), {} };
const struct layout gen1_cq_layout[] = { CQ_FIELDS(IRDMA_GEN1), {} };

static bool of_commands(const struct cq *cq)
{
	return cq->object.id == IRDMA_CMD_CQN;
}

static bool read_shadow(const struct cq *cq, struct irdma_cq_shadow *shadow)
{
	return dma_read(cq->shadow, shadow, sizeof(*shadow), "a CQ's shadow");
}

static bool in_old_ring(const struct cq *cq, const struct irdma_cq_shadow *shadow)
{
	return (GET(IRDMA_ARM_RESIZES, shadow->arm) ^ cq->resizes) & IRDMA_ARM_RESIZES;
}

/* Of the present ring. A host can leave the index of a larger, older one standing. */
static u32 unread_slots(const struct cq *cq, const struct irdma_cq_shadow *shadow)
{
	u32 consumed = GET(IRDMA_CQ_CONSUMED, shadow->consumed), slots = cq->ring.slots;

	if (in_old_ring(cq, shadow) || consumed >= slots)
		consumed = 0;
	return (cq->produced + slots - consumed) % slots;
}

static void fire(struct cq *cq)
{
	cq->armed = ARMED_NOT;
	cq->event_due = cq->unacknowledged;
	if (cq->event_due || !cq->has_ceq)
		return;
	cq->unacknowledged = cq->one_event;
	ceq_post(cq->ceq, cq->cookie, of_commands(cq));
}

void cq_acknowledge(struct cq *cq)
{
	enum arming armed = cq->armed;

	cq->unacknowledged = false;
	if (cq->event_due) {
		fire(cq);
		cq->armed = armed;
	}
}

/*
 * The shadow is read some time after the doorbell. If the sequence seems not to
 * have moved for as many doorbells as it has values, it has come full circle.
 */
static bool is_new_request(struct cq *cq, u8 sequence)
{
	if (sequence == cq->sequence && ++cq->repeats < SEQUENCES) {
		count("arms", "repeated");
		return false;
	}
	cq->sequence = sequence;
	cq->repeats = 0;
	return true;
}

void cq_arm(struct cq *cq)
{
	struct irdma_cq_shadow shadow;
	bool old_unread;
	u32 unread;

	if (!read_shadow(cq, &shadow) || !is_new_request(cq, GET(IRDMA_ARM_SEQUENCE, shadow.arm)))
		return;
	if (GET(IRDMA_ARM_ANY, shadow.arm))
		cq->armed = ARMED_ANY;
	else if (GET(IRDMA_ARM_SOLICITED, shadow.arm))
		cq->armed = MAX(cq->armed, ARMED_SOLICITED);
	else
		violation("doorbell-record", "CQ %u is armed for nothing", cq->object.id);

	unread = unread_slots(cq, &shadow);
	old_unread = in_old_ring(cq, &shadow) &&
		     GET(IRDMA_CQ_CONSUMED, shadow.consumed) != cq->old_end;
	if ((cq->armed == ARMED_ANY && (unread || old_unread)) ||
	    (cq->armed && cq->solicited && cq->produced - cq->solicited < unread))
		fire(cq);
}

static bool has_room(struct cq *cq, u32 slots)
{
	struct irdma_cq_shadow shadow;

	if (cq->overflowed)
		return false;
	if (!cq->check_overflow || !read_shadow(cq, &shadow) ||
	    unread_slots(cq, &shadow) + slots < cq->ring.slots)
		return true;
	cq->overflowed = true;
	if (of_commands(cq))
		violation("queue-overrun", "the command CQ is full");
	aeq_post(IRDMA_AE_CQ_ERROR, IRDMA_SOURCE_CQ, cq->object.id, 0, "the CQ is full");
	return false;
}

void cq_post(struct cq *cq, struct irdma_cqe *cqe, struct irdma_cqe_extra *extra)
{
	const char *name = of_commands(cq) ? "reply" : "cqe";
	bool solicited = le64toh(cqe->header) & (IRDMA_CQE_SOLICITED | IRDMA_CQE_FAILED);

	if (!has_room(cq, extra ? 2 : 1)) {
		count("dropped", "cqes");
		return;
	}
	count("entries", name);
	if (extra)
		cqe->header |= htole64(IRDMA_CQE_EXTENDED);
	/* In the order of the ring, so that a host must check both valid bits. */
	ring_post(&cq->ring, cq->produced++, cqe, name);
	if (extra)
		ring_post(&cq->ring, cq->produced++, extra, "cqe_extra");
	if (solicited)
		cq->solicited = cq->produced;
	if (cq->armed == ARMED_ANY || (cq->armed && solicited))
		fire(cq);
}

void cq_check_mapped(const struct cq *cq)
{
	ring_check_mapped(&cq->ring);
	dma_check(cq->shadow, sizeof(struct irdma_cq_shadow), false, "a CQ's shadow");
}

/* The command CQ comes before its CEQ and goes after it, so it does not hold it. */
static struct object *held_ceq(const struct cq *cq)
{
	return cq->has_ceq && !of_commands(cq) ? object_find(KIND_CEQ, cq->ceq) : NULL;
}

void cq_close(struct cq *cq)
{
	if (held_ceq(cq))
		held_ceq(cq)->users--;
}

static bool take_ring(const struct command *cmd, struct ring *ring)
{
	const struct irdma_cmd_cq *in = &cmd->in.cq;
	u16 vsi = GET(IRDMA_RING_VSI, in->vsi);

	*ring = (struct ring){
		.name = "a CQ", .slots = le64toh(in->slots), .slot_size = sizeof(struct irdma_cqe),
		.device_writes = true,
	};
	if (!port_has_vsi(vsi))
		return refuse("object-missing", "there is no VSI %u", vsi);
	return in_range("the number of slots", le64toh(in->slots), 2, IRDMA_CQ_MAX_SLOTS) &&
	       ring_place(ring, cmd->header, le64toh(in->address), le64toh(in->first_pble),
			  IRDMA_RING_ALIGN);
}

static void adopt(struct cq *cq, const struct command *cmd, const struct ring *ring)
{
	cq->ring = *ring;
	cq->produced = 0;
	cq->solicited = 0;
	cq->cookie = le64toh(cmd->in.cq.cookie);
	cq->one_event = cmd->header & IRDMA_CQ_ONE_EVENT;
	cq->check_overflow = cmd->header & IRDMA_CQ_CHECK_OVERFLOW;
}

bool cmd_create_cq(struct command *cmd)
{
	u32 id = field_get(IRDMA_CQ_NUMBER, cmd->header);
	u32 ceq = field_get(OF_GENERATION(IRDMA, CQ_CEQ), cmd->header);
	bool has_ceq = cmd->header & IRDMA_CQ_HAS_CEQ;
	u64 shadow = le64toh(cmd->in.cq.shadow);
	struct ring ring;
	struct cq *cq;

	if (!in_range("the resize flag", field_get(IRDMA_CQ_RESIZE, cmd->header), 0, 0) ||
	    (has_ceq && id != IRDMA_CMD_CQN && !object_named(KIND_CEQ, ceq)) ||
	    !take_ring(cmd, &ring) || !is_aligned("a CQ's shadow", shadow, IRDMA_SHADOW_ALIGN) ||
	    !dma_check(shadow, sizeof(struct irdma_cq_shadow), false, "a CQ's shadow") ||
	    !object_is_new(KIND_CQ, id))
		return false;
	cq = object_new(KIND_CQ, id);
	adopt(cq, cmd, &ring);
	cq->shadow = shadow;
	cq->has_ceq = has_ceq;
	cq->ceq = ceq;
	if (held_ceq(cq))
		held_ceq(cq)->users++;
	return true;
}

bool cmd_modify_cq(struct command *cmd)
{
	struct cq *cq = object_named(KIND_CQ, field_get(IRDMA_CQ_NUMBER, cmd->header));
	struct ring ring;

	if (!cq || !in_range("the resize flag", field_get(IRDMA_CQ_RESIZE, cmd->header), 1, 1) ||
	    !in_range("the shadow", le64toh(cmd->in.cq.shadow), cq->shadow, cq->shadow) ||
	    !take_ring(cmd, &ring))
		return false;
	cq_check_mapped(cq);
	if (cq->produced)
		cq->old_end = cq->produced % cq->ring.slots;
	cq->resizes++;
	adopt(cq, cmd, &ring);
	return true;
}

bool cmd_destroy_cq(struct command *cmd)
{
	return object_destroy(object_named(KIND_CQ, field_get(IRDMA_CQ_NUMBER, cmd->header)));
}
