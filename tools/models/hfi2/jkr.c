// SPDX-License-Identifier: GPL-2.0-only
/* The JKR chip: its registers, and its layouts of PBC, descriptor and RHF. */

#include "cport.h"
#include "drivers/hfi2/hw_wfr.h"

#define FIRMWARE_OWNER		7
#define MAX_HEADER_BYTES	128
#define ALL_WORDS(n, each)	(((n) - 1) / (each) + 1)
#define PKT_CTRL_ENABLED	(JKR_PKT_CTRL_PORT_ENABLE | JKR_PKT_CTRL_CTXT_ENABLE)
#define PRIVILEGED_CTRL		(HFI2_RC_CTRL_INTERRUPT | HFI2_RC_CTRL_FLOWS | \
				 HFI2_RC_CTRL_WAIT_EAGER | HFI2_RC_CTRL_WAIT_HEADER)

/* The shared code knows WFR's checks, so it is given those, and the driver's words kept here. */
static u64 check_enables[JKR_PORTS][JKR_CONTEXTS], check_slids[JKR_PORTS][JKR_CONTEXTS];

static const struct {
	u64 own, shared;
} checks[] = {
	{ JKR_CHECK_VL, HFI2_CHECK_VL },
	{ JKR_CHECK_PKEY, HFI2_CHECK_PKEY },
	{ JKR_CHECK_SLID, HFI2_CHECK_SLID },
	{ JKR_CHECK_OPCODE, HFI2_CHECK_OPCODE },
	{ JKR_CHECK_VL_MAPPING, HFI2_CHECK_VL_MAP },
	{ JKR_CHECK_NO_RAW, HFI2_CHECK_NO_RAW },
	{ JKR_CHECK_NO_RAW_IPV6, HFI2_CHECK_NO_RAW_IPV6 },
	{ JKR_CHECK_NO_GRH, HFI2_CHECK_NO_GRH },
	{ JKR_CHECK_NO_KDETH, HFI2_CHECK_NO_KDETH },
	{ JKR_CHECK_ONLY_KDETH, HFI2_CHECK_ONLY_KDETH },
	{ JKR_CHECK_NO_SHORT, HFI2_CHECK_SHORT },
	{ JKR_CHECK_NO_LONG, HFI2_CHECK_LONG },
};

/* Undoes a write to a register of one of the firmware's contexts. */
static bool is_hosts(const struct access *access, unsigned int context)
{
	if (context >= CPORT_CONTEXTS)
		return true;
	*access->slot = access->old;
	return refuse("object-busy", "a write at %#x, to the firmware's context %u", access->offset,
		      context);
}

static void write_own(const struct access *access)
{
	is_hosts(access, access->index);
}

static void write_array(const struct access *access)
{
	u64 groups = field_get(JKR_EGR_CTRL_COUNT, *reg(ROLE_RC_EAGER, access->outer));

	if (is_hosts(access, access->outer) && access->index >= groups * HFI2_RC_EAGER_UNIT)
		violation("queue-layout", "receive context %u has no eager entry %u", access->outer,
			  access->index);
}

static void write_eager_ctrl(const struct access *access)
{
	u64 first = field_get(JKR_EGR_CTRL_BASE, access->value) * HFI2_RC_EAGER_UNIT;

	if (is_hosts(access, access->index) && field_get(JKR_EGR_CTRL_COUNT, access->value) &&
	    first < CPORT_CONTEXTS * CPORT_EAGER_ENTRIES)
		violation("object-busy", "eager entry %" PRIu64 " is the firmware's", first);
}

static void write_send_ctrl(const struct access *access)
{
	u64 first = field_get(JKR_SEND_CTXT_BASE, access->value);

	if (is_hosts(access, access->index) && field_get(HFI2_SC_CTRL_BLOCKS, access->value) &&
	    first < CPORT_CONTEXTS * CPORT_PIO_BLOCKS)
		violation("object-busy", "PIO block %" PRIu64 " is the firmware's", first);
}

