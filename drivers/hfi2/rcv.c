// SPDX-License-Identifier: GPL-2.0-only
/*
 * Receive contexts. Headers arrive in a ring, and payloads one after another in large
 * buffers. The hard interrupt handles one batch, and leaves the rest to polling, which
 * the kernel moves to ksoftirqd under a flood.
 */

#include "chip.h"

#define BATCH			64
#define PRESCAN			(4 * BATCH)
/* An interrupt comes after so many packets, or a time after the first. */
#define MODERATION_PACKETS	16
#define MODERATION_NS		840
/* The chip's tail can be ahead of its write to memory, but not for this many looks. */
#define MAX_MISSES		32
/* No packet of verbs depends on it, but it must leave room in an entry. */
#define KDETH_DWORDS		9
#define MAX_HEADER_BYTES	(HFI2_RCV_ENTRY_BYTES - HFI2_RHF_BYTES)

struct flags {
	u8 seq;
	bool sc4;
	bool damaged;
	u32 buffer;
};

static __always_inline struct flags decode(enum hfi2_chip chip, u64 rhf)
{
	struct flags flags = {};

	switch (chip) {
	case HFI2_WFR:
		flags.seq = FIELD_GET(WFR_RHF_SEQ, rhf);
		flags.sc4 = rhf & WFR_RHF_SC4;
		flags.damaged = rhf & WFR_RHF_ERRORS;
		flags.buffer = FIELD_GET(WFR_RHF_EAGER_INDEX, rhf);
		break;
	case HFI2_JKR:
		flags.seq = FIELD_GET(JKR_RHF_SEQ, rhf);
		flags.sc4 = rhf & JKR_RHF_SC4;
		flags.damaged = rhf & (JKR_RHF_ERROR | JKR_RHF_KDETH_LENGTH_ERR);
		flags.buffer = FIELD_GET(JKR_RHF_EGR_INDEX, rhf);
		break;
	}
	return flags;
}

static u64 rhf_at(const struct hfi2_rcv *rcv, u32 entry)
{
	return le64_to_cpu(READ_ONCE(*(__le64 *)(rcv->headers + entry + MAX_HEADER_BYTES)));
}

static u64 next_rhf(const struct hfi2_rcv *rcv)
{
	return rhf_at(rcv, rcv->head);
}

static void advance(struct hfi2_rcv *rcv)
{
	rcv->seq = rcv->seq == HFI2_RHF_LAST_SEQ ? 1 : rcv->seq + 1;
	rcv->head = (rcv->head + HFI2_RCV_ENTRY_BYTES) & (rcv->header_bytes - 1);
}

static __always_inline bool deliver(struct hfi2_rcv *rcv, u64 rhf, struct flags flags)
{
	u32 start = FIELD_GET(HFI2_RHF_HEADER_OFFSET, rhf) * 4;
	struct hfi2_rx *rx = &rcv->rx;

	/* A packet that is dropped has used its buffer all the same. */
	if (rhf & HFI2_RHF_EAGER) {
		u32 offset = FIELD_GET(HFI2_RHF_EAGER_OFFSET, rhf) * HFI2_EAGER_ALIGN;

		if (unlikely(flags.buffer >= rcv->num_buffers || offset >= HFI2_RCV_BUFFER_BYTES))
			return false;

		rcv->buffer = flags.buffer;
		rx->payload = rcv->buffers[flags.buffer].cpu + offset;
		rx->payload_room = HFI2_RCV_BUFFER_BYTES - offset;
	} else {
		rx->payload = NULL;
		rx->payload_room = 0;
	}

	if (unlikely(flags.damaged || start >= MAX_HEADER_BYTES))
		return false;

	/* KDETH and 16B packets are sound, but nothing here speaks them. */
	if (unlikely(FIELD_GET(HFI2_RHF_TYPE, rhf) != HFI2_RHF_TYPE_IB)) {
		rcv->port->rvp.n_pkt_drops++;
		return true;
	}

	rx->header = rcv->headers + rcv->head + start;
	rx->header_room = MAX_HEADER_BYTES - start;
	rx->length = FIELD_GET(HFI2_RHF_DWORDS, rhf) * 4;
	rx->sc4 = flags.sc4;
	hfi2_verbs_receive(rcv->port, rx);
	return true;
}

