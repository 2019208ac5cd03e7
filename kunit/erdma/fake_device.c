// SPDX-License-Identifier: GPL-2.0-only
/* The fake's registers, doorbells and rings. */

#include <linux/unaligned.h>

#include "fake.h"

#define REG(offset) fake.regs[(offset) / sizeof(u32)]

struct erdma_fake fake;
const u8 fake_mac[ETH_ALEN] = { 0x02, 0x48, 0x43, 0x41, 0x00, 0x01 };

void fake_device_init(struct kunit *test)
{
	memset(&fake, 0, sizeof(fake));
	spin_lock_init(&fake.lock);
	fake.test = test;
	fake.protocol = ERDMA_PROTOCOL_ROCE;
	fake.refuse = FAKE_NO_COMMAND;
	fake.stats.magic = cpu_to_le16(ERDMA_STATS_MAGIC);

	REG(ERDMA_REG_VERSION) = 1;
	REG(ERDMA_REG_MAC_HIGH) = get_unaligned_be16(fake_mac);
	REG(ERDMA_REG_MAC_LOW) = get_unaligned_be32(fake_mac + 2);

	/* Traced: the model's replies. */
	fake_result(ERDMA_CMD_QUERY_DEVICE)[0] = 0x51400a80f0c25;
	fake_result(ERDMA_CMD_QUERY_DEVICE)[1] = 0xfffff0010080000;
	fake_result(ERDMA_CMD_QUERY_FW)[0] = 0x200;
	fake_result(ERDMA_CMD_ALLOC_DB)[0] = 0x82008100000080;
}

/* Appends an entry whose first word lacks only the @owner bit. */
static void produce(struct fake_ring *ring, const void *entry, size_t size, u32 owner)
{
	u32 *place;

	if (!ring->depth || !fake.master) {
		hca_fake_fail("the device cannot write to this ring");
		return;
	}
	place = hca_fake_bus(ring->dma + ring->written % ring->depth * size, size);
	if (!place)
		return;

	memcpy(place, entry, size);
	if (ring->written++ / ring->depth % 2)
		*place &= ~owner;
	else
		*place |= owner;
}

static void interrupt_if_due(struct fake_ring *eq)
{
	if (!eq->armed || (u16)eq->written == FIELD_GET(ERDMA_EQ_DB_INDEX, eq->doorbell))
		return;

	eq->armed = false;
	if (!READ_ONCE(fake.mute))
		fake_raise(eq == &fake.aeq ? 0 : eq - fake.eq);
}

static void produce_event(struct fake_ring *eq, u32 header, u32 queue)
{
	struct erdma_eqe eqe = { .header = cpu_to_le32(header), .queue = cpu_to_le32(queue) };

	produce(eq, &eqe, sizeof(eqe), (__force u32)cpu_to_le32(ERDMA_OWNER));
	interrupt_if_due(eq);
}

static void announce_replies(void)
{
	struct fake_ring *cq = &fake.cmd_cq;

	if (!cq->armed || cq->written == FIELD_GET(ERDMA_CQ_DB_INDEX, cq->doorbell))
		return;

	cq->armed = false;
	produce_event(&fake.eq[0], 0, 0);
}

static void reply(u32 index, u8 status, const u64 result[2])
{
	struct erdma_reply entry = {
		.header = cpu_to_be32(FIELD_PREP(ERDMA_CQE_QUEUE, ERDMA_QUEUE_CMD) | status),
		.index = cpu_to_be32(index),
	};

	for (int i = 0; i < 2; i++) {
		entry.result[i].low = cpu_to_be32(lower_32_bits(result[i]));
		entry.result[i].high = cpu_to_be32(upper_32_bits(result[i]));
	}
	produce(&fake.cmd_cq, &entry, sizeof(entry), (__force u32)cpu_to_be32(ERDMA_OWNER));
	announce_replies();
}

/* Answers the command whose first block has @index. */
void fake_reply(u32 index, u8 status, u64 result0, u64 result1)
{
	guard(spinlock_irqsave)(&fake.lock);
	reply(index, status, (u64[]) { result0, result1 });
}

/* Adds an entry to a kernel CQ, and raises no event. */
void fake_complete(u32 cqn, const struct erdma_cqe *cqe)
{
	guard(spinlock_irqsave)(&fake.lock);
	produce(&fake.cq[cqn], cqe, sizeof(*cqe), (__force u32)cpu_to_be32(ERDMA_OWNER));
}

void fake_cq_event(u32 cqn)
{
	guard(spinlock_irqsave)(&fake.lock);
	produce_event(&fake.eq[1], cqn, 0);
}

void fake_async_event(u8 type, u32 queue)
{
	guard(spinlock_irqsave)(&fake.lock);
	produce_event(&fake.aeq, FIELD_PREP(ERDMA_EQE_TYPE, type), queue);
}

/* Commands are numbered from 0, through all resets. */
const void *fake_command(unsigned int number)
{
	return fake.log[number % FAKE_LOG];
}