static void write_credit_ctrl(const struct access *access)
{
	if (is_hosts(access, access->index) && access->value & HFI2_SC_CREDIT_EARLY)
		violation("not-offered", "send context %u: early credit return", access->index);
}

/* The shared code finds both halves of the control in one register. */
static void join_ctrl(unsigned int context)
{
	u64 *ctrl = reg(ROLE_RC_CTRL, context);

	*ctrl = (*ctrl & ~PRIVILEGED_CTRL) | *reg_at(JKR_REG_RCV_PRIV_CTRL(context));
}

static void write_ctrl(const struct access *access)
{
	unsigned int n = access->index;

	if (!is_hosts(access, n))
		return;
	if (access->value & PRIVILEGED_CTRL)
		violation("register-value", "receive context %u: %#" PRIx64 " has privileged bits",
			  n, access->value);
	if (access->value & HFI2_RC_CTRL_ENABLE && !*reg_at(JKR_REG_RCV_ERR_ADDR(n)))
		violation("queue-layout", "receive context %u has no error words", n);
	join_ctrl(n);
}

static u64 read_ctrl(const struct access *access)
{
	return access->old & ~PRIVILEGED_CTRL;
}

static void write_privileged_ctrl(const struct access *access)
{
	if (!is_hosts(access, access->index))
		return;
	if (access->value & ~PRIVILEGED_CTRL)
		violation("register-value",
			  "receive context %u: %#" PRIx64 " has unprivileged bits",
			  access->index, access->value);
	*access->slot &= PRIVILEGED_CTRL;
	join_ctrl(access->index);
}

static void write_check_enable(const struct access *access)
{
	if (!is_hosts(access, access->index))
		return;

	check_enables[access->outer][access->index] = access->value;
	*access->slot = HFI2_CHECK_ON;
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (access->value & checks[i].own)
			*access->slot |= checks[i].shared;
}

static u64 read_check_enable(const struct access *access)
{
	return check_enables[access->outer][access->index];
}

static void write_check_slid(const struct access *access)
{
	if (!is_hosts(access, access->index))
		return;

	check_slids[access->outer][access->index] = access->value;
	*access->slot =
		field_put(HFI2_CHECK_SLID_VALUE, field_get(JKR_CHECK_SLID_VALUE, access->value)) |
		field_put(HFI2_CHECK_SLID_MASK, field_get(JKR_CHECK_SLID_MASK, access->value));
}

static u64 read_check_slid(const struct access *access)
{
	return check_slids[access->outer][access->index];
}

static void write_int_enable(const struct access *access)
{
	irq_review();
}

#define INT_WORDS	ALL_WORDS(JKR_INT_SOURCES, 64)
#define STRIDE(at)	(at(1) - at(0))
#define PORTS		.outer = JKR_PORTS, .outer_stride = JKR_PORT_STRIDE
#define CONSTANT(name, at, value) { name, at, .flags = REG_READ_ONLY, .initial = value }

/* Each takes the macro of a register's address, then the row's role and what follows that. */
#define BY_PORT(name, at, ...)		{ name, at(0), 1, 8, __VA_ARGS__, PORTS }
#define PORT_ARRAY(name, at, n, ...)	{ name, at(0, 0), n, 8, __VA_ARGS__, PORTS }
#define BY_ENGINE(name, at, ...)	{ name, at(0), JKR_SDMA_ENGINES, STRIDE(at), __VA_ARGS__ }
#define BY_CONTEXT(name, at, ...)	{ name, at(0), JKR_CONTEXTS, STRIDE(at), __VA_ARGS__ }
#define OWN(name, at, ...)		BY_CONTEXT(name, at, __VA_ARGS__, .write = write_own)
#define OWN_BY_PORT(name, at, role)	PORT_ARRAY(name, at, JKR_CONTEXTS, role, .write = write_own)

