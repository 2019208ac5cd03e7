// SPDX-License-Identifier: GPL-2.0-only
/*
 * RoCEv2's QP states, address handles and GIDs. Unless it says "derived", a vector
 * is what the erdma driver of Linux 7.3 sent to the model for the same verb.
 */

#include <rdma/ib_cache.h>

#include "fake.h"

#define OPS	(fake.ibdev->ops)
#define CQN	1
#define PATH	"4523010020400300 41e3010002000000 0001000000000000 000000000000ffff c0000201"

static struct ib_qp *new_qp(struct kunit *test, enum ib_qp_type type)
{
	return fake_qp(test, type, fake_cq(test, 8), 4);
}

static void expect_command_at(struct kunit *test, unsigned int number, const char *hex)
{
	hca_expect_hex(test, fake_command(number), ERDMA_CMD_SIZE, hex);
}

static void an_rc_qp_from_start_to_end(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);
	unsigned int n = fake.commands;

	fake_connect(test, qp, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, fake_move(qp, IB_QPS_SQD), 0);
	KUNIT_EXPECT_EQ(test, fake_move(qp, IB_QPS_RESET), 0);
	fake_destroy(test, qp);

	expect_command_at(test, n++, "....0300....3000 0200000100000000 01000000");
	expect_command_at(test, n++, "....0300....3000 0200000203000000 3500000000000000"
				     "5634120000000000" PATH);
	expect_command_at(test, n++, "....0300....3000 0200000300000000 0900000000000000"
				     "00000000efcdab00");
	/* This one was traced for QP 3. */
	expect_command_at(test, n++, "....0300....3000 0200000400000000 01000000");
	expect_command_at(test, n++, "....0300....3000 0200000000000000 01000000");
	expect_command_at(test, n++, "....0300....3000 0200000600000000 01000000");
	expect_command_at(test, n++, "....0200....3000 02000000");
	KUNIT_EXPECT_EQ(test, fake.commands, n);
}

static void a_ud_qp_from_start_to_ready(struct kunit *test)
{
	struct ib_qp_init_attr attr;
	struct ib_qp *qp;
	unsigned int n;

	/* The traced one was QP 4 in PD 2, on CQ 2. Dots also stand for its addresses. */
	fake.pd = fake_pd(test);
	new_qp(test, IB_QPT_RC);
	attr = fake_qp_attr(IB_QPT_UD, new_qp(test, IB_QPT_RC)->send_cq, 32);
	attr.cap.max_send_wr = 64;
	qp = fake_try_qp(test, &attr, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	fake_expect_command(test, "....0100....3000 0400800002005000 0200008002000080"
			    "................ ................ 0200000002000000 ................"
			    "................ 0000000000000000 0000000000000000 0000000000000000"
			    "0000000000000000 0000000000000000 0000000000000000 0000000001000000");

	n = fake.commands;
	fake_connect(test, qp, IB_QPS_RTS);
	expect_command_at(test, n++, "....0300....3000 0400000100000000 0300000044332211");
	expect_command_at(test, n++, "....0300....3000 0400000200000000 01000000");
	expect_command_at(test, n++, "....0300....3000 0400000300000000 09000000");
}

static void there_is_one_gsi_qp(struct kunit *test)
{
	struct ib_qp_init_attr attr = fake_qp_attr(IB_QPT_GSI, fake_cq(test, 4), 4);
	struct ib_qp *qp = fake_qp(test, IB_QPT_GSI, attr.send_cq, 4);
	const struct erdma_cmd_create_qp *cmd = fake_last(ERDMA_CMD_CREATE_QP);

	KUNIT_EXPECT_EQ(test, qp->qp_num, 1);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(cmd->type), ERDMA_QP_UD);
	KUNIT_EXPECT_EQ(test, PTR_ERR(fake_try_qp(test, &attr, NULL)), -EBUSY);
	fake_destroy(test, qp);
	KUNIT_EXPECT_EQ(test, fake_qp(test, IB_QPT_GSI, attr.send_cq, 4)->qp_num, 1);

	attr.qp_type = IB_QPT_UC;
	KUNIT_EXPECT_EQ(test, PTR_ERR(fake_try_qp(test, &attr, NULL)), -EOPNOTSUPP);
}

#define TO(state) BIT(IB_QPS_##state)

