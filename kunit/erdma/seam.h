/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Comes ahead of every erdma file, from the command line. It sends register
 * access to fake_device.c, and calls of the PCI and RDMA cores to fake_host.c.
 */
#ifndef ERDMA_KUNIT_SEAM_H
#define ERDMA_KUNIT_SEAM_H

#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/iopoll.h>
#include <linux/pci.h>

#include "../common/seam.h"
#include "erdma/hw.h"

u32 erdma_fake_readl(const void __iomem *addr);
void erdma_fake_write(u64 value, void __iomem *addr, size_t size);

#undef readl
#undef writel
#undef writeq
#define readl			erdma_fake_readl
#define writel(value, addr)	erdma_fake_write(value, addr, sizeof(u32))
#define writeq(value, addr)	erdma_fake_write(value, addr, sizeof(u64))

/* No driver's register is a valid address, so an access that misses the seam faults. */
#define ERDMA_FAKE_REGS ((void __iomem *)0xdead000000000000UL)

void erdma_fake_set_master(struct pci_dev *pdev);
void erdma_fake_clear_master(struct pci_dev *pdev);
int erdma_fake_read_config(const struct pci_dev *pdev, int where, u16 *value);
bool erdma_fake_is_present(struct pci_dev *pdev);
void __iomem *erdma_fake_iomap(struct pci_dev *pdev, int bar, const char *name);
int erdma_fake_alloc_vectors(struct pci_dev *pdev, unsigned int least, unsigned int most,
			     unsigned int flags);
int erdma_fake_request_irq(struct pci_dev *pdev, unsigned int vector, irq_handler_t handler,
			   irq_handler_t thread, void *data, const char *name, ...);
void erdma_fake_free_irq(struct pci_dev *pdev, unsigned int vector, void *data);
int erdma_fake_register(struct ib_device *ibdev, const char *name, struct device *dma_device);
void erdma_fake_unregister(struct ib_device *ibdev);
void erdma_fake_dispatch(const struct ib_event *event);

static inline int erdma_fake_ignore(int unused, ...)
{
	return 0;
}

#define pci_set_master			erdma_fake_set_master
#define pci_clear_master		erdma_fake_clear_master
#define pci_read_config_word		erdma_fake_read_config
#define pci_device_is_present		erdma_fake_is_present
#define pcim_iomap_region		erdma_fake_iomap
#define pci_alloc_irq_vectors		erdma_fake_alloc_vectors
#define pci_request_irq			erdma_fake_request_irq
#define pci_free_irq			erdma_fake_free_irq
#define ib_register_device		erdma_fake_register
#define ib_unregister_device		erdma_fake_unregister
#define ib_dispatch_event		erdma_fake_dispatch
#define pcim_enable_device(...)		erdma_fake_ignore(0, __VA_ARGS__)
#define pci_save_state(...)		erdma_fake_ignore(0, __VA_ARGS__)
#define pci_restore_state(...)		erdma_fake_ignore(0, __VA_ARGS__)
#define pci_free_irq_vectors(...)	erdma_fake_ignore(0, __VA_ARGS__)
#define pci_irq_vector(...)		erdma_fake_ignore(0, __VA_ARGS__)
#define irq_set_affinity_and_hint(...)	erdma_fake_ignore(0, __VA_ARGS__)
#define irq_update_affinity_hint(...)	erdma_fake_ignore(0, __VA_ARGS__)

/* The driver gets no init function: the tests call its probe themselves. */
extern struct pci_driver *const erdma_fake_driver;

#undef module_pci_driver
#define module_pci_driver(driver) struct pci_driver *const erdma_fake_driver = &(driver)

/* Tests of time-outs do not sit them out. */
extern unsigned int erdma_fake_timeout_ms;

enum { ERDMA_REAL_TIMEOUT_MS = ERDMA_CMD_TIMEOUT_MS };

#undef ERDMA_CMD_TIMEOUT_MS
#define ERDMA_CMD_TIMEOUT_MS READ_ONCE(erdma_fake_timeout_ms)

#undef read_poll_timeout_atomic
#define read_poll_timeout_atomic(op, val, cond, delay_us, timeout_us, delay_first, args...) \
	poll_timeout_us_atomic((val) = op(args), cond, delay_us, (timeout_us) / 1000, delay_first)

#endif
