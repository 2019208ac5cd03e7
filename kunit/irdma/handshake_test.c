// SPDX-License-Identifier: GPL-2.0-only
/* Opening connections, with peers that behave and with those that do not. */

#include <linux/unaligned.h>

#include "network.h"

#define SYN_ACK	(IRDMA_SYN | IRDMA_ACK)
#define OPEN	FIELD_PREP(IRDMA_AEQE_TCP_STATE, IRDMA_TCP_ESTABLISHED)

static const struct irdma_iwarp_context *context_of(struct kunit *test,
						    const struct irdma_net_peer *peer)
{
	return (const struct irdma_iwarp_context *)irdma_fake_context(test, peer->end->ibqp);
}

static void expect_command(struct kunit *test, u8 opcode, const char *hex)
{
	hca_expect_hex(test, &irdma_fake.last[opcode], sizeof(union irdma_cmd), hex);
}

static void expect_wqe(struct kunit *test, const struct irdma_net_peer *peer, u32 quantum,
		       const char *hex)
{
	hca_expect_hex(test, irdma_fake_wqe(test, peer->end->ibqp, true, quantum), IRDMA_QUANTUM,
		       hex);
}

static struct irdma_net_id *listen_for(struct kunit *test, int backlog)
{
	struct irdma_net_id *listener = irdma_net_listen(test, false, backlog);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, listener);
	return listener;
}

static struct irdma_net_peer *peer_in(struct kunit *test, enum irdma_conn_state state)
{
	struct irdma_net_peer *peer = irdma_net_peer(test);

	irdma_net_reach(test, peer, state);
	return peer;
}

/* The bytes are derived from the in-tree driver's source. */
static void connecting(struct kunit *test)
{
	struct irdma_net_peer *peer = irdma_net_peer(test);
	const struct irdma_iwarp_context *context;

	KUNIT_ASSERT_EQ(test, irdma_net_connect(test, peer), 0);
	expect_command(test, IRDMA_CMD_SET_FLOW,
		       "01000000 00020000 2f1d0080 01000000 21000000 00000000 00000000 250400b0"
		       "020200c0 00000000 00000000 00000000 010200c0");
	expect_command(test, IRDMA_CMD_SET_PORT,
		       "00000000 00000000 00000000 00000000 2f1d0000 00000000 00000000 230000c0");
	irdma_net_expect_sent(test, peer, "S");
	hca_expect_hex(test, irdma_net.tcp, irdma_net.size,
		       "1d2f8000 ........ 00000000 7002ffff 00000000 020405b4 03030200");

	irdma_net_say(test, peer, SYN_ACK, "");
	irdma_net_expect_sent(test, peer, "A PA");
	irdma_net_expect_payload(test, IRDMA_NET_REQ "50020006 8004c005 7765");

	irdma_net_say(test, peer, IRDMA_ACK, IRDMA_NET_REPLY);
	irdma_net_expect_sent(test, peer, "A");
	expect_wqe(test, peer, 0,
		   "00000000 00000000 cdab0000 00000080 00000000 00000000 34120000 01000080");
	expect_wqe(test, peer, 1,
		   "00000000 00000000 00000000 00000000 00000000 00000000 00000000 0c0000a0");
	expect_wqe(test, peer, 2,
		   "00000000 00000000 00000000 00000000 00000000 00000000 00000000 30000080");
	context = context_of(test, peer);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(context->send),
			(u64)(IRDMA_NET_WINDOW << IRDMA_NET_SCALE) << 32 | peer->ack);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(context->recv), 0x3fffcULL << 32 | peer->seq);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->link, IRDMA_CTX_MTU), IRDMA_NET_MSS);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->rights, IRDMA_CTX_ORD), 3);
	hca_expect_hex(test, &context->domain, sizeof(context->domain), "0000d050 02070300");

	irdma_net_expect_told(test, "");
	irdma_net_raise(peer, IRDMA_AE_ESTABLISHED, OPEN);
	irdma_net_expect_told(test, "C");
	KUNIT_EXPECT_EQ(test, irdma_net.event.private_data_len, 2);
	KUNIT_EXPECT_MEMEQ(test, irdma_net.private, "ok", 2);
	KUNIT_EXPECT_EQ(test, irdma_fake_state(peer->end), IB_QPS_RTS);

	/* The consumer's first send follows the three. */
	KUNIT_ASSERT_EQ(test, irdma_fake_send(peer->end, 1, IB_SEND_SIGNALED), 0);
	irdma_fake_complete(test, peer->end, 0, IRDMA_CQE_SEND, 0, 0);
	irdma_fake_complete(test, peer->end, 3, IRDMA_CQE_SEND, 0, 0);
	irdma_fake_expect_wc(test, peer->end, 1, IB_WC_SUCCESS);
	irdma_net_settle();
	KUNIT_EXPECT_EQ(test, irdma_net_state(peer), IRDMA_CONN_ESTABLISHED);
}

