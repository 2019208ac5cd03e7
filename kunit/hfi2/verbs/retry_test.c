// SPDX-License-Identifier: GPL-2.0-only
/* RC on a cable that loses, repeats and reorders packets. */

#include "fabric.h"

static struct fabric_end *const a = &fabric.a, *const b = &fabric.b;

static void a_gap_gets_one_nak(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.drop = BIT(1);
	fabric.dma_first = true;
	fabric_post(1, IB_WR_RDMA_WRITE, 100, 4 * FABRIC_MTU);
	fabric_settle();

	fabric_expect_packet(4, 0, "0002 0001 0007 0002  1140 8001 00000002 00000101  60000000");
	fabric_expect_packet(5, 1024, "0002 0002 0106 0001  0740 8001 00000004 00000101");
	KUNIT_EXPECT_EQ(test, fabric.count, 9);
	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect_copied(100, 4 * FABRIC_MTU);
}

static void a_lost_ack_delivers_nothing_twice(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 8);
	fabric_receive(b, 11, 8, 8);
	fabric.drop = BIT(1);
	fabric_post(1, IB_WR_SEND, 0, 8);
	fabric_settle();
	fabric_expect_nothing(a);

	fabric_expire(a);
	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(b, 10, IB_WC_SUCCESS);
	fabric_expect_nothing(b);
	KUNIT_EXPECT_EQ(test, fabric_port(a)->rvp.n_rc_timeouts, 1);

	/* The timer is left to run out, which is no timeout. */
	fabric_expire(a);
	KUNIT_EXPECT_EQ(test, fabric_port(a)->rvp.n_rc_timeouts, 1);
	KUNIT_EXPECT_EQ(test, fabric.count, 4);
}

static void a_timer_that_is_early_starts_again(struct kunit *test)
{
	struct rvt_qp *qp;

	fabric_connect(IB_QPT_RC);
	qp = fabric_qp(a);
	fabric.drop = BIT(0);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	KUNIT_ASSERT_TRUE(test, timer_delete_sync(&qp->s_timer));
	qp->s_timer.function(&qp->s_timer);
	fabric_settle();
	KUNIT_EXPECT_EQ(test, fabric.count, 1);

	fabric_expire(a);
	fabric_expect(a, 1, IB_WC_SUCCESS);
}

static void a_read_resumes_at_the_lost_response(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.drop = BIT(2);
	fabric.dma_first = true;
	fabric_post(1, IB_WR_RDMA_READ, 0, 4000);
	fabric_settle();

	fabric_expect_packet(5, 0, "0002 0002 000a 0001  0c40 8001 00000004 80000101"
			     "0000000070000400 ........ 00000ba0");
	fabric_expect_packet(6, 1024, "0002 0001 0107 0002  0d40 8001 00000002 00000101  00000001");
	KUNIT_EXPECT_EQ(test, fabric.count, 9);
	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect_copied(0, 4000);
}

static void an_atomic_runs_once(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	*(u64 *)b->memory = 5;
	fabric.drop = BIT(2);
	fabric_atomic(1, IB_WR_ATOMIC_FETCH_AND_ADD, 0, 1, 0);
	fabric_post(2, IB_WR_RDMA_WRITE, 8, 8);
	/* The write's ACK shows that the original is lost, so no timer is needed. */
	fabric_settle();

	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(a, 2, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, fabric_port(a)->rvp.n_rdma_seq, 1);
	KUNIT_EXPECT_EQ(test, *(u64 *)a->memory, 5);
	KUNIT_EXPECT_EQ(test, *(u64 *)b->memory, 6);
}

static void retries_run_out(struct kunit *test)
{
	fabric.attr.retry_cnt = 2;
	fabric_connect(IB_QPT_RC);
	fabric.drop = U64_MAX;
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	fabric_post(2, IB_WR_RDMA_WRITE, 0, 8);
	fabric_settle();
	fabric_expire(a);
	fabric_expire(a);
	fabric_expect_nothing(a);

	fabric_expire(a);
	KUNIT_EXPECT_EQ(test, fabric.count, 6);
	fabric_expect(a, 1, IB_WC_RETRY_EXC_ERR);
	fabric_expect(a, 2, IB_WC_WR_FLUSH_ERR);
}

