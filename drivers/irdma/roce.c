// SPDX-License-Identifier: GPL-2.0-only
/* RoCEv2: the port, and QPs that their owners connect. */

#include <linux/etherdevice.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>

#include "common/udata.h"
#include "roce.h"

#define IRDMA_GIDS		32
#define IRDMA_FIRST_RETRIES	2
#define IRDMA_MAX_RETRIES	7
#define IRDMA_DRAIN_TIMEOUT	(5 * HZ)

/**
 * struct irdma_roce_attrs - what modify_qp() has set
 * @path: the way to the peer
 * @mtu: of the path, or of datagrams
 * @udp_port: the source port
 * @pkey: 0 until the QP has one
 * @qkey: the Q_Key
 * @dest_qpn: the peer's QP
 * @sq_psn: the first PSN to send
 * @rq_psn: the first to expect
 * @send_limit: 0 until there is an @sq_psn
 * @reads_out: the most reads that the QP may have outstanding
 * @reads_in: and that its peer may have
 * @retries: after a time-out
 * @rnr_retries: after the peer had no receive
 * @timeout: only for queries, since the device chooses its own
 * @min_rnr_timer: likewise
 */
struct irdma_roce_attrs {
	struct irdma_path path;
	enum ib_mtu mtu;
	u16 udp_port;
	u16 pkey;
	u32 qkey;
	u32 dest_qpn;
	u32 sq_psn;
	u32 rq_psn;
	u16 send_limit;
	u8 reads_out;
	u8 reads_in;
	u8 retries;
	u8 rnr_retries;
	u8 timeout;
	u8 min_rnr_timer;
};

/* The QP's lock guards @attrs. */
struct irdma_roce_qp {
	struct irdma_qp qp;
	struct irdma_roce_attrs attrs;
};

static struct irdma_roce_qp *to_roce_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct irdma_roce_qp, qp.ibqp);
}

/* The largest that leaves room for the headers in a frame. */
static enum ib_mtu irdma_roce_mtu(const struct irdma_dev *dev)
{
	return iboe_get_mtu(READ_ONCE(dev->parent->netdev->mtu)) ?: IB_MTU_256;
}

static int irdma_roce_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct irdma_dev *dev = to_irdma_dev(ibdev);

	irdma_query_link(dev, attr);
	attr->active_mtu = irdma_roce_mtu(dev);
	attr->ip_gids = true;
	attr->gid_tbl_len = IRDMA_GIDS;
	attr->pkey_tbl_len = 1;
	return 0;
}

static int irdma_roce_port_immutable(struct ib_device *ibdev, u32 port,
				     struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable) {
		.core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
		.gid_tbl_len = IRDMA_GIDS,
		.pkey_tbl_len = 1,
		.max_mad_size = IB_MGMT_MAD_SIZE,
	};
	return 0;
}

static enum rdma_link_layer irdma_roce_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int irdma_roce_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return index ? -EINVAL : 0;
}

static struct irdma_ip irdma_context_ip(const union ib_gid *gid)
{
	u64 low = be64_to_cpu(gid->global.interface_id);

	return (struct irdma_ip) {
		.low = cpu_to_le64(irdma_gid_is_ipv4(gid) ? lower_32_bits(low) : low),
		.high = cpu_to_le64(be64_to_cpu(gid->global.subnet_prefix)),
	};
}

