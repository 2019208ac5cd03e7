// SPDX-License-Identifier: GPL-2.0-only
/* What generation 1 is sent. The bytes are derived from the in-tree driver's source. */

#include <linux/unaligned.h>

#include "network.h"

static void expect_command(struct kunit *test, u8 opcode, const char *hex)
{
	hca_expect_hex(test, &irdma_fake.last[opcode], sizeof(union irdma_cmd), hex);
}

static struct irdma_fake_qp *connected(struct kunit *test)
{
	struct irdma_net_peer *peer = irdma_net_peer(test);

	irdma_net_reach(test, peer, IRDMA_CONN_ESTABLISHED);
	return peer->end;
}

static void starting(struct kunit *test)
{
	const struct irdma_caps *caps = &irdma_fake.dev->caps;

	KUNIT_EXPECT_EQ(test, irdma_fake.last[IRDMA_CMD_QUERY_FEATURES].qp.header, 0);
	KUNIT_EXPECT_EQ(test, irdma_fake.last[IRDMA_CMD_SCHED_NODE].qp.header, 0);
	KUNIT_EXPECT_TRUE(test, caps->fw_major == 0 && caps->fw_minor == 2);
	KUNIT_EXPECT_TRUE(test, !caps->ahs && !caps->groups);

	expect_command(test, IRDMA_CMD_CREATE_QP,
		       "00000000 00000000 00000000 00000000 ........ ........ 02000000 008002a0"
		       "00000000 00000000 ........ ........");
	expect_command(test, IRDMA_GEN1_CMD_SET_MAC,
		       "00000000 00000000 00000000 00000000 00000000 00000000 09000000 0e000080"
		       "01000000 0002");
	irdma_cmd_delete_mac(irdma_fake.dev, 5);
	expect_command(test, IRDMA_GEN1_CMD_SET_MAC,
		       "00000000 00000000 00000000 00000000 00000000 00000000 05000000 0e0000c0");
}

static void fields_that_lie_elsewhere(struct kunit *test)
{
	struct irdma_cq_desc cq = { .id = 0x1234, .ceq = 0x45, .entries = 6, .threshold = 3 };

	KUNIT_ASSERT_EQ(test, irdma_cmd_create_cq(irdma_fake.dev, &cq), 0);
	expect_command(test, IRDMA_CMD_CREATE_CQ,
		       "06000000 00000000 34120000 00000000 03000000 00000000 34120045 03400380");

	KUNIT_ASSERT_EQ(test, irdma_cmd_alloc_key(irdma_fake.dev, 0x11223344, 0x7abc, SZ_8K), 0);
	expect_command(test, IRDMA_CMD_ALLOC_STAG,
		       "00000000 00000000 00200000 0000bc7a 00332211 00000000 00000000 09082080");
}

#define NOP "00000000 00000000 00000000 00000000 00000000 00000000 00000000 0c000080"

/* The first quantum has opened the connection, so a request of two follows a NOP. */
static const struct request {
	const char *name;
	enum ib_wr_opcode opcode;
	u32 count;
	u32 inlined;
	const char *hex;
} requests[] = {
	{ "send", IB_WR_SEND, 1, 0,
	  "00100000 21000000 00010000 00452301 00000000 00000000 00000000 03000080" },
	{ "send of 2", IB_WR_SEND, 2, 0, NOP
	  "00100000 21000000 00010000 00452301 00000000 00000000 00000000 43000080"
	  "00200000 21000000 01010000 01452301" },
	{ "write of 3", IB_WR_RDMA_WRITE, 3, 0, NOP
	  "00100000 21000000 00010000 00452301 00700000 00000000 44332211 80000080"
	  "00200000 21000000 01010000 01452301 00300000 21000000 02010000 02452301" },
	{ "read", IB_WR_RDMA_READ, 1, 0,
	  "00100000 21000000 00010000 00452301 00700000 00000000 44332211 01000080" },
	{ "16 bytes inline", IB_WR_SEND, 1, 16,
	  "01020304 05060708 090a0b0c 0d0e0f10 00000000 00000000 00000000 03001082" },
	{ "17 bytes inline", IB_WR_SEND, 1, 17, NOP
	  "01020304 05060708 090a0b0c 0d0e0f10 00000000 00000000 00000000 03001182 11" },
	{ "48 bytes inline", IB_WR_SEND, 1, 48, NOP
	  "01020304 05060708 090a0b0c 0d0e0f10 00000000 00000000 00000000 03003082"
	  "11121314 15161718 191a1b1c 1d1e1f20 21222324 25262728 292a2b2c 2d2e2f30" },
	{ "invalidation", IB_WR_LOCAL_INV, 0, 0,
	  "00000000 00000000 00000000 44332211 00000000 00000000 00000000 0a0000a0" },
	{ "read of 2", IB_WR_RDMA_READ, 2 },
	{ "immediate data", IB_WR_RDMA_WRITE_WITH_IMM, 1 },
};

