// SPDX-License-Identifier: GPL-2.0-only
/* Windows, retransmission, and the ways in which a connection ends. */
#include "stream.h"

static void start(void)
{
	prepare();
	connect_streams();
}

static void any_one_frame_may_be_lost(void)
{
	for (int lost = 0; lost < 32; lost++) {
		start();
		rig->frames = 0;
		rig->lose = 1ULL << lost;
		submit(A, request(ROCE_OP_WRITE, lost, 0, 20000));
		run();
		SENT(a, ROCE_WC_SUCCESS);
		CHECK(same_bytes(a, lost, b, 0, 20000));
		iwarp_qp_close(A->qp);
		run();
		CHECK_ONLY_EVENT(B, IWARP_EVENT_FIN);
		iwarp_qp_close(B->qp);
		run();
		CHECK_ONLY_EVENT(A, IWARP_EVENT_CLOSED);
		CHECK_EQ(B->event.type, IWARP_EVENT_CLOSED);
		CHECK_EQ(iwarp_qp_tcp_state(A->qp), IWARP_TCP_TIME_WAIT);
		CHECK_EQ(iwarp_qp_tcp_state(B->qp), IWARP_TCP_CLOSED);
		CHECK(rig->frames >= 32);
	}
}

static void duplicates_bring_a_segment_back_early(void)
{
	start();
	rig->lose = 1ULL << 40 | 1ULL << 41 | 1ULL << 50 | 1ULL << 51;
	submit(A, request(ROCE_OP_WRITE, 0, 0, 200000));
	run_for(100 * MSEC);
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(A->count->fast_retransmits && !A->count->timeouts);
}

static void a_silent_peer_times_out(void)
{
	start();
	b->host->deaf = true;
	submit(A, request(ROCE_OP_WRITE, 0, 0, 8));
	/* 0.2 + 0.4 + 0.8 + 1.6 + 3.2 + 4 * 4 seconds */
	run_for(22199 * MSEC);
	CHECK(!A->event_total && A->count->tx_retransmits == 8);
	run_for(2 * MSEC);
	CHECK_ONLY_EVENT(A, IWARP_EVENT_TIMED_OUT);
	CHECK(last_sent.flags & IWARP_RST && !a->scq_written);
}

static void a_slow_host_shuts_the_window(void)
{
	prepare();
	B->attr.recv_window = 8192;
	A->attr.send_window = 8192;
	connect_streams();
	A->splits = true;
	B->hoards = true;
	submit(A, request(ROCE_OP_WRITE, 0, 0, 100000));
	run_for(120000 * MSEC);
	CHECK(B->held_len >= 8192 && B->held_len < 8192 + MSS);
	CHECK(A->count->window_probes && !A->event_total);
	/* The segment that opens it is lost. */
	a->host->deaf = true;
	return_held(B);
	a->host->deaf = false;
	B->hoards = false;
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 100000));
}

static void what_the_host_cannot_take_comes_again(void)
{
	start();
	A->splits = true;
	B->full = true;
	submit(A, request(ROCE_OP_WRITE, 0, 0, 100));
	run_for(100 * MSEC);
	CHECK(B->count->drop_no_room && !a->scq_written);
	B->full = false;
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 100));
}

static void only_the_next_whole_fpdus_return(void)
{
	struct iwarp_segment segment = { .seq = FIRST_SEQ, .payload = B->held, .len = 120 };

	start();
	A->splits = true;
	B->hoards = true;
	submit(A, request(ROCE_OP_WRITE, 0, 0, 100));
	run();
	segment.len -= 4;
	CHECK(!iwarp_qp_return(B->qp, &segment));
	segment.len += 4;
	segment.seq++;
	CHECK(!iwarp_qp_return(B->qp, &segment));
	segment.seq--;
	CHECK(iwarp_qp_return(B->qp, &segment));
	segment.seq += segment.len;
	CHECK(!iwarp_qp_return(B->qp, &segment));
}

static void a_full_wire_holds_data_back(void)
{
	start();
	a->host->wire_full = true;
	submit(A, request(ROCE_OP_WRITE, 0, 0, 50000));
	run();
	CHECK_EQ(rig->frames, 0);
	a->host->wire_full = false;
	iwarp_run(A->engine);
	run();
	SENT(a, ROCE_WC_SUCCESS);
}

static void both_close_at_once(void)
{
	start();
	iwarp_qp_close(A->qp);
	iwarp_qp_close(B->qp);
	run();
	CHECK_ONLY_EVENT(A, IWARP_EVENT_CLOSED);
	CHECK_ONLY_EVENT(B, IWARP_EVENT_CLOSED);
}

