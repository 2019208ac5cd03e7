// SPDX-License-Identifier: GPL-2.0-only
/* Cases about the queues themselves: events, limits, flushing. */

#include <linux/delay.h>

#include "client.h"

#define GLANCE (HZ / 10)

static void send_empty(struct pair *pair, int flags)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .send_flags = flags };

	receive(pair->b.qp, 0, piece(&pair->b, 0, PAGE_SIZE));
	expect(!perform(&pair->a, &wr).status);
}

static bool got_event(struct end *end, unsigned long wait)
{
	return !failed() && wait_for_completion_timeout(&end->cq_event, wait);
}

void case_notify(struct pair *pair)
{
	struct end *b = &pair->b;
	int round;

	for (round = 0; round < 6; round++) {
		expect(!ib_req_notify_cq(b->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS));
		send_empty(pair, 0);
		expect(got_event(b, PATIENCE));
		expect(!next(b).status);
	}

	send_empty(pair, 0);
	expect(!got_event(b, GLANCE));
	expect(ib_req_notify_cq(b->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0);
}

void case_solicited(struct pair *pair)
{
	struct end *b = &pair->b;

	expect(!ib_req_notify_cq(b->cq, IB_CQ_SOLICITED));
	send_empty(pair, 0);
	expect(!got_event(b, GLANCE));
	send_empty(pair, IB_SEND_SOLICITED);
	expect(got_event(b, PATIENCE));
	expect(ib_req_notify_cq(b->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0);
}

static void expect_flushed(struct end *end, u64 wr_id)
{
	struct ib_wc wc = next(end);

	expect(wc.status == IB_WC_WR_FLUSH_ERR && wc.wr_id == wr_id && wc.qp == end->qp);
}

static void expect_empty(struct end *end)
{
	struct ib_wc wc;

	msleep(jiffies_to_msecs(GLANCE));
	expect(!ib_poll_cq(end->cq, 1, &wc));
}

/* Requests from before and after the error complete once each, in order. */
void case_flush(struct pair *pair)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };
	struct end *a = &pair->a;
	u32 i;

	for (i = 0; i < DEPTH; i++)
		receive(a->qp, i, piece(a, 0, PAGE_SIZE));
	expect(!ib_modify_qp(a->qp, &attr, IB_QP_STATE));
	for (i = 0; i < DEPTH; i++)
		expect_flushed(a, i);

	for (i = 0; i < 3; i++) {
		receive(a->qp, 100 + i, piece(a, 0, PAGE_SIZE));
		expect_flushed(a, 100 + i);
		wr.wr_id = 200 + i;
		post(a->qp, &wr);
		expect_flushed(a, 200 + i);
	}
	expect_empty(a);
}

static atomic_t drained, ended;

static void on_drained(struct ib_cq *cq, struct ib_wc *wc)
{
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		atomic_inc(&drained);
	atomic_inc(&ended);
}

/* The other end has posted no receive, so the sends are stuck if they wait for its verdict. */
void case_drain(struct pair *pair)
{
	static struct ib_cqe cqe = { .done = on_drained };
	struct ib_send_wr send = { .wr_cqe = &cqe, .opcode = IB_WR_SEND,
				   .send_flags = IB_SEND_SIGNALED };
	struct ib_sge sge = piece(&pair->a, 0, PAGE_SIZE);
	struct ib_recv_wr recv = { .wr_cqe = &cqe, .sg_list = &sge, .num_sge = 1 };
	int i;

	atomic_set(&drained, 0);
	atomic_set(&ended, 0);
	for (i = 0; i < DEPTH - 1; i++) {
		expect(!ib_post_recv(pair->a.qp, &recv, NULL));
		post(pair->a.qp, &send);
	}
	ib_drain_qp(pair->a.qp);
	expect(atomic_read(&ended) == 2 * (DEPTH - 1));
	expect(atomic_read(&drained) >= (pair->lacks & LACKS_VERDICTS ? 1 : 2) * (DEPTH - 1));
}

/* A bad request in a chain is named, and the good one before it is carried out. */
static void expect_refused(struct pair *pair, struct ib_send_wr *wr)
{
	struct ib_send_wr good = { .next = wr, .wr_id = 1, .opcode = IB_WR_SEND,
				   .send_flags = IB_SEND_SIGNALED };
	const struct ib_send_wr *bad = NULL;

	receive(pair->b.qp, 0, piece(&pair->b, 0, PAGE_SIZE));
	expect(ib_post_send(pair->a.qp, &good, &bad) && bad == wr);
	expect(next(&pair->a).wr_id == 1);
}

