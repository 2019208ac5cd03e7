// SPDX-License-Identifier: GPL-2.0-only
/* The admin queue: a ring of commands for the firmware, and one for its events. */
#include "port.h"

#define RING_ENTRIES		GENMASK(9, 0)
#define RING_OVERFLOW		BIT(29)
#define RING_ENABLED		BIT(31)

#define CAPABILITY_LEN		32

#define FLAG_DONE		(BIT(0) | BIT(1))
#define FLAG_ERROR		BIT(2)
#define FLAG_BUFFER		BIT(12)

/* With a buffer, the second half of the parameters is its address: high word first. */
struct descriptor {
	__le16 flags;
	__le16 opcode;
	__le16 len;
	__le16 status;
	u8 cookie[8];
	u8 params[ADMIN_PARAMS_LEN];
};

static void resume(struct timer *timer);

/* The next command. The head register lags behind it after one that got no answer. */
static u32 next;
static struct timer delay = { .expired = resume };

/* 0 if the ring is not enabled. */
static u32 entries(u32 ring)
{
	u32 size = port_reg_get(ring + ADMIN_RING_SIZE);

	return size & RING_ENABLED ? field_get(RING_ENTRIES, size) : 0;
}

static u64 slot_address(u32 ring, u32 index)
{
	u64 high = port_reg_get(ring + ADMIN_RING_HIGH);

	return (high << 32 | port_reg_get(ring + ADMIN_RING_LOW)) +
	       index * sizeof(struct descriptor);
}

static u64 buffer_address(const struct descriptor *slot)
{
	return load_le(slot->params + 8, 4) << 32 | load_le(slot->params + 12, 4);
}

bool admin_is_open(void)
{
	return entries(ADMIN_COMMANDS);
}

bool admin_holds(const struct admin_command *cmd, size_t len)
{
	return len <= cmd->len ||
	       refuse("command-format", "an admin command needs %zu bytes, and has %zu", len,
		      cmd->len);
}

enum admin_status admin_list_capabilities(struct admin_command *cmd,
					  const struct admin_capability *list, size_t total)
{
	if (!admin_holds(cmd, total * CAPABILITY_LEN))
		return ADMIN_INVALID;
	memset(cmd->buffer, 0, cmd->len);
	for (size_t i = 0; i < total; i++) {
		u8 *entry = cmd->buffer + i * CAPABILITY_LEN;

		store_le(entry, 2, list[i].id);
		for (size_t n = 0; n < ARRAY_SIZE(list[i].values); n++)
			store_le(entry + 4 + 4 * n, 4, list[i].values[n]);
	}
	store_le(cmd->params + 4, 4, total);
	return ADMIN_OK;
}

enum admin_status admin_decline(struct admin_command *cmd)
{
	return ADMIN_NOT_PERMITTED;
}

static const struct admin_opcode *look_up(const struct descriptor *slot)
{
	for (const struct admin_opcode *entry = port_chip()->opcodes; entry->name; entry++)
		if (entry->opcode == le16toh(slot->opcode))
			return entry;
	return NULL;
}

static enum admin_status run(const struct admin_opcode *entry, struct descriptor *slot,
			     json_object *record)
{
	struct admin_command cmd = { .params = slot->params, .record = record };
	u64 buffer = buffer_address(slot);
	enum admin_status status;

	if (!entry)
		return admin_refuse("command-unknown", "admin opcode %#06x", le16toh(slot->opcode));
	if (le16toh(slot->flags) & FLAG_BUFFER)
		cmd.len = le16toh(slot->len);
	if (cmd.len > ADMIN_MAX_BUFFER)
		return admin_refuse("command-format", "%s has %zu bytes", entry->name, cmd.len);
	if (!admin_holds(&cmd, entry->min_len) ||
	    !dma_read(buffer, cmd.buffer, cmd.len, "an admin command's buffer"))
		return ADMIN_INVALID;
	status = entry->run ? entry->run(&cmd) : ADMIN_OK;
	if (status == ADMIN_OK &&
	    !dma_write(buffer, cmd.buffer, cmd.len, "an admin command's buffer"))
		return ADMIN_INVALID;
	return status;
}

