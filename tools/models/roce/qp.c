// SPDX-License-Identifier: GPL-2.0-only
/* Queue pairs: their attributes, states and lifetime. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define MSEC			1000000ULL
#define MAX_WINDOW		4096
/* What Linux allows for: IPv6, UDP, BTH, XRC and atomic headers, and the ICRC. */
#define PATH_MTU_OVERHEAD	96

void roce_qp_attr_init(struct roce_qp_attr *attr)
{
	*attr = (struct roce_qp_attr) {
		.access = ROCE_ACCESS_REMOTE_READ | ROCE_ACCESS_REMOTE_WRITE |
			  ROCE_ACCESS_REMOTE_ATOMIC,
		.mtu = 1024,
		.max_rd_atomic = 128,
		.max_dest_rd_atomic = 128,
		.window = 64,
		.ack_timeout_ns = 100 * MSEC,
		.max_ack_timeout_ns = 4000 * MSEC,
		.retry_count = 12,
		.rnr_retry = ROCE_RETRY_FOREVER,
		.min_rnr_timer = 18,
	};
}

uint32_t roce_path_mtu(uint32_t ethernet_mtu)
{
	uint32_t mtu = ROCE_MAX_MTU;

	while (mtu > ROCE_MIN_MTU && mtu + PATH_MTU_OVERHEAD > ethernet_mtu)
		mtu /= 2;
	return mtu;
}

static bool attr_is_valid(const struct roce_qp_attr *attr)
{
	return roce_mtu_is_legal(attr->mtu) && attr->dest_qpn <= ROCE_24_BITS &&
	       attr->window >= 1 && attr->window <= MAX_WINDOW &&
	       attr->max_rd_atomic <= ROCE_MAX_RD_ATOMIC &&
	       attr->max_dest_rd_atomic <= ROCE_MAX_RD_ATOMIC &&
	       attr->min_rnr_timer <= ROCE_SYN_VALUE &&
	       roce_gid_is_ipv4(attr->av.sgid) == roce_gid_is_ipv4(attr->av.dgid);
}

struct roce_qp *roce_qp_find(const struct roce_engine *engine, uint32_t qpn)
{
	struct roce_qp *qp;

	LIST_FOREACH(qp, &engine->buckets[qpn % ROCE_QP_BUCKETS], bucket_link)
		if (qp->qpn == qpn)
			return qp;
	return NULL;
}

static void reset(struct roce_qp *qp)
{
	roce_unschedule(qp);
	roce_sq_discard(qp);
	roce_free_frames(&qp->held);
	qp->held_count = 0;
	memset(&qp->req, 0, sizeof(qp->req));
	memset(&qp->resp, 0, sizeof(qp->resp));
	STAILQ_INIT(&qp->req.wqes);
	qp->req.deadline = ROCE_NEVER;
}

struct roce_qp *roce_qp_create(struct roce_engine *engine, uint32_t qpn, enum roce_qp_type type,
			       const struct roce_qp_attr *attr, void *priv)
{
	struct roce_qp *qp;

	if (!qpn || qpn > ROCE_24_BITS || !attr_is_valid(attr)) {
		errno = EINVAL;
		return NULL;
	}
	if (roce_qp_find(engine, qpn)) {
		errno = EEXIST;
		return NULL;
	}
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;
	qp->engine = engine;
	qp->priv = priv;
	qp->qpn = qpn;
	qp->type = type;
	qp->attr = *attr;
	STAILQ_INIT(&qp->held);
	reset(qp);
	LIST_INSERT_HEAD(&engine->buckets[qpn % ROCE_QP_BUCKETS], qp, bucket_link);
	return qp;
}

void roce_qp_destroy(struct roce_qp *qp)
{
	if (!qp)
		return;
	reset(qp);
	LIST_REMOVE(qp, bucket_link);
	free(qp);
}

static bool may_move(enum roce_qp_state from, enum roce_qp_state to)
{
	switch (to) {
	case ROCE_QP_RESET:
	case ROCE_QP_ERROR:
		return true;
	case ROCE_QP_INIT:
	case ROCE_QP_RTR:
		return from <= to;
	case ROCE_QP_RTS:
		return from != ROCE_QP_ERROR;
	case ROCE_QP_SQD:
		return from == ROCE_QP_RTS || from == ROCE_QP_SQD;
	case ROCE_QP_SQE:
		return from == ROCE_QP_SQE;
	}
	return false;
}

