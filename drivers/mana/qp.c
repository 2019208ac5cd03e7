// SPDX-License-Identifier: GPL-2.0-only
/* The verbs for queue pairs. Raw packet QPs are passed on to raw.c. */

#include <rdma/mana-abi.h>

#include "common/udata.h"
#include "verbs.h"

/* The device has no field for an alternate path. */
#define MANA_IB_QP_ATTRS ((IB_QP_ATTR_STANDARD_BITS | IB_QP_RATE_LIMIT) & \
			  ~(IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE))

/* Which rings a user's request names, in its order. */
static const u8 mana_ib_user_rc_rings[] = {
	MANA_HW_RC_SQ, MANA_HW_RC_RESPONDER_SQ, MANA_HW_RC_READ_RQ, MANA_HW_RC_RQ,
};

static const u8 mana_ib_user_uc_rings[] = { MANA_HW_UC_SQ, MANA_HW_UC_RQ, MANA_HW_UC_MEMORY_SQ };

static u32 mana_ib_qp_number(const struct mana_ib_qp *qp)
{
	if (qp->ibqp.qp_type == IB_QPT_RC)
		return qp->rings[MANA_HW_RC_RQ].id;
	if (qp->ibqp.qp_type == IB_QPT_UC)
		return qp->rings[MANA_HW_UC_RQ].id;
	return qp->rings[MANA_HW_UD_RQ].id;
}

static bool mana_ib_ring_exists(const struct mana_ib_ring *ring)
{
	return ring->buffer.umem || ring->buffer.ring.entries;
}

/* @addrs and @sizes have an entry for each of @order, whose first is the SQ. */
static int mana_ib_pin_rings(struct mana_ib_qp *qp, const u8 *order, size_t count,
			     const u64 *addrs, const u32 *sizes)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	int err = 0;
	size_t i;

	for (i = 0; !err && i < count; i++) {
		u32 ring_size = i ? sizes[i] : sizes[i] & ~sizeof(struct mana_hw_rollback);

		if (ring_size < MANA_HW_PAGE_SIZE || !is_power_of_2(ring_size))
			return -EINVAL;
		err = mana_ib_buffer_pin(dev, &qp->rings[order[i]].buffer, addrs[i], sizes[i]);
	}
	return err;
}

static int mana_ib_read_request(struct mana_ib_qp *qp, struct mana_ib_qp_params *params,
				struct ib_udata *udata)
{
	struct mana_ib_create_rc_qp rc;
	struct mana_ib_create_uc_qp uc;
	int err;

	params->doorbell_page = mana_ib_udata_context(udata)->doorbell_page;
	if (params->type == IB_QPT_RC) {
		params->rc_flags = MANA_HW_RC_NO_MEMORY_SQ;
		return hca_udata_read(udata, &rc, queue_size) ?:
		       mana_ib_pin_rings(qp, mana_ib_user_rc_rings, ARRAY_SIZE(rc.queue_buf),
					 rc.queue_buf, rc.queue_size);
	}

	err = hca_udata_read(udata, &uc, comp_mask);
	if (err)
		return err;
	if (uc.comp_mask)
		return -EOPNOTSUPP;
	return mana_ib_pin_rings(qp, mana_ib_user_uc_rings, ARRAY_SIZE(uc.queue_buf), uc.queue_buf,
				 uc.queue_size);
}

static int mana_ib_write_reply(const struct mana_ib_qp *qp, struct ib_udata *udata)
{
	struct mana_ib_create_rc_qp_resp rc = {};
	struct mana_ib_create_uc_qp_resp uc = {};
	size_t i;

	if (qp->ibqp.qp_type == IB_QPT_RC) {
		for (i = 0; i < ARRAY_SIZE(rc.queue_id); i++)
			rc.queue_id[i] = qp->rings[mana_ib_user_rc_rings[i]].id;
		return hca_udata_write(udata, &rc);
	}

	for (i = 0; i < ARRAY_SIZE(uc.queue_id); i++)
		uc.queue_id[i] = qp->rings[mana_ib_user_uc_rings[i]].id;
	return hca_udata_write(udata, &uc);
}

static bool mana_ib_cq_suits(struct ib_cq *ibcq, bool kernel)
{
	return ibcq && !to_mana_cq(ibcq)->raw && to_mana_cq(ibcq)->kernel == kernel;
}

