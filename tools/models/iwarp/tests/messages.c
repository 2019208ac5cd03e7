// SPDX-License-Identifier: GPL-2.0-only
/* Messages that succeed, whole and split, on a good wire and a bad one. */
#include "stream.h"

#define FAST_KEY	0x2b0
#define SLOT		20000

static void each_operation_at_each_size(void)
{
	static const u32 sizes[] = { 0, 1, 2, 3, 4, 1435, 1436, 1437, 1440, 1441, 70000, 400000 };

	prepare();
	connect_streams();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		u8 after = *byte_at(b, 500000 + sizes[i]);

		post_recv(b, 500000, sizes[i]);
		submit(A, request(ROCE_OP_SEND, i, 0, sizes[i]));
		submit(A, request(ROCE_OP_WRITE, i, 1000000, sizes[i]));
		submit(A, request(ROCE_OP_READ, 1500000, i, sizes[i]));
		run();
		for (int n = 0; n < 3; n++)
			CHECK_EQ(SENT(a, ROCE_WC_SUCCESS)->byte_len, sizes[i]);
		CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, sizes[i]);
		CHECK(same_bytes(a, i, b, 500000, sizes[i]));
		CHECK(same_bytes(a, i, b, 1000000, sizes[i]));
		CHECK(same_bytes(a, 1500000, b, i, sizes[i]));
		CHECK_EQ(*byte_at(b, 500000 + sizes[i]), after);
	}
	CHECK_EQ(A->count->tx_retransmits + B->count->rx_diverted + A->event_total, 0);
}

static void a_read_is_scattered(void)
{
	struct roce_send_wr wr = request(ROCE_OP_READ, 9000, 0, 100);

	prepare();
	connect_streams();
	wr.sge[wr.num_sge++] = (struct roce_sge){ IOVA, 3000, KEY };
	submit(A, wr);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 9000, b, 0, 100) && same_bytes(a, 0, b, 100, 3000));
}

static void immediate_data_follows_its_write(void)
{
	struct roce_send_wr wr = request(ROCE_OP_WRITE_IMM, 0, 0, 5000);
	const struct roce_wc *wc;

	prepare();
	connect_streams();
	post_recv(b, 0, 0);
	wr.imm = 0xfeedbeef;
	wr.flags |= ROCE_SEND_SOLICITED;
	submit(A, wr);
	run();
	wc = RECEIVED(b, ROCE_WC_SUCCESS);
	CHECK(wc->op == ROCE_OP_RECV_WRITE_IMM && wc->imm == wr.imm && wc->solicited);
	CHECK(wc->byte_len == 5000 && same_bytes(a, 0, b, 0, 5000));
}

static void three_ways_to_invalidate(void)
{
	struct roce_send_wr send = request(ROCE_OP_SEND_INV, 0, 0, 8);
	struct roce_send_wr read = request(ROCE_OP_READ_INV, 0, 0, 8);
	struct roce_mr *own = add_mr(a->host, FAST_KEY), *peers = add_mr(b->host, FAST_KEY);

	prepare();
	connect_streams();
	post_recv(b, 0, 8);
	send.invalidate_key = FAST_KEY;
	read.sge[0].key = FAST_KEY;
	submit(A, send);
	submit(A, read);
	run();
	CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->invalidated_key, FAST_KEY);
	CHECK(!own->valid && !peers->valid);

	read.op = ROCE_OP_READ;
	submit(A, (struct roce_send_wr){ .op = ROCE_OP_LOCAL, .rkey = FAST_KEY });
	submit(A, read);
	submit(A, (struct roce_send_wr){ .op = ROCE_OP_LOCAL_INV, .invalidate_key = FAST_KEY });
	CHECK(own->valid);
	run();
	CHECK(!own->valid && a->scq_written == 3 && !A->event_total);
}