/* The parts of a context that never change. */
static void irdma_context_queues(struct irdma_qp_context *context, const struct irdma_qp *qp)
{
	u32 send_cq = to_irdma_cq(qp->ibqp.send_cq)->entry.id;
	u32 recv_cq = to_irdma_cq(qp->ibqp.recv_cq)->entry.id;
	u32 pd = irdma_pd_number(qp->ibqp.pd);
	u64 rights = IRDMA_CTX_READS_IN | IRDMA_CTX_WRITES_IN;

	if (!qp->context)
		rights |= IRDMA_CTX_PRIVILEGED | IRDMA_CTX_FAST_REG | IRDMA_CTX_UD_DETAILS;

	*context = (struct irdma_qp_context) {
		.flags = cpu_to_le64(FIELD_PREP(IRDMA_CTX_PD_HIGH, upper_16_bits(pd)) |
				     FIELD_PREP(IRDMA_CTX_RQE_SHIFT, qp->rq.shift)),
		.sq = cpu_to_le64(qp->sq.start),
		.rq = cpu_to_le64(qp->rq.start),
		.shape = cpu_to_le64(FIELD_PREP(IRDMA_CTX_DESTINATION_PORT, ROCE_V2_UDP_DPORT) |
				     FIELD_PREP(IRDMA_CTX_SQ_SIZE, ilog2(qp->sq.quanta) - 2) |
				     FIELD_PREP(IRDMA_CTX_RQ_SIZE, ilog2(qp->rq.quanta) - 2)),
		.domain = cpu_to_le64(FIELD_PREP(IRDMA_CTX_PD_LOW, lower_16_bits(pd)) |
				      FIELD_PREP(IRDMA_CTX_ACK_CREDITS, IRDMA_USUAL_ACK_CREDITS)),
		.congestion = le64_encode_bits(IRDMA_USUAL_WINDOW, IRDMA_CTX_WINDOW),
		.retries = le64_encode_bits(IRDMA_USUAL_MIN_TIMEOUT, IRDMA_CTX_MIN_TIMEOUT),
		.cqs = cpu_to_le64(FIELD_PREP(IRDMA_CTX_SEND_CQ, send_cq) |
				   FIELD_PREP(IRDMA_CTX_RECV_CQ, recv_cq)),
		.rights = cpu_to_le64(rights),
		.cookie = cpu_to_le64(qp->cookie),
	};
}

static void irdma_context_path(struct irdma_qp_context *context, const struct irdma_ah_desc *path)
{
	context->flags |= cpu_to_le64(FIELD_PREP(IRDMA_CTX_IPV4, irdma_gid_is_ipv4(&path->dgid)) |
				      FIELD_PREP(IRDMA_CTX_TAGGED, path->tagged));
	context->shape |= cpu_to_le64(FIELD_PREP(IRDMA_CTX_TRAFFIC_CLASS, path->traffic_class) |
				      FIELD_PREP(IRDMA_CTX_HOP_LIMIT, path->hop_limit));
	context->link |= cpu_to_le64(FIELD_PREP(IRDMA_CTX_ARP, path->arp) |
				     FIELD_PREP(IRDMA_CTX_VLAN_TAG, path->tagged ? path->tag : 0));
	context->domain |= le64_encode_bits(path->flow_label, IRDMA_CTX_FLOW_LABEL);
	context->destination = irdma_context_ip(&path->dgid);
	context->source = irdma_context_ip(&path->sgid);
	context->mac = le64_encode_bits(ether_addr_to_u64(path->smac), IRDMA_SOURCE_MAC);
	context->endpoint = cpu_to_le64(path->arp);
}

static void irdma_context_attrs(struct irdma_qp_context *context,
				const struct irdma_roce_attrs *attrs)
{
	u64 psn = FIELD_PREP(IRDMA_CTX_PSN, attrs->sq_psn);

	context->shape |= le64_encode_bits(attrs->udp_port, IRDMA_CTX_SOURCE_PORT);
	context->link |= le64_encode_bits(ib_mtu_enum_to_int(attrs->mtu), IRDMA_CTX_MTU);
	context->domain |= le64_encode_bits(attrs->pkey, IRDMA_CTX_PKEY);
	context->peer = cpu_to_le64(FIELD_PREP(IRDMA_CTX_QKEY, attrs->qkey) |
				    FIELD_PREP(IRDMA_CTX_PEER_QPN, attrs->dest_qpn));
	context->send_psn = cpu_to_le64(psn | FIELD_PREP(IRDMA_CTX_PSN_HIGH, attrs->send_limit));
	context->sent_psns = cpu_to_le64(psn | FIELD_PREP(IRDMA_CTX_PSN_HIGH, attrs->sq_psn));
	context->recv_psn = le64_encode_bits(attrs->rq_psn, IRDMA_CTX_PSN);
	context->retries |= cpu_to_le64(FIELD_PREP(IRDMA_CTX_RETRIES, attrs->retries) |
					FIELD_PREP(IRDMA_CTX_RNR_RETRIES, attrs->rnr_retries));
	context->rights |= cpu_to_le64(FIELD_PREP(IRDMA_CTX_ORD, attrs->reads_out) |
				       FIELD_PREP(IRDMA_CTX_IRD, irdma_ird_code(attrs->reads_in)));
}

