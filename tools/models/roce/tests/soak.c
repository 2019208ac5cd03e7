// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random traffic in both directions over a bad wire. Each request is also
 * applied to a plain copy of both memories, which must match to the last byte.
 */
#include <endian.h>

#include "rig.h"

#define SEEDS		12
#define REQUESTS	60	/* in each direction */
#define SLOT		16384	/* a request has one to itself on each host */
#define COUNTER(side)	(2 * REQUESTS * SLOT + 8 * (side))

static uint8_t expected[2][REGION_LEN];

static void plan_addition(int side, struct roce_send_wr *wr, uint32_t at)
{
	uint8_t *counter = &expected[!side][COUNTER(side)];
	uint64_t value;

	*wr = request(ROCE_OP_FETCH_ADD, at, COUNTER(side), sizeof(value));
	wr->swap_add = 1 + random_below(1000);
	memcpy(&expected[side][at], counter, sizeof(value));
	memcpy(&value, counter, sizeof(value));
	value = htole64(le64toh(value) + wr->swap_add);
	memcpy(counter, &value, sizeof(value));
}

static void plan_request(int side, uint32_t slot, struct end *own, struct end *peer)
{
	static const enum roce_op ops[] = {
		ROCE_OP_SEND, ROCE_OP_SEND_IMM, ROCE_OP_WRITE, ROCE_OP_WRITE_IMM, ROCE_OP_READ,
		ROCE_OP_READ, ROCE_OP_FETCH_ADD,
	};
	uint32_t len = random_below(random_below(2) ? SLOT - 64 : 300);
	uint32_t at = slot * SLOT + random_below(64);
	struct roce_send_wr wr = request(ops[random_below(ARRAY_SIZE(ops))], at, at, len);

	if (wr.op == ROCE_OP_FETCH_ADD)
		plan_addition(side, &wr, at);
	else if (wr.op == ROCE_OP_READ)
		memcpy(&expected[side][at], &expected[!side][at], len);
	else
		memcpy(&expected[!side][at], &expected[side][at], len);
	if (wr.op <= ROCE_OP_SEND_IMM || wr.op == ROCE_OP_WRITE_IMM)
		post_recv(peer, at, len);
	wr.flags |= random_below(10) ? 0 : ROCE_SEND_FENCE;
	queue_send(own, wr);
}

static void check_outcome(int side)
{
	struct end *end = rig->hosts[side].ends;

	for (int i = 0; i < REQUESTS; i++)
		CHECK_EQ(SENT(end, ROCE_WC_SUCCESS)->id, i);
	for (unsigned int i = 0; i < end->rq_posted; i++)
		CHECK_EQ(RECEIVED(end, ROCE_WC_SUCCESS)->byte_len, end->rq[i].sge[0].length);
	CHECK_EQ(end->scq_written + end->rcq_written, REQUESTS + end->rq_posted);
	CHECK_EQ(roce_qp_status(end->qp).msn, REQUESTS);
	CHECK(holds(end, 0, expected[side], REGION_LEN));
}

static void exchange(void)
{
	unsigned int receives;

	rig->ipv6 = random_below(2);
	rig->attr.mtu = 256 << random_below(5);
	rig->attr.window = 1 + random_below(100);
	rig->attr.max_rd_atomic = 1 + random_below(8);
	rig->attr.max_dest_rd_atomic = rig->attr.max_rd_atomic;
	rig->attr.retry_count = 40;
	rig->attr.sq_psn = ROCE_24_BITS - random_below(100);
	connect_pair(a, b);
	snapshot(a, 0, expected[0], REGION_LEN);
	snapshot(b, 0, expected[1], REGION_LEN);
	for (int i = 0; i < REQUESTS; i++) {
		plan_request(0, 2 * i, a, b);
		plan_request(1, 2 * i + 1, b, a);
	}

	/* One side gets its receives one by one, and the wire backs up now and then. */
	receives = b->rq_posted;
	b->rq_posted = 0;
	roce_qp_kick(a->qp);
	roce_qp_kick(b->qp);
	for (; b->rq_posted < receives; b->rq_posted++) {
		struct host *host = &rig->hosts[random_below(2)];

		host->wire_full = true;
		run_for(random_below(MSEC));
		host->wire_full = false;
		roce_run(host->engine);
		run_for(random_below(20 * MSEC));
	}
	run();
	check_outcome(0);
	check_outcome(1);
}

static void soak(unsigned int loss, unsigned int duplication, unsigned int reordering)
{
	uint64_t mishaps = 0;

	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		rig_destroy();
		rig_create(seed + 1000 * (loss + duplication + reordering));
		rig->loss = loss;
		rig->duplication = duplication;
		rig->reordering = reordering;
		exchange();
		mishaps += a->host->count->rx_duplicates;
	}
	CHECK_EQ(mishaps > 0, loss || duplication || reordering);
}

static void soak_on_a_clean_wire(void)
{
	soak(0, 0, 0);
}

static void soak_with_light_loss(void)
{
	soak(1, 0, 0);
}

static void soak_with_heavy_loss(void)
{
	soak(20, 0, 0);
}

static void soak_with_duplication(void)
{
	soak(0, 15, 0);
}

static void soak_with_reordering(void)
{
	soak(0, 0, 10);
}

static void soak_with_everything(void)
{
	soak(5, 8, 8);
}

const struct test soak_tests[] = {
	TEST(soak_on_a_clean_wire),
	TEST(soak_with_light_loss),
	TEST(soak_with_heavy_loss),
	TEST(soak_with_duplication),
	TEST(soak_with_reordering),
	TEST(soak_with_everything),
	{}
};
