// SPDX-License-Identifier: GPL-2.0-only
/* Work queues, and the part of an entry that is the same for every client. */
#include <stdarg.h>
#include <stdio.h>

#include "mana.h"

#define SQ_FORMAT_BITS	(MANA_HW_WQE_PADDING | MANA_HW_WQE_EXTENDED | MANA_HW_WQE_LAST_BYTES)
#define RQ_CONTROL_BITS	(MANA_HW_WQE_BUFFERS | MANA_HW_WQE_CLIENT | MANA_HW_WQE_CHECK_SEQ)
#define SQ_CONTROL_BITS	(RQ_CONTROL_BITS | MANA_HW_WQE_METADATA | MANA_HW_WQE_CHECK_READS | \
			 MANA_HW_WQE_FENCE | MANA_HW_WQE_FENCE_BOTH | MANA_HW_WQE_MTU)

struct wq wq_make(struct ring ring, u32 id, bool is_sq, struct cq *cq)
{
	return (struct wq){ .ring = ring, .id = id, .is_sq = is_sq, .cq = object_hold(cq) };
}

void wq_close(struct wq *wq)
{
	ring_close(&wq->ring);
	object_drop(wq->cq);
	*wq = (struct wq){};
}

static const char *kind_of(const struct wq *wq)
{
	return wq->is_sq ? "sq" : "rq";
}

bool wq_doorbell(struct wq *wq, u64 value)
{
	u32 tail = field_get(MANA_HW_DB_WQ_TAIL, value);

	if (tail % MANA_HW_BLOCK_SIZE || tail - wq->rung > wq->ring.size)
		return refuse("doorbell-index", "%s %u of %u bytes went from %u to %u", kind_of(wq),
			      wq->id, wq->ring.size, wq->rung, tail);
	if (tail - wq->released > wq->ring.size)
		return refuse("queue-overrun", "%s %u holds %u bytes, but has room for %u",
			      kind_of(wq), wq->id, tail - wq->released, wq->ring.size);
	wq->rung = tail;
	return true;
}

bool wqe_refuse(const struct wq *wq, const struct wqe *wqe, const char *format, ...)
{
	char text[160];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return refuse("wqe-format", "the entry at %u of %s %u %s", wqe->offset, kind_of(wq), wq->id,
		      text);
}

static bool read_blocks(const struct wq *wq, struct wqe *wqe, u32 from, u32 to)
{
	for (u32 at = from; at < to; at += MANA_HW_BLOCK_SIZE)
		if (!dma_read(ring_address(&wq->ring.pages, (wqe->offset + at) % wq->ring.size),
			      wqe->bytes + at, MANA_HW_BLOCK_SIZE, wq->ring.name))
			return false;
	return true;
}

/* Where the buffers start, or 0 if this queue has no such entries. */
static u32 buffers_at(const struct wq *wq, enum mana_hw_client_size client)
{
	switch (client) {
	case MANA_HW_CLIENT_8:
		return sizeof(struct mana_hw_recv);
	case MANA_HW_CLIENT_24:
		return wq->is_sq ? sizeof(struct mana_hw_send) : 0;
	case MANA_HW_CLIENT_40:
		return wq->is_sq ? MANA_HW_BLOCK_SIZE + sizeof(struct mana_hw_send_ext) : 0;
	}
	return 0;
}

static void decode_buffers(struct wqe *wqe, u32 at)
{
	for (unsigned int i = 0; i < wqe->count; i++, at += sizeof(struct mana_hw_sge)) {
		struct mana_hw_sge sge;

		memcpy(&sge, wqe->bytes + at, sizeof(sge));
		wqe->sge[i] = (struct roce_sge){ LOAD(sge.addr), LOAD(sge.length), LOAD(sge.key) };
		wqe->total += wqe->sge[i].length;
	}
}

static bool decode(const struct wq *wq, struct wqe *wqe)
{
	u32 buffers, padding, first, size;

	if (!read_blocks(wq, wqe, 0, MANA_HW_BLOCK_SIZE))
		return false;
	wqe->format = LOAD(wqe->header.format);
	wqe->control = LOAD(wqe->header.control);
	wqe->client = field_get(MANA_HW_WQE_CLIENT, wqe->control);
	buffers = field_get(MANA_HW_WQE_BUFFERS, wqe->control);
	padding = field_get(MANA_HW_WQE_PADDING, wqe->format);
	first = buffers_at(wq, wqe->client);
	size = roundup(first + buffers * sizeof(struct mana_hw_sge), MANA_HW_BLOCK_SIZE);

	if (!first || padding >= buffers || wqe->format & ~(wq->is_sq ? SQ_FORMAT_BITS : 0) ||
	    wqe->control & ~(wq->is_sq ? SQ_CONTROL_BITS : RQ_CONTROL_BITS) ||
	    size > (wq->is_sq ? MANA_HW_MAX_SQE_SIZE : MANA_HW_MAX_RQE_SIZE))
		return wqe_refuse(wq, wqe, "has the header %#x, %#x", wqe->format, wqe->control);
	if (size > wqe->size)
		return wqe_refuse(wq, wqe, "has %u bytes, of which %u were rung", size, wqe->size);
	if (!read_blocks(wq, wqe, MANA_HW_BLOCK_SIZE, size))
		return false;
	wqe->size = size;
	wqe->count = buffers - padding;
	decode_buffers(wqe, first);
	return true;
}

bool wq_peek(const struct wq *wq, struct wqe *wqe)
{
	if (wq->fetched == wq->rung)
		return false;
	*wqe = (struct wqe){ .offset = wq->fetched, .size = wq->rung - wq->fetched };
	wqe->malformed = !decode(wq, wqe);
	return true;
}

void wq_consume(struct wq *wq, const struct wqe *wqe)
{
	wq->fetched += wqe->size;
}

bool wq_take(struct wq *wq, struct wqe *wqe)
{
	if (!wq_peek(wq, wqe))
		return false;
	wq_consume(wq, wqe);
	return true;
}
