// SPDX-License-Identifier: GPL-2.0-only
/* Every input in every state of a connection. */

#include "network.h"

#define S(state)	BIT(IRDMA_CONN_##state)
#define I(input)	BIT(IRDMA_IN_##input)
#define TO(state)	IRDMA_CONN_##state
#define SAME		IRDMA_CONN_NEW

#define PASSIVE		(S(SYN_RECEIVED) | S(AWAITING) | S(QUEUED) | S(OFFERED) | S(REJECTING))
#define OPEN		(S(ESTABLISHED) | S(CLOSING))
#define GONE		(I(RESET) | I(CLOSED) | I(BROKEN))

/* The header of MODIFY_QP, without what names the QP. The device has called TCP open. */
#define MOVE_BITS	(IRDMA_QP_STATE | IRDMA_QP_RESET | IRDMA_QP_UNHASH | IRDMA_QP_NO_FIN | \
			 IRDMA_QP_NO_TERMINATE | IRDMA_QP_SET_TCP | IRDMA_QP_SET_ARP)
#define MOVE(state)	((u64)IRDMA_STATE_##state << 60)
#define START		(MOVE(RTS) | IRDMA_QP_SET_TCP | IRDMA_QP_SET_ARP)
#define CLOSE		MOVE(CLOSING)
#define CLOSE_TOO	(CLOSE | IRDMA_QP_SET_ARP)
#define TERMINATE	(MOVE(TERMINATE) | IRDMA_QP_SET_ARP | IRDMA_QP_NO_FIN)
#define FINISH		(MOVE(TERMINATE) | IRDMA_QP_SET_ARP | IRDMA_QP_NO_TERMINATE)
#define ABORT		(MOVE(ERROR) | IRDMA_QP_RESET)
#define DROP		(ABORT | IRDMA_QP_SET_ARP | IRDMA_QP_UNHASH)

/* The first row that has a pair says what comes of it. The last: nothing. */
static const struct rule {
	u32 states;
	u32 inputs;
	enum irdma_conn_state next;
	const char *sent;
	const char *told;
	u64 move;
	bool reported;
} rules[] = {
	{ S(SYN_SENT), I(SYN_ACK), TO(REQUEST_SENT), "A PA", "" },
	{ S(SYN_SENT), I(RETRY), SAME, "S", "" },
	{ S(SYN_SENT), I(RST) | I(EXPIRY) | I(ABORT), TO(DEAD), "", "c" },

	{ S(REQUEST_SENT), I(FRAME), TO(STARTING), "", "", START },
	{ S(REQUEST_SENT), I(RETRY), SAME, "PA", "" },
	{ S(REQUEST_SENT), I(RST), TO(SYN_SENT), "S", "" },
	{ S(REQUEST_SENT), I(FIN), TO(SYN_SENT), "RA S", "" },
	{ S(REQUEST_SENT), I(JUNK) | I(EXPIRY) | I(ABORT), TO(DEAD), "RA", "c" },

	{ S(SYN_RECEIVED), I(SYN) | I(RETRY), SAME, "SA", "" },
	{ S(SYN_RECEIVED), I(ACK), TO(AWAITING), "", "" },
	{ S(SYN_RECEIVED), I(EXPIRY), TO(DEAD), "", "" },
	{ S(AWAITING), I(FRAME), TO(OFFERED), "", "Q" },
	{ S(QUEUED), I(RETRY), TO(OFFERED), "", "Q" },
	{ S(REJECTING), I(RETRY), SAME, "FPA", "" },
	{ S(REJECTING), I(FIN), SAME, "", "" },
	{ PASSIVE | S(REQUEST_SENT), I(SYN) | I(SYN_ACK), SAME, "A", "" },
	{ PASSIVE, I(RST), TO(DEAD), "", "" },
	{ PASSIVE, I(JUNK) | I(FIN) | I(EXPIRY) | I(ABORT), TO(DEAD), "RA", "" },

	{ S(STARTING), I(READY), TO(ESTABLISHED), "", "C" },
	{ S(STARTING), I(FAULT), TO(TERMINATING), "", "C", TERMINATE },
	{ S(STARTING), I(TERMINATED), TO(DEAD), "", "CDX", DROP, true },
	{ S(STARTING), I(PEER_CLOSING), TO(CLOSING), "", "C", CLOSE_TOO },
	{ S(STARTING), I(DISCONNECT), TO(CLOSING), "", "C", CLOSE },
	{ S(STARTING), GONE | I(CUT_SHORT), TO(DEAD), "", "c", DROP },
	{ S(STARTING), I(EXPIRY) | I(ABORT), TO(DEAD), "", "c", ABORT },

	{ S(ESTABLISHED), I(PEER_CLOSING), TO(CLOSING), "", "", CLOSE_TOO },
	{ S(ESTABLISHED), I(DISCONNECT), TO(CLOSING), "", "", CLOSE },
	{ OPEN, I(FAULT), TO(TERMINATING), "", "", TERMINATE },
	{ OPEN, I(TERMINATED), TO(DEAD), "", "DX", DROP, true },
	{ OPEN, GONE | I(CUT_SHORT), TO(DEAD), "", "DX", DROP },
	{ OPEN, I(EXPIRY) | I(ABORT), TO(DEAD), "", "DX", ABORT },

	{ S(TERMINATING), I(TERMINATE_SENT), SAME, "", "", FINISH },
	{ S(TERMINATING), GONE | I(EXPIRY), TO(DEAD), "", "DX", DROP, true },
	{ S(TERMINATING), I(ABORT), TO(DEAD), "", "DX", ABORT },

	{ U32_MAX, U32_MAX, SAME, "", "" },
};

