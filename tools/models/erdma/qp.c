// SPDX-License-Identifier: GPL-2.0-only
/* What queue pairs do in both modes: creation, doorbells and flushing. */
#include <stdio.h>

#include "erdma.h"

#define LOG_SEND_BLOCKS		15
#define SHORT_RETRIES		3

static_assert(BIT(LOG_SEND_BLOCKS) == ERDMA_MAX_SEND_WR * ERDMA_SQE_MAX_BLOCKS);

struct qp *qp_find(u32 qpn)
{
	return qpn < MAX_QPS ? device.qps[qpn] : NULL;
}

struct qp *qp_named(u32 qpn)
{
	if (!qp_find(qpn))
		violation("object-missing", "QP %u", qpn);
	return qp_find(qpn);
}

bool qp_failed(const struct qp *qp)
{
	return roce_qp_status(qp->transport).state == ROCE_QP_ERROR;
}

/* No command carries rights, time-outs or a path MTU, so the device picks them. */
struct roce_qp_attr qp_default_attr(const struct qp *qp)
{
	struct roce_qp_attr attr;

	roce_qp_attr_init(&attr);
	attr.pd = qp->pd;
	attr.mtu = roce_path_mtu(device.mtu);
	attr.any_peer_mtu = true;
	attr.max_rd_atomic = ERDMA_MAX_RD_ATOMIC;
	attr.max_dest_rd_atomic = ERDMA_MAX_RD_ATOMIC;
	attr.hold_early = settings.mode == ERDMA_PROTOCOL_IWARP;
	attr.no_recv_is_fatal = settings.no_receive == NO_RECEIVE_FAIL;
	if (!settings.atomics)
		attr.access &= ~ROCE_ACCESS_REMOTE_ATOMIC;
	if (settings.retries == PATIENCE_SHORT)
		attr.retry_count = SHORT_RETRIES;
	return attr;
}

/* An index that is not ahead has been flushed already. */
static void extend_flush(struct wq *wq, u16 index)
{
	if ((u16)(index - wq->limit) <= wq->ring.depth)
		wq->limit = index;
}

/* The command that stops a QP flushes what has been rung. Later posts need REFLUSH. */
void qp_stop(struct qp *qp, bool first_time)
{
	for (int i = 0; first_time && i < 2; i++)
		extend_flush(&qp->wq[i], qp->wq[i].rung);
	roce_qp_modify(qp->transport, ROCE_QP_ERROR, NULL);
	roce_qp_kick(qp->transport);
}

bool cmd_reflush(struct command *cmd)
{
	struct qp *qp = qp_named(cmd_id(cmd, "qpn", WHOLE, cmd->reflush.qpn));
	u16 sq_index = cmd_id(cmd, "sq_index", WHOLE, cmd->reflush.sq_index);
	u16 rq_index = cmd_id(cmd, "rq_index", WHOLE, cmd->reflush.rq_index);

	if (!qp)
		return false;
	if (!qp_failed(qp))
		return refuse("qp-state", "REFLUSH of QP %u, which has not stopped", qp->qpn);
	extend_flush(&qp->wq[ERDMA_QUEUE_SEND], sq_index);
	extend_flush(&qp->wq[ERDMA_QUEUE_RECV], rq_index);
	roce_qp_kick(qp->transport);
	return true;
}

static bool index_usable(const struct qp *qp, const struct wq *wq, u16 index)
{
	u16 waiting = index - wq->fetched;

	if (waiting > wq->ring.depth || waiting < (u16)(wq->rung - wq->fetched))
		return refuse("doorbell-index", "%s of QP %u went from %u to %u, with %u fetched",
			      wq->ring.name, qp->qpn, wq->rung, index, wq->fetched);
	/* The entries that it overwrote have been fetched, so work can go on. */
	if ((u16)(index - wq->reported) > wq->ring.depth)
		violation("queue-overrun", "%s of QP %u reused entries before their completion",
			  wq->ring.name, qp->qpn);
	return true;
}

