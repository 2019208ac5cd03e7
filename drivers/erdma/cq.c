// SPDX-License-Identifier: GPL-2.0-only
/* Creating and destroying completion queues, and calling their handlers. */

#include <rdma/erdma-abi.h>

#include "cmd.h"
#include "common/udata.h"

static const struct hca_pages_format erdma_cq_format = {
	.sizes = ERDMA_CQ_PAGE_SIZES,
	.direct = 1,
	.flat = ERDMA_CQ_PAGES >> 16,
	.levels = 1,
};

static int erdma_cq_init_user(struct erdma_dev *dev, struct erdma_cq *cq,
			      struct erdma_cq_params *params, struct ib_udata *udata)
{
	struct erdma_uresp_create_cq resp = { .cq_id = params->cqn, .num_cqe = params->ring.depth };
	size_t size = params->ring.depth * sizeof(struct erdma_cqe);
	struct erdma_ureq_create_cq req;
	int err;

	err = hca_udata_read(udata, &req, rsvd0);
	if (err)
		return err;
	if (req.rsvd0)
		return -EOPNOTSUPP;
	if (req.qbuf_len < size || !IS_ALIGNED(req.qbuf_va, sizeof(struct erdma_cqe)))
		return -EINVAL;

	err = hca_pages_pin(&cq->user.pages, &dev->ibdev, &erdma_cq_format, req.qbuf_va, size,
			    req.qbuf_va, IB_ACCESS_LOCAL_WRITE) ?:
	      erdma_record_pin(cq->context, &cq->user.record, req.db_record_va, ERDMA_RECORD_SIZE);
	if (err)
		return err;

	params->ring.pages = &cq->user.pages;
	params->ring.addr = req.qbuf_va;
	params->ring.record = cq->user.record.dma;
	params->db = dev->caps.private_db ? &cq->context->db : NULL;
	return hca_udata_write(udata, &resp);
}

static int erdma_cq_init_kernel(struct erdma_dev *dev, struct erdma_cq *cq,
				struct erdma_cq_params *params)
{
	spin_lock_init(&cq->lock);
	xa_init_flags(&cq->queues, XA_FLAGS_LOCK_IRQ);
	params->ring.queue = &cq->queue;
	return erdma_queue_alloc(dev, &cq->queue, params->ring.depth, sizeof(struct erdma_cqe),
				 ERDMA_SHARED_CQ_DB);
}

static void erdma_cq_free(struct erdma_dev *dev, struct erdma_cq *cq)
{
	if (cq->context) {
		erdma_record_unpin(cq->context, &cq->user.record);
		hca_pages_unpin(&cq->user.pages);
	} else {
		erdma_queue_free(dev, &cq->queue);
		xa_destroy(&cq->queues);
	}
	hca_table_release(&dev->cqs, &cq->entry);
}

int erdma_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct erdma_dev *dev = to_erdma_dev(ibcq->device);
	struct erdma_cq *cq = to_erdma_cq(ibcq);
	struct erdma_cq_params params = {};
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > dev->caps.max_cqe || attr->comp_vector >= dev->ceq_count)
		return -EINVAL;

	cq->context = erdma_udata_context(udata);
	spin_lock_init(&cq->handler_lock);
	err = hca_table_reserve(&dev->cqs, &cq->entry);
	if (err)
		return err;

	params.cqn = cq->entry.id;
	params.eqn = dev->ceqs[attr->comp_vector].number;
	params.ring.depth = roundup_pow_of_two(attr->cqe);
	err = cq->context ? erdma_cq_init_user(dev, cq, &params, udata) :
			    erdma_cq_init_kernel(dev, cq, &params);
	if (!err)
		err = erdma_cmd_create_cq(dev, &params);
	if (err) {
		erdma_cq_free(dev, cq);
		return err;
	}

	ibcq->cqe = params.ring.depth;
	hca_table_publish(&cq->entry);
	return 0;
}

int erdma_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct erdma_dev *dev = to_erdma_dev(ibcq->device);
	struct erdma_cq *cq = to_erdma_cq(ibcq);

	hca_table_withdraw(&dev->cqs, &cq->entry);
	erdma_cmd_destroy_cq(dev, cq->entry.id);
	erdma_cq_free(dev, cq);
	return 0;
}

/* Delivers a completion event: the device's, or one that stands in for it. */
void erdma_cq_notify(struct erdma_cq *cq)
{
	struct ib_cq *ibcq = &cq->ibcq;
	unsigned long flags;

	/* The handler of a CQ that is only ever polled does not expect to be called. */
	if (!ibcq->comp_handler || (!cq->context && !READ_ONCE(cq->wants_events)))
		return;

	spin_lock_irqsave(&cq->handler_lock, flags);
	WRITE_ONCE(cq->armed, false);
	WRITE_ONCE(cq->events, cq->events + 1);
	ibcq->comp_handler(ibcq, ibcq->cq_context);
	spin_unlock_irqrestore(&cq->handler_lock, flags);
}