static void start_receiving(struct roce_qp *qp)
{
	/* One lap ahead, so that the seq of a duplicate is never negative. */
	qp->resp.expected = (qp->attr.rq_psn & ROCE_24_BITS) + ROCE_24_BITS + 1;
	qp->resp.ack_psn = qp->resp.expected - 1;
	STAILQ_CONCAT(&qp->engine->inbox, &qp->held);
	qp->held_count = 0;
}

static void start_sending(struct roce_qp *qp)
{
	struct roce_requester *req = &qp->req;

	req->unacked = qp->attr.sq_psn & ROCE_24_BITS;
	req->next = req->unacked;
	req->sent = req->unacked;
	req->assigned = req->unacked;
}

static void flush(struct roce_qp *qp)
{
	roce_sq_flush(qp);
	roce_rq_flush(qp);
}

int roce_qp_modify(struct roce_qp *qp, enum roce_qp_state state, const struct roce_qp_attr *attr)
{
	enum roce_qp_state from = qp->state;

	if (!may_move(from, state) || (attr && !attr_is_valid(attr)))
		return -EINVAL;
	if (attr)
		qp->attr = *attr;
	qp->state = state;

	if (state == ROCE_QP_RESET)
		reset(qp);
	if (from < ROCE_QP_RTR && (state == ROCE_QP_RTR || state == ROCE_QP_RTS))
		start_receiving(qp);
	if (from < ROCE_QP_RTS && state == ROCE_QP_RTS)
		start_sending(qp);
	if (from != state)
		qp->req.draining = state == ROCE_QP_SQD;
	/* Not left to a step: the model may answer its command as soon as we return. */
	if (state == ROCE_QP_ERROR)
		flush(qp);

	roce_qp_kick(qp);
	return 0;
}

void roce_qp_kick(struct roce_qp *qp)
{
	roce_schedule(qp);
	roce_settle(qp->engine);
}

/* This frees every request, so callers must not touch one afterwards. */
void roce_qp_fail(struct roce_qp *qp, enum roce_event event, const char *why)
{
	qp->state = ROCE_QP_ERROR;
	qp->req.draining = false;
	qp->engine->count.qp_errors++;
	qp->engine->ops->event(qp->priv, event, why);
	flush(qp);
}

enum roce_step roce_qp_step(struct roce_qp *qp)
{
	enum roce_step reply, request;

	switch (qp->state) {
	case ROCE_QP_RESET:
	case ROCE_QP_INIT:
		break;
	case ROCE_QP_RTR:
		return roce_reply_step(qp);
	case ROCE_QP_RTS:
	case ROCE_QP_SQD:
		reply = roce_reply_step(qp);
		if (qp->state == ROCE_QP_ERROR)
			break;
		request = roce_request_step(qp);
		return MAX(reply, request);
	case ROCE_QP_SQE:
		roce_sq_flush(qp);
		break;
	case ROCE_QP_ERROR:
		flush(qp);
		break;
	}
	return ROCE_STEP_IDLE;
}

const struct roce_qp_attr *roce_qp_attr(const struct roce_qp *qp)
{
	return &qp->attr;
}

struct roce_qp_status roce_qp_status(const struct roce_qp *qp)
{
	return (struct roce_qp_status) {
		.state = qp->state,
		.draining = qp->req.draining,
		.sq_psn = qp->req.sent & ROCE_24_BITS,
		.unacked_psn = qp->req.unacked & ROCE_24_BITS,
		.rq_psn = qp->resp.expected & ROCE_24_BITS,
		.msn = qp->resp.msn & ROCE_24_BITS,
	};
}

const char *roce_status_name(enum roce_status status)
{
	static const char * const names[] = {
		[ROCE_WC_SUCCESS]		= "success",
		[ROCE_WC_LOC_LEN_ERR]		= "local length error",
		[ROCE_WC_LOC_QP_OP_ERR]		= "local QP operation error",
		[ROCE_WC_LOC_PROT_ERR]		= "local protection error",
		[ROCE_WC_LOC_ACCESS_ERR]	= "local access error",
		[ROCE_WC_FLUSH_ERR]		= "flushed",
		[ROCE_WC_BAD_RESP_ERR]		= "bad response",
		[ROCE_WC_REM_INV_REQ_ERR]	= "remote invalid request",
		[ROCE_WC_REM_ACCESS_ERR]	= "remote access error",
		[ROCE_WC_REM_OP_ERR]		= "remote operation error",
		[ROCE_WC_RETRY_EXC_ERR]		= "retries exceeded",
		[ROCE_WC_RNR_RETRY_EXC_ERR]	= "RNR retries exceeded",
	};

	return (size_t)status < sizeof(names) / sizeof(*names) ? names[status] : "unknown status";
}
