// SPDX-License-Identifier: GPL-2.0-only
/* QP states and their contexts, errors that come as events, and flushing. */

#include "fake.h"

#define SENT		IRDMA_CQE_SEND
#define SIGNALLED	IB_SEND_SIGNALED
#define FLUSHED		(IRDMA_CQE_FAILED | IRDMA_MAJOR_FLUSHED << 16)

static const struct ib_qp_cap small = { 4, 4, 1, 1 };

static void expect_context(struct kunit *test, struct irdma_fake_qp *end, const char *hex)
{
	hca_expect_hex(test, irdma_fake_context(test, end->ibqp), sizeof(struct irdma_qp_context),
		       hex);
}

static void raise(struct irdma_fake_qp *end, enum irdma_ae code, u8 source, u16 index)
{
	irdma_fake_raise_event(FIELD_PREP(IRDMA_AEQE_CODE, code) |
			       FIELD_PREP(IRDMA_AEQE_SOURCE, source) |
			       FIELD_PREP(IRDMA_AEQE_INDEX, index) | end->ibqp->qp_num);
}

static int modify(struct irdma_fake_qp *end, struct ib_qp_attr attr, int more)
{
	return IRDMA_VERBS_OPS.modify_qp(end->ibqp, &attr, more |
					 hca_required_attrs(end->ibqp->qp_type, attr.qp_state),
					 NULL);
}

/* Left open are the rings' addresses, the cookie, and the numbers of other objects. */
static void the_context_of_an_rc_qp(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_new_qp(test, IB_QPT_RC, small);
	const struct irdma_qp_context *context = irdma_fake_context(test, end->ibqp);
	u64 arp;

	expect_context(test, end,
		       "00000000 00000000 ........ ........ ........ ........ 00710000 00c0b712"
		       "00000000 00000000 00000000 00000000 00000004 00000000 0000e001 0000..00"
		       "00000000 00000000 00000000 00000000 00000000 00000000 00000000 00000000"
		       "00000000 00000000 00000000 00000000 00000000 00040000 00000000 00000000"
		       "00000000 0000820a ..000000 ..000000 00000000 00000000 00000100 00000002"
		       "ff003c03 00000000 ........ ........ 0000..00");
	irdma_fake_connect(test, end);
	expect_context(test, end,
		       "08000000 00000000 ........ ........ ........ ........ 40710068 34c3b712"
		       "020200c0 00000000 00000000 00000000 00000004 0000..00 2143e501 ffff..00"
		       "21430000 00000000 00000000 00000000 efcdab00 ffff0000 56341200 00000000"
		       "efcdab00 efcdab00 00000000 00000000 00000000 00040000 00000000 00000000"
		       "00000000 0000460b ..000000 ..000000 00000000 00000000 00000100 00000002"
		       "10003a03 00000000 ........ ........ 0000..00 00000000 010200c0 00000000"
		       "00000000 00000000 00000000 00000000 ..000000");

	arp = le64_get_bits(irdma_fake.last[IRDMA_CMD_SET_ARP].arp.header, IRDMA_ARP_INDEX);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->link, IRDMA_CTX_ARP), arp);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(context->endpoint), arp);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->schedule, IRDMA_CTX_QSET), IRDMA_FAKE_QSET);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->domain, IRDMA_CTX_PD_LOW),
			irdma_pd_number(irdma_fake.pd));
	hca_expect_hex(test, &context->cqs, sizeof(context->cqs), "03000000 03");
}

static void the_context_of_a_ud_qp(struct kunit *test)
{
	expect_context(test, irdma_fake_qp(test, IB_QPT_UD, 3),
		       "00010000 00000000 ........ ........ ........ ........ 00720000 00c0b712"
		       "00000000 00000000 00000000 00000000 00000004 00000000 0000e001 ffff..00"
		       "00000000 44332211 00000000 00000000 efcdab00 ffff0000 00000000 00000000"
		       "efcdab00 efcdab00 00000000 00000000 00000000 00040000 00000000 00000000"
		       "00000000 0000820a ..000000 ..000000 00000000 00000000 00000100 00000002"
		       "ff003c03 00000000 ........ ........ 0000..00");
}

