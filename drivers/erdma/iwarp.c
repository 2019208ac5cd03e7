// SPDX-License-Identifier: GPL-2.0-only
/* iWARP's port and QPs. A QP is used for one connection: it never leaves a stop. */

#include "common/udata.h"
#include "iwarp.h"

static struct erdma_iwarp_qp *to_iwarp_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct erdma_iwarp_qp, qp.ibqp);
}

static int erdma_iwarp_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	erdma_query_link(to_erdma_dev(ibdev), attr);
	attr->gid_tbl_len = 1;
	return 0;
}

static int erdma_iwarp_port_immutable(struct ib_device *ibdev, u32 port,
				      struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IWARP;
	immutable->gid_tbl_len = 1;
	return 0;
}

/* rdma_cm finds an iWARP device by the MAC address at the start of its one GID. */
static int erdma_iwarp_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	*gid = (union ib_gid) {};
	memcpy(gid->raw, to_erdma_dev(ibdev)->func->mac, ETH_ALEN);
	return 0;
}

static int erdma_iwarp_stop(struct erdma_iwarp_qp *iqp, enum ib_qp_state state)
{
	struct erdma_qp *qp = &iqp->qp;
	struct erdma_dev *dev = to_erdma_dev(qp->ibqp.device);
	int err = 0;

	if (iqp->conn)
		erdma_conn_hang_up(iqp->conn);

	if (state == IB_QPS_SQD)
		err = erdma_cmd_stop_iwarp(dev, qp->ibqp.qp_num, ERDMA_IWARP_CLOSING);
	else if (state == IB_QPS_SQE)
		err = erdma_cmd_stop_iwarp(dev, qp->ibqp.qp_num, ERDMA_IWARP_TERMINATE);
	else if (qp->state != IB_QPS_SQE)	/* To the device, termination is final. */
		err = erdma_cmd_stop_iwarp(dev, qp->ibqp.qp_num, ERDMA_IWARP_ERROR);

	/* A halt has stopped every QP, and consumers must still be able to drain. */
	if (err && !READ_ONCE(dev->halted))
		return err;

	erdma_qp_set_state(qp, state);
	erdma_qp_flush(qp);
	return 0;
}

static int erdma_iwarp_move(struct erdma_iwarp_qp *iqp, enum ib_qp_state to)
{
	enum ib_qp_state from = iqp->qp.state;

	lockdep_assert_held(&iqp->qp.lock);
	if (to == from)
		return 0;

	switch (to) {
	case IB_QPS_RESET:
	case IB_QPS_INIT:
	case IB_QPS_RTR:
		/* rdma_cm steps through these, but the device knows of none. */
		return from == IB_QPS_INIT ? 0 : -EINVAL;
	case IB_QPS_RTS:
		/* Only a connection can start a QP. */
		return -EINVAL;
	case IB_QPS_SQD:
	case IB_QPS_SQE:
		/* A disconnect may cross the peer's, and then has nothing left to do. */
		return from == IB_QPS_RTS ? erdma_iwarp_stop(iqp, to) : 0;
	case IB_QPS_ERR:
		return erdma_iwarp_stop(iqp, to);
	}
	return -EINVAL;
}

/* Gives @conn an unused QP, which cannot be destroyed until erdma_iwarp_release(). */
struct erdma_iwarp_qp *erdma_iwarp_claim(struct erdma_dev *dev, struct erdma_conn *conn,
					 const struct iw_cm_conn_param *param)
{
	struct erdma_iwarp_qp *iqp;
	struct erdma_qp *qp;
	bool unused;

	if (param->ird > ERDMA_MAX_RD_ATOMIC || param->ord > ERDMA_MAX_RD_ATOMIC)
		return ERR_PTR(-EINVAL);

	qp = erdma_qp_get(dev, param->qpn);
	if (!qp)
		return ERR_PTR(-ENOENT);
	iqp = to_iwarp_qp(&qp->ibqp);

	mutex_lock(&qp->lock);
	unused = qp->state == IB_QPS_INIT && !iqp->conn;
	if (unused) {
		iqp->conn = conn;
		iqp->ird = param->ird;
		iqp->ord = param->ord;
	}
	mutex_unlock(&qp->lock);
	if (unused)
		return iqp;

	hca_table_put(&qp->entry);
	return ERR_PTR(-EBUSY);
}

int erdma_iwarp_start(struct erdma_iwarp_qp *iqp, const struct erdma_stream *stream)
{
	struct erdma_qp *qp = &iqp->qp;
	int err;

	guard(mutex)(&qp->lock);
	if (qp->state != IB_QPS_INIT)
		return -ECONNABORTED;

	err = erdma_cmd_start_iwarp(to_erdma_dev(qp->ibqp.device), qp->ibqp.qp_num, stream);
	if (!err)
		erdma_qp_set_state(qp, IB_QPS_RTS);
	return err;
}

