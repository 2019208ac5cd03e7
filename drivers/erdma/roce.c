// SPDX-License-Identifier: GPL-2.0-only
/* RoCEv2: GIDs, address handles, and QPs that their owners connect. */

#include <linux/etherdevice.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "cmd.h"
#include "common/udata.h"
#include "roce.h"

#define ERDMA_PSN GENMASK(23, 0)

/* The members after @qp are kept for queries, under its lock. */
struct erdma_roce_qp {
	struct erdma_qp qp;
	struct erdma_path path;
	u32 dest_qpn;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
};

/* The device numbers its states as the verbs do. */
static_assert(ERDMA_ROCE_RESET == (enum erdma_roce_state)IB_QPS_RESET);
static_assert(ERDMA_ROCE_INIT == (enum erdma_roce_state)IB_QPS_INIT);
static_assert(ERDMA_ROCE_RTR == (enum erdma_roce_state)IB_QPS_RTR);
static_assert(ERDMA_ROCE_RTS == (enum erdma_roce_state)IB_QPS_RTS);
static_assert(ERDMA_ROCE_SQD == (enum erdma_roce_state)IB_QPS_SQD);
static_assert(ERDMA_ROCE_SQE == (enum erdma_roce_state)IB_QPS_SQE);
static_assert(ERDMA_ROCE_ERROR == (enum erdma_roce_state)IB_QPS_ERR);

static struct erdma_roce_qp *to_roce_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct erdma_roce_qp, qp.ibqp);
}

static int erdma_roce_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct erdma_dev *dev = to_erdma_dev(ibdev);

	erdma_query_link(dev, attr);
	attr->ip_gids = true;
	attr->gid_tbl_len = dev->caps.gids;
	attr->pkey_tbl_len = 1;
	return 0;
}

static int erdma_roce_port_immutable(struct ib_device *ibdev, u32 port,
				     struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = to_erdma_dev(ibdev)->caps.gids;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer erdma_roce_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int erdma_roce_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static bool erdma_gid_is_ipv6(const union ib_gid *gid)
{
	return !ipv6_addr_v4mapped((const struct in6_addr *)gid->raw);
}

static int erdma_roce_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct erdma_dev *dev = to_erdma_dev(attr->device);
	int err = erdma_cmd_del_gid(dev, attr->index);

	/* The core takes the index for free whatever the answer. */
	assign_bit(attr->index, dev->stale_gids, err);
	return err;
}

static int erdma_roce_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct erdma_dev *dev = to_erdma_dev(attr->device);
	int err = 0;

	if (attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		return -EINVAL;

	if (test_bit(attr->index, dev->stale_gids))
		err = erdma_roce_del_gid(attr, context);
	return err ?: erdma_cmd_add_gid(dev, attr->index, &attr->gid,
					erdma_gid_is_ipv6(&attr->gid));
}

/* The core has checked that there is a GRH, and resolved the source GID and the MAC. */
static void erdma_path_from_attr(struct erdma_path *path, const struct rdma_ah_attr *attr,
				 u16 udp_port)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	*path = (struct erdma_path) {
		.flow = cpu_to_le32(FIELD_PREP(ERDMA_PATH_FLOW_LABEL, grh->flow_label) |
				    FIELD_PREP(ERDMA_PATH_IPV6, erdma_gid_is_ipv6(&grh->dgid))),
		.traffic_class = grh->traffic_class,
		.hop_limit = grh->hop_limit,
		.sl = rdma_ah_get_sl(attr),
		.udp_port = cpu_to_le16(udp_port),
		.gid_index = cpu_to_le16(grh->sgid_index),
	};
	memcpy(path->dmac, attr->roce.dmac, sizeof(path->dmac));
	memcpy(path->dgid, grh->dgid.raw, sizeof(path->dgid));
}

static void erdma_path_to_attr(const struct erdma_path *path, struct rdma_ah_attr *attr)
{
	union ib_gid dgid;

	memset(attr, 0, sizeof(*attr));
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	memcpy(attr->roce.dmac, path->dmac, sizeof(path->dmac));
	memcpy(dgid.raw, path->dgid, sizeof(dgid.raw));
	rdma_ah_set_grh(attr, &dgid, le32_get_bits(path->flow, ERDMA_PATH_FLOW_LABEL),
			le16_to_cpu(path->gid_index), path->hop_limit, path->traffic_class);
	rdma_ah_set_sl(attr, path->sl);
	rdma_ah_set_port_num(attr, ERDMA_PORT);
}

static int erdma_roce_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
				struct ib_udata *udata)
{
	u32 flow_label = rdma_ah_read_grh(init->ah_attr)->flow_label;
	bool sleep = init->flags & RDMA_CREATE_AH_SLEEPABLE;
	struct erdma_dev *dev = to_erdma_dev(ibah->device);
	struct erdma_ah *ah = to_erdma_ah(ibah);
	int ret;

