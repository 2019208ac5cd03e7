// SPDX-License-Identifier: GPL-2.0-only
/* The PCI core's own accessors reach the two configuration spaces here. */

#include <linux/firmware.h>

#include "fake_pcie.h"

struct hfi2_fake_pcie fake_pcie;

static struct {
	struct wfr_firmware head;
	u8 code[16];
} image;

int hfi2_fake_request_firmware(const struct firmware **file, const char *name, struct device *dev)
{
	static const struct firmware whole = { .size = sizeof(image), .data = (u8 *)&image };
	static const struct firmware cut = { .size = sizeof(image) - 4, .data = (u8 *)&image };

	*file = NULL;
	if (fake_pcie.missing && strstarts(name, fake_pcie.missing))
		return -ENOENT;

	*file = fake_pcie.damaged && strstarts(name, fake_pcie.damaged) ? &cut : &whole;
	strscpy(fake_pcie.last_file, name);
	fake_pcie.files_held++;
	return 0;
}

void hfi2_fake_release_firmware(const struct firmware *file)
{
	fake_pcie.files_held -= !!file;
}

static struct fake_end *end_on(struct pci_bus *bus)
{
	return bus == &fake_pcie.bus ? &fake_pcie.chip : &fake_pcie.bridge;
}

static int read_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	__le32 word = 0;

	memcpy(&word, &end_on(bus)->config[where], size);
	*value = le32_to_cpu(word);
	if (where == WFR_PCI_EQ_STATUS && fake_pcie.presets_illegal)
		*value |= WFR_PCI_EQ_ILLEGAL;
	return PCIBIOS_SUCCESSFUL;
}

static int write_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	u8 *config = end_on(bus)->config;
	__le32 word = cpu_to_le32(value);

	memcpy(&config[where], &word, size);
	if (where == WFR_PCI_EQ_CURSORS)
		fake_pcie.cursors[config[WFR_PCI_EQ_INDEX] % WFR_PCI_EQ_PRESETS] = value;
	fake_pcie.config_writes++;
	return PCIBIOS_SUCCESSFUL;
}

int hfi2_fake_disable_link_state(struct pci_dev *pdev, int states)
{
	u16 bits = (states & PCIE_LINK_STATE_L0S ? PCI_EXP_LNKCTL_ASPM_L0S : 0) |
		   (states & PCIE_LINK_STATE_L1 ? PCI_EXP_LNKCTL_ASPM_L1 : 0);

	if (fake_pcie.bios_owns_aspm)
		return -EPERM;
	pcie_capability_clear_word(pdev, PCI_EXP_LNKCTL, bits);
	pcie_capability_clear_word(pdev->bus->self, PCI_EXP_LNKCTL, bits);
	return 0;
}

static void expect_ready(struct kunit *test, struct fake_end *end)
{
	KUNIT_EXPECT_TRUE(test, (bool)end->pdev->block_cfg_access);
	KUNIT_EXPECT_EQ(test, le16_to_cpup(fake_express(end, PCI_EXP_LNKCTL)),
			PCI_EXP_LNKCTL_CCC);
	KUNIT_EXPECT_GE(test, le16_to_cpup(fake_express(end, PCI_EXP_LNKCTL2)),
			PCI_EXP_LNKCTL2_TLS_8_0GT);
}

/* Fails the test unless everything is as the swap of the SerDes' code needs it. */
int hfi2_fake_bus_reset(struct pci_dev *bridge)
{
	u64 claim = WFR_CLAIM_SBUS << WFR_CLAIM_UNIT_SHIFT * fake.dev->mgmt.link->unit;
	struct kunit *test = fake.test;

	KUNIT_EXPECT_PTR_EQ(test, bridge, fake_pcie.bridge.pdev);
	expect_ready(test, &fake_pcie.bridge);
	expect_ready(test, &fake_pcie.chip);
	KUNIT_EXPECT_FALSE(test, fake.master);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(HFI2_ASIC_SCRATCH(0)), claim);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_THERM_POLL), 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_DC_CTRL), WFR_DC_CTRL_RESET);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_SBUS_EXECUTE), 0);

	*fake_express(&fake_pcie.chip, PCI_EXP_LNKSTA) =
		cpu_to_le16(fake_pcie.resets++ < fake_pcie.bad_resets ? fake_pcie.bad_link :
									FAKE_LINK_FAST);
	hfi2_fake_set(WFR_SWAP_STATUS, fake_pcie.swap_status);
	hfi2_fake_set(WFR_FW_CTRL, 0);
	return 0;
}

static void judge_signature(u32 reg, u64 value)
{
	enum wfr_rsa_status status = WFR_RSA_IDLE;

	if (reg != WFR_RSA_COMMAND)
		return;
	if (value == WFR_RSA_START) {
		status = fake_pcie.rejections ? WFR_RSA_FAILED : WFR_RSA_DONE;
		fake_pcie.rejections -= status == WFR_RSA_FAILED;
	}
	hfi2_fake_set(WFR_FW_CTRL, FIELD_PREP(WFR_FW_RSA_STATUS, status));
}

static void plug(struct fake_end *end, struct pci_dev *pdev, struct pci_bus *bus, u16 type)
{
	static struct pci_ops ops = { .read = read_config, .write = write_config };

	end->pdev = pdev;
	bus->ops = &ops;
	INIT_LIST_HEAD(&bus->devices);
	list_add(&pdev->bus_list, &bus->devices);
	pdev->bus = bus;
	pdev->error_state = pci_channel_io_normal;
	pdev->pcie_cap = FAKE_PCIE_CAP;
	pdev->pcie_flags_reg = FIELD_PREP(PCI_EXP_FLAGS_VERS, 2) |
			       FIELD_PREP(PCI_EXP_FLAGS_TYPE, type);
	spin_lock_init(&pdev->pcie_cap_lock);

	*fake_express(end, PCI_EXP_LNKCAP) = cpu_to_le16(PCI_EXP_LNKCAP_SLS_8_0GB);
	*fake_express(end, PCI_EXP_LNKCTL) = cpu_to_le16(PCI_EXP_LNKCTL_CCC | PCI_EXP_LNKCTL_ASPMC);
	*fake_express(end, PCI_EXP_LNKSTA) = cpu_to_le16(FAKE_LINK_SLOW);
	*fake_express(end, PCI_EXP_LNKCTL2) = cpu_to_le16(PCI_EXP_LNKCTL2_TLS_5_0GT);
}

static void clear_master(void *unused)
{
	fake.master = false;
}

int hfi2_fake_slow_wfr(struct kunit *test)
{
	memset(&fake_pcie, 0, sizeof(fake_pcie));
	KUNIT_ASSERT_EQ(test, hfi2_fake_idle_port(test, HFI2_WFR), 0);
	hca_unhex(test, &image, 40, FAKE_FIRMWARE_HEADER);

	plug(&fake_pcie.chip, fake.dev->pdev, &fake_pcie.bus, PCI_EXP_TYPE_ENDPOINT);
	plug(&fake_pcie.bridge, hca_test_alloc(test, sizeof(struct pci_dev)), &fake_pcie.upper_bus,
	     PCI_EXP_TYPE_ROOT_PORT);
	fake_pcie.bus.self = fake_pcie.bridge.pdev;
	fake_pcie.swap_status = BIT(0);
	fake.dev->pdev->device = WFR_PCI_DEVICE;
	fake.master = true;
	fake.written = judge_signature;
	hfi2_fake_set(WFR_THERM_POLL, 1);
	return kunit_add_action_or_reset(test, clear_master, NULL);
}
