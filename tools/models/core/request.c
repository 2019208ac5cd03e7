// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "request.h"

void request_fail(struct request *request, const char *format, ...)
{
	va_list args;

	if (*request->error)
		return;
	va_start(args, format);
	vsnprintf(request->error, sizeof(request->error), format, args);
	va_end(args);
}

bool request_valid(struct request *request)
{
	struct json_object_iterator unread = json_object_iter_begin(request->args);

	if (json_object_object_length(request->args))
		request_fail(request, "unknown argument '%.40s'",
			     json_object_iter_peek_name(&unread));
	return !*request->error;
}

bool request_has(struct request *request, const char *key)
{
	return json_object_object_get_ex(request->args, key, NULL);
}

static bool present(struct request *request, const char *key, bool required)
{
	if (required && !request_has(request, key))
		request_fail(request, "'%s' is missing", key);
	return request_has(request, key);
}

u64 request_int(struct request *request, const char *key, u64 min, u64 max, int64_t fallback)
{
	json_object *arg = json_object_object_get(request->args, key);
	u64 value = json_object_get_uint64(arg);

	if (!present(request, key, fallback == REQUIRED))
		return MAX(fallback, 0);
	if (!json_object_is_type(arg, json_type_int) || json_object_get_int64(arg) < 0 ||
	    value < min || value > max)
		request_fail(request, "'%s' takes an integer from %" PRIu64 " to %" PRIu64,
			     key, min, max);
	json_object_object_del(request->args, key);
	return value;
}

bool request_bool(struct request *request, const char *key, int fallback)
{
	json_object *arg = json_object_object_get(request->args, key);
	bool value = json_object_get_boolean(arg);

	if (!present(request, key, fallback == REQUIRED))
		return fallback > 0;
	if (!json_object_is_type(arg, json_type_boolean))
		request_fail(request, "'%s' takes true or false", key);
	json_object_object_del(request->args, key);
	return value;
}

double request_percent(struct request *request, const char *key)
{
	json_object *arg = json_object_object_get(request->args, key);
	double value = json_object_get_double(arg);
	bool number = json_object_is_type(arg, json_type_int) ||
		      json_object_is_type(arg, json_type_double);

	if (request_has(request, key) && !(number && value >= 0 && value <= 100))
		request_fail(request, "'%s' takes a number from 0 to 100", key);
	json_object_object_del(request->args, key);
	return value;
}

int request_choice(struct request *request, const char *key, const char *const *choices,
		   int fallback)
{
	json_object *arg = json_object_object_get(request->args, key);
	int index = -1;

	if (!present(request, key, fallback == REQUIRED))
		return MAX(fallback, 0);
	if (json_object_is_type(arg, json_type_string) &&
	    !memchr(json_object_get_string(arg), '\0', json_object_get_string_len(arg)))
		index = name_index(choices, json_object_get_string(arg));
	if (index < 0)
		request_fail(request, "'%s' cannot be %.40s", key, json_object_to_json_string(arg));
	json_object_object_del(request->args, key);
	return MAX(index, 0);
}