/* Under the flows' lock, for the command that follows. */
static void irdma_roce_write_context(struct irdma_qp *qp, const struct irdma_roce_attrs *attrs,
				     const struct irdma_fault *fault)
{
	struct irdma_qp_context *context = qp->host.entries;

	switch (to_irdma_dev(qp->ibqp.device)->gen) {
	case IRDMA_GEN1:
		/* It has no RoCE. */
		break;
	case IRDMA_GEN2:
		irdma_context_queues(context, qp);
		irdma_context_path(context, &attrs->path.desc);
		irdma_context_attrs(context, attrs);
		context->flags |= le64_encode_bits(fault->has_rqe, IRDMA_CTX_HAS_FAILED_RQE);
		context->retries |= le64_encode_bits(fault->rqe, IRDMA_CTX_FAILED_RQE);
		context->schedule = le64_encode_bits(qp->flow.qset, IRDMA_CTX_QSET);
		break;
	}
}

/* Makes the QP in the device, with no attribute set. */
static int irdma_roce_open(struct irdma_dev *dev, struct irdma_roce_qp *rqp)
{
	struct irdma_qp *qp = &rqp->qp;
	int err;

	rqp->attrs = (struct irdma_roce_attrs) {
		.mtu = irdma_roce_mtu(dev),
		.udp_port = IRDMA_USUAL_SOURCE_PORT,
		.reads_out = dev->limits->outbound_reads,
		.reads_in = dev->limits->inbound_reads,
		.retries = IRDMA_FIRST_RETRIES,
		.rnr_retries = IRDMA_FIRST_RETRIES,
	};
	memcpy(rqp->attrs.path.desc.smac, dev->parent->netdev->dev_addr, ETH_ALEN);

	irdma_flows_lock(dev);
	err = irdma_flow_join(dev, &qp->flow, qp->desc.id, 0);
	if (!err) {
		irdma_roce_write_context(qp, &rqp->attrs, &irdma_no_fault);
		err = irdma_cmd_create_qp(dev, &qp->desc);
		if (err)
			irdma_flow_leave(dev, &qp->flow);
	}
	irdma_flows_unlock(dev);

	qp->hw_state = err ? IRDMA_STATE_NONE : IRDMA_STATE_INIT;
	return err;
}

/* Has the device take @attrs and go to @state. */
static int irdma_roce_command(struct irdma_dev *dev, struct irdma_qp *qp, enum irdma_hw_state state,
			      const struct irdma_roce_attrs *attrs, const struct irdma_fault *fault)
{
	u64 parts = 0;
	int err = 0;

	if (state == IRDMA_STATE_RTR || state == IRDMA_STATE_RTS)
		parts |= IRDMA_QP_SET_ARP | IRDMA_QP_SET_CQS;
	if (state == IRDMA_STATE_RTS)
		parts |= IRDMA_QP_SET_ORD;

	irdma_flows_lock(dev);
	if (parts && attrs->path.priority != qp->flow.priority)
		err = irdma_flow_join(dev, &qp->flow, qp->desc.id, attrs->path.priority);
	if (!err) {
		irdma_roce_write_context(qp, attrs, fault);
		err = irdma_cmd_modify_qp(dev, &qp->desc, state, parts);
	}
	irdma_flows_unlock(dev);

	if (!err)
		qp->hw_state = state;
	return err;
}

