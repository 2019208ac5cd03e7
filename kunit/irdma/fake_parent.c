// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for drivers/irdma/parents.c and the cores around it. The RDMA device is
 * never really registered, so the test is its only consumer.
 */

#include <linux/auxiliary_bus.h>
#include <linux/etherdevice.h>

#include "common/quarantine.h"
#include "fake.h"

struct irdma_fake irdma_fake;

/* One for each CPU and one more, of which a device with one CEQ uses the first two. */
static struct msix_entry vectors[IRDMA_FAKE_VECTORS] = { { 0, 4 }, { 1, 5 } };

int irdma_parent_register(void)
{
	return 0;
}

void irdma_parent_unregister(void)
{
}

void irdma_parent_get_qos(struct irdma_parent *parent, struct irdma_qos *qos)
{
	*qos = irdma_fake.qos;
}

int irdma_parent_add_qset(struct irdma_parent *parent, struct irdma_qset *qset)
{
	KUNIT_EXPECT_EQ(hca_fake.test, qset->handle, IRDMA_FAKE_QSET + qset->traffic_class);
	qset->node = ~qset->handle;
	irdma_fake.qsets++;
	return 0;
}

int irdma_parent_del_qset(struct irdma_parent *parent, const struct irdma_qset *qset)
{
	KUNIT_EXPECT_EQ(hca_fake.test, qset->node, ~qset->handle);
	irdma_fake.qsets--;
	return 0;
}

int irdma_parent_steer(struct irdma_parent *parent, bool to_rdma)
{
	irdma_fake.steered = to_rdma;
	return 0;
}

void irdma_parent_request_reset(struct irdma_parent *parent, const char *cause)
{
	irdma_fake.resets++;
}

int irdma_fake_request_irq(unsigned int irq, irq_handler_t handler, irq_handler_t thread,
			   unsigned long flags, const char *name, void *data)
{
	if (irq >= IRDMA_FAKE_VECTORS || irdma_fake.irqs[irq].handler)
		return -EINVAL;

	irdma_fake.irqs[irq].data = data;
	irdma_fake.irqs[irq].thread = thread;
	WRITE_ONCE(irdma_fake.irqs[irq].handler, handler);
	return 0;
}

void irdma_fake_free_irq(unsigned int irq, void *data)
{
	KUNIT_EXPECT_PTR_EQ(hca_fake.test, data, irdma_fake.irqs[irq].data);
	WRITE_ONCE(irdma_fake.irqs[irq].handler, NULL);
	irq_work_sync(&irdma_fake.raised);
}

void irdma_fake_run_irq(unsigned int number)
{
	const struct irdma_fake_irq *irq = &irdma_fake.irqs[number];
	irq_handler_t handler = READ_ONCE(irq->handler);
	irqreturn_t result = IRQ_NONE;

	scoped_guard(irqsave)
		if (handler)
			result = handler(number, irq->data);
	if (result == IRQ_WAKE_THREAD)
		irq->thread(number, irq->data);
}

/* The CEQ's handler runs in a real interrupt, as soon as this CPU takes one. */
static void deliver(struct irq_work *work)
{
	irdma_fake_run_irq(1);
}

/* Waits for the driver's work items. The first may queue the others, and those one more. */
void irdma_fake_settle(void)
{
	flush_workqueue(irdma_fake.dev->verbs->wq);
	flush_work(&irdma_fake.dev->failure);
	flush_workqueue(irdma_fake.dev->verbs->wq);
}

int irdma_fake_register(struct ib_device *ibdev, const char *name, struct device *dma_device)
{
	ibdev->dma_device = dma_device;
	irdma_fake.dev = to_irdma_dev(ibdev);
	return dev_set_name(&ibdev->dev, "irdma_fake");
}

/* No memory stands behind a pin. */
int irdma_fake_read_user(void *to, struct ib_umem *umem, size_t offset, size_t length)
{
	if (offset + length > umem->length)
		return -EINVAL;
	memset(to, irdma_fake.user_byte, length);
	return 0;
}

