// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bytes that posting leaves in the rings, and the doorbells that it rings.
 *
 * The vectors in wqe_cases, and those of tests named "as_traced", are what the
 * erdma driver of Linux 7.3 posted to the model for the same requests, less the
 * padding up to the next block. The others are derived from hw.h.
 */

#include <linux/unaligned.h>

#include "fake.h"

#define CQN	1
#define DEPTH	2
#define BLOCKS	(DEPTH * ERDMA_SQE_MAX_BLOCKS)
#define DIRT	0xa5

#define BUF	0x3300000
#define LKEY	0x0fffff00
#define REMOTE	(BUF + 0x10020)
#define RKEY	0x25a
#define IMM	cpu_to_be32(0xa1b2c3d4)

#define SIGNALED	IB_SEND_SIGNALED
#define INLINE		(IB_SEND_SIGNALED | IB_SEND_INLINE)

#define SGES_2	"0000300300000000 1000000000ffff0f 0001300300000000 1100000000ffff0f"
#define SGES_6	SGES_2 "0002300300000000 1200000000ffff0f 0003300300000000 1300000000ffff0f" \
		"0004300300000000 1400000000ffff0f 0005300300000000 1500000000ffff0f"
#define DATA_21	"0102030405404142 434445464748494a 4b4c4d4e4f"
#define DATA_96	"0001020304050607 08090a0b0c0d0e0f 1011121314151617 18191a1b1c1d1e1f" \
		"2021222324252627 28292a2b2c2d2e2f 3031323334353637 38393a3b3c3d3e3f" \
		"4041424344454647 48494a4b4c4d4e4f 5051525354555657 58595a5b5c5d5e5f"

static u8 data[128];

static struct ib_sge sges[ERDMA_MAX_SEND_SGE + 1] = {
	{ BUF, 0x10, LKEY }, { BUF + 0x100, 0x11, LKEY }, { BUF + 0x200, 0x12, LKEY },
	{ BUF + 0x300, 0x13, LKEY }, { BUF + 0x400, 0x14, LKEY }, { BUF + 0x500, 0x15, LKEY },
};

static struct ib_sge inline_21[] = { { (uintptr_t)&data[1], 5 }, { (uintptr_t)&data[0x40], 16 } };
static struct ib_sge inline_96[] = { { (uintptr_t)data, 96 }, { (uintptr_t)data, 1 } };
static struct ib_sge word = { BUF + 0x700, 8, LKEY };
static struct ib_sge sink = { REMOTE, 0x20, 0x25c };

union request {
	struct ib_send_wr wr;
	struct ib_rdma_wr rdma;
	struct ib_atomic_wr atomic;
	struct ib_ud_wr ud;
	struct ib_reg_wr reg;
};

#define WR(op, flags, list, count, ...) \
	{ .opcode = IB_WR_##op, .send_flags = (flags), .sg_list = (list), .num_sge = (count), \
	  __VA_ARGS__ }

