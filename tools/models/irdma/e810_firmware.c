// SPDX-License-Identifier: GPL-2.0-only
/* The E810's admin commands, and those of them that are about the function as a whole. */
#include "e810.h"

#define FIRMWARE_MAJOR		5
#define API_MAJOR		1
#define API_MINOR		5

#define MAC_IS_FOR_LAN		BIT(4)

#define FLASH_SIZE		0x10000
#define FLASH_IN_PAGES		BIT(15)

#define LOCK_NVM		1
#define LOCK_TABLES		3
#define LOCK_PACKAGE		4
#define PACKAGE_ALREADY_THERE	2

/* A buffer of a package has a count, an end, and then a table of its sections. */
#define SECTIONS_AT		4
#define SECTION_ENTRY_LEN	8
#define SECTION_IDENTITY	1
#define IDENTITY_LEN		36
#define PACKAGE_ACTIVE_AT	41
#define PACKAGE_LIST_LEN	44
#define LAST_BUFFER		BIT(0)

#define POOL_TYPE		GENMASK(6, 0)
#define POOL_IDS_AT		4
#define MAX_POOL		1024

/* The driver indexes its own tables by these ids, so the sizes are the chip's. */
static const struct pool {
	u8 type;
	u16 size;
	bool of_vsi_lists;
} pools[] = {
	{ 0x03, E810_VSI_LISTS, true },		/* to forward to */
	{ 0x04, E810_VSI_LISTS, true },		/* to prune by */
	{ 0x21, 16, false },			/* the flow director's blocks of counters */
	{ 0x22, 0, false },			/* its filters, which are not numbered */
	{ 0x23, 0, false },
	{ 0x58, 128, false },			/* its profiles */
	{ 0x59, 512, false },			/* and their TCAM entries */
	{ 0x60, 128, false },			/* the same for RSS */
	{ 0x61, 512, false },
};

static struct {
	u32 locks;
	bool taken[ARRAY_SIZE(pools)][MAX_POOL];
} function;

static struct {
	u8 identity[IDENTITY_LEN];
	bool named;
	bool active;
} package;

static enum admin_status get_version(struct admin_command *cmd)
{
	memset(cmd->params, 0, ADMIN_PARAMS_LEN);
	cmd->params[9] = FIRMWARE_MAJOR;
	cmd->params[13] = API_MAJOR;
	cmd->params[14] = API_MINOR;
	return ADMIN_OK;
}

static enum admin_status take_lock(struct admin_command *cmd)
{
	u16 lock = trace_field(cmd->record, "lock", load_le(cmd->params, 2));

	if (lock < LOCK_NVM || lock > LOCK_PACKAGE)
		return admin_refuse("command-field", "the firmware has no lock %u", lock);
	if (lock == LOCK_PACKAGE && package.active)
		store_le(cmd->params + 12, 2, PACKAGE_ALREADY_THERE);
	else
		function.locks |= BIT(lock);
	return ADMIN_OK;
}

static bool holds_lock(u16 lock)
{
	return (lock <= LOCK_PACKAGE && function.locks & BIT(lock)) ||
	       refuse("device-state", "the driver does not hold the firmware's lock %u", lock);
}

static enum admin_status drop_lock(struct admin_command *cmd)
{
	u16 lock = trace_field(cmd->record, "lock", load_le(cmd->params, 2));

	if (!holds_lock(lock))
		return ADMIN_NOT_PERMITTED;
	function.locks &= ~BIT(lock);
	return ADMIN_OK;
}

/* There is one function, so it has all that the device has. */
static enum admin_status list_capabilities(struct admin_command *cmd)
{
	const struct admin_capability list[] = {
		{ 0x05, { 1 } },			/* the set of functions */
		{ 0x17, { E810_VSI_NUMBERS } },
		{ 0x18, { 1, 1, E810_CLASSES } },	/* DCB, and the classes that are active */
		{ 0x40, { PORT_RSS_TABLE, 8 } },	/* and the bits of an entry */
		{ 0x41, { PORT_QUEUES } },
		{ 0x42, { PORT_QUEUES } },
		{ 0x43, { PORT_VECTORS } },
		{ 0x45, { 1 } },			/* the flow director */
		{ 0x47, { PORT_MAX_FRAME } },
		{ 0x51, { port_settings.rdma } },
	};

