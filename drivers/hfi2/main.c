// SPDX-License-Identifier: GPL-2.0-only
/* Binds to the PCI function, and handles its errors and resets. */

#include <linux/module.h>

#include "chip.h"

#define DEFAULT_RECV_QUEUES	8
#define DEFAULT_RECV_HEADERS	2048
#define DEFAULT_RECV_BUFFER_MB	4

/*
 * hfi1 drives WFR too, and has the device that MPI libraries need. So a WFR matches only
 * if its driver_override names this driver, and has no alias that would load the module.
 */
static const struct pci_device_id hfi2_ids[] = {
	{ PCI_DEVICE(JKR_PCI_VENDOR, JKR_PCI_DEVICE), .driver_data = HFI2_JKR },
	{ PCI_DEVICE_DRIVER_OVERRIDE(WFR_PCI_VENDOR, WFR_PCI_DEVICE, 1), .driver_data = HFI2_WFR },
	{ PCI_DEVICE_DRIVER_OVERRIDE(WFR_PCI_VENDOR, WFR_PCI_DEVICE_PACKAGE, 1),
	  .driver_data = HFI2_WFR },
	{ }
};

static const struct pci_device_id hfi2_aliases[] __maybe_unused = {
	{ PCI_DEVICE(JKR_PCI_VENDOR, JKR_PCI_DEVICE) },
	{ }
};
MODULE_DEVICE_TABLE(pci, hfi2_aliases);

static DEFINE_IDA(hfi2_units);

static int hfi2_map_function(struct hfi2_function *func)
{
	const struct hfi2_info *info = &hfi2_infos[func->chip];
	struct pci_dev *pdev = func->pdev;
	struct device *device = &pdev->dev;
	resource_size_t bar;
	int err;

	err = pcim_enable_device(pdev);
	if (err)
		return dev_err_probe(device, err, "cannot enable the function\n");
	pci_clear_master(pdev);

	bar = pci_resource_start(pdev, HFI2_BAR);
	if (!(pci_resource_flags(pdev, HFI2_BAR) & IORESOURCE_MEM) ||
	    pci_resource_len(pdev, HFI2_BAR) < info->bar_bytes)
		return dev_err_probe(device, -ENODEV, "BAR 0 is too small for a %s\n", info->name);
	if (!devm_request_mem_region(device, bar, info->bar_bytes, KBUILD_MODNAME))
		return dev_err_probe(device, -EBUSY, "BAR 0 is in use\n");

	func->regs = devm_ioremap(device, bar, HFI2_PIO_WINDOW);
	func->pio = devm_ioremap_wc(device, bar + HFI2_PIO_WINDOW, 2 * HFI2_PIO_SOP);
	if (!func->regs || !func->pio)
		return dev_err_probe(device, -ENOMEM, "cannot map BAR 0\n");

	switch (func->chip) {
	case HFI2_WFR:
		break;
	case HFI2_JKR:
		func->array = devm_ioremap(device, bar + JKR_RCV_ARRAY, JKR_RCV_ARRAY_EXPECTED);
		if (!func->array)
			return dev_err_probe(device, -ENOMEM, "cannot map the receive array\n");
		break;
	}

	err = dma_set_mask_and_coherent(device, DMA_BIT_MASK(info->dma_bits));
	if (err)
		return dev_err_probe(device, err, "no %u-bit DMA\n", info->dma_bits);

	/* Every reset returns to this state. */
	pci_save_state(pdev);
	return 0;
}

/* One queue for each CPU near the adapter, up to what it takes to fill the link. */
static u32 hfi2_default_recv_queues(struct pci_dev *pdev)
{
	int node = dev_to_node(&pdev->dev);
	u32 cpus = node == NUMA_NO_NODE ? 0 : nr_cpus_node(node);

	return min_t(u32, cpus ?: num_online_cpus(), DEFAULT_RECV_QUEUES);
}

static u32 hfi2_count_functions(const struct pci_device_id *id)
{
	struct pci_dev *pdev = NULL;
	u32 count = 0;

	while ((pdev = pci_get_device(id->vendor, id->device, pdev)))
		count++;
	return count;
}

/* hfi1 cannot register a card whose name is taken, so JKRs are numbered after all WFRs. */
static int hfi2_take_unit(enum hfi2_chip chip)
{
	u32 first = 0;

	switch (chip) {
	case HFI2_WFR:
		break;
	case HFI2_JKR:
		for (const struct pci_device_id *id = hfi2_ids; id->vendor; id++)
			if (id->driver_data == HFI2_WFR)
				first += hfi2_count_functions(id);
		break;
	}
	return ida_alloc_min(&hfi2_units, first, GFP_KERNEL);
}