/* @mapped: how many bytes a registration covers. @datagram: for QP 4, not QP 2. */
static const struct wqe_case {
	const char *name;
	union request request;
	enum ib_wc_opcode completes_as;
	const char *hex;
	u32 mapped;
	bool datagram;
} wqe_cases[] = {
	{ "send", { .wr = WR(SEND, SIGNALED, sges, 1) }, IB_WC_SEND,
	  "0100401002000001 0000000010000000 0000300300000000 1000000000ffff0f" },
	{ "send, empty and unsignalled", { .wr = WR(SEND, 0, NULL, 0) }, IB_WC_SEND,
	  "0200001002000000 0000000000000000" },
	{ "send, fenced, 6 buffers", { .wr = WR(SEND, SIGNALED | IB_SEND_FENCE, sges, 6) },
	  IB_WC_SEND, "0600401102003006 000000006f000000" SGES_6 },
	{ "send with immediate, solicited",
	  { .wr = WR(SEND_WITH_IMM, SIGNALED | IB_SEND_SOLICITED, sges, 2, .ex.imm_data = IMM) },
	  IB_WC_SEND, "0800c01802001002 a1b2c3d421000000" SGES_2 },
	{ "send with invalidate",
	  { .wr = WR(SEND_WITH_INV, SIGNALED, sges, 1, .ex.invalidate_rkey = RKEY) }, IB_WC_SEND,
	  "2300406802000001 5a02000010000000 0000300300000000 1000000000ffff0f" },
	{ "send, inline from 2 buffers", { .wr = WR(SEND, INLINE, inline_21, 2) }, IB_WC_SEND,
	  "0a00401202001015 0000000015000000" DATA_21 },
	{ "send, most inline", { .wr = WR(SEND, INLINE, inline_96, 1) }, IB_WC_SEND,
	  "0e00401202003060 0000000060000000" DATA_96 },
	{ "write", { .rdma = { WR(RDMA_WRITE, SIGNALED, sges, 1), REMOTE, RKEY } },
	  IB_WC_RDMA_WRITE, "1200400002001001 0000000010000000 5a02000020003103 0000000000000000"
			    "0000300300000000 1000000000ffff0f" },
	{ "write, 6 buffers", { .rdma = { WR(RDMA_WRITE, SIGNALED, sges, 6), REMOTE, RKEY } },
	  IB_WC_RDMA_WRITE,
	  "1600400002003006 000000006f000000 5a02000020003103 0000000000000000" SGES_6 },
	{ "write with immediate",
	  { .rdma = { WR(RDMA_WRITE_WITH_IMM, SIGNALED, sges, 1, .ex.imm_data = IMM),
		      REMOTE, RKEY } },
	  IB_WC_RDMA_WRITE, "1800404802001001 a1b2c3d410000000 5a02000020003103 0000000000000000"
			    "0000300300000000 1000000000ffff0f" },
	{ "write, most inline", { .rdma = { WR(RDMA_WRITE, INLINE, inline_96, 1), REMOTE, RKEY } },
	  IB_WC_RDMA_WRITE,
	  "1c00400202003060 0000000060000000 5a02000020003103 0000000000000000" DATA_96 },
	{ "read", { .rdma = { WR(RDMA_READ, SIGNALED, &sges[5], 1), REMOTE, RKEY } },
	  IB_WC_RDMA_READ, "1e00400802001000 0000000015000000 00ffff0f00053003 0000000000000000"
			   "2000310300000000 150000005a020000" },
	{ "read with invalidate",
	  { .rdma = { WR(RDMA_READ_WITH_INV, SIGNALED, &sink, 1, .ex.invalidate_rkey = 0x25c),
		      BUF + 0x100, 0x100 } },
	  IB_WC_RDMA_READ, "2900408002001000 5c02000020000000 5c02000020003103 0000000000000000"
			   "0001300300000000 2000000000010000" },
	{ "compare and swap",
	  { .atomic = { WR(ATOMIC_CMP_AND_SWP, SIGNALED, &word, 1), REMOTE, 0x0102030405060708,
			0x1112131415161718, .rkey = RKEY } },
	  IB_WC_COMP_SWAP, "2000408802001000 0000000000000000 1817161514131211 0807060504030201"
			   "2000310300000000 000000005a020000 0007300300000000 0800000000ffff0f" },
	{ "fetch and add",
	  { .atomic = { WR(ATOMIC_FETCH_AND_ADD, SIGNALED, &word, 1), REMOTE, 0x0102030405060708,
			.rkey = RKEY } },
	  IB_WC_FETCH_ADD, "2200409002001000 0000000000000000 0807060504030201 0000000000000000"
			   "2000310300000000 000000005a020000 0007300300000000 0800000000ffff0f" },
	{ "register 2 pages", { .reg = { WR(REG_MR, SIGNALED, NULL, 0), .key = 0x25a, 15 } },
	  IB_WC_REG_MR, "1000407002001000 1000310300000000 001800005a020000 3e20000000000000"
			"0000310300000000 0010310300000000", 0x1800 },
	{ "register 4 pages", { .reg = { WR(REG_MR, SIGNALED, NULL, 0), .key = 0x25b, 15 } },
	  IB_WC_REG_MR, "2500407002001000 1000310300000000 003800005b020000 3e40000000000000"
			"0000310300000000 0010310300000000 0020310300000000 0030310300000000",
	  0x3800 },
	{ "register 5 pages", { .reg = { WR(REG_MR, SIGNALED, NULL, 0), .key = 0x25c, 15 } },
	  IB_WC_REG_MR, "2700407002000000 1000310300000000 004800005c020000 7e50000000000000",
	  0x4800 },
	{ "invalidate", { .wr = WR(LOCAL_INV, SIGNALED, NULL, 0, .ex.invalidate_rkey = 0x25b) },
	  IB_WC_LOCAL_INV, "2600407802000000 0000000000000000 000000005b020000 0000000000000000" },
	{ "datagram",
	  { .ud = { WR(SEND, SIGNALED, sges, 1), .remote_qpn = 4, .remote_qkey = FAKE_QKEY } },
	  IB_WC_SEND, "0200401004001001 0000000010000000 4433221104000000 0100000000000000"
		      "0000300300000000 1000000000ffff0f", .datagram = true },
	{ "datagram with immediate, inline",
	  { .ud = { WR(SEND_WITH_IMM, INLINE, inline_21, 2, .ex.imm_data = IMM), .remote_qpn = 4,
		    .remote_qkey = FAKE_QKEY } },
	  IB_WC_SEND, "0400401a04001015 a1b2c3d415000000 4433221104000000 0100000000000000" DATA_21,
	  .datagram = true },
};

