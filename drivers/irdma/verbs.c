// SPDX-License-Identifier: GPL-2.0-only
/* The verbs that every transport shares, and their life with the device. */

#include <net/addrconf.h>

#include "common/mmap.h"
#include "iwarp.h"
#include "roce.h"
#include "verbs.h"

HCA_ADAPT_CREATE_CQ(irdma_create_cq)
HCA_ADAPT_RESIZE_CQ(irdma_resize_cq)
HCA_ADAPT_REG_USER_MR(irdma_reg_user_mr)
HCA_ADAPT_REG_DMABUF(irdma_reg_dmabuf)

static const struct ib_device_ops irdma_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_IRDMA,
	.uverbs_abi_ver = IRDMA_ABI_VER,
	HCA_OPS_ROBUST_UDATA

	.query_device = irdma_query_device,
	.get_dev_fw_str = irdma_get_dev_fw_str,
	.alloc_hw_port_stats = irdma_alloc_hw_port_stats,
	.get_hw_stats = irdma_get_hw_stats,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, irdma_context, ibcontext),
	.alloc_ucontext = irdma_alloc_ucontext,
	.dealloc_ucontext = irdma_dealloc_ucontext,
	.disassociate_ucontext = irdma_disassociate_ucontext,
	.mmap = hca_mmap,
	.mmap_free = hca_mmap_free,

	INIT_RDMA_OBJ_SIZE(ib_pd, irdma_pd, ibpd),
	.alloc_pd = irdma_alloc_pd,
	.dealloc_pd = irdma_dealloc_pd,

	.reg_user_mr = irdma_reg_user_mr_op,
	.reg_user_mr_dmabuf = irdma_reg_dmabuf_op,
	.rereg_user_mr = irdma_rereg_user_mr,
	.get_dma_mr = irdma_get_dma_mr,
	.alloc_mr = irdma_alloc_mr,
	.map_mr_sg = irdma_map_mr_sg,
	.dereg_mr = irdma_dereg_mr,
	.fill_res_mr_entry = irdma_fill_res_mr_entry,

	INIT_RDMA_OBJ_SIZE(ib_cq, irdma_cq, ibcq),
	.create_cq = irdma_create_cq_op,
	.resize_user_cq = irdma_resize_cq_op,
	.destroy_cq = irdma_destroy_cq,
	.poll_cq = irdma_poll_cq,
	.req_notify_cq = irdma_req_notify_cq,
	.fill_res_cq_entry = irdma_fill_res_cq_entry,

	.post_send = irdma_post_send,
	.post_recv = irdma_post_recv,
	.fill_res_qp_entry = irdma_fill_res_qp_entry,
};

int irdma_verbs_start(struct irdma_dev *dev)
{
	struct irdma_verbs *verbs = kzalloc_obj(*verbs);
	int err = -ENOMEM;

	if (!verbs)
		return err;
	mutex_init(&verbs->lock);
	INIT_LIST_HEAD(&verbs->kernel_qps);
	dev->verbs = verbs;

	/* Storage consumers drain their QPs to make progress under memory pressure. */
	verbs->wq = alloc_workqueue("irdma_verbs", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!verbs->wq)
		goto err_free;

	err = irdma_counters_start(dev);
	if (err)
		goto err_wq;

	switch (dev->transport) {
	case IRDMA_ROCE:
		err = irdma_roce_add(dev);
		break;
	case IRDMA_IWARP:
		err = irdma_iwarp_add(dev);
		break;
	}
	if (err)
		goto err_counters;

	addrconf_addr_eui48((u8 *)&dev->ibdev.node_guid, dev->parent->netdev->dev_addr);
	dev->ibdev.local_dma_lkey = IRDMA_STAG_PHYSICAL;
	ib_set_device_ops(&dev->ibdev, &irdma_ops);
	return 0;

err_counters:
	irdma_counters_stop(dev);
err_wq:
	destroy_workqueue(verbs->wq);
err_free:
	dev->verbs = NULL;
	kfree(verbs);
	return err;
}

void irdma_verbs_stop(struct irdma_dev *dev)
{
	struct irdma_verbs *verbs = dev->verbs;

	switch (dev->transport) {
	case IRDMA_ROCE:
		irdma_roce_remove(dev);
		break;
	case IRDMA_IWARP:
		irdma_iwarp_remove(dev);
		break;
	}
	irdma_counters_stop(dev);
	destroy_workqueue(verbs->wq);
	dev->verbs = NULL;
	kfree(verbs);
}
