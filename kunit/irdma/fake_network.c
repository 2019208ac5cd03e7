// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for drivers/irdma/host.c, the wire and the core's connection manager. */

#include <linux/if_vlan.h>
#include <linux/unaligned.h>
#include <net/ipv6.h>

#include "network.h"

struct irdma_net irdma_net;

static const u8 peer_mac[ETH_ALEN] = { 2, 0, 0, 0, 0, 2 };

/* The port is host 1 on each network, and the peer host 2. */
static struct in6_addr address_of(bool ipv6, u16 vlan, u8 host)
{
	struct in6_addr ip = { .s6_addr = { 0x20, 0x01, 0x0d, 0xb8, [15] = host } };

	if (!ipv6)
		ipv6_addr_set_v4mapped(htonl((vlan ? 0xc6336400 : 0xc0000200) | host), &ip);
	return ip;
}

u32 irdma_host_addresses(struct net_device *port, struct irdma_address *list, u32 room)
{
	const struct irdma_address all[] = {
		{ address_of(false, 0, 1), 2 },
		{ address_of(true, 0, 1), 2 },
		{ address_of(false, IRDMA_NET_VLAN, 1), 3, IRDMA_NET_VLAN },
	};

	for (u32 i = 0; i < min(room, irdma_net.addresses); i++)
		list[i] = all[i];
	return irdma_net.addresses;
}

int irdma_host_next_hop(struct net_device *port, const struct irdma_address *from,
			const struct in6_addr *to, u8 *mac)
{
	if (!irdma_net.unreachable)
		memcpy(mac, peer_mac, ETH_ALEN);
	return irdma_net.unreachable;
}

u8 irdma_host_priority(struct net_device *port, const struct irdma_address *from, u8 priority)
{
	return priority;
}

/* Tests call irdma_iwarp_refresh() themselves. */
int irdma_addresses_watch(void)
{
	return 0;
}

void irdma_addresses_unwatch(void)
{
}

static int start(struct kunit *test, enum irdma_gen gen)
{
	KUNIT_ASSERT_EQ(test, irdma_fake_init_unbound(test), 0);
	memset(&irdma_net, 0, sizeof(irdma_net));
	irdma_net.addresses = 3;
	irdma_fake.parent.transport = IRDMA_IWARP;
	if (gen == IRDMA_GEN1)
		irdma_fake_become_gen1();

	KUNIT_ASSERT_EQ(test, irdma_fake_probe(), 0);
	disable_delayed_work_sync(&irdma_fake.dev->iwarp->tick);
	irdma_fake.pd = hca_make_pd(test, &irdma_fake.dev->ibdev, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, irdma_fake.pd);
	return 0;
}

int irdma_net_init(struct kunit *test)
{
	return start(test, IRDMA_GEN2);
}

int irdma_net_init_gen1(struct kunit *test)
{
	return start(test, IRDMA_GEN1);
}

void irdma_net_settle(void)
{
	do
		irdma_fake_settle();
	while (work_busy(&irdma_fake.dev->iwarp->poll));
}

void irdma_net_tick(void)
{
	irdma_conns_tick(&irdma_fake.dev->iwarp->tick.work);
	irdma_net_settle();
}

/* Its sequence numbers are about to wrap. */
struct irdma_net_peer *irdma_net_peer(struct kunit *test)
{
	struct irdma_net_peer *peer = hca_test_alloc(test, sizeof(*peer));

	peer->port = 0x8000 + irdma_net.ports++;
	peer->host_port = IRDMA_NET_PORT;
	peer->seq = U32_MAX - 15;
	return peer;
}

/* For a driver that has settled, so that nothing changes the result. */
struct irdma_conn *irdma_net_conn(const struct irdma_net_peer *peer)
{
	struct irdma_tuple tuple = {
		.local = address_of(peer->ipv6, peer->vlan, 1),
		.remote = address_of(peer->ipv6, peer->vlan, 2),
		.local_port = peer->host_port,
		.remote_port = peer->port,
		.vlan = peer->vlan,
	};

