// SPDX-License-Identifier: GPL-2.0-only
/*
 * The manager's congestion attributes, and the gap that follows from them. Most cases give
 * times that are an hour ahead, so that the real timer stays out of them.
 */

#include <linux/delay.h>

#include "fake_port.h"
#include "hfi2/congestion.h"

#define GET		IB_MGMT_METHOD_GET
#define SET		IB_MGMT_METHOD_SET
#define INFO		cpu_to_be16(0x8b)
#define LOG		cpu_to_be16(0x8f)
#define SETTING		cpu_to_be16(0x90)
#define TABLE		cpu_to_be16(0x91)
#define BLOCKS(first, count)	((count) << 24 | (first))

/* 10240 + 124 bytes at 100 Gb/s, in clocks of 805 MHz. */
#define PACKET		667
#define PERIOD		100
#define PERIOD_NS	(PERIOD * 1024)

static struct opa_smp smp;
static u8 *const data = smp.route.lid.data;
static size_t length;
static u64 start;

static int ask(u8 method, __be16 id, u32 modifier)
{
	int status;

	smp.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	smp.method = method;
	smp.attr_id = id;
	smp.attr_mod = cpu_to_be32(modifier);
	mutex_lock(&fake.port->lock);
	status = hfi2_sma(fake.port, &smp, false, &length);
	mutex_unlock(&fake.port->lock);
	length -= offsetof(struct opa_smp, route.lid.data);
	return status;
}

/* Entry n is a delay of n packets. */
static int set_table(u8 first, u8 count, u16 last)
{
	__be16 *words = (__be16 *)data;

	words[0] = cpu_to_be16(last);
	for (int i = 0; i < min_t(int, count, 15) * 64; i++)
		words[1 + i] = cpu_to_be16(first * 64 + i);
	return ask(SET, TABLE, BLOCKS((u32)first, (u32)count));
}

static void set_rules(struct kunit *test, u8 increase, u16 period, u8 threshold, u8 floor)
{
	const u8 entry[] = { increase, 0, period >> 8, period, threshold, floor };

	memset(data, 0xff, 6);
	for (int sl = 0; sl < 32; sl++)
		memcpy(data + 6 + sl * sizeof(entry), entry, sizeof(entry));
	KUNIT_ASSERT_EQ(test, ask(SET, SETTING, 0), 0);
}

static void becn(u8 sl, u64 after)
{
	struct hfi2_becn becn = { .time = start + after, .sl = sl };

	hfi2_congestion_report(fake.port, &becn);
}

static u64 gap(void)
{
	return hfi2_fake_get(WFR_SEND_RATE);
}

static u64 gap_after(u64 ns)
{
	hfi2_congestion_recover(fake.port->congestion, start + ns);
	return gap();
}

static int init(struct kunit *test)
{
	memset(&smp, 0, sizeof(smp));
	start = ktime_get_ns() + 3600 * NSEC_PER_SEC;
	hfi2_fake_wfr_port(test);
	hfi2_fake_train(test);
	fake.port->width.active = OPA_LINK_WIDTH_4X;
	fake.port->speed.active = OPA_LINK_SPEED_25G;
	return 0;
}

static void offers_a_table_and_a_log(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, ask(GET, INFO, 0), 0);
	hca_expect_hex(test, data, length, "0000 1f 60");
	KUNIT_EXPECT_EQ(test, ask(SET, INFO, 0), HFI2_MAD_UNSUPPORTED);
	KUNIT_EXPECT_EQ(test, ask(SET, LOG, 0), HFI2_MAD_UNSUPPORTED);
	KUNIT_EXPECT_EQ(test, ask(GET, LOG, 1), HFI2_MAD_INVALID);
}

static void keeps_the_settings(struct kunit *test)
{
	hca_unhex(test, data, 18, "80000001 0000  05ff 0102 08 03  0600 0304 09 04");
	KUNIT_ASSERT_EQ(test, ask(SET, SETTING, 0), 0);
	KUNIT_ASSERT_EQ(test, ask(GET, SETTING, 0), 0);
	KUNIT_EXPECT_EQ(test, length, 198);
	hca_expect_hex(test, data, length, "80000001 0001  0500 0102 08 03  0600 0304 09 04");
	/* As sysfs shows them. */
	hca_expect_hex(test, &fake.port->congestion->rules, 198,
		       "01000080 0100  0500 0201 08 03  0600 0403 09 04");
}

static void keeps_a_table_that_comes_in_parts(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, set_table(0, 15, 959), 0);
	KUNIT_ASSERT_EQ(test, set_table(15, 15, 1919), 0);
	KUNIT_ASSERT_EQ(test, set_table(30, 1, 1983), 0);

	KUNIT_ASSERT_EQ(test, ask(GET, TABLE, BLOCKS(29, 2)), 0);
	KUNIT_EXPECT_EQ(test, length, 258);
	hca_expect_hex(test, data, 6, "07bf 0740 0741");
	hca_expect_hex(test, data + 256, 4, "07bf");
}

