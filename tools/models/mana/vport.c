// SPDX-License-Identifier: GPL-2.0-only
/* The Ethernet device's commands: its one port, that port's queues, and steering. */
#include "mana.h"

#define VPORT_HANDLE	0x76706f7274ULL
#define LINK_MBPS	100000

static bool vport_named(struct command *cmd, __le64 handle)
{
	return ID(cmd, "vport", handle) == VPORT_HANDLE ||
	       refuse("object-missing", "no port has handle %#" PRIx64, LOAD(handle));
}

bool cmd_query_ethernet(struct command *cmd)
{
	const struct query_ethernet_req *req = request_of(cmd);
	struct query_ethernet_reply *reply = reply_of(cmd);

	FIELD(cmd, "minor", req->minor);
	STORE(reply->vports, 1);
	STORE(reply->eqs, MAX_EQS);
	STORE(reply->max_frame, MAX_FRAME);
	return command_in_range("the major version", FIELD(cmd, "major", req->major), 0, 0) &&
	       RESERVED(cmd, req->reserved);
}

bool cmd_query_vport(struct command *cmd)
{
	struct query_vport_reply *reply = reply_of(cmd);

	STORE(reply->sqs, MAX_PORT_WQS / 2);
	STORE(reply->rqs, MAX_PORT_WQS / 2);
	STORE(reply->table_size, MANA_HW_RSS_TABLE_SIZE);
	STORE(reply->handle, VPORT_HANDLE);
	memcpy(reply->mac, port_mac, MAC_LEN);
	return command_in_range("the port", load_le(cmd->bytes + sizeof(cmd->hdr), sizeof(u32)), 0,
				0);
}

bool cmd_query_link(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);
	struct query_link_reply *reply = reply_of(cmd);

	STORE(reply->allowed_mbps, LINK_MBPS);
	STORE(reply->mbps, LINK_MBPS);
	return vport_named(cmd, req->handle);
}

void vport_count(struct traffic *traffic, const u8 *frame, size_t len)
{
	enum cast cast = frame[0] & 1 ? MULTICAST : UNICAST;

	if (load_be(frame, MAC_LEN) == GENMASK(47, 0))
		cast = BROADCAST;
	tally(&traffic->bytes, len);
	tally(&traffic->by_cast[cast].packets, 1);
	tally(&traffic->by_cast[cast].bytes, len);
}

bool cmd_query_statistics(struct command *cmd)
{
	struct statistics_reply *reply = reply_of(cmd);

	memcpy(&reply->valid, cmd->bytes + sizeof(cmd->hdr), sizeof(reply->valid));
	reply->values = device.vport.statistics;
	return true;
}

/* No command undoes this. The next owner binds it anew, once the last one's queues are gone. */
bool cmd_bind_vport(struct command *cmd)
{
	const struct mana_hw_bind_vport_req *req = request_of(cmd);
	struct mana_hw_bind_vport_reply *reply = reply_of(cmd);
	struct pd *pd = object_numbered(cmd, "pdn", KIND_PD, req->pdn);
	struct object *page = object_numbered(cmd, "page", KIND_PAGE, req->doorbell_page);
	const struct port_wq *queue;

	if (!vport_named(cmd, req->vport) || !pd || !page)
		return false;
	for (u32 cursor = 0; (queue = object_next(KIND_PORT_WQ, &cursor));)
		if (queue->pd != pd || queue->wq.ring.page != page)
			return refuse("object-busy", "the port still has a queue of PD %u",
				      queue->pd->object.id);
	device.vport.pd = pd->object.handle;
	device.vport.page = page->handle;
	STORE(reply->tx_offset, VPORT_TX_OFFSET);
	reply->short_form = true;
	return true;
}

static bool rings_fit(struct command *cmd, const struct region *wq, const struct region *cq)
{
	const struct mana_hw_create_wq_req *req = request_of(cmd);

	if (wq == cq)
		return refuse("queue-layout", "a WQ and its CQ in one region");
	return command_in_range("the WQ's size", FIELD(cmd, "wq_size", req->wq_size),
				wq->pages.length, wq->pages.length) &&
	       command_in_range("the CQ's size", FIELD(cmd, "cq_size", req->cq_size),
				cq->pages.length, cq->pages.length) &&
	       ring_fits(&wq->pages, "an Ethernet WQ", 0, MANA_HW_RAW_RING_SIZE) &&
	       ring_fits(&cq->pages, "a CQ", 0, MAX_RING_SIZE);
}

/* The device does not offer to moderate interrupts, so a wish for that is passed over. */
bool cmd_create_wq(struct command *cmd)
{
	const struct mana_hw_create_wq_req *req = request_of(cmd);
	struct mana_hw_create_wq_reply *reply = reply_of(cmd);
	struct region *entries = region_named(cmd, "wq_region", req->wq_region);
	struct region *completions = region_named(cmd, "cq_region", req->cq_region);
	struct eq *eq = eq_of(cmd, req->eq_id, MANA_HW_DEVICE_ETHERNET);
	struct object *page = object_find(KIND_PAGE, device.vport.page);
	struct pd *pd = object_find(KIND_PD, device.vport.pd);
	u32 type = FIELD(cmd, "type", req->type);
	struct port_wq *queue;

	if (!pd || !page)
		return refuse("device-state", "a WQ for a port that is not bound");
	if (!vport_named(cmd, req->vport) || !entries || !completions || !eq ||
	    !command_in_range("the queue's type", type, MANA_HW_QUEUE_SQ, MANA_HW_QUEUE_RQ) ||
	    !RESERVED(cmd, req->reserved0) || !RESERVED(cmd, req->moderation_context) ||
	    !RESERVED(cmd, req->chain_receives) || !rings_fit(cmd, entries, completions) ||
	    !object_has_room(KIND_CQ) || !object_has_room(KIND_PORT_WQ))
		return false;

	queue = object_new(KIND_PORT_WQ);
	queue->pd = object_hold(pd);
	queue->wq = wq_make(ring_make(region_take(entries), "an Ethernet WQ", page),
			    (GROUP_OF_PORT + queue->object.id) * ROLES, type == MANA_HW_QUEUE_SQ,
			    cq_create(region_take(completions), eq, page, true));
	STORE(reply->wq_id, trace_id(cmd->record, "wq_id", queue->wq.id));
	STORE(reply->cq_id, trace_id(cmd->record, "cqn", queue->wq.cq->object.id));
	STORE(reply->handle, trace_id(cmd->record, "wq", queue->object.handle));
	return true;
}

