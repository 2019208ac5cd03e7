// SPDX-License-Identifier: GPL-2.0-only
/* TCP's sending half: the queue, both windows, and going back after a loss. */
#include "internal.h"

#define NS_PER_TICK		1000000
#define DUPLICATES_FOR_LOSS	3
/* It bounds the memory of a connection, whatever window the peer gives. */
#define MAX_IN_FLIGHT		(256U << 10)

static u64 now(const struct iwarp_qp *qp)
{
	return iwarp_common(qp)->now(qp->engine->dev);
}

void iwarp_tcp_start(struct iwarp_qp *qp)
{
	const struct iwarp_attr *attr = &qp->attr;

	qp->tcp = (struct iwarp_tcp){
		.unacked = attr->send_next,
		.next = attr->send_next,
		.sent = attr->send_next,
		.end = attr->send_next,
		.recovery_end = attr->send_next,
		.window = attr->send_window,
		.window_seq = attr->recv_next,
		.congestion = MIN(MAX(attr->congestion_window, attr->mss), MAX_IN_FLIGHT),
		.threshold = MAX_IN_FLIGHT,
		.deadline = ROCE_NEVER,
		.expected = attr->recv_next,
		.advertised = attr->recv_window,
		.peer_timestamp = attr->peer_timestamp,
	};
	STAILQ_INIT(&qp->tcp.chunks);
}

bool iwarp_tcp_is_over(const struct iwarp_qp *qp)
{
	return qp->tcp.state == IWARP_TCP_TIME_WAIT || qp->tcp.state == IWARP_TCP_CLOSED;
}

u32 iwarp_tcp_room(const struct iwarp_qp *qp)
{
	return qp->attr.mss - (qp->attr.timestamps ? IWARP_TIMESTAMP_LEN : 0);
}

/* Staying a segment ahead of the wire lets a split FPDU share one with the next. */
bool iwarp_tcp_wants_more(const struct iwarp_qp *qp)
{
	return !qp->tcp.fin_queued && qp->tcp.end - qp->tcp.sent <= qp->attr.mss;
}

void iwarp_tcp_queue(struct iwarp_qp *qp, const u8 *bytes, u32 len, bool join)
{
	struct iwarp_tcp *tcp = &qp->tcp;
	u32 room = iwarp_tcp_room(qp);

	for (u32 part; len; bytes += part, len -= part) {
		part = MIN(len, room);
		if (!join || !tcp->unsent || tcp->unsent->len + part > room) {
			tcp->unsent = zalloc(sizeof(*tcp->unsent) + room);
			tcp->unsent->seq = tcp->end;
			STAILQ_INSERT_TAIL(&tcp->chunks, tcp->unsent, link);
		}
		memcpy(tcp->unsent->bytes + tcp->unsent->len, bytes, part);
		tcp->unsent->len += part;
		tcp->end += part;
	}
}

void iwarp_tcp_queue_fin(struct iwarp_qp *qp)
{
	qp->tcp.fin_queued = true;
	qp->tcp.state = qp->tcp.fin_received ? IWARP_TCP_LAST_ACK : IWARP_TCP_FIN_WAIT_1;
}

static void emit(struct iwarp_qp *qp, u32 seq, u8 flags, const u8 *payload, u32 len)
{
	struct iwarp_segment segment = {
		.path = qp->attr.path,
		.source_port = qp->attr.local_port,
		.dest_port = qp->attr.remote_port,
		.seq = seq,
		.ack = qp->tcp.expected,
		.flags = flags | IWARP_ACK,
		.window = MIN(iwarp_tcp_window(qp) >> qp->attr.recv_scale, UINT16_MAX),
		.has_timestamp = qp->attr.timestamps,
		.timestamp = now(qp) / NS_PER_TICK,
		.echo = qp->tcp.peer_timestamp,
		.payload = payload,
		.len = len,
	};
	u8 frame[IWARP_MAX_FRAME];

	qp->tcp.ack_due = false;
	qp->tcp.advertised = iwarp_tcp_window(qp);
	qp->engine->count.tx_segments++;
	iwarp_common(qp)->send_frame(qp->engine->dev, frame, iwarp_segment_build(&segment, frame));
}

void iwarp_tcp_send_ack(struct iwarp_qp *qp)
{
	emit(qp, qp->tcp.sent, 0, NULL, 0);
}

void iwarp_tcp_send_reset(struct iwarp_qp *qp, u32 seq)
{
	qp->engine->count.tx_resets++;
	emit(qp, seq, IWARP_RST, NULL, 0);
}

static void restart_timer(struct iwarp_qp *qp)
{
	u64 delay = qp->attr.timeout_ns;

	for (u32 i = 0; i < qp->tcp.backoff && delay < qp->attr.max_timeout_ns; i++)
		delay *= 2;
	qp->tcp.deadline = now(qp) + MIN(delay, qp->attr.max_timeout_ns);
}

static struct iwarp_chunk *next_chunk(const struct iwarp_tcp *tcp)
{
	struct iwarp_chunk *chunk = STAILQ_FIRST(&tcp->chunks);

	while (chunk && tcp->next - chunk->seq >= chunk->len)
		chunk = STAILQ_NEXT(chunk, link);
	return chunk;
}

static void advance(struct iwarp_qp *qp, u32 len)
{
	struct iwarp_tcp *tcp = &qp->tcp;

	if (tcp->next == tcp->unacked)
		restart_timer(qp);
	qp->engine->count.tx_retransmits += tcp->next != tcp->sent;
	tcp->probing = false;
	tcp->next += len;
	if (iwarp_before(tcp->sent, tcp->next))
		tcp->sent = tcp->next;
}

