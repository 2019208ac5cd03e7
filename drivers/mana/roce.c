// SPDX-License-Identifier: GPL-2.0-only
/* The RDMA device's life, the verbs that only it has, and address handles. */

#include <linux/dmapool.h>
#include <net/addrconf.h>

#include "verbs.h"

/* Long enough for clients to disconnect from their peers as the device leaves. */
#define MANA_IB_GSI_GRACE HZ
#define MANA_IB_GSI_PERIOD (15 * HZ)

static void mana_ib_put_av(struct mana_hw_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	bool ipv6 = rdma_gid_attr_network_type(grh->sgid_attr) == RDMA_NETWORK_IPV6;
	size_t size = ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
	size_t start = sizeof(union ib_gid) - size;

	if (!ipv6)
		memset(av->dest_ip + start - 2, 0xff, 2);
	mana_ib_reverse(av->dest_ip + start, grh->dgid.raw + start, size);
	mana_ib_reverse(av->src_ip + start, grh->sgid_attr->gid.raw + start, size);
	mana_ib_reverse(av->dest_mac, attr->roce.dmac, sizeof(av->dest_mac));
	av->src_port = cpu_to_le16(rdma_flow_label_to_udp_sport(grh->flow_label));
	av->route = cpu_to_le32(FIELD_PREP(MANA_HW_AV_HOP_LIMIT, grh->hop_limit) |
				FIELD_PREP(MANA_HW_AV_DSCP, grh->traffic_class >> 2) |
				FIELD_PREP(MANA_HW_AV_IPV6, ipv6));
}

/* Only the kernel has UD QPs, and without create_user_ah only it gets here. */
static int mana_ib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			     struct ib_udata *udata)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL : GFP_ATOMIC;
	struct mana_ib_ah *ah = to_mana_ah(ibah);

	if (init->ah_attr->type != RDMA_AH_ATTR_TYPE_ROCE || !init->ah_attr->grh.sgid_attr)
		return -EINVAL;

	ah->av = dma_pool_zalloc(to_mana_dev(ibah->device)->av_pool, gfp, &ah->dma);
	if (!ah->av)
		return -ENOMEM;

	mana_ib_put_av(ah->av, init->ah_attr);
	return 0;
}

static int mana_ib_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct mana_ib_ah *ah = to_mana_ah(ibah);

	dma_pool_free(to_mana_dev(ibah->device)->av_pool, ah->av, ah->dma);
	return 0;
}

static const struct ib_device_ops mana_ib_roce_ops = {
	.add_gid = mana_ib_add_gid,
	.alloc_dm = mana_ib_alloc_dm,
	.create_ah = mana_ib_create_ah,
	.dealloc_dm = mana_ib_dealloc_dm,
	.del_gid = mana_ib_del_gid,
	.destroy_ah = mana_ib_destroy_ah,
	.get_dma_mr = mana_ib_get_dma_mr,
	.poll_cq = mana_ib_poll_cq,
	.post_recv = mana_ib_post_recv,
	.post_send = mana_ib_post_send,
	.reg_dm_mr = mana_ib_reg_dm_mr,
	.req_notify_cq = mana_ib_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, mana_ib_ah, ibah),
};

static const struct ib_device_ops mana_ib_fast_reg_ops = {
	.alloc_mr = mana_ib_alloc_mr,
	.map_mr_sg = mana_ib_map_mr_sg,
};

/* A datagram waits for no peer, so a whole period without a completion means a lost one. */
static bool mana_ib_gsi_has_stalled(struct mana_ib_dev *dev, const struct mana_ib_kernel_wq *sq)
{
	u32 tail = READ_ONCE(sq->tail);
	bool sending = tail != READ_ONCE(sq->head);
	bool stalled = sending && dev->gsi.was_sending && tail == dev->gsi.tail;

	dev->gsi.was_sending = sending;
	dev->gsi.tail = tail;
	if (stalled)
		dev_err(dev->parent.dev, "QP 1 has stalled; bind the driver again to restart it\n");
	return stalled;
}

