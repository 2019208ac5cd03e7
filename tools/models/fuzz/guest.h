/* SPDX-License-Identifier: GPL-2.0-only */
/* What stands in for QEMU when a whole device is fuzzed. */
#ifndef FUZZ_GUEST_H
#define FUZZ_GUEST_H

#include <linux/pci_regs.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/dma.h"
#include "core/net.h"
#include "core/pci.h"
#include "core/report.h"

/*
 * Enables the function, and returns @size bytes of guest memory. The device can write from
 * @data to @read_only, can only read from there to @end, and cannot reach the rest.
 */
static inline void *guest_start(u64 data, u64 read_only, u64 end, u64 size)
{
	int fd = memfd_create("guest", 0);

	if (ftruncate(fd, size) || dma_map(data, read_only - data, true, fd, data) ||
	    dma_map(read_only, end - read_only, false, fd, read_only))
		fatal("cannot make guest memory");
	report_open(NULL);
	pci_init();
	pci_config_write(PCI_COMMAND, &(u8){ PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER }, 1);
	net_open(&(struct net_paths){});
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

#endif