static void refuses_what_is_beyond_the_table(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, set_table(0, 1, 10), 0);
	KUNIT_EXPECT_EQ(test, set_table(0, 0, 0), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, set_table(0, 1, 64), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, set_table(0, 16, 0), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, set_table(30, 2, 0), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, set_table(30, 1, 1984), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, set_table(255, 255, 0), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, ask(GET, TABLE, BLOCKS(31, 1)), HFI2_MAD_INVALID);

	/* An Aggregate's member with 128 bytes of room, where a block needs 130. */
	memset(data, 0, 256);
	hca_unhex(test, data, 8, "0091 0010 01000000");
	KUNIT_EXPECT_EQ(test, ask(SET, OPA_ATTRIB_ID_AGGREGATE, 1), HFI2_MAD_INVALID);
	KUNIT_EXPECT_EQ(test, fake.port->congestion->delays.last, 10);
}

static void does_nothing_without_a_table(struct kunit *test)
{
	set_rules(test, 5, PERIOD, 1, 0);
	becn(0, 0);
	KUNIT_EXPECT_EQ(test, gap(), 0);
	KUNIT_EXPECT_FALSE(test, hrtimer_active(&fake.port->congestion->timer));
}

static void rises_to_the_limit_and_falls_to_the_floor(struct kunit *test)
{
	set_table(0, 1, 12);
	set_rules(test, 5, PERIOD, 0, 2);
	KUNIT_EXPECT_EQ(test, gap(), 0);
	becn(3, 0);
	KUNIT_EXPECT_EQ(test, gap(), 5 * PACKET);
	KUNIT_EXPECT_EQ(test, fake.port->congestion->alarm, start + PERIOD_NS);

	/* Further BECNs do not put the next step off. */
	becn(3, 10);
	becn(3, PERIOD_NS - 2);
	KUNIT_EXPECT_EQ(test, gap_after(PERIOD_NS - 1), 12 * PACKET);
	KUNIT_EXPECT_EQ(test, gap_after(PERIOD_NS), 11 * PACKET);
	KUNIT_EXPECT_EQ(test, gap_after(4 * PERIOD_NS + 7), 8 * PACKET);
	KUNIT_EXPECT_EQ(test, fake.port->congestion->alarm, start + 5 * PERIOD_NS);
	KUNIT_EXPECT_EQ(test, gap_after(1000 * PERIOD_NS), 2 * PACKET);
	KUNIT_EXPECT_EQ(test, fake.port->congestion->alarm, U64_MAX);

	/* Time at the floor does not count towards later steps. */
	becn(3, 2000 * PERIOD_NS);
	KUNIT_EXPECT_EQ(test, gap_after(2001 * PERIOD_NS), 6 * PACKET);
}

static void the_highest_sl_decides(struct kunit *test)
{
	set_table(0, 1, 63);
	set_rules(test, 5, PERIOD, 0, 0);
	becn(0, 0);
	becn(0, 0);
	becn(31, 3 * PERIOD_NS);
	KUNIT_EXPECT_EQ(test, gap(), 7 * PACKET);
	becn(31, 3 * PERIOD_NS);
	KUNIT_EXPECT_EQ(test, gap_after(11 * PERIOD_NS), 2 * PACKET);
}

static void scales_a_delay_and_does_not_wrap(struct kunit *test)
{
	hca_unhex(test, data, 8, "0002  0000 c00a 3fff");
	KUNIT_ASSERT_EQ(test, ask(SET, TABLE, BLOCKS(0, 1)), 0);
	set_rules(test, 1, PERIOD, 0, 0);
	becn(0, 0);
	KUNIT_EXPECT_EQ(test, gap(), PACKET / 8 * 10);

	/* 2048 + 124 bytes at 50 Gb/s take 279 clocks. */
	fake.port->mtu = 2048;
	fake.port->width.active = OPA_LINK_WIDTH_2X;
	KUNIT_EXPECT_EQ(test, gap_after(0), 279 / 8 * 10);
	becn(0, 0);
	KUNIT_EXPECT_EQ(test, gap(), 0xffff);
}

static void follows_a_change_by_the_manager(struct kunit *test)
{
	set_table(0, 1, 63);
	set_rules(test, 40, PERIOD, 0, 40);
	becn(0, 0);
	KUNIT_EXPECT_EQ(test, gap(), 40 * PACKET);
	set_table(0, 1, 9);
	KUNIT_EXPECT_EQ(test, gap(), 9 * PACKET);
	KUNIT_EXPECT_EQ(test, fake.port->congestion->alarm, U64_MAX);

	/* This is how opa-fm turns congestion control off. */
	set_rules(test, 0, 0, 0, 0);
	KUNIT_EXPECT_NE(test, fake.port->congestion->alarm, U64_MAX);
	KUNIT_EXPECT_EQ(test, gap_after(9 * 1024), 0);
}

