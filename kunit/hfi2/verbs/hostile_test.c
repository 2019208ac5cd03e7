// SPDX-License-Identifier: GPL-2.0-only
/* Packets that no sound peer sends, and attributes that no sound program sets. */

#include "fabric.h"

#define TO_B	"0002 0002 0000 0001 "
#define TO_A	"0002 0001 0000 0002 "

static struct fabric_end *const a = &fabric.a, *const b = &fabric.b;

static void strangers_are_not_heard(struct kunit *test)
{
	static const char * const headers[] = {
		"0002 0002 0000 0003  0440 8001 00000004 80000100",	/* another source */
		"f002 0002 0000 0001  0440 8001 00000004 80000100",	/* SC15 */
		"0000 0002 0000 0001  0440 8001 00000004 80000100",	/* raw */
		"0003 0002 0000 0001  0440 8001 00000004 80000100",	/* no room for its GRH */
		TO_B "0440 8002 00000004 80000100",	/* the port's partition, not the QP's */
		TO_B "0440 0000 00000004 80000100",
		TO_B "0441 8001 00000004 80000100",	/* the BTH's version */
		TO_B "0440 8001 00000006 80000100",	/* no such QP */
		TO_B "2440 8001 00000004 80000100",	/* UC */
		TO_B "1540 8001 00000004 80000100",	/* reserved */
		TO_B "0540 8001 00000004 80000100",	/* without its immediate data */
		TO_B "1140 8001 00000004 00000100 00000000",	/* an ACK with a payload */
		TO_B "0440 8001",
	};

	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 8);
	for (int i = 0; i < ARRAY_SIZE(headers); i++) {
		fabric_inject(b, headers[i], 8);
		KUNIT_EXPECT_EQ_MSG(test, fabric_port(b)->rvp.n_pkt_drops, i + 1, "%s", headers[i]);
	}
	fabric_expect_nothing(b);
	KUNIT_EXPECT_EQ(test, fabric.queued, 0);
	KUNIT_EXPECT_EQ(test, fabric_port(b)->rvp.pkey_violations, 2);

	/* A limited member may talk to a full one. */
	fabric_inject(b, TO_B "0440 0001 00000004 80000100", 8);
	fabric_expect(b, 10, IB_WC_SUCCESS);
}

struct bad_request {
	const char *name;
	const char *format;	/* takes the region's key */
	u32 length;
	u8 syndrome;
};

#define REQUEST(opcode)	TO_B opcode "40 8001 00000004 80000100 "

static const struct bad_request bad_requests[] = {
	{ "middle with no first", REQUEST("01"), FABRIC_MTU, HFI2_NAK_INVALID },
	{ "short first", REQUEST("00"), 8, HFI2_NAK_INVALID },
	{ "above the MTU", REQUEST("04"), FABRIC_MTU + 4, HFI2_NAK_INVALID },
	{ "write of more than it says", REQUEST("0a") "0000000070000000 %08x 00000004", 8,
	  HFI2_NAK_INVALID },
	{ "write of less than it says", REQUEST("0a") "0000000070000000 %08x 0000000c", 8,
	  HFI2_NAK_INVALID },
	{ "empty write with data", REQUEST("0a") "0000000000000000 00000000 00000000", 8,
	  HFI2_NAK_INVALID },
	{ "write past the end", REQUEST("0a") "000000007000fffc %08x 00000008", 8,
	  HFI2_NAK_ACCESS },
	{ "write with no such key", REQUEST("0a") "0000000070000000 12345678 00000008", 8,
	  HFI2_NAK_ACCESS },
	{ "read before the start", REQUEST("0c") "000000006ffffffc %08x 00000008", 0,
	  HFI2_NAK_ACCESS },
	{ "read of 4 GiB", REQUEST("0c") "0000000070000000 %08x ffffffff", 0, HFI2_NAK_INVALID },
	{ "unaligned atomic",
	  REQUEST("14") "0000000070000004 %08x 0000000000000001 0000000000000000", 0,
	  HFI2_NAK_INVALID },
};

KUNIT_ARRAY_PARAM_DESC(bad_request, bad_requests, name);

static void expect_refusal(struct kunit *test, u8 syndrome)
{
	char hex[80];

	fabric_settle();
	snprintf(hex, sizeof(hex), "0002 0001 0007 0002  1140 8001 00000002 00000100  %02x000000",
		 syndrome);
	fabric_expect_packet(0, 0, hex);
	KUNIT_EXPECT_EQ(test, fabric_qp(b)->state, IB_QPS_ERR);
	fabric_expect_untouched(b, 0, FABRIC_BYTES);
}

static void a_bad_request_ends_the_connection(struct kunit *test)
{
	const struct bad_request *request = test->param_value;
	char hex[160];

	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 4096);
	snprintf(hex, sizeof(hex), request->format, b->mr->rkey);
	fabric_inject(b, hex, request->length);
	expect_refusal(test, request->syndrome);
}

/* Every kernel client has this region, for its local key. */
static void key_0_does_not_reach_the_kernels_memory(struct kunit *test)
{
	struct ib_pd *pd = fabric.pd;
	struct ib_mr *all = pd->device->ops.get_dma_mr(pd, 0);
	char hex[160];

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, hca_keep_mr(test, pd, all));
	fabric_connect(IB_QPT_RC);
	snprintf(hex, sizeof(hex), REQUEST("0a") "%016lx 00000000 00000008",
		 (unsigned long)b->memory);
	fabric_inject(b, hex, 8);
	expect_refusal(test, HFI2_NAK_ACCESS);
}

