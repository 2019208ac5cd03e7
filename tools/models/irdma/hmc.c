// SPDX-License-Identifier: GPL-2.0-only
/* The tables in host memory: their sizes, their places, and the segments that back them. */
#include "function.h"

#define MAX_QPS			16384
#define GEN1_MAX_QPS		4096
#define GEN1_MAX_XMIT		(IRDMA_GEN1_XMIT_PER_QP * GEN1_MAX_QPS)
#define GEN1_XMIT_BLOCK		64
#define XMIT_BLOCK		4
#define READ_BLOCK		16
#define HASH_MULTIPLIER		2
#define TIMER_BUCKET		128
#define FIRMWARE_MAJOR		1
#define FIRMWARE_MINOR		0

/*
 * No public source gives a real device's values. These are chosen so that a
 * driver that takes every maximum holds about the 210 MB that Intel publishes.
 */
static const struct shape {
	const char *name;
	u32 max, size;
	u32 block;		/* of a free list, which follows its table */
} gen2_shapes[IRDMA_FPM_OBJECTS] = {
	[IRDMA_FPM_QP] = { "qps", MAX_QPS, 512, 0 },
	[IRDMA_FPM_CQ] = { "cqs", 2 * MAX_QPS, 64, 0 },
	[IRDMA_FPM_SRQ] = { "srqs", 0, 1, 0 },
	[IRDMA_FPM_HASH] = { "hash", 2 * MAX_QPS * HASH_MULTIPLIER, 64, 0 },
	[IRDMA_FPM_ARP] = { "arp", 65536, 16, 0 },
	[IRDMA_FPM_PORT_MAP] = { "port_map", 0, IRDMA_FPM_PORT_MAP_SIZE, 0 },
	[IRDMA_FPM_MR] = { "mrs", 5 << 19, 32, 0 },
	[IRDMA_FPM_XMIT] = { "xmit", 4 * XMIT_BLOCK * MAX_QPS, 32, 0 },
	[IRDMA_FPM_XMIT_FREE] = { "xmit_free", 4 * MAX_QPS, IRDMA_FPM_FREE_LIST_SIZE, XMIT_BLOCK },
	[IRDMA_FPM_READ_IN] = { "read_in", 256 * MAX_QPS, 16, 0 },
	[IRDMA_FPM_READ_IN_FREE] = {
		"read_in_free", 256 * MAX_QPS / READ_BLOCK, IRDMA_FPM_FREE_LIST_SIZE, READ_BLOCK
	},
	[IRDMA_FPM_TIMER] = { "timers", (MAX_QPS / 512 + 1) * TIMER_BUCKET, 64, 0 },
	[IRDMA_FPM_GROUP] = { "groups", 8192, 64, 0 },
	[IRDMA_FPM_AH] = { "ahs", 65536, 64, 0 },
	[IRDMA_FPM_PBLE] = { "pbles", 1 << 26, IRDMA_PBLE_SIZE, 0 },
	[IRDMA_FPM_MISC] = { "reserved", 0, 1, 0 },
	[IRDMA_FPM_READ_OUT] = { "read_out", 32 * MAX_QPS, 32, 0 },
	[IRDMA_FPM_READ_OUT_FREE] = {
		"read_out_free", 32 * MAX_QPS / READ_BLOCK, IRDMA_FPM_FREE_LIST_SIZE, READ_BLOCK
	},
	[IRDMA_FPM_HEADER] = { "headers", MAX_QPS, 64, 0 },
	[IRDMA_FPM_METADATA] = { "metadata", 1024, 128, 0 },
	[IRDMA_FPM_REORDER] = { "reorder", 0, 1, 0 },
	[IRDMA_FPM_REORDER_FREE] = { "reorder_free", 0, IRDMA_FPM_FREE_LIST_SIZE, 1 },
};

/* What iWARP has otherwise. */
static const struct shape iwarp_shapes[IRDMA_FPM_OBJECTS] = {
	[IRDMA_FPM_REORDER] = { "reorder", 32 * MAX_QPS, 8, 0 },
	[IRDMA_FPM_REORDER_FREE] = {
		"reorder_free", 32 * MAX_QPS / READ_BLOCK, IRDMA_FPM_FREE_LIST_SIZE, READ_BLOCK
	},
};