KUNIT_ARRAY_PARAM_DESC(request, requests, name);

static const struct ib_sge buffers[] = {
	{ 0x2100001000, 0x100, 0x01234500 },
	{ 0x2100002000, 0x101, 0x01234501 },
	{ 0x2100003000, 0x102, 0x01234502 },
};

static void sending(struct kunit *test)
{
	const struct request *request = test->param_value;
	struct irdma_fake_qp *end = connected(test);
	struct ib_sge sges[ARRAY_SIZE(buffers)];
	struct ib_rdma_wr wr = {
		.wr = { .opcode = request->opcode, .sg_list = sges, .num_sge = request->count,
			.ex.invalidate_rkey = 0x11223344 },
		.remote_addr = 0x7000,
		.rkey = 0x11223344,
	};
	u8 data[IRDMA_GEN1_MAX_INLINE];

	memcpy(sges, buffers, sizeof(sges));
	for (int i = 0; i < sizeof(data); i++)
		data[i] = i + 1;
	if (request->inlined) {
		wr.wr.send_flags = IB_SEND_INLINE;
		sges[0] = (struct ib_sge) { (uintptr_t)data, request->inlined };
	}

	KUNIT_ASSERT_EQ(test, ib_post_send(end->ibqp, &wr.wr, NULL), request->hex ? 0 : -EINVAL);
	hca_expect_hex(test, irdma_fake_wqe(test, end->ibqp, true, 1), 4 * IRDMA_QUANTUM,
		       request->hex ?: "");
}

static void short_send_guards_its_chunk(struct kunit *test)
{
	struct irdma_fake_qp *end = connected(test);
	struct irdma_wqe *next = irdma_fake_wqe(test, end->ibqp, true, 3);

	next->header = cpu_to_le64(U64_MAX);
	KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(next->header), U64_MAX);
	KUNIT_ASSERT_EQ(test, irdma_fake_send(end, 2, 0), 0);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(next->header), 0);
}

static void receives_take_four_quanta(struct kunit *test)
{
	struct ib_sge sges[] = { buffers[0], buffers[1] };
	struct ib_recv_wr wr = { .wr_id = 2, .sg_list = sges, .num_sge = 2 };
	struct irdma_fake_qp *end = connected(test);

	KUNIT_ASSERT_EQ(test, irdma_fake_recv(end, 1), 0);
	KUNIT_ASSERT_EQ(test, ib_post_recv(end->ibqp, &wr, NULL), 0);
	hca_expect_hex(test, irdma_fake_wqe(test, end->ibqp, false, 4), 4 * IRDMA_QUANTUM,
		       "00100000 21000000 00010000 00452301 00000000 00000000 00000000 40000080"
		       "00200000 21000000 01010000 01452301");

	irdma_fake_complete(test, end, 0, 0, 1, 0);
	irdma_fake_complete(test, end, 4, 0, 0x201, 0);
	irdma_fake_expect_wc(test, end, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, irdma_fake_expect_wc(test, end, 2, IB_WC_SUCCESS).byte_len, 0x201);
}

