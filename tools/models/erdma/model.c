// SPDX-License-Identifier: GPL-2.0-only
/* Joins the device to the core and to the RoCEv2 engine. */
#include "erdma.h"

#define CLASS_INFINIBAND	0x020700

struct settings settings = {
	.atomics = true, .mtt_va = true, .extend_db = true,
	.congestion = ERDMA_CONGESTION_CUBIC,
};

struct device device;
u8 port_mac[MAC_LEN];

static const char *const modes[] = { "iwarp", "roce", NULL };
static const char *const congestions[] = {
	"newreno", "cubic", "hpcc-rtt", "hpcc-ecn", "hpcc-int", NULL
};

static const char *const no_receives[] = { "retry", "fail", NULL };
static const char *const patiences[] = { "long", "short", NULL };

static const struct model_option options[] = {
	{ "mode", "the transport", &settings.mode, modes, true },
	{ "atomics", "offer atomic operations", &settings.atomics, off_on, false },
	{ "mtt-va", "offer page tables of level 2 and 3", &settings.mtt_va, off_on, false },
	{ "extend-db", "offer doorbell pages for each context", &settings.extend_db, off_on,
	  false },
	{ "congestion", "the congestion control that it reports as its default",
	  &settings.congestion, congestions, false },
	{ "no-receive", "a message finds no receive: have the peer retry, or fail both QPs",
	  &settings.no_receive, no_receives, false },
	{ "flush-on-doorbell", "flush what is posted to a failed QP, without REFLUSH",
	  &settings.flush_on_doorbell, off_on, false },
	{ "retries", "give up on a silent peer after about 34 s, or after about 1 s",
	  &settings.retries, patiences, false },
	{}
};

static const struct roce_ops engine_ops = {
	.find_mr = mr_find_region,
	.mr_page = mr_page,
	.has_gid = gid_is_ours,
	.next_send = wqe_next_send,
	.next_recv = wqe_next_recv,
	.local_op = mr_fast_register,
	.complete = wqe_complete,
	.event = qp_event,
};

static bool from_wire(const u8 *frame, size_t len)
{
	if (memcmp(frame, port_mac, MAC_LEN))
		return false;
	if (roce_frame_is_roce(frame, len)) {
		roce_receive(engine, frame, len);
		return true;
	}
	if (settings.mode == ERDMA_PROTOCOL_IWARP)
		handshake_watch(frame, len, false);
	return false;
}

static void from_nic(const u8 *frame, size_t len)
{
	if (settings.mode == ERDMA_PROTOCOL_IWARP)
		handshake_watch(frame, len, true);
}

static void start(const u8 mac[MAC_LEN])
{
	memcpy(port_mac, mac, MAC_LEN);
	transport_start(&engine_ops);
	device_clear();
}

static void stop(void)
{
	device_clear();
	handshake_forget_all();
	transport_stop();
}

const struct model model = {
	.pci = {
		.vendor = ERDMA_PCI_VENDOR,
		.device = ERDMA_PCI_DEVICE,
		.class_code = CLASS_INFINIBAND,
		.bar_size = { [ERDMA_BAR_REGS] = REGS_BAR_SIZE, [ERDMA_BAR_MSIX] = 8192 },
		.vectors = ERDMA_MAX_VECTORS,
		.msix_bar = ERDMA_BAR_MSIX,
	},
	.options = options,
	.fields = entry_fields,
	.command_name = command_name,
	.start = start,
	.stop = stop,
	.reset = device_clear,
	.read = regs_read,
	.write = regs_write,
	.from_wire = from_wire,
	.from_nic = from_nic,
	.wire_has_room = transport_wake,
	.add_objects = inspect_objects,
	.add_counters = transport_add_counters,
	.inject_event = inject_event,
};