static void a_write_waits_for_a_receive_at_its_last_packet(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_WRITE_WITH_IMM, 0, 2000);
	fabric_settle();
	fabric_expect_packet(2, 0, "0002 0001 0007 0002  1140 8001 00000002 00000101  20000000");

	/* More often than either count allows, since 7 means without end. */
	for (int i = 0; i < 10; i++)
		fabric_expire(a);
	fabric_expect_nothing(a);

	fabric_receive(b, 10, 0, 0);
	fabric_expire(a);
	fabric_expect(a, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, fabric_expect(b, 10, IB_WC_SUCCESS).byte_len, 2000);
	fabric_expect_copied(0, 2000);
}

static void rnr_retries_run_out(struct kunit *test)
{
	fabric.attr.rnr_retry = 1;
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_WRITE_WITH_IMM, 0, 8);
	fabric_settle();
	fabric_expire(a);

	KUNIT_EXPECT_EQ(test, fabric.count, 4);
	fabric_expect(a, 1, IB_WC_RNR_RETRY_EXC_ERR);
	fabric_expect_untouched(b, 0, 8);
}

static void arm(struct fabric_end *end, struct fabric_end *peer)
{
	struct ib_qp_attr attr = {
		.alt_ah_attr = fabric_address(end->port, peer->port),
		.alt_pkey_index = 3,
		.path_mig_state = IB_MIG_REARM,
	};

	KUNIT_EXPECT_EQ(fabric.test, fabric_modify(end, &attr, IB_QP_PATH_MIG_STATE), -EINVAL);
	KUNIT_ASSERT_EQ(fabric.test,
			fabric_modify(end, &attr, IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE), 0);
}

static void both_ends_move_to_the_alternate_path(struct kunit *test)
{
	fabric.attr.retry_cnt = 0;
	fabric_connect(IB_QPT_RC);
	arm(a, b);
	arm(b, a);
	fabric.drop = BIT(2);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 0);
	fabric_settle();
	fabric_post(2, IB_WR_RDMA_WRITE, 0, 0);
	fabric_settle();
	fabric_expire(a);

	fabric_expect_packet(1, 0, "0002 0001 0007 0002  1100 8001 00000002 00000100  00000001");
	fabric_expect_packet(4, 0, "0002 0001 0007 0002  1140 8002 00000002 00000101  00000002");
	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(a, 2, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, a->events, BIT(IB_EVENT_PATH_MIG));
	KUNIT_EXPECT_EQ(test, b->events, BIT(IB_EVENT_PATH_MIG));
}

#define MIX_DEPTH	12
#define MIX_SPACE	4096

/* No verb sets more than 24 bits. This puts both wraps, of 31 bits and of 32, just ahead. */
static void start_near_the_wrap(void)
{
	struct rvt_qp *qp = fabric_qp(a);

	qp->s_psn = -100;
	qp->s_next_psn = qp->s_psn;
	qp->s_last_psn = qp->s_psn - 1;
	qp->s_sending_hpsn = qp->s_last_psn;
	fabric_qp(b)->r_psn = qp->s_psn & HFI2_BTH_PSN;
}

