/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The RoCEv2 transport engine that all device models share.
 *
 * A model decodes its own rings and commands; the engine does everything
 * between a decoded work request and an Ethernet frame. It has no threads,
 * sockets or clock of its own. See Documentation/roce-engine.rst.
 *
 * Any call may run callbacks before it returns. From inside a callback a
 * model may call only the functions marked "callback-safe".
 *
 * Numbers are in host order. Addresses held as byte arrays are in wire order.
 */
#ifndef ROCE_H
#define ROCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ROCE_UDP_PORT		4791
#define ROCE_GRH_LEN		40
#define ROCE_MAX_SGE		32
#define ROCE_MAX_INLINE		256
#define ROCE_MAX_MTU		4096
#define ROCE_MAX_FRAME		(ROCE_MAX_MTU + 128)
#define ROCE_MAX_MESSAGE	0x80000000U
#define ROCE_MAX_RD_ATOMIC	256
#define ROCE_GSI_QPN		1
#define ROCE_MULTICAST_QPN	0xffffffU
#define ROCE_MAX_MEMBERS	64
#define ROCE_GSI_QKEY		0x80010000U
#define ROCE_RETRY_FOREVER	UINT32_MAX
#define ROCE_NEVER		UINT64_MAX

struct roce_engine;
struct roce_qp;

/* Memory regions */

enum roce_access {
	ROCE_ACCESS_LOCAL_READ		= 1 << 0,
	ROCE_ACCESS_LOCAL_WRITE		= 1 << 1,
	ROCE_ACCESS_REMOTE_READ		= 1 << 2,
	ROCE_ACCESS_REMOTE_WRITE	= 1 << 3,
	ROCE_ACCESS_REMOTE_ATOMIC	= 1 << 4,
};

/**
 * struct roce_mr - a memory region; the model owns it and fills it in
 * @key: the whole key, key byte included
 * @pd: protection domain
 * @qpn: unless 0, the one QP that may use it (a window of type 2)
 * @access: &enum roce_access bits; local read is not implied
 * @valid: cleared by the engine when the region is invalidated
 * @can_invalidate: a local or remote invalidate may name it (fast-register)
 * @any_pd: usable from every PD (a device's local DMA key)
 * @physical: addresses are bus addresses; all fields below are ignored
 * @iova: first address
 * @length: size in bytes
 * @page_shift: log2 of the page size
 * @page_offset: where @iova lies in the first page
 * @page_count: number of pages
 * @pages: each page's bus address, or NULL to use &roce_ops.mr_page. Offsets
 *	are added to these, so they need no alignment.
 * @memory: if set, the @length bytes lie here, in the device, and have no pages
 *
 * The engine looks a key up for each packet and keeps no pointer, so a model
 * may change or free a region whenever the engine is not running.
 */
struct roce_mr {
	uint32_t key;
	uint32_t pd;
	uint32_t qpn;
	unsigned int access;
	bool valid;
	bool can_invalidate;
	bool any_pd;
	bool physical;
	uint64_t iova;
	uint64_t length;
	unsigned int page_shift;
	uint64_t page_offset;
	uint64_t page_count;
	uint64_t *pages;
	uint8_t *memory;
};

enum roce_mr_fault {
	ROCE_MR_OK,
	ROCE_MR_BAD_KEY,	/* no such region, or another key byte */
	ROCE_MR_INVALID,
	ROCE_MR_BAD_PD,
	ROCE_MR_BAD_QP,		/* not from roce_mr_check(), which knows no QP */
	ROCE_MR_NO_RIGHT,
	ROCE_MR_BAD_RANGE,	/* outside the region or its pages, or wraps */
	ROCE_MR_DMA_FAILED,
};

/* The one access check. @mr may be NULL. All are callback-safe. */
enum roce_mr_fault roce_mr_check(const struct roce_mr *mr, uint32_t key, uint32_t pd,
				 unsigned int access, uint64_t addr, uint64_t length);
const char *roce_mr_fault_name(enum roce_mr_fault fault);
/* The fault behind the cause of a completion or event, or ROCE_MR_OK if it had another. */
enum roce_mr_fault roce_mr_fault_of(const char *why);

/* Addresses */

