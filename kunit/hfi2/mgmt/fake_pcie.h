/* SPDX-License-Identifier: GPL-2.0-only */
/* A WFR behind a bridge, on a link of 16 lanes at 5 GT/s, and the firmware files for it. */
#ifndef HFI2_KUNIT_FAKE_PCIE_H
#define HFI2_KUNIT_FAKE_PCIE_H

#include "fake_port.h"

#define fake_pcie		hfi2_fake_pcie

/* Where both ends have their PCIe capability. */
#define FAKE_PCIE_CAP		0x70
#define FAKE_LINK_SLOW		(PCI_EXP_LNKSTA_CLS_5_0GB | 16 << PCI_EXP_LNKSTA_NLW_SHIFT)
#define FAKE_LINK_FAST		(PCI_EXP_LNKSTA_CLS_8_0GB | 16 << PCI_EXP_LNKSTA_NLW_SHIFT)

struct fake_end {
	struct pci_dev *pdev;
	u8 config[PCI_CFG_SPACE_EXP_SIZE];
};

struct hfi2_fake_pcie {
	struct pci_bus bus, upper_bus;
	struct fake_end chip, bridge;

	/* What the next resets of the bus bring. */
	unsigned int bad_resets;	/* so many end in @bad_link, and the others fast */
	u16 bad_link;
	u64 swap_status;

	/* Faults. */
	const char *missing, *damaged;	/* the files whose names begin so */
	unsigned int rejections;	/* of the next signatures */
	bool presets_illegal;
	bool bios_owns_aspm;

	unsigned int resets, config_writes, files_held;
	u32 cursors[WFR_PCI_EQ_PRESETS];
	char last_file[32];
};

extern struct hfi2_fake_pcie fake_pcie;

int hfi2_fake_slow_wfr(struct kunit *test);

/* A register of the end's PCIe capability. */
static inline __le16 *fake_express(struct fake_end *end, int reg)
{
	return (__le16 *)&end->config[FAKE_PCIE_CAP + reg];
}

#endif