void case_bad_requests(struct pair *pair)
{
	struct ib_sge large = { (uintptr_t)pair->a.buffer, BUFFER_SIZE };
	static struct ib_sge many[256];
	struct ib_recv_wr recv = { .sg_list = many, .num_sge = ARRAY_SIZE(many) };

	expect_refused(pair, &(struct ib_send_wr) { .opcode = IB_WR_RESERVED10 });
	expect_refused(pair, &(struct ib_send_wr) {
		.opcode = IB_WR_SEND, .sg_list = many, .num_sge = ARRAY_SIZE(many) });
	if (!(pair->lacks & LACKS_OWN_POSTING))
		expect_refused(pair, &(struct ib_send_wr) {
			.opcode = IB_WR_SEND, .send_flags = IB_SEND_INLINE, .sg_list = &large,
			.num_sge = 1 });
	expect(ib_post_recv(pair->a.qp, &recv, NULL));
	expect_empty(&pair->a);
}

static struct ib_qp_cap query_cap(struct end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr = {};

	expect(!ib_query_qp(end->qp, &attr, IB_QP_CAP, &init));
	return attr.cap;
}

void case_recv_full(struct pair *pair)
{
	struct ib_sge sge = piece(&pair->b, 0, PAGE_SIZE);
	struct ib_recv_wr extra = { .sg_list = &sge, .num_sge = 1 };
	u32 depth = query_cap(&pair->b).max_recv_wr, i;
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };

	for (i = 0; i < depth; i++)
		receive(pair->b.qp, 1 + i, sge);
	expect(ib_post_recv(pair->b.qp, &extra, NULL) == -ENOMEM);
	for (i = 0; i < depth; i++) {
		expect(!perform(&pair->a, &wr).status);
		expect(next(&pair->b).wr_id == 1 + i);
	}
}

/*
 * Posts a chain of writes that is too long, each of the largest kind but perhaps the
 * first. Just those complete that the driver says it took.
 */
static void overfill(struct pair *pair, u32 first_sges)
{
	static struct ib_rdma_wr chain[8 * DEPTH];
	const struct ib_send_wr *bad = NULL;
	struct ib_sge sges[MAX_SGES];
	struct ib_wc wc;
	u32 i, taken;

	register_pages(&pair->b, 1, pair->b.mr->rkey, ALL_ACCESS);
	for (i = 0; i < MAX_SGES; i++)
		sges[i] = piece(&pair->a, i, 1);
	for (i = 0; i < ARRAY_SIZE(chain); i++)
		chain[i] = (struct ib_rdma_wr) {
			.wr = { .next = i + 1 < ARRAY_SIZE(chain) ? &chain[i + 1].wr : NULL,
				.wr_id = i, .opcode = IB_WR_RDMA_WRITE, .sg_list = sges,
				.num_sge = i ? pair->sges : first_sges,
				.send_flags = IB_SEND_SIGNALED },
			.remote_addr = pair->b.mr->iova,
			.rkey = pair->b.mr->rkey,
		};

	if (!expect(ib_post_send(pair->a.qp, &chain[0].wr, &bad) == -ENOMEM))
		return;
	taken = bad->wr_id;
	expect(taken >= DEPTH);
	for (i = 0; i < taken; i++) {
		wc = next(&pair->a);
		expect(!wc.status && wc.wr_id == i);
	}
	expect_empty(&pair->a);
}

void case_send_full(struct pair *pair)
{
	overfill(pair, pair->sges);
}

/* After a short request, the last long one finds some room but not enough. */
void case_send_full_mixed(struct pair *pair)
{
	overfill(pair, 0);
}

/* As many requests fit as a query says. None completes, for want of a receive. */
void case_send_depth(struct pair *pair)
{
	u32 depth = query_cap(&pair->a).max_send_wr, posted = 0, i;
	struct ib_sge sges[MAX_SGES];
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = pair->sges };

	for (i = 0; i < MAX_SGES; i++)
		sges[i] = piece(&pair->a, i, 1);
	while (posted < depth && !ib_post_send(pair->a.qp, &wr, NULL))
		posted++;
	expect(posted == depth && depth >= DEPTH);
}

/* A completion that a destroyed QP left behind is not credited to the next of its number. */
void case_stale_completions(struct pair *pair)
{
	struct end *b = &pair->b;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC, .send_cq = b->cq, .recv_cq = b->cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	u32 qpn = b->qp->qp_num, left = 2 * b->id->device->attrs.max_qp;
	struct ib_qp *qp;

	ib_req_notify_cq(b->cq, IB_CQ_NEXT_COMP);
	send_empty(pair, 0);
	expect(got_event(b, PATIENCE));
	rdma_disconnect(b->id);
	rdma_destroy_qp(b->id);
	b->qp = NULL;

	for (;;) {
		qp = ib_create_qp(b->pd, &attr);
		if (IS_ERR(qp) || qp->qp_num == qpn || !left--)
			break;
		ib_destroy_qp(qp);
	}
	expect(!IS_ERR(qp) && qp->qp_num == qpn);
	if (!IS_ERR(qp)) {
		expect_empty(b);
		ib_destroy_qp(qp);
	}
}

