// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opening a connection: as much TCP as it takes to exchange two MPA frames (RFC 9293,
 * 5044 and 6581). A segment after a gap is dropped, and the peer sends it again.
 */

#include <linux/random.h>
#include <net/ipv6.h>
#include <net/tcp.h>

#include "iwarp.h"

#define IRDMA_WINDOW		(IRDMA_USUAL_RECV_WINDOW >> IRDMA_USUAL_RECV_SCALE)
/* What fits into the smallest MTU, and so what a peer gets that names no size. */
#define IRDMA_IPV4_LEAST_MSS	536
#define IRDMA_IPV6_LEAST_MSS	1220

static u16 irdma_least_mss(const struct irdma_tuple *tuple)
{
	return ipv6_addr_v4mapped(&tuple->local) ? IRDMA_IPV4_LEAST_MSS : IRDMA_IPV6_LEAST_MSS;
}

/* Returns 0 if the MTU is too small. */
static u16 irdma_own_mss(const struct irdma_iwarp *iwarp, const struct irdma_tuple *tuple)
{
	int mss = READ_ONCE(iwarp->dev->parent->netdev->mtu) - IRDMA_TCP_BYTES -
		  (ipv6_addr_v4mapped(&tuple->local) ? IRDMA_IPV4_BYTES : IRDMA_IPV6_BYTES);

	return mss < irdma_least_mss(tuple) ? 0 : min_t(int, mss, FIELD_MAX(IRDMA_CTX_MTU));
}

static void irdma_send(struct irdma_conn *conn, u8 flags, u32 seq, u32 ack, u32 length)
{
	struct irdma_packet packet = {
		.source_port = conn->tuple.local_port,
		.destination_port = conn->tuple.remote_port,
		.seq = seq,
		.ack = flags & IRDMA_ACK ? ack : 0,
		.window = IRDMA_WINDOW,
		.flags = flags,
		.scaled = conn->tcb.scaled,
		.scale = IRDMA_USUAL_RECV_SCALE,
		.mss = conn->tcb.mss,
		.length = length,
		.data = (const u8 *)&conn->sent,
	};

	irdma_tap_send(&conn->iwarp->listen, &conn->out, &packet);
}

void irdma_send_control(struct irdma_conn *conn, u8 flags, u32 seq, u32 ack)
{
	irdma_send(conn, flags, seq, ack, 0);
}

static void irdma_send_ack(struct irdma_conn *conn)
{
	irdma_send_control(conn, IRDMA_ACK, conn->tcb.next, conn->tcb.due);
}

static void irdma_send_reset(struct irdma_conn *conn)
{
	irdma_send_control(conn, IRDMA_RST | IRDMA_ACK, conn->tcb.next, conn->tcb.due);
}

static void irdma_send_syn(struct irdma_conn *conn)
{
	irdma_send_control(conn, IRDMA_SYN | (conn->active ? 0 : IRDMA_ACK), conn->tcb.first,
			   conn->tcb.due);
}

/* The own MPA frame, unless it has been acknowledged. A rejection closes too. */
static void irdma_send_frame(struct irdma_conn *conn)
{
	u8 fin = conn->own.flags & HCA_MPA_REJECT ? IRDMA_FIN : 0;
	struct irdma_tcb *tcb = &conn->tcb;

	tcb->next = tcb->first + 1 + conn->sent_bytes + !!fin;
	if (tcb->unacknowledged != tcb->next)
		irdma_send(conn, IRDMA_ACK | IRDMA_PSH | fin, tcb->first + 1, tcb->due,
			   conn->sent_bytes);
}

static void irdma_reset(struct irdma_conn *conn, int status)
{
	irdma_send_reset(conn);
	irdma_conn_end(conn, status);
}

static void irdma_tcb_init(struct irdma_conn *conn, u32 first)
{
	conn->tcb = (struct irdma_tcb) {
		.first = first,
		.unacknowledged = first,
		.next = first + 1,
		.mss = irdma_own_mss(conn->iwarp, &conn->tuple),
		.scaled = true,
	};
}

