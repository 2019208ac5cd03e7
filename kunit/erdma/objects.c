// SPDX-License-Identifier: GPL-2.0-only
/* Verbs objects, made through the driver's ops as the core would make them. */

#include "fake.h"

#define OPS (fake.ibdev->ops)

/* Owns one object, so that a test can name it without knowing its kind. */
static void keep(struct kunit *test, void *object, kunit_resource_free_t destroy)
{
	KUNIT_ASSERT_NOT_NULL(test, kunit_alloc_resource(test, NULL, destroy, GFP_KERNEL, object));
}

static bool holds(struct kunit *test, struct kunit_resource *resource, void *object)
{
	return resource->data == object;
}

void fake_destroy(struct kunit *test, void *object)
{
	KUNIT_ASSERT_EQ(test, kunit_destroy_resource(test, holds, object), 0);
}

static void destroy_context(struct kunit_resource *resource)
{
	struct ib_ucontext *context = resource->data;

	OPS.dealloc_ucontext(context);
	KUNIT_EXPECT_TRUE(fake.test, xa_empty(&context->mmap_xa));
}

struct ib_ucontext *fake_try_context(struct kunit *test, struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = hca_fake_context(test, fake.ibdev, OPS.size_ib_ucontext);
	int err;

	attrs->context = context;
	err = OPS.alloc_ucontext(context, &attrs->driver_udata);
	if (err) {
		KUNIT_EXPECT_TRUE(test, xa_empty(&context->mmap_xa));
		return ERR_PTR(err);
	}
	keep(test, context, destroy_context);
	return context;
}

static void destroy_pd(struct kunit_resource *resource)
{
	KUNIT_EXPECT_EQ(fake.test, OPS.dealloc_pd(resource->data, NULL), 0);
}

struct ib_pd *fake_pd(struct kunit *test)
{
	struct ib_pd *pd = hca_test_alloc(test, OPS.size_ib_pd);

	pd->device = fake.ibdev;
	KUNIT_ASSERT_EQ(test, OPS.alloc_pd(pd, NULL), 0);
	keep(test, pd, destroy_pd);
	return pd;
}

static void count_completion(struct ib_cq *cq, void *context)
{
	struct fake_events *events = context;

	WRITE_ONCE(events->completions, events->completions + 1);
}

static void count_error(struct ib_event *event, void *context)
{
	void *named = event->event == IB_EVENT_CQ_ERR ? event->element.cq->cq_context :
							event->element.qp->qp_context;
	struct fake_events *events = context;

	if (event->device != fake.ibdev || named != context)
		hca_fake_fail("event %d names another object than its handler's", event->event);
	events->last = event->event;
	WRITE_ONCE(events->errors, events->errors + 1);
}

static void destroy_cq(struct kunit_resource *resource)
{
	KUNIT_EXPECT_EQ(fake.test, OPS.destroy_cq(resource->data, NULL), 0);
	kfree(resource->data);
}

struct ib_cq *fake_try_cq(struct kunit *test, u32 depth, struct uverbs_attr_bundle *attrs)
{
	struct fake_events *events = hca_test_alloc(test, sizeof(*events));
	struct ib_cq *cq = rdma_zalloc_drv_obj(fake.ibdev, ib_cq);
	struct ib_cq_init_attr attr = { .cqe = depth };
	int err;

	KUNIT_ASSERT_NOT_NULL(test, cq);
	cq->device = fake.ibdev;
	cq->comp_handler = count_completion;
	cq->event_handler = count_error;
	cq->cq_context = events;
	err = OPS.create_cq(cq, &attr, attrs);
	if (err) {
		kfree(cq);
		return ERR_PTR(err);
	}
	keep(test, cq, destroy_cq);
	return cq;
}