static int irdma_roce_halt(struct irdma_dev *dev, struct irdma_roce_qp *rqp,
			   const struct irdma_fault *fault)
{
	struct irdma_qp *qp = &rqp->qp;

	if (qp->hw_state == IRDMA_STATE_NONE || qp->hw_state == IRDMA_STATE_ERROR)
		return 0;
	return irdma_roce_command(dev, qp, IRDMA_STATE_ERROR, &rqp->attrs, fault);
}

/* Takes the QP out of the device. */
static void irdma_roce_close(struct irdma_dev *dev, struct irdma_roce_qp *rqp)
{
	struct irdma_qp *qp = &rqp->qp;
	bool unused = qp->state == IB_QPS_RESET && qp->hw_state == IRDMA_STATE_INIT;

	if (qp->hw_state == IRDMA_STATE_NONE)
		return;

	/* No driver is known to destroy a QP that runs, so only a reset can help. */
	if (!unused && irdma_roce_halt(dev, rqp, &irdma_no_fault))
		irdma_fail(dev, "a QP could not be stopped");

	irdma_flows_lock(dev);
	irdma_cmd_destroy_qp(dev, &qp->desc);
	irdma_flow_leave(dev, &qp->flow);
	irdma_flows_unlock(dev);

	qp->hw_state = IRDMA_STATE_NONE;
	irdma_arp_put(dev, rqp->attrs.path.arp);
	rqp->attrs.path.arp = NULL;
}

static int irdma_roce_to_error(struct irdma_dev *dev, struct irdma_roce_qp *rqp,
			       const struct irdma_fault *fault)
{
	int err = irdma_roce_halt(dev, rqp, fault);

	/* A kernel consumer goes on to free its buffers, whatever it is told. */
	if (err && !rqp->qp.context)
		irdma_fail(dev, "a kernel QP could not be stopped");
	if (err && !irdma_has_failed(dev))
		return err;

	irdma_qp_set_state(&rqp->qp, IB_QPS_ERR);
	return irdma_qp_flush(&rqp->qp, fault);
}

static int irdma_roce_to_reset(struct irdma_dev *dev, struct irdma_roce_qp *rqp)
{
	struct irdma_qp *qp = &rqp->qp;
	int err;

	if (qp->state == IB_QPS_RESET)
		return 0;
	err = irdma_roce_halt(dev, rqp, &irdma_no_fault);
	if (err)
		return err;

	irdma_qp_set_state(qp, IB_QPS_RESET);
	if (!irdma_qp_can_rewind(qp))
		return 0;

	irdma_roce_close(dev, rqp);
	irdma_qp_rewind(qp);
	WRITE_ONCE(qp->qkey, 0);
	return irdma_roce_open(dev, rqp);
}

/*
 * The core never replaces its QP 1, nor a receive that has been flushed, so rdma_cm
 * would be lost with it. To the core, this looks like the loss of some datagrams.
 */
static bool irdma_roce_restart_gsi(struct irdma_dev *dev, struct irdma_roce_qp *rqp)
{
	struct irdma_roce_attrs attrs = rqp->attrs;
	struct irdma_qp *qp = &rqp->qp;

	if (qp->ibqp.qp_type != IB_QPT_GSI || qp->state != IB_QPS_RTS ||
	    irdma_roce_halt(dev, rqp, &irdma_no_fault))
		return false;

	irdma_qp_flush_sends(qp);
	irdma_roce_close(dev, rqp);
	if (irdma_qp_rewind_with_receives(qp) || irdma_roce_open(dev, rqp) ||
	    irdma_roce_command(dev, qp, IRDMA_STATE_RTR, &attrs, &irdma_no_fault) ||
	    irdma_roce_command(dev, qp, IRDMA_STATE_RTS, &attrs, &irdma_no_fault))
		return false;

	rqp->attrs = attrs;
	irdma_qp_resume(qp);
	ibdev_warn_ratelimited(&dev->ibdev, "QP 1 had failed, and was started again\n");
	return true;
}

