// SPDX-License-Identifier: GPL-2.0-only
/* UC, UD, and the management QPs. */

#include <rdma/ib_mad.h>

#include "fabric.h"

#define GRH_BYTES	40

static struct fabric_end *const a = &fabric.a, *const b = &fabric.b;

static void uc_asks_for_no_ack(struct kunit *test)
{
	fabric_connect(IB_QPT_UC);
	fabric_receive(b, 10, 0, 2000);
	fabric_post(1, IB_WR_SEND, 0, 1028);
	/* SDMA has not read the buffer yet. */
	fabric_expect_nothing(a);
	fabric_settle();

	KUNIT_EXPECT_EQ(test, fabric.count, 2);
	fabric_expect_packet(1, 4, "0002 0002 0007 0001  2240 8001 00000004 00000101");
	fabric_expect(a, 1, IB_WC_SUCCESS);
	fabric_expect(b, 10, IB_WC_SUCCESS);
	fabric_expect_copied(0, 1028);
}

static void a_broken_message_leaves_its_receive_to_the_next(struct kunit *test)
{
	fabric_connect(IB_QPT_UC);
	fabric_receive(b, 10, 0, 4000);
	fabric_receive(b, 11, 4000, 4000);
	fabric.drop = BIT(1);
	fabric_post(1, IB_WR_SEND, 20000, 3000);
	fabric_post(2, IB_WR_RDMA_WRITE, 10000, 3000);
	fabric_post(3, IB_WR_SEND, 0, 1500);
	fabric_settle();

	KUNIT_EXPECT_EQ(test, fabric_expect(b, 10, IB_WC_SUCCESS).byte_len, 1500);
	fabric_expect_nothing(b);
	fabric_expect_copied(0, 1500);
	fabric_expect_copied(10000, 3000);

	/* The next is too long, and a write then takes its receive. */
	fabric_post(4, IB_WR_SEND, 0, 4001);
	fabric_post(5, IB_WR_RDMA_WRITE_WITH_IMM, 30000, 8);
	fabric_settle();
	KUNIT_EXPECT_EQ(test, fabric_expect(b, 11, IB_WC_SUCCESS).opcode, IB_WC_RECV_RDMA_WITH_IMM);
	fabric_expect_untouched(b, 8000, 8);
}

static struct ib_ud_wr datagram(struct rdma_ah_attr attr)
{
	struct ib_ud_wr wr = {
		.wr = { .wr_id = 1, .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED },
		.ah = hca_make_ah(fabric.test, fabric.pd, attr, NULL),
		.remote_qpn = b->qp->qp_num,
		.remote_qkey = FABRIC_QKEY,
	};

	KUNIT_ASSERT_NOT_ERR_OR_NULL(fabric.test, wr.ah);
	return wr;
}

static void send_datagram(struct ib_ud_wr wr, u32 length)
{
	struct ib_sge sge = fabric_sge(a, GRH_BYTES, length);

	wr.wr.sg_list = &sge;
	wr.wr.num_sge = 1;
	KUNIT_ASSERT_EQ(fabric.test, fabric_try(a, &wr.wr), 0);
	fabric_settle();
	fabric_expect(a, 1, IB_WC_SUCCESS);
}

static void a_datagram(struct kunit *test)
{
	struct ib_ud_wr wr;
	struct ib_wc wc;

	fabric.attr.ah_attr.sl = 17;
	fabric_connect(IB_QPT_UD);
	fabric_receive(b, 10, 0, 1000);
	wr = datagram(fabric_address(1, 2));
	wr.wr.opcode = IB_WR_SEND_WITH_IMM;
	wr.wr.send_flags |= IB_SEND_SOLICITED;
	wr.wr.ex.imm_data = cpu_to_be32(0xa1a2a3a4);
	wr.remote_qkey = BIT(31);
	send_datagram(wr, 301);

	fabric_expect_packet(0, 301, "1012 0002 0055 0001  65b0 8001 00000004 00000100"
			     "11223344 00000002 a1a2a3a4");
	wc = fabric_expect(b, 10, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.byte_len, GRH_BYTES + 301);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_IMM);
	KUNIT_EXPECT_EQ(test, wc.src_qp, 2);
	KUNIT_EXPECT_EQ(test, wc.slid, 1);
	KUNIT_EXPECT_EQ(test, wc.sl, 17);
	fabric_expect_untouched(b, 0, GRH_BYTES);
	fabric_expect_copied(GRH_BYTES, 301);
}

static void bad_datagrams_cost_no_receive(struct kunit *test)
{
	struct ib_ud_wr wr, wrong;

	fabric_connect(IB_QPT_UD);
	fabric_receive(b, 10, 0, GRH_BYTES + 8);
	wr = datagram(fabric_address(1, 2));
	wrong = wr;
	wrong.remote_qkey++;
	send_datagram(wrong, 8);
	KUNIT_EXPECT_EQ(test, fabric_port(b)->rvp.qkey_violations, 1);
	send_datagram(wr, 9);

	/* Two limited members. */
	fabric_port(a)->pkeys[0] = 0x0001;
	fabric_port(b)->pkeys[0] = 0x0001;
	send_datagram(wr, 8);
	KUNIT_EXPECT_EQ(test, fabric_port(b)->rvp.pkey_violations, 1);

	/* This one does not even leave. */
	fabric_port(a)->pkeys[0] = 0;
	send_datagram(wr, 8);
	KUNIT_EXPECT_EQ(test, fabric.count, 3);
	fabric_expect_nothing(b);

	fabric_port(a)->pkeys[0] = HFI2_PKEY_DEFAULT;
	send_datagram(wr, 8);
	fabric_expect(b, 10, IB_WC_SUCCESS);
}