KUNIT_ARRAY_PARAM_DESC(wqe, wqe_cases, name);

static int post_init(struct kunit *test)
{
	for (int i = 0; i < sizeof(data); i++)
		data[i] = i;
	return fake_init_roce(test);
}

/* A connected QP with the number that the traced one had. */
static struct ib_qp *ready_qp(struct kunit *test, enum ib_qp_type type, u32 qpn)
{
	struct ib_cq *cq = fake_cq(test, 16);
	struct ib_qp *qp;

	do
		qp = fake_qp(test, type, cq, DEPTH);
	while (qp->qp_num < qpn);
	fake_connect(test, qp, IB_QPS_RTS);
	return qp;
}

static struct ib_ah *traced_ah(struct kunit *test)
{
	struct rdma_ah_attr path = fake_path();
	struct ib_ah *ah = fake_try_ah(test, &path, RDMA_CREATE_AH_SLEEPABLE);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ah);
	return ah;
}

static int map(struct ib_mr *mr, u32 length, u32 page_size)
{
	struct scatterlist sg;

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = BUF + 0x10010;
	sg_dma_len(&sg) = length;
	return ib_map_mr_sg(mr, &sg, 1, NULL, page_size);
}

static struct ib_mr *fast_mr(struct kunit *test, u32 pages)
{
	return fake_keep_mr(test, fake.ibdev->ops.alloc_mr(fake.pd, IB_MR_TYPE_MEM_REG, pages));
}

static void *entries(struct kunit *test, const struct fake_ring *ring)
{
	void *memory = hca_fake_bus(ring->dma, ring->depth * ERDMA_BLOCK_SIZE);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

/* Where the next send goes. */
static u16 head(struct ib_qp *qp)
{
	return fake.sq[qp->qp_num].doorbell;
}

/* Moves the head on by one block. @ah is for a datagram QP. */
static void pass_one_send(struct kunit *test, struct ib_qp *qp, struct ib_ah *ah)
{
	struct ib_ud_wr wr = { WR(SEND, SIGNALED, NULL, 0), ah };
	u16 start = head(qp);

	KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr.wr, NULL), 0);
	fake_done(CQN, qp->qp_num, ERDMA_QUEUE_SEND, start, 0);
	fake_expect_wc(test, qp->send_cq, 0, IB_WC_SUCCESS);
}