	guard(mutex)(&irdma_fake.dev->iwarp->lock);
	return irdma_conn_find(irdma_fake.dev->iwarp, &tuple);
}

enum irdma_conn_state irdma_net_state(const struct irdma_net_peer *peer)
{
	const struct irdma_conn *conn = irdma_net_conn(peer);

	return conn ? conn->state : IRDMA_CONN_DEAD;
}

static u8 *write_ip(const struct irdma_net_peer *peer, u8 *ip, u32 payload)
{
	struct in6_addr source = address_of(peer->ipv6, peer->vlan, 2);
	struct in6_addr destination = address_of(peer->ipv6, peer->vlan, 1);

	if (peer->ipv6) {
		ip[0] = 0x60;
		put_unaligned_be16(payload, ip + 4);
		ip[6] = IPPROTO_TCP;
		ip[7] = 63;
		memcpy(ip + 8, &source, 16);
		memcpy(ip + 24, &destination, 16);
		return ip + 40;
	}

	ip[0] = 0x45;
	put_unaligned_be16(20 + payload, ip + 2);
	ip[8] = 63;
	ip[9] = IPPROTO_TCP;
	memcpy(ip + 12, &source.s6_addr32[3], 4);
	memcpy(ip + 16, &destination.s6_addr32[3], 4);
	return ip + 20;
}

/* Writes the Ethernet frame that @peer would send next, and returns its size. */
u32 irdma_net_frame(const struct irdma_net_peer *peer, u8 flags, const void *data, u32 length,
		    u8 *frame)
{
	static const u8 options[] = {
		2, 4, IRDMA_NET_MSS >> 8, IRDMA_NET_MSS & 0xff, 1, 3, 3, IRDMA_NET_SCALE,
	};
	u32 header = 20 + (flags & IRDMA_SYN ? sizeof(options) : 0);
	u8 *at = frame + 2 * ETH_ALEN;

	memset(frame, 0, IRDMA_NET_FRAME_BYTES);
	memcpy(frame, irdma_fake.parent.netdev->dev_addr, ETH_ALEN);
	memcpy(frame + ETH_ALEN, peer_mac, ETH_ALEN);
	if (peer->vlan) {
		put_unaligned_be32(ETH_P_8021Q << 16 | peer->vlan, at);
		at += VLAN_HLEN;
	}
	put_unaligned_be16(peer->ipv6 ? ETH_P_IPV6 : ETH_P_IP, at);

	at = write_ip(peer, at + 2, header + length);
	put_unaligned_be16(peer->port, at);
	put_unaligned_be16(peer->host_port, at + 2);
	put_unaligned_be32(peer->seq, at + 4);
	put_unaligned_be32(peer->ack, at + 8);
	at[12] = header << 2;
	at[13] = flags;
	put_unaligned_be16(IRDMA_NET_WINDOW, at + 14);
	memcpy(at + 20, options, header - 20);
	if (length)
		memcpy(at + header, data, length);
	return at + header + length - frame;
}

/* Returns the tap's WQE of that number if the driver has posted it. */
static const struct irdma_wqe *posted(struct kunit *test, u32 qpn, bool send, u32 number)
{
	const struct irdma_iwarp_context *context =
		hca_fake_bus(irdma_fake.hw.contexts[qpn], sizeof(*context));
	const struct irdma_wqe *ring;
	u32 slots;

	KUNIT_ASSERT_NOT_NULL(test, context);
	slots = 4 << (send ? le64_get_bits(context->shape, IRDMA_CTX_SQ_SIZE) :
			     le64_get_bits(context->shape, IRDMA_CTX_RQ_SIZE));
	ring = hca_fake_bus(le64_to_cpu(send ? context->sq : context->rq), slots * sizeof(*ring));
	KUNIT_ASSERT_NOT_NULL(test, ring);
	ring += number % slots;
	return le64_get_bits(ring->header, IRDMA_VALID) != number / slots % 2 ? ring : NULL;
}