static void only_members_hear_a_group(struct kunit *test)
{
	struct rdma_ah_attr attr = fabric_address(1, 0xf0000001);
	const struct ib_device_ops *ops = &fabric.pd->device->ops;
	struct ib_ud_wr wr;

	fabric_connect(IB_QPT_UD);
	fabric_receive(b, 10, 0, 100);
	attr.ah_flags = IB_AH_GRH;
	attr.grh.dgid.raw[0] = 0xff;
	wr = datagram(attr);
	wr.remote_qpn = IB_MULTICAST_QPN;
	send_datagram(wr, 8);
	fabric_expect_nothing(b);

	KUNIT_ASSERT_EQ(test, ops->attach_mcast(b->qp, &attr.grh.dgid, 0xc001), 0);
	send_datagram(wr, 8);
	KUNIT_EXPECT_EQ(test, ops->detach_mcast(b->qp, &attr.grh.dgid, 0xc001), 0);
	KUNIT_EXPECT_EQ(test, fabric_expect(b, 10, IB_WC_SUCCESS).wc_flags, IB_WC_GRH);
	KUNIT_EXPECT_MEMEQ(test, b->memory + 24, attr.grh.dgid.raw, sizeof(union ib_gid));
}

static void a_directed_smp(struct kunit *test)
{
	struct ib_mad_hdr *mad;
	struct ib_ud_wr wr;
	struct ib_wc wc;

	fabric_connect(IB_QPT_SMI);
	fabric_receive(b, 10, 0, 4096);
	fabric_receive(b, 11, 0, 4096);
	wr = datagram(fabric_address(1, U32_MAX));
	mad = (void *)a->memory + GRH_BYTES;
	mad->mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	mad->method = IB_MGMT_METHOD_SET;
	wr.pkey_index = 2;
	send_datagram(wr, OPA_MGMT_MAD_SIZE);

	fabric_expect_packet(0, 2048, "f002 ffff 0208 ffff  6400 ffff 00000000 00000100"
			     "11223344 00000000");
	wc = fabric_expect(b, 10, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.pkey_index, 2);
	KUNIT_EXPECT_EQ(test, wc.slid, 0xffff);

	/* Only a directed route can do without LIDs. */
	mad->mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	send_datagram(wr, 256);
	/* A limited member may answer, but not ask. */
	mad->mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	wr.pkey_index = 1;
	send_datagram(wr, 256);
	fabric_expect_nothing(b);
	mad->method = IB_MGMT_METHOD_GET_RESP;
	send_datagram(wr, 256);
	KUNIT_EXPECT_EQ(test, fabric_expect(b, 11, IB_WC_SUCCESS).pkey_index, 1);
}

static void qp1_reaches_its_own_port_without_a_lid(struct kunit *test)
{
	struct ib_ud_wr wr;

	fabric_connect(IB_QPT_GSI);
	fabric_port(a)->lid = 0;
	wr = datagram(fabric_address(1, 0xffff));
	wr.pkey_index = 1;
	wr.wr.send_flags = 0;
	fabric_receive(a, 10, 0, 100);
	KUNIT_ASSERT_EQ(test, fabric_try(a, &wr.wr), 0);

	KUNIT_EXPECT_EQ(test, fabric_expect(a, 10, IB_WC_SUCCESS).slid, 0xffff);
	KUNIT_EXPECT_EQ(test, fabric.queued, 0);

	/* From the cable, the same is refused. */
	fabric_receive(b, 11, 0, 100);
	fabric_inject(b, "0002 0002 0000 ffff  6400 7fff 00000001 00000000 11223344 00000001", 8);
	fabric_expect_nothing(b);
	fabric_inject(b, "0002 0002 0000 0001  6400 7fff 00000001 00000000 11223344 00000001", 8);
	fabric_expect(b, 11, IB_WC_SUCCESS);
}

static struct kunit_case unreliable_cases[] = {
	KUNIT_CASE(uc_asks_for_no_ack),
	KUNIT_CASE(a_broken_message_leaves_its_receive_to_the_next),
	KUNIT_CASE(a_datagram),
	KUNIT_CASE(bad_datagrams_cost_no_receive),
	KUNIT_CASE(only_members_hear_a_group),
	KUNIT_CASE(a_directed_smp),
	KUNIT_CASE(qp1_reaches_its_own_port_without_a_lid),
	{}
};

static struct kunit_suite unreliable_suite = {
	.name = "hfi2_uc_ud",
	.init = fabric_init,
	.test_cases = unreliable_cases,
};

kunit_test_suite(unreliable_suite);
