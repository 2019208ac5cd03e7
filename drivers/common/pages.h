/* SPDX-License-Identifier: GPL-2.0-only */
/* Pinned user memory, and the lists of bus addresses that describe it to a device. */
#ifndef HCA_PAGES_H
#define HCA_PAGES_H

#include <linux/mm.h>
#include <linux/types.h>

struct ib_device;
struct ib_umem;

#define HCA_PAGES_DIRECT	4
#define HCA_PAGES_PER_TABLE	(PAGE_SIZE / sizeof(__le64))

/**
 * struct hca_pages_format - the page lists that a device takes for one purpose
 * @sizes: a bitmap of page sizes
 * @direct: how many addresses fit into the command, at most HCA_PAGES_DIRECT
 * @flat: how many fit into one contiguous table
 * @levels: how deep a tree of page-sized tables may be; 1 if there are no trees
 */
struct hca_pages_format {
	unsigned long sizes;
	u32 direct;
	u32 flat;
	u32 levels;
};

/**
 * struct hca_pages_table - a table of addresses that the device reads
 * @entries: the addresses
 * @dma: the table's own bus address
 */
struct hca_pages_table {
	__le64 *entries;
	dma_addr_t dma;
};

/**
 * struct hca_pages - a pinned range and its page list
 * @umem: the range, NULL while nothing is pinned
 * @count: the number of pages
 * @shift: their size, the largest that the memory and the format allow
 * @level: 0 if the list is in @direct, 1 if it is in @root, more for a tree
 * @direct: the list at level 0, padded with zeroes
 * @root: the top table at any other level
 * @root_size: its length in bytes
 * @lower: a tree's other tables, the leaves first
 * @lower_count: how many of them exist
 */
struct hca_pages {
	struct ib_umem *umem;
	size_t count;
	u8 shift;
	u8 level;
	union {
		__le64 direct[HCA_PAGES_DIRECT];
		struct {
			struct hca_pages_table root;
			u32 root_size;
			u32 lower_count;
			struct hca_pages_table *lower;
		};
	};
};

int hca_pages_pin(struct hca_pages *pages, struct ib_device *ibdev,
		  const struct hca_pages_format *format, u64 addr, u64 length, u64 iova,
		  int access);
void hca_pages_unpin(struct hca_pages *pages);

/**
 * hca_pages_start() - find where a device starts to read a page list
 * @pages: a pinned range
 *
 * Return: the bus address of the first page at level 0, else of the top table.
 */
static inline dma_addr_t hca_pages_start(const struct hca_pages *pages)
{
	return pages->level ? pages->root.dma : le64_to_cpu(pages->direct[0]);
}

#endif
