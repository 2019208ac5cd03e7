// SPDX-License-Identifier: GPL-2.0-only
/* TCP's receiving half. It takes bytes in order only, and keeps none. */
#include "internal.h"

/* Diverted bytes are acknowledged, but take up the window until they come back. */
u32 iwarp_tcp_window(const struct iwarp_qp *qp)
{
	return qp->attr.recv_window - MIN(qp->mpa.held, qp->attr.recv_window);
}

/* A segment from behind the window still counts for its ACK, since both sides go back. */
static bool is_near(const struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	u32 reach = MAX(qp->attr.recv_window, IWARP_MAX_MSS);

	return segment->seq - qp->tcp.expected <= reach || qp->tcp.expected - segment->seq <= reach;
}

/* RFC 5961: a reset that is only nearly right is answered, so that a true one comes again. */
static void reset_arrived(struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	if (iwarp_tcp_is_over(qp))
		return;
	if (segment->seq == qp->tcp.expected)
		iwarp_end(qp, IWARP_EVENT_RESET, "the peer has reset the connection");
	else if (is_near(qp, segment))
		qp->tcp.ack_due = true;
}

static bool is_acceptable(const struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	if (qp->attr.timestamps && segment->has_timestamp &&
	    iwarp_before(segment->timestamp, qp->tcp.peer_timestamp))
		return false;
	return (segment->flags & (IWARP_SYN | IWARP_ACK)) == IWARP_ACK && is_near(qp, segment) &&
	       !iwarp_before(qp->tcp.sent, segment->ack);
}

static void fin_arrived(struct iwarp_tcp *tcp)
{
	tcp->expected++;
	tcp->fin_received = true;
	if (tcp->state == IWARP_TCP_ESTABLISHED)
		tcp->state = IWARP_TCP_CLOSE_WAIT;
	else if (tcp->state == IWARP_TCP_FIN_WAIT_1)
		tcp->state = IWARP_TCP_CLOSING;
	else
		tcp->state = IWARP_TCP_TIME_WAIT;
}

static void take_payload(struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	u32 skip = qp->tcp.expected - segment->seq;
	bool fin = segment->flags & IWARP_FIN;
	struct iwarp_tcp *tcp = &qp->tcp;

	if (!segment->len && !fin) {
		/* This is how keepalives and window probes ask for an answer. */
		tcp->ack_due |= skip == 1;
		return;
	}
	if (iwarp_before(tcp->expected, segment->seq)) {
		/* The peer counts only duplicates that carry no data. */
		qp->engine->count.rx_out_of_order++;
		iwarp_tcp_send_ack(qp);
		return;
	}
	tcp->ack_due = true;
	if (skip >= segment->len + fin || tcp->fin_received) {
		qp->engine->count.rx_duplicates++;
		return;
	}
	if (skip < segment->len)
		tcp->expected += iwarp_mpa_arrived(qp, segment, skip);
	if (fin && tcp->expected == segment->seq + segment->len && !iwarp_tcp_is_over(qp))
		fin_arrived(tcp);
}

void iwarp_tcp_arrived(struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	struct iwarp_tcp *tcp = &qp->tcp;

	qp->engine->count.rx_segments++;
	if (segment->flags & IWARP_RST) {
		reset_arrived(qp, segment);
		return;
	}
	if (tcp->state == IWARP_TCP_CLOSED) {
		if (segment->flags & IWARP_ACK)
			iwarp_tcp_send_reset(qp, segment->ack);
		return;
	}
	if (!is_acceptable(qp, segment)) {
		qp->engine->count.drop_unacceptable++;
		/* Two ends that disagree would answer each other's bare ACKs without end. */
		tcp->ack_due |= segment->len || segment->flags & (IWARP_SYN | IWARP_FIN);
		return;
	}
	if (segment->has_timestamp && !iwarp_before(tcp->expected, segment->seq))
		tcp->peer_timestamp = segment->timestamp;
	iwarp_tcp_acknowledged(qp, segment);
	/* A send completes before the answer to it does. */
	iwarp_outbound_retire(qp);
	if (tcp->state != IWARP_TCP_CLOSED)
		take_payload(qp, segment);
}
