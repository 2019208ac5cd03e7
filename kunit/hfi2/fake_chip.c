// SPDX-License-Identifier: GPL-2.0-only
/*
 * Registers that keep what is written, and the few that do more. Addresses come from the
 * driver's own tables; the device model is what checks those.
 */

#include <linux/hash.h>

#include "fake.h"

#define SLOT_BITS	14
#define CONTEXTS	40
#define ARRAY_ENTRIES	512

struct context {
	u32 next;		/* the offset of the next store */
	u32 stored;		/* bytes of the packet so far */
	u32 blocks;		/* of whole packets, since it was enabled */
	u32 freed;
	u64 packet[HFI2_PIO_STAGE_BYTES / sizeof(u64)];
};

/* The driver's workers write too. */
static DEFINE_SPINLOCK(chip_lock);

static struct {
	enum hfi2_chip chip;
	struct {
		bool used;
		u32 reg;
		u64 value;
	} slots[1 << SLOT_BITS];
	struct context contexts[CONTEXTS];
	u32 laps[HFI2_SDMA_ENGINES];
	u8 seqs[CONTEXTS];
} state;

static u64 *slot(u32 reg)
{
	u32 i = hash_32(reg, SLOT_BITS);

	while (state.slots[i].used && state.slots[i].reg != reg)
		i = (i + 1) % ARRAY_SIZE(state.slots);
	state.slots[i].used = true;
	state.slots[i].reg = reg;
	return &state.slots[i].value;
}

static u64 *unit_slot(enum hfi2_reg reg, u32 n)
{
	const struct hfi2_place *place = &hfi2_infos[state.chip].regs[reg];

	return slot(place->base + place->stride * n);
}

/* Which of @count units has its register @which at @reg, or -1. */
static int unit_at(u32 reg, enum hfi2_reg which, u32 count)
{
	const struct hfi2_place *place = &hfi2_infos[state.chip].regs[which];
	u32 offset = reg - place->base;

	return offset % place->stride || offset / place->stride >= count ? -1 :
	       offset / place->stride;
}

u64 hfi2_fake_get(u32 reg)
{
	guard(spinlock_irqsave)(&chip_lock);
	return *slot(reg);
}

void hfi2_fake_set(u32 reg, u64 value)
{
	guard(spinlock_irqsave)(&chip_lock);
	*slot(reg) = value;
}

static void raise_source(u32 source)
{
	*slot(HFI2_INT_STATUS(source / 64)) |= BIT_ULL(source % 64);
}

void hfi2_fake_raise(u32 source)
{
	guard(spinlock_irqsave)(&chip_lock);
	raise_source(source);
}

void hfi2_fake_power_on(enum hfi2_chip chip)
{
	guard(spinlock_irqsave)(&chip_lock);
	memset(&state, 0, sizeof(state));
	state.chip = chip;

	*slot(HFI2_REVISION) = FIELD_PREP(HFI2_REVISION_MAJOR, 7) | WFR_MINOR_B0;
	*slot(HFI2_RECV_CONTEXTS) = CONTEXTS;
	*slot(HFI2_RECV_ARRAY_ENTRIES) = ARRAY_ENTRIES;
	*unit_slot(HFI2_REG_SEND_CONTEXTS, 0) = CONTEXTS;
	*unit_slot(HFI2_REG_SEND_ENGINES, 0) = HFI2_SDMA_ENGINES;
	*unit_slot(HFI2_REG_PIO_MEMORY, 0) = chip == HFI2_JKR ? JKR_PIO_MEMORY : SZ_1M;
	*unit_slot(HFI2_REG_SDMA_MEMORY, 0) = JKR_SDMA_MEMORY;

	for (u32 i = 0; chip == HFI2_JKR && i < FAKE_FIRMWARE_CONTEXTS; i++) {
		const u64 blocks = FAKE_FIRMWARE_BLOCKS / FAKE_FIRMWARE_CONTEXTS;
		const u64 groups = FAKE_FIRMWARE_ENTRIES / FAKE_FIRMWARE_CONTEXTS / 8;

		*slot(JKR_REG_SEND_OWNER(i)) = 8;
		*slot(JKR_REG_RCV_OWNER(i)) = 8;
		*slot(JKR_REG_SEND_CTXT_CTRL(i)) = HFI2_SC_CTRL_ENABLE |
						   FIELD_PREP(JKR_SEND_CTXT_BASE, i * blocks) |
						   FIELD_PREP(HFI2_SC_CTRL_BLOCKS, blocks);
		*slot(JKR_REG_RCV_EGR_CTRL(i)) = FIELD_PREP(JKR_EGR_CTRL_BASE, i * groups) |
						 FIELD_PREP(JKR_EGR_CTRL_COUNT, groups);
	}
}