static const struct network {
	const char *name;
	bool ipv6;
	u16 vlan;
} networks[] = {
	{ "IPv4" }, { "IPv6", true }, { "VLAN", false, IRDMA_NET_VLAN },
};

KUNIT_ARRAY_PARAM_DESC(network, networks, name);

static void accepting(struct kunit *test)
{
	const struct network *network = test->param_value;
	struct irdma_net_peer *peer = irdma_net_peer(test);
	const struct irdma_iwarp_context *context;

	peer->ipv6 = network->ipv6;
	peer->vlan = network->vlan;
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, irdma_net_listen(test, peer->ipv6, 1));
	irdma_net_reach(test, peer, IRDMA_CONN_OFFERED);
	KUNIT_EXPECT_EQ(test, irdma_net.event.remote_addr.ss_family,
			peer->ipv6 ? AF_INET6 : AF_INET);
	KUNIT_EXPECT_EQ(test, irdma_net.event.ird, 16);
	KUNIT_EXPECT_EQ(test, irdma_net.event.private_data_len, 2);
	KUNIT_EXPECT_MEMEQ(test, irdma_net.private, "hi", 2);

	KUNIT_ASSERT_EQ(test, irdma_net_accept(test, peer, irdma_net.event.provider_data), 0);
	irdma_net_expect_sent(test, peer, "");
	expect_wqe(test, peer, 0,
		   "00130000 00000000 ........ 1a000080 00000000 00000000 00000000 0300008c");
	hca_expect_hex(test, &irdma_iwarp_host(to_iwarp_qp(peer->end->ibqp))->reply, 26,
		       IRDMA_NET_REP "50020006 807f4010 7765");

	context = context_of(test, peer);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->flags, IRDMA_CTX_IPV4), !peer->ipv6);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->flags, IRDMA_CTX_TAGGED), !!peer->vlan);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->link, IRDMA_CTX_VLAN_TAG), peer->vlan);
	KUNIT_EXPECT_EQ(test, le64_get_bits(context->send, IRDMA_IW_LOW), peer->ack);
	irdma_net_expect_told(test, "");
	irdma_net_raise(peer, IRDMA_AE_ESTABLISHED, OPEN);
	irdma_net_expect_told(test, "E");
}

/* Such a peer need not send first, so the device's event may never come. */
static void accepting_without_ready_to_receive(struct kunit *test)
{
	static const struct {
		const char *request, *reply;
	} cases[] = {
		{ IRDMA_NET_REQ "00010000", IRDMA_NET_REP "40010002 7765" },
		{ IRDMA_NET_REQ "40020000", IRDMA_NET_REP "40020002 7765" },
		{ IRDMA_NET_REQ "10020004 00020003", IRDMA_NET_REP "50020006 007f0002 7765" },
	};

	listen_for(test, 1);
	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct irdma_net_peer *peer = peer_in(test, IRDMA_CONN_AWAITING);

		irdma_net_say(test, peer, IRDMA_ACK, cases[i].request);
		irdma_net_expect_sent(test, peer, "A");
		KUNIT_ASSERT_EQ(test, irdma_net_accept(test, peer, irdma_net.event.provider_data),
				0);
		irdma_net_expect_told(test, "QE");
		hca_expect_hex(test, &irdma_iwarp_host(to_iwarp_qp(peer->end->ibqp))->reply, 32,
			       cases[i].reply);
	}
}

