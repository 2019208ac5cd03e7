// SPDX-License-Identifier: GPL-2.0-only
/* The bytes of each request, doorbells, and rings at wrap and full. */

#include "fake.h"

#define SIGNALLED	IB_SEND_SIGNALED
#define SOLICITED	IB_SEND_SOLICITED
#define INLINE		IB_SEND_INLINE

/* An inline request has three buffers, which share @count bytes. */
static const struct request {
	const char *name;
	enum ib_qp_type type;
	enum ib_wr_opcode opcode;
	unsigned int flags;
	u32 count;
	const char *hex;
} requests[] = {
	{ "send of nothing", IB_QPT_RC, IB_WR_SEND, 0, 0,
	  "00000000 00000000 00000000 00000080 00000000 00000000 00000000 03000080" },
	{ "send", IB_QPT_RC, IB_WR_SEND, SIGNALLED, 1,
	  "00100000 21000000 00452301 00010080 00000000 00000000 00000000 030000c0" },
	{ "send of 2", IB_QPT_RC, IB_WR_SEND, SOLICITED, 2,
	  "00100000 21000000 00452301 00010080 00000000 00000000 00000000 85000080"
	  "00200000 21000000 01452301 01010080 00000000 00000000 00000000 00000080" },
	{ "send of 3", IB_QPT_RC, IB_WR_SEND, IB_SEND_FENCE, 3,
	  "00100000 21000000 00452301 00010080 00000000 00000000 00000000 83000090"
	  "00200000 21000000 01452301 01010080 00300000 21000000 02452301 02010080" },
	{ "send of 13", IB_QPT_RC, IB_WR_SEND, 0, 13,
	  "00100000 21000000 00452301 00010080 00000000 00000000 00000000 03030080"
	  "00200000 21000000 01452301 01010080 00300000 21000000 02452301 02010080"
	  "00400000 21000000 03452301 03010080 00500000 21000000 04452301 04010080"
	  "00600000 21000000 05452301 05010080 00700000 21000000 06452301 06010080"
	  "00800000 21000000 07452301 07010080 00900000 21000000 08452301 08010080"
	  "00a00000 21000000 09452301 09010080 00b00000 21000000 0a452301 0a010080"
	  "00c00000 21000000 0b452301 0b010080 00d00000 21000000 0c452301 0c010080" },
	{ "immediate alone", IB_QPT_RC, IB_WR_SEND_WITH_IMM, 0, 0,
	  "0d0c0b0a 00000000 00000000 00000000 00000000 00000000 00000000 03800080" },
	{ "immediate and 1", IB_QPT_RC, IB_WR_SEND_WITH_IMM, 0, 1,
	  "0d0c0b0a 00000000 00000000 00000000 00000000 00000000 00000000 83800080"
	  "00100000 21000000 00452301 00010080 00000000 00000000 00000000 00000080" },
	{ "immediate and 2", IB_QPT_RC, IB_WR_SEND_WITH_IMM, SOLICITED, 2,
	  "0d0c0b0a 00000000 00000000 00000000 00000000 00000000 00000000 85800080"
	  "00100000 21000000 00452301 00010080 00200000 21000000 01452301 01010080" },
	{ "send with invalidation", IB_QPT_RC, IB_WR_SEND_WITH_INV, 0, 1,
	  "00100000 21000000 00452301 00010080 00000000 00000000 0a0b0c0d 04000080" },
	{ "solicited invalidation", IB_QPT_RC, IB_WR_SEND_WITH_INV, SOLICITED, 1,
	  "00100000 21000000 00452301 00010080 00000000 00000000 0a0b0c0d 06000080" },
	{ "write", IB_QPT_RC, IB_WR_RDMA_WRITE, SIGNALLED, 1,
	  "00100000 21000000 00452301 00010080 90785634 127f0000 efcdab89 000000c0" },
	{ "write of 2", IB_QPT_RC, IB_WR_RDMA_WRITE, IB_SEND_FENCE, 2,
	  "00100000 21000000 00452301 00010080 90785634 127f0000 efcdab89 80000090"
	  "00200000 21000000 01452301 01010080 00000000 00000000 00000000 00000080" },
	{ "write with immediate", IB_QPT_RC, IB_WR_RDMA_WRITE_WITH_IMM, SOLICITED, 1,
	  "0d0c0b0a 00000000 00000000 00000000 90785634 127f0000 efcdab89 8d800080"
	  "00100000 21000000 00452301 00010080 00000000 00000000 00000000 00000080" },
	{ "read", IB_QPT_RC, IB_WR_RDMA_READ, SIGNALLED, 1,
	  "00100000 21000000 00452301 00010080 90785634 127f0000 efcdab89 010000c0" },
	{ "read of 2", IB_QPT_RC, IB_WR_RDMA_READ, 0, 2,
	  "00100000 21000000 00452301 00010080 90785634 127f0000 efcdab89 81000080"
	  "00200000 21000000 01452301 01010080 00000000 00000000 00000000 00000080" },
	{ "read with invalidation", IB_QPT_RC, IB_WR_RDMA_READ_WITH_INV, 0, 1,
	  "00100000 21000000 00452301 00010080 90785634 127f0000 efcdab89 0b000080" },
	{ "local invalidation", IB_QPT_RC, IB_WR_LOCAL_INV, SIGNALLED, 0,
	  "00000000 00000000 0a0b0c0d 00000000 00000000 00000000 00000000 0a0000e0" },
	{ "0 inline", IB_QPT_RC, IB_WR_SEND, INLINE, 0,
	  "00000000 00000000 00000000 00000000 00000000 00000000 00000000 03000082" },
	{ "8 inline", IB_QPT_RC, IB_WR_SEND, INLINE, 8,
	  "00000000 00000000 01020304 05060708 00000000 00000000 00000000 03000882" },
	{ "9 inline", IB_QPT_RC, IB_WR_SEND, INLINE, 9,
	  "00000000 00000000 01020304 05060708 00000000 00000000 00000000 03000982"
	  "09000000 00000000 00000000 00000000 00000000 00000000 00000000 00000080" },
	{ "39 inline", IB_QPT_RC, IB_WR_SEND_WITH_IMM, INLINE, 39,
	  "0d0c0b0a 00000000 01020304 05060708 00000000 00000000 00000000 03802782"
	  "090a0b0c 0d0e0f10 11121314 15161718 191a1b1c 1d1e1f20 21222324 25262780" },
	{ "40 inline", IB_QPT_RC, IB_WR_RDMA_WRITE, INLINE, 40,
	  "00000000 00000000 01020304 05060708 90785634 127f0000 efcdab89 00002882"
	  "090a0b0c 0d0e0f10 11121314 15161718 191a1b1c 1d1e1f20 21222324 25262780"
	  "28000000 00000000 00000000 00000000 00000000 00000000 00000000 00000080" },
	{ "101 inline", IB_QPT_RC, IB_WR_SEND, INLINE, 101,
	  "00000000 00000000 01020304 05060708 00000000 00000000 00000000 03006582"
	  "090a0b0c 0d0e0f10 11121314 15161718 191a1b1c 1d1e1f20 21222324 25262780"
	  "28292a2b 2c2d2e2f 30313233 34353637 38393a3b 3c3d3e3f 40414243 44454680"
	  "4748494a 4b4c4d4e 4f505152 53545556 5758595a 5b5c5d5e 5f606162 63646580" },
	{ "datagram", IB_QPT_UD, IB_WR_SEND, SIGNALLED, 1,
	  "00100000 21000000 00452301 00010080 88776655 21430000 01000000 030000c0" },
	{ "datagram with immediate", IB_QPT_UD, IB_WR_SEND_WITH_IMM, 0, 1,
	  "0d0c0b0a 00000000 00000000 00000000 88776655 21430000 01000000 83800080"
	  "00100000 21000000 00452301 00010080 00000000 00000000 00000000 00000080" },
	{ "inline datagram", IB_QPT_UD, IB_WR_SEND, INLINE, 10,
	  "00000000 00000000 01020304 05060708 88776655 21430000 01000000 03000a82"
	  "090a0000 00000000 00000000 00000000 00000000 00000000 00000000 00000080" },
};

