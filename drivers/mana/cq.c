// SPDX-License-Identifier: GPL-2.0-only
/* Creating and destroying completion queues, and calling their handlers. */

#include <rdma/mana-abi.h>

#include "common/udata.h"
#include "verbs.h"

#define MANA_IB_MIN_CQE (MANA_HW_PAGE_SIZE / sizeof(struct mana_hw_cqe))

/* The device has given the CQ this id. */
int mana_ib_cq_listen(struct mana_ib_cq *cq, u32 id)
{
	struct mana_ib_dev *dev = to_mana_dev(cq->ibcq.device);
	int err = hca_table_reserve_id(&dev->cqs, &cq->entry, id);

	if (err)
		return err == -EBUSY ? -EPROTO : err;

	err = mana_ib_parent_route_cq(dev, id);
	if (err)
		hca_table_release(&dev->cqs, &cq->entry);
	else
		hca_table_publish(&cq->entry);
	return err;
}

/* Comes before the command that frees the id, which may be reused at once. */
void mana_ib_cq_unlisten(struct mana_ib_cq *cq)
{
	struct mana_ib_dev *dev = to_mana_dev(cq->ibcq.device);

	hca_table_withdraw(&dev->cqs, &cq->entry);
	hca_table_release(&dev->cqs, &cq->entry);
}

/* Delivers a completion event: the device's, or one for a flush. */
void mana_ib_cq_notify(struct mana_ib_cq *cq)
{
	struct ib_cq *ibcq = &cq->ibcq;
	unsigned long flags;

	/* A new CQ is armed in the device, though its consumer may only ever poll. */
	if (!ibcq->comp_handler || (cq->kernel && !xchg(&cq->armed, false)))
		return;

	spin_lock_irqsave(&cq->handler_lock, flags);
	ibcq->comp_handler(ibcq, ibcq->cq_context);
	spin_unlock_irqrestore(&cq->handler_lock, flags);
}

void mana_ib_cq_event(struct mana_ib_dev *dev, u32 id)
{
	struct hca_entry *entry = hca_table_get(&dev->cqs, id);

	if (!entry)
		return;
	mana_ib_cq_notify(container_of(entry, struct mana_ib_cq, entry));
	hca_table_put(entry);
}

static void mana_ib_cq_stop(struct mana_ib_dev *dev, struct mana_ib_cq *cq)
{
	mana_ib_buffer_take_back(&cq->buffer, mana_ib_cmd_destroy_cq(dev, cq->handle));
}

static int mana_ib_cq_start(struct mana_ib_dev *dev, struct mana_ib_cq *cq, u32 doorbell_page)
{
	int err;
	u32 id;

	err = mana_ib_buffer_describe(dev, &cq->buffer, 0) ?:
	      mana_ib_cmd_create_cq(dev, cq->buffer.region,
				    mana_ib_parent_completion_eq(dev, cq->vector), doorbell_page,
				    &cq->handle, &id);
	if (err)
		return err;

	mana_ib_buffer_hand_over(&cq->buffer);
	err = mana_ib_cq_listen(cq, id);
	if (err)
		mana_ib_cq_stop(dev, cq);
	return err;
}

static int mana_ib_create_user_cq(struct mana_ib_dev *dev, struct mana_ib_cq *cq, u32 depth,
				  struct ib_udata *udata)
{
	struct mana_ib_create_cq_resp resp = { .cqid = U32_MAX };
	struct mana_ib_create_cq req;
	int err;

	err = hca_udata_read(udata, &req, buf_addr);
	if (err)
		return err;
	if (req.comp_mask & ~MANA_IB_CREATE_RNIC_CQ || req.reserved0 || req.reserved1)
		return -EOPNOTSUPP;

	cq->raw = !dev->parent.roce || (dev->parent.raw && !req.comp_mask);
	/* The provider has sized the ring, and the device takes that as it is. */
	if (cq->raw ? depth > dev->caps.wrs : depth < MANA_IB_MIN_CQE || !is_power_of_2(depth))
		return -EINVAL;

	cq->ibcq.cqe = depth;
	err = mana_ib_buffer_pin(dev, &cq->buffer, req.buf_addr,
				 depth * sizeof(struct mana_hw_cqe));
	if (err)
		return err;
	if (cq->raw)
		return hca_udata_write(udata, &resp);

	err = mana_ib_cq_start(dev, cq, mana_ib_udata_context(udata)->doorbell_page);
	if (err)
		return err;

	resp.cqid = cq->entry.id;
	err = hca_udata_write(udata, &resp);
	if (err) {
		mana_ib_cq_unlisten(cq);
		mana_ib_cq_stop(dev, cq);
	}
	return err;
}

static int mana_ib_create_kernel_cq(struct mana_ib_dev *dev, struct mana_ib_cq *cq, u32 depth)
{
	if (!dev->parent.roce)
		return -EOPNOTSUPP;

	depth = roundup_pow_of_two(max_t(u32, depth, MANA_IB_MIN_CQE));
	cq->ibcq.cqe = depth;
	cq->kernel = true;
	spin_lock_init(&cq->lock);
	cq->doorbell = dev->parent.doorbells + MANA_HW_DB_CQ;
	cq->head = depth;
	cq->rung_at = depth;
	cq->lap_shift = ilog2(depth);
	xa_init(&cq->queues);
	cq->last_source = MANA_IB_NO_SOURCE;
	INIT_LIST_HEAD(&cq->flushing);

	return hca_ring_alloc(&cq->buffer.ring, dev->parent.dev, depth,
			      sizeof(struct mana_hw_cqe)) ?:
	       mana_ib_cq_start(dev, cq, dev->parent.doorbell_page);
}

int mana_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		      struct uverbs_attr_bundle *attrs)
{
	struct mana_ib_dev *dev = to_mana_dev(ibcq->device);
	struct mana_ib_cq *cq = to_mana_cq(ibcq);
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > MANA_IB_MAX_CQE)
		return -EINVAL;

	spin_lock_init(&cq->handler_lock);
	/* Some kernel clients pass a CPU's number. */
	cq->vector = attr->comp_vector % dev->parent.vectors;
	err = attrs ? mana_ib_create_user_cq(dev, cq, attr->cqe, &attrs->driver_udata) :
		      mana_ib_create_kernel_cq(dev, cq, attr->cqe);
	if (err)
		mana_ib_buffer_free(dev, &cq->buffer);
	return err;
}

int mana_ib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(ibcq->device);
	struct mana_ib_cq *cq = to_mana_cq(ibcq);

	if (!cq->raw) {
		mana_ib_cq_unlisten(cq);
		mana_ib_cq_stop(dev, cq);
	}
	if (cq->kernel)
		xa_destroy(&cq->queues);
	mana_ib_buffer_free(dev, &cq->buffer);
	return 0;
}
