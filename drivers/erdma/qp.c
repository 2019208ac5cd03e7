// SPDX-License-Identifier: GPL-2.0-only
/* What both transports do with a QP: its memory and its sizes. */

#include <rdma/erdma-abi.h>

#include "cmd.h"
#include "common/udata.h"
#include "trace.h"

static const struct hca_pages_format erdma_wq_format = {
	.sizes = ERDMA_QP_PAGE_SIZES,
	.direct = ERDMA_INLINE_PAGES,
	.flat = ERDMA_QP_PAGES >> 1,
	.levels = 1,
};

static int erdma_qp_check(const struct erdma_dev *dev, const struct ib_qp_init_attr *attr)
{
	const struct ib_qp_cap *cap = &attr->cap;

	if (attr->create_flags || attr->srq || !attr->send_cq || !attr->recv_cq)
		return -EOPNOTSUPP;
	if (!cap->max_send_wr || cap->max_send_wr > ERDMA_MAX_SEND_WR ||
	    !cap->max_recv_wr || cap->max_recv_wr > dev->caps.max_recv_wr)
		return -EINVAL;
	if (cap->max_send_sge > ERDMA_MAX_SEND_SGE || cap->max_recv_sge > ERDMA_MAX_RECV_SGE ||
	    cap->max_inline_data > ERDMA_MAX_INLINE)
		return -EINVAL;
	return 0;
}

static int erdma_wq_pin(struct erdma_dev *dev, struct hca_pages *pages,
			struct erdma_ring_params *ring, u64 addr, dma_addr_t record)
{
	ring->pages = pages;
	ring->addr = addr;
	ring->record = record;
	return hca_pages_pin(pages, &dev->ibdev, &erdma_wq_format, addr,
			     ring->depth * ERDMA_BLOCK_SIZE, addr, 0);
}

static int erdma_qp_init_user(struct erdma_dev *dev, struct erdma_qp *qp,
			      struct erdma_qp_params *params, struct ib_udata *udata)
{
	struct erdma_ring_params *sq = &params->ring[ERDMA_QUEUE_SEND];
	struct erdma_ring_params *rq = &params->ring[ERDMA_QUEUE_RECV];
	struct erdma_uresp_create_qp resp = {
		.qp_id = params->qpn,
		.num_sqe = sq->depth,
		.num_rqe = rq->depth,
		.rq_offset = ALIGN(sq->depth * ERDMA_BLOCK_SIZE, ERDMA_PAGE_SIZE),
	};
	struct erdma_ureq_create_qp req;
	int err;

	err = hca_udata_read(udata, &req, rsvd0);
	if (err)
		return err;
	if (req.rsvd0)
		return -EOPNOTSUPP;
	if (req.qbuf_len < resp.rq_offset + rq->depth * ERDMA_BLOCK_SIZE ||
	    !IS_ALIGNED(req.qbuf_va, ERDMA_PAGE_SIZE))
		return -EINVAL;

	err = erdma_record_pin(qp->context, &qp->user.record, req.db_record_va,
			       2 * ERDMA_RECORD_SIZE);
	if (err)
		return err;

	err = erdma_wq_pin(dev, &qp->user.sq, sq, req.qbuf_va, qp->user.record.dma) ?:
	      erdma_wq_pin(dev, &qp->user.rq, rq, req.qbuf_va + resp.rq_offset,
			   qp->user.record.dma + ERDMA_RECORD_SIZE);
	if (err)
		return err;

	params->db = dev->caps.private_db ? &qp->context->db : NULL;
	return hca_udata_write(udata, &resp);
}

static int erdma_wq_alloc(struct erdma_dev *dev, struct erdma_qp *qp, struct erdma_wq *wq,
			  struct erdma_qp_params *params, enum erdma_cqe_queue queue)
{
	bool send = queue == ERDMA_QUEUE_SEND;
	u32 depth = params->ring[queue].depth;

	wq->ibqp = &qp->ibqp;
	wq->key = erdma_wq_key(params->qpn, queue);
	wq->datagram = params->type == ERDMA_QP_UD;
	wq->signal_all = qp->signal_all;
	params->ring[queue].queue = &wq->queue;

	wq->slots = kvmalloc_array(depth, sizeof(*wq->slots), GFP_KERNEL);
	if (!wq->slots)
		return -ENOMEM;

	return erdma_queue_alloc(dev, &wq->queue, depth, ERDMA_BLOCK_SIZE,
				 send ? ERDMA_KERNEL_SQ_DB : ERDMA_SHARED_RQ_DB) ?:
	       erdma_cq_attach(to_erdma_cq(send ? qp->ibqp.send_cq : qp->ibqp.recv_cq), wq);
}

static void erdma_wq_free(struct erdma_dev *dev, struct erdma_wq *wq, struct ib_cq *ibcq)
{
	if (!wq->slots)
		return;

	erdma_cq_detach(to_erdma_cq(ibcq), wq);
	erdma_queue_free(dev, &wq->queue);
	kvfree(wq->slots);
}

