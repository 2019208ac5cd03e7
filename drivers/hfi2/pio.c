// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sending by PIO. A packet is put together in memory and stored to the chip in whole
 * blocks. Nothing is kept for it: the count of free blocks is read only when room runs
 * short, and interrupts only while somebody waits.
 */

#include <linux/delay.h>

#include "chip.h"

#define BLOCK_WORDS		(HFI2_PIO_BLOCK / sizeof(u64))
#define CREDIT_THRESHOLD	(HFI2_PIO_BLOCKS / 2)
/* A stalled link would turn forced returns into a storm, so a timer takes over. */
#define MAX_TRIES		16

static_assert(HFI2_PIO_STAGE_BYTES % HFI2_PIO_BLOCK == 0);
/* So the chip returns credits by itself to anyone who is short of room. */
static_assert(HFI2_PIO_STAGE_BYTES / HFI2_PIO_BLOCK < HFI2_PIO_BLOCKS - CREDIT_THRESHOLD);

static void read_credits(struct hfi2_pio *pio)
{
	u64 gain = (le64_to_cpu(READ_ONCE(*pio->credit)) - pio->freed) & HFI2_CREDIT_COUNT;

	if (!gain)
		return;

	if (unlikely(gain > pio->filled - pio->freed)) {
		hfi2_fail(pio->unit.dev, "a send context returned credits that it never had");
		return;
	}
	pio->freed += gain;
	pio->tries = 0;
}

static void arm(struct hfi2_pio *pio, bool armed)
{
	if (pio->armed == armed)
		return;

	pio->armed = armed;
	hfi2_unit_write(&pio->unit, HFI2_REG_SC_CREDIT_CTRL,
			FIELD_PREP(HFI2_SC_CREDIT_THRESHOLD, CREDIT_THRESHOLD) |
			(armed ? HFI2_SC_CREDIT_INTERRUPT : 0));
}

static void force_return(struct hfi2_pio *pio)
{
	/* The chip acts on the bit's rise, and the read keeps the two writes apart. */
	hfi2_unit_write(&pio->unit, HFI2_REG_SC_CREDIT_FORCE, HFI2_SC_CREDIT_FORCE_NOW);
	hfi2_unit_read(&pio->unit, HFI2_REG_SC_CREDIT_FORCE);
	hfi2_unit_write(&pio->unit, HFI2_REG_SC_CREDIT_FORCE, 0);
}

/* Wakes the waiters, or makes sure that this is called again. */
static void serve_waiters(struct hfi2_pio *pio, bool force)
{
	switch (pio->q.gate) {
	case HFI2_GATE_OPEN:
		read_credits(pio);
		break;
	case HFI2_GATE_HELD:
		return;
	case HFI2_GATE_SHUT:
		hfi2_waitq_wake(&pio->q, UINT_MAX);
		return;
	}

	if (pio->freed >= pio->wake_at || list_empty(&pio->q.waiters)) {
		hfi2_waitq_wake(&pio->q, UINT_MAX);
		arm(pio, false);
		return;
	}

	arm(pio, true);
	if (force || pio->tries < MAX_TRIES) {
		pio->tries += pio->tries < MAX_TRIES;
		force_return(pio);
	}
	queue_delayed_work(system_highpri_wq, &pio->poll, 1);
}

static noinline void wait_for(struct hfi2_pio *pio, struct hfi2_waiter *waiter, u64 freed,
			      enum hfi2_dev_event cause)
{
	if (!waiter)
		return;

	hfi2_count(&pio->unit.dev->events, cause);
	hfi2_cancel_wait(waiter);

	scoped_guard(spinlock_irqsave, &pio->q.lock) {
		pio->wake_at = list_empty(&pio->q.waiters) ? freed : min(freed, pio->wake_at);
		hfi2_waitq_add(&pio->q, waiter);
		serve_waiters(pio, false);
	}
}

void hfi2_pio_credit_interrupt(struct hfi2_pio *pio)
{
	scoped_guard(spinlock_irqsave, &pio->q.lock)
		serve_waiters(pio, false);
}

static void poll_credits(struct work_struct *work)
{
	struct hfi2_pio *pio = container_of(work, struct hfi2_pio, poll.work);

	scoped_guard(spinlock_irqsave, &pio->q.lock)
		serve_waiters(pio, true);
}

/* For memset(), the compiler picks a string instruction, which is slow to start. */
static __always_inline void clear_block(u64 *block)
{
	WRITE_ONCE(block[0], 0);
	WRITE_ONCE(block[1], 0);
	WRITE_ONCE(block[2], 0);
	WRITE_ONCE(block[3], 0);
	WRITE_ONCE(block[4], 0);
	WRITE_ONCE(block[5], 0);
	WRITE_ONCE(block[6], 0);
	WRITE_ONCE(block[7], 0);
}