	return admin_list_capabilities(cmd, list, ARRAY_SIZE(list));
}

static enum admin_status read_mac(struct admin_command *cmd)
{
	store_le(cmd->params, 2, MAC_IS_FOR_LAN);
	cmd->params[4] = 1;
	memset(cmd->buffer, 0, cmd->len);
	memcpy(cmd->buffer + 2, port_mac, MAC_LEN);
	return ADMIN_OK;
}

/* One element, all zero: physical port 0 of switch 0. */
static enum admin_status get_switch(struct admin_command *cmd)
{
	memset(cmd->buffer, 0, cmd->len);
	store_le(cmd->params + 2, 2, 0);
	store_le(cmd->params + 4, 2, 1);
	return ADMIN_OK;
}

/* The flash is empty but for its table of banks. Its start is also the shadow RAM. */
static u16 flash_word(u32 index)
{
	switch (index) {
	case 0x00:
		return BIT(6);			/* the table is valid */
	case 0x42:
		return FLASH_IN_PAGES | 8;	/* where the NVM's banks are */
	case 0x43:
		return 2;			/* and their size */
	case 0x44:
		return FLASH_IN_PAGES | 12;	/* the same for the option ROM */
	case 0x45:
		return 1;
	default:
		return 0;
	}
}

static enum admin_status read_flash(struct admin_command *cmd)
{
	u32 offset = trace_field(cmd->record, "offset", load_le(cmd->params, 3));
	u32 len = trace_field(cmd->record, "length", load_le(cmd->params + 6, 2));

	if (!holds_lock(LOCK_NVM) || !admin_holds(cmd, len))
		return ADMIN_INVALID;
	/* That is how the driver learns the size. */
	if (offset + len > FLASH_SIZE)
		return ADMIN_INVALID;
	for (u32 i = 0; i < len; i++)
		cmd->buffer[i] = flash_word((offset + i) / 2) >> 8 * ((offset + i) % 2);
	return ADMIN_OK;
}

static const struct pool *find_pool(struct admin_command *cmd, u32 *count)
{
	u8 type = trace_field(cmd->record, "type", field_get(POOL_TYPE, load_le(cmd->buffer, 2)));

	*count = trace_field(cmd->record, "count", load_le(cmd->buffer + 2, 2));
	for (const struct pool *pool = pools; pool < pools + ARRAY_SIZE(pools); pool++) {
		if (pool->type != type)
			continue;
		if (!pool->size)
			*count = 0;
		return admin_holds(cmd, POOL_IDS_AT + 2 * *count) ? pool : NULL;
	}
	violation("not-offered", "the firmware has no resources of type %#x", type);
	return NULL;
}

/* Both kinds of VSI list share their ids. */
static bool *pool_map(const struct pool *pool)
{
	return function.taken[pool->of_vsi_lists ? 0 : pool - pools];
}

static enum admin_status allocate_ids(struct admin_command *cmd)
{
	u32 count, found = 0;
	const struct pool *pool = find_pool(cmd, &count);

	if (!pool)
		return ADMIN_INVALID;
	for (u32 id = 0; id < pool->size && found < count; id++)
		if (!pool_map(pool)[id])
			store_le(cmd->buffer + POOL_IDS_AT + 2 * found++, 2, id);
	if (found < count)
		return ADMIN_FULL;
	for (u32 i = 0; i < count; i++)
		pool_map(pool)[load_le(cmd->buffer + POOL_IDS_AT + 2 * i, 2)] = true;
	return ADMIN_OK;
}

static enum admin_status free_ids(struct admin_command *cmd)
{
	u32 count;
	const struct pool *pool = find_pool(cmd, &count);