static void whole_frames(struct kunit *test)
{
	struct irdma_net_peer *tagged = irdma_net_peer(test), *six = irdma_net_peer(test);

	tagged->vlan = IRDMA_NET_VLAN;
	irdma_net_reach(test, tagged, IRDMA_CONN_SYN_SENT);
	hca_expect_hex(test, &irdma_net.wqe, IRDMA_QUANTUM,
		       "........ ........ 42000000 00000000 00000077 00000509 00000000 030000c0");
	hca_expect_hex(test, irdma_net.bytes, 66,
		       "02000000 00020200 00000001 81000007 0800"
		       "45000030 ....4000 40060000 c6336401 c6336402"
		       "1d2f8000 ........ 00000000 7002ffff 00000000 020405b4 03030200");

	six->ipv6 = true;
	irdma_net_reach(test, six, IRDMA_CONN_SYN_SENT);
	hca_expect_hex(test, &irdma_net.wqe, IRDMA_QUANTUM,
		       "........ ........ 52000000 00000000 00000057 00000a07 00000000 030000c0");
	hca_expect_hex(test, irdma_net.bytes, 82,
		       "02000000 00020200 00000001 86dd 60000000 001c0680"
		       "20010db8 00000000 00000000 00000001 20010db8 00000000 00000000 00000002"
		       "1d2f8001 ........ 00000000 7002ffff 00000000 020405a0 03030200");
}

static void accepting(struct kunit *test)
{
	struct irdma_net_peer *peer = irdma_net_peer(test);
	const struct irdma_qp_context *context;

	peer->vlan = IRDMA_NET_VLAN;
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, irdma_net_listen(test, false, 1));
	irdma_net_reach(test, peer, IRDMA_CONN_OFFERED);
	KUNIT_ASSERT_EQ(test, irdma_net_accept(test, peer, irdma_net.event.provider_data), 0);
	irdma_net_expect_told(test, "E");

	hca_expect_hex(test, irdma_fake_wqe(test, peer->end->ibqp, true, 0), 3 * IRDMA_QUANTUM,
		       "00130000 00000000 1a000000 ........ 00000000 00000000 00000000 0300008c");
	context = irdma_fake_context(test, peer->end->ibqp);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->shape, IRDMA_IW_GEN1_MAC_INDEX),
			IRDMA_FAKE_MAC_INDEX);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(context->mac), 0);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(context->flags), 0x400000000000c229);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(context->schedule), 2ULL << 32 | IRDMA_FAKE_QSET << 16);
}

/* The FPDU is the smallest, with the CRC-32C of four zeroes. */
static void looping_back(struct kunit *test)
{
	static const u8 fpdu[] = { 0, 0, 0, 0, 0xc7, 0x4b, 0x67, 0x48 };
	struct irdma_net_peer *peer = irdma_net_peer(test);

	irdma_net_reach(test, peer, IRDMA_CONN_ESTABLISHED);
	irdma_iwarp_host(to_iwarp_qp(peer->end->ibqp))->q2.first_partial = cpu_to_le32(peer->seq);
	irdma_net_send(test, peer, IRDMA_EXCEPTION_QPN, IRDMA_ACK, fpdu, 1);
	irdma_net_send(test, peer, IRDMA_EXCEPTION_QPN, IRDMA_ACK, fpdu + 1, 7);

	KUNIT_ASSERT_STREQ(test, irdma_net_hear(test, NULL, IRDMA_EXCEPTION_QPN), "A");
	KUNIT_EXPECT_TRUE(test, le64_to_cpu(irdma_net.wqe.header) & IRDMA_RAW_GEN1_LOOPBACK);
	KUNIT_EXPECT_EQ(test, get_unaligned_be32(irdma_net.tcp + 4), peer->seq - 8);
	hca_expect_hex(test, irdma_net.bytes, 62,
		       "02000000 00010200 00000002 0800 45000030 ....4000 3f060000 c0000202 c0000201"
		       "80001d2f ........ ........ 501003e8 00000000 00000000 c74b6748");
}

