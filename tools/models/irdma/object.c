// SPDX-License-Identifier: GPL-2.0-only
/*
 * The objects that a driver has made. Their state is kept here, but each has an
 * entry in a table in host memory. The model stamps that entry, and so finds out
 * if the host has used the same memory for anything else.
 */
#include "function.h"

#define BUCKETS		4096
#define NO_TABLE	IRDMA_FPM_MISC
#define STAMP		0x6f626a6500000000ULL

static const struct {
	const char *name;
	size_t size;
	enum irdma_fpm_object table;
	u32 limit;		/* on numbers, without a table */
} kinds[KINDS] = {
	[KIND_GROUP] = { "group", sizeof(struct group), IRDMA_FPM_GROUP, 0 },
	[KIND_QP] = { "QP", sizeof(struct qp), IRDMA_FPM_QP, 0 },
	[KIND_CQ] = { "CQ", sizeof(struct cq), IRDMA_FPM_CQ, 0 },
	[KIND_CEQ] = { "CEQ", sizeof(struct eq), NO_TABLE, MAX_CEQS },
	[KIND_AEQ] = { "AEQ", sizeof(struct eq), NO_TABLE, 1 },
	[KIND_MR] = { "STag", sizeof(struct mr), IRDMA_FPM_MR, 0 },
	[KIND_AH] = { "AH", sizeof(struct ah), IRDMA_FPM_AH, 0 },
	[KIND_ARP] = { "ARP entry", sizeof(struct arp), IRDMA_FPM_ARP, 0 },
	[KIND_NODE] = { "node", sizeof(struct node), NO_TABLE, IRDMA_NODE_MAX },
	[KIND_MAC] = { "MAC entry", sizeof(struct mac), NO_TABLE, IRDMA_GEN1_MAC_INDEX + 1 },
};

static LIST_HEAD(bucket, object) buckets[KINDS][BUCKETS];
static TAILQ_HEAD(, object) lists[KINDS];

void objects_init(void)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		TAILQ_INIT(&lists[kind]);
}

void *object_find(enum kind kind, u32 id)
{
	struct object *object = LIST_FIRST(&buckets[kind][id % BUCKETS]);

	while (object && object->id != id)
		object = LIST_NEXT(object, bucket);
	return object;
}

void *object_next(enum kind kind, const void *previous)
{
	const struct object *object = previous;

	return object ? TAILQ_NEXT(object, link) : TAILQ_FIRST(&lists[kind]);
}

void *object_named(enum kind kind, u32 id)
{
	void *object = object_find(kind, id);

	if (!object)
		violation("object-missing", "there is no %s %u", kinds[kind].name, id);
	return object;
}

static u64 stamp_of(enum kind kind, u32 id)
{
	return STAMP ^ (u64)kind << 32 ^ id;
}

bool object_is_new(enum kind kind, u32 id)
{
	enum irdma_fpm_object table = kinds[kind].table;
	u32 limit = table == NO_TABLE ? kinds[kind].limit : function.tables[table].count;
	u64 bus, stamp = stamp_of(kind, id);

	if (id >= limit)
		return refuse("command-field", "%s %u, of %u", kinds[kind].name, id, limit);
	if (object_find(kind, id))
		return refuse("object-exists", "%s %u exists", kinds[kind].name, id);
	return table == NO_TABLE ||
	       (hmc_locate(table, id, &bus) && dma_write(bus, &stamp, sizeof(stamp), "a table"));
}

void *object_new(enum kind kind, u32 id)
{
	struct object *object = zalloc(kinds[kind].size);

	object->kind = kind;
	object->id = id;
	LIST_INSERT_HEAD(&buckets[kind][id % BUCKETS], object, bucket);
	TAILQ_INSERT_TAIL(&lists[kind], object, link);
	return object;
}

static void check_stamp(const struct object *object)
{
	enum irdma_fpm_object table = kinds[object->kind].table;
	u64 bus, stamp;

	if (table != NO_TABLE && hmc_locate(table, object->id, &bus) &&
	    dma_read(bus, &stamp, sizeof(stamp), "a table") &&
	    stamp != stamp_of(object->kind, object->id))
		violation("hmc-corrupt", "the entry of %s %u has been overwritten",
			  kinds[object->kind].name, object->id);
}

static void check_mapped(const void *any)
{
	const struct object *object = any;

	check_stamp(object);
	if (object->kind == KIND_QP)
		qp_check_mapped(any);
	else if (object->kind == KIND_CQ)
		cq_check_mapped(any);
	else if (object->kind == KIND_CEQ || object->kind == KIND_AEQ)
		ring_check_mapped(&((const struct eq *)any)->ring);
	else if (object->kind == KIND_MR)
		mr_check_mapped(any);
}

static void object_free(void *any)
{
	struct object *object = any;

	if (object->kind == KIND_QP)
		qp_close(any);
	else if (object->kind == KIND_CQ)
		cq_close(any);
	LIST_REMOVE(object, bucket);
	TAILQ_REMOVE(&lists[object->kind], object, link);
	free(object);
}

bool object_destroy(void *any)
{
	struct object *object = any;

	if (!object)
		return false;
	if (object->users)
		return refuse("object-busy", "%s %u has %u users", kinds[object->kind].name,
			      object->id, object->users);
	check_mapped(object);
	object_free(object);
	return true;
}

/* ARP entries and AHs start no DMA, and a driver leaves the former behind when it goes. */
void objects_check_mapped(void)
{
	for (enum kind kind = 0; kind <= KIND_MR; kind++)
		for (void *object = NULL; (object = object_next(kind, object));)
			check_mapped(object);
}

void objects_clear(void)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		while (!TAILQ_EMPTY(&lists[kind]))
			object_free(TAILQ_FIRST(&lists[kind]));
}
