// SPDX-License-Identifier: GPL-2.0-only
/* What the control socket can see of the RDMA function, and corrupt. */
#include "function.h"

#define BITS(entry, type, name, member, mask) \
	{ entry, name, offsetof(type, member), sizeof(u64), false, mask }
#define CQE(name, member, mask)		BITS("cqe", struct irdma_cqe, name, member, mask)
#define EXTRA(name, word, mask)		BITS("cqe_extra", struct irdma_cqe_extra, name, word, mask)
#define REPLY(name, member, mask)	BITS("reply", struct irdma_cqe, name, member, mask)
#define AEQE(name, member, mask)	BITS("aeqe", struct irdma_aeqe, name, member, mask)
#define CEQE(entry, name, mask)		{ entry, name, 0, IRDMA_CEQE_SIZE, false, mask }

/* A request's numbers have 63 bits, so the top bit of a cookie is out of its reach. */
#define COOKIE	GENMASK_ULL(62, 0)

const struct model_field rdma_fields[] = {
	CQE("owner", header, IRDMA_VALID),
	CQE("is_sq", header, IRDMA_CQE_SEND),
	CQE("opcode", header, IRDMA_CQE_OP),
	CQE("failed", header, IRDMA_CQE_FAILED),
	CQE("extended", header, IRDMA_CQE_EXTENDED),
	CQE("index", header, IRDMA_CQE_INDEX),
	CQE("major", header, IRDMA_CODE_MAJOR),
	CQE("minor", header, IRDMA_CODE_MINOR),
	CQE("qpn", detail, IRDMA_CQE_QPN),
	CQE("imm_or_key", detail, IRDMA_CQE_VALUE),
	CQE("length", length, IRDMA_CQE_LENGTH),
	CQE("cookie", cookie, COOKIE),
	EXTRA("owner", header, IRDMA_VALID),
	EXTRA("vlan_tag", source, IRDMA_EXTRA_VLAN_TAG),
	REPLY("owner", header, IRDMA_VALID),
	REPLY("failed", header, IRDMA_CQE_FAILED),
	REPLY("index", header, IRDMA_CQE_INDEX),
	REPLY("status", header, IRDMA_CODE_MINOR),
	REPLY("result0", detail, IRDMA_CQE_VALUE),
	REPLY("cookie", cookie, COOKIE),
	CEQE("ceqe", "owner", IRDMA_VALID),
	CEQE("ceqe", "cqn", IRDMA_CEQE_COOKIE),
	CEQE("command_eqe", "owner", IRDMA_VALID),
	CEQE("command_eqe", "cqn", IRDMA_CEQE_COOKIE),
	AEQE("owner", header, IRDMA_VALID),
	AEQE("type", header, IRDMA_AEQE_CODE),
	AEQE("source", header, IRDMA_AEQE_SOURCE),
	AEQE("state", header, IRDMA_AEQE_STATE),
	AEQE("tcp_state", header, IRDMA_AEQE_TCP_STATE),
	AEQE("index", header, IRDMA_AEQE_INDEX),
	AEQE("queue", header, IRDMA_AEQE_NUMBER),
	AEQE("cookie", cookie, COOKIE),
	{}
};

