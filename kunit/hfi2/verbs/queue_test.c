// SPDX-License-Identifier: GPL-2.0-only
/* Full send queues, the order between PIO and SDMA, and QPs that stop in the midst of it. */

#include "fabric.h"

static struct fabric_end *const a = &fabric.a, *const b = &fabric.b;

static void post_both_sizes(struct kunit *test)
{
	fabric_connect(IB_QPT_UC);
	for (int i = 0; i < 4; i++) {
		fabric_receive(b, i, 0, 1000);
		fabric_post(i, IB_WR_SEND, 0, i % 2 ? 1000 - i : 10 + i);
	}
	fabric_settle();

	for (int i = 0; i < 4; i++)
		KUNIT_EXPECT_EQ(test, fabric_expect(b, i, IB_WC_SUCCESS).byte_len,
				i % 2 ? 1000 - i : 10 + i);
	KUNIT_EXPECT_FALSE(test, fabric.log[0].by_dma);
	KUNIT_EXPECT_TRUE(test, fabric.log[1].by_dma);
}

static void pio_does_not_pass_sdma(struct kunit *test)
{
	post_both_sizes(test);
}

static void sdma_does_not_pass_pio(struct kunit *test)
{
	fabric.dma_first = true;
	post_both_sizes(test);
}

static void the_limit_on_qps_is_met_before_rdmavt_looks(struct kunit *test)
{
	struct rvt_dev_info *rdi = &fabric.dev->rdi;
	struct rvt_qp *qp = kunit_kzalloc(test, sizeof(*qp), GFP_KERNEL);

	fabric_connect(IB_QPT_RC);
	rdi->dparms.props.max_qp = 3;
	for (int round = 0; round < 2; round++) {
		qp->priv = rdi->driver_f.qp_priv_alloc(rdi, qp);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp->priv);
		KUNIT_EXPECT_EQ(test, PTR_ERR(rdi->driver_f.qp_priv_alloc(rdi, qp)), -ENOMEM);
		rdi->driver_f.qp_priv_free(rdi, qp);
	}
}

static void a_message_goes_through_a_queue_of_one(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.room = 1;
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 40000);
	fabric_post(2, IB_WR_RDMA_READ, 40000, 20000);
	fabric_settle();

	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(a, 2, IB_WC_SUCCESS);
	fabric_expect_copied(0, 60000);
	KUNIT_EXPECT_EQ(test, fabric_port(a)->rvp.n_rc_resends, 0);
}

static void a_completion_waits_for_sdma(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 1000);
	/* As if this were a retry, and the answer to the first try came late. */
	fabric_inject(a, "0002 0001 0007 0002  1140 8001 00000002 00000100  00000001", 0);
	fabric_expect_nothing(a);

	fabric_settle();
	fabric_expect(a, 1, IB_WC_SUCCESS);
}

static void a_flush_waits_for_sdma(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 1000);
	fabric_move(a, IB_QPS_ERR);
	fabric_post(2, IB_WR_RDMA_WRITE, 0, 0);
	fabric_idle();
	fabric_expect_nothing(a);

	fabric_settle();
	fabric_expect(a, 1, IB_WC_WR_FLUSH_ERR);
	fabric_expect(a, 2, IB_WC_WR_FLUSH_ERR);
}

static void stall(void)
{
	fabric.room = 2;
	for (int i = 0; i < 4; i++)
		fabric_post(i, IB_WR_RDMA_WRITE, 0, 8);
	KUNIT_ASSERT_FALSE(fabric.test, list_empty(&fabric.q.waiters));
}

