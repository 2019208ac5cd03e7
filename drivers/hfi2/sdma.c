// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sending by DMA. Headers are copied to memory that is always mapped, so a packet
 * costs no allocation, and a mapping only for each piece of its payload. A burst of
 * packets shares one doorbell and one interrupt.
 */

#include "chip.h"

/* The chip gets to work on a long burst before its end. */
#define BURST_DESCS		64
/* Room for any packet. A full ring would look empty, so one entry stays unused. */
#define MAX_FILL		(HFI2_SDMA_DESCS - HFI2_SDMA_MAX_DESCS - 1)
/* The header and the padding take the other two. */
#define MAX_PIECES		(HFI2_SDMA_MAX_DESCS - 2)
#define WAKE_BATCH		16
#define STATE_TIMEOUT_US	100000
#define STALL_SECONDS		10

#define FIRST			BIT(0)
#define LAST			BIT(1)

#define BUS_ADDRESS(sdma, member) ((sdma)->dma + offsetof(struct hfi2_sdma_memory, member))

static __always_inline void put_desc(struct hfi2_sdma *sdma, enum hfi2_chip chip, dma_addr_t dma,
				     u64 length, unsigned int ends)
{
	struct hfi2_sdma_desc *desc = &sdma->memory->descs[sdma->filled % HFI2_SDMA_DESCS];
	u64 qw1 = FIELD_PREP(HFI2_DESC_GENERATION, sdma->filled / HFI2_SDMA_DESCS % 4);
	u64 qw0 = dma;

	switch (chip) {
	case HFI2_WFR:
		qw0 |= FIELD_PREP(WFR_DESC_BYTES, length) | (ends & FIRST ? WFR_DESC_FIRST : 0) |
		       (ends & LAST ? WFR_DESC_LAST : 0);
		break;
	case HFI2_JKR:
		qw1 |= FIELD_PREP(JKR_SDMA_DESC1_LENGTH, length) |
		       (ends & FIRST ? JKR_SDMA_DESC1_FIRST : 0) |
		       (ends & LAST ? JKR_SDMA_DESC1_LAST : 0);
		break;
	}
	desc->qw[0] = cpu_to_le64(qw0);
	desc->qw[1] = cpu_to_le64(qw1);
	sdma->filled++;
}

static void unmap(struct hfi2_sdma *sdma, u32 first, u32 count)
{
	struct device *device = hfi2_device(sdma->unit.dev);

	for (; count; count--, first++) {
		const struct hfi2_sdma_mapping *map = &sdma->mappings[first % HFI2_SDMA_DESCS];

		dma_unmap_single(device, map->dma, map->length, DMA_TO_DEVICE);
	}
}

/* Returns the number of pieces, or 0 with nothing changed. @ends is for the last piece. */
static __always_inline u32 map_payload(struct hfi2_sdma *sdma, struct hfi2_tx *tx,
				       unsigned int ends)
{
	struct rvt_sge_state *payload = tx->payload, before = *payload;
	struct hfi2_dev *dev = sdma->unit.dev;
	u32 left = tx->length, pieces = 0;

	while (pieces < MAX_PIECES) {
		u32 length = rvt_get_sge_length(&payload->sge, left);
		void *cpu = payload->sge.vaddr;
		dma_addr_t dma;

		/* A kernel client's own addresses can be anywhere. */
		if (unlikely(is_vmalloc_addr(cpu)))
			break;

		dma = dma_map_single(hfi2_device(dev), cpu, length, DMA_TO_DEVICE);
		if (dma_mapping_error(hfi2_device(dev), dma))
			break;

		sdma->mappings[sdma->filled % HFI2_SDMA_DESCS] =
			(struct hfi2_sdma_mapping) { dma, length };
		rvt_update_sge(payload, length, false);
		left -= length;
		pieces++;
		put_desc(sdma, dev->chip, dma, length, left ? 0 : ends);
		if (!left)
			return pieces;
	}

	sdma->filled -= pieces;
	unmap(sdma, sdma->filled, pieces);
	*payload = before;
	return 0;
}

/* For a payload that cannot be mapped. There is room for one. */
static noinline bool bounce_payload(struct hfi2_sdma *sdma, struct hfi2_tx *tx, unsigned int ends)
{
	if (sdma->bounce_busy)
		return false;

	sdma->bounce_busy = true;
	hfi2_gather(sdma->memory->bounce, tx->payload, tx->length);
	put_desc(sdma, sdma->unit.dev->chip, BUS_ADDRESS(sdma, bounce), tx->length, ends);
	return true;
}

