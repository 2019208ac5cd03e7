// SPDX-License-Identifier: GPL-2.0-only
/* Counters as sysfs sees them. The names, registers and bits here are hfi1's. */

#include "fake_port.h"
#include "hfi2/counters.h"

#define DEVICE	0

static void free_stats(void *stats)
{
	rdma_free_hw_stats_struct(stats);
}

static struct rdma_hw_stats *stats_of(struct kunit *test, u32 port)
{
	struct ib_device *ibdev = &fake.dev->rdi.ibdev;
	struct rdma_hw_stats *stats = port ? hfi2_alloc_port_stats(ibdev, port) :
					     hfi2_alloc_device_stats(ibdev);

	KUNIT_ASSERT_NOT_NULL(test, stats);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_stats, stats), 0);
	return stats;
}

static int find(const struct rdma_hw_stats *stats, const char *name)
{
	for (int i = 0; i < stats->num_counters; i++)
		if (!strcmp(stats->descs[i].name, name))
			return i;
	return -ENOENT;
}

static u64 shown(struct kunit *test, u32 port, const char *name)
{
	struct rdma_hw_stats *stats = stats_of(test, port);
	int index = find(stats, name);

	KUNIT_ASSERT_GE_MSG(test, index, 0, "%s", name);
	KUNIT_ASSERT_GE(test, hfi2_get_stats(&fake.dev->rdi.ibdev, stats, port, index), 0);
	return stats->value[index];
}

static void names_are_distinct(struct kunit *test)
{
	hfi2_fake_wfr_port(test);
	for (u32 port = DEVICE; port <= 1; port++) {
		const struct rdma_hw_stats *stats = stats_of(test, port);

		KUNIT_EXPECT_GT(test, stats->num_counters, port ? 60 : 400);
		for (int i = 0; i < stats->num_counters; i++)
			KUNIT_EXPECT_EQ(test, find(stats, stats->descs[i].name), i);
	}
}

static void reads_each_kind_of_register(struct kunit *test)
{
	static const struct {
		u32 port, reg;
		const char *name;
	} samples[] = {
		{ DEVICE, 0x000070, "CcePciCrSt,32" },
		{ DEVICE, 0x110d28, "CceSndCrInt,32" },
		{ DEVICE, 0x10004b0, "RxCtxEgrS,32" },
		{ DEVICE, 0x1a00f58, "SDEDscFdCn15,32" },
		{ DEVICE, 0x600180, "DcRxFCntl" },
		{ DEVICE, 0x600320, "DcRcvBblVl7" },
		{ DEVICE, 0x600378, "DcMarkFcnVl15" },
		{ 1, 0x1800320, "TxFlowStall,32" },
		{ 1, 0x18004e8, "TxWaitVL15" },
	};

	hfi2_fake_wfr_port(test);
	for (u32 i = 0; i < ARRAY_SIZE(samples); i++)
		hfi2_fake_set(samples[i].reg, 100 + i);
	for (u32 i = 0; i < ARRAY_SIZE(samples); i++)
		KUNIT_EXPECT_EQ_MSG(test, shown(test, samples[i].port, samples[i].name), 100 + i,
				    "%s", samples[i].name);
}

static void outlasts_wraps_that_nobody_sees(struct kunit *test)
{
	hfi2_fake_wfr_port(test);
	for (u64 total = SZ_1G; total <= 9ULL * SZ_1G; total += SZ_2G) {
		hfi2_fake_set(WFR_SDMA_FETCHED, (u32)total);
		scoped_guard(mutex, &fake.port->lock)
			hfi2_counters_catch_wraps(fake.port);
	}
	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "SDEDscFdCn0,32"), 9ULL * SZ_1G);

	/* The chip has left the bus. */
	hfi2_fake_set(WFR_SDMA_FETCHED, U64_MAX);
	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "SDEDscFdCn0,32"), 9ULL * SZ_1G);
}

static void a_file_reads_only_its_counter(struct kunit *test)
{
	struct rdma_hw_stats *stats;
	int sent, received;

	hfi2_fake_wfr_port(test);
	stats = stats_of(test, 1);
	sent = find(stats, "TxPkt");
	received = find(stats, "RxPkt");
	KUNIT_ASSERT_TRUE(test, sent > 0 && received > 0);
	hfi2_fake_set(WFR_SEND_PACKETS, 5);
	hfi2_fake_set(WFR_RECV_PACKETS, 6);

	KUNIT_EXPECT_EQ(test, hfi2_get_stats(&fake.dev->rdi.ibdev, stats, 1, sent), sent);
	KUNIT_EXPECT_EQ(test, stats->value[sent], 5);
	KUNIT_EXPECT_EQ(test, stats->value[received], 0);

	/* As netlink asks. */
	KUNIT_EXPECT_EQ(test, hfi2_get_stats(&fake.dev->rdi.ibdev, stats, 1, 0),
			stats->num_counters);
	KUNIT_EXPECT_EQ(test, stats->value[received], 6);
}

static void counts_error_bits(struct kunit *test)
{
	hfi2_fake_wfr_port(test);
	hfi2_fake_set(HFI2_CORE_ERR, BIT_ULL(11) | BIT_ULL(40));
	KUNIT_EXPECT_TRUE(test, hfi2_chip_error(fake.dev, HFI2_IRQ_CORE_ERR));
	hfi2_fake_set(HFI2_CORE_ERR, BIT_ULL(40));
	KUNIT_EXPECT_TRUE(test, hfi2_chip_error(fake.dev, HFI2_IRQ_CORE_ERR));
	hfi2_fake_set(HFI2_CORE_ERR, U64_MAX);
	KUNIT_EXPECT_TRUE(test, hfi2_chip_error(fake.dev, HFI2_IRQ_CORE_ERR));
	flush_work(&fake.dev->repair);

	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "CceCli1AsyncFifoRxdmaParityError"), 1);
	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "CceMsixCsrParityErr"), 2);
	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "CceCsrParityErr"), 0);
	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "CceErrStatusAggregatedCnt"), 3);
	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "DRIVER_HW_Errs"), 2);
}