/* The moves of an RC QP that need no attribute, from the InfiniBand state diagram. */
static void only_legal_moves_reach_the_device(struct kunit *test)
{
	static const struct { enum ib_qp_state from; u32 legal; } rows[] = {
		{ IB_QPS_RESET, TO(RESET) },
		{ IB_QPS_INIT, TO(RESET) | TO(INIT) | TO(ERR) },
		{ IB_QPS_RTR, TO(RESET) | TO(ERR) },
		{ IB_QPS_RTS, TO(RESET) | TO(RTS) | TO(SQD) | TO(ERR) },
		{ IB_QPS_SQD, TO(RESET) | TO(RTS) | TO(SQD) | TO(ERR) },
		{ IB_QPS_ERR, TO(RESET) | TO(ERR) },
	};
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		for (enum ib_qp_state from = rows[i].from, to = 0; to <= IB_QPS_ERR; to++) {
			const struct erdma_cmd_modify_roce *cmd;
			bool legal = rows[i].legal & BIT(to);
			unsigned int before;

			KUNIT_ASSERT_EQ(test, fake_move(qp, IB_QPS_RESET), 0);
			fake_connect(test, qp, min(from, IB_QPS_RTS));
			if (from > IB_QPS_RTS)
				KUNIT_ASSERT_EQ(test, fake_move(qp, from), 0);

			before = fake.commands;
			KUNIT_EXPECT_EQ_MSG(test, fake_move(qp, to), legal ? 0 : -EINVAL,
					    "from %d to %d", from, to);
			KUNIT_EXPECT_EQ(test, fake.commands, before + legal);
			cmd = fake_last(ERDMA_CMD_MODIFY_QP);
			KUNIT_EXPECT_EQ(test, le32_get_bits(cmd->id, ERDMA_MODIFY_STATE),
					legal ? to : from);
		}
	}
}

static void a_refused_move_changes_nothing(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);

	fake_connect(test, qp, IB_QPS_RTS);
	KUNIT_ASSERT_EQ(test, fake_recv(qp, 1), 0);
	fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, fake_move(qp, IB_QPS_RESET), -EREMOTEIO);

	/* Neither of these would work after a reset. */
	KUNIT_EXPECT_EQ(test, fake_move(qp, IB_QPS_SQD), 0);
	fake_done(CQN, qp->qp_num, ERDMA_QUEUE_RECV, 0, 0);
	fake_expect_wc(test, qp->recv_cq, 1, IB_WC_SUCCESS);
}

static void a_kernel_qp_stops_even_if_the_device_refuses(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);

	fake_connect(test, qp, IB_QPS_RTS);
	KUNIT_ASSERT_EQ(test, fake_recv(qp, 1), 0);
	fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, fake_move(qp, IB_QPS_ERR), 0);
	fake_await_halt(test);
	fake_expect_wc(test, qp->recv_cq, 1, IB_WC_WR_FLUSH_ERR);
}

static void a_claimed_state_must_be_the_devices(struct kunit *test)
{
	struct ib_qp_attr attr = { .cur_qp_state = IB_QPS_RTS, .qp_state = IB_QPS_RTS };
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);
	unsigned int before = fake.commands;

	KUNIT_EXPECT_EQ(test, OPS.modify_qp(qp, &attr, IB_QP_STATE | IB_QP_CUR_STATE, NULL),
			-EINVAL);
	for (; before < fake.commands; before++)
		KUNIT_EXPECT_NE(test, fake_opcode(before), ERDMA_CMD_MODIFY_QP);
}

static void attributes_out_of_range_are_refused(struct kunit *test)
{
	const int rtr = IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER | IB_QP_PKEY_INDEX;
	const struct ib_qp_attr good = {
		.qp_state = IB_QPS_RTR, .ah_attr = fake_path(), .dest_qp_num = BIT(20) - 1,
		.max_dest_rd_atomic = 128, .rq_psn = U32_MAX,
	};
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);
	struct ib_qp_attr attr = good;
	unsigned int before;

	fake_connect(test, qp, IB_QPS_INIT);
	before = fake.commands;
	attr.dest_qp_num++;
	KUNIT_EXPECT_EQ(test, OPS.modify_qp(qp, &attr, rtr, NULL), -EINVAL);
	attr = good;
	attr.max_dest_rd_atomic++;
	KUNIT_EXPECT_EQ(test, OPS.modify_qp(qp, &attr, rtr, NULL), -EINVAL);
	attr = good;
	attr.pkey_index++;
	KUNIT_EXPECT_EQ(test, OPS.modify_qp(qp, &attr, rtr, NULL), -EINVAL);
	attr = good;
	KUNIT_EXPECT_EQ(test, OPS.modify_qp(qp, &attr, rtr | IB_QP_RATE_LIMIT, NULL), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, fake.commands, before);

	/* Derived. */
	KUNIT_EXPECT_EQ(test, OPS.modify_qp(qp, &attr, rtr, NULL), 0);
	fake_expect_command(test, "....0300....3000 02000002ffff0f00 3500000000000000"
				  "ffffff0000000000" PATH);
}

