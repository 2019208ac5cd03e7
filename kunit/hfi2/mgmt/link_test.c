// SPDX-License-Identifier: GPL-2.0-only
/* The register values here are derived from hfi1's source. */

#include "fake_port.h"

static struct hfi2_link *link(void)
{
	return fake.dev->mgmt.link;
}

static void tick(void)
{
	flush_delayed_work(&link()->tick);
	flush_work(&link()->work);
}

static void makes_its_offer(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, fake.port->phys_state, HFI2_PHYS_POLLING);
	KUNIT_EXPECT_EQ(test, hfi2_fake_8051.phy_request, WFR_PHY_POLLING);
	KUNIT_EXPECT_EQ(test, hfi2_fake_8051.settings[WFR_CFG_TX], 0x0200000f);
	KUNIT_EXPECT_EQ(test, hfi2_fake_8051.settings[WFR_CFG_LOCAL_FABRIC], 0x0031100b);
	KUNIT_EXPECT_EQ(test, hfi2_fake_8051.settings[WFR_CFG_LOCAL_WIDTH], 8);
}

static void trains(struct kunit *test)
{
	hfi2_fake_train(test);
	KUNIT_EXPECT_EQ(test, fake.port->width.active, OPA_LINK_WIDTH_4X);
	KUNIT_EXPECT_EQ(test, fake.port->pkeys[2], HFI2_PKEY_FULL_MGMT);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_RECV_PKEYS(0)), 0xffff7fff8001ULL);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_LCB_CRC_MODE), WFR_CRC_14);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_CM_VL(15)), FAKE_VL15_CREDITS);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_CM_GLOBAL), 0x11000030000ULL);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_CM_REMOTE_AU(0)), 0x0004000200010000ULL);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_CM_REMOTE_AU(1)), 0x0040002000100008ULL);
}

static void a_switch_may_forbid_management(struct kunit *test)
{
	hfi2_fake_set(WFR_REMOTE_NODE_TYPE, 1);
	hfi2_fake_train(test);
	KUNIT_EXPECT_EQ(test, fake.port->pkeys[2], 0);
}

static void ignores_messages_out_of_turn(struct kunit *test)
{
	hfi2_fake_8051_says(WFR_MSG_LINK_UP | WFR_MSG_SMA | WFR_MSG_DOWNGRADED);
	KUNIT_EXPECT_EQ(test, fake.port->phys_state, HFI2_PHYS_POLLING);
	KUNIT_EXPECT_EQ(test, fake.port->state, IB_PORT_DOWN);
}

static void recovers_from_a_loss(struct kunit *test)
{
	hfi2_fake_train(test);
	hfi2_fake_8051_says(WFR_MSG_LINK_DOWN);
	KUNIT_EXPECT_EQ(test, fake.port->state, IB_PORT_DOWN);
	KUNIT_EXPECT_EQ(test, fake.port->phys_state, HFI2_PHYS_POLLING);
	KUNIT_EXPECT_EQ(test, fake.port->pkeys[2], 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(WFR_CM_VL(15)), 0);
	KUNIT_EXPECT_EQ(test, link()->down_reason, OPA_LINKDOWN_REASON_NEIGHBOR_UNKNOWN);
	hfi2_fake_train(test);
}

static void tries_again_after_a_refused_command(struct kunit *test)
{
	hfi2_fake_8051.refused = WFR_CMD_SET_PHY;
	hfi2_fake_8051_says(WFR_MSG_VERIFY_CAP);
	KUNIT_EXPECT_EQ(test, hfi2_fake_8051.refused, 0);
	tick();
	KUNIT_EXPECT_EQ(test, fake.port->phys_state, HFI2_PHYS_POLLING);
	hfi2_fake_train(test);
}

static void bounces_a_link_that_is_too_narrow(struct kunit *test)
{
	hfi2_fake_train(test);
	link()->narrow_widths = OPA_LINK_WIDTH_4X | OPA_LINK_WIDTH_3X;
	hfi2_fake_8051.settings[WFR_CFG_LOCAL_LNI] = 0x070000;
	hfi2_fake_8051_says(WFR_MSG_DOWNGRADED);
	KUNIT_EXPECT_EQ(test, link()->rx_width, OPA_LINK_WIDTH_3X);

	hfi2_fake_8051.settings[WFR_CFG_LOCAL_LNI] = 0x030000;
	hfi2_fake_8051_says(WFR_MSG_DOWNGRADED);
	KUNIT_EXPECT_EQ(test, fake.port->state, IB_PORT_DOWN);
	KUNIT_EXPECT_EQ(test, link()->down_reason, OPA_LINKDOWN_REASON_WIDTH_POLICY);
}

static void gives_up_on_a_dead_8051(struct kunit *test)
{
	hfi2_fake_8051.dead = true;
	hfi2_fake_8051_says(WFR_MSG_VERIFY_CAP);
	KUNIT_EXPECT_TRUE(test, hfi2_has_failed(fake.dev));
	KUNIT_EXPECT_EQ(test, fake.port->state, IB_PORT_DOWN);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(makes_its_offer),
	KUNIT_CASE(trains),
	KUNIT_CASE(a_switch_may_forbid_management),
	KUNIT_CASE(ignores_messages_out_of_turn),
	KUNIT_CASE(recovers_from_a_loss),
	KUNIT_CASE(tries_again_after_a_refused_command),
	KUNIT_CASE(bounces_a_link_that_is_too_narrow),
	KUNIT_CASE_SLOW(gives_up_on_a_dead_8051),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_link",
	.init = hfi2_fake_wfr_port,
	.test_cases = cases,
};

kunit_test_suite(suite);
