// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bytes of each command, and what is read from its reply.
 *
 * Unless it says "derived", a vector is what the erdma driver of Linux 7.3 sent
 * to the model for the same inputs, with dots for the header's index and cookie.
 * Derived vectors follow from hw.h. They reach the bits that no traced address
 * or number has set.
 */

#include "erdma/cmd.h"
#include "fake.h"

#define DEV		to_erdma_dev(fake.ibdev)
#define USER_ADDR	0x7e0000000010

static const struct erdma_db_pages db = { .sq = 0x80, .cq = 0x81, .rq = 0x82 };

/* Runs a command that must succeed, and compares what it sent. */
#define EXPECT_SENDS(test, call, hex) do {	\
	struct kunit *__test = (test);		\
						\
	KUNIT_EXPECT_EQ(__test, call, 0);	\
	fake_expect_command(__test, hex);	\
} while (0)

static void query_device(struct kunit *test)
{
	struct erdma_caps caps = {};

	EXPECT_SENDS(test, erdma_cmd_query_device(DEV, &caps), "....0000....3000");
	/* What the in-tree driver made of the same reply. */
	KUNIT_EXPECT_EQ(test, caps.max_mr_size, 0x2000000000);
	KUNIT_EXPECT_EQ(test, caps.qps, 8192);
	KUNIT_EXPECT_EQ(test, caps.cqs, 16384);
	KUNIT_EXPECT_EQ(test, caps.mrs, 16384);
	KUNIT_EXPECT_EQ(test, caps.ahs, 4096);
	KUNIT_EXPECT_EQ(test, caps.gids, 32);
	KUNIT_EXPECT_EQ(test, caps.max_cqe, 1048576);
	KUNIT_EXPECT_EQ(test, caps.max_recv_wr, 32768);
	KUNIT_EXPECT_EQ(test, caps.dma_lkey, 0x0fffff00);
	KUNIT_EXPECT_EQ(test, caps.congestion, 1);
	KUNIT_EXPECT_TRUE(test, caps.atomics && caps.table_trees && caps.private_db);
}

/* Derived. */
static void query_device_with_odd_replies(struct kunit *test)
{
	u64 *result = fake_result(ERDMA_CMD_QUERY_DEVICE);
	struct erdma_caps caps = {};

	result[0] = U64_MAX;
	result[1] = U64_MAX;
	KUNIT_ASSERT_EQ(test, erdma_cmd_query_device(DEV, &caps), 0);
	KUNIT_EXPECT_EQ(test, caps.qps, BIT(20));
	KUNIT_EXPECT_EQ(test, caps.cqs, BIT(20));
	KUNIT_EXPECT_EQ(test, caps.mrs, BIT(20));
	KUNIT_EXPECT_EQ(test, caps.max_cqe, BIT(20));
	KUNIT_EXPECT_EQ(test, caps.max_recv_wr, BIT(15));
	KUNIT_EXPECT_EQ(test, caps.gids, 256);
	KUNIT_EXPECT_LE(test, caps.ahs, INT_MAX);

	for (int bit = 24; bit < 32; bit++) {
		result[0] = BIT_ULL(bit) | 40;
		KUNIT_ASSERT_EQ(test, erdma_cmd_query_device(DEV, &caps), 0);
		KUNIT_EXPECT_EQ(test, caps.atomics, bit == 31);
		KUNIT_EXPECT_EQ(test, caps.table_trees, bit == 29);
		KUNIT_EXPECT_EQ(test, caps.private_db, bit == 27);
		KUNIT_EXPECT_EQ(test, caps.max_mr_size, bit == 29 ? BIT_ULL(40) : U32_MAX);
	}

	result[1] = 0;
	KUNIT_EXPECT_EQ(test, erdma_cmd_query_device(DEV, &caps), -EPROTO);
}

static void function_commands(struct kunit *test)
{
	u32 version = 0;

	EXPECT_SENDS(test, erdma_cmd_query_fw(DEV, &version), "....0201....3000");
	KUNIT_EXPECT_EQ(test, version, 0x200);
	EXPECT_SENDS(test, erdma_cmd_configure(DEV), "....0501....3000 0c000080");
	EXPECT_SENDS(test, erdma_cmd_set_mtu(DEV, 1400), "....0301....3000 78050000");
}

