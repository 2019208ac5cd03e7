// SPDX-License-Identifier: GPL-2.0-only
/*
 * Page lists. The device has one table of page addresses (PBLEs), and a list is a
 * run of its entries. The table gets memory a segment at a time, as lists need it.
 */

#include <rdma/ib_umem.h>
#include <rdma/iter.h>

#include "control.h"

/* Runs start and end on cache lines. */
#define IRDMA_GRAIN		8
#define IRDMA_PAGE_ENTRIES	(SZ_4K / sizeof(__le64))

/**
 * struct irdma_zone - the part of the table that lies in one segment
 * @first: its first entry
 * @grains: its length
 * @free: how many grains are not in @used
 * @used: a bit for each grain; NULL until the segment has memory
 */
struct irdma_zone {
	u32 first;
	u32 grains;
	u32 free;
	unsigned long *used;
};

/**
 * struct irdma_pbles - the table
 * @lock: guards the zones, and adding segments
 * @first_segment: the segment of the first zone
 * @count: the number of zones
 * @zones: in the order of their entries
 */
struct irdma_pbles {
	struct mutex lock; /* see above */
	u32 first_segment;
	u32 count;
	struct irdma_zone zones[];
};

static u64 irdma_pble_address(const struct irdma_dev *dev, u32 index)
{
	return dev->hmc->pble_base + (u64)index * sizeof(__le64);
}

int irdma_pbles_start(struct irdma_dev *dev)
{
	u64 end = round_down(irdma_pble_address(dev, dev->hmc->pble_count), SZ_4K);
	u64 start = round_up(dev->hmc->pble_base, SZ_4K);
	u32 count = DIV_ROUND_UP_ULL(end, SZ_2M) - start / SZ_2M;
	struct irdma_pbles *pbles;
	struct irdma_zone *zone;
	u64 next;

	pbles = kvzalloc(struct_size(pbles, zones, count), GFP_KERNEL);
	if (!pbles)
		return -ENOMEM;
	mutex_init(&pbles->lock);
	pbles->first_segment = start / SZ_2M;
	pbles->count = count;

	for (zone = pbles->zones; start < end; zone++, start = next) {
		next = min_t(u64, round_down(start, SZ_2M) + SZ_2M, end);
		zone->first = (start - dev->hmc->pble_base) / sizeof(__le64);
		zone->grains = (next - start) / sizeof(__le64) / IRDMA_GRAIN;
		zone->free = zone->grains;
	}
	dev->pbles = pbles;
	return 0;
}

void irdma_pbles_stop(struct irdma_dev *dev)
{
	u32 i;

	if (!dev->pbles)
		return;

	for (i = 0; i < dev->pbles->count; i++)
		bitmap_free(dev->pbles->zones[i].used);
	kvfree(dev->pbles);
}

static int irdma_zone_open(struct irdma_dev *dev, u32 number)
{
	struct irdma_zone *zone = &dev->pbles->zones[number];
	int err = irdma_hmc_add_segment(dev, dev->pbles->first_segment + number);

	if (err)
		return err;
	zone->used = bitmap_zalloc(zone->grains, GFP_KERNEL);
	return zone->used ? 0 : -ENOMEM;
}

/* The lowest zone with room gets the run, so that as few as possible need memory. */
static int irdma_run_alloc(struct irdma_dev *dev, u32 count, u32 *index)
{
	u32 grains = DIV_ROUND_UP(count, IRDMA_GRAIN), i;
	struct irdma_zone *zone;
	unsigned long start;
	int err;

	for (i = 0; i < dev->pbles->count; i++) {
		zone = &dev->pbles->zones[i];
		if (zone->free < grains)
			continue;

		err = zone->used ? 0 : irdma_zone_open(dev, i);
		if (err)
			return err;

		start = bitmap_find_next_zero_area(zone->used, zone->grains, 0, grains, 0);
		if (start >= zone->grains)
			continue;

		bitmap_set(zone->used, start, grains);
		zone->free -= grains;
		*index = zone->first + start * IRDMA_GRAIN;
		return 0;
	}
	return -ENOSPC;
}

static void irdma_run_free(struct irdma_dev *dev, u32 index, u32 count)
{
	u32 number = irdma_pble_address(dev, index) / SZ_2M - dev->pbles->first_segment;
	struct irdma_zone *zone = &dev->pbles->zones[number];
	u32 grains = DIV_ROUND_UP(count, IRDMA_GRAIN);

	bitmap_clear(zone->used, (index - zone->first) / IRDMA_GRAIN, grains);
	zone->free += grains;
}

/* The entries that follow are contiguous up to the end of a 4 KiB page. */
static __le64 *irdma_pble(const struct irdma_dev *dev, u32 index)
{
	u64 address = irdma_pble_address(dev, index);
	const struct irdma_backing *segment = &dev->hmc->segments[address / SZ_2M];
	u32 offset = address % SZ_2M;

	if (segment->pages)
		return segment->pages[offset / SZ_4K].entries + offset % SZ_4K;
	return segment->memory.entries + offset;
}