static void a_query_joins_the_reply_and_the_attributes(struct kunit *test)
{
	struct rdma_ah_attr path = fake_path();
	u64 *result = fake_result(ERDMA_CMD_QUERY_QP);
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	fake_connect(test, qp, IB_QPS_RTS);
	*result = 0x0003123456abcdef;
	KUNIT_ASSERT_EQ(test, OPS.query_qp(qp, &attr, ~0, &init), 0);
	fake_expect_command(test, "....1100....3000 02000000");
	KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, attr.sq_psn, 0xabcdef);
	KUNIT_EXPECT_EQ(test, attr.rq_psn, 0x123456);
	KUNIT_EXPECT_EQ(test, attr.sq_draining, 0);
	KUNIT_EXPECT_EQ(test, attr.dest_qp_num, 3);
	KUNIT_EXPECT_EQ(test, attr.max_rd_atomic, 4);
	KUNIT_EXPECT_EQ(test, attr.max_dest_rd_atomic, 8);
	KUNIT_EXPECT_EQ(test, init.cap.max_send_wr, 4);
	KUNIT_EXPECT_MEMEQ(test, &attr.ah_attr.grh.dgid, &path.grh.dgid, sizeof(path.grh.dgid));

	/* Derived. */
	*result = 0x0104000000000000;
	KUNIT_ASSERT_EQ(test, OPS.query_qp(qp, &attr, ~0, &init), 0);
	KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_SQD);
	KUNIT_EXPECT_EQ(test, attr.sq_draining, 1);
	*result = 0x0007000000000000;
	KUNIT_EXPECT_EQ(test, OPS.query_qp(qp, &attr, ~0, &init), -EPROTO);
}

static bool reflushed(u32 sq_index, u32 rq_index)
{
	unsigned int last = READ_ONCE(fake.commands) - 1;
	const struct erdma_cmd_reflush *cmd = fake_command(last);

	return fake_opcode(last) == ERDMA_CMD_REFLUSH && le32_to_cpu(cmd->qpn) == 2 &&
	       le32_to_cpu(cmd->sq_index) == sq_index && le32_to_cpu(cmd->rq_index) == rq_index;
}

static void work_posted_after_an_error_is_flushed_by_command(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);

	fake_connect(test, qp, IB_QPS_RTS);
	KUNIT_ASSERT_EQ(test, fake_move(qp, IB_QPS_ERR), 0);
	KUNIT_ASSERT_EQ(test, fake_send(qp, 1, 2), 0);
	FAKE_AWAIT(test, reflushed(2, 0));
	KUNIT_ASSERT_EQ(test, fake_recv(qp, 2), 0);
	FAKE_AWAIT(test, reflushed(2, 1));

	/* While the device lives, only it may complete them. */
	fake_expect_no_wc(test, qp->send_cq);
}

static void a_flush_that_never_comes_halts_the_device(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);

	fake_connect(test, qp, IB_QPS_RTS);
	KUNIT_ASSERT_EQ(test, fake_move(qp, IB_QPS_ERR), 0);
	/* The fake answers commands at once, so this hurries only the wait for the flush. */
	erdma_fake_timeout_ms = 20;
	KUNIT_ASSERT_EQ(test, fake_send(qp, 1, 0), 0);
	fake_await_halt(test);
	fake_expect_wc(test, qp->send_cq, 1, IB_WC_WR_FLUSH_ERR);
}