static void the_commands_of_each_transition(struct kunit *test)
{
	static const struct {
		enum ib_qp_state to;
		const char *commands;
	} steps[] = {
		{ IB_QPS_INIT, "" }, { IB_QPS_RTR, "0f 01" }, { IB_QPS_RTS, "01" },
		{ IB_QPS_ERR, "01 22" }, { IB_QPS_ERR, "" }, { IB_QPS_RESET, "02 00" },
		{ IB_QPS_RESET, "" }, { IB_QPS_INIT, "" }, { IB_QPS_RTR, "01" },
		{ IB_QPS_RESET, "01 02 00" },
	};
	struct irdma_fake_qp *end = irdma_fake_new_qp(test, IB_QPT_RC, small);
	unsigned int since;

	for (int i = 0; i < ARRAY_SIZE(steps); i++) {
		since = irdma_fake.commands;
		KUNIT_ASSERT_EQ_MSG(test, irdma_fake_move(end, steps[i].to), 0, "step %d", i);
		irdma_fake_expect_history(test, since, steps[i].commands);
		KUNIT_EXPECT_EQ(test, irdma_fake_state(end), steps[i].to);
	}

	since = irdma_fake.commands;
	hca_destroy_qp(test, end->ibqp);
	irdma_fake_expect_history(test, since, "02");
	KUNIT_EXPECT_EQ(test, end->events, 0);
}

static void bad_changes_reach_no_device(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_new_qp(test, IB_QPT_RC, small);
	const struct ib_qp_attr rtr = irdma_fake_attr(IB_QPS_RTR);
	unsigned int since = irdma_fake.commands;
	struct ib_qp_attr *bad = hca_test_alloc(test, 6 * sizeof(*bad));

	KUNIT_EXPECT_EQ(test, irdma_fake_move(end, IB_QPS_RTR), -EINVAL);
	KUNIT_ASSERT_EQ(test, irdma_fake_move(end, IB_QPS_INIT), 0);
	KUNIT_EXPECT_EQ(test, irdma_fake_move(end, IB_QPS_RTS), -EINVAL);
	KUNIT_EXPECT_EQ(test, modify(end, rtr, IB_QP_RATE_LIMIT), -EOPNOTSUPP);

	for (int i = 0; i < 6; i++)
		bad[i] = rtr;
	bad[0].path_mtu = IB_MTU_4096 + 1;
	bad[1].dest_qp_num = BIT(24);
	bad[2].max_dest_rd_atomic = IRDMA_GEN2_MAX_IRD + 1;
	bad[3].pkey_index = 1;
	bad[4].ah_attr.grh.flow_label = BIT(20);
	bad[5].ah_attr.grh.dgid.raw[0] = 0xfe;	/* IPv6, from an IPv4 source */
	for (int i = 0; i < 6; i++)
		KUNIT_EXPECT_EQ_MSG(test, modify(end, bad[i], IB_QP_PKEY_INDEX), -EINVAL, "%d", i);
	KUNIT_EXPECT_EQ(test, irdma_fake.commands, since);
	KUNIT_EXPECT_EQ(test, irdma_fake_state(end), IB_QPS_INIT);
}

static void a_refused_change_can_be_made_again(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_new_qp(test, IB_QPT_RC, small);

	KUNIT_ASSERT_EQ(test, irdma_fake_move(end, IB_QPS_INIT), 0);
	for (int nth = 1; nth <= 2; nth++) {
		irdma_fake.refuse_in = nth;
		KUNIT_EXPECT_EQ(test, irdma_fake_move(end, IB_QPS_RTR), -EREMOTEIO);
		KUNIT_EXPECT_EQ(test, irdma_fake_state(end), IB_QPS_INIT);
	}
	KUNIT_EXPECT_EQ(test, irdma_fake_move(end, IB_QPS_RTR), 0);
	KUNIT_EXPECT_EQ(test, irdma_fake.resets, 0);
}