/*
 * Writes of every size, some inline, go round a send ring of up to 1,024 units twice.
 * Only the last of each chain is signalled.
 */
void case_laps(struct pair *pair)
{
	static struct ib_sge sges[DEPTH][MAX_SGES];
	static struct ib_rdma_wr chain[DEPTH];
	struct end *a = &pair->a, *b = &pair->b;
	u32 round, i, k, count[DEPTH];
	struct ib_wc wc;

	register_pages(b, 1, b->mr->rkey, ALL_ACCESS);
	for (round = 0; round < 64 && !failed(); round++) {
		fill(a, 0, DEPTH * 64, round);
		for (i = 0; i < DEPTH; i++) {
			bool inlined = (round + i) % 5 == 0;

			count[i] = 1 + (round + 3 * i) % pair->sges;
			for (k = 0; k < count[i]; k++) {
				sges[i][k] = piece(a, 64 * i + 4 * k, 4);
				if (inlined)
					sges[i][k].addr = (uintptr_t)a->buffer + 64 * i + 4 * k;
			}
			chain[i] = (struct ib_rdma_wr) {
				.wr = { .next = i + 1 < DEPTH ? &chain[i + 1].wr : NULL,
					.wr_id = round * DEPTH + i, .opcode = IB_WR_RDMA_WRITE,
					.sg_list = sges[i], .num_sge = count[i],
					.send_flags = inlined ? IB_SEND_INLINE : 0 },
				.remote_addr = b->mr->iova + 64 * i,
				.rkey = b->mr->rkey,
			};
		}
		chain[DEPTH - 1].wr.send_flags |= IB_SEND_SIGNALED;
		post(a->qp, &chain[0].wr);

		wc = next(a);
		expect(!wc.status && wc.wr_id == chain[DEPTH - 1].wr.wr_id);
		for (i = 0; i < DEPTH; i++)
			expect(holds(b, 64 * i, 4 * count[i], round + 64 * i));
	}
	expect_empty(a);
}

/* The request at fault gets the error, ahead of the flushes. One that succeeded gets nothing. */
void case_first_error(struct pair *pair)
{
	struct end *a = &pair->a, *b = &pair->b;
	struct ib_sge sge = piece(a, 0, 64);
	struct ib_rdma_wr chain[3];
	u32 i, flushed = 0;
	struct ib_wc wc;

	register_pages(b, 1, b->mr->rkey, ALL_ACCESS);
	receive(a->qp, 3, piece(a, 0, PAGE_SIZE));
	for (i = 0; i < ARRAY_SIZE(chain); i++)
		chain[i] = (struct ib_rdma_wr) {
			.wr = { .next = i < 2 ? &chain[i + 1].wr : NULL, .wr_id = i,
				.opcode = IB_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1 },
			.remote_addr = b->mr->iova + (i == 1 ? PAGE_SIZE : 0),
			.rkey = b->mr->rkey,
		};
	post(a->qp, &chain[0].wr);

	wc = next(a);
	expect(wc.status == IB_WC_REM_ACCESS_ERR && wc.wr_id == 1);
	for (i = 0; i < 2; i++) {
		wc = next(a);
		if (expect(wc.status == IB_WC_WR_FLUSH_ERR && wc.wr_id <= 3))
			flushed |= BIT(wc.wr_id);
	}
	expect(flushed == (BIT(2) | BIT(3)));
	expect_empty(a);
}

static void reconnect(struct end *end)
{
	static const enum ib_qp_state states[] = { IB_QPS_INIT, IB_QPS_RTR, IB_QPS_RTS };
	struct ib_qp_attr attr;
	int i, mask;

	for (i = 0; i < ARRAY_SIZE(states); i++) {
		attr = (struct ib_qp_attr) { .qp_state = states[i] };
		expect(!rdma_init_qp_attr(end->id, &attr, &mask) &&
		       !ib_modify_qp(end->qp, &attr, mask));
	}
}

/* A reset takes requests and completions away, and the QP then works from the start. */
void case_reset(struct pair *pair)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };
	struct end *a = &pair->a, *b = &pair->b;

	send_empty(pair, 0);
	receive(b->qp, 1, piece(b, 0, PAGE_SIZE));
	expect(!ib_modify_qp(a->qp, &attr, IB_QP_STATE));
	expect(!ib_modify_qp(b->qp, &attr, IB_QP_STATE));
	expect_empty(b);

	reconnect(a);
	reconnect(b);
	receive(b->qp, 2, piece(b, 0, PAGE_SIZE));
	expect(!perform(a, &wr).status);
	expect(next(b).wr_id == 2);
	expect_empty(b);
}
