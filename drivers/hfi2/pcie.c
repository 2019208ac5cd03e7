// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes WFR's PCIe link to 8 GT/s. The SerDes start with code that reaches only 5 GT/s, and
 * swap it for what the host has loaded while the bus is in reset. Often the BIOS has done that.
 */
#include <linux/delay.h>

#include "chip.h"
#include "link.h"

#define TRIES		6
#define SETTLE_MS	100
#define SWAP_US		200000

/* The way to the root port: a slot, or the inside of a CPU's package. */
struct channel {
	u8 full_swing, low_frequency;
	struct {
		u8 pre, post;
	} cursors[WFR_PCI_EQ_PRESETS];
	u8 preset;			/* the one that we ask the other end for */
	u8 dc_gain, low_gain, high_gain, bandwidth;	/* of our receivers, to suit it */
};

static const struct channel slot = {
	.full_swing = 24, .low_frequency = 8,
	.cursors = { { 0, 6 }, { 0, 4 }, { 0, 5 }, { 0, 3 }, { 0, 0 }, { 2, 0 }, { 3, 0 },
		     { 2, 5 }, { 3, 3 }, { 4, 0 }, { 0, 8 } },
	.preset = 2, .dc_gain = 0x50, .low_gain = 9, .high_gain = 6, .bandwidth = 6,
};

static const struct channel package = {
	.full_swing = 29, .low_frequency = 9,
	.cursors = { { 0, 7 }, { 0, 5 }, { 0, 6 }, { 0, 4 }, { 0, 0 }, { 3, 0 }, { 4, 0 },
		     { 3, 6 }, { 3, 4 }, { 5, 0 }, { 0, 10 } },
	.preset = 6, .dc_gain = 0x40, .low_gain = 10, .high_gain = 5, .bandwidth = 5,
};

static u16 link_status(struct pci_dev *pdev)
{
	u16 status = 0;

	pcie_capability_read_word(pdev, PCI_EXP_LNKSTA, &status);
	return status;
}

static bool is_fast(u16 status)
{
	return (status & PCI_EXP_LNKSTA_CLS) >= PCI_EXP_LNKSTA_CLS_8_0GB;
}

static bool can_be_fast(struct pci_dev *pdev)
{
	u32 abilities = 0;

	pcie_capability_read_dword(pdev, PCI_EXP_LNKCAP, &abilities);
	return (abilities & PCI_EXP_LNKCAP_SLS) >= PCI_EXP_LNKCAP_SLS_8_0GB;
}

static const char *obstacle(struct pci_dev *pdev)
{
	if (!pdev->bus->self)
		return "no bridge is in reach";
	if (!can_be_fast(pdev) || !can_be_fast(pdev->bus->self))
		return "one of its ends can do no more";
	if (!list_is_singular(&pdev->bus->devices))
		return "a reset would hit another function on the bus";
	return NULL;
}

static bool set_equalizer(struct pci_dev *pdev, const struct channel *channel)
{
	u32 verdict;

	pci_write_config_dword(pdev, WFR_PCI_LANE_ERRORS, GENMASK(WFR_PCIE_LANES - 1, 0));
	pci_write_config_dword(pdev, WFR_PCI_FORCE_LINK, WFR_PCI_FORCE_LINK_QUIET);
	pci_write_config_dword(pdev, WFR_PCI_GEN3, WFR_PCI_GEN3_EIEOS);
	pci_write_config_dword(pdev, WFR_PCI_EQ_RANGE,
			       FIELD_PREP(WFR_PCI_EQ_FULL_SWING, channel->full_swing) |
			       FIELD_PREP(WFR_PCI_EQ_LOW_FREQUENCY, channel->low_frequency));

	for (int i = 0; i < WFR_PCI_EQ_PRESETS; i++) {
		u8 pre = channel->cursors[i].pre, post = channel->cursors[i].post;
		u8 rest = channel->full_swing - pre - post;

		pci_write_config_dword(pdev, WFR_PCI_EQ_INDEX, i);
		pci_write_config_dword(pdev, WFR_PCI_EQ_CURSORS,
				       FIELD_PREP(WFR_PCI_EQ_PRE, pre) |
				       FIELD_PREP(WFR_PCI_EQ_MAIN, rest) |
				       FIELD_PREP(WFR_PCI_EQ_POST, post));
		if (pci_read_config_dword(pdev, WFR_PCI_EQ_STATUS, &verdict) ||
		    verdict & WFR_PCI_EQ_ILLEGAL)
			return false;
	}
	pci_write_config_dword(pdev, WFR_PCI_EQ_CTRL, WFR_PCI_EQ_CTRL_MODE |
			       FIELD_PREP(WFR_PCI_EQ_REQUESTS, BIT(channel->preset)));
	return true;
}