/**
 * struct roce_av - where packets go
 * @sgid: own address. IPv4 is ::ffff:a.b.c.d, and selects an IPv4 header.
 * @dgid: the peer's address, of the same family
 * @smac: own MAC
 * @dmac: the peer's MAC
 * @vlan_tci: 802.1Q tag, or 0 for none
 * @udp_sport: 0 derives one from the QP numbers
 * @flow_label: IPv6 only
 * @traffic_class: IPv4 TOS or IPv6 traffic class
 * @hop_limit: 0 means 64
 * @own_copy: a multicast datagram also reaches this device's own members
 *
 * Packets loop back inside the engine if the MACs or the GIDs are equal.
 */
struct roce_av {
	uint8_t sgid[16];
	uint8_t dgid[16];
	uint8_t smac[6];
	uint8_t dmac[6];
	uint16_t vlan_tci;
	uint16_t udp_sport;
	uint32_t flow_label;
	uint8_t traffic_class;
	uint8_t hop_limit;
	bool own_copy;
};

/* All are callback-safe. */
void roce_gid_from_ipv4(uint8_t gid[16], const uint8_t addr[4]);
bool roce_gid_is_ipv4(const uint8_t gid[16]);
bool roce_gid_is_multicast(const uint8_t gid[16]);

/* Work requests and completions */

enum roce_op {
	ROCE_OP_SEND,
	ROCE_OP_SEND_IMM,
	ROCE_OP_SEND_INV,
	ROCE_OP_WRITE,
	ROCE_OP_WRITE_IMM,
	ROCE_OP_READ,
	ROCE_OP_READ_INV,	/* then invalidates sge[0].key */
	ROCE_OP_CMP_SWAP,
	ROCE_OP_FETCH_ADD,
	ROCE_OP_LOCAL_INV,
	ROCE_OP_LOCAL,		/* fast-register, bind, no-op: see local_op() */
	ROCE_OP_MALFORMED,	/* undecodable: fails in order, ROCE_WC_LOC_QP_OP_ERR */
	/* Only in completions: */
	ROCE_OP_RECV,
	ROCE_OP_RECV_IMM,
	ROCE_OP_RECV_INV,
	ROCE_OP_RECV_WRITE_IMM,
};

enum roce_send_flags {
	ROCE_SEND_SIGNALED	= 1 << 0,
	ROCE_SEND_SOLICITED	= 1 << 1,
	ROCE_SEND_FENCE		= 1 << 2,	/* wait for earlier reads and atomics */
	ROCE_SEND_INLINE	= 1 << 3,	/* payload is in data[], not sge[] */
};

struct roce_sge {
	uint64_t addr;
	uint32_t length;
	uint32_t key;
};

/**
 * struct roce_send_wr - a decoded send queue entry
 * @id: the model's own; comes back in the completion
 * @op: what to do
 * @flags: &enum roce_send_flags bits
 * @imm: immediate data; the wire carries this number big-endian
 * @invalidate_key: for ROCE_OP_SEND_INV and ROCE_OP_LOCAL_INV
 * @rkey: for writes, reads and atomics
 * @remote_addr: likewise
 * @swap_add: the value to swap in or to add
 * @compare: the value to compare with
 * @dest_qpn: UD only
 * @qkey: UD only; with bit 31 set, the QP's own is sent
 * @av: UD only
 * @num_sge: entries in @sge; an atomic's must add up to 8 bytes
 * @sge: the local buffers
 * @data_len: bytes in @data
 * @data: inline payload, or whatever the model needs in local_op()
 */
struct roce_send_wr {
	uint64_t id;
	enum roce_op op;
	unsigned int flags;
	uint32_t imm;
	uint32_t invalidate_key;
	uint32_t rkey;
	uint64_t remote_addr;
	uint64_t swap_add;
	uint64_t compare;
	uint32_t dest_qpn;
	uint32_t qkey;
	struct roce_av av;
	unsigned int num_sge;
	struct roce_sge sge[ROCE_MAX_SGE];
	unsigned int data_len;
	uint8_t data[ROCE_MAX_INLINE];
};

struct roce_recv_wr {
	uint64_t id;
	unsigned int num_sge;
	struct roce_sge sge[ROCE_MAX_SGE];
};

