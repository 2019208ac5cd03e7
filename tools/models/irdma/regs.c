// SPDX-License-Identifier: GPL-2.0-only
/* The RDMA function's registers and doorbells. */
#include "function.h"

#define GEN2_BLOCK_START	0x500000
#define GEN2_BLOCK_SIZE		0x40000
#define GEN1_BLOCK_START	0x8000
#define GEN1_BLOCK_SIZE		0x8000

enum reg_kind {
	REG_READ_ONLY,
	REG_PLAIN,
	REG_ADDRESS,
	REG_DOORBELL,
};

#define BOTH(name)	IRDMA_GEN2_##name, IRDMA_GEN1_##name
#define REG(name, kind)	{ #name, BOTH(REG_##name), kind }
#define USER(at)	IRDMA_GEN2_USER_PAGE + (at), IRDMA_GEN1_USER_PAGE + (at)

/* The rest of this file knows a register by its offset in generation 2. */
static const struct reg {
	const char *name;
	u32 offset;
	u32 gen1_offset;	/* 0 if it has none */
	enum reg_kind kind;
} regs[] = {
	{ "sq", BOTH(REG_SQ_DB), REG_DOORBELL },
	{ "sq", USER(IRDMA_USER_SQ_DB), REG_DOORBELL },
	{ "cq", BOTH(REG_CQ_ARM), REG_DOORBELL },
	{ "cq", USER(IRDMA_USER_CQ_ARM), REG_DOORBELL },
	{ "cq_ack", BOTH(REG_CQ_ACK), REG_DOORBELL },
	{ "command", BOTH(REG_CMD_DB), REG_DOORBELL },
	{ "aeq", BOTH(REG_AEQ_RETURN), REG_DOORBELL },
	REG(BAR_LAYOUT, REG_READ_ONLY),
	REG(CMD_TAIL, REG_PLAIN),
	REG(CMD_STATUS, REG_PLAIN),
	REG(CMD_SETUP_LOW, REG_ADDRESS),
	REG(CMD_SETUP_HIGH, REG_ADDRESS),
	REG(CMD_ERROR, REG_READ_ONLY),
	REG(PAGE_FORGET, REG_ADDRESS),
	{ "HMC_ERROR_INFO", IRDMA_GEN2_REG_HMC_ERROR_INFO, 0, REG_READ_ONLY },
	{ "HMC_ERROR_DATA", IRDMA_GEN2_REG_HMC_ERROR_DATA, 0, REG_READ_ONLY },
	REG(CRITICAL, REG_READ_ONLY),
	{ "CPU_STATUS0", BOTH(REG_CPU_STATUS(0)), REG_READ_ONLY },
	{ "CPU_STATUS1", BOTH(REG_CPU_STATUS(1)), REG_READ_ONLY },
	{ "CPU_STATUS2", BOTH(REG_CPU_STATUS(2)), REG_READ_ONLY },
};

static struct {
	u32 setup_high, critical, hmc_info, hmc_data;
	/* A reset has taken the queues from under a driver, which cannot know that yet. */
	bool orphaned;
} latched;

void regs_reset(void)
{
	bool orphaned = latched.orphaned || function.up;

	memset(&latched, 0, sizeof(latched));
	latched.orphaned = orphaned;
}

void regs_set_critical(u32 code)
{
	latched.critical = code;
}

void regs_set_hmc_error(u32 info, u32 data)
{
	latched.hmc_info = info;
	latched.hmc_data = data;
}

static const struct reg *reg_at(u64 offset)
{
	for (const struct reg *reg = regs; reg < regs + ARRAY_SIZE(regs); reg++) {
		u32 start = rdma_is_gen1() ? reg->gen1_offset : reg->offset;

		if (start && offset - start < sizeof(u32))
			return reg;
	}
	return NULL;
}

static bool is_ours(u64 offset)
{
	if (rdma_is_gen1() ? offset - GEN1_BLOCK_START < GEN1_BLOCK_SIZE :
			     offset - GEN2_BLOCK_START < GEN2_BLOCK_SIZE)
		return true;
	return offset - OF_GENERATION(IRDMA_GEN2, USER_PAGE) < IRDMA_PAGE_SIZE ||
	       stats_has_register(offset) || reg_at(offset);
}

static const struct reg *find_reg(u64 offset, unsigned int size)
{
	const struct reg *reg = reg_at(offset);

	if (reg && size == sizeof(u32))
		return reg;
	if (reg)
		violation("access-size", "%u bytes at %#" PRIx64 ", in %s", size, offset,
			  reg->name);
	else
		violation("register-unknown", "no register to access at %#" PRIx64, offset);
	return NULL;
}

static void trace_access(const char *type, const struct reg *reg, u32 value)
{
	json_object *record = trace_begin(type, reg->name);

	if (reg->kind == REG_ADDRESS)
		trace_address(record, "value", value);
	else if (reg->kind == REG_DOORBELL || reg->offset == IRDMA_GEN2_REG_CMD_TAIL)
		trace_id(record, "value", value);
	else
		trace_field(record, "value", value);
	trace_end(record);
}