KUNIT_ARRAY_PARAM_DESC(requests, requests, name);

static struct ib_sge *buffers(struct kunit *test)
{
	struct ib_sge *sges = hca_test_alloc(test, 16 * sizeof(*sges));

	for (int i = 0; i < 16; i++)
		sges[i] = (struct ib_sge) { 0x2100001000 + i * SZ_4K, 0x100 + i, 0x1234500 + i };
	return sges;
}

/* The bytes count up from 1. */
static struct ib_sge *inline_buffers(struct kunit *test, u32 length)
{
	struct ib_sge *sges = buffers(test);
	u8 *bytes = hca_test_alloc(test, length + 1);

	for (u32 i = 0; i < length; i++)
		bytes[i] = i + 1;
	for (u32 i = 0; i < 3; i++) {
		sges[i].addr = (uintptr_t)bytes + length * i / 3;
		sges[i].length = length * (i + 1) / 3 - length * i / 3;
	}
	return sges;
}

static int post(struct kunit *test, struct irdma_fake_qp *end, const struct request *request)
{
	bool is_inline = request->flags & INLINE;
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_ud_wr ud;
	} any = {};

	any.wr.opcode = request->opcode;
	any.wr.send_flags = request->flags;
	any.wr.sg_list = is_inline ? inline_buffers(test, request->count) : buffers(test);
	any.wr.num_sge = is_inline ? 3 : request->count;
	any.wr.ex.imm_data = cpu_to_be32(0x0a0b0c0d);
	if (end->ah) {
		any.ud.ah = end->ah;
		any.ud.remote_qpn = 0x4321;
		any.ud.remote_qkey = 0x55667788;
	} else {
		any.rdma.remote_addr = 0x7f1234567890;
		any.rdma.rkey = 0x89abcdef;
	}
	return ib_post_send(end->ibqp, &any.wr, NULL);
}

