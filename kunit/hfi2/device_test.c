// SPDX-License-Identifier: GPL-2.0-only

#include "fake.h"

static void resets_only_wfr(struct kunit *test)
{
	fake_start(test, HFI2_JKR);
	KUNIT_EXPECT_EQ(test, fake.resets, 0);
	fake_stop();
	fake_start(test, HFI2_WFR);
	KUNIT_EXPECT_EQ(test, fake.resets, 1);
	KUNIT_EXPECT_TRUE(test, fake.master);
}

static void refuses_strange_chips(struct kunit *test)
{
	static const struct {
		u32 reg;
		u64 value;
	} oddities[] = {
		{ HFI2_REVISION, U64_MAX },
		{ HFI2_REVISION, 0x0701 },
		{ HFI2_SEND_ENGINES, 17 },
		{ HFI2_RECV_CONTEXTS, WFR_CONTEXTS + 1 },
		{ HFI2_RECV_ARRAY_ENTRIES, BIT_ULL(32) },
	};

	for (u32 i = 0; i < ARRAY_SIZE(oddities); i++) {
		hfi2_fake_power_on(HFI2_WFR);
		hfi2_fake_set(oddities[i].reg, oddities[i].value);
		KUNIT_EXPECT_EQ(test, hfi2_fake_try_start(HFI2_WFR), -ENODEV);
	}
}

static void unwinds_each_allocation(struct kunit *test)
{
	/* Those of the contexts and engines, then each receive context's ring and buffers. */
	const u32 all = HFI2_PIO_QUEUES + HFI2_SDMA_ENGINES + (1 + FAKE_RECV_QUEUES) * 17;

	hfi2_fake_power_on(HFI2_WFR);
	for (u32 step = 1; step <= all; step++) {
		hca_fake.fail_in = step;
		KUNIT_ASSERT_EQ(test, hfi2_fake_try_start(HFI2_WFR), -ENOMEM);
		KUNIT_ASSERT_EQ(test, hca_fake_held(), 0);
		fake_stop();
	}
	KUNIT_EXPECT_EQ(test, hfi2_fake_try_start(HFI2_WFR), 0);
	KUNIT_EXPECT_EQ(test, hca_fake_held(), all);
}

static void leaves_the_firmware_its_share(struct kunit *test)
{
	const struct hfi2_queues *queues;

	fake_start(test, HFI2_JKR);
	queues = fake.dev->queues;
	KUNIT_EXPECT_EQ(test, queues->pio->unit.index, FAKE_FIRMWARE_CONTEXTS);
	KUNIT_EXPECT_EQ(test, queues->pio->first_block, FAKE_FIRMWARE_BLOCKS);
	KUNIT_EXPECT_EQ(test, queues->rcv->unit.index, FAKE_FIRMWARE_CONTEXTS);
	KUNIT_EXPECT_EQ(test, queues->rcv->first_entry, FAKE_FIRMWARE_ENTRIES);
	KUNIT_EXPECT_TRUE(test, hfi2_fake_get(JKR_REG_SEND_CTXT_CTRL(1)) & HFI2_SC_CTRL_ENABLE);
	KUNIT_EXPECT_EQ(test, queues[1].num_sdma, HFI2_SDMA_ENGINES / 2);
}

static void steers_around_the_firmwares_rules(struct kunit *test)
{
	hfi2_fake_power_on(HFI2_JKR);
	hfi2_fake_set(JKR_REG_RSM_CONFIG(0), 1);
	fake.unwired = BIT(0);
	KUNIT_ASSERT_EQ(test, hfi2_fake_try_start(HFI2_JKR), 0);

	KUNIT_EXPECT_EQ(test, fake.dev->queues[1].num_sdma, HFI2_SDMA_ENGINES);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, hfi2_fake_tx(test, 8, 1)), -ENETDOWN);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_RCV_QP_MAP(1, 31)), 0x0403040304030403ULL);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_RSM_CONFIG(1)), 0x2000020800000002ULL);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_RSM_MAP(1)), 0x0102);

	fake_stop();
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_RSM_CONFIG(0)), 1);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(JKR_REG_RSM_CONFIG(1)), 0);
}

static void checks_the_source_lid(struct kunit *test)
{
	fake_start(test, HFI2_WFR);
	fake.port->lid = 0x124;
	fake.port->lmc = 2;
	hfi2_chip_set_lid(fake.port);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_SC_CHECKS + WFR_CHECK_SLID), 0xfffc0124);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_SDMA_CHECKS + WFR_CHECK_SLID), 0xfffc0124);
}

static void recovers_from_a_failure(struct kunit *test)
{
	fake_start(test, HFI2_WFR);
	KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, hfi2_fake_tx(test, 512, 1)), 0);
	hfi2_fail(fake.dev, "a test");
	flush_work(&fake.func->restart);
	KUNIT_EXPECT_EQ(test, fake.failures, 1);

	hfi2_restart_work(&fake.func->restart);
	KUNIT_EXPECT_EQ(test, fake.completed, 1);
	KUNIT_EXPECT_FALSE(test, fake.master_at_completion);
	KUNIT_EXPECT_EQ(test, fake.fatal_events, 1);
	KUNIT_ASSERT_TRUE(test, fake.registered);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, hfi2_fake_tx(test, 8, 1)), 0);
}

static void stays_down_while_held(struct kunit *test)
{
	fake_start(test, HFI2_JKR);
	hfi2_hold(fake.func, HFI2_HOLD_PCI, "a test");
	KUNIT_EXPECT_FALSE(test, fake.master);
	hfi2_write(fake.dev, HFI2_INT_FORCE(0), 0x1234);
	KUNIT_EXPECT_NE(test, hfi2_fake_get(HFI2_INT_FORCE(0)), 0x1234);
	hfi2_restart_work(&fake.func->restart);
	KUNIT_EXPECT_FALSE(test, fake.registered);

	clear_bit(HFI2_HOLD_PCI, &fake.func->holds);
	hfi2_restart_work(&fake.func->restart);
	KUNIT_ASSERT_TRUE(test, fake.registered);

	hfi2_fail_for_good(fake.dev, "a test");
	hfi2_restart_work(&fake.func->restart);
	KUNIT_EXPECT_FALSE(test, fake.registered);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(resets_only_wfr),
	KUNIT_CASE(refuses_strange_chips),
	KUNIT_CASE_SLOW(unwinds_each_allocation),
	KUNIT_CASE(leaves_the_firmware_its_share),
	KUNIT_CASE(steers_around_the_firmwares_rules),
	KUNIT_CASE(checks_the_source_lid),
	KUNIT_CASE(recovers_from_a_failure),
	KUNIT_CASE(stays_down_while_held),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_device",
	.init = fake_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