void qp_doorbell(struct qp *qp, enum erdma_cqe_queue queue, u64 value)
{
	/* A receive doorbell is the start of an entry, with whatever the ring held. */
	u64 ignored = queue == ERDMA_QUEUE_RECV ? GENMASK(31, 16) : 0;
	u16 index = field_get(ERDMA_WQ_DB_INDEX, value);
	struct wq *wq = &qp->wq[queue];

	if (value & ~(ERDMA_WQ_DB_QPN | ERDMA_WQ_DB_INDEX | ignored)) {
		violation("doorbell-value", "%s was rung with %#" PRIx64, wq->ring.name, value);
		return;
	}
	if (!qp_failed(qp) && !index_usable(qp, wq, index))
		return;
	ring_check_record(&wq->ring, value, ERDMA_WQ_DB_QPN, ERDMA_WQ_DB_INDEX);
	wq->rung = index;
	if (qp_failed(qp) && !settings.flush_on_doorbell)
		return;
	extend_flush(wq, index);
	roce_qp_kick(qp->transport);
}

void qp_event(void *owner, enum roce_event event, const char *why)
{
	const struct qp *qp = owner;
	json_object *record;

	if (event == ROCE_EVENT_ESTABLISHED || event == ROCE_EVENT_SQ_DRAINED)
		return;
	record = trace_begin("event", "qp-error");
	trace_id(record, "qpn", qp->qpn);
	put_text(record, "why", why ?: "");
	trace_end(record);
	if (event == ROCE_EVENT_ACCESS_ERR)
		eq_post_async(ERDMA_EVENT_QP_ACCESS, qp->qpn);
	else if (event != ROCE_EVENT_FAILED)
		eq_post_async(ERDMA_EVENT_QP_FATAL, qp->qpn);
}

/* The name of one queue's field in the trace, valid until the next call. */
static const char *named(int queue, const char *field)
{
	static char name[32];

	snprintf(name, sizeof(name), "%s_%s", queue == ERDMA_QUEUE_SEND ? "sq" : "rq", field);
	return name;
}

static bool open_ring(struct command *cmd, int i, struct ring *ring)
{
	const struct erdma_cmd_create_qp *in = &cmd->create_qp;
	u32 log_depth = cmd_field(cmd, named(i, "log_depth"), ERDMA_QP_LOG_DEPTH, in->id[i]);
	u64 offset = field_get(ERDMA_QP_OFFSET, le32toh(in->layout[i])) * ERDMA_PAGE_SIZE;
	u64 pages[ERDMA_INLINE_PAGES];

	ring->name = i == ERDMA_QUEUE_SEND ? "the SQ" : "the RQ";
	ring->entry_size = ERDMA_BLOCK_SIZE;
	ring->page_shift = ERDMA_PAGE_SHIFT +
			   cmd_field(cmd, named(i, "page_order"), ERDMA_QP_PAGE_ORDER, in->cq[i]);
	ring->page_count = cmd_field(cmd, named(i, "pages"), ERDMA_QP_PAGES, in->layout[i]);
	ring->has_table = cmd_field(cmd, named(i, "level"), ERDMA_QP_LEVEL, in->layout[i]);
	ring->offset = trace_address(cmd->record, named(i, "offset"), offset);
	ring->table = trace_address(cmd->record, named(i, "addr"), le64toh(in->addr[i]));
	ring->record = trace_address(cmd->record, named(i, "record"), le64toh(in->record[i]));
	if (log_depth > (i == ERDMA_QUEUE_SEND ? LOG_SEND_BLOCKS : LOG_RECV_WRS) ||
	    ring->page_shift > ERDMA_FLAT_QP_SHIFT)
		return refuse("queue-layout", "%s has 2^%u entries in pages of 2^%u bytes",
			      ring->name, log_depth, ring->page_shift);
	/* A command of two blocks ends before the other inline pages. */
	if (!ring->has_table &&
	    ring->page_count > (cmd->size < sizeof(*in) ? 1 : ERDMA_INLINE_PAGES))
		return refuse("queue-layout", "%s has %u pages at level 0", ring->name,
			      ring->page_count);
	ring->depth = BIT(log_depth);
	pages[0] = ring->table;
	for (int page = 1; page < ERDMA_INLINE_PAGES; page++)
		pages[page] = le64toh(in->more_pages[i][page - 1]);
	return ring_open(ring, pages);
}

static bool open_queue(struct command *cmd, struct qp *qp, int i)
{
	u32 cqn = cmd_id(cmd, named(i, "cqn"), ERDMA_QP_CQN, cmd->create_qp.cq[i]);

	qp->wq[i].cq = cq_find(cqn);
	if (!qp->wq[i].cq)
		return refuse("object-missing", "CQ %u, for QP %u", cqn, qp->qpn);
	return open_ring(cmd, i, &qp->wq[i].ring);
}

