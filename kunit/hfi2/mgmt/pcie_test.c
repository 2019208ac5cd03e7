// SPDX-License-Identifier: GPL-2.0-only
/* Retraining WFR's PCIe link. The register values here are derived from hfi1's source. */

#include "fake_pcie.h"

/* Whatever the outcome, all that was taken is given back. */
static void retrain(struct kunit *test, int result, unsigned int resets)
{
	u64 polling = hfi2_fake_get(WFR_THERM_POLL);

	KUNIT_EXPECT_EQ(test, hfi2_pcie_retrain(fake.dev->mgmt.link), result);
	KUNIT_EXPECT_EQ(test, fake_pcie.resets, resets);
	KUNIT_EXPECT_EQ(test, fake_pcie.files_held, 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(HFI2_ASIC_SCRATCH(0)), 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_THERM_POLL), polling);
	if (result)
		return;
	KUNIT_EXPECT_TRUE(test, fake.master);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_DC_CTRL), 0);
}

static void expect_no_change(struct kunit *test)
{
	retrain(test, 0, 0);
	KUNIT_EXPECT_EQ(test, fake_pcie.config_writes, 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_SBUS_REQUEST), 0);
}

static u32 chip_config(int where)
{
	return le32_to_cpup((__le32 *)&fake_pcie.chip.config[where]);
}

static const struct tuning {
	const char *name;
	u16 device;
	u8 unit;
	u32 range, request, margins, swap;
	u32 cursors[WFR_PCI_EQ_PRESETS];
	u32 orders[WFR_SWAP_ORDERS];
} tunings[] = {
	{ "card", WFR_PCI_DEVICE, 0, 0x608, 0x430, 0xb43d, 0x30d40789,
	  { 0x6480, 0x4500, 0x54c0, 0x3540, 0x0600, 0x0582, 0x0543, 0x5442, 0x3483, 0x0504,
	    0x8400 },
	  { 0x060050, 0x265b09, 0x265202, 0x260250, 0x260109, 0x260006, 0x265506, 0 } },
	{ "second in a package", WFR_PCI_DEVICE_PACKAGE, 1, 0x749, 0x4030, 0xbb3d, 0x30d4078e,
	  { 0x7580, 0x5600, 0x65c0, 0x4640, 0x0740, 0x0683, 0x0644, 0x6503, 0x4583, 0x0605,
	    0xa4c0 },
	  { 0x060050, 0x265b09, 0x265202, 0x260240, 0x26010a, 0x260005, 0x265505, 0 } },
};

KUNIT_ARRAY_PARAM_DESC(tuning, tunings, name);

static void tunes_the_lanes(struct kunit *test)
{
	const struct tuning *tuning = test->param_value;

	fake.dev->pdev->device = tuning->device;
	fake.dev->mgmt.link->unit = tuning->unit;
	fake_pcie.swap_status = BIT(tuning->unit);
	hfi2_fake_set(WFR_PCIE_CTRL, 0xb43d);
	hfi2_fake_set(WFR_SWAP_ORDER(WFR_SWAP_ORDERS - 1), 1);
	retrain(test, 0, 1);

	KUNIT_EXPECT_EQ(test, chip_config(WFR_PCI_EQ_RANGE), tuning->range);
	KUNIT_EXPECT_EQ(test, chip_config(WFR_PCI_EQ_CTRL), tuning->request);
	KUNIT_EXPECT_MEMEQ(test, fake_pcie.cursors, tuning->cursors, sizeof(tuning->cursors));
	for (int i = 0; i < WFR_SWAP_ORDERS; i++)
		KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_SWAP_ORDER(i)), tuning->orders[i]);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_PCIE_CTRL), tuning->margins);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_SWAP), tuning->swap);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_FW_CTRL), WFR_RSA_DONE << 2);
	KUNIT_EXPECT_FALSE(test, (bool)fake_pcie.chip.pdev->block_cfg_access);
	KUNIT_EXPECT_FALSE(test, (bool)fake_pcie.bridge.pdev->block_cfg_access);
}

static void leaves_a_fast_link_alone(struct kunit *test)
{
	*fake_express(&fake_pcie.chip, PCI_EXP_LNKSTA) = cpu_to_le16(FAKE_LINK_FAST);
	expect_no_change(test);
}

static void needs_a_bridge(struct kunit *test)
{
	fake_pcie.bus.self = NULL;
	expect_no_change(test);
}

static void needs_two_fast_ends(struct kunit *test)
{
	__le16 *chip = fake_express(&fake_pcie.chip, PCI_EXP_LNKCAP);
	__le16 *bridge = fake_express(&fake_pcie.bridge, PCI_EXP_LNKCAP);

	*chip = cpu_to_le16(PCI_EXP_LNKCAP_SLS_5_0GB);
	expect_no_change(test);
	swap(*chip, *bridge);
	expect_no_change(test);
}

static void spares_another_function(struct kunit *test)
{
	struct pci_dev *other = hca_test_alloc(test, sizeof(*other));

	list_add_tail(&other->bus_list, &fake_pcie.bus.devices);
	expect_no_change(test);
}