static u32 irdma_leaf_count(const struct irdma_pbl *pbl)
{
	return DIV_ROUND_UP(pbl->count, IRDMA_PBLES_PER_LEAF);
}

static u32 irdma_leaf_length(const struct irdma_pbl *pbl, u32 leaf)
{
	return min_t(u32, pbl->count - leaf * IRDMA_PBLES_PER_LEAF, IRDMA_PBLES_PER_LEAF);
}

static void irdma_tree_free(struct irdma_dev *dev, const struct irdma_pbl *pbl, u32 leaves)
{
	while (leaves--)
		irdma_run_free(dev, pbl->leaves[leaves], irdma_leaf_length(pbl, leaves));
	irdma_run_free(dev, pbl->index, irdma_leaf_count(pbl));
}

/* The root is never read back, since the device can write to it. */
static int irdma_tree_alloc(struct irdma_dev *dev, struct irdma_pbl *pbl)
{
	u32 leaves = irdma_leaf_count(pbl), i;
	int err;

	pbl->leaves = kvmalloc_array(leaves, sizeof(*pbl->leaves), GFP_KERNEL | __GFP_NOWARN);
	if (!pbl->leaves)
		return -ENOMEM;

	err = irdma_run_alloc(dev, leaves, &pbl->index);
	if (err)
		return err;

	for (i = 0; i < leaves; i++) {
		err = irdma_run_alloc(dev, irdma_leaf_length(pbl, i), &pbl->leaves[i]);
		if (err) {
			irdma_tree_free(dev, pbl, i);
			return err;
		}
		*irdma_pble(dev, pbl->index + i) = cpu_to_le64(pbl->leaves[i]);
		cond_resched();
	}
	return 0;
}

/* Returns -ENOMEM also if the table is full. On failure, @pbl is zeroed. */
int irdma_pbl_alloc(struct irdma_dev *dev, struct irdma_pbl *pbl, size_t count, bool flat)
{
	int err = -ENOSPC;

	*pbl = (struct irdma_pbl) {};
	if (!count)
		return -EINVAL;
	if (count > dev->hmc->pble_count)
		return -ENOMEM;
	pbl->count = count;

	mutex_lock(&dev->pbles->lock);
	if (irdma_has_failed(dev))
		err = -ENODEV;
	else if (count <= IRDMA_MAX_FLAT)
		err = irdma_run_alloc(dev, count, &pbl->index);
	if (err == -ENOSPC && !flat && count > IRDMA_PBLES_PER_LEAF)
		err = irdma_tree_alloc(dev, pbl);
	mutex_unlock(&dev->pbles->lock);

	if (err) {
		kvfree(pbl->leaves);
		*pbl = (struct irdma_pbl) {};
	}
	return err == -ENOSPC ? -ENOMEM : err;
}

/* A failed device may still read the entries, but then they are not handed out again. */
void irdma_pbl_free(struct irdma_dev *dev, struct irdma_pbl *pbl)
{
	if (!pbl->count)
		return;

	mutex_lock(&dev->pbles->lock);
	if (pbl->leaves)
		irdma_tree_free(dev, pbl, irdma_leaf_count(pbl));
	else
		irdma_run_free(dev, pbl->index, pbl->count);
	mutex_unlock(&dev->pbles->lock);

	kvfree(pbl->leaves);
	*pbl = (struct irdma_pbl) {};
}

static u32 irdma_pbl_index(const struct irdma_pbl *pbl, u32 i)
{
	if (pbl->leaves)
		return pbl->leaves[i / IRDMA_PBLES_PER_LEAF] + i % IRDMA_PBLES_PER_LEAF;
	return pbl->index + i;
}

void irdma_pbl_set(struct irdma_dev *dev, const struct irdma_pbl *pbl, u32 i, u64 addr)
{
	*irdma_pble(dev, irdma_pbl_index(pbl, i)) = cpu_to_le64(addr);
}

/* How many entries from the list's @i-th on lie next to each other for the CPU. */
static u32 irdma_pbl_stretch(const struct irdma_dev *dev, const struct irdma_pbl *pbl, u32 i)
{
	u32 offset = irdma_pble_address(dev, irdma_pbl_index(pbl, i)) % SZ_4K;

	return min_t(u32, IRDMA_PAGE_ENTRIES - offset / sizeof(__le64),
		     irdma_leaf_length(pbl, i / IRDMA_PBLES_PER_LEAF) - i % IRDMA_PBLES_PER_LEAF);
}

void irdma_pbl_fill(struct irdma_dev *dev, const struct irdma_pbl *pbl, struct ib_umem *umem,
		    unsigned long page_size)
{
	__le64 *entry = NULL, *end = NULL;
	struct ib_block_iter iter;
	u32 next = 0, stretch;

	rdma_umem_for_each_dma_block(umem, &iter, page_size) {
		if (entry == end) {
			if (next == pbl->count)
				return;
			stretch = irdma_pbl_stretch(dev, pbl, next);
			entry = irdma_pble(dev, irdma_pbl_index(pbl, next));
			end = entry + stretch;
			next += stretch;
		}
		*entry++ = cpu_to_le64(rdma_block_iter_dma_address(&iter));
	}
}
