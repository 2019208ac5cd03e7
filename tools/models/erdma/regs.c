// SPDX-License-Identifier: GPL-2.0-only
/* The registers of BAR 0, and the start and reset that they command. */
#include "erdma.h"

#define DEVICE_VERSION	1
#define DEFAULT_MTU	1500
#define MAX_RING_DEPTH	32768	/* indices are 16 bits wide */

enum reg_kind {
	REG_READ_ONLY,
	REG_PLAIN,
	REG_ADDRESS,
};

static const struct reg {
	const char *name;
	u32 offset, size;
	enum reg_kind kind;
} regs[] = {
	{ "VERSION", ERDMA_REG_VERSION, 4, REG_READ_ONLY },
	{ "PROTOCOL", ERDMA_REG_PROTOCOL, 4, REG_READ_ONLY },
	{ "CONTROL", ERDMA_REG_CONTROL, 4, REG_PLAIN },
	{ "STATUS", ERDMA_REG_STATUS, 4, REG_READ_ONLY },
	{ "MAC_LOW", ERDMA_REG_MAC_LOW, 4, REG_READ_ONLY },
	{ "MAC_HIGH", ERDMA_REG_MAC_HIGH, 4, REG_READ_ONLY },
	{ "CMD_SQ_ADDR_LOW", ERDMA_REG_CMD_SQ_ADDR, 4, REG_ADDRESS },
	{ "CMD_SQ_ADDR_HIGH", ERDMA_REG_CMD_SQ_ADDR + 4, 4, REG_ADDRESS },
	{ "CMD_CQ_ADDR_LOW", ERDMA_REG_CMD_CQ_ADDR, 4, REG_ADDRESS },
	{ "CMD_CQ_ADDR_HIGH", ERDMA_REG_CMD_CQ_ADDR + 4, 4, REG_ADDRESS },
	{ "CMD_DEPTH", ERDMA_REG_CMD_DEPTH, 4, REG_PLAIN },
	{ "CMD_EQ_DEPTH", ERDMA_REG_CMD_EQ_DEPTH, 4, REG_PLAIN },
	{ "CMD_EQ_ADDR_LOW", ERDMA_REG_CMD_EQ_ADDR, 4, REG_ADDRESS },
	{ "CMD_EQ_ADDR_HIGH", ERDMA_REG_CMD_EQ_ADDR + 4, 4, REG_ADDRESS },
	{ "AEQ_ADDR_LOW", ERDMA_REG_AEQ_ADDR, 4, REG_ADDRESS },
	{ "AEQ_ADDR_HIGH", ERDMA_REG_AEQ_ADDR + 4, 4, REG_ADDRESS },
	{ "AEQ_DEPTH", ERDMA_REG_AEQ_DEPTH, 4, REG_PLAIN },
	{ "DIRECT_GROUPS", ERDMA_REG_DIRECT_GROUPS, 4, REG_READ_ONLY },
	{ "CMD_SQ_RECORD", ERDMA_REG_CMD_SQ_RECORD, 8, REG_ADDRESS },
	{ "CMD_CQ_RECORD", ERDMA_REG_CMD_CQ_RECORD, 8, REG_ADDRESS },
	{ "CMD_EQ_RECORD", ERDMA_REG_CMD_EQ_RECORD, 8, REG_ADDRESS },
	{ "AEQ_RECORD", ERDMA_REG_AEQ_RECORD, 8, REG_ADDRESS },
};

static const struct reg *find_reg(u64 offset, unsigned int size)
{
	for (const struct reg *reg = regs; reg < regs + ARRAY_SIZE(regs); reg++) {
		if (offset - reg->offset >= reg->size)
			continue;
		if (offset == reg->offset && size == reg->size)
			return reg;
		violation("access-size", "%u bytes at %#" PRIx64 ", in %s, which has %u",
			  size, offset, reg->name, reg->size);
		return NULL;
	}
	violation("register-unknown", "no register to access at %#" PRIx64, offset);
	return NULL;
}

static void trace_access(const char *type, const struct reg *reg, u64 value)
{
	json_object *record = trace_begin(type, reg->name);

	(reg->kind == REG_ADDRESS ? trace_address : trace_field)(record, "value", value);
	trace_end(record);
}

static u64 reg_value(u32 offset, unsigned int size)
{
	switch (offset) {
	case ERDMA_REG_VERSION:
		return DEVICE_VERSION;
	case ERDMA_REG_PROTOCOL:
		return settings.mode;
	case ERDMA_REG_STATUS:
		return device.status;
	case ERDMA_REG_MAC_LOW:
		return load_be(port_mac + 2, 4);
	case ERDMA_REG_MAC_HIGH:
		return load_be(port_mac, 2);
	default:
		return load_le(device.regs + offset, size);
	}
}

u64 regs_read(unsigned int bar, u64 offset, unsigned int size)
{
	const struct reg *reg = find_reg(offset, size);

	count("registers", "reads");
	if (!reg)
		return UINT64_MAX;
	trace_access("register-read", reg, reg_value(offset, size));
	return reg_value(offset, size);
}

static void close_fixed_rings(void)
{
	ring_close(&device.cmd.ring);
	ring_close(&device.cmd.cq.ring);
	ring_close(&device.eqs[0].ring);
	ring_close(&device.aeq.ring);
}

