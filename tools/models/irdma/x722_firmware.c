// SPDX-License-Identifier: GPL-2.0-only
/* The X722's admin commands, and those of them that are about the function as a whole. */
#include "x722.h"

#define FIRMWARE_MAJOR		5
#define API_MAJOR		1
#define API_MINOR		12

#define MAC_IS_FOR_LAN		BIT(4)
#define LOCK_NVM		1

#define PORT_SETTINGS		0x0b8120	/* a register for each of the chip's ports */
#define PORTS			4
#define PORT_DISABLED		BIT(0)

/* Words of the shadow RAM */
#define NVM_WORDS		(512 << X722_LOG_NVM_KIB)
#define NVM_CHECKSUM		0x3f
#define NVM_SUM			0xbaba
#define NVM_SETTINGS		0x100
#define NVM_LLDP_POINTER	(NVM_SETTINGS + 0x31)
#define NVM_LLDP		(NVM_LLDP_POINTER + 0x10)

static bool nvm_locked;

static enum admin_status get_version(struct admin_command *cmd)
{
	memset(cmd->params, 0, ADMIN_PARAMS_LEN);
	store_le(cmd->params + 8, 2, FIRMWARE_MAJOR);
	store_le(cmd->params + 12, 2, API_MAJOR);
	store_le(cmd->params + 14, 2, API_MINOR);
	return ADMIN_OK;
}

static enum admin_status set_lock(struct admin_command *cmd, bool locked)
{
	u16 lock = trace_field(cmd->record, "lock", load_le(cmd->params, 2));

	if (lock != LOCK_NVM)
		return admin_refuse("command-field", "the firmware has no lock %u", lock);
	nvm_locked = locked;
	return ADMIN_OK;
}

static enum admin_status take_lock(struct admin_command *cmd)
{
	return set_lock(cmd, true);
}

/* The driver starts by dropping the lock, in case its predecessor died with it. */
static enum admin_status drop_lock(struct admin_command *cmd)
{
	return set_lock(cmd, false);
}

/* Without a flow director, the driver needs no second VSI, and no bridge between the two. */
static enum admin_status list_capabilities(struct admin_command *cmd)
{
	const struct admin_capability list[] = {
		{ 0x05, { 1 } },			/* the set of functions */
		{ 0x17, { 1 } },			/* VSIs */
		{ 0x18, { 1, 1, 1 } },			/* DCB, with one class */
		{ 0x40, { X722_RSS_TABLE, 6 } },	/* and the bits of an entry */
		{ 0x41, { PORT_QUEUES } },
		{ 0x42, { PORT_QUEUES } },
		{ 0x43, { PORT_VECTORS } },
		{ 0x51, { port_settings.rdma } },
	};

	return admin_list_capabilities(cmd, list, ARRAY_SIZE(list));
}

static enum admin_status read_mac(struct admin_command *cmd)
{
	store_le(cmd->params, 2, MAC_IS_FOR_LAN);
	memset(cmd->buffer, 0, cmd->len);
	memcpy(cmd->buffer, port_mac, MAC_LEN);
	return ADMIN_OK;
}

/* The two areas that the checksum skips hold only zeros. */
static const u16 nvm[NVM_WORDS] = {
	[0x00] = BIT(6),		/* the table is valid */
	[0x18] = 0x1000,		/* version 1.00 */
	[0x19] = 0xf,			/* no port wakes the host */
	[0x1b] = 0xffff,		/* no OEM's version */
	[0x2f] = 0x400,			/* the two areas */
	[0x3e] = 0x600,
	[0x48] = NVM_SETTINGS,
	[NVM_LLDP_POINTER] = NVM_LLDP - NVM_LLDP_POINTER,
	[NVM_LLDP + 1] = 3,		/* the firmware sends and receives LLDP on port 0 */
};

static u16 nvm_word(u32 index)
{
	u16 rest = NVM_SUM;

	if (index != NVM_CHECKSUM)
		return nvm[index];
	for (u32 i = 0; i < NVM_WORDS; i++)
		rest -= nvm[i];
	return rest;
}

/* An offset counts from the module that a word points to, or with word 0 from the start. */
static enum admin_status read_nvm(struct admin_command *cmd)
{
	u8 module = trace_field(cmd->record, "module", cmd->params[1]);
	u32 len = trace_field(cmd->record, "length", load_le(cmd->params + 2, 2));
	u64 offset = trace_field(cmd->record, "offset", load_le(cmd->params + 4, 4));

	if (!nvm_locked)
		return admin_refuse("device-state", "the driver does not hold the NVM's lock");
	if (module)
		offset += nvm_word(module) * sizeof(u16);
	if (!admin_holds(cmd, len) || offset + len > sizeof(nvm))
		return ADMIN_INVALID;
	for (u32 i = 0; i < len; i++)
		cmd->buffer[i] = nvm_word((offset + i) / 2) >> 8 * ((offset + i) % 2);
	return ADMIN_OK;
}