static void post_and_compare(struct kunit *test, struct ib_qp *qp, const struct ib_send_wr *wr,
			     const struct wqe_case *c)
{
	u8 expected[ERDMA_SQE_MAX_BLOCKS * ERDMA_BLOCK_SIZE], found[BLOCKS * ERDMA_BLOCK_SIZE];
	size_t size = hca_unhex(test, expected, sizeof(expected), c->hex);
	u16 start = head(qp), end = start + DIV_ROUND_UP(size, ERDMA_BLOCK_SIZE);
	size_t taken = round_up(size, ERDMA_BLOCK_SIZE);
	u8 *ring = entries(test, &fake.sq[qp->qp_num]);
	struct ib_wc wc;

	memset(ring, DIRT, sizeof(found));
	KUNIT_ASSERT_EQ(test, ib_post_send(qp, wr, NULL), 0);
	for (int i = 0; i < sizeof(found); i++)
		found[i] = ring[(start * ERDMA_BLOCK_SIZE + i) % sizeof(found)];

	put_unaligned_le16(end, expected);
	KUNIT_EXPECT_MEMEQ_MSG(test, found, expected, size, "at block %u", start % BLOCKS);
	KUNIT_EXPECT_NULL_MSG(test, memchr_inv(found + taken, DIRT, sizeof(found) - taken),
			      "other blocks were written");
	KUNIT_ASSERT_EQ(test, fake.sq[qp->qp_num].doorbell, (u64)qp->qp_num << 32 | end);

	fake_done(CQN, qp->qp_num, ERDMA_QUEUE_SEND, start, 0);
	KUNIT_ASSERT_EQ(test, ib_poll_cq(qp->send_cq, 1, &wc), 1);
	KUNIT_EXPECT_EQ(test, wc.wr_id, wr->wr_id);
	KUNIT_EXPECT_EQ(test, wc.opcode, c->completes_as);
}

/* Starting at every block makes the entry wrap at each of its own. */
static void entries_are_as_traced(struct kunit *test)
{
	const struct wqe_case *c = test->param_value;
	struct ib_qp *qp = ready_qp(test, c->datagram ? IB_QPT_UD : IB_QPT_RC, c->datagram ? 4 : 2);
	union request request = c->request;

	if (c->datagram)
		request.ud.ah = traced_ah(test);
	if (c->mapped) {
		request.reg.mr = fast_mr(test, 16);
		KUNIT_ASSERT_EQ(test, map(request.reg.mr, c->mapped, PAGE_SIZE), 1);
	}

	KUNIT_ASSERT_EQ(test, fake.sq[qp->qp_num].depth, BLOCKS);
	for (int block = 0; block < BLOCKS; block++) {
		while (head(qp) % BLOCKS != block)
			pass_one_send(test, qp, c->datagram ? request.ud.ah : NULL);
		request.wr.wr_id = 0xfedcba9876543210 + block;
		post_and_compare(test, qp, &request.wr, c);
	}
}

/* Derived: no traced address reaches above 4 GiB. */
static void addresses_keep_their_upper_halves(struct kunit *test)
{
	struct ib_sge local = { 0xa1a2a3a4a5a6a7a8, 1, 2 };
	struct ib_rdma_wr wr = { WR(RDMA_WRITE, 0, &local, 1), 0xb1b2b3b4b5b6b7b8, 3 };
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 2);
	u8 *ring = entries(test, &fake.sq[2]);

	KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr.wr, NULL), 0);
	hca_expect_hex(test, ring + 16, 32, "03000000b8b7b6b5 b4b3b2b100000000"
					    "a8a7a6a5a4a3a2a1 0100000002000000");
	wr.wr.opcode = IB_WR_RDMA_READ;
	KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr.wr, NULL), 0);
	hca_expect_hex(test, ring + 64 + 16, 32, "02000000a8a7a6a5 a4a3a2a100000000"
						 "b8b7b6b5b4b3b2b1 0100000003000000");
}

static void flags_are_independent(struct kunit *test)
{
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 2);
	const struct erdma_sqe *ring = entries(test, &fake.sq[2]);

	for (int i = 0; i < 8; i++) {
		struct ib_send_wr wr = WR(SEND, (i & 1 ? IB_SEND_SIGNALED : 0) |
					  (i & 2 ? IB_SEND_SOLICITED : 0) |
					  (i & 4 ? IB_SEND_FENCE : 0), NULL, 0);

		KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr, NULL), 0);
		KUNIT_EXPECT_EQ(test, le64_get_bits(ring[i].header, GENMASK_ULL(26, 22)), i);
		fake_done(CQN, 2, ERDMA_QUEUE_SEND, i, 0);
		fake_expect_wc(test, qp->send_cq, 0, IB_WC_SUCCESS);
	}
}

static void a_qp_may_signal_every_send(struct kunit *test)
{
	struct ib_qp_init_attr attr = fake_qp_attr(IB_QPT_RC, fake_cq(test, 4), DEPTH);
	struct ib_send_wr wr = WR(SEND, 0, NULL, 0);
	struct ib_qp *qp;

	attr.sq_sig_type = IB_SIGNAL_ALL_WR;
	qp = fake_try_qp(test, &attr, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	fake_connect(test, qp, IB_QPS_RTS);
	KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr, NULL), 0);
	hca_expect_hex(test, entries(test, &fake.sq[2]), 8, "0100401002000000");
}