int irdma_fake_probe(void)
{
	int err = irdma_probe(&irdma_fake.parent);

	irdma_fake.bound = !err;
	return err;
}

/* Also checks what a probe that failed has left. */
void irdma_fake_remove(void)
{
	if (irdma_fake.bound)
		irdma_remove(&irdma_fake.parent);
	irdma_fake.bound = false;

	irq_work_sync(&irdma_fake.raised);
	KUNIT_EXPECT_FALSE(hca_fake.test, irdma_fake.steered);
	KUNIT_EXPECT_EQ(hca_fake.test, irdma_fake.qsets, 0);
	for (int i = 0; i < IRDMA_FAKE_VECTORS; i++)
		KUNIT_EXPECT_NULL(hca_fake.test, irdma_fake.irqs[i].handler);
}

static void unplug(void *unused)
{
	struct irdma_parent *parent = &irdma_fake.parent;

	irdma_fake_remove();
	hca_quarantine_lift(&parent->pdev->dev);
	free_netdev(parent->netdev);
	auxiliary_device_uninit(parent->adev);
	put_device(&parent->pdev->dev);
}

static void release_function(struct device *dev)
{
	kfree(to_pci_dev(dev));
}

static void release_child(struct device *dev)
{
	kfree(to_auxiliary_dev(dev));
}

static struct pci_dev *new_function(struct kunit *test)
{
	struct pci_dev *pdev = kzalloc_obj(*pdev);

	KUNIT_ASSERT_NOT_NULL(test, pdev);
	pdev->error_state = pci_channel_io_normal;
	pdev->resource[0] = DEFINE_RES_MEM(IRDMA_FAKE_BAR, SZ_8M);
	device_initialize(&pdev->dev);
	pdev->dev.init_name = "fake";
	pdev->dev.release = release_function;
	pdev->dev.dma_parms = &pdev->dma_parms;
	return pdev;
}

/* devlink keeps it for a while after the test. */
static struct auxiliary_device *new_child(struct kunit *test, struct pci_dev *pdev)
{
	static struct device_driver driver = { .name = "fake" };
	struct auxiliary_device *adev = kzalloc_obj(*adev);

	KUNIT_ASSERT_NOT_NULL(test, adev);
	adev->name = "roce";
	adev->dev.init_name = "fake.roce.0";
	adev->dev.parent = &pdev->dev;
	adev->dev.release = release_child;
	adev->dev.driver = &driver;
	KUNIT_ASSERT_EQ(test, auxiliary_device_init(adev), 0);
	return adev;
}

static struct net_device *new_interface(struct kunit *test)
{
	static const u8 mac[ETH_ALEN] = { 2, 0, 0, 0, 0, 1 };
	struct net_device *netdev = alloc_etherdev(0);

	KUNIT_ASSERT_NOT_NULL(test, netdev);
	eth_hw_addr_set(netdev, mac);
	return netdev;
}

int irdma_fake_init_unbound(struct kunit *test)
{
	struct irdma_parent *parent = &irdma_fake.parent;

	KUNIT_ASSERT_EQ(test, hca_fake_init(test), 0);
	memset(&irdma_fake, 0, sizeof(irdma_fake));
	irdma_fake_device_init();
	init_irq_work(&irdma_fake.raised, deliver);
	irdma_fake.qos = (struct irdma_qos) { .num_classes = 1, .share = { 100 } };

	parent->pdev = new_function(test);
	parent->adev = new_child(test, parent->pdev);
	parent->netdev = new_interface(test);
	parent->regs = IRDMA_FAKE_REGS;
	parent->gen = IRDMA_GEN2;
	parent->vsi = IRDMA_FAKE_VSI;
	parent->num_vectors = num_online_cpus() + 1;
	parent->vectors = vectors;
	return kunit_add_action_or_reset(test, unplug, NULL);
}

int irdma_fake_init(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, irdma_fake_init_unbound(test), 0);
	KUNIT_ASSERT_EQ(test, irdma_fake_probe(), 0);
	irdma_fake.pd = hca_make_pd(test, &irdma_fake.dev->ibdev, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, irdma_fake.pd);
	return 0;
}
