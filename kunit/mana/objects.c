// SPDX-License-Identifier: GPL-2.0-only
/* Verbs objects, made through the driver's ops as the core would make them. */

#include "fake.h"

/* Passes a new object on, to be destroyed when the test ends, or the error. */
static void *keep(struct kunit *test, void *object, int err, kunit_action_t *destroy)
{
	if (err)
		return ERR_PTR(err);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy, object), 0);
	return object;
}

static void destroy_context(void *context)
{
	MANA_OPS.dealloc_ucontext(context);
}

struct ib_ucontext *mana_fake_context(struct kunit *test, struct uverbs_attr_bundle *attrs)
{
	attrs->context = hca_fake_context(test, &mana_fake.dev->ibdev, MANA_OPS.size_ib_ucontext);
	return keep(test, attrs->context,
		    MANA_OPS.alloc_ucontext(attrs->context, &attrs->driver_udata), destroy_context);
}

static void destroy_pd(void *pd)
{
	KUNIT_EXPECT_EQ(hca_fake.test, MANA_OPS.dealloc_pd(pd, NULL), 0);
}

struct ib_pd *mana_fake_pd(struct kunit *test, struct ib_udata *udata)
{
	struct ib_pd *pd = hca_test_alloc(test, MANA_OPS.size_ib_pd);

	pd->device = &mana_fake.dev->ibdev;
	pd->local_dma_lkey = MANA_FAKE_LKEY;
	return keep(test, pd, MANA_OPS.alloc_pd(pd, udata), destroy_pd);
}

static void count_event(struct ib_cq *cq, void *context)
{
	WRITE_ONCE(mana_fake.events, mana_fake.events + 1);
}

static void destroy_cq(void *cq)
{
	KUNIT_EXPECT_EQ(hca_fake.test, MANA_OPS.destroy_cq(cq, NULL), 0);
}

struct ib_cq *mana_fake_cq(struct kunit *test, u32 depth, struct uverbs_attr_bundle *attrs)
{
	struct ib_cq *cq = hca_test_alloc(test, MANA_OPS.size_ib_cq);
	struct ib_cq_init_attr attr = { .cqe = depth };

	cq->device = &mana_fake.dev->ibdev;
	cq->comp_handler = count_event;
	return keep(test, cq, MANA_OPS.create_cq(cq, &attr, attrs), destroy_cq);
}

static void destroy_qp(void *qp)
{
	KUNIT_EXPECT_EQ(hca_fake.test, MANA_OPS.destroy_qp(qp, NULL), 0);
}

struct ib_qp *mana_fake_try_qp(struct kunit *test, struct ib_pd *pd, struct ib_qp_init_attr *init,
			       struct ib_udata *udata)
{
	struct ib_qp *qp = hca_test_alloc(test, MANA_OPS.size_ib_qp);

	qp->device = pd->device;
	qp->pd = pd;
	qp->qp_type = init->qp_type;
	qp->send_cq = init->send_cq;
	qp->recv_cq = init->recv_cq;
	return keep(test, qp, MANA_OPS.create_qp(qp, init, udata), destroy_qp);
}

static void destroy_mr(void *mr)
{
	KUNIT_EXPECT_EQ(hca_fake.test, MANA_OPS.dereg_mr(mr, NULL), 0);
}

struct ib_mr *mana_fake_fast_mr(struct kunit *test, u32 pages)
{
	struct ib_mr *mr = MANA_OPS.alloc_mr(mana_fake.pd, IB_MR_TYPE_MEM_REG, pages);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	mr->device = mana_fake.pd->device;
	mr->pd = mana_fake.pd;
	return keep(test, mr, 0, destroy_mr);
}

/* From 192.0.2.1 to 192.0.2.2. */
static struct rdma_ah_attr path(void)
{
	static const struct ib_gid_attr source = {
		.gid.raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 },
		.gid_type = IB_GID_TYPE_ROCE_UDP_ENCAP,
	};

	return (struct rdma_ah_attr) {
		.type = RDMA_AH_ATTR_TYPE_ROCE,
		.ah_flags = IB_AH_GRH,
		.roce.dmac = { 2, 0, 0, 0, 0, 2 },
		.grh = {
			.sgid_attr = &source,
			.dgid.raw = { [10] = 0xff, 0xff, 192, 0, 2, 2 },
			.hop_limit = 64,
			.traffic_class = 0x68,
		},
	};
}

static void destroy_ah(void *ah)
{
	MANA_OPS.destroy_ah(ah, 0);
}

static struct ib_ah *make_ah(struct kunit *test)
{
	struct ib_ah *ah = hca_test_alloc(test, MANA_OPS.size_ib_ah);
	struct rdma_ah_attr attr = path();
	struct rdma_ah_init_attr init = { .ah_attr = &attr };

	ah->device = &mana_fake.dev->ibdev;
	KUNIT_ASSERT_EQ(test, MANA_OPS.create_ah(ah, &init, NULL), 0);
	return keep(test, ah, 0, destroy_ah);
}

/* Gives each transition what the verbs require. */
int mana_fake_move(struct mana_fake_qp *end, enum ib_qp_state state)
{
	struct ib_qp_attr attr = {
		.qp_state = state, .port_num = 1, .qkey = MANA_FAKE_QKEY, .path_mtu = IB_MTU_1024,
		.sq_psn = MANA_FAKE_PSN, .ah_attr = path(),
	};
	bool rc = end->ibqp->qp_type == IB_QPT_RC;
	int mask = IB_QP_STATE;

	if (state == IB_QPS_INIT)
		mask |= IB_QP_PKEY_INDEX | IB_QP_PORT | (rc ? IB_QP_ACCESS_FLAGS : IB_QP_QKEY);
	if (state == IB_QPS_RTR && rc)
		mask |= IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	if (state == IB_QPS_RTS)
		mask |= IB_QP_SQ_PSN;
	if (state == IB_QPS_RTS && rc)
		mask |= IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;
	return MANA_OPS.modify_qp(end->ibqp, &attr, mask, NULL);
}

void mana_fake_connect(struct kunit *test, struct mana_fake_qp *end)
{
	for (int state = IB_QPS_INIT; state <= IB_QPS_RTS; state++)
		KUNIT_ASSERT_EQ(test, mana_fake_move(end, state), 0);
}

/* The QP is ready to send, and no doorbell has been noted. */
struct mana_fake_qp *mana_fake_qp(struct kunit *test, enum ib_qp_type type, u32 depth, u32 sges)
{
	struct mana_fake_qp *end = hca_test_alloc(test, sizeof(*end));
	struct ib_qp_init_attr init = {
		.qp_type = type,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = { depth, depth, sges, sges },
	};

	end->ah = make_ah(test);
	end->cq = mana_fake_cq(test, 64, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->cq);
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	end->ibqp = mana_fake_try_qp(test, mana_fake.pd, &init, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->ibqp);
	end->qp = to_mana_qp(end->ibqp);
	mana_fake_connect(test, end);
	mana_fake.rung = 0;
	return end;
}