	if (!pool)
		return ADMIN_INVALID;
	for (u32 i = 0; i < count; i++) {
		u16 id = load_le(cmd->buffer + POOL_IDS_AT + 2 * i, 2);

		/* The driver also gives back what a reset has taken from it. */
		if (id >= pool->size || !pool_map(pool)[id])
			return ADMIN_NOT_FOUND;
		pool_map(pool)[id] = false;
		if (pool->of_vsi_lists)
			e810_forget_vsi_list(id);
	}
	return ADMIN_OK;
}

/* A real device checks a signature, and programs its parser. The model keeps the name. */
static enum admin_status download_package(struct admin_command *cmd)
{
	u16 sections = load_le(cmd->buffer, 2);

	if (!holds_lock(LOCK_PACKAGE) ||
	    !admin_holds(cmd, SECTIONS_AT + sections * SECTION_ENTRY_LEN))
		return ADMIN_INVALID;
	for (u16 i = 0; i < sections; i++) {
		const u8 *entry = cmd->buffer + SECTIONS_AT + i * SECTION_ENTRY_LEN;
		u16 offset = load_le(entry + 4, 2);

		if (load_le(entry, 4) != SECTION_IDENTITY)
			continue;
		if (!admin_holds(cmd, offset + IDENTITY_LEN))
			return ADMIN_INVALID;
		memcpy(package.identity, cmd->buffer + offset, IDENTITY_LEN);
		package.named = true;
	}
	package.active = package.named && cmd->params[0] & LAST_BUFFER;
	return ADMIN_OK;
}

static enum admin_status update_package(struct admin_command *cmd)
{
	return holds_lock(LOCK_TABLES) ? ADMIN_OK : ADMIN_NOT_PERMITTED;
}

static enum admin_status list_packages(struct admin_command *cmd)
{
	memset(cmd->buffer, 0, cmd->len);
	if (package.active) {
		store_le(cmd->buffer, 4, 1);
		memcpy(cmd->buffer + 4, package.identity, IDENTITY_LEN);
		cmd->buffer[PACKAGE_ACTIVE_AT] = 1;
	}
	return ADMIN_OK;
}

void e810_firmware_reset(enum port_reset depth)
{
	memset(&function, 0, sizeof(function));
	if (depth != PORT_RESET_PF)
		memset(&package, 0, sizeof(package));
}

