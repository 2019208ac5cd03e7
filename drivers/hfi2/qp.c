// SPDX-License-Identifier: GPL-2.0-only
/* A QP's life, as rdmavt calls for it, and its worker. */

#include "qp.h"

#define MIN_MTU		256

/* Under s_lock. A QP in reset has had its last run queued already. */
void hfi2_qp_schedule(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (qp->state != IB_QPS_RESET)
		queue_work(own->dev->verbs.wq, &own->work);
}

void hfi2_verbs_wake(struct hfi2_waiter *waiter)
{
	struct hfi2_qp *own = container_of(waiter, struct hfi2_qp, waiter);

	WRITE_ONCE(own->woken, true);
	queue_work(own->dev->verbs.wq, &own->work);
}

/* Under s_lock. The handler runs without it, and so is free to post. */
void hfi2_qp_raise(struct rvt_qp *qp, enum ib_event_type event)
{
	__set_bit(event, &hfi2_qp(qp)->events);
	hfi2_qp_schedule(qp);
}

/* Under both locks. @status goes to the receive in use, if there is one. */
void hfi2_qp_error(struct rvt_qp *qp, enum ib_wc_status status)
{
	if (rvt_error_qp(qp, status))
		hfi2_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* The same under r_lock alone. */
void hfi2_qp_receive_error(struct rvt_qp *qp, enum ib_wc_status status)
{
	spin_lock(&qp->s_lock);
	hfi2_qp_error(qp, status);
	spin_unlock(&qp->s_lock);
}

/* Under s_lock alone, which is too late to take r_lock. @status goes to the oldest request. */
void hfi2_qp_fault(struct rvt_qp *qp, enum ib_wc_status status)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	if (own->faulted || !hfi2_qp_can(qp, RVT_PROCESS_RECV_OK))
		return;

	own->faulted = true;
	own->status = status;
	hfi2_qp_schedule(qp);
}

static void raise_events(struct ib_qp *ibqp, unsigned long events)
{
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp };
	unsigned int type;

	for_each_set_bit(type, &events, BITS_PER_LONG) {
		event.event = type;
		if (ibqp->event_handler)
			ibqp->event_handler(&event, ibqp->qp_context);
	}
}

static void qp_work(struct work_struct *work)
{
	struct hfi2_qp *own = container_of(work, struct hfi2_qp, work);
	struct rvt_qp *qp = own->qp;
	unsigned long events;

	if (unlikely(READ_ONCE(own->faulted))) {
		spin_lock_irq(&qp->r_lock);
		hfi2_qp_receive_error(qp, IB_WC_WR_FLUSH_ERR);
		spin_unlock_irq(&qp->r_lock);
	}

	spin_lock_irq(&qp->s_lock);
	if (READ_ONCE(own->woken)) {
		WRITE_ONCE(own->woken, false);
		own->blocked = false;
	}
	events = own->events;
	own->events = 0;
	spin_unlock_irq(&qp->s_lock);

	hfi2_send(qp);
	raise_events(&qp->ibqp, events);
}

static bool schedule_if_needed(struct rvt_qp *qp)
{
	if (!hfi2_has_unsent(qp) && !hfi2_qp_can(qp, RVT_FLUSH_SEND))
		return false;

	hfi2_qp_schedule(qp);
	return true;
}

/* rdmavt expects a chain or a busy QP to be left to a worker. Sending now is cheaper. */
static bool send_posted(struct rvt_qp *qp)
{
	hfi2_send(qp);
	return true;
}

