// SPDX-License-Identifier: GPL-2.0-only
/* Rings in guest memory. Offsets are added to page addresses, never masked in. */
#include "erdma.h"

#define FLAT_SHIFT	40

static u64 ring_bytes(const struct ring *ring)
{
	return (u64)ring->depth * ring->entry_size;
}

static u64 address_of(const struct ring *ring, u64 byte)
{
	u64 position = ring->offset + byte;

	return ring->pages[position >> ring->page_shift] + position % BIT(ring->page_shift);
}

static u64 entry_address(const struct ring *ring, u32 index)
{
	return address_of(ring, (u64)(index & (ring->depth - 1)) * ring->entry_size);
}

static bool is_mapped(const struct ring *ring)
{
	u64 page_size = BIT(ring->page_shift);

	for (u64 byte = 0, part; byte < ring_bytes(ring); byte += part) {
		part = MIN(ring_bytes(ring) - byte, page_size - (ring->offset + byte) % page_size);
		if (!dma_check(address_of(ring, byte), part, ring->device_writes, ring->name))
			return false;
	}
	if (ring->has_table &&
	    !dma_check(ring->table, ring->page_count * sizeof(u64), false, "a ring's page table"))
		return false;
	return dma_check(ring->record, ERDMA_RECORD_SIZE, false, "a doorbell record");
}

void ring_check_mapped(const struct ring *ring)
{
	if (ring->pages)
		is_mapped(ring);
}

static bool fits(const struct ring *ring)
{
	u64 page_size = BIT(ring->page_shift);

	if (ring->offset >= page_size || ring->offset % ring->entry_size)
		return refuse("queue-layout", "%s starts %u bytes into its first page",
			      ring->name, ring->offset);
	if (ring->offset + ring_bytes(ring) > ring->page_count * page_size)
		return refuse("queue-layout", "%s has %u entries, too many for its %u pages",
			      ring->name, ring->depth, ring->page_count);
	if (ring->record % ERDMA_RECORD_SIZE)
		return refuse("queue-layout", "%s has an unaligned doorbell record", ring->name);
	return true;
}

static bool load_pages(struct ring *ring, const u64 *pages)
{
	size_t size = ring->page_count * sizeof(u64);
	/* A lone page may be a contiguous ring that only claims to be a page. */
	u64 alignment = ring->page_count > 1 ? BIT(ring->page_shift) : ring->entry_size;

	ring->pages = zalloc(size);
	if (ring->has_table && !dma_read(ring->table, ring->pages, size, "a ring's page table"))
		return false;
	for (u32 i = 0; i < ring->page_count; i++) {
		ring->pages[i] = ring->has_table ? le64toh(ring->pages[i]) : pages[i];
		if (ring->pages[i] % alignment)
			return refuse("queue-layout", "page %u of %s is unaligned", i, ring->name);
	}
	return true;
}

/* The caller has filled in all but the pages. Without a table they are at @pages. */
bool ring_open(struct ring *ring, const u64 *pages)
{
	if (fits(ring) && load_pages(ring, pages) && is_mapped(ring))
		return true;
	ring_close(ring);
	return false;
}

bool ring_open_flat(struct ring *ring, u64 bus)
{
	ring->page_shift = FLAT_SHIFT;
	ring->page_count = 1;
	return ring_open(ring, &bus);
}

void ring_close(struct ring *ring)
{
	free(ring->pages);
	*ring = (struct ring){};
}

bool ring_read(const struct ring *ring, u32 index, unsigned int entries, void *data)
{
	for (unsigned int i = 0; i < entries; i++)
		if (!dma_read(entry_address(ring, index + i), (u8 *)data + i * ring->entry_size,
			      ring->entry_size, ring->name))
			return false;
	return true;
}

bool ring_publish(const struct ring *ring, u32 index, const void *entry)
{
	return dma_publish(entry_address(ring, index), entry, ring->entry_size, 0, ring->name);
}

/*
 * A real device may read the record instead of the doorbell. Doorbells are posted,
 * so the record can be ahead by now, but it cannot be behind.
 */
void ring_check_record(const struct ring *ring, u64 doorbell, u64 same_bits, u64 index_bits)
{
	u64 record;

	if (!dma_read(ring->record, &record, sizeof(record), "a doorbell record"))
		return;
	record = le64toh(record);
	if ((record ^ doorbell) & same_bits || ((record - doorbell) & index_bits) > ring->depth)
		violation("doorbell-record", "%s was rung with %#" PRIx64
			  ", but its record holds %#" PRIx64, ring->name, doorbell, record);
}