static __always_inline int put_packet(struct hfi2_sdma *sdma, struct hfi2_tx *tx, u64 pbc)
{
	u32 slot = sdma->queued % HFI2_SDMA_PACKETS, padding = -tx->length % 4;
	struct hfi2_sdma_packet *packet = &sdma->packets[slot];
	enum hfi2_chip chip = sdma->unit.dev->chip;
	unsigned int ends = padding ? 0 : LAST;
	u32 mapped = 0;

	hfi2_put_header(sdma->memory->headers[slot], pbc, tx);
	put_desc(sdma, chip, BUS_ADDRESS(sdma, headers) + slot * sizeof(sdma->memory->headers[0]),
		 HFI2_PBC_BYTES + tx->header_len, tx->length ? FIRST : FIRST | LAST);

	if (likely(tx->length)) {
		mapped = map_payload(sdma, tx, ends);
		if (unlikely(!mapped) && !bounce_payload(sdma, tx, ends)) {
			sdma->filled--;
			return -EAGAIN;
		}
		if (padding)
			put_desc(sdma, chip, BUS_ADDRESS(sdma, padding), padding, LAST);
	}

	packet->qp = tx->qp;
	packet->mr = tx->mr;
	packet->end = sdma->filled;
	packet->mapped = mapped;
	packet->bounced = tx->length && !mapped;
	sdma->queued++;
	return 0;
}

/* The last descriptor is still ours, so it can be made to report the whole burst. */
static void ring(struct hfi2_sdma *sdma)
{
	if (sdma->rung == sdma->filled || sdma->q.gate != HFI2_GATE_OPEN)
		return;

	sdma->memory->descs[(sdma->filled - 1) % HFI2_SDMA_DESCS].qw[1] |=
		cpu_to_le64(HFI2_DESC_INTERRUPT);
	WRITE_ONCE(sdma->rung, sdma->filled);
	writeq(sdma->filled % HFI2_SDMA_DESCS, sdma->tail_reg);
}

static bool has_room(const struct hfi2_sdma *sdma)
{
	return sdma->filled - sdma->freed <= MAX_FILL &&
	       sdma->queued - sdma->reaped < HFI2_SDMA_PACKETS;
}

/* Whatever is in the ring ends in an interrupt, which serves those who are left. */
static void serve_waiters(struct hfi2_sdma *sdma)
{
	if (sdma->q.gate == HFI2_GATE_HELD)
		return;

	if (sdma->q.gate == HFI2_GATE_SHUT || sdma->queued == sdma->reaped)
		hfi2_waitq_wake(&sdma->q, UINT_MAX);
	else if (has_room(sdma))
		hfi2_waitq_wake(&sdma->q, WAKE_BATCH);
}

static noinline void wait_for_room(struct hfi2_sdma *sdma, struct hfi2_waiter *waiter)
{
	struct hfi2_dev *dev = sdma->unit.dev;

	hfi2_port_count(&dev->ports[sdma->unit.port], HFI2_PORT_SDMA_FULL);
	hfi2_cancel_wait(waiter);

	scoped_guard(spinlock_irqsave, &sdma->q.lock) {
		if (sdma->queued - sdma->reaped >= HFI2_SDMA_PACKETS)
			hfi2_count(&dev->events, HFI2_DEV_SDMA_HEADERS);
		hfi2_waitq_add(&sdma->q, waiter);
		/* The last interrupt may have come while the lock was free. */
		if (sdma->q.gate != HFI2_GATE_OPEN || sdma->queued == sdma->reaped)
			serve_waiters(sdma);
	}
}

static struct hfi2_sdma *engine_for(struct hfi2_queues *queues, u32 queue)
{
	if (unlikely(!queues->num_sdma || queue >= HFI2_DATA_QUEUES))
		return NULL;
	return &queues->sdma[queue & (queues->num_sdma - 1)];
}

int hfi2_sdma_send(struct hfi2_port *port, struct hfi2_tx *tx)
{
	struct hfi2_queues *queues = hfi2_queues_of(port);
	u32 queue = hfi2_queue_for(tx);
	struct hfi2_sdma *sdma = engine_for(queues, queue);
	unsigned long flags;
	int err = -EAGAIN;
	u64 pbc;

	/* On WFR, such a packet would stall the engine. */
	if (unlikely(!sdma || READ_ONCE(port->state) < IB_PORT_ARMED))
		return -ENETDOWN;
	if (WARN_ON_ONCE(tx->length > HFI2_PORT_MAX_MTU))
		return -EMSGSIZE;

	/* JKR applies the checks of the send context that the PBC names. */
	pbc = hfi2_pbc(port, &queues->pio[queue], tx, tx->header_len + tx->length);

	spin_lock_irqsave(&sdma->q.lock, flags);
	if (likely(sdma->q.gate == HFI2_GATE_OPEN && has_room(sdma)))
		err = put_packet(sdma, tx, pbc);
	else if (sdma->q.gate == HFI2_GATE_SHUT)
		err = -ENETDOWN;

	if (err || !tx->more || sdma->filled - sdma->rung >= BURST_DESCS)
		ring(sdma);
	spin_unlock_irqrestore(&sdma->q.lock, flags);

	if (unlikely(err == -EAGAIN) && tx->waiter)
		wait_for_room(sdma, tx->waiter);
	return err;
}