static void expect_quanta(struct kunit *test, struct irdma_fake_qp *end, bool send, u32 first,
			  u32 count, const char *hex)
{
	hca_expect_hex(test, irdma_fake_wqe(test, end->ibqp, send, first), count * IRDMA_QUANTUM,
		       hex);
}

static void the_bytes_of_a_request(struct kunit *test)
{
	const struct request *request = test->param_value;
	struct irdma_fake_qp *end = irdma_fake_qp(test, request->type, IRDMA_GEN2_MAX_SGE);

	KUNIT_ASSERT_EQ(test, post(test, end, request), 0);
	expect_quanta(test, end, true, 0, IRDMA_WQE_MAX_QUANTA + 1, request->hex);
	KUNIT_EXPECT_EQ(test, irdma_fake.sq_doorbells, 1);
	KUNIT_EXPECT_EQ(test, irdma_fake.rung, end->ibqp->qp_num);
}

static void the_bytes_of_receives(struct kunit *test)
{
	static const struct {
		u32 sges;
		const char *hex;
	} cases[] = {
		/* Derived: the in-tree driver reads a first buffer even if there is none. */
		{ 0, "00000000 00000000 00000000 00000080 00000000 00000000 00000000 00000080" },
		{ 1, "00100000 21000000 00452301 00010080 00000000 00000000 00000000 00000080" },
		{ 2, "00100000 21000000 00452301 00010080 00000000 00000000 00000000 80000080"
		     "00200000 21000000 01452301 01010080 00000000 00000000 00000000 00000080" },
		{ 3, "00100000 21000000 00452301 00010080 00000000 00000000 00000000 80000080"
		     "00200000 21000000 01452301 01010080 00300000 21000000 02452301 02010080" },
		{ 13,
		  "00100000 21000000 00452301 00010080 00000000 00000000 00000000 00030080"
		  "00200000 21000000 01452301 01010080 00300000 21000000 02452301 02010080"
		  "00400000 21000000 03452301 03010080 00500000 21000000 04452301 04010080"
		  "00600000 21000000 05452301 05010080 00700000 21000000 06452301 06010080"
		  "00800000 21000000 07452301 07010080 00900000 21000000 08452301 08010080"
		  "00a00000 21000000 09452301 09010080 00b00000 21000000 0a452301 0a010080"
		  "00c00000 21000000 0b452301 0b010080 00d00000 21000000 0c452301 0c010080" },
	};
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, IRDMA_GEN2_MAX_SGE);
	struct ib_recv_wr wr = { .sg_list = buffers(test) };

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		wr.num_sge = cases[i].sges;
		KUNIT_ASSERT_EQ(test, ib_post_recv(end->ibqp, &wr, NULL), 0);
		expect_quanta(test, end, false, 8 * i, 8, cases[i].hex);
	}
	KUNIT_EXPECT_EQ(test, irdma_fake.sq_doorbells, 0);
}