/* The connection is over. A QP that it never started can be claimed again. */
void erdma_iwarp_release(struct erdma_iwarp_qp *iqp)
{
	mutex_lock(&iqp->qp.lock);
	iqp->conn = NULL;
	/* After a refusal the QP runs on, until its owner stops or destroys it. */
	erdma_iwarp_move(iqp, IB_QPS_SQD);
	mutex_unlock(&iqp->qp.lock);
	hca_table_put(&iqp->qp.entry);
}

static int erdma_iwarp_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
				 struct ib_udata *udata)
{
	struct erdma_qp *qp = to_erdma_qp(ibqp);

	if (attr->qp_type != IB_QPT_RC)
		return -EOPNOTSUPP;

	qp->state = IB_QPS_INIT;
	return erdma_qp_create(qp, attr, udata);
}

static int erdma_iwarp_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
				 struct ib_udata *udata)
{
	struct erdma_iwarp_qp *iqp = to_iwarp_qp(ibqp);
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	if ((mask & IB_QP_PORT) && attr->port_num != ERDMA_PORT)
		return -EINVAL;
	err = hca_udata_none(udata);
	if (err || !(mask & IB_QP_STATE))
		return err;

	guard(mutex)(&iqp->qp.lock);
	err = erdma_iwarp_move(iqp, attr->qp_state);
	if (err && attr->qp_state == IB_QPS_ERR && erdma_qp_force_stop(&iqp->qp))
		err = erdma_iwarp_move(iqp, IB_QPS_ERR);
	return err;
}

static int erdma_iwarp_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
				struct ib_qp_init_attr *init)
{
	struct erdma_iwarp_qp *iqp = to_iwarp_qp(ibqp);

	guard(mutex)(&iqp->qp.lock);
	erdma_qp_query(&iqp->qp, attr, init);
	/* Every stop flushes the queues, which is what the error state means. */
	attr->qp_state = iqp->qp.state > IB_QPS_RTS ? IB_QPS_ERR : iqp->qp.state;
	attr->cur_qp_state = attr->qp_state;
	attr->max_rd_atomic = iqp->ord;
	attr->max_dest_rd_atomic = iqp->ird;
	return 0;
}

static int erdma_iwarp_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct erdma_iwarp_qp *iqp = to_iwarp_qp(ibqp);

	/* Whatever the device says, no connection may claim the QP from here on. */
	mutex_lock(&iqp->qp.lock);
	if (erdma_iwarp_move(iqp, IB_QPS_ERR))
		erdma_qp_set_state(&iqp->qp, IB_QPS_ERR);
	mutex_unlock(&iqp->qp.lock);

	erdma_qp_destroy(&iqp->qp);
	return 0;
}

/*
 * The connection manager follows every lookup with iw_add_ref(). The reference
 * is taken here already, since the QP could be destroyed between the two.
 */
static struct ib_qp *erdma_iwarp_get_qp(struct ib_device *ibdev, int qpn)
{
	struct erdma_qp *qp = erdma_qp_get(to_erdma_dev(ibdev), qpn);

	return qp ? &qp->ibqp : NULL;
}

static void erdma_iwarp_keep_qp(struct ib_qp *ibqp)
{
}

static void erdma_iwarp_put_qp(struct ib_qp *ibqp)
{
	hca_table_put(&to_erdma_qp(ibqp)->entry);
}

static const struct ib_device_ops erdma_iwarp_ops = {
	.query_port = erdma_iwarp_query_port,
	.get_port_immutable = erdma_iwarp_port_immutable,
	.query_gid = erdma_iwarp_query_gid,

	INIT_RDMA_OBJ_SIZE(ib_qp, erdma_iwarp_qp, qp.ibqp),
	.create_qp = erdma_iwarp_create_qp,
	.modify_qp = erdma_iwarp_modify_qp,
	.query_qp = erdma_iwarp_query_qp,
	.destroy_qp = erdma_iwarp_destroy_qp,

	.iw_get_qp = erdma_iwarp_get_qp,
	.iw_add_ref = erdma_iwarp_keep_qp,
	.iw_rem_ref = erdma_iwarp_put_qp,
	.iw_create_listen = erdma_cm_listen,
	.iw_destroy_listen = erdma_cm_unlisten,
	.iw_connect = erdma_cm_connect,
	.iw_accept = erdma_cm_accept,
	.iw_reject = erdma_cm_reject,
};

int erdma_iwarp_add(struct erdma_dev *dev)
{
	dev->ibdev.node_type = RDMA_NODE_RNIC;
	/* The listener's port is the consumer's own, so there is nothing to map. */
	dev->ibdev.iw_driver_flags = IW_F_NO_PORT_MAP;
	ib_set_device_ops(&dev->ibdev, &erdma_iwarp_ops);
	return erdma_cm_create(dev);
}

void erdma_iwarp_remove(struct erdma_dev *dev)
{
	erdma_cm_destroy(dev);
}