static bool open_fixed_ring(struct ring *ring, const char *name, u32 entry_size,
			    u32 addr_reg, u32 depth_reg, u32 record_reg)
{
	*ring = (struct ring){
		.name = name, .entry_size = entry_size, .depth = reg_value(depth_reg, 4),
		.record = reg_value(record_reg, 8), .device_writes = ring != &device.cmd.ring,
	};
	if (!is_power_of_2(ring->depth) || ring->depth > MAX_RING_DEPTH)
		return refuse("queue-layout", "%s has a depth of %u", name, ring->depth);
	return ring_open_flat(ring, reg_value(addr_reg, 8));
}

static void initialise(void)
{
	if (device_running()) {
		violation("device-state", "init while running, without a reset");
		return;
	}
	if (fault_firmware_dead())
		return;
	if (!open_fixed_ring(&device.cmd.ring, "the command SQ", ERDMA_BLOCK_SIZE,
			     ERDMA_REG_CMD_SQ_ADDR, ERDMA_REG_CMD_DEPTH, ERDMA_REG_CMD_SQ_RECORD) ||
	    !open_fixed_ring(&device.cmd.cq.ring, "the command CQ", sizeof(struct erdma_reply),
			     ERDMA_REG_CMD_CQ_ADDR, ERDMA_REG_CMD_DEPTH, ERDMA_REG_CMD_CQ_RECORD) ||
	    !open_fixed_ring(&device.eqs[0].ring, "the command EQ", sizeof(struct erdma_eqe),
			     ERDMA_REG_CMD_EQ_ADDR, ERDMA_REG_CMD_EQ_DEPTH,
			     ERDMA_REG_CMD_EQ_RECORD) ||
	    !open_fixed_ring(&device.aeq.ring, "the AEQ", sizeof(struct erdma_eqe),
			     ERDMA_REG_AEQ_ADDR, ERDMA_REG_AEQ_DEPTH, ERDMA_REG_AEQ_RECORD)) {
		close_fixed_rings();
		return;
	}
	device.cmd.cq.eq = &device.eqs[0];
	device.eqs[0].armed = true;
	device.aeq.armed = true;
	device.status = ERDMA_CONTROL_INIT;
}

/* Up to its reset the device could have touched any of this. */
static void check_all_mapped(void)
{
	ring_check_mapped(&device.cmd.ring);
	ring_check_mapped(&device.cmd.cq.ring);
	ring_check_mapped(&device.aeq.ring);
	for (int i = 0; i < ERDMA_MAX_VECTORS; i++)
		ring_check_mapped(&device.eqs[i].ring);
	for (int i = 0; i < MAX_CQS; i++)
		if (device.cqs[i])
			ring_check_mapped(&device.cqs[i]->ring);
	for (int i = 0; i < MAX_QPS; i++)
		if (device.qps[i])
			qp_check_mapped(device.qps[i]);
	for (int i = 0; i < MAX_MRS; i++)
		if (device.mrs[i])
			mr_check_mapped(device.mrs[i]);
}

void device_clear(void)
{
	for (int i = 0; i < MAX_QPS; i++)
		if (device.qps[i])
			qp_free(device.qps[i]);
	for (int i = 0; i < MAX_CQS; i++)
		if (device.cqs[i])
			cq_free(device.cqs[i]);
	for (int i = 0; i < MAX_MRS; i++)
		free(device.mrs[i]);
	for (size_t i = 0; i < ARRAY_SIZE(device.ahs); i++)
		free(device.ahs[i]);
	for (int i = 1; i < ERDMA_MAX_VECTORS; i++)
		ring_close(&device.eqs[i].ring);
	close_fixed_rings();
	timer_cancel(&device.cmd.delay);
	memset(&device, 0, sizeof(device));
	device.mtu = DEFAULT_MTU;
}

static void reset(void)
{
	json_object *record;

	if (!fault_note_reset(false))
		return;
	/* A reset would hide leaks, so the trace keeps what it swept away. */
	record = trace_begin("reset", "device");
	inspect_objects(put_object(record, "objects"));
	trace_end(record);
	count("resets", "device");
	if (pci_is_master())
		check_all_mapped();
	device_clear();
	device.status = ERDMA_CONTROL_RESET;
}

static void write_control(u32 value)
{
	if (value == ERDMA_CONTROL_RESET)
		reset();
	else if (value == ERDMA_CONTROL_INIT)
		initialise();
	else
		violation("register-value", "%#x written to CONTROL", value);
}

void regs_write(unsigned int bar, u64 offset, unsigned int size, u64 value)
{
	const struct reg *reg;

	if (is_doorbell(offset)) {
		if (size == ERDMA_RECORD_SIZE)
			doorbell_write(offset, value);
		else
			violation("access-size", "a doorbell of %u bytes at %#" PRIx64, size,
				  offset);
		return;
	}
	count("registers", "writes");
	reg = find_reg(offset, size);
	if (!reg)
		return;
	trace_access("register-write", reg, value);
	if (reg->kind == REG_READ_ONLY)
		violation("register-read-only", "a write to %s", reg->name);
	else if (offset == ERDMA_REG_CONTROL)
		write_control(value);
	else if (device_running())
		violation("device-state", "%s written while running", reg->name);
	else
		store_le(device.regs + offset, size, value);
}