static void each_step_of_a_creation_can_fail(struct kunit *test)
{
	struct ib_cq *cq = hca_make_cq(test, irdma_fake.pd->device, 1, &irdma_fake.cq_events, NULL);
	struct ib_qp_init_attr init = { .qp_type = IB_QPT_RC, .send_cq = cq, .recv_cq = cq };
	unsigned int held = hca_fake_held();

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	for (int nth = 1; nth <= 3; nth++) {
		hca_fake.fail_in = nth;
		KUNIT_EXPECT_EQ(test, PTR_ERR(hca_make_qp(test, irdma_fake.pd, &init, NULL)),
				-ENOMEM);
	}
	/* The scheduler's upper nodes stay once they are there: the root, then the port. */
	for (const u8 *nth = (u8[]) { 1, 2, 2, 2, 3, 0 }; *nth; nth++) {
		irdma_fake.refuse_in = *nth;
		KUNIT_EXPECT_EQ(test, PTR_ERR(hca_make_qp(test, irdma_fake.pd, &init, NULL)),
				-EREMOTEIO);
		KUNIT_EXPECT_EQ(test, irdma_fake.qsets, *nth == 3);
	}
	KUNIT_EXPECT_EQ(test, hca_fake_held(), held);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, hca_make_qp(test, irdma_fake.pd, &init, NULL));
}

static void a_reset_forgets_requests_and_completions(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);

	for (int id = 0; id < 2; id++)
		KUNIT_ASSERT_EQ(test, irdma_fake_send(end, id, SIGNALLED), 0);
	irdma_fake_complete(test, end, 0, SENT, 0, 0);
	KUNIT_ASSERT_EQ(test, irdma_fake_move(end, IB_QPS_RESET), 0);
	irdma_fake_connect(test, end);
	hca_expect_hex(test, irdma_fake_wqe(test, end->ibqp, true, 0), 2 * IRDMA_QUANTUM, "");

	KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 5, SIGNALLED), 0);
	irdma_fake_expect_no_wc(test, end);
	irdma_fake_complete(test, end, 0, SENT, 0, 0);
	irdma_fake_expect_wc(test, end, 5, IB_WC_SUCCESS);
}

static const struct fault {
	const char *name;
	enum irdma_ae code;
	u8 source;
	enum ib_wc_status send, recv;
	enum ib_event_type event;
} faults[] = {
	{ "bad local key", IRDMA_AE_STAG_KEY, IRDMA_SOURCE_SQ,
	  IB_WC_LOC_PROT_ERR, IB_WC_WR_FLUSH_ERR, IB_EVENT_QP_ACCESS_ERR },
	{ "bad key of the peer's", IRDMA_AE_STAG_KEY, IRDMA_SOURCE_INBOUND,
	  IB_WC_WR_FLUSH_ERR, IB_WC_WR_FLUSH_ERR, IB_EVENT_QP_ACCESS_ERR },
	{ "NAK for access", IRDMA_AE_NAK_ACCESS, IRDMA_SOURCE_SQ | 2,
	  IB_WC_REM_ACCESS_ERR, IB_WC_WR_FLUSH_ERR, IB_EVENT_QP_ACCESS_ERR },
	{ "NAK for the request", IRDMA_AE_INVALID_REQUEST, IRDMA_SOURCE_SQ,
	  IB_WC_REM_INV_REQ_ERR, IB_WC_WR_FLUSH_ERR, IB_EVENT_QP_REQ_ERR },
	{ "retries", IRDMA_AE_RETRIES, IRDMA_SOURCE_SQ,
	  IB_WC_RETRY_EXC_ERR, IB_WC_WR_FLUSH_ERR, IB_EVENT_QP_FATAL },
	{ "RNR retries", IRDMA_AE_RNR_RETRIES, IRDMA_SOURCE_SQ,
	  IB_WC_RNR_RETRY_EXC_ERR, IB_WC_WR_FLUSH_ERR, IB_EVENT_QP_FATAL },
	{ "message too long", IRDMA_AE_RECV_TOO_LONG, IRDMA_SOURCE_RQ,
	  IB_WC_WR_FLUSH_ERR, IB_WC_LOC_LEN_ERR, IB_EVENT_QP_FATAL },
	{ "unknown event", 0xfff, IRDMA_SOURCE_SQ,
	  IB_WC_WR_FLUSH_ERR, IB_WC_WR_FLUSH_ERR, IB_EVENT_QP_FATAL },
};

KUNIT_ARRAY_PARAM_DESC(faults, faults, name);

