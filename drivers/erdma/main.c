// SPDX-License-Identifier: GPL-2.0-only
/* Binds to the PCI function, and keeps an RDMA device registered on it. */

#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/addrconf.h>
#include <rdma/erdma-abi.h>

#include "common/mmap.h"
#include "iwarp.h"
#include "roce.h"
#include "verbs.h"

HCA_ADAPT_CREATE_CQ(erdma_create_cq)
HCA_ADAPT_REG_USER_MR(erdma_reg_user_mr)

static const struct ib_device_ops erdma_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_ERDMA,
	.uverbs_abi_ver = ERDMA_ABI_VERSION,
	HCA_OPS_ROBUST_UDATA

	.query_device = erdma_query_device,
	.alloc_hw_port_stats = erdma_alloc_hw_port_stats,
	.get_hw_stats = erdma_get_hw_stats,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, erdma_context, ibcontext),
	.alloc_ucontext = erdma_alloc_ucontext,
	.dealloc_ucontext = erdma_dealloc_ucontext,
	.disassociate_ucontext = erdma_disassociate_ucontext,
	.mmap = hca_mmap,
	.mmap_free = hca_mmap_free,

	INIT_RDMA_OBJ_SIZE(ib_pd, erdma_pd, ibpd),
	.alloc_pd = erdma_alloc_pd,
	.dealloc_pd = erdma_dealloc_pd,

	.reg_user_mr = erdma_reg_user_mr_op,
	.get_dma_mr = erdma_get_dma_mr,
	.alloc_mr = erdma_alloc_mr,
	.map_mr_sg = erdma_map_mr_sg,
	.dereg_mr = erdma_dereg_mr,
	.fill_res_mr_entry = erdma_fill_res_mr_entry,

	INIT_RDMA_OBJ_SIZE(ib_cq, erdma_cq, ibcq),
	.create_cq = erdma_create_cq_op,
	.destroy_cq = erdma_destroy_cq,
	.poll_cq = erdma_poll_cq,
	.req_notify_cq = erdma_req_notify_cq,
	.fill_res_cq_entry = erdma_fill_res_cq_entry,

	.post_send = erdma_post_send,
	.post_recv = erdma_post_recv,
	.fill_res_qp_entry = erdma_fill_res_qp_entry,
};

static int erdma_transport_add(struct erdma_dev *dev)
{
	switch (dev->protocol) {
	case ERDMA_PROTOCOL_IWARP:
		return erdma_iwarp_add(dev);
	case ERDMA_PROTOCOL_ROCE:
		erdma_roce_add(dev);
		return 0;
	}
	return -EPROTONOSUPPORT;
}

static void erdma_transport_remove(struct erdma_dev *dev)
{
	switch (dev->protocol) {
	case ERDMA_PROTOCOL_IWARP:
		erdma_iwarp_remove(dev);
		break;
	case ERDMA_PROTOCOL_ROCE:
		break;
	}
}

static int erdma_register(struct erdma_dev *dev)
{
	struct ib_device *ibdev = &dev->ibdev;
	int err;

	strscpy(ibdev->node_desc, "Elastic RDMA Adapter stack", sizeof(ibdev->node_desc));
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, dev->netdev->dev_addr);
	/* dev.parent stays unset, or udev would rename the device after its PCI slot. */
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = dev->ceq_count;
	ibdev->local_dma_lkey = dev->caps.dma_lkey;
	ib_set_device_ops(ibdev, &erdma_ops);

	err = erdma_transport_add(dev);
	if (err)
		return err;

	err = erdma_parent_attach(dev) ?: ib_register_device(ibdev, "erdma_%d", erdma_device(dev));
	if (err) {
		erdma_parent_detach(dev);
		erdma_transport_remove(dev);
	}
	return err;
}

