// SPDX-License-Identifier: GPL-2.0-only
/* Cases that move data: every opcode, and the keys that allow it. */

#include "client.h"

static void expect_arrival(struct end *end, u32 round, size_t length, bool imm)
{
	struct ib_wc wc = next(end);

	expect(!wc.status && wc.opcode == IB_WC_RECV && wc.qp == end->qp);
	expect(wc.wr_id == round && wc.byte_len == length);
	expect(!!(wc.wc_flags & IB_WC_WITH_IMM) == imm);
	expect(!imm || wc.ex.imm_data == cpu_to_be32(round));
	expect(holds(end, 0, length, round));
}

/* Requests of every size go round the rings several times, and so wrap at every place. */
void case_send(struct pair *pair)
{
	struct ib_sge sges[MAX_SGES];
	u32 round, i;

	for (round = 0; round < 9 * DEPTH; round++) {
		bool imm = round % 2 && !(pair->lacks & LACKS_SEND_IMM);
		struct ib_send_wr wr = {
			.opcode = imm ? IB_WR_SEND_WITH_IMM : IB_WR_SEND,
			.sg_list = sges,
			.num_sge = round % (pair->sges + 1),
			.ex.imm_data = cpu_to_be32(round),
		};
		size_t each = 1 + 7 * round;
		struct ib_wc wc;

		for (i = 0; i < wr.num_sge; i++) {
			sges[i] = piece(&pair->a, (MAX_SGES - i) * PAGE_SIZE, each);
			fill(&pair->a, (MAX_SGES - i) * PAGE_SIZE, each, round + i * each);
		}
		receive(pair->b.qp, round, piece(&pair->b, 0, BUFFER_SIZE));
		wc = perform(&pair->a, &wr);
		expect(!wc.status && wc.opcode == IB_WC_SEND);
		expect_arrival(&pair->b, round, wr.num_sge * each, imm);
	}
}

/* Every length up to the QP's limit, from two pieces. */
void case_inline(struct pair *pair)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;
	u32 length;

	if (!expect(!ib_query_qp(pair->a.qp, &attr, IB_QP_CAP, &init)) ||
	    !expect(attr.cap.max_inline_data >= 32))
		return;

	for (length = 2; length <= attr.cap.max_inline_data; length++) {
		struct ib_sge sges[] = {
			{ (uintptr_t)pair->a.buffer, length / 2 },
			{ (uintptr_t)pair->a.buffer + PAGE_SIZE, length - length / 2 },
		};
		struct ib_send_wr wr = {
			.opcode = IB_WR_SEND, .send_flags = IB_SEND_INLINE,
			.sg_list = sges, .num_sge = ARRAY_SIZE(sges),
		};

		fill(&pair->a, 0, sges[0].length, length);
		fill(&pair->a, PAGE_SIZE, sges[1].length, length + sges[0].length);
		receive(pair->b.qp, length, piece(&pair->b, 0, PAGE_SIZE));
		expect(!perform(&pair->a, &wr).status);
		expect_arrival(&pair->b, length, length, false);
	}
}

static void invalidate(struct end *end)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = end->mr->rkey };
	struct ib_wc wc = perform(end, &wr);

	expect(!wc.status && wc.opcode == IB_WC_LOCAL_INV);
}

static void register_anew(struct end *end, u32 pages, int access)
{
	ib_update_fast_reg_key(end->mr, ib_inc_rkey(end->mr->rkey));
	register_pages(end, pages, end->mr->rkey, access);
}

/* Returns once the other end has heard of the write. */
static void write_and_tell(struct pair *pair, size_t length)
{
	struct ib_send_wr news = { .opcode = IB_WR_SEND };
	bool imm = !(pair->lacks & LACKS_WRITE_IMM);
	struct end *a = &pair->a, *b = &pair->b;
	struct ib_wc wc;

	receive(b->qp, 0, piece(b, 0, 0));
	wc = rdma(a, imm ? IB_WR_RDMA_WRITE_WITH_IMM : IB_WR_RDMA_WRITE, length, b->mr->iova,
		  b->mr->rkey);
	expect(!wc.status && wc.opcode == IB_WC_RDMA_WRITE);
	expect(imm || !perform(a, &news).status);
	wc = next(b);
	expect(!wc.status && wc.opcode == (imm ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV));
	expect(!imm || (wc.wc_flags & IB_WC_WITH_IMM && wc.ex.imm_data == cpu_to_be32(length)));
}

