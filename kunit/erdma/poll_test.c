// SPDX-License-Identifier: GPL-2.0-only
/* What polling makes of good entries, of bad ones, and of a device that has stopped. */

#include "erdma/erdma.h"
#include "fake.h"

#define CQN		1
#define CQ_DEPTH	8
#define DEPTH		4
#define SEND		ERDMA_QUEUE_SEND
#define RECV		ERDMA_QUEUE_RECV

/* The QPs have the numbers of the traced ones: 2, 3 and 4. */
struct fixture {
	struct ib_cq *cq;
	struct ib_qp *a, *b, *ud;
};

static struct ib_qp *ready_qp(struct kunit *test, enum ib_qp_type type, struct ib_cq *cq, u32 depth)
{
	struct ib_qp *qp = fake_qp(test, type, cq, depth);

	fake_connect(test, qp, IB_QPS_RTS);
	return qp;
}

static int poll_init(struct kunit *test)
{
	struct fixture *f;

	fake_init_roce(test);
	f = hca_test_alloc(test, sizeof(*f));
	f->cq = fake_cq(test, CQ_DEPTH);
	f->a = ready_qp(test, IB_QPT_RC, f->cq, DEPTH);
	f->b = ready_qp(test, IB_QPT_RC, f->cq, DEPTH);
	f->ud = ready_qp(test, IB_QPT_UD, f->cq, DEPTH);
	test->priv = f;
	return 0;
}

#define DATAGRAM (IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE)

/*
 * Traced: entries that the model wrote, and the completions that the erdma
 * driver of Linux 7.3 made of them. The test puts in its own index.
 */
static const struct recv_case {
	const char *hex;
	struct ib_wc wc;
} recv_cases[] = {
	{ "80040100 00000000 00000003 00000000 00000010",
	  { .opcode = IB_WC_RECV, .byte_len = 16 } },
	{ "800c0100 00000003 00000003 d4c3b2a1 00000021",
	  { .opcode = IB_WC_RECV, .byte_len = 33, .wc_flags = IB_WC_WITH_IMM,
	    .ex.imm_data = cpu_to_be32(0xa1b2c3d4) } },
	{ "80050100 00000006 00000003 d4c3b2a1 00000010",
	  { .opcode = IB_WC_RECV_RDMA_WITH_IMM, .byte_len = 16, .wc_flags = IB_WC_WITH_IMM,
	    .ex.imm_data = cpu_to_be32(0xa1b2c3d4) } },
	{ "80060100 00000007 00000003 0000025a 00000010",
	  { .opcode = IB_WC_RECV, .byte_len = 16, .wc_flags = IB_WC_WITH_INVALIDATE,
	    .ex.invalidate_rkey = 0x25a } },
	{ "80040100 00000000 00000004 00000000 00000038 00000000 00000000 00000004",
	  { .opcode = IB_WC_RECV, .byte_len = 56, .wc_flags = DATAGRAM, .src_qp = 4,
	    .network_hdr_type = RDMA_NETWORK_IPV4 } },
	{ "800c0100 00000001 00000004 d4c3b2a1 0000003d 00000000 00000000 00000004",
	  { .opcode = IB_WC_RECV, .byte_len = 61, .wc_flags = DATAGRAM | IB_WC_WITH_IMM,
	    .ex.imm_data = cpu_to_be32(0xa1b2c3d4), .src_qp = 4,
	    .network_hdr_type = RDMA_NETWORK_IPV4 } },
	/* Derived: IPv6 with a service level; a full buffer; a write, which needs none. */
	{ "80040100 00000000 00000004 00000000 00000038 00000000 00000000 805fffff",
	  { .opcode = IB_WC_RECV, .byte_len = 56, .wc_flags = DATAGRAM, .src_qp = 0xfffff,
	    .sl = 5, .network_hdr_type = RDMA_NETWORK_IPV6 } },
	{ "80040100 00000000 00000003 00000000 00000400",
	  { .opcode = IB_WC_RECV, .byte_len = SZ_1K } },
	{ "80050100 00000000 00000003 00000000 01000000",
	  { .opcode = IB_WC_RECV_RDMA_WITH_IMM, .byte_len = SZ_16M, .wc_flags = IB_WC_WITH_IMM } },
};

