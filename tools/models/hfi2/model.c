// SPDX-License-Identifier: GPL-2.0-only
#include "drivers/hfi2/hw_jkr.h"
#include "wfr.h"

#define CLASS_FABRIC			0x020800
#define MSIX_BAR			2
#define GUID_PREFIX			0x0011750100000000ULL
#define PIO_WINDOW_BYTES		(2 * HFI2_PIO_SOP)
#define MAX_EVENTS			16

const struct chip *chip;
u64 node_guid;
struct settings settings;

static int chosen_chip;
static const char *const chips[] = { "wfr", "jkr", NULL };
static const char *const partners[] = { "wire", "built-in", NULL };
static const char *const cables[] = {
	"fixed", "copper", "optical", "optical-class-2", "optical-class-7", NULL
};

static const char *const pcie_links[] = { "8gt", "5gt", "5gt-retry", NULL };

static const struct model_option options[] = {
	{ "chip", "the adapter", &chosen_chip, chips, true },
	{ "partner", "what the port trains with: the wire's other end, or a silent adapter",
	  &settings.built_in_partner, partners, false },
	{ "hold-credits", "give the data VLs no link credits, so that their packets wait",
	  &settings.hold_credits, off_on, false },
	{ "mark-fecn", "set FECN in each data packet that leaves, as a congested switch would",
	  &settings.mark_fecn, off_on, false },
	{ "cable", "WFR's board: a fixed port, or a QSFP cage with this cable",
	  &settings.cable, cables, false },
	{ "pcie", "WFR's PCIe link: fast, or slow until it is retrained once or twice",
	  &settings.pcie, pcie_links, false },
	{ "unattended", "JKR's firmware brings its port up without a host", &settings.unattended,
	  off_on, true },
	{ "pass-represses", "JKR's firmware hands the host each TrapRepress, and does not drop it",
	  &settings.pass_represses, off_on, false },
	{}
};

static const struct model_field fields[] = {
	{ "rhf", "dwords", 0, 8, false, HFI2_RHF_DWORDS },
	{ "rhf", "type", 0, 8, false, HFI2_RHF_TYPE },
	{ "rhf", "eager", 0, 8, false, HFI2_RHF_EAGER },
	{ "rhf", "eager_index", 0, 8, false, WFR_RHF_EAGER_INDEX },
	{ "rhf", "eager_offset", 0, 8, false, HFI2_RHF_EAGER_OFFSET },
	{ "rhf", "header_offset", 0, 8, false, HFI2_RHF_HEADER_OFFSET },
	{ "rhf", "high_bits", 0, 8, false, WFR_RHF_ERRORS },
	{ "rhf", "sequence", 0, 8, false, WFR_RHF_SEQ },
	{ "message", "length", 0, 8, false, CPORT_HDR_LENGTH },
	{ "message", "request", 0, 8, false, CPORT_HDR_REQUEST },
	{ "message", "no_reply", 0, 8, false, CPORT_HDR_NO_REPLY },
	{ "message", "sequence", 0, 8, false, CPORT_HDR_SEQ },
	{ "message", "status", 0, 8, false, CPORT_HDR_STATUS },
	{ "message", "id", 0, 8, false, CPORT_HDR_ID },
	{ "message", "port", 0, 8, false, CPORT_HDR_PORT },
	{ "message", "opcode", 0, 8, false, CPORT_HDR_OPCODE },
	{ "credit", "count", 0, 8, false, HFI2_CREDIT_COUNT },
	{ "sdma-head", "index", 0, 8, false, HFI2_SDMA_RING_ENTRIES },
	{}
};

void publish(const char *entry, u64 address, u64 value)
{
	__le64 word = htole64(value);

	fault_corrupt(entry, &word);
	dma_publish_word(address, le64toh(word), entry);
}

enum { LINK_UP, LINK_DOWN, HALT_CONTEXT, HALT_ENGINE, SHARED_EVENTS };