static void an_address_does_not_wrap_into_a_region(struct kunit *test)
{
	char hex[160];

	fabric_connect(IB_QPT_RC);
	b->mr->iova = 0;
	KUNIT_ASSERT_EQ(test, rvt_fast_reg_mr(fabric_qp(b), b->mr, b->mr->rkey,
					      IB_ACCESS_REMOTE_WRITE), 0);
	snprintf(hex, sizeof(hex), REQUEST("0a") "fffffffffffffffc %08x 00000008", b->mr->rkey);
	fabric_inject(b, hex, 8);
	expect_refusal(test, HFI2_NAK_ACCESS);
}

static void the_qps_rights_count(struct kunit *test)
{
	fabric.attr.qp_access_flags = IB_ACCESS_REMOTE_READ;
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_READ, 0, 8);
	fabric_post(2, IB_WR_RDMA_WRITE, 8, 8);
	fabric_settle();

	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(a, 2, IB_WC_REM_INV_REQ_ERR);
	fabric_expect_untouched(b, 0, 16);
}

static void too_many_reads(struct kunit *test)
{
	char hex[160];

	fabric_connect(IB_QPT_RC);
	fabric.room = 0;
	for (int i = 0; i <= HFI2_MAX_REPLIES; i++) {
		KUNIT_EXPECT_EQ(test, fabric_qp(b)->state, IB_QPS_RTS);
		snprintf(hex, sizeof(hex),
			 TO_B "0c40 8001 00000004 %08x 0000000070000000 %08x 00000008",
			 FABRIC_PSN + i, b->mr->rkey);
		fabric_inject(b, hex, 0);
	}
	KUNIT_EXPECT_EQ(test, fabric_qp(b)->state, IB_QPS_ERR);
}

static void responses_to_nothing_are_ignored(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.drop = BIT(0);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	fabric_inject(a, TO_A "1140 8001 00000002 00000101 00000001", 0);
	fabric_inject(a, TO_A "1140 8001 00000002 40000100 00000001", 0);
	fabric_inject(a, TO_A "1140 8001 00000002 000000ff 62000000", 0);
	fabric_inject(a, TO_A "1140 8001 00000002 00000100 7f000000", 0);
	fabric_inject(a, TO_A "1140 8001 00000002 00000100 40000000", 0);
	fabric_settle();
	fabric_expect_nothing(a);

	/* Nor may a peer fill the buffer of a write. */
	fabric_inject(a, TO_A "1040 8001 00000002 00000100 00000001", 8);
	fabric_settle();
	fabric_expect(a, 1, IB_WC_BAD_RESP_ERR);
	fabric_expect_untouched(a, 0, 8);
}

static void a_read_takes_no_more_than_it_asked_for(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric.drop = BIT(0);
	fabric_post(1, IB_WR_RDMA_READ, 0, 8);
	fabric_inject(a, TO_A "1040 8001 00000002 00000100 00000001", 12);
	fabric_settle();

	fabric_expect(a, 1, IB_WC_LOC_LEN_ERR);
	fabric_expect_untouched(a, 0, 12);
}

static void bad_addresses(struct kunit *test)
{
	struct rdma_ah_attr attr = fabric_address(1, 2);
	struct ib_device *ibdev = fabric.pd->device;

	attr.sl = 31;
	KUNIT_EXPECT_EQ(test, rvt_check_ah(ibdev, &attr), 0);
	attr.sl = 32;
	KUNIT_EXPECT_EQ(test, rvt_check_ah(ibdev, &attr), -EINVAL);
	attr.sl = 255;
	KUNIT_EXPECT_EQ(test, rvt_check_ah(ibdev, &attr), -EINVAL);

	/* It would need 16B packets. */
	attr = fabric_address(1, 0x10000);
	KUNIT_EXPECT_EQ(test, rvt_check_ah(ibdev, &attr), -EINVAL);
	/* A group is known by its GID. */
	attr = fabric_address(1, 0xf0000001);
	KUNIT_EXPECT_EQ(test, rvt_check_ah(ibdev, &attr), -EINVAL);
}

static void no_state_can_be_skipped(struct kunit *test)
{
	struct ib_qp_attr attr = fabric.attr;

	fabric_connect(IB_QPT_RC);
	fabric_move(a, IB_QPS_RESET);
	attr.cur_qp_state = IB_QPS_RTR;
	attr.qp_state = IB_QPS_RTS;
	KUNIT_EXPECT_EQ(test, fabric_modify(a, &attr, IB_QP_CUR_STATE |
					    hca_required_attrs(IB_QPT_RC, IB_QPS_RTS)), -EINVAL);
}

static struct kunit_case hostile_cases[] = {
	KUNIT_CASE(strangers_are_not_heard),
	KUNIT_CASE_PARAM(a_bad_request_ends_the_connection, bad_request_gen_params),
	KUNIT_CASE(key_0_does_not_reach_the_kernels_memory),
	KUNIT_CASE(an_address_does_not_wrap_into_a_region),
	KUNIT_CASE(the_qps_rights_count),
	KUNIT_CASE(too_many_reads),
	KUNIT_CASE(responses_to_nothing_are_ignored),
	KUNIT_CASE(a_read_takes_no_more_than_it_asked_for),
	KUNIT_CASE(bad_addresses),
	KUNIT_CASE(no_state_can_be_skipped),
	{}
};

static struct kunit_suite hostile_suite = {
	.name = "hfi2_hostile",
	.init = fabric_init,
	.test_cases = hostile_cases,
};

kunit_test_suite(hostile_suite);
