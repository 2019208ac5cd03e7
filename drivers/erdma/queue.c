// SPDX-License-Identifier: GPL-2.0-only
/* Rings that the kernel itself fills or reads. */

#include <linux/dmapool.h>

#include "erdma.h"

/* On failure too, the queue is for erdma_queue_free() to clean up. */
int erdma_queue_alloc(struct erdma_dev *dev, struct erdma_queue *queue, u32 depth,
		      u32 entry_size, u32 doorbell)
{
	queue->doorbell = dev->func->regs + doorbell;
	queue->record = dma_pool_zalloc(dev->records, GFP_KERNEL, &queue->record_dma);
	if (!queue->record)
		return -ENOMEM;

	return hca_ring_alloc(&queue->ring, erdma_device(dev), depth, entry_size);
}

void erdma_queue_free(struct erdma_dev *dev, struct erdma_queue *queue)
{
	hca_ring_free(&queue->ring, erdma_device(dev));
	if (queue->record)
		dma_pool_free(dev->records, queue->record, queue->record_dma);
	queue->record = NULL;
}

/* For the queues that must exist before there can be commands. */
void erdma_queue_announce(struct erdma_dev *dev, const struct erdma_queue *queue,
			  u32 addr_reg, u32 record_reg)
{
	void __iomem *regs = dev->func->regs;

	writel(upper_32_bits(queue->ring.dma), regs + addr_reg + sizeof(u32));
	writel(lower_32_bits(queue->ring.dma), regs + addr_reg);
	writeq(queue->record_dma, regs + record_reg);
}