static int mana_ib_check_roce_qp(struct mana_ib_dev *dev, const struct mana_ib_qp *qp,
				 const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;
	bool kernel = qp->is_kernel, offered;

	if (init->qp_type == IB_QPT_RC)
		offered = !kernel || mana_ib_has_kernel_rc(dev);
	else if (init->qp_type == IB_QPT_UC)
		offered = !kernel;
	else
		offered = kernel && (init->qp_type == IB_QPT_UD || init->qp_type == IB_QPT_GSI);
	if (!offered || !dev->parent.roce || init->rwq_ind_tbl)
		return -EOPNOTSUPP;

	if (to_mana_pd(qp->ibqp.pd)->kernel != kernel || !mana_ib_cq_suits(init->send_cq, kernel) ||
	    !mana_ib_cq_suits(init->recv_cq, kernel) ||
	    (init->qp_type == IB_QPT_GSI && init->port_num != 1))
		return -EINVAL;
	if (cap->max_send_wr > dev->caps.wrs || cap->max_recv_wr > dev->caps.wrs ||
	    cap->max_send_sge > (kernel ? mana_ib_kernel_send_sges(dev) : dev->caps.send_sges) ||
	    cap->max_recv_sge > dev->caps.recv_sges)
		return -EINVAL;
	return 0;
}

static void mana_ib_qp_stop(struct mana_ib_dev *dev, struct mana_ib_qp *qp)
{
	int i, err = mana_ib_cmd_destroy_qp(dev, qp->ibqp.qp_type, qp->handle);

	for (i = 0; i < ARRAY_SIZE(qp->rings); i++)
		mana_ib_buffer_take_back(&qp->rings[i].buffer, err);
}

/* Makes the QP known by the ids that the device has given it. */
static int mana_ib_qp_enter(struct mana_ib_dev *dev, struct mana_ib_qp *qp, const u32 *ids,
			    struct ib_udata *udata)
{
	int err = 0, i;

	for (i = 0; i < ARRAY_SIZE(qp->rings); i++) {
		if (!mana_ib_ring_exists(&qp->rings[i]))
			continue;
		mana_ib_buffer_hand_over(&qp->rings[i].buffer);
		qp->rings[i].id = ids[i];
		if (ids[i] > MANA_HW_ID)
			err = -EPROTO;
	}
	if (err)
		return err;

	qp->ibqp.qp_num = mana_ib_qp_number(qp);
	err = hca_table_reserve_id(&dev->qps, &qp->entry, mana_ib_qp_key(qp->ibqp.qp_num));
	if (err)
		return err == -EBUSY ? -EPROTO : err;

	err = udata ? mana_ib_write_reply(qp, udata) : mana_ib_kernel_qp_attach(qp);
	if (err)
		hca_table_release(&dev->qps, &qp->entry);
	else
		hca_table_publish(&qp->entry);
	return err;
}

static int mana_ib_qp_start(struct mana_ib_dev *dev, struct mana_ib_qp *qp,
			    struct mana_ib_qp_params *params, struct ib_udata *udata)
{
	u32 ids[MANA_HW_RC_QUEUES];
	int err, i;

	for (i = 0; i < ARRAY_SIZE(qp->rings); i++) {
		if (!mana_ib_ring_exists(&qp->rings[i]))
			continue;
		err = mana_ib_buffer_describe(dev, &qp->rings[i].buffer, 0);
		if (err)
			return err;
		params->regions[i] = qp->rings[i].buffer.region;
	}

	mutex_lock(&dev->qp_lock);
	err = mana_ib_cmd_create_qp(dev, params, &qp->handle, ids);
	if (!err) {
		err = mana_ib_qp_enter(dev, qp, ids, udata);
		if (err)
			mana_ib_qp_stop(dev, qp);
	}
	mutex_unlock(&dev->qp_lock);
	return err;
}

static void mana_ib_qp_free(struct mana_ib_dev *dev, struct mana_ib_qp *qp)
{
	int i;

	if (qp->is_kernel)
		mana_ib_kernel_qp_free(qp);
	for (i = 0; i < ARRAY_SIZE(qp->rings); i++)
		mana_ib_buffer_free(dev, &qp->rings[i].buffer);
}

