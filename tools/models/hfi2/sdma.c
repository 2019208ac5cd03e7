// SPDX-License-Identifier: GPL-2.0-only
/* SDMA engines. They run after the doorbell's write has returned, as the chip's do. */
#include "core/pci.h"
#include "hfi2.h"

#define BURST				64	/* packets of one engine in a turn */
#define AHG_BYTES			64
#define MAX_EDITS			9
#define GENERATIONS			4

struct engine {
	bool halted;
	unsigned int generation;	/* of the lap that the head is in */
	unsigned int since_progress;	/* descriptors */
	struct {
		u8 bytes[AHG_BYTES];
		size_t len;
	} headers[HFI2_AHG_SLOTS];
};

/* A packet that is being put together. Nothing of the engine changes until it has left. */
struct job {
	unsigned int n, entries, head, tail, generation, descs;
	u64 first_qw1, flags, error;
	size_t len;
	u8 bytes[HFI2_SDMA_MAX_BYTES];
};

static struct engine engines[HFI2_SDMA_ENGINES];

static unsigned int ring_entries(unsigned int n)
{
	return field_get(HFI2_SDMA_RING_ENTRIES, *reg(ROLE_SDMA_RING, n));
}

static bool running(unsigned int n)
{
	return *reg(ROLE_SDMA_CTRL, n) & HFI2_SDMA_CTRL_ENABLE && !engines[n].halted;
}

static void halt(unsigned int n, u64 error)
{
	engines[n].halted = true;
	*reg(ROLE_SDMA_STATUS, n) = HFI2_SDMA_STATUS_HALTED;
	error_raise(ROLE_SDMA_ERR, n, error | HFI2_SDMA_ERR_HALT);
}

bool sdma_halt(unsigned int n, u64 error)
{
	if (!running(n))
		return false;
	count("halts", "sdma_engine");
	halt(n, error);
	return true;
}

static bool fail(struct job *job, u64 error, const char *text)
{
	job->error = error;
	return refuse("descriptor-format", "SDMA engine %u, descriptor %u of the packet at %u: %s",
		      job->n, job->descs, (unsigned int)*reg(ROLE_SDMA_HEAD, job->n), text);
}

/* False without an error means that the packet's end has not been rung yet. */
static bool fetch(struct job *job, u64 qw[2], bool has_generation)
{
	struct hfi2_sdma_desc desc;

	if (job->head == job->tail)
		return false;
	if (++job->descs > HFI2_SDMA_MAX_DESCS)
		return fail(job, HFI2_SDMA_ERR_DESCS, "too many descriptors");
	if (!dma_read(*reg(ROLE_SDMA_RING_ADDRESS, job->n) + job->head * sizeof(desc), &desc,
		      sizeof(desc), "an SDMA ring")) {
		job->error = HFI2_SDMA_ERR_READ;
		return false;
	}
	qw[0] = le64toh(desc.qw[0]);
	qw[1] = le64toh(desc.qw[1]);
	if (has_generation && *reg(ROLE_SDMA_RING, job->n) & HFI2_SDMA_RING_CHECK &&
	    field_get(HFI2_DESC_GENERATION, qw[1]) != job->generation)
		return fail(job, HFI2_SDMA_ERR_GENERATION, "the wrong generation");
	if (++job->head == job->entries) {
		job->head = 0;
		job->generation = (job->generation + 1) % GENERATIONS;
	}
	return true;
}

static bool edit_header(struct job *job, u32 edit)
{
	unsigned int first = field_get(HFI2_AHG_FIRST_BIT, edit);
	unsigned int bits = field_get(HFI2_AHG_BITS, edit) ?: 16;
	size_t at = 4 * field_get(HFI2_AHG_DWORD, edit);
	u64 mask = GENMASK_ULL(first + bits - 1, first);

	if (!(edit & HFI2_AHG_VALID))
		return true;
	if (at >= job->len || first + bits > 32)
		return fail(job, HFI2_SDMA_ERR_AHG_ADDRESS, "an edit outside the header");
	store_le(job->bytes + at, 4, (load_le(job->bytes + at, 4) & ~mask) |
				     field_put(mask, field_get(HFI2_AHG_VALUE, edit)));
	return true;
}

/* The edits are for this packet alone: the stored header stays as it is. */
static bool generate_header(struct job *job, enum hfi2_ahg_mode mode)
{
	unsigned int slot = field_get(HFI2_DESC_AHG_SLOT, job->first_qw1), edits = 1;
	u32 edit[MAX_EDITS] = { field_get(HFI2_DESC_AHG_EDIT, job->first_qw1) };
	const struct engine *engine = &engines[job->n];

	if (mode > HFI2_AHG_EDIT_9 || !engine->headers[slot].len)
		return fail(job, HFI2_SDMA_ERR_AHG_SELECT, "no such mode, or no header stored");
	job->len = 4 * field_get(HFI2_DESC_AHG_DWORDS, job->first_qw1) ?: AHG_BYTES;
	if (job->len > engine->headers[slot].len)
		return fail(job, HFI2_SDMA_ERR_AHG_LENGTH, "more header than was stored");
	memcpy(job->bytes, engine->headers[slot].bytes, job->len);

	for (unsigned int more = mode - HFI2_AHG_EDIT_1; more; more--) {
		u64 qw[2];

		if (!fetch(job, qw, false))
			return false;
		for (int i = 0; i < 4; i++)
			edit[edits++] = qw[i / 2] >> i % 2 * 32;
	}
	for (unsigned int i = 0; i < edits; i++)
		if (!edit_header(job, edit[i]))
			return false;
	return true;
}