/* What generation 1 has otherwise. With the buffers of iWARP, this makes Intel's 160 MB. */
static const struct shape gen1_shapes[IRDMA_FPM_OBJECTS] = {
	[IRDMA_FPM_QP] = { "qps", GEN1_MAX_QPS, 512, 0 },
	[IRDMA_FPM_CQ] = { "cqs", 2 * GEN1_MAX_QPS, 64, 0 },
	[IRDMA_FPM_HASH] = { "hash", GEN1_MAX_QPS * HASH_MULTIPLIER, 64, 0 },
	[IRDMA_FPM_MR] = { "mrs", 7 << 18, 32, 0 },
	[IRDMA_FPM_XMIT] = { "xmit", GEN1_MAX_XMIT, 8, 0 },
	[IRDMA_FPM_XMIT_FREE] = {
		"xmit_free", GEN1_MAX_XMIT / GEN1_XMIT_BLOCK, IRDMA_FPM_FREE_LIST_SIZE,
		GEN1_XMIT_BLOCK
	},
	[IRDMA_FPM_READ_IN] = { "read_in", 128 * GEN1_MAX_QPS, 16, 0 },
	[IRDMA_FPM_READ_IN_FREE] = {
		"read_in_free", 128 * GEN1_MAX_QPS / READ_BLOCK, IRDMA_FPM_FREE_LIST_SIZE,
		READ_BLOCK
	},
	[IRDMA_FPM_TIMER] = { "timers", (GEN1_MAX_QPS / 512 + 1) * TIMER_BUCKET, 64, 0 },
	[IRDMA_FPM_GROUP] = { "groups", 0, 1, 0 },
	[IRDMA_FPM_AH] = { "ahs", 0, 1, 0 },
	[IRDMA_FPM_READ_OUT] = { "read_out", 0, 1, 0 },
	[IRDMA_FPM_READ_OUT_FREE] = { "read_out_free", 0, 1, 0 },
	[IRDMA_FPM_HEADER] = { "headers", 0, 1, 0 },
	[IRDMA_FPM_METADATA] = { "metadata", 0, 1, 0 },
};

static const struct shape *shape_of(enum irdma_fpm_object which)
{
	const struct shape *own = rdma_is_gen1() ? gen1_shapes : iwarp_shapes;

	return function.protocol == IRDMA_PROTOCOL_IWARP && own[which].name ? &own[which] :
									      &gen2_shapes[which];
}

/* The function's number is reserved here, since the model is function 0. */
const struct layout buffer_layout[] = {
	{ "bytes", IN_HEADER, AS_FIELD, IRDMA_BUFFER_BYTES },
	{ "buffer", IN_CMD(buffer.address), AS_ADDRESS, WHOLE },
	{}
};

/* How a driver groups its segments into commands is its own affair. */
const struct layout segments_layout[] = {
	{ "first", IN_CMD(segments.first.select), AS_ID, ~IRDMA_SEGMENT_PRESENT },
	{ "first_value", IN_CMD(segments.first.value), AS_ADDRESS, WHOLE },
	{ "list", IN_CMD(segments.list), AS_ADDRESS, IRDMA_SEGMENTS_LIST },
	{ "listed", IN_HEADER, AS_ID, IRDMA_SEGMENTS_LISTED },
	{ "second", IN_CMD(segments.second.select), AS_ID, WHOLE },
	{ "second_value", IN_CMD(segments.second.value), AS_ADDRESS, WHOLE },
	{ "third", IN_CMD(segments.third.select), AS_ID, WHOLE },
	{ "third_value", IN_CMD(segments.third.value), AS_ADDRESS, WHOLE },
	{}
};

/* The device keeps each word of a paged segment that it has found valid. */
static bool find_page(struct segment *segment, u64 page, u64 *word)
{
	u64 at = (segment->value & IRDMA_SEGMENT_ADDRESS) + page * sizeof(*word);

	if (!dma_read(at, word, sizeof(*word), "a segment's list of pages"))
		return false;
	*word = le64toh(*word);
	if (segment->cached[page] && segment->cached[page] != *word)
		return refuse("hmc-stale", "page %" PRIu64 " of segment %td changed without notice",
			      page, segment - function.segments);
	if (!(*word & IRDMA_SEGMENT_VALID))
		return refuse("hmc-missing", "segment %td has no page %" PRIu64,
			      segment - function.segments, page);
	segment->cached[page] = *word;
	return true;
}

