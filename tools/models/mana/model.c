// SPDX-License-Identifier: GPL-2.0-only
/* Joins the device to the core and to the RoCEv2 engine. */
#include "mana.h"

#define CLASS_ETHERNET	0x020000
#define MSIX_BAR	4

struct settings settings = {
	.rdma = true, .huge_pages = true, .error_cqes = true, .device_counters = true,
	.msn_in_wqe = true, .fmr_metadata = true, .extended_wqe = true, .plain_sq = true,
};

struct device device;
u8 port_mac[MAC_LEN];

static const char *const treatments[] = { "serve", "ignore", "refuse", NULL };
static const char *const long_short[] = { "long", "short", NULL };
static const char *const loudness[] = { "complete", "silent", NULL };

static const struct model_option options[] = {
	{ "rdma", "list the RDMA device", &settings.rdma, off_on, false },
	{ "huge-pages", "offer pages of 4 MiB, 1 GiB and 2 GiB", &settings.huge_pages, off_on,
	  false },
	{ "error-cqes", "offer feature bit 4", &settings.error_cqes, off_on, false },
	{ "device-counters", "offer feature bit 5", &settings.device_counters, off_on, false },
	{ "msn-in-wqe", "offer feature bit 7", &settings.msn_in_wqe, off_on, false },
	{ "fmr-metadata", "offer feature bit 8", &settings.fmr_metadata, off_on, false },
	{ "extended-wqe", "offer feature bit 9, and so fast registration", &settings.extended_wqe,
	  off_on, false },
	{ "plain-sq", "offer feature bit 14, and so entries of a fixed size", &settings.plain_sq,
	  off_on, false },
	{ "newer-versions", "what to do with a message version that Linux 6.12 does not send",
	  &settings.newer_versions, treatments, false },
	{ "command-timeout", "have the driver wait for a reply as long as it likes, or 2 s",
	  &settings.short_timeout, long_short, false },
	{ "retries", "double the time-out at each retry, or keep it at 150 ms at most",
	  &settings.short_retries, long_short, false },
	{ "hold-datagrams", "leave the sends of UD QPs in their rings", &settings.hold_datagrams,
	  off_on, false },
	{ "unsignalled-datagrams", "whether such a send has a CQE", &settings.silent_unsignalled,
	  loudness, false },
	{}
};

static void wire_has_room(void)
{
	transport_wake();
	transmit_all();
}

/* The port is the guest's only NIC, so every frame is the device's. */
static bool from_wire(const u8 *frame, size_t len)
{
	if (adapter_has_mac(frame) && roce_frame_is_roce(frame, len))
		roce_receive(engine, frame, len);
	else
		receive_frame(frame, len);
	return true;
}

static void start(const u8 mac[MAC_LEN])
{
	static const struct roce_ops ops = {
		.find_mr = mr_find_region,
		.has_gid = adapter_has_gid,
		.next_send = request_next_send,
		.next_recv = request_next_recv,
		.local_op = request_local,
		.complete = complete_request,
		.event = complete_event,
	};

	memcpy(port_mac, mac, MAC_LEN);
	transport_start(&ops);
	objects_init();
}

static void stop(void)
{
	device_clear();
	objects_exit();
	transport_stop();
}

const struct model model = {
	.pci = {
		.vendor = MANA_HW_PCI_VENDOR,
		.device = MANA_HW_PCI_VF,
		.class_code = CLASS_ETHERNET,
		.bar_size = { [REGS_BAR] = REGS_BAR_SIZE, [MSIX_BAR] = 8192 },
		.vectors = VECTORS,
		.msix_bar = MSIX_BAR,
	},
	.options = options,
	.fields = entry_fields,
	.max_status = MANA_HW_STATUS_UNSUPPORTED,
	.command_name = command_name,
	.start = start,
	.stop = stop,
	.reset = device_clear,
	.read = regs_read,
	.write = regs_write,
	.from_wire = from_wire,
	.wire_has_room = wire_has_room,
	.add_objects = inspect_objects,
	.add_counters = transport_add_counters,
	.inject_event = inject_event,
};