static u8 *buffer_of(struct kunit *test, const struct irdma_wqe *wqe, u32 *size)
{
	u8 *buffer;

	if (irdma_fake.parent.gen == IRDMA_GEN1)
		*size = le64_get_bits(wqe->first.extent, IRDMA_GEN1_FRAGMENT_LENGTH);
	else
		*size = le64_get_bits(wqe->first.extent, IRDMA_FRAGMENT_LENGTH);
	buffer = hca_fake_bus(le64_to_cpu(wqe->first.address), *size);
	KUNIT_ASSERT_NOT_NULL(test, buffer);
	return buffer;
}

static void complete_in(u32 qpn, u32 length, u64 header)
{
	struct irdma_cqe cqe = { .length = cpu_to_le64(length), .header = cpu_to_le64(header) };

	irdma_fake_push_cqe(qpn, &cqe);
}

/* Generation 2 takes the Ethernet header off, and says in the completion what was in it. */
static void receive_on_gen2(u32 qpn, u8 *buffer, const u8 *frame, u32 size)
{
	bool tagged = get_unaligned_be16(frame + 12) == ETH_P_8021Q;
	u32 header = tagged ? VLAN_ETH_HLEN : ETH_HLEN;
	bool ipv4 = get_unaligned_be16(frame + header - 2) == ETH_P_IP;
	u64 tag = tagged ? get_unaligned_be16(frame + 14) : 0;
	struct irdma_cqe_extra extra = {
		.source = cpu_to_le64(tag << 48 | get_unaligned_be48(frame + ETH_ALEN)),
		.header = cpu_to_le64(IRDMA_EXTRA_HAS_MAC | (tagged ? IRDMA_EXTRA_HAS_VLAN : 0)),
	};
	bool extended = tagged || qpn == IRDMA_LISTEN_QPN;
	u32 start = ipv4 ? 20 : 0;

	memcpy(buffer + start, frame + header, size - header);
	complete_in(qpn, start + size - header,
		    (ipv4 ? IRDMA_CQE_IPV4 : 0) | (extended ? IRDMA_CQE_EXTENDED : 0));
	if (extended)
		irdma_fake_push_cqe(qpn, &extra);
}

/* Returns when the driver has dealt with the frame, which has an Ethernet header at least. */
void irdma_net_inject(struct kunit *test, u32 qpn, const u8 *frame, u32 size)
{
	const struct irdma_wqe *wqe = posted(test, qpn, false, irdma_net.receives[qpn]++);
	u8 *buffer;
	u32 room;

	KUNIT_ASSERT_NOT_NULL_MSG(test, wqe, "QP %u has no buffer", qpn);
	buffer = buffer_of(test, wqe, &room);
	KUNIT_ASSERT_LE(test, size + 6, room);
	if (irdma_fake.parent.gen == IRDMA_GEN1) {
		memcpy(buffer, frame, size);
		complete_in(qpn, size, frame[12] == 0x81 ? IRDMA_RAW_GEN1_CQE_TAGGED : 0);
	} else {
		receive_on_gen2(qpn, buffer, frame, size);
	}
	irdma_fake_announce(qpn);
	irdma_net_settle();
}

void irdma_net_send(struct kunit *test, struct irdma_net_peer *peer, u32 qpn, u8 flags,
		    const void *data, u32 length)
{
	static u8 frame[IRDMA_NET_FRAME_BYTES];

	irdma_net_inject(test, qpn, frame, irdma_net_frame(peer, flags, data, length, frame));
	peer->seq += length + !!(flags & (IRDMA_SYN | IRDMA_FIN));
}

void irdma_net_say(struct kunit *test, struct irdma_net_peer *peer, u8 flags, const char *hex)
{
	u8 data[64];
	u32 length = hca_unhex(test, data, sizeof(data), hex);

	irdma_net_send(test, peer, IRDMA_LISTEN_QPN, flags, data, length);
}

