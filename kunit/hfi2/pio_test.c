// SPDX-License-Identifier: GPL-2.0-only
/* The PBCs here are derived from the layouts of hfi1 and of the vendor's driver. */

#include "fake.h"

KUNIT_ARRAY_PARAM(chip, hfi2_fake_chips, hfi2_fake_describe_chip);

static struct hfi2_pio *first_pio(void)
{
	return fake.dev->queues[0].pio;
}

static int send_again(struct hfi2_tx *tx)
{
	struct rvt_sge_state payload = *tx->payload;
	int err = hfi2_pio_send(fake.port, tx);

	*tx->payload = payload;
	return err;
}

/* Leaves the first context without room, and the packet's waiter in line. */
static struct hfi2_tx *fill(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 64, 1);

	for (u32 i = 0; i < HFI2_PIO_BLOCKS / 2; i++)
		KUNIT_ASSERT_EQ(test, send_again(tx), 0);
	KUNIT_ASSERT_EQ(test, hfi2_pio_send(fake.port, tx), -EAGAIN);
	KUNIT_ASSERT_EQ(test, tx->payload->sge.length, 64);
	hfi2_fake_take_interrupts();
	KUNIT_ASSERT_EQ(test, fake.wakes, 0);
	return tx;
}

static void encodes_the_pbc(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 64, 1);

	tx->vl = 3;
	tx->sc = 19;
	tx->dlid = 0x1234;
	KUNIT_ASSERT_EQ(test, hfi2_pio_send(fake.port, tx), 0);
	KUNIT_EXPECT_EQ(test, hfi2_fake_packet(0)->pbc,
			fake.dev->chip == HFI2_WFR ? 0x48003017ULL : 0x0500123448303017ULL);
}

static void paces_only_on_wfr(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 980, 1);

	/* 8000 bits take 800 ns at 10 Gb/s and 80 ns on the link: 579 clocks more. */
	tx->rate = IB_RATE_10_GBPS;
	KUNIT_ASSERT_EQ(test, hfi2_pio_send(fake.port, tx), 0);
	KUNIT_EXPECT_EQ(test, FIELD_GET(WFR_PBC_RATE, hfi2_fake_packet(0)->pbc),
			fake.dev->chip == HFI2_WFR ? 579 : 0);
}

static void sends_every_length(struct kunit *test)
{
	for (u32 length = 0; length <= 110; length++) {
		KUNIT_ASSERT_EQ(test, hfi2_pio_send(fake.port, hfi2_fake_tx(test, length,
									    min(length, 3))), 0);
		hfi2_fake_expect_packet(test, length);
	}
}

static void wraps_the_blocks_and_the_count(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, HFI2_PIO_MAX_PAYLOAD, 1);

	/* 33 blocks each, so past the 2048 at which the count of credits wraps. */
	for (u32 i = 0; i < 70; i++) {
		KUNIT_ASSERT_EQ(test, send_again(tx), 0);
		hfi2_fake_expect_packet(test, HFI2_PIO_MAX_PAYLOAD);
		hfi2_fake_free_blocks(first_pio(), true);
	}
}

static void wakes_when_credits_return(struct kunit *test)
{
	struct hfi2_tx *tx = fill(test);

	hfi2_fake_free_blocks(first_pio(), true);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, fake.wakes, 1);
	KUNIT_EXPECT_FALSE(test, hfi2_fake_unit(&first_pio()->unit, HFI2_REG_SC_CREDIT_CTRL) &
				 HFI2_SC_CREDIT_INTERRUPT);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, tx), 0);
}

static void forgets_a_cancelled_waiter(struct kunit *test)
{
	hfi2_cancel_wait(fill(test)->waiter);
	hfi2_fake_free_blocks(first_pio(), true);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, fake.wakes, 0);
}

static void asks_whether_a_packet_has_left(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 8, 1);

	KUNIT_ASSERT_EQ(test, hfi2_pio_send(fake.port, tx), 0);
	hfi2_fake_free_blocks(first_pio(), false);
	KUNIT_EXPECT_FALSE(test, hfi2_pio_drained(fake.port, tx));
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, fake.wakes, 1);
	KUNIT_EXPECT_TRUE(test, hfi2_pio_drained(fake.port, tx));
}

