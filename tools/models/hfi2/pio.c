// SPDX-License-Identifier: GPL-2.0-only
/* Send contexts. Several CPUs may fill one at a time, so stores come in any order. */
#include "hfi2.h"

#define BLOCK_FULL			0xff

struct block {
	u8 data[HFI2_PIO_BLOCK];
	u8 stored;		/* a bit for each 8 bytes */
	bool first;		/* written through the start-of-packet alias */
};

struct context {
	struct block *blocks;	/* NULL unless it is enabled */
	unsigned int size, head;
	u32 freed, returned;	/* blocks; the driver knows of the second */
	u32 known;		/* the same, or more if it has read the status */
	bool initialized, halted;
};

static struct context contexts[MAX_CONTEXTS];

static unsigned int number(const struct context *context)
{
	return context - contexts;
}

static struct block *block_at(const struct context *context, unsigned int from_head)
{
	return &context->blocks[(context->head + from_head) % context->size];
}

static u64 credit_address(unsigned int n)
{
	return *reg(ROLE_SC_CREDIT_ADDRESS, n) + n % 8 * sizeof(u64);
}

static void return_credits(struct context *context, u64 reason)
{
	unsigned int n = number(context);

	context->returned = context->freed;
	context->known = context->freed;
	publish("credit", credit_address(n), field_put(HFI2_CREDIT_COUNT, context->freed) | reason |
					     (context->halted ? HFI2_CREDIT_HALTED : 0));
	count("completions", "credit_returns");
	if (*reg(ROLE_SC_CREDIT_CTRL, n) & HFI2_SC_CREDIT_INTERRUPT)
		irq_raise(chip->irq_send_credit + n);
}

static void set_halted(struct context *context, bool halted)
{
	context->halted = halted;
	*reg(ROLE_SC_STATUS, number(context)) = halted ? HFI2_SC_STATUS_HALTED : 0;
}

bool pio_halt(unsigned int n, u64 error)
{
	struct context *context = &contexts[n];

	if (!context->blocks || context->halted)
		return false;
	count("halts", "send_context");
	set_halted(context, true);
	return_credits(context, HFI2_CREDIT_BY_ERROR);
	error_raise(ROLE_SC_ERR, n, error);
	return true;
}

void pio_freeze(void)
{
	for (unsigned int n = 0; n < chip->contexts; n++)
		if (contexts[n].blocks)
			set_halted(&contexts[n], true);
}

static u64 pbc_at(const struct context *context, unsigned int from_head)
{
	return load_le(block_at(context, from_head)->data, HFI2_PBC_BYTES);
}

static unsigned int blocks_of(u64 pbc)
{
	return howmany(field_get(HFI2_PBC_DWORDS, pbc) * 4, HFI2_PIO_BLOCK);
}

/* Returns how many blocks the packet there has, or 0 unless all are written. */
static unsigned int whole_packet(const struct context *context, unsigned int from_head)
{
	unsigned int blocks = blocks_of(pbc_at(context, from_head));

	if (from_head + blocks > context->size)
		return 0;
	/* From the end, which is written last. */
	for (unsigned int i = blocks; i--;)
		if (block_at(context, from_head + i)->stored != BLOCK_FULL)
			return 0;
	return blocks;
}

static void misuse(struct context *context, u64 error, const char *text, unsigned int block)
{
	violation("pio-format", "send context %u, block %u of %u: %s", number(context), block,
		  context->size, text);
	pio_halt(number(context), error);
}

static void release(struct context *context, unsigned int blocks, u64 pbc)
{
	u64 ctrl = *reg(ROLE_SC_CREDIT_CTRL, number(context));

	for (unsigned int i = 0; i < blocks; i++)
		block_at(context, i)->stored = 0;
	context->head = (context->head + blocks) % context->size;
	context->freed += blocks;
	if (pbc & HFI2_PBC_RETURN_CREDIT)
		return_credits(context, HFI2_CREDIT_BY_PBC);
	else if (context->freed - context->returned >= field_get(HFI2_SC_CREDIT_THRESHOLD, ctrl))
		return_credits(context, HFI2_CREDIT_BY_THRESHOLD);
}

