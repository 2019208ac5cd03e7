// SPDX-License-Identifier: GPL-2.0-only
/* Creating, resizing and destroying completion queues, and calling their handlers. */

#include <rdma/ib_umem.h>

#include "common/udata.h"
#include "verbs.h"

#define IRDMA_CQ_MIN_SLOTS 4

static u32 irdma_cq_threshold(u32 slots)
{
	return min_t(u32, slots / 2, FIELD_MAX(IRDMA_CQ_THRESHOLD));
}

/* A provider asks for the slots of its ring, not for completions. */
static struct irdma_buffer *irdma_cq_take_ring(struct irdma_cq *cq, u64 address, u32 slots,
					       struct irdma_cq_desc *desc)
{
	struct irdma_dev *dev = to_irdma_dev(cq->ibcq.device);
	struct irdma_buffer *ring;
	size_t bytes;

	slots = max_t(u32, slots, IRDMA_CQ_MIN_SLOTS);
	if (slots % dev->limits->slots_per_cqe || slots > dev->limits->max_cqes)
		return NULL;

	ring = irdma_buffer_take(cq->context, address, IRDMA_MEMREG_TYPE_CQ);
	bytes = slots * sizeof(struct irdma_cqe);
	if (!ring || bytes > ring->pages.umem->length ||
	    bytes > ring->layout.cq_pages * IRDMA_PAGE_SIZE) {
		irdma_buffer_put(ring);
		return NULL;
	}

	desc->entries = slots;
	desc->ring = ring->pages.span;
	/* Only a shadow area behind it can have got a ring of one page a list. */
	if (ring->layout.cq_pages == 1)
		desc->ring = (struct irdma_span) {
			.layout = IRDMA_CONTIGUOUS,
			.start = irdma_buffer_page(ring, 0),
		};
	return ring;
}

/* Fails too if there is no ring. */
static bool irdma_cq_take_shadow(struct irdma_cq *cq, u64 address)
{
	const struct irdma_buffer *ring = cq->user.ring;

	switch (to_irdma_dev(cq->ibcq.device)->gen) {
	case IRDMA_GEN1:
		if (ring)
			cq->desc.shadow = irdma_buffer_page(ring, ring->layout.cq_pages);
		break;
	case IRDMA_GEN2:
		cq->user.shadow = irdma_buffer_take(cq->context, address, IRDMA_MEMREG_TYPE_CQ);
		if (!cq->user.shadow)
			return false;
		cq->desc.shadow = irdma_buffer_page(cq->user.shadow, 0);
		break;
	}
	return ring;
}

static int irdma_cq_init_user(struct irdma_cq *cq, u32 slots, struct ib_udata *udata)
{
	struct irdma_create_cq_resp resp = { .cq_id = cq->desc.id };
	struct irdma_create_cq_req req;
	int err;

	mutex_init(&cq->user.lock);
	if (udata->outlen < sizeof(resp))
		return -EINVAL;
	err = hca_udata_read(udata, &req, user_shadow_area);
	if (err)
		return err;

	cq->user.ring = irdma_cq_take_ring(cq, req.user_cq_buf, slots, &cq->desc);
	if (!irdma_cq_take_shadow(cq, req.user_shadow_area))
		return -EINVAL;

	cq->ibcq.cqe = cq->desc.entries;
	resp.cq_size = cq->desc.entries;
	return hca_udata_write(udata, &resp);
}

static void irdma_cq_call(struct irdma_cq *cq)
{
	struct ib_cq *ibcq = &cq->ibcq;
	unsigned long flags;

	spin_lock_irqsave(&cq->handler_lock, flags);
	WRITE_ONCE(cq->armed, 0);
	ibcq->comp_handler(ibcq, ibcq->cq_context);
	spin_unlock_irqrestore(&cq->handler_lock, flags);
}

static void irdma_cq_nudge(struct work_struct *work)
{
	struct irdma_cq *cq = container_of(work, struct irdma_cq, nudge);

	if (cq->ibcq.comp_handler && READ_ONCE(cq->armed))
		irdma_cq_call(cq);
}

void irdma_cq_completed(struct hca_entry *entry)
{
	struct irdma_cq *cq = container_of(entry, struct irdma_cq, entry);

	/* The handler of a CQ that is only ever polled does not expect to be called. */
	if (cq->ibcq.comp_handler && (cq->context || READ_ONCE(cq->wants_events)))
		irdma_cq_call(cq);
}

