// SPDX-License-Identifier: GPL-2.0-only
/* Doorbell pages. The page gives a doorbell's kind and owner, the value its queue. */
#include "erdma.h"

/* The order of a set's pages, by the doorbells that are rung on them. */
enum bell {
	BELL_SQ,
	BELL_RQ,
	BELL_CQ,
};

static const char *const bell_names[] = { "sq", "rq", "cq" };

/* Commands quote the RQ's page for CQs, and the CQ's for receive queues. */
static u16 quoted_page(int set, u64 kind)
{
	u16 first = DB_FIRST_PAGE + set * DB_SET_PAGES;

	if (kind == ERDMA_DB_PAGE_SQ)
		return first + BELL_SQ;
	return first + (kind == ERDMA_DB_PAGE_CQ ? BELL_RQ : BELL_CQ);
}

static bool set_of_page(u64 page, int *set)
{
	*set = (page - DB_FIRST_PAGE) / DB_SET_PAGES;
	return page >= DB_FIRST_PAGE && *set < MAX_DB_SETS && device.db_sets[*set].allocated;
}

bool db_set_find(u64 kind, u16 page, int *set)
{
	if (!set_of_page(page, set) || quoted_page(*set, kind) != page)
		return refuse("doorbell-page", "page %u was not allocated for this use", page);
	return true;
}

void db_set_use(int set, int change)
{
	if (set != DB_SHARED)
		device.db_sets[set].users += change;
}

static bool names_all_kinds(struct command *cmd)
{
	if (cmd_field(cmd, "kinds", WHOLE, cmd->db.kinds) != ERDMA_DB_KINDS_ALL)
		return refuse("command-field", "doorbell pages come and go in sets of three");
	return true;
}

bool cmd_alloc_db(struct command *cmd)
{
	static const u64 kinds[] = { ERDMA_DB_PAGE_SQ, ERDMA_DB_PAGE_CQ, ERDMA_DB_PAGE_RQ };

	if (!names_all_kinds(cmd))
		return false;
	for (int set = 0; set < MAX_DB_SETS; set++) {
		if (device.db_sets[set].allocated)
			continue;
		device.db_sets[set].allocated = true;
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			cmd->result[0] |= field_put(kinds[i], quoted_page(set, kinds[i]));
		return true;
	}
	return false;
}

bool cmd_free_db(struct command *cmd)
{
	u16 sq_page = trace_id(cmd->record, "sq_page", le16toh(cmd->db.sq_page));
	u16 rq_page = trace_id(cmd->record, "rq_page", le16toh(cmd->db.rq_page));
	u16 cq_page = trace_id(cmd->record, "cq_page", le16toh(cmd->db.cq_page));
	int set;

	if (!names_all_kinds(cmd) || !db_set_find(ERDMA_DB_PAGE_SQ, sq_page, &set))
		return false;
	if (rq_page != quoted_page(set, ERDMA_DB_PAGE_RQ) ||
	    cq_page != quoted_page(set, ERDMA_DB_PAGE_CQ))
		return refuse("doorbell-page", "pages %u, %u and %u are not one set",
			      sq_page, cq_page, rq_page);
	if (device.db_sets[set].users)
		return refuse("object-busy", "doorbell page %u still serves %u queues", sq_page,
			      device.db_sets[set].users);
	device.db_sets[set].allocated = false;
	return true;
}

static void note(const char *kind, u64 value)
{
	json_object *record;

	count("doorbells", kind);
	if (!trace_data_path)
		return;
	record = trace_begin("doorbell", kind);
	trace_id(record, "value", value);
	trace_end(record);
}

static void ring_queue(enum bell bell, int set, u64 value)
{
	u32 number = field_get(bell == BELL_CQ ? ERDMA_CQ_DB_CQN : ERDMA_WQ_DB_QPN, value);
	struct cq *cq = bell == BELL_CQ ? cq_find(number) : NULL;
	struct qp *qp = bell == BELL_CQ ? NULL : qp_find(number);

	note(bell_names[bell], value);
	if (!cq && !qp)
		violation("doorbell-queue", "%s %u does not exist", bell_names[bell], number);
	else if (set != (cq ? cq->db_set : qp->db_set))
		violation("doorbell-owner", "%s %u was rung on another's page", bell_names[bell],
			  number);
	else if (cq)
		cq_doorbell(cq, value);
	else
		qp_doorbell(qp, bell == BELL_SQ ? ERDMA_QUEUE_SEND : ERDMA_QUEUE_RECV, value);
}

static void write_page(u64 offset, u64 value)
{
	u64 page = offset / ERDMA_PAGE_SIZE;
	int set;

	if (offset < ERDMA_SHARED_RQ_DB)
		ring_queue(BELL_SQ, DB_SHARED, value);
	else if (offset < ERDMA_SHARED_CQ_DB)
		ring_queue(BELL_RQ, DB_SHARED, value);
	else if (offset < ERDMA_SHARED_DB_END)
		ring_queue(BELL_CQ, DB_SHARED, value);
	else if (set_of_page(page, &set))
		ring_queue((page - DB_FIRST_PAGE) % DB_SET_PAGES, set, value);
	else
		violation("doorbell-page", "page %" PRIu64 " is not allocated", page);
}

static bool is_eq_doorbell(u64 offset)
{
	return offset >= ERDMA_REG_EQ_DB(0) && offset < ERDMA_REG_EQ_DB(ERDMA_MAX_VECTORS);
}

bool is_doorbell(u64 offset)
{
	offset &= ~(u64)(ERDMA_RECORD_SIZE - 1);
	return offset >= ERDMA_SHARED_SQ_DB || is_eq_doorbell(offset) ||
	       offset == ERDMA_REG_AEQ_DB || offset == ERDMA_REG_CMD_SQ_DB ||
	       offset == ERDMA_REG_CMD_CQ_DB;
}

/* An interrupt handler may still re-arm its queues after a reset. That does no harm. */
static void write_register(u64 offset, u64 value)
{
	struct eq *eq = &device.aeq;

	if (offset == ERDMA_REG_CMD_SQ_DB) {
		note("command", value);
		cmdq_doorbell(value);
		return;
	}
	if (offset == ERDMA_REG_CMD_CQ_DB) {
		note("command_cq", value);
		if (device_running())
			cq_arm(&device.cmd.cq, value);
		return;
	}
	if (is_eq_doorbell(offset))
		eq = &device.eqs[(offset - ERDMA_REG_EQ_DB(0)) / ERDMA_RECORD_SIZE];
	note(eq == &device.aeq ? "aeq" : eq == device.eqs ? "command_eq" : "ceq", value);
	if (device_running())
		eq_doorbell(eq, value);
}

void doorbell_write(u64 offset, u64 value)
{
	if (offset < ERDMA_SHARED_SQ_DB)
		write_register(offset, value);
	else if (device_running())
		write_page(offset, value);
	else
		/* User space cannot know of a reset until its pages are taken away. */
		note("ignored", value);
}
