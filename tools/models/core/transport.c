// SPDX-License-Identifier: GPL-2.0-only
#include "dma.h"
#include "loop.h"
#include "net.h"
#include "report.h"
#include "transport.h"

struct roce_engine *engine;
struct iwarp_engine *iwarp_engine;

static void run_engine(struct timer *timer)
{
	roce_run(engine);
}

static void run_iwarp(struct timer *timer)
{
	iwarp_run(iwarp_engine);
}

static struct timer engine_timer = { .expired = run_engine };
static struct timer iwarp_timer = { .expired = run_iwarp };

/* An engine's device is its timer. */
static void set_timer(void *dev, u64 deadline)
{
	if (deadline == ROCE_NEVER)
		timer_cancel(dev);
	else
		timer_set(dev, deadline);
}

static u64 now(void *dev)
{
	return loop_now();
}

static void send_frame(void *dev, const void *frame, size_t len)
{
	net_send(frame, len);
}

static bool wire_ready(void *dev)
{
	return net_wire_ready();
}

void transport_wake(void)
{
	timer_set(&engine_timer, 0);
	if (iwarp_engine)
		timer_set(&iwarp_timer, 0);
}

static int read_payload(void *dev, u64 bus, void *data, size_t len)
{
	return !dma_read(bus, data, len, "payload");
}

static int write_payload(void *dev, u64 bus, const void *data, size_t len)
{
	return !dma_write(bus, data, len, "payload");
}

static void fill_in(struct roce_ops *ops)
{
	ops->send_frame = ops->send_frame ?: send_frame;
	ops->wire_ready = wire_ready;
	ops->dma_read = read_payload;
	ops->dma_write = write_payload;
	ops->now = now;
	ops->set_timer = set_timer;
}

void transport_start(const struct roce_ops *device_ops)
{
	static struct roce_ops ops;

	ops = *device_ops;
	fill_in(&ops);
	engine = roce_engine_create(&ops, &engine_timer);
	if (!engine)
		fatal("out of memory");
}

void transport_start_iwarp(const struct iwarp_ops *device_ops)
{
	static struct iwarp_ops ops;

	ops = *device_ops;
	fill_in(&ops.common);
	iwarp_engine = iwarp_engine_create(&ops, &iwarp_timer);
}

void transport_stop(void)
{
	timer_cancel(&engine_timer);
	roce_engine_destroy(engine);
	timer_cancel(&iwarp_timer);
	if (iwarp_engine)
		iwarp_engine_destroy(iwarp_engine);
	iwarp_engine = NULL;
}

void transport_add_counters(json_object *counters)
{
	json_object *group = put_object(counters, "transport");

#define PUT(name) put_int(group, #name, roce_counters(engine)->name);
	ROCE_COUNTERS(PUT)
#undef PUT
	if (!iwarp_engine)
		return;
	group = put_object(counters, "iwarp");
#define PUT(name) put_int(group, #name, iwarp_counters(iwarp_engine)->name);
	IWARP_COUNTERS(PUT)
#undef PUT
}