void irdma_cq_failed(struct hca_entry *entry)
{
	struct ib_cq *ibcq = &container_of(entry, struct irdma_cq, entry)->ibcq;
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

/* The slots of a kernel CQ's ring. */
static u32 irdma_cq_slots(const struct irdma_dev *dev, u32 completions)
{
	u32 slots = round_up((completions + 2) * dev->limits->slots_per_cqe, 2);

	/* No kernel driver is known to give the device a ring of exactly one page. */
	return slots * sizeof(struct irdma_cqe) == IRDMA_PAGE_SIZE ? slots + 2 : slots;
}

static int irdma_cq_init_kernel(struct irdma_dev *dev, struct irdma_cq *cq, u32 completions)
{
	u32 slots = irdma_cq_slots(dev, completions);
	u32 size = ALIGN(slots * sizeof(struct irdma_cqe), IRDMA_RING_ALIGN);
	int err;

	spin_lock_init(&cq->lock);
	INIT_WORK(&cq->nudge, irdma_cq_nudge);
	INIT_LIST_HEAD(&cq->flushing);
	xa_init(&cq->queues);
	if (slots > dev->limits->max_cqes)
		return -EINVAL;

	err = irdma_dma_alloc(dev, &cq->memory, size + sizeof(*cq->shadow));
	if (err)
		return err;

	cq->doorbell = dev->regs + dev->reg->cq_arm;
	cq->shadow = cq->memory.entries + size;
	cq->valid = IRDMA_VALID;
	cq->desc.entries = slots;
	cq->desc.ring = (struct irdma_span) { IRDMA_CONTIGUOUS, cq->memory.dma };
	cq->desc.shadow = cq->memory.dma + size;
	cq->ibcq.cqe = completions;
	return 0;
}

static void irdma_cq_free(struct irdma_dev *dev, struct irdma_cq *cq)
{
	if (cq->context) {
		irdma_buffer_put(cq->user.shadow);
		irdma_buffer_put(cq->user.ring);
	} else {
		cancel_work_sync(&cq->nudge);
		irdma_dma_free(dev, &cq->memory);
		xa_destroy(&cq->queues);
	}
	hca_table_release(&dev->cqs, &cq->entry);
}

int irdma_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		    struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct irdma_dev *dev = to_irdma_dev(ibcq->device);
	struct irdma_cq *cq = to_irdma_cq(ibcq);
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > dev->limits->max_cqes || attr->comp_vector >= dev->caps.ceqs)
		return -EINVAL;

	err = irdma_demand(dev) ?:
	      irdma_check_number(dev, hca_table_reserve(&dev->cqs, &cq->entry), "CQs");
	if (err)
		return err;

	spin_lock_init(&cq->handler_lock);
	cq->context = irdma_udata_context(udata);
	cq->desc.id = cq->entry.id;
	cq->desc.ceq = attr->comp_vector;
	err = cq->context ? irdma_cq_init_user(cq, attr->cqe, udata) :
			    irdma_cq_init_kernel(dev, cq, attr->cqe);
	if (!err) {
		cq->desc.threshold = irdma_cq_threshold(cq->desc.entries);
		err = irdma_cmd_create_cq(dev, &cq->desc);
	}
	if (err) {
		irdma_cq_free(dev, cq);
		return err;
	}

	hca_table_publish(&cq->entry);
	return 0;
}

/* The provider goes on to drain the old ring, which its registration keeps pinned. */
int irdma_resize_cq(struct ib_cq *ibcq, unsigned int entries, struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibcq->device);
	struct irdma_cq *cq = to_irdma_cq(ibcq);
	struct irdma_resize_cq_req req;
	struct irdma_buffer *ring;
	struct irdma_cq_desc desc;
	int err;

	switch (dev->gen) {
	case IRDMA_GEN1:
		return -EOPNOTSUPP;
	case IRDMA_GEN2:
		break;
	}
	if (!udata)
		return -EOPNOTSUPP;
	err = hca_udata_read(udata, &req, user_cq_buffer) ?: __hca_udata_write(udata, NULL, 0);
	if (err)
		return err;

	guard(mutex)(&cq->user.lock);
	desc = cq->desc;
	ring = irdma_cq_take_ring(cq, req.user_cq_buffer, entries, &desc);
	if (!ring)
		return -EINVAL;

	err = irdma_cmd_resize_cq(dev, &desc);
	if (!err) {
		swap(cq->user.ring, ring);
		cq->desc = desc;
		ibcq->cqe = desc.entries - 1;
	}
	irdma_buffer_put(ring);
	return err;
}

int irdma_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibcq->device);
	struct irdma_cq *cq = to_irdma_cq(ibcq);

	hca_table_withdraw(&dev->cqs, &cq->entry);
	irdma_cmd_destroy_cq(dev, &cq->desc);
	irdma_cq_free(dev, cq);
	return 0;
}
