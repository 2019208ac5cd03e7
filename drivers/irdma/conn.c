// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connections in any state: their resources, their timers, and what the consumer is
 * told. One that ends is only marked as dead, so whoever holds the device's mutex
 * may go on looking at it.
 */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/jhash.h>
#include <net/ipv6.h>

#include "iwarp.h"
#include "trace.h"

#define IRDMA_TICK		(HZ / 10)
/* RFC 6298. It doubles with each try. */
#define IRDMA_FIRST_PAUSE	HZ
#define IRDMA_NO_TAG		0xffff

static const struct {
	u8 seconds;	/* or 0 for no limit */
	bool retries;
	enum irdma_crowd_kind crowd;
} irdma_conn_states[IRDMA_CONN_STATES] = {
	[IRDMA_CONN_SYN_SENT] = { 10, true },
	[IRDMA_CONN_REQUEST_SENT] = { 10, true },
	[IRDMA_CONN_SYN_RECEIVED] = { 10, true, IRDMA_HALF_OPEN },
	[IRDMA_CONN_AWAITING] = { 20, false, IRDMA_UNCLAIMED },
	[IRDMA_CONN_QUEUED] = { 20, true, IRDMA_UNCLAIMED },
	[IRDMA_CONN_OFFERED] = { 60 },
	[IRDMA_CONN_REJECTING] = { 10, true, IRDMA_UNCLAIMED },
	[IRDMA_CONN_STARTING] = { 12 },
	[IRDMA_CONN_CLOSING] = { 5 },
	[IRDMA_CONN_TERMINATING] = { 1 },
};

static u32 irdma_tuple_hash(const struct irdma_iwarp *iwarp, const struct irdma_tuple *tuple)
{
	return jhash(tuple, sizeof(*tuple), iwarp->seed);
}

struct irdma_conn *irdma_conn_find(struct irdma_iwarp *iwarp, const struct irdma_tuple *tuple)
{
	struct irdma_conn *conn;

	hash_for_each_possible(iwarp->conns, conn, bucket, irdma_tuple_hash(iwarp, tuple))
		if (!memcmp(&conn->tuple, tuple, sizeof(*tuple)))
			return conn;
	return NULL;
}

/* @last_hop, if it is not NULL, serves where the host has no answer yet. */
static int irdma_conn_route(struct irdma_conn *conn, const struct irdma_address *local, u8 tos,
			    const u8 *last_hop)
{
	struct irdma_address remote = { .ip = conn->tuple.remote, .vlan = local->vlan };
	struct irdma_dev *dev = conn->iwarp->dev;
	struct net_device *port = dev->parent->netdev;
	struct irdma_ah_desc *ah = &conn->out.ah;
	int err;

	conn->priority = irdma_host_priority(port, local, irdma_priority(dev, tos));
	memcpy(&ah->sgid, &local->ip, sizeof(ah->sgid));
	memcpy(&ah->dgid, &remote.ip, sizeof(ah->dgid));
	memcpy(ah->smac, port->dev_addr, ETH_ALEN);
	ah->traffic_class = tos;
	ah->hop_limit = IRDMA_USUAL_HOP_LIMIT;
	ah->tagged = local->vlan || irdma_needs_tag(dev);
	ah->tag = ah->tagged ? local->vlan | FIELD_PREP(VLAN_PRIO_MASK, conn->priority) :
			       IRDMA_NO_TAG;
	ah->loopback = irdma_address_find(conn->iwarp, &remote, true);
	if (ah->loopback) {
		memcpy(conn->out.dmac, ah->smac, ETH_ALEN);
		return 0;
	}

	err = irdma_host_next_hop(port, local, &remote.ip, conn->out.dmac);
	if (err != -EHOSTUNREACH || !last_hop || !is_valid_ether_addr(last_hop))
		return err;
	memcpy(conn->out.dmac, last_hop, ETH_ALEN);
	return 0;
}

