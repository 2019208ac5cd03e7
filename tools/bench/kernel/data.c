// SPDX-License-Identifier: GPL-2.0-only
/* The data path. Every completion is checked, so a driver cannot win by doing less. */

#include <linux/delay.h>

#include "bench.h"

#define DATA_SGES	4
#define DATA_SGE_SIZE	64
#define DATA_SIZE	(DATA_SGES * DATA_SGE_SIZE)
#define DATA_RECEIVES	(BENCH_ROUNDS * BENCH_BATCH)
#define DATA_LINKS	(BENCH_BATCH / 2)
#define DATA_WAIT_MS	10000

/* Sends are posted in chains of @chain, each with @sges buffers, on @links links. */
struct data_shape {
	u32 chain;
	u32 sges;
	u32 links;
};

static struct {
	struct bench_link *links[DATA_LINKS];
	void *buffer;
	dma_addr_t dma;
	struct ib_sge sges[DATA_SGES], whole;
	struct ib_send_wr sends[BENCH_BATCH];
	struct ib_recv_wr recv;
	struct ib_wc wcs[BENCH_BATCH];
} data;

static struct ib_qp *data_qp(u32 link, enum bench_side side)
{
	return data.links[link]->end[side].id->qp;
}

static void data_build_requests(const struct data_shape *shape)
{
	u32 lkey = bench_port.pd->local_dma_lkey, i;

	for (i = 0; i < DATA_SGES; i++)
		data.sges[i] = (struct ib_sge) { data.dma + i * DATA_SGE_SIZE, DATA_SGE_SIZE,
						 lkey };
	data.whole = (struct ib_sge) { data.dma + DATA_SIZE, DATA_SIZE, lkey };
	data.recv = (struct ib_recv_wr) { .sg_list = &data.whole, .num_sge = 1 };

	for (i = 0; i < shape->chain; i++)
		data.sends[i] = (struct ib_send_wr) {
			.opcode = IB_WR_SEND,
			.sg_list = data.sges,
			.num_sge = shape->sges,
			.send_flags = i + 1 == shape->chain ? IB_SEND_SIGNALED : 0,
			.next = i + 1 == shape->chain ? NULL : &data.sends[i + 1],
		};
}

static int data_prepare(const void *what, u32 held)
{
	const struct data_shape *shape = what;
	struct bench_link *link;
	int i, n, err = 0;

	data.buffer = dma_alloc_coherent(bench_port.device->dma_device, 2 * DATA_SIZE, &data.dma,
					 GFP_KERNEL);
	if (!data.buffer)
		return -ENOMEM;
	data_build_requests(shape);

	for (i = 0; !err && i < shape->links; i++) {
		link = bench_connect(DATA_RECEIVES + BENCH_ROUNDS);
		if (IS_ERR(link))
			return PTR_ERR(link);
		data.links[i] = link;

		for (n = 0; !err && n < DATA_RECEIVES / shape->links; n++)
			err = ib_post_recv(data_qp(i, BENCH_ACTIVE), &data.recv, NULL) ?:
			      ib_post_recv(data_qp(i, BENCH_PASSIVE), &data.recv, NULL);
	}
	return err;
}

static void data_finish(const void *what)
{
	int i;

	for (i = 0; i < DATA_LINKS && data.links[i]; i++)
		bench_disconnect(data.links[i]);
	if (data.buffer)
		dma_free_coherent(bench_port.device->dma_device, 2 * DATA_SIZE, data.buffer,
				  data.dma);
	memset(&data, 0, sizeof(data));
}

static int data_check(const struct data_shape *shape, int count)
{
	const struct ib_wc *wc;

	for (wc = data.wcs; wc < data.wcs + count; wc++)
		if (wc->status ||
		    (wc->opcode != IB_WC_SEND &&
		     (wc->opcode != IB_WC_RECV || wc->byte_len != shape->sges * DATA_SGE_SIZE)))
			return -EIO;
	return min(count, 0);
}

static int data_collect(const struct data_shape *shape, enum bench_side side, int count)
{
	int waited, got, err;

	for (waited = 0; count; waited++) {
		if (waited == DATA_WAIT_MS)
			return -ETIMEDOUT;
		fsleep(USEC_PER_MSEC);

		got = ib_poll_cq(bench_port.cq[side], count, data.wcs);
		err = data_check(shape, got);
		if (err)
			return err;
		count -= got;
	}
	return 0;
}

static s64 data_round_send(const void *what)
{
	const struct data_shape *shape = what;
	struct ib_qp *qp = data_qp(0, BENCH_ACTIVE);
	u64 start = meter_start_atomic();
	int err = ib_post_send(qp, data.sends, NULL);
	s64 cost = meter_stop_atomic(start);

	return err ?: data_collect(shape, BENCH_PASSIVE, shape->chain) ?:
	       data_collect(shape, BENCH_ACTIVE, 1) ?: cost;
}

static s64 data_round_recv(const void *what)
{
	struct ib_qp *qp = data_qp(0, BENCH_ACTIVE);
	u64 start = meter_start_atomic();
	int err = ib_post_recv(qp, &data.recv, NULL);
	s64 cost = meter_stop_atomic(start);

	return err ?: cost;
}

/* Half of the batch are sends and half receives, as a storage client has them. */
static s64 data_round_poll(const void *what)
{
	const struct data_shape *shape = what;
	struct ib_cq *cq = bench_port.cq[BENCH_ACTIVE];
	int i, got, err = 0;
	u64 start;
	s64 cost;

	for (i = 0; !err && i < BENCH_BATCH; i++)
		err = ib_post_send(data_qp(i / BENCH_SIDES % shape->links, i % BENCH_SIDES),
				   data.sends, NULL);
	err = err ?: data_collect(shape, BENCH_PASSIVE, BENCH_BATCH);
	if (err)
		return err;
	msleep(20);

	start = meter_start_atomic();
	got = ib_poll_cq(cq, BENCH_BATCH, data.wcs);
	cost = meter_stop_atomic(start);

	return data_check(shape, got) ?: data_collect(shape, BENCH_ACTIVE, BENCH_BATCH - got) ?:
	       got == BENCH_BATCH ? cost : -EAGAIN;
}

#define DATA_CASE(name, round, chain, sges, links)		\
	{ name, data_prepare, round, data_finish,		\
	  &(const struct data_shape) { chain, sges, links } }

const struct bench_case data_cases[] = {
	DATA_CASE("post_send", data_round_send, 1, 1, 1),
	DATA_CASE("post_send_sges", data_round_send, 1, DATA_SGES, 1),
	DATA_CASE("post_send_chain", data_round_send, BENCH_BATCH, 1, 1),
	DATA_CASE("post_recv", data_round_recv, 1, 1, 1),
	DATA_CASE("poll_cq", data_round_poll, 1, 1, 1),
	DATA_CASE("poll_cq_shared", data_round_poll, 1, 1, DATA_LINKS),
	{ }
};