static void irdma_roce_fault_work(struct work_struct *work)
{
	struct irdma_roce_qp *rqp = container_of(work, struct irdma_roce_qp, qp.fault_work);
	struct irdma_dev *dev = to_irdma_dev(rqp->qp.ibqp.device);
	struct irdma_qp *qp = &rqp->qp;
	struct irdma_fault fault;
	bool news;

	mutex_lock(&qp->lock);
	news = irdma_qp_get_fault(qp, &fault) && qp->hw_state != IRDMA_STATE_ERROR &&
	       qp->state != IB_QPS_ERR && !irdma_roce_restart_gsi(dev, rqp);
	if (news && irdma_roce_to_error(dev, rqp, &fault))
		ibdev_warn_ratelimited(&dev->ibdev, "QP %u has failed, but was not flushed\n",
				       qp->desc.id);
	mutex_unlock(&qp->lock);

	if (!news)
		return;
	if (qp->ibqp.qp_type == IB_QPT_GSI)
		ibdev_err(&dev->ibdev, "QP 1 has failed; bind the driver again to use rdma_cm\n");
	irdma_qp_report(qp, fault.event);
}

static int irdma_roce_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
				struct ib_udata *udata)
{
	u32 abilities = IRDMA_CAN_ROCE | IRDMA_CAN_SEND_IMMEDIATE;
	struct irdma_roce_qp *rqp = to_roce_qp(ibqp);
	struct irdma_qp *qp = &rqp->qp;
	int err;

	if (attr->qp_type == IB_QPT_RC) {
		qp->desc.type = IRDMA_QP_RC;
		abilities |= IRDMA_CAN_WRITE_IMMEDIATE;
	} else if (attr->qp_type == IB_QPT_UD || (attr->qp_type == IB_QPT_GSI && !udata)) {
		qp->desc.type = IRDMA_QP_UD;
	} else {
		return -EOPNOTSUPP;
	}

	INIT_WORK(&qp->fault_work, irdma_roce_fault_work);
	err = irdma_qp_prepare(qp, attr, abilities, udata);
	if (err)
		return err;

	err = irdma_roce_open(to_irdma_dev(ibqp->device), rqp);
	if (err) {
		irdma_qp_isolate(qp);
		irdma_qp_free(qp);
		return err;
	}
	hca_table_publish(&qp->entry);
	return 0;
}

static int irdma_roce_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibqp->device);
	struct irdma_roce_qp *rqp = to_roce_qp(ibqp);

	hca_table_withdraw(&dev->qps, &rqp->qp.entry);
	irdma_qp_isolate(&rqp->qp);
	irdma_roce_close(dev, rqp);
	irdma_qp_free(&rqp->qp);
	return 0;
}

static bool irdma_roce_attr_is_ok(const struct irdma_dev *dev, const struct ib_qp_attr *attr,
				  int mask)
{
	if ((mask & IB_QP_PORT) && attr->port_num != IRDMA_PORT)
		return false;
	if ((mask & IB_QP_PKEY_INDEX) && attr->pkey_index)
		return false;
	if ((mask & IB_QP_PATH_MTU) && ib_mtu_enum_to_int(attr->path_mtu) < 0)
		return false;
	if ((mask & IB_QP_DEST_QPN) && attr->dest_qp_num > IB_QPN_MASK)
		return false;
	if ((mask & IB_QP_MAX_QP_RD_ATOMIC) && attr->max_rd_atomic > dev->limits->outbound_reads)
		return false;
	return !(mask & IB_QP_MAX_DEST_RD_ATOMIC) ||
	       attr->max_dest_rd_atomic <= dev->limits->inbound_reads;
}

