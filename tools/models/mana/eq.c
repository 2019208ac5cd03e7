// SPDX-License-Identifier: GPL-2.0-only
/* Event queues. */
#include "mana.h"

struct eq *eq_create(struct pages pages, enum mana_hw_device_type owner, unsigned int vector)
{
	struct eq *eq = object_new(KIND_EQ);

	eq->out = out_ring_make(ring_make(pages, "an EQ", object_at(KIND_PAGE, owner)),
				sizeof(struct mana_hw_eqe));
	eq->consumed = eq->out.produced;
	eq->owner = owner;
	eq->vector = vector;
	return eq;
}

u32 eq_room(const struct eq *eq)
{
	return eq->out.entries - (eq->out.produced - eq->consumed);
}

static void fire(struct eq *eq)
{
	eq->out.armed = false;
	pci_interrupt(eq->vector);
}

/* Only the events that reach the RDMA driver can be corrupted. */
static const char *fault_name(const struct eq *eq, u8 type)
{
	if (eq->owner != MANA_HW_DEVICE_RDMA || type == MANA_HW_EQE_TEST)
		return NULL;
	return type == MANA_HW_EQE_CQ ? "ceqe" : "aeqe";
}

void eq_post(struct eq *eq, u8 type, u32 data)
{
	struct mana_hw_eqe entry = { .data[0] = htole32(data), .kind = htole32(type) };

	if (!eq_room(eq)) {
		violation("queue-overrun", "EQ %u is full", eq->object.id);
		return;
	}
	out_ring_post(&eq->out, &entry, fault_name(eq, type));
	if (eq->out.armed)
		fire(eq);
}

void eq_doorbell(struct eq *eq, u64 value)
{
	int64_t lag;

	if (!out_ring_lag(&eq->out, value, &lag))
		return;
	if (lag < 0 || lag > eq->out.produced - eq->consumed) {
		violation("doorbell-index", "EQ %u is said to lag by %" PRId64 " of %u entries",
			  eq->object.id, lag, eq->out.produced - eq->consumed);
		return;
	}
	eq->consumed = eq->out.produced - lag;
	if (!(value & MANA_HW_DB_ARM))
		return;
	eq->out.armed = true;
	if (lag)
		fire(eq);
}

struct eq *eq_of(struct command *cmd, __le32 id, enum mana_hw_device_type owner)
{
	struct eq *eq = object_numbered(cmd, "eq", KIND_EQ, id);

	if (!eq || eq->owner == owner)
		return eq;
	violation("command-field", "EQ %u belongs to device %u, not %u", eq->object.id, eq->owner,
		  owner);
	return NULL;
}

static bool is_eq(struct command *cmd, __le32 type)
{
	return command_in_range("the queue's type", FIELD(cmd, "type", type), MANA_HW_QUEUE_EQ,
				MANA_HW_QUEUE_EQ) &&
	       command_in_range("the device", le16toh(cmd->hdr.device.type),
				MANA_HW_DEVICE_ETHERNET, MANA_HW_DEVICE_RDMA);
}

bool cmd_create_eq(struct command *cmd)
{
	const struct mana_hw_create_eq_req *req = request_of(cmd);
	struct mana_hw_id_reply *reply = reply_of(cmd);
	struct region *region = region_named(cmd, "region", req->region);
	u32 size = FIELD(cmd, "size", req->size), vector = FIELD(cmd, "vector", req->vector);
	u16 owner = le16toh(cmd->hdr.device.type);
	struct eq *eq;

	if (!region || !is_eq(cmd, req->type) || !RESERVED(cmd, req->reserved0) ||
	    !RESERVED(cmd, req->reserved1) || !RESERVED(cmd, req->reserved2) ||
	    !command_in_range("the PD", ID(cmd, "pdn", req->pdn), owner, owner) ||
	    !command_in_range("the page", ID(cmd, "page", req->doorbell_page), owner, owner) ||
	    !command_in_range("the vector", vector, 0, VECTORS - 1) ||
	    !command_in_range("the size", size, region->pages.length, region->pages.length) ||
	    !ring_fits(&region->pages, "an EQ", 0, MAX_RING_SIZE) ||
	    !command_in_range("the throttle", FIELD(cmd, "throttle_order", req->throttle_order), 1,
			      __builtin_ctz(size / sizeof(struct mana_hw_eqe))) ||
	    !object_has_room(KIND_EQ))
		return false;
	eq = eq_create(region_take(region), owner, vector);
	STORE(reply->id, trace_id(cmd->record, "eq", eq->object.id));
	return true;
}

bool cmd_disable_eq(struct command *cmd)
{
	const struct mana_hw_disable_eq_req *req = request_of(cmd);

	return is_eq(cmd, req->type) &&
	       command_in_range("free_id", FIELD(cmd, "free_id", req->free_id), 1, 1) &&
	       object_destroy(eq_of(cmd, req->id, le16toh(cmd->hdr.device.type)));
}

bool cmd_test_eq(struct command *cmd)
{
	const struct mana_hw_test_eq_req *req = request_of(cmd);
	struct eq *eq = eq_of(cmd, req->id, le16toh(cmd->hdr.device.type));

	if (eq)
		eq_post(eq, MANA_HW_EQE_TEST, 0);
	return eq;
}