static int mana_ib_roce_create_qp(struct mana_ib_qp *qp, struct ib_qp_init_attr *init,
				  struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	struct mana_ib_qp_params params = { .type = init->qp_type, .cap = &qp->attr.cap };
	int err;

	err = mana_ib_check_roce_qp(dev, qp, init);
	if (err)
		return err;

	params.pd = to_mana_pd(qp->ibqp.pd)->handle;
	params.send_cq = to_mana_cq(init->send_cq)->handle;
	params.recv_cq = to_mana_cq(init->recv_cq)->handle;
	qp->attr.port_num = 1;
	err = udata ? mana_ib_read_request(qp, &params, udata) :
		      mana_ib_kernel_qp_alloc(qp, &params);
	if (!err)
		err = mana_ib_qp_start(dev, qp, &params, udata);
	if (err)
		mana_ib_qp_free(dev, qp);
	return err;
}

int mana_ib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mana_ib_qp *qp = to_mana_qp(ibqp);

	if (init->create_flags)
		return -EOPNOTSUPP;

	/* There is no inline data. Programs that ask for some work without, if told so. */
	init->cap.max_inline_data = 0;
	qp->attr.cap = init->cap;
	qp->is_kernel = !udata;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	mutex_init(&qp->lock);

	if (init->qp_type == IB_QPT_RAW_PACKET)
		return mana_ib_raw_create_qp(qp, init, udata);
	return mana_ib_roce_create_qp(qp, init, udata);
}

int mana_ib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(ibqp->device);
	struct mana_ib_qp *qp = to_mana_qp(ibqp);

	if (ibqp->qp_type == IB_QPT_RAW_PACKET) {
		mana_ib_raw_destroy_qp(qp);
		return 0;
	}

	hca_table_withdraw(&dev->qps, &qp->entry);
	mutex_lock(&dev->qp_lock);
	mana_ib_qp_stop(dev, qp);
	if (qp->is_kernel)
		mana_ib_kernel_qp_detach(qp);
	hca_table_release(&dev->qps, &qp->entry);
	mutex_unlock(&dev->qp_lock);

	mana_ib_qp_free(dev, qp);
	return 0;
}

void mana_ib_qp_fatal(struct mana_ib_dev *dev, u32 qpn)
{
	struct hca_entry *entry = hca_table_get(&dev->qps, mana_ib_qp_key(qpn));
	struct ib_event event = { .device = &dev->ibdev, .event = IB_EVENT_QP_FATAL };
	struct mana_ib_qp *qp;

	if (!entry)
		return;

	qp = container_of(entry, struct mana_ib_qp, entry);
	/*
	 * In the reset state, the event is about the QP's former life. Nobody restarts
	 * QP 1, so that is given up only when its watchdog finds that it has stalled.
	 */
	if (READ_ONCE(qp->attr.qp_state) != IB_QPS_RESET && qp->ibqp.qp_type != IB_QPT_GSI) {
		WRITE_ONCE(qp->broken, true);
		if (qp->is_kernel)
			mana_ib_kernel_qp_flush(qp);
	}

	event.element.qp = &qp->ibqp;
	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
	hca_table_put(entry);
}

static enum ib_qp_state mana_ib_qp_state(const struct mana_ib_qp *qp)
{
	if (qp->ibqp.qp_type != IB_QPT_RAW_PACKET && READ_ONCE(qp->broken))
		return IB_QPS_ERR;
	return qp->attr.qp_state;
}

static bool mana_ib_values_fit(struct mana_ib_dev *dev, const struct ib_qp_attr *attr, int mask)
{
	const struct {
		int bit;
		u32 value;
		u32 least;
		u32 most;
	} ranges[] = {
		{ IB_QP_PORT, attr->port_num, 1, dev->roce_ports },
		{ IB_QP_PKEY_INDEX, attr->pkey_index, 0, 0 },
		{ IB_QP_PATH_MTU, attr->path_mtu, IB_MTU_256, IB_MTU_4096 },
		{ IB_QP_DEST_QPN, attr->dest_qp_num, 0, MANA_HW_ID },
		{ IB_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic, 0, dev->caps.outbound_reads },
		{ IB_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic, 0, dev->caps.inbound_reads },
		/* The widths of these are those in the specification's headers. */
		{ IB_QP_TIMEOUT, attr->timeout, 0, 31 },
		{ IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer, 0, 31 },
		{ IB_QP_RETRY_CNT, attr->retry_cnt, 0, 7 },
		{ IB_QP_RNR_RETRY, attr->rnr_retry, 0, 7 },
		{ IB_QP_AV, attr->ah_attr.grh.flow_label, 0, IB_GRH_FLOWLABEL_MASK },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(ranges); i++)
		if (mask & ranges[i].bit &&
		    (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most))
			return false;

	return !(mask & IB_QP_AV) ||
	       (attr->ah_attr.type == RDMA_AH_ATTR_TYPE_ROCE && attr->ah_attr.grh.sgid_attr);
}

