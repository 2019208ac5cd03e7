// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whole RC operations between two hosts, for a driver whose CPU runs the transport. Each host
 * runs its half of a case. The meter runs through all rounds, and so only their sum has a
 * meaning. It counts posting, polls that find something, interrupts and work items.
 */

#include <linux/delay.h>
#include <linux/sizes.h>

#include "bench.h"

#define TRANSFER_BYTES		SZ_64K
#define TRANSFER_FILL		0x5a
#define TRANSFER_WAIT_MS	60000

/* A round is a chain of @batch operations. */
struct transfer_shape {
	enum ib_wr_opcode opcode;
	u32 size;
	u32 batch;
};

/* The receiver sends this when it is ready, and so starts the first round. */
struct transfer_target {
	u64 address;
	u32 rkey;
};

static struct {
	struct bench_link *link;
	struct ib_qp *qp;
	struct ib_mr *mr;
	struct scatterlist buffer;	/* has a struct transfer_target behind the data */
	bool mapped;
	bool started;
	struct ib_sge data, target;
	struct ib_rdma_wr sends[BENCH_BATCH];
	struct ib_wc wcs[BENCH_BATCH];
} transfer;

static struct transfer_target *transfer_target(void)
{
	return sg_virt(&transfer.buffer) + TRANSFER_BYTES;
}

static int transfer_map(const struct transfer_shape *shape, u8 fill)
{
	size_t size = TRANSFER_BYTES + sizeof(struct transfer_target);
	u32 lkey = bench_port.pd->local_dma_lkey;
	void *bytes = kmalloc(size, GFP_KERNEL);
	u64 dma;

	if (!bytes)
		return -ENOMEM;
	sg_init_one(&transfer.buffer, memset(bytes, fill, size), size);
	transfer.mapped = ib_dma_map_sg(bench_port.device, &transfer.buffer, 1, DMA_BIDIRECTIONAL);
	if (!transfer.mapped)
		return -EIO;

	dma = sg_dma_address(&transfer.buffer);
	transfer.data = (struct ib_sge) { dma, shape->size, lkey };
	transfer.target = (struct ib_sge) { dma + TRANSFER_BYTES, size - TRANSFER_BYTES, lkey };
	return 0;
}

static int transfer_post_recv(struct ib_sge *sge)
{
	struct ib_recv_wr wr = { .sg_list = sge, .num_sge = 1 };

	return ib_post_recv(transfer.qp, &wr, NULL);
}

static int transfer_prepare_sender(const void *shape, u32 held)
{
	int err = transfer_map(shape, TRANSFER_FILL);

	if (err)
		return err;
	transfer.link = bench_connect_peer(1);
	if (IS_ERR(transfer.link))
		return PTR_ERR(transfer.link);
	transfer.qp = transfer.link->end[BENCH_ACTIVE].id->qp;
	return transfer_post_recv(&transfer.target);
}

static int transfer_prepare_receiver(const void *shape, u32 held)
{
	int err = transfer_map(shape, 0);

	if (err)
		return err;
	transfer.mr = ib_alloc_mr(bench_port.pd, IB_MR_TYPE_MEM_REG,
				  TRANSFER_BYTES / PAGE_SIZE + 2);
	if (IS_ERR(transfer.mr))
		return PTR_ERR(transfer.mr);
	if (ib_map_mr_sg(transfer.mr, &transfer.buffer, 1, NULL, PAGE_SIZE) != 1)
		return -EIO;
	transfer.link = bench_expect_peer(BENCH_ROUNDS * BENCH_BATCH);
	return PTR_ERR_OR_ZERO(transfer.link);
}

static void transfer_finish(const void *shape)
{
	if (!IS_ERR_OR_NULL(transfer.link))
		bench_leave_peer(transfer.link);
	if (!IS_ERR_OR_NULL(transfer.mr))
		ib_dereg_mr(transfer.mr);
	if (transfer.mapped)
		ib_dma_unmap_sg(bench_port.device, &transfer.buffer, 1, DMA_BIDIRECTIONAL);
	if (transfer.buffer.length)
		kfree(sg_virt(&transfer.buffer));
	memset(&transfer, 0, sizeof(transfer));
}

/* Returns the instructions of the polls that have found something. @size is of an arrival. */
static s64 transfer_collect(enum bench_side side, int count, u32 size)
{
	s64 cost = 0;

	for (int waited = 0; count; waited++) {
		u64 spent;
		int got;

		if (waited == TRANSFER_WAIT_MS)
			return -ETIMEDOUT;
		fsleep(USEC_PER_MSEC);

		spent = meter_start_atomic();
		got = ib_poll_cq(bench_port.cq[side], count, transfer.wcs);
		spent = meter_stop_atomic(spent);
		if (got < 0)
			return got;
		for (const struct ib_wc *wc = transfer.wcs; wc < transfer.wcs + got; wc++)
			if (wc->status || (wc->opcode & IB_WC_RECV && wc->byte_len != size))
				return -EIO;
		cost += got ? spent : 0;
		count -= got;
	}
	return cost;
}

