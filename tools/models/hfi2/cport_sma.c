// SPDX-License-Identifier: GPL-2.0-only
/* CPORT's subnet agent. It keeps each attribute as it is on the wire. */

#include "cport.h"

/* Offsets in PortInfo. */
enum {
	INFO_LID = 0,
	INFO_VL_CAP = 9,
	INFO_HIGH_LIMIT = 10,
	INFO_ARBITER_CAPS = 14,
	INFO_STATES = 16,
	INFO_CONNECTOR = 20,
	INFO_LID_RANGES = 21,
	INFO_PROTECTION_LMC = 22,
	INFO_SM_SL = 23,
	INFO_INIT_REASON = 24,
	INFO_VLS = 25,
	INFO_KEY_VIOLATIONS = 30,
	INFO_TRAP_QP = 36,
	INFO_SA_QP = 40,
	INFO_NEIGHBOUR_PORT = 44,
	INFO_DOWN_REASON = 45,
	INFO_NEIGHBOUR_DOWN_REASON = 46,
	INFO_TIMEOUT = 47,
	INFO_SPEEDS = 48,	/* these three: supported, enabled, active */
	INFO_WIDTHS = 54,
	INFO_DOWNGRADES = 60,	/* active is twice, for sending and receiving */
	INFO_LINK_MODE = 68,
	INFO_CRC_MODE = 70,
	INFO_FORMATS = 74,
	INFO_INTERLEAVE = 78,
	INFO_ERROR_ACTION = 92,
	INFO_KEY_LEASE = 98,
	INFO_BUFFER_UNITS = 100,
	INFO_SM_LID = 108,
	INFO_KEY = 112,
	INFO_PREFIX = 120,
	INFO_MTUS = 128,	/* 4 bits a VL */
	INFO_NEIGHBOUR_GUID = 208,
	INFO_CAPABILITIES = 216,
	INFO_CAPABILITIES3 = 222,
	INFO_BUFFER_SPACE = 228,
	INFO_REPLAY_DEPTH = 234,
	INFO_NEIGHBOUR_MODE = 236,
	INFO_MTU_CAP = 237,
	INFO_RESPONSE_TIME = 238,
	INFO_PORT = 239,
	INFO_BYTES = 242,
};

#define INFO_ENABLED		2
#define INFO_ACTIVE		4
#define INFO_LMC		0x0f
#define INFO_PROTECTION		0xc0
#define INFO_REREGISTER		0x80

/* The four bytes of a port's states, in PortInfo and PortStateInfo. */
#define STATES_NO_CABLE		(2 << 16)
#define STATES_NEIGHBOUR_ARMED	BIT(20)
#define STATES_CONFIGURING	BIT(21)
#define STATES_LED		BIT(22)
#define STATES_PHYSICAL		GENMASK(7, 4)
#define STATES_LOGICAL		GENMASK(3, 0)

#define MODIFIER_CONFIGURE	BIT(9)
#define MODIFIER_FIRST_BLOCK	GENMASK(10, 0)
#define MODIFIER_SECTION	GENMASK(23, 16)
#define MODIFIER_CABLE_ADDRESS	GENMASK(30, 19)
#define MODIFIER_CABLE_LENGTH	GENMASK(18, 13)

#define SPEED_25G		0x2
#define SPEED_100G		0x8
#define WIDTH_4X		0x8
#define WIDTH_ALL		0xf
#define MTU_2048		4
#define MTU_10240		7
#define PKEY_BLOCK		64	/* in bytes, as are the next two */
#define DELAY_BLOCK		128
#define CABLE_PAGE		128
#define DELAY_BLOCKS		2
#define VENDOR_OUI		0x001175
/* Fewer than the chip has: Debian's subnet manager keeps their number in a byte. */
#define PKEYS_OFFERED		32

/* What a manager may change in PortInfo. */
static const struct setting {
	u8 offset, size;
	u64 mask;
	bool unless_zero;
} settable[] = {
	{ INFO_LID, 4, UINT32_MAX },
	{ INFO_HIGH_LIMIT, 2, 0xff },
	{ INFO_PROTECTION_LMC, 1, INFO_PROTECTION | INFO_LMC },
	{ INFO_SM_SL, 1, 0x1f },
	{ INFO_INIT_REASON, 1, 0xf0, true },
	{ INFO_VLS, 1, 0x1f, true },
	{ INFO_TRAP_QP, 4, 0xffffff },
	{ INFO_SA_QP, 4, 0xffffff },
	{ INFO_TIMEOUT, 1, 0x1f },
	{ INFO_WIDTHS + INFO_ENABLED, 2, WIDTH_ALL, true },
	{ INFO_DOWNGRADES + INFO_ENABLED, 2, WIDTH_ALL },
	{ INFO_FORMATS + INFO_ENABLED, 2, 0xa, true },
	{ INFO_ERROR_ACTION, 4, UINT32_MAX },
	{ INFO_KEY_LEASE, 2, UINT16_MAX },
	{ INFO_SM_LID, 4, UINT32_MAX },
	{ INFO_KEY, 8, UINT64_MAX },
	{ INFO_PREFIX, 8, UINT64_MAX },
	{ INFO_MTUS, 4, UINT32_MAX },
};

