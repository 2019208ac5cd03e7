// SPDX-License-Identifier: GPL-2.0-only
/* Verbs objects on the fake device. */

#include "fake.h"

struct ib_ucontext *mana_fake_context(struct kunit *test, struct uverbs_attr_bundle *attrs)
{
	return hca_make_context(test, &mana_fake.dev->ibdev, attrs);
}

struct ib_pd *mana_fake_pd(struct kunit *test, struct ib_udata *udata)
{
	struct ib_pd *pd = hca_make_pd(test, &mana_fake.dev->ibdev, udata);

	if (!IS_ERR(pd))
		pd->local_dma_lkey = MANA_FAKE_LKEY;
	return pd;
}

struct ib_cq *mana_fake_cq(struct kunit *test, u32 depth, struct uverbs_attr_bundle *attrs)
{
	return hca_make_cq(test, &mana_fake.dev->ibdev, depth, &mana_fake.events, attrs);
}

struct ib_mr *mana_fake_fast_mr(struct kunit *test, u32 pages)
{
	struct ib_mr *mr = MANA_OPS.alloc_mr(mana_fake.pd, IB_MR_TYPE_MEM_REG, pages);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	return hca_keep_mr(test, mana_fake.pd, mr);
}

int mana_fake_move(struct mana_fake_qp *end, enum ib_qp_state state)
{
	struct ib_qp_attr attr = {
		.qp_state = state, .port_num = 1, .qkey = MANA_FAKE_QKEY, .path_mtu = IB_MTU_1024,
		.sq_psn = MANA_FAKE_PSN, .ah_attr = hca_fake_path(mana_fake.netdev),
	};

	return MANA_OPS.modify_qp(end->ibqp, &attr, hca_required_attrs(end->ibqp->qp_type, state),
				  NULL);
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

	end->ah = hca_make_ah(test, mana_fake.pd, hca_fake_path(mana_fake.netdev), NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->ah);
	end->cq = mana_fake_cq(test, 64, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->cq);
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	end->ibqp = hca_make_qp(test, mana_fake.pd, &init, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, end->ibqp);
	end->qp = to_mana_qp(end->ibqp);
	mana_fake_connect(test, end);
	mana_fake.rung = 0;
	return end;
}