static void get_stats(struct kunit *test)
{
	u64 values[ERDMA_STAT_COUNT] = {};

	for (int i = 0; i < ERDMA_STAT_COUNT; i++)
		fake.stats.value[i] = cpu_to_le64(BIT_ULL(40) + i);
	/* The fake writes to the address, which the values then prove right. */
	EXPECT_SENDS(test, erdma_cmd_get_stats(DEV, values),
		     "....0401....3000 0000000000000000 ................ 00010000");
	for (int i = 0; i < ERDMA_STAT_COUNT; i++)
		KUNIT_EXPECT_EQ(test, values[i], BIT_ULL(40) + i);

	fake.stats.magic = cpu_to_le16(0x6655);
	KUNIT_EXPECT_EQ(test, erdma_cmd_get_stats(DEV, values), -EPROTO);
}

static void event_queues(struct kunit *test)
{
	struct erdma_eq eq = {
		.queue = { .ring = { .dma = 0x33c0000, .mask = 4095 }, .record_dma = 0x2d9e040 },
		.number = 1,
	};

	EXPECT_SENDS(test, erdma_cmd_create_eq(DEV, &eq),
		     "....0001....3000 00003c0300000000 01010c0140e0d902");
	EXPECT_SENDS(test, erdma_cmd_destroy_eq(DEV, &eq),
		     "....0101....3000 0000000000000000 01010001");

	/* Derived. */
	eq.number = 31;
	eq.queue.ring.dma |= 0xa1ULL << 56;
	eq.queue.record_dma |= 0xb2ULL << 56;
	EXPECT_SENDS(test, erdma_cmd_create_eq(DEV, &eq),
		     "....0001....3000 00003c03000000a1 1f1f0c0140e0d902 000000b2");
}

static void doorbell_pages(struct kunit *test)
{
	struct erdma_db_pages got = {};

	EXPECT_SENDS(test, erdma_cmd_alloc_db(DEV, &got), "....0801....3000 07000000");
	KUNIT_EXPECT_MEMEQ(test, &got, &db, sizeof(db));
	EXPECT_SENDS(test, erdma_cmd_free_db(DEV, &got),
		     "....0901....3000 0700000082008000 00008100");
}

static const struct mr_case {
	u32 index;
	u64 length;
	struct hca_pages pages;
	const char *hex;
} mr_cases[] = {
	{ 4, 0x3ff0, { .count = 4, .shift = 12, .direct = {
		cpu_to_le64(0x6376000), cpu_to_le64(0x5f76000),
		cpu_to_le64(0x6375000), cpu_to_le64(0x5f75000) } },
	  "....0800....3000 040000803e300000 10000000007e0000 f03f000004000060"
	  "0060370600000000 0060f70500000000 0050370600000000 0050f70500000000" },
	{ 5, 0x4ff0, { .count = 5, .shift = 12, .level = 1, .root.dma = 0x320b000 },
	  "....0800....3000 050000803e300000 10000000007e0000 f04f000005001060 00b02003" },
	{ 6, 0x1ffff0, { .count = 512, .shift = 12, .level = 1, .root.dma = 0x3213000 },
	  "....0800....3000 060000803e300000 10000000007e0000 f0ff1f0000021060 00302103" },
	{ 7, 0x200ff0, { .count = 513, .shift = 12, .level = 2, .root.dma = 0x3200000 },
	  "....0800....3000 070000903e300000 10000000007e0000 f00f200001022060 00002003" },
	/* Derived: level 3, with a long length and count; and 1 GiB pages. */
	{ 0xfffff, 0x1300004ff0, { .count = 0x1300005, .shift = 12, .level = 3,
				   .root.dma = 0xa100000003200000 },
	  "....0800....3000 ffff0f903e300000 10000000007e0000 f04f000005003060"
	  "00002003000000a1 1300000013000000" },
	{ 8, 0x100, { .count = 1, .shift = 30, .direct = { cpu_to_le64(0xa100000040000000) } },
	  "....0800....3000 080000803e300000 10000000007e0000 00010000010000f0 00000040000000a1" },
};

static void user_regions(struct kunit *test)
{
	const int access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |
			   IB_ACCESS_REMOTE_ATOMIC;
	struct erdma_mr *mr = hca_test_alloc(test, sizeof(*mr));

	mr->type = ERDMA_MR_USER;
	mr->ibmr.iova = USER_ADDR;
	for (const struct mr_case *c = mr_cases; c < mr_cases + ARRAY_SIZE(mr_cases); c++) {
		mr->key = c->index << 8;
		mr->ibmr.length = c->length;
		mr->pages = c->pages;
		EXPECT_SENDS(test, erdma_cmd_reg_mr(DEV, mr, 3, erdma_rights(access)), c->hex);
	}

	mr->key = 3 << 8;
	mr->ibmr.length = 100;
	mr->pages = (struct hca_pages) { .count = 1, .shift = 12,
					 .direct = { cpu_to_le64(0x6376000) } };
	EXPECT_SENDS(test, erdma_cmd_reg_mr(DEV, mr, 3, erdma_rights(IB_ACCESS_LOCAL_WRITE)),
		     "....0800....3000 030000800c300000 10000000007e0000 6400000001000060 00603706");
}

