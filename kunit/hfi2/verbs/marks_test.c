// SPDX-License-Identifier: GPL-2.0-only
/* FECN, BECN and CNPs. Each port logs every BECN that it heeds, and has no delays. */

#include "fabric.h"

#define TO_B		"0002 0002 0000 0001 "
#define CNP_TO_A	"0002 0001 0006 0002  8000 8001 40000002 00000000"
#define CNP_TO_B	"0002 0002 0006 0001  8000 8001 40000004 00000000"

static struct fabric_end *const a = &fabric.a, *const b = &fabric.b;

static int init(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, fabric_init(test), 0);
	for (int i = 0; i < HFI2_MAX_PORTS; i++) {
		struct hfi2_congestion *cc = fabric.dev->ports[i].congestion;

		cc->delays.last = 1;
		for (int sl = 0; sl < OPA_MAX_SLS; sl++)
			cc->rules.sl[sl] = (struct hfi2_sl_rule) {
				.increase = 1, .threshold = 1, .floor = 1,
			};
	}
	return 0;
}

static int becns(const struct fabric_end *end)
{
	return fabric_port(end)->congestion->unread;
}

static struct hfi2_becn last_becn(const struct fabric_end *end)
{
	const struct hfi2_congestion *cc = fabric_port(end)->congestion;

	return cc->log[cc->newest];
}

static void each_marked_request_has_an_ack_of_its_own(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.dma_first = true;
	fabric.mark = BIT(0) | BIT(1);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 3 * FABRIC_MTU);
	fabric_settle();

	KUNIT_EXPECT_EQ(test, fabric.count, 6);
	fabric_expect_packet(3, 0, "0002 0001 0007 0002  1140 8001 40000002 00000100 ........");
	fabric_expect_packet(4, 0, "0002 0001 0007 0002  1140 8001 40000002 00000101 ........");
	fabric_expect_packet(5, 0, "0002 0001 0007 0002  1140 8001 00000002 00000102 ........");
	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect_copied(0, 3 * FABRIC_MTU);

	KUNIT_EXPECT_EQ(test, becns(a), 2);
	KUNIT_EXPECT_EQ(test, becns(b), 0);
	KUNIT_EXPECT_EQ(test, last_becn(a).qpn, 2);
	KUNIT_EXPECT_EQ(test, last_becn(a).remote_qpn, 4);
	KUNIT_EXPECT_EQ(test, last_becn(a).remote_lid, 2);
	KUNIT_EXPECT_EQ(test, last_becn(a).service, HFI2_SERVICE_RC);
}

static void a_read_is_marked_both_ways(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	/* The request, its one response, and then the CNP for that. */
	fabric.mark = U64_MAX;
	fabric_post(1, IB_WR_RDMA_READ, 0, 8);
	fabric_settle();

	KUNIT_EXPECT_EQ(test, fabric.count, 3);
	fabric_expect_packet(1, 8, "0002 0001 0009 0002  1040 8001 40000002 00000100 ........");
	fabric_expect_packet(2, 0, CNP_TO_B);
	fabric_expect(a, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, becns(a), 1);
	KUNIT_EXPECT_EQ(test, becns(b), 1);
	KUNIT_EXPECT_EQ(test, fabric_port(b)->rvp.n_pkt_drops, 0);
}

static void a_marked_ack_gets_no_answer(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.mark = BIT(1);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	fabric_settle();
	KUNIT_EXPECT_EQ(test, fabric.count, 2);
	fabric_expect(a, 1, IB_WC_SUCCESS);
}

static void a_becn_waits_with_its_ack(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	fabric_post(2, IB_WR_RDMA_WRITE, 8, 8);
	fabric.room = 1;
	fabric.mark = BIT(0);
	fabric_settle();

	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(a, 2, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, becns(a), 1);
}

static void uc_answers_with_a_cnp(struct kunit *test)
{
	fabric.attr.ah_attr.sl = 17;
	fabric_connect(IB_QPT_UC);
	fabric.mark = BIT(0);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	fabric_settle();

	KUNIT_EXPECT_EQ(test, fabric.count, 2);
	fabric_expect_packet(1, 0, "1012 0001 0006 0002  8000 8001 40000002 00000000");
	fabric_expect_copied(0, 8);
	KUNIT_EXPECT_EQ(test, becns(a), 1);
	KUNIT_EXPECT_EQ(test, last_becn(a).sl, 17);
	KUNIT_EXPECT_EQ(test, last_becn(a).service, HFI2_SERVICE_UC);
}

static void ud_answers_the_source_with_its_own_key(struct kunit *test)
{
	fabric_connect(IB_QPT_UD);
	fabric_receive(b, 10, 0, 100);
	fabric_inject(b, TO_B "6400 0001 80000004 00000000 11223344 00000002", 8);
	fabric_settle();

	fabric_expect(b, 10, IB_WC_SUCCESS);
	fabric_expect_packet(0, 0, CNP_TO_A);
	KUNIT_EXPECT_EQ(test, becns(a), 1);
	KUNIT_EXPECT_EQ(test, last_becn(a).service, HFI2_SERVICE_UD);
}

