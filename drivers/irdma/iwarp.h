/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * iWARP: what its files share. The connection manager runs in process context
 * alone, under one mutex for each device, and sleeps for its commands.
 */
#ifndef IRDMA_IWARP_H
#define IRDMA_IWARP_H

#include <linux/hashtable.h>
#include <rdma/iw_cm.h>

#include "common/mpa.h"
#include "packet.h"
#include "verbs.h"

/* Buffers of a tap in each direction. They hold more than one receive window. */
#define IRDMA_TAP_DEPTH		256

/* Either generation puts up to this much before an IP header. */
#define IRDMA_HEADROOM		(IRDMA_RAW_TCP_OFFSET - IRDMA_IPV4_BYTES)

/* How many connections that no consumer has asked for may be in each of the two crowds. */
#define IRDMA_MAX_CROWD		512

/* What the completion of a tap's receive said. */
struct irdma_arrival {
	u32 length;
	u16 tag;
	bool tagged;
	bool ipv4;
	u8 mac[ETH_ALEN];
};

/**
 * struct irdma_pool - a tap's buffers: those for receiving, then those for sending
 * @size: the bytes of one
 * @count: of @blocks
 * @blocks: each holds as many as fit
 */
struct irdma_pool {
	u32 size;
	u32 count;
	struct hca_ring *blocks;
};

/**
 * struct irdma_tap - the listen or the exception queue, with its CQ
 * @dev: its device
 * @entry: the CQ's number, which is the QP's too
 * @cq: what the device has been told of the one
 * @qp: and of the other
 * @flow: the QP's place in the scheduler
 * @has_cq: the device holds the CQ, and @entry is published
 * @has_qp: it holds the QP
 * @armed: the CQ has been armed since its last event; the interrupt clears it
 * @arms: how often that has been done
 * @rings: the three rings, the context and the shadows
 * @pool: the buffers
 * @cqe: the CQ's next slot
 * @valid: the IRDMA_VALID bit of a new entry there
 * @sent: how many sends have been posted
 * @finished: and how many have completed
 * @arrived: how many receives have completed
 * @taken: and how many of those have been posted again
 * @arrivals: by slot, those in between
 */
struct irdma_tap {
	struct irdma_dev *dev;
	struct hca_entry entry;
	struct irdma_cq_desc cq;
	struct irdma_qp_desc qp;
	struct irdma_flow flow;
	bool has_cq;
	bool has_qp;
	bool armed;
	u8 arms;
	struct hca_ring rings;
	struct irdma_pool pool;
	u32 cqe;
	u64 valid;
	u32 sent;
	u32 finished;
	u32 arrived;
	u32 taken;
	struct irdma_arrival arrivals[IRDMA_TAP_DEPTH];
};

/**
 * struct irdma_way - the headers below TCP that a tap gives a segment
 * @ah: most of them; it has a number while the device holds it as an address handle
 * @dmac: the next hop
 * @arp: its entry, held; NULL until the way is open
 * @mark: the tap's count of sends after the last one that went this way
 */
struct irdma_way {
	struct irdma_ah_desc ah;
	u8 dmac[ETH_ALEN];
	struct irdma_arp *arp;
	u32 mark;
};

/* An IP address of the port's interface, or of a VLAN on it. IPv4 ones are mapped. */
struct irdma_address {
	struct in6_addr ip;
	int ifindex;
	u16 vlan;	/* or 0 */
};

/* What tells connections apart. It has no padding. */
struct irdma_tuple {
	struct in6_addr local;
	struct in6_addr remote;
	u16 local_port;
	u16 remote_port;
	u32 vlan;
};

/**
 * struct irdma_fpdus - joins the FPDUs that TCP has split; starts zeroed but for the buffer
 * @begun: @origin and @next are set
 * @origin: where the device last stopped taking FPDUs
 * @next: the sequence number that is due
 * @held: how many bytes before it are in @buffer
 * @room: the size of @buffer, and so of the largest FPDU
 * @buffer: the start of an FPDU
 */
struct irdma_fpdus {
	bool begun;
	u32 origin;
	u32 next;
	u32 held;
	u32 room;
	u8 *buffer;
};

enum irdma_conn_state {
	IRDMA_CONN_NEW,
	/* The host speaks TCP: handshake.c. */
	IRDMA_CONN_SYN_SENT,
	IRDMA_CONN_REQUEST_SENT,
	IRDMA_CONN_SYN_RECEIVED,
	IRDMA_CONN_AWAITING,	/* the peer's MPA request */
	IRDMA_CONN_QUEUED,	/* for room in the listener's backlog */
	IRDMA_CONN_OFFERED,	/* to the consumer */
	IRDMA_CONN_REJECTING,
	/* The device does: stream.c. */
	IRDMA_CONN_STARTING,	/* until it has got past the opening WQEs */
	IRDMA_CONN_ESTABLISHED,
	IRDMA_CONN_CLOSING,
	IRDMA_CONN_TERMINATING,
	/* Only its last segments may still be on their way. */
	IRDMA_CONN_DEAD,
	IRDMA_CONN_STATES
};