/* All but the path. */
static void irdma_roce_merge(struct irdma_roce_attrs *attrs, const struct ib_qp_attr *attr,
			     int mask)
{
	if (mask & IB_QP_PATH_MTU)
		attrs->mtu = attr->path_mtu;
	if (mask & IB_QP_PKEY_INDEX)
		attrs->pkey = IB_DEFAULT_PKEY_FULL;
	if (mask & IB_QP_QKEY)
		attrs->qkey = attr->qkey;
	if (mask & IB_QP_DEST_QPN)
		attrs->dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_RQ_PSN)
		attrs->rq_psn = attr->rq_psn & IRDMA_CTX_PSN;
	if (mask & IB_QP_SQ_PSN) {
		attrs->sq_psn = attr->sq_psn & IRDMA_CTX_PSN;
		attrs->send_limit = IRDMA_USUAL_SEND_LIMIT;
	}
	/* No device is known to have been given a limit of 0 reads. */
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		attrs->reads_out = attr->max_rd_atomic ?: attrs->reads_out;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		attrs->reads_in = attr->max_dest_rd_atomic ?: attrs->reads_in;
	if (mask & IB_QP_RETRY_CNT)
		attrs->retries = min_t(u8, attr->retry_cnt, IRDMA_MAX_RETRIES);
	if (mask & IB_QP_RNR_RETRY)
		attrs->rnr_retries = min_t(u8, attr->rnr_retry, IRDMA_MAX_RETRIES);
	if (mask & IB_QP_TIMEOUT)
		attrs->timeout = attr->timeout;
	if (mask & IB_QP_MIN_RNR_TIMER)
		attrs->min_rnr_timer = attr->min_rnr_timer;
}

/* Tells the device of a change, unless a later one will. */
static int irdma_roce_step(struct irdma_dev *dev, struct irdma_qp *qp, enum ib_qp_state to,
			   const struct irdma_roce_attrs *attrs)
{
	if (to == IB_QPS_INIT)
		return qp->hw_state == IRDMA_STATE_INIT ? 0 : -EINVAL;
	if (to == IB_QPS_RTR)
		return irdma_roce_command(dev, qp, IRDMA_STATE_RTR, attrs, &irdma_no_fault);
	if (to == IB_QPS_RTS)
		return irdma_roce_command(dev, qp, IRDMA_STATE_RTS, attrs, &irdma_no_fault);
	if (to != IB_QPS_SQD)
		return -EINVAL;
	if (qp->state == IB_QPS_SQD)
		return 0;

	reinit_completion(&qp->drained);
	return irdma_roce_command(dev, qp, IRDMA_STATE_SQD, attrs, &irdma_no_fault);
}

/* To any state but reset and error. A failure leaves the QP as it was. */
static int irdma_roce_advance(struct irdma_dev *dev, struct irdma_roce_qp *rqp, enum ib_qp_state to,
			      const struct ib_qp_attr *attr, int mask)
{
	struct irdma_roce_attrs attrs = rqp->attrs;
	struct irdma_qp *qp = &rqp->qp;
	int err;

	irdma_roce_merge(&attrs, attr, mask);
	if (mask & IB_QP_AV) {
		err = irdma_path_find(dev, &attrs.path, &attr->ah_attr, true);
		if (err)
			return err;
		attrs.udp_port = rdma_get_udp_sport(attrs.path.desc.flow_label, qp->desc.id,
						    attrs.dest_qpn);
	}

	err = irdma_roce_step(dev, qp, to, &attrs);
	if (!err) {
		swap(rqp->attrs, attrs);
		WRITE_ONCE(qp->qkey, rqp->attrs.qkey);
		irdma_qp_set_state(qp, to);
	}
	if (mask & IB_QP_AV)
		irdma_arp_put(dev, attrs.path.arp);
	return err;
}

static int irdma_roce_change(struct irdma_dev *dev, struct irdma_roce_qp *rqp,
			     const struct ib_qp_attr *attr, int mask,
			     const struct irdma_modify_qp_req *req)
{
	struct irdma_qp *qp = &rqp->qp;
	enum ib_qp_state from = qp->state, to = mask & IB_QP_STATE ? attr->qp_state : from;
	struct irdma_fault fault;

	if (to > IB_QPS_ERR || !ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask))
		return -EINVAL;

	if (to == IB_QPS_RESET)
		return irdma_roce_to_reset(dev, rqp);
	if (to != IB_QPS_ERR)
		return irdma_roce_advance(dev, rqp, to, attr, mask);
	if (from != IB_QPS_ERR) {
		/* The caller may have overtaken the handler of an event. */
		irdma_qp_get_fault(qp, &fault);
		return irdma_roce_to_error(dev, rqp, &fault);
	}
	if (!req->sq_flush && !req->rq_flush)
		return 0;
	return irdma_qp_flush_again(qp, req->sq_flush, req->rq_flush);
}

