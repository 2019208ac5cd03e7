// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>

#include "loop.h"

#define MAX_WATCHES	64
#define NS_PER_S	1000000000ULL

static struct watch *watches[MAX_WATCHES];
static LIST_HEAD(timer_list, timer) timers;	/* a handful, so unsorted */
static u64 turn;
static bool stopped;

void watch_add(struct watch *watch)
{
	for (int i = 0; i < MAX_WATCHES; i++) {
		if (!watches[i]) {
			watches[i] = watch;
			return;
		}
	}
	fatal("more than %d open sockets", MAX_WATCHES);
}

void watch_remove(struct watch *watch)
{
	for (int i = 0; i < MAX_WATCHES; i++)
		if (watches[i] == watch)
			watches[i] = NULL;
}

u64 loop_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void timer_cancel(struct timer *timer)
{
	if (timer->pending)
		LIST_REMOVE(timer, link);
	timer->pending = false;
}

void timer_set(struct timer *timer, u64 deadline)
{
	if (!timer->pending)
		LIST_INSERT_HEAD(&timers, timer, link);
	timer->pending = true;
	timer->deadline = deadline;
	timer->turn = turn;
}

static void run_timers(void)
{
	struct timer *timer = LIST_FIRST(&timers);
	u64 now = loop_now();

	/* A timer that sets itself again waits a turn, so that sockets are served. */
	turn++;
	while (timer) {
		if (timer->deadline > now || timer->turn == turn) {
			timer = LIST_NEXT(timer, link);
			continue;
		}
		timer_cancel(timer);
		timer->expired(timer);
		timer = LIST_FIRST(&timers);
	}
}

static struct timespec time_to_sleep(void)
{
	u64 now = loop_now(), wait = 3600 * NS_PER_S;

	for (struct timer *timer = LIST_FIRST(&timers); timer; timer = LIST_NEXT(timer, link))
		wait = MIN(wait, timer->deadline > now ? timer->deadline - now : 0);
	return (struct timespec){ .tv_sec = wait / NS_PER_S, .tv_nsec = wait % NS_PER_S };
}

static void run_watches(void)
{
	struct timespec timeout = time_to_sleep();
	struct pollfd fds[MAX_WATCHES];
	int count = 0;

	for (int i = 0; i < MAX_WATCHES; i++) {
		fds[i] = (struct pollfd){ .fd = -1 };
		if (!watches[i])
			continue;
		fds[i].fd = watches[i]->fd;
		fds[i].events = watches[i]->events;
		count = i + 1;
	}
	if (ppoll(fds, count, &timeout, NULL) < 0 && errno != EINTR)
		fatal("poll: %m");
	for (int i = 0; i < count; i++)
		if (fds[i].revents && watches[i])
			watches[i]->ready(watches[i]);
}

void loop_run(void)
{
	while (!stopped) {
		run_watches();
		run_timers();
	}
}

void loop_stop(void)
{
	stopped = true;
}

static void signalled(struct watch *watch)
{
	loop_stop();
}

void loop_init(void)
{
	static struct watch watch = { .events = POLLIN, .ready = signalled };
	sigset_t set;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGINT);
	sigprocmask(SIG_BLOCK, &set, NULL);
	watch.fd = signalfd(-1, &set, SFD_NONBLOCK);
	if (watch.fd < 0)
		fatal("signalfd: %m");
	watch_add(&watch);
}
