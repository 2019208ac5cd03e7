// SPDX-License-Identifier: GPL-2.0-only
/* Each RC operation on a faultless wire. */
#include <endian.h>

#include "rig.h"

static void move_and_compare(enum roce_op op, uint32_t len)
{
	struct end *to = op == ROCE_OP_READ ? a : b;
	uint32_t at = 9 + random_below(REGION_LEN / 2), from = random_below(REGION_LEN / 2);
	uint8_t before = *byte_at(to, at - 1), after = *byte_at(to, at + len);
	uint32_t psn = roce_qp_status(a->qp).sq_psn;

	if (op == ROCE_OP_SEND)
		post_recv(b, at, len + 8);
	post_send(a, to == a ? request(op, at, from, len) : request(op, from, at, len));
	run();
	CHECK_EQ(SENT(a, ROCE_WC_SUCCESS)->byte_len, len);
	if (op == ROCE_OP_SEND)
		CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, len);
	CHECK(same_bytes(to, at, to == a ? b : a, from, len));
	CHECK_EQ(*byte_at(to, at - 1), before);
	CHECK_EQ(*byte_at(to, at + len), after);
	psn = (psn + (len ? (len + rig->attr.mtu - 1) / rig->attr.mtu : 1)) & ROCE_24_BITS;
	CHECK_EQ(roce_qp_status(a->qp).sq_psn, psn);
	CHECK_EQ(roce_qp_status(b->qp).rq_psn, psn);
}

static void every_size_at_every_mtu(void)
{
	static const enum roce_op ops[] = { ROCE_OP_SEND, ROCE_OP_WRITE, ROCE_OP_READ };

	for (uint32_t mtu = 256; mtu <= ROCE_MAX_MTU; mtu *= 2) {
		uint32_t sizes[] = { 0, 1, 2, 3, 4, mtu - 1, mtu, mtu + 1, 3 * mtu, 200001 };

		rig->attr.mtu = mtu;
		connect_pair(a, b);
		for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
			for (size_t j = 0; j < ARRAY_SIZE(sizes); j++)
				move_and_compare(ops[i], sizes[j]);
	}
	CHECK_EQ(roce_qp_status(b->qp).msn, 150);
	CHECK_EQ(a->host->count->tx_requests, 150);
	CHECK_EQ(b->host->count->rx_requests, 150);
	CHECK_EQ(a->host->count->tx_bytes, b->host->count->rx_bytes);
	CHECK_EQ(a->host->count->tx_retransmits, 0);
}

static void psn_wraps_inside_each_operation(void)
{
	static const enum roce_op ops[] = { ROCE_OP_SEND, ROCE_OP_WRITE, ROCE_OP_READ };

	/* All 32 bits, as from a TCP sequence number. */
	rig->attr.sq_psn = 0x89fffffd;
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		connect_pair(a, b);
		move_and_compare(ops[i], 8 * 1024);
		CHECK_EQ(roce_qp_status(a->qp).unacked_psn, 5);
		roce_qp_modify(a->qp, ROCE_QP_RESET, NULL);
		roce_qp_modify(b->qp, ROCE_QP_RESET, NULL);
	}
}

static void ipv6_with_a_vlan_tag(void)
{
	rig->ipv6 = true;
	rig->attr.av = (struct roce_av) { .vlan_tci = 0x6005, .flow_label = 0xabcde,
					  .traffic_class = 0x6a, .hop_limit = 9 };
	connect_pair(a, b);
	move_and_compare(ROCE_OP_WRITE, 5000);
	CHECK(rig->log[0].ipv6);
	CHECK_EQ(rig->log[0].path.vlan_tci, 0x6005);
	CHECK_EQ(rig->log[0].path.flow_label, 0xabcde);
	CHECK_EQ(rig->log[0].path.traffic_class, 0x6a);
	CHECK_EQ(rig->log[0].path.hop_limit, 9);
}

static void scatter_and_gather_lists(void)
{
	struct roce_send_wr wr = request(ROCE_OP_SEND, 9000, 0, 1500);
	struct roce_recv_wr *recv = post_recv(b, 50000, 7);

	wr.num_sge = 3;
	wr.sge[1] = (struct roce_sge) { 0, 0, 0xbad };
	wr.sge[2] = (struct roce_sge) { IOVA + 100, 3000, KEY };
	recv->num_sge = 2;
	recv->sge[1] = (struct roce_sge) { IOVA + 20000, 4493, KEY };
	connect_pair(a, b);
	post_send(a, wr);
	run();
	CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, 4500);
	CHECK(same_bytes(a, 9000, b, 50000, 7));
	CHECK(same_bytes(a, 9007, b, 20000, 1493));
	CHECK(same_bytes(a, 100, b, 21493, 3000));
}

static void inline_data_needs_no_key(void)
{
	struct roce_send_wr wr = request(ROCE_OP_WRITE, 0, 64, 1);

	wr.sge[0].key = 0xbad;
	wr.flags |= ROCE_SEND_INLINE;
	wr.data_len = ROCE_MAX_INLINE;
	snapshot(a, 0, wr.data, wr.data_len);
	connect_pair(a, b);
	post_send(a, wr);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(holds(b, 64, wr.data, wr.data_len));
}

