// SPDX-License-Identifier: GPL-2.0-only
/* Kernel QPs on the fake device, from their consumer's side and from the device's. */

#include "fake.h"

static void note_event(struct ib_event *event, void *context)
{
	struct irdma_fake_qp *end = context;

	end->events++;
	end->event = event->event;
}

/* The QP is in the reset state, and its CQ holds 16 completions. */
struct irdma_fake_qp *irdma_fake_new_qp(struct kunit *test, enum ib_qp_type type,
					struct ib_qp_cap cap)
{
	struct irdma_fake_qp *end = hca_test_alloc(test, sizeof(*end));
	struct ib_qp_init_attr init = {
		.event_handler = note_event,
		.qp_context = end,
		.qp_type = type,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = cap,
	};

	if (type != IB_QPT_RC) {
		end->ah = hca_make_ah(test, irdma_fake.pd, hca_fake_path(irdma_fake.parent.netdev),
				      NULL);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->ah);
	}
	end->cq = hca_make_cq(test, irdma_fake.pd->device, 16, &irdma_fake.cq_events, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->cq);
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	end->ibqp = hca_make_qp(test, irdma_fake.pd, &init, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->ibqp);
	end->cap = init.cap;
	return end;
}

struct ib_qp_attr irdma_fake_attr(enum ib_qp_state state)
{
	struct ib_qp_attr attr = {
		.qp_state = state, .port_num = 1, .qkey = IRDMA_FAKE_QKEY, .path_mtu = IB_MTU_1024,
		.qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE,
		.dest_qp_num = 0x4321, .sq_psn = 0xabcdef, .rq_psn = 0x123456,
		.max_rd_atomic = 16, .max_dest_rd_atomic = 32, .retry_cnt = 6, .rnr_retry = 5,
		.ah_attr = hca_fake_path(irdma_fake.parent.netdev),
	};

	attr.ah_attr.grh.flow_label = 0x54321;
	return attr;
}

int irdma_fake_move(struct irdma_fake_qp *end, enum ib_qp_state state)
{
	struct ib_qp_attr attr = irdma_fake_attr(state);
	int mask = hca_required_attrs(end->ibqp->qp_type, state);

	return IRDMA_VERBS_OPS.modify_qp(end->ibqp, &attr, mask, NULL);
}

void irdma_fake_connect(struct kunit *test, struct irdma_fake_qp *end)
{
	for (int state = IB_QPS_INIT; state <= IB_QPS_RTS; state++)
		KUNIT_ASSERT_EQ(test, irdma_fake_move(end, state), 0);
}

/* The QP is ready to send, and has the smallest rings. */
struct irdma_fake_qp *irdma_fake_qp(struct kunit *test, enum ib_qp_type type, u32 sges)
{
	struct ib_qp_cap cap = { 4, 4, sges, sges, sges > 1 ? IRDMA_GEN2_MAX_INLINE : 0 };
	struct irdma_fake_qp *end = irdma_fake_new_qp(test, type, cap);

	irdma_fake_connect(test, end);
	return end;
}

enum ib_qp_state irdma_fake_state(struct irdma_fake_qp *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	KUNIT_ASSERT_EQ(hca_fake.test,
			IRDMA_VERBS_OPS.query_qp(end->ibqp, &attr, IB_QP_STATE, &init), 0);
	return attr.qp_state;
}

const struct irdma_qp_context *irdma_fake_context(struct kunit *test, struct ib_qp *qp)
{
	const struct irdma_qp_context *context =
		hca_fake_bus(irdma_fake.hw.contexts[qp->qp_num], sizeof(*context));

	KUNIT_ASSERT_NOT_NULL(test, context);
	return context;
}

/* A quantum of a ring, which is where the QP's context says. */
struct irdma_wqe *irdma_fake_wqe(struct kunit *test, struct ib_qp *qp, bool send, u32 quantum)
{
	const struct irdma_qp_context *context = irdma_fake_context(test, qp);
	u32 quanta = 4 << (send ? le64_get_bits(context->shape, IRDMA_CTX_SQ_SIZE) :
				  le64_get_bits(context->shape, IRDMA_CTX_RQ_SIZE));
	struct irdma_wqe *ring = hca_fake_bus(le64_to_cpu(send ? context->sq : context->rq),
					      quanta * sizeof(*ring));

	KUNIT_ASSERT_NOT_NULL(test, ring);
	return &ring[quantum % quanta];
}

/* Both post 256 bytes in one buffer, which makes a send one quantum. */
int irdma_fake_send(struct irdma_fake_qp *end, u64 id, unsigned int flags)
{
	struct ib_sge sge = { .addr = SZ_1G, .length = 256 };
	struct ib_ud_wr wr = {
		.wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1, .opcode = IB_WR_SEND,
			.send_flags = flags },
		.ah = end->ah,
	};

	return ib_post_send(end->ibqp, &wr.wr, NULL);
}

int irdma_fake_recv(struct irdma_fake_qp *end, u64 id)
{
	struct ib_sge sge = { .addr = SZ_1G, .length = 256 };
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(end->ibqp, &wr, NULL);
}

void irdma_fake_complete(struct kunit *test, struct irdma_fake_qp *end, u32 quantum, u64 header,
			 u32 length, u32 value)
{
	const struct irdma_qp_context *context = irdma_fake_context(test, end->ibqp);
	struct irdma_cqe cqe = {
		.length = cpu_to_le64(length),
		.cookie = context->cookie,
		.detail = cpu_to_le64(FIELD_PREP(IRDMA_CQE_QPN, end->ibqp->qp_num) | value),
		.header = cpu_to_le64(FIELD_PREP(IRDMA_CQE_INDEX, quantum) | header),
	};

	irdma_fake_push_cqe(le64_get_bits(context->cqs, IRDMA_CTX_SEND_CQ), &cqe);
}

struct ib_wc irdma_fake_expect_wc(struct kunit *test, struct irdma_fake_qp *end, u64 id,
				  enum ib_wc_status status)
{
	struct ib_wc wc;

	memset(&wc, HCA_FAKE_UNWRITTEN, sizeof(wc));
	KUNIT_ASSERT_EQ_MSG(test, ib_poll_cq(end->cq, 1, &wc), 1, "request %llu", id);
	KUNIT_EXPECT_EQ(test, wc.wr_id, id);
	KUNIT_EXPECT_EQ_MSG(test, wc.status, status, "request %llu", id);
	KUNIT_EXPECT_PTR_EQ(test, wc.qp, end->ibqp);
	return wc;
}

void irdma_fake_expect_no_wc(struct kunit *test, struct irdma_fake_qp *end)
{
	struct ib_wc wc;

	KUNIT_EXPECT_EQ(test, ib_poll_cq(end->cq, 1, &wc), 0);
}
