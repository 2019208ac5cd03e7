// SPDX-License-Identifier: GPL-2.0-only
/* WFR's register map, and the layouts that are its own. */
#include "wfr.h"

#define ARRAY_ENTRIES			65536
#define PIO_BYTES			(1 << 20)
#define SDMA_BYTES			(392 << 10)
#define INT_WORDS			(WFR_IRQ_SOURCES / 64)
#define LINK_BLOCK_END			0x700000
#define PIO_ERR_ADDRESS_PARITY		BIT_ULL(1)
#define STEPPING_B1			0x11
#define DEGREES(n)			(4ULL * (n))

static u64 read_revision(const struct access *access)
{
	return field_put(HFI2_REVISION_MAJOR, 7) | field_put(HFI2_REVISION_MINOR, STEPPING_B1) |
	       field_put(HFI2_REVISION_ARCH, 2) | field_put(HFI2_REVISION_SOFTWARE, 3);
}

static u64 read_guid(const struct access *access)
{
	return node_guid;
}

static u64 read_temperature(const struct access *access)
{
	return field_put(WFR_THERM_NOW, *reg_at(WFR_THERM_POLL) ? DEGREES(45) : 0) |
	       field_put(WFR_THERM_HIGH, DEGREES(105)) |
	       field_put(WFR_THERM_CRITICAL, DEGREES(115));
}

static void write_mutex(const struct access *access)
{
	if (access->old && access->value)
		*access->slot = access->old;
}

static void write_dc_ctrl(const struct access *access)
{
	if (!(access->value & WFR_DC_CTRL_RESET))
		return;
	regs_reset_range(WFR_DCC_RESET, LINK_BLOCK_END);
	ports_reset();
	dc8051_reset();
}

static u64 read_port_config(const struct access *access)
{
	return (access->old & ~WFR_PORT_STATE) | field_put(WFR_PORT_STATE, ports[0].state);
}

static void write_port_config(const struct access *access)
{
	enum hfi2_link_state wanted = field_get(WFR_PORT_STATE, access->value);
	struct port *port = &ports[0];

	/* The link may have gone down since the driver read the register, so Down always wins. */
	if (wanted <= port->state || port->phase != PHASE_UP)
		return;
	if (wanted != port->state + 1 || wanted > HFI2_LINK_ACTIVE) {
		violation("link-state", "the logical state skips from %d to %d", port->state,
			  wanted);
		return;
	}
	port->state = wanted;
	count("link", wanted == HFI2_LINK_ARMED ? "armed" : "active");
}

static void write_port_lid(const struct access *access)
{
	ports[0].lid = field_get(WFR_PORT_LID_VALUE, access->value);
	ports[0].lid_mask = field_get(WFR_PORT_LID_MASK, access->value);
}

static u64 read_transfer_active(const struct access *access)
{
	return ports[0].phase == PHASE_UP;
}

static void write_lcb_err_clear(const struct access *access)
{
	*reg_at(WFR_LCB_ERR_STATUS) &= ~access->value;
}

/* A row's name and offset. */
#define WFR(name)			#name, WFR_##name
#define WFR_ROW(name)			#name, WFR_##name(0)
#define BOTH(name)			#name, HFI2_##name
#define BOTH_ROW(name)			#name, HFI2_##name(0)
#define SC(name)			WFR(SC_##name), WFR_CONTEXTS, WFR_SC_STRIDE
#define RC(name)			WFR(RC_##name), WFR_CONTEXTS, WFR_RC_STRIDE
#define RC_USER(name)			WFR(RC_##name), WFR_CONTEXTS, WFR_RC_USER_STRIDE
#define SDMA(name)			WFR(SDMA_##name), HFI2_SDMA_ENGINES, WFR_SDMA_STRIDE
#define SC_CHECK(name) \
	"SC_CHECK_" #name, WFR_SC_CHECKS + WFR_CHECK_##name, WFR_CONTEXTS, WFR_SC_STRIDE
