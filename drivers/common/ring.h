/* SPDX-License-Identifier: GPL-2.0-only */
/* Rings in coherent memory, addressed by indices that run free. */
#ifndef HCA_RING_H
#define HCA_RING_H

#include <linux/types.h>

struct device;

/**
 * struct hca_ring - a ring that the kernel shares with a device
 * @entries: the memory, NULL while there is none
 * @dma: its bus address
 * @mask: the depth, a power of two, less one
 * @size: its length in bytes
 */
struct hca_ring {
	void *entries;
	dma_addr_t dma;
	u32 mask;
	u32 size;
};

int hca_ring_alloc(struct hca_ring *ring, struct device *dev, u32 depth, u32 entry_size);
void hca_ring_free(struct hca_ring *ring, struct device *dev);

/**
 * hca_ring_depth() - count a ring's entries
 * @ring: the ring
 *
 * Return: the depth that the ring was allocated with.
 */
static inline u32 hca_ring_depth(const struct hca_ring *ring)
{
	return ring->mask + 1;
}

/**
 * hca_ring_entry() - find an entry
 * @ring: the ring
 * @type: the type of its entries
 * @index: a free-running index
 *
 * Return: a pointer to @type.
 */
#define hca_ring_entry(ring, type, index) ({				\
	const struct hca_ring *__ring = (ring);				\
									\
	(typeof(type) *)__ring->entries + ((index) & __ring->mask);	\
})

/**
 * hca_ring_is_new() - tell whether the device has written an entry
 * @ring: a ring that started zeroed, and whose producer sets a phase bit on even
 *	laps and clears it on odd ones
 * @index: a free-running index
 * @phase: the phase bit of the entry at @index
 *
 * Return: true if the entry belongs to the lap of @index.
 */
static inline bool hca_ring_is_new(const struct hca_ring *ring, u32 index, bool phase)
{
	return phase == !(index & hca_ring_depth(ring));
}

#endif