static const struct reg regs[] = {
	/* The data path's come first, since rows are searched in order. */
	BY_CONTEXT("RC_HEAD", JKR_REG_RCV_HDR_HEAD, ROLE_RC_HEAD, .write = write_own),
	BY_CONTEXT("RC_TAIL", JKR_REG_RCV_HDR_TAIL, ROLE_RC_TAIL),
	OWN("RC_EAGER_HEAD", JKR_REG_RCV_EGR_HEAD, ROLE_RC_EAGER_HEAD),
	BY_ENGINE("SDMA_TAIL", JKR_REG_SDMA_TAIL, ROLE_SDMA_TAIL),
	{ "INT_CLEAR", HFI2_INT_CLEAR(0), INT_WORDS, 8, ROLE_INT_CLEAR },
	{ "INT_STATUS", HFI2_INT_STATUS(0), INT_WORDS, 8, ROLE_INT_STATUS },
	{ "INT_ENABLE", HFI2_INT_ENABLE(0), INT_WORDS, 8, ROLE_INT_ENABLE },
	{ "INT_FORCE", HFI2_INT_FORCE(0), INT_WORDS, 8, ROLE_INT_FORCE },
	{ "INT_MAP", JKR_REG_INT_MAP(0), JKR_INT_SOURCES / HFI2_INT_MAP_SOURCES, 8, ROLE_INT_MAP },
	{ "INT_FUNCTION_ENABLE", JKR_REG_INT_ENABLE(0), INT_WORDS, .write = write_int_enable },

	{ "MBOX_OUT", JKR_REG_MBOX_OUT(0), CPORT_MBOX_SIZE / 8, .flags = REG_DATA_PATH },
	{ "MBOX_IN", JKR_REG_MBOX_IN(0), CPORT_MBOX_SIZE / 8,
	  .flags = REG_DATA_PATH | REG_READ_ONLY },
	{ "MBOX_RING", JKR_REG_MBOX_RING, .flags = REG_DATA_PATH | REG_PULSE,
	  .write = mailbox_ring },
	{ "MBOX_STATUS", JKR_REG_MBOX_STATUS, .flags = REG_DATA_PATH,
	  .write = mailbox_write_status },
	{ "MBOX_ENABLE", JKR_REG_MBOX_ENABLE, .write = mailbox_write_enable },
	{ "MBOX_PENDING", JKR_REG_MBOX_PENDING, .flags = REG_DATA_PATH | REG_READ_ONLY,
	  .read = mailbox_read_pending },
	{ "MBOX_ACK", JKR_REG_MBOX_ACK, .flags = REG_DATA_PATH | REG_PULSE,
	  .write = mailbox_write_ack },
	{ "FRAGMENT_OUT", JKR_REG_FRAGMENT_OUT, .flags = REG_DATA_PATH },
	{ "FRAGMENT_IN", JKR_REG_FRAGMENT_IN, .flags = REG_DATA_PATH | REG_READ_ONLY },

	/* No public source has a real chip's revision. */
	CONSTANT("REVISION", HFI2_REVISION, 0x3020810),
	CONSTANT("REVISION2", HFI2_REVISION2, 0),
	{ "CORE_CTRL", HFI2_CORE_CTRL, .role = ROLE_CORE_CTRL },
	{ "CORE_STATUS", HFI2_CORE_STATUS, .role = ROLE_CORE_STATUS },
	{ "CORE_SCRATCH", HFI2_CORE_SCRATCH(0), HFI2_SCRATCHES },
	CONSTANT("RECV_CONTEXTS", HFI2_RECV_CONTEXTS, JKR_CONTEXTS),
	CONSTANT("RECV_ARRAY_ENTRIES", HFI2_RECV_ARRAY_ENTRIES, JKR_RCV_ARRAY_ENTRIES),
	CONSTANT("SEND_CONTEXTS", JKR_REG_SEND_CONTEXTS, JKR_CONTEXTS),
	CONSTANT("SEND_ENGINES", JKR_REG_SDMA_ENGINES, JKR_SDMA_ENGINES),
	CONSTANT("PIO_MEMORY_BYTES", JKR_REG_PIO_MEM_SIZE, JKR_PIO_MEMORY),
	CONSTANT("SDMA_MEMORY_BYTES", JKR_REG_SDMA_MEM_SIZE, JKR_SDMA_MEMORY),

	ERROR_ROWS("CORE_ERR", JKR_REG_CCE_ERR, 1, 8, ROLE_NONE, JKR_INT_CCE_ERR),
	ERROR_ROWS("FREEZE_ERR", JKR_REG_FREEZE_ERR, 1, 8, ROLE_NONE, JKR_INT_FREEZE),
	ERROR_ROWS("ASIC_ERR", JKR_REG_ASIC_ERR, 1, 8, ROLE_NONE, JKR_INT_ASIC_ERR),
	ERROR_ROWS("PIO_ERR", JKR_REG_PIO_ERR, 1, 8, ROLE_NONE, JKR_INT_PIO_ERR),
	ERROR_ROWS("SDMA_ERR", JKR_REG_SDMA_ERR, 1, 8, ROLE_NONE, JKR_INT_SDMA_ERR),
	ERROR_ROWS("CSR_ERR", JKR_REG_CSR_ERR, 1, 8, ROLE_NONE, JKR_INT_CSR_ERR),
	ERROR_ROWS("RECV1_ERR", JKR_REG_RCV_ERR(0), 1, 8, ROLE_NONE, JKR_INT_RCV_ERR(0)),
	ERROR_ROWS("RECV2_ERR", JKR_REG_RCV_ERR(1), 1, 8, ROLE_NONE, JKR_INT_RCV_ERR(1)),
	ERROR_ROWS("EGRESS1_ERR", JKR_REG_EGRESS_ERR(0), 1, 8, ROLE_NONE, JKR_INT_EGRESS_ERR(0)),
	ERROR_ROWS("EGRESS2_ERR", JKR_REG_EGRESS_ERR(1), 1, 8, ROLE_NONE, JKR_INT_EGRESS_ERR(1)),

	BY_PORT("RECV_CTRL", JKR_REG_RCV_CTRL, ROLE_RECV_CTRL),
	BY_PORT("RECV_STATUS", JKR_REG_RCV_STATUS, ROLE_RECV_STATUS),
	BY_PORT("RECV_KDETH", JKR_REG_RCV_BTH_QP, ROLE_RECV_KDETH),
	BY_PORT("RECV_MULTICAST", JKR_REG_RCV_MULTICAST, ROLE_RECV_MULTICAST),
	BY_PORT("RECV_BYPASS", JKR_REG_RCV_BYPASS, ROLE_RECV_BYPASS),
	BY_PORT("RECV_VL15", JKR_REG_RCV_VL15, ROLE_RECV_VL15, REG_READ_ONLY),
	BY_PORT("RECV_ERR_INFO", JKR_REG_RCV_ERR_INFO, ROLE_NONE, REG_WRITE_CLEARS),
	PORT_ARRAY("QP_MAP", JKR_REG_RCV_QP_MAP, HFI2_QP_MAP_ENTRIES / 8, ROLE_QP_MAP),
	PORT_ARRAY("RECV_PKEYS", JKR_REG_RCV_PKEY, JKR_PKEYS / 4, ROLE_RECV_PKEYS, REG_READ_ONLY),
	OWN_BY_PORT("RC_PKT_CTRL", JKR_REG_RCV_PKT_CTRL, ROLE_NONE),
	OWN_BY_PORT("RC_JOB_KEY", JKR_REG_RCV_JKEY, ROLE_NONE),
	OWN_BY_PORT("RC_TID_PAIRS", JKR_REG_RCV_TID_PAIRS, ROLE_NONE),
	{ "RSM_CFG", JKR_REG_RSM_CONFIG(0), JKR_RSM_RULES, 8, ROLE_RSM_CFG },
	{ "RSM_SELECT", JKR_REG_RSM_SELECT(0), JKR_RSM_RULES, 8, ROLE_RSM_SELECT },
	{ "RSM_MATCH", JKR_REG_RSM_MATCH(0), JKR_RSM_RULES, 8, ROLE_RSM_MATCH },
	{ "RSM_MAP", JKR_REG_RSM_MAP(0), HFI2_RSM_MAP_ENTRIES / 8, 8, ROLE_RSM_MAP },

	BY_CONTEXT("RC_OWNER", JKR_REG_RCV_OWNER, ROLE_NONE, REG_READ_ONLY),
	BY_CONTEXT("RC_PRIV_CTRL", JKR_REG_RCV_PRIV_CTRL, ROLE_NONE,
		   .write = write_privileged_ctrl),
	BY_CONTEXT("RC_EAGER", JKR_REG_RCV_EGR_CTRL, ROLE_RC_EAGER, .write = write_eager_ctrl),
	OWN("RC_TID_CTRL", JKR_REG_RCV_TID_CTRL, ROLE_NONE),
	BY_CONTEXT("RC_CTRL", JKR_REG_RCV_CTXT_CTRL, ROLE_RC_CTRL, .read = read_ctrl,
		   .write = write_ctrl),
	OWN("RC_HEADER_ADDRESS", JKR_REG_RCV_HDR_ADDR, ROLE_RC_HEADER_ADDRESS),
	OWN("RC_HEADER_COUNT", JKR_REG_RCV_HDR_COUNT, ROLE_RC_HEADER_COUNT),
	OWN("RC_ENTRY_SIZE", JKR_REG_RCV_HDR_ENT_SIZE, ROLE_RC_ENTRY_SIZE),
	OWN("RC_TAIL_ADDRESS", JKR_REG_RCV_HDR_TAIL_ADDR, ROLE_RC_TAIL_ADDRESS),
	OWN("RC_TIMEOUT", JKR_REG_RCV_TIMEOUT, ROLE_RC_TIMEOUT),
	OWN("RC_OVERFLOWS", JKR_REG_RCV_HDR_OVERFLOWS, ROLE_RC_OVERFLOWS),
	OWN("RC_ERROR_ADDRESS", JKR_REG_RCV_ERR_ADDR, ROLE_NONE, REG_ADDRESS),
	BY_CONTEXT("RC_EAGER_TAIL", JKR_REG_RCV_EGR_TAIL, ROLE_RC_EAGER_TAIL),
	BY_CONTEXT("RC_STATUS", JKR_REG_RCV_CTXT_STATUS, ROLE_NONE, REG_READ_ONLY),
	{ "ARRAY", JKR_RCV_ARRAY, JKR_EAGER_ENTRIES, 8, ROLE_ARRAY, .outer = JKR_CONTEXTS,
	  .outer_stride = JKR_RCV_ARRAY_STRIDE, .write = write_array },

	{ "PIO_INIT", JKR_REG_PIO_INIT, .role = ROLE_PIO_INIT },
	BY_CONTEXT("SC_OWNER", JKR_REG_SEND_OWNER, ROLE_NONE, REG_READ_ONLY),
	BY_CONTEXT("SC_CTRL", JKR_REG_SEND_CTXT_CTRL, ROLE_SC_CTRL, .write = write_send_ctrl),
	BY_CONTEXT("SC_STATUS", JKR_REG_SEND_CTXT_STATUS, ROLE_SC_STATUS),
	BY_CONTEXT("SC_CREDIT_CTRL", JKR_REG_CREDIT_CTRL, ROLE_SC_CREDIT_CTRL,
		   .write = write_credit_ctrl),
	BY_CONTEXT("SC_CREDIT_STATUS", JKR_REG_CREDIT_STATUS, ROLE_SC_CREDIT_STATUS),
	OWN("SC_CREDIT_ADDRESS", JKR_REG_CREDIT_ADDR, ROLE_SC_CREDIT_ADDRESS),
	OWN("SC_CREDIT_FORCE", JKR_REG_CREDIT_FORCE, ROLE_SC_CREDIT_FORCE),
	ERROR_ROWS("SC_ERR", JKR_REG_SEND_CTXT_ERR(0), JKR_CONTEXTS, JKR_CTXT_STRIDE, ROLE_SC_ERR,
		   JKR_INT_SEND_CTXT_ERR(0)),

	BY_ENGINE("SDMA_CTRL", JKR_REG_SDMA_CTRL, ROLE_SDMA_CTRL),
	BY_ENGINE("SDMA_STATUS", JKR_REG_SDMA_STATUS, ROLE_SDMA_STATUS),
	BY_ENGINE("SDMA_RING_ADDRESS", JKR_REG_SDMA_BASE, ROLE_SDMA_RING_ADDRESS),
	BY_ENGINE("SDMA_RING", JKR_REG_SDMA_LEN_GEN, ROLE_SDMA_RING),
	BY_ENGINE("SDMA_HEAD", JKR_REG_SDMA_HEAD, ROLE_SDMA_HEAD),
	BY_ENGINE("SDMA_HEAD_ADDRESS", JKR_REG_SDMA_HEAD_ADDR, ROLE_SDMA_HEAD_ADDRESS),
	BY_ENGINE("SDMA_PRIORITY", JKR_REG_SDMA_PRIORITY, ROLE_NONE),
	BY_ENGINE("SDMA_IDLE_COUNT", JKR_REG_SDMA_IDLE_COUNT, ROLE_NONE),
	BY_ENGINE("SDMA_IDLE_RELOAD", JKR_REG_SDMA_RELOAD, ROLE_SDMA_IDLE_RELOAD),
	BY_ENGINE("SDMA_PROGRESS", JKR_REG_SDMA_DESC_COUNT, ROLE_SDMA_PROGRESS),
	BY_ENGINE("SDMA_FETCHED", JKR_REG_SDMA_FETCHED, ROLE_SDMA_FETCHED),
	BY_ENGINE("SDMA_MEMORY", JKR_REG_SDMA_MEMORY, ROLE_SDMA_MEMORY),
	ERROR_ROWS("SDMA_ENGINE_ERR", JKR_REG_SDMA_ENGINE_ERR(0), JKR_SDMA_ENGINES, JKR_CTXT_STRIDE,
		   ROLE_SDMA_ERR, JKR_INT_SDMA_ENGINE_ERR(0)),

	BY_PORT("SEND_CTRL", JKR_REG_SEND_CTRL, ROLE_SEND_CTRL, REG_READ_ONLY),
	BY_PORT("SEND_KDETH", JKR_REG_SEND_BTH_QP, ROLE_SEND_KDETH),
	BY_PORT("EGRESS_ERR_INFO", JKR_REG_EGRESS_ERR_INFO, ROLE_NONE, REG_WRITE_CLEARS),
	BY_PORT("EGRESS_ERR_SOURCE", JKR_REG_EGRESS_ERR_SOURCE, ROLE_NONE, REG_READ_ONLY),
	PORT_ARRAY("SEND_SC_TO_VL", JKR_REG_SEND_SC_TO_VL, HFI2_SCS / 8, ROLE_SEND_SC_TO_VL,
		   REG_READ_ONLY),
	PORT_ARRAY("SC_CHECK_ENABLE", JKR_REG_CHECK_ENABLE, JKR_CONTEXTS, ROLE_SC_CHECKS,
		   .read = read_check_enable, .write = write_check_enable),
	PORT_ARRAY("SC_CHECK_SLID", JKR_REG_CHECK_SLID, JKR_CONTEXTS, ROLE_SC_CHECK_SLID,
		   .read = read_check_slid, .write = write_check_slid),
	OWN_BY_PORT("SC_CHECK_VLS", JKR_REG_CHECK_VL, ROLE_SC_CHECK_VLS),
	OWN_BY_PORT("SC_CHECK_JOB_KEY", JKR_REG_CHECK_JKEY, ROLE_NONE),
	OWN_BY_PORT("SC_CHECK_PKEY", JKR_REG_CHECK_PKEY, ROLE_SC_CHECK_PKEY),
	OWN_BY_PORT("SC_CHECK_OPCODE", JKR_REG_CHECK_OPCODE, ROLE_SC_CHECK_OPCODE),
	PORT_ARRAY("SC_EGRESS", JKR_REG_EGRESS_CTXT_STATUS, JKR_CONTEXTS, ROLE_SC_EGRESS),
	PORT_ARRAY("SDMA_EGRESS", JKR_REG_EGRESS_SDMA_STATUS, JKR_SDMA_ENGINES, ROLE_NONE,
		   REG_READ_ONLY),
	{}
};

