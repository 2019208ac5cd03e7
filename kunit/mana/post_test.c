// SPDX-License-Identifier: GPL-2.0-only
/* The bytes of requests, doorbells, and rings at wrap and full. All vectors are derived. */

#include "fake.h"

static struct ib_sge buffers[] = {
	{ 0x1111111111, 1500, 0xaa }, { 0x2222222222, 1000, 0xbb }, { 0x3333333333, 1, 0xcc },
};

#define FIRST	"11111111 11000000 aa000000 dc050000"
#define SECOND	"22222222 22000000 bb000000 e8030000"
#define EMPTY	"01000000 00000000 00000000 00000000"

static void expect_entry(struct kunit *test, struct mana_fake_qp *end, u32 ring, u32 offset,
			 size_t size, const char *hex)
{
	hca_expect_hex(test, end->qp->rings[ring].buffer.ring.entries + offset, size, hex);
}

static void a_datagram(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_UD, MANA_FAKE_DEPTH, 2);
	struct ib_ud_wr wr = {
		.wr = { .opcode = IB_WR_SEND, .sg_list = buffers, .num_sge = 2 },
		.ah = end->ah, .remote_qpn = 0x77, .remote_qkey = 0x80000000,
	};
	const struct mana_hw_sge *slots = end->qp->rings[MANA_HW_UD_SQ].buffer.ring.entries;

	KUNIT_ASSERT_EQ(test, mana_fake_send(end, &wr.wr), 0);
	expect_entry(test, end, MANA_HW_UD_SQ, 0, 96,
		     "00000000 030e0004 40feffff 77000000 44332211 00000000 00000000 00000000"
		     "................ 34120000 30000000" FIRST SECOND);
	hca_expect_hex(test, hca_fake_bus(le64_to_cpu(slots[2].addr), 48), 48,
		       "00000000 00000000 0000ffff 020200c0 02000000 000200c0"
		       "00000000 00000000 00000000 010200c0 4000a001");
	mana_fake_expect_doorbell(test, 0, MANA_HW_DB_SQ, 96ULL << 32 | MANA_FAKE_SQ);
}

static void a_chain_of_messages(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 2);
	struct ib_rdma_wr read = {
		.wr = { .opcode = IB_WR_RDMA_READ, .sg_list = buffers, .num_sge = 1,
			.send_flags = IB_SEND_SIGNALED | IB_SEND_FENCE },
		.remote_addr = 0x0102030405060708, .rkey = 0x99,
	};
	struct ib_rdma_wr write = {
		.wr = { .next = &read.wr, .opcode = IB_WR_RDMA_WRITE_WITH_IMM, .sg_list = buffers,
			.num_sge = 2, .ex.imm_data = cpu_to_be32(0xa1a2a3a4) },
		.remote_addr = 0x0102030405060708, .rkey = 0x99,
	};

	KUNIT_ASSERT_EQ(test, mana_fake_send(end, &write.wr), 0);
	expect_entry(test, end, MANA_HW_RC_SQ, 0, 128,
		     "23000000 05070044 06feffff 01000000 04030201 08070605 99000000 c4090000"
		     "a4a3a2a1 00000000 00000000 00000000" FIRST SECOND);
	/* The write took three PSNs, across the end of their range. */
	expect_entry(test, end, MANA_HW_RC_SQ, 128, 128,
		     "24000000 05370004 47010000 02000000 04030201 08070605 99000000 dc050000"
		     "01000000 00000000 00000000 00000000" EMPTY);
	expect_entry(test, end, MANA_HW_RC_READ_RQ, 0, 32,
		     "00000000 01020040 01000000 02000000" FIRST);

	KUNIT_EXPECT_EQ(test, mana_fake.rung, 2);
	mana_fake_expect_doorbell(test, 0, MANA_HW_DB_RQ, 32ULL << 32 | (MANA_FAKE_RQ + 1));
	mana_fake_expect_doorbell(test, 1, MANA_HW_DB_SQ, 256ULL << 32 | MANA_FAKE_SQ);
}