static void shadow_follows_a_users_cq(struct kunit *test)
{
	struct irdma_mem_reg_req layout = { .reg_type = IRDMA_MEMREG_TYPE_CQ, .cq_pages = 1 };
	struct irdma_alloc_ucontext_req hello = { .userspace_ver = IRDMA_ABI_VER };
	struct irdma_create_cq_req req = { .user_cq_buf = SZ_1G };
	struct ib_device *ibdev = irdma_fake.pd->device;
	struct uverbs_attr_bundle *attrs;
	struct ib_ucontext *context;
	struct ib_mr *mr;
	struct ib_cq *cq;

	attrs = hca_fake_call(test, NULL, &hello, sizeof(hello), 80);
	context = hca_make_context(test, ibdev, attrs);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, context);
	hca_expect_hex(test, hca_fake_reply(test, &attrs->driver_udata), 64,
		       "00000000 00000000 00000000 05000000 00000000 00000000 ........ ........"
		       "03000000 01000000 30000000 00400000 00080000 01000000 fdff0f00 02000100");

	attrs = hca_fake_call(test, context, &layout, sizeof(layout), 0);
	mr = irdma_reg_user_mr(irdma_fake.pd, SZ_1G, SZ_4K, SZ_1G, 0, NULL, &attrs->driver_udata);
	KUNIT_EXPECT_EQ(test, PTR_ERR(mr), -EINVAL);
	mr = irdma_reg_user_mr(irdma_fake.pd, SZ_1G, SZ_4K + 64, SZ_1G, 0, NULL,
			       &attrs->driver_udata);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, hca_keep_mr(test, irdma_fake.pd, mr));

	attrs = hca_fake_call(test, context, &req, sizeof(req), 8);
	cq = hca_make_cq(test, ibdev, 127, &irdma_fake.cq_events, attrs);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(irdma_fake.last[IRDMA_CMD_CREATE_CQ].cq.shadow),
			hca_fake_user_bus(SZ_1G + SZ_4K));
	KUNIT_EXPECT_EQ(test, irdma_resize_cq(cq, 8, &attrs->driver_udata), -EOPNOTSUPP);
}

static void counters_are_registers(struct kunit *test)
{
	struct ib_device *ibdev = &irdma_fake.dev->ibdev;
	struct rdma_hw_stats *stats = irdma_alloc_hw_port_stats(ibdev, IRDMA_PORT);

	KUNIT_ASSERT_NOT_NULL(test, stats);
	irdma_fake.parent.function = 1;
	irdma_fake.counter = U32_MAX - 0x20000;
	KUNIT_EXPECT_EQ(test, irdma_get_hw_stats(ibdev, stats, IRDMA_PORT, 0), 42);
	irdma_fake.counter += 0x20001;
	irdma_get_hw_stats(ibdev, stats, IRDMA_PORT, 0);

	/* The first has 32 bits, and has gone round. */
	KUNIT_EXPECT_STREQ(test, stats->descs[0].name, "ip4InDiscards");
	KUNIT_EXPECT_EQ(test, stats->value[0], BIT_ULL(32) + 0x10604);
	KUNIT_EXPECT_STREQ(test, stats->descs[41].name, "TxUDP");
	KUNIT_EXPECT_EQ(test, stats->value[41], BIT_ULL(32) + 0x13a08);
	rdma_free_hw_stats_struct(stats);
}

static struct kunit_case gen1_cases[] = {
	KUNIT_CASE(starting),
	KUNIT_CASE(fields_that_lie_elsewhere),
	KUNIT_CASE_PARAM(sending, request_gen_params),
	KUNIT_CASE(short_send_guards_its_chunk),
	KUNIT_CASE(receives_take_four_quanta),
	KUNIT_CASE(whole_frames),
	KUNIT_CASE(accepting),
	KUNIT_CASE(looping_back),
	KUNIT_CASE(shadow_follows_a_users_cq),
	KUNIT_CASE(counters_are_registers),
	{}
};

static struct kunit_suite gen1_suite = {
	.name = "irdma_gen1",
	.init = irdma_net_init_gen1,
	.test_cases = gen1_cases,
};

kunit_test_suite(gen1_suite);