/* The chip gives these orders to the SerDes once they have their new code. */
static void leave_orders(struct hfi2_dev *dev, const struct channel *channel)
{
	const u32 orders[] = {
		WFR_ORDER_BIT_RATE,
		WFR_ORDER_FIXED_GAINS,
		WFR_ORDER_CALIBRATE,
		WFR_ORDER_DC_GAIN | channel->dc_gain,
		WFR_ORDER_LOW_GAIN | channel->low_gain,
		WFR_ORDER_HIGH_GAIN | channel->high_gain,
		WFR_ORDER_BANDWIDTH | channel->bandwidth,
		0,
	};

	for (int i = 0; i < ARRAY_SIZE(orders); i++)
		hfi2_write(dev, WFR_SWAP_ORDER(i), orders[i]);
}

static bool prepare_lanes(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	bool in_package = dev->pdev->device == WFR_PCI_DEVICE_PACKAGE;
	const struct channel *channel = in_package ? &package : &slot;

	if (!set_equalizer(dev->pdev, channel))
		return false;

	hfi2_sbus_begin(link);
	for (int lane = 0; lane < WFR_PCIE_LANES; lane++)
		hfi2_sbus_write(link, WFR_SBUS_PCIE_CODER(link->unit, lane), WFR_CODER_CTRL,
				WFR_CODER_CTRL_8GT);
	hfi2_sbus_end(link);
	leave_orders(dev, channel);

	/* A package's fuses ask for half the swing, but only at the lower speeds. */
	if (in_package) {
		u64 ctrl = hfi2_read(dev, WFR_PCIE_CTRL) & (WFR_PCIE_SKEW | WFR_PCIE_SLOW_MARGIN);

		ctrl |= FIELD_PREP(WFR_PCIE_FAST_MARGIN, FIELD_GET(WFR_PCIE_SLOW_MARGIN, ctrl));
		hfi2_write(dev, WFR_PCIE_CTRL, ctrl);
	}
	return true;
}

/* A BIOS may have held the bridge to the speed at which it found the chip. */
static void aim_at_8gt(struct pci_dev *pdev)
{
	u16 ctrl = 0;

	pcie_capability_read_word(pdev, PCI_EXP_LNKCTL2, &ctrl);
	if ((ctrl & PCI_EXP_LNKCTL2_TLS) < PCI_EXP_LNKCTL2_TLS_8_0GT)
		pcie_capability_clear_and_set_word(pdev, PCI_EXP_LNKCTL2, PCI_EXP_LNKCTL2_TLS,
						   PCI_EXP_LNKCTL2_TLS_8_0GT);
}

static void prepare_ends(struct pci_dev *pdev)
{
	/* The PCI core declines if the BIOS has kept ASPM for itself. */
	if (pci_disable_link_state(pdev, PCIE_LINK_STATE_L0S | PCIE_LINK_STATE_L1)) {
		pcie_capability_clear_word(pdev, PCI_EXP_LNKCTL, PCI_EXP_LNKCTL_ASPMC);
		pcie_capability_clear_word(pdev->bus->self, PCI_EXP_LNKCTL, PCI_EXP_LNKCTL_ASPMC);
	}
	aim_at_8gt(pdev->bus->self);
	aim_at_8gt(pdev);
}