static int check_request(struct rvt_qp *qp, struct rvt_swqe *wqe, bool *call_send)
{
	const struct rvt_ah *ah;

	if (qp->allowed_ops != HFI2_OP_UD) {
		/* rdmavt has counted the packets by the length of the buffer. */
		if (hfi2_wqe_is_atomic(wqe))
			wqe->lpsn = wqe->psn;
		return wqe->length <= HFI2_MAX_MESSAGE ? 0 : -EINVAL;
	}

	if (qp->ibqp.qp_type == IB_QPT_SMI)
		return wqe->length <= HFI2_PORT_VL15_MTU ? 0 : -EINVAL;

	ah = rvt_get_swqe_ah(wqe);
	if (wqe->length > BIT(ah->log_pmtu) || !qp->port_num ||
	    hfi2_qp_port(qp)->sl_to_sc[rdma_ah_get_sl(&ah->attr) % OPA_MAX_SLS] == HFI2_PORT_SC15)
		return -EINVAL;
	return 0;
}

/* rdmavt has set the state to error or reset, and holds both locks. */
static void stop(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	hfi2_cancel_wait(&own->waiter);
	WRITE_ONCE(own->woken, false);
	own->blocked = false;
	own->faulted = false;
	own->inbound = 0;

	if (qp->allowed_ops == HFI2_OP_RC)
		hfi2_rc_stop_responder(qp);
	if (qp->s_flags & RVT_S_ACK_PENDING)
		queue_work(own->dev->verbs.wq, &own->work);
}

static void stop_worker(struct rvt_qp *qp)
{
	flush_work(&hfi2_qp(qp)->work);
}

/* The chip's code hands every packet back in bounded time. PIO holds nothing of ours. */
static void wait_for_dma(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	spin_lock_irq(&qp->s_lock);
	qp->s_flags &= ~RVT_S_ACK_PENDING;
	wait_event_lock_irq(qp->wait, own->dma_done == own->dma_queued, qp->s_lock);
	spin_unlock_irq(&qp->s_lock);
}

static void forget(struct rvt_qp *qp)
{
	struct hfi2_qp *own = hfi2_qp(qp);

	own->status = IB_WC_WR_FLUSH_ERR;
	own->events = 0;
	own->recovering = false;
	own->lane_port = NULL;
	memset(own->results, 0, sizeof(own->results));
	atomic_set(&qp->local_ops_pending, 0);
}

static void *alloc_own(struct rvt_dev_info *rdi, struct rvt_qp *qp)
{
	struct hfi2_qp *own = kzalloc_node(sizeof(*own), GFP_KERNEL, rdi->dparms.node);
	struct hfi2_dev *dev = hfi2_dev_of(&rdi->ibdev);

	/* rdmavt checks the limit later, and past it frees a process's receive ring twice. */
	if (!own || !atomic_add_unless(&dev->verbs.qps, 1, rdi->dparms.props.max_qp)) {
		kfree(own);
		return ERR_PTR(-ENOMEM);
	}

	own->qp = qp;
	own->dev = dev;
	own->status = IB_WC_WR_FLUSH_ERR;
	INIT_WORK(&own->work, qp_work);
	INIT_LIST_HEAD(&own->waiter.link);
	return own;
}

static void free_own(struct rvt_dev_info *rdi, struct rvt_qp *qp)
{
	atomic_dec(&hfi2_dev_of(&rdi->ibdev)->verbs.qps);
	kfree(qp->priv);
}

/* rdmavt insists on this one, but counts the QPs that are left by itself. */
static unsigned int count_extra_qps(struct rvt_dev_info *rdi)
{
	return 0;
}

static bool can_connect_by(struct rvt_qp *qp, const struct rdma_ah_attr *attr, u16 pkey_index)
{
	u32 port_num = rdma_ah_get_port_num(attr);
	u8 sl = rdma_ah_get_sl(attr);
	const struct hfi2_port *port;

	if (!rdma_is_port_valid(qp->ibqp.device, port_num) || sl >= OPA_MAX_SLS)
		return false;

	port = &hfi2_qp(qp)->dev->ports[port_num - 1];
	return port->sl_to_sc[sl] != HFI2_PORT_SC15 &&
	       port->sc_to_vl[port->sl_to_sc[sl]] < HFI2_PORT_DATA_VLS &&
	       hfi2_wire_dlid(attr) < HFI2_WIRE_MULTICAST_LID && pkey_index <= U8_MAX;
}