bool iwarp_tcp_send(struct iwarp_qp *qp)
{
	struct iwarp_tcp *tcp = &qp->tcp;
	struct iwarp_chunk *chunk = next_chunk(tcp);
	u32 skip, len;

	if (!chunk) {
		if (iwarp_tcp_is_over(qp) || !tcp->fin_queued || tcp->next != tcp->end)
			return false;
		emit(qp, tcp->next, IWARP_FIN, NULL, 0);
		advance(qp, 1);
		return true;
	}
	skip = tcp->next - chunk->seq;
	len = chunk->len - skip;
	if (!tcp->probing && tcp->next + len - tcp->unacked > MIN(tcp->window, tcp->congestion)) {
		/* The segment that opens the window may get lost. */
		if (tcp->deadline == ROCE_NEVER)
			restart_timer(qp);
		return false;
	}
	if (chunk == tcp->unsent)
		tcp->unsent = NULL;
	emit(qp, tcp->next, IWARP_PSH, chunk->bytes + skip, len);
	advance(qp, len);
	return true;
}

/* All that follows a lost segment is sent again, since an adapter drops it. */
static void go_back(struct iwarp_qp *qp)
{
	struct iwarp_tcp *tcp = &qp->tcp;

	tcp->threshold = MAX((tcp->sent - tcp->unacked) / 2, 2 * qp->attr.mss);
	tcp->congestion = tcp->threshold;
	tcp->recovery_end = tcp->sent;
	tcp->next = tcp->unacked;
}

void iwarp_tcp_timed_out(struct iwarp_qp *qp)
{
	struct iwarp_tcp *tcp = &qp->tcp;

	tcp->deadline = ROCE_NEVER;
	tcp->probing = true;
	tcp->backoff++;
	if (tcp->sent == tcp->unacked) {
		qp->engine->count.window_probes++;
		return;
	}
	qp->engine->count.timeouts++;
	if (tcp->retries++ >= qp->attr.retries) {
		iwarp_end(qp, IWARP_EVENT_TIMED_OUT, "the peer does not acknowledge");
		return;
	}
	go_back(qp);
	tcp->congestion = qp->attr.mss;
}

static void free_oldest(struct iwarp_tcp *tcp)
{
	struct iwarp_chunk *chunk = STAILQ_FIRST(&tcp->chunks);

	STAILQ_REMOVE_HEAD(&tcp->chunks, link);
	free(chunk);
}

static void fin_acknowledged(struct iwarp_tcp *tcp)
{
	if (tcp->state == IWARP_TCP_FIN_WAIT_1)
		tcp->state = IWARP_TCP_FIN_WAIT_2;
	else if (tcp->state == IWARP_TCP_CLOSING)
		tcp->state = IWARP_TCP_TIME_WAIT;
	else
		tcp->state = IWARP_TCP_CLOSED;
}

static void progress(struct iwarp_qp *qp, u32 ack)
{
	struct iwarp_tcp *tcp = &qp->tcp;
	u32 growth = MIN(ack - tcp->unacked, qp->attr.mss);

	if (tcp->congestion >= tcp->threshold)
		growth = MAX(growth * qp->attr.mss / tcp->congestion, 1U);
	tcp->congestion = MIN(tcp->congestion + growth, MAX_IN_FLIGHT);
	tcp->unacked = ack;
	tcp->duplicates = 0;
	tcp->retries = 0;
	tcp->backoff = 0;
	if (iwarp_before(tcp->next, ack))
		tcp->next = ack;
	if (iwarp_before(tcp->recovery_end, ack))
		tcp->recovery_end = ack;
	while (!STAILQ_EMPTY(&tcp->chunks) &&
	       ack - STAILQ_FIRST(&tcp->chunks)->seq >= STAILQ_FIRST(&tcp->chunks)->len)
		free_oldest(tcp);

	tcp->deadline = ROCE_NEVER;
	if (ack != tcp->sent)
		restart_timer(qp);
	if (iwarp_before(tcp->end, ack))
		fin_acknowledged(tcp);
}

/* The caller has made sure that it acknowledges nothing unsent. */
void iwarp_tcp_acknowledged(struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	u32 window = (u32)segment->window << qp->attr.send_scale;
	struct iwarp_tcp *tcp = &qp->tcp;
	bool is_news = segment->ack != tcp->unacked;

	if (segment->ack - tcp->unacked > tcp->sent - tcp->unacked)
		return;
	if (is_news) {
		progress(qp, segment->ack);
	} else if (window < qp->attr.mss) {
		/* A peer that answers probes may keep its window shut for ever. */
		tcp->retries = 0;
	} else if (tcp->window < qp->attr.mss) {
		/* It has not taken the probe. */
		tcp->next = tcp->unacked;
	} else if (!segment->len && window == tcp->window && tcp->sent != tcp->unacked &&
		   ++tcp->duplicates == DUPLICATES_FOR_LOSS && tcp->recovery_end == tcp->unacked) {
		qp->engine->count.fast_retransmits++;
		go_back(qp);
	}
	if (is_news || !iwarp_before(segment->seq, tcp->window_seq)) {
		tcp->window = window;
		tcp->window_seq = segment->seq;
	}
}

void iwarp_tcp_forget(struct iwarp_qp *qp)
{
	while (!STAILQ_EMPTY(&qp->tcp.chunks))
		free_oldest(&qp->tcp);
	qp->tcp.unsent = NULL;
	qp->tcp.state = IWARP_TCP_CLOSED;
	qp->tcp.deadline = ROCE_NEVER;
	qp->tcp.ack_due = false;
}