int fake_opcode(unsigned int number)
{
	if (number >= READ_ONCE(fake.commands))
		return FAKE_NO_COMMAND;
	return FIELD_GET(ERDMA_CMD_OPCODE, get_unaligned_le64(fake_command(number)));
}

/* The latest command of a kind. Only the test's own thread may ask. */
const void *fake_last(enum erdma_opcode opcode)
{
	for (unsigned int number = READ_ONCE(fake.commands); number--;)
		if (fake_opcode(number) == opcode)
			return fake_command(number);

	KUNIT_FAIL_AND_ABORT(fake.test, "command %#x was not sent", opcode);
	return NULL;
}

/* A queue whose number is too high can be created, but does not exist afterwards. */
static struct fake_ring *numbered(struct fake_ring *rings, size_t count, u32 number)
{
	static struct fake_ring nowhere;

	nowhere.depth = 0;
	return number < count ? &rings[number] : &nowhere;
}

static void create_eq(const struct erdma_cmd_eq *cmd)
{
	*numbered(fake.eq, FAKE_VECTORS, cmd->eqn) = (struct fake_ring) {
		.dma = le64_to_cpu(cmd->ring),
		.record = get_unaligned_le64(&cmd->record_low),
		.depth = BIT(cmd->log_depth),
		.armed = true,
	};
}

static void create_cq(const struct erdma_cmd_create_cq *cmd)
{
	*numbered(fake.cq, FAKE_QUEUES, le32_get_bits(cmd->id, ERDMA_CQ_CQN)) = (struct fake_ring) {
		.dma = get_unaligned_le64(&cmd->addr_low),
		.record = le64_to_cpu(cmd->record),
		.depth = BIT(le32_get_bits(cmd->id, ERDMA_CQ_LOG_DEPTH)),
	};
}

static void create_qp(const struct erdma_cmd_create_qp *cmd)
{
	u32 qpn = le32_get_bits(cmd->id[ERDMA_QUEUE_SEND], ERDMA_QP_NUMBER);

	for (int q = ERDMA_QUEUE_SEND; q <= ERDMA_QUEUE_RECV; q++)
		*numbered(q ? fake.rq : fake.sq, FAKE_QUEUES, qpn) = (struct fake_ring) {
			.dma = le64_to_cpu(cmd->addr[q]),
			.record = le64_to_cpu(cmd->record[q]),
			.depth = BIT(le32_get_bits(cmd->id[q], ERDMA_QP_LOG_DEPTH)),
		};
}

static void get_stats(const struct erdma_cmd_stats *cmd)
{
	void *buffer = hca_fake_bus(le64_to_cpu(cmd->addr), le32_to_cpu(cmd->length));

	if (buffer)
		memcpy(buffer, &fake.stats, sizeof(fake.stats));
}

static void execute(int opcode, const void *cmd)
{
	u32 word = le32_to_cpu(((const struct erdma_cmd_word *)cmd)->value);

	if (opcode == ERDMA_CMD_CREATE_EQ) {
		create_eq(cmd);
	} else if (opcode == ERDMA_CMD_CREATE_CQ) {
		create_cq(cmd);
	} else if (opcode == ERDMA_CMD_CREATE_QP) {
		create_qp(cmd);
	} else if (opcode == ERDMA_CMD_GET_STATS) {
		get_stats(cmd);
	} else if (opcode == ERDMA_CMD_DESTROY_CQ) {
		numbered(fake.cq, FAKE_QUEUES, word)->depth = 0;
	} else if (opcode == ERDMA_CMD_DESTROY_QP) {
		numbered(fake.sq, FAKE_QUEUES, word)->depth = 0;
		numbered(fake.rq, FAKE_QUEUES, word)->depth = 0;
	}
}

static void take_command(u16 index)
{
	u32 offset = index % fake.cmd_sq.depth * ERDMA_BLOCK_SIZE;
	const void *cmd = hca_fake_bus(fake.cmd_sq.dma + offset, ERDMA_CMD_SIZE);
	bool refused;
	int opcode;

	if (!cmd)
		return;
	memcpy(fake.log[fake.commands % FAKE_LOG], cmd, ERDMA_CMD_SIZE);
	opcode = fake_opcode(fake.commands++);
	if (READ_ONCE(fake.hold))
		return;

	refused = opcode == READ_ONCE(fake.refuse) || (fake.refuse_in && !--fake.refuse_in);
	if (!refused)
		execute(opcode, cmd);
	reply(index, refused, fake_result(opcode));
}

/* Returns false for a doorbell that the device cannot act on. */
static bool ring_doorbell(struct fake_ring *ring, u64 value)
{
	const __le64 *record;

	if (!ring->depth) {
		hca_fake_fail("doorbell %#llx is for no queue", value);
		return false;
	}
	record = hca_fake_bus(ring->record, sizeof(*record));
	if (!record)
		return false;

	if (le64_to_cpu(*record) != value)
		hca_fake_fail("doorbell %#llx is not in its record", value);
	ring->doorbell = value;
	ring->rung++;
	return true;
}

