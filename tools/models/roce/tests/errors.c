// SPDX-License-Identifier: GPL-2.0-only
/* Bad keys, bad requests and bad peers. */
#include "rig.h"

#define OTHER_KEY	0x233

static void start_over(void)
{
	rig_destroy();
	rig_create(1);
}

static enum roce_mr_fault range(const struct roce_mr *mr, uint64_t addr, uint64_t len)
{
	return roce_mr_check(mr, KEY, PD, ROCE_ACCESS_REMOTE_READ, addr, len);
}

static void region_check(void)
{
	struct roce_mr *mr = add_mr(a->host, KEY);

	CHECK_EQ(range(mr, IOVA, REGION_LEN), ROCE_MR_OK);
	CHECK_EQ(range(mr, IOVA + REGION_LEN - 1, 1), ROCE_MR_OK);
	CHECK_EQ(range(mr, IOVA - 1, 1), ROCE_MR_BAD_RANGE);
	CHECK_EQ(range(mr, IOVA + 1, REGION_LEN), ROCE_MR_BAD_RANGE);
	CHECK_EQ(range(mr, IOVA + 8, UINT64_MAX - 3), ROCE_MR_BAD_RANGE);
	CHECK_EQ(range(NULL, IOVA, 1), ROCE_MR_BAD_KEY);
	CHECK_EQ(roce_mr_check(mr, KEY + 1, PD, 0, IOVA, 1), ROCE_MR_BAD_KEY);
	CHECK_EQ(roce_mr_check(mr, KEY, PD + 1, 0, IOVA, 1), ROCE_MR_BAD_PD);

	mr->page_count = 1;
	CHECK_EQ(range(mr, IOVA, PAGE_SIZE - mr->page_offset), ROCE_MR_OK);
	CHECK_EQ(range(mr, IOVA, PAGE_SIZE - mr->page_offset + 1), ROCE_MR_BAD_RANGE);
	mr->page_offset = UINT64_MAX;
	CHECK_EQ(range(mr, IOVA, 2), ROCE_MR_BAD_RANGE);
	mr->page_offset = 0;
	mr->page_shift = 64;
	CHECK_EQ(range(mr, IOVA, 1), ROCE_MR_BAD_RANGE);

	mr->physical = true;
	CHECK_EQ(range(mr, UINT64_MAX, 1), ROCE_MR_OK);
	CHECK_EQ(range(mr, UINT64_MAX, 2), ROCE_MR_BAD_RANGE);
	mr->access &= ~ROCE_ACCESS_REMOTE_READ;
	CHECK_EQ(range(mr, 0, 1), ROCE_MR_NO_RIGHT);
	mr->valid = false;
	CHECK_EQ(range(mr, 0, 1), ROCE_MR_INVALID);
}

enum flaw { KEY_BYTE, NO_REGION, NOT_VALID, WRONG_PD, NO_RIGHT, TOO_SHORT, FLAWS };

static void add_flawed_mr(struct host *host, enum flaw flaw, unsigned int right, uint32_t len)
{
	struct roce_mr *mr;

	if (flaw == NO_REGION)
		return;
	mr = add_mr(host, OTHER_KEY + (flaw == KEY_BYTE));
	mr->valid = flaw != NOT_VALID;
	mr->pd += flaw == WRONG_PD;
	mr->access &= flaw == NO_RIGHT ? ~right : ~0U;
	mr->length = len - (flaw == TOO_SHORT);
}

/* A good request, @wr and another: only the first may have any effect. */
static void fails_in_order(struct roce_send_wr wr, enum roce_status status)
{
	uint8_t local[4096], remote[4096];

	snapshot(a, 0, local, sizeof(local));
	snapshot(b, 0, remote, sizeof(remote));
	if (!a->qp)
		connect_pair(a, b);
	wr.flags &= ~ROCE_SEND_SIGNALED;
	queue_send(a, request(ROCE_OP_READ, 90000, 90000, 3000));
	queue_send(a, wr);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8));
	run();
	SENT(a, ROCE_WC_SUCCESS);
	SENT(a, status);
	SENT(a, ROCE_WC_FLUSH_ERR);
	CHECK_EQ(state_of(a), ROCE_QP_ERROR);
	CHECK(holds(a, 0, local, sizeof(local)) && holds(b, 0, remote, sizeof(remote)));
}