static bool irq_passes(unsigned int source)
{
	return *reg_at(JKR_REG_INT_ENABLE(source / 64)) & BIT_ULL(source % 64);
}

/* The vendor's driver names the sender in PIO's PBCs too, although the chip knows it there. */
static bool decode_pbc(u64 pbc, struct packet *packet)
{
	unsigned int port = field_get(JKR_PBC_PORT, pbc), l2 = field_get(JKR_PBC_L2, pbc);
	unsigned int context = field_get(JKR_PBC_CTXT, pbc);

	packet->port = port % JKR_PORTS;
	packet->loopback = port >= JKR_PORTS;
	packet->bypass = l2 == JKR_L2_16B;
	packet->sc4 = pbc & WFR_PBC_SC4;
	if (l2 < JKR_L2_16B || context < CPORT_CONTEXTS || context >= JKR_CONTEXTS)
		return refuse("packet-format", "PBC %#" PRIx64 ": no such L2 type or context", pbc);
	if (!(check_enables[packet->port][context] &
	      JKR_CHECK_ALLOW >> (packet->bypass ? JKR_CHECK_16B_SHIFT : 0)))
		return refuse("packet-check", "send context %u may not send L2 type %u on port %u",
			      context, l2, packet->port + 1);
	if (!packet->bypass && field_get(JKR_PBC_DLID, pbc) != packet_dlid(packet))
		return refuse("packet-format", "PBC %#" PRIx64 " is not for the header's LID %#x",
			      pbc, packet_dlid(packet));
	return true;
}

