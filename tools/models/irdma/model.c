// SPDX-License-Identifier: GPL-2.0-only
/* Joins the port and the RDMA function into one PCI function. */
#include "core/transport.h"
#include "e810.h"

#define CLASS_ETHERNET		0x020000
#define MSIX_BAR		3
#define MAX_EVENT_TYPES		64
#define RESET_GRACE_MS		60000

enum port_event {
	EVENT_LINK_UP,
	EVENT_LINK_DOWN,
	EVENT_CORE_RESET,
	PORT_EVENTS,
};

struct port_settings port_settings = { .rdma = true };
const char *const port_chip_names[] = { [CHIP_E810] = "e810", [CHIP_X722] = "x722", NULL };
u8 port_mac[MAC_LEN];

static void power_on(void)
{
	e810_reset(E810_RESET_POWER);
}

static void start(const u8 mac[MAC_LEN])
{
	memcpy(port_mac, mac, MAC_LEN);
	rdma_start();
	power_on();
}

static void stop(void)
{
	power_on();
	rdma_stop();
}

static u64 read_bar(unsigned int bar, u64 offset, unsigned int size)
{
	u64 value;

	return rdma_read(offset, size, &value) ? value : port_regs_read(offset, size);
}

static void write_bar(unsigned int bar, u64 offset, unsigned int size, u64 value)
{
	if (!rdma_write(offset, size, value))
		port_regs_write(offset, size, value);
}

/* The port is the guest's only NIC, so every frame is the device's. */
static bool from_wire(const u8 *frame, size_t len)
{
	e810_switch_receive(frame, len);
	return true;
}

static void wire_has_room(void)
{
	transport_wake();
	e810_tx_resume();
}

/* The RDMA function's come first. */
static const char *any_command_name(unsigned int n)
{
	const struct admin_opcode *entry = admin_opcodes;
	unsigned int position = 0;

	for (; rdma_command_name(position); position++)
		if (position == n)
			return rdma_command_name(n);
	for (; position < n && entry->name; position++)
		entry++;
	return entry->name;
}

/* Of the port's objects, those that the Ethernet driver makes for the RDMA driver. */
static void add_objects(json_object *objects)
{
	rdma_add_objects(objects);
	e810_qsets_describe(put_array(objects, "qsets"));
	e810_vsis_describe(put_array(objects, "vsi_filters"));
}

static void serve_event(struct request *request)
{
	const char *names[MAX_EVENT_TYPES + 1] = { "link-up", "link-down", "core-reset" };
	u32 type, ms = 0;

	for (int i = 0; PORT_EVENTS + i < MAX_EVENT_TYPES && rdma_event_names[i]; i++)
		names[PORT_EVENTS + i] = rdma_event_names[i];
	type = request_choice(request, "type", names, REQUIRED);
	if (type >= PORT_EVENTS) {
		rdma_inject_event(request, type - PORT_EVENTS);
		return;
	}
	if (type == EVENT_CORE_RESET)
		ms = request_int(request, "ms", 0, RESET_GRACE_MS, RESET_GRACE_MS);
	if (!request_valid(request))
		return;
	trace_end(trace_begin("event", names[type]));
	if (type == EVENT_CORE_RESET)
		e810_announce_reset(ms);
	else
		e810_plug_cable(type == EVENT_LINK_UP);
}

const struct model model = {
	.pci = {
		.vendor = E810_PCI_VENDOR,
		.device = E810_PCI_DEVICE,
		.class_code = CLASS_ETHERNET,
		.bar_size = { [PORT_BAR] = PORT_BAR_SIZE, [MSIX_BAR] = 64 << 10 },
		.vectors = PORT_VECTORS,
		.msix_bar = MSIX_BAR,
	},
	.options = rdma_options,
	.fields = rdma_fields,
	.max_status = UINT16_MAX,
	.command_name = any_command_name,
	.start = start,
	.stop = stop,
	.reset = power_on,
	.read = read_bar,
	.write = write_bar,
	.from_wire = from_wire,
	.wire_has_room = wire_has_room,
	.add_objects = add_objects,
	.add_counters = transport_add_counters,
	.inject_event = serve_event,
};
