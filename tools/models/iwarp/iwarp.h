/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The iWARP transport engine: an established TCP connection, and MPA, DDP and
 * RDMAP on top of it. See Documentation/iwarp-engine.rst.
 *
 * Work requests, completions, regions and most callbacks are those of the
 * RoCEv2 engine. Opening a connection is the host's job, and finding the QP of
 * a segment the model's. Any call may run callbacks before it returns. From
 * inside one a model may call only the functions marked "callback-safe".
 */
#ifndef IWARP_H
#define IWARP_H

#include "segment.h"

#define IWARP_MIN_MSS		88
#define IWARP_MAX_SCALE		14
#define IWARP_MAX_READS_IN	128
#define IWARP_MAX_TERMINATE	52

struct iwarp_engine;
struct iwarp_qp;

/* Beside &enum roce_send_flags, for the MPA reply. */
enum iwarp_send_flags {
	IWARP_SEND_STREAM	= 1 << 8,	/* a send's bytes go out as they are */
	IWARP_SEND_AWAIT_PEER	= 1 << 9,	/* later requests wait for the peer's first FPDU */
};

enum iwarp_tcp_state {
	IWARP_TCP_ESTABLISHED,
	IWARP_TCP_CLOSE_WAIT,
	IWARP_TCP_FIN_WAIT_1,
	IWARP_TCP_FIN_WAIT_2,
	IWARP_TCP_CLOSING,
	IWARP_TCP_LAST_ACK,
	IWARP_TCP_TIME_WAIT,
	IWARP_TCP_CLOSED,
};

enum iwarp_event_type {
	IWARP_EVENT_FIN,		/* the peer has closed, and this side not yet */
	/* The connection is over, and the QP halted. The last three have sent RST. */
	IWARP_EVENT_CLOSED,
	IWARP_EVENT_RESET,
	IWARP_EVENT_TIMED_OUT,
	IWARP_EVENT_BAD_CLOSE,
	IWARP_EVENT_BAD_PEER_CLOSE,
	/* The QP is halted, and its connection open for a terminate message and FIN. */
	IWARP_EVENT_TERMINATE,		/* from the peer */
	IWARP_EVENT_BAD_REQUEST,	/* a work request, of either queue */
	IWARP_EVENT_KEY,		/* roce_mr_fault_of() tells what is wrong with it */
	IWARP_EVENT_CRC,
	IWARP_EVENT_TOO_SHORT,
	IWARP_EVENT_DDP_VERSION,
	IWARP_EVENT_RDMAP_VERSION,
	IWARP_EVENT_OPCODE,
	IWARP_EVENT_QUEUE,
	IWARP_EVENT_MSN,
	IWARP_EVENT_OFFSET,
	IWARP_EVENT_NOT_LAST,
	IWARP_EVENT_NO_RECEIVE,
	IWARP_EVENT_TOO_LONG,
	IWARP_EVENT_BAD_READ,
	IWARP_EVENT_TOO_MANY_READS,
	IWARP_EVENT_BAD_TAGGED,		/* a write that the QP forbids, or a wrong response */
	IWARP_EVENTS
};

enum iwarp_origin {
	IWARP_IN_CONNECTION,
	IWARP_IN_SEND_QUEUE,
	IWARP_IN_RECV_QUEUE,
	IWARP_IN_FPDU,
	IWARP_IN_PEER_READ,
};

/**
 * struct iwarp_event - something that the host must hear of
 * @type: what happened
 * @origin: where
 * @id: of the work request, if @origin is one of the two queues
 * @why: in words, for the trace
 * @segment: if an FPDU is the cause, its segment from that FPDU on; else NULL
 */
struct iwarp_event {
	enum iwarp_event_type type;
	enum iwarp_origin origin;
	u64 id;
	const char *why;
	const struct iwarp_segment *segment;
};

/**
 * struct iwarp_ops - what a model provides
 * @common: All but has_gid, members and event. Only requests that succeed
 *	complete: a halted QP forgets the others, and the model flushes them.
 * @event: Report an event.
 * @divert: Take a segment that the engine cannot, since an FPDU in it is not
 *	whole, and later give whole FPDUs to iwarp_qp_return(). @first is the
 *	sequence number of the FPDU that this run of segments began with. The
 *	first segment may begin earlier, and each later one where the last ended.
 *	Return false to have it sent again.
 * @splits: Optional. Whether to cut the next FPDU across two segments.
 */
struct iwarp_ops {
	struct roce_ops common;
	void (*event)(void *qp, const struct iwarp_event *event);
	bool (*divert)(void *qp, const struct iwarp_segment *segment, u32 first);
	bool (*splits)(void *qp);
};