static void a_registration_fences_the_next_message(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);
	struct ib_send_wr second = { .opcode = IB_WR_SEND };
	struct ib_send_wr first = { .next = &second, .opcode = IB_WR_SEND };
	struct ib_reg_wr reg = {
		.wr = { .next = &first, .opcode = IB_WR_REG_MR },
		.mr = mana_fake_fast_mr(test, 16), .key = 0x4201, .access = IB_ACCESS_REMOTE_READ,
	};
	const struct mana_hw_sge *slots = end->qp->rings[MANA_HW_RC_MEMORY_SQ].buffer.ring.entries;
	struct scatterlist list;

	KUNIT_EXPECT_EQ(test, mana_fake_send(end, &reg.wr), -EINVAL);
	sg_init_table(&list, 1);
	sg_dma_address(&list) = 0x50010;
	sg_dma_len(&list) = 0x2000;
	KUNIT_EXPECT_EQ(test, ib_map_mr_sg(reg.mr, &list, 1, NULL, SZ_2K), -EINVAL);
	KUNIT_ASSERT_EQ(test, ib_map_mr_sg(reg.mr, &list, 1, NULL, SZ_8K), 1);
	KUNIT_ASSERT_EQ(test, mana_fake_send(end, &reg.wr), 0);

	expect_entry(test, end, MANA_HW_RC_MEMORY_SQ, 0, 64,
		     "20000000 010f0000 0a010000 01000000 01420000 00000000 00000000 00000000"
		     "00000000 feffff00 00000000 00000000 ................ 34120000 80000000");
	hca_expect_hex(test, hca_fake_bus(le64_to_cpu(slots[3].addr), 128), 64,
		       "01000500 00000000 01200500");
	hca_expect_hex(test, hca_fake_bus(le64_to_cpu(slots[3].addr), 128) + 64, 64,
		       "00000000 0001c502 00000000 00000000 10000500 00000000 00200000");
	expect_entry(test, end, MANA_HW_RC_SQ, 0, 128,
		     "20000000 01270044 22feffff 01000000 00000000 00000000 00000000 00000000"
		     "00000000 02000000 00000000 00000000" EMPTY
		     "20000000 01070044 02ffffff 02000000 00000000 00000000 00000000 00000000"
		     "00000000 00000000 00000000 00000000" EMPTY);
	mana_fake_expect_doorbell(test, 0, MANA_HW_DB_SQ, 64ULL << 32 | (MANA_FAKE_SQ + 2));
	mana_fake_expect_doorbell(test, 1, MANA_HW_DB_SQ, 128ULL << 32 | MANA_FAKE_SQ);
}

/* 128 entries of 96 bytes, as QP 1 has them, would not fit a ring sized without the AV. */
static void a_full_queue_has_overwritten_nothing(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_UD, 128, 2);
	const struct mana_hw_send *first = end->qp->rings[MANA_HW_UD_SQ].buffer.ring.entries;
	struct ib_ud_wr wr = {
		.wr = { .opcode = IB_WR_SEND, .sg_list = buffers, .num_sge = 2 }, .ah = end->ah,
	};
	const struct ib_send_wr *bad = NULL;

	for (wr.remote_qpn = 1; wr.remote_qpn <= 128; wr.remote_qpn++)
		KUNIT_ASSERT_EQ(test, mana_fake_send(end, &wr.wr), 0);
	KUNIT_EXPECT_EQ(test, ib_post_send(end->ibqp, &wr.wr, &bad), -ENOMEM);
	KUNIT_EXPECT_PTR_EQ(test, bad, &wr.wr);
	KUNIT_EXPECT_EQ(test, mana_fake.rung, 128);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(first->qpn), 1);
	KUNIT_EXPECT_GE(test, end->qp->rings[MANA_HW_UD_SQ].buffer.ring.size, 128 * 96);
}

static void an_entry_wraps(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_UD, MANA_FAKE_DEPTH, 3);
	struct ib_recv_wr wr = { .sg_list = buffers, .num_sge = 2 };

	/* One block before both the ring's end and that of the doorbell's 32 bits. */
	end->qp->rings[MANA_HW_UD_RQ].tail = BIT(28) - 2;
	KUNIT_ASSERT_EQ(test, ib_post_recv(end->ibqp, &wr, NULL), 0);
	expect_entry(test, end, MANA_HW_UD_RQ, 4096 - 32, 32,
		     "00000000 02020000 00000000 00000000" FIRST);
	expect_entry(test, end, MANA_HW_UD_RQ, 0, 32, SECOND);
	mana_fake_expect_doorbell(test, 0, MANA_HW_DB_RQ, 32ULL << 32 | MANA_FAKE_RQ);
}

