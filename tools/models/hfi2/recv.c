// SPDX-License-Identifier: GPL-2.0-only
/* Receive contexts: a queue of headers, and a ring of eager buffers for the payloads. */
#include "hfi2.h"

#define MAX_ENTRY			128
#define PAUSE_PACKETS			64	/* that wait, before the neighbour must too */
#define MAX_WAITING			16384	/* for a neighbour that does not */

/* A packet for a full context that is set to stall, and not to drop. */
struct waiter {
	STAILQ_ENTRY(waiter) link;
	struct packet packet;
	size_t header_bytes;
	u8 data[];
};

struct context {
	bool enabled;
	unsigned int entry_bytes, queue_bytes, buffers;
	unsigned int seq, since_interrupt;
	size_t eager_used;	/* bytes of the buffer at the eager tail */

	STAILQ_HEAD(, waiter) waiters;
};

static struct context contexts[MAX_CONTEXTS];
static unsigned int waiting;

static u64 array_entry(unsigned int n, unsigned int index)
{
	if (chip->eager_first)
		index += HFI2_RC_EAGER_UNIT * field_get(chip->eager_first, *reg(ROLE_RC_EAGER, n));
	return *reg_of(ROLE_ARRAY, n, index);
}

static u64 buffer_address(unsigned int n, unsigned int index)
{
	return field_get(chip->array_page, array_entry(n, index)) << HFI2_ARRAY_SHIFT;
}

/* 0 if there is no buffer, or a smaller one than the context says. */
static size_t buffer_bytes(unsigned int n, unsigned int index)
{
	unsigned int own = field_get(chip->array_size, array_entry(n, index));
	u64 ctrl = *reg(ROLE_RC_CTRL, n);
	unsigned int code = field_get(HFI2_RC_CTRL_BUFFER_SIZE, ctrl);

	if (ctrl & HFI2_RC_CTRL_ONE_PER_BUFFER)
		code = own;
	return code && code <= own ? HFI2_BUFFER_BYTES(code) : 0;
}

enum room { ROOM, ROOM_LATER, ROOM_NEVER };

static enum room find_eager_room(unsigned int n, size_t len)
{
	struct context *context = &contexts[n];
	u64 *tail = reg(ROLE_RC_EAGER_TAIL, n);

	if (context->eager_used &&
	    (*reg(ROLE_RC_CTRL, n) & HFI2_RC_CTRL_ONE_PER_BUFFER ||
	     context->eager_used + len > buffer_bytes(n, *tail))) {
		if ((*tail + 1) % context->buffers == *reg(ROLE_RC_EAGER_HEAD, n))
			return ROOM_LATER;
		*tail = (*tail + 1) % context->buffers;
		context->eager_used = 0;
	}
	if (!buffer_bytes(n, *tail))
		violation("queue-layout", "receive context %u: no eager buffer %" PRIu64, n, *tail);
	return len <= buffer_bytes(n, *tail) ? ROOM : ROOM_NEVER;
}

static void write_tail(unsigned int n)
{
	if (*reg(ROLE_RC_CTRL, n) & HFI2_RC_CTRL_WRITE_TAIL)
		dma_publish_word(*reg(ROLE_RC_TAIL_ADDRESS, n), *reg(ROLE_RC_TAIL, n),
				 "a header queue's tail");
}

/* The longest time-out is 20 us, which has passed when this turn of the loop ends. */
static void interrupt(unsigned int n)
{
	unsigned int wanted = field_get(HFI2_RC_HEAD_COUNT, *reg(ROLE_RC_HEAD, n));

	if (++contexts[n].since_interrupt != wanted &&
	    !field_get(HFI2_RC_TIMEOUT, *reg(ROLE_RC_TIMEOUT, n)))
		return;
	contexts[n].since_interrupt = 0;
	if (*reg(ROLE_RC_CTRL, n) & HFI2_RC_CTRL_INTERRUPT)
		irq_raise(chip->irq_recv_avail + n);
}

static u64 next_tail(unsigned int n)
{
	return (4 * *reg(ROLE_RC_TAIL, n) + contexts[n].entry_bytes) % contexts[n].queue_bytes / 4;
}

