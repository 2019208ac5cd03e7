// SPDX-License-Identifier: GPL-2.0-only
/* The data path. Every completion is checked, so a driver cannot win by doing less. */

#include <linux/delay.h>

#include "bench.h"

#define DATA_SGES	4
#define DATA_SGE_SIZE	64
#define DATA_SIZE	(DATA_SGES * DATA_SGE_SIZE)
#define DATA_BUFFER	(2 * DATA_SIZE)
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
	struct ib_qp *qps[DATA_LINKS][BENCH_SIDES];
	struct ib_ah *path;
	u32 message_size;
	void *buffer;
	dma_addr_t dma;
	struct ib_sge sges[DATA_SGES], whole;
	struct ib_ud_wr sends[BENCH_BATCH];
	struct ib_recv_wr recv;
	struct ib_wc wcs[BENCH_BATCH];
} data;

/* Returns the QP that is to send, with the requests addressed to its partner. */
static struct ib_qp *data_aim(u32 link, enum bench_side side)
{
	int i;

	for (i = 0; i < BENCH_BATCH; i++)
		data.sends[i].remote_qpn = data.qps[link][!side]->qp_num;
	return data.qps[link][side];
}

/* The in-tree mana_ib completes every datagram, whether or not that was asked for. */
static u32 data_signalled(const struct data_shape *shape)
{
	return bench_port.datagrams ? shape->chain : 1;
}

static void data_build_requests(const struct data_shape *shape)
{
	u32 sges = min_t(u32, shape->sges, bench_port.datagrams ? BENCH_DATAGRAM_SGES :
			 bench_port.device->attrs.max_send_sge);
	u32 lkey = bench_port.pd->local_dma_lkey, i;

	data.message_size = sges * DATA_SGE_SIZE + bench_port.datagrams * sizeof(struct ib_grh);
	for (i = 0; i < DATA_SGES; i++)
		data.sges[i] = (struct ib_sge) { data.dma + i * DATA_SGE_SIZE, DATA_SGE_SIZE,
						 lkey };
	data.whole = (struct ib_sge) { data.dma + DATA_SIZE, DATA_SIZE, lkey };
	data.recv = (struct ib_recv_wr) { .sg_list = &data.whole, .num_sge = 1 };

	for (i = 0; i < shape->chain; i++)
		data.sends[i] = (struct ib_ud_wr) {
			.wr.opcode = IB_WR_SEND,
			.wr.sg_list = data.sges,
			.wr.num_sge = sges,
			.wr.send_flags = i + data_signalled(shape) >= shape->chain ?
					 IB_SEND_SIGNALED : 0,
			.wr.next = i + 1 == shape->chain ? NULL : &data.sends[i + 1].wr,
			.ah = data.path,
			.remote_qkey = BENCH_QKEY,
		};
}

static int data_open_link(u32 i)
{
	u32 depth = DATA_RECEIVES + BENCH_ROUNDS;
	struct bench_link *link = bench_port.datagrams ? NULL : bench_connect(depth);
	struct ib_qp *qp;
	int side;

	if (IS_ERR(link))
		return PTR_ERR(link);
	data.links[i] = link;

	for (side = 0; side < BENCH_SIDES; side++) {
		qp = link ? link->end[side].id->qp : bench_datagram_open(side, depth);
		if (IS_ERR(qp))
			return PTR_ERR(qp);
		data.qps[i][side] = qp;
	}
	return 0;
}

static int data_prepare(const void *what, u32 held)
{
	const struct data_shape *shape = what;
	int i, n, err = 0;

	data.buffer = dma_alloc_coherent(bench_port.device->dma_device, DATA_BUFFER, &data.dma,
					 GFP_KERNEL);
	if (!data.buffer)
		return -ENOMEM;
	data.path = bench_port.datagrams ? bench_path_to_self() : NULL;
	if (IS_ERR(data.path))
		return PTR_ERR(data.path);
	data_build_requests(shape);

	for (i = 0; !err && i < shape->links; i++) {
		err = data_open_link(i);
		for (n = 0; !err && n < DATA_RECEIVES / shape->links; n++)
			err = ib_post_recv(data.qps[i][BENCH_ACTIVE], &data.recv, NULL) ?:
			      ib_post_recv(data.qps[i][BENCH_PASSIVE], &data.recv, NULL);
	}
	return err;
}

static void data_finish(const void *what)
{
	int i, side;

	for (i = 0; i < DATA_LINKS; i++) {
		if (data.links[i])
			bench_disconnect(data.links[i]);
		for (side = 0; !data.links[i] && side < BENCH_SIDES && data.qps[i][side]; side++)
			ib_destroy_qp(data.qps[i][side]);
	}
	if (!IS_ERR_OR_NULL(data.path))
		rdma_destroy_ah(data.path, RDMA_DESTROY_AH_SLEEPABLE);
	if (data.buffer)
		dma_free_coherent(bench_port.device->dma_device, DATA_BUFFER, data.buffer,
				  data.dma);
	memset(&data, 0, sizeof(data));
}

static int data_check(int count)
{
	const struct ib_wc *wc;

	for (wc = data.wcs; wc < data.wcs + count; wc++)
		if (wc->status ||
		    (wc->opcode != IB_WC_SEND &&
		     (wc->opcode != IB_WC_RECV || wc->byte_len != data.message_size)))
			return -EIO;
	return min(count, 0);
}

static int data_collect(enum bench_side side, int count)
{
	int waited, got, err;

	for (waited = 0; count; waited++) {
		if (waited == DATA_WAIT_MS)
			return -ETIMEDOUT;
		fsleep(USEC_PER_MSEC);

		got = ib_poll_cq(bench_port.cq[side], count, data.wcs);
		err = data_check(got);
		if (err)
			return err;
		count -= got;
	}
	return 0;
}

static s64 data_round_send(const void *what)
{
	const struct data_shape *shape = what;
	struct ib_qp *qp = data_aim(0, BENCH_ACTIVE);
	u64 start = meter_start_atomic();
	int err = ib_post_send(qp, &data.sends->wr, NULL);
	s64 cost = meter_stop_atomic(start);

	return err ?: data_collect(BENCH_PASSIVE, shape->chain) ?:
	       data_collect(BENCH_ACTIVE, data_signalled(shape)) ?: cost;
}

static s64 data_round_recv(const void *what)
{
	struct ib_qp *qp = data.qps[0][BENCH_ACTIVE];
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
		err = ib_post_send(data_aim(i / BENCH_SIDES % shape->links, i % BENCH_SIDES),
				   &data.sends->wr, NULL);
	err = err ?: data_collect(BENCH_PASSIVE, BENCH_BATCH);
	if (err)
		return err;
	msleep(20);

	start = meter_start_atomic();
	got = ib_poll_cq(cq, BENCH_BATCH, data.wcs);
	cost = meter_stop_atomic(start);

	return data_check(got) ?: data_collect(BENCH_ACTIVE, BENCH_BATCH - got) ?:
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
