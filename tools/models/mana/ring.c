// SPDX-License-Identifier: GPL-2.0-only
/* What all rings have in common, and what CQs and EQs do. */
#include "mana.h"

bool ring_fits(const struct pages *pages, const char *name, u32 extra, u64 max_size)
{
	u64 size = pages->length - extra;

	if (pages->offset || !is_power_of_2(size) || size < MANA_HW_PAGE_SIZE || size > max_size)
		return refuse("queue-layout", "%s of %" PRIu64 " bytes at offset %u", name,
			      pages->length, pages->offset);
	return pages_check_mapped(pages, false, name);
}

struct ring ring_make(struct pages pages, const char *name, struct object *page)
{
	return (struct ring){
		.name = name, .pages = pages, .page = object_hold(page),
		.size = pages.length & ~(MANA_HW_PAGE_SIZE - 1),
	};
}

void ring_check_mapped(const struct ring *ring)
{
	pages_check_mapped(&ring->pages, ring->device_writes, ring->name);
}

void ring_close(struct ring *ring)
{
	object_drop(ring->page);
	free(ring->pages.bus);
	*ring = (struct ring){};
}

u64 ring_address(const struct pages *pages, u64 offset)
{
	return pages->bus[offset >> pages->shift] + offset % BIT(pages->shift);
}

/* Drivers never arm the channel's CQ, or any EQ, before its first entry. */
struct out_ring out_ring_make(struct ring ring, size_t entry_size)
{
	u32 entries = ring.size / entry_size;

	ring.device_writes = true;
	return (struct out_ring){ ring, entries, .produced = entries, .armed = true };
}

void out_ring_post(struct out_ring *out, void *entry, const char *corruptible)
{
	size_t size = out->ring.size / out->entries, last = size - sizeof(u32);
	u8 *word = (u8 *)entry + last;
	u32 index = out->produced++;

	store_le(word, sizeof(u32),
		 load_le(word, sizeof(u32)) | field_put(MANA_HW_LAP, index / out->entries));
	if (corruptible)
		fault_corrupt(corruptible, entry);
	dma_publish(ring_address(&out->ring.pages, index % out->entries * size), entry, size, last,
		    out->ring.name);
}

bool out_ring_lag(const struct out_ring *out, u64 doorbell, int64_t *lag)
{
	u32 index = field_get(MANA_HW_DB_INDEX, doorbell), period = MANA_HW_LAPS * out->entries;

	if (index >= period)
		return refuse("doorbell-index", "%s of %u entries was rung with index %u",
			      out->ring.name, out->entries, index);
	*lag = (out->produced - index) % period;
	if (*lag > period / 2)
		*lag -= period;
	return true;
}