enum roce_status {
	ROCE_WC_SUCCESS,
	ROCE_WC_LOC_LEN_ERR,
	ROCE_WC_LOC_QP_OP_ERR,
	ROCE_WC_LOC_PROT_ERR,
	ROCE_WC_LOC_ACCESS_ERR,		/* a receive, for the peer's bad key */
	ROCE_WC_FLUSH_ERR,
	ROCE_WC_BAD_RESP_ERR,
	ROCE_WC_REM_INV_REQ_ERR,
	ROCE_WC_REM_ACCESS_ERR,
	ROCE_WC_REM_OP_ERR,
	ROCE_WC_RETRY_EXC_ERR,
	ROCE_WC_RNR_RETRY_EXC_ERR,
};

/**
 * struct roce_wc - a completion
 * @id: from the work request
 * @is_recv: which queue it belongs to
 * @op: the request's own, or one of ROCE_OP_RECV*
 * @status: how it ended
 * @why: the cause of an error in words, for the trace; else NULL
 * @byte_len: message length; on UD receives it includes the 40-byte GRH area
 * @imm: for ROCE_OP_RECV_IMM and ROCE_OP_RECV_WRITE_IMM
 * @invalidated_key: for ROCE_OP_RECV_INV
 * @solicited: the sender asked for an event
 * @psn: of the message's last packet
 * @src_qpn: UD receives only, like the fields below
 * @ipv6: which header is in the GRH area
 * @smac: the sender's MAC
 * @vlan_tci: its 802.1Q tag, or 0
 */
struct roce_wc {
	uint64_t id;
	bool is_recv;
	enum roce_op op;
	enum roce_status status;
	const char *why;
	uint32_t byte_len;
	uint32_t imm;
	uint32_t invalidated_key;
	bool solicited;
	uint32_t psn;
	uint32_t src_qpn;
	bool ipv6;
	uint8_t smac[6];
	uint16_t vlan_tci;
};

/* Callback-safe. */
const char *roce_status_name(enum roce_status status);

enum roce_event {
	ROCE_EVENT_ESTABLISHED,	/* first request while in RTR */
	ROCE_EVENT_SQ_DRAINED,
	/* The engine has moved the QP to ROCE_QP_ERROR, and will flush it: */
	ROCE_EVENT_FAILED,	/* an error completion has told the consumer why */
	ROCE_EVENT_ACCESS_ERR,	/* the peer broke a key's rules; no completion */
	ROCE_EVENT_REQUEST_ERR,	/* the peer's request was invalid; no completion */
	ROCE_EVENT_FATAL,	/* DMA for the peer failed; no completion */
};

/* The engine */

/**
 * struct roce_ops - what a model provides
 *
 * @dev is the pointer given to roce_engine_create(), @qp the one given to
 * roce_qp_create().
 *
 * @send_frame: Put one Ethernet frame, without FCS, on the wire.
 * @wire_ready: Optional. Return false while the wire is backed up, and call
 *	roce_run() once it has room. Without it a long read is answered as fast
 *	as the event loop turns.
 * @dma_read: Return 0, or non-zero if the address is not mapped.
 * @dma_write: Likewise.
 * @find_mr: Return the region that a key's index names, or NULL. The engine
 *	checks the rest, the key byte included.
 * @mr_page: Optional. Give the bus address of a page of a region whose
 *	pages is NULL. Return 0 or non-zero.
 * @has_gid: Optional. Whether a datagram for this address is ours.
 * @members: Optional. List the QPs that have joined a multicast group, and
 *	return how many they are.
 * @next_send: Consume one send queue entry into the zeroed @wr, or return false
 *	if there is none. In the error state the engine flushes whatever this
 *	and @next_recv hand over, so the model decides how far a flush reaches.
 * @next_recv: The same for the receive queue, when a message needs an entry.
 * @local_op: Carry out a ROCE_OP_LOCAL request. Runs once, after every earlier
 *	request has completed and before any later one starts.
 * @complete: Report a receive, a signalled send, or any failed or flushed
 *	request; in order for each queue.
 * @event: Report an asynchronous event. @why is for the trace.
 * @now: A monotonic clock, in nanoseconds.
 * @set_timer: Call roce_run() from the event loop once @now reaches @deadline,
 *	which may have passed. Replaces the last request; ROCE_NEVER cancels it.
 */
