// SPDX-License-Identifier: GPL-2.0-only
/* The only file that looks into the Ethernet driver. */

#include <linux/pci.h>

#include "common/quarantine.h"
#include "compat/mana.h"
#include "mana_ib.h"

static struct mana_hw_device mana_ib_device_id(const struct gdma_dev *gd)
{
	return (struct mana_hw_device) {
		.type = cpu_to_le16(gd->dev_id.type),
		.instance = cpu_to_le16(gd->dev_id.instance),
	};
}

int mana_ib_parent_attach(struct mana_ib_dev *dev, struct auxiliary_device *adev)
{
	struct gdma_dev *gd = container_of(adev, struct mana_adev, adev)->mdev;
	struct mana_ib_parent *parent = &dev->parent;
	struct gdma_context *gc = gd->gdma_context;
	struct hw_channel_context *channel = gc->hwc.driver_data;
	struct mana_context *ethernet = gc->mana.driver_data;

	if (!ethernet || !ethernet->num_ports)
		return -ENODEV;

	parent->gc = gc;
	parent->dev = gc->dev;
	parent->raw = gd == &gc->mana;
	parent->huge_pages = hca_mana_device_caps(gc) & MANA_HW_CAP_HUGE_PAGES;
	parent->ports = ethernet->num_ports;
	parent->vectors = gc->max_num_queues;
	parent->max_message = channel->max_req_msg_size;
	parent->ethernet_id = mana_ib_device_id(&gc->mana);
	xa_init(&parent->routes);

	parent->rdma = parent->raw ? hca_mana_adopt_rdma(gc) : gd;
	if (IS_ERR(parent->rdma))
		return PTR_ERR(parent->rdma);
	if (!HCA_MANA_HAS_ROCE)
		dev_info(gc->dev, "no RoCE: this kernel's mana driver cannot share its event queues\n");
	if (!parent->rdma)
		return 0;

	parent->roce = true;
	parent->rdma_id = mana_ib_device_id(parent->rdma);
	parent->doorbell_page = parent->rdma->doorbell;
	parent->doorbells = gc->db_page_base + (size_t)gc->db_page_size * parent->doorbell_page;
	return 0;
}

void mana_ib_parent_detach(struct mana_ib_dev *dev)
{
	struct mana_ib_parent *parent = &dev->parent;
	struct gdma_queue *route;
	unsigned long id;

	/* An id may have gone to one of the Ethernet driver's CQs since. */
	xa_for_each(&parent->routes, id, route)
		cmpxchg(&parent->gc->cq_table[id], route, NULL);
	/* Its interrupt handler reads the table without a lock. */
	if (!xa_empty(&parent->routes))
		synchronize_rcu();
	xa_for_each(&parent->routes, id, route)
		kfree(route);
	xa_destroy(&parent->routes);

	if (parent->raw && parent->roce)
		hca_mana_disown_rdma(parent->rdma);
}

/*
 * True in a probe that is part of the function's return from a reset. The
 * Ethernet device's child comes first then, and no other event brings it back.
 */
bool mana_ib_parent_ends_reset(struct mana_ib_dev *dev)
{
	return dev->parent.raw && hca_mana_in_reset(dev->parent.gc);
}

int mana_ib_parent_send(struct mana_ib_dev *dev, const void *request, u32 request_size,
			void *reply, u32 reply_size)
{
	return mana_gd_send_request(dev->parent.gc, request_size, request, reply_size, reply);
}

struct net_device *mana_ib_parent_netdev(struct mana_ib_dev *dev, u32 port)
{
	struct mana_context *ethernet = dev->parent.gc->mana.driver_data;

	return ethernet->ports[port - 1];
}

/* The device chose @page, and a user will get to write to it. */
int mana_ib_parent_doorbell_pfn(struct mana_ib_dev *dev, u32 page, unsigned long *pfn)
{
	struct gdma_context *gc = dev->parent.gc;
	u64 addr = gc->phys_db_page_base + (u64)gc->db_page_size * page;

	if (!PAGE_ALIGNED(addr) || addr + PAGE_SIZE - 1 > pci_resource_end(to_pci_dev(gc->dev), 0))
		return -EPROTO;
	*pfn = PHYS_PFN(addr);
	return 0;
}

static void mana_ib_on_error_event(void *context, struct gdma_queue *eq, struct gdma_event *event)
{
	if (event->type == MANA_HW_EQE_QP_FATAL)
		mana_ib_qp_fatal(context, event->details[0]);
}

/* The error EQ shares the command channel's vector. */
static int mana_ib_eq_vector(const struct mana_ib_parent *parent, u32 index)
{
	return index % parent->gc->num_msix_usable;
}

static int mana_ib_open_eq(struct mana_ib_dev *dev, u32 index)
{
	struct mana_ib_parent *parent = &dev->parent;
	int vector = mana_ib_eq_vector(parent, index);
	struct gdma_queue_spec spec = {
		.type = GDMA_EQ,
		.queue_size = EQ_SIZE,
		.eq.callback = index ? NULL : mana_ib_on_error_event,
		.eq.context = dev,
		.eq.log2_throttle_limit = LOG2_EQ_THROTTLE,
	};
	struct gdma_queue *eq;
	int err;

	err = PTR_ERR_OR_ZERO(mana_gd_get_gic(parent->gc, false, &vector));
	if (err)
		return err;

	eq = hca_mana_create_eq(parent->rdma, &spec, vector);
	if (IS_ERR(eq)) {
		mana_gd_put_gic(parent->gc, false, vector);
		return PTR_ERR(eq);
	}
	parent->eqs[index] = eq;
	return 0;
}