static __always_inline void store_block(void __iomem *to, const u64 *from)
{
	__raw_writeq(from[0], to);
	__raw_writeq(from[1], to + 8);
	__raw_writeq(from[2], to + 16);
	__raw_writeq(from[3], to + 24);
	__raw_writeq(from[4], to + 32);
	__raw_writeq(from[5], to + 40);
	__raw_writeq(from[6], to + 48);
	__raw_writeq(from[7], to + 56);
}

static __always_inline void store_packet(struct hfi2_pio *pio, u32 blocks)
{
	u32 at = pio->filled % HFI2_PIO_BLOCKS;
	void __iomem *window = pio->window;
	const u64 *from = pio->stage;

	pio->filled += blocks;
	store_block(window + HFI2_PIO_SOP + at * HFI2_PIO_BLOCK, from);
	while (--blocks) {
		at = (at + 1) % HFI2_PIO_BLOCKS;
		from += BLOCK_WORDS;
		store_block(window + at * HFI2_PIO_BLOCK, from);
	}
}

static noinline int look_for_room(struct hfi2_pio *pio, u32 blocks)
{
	switch (pio->q.gate) {
	case HFI2_GATE_OPEN:
		read_credits(pio);
		return pio->filled - pio->freed + blocks > HFI2_PIO_BLOCKS ? -EAGAIN : 0;
	case HFI2_GATE_HELD:
		return -EAGAIN;
	case HFI2_GATE_SHUT:
		break;
	}
	return -ENETDOWN;
}

int hfi2_pio_send(struct hfi2_port *port, struct hfi2_tx *tx)
{
	u32 bytes = tx->header_len + tx->length;
	u32 blocks = DIV_ROUND_UP(HFI2_PBC_BYTES + bytes, HFI2_PIO_BLOCK);
	struct hfi2_pio *pio = hfi2_queues_of(port)->pio;
	unsigned long flags;
	u64 *stage, wanted;
	u32 *payload;
	int err;

	if (unlikely(!pio))
		return -ENETDOWN;
	if (WARN_ON_ONCE(tx->length > HFI2_PIO_MAX_PAYLOAD))
		return -EMSGSIZE;

	pio += hfi2_queue_for(tx);
	stage = pio->stage;
	spin_lock_irqsave(&pio->q.lock, flags);
	if (unlikely(pio->q.gate != HFI2_GATE_OPEN ||
		     pio->filled - pio->freed + blocks > HFI2_PIO_BLOCKS)) {
		err = look_for_room(pio, blocks);
		if (err)
			goto refuse;
	}

	/* The payload's padding goes out. It must show no earlier packet, nor the stack. */
	clear_block(stage + (blocks - 1) * BLOCK_WORDS);
	hfi2_put_header(stage, hfi2_pbc(port, pio, tx, bytes), tx);
	payload = (void *)stage + HFI2_PBC_BYTES + tx->header_len;
	*payload = 0;
	hfi2_gather(payload, tx->payload, tx->length);
	store_packet(pio, blocks);
	tx->ticket = pio->filled;
	spin_unlock_irqrestore(&pio->q.lock, flags);
	return 0;

refuse:
	wanted = max_t(u64, pio->filled, CREDIT_THRESHOLD) - CREDIT_THRESHOLD;
	spin_unlock_irqrestore(&pio->q.lock, flags);
	if (err == -EAGAIN)
		wait_for(pio, tx->waiter, wanted, HFI2_DEV_PIO_FULL);
	return err;
}

bool hfi2_pio_drained(struct hfi2_port *port, struct hfi2_tx *tx)
{
	struct hfi2_pio *pio = hfi2_queues_of(port)->pio;
	u64 ticket;

	if (!pio)
		return true;

	pio += hfi2_queue_for(tx);
	scoped_guard(spinlock_irqsave, &pio->q.lock) {
		if (pio->q.gate == HFI2_GATE_OPEN)
			read_credits(pio);

		/* A QP that has moved to another VL brings a ticket of another context. */
		ticket = min(tx->ticket, pio->filled);
		if (pio->freed >= ticket || pio->q.gate == HFI2_GATE_SHUT)
			return true;
	}
	wait_for(pio, tx->waiter, ticket, HFI2_DEV_PIO_DRAIN);
	return false;
}

static u64 control(const struct hfi2_pio *pio)
{
	u64 ctrl = FIELD_PREP(HFI2_SC_CTRL_BLOCKS, HFI2_PIO_BLOCKS);

	switch (pio->unit.dev->chip) {
	case HFI2_WFR:
		ctrl |= FIELD_PREP(WFR_SC_CTRL_FIRST, pio->first_block);
		break;
	case HFI2_JKR:
		ctrl |= FIELD_PREP(JKR_SEND_CTXT_BASE, pio->first_block);
		break;
	}
	return ctrl;
}

