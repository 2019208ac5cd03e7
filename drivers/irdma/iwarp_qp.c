// SPDX-License-Identifier: GPL-2.0-only
/*
 * iWARP's QPs. One is idle until the connection manager hands it a connection, and
 * serves no second one, since nothing leads out of the device's error state.
 */

#include "iwarp.h"

#define IRDMA_ANSWER (IRDMA_QP_SET_ARP | IRDMA_QP_SET_CQS)

static struct irdma_dev *irdma_dev_of(const struct irdma_iwarp_qp *iqp)
{
	return to_irdma_dev(iqp->qp.ibqp.device);
}

/* The caller holds the device's mutex, and the core a reference to the QP. */
struct irdma_iwarp_qp *irdma_iwarp_idle_qp(struct irdma_dev *dev, u32 qpn)
{
	struct hca_entry *entry = hca_table_get(&dev->qps, qpn);
	struct irdma_iwarp_qp *iqp;
	bool idle;

	if (!entry)
		return NULL;

	iqp = container_of(entry, struct irdma_iwarp_qp, qp.entry);
	idle = !iqp->conn && !iqp->dying && iqp->qp.hw_state == IRDMA_STATE_INIT;
	hca_table_put(entry);
	return idle ? iqp : NULL;
}

/* These three are called under the device's mutex. */
int irdma_iwarp_move(struct irdma_iwarp_qp *iqp, u8 hw_state, u64 flags, enum ib_qp_state state)
{
	struct irdma_dev *dev = irdma_dev_of(iqp);
	struct irdma_qp *qp = &iqp->qp;
	int err;

	guard(mutex)(&qp->lock);
	irdma_flows_lock(dev);
	err = irdma_cmd_modify_qp(dev, &qp->desc, hw_state, flags);
	irdma_flows_unlock(dev);
	if (err)
		return err;

	qp->hw_state = hw_state;
	if (flags & IRDMA_QP_UNHASH)
		iqp->hashed = false;
	if (state != qp->state)
		irdma_qp_set_state(qp, state);
	return 0;
}

int irdma_iwarp_terminate(struct irdma_iwarp_qp *iqp, u32 bytes)
{
	struct irdma_dev *dev = irdma_dev_of(iqp);
	struct irdma_qp *qp = &iqp->qp;
	int err;

	guard(mutex)(&qp->lock);
	irdma_flows_lock(dev);
	err = irdma_cmd_terminate_qp(dev, &qp->desc, bytes);
	irdma_flows_unlock(dev);
	if (!err && qp->state != IB_QPS_SQE)
		irdma_qp_set_state(qp, IB_QPS_SQE);
	return err;
}

static bool irdma_tcp_is_open(const struct irdma_iwarp_qp *iqp)
{
	u8 state = READ_ONCE(iqp->tcp_state);

	return state > IRDMA_TCP_CLOSED && state != IRDMA_TCP_TIME_WAIT;
}

/* Resets what is left of the connection, and flushes the QP. @answer: to the device's event. */
int irdma_iwarp_stop(struct irdma_iwarp_qp *iqp, bool answer, const struct irdma_fault *fault)
{
	u64 flags = (answer && iqp->hashed ? IRDMA_ANSWER | IRDMA_QP_UNHASH : 0) |
		    (irdma_tcp_is_open(iqp) ? IRDMA_QP_RESET : 0);
	struct irdma_iwarp_context *context = iqp->qp.host.entries;
	struct irdma_dev *dev = irdma_dev_of(iqp);
	struct irdma_qp *qp = &iqp->qp;
	int err;

	if (qp->hw_state == IRDMA_STATE_ERROR)
		return 0;

	context->flags |= le64_encode_bits(fault->has_rqe, IRDMA_CTX_HAS_FAILED_RQE);
	context->retries |= le64_encode_bits(fault->rqe, IRDMA_CTX_FAILED_RQE);
	err = irdma_iwarp_move(iqp, IRDMA_STATE_ERROR, flags, IB_QPS_ERR);
	/* Only a process whose QP is idle goes on as if nothing had happened. */
	if (err && (!qp->context || iqp->dying || qp->hw_state != IRDMA_STATE_INIT))
		irdma_fail(dev, "a QP could not be stopped");
	if (err && !irdma_has_failed(dev))
		return err;

	guard(mutex)(&qp->lock);
	if (qp->state != IB_QPS_ERR)
		irdma_qp_set_state(qp, IB_QPS_ERR);
	return iqp->dying ? 0 : irdma_qp_flush(qp, fault);
}