	ret = hca_udata_none(udata) ?: hca_ids_alloc(&dev->ahs, sleep ? GFP_KERNEL : GFP_ATOMIC);
	if (ret < 0)
		return ret;
	ah->number = ret;

	/* Without a flow label, the handle's number spreads flows over the paths. */
	erdma_path_from_attr(&ah->path, init->ah_attr,
			     rdma_flow_label_to_udp_sport(flow_label ?: ah->number));

	ret = erdma_cmd_create_ah(dev, ah, to_erdma_pd(ibah->pd)->number, sleep);
	/* A number that the device may come to hold stays out of use. */
	if (ret && ret != -ETIMEDOUT)
		hca_ids_free(&dev->ahs, ah->number);
	return ret;
}

static int erdma_roce_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct erdma_dev *dev = to_erdma_dev(ibah->device);
	struct erdma_ah *ah = to_erdma_ah(ibah);

	/* A handle has no memory, so one that the device keeps costs only its number. */
	if (!erdma_cmd_destroy_ah(dev, ah, to_erdma_pd(ibah->pd)->number,
				  flags & RDMA_DESTROY_AH_SLEEPABLE))
		hca_ids_free(&dev->ahs, ah->number);
	return 0;
}

static int erdma_roce_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	erdma_path_to_attr(&to_erdma_ah(ibah)->path, attr);
	return 0;
}

static int erdma_roce_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
				struct ib_udata *udata)
{
	struct erdma_qp *qp = to_erdma_qp(ibqp);

	if (attr->qp_type != IB_QPT_RC && attr->qp_type != IB_QPT_UD && attr->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;

	qp->state = IB_QPS_RESET;
	return erdma_qp_create(qp, attr, udata);
}

static int erdma_roce_check_attr(const struct ib_qp_attr *attr, int mask)
{
	if ((mask & IB_QP_PORT) && attr->port_num != ERDMA_PORT)
		return -EINVAL;
	if ((mask & IB_QP_PKEY_INDEX) && attr->pkey_index)
		return -EINVAL;
	if ((mask & IB_QP_DEST_QPN) && !FIELD_FIT(ERDMA_DEST_QPN, attr->dest_qp_num))
		return -EINVAL;
	if ((mask & IB_QP_MAX_QP_RD_ATOMIC) && attr->max_rd_atomic > ERDMA_MAX_RD_ATOMIC)
		return -EINVAL;
	if ((mask & IB_QP_MAX_DEST_RD_ATOMIC) && attr->max_dest_rd_atomic > ERDMA_MAX_RD_ATOMIC)
		return -EINVAL;
	return 0;
}

/* Rights, the path MTU, time-outs and retry counts are the device's own business. */
static void erdma_roce_translate(const struct erdma_roce_qp *rqp, const struct ib_qp_attr *attr,
				 int mask, struct erdma_roce_change *change)
{
	u32 dest_qpn = rqp->dest_qpn;

	if (mask & IB_QP_DEST_QPN) {
		change->mask |= ERDMA_SET_DEST_QPN;
		change->dest_qpn = attr->dest_qp_num;
		dest_qpn = attr->dest_qp_num;
	}
	if (mask & IB_QP_AV) {
		u32 flow_label = rdma_ah_read_grh(&attr->ah_attr)->flow_label;

		change->mask |= ERDMA_SET_PATH;
		erdma_path_from_attr(&change->path, &attr->ah_attr,
				     rdma_get_udp_sport(flow_label, rqp->qp.ibqp.qp_num, dest_qpn));
	}
	if (mask & IB_QP_QKEY) {
		change->mask |= ERDMA_SET_QKEY;
		change->qkey = attr->qkey;
	}
	if (mask & IB_QP_SQ_PSN) {
		change->mask |= ERDMA_SET_SQ_PSN;
		change->sq_psn = attr->sq_psn & ERDMA_PSN;
	}
	if (mask & IB_QP_RQ_PSN) {
		change->mask |= ERDMA_SET_RQ_PSN;
		change->rq_psn = attr->rq_psn & ERDMA_PSN;
	}
}

static int erdma_roce_apply(struct erdma_roce_qp *rqp, const struct erdma_roce_change *change)
{
	struct erdma_qp *qp = &rqp->qp;
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);
	int err;

	/* A flush must not reach the device after the indices that it quotes are void. */
	if (change->state == ERDMA_ROCE_RESET && !qp->context)
		flush_work(&qp->kernel.flush);

	err = erdma_cmd_modify_roce(dev, qp->ibqp.qp_num, change);
	/* A halt has stopped every QP, and consumers must still be able to drain. */
	if (err && !(change->state == ERDMA_ROCE_ERROR && READ_ONCE(dev->halted)))
		return err;

	erdma_qp_set_state(qp, (enum ib_qp_state)change->state);
	if (change->mask & ERDMA_SET_QKEY)
		WRITE_ONCE(qp->qkey, change->qkey);
	if (change->mask & ERDMA_SET_DEST_QPN)
		rqp->dest_qpn = change->dest_qpn;
	if (change->mask & ERDMA_SET_PATH)
		rqp->path = change->path;