static const struct {
	enum roce_op op;
	uint32_t len;
	unsigned int local, remote;
} accesses[] = {
	{ ROCE_OP_WRITE, 3000, ROCE_ACCESS_LOCAL_READ, ROCE_ACCESS_REMOTE_WRITE },
	{ ROCE_OP_READ, 3000, ROCE_ACCESS_LOCAL_WRITE, ROCE_ACCESS_REMOTE_READ },
	{ ROCE_OP_FETCH_ADD, 8, ROCE_ACCESS_LOCAL_WRITE, ROCE_ACCESS_REMOTE_ATOMIC },
};

static struct roce_send_wr access_request(size_t i)
{
	struct roce_send_wr wr = request(accesses[i].op, 0, 0, accesses[i].len);

	wr.swap_add = 1;
	return wr;
}

static void bad_remote_keys(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
			struct roce_send_wr wr = access_request(i);

			start_over();
			add_flawed_mr(b->host, flaw, accesses[i].remote, accesses[i].len);
			wr.rkey = OTHER_KEY;
			fails_in_order(wr, ROCE_WC_REM_ACCESS_ERR);
			CHECK_EQ(b->events[ROCE_EVENT_ACCESS_ERR], 1);
			CHECK_EQ(state_of(b), ROCE_QP_ERROR);
		}
	}
}

static void bad_local_keys(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
			struct roce_send_wr wr = access_request(i);

			start_over();
			add_flawed_mr(a->host, flaw, accesses[i].local, accesses[i].len);
			wr.sge[0].key = OTHER_KEY;
			fails_in_order(wr, ROCE_WC_LOC_PROT_ERR);
			CHECK_EQ(state_of(b), ROCE_QP_RTS);
		}
	}
}

static void bad_receive_keys(void)
{
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		start_over();
		add_flawed_mr(b->host, flaw, ROCE_ACCESS_LOCAL_WRITE, 100);
		post_recv(b, 0, 100)->sge[0].key = OTHER_KEY;
		fails_in_order(request(ROCE_OP_SEND, 0, 0, 100), ROCE_WC_REM_OP_ERR);
		RECEIVED(b, ROCE_WC_LOC_PROT_ERR);
	}
}

static void receive_too_short(void)
{
	post_recv(b, 8000, 2999);
	post_recv(b, 0, 4000);
	fails_in_order(request(ROCE_OP_SEND, 0, 0, 3000), ROCE_WC_REM_INV_REQ_ERR);
	RECEIVED(b, ROCE_WC_LOC_LEN_ERR);
	RECEIVED(b, ROCE_WC_FLUSH_ERR);
	CHECK_EQ(b->events[ROCE_EVENT_FAILED], 1);
}

static void missing_receive_can_be_fatal(void)
{
	rig->attr.no_recv_is_fatal = true;
	fails_in_order(request(ROCE_OP_SEND, 0, 0, 8), ROCE_WC_REM_INV_REQ_ERR);
	CHECK_EQ(b->events[ROCE_EVENT_REQUEST_ERR], 1);
}

static void qp_access_flags(void)
{
	rig->attr.access = ROCE_ACCESS_REMOTE_READ;
	fails_in_order(request(ROCE_OP_WRITE, 0, 0, 8), ROCE_WC_REM_INV_REQ_ERR);
}

static void misaligned_atomic(void)
{
	fails_in_order(request(ROCE_OP_CMP_SWAP, 0, 4, 8), ROCE_WC_REM_INV_REQ_ERR);
}

