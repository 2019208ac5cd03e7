// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the TCP connections that pass between the NIC and the wire. MODIFY_QP
 * gives no MAC, so this is where an iWARP QP finds its peer. It also holds the
 * driver to the MPA frames that it really exchanged.
 */
#include <linux/if_ether.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <search.h>

#include "erdma.h"

#define MAX_FLOWS	(2 * MAX_QPS)	/* beyond this, the oldest is forgotten */

#define MPA_LENGTH	18		/* where the header has the private data's length */
#define MPA_COOKIE	20
#define MPA_OPTIONS	24
#define MPA_HEAD	28

/* One direction. */
struct half {
	bool open;
	u32 first;		/* sequence number of its first byte */
	u32 extent;		/* how far it has got, a FIN included */
	u8 head[MPA_HEAD];
	u32 head_seen;		/* a bit for each byte */
};

struct flow {
	struct tuple tuple;
	u8 peer_mac[MAC_LEN];
	struct half own, peer;
	bool promised;		/* @connection waits for our MPA reply, to be checked against it */
	struct connection connection;
};

static struct flow *flows[MAX_FLOWS];
static unsigned int next_slot;
static void *by_tuple;

static_assert(sizeof(struct tuple) == 12, "tuples are compared as bytes");

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct tuple));
}

static struct flow *find_flow(const struct tuple *tuple)
{
	struct flow **node = tfind(tuple, &by_tuple, compare);

	return node ? *node : NULL;
}

static struct flow *add_flow(const struct tuple *tuple)
{
	struct flow **slot = &flows[next_slot++ % MAX_FLOWS];

	if (*slot)
		tdelete(*slot, &by_tuple, compare);
	free(*slot);
	*slot = zalloc(sizeof(**slot));
	(*slot)->tuple = *tuple;
	if (!tsearch(*slot, &by_tuple, compare))
		fatal("out of memory");
	return *slot;
}

void handshake_forget_all(void)
{
	tdestroy(by_tuple, free);
	by_tuple = NULL;
	memset(flows, 0, sizeof(flows));
}

static bool has_frame(const struct half *half)
{
	return half->head_seen == GENMASK(MPA_HEAD - 1, 0);
}

static u32 frame_length(const struct half *half)
{
	return MPA_HEAD + load_be(half->head + MPA_LENGTH, sizeof(u16));
}

static u32 cookie_of(const struct half *half)
{
	return load_be(half->head + MPA_COOKIE, sizeof(u32));
}

static u8 congestion_of(const struct half *half)
{
	return field_get(ERDMA_MPA_CONGESTION, load_be(half->head + MPA_OPTIONS, sizeof(u32)));
}

static bool own_frame_agrees(const struct flow *flow, const struct connection *given)
{
	u32 send_seq = flow->own.first + frame_length(&flow->own);
	u8 congestion = congestion_of(&flow->own);

	if (congestion != congestion_of(&flow->peer))
		congestion = ERDMA_CONGESTION_CUBIC;
	if (cookie_of(&flow->own) != given->qpn)
		return refuse("iwarp-handshake", "QP %u told its peer cookie %u", given->qpn,
			      cookie_of(&flow->own));
	if (given->send_seq != send_seq)
		return refuse("iwarp-handshake", "QP %u sends from %u; its MPA frame ends at %u",
			      given->qpn, given->send_seq, send_seq);
	if (given->congestion != congestion)
		return refuse("iwarp-handshake", "QP %u has congestion control %u, not %u",
			      given->qpn, given->congestion, congestion);
	return true;
}

static bool peer_frame_agrees(const struct half *peer, const struct connection *given)
{
	u32 received = given->recv_seq - peer->first;

	if (!has_frame(peer))
		return refuse("iwarp-handshake", "QP %u connects before the peer's MPA frame",
			      given->qpn);
	if (given->peer_cookie != cookie_of(peer))
		return refuse("iwarp-handshake", "QP %u quotes cookie %u, but the peer sent %u",
			      given->qpn, given->peer_cookie, cookie_of(peer));
	/* The socket may have taken in more than the frame, or a FIN. */
	if (received < frame_length(peer) || received > peer->extent)
		return refuse("iwarp-handshake",
			      "QP %u receives from %u, but the MPA frame ends at %u",
			      given->qpn, given->recv_seq, peer->first + frame_length(peer));
	return true;
}

