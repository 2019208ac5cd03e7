// SPDX-License-Identifier: GPL-2.0-only
/* What every transport does with a QP: its number, its sizes and its memory. */

#include "common/udata.h"
#include "trace.h"
#include "verbs.h"

/* The context is first, so both are aligned. */
struct irdma_qp_host {
	struct irdma_qp_context context;
	struct irdma_qp_shadow shadow;
};

static_assert(sizeof(struct irdma_qp_host) <= IRDMA_QP_HOST_EXTRA);

static int irdma_qp_check(const struct irdma_dev *dev, const struct ib_qp_init_attr *attr)
{
	const struct irdma_limits *limits = dev->limits;
	const struct ib_qp_cap *cap = &attr->cap;

	if (attr->create_flags || attr->srq || !attr->send_cq || !attr->recv_cq)
		return -EOPNOTSUPP;
	if (cap->max_send_wr > limits->sq_quanta || cap->max_recv_wr > limits->rq_quanta)
		return -EINVAL;
	if (cap->max_send_sge > limits->sges || cap->max_recv_sge > limits->sges ||
	    cap->max_inline_data > limits->inline_size)
		return -EINVAL;
	return 0;
}

/* Part of the ABI: a provider lays out its rings by the same rules. */
static void irdma_qp_choose_shifts(const struct irdma_dev *dev, struct irdma_qp *qp)
{
	const struct ib_qp_cap *cap = &qp->cap;
	u32 inlined = irdma_inline_quanta(dev->gen, cap->max_inline_data);

	switch (dev->gen) {
	case IRDMA_GEN1:
		qp->sq.shift = order_base_2(max(irdma_fragment_quanta(cap->max_send_sge), inlined));
		qp->rq.shift = IRDMA_GEN1_RQE_SHIFT;
		break;
	case IRDMA_GEN2:
		/* A send has a fragment to spare, for immediate data. */
		qp->sq.shift = order_base_2(max(irdma_fragment_quanta(cap->max_send_sge + 1),
						inlined));
		qp->rq.shift = order_base_2(irdma_fragment_quanta(cap->max_recv_sge));
		break;
	}
}

/* Turns the @requests that were asked for into a ring, and into those that it holds. */
static int irdma_size_ring(const struct irdma_qp *qp, struct irdma_geometry *ring, u32 *requests,
			   u32 spare, u32 most)
{
	u32 least = to_irdma_dev(qp->ibqp.device)->limits->min_wq_size << ring->shift;

	/* An older provider has done this sum already, and sends the result. */
	ring->quanta = *requests << ring->shift;
	if (!qp->context || qp->context->raw_sizes)
		ring->quanta = max_t(u32, roundup_pow_of_two(ring->quanta + spare), least);

	if (!is_power_of_2(ring->quanta) || ring->quanta < max(least, spare) || ring->quanta > most)
		return -EINVAL;
	*requests = (ring->quanta - spare) >> ring->shift;
	return 0;
}

static int irdma_qp_size(struct irdma_dev *dev, struct irdma_qp *qp)
{
	const struct irdma_limits *limits = dev->limits;
	struct ib_qp_cap *cap = &qp->cap;

	irdma_qp_choose_shifts(dev, qp);
	return irdma_size_ring(qp, &qp->sq, &cap->max_send_wr, IRDMA_SQ_SPARE, limits->sq_quanta) ?:
	       irdma_size_ring(qp, &qp->rq, &cap->max_recv_wr, IRDMA_RQ_SPARE, limits->rq_quanta);
}

static bool irdma_ring_fits(const struct irdma_geometry *ring, u32 pages)
{
	return ring->quanta * IRDMA_QUANTUM <= pages * IRDMA_PAGE_SIZE;
}

static int irdma_qp_init_user(struct irdma_qp *qp, u32 abilities, struct ib_udata *udata)
{
	struct irdma_create_qp_resp resp = {
		.qp_id = qp->desc.id,
		.actual_sq_size = qp->sq.quanta >> qp->sq.shift,
		.actual_rq_size = qp->rq.quanta >> qp->rq.shift,
		.lsmm = !!qp->opening,
		.qp_caps = abilities,
	};
	const struct irdma_mem_reg_req *layout;
	struct irdma_create_qp_req req;
	int err;

	if (udata->outlen < sizeof(resp))
		return -EINVAL;
	err = hca_udata_read(udata, &req, user_compl_ctx);
	if (err)
		return err;

	qp->buffer = irdma_buffer_take(qp->context, req.user_wqe_bufs, IRDMA_MEMREG_TYPE_QP);
	if (!qp->buffer)
		return -EINVAL;
	layout = &qp->buffer->layout;
	if (!irdma_ring_fits(&qp->sq, layout->sq_pages) ||
	    !irdma_ring_fits(&qp->rq, layout->rq_pages))
		return -EINVAL;

	qp->cookie = req.user_compl_ctx;
	qp->desc.paged = qp->buffer->pages.span.layout != IRDMA_CONTIGUOUS;
	qp->desc.shadow = irdma_buffer_page(qp->buffer, layout->sq_pages + layout->rq_pages);
	qp->sq.start = qp->buffer->pages.span.start;
	qp->rq.start = qp->sq.start + layout->sq_pages * (qp->desc.paged ? 1 : IRDMA_PAGE_SIZE);
	return hca_udata_write(udata, &resp);
}