static void write_entry(struct arrival *arrival, size_t header_bytes, u64 rhf)
{
	const struct packet *packet = arrival->packet;
	unsigned int n = arrival->context;
	struct context *context = &contexts[n];
	size_t start = context->entry_bytes - HFI2_RHF_BYTES - header_bytes;
	u64 at = 4 * *reg(ROLE_RC_TAIL, n), address = *reg(ROLE_RC_HEADER_ADDRESS, n) + at + start;

	arrival->slot = at / context->entry_bytes;
	arrival->seq = context->seq;
	rhf |= field_put(HFI2_RHF_DWORDS, packet_bytes(packet) / 4) |
	       field_put(HFI2_RHF_TYPE, packet->bypass ? HFI2_RHF_TYPE_BYPASS : HFI2_RHF_TYPE_IB) |
	       field_put(HFI2_RHF_HEADER_OFFSET, start / 4);
	rhf |= chip->encode_rhf(arrival);
	if (header_bytes)
		dma_write(address, packet->data, header_bytes, "a header queue");
	publish("rhf", address + header_bytes, rhf);

	context->seq = context->seq % HFI2_RHF_LAST_SEQ + 1;
	*reg(ROLE_RC_TAIL, n) = next_tail(n);
	write_tail(n);
	count("completions", "received");
	if (trace_data_path)
		packet_trace("received", packet, n);
	interrupt(n);
}

/* Returns false if the packet has to wait. */
static bool place(unsigned int n, const struct packet *packet, size_t header_bytes)
{
	struct arrival arrival = { .packet = packet, .context = n };
	size_t payload = packet->len - header_bytes;
	u64 ctrl = *reg(ROLE_RC_CTRL, n), rhf = 0;
	struct context *context = &contexts[n];
	enum room room;

	if (next_tail(n) == field_get(HFI2_RC_HEAD_DWORDS, *reg(ROLE_RC_HEAD, n))) {
		if (ctrl & HFI2_RC_CTRL_WAIT_HEADER)
			return false;
		++*reg(ROLE_RC_OVERFLOWS, n);
		count("packets", "dropped_queue_full");
		return true;
	}
	room = payload ? find_eager_room(n, payload) : ROOM;
	if (room == ROOM_LATER && ctrl & HFI2_RC_CTRL_WAIT_EAGER) {
		chip->tally(TALLY_EAGER_STALL, packet);
		return false;
	}

	if (room != ROOM) {
		arrival.no_buffer = true;
		chip->tally(TALLY_EAGER_FULL, packet);
		count("packets", "dropped_eager_full");
	} else if (payload) {
		arrival.eager_index = *reg(ROLE_RC_EAGER_TAIL, n);
		dma_write(buffer_address(n, arrival.eager_index) + context->eager_used,
			  packet->data + header_bytes, payload, "an eager buffer");
		rhf = HFI2_RHF_EAGER |
		      field_put(HFI2_RHF_EAGER_OFFSET, context->eager_used / HFI2_EAGER_ALIGN);
		context->eager_used += roundup(payload, HFI2_EAGER_ALIGN);
	}
	write_entry(&arrival, header_bytes, rhf);
	return true;
}

static void hold(struct context *context, const struct packet *packet, size_t header_bytes)
{
	struct waiter *waiter;

	if (waiting == MAX_WAITING) {
		count("packets", "dropped_overrun");
		return;
	}
	count("stalls", "receive_context");
	waiter = zalloc(sizeof(*waiter) + packet->len);
	waiter->packet = *packet;
	waiter->packet.data = memcpy(waiter->data, packet->data, packet->len);
	waiter->header_bytes = header_bytes;
	STAILQ_INSERT_TAIL(&context->waiters, waiter, link);
	if (++waiting >= PAUSE_PACKETS)
		port_pause_neighbour(true);
}

void recv_deliver(unsigned int n, const struct packet *packet, size_t header_bytes)
{
	struct context *context = &contexts[n];

	if (!context->enabled || (chip->accepts && !chip->accepts(n, packet)))
		count("packets", "dropped_context_disabled");
	else if (header_bytes + HFI2_RHF_BYTES > context->entry_bytes)
		count("packets", "dropped_header_too_long");
	else if (!STAILQ_EMPTY(&context->waiters) || !place(n, packet, header_bytes))
		hold(context, packet, header_bytes);
}

/* Places the packets that wait, or if the context has stopped, loses them. */
static void serve_waiters(unsigned int n)
{
	struct context *context = &contexts[n];
	struct waiter *waiter;

	while ((waiter = STAILQ_FIRST(&context->waiters))) {
		if (context->enabled && !place(n, &waiter->packet, waiter->header_bytes))
			return;
		STAILQ_REMOVE_HEAD(&context->waiters, link);
		free(waiter);
		if (--waiting <= PAUSE_PACKETS / 2)
			port_pause_neighbour(false);
	}
}

static void disable(unsigned int n)
{
	contexts[n].enabled = false;
	serve_waiters(n);
}

void recv_stop(void)
{
	for (unsigned int n = 0; n < MAX_CONTEXTS; n++)
		disable(n);
}

static bool memory_is_mapped(unsigned int n)
{
	const struct context *context = &contexts[n];

	for (unsigned int i = 0; i < context->buffers; i++) {
		if (!buffer_bytes(n, i))
			return refuse("queue-layout",
				      "receive context %u: eager buffer %u is absent or too small",
				      n, i);
		if (!dma_check(buffer_address(n, i), buffer_bytes(n, i), true, "an eager buffer"))
			return false;
	}
	return dma_check(*reg(ROLE_RC_HEADER_ADDRESS, n), context->queue_bytes, true,
			 "a header queue");
}

