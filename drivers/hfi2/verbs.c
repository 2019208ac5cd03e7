// SPDX-License-Identifier: GPL-2.0-only
/* Registration with rdmavt. The limits are hfi1's defaults, which programs have come to expect. */

#include <linux/bitfield.h>
#include <rdma/ib_mad.h>

#include "qp.h"

#define CONNECTED	(BIT(IB_QPT_RC) | BIT(IB_QPT_UC))
#define ANY_QP		(CONNECTED | BIT(IB_QPT_UD) | BIT(IB_QPT_SMI) | BIT(IB_QPT_GSI))
#define ATOMIC		(RVT_OPERATION_ATOMIC | RVT_OPERATION_ATOMIC_SGE)

static const struct rvt_operation_params operations[RVT_OPERATION_MAX] = {
	[IB_WR_SEND] = { sizeof(struct ib_send_wr), ANY_QP },
	[IB_WR_SEND_WITH_IMM] = { sizeof(struct ib_send_wr), ANY_QP },
	[IB_WR_SEND_WITH_INV] = { sizeof(struct ib_send_wr), BIT(IB_QPT_RC) },
	[IB_WR_RDMA_WRITE] = { sizeof(struct ib_rdma_wr), CONNECTED },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { sizeof(struct ib_rdma_wr), CONNECTED },
	[IB_WR_RDMA_READ] = { sizeof(struct ib_rdma_wr), BIT(IB_QPT_RC), RVT_OPERATION_ATOMIC },
	[IB_WR_ATOMIC_CMP_AND_SWP] = { sizeof(struct ib_atomic_wr), BIT(IB_QPT_RC), ATOMIC },
	[IB_WR_ATOMIC_FETCH_AND_ADD] = { sizeof(struct ib_atomic_wr), BIT(IB_QPT_RC), ATOMIC },
	[IB_WR_LOCAL_INV] = { sizeof(struct ib_send_wr), CONNECTED, RVT_OPERATION_LOCAL },
	[IB_WR_REG_MR] = {
		sizeof(struct ib_reg_wr), CONNECTED, RVT_OPERATION_LOCAL | RVT_OPERATION_PRIV },
};

static const struct rvt_driver_params parameters = {
	.props = {
		.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SRQ_RESIZE | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SHUTDOWN_PORT |
				    IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR,
		.max_pd = 65535,
		.max_ah = 65535,
		.max_mr_size = U64_MAX,
		.page_size_cap = PAGE_SIZE,
		.max_fast_reg_page_list_len = UINT_MAX,
		.max_cq = 131071,
		.max_cqe = 3145727,
		.max_qp = 32768,
		.max_qp_wr = 16383,
		.max_send_sge = HFI2_MAX_SGES,
		.max_recv_sge = HFI2_MAX_SGES,
		.max_sge_rd = HFI2_MAX_SGES,
		.max_qp_rd_atom = HFI2_MAX_REPLIES,
		.max_qp_init_rd_atom = U8_MAX,
		.atomic_cap = IB_ATOMIC_GLOB,
		.max_srq = 1024,
		.max_srq_wr = 131071,
		.max_srq_sge = 128,
		.max_mcast_grp = 16384,
		.max_mcast_qp_attach = 16,
		.max_total_mcast_qp_attach = 16384 * 16,
	},
	.core_cap_flags = RDMA_CORE_PORT_INTEL_OPA | RDMA_CORE_CAP_OPA_AH,
	.max_mad_size = OPA_MGMT_MAD_SIZE,
	.lkey_table_size = 16,
	.qp_table_size = 4096,
	.max_rdma_atomic = HFI2_MAX_REPLIES,
	.sge_copy_mode = RVT_SGE_COPY_MEMCPY,

	/* The chip leaves out a QP number's lowest bit when it picks a receive queue. */
	.qpn_inc = 1,
	.qos_shift = 1,
	/* To the chip, and to a peer's hfi1, these numbers mean other protocols. */
	.qpn_res_start = RVT_KDETH_QP_BASE,
	.qpn_res_end = RVT_AIP_QP_MAX,

	/* A connection starts with a PSN of 24 bits, as in InfiniBand, and counts on past them. */
	.psn_modify_mask = GENMASK(23, 0),
	.psn_mask = HFI2_BTH_PSN,
	.psn_shift = 1,
};

/* The stock provider is found by this id, and serves any device on rdmavt. */
static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_HFI1,
};

static struct pci_dev *pci_function(struct rvt_dev_info *rdi)
{
	return hfi2_dev_of(&rdi->ibdev)->pdev;
}

static int vector_cpu(struct rvt_dev_info *rdi, int vector)
{
	return cpumask_local_spread(vector, rdi->dparms.node);
}

/* rdmavt has checked the port, and the caller the SL. */
static u8 address_vl(struct ib_device *ibdev, const struct rdma_ah_attr *attr)
{
	const struct hfi2_port *port = &hfi2_dev_of(ibdev)->ports[rdma_ah_get_port_num(attr) - 1];

	return port->sc_to_vl[port->sl_to_sc[rdma_ah_get_sl(attr)]];
}

