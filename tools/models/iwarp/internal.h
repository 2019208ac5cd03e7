/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The engine's state, shared by its own files only.
 *
 * Every entry point changes state and then ends in qp.c's settle(), which
 * completes, sends and reports whatever that has made possible.
 */
#ifndef IWARP_INTERNAL_H
#define IWARP_INTERNAL_H

#include <sys/queue.h>

#include "fpdu.h"
#include "iwarp.h"
#include "roce/memory.h"

/* One segment's payload. It is kept until acknowledged, and sent again with the same bounds. */
struct iwarp_chunk {
	STAILQ_ENTRY(iwarp_chunk) link;
	u32 seq, len;
	u8 bytes[];
};

struct iwarp_tcp {
	enum iwarp_tcp_state state;

	STAILQ_HEAD(, iwarp_chunk) chunks;
	struct iwarp_chunk *unsent;	/* the last chunk, until it has been sent once */
	u32 unacked, next, sent;	/* in this order; @next goes back to retransmit */
	u32 end;			/* of the chunks, and so FIN's number */
	bool fin_queued;
	u32 window, window_seq;		/* the peer's, and the segment that gave it */

	u32 congestion, threshold;
	u32 duplicates;
	u32 recovery_end;		/* until it is acknowledged, duplicates mean no new loss */
	u32 retries;
	u32 backoff;
	u64 deadline;
	bool probing;			/* one segment may ignore the window */

	u32 expected;
	u32 advertised;
	u32 peer_timestamp;
	bool fin_received, ack_due;
};

/* The inbound stream, as FPDUs. */
struct iwarp_mpa {
	u32 next;			/* the sequence number of the next FPDU */
	u32 first;			/* what that was when the run of diverted segments began */
	u32 held;			/* bytes that were diverted and have not come back */
	/* Where the diverted bytes end: so far into a length field, or short of an FPDU's end. */
	u32 length_bytes, length, missing;
	u32 splits;
};

struct iwarp_wqe {
	STAILQ_ENTRY(iwarp_wqe) link;
	u32 length;
	u32 done;			/* bytes that are queued, or of a read that have come */
	bool started;
	bool written;			/* only its immediate data is left */
	bool answered;
	u32 end;			/* the sequence number after it, once all is queued */
	enum iwarp_event_type error;	/* with @why: it waits until it is the oldest */
	const char *why;
	struct roce_send_wr wr;
};

struct iwarp_outbound {
	STAILQ_HEAD(, iwarp_wqe) wqes;
	struct iwarp_wqe *current;	/* the newest, until all of it is queued */
	u32 reads;			/* that wait for their response */
	bool awaits_peer;
	u32 msn[IWARP_QUEUES];		/* the last used */

	/* The peer's reads. The counts index @responses, modulo its size. */
	struct iwarp_read responses[IWARP_MAX_READS_IN];
	u32 asked, answered;
	u32 response_done;
	bool request_is_next;		/* the two take turns, a message each */
};

struct iwarp_inbound {
	bool heard;			/* an FPDU has come */
	u32 msn[IWARP_QUEUES];		/* the last that was whole */
	bool has_recv;
	struct roce_recv_wr recv;
	u32 received;
	bool in_write;
	u32 written;			/* by the last write, for its immediate data */
};

struct iwarp_qp {
	TAILQ_ENTRY(iwarp_qp) link;
	struct iwarp_engine *engine;
	void *priv;
	struct iwarp_attr attr;
	bool halted;
	bool due;			/* it stopped for the wire or for its budget */
	bool fin_reported, end_reported;
	struct iwarp_tcp tcp;
	struct iwarp_mpa mpa;
	struct iwarp_outbound out;
	struct iwarp_inbound in;
};

TAILQ_HEAD(iwarp_qp_list, iwarp_qp);