static void irdma_take_window(struct irdma_tcb *tcb, u32 window)
{
	tcb->window = window;
	tcb->largest_window = max(tcb->largest_window, window);
}

static bool irdma_syn_is_usable(const struct irdma_tuple *tuple, const struct irdma_packet *syn)
{
	return !(syn->flags & IRDMA_FIN) && (!syn->mss || syn->mss >= irdma_least_mss(tuple));
}

/* Data that comes with a SYN is not acknowledged. */
static void irdma_take_syn(struct irdma_conn *conn, const struct irdma_packet *syn)
{
	struct irdma_tcb *tcb = &conn->tcb;

	tcb->due = syn->seq + 1;
	tcb->mss = min_t(u16, tcb->mss, syn->mss ?: irdma_least_mss(&conn->tuple));
	tcb->scaled = syn->scaled;
	tcb->peer_scale = syn->scale;
	irdma_take_window(tcb, syn->window);
}

static int irdma_compose(struct irdma_conn *conn, const void *private, size_t length)
{
	int ret = hca_mpa_compose(&conn->sent, conn->active ? HCA_MPA_REQUEST : HCA_MPA_REPLY,
				  &conn->own, private, length);

	conn->sent_bytes = max(ret, 0);
	return min(ret, 0);
}

static void irdma_dial(struct irdma_conn *conn, u32 first)
{
	irdma_tcb_init(conn, first);
	irdma_conn_enter(conn, IRDMA_CONN_SYN_SENT);
	irdma_send_syn(conn);
}

/* A peer that knows only revision 1 hangs up on a request of revision 2 (RFC 6581, 10). */
static void irdma_hung_up(struct irdma_conn *conn)
{
	struct hca_mpa_frame request = conn->sent;
	struct hca_mpa_terms asked;

	if (conn->own.revision == 1 || conn->received_bytes) {
		irdma_conn_end(conn, -ECONNRESET);
		return;
	}

	hca_mpa_inspect(&request, HCA_MPA_REQUEST, conn->sent_bytes, &asked);
	conn->own.revision = 1;
	conn->own.flags = HCA_MPA_CRC;
	irdma_compose(conn, request.body + asked.private_offset, asked.private_length);
	/* Beyond all that the last try has used. */
	irdma_dial(conn, conn->tcb.next + SZ_1M + get_random_u16());
}

static bool irdma_peer_names_depths(const struct hca_mpa_terms *peer)
{
	return (peer->flags & HCA_MPA_ENHANCED) && peer->ird != HCA_MPA_NO_DEPTH &&
	       peer->ord != HCA_MPA_NO_DEPTH;
}

/* The side that connects settles the depths, and how to say that it is ready. */
static int irdma_take_reply(struct irdma_conn *conn)
{
	const struct hca_mpa_terms *peer = &conn->peer;
	struct hca_mpa_terms *own = &conn->own;

	if (peer->flags & HCA_MPA_REJECT)
		return -ECONNREFUSED;
	if (peer->revision > own->revision || conn->tcb.unacknowledged != conn->tcb.next)
		return -EPROTO;

	if (irdma_peer_names_depths(peer)) {
		if (peer->ord > conn->iwarp->dev->limits->inbound_reads)
			return -EPROTO;
		own->ird = max(own->ird, peer->ord);
		own->ord = min(own->ord, peer->ird);
	}

	/* The device always sends one. A write of nothing needs nothing of the peer. */
	if (!peer->peer_to_peer)
		own->ready = peer->revision == 1 ? HCA_MPA_READY_READ : HCA_MPA_READY_WRITE;
	else if ((peer->ready & HCA_MPA_READY_READ) && own->ord)
		own->ready = HCA_MPA_READY_READ;
	else if (peer->ready & HCA_MPA_READY_WRITE)
		own->ready = HCA_MPA_READY_WRITE;
	else
		return -EPROTO;
	return 0;
}