static bool translate(u64 fpm, u64 *bus)
{
	struct segment *segment = &function.segments[fpm >> IRDMA_SEGMENT_SHIFT];
	u64 offset = fpm % IRDMA_SEGMENT_SIZE, word = segment->value;

	if (!word)
		return refuse("hmc-missing", "segment %td is not backed",
			      segment - function.segments);
	if (!(word & IRDMA_SEGMENT_DIRECT)) {
		if (!find_page(segment, offset >> IRDMA_PAGE_SHIFT, &word))
			return false;
		offset %= IRDMA_PAGE_SIZE;
	}
	*bus = (word & IRDMA_SEGMENT_ADDRESS) + offset;
	return true;
}

bool hmc_locate(enum irdma_fpm_object which, u64 index, u64 *bus)
{
	const struct table *table = &function.tables[which];

	if (index >= table->count)
		return refuse("hmc-missing", "entry %" PRIu64 " of %u %s", index, table->count,
			      shape_of(which)->name);
	return translate(table->base + index * table->size, bus);
}

void hmc_forget_page(u32 value)
{
	u32 index = field_get(IRDMA_FORGET_SEGMENT, value);

	if ((value & ~(IRDMA_FORGET_PAGE | IRDMA_FORGET_SEGMENT)) != IRDMA_FORGET_ALWAYS ||
	    index >= MAX_SEGMENTS)
		violation("register-value", "PAGE_FORGET does not take %#x", value);
	else if (function.segments[index].cached)
		function.segments[index].cached[field_get(IRDMA_FORGET_PAGE, value)] = 0;
}

static void drop_segment(struct segment *segment)
{
	free(segment->cached);
	*segment = (struct segment){};
}

void hmc_clear(void)
{
	for (size_t i = 0; i < MAX_SEGMENTS; i++)
		drop_segment(&function.segments[i]);
}

bool cmd_query_features(struct command *cmd)
{
	u64 address = le64toh(cmd->in.buffer.address);
	u64 bytes = field_get(IRDMA_BUFFER_BYTES, cmd->header);
	const __le64 features[] = {
		htole64(field_put(IRDMA_FEATURE_KIND, IRDMA_FEATURE_FIRMWARE) |
			field_put(IRDMA_FEATURE_COUNT, 2) |
			field_put(IRDMA_FEATURE_MAJOR, FIRMWARE_MAJOR) |
			field_put(IRDMA_FEATURE_MINOR, FIRMWARE_MINOR)),
		htole64(field_put(IRDMA_FEATURE_KIND, IRDMA_FEATURE_HARDWARE)),
	};

	return in_range("the buffer's size", bytes, sizeof(features), IRDMA_PAGE_SIZE) &&
	       is_aligned("the buffer", address, IRDMA_FEATURES_ALIGN) &&
	       dma_check(address, bytes, true, "the features") &&
	       dma_write(address, features, sizeof(features), "the features");
}

bool cmd_query_fpm(struct command *cmd)
{
	u64 address = le64toh(cmd->in.buffer.address);
	__le64 words[IRDMA_FPM_OBJECTS];

	for (enum irdma_fpm_object i = 0; i < IRDMA_FPM_OBJECTS; i++) {
		u32 high = shape_of(i)->block ?: (u32)__builtin_ctz(shape_of(i)->size);

		if (i != IRDMA_FPM_PORT_MAP)
			words[IRDMA_FPM_QUERY_WORD(i)] =
				htole64(field_put(IRDMA_FPM_LOG_SIZE, high) | shape_of(i)->max);
	}
	words[IRDMA_FPM_QUERY_SEGMENTS] = htole64(field_put(IRDMA_FPM_SEGMENT_COUNT, MAX_SEGMENTS));
	words[IRDMA_FPM_MISC] = htole64(field_put(IRDMA_FPM_MISC_TIMER_BUCKET, TIMER_BUCKET) |
					field_put(IRDMA_FPM_MISC_HASH_MULTIPLIER, HASH_MULTIPLIER) |
					field_put(IRDMA_FPM_MISC_CEQS, MAX_CEQS));
	return is_aligned("the buffer", address, IRDMA_FPM_BUFFER_ALIGN) &&
	       dma_write(address, words, sizeof(words), "the FPM query");
}

static u64 power_of_2_from(u64 n)
{
	return n <= 1 ? 1 : 2ULL << (63 - __builtin_clzll(n - 1));
}