static int irdma_iwarp_abort_qp(struct irdma_iwarp_qp *iqp)
{
	if (iqp->conn)
		irdma_conn_input(iqp->conn, IRDMA_IN_ABORT, NULL);
	return irdma_iwarp_stop(iqp, false, &irdma_no_fault);
}

/* Returns IRDMA_INPUTS for an event that calls for nothing. */
static enum irdma_input irdma_event_input(u16 code)
{
	switch (code) {
	case IRDMA_AE_ESTABLISHED:
		return IRDMA_IN_READY;
	case IRDMA_AE_TERMINATE_RECEIVED:
		return IRDMA_IN_TERMINATED;
	case IRDMA_AE_RESET_RECEIVED:
		return IRDMA_IN_RESET;
	case IRDMA_AE_CLOSED:
		return IRDMA_IN_CLOSED;
	case IRDMA_AE_BAD_CLOSE:
	case IRDMA_AE_RESET_SENT:
	case IRDMA_AE_RESET_NOT_SENT:
		return IRDMA_IN_BROKEN;
	case IRDMA_AE_BAD_PEER_CLOSE:
		return IRDMA_IN_CUT_SHORT;
	case IRDMA_AE_TERMINATE_SENT:
		return IRDMA_IN_TERMINATE_SENT;
	case IRDMA_AE_FIN_RECEIVED:
		return IRDMA_IN_PEER_CLOSING;
	case IRDMA_AE_SUSPENDED:
	case IRDMA_AE_PEER_SLOW:
	case IRDMA_AE_SHORT_OF_RESOURCES:
		return IRDMA_INPUTS;
	default:
		return IRDMA_IN_FAULT;
	}
}

void irdma_iwarp_qp_event(struct hca_entry *entry, const struct irdma_event *event)
{
	struct irdma_iwarp_qp *iqp = container_of(entry, struct irdma_iwarp_qp, qp.entry);
	enum irdma_input input = irdma_event_input(event->code);
	bool error = input == IRDMA_IN_FAULT || input == IRDMA_IN_TERMINATED;
	unsigned long flags;

	if (input == IRDMA_INPUTS)
		return;

	spin_lock_irqsave(&iqp->qp.fault_lock, flags);
	WRITE_ONCE(iqp->tcp_state, event->tcp_state);
	/* Only the first error counts, so the work item can read it without the lock. */
	if (!error || !iqp->erred)
		iqp->inputs |= BIT(input);
	if (error && !iqp->erred) {
		iqp->error = *event;
		iqp->erred = true;
	}
	spin_unlock_irqrestore(&iqp->qp.fault_lock, flags);
	queue_work(irdma_dev_of(iqp)->verbs->wq, &iqp->qp.fault_work);
}

/* Returns whether the QP has to be put into the error state. */
static bool irdma_iwarp_take_input(struct irdma_iwarp_qp *iqp, enum irdma_input input)
{
	if (iqp->conn && irdma_conn_is_offloaded(iqp->conn)) {
		irdma_conn_input(iqp->conn, input, NULL);
		return false;
	}

	/* The RST of an abort has gone out, so the connection's ports can be used again. */
	if (input == IRDMA_IN_BROKEN && iqp->hashed && !iqp->dying)
		irdma_iwarp_move(iqp, IRDMA_STATE_ERROR, IRDMA_ANSWER | IRDMA_QP_UNHASH,
				 iqp->qp.state);
	return input == IRDMA_IN_FAULT;
}

