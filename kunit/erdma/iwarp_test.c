// SPDX-License-Identifier: GPL-2.0-only
/*
 * iWARP's QP states, and the active side of the connections that move them. The
 * frames without flags or data are traced: the erdma driver of Linux 7.3 sent them.
 */

#include <linux/tcp.h>

#include "fake.h"

#define REQUEST_KEY	"4d504120 49442052 65712046 72616d65"
#define REPLY_KEY	"4d504120 49442052 65702046 72616d65"
#define REQUEST		REQUEST_KEY "00 81 0000 00000003 00000001"
#define REPLY		REPLY_KEY "00 81 0000 00000004 00000001"

#define NOTHING		0

static struct ib_qp *new_qp(struct kunit *test)
{
	fake_result(ERDMA_CMD_CREATE_QP)[0] = 3;
	return fake_qp(test, IB_QPT_RC, fake_cq(test, 8), 4);
}

static void await_event(struct kunit *test, struct fake_peer *peer, unsigned int number,
			enum iw_cm_event_type type, int status)
{
	FAKE_AWAIT(test, READ_ONCE(peer->events) >= number);
	KUNIT_EXPECT_EQ(test, peer->events, number);
	KUNIT_EXPECT_EQ(test, peer->event.event, type);
	KUNIT_EXPECT_EQ(test, peer->event.status, status);
}

static struct fake_peer *dial(struct kunit *test, struct ib_qp *qp)
{
	struct fake_peer *peer = fake_peer(test);

	KUNIT_ASSERT_EQ(test, fake_peer_dial(peer, qp, ""), 0);
	fake_peer_expect(test, peer, REQUEST);
	return peer;
}

static struct fake_peer *establish(struct kunit *test, struct ib_qp *qp)
{
	struct fake_peer *peer = dial(test, qp);

	fake_peer_send(test, peer, REPLY);
	await_event(test, peer, 1, IW_CM_EVENT_CONNECT_REPLY, 0);
	return peer;
}

/* The states that the device was sent from command @first on, as hex digits. */
static u32 states_since(unsigned int first)
{
	u32 states = NOTHING;

	for (; first < READ_ONCE(fake.commands); first++) {
		const struct erdma_cmd_modify_iwarp *cmd = fake_command(first);

		if (fake_opcode(first) == ERDMA_CMD_MODIFY_QP)
			states = states << 4 | le32_get_bits(cmd->id, ERDMA_MODIFY_STATE);
	}
	return states;
}

static void the_device_takes_over_where_the_frames_end(struct kunit *test)
{
	struct fake_peer *peer = establish(test, new_qp(test));
	const struct erdma_cmd_modify_iwarp *cmd = fake_last(ERDMA_CMD_MODIFY_QP);
	const struct sock *sk = peer->sock->sk;

	fake_expect_command(test, "....0300....3000 0100100204000000 7f0000017f000001"
				  "................ ........");
	KUNIT_EXPECT_EQ(test, ntohs(cmd->local_port), ntohs(sk->sk_dport));
	KUNIT_EXPECT_EQ(test, ntohs(cmd->peer_port), sk->sk_num);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(cmd->send_seq), tcp_sk(sk)->rcv_nxt);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(cmd->recv_seq), tcp_sk(sk)->write_seq);
}

static void private_data_goes_both_ways(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test);
	struct fake_peer *peer = fake_peer(test);
	const struct erdma_cmd_modify_iwarp *cmd;

	KUNIT_ASSERT_EQ(test, fake_peer_dial(peer, qp, "abc"), 0);
	fake_peer_expect(test, peer, REQUEST_KEY "00 81 0003 00000003 00000001 616263");

	/* In pieces, and from a peer that prefers another congestion control. */
	fake_peer_send(test, peer, REPLY_KEY "00 81 00");
	fake_peer_send(test, peer, "02 00000004 00000003 78");
	KUNIT_EXPECT_EQ(test, fake_state(test, qp), IB_QPS_INIT);
	fake_peer_send(test, peer, "79");

	await_event(test, peer, 1, IW_CM_EVENT_CONNECT_REPLY, 0);
	KUNIT_EXPECT_EQ(test, peer->event.private_data_len, 2);
	KUNIT_EXPECT_MEMEQ(test, peer->private, "xy", 2);
	cmd = fake_last(ERDMA_CMD_MODIFY_QP);
	KUNIT_EXPECT_EQ(test, le32_get_bits(cmd->id, ERDMA_MODIFY_CONGESTION),
			ERDMA_CONGESTION_CUBIC);
}