static int irdma_roce_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
				struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibqp->device);
	struct irdma_roce_qp *rqp = to_roce_qp(ibqp);
	struct irdma_qp *qp = &rqp->qp;
	struct irdma_modify_qp_req req;
	bool was_sending, draining;
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	if (!irdma_roce_attr_is_ok(dev, attr, mask))
		return -EINVAL;
	err = irdma_qp_read_request(&req, udata);
	if (err)
		return err;

	mutex_lock(&qp->lock);
	was_sending = qp->state == IB_QPS_RTS;
	err = irdma_roce_change(dev, rqp, attr, mask, &req);
	draining = was_sending && qp->state == IB_QPS_SQD;
	mutex_unlock(&qp->lock);
	if (!draining)
		return err;

	/* Without the lock, so that an error can stop the sends that never finish. */
	if (!wait_for_completion_timeout(&qp->drained, IRDMA_DRAIN_TIMEOUT))
		return -EBUSY;
	if ((mask & IB_QP_EN_SQD_ASYNC_NOTIFY) && attr->en_sqd_async_notify)
		irdma_qp_report(qp, IB_EVENT_SQ_DRAINED);
	return 0;
}

/* The device cannot be asked, so PSNs are those that the QP started with. */
static int irdma_roce_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			       struct ib_qp_init_attr *init)
{
	struct irdma_roce_qp *rqp = to_roce_qp(ibqp);
	const struct irdma_roce_attrs *attrs = &rqp->attrs;

	guard(mutex)(&rqp->qp.lock);
	irdma_qp_query(&rqp->qp, attr, init);
	attr->path_mtu = attrs->mtu;
	attr->qkey = attrs->qkey;
	attr->dest_qp_num = attrs->dest_qpn;
	attr->sq_psn = attrs->sq_psn;
	attr->rq_psn = attrs->rq_psn;
	attr->max_rd_atomic = attrs->reads_out;
	attr->max_dest_rd_atomic = attrs->reads_in;
	attr->retry_cnt = attrs->retries;
	attr->rnr_retry = attrs->rnr_retries;
	attr->timeout = attrs->timeout;
	attr->min_rnr_timer = attrs->min_rnr_timer;
	if (attrs->path.arp)
		irdma_path_query(&attrs->path, &attr->ah_attr);
	return 0;
}

static const struct ib_device_ops irdma_roce_ops = {
	.query_port = irdma_roce_query_port,
	.query_pkey = irdma_roce_query_pkey,
	.get_port_immutable = irdma_roce_port_immutable,
	.get_link_layer = irdma_roce_link_layer,

	INIT_RDMA_OBJ_SIZE(ib_ah, irdma_roce_ah, ah.ibah),
	.create_ah = irdma_create_ah,
	.create_user_ah = irdma_create_user_ah,
	.query_ah = irdma_query_ah,
	.destroy_ah = irdma_destroy_ah,

	INIT_RDMA_OBJ_SIZE(ib_qp, irdma_roce_qp, qp.ibqp),
	.create_qp = irdma_roce_create_qp,
	.modify_qp = irdma_roce_modify_qp,
	.query_qp = irdma_roce_query_qp,
	.destroy_qp = irdma_roce_destroy_qp,
	.attach_mcast = irdma_attach_mcast,
	.detach_mcast = irdma_detach_mcast,
};

int irdma_roce_add(struct irdma_dev *dev)
{
	struct irdma_roce *roce = kzalloc_obj(*roce);

	if (!roce)
		return -ENOMEM;

	mutex_init(&roce->routes_lock);
	mutex_init(&roce->groups_lock);
	dev->roce = roce;
	dev->ibdev.node_type = RDMA_NODE_IB_CA;
	ib_set_device_ops(&dev->ibdev, &irdma_roce_ops);
	return 0;
}

void irdma_roce_remove(struct irdma_dev *dev)
{
	kfree(dev->roce);
	dev->roce = NULL;
}