/* A region has its buffer's pages in reverse. */
static void expect_backwards(struct end *end, u32 pages)
{
	u32 i;

	for (i = 0; i < pages; i++)
		expect(holds(end, (pages - 1 - i) * PAGE_SIZE, PAGE_SIZE, pages + i * PAGE_SIZE));
}

/* On iWARP the answer to a read is a write, which needs a region that allows one. */
static void read_into_region(struct end *a, struct end *b, u32 pages)
{
	struct ib_sge sink = { .length = pages * PAGE_SIZE };
	struct ib_rdma_wr wr = {
		.wr = { .opcode = IB_WR_RDMA_READ, .sg_list = &sink, .num_sge = 1 },
		.remote_addr = b->mr->iova,
		.rkey = b->mr->rkey,
	};
	struct ib_wc wc;

	register_anew(a, pages, ALL_ACCESS);
	sink.addr = a->mr->iova;
	sink.lkey = a->mr->lkey;
	wc = perform(a, &wr.wr);
	expect(!wc.status && wc.opcode == IB_WC_RDMA_READ);
	expect_backwards(a, pages);
	invalidate(a);
}

static void write_and_read(struct pair *pair, u32 pages)
{
	struct end *a = &pair->a, *b = &pair->b;
	size_t length = pages * PAGE_SIZE;
	struct ib_wc wc;

	fill(a, 0, length, pages);
	write_and_tell(pair, length);
	expect_backwards(b, pages);

	fill(a, 0, length, ~pages);
	if (rdma_protocol_iwarp(a->id->device, a->id->port_num)) {
		read_into_region(a, b, pages);
		return;
	}
	wc = rdma(a, IB_WR_RDMA_READ, length, b->mr->iova, b->mr->rkey);
	expect(!wc.status && wc.opcode == IB_WC_RDMA_READ);
	expect(holds(a, 0, length, pages));
}

/* A refused write must leave the target alone. It also ends the connection. */
static void expect_refusal(struct pair *pair, u32 rkey)
{
	struct end *a = &pair->a, *b = &pair->b;

	fill(a, 0, PAGE_SIZE, 1);
	fill(b, 0, BUFFER_SIZE, 99);
	if (!rdma(a, IB_WR_RDMA_WRITE, PAGE_SIZE, b->mr->iova, rkey).status &&
	    expect(pair->lacks & LACKS_VERDICTS)) {
		receive(a->qp, 0, piece(a, 0, PAGE_SIZE));
		expect(next(a).status == IB_WC_WR_FLUSH_ERR);
	}
	expect(holds(b, 0, BUFFER_SIZE, 99));
}

void case_rdma(struct pair *pair)
{
	static const u32 sizes[] = { 1, 4, 5, BUFFER_PAGES, 2 };
	u32 i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		register_anew(&pair->b, sizes[i], ALL_ACCESS);
		write_and_read(pair, sizes[i]);
		invalidate(&pair->b);
	}
	expect_refusal(pair, pair->b.mr->rkey);
}

static void read_and_invalidate(struct end *a, struct end *b)
{
	struct ib_sge sink = { .length = PAGE_SIZE };
	struct ib_rdma_wr wr = {
		.wr = { .opcode = IB_WR_RDMA_READ_WITH_INV, .sg_list = &sink, .num_sge = 1 },
		.remote_addr = b->mr->iova,
		.rkey = b->mr->rkey,
	};

	register_anew(a, 1, ALL_ACCESS);
	sink.addr = a->mr->iova;
	sink.lkey = a->mr->lkey;
	wr.wr.ex.invalidate_rkey = a->mr->lkey;
	fill(b, 0, PAGE_SIZE, 5);
	expect(!perform(a, &wr.wr).status);
	expect(holds(a, 0, PAGE_SIZE, 5));
	/* Only a region that is invalid can be registered. */
	register_anew(a, 1, ALL_ACCESS);
}