static void log_packet(bool by_sdma, u8 unit, const void *bytes, u32 length)
{
	struct fake_packet *packet = &fake.log[fake.packets++ % FAKE_LOG];

	packet->by_sdma = by_sdma;
	packet->unit = unit;
	packet->pbc = le64_to_cpup(bytes);
	packet->length = length - HFI2_PBC_BYTES;
	memcpy(packet->bytes, bytes + HFI2_PBC_BYTES, packet->length);
}

static void store_pio(u32 offset, u64 value)
{
	u32 n = (offset & ~HFI2_PIO_SOP) >> HFI2_PIO_CTXT_SHIFT, length;
	struct context *context = &state.contexts[n % CONTEXTS];
	u32 wanted = context->next | n << HFI2_PIO_CTXT_SHIFT;

	if (context->stored < HFI2_PIO_BLOCK)
		wanted |= HFI2_PIO_SOP;
	if (offset != wanted || context->stored >= sizeof(context->packet) ||
	    !(*unit_slot(HFI2_REG_SC_CTRL, n) & HFI2_SC_CTRL_ENABLE) ||
	    context->blocks - context->freed + context->stored / HFI2_PIO_BLOCK >=
	    HFI2_PIO_BLOCKS) {
		hca_fake_fail("a store at %#x is out of turn, or has no room", offset);
		return;
	}

	context->packet[context->stored / sizeof(u64)] = value;
	context->stored += sizeof(u64);
	context->next = (context->next + sizeof(u64)) % (HFI2_PIO_BLOCKS * HFI2_PIO_BLOCK);
	length = FIELD_GET(HFI2_PBC_DWORDS, context->packet[0]) * 4;
	if (context->stored == round_up(length, HFI2_PIO_BLOCK)) {
		log_packet(false, n, context->packet, length);
		context->blocks += context->stored / HFI2_PIO_BLOCK;
		context->stored = 0;
	}
}

static void return_credits(u32 n)
{
	__le64 *words = hca_fake_bus(*unit_slot(HFI2_REG_SC_CREDIT_ADDRESS, n), HFI2_CREDIT_ALIGN);

	if (words)
		words[n % 8] = cpu_to_le64(state.contexts[n].freed & HFI2_CREDIT_COUNT);
	if (*unit_slot(HFI2_REG_SC_CREDIT_CTRL, n) & HFI2_SC_CREDIT_INTERRUPT)
		raise_source(hfi2_infos[state.chip].irq_credit + n);
}

/* The context's packets leave. Unless @report, the driver has to ask. */
void hfi2_fake_free_blocks(const struct hfi2_pio *pio, bool report)
{
	struct context *context = &state.contexts[pio->unit.index];

	guard(spinlock_irqsave)(&chip_lock);
	context->freed = context->blocks;
	if (report)
		return_credits(pio->unit.index);
}