static bool mana_ib_may_move(const struct mana_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state from = mana_ib_qp_state(qp);
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;

	/* The device says nothing when a datagram fails, so a caller may know better. */
	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state == IB_QPS_SQE && from == IB_QPS_RTS)
		from = IB_QPS_SQE;
	return to <= IB_QPS_ERR && ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask);
}

static void mana_ib_remember(struct ib_qp_attr *known, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_STATE)
		WRITE_ONCE(known->qp_state, attr->qp_state);
	if (mask & IB_QP_ACCESS_FLAGS)
		known->qp_access_flags = attr->qp_access_flags;
	if (mask & IB_QP_PORT)
		known->port_num = attr->port_num;
	if (mask & IB_QP_QKEY)
		known->qkey = attr->qkey;
	if (mask & IB_QP_PATH_MTU)
		known->path_mtu = attr->path_mtu;
	if (mask & IB_QP_DEST_QPN)
		known->dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_RQ_PSN)
		known->rq_psn = attr->rq_psn & MANA_HW_SEQ;
	if (mask & IB_QP_SQ_PSN)
		known->sq_psn = attr->sq_psn & MANA_HW_SEQ;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		known->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		known->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_TIMEOUT)
		known->timeout = attr->timeout;
	if (mask & IB_QP_MIN_RNR_TIMER)
		known->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_RETRY_CNT)
		known->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		known->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_RATE_LIMIT)
		known->rate_limit = attr->rate_limit;
	if (mask & IB_QP_AV) {
		known->ah_attr = attr->ah_attr;
		/* The reference is the core's. */
		known->ah_attr.grh.sgid_attr = NULL;
	}
}

int mana_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		      struct ib_udata *udata)
{
	bool stops = mask & IB_QP_STATE && attr->qp_state == IB_QPS_ERR;
	struct mana_ib_dev *dev = to_mana_dev(ibqp->device);
	struct mana_ib_qp *qp = to_mana_qp(ibqp);
	struct mana_ib_port *port;
	int err;

	err = hca_udata_none(udata);
	if (err)
		return err;
	if (ibqp->qp_type == IB_QPT_RAW_PACKET || mask & ~MANA_IB_QP_ATTRS)
		return -EOPNOTSUPP;

	guard(mutex)(&qp->lock);
	if (!mana_ib_values_fit(dev, attr, mask) || !mana_ib_may_move(qp, attr, mask))
		return -EINVAL;

	port = mana_ib_port(dev, mask & IB_QP_PORT ? attr->port_num : qp->attr.port_num);
	err = mana_ib_cmd_modify_qp(dev, qp->handle, ibqp->qp_num, attr, mask,
				    port->netdev->perm_addr);
	if (err && !(stops && qp->is_kernel))
		return err;
	/* A kernel client goes on to drain the QP and to free its buffers all the same. */
	if (err)
		mana_ib_fail(dev, MANA_HW_CMD_MODIFY_QP, err);

	mana_ib_remember(&qp->attr, attr, mask);
	if (stops || qp->attr.qp_state == IB_QPS_RESET)
		WRITE_ONCE(qp->broken, stops);
	if (qp->is_kernel)
		mana_ib_kernel_qp_modified(qp, mask);
	return 0;
}

/* The PSNs are those that the QP started with. */
int mana_ib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_qp_init_attr *init)
{
	struct mana_ib_qp *qp = to_mana_qp(ibqp);

	guard(mutex)(&qp->lock);
	*attr = qp->attr;
	attr->qp_state = mana_ib_qp_state(qp);
	attr->cur_qp_state = attr->qp_state;
	*init = (struct ib_qp_init_attr) {
		.event_handler = ibqp->event_handler,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = attr->port_num,
	};
	return 0;
}
