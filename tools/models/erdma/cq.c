// SPDX-License-Identifier: GPL-2.0-only
/*
 * Completion queues, the command CQ among them. The device learns a consumer
 * index only from an arm, so it cannot tell that a CQ is full.
 */
#include "erdma.h"

/* Further behind than this, an index is taken to be ahead. */
#define MAX_BEHIND	(ERDMA_CQ_DB_INDEX / 2)

struct cq *cq_find(u32 cqn)
{
	return cqn < MAX_CQS ? device.cqs[cqn] : NULL;
}

static void fire(struct cq *cq)
{
	cq->armed = false;
	eq_post_completion(cq->eq, cq->cqn);
}

void cq_post(struct cq *cq, void *entry, u32 header, bool solicited)
{
	const char *kind = cq == &device.cmd.cq ? "reply" : "cqe";

	store_be(entry, sizeof(header), header | ring_owner(&cq->ring, cq->produced));
	count("entries", kind);
	fault_corrupt(kind, entry);
	if (!ring_publish(&cq->ring, cq->produced, entry))
		return;
	cq->produced++;
	if (solicited)
		cq->solicited_end = cq->produced;
	if (cq->armed && (solicited || !cq->solicited_only))
		fire(cq);
}

/* Until software has seen an event, it arms with the count that caused that event. */
static bool is_stale(const struct cq *cq, u64 value)
{
	return cq->arm && !cq->armed && !((cq->arm ^ value) & ERDMA_CQ_DB_EVENT_COUNT);
}

void cq_arm(struct cq *cq, u64 value)
{
	u32 unread = (cq->produced - value) & ERDMA_CQ_DB_INDEX;
	bool solicited_only = value & ERDMA_CQ_DB_SOLICITED;

	if (!(value & ERDMA_CQ_DB_ARM)) {
		violation("doorbell-value", "CQ %u was rung without the arm bit", cq->cqn);
		return;
	}
	if (unread > MAX_BEHIND) {
		violation("doorbell-index", "CQ %u was read past its %u entries", cq->cqn,
			  cq->produced);
		return;
	}
	if (is_stale(cq, value)) {
		count("arms", "stale");
		return;
	}
	/* A wish for every completion outlasts a later one for solicited ones. */
	cq->solicited_only = solicited_only && (!cq->armed || cq->solicited_only);
	cq->armed = true;
	cq->arm = value;
	if (cq->solicited_only ? cq->produced - cq->solicited_end < unread : unread)
		fire(cq);
}

void cq_doorbell(struct cq *cq, u64 value)
{
	if (cq->last_doorbell && !((cq->last_doorbell ^ value) & ERDMA_CQ_DB_ARM_COUNT)) {
		violation("doorbell-value", "CQ %u was armed twice with one arm count", cq->cqn);
		return;
	}
	cq->last_doorbell = value;
	ring_check_record(&cq->ring, value, ERDMA_CQ_DB_CQN | ERDMA_CQ_DB_ARM, 0);
	cq_arm(cq, value);
}

static bool open_ring(struct command *cmd, struct ring *ring)
{
	const struct erdma_cmd_create_cq *in = &cmd->create_cq;
	u32 log_depth = cmd_field(cmd, "log_depth", ERDMA_CQ_LOG_DEPTH, in->id);
	u64 addr = trace_address(cmd->record, "addr", join_halves(in->addr_low, in->addr_high));

	*ring = (struct ring){
		.name = "a CQ", .entry_size = sizeof(struct erdma_cqe), .device_writes = true,
		.table = addr,
	};
	ring->page_shift = ERDMA_PAGE_SHIFT +
			   cmd_field(cmd, "page_order", ERDMA_CQ_PAGE_ORDER, in->id);
	ring->page_count = cmd_field(cmd, "pages", ERDMA_CQ_PAGES, in->layout);
	ring->has_table = cmd_field(cmd, "level", ERDMA_CQ_LEVEL, in->layout);
	ring->offset = trace_address(cmd->record, "offset", le32toh(in->offset));
	ring->record = trace_address(cmd->record, "record", le64toh(in->record));
	if (log_depth > LOG_CQES || ring->page_shift > ERDMA_FLAT_CQ_SHIFT)
		return refuse("queue-layout", "a CQ of 2^%u entries in pages of 2^%u bytes",
			      log_depth, ring->page_shift);
	if (!ring->has_table && ring->page_count != 1)
		return refuse("queue-layout", "a CQ of %u pages at level 0", ring->page_count);
	/* Linux 6.1 names a single page itself, although it says level 1. */
	ring->has_table &= ring->page_count != 1;
	ring->depth = BIT(log_depth);
	return ring_open(ring, &addr);
}

bool cmd_create_cq(struct command *cmd)
{
	const struct erdma_cmd_create_cq *in = &cmd->create_cq;
	struct cq cq = { .cqn = cmd_id(cmd, "cqn", ERDMA_CQ_CQN, in->id), .db_set = DB_SHARED };
	u32 eqn = cmd_id(cmd, "eqn", ERDMA_CQ_EQN, in->layout);

	if (!cq.cqn || cq.cqn >= MAX_CQS)
		return refuse("command-field", "CQ number %u", cq.cqn);
	if (device.cqs[cq.cqn])
		return refuse("object-exists", "CQ %u", cq.cqn);
	if (!eqn || eqn >= ERDMA_MAX_VECTORS || !device.eqs[eqn].ring.depth)
		return refuse("object-missing", "completion EQ %u, for CQ %u", eqn, cq.cqn);
	if (cmd_field(cmd, "private_db", ERDMA_CQ_PRIVATE_DB, in->layout) &&
	    !db_set_find(ERDMA_DB_PAGE_CQ, trace_id(cmd->record, "db_page", le16toh(in->db_page)),
			 &cq.db_set))
		return false;
	if (!open_ring(cmd, &cq.ring))
		return false;

	cq.eq = &device.eqs[eqn];
	cq.eq->users++;
	db_set_use(cq.db_set, 1);
	device.cqs[cq.cqn] = memcpy(zalloc(sizeof(cq)), &cq, sizeof(cq));
	return true;
}

void cq_free(struct cq *cq)
{
	device.cqs[cq->cqn] = NULL;
	cq->eq->users--;
	db_set_use(cq->db_set, -1);
	ring_close(&cq->ring);
	free(cq);
}

bool cmd_destroy_cq(struct command *cmd)
{
	u32 cqn = cmd_id(cmd, "cqn", WHOLE, cmd->word.value);
	struct cq *cq = cq_find(cqn);

	if (!cq)
		return refuse("object-missing", "CQ %u", cqn);
	if (cq->users)
		return refuse("object-busy", "CQ %u still serves %u queues", cqn, cq->users);
	ring_check_mapped(&cq->ring);
	cq_free(cq);
	return true;
}