static void post_mixed(u32 id, enum ib_wr_opcode opcode, u32 length)
{
	u32 offset = id * MIX_SPACE;

	prandom_bytes_state(&fabric.random, a->memory + offset, MIX_SPACE);
	if (opcode == IB_WR_SEND || opcode == IB_WR_RDMA_WRITE_WITH_IMM)
		fabric_receive(b, id, offset, length);
	if (opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
		fabric_atomic(id, opcode, offset, 1, 0);
	else
		fabric_post(id, opcode, offset, length);
}

static void run_mixed(struct kunit *test, u64 *sum)
{
	static const enum ib_wr_opcode choices[] = {
		IB_WR_SEND, IB_WR_RDMA_WRITE, IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_RDMA_READ,
		IB_WR_ATOMIC_FETCH_AND_ADD,
	};
	u32 opcodes[MIX_DEPTH + 1], lengths[MIX_DEPTH + 1];
	struct rvt_qp *qp = fabric_qp(a);

	fabric.dma_first = prandom_u32_state(&fabric.random) & 1;
	fabric.room = 1 + prandom_u32_state(&fabric.random) % 32;
	fabric.unsignaled = prandom_u32_state(&fabric.random);
	for (u32 id = 1; id <= MIX_DEPTH; id++) {
		u32 dice = prandom_u32_state(&fabric.random);

		opcodes[id] = choices[dice % ARRAY_SIZE(choices)];
		lengths[id] = (dice >> 8) % (dice & BIT(31) ? MIX_SPACE + 1 : 64);
		post_mixed(id, opcodes[id], lengths[id]);
	}

	fabric_settle();
	for (int timeouts = 0; qp->s_last != qp->s_head && timeouts < 100; timeouts++)
		fabric_expire(a);

	for (u32 id = 1; id <= MIX_DEPTH; id++) {
		if (!(fabric.unsignaled & BIT(id)) || opcodes[id] == IB_WR_ATOMIC_FETCH_AND_ADD)
			fabric_expect(a, id, IB_WC_SUCCESS);
		if (opcodes[id] == IB_WR_SEND || opcodes[id] == IB_WR_RDMA_WRITE_WITH_IMM)
			KUNIT_EXPECT_EQ(test, fabric_expect(b, id, IB_WC_SUCCESS).byte_len,
					lengths[id]);
		if (opcodes[id] == IB_WR_ATOMIC_FETCH_AND_ADD)
			KUNIT_EXPECT_EQ(test, *(u64 *)(a->memory + id * MIX_SPACE), (*sum)++);
		else
			fabric_expect_copied(id * MIX_SPACE, lengths[id]);
	}
	KUNIT_ASSERT_EQ(test, qp->s_last, qp->s_head);
	fabric_expect_nothing(a);
	fabric_expect_nothing(b);
}

static void every_operation_on_a_bad_cable(struct kunit *test)
{
	u64 sum = 0;

	fabric_connect(IB_QPT_RC);
	start_near_the_wrap();
	*(u64 *)b->memory = 0;
	fabric.loss = 3;
	for (int round = 0; round < 40; round++)
		run_mixed(test, &sum);

	KUNIT_EXPECT_EQ(test, *(u64 *)b->memory, sum);
	KUNIT_EXPECT_GT(test, fabric_port(a)->rvp.n_seq_naks, 0);
	KUNIT_EXPECT_GT(test, fabric_port(a)->rvp.n_rdma_seq, 0);
	KUNIT_EXPECT_GT(test, fabric_port(b)->rvp.n_rc_dupreq, 0);
}

/* The two send queues must not cause what a bad cable does. */
static void every_operation_on_a_good_cable(struct kunit *test)
{
	u64 sum = 0;

	fabric_connect(IB_QPT_RC);
	*(u64 *)b->memory = 0;
	for (int round = 0; round < 20; round++)
		run_mixed(test, &sum);

	KUNIT_EXPECT_EQ(test, fabric_port(a)->rvp.n_rc_resends, 0);
}

static struct kunit_case retry_cases[] = {
	KUNIT_CASE(a_gap_gets_one_nak),
	KUNIT_CASE(a_lost_ack_delivers_nothing_twice),
	KUNIT_CASE(a_timer_that_is_early_starts_again),
	KUNIT_CASE(a_read_resumes_at_the_lost_response),
	KUNIT_CASE(an_atomic_runs_once),
	KUNIT_CASE(retries_run_out),
	KUNIT_CASE(a_write_waits_for_a_receive_at_its_last_packet),
	KUNIT_CASE(rnr_retries_run_out),
	KUNIT_CASE(both_ends_move_to_the_alternate_path),
	KUNIT_CASE_SLOW(every_operation_on_a_bad_cable),
	KUNIT_CASE_SLOW(every_operation_on_a_good_cable),
	{}
};

static struct kunit_suite retry_suite = {
	.name = "hfi2_retry",
	.init = fabric_init,
	.test_cases = retry_cases,
};

kunit_test_suite(retry_suite);