static int check_address(struct ib_device *ibdev, struct rdma_ah_attr *attr)
{
	int dlid = hfi2_wire_dlid(attr);
	u8 vl;

	if (dlid < 0 || rdma_ah_get_sl(attr) >= OPA_MAX_SLS)
		return -EINVAL;
	if (hfi2_is_multicast(dlid) && !(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return -EINVAL;

	vl = address_vl(ibdev, attr);
	return vl < HFI2_PORT_DATA_VLS || vl == HFI2_PORT_VL15 ? 0 : -EINVAL;
}

static void fill_address(struct ib_device *ibdev, struct rdma_ah_attr *attr, struct rvt_ah *ah)
{
	const struct hfi2_port *port = &hfi2_dev_of(ibdev)->ports[rdma_ah_get_port_num(attr) - 1];

	ah->vl = address_vl(ibdev, attr);
	/* A VL that is not in use yet must still let a MAD reach the port itself. */
	ah->log_pmtu = ilog2(min_t(u32, READ_ONCE(port->vl_mtu[ah->vl]) ?: OPA_MGMT_MAD_SIZE,
				   HFI2_WIRE_MAX_PAYLOAD));
}

static void describe(struct hfi2_dev *dev)
{
	struct rvt_dev_info *rdi = &dev->rdi;

	rdi->ibdev.dev.parent = hfi2_device(dev);
	rdi->ibdev.phys_port_cnt = dev->num_ports;
	rdi->ibdev.num_comp_vectors = num_online_cpus();
	ib_set_device_ops(&rdi->ibdev, &device_ops);

	rdi->dparms = parameters;
	rdi->dparms.node = dev_to_node(hfi2_device(dev));
	rdi->dparms.nports = dev->num_ports;
	rdi->dparms.npkeys = dev->ports[0].num_pkeys;
	rdi->dparms.props.max_pkeys = dev->ports[0].num_pkeys;
	rdi->dparms.props.vendor_part_id = dev->pdev->device;
	rdi->dparms.props.hw_ver = FIELD_GET(HFI2_REVISION_MINOR, dev->revision);

	rdi->post_parms = operations;
	rdi->driver_f.get_pci_dev = pci_function;
	rdi->driver_f.comp_vect_cpu_lookup = vector_cpu;
	rdi->driver_f.check_ah = check_address;
	rdi->driver_f.notify_new_ah = fill_address;
	hfi2_qp_attach(rdi);
}

int hfi2_verbs_register(struct hfi2_dev *dev)
{
	struct hfi2_verbs *verbs = &dev->verbs;
	struct rvt_dev_info *rdi = &dev->rdi;
	int err = -ENOMEM;

	/* Storage may be waiting for a QP while memory is short. */
	verbs->wq = alloc_workqueue("hfi2_%d_send", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0,
				    dev->unit);
	if (!verbs->wq)
		return err;

	verbs->loop = alloc_percpu(struct hfi2_loop);
	if (!verbs->loop)
		goto destroy_workqueue;

	describe(dev);
	err = hfi2_mgmt_attach(dev, rdi);
	if (err)
		goto free_loop;
	rdi->dparms.props.vendor_id = be64_to_cpu(rdi->ibdev.node_guid) >> 40;

	err = rvt_register_device(rdi);
	if (err) {
		dev_err(hfi2_device(dev), "rdmavt refused the device: %d\n", err);
		goto free_loop;
	}

	/* Whoever sees this also sees rdmavt's table of QPs. */
	smp_store_release(&verbs->registered, true);
	return 0;

free_loop:
	free_percpu(verbs->loop);
destroy_workqueue:
	destroy_workqueue(verbs->wq);
	return err;
}

void hfi2_verbs_unregister(struct hfi2_dev *dev)
{
	WRITE_ONCE(dev->verbs.registered, false);
	synchronize_rcu();

	rvt_unregister_device(&dev->rdi);
	destroy_workqueue(dev->verbs.wq);
	free_percpu(dev->verbs.loop);
}

/* A filter of 0 takes every QP. Any other has a port above an SL, and takes connections. */
static void fail_qp(struct rvt_qp *qp, u64 filter)
{
	spin_lock_irq(&qp->r_lock);
	if (!filter || (qp->allowed_ops != HFI2_OP_UD && hfi2_qp_can(qp, RVT_PROCESS_RECV_OK) &&
			filter == (qp->port_num << 8 | rdma_ah_get_sl(&qp->remote_ah_attr))))
		hfi2_qp_receive_error(qp, IB_WC_WR_FLUSH_ERR);
	spin_unlock_irq(&qp->r_lock);
}

void hfi2_verbs_fail_sl(struct hfi2_port *port, u8 sl)
{
	if (READ_ONCE(port->dev->verbs.registered))
		rvt_qp_iter(&port->dev->rdi, port->num << 8 | sl, fail_qp);
}

void hfi2_verbs_fail(struct hfi2_dev *dev)
{
	struct ib_event event = { .device = &dev->rdi.ibdev, .event = IB_EVENT_DEVICE_FATAL };

	if (!READ_ONCE(dev->verbs.registered))
		return;

	rvt_qp_iter(&dev->rdi, 0, fail_qp);
	ib_dispatch_event(&event);
}