static bool find_doorbells(struct command *cmd, int *set)
{
	const struct erdma_cmd_create_qp *in = &cmd->create_qp;
	u16 sq_page = le16toh(in->sq_db_page), rq_page = le16toh(in->rq_db_page);
	int rq_set;

	*set = DB_SHARED;
	if (!cmd_field(cmd, "private_db", ERDMA_QP_PRIVATE_DB, in->cq[ERDMA_QUEUE_SEND]))
		return true;
	if (!db_set_find(ERDMA_DB_PAGE_SQ, trace_id(cmd->record, "sq_db_page", sq_page), set) ||
	    !db_set_find(ERDMA_DB_PAGE_RQ, trace_id(cmd->record, "rq_db_page", rq_page), &rq_set))
		return false;
	if (rq_set != *set)
		return refuse("doorbell-page", "pages %u and %u are not one set", sq_page, rq_page);
	return true;
}

static bool decode_qp(struct command *cmd, struct qp *qp)
{
	const struct erdma_cmd_create_qp *in = &cmd->create_qp;

	qp->qpn = cmd_id(cmd, "qpn", ERDMA_QP_NUMBER, in->id[0]);
	qp->pd = cmd_id(cmd, "pd", ERDMA_QP_NUMBER, in->id[1]);
	/* Drivers older than RoCEv2 mode leave junk in the type. */
	if (settings.mode == ERDMA_PROTOCOL_ROCE)
		qp->type = cmd_field(cmd, "type", ERDMA_QP_TYPE, in->type);
	if (!qp->qpn || qp->qpn >= MAX_QPS || qp->pd >= ERDMA_MAX_PDS || qp->type > ERDMA_QP_UD)
		return refuse("command-field", "QP %u of type %u in PD %u", qp->qpn, qp->type,
			      qp->pd);
	if (device.qps[qp->qpn])
		return refuse("object-exists", "QP %u", qp->qpn);
	return find_doorbells(cmd, &qp->db_set) && open_queue(cmd, qp, ERDMA_QUEUE_SEND) &&
	       open_queue(cmd, qp, ERDMA_QUEUE_RECV);
}

static void hold_others(const struct qp *qp, int change)
{
	qp->wq[ERDMA_QUEUE_SEND].cq->users += change;
	qp->wq[ERDMA_QUEUE_RECV].cq->users += change;
	db_set_use(qp->db_set, change);
}

static void release(struct qp *qp)
{
	ring_close(&qp->wq[ERDMA_QUEUE_SEND].ring);
	ring_close(&qp->wq[ERDMA_QUEUE_RECV].ring);
	free(qp);
}

bool cmd_create_qp(struct command *cmd)
{
	struct qp *qp = zalloc(sizeof(*qp));
	struct roce_qp_attr attr;

	if (!decode_qp(cmd, qp)) {
		release(qp);
		return false;
	}
	attr = qp_default_attr(qp);
	qp->transport = roce_qp_create(engine, qp->qpn,
				       qp->type == ERDMA_QP_UD ? ROCE_QP_UD : ROCE_QP_RC,
				       &attr, qp);
	if (!qp->transport)
		fatal("cannot create QP %u: %m", qp->qpn);
	hold_others(qp, 1);
	device.qps[qp->qpn] = qp;
	cmd->result[0] = field_put(ERDMA_QP_COOKIE, qp->qpn);
	return true;
}

void qp_check_mapped(const struct qp *qp)
{
	ring_check_mapped(&qp->wq[ERDMA_QUEUE_SEND].ring);
	ring_check_mapped(&qp->wq[ERDMA_QUEUE_RECV].ring);
}

void qp_free(struct qp *qp)
{
	device.qps[qp->qpn] = NULL;
	roce_qp_destroy(qp->transport);
	hold_others(qp, -1);
	release(qp);
}

bool cmd_destroy_qp(struct command *cmd)
{
	struct qp *qp = qp_named(cmd_id(cmd, "qpn", WHOLE, cmd->word.value));

	if (!qp)
		return false;
	qp_check_mapped(qp);
	qp_free(qp);
	return true;
}
