// SPDX-License-Identifier: GPL-2.0-only
/* A send request's life: fetched, checked, started, and completed in order. */
#include <stdlib.h>

#include "internal.h"

void roce_wqe_set_error(struct roce_wqe *wqe, enum roce_status status, const char *why)
{
	wqe->status = status;
	wqe->why = why;
}

static bool is_local(enum roce_op op)
{
	return op == ROCE_OP_LOCAL || op == ROCE_OP_LOCAL_INV;
}

static const char *why_unusable(const struct roce_qp *qp, const struct roce_send_wr *wr)
{
	if (wr->op >= ROCE_OP_MALFORMED)
		return "malformed request";
	if (wr->num_sge > ROCE_MAX_SGE || wr->data_len > ROCE_MAX_INLINE)
		return "too many SGEs or inline bytes";
	if (is_local(wr->op))
		return NULL;
	if (qp->type == ROCE_QP_UD && wr->op != ROCE_OP_SEND && wr->op != ROCE_OP_SEND_IMM)
		return "a UD QP can only send";
	if (qp->type == ROCE_QP_UD &&
	    roce_gid_is_ipv4(wr->av.sgid) != roce_gid_is_ipv4(wr->av.dgid))
		return "the address mixes IPv4 and IPv6";
	if (qp->type == ROCE_QP_UC && (roce_op_fetches(wr->op) || wr->op == ROCE_OP_SEND_INV))
		return "a UC QP can only send and write";
	if (roce_op_fetches(wr->op) && wr->flags & ROCE_SEND_INLINE)
		return "reads and atomics cannot be inline";
	if (roce_op_fetches(wr->op) && !qp->attr.max_rd_atomic)
		return "the QP may have no read or atomic outstanding";
	if (wr->op == ROCE_OP_READ_INV && !wr->num_sge)
		return "no key to invalidate";
	return NULL;
}

static void check_length(const struct roce_qp *qp, struct roce_wqe *wqe)
{
	const struct roce_send_wr *wr = &wqe->wr;
	uint64_t length;

	length = wr->flags & ROCE_SEND_INLINE ? wr->data_len : roce_sge_total(wr->sge, wr->num_sge);
	if (length > (qp->type == ROCE_QP_UD ? qp->attr.mtu : ROCE_MAX_MESSAGE))
		roce_wqe_set_error(wqe, ROCE_WC_LOC_LEN_ERR, "the message is too long");
	else if (roce_op_is_atomic(wr->op) && length != ROCE_ATOMIC_LEN)
		roce_wqe_set_error(wqe, ROCE_WC_LOC_LEN_ERR, "an atomic needs 8 bytes");
	else
		wqe->length = length;
}

struct roce_wqe *roce_sq_fetch(struct roce_qp *qp)
{
	struct roce_wqe *wqe = calloc(1, sizeof(*wqe));
	const char *why;

	if (!wqe) {
		roce_qp_fail(qp, ROCE_EVENT_FATAL, "out of memory");
		return NULL;
	}
	if (!qp->engine->ops->next_send(qp->priv, &wqe->wr)) {
		free(wqe);
		return NULL;
	}
	STAILQ_INSERT_TAIL(&qp->req.wqes, wqe, link);

	why = why_unusable(qp, &wqe->wr);
	if (why)
		roce_wqe_set_error(wqe, ROCE_WC_LOC_QP_OP_ERR, why);
	else if (!is_local(wqe->wr.op))
		check_length(qp, wqe);
	return wqe;
}

static void check_buffers(struct roce_qp *qp, struct roce_wqe *wqe)
{
	const struct roce_send_wr *wr = &wqe->wr;
	unsigned int access;

	if (wr->flags & ROCE_SEND_INLINE)
		return;
	access = roce_op_fetches(wr->op) ? ROCE_ACCESS_LOCAL_WRITE : ROCE_ACCESS_LOCAL_READ;
	for (unsigned int i = 0; i < wr->num_sge && !wqe->status; i++) {
		enum roce_mr_fault fault = roce_sge_check(roce_domain(qp), &wr->sge[i], access);

		if (fault)
			roce_wqe_set_error(wqe, ROCE_WC_LOC_PROT_ERR, roce_mr_fault_name(fault));
	}
}

static void invalidate(struct roce_qp *qp, struct roce_wqe *wqe, uint32_t key)
{
	enum roce_mr_fault fault = roce_invalidate(roce_domain(qp), key);

	if (fault)
		roce_wqe_set_error(wqe, ROCE_WC_LOC_PROT_ERR, roce_mr_fault_name(fault));
}

static void run_local(struct roce_qp *qp, struct roce_wqe *wqe)
{
	enum roce_status status;

	if (wqe->wr.op == ROCE_OP_LOCAL_INV) {
		invalidate(qp, wqe, wqe->wr.invalidate_key);
		return;
	}
	status = qp->engine->ops->local_op(qp->priv, &wqe->wr);
	if (status)
		roce_wqe_set_error(wqe, status, "the device refused the operation");
}