static void a_long_chain_of_receives_is_counted(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, 256, 1);
	struct ib_recv_wr *chain = hca_test_alloc(test, 257 * sizeof(*chain));
	const struct ib_recv_wr *bad = NULL;

	for (int i = 0; i < 256; i++)
		chain[i].next = &chain[i + 1];
	KUNIT_EXPECT_EQ(test, ib_post_recv(end->ibqp, chain, &bad), -ENOMEM);
	KUNIT_EXPECT_PTR_EQ(test, bad, &chain[256]);
	KUNIT_EXPECT_EQ(test, mana_fake.rung, 2);
	mana_fake_expect_doorbell(test, 0, MANA_HW_DB_RQ,
				  255 * 32ULL << 32 | 255ULL << 24 | MANA_FAKE_RQ);
	mana_fake_expect_doorbell(test, 1, MANA_HW_DB_RQ,
				  256 * 32ULL << 32 | 1 << 24 | MANA_FAKE_RQ);
}

static void bad_requests_change_nothing(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 2);
	struct ib_sge huge[] = { { .length = U32_MAX }, { .length = 2 } };
	const struct ib_send_wr good = { .opcode = IB_WR_SEND };
	const struct ib_send_wr bad[] = {
		{ .opcode = IB_WR_ATOMIC_FETCH_AND_ADD },
		{ .opcode = IB_WR_SEND, .sg_list = buffers, .num_sge = 3 },
		{ .opcode = IB_WR_SEND, .num_sge = -1 },
		{ .opcode = IB_WR_SEND, .sg_list = huge, .num_sge = 2 },
		{ .opcode = IB_WR_SEND, .send_flags = IB_SEND_INLINE },
	};

	for (int i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ_MSG(test, mana_fake_send(end, &bad[i]), -EINVAL, "request %d", i);
	KUNIT_EXPECT_EQ(test, mana_fake.rung, 0);
	KUNIT_EXPECT_EQ(test, mana_fake_send(end, &good), 0);
	expect_entry(test, end, MANA_HW_RC_SQ, 8, 8, "02feffff 01000000");
}

static void the_state_decides_what_may_be_posted(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);
	struct ib_send_wr send = { .opcode = IB_WR_SEND };
	struct ib_recv_wr recv = {};

	KUNIT_ASSERT_EQ(test, mana_fake_send(end, &send), 0);
	KUNIT_ASSERT_EQ(test, mana_fake_move(end, IB_QPS_RESET), 0);
	KUNIT_EXPECT_EQ(test, ib_post_recv(end->ibqp, &recv, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, mana_fake_move(end, IB_QPS_RTR), -EINVAL);
	KUNIT_ASSERT_EQ(test, mana_fake_move(end, IB_QPS_INIT), 0);
	KUNIT_EXPECT_EQ(test, ib_post_recv(end->ibqp, &recv, NULL), 0);
	KUNIT_ASSERT_EQ(test, mana_fake_move(end, IB_QPS_RTR), 0);
	KUNIT_EXPECT_EQ(test, mana_fake_send(end, &send), -EINVAL);

	mana_fake.rung = 0;
	KUNIT_ASSERT_EQ(test, mana_fake_move(end, IB_QPS_RTS), 0);
	KUNIT_EXPECT_EQ(test, mana_fake_send(end, &send), 0);
	mana_fake_expect_doorbell(test, 0, MANA_HW_DB_PSN,
				  (u64)MANA_FAKE_PSN << 32 | 1 << 24 | (MANA_FAKE_RQ + 1));
	mana_fake_expect_doorbell(test, 1, MANA_HW_DB_SQ, 64ULL << 32 | MANA_FAKE_SQ);
}

static struct kunit_case post_cases[] = {
	KUNIT_CASE(a_datagram),
	KUNIT_CASE(a_chain_of_messages),
	KUNIT_CASE(a_registration_fences_the_next_message),
	KUNIT_CASE(a_full_queue_has_overwritten_nothing),
	KUNIT_CASE(an_entry_wraps),
	KUNIT_CASE(a_long_chain_of_receives_is_counted),
	KUNIT_CASE(bad_requests_change_nothing),
	KUNIT_CASE(the_state_decides_what_may_be_posted),
	{}
};

static struct kunit_suite post_suite = {
	.name = "mana_post",
	.init = mana_fake_init,
	.test_cases = post_cases,
};

kunit_test_suite(post_suite);
