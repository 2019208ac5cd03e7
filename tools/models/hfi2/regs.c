// SPDX-License-Identifier: GPL-2.0-only
/* Storage for a chip's registers, and the way from an access to whatever serves it. */
#include "hfi2.h"

/* How far ERROR_ROWS() puts each behind the status. */
#define STATUS_ROW_OF_ENABLE		1
#define STATUS_ROW_OF_CLEAR		2

#define DOORBELL			(REG_DATA_PATH | REG_DOORBELL)

struct row {
	const struct reg *reg;
	u32 count, stride, outer, span;
	u64 *values;
};

static const struct {
	void (*write)(const struct access *access);
	u64 (*read)(const struct access *access);
	unsigned int flags;
	u64 place;	/* the bits that only name a queue, a vector, or a place in memory */
} roles[ROLES] = {
	[ROLE_CORE_CTRL] = { freeze_write_ctrl, .flags = REG_PULSE },
	[ROLE_CORE_STATUS] = { .flags = REG_READ_ONLY },
	[ROLE_INT_STATUS] = { .flags = REG_READ_ONLY | REG_DATA_PATH },
	[ROLE_INT_ENABLE] = { irq_write_enable, .place = UINT64_MAX },
	[ROLE_INT_CLEAR] = { irq_write_clear, NULL, REG_PULSE | REG_DATA_PATH, UINT64_MAX },
	[ROLE_INT_FORCE] = { irq_write_force, NULL, REG_PULSE | REG_DATA_PATH, UINT64_MAX },
	[ROLE_INT_MAP] = { .place = UINT64_MAX },
	[ROLE_QP_MAP] = { .place = UINT64_MAX },
	[ROLE_SEND_CTRL] = { egress_write_ctrl },
	[ROLE_EGRESS_ERR_INFO] = { .flags = REG_WRITE_CLEARS },
	[ROLE_SEND_RATE] = { congestion_write_rate },
	[ROLE_VL_CREDITS] = { egress_write_credits },
	[ROLE_RECV_CTRL] = { ingress_write_ctrl },
	[ROLE_RECV_STATUS] = { .flags = REG_READ_ONLY },
	[ROLE_PIO_INIT] = { pio_write_init, NULL, REG_PULSE, HFI2_PIO_INIT_CTXT },
	[ROLE_SC_CTRL] = { pio_write_ctrl, .place = GENMASK_ULL(47, 32) },
	[ROLE_SC_STATUS] = { .flags = REG_READ_ONLY },
	[ROLE_SC_CREDIT_CTRL] = { .flags = REG_DATA_PATH },
	[ROLE_SC_CREDIT_STATUS] = { NULL, pio_read_credits, REG_READ_ONLY | REG_DATA_PATH },
	[ROLE_SC_CREDIT_ADDRESS] = { .flags = REG_ADDRESS },
	[ROLE_SC_CREDIT_FORCE] = { pio_write_force, .flags = REG_DATA_PATH },
	[ROLE_SC_EGRESS] = { NULL, pio_read_egress, REG_READ_ONLY },
	[ROLE_SDMA_CTRL] = { sdma_write_ctrl },
	[ROLE_SDMA_STATUS] = { .flags = REG_READ_ONLY },
	[ROLE_SDMA_RING_ADDRESS] = { .flags = REG_ADDRESS },
	[ROLE_SDMA_RING] = { sdma_write_ring },
	[ROLE_SDMA_TAIL] = { sdma_write_tail, NULL, DOORBELL, HFI2_SDMA_RING_ENTRIES },
	[ROLE_SDMA_HEAD] = { .flags = REG_READ_ONLY | REG_DATA_PATH },
	[ROLE_SDMA_HEAD_ADDRESS] = { .flags = REG_ADDRESS },
	[ROLE_SDMA_PROGRESS] = { .flags = REG_DATA_PATH },
	[ROLE_RC_CTRL] = { recv_write_ctrl },
	[ROLE_RC_HEADER_ADDRESS] = { .flags = REG_ADDRESS },
	[ROLE_RC_TAIL_ADDRESS] = { .flags = REG_ADDRESS },
	[ROLE_RC_TIMEOUT] = { .flags = REG_DATA_PATH },
	[ROLE_RC_TAIL] = { .flags = REG_READ_ONLY | REG_DATA_PATH },
	[ROLE_RC_HEAD] = { recv_write_head, NULL, DOORBELL, HFI2_RC_HEAD_DWORDS },
	[ROLE_RC_EAGER_TAIL] = { .flags = REG_READ_ONLY | REG_DATA_PATH },
	[ROLE_RC_EAGER_HEAD] = { recv_write_eager_head, NULL, DOORBELL, UINT16_MAX },
	[ROLE_RC_EAGER] = { .place = UINT16_MAX },
	[ROLE_ARRAY] = { recv_write_array, .flags = REG_DATA_PATH | REG_ADDRESS },
};