static void keys_that_cannot_be_invalidated(void)
{
	static const uint32_t keys[] = { KEY, OTHER_KEY + 1, 0x300, 0x700 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(keys); i++) {
		bool remote = i % 2;
		struct roce_send_wr wr;
		struct host *host;

		start_over();
		host = &rig->hosts[remote];
		add_mr(host, OTHER_KEY);
		add_mr(host, 0x300)->pd++;
		post_recv(b, 8000, 8);
		wr = request(remote ? ROCE_OP_SEND_INV : ROCE_OP_LOCAL_INV, 0, 0, 8);
		wr.invalidate_key = keys[i / 2];
		fails_in_order(wr, remote ? ROCE_WC_REM_ACCESS_ERR : ROCE_WC_LOC_PROT_ERR);
		if (remote)
			RECEIVED(b, ROCE_WC_LOC_ACCESS_ERR);
		CHECK(host->mrs[1].valid && host->mrs[2].valid && host->mrs[3].valid);
	}
}

static void fails_alone(struct roce_send_wr wr, enum roce_status status)
{
	start_over();
	fails_in_order(wr, status);
	CHECK_EQ(a->host->count->tx_packets, 1);
}

static void unusable_requests(void)
{
	struct roce_send_wr wr = request(ROCE_OP_READ, 0, 0, 8);

	fails_alone(request(ROCE_OP_MALFORMED, 0, 0, 8), ROCE_WC_LOC_QP_OP_ERR);
	fails_alone(request(ROCE_OP_LOCAL, 0, 0, 0), ROCE_WC_LOC_ACCESS_ERR);
	fails_alone(request(ROCE_OP_FETCH_ADD, 0, 0, 4), ROCE_WC_LOC_LEN_ERR);
	fails_alone(request(ROCE_OP_WRITE, 0, 0, ROCE_MAX_MESSAGE + 1), ROCE_WC_LOC_LEN_ERR);
	wr.flags |= ROCE_SEND_INLINE;
	fails_alone(wr, ROCE_WC_LOC_QP_OP_ERR);
	wr.op = ROCE_OP_SEND;
	wr.data_len = ROCE_MAX_INLINE + 1;
	fails_alone(wr, ROCE_WC_LOC_QP_OP_ERR);
	wr = request(ROCE_OP_SEND, 0, 0, 8);
	wr.num_sge = ROCE_MAX_SGE + 1;
	fails_alone(wr, ROCE_WC_LOC_QP_OP_ERR);
	wr.op = ROCE_OP_READ_INV;
	wr.num_sge = 0;
	fails_alone(wr, ROCE_WC_LOC_QP_OP_ERR);
}

static void receive_with_too_many_sges(void)
{
	post_recv(b, 0, 8)->num_sge = ROCE_MAX_SGE + 1;
	fails_in_order(request(ROCE_OP_SEND, 0, 0, 8), ROCE_WC_REM_OP_ERR);
	RECEIVED(b, ROCE_WC_LOC_QP_OP_ERR);
}

static void qps_without_read_resources(void)
{
	rig->attr.max_rd_atomic = 0;
	rig->attr.max_dest_rd_atomic = 0;
	connect_to(b, a, ROCE_QP_RTS);
	rig->attr.max_rd_atomic = 1;
	connect_to(a, b, ROCE_QP_RTS);
	post_send(a, request(ROCE_OP_READ, 0, 0, 8));
	run();
	SENT(a, ROCE_WC_REM_INV_REQ_ERR);

	start_over();
	rig->attr.max_rd_atomic = 0;
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_READ, 0, 0, 8));
	SENT(a, ROCE_WC_LOC_QP_OP_ERR);
}

static void dma_failures(void)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(accesses); i++) {
		bool remote = i % 2;

		start_over();
		connect_pair(a, b);
		rig->hosts[remote].dma_broken = true;
		post_send(a, access_request(i / 2));
		run();
		SENT(a, remote ? ROCE_WC_REM_OP_ERR : ROCE_WC_LOC_PROT_ERR);
		CHECK_EQ(b->events[ROCE_EVENT_FATAL], remote);
	}
}

