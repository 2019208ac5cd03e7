// SPDX-License-Identifier: GPL-2.0-only

#include <linux/dma-mapping.h>
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/overflow.h>

#include "ring.h"

/**
 * hca_ring_alloc() - allocate a zeroed ring
 * @ring: filled in
 * @dev: the device that will access it
 * @depth: the number of entries, a power of two
 * @entry_size: the bytes in one
 *
 * Return: 0, -EINVAL for an impossible geometry, or -ENOMEM.
 */
int hca_ring_alloc(struct hca_ring *ring, struct device *dev, u32 depth, u32 entry_size)
{
	if (!is_power_of_2(depth) || check_mul_overflow(depth, entry_size, &ring->size))
		return -EINVAL;

	ring->mask = depth - 1;
	/* Consumers choose the depth, and may try a smaller one next. */
	ring->entries = dma_alloc_coherent(dev, ring->size, &ring->dma,
					   GFP_KERNEL | __GFP_NOWARN);
	return ring->entries ? 0 : -ENOMEM;
}
EXPORT_SYMBOL_NS_GPL(hca_ring_alloc, "HCA_COMMON");

/**
 * hca_ring_free() - free a ring that the device no longer accesses
 * @ring: the ring; one that is zeroed or already freed is left alone
 * @dev: the device it was allocated for
 */
void hca_ring_free(struct hca_ring *ring, struct device *dev)
{
	if (!ring->entries)
		return;

	dma_free_coherent(dev, ring->size, ring->entries, ring->dma);
	ring->entries = NULL;
}
EXPORT_SYMBOL_NS_GPL(hca_ring_free, "HCA_COMMON");
