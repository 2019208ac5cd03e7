// SPDX-License-Identifier: GPL-2.0-only
/* What the device tells about itself: limits, link, counters, objects. */

#include <net/addrconf.h>
#include <rdma/ib_mad.h>

#include "cmd.h"
#include "common/counters.h"
#include "common/details.h"
#include "common/udata.h"

int erdma_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
		       struct ib_udata *udata)
{
	struct erdma_dev *dev = to_erdma_dev(ibdev);
	const struct erdma_caps *caps = &dev->caps;
	const struct pci_dev *pdev = dev->func->pdev;

	*attr = (struct ib_device_attr) {
		.fw_ver = caps->fw_version,
		.vendor_id = pdev->vendor,
		.vendor_part_id = pdev->device,
		.hw_ver = pdev->revision,
		.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS,
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
		.atomic_cap = caps->atomics ? IB_ATOMIC_GLOB : IB_ATOMIC_NONE,

		.max_pd = ERDMA_MAX_PDS,
		.max_mr = caps->mrs,
		.max_mr_size = caps->max_mr_size,
		.page_size_cap = ERDMA_MR_PAGE_SIZES,
		.max_fast_reg_page_list_len = ERDMA_MAX_FAST_REG_PAGES,

		.max_cq = caps->cqs - 1,
		.max_cqe = caps->max_cqe,

		.max_qp = caps->qps - 1,
		.max_qp_wr = min_t(u32, ERDMA_MAX_SEND_WR, caps->max_recv_wr),
		.max_send_sge = ERDMA_MAX_SEND_SGE,
		.max_recv_sge = ERDMA_MAX_RECV_SGE,
		.max_sge_rd = ERDMA_MAX_READ_SGE,
		.max_qp_rd_atom = ERDMA_MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = ERDMA_MAX_RD_ATOMIC,
		.max_res_rd_atom = caps->qps * ERDMA_MAX_RD_ATOMIC,
	};
	addrconf_addr_eui48((u8 *)&attr->sys_image_guid, dev->netdev->dev_addr);

	switch (dev->protocol) {
	case ERDMA_PROTOCOL_IWARP:
		break;
	case ERDMA_PROTOCOL_ROCE:
		attr->max_ah = caps->ahs;
		attr->max_pkeys = 1;
		break;
	}
	return hca_udata_none(udata);
}

/* The port attributes that come from the network interface. */
void erdma_query_link(struct erdma_dev *dev, struct ib_port_attr *attr)
{
	bool active = ib_get_curr_port_state(dev->netdev) == IB_PORT_ACTIVE;

	attr->state = active ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = active ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED;
	attr->port_cap_flags = IB_PORT_CM_SUP | IB_PORT_DEVICE_MGMT_SUP;
	attr->max_msg_sz = U32_MAX;
	attr->max_mtu = ib_mtu_int_to_enum(READ_ONCE(dev->netdev->mtu));
	attr->active_mtu = attr->max_mtu;
	/* An interface that cannot tell its speed is no reason to hide the port. */
	ib_get_eth_speed(&dev->ibdev, ERDMA_PORT, &attr->active_speed, &attr->active_width);
}

static const struct rdma_stat_desc erdma_counters[ERDMA_STAT_COUNT] = {
	[ERDMA_STAT_TX_REQUESTS] = { .name = "tx_reqs_cnt" },
	[ERDMA_STAT_TX_PACKETS] = { .name = "tx_packets_cnt" },
	[ERDMA_STAT_TX_BYTES] = { .name = "tx_bytes_cnt" },
	[ERDMA_STAT_TX_DROPS] = { .name = "tx_disable_drop_cnt" },
	[ERDMA_STAT_TX_BYTE_RATE_DROPS] = { .name = "tx_bps_limit_drop_cnt" },
	[ERDMA_STAT_TX_PACKET_RATE_DROPS] = { .name = "tx_pps_limit_drop_cnt" },
	[ERDMA_STAT_RX_PACKETS] = { .name = "rx_packets_cnt" },
	[ERDMA_STAT_RX_BYTES] = { .name = "rx_bytes_cnt" },
	[ERDMA_STAT_RX_DROPS] = { .name = "rx_disable_drop_cnt" },
	[ERDMA_STAT_RX_BYTE_RATE_DROPS] = { .name = "rx_bps_limit_drop_cnt" },
	[ERDMA_STAT_RX_PACKET_RATE_DROPS] = { .name = "rx_pps_limit_drop_cnt" },
};

struct rdma_hw_stats *erdma_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(erdma_counters, ARRAY_SIZE(erdma_counters),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

int erdma_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
		       int index)
{
	int err = erdma_cmd_get_stats(to_erdma_dev(ibdev), stats->value);

	return hca_counters_result(ibdev, stats, err);
}

int erdma_fill_res_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr)
{
	const struct erdma_mr *mr = to_erdma_mr(ibmr);
	const struct hca_detail details[] = {
		{ "page_shift", mr->pages.shift },
		{ "pages", mr->pages.count },
		{ "table_level", mr->pages.level },
	};

	return mr->type == ERDMA_MR_USER ? hca_put_details(msg, details, ARRAY_SIZE(details)) : 0;
}

int erdma_fill_res_cq_entry(struct sk_buff *msg, struct ib_cq *ibcq)
{
	const struct erdma_cq *cq = to_erdma_cq(ibcq);
	const struct hca_detail details[] = {
		{ "hw_cqn", cq->entry.id },
		{ "index", READ_ONCE(cq->index) },
	};

	/* A user's CQ keeps its index to itself. */
	return hca_put_details(msg, details, cq->context ? 1 : ARRAY_SIZE(details));
}

int erdma_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	const struct erdma_qp *qp = to_erdma_qp(ibqp);
	const struct hca_detail details[] = {
		{ "max_send_wr", qp->cap.max_send_wr },
		{ "max_recv_wr", qp->cap.max_recv_wr },
		{ "sq_head", READ_ONCE(qp->kernel.sq.head) },
		{ "sq_tail", READ_ONCE(qp->kernel.sq.tail) },
		{ "rq_head", READ_ONCE(qp->kernel.rq.head) },
		{ "rq_tail", READ_ONCE(qp->kernel.rq.tail) },
	};

	/* A user's QP keeps its indices to itself. */
	return hca_put_details(msg, details, qp->context ? 2 : ARRAY_SIZE(details));
}
