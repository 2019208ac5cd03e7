// SPDX-License-Identifier: GPL-2.0-only
/*
 * RC on a cable that loses nothing. The expected headers were worked out from the packet
 * formats: an LRH, a BTH, and what follows it. No trace of hfi1 has confirmed them.
 */

#include "fabric.h"

static struct fabric_end *const a = &fabric.a, *const b = &fabric.b;

static void a_send_and_its_ack(struct kunit *test)
{
	struct ib_wc wc;

	fabric_connect(IB_QPT_RC);
	for (int i = 0; i < 5; i++)
		fabric_receive(b, 10 + i, 0, 100);
	fabric_post(1, IB_WR_SEND, 0, 61);
	fabric_expect_nothing(a);
	fabric_settle();

	KUNIT_EXPECT_EQ(test, fabric.count, 2);
	fabric_expect_packet(0, 61, "0002 0002 0016 0001  0470 8001 00000004 80000100");
	fabric_expect_packet(1, 0, "0002 0001 0007 0002  1140 8001 00000002 00000100  04000001");
	KUNIT_EXPECT_FALSE(test, fabric.log[0].by_dma);

	KUNIT_EXPECT_EQ(test, fabric_expect(a, 1, IB_WC_SUCCESS).opcode, IB_WC_SEND);
	wc = fabric_expect(b, 10, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV);
	KUNIT_EXPECT_EQ(test, wc.byte_len, 61);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, 0);
	fabric_expect_copied(0, 61);
	fabric_expect_untouched(b, 61, 100);
}

static void a_write_in_three_packets(struct kunit *test)
{
	struct ib_wc wc;

	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 0);
	fabric_post(1, IB_WR_RDMA_WRITE_WITH_IMM, 3000, 2050);
	fabric_settle();

	fabric_expect_packet(0, 1024, "0002 0002 010a 0001  0640 8001 00000004 00000100"
			     "0000000070000bb8 ........ 00000802");
	fabric_expect_packet(1, 1024, "0002 0002 0106 0001  0740 8001 00000004 00000101");
	fabric_expect_packet(2, 2, "0002 0002 0008 0001  0960 8001 00000004 80000102  a1a2a3a4");
	KUNIT_EXPECT_EQ(test, fabric.kicks, 1);

	KUNIT_EXPECT_EQ(test, fabric_expect(a, 1, IB_WC_SUCCESS).opcode, IB_WC_RDMA_WRITE);
	wc = fabric_expect(b, 10, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV_RDMA_WITH_IMM);
	KUNIT_EXPECT_EQ(test, wc.byte_len, 2050);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_IMM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(wc.ex.imm_data), 0xa1a2a3a4);
	fabric_expect_copied(3000, 2050);
	fabric_expect_untouched(b, 0, 3000);
	fabric_expect_untouched(b, 5050, 100);
}

static void each_response_to_a_read_has_a_psn(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_READ, 3000, 2049);
	fabric_settle();
	fabric_post(2, IB_WR_RDMA_READ, 0, 0);
	fabric_settle();

	fabric_expect_packet(0, 0, "0002 0002 000a 0001  0c40 8001 00000004 80000100"
			     "0000000070000bb8 ........ 00000801");
	fabric_expect_packet(1, 1024, "0002 0001 0107 0002  0d40 8001 00000002 00000100  00000001");
	fabric_expect_packet(2, 1024, "0002 0001 0106 0002  0e40 8001 00000002 00000101");
	fabric_expect_packet(3, 1, "0002 0001 0008 0002  0f70 8001 00000002 00000102  00000001");
	fabric_expect_packet(5, 0, "0002 0001 0007 0002  1040 8001 00000002 00000103  00000002");

	KUNIT_EXPECT_EQ(test, fabric_expect(a, 1, IB_WC_SUCCESS).byte_len, 2049);
	fabric_expect(a, 2, IB_WC_SUCCESS);
	fabric_expect_copied(3000, 2049);
	fabric_expect_untouched(a, 5049, 100);
	fabric_expect_untouched(b, 0, FABRIC_BYTES);
}

