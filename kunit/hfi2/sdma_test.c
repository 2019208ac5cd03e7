// SPDX-License-Identifier: GPL-2.0-only

#include "fake.h"

KUNIT_ARRAY_PARAM(chip, hfi2_fake_chips, hfi2_fake_describe_chip);

static struct hfi2_sdma *first_engine(void)
{
	return fake.dev->queues[0].sdma;
}

static int send_again(struct hfi2_tx *tx)
{
	struct rvt_sge_state payload = *tx->payload;
	int err = hfi2_sdma_send(fake.port, tx);

	*tx->payload = payload;
	return err;
}

static void run(void)
{
	hfi2_fake_run_engines();
	hfi2_fake_take_interrupts();
}

/* hfi1 once overran its descriptors with six pieces and padding. */
static void sends_any_pieces_and_padding(struct kunit *test)
{
	for (u32 pieces = 1; pieces <= 16; pieces++) {
		for (u32 length = 300; length < 304; length++) {
			struct hfi2_tx *tx = hfi2_fake_tx(test, length, pieces);

			tx->qp = (struct rvt_qp *)tx;
			KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, tx), 0);
			KUNIT_EXPECT_EQ(test, fake.mapped, pieces);
			run();
			hfi2_fake_expect_packet(test, length);
			KUNIT_EXPECT_PTR_EQ(test, fake.completed_qp, tx->qp);
			KUNIT_EXPECT_EQ(test, fake.mapped, 0);
		}
	}
}

static void sends_a_bare_header(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, hfi2_fake_tx(test, 0, 0)), 0);
	run();
	hfi2_fake_expect_packet(test, 0);
	KUNIT_EXPECT_EQ(test, fake.completed, 1);
}

static void bounces_too_many_pieces(struct kunit *test)
{
	struct hfi2_tx *second = hfi2_fake_tx(test, 1001, 63);

	KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, hfi2_fake_tx(test, 10240, 194)), 0);
	KUNIT_EXPECT_EQ(test, hfi2_sdma_send(fake.port, second), -EAGAIN);
	KUNIT_EXPECT_EQ(test, fake.mapped, 0);
	run();
	hfi2_fake_expect_packet(test, 10240);

	KUNIT_EXPECT_EQ(test, fake.wakes, 1);
	KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, second), 0);
	run();
	hfi2_fake_expect_packet(test, 1001);
}

static void bounces_what_cannot_be_mapped(struct kunit *test)
{
	fake.mapping_fails = true;
	KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, hfi2_fake_tx(test, 4096, 2)), 0);
	run();
	hfi2_fake_expect_packet(test, 4096);
}

static void rings_once_for_a_burst(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 4096, 1);

	tx->more = true;
	for (u32 i = 0; i < 16; i++)
		KUNIT_ASSERT_EQ(test, send_again(tx), 0);
	KUNIT_EXPECT_EQ(test, fake.doorbells, 0);

	hfi2_sdma_kick(fake.port, tx);
	KUNIT_EXPECT_EQ(test, fake.doorbells, 1);
	run();
	KUNIT_EXPECT_EQ(test, fake.completed, 16);
}

static void fills_and_wraps(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 501, 5);
	u32 sent = 0;

	/* Enough laps for the generation to wrap. */
	for (u32 lap = 1; lap <= 6; lap++) {
		while (!send_again(tx))
			KUNIT_ASSERT_LE(test, ++sent, lap * HFI2_SDMA_DESCS / 7);
		KUNIT_EXPECT_EQ(test, fake.wakes, lap - 1);
		run();
		KUNIT_EXPECT_EQ(test, fake.wakes, lap);
		KUNIT_EXPECT_EQ(test, fake.completed, sent);
		hfi2_fake_expect_packet(test, 501);
	}
	KUNIT_EXPECT_GT(test, sent * 7, 5 * HFI2_SDMA_DESCS);
}

