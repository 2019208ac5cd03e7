// SPDX-License-Identifier: GPL-2.0-only
/* The requester's listening half: responses, time-outs and go-back-N. */
#include <endian.h>

#include "internal.h"

#define RNR_UNIT_NS	10000ULL

/* Codes 1 to 31 run 1, 2, 3, 4, 6, 8, 12, 16... units; code 0 stands for 32. */
static uint64_t rnr_delay_ns(unsigned int code)
{
	if (code == 1)
		return RNR_UNIT_NS;
	code = code ?: 32;
	return (2 + code % 2) * RNR_UNIT_NS << (code / 2 - 1);
}

/* Starts the time-out afresh, or stops it if nothing is in flight. */
void roce_await_response(struct roce_qp *qp)
{
	uint64_t timeout = qp->attr.ack_timeout_ns, most = qp->attr.max_ack_timeout_ns;

	qp->req.deadline = ROCE_NEVER;
	if (!timeout || qp->req.unacked == qp->req.sent)
		return;
	for (uint32_t i = 0; i < qp->req.retries && timeout < most; i++)
		timeout += MIN(timeout, most - timeout);
	roce_set_deadline(qp, timeout);
}

static void go_back(struct roce_requester *req)
{
	req->next = req->unacked;
	req->cursor = STAILQ_FIRST(&req->wqes);
}

static bool use_retry(uint32_t *used, uint32_t limit)
{
	if (limit != ROCE_RETRY_FOREVER && *used >= limit)
		return false;
	++*used;
	return true;
}

static void retry(struct roce_qp *qp, const char *why)
{
	if (!use_retry(&qp->req.retries, qp->attr.retry_count)) {
		roce_sq_fail(qp, ROCE_WC_RETRY_EXC_ERR, why);
		return;
	}
	go_back(&qp->req);
	roce_await_response(qp);
}

/* One loss shows in every response behind it, and should cost one retry. */
static void recover_from_loss(struct roce_qp *qp)
{
	if (qp->req.went_back || qp->req.rnr_wait)
		return;
	qp->req.went_back = true;
	retry(qp, "packets keep getting lost");
}

void roce_deadline_passed(struct roce_qp *qp)
{
	struct roce_requester *req = &qp->req;

	/* The peer is stalled or has no buffer: a whole window would only pile up there. */
	req->probing = true;
	req->went_back = false;
	if (req->rnr_wait) {
		req->rnr_wait = false;
		roce_await_response(qp);
		return;
	}
	qp->engine->count.timeouts++;
	retry(qp, "the peer does not answer");
}

static void progress(struct roce_qp *qp, uint64_t unacked)
{
	struct roce_requester *req = &qp->req;

	req->unacked = unacked;
	req->next = MAX(req->next, unacked);
	req->retries = 0;
	req->rnr_retries = 0;
	req->rnr_wait = false;
	req->went_back = false;
	req->probing = false;
	roce_await_response(qp);
	roce_sq_retire(qp);
}

/*
 * The peer has executed everything before @seq. Returns whether that is all
 * settled; if a read or atomic in there lacks its answer, that was lost.
 */
static bool settle_before(struct roce_qp *qp, uint64_t seq)
{
	while (qp->state != ROCE_QP_ERROR && qp->req.unacked < seq) {
		const struct roce_wqe *wqe = STAILQ_FIRST(&qp->req.wqes);

		if (roce_op_fetches(wqe->wr.op)) {
			qp->engine->count.lost_reads += !qp->req.went_back;
			recover_from_loss(qp);
			return false;
		}
		progress(qp, MIN(seq, wqe->end));
	}
	return qp->state != ROCE_QP_ERROR;
}

static void receiver_not_ready(struct roce_qp *qp, unsigned int delay_code)
{
	struct roce_requester *req = &qp->req;

	qp->engine->count.rx_rnr_naks++;
	if (req->rnr_wait)
		return;
	if (!use_retry(&req->rnr_retries, qp->attr.rnr_retry)) {
		roce_sq_fail(qp, ROCE_WC_RNR_RETRY_EXC_ERR, "the peer posts no receive");
		return;
	}
	/* The peer is alive, so earlier time-outs no longer count against it. */
	req->retries = 0;
	req->rnr_wait = true;
	go_back(req);
	roce_set_deadline(qp, rnr_delay_ns(delay_code));
}

