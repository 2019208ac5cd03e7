// SPDX-License-Identifier: GPL-2.0-only
/* UD and QP1. */
#include "rig.h"

static const struct roce_packet empty_datagram = {
	.kind = ROCE_KIND_DATAGRAM,
	.shape = ROCE_ONLY,
	.qkey = QKEY,
};

static void open_both(void)
{
	create_qp(a, ROCE_QP_UD);
	create_qp(b, ROCE_QP_UD);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_RTS, NULL), 0);
	CHECK_EQ(roce_qp_modify(b->qp, ROCE_QP_RTS, NULL), 0);
}

static struct roce_send_wr datagram(const struct end *to, uint32_t qkey, uint32_t len)
{
	struct roce_send_wr wr = request(ROCE_OP_SEND, 0, 0, len);

	wr.av = path_between(a, to);
	wr.dest_qpn = to->qpn;
	wr.qkey = qkey;
	return wr;
}

static void send_now(struct roce_send_wr wr, enum roce_status status)
{
	post_send(a, wr);
	SENT(a, status);
	run();
}

static void ipv4_header_ends_the_grh_area(void)
{
	static const uint8_t grh[ROCE_GRH_LEN] = {
		[20] = 0x45, 0, 0, 152, 0, 0, 0x40, 0, 64, 17, 0xb6, 0x51,
		192, 0, 2, 1, 192, 0, 2, 2,
	};
	const struct roce_wc *wc;

	rig->attr.av.vlan_tci = 12;
	open_both();
	post_recv(b, 0, 140);
	send_now(datagram(b, QKEY, 100), ROCE_WC_SUCCESS);
	wc = RECEIVED(b, ROCE_WC_SUCCESS);
	CHECK_EQ(wc->byte_len, 140);
	CHECK_EQ(wc->src_qpn, a->qpn);
	CHECK_EQ(wc->vlan_tci, 12);
	CHECK_EQ(wc->smac[5], a->host->id);
	CHECK(!wc->ipv6 && holds(b, 0, grh, sizeof(grh)) && same_bytes(a, 0, b, 40, 100));
	CHECK_EQ(rig->frames, 1);
}

static void ipv6_header_fills_the_grh_area(void)
{
	struct roce_send_wr wr;
	const struct roce_wc *wc;

	rig->ipv6 = true;
	open_both();
	post_recv(b, 0, 2000);
	wr = datagram(b, QKEY, 1024);
	wr.op = ROCE_OP_SEND_IMM;
	wr.imm = 0xfeedf00d;
	wr.flags |= ROCE_SEND_SOLICITED;
	send_now(wr, ROCE_WC_SUCCESS);
	wc = RECEIVED(b, ROCE_WC_SUCCESS);
	CHECK(wc->ipv6 && wc->solicited && wc->op == ROCE_OP_RECV_IMM && wc->imm == wr.imm);
	CHECK_EQ(*byte_at(b, 0), 0x60);
	CHECK(holds(b, 8, wr.av.sgid, 16) && holds(b, 24, wr.av.dgid, 16));
	CHECK(same_bytes(a, 0, b, 40, 1024));
}

static void undeliverable_datagrams_are_dropped(void)
{
	struct roce_send_wr astray = datagram(b, QKEY, 8);

	open_both();
	send_now(datagram(b, QKEY, 8), ROCE_WC_SUCCESS);
	CHECK_EQ(b->host->count->drop_no_recv, 1);
	post_recv(b, 0, 100);
	send_now(datagram(b, QKEY + 1, 8), ROCE_WC_SUCCESS);
	CHECK_EQ(b->host->count->drop_qkey, 1);
	astray.av.dgid[15] = 9;
	send_now(astray, ROCE_WC_SUCCESS);
	CHECK_EQ(b->host->count->drop_address, 1);
	CHECK_EQ(b->rcq_written, 0);

	/* The top bit asks for the QP's own Q_Key. */
	send_now(datagram(b, 0x80000000, 8), ROCE_WC_SUCCESS);
	RECEIVED(b, ROCE_WC_SUCCESS);
}

static void qp1_has_a_fixed_qkey_and_size(void)
{
	a->qpn = ROCE_GSI_QPN;
	b->qpn = ROCE_GSI_QPN;
	open_both();
	post_recv(b, 0, 296);
	inject(b, empty_datagram);
	send_now(datagram(b, 0, 257), ROCE_WC_SUCCESS);
	CHECK_EQ(b->rcq_written, 0);
	send_now(datagram(b, 0, 256), ROCE_WC_SUCCESS);
	CHECK_EQ(last_packet()->qkey, 0x80010000);
	CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->src_qpn, 1);
}

