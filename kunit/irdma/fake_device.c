// SPDX-License-Identifier: GPL-2.0-only
/* The RDMA function. It reaches the driver's memory only by the addresses that it was given. */

#include <linux/bitfield.h>

#include "fake.h"

#define HW irdma_fake.hw

/* Guards irdma_fake.hw and the record of commands. It nests inside any lock of the driver's. */
static DEFINE_SPINLOCK(function_lock);

static void offer(enum irdma_fpm_object object, u32 max, u32 log_size_or_block)
{
	irdma_fake.memory[IRDMA_FPM_QUERY_WORD(object)] =
		cpu_to_le64((u64)log_size_or_block << 32 | max);
}

/* All tables but the page lists fit the first segment, so that a probe takes little time. */
void irdma_fake_device_init(void)
{
	irdma_fake.refuse = IRDMA_FAKE_NO_COMMAND;
	irdma_fake.codes = IRDMA_MAJOR_COMMAND << 16 | IRDMA_MINOR_WRONG_STATE;
	irdma_fake.memory[IRDMA_FPM_QUERY_SEGMENTS] =
		le64_encode_bits(IRDMA_FAKE_SEGMENTS, IRDMA_FPM_SEGMENT_COUNT);
	irdma_fake.memory[IRDMA_FPM_MISC] = le64_encode_bits(1, IRDMA_FPM_MISC_CEQS) |
					    le64_encode_bits(1, IRDMA_FPM_MISC_HASH_MULTIPLIER) |
					    le64_encode_bits(8, IRDMA_FPM_MISC_TIMER_BUCKET);
	offer(IRDMA_FPM_QP, IRDMA_FAKE_QPS, 9);
	offer(IRDMA_FPM_CQ, 2 * IRDMA_FAKE_QPS, 6);
	offer(IRDMA_FPM_HASH, SZ_64K, 6);
	offer(IRDMA_FPM_ARP, 256, 4);
	offer(IRDMA_FPM_MR, 1024, 6);
	offer(IRDMA_FPM_XMIT, SZ_64K, 5);
	offer(IRDMA_FPM_XMIT_FREE, SZ_64K, 4);
	offer(IRDMA_FPM_READ_IN, SZ_64K, 3);
	offer(IRDMA_FPM_READ_IN_FREE, SZ_64K, 4);
	offer(IRDMA_FPM_TIMER, SZ_64K, 6);
	offer(IRDMA_FPM_GROUP, 16, 6);
	offer(IRDMA_FPM_AH, 64, 6);
	offer(IRDMA_FPM_PBLE, IRDMA_FAKE_PBLES, 0);
	offer(IRDMA_FPM_HEADER, IRDMA_FAKE_QPS, 6);
}

/* Before the probe. This generation wants far more entries of one table, so they are tiny. */
void irdma_fake_become_gen1(void)
{
	irdma_fake.parent.gen = IRDMA_GEN1;
	irdma_fake.parent.vsi = 0;
	irdma_fake.qos.qset_of[0] = IRDMA_FAKE_QSET;
	offer(IRDMA_FPM_XMIT, SZ_1M, 0);
	offer(IRDMA_FPM_XMIT_FREE, SZ_64K, 64);
}

static u64 lap_bit(const struct irdma_fake_ring *ring)
{
	return ring->written / ring->slots % 2 ? 0 : IRDMA_VALID;
}

/* The last word of every kind of entry has the valid bit. */
static void push(struct irdma_fake_ring *ring, const void *entry, size_t size)
{
	size_t last = size / sizeof(__le64) - 1;
	const __le64 *from = entry;
	__le64 *to;

	if (!ring->slots) {
		hca_fake_fail("an entry is for a ring that does not exist");
		return;
	}
	to = hca_fake_bus(ring->dma + ring->written % ring->slots * size, size);
	if (!to)
		return;

	memcpy(to, from, last * sizeof(*to));
	/* The driver may be polling on another CPU. */
	smp_store_release(&to[last], from[last] | cpu_to_le64(lap_bit(ring)));
	ring->written++;
}

