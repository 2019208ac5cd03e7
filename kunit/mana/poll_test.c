// SPDX-License-Identifier: GPL-2.0-only
/* Good and bad completions, the order of RC sends, and flushing. */

#include "fake.h"

#define SQ		(MANA_FAKE_SQ | MANA_HW_CQE_IS_SQ)
#define MEMORY_SQ	(SQ + MANA_HW_ROLE_SQ_MEMORY)
#define READ_RQ		(MANA_FAKE_RQ + MANA_HW_ROLE_RQ_REQUESTER)
#define PSN(n)		((MANA_FAKE_PSN + (n)) & MANA_HW_SEQ)
#define ERROR(code)	(MANA_HW_CQE_ERROR | (code) << 8)

static void write_cqe(struct mana_fake_qp *end, u32 source, u32 kind, u32 word1, u32 word2,
		      u32 offset)
{
	const struct hca_ring *ring = &to_mana_cq(end->cq)->buffer.ring;
	u32 lap = (1 + end->written / hca_ring_depth(ring)) % MANA_HW_LAPS;

	*hca_ring_entry(ring, struct mana_hw_cqe, end->written++) = (struct mana_hw_cqe) {
		.kind = cpu_to_le32(kind),
		.length = cpu_to_le32(word1),
		.seq = cpu_to_le32(word2),
		.imm = cpu_to_le32(0xa1a2a3a4),
		.recv_offset = cpu_to_le32(offset),
		.source = cpu_to_le32(source | lap << 29),
	};
}

static void acknowledge(struct mana_fake_qp *end, u32 psn)
{
	write_cqe(end, READ_RQ, MANA_HW_CQE_ACKED, 0, psn, 0);
}

static void post(struct kunit *test, struct mana_fake_qp *end, u64 id, enum ib_wr_opcode opcode,
		 int flags)
{
	struct ib_ud_wr wr = {
		.wr = { .wr_id = id, .opcode = opcode, .send_flags = flags }, .ah = end->ah,
	};

	KUNIT_ASSERT_EQ(test, mana_fake_send(end, &wr.wr), 0);
}

static void receive(struct kunit *test, struct mana_fake_qp *end, u64 id)
{
	struct ib_sge sge = { .length = 100 };
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };

	KUNIT_ASSERT_EQ(test, ib_post_recv(end->ibqp, &wr, NULL), 0);
}

static struct ib_wc expect_wc(struct kunit *test, struct mana_fake_qp *end, u64 id,
			      enum ib_wc_status status)
{
	struct ib_wc wc;

	irq_work_sync(&end->qp->kernel.flush);
	KUNIT_ASSERT_EQ_MSG(test, ib_poll_cq(end->cq, 1, &wc), 1, "for request %llu", id);
	KUNIT_EXPECT_EQ(test, wc.wr_id, id);
	KUNIT_EXPECT_EQ(test, wc.status, status);
	KUNIT_EXPECT_PTR_EQ(test, wc.qp, end->ibqp);
	return wc;
}

static void expect_none(struct kunit *test, struct mana_fake_qp *end)
{
	struct ib_wc wc;

	irq_work_sync(&end->qp->kernel.flush);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(end->cq, 1, &wc), 0);
}

static void expect_armed_for(struct kunit *test, u32 psn)
{
	KUNIT_EXPECT_EQ(test, mana_fake.rung, 1);
	mana_fake_expect_doorbell(test, 0, MANA_HW_DB_PSN, (u64)psn << 32 | 1 << 24 | READ_RQ);
	mana_fake.rung = 0;
}

static void datagrams(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_UD, MANA_FAKE_DEPTH, 1);
	struct ib_wc wc;

	post(test, end, 1, IB_WR_SEND, 0);
	post(test, end, 2, IB_WR_SEND, IB_SEND_SIGNALED);
	post(test, end, 3, IB_WR_SEND, 0);
	receive(test, end, 4);
	write_cqe(end, SQ, MANA_HW_CQE_UD, 0, 0, 0);
	write_cqe(end, SQ, MANA_HW_CQE_UD, 0, 0, 0);
	write_cqe(end, SQ, MANA_HW_CQE_UD | MANA_HW_ERR_RX_TOO_LONG << 8, 0, 0, 0);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_UD, 90, 0x77, 0);

	KUNIT_EXPECT_EQ(test, expect_wc(test, end, 2, IB_WC_SUCCESS).opcode, IB_WC_SEND);
	KUNIT_EXPECT_EQ(test, expect_wc(test, end, 3, IB_WC_LOC_LEN_ERR).vendor_err, 0x102);
	wc = expect_wc(test, end, 4, IB_WC_SUCCESS);
	KUNIT_EXPECT_TRUE(test, wc.opcode == IB_WC_RECV && wc.wc_flags == IB_WC_GRH);
	KUNIT_EXPECT_TRUE(test, wc.byte_len == 90 && wc.src_qp == 0x77 && wc.port_num == 1);
	expect_none(test, end);
}