/* PortInfo after a reset. */
static const struct {
	u8 offset, size;
	u64 value;
} defaults[] = {
	{ INFO_VL_CAP, 1, HFI2_DATA_VLS },
	{ INFO_ARBITER_CAPS, 2, 0x1010 },
	{ INFO_CONNECTOR, 1, 1 },
	{ INFO_LID_RANGES, 1, 1 << 3 | 4 },
	{ INFO_VLS, 1, HFI2_DATA_VLS },
	{ INFO_SA_QP, 4, 1 },
	{ INFO_SPEEDS, 2, SPEED_25G | SPEED_100G },
	/* Debian's subnet manager knows no faster lanes. */
	{ INFO_SPEEDS + INFO_ENABLED, 2, SPEED_25G },
	{ INFO_WIDTHS, 4, WIDTH_ALL << 16 | WIDTH_ALL },
	{ INFO_DOWNGRADES, 4, WIDTH_ALL << 16 | WIDTH_ALL },
	{ INFO_LINK_MODE, 2, 4 << 10 | 4 << 5 | 4 },
	{ INFO_CRC_MODE, 2, 0x331 },
	{ INFO_FORMATS, 4, 0xa000a },
	{ INFO_INTERLEAVE, 2, 0x1400 },
	/* VL15 starts with 34 credits of 64 bytes. */
	{ INFO_BUFFER_UNITS, 4, 34 << 11 | 3 },
	{ INFO_PREFIX, 8, 0xfe80ULL << 48 },
	{ INFO_MTUS, 8, 0x7777777700000000 | MTU_2048 },
	/* Automatic path migration and notices of changed capabilities; shared buffers. */
	{ INFO_CAPABILITIES, 4, BIT(5) | BIT(22) },
	{ INFO_CAPABILITIES3, 2, BIT(3) },
	{ INFO_BUFFER_SPACE, 2, 0x880 },
	{ INFO_REPLAY_DEPTH, 2, 0x8004 },
	{ INFO_MTU_CAP, 1, MTU_10240 },
	{ INFO_RESPONSE_TIME, 1, 3 },
};

static struct agent {
	u8 info[INFO_BYTES];
	u8 pkeys[2 * JKR_PKEYS];
	u8 sl_to_sc[HFI2_SCS], sc_to_sl[HFI2_SCS];
	u8 sc_to_vl[HFI2_SCS], sc_to_neighbour_vl[HFI2_SCS];
	u8 arbitration[4][256];
	u8 buffers[132];
	u8 led[8];
	u8 congestion[198];
	u8 delay_limit[2], delays[DELAY_BLOCKS * DELAY_BLOCK];
} agents[JKR_PORTS];

static struct agent *agent_of(const struct port *port)
{
	return &agents[port->index];
}

static unsigned int mtu_code(const u8 *info, unsigned int vl)
{
	return info[INFO_MTUS + vl / 2] >> (vl % 2 ? 0 : 4) & 0xf;
}

unsigned int sma_mtu(const struct port *port, unsigned int vl)
{
	unsigned int code = mtu_code(agent_of(port)->info, vl);

	if (code == MTU_10240)
		return 10240;
	return code ? 128 << code : 0;
}

/* The firmware passes on to the chip what the data path needs. */
static void program(struct port *port)
{
	const struct agent *agent = agent_of(port);
	unsigned int i, lmc = agent->info[INFO_PROTECTION_LMC] & INFO_LMC;
	u64 blocked = 0;

	port->lid = load_be(agent->info + INFO_LID, 4);
	port->lid_mask = port->lid ? 0xffff << lmc : 0;
	for (i = 0; i < HFI2_DATA_VLS; i++)
		blocked |= (u64)!sma_mtu(port, i) << i;
	*reg_at(JKR_REG_SEND_CTRL(port->index)) = HFI2_SEND_ENABLE | HFI2_SEND_ARBITER |
						  field_put(HFI2_SEND_BLOCKED_VLS, blocked);
	for (i = 0; i < HFI2_SCS / 8; i++)
		*reg_at(JKR_REG_SEND_SC_TO_VL(port->index, i)) =
			load_le(agent->sc_to_vl + 8 * i, 8);
	for (i = 0; i < JKR_PKEYS; i++)
		store_le((u8 *)reg_at(JKR_REG_RCV_PKEY(port->index, i / 4)) + i % 4 * 2, 2,
			 load_be(agent->pkeys + 2 * i, 2));
}