/* Returns whether a packet has left the context. */
static bool launch(struct context *context)
{
	static u8 bytes[MAX_PACKET + HFI2_PIO_BLOCK];
	u64 pbc = pbc_at(context, 0);
	unsigned int blocks = blocks_of(pbc);
	enum egress fate;

	if (block_at(context, 0)->stored != BLOCK_FULL)
		return false;
	if (!block_at(context, 0)->first || !blocks || blocks > context->size) {
		misuse(context, HFI2_SC_ERR_SOP, "no start of packet, or a length that cannot fit",
		       context->head);
		return false;
	}
	if (!whole_packet(context, 0))
		return false;
	for (unsigned int i = 0; i < blocks; i++) {
		if (i && block_at(context, i)->first) {
			misuse(context, HFI2_SC_ERR_SOP, "a packet starts inside this one",
			       context->head);
			return false;
		}
		memcpy(bytes + i * HFI2_PIO_BLOCK, block_at(context, i)->data, HFI2_PIO_BLOCK);
	}

	fate = egress_offer(bytes, field_get(HFI2_PBC_DWORDS, pbc) * 4, ROLE_SC_CHECKS,
			    number(context));
	if (fate == EGRESS_REFUSED)
		pio_halt(number(context), HFI2_SC_ERR_DISALLOWED);
	else if (fate == EGRESS_GONE)
		release(context, blocks, pbc);
	return fate == EGRESS_GONE;
}

static void drain(struct context *context)
{
	while (context->blocks && !context->halted && launch(context))
		;
}

void pio_run(void)
{
	for (unsigned int n = 0; n < chip->contexts; n++)
		drain(&contexts[n]);
}

void pio_store(u32 offset, u64 value)
{
	unsigned int n = (offset & ~HFI2_PIO_SOP) >> HFI2_PIO_CTXT_SHIFT;
	unsigned int index = offset % BIT(HFI2_PIO_CTXT_SHIFT) / HFI2_PIO_BLOCK;
	unsigned int within = offset % HFI2_PIO_BLOCK;
	struct context *context = &contexts[n];
	bool first = offset & HFI2_PIO_SOP;
	struct block *block;

	count("doorbells", "pio_stores");
	if (!field_get(HFI2_SC_CTRL_BLOCKS, *reg(ROLE_SC_CTRL, n))) {
		violation("object-missing", "a store to send context %u, which has no blocks", n);
		return;
	}
	/* A CPU that is filling a buffer cannot know that its context has just stopped. */
	if (!context->blocks || context->halted) {
		count("doorbells", "pio_stores_lost");
		return;
	}
	if (index >= context->size) {
		misuse(context, HFI2_SC_ERR_BOUNDS, "beyond its end", index);
		return;
	}

	block = &context->blocks[index];
	if (block->stored & BIT(within / 8) ||
	    (index + context->size - context->head) % context->size + context->freed -
	    context->known >= context->size) {
		violation("queue-overrun", "send context %u, block %u: its credit is not back", n,
			  index);
		pio_halt(n, HFI2_SC_ERR_OVERFLOW);
	} else if (block->stored && block->first != first) {
		misuse(context, HFI2_SC_ERR_SOP, "written through both aliases", index);
	} else {
		store_le(block->data + within, sizeof(value), value);
		block->stored |= BIT(within / 8);
		block->first = first;
		if (block->stored == BLOCK_FULL)
			drain(context);
	}
}

static void initialize(unsigned int n)
{
	if (contexts[n].blocks) {
		violation("device-state", "PIO_INIT of send context %u, which is enabled", n);
		return;
	}
	contexts[n] = (struct context){ .initialized = true };
}