struct roce_ops {
	void (*send_frame)(void *dev, const void *frame, size_t len);
	bool (*wire_ready)(void *dev);
	int (*dma_read)(void *dev, uint64_t bus, void *buf, size_t len);
	int (*dma_write)(void *dev, uint64_t bus, const void *buf, size_t len);
	struct roce_mr *(*find_mr)(void *dev, uint32_t key);
	int (*mr_page)(void *dev, const struct roce_mr *mr, uint64_t index, uint64_t *bus);
	bool (*has_gid)(void *dev, const uint8_t gid[16]);
	unsigned int (*members)(void *dev, const uint8_t gid[16], uint32_t qpns[ROCE_MAX_MEMBERS]);
	bool (*next_send)(void *qp, struct roce_send_wr *wr);
	bool (*next_recv)(void *qp, struct roce_recv_wr *wr);
	enum roce_status (*local_op)(void *qp, const struct roce_send_wr *wr);
	void (*complete)(void *qp, const struct roce_wc *wc);
	void (*event)(void *qp, enum roce_event event, const char *why);
	uint64_t (*now)(void *dev);
	void (*set_timer)(void *dev, uint64_t deadline);
};

/* @ops must outlive the engine. Returns NULL if out of memory. */
struct roce_engine *roce_engine_create(const struct roce_ops *ops, void *dev);

/* Also destroys the QPs that are left. Runs no callback. */
void roce_engine_destroy(struct roce_engine *engine);

/*
 * Whether a frame is UDP to port 4791, so not for the Ethernet function. It
 * may still be malformed. Callback-safe.
 */
bool roce_frame_is_roce(const void *frame, size_t len);

/* Take in an untrusted frame. Filtering by destination MAC is the model's job. */
void roce_receive(struct roce_engine *engine, const void *frame, size_t len);

/*
 * Copy a whole local buffer, through the same check as a QP of @pd would, for a
 * model's queues that are no RoCE QPs. Both are callback-safe.
 */
enum roce_mr_fault roce_buffer_read(struct roce_engine *engine, uint32_t pd,
				    const struct roce_sge *sge, void *buf);
enum roce_mr_fault roce_buffer_write(struct roce_engine *engine, uint32_t pd,
				     const struct roce_sge *sge, const void *buf);

/* Handle time-outs and do a bounded amount of pending work. */
void roce_run(struct roce_engine *engine);

#define ROCE_COUNTERS(X)							\
	X(tx_packets) X(tx_bytes) X(tx_requests) X(tx_retransmits)		\
	X(tx_acks) X(tx_naks) X(tx_rnr_naks)					\
	X(rx_packets) X(rx_bytes) X(rx_requests) X(rx_duplicates)		\
	X(rx_sends) X(rx_writes) X(rx_reads) X(rx_sequence_naks) X(lost_reads)	\
	X(rx_out_of_sequence) X(rx_naks) X(rx_rnr_naks) X(rx_cnps) X(rx_held)	\
	X(loopback_packets) X(timeouts) X(qp_errors)				\
	X(drop_malformed) X(drop_icrc) X(drop_no_qp) X(drop_state)		\
	X(drop_address) X(drop_pkey) X(drop_qkey) X(drop_no_recv) X(drop_stale)	\
	X(drop_invalid)

/* Bytes are whole frames. Requests are messages, each counted once. */
struct roce_counters {
#define ROCE_COUNTER_FIELD(name) uint64_t name;
	ROCE_COUNTERS(ROCE_COUNTER_FIELD)
#undef ROCE_COUNTER_FIELD
};

/* Callback-safe. */
const struct roce_counters *roce_counters(const struct roce_engine *engine);

/* Queue pairs */

enum roce_qp_type {
	ROCE_QP_RC,
	ROCE_QP_UD,		/* QP1 too: its Q_Key is always ROCE_GSI_QKEY */
	ROCE_QP_UC,
};

/* Numbered as in the verbs API. */
enum roce_qp_state {
	ROCE_QP_RESET,
	ROCE_QP_INIT,
	ROCE_QP_RTR,
	ROCE_QP_RTS,
	ROCE_QP_SQD,
	ROCE_QP_SQE,
	ROCE_QP_ERROR,
};

