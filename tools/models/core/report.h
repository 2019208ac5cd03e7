/* SPDX-License-Identifier: GPL-2.0-only */
/* What a model tells the outside: the trace, counters and violations. */
#ifndef CORE_REPORT_H
#define CORE_REPORT_H

#include "model.h"

/* Members of a JSON object. */
void put_int(json_object *object, const char *key, u64 value);
void put_text(json_object *object, const char *key, const char *text);
void put_hex(json_object *object, const char *key, const void *bytes, size_t len);
/* Each returns the member, which it adds first if need be. */
json_object *put_object(json_object *object, const char *key);
json_object *put_array(json_object *object, const char *key);
/* Adds an empty object to an array. */
json_object *append_object(json_object *array);
/* One line, valid until @object changes. */
const char *json_text(json_object *object);

/* A record of the trace. trace_end() writes and frees it. */
json_object *trace_begin(const char *type, const char *name);
void trace_end(json_object *record);

/*
 * Each notes a decoded field and returns its value. Two drivers that do the same
 * work should agree on plain fields, but pick their own ids and addresses.
 */
u64 trace_field(json_object *record, const char *name, u64 value);
u64 trace_id(json_object *record, const char *name, u64 value);
u64 trace_address(json_object *record, const char *name, u64 value);

/* Whether to trace doorbells, work requests and completions too. */
extern int trace_data_path;

void count(const char *group, const char *name);
json_object *counters_get(void);

/* The driver did something that the device does not know or allow. @kind is a stable slug. */
__printf(2, 3) void violation(const char *kind, const char *format, ...);
/* Records a violation, and is false. */
#define refuse(...)	(violation(__VA_ARGS__), false)
void violations_report(json_object *reply);
void violations_clear(void);

/* @trace_path may be NULL. */
void report_open(const char *trace_path);
void report_close(void);

#endif