/* The side that accepts offers the device's depths, as far as the peer can match them. */
static void irdma_take_request(struct irdma_conn *conn)
{
	const struct irdma_limits *limits = conn->iwarp->dev->limits;
	const struct hca_mpa_terms *peer = &conn->peer;
	struct hca_mpa_terms *own = &conn->own;

	*own = (struct hca_mpa_terms) {
		.revision = peer->revision,
		.flags = HCA_MPA_CRC | (peer->flags & HCA_MPA_ENHANCED),
		.ird = limits->inbound_reads,
		.ord = limits->outbound_reads,
		.peer_to_peer = peer->peer_to_peer,
	};
	if (irdma_peer_names_depths(peer))
		own->ord = min(own->ord, peer->ird);
	if (peer->peer_to_peer)
		own->ready = peer->ready & HCA_MPA_READY_READ ?: HCA_MPA_READY_WRITE;
}

static void irdma_syn_sent(struct irdma_conn *conn, enum irdma_input input,
			   const struct irdma_packet *packet)
{
	switch (input) {
	case IRDMA_IN_SYN_ACK:
		conn->tcb.unacknowledged = conn->tcb.next;
		irdma_take_syn(conn, packet);
		if (!irdma_syn_is_usable(&conn->tuple, packet)) {
			irdma_reset(conn, -EPROTO);
			break;
		}
		irdma_conn_enter(conn, IRDMA_CONN_REQUEST_SENT);
		irdma_send_ack(conn);
		irdma_send_frame(conn);
		break;
	case IRDMA_IN_RST:
		irdma_conn_end(conn, -ECONNREFUSED);
		break;
	case IRDMA_IN_RETRY:
		irdma_send_syn(conn);
		break;
	case IRDMA_IN_EXPIRY:
		irdma_conn_end(conn, -ETIMEDOUT);
		break;
	case IRDMA_IN_ABORT:
		irdma_conn_end(conn, -ECONNABORTED);
		break;
	default:
		break;
	}
}

/* What holds wherever both ends know each other's sequence numbers. */
static void irdma_synchronised(struct irdma_conn *conn, enum irdma_input input)
{
	switch (input) {
	case IRDMA_IN_SYN:
	case IRDMA_IN_SYN_ACK:
		/* A peer that has forgotten the connection answers this with RST (RFC 5961). */
		irdma_send_ack(conn);
		break;
	case IRDMA_IN_JUNK:
		irdma_reset(conn, -EPROTO);
		break;
	case IRDMA_IN_FIN:
		irdma_reset(conn, -ECONNRESET);
		break;
	case IRDMA_IN_RST:
		irdma_conn_end(conn, -ECONNRESET);
		break;
	case IRDMA_IN_EXPIRY:
		irdma_reset(conn, -ETIMEDOUT);
		break;
	case IRDMA_IN_ABORT:
		irdma_reset(conn, -ECONNABORTED);
		break;
	default:
		break;
	}
}

static void irdma_request_sent(struct irdma_conn *conn, enum irdma_input input)
{
	int err;

	switch (input) {
	case IRDMA_IN_FRAME:
		err = irdma_take_reply(conn) ?: irdma_offload(conn);
		if (err)
			irdma_reset(conn, err);
		else
			irdma_stream_begin(conn);
		break;
	case IRDMA_IN_FIN:
		irdma_send_reset(conn);
		fallthrough;
	case IRDMA_IN_RST:
		irdma_hung_up(conn);
		break;
	case IRDMA_IN_RETRY:
		irdma_send_frame(conn);
		break;
	default:
		irdma_synchronised(conn, input);
	}
}

static void irdma_syn_received(struct irdma_conn *conn, enum irdma_input input)
{
	switch (input) {
	case IRDMA_IN_SYN:
	case IRDMA_IN_RETRY:
		irdma_send_syn(conn);
		break;
	case IRDMA_IN_ACK:
		irdma_conn_enter(conn, IRDMA_CONN_AWAITING);
		break;
	case IRDMA_IN_EXPIRY:
		/* The address may be forged, so its owner is left in peace. */
		irdma_conn_end(conn, -ETIMEDOUT);
		break;
	default:
		irdma_synchronised(conn, input);
	}
}

