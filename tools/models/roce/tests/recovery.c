// SPDX-License-Identifier: GPL-2.0-only
/* Chosen losses, silent peers and missing receives. The clock is the rig's own. */
#include "rig.h"

static void gap_costs_one_nak_and_no_timeout(void)
{
	connect_pair(a, b);
	rig->lose = 1 << 2;
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8192));
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 8192));
	CHECK_EQ(rig->log[8].syndrome, 0x60);
	CHECK_EQ(rig->log[8].psn, 2);
	CHECK_EQ(b->host->count->tx_naks, 1);
	CHECK_EQ(a->host->count->tx_retransmits, 6);
	CHECK_EQ(a->host->count->timeouts, 0);
}

static void lost_ack_does_not_deliver_twice(void)
{
	connect_pair(a, b);
	post_recv(b, 0, 8);
	post_recv(b, 8, 8);
	rig->lose = 1 << 1;
	post_send(a, request(ROCE_OP_SEND, 0, 0, 8));
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK_EQ(b->rcq_written, 1);
	CHECK_EQ(b->host->count->rx_duplicates, 1);
}

static void read_resumes_at_the_lost_packet(void)
{
	connect_pair(a, b);
	rig->lose = 1 << 3;
	post_send(a, request(ROCE_OP_READ, 0, 0, 6000));
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 6000));
	CHECK_EQ(rig->log[7].kind, ROCE_KIND_READ);
	CHECK_EQ(rig->log[7].psn, 2);
	CHECK_EQ(rig->log[7].addr, IOVA + 2048);
	CHECK_EQ(rig->log[7].dma_len, 6000 - 2048);
	CHECK_EQ(rig->log[8].shape, ROCE_FIRST);
	CHECK_EQ(a->host->count->tx_retransmits, 1);
	CHECK_EQ(a->host->count->timeouts, 0);
}

static void ack_does_not_stand_in_for_read_data(void)
{
	connect_pair(a, b);
	rig->lose = 1 << 2;
	post_send(a, request(ROCE_OP_READ, 0, 0, 100));
	post_send(a, request(ROCE_OP_WRITE, 500, 500, 100));
	run();
	CHECK_EQ(SENT(a, ROCE_WC_SUCCESS)->op, ROCE_OP_READ);
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 100));
	CHECK_EQ(a->host->count->timeouts, 0);
}

/* rxe completes a one-packet read, without its data, on a plain ACK of its PSN. */
static void duplicate_is_never_acked_with_a_reads_psn(void)
{
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 0));
	post_send(a, request(ROCE_OP_READ, 0, 0, 8));
	run();
	inject(b, rig->log[0]);
	CHECK_EQ(last_packet()->kind, ROCE_KIND_ACK);
	CHECK_EQ(last_packet()->psn, 0);
}

static void atomic_is_replayed_not_repeated(void)
{
	struct roce_send_wr wr = request(ROCE_OP_FETCH_ADD, 0, 0, 8);

	*byte_at(b, 0) = 40;
	wr.swap_add = 2;
	connect_pair(a, b);
	rig->lose = 1 << 1;
	post_send(a, wr);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK_EQ(b->host->count->rx_duplicates, 1);
	CHECK_EQ(*byte_at(a, 0), 40);
	CHECK_EQ(*byte_at(b, 0), 42);
}

static void atomics_replay_after_the_table_wraps(void)
{
	struct roce_send_wr wr = request(ROCE_OP_FETCH_ADD, 0, 0, 8);
	uint8_t first = *byte_at(b, 0);

	rig->attr.window = 1000;
	rig->attr.max_rd_atomic = ROCE_MAX_RD_ATOMIC;
	rig->attr.max_dest_rd_atomic = ROCE_MAX_RD_ATOMIC;
	connect_pair(a, b);
	a->host->deaf = true;
	wr.swap_add = 1;
	for (int i = 0; i < 700; i++) {
		wr.sge[0].addr = IOVA + 8 * i;
		post_send(a, wr);
	}
	run_for(MSEC);
	CHECK_EQ(b->host->count->rx_requests, ROCE_MAX_RD_ATOMIC);
	a->host->deaf = false;
	rig->loss = 1;
	run();
	for (int i = 0; i < 700; i++) {
		SENT(a, ROCE_WC_SUCCESS);
		CHECK_EQ(*byte_at(a, 8 * i), (uint8_t)(first + i));
	}
}

static void duplicate_read_cannot_ask_for_more(void)
{
	struct roce_packet longer, elsewhere;

	connect_pair(a, b);
	post_send(a, request(ROCE_OP_READ, 0, 0, 100));
	run();
	longer = rig->log[0];
	longer.dma_len++;
	inject(b, longer);
	elsewhere = rig->log[0];
	elsewhere.addr++;
	inject(b, elsewhere);
	CHECK_EQ(b->host->count->tx_packets, 1);
	inject(b, rig->log[0]);
	CHECK_EQ(b->host->count->tx_packets, 2);
}

static void late_duplicate_of_a_read_with_a_dead_key(void)
{
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_READ, 0, 0, 100));
	run();
	b->host->mrs[KEY >> 8].valid = false;
	inject(b, rig->log[0]);
	CHECK_EQ(last_packet()->syndrome, 0x62);
	run();
	CHECK_EQ(state_of(a), ROCE_QP_RTS);
	CHECK_EQ(state_of(b), ROCE_QP_RTS);
}

