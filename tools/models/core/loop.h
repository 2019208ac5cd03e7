/* SPDX-License-Identifier: GPL-2.0-only */
/* The event loop. Everything in a model runs from it, so nothing is locked. */
#ifndef CORE_LOOP_H
#define CORE_LOOP_H

#include <poll.h>
#include <sys/queue.h>

#include "util.h"

#define NS_PER_MS	1000000ULL

/* The owner may change @events at any time. @ready may be called spuriously. */
struct watch {
	int fd;
	short events;
	void (*ready)(struct watch *watch);
};

struct timer {
	void (*expired)(struct timer *timer);
	u64 deadline;
	u64 turn;		/* of the loop, when it was set */
	bool pending;

	LIST_ENTRY(timer) link;
};

void watch_add(struct watch *watch);
void watch_remove(struct watch *watch);

/* Monotonic nanoseconds. */
u64 loop_now(void);

/* A deadline that has passed expires on the loop's next turn. */
void timer_set(struct timer *timer, u64 deadline);
void timer_cancel(struct timer *timer);

/* Also makes SIGTERM and SIGINT stop the loop. */
void loop_init(void);
void loop_run(void);
void loop_stop(void);

#endif