/* Answers with @len bytes of @kept, which a Set replaces first. */
static enum mad_status table(struct query *query, u8 *kept, size_t len)
{
	if (len > query->room)
		return MAD_BAD_FIELD;
	if (query->set)
		memcpy(kept, query->data, len);
	memcpy(query->data, kept, len);
	query->len = len;
	return MAD_OK;
}

static enum mad_status constant(struct query *query, u8 *bytes, size_t len)
{
	return query->set ? MAD_BAD_ATTRIBUTE : table(query, bytes, len);
}

static u64 port_guid(const struct port *port)
{
	return (node_guid & ~CPORT_GUID_PORT) | field_put(CPORT_GUID_PORT, port->index + 1);
}

/* @guids is where the part starts that the two forms have in common. */
static void fill_node_info(const struct port *port, u8 *data, size_t guids)
{
	memcpy(data, (u8[]) { MAD_VERSION_OPA, MAD_VERSION_OPA, 1, JKR_PORTS }, 4);
	data += guids;
	store_be(data, 8, node_guid);
	store_be(data + 8, 8, node_guid);
	store_be(data + 16, 8, port_guid(port));
	store_be(data + 24, 2, PKEYS_OFFERED);
	store_be(data + 26, 2, JKR_PCI_DEVICE);
	store_be(data + 28, 4, 0);
	data[32] = port->index + 1;
	store_be(data + 33, 3, VENDOR_OUI);
}

void sma_ib_node_info(const struct port *port, u8 *data)
{
	fill_node_info(port, data, 4);
}

static enum mad_status node_info(struct query *query)
{
	u8 data[44] = {};

	fill_node_info(query->port, data, 8);
	return query->modifier ? MAD_BAD_FIELD : constant(query, data, sizeof(data));
}

static u32 states(const struct port *port)
{
	const struct link *link = &links[port->index];

	return (port->index == chip->wired_port ? 0 : STATES_NO_CABLE) |
	       (link->neighbour_armed ? STATES_NEIGHBOUR_ARMED : 0) |
	       (link->configuring ? STATES_CONFIGURING : 0) |
	       (agent_of(port)->led[0] & 0x80 ? STATES_LED : 0) |
	       field_put(STATES_PHYSICAL, link_physical_state(port)) |
	       field_put(STATES_LOGICAL, port->state);
}

static bool serve_states(struct query *query, size_t offset)
{
	u32 wanted = load_be(query->data + offset, 4);

	if (query->modifier & MODIFIER_CONFIGURE && query->port->state == HFI2_LINK_INIT)
		links[query->port->index].configuring = true;
	return !query->set || link_move(query->port, field_get(STATES_LOGICAL, wanted),
					field_get(STATES_PHYSICAL, wanted));
}

static void store_widths(u8 *data, const struct port *port)
{
	store_be(data, 4, port->phase == PHASE_UP ? WIDTH_4X << 16 | WIDTH_4X : 0);
}

static enum mad_status port_state(struct query *query)
{
	bool moved;

	if (query->room < 8)
		return MAD_BAD_FIELD;
	moved = serve_states(query, 0);
	store_be(query->data, 4, states(query->port));
	store_widths(query->data + 4, query->port);
	query->len = 8;
	return moved ? MAD_OK : MAD_BAD_FIELD;
}

static bool info_is_sound(const struct port *port, const u8 *info)
{
	u32 lid = load_be(info + INFO_LID, 4), sm_lid = load_be(info + INFO_SM_LID, 4);
	unsigned int vl;

	for (vl = 0; vl < HFI2_DATA_VLS; vl++)
		if (mtu_code(info, vl) > MTU_10240)
			return false;
	return lid < LID_MULTICAST && sm_lid < LID_MULTICAST &&
	       ((lid && sm_lid) || port->state <= HFI2_LINK_INIT) &&
	       (info[INFO_VLS] & 0x1f) <= HFI2_DATA_VLS;
}

