// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues. Not every consumer reports its index, so an overflow cannot be seen. */
#include "mana.h"

struct cq *cq_create(struct pages pages, struct eq *eq, struct object *page, bool inner)
{
	struct cq *cq = object_new(KIND_CQ);

	cq->out = out_ring_make(ring_make(pages, "a CQ", page), sizeof(struct mana_hw_cqe));
	cq->eq = object_hold(eq);
	cq->object.inner = inner;
	device.adapter.users += !inner;
	return cq;
}

void cq_close(struct cq *cq)
{
	device.adapter.users -= !cq->object.inner;
	object_drop(cq->eq);
	ring_close(&cq->out.ring);
}

void cq_write(const struct wq *source, void *entry)
{
	struct cq *cq = source->cq;

	store_le((u8 *)entry + offsetof(struct mana_hw_cqe, source), sizeof(u32),
		 source->id | (source->is_sq ? MANA_HW_CQE_IS_SQ : 0));
	out_ring_post(&cq->out, entry, cq->object.inner ? NULL : "cqe");
}

static void fire(struct cq *cq)
{
	cq->out.armed = false;
	eq_post(cq->eq, MANA_HW_EQE_CQ, cq->object.id);
}

void cq_post(const struct wq *source, void *entry)
{
	cq_write(source, entry);
	if (source->cq->out.armed)
		fire(source->cq);
}

/* The provider's index runs ahead when a program arms twice without polling. */
void cq_doorbell(struct cq *cq, u64 value)
{
	int64_t lag;

	if (!out_ring_lag(&cq->out, value, &lag) || !(value & MANA_HW_DB_ARM))
		return;
	if (lag > 0)
		fire(cq);
	else if (!lag)
		cq->out.armed = true;
	else
		count("arms", "ahead");
}

bool cmd_create_cq(struct command *cmd)
{
	const struct mana_hw_create_cq_req *req = request_of(cmd);
	struct mana_hw_create_cq_reply *reply = reply_of(cmd);
	struct region *region = region_named(cmd, "region", req->region);
	struct eq *eq = eq_of(cmd, req->eq_id, MANA_HW_DEVICE_RDMA);
	struct object *page = page_for_rdma(cmd, req->doorbell_page);
	struct cq *cq;

	if (!adapter_named(cmd, req->adapter) || !region || !eq || !page ||
	    !ring_fits(&region->pages, "a CQ", 0, MAX_RING_SIZE) || !object_has_room(KIND_CQ))
		return false;
	cq = cq_create(region_take(region), eq, page, false);
	STORE(reply->handle, trace_id(cmd->record, "cq", cq->object.handle));
	STORE(reply->id, trace_id(cmd->record, "cqn", cq->object.id));
	return true;
}

bool cmd_destroy_cq(struct command *cmd)
{
	const struct mana_hw_destroy_req *req = request_of(cmd);

	return adapter_named(cmd, req->adapter) &&
	       object_destroy(object_named(cmd, "cq", KIND_CQ, req->handle));
}