enum irdma_input {
	/* From the device. Of those that are pending for a QP, the lowest counts first. */
	IRDMA_IN_READY,
	IRDMA_IN_FAULT,
	IRDMA_IN_TERMINATED,	/* by the peer */
	IRDMA_IN_RESET,
	IRDMA_IN_CLOSED,
	IRDMA_IN_BROKEN,	/* it has dropped the connection */
	IRDMA_IN_CUT_SHORT,	/* the peer has closed in the middle of something */
	IRDMA_IN_TERMINATE_SENT,
	IRDMA_IN_PEER_CLOSING,
	/* From the listen queue. All but the first two are in sequence. */
	IRDMA_IN_SYN,
	IRDMA_IN_SYN_ACK,
	IRDMA_IN_ACK,
	IRDMA_IN_FRAME,		/* the peer's MPA frame is whole */
	IRDMA_IN_JUNK,		/* or is none */
	IRDMA_IN_FIN,
	IRDMA_IN_RST,
	/* From the timer and the consumer. */
	IRDMA_IN_RETRY,
	IRDMA_IN_EXPIRY,
	IRDMA_IN_DISCONNECT,
	IRDMA_IN_ABORT,
	IRDMA_INPUTS
};

/* A flood of SYNs displaces only its own kind, since no more than a SYN can be forged. */
enum irdma_crowd_kind {
	IRDMA_NO_CROWD,
	IRDMA_HALF_OPEN,
	IRDMA_UNCLAIMED,
	IRDMA_CROWDS
};

struct irdma_crowd {
	struct list_head conns;	/* the oldest first */
	u32 count;
};

/**
 * struct irdma_listener - a consumer that takes connections
 * @link: in the device's list
 * @id: the core's part, held
 * @address: mapped for IPv4; may be the wildcard of either kind
 * @port: held
 * @backlog: how many requests the consumer may have unanswered
 * @offered: how many it has
 * @doors: the device's filters for it, one for each address that it listens on
 */
struct irdma_listener {
	struct list_head link;
	struct iw_cm_id *id;
	struct irdma_address address;
	u16 port;
	u32 backlog;
	u32 offered;
	struct list_head doors;
};

/* The sequence numbers and options of a connection, until the device takes them over. */
struct irdma_tcb {
	u32 first;		/* of the own SYN */
	u32 unacknowledged;
	u32 next;
	u32 due;		/* from the peer */
	u32 window;		/* the peer's, in bytes */
	u32 largest_window;
	u16 mss;
	bool scaled;
	u8 peer_scale;
};

struct irdma_iwarp_qp;

/**
 * struct irdma_conn - a connection
 * @iwarp: its device's state
 * @bucket: in the table of connections, until it is dead
 * @link: in its state's crowd, or among the dead
 * @timed: in the list of that name, or empty
 * @tuple: its key
 * @state: changed by irdma_conn_enter() alone
 * @deadline: when the state expires
 * @retry: when to send again, if @pause is not 0
 * @pause: the time since the last try
 * @active: this end has asked for it
 * @announced: the consumer has been told that it is established
 * @has_port: it holds its local port
 * @has_filter: @filter is in the device, and no QP has taken it over
 * @priority: its user priority
 * @ticket: while it is offered, what the core names it by
 * @listener: where it came from, until it is answered or that goes
 * @id: the core's part, held from connecting or accepting on
 * @qp: its QP, for as long
 * @filter: steers its segments to the listen queue
 * @out: the way to the peer
 * @loop: the way from the exception queue back into the device
 * @tcb: TCP's state
 * @own: what this end says in its MPA frame; the depths are those in effect
 * @peer: what the other has said
 * @sent: the own frame
 * @sent_bytes: its length
 * @received: the peer's frame
 * @received_bytes: how much of it has come
 * @fault: why the QP will go to the error state
 * @fpdus: the state of reassembly
 * @garbled: reassembly has failed, and takes no more
 */
struct irdma_conn {
	struct irdma_iwarp *iwarp;
	struct hlist_node bucket;
	struct list_head link;
	struct list_head timed;
	struct irdma_tuple tuple;
	enum irdma_conn_state state;
	unsigned long deadline;
	unsigned long retry;
	unsigned long pause;
	bool active;
	bool announced;
	bool has_port;
	bool has_filter;
	u8 priority;
	u32 ticket;
	struct irdma_listener *listener;
	struct iw_cm_id *id;
	struct irdma_iwarp_qp *qp;
	struct irdma_filter_desc filter;
	struct irdma_way out;
	struct irdma_way loop;
	struct irdma_tcb tcb;
	struct hca_mpa_terms own;
	struct hca_mpa_terms peer;
	struct hca_mpa_frame sent;
	u16 sent_bytes;
	struct hca_mpa_frame received;
	u16 received_bytes;
	struct irdma_fault fault;
	struct irdma_fpdus fpdus;
	bool garbled;
};