static void take_nak(struct roce_qp *qp, uint8_t syndrome)
{
	qp->engine->count.rx_naks++;
	switch (syndrome) {
	case ROCE_NAK_SEQUENCE:
		qp->engine->count.rx_sequence_naks++;
		recover_from_loss(qp);
		break;
	case ROCE_NAK_INVALID:
		roce_sq_fail(qp, ROCE_WC_REM_INV_REQ_ERR, "the peer found the request invalid");
		break;
	case ROCE_NAK_ACCESS:
		roce_sq_fail(qp, ROCE_WC_REM_ACCESS_ERR, "the peer refused access");
		break;
	case ROCE_NAK_OPERATION:
		roce_sq_fail(qp, ROCE_WC_REM_OP_ERR, "the peer could not carry it out");
		break;
	default:
		roce_sq_fail(qp, ROCE_WC_BAD_RESP_ERR, "reserved AETH syndrome");
	}
}

/*
 * FIRST and MIDDLE are not told apart: a retry starts a new series of
 * responses, and its packets mix with those of the series before.
 */
static bool answers(const struct roce_wqe *wqe, const struct roce_packet *pkt, uint64_t seq,
		    uint32_t offset)
{
	if ((pkt->syndrome & ROCE_SYN_CLASS) != ROCE_SYN_ACK)
		return false;
	if (pkt->kind == ROCE_KIND_ATOMIC_ACK)
		return roce_op_is_atomic(wqe->wr.op);
	return roce_op_is_read(wqe->wr.op) && !!(pkt->shape & ROCE_LAST) == (seq + 1 == wqe->end) &&
	       pkt->payload_len == MIN(wqe->length - offset, wqe->mtu);
}

static void take_data(struct roce_qp *qp, const struct roce_packet *pkt, uint64_t seq)
{
	const struct roce_wqe *wqe = STAILQ_FIRST(&qp->req.wqes);
	uint32_t offset = (seq - wqe->first) * wqe->mtu;
	bool atomic = pkt->kind == ROCE_KIND_ATOMIC_ACK;
	uint64_t original = htole64(pkt->original);
	enum roce_mr_fault fault;

	if (!answers(wqe, pkt, seq, offset)) {
		roce_sq_fail(qp, ROCE_WC_BAD_RESP_ERR,
			     "the response does not fit the request or the path MTU");
		return;
	}
	fault = roce_scatter(roce_domain(qp), wqe->wr.sge, ROCE_ACCESS_LOCAL_WRITE, offset,
			     atomic ? (const uint8_t *)&original : pkt->payload,
			     atomic ? ROCE_ATOMIC_LEN : pkt->payload_len);
	if (fault)
		roce_sq_fail(qp, ROCE_WC_LOC_PROT_ERR, roce_mr_fault_name(fault));
	else
		progress(qp, seq + 1);
}

void roce_response_arrived(struct roce_qp *qp, const struct roce_packet *pkt)
{
	uint64_t seq = qp->req.unacked + ((pkt->psn - qp->req.unacked) & ROCE_24_BITS);
	unsigned int class = pkt->syndrome & ROCE_SYN_CLASS;

	if (seq >= qp->req.sent) {
		qp->engine->count.drop_stale++;
		return;
	}
	if (pkt->kind == ROCE_KIND_ACK && class == ROCE_SYN_ACK) {
		settle_before(qp, seq + 1);
		return;
	}
	if (!settle_before(qp, seq))
		return;
	if (pkt->kind != ROCE_KIND_ACK)
		take_data(qp, pkt, seq);
	else if (class == ROCE_SYN_RNR)
		receiver_not_ready(qp, pkt->syndrome & ROCE_SYN_VALUE);
	else
		take_nak(qp, pkt->syndrome);
}