static void enable(unsigned int n)
{
	static const u8 entry_bytes[8] = {
		[HFI2_RC_ENTRY_2] = 8, [HFI2_RC_ENTRY_16] = 64, [HFI2_RC_ENTRY_32] = MAX_ENTRY,
	};
	u64 entries = HFI2_RC_HEADER_UNIT * (u16)*reg(ROLE_RC_HEADER_COUNT, n);
	u64 groups = field_get(chip->eager_count, *reg(ROLE_RC_EAGER, n));
	u64 address = *reg(ROLE_RC_HEADER_ADDRESS, n);
	struct context *context = &contexts[n];

	*context = (struct context){
		.entry_bytes = entry_bytes[*reg(ROLE_RC_ENTRY_SIZE, n) % ARRAY_SIZE(entry_bytes)],
		.buffers = HFI2_RC_EAGER_UNIT * groups,
		.seq = 1,
	};
	context->queue_bytes = entries * context->entry_bytes;
	STAILQ_INIT(&context->waiters);
	*reg(ROLE_RC_TAIL, n) = 0;
	*reg(ROLE_RC_EAGER_TAIL, n) = 0;

	if (!context->queue_bytes || !context->buffers || !address || address % MAX_ENTRY) {
		violation("queue-layout", "receive context %u: %u bytes at %#" PRIx64
			  ", %u eager buffers", n, context->queue_bytes, address, context->buffers);
	} else if (*reg(ROLE_RC_HEAD, n) & HFI2_RC_HEAD_DWORDS || *reg(ROLE_RC_EAGER_HEAD, n)) {
		violation("device-state", "receive context %u is enabled with a head that is not 0",
			  n);
	} else if (memory_is_mapped(n)) {
		context->enabled = !frozen();
		write_tail(n);
	}
}

void recv_write_ctrl(const struct access *access)
{
	if (!(access->value & HFI2_RC_CTRL_ENABLE))
		disable(access->index);
	else if (!(access->old & HFI2_RC_CTRL_ENABLE))
		enable(access->index);
	else
		serve_waiters(access->index);
}

/* Whether a head that moves from @old to @new stays within what has been filled. */
static bool within(u64 old, u64 new, u64 tail, u64 size)
{
	return new < size && (new + size - old) % size <= (tail + size - old) % size;
}

void recv_write_head(const struct access *access)
{
	u64 old = field_get(HFI2_RC_HEAD_DWORDS, access->old);
	u64 new = field_get(HFI2_RC_HEAD_DWORDS, access->value);
	unsigned int n = access->index;
	struct context *context = &contexts[n];

	count("doorbells", "header_head");
	if (!context->enabled)
		return;
	if (4 * new % context->entry_bytes ||
	    !within(old, new, *reg(ROLE_RC_TAIL, n), context->queue_bytes / 4)) {
		violation("doorbell-index", "receive context %u: head %" PRIu64 " after %" PRIu64
			  ", with tail %" PRIu64, n, new, old, *reg(ROLE_RC_TAIL, n));
		*access->slot = access->old;
		return;
	}
	context->since_interrupt = 0;
	serve_waiters(n);
}

void recv_write_eager_head(const struct access *access)
{
	unsigned int n = access->index;
	u64 tail = *reg(ROLE_RC_EAGER_TAIL, n);

	count("doorbells", "eager_head");
	if (!contexts[n].enabled)
		return;
	if (!within(access->old, access->value, tail, contexts[n].buffers)) {
		violation("doorbell-index", "receive context %u: eager head %" PRIu64 " after %"
			  PRIu64 ", with tail %" PRIu64, n, access->value, access->old, tail);
		*access->slot = access->old;
		return;
	}
	serve_waiters(n);
}

void recv_write_array(const struct access *access)
{
	/* Writes without the flag only fill up a write-combining buffer. */
	if (!(access->value & HFI2_ARRAY_WRITE))
		*access->slot = access->old;
}

void recv_add_objects(json_object *objects)
{
	json_object *list = put_array(objects, "receive_contexts");

	for (unsigned int n = 0; n < chip->contexts; n++) {
		json_object *entry;

		if (!contexts[n].enabled)
			continue;
		entry = append_object(list);
		put_int(entry, "id", n);
		put_int(entry, "entries", contexts[n].queue_bytes / contexts[n].entry_bytes);
		put_int(entry, "buffers", contexts[n].buffers);
		put_int(entry, "head", field_get(HFI2_RC_HEAD_DWORDS, *reg(ROLE_RC_HEAD, n)));
		put_int(entry, "tail", *reg(ROLE_RC_TAIL, n));
	}
}
