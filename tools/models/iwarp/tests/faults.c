// SPDX-License-Identifier: GPL-2.0-only
/* Bad FPDUs and bad requests: each halts the QP with its own event, and places nothing. */
#include "stream.h"

#define SEND(...)	{ .opcode = IWARP_OP_SEND, .last = true, __VA_ARGS__ }
#define WRITE(...)	{ .opcode = IWARP_OP_WRITE, .tagged = true, .len = 8, __VA_ARGS__ }
#define READ(...)	{ .opcode = IWARP_OP_READ_REQUEST, .queue = 1, .msn = 1, __VA_ARGS__ }

static void start_with_a_deaf_peer(void)
{
	prepare();
	connect_streams();
	a->host->deaf = true;
}

static void bad_headers(void)
{
	static const struct {
		enum iwarp_event_type type;
		struct iwarp_fpdu fpdu;
	} cases[] = {
		{ IWARP_EVENT_DDP_VERSION, SEND(.msn = 1, .ddp_version = 2) },
		{ IWARP_EVENT_RDMAP_VERSION, SEND(.msn = 1, .rdmap_version = 2) },
		{ IWARP_EVENT_OPCODE, { .opcode = 10, .msn = 1 } },
		{ IWARP_EVENT_OPCODE, SEND(.tagged = true) },
		{ IWARP_EVENT_OPCODE, { .opcode = IWARP_OP_IMMEDIATE, .msn = 1, .last = true } },
		{ IWARP_EVENT_QUEUE, SEND(.msn = 1, .queue = 3) },
		{ IWARP_EVENT_MSN, SEND(.msn = 2) },
		{ IWARP_EVENT_OFFSET, SEND(.msn = 1, .offset = 4) },
		{ IWARP_EVENT_TOO_LONG, SEND(.msn = 1, .len = 9) },
		{ IWARP_EVENT_NOT_LAST, READ(.len = IWARP_READ_LEN) },
		{ IWARP_EVENT_BAD_READ, READ(.last = true, .len = 27) },
		{ IWARP_EVENT_BAD_TAGGED, { .opcode = IWARP_OP_READ_RESPONSE, .tagged = true } },
		{ IWARP_EVENT_KEY, WRITE(.stag = KEY + 1, .offset = IOVA) },
		{ IWARP_EVENT_KEY, WRITE(.stag = KEY, .offset = IOVA - 1) },
		{ IWARP_EVENT_KEY, { .opcode = IWARP_OP_SEND_INV, .msn = 1, .last = true } },
	};
	u8 before[16];

	snapshot(b, 0, before, sizeof(before));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u32 offset;

		start_with_a_deaf_peer();
		post_recv(b, 0, 8);
		offset = inject_fpdu(0, cases[i].fpdu);
		CHECK_ONLY_EVENT(B, cases[i].type);
		CHECK_EQ(B->cause[3] & 15, cases[i].fpdu.opcode);
		inject_fpdu(offset, (struct iwarp_fpdu)WRITE(.stag = KEY, .offset = IOVA));
		CHECK(holds(b, 0, before, sizeof(before)) && !b->rcq_written);
	}
}

static void bad_framing(void)
{
	struct iwarp_segment segment;
	u8 bytes[8] = { 0, 2, 0x41, 0x43 };

	start_with_a_deaf_peer();
	segment = segment_at(0);
	segment.payload = bytes;
	segment.len = sizeof(bytes);
	iwarp_qp_receive(B->qp, &segment);
	CHECK_ONLY_EVENT(B, IWARP_EVENT_CRC);

	start_with_a_deaf_peer();
	store_le(bytes + 4, 4, iwarp_crc32c(bytes, 4));
	iwarp_qp_receive(B->qp, &segment);
	CHECK_ONLY_EVENT(B, IWARP_EVENT_TOO_SHORT);
}