/* What follows a QP's context and shadow. */
struct irdma_iwarp_host {
	struct irdma_q2 q2;
	struct hca_mpa_frame reply;
};

/**
 * struct irdma_iwarp_qp - a QP; its states change under the device's mutex and its own
 * @qp: the neutral part
 * @conn: its connection, under the device's mutex like the next three
 * @reply: the region of its struct irdma_iwarp_host's reply, once it has accepted
 * @hashed: the device has a filter for it
 * @dying: it is being destroyed
 * @inputs: a bitmap of the pending enum irdma_input, under qp.fault_lock like the rest
 * @erred: @error is set, for good
 * @error: the first event that was an IRDMA_IN_FAULT or IRDMA_IN_TERMINATED
 * @tcp_state: what the device said last of the connection
 */
struct irdma_iwarp_qp {
	struct irdma_qp qp;
	struct irdma_conn *conn;
	struct ib_mr *reply;
	bool hashed;
	bool dying;
	unsigned long inputs;
	bool erred;
	struct irdma_event error;
	u8 tcp_state;
};

/**
 * struct irdma_iwarp - the transport's part of a device
 * @dev: the device
 * @poll: serves both taps
 * @tick: runs the connections' timers
 * @refresh: follows the interface's addresses and MTU
 * @mac_index: on generation 1, the entry of the port's MAC address; else negative
 * @seed: of @conns, since peers choose the keys
 * @crowd_limit: at most IRDMA_MAX_CROWD
 * @lock: guards the rest, with all listeners and connections; nests outside a QP's mutex
 * @listen: the tap for connections that no QP has yet
 * @exceptions: the one for segments that a QP could not take
 * @addresses: the port's
 * @address_count: how many
 * @ports: by local port, a count of its users
 * @listeners: all of them
 * @tickets: the offered connections. The core may drop an offer without a word,
 *	or answer one that is gone, so it gets no pointer.
 * @next_ticket: where the search for a free one starts
 * @crowds: by enum irdma_crowd_kind
 * @timed: the connections whose state has a time limit
 * @dead: those that wait for their last sends
 * @conns: all others, by tuple
 */
struct irdma_iwarp {
	struct irdma_dev *dev;
	struct work_struct poll;
	struct delayed_work tick;
	struct delayed_work refresh;
	int mac_index;
	u32 seed;
	u32 crowd_limit;

	struct mutex lock; /* see above */
	struct irdma_tap listen;
	struct irdma_tap exceptions;
	struct irdma_address *addresses;
	u32 address_count;
	struct xarray ports;
	struct list_head listeners;
	struct xarray tickets;
	u32 next_ticket;
	struct irdma_crowd crowds[IRDMA_CROWDS];
	struct list_head timed;
	struct list_head dead;
	DECLARE_HASHTABLE(conns, 10);
};

static inline struct irdma_iwarp_qp *to_iwarp_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct irdma_iwarp_qp, qp.ibqp);
}

static inline struct irdma_iwarp_host *irdma_iwarp_host(const struct irdma_iwarp_qp *iqp)
{
	return iqp->qp.host.entries + IRDMA_QP_HOST_EXTRA;
}

static inline bool irdma_conn_is_offloaded(const struct irdma_conn *conn)
{
	return conn->state >= IRDMA_CONN_STARTING && conn->state < IRDMA_CONN_DEAD;
}

/* iwarp.c */
int irdma_iwarp_add(struct irdma_dev *dev);
void irdma_iwarp_remove(struct irdma_dev *dev);

/* iwarp_qp.c */
extern const struct ib_device_ops irdma_iwarp_qp_ops;
struct irdma_iwarp_qp *irdma_iwarp_idle_qp(struct irdma_dev *dev, u32 qpn);
int irdma_iwarp_move(struct irdma_iwarp_qp *iqp, u8 hw_state, u64 flags, enum ib_qp_state state);
int irdma_iwarp_terminate(struct irdma_iwarp_qp *iqp, u32 bytes);
int irdma_iwarp_stop(struct irdma_iwarp_qp *iqp, bool answer, const struct irdma_fault *fault);

/* offload.c */
void irdma_iwarp_write_context(struct irdma_iwarp_qp *iqp, u16 qset);
int irdma_offload(struct irdma_conn *conn);