/* Posts a receive to the QP that an entry names, and completes it with that entry. */
static struct ib_wc receive(struct kunit *test, const char *hex)
{
	struct fixture *f = test->priv;
	struct erdma_cqe cqe;
	struct ib_qp *qp;
	struct ib_wc wc;

	hca_unhex(test, &cqe, sizeof(cqe), hex);
	qp = be32_to_cpu(cqe.qpn) == f->ud->qp_num ? f->ud : f->b;
	cqe.index = cpu_to_be32((u16)fake.rq[qp->qp_num].doorbell);
	KUNIT_ASSERT_EQ(test, fake_recv(qp, (uintptr_t)hex), 0);
	fake_complete(CQN, &cqe);

	memset(&wc, 0xff, sizeof(wc));
	KUNIT_ASSERT_EQ_MSG(test, ib_poll_cq(f->cq, 1, &wc), 1, "%s", hex);
	KUNIT_EXPECT_EQ(test, wc.wr_id, (uintptr_t)hex);
	KUNIT_EXPECT_PTR_EQ(test, wc.qp, qp);
	return wc;
}

static void receives_are_decoded(struct kunit *test)
{
	for (const struct recv_case *c = recv_cases; c < recv_cases + ARRAY_SIZE(recv_cases); c++) {
		struct ib_wc wc = receive(test, c->hex);

		KUNIT_EXPECT_EQ_MSG(test, wc.status, IB_WC_SUCCESS, "%s", c->hex);
		KUNIT_EXPECT_EQ_MSG(test, wc.opcode, c->wc.opcode, "%s", c->hex);
		KUNIT_EXPECT_EQ_MSG(test, wc.byte_len, c->wc.byte_len, "%s", c->hex);
		KUNIT_EXPECT_EQ_MSG(test, wc.wc_flags, c->wc.wc_flags, "%s", c->hex);
		if (c->wc.wc_flags & (IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE))
			KUNIT_EXPECT_MEMEQ_MSG(test, &wc.ex, &c->wc.ex, sizeof(wc.ex), "%s",
					       c->hex);
		if (!(c->wc.wc_flags & DATAGRAM))
			continue;

		KUNIT_EXPECT_EQ(test, wc.src_qp, c->wc.src_qp);
		KUNIT_EXPECT_EQ(test, wc.sl, c->wc.sl);
		KUNIT_EXPECT_EQ(test, wc.network_hdr_type, c->wc.network_hdr_type);
		KUNIT_EXPECT_EQ(test, wc.pkey_index, 0);
	}
}

/* Derived: one byte too many for each opcode that fills the buffer, and two opcodes of none. */
static void an_impossible_receive_is_an_error(struct kunit *test)
{
	static const char *const entries[] = {
		"80040100 00000000 00000003 00000000 00000401",
		"80060100 00000000 00000003 00000000 00000401",
		"800c0100 00000000 00000003 00000000 00000401",
		"80040100 00000000 00000004 00000000 ffffffff",
		"80020100 00000000 00000003",
		"80ff0100 00000000 00000003",
	};

	for (int i = 0; i < ARRAY_SIZE(entries); i++)
		KUNIT_EXPECT_EQ_MSG(test, receive(test, entries[i]).status, IB_WC_GENERAL_ERR,
				    "%s", entries[i]);
}

static void every_status_is_translated(struct kunit *test)
{
	/* 10 and 15 are traced. Statuses past the end are general errors. */
	static const struct { u8 status, vendor; } known[] = {
		{ IB_WC_SUCCESS }, { IB_WC_GENERAL_ERR }, { IB_WC_GENERAL_ERR, 0x01 },
		{ IB_WC_REM_ACCESS_ERR, 0x02 }, { IB_WC_REM_ACCESS_ERR, 0x03 },
		{ IB_WC_REM_ACCESS_ERR, 0x04 }, { IB_WC_REM_ACCESS_ERR, 0x05 },
		{ IB_WC_REM_ACCESS_ERR, 0x06 }, { IB_WC_LOC_QP_OP_ERR, 0x20 },
		{ IB_WC_GENERAL_ERR, 0x21 }, { IB_WC_LOC_ACCESS_ERR, 0x30 },
		{ IB_WC_LOC_ACCESS_ERR, 0x31 }, { IB_WC_LOC_ACCESS_ERR, 0x32 },
		{ IB_WC_LOC_ACCESS_ERR, 0x33 }, { IB_WC_LOC_ACCESS_ERR, 0x34 },
		{ IB_WC_WR_FLUSH_ERR }, { IB_WC_RETRY_EXC_ERR },
	};
	struct fixture *f = test->priv;

	for (int status = 0; status <= U8_MAX; status++) {
		int row = status < ARRAY_SIZE(known) ? status : ERDMA_STATUS_GENERAL;
		struct ib_wc wc[2];

		KUNIT_ASSERT_EQ(test, fake_send(f->a, 1, 1) ?: fake_recv(f->a, 2), 0);
		fake_done(CQN, 2, SEND, status, status);
		fake_done(CQN, 2, RECV, status, status);
		memset(wc, 0xff, sizeof(wc));
		KUNIT_ASSERT_EQ(test, ib_poll_cq(f->cq, 2, wc), 2);
		for (int i = 0; i < 2; i++) {
			KUNIT_EXPECT_EQ_MSG(test, wc[i].status, known[row].status, "of %d", status);
			KUNIT_EXPECT_EQ_MSG(test, wc[i].vendor_err, known[row].vendor, "of %d",
					    status);
			KUNIT_EXPECT_PTR_EQ(test, wc[i].qp, f->a);
		}
	}
}

