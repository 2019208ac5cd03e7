// SPDX-License-Identifier: GPL-2.0-only
/* The bytes of each command, and what is read from its answer. */

#include "fake.h"

#define DEV irdma_fake.dev

#define EXPECT(test, name, hex) \
	hca_expect_hex(test, &irdma_fake.last[IRDMA_CMD_##name], sizeof(union irdma_cmd), hex)

/* Addresses are left open, and the probe's success shows that the device could use them. */
static void probe(struct kunit *test)
{
	EXPECT(test, QUERY_FEATURES, "00000000 00000000 00000000 00000000 00000000 00000000"
				     "10010000 12000080 ........ ........");
	EXPECT(test, QUERY_FPM, "00000000 00000000 00000000 00000000 00000000 00000000"
				"00000000 20000080 ........ ........");
	EXPECT(test, COMMIT_FPM, "00000000 00000000 00000000 00000000 00000000 00000000"
				 "d0000000 21000080 ........ ........");
	EXPECT(test, SET_SEGMENTS, "00800080 00000000 03...... ........ 00000000 00000000"
				   "00000000 1f000080");
	EXPECT(test, HMC_READY, "00000000 00000000 00000000 00000000 00000000 00000000"
				"00000000 2b000080");
	EXPECT(test, CREATE_CQ, "02080000 00000000 00000000 00000000 10000000 00000000"
				"00000000 03400280 ........ ........ ........ ........"
				"00000000 00000000 000c0000");
}

static void segments(struct kunit *test)
{
	static const u32 indices[] = { 0, 1, 2, 3 };

	KUNIT_EXPECT_EQ(test, irdma_cmd_set_segments(DEV, indices, 4, false), 0);
	EXPECT(test, SET_SEGMENTS, "00800080 00000000 02080000 00000000 00...... ........"
				   "01000000 1f000080 01800080 00000080 02080000 00000000"
				   "02800080 00000080 02080000");
	KUNIT_EXPECT_EQ(test, irdma_fake.hw.segments[3], 0x802);
}

/* Refused, so that the fake keeps the queues that it has. */
static void event_queues(struct kunit *test)
{
	irdma_fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, irdma_cmd_create_ceq(DEV, 0, 0x12480000, 0x8000), -EREMOTEIO);
	EXPECT(test, CREATE_CEQ, "00000000 00000000 00000000 00000000 00800000 00000000"
				 "00000000 16000080 00004812 00000000 00000000 00000000"
				 "00000000 00000000 000c0000");
	irdma_fake.refuse_in = 1;
	KUNIT_EXPECT_EQ(test, irdma_cmd_create_aeq(DEV, 0x12500000, 0xc000), -EREMOTEIO);
	EXPECT(test, CREATE_AEQ, "00000000 00000000 00000000 00000000 00c00000 00000000"
				 "00000000 19000080 00005012");
	irdma_cmd_destroy_aeq(DEV, 0xc000);
	EXPECT(test, DESTROY_AEQ, "00000000 00000000 00000000 00000000 00c00000 00000000"
				  "00000000 1b000080");
	irdma_cmd_destroy_ceq(DEV, 0, 0x8000);
	EXPECT(test, DESTROY_CEQ, "00000000 00000000 00000000 00000000 00800000 00000000"
				  "00000000 18000080");
}

static void cqs(struct kunit *test)
{
	struct irdma_cq_desc cq = {
		.id = 4, .entries = 36, .threshold = 18, .ring.start = 0x057bd000,
		.shadow = 0x04c92000,
	};

	KUNIT_EXPECT_EQ(test, irdma_cmd_create_cq(DEV, &cq), 0);
	EXPECT(test, CREATE_CQ, "24000000 00000000 04000000 00000000 12000000 00000000"
				"04000000 03400380 00d07b05 00000000 0020c904 00000000"
				"00000000 00000000 000c0000");
	irdma_cmd_destroy_cq(DEV, &cq);
	EXPECT(test, DESTROY_CQ, "24000000 00000000 04000000 00000000 00000000 00000000"
				 "04000000 05000380 00000000 00000000 0020c904");

	cq = (struct irdma_cq_desc) {
		.id = 4, .ceq = 1, .entries = 4002, .threshold = 2001, .ring.start = 0x2420e000,
		.shadow = 0x2422e000,
	};
	KUNIT_EXPECT_EQ(test, irdma_cmd_create_cq(DEV, &cq), 0);
	EXPECT(test, CREATE_CQ, "a20f0000 00000000 04000000 00000000 d1070000 00000000"
				"04004000 03400380 00e02024 00000000 00e02224 00000000"
				"00000000 00000000 000c0000");
	cq.entries = 10002;
	cq.ring.start = 0x24230000;
	KUNIT_EXPECT_EQ(test, irdma_cmd_resize_cq(DEV, &cq), 0);
	EXPECT(test, MODIFY_CQ, "12270000 00000000 04000000 00000000 d1070000 00000000"
				"04000000 04080180 00002324 00000000 00e02224 00000000"
				"00000000 00000000 000c0000");
}

static void expect_qp(struct kunit *test, u8 opcode, const char *header)
{
	char hex[160];

	snprintf(hex, sizeof(hex),
		 "00000000 00000000 00000000 00000000 ........ ........ %s"
		 "00000000 00000000 ........ ........", header);
	hca_expect_hex(test, &irdma_fake.last[opcode], sizeof(union irdma_cmd), hex);
}

/* Through the verbs, which choose the parts of the context that each command names. */
static void a_qps_life(struct kunit *test)
{
	struct irdma_fake_qp *end = irdma_fake_new_qp(test, IB_QPT_RC, (struct ib_qp_cap) {});

	expect_qp(test, IRDMA_CMD_CREATE_QP, "03000000 00800b90");
	KUNIT_ASSERT_EQ(test, irdma_fake_move(end, IB_QPS_INIT), 0);
	KUNIT_ASSERT_EQ(test, irdma_fake_move(end, IB_QPS_RTR), 0);
	expect_qp(test, IRDMA_CMD_MODIFY_QP, "03000000 018003c8");
	KUNIT_ASSERT_EQ(test, irdma_fake_move(end, IB_QPS_RTS), 0);
	expect_qp(test, IRDMA_CMD_MODIFY_QP, "03000000 018403a8");
	KUNIT_ASSERT_EQ(test, irdma_fake_move(end, IB_QPS_ERR), 0);
	expect_qp(test, IRDMA_CMD_MODIFY_QP, "03000000 010003e0");
	EXPECT(test, FLUSH, "00000000 00000000 00000000 00000000 01000100 01000100"
			    "03000000 220000f0");
	hca_destroy_qp(test, end->ibqp);
	expect_qp(test, IRDMA_CMD_DESTROY_QP, "03000000 02008380");

	irdma_fake_qp(test, IB_QPT_GSI, 1);
	expect_qp(test, IRDMA_CMD_CREATE_QP, "01000000 00800c90");
	expect_qp(test, IRDMA_CMD_MODIFY_QP, "01000000 018404a8");
}

static void draining_and_pausing(struct kunit *test)
{
	struct irdma_qp_desc qp = {
		.id = 3, .type = IRDMA_QP_RC, .context = 0x124c9100, .shadow = 0x124fc100,
	};

	KUNIT_EXPECT_EQ(test, irdma_cmd_modify_qp(DEV, &qp, IRDMA_STATE_SQD, 0), 0);
	EXPECT(test, MODIFY_QP, "00000000 00000000 00000000 00000000 00914c12 00000000"
				"03000000 010003b0 00000000 00000000 00c14f12");
	KUNIT_EXPECT_EQ(test, irdma_cmd_suspend_qp(DEV, 3), 0);
	EXPECT(test, SUSPEND_QP, "00000000 00000000 00000000 00000000 00000000 00000000"
				 "03000000 29000080");
	KUNIT_EXPECT_EQ(test, irdma_cmd_resume_qp(DEV, 3, 2), 0);
	EXPECT(test, RESUME_QP, "00000000 00000000 00000000 00000000 02000000 00000000"
				"03000000 2a000080");
}

static void which_queues_a_flush_has_found_work_in(struct kunit *test)
{
	static const struct {
		u16 minor;
		bool sq, rq;
	} cases[] = {
		{ 0, false, false }, { 1, true, true }, { 2, false, true }, { 3, true, false },
	};
	struct irdma_flush flush;

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		flush = (struct irdma_flush) { .sq = true, .rq = true };
		irdma_fake.flushed = cases[i].minor;
		KUNIT_EXPECT_EQ(test, irdma_cmd_flush_qp(DEV, 3, &flush), 0);
		KUNIT_EXPECT_EQ(test, flush.sq, cases[i].sq);
		KUNIT_EXPECT_EQ(test, flush.rq, cases[i].rq);
	}

	irdma_fake.refuse = IRDMA_CMD_FLUSH;
	KUNIT_EXPECT_EQ(test, irdma_cmd_flush_qp(DEV, 3, &flush), -EREMOTEIO);
	KUNIT_EXPECT_FALSE(test, flush.sq);
	irdma_fake.codes = IRDMA_MAJOR_COMMAND << 16 | IRDMA_MINOR_NOTHING_TO_FLUSH;
	KUNIT_EXPECT_EQ(test, irdma_cmd_flush_qp(DEV, 3, &flush), 0);
}

