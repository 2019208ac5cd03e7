// SPDX-License-Identifier: GPL-2.0-only
/* The one receive request that a QP holds while a message arrives. */
#include <string.h>

#include "internal.h"

bool roce_rq_claim(struct roce_qp *qp)
{
	struct roce_responder *resp = &qp->resp;

	if (!resp->has_recv) {
		memset(&resp->recv, 0, sizeof(resp->recv));
		resp->has_recv = qp->engine->ops->next_recv(qp->priv, &resp->recv);
	}
	return resp->has_recv;
}

enum roce_status roce_rq_fill(struct roce_qp *qp, uint32_t offset, const void *buf, uint32_t len,
			      const char **why)
{
	const struct roce_recv_wr *wr = &qp->resp.recv;
	uint64_t end = (uint64_t)offset + len;
	enum roce_mr_fault fault;

	if (wr->num_sge > ROCE_MAX_SGE) {
		*why = "too many SGEs";
		return ROCE_WC_LOC_QP_OP_ERR;
	}
	if (end > roce_sge_total(wr->sge, wr->num_sge) || end > ROCE_MAX_MESSAGE) {
		*why = "the message is longer than the receive buffer";
		return ROCE_WC_LOC_LEN_ERR;
	}
	fault = roce_scatter(roce_domain(qp), wr->sge, ROCE_ACCESS_LOCAL_WRITE, offset, buf, len);
	if (fault) {
		*why = roce_mr_fault_name(fault);
		return ROCE_WC_LOC_PROT_ERR;
	}
	return ROCE_WC_SUCCESS;
}

void roce_rq_complete(struct roce_qp *qp, struct roce_wc *wc)
{
	wc->id = qp->resp.recv.id;
	wc->is_recv = true;
	qp->resp.has_recv = false;
	qp->engine->ops->complete(qp->priv, wc);
}

void roce_rq_fail(struct roce_qp *qp, enum roce_status status, const char *why)
{
	struct roce_wc wc = { .op = ROCE_OP_RECV, .status = status, .why = why };

	roce_rq_complete(qp, &wc);
}

void roce_rq_flush(struct roce_qp *qp)
{
	while (roce_rq_claim(qp))
		roce_rq_fail(qp, ROCE_WC_FLUSH_ERR, NULL);
}
