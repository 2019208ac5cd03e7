// SPDX-License-Identifier: GPL-2.0-only
/* The mailbox between the host and CPORT: fragments, their grants, and the numbering. */

#include "cport.h"

#define HEADER_BYTES	8
/* How often dead firmware looks whether it has been revived. */
#define DEAD_POLL_MS	100

struct outgoing {
	STAILQ_ENTRY(outgoing) link;
	size_t len, sent;
	u8 bytes[];
};

static void take_fragment(struct timer *timer);

static struct {
	/* From the host */
	bool full;
	bool delayed;		/* the message has sat out its delay */
	u8 bytes[CPORT_MESSAGE_MAX];
	size_t len;
	unsigned int seq;
} in;

static struct {
	bool full;
	unsigned int seq;
	u16 id;
} out;

static STAILQ_HEAD(, outgoing) queue = STAILQ_HEAD_INITIALIZER(queue);
static struct timer taking = { .expired = take_fragment };

static u64 pending(void)
{
	return *reg_at(JKR_REG_MBOX_STATUS) & *reg_at(JKR_REG_MBOX_ENABLE);
}

static void set_status(u64 bits)
{
	bool quiet = !pending();

	*reg_at(JKR_REG_MBOX_STATUS) |= bits;
	if (quiet && pending())
		irq_raise(JKR_INT_CPORT);
}

u64 mailbox_read_pending(const struct access *access)
{
	return pending();
}

void mailbox_write_status(const struct access *access)
{
	*access->slot = access->old;
	if (access->value != CPORT_EMPTY)
		violation("register-value", "%#" PRIx64 " for the mailbox's status", access->value);
	else
		set_status(CPORT_EMPTY);
}

void mailbox_write_enable(const struct access *access)
{
	if (pending() && !(*reg_at(JKR_REG_MBOX_STATUS) & access->old))
		irq_raise(JKR_INT_CPORT);
}

void mailbox_write_ack(const struct access *access)
{
	*reg_at(JKR_REG_MBOX_STATUS) &= ~access->value;
}

static void send_fragment(void)
{
	struct outgoing *message = STAILQ_FIRST(&queue);
	size_t len, done;
	u64 word;

	if (!message || out.full)
		return;

	if (!message->sent) {
		word = load_le(message->bytes, HEADER_BYTES);
		store_le(message->bytes, HEADER_BYTES, word | field_put(CPORT_HDR_SEQ, out.seq++));
		fault_corrupt("message", message->bytes);
	}
	len = MIN(message->len - message->sent, CPORT_MBOX_SIZE);
	for (done = 0; done < len; done += 8)
		*reg_at(JKR_REG_MBOX_IN(done / 8)) =
			load_le(message->bytes + message->sent + done, MIN(len - done, 8));

	word = field_put(CPORT_FRAGMENT_TYPE, CPORT_TYPE_MESSAGE) |
	       field_put(CPORT_FRAGMENT_LENGTH, len) |
	       field_put(CPORT_FRAGMENT_INDEX, message->sent / CPORT_MBOX_SIZE) |
	       (message->sent ? 0 : CPORT_FRAGMENT_FIRST);
	message->sent += len;
	if (message->sent == message->len) {
		word |= CPORT_FRAGMENT_LAST;
		STAILQ_REMOVE_HEAD(&queue, link);
		free(message);
	}
	*reg_at(JKR_REG_FRAGMENT_IN) = word;
	out.full = true;
	set_status(CPORT_FULL);
}

static void post(u64 header, const void *payload, size_t len)
{
	struct outgoing *message;

	if (fault_firmware_dead())
		return;

	message = zalloc(sizeof(*message) + HEADER_BYTES + len);
	message->len = HEADER_BYTES + len;
	store_le(message->bytes, HEADER_BYTES, header | field_put(CPORT_HDR_LENGTH, message->len));
	if (len)
		memcpy(message->bytes + HEADER_BYTES, payload, len);
	STAILQ_INSERT_TAIL(&queue, message, link);
	send_fragment();
}

void mailbox_reply(u64 header, unsigned int status, const void *payload, size_t len)
{
	if (!(header & CPORT_HDR_NO_REPLY))
		post((header & (CPORT_HDR_ID | CPORT_HDR_PORT | CPORT_HDR_OPCODE)) |
		     field_put(CPORT_HDR_STATUS, status), payload, len);
}

u16 mailbox_request(enum cport_opcode opcode, unsigned int port, bool wants_reply,
		    const void *payload, size_t len)
{
	post(CPORT_HDR_REQUEST | (wants_reply ? 0 : CPORT_HDR_NO_REPLY) |
	     field_put(CPORT_HDR_ID, ++out.id) | field_put(CPORT_HDR_PORT, port) |
	     field_put(CPORT_HDR_OPCODE, opcode), payload, len);
	return out.id;
}

static void drop_queue(void)
{
	struct outgoing *message;

	while ((message = STAILQ_FIRST(&queue))) {
		STAILQ_REMOVE_HEAD(&queue, link);
		free(message);
	}
}

/* A new driver has come. What was meant for the last one goes, unless it is in sight. */
static void restart_numbering(unsigned int seq)
{
	smp_drop_all();
	drop_queue();
	in.seq = seq;
	out.seq = 0;
	out.full &= !!(*reg_at(JKR_REG_MBOX_STATUS) & CPORT_FULL);
}