/* Maps pages that are not neighbours, less 0x10 bytes at the start. */
static int map(struct kunit *test, struct ib_mr *mr, int pages)
{
	struct scatterlist sg[4];

	sg_init_table(sg, pages);
	for (int i = 0; i < pages; i++) {
		sg_dma_address(&sg[i]) = 0x2100002000 + i * SZ_8K + (i ? 0 : 0x10);
		sg_dma_len(&sg[i]) = SZ_4K - (i ? 0 : 0x10);
	}
	return ib_map_mr_sg(mr, sg, pages, NULL, SZ_4K);
}

static void fast_registration(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.key = 0x89abcdef,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ,
	};
	const struct irdma_wqe *wqe = irdma_fake_wqe(test, end->ibqp, true, 1);
	struct irdma_pbl filler;
	u32 list;

	/* So that the list's index needs both of its fields. */
	KUNIT_ASSERT_EQ(test, irdma_pbl_alloc(irdma_fake.dev, &filler, 70000, true), 0);
	wr.mr = hca_keep_mr(test, irdma_fake.pd,
			    IRDMA_VERBS_OPS.alloc_mr(irdma_fake.pd, IB_MR_TYPE_MEM_REG, 3));
	irdma_pbl_free(irdma_fake.dev, &filler);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, wr.mr);
	KUNIT_EXPECT_EQ(test, ib_post_send(end->ibqp, &wr.wr, NULL), -EINVAL);

	/* The bytes that are left open hold the list's index. */
	KUNIT_EXPECT_EQ(test, map(test, wr.mr, 1), 1);
	KUNIT_EXPECT_EQ(test, ib_post_send(end->ibqp, &wr.wr, NULL), 0);
	expect_quanta(test, end, true, 0, 1,
		      "10200000 21000000 ..200000 21000000 f00f0000 0000.... efcdab89 090027a0");
	KUNIT_EXPECT_EQ(test, map(test, wr.mr, 4), 3);
	KUNIT_EXPECT_EQ(test, ib_post_send(end->ibqp, &wr.wr, NULL), 0);
	expect_quanta(test, end, true, 1, 1,
		      "10200000 21000000 ..200000 21000000 f02f0000 0000.... efcdab89 091027a0");

	list = le64_get_bits(wqe->source, IRDMA_FAST_REG_PBLE_HIGH) << 16 |
	       le64_get_bits(wqe->target, IRDMA_FAST_REG_PBLE_LOW);
	KUNIT_EXPECT_GT(test, list, U16_MAX);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, irdma_fake_pble(list + i), 0x2100002000 + i * SZ_8K);
}