static void put_bool(json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

static void describe_group(json_object *object, const void *any)
{
	const struct group *group = any;

	put_hex(object, "gid", group->gid, GID_LEN);
	put_int(object, "members", group->count);
}

static void describe_qp(json_object *object, const void *any)
{
	static const enum roce_qp_state verbs_states[] = {
		[IRDMA_STATE_INIT] = ROCE_QP_INIT, [IRDMA_STATE_RTR] = ROCE_QP_RTR,
		[IRDMA_STATE_RTS] = ROCE_QP_RTS, [IRDMA_STATE_SQD] = ROCE_QP_SQD,
		[IRDMA_STATE_TERMINATE] = ROCE_QP_SQE, [IRDMA_STATE_ERROR] = ROCE_QP_ERROR,
	};
	static const char *const types[] = {
		[IRDMA_QP_IWARP] = "rc", [IRDMA_QP_RAW] = "raw", [IRDMA_QP_RC] = "rc",
		[IRDMA_QP_UD] = "ud",
	};
	const struct qp *qp = any;

	put_text(object, "type", types[qp->kind]);
	put_int(object, "pd", qp->pd);
	put_int(object, "state", verbs_states[qp->state]);
	put_int(object, "qset", qp->qset);
	put_bool(object, "failed", qp_is_dead(qp));
	put_bool(object, "suspended", qp->suspended);
}

static void describe_cq(json_object *object, const void *any)
{
	const struct cq *cq = any;

	put_int(object, "depth", cq->ring.slots);
	put_int(object, "eq", cq->ceq);
	put_bool(object, "armed", cq->armed);
}

static void describe_eq(json_object *object, const void *any)
{
	put_int(object, "depth", ((const struct eq *)any)->ring.slots);
}

static void describe_mr(json_object *object, const void *any)
{
	static const char *const types[] = {
		[MR_PLAIN] = "user", [MR_ALL_MEMORY] = "dma", [MR_FAST] = "fast-reg",
		[MR_WINDOW_1] = "window-1", [MR_WINDOW_2] = "window-2",
	};
	const struct mr *mr = any;

	put_text(object, "type", types[mr->type]);
	put_int(object, "pd", mr->region.pd);
	put_int(object, "key", mr->region.key);
	put_int(object, "length", mr->region.length);
	put_int(object, "page_shift", mr->region.page_shift);
	put_int(object, "list_kind", mr->pages.kind);
	put_bool(object, "valid", mr->region.valid);
}

static void describe_ah(json_object *object, const void *any)
{
	put_int(object, "pd", ((const struct ah *)any)->pd);
}

static void describe_arp(json_object *object, const void *any)
{
	put_hex(object, "mac", ((const struct arp *)any)->mac, MAC_LEN);
}

static void describe_mac(json_object *object, const void *any)
{
	put_hex(object, "mac", ((const struct mac *)any)->address, MAC_LEN);
}

static void describe_node(json_object *object, const void *any)
{
	const struct node *node = any;

	put_bool(object, "leaf", node->leaf);
	put_int(object, "class", node->class);
	put_int(object, "qset", node->qset);
}

static void add_segments(json_object *list)
{
	for (size_t i = 0; i < MAX_SEGMENTS; i++) {
		json_object *object;

		if (!function.segments[i].value)
			continue;
		object = append_object(list);
		put_int(object, "id", i);
		put_bool(object, "direct", function.segments[i].value & IRDMA_SEGMENT_DIRECT);
	}
}

void rdma_add_objects(json_object *objects)
{
	static const struct {
		const char *name;
		void (*describe)(json_object *object, const void *any);
	} kinds[KINDS] = {
		[KIND_GROUP] = { "groups", describe_group },
		[KIND_QP] = { "qps", describe_qp },
		[KIND_CQ] = { "cqs", describe_cq },
		[KIND_CEQ] = { "eqs", describe_eq },
		[KIND_AEQ] = { "aeqs", describe_eq },
		[KIND_MR] = { "mrs", describe_mr },
		[KIND_AH] = { "ahs", describe_ah },
		[KIND_ARP] = { "arps", describe_arp },
		[KIND_NODE] = { "nodes", describe_node },
		[KIND_MAC] = { "macs", describe_mac },
	};

	for (enum kind kind = 0; kind < KINDS; kind++) {
		json_object *list;

		if (kind == KIND_MAC && !rdma_is_gen1())
			continue;
		list = put_array(objects, kinds[kind].name);
		for (const struct object *each = NULL; (each = object_next(kind, each));) {
			json_object *object = append_object(list);

			put_int(object, "id", each->id);
			kinds[kind].describe(object, each);
		}
	}
	add_segments(put_array(objects, "segments"));
	if (speaks_iwarp())
		flows_add_objects(objects);
}