static void a_full_cq_is_read_in_order_on_every_lap(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ib_wc *wc = hca_test_alloc(test, (CQ_DEPTH + 1) * sizeof(*wc));

	for (int lap = 0; lap < 4; lap++) {
		for (int i = 0; i < CQ_DEPTH; i++) {
			struct ib_qp *qp = i % 2 ? f->b : f->a;

			KUNIT_ASSERT_EQ(test, fake_recv(qp, i), 0);
			fake_done(CQN, qp->qp_num, RECV, lap * DEPTH + i / 2, 0);
		}
		wc[3].wr_id = U64_MAX;
		KUNIT_EXPECT_EQ(test, ib_poll_cq(f->cq, 0, wc), 0);
		KUNIT_ASSERT_EQ(test, ib_poll_cq(f->cq, 3, wc), 3);
		KUNIT_EXPECT_EQ(test, wc[3].wr_id, U64_MAX);
		KUNIT_ASSERT_EQ(test, ib_poll_cq(f->cq, CQ_DEPTH - 2, wc + 3), CQ_DEPTH - 3);
		for (int i = 0; i < CQ_DEPTH; i++) {
			KUNIT_EXPECT_EQ(test, wc[i].wr_id, i);
			KUNIT_EXPECT_PTR_EQ(test, wc[i].qp, i % 2 ? f->b : f->a);
		}
	}
}

static void a_completion_retires_the_sends_before_it(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = 0; i < DEPTH; i++)
		KUNIT_ASSERT_EQ(test, fake_send(f->a, i, ERDMA_MAX_SEND_SGE), 0);
	fake_done(CQN, 2, SEND, 2 * ERDMA_SQE_MAX_BLOCKS, 0);
	fake_expect_wc(test, f->cq, 2, IB_WC_SUCCESS);
	fake_expect_no_wc(test, f->cq);

	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, fake_send(f->a, i, ERDMA_MAX_SEND_SGE), 0);
	KUNIT_EXPECT_EQ(test, fake_send(f->a, 9, ERDMA_MAX_SEND_SGE), -ENOMEM);
}

/* Chains of three-block requests take the send index round, and leave it inside one. */
static void send_indices_wrap_at_16_bits(struct kunit *test)
{
	enum { CHAIN = 64, BLOCKS = 3 };
	struct ib_send_wr *wrs = hca_test_alloc(test, CHAIN * sizeof(*wrs));
	struct fixture *f = test->priv;
	struct ib_qp *qp = ready_qp(test, IB_QPT_RC, f->cq, CHAIN);
	struct ib_sge sges[4] = {};

	for (int i = 0; i < CHAIN; i++)
		wrs[i] = (struct ib_send_wr) { .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = 4,
					       .next = i + 1 < CHAIN ? &wrs[i + 1] : NULL };

	for (u32 end = CHAIN * BLOCKS; end < BIT(16) + 3 * CHAIN * BLOCKS; end += CHAIN * BLOCKS) {
		wrs[CHAIN - 1].wr_id = end;
		KUNIT_ASSERT_EQ(test, ib_post_send(qp, wrs, NULL), 0);
		KUNIT_ASSERT_EQ(test, fake.sq[qp->qp_num].doorbell,
				(u64)qp->qp_num << 32 | (u16)end);
		fake_done(CQN, qp->qp_num, SEND, end - BLOCKS, 0);
		fake_expect_wc(test, f->cq, end, IB_WC_SUCCESS);
	}
}