/* Nobody knows what a device does with less than the released drivers give it. */
static u64 least_count(enum irdma_fpm_object which, const u64 *counts)
{
	u64 qps = counts[IRDMA_FPM_QP];

	if (!shape_of(which)->max)
		return 0;
	if (shape_of(which)->block)
		return counts[which - 1] / shape_of(which)->block;
	switch (which) {
	case IRDMA_FPM_HASH:
		return HASH_MULTIPLIER *
		       power_of_2_from(roundup(qps + counts[IRDMA_FPM_GROUP], 512));
	case IRDMA_FPM_XMIT:
		return (rdma_is_gen1() ? IRDMA_GEN1_XMIT_PER_QP : 4 * XMIT_BLOCK) * qps;
	case IRDMA_FPM_READ_IN:
		if (rdma_is_gen1())
			return power_of_2_from(2 * IRDMA_GEN1_MAX_IRD * qps);
		if (function.protocol == IRDMA_PROTOCOL_IWARP)
			return 2 * IRDMA_GEN2_MAX_IRD * qps;
		return power_of_2_from(2 * IRDMA_GEN2_MAX_IRD * qps + 512);
	case IRDMA_FPM_TIMER:
		return (howmany(qps, 512) + 1) * TIMER_BUCKET;
	case IRDMA_FPM_READ_OUT:
	case IRDMA_FPM_REORDER:
		return 32 * qps;
	case IRDMA_FPM_HEADER:
		return qps;
	default:
		return 1;
	}
}

static bool counts_are_valid(struct command *cmd, const __le64 *words, u64 *counts)
{
	for (enum irdma_fpm_object i = 0; i < IRDMA_FPM_OBJECTS; i++)
		counts[i] = trace_field(cmd->record, shape_of(i)->name, le64toh(words[i]));
	if (!is_power_of_2(counts[IRDMA_FPM_QP]))
		return refuse("command-field", "%" PRIu64 " QPs are no power of two",
			      counts[IRDMA_FPM_QP]);
	for (enum irdma_fpm_object i = 0; i < IRDMA_FPM_OBJECTS; i++)
		if (!in_range(shape_of(i)->name, counts[i], least_count(i, counts),
			      shape_of(i)->max))
			return false;
	return true;
}

static u64 place_table(enum irdma_fpm_object which, u32 count, u64 start, u64 alignment)
{
	struct table *table = &function.tables[which];

	if (!count)
		return start;
	*table = (struct table){ roundup(start, alignment), shape_of(which)->size, count };
	return table->base + table->size * count;
}

bool cmd_commit_fpm(struct command *cmd)
{
	u64 address = le64toh(cmd->in.buffer.address), counts[IRDMA_FPM_OBJECTS], end = 0;
	__le64 words[IRDMA_FPM_OBJECTS];

	if (function.committed)
		return refuse("device-state", "the tables have their sizes already");
	if (!in_range("the buffer's size", field_get(IRDMA_BUFFER_BYTES, cmd->header),
		      sizeof(words), IRDMA_FPM_BUFFER_BYTES) ||
	    !is_aligned("the buffer", address, IRDMA_FPM_BUFFER_ALIGN) ||
	    !dma_check(address, sizeof(words), true, "the FPM commit") ||
	    !dma_read(address, words, sizeof(words), "the FPM commit") ||
	    !counts_are_valid(cmd, words, counts))
		return false;

	counts[IRDMA_FPM_PORT_MAP] = 1;
	for (enum irdma_fpm_object i = 0; i < IRDMA_FPM_OBJECTS; i++)
		if (i != IRDMA_FPM_PBLE)
			end = place_table(i, counts[i], end, IRDMA_FPM_ALIGN);
	place_table(IRDMA_FPM_PBLE, counts[IRDMA_FPM_PBLE], end,
		    settings.aligned_pbles ? IRDMA_SEGMENT_SIZE : IRDMA_FPM_ALIGN);
	for (enum irdma_fpm_object i = 0; i < IRDMA_FPM_OBJECTS; i++) {
		u64 base = function.tables[i].base / IRDMA_FPM_ALIGN;

		words[i] = htole64(counts[i] | field_put(IRDMA_FPM_BASE, base));
	}
	function.committed = true;
	return dma_write(address, words, sizeof(words), "the FPM commit");
}