static void stays_slow_without_a_sound_file(struct kunit *test)
{
	static const char *const files[] = { "hfi1_sbus", "hfi1_pcie" };

	for (int i = 0; i < ARRAY_SIZE(files); i++) {
		fake_pcie.damaged = files[i];
		fake_pcie.missing = NULL;
		expect_no_change(test);
		swap(fake_pcie.damaged, fake_pcie.missing);
		expect_no_change(test);
	}
}

static void tries_the_files_of_early_cards(struct kunit *test)
{
	fake_pcie.rejections = 1;
	retrain(test, 0, 1);
	KUNIT_EXPECT_STREQ(test, fake_pcie.last_file, "hfi1_pcie_d.fw");
}

/* The SBus master is left without code, also if the second set of files is missing. */
static void fails_on_a_rejected_signature(struct kunit *test)
{
	fake_pcie.rejections = 2;
	retrain(test, -EKEYREJECTED, 0);
	fake_pcie.rejections = 1;
	fake_pcie.missing = "hfi1_sbus_d";
	retrain(test, -EKEYREJECTED, 0);
}

static void stays_slow_if_a_preset_is_refused(struct kunit *test)
{
	fake_pcie.presets_illegal = true;
	retrain(test, 0, 0);
}

static void turns_off_aspm_that_the_bios_keeps(struct kunit *test)
{
	fake_pcie.bios_owns_aspm = true;
	retrain(test, 0, 1);
}

static void keeps_the_higher_target_of_a_bridge(struct kunit *test)
{
	__le16 *target = fake_express(&fake_pcie.bridge, PCI_EXP_LNKCTL2);

	*target = cpu_to_le16(PCI_EXP_LNKCTL2_TLS_16_0GT);
	retrain(test, 0, 1);
	KUNIT_EXPECT_EQ(test, le16_to_cpup(target), PCI_EXP_LNKCTL2_TLS_16_0GT);
}

static void starts_no_sensor(struct kunit *test)
{
	hfi2_fake_set(WFR_THERM_POLL, 0);
	retrain(test, 0, 1);
}

static void waits_for_no_lock(struct kunit *test)
{
	struct pci_dev *ends[] = { fake_pcie.chip.pdev, fake_pcie.bridge.pdev };

	for (int i = 0; i < ARRAY_SIZE(ends); i++) {
		KUNIT_ASSERT_TRUE(test, pci_cfg_access_trylock(ends[i]));
		retrain(test, 0, 0);
		KUNIT_EXPECT_FALSE(test, (bool)ends[!i]->block_cfg_access);
		pci_cfg_access_unlock(ends[i]);
	}
}

static void tries_again_for_lost_lanes(struct kunit *test)
{
	fake_pcie.bad_link = PCI_EXP_LNKSTA_CLS_8_0GB | PCI_EXP_LNKSTA_NLW_X8;
	fake_pcie.bad_resets = 2;
	retrain(test, 0, 3);
}

static void goes_on_after_six_tries(struct kunit *test)
{
	fake_pcie.bad_link = FAKE_LINK_SLOW;
	fake_pcie.bad_resets = 7;
	retrain(test, 0, 6);
}

static void tries_no_more_after_a_failed_swap(struct kunit *test)
{
	fake_pcie.bad_link = FAKE_LINK_SLOW;
	fake_pcie.bad_resets = 7;
	fake_pcie.swap_status = BIT(0) | FIELD_PREP(WFR_SWAP_ERROR, WFR_SWAP_ERROR_SIGNATURE);
	retrain(test, 0, 1);
	/* Only the other adapter of a package has finished. */
	fake_pcie.swap_status = BIT(1);
	retrain(test, 0, 2);
}

static void fails_if_the_chip_stays_away(struct kunit *test)
{
	fake_pcie.swap_status = U64_MAX;
	retrain(test, -ENODEV, 1);
	KUNIT_EXPECT_FALSE(test, fake.master);
	KUNIT_EXPECT_FALSE(test, (bool)fake_pcie.bridge.pdev->block_cfg_access);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(tunes_the_lanes, tuning_gen_params),
	KUNIT_CASE(leaves_a_fast_link_alone),
	KUNIT_CASE(needs_a_bridge),
	KUNIT_CASE(needs_two_fast_ends),
	KUNIT_CASE(spares_another_function),
	KUNIT_CASE(stays_slow_without_a_sound_file),
	KUNIT_CASE(tries_the_files_of_early_cards),
	KUNIT_CASE(fails_on_a_rejected_signature),
	KUNIT_CASE(stays_slow_if_a_preset_is_refused),
	KUNIT_CASE(turns_off_aspm_that_the_bios_keeps),
	KUNIT_CASE(keeps_the_higher_target_of_a_bridge),
	KUNIT_CASE(starts_no_sensor),
	KUNIT_CASE(waits_for_no_lock),
	KUNIT_CASE(tries_again_for_lost_lanes),
	KUNIT_CASE(goes_on_after_six_tries),
	KUNIT_CASE(tries_no_more_after_a_failed_swap),
	KUNIT_CASE(fails_if_the_chip_stays_away),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_pcie",
	.init = hfi2_fake_slow_wfr,
	.test_cases = cases,
};

kunit_test_suite(suite);