static void falling_back_to_revision_1(struct kunit *test)
{
	struct irdma_net_peer *peer = peer_in(test, IRDMA_CONN_REQUEST_SENT);

	irdma_net_say(test, peer, IRDMA_RST, "");
	irdma_net_expect_sent(test, peer, "S");
	irdma_net_say(test, peer, SYN_ACK, "");
	irdma_net_expect_sent(test, peer, "A PA");
	irdma_net_expect_payload(test, IRDMA_NET_REQ "40010002 7765");
	irdma_net_expect_told(test, "");

	irdma_net_say(test, peer, IRDMA_RST, "");
	irdma_net_expect_sent(test, peer, "");
	irdma_net_expect_told(test, "c");
	KUNIT_EXPECT_EQ(test, irdma_net.event.status, -ECONNRESET);
}

static void replies_that_end_it(struct kunit *test)
{
	static const struct {
		const char *reply;
		int status;
		u8 private_length;
	} cases[] = {
		{ IRDMA_NET_REP "70020006 80034002 6e6f", -ECONNREFUSED, 2 },
		/* It would start more reads than the device can answer. */
		{ IRDMA_NET_REP "50020004 80034080", -EPROTO },
		/* It wants a read as the sign of being ready, and takes none. */
		{ IRDMA_NET_REP "50020004 80004002", -EPROTO },
		{ IRDMA_NET_REP "50020004 c0030002", -EPROTO },
		{ IRDMA_NET_REP "50020104", -EPROTO },
		{ IRDMA_NET_REQUEST, -EPROTO },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct irdma_net_peer *peer = peer_in(test, IRDMA_CONN_REQUEST_SENT);

		irdma_net_say(test, peer, IRDMA_ACK, cases[i].reply);
		irdma_net_hear(test, peer, IRDMA_LISTEN_QPN);
		KUNIT_EXPECT_EQ(test, irdma_net.tcp[13], IRDMA_RST | IRDMA_ACK);
		irdma_net_expect_told(test, "c");
		KUNIT_EXPECT_EQ_MSG(test, irdma_net.event.status, cases[i].status, "case %d", i);
		KUNIT_EXPECT_EQ(test, irdma_net.event.private_data_len, cases[i].private_length);
		KUNIT_EXPECT_EQ(test, irdma_fake_state(peer->end), IB_QPS_INIT);
	}
}

static void rejecting(struct kunit *test)
{
	struct irdma_net_peer *peer;

	listen_for(test, 1);
	peer = peer_in(test, IRDMA_CONN_REJECTING);
	irdma_net_expect_payload(test, IRDMA_NET_REP "70020006 807f4010 6e6f");

	irdma_net_say(test, peer, IRDMA_FIN | IRDMA_ACK, "");
	irdma_net_expect_sent(test, peer, "A");
	KUNIT_EXPECT_EQ(test, get_unaligned_be32(irdma_net.tcp + 8), peer->seq);
	KUNIT_EXPECT_NULL(test, irdma_net_conn(peer));
}

static void request_in_pieces(struct kunit *test)
{
	struct irdma_net_peer *peer;
	u8 request[32];
	u32 size = hca_unhex(test, request, sizeof(request), IRDMA_NET_REQUEST), start;

	listen_for(test, 1);
	peer = peer_in(test, IRDMA_CONN_SYN_RECEIVED);
	start = peer->seq;
	for (u32 at = 0; at < size; at += 2) {
		/* A later byte first, then all so far again with two more. */
		peer->seq = start + at + 1;
		irdma_net_send(test, peer, IRDMA_LISTEN_QPN, IRDMA_ACK, "?", 1);
		irdma_net_expect_sent(test, peer, "A");
		KUNIT_EXPECT_EQ(test, get_unaligned_be32(irdma_net.tcp + 8), start + at);
		irdma_net_expect_told(test, "");

		peer->seq = start;
		irdma_net_send(test, peer, IRDMA_LISTEN_QPN, IRDMA_ACK, request, at + 2);
		irdma_net_expect_sent(test, peer, "A");
		KUNIT_EXPECT_EQ(test, get_unaligned_be32(irdma_net.tcp + 8), start + at + 2);
	}
	irdma_net_expect_told(test, "Q");
	KUNIT_EXPECT_MEMEQ(test, irdma_net.private, "hi", 2);

	/* Nor is what follows it taken. */
	irdma_net_say(test, peer, IRDMA_ACK, "0000");
	irdma_net_expect_sent(test, peer, "A");
	KUNIT_EXPECT_EQ(test, get_unaligned_be32(irdma_net.tcp + 8), start + size);
	irdma_net_expect_told(test, "");
}