static int erdma_qp_init_kernel(struct erdma_dev *dev, struct erdma_qp *qp,
				struct erdma_qp_params *params)
{
	spin_lock_init(&qp->kernel.sq.lock);
	spin_lock_init(&qp->kernel.rq.lock);
	qp->kernel.opcodes = erdma_send_opcodes(&dev->caps, params->type == ERDMA_QP_UD);
	qp->kernel.header = FIELD_PREP(ERDMA_SQE_QPN, params->qpn) |
			    (qp->signal_all ? ERDMA_SQE_SIGNALLED : 0);

	return erdma_flush_init(qp) ?:
	       erdma_wq_alloc(dev, qp, &qp->kernel.sq, params, ERDMA_QUEUE_SEND) ?:
	       erdma_wq_alloc(dev, qp, &qp->kernel.rq, params, ERDMA_QUEUE_RECV);
}

static void erdma_qp_free(struct erdma_dev *dev, struct erdma_qp *qp)
{
	if (qp->context) {
		hca_pages_unpin(&qp->user.rq);
		hca_pages_unpin(&qp->user.sq);
		erdma_record_unpin(qp->context, &qp->user.record);
	} else {
		erdma_wq_free(dev, &qp->kernel.rq, qp->ibqp.recv_cq);
		erdma_wq_free(dev, &qp->kernel.sq, qp->ibqp.send_cq);
	}
	hca_table_release(&dev->qps, &qp->entry);
}

/* The transport has checked the QP's type, and set the state that it starts in. */
int erdma_qp_create(struct erdma_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);
	struct erdma_qp_params params = {};
	int err = erdma_qp_check(dev, attr);

	if (err)
		return err;

	mutex_init(&qp->lock);
	qp->context = erdma_udata_context(udata);
	qp->signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->cap = attr->cap;
	qp->cap.max_send_wr = roundup_pow_of_two(attr->cap.max_send_wr);
	qp->cap.max_recv_wr = roundup_pow_of_two(attr->cap.max_recv_wr);
	qp->cap.max_inline_data = ERDMA_MAX_INLINE;

	err = attr->qp_type == IB_QPT_GSI ?
	      hca_table_reserve_id(&dev->qps, &qp->entry, ERDMA_GSI_QPN) :
	      hca_table_reserve(&dev->qps, &qp->entry);
	if (err)
		return err;
	qp->ibqp.qp_num = qp->entry.id;

	params.qpn = qp->entry.id;
	params.pd = to_erdma_pd(qp->ibqp.pd)->number;
	params.type = attr->qp_type == IB_QPT_RC ? ERDMA_QP_RC : ERDMA_QP_UD;
	params.cqn[ERDMA_QUEUE_SEND] = to_erdma_cq(attr->send_cq)->entry.id;
	params.cqn[ERDMA_QUEUE_RECV] = to_erdma_cq(attr->recv_cq)->entry.id;
	params.ring[ERDMA_QUEUE_SEND].depth = qp->cap.max_send_wr * ERDMA_SQE_MAX_BLOCKS;
	params.ring[ERDMA_QUEUE_RECV].depth = qp->cap.max_recv_wr;

	err = qp->context ? erdma_qp_init_user(dev, qp, &params, udata) :
			    erdma_qp_init_kernel(dev, qp, &params);
	if (!err)
		err = erdma_cmd_create_qp(dev, &params, &qp->cookie);
	if (err) {
		erdma_flush_exit(qp);
		erdma_qp_free(dev, qp);
		return err;
	}

	hca_table_publish(&qp->entry);
	return 0;
}

/* The transport has put the QP into the error state, if the device would have it. */
void erdma_qp_destroy(struct erdma_qp *qp)
{
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);

	hca_table_withdraw(&dev->qps, &qp->entry);
	erdma_flush_exit(qp);
	erdma_cmd_destroy_qp(dev, qp->ibqp.qp_num);
	erdma_qp_free(dev, qp);
}

/* Clears both structs, and fills in what is the same on every transport. */
void erdma_qp_query(struct erdma_qp *qp, struct ib_qp_attr *attr, struct ib_qp_init_attr *init)
{
	struct ib_qp *ibqp = &qp->ibqp;

	*attr = (struct ib_qp_attr) {
		.cap = qp->cap,
		.port_num = ERDMA_PORT,
		.path_mtu = ib_mtu_int_to_enum(READ_ONCE(to_erdma_dev(ibqp->device)->netdev->mtu)),
		/* The device checks rights on regions alone. */
		.qp_access_flags = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ |
				   IB_ACCESS_REMOTE_WRITE,
	};
	*init = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = ERDMA_PORT,
	};
}

void erdma_qp_set_state(struct erdma_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);
	trace_erdma_qp_state(to_erdma_dev(qp->ibqp.device), qp->ibqp.qp_num, qp->state, state);
	WRITE_ONCE(qp->state, state);
}
