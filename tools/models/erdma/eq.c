// SPDX-License-Identifier: GPL-2.0-only
/* Event queues. Each starts armed, and an interrupt disarms it. */
#include "erdma.h"

#define MAX_LOG_DEPTH	15

u32 eq_room(const struct eq *eq)
{
	return eq->ring.depth - (u16)(eq->produced - eq->consumed);
}

static void interrupt_if_due(struct eq *eq)
{
	if (!eq->armed || eq->produced == eq->consumed)
		return;
	eq->armed = false;
	pci_interrupt(eq->vector);
}

static void post(struct eq *eq, const char *kind, u32 header, u32 queue)
{
	struct erdma_eqe entry = {
		.header = htole32(header | ring_owner(&eq->ring, eq->produced)),
		.queue = htole32(queue),
	};

	if (!eq_room(eq)) {
		violation("queue-overrun", "%s on vector %u is full", eq->ring.name, eq->vector);
		return;
	}
	count("entries", kind);
	fault_corrupt(kind, &entry);
	if (!ring_publish(&eq->ring, eq->produced, &entry))
		return;
	eq->produced++;
	interrupt_if_due(eq);
}

void eq_post_completion(struct eq *eq, u32 cqn)
{
	post(eq, eq == device.eqs ? "command_eqe" : "ceqe", field_put(ERDMA_EQE_CQN, cqn), 0);
}

void eq_post_async(u8 type, u32 queue)
{
	post(&device.aeq, "aeqe", field_put(ERDMA_EQE_TYPE, type), queue);
}

void eq_doorbell(struct eq *eq, u64 value)
{
	u16 index = field_get(ERDMA_EQ_DB_INDEX, value);

	if (!eq->ring.depth) {
		violation("doorbell-queue", "EQ %td does not exist", eq - device.eqs);
		return;
	}
	if ((u16)(index - eq->consumed) > (u16)(eq->produced - eq->consumed)) {
		violation("doorbell-index", "%s went from %u to %u, with %u written",
			  eq->ring.name, eq->consumed, index, eq->produced);
		return;
	}
	/* Only a reset ends the others, and their records may be reused before it is seen. */
	if (eq->vector)
		ring_check_record(&eq->ring, value, ERDMA_EQ_DB_ARM, ERDMA_EQ_DB_INDEX);
	eq->consumed = index;
	eq->armed |= !!(value & ERDMA_EQ_DB_ARM);
	interrupt_if_due(eq);
}

static struct eq *named_eq(struct command *cmd)
{
	u8 eqn = trace_id(cmd->record, "eqn", cmd->eq.eqn);
	u8 vector = trace_id(cmd->record, "vector", cmd->eq.vector);
	u8 kind = trace_field(cmd->record, "kind", cmd->eq.kind);

	if (eqn && eqn < ERDMA_MAX_VECTORS && vector == eqn && kind == ERDMA_EQ_KIND_COMPLETION)
		return &device.eqs[eqn];
	violation("command-field", "EQ %u of kind %u on vector %u", eqn, kind, vector);
	return NULL;
}

bool cmd_create_eq(struct command *cmd)
{
	u8 log_depth = trace_field(cmd->record, "log_depth", cmd->eq.log_depth);
	u64 addr = trace_address(cmd->record, "ring", le64toh(cmd->eq.ring));
	u64 record = join_halves(cmd->eq.record_low, cmd->eq.record_high);
	struct eq *eq = named_eq(cmd);

	trace_address(cmd->record, "record", record);
	if (!eq)
		return false;
	if (eq->ring.depth)
		return refuse("object-exists", "EQ %u", cmd->eq.eqn);
	if (log_depth > MAX_LOG_DEPTH)
		return refuse("queue-layout", "an EQ of 2^%u entries", log_depth);
	*eq = (struct eq){
		.vector = cmd->eq.vector, .armed = true,
		.ring = {
			.name = "a completion EQ", .depth = BIT(log_depth), .record = record,
			.entry_size = sizeof(struct erdma_eqe), .device_writes = true,
		},
	};
	return ring_open_flat(&eq->ring, addr);
}

bool cmd_destroy_eq(struct command *cmd)
{
	struct eq *eq = named_eq(cmd);

	if (!eq)
		return false;
	if (!eq->ring.depth)
		return refuse("object-missing", "EQ %u", cmd->eq.eqn);
	if (eq->users)
		return refuse("object-busy", "EQ %u still serves %u CQs", cmd->eq.eqn, eq->users);
	ring_check_mapped(&eq->ring);
	ring_close(&eq->ring);
	return true;
}