static void an_entry_that_names_no_request_is_skipped(struct kunit *test)
{
	static const struct { u32 qpn; u8 queue; u16 index; } bad[] = {
		{ 0, SEND, 1 }, { 9, SEND, 1 }, { U32_MAX, RECV, 0 },	/* no such QP */
		{ BIT(20) | 2, SEND, 1 }, { BIT(31) | 2, RECV, 0 },
		{ 5, SEND, 0 }, { 5, RECV, 0 },				/* another CQ's */
		{ 2, ERDMA_QUEUE_CMD, 1 }, { 2, 3, 0 }, { 2, 0xff, 0 },	/* no such queue */
		{ 3, SEND, 0 }, { 3, RECV, 0 },				/* nothing posted */
		{ 2, SEND, 0 },						/* completed before */
		{ 2, SEND, 2 }, { 2, SEND, 4 },				/* inside a request */
		{ 2, SEND, 5 }, { 2, SEND, 17 }, { 2, SEND, U16_MAX },	/* not posted yet */
		{ 2, RECV, 1 },
	};
	struct ib_qp *stranger = ready_qp(test, IB_QPT_RC, fake_cq(test, 4), DEPTH);
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, fake_send(stranger, 50, 1) ?: fake_recv(stranger, 51), 0);
	KUNIT_ASSERT_EQ(test, fake_send(f->a, 1, 1) ?: fake_send(f->a, 2, 6) ?: fake_recv(f->a, 3),
			0);
	fake_done(CQN, 2, SEND, 0, 0);
	fake_expect_wc(test, f->cq, 1, IB_WC_SUCCESS);

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		struct ib_wc wc;

		fake_done(CQN, bad[i].qpn, bad[i].queue, bad[i].index, 0);
		KUNIT_EXPECT_EQ_MSG(test, ib_poll_cq(f->cq, 1, &wc), 0, "entry %d", i);
	}

	/* One call gets past a bad entry to the good one behind it. */
	fake_done(CQN, 9, SEND, 0, 0);
	fake_done(CQN, 2, SEND, 1, 0);
	fake_done(CQN, 2, RECV, 0, 0);
	fake_expect_wc(test, f->cq, 2, IB_WC_SUCCESS);
	fake_expect_wc(test, f->cq, 3, IB_WC_SUCCESS);
}

static void an_earlier_request_is_not_found_inside_a_later_one(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, fake_send(f->a, 1, 1) ?: fake_send(f->a, 2, 1), 0);
	KUNIT_ASSERT_EQ(test, fake_move(f->a, IB_QPS_RESET), 0);
	fake_connect(test, f->a, IB_QPS_RTS);

	KUNIT_ASSERT_EQ(test, fake_send(f->a, 3, ERDMA_MAX_SEND_SGE), 0);
	fake_done(CQN, 2, SEND, 1, 0);
	fake_done(CQN, 2, SEND, 0, 0);
	fake_expect_wc(test, f->cq, 3, IB_WC_SUCCESS);
}

static void a_repeated_flush_completes_nothing_twice(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, fake_send(f->a, 1, 1) ?: fake_recv(f->a, 2), 0);
	for (int round = 0; round < 2; round++) {
		fake_done(CQN, 2, SEND, 0, ERDMA_STATUS_FLUSHED);
		fake_done(CQN, 2, RECV, 0, ERDMA_STATUS_FLUSHED);
	}
	fake_expect_wc(test, f->cq, 1, IB_WC_WR_FLUSH_ERR);
	fake_expect_wc(test, f->cq, 2, IB_WC_WR_FLUSH_ERR);

	/* In a full ring, the repeat has the place of the newest receive. */
	KUNIT_ASSERT_EQ(test, fake_send(f->a, 3, 1), 0);
	for (int i = 0; i < DEPTH; i++)
		KUNIT_ASSERT_EQ(test, fake_recv(f->a, 4), 0);
	fake_expect_no_wc(test, f->cq);
	KUNIT_EXPECT_FALSE(test, erdma_has_failed(to_erdma_dev(fake.ibdev)));
}