struct ib_cq *fake_cq(struct kunit *test, u32 depth)
{
	struct ib_cq *cq = fake_try_cq(test, depth, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	return cq;
}

static void destroy_qp(struct kunit_resource *resource)
{
	KUNIT_EXPECT_EQ(fake.test, OPS.destroy_qp(resource->data, NULL), 0);
	kfree(resource->data);
}

struct ib_qp *fake_try_qp(struct kunit *test, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct fake_events *events = hca_test_alloc(test, sizeof(*events));
	struct ib_qp *qp = rdma_zalloc_drv_obj(fake.ibdev, ib_qp);
	int err;

	KUNIT_ASSERT_NOT_NULL(test, qp);
	qp->device = fake.ibdev;
	qp->pd = fake.pd;
	qp->real_qp = qp;
	qp->qp_type = attr->qp_type;
	qp->send_cq = attr->send_cq;
	qp->recv_cq = attr->recv_cq;
	qp->event_handler = count_error;
	qp->qp_context = events;
	err = OPS.create_qp(qp, attr, udata);
	if (err) {
		kfree(qp);
		return ERR_PTR(err);
	}
	keep(test, qp, destroy_qp);
	return qp;
}

struct ib_qp_init_attr fake_qp_attr(enum ib_qp_type type, struct ib_cq *cq, u32 depth)
{
	return (struct ib_qp_init_attr) {
		.qp_type = type,
		.send_cq = cq,
		.recv_cq = cq,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.port_num = 1,
		.cap = {
			.max_send_wr = depth,
			.max_recv_wr = depth,
			.max_send_sge = ERDMA_MAX_SEND_SGE,
			.max_recv_sge = ERDMA_MAX_RECV_SGE,
		},
	};
}

struct ib_qp *fake_qp(struct kunit *test, enum ib_qp_type type, struct ib_cq *cq, u32 depth)
{
	struct ib_qp_init_attr attr = fake_qp_attr(type, cq, depth);
	struct ib_qp *qp = fake_try_qp(test, &attr, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	return qp;
}

static void destroy_ah(struct kunit_resource *resource)
{
	KUNIT_EXPECT_EQ(fake.test, OPS.destroy_ah(resource->data, RDMA_DESTROY_AH_SLEEPABLE), 0);
}

struct ib_ah *fake_try_ah(struct kunit *test, struct rdma_ah_attr *attr, u32 flags)
{
	struct rdma_ah_init_attr init = { .ah_attr = attr, .flags = flags };
	struct ib_ah *ah = hca_test_alloc(test, OPS.size_ib_ah);
	bool atomic = !(flags & RDMA_CREATE_AH_SLEEPABLE);
	int err;

	ah->device = fake.ibdev;
	ah->pd = fake.pd;
	/* The kernel's checks catch a driver that sleeps when it was told not to. */
	if (atomic)
		local_irq_disable();
	err = OPS.create_ah(ah, &init, NULL);
	if (atomic)
		local_irq_enable();
	if (err)
		return ERR_PTR(err);
	keep(test, ah, destroy_ah);
	return ah;
}

static void destroy_mr(struct kunit_resource *resource)
{
	KUNIT_EXPECT_EQ(fake.test, OPS.dereg_mr(resource->data, NULL), 0);
}

/* Takes over the result of any verb that makes a region. */
struct ib_mr *fake_keep_mr(struct kunit *test, struct ib_mr *mr)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	mr->device = fake.ibdev;
	mr->pd = fake.pd;
	keep(test, mr, destroy_mr);
	return mr;
}

/* The path that the traced QPs and address handle were given. */
struct rdma_ah_attr fake_path(void)
{
	return (struct rdma_ah_attr) {
		.type = RDMA_AH_ATTR_TYPE_ROCE,
		.ah_flags = IB_AH_GRH,
		.port_num = 1,
		.sl = 3,
		.grh = {
			.dgid.raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 },
			.flow_label = 0x12345,
			.sgid_index = 1,
			.hop_limit = 64,
			.traffic_class = 0x20,
		},
		.roce.dmac = { 0x02, 0, 0, 0, 0, 0x01 },
	};
}