static void a_cnp_turns_the_grh_round(struct kunit *test)
{
	fabric_connect(IB_QPT_UD);
	fabric_inject(b, "0003 0002 0000 0001  60112233 0000 1b01"
		      " fe800000000000000000000000000001 fe800000000000000000000000000002"
		      " 6400 8001 80000004 00000000 11223344 00000002", 8);
	fabric_settle();

	fabric_expect_packet(0, 0, "0003 0001 0010 0002  60112233 0010 1bff"
			     " fe800000000000000000000000000002 fe800000000000000000000000000001"
			     " 8000 8001 40000002 00000000");
	KUNIT_EXPECT_EQ(test, becns(a), 1);
}

static void a_cnp_goes_only_where_it_may(struct kunit *test)
{
	static const char * const headers[] = {
		TO_B "6400 8001 80000004 00000000 11223345 00000002",	/* the Q_Key */
		TO_B "6400 8002 80000004 00000000 11223344 00000002",	/* the P_Key */
		TO_B "6400 8001 80000004 00000000 11223344 00000000",	/* from QP0 */
		TO_B "6400 8001 80000004 00000000 11223344 00800002",	/* from KDETH */
		"0002 0002 0000 c001  6400 8001 80000004 00000000 11223344 00000002",
		"0002 0002 0000 0002  6400 8001 80000004 00000000 11223344 00000002",
		"0002 ffff 0000 0001  6400 8001 80000004 00000000 11223344 00000002",
		"f002 0002 0000 0001  6400 8001 80000004 00000000 11223344 00000002",
		"3002 0002 0000 0001  6400 8001 80000004 00000000 11223344 00000002",
	};

	fabric_connect(IB_QPT_UD);
	fabric_port(b)->vl_mtu[3] = 0;
	for (int i = 0; i < ARRAY_SIZE(headers); i++) {
		fabric_inject(b, headers[i], 8);
		KUNIT_EXPECT_EQ_MSG(test, fabric.queued, 0, "%s", headers[i]);
	}
}

static void strangers_cannot_slow_the_port(struct kunit *test)
{
	static const char * const headers[] = {
		"0002 0002 0000 0003  8000 8001 40000004 00000000",	/* another source */
		"f002 0002 0000 0001  8000 8001 40000004 00000000",	/* SC15 */
		TO_B "8000 8002 40000004 00000000",	/* the port's partition, not the QP's */
		TO_B "8000 8001 40000006 00000000",	/* no such QP */
		TO_B "8100 8001 40000004 00000000",	/* no such opcode */
		TO_B "2440 8001 40000004 00000100",	/* UC */
	};

	fabric_connect(IB_QPT_RC);
	for (int i = 0; i < ARRAY_SIZE(headers); i++) {
		fabric_inject(b, headers[i], 0);
		KUNIT_EXPECT_EQ_MSG(test, fabric_port(b)->rvp.n_pkt_drops, i + 1, "%s", headers[i]);
	}
	fabric_inject(b, CNP_TO_B, 8);
	KUNIT_EXPECT_EQ(test, becns(b), 0);

	fabric_inject(b, CNP_TO_B, 0);
	KUNIT_EXPECT_EQ(test, becns(b), 1);
	fabric_move(b, IB_QPS_ERR);
	fabric_inject(b, CNP_TO_B, 0);
	KUNIT_EXPECT_EQ(test, becns(b), 1);
}

static void a_prescan_heeds_each_mark_once(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.prescan = true;
	fabric.mark = BIT(0);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	fabric_settle();

	KUNIT_EXPECT_EQ(test, fabric.count, 3);
	fabric_expect_packet(1, 0, CNP_TO_A);
	fabric_expect_packet(2, 0, "0002 0001 0007 0002  1140 8001 00000002 00000100 ........");
	fabric_expect(a, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, becns(a), 1);
	KUNIT_EXPECT_EQ(test, fabric_port(a)->rvp.n_pkt_drops, 0);
}

static struct kunit_case marks_cases[] = {
	KUNIT_CASE(each_marked_request_has_an_ack_of_its_own),
	KUNIT_CASE(a_read_is_marked_both_ways),
	KUNIT_CASE(a_marked_ack_gets_no_answer),
	KUNIT_CASE(a_becn_waits_with_its_ack),
	KUNIT_CASE(uc_answers_with_a_cnp),
	KUNIT_CASE(ud_answers_the_source_with_its_own_key),
	KUNIT_CASE(a_cnp_turns_the_grh_round),
	KUNIT_CASE(a_cnp_goes_only_where_it_may),
	KUNIT_CASE(strangers_cannot_slow_the_port),
	KUNIT_CASE(a_prescan_heeds_each_mark_once),
	{}
};

static struct kunit_suite marks_suite = {
	.name = "hfi2_marks",
	.init = init,
	.test_cases = marks_cases,
};

kunit_test_suite(marks_suite);
