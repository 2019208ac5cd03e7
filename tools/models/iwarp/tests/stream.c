// SPDX-License-Identifier: GPL-2.0-only
#include "stream.h"

struct stream streams[2];
struct iwarp_segment last_sent;
u8 last_frame[IWARP_MAX_FRAME];
size_t last_frame_len;

static struct stream *stream_of(const struct host *host)
{
	return &streams[host - rig->hosts];
}

static struct stream *owner_of(void *qp)
{
	return stream_of(((struct end *)qp)->host);
}

static void note_event(void *qp, const struct iwarp_event *event)
{
	struct stream *stream = owner_of(qp);

	CHECK(event->why);
	stream->events[event->type]++;
	stream->event_total++;
	stream->event = *event;
	if (event->segment)
		memcpy(stream->cause, event->segment->payload,
		       MIN(event->segment->len, sizeof(stream->cause)));
}

static bool divert(void *qp, const struct iwarp_segment *segment, u32 first)
{
	struct stream *stream = owner_of(qp);
	u32 skip = stream->held_seq + stream->held_len - segment->seq;

	if (stream->full)
		return false;
	if (first - segment->seq < segment->len && !stream->held_len) {
		stream->held_seq = first;
		skip = first - segment->seq;
	} else {
		CHECK_EQ(skip, 0);
	}
	CHECK(stream->held_len + segment->len - skip <= sizeof(stream->held));
	memcpy(stream->held + stream->held_len, segment->payload + skip, segment->len - skip);
	stream->held_len += segment->len - skip;
	return true;
}

void return_held(struct stream *stream)
{
	struct iwarp_segment segment = { .payload = stream->held };

	while (stream->held_len >= IWARP_LENGTH_LEN) {
		segment.seq = stream->held_seq;
		segment.len = iwarp_fpdu_size(load_be(stream->held, IWARP_LENGTH_LEN));
		if (segment.len > stream->held_len)
			return;
		CHECK(iwarp_qp_return(stream->qp, &segment));
		stream->held_seq += segment.len;
		stream->held_len -= segment.len;
		memmove(stream->held, stream->held + segment.len, stream->held_len);
	}
}

static bool splits(void *qp)
{
	return owner_of(qp)->splits;
}

static void note_sent(unsigned int index, const void *frame, size_t len)
{
	memcpy(last_frame, frame, len);
	last_frame_len = len;
	CHECK(iwarp_segment_parse(&last_sent, last_frame, len));
	CHECK(last_sent.len + last_sent.has_timestamp * IWARP_TIMESTAMP_LEN <=
	      MAX(A->attr.mss, IWARP_MIN_MSS));
}

static void receive(struct host *host, const void *frame, size_t len)
{
	struct stream *stream = stream_of(host);
	struct iwarp_segment segment;

	CHECK(iwarp_segment_parse(&segment, frame, len));
	iwarp_qp_receive(stream->qp, &segment);
	if (!stream->hoards)
		return_held(stream);
}

static void run_engine(struct host *host)
{
	iwarp_run(stream_of(host)->engine);
}

static void prepare_one(struct stream *stream, struct end *end, const struct end *peer)
{
	static struct iwarp_ops ops = { .event = note_event, .divert = divert, .splits = splits };

	ops.common = rig_ops;
	if (stream->engine)
		iwarp_engine_destroy(stream->engine);
	memset(stream, 0, offsetof(struct stream, held));
	stream->end = end;
	stream->engine = iwarp_engine_create(&ops, end->host);
	stream->count = iwarp_counters(stream->engine);
	stream->attr = (struct iwarp_attr){
		.qpn = end->qpn, .pd = PD, .immediate = true,
		.access = ROCE_ACCESS_REMOTE_READ | ROCE_ACCESS_REMOTE_WRITE,
		.max_reads_out = 4, .max_reads_in = 4, .path = path_between(end, peer),
		.local_port = 1000 + end->host->id, .remote_port = 1000 + peer->host->id,
		.mss = MSS, .send_next = FIRST_SEQ, .recv_next = FIRST_SEQ,
		.send_window = WINDOW, .recv_window = WINDOW, .send_scale = 2, .recv_scale = 2,
		.congestion_window = 2 * MSS, .timeout_ns = 200 * MSEC,
		.max_timeout_ns = 4000 * MSEC, .retries = 8,
	};
	end->sq_fetched = end->sq_posted;
	end->rq_fetched = end->rq_posted;
}

void prepare(void)
{
	rig->hookup = (struct hookup){ note_sent, receive, run_engine };
	prepare_one(A, a, b);
	prepare_one(B, b, a);
}

void connect_streams(void)
{
	for (struct stream *stream = A; stream <= B; stream++) {
		stream->qp = iwarp_qp_create(stream->engine, &stream->attr, stream->end);
		CHECK(stream->qp);
	}
}

void submit(struct stream *stream, struct roce_send_wr wr)
{
	queue_send(stream->end, wr);
	iwarp_qp_kick(stream->qp);
}

struct iwarp_segment segment_at(u32 offset)
{
	return (struct iwarp_segment){
		.path = A->attr.path, .source_port = A->attr.local_port,
		.dest_port = A->attr.remote_port, .seq = FIRST_SEQ + offset, .ack = FIRST_SEQ,
		.flags = IWARP_ACK, .window = UINT16_MAX,
	};
}

u32 inject_fpdu(u32 offset, struct iwarp_fpdu fpdu)
{
	struct iwarp_segment segment = segment_at(offset);
	static const u8 zeroes[MSS];
	u8 bytes[2 * MSS];

	fpdu.ddp_version = fpdu.ddp_version ?: IWARP_VERSION;
	fpdu.rdmap_version = fpdu.rdmap_version ?: IWARP_VERSION;
	fpdu.payload = fpdu.payload ?: zeroes;
	segment.payload = bytes;
	segment.len = iwarp_fpdu_build(&fpdu, bytes);
	iwarp_qp_receive(B->qp, &segment);
	return offset + segment.len;
}