static void irdma_awaiting(struct irdma_conn *conn, enum irdma_input input)
{
	if (input != IRDMA_IN_FRAME) {
		irdma_synchronised(conn, input);
		return;
	}

	irdma_take_request(conn);
	if (irdma_conn_offer(conn))
		irdma_conn_enter(conn, IRDMA_CONN_QUEUED);
}

static void irdma_queued(struct irdma_conn *conn, enum irdma_input input)
{
	if (input == IRDMA_IN_RETRY)
		irdma_conn_offer(conn);
	else
		irdma_synchronised(conn, input);
}

static void irdma_rejecting(struct irdma_conn *conn, enum irdma_input input)
{
	switch (input) {
	case IRDMA_IN_RETRY:
		irdma_send_frame(conn);
		break;
	case IRDMA_IN_FIN:
		/* A peer that has yet to see the rejection will send its FIN again. */
		if (conn->tcb.unacknowledged != conn->tcb.next)
			break;
		conn->tcb.due++;
		irdma_send_ack(conn);
		irdma_conn_end(conn, 0);
		break;
	default:
		irdma_synchronised(conn, input);
	}
}

void irdma_handshake_input(struct irdma_conn *conn, enum irdma_input input,
			   const struct irdma_packet *packet)
{
	switch (conn->state) {
	case IRDMA_CONN_SYN_SENT:
		irdma_syn_sent(conn, input, packet);
		break;
	case IRDMA_CONN_REQUEST_SENT:
		irdma_request_sent(conn, input);
		break;
	case IRDMA_CONN_SYN_RECEIVED:
		irdma_syn_received(conn, input);
		break;
	case IRDMA_CONN_AWAITING:
		irdma_awaiting(conn, input);
		break;
	case IRDMA_CONN_QUEUED:
		irdma_queued(conn, input);
		break;
	case IRDMA_CONN_OFFERED:
		irdma_synchronised(conn, input);
		break;
	case IRDMA_CONN_REJECTING:
		irdma_rejecting(conn, input);
		break;
	default:
		break;
	}
}

static int irdma_frame_missing(struct irdma_conn *conn)
{
	return hca_mpa_inspect(&conn->received, conn->active ? HCA_MPA_REPLY : HCA_MPA_REQUEST,
			       conn->received_bytes, &conn->peer);
}

/* What follows the peer's frame is not acknowledged, so that the QP gets it later. */
static void irdma_take_data(struct irdma_conn *conn, const u8 *data, u32 length)
{
	int missing = irdma_frame_missing(conn);
	bool was_whole = !missing;

	while (missing > 0 && length) {
		u32 part = min_t(u32, missing, length);

		memcpy((u8 *)&conn->received + conn->received_bytes, data, part);
		conn->received_bytes += part;
		conn->tcb.due += part;
		data += part;
		length -= part;
		missing = irdma_frame_missing(conn);
	}

	if (missing < 0) {
		irdma_conn_input(conn, IRDMA_IN_JUNK, NULL);
		return;
	}
	irdma_send_ack(conn);
	if (!missing && !was_whole)
		irdma_conn_input(conn, IRDMA_IN_FRAME, NULL);
}

/* For a segment with ACK and without SYN or RST. */
static void irdma_take_segment(struct irdma_conn *conn, const struct irdma_packet *packet)
{
	struct irdma_tcb *tcb = &conn->tcb;
	u32 old = tcb->due - packet->seq;

	/* It has to acknowledge the own SYN at least, and nothing that was never sent. */
	if (!between(packet->ack, tcb->first + 1, tcb->next))
		return;
	if (old > packet->length) {
		if (packet->length || (packet->flags & IRDMA_FIN))
			irdma_send_ack(conn);
		return;
	}

	if (!before(packet->ack, tcb->unacknowledged)) {
		tcb->unacknowledged = packet->ack;
		irdma_take_window(tcb, (u32)packet->window << tcb->peer_scale);
	}
	irdma_conn_input(conn, IRDMA_IN_ACK, NULL);
	if (packet->length)
		irdma_take_data(conn, packet->data + old, packet->length - old);
	if ((packet->flags & IRDMA_FIN) && packet->seq + packet->length == tcb->due)
		irdma_conn_input(conn, IRDMA_IN_FIN, NULL);
}