static void a_reset_forgets_requests_and_completions(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test, IB_QPT_RC);
	unsigned int before;

	fake_connect(test, qp, IB_QPS_RTS);
	KUNIT_ASSERT_EQ(test, fake_send(qp, 1, 2) ?: fake_recv(qp, 2), 0);
	KUNIT_ASSERT_EQ(test, fake_move(qp, IB_QPS_ERR), 0);
	fake_done(CQN, 2, ERDMA_QUEUE_SEND, 0, ERDMA_STATUS_FLUSHED);
	fake_done(CQN, 2, ERDMA_QUEUE_RECV, 0, ERDMA_STATUS_FLUSHED);
	KUNIT_ASSERT_EQ(test, fake_move(qp, IB_QPS_RESET), 0);
	hca_expect_hex(test, hca_fake_bus(fake.sq[2].record, 8), 8, "");
	hca_expect_hex(test, hca_fake_bus(fake.rq[2].record, 8), 8, "");

	fake_connect(test, qp, IB_QPS_RTS);
	before = fake.commands;
	KUNIT_ASSERT_EQ(test, fake_send(qp, 3, 1) ?: fake_recv(qp, 4), 0);
	KUNIT_EXPECT_EQ(test, fake.sq[2].doorbell, 0x200000001);
	KUNIT_EXPECT_EQ(test, fake.rq[2].doorbell, 0x200000001);
	fake_expect_no_wc(test, qp->send_cq);

	/* Time for a flush that must not come. */
	msleep(20);
	KUNIT_EXPECT_EQ(test, READ_ONCE(fake.commands), before);
}

static void address_handles(struct kunit *test)
{
	struct rdma_ah_attr path = fake_path(), found;
	struct ib_ah *ah;

	fake.pd = fake_pd(test);
	ah = fake_try_ah(test, &path, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ah);
	fake_expect_command(test, "....0f00....3000 0200000001000000" PATH);

	KUNIT_ASSERT_EQ(test, OPS.query_ah(ah, &found), 0);
	KUNIT_EXPECT_EQ(test, found.sl, path.sl);
	KUNIT_EXPECT_MEMEQ(test, &found.grh, &path.grh,
			   offsetofend(typeof(path.grh), traffic_class));
	KUNIT_EXPECT_MEMEQ(test, found.roce.dmac, path.roce.dmac, ETH_ALEN);

	fake_destroy(test, ah);
	fake_expect_command(test, "....1000....3000 0200000001000000");

	/* Derived: IPv6. */
	hca_unhex(test, &path.grh.dgid, sizeof(path.grh.dgid), "20010db800000000 0000000000000002");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, fake_try_ah(test, &path, RDMA_CREATE_AH_SLEEPABLE));
	fake_expect_command(test, "....0f00....3000 0200000002000000 4523110020400300"
				  "41e3010002000000 0001000020010db8 0000000000000000 00000002");
}

static void gids(struct kunit *test)
{
	struct ib_gid_attr attr = { .device = fake.ibdev, .gid_type = IB_GID_TYPE_ROCE_UDP_ENCAP };
	void *context = NULL;

	attr.index = 1;
	attr.gid = fake_path().grh.dgid;
	KUNIT_EXPECT_EQ(test, OPS.add_gid(&attr, &context), 0);
	fake_expect_command(test, "....0e00....3000 0100000000000000 000000000000ffff c0000201");

	attr.index = 2;
	hca_unhex(test, &attr.gid, sizeof(attr.gid), "20010db800000000 0000000000000001");
	KUNIT_EXPECT_EQ(test, OPS.add_gid(&attr, &context), 0);
	fake_expect_command(test, "....0e00....3000 0200010020010db8 0000000000000000 00000001");
	KUNIT_EXPECT_EQ(test, OPS.del_gid(&attr, &context), 0);
	fake_expect_command(test, "....0e00....3000 02000080");

	attr.gid_type = IB_GID_TYPE_ROCE;
	KUNIT_EXPECT_EQ(test, OPS.add_gid(&attr, &context), -EINVAL);
}

static struct kunit_case roce_cases[] = {
	KUNIT_CASE(an_rc_qp_from_start_to_end),
	KUNIT_CASE(a_ud_qp_from_start_to_ready),
	KUNIT_CASE(there_is_one_gsi_qp),
	KUNIT_CASE(only_legal_moves_reach_the_device),
	KUNIT_CASE(a_refused_move_changes_nothing),
	KUNIT_CASE(a_kernel_qp_stops_even_if_the_device_refuses),
	KUNIT_CASE(a_claimed_state_must_be_the_devices),
	KUNIT_CASE(attributes_out_of_range_are_refused),
	KUNIT_CASE(a_query_joins_the_reply_and_the_attributes),
	KUNIT_CASE(work_posted_after_an_error_is_flushed_by_command),
	KUNIT_CASE(a_flush_that_never_comes_halts_the_device),
	KUNIT_CASE(a_reset_forgets_requests_and_completions),
	KUNIT_CASE(address_handles),
	KUNIT_CASE(gids),
	{}
};

FAKE_SUITE(erdma_roce, fake_init_roce, roce_cases);
