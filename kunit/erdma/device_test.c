// SPDX-License-Identifier: GPL-2.0-only
/* Probe, removal and recovery. The fake bus fails any test that leaks. */

#include "fake.h"

static const struct protocol_case {
	const char *name;
	enum erdma_protocol protocol;
	u8 node_type;
	u32 first_qpn;
} protocol_cases[] = {
	{ "iwarp", ERDMA_PROTOCOL_IWARP, RDMA_NODE_RNIC, 1 },
	{ "roce", ERDMA_PROTOCOL_ROCE, RDMA_NODE_IB_CA, 2 },
};

KUNIT_ARRAY_PARAM_DESC(protocol, protocol_cases, name);

static void probe_and_remove(struct kunit *test)
{
	/* Traced, but for SET_MTU, which the in-tree driver sends only on a change. */
	static const int opcodes[] = {
		ERDMA_CMD_CREATE_EQ, ERDMA_CMD_QUERY_DEVICE, ERDMA_CMD_QUERY_FW,
		ERDMA_CMD_CONFIGURE, ERDMA_CMD_SET_MTU, ERDMA_CMD_DESTROY_EQ, FAKE_NO_COMMAND,
	};
	const struct protocol_case *c = test->param_value;
	unsigned int held;

	fake.protocol = c->protocol;
	KUNIT_ASSERT_EQ(test, fake_probe(), 0);
	KUNIT_EXPECT_EQ(test, fake.ibdev->node_type, c->node_type);
	KUNIT_EXPECT_EQ(test, fake.cmd_sq.depth, 512);
	KUNIT_EXPECT_EQ(test, fake.eq[0].depth, 128);
	KUNIT_EXPECT_EQ(test, fake.eq[1].depth, 4096);
	KUNIT_EXPECT_EQ(test, fake.aeq.depth, 4096);
	KUNIT_EXPECT_EQ(test, fake.resets, 0);

	held = hca_fake_held();
	fake_remove();
	for (int i = 0; i < ARRAY_SIZE(opcodes); i++)
		KUNIT_EXPECT_EQ(test, fake_opcode(i), opcodes[i]);
	KUNIT_EXPECT_EQ(test, fake.resets, 1);
	KUNIT_EXPECT_EQ_MSG(test, fake.held_at_reset, held, "rings were freed before the reset");
	KUNIT_EXPECT_EQ(test, fake.fatal_events, 0);
}

static void numbers_start_as_traced(struct kunit *test)
{
	const struct protocol_case *c = test->param_value;

	fake_start(test, c->protocol);
	KUNIT_EXPECT_EQ(test, fake_qp(test, IB_QPT_RC, fake_cq(test, 1), 1)->qp_num, c->first_qpn);
	KUNIT_EXPECT_EQ(test, fake.cq[1].depth, 1);
}

static void an_unknown_protocol_is_refused(struct kunit *test)
{
	fake.protocol = 2;
	KUNIT_EXPECT_EQ(test, fake_probe(), -EPROTONOSUPPORT);
	KUNIT_EXPECT_EQ(test, fake.commands, 0);
}

static void each_command_of_probe_may_be_refused(struct kunit *test)
{
	for (unsigned int n = 1; n <= 4; n++) {
		fake.refuse_in = n;
		KUNIT_ASSERT_EQ_MSG(test, fake_probe(), -EREMOTEIO, "command %u", n);
		KUNIT_EXPECT_EQ(test, fake.resets, n);
		KUNIT_EXPECT_FALSE(test, fake.master);
		KUNIT_EXPECT_EQ(test, hca_fake_held(), 0);
	}
	KUNIT_EXPECT_EQ(test, fake.registrations, 0);
}

static void each_mapping_of_probe_may_fail(struct kunit *test)
{
	unsigned int n = 0;
	int err;

	do {
		KUNIT_ASSERT_EQ(test, hca_fake_held(), 0);
		KUNIT_ASSERT_FALSE(test, fake.master);
		hca_fake.fail_in = ++n;
		err = fake_probe();
	} while (err == -ENOMEM);

	KUNIT_EXPECT_EQ(test, err, 0);
	KUNIT_EXPECT_NE_MSG(test, hca_fake.fail_in, 0, "failure %u went unnoticed", n);
	KUNIT_EXPECT_GT(test, n, 1);
}

static void a_running_device_is_reset_first(struct kunit *test)
{
	fake_leave_running();
	KUNIT_ASSERT_EQ(test, fake_probe(), 0);
	KUNIT_EXPECT_EQ(test, fake.resets, 1);
	KUNIT_EXPECT_FALSE_MSG(test, fake.master_at_reset, "it could write to its old rings");
}

static const struct destroy_case {
	const char *name;
	enum erdma_opcode opcode;
} destroy_cases[] = {
	{ "cq", ERDMA_CMD_DESTROY_CQ },
	{ "qp", ERDMA_CMD_DESTROY_QP },
	{ "mr", ERDMA_CMD_DEREG_MR },
};

KUNIT_ARRAY_PARAM_DESC(destroy, destroy_cases, name);

static void memory_outlives_a_refused_destroy(struct kunit *test)
{
	const struct destroy_case *c = test->param_value;
	unsigned int held;
	void *object;

	fake_start(test, ERDMA_PROTOCOL_ROCE);
	if (c->opcode == ERDMA_CMD_DESTROY_CQ)
		object = fake_cq(test, 4);
	else if (c->opcode == ERDMA_CMD_DESTROY_QP)
		object = fake_qp(test, IB_QPT_RC, fake_cq(test, 4), 4);
	else
		object = fake_keep_mr(test,
				      fake.ibdev->ops.alloc_mr(fake.pd, IB_MR_TYPE_MEM_REG, 8));
	held = hca_fake_held();

	fake.refuse = c->opcode;
	fake_destroy(test, object);
	KUNIT_EXPECT_EQ(test, fake.held_at_reset, held);
	KUNIT_EXPECT_LT(test, hca_fake_held(), held);
	fake_await_halt(test);
}

static void a_failed_device_is_replaced(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, fake_probe(), 0);
	fake.refuse = ERDMA_CMD_DESTROY_CQ;
	fake_destroy(test, fake_cq(test, 4));
	fake.refuse = FAKE_NO_COMMAND;
	fake_await_halt(test);

	complete_all(&fake.consumers_gone);
	FAKE_AWAIT(test, READ_ONCE(fake.registrations) == 2);
	KUNIT_EXPECT_EQ(test, fake_cq(test, 8)->cqe, 8);
	KUNIT_EXPECT_EQ(test, fake.cq[1].depth, 8);
}

static struct kunit_case device_cases[] = {
	KUNIT_CASE_PARAM(probe_and_remove, protocol_gen_params),
	KUNIT_CASE_PARAM(numbers_start_as_traced, protocol_gen_params),
	KUNIT_CASE(an_unknown_protocol_is_refused),
	KUNIT_CASE(each_command_of_probe_may_be_refused),
	KUNIT_CASE(each_mapping_of_probe_may_fail),
	KUNIT_CASE(a_running_device_is_reset_first),
	KUNIT_CASE_PARAM(memory_outlives_a_refused_destroy, destroy_gen_params),
	KUNIT_CASE(a_failed_device_is_replaced),
	{}
};

FAKE_SUITE(erdma_device, fake_init, device_cases);