static void only_the_request_at_fault_has_the_error(struct kunit *test)
{
	const struct fault *fault = test->param_value;
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	bool recv_first = fault->recv != IB_WC_WR_FLUSH_ERR;
	unsigned int since = irdma_fake.commands;

	/* Even ids are sends, which fail even if they are not signalled. */
	for (int id = 0; id < 4; id += 2) {
		KUNIT_ASSERT_EQ(test, irdma_fake_send(end, id, 0), 0);
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, id + 1), 0);
	}
	raise(end, fault->code, fault->source, 0);
	raise(end, IRDMA_AE_QP_FATAL, IRDMA_SOURCE_SQ, 0);
	irdma_fake_expect_history(test, since, "01 22");
	KUNIT_EXPECT_EQ(test, irdma_fake_state(end), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, end->events, 1);
	KUNIT_EXPECT_EQ(test, end->event, fault->event);

	irdma_fake_complete(test, end, 0, FLUSHED | SENT, 0, 0);
	irdma_fake_complete(test, end, 0, FLUSHED, 0, 0);
	for (int queue = 0; queue < 2; queue++) {
		bool recv = queue != recv_first;

		irdma_fake_expect_wc(test, end, recv, recv ? fault->recv : fault->send);
		irdma_fake_expect_wc(test, end, recv + 2, IB_WC_WR_FLUSH_ERR);
	}
	irdma_fake_expect_no_wc(test, end);
}

static void sends_that_had_finished_are_not_blamed(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);

	for (int id = 0; id < 4; id++)
		KUNIT_ASSERT_EQ(test, irdma_fake_send(end, id, id ? 0 : SIGNALLED), 0);
	irdma_fake_complete(test, end, 0, SENT, 0, 0);
	raise(end, IRDMA_AE_NAK_ACCESS, IRDMA_SOURCE_SQ, 2);
	irdma_fake_complete(test, end, 2, FLUSHED | SENT | IRDMA_FLUSH_REMOTE_ACCESS, 0, 0);

	irdma_fake_expect_wc(test, end, 0, IB_WC_SUCCESS);
	irdma_fake_expect_wc(test, end, 2, IB_WC_REM_ACCESS_ERR);
	irdma_fake_expect_wc(test, end, 3, IB_WC_WR_FLUSH_ERR);
	irdma_fake_expect_no_wc(test, end);
}

static void requests_after_the_flush_complete_once(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);

	raise(end, IRDMA_AE_RETRIES, IRDMA_SOURCE_SQ, 0);
	for (int round = 1; round <= 10; round++) {
		KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, IB_CQ_NEXT_COMP), 0);
		KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 1, 0), 0);
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 2), 0);
		irdma_fake_settle();
		KUNIT_EXPECT_EQ(test, irdma_fake.cq_events, round);
		irdma_fake_expect_wc(test, end, 1, IB_WC_WR_FLUSH_ERR);
		irdma_fake_expect_wc(test, end, 2, IB_WC_WR_FLUSH_ERR);
		irdma_fake_expect_no_wc(test, end);
	}
	KUNIT_EXPECT_EQ(test, irdma_fake.sq_doorbells, 0);
}

static void a_refused_flush_still_drains_a_kernel_qp(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_UD, 1);
	struct ib_rdma_wr drain = { .wr = { .wr_id = 2, .opcode = IB_WR_RDMA_WRITE } };

	KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, ib_post_send(end->ibqp, &drain.wr, NULL), -EINVAL);
	irdma_fake.refuse = IRDMA_CMD_FLUSH;
	KUNIT_EXPECT_EQ(test, irdma_fake_move(end, IB_QPS_ERR), 0);
	KUNIT_EXPECT_EQ(test, ib_post_send(end->ibqp, &drain.wr, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, IB_CQ_NEXT_COMP |
					       IB_CQ_REPORT_MISSED_EVENTS), 1);
	irdma_fake_expect_wc(test, end, 1, IB_WC_WR_FLUSH_ERR);
	irdma_fake_expect_wc(test, end, 2, IB_WC_WR_FLUSH_ERR);
}

static void hints_and_strays_stop_no_qp_and_the_aeq_goes_round(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	u64 fatal = FIELD_PREP(IRDMA_AEQE_CODE, IRDMA_AE_QP_FATAL) |
		    FIELD_PREP(IRDMA_AEQE_SOURCE, IRDMA_SOURCE_SQ);

	raise(end, IRDMA_AE_SHORT_OF_RESOURCES, IRDMA_SOURCE_SQ, 0);
	raise(end, IRDMA_AE_SUSPENDED, IRDMA_SOURCE_SQ, 0);
	raise(end, IRDMA_AE_STAG_KEY, IRDMA_SOURCE_CQ, 0);
	irdma_fake_raise_event(fatal | (end->ibqp->qp_num + 1));
	irdma_fake_raise_event(fatal | IRDMA_AEQE_NUMBER_HIGH | end->ibqp->qp_num);
	irdma_fake_raise_event(fatal | IRDMA_AEQE_NUMBER_HIGH | IRDMA_AEQE_NUMBER);
	while (irdma_fake.hw.aeq.written < irdma_fake.hw.aeq.slots + 3)
		raise(end, IRDMA_AE_PEER_SLOW, IRDMA_SOURCE_SQ, 0);
	KUNIT_EXPECT_EQ(test, irdma_fake_state(end), IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, end->events, 0);

	irdma_fake_raise_event(fatal | end->ibqp->qp_num);
	KUNIT_EXPECT_EQ(test, end->events, 1);
}

