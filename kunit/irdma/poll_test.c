// SPDX-License-Identifier: GPL-2.0-only
/* Good and bad completions, the ring's wrap, arming, and the events of CQs. */

#include "fake.h"

#define SENT		IRDMA_CQE_SEND
#define SIGNALLED	IB_SEND_SIGNALED

static u32 cq_number(struct irdma_fake_qp *end)
{
	return to_irdma_cq(end->cq)->desc.id;
}

static const struct irdma_cq_shadow *shadow(struct kunit *test)
{
	u64 address = le64_to_cpu(irdma_fake.last[IRDMA_CMD_CREATE_CQ].cq.shadow);
	const void *bytes = hca_fake_bus(address, sizeof(struct irdma_cq_shadow));

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	return bytes;
}

static void push_extra(struct kunit *test, struct irdma_fake_qp *end, const char *hex)
{
	struct irdma_cqe_extra extra;

	hca_unhex(test, &extra, sizeof(extra), hex);
	irdma_fake_push_cqe(cq_number(end), &extra);
}

#define WITH_IMMEDIATE "04030201 00000000 00000000 00000000 00000000 00000000 00000000 00000040"

static void a_send_completes_those_before_it(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	struct ib_wc wc;

	for (int id = 0; id < 4; id++)
		KUNIT_ASSERT_EQ(test, irdma_fake_send(end, id, id >= 2 ? SIGNALLED : 0), 0);
	irdma_fake_expect_no_wc(test, end);

	irdma_fake_complete(test, end, 2, SENT, 0, 0);
	irdma_fake_complete(test, end, 3, SENT, 0, 0);
	wc = irdma_fake_expect_wc(test, end, 2, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_SEND);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, 0);
	irdma_fake_expect_wc(test, end, 3, IB_WC_SUCCESS);
	irdma_fake_expect_no_wc(test, end);
	hca_expect_hex(test, shadow(test), sizeof(struct irdma_cq_shadow), "02");
}

static void each_kind_of_receive(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 3);
	struct ib_wc wc;

	/* Each takes two quanta. */
	for (int id = 0; id < 4; id++)
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, id), 0);

	irdma_fake_complete(test, end, 0, 0, 256, 0);
	wc = irdma_fake_expect_wc(test, end, 0, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV);
	KUNIT_EXPECT_EQ(test, wc.byte_len, 256);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, 0);

	irdma_fake_complete(test, end, 2, IRDMA_CQE_INVALIDATED, 1, 0x87654321);
	wc = irdma_fake_expect_wc(test, end, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_INVALIDATE);
	KUNIT_EXPECT_EQ(test, wc.ex.invalidate_rkey, 0x87654321);

	irdma_fake_complete(test, end, 4, IRDMA_CQE_EXTENDED, 0, 0);
	push_extra(test, end, WITH_IMMEDIATE);
	wc = irdma_fake_expect_wc(test, end, 2, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_IMM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(wc.ex.imm_data), 0x01020304);

	/* A write's length has nothing to do with the receive's buffers. */
	irdma_fake_complete(test, end, 6,
			    IRDMA_CQE_EXTENDED | FIELD_PREP(IRDMA_CQE_OP, IRDMA_RECV_WRITE_LAST),
			    SZ_1M, 0);
	push_extra(test, end, WITH_IMMEDIATE);
	wc = irdma_fake_expect_wc(test, end, 3, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV_RDMA_WITH_IMM);
	KUNIT_EXPECT_EQ(test, wc.byte_len, SZ_1M);
}

static void a_datagram_names_its_sender(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_UD, 1);
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 0), 0);
	irdma_fake_complete(test, end, 0, IRDMA_CQE_EXTENDED | IRDMA_CQE_IPV4, 140, 0x4321);
	push_extra(test, end,
		   "00000000 00000000 00000000 00000000 07060504 030264a0 00000000 00000030");
	wc = irdma_fake_expect_wc(test, end, 0, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE |
					   IB_WC_WITH_SMAC | IB_WC_WITH_VLAN);
	KUNIT_EXPECT_EQ(test, wc.network_hdr_type, RDMA_NETWORK_IPV4);
	KUNIT_EXPECT_EQ(test, wc.src_qp, 0x4321);
	KUNIT_EXPECT_EQ(test, wc.vlan_id, 100);
	KUNIT_EXPECT_EQ(test, wc.sl, 5);
	KUNIT_EXPECT_EQ(test, wc.pkey_index, 0);
	hca_expect_hex(test, wc.smac, ETH_ALEN, "020304050607");

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 1), 0);
	irdma_fake_complete(test, end, 1, 0, 40, 0x4321);
	wc = irdma_fake_expect_wc(test, end, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.network_hdr_type, RDMA_NETWORK_IPV6);
}