void hfi2_sdma_kick(struct hfi2_port *port, struct hfi2_tx *tx)
{
	struct hfi2_sdma *sdma = engine_for(hfi2_queues_of(port), hfi2_queue_for(tx));

	if (!sdma)
		return;

	scoped_guard(spinlock_irqsave, &sdma->q.lock)
		ring(sdma);
}

/* Opening the gate has to do this for a burst that was cut short when it closed. */
void hfi2_sdma_resume(struct hfi2_sdma *sdma)
{
	scoped_guard(spinlock_irqsave, &sdma->q.lock)
		ring(sdma);
}

/* Completes the packets that lie wholly within the oldest @descs descriptors. */
static void complete_packets(struct hfi2_sdma *sdma, u32 descs, u32 queued)
{
	u32 freed = sdma->freed, reaped = sdma->reaped;
	bool bounced = false;

	lockdep_assert_held(&sdma->reap_lock);

	for (; reaped != queued; reaped++) {
		const struct hfi2_sdma_packet *packet = &sdma->packets[reaped % HFI2_SDMA_PACKETS];

		if (packet->end - sdma->freed > descs)
			break;

		unmap(sdma, freed + 1, packet->mapped);
		bounced |= packet->bounced;
		freed = packet->end;
		hfi2_verbs_sent(packet->qp, packet->mr);
	}

	spin_lock(&sdma->q.lock);
	sdma->freed = freed;
	sdma->reaped = reaped;
	if (bounced)
		sdma->bounce_busy = false;
	serve_waiters(sdma);
	spin_unlock(&sdma->q.lock);
}

static void reap(struct hfi2_sdma *sdma)
{
	u64 head = readq(sdma->head_reg);
	u32 descs, queued, rung;

	spin_lock(&sdma->q.lock);
	queued = sdma->queued;
	rung = sdma->rung;
	spin_unlock(&sdma->q.lock);

	descs = ((u32)head - sdma->freed) % HFI2_SDMA_DESCS;
	if (unlikely(head >= HFI2_SDMA_DESCS || descs > rung - sdma->freed))
		hfi2_fail(sdma->unit.dev, "an SDMA engine's head is outside its ring");
	else
		complete_packets(sdma, descs, queued);
}

static void clear_interrupt(const struct hfi2_sdma *sdma)
{
	struct hfi2_dev *dev = sdma->unit.dev;
	u32 source = dev->info->irq_sdma_done + sdma->unit.index;

	hfi2_write(dev, HFI2_INT_CLEAR(source / 64), BIT_ULL(source % 64));
}

static __always_inline void serve(struct hfi2_sdma *sdma)
{
	unsigned long flags;

	/* In this order, whatever ends after the head is read interrupts again. */
	clear_interrupt(sdma);
	spin_lock_irqsave(&sdma->reap_lock, flags);
	if (sdma->running)
		reap(sdma);
	spin_unlock_irqrestore(&sdma->reap_lock, flags);
}

irqreturn_t hfi2_sdma_interrupt(int irq, void *data)
{
	struct hfi2_sdma *sdma = data;

	sdma->interrupts++;
	serve(sdma);
	return IRQ_HANDLED;
}

/* Once a second. It also makes up for a lost interrupt. */
bool hfi2_sdma_is_stuck(struct hfi2_sdma *sdma)
{
	u32 freed = READ_ONCE(sdma->freed);

	if (freed != sdma->watched || freed == READ_ONCE(sdma->rung)) {
		sdma->watched = freed;
		sdma->stalls = 0;
		return false;
	}

	serve(sdma);
	return ++sdma->stalls >= STALL_SECONDS;
}

/* Completes every packet. The chip must be unable to read any of them. */
void hfi2_sdma_flush(struct hfi2_sdma *sdma)
{
	scoped_guard(spinlock_irqsave, &sdma->reap_lock)
		complete_packets(sdma, U32_MAX, READ_ONCE(sdma->queued));
}

static int command(struct hfi2_sdma *sdma, u64 ctrl, u64 wanted, const char *verb)
{
	u64 status;
	int err;

	hfi2_unit_write(&sdma->unit, HFI2_REG_SDMA_CTRL, ctrl);
	err = read_poll_timeout(hfi2_unit_read, status, status & wanted, 20, STATE_TIMEOUT_US,
				false, &sdma->unit, HFI2_REG_SDMA_STATUS);
	if (err)
		dev_err(hfi2_device(sdma->unit.dev), "SDMA engine %u does not %s: %#llx\n",
			sdma->unit.index, verb, status);
	return err;
}

