// SPDX-License-Identifier: GPL-2.0-only
/* The tables of objects: their ids, handles and lifetimes. */
#include "mana.h"

#define HANDLE_ID	GENMASK(23, 0)
#define HANDLE_SERIAL	GENMASK(63, 32)

/* The lower ids are those of the channel and the two devices, by their type. */
#define FIRST_SHARED	(MANA_HW_DEVICE_RDMA + 1)

static const struct traits {
	const char *name;
	size_t size;
	u32 first, limit;
	/* A freed id rests as long as it can. Others are reused at once, to show stale state. */
	bool rotates;
} traits[KINDS] = {
	/* Slot 0 is the GSI QP's. */
	[KIND_QP] = { "QP", sizeof(struct qp), 1, MAX_QPS, true },
	[KIND_PORT_WQ] = { "WQ", sizeof(struct port_wq), 0, MAX_PORT_WQS, false },
	[KIND_CQ] = { "CQ", sizeof(struct cq), 1, MAX_CQS, false },
	[KIND_EQ] = { "EQ", sizeof(struct eq), 1, MAX_EQS, false },
	[KIND_MR] = { "MR", sizeof(struct mr), FIRST_SHARED, MAX_MRS, true },
	[KIND_DM] = { "device memory", sizeof(struct dm), 0, MAX_DMS, true },
	[KIND_PD] = { "PD", sizeof(struct pd), FIRST_SHARED, MAX_PDS, true },
	[KIND_PAGE] = { "doorbell page", sizeof(struct object), FIRST_SHARED, MAX_PAGES, false },
	[KIND_REGION] = { "region", sizeof(struct region), 0, MAX_REGIONS, true },
};

static struct table {
	struct object **slots;
	u32 next;		/* where the search for a free id starts */
	u32 end;		/* no object has this id or a higher one */
} tables[KINDS];

static u32 serial;

void objects_init(void)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		tables[kind].slots = zalloc(traits[kind].limit * sizeof(struct object *));
	serial = 0;
}

void objects_exit(void)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		free(tables[kind].slots);
}

u64 new_handle(void)
{
	return field_put(HANDLE_SERIAL, ++serial);
}

/* Leaves @next at a free id. */
bool object_has_room(enum kind kind)
{
	const struct traits *of = &traits[kind];
	struct table *table = &tables[kind];

	for (u32 tried = of->first; tried < of->limit; tried++, table->next++) {
		if (table->next < of->first || table->next >= of->limit)
			table->next = of->first;
		if (!table->slots[table->next])
			return true;
	}
	return false;
}

void *object_new_at(enum kind kind, u32 id)
{
	struct object *object = zalloc(traits[kind].size);

	*object = (struct object){ .kind = kind, .id = id, .handle = new_handle() | id };
	tables[kind].slots[id] = object;
	tables[kind].end = MAX(tables[kind].end, id + 1);
	return object;
}

void *object_new(enum kind kind)
{
	return object_has_room(kind) ? object_new_at(kind, tables[kind].next++) : NULL;
}

void *object_at(enum kind kind, u32 id)
{
	return id < tables[kind].end ? tables[kind].slots[id] : NULL;
}

void *object_find(enum kind kind, u64 handle)
{
	struct object *object = object_at(kind, field_get(HANDLE_ID, handle));

	return object && object->handle == handle ? object : NULL;
}

void *object_next(enum kind kind, u32 *cursor)
{
	while (*cursor < tables[kind].end)
		if (tables[kind].slots[(*cursor)++])
			return tables[kind].slots[*cursor - 1];
	return NULL;
}

void *object_named(struct command *cmd, const char *name, enum kind kind, __le64 handle)
{
	struct object *object = object_find(kind, ID(cmd, name, handle));

	if (object && !object->inner)
		return object;
	violation("object-missing", "no %s has handle %#" PRIx64, traits[kind].name, LOAD(handle));
	return NULL;
}

void *object_numbered(struct command *cmd, const char *name, enum kind kind, __le32 id)
{
	struct object *object = object_at(kind, ID(cmd, name, id));

	if (!object)
		violation("object-missing", "%s %u does not exist", traits[kind].name, le32toh(id));
	return object;
}

/* Up to its end, the device could have touched the object's memory. */
static void check_mapped(void *any)
{
	const struct object *object = any;

	if (object->kind == KIND_QP)
		qp_check_mapped(any);
	else if (object->kind == KIND_PORT_WQ)
		ring_check_mapped(&((struct port_wq *)any)->wq.ring);
	else if (object->kind == KIND_CQ)
		ring_check_mapped(&((struct cq *)any)->out.ring);
	else if (object->kind == KIND_EQ)
		ring_check_mapped(&((struct eq *)any)->out.ring);
	else if (object->kind == KIND_MR)
		mr_check_mapped(any);
}

static void release(void *any, enum kind kind)
{
	switch (kind) {
	case KIND_QP:
		qp_close(any);
		break;
	case KIND_PORT_WQ:
		port_wq_close(any);
		break;
	case KIND_CQ:
		cq_close(any);
		break;
	case KIND_EQ:
		ring_close(&((struct eq *)any)->out.ring);
		break;
	case KIND_MR:
		mr_close(any);
		break;
	case KIND_DM:
		dm_close(any);
		break;
	case KIND_REGION:
		free(((struct region *)any)->pages.bus);
		break;
	default:
		break;
	}
}

void object_free(void *any)
{
	struct object *object = any;
	struct table *table = &tables[object->kind];

	release(any, object->kind);
	table->slots[object->id] = NULL;
	if (!traits[object->kind].rotates && object->id >= traits[object->kind].first)
		table->next = MIN(table->next, object->id);
	free(object);
}

/* Takes NULL, so that it can be given what a look-up returns. */
bool object_destroy(void *any)
{
	struct object *object = any;

	if (!object)
		return false;
	if (object->users)
		return refuse("object-busy", "%s %u still has %u users", traits[object->kind].name,
			      object->id, object->users);
	check_mapped(object);
	object_free(object);
	return true;
}

void objects_check_mapped(void)
{
	void *object;

	for (enum kind kind = 0; kind < KINDS; kind++)
		for (u32 cursor = 0; (object = object_next(kind, &cursor));)
			check_mapped(object);
}

void objects_clear(void)
{
	void *object;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		for (u32 cursor = 0; (object = object_next(kind, &cursor));)
			object_free(object);
		tables[kind].next = 0;
		tables[kind].end = 0;
	}
}