/* One plain entry comes first, so that the ring's end falls between the halves of another. */
static void the_ring_goes_round_and_half_an_entry_is_none(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	const struct irdma_fake_ring *ring = &irdma_fake.hw.cqs[cq_number(end)];

	for (u32 id = 0; ring->written < 3 * ring->slots; id++) {
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, id), 0);
		irdma_fake_complete(test, end, id % 8, id ? IRDMA_CQE_EXTENDED : 0, 0, 0);
		if (id) {
			irdma_fake_expect_no_wc(test, end);
			push_extra(test, end, WITH_IMMEDIATE);
		}
		KUNIT_EXPECT_EQ(test, irdma_fake_expect_wc(test, end, id, IB_WC_SUCCESS).wc_flags,
				id ? IB_WC_WITH_IMM : 0);
		KUNIT_ASSERT_EQ(test, le64_to_cpu(shadow(test)->consumed),
				ring->written % ring->slots);
	}
}

static void a_full_cq_of_long_entries_fits_its_ring(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_new_qp(test, IB_QPT_RC,
						      (struct ib_qp_cap) { 1, 16, 1, 1 });
	const struct irdma_fake_ring *ring = &irdma_fake.hw.cqs[cq_number(end)];
	struct ib_wc *wc = hca_test_alloc(test, 17 * sizeof(*wc));

	irdma_fake_connect(test, end);
	for (int id = 0; id < 16; id++) {
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, id), 0);
		irdma_fake_complete(test, end, id, IRDMA_CQE_EXTENDED, 0, 0);
		push_extra(test, end, WITH_IMMEDIATE);
	}
	KUNIT_EXPECT_LT(test, ring->written, ring->slots);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(end->cq, 0, wc), 0);
	KUNIT_ASSERT_EQ(test, ib_poll_cq(end->cq, 17, wc), 16);
	for (int id = 0; id < 16; id++)
		KUNIT_EXPECT_EQ(test, wc[id].wr_id, id);
}

static const struct impossible {
	const char *name;
	enum ib_qp_type type;
	u32 quantum;
	u64 header;
	u32 length;
} impossible[] = {
	{ "a send that was not posted", IB_QPT_RC, 2, SENT },
	{ "a send beyond the ring", IB_QPT_RC, 0x7fff, SENT },
	{ "a send that skips a signalled one", IB_QPT_RC, 1, SENT },
	{ "a receive out of order", IB_QPT_RC, 1, 0 },
	{ "a receive that is too long", IB_QPT_RC, 0, 0, 257 },
	{ "a datagram without its header", IB_QPT_UD, 0, 0, 39 },
	{ "a flush that nobody asked for", IB_QPT_RC, 0, SENT | IRDMA_CQE_FAILED | 0x10001 },
};

KUNIT_ARRAY_PARAM_DESC(impossible, impossible, name);

static void an_impossible_entry_flushes_the_qp(struct kunit *test)
{
	const struct impossible *entry = test->param_value;
	struct irdma_fake_qp *end = irdma_fake_qp(test, entry->type, 1);

	for (int id = 0; id < 2; id++) {
		KUNIT_ASSERT_EQ(test, irdma_fake_send(end, id, SIGNALLED), 0);
		KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 2 + id), 0);
	}

	/* The QP's lock holds the driver's work back, so that this poll sees the entry alone. */
	irdma_fake_complete(test, end, entry->quantum, entry->header, entry->length, 0);
	scoped_guard(mutex, &to_irdma_qp(end->ibqp)->lock)
		irdma_fake_expect_no_wc(test, end);
	irdma_fake_settle();

	KUNIT_EXPECT_EQ(test, irdma_fake_state(end), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, end->events, 1);
	for (int id = 0; id < 4; id++)
		irdma_fake_expect_wc(test, end, id, IB_WC_WR_FLUSH_ERR);
	irdma_fake_expect_no_wc(test, end);
}

static void a_second_completion_of_a_request_is_not_passed_on(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);

	KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 1, SIGNALLED), 0);
	KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 2), 0);
	for (int i = 0; i < 2; i++) {
		irdma_fake_complete(test, end, 0, SENT, 0, 0);
		irdma_fake_complete(test, end, 0, 0, 0, 0);
	}
	irdma_fake_expect_wc(test, end, 1, IB_WC_SUCCESS);
	irdma_fake_expect_wc(test, end, 2, IB_WC_SUCCESS);
	irdma_fake_expect_no_wc(test, end);
}