static bool peer_is_on_wire(u32 addr)
{
	for (int i = 0; i < MAX_FLOWS && flows[i]; i++)
		if (flows[i]->tuple.peer_addr == addr)
			return true;
	return false;
}

enum handshake handshake_check(const struct connection *connection, u8 peer_mac[MAC_LEN])
{
	struct flow *flow = find_flow(&connection->tuple);

	if (!flow && !peer_is_on_wire(connection->tuple.peer_addr))
		return HANDSHAKE_UNSEEN;
	if (!flow) {
		violation("iwarp-handshake", "QP %u names ports %u and %u, which no connection has",
			  connection->qpn, connection->tuple.local_port,
			  connection->tuple.peer_port);
		return HANDSHAKE_DISAGREES;
	}
	if (!peer_frame_agrees(&flow->peer, connection) ||
	    (has_frame(&flow->own) && !own_frame_agrees(flow, connection)))
		return HANDSHAKE_DISAGREES;
	flow->promised = !has_frame(&flow->own);
	flow->connection = *connection;
	memcpy(peer_mac, flow->peer_mac, MAC_LEN);
	return HANDSHAKE_AGREES;
}

struct segment {
	struct tuple tuple;
	u32 seq;
	u8 flags;
	const u8 *data;
	size_t len;
};

static bool parse(const u8 *frame, size_t len, bool outgoing, struct segment *segment)
{
	size_t tcp_at, data_at, end;
	struct tcphdr tcp;
	struct iphdr ip;

	if (len < ETH_HLEN + sizeof(ip) || load_be(frame + 2 * ETH_ALEN, 2) != ETH_P_IP)
		return false;
	memcpy(&ip, frame + ETH_HLEN, sizeof(ip));
	tcp_at = ETH_HLEN + 4 * ip.ihl;
	end = ETH_HLEN + be16toh(ip.tot_len);
	if (ip.version != IPVERSION || tcp_at < ETH_HLEN + sizeof(ip) ||
	    ip.protocol != IPPROTO_TCP || be16toh(ip.frag_off) & IP_OFFMASK || end > len ||
	    tcp_at + sizeof(tcp) > end)
		return false;
	memcpy(&tcp, frame + tcp_at, sizeof(tcp));
	data_at = tcp_at + 4 * tcp.th_off;
	if (data_at < tcp_at + sizeof(tcp) || data_at > end)
		return false;
	*segment = (struct segment){
		.tuple.local_addr = be32toh(outgoing ? ip.saddr : ip.daddr),
		.tuple.peer_addr = be32toh(outgoing ? ip.daddr : ip.saddr),
		.tuple.local_port = be16toh(outgoing ? tcp.th_sport : tcp.th_dport),
		.tuple.peer_port = be16toh(outgoing ? tcp.th_dport : tcp.th_sport),
		.seq = be32toh(tcp.th_seq), .flags = tcp.th_flags,
		.data = frame + data_at, .len = end - data_at,
	};
	return true;
}

static void take_in(struct half *half, const struct segment *segment)
{
	u32 at = segment->seq - half->first;

	if (!half->open || at > INT32_MAX)
		return;
	half->extent = MAX(half->extent, at + segment->len + !!(segment->flags & TH_FIN));
	for (size_t i = 0; i < segment->len && at + i < MPA_HEAD; i++) {
		half->head[at + i] = segment->data[i];
		half->head_seen |= BIT(at + i);
	}
}

void handshake_watch(const u8 *frame, size_t len, bool outgoing)
{
	struct segment segment;
	struct flow *flow;
	struct half *half;

	if (!parse(frame, len, outgoing, &segment))
		return;
	flow = find_flow(&segment.tuple);
	if (!flow && !(segment.flags & TH_SYN))
		return;
	if (!flow)
		flow = add_flow(&segment.tuple);
	half = outgoing ? &flow->own : &flow->peer;
	if (!outgoing)
		memcpy(flow->peer_mac, frame + ETH_ALEN, MAC_LEN);

	if (!(segment.flags & TH_SYN)) {
		take_in(half, &segment);
	} else if (!half->open || half->first != segment.seq + 1) {
		/* Not a repeat: the ports serve a new connection. */
		*half = (struct half){ .open = true, .first = segment.seq + 1 };
		flow->promised = false;
	}
	if (flow->promised && has_frame(&flow->own)) {
		flow->promised = false;
		own_frame_agrees(flow, &flow->connection);
	}
}
