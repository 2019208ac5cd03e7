// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "loop.h"
#include "report.h"

/* Of each kind. The rest are only counted, so a storm cannot hide another kind. */
#define MAX_LISTED	100

/* What the lab looks for, in the log and in the trace. */
#define VIOLATION	"violation"

int trace_data_path;

static FILE *trace_file;
static u64 start_time;
static json_object *counters;
static json_object *violations;		/* "kinds" and "violations" of the reply */

void put_int(json_object *object, const char *key, u64 value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

void put_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

void put_hex(json_object *object, const char *key, const void *bytes, size_t len)
{
	char *text = zalloc(2 * len + 1);

	for (size_t i = 0; i < 2 * len; i++)
		text[i] = "0123456789abcdef"[((const u8 *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
	put_text(object, key, text);
	free(text);
}

json_object *put_object(json_object *object, const char *key)
{
	if (!json_object_object_get(object, key))
		json_object_object_add(object, key, json_object_new_object());
	return json_object_object_get(object, key);
}

json_object *put_array(json_object *object, const char *key)
{
	if (!json_object_object_get(object, key))
		json_object_object_add(object, key, json_object_new_array());
	return json_object_object_get(object, key);
}

json_object *append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

const char *json_text(json_object *object)
{
	return json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
}

json_object *trace_begin(const char *type, const char *name)
{
	json_object *record = json_object_new_object();

	put_int(record, "us", (loop_now() - start_time) / 1000);
	put_text(record, "type", type);
	put_text(record, "name", name);
	return record;
}

void trace_end(json_object *record)
{
	if (trace_file && fprintf(trace_file, "%s\n", json_text(record)) < 0)
		fatal("cannot write the trace: %m");
	json_object_put(record);
}

u64 trace_field(json_object *record, const char *name, u64 value)
{
	put_int(put_object(record, "fields"), name, value);
	return value;
}

u64 trace_id(json_object *record, const char *name, u64 value)
{
	put_int(put_object(record, "ids"), name, value);
	return value;
}

u64 trace_address(json_object *record, const char *name, u64 value)
{
	put_int(put_object(record, "addresses"), name, value);
	return value;
}

static u64 increment(json_object *object, const char *key)
{
	json_object *value = json_object_object_get(object, key);

	if (!value) {
		put_int(object, key, 1);
		return 1;
	}
	json_object_int_inc(value, 1);
	return json_object_get_uint64(value);
}

void count(const char *group, const char *name)
{
	increment(put_object(counters, group), name);
}

json_object *counters_get(void)
{
	json_object *copy = NULL;

	if (json_object_deep_copy(counters, &copy, NULL))
		fatal("out of memory");
	return copy;
}

void violation(const char *kind, const char *format, ...)
{
	json_object *entry;
	char text[256];
	va_list args;

	if (increment(put_object(violations, "kinds"), kind) > MAX_LISTED)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, VIOLATION ": %s: %s\n", kind, text);

	entry = append_object(put_array(violations, "violations"));
	put_text(entry, "kind", kind);
	put_text(entry, "text", text);

	entry = trace_begin(VIOLATION, kind);
	put_text(entry, "text", text);
	trace_end(entry);
}

void violations_report(json_object *reply)
{
	json_object_object_add(reply, "kinds", json_object_get(put_object(violations, "kinds")));
	json_object_object_add(reply, "violations",
			       json_object_get(put_array(violations, "violations")));
}

void violations_clear(void)
{
	json_object_put(violations);
	violations = json_object_new_object();
}

void report_open(const char *trace_path)
{
	start_time = loop_now();
	counters = json_object_new_object();
	violations_clear();
	if (!trace_path)
		return;
	trace_file = fopen(trace_path, "w");
	if (!trace_file)
		fatal("cannot write %s: %m", trace_path);
	/* Tests read the trace while the model runs. */
	setlinebuf(trace_file);
}

void report_close(void)
{
	if (trace_file)
		fclose(trace_file);
	json_object_put(counters);
	json_object_put(violations);
}
