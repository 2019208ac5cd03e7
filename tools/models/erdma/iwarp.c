// SPDX-License-Identifier: GPL-2.0-only
/*
 * MODIFY_QP in iWARP mode. A real device takes the TCP connection over, in a format
 * of its own. The model sends RoCEv2 between the same addresses instead: the
 * cookie is the QP number, and the TCP sequence numbers are the first PSNs.
 */
#include "erdma.h"

#define STATE_IDLE	0
#define MAX_CONGESTION	4

static void decode_connection(struct command *cmd, struct connection *out)
{
	const struct erdma_cmd_modify_iwarp *in = &cmd->iwarp;
	struct tuple *tuple = &out->tuple;

	tuple->local_addr = trace_address(cmd->record, "local_addr", be32toh(in->local_addr));
	tuple->peer_addr = trace_address(cmd->record, "peer_addr", be32toh(in->peer_addr));
	tuple->local_port = trace_address(cmd->record, "local_port", be16toh(in->local_port));
	tuple->peer_port = trace_address(cmd->record, "peer_port", be16toh(in->peer_port));
	out->peer_cookie = cmd_id(cmd, "peer_cookie", WHOLE, in->peer_cookie);
	out->send_seq = cmd_id(cmd, "send_seq", WHOLE, in->send_seq);
	out->recv_seq = cmd_id(cmd, "recv_seq", WHOLE, in->recv_seq);
	out->congestion = cmd_field(cmd, "congestion", ERDMA_MODIFY_CONGESTION, in->id);
}

static bool mirrors(const struct tuple *a, const struct tuple *b)
{
	return a->local_addr == b->peer_addr && a->peer_addr == b->local_addr &&
	       a->local_port == b->peer_port && a->peer_port == b->local_port;
}

/* Both ends are on this device, so the wire saw nothing. The second to connect checks both. */
static bool local_ends_agree(const struct connection *own)
{
	for (u32 qpn = 0; qpn < MAX_QPS; qpn++) {
		const struct qp *peer = device.qps[qpn];
		const struct connection *other = peer ? &peer->connection : NULL;

		if (!peer || peer->state != ERDMA_IWARP_RTS || !mirrors(&own->tuple, &other->tuple))
			continue;
		/* A FIN that has arrived counts as one byte. */
		if (own->peer_cookie != qpn || other->peer_cookie != own->qpn ||
		    own->recv_seq - other->send_seq > 1 || other->recv_seq - own->send_seq > 1)
			return refuse("iwarp-handshake",
				      "QPs %u and %u disagree on cookies or sequence numbers",
				      own->qpn, qpn);
		return true;
	}
	if (own->tuple.local_addr != own->tuple.peer_addr && !qp_find(own->peer_cookie))
		return refuse("iwarp-handshake", "QP %u names a peer that was never seen",
			      own->qpn);
	return true;
}

static bool find_path(const struct connection *connection, struct roce_av *av)
{
	u8 addr[sizeof(u32)];

	store_be(addr, sizeof(addr), connection->tuple.local_addr);
	roce_gid_from_ipv4(av->sgid, addr);
	store_be(addr, sizeof(addr), connection->tuple.peer_addr);
	roce_gid_from_ipv4(av->dgid, addr);
	memcpy(av->smac, port_mac, MAC_LEN);
	memcpy(av->dmac, port_mac, MAC_LEN);

	switch (handshake_check(connection, av->dmac)) {
	case HANDSHAKE_AGREES:
		return true;
	case HANDSHAKE_UNSEEN:
		return local_ends_agree(connection);
	default:
		return false;
	}
}

static bool connect_qp(struct command *cmd, struct qp *qp)
{
	struct connection connection = { .qpn = qp->qpn };
	struct roce_qp_attr attr = qp_default_attr(qp);

	decode_connection(cmd, &connection);
	if (connection.congestion > MAX_CONGESTION)
		return refuse("command-field", "congestion control %u", connection.congestion);
	if (!find_path(&connection, &attr.av))
		return false;
	attr.dest_qpn = field_get(ERDMA_MODIFY_QPN, connection.peer_cookie);
	attr.sq_psn = connection.send_seq;
	attr.rq_psn = connection.recv_seq;
	if (roce_qp_modify(qp->transport, ROCE_QP_RTS, &attr))
		return false;
	qp->connection = connection;
	roce_qp_kick(qp->transport);
	return true;
}

static bool may_move(unsigned int from, unsigned int to)
{
	switch (to) {
	case ERDMA_IWARP_RTS:
		return from == STATE_IDLE;
	case ERDMA_IWARP_CLOSING:
	case ERDMA_IWARP_TERMINATE:
		return from == ERDMA_IWARP_RTS;
	default:
		return to == ERDMA_IWARP_ERROR;
	}
}

bool cmd_modify_iwarp(struct command *cmd)
{
	struct qp *qp = qp_named(cmd_id(cmd, "qpn", ERDMA_MODIFY_QPN, cmd->iwarp.id));
	u32 state = cmd_field(cmd, "state", ERDMA_MODIFY_STATE, cmd->iwarp.id);

	if (!qp)
		return false;
	if (!may_move(qp->state, state))
		return refuse("qp-state", "QP %u cannot go from state %u to %u", qp->qpn, qp->state,
			      state);
	if (state != ERDMA_IWARP_RTS)
		qp_stop(qp, qp->state <= ERDMA_IWARP_RTS);
	else if (!connect_qp(cmd, qp))
		return false;
	qp->state = state;
	return true;
}