static void completes_when_the_link_drops(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 512, 2);

	KUNIT_ASSERT_EQ(test, send_again(tx), 0);
	tx->more = true;
	KUNIT_ASSERT_EQ(test, send_again(tx), 0);
	hfi2_chip_link_down(fake.port);
	KUNIT_EXPECT_EQ(test, fake.completed, 2);
	KUNIT_EXPECT_EQ(test, fake.mapped, 0);
	KUNIT_EXPECT_EQ(test, send_again(tx), -ENETDOWN);

	hfi2_chip_link_up(fake.port);
	tx->more = false;
	KUNIT_ASSERT_EQ(test, send_again(tx), 0);
	run();
	KUNIT_EXPECT_EQ(test, fake.packets, 1);
	KUNIT_EXPECT_EQ(test, fake.completed, 3);
}

static void restarts_after_an_error(struct kunit *test)
{
	struct hfi2_unit *unit = &first_engine()->unit;
	struct hfi2_tx *tx = hfi2_fake_tx(test, 512, 1);

	KUNIT_ASSERT_EQ(test, send_again(tx), 0);
	hfi2_fake_set(hfi2_unit_reg(unit, HFI2_REG_SDMA_ERR), HFI2_SDMA_ERR_READ);
	hfi2_fake_raise(HFI2_IRQ_SDMA_ENGINE_ERR + unit->index);
	hfi2_fake_take_interrupts();
	flush_work(&fake.dev->repair);
	KUNIT_EXPECT_EQ(test, fake.completed, 1);

	KUNIT_ASSERT_EQ(test, send_again(tx), 0);
	run();
	KUNIT_EXPECT_EQ(test, fake.packets, 1);
}

static void makes_up_for_a_lost_interrupt(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, hfi2_fake_tx(test, 512, 1)), 0);
	hfi2_fake_run_engines();
	flush_delayed_work(&fake.dev->watchdog);
	KUNIT_EXPECT_EQ(test, fake.completed, 1);
}

static void distrusts_the_head(struct kunit *test)
{
	struct hfi2_unit *unit = &first_engine()->unit;

	KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, hfi2_fake_tx(test, 512, 1)), 0);
	hfi2_fake_set(hfi2_unit_reg(unit, HFI2_REG_SDMA_HEAD), 3);
	hfi2_fake_raise(fake.dev->info->irq_sdma_done + unit->index);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_TRUE(test, hfi2_has_failed(fake.dev));
	KUNIT_EXPECT_EQ(test, fake.completed, 0);
}

static void cuts_off_an_engine_that_hangs(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, hfi2_sdma_send(fake.port, hfi2_fake_tx(test, 512, 1)), 0);
	fake.engines_hang = true;
	fake_stop();
	KUNIT_EXPECT_EQ(test, fake.completed, 1);
	KUNIT_EXPECT_FALSE(test, fake.master_at_completion);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(sends_any_pieces_and_padding, chip_gen_params),
	KUNIT_CASE_PARAM(sends_a_bare_header, chip_gen_params),
	KUNIT_CASE_PARAM(bounces_too_many_pieces, chip_gen_params),
	KUNIT_CASE_PARAM(bounces_what_cannot_be_mapped, chip_gen_params),
	KUNIT_CASE_PARAM(rings_once_for_a_burst, chip_gen_params),
	KUNIT_CASE_PARAM(fills_and_wraps, chip_gen_params),
	KUNIT_CASE_PARAM(completes_when_the_link_drops, chip_gen_params),
	KUNIT_CASE_PARAM(restarts_after_an_error, chip_gen_params),
	KUNIT_CASE_PARAM(makes_up_for_a_lost_interrupt, chip_gen_params),
	KUNIT_CASE_PARAM(distrusts_the_head, chip_gen_params),
	KUNIT_CASE_PARAM(cuts_off_an_engine_that_hangs, chip_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_sdma",
	.init = hfi2_fake_init_chip,
	.test_cases = cases,
};

kunit_test_suite(suite);