static bool in_sequence(u64 header)
{
	unsigned int seq = field_get(CPORT_HDR_SEQ, header), expected;

	if (field_get(CPORT_HDR_OPCODE, header) == CPORT_PING && header & CPORT_HDR_NO_REPLY)
		restart_numbering(seq);
	expected = in.seq;
	in.seq = field_get(CPORT_HDR_SEQ, field_put(CPORT_HDR_SEQ, seq + 1));
	return seq == expected ||
	       refuse("command-format", "a message has the number %u, not %u", seq, expected);
}

static void serve_request(struct message *request, const char *name, struct command_fault fault)
{
	json_object *record = trace_begin("command", name);

	count("commands", name);
	trace_field(record, "port", field_get(CPORT_HDR_PORT, request->header));
	trace_field(record, "no_reply", !!(request->header & CPORT_HDR_NO_REPLY));
	trace_id(record, "id", field_get(CPORT_HDR_ID, request->header));
	if (fault.fate == COMMAND_DROP_REPLY)
		request->header |= CPORT_HDR_NO_REPLY;
	if (fault.fate == COMMAND_FAIL)
		mailbox_reply(request->header, fault.value, NULL, 0);
	else if (fault.fate != COMMAND_DROP)
		cport_serve(request, record);
	trace_end(record);
}

/* Returns false if the message has to wait, and with it the mailbox. */
static bool serve_message(void)
{
	struct message message = { load_le(in.bytes, HEADER_BYTES), in.bytes + HEADER_BYTES,
				   in.len - HEADER_BYTES };
	unsigned int opcode = field_get(CPORT_HDR_OPCODE, message.header);
	bool request = message.header & CPORT_HDR_REQUEST;
	const char *name = cport_command_name(opcode);
	struct command_fault fault = { COMMAND_RUN };

	if (request && name && !in.delayed)
		fault = fault_command(name);
	in.delayed = fault.fate == COMMAND_DELAY;
	if (in.delayed) {
		timer_set(&taking, loop_now() + fault.value * NS_PER_MS);
		return false;
	}

	if (!in_sequence(message.header)) {
		if (request)
			mailbox_reply(message.header, CPORT_BAD_SEQUENCE, NULL, 0);
	} else if (!request) {
		if (opcode == CPORT_MAD_9B)
			smp_shown(&message);
		else if (opcode != CPORT_TRAP)
			violation("command-unknown", "a reply with the opcode %u", opcode);
	} else if (name) {
		serve_request(&message, name, fault);
	} else {
		violation("command-unknown", "a message with the opcode %u", opcode);
		mailbox_reply(message.header, CPORT_UNSUPPORTED, NULL, 0);
	}
	return true;
}

/* Adds the mailbox to the message so far, and returns whether that is now whole. */
static bool gather(void)
{
	u64 word = *reg_at(JKR_REG_FRAGMENT_OUT);
	size_t len = field_get(CPORT_FRAGMENT_LENGTH, word), done;
	size_t start = word & CPORT_FRAGMENT_FIRST ? 0 : in.len;
	bool last = word & CPORT_FRAGMENT_LAST;

	in.len = 0;
	if (field_get(CPORT_FRAGMENT_TYPE, word) != CPORT_TYPE_MESSAGE ||
	    field_get(CPORT_FRAGMENT_INDEX, word) != start / CPORT_MBOX_SIZE ||
	    !start != !!(word & CPORT_FRAGMENT_FIRST) || len > CPORT_MBOX_SIZE ||
	    (!last && len < CPORT_MBOX_SIZE) || start + len < HEADER_BYTES ||
	    start + len > sizeof(in.bytes))
		return refuse("command-format", "the fragment word %#" PRIx64 " after %zu bytes",
			      word, start);

	for (done = 0; done < len; done += 8)
		store_le(in.bytes + start + done, MIN(len - done, 8),
			 *reg_at(JKR_REG_MBOX_OUT(done / 8)));
	if (last && field_get(CPORT_HDR_LENGTH, load_le(in.bytes, HEADER_BYTES)) != start + len)
		return refuse("command-format", "a message of %zu bytes claims another length",
			      start + len);
	in.len = start + len;
	return last;
}

static void take_fragment(struct timer *timer)
{
	if (fault_firmware_dead()) {
		timer_set(&taking, loop_now() + DEAD_POLL_MS * NS_PER_MS);
		return;
	}
	if (in.delayed || gather()) {
		if (!serve_message())
			return;
		in.len = 0;
	}
	in.full = false;
	set_status(CPORT_EMPTY);
}

void mailbox_ring(const struct access *access)
{
	if (access->value & ~(CPORT_EMPTY | CPORT_FULL)) {
		violation("doorbell-value", "%#" PRIx64 " for the mailbox", access->value);
		return;
	}
	if (access->value & CPORT_EMPTY) {
		out.full = false;
		send_fragment();
	}
	if (!(access->value & CPORT_FULL))
		return;
	if (in.full) {
		violation("queue-overrun", "a fragment before the firmware has taken the last");
		return;
	}
	in.full = true;
	take_fragment(&taking);
}

void mailbox_free(void)
{
	timer_cancel(&taking);
	drop_queue();
}

void mailbox_reset(void)
{
	mailbox_free();
	memset(&in, 0, sizeof(in));
	memset(&out, 0, sizeof(out));
	set_status(CPORT_EMPTY);
}