static void trace_descriptor(const struct fragment *fragment, u64 qw1)
{
	json_object *record = trace_begin("request", "DESCRIPTOR");

	trace_field(record, "first", fragment->first);
	trace_field(record, "last", fragment->last);
	trace_field(record, "interrupt", !!(qw1 & HFI2_DESC_INTERRUPT));
	trace_field(record, "write_head", !!(qw1 & HFI2_DESC_WRITE_HEAD));
	trace_field(record, "header_mode", field_get(HFI2_DESC_AHG_MODE, qw1));
	trace_end(record);
}

static bool gather(struct job *job)
{
	struct fragment fragment;

	do {
		bool first = !job->descs;
		u64 qw[2];

		if (!fetch(job, qw, true))
			return false;
		fragment = chip->decode_desc(qw[0], qw[1]);
		if (fragment.first != first)
			return fail(job, HFI2_SDMA_ERR_FIRST, "the first flag is misplaced");
		job->flags |= qw[1] & (HFI2_DESC_WRITE_HEAD | HFI2_DESC_INTERRUPT);
		if (trace_data_path)
			trace_descriptor(&fragment, qw[1]);
		if (first) {
			enum hfi2_ahg_mode mode = field_get(HFI2_DESC_AHG_MODE, qw[1]);

			job->first_qw1 = qw[1];
			if (mode > HFI2_AHG_STORE && !generate_header(job, mode))
				return false;
		}
		if (fragment.len > sizeof(job->bytes) - job->len)
			return fail(job, HFI2_SDMA_ERR_TOO_LONG, "the packet is too long");
		if (fragment.len && !dma_read(fragment.address, job->bytes + job->len,
					      fragment.len, "an SDMA buffer")) {
			job->error = HFI2_SDMA_ERR_READ;
			return false;
		}
		job->len += fragment.len;
	} while (!fragment.last);

	if (job->len % 4)
		return fail(job, HFI2_SDMA_ERR_DWORDS, "not padded to dwords");
	if (job->len < HFI2_PBC_BYTES ||
	    job->len != 4 * field_get(HFI2_PBC_DWORDS, load_le(job->bytes, HFI2_PBC_BYTES)))
		return fail(job, HFI2_SDMA_ERR_LENGTH, "the lengths do not add up to the PBC's");
	return true;
}

static void write_head(unsigned int n)
{
	publish("sdma-head", *reg(ROLE_SDMA_HEAD_ADDRESS, n), *reg(ROLE_SDMA_HEAD, n));
	count("completions", "sdma_heads");
}

static void interrupt(unsigned int n, unsigned int first_source)
{
	if (*reg(ROLE_SDMA_CTRL, n) & HFI2_SDMA_CTRL_INTERRUPT)
		irq_raise(first_source + n);
}

static void retire(const struct job *job)
{
	unsigned int n = job->n, interval = (u16)*reg(ROLE_SDMA_PROGRESS, n);
	struct engine *engine = &engines[n];
	bool idle = job->head == job->tail && *reg(ROLE_SDMA_IDLE_RELOAD, n), progress;

	if (field_get(HFI2_DESC_AHG_MODE, job->first_qw1) == HFI2_AHG_STORE) {
		unsigned int slot = field_get(HFI2_DESC_AHG_SLOT, job->first_qw1);

		engine->headers[slot].len = MIN(job->len, AHG_BYTES);
		memcpy(engine->headers[slot].bytes, job->bytes, engine->headers[slot].len);
	}
	*reg(ROLE_SDMA_HEAD, n) = job->head;
	*reg(ROLE_SDMA_FETCHED, n) += job->descs;
	engine->generation = job->generation;
	engine->since_progress += job->descs;
	progress = interval && engine->since_progress >= interval;
	if (progress || idle)
		engine->since_progress = 0;

	if (job->flags & HFI2_DESC_WRITE_HEAD)
		write_head(n);
	if (job->flags & HFI2_DESC_INTERRUPT)
		interrupt(n, chip->irq_sdma_done);
	if (progress)
		interrupt(n, chip->irq_sdma_progress);
	if (idle)
		interrupt(n, chip->irq_sdma_idle);
}