static void counts_discards_by_vl(struct kunit *test)
{
	static const u8 vls[] = { 3, 15, 15, 12 };

	hfi2_fake_wfr_port(test);
	for (u32 i = 0; i < ARRAY_SIZE(vls); i++)
		hfi2_port_count_discard(fake.port, vls[i]);
	KUNIT_EXPECT_EQ(test, shown(test, 1, "XmitDscd,32"), 4);
	KUNIT_EXPECT_EQ(test, shown(test, 1, "XmitDscdVl3,32"), 1);
	KUNIT_EXPECT_EQ(test, shown(test, 1, "XmitDscdVl15,32"), 2);

	scoped_guard(mutex, &fake.port->lock) {
		KUNIT_EXPECT_EQ(test, hfi2_counter_read_vl(fake.port, HFI2_CNT_VL_DISCARDS, 15), 2);
		KUNIT_EXPECT_EQ(test, hfi2_counter_read_vl(fake.port, HFI2_CNT_VL_DISCARDS, 12), 0);
		hfi2_counter_clear(fake.port, HFI2_CNT_VL_DISCARDS);
	}
	KUNIT_EXPECT_EQ(test, shown(test, 1, "XmitDscdVl15,32"), 0);
}

static void jkr_has_the_drivers_own(struct kunit *test)
{
	hfi2_fake_jkr_port(test);
	hfi2_port_count(&fake.dev->ports[0], HFI2_PORT_RCV_ERROR);
	hfi2_port_count(&fake.dev->ports[1], HFI2_PORT_RCV_ERROR);
	hfi2_count_errors(&fake.dev->events, HFI2_ERRORS_ENGINE, HFI2_SDMA_ERR_READ);

	KUNIT_EXPECT_EQ(test, shown(test, 2, "RcvErr"), 1);
	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "DRIVER_Rcv_Errs"), 2);
	KUNIT_EXPECT_EQ(test, shown(test, DEVICE, "SDmaMemReadErr"), 1);
	KUNIT_EXPECT_LT(test, find(stats_of(test, DEVICE), "DcRcvPkts"), 0);
	KUNIT_EXPECT_LT(test, find(stats_of(test, DEVICE), "CceCsrParityErr"), 0);
	KUNIT_EXPECT_LT(test, find(stats_of(test, 1), "TxPkt"), 0);
}

static s64 events(enum hfi2_dev_event event)
{
	return atomic64_read(&fake.dev->events.counts[event]);
}

/* Sends one packet over and over, until it has to wait. */
static struct hfi2_tx *flood(struct kunit *test, bool by_sdma)
{
	struct hfi2_tx *tx = hfi2_fake_tx(test, 64, 1);
	const struct rvt_sge_state payload = *tx->payload;
	int err = 0;

	for (u32 i = 0; i < 1000 && !err; i++) {
		*tx->payload = payload;
		err = by_sdma ? hfi2_sdma_send(fake.port, tx) : hfi2_pio_send(fake.port, tx);
	}
	KUNIT_ASSERT_EQ(test, err, -EAGAIN);
	return tx;
}

static void counts_waits(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, fake_init(test), 0);
	fake_start(test, HFI2_WFR);

	KUNIT_EXPECT_FALSE(test, hfi2_pio_drained(fake.port, flood(test, false)));
	KUNIT_EXPECT_EQ(test, events(HFI2_DEV_PIO_FULL), 1);
	KUNIT_EXPECT_EQ(test, events(HFI2_DEV_PIO_DRAIN), 1);

	flood(test, true);
	KUNIT_EXPECT_EQ(test, atomic64_read(&fake.port->events[HFI2_PORT_SDMA_FULL]), 1);
	KUNIT_EXPECT_EQ(test, events(HFI2_DEV_SDMA_HEADERS), 1);
}

static void counts_damaged_arrivals(struct kunit *test)
{
	/* A packet of 6 dwords, twice with the flag for its length, then for a missing buffer. */
	static const u64 flags[] = { 0x1000000000002006, 0x1000000000002006, 0x0800000000002006 };
	static const u8 header[20];
	struct hfi2_rcv *rcv;

	KUNIT_ASSERT_EQ(test, fake_init(test), 0);
	fake_start(test, HFI2_WFR);
	rcv = &fake.dev->queues[0].rcv[1];
	for (u32 i = 0; i < ARRAY_SIZE(flags); i++)
		hfi2_fake_arrive(rcv, header, sizeof(header), flags[i]);
	hfi2_fake_take_interrupts();

	KUNIT_EXPECT_EQ(test, events(HFI2_DEV_BAD_LENGTH), 2);
	KUNIT_EXPECT_EQ(test, events(HFI2_DEV_NO_BUFFER), 1);
	KUNIT_EXPECT_EQ(test, rcv->interrupts, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(names_are_distinct),
	KUNIT_CASE(reads_each_kind_of_register),
	KUNIT_CASE(outlasts_wraps_that_nobody_sees),
	KUNIT_CASE(a_file_reads_only_its_counter),
	KUNIT_CASE(counts_error_bits),
	KUNIT_CASE(counts_discards_by_vl),
	KUNIT_CASE(jkr_has_the_drivers_own),
	KUNIT_CASE(counts_waits),
	KUNIT_CASE(counts_damaged_arrivals),
	{}
};

static struct kunit_suite suite = {
	.name = "hfi2_counters",
	.test_cases = cases,
};

kunit_test_suite(suite);