static void note_send(struct kunit *test, const struct irdma_wqe *wqe)
{
	static const struct {
		u8 flag;
		const char *name;
	} names[] = {
		{ IRDMA_SYN, "S" }, { IRDMA_FIN, "F" }, { IRDMA_RST, "R" }, { IRDMA_PSH, "P" },
		{ IRDMA_ACK, "A" },
	};
	u32 size, below = 2 * le64_get_bits(wqe->target, IRDMA_RAW_GEN1_MAC_WORDS) +
			  4 * le64_get_bits(wqe->target, IRDMA_RAW_GEN1_IP_WORDS);
	const u8 *buffer = buffer_of(test, wqe, &size);

	KUNIT_ASSERT_LE(test, size, sizeof(irdma_net.bytes));
	KUNIT_ASSERT_GE(test, size, below + 20);
	memset(irdma_net.bytes, 0, sizeof(irdma_net.bytes));
	memcpy(irdma_net.bytes, buffer, size);
	irdma_net.wqe = *wqe;
	irdma_net.tcp = irdma_net.bytes + below;
	irdma_net.size = size - below;

	if (irdma_net.sent[0])
		strlcat(irdma_net.sent, " ", sizeof(irdma_net.sent));
	for (int i = 0; i < ARRAY_SIZE(names); i++)
		if (irdma_net.tcp[13] & names[i].flag)
			strlcat(irdma_net.sent, names[i].name, sizeof(irdma_net.sent));
}

static u32 payload_length(void)
{
	return irdma_net.size - (irdma_net.tcp[12] >> 4) * 4;
}

/* Completes a tap's sends, and returns their flags, as in "SA PA". @peer, if any, takes them. */
const char *irdma_net_hear(struct kunit *test, struct irdma_net_peer *peer, u32 qpn)
{
	const struct irdma_wqe *wqe;

	irdma_net_settle();
	irdma_net.sent[0] = 0;
	for (; (wqe = posted(test, qpn, true, irdma_net.sends[qpn])); irdma_net.sends[qpn]++) {
		note_send(test, wqe);
		complete_in(qpn, 0, IRDMA_CQE_SEND);
		if (peer && get_unaligned_be16(irdma_net.tcp + 2) == peer->port)
			peer->ack = get_unaligned_be32(irdma_net.tcp + 4) + payload_length() +
				    !!(irdma_net.tcp[13] & (IRDMA_SYN | IRDMA_FIN));
	}
	if (irdma_net.sent[0]) {
		irdma_fake_announce(qpn);
		irdma_net_settle();
	}
	return irdma_net.sent;
}

void irdma_net_expect_sent(struct kunit *test, struct irdma_net_peer *peer, const char *flags)
{
	KUNIT_EXPECT_STREQ(test, irdma_net_hear(test, peer, IRDMA_LISTEN_QPN), flags);
}

/* Of the last send that was heard. */
void irdma_net_expect_payload(struct kunit *test, const char *hex)
{
	u8 wanted[64];
	u32 length = hca_unhex(test, wanted, sizeof(wanted), hex);

	KUNIT_ASSERT_EQ(test, payload_length(), length);
	KUNIT_EXPECT_MEMEQ(test, irdma_net.tcp + irdma_net.size - length, wanted, length);
}

void irdma_net_expect_told(struct kunit *test, const char *events)
{
	KUNIT_EXPECT_STREQ(test, &irdma_net.told[0], events);
	irdma_net.told[0] = 0;
}

/* @more has the states after the event, and any other bits of its header. */
void irdma_net_raise(const struct irdma_net_peer *peer, u16 code, u64 more)
{
	irdma_fake_raise_event(FIELD_PREP(IRDMA_AEQE_CODE, code) | peer->end->ibqp->qp_num | more);
	irdma_net_settle();
}

