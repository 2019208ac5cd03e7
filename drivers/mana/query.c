// SPDX-License-Identifier: GPL-2.0-only
/* What the device and its ports say about themselves. */

#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>

#include "common/udata.h"
#include "verbs.h"

/* The core's limits were int, and become negative in a user's struct. */
static u32 mana_ib_limit(u64 value)
{
	return min_t(u64, value, INT_MAX);
}

int mana_ib_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			 struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(ibdev);
	const struct mana_ib_caps *caps = &dev->caps;
	int err = hca_udata_none(udata);

	if (err)
		return err;

	*attr = (struct ib_device_attr) {
		.vendor_id = MANA_HW_PCI_VENDOR,
		/* DPDK takes a device for raw packet only if it has the Ethernet one's type. */
		.vendor_part_id = dev->parent.raw ? MANA_HW_DEVICE_ETHERNET : MANA_HW_DEVICE_RDMA,
		.device_cap_flags = IB_DEVICE_RC_RNR_NAK_GEN,
		.raw_packet_caps = dev->parent.raw ? IB_RAW_PACKET_CAP_IP_CSUM : 0,
		.max_mr_size = U64_MAX,
		.page_size_cap = caps->page_sizes,
		.max_qp = mana_ib_limit(caps->qps),
		.max_qp_wr = caps->wrs,
		.max_send_sge = caps->send_sges,
		.max_recv_sge = caps->recv_sges,
		.max_sge_rd = caps->recv_sges,
		.max_cq = mana_ib_limit(caps->cqs),
		.max_cqe = dev->parent.roce ? MANA_IB_MAX_CQE : caps->wrs,
		.max_mr = mana_ib_limit(caps->mrs),
		.max_mw = mana_ib_limit(caps->mws),
		.max_pd = mana_ib_limit(caps->pds),
		.max_ah = INT_MAX,
		.max_qp_rd_atom = mana_ib_limit(caps->inbound_reads),
		.max_qp_init_rd_atom = mana_ib_limit(caps->outbound_reads),
		.max_res_rd_atom = mana_ib_limit((u64)caps->inbound_reads * caps->qps),
		.max_pkeys = 1,
		.local_ca_ack_delay = MANA_HW_ACK_DELAY,
	};

	/* Storage clients ask for as many buffers as the device reports. */
	if (mana_ib_has_kernel_rc(dev)) {
		attr->device_cap_flags |= IB_DEVICE_MEM_MGT_EXTENSIONS;
		attr->max_fast_reg_page_list_len = MANA_HW_MAX_FAST_REG_PAGES;
		attr->max_send_sge = mana_ib_kernel_send_sges(dev);
	}
	return 0;
}

/* The largest MTU whose packets fit the interface, with their headers. */
enum ib_mtu mana_ib_roce_mtu(const struct net_device *netdev)
{
	return iboe_get_mtu(READ_ONCE(netdev->mtu)) ?: IB_MTU_256;
}

int mana_ib_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct mana_ib_dev *dev = to_mana_dev(ibdev);
	struct net_device *netdev = mana_ib_port(dev, port)->netdev;

	attr->state = ib_get_curr_port_state(netdev);
	attr->phys_state = attr->state == IB_PORT_ACTIVE ? IB_PORT_PHYS_STATE_LINK_UP :
							   IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = IB_MTU_4096;
	attr->pkey_tbl_len = 1;
	if (port > dev->roce_ports) {
		attr->active_mtu = ib_mtu_int_to_enum(READ_ONCE(netdev->mtu));
		return 0;
	}

	attr->active_mtu = mana_ib_roce_mtu(netdev);
	attr->max_msg_sz = MANA_HW_MAX_TRANSFER;
	attr->gid_tbl_len = MANA_HW_GIDS;
	attr->ip_gids = true;
	if (port == 1)
		attr->port_cap_flags = IB_PORT_CM_SUP;
	/* A port whose speed is unknown works all the same. */
	ib_get_eth_speed(ibdev, port, &attr->active_speed, &attr->active_width);
	return 0;
}

int mana_ib_get_port_immutable(struct ib_device *ibdev, u32 port,
			       struct ib_port_immutable *immutable)
{
	struct mana_ib_dev *dev = to_mana_dev(ibdev);

	immutable->pkey_tbl_len = 1;
	immutable->core_cap_flags = dev->parent.raw ? RDMA_CORE_PORT_RAW_PACKET : 0;
	if (port > dev->roce_ports)
		return 0;

	immutable->gid_tbl_len = MANA_HW_GIDS;
	immutable->core_cap_flags |= RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP | RDMA_CORE_CAP_ETH_AH;
	/* There is one QP 1, so only the first port can have a connection manager. */
	if (port == 1) {
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
		immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	}
	return 0;
}

int mana_ib_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return index ? -EINVAL : 0;
}

enum rdma_link_layer mana_ib_get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}