static void reads_keep_to_their_limit_and_fence(void)
{
	struct roce_send_wr fenced = request(ROCE_OP_WRITE, 0, 50000, 100);

	prepare();
	connect_streams();
	for (int i = 0; i < 9; i++)
		submit(A, request(ROCE_OP_READ, 0, i * 5000, 5000));
	fenced.flags |= ROCE_SEND_FENCE;
	submit(A, fenced);
	CHECK_EQ(A->count->tx_fpdus, 4);
	run();
	CHECK(a->scq_written == 10 && !B->event_total && same_bytes(b, 40000, b, 50000, 100));
}

static void the_reply_is_streamed_and_awaits_the_peer(void)
{
	struct roce_send_wr reply = request(ROCE_OP_SEND, 0, 0, 21);

	prepare();
	A->attr.recv_next += 21;
	connect_streams();
	B->splits = true;
	reply.flags |= IWARP_SEND_STREAM | IWARP_SEND_AWAIT_PEER;
	submit(B, reply);
	CHECK(last_sent.len == 21 && holds(b, 0, last_sent.payload, 21));
	submit(B, request(ROCE_OP_WRITE, 0, 0, 100));
	run();
	CHECK_EQ(B->count->tx_fpdus, 0);
	submit(A, (struct roce_send_wr){ .op = ROCE_OP_READ, .rkey = 0x1234 });
	run();
	CHECK(b->scq_written == 2 && same_bytes(a, 0, b, 0, 100));
}

/* Both sides send, write and read at once. */
static void exchange(unsigned int rounds)
{
	for (unsigned int round = 0; round < rounds; round++) {
		u32 len = random_below(2) ? random_below(SLOT) : random_below(64);
		u32 from = 3 * SLOT + random_below(1000000);

		for (struct stream *side = A; side <= B; side++) {
			post_recv(side->end, 0, SLOT);
			submit(side, request(ROCE_OP_WRITE, from, SLOT, len));
			submit(side, request(ROCE_OP_READ, 2 * SLOT, from, len));
			submit(side, request(ROCE_OP_SEND, from, 0, len));
		}
		run();
		for (u32 i = 0; i < 3; i++) {
			SENT(a, ROCE_WC_SUCCESS);
			SENT(b, ROCE_WC_SUCCESS);
			CHECK(same_bytes(a, from, b, i * SLOT, len));
			CHECK(same_bytes(b, from, a, i * SLOT, len));
		}
		CHECK_EQ(RECEIVED(a, ROCE_WC_SUCCESS)->byte_len, len);
		CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, len);
	}
	CHECK_EQ(A->event_total + B->event_total, 0);
}

static void split_fpdus_are_diverted(void)
{
	prepare();
	connect_streams();
	A->splits = true;
	exchange(40);
	CHECK_EQ(B->count->rx_returned, A->count->tx_fpdus);
	CHECK_EQ(A->count->rx_diverted + A->count->tx_retransmits, 0);
}

static void a_bad_wire_loses_nothing(void)
{
	prepare();
	A->attr.retries = 30;
	B->attr.retries = 30;
	connect_streams();
	rig->loss = 5;
	rig->reordering = 10;
	rig->duplication = 5;
	exchange(150);
	A->splits = true;
	B->splits = true;
	exchange(150);
	CHECK(A->count->timeouts && A->count->fast_retransmits && B->count->rx_out_of_order);
	CHECK(B->count->rx_duplicates && B->count->rx_returned);
}

static void a_tiny_mss_is_raised(void)
{
	prepare();
	A->attr.mss = 1;
	B->attr.mss = 1;
	connect_streams();
	exchange(4);
}

const struct test message_tests[] = {
	TEST(each_operation_at_each_size),
	TEST(a_read_is_scattered),
	TEST(immediate_data_follows_its_write),
	TEST(three_ways_to_invalidate),
	TEST(reads_keep_to_their_limit_and_fence),
	TEST(the_reply_is_streamed_and_awaits_the_peer),
	TEST(split_fpdus_are_diverted),
	TEST(a_bad_wire_loses_nothing),
	TEST(a_tiny_mss_is_raised),
	{}
};
