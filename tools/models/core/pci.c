// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pci_regs.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "fault.h"
#include "pci.h"
#include "report.h"

#define CAP_MSIX	0x80

static struct model_pci identity;
static u8 config[PCI_CFG_SPACE_EXP_SIZE];
static u8 writable[PCI_CFG_SPACE_EXP_SIZE];	/* which bits of it */

/* QEMU keeps the MSI-X table and its masks, and gives a vector an eventfd at first use. */
static struct {
	int fd;
	bool pending;
} vectors[PCI_MAX_VECTORS];

static void define(unsigned int offset, size_t size, u64 value, u64 writable_bits)
{
	store_le(config + offset, size, value);
	store_le(writable + offset, size, writable_bits);
}

static void define_header(const struct model_pci *pci)
{
	define(PCI_VENDOR_ID, 2, pci->vendor, 0);
	define(PCI_DEVICE_ID, 2, pci->device, 0);
	define(PCI_COMMAND, 2, 0, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY |
				  PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE);
	define(PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0);
	define(PCI_CLASS_REVISION, 4, pci->class_code << 8 | pci->revision, 0);
	define(PCI_CACHE_LINE_SIZE, 1, 0, 0xff);
	define(PCI_SUBSYSTEM_VENDOR_ID, 2, pci->vendor, 0);
	define(PCI_SUBSYSTEM_ID, 2, pci->subsystem ?: pci->device, 0);
	define(PCI_CAPABILITY_LIST, 1, CAP_EXPRESS, 0);
	define(PCI_INTERRUPT_LINE, 1, 0, 0xff);
	for (int bar = 0; bar < MODEL_BARS; bar++)
		if (pci->bar_size[bar])
			define(PCI_BASE_ADDRESS_0 + 4 * bar, 8, PCI_BASE_ADDRESS_MEM_TYPE_64,
			       -pci->bar_size[bar]);
}

static void define_capabilities(const struct model_pci *pci)
{
	u32 table_size = pci->vectors * PCI_MSIX_ENTRY_SIZE;

	define(CAP_EXPRESS, 2, CAP_MSIX << 8 | PCI_CAP_ID_EXP, 0);
	define(CAP_EXPRESS + PCI_EXP_FLAGS, 2, PCI_EXP_TYPE_ENDPOINT << 4 | 2, 0);
	define(CAP_EXPRESS + PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_FLR | PCI_EXP_DEVCAP_RBER, 0);
	define(CAP_EXPRESS + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B,
	       (u16)~PCI_EXP_DEVCTL_BCR_FLR);
	define(CAP_EXPRESS + PCI_EXP_LNKCAP, 4, PCI_EXP_LNKCAP_SLS_8_0GB | 16 << 4, 0);
	define(CAP_EXPRESS + PCI_EXP_LNKCTL, 2, 0, PCI_EXP_LNKCTL_CCC | PCI_EXP_LNKCTL_ES);
	define(CAP_EXPRESS + PCI_EXP_LNKSTA, 2, PCI_EXP_LNKSTA_CLS_8_0GB | 16 << 4, 0);

	define(CAP_MSIX, 2, PCI_CAP_ID_MSIX, 0);
	define(CAP_MSIX + PCI_MSIX_FLAGS, 2, pci->vectors - 1,
	       PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL);
	define(CAP_MSIX + PCI_MSIX_TABLE, 4, pci->msix_bar, 0);
	define(CAP_MSIX + PCI_MSIX_PBA, 4, roundup(table_size, 4096) | pci->msix_bar, 0);
}

static void define_space(void)
{
	identity = model.pci;
	if (model.identify)
		model.identify(&identity);
	define_header(&identity);
	define_capabilities(&identity);
}

u64 pci_bar_size(unsigned int bar)
{
	return identity.bar_size[bar];
}

void pci_init(void)
{
	define_space();
	for (int i = 0; i < PCI_MAX_VECTORS; i++)
		vectors[i].fd = -1;
}

void pci_reset(const char *cause)
{
	trace_end(trace_begin("reset", cause));
	count("resets", cause);
	fault_note_reset(true);
	if (model.before_reset)
		model.before_reset(!strcmp(cause, "function"));
	model.reset();
	define_space();
	for (int i = 0; i < PCI_MAX_VECTORS; i++)
		vectors[i].pending = false;
}

bool pci_is_master(void)
{
	return config[PCI_COMMAND] & PCI_COMMAND_MASTER && !fault_off_bus();
}

void pci_config_read(u64 offset, u8 *data, size_t len)
{
	if (fault_off_bus()) {
		memset(data, 0xff, len);
		return;
	}
	memcpy(data, config + offset, len);
	if (model.config_read)
		model.config_read(offset, data, len);
}

void pci_config_write(u64 offset, const u8 *data, size_t len)
{
	const u64 flr_byte = CAP_EXPRESS + PCI_EXP_DEVCTL + 1;

	if (fault_off_bus())
		return;
	for (size_t i = 0; i < len; i++) {
		u8 mask = writable[offset + i];

		config[offset + i] = (config[offset + i] & ~mask) | (data[i] & mask);
	}
	if (model.config_write)
		model.config_write(offset, data, len);
	if (flr_byte - offset < len && data[flr_byte - offset] & (PCI_EXP_DEVCTL_BCR_FLR >> 8))
		pci_reset("function");
}

static bool decodes(unsigned int bar, u64 offset, size_t len)
{
	if (fault_off_bus() || !(config[PCI_COMMAND] & PCI_COMMAND_MEMORY))
		return false;
	if (is_power_of_2(len) && len <= sizeof(u64) && !(offset % len))
		return true;
	violation("access-size", "%zu bytes at %#" PRIx64 " of BAR %u", len, offset, bar);
	return false;
}

void pci_bar_read(unsigned int bar, u64 offset, u8 *data, size_t len)
{
	if (!decodes(bar, offset, len))
		memset(data, 0xff, len);
	else if (bar == model.pci.msix_bar)
		memset(data, 0, len);
	else
		store_le(data, len, model.read(bar, offset, len));
}

void pci_bar_write(unsigned int bar, u64 offset, const u8 *data, size_t len)
{
	if (decodes(bar, offset, len) && bar != model.pci.msix_bar)
		model.write(bar, offset, len, load_le(data, len));
}

static void deliver(unsigned int vector)
{
	if (vectors[vector].pending && vectors[vector].fd >= 0)
		vectors[vector].pending = eventfd_write(vectors[vector].fd, 1);
}

void pci_set_vector(unsigned int vector, int fd)
{
	if (vectors[vector].fd >= 0)
		close(vectors[vector].fd);
	vectors[vector].fd = fd;
	deliver(vector);
}

static void interrupt(unsigned int vector, bool parents)
{
	const char *group = parents ? "parent_interrupts" : "interrupts";

	if (!pci_is_master())
		return;
	if (fault_lose_interrupt(vector, parents)) {
		count(group, "lost");
		return;
	}
	count(group, "raised");
	vectors[vector].pending = true;
	deliver(vector);
}

void pci_interrupt(unsigned int vector)
{
	interrupt(vector, false);
}

void pci_parent_interrupt(unsigned int vector)
{
	interrupt(vector, true);
}
