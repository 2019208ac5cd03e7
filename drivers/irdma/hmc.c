// SPDX-License-Identifier: GPL-2.0-only
/*
 * The host memory in which the device keeps its objects (HMC). The driver says how
 * many it wants of each, the device lays the tables out, and the driver backs them.
 * This is nearly all that an idle port holds.
 */

#include "control.h"

/* For each QP, unless the device is short of segments. */
#define IRDMA_MRS_PER_QP	32
#define IRDMA_AHS_PER_QP	16
/* What a high limit on QPs must leave for page lists: 4 GiB in pages of 4 KiB. */
#define IRDMA_MIN_PBLES		SZ_1M
#define IRDMA_MAX_GROUPS	4096
/* With fewer of a numbered object, the reserved ones leave none. */
#define IRDMA_MIN_OBJECTS	4
/* Keeps every product and sum of what the device reports within 64 bits. */
#define IRDMA_MAX_LOG_SIZE	16

#define IRDMA_SEGMENTS_AT_ONCE	(3 + IRDMA_SEGMENTS_MAX_LISTED)

/**
 * struct irdma_table - one kind of object
 * @max: how many the device can have
 * @size: the bytes of one
 * @block: of a free list, how many objects of the table before it one entry stands for
 * @count: how many there are to be
 * @base: where they start, once committed
 */
struct irdma_table {
	u32 max;
	u32 size;
	u32 block;
	u64 count;
	u64 base;
};

struct irdma_plan {
	u32 segments;
	u32 hash_multiplier;
	u32 timer_bucket;
	u32 ceqs;
	struct irdma_table tables[IRDMA_FPM_OBJECTS];
};

static bool irdma_is_free_list(enum irdma_fpm_object object)
{
	return object == IRDMA_FPM_XMIT_FREE || object == IRDMA_FPM_READ_IN_FREE ||
	       object == IRDMA_FPM_READ_OUT_FREE || object == IRDMA_FPM_REORDER_FREE;
}

static bool irdma_is_unused(const struct irdma_dev *dev, enum irdma_fpm_object object)
{
	if (object == IRDMA_FPM_SRQ || object == IRDMA_FPM_MISC)
		return true;

	switch (dev->gen) {
	case IRDMA_GEN1:
		return object > IRDMA_FPM_TIMER && object != IRDMA_FPM_PBLE;
	case IRDMA_GEN2:
		break;
	}
	return object >= IRDMA_FPM_REORDER && dev->transport != IRDMA_IWARP;
}

static int irdma_read_table(struct irdma_table *table, enum irdma_fpm_object object, __le64 word)
{
	table->max = le64_get_bits(word, IRDMA_FPM_MAX);

	if (object == IRDMA_FPM_PORT_MAP) {
		*table = (struct irdma_table) { .max = 1, .size = IRDMA_FPM_PORT_MAP_SIZE };
	} else if (object == IRDMA_FPM_PBLE) {
		table->size = IRDMA_PBLE_SIZE;
	} else if (irdma_is_free_list(object)) {
		table->size = IRDMA_FPM_FREE_LIST_SIZE;
		table->block = le64_get_bits(word, IRDMA_FPM_BLOCK);
		if (table->block > U16_MAX || (!table->block && table->max))
			return -EPROTO;
	} else {
		if (le64_get_bits(word, IRDMA_FPM_LOG_SIZE) > IRDMA_MAX_LOG_SIZE)
			return -EPROTO;
		table->size = BIT(le64_get_bits(word, IRDMA_FPM_LOG_SIZE));
	}
	return 0;
}