static void bad_requests_leave_no_trace(struct kunit *test)
{
	static const struct request bad[] = {
		{ "buffers", IB_QPT_RC, IB_WR_SEND, 0, 4 },
		{ "inline", IB_QPT_RC, IB_WR_SEND, INLINE, IRDMA_GEN2_MAX_INLINE + 1 },
		{ "atomic", IB_QPT_RC, IB_WR_ATOMIC_CMP_AND_SWP, 0, 1 },
		{ "opcode", IB_QPT_RC, IB_WR_RESERVED1, 0, 1 },
		{ "write", IB_QPT_UD, IB_WR_RDMA_WRITE, 0, 1 },
		{ "invalidation", IB_QPT_UD, IB_WR_SEND_WITH_INV, 0, 1 },
	};
	struct ib_sge *huge = buffers(test);
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = huge, .num_sge = 2 };
	struct ib_recv_wr recv = { .sg_list = huge, .num_sge = 2 };
	struct irdma_fake_qp *rc = irdma_fake_qp(test, IB_QPT_RC, 3);
	struct irdma_fake_qp *ud = irdma_fake_qp(test, IB_QPT_UD, 3);

	for (int i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ_MSG(test, post(test, bad[i].type == IB_QPT_RC ? rc : ud, &bad[i]),
				    -EINVAL, "%s", bad[i].name);

	/* Their sum is small in 32 bits. */
	huge[0].length = U32_MAX;
	KUNIT_EXPECT_EQ(test, ib_post_send(rc->ibqp, &send, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_post_recv(rc->ibqp, &recv, NULL), -EINVAL);
	recv = (struct ib_recv_wr) { .sg_list = huge + 1, .num_sge = 4 };
	KUNIT_EXPECT_EQ(test, ib_post_recv(rc->ibqp, &recv, NULL), -EINVAL);

	expect_quanta(test, rc, true, 0, 8, "");
	expect_quanta(test, ud, true, 0, 8, "");
	expect_quanta(test, rc, false, 0, 2, "");
	KUNIT_EXPECT_EQ(test, irdma_fake.sq_doorbells, 0);
}

static bool is_valid(struct kunit *test, struct irdma_fake_qp *end, bool send, u32 quantum)
{
	return le64_to_cpu(irdma_fake_wqe(test, end->ibqp, send, quantum)->header) & IRDMA_VALID;
}

static void a_chain_rings_once_for_what_it_has_posted(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	struct ib_send_wr chain[] = {
		{ .next = &chain[1], .opcode = IB_WR_LOCAL_INV },
		{ .next = &chain[2], .opcode = IB_WR_SEND },
		{ .next = &chain[3], .opcode = IB_WR_SEND, .num_sge = 2 },
		{ .opcode = IB_WR_SEND },
	};
	const struct ib_send_wr *bad = NULL;

	KUNIT_EXPECT_EQ(test, ib_post_send(end->ibqp, chain, &bad), -EINVAL);
	KUNIT_EXPECT_PTR_EQ(test, bad, &chain[2]);
	KUNIT_EXPECT_EQ(test, irdma_fake.sq_doorbells, 1);
	for (int i = 0; i < 4; i++)
		KUNIT_EXPECT_EQ(test, is_valid(test, end, true, i), i < 2);
}

static void nops_keep_a_request_within_its_chunk(struct kunit *test)
{
	static const struct request seven = {
		.opcode = IB_WR_SEND, .flags = SIGNALLED, .count = 13,
	};
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, IRDMA_GEN2_MAX_SGE);

	KUNIT_ASSERT_EQ(test, post(test, end, &seven), 0);
	KUNIT_ASSERT_EQ(test, post(test, end, &seven), 0);
	expect_quanta(test, end, true, 7, 1,
		      "00000000 00000000 00000000 00000000 00000000 00000000 00000000 0c000080");
	KUNIT_EXPECT_MEMEQ(test, irdma_fake_wqe(test, end->ibqp, true, 8),
			   irdma_fake_wqe(test, end->ibqp, true, 0), 7 * IRDMA_QUANTUM);

	irdma_fake_complete(test, end, 0, IRDMA_CQE_SEND, 0, 0);
	irdma_fake_complete(test, end, 8, IRDMA_CQE_SEND, 0, 0);
	irdma_fake_expect_wc(test, end, 0, IB_WC_SUCCESS);
	irdma_fake_expect_wc(test, end, 0, IB_WC_SUCCESS);
}

/*
 * Stays full for three laps, with requests of 1, 2 and 4 quanta, and follows the ring
 * as the device does.
 */