static void irdma_wq_init(struct irdma_qp *qp, struct irdma_wq *wq, struct ib_cq *ibcq, bool send)
{
	const struct irdma_geometry *ring = send ? &qp->sq : &qp->rq;

	INIT_LIST_HEAD(&wq->flushing);
	wq->capacity = send ? qp->cap.max_send_wr : qp->cap.max_recv_wr;
	wq->sges = send ? qp->cap.max_send_sge : qp->cap.max_recv_sge;
	wq->mask = (ring->quanta >> ring->shift) - 1;
	wq->shift = ring->shift;
	wq->datagram = qp->ibqp.qp_type != IB_QPT_RC;
	wq->opening = send ? qp->opening : 0;
	wq->position = wq->opening;
	wq->ibqp = &qp->ibqp;
	wq->cq = to_irdma_cq(ibcq);
	wq->key = irdma_wq_key(qp->cookie, send);
	wq->code = IRDMA_FLUSH_PLAIN;
}

static int irdma_wq_alloc(struct irdma_dev *dev, struct irdma_wq *wq, struct irdma_geometry *ring)
{
	int err;

	wq->slots = kvmalloc_array(wq->mask + 1, sizeof(*wq->slots), GFP_KERNEL);
	if (!wq->slots)
		return -ENOMEM;

	err = irdma_dma_alloc(dev, &wq->ring, ring->quanta * IRDMA_QUANTUM);
	if (err)
		return err;
	wq->ring.mask = ring->quanta - 1;
	ring->start = wq->ring.dma;
	return irdma_cq_attach(wq);
}

u64 irdma_new_cookie(const struct irdma_qp *qp)
{
	static atomic_t serial;

	return FIELD_PREP(IRDMA_COOKIE_SERIAL, (u32)atomic_inc_return(&serial)) | qp->desc.id;
}

static int irdma_qp_init_kernel(struct irdma_dev *dev, struct irdma_qp *qp, u32 abilities)
{
	qp->cookie = irdma_new_cookie(qp);
	qp->desc.shadow = qp->host.dma + offsetof(struct irdma_qp_host, shadow);
	qp->kernel.gen = dev->gen;
	qp->kernel.opcodes = irdma_send_opcodes(qp->ibqp.qp_type != IB_QPT_RC, abilities);
	qp->kernel.flags = qp->signal_all ? IB_SEND_SIGNALED : 0;
	qp->kernel.doorbell = dev->regs + dev->reg->sq_db;
	qp->kernel.rq.send_immediate = abilities & IRDMA_CAN_SEND_IMMEDIATE;

	spin_lock_init(&qp->kernel.sq.lock);
	spin_lock_init(&qp->kernel.rq.lock);
	irdma_wq_init(qp, &qp->kernel.sq, qp->ibqp.send_cq, true);
	irdma_wq_init(qp, &qp->kernel.rq, qp->ibqp.recv_cq, false);

	/* Before the device learns of the QP, which therefore cannot miss an abort. */
	mutex_lock(&dev->verbs->lock);
	list_add(&qp->kernel.link, &dev->verbs->kernel_qps);
	if (qp->ibqp.qp_type == IB_QPT_GSI)
		dev->verbs->gsi = qp;
	mutex_unlock(&dev->verbs->lock);

	return irdma_wq_alloc(dev, &qp->kernel.sq, &qp->sq) ?:
	       irdma_wq_alloc(dev, &qp->kernel.rq, &qp->rq);
}

static int irdma_qp_number(struct irdma_dev *dev, struct irdma_qp *qp)
{
	if (qp->ibqp.qp_type == IB_QPT_GSI)
		return hca_table_reserve_id(&dev->qps, &qp->entry, IRDMA_GSI_QPN);
	return irdma_check_number(dev, hca_table_reserve(&dev->qps, &qp->entry), "QPs");
}

/*
 * Does all but tell the device. The transport has checked the QP's type and set up
 * its fault_work. It goes on to publish the QP, or to isolate and free it.
 */
