// SPDX-License-Identifier: GPL-2.0-only
/* The engine's entry points: the life of a QP, its close, and the timer. */
#include "internal.h"

/* Steps of one QP in one call; then the model's event loop gets a turn. */
#define STEP_BUDGET	256

struct iwarp_engine *iwarp_engine_create(const struct iwarp_ops *ops, void *dev)
{
	struct iwarp_engine *iwarp = zalloc(sizeof(*iwarp));

	iwarp->ops = ops;
	iwarp->dev = dev;
	iwarp->timer = ROCE_NEVER;
	TAILQ_INIT(&iwarp->qps);
	return iwarp;
}

void iwarp_engine_destroy(struct iwarp_engine *iwarp)
{
	while (!TAILQ_EMPTY(&iwarp->qps))
		iwarp_qp_destroy(TAILQ_FIRST(&iwarp->qps));
	free(iwarp);
}

const struct iwarp_counters *iwarp_counters(const struct iwarp_engine *iwarp)
{
	return &iwarp->count;
}

struct iwarp_qp *iwarp_qp_create(struct iwarp_engine *iwarp, const struct iwarp_attr *attr,
				 void *priv)
{
	struct iwarp_qp *qp;

	if (attr->send_scale > IWARP_MAX_SCALE || attr->recv_scale > IWARP_MAX_SCALE ||
	    attr->max_reads_in > IWARP_MAX_READS_IN || !attr->timeout_ns ||
	    attr->max_timeout_ns < attr->timeout_ns || !(attr->recv_window >> attr->recv_scale) ||
	    roce_gid_is_ipv4(attr->path.sgid) != roce_gid_is_ipv4(attr->path.dgid))
		return NULL;
	qp = zalloc(sizeof(*qp));
	qp->engine = iwarp;
	qp->priv = priv;
	qp->attr = *attr;
	qp->attr.mss = MIN(MAX(attr->mss, IWARP_MIN_MSS), IWARP_MAX_MSS);
	qp->attr.recv_window = MIN(attr->recv_window, (u32)UINT16_MAX << attr->recv_scale);
	qp->mpa.next = attr->recv_next;
	STAILQ_INIT(&qp->out.wqes);
	iwarp_tcp_start(qp);
	TAILQ_INSERT_TAIL(&iwarp->qps, qp, link);
	return qp;
}

static void halt(struct iwarp_qp *qp)
{
	qp->halted = true;
	qp->mpa.held = 0;
	iwarp_outbound_discard(qp);
}

bool iwarp_qp_abort(struct iwarp_qp *qp, bool reset)
{
	reset = reset && !iwarp_tcp_is_over(qp);
	halt(qp);
	if (reset)
		iwarp_tcp_send_reset(qp, qp->tcp.sent);
	/* In TIME_WAIT it still owes an answer if the peer repeats its FIN. */
	if (qp->tcp.state != IWARP_TCP_TIME_WAIT)
		iwarp_tcp_forget(qp);
	qp->end_reported = true;
	return reset;
}

void iwarp_qp_destroy(struct iwarp_qp *qp)
{
	if (!qp)
		return;
	iwarp_qp_abort(qp, false);
	TAILQ_REMOVE(&qp->engine->qps, qp, link);
	free(qp);
}

void iwarp_fail(struct iwarp_qp *qp, const struct iwarp_event *event)
{
	halt(qp);
	qp->engine->count.qp_errors++;
	qp->engine->ops->event(qp->priv, event);
}

static void report(struct iwarp_qp *qp, enum iwarp_event_type type, const char *why)
{
	qp->engine->ops->event(qp->priv, &(struct iwarp_event){ .type = type, .why = why });
}

void iwarp_end(struct iwarp_qp *qp, enum iwarp_event_type type, const char *why)
{
	iwarp_qp_abort(qp, type != IWARP_EVENT_RESET);
	report(qp, type, why);
}

/* The peer's FIN counts once all that came before it has been placed. */
static void report_close(struct iwarp_qp *qp)
{
	bool cut_short = iwarp_mpa_is_cut_short(qp);

	if (qp->end_reported || !qp->tcp.fin_received || (qp->mpa.held && !cut_short))
		return;
	if (!qp->halted && (cut_short || qp->in.has_recv || qp->in.in_write || qp->out.reads))
		iwarp_end(qp, IWARP_EVENT_BAD_PEER_CLOSE, "FIN has come before a message's end");
	else if (iwarp_tcp_is_over(qp))
		iwarp_end(qp, IWARP_EVENT_CLOSED, "both sides have closed");
	else if (!qp->fin_reported && !qp->tcp.fin_queued)
		report(qp, IWARP_EVENT_FIN, "the peer has closed");
	qp->fin_reported = true;
}

