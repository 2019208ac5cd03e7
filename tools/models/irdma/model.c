// SPDX-License-Identifier: GPL-2.0-only
/* Joins the port and the RDMA function into one PCI function. */
#include "core/transport.h"
#include "port.h"

#define VENDOR_INTEL		0x8086
#define CLASS_ETHERNET		0x020000
#define MSIX_BAR		3
#define MAX_EVENT_TYPES		64

enum port_event {
	EVENT_LINK_UP,
	EVENT_LINK_DOWN,
	EVENT_CORE_RESET,
	PORT_EVENTS,
};

struct port_settings port_settings = { .rdma = true };
const char *const port_chip_names[] = { [CHIP_E810] = "e810", [CHIP_X722] = "x722", NULL };
u8 port_mac[MAC_LEN];

bool port_has_vsi(u16 vsi)
{
	return port_chip()->has_vsi(vsi);
}

bool port_steers_rdma(u16 vsi)
{
	return port_chip()->steers_rdma(vsi);
}

int port_qset_class(u16 handle)
{
	return port_chip()->qset_class(handle);
}

static void identify(struct model_pci *pci)
{
	pci->device = port_chip()->device;
	pci->revision = port_chip()->revision;
}

static void power_on(void)
{
	port_reset(PORT_RESET_POWER);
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
	port_chip()->receive(frame, len);
	return true;
}

static void wire_has_room(void)
{
	transport_wake();
	port_tx_resume();
}

/* The RDMA function's come first. */
static const char *any_command_name(unsigned int n)
{
	const struct admin_opcode *entry = port_chip()->opcodes;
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
	if (port_chip()->add_objects)
		port_chip()->add_objects(objects);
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
		ms = request_int(request, "ms", 0, PORT_RESET_GRACE_MS, PORT_RESET_GRACE_MS);
	if (!request_valid(request))
		return;
	trace_end(trace_begin("event", names[type]));
	if (type == EVENT_CORE_RESET)
		port_announce_reset(ms);
	else
		port_plug_cable(type == EVENT_LINK_UP);
}

const struct model model = {
	.pci = {
		.vendor = VENDOR_INTEL,
		.class_code = CLASS_ETHERNET,
		.bar_size = { [PORT_BAR] = PORT_BAR_SIZE, [MSIX_BAR] = 64 << 10 },
		.vectors = PORT_VECTORS,
		.msix_bar = MSIX_BAR,
	},
	.options = rdma_options,
	.fields = rdma_fields,
	.max_status = UINT16_MAX,
	.identify = identify,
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