int hfi2_pio_start(struct hfi2_pio *pio)
{
	const struct hfi2_unit *unit = &pio->unit;
	u32 init = hfi2_reg_at(unit->dev, HFI2_REG_PIO_INIT, 0, 0);
	u64 status;
	int err;

	scoped_guard(spinlock_irqsave, &pio->q.lock) {
		/* The chip starts at its first block, with a count of 0. */
		pio->filled = round_up(pio->filled, HFI2_CREDIT_COUNT + 1);
		pio->freed = pio->filled;
		pio->tries = 0;
		WRITE_ONCE(pio->broken, false);
		WRITE_ONCE(*pio->credit, 0);
	}
	hfi2_errors_reset(unit->dev, hfi2_unit_reg(unit, HFI2_REG_SC_ERR), U64_MAX);

	hfi2_write(unit->dev, init,
		   HFI2_PIO_INIT_ONE | FIELD_PREP(HFI2_PIO_INIT_CTXT, unit->index));
	udelay(2);
	err = read_poll_timeout(hfi2_read, status, !(status & HFI2_PIO_INIT_BUSY), 10, 10000, false,
				unit->dev, init);
	if (err || status & HFI2_PIO_INIT_FAILED) {
		dev_err(hfi2_device(unit->dev), "send context %u does not initialize: %#llx\n",
			unit->index, status);
		return err ?: -EIO;
	}

	/* The read keeps stores to the window, which are not ordered, behind the write. */
	hfi2_unit_write(unit, HFI2_REG_SC_CTRL, control(pio) | HFI2_SC_CTRL_ENABLE);
	hfi2_unit_read(unit, HFI2_REG_SC_CTRL);
	pio->running = true;
	return 0;
}

/* What has not left by now is lost. */
void hfi2_pio_stop(struct hfi2_pio *pio)
{
	const struct hfi2_unit *unit = &pio->unit;
	u64 status;

	if (!pio->running)
		return;

	/* An error takes a moment to halt the context. Disabling it is all that is left to try. */
	if (READ_ONCE(pio->broken))
		read_poll_timeout(hfi2_unit_read, status, status & HFI2_SC_STATUS_HALTED, 10, 1000,
				  false, unit, HFI2_REG_SC_STATUS);

	hfi2_unit_write(unit, HFI2_REG_SC_CTRL, control(pio));
	/* A credit return may be on its way. */
	hfi2_unit_read(unit, HFI2_REG_SC_CTRL);
	udelay(1);
	pio->running = false;

	scoped_guard(spinlock_irqsave, &pio->q.lock) {
		arm(pio, false);
		pio->freed = pio->filled;
	}
}

int hfi2_pio_create(struct hfi2_pio *pio, struct hfi2_port *port, u8 vl,
		    struct hfi2_supply *supply)
{
	struct hfi2_dev *dev = port->dev;
	struct hfi2_unit *unit = &pio->unit;

	if (supply->send_ctxt >= supply->send_ctxts ||
	    supply->block + HFI2_PIO_BLOCKS > supply->blocks)
		return dev_err_probe(hfi2_device(dev), -ENOSPC, "too few send contexts\n");

	pio->credit = dma_alloc_coherent(hfi2_device(dev), HFI2_CREDIT_ALIGN, &pio->credit_dma,
					 GFP_KERNEL);
	if (!pio->credit)
		return -ENOMEM;

	*unit = (struct hfi2_unit) { dev, port->num - 1, supply->send_ctxt++ };
	pio->first_block = supply->block;
	supply->block += HFI2_PIO_BLOCKS;
	pio->window = dev->func->pio + (unit->index << HFI2_PIO_CTXT_SHIFT);
	pio->pbc = hfi2_pbc_template(unit, vl);
	hfi2_waitq_init(&pio->q);
	INIT_DELAYED_WORK(&pio->poll, poll_credits);

	hfi2_unit_write(unit, HFI2_REG_SC_CTRL, control(pio));
	hfi2_unit_write(unit, HFI2_REG_SC_CHECKS, dev->info->pio_checks);
	/* A bit forbids its VL. */
	hfi2_unit_write(unit, HFI2_REG_SC_VLS,
			vl == HFI2_MGMT_VL ? GENMASK(HFI2_DATA_VLS - 1, 0) : BIT(HFI2_MGMT_VL));
	/* The context reports to one of 8 words, by its number. */
	hfi2_unit_write(unit, HFI2_REG_SC_CREDIT_ADDRESS, pio->credit_dma);
	pio->credit += unit->index % (HFI2_CREDIT_ALIGN / sizeof(*pio->credit));
	hfi2_unit_write(unit, HFI2_REG_SC_CREDIT_CTRL,
			FIELD_PREP(HFI2_SC_CREDIT_THRESHOLD, CREDIT_THRESHOLD));
	return 0;
}

void hfi2_pio_destroy(struct hfi2_pio *pio)
{
	cancel_delayed_work_sync(&pio->poll);
	dma_free_coherent(hfi2_device(pio->unit.dev), HFI2_CREDIT_ALIGN,
			  PTR_ALIGN_DOWN(pio->credit, HFI2_CREDIT_ALIGN), pio->credit_dma);
}
