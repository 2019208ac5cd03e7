/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Comes ahead of every hfi2 file, from the command line. It sends register access to
 * fake_chip.c, and calls of the PCI core to fake_host.c.
 */
#ifndef HFI2_KUNIT_SEAM_H
#define HFI2_KUNIT_SEAM_H

#include <linux/firmware.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/pci.h>

#include "../common/seam.h"

/* No driver's register is a valid address, so an access that misses the seam faults. */
#define HFI2_FAKE_BAR ((void __iomem *)0xdead000000000000UL)

u64 hfi2_fake_readq(const void __iomem *addr);
void hfi2_fake_writeq(u64 value, void __iomem *addr);

#undef readq
#undef writeq
#undef __raw_writeq
#define readq		hfi2_fake_readq
#define writeq		hfi2_fake_writeq
#define __raw_writeq	hfi2_fake_writeq

/* The common fakes sleep, and this driver maps under a spinlock. */
dma_addr_t hfi2_fake_map(struct device *dev, void *cpu, size_t size, enum dma_data_direction dir);
void hfi2_fake_unmap(struct device *dev, dma_addr_t dma, size_t size, enum dma_data_direction dir);

#undef dma_map_single
#undef dma_unmap_single
#define dma_map_single		hfi2_fake_map
#define dma_unmap_single	hfi2_fake_unmap

void hfi2_fake_set_master(struct pci_dev *pdev, bool master);
int hfi2_fake_reset(struct pci_dev *pdev);
int hfi2_fake_request_irq(struct pci_dev *pdev, unsigned int vector, irq_handler_t handler,
			  irq_handler_t thread, void *data, const char *name, ...);
void hfi2_fake_free_irq(struct pci_dev *pdev, unsigned int vector, void *data);

static inline int hfi2_fake_answer(int answer, ...)
{
	return answer;
}

#define pci_set_master(pdev)			hfi2_fake_set_master(pdev, true)
#define pci_clear_master(pdev)			hfi2_fake_set_master(pdev, false)
#define pcie_flr				hfi2_fake_reset
#define pci_request_irq				hfi2_fake_request_irq
#define pci_free_irq				hfi2_fake_free_irq
#define pci_alloc_irq_vectors(pdev, least, ...)	hfi2_fake_answer(least, pdev)
#define pci_device_is_present(...)		hfi2_fake_answer(true, __VA_ARGS__)
#define pci_wait_for_pending_transaction(...)	hfi2_fake_answer(true, __VA_ARGS__)
#define pci_save_state(...)			hfi2_fake_answer(0, __VA_ARGS__)
#define pci_restore_state(...)			hfi2_fake_answer(0, __VA_ARGS__)
#define pci_free_irq_vectors(...)		hfi2_fake_answer(0, __VA_ARGS__)
#define pci_irq_vector(...)			hfi2_fake_answer(0, __VA_ARGS__)
#define synchronize_irq(...)			hfi2_fake_answer(0, __VA_ARGS__)
#define irq_set_affinity_and_hint(...)		hfi2_fake_answer(0, __VA_ARGS__)
#define irq_update_affinity_hint(...)		hfi2_fake_answer(0, __VA_ARGS__)

/* mgmt/fake_pcie.c has the bridge, and the files that firmware.c asks for. */
int hfi2_fake_bus_reset(struct pci_dev *bridge);
int hfi2_fake_disable_link_state(struct pci_dev *pdev, int states);
int hfi2_fake_request_firmware(const struct firmware **file, const char *name, struct device *dev);
void hfi2_fake_release_firmware(const struct firmware *file);

#define pci_bridge_secondary_bus_reset	hfi2_fake_bus_reset
#define pci_disable_link_state		hfi2_fake_disable_link_state
#ifdef HFI2_FAKE_FILES
#define firmware_request_nowarn		hfi2_fake_request_firmware
#define release_firmware		hfi2_fake_release_firmware
#endif

/* What the chip's code calls. A test can ask for the real transports behind these. */
#ifdef HFI2_FAKE_PEERS
#define hfi2_mgmt_quiesce	hfi2_fake_mgmt_nothing
#define hfi2_mgmt_init		hfi2_fake_mgmt_init
#define hfi2_mgmt_load		hfi2_fake_mgmt_load
#define hfi2_mgmt_start		hfi2_fake_mgmt_start
#define hfi2_mgmt_stop		hfi2_fake_mgmt_nothing
#define hfi2_mgmt_unload	hfi2_fake_mgmt_nothing
#define hfi2_mgmt_free		hfi2_fake_mgmt_nothing
#define hfi2_mgmt_interrupt	hfi2_fake_mgmt_interrupt
#define hfi2_verbs_register	hfi2_fake_verbs_register
#define hfi2_verbs_unregister	hfi2_fake_verbs_unregister
#define hfi2_verbs_fail		hfi2_fake_verbs_fail
#define hfi2_verbs_prescan	hfi2_fake_verbs_prescan
#define hfi2_verbs_receive	hfi2_fake_verbs_receive
#define hfi2_verbs_wake		hfi2_fake_verbs_wake
#define hfi2_verbs_sent		hfi2_fake_verbs_sent
#endif

#endif