static const struct reply_case {
	const char *name;
	const char *frame;
	int status;
} reply_cases[] = {
	{ "reject", REPLY_KEY "20 81 0000 00000000 00000001", -ECONNREFUSED },
	{ "markers", REPLY_KEY "80 81 0000 00000004 00000001", -EPROTONOSUPPORT },
	{ "crc", REPLY_KEY "40 81 0000 00000004 00000001", -EPROTONOSUPPORT },
	{ "a request", REQUEST, -EPROTO },
	{ "standard revision", REPLY_KEY "00 01 0000", -EPROTO },
	{ "too much data", REPLY_KEY "00 81 0100", -EMSGSIZE },
	{ "cut short", REPLY_KEY "00 81 0000 000000", -ECONNRESET },
};

KUNIT_ARRAY_PARAM_DESC(reply, reply_cases, name);

static void a_failed_connection_leaves_the_qp_unused(struct kunit *test)
{
	const struct reply_case *c = test->param_value;
	struct ib_qp *qp = new_qp(test);
	struct fake_peer *peer = dial(test, qp);

	fake_peer_send(test, peer, c->frame);
	fake_peer_hang_up(peer);
	await_event(test, peer, 1, IW_CM_EVENT_CONNECT_REPLY, c->status);
	KUNIT_EXPECT_EQ(test, states_since(0), NOTHING);

	establish(test, qp);
	KUNIT_EXPECT_EQ(test, fake_state(test, qp), IB_QPS_RTS);
}

static void a_refused_start_fails_the_connection(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test);
	struct fake_peer *peer = dial(test, qp);

	fake.refuse_in = 1;
	fake_peer_send(test, peer, REPLY);
	await_event(test, peer, 1, IW_CM_EVENT_CONNECT_REPLY, -EREMOTEIO);
	KUNIT_EXPECT_EQ(test, fake_state(test, qp), IB_QPS_INIT);
}

static void a_qp_serves_one_connection(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test);
	struct fake_peer *peer = dial(test, qp), *second = fake_peer(test);

	KUNIT_EXPECT_EQ(test, fake_peer_dial(second, qp, ""), -EBUSY);
	fake_peer_send(test, peer, REPLY);
	await_event(test, peer, 1, IW_CM_EVENT_CONNECT_REPLY, 0);
	KUNIT_EXPECT_EQ(test, fake_peer_dial(second, qp, ""), -EBUSY);

	fake_peer_hang_up(peer);
	await_event(test, peer, 2, IW_CM_EVENT_CLOSE, 0);
	KUNIT_EXPECT_EQ(test, fake_peer_dial(second, qp, ""), -EBUSY);
	KUNIT_EXPECT_EQ(test, second->events, 0);
}

/* The order is the traced one: RTS, closing, error, and then DESTROY_QP. */
static void the_peers_close_stops_and_flushes_the_qp(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test);
	struct fake_peer *peer = establish(test, qp);

	KUNIT_ASSERT_EQ(test, fake_recv(qp, 1), 0);
	fake_peer_hang_up(peer);
	await_event(test, peer, 2, IW_CM_EVENT_CLOSE, 0);
	KUNIT_EXPECT_EQ(test, fake_state(test, qp), IB_QPS_ERR);

	FAKE_AWAIT(test, fake_opcode(READ_ONCE(fake.commands) - 1) == ERDMA_CMD_REFLUSH);
	fake_expect_command(test, "....0600....3000 0100000000000000 01000000");

	fake_destroy(test, qp);
	KUNIT_EXPECT_EQ(test, states_since(0), 0x235);
	fake_expect_command(test, "....0200....3000 01000000");
}

static void destroying_a_qp_ends_its_handshake(struct kunit *test)
{
	struct ib_qp *qp = new_qp(test);
	struct fake_peer *peer = dial(test, qp);

	fake_destroy(test, qp);
	await_event(test, peer, 1, IW_CM_EVENT_CONNECT_REPLY, -ECONNABORTED);
	KUNIT_EXPECT_EQ(test, states_since(0), ERDMA_IWARP_ERROR);
}