static void only_a_bad_buffer_stops_the_receiver(void)
{
	open_both();
	post_recv(b, 0, 47);
	post_recv(b, 0, 48)->sge[0].key++;
	send_now(datagram(b, QKEY, 8), ROCE_WC_SUCCESS);
	RECEIVED(b, ROCE_WC_LOC_LEN_ERR);
	CHECK_EQ(state_of(b), ROCE_QP_RTS);
	send_now(datagram(b, QKEY, 8), ROCE_WC_SUCCESS);
	RECEIVED(b, ROCE_WC_LOC_PROT_ERR);
	CHECK_EQ(state_of(b), ROCE_QP_ERROR);
}

static void send_error_stops_only_the_send_queue(void)
{
	open_both();
	post_recv(a, 5000, 100);
	send_now(datagram(b, QKEY, 1025), ROCE_WC_LOC_LEN_ERR);
	CHECK_EQ(state_of(a), ROCE_QP_SQE);
	send_now(datagram(b, QKEY, 8), ROCE_WC_FLUSH_ERR);
	inject(a, empty_datagram);
	RECEIVED(a, ROCE_WC_SUCCESS);

	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_RTS, NULL), 0);
	send_now(request(ROCE_OP_WRITE, 0, 0, 8), ROCE_WC_LOC_QP_OP_ERR);
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_RTS, NULL), 0);
	a->host->dma_broken = true;
	send_now(datagram(b, QKEY, 8), ROCE_WC_LOC_PROT_ERR);
	a->host->dma_broken = false;
	CHECK_EQ(roce_qp_modify(a->qp, ROCE_QP_RTS, NULL), 0);
	send_now(datagram(b, QKEY, 8), ROCE_WC_SUCCESS);
	CHECK_EQ(rig->frames, 1);
}

static void datagram_to_oneself(void)
{
	open_both();
	post_recv(a, 5000, 100);
	send_now(datagram(a, QKEY, 60), ROCE_WC_SUCCESS);
	RECEIVED(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, a, 5040, 60));
	CHECK_EQ(rig->frames, 0);
}

static struct roce_send_wr multicast(uint8_t group, bool own_copy)
{
	struct roce_send_wr wr = datagram(b, QKEY, 60);

	wr.av.dgid[rig->ipv6 ? 0 : 12] = rig->ipv6 ? 0xff : 239;
	wr.av.dgid[15] = group;
	wr.av.own_copy = own_copy;
	wr.dest_qpn = ROCE_MULTICAST_QPN;
	return wr;
}

static void multicast_reaches_every_member(void)
{
	open_both();
	create_qp(b + 1, ROCE_QP_UD);
	CHECK_EQ(roce_qp_modify(b[1].qp, ROCE_QP_RTR, NULL), 0);
	post_recv(a, 5000, 100);
	post_recv(b, 0, 100);
	post_recv(b + 1, 1000, 100);

	send_now(multicast(GROUP + 1, true), ROCE_WC_SUCCESS);
	CHECK_EQ(b->host->count->drop_no_qp, 1);
	CHECK_EQ(a->rcq_written + b->rcq_written, 0);

	send_now(multicast(GROUP, false), ROCE_WC_SUCCESS);
	RECEIVED(b, ROCE_WC_SUCCESS);
	RECEIVED(b + 1, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 40, 60) && same_bytes(a, 0, b, 1040, 60));
	CHECK_EQ(a->rcq_written, 0);

	rig->ipv6 = true;
	send_now(multicast(GROUP, true), ROCE_WC_SUCCESS);
	CHECK(RECEIVED(a, ROCE_WC_SUCCESS)->ipv6 && same_bytes(a, 0, a, 5040, 60));
	CHECK_EQ(b->host->count->drop_no_recv, 2);
}

const struct test datagram_tests[] = {
	TEST(ipv4_header_ends_the_grh_area),
	TEST(ipv6_header_fills_the_grh_area),
	TEST(undeliverable_datagrams_are_dropped),
	TEST(qp1_has_a_fixed_qkey_and_size),
	TEST(only_a_bad_buffer_stops_the_receiver),
	TEST(send_error_stops_only_the_send_queue),
	TEST(datagram_to_oneself),
	TEST(multicast_reaches_every_member),
	{}
};
