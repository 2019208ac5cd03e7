/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The arguments of a control request. A handler reads them all, then calls
 * request_valid(), and changes nothing unless that is true.
 */
#ifndef CORE_REQUEST_H
#define CORE_REQUEST_H

#include "model.h"

struct request {
	json_object *args;	/* those not yet read */
	json_object *reply;
	char error[256];	/* the first */
};

/* As a fallback: the argument is required. */
#define REQUIRED	(-1)

bool request_has(struct request *request, const char *key);
u64 request_int(struct request *request, const char *key, u64 min, u64 max, int64_t fallback);
bool request_bool(struct request *request, const char *key, int fallback);
/* A number from 0 to 100; 0 if absent. */
double request_percent(struct request *request, const char *key);
/* Returns a position in @choices, which ends with NULL. */
int request_choice(struct request *request, const char *key, const char *const *choices,
		   int fallback);

__printf(2, 3) void request_fail(struct request *request, const char *format, ...);
/* Also refuses the arguments that nothing has read. */
bool request_valid(struct request *request);

#endif
