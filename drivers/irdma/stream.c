// SPDX-License-Identifier: GPL-2.0-only
/*
 * A connection that a QP has taken over. The device speaks TCP, but waits for the host
 * at each step of closing. However a connection ends, its QP ends in the error state,
 * and is flushed before the consumer hears of it.
 */

#include "iwarp.h"

/* @answer: an event of the device's has led here, and not the consumer's or a timer's wish. */
static void irdma_stream_end(struct irdma_conn *conn, bool answer, int status)
{
	irdma_iwarp_stop(conn->qp, answer, &conn->fault);
	irdma_conn_end(conn, status);
}

/* Ends the connection, and tells the QP's owner why. Never called within a verb. */
static void irdma_stream_fail(struct irdma_conn *conn)
{
	irdma_iwarp_stop(conn->qp, true, &conn->fault);
	irdma_qp_report(&conn->qp->qp, conn->fault.event);
	irdma_conn_end(conn, -ECONNRESET);
}

static void irdma_stream_close(struct irdma_conn *conn, u64 flags)
{
	if (irdma_iwarp_move(conn->qp, IRDMA_STATE_CLOSING, flags, IB_QPS_SQD))
		irdma_stream_end(conn, false, -ECONNRESET);
	else
		irdma_conn_enter(conn, IRDMA_CONN_CLOSING);
}

static void irdma_stream_terminate(struct irdma_conn *conn, u32 bytes)
{
	if (irdma_iwarp_terminate(conn->qp, bytes))
		irdma_stream_fail(conn);
	else if (conn->state != IRDMA_CONN_TERMINATING)
		irdma_conn_enter(conn, IRDMA_CONN_TERMINATING);
}

static void irdma_stream_fault(struct irdma_conn *conn)
{
	const struct irdma_event *event = &conn->qp->error;
	u32 bytes = irdma_terminate_compose(&irdma_iwarp_host(conn->qp)->q2, event, &conn->fault);

	if (event->state == IRDMA_STATE_RTS || event->state == IRDMA_STATE_TERMINATE)
		irdma_stream_terminate(conn, bytes);
	else
		irdma_stream_fail(conn);
}

/* What holds for as long as neither end has found an error. */
static void irdma_sound(struct irdma_conn *conn, enum irdma_input input)
{
	switch (input) {
	case IRDMA_IN_FAULT:
		irdma_stream_fault(conn);
		break;
	case IRDMA_IN_TERMINATED:
		if (irdma_terminate_is_final(&irdma_iwarp_host(conn->qp)->q2, &conn->qp->error))
			irdma_stream_fail(conn);
		else
			irdma_stream_terminate(conn, 0);
		break;
	case IRDMA_IN_CLOSED:
		irdma_stream_end(conn, true, 0);
		break;
	case IRDMA_IN_RESET:
	case IRDMA_IN_BROKEN:
	case IRDMA_IN_CUT_SHORT:
		irdma_stream_end(conn, true, -ECONNRESET);
		break;
	case IRDMA_IN_EXPIRY:
		irdma_stream_end(conn, false, -ETIMEDOUT);
		break;
	case IRDMA_IN_ABORT:
		irdma_stream_end(conn, false, -ECONNABORTED);
		break;
	default:
		break;
	}
}

static void irdma_established(struct irdma_conn *conn, enum irdma_input input)
{
	if (input == IRDMA_IN_PEER_CLOSING)
		irdma_stream_close(conn, IRDMA_QP_SET_ARP | IRDMA_QP_SET_CQS);
	else if (input == IRDMA_IN_DISCONNECT)
		irdma_stream_close(conn, 0);
	else
		irdma_sound(conn, input);
}

static void irdma_starting(struct irdma_conn *conn, enum irdma_input input)
{
	switch (input) {
	case IRDMA_IN_READY:
	case IRDMA_IN_FAULT:
	case IRDMA_IN_TERMINATED:
	case IRDMA_IN_PEER_CLOSING:
	case IRDMA_IN_DISCONNECT:
		/* Each of these belongs to a connection that has come about. */
		if (irdma_conn_announce(conn)) {
			irdma_stream_end(conn, false, -ENOMEM);
			break;
		}
		irdma_conn_enter(conn, IRDMA_CONN_ESTABLISHED);
		irdma_established(conn, input);
		break;
	default:
		irdma_sound(conn, input);
	}
}

static void irdma_terminating(struct irdma_conn *conn, enum irdma_input input)
{
	switch (input) {
	case IRDMA_IN_TERMINATE_SENT:
		irdma_stream_terminate(conn, 0);
		break;
	case IRDMA_IN_RESET:
	case IRDMA_IN_CLOSED:
	case IRDMA_IN_BROKEN:
	case IRDMA_IN_EXPIRY:
		irdma_stream_fail(conn);
		break;
	case IRDMA_IN_ABORT:
		irdma_stream_end(conn, false, -ECONNABORTED);
		break;
	default:
		break;
	}
}

void irdma_stream_input(struct irdma_conn *conn, enum irdma_input input)
{
	switch (conn->state) {
	case IRDMA_CONN_STARTING:
		irdma_starting(conn, input);
		break;
	case IRDMA_CONN_ESTABLISHED:
		irdma_established(conn, input);
		break;
	case IRDMA_CONN_CLOSING:
		irdma_sound(conn, input);
		break;
	case IRDMA_CONN_TERMINATING:
		irdma_terminating(conn, input);
		break;
	default:
		break;
	}
}

/* Follows irdma_offload(). */
void irdma_stream_begin(struct irdma_conn *conn)
{
	bool event_is_due = false;

	switch (conn->iwarp->dev->gen) {
	case IRDMA_GEN1:
		break;
	case IRDMA_GEN2:
		/* Without this agreement, the FPDU that the event waits for may never come. */
		event_is_due = conn->peer.peer_to_peer;
		break;
	}
	irdma_conn_enter(conn, IRDMA_CONN_STARTING);
	if (!event_is_due)
		irdma_starting(conn, IRDMA_IN_READY);
}