void case_invalidate(struct pair *pair)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_INV };
	struct end *a = &pair->a, *b = &pair->b;
	struct ib_wc wc;

	register_anew(b, 1, ALL_ACCESS);
	if (rdma_cap_read_inv(a->id->device, a->id->port_num))
		read_and_invalidate(a, b);

	wr.ex.invalidate_rkey = b->mr->rkey;
	receive(b->qp, 0, piece(b, 0, PAGE_SIZE));
	expect(!perform(a, &wr).status);
	wc = next(b);
	expect(!wc.status && wc.wc_flags & IB_WC_WITH_INVALIDATE);
	expect(wc.ex.invalidate_rkey == b->mr->rkey);
	expect_refusal(pair, b->mr->rkey);
}

/* The key in the request counts, whatever the region's struct says. */
void case_fresh_key(struct pair *pair)
{
	struct end *b = &pair->b;
	u32 old = b->mr->rkey, fresh = ib_inc_rkey(old);

	register_pages(b, 1, fresh, ALL_ACCESS);
	ib_update_fast_reg_key(b->mr, fresh);
	write_and_read(pair, 1);
	expect_refusal(pair, old);
}

/* A page size that the device advertises either works or is refused. */
void case_page_size(struct pair *pair)
{
	const size_t page = 2 * PAGE_SIZE, length = 2 * page;
	struct end *a = &pair->a, *b = &pair->b;
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR, .mr = b->mr, .key = b->mr->rkey, .access = ALL_ACCESS,
	};
	size_t start = ALIGN(b->dma, page) - b->dma;
	struct scatterlist list;

	sg_init_table(&list, 1);
	sg_dma_address(&list) = b->dma + start;
	sg_dma_len(&list) = length;
	if (ib_map_mr_sg(b->mr, &list, 1, NULL, page) == -EINVAL)
		return;

	fill(a, 0, length, 3);
	expect(!perform(b, &wr.wr).status);
	expect(!rdma(a, IB_WR_RDMA_WRITE, length, b->mr->iova, b->mr->rkey).status);
	expect(holds(b, start, length, 3));
}

void case_dma_mr(struct pair *pair)
{
	struct end *a = &pair->a, *b = &pair->b;

	fill(a, 0, 5000, 4);
	expect(!rdma(a, IB_WR_RDMA_WRITE, 5000, b->dma + 8, b->pd->unsafe_global_rkey).status);
	expect(holds(b, 8, 5000, 4));
}

/* Returns the value that was there. */
static u64 atomic(struct pair *pair, enum ib_wr_opcode opcode, u64 compare_add, u64 swap)
{
	struct ib_sge sge = piece(&pair->a, 0, sizeof(u64));
	struct ib_atomic_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = pair->b.mr->iova, .rkey = pair->b.mr->rkey,
		.compare_add = compare_add, .swap = swap,
	};
	bool swaps = opcode == IB_WR_ATOMIC_CMP_AND_SWP;
	struct ib_wc wc = perform(&pair->a, &wr.wr);

	expect(!wc.status && wc.opcode == (swaps ? IB_WC_COMP_SWAP : IB_WC_FETCH_ADD));
	ib_dma_sync_single_for_cpu(pair->a.id->device, sge.addr, sge.length, DMA_BIDIRECTIONAL);
	return *(u64 *)pair->a.buffer;
}

void case_atomics(struct pair *pair)
{
	const u64 large = 0x0102030405060708;

	register_anew(&pair->b, 1, ALL_ACCESS | IB_ACCESS_REMOTE_ATOMIC);
	expect(atomic(pair, IB_WR_ATOMIC_FETCH_AND_ADD, large, 0) == 0);
	expect(atomic(pair, IB_WR_ATOMIC_CMP_AND_SWP, large + 1, 5) == large);
	expect(atomic(pair, IB_WR_ATOMIC_CMP_AND_SWP, large, 6) == large);
	expect(atomic(pair, IB_WR_ATOMIC_FETCH_AND_ADD, 0, 0) == 6);
}