static struct row *rows;
static size_t row_count;
static struct row *by_role[ROLES];

static u64 *slot_of(const struct row *row, unsigned int outer, unsigned int index)
{
	static u64 absent;

	if (row && row->outer == 1)
		outer = 0;
	if (row && outer < row->outer && index < row->count)
		return row->values + (size_t)outer * row->count + index;
	absent = 0;
	return &absent;
}

bool has_reg(enum role role)
{
	return by_role[role];
}

unsigned int reg_count(enum role role)
{
	return by_role[role] ? by_role[role]->count : 0;
}

u64 *reg_of(enum role role, unsigned int outer, unsigned int index)
{
	return slot_of(by_role[role], outer, index);
}

u64 *reg(enum role role, unsigned int index)
{
	return reg_of(role, 0, index);
}

u8 reg_byte(enum role role, unsigned int outer, unsigned int n)
{
	return *reg_of(role, outer, n / 8) >> n % 8 * 8;
}

static struct row *locate(u32 offset, struct access *access)
{
	for (struct row *row = rows; row < rows + row_count; row++) {
		u32 within = offset - row->reg->offset, outer = 0;

		if (within >= row->span)
			continue;
		if (row->outer > 1) {
			outer = within / row->reg->outer_stride;
			within %= row->reg->outer_stride;
		}
		if (within % row->stride || within / row->stride >= row->count)
			continue;
		*access = (struct access){ offset, outer, within / row->stride };
		access->slot = slot_of(row, outer, access->index);
		access->old = *access->slot;
		return row;
	}
	return NULL;
}

bool reg_exists(u32 offset)
{
	struct access access;

	return locate(offset, &access);
}

u64 *reg_at(u32 offset)
{
	struct access access;

	return locate(offset, &access) ? access.slot : slot_of(NULL, 0, 0);
}

static void raise_in(const struct row *status, unsigned int outer, unsigned int index, u64 bits)
{
	*slot_of(status, outer, index) |= bits;
	if (bits & *slot_of(status + STATUS_ROW_OF_ENABLE, outer, index))
		irq_raise(status->reg->irq + index);
}

void error_raise(enum role role, unsigned int index, u64 bits)
{
	if (by_role[role])
		raise_in(by_role[role], 0, index, bits);
}

void error_raise_at(u32 offset, u64 bits)
{
	struct access access;
	const struct row *row = locate(offset, &access);

	if (row)
		raise_in(row, access.outer, access.index, bits);
}

static unsigned int flags_of(const struct row *row)
{
	return row->reg->flags | roles[row->reg->role].flags;
}

