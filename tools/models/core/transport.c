// SPDX-License-Identifier: GPL-2.0-only
#include "dma.h"
#include "loop.h"
#include "net.h"
#include "report.h"
#include "transport.h"

struct roce_engine *engine;

static void run_engine(struct timer *timer)
{
	roce_run(engine);
}

static struct timer engine_timer = { .expired = run_engine };

static void set_timer(void *dev, u64 deadline)
{
	if (deadline == ROCE_NEVER)
		timer_cancel(&engine_timer);
	else
		timer_set(&engine_timer, deadline);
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
}

static int read_payload(void *dev, u64 bus, void *data, size_t len)
{
	return !dma_read(bus, data, len, "payload");
}

static int write_payload(void *dev, u64 bus, const void *data, size_t len)
{
	return !dma_write(bus, data, len, "payload");
}

void transport_start(const struct roce_ops *device_ops)
{
	static struct roce_ops ops;

	ops = *device_ops;
	ops.send_frame = ops.send_frame ?: send_frame;
	ops.wire_ready = wire_ready;
	ops.dma_read = read_payload;
	ops.dma_write = write_payload;
	ops.now = now;
	ops.set_timer = set_timer;
	engine = roce_engine_create(&ops, NULL);
	if (!engine)
		fatal("out of memory");
}

void transport_stop(void)
{
	timer_cancel(&engine_timer);
	roce_engine_destroy(engine);
}

void transport_add_counters(json_object *counters)
{
	const struct roce_counters *values = roce_counters(engine);
	json_object *group = put_object(counters, "transport");

#define PUT(name) put_int(group, #name, values->name);
	ROCE_COUNTERS(PUT)
#undef PUT
}
