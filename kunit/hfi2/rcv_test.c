// SPDX-License-Identifier: GPL-2.0-only
/* The flags here are derived from the layouts of hfi1 and of the vendor's driver. */

#include "fake.h"

KUNIT_ARRAY_PARAM(chip, hfi2_fake_chips, hfi2_fake_describe_chip);

/* A packet of verbs, of 6 dwords. */
#define BARE	0x2006ULL
/* One of 22 dwords, whose payload is 128 bytes into buffer 3. */
#define EAGER	0x20003a016ULL

static const u8 header[20] = "an LRH, then a BTH.";

static u64 by_chip(u64 wfr, u64 jkr)
{
	return fake.dev->chip == HFI2_WFR ? wfr : jkr;
}

static struct hfi2_rcv *data_queue(void)
{
	return &fake.dev->queues[0].rcv[1];
}

static void arrive(u64 rhf)
{
	hfi2_fake_arrive(data_queue(), header, sizeof(header), rhf);
}

static u64 read_back(enum hfi2_reg reg)
{
	return hfi2_fake_unit(&data_queue()->unit, reg);
}

static s64 errors(void)
{
	return atomic64_read(&fake.port->events[HFI2_PORT_RCV_ERROR]);
}

static void decodes_a_packet(struct kunit *test)
{
	arrive(EAGER | by_chip(BIT_ULL(27), BIT_ULL(53)));
	hfi2_fake_take_interrupts();

	KUNIT_ASSERT_EQ(test, fake.received, 1);
	KUNIT_EXPECT_PTR_EQ(test, fake.rx_port, fake.port);
	KUNIT_EXPECT_MEMEQ(test, fake.rx.header, header, sizeof(header));
	KUNIT_EXPECT_EQ(test, fake.rx.header_room, sizeof(header));
	KUNIT_EXPECT_EQ(test, fake.rx.length, 88);
	KUNIT_EXPECT_TRUE(test, fake.rx.sc4);
	KUNIT_EXPECT_PTR_EQ(test, fake.rx.payload,
			    (const void *)data_queue()->buffers[3].cpu + 128);
	KUNIT_EXPECT_EQ(test, fake.rx.payload_room, SZ_64K - 128);
	KUNIT_EXPECT_EQ(test, read_back(HFI2_REG_RC_HEAD), 0x1000000020ULL);
	KUNIT_EXPECT_EQ(test, read_back(HFI2_REG_RC_EAGER_HEAD), 3);

	arrive(BARE);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, fake.rx.payload_room, 0);
	KUNIT_EXPECT_FALSE(test, fake.rx.sc4);
}

static void wraps_over_several_batches(struct kunit *test)
{
	for (u32 round = 1; round <= 4; round++) {
		for (u32 i = 0; i < 200; i++)
			arrive(BARE);
		hfi2_fake_take_interrupts();
		KUNIT_EXPECT_EQ(test, fake.received, round * 200);
		KUNIT_EXPECT_EQ(test, read_back(HFI2_REG_RC_HEAD) & HFI2_RC_HEAD_DWORDS,
				read_back(HFI2_REG_RC_TAIL));
	}
}

static void prescans_only_when_asked(struct kunit *test)
{
	for (u32 i = 0; i < 200; i++)
		arrive(BARE);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, fake.prescanned, 0);

	/* Across the ring's end: all of them, and then what the first batch has left. */
	fake.port->prescan = true;
	for (u32 i = 0; i < 100; i++)
		arrive(BARE);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, fake.prescanned, 100 + 36);
	KUNIT_EXPECT_EQ(test, fake.received, 300);
}

static void waits_only_for_streams(struct kunit *test)
{
	for (u32 i = 0; i < 16; i++)
		arrive(BARE);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, read_back(HFI2_REG_RC_TIMEOUT), by_chip(10, 21));

	arrive(BARE);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, read_back(HFI2_REG_RC_TIMEOUT), 1);
}

static void drops_bad_entries(struct kunit *test)
{
	/* No such buffer, beyond a buffer's end, no header, and the chip's own verdict. */
	arrive(EAGER | BIT_ULL(26));
	arrive(EAGER | BIT_ULL(42));
	arrive(BARE | BIT_ULL(52));
	arrive(EAGER | BIT_ULL(63));
	arrive(BARE);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, errors(), 4);
	KUNIT_EXPECT_EQ(test, fake.received, 1);
	KUNIT_EXPECT_EQ(test, read_back(HFI2_REG_RC_EAGER_HEAD), 3);
}

static void skips_an_entry_out_of_sequence(struct kunit *test)
{
	arrive(BARE | by_chip(BIT_ULL(30), BIT_ULL(58)));
	arrive(BARE);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, errors(), 1);
	KUNIT_EXPECT_EQ(test, fake.received, 1);
}

static void makes_up_for_a_lost_interrupt(struct kunit *test)
{
	u32 source = fake.dev->info->irq_recv + data_queue()->unit.index;

	arrive(BARE);
	hfi2_fake_set(HFI2_INT_STATUS(source / 64), 0);
	flush_delayed_work(&fake.dev->watchdog);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, fake.received, 1);
}

static void makes_up_for_a_lost_error_interrupt(struct kunit *test)
{
	u32 word = HFI2_IRQ_CORE_ERR / 64;

	hfi2_fake_raise(HFI2_IRQ_CORE_ERR);
	hfi2_fake_set(HFI2_INT_FORCE(word), 0);
	hfi2_irqs_watch(fake.dev);
	hfi2_irqs_watch(fake.dev);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(HFI2_INT_FORCE(word)), BIT_ULL(HFI2_IRQ_CORE_ERR % 64));
}

static void starts_afresh_after_a_freeze(struct kunit *test)
{
	arrive(BARE);
	arrive(BARE);
	hfi2_fake_take_interrupts();

	hfi2_fake_set(HFI2_CORE_STATUS, HFI2_CORE_FROZEN);
	hfi2_fake_set(HFI2_CORE_ERR, 1);
	hfi2_fake_raise(HFI2_IRQ_CORE_ERR);
	hfi2_fake_take_interrupts();
	flush_work(&fake.dev->repair);
	KUNIT_EXPECT_EQ(test, hfi2_fake_get(HFI2_CORE_STATUS), 0);
	KUNIT_EXPECT_EQ(test, read_back(HFI2_REG_RC_TAIL), 0);

	arrive(BARE);
	hfi2_fake_take_interrupts();
	KUNIT_EXPECT_EQ(test, fake.received, 3);
	KUNIT_EXPECT_EQ(test, hfi2_pio_send(fake.port, hfi2_fake_tx(test, 8, 1)), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(decodes_a_packet, chip_gen_params),
	KUNIT_CASE_PARAM(wraps_over_several_batches, chip_gen_params),
	KUNIT_CASE_PARAM(prescans_only_when_asked, chip_gen_params),
	KUNIT_CASE_PARAM(waits_only_for_streams, chip_gen_params),
	KUNIT_CASE_PARAM(drops_bad_entries, chip_gen_params),
	KUNIT_CASE_PARAM(skips_an_entry_out_of_sequence, chip_gen_params),
	KUNIT_CASE_PARAM(makes_up_for_a_lost_interrupt, chip_gen_params),
	KUNIT_CASE_PARAM(makes_up_for_a_lost_error_interrupt, chip_gen_params),
	KUNIT_CASE_PARAM(starts_afresh_after_a_freeze, chip_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_rcv",
	.init = hfi2_fake_init_chip,
	.test_cases = cases,
};

kunit_test_suite(suite);
