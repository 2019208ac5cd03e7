// SPDX-License-Identifier: GPL-2.0-only
/* The requester's sending half: cuts requests into packets, within the window. */
#include "internal.h"

#define ACKS_PER_WINDOW		4
#define QKEY_USE_OWN		0x80000000U

static const struct {
	enum roce_kind kind;
	unsigned int last_shape;
} encodings[] = {
	[ROCE_OP_SEND]		= { ROCE_KIND_SEND, 0 },
	[ROCE_OP_SEND_IMM]	= { ROCE_KIND_SEND, ROCE_IMM },
	[ROCE_OP_SEND_INV]	= { ROCE_KIND_SEND, ROCE_INV },
	[ROCE_OP_WRITE]		= { ROCE_KIND_WRITE, 0 },
	[ROCE_OP_WRITE_IMM]	= { ROCE_KIND_WRITE, ROCE_IMM },
	[ROCE_OP_READ]		= { ROCE_KIND_READ, 0 },
	[ROCE_OP_READ_INV]	= { ROCE_KIND_READ, 0 },
	[ROCE_OP_CMP_SWAP]	= { ROCE_KIND_CMP_SWAP, 0 },
	[ROCE_OP_FETCH_ADD]	= { ROCE_KIND_FETCH_ADD, 0 },
};

static uint32_t window(const struct roce_qp *qp)
{
	return qp->req.probing ? 1 : qp->attr.window;
}

static bool wants_ack(const struct roce_qp *qp, unsigned int shape)
{
	const struct roce_requester *req = &qp->req;

	return shape & ROCE_LAST || (req->next + 1) % MAX(window(qp) / ACKS_PER_WINDOW, 1) == 0;
}

static bool load_payload(struct roce_qp *qp, struct roce_wqe *wqe, struct roce_packet *pkt,
			 uint32_t offset, uint8_t *buf)
{
	enum roce_mr_fault fault;

	pkt->payload_len = MIN(wqe->length - offset, wqe->mtu);
	if (wqe->wr.flags & ROCE_SEND_INLINE) {
		pkt->payload = wqe->wr.data + offset;
		return true;
	}
	pkt->payload = buf;
	fault = roce_gather(roce_domain(qp), wqe->wr.sge, ROCE_ACCESS_LOCAL_READ, offset, buf,
			    pkt->payload_len);
	if (fault)
		roce_wqe_set_error(wqe, ROCE_WC_LOC_PROT_ERR, roce_mr_fault_name(fault));
	return !fault;
}

static void address_datagram(const struct roce_qp *qp, const struct roce_send_wr *wr,
			     struct roce_packet *pkt)
{
	pkt->kind = ROCE_KIND_DATAGRAM;
	pkt->path = wr->av;
	pkt->dest_qpn = wr->dest_qpn;
	pkt->src_qpn = qp->qpn;
	if (qp->qpn == ROCE_GSI_QPN)
		pkt->qkey = ROCE_GSI_QKEY;
	else
		pkt->qkey = wr->qkey & QKEY_USE_OWN ? qp->attr.qkey : wr->qkey;
}

/* Sends the packet at req.next. Returns the seq after those it uses up, or 0 on an error. */
static uint64_t send_packet(struct roce_qp *qp, struct roce_wqe *wqe)
{
	const struct roce_send_wr *wr = &wqe->wr;
	uint32_t offset = (qp->req.next - wqe->first) * wqe->mtu;
	bool fetches = roce_op_fetches(wr->op);
	/* A read asks for all that is still missing, and takes a PSN for each answer. */
	uint64_t end = fetches ? wqe->end : qp->req.next + 1;
	uint8_t buf[ROCE_MAX_MTU];
	struct roce_packet pkt = {
		.kind = encodings[wr->op].kind,
		.shape = fetches || !offset ? ROCE_FIRST : 0,
		.psn = qp->req.next,
		.addr = wr->remote_addr + offset,
		.rkey = wr->rkey,
		.dma_len = wqe->length - offset,
		.swap_add = wr->swap_add,
		.compare = wr->op == ROCE_OP_CMP_SWAP ? wr->compare : 0,
		.imm_or_key = wr->op == ROCE_OP_SEND_INV ? wr->invalidate_key : wr->imm,
	};

	if (end == wqe->end) {
		pkt.shape |= ROCE_LAST | encodings[wr->op].last_shape;
		pkt.solicited = wr->flags & ROCE_SEND_SOLICITED &&
				(pkt.kind == ROCE_KIND_SEND || pkt.shape & ROCE_IMM);
	}
	pkt.ack_request = qp->type == ROCE_QP_RC && wants_ack(qp, pkt.shape);
	if (qp->type == ROCE_QP_UD)
		address_datagram(qp, wr, &pkt);
	if (!fetches && !load_payload(qp, wqe, &pkt, offset, buf))
		return 0;
	roce_transmit(qp, &pkt);
	return end;
}

static void advance(struct roce_qp *qp, uint64_t end)
{
	struct roce_requester *req = &qp->req;

	qp->engine->count.tx_retransmits += req->next < req->sent;
	req->next = end;
	req->sent = MAX(req->sent, end);
	if (qp->type != ROCE_QP_RC)
		req->unacked = end;
	else if (req->deadline == ROCE_NEVER)
		roce_await_response(qp);
}

static void report_drained(struct roce_qp *qp)
{
	const struct roce_wqe *oldest = STAILQ_FIRST(&qp->req.wqes);

	if (qp->req.draining && (!oldest || !oldest->started)) {
		qp->req.draining = false;
		qp->engine->ops->event(qp->priv, ROCE_EVENT_SQ_DRAINED, NULL);
	}
}

static struct roce_wqe *current_wqe(struct roce_qp *qp)
{
	struct roce_requester *req = &qp->req;

	while (req->cursor && req->cursor->started && req->cursor->end <= req->next)
		req->cursor = STAILQ_NEXT(req->cursor, link);
	if (!req->cursor && qp->state == ROCE_QP_RTS)
		req->cursor = roce_sq_fetch(qp);
	return req->cursor;
}

static enum roce_step work_on(struct roce_qp *qp, struct roce_wqe *wqe)
{
	uint64_t end;

	if (wqe->status)
		return ROCE_STEP_IDLE;
	if (!wqe->started)
		return qp->state == ROCE_QP_RTS && roce_sq_start(qp, wqe) ? ROCE_STEP_WORKED :
									    ROCE_STEP_IDLE;
	if (!roce_can_send(qp, qp->type == ROCE_QP_UD ? &wqe->wr.av : &qp->attr.av))
		return ROCE_STEP_BLOCKED;
	end = send_packet(qp, wqe);
	if (end)
		advance(qp, end);
	return ROCE_STEP_WORKED;
}

enum roce_step roce_request_step(struct roce_qp *qp)
{
	struct roce_requester *req = &qp->req;
	struct roce_wqe *wqe;
	enum roce_step step;

	report_drained(qp);
	if (req->rnr_wait || req->next - req->unacked >= window(qp))
		return ROCE_STEP_IDLE;
	wqe = current_wqe(qp);
	if (!wqe)
		return ROCE_STEP_IDLE;
	step = work_on(qp, wqe);
	/* UD, UC, local operations and local errors wait for no ACK. */
	roce_sq_retire(qp);
	return step;
}