static int erdma_start(struct erdma_function *func)
{
	u32 protocol = readl(func->regs + ERDMA_REG_PROTOCOL);
	struct device *device = &func->pdev->dev;
	struct erdma_dev *dev;
	int err;

	lockdep_assert_held(&func->lock);
	if (protocol != ERDMA_PROTOCOL_IWARP && protocol != ERDMA_PROTOCOL_ROCE)
		return dev_err_probe(device, -EPROTONOSUPPORT, "unknown protocol %#x\n", protocol);

	dev = ib_alloc_device(erdma_dev, ibdev);
	if (!dev)
		return -ENOMEM;
	dev->func = func;
	dev->protocol = protocol;

	err = erdma_parent_find(dev) ?: erdma_hw_start(dev);
	if (err)
		goto err_free;

	err = erdma_register(dev);
	if (err) {
		if (err != -EPROBE_DEFER)
			dev_err_probe(device, err, "cannot register the RDMA device\n");
		erdma_hw_stop(dev);
		goto err_free;
	}
	func->dev = dev;
	return 0;

err_free:
	dev_put(dev->netdev);
	ib_dealloc_device(&dev->ibdev);
	return err;
}

static void erdma_stop(struct erdma_function *func)
{
	struct erdma_dev *dev = func->dev;

	lockdep_assert_held(&func->lock);
	if (!dev)
		return;

	/* Consumers cannot leave until their outstanding work has completed. */
	if (erdma_has_failed(dev)) {
		struct ib_event event = { .device = &dev->ibdev, .event = IB_EVENT_DEVICE_FATAL };

		erdma_halt(dev);
		ib_dispatch_event(&event);
		/*
		 * Consumers must hear of the flushes and the event before they are
		 * removed. One that takes the device for sound waits out its time-outs.
		 */
		if (READ_ONCE(dev->flush_wq))
			flush_workqueue(dev->flush_wq);
		flush_workqueue(ib_wq);
	}

	erdma_parent_detach(dev);
	ib_unregister_device(&dev->ibdev);
	erdma_transport_remove(dev);
	erdma_hw_stop(dev);

	dev_put(dev->netdev);
	ib_dealloc_device(&dev->ibdev);
	func->dev = NULL;
}

/* Unlike probe, this has nobody to return an error to, and no deferral. */
static void erdma_start_again(struct erdma_function *func)
{
	int err = erdma_start(func);

	func->wants_parent = err == -EPROBE_DEFER;
	if (!err)
		dev_info(&func->pdev->dev, "restarted as %s\n", dev_name(&func->dev->ibdev.dev));
	else if (func->wants_parent)
		dev_info(&func->pdev->dev, "waiting for the network interface %pM\n", func->mac);
	else
		dev_err(&func->pdev->dev, "restart failed (%pe); bind the driver again to retry\n",
			ERR_PTR(err));
}

static void erdma_restart_work(struct work_struct *work)
{
	struct erdma_function *func = container_of(work, struct erdma_function, restart);
	struct erdma_dev *dev;

	guard(mutex)(&func->lock);
	dev = func->dev;
	if (func->held)
		return;
	if (dev ? !erdma_has_failed(dev) && !READ_ONCE(dev->orphaned) : !func->wants_parent)
		return;

	erdma_stop(func);
	erdma_start_again(func);
}

/* Removes the device until erdma_resume(). @cause says why it is of no more use. */
static void erdma_suspend(struct erdma_function *func, const char *cause)
{
	guard(mutex)(&func->lock);
	func->held = true;
	if (cause && func->dev)
		erdma_fail(func->dev, cause);
	erdma_stop(func);
}

static void erdma_pci_error_work(struct work_struct *work)
{
	erdma_suspend(container_of(work, struct erdma_function, pci_error), "PCI error");
}

static void erdma_resume(struct pci_dev *pdev)
{
	struct erdma_function *func = pci_get_drvdata(pdev);

	guard(mutex)(&func->lock);
	func->held = false;
	if (!func->dev)
		erdma_start_again(func);
}

