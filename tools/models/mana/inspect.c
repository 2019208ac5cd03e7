// SPDX-License-Identifier: GPL-2.0-only
/* What the control socket can see of the device, and corrupt. */
#include "mana.h"

#define WHOLE	GENMASK(31, 0)
#define WORD(entry, name, offset, mask)	{ entry, name, offset, 4, false, mask }
#define CQE(name, member, mask) \
	WORD("cqe", name, offsetof(struct mana_hw_cqe, member), mask)
#define EQE(entry, name, member, mask) \
	WORD(entry, name, offsetof(struct mana_hw_eqe, member), mask)
#define RESULT(name, n) \
	WORD("reply", name, sizeof(struct mana_hw_reply) + 4 * (n), WHOLE)

const struct model_field entry_fields[] = {
	CQE("owner", source, MANA_HW_LAP),
	CQE("queue", source, MANA_HW_CQE_QUEUE),
	CQE("is_sq", source, MANA_HW_CQE_IS_SQ),
	CQE("type", kind, MANA_HW_CQE_TYPE),
	CQE("code", kind, MANA_HW_CQE_CODE),
	CQE("length", length, WHOLE),
	CQE("seq", seq, WHOLE),
	CQE("imm_or_key", imm, WHOLE),
	CQE("offset", recv_offset, WHOLE),
	WORD("reply", "status", offsetof(struct mana_hw_reply, status), WHOLE),
	RESULT("result0", 0),
	RESULT("result1", 1),
	RESULT("result2", 2),
	RESULT("result3", 3),
	EQE("ceqe", "owner", kind, MANA_HW_LAP),
	EQE("ceqe", "cqn", data, MANA_HW_ID),
	EQE("aeqe", "owner", kind, MANA_HW_LAP),
	EQE("aeqe", "type", kind, MANA_HW_EQE_TYPE),
	EQE("aeqe", "queue", data, WHOLE),
	{}
};

static void put_bool(json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

static void describe_qp(json_object *object, const struct qp *qp)
{
	static const char *const types[] = {
		[ROCE_QP_RC] = "rc", [ROCE_QP_UD] = "ud", [ROCE_QP_UC] = "uc",
	};

	put_int(object, "id", qp->qpn);
	put_text(object, "type", types[qp->type]);
	put_int(object, "pd", qp->pd->object.id);
	put_int(object, "sq", qp->wq[MANA_HW_RC_SQ].id);
	put_int(object, "read_rq", qp->wq[MANA_HW_RC_READ_RQ].id);
	put_int(object, "state", qp->state);
	put_bool(object, "failed", qp_stopped(qp));
}

static void describe_wq(json_object *object, const struct port_wq *queue)
{
	put_int(object, "id", queue->wq.id);
	put_text(object, "type", queue->wq.is_sq ? "sq" : "rq");
	put_int(object, "pd", queue->pd->object.id);
	put_int(object, "cq", queue->wq.cq->object.id);
	put_int(object, "completions", queue->wq.cq->out.produced - queue->wq.cq->out.entries);
}

static void describe_mr(json_object *object, const struct mr *mr)
{
	static const char *const types[] = {
		[MANA_HW_MR_GPA] = "dma", [MANA_HW_MR_GVA] = "user", [MANA_HW_MR_FMR] = "fast-reg",
		[MANA_HW_MR_ZERO_BASED] = "zero-based", [MANA_HW_MR_DM] = "device-memory",
		[MANA_HW_MR_WINDOW_1] = "window-1", [MANA_HW_MR_WINDOW_2] = "window-2",
	};

	put_text(object, "type", types[mr->type]);
	put_int(object, "pd", mr->region.pd);
	put_int(object, "key", mr->region.key);
	put_int(object, "length", mr->region.length);
	put_int(object, "page_shift", mr->region.page_shift);
	put_bool(object, "valid", mr->region.valid);
}

static void describe(json_object *object, const void *any)
{
	const struct object *common = any;

	put_int(object, "id", common->id);
	if (common->kind == KIND_QP)
		describe_qp(object, any);
	else if (common->kind == KIND_PORT_WQ)
		describe_wq(object, any);
	else if (common->kind == KIND_MR)
		describe_mr(object, any);
	else if (common->kind == KIND_CQ)
		put_int(object, "depth", ((const struct cq *)any)->out.entries);
	else if (common->kind == KIND_EQ)
		put_int(object, "vector", ((const struct eq *)any)->vector);
	else if (common->kind == KIND_PD)
		put_int(object, "flags", ((const struct pd *)any)->flags);
}

static void add_addresses(json_object *list, const struct address_table *table, const char *key,
			  size_t len)
{
	for (unsigned int i = 0; i < table->count; i++) {
		json_object *object = append_object(list);

		put_int(object, "id", i);
		put_hex(object, key, table->entries[i], len);
	}
}

void inspect_objects(json_object *objects)
{
	static const char *const names[KINDS] = {
		[KIND_QP] = "qps", [KIND_PORT_WQ] = "wqs", [KIND_CQ] = "cqs", [KIND_EQ] = "eqs",
		[KIND_MR] = "mrs", [KIND_DM] = "dms", [KIND_PD] = "pds",
		[KIND_PAGE] = "doorbell_pages", [KIND_REGION] = "regions",
	};
	json_object *adapters = put_array(objects, "adapters");
	const struct object *object;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		json_object *list = put_array(objects, names[kind]);

		for (u32 cursor = 0; (object = object_next(kind, &cursor));)
			if (!object->inner)
				describe(append_object(list), object);
	}
	if (device.adapter.handle) {
		json_object *adapter = append_object(adapters);

		put_int(adapter, "id", 0);
		put_bool(adapter, "error_cqes", device.adapter.error_cqes);
	}
	add_addresses(put_array(objects, "gids"), &device.adapter.gids, "gid", 16);
	add_addresses(put_array(objects, "macs"), &device.adapter.macs, "mac", MAC_LEN);
}