	if (change->state == ERDMA_ROCE_ERROR) {
		erdma_qp_flush(qp);
	} else if (change->state == ERDMA_ROCE_RESET) {
		memset_after(rqp, 0, qp);
		WRITE_ONCE(qp->qkey, 0);
		erdma_qp_rewind(qp);
	}
	return 0;
}

/* The caller may know better only because the device stops QPs by itself. */
static int erdma_roce_confirm_state(struct erdma_qp *qp, enum ib_qp_state claimed)
{
	struct erdma_roce_status status;
	int err;

	if (claimed == qp->state)
		return 0;

	err = erdma_cmd_query_roce(to_erdma_dev(qp->ibqp.device), qp->ibqp.qp_num, &status);
	if (err)
		return err;
	return status.state == claimed && claimed <= IB_QPS_ERR ? 0 : -EINVAL;
}

static int erdma_roce_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
				struct ib_udata *udata)
{
	struct erdma_roce_qp *rqp = to_roce_qp(ibqp);
	struct erdma_roce_change change = {};
	enum ib_qp_state from, to;
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	err = hca_udata_none(udata) ?: erdma_roce_check_attr(attr, mask);
	if (err)
		return err;

	guard(mutex)(&rqp->qp.lock);
	from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : rqp->qp.state;
	err = erdma_roce_confirm_state(&rqp->qp, from);
	if (err)
		return err;

	to = mask & IB_QP_STATE ? attr->qp_state : from;
	if (!ib_modify_qp_is_ok(from, to, ibqp->qp_type, mask))
		return -EINVAL;

	change.state = (enum erdma_roce_state)to;
	erdma_roce_translate(rqp, attr, mask, &change);
	err = erdma_roce_apply(rqp, &change);
	if (err && to == IB_QPS_ERR && erdma_qp_force_stop(&rqp->qp))
		err = erdma_roce_apply(rqp, &change);
	if (err)
		return err;

	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		rqp->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		rqp->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	return 0;
}

static int erdma_roce_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			       struct ib_qp_init_attr *init)
{
	struct erdma_roce_qp *rqp = to_roce_qp(ibqp);
	struct erdma_roce_status status;
	int err;

	guard(mutex)(&rqp->qp.lock);
	err = erdma_cmd_query_roce(to_erdma_dev(ibqp->device), ibqp->qp_num, &status);
	if (err)
		return err;
	if (status.state > ERDMA_ROCE_ERROR)
		return -EPROTO;

	erdma_qp_query(&rqp->qp, attr, init);
	attr->qp_state = status.state;
	attr->cur_qp_state = status.state;
	attr->sq_draining = status.draining;
	attr->sq_psn = status.sq_psn;
	attr->rq_psn = status.rq_psn;
	attr->qkey = rqp->qp.qkey;
	attr->dest_qp_num = rqp->dest_qpn;
	attr->max_rd_atomic = rqp->max_rd_atomic;
	attr->max_dest_rd_atomic = rqp->max_dest_rd_atomic;
	if (ibqp->qp_type == IB_QPT_RC)
		erdma_path_to_attr(&rqp->path, &attr->ah_attr);
	return 0;
}

static int erdma_roce_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct erdma_roce_change stop = { .state = ERDMA_ROCE_ERROR };
	struct erdma_roce_qp *rqp = to_roce_qp(ibqp);

	/* If the device refuses this, whether it lets go of the QP is what counts. */
	mutex_lock(&rqp->qp.lock);
	if (rqp->qp.state != IB_QPS_ERR)
		erdma_roce_apply(rqp, &stop);
	mutex_unlock(&rqp->qp.lock);

	erdma_qp_destroy(&rqp->qp);
	return 0;
}

static const struct ib_device_ops erdma_roce_ops = {
	.query_port = erdma_roce_query_port,
	.get_port_immutable = erdma_roce_port_immutable,
	.get_link_layer = erdma_roce_link_layer,
	.query_pkey = erdma_roce_query_pkey,
	.add_gid = erdma_roce_add_gid,
	.del_gid = erdma_roce_del_gid,

	INIT_RDMA_OBJ_SIZE(ib_ah, erdma_ah, ibah),
	.create_ah = erdma_roce_create_ah,
	.query_ah = erdma_roce_query_ah,
	.destroy_ah = erdma_roce_destroy_ah,

	INIT_RDMA_OBJ_SIZE(ib_qp, erdma_roce_qp, qp.ibqp),
	.create_qp = erdma_roce_create_qp,
	.modify_qp = erdma_roce_modify_qp,
	.query_qp = erdma_roce_query_qp,
	.destroy_qp = erdma_roce_destroy_qp,
};

void erdma_roce_add(struct erdma_dev *dev)
{
	dev->ibdev.node_type = RDMA_NODE_IB_CA;
	ib_set_device_ops(&dev->ibdev, &erdma_roce_ops);
}
