// SPDX-License-Identifier: GPL-2.0-only
/* Arming, and the events that reach consumers. Entries and values are derived from hw.h. */

#include "fake.h"

#define CQN 1

static struct fake_events *events_of(struct ib_cq *cq)
{
	return cq->cq_context;
}

/* Waits until the driver has read all of an EQ, and has armed it again. */
static void settle(struct kunit *test, const struct fake_ring *eq)
{
	FAKE_AWAIT(test, READ_ONCE(eq->doorbell) == (ERDMA_EQ_DB_ARM | (u16)eq->written));
}

static void the_first_arm_is_as_traced(struct kunit *test)
{
	fake_cq(test, 4);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(fake_cq(test, 4), IB_CQ_SOLICITED), 0);
	KUNIT_EXPECT_EQ(test, fake.cq[2].doorbell, 0x2c0000000);
}

static void an_arm_counts_arms_events_and_entries(struct kunit *test)
{
	struct ib_cq *cq = fake_cq(test, 4);
	struct ib_qp *qp = fake_qp(test, IB_QPT_RC, cq, 4);

	fake_connect(test, qp, IB_QPS_RTS);
	for (u64 i = 0; i < 10; i++) {
		/* Two arms for each event, so that the two counts differ. */
		ib_req_notify_cq(cq, IB_CQ_SOLICITED);
		ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
		KUNIT_EXPECT_EQ(test, fake.cq[CQN].doorbell,
				(2 * i + 1) << 56 | (u64)CQN << 32 | BIT(31) | i % 4 << 28 | i);

		KUNIT_ASSERT_EQ(test, fake_recv(qp, i), 0);
		fake_done(CQN, qp->qp_num, ERDMA_QUEUE_RECV, i, 0);
		fake_cq_event(CQN);
		settle(test, &fake.eq[1]);
		KUNIT_EXPECT_EQ(test, events_of(cq)->completions, i + 1);
		fake_expect_wc(test, cq, i, IB_WC_SUCCESS);
	}
}

static void an_arm_reports_what_it_missed(struct kunit *test)
{
	const enum ib_cq_notify_flags report = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct ib_cq *cq = fake_cq(test, 4);
	struct ib_qp *qp = fake_qp(test, IB_QPT_RC, cq, 4);

	fake_connect(test, qp, IB_QPS_RTS);
	KUNIT_ASSERT_EQ(test, fake_recv(qp, 1), 0);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(cq, report), 0);

	fake_done(CQN, qp->qp_num, ERDMA_QUEUE_RECV, 0, 0);
	KUNIT_EXPECT_GT(test, ib_req_notify_cq(cq, report), 0);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(cq, IB_CQ_NEXT_COMP), 0);

	fake_expect_wc(test, cq, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(cq, report), 0);
}

static void an_event_reaches_only_a_cq_that_wants_it(struct kunit *test)
{
	struct ib_cq *armed = fake_cq(test, 4), *polled = fake_cq(test, 4);
	struct ib_cq *gone = fake_cq(test, 4);
	struct fake_events *gone_events = events_of(gone);

	ib_req_notify_cq(armed, IB_CQ_NEXT_COMP);
	ib_req_notify_cq(gone, IB_CQ_NEXT_COMP);
	fake_destroy(test, gone);

	for (u32 cqn = 0; cqn <= 4; cqn++)
		fake_cq_event(cqn);
	fake_cq_event(ERDMA_EQE_CQN);
	settle(test, &fake.eq[1]);
	KUNIT_EXPECT_EQ(test, events_of(armed)->completions, 1);
	KUNIT_EXPECT_EQ(test, events_of(polled)->completions, 0);
	KUNIT_EXPECT_EQ(test, gone_events->completions, 0);
}

/* Each burst is longer than one interrupt takes, and together they go round the ring. */
static void no_event_is_lost_in_a_burst_or_at_the_wrap(struct kunit *test)
{
	struct ib_cq *cq = fake_cq(test, 4);

	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	while (fake.eq[1].written <= ERDMA_EQ_DEPTH) {
		scoped_guard(irqsave)
			for (int i = 0; i < 100; i++)
				fake_cq_event(CQN);
		settle(test, &fake.eq[1]);
		KUNIT_ASSERT_EQ(test, events_of(cq)->completions, fake.eq[1].written);
	}
}

static void errors_reach_the_queue_that_they_name(struct kunit *test)
{
	static const u8 qp_types[] = {
		ERDMA_EVENT_QP_FATAL, ERDMA_EVENT_QP_RQ, ERDMA_EVENT_QP_ACCESS, ERDMA_EVENT_OTHER,
		U8_MAX,
	};
	struct ib_cq *other = fake_cq(test, 4), *cq = fake_cq(test, 4);
	struct ib_qp *qp = fake_qp(test, IB_QPT_RC, cq, 4);
	struct fake_events *qp_events = qp->qp_context;

	/* The QP and the CQ have the same number, so only the type tells them apart. */
	KUNIT_ASSERT_EQ(test, qp->qp_num, 2);
	fake_async_event(ERDMA_EVENT_CQ, 2);
	settle(test, &fake.aeq);
	KUNIT_EXPECT_EQ(test, events_of(cq)->last, IB_EVENT_CQ_ERR);
	KUNIT_EXPECT_EQ(test, qp_events->errors, 0);

	for (int i = 0; i < ARRAY_SIZE(qp_types); i++) {
		fake_async_event(qp_types[i], 2);
		settle(test, &fake.aeq);
		KUNIT_EXPECT_EQ(test, qp_events->errors, i + 1);
		KUNIT_EXPECT_EQ(test, qp_events->last, IB_EVENT_QP_FATAL);
	}
	KUNIT_EXPECT_EQ(test, events_of(cq)->errors, 1);
	KUNIT_EXPECT_EQ(test, events_of(other)->errors, 0);
}

static void errors_of_no_queue_are_dropped(struct kunit *test)
{
	struct ib_cq *cq = fake_cq(test, 4);
	struct ib_qp *qp = fake_qp(test, IB_QPT_RC, cq, 4);
	struct fake_events *qp_events = qp->qp_context;
	u32 qpn = qp->qp_num;

	fake_destroy(test, qp);
	fake_async_event(ERDMA_EVENT_QP_FATAL, qpn);
	fake_async_event(ERDMA_EVENT_QP_FATAL, U32_MAX);
	fake_async_event(ERDMA_EVENT_CQ, 0);
	fake_async_event(ERDMA_EVENT_CQ, BIT(20) | CQN);
	settle(test, &fake.aeq);
	KUNIT_EXPECT_EQ(test, qp_events->errors, 0);
	KUNIT_EXPECT_EQ(test, events_of(cq)->errors, 0);
}

static struct kunit_case event_cases[] = {
	KUNIT_CASE(the_first_arm_is_as_traced),
	KUNIT_CASE(an_arm_counts_arms_events_and_entries),
	KUNIT_CASE(an_arm_reports_what_it_missed),
	KUNIT_CASE(an_event_reaches_only_a_cq_that_wants_it),
	KUNIT_CASE(no_event_is_lost_in_a_burst_or_at_the_wrap),
	KUNIT_CASE(errors_reach_the_queue_that_they_name),
	KUNIT_CASE(errors_of_no_queue_are_dropped),
	{}
};

FAKE_SUITE(erdma_events, fake_init_roce, event_cases);