static bool send_one(unsigned int n)
{
	static struct job job;

	memset(&job, 0, offsetof(struct job, bytes));
	job.n = n;
	job.entries = ring_entries(n);
	job.head = *reg(ROLE_SDMA_HEAD, n);
	job.tail = *reg(ROLE_SDMA_TAIL, n);
	job.generation = engines[n].generation;
	if (!gather(&job)) {
		if (job.error)
			sdma_halt(n, job.error);
		return false;
	}
	/* A failed check loses the packet, and the engine goes on. */
	if (egress_offer(job.bytes, job.len, ROLE_SDMA_CHECKS, n) == EGRESS_WAIT)
		return false;
	retire(&job);
	return true;
}

void sdma_run(void)
{
	if (frozen() || !pci_is_master())
		return;
	for (unsigned int n = 0; n < HFI2_SDMA_ENGINES; n++) {
		unsigned int sent = 0;

		while (sent < BURST && running(n) && send_one(n))
			sent++;
		if (sent == BURST)
			egress_kick();
	}
}

static void clean(unsigned int n)
{
	engines[n] = (struct engine){};
	*reg(ROLE_SDMA_HEAD, n) = 0;
	*reg(ROLE_SDMA_TAIL, n) = 0;
	*reg(ROLE_SDMA_STATUS, n) = HFI2_SDMA_STATUS_CLEAN;
}

void sdma_thaw(void)
{
	for (unsigned int n = 0; n < HFI2_SDMA_ENGINES; n++)
		clean(n);
}

static bool may_enable(unsigned int n)
{
	u64 address = *reg(ROLE_SDMA_RING_ADDRESS, n);
	unsigned int entries = ring_entries(n);

	if (!entries || entries % 64 || address % sizeof(struct hfi2_sdma_desc) ||
	    *reg(ROLE_SDMA_TAIL, n) >= entries || *reg(ROLE_SDMA_HEAD, n) >= entries)
		return refuse("queue-layout", "SDMA engine %u: %u entries at %#" PRIx64, n, entries,
			      address);
	if (has_reg(ROLE_SDMA_MEMORY) &&
	    !field_get(HFI2_SDMA_MEMORY_BLOCKS, *reg(ROLE_SDMA_MEMORY, n)))
		return refuse("queue-layout", "SDMA engine %u has no memory in the chip", n);
	return dma_check(address, entries * sizeof(struct hfi2_sdma_desc), false, "an SDMA ring");
}

void sdma_write_ctrl(const struct access *access)
{
	u64 rising = access->value & ~access->old;
	unsigned int n = access->index;

	*access->slot &= ~HFI2_SDMA_CTRL_CLEAN;
	if (rising & HFI2_SDMA_CTRL_HALT)
		halt(n, 0);
	if (rising & HFI2_SDMA_CTRL_CLEAN) {
		if (access->old & HFI2_SDMA_CTRL_ENABLE && !engines[n].halted)
			violation("device-state", "SDMA engine %u is cleaned while it runs", n);
		clean(n);
	}
	if (rising & HFI2_SDMA_CTRL_ENABLE && !engines[n].halted) {
		*reg(ROLE_SDMA_STATUS, n) = 0;
		if (may_enable(n))
			egress_kick();
		else
			halt(n, HFI2_SDMA_ERR_READ);
	}
}

void sdma_write_ring(const struct access *access)
{
	if (running(access->index)) {
		violation("device-state", "SDMA engine %u: its ring is changed while it runs",
			  access->index);
		*access->slot = access->old;
	} else if (access->value & ~access->old & HFI2_SDMA_RING_CHECK) {
		engines[access->index].generation = field_get(HFI2_SDMA_RING_GENERATION,
							      access->value);
	}
}

void sdma_write_tail(const struct access *access)
{
	unsigned int n = access->index, entries = ring_entries(n);
	u64 head = *reg(ROLE_SDMA_HEAD, n);

	count("doorbells", "sdma");
	if (!running(n) || frozen())
		return;
	if (access->value >= entries ||
	    (access->value + entries - head) % entries < (access->old + entries - head) % entries) {
		violation("doorbell-index", "SDMA engine %u: tail %" PRIu64 " after %" PRIu64
			  ", with head %" PRIu64 " of %u", n, access->value, access->old, head,
			  entries);
		sdma_halt(n, HFI2_SDMA_ERR_TAIL);
		return;
	}
	egress_kick();
}

void sdma_add_objects(json_object *objects)
{
	json_object *list = put_array(objects, "sdma_engines");

	for (unsigned int n = 0; n < HFI2_SDMA_ENGINES; n++) {
		json_object *entry;

		if (!running(n))
			continue;
		entry = append_object(list);
		put_int(entry, "id", n);
		put_int(entry, "head", *reg(ROLE_SDMA_HEAD, n));
		put_int(entry, "tail", *reg(ROLE_SDMA_TAIL, n));
	}
}

void sdma_reset(void)
{
	memset(engines, 0, sizeof(engines));
}