/* pci_reset_bus() wants our device's lock, which probe holds. */
static int swap_code(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	struct pci_dev *pdev = dev->pdev;
	u64 firmware, status;

	/* This is the state that later resets return to. */
	pci_clear_master(pdev);
	pci_save_state(pdev);

	hfi2_write(dev, WFR_DC_CTRL, WFR_DC_CTRL_RESET);
	hfi2_read(dev, WFR_DC_CTRL);
	firmware = hfi2_read(dev, WFR_FW_CTRL);
	hfi2_write(dev, WFR_SWAP,
		   FIELD_PREP(WFR_SWAP_UNITS, BIT(link->unit)) | WFR_SWAP_AT_RESET |
		   FIELD_PREP(WFR_SWAP_RECEIVER, WFR_SBUS_PCIE_GROUP(link->unit)) |
		   FIELD_PREP(WFR_SWAP_US, SWAP_US));
	hfi2_read(dev, WFR_SWAP);

	/* Whether the chip is back shows below. */
	pci_bridge_secondary_bus_reset(pdev->bus->self);
	hfi2_restore_config(pdev);
	status = hfi2_read(dev, WFR_SWAP_STATUS);
	if (status == U64_MAX)
		return dev_err_probe(&pdev->dev, -ENODEV,
				     "the chip does not return from the bus's reset\n");
	hfi2_write(dev, WFR_FW_CTRL, firmware);
	hfi2_write(dev, WFR_DC_CTRL, 0);
	pci_set_master(pdev);

	if (FIELD_GET(WFR_SWAP_UNITS, status) & BIT(link->unit) && !(status & WFR_SWAP_ERROR))
		return 0;
	dev_warn(&pdev->dev, "the PCIe SerDes have not taken their code: status %#llx\n", status);
	return -ECANCELED;
}

/* -ECANCELED: the chip works, but another try is of no use. */
static int try_once(struct hfi2_link *link)
{
	struct pci_dev *pdev = link->dev->pdev, *bridge = pdev->bus->self;
	int err = hfi2_firmware_load_pcie(link);

	/* A file that is missing or malformed has not reached the chip. */
	if (err)
		return err == -ENOENT || err == -ENOEXEC ? -ECANCELED : err;
	if (!prepare_lanes(link)) {
		dev_warn(&pdev->dev, "the chip refuses the PCIe equalizer's presets\n");
		return -ECANCELED;
	}
	prepare_ends(pdev);

	/* Whoever has one of these locks may be waiting for probe to end. */
	err = -ECANCELED;
	if (pci_cfg_access_trylock(bridge)) {
		if (pci_cfg_access_trylock(pdev)) {
			err = swap_code(link);
			pci_cfg_access_unlock(pdev);
		}
		pci_cfg_access_unlock(bridge);
	}
	return err;
}

static int keep_trying(struct hfi2_link *link)
{
	struct pci_dev *pdev = link->dev->pdev;
	u16 lanes = link_status(pdev) & PCI_EXP_LNKSTA_NLW;

	for (int i = 0; i < TRIES; i++) {
		int err = try_once(link);
		u16 status = link_status(pdev);

		if (err || (is_fast(status) && (status & PCI_EXP_LNKSTA_NLW) >= lanes))
			return err;
		msleep(SETTLE_MS);
	}
	return -ECANCELED;
}

static void set_thermal_polling(struct hfi2_dev *dev, bool on)
{
	hfi2_write(dev, WFR_THERM_POLL, on);
	msleep(SETTLE_MS);
}

/* Right after the chip's reset, since it resets the chip again. A slow link is no error. */
int hfi2_pcie_retrain(struct hfi2_link *link)
{
	struct hfi2_dev *dev = link->dev;
	struct pci_dev *pdev = dev->pdev;
	bool polling;
	int err;

	if (!pci_is_pcie(pdev) || is_fast(link_status(pdev)))
		return 0;
	if (obstacle(pdev)) {
		dev_warn(&pdev->dev, "the PCIe link stays below 8 GT/s: %s\n", obstacle(pdev));
		return 0;
	}
	err = hfi2_asic_claim(link, WFR_CLAIM_SBUS);
	if (err)
		return err;

	/* The sensor is polled over the SBus, whose master gets new code too. */
	polling = hfi2_read(dev, WFR_THERM_POLL);
	if (polling)
		set_thermal_polling(dev, false);
	err = keep_trying(link);
	if (polling)
		set_thermal_polling(dev, true);
	hfi2_asic_release(link, WFR_CLAIM_SBUS);

	if (!err)
		dev_info(&pdev->dev, "the PCIe link is retrained to 8 GT/s\n");
	if (err != -ECANCELED)
		return err;
	dev_warn(&pdev->dev, "retraining the PCIe link has failed; its status is %#x\n",
		 link_status(pdev));
	return 0;
}