static void bad_responses(void)
{
	static const struct iwarp_fpdu cases[] = {
		{ .stag = KEY + 1, .offset = IOVA, .len = 8, .last = true },
		{ .stag = KEY, .offset = IOVA + 1, .len = 7 },
		{ .stag = KEY, .offset = IOVA, .len = 9 },
		{ .stag = KEY, .offset = IOVA, .len = 7, .last = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct iwarp_fpdu fpdu = cases[i];

		start_with_a_deaf_peer();
		submit(B, request(ROCE_OP_READ, 0, 0, 8));
		fpdu.opcode = IWARP_OP_READ_RESPONSE;
		fpdu.tagged = true;
		inject_fpdu(0, fpdu);
		CHECK_ONLY_EVENT(B, IWARP_EVENT_BAD_TAGGED);
	}
	CHECK_EQ(b->scq_written, 0);
}

static void the_qp_limits_its_peer(void)
{
	static const struct {
		enum roce_op op;
		unsigned int access;
		enum iwarp_event_type type;
	} cases[] = {
		{ ROCE_OP_WRITE, ROCE_ACCESS_REMOTE_READ, IWARP_EVENT_BAD_TAGGED },
		{ ROCE_OP_READ, ROCE_ACCESS_REMOTE_WRITE, IWARP_EVENT_BAD_READ },
		{ ROCE_OP_READ, ROCE_ACCESS_REMOTE_READ, IWARP_EVENT_TOO_MANY_READS },
		{ ROCE_OP_SEND, 0, IWARP_EVENT_NO_RECEIVE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		prepare();
		B->attr.access = cases[i].access;
		B->attr.max_reads_in = 1;
		connect_streams();
		submit(A, request(cases[i].op, 0, 0, 100000));
		submit(A, request(cases[i].op, 0, 0, 100000));
		run();
		CHECK_ONLY_EVENT(B, cases[i].type);
	}
}

static void a_bad_request_fails_in_its_turn(void)
{
	struct roce_send_wr bad = request(ROCE_OP_WRITE, REGION_LEN - 4, 0, 8);

	prepare();
	connect_streams();
	submit(A, request(ROCE_OP_WRITE, 0, 0, 8));
	submit(A, bad);
	submit(A, request(ROCE_OP_WRITE, 0, 100, 8));
	CHECK_EQ(A->event_total, 0);
	run();
	CHECK_ONLY_EVENT(A, IWARP_EVENT_KEY);
	CHECK(A->event.origin == IWARP_IN_SEND_QUEUE && A->event.id == 1);
	CHECK_EQ(roce_mr_fault_of(A->event.why), ROCE_MR_BAD_RANGE);
	CHECK(a->scq_written == 1 && B->count->rx_fpdus == 1);

	submit(B, request(ROCE_OP_FETCH_ADD, 0, 0, 8));
	CHECK_ONLY_EVENT(B, IWARP_EVENT_BAD_REQUEST);
}

static void a_sink_may_need_remote_rights(void)
{
	prepare();
	A->attr.sink_is_remote = true;
	connect_streams();
	a->host->mrs[KEY >> 8].access &= ~ROCE_ACCESS_REMOTE_WRITE;
	b->host->mrs[KEY >> 8].access &= ~ROCE_ACCESS_REMOTE_WRITE;
	submit(B, request(ROCE_OP_READ, 0, 0, 8));
	run();
	SENT(b, ROCE_WC_SUCCESS);
	submit(A, request(ROCE_OP_READ, 0, 0, 8));
	CHECK_ONLY_EVENT(A, IWARP_EVENT_KEY);
}

static void a_terminate_then_both_fins(void)
{
	prepare();
	connect_streams();
	submit(A, request(ROCE_OP_READ, 0, REGION_LEN, 8));
	run();
	CHECK(B->event.type == IWARP_EVENT_KEY && B->event.origin == IWARP_IN_PEER_READ);
	CHECK(iwarp_qp_terminate(B->qp, (const u8 *)"\1\1\0\0", 4));
	iwarp_qp_close(B->qp);
	CHECK(!iwarp_qp_terminate(B->qp, (const u8 *)"\1\1\0\0", 4));
	run();
	CHECK(A->events[IWARP_EVENT_TERMINATE] && !memcmp(A->cause + 20, "\1\1\0\0", 4));
	iwarp_qp_close(A->qp);
	run();
	CHECK(A->event.type == IWARP_EVENT_CLOSED && B->event.type == IWARP_EVENT_CLOSED);
	CHECK_EQ(a->scq_written, 0);
}

const struct test fault_tests[] = {
	TEST(bad_headers),
	TEST(bad_framing),
	TEST(bad_responses),
	TEST(the_qp_limits_its_peer),
	TEST(a_bad_request_fails_in_its_turn),
	TEST(a_sink_may_need_remote_rights),
	TEST(a_terminate_then_both_fins),
	{}
};