static void lets_waiters_go_when_the_link_drops(struct kunit *test)
{
	struct hfi2_tx *tx = fill(test);

	hfi2_chip_link_down(fake.port);
	KUNIT_EXPECT_EQ(test, fake.wakes, 1);
	KUNIT_EXPECT_EQ(test, fake.freezes, fake.dev->chip == HFI2_WFR);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, tx), -ENETDOWN);

	hfi2_chip_link_up(fake.port);
	KUNIT_EXPECT_TRUE(test, hfi2_pio_drained(fake.port, tx));
	KUNIT_ASSERT_EQ(test, hfi2_pio_send(fake.port, tx), 0);
	hfi2_fake_expect_packet(test, 64);
}

static void pauses_all_but_vl15(struct kunit *test)
{
	struct hfi2_tx *data = hfi2_fake_tx(test, 8, 1), *smp = hfi2_fake_tx(test, 8, 1);

	smp->vl = HFI2_MGMT_VL;
	KUNIT_EXPECT_EQ(test, hfi2_chip_pause(fake.port), 0);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, data), -EAGAIN);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, smp), 0);
	KUNIT_EXPECT_EQ(test, fake.wakes, 0);

	hfi2_chip_resume(fake.port);
	KUNIT_EXPECT_EQ(test, fake.wakes, 1);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, data), 0);
}

static void restarts_a_halted_context(struct kunit *test)
{
	struct hfi2_unit *unit = &first_pio()->unit;
	struct hfi2_tx *tx = fill(test);

	hfi2_fake_set(hfi2_unit_reg(unit, HFI2_REG_SC_ERR), HFI2_SC_ERR_DISALLOWED);
	hfi2_fake_raise(HFI2_IRQ_SEND_CTXT_ERR + unit->index);
	hfi2_fake_take_interrupts();
	flush_work(&fake.dev->repair);

	KUNIT_EXPECT_EQ(test, hfi2_fake_unit(unit, HFI2_REG_SC_ERR), 0);
	KUNIT_EXPECT_EQ(test, atomic64_read(&fake.port->events[HFI2_PORT_XMIT_DISCARD]), 1);
	KUNIT_EXPECT_EQ(test, fake.wakes, 1);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, tx), 0);
}

static void distrusts_credits(struct kunit *test)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 8, 1);

	KUNIT_ASSERT_EQ(test, hfi2_pio_send(fake.port, tx), 0);
	*first_pio()->credit = cpu_to_le64(2);
	tx->waiter = NULL;
	KUNIT_EXPECT_FALSE(test, hfi2_pio_drained(fake.port, tx));
	KUNIT_EXPECT_TRUE(test, hfi2_has_failed(fake.dev));
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(encodes_the_pbc, chip_gen_params),
	KUNIT_CASE_PARAM(paces_only_on_wfr, chip_gen_params),
	KUNIT_CASE_PARAM(sends_every_length, chip_gen_params),
	KUNIT_CASE_PARAM(wraps_the_blocks_and_the_count, chip_gen_params),
	KUNIT_CASE_PARAM(wakes_when_credits_return, chip_gen_params),
	KUNIT_CASE_PARAM(forgets_a_cancelled_waiter, chip_gen_params),
	KUNIT_CASE_PARAM(asks_whether_a_packet_has_left, chip_gen_params),
	KUNIT_CASE_PARAM(lets_waiters_go_when_the_link_drops, chip_gen_params),
	KUNIT_CASE_PARAM(pauses_all_but_vl15, chip_gen_params),
	KUNIT_CASE_PARAM(restarts_a_halted_context, chip_gen_params),
	KUNIT_CASE_PARAM(distrusts_credits, chip_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_pio",
	.init = hfi2_fake_init_chip,
	.test_cases = cases,
};

kunit_test_suite(suite);