static void inject_event(struct request *request)
{
	const char *names[MAX_EVENTS + 1] = {
		"link-up", "link-down", "halt-context", "halt-engine",
	};
	unsigned int queue = 0;
	int type;

	for (int i = 0; chip->events && chip->events[i]; i++)
		names[SHARED_EVENTS + i] = chip->events[i];
	type = request_choice(request, "type", names, REQUIRED);
	if (type >= SHARED_EVENTS) {
		chip->event(type - SHARED_EVENTS, request);
		return;
	}
	if (type == HALT_CONTEXT)
		queue = request_int(request, "queue", 0, chip->contexts - 1, REQUIRED);
	if (type == HALT_ENGINE)
		queue = request_int(request, "queue", 0, HFI2_SDMA_ENGINES - 1, REQUIRED);
	if (!request_valid(request))
		return;

	if (type == LINK_UP || type == LINK_DOWN)
		port_plug(type == LINK_UP);
	else if (type == HALT_CONTEXT ? !pio_halt(queue, HFI2_SC_ERR_SOP) :
					!sdma_halt(queue, HFI2_SDMA_ERR_READ))
		request_fail(request, "queue %u is not running", queue);
}

static void identify(struct model_pci *pci)
{
	chip = chosen_chip ? &jkr_chip : &wfr_chip;
	pci->vendor = chip->pci.vendor;
	pci->device = chip->pci.device;
	pci->subsystem = chip->pci.subsystem;
	pci->revision = chip->pci.revision;
	pci->bar_size[HFI2_BAR] = chip->pci.bar_size[HFI2_BAR];
}

static const char *command_name(unsigned int n)
{
	for (unsigned int i = 0; i < n; i++)
		if (!chip->commands[i])
			return NULL;
	return chip->commands[n];
}

static void before_reset(bool function_only)
{
	if (chip != &wfr_chip)
		return;
	if (function_only)
		cage_function_reset();
	else
		pcie_bus_reset();
}

static void reset(void)
{
	regs_reset();
	irq_reset();
	pio_reset();
	sdma_reset();
	recv_stop();
	ports_reset();
	chip->reset();
}

static void start(const u8 mac[MAC_LEN])
{
	/* The low byte is left for a second port, and bit 31 for the built-in partner. */
	node_guid = GUID_PREFIX | (load_be(mac + 3, 3) << 8 & ~BIT(31));
	reset();
}

static void stop(void)
{
	if (chip->stop)
		chip->stop();
	pio_reset();
	recv_stop();
	regs_free();
}

static bool is_pio(u64 offset)
{
	return offset - HFI2_PIO_WINDOW < PIO_WINDOW_BYTES;
}

static u64 bar_read(unsigned int bar, u64 offset, unsigned int size)
{
	if (size == sizeof(u64))
		return regs_read(offset);
	violation("access-size", "a read of %u bytes at %#" PRIx64, size, offset);
	return 0;
}

static void bar_write(unsigned int bar, u64 offset, unsigned int size, u64 value)
{
	if (size != sizeof(u64))
		violation("access-size", "a write of %u bytes at %#" PRIx64, size, offset);
	else if (is_pio(offset))
		pio_store(offset - HFI2_PIO_WINDOW, value);
	else
		regs_write(offset, value);
}

static void add_objects(json_object *objects)
{
	ports_add_objects(objects);
	pio_add_objects(objects);
	sdma_add_objects(objects);
	recv_add_objects(objects);
	if (chip->add_objects)
		chip->add_objects(objects);
}

const struct model model = {
	.pci = {
		.class_code = CLASS_FABRIC,
		.bar_size = { [MSIX_BAR] = 8192 },
		.vectors = WFR_VECTORS,
		.msix_bar = MSIX_BAR,
	},
	.options = options,
	.fields = fields,
	.identify = identify,
	.command_name = command_name,
	.start = start,
	.stop = stop,
	.before_reset = before_reset,
	.reset = reset,
	.config_read = pcie_config_read,
	.config_write = pcie_config_write,
	.read = bar_read,
	.write = bar_write,
	.from_wire = port_from_wire,
	.wire_has_room = egress_kick,
	.carrier_changed = port_carrier_changed,
	.add_objects = add_objects,
	.inject_event = inject_event,
};