/* The timer only ever moves earlier here. Most deadlines are put off long before they pass. */
static void wake_by(struct iwarp_engine *iwarp, u64 deadline)
{
	if (deadline >= iwarp->timer)
		return;
	iwarp->timer = deadline;
	iwarp->ops->common.set_timer(iwarp->dev, deadline);
}

static void settle(struct iwarp_qp *qp)
{
	const struct roce_ops *ops = iwarp_common(qp);
	void *dev = qp->engine->dev;
	int steps;

	for (steps = 0; steps < STEP_BUDGET; steps++) {
		bool worked = iwarp_outbound_step(qp);

		iwarp_outbound_retire(qp);
		qp->due = ops->wire_ready && !ops->wire_ready(dev);
		if (!worked && (qp->due || !iwarp_tcp_send(qp)))
			break;
	}
	if (qp->tcp.ack_due && qp->tcp.state != IWARP_TCP_CLOSED)
		iwarp_tcp_send_ack(qp);
	report_close(qp);
	qp->due |= steps == STEP_BUDGET;
	wake_by(qp->engine, steps == STEP_BUDGET ? ops->now(dev) : qp->tcp.deadline);
}

void iwarp_run(struct iwarp_engine *iwarp)
{
	u64 now = iwarp->ops->common.now(iwarp->dev);
	struct iwarp_qp *qp = TAILQ_FIRST(&iwarp->qps);

	iwarp->timer = ROCE_NEVER;
	iwarp->ops->common.set_timer(iwarp->dev, ROCE_NEVER);
	/* The first may fill the wire, so that place goes round. */
	if (qp) {
		TAILQ_REMOVE(&iwarp->qps, qp, link);
		TAILQ_INSERT_TAIL(&iwarp->qps, qp, link);
	}
	TAILQ_FOREACH(qp, &iwarp->qps, link) {
		bool expired = qp->tcp.deadline <= now;

		if (expired)
			iwarp_tcp_timed_out(qp);
		if (expired || qp->due)
			settle(qp);
		else
			wake_by(iwarp, qp->tcp.deadline);
	}
}

void iwarp_qp_kick(struct iwarp_qp *qp)
{
	settle(qp);
}

void iwarp_qp_receive(struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	iwarp_tcp_arrived(qp, segment);
	settle(qp);
}

bool iwarp_qp_return(struct iwarp_qp *qp, const struct iwarp_segment *segment)
{
	bool taken = iwarp_mpa_returned(qp, segment);

	settle(qp);
	return taken;
}

void iwarp_qp_halt(struct iwarp_qp *qp)
{
	halt(qp);
	settle(qp);
}

static bool may_send(const struct iwarp_qp *qp)
{
	return !qp->tcp.fin_queued && !iwarp_tcp_is_over(qp);
}

bool iwarp_qp_terminate(struct iwarp_qp *qp, const u8 *body, size_t len)
{
	bool sent = may_send(qp);

	halt(qp);
	if (sent)
		iwarp_mpa_send(qp, &(struct iwarp_fpdu){
			.opcode = IWARP_OP_TERMINATE, .last = true, .queue = IWARP_QUEUE_TERMINATE,
			.msn = ++qp->out.msn[IWARP_QUEUE_TERMINATE], .payload = body,
			.len = MIN(len, IWARP_MAX_TERMINATE),
		});
	settle(qp);
	return sent;
}

void iwarp_qp_close(struct iwarp_qp *qp)
{
	if (!may_send(qp))
		return;
	if (iwarp_outbound_is_busy(qp))
		iwarp_end(qp, IWARP_EVENT_BAD_CLOSE, "work is left at the close");
	else
		iwarp_tcp_queue_fin(qp);
	settle(qp);
}

void iwarp_qp_set_peer_mac(struct iwarp_qp *qp, const u8 mac[MAC_LEN])
{
	memcpy(qp->attr.path.dmac, mac, MAC_LEN);
}

enum iwarp_tcp_state iwarp_qp_tcp_state(const struct iwarp_qp *qp)
{
	return qp->tcp.state;
}