static void atomics(struct kunit *test)
{
	u64 *target, *originals;

	fabric_connect(IB_QPT_RC);
	target = (u64 *)b->memory;
	originals = (u64 *)a->memory;
	*target = 5;
	fabric_atomic(1, IB_WR_ATOMIC_FETCH_AND_ADD, 0, 2, 0);
	fabric_settle();
	fabric_atomic(2, IB_WR_ATOMIC_CMP_AND_SWP, 8, 6, 100);
	fabric_atomic(3, IB_WR_ATOMIC_CMP_AND_SWP, 16, 7, 200);
	fabric_settle();

	fabric_expect_packet(0, 0, "0002 0002 000d 0001  1440 8001 00000004 80000100"
			     "0000000070000000 ........ 0000000000000002 0000000000000000");
	fabric_expect_packet(1, 0, "0002 0001 0009 0002  1240 8001 00000002 00000100"
			     "00000001 0000000000000005");
	fabric_expect_packet(2, 0, "0002 0002 000d 0001  1340 8001 00000004 80000101"
			     "0000000070000000 ........ 0000000000000064 0000000000000006");

	KUNIT_EXPECT_EQ(test, fabric_expect(a, 1, IB_WC_SUCCESS).opcode, IB_WC_FETCH_ADD);
	KUNIT_EXPECT_EQ(test, fabric_expect(a, 2, IB_WC_SUCCESS).opcode, IB_WC_COMP_SWAP);
	fabric_expect(a, 3, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, originals[0], 5);
	KUNIT_EXPECT_EQ(test, originals[1], 7);
	KUNIT_EXPECT_EQ(test, originals[2], 7);
	KUNIT_EXPECT_EQ(test, *target, 200);
}

static void a_global_route(struct kunit *test)
{
	fabric.attr.ah_attr = (struct rdma_ah_attr) {
		.ah_flags = IB_AH_GRH, .sl = 18,
		.grh = { .traffic_class = 0xab, .flow_label = 0x12345, .hop_limit = 9 },
	};
	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 8);
	fabric_post(1, IB_WR_SEND_WITH_IMM, 0, 8);
	fabric_settle();

	fabric_expect_packet(0, 8, "2023 0002 0013 0001  6ab12345 001c 1b09"
			     "fe80000000000000 0011750101000001  fe80000000000000 0011750101000002"
			     "0540 8001 00000004 80000100  a1a2a3a4");
	fabric_expect(a, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, fabric_expect(b, 10, IB_WC_SUCCESS).sl, 18);
}

/* InfiniBand's would wrap here, and hfi1's do not. */
static void psns_count_past_24_bits(struct kunit *test)
{
	fabric.attr.sq_psn = 0xffffff;
	fabric.attr.rq_psn = 0xffffff;
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 1028);
	fabric_settle();

	fabric_expect_packet(1, 4, "0002 0002 0007 0001  0840 8001 00000004 81000000");
	fabric_expect(a, 1, IB_WC_SUCCESS);
}

static void gathered_sends_of_every_alignment(struct kunit *test)
{
	struct ib_sge pieces[16];
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED, .sg_list = pieces,
	};

	fabric_connect(IB_QPT_RC);
	for (wr.num_sge = 1; wr.num_sge <= ARRAY_SIZE(pieces); wr.num_sge++) {
		for (int i = 0; i < wr.num_sge; i++)
			pieces[i] = fabric_sge(a, 4000 + 1000 * i, 301);
		memset(b->memory, 0xff, 8192);
		fabric_receive(b, 10, 0, 8192);
		KUNIT_ASSERT_EQ(test, fabric_try(a, &wr), 0);
		fabric_settle();

		fabric_expect(a, 0, IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, fabric_expect(b, 10, IB_WC_SUCCESS).byte_len,
				301 * wr.num_sge);
		for (int i = 0; i < wr.num_sge; i++)
			KUNIT_EXPECT_MEMEQ(test, b->memory + 301 * i, a->memory + 4000 + 1000 * i,
					   301);
	}
}

static void one_ack_does_for_a_batch(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	for (int i = 0; i < 10; i++)
		fabric_post(i, IB_WR_RDMA_WRITE, 8 * i, 8);
	fabric_settle();

	KUNIT_EXPECT_EQ(test, fabric.count, 11);
	for (int i = 0; i < 10; i++)
		fabric_expect(a, i, IB_WC_SUCCESS);
}

static bool asks_for_ack(unsigned int index)
{
	return fabric.log[index].header[16] & 0x80;
}

