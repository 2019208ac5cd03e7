// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each buffer becomes a managed resource of the PCI function. It so outlives the
 * RDMA driver, and goes when the function's own driver has turned DMA off.
 */

#include <linux/device.h>
#include <linux/module.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#include "quarantine.h"
#include "ring.h"

struct hca_quarantined {
	struct ib_umem *umem;
	struct hca_ring ring;
};

static void hca_quarantine_end(struct device *dev, void *resource)
{
	struct hca_quarantined *held = resource;

	if (held->umem) {
		struct ib_device *ibdev = held->umem->ibdev;

		ib_umem_release(held->umem);
		put_device(&ibdev->dev);
	}
	hca_ring_free(&held->ring, dev);
	module_put(THIS_MODULE);
}

/**
 * hca_quarantine() - keep memory until the device has been reset or unbound
 * @dev: the PCI function, which must be bound to its driver
 * @umem: pinned user memory to take over, or NULL
 * @ring: a ring to take over; one that is zeroed is ignored
 */
void hca_quarantine(struct device *dev, struct ib_umem *umem, const struct hca_ring *ring)
{
	/* Failing would leave the choice between a leak and corruption. */
	struct hca_quarantined *held = devres_alloc(hca_quarantine_end, sizeof(*held),
						    GFP_KERNEL | __GFP_NOFAIL);

	if (!held)
		return;

	/* Unpinning goes through the RDMA device, which may be unregistered by then. */
	if (umem)
		get_device(&umem->ibdev->dev);
	__module_get(THIS_MODULE);
	held->umem = umem;
	held->ring = *ring;
	devres_add(dev, held);
	dev_warn_ratelimited(dev, "keeping %zu bytes until the device is reset\n",
			     umem ? umem->length : ring->size);
}
EXPORT_SYMBOL_NS_GPL(hca_quarantine, "HCA_COMMON");

/**
 * hca_quarantine_lift() - free all that was kept for a device
 * @dev: the PCI function, which has been reset since
 *
 * Return: the number of buffers that were freed.
 */
unsigned int hca_quarantine_lift(struct device *dev)
{
	unsigned int count = 0;

	while (!devres_release(dev, hca_quarantine_end, NULL, NULL))
		count++;
	return count;
}
EXPORT_SYMBOL_NS_GPL(hca_quarantine_lift, "HCA_COMMON");