static void empty_messages_need_no_key(void)
{
	connect_pair(a, b);
	post_recv(b, 0, 0)->num_sge = 0;
	for (enum roce_op op = ROCE_OP_WRITE; op <= ROCE_OP_READ; op++) {
		post_send(a, (struct roce_send_wr) { .op = op, .flags = ROCE_SEND_SIGNALED });
		run();
		SENT(a, ROCE_WC_SUCCESS);
	}
	CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, 0);
}

static void immediate_data_and_solicited_events(void)
{
	connect_pair(a, b);
	for (unsigned int i = 0; i < 8; i++) {
		uint32_t len = i & 2 ? 2500 : 10, at = 4096 * i;
		struct roce_send_wr wr;
		const struct roce_wc *wc;

		wr = request(i & 1 ? ROCE_OP_WRITE_IMM : ROCE_OP_SEND_IMM, 0, at, len);
		wr.imm = 0xa1b2c300 + i;
		wr.flags |= i & 4 ? ROCE_SEND_SOLICITED : 0;
		post_recv(b, at, i & 1 ? 0 : len);
		post_send(a, wr);
		run();
		wc = RECEIVED(b, ROCE_WC_SUCCESS);
		CHECK_EQ(wc->op, i & 1 ? ROCE_OP_RECV_WRITE_IMM : ROCE_OP_RECV_IMM);
		CHECK_EQ(wc->imm, wr.imm);
		CHECK_EQ(wc->byte_len, len);
		CHECK_EQ(wc->solicited, !!(i & 4));
		CHECK_EQ(wc->psn, SENT(a, ROCE_WC_SUCCESS)->psn);
		CHECK(same_bytes(a, 0, b, at, len));
	}
}

static uint64_t word_at(const struct end *end, uint32_t offset)
{
	uint64_t word;

	snapshot(end, offset, &word, sizeof(word));
	return le64toh(word);
}

static uint64_t atomic(enum roce_op op, uint64_t compare, uint64_t swap_add)
{
	struct roce_send_wr wr = request(op, 3, 16, 8);

	wr.compare = compare;
	wr.swap_add = swap_add;
	post_send(a, wr);
	run();
	CHECK_EQ(SENT(a, ROCE_WC_SUCCESS)->op, op);
	return word_at(a, 3);
}

static void atomics(void)
{
	uint64_t first = word_at(b, 16);

	connect_pair(a, b);
	CHECK_EQ(atomic(ROCE_OP_CMP_SWAP, first + 1, 5), first);
	CHECK_EQ(atomic(ROCE_OP_CMP_SWAP, first, 0x1ffffffff), first);
	CHECK_EQ(atomic(ROCE_OP_FETCH_ADD, 0, 2), 0x1ffffffff);
	CHECK_EQ(word_at(b, 16), 0x200000001);
}

static void send_and_read_with_invalidate(void)
{
	struct roce_mr *local = add_mr(a->host, 0x211), *remote = add_mr(b->host, 0x322);
	struct roce_send_wr read = request(ROCE_OP_READ_INV, 0, 0, 3000);
	struct roce_send_wr send = request(ROCE_OP_SEND_INV, 8000, 0, 3000);
	const struct roce_wc *wc;

	read.sge[0].key = local->key;
	send.invalidate_key = remote->key;
	connect_pair(a, b);
	post_recv(b, 8000, 3000);
	post_send(a, read);
	post_send(a, send);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	SENT(a, ROCE_WC_SUCCESS);
	wc = RECEIVED(b, ROCE_WC_SUCCESS);
	CHECK_EQ(wc->op, ROCE_OP_RECV_INV);
	CHECK_EQ(wc->invalidated_key, remote->key);
	CHECK(!local->valid && !remote->valid);
	CHECK(same_bytes(a, 0, b, 0, 3000));
}

static void local_operations_keep_their_place(void)
{
	struct roce_send_wr wr = request(ROCE_OP_WRITE, 0, 0, 3000);

	add_mr(a->host, 0x200)->valid = false;
	connect_pair(a, b);
	/* The retransmission needs the key that the next request takes away. */
	rig->lose = 1 << 1;
	for (uint32_t key = 0x201; key <= 0x202; key++) {
		struct roce_send_wr invalidate = { .op = ROCE_OP_LOCAL_INV, .invalidate_key = key };

		wr.sge[0].key = key;
		queue_send(a, (struct roce_send_wr) { .op = ROCE_OP_LOCAL, .rkey = key });
		queue_send(a, wr);
		queue_send(a, invalidate);
	}
	post_send(a, wr);
	run();
	CHECK_EQ(SENT(a, ROCE_WC_SUCCESS)->id, 1);
	CHECK_EQ(SENT(a, ROCE_WC_SUCCESS)->id, 4);
	CHECK_EQ(SENT(a, ROCE_WC_LOC_PROT_ERR)->id, 6);
	CHECK_EQ(a->local_ops, 2);
	CHECK(a->host->count->tx_retransmits);
}