static struct fragment decode_desc(u64 qw0, u64 qw1)
{
	return (struct fragment) {
		field_get(JKR_SDMA_DESC0_ADDR, qw0), field_get(JKR_SDMA_DESC1_LENGTH, qw1),
		qw1 & JKR_SDMA_DESC1_FIRST, qw1 & JKR_SDMA_DESC1_LAST,
	};
}

static u64 encode_rhf(const struct arrival *arrival)
{
	const struct packet *packet = arrival->packet;
	u8 errors[sizeof(u64)];

	if (arrival->no_buffer) {
		store_le(errors, sizeof(errors), JKR_RHE_NO_BUFFER);
		dma_write(*reg_at(JKR_REG_RCV_ERR_ADDR(arrival->context)) +
			  arrival->slot * sizeof(errors), errors, sizeof(errors), "an error word");
	}
	return field_put(JKR_RHF_EGR_INDEX, arrival->eager_index) |
	       field_put(JKR_RHF_SEQ, arrival->seq) |
	       field_put(JKR_RHF_L2, packet->bypass ? JKR_L2_16B : JKR_L2_9B) |
	       field_put(JKR_RHF_PORT, packet->port + JKR_PORTS * packet->loopback) |
	       (packet->sc4 ? JKR_RHF_SC4 : 0) | (arrival->no_buffer ? JKR_RHF_ERROR : 0);
}