/* Polling meets the bad entry, and requests 1 and 2 then come back flushed. */
static void expect_halt_to_flush_both(struct kunit *test, struct ib_cq *cq)
{
	struct ib_wc wc[2];
	int count;

	count = ib_poll_cq(cq, 2, wc);
	fake_await_halt(test);

	KUNIT_ASSERT_EQ(test, count + ib_poll_cq(cq, 2 - count, wc + count), 2);
	for (int i = 0; i < 2; i++) {
		KUNIT_EXPECT_EQ(test, wc[i].wr_id, i + 1);
		KUNIT_EXPECT_EQ(test, wc[i].status, IB_WC_WR_FLUSH_ERR);
	}
}

static void a_receive_out_of_order_halts_the_device(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, fake_recv(f->a, 1) ?: fake_recv(f->a, 2), 0);
	fake_done(CQN, 2, RECV, 1, 0);
	expect_halt_to_flush_both(test, f->cq);
}

static struct ib_qp *signalling_qp(struct kunit *test, enum ib_qp_type type, struct ib_cq *cq)
{
	struct ib_qp_init_attr attr = fake_qp_attr(type, cq, DEPTH);
	struct ib_qp *qp;

	attr.sq_sig_type = IB_SIGNAL_ALL_WR;
	qp = fake_try_qp(test, &attr, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	fake_connect(test, qp, IB_QPS_RTS);
	return qp;
}

static void a_skipped_signalled_send_halts_the_device(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ib_qp *qp = signalling_qp(test, IB_QPT_RC, f->cq);

	KUNIT_ASSERT_EQ(test, fake_send(qp, 1, 1) ?: fake_send(qp, 2, 1), 0);
	fake_done(CQN, qp->qp_num, SEND, 1, 0);
	expect_halt_to_flush_both(test, f->cq);
}

static void a_management_datagram_cannot_stay_outstanding(struct kunit *test)
{
	struct rdma_ah_attr path = fake_path();
	struct fixture *f = test->priv;
	struct ib_ud_wr wr = {
		.wr = { .wr_id = 7, .opcode = IB_WR_SEND },
		.ah = fake_try_ah(test, &path, RDMA_CREATE_AH_SLEEPABLE),
	};
	struct ib_qp *qp;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, wr.ah);
	erdma_fake_timeout_ms = 20;
	qp = signalling_qp(test, IB_QPT_GSI, f->cq);
	msleep(100);
	KUNIT_ASSERT_FALSE(test, erdma_has_failed(to_erdma_dev(qp->device)));

	KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr.wr, NULL), 0);
	fake_await_halt(test);
	fake_expect_wc(test, f->cq, 7, IB_WC_WR_FLUSH_ERR);
}

/* In a full ring, from every position, so that the entries that stay move across the wrap. */
static void a_destroyed_qps_entries_vanish(struct kunit *test)
{
	struct fixture *f = test->priv;
	u16 next = 0;

	for (int round = 0; round < CQ_DEPTH; round++) {
		struct ib_qp *doomed = ready_qp(test, IB_QPT_RC, f->cq, DEPTH);

		for (int i = 0; i < CQ_DEPTH / 2; i++) {
			bool send = i % 2;

			KUNIT_ASSERT_EQ(test, fake_recv(f->a, i), 0);
			KUNIT_ASSERT_EQ(test,
					send ? fake_send(doomed, 99, 1) : fake_recv(doomed, 99), 0);
			fake_done(CQN, 2, RECV, next++, 0);
			fake_done(CQN, doomed->qp_num, send ? SEND : RECV, i / 2, 0);
		}
		fake_destroy(test, doomed);
		for (int i = 0; i < CQ_DEPTH / 2; i++)
			fake_expect_wc(test, f->cq, i, IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, ib_req_notify_cq(f->cq, IB_CQ_NEXT_COMP |
						       IB_CQ_REPORT_MISSED_EVENTS), 0);

		KUNIT_ASSERT_EQ(test, fake_recv(f->a, 7), 0);
		fake_done(CQN, 2, RECV, next++, 0);
		fake_expect_wc(test, f->cq, 7, IB_WC_SUCCESS);
	}
}