void port_wq_close(struct port_wq *queue)
{
	struct cq *cq = queue->wq.cq;

	wq_close(&queue->wq);
	object_free(cq);
	object_drop(queue->pd);
}

static bool steers_to(const struct vport *vport, u64 handle)
{
	for (size_t i = 0; i < ARRAY_SIZE(vport->table) && vport->rss; i++)
		if (vport->table[i] == handle)
			return true;
	return vport->default_wq == handle;
}

/* The device is known to let this through, and then to write to whatever has the queue's ids. */
bool cmd_destroy_wq(struct command *cmd)
{
	const struct mana_hw_destroy_wq_req *req = request_of(cmd);
	struct port_wq *queue = object_named(cmd, "wq", KIND_PORT_WQ, req->handle);
	u32 type = queue && queue->wq.is_sq ? MANA_HW_QUEUE_SQ : MANA_HW_QUEUE_RQ;

	if (!queue || !RESERVED(cmd, req->reserved) ||
	    !command_in_range("the queue's type", FIELD(cmd, "type", req->type), type, type))
		return false;
	if (device.vport.receive && steers_to(&device.vport, queue->object.handle))
		violation("object-busy", "the port still steers frames to rq %u", queue->wq.id);
	ring_check_mapped(&queue->wq.cq->out.ring);
	return object_destroy(queue);
}

void port_wq_complete(struct port_wq *queue, enum ether_cqe_type type, struct ether_cqe *cqe)
{
	STORE(cqe->kind, type | ETHER_CQE_CLIENT);
	cq_post(&queue->wq, cqe);
}

static bool is_rq(u64 handle)
{
	const struct port_wq *queue = object_find(KIND_PORT_WQ, handle);

	return (queue && !queue->wq.is_sq) ||
	       refuse("object-missing", "no Ethernet RQ has handle %#" PRIx64, handle);
}

bool cmd_fence_rq(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);
	u64 handle = ID(cmd, "wq", req->handle);

	if (!is_rq(handle))
		return false;
	port_wq_complete(object_find(KIND_PORT_WQ, handle), ETHER_FENCE, &(struct ether_cqe){});
	return true;
}

static bool take_switch(const char *name, u32 value, bool *state)
{
	if (value == MANA_HW_STEER_UNCHANGED)
		return true;
	*state = value;
	return command_in_range(name, value, 0, 1);
}

static bool take_table(struct command *cmd, struct vport *vport)
{
	const struct mana_hw_steer_req *req = request_of(cmd);
	u32 at = FIELD(cmd, "table_offset", req->table_offset);
	u32 first = cmd->version == 1 ? MANA_HW_STEER_V1_SIZE : sizeof(*req);

	if (!command_in_range("the table's size", FIELD(cmd, "table_size", req->table_size),
			      ARRAY_SIZE(vport->table), ARRAY_SIZE(vport->table)))
		return false;
	if (at < first || at + sizeof(vport->table) > cmd->size)
		return refuse("command-format", "a table at %u of %u bytes", at, cmd->size);
	for (size_t i = 0; i < ARRAY_SIZE(vport->table); i++)
		vport->table[i] = load_le(cmd->bytes + at + i * sizeof(u64), sizeof(u64));
	return true;
}

static bool targets_exist(const struct vport *vport)
{
	for (size_t i = 0; i < ARRAY_SIZE(vport->table) && vport->rss; i++)
		if (!is_rq(vport->table[i]))
			return false;
	return is_rq(vport->default_wq);
}

/* Leave to coalesce completions is only leave, and the model never takes it. */
bool cmd_steer(struct command *cmd)
{
	const struct mana_hw_steer_req *req = request_of(cmd);
	struct vport vport = device.vport;

	if (!vport_named(cmd, req->vport) || !RESERVED(cmd, req->reserved0) ||
	    !take_switch("receive", FIELD(cmd, "receive", req->receive), &vport.receive) ||
	    !take_switch("rss", FIELD(cmd, "rss", req->rss), &vport.rss) ||
	    (FIELD(cmd, "set_table", req->set_table) && !take_table(cmd, &vport)))
		return false;
	if (FIELD(cmd, "set_default", req->set_default))
		vport.default_wq = ID(cmd, "default_wq", req->default_wq);
	if (FIELD(cmd, "set_key", req->set_key))
		memcpy(vport.key, req->key, sizeof(vport.key));
	if (cmd->version > 1)
		FIELD(cmd, "coalesce", req->coalesce_4);
	vport.hash_types = HASH_ALL;
	if (cmd->version > MANA_HW_STEER_VERSION)
		vport.hash_types = FIELD(cmd, "hash_types", req->hash_types);
	if (!command_in_range("hash_types", vport.hash_types, 0, HASH_ALL) ||
	    (vport.receive && !targets_exist(&vport)))
		return false;
	device.vport = vport;
	return true;
}
