// SPDX-License-Identifier: GPL-2.0-only
/* Verbs objects, made through a driver's ops as the core would make them. */

#include "fake.h"

/* Passes a new object on, to be destroyed when the test ends, or the error. */
static void *keep(struct kunit *test, void *object, int err, kunit_action_t *destroy)
{
	if (err)
		return ERR_PTR(err);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy, object), 0);
	return object;
}

static void destroy_context(void *object)
{
	struct ib_ucontext *context = object;

	context->device->ops.dealloc_ucontext(context);
}

struct ib_ucontext *hca_make_context(struct kunit *test, struct ib_device *ibdev,
				     struct uverbs_attr_bundle *attrs)
{
	attrs->context = hca_fake_context(test, ibdev, ibdev->ops.size_ib_ucontext);
	return keep(test, attrs->context,
		    ibdev->ops.alloc_ucontext(attrs->context, &attrs->driver_udata),
		    destroy_context);
}

static void destroy_pd(void *object)
{
	struct ib_pd *pd = object;

	KUNIT_EXPECT_EQ(hca_fake.test, pd->device->ops.dealloc_pd(pd, NULL), 0);
}

struct ib_pd *hca_make_pd(struct kunit *test, struct ib_device *ibdev, struct ib_udata *udata)
{
	struct ib_pd *pd = hca_test_alloc(test, ibdev->ops.size_ib_pd);

	pd->device = ibdev;
	return keep(test, pd, ibdev->ops.alloc_pd(pd, udata), destroy_pd);
}

static void count_event(struct ib_cq *cq, void *counter)
{
	unsigned int *events = counter;

	WRITE_ONCE(*events, *events + 1);
}

static void destroy_cq(void *object)
{
	struct ib_cq *cq = object;

	KUNIT_EXPECT_EQ(hca_fake.test, cq->device->ops.destroy_cq(cq, NULL), 0);
}

/* Its completion handler counts in @events. */
struct ib_cq *hca_make_cq(struct kunit *test, struct ib_device *ibdev, u32 depth,
			  unsigned int *events, struct uverbs_attr_bundle *attrs)
{
	struct ib_cq *cq = hca_test_alloc(test, ibdev->ops.size_ib_cq);
	struct ib_cq_init_attr attr = { .cqe = depth };

	cq->device = ibdev;
	cq->comp_handler = count_event;
	cq->cq_context = events;
	return keep(test, cq, ibdev->ops.create_cq(cq, &attr, attrs), destroy_cq);
}

static void destroy_qp(void *object)
{
	struct ib_qp *qp = object;

	KUNIT_EXPECT_EQ(hca_fake.test, qp->device->ops.destroy_qp(qp, NULL), 0);
}

struct ib_qp *hca_make_qp(struct kunit *test, struct ib_pd *pd, struct ib_qp_init_attr *init,
			  struct ib_udata *udata)
{
	struct ib_qp *qp = hca_test_alloc(test, pd->device->ops.size_ib_qp);

	qp->device = pd->device;
	qp->pd = pd;
	qp->qp_type = init->qp_type;
	qp->send_cq = init->send_cq;
	qp->recv_cq = init->recv_cq;
	qp->event_handler = init->event_handler;
	qp->qp_context = init->qp_context;
	return keep(test, qp, pd->device->ops.create_qp(qp, init, udata), destroy_qp);
}

void hca_destroy_qp(struct kunit *test, struct ib_qp *qp)
{
	kunit_release_action(test, destroy_qp, qp);
}

static void destroy_mr(void *object)
{
	struct ib_mr *mr = object;

	KUNIT_EXPECT_EQ(hca_fake.test, mr->device->ops.dereg_mr(mr, NULL), 0);
}

/* Takes what one of the verbs that make a region has returned. */
struct ib_mr *hca_keep_mr(struct kunit *test, struct ib_pd *pd, struct ib_mr *mr)
{
	if (IS_ERR(mr))
		return mr;
	mr->device = pd->device;
	mr->pd = pd;
	return keep(test, mr, 0, destroy_mr);
}

void hca_destroy_mr(struct kunit *test, struct ib_mr *mr)
{
	kunit_release_action(test, destroy_mr, mr);
}

static void destroy_ah(void *object)
{
	struct ib_ah *ah = object;

	ah->device->ops.destroy_ah(ah, 0);
}

struct ib_ah *hca_make_ah(struct kunit *test, struct ib_pd *pd, struct rdma_ah_attr attr,
			  struct ib_udata *udata)
{
	struct rdma_ah_init_attr init = { &attr, udata ? RDMA_CREATE_AH_SLEEPABLE : 0 };
	const struct ib_device_ops *ops = &pd->device->ops;
	struct ib_ah *ah = hca_test_alloc(test, ops->size_ib_ah);

	ah->device = pd->device;
	ah->pd = pd;
	return keep(test, ah, (udata ? ops->create_user_ah : ops->create_ah)(ah, &init, udata),
		    destroy_ah);
}

/* What the verbs require of a QP on its way up to @state. */
int hca_required_attrs(enum ib_qp_type type, enum ib_qp_state state)
{
	bool rc = type == IB_QPT_RC;
	int mask = IB_QP_STATE;

	if (state == IB_QPS_INIT)
		mask |= IB_QP_PKEY_INDEX | (rc ? IB_QP_ACCESS_FLAGS : IB_QP_QKEY);
	if (state == IB_QPS_INIT && type != IB_QPT_GSI)
		mask |= IB_QP_PORT;
	if (state == IB_QPS_RTR && rc)
		mask |= IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	if (state == IB_QPS_RTS)
		mask |= IB_QP_SQ_PSN;
	if (state == IB_QPS_RTS && rc)
		mask |= IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;
	return mask;
}

/* From 192.0.2.1, on @netdev, to 192.0.2.2. */
struct rdma_ah_attr hca_fake_path(struct net_device *netdev)
{
	static struct ib_gid_attr source = {
		.gid.raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 },
		.gid_type = IB_GID_TYPE_ROCE_UDP_ENCAP,
	};

	RCU_INIT_POINTER(source.ndev, netdev);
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