static void hfi2_end_function(struct hfi2_function *func)
{
	set_bit(HFI2_HOLD_FOR_GOOD, &func->holds);
	scoped_guard(mutex, &func->lock)
		hfi2_stop(func);
	cancel_work_sync(&func->restart);
	ida_free(&hfi2_units, func->unit);
}

static int hfi2_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct hfi2_function *func;
	int err;

	/* driver_override and new_id can bring any function here. */
	id = pci_match_id(hfi2_ids, pdev);
	if (!id)
		return dev_err_probe(&pdev->dev, -ENODEV, "this is neither a WFR nor a JKR\n");

	func = hfi2_devlink_alloc(pdev);
	if (!func)
		return -ENOMEM;

	func->pdev = pdev;
	func->chip = id->driver_data;
	func->settings = (struct hfi2_settings) {
		.recv_queues = hfi2_default_recv_queues(pdev),
		.recv_headers = DEFAULT_RECV_HEADERS,
		.recv_buffer_mb = DEFAULT_RECV_BUFFER_MB,
	};
	mutex_init(&func->lock);
	mutex_init(&func->dev_lock);
	INIT_WORK(&func->restart, hfi2_restart_work);
	pci_set_drvdata(pdev, func);

	err = hfi2_map_function(func);
	if (err)
		goto err_free;

	err = hfi2_take_unit(func->chip);
	if (err < 0)
		goto err_free;
	func->unit = err;

	mutex_lock(&func->lock);
	err = hfi2_start(func);
	if (err)
		set_bit(HFI2_HOLD_FOR_GOOD, &func->holds);
	mutex_unlock(&func->lock);

	err = err ?: hfi2_devlink_register(func);
	if (!err)
		return 0;

	hfi2_end_function(func);
err_free:
	hfi2_devlink_free(func);
	return err;
}

static void hfi2_remove(struct pci_dev *pdev)
{
	struct hfi2_function *func = pci_get_drvdata(pdev);

	if (!pci_device_is_present(pdev))
		hfi2_hold(func, HFI2_HOLD_FOR_GOOD, "the PCI function is gone");
	hfi2_devlink_unregister(func);
	hfi2_end_function(func);
	hfi2_devlink_free(func);
}

/* Users may never let go at this point, so the chip only falls silent and leaves the fabric. */
static void hfi2_shutdown(struct pci_dev *pdev)
{
	struct hfi2_function *func = pci_get_drvdata(pdev);

	hfi2_hold(func, HFI2_HOLD_FOR_GOOD, NULL);
	/* Whoever has the lock is ending the link, or is about to find the hold. */
	if (mutex_trylock(&func->lock)) {
		if (func->dev) {
			hfi2_mgmt_stop(func->dev);
			hfi2_mgmt_unload(func->dev);
		}
		mutex_unlock(&func->lock);
	}
	pci_clear_master(pdev);
}

/* None of these waits for users. The worker does, and then starts a new device. */
static pci_ers_result_t hfi2_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	hfi2_hold(pci_get_drvdata(pdev), HFI2_HOLD_PCI, "PCI error");
	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t hfi2_slot_reset(struct pci_dev *pdev)
{
	hfi2_restore_config(pdev);
	return PCI_ERS_RESULT_RECOVERED;
}

static void hfi2_reset_prepare(struct pci_dev *pdev)
{
	hfi2_hold(pci_get_drvdata(pdev), HFI2_HOLD_PCI, "function reset");
}

static void hfi2_resume(struct pci_dev *pdev)
{
	struct hfi2_function *func = pci_get_drvdata(pdev);

	/* The reset has used up the saved state, on older kernels. */
	pci_save_state(pdev);
	clear_bit(HFI2_HOLD_PCI, &func->holds);
	queue_work(system_long_wq, &func->restart);
}

static const struct pci_error_handlers hfi2_error_handlers = {
	.error_detected = hfi2_error_detected,
	.slot_reset = hfi2_slot_reset,
	.resume = hfi2_resume,
	.reset_prepare = hfi2_reset_prepare,
	.reset_done = hfi2_resume,
};

static struct pci_driver hfi2_driver = {
	.name = KBUILD_MODNAME,
	.id_table = hfi2_ids,
	.probe = hfi2_probe,
	.remove = hfi2_remove,
	.shutdown = hfi2_shutdown,
	.err_handler = &hfi2_error_handlers,
};
module_pci_driver(hfi2_driver);

MODULE_DESCRIPTION("Cornelis Omni-Path WFR and JKR driver");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