/* Through the verbs, which choose the rights. The traced regions were in PD 2. */
static void kernel_regions(struct kunit *test)
{
	const int access = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE;
	const struct ib_device_ops *ops = &fake.ibdev->ops;
	struct ib_pd *pd = fake_pd(test);
	struct ib_mr *dma, *fast;

	dma = fake_keep_mr(test, ops->get_dma_mr(pd, access));
	fake_expect_command(test,
			    "....0800....3000 01000000b4200000 0000000000000000 00000000000000f8");
	fast = fake_keep_mr(test, ops->alloc_mr(pd, IB_MR_TYPE_MEM_REG, 16));
	fake_expect_command(test, "....0800....3000 020000007c200000 0000000000000000"
				  "0000000010001060 ................");

	ib_update_fast_reg_key(fast, 0x5c);
	fake_destroy(test, fast);
	fake_expect_command(test, "....0900....3000 0200c005");
	fake_destroy(test, dma);
	fake_expect_command(test, "....0900....3000 01000000");
}

static void kernel_cq(struct kunit *test)
{
	struct erdma_queue queue = { .ring.dma = 0x2c40000, .record_dma = 0x2d9e080 };
	struct erdma_cq_params cq = {
		.cqn = 2, .eqn = 1, .ring = { .queue = &queue, .depth = 128 },
	};

	EXPECT_SENDS(test, erdma_cmd_create_cq(DEV, &cq),
		     "....0400....3000 0200d0070000c402 0000000001000100 80e0d902");
	erdma_cmd_destroy_cq(DEV, 2);
	fake_expect_command(test, "....0500....3000 02000000");

	/* Derived. */
	cq.cqn = 0xfffff;
	cq.eqn = 31;
	cq.ring.depth = BIT(20);
	queue.ring.dma |= 0xa1ULL << 56;
	queue.record_dma |= 0xb2ULL << 56;
	EXPECT_SENDS(test, erdma_cmd_create_cq(DEV, &cq),
		     "....0400....3000 ffffdf140000c402 000000a11f000100 80e0d902000000b2");
}

static void user_cq(struct kunit *test)
{
	struct hca_pages pages = { .count = 1, .shift = 12, .direct = { cpu_to_le64(0x6378000) } };
	struct erdma_cq_params cq = {
		.cqn = 3, .eqn = 1, .db = &db,
		.ring = { .pages = &pages, .record = 0x320b000, .depth = 64 },
	};

	EXPECT_SENDS(test, erdma_cmd_create_cq(DEV, &cq),
		     "....0400....3000 0300000600803706 0000000001080100 00b0200300000000"
		     "0000000081000000");

	pages = (struct hca_pages) { .count = 2, .shift = 18, .level = 1, .root.dma = 0x270cc80 };
	cq.cqn = 4;
	cq.ring = (struct erdma_ring_params) {
		.pages = &pages, .addr = 0x7e000007b000, .record = 0x320b010, .depth = 1024,
	};
	EXPECT_SENDS(test, erdma_cmd_create_cq(DEV, &cq),
		     "....0400....3000 0400600a80cc7002 0000000001880200 10b0200300000000"
		     "00b0030081000000");
}

static void kernel_qp(struct kunit *test)
{
	struct erdma_queue sq = { .ring.dma = 0x27f2000, .record_dma = 0x2d9e090 };
	struct erdma_queue rq = { .ring.dma = 0x2dfe000, .record_dma = 0x2d9e0a0 };
	struct erdma_qp_params qp = {
		.qpn = 2, .pd = 2, .cqn = { 2, 2 },
		.ring = { { .queue = &sq, .depth = 256 }, { .queue = &rq, .depth = 32 } },
	};
	u32 cookie = 0;

	fake_result(ERDMA_CMD_CREATE_QP)[0] = 0x11111111c0000002;
	EXPECT_SENDS(test, erdma_cmd_create_qp(DEV, &qp, &cookie),
		     "....0100....3000 0200800002005000 0200008002000080 00207f0200000000"
		     "00e0df0200000000 0200000002000000 90e0d90200000000 a0e0d90200000000");
	KUNIT_EXPECT_EQ(test, cookie, 0xc0000002);

	erdma_cmd_reflush(DEV, 2, 0x2b, 1);
	fake_expect_command(test, "....0600....3000 020000002b000000 01000000");
	erdma_cmd_destroy_qp(DEV, 2);
	fake_expect_command(test, "....0200....3000 02000000");
}

