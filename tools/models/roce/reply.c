// SPDX-License-Identifier: GPL-2.0-only
/*
 * The RC responder's sending half.
 *
 * Responses leave in PSN order, since a requester takes an ACK that overtakes
 * read data as a sign of loss. So ACKs and NAKs wait for the data, and all that
 * fall due meanwhile become one.
 */
#include "internal.h"

static struct roce_reply *reply_at(struct roce_responder *resp, uint64_t index)
{
	return &resp->replies[index % ROCE_MAX_RD_ATOMIC];
}

bool roce_reply_has_room(const struct roce_qp *qp)
{
	const struct roce_responder *resp = &qp->resp;
	uint32_t limit = qp->attr.max_dest_rd_atomic;
	const struct roce_reply *oldest;

	if (!limit || resp->reply_count < limit)
		return limit;
	/* A repeat proves nothing: the first answer may have arrived after all. */
	oldest = &resp->replies[(resp->reply_count - limit) % ROCE_MAX_RD_ATOMIC];
	return !oldest->pending || oldest->repeat;
}

void roce_reply_add(struct roce_qp *qp, const struct roce_packet *pkt, uint64_t original)
{
	struct roce_responder *resp = &qp->resp;

	*reply_at(resp, resp->reply_count++) = (struct roce_reply) {
		.kind = pkt->kind,
		.first = resp->expected,
		.source = { pkt->addr, pkt->dma_len, pkt->rkey },
		.mtu = qp->attr.mtu,
		.msn = resp->msn,
		.original = original,
		.pending = true,
		.limit = pkt->dma_len,
	};
	if (resp->reply_count - resp->reply_next > ROCE_MAX_RD_ATOMIC)
		resp->reply_next++;
	/* The answer acknowledges all that came before. */
	resp->ack_due = false;
}

/* A read may be asked for again from any of its PSNs, but never for other bytes. */
static bool rewind_reply(struct roce_reply *reply, const struct roce_packet *pkt, uint64_t seq)
{
	const struct roce_sge *source = &reply->source;
	uint64_t offset = (seq - reply->first) * reply->mtu;

	if (seq - reply->first >= roce_packet_count(source->length, reply->mtu) ||
	    pkt->kind != reply->kind || pkt->rkey != source->key ||
	    pkt->addr != source->addr + offset || pkt->dma_len > source->length - offset)
		return false;
	reply->pending = true;
	reply->repeat = true;
	reply->start = offset;
	reply->offset = offset;
	reply->limit = offset + pkt->dma_len;
	return true;
}

void roce_reply_repeat(struct roce_qp *qp, const struct roce_packet *pkt, uint64_t seq)
{
	struct roce_responder *resp = &qp->resp;
	uint64_t kept = MIN(resp->reply_count, ROCE_MAX_RD_ATOMIC);

	for (uint64_t index = resp->reply_count - kept; index < resp->reply_count; index++) {
		if (rewind_reply(reply_at(resp, index), pkt, seq)) {
			resp->reply_next = MIN(resp->reply_next, index);
			return;
		}
	}
	qp->engine->count.drop_stale++;
}

static void acknowledge(struct roce_qp *qp, uint8_t syndrome, uint32_t psn)
{
	struct roce_counters *count = &qp->engine->count;
	unsigned int class = syndrome & ROCE_SYN_CLASS;
	struct roce_packet pkt = {
		.kind = ROCE_KIND_ACK,
		.shape = ROCE_ONLY,
		.psn = psn,
		.syndrome = syndrome,
		.msn = qp->resp.msn,
	};

	count->tx_acks += class == ROCE_SYN_ACK;
	count->tx_rnr_naks += class == ROCE_SYN_RNR;
	count->tx_naks += class == ROCE_SYN_NAK;
	roce_transmit(qp, &pkt);
}

static enum roce_event event_of(uint8_t nak)
{
	if (nak == ROCE_NAK_ACCESS)
		return ROCE_EVENT_ACCESS_ERR;
	return nak == ROCE_NAK_INVALID ? ROCE_EVENT_REQUEST_ERR : ROCE_EVENT_FATAL;
}

static void report_fault(struct roce_qp *qp)
{
	const struct roce_fault *fault = &qp->resp.fault;
	bool has_recv = qp->resp.has_recv;

	acknowledge(qp, fault->nak, qp->resp.expected);
	if (has_recv)
		roce_rq_fail(qp, fault->status, fault->why);
	roce_qp_fail(qp, has_recv ? ROCE_EVENT_FAILED : event_of(fault->nak), fault->why);
}

static void read_failed(struct roce_qp *qp, struct roce_reply *reply, uint32_t psn,
			enum roce_mr_fault fault)
{
	uint8_t nak = fault == ROCE_MR_DMA_FAILED ? ROCE_NAK_OPERATION : ROCE_NAK_ACCESS;

	reply->pending = false;
	acknowledge(qp, nak, psn);
	/*
	 * A late duplicate may find its key rightly invalidated. A requester that
	 * already has the data ignores the NAK, and the connection lives on.
	 */
	if (!reply->repeat)
		roce_qp_fail(qp, event_of(nak), roce_mr_fault_name(fault));
}

static void send_reply_packet(struct roce_qp *qp, struct roce_reply *reply)
{
	uint8_t buf[ROCE_MAX_MTU];
	struct roce_packet pkt = {
		.kind = reply->kind == ROCE_KIND_READ ? ROCE_KIND_READ_DATA : ROCE_KIND_ATOMIC_ACK,
		.shape = reply->offset == reply->start ? ROCE_FIRST : 0,
		.psn = reply->first + reply->offset / reply->mtu,
		.syndrome = ROCE_ACK_NO_CREDITS,
		.msn = reply->msn,
		.original = reply->original,
		.payload = buf,
		.payload_len = MIN(reply->limit - reply->offset, reply->mtu),
	};
	enum roce_mr_fault fault;

	fault = roce_gather(roce_domain(qp), &reply->source, ROCE_ACCESS_REMOTE_READ,
			    reply->offset, buf, pkt.payload_len);
	if (fault) {
		read_failed(qp, reply, pkt.psn, fault);
		return;
	}
	reply->offset += pkt.payload_len;
	if (reply->offset == reply->limit) {
		pkt.shape |= ROCE_LAST;
		reply->pending = false;
	}
	roce_transmit(qp, &pkt);
}

enum roce_step roce_reply_step(struct roce_qp *qp)
{
	struct roce_responder *resp = &qp->resp;

	for (; resp->reply_next < resp->reply_count; resp->reply_next++) {
		struct roce_reply *reply = reply_at(resp, resp->reply_next);

		if (!reply->pending)
			continue;
		if (!roce_can_send(qp, &qp->attr.av))
			return ROCE_STEP_BLOCKED;
		send_reply_packet(qp, reply);
		return ROCE_STEP_WORKED;
	}

	/*
	 * These do not wait for room on the wire: the consumer has its completion
	 * and may destroy the QP at once. A NAK also acknowledges what precedes it.
	 */
	if (resp->fault.nak)
		report_fault(qp);
	else if (resp->nak_due)
		acknowledge(qp, resp->nak_due, resp->expected);
	else if (resp->ack_due)
		acknowledge(qp, ROCE_ACK_NO_CREDITS, resp->ack_psn);
	resp->nak_due = 0;
	resp->ack_due = false;
	return ROCE_STEP_IDLE;
}