/* Where the tables end that are backed from the start. */
static u64 fixed_end(void)
{
	u64 end = 0;

	for (enum irdma_fpm_object i = 0; i < IRDMA_FPM_OBJECTS; i++) {
		const struct table *table = &function.tables[i];

		if (i != IRDMA_FPM_PBLE)
			end = MAX(end, table->base + table->size * table->count);
	}
	return end;
}

static bool holds_fixed_table(u64 index)
{
	return index << IRDMA_SEGMENT_SHIFT < fixed_end();
}

static bool segment_is_valid(const struct irdma_segment *entry)
{
	const struct table *last = &function.tables[IRDMA_FPM_PBLE];
	u64 select = le64toh(entry->select) & ~IRDMA_SEGMENT_PRESENT, value = le64toh(entry->value);
	u64 index = field_get(IRDMA_SEGMENT_INDEX, select);

	if ((select & ~IRDMA_SEGMENT_INDEX) != IRDMA_SEGMENT_WRITE ||
	    field_get(IRDMA_SEGMENT_PAGE_COUNT, value) != IRDMA_SEGMENT_PAGES)
		return refuse("command-field", "a segment is given as %#" PRIx64 ", %#" PRIx64,
			      select, value);
	if (!in_range("a segment's index", index, 0,
		      (last->base + last->size * last->count - 1) >> IRDMA_SEGMENT_SHIFT))
		return false;
	if (!(value & IRDMA_SEGMENT_VALID))
		return !holds_fixed_table(index) || !object_next(KIND_CQ, NULL) ||
		       refuse("object-busy", "segment %" PRIu64 " goes while CQs exist", index);
	if (function.segments[index].value)
		return refuse("object-exists", "segment %" PRIu64 " is backed already", index);
	return dma_check(value & IRDMA_SEGMENT_ADDRESS,
			 value & IRDMA_SEGMENT_DIRECT ? IRDMA_SEGMENT_SIZE : IRDMA_PAGE_SIZE,
			 value & IRDMA_SEGMENT_DIRECT, "a segment");
}

static void set_segment(const struct irdma_segment *entry)
{
	u64 index = GET(IRDMA_SEGMENT_INDEX, entry->select), value = le64toh(entry->value);
	struct segment *segment = &function.segments[index];

	drop_segment(segment);
	if (!(value & IRDMA_SEGMENT_VALID)) {
		function.ready &= !holds_fixed_table(index);
		return;
	}
	segment->value = value;
	if (!(value & IRDMA_SEGMENT_DIRECT))
		segment->cached = zalloc(IRDMA_SEGMENT_PAGES * sizeof(*segment->cached));
}

bool cmd_set_segments(struct command *cmd)
{
	const struct irdma_cmd_segments *in = &cmd->in.segments;
	struct irdma_segment entries[3 + IRDMA_SEGMENTS_MAX_LISTED] = {
		in->first, in->second, in->third,
	};
	u64 listed = field_get(IRDMA_SEGMENTS_LISTED, cmd->header);
	bool second = GET(IRDMA_SEGMENT_PRESENT, in->second.select);
	bool third = GET(IRDMA_SEGMENT_PRESENT, in->third.select);
	size_t total = 1 + second + third + listed;

	if (!function.committed)
		return refuse("device-state", "segments before COMMIT_FPM");
	if ((third && !second) || (listed && !third))
		return refuse("command-format", "the segments leave a gap in the command");
	if (!in_range("the length of the list", listed, 0, IRDMA_SEGMENTS_MAX_LISTED) ||
	    !dma_read(le64toh(in->list), entries + 3, listed * sizeof(*entries), "the segments"))
		return false;
	for (size_t i = 0; i < total; i++)
		if (!segment_is_valid(&entries[i]))
			return false;
	for (size_t i = 0; i < total; i++)
		set_segment(&entries[i]);
	return true;
}

bool cmd_hmc_ready(struct command *cmd)
{
	u64 end = fixed_end(), bus;

	if (!function.committed || function.ready)
		return refuse("device-state", "HMC_READY comes once, after COMMIT_FPM");
	for (u64 fpm = 0; fpm < end; fpm += IRDMA_PAGE_SIZE)
		if (!translate(fpm, &bus) || !dma_check(bus, IRDMA_PAGE_SIZE, true, "a table"))
			return false;
	function.ready = true;
	return true;
}