/* IRDMA_CONN_NEW lasts only while the mutex is held, so no input meets it. */
static const struct start {
	const char *name;
	enum irdma_conn_state state;
} starts[] = {
	{ "syn sent", TO(SYN_SENT) },
	{ "request sent", TO(REQUEST_SENT) },
	{ "syn received", TO(SYN_RECEIVED) },
	{ "awaiting", TO(AWAITING) },
	{ "queued", TO(QUEUED) },
	{ "offered", TO(OFFERED) },
	{ "rejecting", TO(REJECTING) },
	{ "starting", TO(STARTING) },
	{ "established", TO(ESTABLISHED) },
	{ "closing", TO(CLOSING) },
	{ "terminating", TO(TERMINATING) },
	{ "dead", TO(DEAD) },
};

static_assert(ARRAY_SIZE(starts) == IRDMA_CONN_STATES - 1);
KUNIT_ARRAY_PARAM_DESC(start, starts, name);

/* Leaves behind what the segment or the event of an input would have. */
static void prepare(struct irdma_conn *conn, enum irdma_input input)
{
	if (input == IRDMA_IN_FRAME) {
		conn->tcb.unacknowledged = conn->tcb.next;
		conn->peer = (struct hca_mpa_terms) {
			2, HCA_MPA_ENHANCED, 1, 1, true, HCA_MPA_READY_READ
		};
	}
	if (input == IRDMA_IN_FAULT && conn->qp)
		conn->qp->error = (struct irdma_event) {
			.code = IRDMA_AE_STAG_KEY, .state = IRDMA_STATE_TERMINATE
		};
}

/* Returns the state after it. */
static enum irdma_conn_state give(struct irdma_conn *conn, enum irdma_input input, bool dead)
{
	struct irdma_packet packet = { .flags = IRDMA_SYN | IRDMA_ACK, .seq = 1, .window = 1000 };

	guard(mutex)(&irdma_fake.dev->iwarp->lock);
	if (dead)
		irdma_conn_input(conn, IRDMA_IN_ABORT, NULL);
	irdma_net.told[0] = 0;
	irdma_fake.last[IRDMA_CMD_MODIFY_QP].qp.header = 0;

	prepare(conn, input);
	irdma_conn_input(conn, input, &packet);
	return conn->state;
}

static void try_pair(struct kunit *test, enum irdma_conn_state state, enum irdma_input input)
{
	struct irdma_net_peer *peer = irdma_net_peer(test);
	const struct rule *rule = rules;
	enum irdma_conn_state next;

	while (!(rule->states & BIT(state)) || !(rule->inputs & BIT(input)))
		rule++;

	irdma_net_reach(test, peer, state == TO(DEAD) ? TO(SYN_SENT) : state);
	next = give(irdma_net_conn(peer), input, state == TO(DEAD));
	KUNIT_EXPECT_EQ_MSG(test, next, rule->next ?: state, "input %d", input);
	KUNIT_EXPECT_STREQ_MSG(test, irdma_net_hear(test, peer, IRDMA_LISTEN_QPN), rule->sent,
			       "input %d", input);
	KUNIT_EXPECT_STREQ_MSG(test, &irdma_net.told[0], rule->told, "input %d", input);
	KUNIT_EXPECT_EQ_MSG(test,
			    le64_to_cpu(irdma_fake.last[IRDMA_CMD_MODIFY_QP].qp.header) & MOVE_BITS,
			    rule->move, "input %d", input);
	KUNIT_EXPECT_EQ_MSG(test, peer->end ? peer->end->events : 0, rule->reported, "input %d",
			    input);

	if (next != TO(DEAD))
		KUNIT_EXPECT_EQ(test, give(irdma_net_conn(peer), IRDMA_IN_ABORT, false), TO(DEAD));
	irdma_net_hear(test, NULL, IRDMA_LISTEN_QPN);
}

static void every_input(struct kunit *test)
{
	const struct start *start = test->param_value;
	struct irdma_iwarp *iwarp = irdma_fake.dev->iwarp;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, irdma_net_listen(test, false, 1));
	for (int input = 0; input < IRDMA_INPUTS; input++)
		try_pair(test, start->state, input);

	/* However they ended, nothing is left of them. */
	KUNIT_EXPECT_TRUE(test, hash_empty(iwarp->conns));
	KUNIT_EXPECT_TRUE(test, list_empty(&iwarp->dead) && list_empty(&iwarp->timed));
	KUNIT_EXPECT_TRUE(test, xa_empty(&iwarp->tickets));
	KUNIT_EXPECT_TRUE(test, ida_is_empty(&irdma_fake.dev->ahs.used));
	KUNIT_EXPECT_EQ(test, xa_to_value(xa_load(&iwarp->ports, IRDMA_NET_PORT)), 1);
	KUNIT_EXPECT_EQ(test, iwarp->crowds[IRDMA_HALF_OPEN].count, 0);
	KUNIT_EXPECT_EQ(test, iwarp->crowds[IRDMA_UNCLAIMED].count, 0);
}

static struct kunit_case conn_cases[] = {
	KUNIT_CASE_PARAM(every_input, start_gen_params),
	{}
};

static struct kunit_suite conn_suite = {
	.name = "irdma_conn",
	.init = irdma_net_init,
	.test_cases = conn_cases,
};

kunit_test_suite(conn_suite);