/**
 * struct iwarp_attr - a connection as it is handed over, with nothing in flight
 * @qpn: for windows that are bound to one QP
 * @pd: protection domain
 * @access: the ROCE_ACCESS_REMOTE_* operations it serves
 * @max_reads_out: reads it keeps outstanding (ORD)
 * @max_reads_in: reads it serves at once (IRD), up to IWARP_MAX_READS_IN
 * @sink_is_remote: a read's own buffer needs the right to remote writes
 * @immediate: it knows the immediate data of RFC 7306
 * @ignore_crc: of inbound FPDUs
 * @path: the addresses
 * @local_port: TCP
 * @remote_port: TCP
 * @mss: the most bytes after a TCP header without options. It is brought into
 *	IWARP_MIN_MSS to IWARP_MAX_MSS, since a peer chooses it.
 * @send_next: sequence number
 * @recv_next: sequence number
 * @send_window: the peer's, in bytes
 * @recv_window: in bytes
 * @send_scale: the shift of the peer's windows, up to IWARP_MAX_SCALE
 * @recv_scale: that of its own
 * @congestion_window: the first, in bytes
 * @timestamps: both sides have agreed on that option
 * @peer_timestamp: the latest
 * @timeout_ns: the first time-out
 * @max_timeout_ns: time-outs in a row double up to this
 * @retries: retransmissions in a row before it gives up
 */
struct iwarp_attr {
	u32 qpn, pd;
	unsigned int access;
	u32 max_reads_out, max_reads_in;
	bool sink_is_remote, immediate, ignore_crc;

	struct roce_av path;
	u16 local_port, remote_port;
	u32 mss;
	u32 send_next, recv_next;
	u32 send_window, recv_window;
	u8 send_scale, recv_scale;
	u32 congestion_window;
	bool timestamps;
	u32 peer_timestamp;
	u64 timeout_ns, max_timeout_ns;
	u32 retries;
};

#define IWARP_COUNTERS(X)							\
	X(tx_segments) X(tx_fpdus) X(tx_splits) X(tx_retransmits) X(tx_resets)	\
	X(rx_segments) X(rx_fpdus) X(rx_sends) X(rx_writes) X(rx_reads)		\
	X(rx_duplicates) X(rx_out_of_order) X(rx_diverted) X(rx_returned)	\
	X(timeouts) X(fast_retransmits) X(window_probes) X(qp_errors)		\
	X(drop_unacceptable) X(drop_no_room)

struct iwarp_counters {
#define IWARP_COUNTER_FIELD(name) u64 name;
	IWARP_COUNTERS(IWARP_COUNTER_FIELD)
#undef IWARP_COUNTER_FIELD
};

/* @ops must outlive the engine. */
struct iwarp_engine *iwarp_engine_create(const struct iwarp_ops *ops, void *dev);
/* Also destroys the QPs that are left. Runs no callback. */
void iwarp_engine_destroy(struct iwarp_engine *iwarp);
/* Handles time-outs and pending work. Call it for the timer, and when the wire has room again. */
void iwarp_run(struct iwarp_engine *iwarp);
/* Callback-safe. */
const struct iwarp_counters *iwarp_counters(const struct iwarp_engine *iwarp);

/* Returns NULL if @attr is out of range. Runs no callback: the QP starts with the first kick. */
struct iwarp_qp *iwarp_qp_create(struct iwarp_engine *iwarp, const struct iwarp_attr *attr,
				 void *priv);
/* Sends nothing and runs no callback. */
void iwarp_qp_destroy(struct iwarp_qp *qp);

/* A doorbell. */
void iwarp_qp_kick(struct iwarp_qp *qp);
/* Takes in an untrusted segment of the QP's connection. */
void iwarp_qp_receive(struct iwarp_qp *qp, const struct iwarp_segment *segment);
/* Takes diverted bytes back. False unless they are the next ones, and whole FPDUs. */
bool iwarp_qp_return(struct iwarp_qp *qp, const struct iwarp_segment *segment);

/* Stops all RDMA, in both directions, without an event. TCP goes on. */
void iwarp_qp_halt(struct iwarp_qp *qp);
/* Halts, and sends a terminate message with this body. False if FIN or RST came first. */
bool iwarp_qp_terminate(struct iwarp_qp *qp, const u8 *body, size_t len);
/* Sends FIN. Unless the QP is halted, work that is not yet in the stream makes it a bad close. */
void iwarp_qp_close(struct iwarp_qp *qp);
/* Halts and forgets the connection, without an event. Returns whether RST was sent. */
bool iwarp_qp_abort(struct iwarp_qp *qp, bool reset);

/* Both are callback-safe. */
void iwarp_qp_set_peer_mac(struct iwarp_qp *qp, const u8 mac[MAC_LEN]);
enum iwarp_tcp_state iwarp_qp_tcp_state(const struct iwarp_qp *qp);

#endif