static void a_stalled_qp_is_flushed_at_once(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	stall();
	hfi2_verbs_fail(fabric.dev);
	fabric_idle();

	for (int i = 0; i < 4; i++)
		fabric_expect(a, i, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_TRUE(test, list_empty(&fabric.q.waiters));
}

static void a_stalled_qp_is_reset_at_once_and_works_again(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	stall();
	fabric_move(a, IB_QPS_RESET);
	KUNIT_EXPECT_TRUE(test, list_empty(&fabric.q.waiters));

	fabric.drop = 0x3;
	fabric_settle();
	for (enum ib_qp_state state = IB_QPS_INIT; state <= IB_QPS_RTS; state++)
		fabric_move(a, state);
	fabric_post(9, IB_WR_RDMA_WRITE, 0, 2000);
	fabric_settle();
	fabric_expect(a, 9, IB_WC_SUCCESS);
	fabric_expect_copied(0, 2000);
}

static void traffic_outlasts_a_link_that_flaps(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.link_down = true;
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 3000);
	fabric_expire(a);
	fabric.link_down = false;
	fabric_expire(a);

	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect_copied(0, 3000);
}

static void a_receiver_that_leaves_still_acknowledges(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 8);
	fabric_post(1, IB_WR_SEND, 0, 8);
	KUNIT_ASSERT_TRUE(test, fabric_step());
	fabric_expect(b, 10, IB_WC_SUCCESS);
	hca_destroy_qp(test, b->qp);
	b->qp = NULL;
	fabric_settle();

	fabric_expect(a, 1, IB_WC_SUCCESS);
}

static void draining_finishes_only_what_has_begun(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.room = 1;
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 3000);
	fabric_post(2, IB_WR_RDMA_WRITE, 0, 8);
	fabric_move(a, IB_QPS_SQD);
	KUNIT_EXPECT_TRUE(test, fabric_qp(a)->s_draining);
	fabric_settle();

	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect_nothing(a);
	KUNIT_EXPECT_FALSE(test, fabric_qp(a)->s_draining);

	fabric_move(a, IB_QPS_RTS);
	fabric_settle();
	fabric_expect(a, 2, IB_WC_SUCCESS);
}

static void a_full_cq_stops_its_qp(struct kunit *test)
{
	fabric.cq_depth = 1;
	fabric_connect(IB_QPT_UC);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	fabric_post(2, IB_WR_RDMA_WRITE, 0, 8);
	fabric_idle();

	KUNIT_EXPECT_EQ(test, fabric_qp(a)->state, IB_QPS_ERR);
}

static void connections_follow_the_ports_tables(struct kunit *test)
{
	fabric_connect(IB_QPT_UC);
	fabric_post(1, IB_WR_SEND, 0, 0);
	fabric_port(a)->pkeys[0] = 0x0001;
	hfi2_verbs_port_changed(fabric_port(a));
	fabric_post(2, IB_WR_SEND, 0, 0);
	fabric_settle();
	fabric_expect_packet(1, 0, "0002 0002 0006 0001  2440 0001 00000004 00000101");

	hfi2_verbs_fail_sl(fabric_port(a), 1);
	KUNIT_EXPECT_EQ(test, fabric_qp(a)->state, IB_QPS_RTS);
	hfi2_verbs_fail_sl(fabric_port(a), 0);
	KUNIT_EXPECT_EQ(test, fabric_qp(a)->state, IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, fabric_qp(b)->state, IB_QPS_RTS);
}

static struct kunit_case queue_cases[] = {
	KUNIT_CASE(pio_does_not_pass_sdma),
	KUNIT_CASE(sdma_does_not_pass_pio),
	KUNIT_CASE(the_limit_on_qps_is_met_before_rdmavt_looks),
	KUNIT_CASE(a_message_goes_through_a_queue_of_one),
	KUNIT_CASE(a_completion_waits_for_sdma),
	KUNIT_CASE(a_flush_waits_for_sdma),
	KUNIT_CASE(a_stalled_qp_is_flushed_at_once),
	KUNIT_CASE(a_stalled_qp_is_reset_at_once_and_works_again),
	KUNIT_CASE(traffic_outlasts_a_link_that_flaps),
	KUNIT_CASE(a_receiver_that_leaves_still_acknowledges),
	KUNIT_CASE(draining_finishes_only_what_has_begun),
	KUNIT_CASE(a_full_cq_stops_its_qp),
	KUNIT_CASE(connections_follow_the_ports_tables),
	{}
};

static struct kunit_suite queue_suite = {
	.name = "hfi2_qp",
	.init = fabric_init,
	.test_cases = queue_cases,
};

kunit_test_suite(queue_suite);