/* Returns the flags of the packet's last descriptor. */
static u64 fetch_packet(u32 n)
{
	static u8 bytes[HFI2_PBC_BYTES + sizeof_field(struct fake_packet, bytes)];
	u64 *head = unit_slot(HFI2_REG_SDMA_HEAD, n);
	bool wfr = state.chip == HFI2_WFR, last = false;
	u32 length = 0, descs = 0;
	u64 qw0, qw1 = 0;

	while (!last) {
		struct hfi2_sdma_desc *desc;
		void *data;
		u32 piece;

		desc = hca_fake_bus(*unit_slot(HFI2_REG_SDMA_RING_ADDRESS, n) +
				    *head * sizeof(*desc), sizeof(*desc));
		if (!desc)
			break;
		qw0 = le64_to_cpu(desc->qw[0]);
		qw1 = le64_to_cpu(desc->qw[1]);
		piece = wfr ? FIELD_GET(WFR_DESC_BYTES, qw0) :
			      FIELD_GET(JKR_SDMA_DESC1_LENGTH, qw1);
		last = wfr ? qw0 & WFR_DESC_LAST : qw1 & JKR_SDMA_DESC1_LAST;
		data = hfi2_fake_bus(wfr ? qw0 & WFR_DESC_ADDRESS : qw0, piece);

		if (!data || length + piece > sizeof(bytes) || ++descs > HFI2_SDMA_MAX_DESCS ||
		    !length != !!(wfr ? qw0 & WFR_DESC_FIRST : qw1 & JKR_SDMA_DESC1_FIRST) ||
		    FIELD_GET(HFI2_DESC_GENERATION, qw1) != state.laps[n] % 4) {
			last = false;
			break;
		}
		memcpy(bytes + length, data, piece);
		length += piece;
		*head = (*head + 1) % HFI2_SDMA_DESCS;
		state.laps[n] += !*head;
	}

	if (last && length == FIELD_GET(HFI2_PBC_DWORDS, le64_to_cpup((__le64 *)bytes)) * 4) {
		log_packet(true, n, bytes, length);
	} else {
		hca_fake_fail("engine %u has a bad packet at descriptor %llu", n, *head);
		*head = *unit_slot(HFI2_REG_SDMA_TAIL, n);
	}
	return qw1;
}

void hfi2_fake_run_engines(void)
{
	guard(spinlock_irqsave)(&chip_lock);
	for (u32 n = 0; n < HFI2_SDMA_ENGINES; n++)
		while (*unit_slot(HFI2_REG_SDMA_CTRL, n) & HFI2_SDMA_CTRL_ENABLE &&
		       *unit_slot(HFI2_REG_SDMA_HEAD, n) != *unit_slot(HFI2_REG_SDMA_TAIL, n))
			if (fetch_packet(n) & HFI2_DESC_INTERRUPT)
				raise_source(hfi2_infos[state.chip].irq_sdma_done + n);
}

void hfi2_fake_arrive(const struct hfi2_rcv *rcv, const void *header, u32 header_len, u64 rhf)
{
	u32 n = rcv->unit.index, start = HFI2_RCV_ENTRY_BYTES - HFI2_RHF_BYTES - header_len;
	u64 *tail, seq;
	void *entry;

	guard(spinlock_irqsave)(&chip_lock);
	tail = unit_slot(HFI2_REG_RC_TAIL, n);
	entry = hca_fake_bus(*unit_slot(HFI2_REG_RC_HEADER_ADDRESS, n) + *tail * 4,
			     HFI2_RCV_ENTRY_BYTES);
	if (!entry)
		return;

	seq = state.seqs[n] % HFI2_RHF_LAST_SEQ + 1;
	state.seqs[n] = seq;
	rhf |= FIELD_PREP(HFI2_RHF_HEADER_OFFSET, (u64)start / 4);
	rhf ^= state.chip == HFI2_WFR ? FIELD_PREP(WFR_RHF_SEQ, seq) : FIELD_PREP(JKR_RHF_SEQ, seq);
	memcpy(entry + start, header, header_len);
	*(__le64 *)(entry + start + header_len) = cpu_to_le64(rhf);

	*tail = (*tail + HFI2_RCV_ENTRY_BYTES / 4) %
		(*unit_slot(HFI2_REG_RC_HEADER_COUNT, n) * HFI2_RC_HEADER_UNIT *
		 HFI2_RCV_ENTRY_BYTES / 4);
	raise_source(hfi2_infos[state.chip].irq_recv + n);
}

