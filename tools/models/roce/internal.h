/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The engine's state, shared by its own files only.
 *
 * Taking in a packet only updates state and schedules the QP. Packets go out
 * in steps that engine.c takes in turn over the scheduled QPs, so nothing
 * recurses and no QP starves another.
 *
 * A "seq" is a PSN widened to 64 bits. It never wraps, so plain comparisons work.
 */
#ifndef ROCE_INTERNAL_H
#define ROCE_INTERNAL_H

#include <sys/param.h>
#include <sys/queue.h>

#include "memory.h"
#include "packet.h"

#define ROCE_QP_BUCKETS		1024
#define ROCE_MIN_MTU		256
#define ROCE_HALF_PSN_SPACE	0x800000U
#define ROCE_ATOMIC_LEN		8

enum roce_step {
	ROCE_STEP_IDLE,		/* nothing to do until a packet, doorbell or time-out */
	ROCE_STEP_BLOCKED,	/* waits for room on the wire */
	ROCE_STEP_WORKED,
};

struct roce_frame {
	STAILQ_ENTRY(roce_frame) link;
	size_t len;
	uint8_t bytes[];
};

STAILQ_HEAD(roce_frame_list, roce_frame);
TAILQ_HEAD(roce_qp_list, roce_qp);
LIST_HEAD(roce_qp_bucket, roce_qp);

/* A send request, from its fetch to its completion. */
struct roce_wqe {
	STAILQ_ENTRY(roce_wqe) link;
	bool started;			/* it owns the seqs from @first up to @end */
	uint64_t first;
	uint64_t end;
	uint32_t length;
	uint32_t mtu;
	enum roce_status status;	/* an error waits until it is the oldest */
	const char *why;
	struct roce_send_wr wr;
};

struct roce_requester {
	STAILQ_HEAD(, roce_wqe) wqes;	/* oldest first; only the newest can be unstarted */
	struct roce_wqe *cursor;	/* the one to send from, or NULL to fetch another */
	uint64_t unacked;		/* unacked <= next <= sent <= assigned */
	uint64_t next;			/* goes back to retransmit */
	uint64_t sent;
	uint64_t assigned;
	uint64_t deadline;		/* of the ACK time-out or the RNR delay */
	uint32_t rd_atomic;		/* reads and atomics outstanding */
	bool draining;

	/* Progress clears these. */
	uint32_t retries;
	uint32_t rnr_retries;
	bool rnr_wait;
	bool went_back;			/* later signs of the same loss are ignored */
	bool probing;			/* the window is one packet */
};

/* A read or an atomic, kept to answer it and its duplicates. */
struct roce_reply {
	enum roce_kind kind;
	uint64_t first;
	struct roce_sge source;		/* an atomic's has no length */
	uint32_t mtu;
	uint32_t msn;
	uint64_t original;

	/* The part being sent: bytes @offset up to @limit, of which @start was the first. */
	bool pending;
	bool repeat;			/* a duplicate asked for it */
	uint32_t start;
	uint32_t offset;
	uint32_t limit;
};

/* An error that ends the connection. */
struct roce_fault {
	uint8_t nak;			/* 0: there is no fault */
	enum roce_status status;	/* for the receive in use, if there is one */
	const char *why;
};

struct roce_responder {
	uint64_t expected;
	uint32_t msn;
	bool established;

	/* The message that is arriving. */
	bool in_message;
	enum roce_kind kind;
	uint32_t segment;		/* the peer's MTU, as its first packet shows */
	uint32_t received;
	struct roce_sge target;		/* of a write */
	bool has_recv;
	struct roce_recv_wr recv;

	/* What it owes the peer, in the order of sending. */
	uint64_t reply_count;		/* these two index @replies, modulo its size */
	uint64_t reply_next;
	struct roce_reply replies[ROCE_MAX_RD_ATOMIC];
	struct roce_fault fault;
	uint8_t nak_due;		/* a syndrome for @expected, or 0 */
	bool ack_due;
	uint32_t ack_psn;		/* the newest send or write packet */
	bool stalled;			/* it has NAKed @expected, and waits for it */
};

struct roce_qp {
	LIST_ENTRY(roce_qp) bucket_link;
	TAILQ_ENTRY(roce_qp) work_link;
	struct roce_engine *engine;
	struct roce_qp_list *work_list;	/* the engine's list it is on, or NULL */
	void *priv;
	uint32_t qpn;
	enum roce_qp_type type;
	enum roce_qp_state state;
	struct roce_qp_attr attr;
	struct roce_frame_list held;
	unsigned int held_count;
	struct roce_requester req;
	struct roce_responder resp;
};