static void irdma_iwarp_qp_work(struct work_struct *work)
{
	struct irdma_iwarp_qp *iqp = container_of(work, struct irdma_iwarp_qp, qp.fault_work);
	struct irdma_qp *qp = &iqp->qp;
	unsigned long inputs, input;
	bool failed;

	guard(mutex)(&irdma_dev_of(iqp)->iwarp->lock);
	spin_lock_irq(&qp->fault_lock);
	inputs = iqp->inputs;
	iqp->inputs = 0;
	failed = qp->faulted;
	spin_unlock_irq(&qp->fault_lock);

	for_each_set_bit(input, &inputs, IRDMA_INPUTS)
		failed |= irdma_iwarp_take_input(iqp, input);

	if (failed && !iqp->dying && qp->hw_state != IRDMA_STATE_ERROR && qp->state != IB_QPS_ERR) {
		irdma_iwarp_abort_qp(iqp);
		irdma_qp_report(qp, IB_EVENT_QP_FATAL);
	}
}

static u32 irdma_iwarp_abilities(const struct irdma_dev *dev)
{
	switch (dev->gen) {
	case IRDMA_GEN1:
		break;
	case IRDMA_GEN2:
		return IRDMA_CAN_WRITE_IMMEDIATE;
	}
	return 0;
}

static int irdma_iwarp_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
				 struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibqp->device);
	struct irdma_iwarp_qp *iqp = to_iwarp_qp(ibqp);
	struct irdma_qp *qp = &iqp->qp;
	u16 qset;
	int err;

	if (attr->qp_type != IB_QPT_RC)
		return -EOPNOTSUPP;

	qp->desc.type = IRDMA_QP_IWARP;
	qp->host_extra = sizeof(struct irdma_iwarp_host);
	qp->opening = dev->limits->opening_quanta;
	INIT_WORK(&qp->fault_work, irdma_iwarp_qp_work);
	err = irdma_qp_prepare(qp, attr, irdma_iwarp_abilities(dev), udata);
	if (err)
		return err;

	/* It joins the scheduler when it gets a connection. */
	irdma_flows_lock(dev);
	err = irdma_priority_qset(dev, 0, &qset);
	if (!err) {
		irdma_iwarp_write_context(iqp, qset);
		err = irdma_cmd_create_qp(dev, &qp->desc);
	}
	irdma_flows_unlock(dev);
	if (err) {
		irdma_qp_isolate(qp);
		irdma_qp_free(qp);
		return err;
	}

	qp->hw_state = IRDMA_STATE_INIT;
	hca_table_publish(&qp->entry);
	return 0;
}

static int irdma_iwarp_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibqp->device);
	struct irdma_iwarp_qp *iqp = to_iwarp_qp(ibqp);
	struct irdma_qp *qp = &iqp->qp;

	/* The core lets go of the QP when it hears that the connection has ended. */
	mutex_lock(&dev->iwarp->lock);
	iqp->dying = true;
	if (iqp->conn || qp->state != IB_QPS_RESET)
		irdma_iwarp_abort_qp(iqp);
	mutex_unlock(&dev->iwarp->lock);

	hca_table_withdraw(&dev->qps, &qp->entry);
	irdma_qp_isolate(qp);

	irdma_flows_lock(dev);
	irdma_cmd_destroy_qp(dev, &qp->desc);
	irdma_flow_leave(dev, &qp->flow);
	irdma_flows_unlock(dev);

	if (iqp->reply)
		irdma_dereg_mr(iqp->reply, NULL);
	irdma_qp_free(qp);
	return 0;
}

static void irdma_iwarp_show(struct irdma_qp *qp, enum ib_qp_state state)
{
	guard(mutex)(&qp->lock);
	if (qp->state != state)
		irdma_qp_set_state(qp, state);
}

