// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every table is mapped only after it has been filled, so that the device sees
 * its contents through a bounce buffer too.
 */

#include <linux/dma-mapping.h>
#include <linux/export.h>
#include <linux/slab.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/iter.h>

#include "pages.h"

/* The sizes are the user's choice, so a failure is not the kernel's problem. */
#define HCA_PAGES_GFP (GFP_KERNEL | __GFP_NOWARN)

static struct device *hca_pages_device(const struct hca_pages *pages)
{
	return pages->umem->ibdev->dma_device;
}

/* Takes over @entries, and frees them if they cannot be mapped. */
static int hca_pages_map(const struct hca_pages *pages, struct hca_pages_table *table,
			 __le64 *entries, size_t size)
{
	table->dma = dma_map_single(hca_pages_device(pages), entries, size, DMA_TO_DEVICE);
	if (dma_mapping_error(hca_pages_device(pages), table->dma)) {
		kfree(entries);
		return -ENOMEM;
	}
	table->entries = entries;
	return 0;
}

static void hca_pages_unmap(const struct hca_pages *pages, struct hca_pages_table *table,
			    size_t size)
{
	dma_unmap_single(hca_pages_device(pages), table->dma, size, DMA_TO_DEVICE);
	kfree(table->entries);
}

static void hca_pages_list(const struct hca_pages *pages, __le64 *entries)
{
	struct ib_block_iter iter;
	size_t i = 0;

	rdma_umem_for_each_dma_block(pages->umem, &iter, BIT(pages->shift))
		entries[i++] = cpu_to_le64(rdma_block_iter_dma_address(&iter));
}

static int hca_pages_build_flat(struct hca_pages *pages)
{
	__le64 *entries;

	/* kmalloc() aligns a power of two, so a short table stays inside one page. */
	pages->level = 1;
	pages->root_size = roundup_pow_of_two(pages->count) * sizeof(*entries);
	entries = kzalloc(pages->root_size, HCA_PAGES_GFP);
	if (!entries)
		return -ENOMEM;

	hca_pages_list(pages, entries);
	return hca_pages_map(pages, &pages->root, entries, pages->root_size);
}

static int hca_pages_add_lower(struct hca_pages *pages, __le64 *entries)
{
	int err = hca_pages_map(pages, &pages->lower[pages->lower_count], entries, PAGE_SIZE);

	if (!err)
		pages->lower_count++;
	return err;
}

static int hca_pages_build_leaves(struct hca_pages *pages)
{
	struct ib_block_iter iter;
	__le64 *entries = NULL;
	size_t used = 0;
	int err;

	rdma_umem_for_each_dma_block(pages->umem, &iter, BIT(pages->shift)) {
		if (!used) {
			entries = kzalloc(PAGE_SIZE, HCA_PAGES_GFP);
			if (!entries)
				return -ENOMEM;
		}
		entries[used++] = cpu_to_le64(rdma_block_iter_dma_address(&iter));
		if (used < HCA_PAGES_PER_TABLE)
			continue;

		err = hca_pages_add_lower(pages, entries);
		if (err)
			return err;
		used = 0;
		cond_resched();
	}
	return used ? hca_pages_add_lower(pages, entries) : 0;
}

/* Makes a table of as many of the lower tables @first to @end - 1 as it can hold. */
static __le64 *hca_pages_list_lower(const struct hca_pages *pages, size_t first, size_t end)
{
	__le64 *entries = kzalloc(PAGE_SIZE, HCA_PAGES_GFP);
	size_t i;

	for (i = 0; entries && i < HCA_PAGES_PER_TABLE && first + i < end; i++)
		entries[i] = cpu_to_le64(pages->lower[first + i].dma);
	return entries;
}

static int hca_pages_build_tree(struct hca_pages *pages, u32 max_levels)
{
	size_t width = pages->count, tables = 0, first = 0, end;
	__le64 *entries;
	int err;

	for (pages->level = 1; width > HCA_PAGES_PER_TABLE; pages->level++) {
		width = DIV_ROUND_UP(width, HCA_PAGES_PER_TABLE);
		tables += width;
	}
	if (pages->level == 1 || pages->level > max_levels)
		return -EINVAL;

	pages->lower = kvmalloc_array(tables, sizeof(*pages->lower), HCA_PAGES_GFP);
	if (!pages->lower)
		return -ENOMEM;

	err = hca_pages_build_leaves(pages);
	if (err)
		return err;

	/* Each pass lists one level, @first to @end - 1, in the tables of the next. */
	while (pages->lower_count < tables) {
		for (end = pages->lower_count; first < end; first += HCA_PAGES_PER_TABLE) {
			entries = hca_pages_list_lower(pages, first, end);
			err = entries ? hca_pages_add_lower(pages, entries) : -ENOMEM;
			if (err)
				return err;
		}
		first = end;
	}

	pages->root_size = PAGE_SIZE;
	entries = hca_pages_list_lower(pages, first, tables);
	return entries ? hca_pages_map(pages, &pages->root, entries, PAGE_SIZE) : -ENOMEM;
}

static int hca_pages_build(struct hca_pages *pages, const struct hca_pages_format *format,
			   u64 iova)
{
	unsigned long size = ib_umem_find_best_pgsz(pages->umem, format->sizes, iova);

	if (!size)
		return -EINVAL;
	pages->shift = ilog2(size);
	pages->count = ib_umem_num_dma_blocks(pages->umem, size);

	if (pages->count <= format->direct) {
		hca_pages_list(pages, pages->direct);
		return 0;
	}
	if (pages->count <= format->flat)
		return hca_pages_build_flat(pages);
	return hca_pages_build_tree(pages, format->levels);
}

/**
 * hca_pages_pin() - pin a user's range and build its shallowest page list
 * @pages: filled in, and left empty on failure
 * @ibdev: the device that will access the range
 * @format: what the device takes
 * @addr: where the range starts in the caller's address space
 * @length: its length
 * @iova: the address by which the device knows @addr
 * @access: IB_ACCESS_* flags
 *
 * Return: 0, -EINVAL if the range is empty, wraps, or does not fit @format, or
 * the error from pinning or allocating.
 */
int hca_pages_pin(struct hca_pages *pages, struct ib_device *ibdev,
		  const struct hca_pages_format *format, u64 addr, u64 length, u64 iova,
		  int access)
{
	struct ib_umem *umem;
	u64 last;
	int err;

	memset(pages, 0, sizeof(*pages));
	if (!length || check_add_overflow(iova, length - 1, &last))
		return -EINVAL;

	umem = ib_umem_get_va(ibdev, addr, length, access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	pages->umem = umem;

	err = hca_pages_build(pages, format, iova);
	if (err)
		hca_pages_unpin(pages);
	return err;
}
EXPORT_SYMBOL_NS_GPL(hca_pages_pin, "HCA_COMMON");

/**
 * hca_pages_unpin() - let go of a range that the device no longer accesses
 * @pages: the range; one that is zeroed or already unpinned is left alone
 */
void hca_pages_unpin(struct hca_pages *pages)
{
	if (!pages->umem)
		return;

	if (pages->level) {
		if (pages->root.entries)
			hca_pages_unmap(pages, &pages->root, pages->root_size);
		while (pages->lower_count)
			hca_pages_unmap(pages, &pages->lower[--pages->lower_count], PAGE_SIZE);
		kvfree(pages->lower);
	}
	ib_umem_release(pages->umem);
	pages->umem = NULL;
}
EXPORT_SYMBOL_NS_GPL(hca_pages_unpin, "HCA_COMMON");