static u32 value_of(const struct reg *reg)
{
	switch (reg->offset) {
	case IRDMA_GEN2_REG_BAR_LAYOUT:
		return field_put(IRDMA_BAR_DOORBELLS, IRDMA_BAR_DOORBELLS_4M);
	case IRDMA_GEN2_REG_CMD_TAIL:
		return function.tail;
	case IRDMA_GEN2_REG_CMD_STATUS:
		return function.status;
	case IRDMA_GEN2_REG_CMD_ERROR:
		return function.error;
	case IRDMA_GEN2_REG_HMC_ERROR_INFO:
		return latched.hmc_info;
	case IRDMA_GEN2_REG_HMC_ERROR_DATA:
		return latched.hmc_data;
	case IRDMA_GEN2_REG_CRITICAL:
		return latched.critical;
	case IRDMA_GEN2_REG_CPU_STATUS(0) ... IRDMA_GEN2_REG_CPU_STATUS(IRDMA_CPUS - 1):
		return IRDMA_CPU_READY;
	}
	violation("register-unknown", "%s cannot be read", reg->name);
	return UINT32_MAX;
}

bool rdma_read(u64 offset, unsigned int size, u64 *value)
{
	const struct reg *reg;

	if (!is_ours(offset))
		return false;
	if (stats_has_register(offset)) {
		*value = stats_read_register(offset, size);
		return true;
	}
	count("registers", "reads");
	reg = find_reg(offset, size);
	*value = reg ? value_of(reg) : UINT64_MAX;
	if (reg)
		trace_access("register-read", reg, *value);
	return true;
}

static void *rung_object(enum kind kind, const char *name, u32 id)
{
	void *object = object_find(kind, id);

	if (!object)
		violation("doorbell-queue", "there is no %s %u", name, id);
	return object;
}

static void ring_doorbell(const struct reg *reg, u32 value)
{
	struct qp *qp;
	struct cq *cq;

	switch (reg->offset) {
	case IRDMA_GEN2_REG_SQ_DB:
	case IRDMA_GEN2_USER_PAGE + IRDMA_USER_SQ_DB:
		qp = rung_object(KIND_QP, "QP", value);
		if (qp) {
			qp->awake = true;
			qp_kick(qp);
		}
		break;
	case IRDMA_GEN2_REG_CQ_ARM:
	case IRDMA_GEN2_USER_PAGE + IRDMA_USER_CQ_ARM:
		cq = rung_object(KIND_CQ, "CQ", value);
		if (cq)
			cq_arm(cq);
		break;
	case IRDMA_GEN2_REG_CQ_ACK:
		/* A CEQE may outlive its CQ. */
		cq = object_find(KIND_CQ, value);
		if (cq)
			cq_acknowledge(cq);
		else if (value >= function.tables[IRDMA_FPM_CQ].count)
			violation("doorbell-queue", "there can be no CQ %u", value);
		break;
	case IRDMA_GEN2_REG_CMD_DB:
		cmdq_doorbell(value);
		break;
	case IRDMA_GEN2_REG_AEQ_RETURN:
		aeq_return(value);
		break;
	}
}

static void write_doorbell(const struct reg *reg, u32 value)
{
	count("doorbells", reg->name);
	if (trace_data_path)
		trace_access("doorbell", reg, value);
	if (function.up)
		ring_doorbell(reg, value);
	else if (latched.orphaned)
		count("dropped", "doorbells_after_reset");
	else if (reg->offset != IRDMA_GEN2_REG_CMD_DB || value)
		violation("device-state", "doorbell %s before the command queue is up", reg->name);
}

static void write_setup(u64 address)
{
	if (fault_firmware_dead())
		return;
	if (!address) {
		function_clear(true);
	} else if (function.up) {
		violation("device-state", "the command queue is set up while it runs");
	} else {
		latched.orphaned = false;
		cmdq_start(address);
	}
}

static void write_zero(const struct reg *reg, u32 *state, u32 value)
{
	if (value)
		violation("register-value", "%s takes only 0, not %#x", reg->name, value);
	else if (function.up)
		violation("device-state", "%s is written while the command queue runs", reg->name);
	else
		*state = 0;
}

static void write_register(const struct reg *reg, u32 value)
{
	trace_access("register-write", reg, value);
	switch (reg->offset) {
	case IRDMA_GEN2_REG_CMD_TAIL:
		write_zero(reg, &function.tail, value);
		break;
	case IRDMA_GEN2_REG_CMD_STATUS:
		write_zero(reg, &function.status, value);
		break;
	case IRDMA_GEN2_REG_CMD_SETUP_HIGH:
		latched.setup_high = value;
		break;
	case IRDMA_GEN2_REG_CMD_SETUP_LOW:
		write_setup((u64)latched.setup_high << 32 | value);
		break;
	case IRDMA_GEN2_REG_PAGE_FORGET:
		hmc_forget_page(value);
		break;
	default:
		violation("register-read-only", "%s cannot be written", reg->name);
	}
}

bool rdma_write(u64 offset, unsigned int size, u64 value)
{
	const struct reg *reg;

	if (!is_ours(offset))
		return false;
	reg = find_reg(offset, size);
	if (reg && reg->kind == REG_DOORBELL) {
		write_doorbell(reg, value);
		return true;
	}
	count("registers", "writes");
	if (reg)
		write_register(reg, value);
	return true;
}
