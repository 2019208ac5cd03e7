// SPDX-License-Identifier: GPL-2.0-only
/* CPORT's commands and traps. */

#include "cport.h"

#define KNOWN_TRAPS	(CPORT_TRAP_PORT_STATE | CPORT_TRAP_TOO_HOT)
#define VERSION_MAJOR	12
#define TEMPERATURE	45

const char *const cport_commands[] = {
	"PING", "WHO", "HOW", "START", "STOP", "TRAP_REPRESS", "MAD", NULL
};

const char *const cport_events[] = { "too-hot", NULL };

static const enum cport_opcode command_opcodes[] = {
	CPORT_PING, CPORT_WHO, CPORT_HOW, CPORT_START, CPORT_STOP, CPORT_TRAP_REPRESS, CPORT_MAD_9B
};

static_assert(ARRAY_SIZE(command_opcodes) + 1 == ARRAY_SIZE(cport_commands));

static struct {
	bool started;
	u32 enabled;
	u32 raised;		/* and not yet sent */
	u32 sent;		/* and not yet repressed */
} host;

const char *cport_command_name(unsigned int opcode)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(command_opcodes); i++)
		if (command_opcodes[i] == opcode)
			return cport_commands[i];
	return NULL;
}

bool cport_started(void)
{
	return host.started;
}

void cport_raise(u32 traps)
{
	struct cport_trap trap = {};
	u32 due;

	host.raised = (host.raised | traps) & host.enabled;
	due = host.raised & ~host.sent;
	if (!due)
		return;

	host.raised &= ~due;
	host.sent |= due;
	trap.traps = htole32(due);
	mailbox_request(CPORT_TRAP, 0, true, &trap, sizeof(trap));
}

static void who(const struct message *request)
{
	const struct cport_who answer = {
		.options = htole16(CPORT_OPTION_BARE_METAL),
		.max_message = htole16(CPORT_MESSAGE_MAX),
		.version = htole64(field_put(CPORT_VERSION_MAJOR, VERSION_MAJOR)),
		.node_guid = htole64(node_guid),
		.traps = htole32(KNOWN_TRAPS),
	};

	mailbox_reply(request->header, CPORT_OK, &answer, sizeof(answer));
}

static void how(const struct message *request)
{
	const struct cport_how answer = {
		.logical_states = htole16(ports[0].state | ports[1].state << 4),
		.options = htole16(host.started ? CPORT_OPTION_BARE_METAL : 0),
		.physical_states = { link_physical_state(&ports[0]),
				     link_physical_state(&ports[1]) },
		.traps = htole32(host.enabled),
		.raised_traps = htole32(host.raised | host.sent),
		.started = host.started,
		.valid_temperatures = 1,
		.temperatures = { htole16(TEMPERATURE) },
	};

	mailbox_reply(request->header, CPORT_OK, &answer, sizeof(answer));
}

static void start(const struct message *request, json_object *record)
{
	struct cport_start asked;
	bool first = !host.started;

	memcpy(&asked, request->payload, sizeof(asked));
	trace_field(record, "traps", le32toh(asked.traps));
	if (trace_field(record, "options", le16toh(asked.options)) != CPORT_OPTION_BARE_METAL ||
	    asked.function || asked.level) {
		violation("command-field", "START for function %u at level %u with options %#x",
			  asked.function, asked.level, le16toh(asked.options));
		mailbox_reply(request->header, CPORT_DENIED, NULL, 0);
		return;
	}

	host.started = true;
	host.enabled = le32toh(asked.traps) & KNOWN_TRAPS;
	asked.traps = htole32(host.enabled);
	mailbox_reply(request->header, CPORT_OK, &asked, sizeof(asked));
	if (first)
		links_start();
}

static void stop(const struct message *request)
{
	memset(&host, 0, sizeof(host));
	smp_drop_all();
	links_stop();
	sma_reset();
	mailbox_reply(request->header, CPORT_OK, request->payload, request->len);
}