static void trace_access(const char *type, const struct row *row, const struct access *access)
{
	u64 place = roles[row->reg->role].place;
	json_object *record;

	if (flags_of(row) & REG_DATA_PATH && !trace_data_path)
		return;
	record = trace_begin(type, row->reg->name);
	if (row->outer > 1)
		trace_id(record, "outer", access->outer);
	if (row->count > 1)
		trace_id(record, "index", access->index);
	if (place)
		trace_address(record, "place", access->value & place);
	if (flags_of(row) & REG_ADDRESS)
		trace_address(record, "value", access->value);
	else
		trace_field(record, "value", access->value & ~place);
	trace_end(record);
}

static const struct row *reach(u32 offset, struct access *access, const char *verb)
{
	const struct row *row = locate(offset, access);

	if (!row)
		violation("register-unknown", "%s at %#x", verb, offset);
	else if (chip->allows && !chip->allows(offset, row->reg->name))
		return NULL;
	return row;
}

u64 regs_read(u32 offset)
{
	struct access access;
	const struct row *row = reach(offset, &access, "read");
	u64 (*read)(const struct access *access);

	count("registers", "reads");
	if (!row)
		return 0;
	read = row->reg->read ?: roles[row->reg->role].read;
	access.value = read ? read(&access) : access.old;
	trace_access("register-read", row, &access);
	return access.value;
}

void regs_write(u32 offset, u64 value)
{
	struct access access;
	const struct row *row = reach(offset, &access, "write");
	unsigned int flags;

	count("registers", "writes");
	if (!row)
		return;
	flags = flags_of(row);
	access.value = value;
	trace_access(flags & REG_DOORBELL ? "doorbell" : "register-write", row, &access);
	if (flags & REG_READ_ONLY) {
		violation("register-read-only", "%s, at %#x", row->reg->name, offset);
		return;
	}

	if (flags & REG_ERR_CLEAR)
		*slot_of(row - STATUS_ROW_OF_CLEAR, access.outer, access.index) &= ~value;
	else if (flags & REG_WRITE_CLEARS)
		*access.slot &= ~value;
	else if (!(flags & REG_PULSE))
		*access.slot = value;
	if (flags & REG_ERR_ENABLE) {
		const struct row *status = row - STATUS_ROW_OF_ENABLE;

		raise_in(status, access.outer, access.index,
			 *slot_of(status, access.outer, access.index) & ~access.old);
	}

	if (roles[row->reg->role].write)
		roles[row->reg->role].write(&access);
	if (row->reg->write)
		row->reg->write(&access);
}

static void fill_row(struct row *row)
{
	size_t total = (size_t)row->outer * row->count;

	if (row->reg->initial) {
		for (size_t i = 0; i < total; i++)
			row->values[i] = row->reg->initial;
		return;
	}
	/* Reading first keeps the untouched pages of a large array out of memory. */
	for (size_t i = 0; i < total; i++)
		if (row->values[i])
			row->values[i] = 0;
}

static void make_rows(void)
{
	while (chip->regs[row_count].name)
		row_count++;
	rows = zalloc(row_count * sizeof(*rows));
	for (size_t i = 0; i < row_count; i++) {
		const struct reg *from = &chip->regs[i];
		struct row *row = &rows[i];

		*row = (struct row){ from, from->count ?: 1, from->stride ?: 8, from->outer ?: 1 };
		row->span = (row->outer - 1) * from->outer_stride + row->count * row->stride;
		row->values = zalloc((size_t)row->outer * row->count * sizeof(u64));
		if (from->initial)
			fill_row(row);
		if (from->role)
			by_role[from->role] = row;
	}
}

void regs_reset_range(u32 first, u32 end)
{
	for (struct row *row = rows; row < rows + row_count; row++)
		if (row->reg->offset >= first && row->reg->offset < end &&
		    !(row->reg->flags & REG_LASTING))
			fill_row(row);
}

void regs_reset(void)
{
	if (rows)
		regs_reset_range(0, UINT32_MAX);
	else
		make_rows();
}

void regs_free(void)
{
	for (size_t i = 0; i < row_count; i++)
		free(rows[i].values);
	free(rows);
}
