// SPDX-License-Identifier: GPL-2.0-only
/* What active modules are told. The expected bytes are derived from hfi1's source. */

#include "fake_port.h"
#include "hfi2/cable.h"

#define PAGE3(offset)	(384 + (offset))

struct bench {
	struct hfi2_board board;
	struct hfi2_module_plan plan;
	u8 memory[QSFP_BYTES];
};

/* A module of class 5 that has every control, on a board that sets them all. */
static int make_bench(struct kunit *test)
{
	struct bench *bench = hca_test_alloc(test, sizeof(*bench));

	bench->board = (struct hfi2_board){
		.power_class = 7,
		.tx_presets = { { 1, 4, 5, 1, 0, 0, 0 }, { 2, 6, 3, 1, 1, 0, 9 } },
		.rx_preset = { 1, 1, 1, 1, 3, 3 },
	};
	bench->memory[93] = 0x02;
	bench->memory[98] = 0xf0;
	bench->memory[129] = 0xcd;
	bench->memory[193] = 0x0f;
	bench->memory[194] = 0xc0;
	bench->memory[222] = 100;
	bench->memory[PAGE3(224)] = 0x67;
	bench->memory[PAGE3(225)] = 0x07;
	bench->memory[PAGE3(241)] = 0xff;
	test->priv = bench;
	return 0;
}

static u8 make_plan(struct bench *bench)
{
	return hfi2_module_plan(&bench->plan, &bench->board, bench->memory);
}

/* @wanted has an offset and a value for each step. Those from 0x80 are in page 3. */
static void expect_steps(struct kunit *test, const char *wanted)
{
	struct bench *bench = test->priv;
	u8 steps[HFI2_MODULE_STEPS][2];

	KUNIT_ASSERT_EQ(test, make_plan(bench), 0);
	for (unsigned int i = 0; i < bench->plan.num_steps; i++) {
		u16 address = bench->plan.steps[i].address;

		KUNIT_ASSERT_TRUE(test, address < 128 || address >= PAGE3(128));
		steps[i][0] = address < 128 ? address : address - PAGE3(0);
		steps[i][1] = bench->plan.steps[i].value;
	}
	hca_expect_hex(test, steps, 2 * bench->plan.num_steps, wanted);
}

static void sets_every_control_within_its_limit(struct kunit *test)
{
	struct bench *bench = test->priv;

	expect_steps(test, "5d01 5d05 620f f1f0 ea66 eb66 ec33 ed33 ee22 ef22");
	KUNIT_EXPECT_EQ(test, bench->plan.power_steps, 2);
	KUNIT_EXPECT_EQ(test, bench->plan.lane_shape, 0x00030602);
}

static void a_frugal_module_keeps_its_retimers(struct kunit *test)
{
	struct bench *bench = test->priv;

	bench->memory[129] = 0x8c;
	bench->memory[193] = 0x01;
	bench->memory[PAGE3(225)] = 0x0a;
	expect_steps(test, "5d01 62ff ee33 ef33");
	KUNIT_EXPECT_EQ(test, bench->plan.lane_shape, 0x0e050401);
}

static void leaves_alone_what_the_board_does_not_set(struct kunit *test)
{
	struct bench *bench = test->priv;

	memset(bench->board.tx_presets, 0, sizeof(bench->board.tx_presets));
	bench->board.rx_preset[WFR_RX_SET_EMPHASIS] = 0;
	bench->board.rx_preset[WFR_RX_SET_AMPLITUDE] = 0;
	bench->memory[129] = 0xcc;
	expect_steps(test, "5d01 62ff f1f0");
}

static void leaves_alone_what_the_module_lacks(struct kunit *test)
{
	struct bench *bench = test->priv;

	bench->memory[194] = 0x80;
	bench->memory[193] = 0x01;
	bench->memory[PAGE3(225)] = 0xf0;
	expect_steps(test, "5d01 5d05 6200");

	/* Class 1, and no page 3. */
	bench->memory[129] = 0x04;
	bench->memory[193] = 0x0f;
	bench->memory[194] = 0x40;
	bench->memory[2] = 0x04;
	expect_steps(test, "62ff");
	KUNIT_EXPECT_EQ(test, bench->plan.power_steps, 0);
}

static void refuses_hungry_and_slow_modules(struct kunit *test)
{
	static const u8 classes[] = { 0x00, 0x40, 0x80, 0xc0, 0xc1, 0xc2, 0xc3 };
	struct bench *bench = test->priv;

	for (int i = 0; i < ARRAY_SIZE(classes); i++) {
		bench->memory[129] = classes[i];
		bench->board.power_class = i;
		KUNIT_EXPECT_EQ(test, make_plan(bench), OPA_LINKDOWN_REASON_POWER_POLICY);
		KUNIT_EXPECT_EQ(test, bench->plan.num_steps, 0);
		bench->board.power_class = i + 1;
		KUNIT_EXPECT_EQ(test, make_plan(bench), 0);
	}
	bench->memory[222] = 99;
	KUNIT_EXPECT_EQ(test, make_plan(bench), OPA_LINKDOWN_REASON_LINKSPEED_POLICY);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(sets_every_control_within_its_limit),
	KUNIT_CASE(a_frugal_module_keeps_its_retimers),
	KUNIT_CASE(leaves_alone_what_the_board_does_not_set),
	KUNIT_CASE(leaves_alone_what_the_module_lacks),
	KUNIT_CASE(refuses_hungry_and_slow_modules),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_optics",
	.init = make_bench,
	.test_cases = cases,
};

kunit_test_suite(suite);