static noinline void count_damage(struct hfi2_rcv *rcv, u64 rhf)
{
	struct hfi2_dev *dev = rcv->unit.dev;

	hfi2_port_count(rcv->port, HFI2_PORT_RCV_ERROR);
	switch (dev->chip) {
	case HFI2_WFR:
		if (rhf & WFR_RHF_ERR_LENGTH)
			hfi2_count(&dev->events, HFI2_DEV_BAD_LENGTH);
		if (rhf & WFR_RHF_ERR_NO_BUFFER)
			hfi2_count(&dev->events, HFI2_DEV_NO_BUFFER);
		break;
	case HFI2_JKR:
		break;
	}
}

static __always_inline u32 deliver_batch(struct hfi2_rcv *rcv, enum hfi2_chip chip)
{
	u32 count;

	for (count = 0; count < BATCH; count++) {
		u64 rhf = next_rhf(rcv);
		struct flags flags = decode(chip, rhf);

		if (flags.seq != rcv->seq)
			break;

		/* The flags are written last. */
		dma_rmb();
		if (unlikely(!deliver(rcv, rhf, flags)))
			count_damage(rcv, rhf);
		advance(rcv);
	}
	return count;
}

/* Shows the transports the headers that wait, so that a backlog does not delay their marks. */
static noinline void prescan(struct hfi2_rcv *rcv)
{
	for (u32 ahead = 0; ahead < PRESCAN; ahead++) {
		u32 at = (rcv->head + ahead * HFI2_RCV_ENTRY_BYTES) & (rcv->header_bytes - 1);
		u64 rhf = rhf_at(rcv, at);
		struct flags flags = decode(rcv->unit.dev->chip, rhf);
		u32 start = FIELD_GET(HFI2_RHF_HEADER_OFFSET, rhf) * 4;

		if (flags.seq != (rcv->seq - 1 + ahead) % HFI2_RHF_LAST_SEQ + 1)
			break;

		/* The flags are written last. */
		dma_rmb();
		if (!flags.damaged && start < MAX_HEADER_BYTES &&
		    FIELD_GET(HFI2_RHF_TYPE, rhf) == HFI2_RHF_TYPE_IB)
			hfi2_verbs_prescan(rcv->port, rcv->headers + at + start,
					   MAX_HEADER_BYTES - start,
					   FIELD_GET(HFI2_RHF_DWORDS, rhf) * 4, flags.sc4);
	}
}

/* Gives the chip its memory back, and starts its count towards the next interrupt. */
static void release(struct hfi2_rcv *rcv)
{
	if (rcv->told_buffer != rcv->buffer) {
		rcv->told_buffer = rcv->buffer;
		hfi2_unit_write(&rcv->unit, HFI2_REG_RC_EAGER_HEAD, rcv->buffer);
	}
	writeq(rcv->head / 4 | FIELD_PREP(HFI2_RC_HEAD_COUNT, MODERATION_PACKETS), rcv->head_reg);
}

/* A stream is worth waiting for. A lone packet is not, since someone waits for that. */
static void moderate(struct hfi2_rcv *rcv, u32 count)
{
	u8 timeout = rcv->timeout;

	if (count >= MODERATION_PACKETS / 2)
		timeout = rcv->longest_timeout;
	else if (count <= 2)
		timeout = 1;

	if (timeout != rcv->timeout) {
		rcv->timeout = timeout;
		hfi2_unit_write(&rcv->unit, HFI2_REG_RC_TIMEOUT, timeout);
	}
}

static void force_interrupt(const struct hfi2_rcv *rcv)
{
	writeq(rcv->source_bit, rcv->clear_reg + (HFI2_INT_FORCE(0) - HFI2_INT_CLEAR(0)));
}

/* Returns whether to look again. */
static noinline bool is_behind(struct hfi2_rcv *rcv, u64 tail)
{
	if (tail >= rcv->header_bytes / 4) {
		hfi2_fail(rcv->unit.dev, "a receive context's tail is outside its ring");
		return false;
	}

	/* WFR's first context is known to write entries without valid flags. */
	if (++rcv->misses >= MAX_MISSES) {
		rcv->misses = 0;
		hfi2_count(&rcv->unit.dev->events, HFI2_DEV_LOST_ENTRY);
		hfi2_port_count(rcv->port, HFI2_PORT_RCV_ERROR);
		advance(rcv);
		release(rcv);
	}
	return true;
}