static void answer(struct descriptor *slot, u64 address, u16 status)
{
	slot->flags |= htole16(FLAG_DONE | (status ? FLAG_ERROR : 0));
	slot->status = htole16(status);
	if (dma_publish(address, slot, sizeof(*slot), 0, "the admin queue"))
		port_reg_set(ADMIN_COMMANDS + ADMIN_RING_HEAD, next);
}

/* Returns false if the queue has to wait. */
static bool serve_one(bool delayed)
{
	u64 address = slot_address(ADMIN_COMMANDS, next);
	struct command_fault fault = { .fate = COMMAND_RUN };
	const struct admin_opcode *entry;
	struct descriptor slot;
	json_object *record;
	const char *name;
	u16 status;

	if (!dma_read(address, &slot, sizeof(slot), "the admin queue"))
		return false;
	entry = look_up(&slot);
	name = entry ? entry->name : "ADMIN_UNKNOWN";
	/* A rule for all commands is meant for the RDMA driver's. */
	if (!delayed)
		fault = fault_periodic_command(name);
	if (fault.fate == COMMAND_DELAY) {
		timer_set(&delay, loop_now() + fault.value * NS_PER_MS);
		return false;
	}
	next = (next + 1) % entries(ADMIN_COMMANDS);
	if (fault.fate == COMMAND_DROP)
		return true;

	count("admin_commands", name);
	record = trace_begin("admin-command", name);
	put_hex(record, "raw", &slot, sizeof(slot));
	status = fault.fate == COMMAND_FAIL ? fault.value : run(entry, &slot, record);
	put_int(record, "status", status);
	trace_end(record);
	if (fault.fate != COMMAND_DROP_REPLY)
		answer(&slot, address, status);
	return true;
}

static void serve(bool delayed)
{
	u32 tail = port_reg_get(ADMIN_COMMANDS + ADMIN_RING_TAIL);

	while (MAX(next, tail) < entries(ADMIN_COMMANDS) && next != tail && serve_one(delayed))
		delayed = false;
}

static void resume(struct timer *timer)
{
	serve(true);
}

void admin_head_written(u32 index, u32 value)
{
	timer_cancel(&delay);
	next = value;
}

void admin_tail_written(u32 index, u32 value)
{
	if (value && !admin_is_open())
		violation("device-state", "a command for an admin queue that is not enabled");
	else if (value && value >= entries(ADMIN_COMMANDS))
		violation("doorbell-index", "the admin queue has no slot %u", value);
	else if (!delay.pending)
		serve(false);
}

bool admin_post_event(u16 opcode, const u8 params[ADMIN_PARAMS_LEN], const void *body, size_t len)
{
	u32 head = port_reg_get(ADMIN_EVENTS + ADMIN_RING_HEAD), size = entries(ADMIN_EVENTS);
	u64 address = slot_address(ADMIN_EVENTS, head);
	struct descriptor slot;

	if (head >= size)
		return false;
	if (head == port_reg_get(ADMIN_EVENTS + ADMIN_RING_TAIL)) {
		port_reg_set(ADMIN_EVENTS + ADMIN_RING_SIZE, size | RING_ENABLED | RING_OVERFLOW);
		return false;
	}
	if (!dma_read(address, &slot, sizeof(slot), "the admin queue's event ring"))
		return false;
	if (!(le16toh(slot.flags) & FLAG_BUFFER) || le16toh(slot.len) < len)
		return refuse("queue-layout", "a slot for admin events has no room for one");
	if (!dma_write(buffer_address(&slot), body, len, "an admin event's buffer"))
		return false;
	slot.flags |= htole16(FLAG_DONE);
	slot.opcode = htole16(opcode);
	slot.len = htole16(len);
	memcpy(slot.params, params, ADMIN_PARAMS_LEN / 2);
	if (!dma_publish(address, &slot, sizeof(slot), 0, "the admin queue's event ring"))
		return false;
	port_reg_set(ADMIN_EVENTS + ADMIN_RING_HEAD, (head + 1) % size);
	return true;
}

void admin_reset(void)
{
	admin_head_written(0, 0);
}