static int halt_engine(struct hfi2_sdma *sdma)
{
	return command(sdma, HFI2_SDMA_CTRL_HALT, HFI2_SDMA_STATUS_HALTED, "halt");
}

static void set_running(struct hfi2_sdma *sdma, bool running)
{
	scoped_guard(spinlock_irqsave, &sdma->reap_lock)
		WRITE_ONCE(sdma->running, running);
}

/* Unless this fails, hfi2_sdma_flush() may follow. */
int hfi2_sdma_stop(struct hfi2_sdma *sdma, bool frozen)
{
	int err = 0;

	if (!sdma->running)
		return 0;

	set_running(sdma, false);
	if (!frozen)
		err = halt_engine(sdma);
	if (!err)
		hfi2_unit_write(&sdma->unit, HFI2_REG_SDMA_CTRL, 0);
	return err;
}

/* The ring must have been flushed. */
int hfi2_sdma_start(struct hfi2_sdma *sdma)
{
	const struct hfi2_unit *unit = &sdma->unit;
	u64 size = FIELD_PREP(HFI2_SDMA_RING_ENTRIES, HFI2_SDMA_DESCS);
	int err;

	err = halt_engine(sdma) ?:
	      command(sdma, HFI2_SDMA_CTRL_CLEAN | HFI2_SDMA_CTRL_INTERRUPT, HFI2_SDMA_STATUS_CLEAN,
		      "clean up");
	if (err)
		return err;

	/* Nothing reaps an engine that does not run. */
	scoped_guard(spinlock_irqsave, &sdma->q.lock) {
		sdma->filled = 0;
		sdma->rung = 0;
		sdma->freed = 0;
		WRITE_ONCE(sdma->broken, false);
	}
	sdma->stalls = 0;

	hfi2_unit_write(unit, HFI2_REG_SDMA_RING, size);
	hfi2_unit_write(unit, HFI2_REG_SDMA_RING, size | HFI2_SDMA_RING_CHECK);
	hfi2_unit_write(unit, HFI2_REG_SDMA_TAIL, 0);
	hfi2_errors_reset(unit->dev, hfi2_unit_reg(unit, HFI2_REG_SDMA_ERR), U64_MAX);
	hfi2_unit_write(unit, HFI2_REG_SDMA_CTRL, HFI2_SDMA_CTRL_ENABLE | HFI2_SDMA_CTRL_INTERRUPT);
	set_running(sdma, true);
	return 0;
}

int hfi2_sdma_create(struct hfi2_sdma *sdma, struct hfi2_port *port, struct hfi2_supply *supply)
{
	struct hfi2_unit *unit = &sdma->unit;
	struct hfi2_dev *dev = port->dev;

	sdma->memory = dma_alloc_coherent(hfi2_device(dev), sizeof(*sdma->memory), &sdma->dma,
					  GFP_KERNEL);
	if (!sdma->memory)
		return -ENOMEM;

	*unit = (struct hfi2_unit) { dev, port->num - 1, supply->engine++ };
	sdma->tail_reg = dev->regs + hfi2_unit_reg(unit, HFI2_REG_SDMA_TAIL);
	sdma->head_reg = dev->regs + hfi2_unit_reg(unit, HFI2_REG_SDMA_HEAD);
	hfi2_waitq_init(&sdma->q);
	spin_lock_init(&sdma->reap_lock);

	hfi2_unit_write(unit, HFI2_REG_SDMA_RING_ADDRESS, BUS_ADDRESS(sdma, descs));
	hfi2_unit_write(unit, HFI2_REG_SDMA_HEAD_ADDRESS, BUS_ADDRESS(sdma, head));
	hfi2_unit_write(unit, HFI2_REG_SDMA_SHARE,
			FIELD_PREP(HFI2_SDMA_MEMORY_FIRST, supply->sdma_blocks * unit->index) |
			FIELD_PREP(HFI2_SDMA_MEMORY_BLOCKS, supply->sdma_blocks));

	switch (dev->chip) {
	case HFI2_WFR:
		hfi2_write(dev, WFR_SDMA_CHECKS + WFR_CHECK_ENABLE + WFR_SDMA_STRIDE * unit->index,
			   HFI2_WFR_CHECKS);
		break;
	case HFI2_JKR:
		break;
	}
	return 0;
}

void hfi2_sdma_destroy(struct hfi2_sdma *sdma)
{
	dma_free_coherent(hfi2_device(sdma->unit.dev), sizeof(*sdma->memory), sdma->memory,
			  sdma->dma);
}