void pio_write_init(const struct access *access)
{
	unsigned int n = field_get(HFI2_PIO_INIT_CTXT, access->value);

	if (access->value & HFI2_PIO_INIT_ALL)
		for (n = 0; n < chip->contexts; n++)
			initialize(n);
	else if (n >= chip->contexts)
		violation("register-value", "PIO_INIT: no send context %u", n);
	else if (access->value & HFI2_PIO_INIT_ONE)
		initialize(n);
}

static bool may_enable(unsigned int n, u64 ctrl)
{
	u64 first = field_get(chip->sc_first_block, ctrl);
	u64 size = field_get(HFI2_SC_CTRL_BLOCKS, ctrl);

	if (!contexts[n].initialized)
		return refuse("device-state", "send context %u is enabled without PIO_INIT", n);
	if (!size || size > HFI2_PIO_MAX_BLOCKS || first + size > chip->pio_blocks)
		return refuse("queue-layout", "send context %u: %" PRIu64 " blocks from %" PRIu64,
			      n, size, first);
	for (unsigned int other = 0; other < chip->contexts; other++) {
		u64 start = field_get(chip->sc_first_block, *reg(ROLE_SC_CTRL, other));

		if (contexts[other].blocks && start < first + size &&
		    first < start + contexts[other].size)
			return refuse("queue-layout", "send contexts %u and %u overlap", n, other);
	}
	if (!*reg(ROLE_SC_CREDIT_ADDRESS, n) || *reg(ROLE_SC_CREDIT_ADDRESS, n) % HFI2_CREDIT_ALIGN)
		return refuse("queue-layout", "send context %u: a bad credit address", n);
	return dma_check(credit_address(n), sizeof(u64), true, "a credit word");
}

void pio_write_ctrl(const struct access *access)
{
	struct context *context = &contexts[access->index];

	if (!(access->value & HFI2_SC_CTRL_ENABLE)) {
		free(context->blocks);
		context->blocks = NULL;
		set_halted(context, false);
	} else if (context->blocks) {
		if (access->value != access->old)
			violation("device-state", "send context %u is changed while enabled",
				  access->index);
	} else if (may_enable(access->index, access->value)) {
		context->initialized = false;
		context->size = field_get(HFI2_SC_CTRL_BLOCKS, access->value);
		context->blocks = zalloc(context->size * sizeof(*context->blocks));
		set_halted(context, frozen());
	}
}

void pio_write_force(const struct access *access)
{
	struct context *context = &contexts[access->index];

	if (access->value & ~access->old & HFI2_SC_CREDIT_FORCE_NOW && context->blocks)
		return_credits(context, HFI2_CREDIT_BY_FORCE);
}

u64 pio_read_credits(const struct access *access)
{
	struct context *context = &contexts[access->index];

	context->known = context->freed;
	return field_put(HFI2_SC_CREDIT_CURRENT, context->freed) |
	       field_put(HFI2_SC_CREDIT_RETURNED, context->returned);
}

static unsigned int waiting_packets(const struct context *context)
{
	unsigned int packets = 0, at = 0, blocks;

	while (context->blocks && at < context->size && (blocks = whole_packet(context, at))) {
		at += blocks;
		packets++;
	}
	return packets;
}

u64 pio_read_egress(const struct access *access)
{
	const struct context *context = &contexts[access->index];

	return context->halted ? HFI2_EGRESS_HALTED : waiting_packets(context);
}

void pio_add_objects(json_object *objects)
{
	json_object *list = put_array(objects, "send_contexts");

	for (unsigned int n = 0; n < chip->contexts; n++) {
		json_object *entry;

		if (!contexts[n].blocks)
			continue;
		entry = append_object(list);
		put_int(entry, "id", n);
		put_int(entry, "blocks", contexts[n].size);
		put_int(entry, "halted", contexts[n].halted);
		put_int(entry, "waiting", waiting_packets(&contexts[n]));
	}
}

void pio_reset(void)
{
	for (unsigned int n = 0; n < MAX_CONTEXTS; n++)
		free(contexts[n].blocks);
	memset(contexts, 0, sizeof(contexts));
}