struct roce_engine {
	const struct roce_ops *ops;
	void *dev;
	struct roce_qp_bucket buckets[ROCE_QP_BUCKETS];
	struct roce_qp_list runnable;
	struct roce_qp_list blocked;
	struct roce_frame_list inbox;	/* looped-back and formerly held frames */
	uint64_t earliest;		/* no QP's deadline is before this */
	uint64_t timer;			/* what the model's timer is set to */
	struct roce_counters count;
};

static inline struct roce_domain roce_domain(const struct roce_qp *qp)
{
	return (struct roce_domain){ qp->engine->ops, qp->engine->dev, qp->attr.pd, qp->qpn };
}

static inline uint32_t roce_packet_count(uint32_t length, uint32_t mtu)
{
	return length ? (length - 1) / mtu + 1 : 1;
}

static inline bool roce_mtu_is_legal(uint32_t mtu)
{
	return mtu >= ROCE_MIN_MTU && mtu <= ROCE_MAX_MTU && powerof2(mtu);
}

static inline bool roce_op_is_read(enum roce_op op)
{
	return op == ROCE_OP_READ || op == ROCE_OP_READ_INV;
}

static inline bool roce_op_is_atomic(enum roce_op op)
{
	return op == ROCE_OP_CMP_SWAP || op == ROCE_OP_FETCH_ADD;
}

/* Whether it ends with data from the peer, for which no ACK can stand in. */
static inline bool roce_op_fetches(enum roce_op op)
{
	return roce_op_is_read(op) || roce_op_is_atomic(op);
}

/* engine.c */
void roce_schedule(struct roce_qp *qp);
void roce_unschedule(struct roce_qp *qp);
void roce_settle(struct roce_engine *engine);
void roce_set_deadline(struct roce_qp *qp, uint64_t delay_ns);
bool roce_can_send(const struct roce_qp *qp, const struct roce_av *av);
void roce_transmit(struct roce_qp *qp, struct roce_packet *pkt);
void roce_free_frames(struct roce_frame_list *list);

/* qp.c */
struct roce_qp *roce_qp_find(const struct roce_engine *engine, uint32_t qpn);
enum roce_step roce_qp_step(struct roce_qp *qp);
void roce_qp_fail(struct roce_qp *qp, enum roce_event event, const char *why);

/* send_queue.c */
struct roce_wqe *roce_sq_fetch(struct roce_qp *qp);
bool roce_sq_start(struct roce_qp *qp, struct roce_wqe *wqe);
void roce_sq_retire(struct roce_qp *qp);
void roce_sq_fail(struct roce_qp *qp, enum roce_status status, const char *why);
void roce_sq_flush(struct roce_qp *qp);
void roce_sq_discard(struct roce_qp *qp);
void roce_wqe_set_error(struct roce_wqe *wqe, enum roce_status status, const char *why);

/* recv_queue.c */
bool roce_rq_claim(struct roce_qp *qp);
enum roce_status roce_rq_fill(struct roce_qp *qp, uint32_t offset, const void *buf, uint32_t len,
			      const char **why);
void roce_rq_complete(struct roce_qp *qp, struct roce_wc *wc);
void roce_rq_fail(struct roce_qp *qp, enum roce_status status, const char *why);
void roce_rq_flush(struct roce_qp *qp);

/* request.c */
enum roce_step roce_request_step(struct roce_qp *qp);

/* recovery.c */
void roce_response_arrived(struct roce_qp *qp, const struct roce_packet *pkt);
void roce_await_response(struct roce_qp *qp);
void roce_deadline_passed(struct roce_qp *qp);

/* execute.c */
void roce_request_arrived(struct roce_qp *qp, const struct roce_packet *pkt);

/* reply.c */
bool roce_reply_has_room(const struct roce_qp *qp);
void roce_reply_add(struct roce_qp *qp, const struct roce_packet *pkt, uint64_t original);
void roce_reply_repeat(struct roce_qp *qp, const struct roce_packet *pkt, uint64_t seq);
enum roce_step roce_reply_step(struct roce_qp *qp);

/* datagram.c */
void roce_datagram_arrived(struct roce_qp *qp, const struct roce_packet *pkt);

#endif /* ROCE_INTERNAL_H */
