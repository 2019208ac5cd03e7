/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts iWARP engines into the hosts of the RoCEv2 engine's rig, with one connection. */
#ifndef IWARP_STREAM_H
#define IWARP_STREAM_H

#include "../fpdu.h"
#include "../iwarp.h"
#include "roce/tests/rig.h"

#define MSS		1460
#define WINDOW		0x3fffc
/* Close to the wrap, so that most tests cross it. */
#define FIRST_SEQ	0xfffff000U

struct stream {
	struct end *end;
	struct iwarp_engine *engine;
	const struct iwarp_counters *count;
	struct iwarp_qp *qp;
	struct iwarp_attr attr;
	bool splits;

	unsigned int events[IWARP_EVENTS], event_total;
	struct iwarp_event event;	/* the last; its segment is not valid */
	u8 cause[128];			/* the start of that segment */

	/* The host's side of diverting. Unless @hoards, it returns all that it can. */
	bool full, hoards;
	u32 held_seq, held_len;
	u8 held[WINDOW + IWARP_MAX_MSS];
};

extern struct stream streams[2];
#define A	(&streams[0])
#define B	(&streams[1])

/* The last segment that either side sent. Its payload is in @last_frame. */
extern struct iwarp_segment last_sent;
extern u8 last_frame[IWARP_MAX_FRAME];
extern size_t last_frame_len;

extern const struct test wire_tests[], message_tests[], tcp_tests[], fault_tests[];

/* Fills in both sides' attributes, which a test may change before it connects. */
void prepare(void);
void connect_streams(void);
void submit(struct stream *stream, struct roce_send_wr wr);
void return_held(struct stream *stream);

/* An empty segment for B as from A, which has sent @offset bytes. */
struct iwarp_segment segment_at(u32 offset);
/* Gives B an FPDU at @offset, after setting versions that are 0. Returns the offset after it. */
u32 inject_fpdu(u32 offset, struct iwarp_fpdu fpdu);

/* IWARP_EVENTS unless it has had exactly one. */
static inline enum iwarp_event_type only_event(const struct stream *stream)
{
	return stream->event_total == 1 ? stream->event.type : IWARP_EVENTS;
}

#define CHECK_ONLY_EVENT(stream, kind)	CHECK_EQ(only_event(stream), kind)

#endif