static void nine_laps(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_UD, MANA_FAKE_DEPTH, 1);
	unsigned int reports = 0;

	for (int i = 0; i < 9 * 64; i++) {
		receive(test, end, i);
		write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_UD, 1, 0, 0);
		mana_fake.rung = 0;
		expect_wc(test, end, i, IB_WC_SUCCESS);
		expect_none(test, end);
		reports += mana_fake.rung;
	}
	KUNIT_EXPECT_EQ(test, reports, 2);

	mana_fake.rung = 0;
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, IB_CQ_REPORT_MISSED_EVENTS), 0);
	mana_fake_expect_doorbell(test, 0, MANA_HW_DB_CQ,
				  BIT_ULL(63) | 2 * 64ULL << 32 | to_mana_cq(end->cq)->entry.id);
}

static void one_acknowledgment_finishes_many_sends(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);

	for (int i = 0; i < 6; i++)
		post(test, end, i, IB_WR_SEND, i % 2 ? IB_SEND_SIGNALED : 0);
	mana_fake.rung = 0;
	acknowledge(end, PSN(3));
	expect_wc(test, end, 1, IB_WC_SUCCESS);
	expect_armed_for(test, PSN(5));

	/* The device has nothing more to say, but the CQ is not empty. */
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, IB_CQ_REPORT_MISSED_EVENTS), 1);
	expect_wc(test, end, 3, IB_WC_SUCCESS);
	expect_none(test, end);

	mana_fake.rung = 0;
	acknowledge(end, PSN(5));
	expect_wc(test, end, 5, IB_WC_SUCCESS);
	expect_armed_for(test, PSN(6));
}

static void memory_requests_complete_in_their_turn(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);

	post(test, end, 1, IB_WR_SEND, 0);
	post(test, end, 2, IB_WR_LOCAL_INV, IB_SEND_SIGNALED);
	post(test, end, 3, IB_WR_LOCAL_INV, 0);
	post(test, end, 4, IB_WR_SEND, IB_SEND_SIGNALED);
	write_cqe(end, MEMORY_SQ, MANA_HW_CQE_MEMORY, 0, 1, 0);
	expect_none(test, end);

	acknowledge(end, PSN(0));
	KUNIT_EXPECT_EQ(test, expect_wc(test, end, 2, IB_WC_SUCCESS).opcode, IB_WC_LOCAL_INV);
	expect_none(test, end);
	acknowledge(end, PSN(1));
	expect_wc(test, end, 4, IB_WC_SUCCESS);
}

static void an_error_goes_to_its_request(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);

	receive(test, end, 9);
	post(test, end, 1, IB_WR_SEND, IB_SEND_SIGNALED);
	post(test, end, 2, IB_WR_LOCAL_INV, 0);
	post(test, end, 3, IB_WR_SEND, 0);
	post(test, end, 4, IB_WR_SEND, 0);
	write_cqe(end, READ_RQ, ERROR(MANA_HW_ERR_NAK_ACCESS), 0, PSN(1), 0);

	expect_wc(test, end, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, expect_wc(test, end, 3, IB_WC_REM_ACCESS_ERR).vendor_err, 0x162);
	expect_wc(test, end, 4, IB_WC_WR_FLUSH_ERR);
	expect_wc(test, end, 9, IB_WC_WR_FLUSH_ERR);
	expect_none(test, end);
	KUNIT_EXPECT_EQ(test, mana_fake_move(end, IB_QPS_RTS), -EINVAL);
}

static void a_memory_error_goes_to_its_request(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);

	post(test, end, 1, IB_WR_LOCAL_INV, 0);
	post(test, end, 2, IB_WR_LOCAL_INV, 0);
	post(test, end, 3, IB_WR_SEND, 0);
	write_cqe(end, MEMORY_SQ, ERROR(MANA_HW_ERR_MEMORY_TAG), 0, 2, 0);
	expect_wc(test, end, 2, IB_WC_LOC_PROT_ERR);
	expect_wc(test, end, 3, IB_WC_WR_FLUSH_ERR);
}

static void receives_say_what_came(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);
	struct ib_wc wc;

	for (int i = 0; i < 3; i++)
		receive(test, end, i);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_RECV_INV, 100, 0, 0);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_WRITE_IMM, 5000, 0, 32);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_RECV, 101, 0, 64);

	wc = expect_wc(test, end, 0, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_INVALIDATE);
	KUNIT_EXPECT_EQ(test, wc.ex.invalidate_rkey, 0xa1a2a3a4);
	wc = expect_wc(test, end, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_TRUE(test, wc.opcode == IB_WC_RECV_RDMA_WITH_IMM && wc.byte_len == 5000);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(wc.ex.imm_data), 0xa1a2a3a4);
	expect_wc(test, end, 2, IB_WC_LOC_LEN_ERR);
}