/* The QP was the last one to be polled, so a pointer to it may have been kept. */
static void a_late_entry_finds_no_destroyed_qp(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (int i = 0; i < 2; i++)
		KUNIT_ASSERT_EQ(test, fake_send(f->a, 1, 1) ?: fake_recv(f->a, 2), 0);
	fake_done(CQN, 2, SEND, 0, 0);
	fake_done(CQN, 2, RECV, 0, 0);
	fake_expect_wc(test, f->cq, 1, IB_WC_SUCCESS);
	fake_expect_wc(test, f->cq, 2, IB_WC_SUCCESS);

	fake_destroy(test, f->a);
	fake_done(CQN, 2, SEND, 1, 0);
	fake_done(CQN, 2, RECV, 1, 0);
	fake_expect_no_wc(test, f->cq);
}

static void a_halt_flushes_what_is_outstanding(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct fake_events *events = f->cq->cq_context;
	u64 last[2] = { 11, 19 }, seen = 0;
	struct ib_wc wc;

	for (int i = 0; i < 4; i++)
		KUNIT_ASSERT_EQ(test, fake_send(f->a, 10 + i, 2 * i) ?: fake_recv(f->b, 20 + i), 0);
	fake_done(CQN, 2, SEND, 1, 0);
	ib_req_notify_cq(f->cq, IB_CQ_NEXT_COMP);

	erdma_fail(to_erdma_dev(fake.ibdev), "test");
	fake_await_halt(test);
	FAKE_AWAIT(test, READ_ONCE(events->completions));

	/* What really completed comes first, and then each queue in its own order. */
	fake_expect_wc(test, f->cq, 11, IB_WC_SUCCESS);
	for (; seen < 10 && ib_poll_cq(f->cq, 1, &wc); seen++) {
		bool recv = wc.qp == f->b;

		KUNIT_EXPECT_EQ(test, wc.wr_id, ++last[recv]);
		KUNIT_EXPECT_EQ(test, wc.status, IB_WC_WR_FLUSH_ERR);
	}
	KUNIT_EXPECT_EQ(test, last[0], 13);
	KUNIT_EXPECT_EQ(test, last[1], 23);
}

/* These are the steps of ib_drain_qp(). */
static void a_halted_qp_can_be_drained(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct fake_events *events = f->cq->cq_context;

	erdma_fail(to_erdma_dev(fake.ibdev), "test");
	fake_await_halt(test);
	ib_req_notify_cq(f->cq, IB_CQ_NEXT_COMP);

	KUNIT_EXPECT_EQ(test, fake_move(f->a, IB_QPS_ERR), 0);
	KUNIT_ASSERT_EQ(test, fake_send(f->a, 1, 0), 0);
	FAKE_AWAIT(test, READ_ONCE(events->completions));
	fake_expect_wc(test, f->cq, 1, IB_WC_WR_FLUSH_ERR);

	KUNIT_ASSERT_EQ(test, fake_recv(f->a, 2), 0);
	KUNIT_EXPECT_GT(test, ib_req_notify_cq(f->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS),
			0);
	fake_expect_wc(test, f->cq, 2, IB_WC_WR_FLUSH_ERR);
	fake_expect_no_wc(test, f->cq);
	KUNIT_EXPECT_EQ(test, fake.sq[2].rung + fake.rq[2].rung + fake.cq[CQN].rung, 0);
}

static struct kunit_case poll_cases[] = {
	KUNIT_CASE(receives_are_decoded),
	KUNIT_CASE(an_impossible_receive_is_an_error),
	KUNIT_CASE(every_status_is_translated),
	KUNIT_CASE(a_full_cq_is_read_in_order_on_every_lap),
	KUNIT_CASE(a_completion_retires_the_sends_before_it),
	KUNIT_CASE(send_indices_wrap_at_16_bits),
	KUNIT_CASE(an_entry_that_names_no_request_is_skipped),
	KUNIT_CASE(an_earlier_request_is_not_found_inside_a_later_one),
	KUNIT_CASE(a_repeated_flush_completes_nothing_twice),
	KUNIT_CASE(a_receive_out_of_order_halts_the_device),
	KUNIT_CASE(a_skipped_signalled_send_halts_the_device),
	KUNIT_CASE(a_management_datagram_cannot_stay_outstanding),
	KUNIT_CASE(a_destroyed_qps_entries_vanish),
	KUNIT_CASE(a_late_entry_finds_no_destroyed_qp),
	KUNIT_CASE(a_halt_flushes_what_is_outstanding),
	KUNIT_CASE(a_halted_qp_can_be_drained),
	{}
};

FAKE_SUITE(erdma_poll, poll_init, poll_cases);