static int irdma_plan_query(struct irdma_dev *dev, struct irdma_plan *plan)
{
	const __le64 *words = dev->scratch.entries;
	int err = irdma_cmd_query_memory(dev);
	unsigned int i;

	for (i = 0; i < IRDMA_FPM_OBJECTS && !err; i++)
		if (!irdma_is_unused(dev, i))
			err = irdma_read_table(&plan->tables[i], i,
					       READ_ONCE(words[IRDMA_FPM_QUERY_WORD(i)]));
	if (err)
		return err;

	plan->segments = min(le64_get_bits(words[IRDMA_FPM_QUERY_SEGMENTS],
					   IRDMA_FPM_SEGMENT_COUNT),
			     FIELD_MAX(IRDMA_SEGMENT_INDEX) + 1);
	plan->hash_multiplier = le64_get_bits(words[IRDMA_FPM_MISC],
					      IRDMA_FPM_MISC_HASH_MULTIPLIER);
	plan->timer_bucket = le64_get_bits(words[IRDMA_FPM_MISC], IRDMA_FPM_MISC_TIMER_BUCKET);
	plan->ceqs = le64_get_bits(words[IRDMA_FPM_MISC], IRDMA_FPM_MISC_CEQS);
	return plan->ceqs ? 0 : -EPROTO;
}

static void irdma_plan_want(struct irdma_plan *plan, enum irdma_fpm_object object, u64 count)
{
	plan->tables[object].count = min_t(u64, count, plan->tables[object].max);
}

/* The tables that the device uses by itself, in the proportions that hw.h gives. */
static void irdma_plan_engine(const struct irdma_dev *dev, struct irdma_plan *plan, u32 qps)
{
	struct irdma_table *tables = plan->tables;
	u32 hashed = round_up(qps + tables[IRDMA_FPM_GROUP].count, 512);
	u32 reads = 2 * qps * dev->limits->inbound_reads;
	unsigned int i;

	tables[IRDMA_FPM_HASH].count = (u64)roundup_pow_of_two(hashed) * plan->hash_multiplier;
	tables[IRDMA_FPM_TIMER].count = (DIV_ROUND_UP(qps, 512) + 1) * plan->timer_bucket;
	tables[IRDMA_FPM_PORT_MAP].count = 1;

	switch (dev->gen) {
	case IRDMA_GEN1:
		tables[IRDMA_FPM_XMIT].count = (u64)qps * IRDMA_GEN1_XMIT_PER_QP;
		tables[IRDMA_FPM_READ_IN].count = roundup_pow_of_two(reads);
		break;
	case IRDMA_GEN2:
		tables[IRDMA_FPM_XMIT].count = 4ULL * qps * tables[IRDMA_FPM_XMIT_FREE].block;
		tables[IRDMA_FPM_READ_IN].count =
			dev->transport == IRDMA_IWARP ? reads : roundup_pow_of_two(reads + 512);
		tables[IRDMA_FPM_REORDER].count =
			tables[IRDMA_FPM_REORDER].max ? IRDMA_REORDER_PER_QP * qps : 0;
		tables[IRDMA_FPM_READ_OUT].count = tables[IRDMA_FPM_READ_OUT].max ? 32 * qps : 0;
		tables[IRDMA_FPM_HEADER].count = qps;
		tables[IRDMA_FPM_METADATA].count = tables[IRDMA_FPM_METADATA].max;
		break;
	}

	for (i = 0; i < IRDMA_FPM_OBJECTS; i++)
		if (irdma_is_free_list(i) && tables[i].max)
			tables[i].count = div_u64(tables[i - 1].count, tables[i].block);
}