static void ring_commands(u64 value)
{
	u16 index = fake.cmd_sq.doorbell;

	if (!ring_doorbell(&fake.cmd_sq, value))
		return;
	if (value != (u16)(index + ERDMA_CMD_BLOCKS))
		hca_fake_fail("doorbell %#llx does not follow the command at %u", value, index);
	take_command(index);
}

static void ring_eq(struct fake_ring *eq, u64 value)
{
	if (!ring_doorbell(eq, value))
		return;
	eq->armed = value & ERDMA_EQ_DB_ARM;
	interrupt_if_due(eq);
}

/* Returns false if no doorbell is at @offset. */
static bool write_doorbell(unsigned long offset, u64 value)
{
	u32 qpn = FIELD_GET(ERDMA_WQ_DB_QPN, value), cqn = FIELD_GET(ERDMA_CQ_DB_CQN, value);

	switch (offset) {
	case ERDMA_REG_CMD_SQ_DB:
		ring_commands(value);
		return true;
	case ERDMA_REG_CMD_CQ_DB:
		fake.cmd_cq.armed = ring_doorbell(&fake.cmd_cq, value) && (value & ERDMA_CQ_DB_ARM);
		announce_replies();
		return true;
	case ERDMA_REG_AEQ_DB:
		ring_eq(&fake.aeq, value);
		return true;
	case ERDMA_REG_EQ_DB(0):
	case ERDMA_REG_EQ_DB(1):
		ring_eq(&fake.eq[offset == ERDMA_REG_EQ_DB(1)], value);
		return true;
	case ERDMA_KERNEL_SQ_DB:
		ring_doorbell(numbered(fake.sq, FAKE_QUEUES, qpn), value);
		return true;
	case ERDMA_SHARED_RQ_DB:
		ring_doorbell(numbered(fake.rq, FAKE_QUEUES, qpn), value);
		return true;
	case ERDMA_SHARED_CQ_DB:
		ring_doorbell(numbered(fake.cq, FAKE_QUEUES, cqn), value);
		return true;
	}
	return false;
}

static struct fake_ring ring_from_regs(u32 addr, u32 record, u32 depth, bool armed)
{
	return (struct fake_ring) {
		.dma = (u64)REG(addr + 4) << 32 | REG(addr),
		.record = (u64)REG(record + 4) << 32 | REG(record),
		.depth = REG(depth),
		.armed = armed,
	};
}

/* Leaves the function as a kernel that has crashed would. */
void fake_leave_running(void)
{
	REG(ERDMA_REG_STATUS) = ERDMA_CONTROL_INIT;
}

static void control(u32 request)
{
	REG(ERDMA_REG_STATUS) = request;
	if (request == ERDMA_CONTROL_RESET) {
		fake.resets++;
		fake.master_at_reset = fake.master;
		fake.held_at_reset = hca_fake_held();
		fake.cmd_sq.depth = 0;
		return;
	}

	if (request != ERDMA_CONTROL_INIT || !fake.master)
		hca_fake_fail("unexpected request %#x, bus master %d", request, fake.master);
	fake.cmd_sq = ring_from_regs(ERDMA_REG_CMD_SQ_ADDR, ERDMA_REG_CMD_SQ_RECORD,
				     ERDMA_REG_CMD_DEPTH, false);
	fake.cmd_cq = ring_from_regs(ERDMA_REG_CMD_CQ_ADDR, ERDMA_REG_CMD_CQ_RECORD,
				     ERDMA_REG_CMD_DEPTH, false);
	fake.eq[0] = ring_from_regs(ERDMA_REG_CMD_EQ_ADDR, ERDMA_REG_CMD_EQ_RECORD,
				    ERDMA_REG_CMD_EQ_DEPTH, true);
	fake.aeq = ring_from_regs(ERDMA_REG_AEQ_ADDR, ERDMA_REG_AEQ_RECORD, ERDMA_REG_AEQ_DEPTH,
				  true);
}

void erdma_fake_write(u64 value, void __iomem *addr, size_t size)
{
	unsigned long offset = addr - ERDMA_FAKE_REGS;

	guard(spinlock_irqsave)(&fake.lock);
	if (size == sizeof(u64) && write_doorbell(offset, value))
		return;

	if (offset == ERDMA_REG_CONTROL) {
		control(value);
	} else if (offset >= ERDMA_REG_CMD_SQ_ADDR && offset + size <= sizeof(fake.regs)) {
		REG(offset) = lower_32_bits(value);
		if (size == sizeof(u64))
			REG(offset + 4) = upper_32_bits(value);
	} else {
		hca_fake_fail("write of %zu bytes at %#lx", size, offset);
	}
}

u32 erdma_fake_readl(const void __iomem *addr)
{
	unsigned long offset = addr - ERDMA_FAKE_REGS;

	guard(spinlock_irqsave)(&fake.lock);
	if (offset == ERDMA_REG_PROTOCOL)
		return fake.protocol;
	if (offset < sizeof(fake.regs))
		return REG(offset);

	hca_fake_fail("read at %#lx", offset);
	return U32_MAX;
}