static void set_port_info(struct port *port, const u8 *asked)
{
	struct link *link = &links[port->index];
	u8 *info = agent_of(port)->info;
	const struct setting *field;
	u64 value;

	for (field = settable; field < settable + ARRAY_SIZE(settable); field++) {
		value = load_be(asked + field->offset, field->size) & field->mask;
		if (value || !field->unless_zero)
			store_be(info + field->offset, field->size, value);
	}
	if (!load_be(asked + INFO_KEY_VIOLATIONS, 2))
		store_be(info + INFO_KEY_VIOLATIONS, 2, 0);
	if (!asked[INFO_DOWN_REASON])
		link->down_reason = 0;
	if (!asked[INFO_NEIGHBOUR_DOWN_REASON])
		link->neighbour_down_reason = 0;
}

static void get_port_info(const struct port *port, u8 *data)
{
	const struct link *link = &links[port->index];

	memcpy(data, agent_of(port)->info, INFO_BYTES);
	store_be(data + INFO_STATES, 4, states(port));
	data[INFO_DOWN_REASON] = link->down_reason;
	data[INFO_NEIGHBOUR_DOWN_REASON] = link->neighbour_down_reason;
	data[INFO_PORT] = port->index + 1;
	store_widths(data + INFO_DOWNGRADES + INFO_ACTIVE, port);
	if (port->phase != PHASE_UP)
		return;

	store_be(data + INFO_SPEEDS + INFO_ACTIVE, 2, SPEED_25G);
	store_be(data + INFO_WIDTHS + INFO_ACTIVE, 2, WIDTH_4X);
	store_be(data + INFO_NEIGHBOUR_GUID, 8, port->remote.guid);
	data[INFO_NEIGHBOUR_PORT] = port->remote.number;
	/* The neighbour is an adapter, which allows management. */
	data[INFO_NEIGHBOUR_MODE] = BIT(3);
}

static enum mad_status port_info(struct query *query)
{
	u8 reregister;
	bool done;

	if (query->room < INFO_BYTES)
		return MAD_BAD_FIELD;

	reregister = query->data[INFO_TIMEOUT] & INFO_REREGISTER;
	done = !query->set || info_is_sound(query->port, query->data);
	if (done && query->set)
		set_port_info(query->port, query->data);
	done = done && serve_states(query, INFO_STATES);
	get_port_info(query->port, query->data);
	query->data[INFO_TIMEOUT] |= reregister;
	query->len = INFO_BYTES;
	return done ? MAD_OK : MAD_BAD_FIELD;
}

static enum mad_status pkeys(struct query *query)
{
	size_t first = field_get(MODIFIER_FIRST_BLOCK, query->modifier) * PKEY_BLOCK;
	size_t len = field_get(MAD_MODIFIER_COUNT, query->modifier) * PKEY_BLOCK;
	struct agent *agent = agent_of(query->port);

	if (!len || first + len > sizeof(agent->pkeys))
		return MAD_BAD_FIELD;
	return table(query, agent->pkeys + first, len);
}

static enum mad_status delay_table(struct query *query)
{
	size_t first = field_get(MODIFIER_FIRST_BLOCK, query->modifier) * DELAY_BLOCK;
	size_t len = field_get(MAD_MODIFIER_COUNT, query->modifier) * DELAY_BLOCK;
	struct agent *agent = agent_of(query->port);
	struct query entries = *query;

	if (!len || first + len > sizeof(agent->delays) || query->room < 2 + len)
		return MAD_BAD_FIELD;

	entries.data += 2;
	table(&entries, agent->delays + first, len);
	table(query, agent->delay_limit, 2);
	query->len += len;
	return MAD_OK;
}

/* A QSFP28 of passive copper, one metre long. */
static enum mad_status cable(struct query *query)
{
	size_t first = field_get(MODIFIER_CABLE_ADDRESS, query->modifier);
	size_t len = field_get(MODIFIER_CABLE_LENGTH, query->modifier) + 1;
	u8 pages[2 * CABLE_PAGE] = { [0] = 0x11, [128] = 0x11, [146] = 1, [147] = 0xa0 };

	if (query->port->index != chip->wired_port)
		return MAD_BAD_ATTRIBUTE;
	if (first >= sizeof(pages) || first % CABLE_PAGE + len > CABLE_PAGE)
		return MAD_BAD_FIELD;
	memcpy(pages + 148, "HCA lab         ", 16);
	return constant(query, pages + first, len);
}

