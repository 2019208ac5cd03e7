/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PUPPET_H
#define PUPPET_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdint.h>

/* A call takes its arguments in order, gives its results, and returns 0 or an errno. */
struct call {
	const char *name;
	int (*run)(void);
};

extern const struct call verbs_calls[], cm_calls[];
/* Defined only where a vendor's tests link a further file. */
extern const struct call vendor_calls[] __attribute__((weak));
extern struct ibv_context *context;
extern struct ibv_pd *pd;

/* An argument that is left out is 0, or the empty string. */
const char *take_text(void);
uint64_t take(void);
void *take_pointer(void);

void give(uint64_t value);
/* Gives a new object, or returns why it is NULL. */
int give_new(const void *object);
/* Takes a time in milliseconds. Returns 0 if @fd becomes readable by then, else ETIME. */
int await(int fd);

#endif