void irdma_fake_push_cqe(u32 cqn, const void *slot)
{
	guard(spinlock_irqsave)(&function_lock);
	push(&HW.cqs[cqn], slot, sizeof(struct irdma_cqe));
}

/* Returns when the driver has handled the CEQ entry. */
void irdma_fake_announce(u64 cookie)
{
	__le64 entry = cpu_to_le64(cookie);

	scoped_guard(spinlock_irqsave, &function_lock)
		push(&HW.ceq, &entry, sizeof(entry));
	irq_work_queue(&irdma_fake.raised);
	irq_work_sync(&irdma_fake.raised);
}

/* Returns when the driver has done all that follows from the event. */
void irdma_fake_raise_event(u64 header)
{
	struct irdma_aeqe entry = { .header = cpu_to_le64(header) };

	scoped_guard(spinlock_irqsave, &function_lock)
		push(&HW.aeq, &entry, sizeof(entry));
	irdma_fake_run_irq(0);
	irdma_fake_settle();
}

static u32 object_size(enum irdma_fpm_object object)
{
	if (object == IRDMA_FPM_PBLE)
		return IRDMA_PBLE_SIZE;
	if (object == IRDMA_FPM_XMIT_FREE || object == IRDMA_FPM_READ_IN_FREE)
		return IRDMA_FPM_FREE_LIST_SIZE;
	return BIT(le64_get_bits(irdma_fake.memory[IRDMA_FPM_QUERY_WORD(object)],
				 IRDMA_FPM_LOG_SIZE));
}

/* The page lists come last, and not at the start of a page. */
static void lay_out(__le64 *words)
{
	u64 base = IRDMA_FPM_PORT_MAP_SIZE;

	for (int i = 0; i < IRDMA_FPM_OBJECTS; i++) {
		u64 size = le64_to_cpu(words[i]) * object_size(i);

		if (!size || i == IRDMA_FPM_PBLE)
			continue;
		words[i] |= le64_encode_bits(base / IRDMA_FPM_ALIGN, IRDMA_FPM_BASE);
		base += round_up(size, IRDMA_FPM_ALIGN);
	}
	HW.pble_base = PAGE_ALIGN(base) + IRDMA_FPM_ALIGN;
	words[IRDMA_FPM_PBLE] |= le64_encode_bits(HW.pble_base / IRDMA_FPM_ALIGN, IRDMA_FPM_BASE);
}

static void set_segment(const struct irdma_segment *segment)
{
	u32 index = le64_get_bits(segment->select, IRDMA_SEGMENT_INDEX);

	if (index < IRDMA_FAKE_SEGMENTS)
		HW.segments[index] = le64_to_cpu(segment->value);
	else
		hca_fake_fail("there is no segment %u", index);
}

static void set_segments(const struct irdma_cmd_segments *cmd)
{
	u32 count = le64_get_bits(cmd->header, IRDMA_SEGMENTS_LISTED);
	const struct irdma_segment *listed = NULL;

	set_segment(&cmd->first);
	if (le64_to_cpu(cmd->second.select) & IRDMA_SEGMENT_PRESENT)
		set_segment(&cmd->second);
	if (le64_to_cpu(cmd->third.select) & IRDMA_SEGMENT_PRESENT)
		set_segment(&cmd->third);
	if (count)
		listed = hca_fake_bus(le64_to_cpu(cmd->list) & IRDMA_SEGMENTS_LIST,
				      count * sizeof(*listed));
	while (listed && count--)
		set_segment(listed++);
}

static u64 read_word(dma_addr_t dma)
{
	const __le64 *word = hca_fake_bus(dma, sizeof(*word));

	return word ? le64_to_cpup(word) : 0;
}