/**
 * struct roce_qp_attr - a QP's settings; start from roce_qp_attr_init()
 * @pd: protection domain
 * @access: the ROCE_ACCESS_REMOTE_* operations it serves (default: all)
 * @mtu: path MTU, a power of two from 256 to 4096 (1024)
 * @any_peer_mtu: accept sends and writes cut to another legal MTU (false)
 * @av: RC and UC: the path. Packets from any other address are dropped.
 * @dest_qpn: RC and UC: the peer
 * @qkey: UD: the key that datagrams must carry
 * @rq_psn: first PSN expected; read when the QP first reaches RTR or RTS.
 *	Only the low 24 bits count, so a TCP sequence number will do.
 * @sq_psn: first PSN sent; read when the QP first reaches RTS. Likewise.
 * @max_rd_atomic: reads and atomics it keeps outstanding (128)
 * @max_dest_rd_atomic: reads and atomics it serves at once (128)
 * @window: most unacknowledged PSNs, 1 to 4096 (64)
 * @ack_timeout_ns: the first time-out, or 0 for none (100 ms)
 * @max_ack_timeout_ns: if larger, time-outs in a row double up to this (4 s)
 * @retry_count: retries in a row without progress (12, so about 34 s)
 * @rnr_retry: the same after RNR NAKs (ROCE_RETRY_FOREVER)
 * @min_rnr_timer: the 5-bit delay code that its RNR NAKs carry (18: 5.12 ms)
 * @no_recv_is_fatal: with no receive posted, fail instead of RNR NAK (false)
 * @send_error_is_fatal: UD and UC: a send error leads to ERROR, not SQE (false)
 * @hold_early: in RESET and INIT, keep up to 128 packets until the QP can take
 *	them, for a peer that starts to send first (false)
 */
struct roce_qp_attr {
	uint32_t pd;
	unsigned int access;
	uint32_t mtu;
	bool any_peer_mtu;
	struct roce_av av;
	uint32_t dest_qpn;
	uint32_t qkey;
	uint32_t rq_psn;
	uint32_t sq_psn;
	uint32_t max_rd_atomic;
	uint32_t max_dest_rd_atomic;
	uint32_t window;
	uint64_t ack_timeout_ns;
	uint64_t max_ack_timeout_ns;
	uint32_t retry_count;
	uint32_t rnr_retry;
	uint8_t min_rnr_timer;
	bool no_recv_is_fatal;
	bool send_error_is_fatal;
	bool hold_early;
};

struct roce_qp_status {
	enum roce_qp_state state;
	bool draining;		/* in SQD with requests outstanding */
	uint32_t sq_psn;	/* of the next new request packet */
	uint32_t unacked_psn;	/* the oldest not yet acknowledged */
	uint32_t rq_psn;	/* the next expected */
	uint32_t msn;		/* requests it has served */
};

/* The defaults, which suit guests that stall for seconds. Callback-safe. */
void roce_qp_attr_init(struct roce_qp_attr *attr);

/* The largest path MTU that fits an Ethernet MTU, as Linux picks it. Callback-safe. */
uint32_t roce_path_mtu(uint32_t ethernet_mtu);

/*
 * The QP starts in RESET. Returns NULL with errno EEXIST, EINVAL (@qpn is 0 or
 * over 24 bits, or @attr is bad) or ENOMEM.
 */
struct roce_qp *roce_qp_create(struct roce_engine *engine, uint32_t qpn, enum roce_qp_type type,
			       const struct roce_qp_attr *attr, void *priv);

/* Drops outstanding work without completions. Runs no callback. */
void roce_qp_destroy(struct roce_qp *qp);

/*
 * Set the state, which may be the present one, and the attributes unless @attr
 * is NULL. Steps on the way to RTS may be skipped; policing the verbs state
 * diagram is the model's job. ERROR flushes and raises no event; RESET drops
 * all work silently. Returns 0, or -EINVAL with nothing changed: a bad
 * attribute, a step backwards, or a move to SQE.
 */
int roce_qp_modify(struct roce_qp *qp, enum roce_qp_state state, const struct roce_qp_attr *attr);

/* A doorbell: the send queue, or in the error state either queue, has new entries. */
void roce_qp_kick(struct roce_qp *qp);

/* Both are callback-safe. */
const struct roce_qp_attr *roce_qp_attr(const struct roce_qp *qp);
struct roce_qp_status roce_qp_status(const struct roce_qp *qp);

#endif /* ROCE_H */