/* That is how the driver counts the ports. */
static enum admin_status read_register(struct admin_command *cmd)
{
	u32 offset = trace_field(cmd->record, "offset", load_le(cmd->params + 4, 4));

	if (offset - PORT_SETTINGS >= PORTS * sizeof(u32))
		return admin_refuse("not-offered", "the firmware reads no register %#x", offset);
	store_le(cmd->params + 8, 4, 0);
	store_le(cmd->params + 12, 4, offset == PORT_SETTINGS ? 0 : PORT_DISABLED);
	return ADMIN_OK;
}

/* The firmware's agent is running, and has heard from nobody. */
static enum admin_status get_lldp(struct admin_command *cmd)
{
	return ADMIN_NOT_FOUND;
}

void x722_firmware_reset(void)
{
	nvm_locked = false;
}

const struct admin_opcode x722_opcodes[] = {
	{ 0x0001, "ADMIN_GET_VERSION", get_version, 0 },
	{ 0x0002, "ADMIN_DRIVER_VERSION", NULL, 0 },
	{ 0x0003, "ADMIN_CLOSE_QUEUE", NULL, 0 },
	{ 0x0008, "ADMIN_TAKE_LOCK", take_lock, 0 },
	{ 0x0009, "ADMIN_DROP_LOCK", drop_lock, 0 },
	{ 0x000a, "ADMIN_FUNCTION_CAPABILITIES", list_capabilities, 0 },
	{ 0x000b, "ADMIN_DEVICE_CAPABILITIES", list_capabilities, 0 },
	{ 0x0107, "ADMIN_READ_MAC", read_mac, 4 * MAC_LEN },
	{ 0x0108, "ADMIN_WRITE_MAC", NULL, 0 },
	{ 0x0110, "ADMIN_LEAVE_PXE", NULL, 0 },
	{ 0x0200, "ADMIN_GET_SWITCH", x722_get_switch, 32 },
	{ 0x0205, "ADMIN_SET_SWITCH", NULL, 0 },
	{ 0x0211, "ADMIN_UPDATE_VSI", x722_update_vsi, X722_VSI_CONTEXT_LEN },
	{ 0x0212, "ADMIN_GET_VSI", x722_get_vsi, X722_VSI_CONTEXT_LEN },
	{ 0x0250, "ADMIN_ADD_FILTERS", x722_add_filters, 0 },
	{ 0x0251, "ADMIN_REMOVE_FILTERS", x722_remove_filters, 0 },
	{ 0x0254, "ADMIN_SET_PROMISCUOUS", x722_set_promiscuous, 0 },
	{ 0x025a, "ADMIN_ADD_TYPE_FILTER", NULL, 0 },
	{ 0x0303, "ADMIN_SET_DCB_AGENT", NULL, 0 },
	{ 0x0400, "ADMIN_LIMIT_BANDWIDTH", NULL, 0 },
	{ 0x0407, "ADMIN_SET_CLASSES", admin_decline, 0 },
	{ 0x0408, "ADMIN_GET_BANDWIDTH", x722_get_bandwidth, 64 },
	{ 0x040a, "ADMIN_GET_SHARES", x722_get_shares, 32 },
	{ 0x0600, "ADMIN_GET_PHY", x722_get_phy, X722_PHY_LEN },
	{ 0x0601, "ADMIN_SET_PHY", x722_set_phy, 0 },
	{ 0x0603, "ADMIN_SET_MAC", port_set_mac, 0 },
	{ 0x0605, "ADMIN_RESTART_LINK", x722_restart_link, 0 },
	{ 0x0607, "ADMIN_GET_LINK", x722_get_link, 0 },
	{ 0x0613, "ADMIN_SET_LINK_EVENTS", NULL, 0 },
	{ 0x0629, "ADMIN_READ_MODULE", admin_decline, 0 },
	{ 0x0701, "ADMIN_READ_FLASH", read_nvm, 0 },
	{ 0x0a00, "ADMIN_GET_LLDP", get_lldp, 0 },
	{ 0x0a01, "ADMIN_SET_LLDP_EVENTS", NULL, 0 },
	{ 0x0a05, "ADMIN_STOP_LLDP", admin_decline, 0 },
	{ 0x0b00, "ADMIN_ADD_TUNNEL", admin_decline, 0 },
	{ 0x0b02, "ADMIN_SET_RSS_KEY", port_set_rss_key, PORT_RSS_KEY_LEN },
	{ 0x0b03, "ADMIN_SET_RSS_TABLE", port_set_rss_table, 1 },
	{ 0x0b04, "ADMIN_GET_RSS_KEY", port_get_rss_key, PORT_RSS_KEY_LEN },
	{ 0x0b05, "ADMIN_GET_RSS_TABLE", port_get_rss_table, 1 },
	{ 0xff03, "ADMIN_READ_REGISTER", read_register, 0 },
	{}
};
