// SPDX-License-Identifier: GPL-2.0-only
/* The command queue. Commands run and complete in order. */
#include "erdma.h"

#define STATUS_FAILED	1

enum needs {
	ALWAYS,
	ROCE_MODE,
	EXTEND_DB,
};

static bool cmd_modify_qp(struct command *cmd)
{
	return settings.mode == ERDMA_PROTOCOL_ROCE ? cmd_modify_roce(cmd) : cmd_modify_iwarp(cmd);
}

#define COMMAND(name, serve, blocks, needs) { #name, ERDMA_CMD_##name, serve, blocks, needs }

static const struct handler {
	const char *name;
	enum erdma_opcode opcode;
	bool (*serve)(struct command *cmd);
	unsigned int blocks;	/* the fewest that hold it */
	enum needs needs;
} handlers[] = {
	COMMAND(QUERY_DEVICE, cmd_query_device, 1, ALWAYS),
	COMMAND(CREATE_QP, cmd_create_qp, 2, ALWAYS),
	COMMAND(DESTROY_QP, cmd_destroy_qp, 1, ALWAYS),
	COMMAND(MODIFY_QP, cmd_modify_qp, 2, ALWAYS),
	COMMAND(CREATE_CQ, cmd_create_cq, 2, ALWAYS),
	COMMAND(DESTROY_CQ, cmd_destroy_cq, 1, ALWAYS),
	COMMAND(REFLUSH, cmd_reflush, 1, ALWAYS),
	COMMAND(REG_MR, cmd_reg_mr, 2, ALWAYS),
	COMMAND(DEREG_MR, cmd_dereg_mr, 1, ALWAYS),
	COMMAND(SET_GID, cmd_set_gid, 1, ROCE_MODE),
	COMMAND(CREATE_AH, cmd_create_ah, 2, ROCE_MODE),
	COMMAND(DESTROY_AH, cmd_destroy_ah, 1, ROCE_MODE),
	COMMAND(QUERY_QP, cmd_query_qp, 1, ROCE_MODE),
	COMMAND(CREATE_EQ, cmd_create_eq, 1, ALWAYS),
	COMMAND(DESTROY_EQ, cmd_destroy_eq, 1, ALWAYS),
	COMMAND(QUERY_FW, cmd_query_fw, 1, ALWAYS),
	COMMAND(SET_MTU, cmd_set_mtu, 1, ALWAYS),
	COMMAND(GET_STATS, cmd_get_stats, 1, ALWAYS),
	COMMAND(CONFIGURE, cmd_configure, 1, EXTEND_DB),
	COMMAND(ALLOC_DB, cmd_alloc_db, 1, EXTEND_DB),
	COMMAND(FREE_DB, cmd_free_db, 1, EXTEND_DB),
};

static const struct handler unknown = { .name = "UNKNOWN" };

const char *command_name(unsigned int n)
{
	return n < ARRAY_SIZE(handlers) ? handlers[n].name : NULL;
}

static u32 opcode_of(const struct command *cmd)
{
	return field_get(ERDMA_CMD_OPCODE, le64toh(cmd->header));
}

static const struct handler *find_handler(const struct command *cmd)
{
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (handlers[i].opcode == opcode_of(cmd))
			return &handlers[i];
	return &unknown;
}

static bool run(const struct handler *handler, struct command *cmd)
{
	if (!handler->serve)
		return refuse("command-unknown", "opcode %#x", opcode_of(cmd));
	if ((handler->needs == ROCE_MODE && settings.mode != ERDMA_PROTOCOL_ROCE) ||
	    (handler->needs == EXTEND_DB && !settings.extend_db))
		return refuse("not-offered", "this device has no %s", handler->name);
	if (cmd->size < handler->blocks * ERDMA_BLOCK_SIZE)
		return refuse("command-format", "%s in %zu bytes", handler->name, cmd->size);
	return handler->serve(cmd);
}