/* tap.c */
int irdma_tap_start(struct irdma_dev *dev, struct irdma_tap *tap, u32 number, u32 size);
int irdma_tap_resize(struct irdma_tap *tap, u32 size);
void irdma_tap_stop(struct irdma_tap *tap);
void irdma_tap_collect(struct irdma_tap *tap);
bool irdma_tap_rearm(struct irdma_tap *tap);
bool irdma_tap_is_ready(const struct irdma_tap *tap);
bool irdma_tap_parse(const struct irdma_tap *tap, struct irdma_packet *packet);
void irdma_tap_repost(struct irdma_tap *tap);
bool irdma_tap_send(struct irdma_tap *tap, struct irdma_way *way,
		    const struct irdma_packet *packet);
bool irdma_tap_is_using(const struct irdma_tap *tap, const struct irdma_way *way);
int irdma_way_open(struct irdma_dev *dev, struct irdma_way *way);
void irdma_way_close(struct irdma_dev *dev, struct irdma_way *way);

/* host.c: what the host's own network stack knows. These do not take the RTNL. */
u32 irdma_host_addresses(struct net_device *port, struct irdma_address *list, u32 room);
int irdma_host_next_hop(struct net_device *port, const struct irdma_address *from,
			const struct in6_addr *to, u8 *mac);
u8 irdma_host_priority(struct net_device *port, const struct irdma_address *from, u8 priority);

/* listen.c */
u16 irdma_read_sockaddr(const struct sockaddr_storage *from, struct irdma_address *address);
const struct irdma_address *irdma_address_find(const struct irdma_iwarp *iwarp,
					       const struct irdma_address *like, bool by_vlan);
int irdma_addresses_update(struct irdma_iwarp *iwarp);
int irdma_port_get(struct irdma_iwarp *iwarp, u16 port);
void irdma_port_put(struct irdma_iwarp *iwarp, u16 port);
int irdma_filter_add(struct irdma_dev *dev, struct irdma_filter_desc *filter,
		     const struct irdma_tuple *tuple, u8 priority);
struct irdma_listener *irdma_listener_find(struct irdma_iwarp *iwarp,
					   const struct irdma_address *address, u16 port);
int irdma_create_listen(struct iw_cm_id *id, int backlog);
int irdma_destroy_listen(struct iw_cm_id *id);

/* conn.c */
struct irdma_conn *irdma_conn_find(struct irdma_iwarp *iwarp, const struct irdma_tuple *tuple);
struct irdma_conn *irdma_conn_create(struct irdma_iwarp *iwarp, const struct irdma_tuple *tuple,
				     const struct irdma_address *local, u8 tos, const u8 *last_hop);
void irdma_conn_enter(struct irdma_conn *conn, enum irdma_conn_state state);
void irdma_conn_input(struct irdma_conn *conn, enum irdma_input input,
		      const struct irdma_packet *packet);
void irdma_conn_bind(struct irdma_conn *conn, struct iw_cm_id *id, struct irdma_iwarp_qp *iqp);
void irdma_conn_unbind(struct irdma_conn *conn);
int irdma_conn_offer(struct irdma_conn *conn);
int irdma_conn_announce(struct irdma_conn *conn);
void irdma_conn_end(struct irdma_conn *conn, int status);
void irdma_conns_abort(struct irdma_iwarp *iwarp);
void irdma_conns_reap(struct irdma_iwarp *iwarp, bool all);
void irdma_conns_tick(struct work_struct *work);

/* handshake.c */
void irdma_send_control(struct irdma_conn *conn, u8 flags, u32 seq, u32 ack);
void irdma_handshake_input(struct irdma_conn *conn, enum irdma_input input,
			   const struct irdma_packet *packet);
void irdma_handshake_segment(struct irdma_conn *conn, const struct irdma_packet *packet);
void irdma_handshake_open(struct irdma_iwarp *iwarp, const struct irdma_tuple *tuple,
			  const struct irdma_packet *syn);
int irdma_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param);
int irdma_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param);
int irdma_reject(struct iw_cm_id *id, const void *private, u8 length);

/* stream.c */
void irdma_stream_begin(struct irdma_conn *conn);
void irdma_stream_input(struct irdma_conn *conn, enum irdma_input input);

/* terminate.c */
u32 irdma_terminate_compose(struct irdma_q2 *q2, const struct irdma_event *event,
			    struct irdma_fault *fault);
bool irdma_terminate_is_final(const struct irdma_q2 *q2, const struct irdma_event *event);

/* fpdu.c */
bool irdma_fpdus_admit(struct irdma_fpdus *fpdus, u32 origin, struct irdma_packet *packet);
int irdma_fpdus_take(struct irdma_fpdus *fpdus, struct irdma_packet *packet,
		     struct irdma_packet *run);
void irdma_reassemble(struct irdma_conn *conn, struct irdma_packet *packet);

#endif