static int check_modify(struct rvt_qp *qp, struct ib_qp_attr *attr, int mask,
			struct ib_udata *udata)
{
	/*
	 * rdmavt takes the caller's word for the current state, which would let it skip the
	 * steps that set the port and the MTU. ib_mad assumes SQE after any failed send.
	 */
	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state &&
	    (attr->cur_qp_state != IB_QPS_SQE || qp->state != IB_QPS_RTS))
		return -EINVAL;

	/* rdmavt keeps an index in a byte, though JKR's table is longer. */
	if (mask & IB_QP_PKEY_INDEX && attr->pkey_index > U8_MAX)
		return -EINVAL;
	if (mask & IB_QP_AV && !can_connect_by(qp, &attr->ah_attr, 0))
		return -EINVAL;
	if (mask & IB_QP_ALT_PATH && !can_connect_by(qp, &attr->alt_ah_attr, attr->alt_pkey_index))
		return -EINVAL;

	/* A migration takes its port from the alternate path, so there must be one. */
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state == IB_MIG_REARM &&
	    !(mask & IB_QP_ALT_PATH) && !rdma_ah_get_port_num(&qp->alt_ah_attr))
		return -EINVAL;
	return 0;
}

static void modified(struct rvt_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	hfi2_path_changed(qp);
	if (mask & IB_QP_SQ_PSN)
		hfi2_qp(qp)->asked_psn = qp->s_last_psn;
	if (qp->state == IB_QPS_SQD)
		qp->s_draining = qp->s_last != qp->s_tail;
	if (qp->state == IB_QPS_RTS)
		schedule_if_needed(qp);
}

/* rdmavt only passes the result on to fit_mtu(), so it can be in bytes. */
static int requested_mtu(struct rvt_dev_info *rdi, struct rvt_qp *qp, struct ib_qp_attr *attr)
{
	return opa_mtu_enum_to_int((enum opa_mtu)attr->path_mtu);
}

static u32 fit_mtu(struct rvt_dev_info *rdi, struct rvt_qp *qp, u32 mtu)
{
	const struct hfi2_port *port = hfi2_qp_port(qp);
	u8 sc = port->sl_to_sc[rdma_ah_get_sl(&qp->remote_ah_attr)];

	mtu = min_not_zero(mtu, (u32)port->vl_mtu[port->sc_to_vl[sc]]);
	return rounddown_pow_of_two(clamp_t(u32, mtu, MIN_MTU, HFI2_WIRE_MAX_PAYLOAD));
}

static int mtu_code(u32 mtu)
{
	return mtu ? opa_mtu_int_to_enum(mtu) : 0;
}

void hfi2_qp_attach(struct rvt_dev_info *rdi)
{
	struct rvt_driver_provided *calls = &rdi->driver_f;

	calls->qp_priv_alloc = alloc_own;
	calls->qp_priv_free = free_own;
	calls->free_all_qps = count_extra_qps;

	calls->check_modify_qp = check_modify;
	calls->get_pmtu_from_attr = requested_mtu;
	calls->mtu_from_qp = fit_mtu;
	calls->mtu_to_path_mtu = mtu_code;
	calls->modify_qp = modified;
	calls->notify_error_qp = stop;

	/* The steps of a reset, in their order. */
	calls->flush_qp_waiters = stop;
	calls->stop_send_queue = stop_worker;
	calls->quiesce_qp = wait_for_dma;
	calls->notify_qp_reset = forget;

	calls->setup_wqe = check_request;
	calls->do_send = hfi2_send;
	calls->schedule_send_no_lock = send_posted;
	calls->schedule_send = schedule_if_needed;
	calls->notify_restart_rc = hfi2_rc_timeout;
}