/* Returns a connection whose segments reach the listen queue, or an ERR_PTR(). */
struct irdma_conn *irdma_conn_create(struct irdma_iwarp *iwarp, const struct irdma_tuple *tuple,
				     const struct irdma_address *local, u8 tos, const u8 *last_hop)
{
	struct irdma_conn *conn = kzalloc_obj(*conn);
	int err;

	if (!conn)
		return ERR_PTR(-ENOMEM);
	conn->iwarp = iwarp;
	conn->tuple = *tuple;
	conn->fault = irdma_no_fault;
	INIT_LIST_HEAD(&conn->link);
	INIT_LIST_HEAD(&conn->timed);
	hash_add(iwarp->conns, &conn->bucket, irdma_tuple_hash(iwarp, tuple));

	err = irdma_conn_route(conn, local, tos, last_hop) ?:
	      irdma_way_open(iwarp->dev, &conn->out) ?:
	      irdma_filter_add(iwarp->dev, &conn->filter, tuple, conn->priority);
	conn->has_filter = !err;
	err = err ?: irdma_port_get(iwarp, tuple->local_port);
	conn->has_port = !err;
	if (!err)
		return conn;

	irdma_conn_end(conn, err);
	return ERR_PTR(err);
}

/* The oldest gives way: an honest peer needs one round trip, and a flood never ends. */
static void irdma_crowd_join(struct irdma_conn *conn, struct irdma_crowd *crowd)
{
	if (crowd->count == conn->iwarp->crowd_limit)
		irdma_conn_input(list_first_entry(&crowd->conns, struct irdma_conn, link),
				 IRDMA_IN_EXPIRY, NULL);
	list_add_tail(&conn->link, &crowd->conns);
	crowd->count++;
}

/* Makes room in the backlog, for the request that has waited longest. */
static void irdma_conn_withdraw_offer(struct irdma_conn *conn)
{
	struct irdma_listener *listener = conn->listener;
	struct irdma_iwarp *iwarp = conn->iwarp;
	struct irdma_conn *other;

	xa_erase(&iwarp->tickets, conn->ticket);
	conn->listener = NULL;
	if (!listener || listener->offered-- < listener->backlog)
		return;

	list_for_each_entry(other, &iwarp->crowds[IRDMA_UNCLAIMED].conns, link) {
		if (other->listener == listener && other->state == IRDMA_CONN_QUEUED) {
			irdma_conn_input(other, IRDMA_IN_RETRY, NULL);
			break;
		}
	}
}

void irdma_conn_enter(struct irdma_conn *conn, enum irdma_conn_state state)
{
	enum irdma_conn_state from = conn->state;
	enum irdma_crowd_kind left = irdma_conn_states[from].crowd;
	enum irdma_crowd_kind joined = irdma_conn_states[state].crowd;
	struct irdma_iwarp *iwarp = conn->iwarp;

	lockdep_assert_held(&iwarp->lock);
	trace_irdma_connection(iwarp->dev, conn->tuple.local_port, conn->tuple.remote_port, from,
			       state);
	conn->state = state;
	if (from == IRDMA_CONN_OFFERED)
		irdma_conn_withdraw_offer(conn);

	if (left) {
		list_del_init(&conn->link);
		iwarp->crowds[left].count--;
	}
	if (joined)
		irdma_crowd_join(conn, &iwarp->crowds[joined]);

	conn->deadline = jiffies + irdma_conn_states[state].seconds * HZ;
	conn->pause = irdma_conn_states[state].retries ? IRDMA_FIRST_PAUSE : 0;
	conn->retry = jiffies + conn->pause;
	if (!irdma_conn_states[state].seconds) {
		list_del_init(&conn->timed);
	} else if (list_empty(&conn->timed)) {
		list_add_tail(&conn->timed, &iwarp->timed);
		queue_delayed_work(iwarp->dev->verbs->wq, &iwarp->tick, IRDMA_TICK);
	}
}

/* @packet comes with IRDMA_IN_SYN_ACK. An input that means nothing in a state is ignored. */
void irdma_conn_input(struct irdma_conn *conn, enum irdma_input input,
		      const struct irdma_packet *packet)
{
	lockdep_assert_held(&conn->iwarp->lock);
	if (irdma_conn_is_offloaded(conn))
		irdma_stream_input(conn, input);
	else
		irdma_handshake_input(conn, input, packet);
}