static void irdma_take_answer_to_syn(struct irdma_conn *conn, const struct irdma_packet *packet)
{
	if (!(packet->flags & IRDMA_ACK))
		return;

	if (packet->ack != conn->tcb.next) {
		/* The peer remembers an earlier connection, which is in the way. */
		if (!(packet->flags & IRDMA_RST))
			irdma_send_control(conn, IRDMA_RST, packet->ack, 0);
	} else if (packet->flags & IRDMA_RST) {
		irdma_conn_input(conn, IRDMA_IN_RST, NULL);
	} else if (packet->flags & IRDMA_SYN) {
		irdma_conn_input(conn, IRDMA_IN_SYN_ACK, packet);
	}
}

/* Turns a segment of a connection that no QP has yet into inputs. */
void irdma_handshake_segment(struct irdma_conn *conn, const struct irdma_packet *packet)
{
	if (conn->state == IRDMA_CONN_SYN_SENT) {
		irdma_take_answer_to_syn(conn, packet);
	} else if (packet->flags & IRDMA_RST) {
		if (packet->seq == conn->tcb.due)
			irdma_conn_input(conn, IRDMA_IN_RST, NULL);
		else if (packet->seq - conn->tcb.due < IRDMA_WINDOW)
			irdma_send_ack(conn);
	} else if (packet->flags & IRDMA_SYN) {
		irdma_conn_input(conn, packet->flags & IRDMA_ACK ? IRDMA_IN_SYN_ACK : IRDMA_IN_SYN,
				 packet);
	} else if (packet->flags & IRDMA_ACK) {
		irdma_take_segment(conn, packet);
	}
}

/* For a segment of no connection. If anything is wrong or short, the peer has to try again. */
void irdma_handshake_open(struct irdma_iwarp *iwarp, const struct irdma_tuple *tuple,
			  const struct irdma_packet *syn)
{
	struct irdma_address like = { .ip = tuple->local, .vlan = tuple->vlan };
	const struct irdma_address *local = irdma_address_find(iwarp, &like, true);
	struct irdma_listener *listener;
	struct irdma_conn *conn;

	if ((syn->flags & (IRDMA_SYN | IRDMA_ACK | IRDMA_RST)) != IRDMA_SYN || !local ||
	    !irdma_syn_is_usable(tuple, syn) || !irdma_own_mss(iwarp, tuple))
		return;
	/* The answer would come back to the connection that sent it. */
	if (ipv6_addr_equal(&tuple->local, &tuple->remote) &&
	    tuple->local_port == tuple->remote_port)
		return;
	listener = irdma_listener_find(iwarp, local, tuple->local_port);
	if (!listener)
		return;

	conn = irdma_conn_create(iwarp, tuple, local,
				 max_t(u8, listener->id->tos, syn->tos & ~INET_ECN_MASK), syn->mac);
	if (IS_ERR(conn))
		return;

	conn->listener = listener;
	irdma_tcb_init(conn, get_random_u32());
	irdma_take_syn(conn, syn);
	irdma_conn_enter(conn, IRDMA_CONN_SYN_RECEIVED);
	irdma_send_syn(conn);
}

static struct irdma_conn *irdma_conn_for(struct irdma_iwarp *iwarp, struct iw_cm_id *id)
{
	const struct irdma_address *local;
	struct irdma_address from, to;
	struct irdma_tuple tuple = {
		.local_port = irdma_read_sockaddr(&id->m_local_addr, &from),
		.remote_port = irdma_read_sockaddr(&id->m_remote_addr, &to),
	};

	/* The work item may have yet to hear of a new address. */
	if (!irdma_address_find(iwarp, &from, false))
		irdma_addresses_update(iwarp);
	local = irdma_address_find(iwarp, &from, false);
	if (!local)
		return ERR_PTR(-EADDRNOTAVAIL);

