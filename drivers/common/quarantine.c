// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each buffer becomes a managed resource of the PCI function. It so outlives the
 * RDMA driver, and goes when the function's own driver has turned DMA off.
 */

#include <linux/device.h>
#include <linux/module.h>
#include <linux/pci.h>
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

static void hca_quarantine_reset(struct device *dev, void *resource)
{
	struct pci_dev *pdev = to_pci_dev(dev);

	if (pci_device_is_present(pdev) && pci_reset_function_locked(pdev))
		dev_warn(dev, "the function could not be reset, and still has its RDMA objects\n");
	module_put(THIS_MODULE);
}

static void hca_quarantine_forget_reset(struct device *dev)
{
	while (!devres_destroy(dev, hca_quarantine_reset, NULL, NULL))
		module_put(THIS_MODULE);
}

/**
 * hca_quarantine_seal() - have the function reset if it is unbound with memory still kept
 * @dev: the PCI function, after the last hca_quarantine() of an RDMA device
 *
 * This is for a parent that leaves without a reset. The function's next driver would
 * turn DMA on again before it resets it.
 */
void hca_quarantine_seal(struct device *dev)
{
	void *seal;

	if (!devres_find(dev, hca_quarantine_end, NULL, NULL))
		return;

	seal = devres_alloc(hca_quarantine_reset, 0, GFP_KERNEL | __GFP_NOFAIL);
	if (!seal)
		return;

	/* Resources are released from the newest on. */
	hca_quarantine_forget_reset(dev);
	__module_get(THIS_MODULE);
	devres_add(dev, seal);
}
EXPORT_SYMBOL_NS_GPL(hca_quarantine_seal, "HCA_COMMON");

/**
 * hca_quarantine_lift() - free all that was kept for a device
 * @dev: the PCI function, which has been reset since
 *
 * Return: the number of buffers that were freed.
 */
unsigned int hca_quarantine_lift(struct device *dev)
{
	unsigned int count = 0;

	hca_quarantine_forget_reset(dev);
	while (!devres_release(dev, hca_quarantine_end, NULL, NULL))
		count++;
	return count;
}
EXPORT_SYMBOL_NS_GPL(hca_quarantine_lift, "HCA_COMMON");
