// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "control.h"
#include "dma.h"
#include "fault.h"
#include "options.h"
#include "report.h"
#include "stream.h"
#include "vfio.h"

#define MAX_CLIENTS	16
#define MAX_LINE	4096
#define MAX_BACKLOG	(16 << 20)	/* bytes of replies that a client has not read */

static struct listener listener;
static struct stream clients[MAX_CLIENTS];

static void request_counters(struct request *request)
{
	json_object *counters;

	if (!request_valid(request))
		return;
	counters = counters_get();
	if (model.add_counters)
		model.add_counters(counters);
	json_object_object_add(request->reply, "counters", counters);
}

static void request_violations(struct request *request)
{
	bool clear = request_bool(request, "clear", false);

	if (!request_valid(request))
		return;
	violations_report(request->reply);
	if (clear)
		violations_clear();
}

static void request_objects(struct request *request)
{
	if (!request_valid(request))
		return;
	model.add_objects(put_object(request->reply, "objects"));
	put_int(request->reply, "dma_maps", dma_map_count());
}

static void request_describe(struct request *request)
{
	json_object *commands, *entries;

	if (!request_valid(request))
		return;
	commands = put_array(request->reply, "commands");
	for (int i = 0; model.command_name(i); i++)
		json_object_array_add(commands, json_object_new_string(model.command_name(i)));
	entries = put_object(request->reply, "entries");
	for (const struct model_field *field = model.fields; field->name; field++)
		put_int(put_object(entries, field->entry), field->name,
			__builtin_popcountll(field->mask));
}

static void request_event(struct request *request)
{
	model.inject_event(request);
}

static const struct {
	const char *name;
	void (*handle)(struct request *request);
} handlers[] = {
	{ "counters", request_counters },
	{ "violations", request_violations },
	{ "objects", request_objects },
	{ "describe", request_describe },
	{ "set", request_set },
	{ "fail-command", request_fail_command },
	{ "delay-command", request_delay_command },
	{ "drop-command", request_drop_command },
	{ "lose-interrupt", request_lose_interrupt },
	{ "corrupt", request_corrupt },
	{ "event", request_event },
	{ "packets", request_packets },
	{ "link", request_link },
	{ "die", request_die },
	{ "faults", request_faults },
	{ "clear-faults", request_clear_faults },
};

static void dispatch(struct request *request)
{
	const char *names[ARRAY_SIZE(handlers) + 1] = {};
	int index;

	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		names[i] = handlers[i].name;
	index = request_choice(request, "cmd", names, REQUIRED);
	if (!*request->error)
		handlers[index].handle(request);
}

static json_object *parse(const char *line, size_t len)
{
	json_tokener *tokener;
	json_object *value;

	/* json-c would stop there, and ignore the rest. */
	if (memchr(line, '\0', len))
		return NULL;
	tokener = json_tokener_new();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	value = json_tokener_parse_ex(tokener, line, len);
	json_tokener_free(tokener);
	return value;
}

static void answer(struct stream *client, const char *line, size_t len)
{
	struct request request = { .reply = json_object_new_object() };
	const char *text;

	if (len > MAX_LINE)
		request_fail(&request, "a request takes at most %d bytes", MAX_LINE);
	else
		request.args = parse(line, len);
	if (json_object_is_type(request.args, json_type_object))
		dispatch(&request);
	else
		request_fail(&request, "a request is one JSON object on one line");

	/* An error quotes the request, and may have cut a character in two. */
	for (char *c = request.error; *c; c++)
		if (*c & 0x80)
			*c = '?';
	json_object_object_add(request.reply, "ok", json_object_new_boolean(!*request.error));
	if (*request.error)
		put_text(request.reply, "error", request.error);
	text = json_text(request.reply);
	stream_write(client, text, strlen(text));
	stream_write(client, "\n", 1);
	stream_flush(client);
	json_object_put(request.args);
	json_object_put(request.reply);
}

static void client_readable(struct stream *client)
{
	struct buffer *in = &client->in;

	if (!stream_fill(client))
		return;
	vfio_catch_up();
	while (buffer_len(in)) {
		const u8 *start = in->data + in->start;
		const u8 *newline = memchr(start, '\n', buffer_len(in));
		size_t len = newline ? (size_t)(newline - start) + 1 : buffer_len(in);

		if (!newline && len <= MAX_LINE)
			return;
		answer(client, (char *)buffer_take(in, len), len);
		if (len > MAX_LINE || buffer_len(&client->out) > MAX_BACKLOG)
			stream_close(client);
	}
}

static void accepted(struct listener *from, int fd)
{
	static const char refusal[] = "{\"ok\":false,\"error\":\"too many control clients\"}\n";

	for (struct stream *client = clients; client < clients + MAX_CLIENTS; client++) {
		if (!client->open) {
			client->readable = client_readable;
			stream_open(client, fd);
			return;
		}
	}
	if (write(fd, refusal, strlen(refusal)) < 0)
		count("control", "unanswered");
	close(fd);
}

void control_open(const char *path)
{
	listener.accepted = accepted;
	listener_open(&listener, path);
}

void control_close(void)
{
	for (int i = 0; i < MAX_CLIENTS; i++)
		stream_close(&clients[i]);
	listener_close(&listener);
}
