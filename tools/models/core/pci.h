/* SPDX-License-Identifier: GPL-2.0-only */
/* The PCI Express function: configuration space, BARs, MSI-X and resets. */
#ifndef CORE_PCI_H
#define CORE_PCI_H

#include "util.h"

#define PCI_MAX_VECTORS		2048
#define CAP_EXPRESS		0x40	/* in the configuration space */

/* Whether DMA and interrupts can leave the function. */
bool pci_is_master(void);
void pci_interrupt(unsigned int vector);
/* For a vector of the Ethernet driver's alone: counted apart, and lost only if a rule names it. */
void pci_parent_interrupt(unsigned int vector);

u64 pci_bar_size(unsigned int bar);

/* For the vfio-user server, which has checked the ranges. */
void pci_config_read(u64 offset, u8 *data, size_t len);
void pci_config_write(u64 offset, const u8 *data, size_t len);
void pci_bar_read(unsigned int bar, u64 offset, u8 *data, size_t len);
void pci_bar_write(unsigned int bar, u64 offset, const u8 *data, size_t len);
/* Takes over an eventfd, or with -1 leaves the vector without one. */
void pci_set_vector(unsigned int vector, int fd);
void pci_reset(const char *cause);
void pci_init(void);

#endif