const struct admin_opcode e810_opcodes[] = {
	{ 0x0001, "ADMIN_GET_VERSION", get_version, 0 },
	{ 0x0002, "ADMIN_DRIVER_VERSION", NULL, 0 },
	{ 0x0003, "ADMIN_CLOSE_QUEUE", NULL, 0 },
	{ 0x0008, "ADMIN_TAKE_LOCK", take_lock, 0 },
	{ 0x0009, "ADMIN_DROP_LOCK", drop_lock, 0 },
	{ 0x000a, "ADMIN_FUNCTION_CAPABILITIES", list_capabilities, 0 },
	{ 0x000b, "ADMIN_DEVICE_CAPABILITIES", list_capabilities, 0 },
	{ 0x0107, "ADMIN_READ_MAC", read_mac, 8 },
	{ 0x0108, "ADMIN_WRITE_MAC", NULL, 0 },
	{ 0x0110, "ADMIN_LEAVE_PXE", NULL, 0 },
	{ 0x0200, "ADMIN_GET_SWITCH", get_switch, 6 },
	{ 0x0203, "ADMIN_SET_PORT", NULL, 0 },
	{ 0x0208, "ADMIN_ALLOCATE_IDS", allocate_ids, POOL_IDS_AT },
	{ 0x0209, "ADMIN_FREE_IDS", free_ids, POOL_IDS_AT },
	{ 0x020c, "ADMIN_SET_VLAN_MODE", NULL, 0 },
	{ 0x020d, "ADMIN_GET_VLAN_MODE", admin_decline, 0 },
	{ 0x0210, "ADMIN_ADD_VSI", e810_add_vsi, E810_VSI_CONTEXT_LEN },
	{ 0x0211, "ADMIN_UPDATE_VSI", e810_update_vsi, E810_VSI_CONTEXT_LEN },
	{ 0x0213, "ADMIN_FREE_VSI", e810_free_vsi, 0 },
	{ 0x02a0, "ADMIN_ADD_RULES", e810_add_rules, 0 },
	{ 0x02a1, "ADMIN_UPDATE_RULES", e810_update_rules, 0 },
	{ 0x02a2, "ADMIN_REMOVE_RULES", e810_remove_rules, 0 },
	{ 0x02a4, "ADMIN_CLEAR_FUNCTION", NULL, 0 },
	{ 0x0303, "ADMIN_SET_PFC_MODE", NULL, 0 },
	{ 0x0400, "ADMIN_GET_TOPOLOGY", e810_get_topology, 0 },
	{ 0x0401, "ADMIN_ADD_NODES", e810_add_nodes, 8 },
	{ 0x0403, "ADMIN_SET_NODE", e810_set_node, 24 },
	{ 0x0404, "ADMIN_GET_NODE", e810_get_node, 24 },
	{ 0x0408, "ADMIN_MOVE_NODES", e810_move_nodes, 12 },
	{ 0x0409, "ADMIN_SUSPEND_NODES", e810_suspend_nodes, 0 },
	{ 0x040a, "ADMIN_RESUME_NODES", e810_resume_nodes, 0 },
	{ 0x040e, "ADMIN_GET_CLASSES", e810_get_classes, 64 },
	{ 0x040f, "ADMIN_DELETE_NODES", e810_delete_nodes, 8 },
	{ 0x0412, "ADMIN_GET_LAYERS", e810_get_layers, 0 },
	{ 0x0600, "ADMIN_GET_PHY", e810_get_phy, 24 },
	{ 0x0601, "ADMIN_SET_PHY", e810_set_phy, 24 },
	{ 0x0603, "ADMIN_SET_MAC", port_set_mac, 0 },
	{ 0x0605, "ADMIN_RESTART_LINK", e810_restart_link, 0 },
	{ 0x0607, "ADMIN_GET_LINK", e810_get_link, 32 },
	{ 0x0613, "ADMIN_SET_LINK_EVENTS", NULL, 0 },
	{ 0x06e0, "ADMIN_GET_BOARD_PART", admin_decline, 0 },
	{ 0x06ea, "ADMIN_GET_PORT_OPTIONS", admin_decline, 0 },
	{ 0x06ee, "ADMIN_READ_MODULE", admin_decline, 0 },
	{ 0x0701, "ADMIN_READ_FLASH", read_flash, 0 },
	{ 0x0a08, "ADMIN_SET_DCB", e810_set_dcb, 0 },
	{ 0x0a0a, "ADMIN_SET_LLDP_FILTER", admin_decline, 0 },
	{ 0x0b02, "ADMIN_SET_RSS_KEY", port_set_rss_key, PORT_RSS_KEY_LEN },
	{ 0x0b03, "ADMIN_SET_RSS_TABLE", port_set_rss_table, 1 },
	{ 0x0b04, "ADMIN_GET_RSS_KEY", port_get_rss_key, PORT_RSS_KEY_LEN },
	{ 0x0b05, "ADMIN_GET_RSS_TABLE", port_get_rss_table, 1 },
	{ 0x0c30, "ADMIN_ADD_TX_QUEUES", e810_add_tx_queues, 8 },
	{ 0x0c31, "ADMIN_REMOVE_QUEUES", e810_remove_queues, 8 },
	{ 0x0c33, "ADMIN_ADD_QSETS", e810_add_qsets, 8 },
	{ 0x0c40, "ADMIN_DOWNLOAD_PACKAGE", download_package, SECTIONS_AT },
	{ 0x0c41, "ADMIN_UPLOAD_SECTION", admin_decline, 0 },
	{ 0x0c42, "ADMIN_UPDATE_PACKAGE", update_package, 0 },
	{ 0x0c43, "ADMIN_LIST_PACKAGES", list_packages, PACKAGE_LIST_LEN },
	{ 0xff32, "ADMIN_GET_LOGGING", admin_decline, 0 },
	{}
};