/* Returns whether a packet came before the source was cleared, and so brings no interrupt. */
static bool rearm(struct hfi2_rcv *rcv)
{
	u64 tail;

	writeq(rcv->source_bit, rcv->clear_reg);
	tail = readq(rcv->tail_reg);
	return tail != rcv->head / 4 && is_behind(rcv, tail);
}

/* Returns whether more is to do. */
static bool serve_batch(struct hfi2_rcv *rcv)
{
	u32 count = 0;

	rcu_read_lock();
	if (unlikely(READ_ONCE(rcv->port->prescan)))
		prescan(rcv);
	switch (rcv->unit.dev->chip) {
	case HFI2_WFR:
		count = deliver_batch(rcv, HFI2_WFR);
		break;
	case HFI2_JKR:
		count = deliver_batch(rcv, HFI2_JKR);
		break;
	}
	hfi2_verbs_receive_done(&rcv->rx);
	rcu_read_unlock();

	if (count) {
		rcv->misses = 0;
		rcv->batches++;
		moderate(rcv, count);
	}
	release(rcv);
	if (count < BATCH)
		return rearm(rcv);

	hfi2_count(&rcv->unit.dev->events, HFI2_DEV_FULL_BATCH);
	return true;
}

irqreturn_t hfi2_rcv_interrupt(int irq, void *data)
{
	struct hfi2_rcv *rcv = data;
	unsigned long flags;

	spin_lock_irqsave(&rcv->lock, flags);
	rcv->interrupts++;
	if (likely(rcv->running && !rcv->polling) && serve_batch(rcv)) {
		rcv->polling = true;
		irq_poll_sched(&rcv->poll);
	}
	spin_unlock_irqrestore(&rcv->lock, flags);
	return IRQ_HANDLED;
}

static int poll_ring(struct irq_poll *poll, int weight)
{
	struct hfi2_rcv *rcv = container_of(poll, struct hfi2_rcv, poll);
	unsigned long flags;
	bool more;

	spin_lock_irqsave(&rcv->lock, flags);
	more = rcv->running && serve_batch(rcv);
	if (!more) {
		irq_poll_complete(poll);
		rcv->polling = false;
	}
	spin_unlock_irqrestore(&rcv->lock, flags);
	return more ? weight : 0;
}

/* Once a second. After a lost interrupt the source stays set, and would never send another. */
void hfi2_rcv_watch(struct hfi2_rcv *rcv)
{
	scoped_guard(spinlock_irqsave, &rcv->lock) {
		if (rcv->running && rcv->watched == rcv->batches &&
		    decode(rcv->unit.dev->chip, next_rhf(rcv)).seq == rcv->seq) {
			writeq(rcv->source_bit, rcv->clear_reg);
			force_interrupt(rcv);
		}
		rcv->watched = rcv->batches;
	}
}

/* The header ring is followed by a page for the tail, and by JKR's word of errors an entry. */
static size_t ring_bytes(const struct hfi2_rcv *rcv)
{
	return rcv->header_bytes + PAGE_SIZE +
	       rcv->header_bytes / HFI2_RCV_ENTRY_BYTES * sizeof(u64);
}

static void set_enabled(struct hfi2_rcv *rcv, bool enabled)
{
	/* A full ring stalls the link, whose flow control then loses nothing. */
	const u64 policy = HFI2_RC_CTRL_INTERRUPT | HFI2_RC_CTRL_WAIT_EAGER |
			   HFI2_RC_CTRL_WAIT_HEADER;
	const struct hfi2_unit *unit = &rcv->unit;
	u64 filter = FIELD_PREP(JKR_PKT_CTRL_HDR_SIZE, KDETH_DWORDS);
	u64 ctrl = FIELD_PREP(HFI2_RC_CTRL_BUFFER_SIZE, HFI2_RCV_BUFFER_CODE);

	/* A context that is being disabled has to be allowed to write its tail. */
	ctrl |= enabled ? HFI2_RC_CTRL_ENABLE : HFI2_RC_CTRL_WRITE_TAIL;

	switch (unit->dev->chip) {
	case HFI2_WFR:
		hfi2_unit_write(unit, HFI2_REG_RC_CTRL, ctrl | policy);
		break;
	case HFI2_JKR:
		if (enabled)
			filter |= JKR_PKT_CTRL_PORT_ENABLE | JKR_PKT_CTRL_CTXT_ENABLE |
				  JKR_PKT_CTRL_9B | JKR_PKT_CTRL_16B;
		hfi2_write(unit->dev, JKR_REG_RCV_PKT_CTRL(unit->port, unit->index), filter);
		hfi2_unit_write(unit, HFI2_REG_RC_CTRL, ctrl | JKR_RCV_CTXT_NO_CUT_THROUGH);
		hfi2_write(unit->dev, JKR_REG_RCV_PRIV_CTRL(unit->index), policy);
		break;
	}
}