static void a_chain_asks_only_where_it_must(struct kunit *test)
{
	struct ib_rdma_wr chain[5] = {};

	fabric_connect(IB_QPT_RC);
	for (int i = 0; i < ARRAY_SIZE(chain); i++) {
		chain[i].wr.wr_id = i;
		chain[i].wr.opcode = IB_WR_RDMA_WRITE;
		chain[i].wr.next = i + 1 < ARRAY_SIZE(chain) ? &chain[i + 1].wr : NULL;
	}
	chain[1].wr.send_flags = IB_SEND_SIGNALED;
	/* This has to wait for a credit, which only an ACK can bring. */
	chain[4].wr.opcode = IB_WR_SEND;
	fabric_receive(b, 10, 0, 0);
	fabric_receive(b, 11, 0, 0);
	fabric_post(9, IB_WR_SEND, 0, 0);
	KUNIT_ASSERT_EQ(test, fabric_try(a, &chain->wr), 0);
	fabric_settle();

	for (int i = 0; i < 4; i++)
		KUNIT_EXPECT_EQ_MSG(test, asks_for_ack(1 + i), i % 2, "request %d", i);
	fabric_expect(a, 9, IB_WC_SUCCESS);
	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect_nothing(a);
	KUNIT_EXPECT_EQ(test, fabric_qp(a)->s_last, fabric_qp(a)->s_head);
}

static void a_long_message_asks_on_its_way(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 40 * FABRIC_MTU);
	fabric_settle();

	for (int i = 0; i < 32; i++)
		KUNIT_EXPECT_EQ_MSG(test, asks_for_ack(i), i == 31, "packet %d", i);
}

static void sends_wait_for_the_peers_credits(struct kunit *test)
{
	fabric_connect(IB_QPT_RC);
	for (int i = 0; i < 3; i++) {
		fabric_receive(b, 10 + i, 0, 8);
		fabric_post(i, IB_WR_SEND, 0, 8);
	}
	KUNIT_EXPECT_EQ(test, fabric.queued, 1);
	fabric_settle();

	for (int i = 0; i < 3; i++)
		fabric_expect(a, i, IB_WC_SUCCESS);
}

static void reads_keep_to_their_limit_and_to_a_fence(struct kunit *test)
{
	struct ib_rdma_wr fenced = {
		.wr = {
			.wr_id = 4, .opcode = IB_WR_RDMA_WRITE,
			.send_flags = IB_SEND_FENCE | IB_SEND_SIGNALED,
		},
	};

	fabric.attr.max_rd_atomic = 2;
	fabric_connect(IB_QPT_RC);
	for (int i = 1; i <= 3; i++)
		fabric_post(i, IB_WR_RDMA_READ, 8 * i, 8);
	KUNIT_ASSERT_EQ(test, fabric_try(a, &fenced.wr), 0);
	KUNIT_EXPECT_EQ(test, fabric.queued, 2);
	fabric_settle();

	/* Two requests, two responses, the third request and its response, and only then this. */
	fabric_expect_packet(6, 0, "0002 0002 000a 0001  0a40 8001 00000004 80000103");
	for (int i = 1; i <= 4; i++)
		fabric_expect(a, i, IB_WC_SUCCESS);
}

static void a_send_invalidates_the_peers_key(struct kunit *test)
{
	struct ib_wc wc;

	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 8);
	fabric_post(1, IB_WR_SEND_WITH_INV, 0, 8);
	fabric_post(2, IB_WR_RDMA_WRITE, 100, 8);
	fabric_settle();

	wc = fabric_expect(b, 10, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_INVALIDATE);
	KUNIT_EXPECT_EQ(test, wc.ex.invalidate_rkey, b->mr->rkey);
	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(a, 2, IB_WC_REM_ACCESS_ERR);
	fabric_expect_untouched(b, 100, 8);
}

static void local_operations_complete_in_their_turn(struct kunit *test)
{
	struct ib_reg_wr reg = {
		.wr = { .wr_id = 2, .opcode = IB_WR_REG_MR, .send_flags = IB_SEND_SIGNALED },
		.access = IB_ACCESS_LOCAL_WRITE,
	};
	struct ib_send_wr inv = {
		.wr_id = 4, .opcode = IB_WR_LOCAL_INV,
		.send_flags = IB_SEND_SIGNALED | IB_SEND_FENCE,
	};
	struct ib_send_wr late = { .opcode = IB_WR_SEND, .num_sge = 1 };
	struct ib_sge sge;

	fabric_connect(IB_QPT_RC);
	reg.mr = a->mr;
	reg.key = ib_inc_rkey(a->mr->rkey);
	inv.ex.invalidate_rkey = reg.key;
	fabric.drop = BIT(0);
	fabric_post(1, IB_WR_RDMA_WRITE, 0, 8);
	KUNIT_ASSERT_EQ(test, fabric_try(a, &reg.wr), 0);
	fabric_post(3, IB_WR_RDMA_READ, 8, 8);
	KUNIT_ASSERT_EQ(test, fabric_try(a, &inv), 0);
	fabric_post(5, IB_WR_RDMA_WRITE, 16, 8);
	fabric_expect_nothing(a);
	fabric_settle();

	fabric_expect(a, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, fabric_expect(a, 2, IB_WC_SUCCESS).opcode, IB_WC_REG_MR);
	fabric_expect(a, 3, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, fabric_expect(a, 4, IB_WC_SUCCESS).opcode, IB_WC_LOCAL_INV);
	fabric_expect(a, 5, IB_WC_SUCCESS);
	fabric_expect_copied(0, 24);

	sge = fabric_sge(a, 0, 8);
	late.sg_list = &sge;
	KUNIT_EXPECT_EQ(test, fabric_try(a, &late), -EINVAL);
}