/*
 * The MAD layer waits for its sends before it lets go of a connection or of QP 1,
 * and a device that is being suspended never completes them. Flushing is safe even
 * if the command fails: that layer frees the buffers of its receives only after the QP.
 */
static void mana_ib_watch_gsi(struct work_struct *work)
{
	struct mana_ib_dev *dev = container_of(work, struct mana_ib_dev, gsi.watchdog.work);
	struct hca_entry *entry = hca_table_get(&dev->qps, mana_ib_qp_key(MANA_HW_GSI_QPN));
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct mana_ib_qp *qp;

	if (!entry)
		return;

	qp = container_of(entry, struct mana_ib_qp, entry);
	if (qp->ibqp.qp_type != IB_QPT_GSI)
		goto out;

	if (!READ_ONCE(dev->gsi.leaving) && !mana_ib_gsi_has_stalled(dev, &qp->kernel.sq))
		queue_delayed_work(system_long_wq, &dev->gsi.watchdog, MANA_IB_GSI_PERIOD);
	else if (mana_ib_modify_qp(&qp->ibqp, &attr, IB_QP_STATE, NULL))
		mana_ib_kernel_qp_flush(qp);
out:
	hca_table_put(entry);
}

/* The core has made QP 1 by now. */
void mana_ib_roce_registered(struct mana_ib_dev *dev)
{
	queue_delayed_work(system_long_wq, &dev->gsi.watchdog, MANA_IB_GSI_PERIOD);
}

void mana_ib_roce_unregister(struct mana_ib_dev *dev)
{
	cancel_delayed_work_sync(&dev->gsi.watchdog);
	WRITE_ONCE(dev->gsi.leaving, true);
	queue_delayed_work(system_long_wq, &dev->gsi.watchdog, MANA_IB_GSI_GRACE);
	ib_unregister_device(&dev->ibdev);
	cancel_delayed_work_sync(&dev->gsi.watchdog);
}

int mana_ib_roce_start(struct mana_ib_dev *dev)
{
	int err;

	hca_table_init(&dev->qps, 0, MANA_HW_ID);
	mutex_init(&dev->qp_lock);
	INIT_DELAYED_WORK(&dev->gsi.watchdog, mana_ib_watch_gsi);
	addrconf_addr_eui48((u8 *)&dev->ibdev.node_guid, mana_ib_port(dev, 1)->netdev->dev_addr);

	ib_set_device_ops(&dev->ibdev, &mana_ib_roce_ops);
	if (mana_ib_has_kernel_rc(dev))
		ib_set_device_ops(&dev->ibdev, &mana_ib_fast_reg_ops);
	mana_ib_counters_init(dev);

	dev->av_pool = dma_pool_create("mana_ib_av", dev->parent.dev, sizeof(struct mana_hw_av),
				       MANA_HW_AV_ALIGN, 0);
	if (!dev->av_pool)
		return -ENOMEM;

	err = mana_ib_parent_open_eqs(dev);
	if (err)
		goto destroy_pool;

	err = mana_ib_cmd_create_adapter(dev, mana_ib_parent_error_eq(dev));
	if (err)
		goto close_eqs;

	err = mana_ib_netdev_attach(dev);
	if (err)
		mana_ib_roce_stop(dev);
	return err;

close_eqs:
	mana_ib_parent_close_eqs(dev);
destroy_pool:
	dma_pool_destroy(dev->av_pool);
	return err;
}

void mana_ib_roce_stop(struct mana_ib_dev *dev)
{
	mana_ib_netdev_detach(dev);
	mana_ib_cmd_destroy_adapter(dev);
	mana_ib_parent_close_eqs(dev);
	dma_pool_destroy(dev->av_pool);
	hca_table_destroy(&dev->qps);
}