void hfi2_rcv_start(struct hfi2_rcv *rcv)
{
	const struct hfi2_unit *unit = &rcv->unit;

	if (rcv->running)
		return;

	/* An old entry could have the sequence number that is now expected. */
	memset(rcv->headers, 0, rcv->header_bytes);
	hfi2_unit_write(unit, HFI2_REG_RC_HEADER_ADDRESS, rcv->headers_dma);
	hfi2_unit_write(unit, HFI2_REG_RC_HEAD, 0);
	hfi2_unit_write(unit, HFI2_REG_RC_EAGER_HEAD, 0);
	set_enabled(rcv, true);

	/* "Blocked by a full ring" outlasts disabling, and ends only when the head moves. */
	if (hfi2_unit_read(unit, HFI2_REG_RC_STATUS)) {
		hfi2_unit_write(unit, HFI2_REG_RC_HEAD, 0x10);
		hfi2_unit_write(unit, HFI2_REG_RC_HEAD, 0);
	}

	spin_lock_irq(&rcv->lock);
	rcv->seq = 1;
	rcv->head = 0;
	rcv->buffer = 0;
	rcv->told_buffer = 0;
	rcv->misses = 0;
	rcv->timeout = 1;
	rcv->running = true;

	/* Moderation can be set only now. */
	hfi2_unit_write(unit, HFI2_REG_RC_TIMEOUT, rcv->timeout);
	release(rcv);
	if (rearm(rcv))
		force_interrupt(rcv);
	spin_unlock_irq(&rcv->lock);
}

/* Nothing is delivered once this returns. */
void hfi2_rcv_stop(struct hfi2_rcv *rcv)
{
	if (!rcv->running)
		return;

	scoped_guard(spinlock_irqsave, &rcv->lock)
		rcv->running = false;
	set_enabled(rcv, false);
}

static void put_buffers(struct hfi2_rcv *rcv)
{
	const struct hfi2_unit *unit = &rcv->unit;
	u64 first = rcv->first_entry / HFI2_RC_EAGER_UNIT;
	u64 count = rcv->num_buffers / HFI2_RC_EAGER_UNIT;
	struct hfi2_dev *dev = unit->dev;

	switch (dev->chip) {
	case HFI2_WFR:
		hfi2_write(dev, WFR_RC_KDETH_DWORDS + WFR_RC_STRIDE * unit->index, KDETH_DWORDS);
		hfi2_unit_write(unit, HFI2_REG_RC_EAGER, FIELD_PREP(WFR_RC_EAGER_FIRST, first) |
				FIELD_PREP(WFR_RC_EAGER_COUNT, count));
		for (u32 i = 0; i < rcv->num_buffers; i++)
			hfi2_write(dev, WFR_ARRAY(rcv->first_entry + i),
				   HFI2_ARRAY_WRITE | rcv->buffers[i].dma >> HFI2_ARRAY_SHIFT |
				   FIELD_PREP(WFR_ARRAY_SIZE, HFI2_RCV_BUFFER_CODE));
		break;
	case HFI2_JKR:
		hfi2_write(dev, JKR_REG_RCV_ERR_ADDR(unit->index),
			   rcv->headers_dma + rcv->header_bytes + PAGE_SIZE);
		/* This says where the context's window on the array leads, so it goes first. */
		hfi2_unit_write(unit, HFI2_REG_RC_EAGER, FIELD_PREP(JKR_EGR_CTRL_BASE, first) |
				FIELD_PREP(JKR_EGR_CTRL_COUNT, count));
		for (u32 i = 0; i < rcv->num_buffers; i++)
			writeq(HFI2_ARRAY_WRITE | rcv->buffers[i].dma >> HFI2_ARRAY_SHIFT |
			       FIELD_PREP(JKR_RCV_ARRAY_SIZE_CODE, HFI2_RCV_BUFFER_CODE),
			       dev->func->array + JKR_REG_RCV_ARRAY(unit->index, i) -
			       JKR_RCV_ARRAY);
		break;
	}
}