static int take_event(struct iw_cm_id *id, struct iw_cm_event *event)
{
	static const char *const letters[] = {
		[IW_CM_EVENT_CONNECT_REQUEST] = "Q", [IW_CM_EVENT_CONNECT_REPLY] = "C",
		[IW_CM_EVENT_ESTABLISHED] = "E", [IW_CM_EVENT_DISCONNECT] = "D",
		[IW_CM_EVENT_CLOSE] = "X",
	};
	bool failed = event->event == IW_CM_EVENT_CONNECT_REPLY && event->status;

	if (container_of(id, struct irdma_net_id, id)->refs != 1)
		hca_fake_fail("an event is for an id that the driver does not hold");
	if (irdma_net.refuse &&
	    (event->private_data_len || event->event == IW_CM_EVENT_CONNECT_REQUEST))
		return irdma_net.refuse;

	strlcat(irdma_net.told, failed ? "c" : letters[event->event], sizeof(irdma_net.told));
	if (event->event == IW_CM_EVENT_DISCONNECT || event->event == IW_CM_EVENT_CLOSE)
		return 0;

	irdma_net.event = *event;
	memset(irdma_net.private, 0, sizeof(irdma_net.private));
	if (event->private_data_len)
		memcpy(irdma_net.private, event->private_data, event->private_data_len);
	return 0;
}

static void add_ref(struct iw_cm_id *id)
{
	container_of(id, struct irdma_net_id, id)->refs++;
}

static void rem_ref(struct iw_cm_id *id)
{
	container_of(id, struct irdma_net_id, id)->refs--;
}

static void expect_released(void *id)
{
	KUNIT_EXPECT_EQ(hca_fake.test, ((struct irdma_net_id *)id)->refs, 0);
}

/* What is made after it is destroyed before it. */
static struct irdma_net_id *new_id(struct kunit *test)
{
	struct irdma_net_id *id = hca_test_alloc(test, sizeof(*id));

	id->id.device = &irdma_fake.dev->ibdev;
	id->id.event_handler = take_event;
	id->id.add_ref = add_ref;
	id->id.rem_ref = rem_ref;
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, expect_released, id), 0);
	return id;
}

static void set_address(struct sockaddr_storage *to, bool ipv6, struct in6_addr ip, u16 port)
{
	struct sockaddr_in6 six = { AF_INET6, htons(port), .sin6_addr = ip };
	struct sockaddr_in four = { AF_INET, htons(port), { ip.s6_addr32[3] } };

	if (ipv6)
		memcpy(to, &six, sizeof(six));
	else
		memcpy(to, &four, sizeof(four));
}

static void stop_listening(void *listener)
{
	IRDMA_VERBS_OPS.iw_destroy_listen(listener);
}

/* On the wildcard address and IRDMA_NET_PORT. Returns an ERR_PTR() on failure. */
struct irdma_net_id *irdma_net_listen(struct kunit *test, bool ipv6, int backlog)
{
	struct irdma_net_id *listener = new_id(test);
	int err;

	set_address(&listener->id.m_local_addr, ipv6, in6addr_any, IRDMA_NET_PORT);
	err = IRDMA_VERBS_OPS.iw_create_listen(&listener->id, backlog);
	if (err)
		return ERR_PTR(err);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, stop_listening, &listener->id), 0);
	return listener;
}

void irdma_net_unlisten(struct kunit *test, struct irdma_net_id *listener)
{
	kunit_release_action(test, stop_listening, &listener->id);
}

static struct iw_cm_conn_param new_end(struct kunit *test, struct irdma_net_peer *peer)
{
	struct ib_qp_cap cap = { 4, 4, 3, 3, IRDMA_GEN1_MAX_INLINE };

	peer->id = new_id(test);
	peer->end = irdma_fake_new_qp(test, IB_QPT_RC, cap);
	KUNIT_ASSERT_EQ(test, irdma_fake_move(peer->end, IB_QPS_INIT), 0);
	return (struct iw_cm_conn_param) {
		.private_data = "we",
		.private_data_len = 2,
		.ird = 4,
		.ord = 5,
		.qpn = peer->end->ibqp->qp_num,
	};
}