static void the_send_ring_goes_round_while_full(struct kunit *test)
{
	static const struct request kinds[] = {
		{ .opcode = IB_WR_SEND, .flags = SIGNALLED, .count = 1 },
		{ .opcode = IB_WR_SEND, .flags = SIGNALLED | INLINE, .count = 101 },
		{ .opcode = IB_WR_SEND, .flags = SIGNALLED, .count = 2 },
	};
	static const u32 sizes[] = { 1, 4, 2 }, quanta = 512;
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 3);
	u32 posted = 0, done = 0, at = 0;
	const struct irdma_wqe *wqe;

	KUNIT_ASSERT_EQ(test, end->cap.max_send_wr, (quanta - IRDMA_SQ_SPARE) / 4);
	for (; posted < end->cap.max_send_wr; posted++)
		KUNIT_ASSERT_EQ(test, post(test, end, &kinds[posted % 3]), 0);

	while (at < 3 * quanta) {
		wqe = irdma_fake_wqe(test, end->ibqp, true, at);
		KUNIT_ASSERT_EQ_MSG(test, is_valid(test, end, true, at), !(at & quanta), "%u", at);
		if (le64_get_bits(wqe->header, IRDMA_WQE_OP) == IRDMA_OP_NOP) {
			at++;
			continue;
		}

		KUNIT_ASSERT_LE(test, at % 8 + sizes[done % 3], 8);
		for (u32 i = 1; i < sizes[done % 3]; i++)
			KUNIT_ASSERT_EQ(test, is_valid(test, end, true, at + i), !(at & quanta));
		KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 0, 0), -ENOMEM);
		irdma_fake_complete(test, end, at % quanta, IRDMA_CQE_SEND, 0, 0);
		irdma_fake_expect_wc(test, end, 0, IB_WC_SUCCESS);
		at += sizes[done++ % 3];
		KUNIT_ASSERT_EQ(test, post(test, end, &kinds[posted++ % 3]), 0);
	}
}

static void nothing_ahead_of_the_last_send_is_valid(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	const u32 quanta = 512;

	for (u32 at = 0; at < 2 * quanta + 10; at++) {
		KUNIT_ASSERT_EQ(test, irdma_fake_send(end, at, SIGNALLED), 0);
		for (u32 next = at + 1; next <= at + IRDMA_SQ_WIPE; next += IRDMA_SQ_WIPE - 1)
			KUNIT_ASSERT_EQ(test, is_valid(test, end, true, next), !!(next & quanta));
		irdma_fake_complete(test, end, at % quanta, IRDMA_CQE_SEND, 0, 0);
		irdma_fake_expect_wc(test, end, at, IB_WC_SUCCESS);
	}
}

static void the_receive_ring_goes_round_while_full(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 3);
	u32 posted;

	/* Eight places of two quanta, one of which stays empty. */
	KUNIT_ASSERT_EQ(test, end->cap.max_recv_wr, 7);
	for (posted = 0; posted < 7; posted++)
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, posted), 0);

	for (u32 done = 0; done < 30; done++, posted++) {
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 0), -ENOMEM);
		KUNIT_EXPECT_EQ(test, is_valid(test, end, false, 2 * done), !(done & 8));
		KUNIT_EXPECT_EQ(test, is_valid(test, end, false, 2 * posted), !!(posted & 8));
		irdma_fake_complete(test, end, 2 * (done % 8), 0, 0, 0);
		irdma_fake_expect_wc(test, end, done, IB_WC_SUCCESS);
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, posted), 0);
	}
}

static struct kunit_case post_cases[] = {
	KUNIT_CASE_PARAM(the_bytes_of_a_request, requests_gen_params),
	KUNIT_CASE(the_bytes_of_receives),
	KUNIT_CASE(fast_registration),
	KUNIT_CASE(bad_requests_leave_no_trace),
	KUNIT_CASE(a_chain_rings_once_for_what_it_has_posted),
	KUNIT_CASE(nops_keep_a_request_within_its_chunk),
	KUNIT_CASE(the_send_ring_goes_round_while_full),
	KUNIT_CASE(nothing_ahead_of_the_last_send_is_valid),
	KUNIT_CASE(the_receive_ring_goes_round_while_full),
	{}
};

static struct kunit_suite post_suite = {
	.name = "irdma_post",
	.init = irdma_fake_init,
	.test_cases = post_cases,
};

kunit_test_suite(post_suite);