static void region_vanishes_during_a_message(void)
{
	for (int i = 0; i < 4; i++) {
		bool remote = i % 2;

		start_over();
		connect_pair(a, b);
		post_send(a, request(i / 2 ? ROCE_OP_READ : ROCE_OP_WRITE, 0, 0, 1000000));
		while (!b->host->count->rx_packets) {
			/* Keeps the responder from finishing a read in one go. */
			b->host->wire_full = true;
			run_for(1000);
		}
		rig->hosts[remote].mrs[KEY >> 8].key = 0;
		b->host->wire_full = false;
		roce_run(b->host->engine);
		run();
		SENT(a, remote ? ROCE_WC_REM_ACCESS_ERR : ROCE_WC_LOC_PROT_ERR);
	}
}

static void too_many_reads(void)
{
	rig->attr.max_dest_rd_atomic = 2;
	connect_pair(a, b);
	b->host->wire_full = true;
	for (int i = 0; i < 3; i++)
		post_send(a, request(ROCE_OP_READ, 0, 0, 8));
	run_for(MSEC);
	b->host->wire_full = false;
	roce_run(b->host->engine);
	run();
	SENT(a, ROCE_WC_SUCCESS);
	SENT(a, ROCE_WC_SUCCESS);
	SENT(a, ROCE_WC_REM_INV_REQ_ERR);
}

