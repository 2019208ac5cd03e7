// SPDX-License-Identifier: GPL-2.0-only
/* Joins the RDMA function to the port and to the RoCEv2 engine. */
#include "core/net.h"
#include "function.h"

struct settings settings;
struct function function;

static const char *const placements[] = { "packed", "aligned", NULL };
static const char *const long_short[] = { "long", "short", NULL };

const struct model_option rdma_options[] = {
	PORT_OPTIONS,
	{ "pbles", "start the PBLEs right after the other tables, or in a segment of their own",
	  &settings.aligned_pbles, placements, false },
	{ "retries", "double the time-out at each retry, or keep it at 150 ms at most",
	  &settings.short_retries, long_short, false },
	{}
};

static void send_frame(void *dev, const void *frame, size_t len)
{
	if (len > port_max_frame()) {
		count("dropped", "frames_too_long");
		return;
	}
	stats_count_frame(frame, len, true);
	net_send(frame, len);
}

bool rdma_receive(const u8 *frame, size_t len)
{
	if (!function.ready || !roce_frame_is_roce(frame, len))
		return false;
	stats_count_frame(frame, len, false);
	roce_receive(engine, frame, len);
	return true;
}

void rdma_start(void)
{
	static const struct roce_ops ops = {
		.send_frame = send_frame,
		.find_mr = mr_find_region,
		.mr_page = mr_find_page,
		.members = group_members,
		.next_send = wqe_next_send,
		.next_recv = wqe_next_recv,
		.local_op = wqe_run_local,
		.complete = complete_request,
		.event = complete_event,
	};

	transport_start(&ops);
	objects_init();
}

void rdma_reset(bool orderly)
{
	regs_reset();
	function_clear(orderly);
	stats_clear();
}

void rdma_stop(void)
{
	function_clear(false);
	transport_stop();
}
