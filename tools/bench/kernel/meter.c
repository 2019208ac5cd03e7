// SPDX-License-Identifier: GPL-2.0-only
/*
 * Under QEMU's "-icount shift=0" the time stamp counter gains one for each
 * instruction, but also runs while the CPU is idle. So the meter follows the
 * CPU through tracepoints, and runs only in the measuring task, in workqueues,
 * and in the interrupts and soft interrupts that serve devices.
 */

#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/tracepoint.h>
#include <asm/tsc.h>

#include "bench.h"

/* Long enough for the work that a verb leaves to interrupts and workqueues. */
#define METER_SETTLE_MS		8
#define METER_LOOP_TURNS	50000

#define METER_SOFTIRQS (BIT(HI_SOFTIRQ) | BIT(NET_TX_SOFTIRQ) | BIT(NET_RX_SOFTIRQ) | \
			BIT(IRQ_POLL_SOFTIRQ) | BIT(TASKLET_SOFTIRQ))

enum meter_level {
	METER_TASK,
	METER_SOFTIRQ,
	METER_IRQ,
	METER_LEVELS
};

enum meter_state {
	METER_ABSENT,
	METER_IGNORED,
	METER_COUNTED,
};

/* With one CPU, disabling interrupts guards all of this. */
static struct {
	struct task_struct *owner;
	enum meter_state state[METER_LEVELS];
	bool running;
	u64 since;
	u64 total;
} meter;

static u64 meter_enter(enum meter_level level, enum meter_state state)
{
	unsigned long flags;
	u64 total;

	local_irq_save(flags);
	if (meter.running)
		meter.total += rdtsc() - meter.since;
	total = meter.total;

	meter.state[level] = state;
	meter.running = (meter.state[METER_IRQ] ?: meter.state[METER_SOFTIRQ] ?:
			 meter.state[METER_TASK]) == METER_COUNTED;
	meter.since = rdtsc();
	local_irq_restore(flags);
	return total;
}

static void meter_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	bool counted = next == meter.owner || (next->flags & PF_WQ_WORKER);

	meter_enter(METER_TASK, counted ? METER_COUNTED : METER_IGNORED);
}

static void meter_softirq_entry(void *data, unsigned int vector)
{
	meter_enter(METER_SOFTIRQ, BIT(vector) & METER_SOFTIRQS ? METER_COUNTED : METER_IGNORED);
}

static void meter_softirq_exit(void *data, unsigned int vector)
{
	meter_enter(METER_SOFTIRQ, METER_ABSENT);
}

static void meter_irq_entry(void *data, int irq, struct irqaction *action)
{
	meter_enter(METER_IRQ, METER_COUNTED);
}

static void meter_irq_exit(void *data, int irq, struct irqaction *action, int ret)
{
	meter_enter(METER_IRQ, METER_ABSENT);
}

static void meter_timer_entry(void *data, int vector)
{
	meter_enter(METER_IRQ, METER_IGNORED);
}

static void meter_timer_exit(void *data, int vector)
{
	meter_enter(METER_IRQ, METER_ABSENT);
}

static struct meter_probe {
	const char *name;
	void *function;
	struct tracepoint *point;
} meter_probes[] = {
	{ "sched_switch", meter_switch },
	{ "softirq_entry", meter_softirq_entry },
	{ "softirq_exit", meter_softirq_exit },
	{ "irq_handler_entry", meter_irq_entry },
	{ "irq_handler_exit", meter_irq_exit },
	{ "local_timer_entry", meter_timer_entry },
	{ "local_timer_exit", meter_timer_exit },
};

static void meter_attach(struct tracepoint *point, void *data)
{
	struct meter_probe *probe = data;

	if (!strcmp(point->name, probe->name) &&
	    !tracepoint_probe_register(point, probe->function, NULL))
		probe->point = point;
}

void meter_exit(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(meter_probes) && meter_probes[i].point; i++)
		tracepoint_probe_unregister(meter_probes[i].point, meter_probes[i].function, NULL);
	tracepoint_synchronize_unregister();
}

int meter_init(void)
{
	int i;

	if (num_online_cpus() != 1)
		return -EOPNOTSUPP;

	for (i = 0; i < ARRAY_SIZE(meter_probes); i++) {
		for_each_kernel_tracepoint(meter_attach, &meter_probes[i]);
		if (!meter_probes[i].point) {
			meter_exit();
			return -ENOENT;
		}
	}
	return 0;
}

/* For code that may sleep. */
u64 meter_start(void)
{
	meter.owner = current;
	return meter_enter(METER_TASK, METER_COUNTED);
}

/* Waiting for the work of others is no work of our own. */
void meter_step_aside(void)
{
	meter.owner = NULL;
	meter_enter(METER_TASK, METER_IGNORED);
}

u64 meter_stop(u64 start)
{
	meter_step_aside();
	msleep(METER_SETTLE_MS);
	return meter_enter(METER_TASK, METER_IGNORED) - start;
}

/* For code that does not sleep, whose count is exact. */
noinline u64 meter_start_atomic(void)
{
	local_irq_disable();
	return rdtsc();
}

noinline u64 meter_stop_atomic(u64 start)
{
	u64 end = rdtsc();

	local_irq_enable();
	return end - start;
}

/* Runs twice METER_LOOP_TURNS instructions. */
static __always_inline void meter_loop(void)
{
	unsigned long turns = METER_LOOP_TURNS;

	asm volatile("1: dec %0; jnz 1b" : "+r" (turns));
}

static s64 meter_round_nothing(const void *data)
{
	return meter_stop_atomic(meter_start_atomic());
}

static s64 meter_round_loop(const void *data)
{
	u64 start = meter_start_atomic();

	meter_loop();
	return meter_stop_atomic(start);
}

static s64 meter_round_nap(const void *data)
{
	u64 start = meter_start();

	msleep(METER_SETTLE_MS);
	return meter_stop(start);
}

static s64 meter_round_nap_and_loop(const void *data)
{
	u64 start = meter_start();

	msleep(METER_SETTLE_MS);
	meter_loop();
	return meter_stop(start);
}

const struct bench_case meter_cases[] = {
	{ "nothing", .round = meter_round_nothing },
	{ "loop", .round = meter_round_loop },
	{ "nap", .round = meter_round_nap },
	{ "nap_and_loop", .round = meter_round_nap_and_loop },
	{ }
};