static void regions(struct kunit *test)
{
	struct irdma_mr_desc mr = {
		.key = 0x91b2e5fc, .pd = 6, .rights = irdma_rights(0), .page_size = SZ_4K,
		.iova = 0x7f1200000005, .length = 100, .pages.start = 0x137a0000,
	};

	KUNIT_EXPECT_EQ(test, irdma_cmd_register_mr(DEV, &mr), 0);
	EXPECT(test, REGISTER_MR, "05000000 127f0000 64000000 00800100 fce5b291 00000000"
				  "00000000 0a080188 00007a13");
	irdma_cmd_free_key(DEV, mr.key, mr.pd);
	EXPECT(test, FREE_STAG, "00000000 00000000 00000000 00800100 00e5b291 00000000"
				"00000000 0d080080");

	mr.rights = irdma_rights(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ);
	mr.remote = true;
	mr.key = 0x553244ac;
	mr.length = 20000;
	mr.pages = (struct irdma_span) { IRDMA_FLAT, 0 };
	KUNIT_EXPECT_EQ(test, irdma_cmd_register_mr(DEV, &mr), 0);
	EXPECT(test, REGISTER_MR, "05000000 127f0000 204e0000 00800100 ac443255 00000000"
				  "00000000 0a182788");

	mr = (struct irdma_mr_desc) {
		.key = 0x9674e560, .pd = 6, .rights = irdma_rights(IB_ACCESS_LOCAL_WRITE),
		.page_size = SZ_2M, .iova = 0x7f1300000000, .length = SZ_2M,
		.pages.start = 0x12c00000,
	};
	KUNIT_EXPECT_EQ(test, irdma_cmd_register_mr(DEV, &mr), 0);
	EXPECT(test, REGISTER_MR, "00000000 137f0000 00002000 00800100 60e57496 00000000"
				  "00000000 0a480388 0000c012");

	KUNIT_EXPECT_EQ(test, irdma_cmd_alloc_key(DEV, 0x6356a3ff, 4, 3 * SZ_4K), 0);
	EXPECT(test, ALLOC_STAG, "00000000 00000000 00300000 00000100 00a35663 00000000"
				 "00000000 09082080");
}