/* From here on, the consumer is told how the connection ends. */
void irdma_conn_bind(struct irdma_conn *conn, struct iw_cm_id *id, struct irdma_iwarp_qp *iqp)
{
	id->add_ref(id);
	conn->id = id;
	conn->qp = iqp;
	iqp->conn = conn;
}

void irdma_conn_unbind(struct irdma_conn *conn)
{
	conn->qp->conn = NULL;
	conn->qp = NULL;
	conn->id->rem_ref(conn->id);
	conn->id = NULL;
}

static void irdma_write_sockaddr(struct sockaddr_storage *to, const struct in6_addr *ip, u16 port,
				 int ifindex)
{
	struct sockaddr_in6 *six = (struct sockaddr_in6 *)to;
	struct sockaddr_in *four = (struct sockaddr_in *)to;

	if (ipv6_addr_v4mapped(ip)) {
		four->sin_family = AF_INET;
		four->sin_port = htons(port);
		four->sin_addr.s_addr = ip->s6_addr32[3];
	} else {
		six->sin6_family = AF_INET6;
		six->sin6_port = htons(port);
		six->sin6_addr = *ip;
		six->sin6_scope_id = ipv6_iface_scope_id(ip, ifindex);
	}
}

static void irdma_event_add_private(struct iw_cm_event *event, struct irdma_conn *conn)
{
	event->private_data = conn->received.body + conn->peer.private_offset;
	event->private_data_len = conn->peer.private_length;
}

/* Hands a request to its listener, unless the backlog is full. */
int irdma_conn_offer(struct irdma_conn *conn)
{
	const struct irdma_tuple *tuple = &conn->tuple;
	struct irdma_address like = { .ip = tuple->local, .vlan = tuple->vlan };
	struct irdma_listener *listener = conn->listener;
	struct irdma_iwarp *iwarp = conn->iwarp;
	const struct irdma_address *local = irdma_address_find(iwarp, &like, true) ?: &like;
	/* The core takes the first for the reads that this end may start. */
	struct iw_cm_event event = {
		.event = IW_CM_EVENT_CONNECT_REQUEST,
		.ird = min_t(u32, conn->own.ord, iwarp->dev->limits->inbound_reads),
		.ord = conn->own.ird,
	};
	int err;

	if (listener->offered >= listener->backlog)
		return -EBUSY;
	err = xa_alloc_cyclic(&iwarp->tickets, &conn->ticket, conn, xa_limit_31b,
			      &iwarp->next_ticket, GFP_KERNEL);
	if (err < 0)
		return err;

	event.provider_data = (void *)(unsigned long)conn->ticket;
	irdma_write_sockaddr(&event.local_addr, &tuple->local, tuple->local_port, local->ifindex);
	irdma_write_sockaddr(&event.remote_addr, &tuple->remote, tuple->remote_port,
			     local->ifindex);
	irdma_event_add_private(&event, conn);
	err = listener->id->event_handler(listener->id, &event);
	if (err) {
		xa_erase(&iwarp->tickets, conn->ticket);
		return err;
	}

	listener->offered++;
	irdma_conn_enter(conn, IRDMA_CONN_OFFERED);
	return 0;
}

/* Only the copying of private data can fail, since the core has set events aside. */
static int irdma_conn_tell(struct irdma_conn *conn, enum iw_cm_event_type type, int status,
			   bool private)
{
	struct iw_cm_event event = {
		.event = type,
		.status = status,
		.local_addr = conn->id->m_local_addr,
		.remote_addr = conn->id->m_remote_addr,
		.ird = conn->own.ird,
		.ord = conn->own.ord,
	};

	if (private)
		irdma_event_add_private(&event, conn);
	return conn->id->event_handler(conn->id, &event);
}

int irdma_conn_announce(struct irdma_conn *conn)
{
	int err = irdma_conn_tell(conn, conn->active ? IW_CM_EVENT_CONNECT_REPLY :
						       IW_CM_EVENT_ESTABLISHED, 0, conn->active);

	conn->announced = !err;
	return err;
}

