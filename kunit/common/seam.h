/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Comes ahead of every driver file, from the command line, and sends its DMA,
 * pinning and mapping calls to the fakes. The real headers come first, so that
 * including them again changes nothing.
 */
#ifndef HCA_KUNIT_SEAM_H
#define HCA_KUNIT_SEAM_H

#include <linux/dma-mapping.h>
#include <linux/dmapool.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

void *hca_fake_alloc_coherent(struct device *dev, size_t size, dma_addr_t *dma, gfp_t gfp);
void hca_fake_free_coherent(struct device *dev, size_t size, void *cpu, dma_addr_t dma);
dma_addr_t hca_fake_map(struct device *dev, void *cpu, size_t size, enum dma_data_direction dir);
void hca_fake_unmap(struct device *dev, dma_addr_t dma, size_t size, enum dma_data_direction dir);
int hca_fake_mapping_error(struct device *dev, dma_addr_t dma);
void hca_fake_sync_for_cpu(struct device *dev, dma_addr_t dma, size_t size,
			   enum dma_data_direction dir);
void hca_fake_sync_for_device(struct device *dev, dma_addr_t dma, size_t size,
			      enum dma_data_direction dir);
struct dma_pool *hca_fake_pool_create(const char *name, struct device *dev, size_t size,
				      size_t align, size_t boundary);
void hca_fake_pool_destroy(struct dma_pool *pool);
void *hca_fake_pool_zalloc(struct dma_pool *pool, gfp_t gfp, dma_addr_t *dma);
void hca_fake_pool_free(struct dma_pool *pool, void *cpu, dma_addr_t dma);
struct ib_umem *hca_fake_pin(struct ib_device *ibdev, unsigned long addr, size_t size, int access);
void hca_fake_unpin(struct ib_umem *umem);
int hca_fake_mmap_io(struct ib_ucontext *context, struct vm_area_struct *vma, unsigned long pfn,
		     unsigned long size, pgprot_t prot, struct rdma_user_mmap_entry *entry);

#undef dma_map_single
#undef dma_unmap_single

#define dma_alloc_coherent		hca_fake_alloc_coherent
#define dma_free_coherent		hca_fake_free_coherent
#define dma_map_single			hca_fake_map
#define dma_unmap_single		hca_fake_unmap
#define dma_mapping_error		hca_fake_mapping_error
#define dma_sync_single_for_cpu		hca_fake_sync_for_cpu
#define dma_sync_single_for_device	hca_fake_sync_for_device
#define dma_pool_create			hca_fake_pool_create
#define dma_pool_destroy		hca_fake_pool_destroy
#define dma_pool_zalloc			hca_fake_pool_zalloc
#define dma_pool_free			hca_fake_pool_free
#define ib_umem_get_va			hca_fake_pin
#define ib_umem_release			hca_fake_unpin
#define rdma_user_mmap_io		hca_fake_mmap_io

#endif
