// SPDX-License-Identifier: GPL-2.0-only
/* The registers of BAR 0, and the mailbox that opens and closes the channel. */
#include "mana.h"

#define MAILBOX_FAILED	1

static const struct reg {
	const char *name;
	u32 offset, size;
	u64 value;
} regs[] = {
	{ "DOORBELLS_AT", REG_DOORBELLS_AT, 8, DOORBELLS_AT },
	{ "DOORBELL_STRIDE", REG_DOORBELL_STRIDE, 4, MANA_HW_PAGE_SIZE },
	{ "MAILBOX_AT", REG_MAILBOX_AT, 8, MAILBOX_AT },
	{ "MAILBOX", MAILBOX_AT, MAILBOX_SIZE, 0 },
};

static u8 mailbox[MAILBOX_SIZE];

static const struct reg *find_reg(u64 offset, unsigned int size)
{
	for (const struct reg *reg = regs; reg < regs + ARRAY_SIZE(regs); reg++) {
		if (offset - reg->offset >= reg->size)
			continue;
		if (size == (reg->offset == MAILBOX_AT ? sizeof(u32) : reg->size))
			return reg;
		violation("access-size", "%u bytes at %#" PRIx64 ", in %s", size, offset,
			  reg->name);
		return NULL;
	}
	violation("register-unknown", "no register to access at %#" PRIx64, offset);
	return NULL;
}

static void trace_access(const char *type, const struct reg *reg, u64 offset, u64 value)
{
	bool is_address = offset >= MAILBOX_AT && offset < MAILBOX_AT + MAILBOX_CONTROL;
	json_object *record = trace_begin(type, reg->name);

	trace_field(record, "offset", offset - reg->offset);
	(is_address ? trace_address : trace_field)(record, "value", value);
	trace_end(record);
}

u64 regs_read(unsigned int bar, u64 offset, unsigned int size)
{
	const struct reg *reg = find_reg(offset, size);
	u64 value;

	count("registers", "reads");
	if (!reg)
		return UINT64_MAX;
	value = offset < MAILBOX_AT ? reg->value : load_le(mailbox + offset - MAILBOX_AT, size);
	trace_access("register-read", reg, offset, value);
	return value;
}

void device_clear(void)
{
	channel_close();
	objects_clear();
	memset(&device, 0, sizeof(device));
}

/* Closing the channel ends all that was made through it, and so is the device's own reset. */
static void reset(bool check)
{
	json_object *record = trace_begin("reset", "device");

	/* A reset would hide leaks, so the trace keeps what it swept away. */
	inspect_objects(put_object(record, "objects"));
	trace_end(record);
	count("resets", "device");
	if (check && pci_is_master())
		objects_check_mapped();
	device_clear();
}

static bool open_channel(void)
{
	u64 nibbles = load_le(mailbox + MAILBOX_TOP_NIBBLES, 2), pages[MAILBOX_PAGES];
	unsigned int vector = load_le(mailbox + MAILBOX_VECTOR, 2);

	if (vector >= VECTORS)
		return refuse("register-value", "the channel is given vector %u", vector);
	if (!pci_is_master())
		return refuse("device-state", "the channel is opened while bus mastering is off");
	for (int i = 0; i < MAILBOX_PAGES; i++, nibbles >>= 4)
		pages[i] = (load_le(mailbox + i * MAILBOX_PAGE_BYTES, MAILBOX_PAGE_BYTES) |
			    (nibbles & 15) << 8 * MAILBOX_PAGE_BYTES) << MANA_HW_PAGE_SHIFT;
	return channel_open(pages, vector);
}

static bool serve_mailbox(u32 control)
{
	u32 request = control & ~MAILBOX_RESET;
	/* A driver that got no answers has had to free its memory without them. */
	bool answering = !device.halted && !fault_firmware_dead();

	if (request != MAILBOX_OPEN && request != MAILBOX_CLOSE)
		return refuse("register-value", "%#x written to the mailbox's control word",
			      control);
	if (!fault_note_reset(false))
		return false;
	if (device.open)
		reset(answering && request == MAILBOX_CLOSE);
	return request == MAILBOX_CLOSE || open_channel();
}

static void write_mailbox(u64 offset, u32 value)
{
	if (offset == MAILBOX_CONTROL)
		value = (u8)value | MAILBOX_IS_REPLY |
			field_put(MAILBOX_STATUS, serve_mailbox(value) ? 0 : MAILBOX_FAILED);
	store_le(mailbox + offset, sizeof(value), value);
}

void regs_write(unsigned int bar, u64 offset, unsigned int size, u64 value)
{
	const struct reg *reg;

	if (offset >= DOORBELLS_AT) {
		if (size == sizeof(u64))
			doorbell_write(offset - DOORBELLS_AT, value);
		else
			violation("access-size", "a doorbell of %u bytes at %#" PRIx64, size,
				  offset);
		return;
	}
	count("registers", "writes");
	reg = find_reg(offset, size);
	if (!reg)
		return;
	trace_access("register-write", reg, offset, value);
	if (reg->offset == MAILBOX_AT)
		write_mailbox(offset - MAILBOX_AT, value);
	else
		violation("register-read-only", "a write to %s", reg->name);
}