static int irdma_iwarp_to_error(struct irdma_iwarp_qp *iqp, const struct irdma_modify_qp_req *req)
{
	struct irdma_qp *qp = &iqp->qp;

	if (qp->hw_state != IRDMA_STATE_ERROR)
		return irdma_iwarp_abort_qp(iqp);

	guard(mutex)(&qp->lock);
	if (!req->sq_flush && !req->rq_flush)
		return 0;
	return irdma_qp_flush_again(qp, req->sq_flush, req->rq_flush);
}

static int irdma_iwarp_change(struct irdma_iwarp_qp *iqp, enum ib_qp_state to,
			      const struct irdma_modify_qp_req *req)
{
	struct irdma_qp *qp = &iqp->qp;
	int err;

	switch (to) {
	case IB_QPS_INIT:
	case IB_QPS_RTR:
		/* To the device, both are the idle state. */
		if (qp->hw_state != IRDMA_STATE_INIT || qp->state > IB_QPS_RTR)
			return -EINVAL;
		irdma_iwarp_show(qp, to);
		return 0;
	case IB_QPS_RTS:
		return qp->state == IB_QPS_RTS ? 0 : -EINVAL;
	case IB_QPS_SQD:
		/* Both ends may disconnect, so one finds nothing left to close. */
		if (iqp->conn)
			irdma_conn_input(iqp->conn, IRDMA_IN_DISCONNECT, NULL);
		return 0;
	case IB_QPS_RESET:
	case IB_QPS_ERR:
		if (to == IB_QPS_RESET && qp->state == IB_QPS_RESET && !iqp->conn)
			return 0;
		err = irdma_iwarp_to_error(iqp, req);
		if (!err)
			irdma_iwarp_show(qp, to);
		return err;
	default:
		return -EINVAL;
	}
}

/* A connection brings all other attributes, and access flags cannot be cleared. */
static int irdma_iwarp_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
				 struct ib_udata *udata)
{
	struct irdma_modify_qp_req req;
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	err = irdma_qp_read_request(&req, udata);
	if (err || !(mask & IB_QP_STATE))
		return err;

	guard(mutex)(&to_irdma_dev(ibqp->device)->iwarp->lock);
	return irdma_iwarp_change(to_iwarp_qp(ibqp), attr->qp_state, &req);
}

static int irdma_iwarp_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
				struct ib_qp_init_attr *init)
{
	struct irdma_qp *qp = to_irdma_qp(ibqp);

	guard(mutex)(&qp->lock);
	irdma_qp_query(qp, attr, init);
	return 0;
}

/* The core always asks for a reference next, by when it would be too late to take one. */
static struct ib_qp *irdma_iwarp_get_qp(struct ib_device *ibdev, int qpn)
{
	struct hca_entry *entry = hca_table_get(&to_irdma_dev(ibdev)->qps, qpn);

	return entry ? &container_of(entry, struct irdma_qp, entry)->ibqp : NULL;
}

static void irdma_iwarp_add_ref(struct ib_qp *ibqp)
{
}

static void irdma_iwarp_rem_ref(struct ib_qp *ibqp)
{
	hca_table_put(&to_irdma_qp(ibqp)->entry);
}

const struct ib_device_ops irdma_iwarp_qp_ops = {
	INIT_RDMA_OBJ_SIZE(ib_qp, irdma_iwarp_qp, qp.ibqp),
	.create_qp = irdma_iwarp_create_qp,
	.modify_qp = irdma_iwarp_modify_qp,
	.query_qp = irdma_iwarp_query_qp,
	.destroy_qp = irdma_iwarp_destroy_qp,
	.iw_get_qp = irdma_iwarp_get_qp,
	.iw_add_ref = irdma_iwarp_add_ref,
	.iw_rem_ref = irdma_iwarp_rem_ref,
};