static unsigned int max_dwords(const struct packet *packet)
{
	return (sma_mtu(&ports[packet->port], packet->vl) + MAX_HEADER_BYTES) / 4;
}

static bool intercept(const struct packet *packet)
{
	if (packet->vl != HFI2_MGMT_VL || ingress_by_rules(packet, packet->port) >= CPORT_CONTEXTS)
		return false;
	smp_from_wire(packet);
	return true;
}

static bool rule_applies(unsigned int rule, const struct packet *packet)
{
	u64 config = *reg(ROLE_RSM_CFG, rule);

	return config & JKR_RSM_CFG_ENABLE(rule) &&
	       field_get(JKR_RSM_CFG_PORTS, config) &
	       BIT(packet->port + JKR_PORTS * packet->loopback);
}

static bool accepts(unsigned int context, const struct packet *packet)
{
	u64 needed = PKT_CTRL_ENABLED | (packet->bypass ? JKR_PKT_CTRL_16B : JKR_PKT_CTRL_9B);

	return (*reg_at(JKR_REG_RCV_PKT_CTRL(packet->port, context)) & needed) == needed;
}

static void reset(void)
{
	memset(check_enables, 0, sizeof(check_enables));
	memset(check_slids, 0, sizeof(check_slids));
	for (unsigned int n = 0; n < CPORT_CONTEXTS; n++) {
		*reg_at(JKR_REG_SEND_OWNER(n)) = FIRMWARE_OWNER;
		*reg_at(JKR_REG_RCV_OWNER(n)) = FIRMWARE_OWNER;
		*reg_at(JKR_REG_RCV_VL15(n)) = n;
		*reg(ROLE_SC_CTRL, n) = field_put(JKR_SEND_CTXT_BASE, n * CPORT_PIO_BLOCKS) |
					field_put(HFI2_SC_CTRL_BLOCKS, CPORT_PIO_BLOCKS);
		*reg(ROLE_RC_EAGER, n) =
			field_put(JKR_EGR_CTRL_BASE, n * CPORT_EAGER_ENTRIES / HFI2_RC_EAGER_UNIT) |
			field_put(JKR_EGR_CTRL_COUNT, CPORT_EAGER_ENTRIES / HFI2_RC_EAGER_UNIT);
	}
	cport_reset();
}