static void user_qp(struct kunit *test)
{
	struct hca_pages sq = { .count = 4, .shift = 12, .direct = {
		cpu_to_le64(0x320c000), cpu_to_le64(0x2cee000),
		cpu_to_le64(0x3212000), cpu_to_le64(0x3213000) } };
	struct hca_pages rq = { .count = 2, .shift = 12, .direct = {
		cpu_to_le64(0x3200000), cpu_to_le64(0x2dfd000) } };
	struct erdma_qp_params qp = {
		.qpn = 5, .pd = 3, .cqn = { 3, 4 }, .db = &db,
		.ring = {
			{ .pages = &sq, .record = 0x320b020, .depth = 512 },
			{ .pages = &rq, .record = 0x320b028, .depth = 256 },
		},
	};
	u32 cookie;

	EXPECT_SENDS(test, erdma_cmd_create_qp(DEV, &qp, &cookie),
		     "....0100....3000 0500900003008000 0300000204000000 00c0200300000000"
		     "0000200300000000 0800000004000000 20b0200300000000 28b0200300000000"
		     "00e0ce0200000000 0020210300000000 0030210300000000 00d0df0200000000"
		     "0000000000000000 0000000000000000 82008000");

	/* Derived: tables, large pages with an offset, high numbers, shared doorbells. */
	sq = (struct hca_pages) { .count = 8, .shift = 12, .level = 1, .root.dma = 0x2dec000 };
	rq = (struct hca_pages) { .count = 5, .shift = 16, .level = 1, .root.dma = 0x2decf40 };
	qp.ring[ERDMA_QUEUE_RECV].addr = 0x7e000001f000;
	qp.qpn = 0xfffff;
	qp.pd = 0x1ffff;
	qp.cqn[ERDMA_QUEUE_RECV] = 0xfffff;
	qp.db = NULL;
	EXPECT_SENDS(test, erdma_cmd_create_qp(DEV, &qp, &cookie),
		     "....0100....3000 ffff9f00ffff8100 03000000ffff0f40 00c0de0200000000"
		     "40cfde0200000000 110000000bf00000 20b0200300000000 28b0200300000000");
}

static void iwarp_modify(struct kunit *test)
{
	struct erdma_stream stream = {
		.local = { .sin_addr = { htonl(0xc0000201) }, .sin_port = htons(7174) },
		.peer = { .sin_addr = { htonl(0xc0000201) }, .sin_port = htons(56538) },
		.send_seq = 3302616028,
		.recv_seq = 3563977942,
		.peer_cookie = 3,
		.congestion = 1,
	};

	EXPECT_SENDS(test, erdma_cmd_start_iwarp(DEV, 4, &stream),
		     "....0300....3000 0400100203000000 c0000201c0000201 1c06dcdadcebd9c4 d6fc6dd4");
	EXPECT_SENDS(test, erdma_cmd_stop_iwarp(DEV, 3, ERDMA_IWARP_CLOSING),
		     "....0300....3000 03000003");
	EXPECT_SENDS(test, erdma_cmd_stop_iwarp(DEV, 3, ERDMA_IWARP_ERROR),
		     "....0300....3000 03000005");

	/* Derived: the traced connection had one address at both ends. */
	stream.peer.sin_addr.s_addr = htonl(0xc0000202);
	EXPECT_SENDS(test, erdma_cmd_start_iwarp(DEV, 4, &stream),
		     "....0300....3000 0400100203000000 c0000202c0000201 1c06dcdadcebd9c4 d6fc6dd4");
	EXPECT_SENDS(test, erdma_cmd_stop_iwarp(DEV, 0xfffff, ERDMA_IWARP_TERMINATE),
		     "....0300....3000 ffff0f04");
}

/* The commands that only RoCE has are in roce_test.c, behind their verbs. */
static struct kunit_case cmd_cases[] = {
	KUNIT_CASE(query_device),
	KUNIT_CASE(query_device_with_odd_replies),
	KUNIT_CASE(function_commands),
	KUNIT_CASE(get_stats),
	KUNIT_CASE(event_queues),
	KUNIT_CASE(doorbell_pages),
	KUNIT_CASE(user_regions),
	KUNIT_CASE(kernel_regions),
	KUNIT_CASE(kernel_cq),
	KUNIT_CASE(user_cq),
	KUNIT_CASE(kernel_qp),
	KUNIT_CASE(user_qp),
	KUNIT_CASE(iwarp_modify),
	{}
};

FAKE_SUITE(erdma_cmd, fake_init_iwarp, cmd_cases);