static void fin_waits_for_diverted_bytes(void)
{
	start();
	A->splits = true;
	B->hoards = true;
	post_recv(b, 0, 100);
	submit(A, request(ROCE_OP_SEND, 0, 0, 100));
	iwarp_qp_close(A->qp);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK_EQ(B->event_total, 0);
	return_held(B);
	RECEIVED(b, ROCE_WC_SUCCESS);
	CHECK_ONLY_EVENT(B, IWARP_EVENT_FIN);
}

static void a_close_with_work_left_resets(void)
{
	start();
	submit(A, request(ROCE_OP_READ, 0, 0, 8));
	iwarp_qp_close(A->qp);
	run();
	CHECK_ONLY_EVENT(A, IWARP_EVENT_BAD_CLOSE);
	CHECK_ONLY_EVENT(B, IWARP_EVENT_RESET);

	start();
	iwarp_qp_close(A->qp);
	submit(B, request(ROCE_OP_WRITE, 0, 0, 8));
	run();
	CHECK_ONLY_EVENT(A, IWARP_EVENT_BAD_CLOSE);
	CHECK(!same_bytes(a, 0, b, 0, 8));
}

static void fin_inside_a_message_or_an_fpdu(void)
{
	struct iwarp_segment fin;

	a->host->deaf = true;
	start();
	post_recv(b, 0, 100);
	fin = segment_at(inject_fpdu(0, (struct iwarp_fpdu){ .opcode = IWARP_OP_SEND, .msn = 1 }));
	fin.flags |= IWARP_FIN;
	iwarp_qp_receive(B->qp, &fin);
	CHECK_ONLY_EVENT(B, IWARP_EVENT_BAD_PEER_CLOSE);

	for (fin.len = 1; fin.len < 4; fin.len++) {
		start();
		fin.seq = FIRST_SEQ;
		fin.payload = (const u8 *)"\0\x12\x41";
		iwarp_qp_receive(B->qp, &fin);
		CHECK_ONLY_EVENT(B, IWARP_EVENT_BAD_PEER_CLOSE);
	}
}

static void a_reset_gets_through_after_a_loss(void)
{
	start();
	rig->lose = 1;
	submit(A, request(ROCE_OP_WRITE, 0, 0, 8));
	CHECK(iwarp_qp_abort(A->qp, true));
	CHECK(!iwarp_qp_abort(A->qp, true));
	run();
	CHECK_ONLY_EVENT(B, IWARP_EVENT_RESET);
	CHECK(A->count->tx_resets == 2 && !A->event_total && !B->count->tx_resets);
}

static void stray_segments_change_nothing(void)
{
	static const struct {
		u32 offset, ack;
		u8 flags;
		u32 timestamp;
	} strays[] = {
		{ 1, 0, IWARP_RST, 100 },
		{ 1 << 30, 0, IWARP_RST, 100 },
		{ 0, 0, IWARP_SYN | IWARP_FIN | IWARP_ACK, 100 },
		{ 0, 0, IWARP_FIN, 100 },
		{ 0, 1, IWARP_FIN | IWARP_ACK, 100 },
		{ 4, 0, IWARP_FIN | IWARP_ACK, 100 },
		{ 0, 0, IWARP_FIN | IWARP_ACK, 99 },
	};

	prepare();
	B->attr.timestamps = true;
	B->attr.peer_timestamp = 100;
	connect_streams();
	for (size_t i = 0; i < ARRAY_SIZE(strays); i++) {
		struct iwarp_segment segment = segment_at(strays[i].offset);

		segment.ack += strays[i].ack;
		segment.flags = strays[i].flags;
		segment.has_timestamp = true;
		segment.timestamp = strays[i].timestamp;
		iwarp_qp_receive(B->qp, &segment);
		CHECK_EQ(iwarp_qp_tcp_state(B->qp), IWARP_TCP_ESTABLISHED);
	}
	CHECK(!B->event_total && last_sent.ack == FIRST_SEQ);
}

const struct test tcp_tests[] = {
	TEST(any_one_frame_may_be_lost),
	TEST(duplicates_bring_a_segment_back_early),
	TEST(a_silent_peer_times_out),
	TEST(a_slow_host_shuts_the_window),
	TEST(what_the_host_cannot_take_comes_again),
	TEST(only_the_next_whole_fpdus_return),
	TEST(a_full_wire_holds_data_back),
	TEST(both_close_at_once),
	TEST(fin_waits_for_diverted_bytes),
	TEST(a_close_with_work_left_resets),
	TEST(fin_inside_a_message_or_an_fpdu),
	TEST(a_reset_gets_through_after_a_loss),
	TEST(stray_segments_change_nothing),
	{}
};