/* Walks the segments to an entry of the table of page addresses. */
u64 irdma_fake_pble(u32 index)
{
	u64 address = HW.pble_base + (u64)index * IRDMA_PBLE_SIZE, segment = 0, page;
	u32 offset = address % IRDMA_SEGMENT_SIZE;

	if (index < IRDMA_FAKE_PBLES)
		segment = HW.segments[address / IRDMA_SEGMENT_SIZE];
	if (!(segment & IRDMA_SEGMENT_VALID)) {
		hca_fake_fail("page list entry %u has no memory", index);
		return 0;
	}
	if (segment & IRDMA_SEGMENT_DIRECT)
		return read_word((segment & IRDMA_SEGMENT_ADDRESS) + offset);

	page = read_word((segment & IRDMA_SEGMENT_ADDRESS) + offset / SZ_4K * sizeof(__le64));
	return page & IRDMA_SEGMENT_VALID ? read_word(page - 1 + offset % SZ_4K) : 0;
}

static void use_buffer(u8 opcode, const struct irdma_cmd_buffer *cmd)
{
	__le64 *words = hca_fake_bus(le64_to_cpu(cmd->address), IRDMA_FPM_BUFFER_BYTES);

	if (words && opcode == IRDMA_CMD_QUERY_FPM)
		memcpy(words, irdma_fake.memory, sizeof(irdma_fake.memory));
	else if (words)
		lay_out(words);
}

static struct irdma_fake_ring new_ring(__le64 address, __le64 slots)
{
	return (struct irdma_fake_ring) { le64_to_cpu(address), le64_to_cpu(slots) };
}

/* Returns the command's value. Numbers out of range come from tests of a command's bytes. */
static u32 carry_out(u8 opcode, const union irdma_cmd *cmd)
{
	u32 cqn = le64_get_bits(cmd->cq.header, IRDMA_CQ_NUMBER) % ARRAY_SIZE(HW.cqs);
	u32 qpn = le64_get_bits(cmd->qp.header, IRDMA_QP_NUMBER) % ARRAY_SIZE(HW.contexts);

	switch (opcode) {
	case IRDMA_CMD_QUERY_FPM:
	case IRDMA_CMD_COMMIT_FPM:
		use_buffer(opcode, &cmd->buffer);
		break;
	case IRDMA_CMD_SET_SEGMENTS:
		set_segments(&cmd->segments);
		break;
	case IRDMA_CMD_CREATE_CEQ:
		HW.ceq = new_ring(cmd->eq.address, cmd->eq.slots);
		break;
	case IRDMA_CMD_CREATE_AEQ:
		HW.aeq = new_ring(cmd->eq.address, cmd->eq.slots);
		break;
	case IRDMA_CMD_DESTROY_CEQ:
		HW.ceq.slots = 0;
		break;
	case IRDMA_CMD_CREATE_CQ:
		HW.cqs[cqn] = new_ring(cmd->cq.address, cmd->cq.slots);
		break;
	case IRDMA_CMD_DESTROY_CQ:
		HW.cqs[cqn].slots = 0;
		break;
	case IRDMA_CMD_CREATE_QP:
		HW.contexts[qpn] = le64_to_cpu(cmd->qp.context);
		break;
	case IRDMA_GEN1_CMD_ALLOC_MAC:
		return IRDMA_FAKE_MAC_INDEX;
	case IRDMA_CMD_SCHED_NODE:
		return IRDMA_FAKE_QSET + le64_get_bits(cmd->node.header, IRDMA_NODE_CLASS);
	}
	return 0;
}

static void answer(u32 slot, bool refused, u32 codes, u32 value)
{
	struct irdma_cqe cqe = {
		.detail = cpu_to_le64(value),
		.header = cpu_to_le64(FIELD_PREP(IRDMA_CQE_INDEX, slot) |
				      FIELD_PREP(IRDMA_CQE_FAILED, refused) | codes),
	};
	__le64 cookie = cpu_to_le64(IRDMA_CMD_CQN);

	HW.tail = (slot + 1) % HW.cqp.slots | (refused ? IRDMA_CMD_TAIL_FAILED : 0);
	if (!HW.cqs[IRDMA_CMD_CQN].slots)
		return;

	push(&HW.cqs[IRDMA_CMD_CQN], &cqe, sizeof(cqe));
	if (HW.armed && HW.ceq.slots) {
		HW.armed = false;
		push(&HW.ceq, &cookie, sizeof(cookie));
		irq_work_queue(&irdma_fake.raised);
	}
}