static void a_controlled_qkey_is_the_qps_own(struct kunit *test)
{
	struct ib_qp *qp = ready_qp(test, IB_QPT_UD, 2);
	struct ib_ud_wr wr = { WR(SEND, 0, NULL, 0), traced_ah(test), .remote_qkey = 0x80000005 };
	const struct erdma_sqe *ring = entries(test, &fake.sq[2]);

	KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr.wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(ring[0].msg.ud.qkey), FAKE_QKEY);
	wr.remote_qkey = 5;
	KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr.wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(ring[1].msg.ud.qkey), 5);
}

static void a_long_registration_is_in_the_table(struct kunit *test)
{
	struct ib_mr *mr = fast_mr(test, 5);
	const struct erdma_cmd_reg_mr *cmd = fake_last(ERDMA_CMD_REG_MR);
	const void *table = hca_fake_bus(le64_to_cpu(cmd->table), 5 * sizeof(__le64));

	KUNIT_ASSERT_EQ(test, map(mr, 0x4800, PAGE_SIZE), 1);
	hca_expect_hex(test, table, 5 * sizeof(__le64), "0000310300000000 0010310300000000"
		       "0020310300000000 0030310300000000 0040310300000000");

	/* What does not fit is left unmapped, and the core gives back the last page too. */
	KUNIT_EXPECT_EQ(test, map(mr, 0x8000, PAGE_SIZE), 0);
	KUNIT_EXPECT_EQ(test, mr->length, 4 * PAGE_SIZE - 0x10);
	KUNIT_EXPECT_EQ(test, map(mr, 0x8000, 2 * PAGE_SIZE), -EINVAL);
}

static void chain(struct ib_send_wr *wrs, int count, int num_sge)
{
	for (int i = 0; i < count; i++)
		wrs[i] = (struct ib_send_wr)WR(SEND, SIGNALED, sges, num_sge, .wr_id = i,
					       .next = i + 1 < count ? &wrs[i + 1] : NULL);
}

static void a_chain_rings_once(struct kunit *test)
{
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 2);
	const struct erdma_sqe *ring = entries(test, &fake.sq[2]);
	struct ib_send_wr wrs[3];

	chain(wrs, 3, 1);
	wrs[1].num_sge = 2;
	KUNIT_ASSERT_EQ(test, ib_post_send(qp, wrs, NULL), 0);
	KUNIT_EXPECT_EQ(test, fake.sq[2].rung, 1);
	KUNIT_EXPECT_EQ(test, fake.sq[2].doorbell, 0x200000004);
	KUNIT_EXPECT_EQ(test, le64_get_bits(ring[0].header, ERDMA_SQE_END), 1);
	KUNIT_EXPECT_EQ(test, le64_get_bits(ring[1].header, ERDMA_SQE_END), 3);
	KUNIT_EXPECT_EQ(test, le64_get_bits(ring[3].header, ERDMA_SQE_END), 4);
}

static void a_full_send_queue_names_the_first_request_left_out(struct kunit *test)
{
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 2);
	u8 *ring = entries(test, &fake.sq[2]), before[BLOCKS * ERDMA_BLOCK_SIZE];
	struct ib_send_wr wrs[DEPTH + 2];
	const struct ib_send_wr *bad;

	chain(wrs, ARRAY_SIZE(wrs), ERDMA_MAX_SEND_SGE);
	KUNIT_EXPECT_EQ(test, ib_post_send(qp, wrs, &bad), -ENOMEM);
	KUNIT_EXPECT_PTR_EQ(test, bad, &wrs[DEPTH]);
	KUNIT_EXPECT_EQ(test, head(qp), BLOCKS);

	memcpy(before, ring, sizeof(before));
	KUNIT_EXPECT_EQ(test, fake_send(qp, 9, 0), -ENOMEM);
	KUNIT_EXPECT_MEMEQ(test, ring, before, sizeof(before));
	KUNIT_EXPECT_EQ(test, fake.sq[2].rung, 1);

	/* There is room when the consumer has seen a completion, and no sooner. */
	fake_done(CQN, 2, ERDMA_QUEUE_SEND, 0, 0);
	KUNIT_EXPECT_EQ(test, ib_post_send(qp, &wrs[DEPTH], &bad), -ENOMEM);
	fake_expect_wc(test, qp->send_cq, 0, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, ib_post_send(qp, &wrs[DEPTH], &bad), -ENOMEM);
	KUNIT_EXPECT_PTR_EQ(test, bad, &wrs[DEPTH + 1]);
}