static void blind_segments_change_nothing(struct kunit *test)
{
	static const struct {
		u8 flags;
		int seq, ack;
		const char *sent;
	} cases[] = {
		{ IRDMA_RST, 1, 0, "A" },
		{ IRDMA_RST, -1, 0, "" },
		{ IRDMA_SYN, 5000, 0, "A" },
		{ IRDMA_FIN | IRDMA_ACK, 1, 0, "A" },
		{ IRDMA_FIN | IRDMA_ACK, 0, 1, "" },
		{ IRDMA_FIN | IRDMA_ACK, 0, -1, "" },
		{ IRDMA_FIN, 0, 0, "" },
		{ 0, 0, 0, "" },
	};
	struct irdma_net_peer *peer;

	listen_for(test, 1);
	peer = peer_in(test, IRDMA_CONN_OFFERED);
	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct irdma_net_peer forger = *peer;

		forger.seq += cases[i].seq;
		forger.ack += cases[i].ack;
		irdma_net_say(test, &forger, cases[i].flags, "");
		KUNIT_EXPECT_STREQ_MSG(test, irdma_net_hear(test, NULL, IRDMA_LISTEN_QPN),
				       cases[i].sent, "case %d", i);
		KUNIT_ASSERT_EQ_MSG(test, irdma_net_state(peer), IRDMA_CONN_OFFERED, "case %d", i);
	}

	irdma_net_say(test, peer, IRDMA_RST, "");
	KUNIT_EXPECT_EQ(test, irdma_net_accept(test, peer, irdma_net.event.provider_data),
			-ECONNRESET);
}

static void strangers_cost_no_command(struct kunit *test)
{
	u8 *frame = hca_test_alloc(test, IRDMA_NET_FRAME_BYTES);
	struct irdma_net_peer *peer = irdma_net_peer(test);
	unsigned int commands;
	u32 size;

	listen_for(test, 1);
	commands = irdma_fake.commands;
	size = irdma_net_frame(peer, IRDMA_SYN, NULL, 0, frame);
	for (u32 cut = ETH_HLEN; cut < size; cut++)
		irdma_net_inject(test, IRDMA_LISTEN_QPN, frame, cut);

	/* A segment size of 120. */
	frame[size - 6] = 0;
	irdma_net_inject(test, IRDMA_LISTEN_QPN, frame, size);
	irdma_net_say(test, peer, IRDMA_ACK, IRDMA_NET_REQUEST);
	irdma_net_say(test, peer, SYN_ACK, "");
	irdma_net_say(test, peer, IRDMA_SYN | IRDMA_RST, "");
	irdma_net_say(test, peer, IRDMA_SYN | IRDMA_FIN, "");
	peer->ipv6 = true;
	irdma_net_say(test, peer, IRDMA_SYN, "");
	peer->ipv6 = false;
	peer->host_port++;
	irdma_net_say(test, peer, IRDMA_SYN, "");

	irdma_net_expect_sent(test, NULL, "");
	KUNIT_EXPECT_EQ(test, irdma_fake.commands, commands);
}