static void a_failed_invalidation_stops_the_qp(struct kunit *test)
{
	struct ib_send_wr inv = {
		.wr_id = 1, .opcode = IB_WR_LOCAL_INV, .send_flags = IB_SEND_FENCE,
		.ex.invalidate_rkey = 0x12345678,
	};

	fabric_connect(IB_QPT_RC);
	KUNIT_ASSERT_EQ(test, fabric_try(a, &inv), 0);
	fabric_post(2, IB_WR_RDMA_WRITE, 0, 8);
	fabric_settle();

	fabric_expect(a, 1, IB_WC_LOC_PROT_ERR);
	fabric_expect(a, 2, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, fabric.count, 0);
}

static void destroy_srq(void *srq)
{
	fabric.pd->device->ops.destroy_srq(srq, NULL);
}

static void a_shared_receive_queue(struct kunit *test)
{
	struct ib_srq_init_attr init = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ib_device *ibdev = fabric.pd->device;

	fabric.srq = hca_test_alloc(test, ibdev->ops.size_ib_srq);
	fabric.srq->device = ibdev;
	fabric.srq->pd = fabric.pd;
	KUNIT_ASSERT_EQ(test, ibdev->ops.create_srq(fabric.srq, &init, NULL), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_srq, fabric.srq), 0);
	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 8);
	fabric_receive(b, 11, 0, 8);
	fabric_post(1, IB_WR_SEND, 0, 8);
	fabric_settle();

	fabric_expect_packet(1, 0, "0002 0001 0007 0002  1140 8001 00000002 00000100  1f000001");
	fabric_expect(b, 10, IB_WC_SUCCESS);

	fabric_post(2, IB_WR_SEND, 0, 9);
	fabric_settle();
	fabric_expect(b, 11, IB_WC_LOC_LEN_ERR);
	KUNIT_EXPECT_EQ(test, b->events, BIT(IB_EVENT_QP_LAST_WQE_REACHED));
}

static void both_ends_on_one_port(struct kunit *test)
{
	b->port = a->port;
	fabric_connect(IB_QPT_RC);
	fabric_receive(b, 10, 0, 30000);
	fabric_post(1, IB_WR_SEND, 0, 30000);
	fabric_post(2, IB_WR_RDMA_READ, 30000, 30000);
	fabric_settle();

	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(a, 2, IB_WC_SUCCESS);
	fabric_expect(b, 10, IB_WC_SUCCESS);
	fabric_expect_copied(0, 60000);
	KUNIT_EXPECT_EQ(test, fabric.count, 0);
}

static struct kunit_case rc_cases[] = {
	KUNIT_CASE(a_send_and_its_ack),
	KUNIT_CASE(a_write_in_three_packets),
	KUNIT_CASE(each_response_to_a_read_has_a_psn),
	KUNIT_CASE(atomics),
	KUNIT_CASE(a_global_route),
	KUNIT_CASE(psns_count_past_24_bits),
	KUNIT_CASE(gathered_sends_of_every_alignment),
	KUNIT_CASE(one_ack_does_for_a_batch),
	KUNIT_CASE(a_chain_asks_only_where_it_must),
	KUNIT_CASE(a_long_message_asks_on_its_way),
	KUNIT_CASE(sends_wait_for_the_peers_credits),
	KUNIT_CASE(reads_keep_to_their_limit_and_to_a_fence),
	KUNIT_CASE(a_send_invalidates_the_peers_key),
	KUNIT_CASE(local_operations_complete_in_their_turn),
	KUNIT_CASE(a_failed_invalidation_stops_the_qp),
	KUNIT_CASE(a_shared_receive_queue),
	KUNIT_CASE(both_ends_on_one_port),
	{}
};

static struct kunit_suite rc_suite = {
	.name = "hfi2_rc",
	.init = fabric_init,
	.test_cases = rc_cases,
};

kunit_test_suite(rc_suite);