static void qp1_starts_again_with_its_receives(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_GSI, 1);
	u32 depth = end->cap.max_recv_wr + IRDMA_RQ_SPARE, id;
	const struct irdma_wqe *wqe;
	unsigned int since;

	/* The two that stay lie on either side of the ring's end. */
	for (id = 0; id <= depth; id++) {
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, id), 0);
		if (id >= depth - 1)
			continue;
		irdma_fake_complete(test, end, id, 0, sizeof(struct ib_grh), 0);
		irdma_fake_expect_wc(test, end, id, IB_WC_SUCCESS);
	}

	since = irdma_fake.commands;
	raise(end, IRDMA_AE_QP_FATAL, IRDMA_SOURCE_SQ, 0);
	irdma_fake_expect_history(test, since, "01 02 00 01 01");
	KUNIT_EXPECT_EQ(test, irdma_fake_state(end), IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, end->events, 0);
	irdma_fake_expect_no_wc(test, end);

	for (id = 0; id < 2; id++) {
		wqe = irdma_fake_wqe(test, end->ibqp, false, id);
		KUNIT_EXPECT_TRUE(test, le64_to_cpu(wqe->header & wqe->first.extent) & IRDMA_VALID);
		irdma_fake_complete(test, end, id, 0, sizeof(struct ib_grh), 0);
		irdma_fake_expect_wc(test, end, depth - 1 + id, IB_WC_SUCCESS);
	}
	hca_expect_hex(test, irdma_fake_wqe(test, end->ibqp, false, 2), IRDMA_QUANTUM, "");

	since = irdma_fake.sq_doorbells;
	KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 7, SIGNALLED), 0);
	KUNIT_EXPECT_EQ(test, irdma_fake.sq_doorbells, since + 1);
}

static void qp1_is_flushed_if_it_cannot_start_again(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_GSI, 1);

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 1), 0);
	irdma_fake.refuse = IRDMA_CMD_CREATE_QP;
	raise(end, IRDMA_AE_QP_FATAL, IRDMA_SOURCE_SQ, 0);
	KUNIT_EXPECT_EQ(test, irdma_fake_state(end), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, end->events, 1);
	irdma_fake_expect_wc(test, end, 1, IB_WC_WR_FLUSH_ERR);
	irdma_fake_expect_no_wc(test, end);
}

static struct kunit_case qp_cases[] = {
	KUNIT_CASE(the_context_of_an_rc_qp),
	KUNIT_CASE(the_context_of_a_ud_qp),
	KUNIT_CASE(the_commands_of_each_transition),
	KUNIT_CASE(bad_changes_reach_no_device),
	KUNIT_CASE(a_refused_change_can_be_made_again),
	KUNIT_CASE(each_step_of_a_creation_can_fail),
	KUNIT_CASE(a_reset_forgets_requests_and_completions),
	KUNIT_CASE_PARAM(only_the_request_at_fault_has_the_error, faults_gen_params),
	KUNIT_CASE(sends_that_had_finished_are_not_blamed),
	KUNIT_CASE(requests_after_the_flush_complete_once),
	KUNIT_CASE(a_refused_flush_still_drains_a_kernel_qp),
	KUNIT_CASE(qp1_starts_again_with_its_receives),
	KUNIT_CASE(qp1_is_flushed_if_it_cannot_start_again),
	KUNIT_CASE(hints_and_strays_stop_no_qp_and_the_aeq_goes_round),
	{}
};

static struct kunit_suite qp_suite = {
	.name = "irdma_qp",
	.init = irdma_fake_init,
	.test_cases = qp_cases,
};

kunit_test_suite(qp_suite);
