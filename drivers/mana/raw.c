// SPDX-License-Identifier: GPL-2.0-only
/*
 * Raw packet QPs: Ethernet queues that a user drives. A QP either sends, or
 * spreads what its port receives over a table of WQs. The device makes each
 * queue together with its CQ, so WQs and raw CQs are only pinned memory until a
 * QP uses them, and again afterwards.
 */

#include <rdma/mana-abi.h>

#include "common/udata.h"
#include "verbs.h"

/*
 * Addresses and TCP and UDP ports, in enum ibv_rx_hash_fields. The device always
 * hashes all of these. DPDK asks for fewer by default, so a subset is accepted.
 */
#define MANA_IB_HASH_FIELDS GENMASK_ULL(7, 0)

static struct mana_ib_wq *to_mana_wq(struct ib_wq *ibwq)
{
	return container_of(ibwq, struct mana_ib_wq, ibwq);
}

static int mana_ib_get_port(struct mana_ib_qp *qp, u32 number, struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	struct mana_ib_port *port;
	int err;

	if (!rdma_is_port_valid(&dev->ibdev, number))
		return -EINVAL;
	if (READ_ONCE(dev->failed))
		return -ENODEV;

	port = mana_ib_port(dev, number);
	if (!port->users) {
		err = mana_ib_parent_take_port(dev, number, to_mana_pd(qp->ibqp.pd)->pdn,
					       mana_ib_udata_context(udata)->doorbell_page,
					       &port->vport);
		if (err)
			return err;
		port->owner = qp->ibqp.pd;
	} else if (port->owner != qp->ibqp.pd) {
		return -EBUSY;
	}

	port->users++;
	qp->attr.port_num = number;
	return 0;
}

static void mana_ib_put_port(struct mana_ib_qp *qp)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);

	if (!--mana_ib_port(dev, qp->attr.port_num)->users)
		mana_ib_parent_return_port(dev, qp->attr.port_num);
}

static void mana_ib_queue_stop(struct mana_ib_raw_queue *queue, struct mana_ib_buffer *ring,
			       struct mana_ib_cq *cq)
{
	int err = mana_ib_cmd_destroy_wq(to_mana_dev(cq->ibcq.device), queue->type, queue->handle);

	mana_ib_buffer_take_back(ring, err);
	mana_ib_buffer_take_back(&cq->buffer, err);
}

static int mana_ib_queue_open(struct mana_ib_raw_queue *queue, struct mana_ib_buffer *ring,
			      struct mana_ib_cq *cq, u32 port)
{
	struct mana_ib_dev *dev = to_mana_dev(cq->ibcq.device);
	int err;

	if (cq->attached)
		return -EBUSY;

	err = mana_ib_buffer_describe(dev, ring, 0) ?: mana_ib_buffer_describe(dev, &cq->buffer, 0);
	if (!err) {
		queue->wq_region = ring->region;
		queue->cq_region = cq->buffer.region;
		queue->cq_size = cq->ibcq.cqe * sizeof(struct mana_hw_cqe);
		queue->vector = cq->vector;
		err = mana_ib_cmd_create_wq(dev, port, queue);
	}
	if (err) {
		mana_ib_buffer_withdraw(dev, ring);
		mana_ib_buffer_withdraw(dev, &cq->buffer);
		return err;
	}

	mana_ib_buffer_hand_over(ring);
	mana_ib_buffer_hand_over(&cq->buffer);
	err = mana_ib_cq_listen(cq, queue->cq_id);
	if (err)
		mana_ib_queue_stop(queue, ring, cq);
	cq->attached = !err;
	return err;
}

static void mana_ib_queue_close(struct mana_ib_raw_queue *queue, struct mana_ib_buffer *ring,
				struct mana_ib_cq *cq)
{
	mana_ib_cq_unlisten(cq);
	mana_ib_queue_stop(queue, ring, cq);
	cq->attached = false;
}

static int mana_ib_pin_queue(struct mana_ib_dev *dev, struct mana_ib_raw_queue *queue,
			     struct mana_ib_buffer *ring, struct ib_cq *ibcq, u64 addr)
{
	if (!ibcq || !to_mana_cq(ibcq)->raw || queue->wq_size < MANA_HW_PAGE_SIZE ||
	    !is_power_of_2(queue->wq_size))
		return -EINVAL;
	return mana_ib_buffer_pin(dev, ring, addr, queue->wq_size);
}