#define NO (-EINVAL)

/* For each state asked for, RESET to ERR: NO, or what the device is sent. */
static const struct move_case {
	const char *name;
	enum ib_qp_state from;
	int to[IB_QPS_ERR + 1];
} move_cases[] = {
	{ "unused", IB_QPS_INIT,
	  { NOTHING, NOTHING, NOTHING, NO, NOTHING, NOTHING, ERDMA_IWARP_ERROR } },
	{ "connected", IB_QPS_RTS,
	  { NO, NO, NO, NOTHING, ERDMA_IWARP_CLOSING, ERDMA_IWARP_TERMINATE, ERDMA_IWARP_ERROR } },
	{ "closing", IB_QPS_SQD, { NO, NO, NO, NO, NOTHING, NOTHING, ERDMA_IWARP_ERROR } },
	{ "terminated", IB_QPS_SQE, { NO, NO, NO, NO, NOTHING, NOTHING, NOTHING } },
	{ "failed", IB_QPS_ERR, { NO, NO, NO, NO, NOTHING, NOTHING, NOTHING } },
};

KUNIT_ARRAY_PARAM_DESC(move, move_cases, name);

static struct ib_qp *qp_in_state(struct kunit *test, enum ib_qp_state state,
				 struct fake_peer **peer)
{
	struct ib_qp *qp = new_qp(test);

	*peer = state == IB_QPS_INIT ? NULL : establish(test, qp);
	if (state > IB_QPS_RTS) {
		KUNIT_ASSERT_EQ(test, fake_move(qp, state), 0);
		await_event(test, *peer, 2, IW_CM_EVENT_CLOSE, 0);
	}
	return qp;
}

static void moves(struct kunit *test)
{
	const struct move_case *c = test->param_value;
	struct fake_peer *peer;
	struct ib_qp *qp = NULL;

	for (enum ib_qp_state to = IB_QPS_RESET; to <= IB_QPS_ERR; to++) {
		bool stops = c->to[to] > NOTHING;
		unsigned int before;

		qp = qp ?: qp_in_state(test, c->from, &peer);
		before = fake.commands;
		KUNIT_EXPECT_EQ_MSG(test, fake_move(qp, to), min(c->to[to], 0), "to %d", to);
		if (stops && peer)
			await_event(test, peer, 2, IW_CM_EVENT_CLOSE, 0);
		KUNIT_EXPECT_EQ_MSG(test, states_since(before), max(c->to[to], 0), "to %d", to);
		KUNIT_EXPECT_EQ_MSG(test, fake_state(test, qp),
				    stops || c->from > IB_QPS_RTS ? IB_QPS_ERR : c->from,
				    "to %d", to);
		if (stops)
			qp = NULL;
	}
}

static void only_rc_qps_exist(struct kunit *test)
{
	struct ib_qp_init_attr attr = fake_qp_attr(IB_QPT_UD, fake_cq(test, 4), 4);

	KUNIT_EXPECT_EQ(test, PTR_ERR(fake_try_qp(test, &attr, NULL)), -EOPNOTSUPP);
	attr.qp_type = IB_QPT_GSI;
	KUNIT_EXPECT_EQ(test, PTR_ERR(fake_try_qp(test, &attr, NULL)), -EOPNOTSUPP);
}

static struct kunit_case iwarp_cases[] = {
	KUNIT_CASE(the_device_takes_over_where_the_frames_end),
	KUNIT_CASE(private_data_goes_both_ways),
	KUNIT_CASE_PARAM(a_failed_connection_leaves_the_qp_unused, reply_gen_params),
	KUNIT_CASE(a_refused_start_fails_the_connection),
	KUNIT_CASE(a_qp_serves_one_connection),
	KUNIT_CASE(the_peers_close_stops_and_flushes_the_qp),
	KUNIT_CASE(destroying_a_qp_ends_its_handshake),
	KUNIT_CASE_PARAM(moves, move_gen_params),
	KUNIT_CASE(only_rc_qps_exist),
	{}
};

FAKE_SUITE(erdma_iwarp, fake_init_iwarp, iwarp_cases);
