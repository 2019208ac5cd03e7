// SPDX-License-Identifier: GPL-2.0-only
/* Joins the RDMA function to the port and to the transport engines. */
#include "core/net.h"
#include "function.h"

struct settings settings;
struct function function;

static const char *const placements[] = { "packed", "aligned", NULL };
static const char *const long_short[] = { "long", "short", NULL };
static const char *const whole_split[] = { "whole", "split", NULL };

const struct model_option rdma_options[] = {
	PORT_OPTIONS,
	{ "pbles", "start the PBLEs right after the other tables, or in a segment of their own",
	  &settings.aligned_pbles, placements, false },
	{ "retries", "double the time-out at each retry, or keep it at 150 ms at most",
	  &settings.short_retries, long_short, false },
	{ "fpdus", "send each iWARP FPDU in one segment, or cut it across two",
	  &settings.split_fpdus, whole_split, false },
	{}
};

void rdma_send(const void *frame, size_t len)
{
	if (len > port_max_frame()) {
		count("dropped", "frames_too_long");
		return;
	}
	stats_count_frame(frame, len, true);
	net_send(frame, len);
}

static void send_frame(void *dev, const void *frame, size_t len)
{
	rdma_send(frame, len);
}

static void send_segment(void *dev, const void *frame, size_t len)
{
	if (memcmp(frame, (const u8 *)frame + MAC_LEN, MAC_LEN))
		rdma_send(frame, len);
	else
		flow_loop_back(frame, len);
	connection_count();
}

static bool splits(void *owner)
{
	return settings.split_fpdus;
}

bool rdma_receive(const u8 *frame, size_t len)
{
	if (speaks_iwarp())
		return flow_receive(frame, len);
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
	struct iwarp_ops iwarp_ops = {
		.common = ops, .event = connection_event, .divert = raw_divert, .splits = splits,
	};

	iwarp_ops.common.send_frame = send_segment;
	transport_start(&ops);
	transport_start_iwarp(&iwarp_ops);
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