/* Only immediate data tells the receiver that a chain of writes has ended. */
static u32 transfer_arrivals(const struct transfer_shape *shape)
{
	return shape->opcode == IB_WR_SEND ? shape->batch : 1;
}

static int transfer_start_sender(const struct transfer_shape *shape)
{
	s64 err = transfer_collect(BENCH_ACTIVE, 1, transfer.target.length);
	struct ib_send_wr *last = &transfer.sends[shape->batch - 1].wr;

	if (err < 0)
		return err;
	for (u32 i = 0; i < shape->batch; i++)
		transfer.sends[i] = (struct ib_rdma_wr) {
			.wr.opcode = shape->opcode,
			.wr.sg_list = &transfer.data,
			.wr.num_sge = 1,
			.wr.next = &transfer.sends[i].wr == last ? NULL : &transfer.sends[i + 1].wr,
			.remote_addr = transfer_target()->address,
			.rkey = transfer_target()->rkey,
		};
	last->send_flags = IB_SEND_SIGNALED;
	if (shape->opcode == IB_WR_RDMA_WRITE)
		last->opcode = IB_WR_RDMA_WRITE_WITH_IMM;
	transfer.started = true;
	return 0;
}

static s64 transfer_round_sender(const void *what)
{
	s64 polls = transfer.started ? 0 : transfer_start_sender(what), rest;
	u64 start;

	if (polls)
		return polls;

	start = meter_start();
	polls = ib_post_send(transfer.qp, &transfer.sends->wr, NULL);
	meter_step_aside();
	polls = polls ?: transfer_collect(BENCH_ACTIVE, 1, 0);
	rest = meter_stop(start);
	return polls < 0 ? polls : polls + rest;
}

static int transfer_invite(void)
{
	struct ib_send_wr send = {
		.opcode = IB_WR_SEND, .sg_list = &transfer.target, .num_sge = 1,
	};
	struct ib_reg_wr reg = {
		.wr.opcode = IB_WR_REG_MR, .wr.next = &send, .mr = transfer.mr,
		.key = transfer.mr->rkey, .access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
	};

	*transfer_target() = (struct transfer_target) { transfer.mr->iova, transfer.mr->rkey };
	transfer.started = true;
	return ib_post_send(transfer.qp, &reg.wr, NULL);
}

/* The first round posts the receives of all, so that the sender never has to wait for one. */
static int transfer_start_receiver(const struct transfer_shape *shape)
{
	int err = 0;

	for (u32 i = 0; !err && i < BENCH_ROUNDS * transfer_arrivals(shape); i++)
		err = transfer_post_recv(&transfer.data);
	return err ?: transfer_invite();
}

static s64 transfer_round_receiver(const void *what)
{
	const struct transfer_shape *shape = what;
	s64 polls = bench_await_peer(transfer.link), rest;
	u64 start;

	if (polls)
		return polls;
	transfer.qp = transfer.link->end[BENCH_PASSIVE].id->qp;

	start = meter_start();
	polls = transfer.started ? 0 : transfer_start_receiver(shape);
	meter_step_aside();
	polls = polls ?: transfer_collect(BENCH_PASSIVE, transfer_arrivals(shape), shape->size);
	if (polls >= 0 && memchr_inv(sg_virt(&transfer.buffer), TRANSFER_FILL, shape->size))
		polls = -EILSEQ;
	rest = meter_stop(start);
	return polls < 0 ? polls : polls + rest;
}

/* The host knows the batches too. */
static const struct transfer_shape transfer_send = { IB_WR_SEND, 64, BENCH_BATCH };
static const struct transfer_shape transfer_write = { IB_WR_RDMA_WRITE, TRANSFER_BYTES, 4 };

#define TRANSFER_CASE(name, side, shape) \
	{ name ":" #side, transfer_prepare_##side, transfer_round_##side, transfer_finish, \
	  &(shape) }

const struct bench_case transfer_cases[] = {
	TRANSFER_CASE("rc_send_64", sender, transfer_send),
	TRANSFER_CASE("rc_send_64", receiver, transfer_send),
	TRANSFER_CASE("rc_write_64k", sender, transfer_write),
	TRANSFER_CASE("rc_write_64k", receiver, transfer_write),
	{ }
};
