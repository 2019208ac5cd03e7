// SPDX-License-Identifier: GPL-2.0-only
/* Page lists, which are read from host memory at each use, and the rings that lie in them. */
#include "function.h"

static bool read_pble(u64 index, u64 *value)
{
	u64 bus;

	if (!hmc_locate(IRDMA_FPM_PBLE, index, &bus) ||
	    !dma_read(bus, value, sizeof(*value), "a PBLE"))
		return false;
	*value = le64toh(*value);
	return true;
}

bool list_page(const struct page_list *list, u64 index, u64 *bus)
{
	u64 first = list->first;

	if (list->kind == IRDMA_LIST_NONE) {
		*bus = first + (index << list->shift);
		return true;
	}
	if (list->kind == IRDMA_LIST_TREE) {
		if (!read_pble(first + index / IRDMA_PBLES_PER_LEAF, &first))
			return false;
		index %= IRDMA_PBLES_PER_LEAF;
	}
	if (!read_pble(first + index, bus))
		return false;
	return !(*bus % BIT(list->shift)) ||
	       refuse("mr-layout", "PBLE %" PRIu64 " is %#" PRIx64 ", which starts no page of 2^%u",
		      first + index, *bus, list->shift);
}

bool list_check_mapped(const struct page_list *list, u64 offset, u64 length, bool write,
		       const char *what)
{
	u64 page_size = BIT(list->shift), bus;

	if (list->kind == IRDMA_LIST_NONE)
		return dma_check(list->first + offset, length, write, what);
	for (u64 end = offset + length, part; offset < end; offset += part) {
		part = MIN(end - offset, page_size - offset % page_size);
		if (!list_page(list, offset / page_size, &bus) ||
		    !dma_check(bus + offset % page_size, part, write, what))
			return false;
	}
	return true;
}

bool ring_check_mapped(const struct ring *ring)
{
	return list_check_mapped(&ring->pages, 0, (u64)ring->slots * ring->slot_size,
				 ring->device_writes, ring->name);
}

bool ring_place(struct ring *ring, u64 header, u64 address, u64 first_pble, u64 alignment)
{
	bool listed = header & IRDMA_RING_LISTED;

	ring->pages = (struct page_list){
		.kind = field_get(IRDMA_LIST_KIND, header),
		.shift = IRDMA_PAGE_SHIFT,
		.first = listed ? first_pble : address,
	};
	if (ring->pages.kind != (listed ? IRDMA_LIST_FLAT : IRDMA_LIST_NONE) ||
	    (listed ? address : first_pble))
		return refuse("queue-layout", "%s is neither contiguous nor in a flat list",
			      ring->name);
	return is_aligned(ring->name, address, alignment) && ring_check_mapped(ring);
}

static bool find_slot(const struct ring *ring, u64 position, u64 *bus)
{
	u64 offset = position % ring->slots * ring->slot_size;

	if (!list_page(&ring->pages, offset >> IRDMA_PAGE_SHIFT, bus))
		return false;
	*bus += offset % IRDMA_PAGE_SIZE;
	return true;
}

static bool valid_on_lap(const struct ring *ring, u64 position)
{
	return !(position / ring->slots % 2);
}

/* The header is the fourth word, in a command too. The host writes it last, so it is read first. */
bool ring_fetch(const struct ring *ring, u64 position, void *entry)
{
	__le64 header;
	u64 bus;

	if (!find_slot(ring, position, &bus) ||
	    !dma_read(bus + offsetof(struct irdma_wqe, header), &header, sizeof(header),
		      ring->name) ||
	    GET(IRDMA_VALID, header) != valid_on_lap(ring, position))
		return false;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return dma_read(bus, entry, ring->slot_size, ring->name);
}

bool ring_read(const struct ring *ring, u64 position, void *entry)
{
	u64 bus;

	return find_slot(ring, position, &bus) && dma_read(bus, entry, ring->slot_size, ring->name);
}

void ring_post(const struct ring *ring, u64 position, void *entry, const char *corruptible)
{
	u8 *last = (u8 *)entry + ring->slot_size - 1;
	u64 bus;

	*last = (*last & 0x7f) | valid_on_lap(ring, position) << 7;
	if (corruptible)
		fault_corrupt(corruptible, entry);
	if (find_slot(ring, position, &bus))
		dma_publish(bus, entry, ring->slot_size, ring->slot_size - sizeof(u32), ring->name);
}