static void reply(const struct command *cmd, u16 index, u8 status)
{
	struct erdma_reply entry = { .index = htobe32(index) };

	for (int i = 0; i < 2; i++) {
		entry.result[i].low = htobe32(cmd->result[i]);
		entry.result[i].high = htobe32(cmd->result[i] >> 32);
	}
	cq_post(&device.cmd.cq, &entry, field_put(ERDMA_CQE_QUEUE, ERDMA_QUEUE_CMD) | status, true);
}

static void serve(struct command *cmd, struct command_fault fault)
{
	const struct handler *handler = find_handler(cmd);
	u16 index = device.cmd.fetched;
	u8 status = 0;

	device.cmd.fetched += cmd->size / ERDMA_BLOCK_SIZE;
	count("commands", handler->name);
	cmd->record = trace_begin("command", handler->name);
	if (fault.fate == COMMAND_FAIL)
		status = fault.value;
	else if (fault.fate != COMMAND_DROP && !run(handler, cmd))
		status = STATUS_FAILED;
	put_hex(cmd->record, "raw", cmd->bytes, cmd->size);
	if (fault.fate != COMMAND_DROP && fault.fate != COMMAND_DROP_REPLY) {
		put_int(cmd->record, "status", status);
		put_int(cmd->record, "result0", cmd->result[0]);
		put_int(cmd->record, "result1", cmd->result[1]);
		reply(cmd, index, status);
	}
	trace_end(cmd->record);
}

static bool fetch(struct command *cmd)
{
	u16 index = device.cmd.fetched, announced = device.cmd.rung - index;
	unsigned int blocks;
	u64 header;

	if (!ring_read(&device.cmd.ring, index, 1, cmd->bytes))
		return false;
	header = le64toh(cmd->header);
	blocks = field_get(ERDMA_CMD_MORE_BLOCKS, header) + 1;
	if (blocks > MIN(announced, ERDMA_CMD_BLOCKS) ||
	    field_get(ERDMA_CMD_END, header) != (u16)(index + blocks))
		return refuse("command-format", "header %#" PRIx64 " at index %u, rung up to %u",
			      header, index, device.cmd.rung);
	cmd->size = blocks * ERDMA_BLOCK_SIZE;
	return ring_read(&device.cmd.ring, index + 1, blocks - 1, cmd->bytes + ERDMA_BLOCK_SIZE);
}

static void serve_all(bool first_has_waited)
{
	while (device.cmd.fetched != device.cmd.rung && !fault_firmware_dead()) {
		struct command_fault fault = { .fate = COMMAND_RUN };
		struct command cmd = {};

		if (!fetch(&cmd)) {
			device.cmd.fetched = device.cmd.rung;
			return;
		}
		if (!first_has_waited)
			fault = fault_command(find_handler(&cmd)->name);
		first_has_waited = false;
		if (fault.fate == COMMAND_DELAY) {
			timer_set(&device.cmd.delay, loop_now() + fault.value * NS_PER_MS);
			device.cmd.delay_yields = fault.yields;
			return;
		}
		serve(&cmd, fault);
	}
}

static void delay_over(struct timer *timer)
{
	serve_all(true);
}

static bool doorbell_valid(u64 value)
{
	u16 waiting = value - device.cmd.fetched;

	if (!device_running())
		return refuse("device-state", "a command before init");
	if (!pci_is_master())
		return refuse("device-state", "a command while bus mastering is off");
	if (value & ~ERDMA_WQ_DB_INDEX)
		return refuse("doorbell-value", "the command SQ was rung with %#" PRIx64, value);
	if (waiting > device.cmd.ring.depth ||
	    waiting < (u16)(device.cmd.rung - device.cmd.fetched))
		return refuse("doorbell-index", "the command SQ went from %u to %" PRIu64,
			      device.cmd.rung, value);
	return true;
}

void cmdq_doorbell(u64 value)
{
	if (!doorbell_valid(value))
		return;
	ring_check_record(&device.cmd.ring, value, 0, ERDMA_WQ_DB_INDEX);
	device.cmd.rung = value;
	device.cmd.delay.expired = delay_over;
	if (!device.cmd.delay.pending) {
		serve_all(false);
	} else if (device.cmd.delay_yields) {
		timer_cancel(&device.cmd.delay);
		serve_all(true);
	}
}
