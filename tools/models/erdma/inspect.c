// SPDX-License-Identifier: GPL-2.0-only
/* The device's side of the control socket. */
#include "erdma.h"

#define FIELD(entry, type, name, member, big_endian, mask) \
	{ entry, name, offsetof(type, member), 4, big_endian, mask }
#define CQE(name, member, mask)		FIELD("cqe", struct erdma_cqe, name, member, true, mask)
#define REPLY(name, member, mask)	FIELD("reply", struct erdma_reply, name, member, true, mask)
#define EQE(entry, name, member, mask)	FIELD(entry, struct erdma_eqe, name, member, false, mask)

const struct model_field entry_fields[] = {
	CQE("owner", header, ERDMA_OWNER),
	CQE("opcode", header, ERDMA_CQE_OP),
	CQE("queue", header, ERDMA_CQE_QUEUE),
	CQE("status", header, ERDMA_CQE_STATUS),
	CQE("index", index, WHOLE),
	CQE("qpn", qpn, WHOLE),
	CQE("imm_or_key", invalidated_key, WHOLE),
	CQE("length", length, WHOLE),
	CQE("ud", ud, WHOLE),
	REPLY("owner", header, ERDMA_OWNER),
	REPLY("status", header, ERDMA_CQE_STATUS),
	REPLY("index", index, WHOLE),
	REPLY("result0_low", result[0].low, WHOLE),
	REPLY("result0_high", result[0].high, WHOLE),
	REPLY("result1_low", result[1].low, WHOLE),
	REPLY("result1_high", result[1].high, WHOLE),
	EQE("ceqe", "owner", header, ERDMA_OWNER),
	EQE("ceqe", "cqn", header, ERDMA_EQE_CQN),
	EQE("command_eqe", "owner", header, ERDMA_OWNER),
	EQE("aeqe", "owner", header, ERDMA_OWNER),
	EQE("aeqe", "type", header, ERDMA_EQE_TYPE),
	EQE("aeqe", "queue", queue, WHOLE),
	FIELD("stats", struct erdma_stats, "magic", magic, false, GENMASK(15, 0)),
	{}
};

static json_object *add(json_object *list, u32 id)
{
	json_object *object = append_object(list);

	put_int(object, "id", id);
	return object;
}

static void describe_qp(json_object *object, const struct qp *qp)
{
	put_text(object, "type", qp->type == ERDMA_QP_UD ? "ud" : "rc");
	put_int(object, "pd", qp->pd);
	put_int(object, "state", qp->state);
	json_object_object_add(object, "failed", json_object_new_boolean(qp_failed(qp)));
}

static void describe_mr(json_object *object, const struct mr *mr)
{
	static const char *const types[] = { "user", "fast-reg", "dma" };

	put_text(object, "type", types[mr->type]);
	put_int(object, "pd", mr->region.pd);
	put_int(object, "key", mr->region.key);
	put_int(object, "length", mr->region.length);
	put_int(object, "level", mr->level);
	put_int(object, "page_shift", mr->region.page_shift);
}

void inspect_objects(json_object *objects)
{
	static const char *const kinds[] = { "eqs", "cqs", "qps", "mrs", "ahs", "gids", "db_sets" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		put_array(objects, kinds[i]);
	for (u32 i = 1; i < ERDMA_MAX_VECTORS; i++)
		if (device.eqs[i].ring.depth)
			add(put_array(objects, "eqs"), i);
	for (u32 i = 0; i < MAX_CQS; i++)
		if (device.cqs[i])
			put_int(add(put_array(objects, "cqs"), i), "depth",
				device.cqs[i]->ring.depth);
	for (u32 i = 0; i < MAX_QPS; i++)
		if (device.qps[i])
			describe_qp(add(put_array(objects, "qps"), i), device.qps[i]);
	for (u32 i = 0; i < MAX_MRS; i++)
		if (device.mrs[i])
			describe_mr(add(put_array(objects, "mrs"), i), device.mrs[i]);
	for (u32 i = 0; i < ARRAY_SIZE(device.ahs); i++)
		if (device.ahs[i])
			add(put_array(objects, "ahs"), i);
	for (u32 i = 0; i < ARRAY_SIZE(device.gids); i++)
		if (device.gids[i].valid)
			put_hex(add(put_array(objects, "gids"), i), "gid", device.gids[i].raw, 16);
	for (u32 i = 0; i < MAX_DB_SETS; i++)
		if (device.db_sets[i].allocated)
			add(put_array(objects, "db_sets"), i);
}

/* The queue need not exist, and is left as it is: a driver must cope with any event. */
void inject_event(struct request *request)
{
	/* In the order of enum erdma_event, then one for a completion EQ. */
	static const char *const types[] = {
		"qp-fatal", "qp-rq", "qp-access", "cq-error", "other", "completion", NULL
	};
	int type = request_choice(request, "type", types, REQUIRED);
	bool async = type <= ERDMA_EVENT_OTHER;
	u32 queue = request_int(request, "queue", 0, async ? UINT32_MAX : ERDMA_EQE_CQN, REQUIRED);
	u32 wanted = request_int(request, "count", 1, UINT16_MAX, 1), posted;
	struct eq *eq = &device.aeq;

	if (!async && cq_find(queue))
		eq = cq_find(queue)->eq;
	else if (!async)
		eq = &device.eqs[1];
	if (!eq->ring.depth)
		request_fail(request, "no driver has set up the event queue");
	if (!request_valid(request))
		return;
	for (posted = 0; posted < wanted && eq_room(eq); posted++) {
		if (async)
			eq_post_async(type, queue);
		else
			eq_post_completion(eq, queue);
	}
	/* Software counts these events too, so the last real one says nothing of its next arm. */
	if (!async && cq_find(queue))
		cq_find(queue)->arm = 0;
	put_int(request->reply, "posted", posted);
}