static void an_entry_of_no_qp_is_skipped(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	__le64 cookies[] = { 0, cpu_to_le64((uintptr_t)end), cpu_to_le64(end->ibqp->qp_num) };

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 1), 0);
	for (int i = 0; i < ARRAY_SIZE(cookies); i++)
		irdma_fake_push_cqe(cq_number(end), &(struct irdma_cqe) { .cookie = cookies[i] });
	irdma_fake_complete(test, end, 0, 0, 7, 0);
	KUNIT_EXPECT_EQ(test, irdma_fake_expect_wc(test, end, 1, IB_WC_SUCCESS).byte_len, 7);

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 2), 0);
	irdma_fake_complete(test, end, 1, 0, 0, 0);
	hca_destroy_qp(test, end->ibqp);
	irdma_fake_expect_no_wc(test, end);
}

static void errors_in_an_entry(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_UD, 1);
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 0, SIGNALLED), 0);
	KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 1, 0), 0);
	/* A datagram that the device has dropped counts as sent. */
	irdma_fake_complete(test, end, 0, SENT | IRDMA_CQE_FAILED | 0xe0010002, 0, 0);
	irdma_fake_complete(test, end, 1, SENT | IRDMA_CQE_FAILED | 0xf0010002, 0, 0);
	irdma_fake_expect_wc(test, end, 0, IB_WC_SUCCESS);
	wc = irdma_fake_expect_wc(test, end, 1, IB_WC_GENERAL_ERR);
	KUNIT_EXPECT_EQ(test, wc.vendor_err, 0xf0010002);
}

static void expect_arm(struct kunit *test, const char *hex, unsigned int doorbells)
{
	hca_expect_hex(test, &shadow(test)->arm, sizeof(__le64), hex);
	KUNIT_EXPECT_EQ(test, irdma_fake.cq_doorbells, doorbells);
}

static void arming(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	int report = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;

	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, IB_CQ_SOLICITED), 0);
	expect_arm(test, "008001", 1);
	KUNIT_EXPECT_EQ(test, irdma_fake.rung, cq_number(end));
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, report), 0);
	expect_arm(test, "00c002", 2);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, IB_CQ_SOLICITED), 0);
	expect_arm(test, "00c002", 2);

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 0), 0);
	irdma_fake_complete(test, end, 0, 0, 0, 0);
	irdma_fake_announce(cq_number(end));
	KUNIT_EXPECT_EQ(test, irdma_fake.cq_events, 1);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, report), 1);
	expect_arm(test, "00c003", 3);

	irdma_fake_announce(cq_number(end));
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, IB_CQ_NEXT_COMP), 0);
	expect_arm(test, "00c000", 4);
}

static void events_of_no_cq_reach_nobody_and_the_ceq_goes_round(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_qp(test, IB_QPT_RC, 1);
	u64 strays[] = { 1, cq_number(end) + 1, BIT_ULL(32) | cq_number(end), S64_MAX };
	unsigned int real = 0;

	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(end->cq, IB_CQ_NEXT_COMP), 0);
	for (; irdma_fake.hw.ceq.written < 2 * irdma_fake.hw.ceq.slots + 5; real++) {
		irdma_fake_announce(strays[real % ARRAY_SIZE(strays)]);
		KUNIT_ASSERT_EQ(test, irdma_fake.cq_events, real);
		irdma_fake_announce(cq_number(end));
	}
	KUNIT_EXPECT_EQ(test, irdma_fake.cq_events, real);
}

static struct kunit_case poll_cases[] = {
	KUNIT_CASE(a_send_completes_those_before_it),
	KUNIT_CASE(each_kind_of_receive),
	KUNIT_CASE(a_datagram_names_its_sender),
	KUNIT_CASE(the_ring_goes_round_and_half_an_entry_is_none),
	KUNIT_CASE(a_full_cq_of_long_entries_fits_its_ring),
	KUNIT_CASE_PARAM(an_impossible_entry_flushes_the_qp, impossible_gen_params),
	KUNIT_CASE(a_second_completion_of_a_request_is_not_passed_on),
	KUNIT_CASE(an_entry_of_no_qp_is_skipped),
	KUNIT_CASE(errors_in_an_entry),
	KUNIT_CASE(arming),
	KUNIT_CASE(events_of_no_cq_reach_nobody_and_the_ceq_goes_round),
	{}
};

static struct kunit_suite poll_suite = {
	.name = "irdma_poll",
	.init = irdma_fake_init,
	.test_cases = poll_cases,
};

kunit_test_suite(poll_suite);