static void irdma_conn_tell_end(struct irdma_conn *conn, int status)
{
	if (conn->active && !conn->announced) {
		status = status ?: -ECONNRESET;
		if (!(conn->peer.flags & HCA_MPA_REJECT) ||
		    irdma_conn_tell(conn, IW_CM_EVENT_CONNECT_REPLY, status, true))
			irdma_conn_tell(conn, IW_CM_EVENT_CONNECT_REPLY, status, false);
		return;
	}

	/* Once it has accepted, the core knows of no other way to fail. */
	if (!conn->announced)
		irdma_conn_announce(conn);
	irdma_conn_tell(conn, IW_CM_EVENT_DISCONNECT, status, false);
	irdma_conn_tell(conn, IW_CM_EVENT_CLOSE, 0, false);
}

/* Sends nothing. A QP that had taken the connection over has been stopped. */
void irdma_conn_end(struct irdma_conn *conn, int status)
{
	struct irdma_iwarp *iwarp = conn->iwarp;

	irdma_conn_enter(conn, IRDMA_CONN_DEAD);
	conn->listener = NULL;
	hash_del(&conn->bucket);
	if (conn->has_filter)
		irdma_cmd_set_filter(iwarp->dev, &conn->filter, false);
	if (conn->has_port)
		irdma_port_put(iwarp, conn->tuple.local_port);
	if (conn->id) {
		irdma_conn_tell_end(conn, status);
		irdma_conn_unbind(conn);
	}

	list_add_tail(&conn->link, &iwarp->dead);
	queue_work(iwarp->dev->verbs->wq, &iwarp->poll);
}

void irdma_conns_abort(struct irdma_iwarp *iwarp)
{
	struct hlist_node *next;
	struct irdma_conn *conn;
	unsigned int i;

	hash_for_each_safe(iwarp->conns, i, next, conn, bucket)
		irdma_conn_input(conn, IRDMA_IN_ABORT, NULL);
}

/* Frees the dead. No more of them have to stay than the taps have slots. */
void irdma_conns_reap(struct irdma_iwarp *iwarp, bool all)
{
	struct irdma_conn *conn, *next;

	list_for_each_entry_safe(conn, next, &iwarp->dead, link) {
		if (!all && (irdma_tap_is_using(&iwarp->listen, &conn->out) ||
			     irdma_tap_is_using(&iwarp->exceptions, &conn->loop)))
			continue;

		list_del(&conn->link);
		irdma_way_close(iwarp->dev, &conn->loop);
		irdma_way_close(iwarp->dev, &conn->out);
		kfree(conn->fpdus.buffer);
		kfree(conn);
	}
}

static void irdma_conn_tick(struct irdma_conn *conn)
{
	if (time_after_eq(jiffies, conn->deadline)) {
		irdma_conn_input(conn, IRDMA_IN_EXPIRY, NULL);
	} else if (conn->pause && time_after_eq(jiffies, conn->retry)) {
		conn->pause *= 2;
		conn->retry = jiffies + conn->pause;
		irdma_conn_input(conn, IRDMA_IN_RETRY, NULL);
	}
}

void irdma_conns_tick(struct work_struct *work)
{
	struct irdma_iwarp *iwarp = container_of(work, struct irdma_iwarp, tick.work);
	struct irdma_conn *conn;
	LIST_HEAD(unseen);

	guard(mutex)(&iwarp->lock);
	/* What happens to one connection can take others off the list. */
	list_splice_init(&iwarp->timed, &unseen);
	while ((conn = list_first_entry_or_null(&unseen, struct irdma_conn, timed))) {
		list_move_tail(&conn->timed, &iwarp->timed);
		irdma_conn_tick(conn);
	}
	if (list_empty(&iwarp->timed))
		return;

	queue_delayed_work(iwarp->dev->verbs->wq, &iwarp->tick, IRDMA_TICK);
	/* In case an interrupt went missing. */
	queue_work(iwarp->dev->verbs->wq, &iwarp->poll);
}