static void defaults_outlast_a_stalled_peer(void)
{
	connect_pair(a, b);
	b->host->deaf = true;
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 100000));
	run_for(25000 * MSEC);
	/* One window, then one probe for each time-out. */
	CHECK_EQ(rig->frames, 64 + a->host->count->timeouts);
	b->host->deaf = false;
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 100000));
}

static void retries_run_out(void)
{
	rig->attr.retry_count = 3;
	connect_pair(a, b);
	b->host->deaf = true;
	post_recv(a, 0, 8);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8));
	post_send(a, request(ROCE_OP_READ, 0, 0, 8));
	run();
	SENT(a, ROCE_WC_RETRY_EXC_ERR);
	SENT(a, ROCE_WC_FLUSH_ERR);
	RECEIVED(a, ROCE_WC_FLUSH_ERR);
	CHECK_EQ(a->host->count->tx_retransmits, 3);
	CHECK_EQ(rig->now, (100 + 200 + 400 + 800) * MSEC);
	CHECK_EQ(a->events[ROCE_EVENT_FAILED], 1);
}

static void no_timeout_waits_for_ever(void)
{
	rig->attr.ack_timeout_ns = 0;
	connect_pair(a, b);
	b->host->deaf = true;
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8));
	run();
	CHECK_EQ(rig->frames, 1);
	CHECK_EQ(a->scq_written, 0);
}

static void rnr_waits_for_a_receive(void)
{
	connect_pair(a, b);
	for (int i = 0; i < 2; i++) {
		uint32_t at = 10000 * i;

		post_send(a, request(i ? ROCE_OP_WRITE_IMM : ROCE_OP_SEND, at, at, 5000));
		run_for(60000 * MSEC);
		CHECK_EQ(a->scq_written, i);
		post_recv(b, at, 5000);
		run();
		SENT(a, ROCE_WC_SUCCESS);
		CHECK_EQ(RECEIVED(b, ROCE_WC_SUCCESS)->byte_len, 5000);
		CHECK(same_bytes(a, at, b, at, 5000));
	}
	CHECK_EQ(a->host->count->timeouts + b->host->count->tx_naks, 0);
}

static void rnr_retries_run_out(void)
{
	rig->attr.rnr_retry = 2;
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_SEND, 0, 0, 8));
	run();
	SENT(a, ROCE_WC_RNR_RETRY_EXC_ERR);
	CHECK_EQ(b->host->count->tx_rnr_naks, 3);
	CHECK_EQ(last_packet()->syndrome, 0x20 | 18);
	CHECK_EQ(state_of(b), ROCE_QP_RTS);
}

static void rnr_delays_follow_the_code(void)
{
	static const uint32_t usec[][2] = {
		{ 0, 655360 }, { 1, 10 }, { 2, 20 }, { 3, 30 }, { 5, 60 }, { 14, 1280 },
		{ 31, 491520 },
	};

	connect_pair(a, b);
	b->host->deaf = true;
	post_send(a, request(ROCE_OP_SEND, 0, 0, 8));
	for (size_t i = 0; i < ARRAY_SIZE(usec); i++) {
		struct roce_packet nak = { .kind = ROCE_KIND_ACK, .shape = ROCE_ONLY };

		nak.syndrome = 0x20 | usec[i][0];
		inject(a, nak);
		run_for(usec[i][1] * 1000ULL - 1);
		CHECK_EQ(rig->frames, i + 1);
		run_for(1);
		CHECK_EQ(rig->frames, i + 2);
	}
}

static void early_sender_is_held(void)
{
	rig->attr.hold_early = true;
	create_qp(b, ROCE_QP_RC);
	connect_to(a, b, ROCE_QP_RTS);
	post_recv(b, 0, 5000);
	post_send(a, request(ROCE_OP_SEND, 0, 0, 5000));
	run_for(MSEC);
	CHECK_EQ(b->rcq_written, 0);
	connect_to(b, a, ROCE_QP_RTS);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	CHECK(same_bytes(a, 0, b, 0, 5000));
	CHECK_EQ(a->host->count->tx_retransmits, 0);
}

static void holding_is_bounded(void)
{
	rig->attr.hold_early = true;
	create_qp(b, ROCE_QP_RC);
	for (int i = 0; i < 130; i++)
		inject(b, (struct roce_packet) { .kind = ROCE_KIND_SEND, .shape = ROCE_ONLY });
	CHECK_EQ(b->host->count->rx_held, 128);
	CHECK_EQ(b->host->count->drop_state, 2);
}

const struct test recovery_tests[] = {
	TEST(gap_costs_one_nak_and_no_timeout),
	TEST(lost_ack_does_not_deliver_twice),
	TEST(read_resumes_at_the_lost_packet),
	TEST(ack_does_not_stand_in_for_read_data),
	TEST(duplicate_is_never_acked_with_a_reads_psn),
	TEST(atomic_is_replayed_not_repeated),
	TEST(atomics_replay_after_the_table_wraps),
	TEST(duplicate_read_cannot_ask_for_more),
	TEST(late_duplicate_of_a_read_with_a_dead_key),
	TEST(defaults_outlast_a_stalled_peer),
	TEST(retries_run_out),
	TEST(no_timeout_waits_for_ever),
	TEST(rnr_waits_for_a_receive),
	TEST(rnr_retries_run_out),
	TEST(rnr_delays_follow_the_code),
	TEST(early_sender_is_held),
	TEST(holding_is_bounded),
	{}
};