static void addresses(struct kunit *test)
{
	static const u8 peer[ETH_ALEN] = { 2, 0, 0, 0, 0, 2 };
	struct irdma_ah_desc ah = {
		.id = 1, .pd = 4, .smac = { 2, 0, 0, 0, 0, 1 }, .arp = 4, .tag = 0xffff,
		.sgid.raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 },
		.dgid.raw = { [10] = 0xff, 0xff, 192, 0, 2, 2 },
		.traffic_class = 0x68, .hop_limit = 64,
	};

	KUNIT_EXPECT_EQ(test, irdma_cmd_add_arp(DEV, 4, peer, true), 0);
	EXPECT(test, SET_ARP, "00000000 00000000 00000000 00000000 02000000 00020000"
			      "04000000 0f0c0080");
	irdma_cmd_delete_arp(DEV, 3);
	EXPECT(test, SET_ARP, "00000000 00000000 00000000 00000000 00000000 00000000"
			      "03000000 0f000080");

	KUNIT_EXPECT_EQ(test, irdma_cmd_create_ah(DEV, &ah, false), 0);
	EXPECT(test, CREATE_AH, "00000100 00000002 ffff0000 68000400 00000000 40000400"
				"01000000 1c000088 020200c0 00000000 00000000 00000000 010200c0");

	ah.id = 2;
	ah.arp = 5;
	ah.flow_label = 0x54321;
	ah.sgid = (union ib_gid) { .raw = { 0xfe, 0x80, [11] = 0xff, 0xfe, 0, 0, 1 } };
	ah.dgid = (union ib_gid) { .raw = { 0xfe, 0x80, [11] = 0xff, 0xfe, 0, 0, 2 } };
	irdma_cmd_destroy_ah(DEV, &ah);
	EXPECT(test, DESTROY_AH, "00000100 00000002 ffff0000 68000400 21430500 40000500"
				 "02000000 1e000080 020000fe ff000000 00000000 000080fe"
				 "010000fe ff000000 00000000 000080fe");
}