static void a_long_request_never_overruns_short_ones(struct kunit *test)
{
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 2);

	/* Three blocks are left, and the oldest entry lies behind them. */
	for (int i = 0; i < BLOCKS - 3; i++)
		KUNIT_ASSERT_EQ(test, fake_send(qp, i, 1), 0);
	KUNIT_EXPECT_EQ(test, fake_send(qp, 9, ERDMA_MAX_SEND_SGE), -ENOMEM);
	hca_expect_hex(test, entries(test, &fake.sq[2]), ERDMA_BLOCK_SIZE, "0100401002000001");
}

static struct ib_sge huge[] = { { BUF, U32_MAX, LKEY }, { BUF, 1, LKEY } };
static struct ib_sge huge_inline[] = { { (uintptr_t)data, 1 }, { (uintptr_t)data, U32_MAX } };

static const union request bad_requests[] = {
	{ .wr = WR(SEND, 0, sges, ERDMA_MAX_SEND_SGE + 1) },
	{ .wr = WR(SEND, 0, sges, -1) },
	{ .wr = WR(SEND, 0, huge, 2) },
	{ .wr = WR(SEND, INLINE, inline_96, 2) },
	{ .wr = WR(SEND, INLINE, huge_inline, 2) },
	{ .wr = WR(RDMA_WRITE, 0, sges, ERDMA_MAX_SEND_SGE + 1) },
	{ .wr = WR(RDMA_WRITE, INLINE, inline_96, 2) },
	{ .wr = WR(RDMA_READ, 0, sges, 2) },
	{ .wr = WR(ATOMIC_FETCH_AND_ADD, 0, NULL, 0) },
	{ .wr = WR(ATOMIC_CMP_AND_SWP, 0, sges, 2) },
	{ .wr = WR(BIND_MW, 0, NULL, 0) },
	{ .wr = WR(REG_MR_INTEGRITY, 0, NULL, 0) },
	{ .wr = WR(RESERVED10, 0, NULL, 0) },
	{ .wr = { .opcode = 64 + IB_WR_SEND } },
	{ .wr = { .opcode = -1 } },
};

static void a_bad_request_ends_its_chain(struct kunit *test)
{
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 2);

	for (int i = 0; i < ARRAY_SIZE(bad_requests); i++) {
		union request request = bad_requests[i];
		const struct ib_send_wr *bad = NULL;
		struct ib_send_wr wrs[2];

		chain(wrs, 2, 1);
		wrs[0].next = &request.wr;
		request.wr.next = &wrs[1];
		KUNIT_ASSERT_EQ_MSG(test, ib_post_send(qp, wrs, &bad), -EINVAL, "request %d", i);
		KUNIT_EXPECT_PTR_EQ(test, bad, &request.wr);
		KUNIT_EXPECT_EQ(test, ib_post_send(qp, &request.wr, &bad), -EINVAL);
		KUNIT_EXPECT_EQ(test, fake.sq[2].rung, i + 1);
		KUNIT_ASSERT_EQ(test, head(qp), i + 1);

		fake_done(CQN, 2, ERDMA_QUEUE_SEND, i, 0);
		fake_expect_wc(test, qp->send_cq, 0, IB_WC_SUCCESS);
	}
}

static void a_datagram_qp_only_sends(struct kunit *test)
{
	struct ib_qp *qp = ready_qp(test, IB_QPT_UD, 2);

	for (int op = 0; op <= IB_WR_REG_MR; op++) {
		union request request = { .wr = { .opcode = op, .sg_list = sges, .num_sge = 1 } };

		if (op != IB_WR_SEND && op != IB_WR_SEND_WITH_IMM)
			KUNIT_EXPECT_EQ_MSG(test, ib_post_send(qp, &request.wr, NULL), -EINVAL,
					    "opcode %d", op);
	}
	KUNIT_EXPECT_EQ(test, fake.sq[2].rung, 0);
}

