// SPDX-License-Identifier: GPL-2.0-only
/* What the device tells about itself: limits, link and objects. */

#include <net/addrconf.h>
#include <rdma/ib_mad.h>

#include "common/details.h"
#include "common/udata.h"
#include "verbs.h"

static void irdma_query_datagrams(const struct irdma_dev *dev, struct ib_device_attr *attr)
{
	attr->device_cap_flags |= IB_DEVICE_RC_RNR_NAK_GEN;
	attr->max_pkeys = 1;
	attr->max_ah = dev->caps.ahs - 1;
	attr->max_mcast_grp = dev->caps.groups - 1;
	attr->max_mcast_qp_attach = IRDMA_GROUP_MEMBERS;
	attr->max_total_mcast_qp_attach = attr->max_mcast_grp * IRDMA_GROUP_MEMBERS;
}

int irdma_query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata)
{
	const struct irdma_dev *dev = to_irdma_dev(ibdev);
	const struct irdma_limits *limits = dev->limits;
	const struct pci_dev *pdev = dev->parent->pdev;
	const struct irdma_caps *caps = &dev->caps;

	*attr = (struct ib_device_attr) {
		.fw_ver = (u64)caps->fw_major << 32 | caps->fw_minor,
		.vendor_id = pdev->vendor,
		.vendor_part_id = pdev->device,
		.hw_ver = pdev->revision,
		.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS,
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY,

		.max_pd = limits->pds - IRDMA_FIRST_PD,
		.max_mr = caps->mrs - 1,
		.max_mr_size = limits->mr_size,
		.page_size_cap = limits->page_sizes,
		.max_fast_reg_page_list_len = IRDMA_FAST_REG_MAX_PAGES,

		.max_cq = caps->cqs - IRDMA_FIRST_CQ,
		.max_cqe = irdma_most_completions(limits),

		.max_qp = caps->qps - IRDMA_FIRST_QP,
		.max_qp_wr = (limits->sq_quanta - IRDMA_SQ_SPARE) / limits->quanta_per_wr,
		.max_send_sge = limits->sges,
		.max_recv_sge = limits->sges,
		.max_sge_rd = limits->read_sges,
		.max_qp_rd_atom = limits->inbound_reads,
		.max_qp_init_rd_atom = limits->outbound_reads,
	};
	addrconf_addr_eui48((u8 *)&attr->sys_image_guid, dev->parent->netdev->dev_addr);
	if (rdma_protocol_roce(ibdev, IRDMA_PORT))
		irdma_query_datagrams(dev, attr);
	return hca_udata_none(udata);
}

/* The port attributes that are the same on every transport. */
void irdma_query_link(struct irdma_dev *dev, struct ib_port_attr *attr)
{
	attr->state = ib_get_curr_port_state(dev->parent->netdev);
	attr->phys_state = attr->state == IB_PORT_ACTIVE ? IB_PORT_PHYS_STATE_LINK_UP :
							   IB_PORT_PHYS_STATE_DISABLED;
	attr->port_cap_flags = IB_PORT_CM_SUP | IB_PORT_REINIT_SUP;
	attr->max_msg_sz = dev->limits->message_size;
	attr->max_mtu = IB_MTU_4096;
	/* An interface that cannot tell its speed is no reason to hide the port. */
	ib_get_eth_speed(&dev->ibdev, IRDMA_PORT, &attr->active_speed, &attr->active_width);
}

void irdma_get_dev_fw_str(struct ib_device *ibdev, char *text)
{
	const struct irdma_caps *caps = &to_irdma_dev(ibdev)->caps;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u", caps->fw_major, caps->fw_minor);
}

int irdma_fill_res_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr)
{
	const struct irdma_mr *mr = to_irdma_mr(ibmr);
	const struct irdma_pages *pages = mr->buffer ? &mr->buffer->pages : &mr->pages;
	const struct hca_detail details[] = {
		{ "listed_pages", READ_ONCE(pages->pbl.count) },
		{ "page_size", mr->kind == IRDMA_MR_FAST ? ibmr->page_size :
							   READ_ONCE(pages->page_size) },
		{ "for_queue", mr->kind == IRDMA_MR_QUEUE },
	};

	return hca_put_details(msg, details, ARRAY_SIZE(details));
}

int irdma_fill_res_cq_entry(struct sk_buff *msg, struct ib_cq *ibcq)
{
	const struct irdma_cq *cq = to_irdma_cq(ibcq);
	const struct hca_detail details[] = {
		{ "hw_cqn", cq->entry.id },
		{ "vector", READ_ONCE(cq->desc.ceq) },
		{ "slots", READ_ONCE(cq->desc.entries) },
		{ "index", READ_ONCE(cq->index) },
	};

	/* A user's CQ keeps its index to itself. */
	return hca_put_details(msg, details, ARRAY_SIZE(details) - !!cq->context);
}

int irdma_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	const struct irdma_qp *qp = to_irdma_qp(ibqp);
	const struct hca_detail details[] = {
		{ "max_send_wr", qp->cap.max_send_wr },
		{ "max_recv_wr", qp->cap.max_recv_wr },
		{ "priority", READ_ONCE(qp->flow.priority) },
		{ "sq_head", READ_ONCE(qp->kernel.sq.head) },
		{ "sq_tail", READ_ONCE(qp->kernel.sq.tail) },
		{ "rq_head", READ_ONCE(qp->kernel.rq.head) },
		{ "rq_tail", READ_ONCE(qp->kernel.rq.tail) },
	};

	/* A user's QP keeps its indices to itself. */
	return hca_put_details(msg, details, qp->context ? 3 : ARRAY_SIZE(details));
}
