// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the PCI and RDMA cores do for the driver. The RDMA device is never really
 * registered, so the test is its only consumer. The parent is a real interface.
 */

#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>

#include "fake.h"

unsigned int erdma_fake_timeout_ms;

static const struct net_device_ops parent_ops;
static struct net_device *parent;

int fake_suite_init(struct kunit_suite *suite)
{
	int err;

	parent = alloc_etherdev(0);
	if (!parent)
		return -ENOMEM;

	parent->netdev_ops = &parent_ops;
	eth_hw_addr_set(parent, fake_mac);
	err = register_netdev(parent);
	if (err)
		free_netdev(parent);
	return err;
}

void fake_suite_exit(struct kunit_suite *suite)
{
	unregister_netdev(parent);
	free_netdev(parent);
}

static void deliver(struct irq_work *work)
{
	struct fake_vector *vector = container_of(work, struct fake_vector, work);
	irq_handler_t handler = READ_ONCE(vector->handler);

	if (handler)
		handler(vector - fake.vectors, vector->data);
}

/* The handler runs in a real interrupt, as soon as this CPU takes one. */
void fake_raise(unsigned int vector)
{
	irq_work_queue(&fake.vectors[vector].work);
}

int erdma_fake_alloc_vectors(struct pci_dev *pdev, unsigned int least, unsigned int most,
			     unsigned int flags)
{
	return least <= FAKE_VECTORS ? min(most, FAKE_VECTORS) : -ENOSPC;
}

int erdma_fake_request_irq(struct pci_dev *pdev, unsigned int vector, irq_handler_t handler,
			   irq_handler_t thread, void *data, const char *name, ...)
{
	if (vector >= FAKE_VECTORS || fake.vectors[vector].handler)
		return -EINVAL;

	fake.vectors[vector].data = data;
	WRITE_ONCE(fake.vectors[vector].handler, handler);
	return 0;
}

void erdma_fake_free_irq(struct pci_dev *pdev, unsigned int vector, void *data)
{
	KUNIT_EXPECT_PTR_EQ(fake.test, data, fake.vectors[vector].data);
	WRITE_ONCE(fake.vectors[vector].handler, NULL);
	irq_work_sync(&fake.vectors[vector].work);
}

void erdma_fake_set_master(struct pci_dev *pdev)
{
	WRITE_ONCE(fake.master, true);
}

void erdma_fake_clear_master(struct pci_dev *pdev)
{
	WRITE_ONCE(fake.master, false);
}

int erdma_fake_read_config(const struct pci_dev *pdev, int where, u16 *value)
{
	*value = where == PCI_COMMAND && READ_ONCE(fake.master) ? PCI_COMMAND_MASTER : 0;
	return PCIBIOS_SUCCESSFUL;
}

bool erdma_fake_is_present(struct pci_dev *pdev)
{
	return !pci_channel_offline(pdev);
}

void __iomem *erdma_fake_iomap(struct pci_dev *pdev, int bar, const char *name)
{
	return bar == ERDMA_BAR_REGS ? ERDMA_FAKE_REGS : IOMEM_ERR_PTR(-EINVAL);
}

int erdma_fake_register(struct ib_device *ibdev, const char *name, struct device *dma_device)
{
	int err = dev_set_name(&ibdev->dev, "erdma_fake");

	if (err)
		return err;
	ibdev->dma_device = dma_device;
	fake.ibdev = ibdev;
	WRITE_ONCE(fake.registrations, fake.registrations + 1);
	return 0;
}

/* Like the core's, this returns only when the consumers have destroyed their objects. */
void erdma_fake_unregister(struct ib_device *ibdev)
{
	WRITE_ONCE(fake.unregistering, true);
	wait_for_completion(&fake.consumers_gone);
}

void erdma_fake_dispatch(const struct ib_event *event)
{
	if (event->event == IB_EVENT_DEVICE_FATAL)
		fake.fatal_events++;
}

static void release_function(struct device *dev)
{
	kfree(to_pci_dev(dev));
}

int fake_probe(void)
{
	int err = erdma_fake_driver->probe(fake.pdev, erdma_fake_driver->id_table);

	fake.bound = !err;
	return err;
}

void fake_remove(void)
{
	complete_all(&fake.consumers_gone);
	if (fake.bound)
		erdma_fake_driver->remove(fake.pdev);
	fake.bound = false;

	KUNIT_EXPECT_FALSE(fake.test, fake.master);
	for (int i = 0; i < FAKE_VECTORS; i++) {
		KUNIT_EXPECT_NULL(fake.test, fake.vectors[i].handler);
		irq_work_sync(&fake.vectors[i].work);
	}
}

static void unplug(void *pdev)
{
	fake_remove();
	put_device(&fake.pdev->dev);
}

/* Leaves the function unprobed, for the test to adjust. */
int fake_init(struct kunit *test)
{
	struct pci_dev *pdev;

	KUNIT_ASSERT_EQ(test, hca_fake_init(test), 0);
	fake_device_init(test);
	init_completion(&fake.consumers_gone);
	for (int i = 0; i < FAKE_VECTORS; i++)
		init_irq_work(&fake.vectors[i].work, deliver);
	erdma_fake_timeout_ms = ERDMA_REAL_TIMEOUT_MS;

	pdev = kzalloc_obj(*pdev);
	KUNIT_ASSERT_NOT_NULL(test, pdev);
	pdev->vendor = ERDMA_PCI_VENDOR;
	pdev->device = ERDMA_PCI_DEVICE;
	pdev->error_state = pci_channel_io_normal;
	pdev->resource[ERDMA_BAR_REGS] = DEFINE_RES_MEM(FAKE_BAR, FAKE_BAR_SIZE);
	device_initialize(&pdev->dev);
	pdev->dev.init_name = "fake";
	pdev->dev.release = release_function;
	pdev->dev.dma_mask = &pdev->dma_mask;
	pdev->dev.dma_parms = &pdev->dma_parms;
	fake.pdev = pdev;
	return kunit_add_action_or_reset(test, unplug, pdev);
}

/* Runs ahead of the destruction of the test's objects, which needs a willing device. */
void fake_exit(struct kunit *test)
{
	WRITE_ONCE(fake.hold, false);
	WRITE_ONCE(fake.refuse, FAKE_NO_COMMAND);
	WRITE_ONCE(erdma_fake_timeout_ms, ERDMA_REAL_TIMEOUT_MS);
	hca_fake.fail_in = 0;
}

void fake_start(struct kunit *test, enum erdma_protocol protocol)
{
	fake.protocol = protocol;
	KUNIT_ASSERT_EQ(test, fake_probe(), 0);
	fake.pd = fake_pd(test);
}

int fake_init_iwarp(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, fake_init(test), 0);
	fake_start(test, ERDMA_PROTOCOL_IWARP);
	return 0;
}

int fake_init_roce(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, fake_init(test), 0);
	fake_start(test, ERDMA_PROTOCOL_ROCE);
	return 0;
}

/* Returns when the driver has given the device up, and waits for its consumers to go. */
void fake_await_halt(struct kunit *test)
{
	FAKE_AWAIT(test, READ_ONCE(fake.unregistering));
	KUNIT_EXPECT_EQ(test, fake.resets, 1);
	KUNIT_EXPECT_FALSE(test, fake.master);
	KUNIT_EXPECT_EQ(test, fake.fatal_events, 1);
}