static void write_engine_ctrl(u32 n, u64 value)
{
	u64 *status = unit_slot(HFI2_REG_SDMA_STATUS, n);

	*status = value & HFI2_SDMA_CTRL_HALT && !fake.engines_hang ? HFI2_SDMA_STATUS_HALTED : 0;
	if (value & HFI2_SDMA_CTRL_CLEAN) {
		*status = HFI2_SDMA_STATUS_CLEAN;
		*unit_slot(HFI2_REG_SDMA_HEAD, n) = 0;
		*unit_slot(HFI2_REG_SDMA_TAIL, n) = 0;
		state.laps[n] = 0;
	}
}

static void write_unit(u32 reg, u64 old, u64 value)
{
	int n;

	n = unit_at(reg, HFI2_REG_SC_CTRL, CONTEXTS);
	if (n >= 0 && value & ~old & HFI2_SC_CTRL_ENABLE)
		memset(&state.contexts[n], 0, sizeof(state.contexts[n]));

	n = unit_at(reg, HFI2_REG_SC_CREDIT_FORCE, CONTEXTS);
	if (n >= 0 && value & ~old & HFI2_SC_CREDIT_FORCE_NOW)
		return_credits(n);

	n = unit_at(reg - HFI2_ERR_CLEAR, HFI2_REG_SC_ERR, CONTEXTS);
	if (n >= 0 || unit_at(reg - HFI2_ERR_CLEAR, HFI2_REG_SDMA_ERR, HFI2_SDMA_ENGINES) >= 0 ||
	    reg == HFI2_CORE_ERR + HFI2_ERR_CLEAR)
		*slot(reg - HFI2_ERR_CLEAR) &= ~value;

	n = unit_at(reg, HFI2_REG_SDMA_CTRL, HFI2_SDMA_ENGINES);
	if (n >= 0)
		write_engine_ctrl(n, value);

	if (unit_at(reg, HFI2_REG_SDMA_TAIL, HFI2_SDMA_ENGINES) >= 0 && value != old)
		fake.doorbells++;

	n = unit_at(reg, HFI2_REG_RC_CTRL, CONTEXTS);
	if (n >= 0 && value & ~old & HFI2_RC_CTRL_ENABLE) {
		*unit_slot(HFI2_REG_RC_TAIL, n) = 0;
		state.seqs[n] = 0;
	}
}

static void write_register(u32 reg, u64 value)
{
	u64 old;

	guard(spinlock_irqsave)(&chip_lock);
	if (reg >= HFI2_PIO_WINDOW && reg < JKR_RCV_ARRAY) {
		store_pio(reg - HFI2_PIO_WINDOW, value);
		return;
	}

	old = *slot(reg);
	*slot(reg) = value;
	if (reg >= HFI2_INT_CLEAR(0) && reg < HFI2_INT_FORCE(0)) {
		*slot(reg - HFI2_INT_CLEAR(0) + HFI2_INT_STATUS(0)) &= ~value;
	} else if (reg >= HFI2_INT_FORCE(0) && reg < HFI2_INT_FORCE(32)) {
		*slot(reg - HFI2_INT_FORCE(0) + HFI2_INT_STATUS(0)) |= value;
	} else if (reg == HFI2_CORE_CTRL) {
		*slot(HFI2_CORE_STATUS) = value & HFI2_CORE_FREEZE ? HFI2_CORE_FROZEN : 0;
		fake.freezes += !!(value & HFI2_CORE_FREEZE);
	} else if (state.chip == HFI2_WFR && reg == WFR_SEND_CTRL) {
		*slot(reg) &= ~HFI2_SEND_RESET_CREDITS;
	} else {
		write_unit(reg, old, value);
	}
}

void hfi2_fake_writeq(u64 value, void __iomem *addr)
{
	u32 reg = addr - HFI2_FAKE_BAR;

	write_register(reg, value);
	if (fake.written && reg < HFI2_PIO_WINDOW)
		fake.written(reg, value);
}

u64 hfi2_fake_readq(const void __iomem *addr)
{
	return hfi2_fake_get(addr - HFI2_FAKE_BAR);
}