static void impossible_entries_complete_nothing(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);

	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_RECV, 1, 0, 0);
	expect_none(test, end);

	receive(test, end, 1);
	post(test, end, 2, IB_WR_SEND, IB_SEND_SIGNALED);
	write_cqe(end, MANA_FAKE_RQ + 4, MANA_HW_CQE_RECV, 1, 0, 0);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_RECV, 1, 0, 32);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_ACKED, 0, PSN(0), 0);
	write_cqe(end, MANA_FAKE_RQ, 99, 1, 0, 0);
	write_cqe(end, READ_RQ, MANA_HW_CQE_RECV, 1, 0, 0);
	write_cqe(end, READ_RQ, MANA_HW_CQE_ACKED, 0x60 << 24, PSN(0), 0);
	acknowledge(end, PSN(1));
	expect_none(test, end);

	acknowledge(end, PSN(0));
	expect_wc(test, end, 2, IB_WC_SUCCESS);
}

static void a_stopped_qp_is_flushed_after_its_entries(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_UD, MANA_FAKE_DEPTH, 1);

	receive(test, end, 1);
	receive(test, end, 2);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_UD, 1, 0, 0);
	KUNIT_ASSERT_EQ(test, mana_fake_move(end, IB_QPS_ERR), 0);
	expect_wc(test, end, 1, IB_WC_SUCCESS);
	expect_wc(test, end, 2, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, mana_fake.events, 0);

	/* As ib_drain_sq() posts it, even to a UD QP. */
	ib_req_notify_cq(end->cq, IB_CQ_NEXT_COMP);
	mana_fake.rung = 0;
	post(test, end, 3, IB_WR_RDMA_WRITE, 0);
	expect_wc(test, end, 3, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, READ_ONCE(mana_fake.events), 1);
	KUNIT_EXPECT_EQ(test, mana_fake.rung, 0);
}

static void a_failed_device_can_be_drained(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);

	receive(test, end, 1);
	mana_fake.refuse = MANA_HW_CMD_MODIFY_QP;
	mana_fake.status = 1;
	KUNIT_EXPECT_EQ(test, mana_fake_move(end, IB_QPS_ERR), 0);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(mana_fake.dev->failed));
	expect_wc(test, end, 1, IB_WC_WR_FLUSH_ERR);

	receive(test, end, 2);
	KUNIT_EXPECT_EQ(test, mana_fake_move(end, IB_QPS_ERR), 0);
	expect_wc(test, end, 2, IB_WC_WR_FLUSH_ERR);
}

static void a_reset_forgets_entries(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_RC, MANA_FAKE_DEPTH, 1);

	receive(test, end, 1);
	post(test, end, 2, IB_WR_SEND, IB_SEND_SIGNALED);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_RECV, 1, 0, 0);
	acknowledge(end, PSN(0));
	mana_ib_qp_fatal(mana_fake.dev, READ_RQ);
	KUNIT_ASSERT_EQ(test, mana_fake_move(end, IB_QPS_RESET), 0);

	mana_fake_connect(test, end);
	receive(test, end, 3);
	post(test, end, 4, IB_WR_SEND, IB_SEND_SIGNALED);
	expect_none(test, end);
	write_cqe(end, MANA_FAKE_RQ, MANA_HW_CQE_RECV, 1, 0, 0);
	expect_wc(test, end, 3, IB_WC_SUCCESS);
}

static void arming_allows_one_event(struct kunit *test)
{
	struct mana_fake_qp *end = mana_fake_qp(test, IB_QPT_UD, MANA_FAKE_DEPTH, 1);
	u32 id = to_mana_cq(end->cq)->entry.id;

	mana_ib_cq_event(mana_fake.dev, id);
	KUNIT_EXPECT_EQ(test, mana_fake.events, 0);
	ib_req_notify_cq(end->cq, IB_CQ_NEXT_COMP);
	mana_ib_cq_event(mana_fake.dev, id + 1);
	KUNIT_EXPECT_EQ(test, mana_fake.events, 0);
	mana_ib_cq_event(mana_fake.dev, id);
	mana_ib_cq_event(mana_fake.dev, id);
	KUNIT_EXPECT_EQ(test, mana_fake.events, 1);
}

static struct kunit_case poll_cases[] = {
	KUNIT_CASE(datagrams),
	KUNIT_CASE(nine_laps),
	KUNIT_CASE(one_acknowledgment_finishes_many_sends),
	KUNIT_CASE(memory_requests_complete_in_their_turn),
	KUNIT_CASE(an_error_goes_to_its_request),
	KUNIT_CASE(a_memory_error_goes_to_its_request),
	KUNIT_CASE(receives_say_what_came),
	KUNIT_CASE(impossible_entries_complete_nothing),
	KUNIT_CASE(a_stopped_qp_is_flushed_after_its_entries),
	KUNIT_CASE(a_failed_device_can_be_drained),
	KUNIT_CASE(a_reset_forgets_entries),
	KUNIT_CASE(arming_allows_one_event),
	{}
};

static struct kunit_suite poll_suite = {
	.name = "mana_poll",
	.init = mana_fake_init,
	.test_cases = poll_cases,
};

kunit_test_suite(poll_suite);