const struct chip jkr_chip = {
	.pci = {
		.vendor = JKR_PCI_VENDOR,
		.device = JKR_PCI_DEVICE,
		.subsystem = JKR_BOARD_DUAL,
		.bar_size = { JKR_BAR_SIZE },
	},
	.regs = regs,
	.ports = JKR_PORTS,
	.contexts = JKR_CONTEXTS,
	.pio_blocks = JKR_PIO_MEMORY / HFI2_PIO_BLOCK,
	.irq_sdma_done = JKR_INT_SDMA_DONE(0),
	.irq_sdma_progress = JKR_INT_SDMA_PROGRESS(0),
	.irq_sdma_idle = JKR_INT_SDMA_IDLE(0),
	.irq_recv_avail = JKR_INT_RCV_AVAIL(0),
	.irq_send_credit = JKR_INT_SEND_CREDIT(0),
	.sc_first_block = JKR_SEND_CTXT_BASE,
	.eager_count = JKR_EGR_CTRL_COUNT,
	.array_page = JKR_RCV_ARRAY_PAGE,
	.array_size = JKR_RCV_ARRAY_SIZE_CODE,
	.pbc_checks = JKR_PBC_CTXT,
	.commands = cport_commands,
	.events = cport_events,
	.reset = reset,
	.stop = cport_stop,
	.irq_passes = irq_passes,
	.decode_pbc = decode_pbc,
	.decode_desc = decode_desc,
	.encode_rhf = encode_rhf,
	.max_dwords = max_dwords,
	.intercept = intercept,
	.rule_applies = rule_applies,
	.accepts = accepts,
	.tally = pma_tally,
	.phase_changed = link_phase_changed,
	.idle_message = link_idle_message,
	.event = cport_event,
	.add_objects = cport_add_objects,
};