/* Fills in the counts, with MRs and AHs cut by 2 ^ @cut. Returns whether they fit. */
static bool irdma_plan_try(const struct irdma_dev *dev, struct irdma_plan *plan, u32 qps, u32 cut)
{
	struct irdma_table *tables = plan->tables, *pbles = &tables[IRDMA_FPM_PBLE];
	s64 left = (s64)plan->segments * IRDMA_SEGMENT_SIZE;
	unsigned int i;

	tables[IRDMA_FPM_QP].count = qps;
	irdma_plan_want(plan, IRDMA_FPM_CQ, 2 * qps);
	irdma_plan_want(plan, IRDMA_FPM_MR, qps * IRDMA_MRS_PER_QP >> cut);
	irdma_plan_want(plan, IRDMA_FPM_AH, qps * IRDMA_AHS_PER_QP >> cut);
	irdma_plan_want(plan, IRDMA_FPM_GROUP, min(qps, IRDMA_MAX_GROUPS));
	irdma_plan_want(plan, IRDMA_FPM_ARP, FIELD_MAX(IRDMA_ARP_INDEX) + 1);
	irdma_plan_engine(dev, plan, qps);
	if (qps > tables[IRDMA_FPM_QP].max ||
	    tables[IRDMA_FPM_READ_IN].count > tables[IRDMA_FPM_READ_IN].max)
		return false;

	/* Page lists get the rest, which costs nothing until it is used. */
	pbles->count = 0;
	for (i = 0; i < IRDMA_FPM_OBJECTS; i++)
		left -= round_up(tables[i].count * tables[i].size, IRDMA_FPM_ALIGN);
	if (left <= 0)
		return false;

	irdma_plan_want(plan, IRDMA_FPM_PBLE,
			min_t(u64, round_down(left, IRDMA_PAGE_SIZE) / IRDMA_PBLE_SIZE,
			      FIELD_MAX(IRDMA_PBLE_INDEX) + 1));
	return pbles->count >= min_t(u32, pbles->max, IRDMA_MIN_PBLES);
}

/* Plans for as many QPs as fit, up to @qps. Returns that number, or 0. */
static u32 irdma_plan_fit(const struct irdma_dev *dev, struct irdma_plan *plan, u32 qps)
{
	u32 cut;

	for (; qps >= IRDMA_FEWEST_QPS; qps /= 2)
		for (cut = 0; cut <= ilog2(IRDMA_AHS_PER_QP); cut++)
			if (irdma_plan_try(dev, plan, qps, cut))
				return qps;
	return 0;
}

static u32 irdma_committed_count(enum irdma_gen gen, enum irdma_fpm_object object, __le64 word)
{
	if (object == IRDMA_FPM_PORT_MAP)
		return 1;
	if (object == IRDMA_FPM_QP)
		return le64_get_bits(word, IRDMA_FPM_QP_COUNT);
	if (object != IRDMA_FPM_CQ)
		return le64_get_bits(word, IRDMA_FPM_COUNT);

	switch (gen) {
	case IRDMA_GEN1:
		return le64_get_bits(word, IRDMA_GEN1_FPM_CQ_COUNT);
	case IRDMA_GEN2:
		return le64_get_bits(word, IRDMA_FPM_CQ_COUNT);
	}
	return 0;
}

static u64 irdma_table_end(const struct irdma_table *table)
{
	return table->base + table->count * table->size;
}

/* The device has the last word on each count. */
static int irdma_plan_commit(struct irdma_dev *dev, struct irdma_plan *plan)
{
	__le64 *words = dev->scratch.entries, word;
	struct irdma_table *table;
	unsigned int i;
	int err;

	memset(words, 0, IRDMA_FPM_BUFFER_BYTES);
	for (i = 0; i < IRDMA_FPM_OBJECTS; i++)
		if (i != IRDMA_FPM_PORT_MAP)
			words[i] = cpu_to_le64(plan->tables[i].count);

	err = irdma_cmd_commit_memory(dev);
	if (err)
		return err;

	for (i = 0; i < IRDMA_FPM_OBJECTS; i++) {
		if (irdma_is_unused(dev, i))
			continue;
		table = &plan->tables[i];
		word = READ_ONCE(words[i]);
		table->count = irdma_committed_count(dev->gen, i, word);
		table->base = le64_get_bits(word, IRDMA_FPM_BASE) * IRDMA_FPM_ALIGN;
		if (table->count &&
		    irdma_table_end(table) > (u64)plan->segments * IRDMA_SEGMENT_SIZE)
			return -EPROTO;
	}
	return 0;
}