int mana_ib_parent_open_eqs(struct mana_ib_dev *dev)
{
	struct mana_ib_parent *parent = &dev->parent;
	int err = 0;
	u32 i;

	parent->eqs = kcalloc(parent->vectors + 1, sizeof(*parent->eqs), GFP_KERNEL);
	if (!parent->eqs)
		return -ENOMEM;

	for (i = 0; !err && i <= parent->vectors; i++)
		err = mana_ib_open_eq(dev, i);
	if (err)
		mana_ib_parent_close_eqs(dev);
	return err;
}

/*
 * A device that was given up keeps its CQs, and so their EQs. The Ethernet driver
 * would free the ring whether or not the device lets go of it.
 */
static void mana_ib_abandon_eq(struct mana_ib_parent *parent, struct gdma_queue *eq)
{
	struct gdma_mem_info *memory = &eq->mem_info;
	struct hca_ring ring = {
		.entries = memory->virt_addr,
		.dma = memory->dma_handle,
		.size = memory->length,
	};

	/* Its fallback for fragmented memory is a list of pages, which stays its own. */
	if (!ring.entries)
		return;

	hca_quarantine(parent->dev, NULL, &ring);
	memory->virt_addr = NULL;
	eq->eq.disable_needed = false;
}

void mana_ib_parent_close_eqs(struct mana_ib_dev *dev)
{
	struct mana_ib_parent *parent = &dev->parent;
	u32 i;

	for (i = 0; i <= parent->vectors && parent->eqs[i]; i++) {
		if (READ_ONCE(dev->failed))
			mana_ib_abandon_eq(parent, parent->eqs[i]);
		mana_gd_destroy_queue(parent->gc, parent->eqs[i]);
		mana_gd_put_gic(parent->gc, false, mana_ib_eq_vector(parent, i));
	}
	kfree(parent->eqs);
}

u32 mana_ib_parent_error_eq(struct mana_ib_dev *dev)
{
	return dev->parent.eqs[0]->id;
}

u32 mana_ib_parent_completion_eq(struct mana_ib_dev *dev, u32 vector)
{
	return dev->parent.eqs[1 + vector]->id;
}

static void mana_ib_on_cq_event(void *context, struct gdma_queue *route)
{
	mana_ib_cq_event(context, route->id);
}

/*
 * Has the events of a CQ passed to mana_ib_cq_event(). The route knows only the
 * id, and stays when the CQ goes: an event may still be on its way then, and the
 * Ethernet driver warns if it finds no entry. Whoever gets the id next, that
 * driver or this one, overwrites the entry.
 */
int mana_ib_parent_route_cq(struct mana_ib_dev *dev, u32 id)
{
	struct mana_ib_parent *parent = &dev->parent;
	struct gdma_queue *route;
	int err;

	if (id >= parent->gc->max_num_cqs)
		return -EPROTO;

	route = xa_load(&parent->routes, id);
	if (!route) {
		route = kzalloc_obj(*route);
		if (!route)
			return -ENOMEM;

		route->type = GDMA_CQ;
		route->id = id;
		route->cq.callback = mana_ib_on_cq_event;
		route->cq.context = dev;
		err = xa_insert(&parent->routes, id, route, GFP_KERNEL);
		if (err) {
			kfree(route);
			return err;
		}
	}
	/* The interrupt handler must not see the entry before its contents. */
	smp_store_release(&parent->gc->cq_table[id], route);
	return 0;
}

static struct mana_port_context *mana_ib_port_context(struct mana_ib_dev *dev, u32 port)
{
	return netdev_priv(mana_ib_parent_netdev(dev, port));
}

/* Returns -EBUSY while the port's interface is up. */
int mana_ib_parent_take_port(struct mana_ib_dev *dev, u32 port, u32 pdn, u32 doorbell_page,
			     struct mana_ib_vport *vport)
{
	struct mana_port_context *context = mana_ib_port_context(dev, port);
	int err;

	err = mana_cfg_vport(context, pdn, doorbell_page, true);
	if (err)
		return err;

	err = mana_create_eq(context);
	if (err) {
		mana_uncfg_vport(context);
		return err;
	}
	vport->handle = context->port_handle;
	vport->tx_offset = context->tx_vp_offset;
	return 0;
}

void mana_ib_parent_return_port(struct mana_ib_dev *dev, u32 port)
{
	struct mana_port_context *context = mana_ib_port_context(dev, port);

	mana_destroy_eq(context);
	mana_uncfg_vport(context);
}

/* The port must have been taken. */
int mana_ib_parent_create_queue(struct mana_ib_dev *dev, u32 port, struct mana_ib_raw_queue *queue)
{
	struct mana_port_context *context = mana_ib_port_context(dev, port);
	struct mana_obj_spec wq = { .gdma_region = queue->wq_region, .queue_size = queue->wq_size };
	struct mana_obj_spec cq = {
		.gdma_region = queue->cq_region,
		.queue_size = queue->cq_size,
		.attached_eq = hca_mana_port_eq(context, queue->vector)->id,
	};
	int err;

	err = mana_create_wq_obj(context, context->port_handle, queue->type, &wq, &cq,
				 &queue->handle);
	queue->wq_id = wq.queue_index;
	queue->cq_id = cq.queue_index;
	return err;
}