/* Takes a RoCE QP from RESET as far as @until, with the attributes of the traced QPs. */
void fake_connect(struct kunit *test, struct ib_qp *qp, enum ib_qp_state until)
{
	static const int rc[] = {
		[IB_QPS_INIT] = IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			       IB_QP_MAX_QP_RD_ATOMIC,
	};
	static const int ud[] = {
		[IB_QPS_INIT] = IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY,
		[IB_QPS_RTS] = IB_QP_SQ_PSN,
	};
	static const int gsi[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_QKEY,
		[IB_QPS_RTS] = IB_QP_SQ_PSN,
	};
	const int *masks = qp->qp_type == IB_QPT_RC ? rc : qp->qp_type == IB_QPT_GSI ? gsi : ud;
	struct ib_qp_attr attr = {
		.port_num = 1,
		.qkey = FAKE_QKEY,
		.ah_attr = fake_path(),
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = 3,
		.rq_psn = 0x123456,
		.sq_psn = qp->qp_type == IB_QPT_RC ? 0xabcdef : 0,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 8,
	};

	for (attr.qp_state = IB_QPS_INIT; attr.qp_state <= until; attr.qp_state++)
		KUNIT_ASSERT_EQ(test, OPS.modify_qp(qp, &attr, IB_QP_STATE | masks[attr.qp_state],
						    NULL), 0);
}

/* A change of state that comes with no other attribute. */
int fake_move(struct ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return OPS.modify_qp(qp, &attr, IB_QP_STATE, NULL);
}

enum ib_qp_state fake_state(struct kunit *test, struct ib_qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	KUNIT_ASSERT_EQ(test, OPS.query_qp(qp, &attr, IB_QP_STATE, &init), 0);
	return attr.qp_state;
}

/* A signalled send. It takes 1 block with up to 1 SGE, 2 with 3, 3 with 5, and 4 with 6. */
int fake_send(struct ib_qp *qp, u64 wr_id, int num_sge)
{
	struct ib_sge sges[ERDMA_MAX_SEND_SGE] = {};
	struct ib_send_wr wr = {
		.wr_id = wr_id,
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_SIGNALED,
		.sg_list = sges,
		.num_sge = num_sge,
	};

	return ib_post_send(qp, &wr, NULL);
}

/* A receive into 1 KiB. */
int fake_recv(struct ib_qp *qp, u64 wr_id)
{
	struct ib_sge sge = { .length = SZ_1K };
	struct ib_recv_wr wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(qp, &wr, NULL);
}

/* Has the device complete a plain send or receive. */
void fake_done(u32 cqn, u32 qpn, enum erdma_cqe_queue queue, u16 index, u8 status)
{
	u8 op = queue == ERDMA_QUEUE_RECV ? ERDMA_OP_RECV : ERDMA_OP_SEND;
	struct erdma_cqe cqe = {
		.header = cpu_to_be32(FIELD_PREP(ERDMA_CQE_OP, op) |
				      FIELD_PREP(ERDMA_CQE_QUEUE, queue) | status),
		.index = cpu_to_be32(index),
		.qpn = cpu_to_be32(qpn),
	};

	fake_complete(cqn, &cqe);
}

void fake_expect_wc(struct kunit *test, struct ib_cq *cq, u64 wr_id, enum ib_wc_status status)
{
	struct ib_wc wc;

	KUNIT_ASSERT_EQ_MSG(test, ib_poll_cq(cq, 1, &wc), 1, "request %llu", wr_id);
	KUNIT_EXPECT_EQ(test, wc.wr_id, wr_id);
	KUNIT_EXPECT_EQ_MSG(test, wc.status, status, "request %llu", wr_id);
}

void fake_expect_no_wc(struct kunit *test, struct ib_cq *cq)
{
	struct ib_wc wc = {};

	KUNIT_EXPECT_EQ_MSG(test, ib_poll_cq(cq, 1, &wc), 0, "request %llu", wc.wr_id);
}

/* Compares the latest command with a vector. */
void fake_expect_command(struct kunit *test, const char *hex)
{
	hca_expect_hex(test, fake_command(READ_ONCE(fake.commands) - 1), ERDMA_CMD_SIZE, hex);
}