static void repress(const struct message *request, json_object *record)
{
	host.sent &= ~trace_field(record, "traps", load_le(request->payload, 4));
	mailbox_reply(request->header, CPORT_OK, NULL, 0);
	cport_raise(0);
}

static void mad(const struct message *request, json_object *record)
{
	struct port *port = &ports[field_get(CPORT_HDR_PORT, request->header) - 1];
	u8 bytes[CPORT_MAD_OFFSET + MAD_BYTES] = {}, *body = bytes + CPORT_MAD_OFFSET;

	memcpy(bytes, request->payload, request->len);
	trace_field(record, "method", body[MAD_METHOD]);
	trace_field(record, "attribute", load_be(body + MAD_ATTRIBUTE, 2));
	switch (trace_field(record, "class", body[MAD_CLASS])) {
	case MAD_CLASS_SM:
	case MAD_CLASS_SM_DIRECTED:
		smp_from_host(port, request);
		break;
	case MAD_CLASS_PM:
		mailbox_reply(request->header, CPORT_OK, bytes,
			      CPORT_MAD_OFFSET + pma_answer(port, body));
		break;
	default:
		violation("command-field", "a MAD of class %#x, which has no agent",
			  body[MAD_CLASS]);
		mailbox_reply(request->header, CPORT_UNSUPPORTED, NULL, 0);
	}
}

static bool mad_is_sound(const struct message *request)
{
	unsigned int port = field_get(CPORT_HDR_PORT, request->header);

	if (request->len < CPORT_MAD_OFFSET + MAD_HEADER_BYTES || request->len > CPORT_MAD_MAX)
		return refuse("command-format", "a MAD of %zu bytes", request->len);
	if (!port || port > JKR_PORTS)
		return refuse("command-field", "a MAD for port %u", port);
	if (load_be(request->payload + CPORT_MAD_SOURCE_QP_OFFSET, 4) != CPORT_MAD_SOURCE_QP)
		return refuse("command-field", "a MAD that is not from the host's QP");
	if (request->payload[CPORT_MAD_OFFSET + MAD_METHOD] & 0x80)
		return refuse("command-field", "a MAD that is a response");
	return host.started || refuse("device-state", "a MAD before START");
}

static bool is_sound(enum cport_opcode opcode, const struct message *request)
{
	size_t len = opcode == CPORT_WHO || opcode == CPORT_HOW ? 0 : sizeof(u64);

	if (opcode == CPORT_MAD_9B)
		return mad_is_sound(request);
	return opcode == CPORT_PING || request->len == len ||
	       refuse("command-format", "%s with %zu bytes", cport_command_name(opcode),
		      request->len);
}

void cport_serve(const struct message *request, json_object *record)
{
	enum cport_opcode opcode = field_get(CPORT_HDR_OPCODE, request->header);

	if (!is_sound(opcode, request))
		mailbox_reply(request->header, CPORT_BAD_STATE, NULL, 0);
	else if (opcode == CPORT_PING)
		mailbox_reply(request->header, CPORT_OK, request->payload, request->len);
	else if (opcode == CPORT_WHO)
		who(request);
	else if (opcode == CPORT_HOW)
		how(request);
	else if (opcode == CPORT_START)
		start(request, record);
	else if (opcode == CPORT_STOP)
		stop(request);
	else if (opcode == CPORT_TRAP_REPRESS)
		repress(request, record);
	else
		mad(request, record);
}

void cport_event(unsigned int n, struct request *request)
{
	if (request_valid(request))
		cport_raise(CPORT_TRAP_TOO_HOT);
}

void cport_add_objects(json_object *objects)
{
	json_object *sessions = put_array(objects, "sessions");

	if (host.started)
		put_int(append_object(sessions), "id", 0);
}

void cport_stop(void)
{
	smp_drop_all();
	mailbox_free();
}

void cport_reset(void)
{
	memset(&host, 0, sizeof(host));
	memset(links, 0, sizeof(links));
	smp_drop_all();
	mailbox_reset();
	sma_reset();
	pma_reset();
	if (settings.unattended)
		links_start();
}
