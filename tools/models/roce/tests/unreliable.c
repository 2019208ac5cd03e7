// SPDX-License-Identifier: GPL-2.0-only
/* UC. */
#include "rig.h"

static void connect_uc(void)
{
	create_qp(a, ROCE_QP_UC);
	create_qp(b, ROCE_QP_UC);
	connect_pair(a, b);
}

static void send_now(struct roce_send_wr wr)
{
	post_send(a, wr);
	SENT(a, ROCE_WC_SUCCESS);
	run();
}

static void uc_sends_and_writes_without_an_ack(void)
{
	struct roce_send_wr wr = request(ROCE_OP_WRITE_IMM, 5000, 9000, 1500);

	connect_uc();
	post_recv(b, 0, 3000);
	post_recv(b, 0, 0);
	send_now(request(ROCE_OP_SEND, 0, 0, 2500));
	CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, 2500);
	wr.imm = 77;
	send_now(wr);
	CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->imm, 77);
	CHECK(same_bytes(a, 0, b, 0, 2500) && same_bytes(a, 5000, b, 9000, 1500));
	CHECK_EQ(rig->frames, 5);
	CHECK(last_packet()->unreliable && !last_packet()->ack_request);
	CHECK(b->host->count->rx_sends == 1 && b->host->count->rx_writes == 1);
}

static void uc_opcodes_are_those_of_the_standard(void)
{
	struct roce_packet pkt = {
		.path = path_between(a, b), .kind = ROCE_KIND_WRITE,
		.shape = ROCE_ONLY | ROCE_IMM, .unreliable = true,
	};
	uint8_t frame[ROCE_MAX_FRAME];

	CHECK(roce_packet_build(&pkt, frame));
	CHECK_EQ(frame[42], 0x2b);
	pkt.kind = ROCE_KIND_READ;
	pkt.shape = ROCE_ONLY;
	CHECK(!roce_packet_build(&pkt, frame));
}

static void uc_loses_only_the_message_with_a_gap(void)
{
	connect_uc();
	post_recv(b, 0, 3000);
	/* The middle of the first message, and the start of the second. */
	rig->lose = 1 << 1 | 1 << 3;
	for (int i = 0; i < 3; i++)
		send_now(request(ROCE_OP_SEND, 4000 * i, 0, 2500 + i));
	CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, 2502);
	CHECK(same_bytes(a, 8000, b, 0, 2502));
	CHECK_EQ(b->host->count->rx_out_of_sequence, 3);
}

static void uc_drops_what_rc_would_refuse(void)
{
	struct roce_send_wr bad_key = request(ROCE_OP_WRITE, 0, 0, 100);

	connect_uc();
	send_now(request(ROCE_OP_SEND, 0, 0, 10));
	post_recv(b, 0, 50);
	bad_key.rkey++;
	send_now(bad_key);
	send_now(request(ROCE_OP_SEND, 0, 0, 51));
	send_now(request(ROCE_OP_SEND, 0, 0, 50));
	CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, 50);
	CHECK(b->host->count->drop_no_recv == 1 && b->host->count->drop_invalid == 2);
	CHECK_EQ(rig->frames, 4);

	post_recv(b, 0, 50)->sge[0].key++;
	send_now(request(ROCE_OP_SEND, 0, 0, 50));
	RECEIVED(b, ROCE_WC_LOC_PROT_ERR);
	CHECK_EQ(state_of(b), ROCE_QP_ERROR);
}

static void uc_and_rc_do_not_mix(void)
{
	create_qp(a, ROCE_QP_UC);
	connect_pair(a, b);
	send_now(request(ROCE_OP_WRITE, 0, 0, 10));
	CHECK_EQ(b->host->count->drop_no_qp, 1);
}

static void a_send_error_can_be_made_fatal(void)
{
	connect_uc();
	post_send(a, request(ROCE_OP_READ, 0, 0, 10));
	SENT(a, ROCE_WC_LOC_QP_OP_ERR);
	CHECK_EQ(state_of(a), ROCE_QP_SQE);

	rig->attr.send_error_is_fatal = true;
	connect_to(b, a, ROCE_QP_RTS);
	post_send(b, request(ROCE_OP_READ, 0, 0, 10));
	SENT(b, ROCE_WC_LOC_QP_OP_ERR);
	CHECK_EQ(state_of(b), ROCE_QP_ERROR);
}

const struct test unreliable_tests[] = {
	TEST(uc_sends_and_writes_without_an_ack),
	TEST(uc_opcodes_are_those_of_the_standard),
	TEST(uc_loses_only_the_message_with_a_gap),
	TEST(uc_drops_what_rc_would_refuse),
	TEST(uc_and_rc_do_not_mix),
	TEST(a_send_error_can_be_made_fatal),
	{}
};