static bool must_wait(const struct roce_qp *qp, const struct roce_wqe *wqe, uint32_t packets)
{
	const struct roce_requester *req = &qp->req;

	/* Until they complete, earlier requests may need a key again to retransmit. */
	if (is_local(wqe->wr.op))
		return wqe != STAILQ_FIRST(&req->wqes);
	if (wqe->wr.flags & ROCE_SEND_FENCE && req->rd_atomic)
		return true;
	if (!roce_op_fetches(wqe->wr.op))
		return false;
	/* With more PSNs in flight, the peer would take a duplicate for a new request. */
	return req->rd_atomic >= qp->attr.max_rd_atomic ||
	       req->assigned + packets - req->unacked > ROCE_HALF_PSN_SPACE;
}

/* Returns false if it must wait. Otherwise it has started, or has an error status. */
bool roce_sq_start(struct roce_qp *qp, struct roce_wqe *wqe)
{
	uint32_t packets = is_local(wqe->wr.op) ? 0 : roce_packet_count(wqe->length, qp->attr.mtu);
	struct roce_requester *req = &qp->req;

	if (must_wait(qp, wqe, packets))
		return false;
	if (packets)
		check_buffers(qp, wqe);
	else
		run_local(qp, wqe);
	if (wqe->status)
		return true;

	wqe->started = true;
	wqe->mtu = qp->attr.mtu;
	wqe->first = req->assigned;
	req->assigned += packets;
	wqe->end = req->assigned;
	req->rd_atomic += roce_op_fetches(wqe->wr.op);
	qp->engine->count.tx_requests += packets > 0;
	return true;
}

static void remove_oldest(struct roce_requester *req)
{
	struct roce_wqe *wqe = STAILQ_FIRST(&req->wqes);

	if (req->cursor == wqe)
		req->cursor = STAILQ_NEXT(wqe, link);
	req->rd_atomic -= wqe->started && roce_op_fetches(wqe->wr.op);
	STAILQ_REMOVE_HEAD(&req->wqes, link);
	free(wqe);
}

static void complete_oldest(struct roce_qp *qp, enum roce_status status, const char *why)
{
	const struct roce_wqe *wqe = STAILQ_FIRST(&qp->req.wqes);
	bool wanted = status || wqe->wr.flags & ROCE_SEND_SIGNALED;
	struct roce_wc wc = {
		.id = wqe->wr.id,
		.op = wqe->wr.op,
		.status = status,
		.why = why,
		.byte_len = status ? 0 : wqe->length,
		.psn = ((wqe->started ? wqe->end : qp->req.assigned) - 1) & ROCE_24_BITS,
	};

	remove_oldest(&qp->req);
	if (wanted)
		qp->engine->ops->complete(qp->priv, &wc);
}

/* Ends the oldest request with an error, and with it the QP or, unless RC, its send side. */
void roce_sq_fail(struct roce_qp *qp, enum roce_status status, const char *why)
{
	complete_oldest(qp, status, why);
	if (qp->type == ROCE_QP_RC || qp->attr.send_error_is_fatal) {
		roce_qp_fail(qp, ROCE_EVENT_FAILED, why);
		return;
	}
	qp->state = ROCE_QP_SQE;
	qp->req.draining = false;
	roce_sq_flush(qp);
}

/* Completes the requests that are over. The QP may have failed afterwards. */
void roce_sq_retire(struct roce_qp *qp)
{
	while (!STAILQ_EMPTY(&qp->req.wqes)) {
		struct roce_wqe *wqe = STAILQ_FIRST(&qp->req.wqes);
		bool done = wqe->started && wqe->end <= qp->req.unacked;

		if (done && !wqe->status && wqe->wr.op == ROCE_OP_READ_INV)
			invalidate(qp, wqe, wqe->wr.sge[0].key);
		if (wqe->status)
			roce_sq_fail(qp, wqe->status, wqe->why);
		else if (done)
			complete_oldest(qp, ROCE_WC_SUCCESS, NULL);
		else
			return;
	}
}

void roce_sq_flush(struct roce_qp *qp)
{
	const struct roce_ops *ops = qp->engine->ops;
	struct roce_requester *req = &qp->req;

	req->deadline = ROCE_NEVER;
	req->assigned = req->sent;
	while (!STAILQ_EMPTY(&req->wqes))
		complete_oldest(qp, ROCE_WC_FLUSH_ERR, NULL);

	for (;;) {
		struct roce_wc wc = { .status = ROCE_WC_FLUSH_ERR };
		struct roce_send_wr wr = {};

		if (!ops->next_send(qp->priv, &wr))
			return;
		wc.id = wr.id;
		wc.op = wr.op;
		ops->complete(qp->priv, &wc);
	}
}

void roce_sq_discard(struct roce_qp *qp)
{
	while (!STAILQ_EMPTY(&qp->req.wqes))
		remove_oldest(&qp->req);
}