int irdma_qp_prepare(struct irdma_qp *qp, struct ib_qp_init_attr *attr, u32 abilities,
		     struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(qp->ibqp.device);
	int err;

	mutex_init(&qp->lock);
	spin_lock_init(&qp->fault_lock);
	init_completion(&qp->drained);
	qp->context = irdma_udata_context(udata);
	qp->signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->cap = attr->cap;

	err = irdma_qp_check(dev, attr) ?: irdma_qp_size(dev, qp) ?: irdma_demand(dev) ?:
	      irdma_qp_number(dev, qp);
	if (err)
		return err;
	qp->ibqp.qp_num = qp->entry.id;
	qp->desc.id = qp->entry.id;

	err = irdma_dma_alloc(dev, &qp->host, IRDMA_QP_HOST_EXTRA + qp->host_extra);
	qp->desc.context = qp->host.dma;
	if (!err)
		err = qp->context ? irdma_qp_init_user(qp, abilities, udata) :
				    irdma_qp_init_kernel(dev, qp, abilities);
	if (err) {
		irdma_qp_isolate(qp);
		irdma_qp_free(qp);
		return err;
	}

	attr->cap = qp->cap;
	return 0;
}

/* For a QP that is not published. After this, only the caller acts on it. */
void irdma_qp_isolate(struct irdma_qp *qp)
{
	struct irdma_verbs *verbs = to_irdma_dev(qp->ibqp.device)->verbs;

	if (qp->kernel.sq.cq) {
		mutex_lock(&verbs->lock);
		list_del(&qp->kernel.link);
		if (verbs->gsi == qp)
			verbs->gsi = NULL;
		mutex_unlock(&verbs->lock);

		/* A poller can find a fault, and the handler of one tells the pollers. */
		spin_lock_irq(&qp->fault_lock);
		qp->faulted = true;
		spin_unlock_irq(&qp->fault_lock);
	}
	cancel_work_sync(&qp->fault_work);

	if (qp->kernel.sq.cq) {
		irdma_cq_detach(&qp->kernel.sq);
		irdma_cq_detach(&qp->kernel.rq);
	}
}

/* For an isolated QP that the device does not hold. */
void irdma_qp_free(struct irdma_qp *qp)
{
	struct irdma_dev *dev = to_irdma_dev(qp->ibqp.device);

	irdma_buffer_put(qp->buffer);
	irdma_dma_free(dev, &qp->kernel.rq.ring);
	irdma_dma_free(dev, &qp->kernel.sq.ring);
	kvfree(qp->kernel.rq.slots);
	kvfree(qp->kernel.sq.slots);
	irdma_dma_free(dev, &qp->host);
	hca_table_release(&dev->qps, &qp->entry);
}

/* Clears both structs, and fills in what is the same on every transport. */
void irdma_qp_query(struct irdma_qp *qp, struct ib_qp_attr *attr, struct ib_qp_init_attr *init)
{
	struct ib_qp *ibqp = &qp->ibqp;

	lockdep_assert_held(&qp->lock);
	*attr = (struct ib_qp_attr) {
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.cap = qp->cap,
		.port_num = IRDMA_PORT,
		/* No device is known to have run with less, so regions alone limit a peer. */
		.qp_access_flags = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ |
				   IB_ACCESS_REMOTE_WRITE,
	};
	*init = (struct ib_qp_init_attr) {
		.event_handler = ibqp->event_handler,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = IRDMA_PORT,
	};
}

enum irdma_ird_code irdma_ird_code(u32 reads)
{
	if (reads > 64)
		return IRDMA_IRD_128;
	if (reads > 32)
		return IRDMA_IRD_64;
	if (reads > 8)
		return IRDMA_IRD_32;
	return reads > 2 ? IRDMA_IRD_8 : IRDMA_IRD_2;
}

/* Only a provider that asks for a flush sends a request. Without one, both queues are meant. */
int irdma_qp_read_request(struct irdma_modify_qp_req *req, struct ib_udata *udata)
{
	int err;

	*req = (struct irdma_modify_qp_req) { .sq_flush = true, .rq_flush = true };
	if (!udata || !udata->inlen)
		return hca_udata_none(udata);

	err = hca_udata_read(udata, req, rsvd);
	if (err)
		return err;
	if (memchr_inv(req->rsvd, 0, sizeof(req->rsvd)))
		return -EOPNOTSUPP;
	return __hca_udata_write(udata, NULL, 0);
}

void irdma_qp_set_state(struct irdma_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);
	trace_irdma_qp_state(to_irdma_dev(qp->ibqp.device), qp->desc.id, qp->state, state);
	qp->state = state;
}

void irdma_qp_report(struct irdma_qp *qp, enum ib_event_type type)
{
	struct ib_qp *ibqp = &qp->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}