static int mana_ib_create_sender(struct mana_ib_qp *qp, struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	struct mana_ib_raw_queue *queue = &qp->raw.queue;
	struct mana_ib_buffer *ring = &qp->raw.buffer;
	struct mana_ib_create_qp_resp resp = {};
	struct mana_ib_create_qp req;
	int err;

	err = hca_udata_read(udata, &req, port);
	if (err)
		return err;
	if (qp->attr.cap.max_send_wr > dev->caps.wrs ||
	    qp->attr.cap.max_send_sge > MANA_HW_MAX_SEND_SGE)
		return -EINVAL;

	queue->type = MANA_HW_QUEUE_SQ;
	queue->wq_size = req.sq_buf_size;
	err = mana_ib_pin_queue(dev, queue, ring, ibcq, req.sq_buf_addr);
	if (err)
		return err;

	mutex_lock(&dev->raw_lock);
	err = mana_ib_get_port(qp, req.port, udata);
	if (err)
		goto unlock;

	err = mana_ib_queue_open(queue, ring, to_mana_cq(ibcq), req.port);
	if (err)
		goto put_port;

	resp.sqid = queue->wq_id;
	resp.cqid = queue->cq_id;
	resp.tx_vp_offset = mana_ib_port(dev, req.port)->vport.tx_offset;
	err = hca_udata_write(udata, &resp);
	if (err)
		goto close;

	mutex_unlock(&dev->raw_lock);
	return 0;

close:
	mana_ib_queue_close(queue, ring, to_mana_cq(ibcq));
put_port:
	mana_ib_put_port(qp);
unlock:
	mutex_unlock(&dev->raw_lock);
	mana_ib_buffer_free(dev, ring);
	return err;
}

/* A WQ may fill several places of a table, and is opened and closed at its first. */
static bool mana_ib_is_repeat(const struct ib_rwq_ind_table *table, u32 place)
{
	u32 i;

	for (i = 0; i < place; i++)
		if (table->ind_tbl[i] == table->ind_tbl[place])
			return true;
	return false;
}

static void mana_ib_close_table(const struct ib_rwq_ind_table *table, u32 places)
{
	while (places--) {
		struct mana_ib_wq *wq = to_mana_wq(table->ind_tbl[places]);

		if (!mana_ib_is_repeat(table, places))
			mana_ib_queue_close(&wq->queue, &wq->buffer, to_mana_cq(wq->ibwq.cq));
	}
}

/* Too large for the stack. */
struct mana_ib_rss {
	struct mana_ib_create_qp_rss req;
	struct mana_ib_create_qp_rss_resp resp;
	u64 handles[MANA_HW_RSS_TABLE_SIZE];
};

static int mana_ib_open_table(struct mana_ib_qp *qp, const struct ib_rwq_ind_table *table,
			      struct mana_ib_rss *rss)
{
	u32 places = BIT(table->log_ind_tbl_size), i;
	int err = 0;

	for (i = 0; i < places; i++) {
		struct mana_ib_wq *wq = to_mana_wq(table->ind_tbl[i]);

		/* The device checks a queue's buffers against the PD that has the port. */
		if (wq->ibwq.pd != qp->ibqp.pd)
			err = -EINVAL;
		else if (!mana_ib_is_repeat(table, i))
			err = mana_ib_queue_open(&wq->queue, &wq->buffer, to_mana_cq(wq->ibwq.cq),
						 qp->attr.port_num);
		if (err) {
			mana_ib_close_table(table, i);
			return err;
		}
		rss->handles[i] = wq->queue.handle;
		rss->resp.entries[i].wqid = wq->queue.wq_id;
		rss->resp.entries[i].cqid = wq->queue.cq_id;
	}
	rss->resp.num_entries = places;
	return 0;
}

static int mana_ib_start_receiver(struct mana_ib_qp *qp, const struct ib_rwq_ind_table *table,
				  struct mana_ib_rss *rss, struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	struct mana_ib_port *port = mana_ib_port(dev, qp->attr.port_num);
	int err;

	if (port->steered)
		return -EBUSY;

	err = mana_ib_open_table(qp, table, rss);
	if (err)
		return err;

	/* Steering comes last, so that no packet arrives for a QP that is then undone. */
	err = hca_udata_write(udata, &rss->resp) ?:
	      mana_ib_cmd_steer(dev, port->vport.handle, rss->handles, rss->resp.num_entries,
				rss->req.rx_hash_key);
	if (err)
		mana_ib_close_table(table, rss->resp.num_entries);
	port->steered = !err;
	return err;
}

static int mana_ib_read_rss(struct mana_ib_create_qp_rss *req, struct ib_udata *udata)
{
	int err = hca_udata_read(udata, req, port);

	if (err)
		return err;
	if (req->rx_hash_fields_mask & ~MANA_IB_HASH_FIELDS ||
	    memchr_inv(req->reserved, 0, sizeof(req->reserved)))
		return -EOPNOTSUPP;
	if (req->rx_hash_function != MANA_IB_RX_HASH_FUNC_TOEPLITZ ||
	    (req->rx_hash_key_len && req->rx_hash_key_len != MANA_HW_RSS_KEY_SIZE))
		return -EINVAL;

	if (!req->rx_hash_key_len)
		netdev_rss_key_fill(req->rx_hash_key, sizeof(req->rx_hash_key));
	return 0;
}