#define SDMA_CHECK(name) \
	"SDMA_CHECK_" #name, WFR_SDMA_CHECKS + WFR_CHECK_##name, HFI2_SDMA_ENGINES, WFR_SDMA_STRIDE
#define QSFP(name) \
	"QSFP_" #name, WFR_QSFP(0) + WFR_QSFP_##name, 2, WFR_QSFP(1) - WFR_QSFP(0)
#define ERROR(name) \
	ERROR_ROWS(#name, WFR_##name, 1, 8, ROLE_NONE, WFR_IRQ_##name)
#define FIXED(value)			.flags = REG_READ_ONLY, .initial = (value)
/* Bit-banged, or polled by a timer: these would drown the rest of the trace. */
#define QUIET				.flags = REG_DATA_PATH

/* The data path comes first, since the rows are searched in order. */
static const struct reg regs[] = {
	{ BOTH_ROW(INT_STATUS), INT_WORDS, .role = ROLE_INT_STATUS },
	{ BOTH_ROW(INT_CLEAR), INT_WORDS, .role = ROLE_INT_CLEAR },
	{ RC_USER(HEAD), ROLE_RC_HEAD },
	{ RC_USER(EAGER_HEAD), ROLE_RC_EAGER_HEAD },
	{ SDMA(TAIL), ROLE_SDMA_TAIL },
	{ WFR_ROW(ARRAY), ARRAY_ENTRIES, .role = ROLE_ARRAY },
	{ WFR(CNT_SENT_MULTICAST), 4, QUIET },
	{ "CNT_FLOW_CONTROL", WFR_CNT_RECV_FLOW_CONTROL, 2, QUIET },
	{ "CNT_TRAFFIC", WFR_CNT_SENT_DATA,
	  (WFR_CNT_VL_MARK_FECN(WFR_CNT_VLS) - WFR_CNT_SENT_DATA) / 8, QUIET },
	{ "SEND_COUNTER64", WFR_SEND_PACKETS, WFR_SEND_COUNTERS64, QUIET },

	{ BOTH(REVISION), .flags = REG_READ_ONLY, .read = read_revision },
	{ BOTH(REVISION2), FIXED(0) },
	{ BOTH(CORE_CTRL), .role = ROLE_CORE_CTRL },
	{ BOTH(CORE_STATUS), .role = ROLE_CORE_STATUS },
	{ BOTH_ROW(CORE_SCRATCH), HFI2_SCRATCHES },
	ERROR_ROWS("CORE_ERR", HFI2_CORE_ERR, 1, 8, ROLE_NONE, HFI2_IRQ_CORE_ERR),
	{ WFR_ROW(CORE_COUNTER), WFR_CORE_COUNTERS, QUIET },
	{ WFR(DC_CTRL), .initial = WFR_DC_CTRL_RESET, .write = write_dc_ctrl },
	{ WFR(PCIE_CTRL) },
	{ WFR_ROW(INT_MAP), WFR_IRQ_SOURCES / HFI2_INT_MAP_SOURCES, .role = ROLE_INT_MAP },
	{ BOTH_ROW(INT_ENABLE), INT_WORDS, .role = ROLE_INT_ENABLE },
	{ BOTH_ROW(INT_FORCE), INT_WORDS, .role = ROLE_INT_FORCE },
	{ WFR_ROW(INT_BLOCKED), INT_WORDS, FIXED(0) },
	{ WFR_ROW(INT_COUNTER), WFR_INT_COUNTERS, QUIET },

	{ WFR(SBUS_REQUEST), .flags = REG_LASTING, .write = firmware_write_sbus_request },
	{ WFR(SBUS_EXECUTE), .flags = REG_LASTING, .write = firmware_write_sbus_execute },
	{ WFR(SBUS_RESULT), .flags = REG_LASTING | REG_READ_ONLY },
	{ WFR(SBUS_COUNTS), .flags = REG_LASTING | REG_READ_ONLY },
	{ BOTH_ROW(ASIC_SCRATCH), HFI2_SCRATCHES, .flags = REG_LASTING },
	{ WFR(MUTEX), .flags = REG_LASTING, .write = write_mutex },
	{ WFR(DRIVE_STRENGTH), .flags = REG_LASTING },
	{ WFR(THERM_POLL), .flags = REG_LASTING },
	{ WFR(THERM), .flags = REG_READ_ONLY, .read = read_temperature },
	{ WFR(SWAP), .flags = REG_LASTING },
	{ WFR(SWAP_STATUS), .flags = REG_LASTING | REG_READ_ONLY },
	{ WFR_ROW(SWAP_ORDER), WFR_SWAP_ORDERS, .flags = REG_LASTING },
	{ QSFP(IN), .flags = REG_READ_ONLY | REG_DATA_PATH, .read = cage_read_in },
	{ QSFP(DRIVE), .flags = REG_LASTING | REG_DATA_PATH, .write = cage_write_drive },
	{ QSFP(INVERT), .flags = REG_LASTING },
	{ QSFP(OUT), .flags = REG_LASTING, .write = cage_write_out },
	{ QSFP(STATUS), .flags = REG_READ_ONLY, .irq = WFR_IRQ_QSFP(0) },
	{ QSFP(ENABLE), .flags = REG_LASTING | REG_ERR_ENABLE },
	{ QSFP(CLEAR), .flags = REG_ERR_CLEAR },
	{ WFR(EPROM_CTRL), .flags = REG_LASTING },
	{ WFR(EPROM_COMMAND), .flags = REG_LASTING, .write = board_write_eprom_command },
	{ WFR(EPROM_DATA), .flags = REG_READ_ONLY | REG_DATA_PATH, .read = board_read_eprom },

	{ WFR(RSA_R2), WFR_RSA_BYTES / 8 },
	{ WFR(RSA_SIGNATURE), WFR_RSA_BYTES / 8 },
	{ WFR(RSA_MODULUS), WFR_RSA_BYTES / 8 },
	{ WFR(SHA_PRELOAD), .flags = REG_PULSE, .write = firmware_write_preload },
	{ WFR(RSA_COMMAND), .flags = REG_PULSE, .write = firmware_write_rsa },
	{ WFR(RSA_MU) },
	{ WFR(FW_CTRL), .read = firmware_read_ctrl, .write = firmware_write_ctrl },
	ERROR(MISC_ERR),

	{ WFR(DCC_RESET), .initial = WFR_DCC_RESET_CLOCK_ON },
	{ WFR(PORT_CONFIG), .read = read_port_config, .write = write_port_config },
	{ WFR(PORT_LID), .write = write_port_lid },
	{ WFR_ROW(RECV_SC_TO_VL), 2 },
	{ WFR(LED) },
	ERROR(DCC_ERR),
	{ "DCC_INFO", WFR_DCC_INFO_RECV, 5, FIXED(0) },
	{ "CNT_ERRORS", WFR_CNT_UNCORRECTABLE, 5, QUIET },

	{ WFR(LCB_RUN) },
	{ WFR(LCB_TX_FIFO_RESET) },
	{ WFR(LCB_TX_FIFO_ADDRESS) },
	{ WFR(LCB_RX_FIFO_ADDRESS) },
	{ WFR(LCB_IGNORE_LOST_CLOCK) },
	{ WFR(LCB_REINIT_FOLLOWER) },
	{ WFR(LCB_SKIP_STALL) },
	{ WFR(LCB_CRC_MODE) },
	{ WFR(LCB_LANE_CLOCK) },
	{ WFR(LCB_LOOPBACK) },
	{ WFR(LCB_LANE_WIDTH) },
	{ WFR(LCB_CLOCK_COUNTER) },
	{ WFR(LCB_KILL_ENABLE) },
	{ WFR(LCB_ALLOW_UP) },
	{ WFR(LCB_ERR_STATUS), FIXED(0) },
	{ WFR(LCB_ERR_CLEAR), .flags = REG_PULSE, .write = write_lcb_err_clear },
	{ WFR(LCB_ERR_ENABLE) },
	{ "LCB_CNT_ERRORS", WFR_LCB_CRC_ERRORS, 15, QUIET },
	{ "LCB_CNT_TRAFFIC", WFR_LCB_GOOD_TRANSFERS, 5, QUIET },
	{ WFR(LCB_TRANSFER_ACTIVE), .flags = REG_READ_ONLY, .read = read_transfer_active },
	{ WFR(LCB_ROUND_TRIP), FIXED(8) },
	{ "LCB_CNT_CREDITS", WFR_LCB_FLIT_CREDITS, QUIET },
	{ "LCB_CNT_GENERATOR", WFR_LCB_PAUSES, 3, QUIET },

	{ WFR(RAM_SETUP) },
	{ WFR(RAM_CTRL), .write = dc8051_write_ram_ctrl },
	{ WFR(RAM_WRITE_DATA), .write = dc8051_write_ram_data },
	{ WFR(RAM_STATUS), .flags = REG_READ_ONLY },
	{ WFR(RAM_READ_DATA), .flags = REG_READ_ONLY },
	{ WFR(CMD), QUIET, .write = dc8051_write_command },
	{ WFR(REPLY), .flags = REG_READ_ONLY | REG_DATA_PATH },
	{ WFR(LOCAL_GUID), .flags = REG_READ_ONLY | REG_ADDRESS, .read = read_guid },
	{ WFR(REMOTE_GUID), .flags = REG_READ_ONLY | REG_ADDRESS },
	{ WFR(REMOTE_NODE_TYPE), FIXED(0) },
	{ WFR(LOCAL_SECURITY), FIXED(0) },
	{ WFR(REMOTE_SECURITY), FIXED(0) },
	{ WFR(8051_STATE), .flags = REG_READ_ONLY, .read = dc8051_read_state },
	{ WFR(8051_RESET), .initial = WFR_8051_RESET_ALL, .write = dc8051_write_reset },
	{ WFR(8051_MODE) },
	{ WFR(8051_INFO), .flags = REG_READ_ONLY, .read = dc8051_read_info },
	{ WFR(8051_ERR_STATUS), .flags = REG_READ_ONLY, .irq = WFR_IRQ_8051 },
	{ WFR(8051_ERR_ENABLE), .flags = REG_ERR_ENABLE },
	{ WFR(8051_ERR_CLEAR), .flags = REG_ERR_CLEAR, .write = dc8051_write_err_clear },
	{ WFR(ACCESS), .initial = WFR_ACCESS_LCB | WFR_ACCESS_DCC },
	{ WFR(HOST_REPLY), .write = dc8051_write_host_reply },
	{ WFR(HOST_REQUEST), .flags = REG_READ_ONLY },
	{ WFR(REMOTE_PORT), .flags = REG_READ_ONLY },

	{ WFR(RECV_CTRL), .role = ROLE_RECV_CTRL },
	{ WFR(RECV_STATUS), .role = ROLE_RECV_STATUS },
	{ BOTH(RECV_CONTEXTS), FIXED(WFR_CONTEXTS) },
	{ BOTH(RECV_ARRAY_ENTRIES), FIXED(ARRAY_ENTRIES) },
	{ WFR(RECV_KDETH), .role = ROLE_RECV_KDETH },
	{ WFR(RECV_MULTICAST), .role = ROLE_RECV_MULTICAST },
	{ WFR(RECV_BYPASS), .role = ROLE_RECV_BYPASS },
	{ WFR(RECV_VL15), .role = ROLE_RECV_VL15 },
	{ WFR(RECV_ERR_INFO), .flags = REG_WRITE_CLEARS },
	ERROR(RECV_ERR),
	{ WFR_ROW(QP_MAP), HFI2_QP_MAP_ENTRIES / 8, .role = ROLE_QP_MAP },
	{ WFR_ROW(RECV_PKEYS), WFR_PKEYS / 4, .role = ROLE_RECV_PKEYS },
	{ WFR_ROW(RECV_COUNTER32), WFR_RECV_COUNTERS32, QUIET },
	{ "RECV_COUNTER64", WFR_RECV_PACKETS, 2, QUIET },
	{ WFR_ROW(RSM_CFG), WFR_RSM_RULES, .role = ROLE_RSM_CFG },
	{ WFR_ROW(RSM_SELECT), WFR_RSM_RULES, .role = ROLE_RSM_SELECT },
	{ WFR_ROW(RSM_MATCH), WFR_RSM_RULES, .role = ROLE_RSM_MATCH },
	{ WFR_ROW(RSM_MAP), HFI2_RSM_MAP_ENTRIES / 8, .role = ROLE_RSM_MAP },
	{ RC(CTRL), ROLE_RC_CTRL },
	{ RC(STATUS), FIXED(0) },
	{ RC(EAGER), ROLE_RC_EAGER },
	{ RC(EXPECTED) },
	{ RC(JOB_KEY) },
	{ RC(HEADER_ADDRESS), ROLE_RC_HEADER_ADDRESS },
	{ RC(HEADER_COUNT), ROLE_RC_HEADER_COUNT },
	{ RC(ENTRY_SIZE), ROLE_RC_ENTRY_SIZE },
	{ RC(KDETH_DWORDS) },
	{ RC(TAIL_ADDRESS), ROLE_RC_TAIL_ADDRESS },
	{ RC(TIMEOUT), ROLE_RC_TIMEOUT },
	{ RC(OVERFLOWS), ROLE_RC_OVERFLOWS, QUIET },
	{ RC_USER(TAIL), ROLE_RC_TAIL },
	{ RC_USER(EAGER_TAIL), ROLE_RC_EAGER_TAIL },
	{ WFR_ROW(RC_FLOW), WFR_TID_FLOWS, QUIET, .outer = WFR_CONTEXTS,
	  .outer_stride = WFR_RC_USER_STRIDE },

	{ WFR(SEND_CTRL), .role = ROLE_SEND_CTRL },
	{ BOTH(SEND_CONTEXTS), FIXED(WFR_CONTEXTS) },
	{ BOTH(SEND_ENGINES), FIXED(HFI2_SDMA_ENGINES) },
	{ BOTH(PIO_MEMORY_BYTES), FIXED(PIO_BYTES) },
	{ BOTH(SDMA_MEMORY_BYTES), FIXED(SDMA_BYTES) },
	{ WFR(SEND_HIGH_LIMIT) },
	{ WFR(PIO_INIT), .role = ROLE_PIO_INIT },
	ERROR(PIO_ERR),
	ERROR(SDMA_ERR),
	ERROR(EGRESS_ERR),
	{ WFR(SEND_KDETH), .role = ROLE_SEND_KDETH },
	{ WFR(SEND_RATE), .role = ROLE_SEND_RATE },
	{ WFR_ROW(SEND_SC_TO_VL), HFI2_SCS / 8, .role = ROLE_SEND_SC_TO_VL },
	{ WFR_ROW(SEND_LENGTHS), 2 },
	ERROR(SEND_ERR),
	{ WFR_ROW(ARB_LOW), WFR_ARB_ENTRIES },
	{ WFR_ROW(ARB_HIGH), WFR_ARB_ENTRIES },
	{ WFR_ROW(SEND_CTXT_SET), WFR_CONTEXTS / 8 },
	{ WFR_ROW(SEND_COUNTER32), WFR_SEND_COUNTERS32, QUIET },
	{ WFR(CM_CTRL), .initial = WFR_CM_CTRL_DEFAULT },
	{ WFR(CM_GLOBAL), .initial = WFR_CM_GLOBAL_DEFAULT },
	{ WFR(CM_USED), FIXED(0) },
	{ WFR(CM_TIMER) },
	{ WFR_ROW(CM_LOCAL_AU), 2 },
	{ WFR_ROW(CM_REMOTE_AU), 2 },
	{ WFR_ROW(CM_VL), HFI2_MGMT_VL + 1, .role = ROLE_VL_CREDITS },
	{ WFR_ROW(EGRESS_CTXT), WFR_CONTEXTS, .role = ROLE_SC_EGRESS },
	{ WFR_ROW(EGRESS_ENGINE), HFI2_SDMA_ENGINES, FIXED(0) },
	{ WFR(EGRESS_ERR_INFO), .role = ROLE_EGRESS_ERR_INFO },
	{ WFR(EGRESS_ERR_SOURCE), FIXED(0) },
	{ SC(CTRL), ROLE_SC_CTRL },
	{ SC(STATUS), ROLE_SC_STATUS },
	{ SC(CREDIT_CTRL), ROLE_SC_CREDIT_CTRL },
	{ SC(CREDIT_STATUS), ROLE_SC_CREDIT_STATUS },
	{ SC(CREDIT_ADDRESS), ROLE_SC_CREDIT_ADDRESS },
	{ SC(CREDIT_FORCE), ROLE_SC_CREDIT_FORCE },
	ERROR_ROWS("SC_ERR", WFR_SC_ERR, WFR_CONTEXTS, WFR_SC_STRIDE, ROLE_SC_ERR,
		   HFI2_IRQ_SEND_CTXT_ERR),
	{ SC_CHECK(ENABLE), ROLE_SC_CHECKS },
	{ SC_CHECK(VLS), ROLE_SC_CHECK_VLS },
	{ SC_CHECK(JOB_KEY) },
	{ SC_CHECK(PKEY), ROLE_SC_CHECK_PKEY },
	{ SC_CHECK(SLID), ROLE_SC_CHECK_SLID },
	{ SC_CHECK(OPCODE), ROLE_SC_CHECK_OPCODE },
	{ SDMA(CTRL), ROLE_SDMA_CTRL },
	{ SDMA(STATUS), ROLE_SDMA_STATUS },
	{ SDMA(RING_ADDRESS), ROLE_SDMA_RING_ADDRESS },
	{ SDMA(RING), ROLE_SDMA_RING },
	{ SDMA(HEAD), ROLE_SDMA_HEAD },
	{ SDMA(HEAD_ADDRESS), ROLE_SDMA_HEAD_ADDRESS },
	{ SDMA(PRIORITY) },
	{ SDMA(IDLE_COUNT), FIXED(0) },
	{ SDMA(IDLE_RELOAD), ROLE_SDMA_IDLE_RELOAD },
	{ SDMA(PROGRESS), ROLE_SDMA_PROGRESS },
	{ SDMA(FETCHED), ROLE_SDMA_FETCHED, QUIET },
	ERROR_ROWS("SDMA_ENGINE_ERR", WFR_SDMA_ENGINE_ERR, HFI2_SDMA_ENGINES, WFR_SDMA_STRIDE,
		   ROLE_SDMA_ERR, HFI2_IRQ_SDMA_ENGINE_ERR),
	{ SDMA_CHECK(ENABLE), ROLE_SDMA_CHECKS },
	{ SDMA_CHECK(VLS), ROLE_SDMA_CHECK_VLS },
	{ SDMA_CHECK(JOB_KEY) },
	{ SDMA_CHECK(PKEY), ROLE_SDMA_CHECK_PKEY },
	{ SDMA_CHECK(SLID), ROLE_SDMA_CHECK_SLID },
	{ SDMA_CHECK(OPCODE), ROLE_SDMA_CHECK_OPCODE },
	{ SDMA(MEMORY), ROLE_SDMA_MEMORY },
	{}
};

static bool allows(u32 offset, const char *name)
{
	if (offset < WFR_DCC_RESET || offset >= LINK_BLOCK_END)
		return true;
	if (*reg_at(WFR_DC_CTRL) & WFR_DC_CTRL_RESET)
		return refuse("device-state", "%s, while the link block is in reset", name);
	if (offset - WFR_LCB < WFR_LCB_BYTES && !(*reg_at(WFR_ACCESS) & WFR_ACCESS_LCB)) {
		error_raise_at(WFR_DCC_ERR, WFR_DCC_ERR_HOST_BLOCKED);
		return refuse("device-state", "%s, while the 8051 has the LCB", name);
	}
	return true;
}

static bool decode_pbc(u64 pbc, struct packet *packet)
{
	packet->sc4 = pbc & WFR_PBC_SC4;
	packet->bypass = pbc & WFR_PBC_BYPASS;
	packet->delay = field_get(WFR_PBC_RATE, pbc);
	if (pbc & (WFR_PBC_BAD_PACKET | HFI2_PBC_BAD_ICRC) ||
	    field_get(HFI2_PBC_HCRC, pbc) != HFI2_PBC_HCRC_NONE)
		return refuse("not-offered", "PBC %#" PRIx64 ": a test bit, or a KDETH CRC", pbc);
	if (pbc >> 48)
		return refuse("packet-format", "PBC %#" PRIx64 " has reserved bits", pbc);
	return true;
}

static struct fragment decode_desc(u64 qw0, u64 qw1)
{
	return (struct fragment){
		field_get(WFR_DESC_ADDRESS, qw0), field_get(WFR_DESC_BYTES, qw0),
		qw0 & WFR_DESC_FIRST, qw0 & WFR_DESC_LAST,
	};
}

static u64 encode_rhf(const struct arrival *arrival)
{
	*reg_at(WFR_RECV_PACKETS) += 1;
	*reg_at(WFR_RECV_DWORDS) += packet_bytes(arrival->packet) / 4;
	return field_put(WFR_RHF_SEQ, arrival->seq) |
	       field_put(WFR_RHF_EAGER_INDEX, arrival->eager_index) |
	       (arrival->packet->sc4 ? WFR_RHF_SC4 : 0) |
	       (arrival->no_buffer ? WFR_RHF_ERR_NO_BUFFER : 0);
}

static unsigned int max_dwords(const struct packet *packet)
{
	unsigned int shift = packet->vl % 4 * WFR_SEND_LENGTH_BITS;

	if (packet->vl == HFI2_MGMT_VL)
		return field_get(WFR_SEND_LENGTH_VL15, *reg_at(WFR_SEND_LENGTHS(1)));
	return (*reg_at(WFR_SEND_LENGTHS(packet->vl / 4)) >> shift) % BIT(WFR_SEND_LENGTH_BITS);
}

static void tally(enum tally what, const struct packet *packet)
{
	unsigned int vl = MIN(packet->vl, HFI2_DATA_VLS), dwords = packet_bytes(packet) / 4;
	bool multicast = !packet->bypass && packet_is_multicast(packet);
	unsigned int flits = howmany(dwords, 2);

	switch (what) {
	case TALLY_SENT:
		*reg_at(WFR_CNT_SENT_PACKETS) += 1;
		*reg_at(WFR_CNT_SENT_DATA) += flits;
		*reg_at(WFR_LCB_SENT_FLITS) += flits;
		*reg_at(WFR_CNT_SENT_MULTICAST) += multicast;
		*reg_at(WFR_SEND_PACKETS) += 1;
		*reg_at(WFR_SEND_DWORDS) += dwords;
		*reg_at(WFR_SEND_VL_PACKETS(vl)) += 1;
		*reg_at(WFR_SEND_VL_DWORDS(vl)) += dwords;
		break;
	case TALLY_RECEIVED:
		*reg_at(WFR_CNT_RECV_PACKETS) += 1;
		*reg_at(WFR_CNT_RECV_DATA) += flits;
		*reg_at(WFR_LCB_RECV_FLITS) += flits;
		*reg_at(WFR_CNT_RECV_MULTICAST) += multicast;
		*reg_at(WFR_CNT_VL_RECV_PACKETS(vl)) += 1;
		*reg_at(WFR_CNT_VL_RECV_DATA(vl)) += flits;
		if (packet_has_mark(packet, MARK_FECN)) {
			*reg_at(WFR_CNT_RECV_FECN) += 1;
			*reg_at(WFR_CNT_VL_RECV_FECN(vl)) += 1;
		}
		if (packet_has_mark(packet, MARK_BECN)) {
			*reg_at(WFR_CNT_RECV_BECN) += 1;
			*reg_at(WFR_CNT_VL_RECV_BECN(vl)) += 1;
		}
		break;
	case TALLY_DISCARDED:
		*reg_at(WFR_SEND_COUNTER32(WFR_SEND_CNT_DROPPED)) += 1;
		break;
	case TALLY_BLOCKED_VL:
		*reg_at(WFR_SEND_COUNTER32(WFR_SEND_CNT_BAD_VL)) += 1;
		break;
	case TALLY_BAD_LID:
		*reg_at(WFR_CNT_RECV_ERRORS) += 1;
		break;
	case TALLY_BAD_PKEY:
		*reg_at(WFR_CNT_DROPPED) += 1;
		break;
	case TALLY_EAGER_STALL:
		*reg_at(WFR_RECV_COUNTER32(WFR_RECV_CNT_EAGER_STALLS)) += 1;
		break;
	case TALLY_EAGER_FULL:
		*reg_at(WFR_RECV_COUNTER32(WFR_RECV_CNT_EAGER_FULL)) += 1;
		break;
	}
}

enum {
	RAISE_ERROR, ADD_COUNT, FREEZE, LCB_RESET, LOST_HEARTBEAT,
	MODULE_OUT, MODULE_IN, MODULE_ALARM
};

static const char *const events[] = {
	"error", "count", "freeze", "lcb-reset", "lost-heartbeat", "module-out",
	"module-in", "module-alarm", NULL
};

static void event(unsigned int n, struct request *request)
{
	if (n == RAISE_ERROR) {
		counters_inject_error(request);
		return;
	}
	if (n == ADD_COUNT) {
		counters_inject_count(request);
		return;
	}
	if (!request_valid(request))
		return;
	if (n == FREEZE) {
		freeze();
		error_raise_at(WFR_PIO_ERR, PIO_ERR_ADDRESS_PARITY);
	} else if (n == LOST_HEARTBEAT) {
		error_raise_at(WFR_8051_ERR_STATUS, WFR_8051_ERR_HEARTBEAT);
	} else if (n == MODULE_OUT || n == MODULE_IN) {
		if (!cage_plug(n == MODULE_IN))
			request_fail(request, "the board has no cage");
	} else if (n == MODULE_ALARM) {
		if (!cage_raise_alarms())
			request_fail(request, "no active module runs");
	} else if (!dc8051_ask_host(WFR_HOST_LCB_RESET)) {
		request_fail(request, "the 8051 does not run");
	}
}

static void reset(void)
{
	firmware_reset();
	dc8051_reset();
}

const struct chip wfr_chip = {
	.pci = {
		.vendor = WFR_PCI_VENDOR, .device = WFR_PCI_DEVICE, .subsystem = 0x2628,
		.revision = STEPPING_B1, .bar_size = { [HFI2_BAR] = WFR_BAR_BYTES },
	},
	.regs = regs,
	.ports = 1,
	.contexts = WFR_CONTEXTS,
	.pio_blocks = PIO_BYTES / HFI2_PIO_BLOCK,
	.irq_sdma_done = WFR_IRQ_SDMA_DONE,
	.irq_sdma_progress = WFR_IRQ_SDMA_PROGRESS,
	.irq_sdma_idle = WFR_IRQ_SDMA_IDLE,
	.irq_recv_avail = WFR_IRQ_RECV_AVAIL,
	.irq_send_credit = WFR_IRQ_SEND_CREDIT,
	.sc_first_block = WFR_SC_CTRL_FIRST,
	.eager_first = WFR_RC_EAGER_FIRST,
	.eager_count = WFR_RC_EAGER_COUNT,
	.array_page = WFR_ARRAY_PAGE,
	.array_size = WFR_ARRAY_SIZE,
	.commands = dc8051_commands,
	.events = events,
	.reset = reset,
	.allows = allows,
	.decode_pbc = decode_pbc,
	.decode_desc = decode_desc,
	.encode_rhf = encode_rhf,
	.max_dwords = max_dwords,
	.tally = tally,
	.interrupted = counters_interrupt,
	.engine_refused = counters_engine_refused,
	.phase_changed = dc8051_phase_changed,
	.idle_message = dc8051_idle_message,
	.event = event,
};