static void run_command(u32 slot, const union irdma_cmd *cmd)
{
	u64 header = le64_to_cpu(cmd->words[IRDMA_CMD_HEADER_WORD]);
	u8 opcode = FIELD_GET(IRDMA_CMD_OP, header);

	if ((header & IRDMA_VALID) != lap_bit(&HW.cqp))
		hca_fake_fail("command %u has the wrong valid bit", HW.cqp.written);
	irdma_fake.history[irdma_fake.commands++ % sizeof(irdma_fake.history)] = opcode;
	irdma_fake.last[opcode] = *cmd;

	if ((irdma_fake.refuse_in && !--irdma_fake.refuse_in) || opcode == irdma_fake.refuse)
		answer(slot, true, irdma_fake.codes, 0);
	else
		answer(slot, false, opcode == IRDMA_CMD_FLUSH ? irdma_fake.flushed : 0,
		       carry_out(opcode, cmd));
}

static void run_commands(void)
{
	const union irdma_cmd *cmd;
	u32 slot;

	for (; HW.status && !irdma_fake.hold; HW.cqp.written++) {
		slot = HW.cqp.written % HW.cqp.slots;
		cmd = hca_fake_bus(HW.cqp.dma + slot * sizeof(*cmd), sizeof(*cmd));
		if (!cmd || slot == HW.head)
			return;
		run_command(slot, cmd);
	}
}

void irdma_fake_resume(void)
{
	guard(spinlock_irqsave)(&function_lock);
	irdma_fake.hold = false;
	run_commands();
}

/* @hex is the opcodes of all commands since there were @since. */
void irdma_fake_expect_history(struct kunit *test, unsigned int since, const char *hex)
{
	u8 opcodes[sizeof(irdma_fake.history)];
	size_t count = hca_unhex(test, opcodes, sizeof(opcodes), hex);

	KUNIT_EXPECT_EQ(test, irdma_fake.commands - since, count);
	for (size_t i = 0; i < count; i++)
		KUNIT_EXPECT_EQ_MSG(test, irdma_fake.history[(since + i) % sizeof(opcodes)],
				    opcodes[i], "command %zu of %s", i, hex);
}

static void set_up(dma_addr_t address)
{
	const struct irdma_cmd_setup *setup = address ? hca_fake_bus(address, sizeof(*setup)) :
							NULL;

	memset(&HW, 0, sizeof(HW));
	if (!setup)
		return;
	HW.status = IRDMA_CMD_STATUS_UP;
	HW.cqp.dma = le64_to_cpu(setup->ring);
	HW.cqp.slots = 2 << le64_get_bits(setup->config, IRDMA_SETUP_LOG_SLOTS);
}