struct iwarp_engine {
	const struct iwarp_ops *ops;
	void *dev;
	struct iwarp_qp_list qps;
	u64 timer;			/* what the model's timer is set to */
	struct iwarp_counters count;
};

static inline bool iwarp_before(u32 a, u32 b)
{
	return (a - b) >> 31;
}

static inline const struct roce_ops *iwarp_common(const struct iwarp_qp *qp)
{
	return &qp->engine->ops->common;
}

static inline struct roce_domain iwarp_domain(const struct iwarp_qp *qp)
{
	return (struct roce_domain){ iwarp_common(qp), qp->engine->dev, qp->attr.pd, qp->attr.qpn };
}

static inline bool iwarp_is_read(const struct iwarp_wqe *wqe)
{
	return wqe->wr.op == ROCE_OP_READ || wqe->wr.op == ROCE_OP_READ_INV;
}

static inline unsigned int iwarp_sink_access(const struct iwarp_qp *qp)
{
	return qp->attr.sink_is_remote ? ROCE_ACCESS_REMOTE_WRITE : ROCE_ACCESS_LOCAL_WRITE;
}

/* qp.c. Both halt the QP, which frees every request. The second ends the connection too. */
void iwarp_fail(struct iwarp_qp *qp, const struct iwarp_event *event);
void iwarp_end(struct iwarp_qp *qp, enum iwarp_event_type type, const char *why);

/* tcp_send.c */
void iwarp_tcp_start(struct iwarp_qp *qp);
bool iwarp_tcp_is_over(const struct iwarp_qp *qp);
/* The most payload in a segment. */
u32 iwarp_tcp_room(const struct iwarp_qp *qp);
bool iwarp_tcp_wants_more(const struct iwarp_qp *qp);
/* The bytes start a segment, unless @join and there is room in the last one. */
void iwarp_tcp_queue(struct iwarp_qp *qp, const u8 *bytes, u32 len, bool join);
void iwarp_tcp_queue_fin(struct iwarp_qp *qp);
/* Sends a segment with data or FIN, if it may. */
bool iwarp_tcp_send(struct iwarp_qp *qp);
void iwarp_tcp_send_ack(struct iwarp_qp *qp);
void iwarp_tcp_send_reset(struct iwarp_qp *qp, u32 seq);
void iwarp_tcp_acknowledged(struct iwarp_qp *qp, const struct iwarp_segment *segment);
void iwarp_tcp_timed_out(struct iwarp_qp *qp);
void iwarp_tcp_forget(struct iwarp_qp *qp);

/* tcp_receive.c */
u32 iwarp_tcp_window(const struct iwarp_qp *qp);
void iwarp_tcp_arrived(struct iwarp_qp *qp, const struct iwarp_segment *segment);

/* mpa.c */
/* The most payload in an FPDU. */
u32 iwarp_mpa_room(const struct iwarp_qp *qp, bool tagged);
/* Fills in the versions. */
void iwarp_mpa_send(struct iwarp_qp *qp, struct iwarp_fpdu *fpdu);
/* The first @skip bytes are old. Returns how many of the others it took. */
u32 iwarp_mpa_arrived(struct iwarp_qp *qp, const struct iwarp_segment *segment, u32 skip);
bool iwarp_mpa_returned(struct iwarp_qp *qp, const struct iwarp_segment *segment);
bool iwarp_mpa_is_cut_short(const struct iwarp_qp *qp);

/* outbound.c */
/* Queues an FPDU or carries out a local request, if it can. */
bool iwarp_outbound_step(struct iwarp_qp *qp);
void iwarp_outbound_retire(struct iwarp_qp *qp);
bool iwarp_outbound_is_busy(const struct iwarp_qp *qp);
void iwarp_outbound_discard(struct iwarp_qp *qp);

/* inbound.c. @at starts with the FPDU. */
void iwarp_inbound(struct iwarp_qp *qp, const struct iwarp_fpdu *fpdu,
		   const struct iwarp_segment *at);

#endif
