// SPDX-License-Identifier: GPL-2.0-only
/* Brings the hardware up, and stops it: in good order, or because it has failed. */

#include <linux/dmapool.h>
#include <linux/iopoll.h>

#include "cmd.h"
#include "cmdq.h"

#define ERDMA_CONTROL_STEP_US (20 * USEC_PER_MSEC)

static int erdma_control(struct erdma_dev *dev, u32 request)
{
	void __iomem *regs = dev->func->regs;
	u32 status;
	int err;

	writel(request, regs + ERDMA_REG_CONTROL);
	err = readl_poll_timeout(regs + ERDMA_REG_STATUS, status, status & request,
				 ERDMA_CONTROL_STEP_US, ERDMA_CONTROL_TIMEOUT_MS * USEC_PER_MSEC);
	return PCI_POSSIBLE_ERROR(status) ? -ENODEV : err;
}

/*
 * Declares the device broken, from any context: commands end with -ENODEV, and
 * the function's restart work replaces the device. Memory that the device knows
 * of may be freed only after erdma_halt().
 */
void erdma_fail(struct erdma_dev *dev, const char *cause)
{
	if (atomic_xchg(&dev->failed, 1))
		return;

	if (cause) {
		dev_err(erdma_device(dev), "device failed: %s\n", cause);
		queue_work(system_long_wq, &dev->func->restart);
	}
	erdma_cmdq_abort(dev);
}

/* Returns once the device touches no memory. Kernel consumers' work is flushed. */
void erdma_halt(struct erdma_dev *dev)
{
	struct pci_dev *pdev = dev->func->pdev;
	struct erdma_qp *qp;
	u16 command;

	erdma_fail(dev, NULL);

	guard(mutex)(&dev->halt_lock);
	if (dev->halted)
		return;

	/* The flushes wait for this lock, so none completes a request too early. */
	list_for_each_entry(qp, &dev->kernel_qps, kernel.link)
		erdma_qp_flush(qp);

	if (!pci_channel_offline(pdev) && erdma_control(dev, ERDMA_CONTROL_RESET) == -ETIMEDOUT)
		dev_warn(&pdev->dev, "reset not confirmed\n");

	/*
	 * This stops DMA even if the firmware is dead, and the reply to the read
	 * cannot overtake the device's last writes.
	 */
	pci_clear_master(pdev);
	pci_read_config_word(pdev, PCI_COMMAND, &command);

	/* Pairs with erdma_cq_is_orphan(), whose caller must see the last completions. */
	smp_store_release(&dev->halted, true);
}

static int erdma_hw_init(struct erdma_dev *dev)
{
	int err;

	/* A kernel that crashed has left the device running on its old rings. */
	if (readl(dev->func->regs + ERDMA_REG_STATUS) & ERDMA_CONTROL_INIT) {
		err = erdma_control(dev, ERDMA_CONTROL_RESET);
		if (err)
			return dev_err_probe(erdma_device(dev), err, "reset not confirmed\n");
	}
	pci_set_master(dev->func->pdev);

	dev->records = dma_pool_create("erdma_records", erdma_device(dev), ERDMA_RECORD_SIZE,
				       ERDMA_RECORD_SIZE, 0);
	if (!dev->records)
		return -ENOMEM;

	err = erdma_aeq_init(dev) ?: erdma_cmdq_alloc(dev);
	if (err)
		return err;

	err = erdma_control(dev, ERDMA_CONTROL_INIT);
	if (err)
		return dev_err_probe(erdma_device(dev), err, "the firmware did not start\n");
	return 0;
}

static int erdma_hw_identify(struct erdma_dev *dev)
{
	struct device *device = erdma_device(dev);
	int err;

	err = erdma_cmd_query_device(dev, &dev->caps);
	if (err)
		return dev_err_probe(device, err, "cannot read the device's limits\n");

	err = erdma_cmd_query_fw(dev, &dev->caps.fw_version);
	if (err)
		return dev_err_probe(device, err, "cannot read the firmware version\n");

	err = dev->caps.private_db ? erdma_cmd_configure(dev) : 0;
	if (err)
		return dev_err_probe(device, err, "cannot set the doorbell page size\n");
	return 0;
}

static void erdma_tables_init(struct erdma_dev *dev)
{
	u32 first_qpn = ERDMA_GSI_QPN;

	switch (dev->protocol) {
	case ERDMA_PROTOCOL_IWARP:
		break;
	case ERDMA_PROTOCOL_ROCE:
		first_qpn++;
		break;
	}

	hca_ids_init(&dev->pds, 1, ERDMA_MAX_PDS - 1);
	hca_ids_init(&dev->mrs, 1, dev->caps.mrs - 1);
	hca_ids_init(&dev->ahs, 1, dev->caps.ahs - 1);
	hca_table_init(&dev->cqs, 1, dev->caps.cqs - 1);
	hca_table_init(&dev->qps, first_qpn, dev->caps.qps - 1);
}

static void erdma_hw_free(struct erdma_dev *dev)
{
	erdma_eqs_free(dev);
	erdma_cmdq_free(dev);
	dma_pool_destroy(dev->records);
	pci_free_irq_vectors(dev->func->pdev);
	if (dev->flush_wq)
		destroy_workqueue(dev->flush_wq);
}

int erdma_hw_start(struct erdma_dev *dev)
{
	u32 wanted = min_t(u32, num_possible_cpus() + 1, ERDMA_MAX_VECTORS);
	struct pci_dev *pdev = dev->func->pdev;
	int vectors, err;

	mutex_init(&dev->halt_lock);
	INIT_LIST_HEAD(&dev->kernel_qps);
	erdma_cmdq_init(dev);

	vectors = pci_alloc_irq_vectors(pdev, 2, wanted, PCI_IRQ_MSIX);
	if (vectors < 0) {
		err = dev_err_probe(&pdev->dev, vectors, "cannot get two MSI-X vectors\n");
		goto err_free;
	}

	err = erdma_hw_init(dev);
	if (err)
		goto err_halt;

	err = erdma_ceqs_create(dev, vectors - 1);
	if (err) {
		dev_err_probe(&pdev->dev, err, "cannot create the event queues\n");
		goto err_ceqs;
	}

	/* Commands are polled so far: no handler runs before the tables exist. */
	err = erdma_hw_identify(dev);
	if (err)
		goto err_ceqs;
	erdma_tables_init(dev);

	err = erdma_irqs_request(dev);
	if (err) {
		dev_err_probe(&pdev->dev, err, "cannot request the interrupts\n");
		goto err_ceqs;
	}
	erdma_cmdq_arm(dev);
	return 0;

err_ceqs:
	erdma_ceqs_destroy(dev);
err_halt:
	erdma_halt(dev);
err_free:
	erdma_hw_free(dev);
	return err;
}

/* Every verbs object is gone by now. */
void erdma_hw_stop(struct erdma_dev *dev)
{
	/* A late interrupt must not arm a queue that has been destroyed. */
	erdma_completion_irqs_free(dev);
	erdma_ceqs_destroy(dev);
	erdma_halt(dev);
	erdma_device_irq_free(dev);
	erdma_hw_free(dev);

	hca_table_destroy(&dev->qps);
	hca_table_destroy(&dev->cqs);
	hca_ids_destroy(&dev->ahs);
	hca_ids_destroy(&dev->mrs);
	hca_ids_destroy(&dev->pds);
}