/* Returns where generation 2 has the register, or -1 for one that the fake does not keep. */
static ptrdiff_t register_at(const void __iomem *addr)
{
	static const u32 namesakes[][2] = {
		{ IRDMA_GEN1_REG_CMD_DB, IRDMA_GEN2_REG_CMD_DB },
		{ IRDMA_GEN1_REG_CMD_TAIL, IRDMA_GEN2_REG_CMD_TAIL },
		{ IRDMA_GEN1_REG_CMD_STATUS, IRDMA_GEN2_REG_CMD_STATUS },
		{ IRDMA_GEN1_REG_CMD_SETUP_LOW, IRDMA_GEN2_REG_CMD_SETUP_LOW },
		{ IRDMA_GEN1_REG_CMD_SETUP_HIGH, IRDMA_GEN2_REG_CMD_SETUP_HIGH },
		{ IRDMA_GEN1_REG_CMD_ERROR, IRDMA_GEN2_REG_CMD_ERROR },
		{ IRDMA_GEN1_REG_CPU_STATUS(0), IRDMA_GEN2_REG_CPU_STATUS(0) },
		{ IRDMA_GEN1_REG_CPU_STATUS(1), IRDMA_GEN2_REG_CPU_STATUS(1) },
		{ IRDMA_GEN1_REG_CPU_STATUS(2), IRDMA_GEN2_REG_CPU_STATUS(2) },
		{ IRDMA_GEN1_REG_BAR_LAYOUT, IRDMA_GEN2_REG_BAR_LAYOUT },
		{ IRDMA_GEN1_REG_CQ_ARM, IRDMA_GEN2_REG_CQ_ARM },
		{ IRDMA_GEN1_REG_SQ_DB, IRDMA_GEN2_REG_SQ_DB },
	};

	if (irdma_fake.parent.gen == IRDMA_GEN2)
		return addr - IRDMA_FAKE_REGS;

	for (int i = 0; i < ARRAY_SIZE(namesakes); i++)
		if (addr - IRDMA_FAKE_REGS == namesakes[i][0])
			return namesakes[i][1];
	return -1;
}

static bool is_counter(const void __iomem *addr)
{
	return irdma_fake.parent.gen == IRDMA_GEN1 && addr - IRDMA_FAKE_REGS >= 0x10000 &&
	       addr - IRDMA_FAKE_REGS < 0x15000;
}

u64 irdma_fake_readq(const void __iomem *addr)
{
	if (!is_counter(addr))
		hca_fake_fail("register %#tx is no counter", addr - IRDMA_FAKE_REGS);
	return irdma_fake.counter + (addr - IRDMA_FAKE_REGS);
}

void irdma_fake_writel(u32 value, void __iomem *addr)
{
	guard(spinlock_irqsave)(&function_lock);
	switch (register_at(addr)) {
	case IRDMA_GEN2_REG_CMD_SETUP_HIGH:
		HW.setup_high = value;
		break;
	case IRDMA_GEN2_REG_CMD_SETUP_LOW:
		set_up((u64)HW.setup_high << 32 | value);
		break;
	case IRDMA_GEN2_REG_CMD_STATUS:
		HW.status = value;
		break;
	case IRDMA_GEN2_REG_CMD_DB:
		HW.head = value;
		run_commands();
		break;
	case IRDMA_GEN2_REG_SQ_DB:
		irdma_fake.sq_doorbells++;
		irdma_fake.rung = value;
		break;
	case IRDMA_GEN2_REG_CQ_ARM:
		if (value == IRDMA_CMD_CQN) {
			HW.armed = true;
			break;
		}
		irdma_fake.cq_doorbells++;
		irdma_fake.rung = value;
		break;
	}
}

u32 irdma_fake_readl(const void __iomem *addr)
{
	guard(spinlock_irqsave)(&function_lock);
	switch (register_at(addr)) {
	case IRDMA_GEN2_REG_CPU_STATUS(0) ... IRDMA_GEN2_REG_CPU_STATUS(IRDMA_CPUS - 1):
		return IRDMA_CPU_READY;
	case IRDMA_GEN2_REG_BAR_LAYOUT:
		return FIELD_PREP(IRDMA_BAR_DOORBELLS, IRDMA_BAR_DOORBELLS_4M);
	case IRDMA_GEN2_REG_CMD_STATUS:
		return HW.status;
	case IRDMA_GEN2_REG_CMD_TAIL:
		return HW.tail;
	case IRDMA_GEN2_REG_CMD_ERROR:
		return irdma_fake.codes;
	case IRDMA_GEN2_REG_CRITICAL:
		return irdma_fake.critical;
	case IRDMA_GEN2_REG_HMC_ERROR_INFO:
	case IRDMA_GEN2_REG_HMC_ERROR_DATA:
		return 0;
	}
	if (is_counter(addr))
		return irdma_fake_readq(addr);
	hca_fake_fail("register %#tx cannot be read", addr - IRDMA_FAKE_REGS);
	return U32_MAX;
}
