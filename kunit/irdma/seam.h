/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Comes ahead of every irdma file, from the command line. It sends register access
 * to fake_device.c, and interrupts and calls of the RDMA core to fake_parent.c.
 */
#ifndef IRDMA_KUNIT_SEAM_H
#define IRDMA_KUNIT_SEAM_H

#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/iopoll.h>

#include "../common/seam.h"

u32 irdma_fake_readl(const void __iomem *addr);
u64 irdma_fake_readq(const void __iomem *addr);
void irdma_fake_writel(u32 value, void __iomem *addr);
int irdma_fake_request_irq(unsigned int irq, irq_handler_t handler, irq_handler_t thread,
			   unsigned long flags, const char *name, void *data);
void irdma_fake_free_irq(unsigned int irq, void *data);
int irdma_fake_register(struct ib_device *ibdev, const char *name, struct device *dma_device);
int irdma_fake_read_user(void *to, struct ib_umem *umem, size_t offset, size_t length);

#undef readl
#undef readq
#undef writel
#define readl					irdma_fake_readl
#define readq					irdma_fake_readq
#define writel					irdma_fake_writel
#define request_threaded_irq			irdma_fake_request_irq
#define free_irq				irdma_fake_free_irq
#define irq_update_affinity_hint(irq, mask)	((void)(irq), (void)(mask))
#define ib_register_device			irdma_fake_register
#define ib_unregister_device(ibdev)		((void)(ibdev))
#define ib_umem_copy_from			irdma_fake_read_user

#endif