static void only_a_fast_region_is_registered(struct kunit *test)
{
	struct ib_reg_wr wr = { WR(REG_MR, 0, NULL, 0) };
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 2);

	wr.mr = fake_keep_mr(test, fake.ibdev->ops.get_dma_mr(fake.pd, 0));
	KUNIT_EXPECT_EQ(test, map(wr.mr, 8, PAGE_SIZE), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_post_send(qp, &wr.wr, NULL), -EINVAL);
}

static void receives_are_as_traced(struct kunit *test)
{
	struct ib_sge sge = { BUF + 0x8000, 0x400, LKEY };
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 3);
	const struct erdma_rqe *ring = entries(test, &fake.rq[3]);

	KUNIT_ASSERT_EQ(test, ib_post_recv(qp, &wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, fake.rq[3].doorbell, 0x300000001);
	KUNIT_ASSERT_EQ(test, ib_post_recv(qp, &wr, NULL), 0);
	hca_expect_hex(test, ring, 2 * sizeof(*ring),
		       "0100000003000000 0000000000000000 0080300300000000 0004000000ffff0f"
		       "0200000003000000 0000000000000000 0080300300000000 0004000000ffff0f");

	/* Derived: a receive without a buffer, over the first entry. */
	fake_done(CQN, 3, ERDMA_QUEUE_RECV, 0, 0);
	fake_expect_wc(test, qp->recv_cq, 0, IB_WC_SUCCESS);
	wr = (struct ib_recv_wr) {};
	KUNIT_ASSERT_EQ(test, ib_post_recv(qp, &wr, NULL), 0);
	hca_expect_hex(test, ring, sizeof(*ring), "0300000003000000");
}

static void a_receive_that_cannot_be_posted_is_named(struct kunit *test)
{
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, 2);
	const struct ib_recv_wr *bad;
	struct ib_recv_wr wrs[DEPTH + 1];

	for (int i = 0; i <= DEPTH; i++)
		wrs[i] = (struct ib_recv_wr) { .wr_id = i, .sg_list = sges, .num_sge = 1,
					       .next = i < DEPTH ? &wrs[i + 1] : NULL };
	wrs[1].num_sge = 2;
	KUNIT_EXPECT_EQ(test, ib_post_recv(qp, wrs, &bad), -EINVAL);
	KUNIT_EXPECT_PTR_EQ(test, bad, &wrs[1]);
	KUNIT_EXPECT_EQ(test, fake.rq[2].doorbell, 0x200000001);

	wrs[1].num_sge = 1;
	KUNIT_EXPECT_EQ(test, ib_post_recv(qp, &wrs[1], &bad), -ENOMEM);
	KUNIT_EXPECT_PTR_EQ(test, bad, &wrs[DEPTH]);
	KUNIT_EXPECT_EQ(test, fake.rq[2].doorbell, 0x200000000 + DEPTH);
	/* No device is known to take one doorbell for several receives. */
	KUNIT_EXPECT_EQ(test, fake.rq[2].rung, DEPTH);

	fake_done(CQN, 2, ERDMA_QUEUE_RECV, 0, 0);
	fake_expect_wc(test, qp->recv_cq, 0, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, ib_post_recv(qp, &wrs[DEPTH], &bad), 0);
}

static struct kunit_case post_cases[] = {
	KUNIT_CASE_PARAM(entries_are_as_traced, wqe_gen_params),
	KUNIT_CASE(addresses_keep_their_upper_halves),
	KUNIT_CASE(flags_are_independent),
	KUNIT_CASE(a_qp_may_signal_every_send),
	KUNIT_CASE(a_controlled_qkey_is_the_qps_own),
	KUNIT_CASE(a_long_registration_is_in_the_table),
	KUNIT_CASE(a_chain_rings_once),
	KUNIT_CASE(a_full_send_queue_names_the_first_request_left_out),
	KUNIT_CASE(a_long_request_never_overruns_short_ones),
	KUNIT_CASE(a_bad_request_ends_its_chain),
	KUNIT_CASE(a_datagram_qp_only_sends),
	KUNIT_CASE(only_a_fast_region_is_registered),
	KUNIT_CASE(receives_are_as_traced),
	KUNIT_CASE(a_receive_that_cannot_be_posted_is_named),
	{}
};

FAKE_SUITE(erdma_post, post_init, post_cases);