static int erdma_map_function(struct erdma_function *func)
{
	struct pci_dev *pdev = func->pdev;
	u64 mac;
	int err;

	err = pcim_enable_device(pdev);
	if (err)
		return dev_err_probe(&pdev->dev, err, "cannot enable the function\n");

	if (!(pci_resource_flags(pdev, ERDMA_BAR_REGS) & IORESOURCE_MEM) ||
	    pci_resource_len(pdev, ERDMA_BAR_REGS) < ERDMA_SHARED_DB_END)
		return dev_err_probe(&pdev->dev, -ENODEV, "BAR 0 cannot hold the doorbells\n");

	func->regs = pcim_iomap_region(pdev, ERDMA_BAR_REGS, KBUILD_MODNAME);
	if (IS_ERR(func->regs))
		return dev_err_probe(&pdev->dev, PTR_ERR(func->regs), "cannot map BAR 0\n");

	if (!readl(func->regs + ERDMA_REG_VERSION))
		return dev_err_probe(&pdev->dev, -ENODEV, "the function is not in service\n");

	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return dev_err_probe(&pdev->dev, err, "no 64-bit DMA\n");
	dma_set_max_seg_size(&pdev->dev, UINT_MAX);

	mac = readl(func->regs + ERDMA_REG_MAC_LOW);
	mac |= (u64)readl(func->regs + ERDMA_REG_MAC_HIGH) << 32;
	u64_to_ether_addr(mac, func->mac);
	/* Virtual interfaces have no permanent address, and would match zero. */
	if (!is_valid_ether_addr(func->mac))
		return dev_err_probe(&pdev->dev, -ENODEV, "invalid MAC address %pM\n", func->mac);

	/* Error recovery returns to this state. */
	pci_save_state(pdev);
	return 0;
}

static void erdma_remove(struct pci_dev *pdev)
{
	struct erdma_function *func = pci_get_drvdata(pdev);

	erdma_suspend(func, pci_device_is_present(pdev) ? NULL : "the PCI function is gone");
	erdma_parent_unwatch(func);
	cancel_work_sync(&func->restart);
}

static int erdma_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct erdma_function *func = devm_kzalloc(&pdev->dev, sizeof(*func), GFP_KERNEL);
	int err;

	if (!func)
		return -ENOMEM;
	func->pdev = pdev;
	mutex_init(&func->lock);
	INIT_WORK(&func->restart, erdma_restart_work);
	INIT_WORK(&func->pci_error, erdma_pci_error_work);
	pci_set_drvdata(pdev, func);

	err = erdma_map_function(func) ?: erdma_parent_watch(func);
	if (err)
		return err;

	mutex_lock(&func->lock);
	err = erdma_start(func);
	mutex_unlock(&func->lock);
	if (err)
		erdma_remove(pdev);
	if (err == -EPROBE_DEFER)
		return dev_err_probe(&pdev->dev, err, "no network interface %pM\n", func->mac);
	return err;
}

/* Consumers may never let go at this point, so the device only falls silent. */
static void erdma_shutdown(struct pci_dev *pdev)
{
	struct erdma_function *func = pci_get_drvdata(pdev);

	guard(mutex)(&func->lock);
	func->held = true;
	if (func->dev)
		erdma_halt(func->dev);
}

/*
 * The caller is a real-time thread. rdma_cm lets a removal go on just before it drops
 * its last reference to a GID, so that thread would overtake it and free the table.
 */
static pci_ers_result_t erdma_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct erdma_function *func = pci_get_drvdata(pdev);

	queue_work(system_long_wq, &func->pci_error);
	flush_work(&func->pci_error);
	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t erdma_slot_reset(struct pci_dev *pdev)
{
	pci_restore_state(pdev);
	/* Older kernels restore a saved state only once. */
	pci_save_state(pdev);
	return PCI_ERS_RESULT_RECOVERED;
}

static void erdma_reset_prepare(struct pci_dev *pdev)
{
	erdma_suspend(pci_get_drvdata(pdev), "function reset");
}

static const struct pci_error_handlers erdma_error_handlers = {
	.error_detected = erdma_error_detected,
	.slot_reset = erdma_slot_reset,
	.resume = erdma_resume,
	.reset_prepare = erdma_reset_prepare,
	.reset_done = erdma_resume,
};

static const struct pci_device_id erdma_ids[] = {
	{ PCI_DEVICE(ERDMA_PCI_VENDOR, ERDMA_PCI_DEVICE) },
	{ }
};
MODULE_DEVICE_TABLE(pci, erdma_ids);

static struct pci_driver erdma_driver = {
	.name = KBUILD_MODNAME,
	.id_table = erdma_ids,
	.probe = erdma_probe,
	.remove = erdma_remove,
	.shutdown = erdma_shutdown,
	.err_handler = &erdma_error_handlers,
};
module_pci_driver(erdma_driver);

MODULE_DESCRIPTION("Alibaba Elastic RDMA Adapter driver");
MODULE_IMPORT_NS("HCA_COMMON");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