static void groups(struct kunit *test)
{
	const struct irdma_group_desc group = {
		.id = 1, .gid.raw = { [10] = 0xff, 0xff, 239, 1, 2, 3 },
		.mac = { 1, 0, 0x5e, 1, 2, 3 }, .vlan = 0xffff, .qset = 1, .members = 0x124cb000,
	};

	KUNIT_EXPECT_EQ(test, irdma_cmd_create_group(DEV, &group), 0);
	EXPECT(test, CREATE_GROUP, "0302015e 00010000 00000000 00000000 01000000 ff0f0000"
				   "01000000 26000090 00b04c12 00000000 00000000 00000000 030201ef");
	KUNIT_EXPECT_EQ(test, irdma_cmd_modify_group(DEV, &group), 0);
	EXPECT(test, MODIFY_GROUP, "0302015e 00010000 00000000 00000000 01000000 ff0f0000"
				   "01000000 27000090 00b04c12 00000000 00000000 00000000 030201ef");
	irdma_cmd_destroy_group(DEV, &group);
	EXPECT(test, DESTROY_GROUP, "0302015e 00010000 00000000 00000000 01000000 ff0f0000"
				    "01000000 28000090 00b04c12 00000000 00000000 00000000 030201ef");
}

static void scheduler_nodes(struct kunit *test)
{
	struct irdma_node_desc port = { .id = 1, .enabled = true, .weight = 1 };
	struct irdma_node_desc leaf = { .id = 2, .parent = 1, .leaf = true, .weight = 100 };
	u16 qset;

	KUNIT_EXPECT_EQ(test, irdma_cmd_add_node(DEV, &port, &qset), 0);
	EXPECT(test, SCHED_NODE, "00000000 00000000 00000000 00000000 00000000 00000000"
				 "01000000 2c0000c8 00000000 01000c00");
	KUNIT_EXPECT_EQ(test, irdma_cmd_add_node(DEV, &leaf, &qset), 0);
	EXPECT(test, SCHED_NODE, "00000000 00000000 00000000 00000000 00000000 00000000"
				 "02000100 2c0000a8 00000000 64000c00");
	KUNIT_EXPECT_EQ(test, qset, IRDMA_FAKE_QSET);

	leaf.enabled = true;
	KUNIT_EXPECT_EQ(test, irdma_cmd_modify_node(DEV, &leaf), 0);
	EXPECT(test, SCHED_NODE, "00000000 00000000 00000000 00000000 00000000 00000000"
				 "02000100 2c0010e8 00000000 64000c00");
	irdma_cmd_delete_node(DEV, &leaf);
	EXPECT(test, SCHED_NODE, "00000000 00000000 00000000 00000000 00000000 00000000"
				 "02000100 2c0020e8 00000000 64000c00");
}

static void counters(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, irdma_cmd_gather_stats(DEV, 0x04d94000), 0);
	EXPECT(test, READ_STATS, "00000000 00000000 00000000 00000000 00000000 00000000"
				 "00000000 2e000080 0040d904");
}

static struct kunit_case cmd_cases[] = {
	KUNIT_CASE(probe),
	KUNIT_CASE(segments),
	KUNIT_CASE(event_queues),
	KUNIT_CASE(cqs),
	KUNIT_CASE(a_qps_life),
	KUNIT_CASE(draining_and_pausing),
	KUNIT_CASE(which_queues_a_flush_has_found_work_in),
	KUNIT_CASE(regions),
	KUNIT_CASE(addresses),
	KUNIT_CASE(groups),
	KUNIT_CASE(scheduler_nodes),
	KUNIT_CASE(counters),
	{}
};

static struct kunit_suite cmd_suite = {
	.name = "irdma_cmd",
	.init = irdma_fake_init,
	.test_cases = cmd_cases,
};

kunit_test_suite(cmd_suite);