/* It also takes both rings of the tap round. */
static void flood_of_syns(struct kunit *test)
{
	struct irdma_iwarp *iwarp = irdma_fake.dev->iwarp;
	struct irdma_net_peer *early, *late, *flood;

	listen_for(test, 2);
	early = peer_in(test, IRDMA_CONN_AWAITING);
	flood = irdma_net_peer(test);
	for (flood->port = 1; flood->port <= IRDMA_TAP_DEPTH + 8; flood->port++) {
		irdma_net_say(test, flood, IRDMA_SYN, "");
		irdma_net_expect_sent(test, NULL, "SA");
	}
	KUNIT_EXPECT_EQ(test, list_count_nodes(&iwarp->timed), iwarp->crowd_limit + 1);
	KUNIT_EXPECT_TRUE(test, list_empty(&iwarp->dead));

	irdma_net_say(test, early, IRDMA_ACK, IRDMA_NET_REQUEST);
	irdma_net_expect_told(test, "Q");
	late = peer_in(test, IRDMA_CONN_OFFERED);
	KUNIT_EXPECT_EQ(test, irdma_net_accept(test, late, irdma_net.event.provider_data), 0);
}

static void backlog(struct kunit *test)
{
	struct irdma_net_id *listener = listen_for(test, 1);
	struct irdma_net_peer *second, *third;
	void *ticket;

	peer_in(test, IRDMA_CONN_OFFERED);
	ticket = irdma_net.event.provider_data;
	second = peer_in(test, IRDMA_CONN_AWAITING);
	third = peer_in(test, IRDMA_CONN_AWAITING);
	irdma_net_say(test, second, IRDMA_ACK, IRDMA_NET_REQUEST);
	irdma_net_say(test, third, IRDMA_ACK, IRDMA_NET_REQUEST);
	irdma_net_expect_told(test, "");

	irdma_net_reject(test, ticket);
	irdma_net_expect_sent(test, NULL, "A A FPA");
	irdma_net_expect_told(test, "Q");
	KUNIT_EXPECT_EQ(test, irdma_net_state(second), IRDMA_CONN_OFFERED);
	KUNIT_EXPECT_EQ(test, irdma_net_state(third), IRDMA_CONN_QUEUED);

	irdma_net_unlisten(test, listener);
	irdma_net_expect_sent(test, third, "RA");
	KUNIT_EXPECT_NULL(test, irdma_net_conn(third));
	KUNIT_EXPECT_EQ(test, irdma_net_accept(test, second, irdma_net.event.provider_data), 0);
}

static void timers(struct kunit *test)
{
	struct irdma_net_peer *peer = peer_in(test, IRDMA_CONN_SYN_SENT);
	struct irdma_conn *conn = irdma_net_conn(peer);

	conn->deadline = jiffies + 600 * HZ;
	for (int try = 1; try <= 3; try++) {
		conn->retry = conn->deadline;
		irdma_net_tick();
		irdma_net_expect_sent(test, peer, "");

		conn->retry = jiffies;
		irdma_net_tick();
		irdma_net_expect_sent(test, peer, "S");
		KUNIT_EXPECT_EQ(test, conn->pause, HZ << try);
	}

	conn->deadline = jiffies;
	irdma_net_tick();
	irdma_net_expect_told(test, "c");
	KUNIT_EXPECT_EQ(test, irdma_net.event.status, -ETIMEDOUT);
}

static void handle_outlasts_its_sends(struct kunit *test)
{
	struct irdma_net_peer *peer = peer_in(test, IRDMA_CONN_REQUEST_SENT);

	irdma_net_say(test, peer, IRDMA_ACK, IRDMA_NET_REQUEST);
	irdma_net_expect_told(test, "c");
	KUNIT_EXPECT_FALSE(test, ida_is_empty(&irdma_fake.dev->ahs.used));
	irdma_net_expect_sent(test, peer, "RA");
	KUNIT_EXPECT_TRUE(test, ida_is_empty(&irdma_fake.dev->ahs.used));
}

static void unknown_neighbour(struct kunit *test)
{
	irdma_net.unreachable = -EHOSTUNREACH;
	KUNIT_EXPECT_EQ(test, irdma_net_connect(test, irdma_net_peer(test)), -EHOSTUNREACH);

	/* An answer goes to where the SYN came from. */
	listen_for(test, 1);
	peer_in(test, IRDMA_CONN_SYN_RECEIVED);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(irdma_fake.last[IRDMA_CMD_SET_ARP].arp.mac),
			0x020000000002);
}