	tuple.local = from.ip;
	tuple.remote = to.ip;
	tuple.vlan = local->vlan;
	if (!tuple.local_port || !tuple.remote_port || !irdma_own_mss(iwarp, &tuple) ||
	    ipv6_addr_v4mapped(&from.ip) != ipv6_addr_v4mapped(&to.ip))
		return ERR_PTR(-EINVAL);
	if (irdma_conn_find(iwarp, &tuple))
		return ERR_PTR(-EADDRINUSE);
	return irdma_conn_create(iwarp, &tuple, local, id->tos, NULL);
}

/* No TCP stack answers a SYN that the device loops back. */
static bool irdma_calls_nobody(struct irdma_conn *conn)
{
	struct irdma_address like = { .ip = conn->tuple.remote, .vlan = conn->tuple.vlan };
	const struct irdma_address *own = irdma_address_find(conn->iwarp, &like, true);

	return own && !irdma_listener_find(conn->iwarp, own, conn->tuple.remote_port);
}

int irdma_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	struct irdma_dev *dev = to_irdma_dev(id->device);
	struct irdma_iwarp_qp *iqp;
	struct irdma_conn *conn;

	guard(mutex)(&dev->iwarp->lock);
	iqp = irdma_iwarp_idle_qp(dev, param->qpn);
	if (!iqp || param->private_data_len > HCA_MPA_MAX_PRIVATE)
		return -EINVAL;
	conn = irdma_conn_for(dev->iwarp, id);
	if (IS_ERR(conn))
		return PTR_ERR(conn);

	conn->active = true;
	conn->own = (struct hca_mpa_terms) {
		.revision = 2,
		.flags = HCA_MPA_CRC | HCA_MPA_ENHANCED,
		.ird = min(param->ird, dev->limits->inbound_reads),
		/* Saying that this end is ready may take a read. */
		.ord = clamp(param->ord, 1U, dev->limits->outbound_reads),
		.peer_to_peer = true,
		.ready = HCA_MPA_READY_READ | HCA_MPA_READY_WRITE,
	};
	irdma_compose(conn, param->private_data, param->private_data_len);
	irdma_conn_bind(conn, id, iqp);
	if (irdma_calls_nobody(conn))
		irdma_conn_end(conn, -ECONNREFUSED);
	else
		irdma_dial(conn, get_random_u32());
	return 0;
}

static struct irdma_conn *irdma_offered(struct iw_cm_id *id)
{
	return xa_load(&to_irdma_dev(id->device)->iwarp->tickets, (unsigned long)id->provider_data);
}

static void irdma_refuse(struct irdma_conn *conn, const void *private, u8 length)
{
	conn->own.flags |= HCA_MPA_REJECT;
	irdma_compose(conn, private, length);
	irdma_conn_enter(conn, IRDMA_CONN_REJECTING);
	irdma_send_frame(conn);
}

/* After an error the core does not reject the request, so that is done here. */
int irdma_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	struct irdma_dev *dev = to_irdma_dev(id->device);
	struct irdma_iwarp_qp *iqp;
	struct irdma_conn *conn;
	int err;

	guard(mutex)(&dev->iwarp->lock);
	conn = irdma_offered(id);
	if (!conn)
		return -ECONNRESET;

	/* Where MPA has not said what the peer can take, the consumer may know. */
	if (!irdma_peer_names_depths(&conn->peer) && param->ord)
		conn->own.ord = min_t(u32, conn->own.ord, param->ord);

	iqp = irdma_iwarp_idle_qp(dev, param->qpn);
	err = iqp ? irdma_compose(conn, param->private_data, param->private_data_len) : -EINVAL;
	if (!err) {
		irdma_conn_bind(conn, id, iqp);
		err = irdma_offload(conn);
		if (err)
			irdma_conn_unbind(conn);
	}
	if (err)
		irdma_refuse(conn, NULL, 0);
	else
		irdma_stream_begin(conn);
	return err;
}

int irdma_reject(struct iw_cm_id *id, const void *private, u8 length)
{
	struct irdma_conn *conn;

	guard(mutex)(&to_irdma_dev(id->device)->iwarp->lock);
	conn = irdma_offered(id);
	if (conn)
		irdma_refuse(conn, private, length);
	return 0;
}