/* The attributes whose modifier must ask for one port or one block. */
static enum mad_status answer_single(struct query *query)
{
	unsigned int section = field_get(MODIFIER_SECTION, query->modifier);
	struct agent *agent = agent_of(query->port);
	bool in_use = query->set && query->port->state > HFI2_LINK_INIT;

	if (field_get(MAD_MODIFIER_COUNT, query->modifier) != 1)
		return MAD_BAD_FIELD;

	switch (query->attribute) {
	case SMP_PORT_INFO:
		return port_info(query);
	case SMP_PORT_STATE:
		return port_state(query);
	case SMP_SC_TO_VL:
		return in_use ? MAD_BAD_FIELD : table(query, agent->sc_to_vl, HFI2_SCS);
	case SMP_SC_TO_NEIGHBOUR_VL:
		return in_use ? MAD_BAD_FIELD : table(query, agent->sc_to_neighbour_vl, HFI2_SCS);
	case SMP_VL_ARBITRATION:
		if (section >= ARRAY_SIZE(agent->arbitration))
			return MAD_BAD_FIELD;
		return table(query, agent->arbitration[section], sizeof(*agent->arbitration));
	case SMP_BUFFERS:
		return table(query, agent->buffers, sizeof(agent->buffers));
	default:
		return table(query, agent->led, sizeof(agent->led));
	}
}

static enum mad_status answer(struct query *query)
{
	struct agent *agent = agent_of(query->port);

	switch (query->attribute) {
	case SMP_NODE_DESCRIPTION:
		return constant(query, (u8[64]) { "JKR without a host" }, 64);
	case SMP_NODE_INFO:
		return node_info(query);
	case SMP_PKEYS:
		return pkeys(query);
	case SMP_SL_TO_SC:
		return table(query, agent->sl_to_sc, HFI2_SCS);
	case SMP_SC_TO_SL:
		return table(query, agent->sc_to_sl, HFI2_SCS);
	case SMP_CABLE:
		return cable(query);
	case SMP_CONGESTION_INFO:
		return constant(query, (u8[]) { 0, 0, DELAY_BLOCKS, 0 }, 4);
	case SMP_CONGESTION_SETTING:
		return table(query, agent->congestion, sizeof(agent->congestion));
	case SMP_CONGESTION_TABLE:
		return delay_table(query);
	case SMP_PORT_INFO:
	case SMP_PORT_STATE:
	case SMP_SC_TO_VL:
	case SMP_SC_TO_NEIGHBOUR_VL:
	case SMP_VL_ARBITRATION:
	case SMP_BUFFERS:
	case SMP_LED:
		return answer_single(query);
	default:
		return MAD_BAD_ATTRIBUTE;
	}
}

enum mad_status sma_answer(struct query *query)
{
	enum mad_status status;

	query->len = 0;
	if (!query->set)
		memset(query->data, 0, query->room);
	status = answer(query);
	if (query->set) {
		program(query->port);
		egress_kick();
	}
	return status;
}

bool sma_key_fits(const struct port *port, bool set, u64 key)
{
	u8 *info = agent_of(port)->info;
	u64 own = load_be(info + INFO_KEY, 8);

	if (!own || own == key ||
	    (!set && field_get(INFO_PROTECTION, info[INFO_PROTECTION_LMC]) < 2))
		return true;
	store_be(info + INFO_KEY_VIOLATIONS, 2,
		 MIN(load_be(info + INFO_KEY_VIOLATIONS, 2) + 1, UINT16_MAX));
	return false;
}

void sma_link_up(const struct port *port)
{
	store_be(agent_of(port)->pkeys + 4, 2, PKEY_FULL_MANAGER);
	program(&ports[port->index]);
}

static void reset_agent(struct port *port)
{
	struct agent *agent = agent_of(port);
	unsigned int i;

	memset(agent, 0, sizeof(*agent));
	for (i = 0; i < ARRAY_SIZE(defaults); i++)
		store_be(agent->info + defaults[i].offset, defaults[i].size, defaults[i].value);
	store_be(agent->pkeys + 2, 2, PKEY_LIMITED_MANAGER);
	for (i = 0; i < HFI2_SCS; i++) {
		agent->sl_to_sc[i] = i;
		agent->sc_to_sl[i] = i;
		agent->sc_to_vl[i] = i < HFI2_DATA_VLS || i == HFI2_MGMT_VL ? i : 0;
	}
	memcpy(agent->sc_to_neighbour_vl, agent->sc_to_vl, HFI2_SCS);
	program(port);
}

void sma_reset(void)
{
	struct port *port;

	for (port = ports; port < ports + JKR_PORTS; port++)
		reset_agent(port);
}
