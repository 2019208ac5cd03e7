// SPDX-License-Identifier: GPL-2.0-only
/* Keeps, checks and traces the registers of the chip's table. */
#include "port.h"

/* Sparse: only the pages that hold a register are ever touched. */
static u8 file[PORT_BAR_SIZE];

u32 port_reg_get(u32 offset)
{
	return load_le(file + offset, sizeof(u32));
}

void port_reg_set(u32 offset, u32 value)
{
	store_le(file + offset, sizeof(u32), value);
}

void port_reg_count(u32 offset, u64 more)
{
	store_le(file + offset, sizeof(u64), load_le(file + offset, sizeof(u64)) + more);
}

static u32 width(const struct port_reg *reg)
{
	return reg->kind == PORT_REG_COUNTER ? sizeof(u64) : sizeof(u32);
}

static u32 extent(const struct port_reg *reg)
{
	return (reg->count ?: 1) * width(reg);
}

bool port_reg_always(u32 index)
{
	return true;
}

void port_regs_reset(bool keep_counters)
{
	for (const struct port_reg *reg = port_chip()->regs; reg->name; reg++) {
		if (keep_counters && reg->kind == PORT_REG_COUNTER)
			continue;
		memset(file + reg->offset, 0, extent(reg));
		port_reg_set(reg->offset, reg->initial);
	}
}

static const struct port_reg *find(u64 offset, unsigned int size)
{
	for (const struct port_reg *reg = port_chip()->regs; reg->name; reg++) {
		if (offset - reg->offset >= extent(reg))
			continue;
		if (size == sizeof(u32) || size == width(reg))
			return reg;
		violation("access-size", "%u bytes at %#" PRIx64 ", in %s", size, offset,
			  reg->name);
		return NULL;
	}
	violation("register-unknown", "no register to access at %#" PRIx64, offset);
	return NULL;
}

static u32 index_of(const struct port_reg *reg, u64 offset)
{
	return (offset - reg->offset) / width(reg);
}

/* The Ethernet driver polls, so its accesses are kept apart from what tests compare. */
static void note(const struct port_reg *reg, u64 offset, bool write, u64 value)
{
	static const char *const types[2][2] = {
		{ "port-register-read", "port-register-write" },
		{ "register-read", "register-write" },
	};
	bool rdma = reg->serves_rdma && reg->serves_rdma(index_of(reg, offset));
	json_object *record;

	count(rdma ? "registers" : "port_registers", write ? "writes" : "reads");
	if (!rdma && !trace_data_path)
		return;
	record = trace_begin(types[rdma][write], reg->name);
	trace_id(record, "index", index_of(reg, offset));
	trace_field(record, "value", value);
	trace_end(record);
}

u64 port_regs_read(u64 offset, unsigned int size)
{
	const struct port_reg *reg = find(offset, size);
	u64 value;

	if (!reg)
		return UINT64_MAX;
	value = load_le(file + offset, size);
	note(reg, offset, false, value);
	if (reg->kind == PORT_REG_CLEARED_BY_READ)
		port_reg_set(offset, 0);
	return value;
}

void port_regs_write(u64 offset, unsigned int size, u64 value)
{
	const struct port_reg *reg = find(offset, size);

	if (!reg)
		return;
	if (reg->kind == PORT_REG_PLAIN)
		port_reg_set(offset, value);
	note(reg, offset, true, value);
	if (reg->written)
		reg->written(index_of(reg, offset), value);
	else if (reg->kind != PORT_REG_PLAIN)
		violation("register-read-only", "a write to %s", reg->name);
}
