// SPDX-License-Identifier: GPL-2.0-only
/*
 * Probe, removal and failure. The Ethernet driver handles a reset or a suspension
 * by taking the auxiliary device away and adding it again, so recovery is no
 * more than removal and probe.
 */

#include <linux/auxiliary_bus.h>
#include <rdma/mana-abi.h>

#include "common/quarantine.h"
#include "verbs.h"

HCA_ADAPT_CREATE_CQ(mana_ib_create_cq)
HCA_ADAPT_REG_DMABUF(mana_ib_reg_dmabuf)
HCA_ADAPT_REG_USER_MR(mana_ib_reg_user_mr)

static const struct ib_device_ops mana_ib_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_MANA,
	.uverbs_abi_ver = MANA_IB_UVERBS_ABI_VERSION,
	HCA_OPS_ROBUST_UDATA

	.alloc_mw = mana_ib_alloc_mw,
	.alloc_pd = mana_ib_alloc_pd,
	.alloc_ucontext = mana_ib_alloc_ucontext,
	.create_cq = mana_ib_create_cq_op,
	.create_qp = mana_ib_create_qp,
	.dealloc_mw = mana_ib_dealloc_mw,
	.dealloc_pd = mana_ib_dealloc_pd,
	.dealloc_ucontext = mana_ib_dealloc_ucontext,
	.dereg_mr = mana_ib_dereg_mr,
	.destroy_cq = mana_ib_destroy_cq,
	.destroy_qp = mana_ib_destroy_qp,
	.disassociate_ucontext = mana_ib_disassociate_ucontext,
	.get_link_layer = mana_ib_get_link_layer,
	.get_port_immutable = mana_ib_get_port_immutable,
	.mmap = mana_ib_mmap,
	.modify_qp = mana_ib_modify_qp,
	.query_device = mana_ib_query_device,
	.query_pkey = mana_ib_query_pkey,
	.query_port = mana_ib_query_port,
	.query_qp = mana_ib_query_qp,
	.reg_user_mr = mana_ib_reg_user_mr_op,
	.reg_user_mr_dmabuf = mana_ib_reg_dmabuf_op,

	INIT_RDMA_OBJ_SIZE(ib_cq, mana_ib_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_mw, mana_ib_mw, ibmw),
	INIT_RDMA_OBJ_SIZE(ib_pd, mana_ib_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_qp, mana_ib_qp, ibqp),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, mana_ib_context, ibcontext),
};

/*
 * Gives the device up. Only the Ethernet driver can reset it, so from here on
 * objects are destroyed without a command, and their memory is quarantined.
 * That also keeps a teardown from sitting out one time-out for each object.
 */
void mana_ib_fail(struct mana_ib_dev *dev, u32 command, int err)
{
	struct ib_event event = { .device = &dev->ibdev, .event = IB_EVENT_DEVICE_FATAL };

	if (xchg(&dev->failed, true))
		return;

	dev_err(dev->parent.dev, "RDMA is out of service: command %#x ended with %d\n", command,
		err);
	if (ib_device_try_get(&dev->ibdev)) {
		ib_dispatch_event(&event);
		ib_device_put(&dev->ibdev);
	}
}

static int mana_ib_discover(struct mana_ib_dev *dev)
{
	const struct mana_ib_parent *parent = &dev->parent;
	u32 port;
	int err;

	err = parent->roce ? mana_ib_cmd_query_caps(dev, &dev->caps) :
			     mana_ib_cmd_query_resources(dev, &dev->caps);
	if (err)
		return err;

	/* The answer came over the new channel, which confirms the reset. */
	if (mana_ib_parent_ends_reset(dev))
		hca_quarantine_lift(parent->dev);

	dev->caps.page_sizes = MANA_HW_PAGE_SIZES;
	if (parent->roce && parent->huge_pages)
		dev->caps.page_sizes |= MANA_HW_HUGE_PAGE_SIZES;
	if (parent->roce)
		dev->roce_ports = mana_ib_has(dev, MANA_HW_FEATURE_PORTS) ? parent->ports : 1;

	dev->ibdev.phys_port_cnt = parent->raw ? parent->ports : dev->roce_ports;
	dev->ports = kcalloc(dev->ibdev.phys_port_cnt, sizeof(*dev->ports), GFP_KERNEL);
	if (!dev->ports)
		return -ENOMEM;

	for (port = 1; port <= dev->ibdev.phys_port_cnt; port++) {
		mana_ib_port(dev, port)->netdev = mana_ib_parent_netdev(dev, port);
		if (!mana_ib_port(dev, port)->netdev)
			return -ENODEV;
	}
	return 0;
}

