// SPDX-License-Identifier: GPL-2.0-only
/* QP states and lifetime. */
#include <errno.h>

#include "rig.h"

static void bad_numbers_attributes_and_moves(void)
{
	struct roce_qp_attr bad[] = { rig->attr, rig->attr, rig->attr, rig->attr, rig->attr };
	struct roce_engine *engine = a->host->engine;

	connect_pair(a, b);
	CHECK(!roce_qp_create(engine, a->qpn, ROCE_QP_RC, &rig->attr, a) && errno == EEXIST);
	CHECK(!roce_qp_create(engine, 0, ROCE_QP_RC, &rig->attr, a) && errno == EINVAL);
	CHECK(!roce_qp_create(engine, 1 << 24, ROCE_QP_RC, &rig->attr, a) && errno == EINVAL);

	bad[0].mtu = 1500;
	bad[1].window = 0;
	bad[2].max_dest_rd_atomic = ROCE_MAX_RD_ATOMIC + 1;
	bad[3].min_rnr_timer = 32;
	roce_gid_from_ipv4(bad[4].av.sgid, (uint8_t []){ 192, 0, 2, 1 });
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_ERROR, &bad[i]), -EINVAL);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_RTR, &rig->attr), -EINVAL);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_SQE, NULL), -EINVAL);
	CHECK_EQ(state_of(a), ROCE_QP_RTS);
	CHECK_EQ(roce_qp_attr(a->qp)->dest_qpn, b->qpn);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_ERROR, NULL), 0);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_RTS, NULL), -EINVAL);
}

static void path_mtu_from_ethernet_mtu(void)
{
	CHECK_EQ(roce_path_mtu(0), 256);
	CHECK_EQ(roce_path_mtu(1119), 512);
	CHECK_EQ(roce_path_mtu(1120), 1024);
	CHECK_EQ(roce_path_mtu(4096), 2048);
	CHECK_EQ(roce_path_mtu(9000), 4096);
}

static void rtr_receives_but_does_not_send(void)
{
	connect_to(a, b, ROCE_QP_RTS);
	connect_to(b, a, ROCE_QP_INIT);
	post_send(a, request(ROCE_OP_READ, 0, 0, 8));
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8));
	post_send(b, request(ROCE_OP_WRITE, 0, 0, 8));
	run_for(MSEC);
	CHECK_EQ(b->host->count->drop_state, 2);
	connect_to(b, a, ROCE_QP_RTR);
	run();
	CHECK_EQ(a->scq_written, 2);
	CHECK_EQ(b->sq_fetched, 0);
	CHECK_EQ(b->events[ROCE_EVENT_ESTABLISHED], 1);
	connect_to(b, a, ROCE_QP_RTS);
	run();
	SENT(b, ROCE_WC_SUCCESS);
	CHECK_EQ(roce_qp_status(b->qp).rq_psn, 2);
}

static void drain_finishes_only_what_has_started(void)
{
	struct roce_send_wr fenced = request(ROCE_OP_WRITE, 0, 0, 8);

	fenced.flags |= ROCE_SEND_FENCE;
	connect_pair(a, b);
	rig->lose = 1;
	post_send(a, request(ROCE_OP_READ, 0, 0, 5000));
	post_send(a, fenced);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_SQD, NULL), 0);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8));
	CHECK(roce_qp_status(a->qp).draining && !a->events[ROCE_EVENT_SQ_DRAINED]);
	run();
	CHECK_EQ(a->scq_written, 1);
	CHECK_EQ(a->events[ROCE_EVENT_SQ_DRAINED], 1);
	CHECK(!roce_qp_status(a->qp).draining);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_RTS, NULL), 0);
	run();
	CHECK_EQ(a->scq_written, 3);
	CHECK_EQ(state_of(a), ROCE_QP_RTS);
}

static void error_flushes_everything_once(void)
{
	struct roce_packet start = { .kind = ROCE_KIND_SEND, .shape = ROCE_FIRST };
	struct roce_send_wr wr = request(ROCE_OP_WRITE, 0, 0, 8);

	start.payload_len = rig->attr.mtu;
	wr.flags = 0;
	connect_pair(a, b);
	for (int i = 0; i < 500; i++) {
		post_send(a, wr);
		post_recv(a, 0, 4096);
	}
	/* The first receive is half filled. */
	inject(a, start);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_ERROR, NULL), 0);
	CHECK_EQ(a->scq_written + a->rcq_written, 1000);
	post_recv(a, 0, 8);
	post_send(a, wr);
	roce_qp_kick(a->qp);
	run();
	for (int i = 0; i <= 500; i++) {
		CHECK_EQ(SENT(a, ROCE_WC_FLUSH_ERR)->id, i);
		CHECK_EQ(RECEIVED(a, ROCE_WC_FLUSH_ERR)->id, i);
	}
	CHECK_EQ(a->scq_written + a->rcq_written, 1002);
	CHECK_EQ(a->events[ROCE_EVENT_FAILED], 0);
}

static void reset_forgets_and_can_connect_again(void)
{
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 500000));
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_RESET, NULL), 0);
	run();
	CHECK_EQ(roce_qp_modify(b->qp, ROCE_QP_RESET, NULL), 0);
	CHECK_EQ(a->scq_written, 0);
	rig->attr.sq_psn = 777;
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8));
	run();
	CHECK_EQ(SENT(a, ROCE_WC_SUCCESS)->psn, 777);
}

static void destroy_under_traffic(void)
{
	connect_pair(a, b);
	connect_pair(a + 1, b + 1);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 500000));
	post_send(b, request(ROCE_OP_READ, 0, 0, 500000));
	post_send(a + 1, request(ROCE_OP_WRITE, 600000, 600000, 500000));
	a->host->wire_full = true;
	run_for(MSEC);
	roce_qp_destroy(a->qp);
	a->host->wire_full = false;
	roce_run(a->host->engine);
	run();
	CHECK_EQ(a->scq_written, 0);
	SENT(b, ROCE_WC_RETRY_EXC_ERR);
	SENT(a + 1, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 600000, b, 600000, 500000));
}

const struct test state_tests[] = {
	TEST(bad_numbers_attributes_and_moves),
	TEST(path_mtu_from_ethernet_mtu),
	TEST(rtr_receives_but_does_not_send),
	TEST(drain_finishes_only_what_has_started),
	TEST(error_flushes_everything_once),
	TEST(reset_forgets_and_can_connect_again),
	TEST(destroy_under_traffic),
	{}
};