/* No more of anything than the fields that hold its number can tell apart. */
static int irdma_plan_report(struct irdma_dev *dev, const struct irdma_plan *plan, u32 qps)
{
	const struct irdma_table *tables = plan->tables;
	struct irdma_caps *caps = &dev->caps;

	caps->qps = qps;
	caps->cqs = min_t(u64, tables[IRDMA_FPM_CQ].count, min(2 * qps, dev->limits->cqs));
	caps->mrs = min(tables[IRDMA_FPM_MR].count, FIELD_MAX(IRDMA_STAG_INDEX) + 1);
	caps->ahs = min(tables[IRDMA_FPM_AH].count, FIELD_MAX(IRDMA_AH_NUMBER) + 1);
	caps->arps = min(tables[IRDMA_FPM_ARP].count, FIELD_MAX(IRDMA_ARP_INDEX) + 1);
	caps->groups = min_t(u64, tables[IRDMA_FPM_GROUP].count, IRDMA_MAX_GROUPS);
	caps->ceqs = min(plan->ceqs, dev->limits->ceqs);

	if (!irdma_is_unused(dev, IRDMA_FPM_AH) && min(caps->ahs, caps->groups) < IRDMA_MIN_OBJECTS)
		return -EPROTO;
	if (tables[IRDMA_FPM_QP].count < qps ||
	    min3(caps->cqs, caps->mrs, caps->arps) < IRDMA_MIN_OBJECTS ||
	    tables[IRDMA_FPM_PBLE].count < 2 * IRDMA_PBLES_PER_LEAF ||
	    tables[IRDMA_FPM_PBLE].count > FIELD_MAX(IRDMA_PBLE_INDEX) + 1)
		return -EPROTO;
	return 0;
}

static int irdma_hmc_plan(struct irdma_dev *dev, struct irdma_plan *plan, u32 qps)
{
	int err = irdma_plan_query(dev, plan);

	if (err)
		return err;

	dev->caps.most_qps = irdma_plan_fit(dev, plan, FIELD_MAX(IRDMA_AEQE_NUMBER) + 1);
	qps = irdma_plan_fit(dev, plan, min(qps, dev->caps.most_qps));
	if (!qps)
		return -EPROTO;

	return irdma_plan_commit(dev, plan) ?: irdma_plan_report(dev, plan, qps);
}

/* Tells the device of every segment that has memory, or takes them all away. */
static int irdma_hmc_map(struct irdma_dev *dev, bool valid)
{
	struct irdma_hmc *hmc = dev->hmc;
	u32 batch[IRDMA_SEGMENTS_AT_ONCE], count, i = 0;
	int err;

	for (;;) {
		for (count = 0; i < hmc->count && count < ARRAY_SIZE(batch); i++)
			if (hmc->segments[i].memory.entries && hmc->segments[i].mapped != valid)
				batch[count++] = i;
		if (!count)
			return 0;

		err = irdma_cmd_set_segments(dev, batch, count, valid);
		if (err)
			return err;
		while (count--)
			hmc->segments[batch[count]].mapped = valid;
	}
}

static int irdma_hmc_back_table(struct irdma_dev *dev, const struct irdma_table *table)
{
	u32 i = table->base >> IRDMA_SEGMENT_SHIFT;
	struct hca_ring *memory;
	int err;

	for (; table->count && (u64)i << IRDMA_SEGMENT_SHIFT < irdma_table_end(table); i++) {
		memory = &dev->hmc->segments[i].memory;
		err = memory->entries ? 0 : irdma_dma_alloc(dev, memory, IRDMA_SEGMENT_SIZE);
		if (err)
			return err;
	}
	return 0;
}