static int allocate(struct hfi2_rcv *rcv, u32 buffers)
{
	struct device *device = hfi2_device(rcv->unit.dev);

	rcv->headers = dma_alloc_coherent(device, ring_bytes(rcv), &rcv->headers_dma, GFP_KERNEL);
	rcv->buffers = kcalloc_node(buffers, sizeof(*rcv->buffers), GFP_KERNEL,
				    dev_to_node(device));
	if (!rcv->headers || !rcv->buffers)
		return -ENOMEM;

	for (; rcv->num_buffers < buffers; rcv->num_buffers++) {
		struct hfi2_rcv_buffer *buffer = &rcv->buffers[rcv->num_buffers];

		buffer->cpu = dma_alloc_coherent(device, HFI2_RCV_BUFFER_BYTES, &buffer->dma,
						 GFP_KERNEL);
		if (!buffer->cpu)
			return -ENOMEM;
	}
	return 0;
}

/* @headers is a power of two, and @buffers a multiple of HFI2_RC_EAGER_UNIT. */
int hfi2_rcv_create(struct hfi2_rcv *rcv, struct hfi2_port *port, u32 headers, u32 buffers,
		    struct hfi2_supply *supply)
{
	struct hfi2_unit *unit = &rcv->unit;
	struct hfi2_dev *dev = port->dev;
	u32 source;
	int err;

	if (supply->recv_ctxt >= supply->recv_ctxts || supply->entry + buffers > supply->entries)
		return dev_err_probe(hfi2_device(dev), -ENOSPC, "too few receive contexts\n");

	*unit = (struct hfi2_unit) { dev, port->num - 1, supply->recv_ctxt++ };
	rcv->first_entry = supply->entry;
	supply->entry += buffers;
	rcv->header_bytes = headers * HFI2_RCV_ENTRY_BYTES;
	irq_poll_init(&rcv->poll, BATCH, poll_ring);
	err = allocate(rcv, buffers);
	if (err) {
		hfi2_rcv_destroy(rcv);
		return err;
	}

	source = dev->info->irq_recv + unit->index;
	spin_lock_init(&rcv->lock);
	rcv->port = port;
	rcv->head_reg = dev->regs + hfi2_unit_reg(unit, HFI2_REG_RC_HEAD);
	rcv->tail_reg = dev->regs + hfi2_unit_reg(unit, HFI2_REG_RC_TAIL);
	rcv->clear_reg = dev->regs + HFI2_INT_CLEAR(source / 64);
	rcv->source_bit = BIT_ULL(source % 64);
	rcv->longest_timeout = MODERATION_NS * 1000 / dev->info->clock_ps / 64;

	hfi2_unit_write(unit, HFI2_REG_RC_HEADER_COUNT, headers / HFI2_RC_HEADER_UNIT);
	hfi2_unit_write(unit, HFI2_REG_RC_ENTRY_SIZE, HFI2_RC_ENTRY_32);
	hfi2_unit_write(unit, HFI2_REG_RC_TAIL_ADDRESS, rcv->headers_dma + rcv->header_bytes);
	put_buffers(rcv);
	return 0;
}

void hfi2_rcv_destroy(struct hfi2_rcv *rcv)
{
	struct device *device = hfi2_device(rcv->unit.dev);

	irq_poll_disable(&rcv->poll);
	for (u32 i = 0; i < rcv->num_buffers; i++)
		dma_free_coherent(device, HFI2_RCV_BUFFER_BYTES, rcv->buffers[i].cpu,
				  rcv->buffers[i].dma);
	kfree(rcv->buffers);
	if (rcv->headers)
		dma_free_coherent(device, ring_bytes(rcv), rcv->headers, rcv->headers_dma);
}