static void fence_waits_for_reads(void)
{
	struct roce_send_wr echo = request(ROCE_OP_WRITE, 0, 50000, 5000);

	echo.flags |= ROCE_SEND_FENCE;
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_READ, 0, 100, 5000));
	post_send(a, echo);
	run();
	CHECK(same_bytes(b, 100, b, 50000, 5000));
}

static void window_bounds_what_is_in_flight(void)
{
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 320 * 1024));
	CHECK_EQ(rig->frames, 64);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK_EQ(b->host->count->tx_acks, 320 / 16);
}

static void outstanding_reads_are_bounded(void)
{
	rig->attr.max_rd_atomic = 2;
	connect_pair(a, b);
	for (int i = 0; i < 5; i++)
		post_send(a, request(ROCE_OP_READ, 0, 0, 8));
	CHECK_EQ(rig->frames, 2);
	run();
	CHECK_EQ(a->scq_written, 5);
}

static void acks_queue_behind_read_data_and_merge(void)
{
	connect_pair(a, b);
	b->host->wire_full = true;
	post_send(a, request(ROCE_OP_READ, 0, 0, 2048));
	for (int i = 0; i < 5; i++)
		post_send(a, request(ROCE_OP_WRITE, 9000, 9000, 8));
	run_for(MSEC);
	CHECK_EQ(b->host->count->tx_packets, 0);
	b->host->wire_full = false;
	roce_run(b->host->engine);
	run();
	CHECK_EQ(a->scq_written, 6);
	CHECK_EQ(b->host->count->tx_packets, 3);
	CHECK_EQ(last_packet()->kind, ROCE_KIND_ACK);
	CHECK_EQ(last_packet()->psn, 6);
	CHECK_EQ(last_packet()->msn, 6);
}

static void requests_wait_for_room_on_the_wire(void)
{
	connect_pair(a, b);
	a->host->wire_full = true;
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8));
	run();
	CHECK_EQ(rig->frames, 0);
	a->host->wire_full = false;
	roce_run(a->host->engine);
	run();
	SENT(a, ROCE_WC_SUCCESS);
}

static void loopback_yields_to_the_event_loop(void)
{
	uint32_t len = REGION_LEN / 3;

	rig->attr.mtu = 256;
	connect_pair(a, a + 1);
	a->host->wire_full = true;
	post_send(a, request(ROCE_OP_WRITE, 0, len, len));
	post_send(a, request(ROCE_OP_READ, 2 * len, len, len));
	CHECK_EQ(a->scq_written, 0);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, a, 2 * len, len));
	CHECK_EQ(rig->frames, 0);
}

static void qp_connected_to_itself(void)
{
	connect_to(a, a, ROCE_QP_RTS);
	post_recv(a, 9000, 5000);
	post_send(a, request(ROCE_OP_SEND, 0, 0, 5000));
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, a, 9000, 5000));
}

static void physical_and_lazily_translated_regions(void)
{
	struct roce_send_wr wr = request(ROCE_OP_WRITE, 0, 0, 9000);

	a->host->mrs[2] = (struct roce_mr) { .key = 0x200, .access = ROCE_ACCESS_LOCAL_READ,
					     .valid = true, .any_pd = true, .physical = true };
	b->host->mrs[KEY >> 8].pages = NULL;
	wr.sge[0].key = 0x200;
	wr.sge[0].addr = BUS_BASE + 77;
	connect_pair(a, b);
	post_send(a, wr);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(holds(b, 0, a->host->memory + 77, 9000));
}

static void peer_with_another_mtu(void)
{
	rig->attr.any_peer_mtu = true;
	connect_to(a, b, ROCE_QP_RTS);
	rig->attr.mtu = 4096;
	connect_to(b, a, ROCE_QP_RTS);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 10000));
	post_send(b, request(ROCE_OP_WRITE, 20000, 20000, 10000));
	run();
	SENT(a, ROCE_WC_SUCCESS);
	SENT(b, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 10000) && same_bytes(a, 20000, b, 20000, 10000));

	/* The two sides count a long read's PSNs differently, so it cannot work. */
	post_send(a, request(ROCE_OP_READ, 0, 0, 10000));
	run();
	SENT(a, ROCE_WC_BAD_RESP_ERR);
}

const struct test transfer_tests[] = {
	TEST(every_size_at_every_mtu),
	TEST(psn_wraps_inside_each_operation),
	TEST(ipv6_with_a_vlan_tag),
	TEST(scatter_and_gather_lists),
	TEST(inline_data_needs_no_key),
	TEST(empty_messages_need_no_key),
	TEST(immediate_data_and_solicited_events),
	TEST(atomics),
	TEST(send_and_read_with_invalidate),
	TEST(local_operations_keep_their_place),
	TEST(fence_waits_for_reads),
	TEST(window_bounds_what_is_in_flight),
	TEST(outstanding_reads_are_bounded),
	TEST(acks_queue_behind_read_data_and_merge),
	TEST(requests_wait_for_room_on_the_wire),
	TEST(loopback_yields_to_the_event_loop),
	TEST(qp_connected_to_itself),
	TEST(physical_and_lazily_translated_regions),
	TEST(peer_with_another_mtu),
	{}
};
