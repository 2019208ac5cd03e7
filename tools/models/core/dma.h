/* SPDX-License-Identifier: GPL-2.0-only */
/* Guest memory as the device sees it: only what the guest's IOMMU maps. */
#ifndef CORE_DMA_H
#define CORE_DMA_H

#include "util.h"

/*
 * Each returns false if any part is out of reach, which is a violation unless
 * the function may not master the bus. @what names the memory in its text.
 */
bool dma_read(u64 bus, void *data, size_t len, const char *what);
bool dma_write(u64 bus, const void *data, size_t len, const char *what);

/* Writes an entry that the guest polls: the 4 bytes at @last go last, at once. */
bool dma_publish(u64 bus, const void *entry, size_t len, size_t last, const char *what);
/* The same for one little-endian word, all 8 bytes at once. */
bool dma_publish_word(u64 bus, u64 value, const char *what);

/* Checks the mapping alone, whether or not the function may master the bus. */
bool dma_check(u64 bus, u64 len, bool write, const char *what);

/* For the vfio-user server. @fd may be -1, and stays the caller's. Returns 0 or an errno. */
int dma_map(u64 bus, u64 len, bool writable, int fd, u64 offset);
void dma_unmap(u64 bus, u64 len);
void dma_unmap_all(void);
u64 dma_map_count(void);

#endif