static void a_short_period_is_no_flood_of_interrupts(struct kunit *test)
{
	set_table(0, 1, 63);
	set_rules(test, 50, 0, 0, 0);
	becn(0, 0);
	KUNIT_EXPECT_EQ(test, fake.port->congestion->alarm, start + 10000);
	KUNIT_EXPECT_EQ(test, gap_after(10000), 41 * PACKET);
}

static void the_timer_runs_until_all_is_well(struct kunit *test)
{
	struct hfi2_congestion *cc = fake.port->congestion;

	set_table(0, 1, 63);
	set_rules(test, 20, 1000, 20, 0);
	start = ktime_get_ns();
	becn(0, 0);
	KUNIT_EXPECT_EQ(test, cc->unread, 1);
	for (int ms = 0; ms < 10000 && (gap() || hrtimer_active(&cc->timer)); ms += 20)
		msleep(20);
	KUNIT_EXPECT_EQ(test, cc->levels[0].index, 0);
	KUNIT_EXPECT_EQ(test, gap(), 0);
	KUNIT_EXPECT_FALSE(test, hrtimer_active(&cc->timer));
}

static void stopping_is_final(struct kunit *test)
{
	set_table(0, 1, 63);
	set_rules(test, 5, PERIOD, 0, 0);
	becn(0, 0);
	KUNIT_EXPECT_TRUE(test, hrtimer_active(&fake.port->congestion->timer));
	hfi2_congestion_stop(fake.port);
	becn(0, 0);
	set_table(0, 1, 63);
	KUNIT_EXPECT_EQ(test, gap(), 0);
	KUNIT_EXPECT_FALSE(test, hrtimer_active(&fake.port->congestion->timer));
}

static void logs_from_the_threshold_on(struct kunit *test)
{
	struct hfi2_becn event = {
		.time = start, .qpn = 0x010203, .remote_qpn = 0x040506, .remote_lid = 0x0708,
		.sl = 9, .service = HFI2_SERVICE_UD,
	};
	const struct hfi2_congestion_log *log = (const void *)data;

	set_table(0, 1, 63);
	set_rules(test, 5, PERIOD, 10, 0);
	becn(9, 0);
	hfi2_congestion_report(fake.port, &event);
	KUNIT_ASSERT_EQ(test, ask(GET, LOG, 0), 0);
	KUNIT_EXPECT_EQ(test, length, 1548);
	hca_expect_hex(test, data, length,
		       "0200 0001 ........ 00020000  030201 060504 4b00 00000708 ........");
	KUNIT_EXPECT_EQ(test, be32_to_cpu(log->entries[0].time), (u32)(start / 1024));

	/* Reading clears the summary, and leaves the entries. */
	KUNIT_ASSERT_EQ(test, ask(GET, LOG, 0), 0);
	hca_expect_hex(test, data, 15, "0200 0000 ........ 00000000  030201");

	for (event.qpn = 1; event.qpn <= 200; event.qpn++)
		hfi2_congestion_report(fake.port, &event);
	KUNIT_ASSERT_EQ(test, ask(GET, LOG, 0), 0);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(log->unread), 200);
	KUNIT_EXPECT_EQ(test, log->entries[0].qpn[0], 200);
	KUNIT_EXPECT_EQ(test, log->entries[95].qpn[0], 105);
}

static struct kunit_case congestion_cases[] = {
	KUNIT_CASE(offers_a_table_and_a_log),
	KUNIT_CASE(keeps_the_settings),
	KUNIT_CASE(keeps_a_table_that_comes_in_parts),
	KUNIT_CASE(refuses_what_is_beyond_the_table),
	KUNIT_CASE(does_nothing_without_a_table),
	KUNIT_CASE(rises_to_the_limit_and_falls_to_the_floor),
	KUNIT_CASE(the_highest_sl_decides),
	KUNIT_CASE(scales_a_delay_and_does_not_wrap),
	KUNIT_CASE(follows_a_change_by_the_manager),
	KUNIT_CASE(a_short_period_is_no_flood_of_interrupts),
	KUNIT_CASE(the_timer_runs_until_all_is_well),
	KUNIT_CASE(stopping_is_final),
	KUNIT_CASE(logs_from_the_threshold_on),
	{}
};

static struct kunit_suite congestion_suite = {
	.name = "hfi2_congestion",
	.init = init,
	.test_cases = congestion_cases,
};

kunit_test_suite(congestion_suite);