static void addresses_come_and_go(struct kunit *test)
{
	struct irdma_net_peer *peer = irdma_net_peer(test);
	unsigned int commands;

	irdma_net.addresses = 2;
	listen_for(test, 1);
	KUNIT_EXPECT_EQ(test, PTR_ERR(irdma_net_listen(test, false, 1)), -EADDRINUSE);

	irdma_net.addresses = 3;
	commands = irdma_fake.commands;
	irdma_iwarp_refresh(irdma_fake.dev);
	irdma_net_settle();
	irdma_fake_expect_history(test, commands, "25");
	expect_command(test, IRDMA_CMD_SET_FLOW,
		       "01000000 00020000 2f1d0000 01000000 21000000 07000000 00000000 250800b8"
		       "00000000 00000000 00000000 00000000 016433c6");

	peer->vlan = IRDMA_NET_VLAN;
	irdma_net_reach(test, peer, IRDMA_CONN_ESTABLISHED);
	irdma_net.addresses = 2;
	irdma_iwarp_refresh(irdma_fake.dev);
	irdma_net_settle();
	irdma_net_expect_told(test, "DX");
	KUNIT_EXPECT_EQ(test, le64_get_bits(irdma_fake.last[IRDMA_CMD_SET_FLOW].qp.header,
					    IRDMA_FLOW_ACTION), IRDMA_FLOW_REMOVE);
}

static void refused_commands(struct kunit *test)
{
	static const u8 for_syn[] = {
		IRDMA_CMD_SET_ARP, IRDMA_CMD_CREATE_AH, IRDMA_CMD_SET_FLOW, IRDMA_CMD_SET_PORT,
	};
	static const u8 for_accept[] = { IRDMA_CMD_REGISTER_MR, IRDMA_CMD_MODIFY_QP };

	for (int i = 0; i < ARRAY_SIZE(for_syn); i++) {
		irdma_fake.refuse = for_syn[i];
		KUNIT_EXPECT_EQ(test, irdma_net_connect(test, irdma_net_peer(test)), -EREMOTEIO);
		irdma_net_expect_sent(test, NULL, "");
	}
	irdma_fake.refuse = IRDMA_FAKE_NO_COMMAND;
	KUNIT_EXPECT_TRUE(test, xa_empty(&irdma_fake.dev->iwarp->ports));
	KUNIT_EXPECT_TRUE(test, ida_is_empty(&irdma_fake.dev->ahs.used));

	listen_for(test, 1);
	for (int i = 0; i < ARRAY_SIZE(for_accept); i++) {
		struct irdma_net_peer *peer = peer_in(test, IRDMA_CONN_OFFERED);

		irdma_fake.refuse = for_accept[i];
		KUNIT_EXPECT_EQ(test, irdma_net_accept(test, peer, irdma_net.event.provider_data),
				-EREMOTEIO);
		irdma_fake.refuse = IRDMA_FAKE_NO_COMMAND;
		irdma_net_expect_sent(test, peer, "FPA");
		irdma_net_expect_told(test, "");
		KUNIT_EXPECT_EQ(test, irdma_fake_state(peer->end), IB_QPS_INIT);
	}
	KUNIT_EXPECT_FALSE(test, irdma_has_failed(irdma_fake.dev));
}

static struct kunit_case handshake_cases[] = {
	KUNIT_CASE(connecting),
	KUNIT_CASE_PARAM(accepting, network_gen_params),
	KUNIT_CASE(accepting_without_ready_to_receive),
	KUNIT_CASE(falling_back_to_revision_1),
	KUNIT_CASE(replies_that_end_it),
	KUNIT_CASE(rejecting),
	KUNIT_CASE(request_in_pieces),
	KUNIT_CASE(blind_segments_change_nothing),
	KUNIT_CASE(strangers_cost_no_command),
	KUNIT_CASE_SLOW(flood_of_syns),
	KUNIT_CASE(backlog),
	KUNIT_CASE(timers),
	KUNIT_CASE(handle_outlasts_its_sends),
	KUNIT_CASE(unknown_neighbour),
	KUNIT_CASE(addresses_come_and_go),
	KUNIT_CASE(refused_commands),
	{}
};

static struct kunit_suite handshake_suite = {
	.name = "irdma_open",
	.init = irdma_net_init,
	.test_cases = handshake_cases,
};

kunit_test_suite(handshake_suite);