static int mana_ib_register(struct mana_ib_dev *dev)
{
	bool second = HCA_MANA_SPLITS_DEVICES && dev->parent.raw;
	int err;

	dev->ibdev.node_type = RDMA_NODE_IB_CA;
	dev->ibdev.num_comp_vectors = dev->parent.vectors;
	dev->ibdev.dev.parent = dev->parent.dev;
	ib_set_device_ops(&dev->ibdev, &mana_ib_ops);
	if (dev->parent.raw)
		mana_ib_raw_init(dev);

	err = ib_register_device(&dev->ibdev, second ? "manae_%d" : "mana_%d", dev->parent.dev);
	if (err || !dev->parent.roce)
		return err;

	mana_ib_roce_registered(dev);
	err = mana_ib_netdev_watch(dev);
	if (err)
		mana_ib_roce_unregister(dev);
	return err;
}

static void mana_ib_free(struct mana_ib_dev *dev)
{
	hca_table_destroy(&dev->cqs);
	kfree(dev->ports);
	ib_dealloc_device(&dev->ibdev);
}

static int mana_ib_probe(struct auxiliary_device *adev, const struct auxiliary_device_id *id)
{
	struct mana_ib_dev *dev = ib_alloc_device(mana_ib_dev, ibdev);
	int err;

	if (!dev)
		return -ENOMEM;
	hca_table_init(&dev->cqs, 0, MANA_HW_ID);

	err = mana_ib_parent_attach(dev, adev);
	if (err)
		goto free;

	err = mana_ib_discover(dev);
	if (!err && dev->parent.roce)
		err = mana_ib_roce_start(dev);
	if (err)
		goto detach;

	err = mana_ib_register(dev);
	if (err)
		goto stop;

	auxiliary_set_drvdata(adev, dev);
	return 0;

stop:
	if (dev->parent.roce)
		mana_ib_roce_stop(dev);
detach:
	mana_ib_parent_detach(dev);
free:
	mana_ib_free(dev);
	return err;
}

static void mana_ib_remove(struct auxiliary_device *adev)
{
	struct mana_ib_dev *dev = auxiliary_get_drvdata(adev);

	/* A consumer that has not heard of the failure would wait out its time-outs. */
	if (READ_ONCE(dev->failed))
		flush_workqueue(ib_wq);

	if (dev->parent.roce) {
		mana_ib_netdev_unwatch(dev);
		mana_ib_roce_unregister(dev);
		mana_ib_roce_stop(dev);
	} else {
		ib_unregister_device(&dev->ibdev);
	}
	mana_ib_parent_detach(dev);
	mana_ib_free(dev);
}

static const struct auxiliary_device_id mana_ib_ids[] = {
	{ .name = "mana.rdma" },
	{ .name = "mana.eth" },
	{ }
};
MODULE_DEVICE_TABLE(auxiliary, mana_ib_ids);

static struct auxiliary_driver mana_ib_driver = {
	.name = HCA_MANA_SPLITS_DEVICES ? NULL : "rdma",
	.id_table = mana_ib_ids,
	.probe = mana_ib_probe,
	.remove = mana_ib_remove,
};
module_auxiliary_driver(mana_ib_driver);

MODULE_DESCRIPTION("Microsoft Azure Network Adapter RDMA driver");
MODULE_IMPORT_NS("HCA_COMMON");
MODULE_IMPORT_NS("NET_MANA");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