static int mana_ib_create_receiver(struct mana_ib_qp *qp, const struct ib_rwq_ind_table *table,
				   struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	struct mana_ib_rss *rss = kzalloc_obj(*rss);
	int err;

	if (!rss)
		return -ENOMEM;

	mutex_lock(&dev->raw_lock);
	err = mana_ib_read_rss(&rss->req, udata) ?: mana_ib_get_port(qp, rss->req.port, udata);
	if (!err) {
		err = mana_ib_start_receiver(qp, table, rss, udata);
		if (err)
			mana_ib_put_port(qp);
	}
	mutex_unlock(&dev->raw_lock);
	kfree(rss);
	return err;
}

int mana_ib_raw_create_qp(struct mana_ib_qp *qp, struct ib_qp_init_attr *init,
			  struct ib_udata *udata)
{
	if (!udata || !to_mana_dev(qp->ibqp.device)->parent.raw)
		return -EOPNOTSUPP;

	/* Such a QP has no states: it works from its creation on. */
	qp->attr.qp_state = init->rwq_ind_tbl ? IB_QPS_RTR : IB_QPS_RTS;
	if (init->rwq_ind_tbl)
		return mana_ib_create_receiver(qp, init->rwq_ind_tbl, udata);
	return mana_ib_create_sender(qp, init->send_cq, udata);
}

void mana_ib_raw_destroy_qp(struct mana_ib_qp *qp)
{
	const struct ib_rwq_ind_table *table = qp->ibqp.rwq_ind_tbl;
	struct mana_ib_dev *dev = to_mana_dev(qp->ibqp.device);
	struct mana_ib_port *port = mana_ib_port(dev, qp->attr.port_num);

	mutex_lock(&dev->raw_lock);
	if (table) {
		/* Or packets would go on to whatever gets the queues' ids next. */
		mana_ib_cmd_stop_steering(dev, port->vport.handle);
		port->steered = false;
		mana_ib_close_table(table, BIT(table->log_ind_tbl_size));
	} else {
		mana_ib_queue_close(&qp->raw.queue, &qp->raw.buffer, to_mana_cq(qp->ibqp.send_cq));
	}
	mana_ib_put_port(qp);
	mutex_unlock(&dev->raw_lock);

	mana_ib_buffer_free(dev, &qp->raw.buffer);
}

static struct ib_wq *mana_ib_create_wq(struct ib_pd *ibpd, struct ib_wq_init_attr *init,
				       struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(ibpd->device);
	struct mana_ib_create_wq req;
	struct mana_ib_wq *wq;
	int err;

	err = hca_udata_read(udata, &req, reserved) ?: __hca_udata_write(udata, NULL, 0);
	if (err)
		return ERR_PTR(err);
	if (init->wq_type != IB_WQT_RQ || init->create_flags || req.reserved)
		return ERR_PTR(-EOPNOTSUPP);
	if (init->max_wr > dev->caps.wrs || init->max_sge > MANA_HW_MAX_RECV_SGE)
		return ERR_PTR(-EINVAL);

	wq = kzalloc_obj(*wq);
	if (!wq)
		return ERR_PTR(-ENOMEM);

	wq->queue.type = MANA_HW_QUEUE_RQ;
	wq->queue.wq_size = req.wq_buf_size;
	err = mana_ib_pin_queue(dev, &wq->queue, &wq->buffer, init->cq, req.wq_buf_addr);
	if (err) {
		kfree(wq);
		return ERR_PTR(err);
	}
	return &wq->ibwq;
}

static int mana_ib_destroy_wq(struct ib_wq *ibwq, struct ib_udata *udata)
{
	struct mana_ib_wq *wq = to_mana_wq(ibwq);

	mana_ib_buffer_free(to_mana_dev(ibwq->device), &wq->buffer);
	kfree(wq);
	return 0;
}

/* The core's struct is all there is to a table. */
static int mana_ib_create_table(struct ib_rwq_ind_table *table,
				struct ib_rwq_ind_table_init_attr *init, struct ib_udata *udata)
{
	if (init->log_ind_tbl_size > ilog2(MANA_HW_RSS_TABLE_SIZE))
		return -EINVAL;
	return hca_udata_none(udata);
}

static int mana_ib_destroy_table(struct ib_rwq_ind_table *table)
{
	return 0;
}

static const struct ib_device_ops mana_ib_raw_ops = {
	.create_rwq_ind_table = mana_ib_create_table,
	.create_wq = mana_ib_create_wq,
	.destroy_rwq_ind_table = mana_ib_destroy_table,
	.destroy_wq = mana_ib_destroy_wq,

	.size_ib_rwq_ind_table = sizeof(struct ib_rwq_ind_table),
};

void mana_ib_raw_init(struct mana_ib_dev *dev)
{
	mutex_init(&dev->raw_lock);
	ib_set_device_ops(&dev->ibdev, &mana_ib_raw_ops);
}