int irdma_net_connect(struct kunit *test, struct irdma_net_peer *peer)
{
	struct iw_cm_conn_param param = new_end(test, peer);
	struct iw_cm_id *id = &peer->id->id;

	set_address(&id->m_local_addr, peer->ipv6, address_of(peer->ipv6, peer->vlan, 1),
		    peer->host_port);
	set_address(&id->m_remote_addr, peer->ipv6, address_of(peer->ipv6, peer->vlan, 2),
		    peer->port);
	return IRDMA_VERBS_OPS.iw_connect(id, &param);
}

int irdma_net_accept(struct kunit *test, struct irdma_net_peer *peer, void *ticket)
{
	struct iw_cm_conn_param param = new_end(test, peer);

	peer->id->id.provider_data = ticket;
	return IRDMA_VERBS_OPS.iw_accept(&peer->id->id, &param);
}

int irdma_net_reject(struct kunit *test, void *ticket)
{
	struct irdma_net_id *id = new_id(test);

	id->id.provider_data = ticket;
	return IRDMA_VERBS_OPS.iw_reject(&id->id, "no", 2);
}

static void reach_passive(struct kunit *test, struct irdma_net_peer *peer,
			  enum irdma_conn_state state)
{
	irdma_net_say(test, peer, IRDMA_SYN, "");
	irdma_net_hear(test, peer, IRDMA_LISTEN_QPN);
	if (state >= IRDMA_CONN_AWAITING)
		irdma_net_say(test, peer, IRDMA_ACK, "");

	irdma_net.refuse = state == IRDMA_CONN_QUEUED ? -ENOMEM : 0;
	if (state >= IRDMA_CONN_QUEUED)
		irdma_net_say(test, peer, IRDMA_ACK, IRDMA_NET_REQUEST);
	irdma_net.refuse = 0;
	if (state == IRDMA_CONN_REJECTING)
		irdma_net_reject(test, irdma_net.event.provider_data);
}

static void reach_active(struct kunit *test, struct irdma_net_peer *peer,
			 enum irdma_conn_state state)
{
	u64 open = FIELD_PREP(IRDMA_AEQE_TCP_STATE, IRDMA_TCP_ESTABLISHED);

	KUNIT_ASSERT_EQ(test, irdma_net_connect(test, peer), 0);
	irdma_net_hear(test, peer, IRDMA_LISTEN_QPN);
	if (state >= IRDMA_CONN_REQUEST_SENT)
		irdma_net_say(test, peer, IRDMA_SYN | IRDMA_ACK, "");
	irdma_net_hear(test, peer, IRDMA_LISTEN_QPN);
	if (state >= IRDMA_CONN_STARTING)
		irdma_net_say(test, peer, IRDMA_ACK, IRDMA_NET_REPLY);
	if (state >= IRDMA_CONN_ESTABLISHED && irdma_fake.parent.gen == IRDMA_GEN2)
		irdma_net_raise(peer, IRDMA_AE_ESTABLISHED, open);
	if (state == IRDMA_CONN_CLOSING)
		KUNIT_ASSERT_EQ(test, irdma_fake_move(peer->end, IB_QPS_SQD), 0);
	if (state == IRDMA_CONN_TERMINATING)
		irdma_net_raise(peer, IRDMA_AE_DDP_MSN,
				open | FIELD_PREP(IRDMA_AEQE_STATE, IRDMA_STATE_TERMINATE));
}

/* Gets there by segments and events. The states of the side that accepts need a listener. */
void irdma_net_reach(struct kunit *test, struct irdma_net_peer *peer, enum irdma_conn_state state)
{
	if (state >= IRDMA_CONN_SYN_RECEIVED && state <= IRDMA_CONN_REJECTING)
		reach_passive(test, peer, state);
	else
		reach_active(test, peer, state);

	irdma_net_hear(test, peer, IRDMA_LISTEN_QPN);
	irdma_net.told[0] = 0;
	KUNIT_ASSERT_EQ(test, irdma_net_state(peer), state);
}