static int irdma_hmc_back(struct irdma_dev *dev, const struct irdma_plan *plan)
{
	struct irdma_hmc *hmc;
	unsigned int i;
	int err;

	hmc = kvzalloc(struct_size(hmc, segments, plan->segments), GFP_KERNEL);
	if (!hmc)
		return -ENOMEM;
	hmc->count = plan->segments;
	hmc->pble_base = plan->tables[IRDMA_FPM_PBLE].base;
	hmc->pble_count = plan->tables[IRDMA_FPM_PBLE].count;
	dev->hmc = hmc;

	for (i = 0; i < IRDMA_FPM_OBJECTS; i++) {
		err = i == IRDMA_FPM_PBLE ? 0 : irdma_hmc_back_table(dev, &plan->tables[i]);
		if (err)
			return err;
	}
	return irdma_hmc_map(dev, true) ?: irdma_cmd_memory_ready(dev);
}

int irdma_hmc_start(struct irdma_dev *dev, u32 qps)
{
	struct irdma_plan *plan = kzalloc_obj(*plan);
	int err;

	if (!plan)
		return -ENOMEM;

	err = irdma_hmc_plan(dev, plan, qps) ?: irdma_hmc_back(dev, plan);
	if (err == -EPROTO)
		dev_err(irdma_device(dev), "the device's memory tables make no sense\n");
	kfree(plan);
	return err;
}

static void irdma_backing_free(struct irdma_dev *dev, struct irdma_backing *backing)
{
	unsigned int i;

	for (i = 0; backing->pages && i < IRDMA_SEGMENT_PAGES; i++)
		irdma_dma_free(dev, &backing->pages[i]);
	kvfree(backing->pages);
	backing->pages = NULL;
	irdma_dma_free(dev, &backing->memory);
}

static int irdma_hmc_back_paged(struct irdma_dev *dev, u32 index)
{
	struct irdma_backing *backing = &dev->hmc->segments[index];
	__le64 *table;
	unsigned int i;
	int err;

	backing->pages = kvcalloc(IRDMA_SEGMENT_PAGES, sizeof(*backing->pages), GFP_KERNEL);
	err = backing->pages ? irdma_dma_alloc(dev, &backing->memory, IRDMA_PAGE_SIZE) : -ENOMEM;
	for (i = 0; i < IRDMA_SEGMENT_PAGES && !err; i++)
		err = irdma_dma_alloc(dev, &backing->pages[i], IRDMA_PAGE_SIZE);
	if (err) {
		irdma_backing_free(dev, backing);
		return err;
	}

	table = backing->memory.entries;
	for (i = 0; i < IRDMA_SEGMENT_PAGES; i++) {
		table[i] = cpu_to_le64(backing->pages[i].dma | IRDMA_SEGMENT_VALID);
		writel(IRDMA_FORGET_ALWAYS | FIELD_PREP(IRDMA_FORGET_SEGMENT, index) |
		       FIELD_PREP(IRDMA_FORGET_PAGE, i), dev->regs + dev->reg->page_forget);
	}
	return 0;
}

/* For page lists, which may come when a host has long had no 2 MiB in one piece. */
int irdma_hmc_add_segment(struct irdma_dev *dev, u32 index)
{
	struct irdma_backing *backing = &dev->hmc->segments[index];
	int err;

	if (backing->mapped)
		return 0;

	if (!backing->memory.entries &&
	    irdma_dma_alloc(dev, &backing->memory, IRDMA_SEGMENT_SIZE)) {
		err = irdma_hmc_back_paged(dev, index);
		if (err)
			return err;
	}

	err = irdma_cmd_set_segments(dev, &index, 1, true);
	backing->mapped = !err;
	return err;
}

void irdma_hmc_unmap(struct irdma_dev *dev)
{
	if (dev->hmc)
		irdma_hmc_map(dev, false);
}

void irdma_hmc_free(struct irdma_dev *dev)
{
	u32 i;

	for (i = 0; dev->hmc && i < dev->hmc->count; i++)
		irdma_backing_free(dev, &dev->hmc->segments[i]);
	kvfree(dev->hmc);
}