static void invalid_requests_from_the_peer(void)
{
	/* Where there are two packets, the first is sound. */
	static const struct {
		enum roce_kind kind;
		unsigned int shape;
		uint32_t payload_len, dma_len;
	} cases[][2] = {
		{ { ROCE_KIND_SEND, 0, 1024, 0 } },
		{ { ROCE_KIND_SEND, ROCE_LAST, 4, 0 } },
		{ { ROCE_KIND_SEND, ROCE_FIRST, 512, 0 } },
		{ { ROCE_KIND_SEND, ROCE_ONLY, 1025, 0 } },
		{ { ROCE_KIND_WRITE, ROCE_ONLY, 8, 7 } },
		{ { ROCE_KIND_WRITE, ROCE_ONLY, 8, 9 } },
		{ { ROCE_KIND_WRITE, ROCE_FIRST, 1024, 1024 } },
		{ { ROCE_KIND_READ, ROCE_ONLY, 0, ROCE_MAX_MESSAGE + 1 } },
		{ { ROCE_KIND_UNKNOWN, ROCE_ONLY, 0, 0 } },
		{ { ROCE_KIND_SEND, ROCE_FIRST, 1024, 0 }, { ROCE_KIND_SEND, ROCE_ONLY, 4, 0 } },
		{ { ROCE_KIND_SEND, ROCE_FIRST, 1024, 0 }, { ROCE_KIND_WRITE, ROCE_LAST, 4, 0 } },
		{ { ROCE_KIND_SEND, ROCE_FIRST, 1024, 0 }, { ROCE_KIND_SEND, ROCE_LAST, 0, 0 } },
		{ { ROCE_KIND_SEND, ROCE_FIRST, 1024, 0 }, { ROCE_KIND_SEND, 0, 512, 0 } },
		{ { ROCE_KIND_WRITE, ROCE_FIRST, 1024, 1030 },
		  { ROCE_KIND_WRITE, ROCE_LAST, 7, 0 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t packets = 1 + (cases[i][1].kind != ROCE_KIND_UNKNOWN);

		start_over();
		connect_pair(a, b);
		post_recv(b, 0, 8192);
		for (uint32_t psn = 0; psn < packets; psn++)
			inject(b, (struct roce_packet) {
				.kind = cases[i][psn].kind, .shape = cases[i][psn].shape,
				.payload_len = cases[i][psn].payload_len, .psn = psn,
				.dma_len = cases[i][psn].dma_len, .addr = IOVA, .rkey = KEY,
			});
		CHECK_EQ(last_packet()->syndrome, 0x61);
		CHECK_EQ(last_packet()->psn, packets - 1);
		CHECK_EQ(state_of(b), ROCE_QP_ERROR);
	}
}

static void bad_responses(void)
{
	static const struct {
		enum roce_op op;
		struct roce_packet response;
	} cases[] = {
		{ ROCE_OP_WRITE, { .kind = ROCE_KIND_READ_DATA, .payload_len = 8 } },
		{ ROCE_OP_WRITE, { .kind = ROCE_KIND_ACK, .syndrome = 0x40 } },
		{ ROCE_OP_READ, { .kind = ROCE_KIND_READ_DATA, .payload_len = 9 } },
		{ ROCE_OP_READ, { .kind = ROCE_KIND_READ_DATA, .payload_len = 7 } },
		{ ROCE_OP_READ, { .kind = ROCE_KIND_READ_DATA, .payload_len = 8,
				  .syndrome = 0x62 } },
		{ ROCE_OP_READ, { .kind = ROCE_KIND_ATOMIC_ACK } },
		{ ROCE_OP_FETCH_ADD, { .kind = ROCE_KIND_READ_DATA, .payload_len = 8 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct roce_packet pkt = cases[i].response;
		uint8_t before[16];

		start_over();
		snapshot(a, 0, before, sizeof(before));
		connect_pair(a, b);
		post_send(a, request(cases[i].op, 0, 0, 8));
		pkt.shape = ROCE_ONLY;
		inject(a, pkt);
		SENT(a, ROCE_WC_BAD_RESP_ERR);
		CHECK(holds(a, 0, before, sizeof(before)));
	}
}

static void ack_for_what_was_never_sent(void)
{
	connect_pair(a, b);
	post_send(a, request(ROCE_OP_WRITE, 0, 0, 8));
	inject(a, (struct roce_packet) { .kind = ROCE_KIND_ACK, .shape = ROCE_ONLY, .psn = 1 });
	CHECK_EQ(a->scq_written, 0);
	CHECK_EQ(a->host->count->drop_stale, 1);
}

static void packets_for_someone_else(void)
{
	const struct roce_packet good = { .kind = ROCE_KIND_SEND, .shape = ROCE_ONLY };
	const struct roce_counters *count = b->host->count;
	struct roce_packet pkt[] = { good, good, good, good, good, good };

	connect_pair(a, b);
	post_recv(b, 0, 8);
	pkt[0].dest_qpn = b->qpn + 1024;
	pkt[1].kind = ROCE_KIND_DATAGRAM;
	pkt[2].pkey = 0x8001;
	pkt[3].path = path_between(a, b);
	pkt[3].path.sgid[15]++;
	pkt[4].path = path_between(a, b);
	pkt[4].path.dgid[15]++;
	pkt[5].kind = ROCE_KIND_CNP;
	for (size_t i = 0; i < ARRAY_SIZE(pkt); i++)
		inject(b, pkt[i]);
	CHECK_EQ(count->drop_no_qp, 2);
	CHECK_EQ(count->drop_pkey, 1);
	CHECK_EQ(count->drop_address, 2);
	CHECK_EQ(count->rx_cnps, 1);
	CHECK_EQ(b->rcq_written + rig->frames, 0);
	inject(b, good);
	RECEIVED(b, ROCE_WC_SUCCESS);
}

const struct test error_tests[] = {
	TEST(region_check),
	TEST(bad_remote_keys),
	TEST(bad_local_keys),
	TEST(bad_receive_keys),
	TEST(receive_too_short),
	TEST(missing_receive_can_be_fatal),
	TEST(qp_access_flags),
	TEST(misaligned_atomic),
	TEST(keys_that_cannot_be_invalidated),
	TEST(unusable_requests),
	TEST(receive_with_too_many_sges),
	TEST(qps_without_read_resources),
	TEST(dma_failures),
	TEST(region_vanishes_during_a_message),
	TEST(too_many_reads),
	TEST(invalid_requests_from_the_peer),
	TEST(bad_responses),
	TEST(ack_for_what_was_never_sent),
	TEST(packets_for_someone_else),
	{}
};
