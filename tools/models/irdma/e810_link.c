// SPDX-License-Identifier: GPL-2.0-only
/* The E810's PHY: one cable of 100 Gb/s. Only a power cycle resets it. */
#include "e810.h"

#define OPCODE_GET_LINK		0x0607

#define PHY_SETTINGS_LEN	18
#define PHY_100G_COPPER		BIT_ULL(52)
#define PHY_FLAGS_AT		16
#define PHY_ENABLED		BIT(3)
#define PHY_APPLY_NOW		BIT(5)
#define REPORT_WHAT		GENMASK(3, 1)
#define REPORT_ACTIVE		2
#define RESTART_ENABLED		BIT(2)

#define STATUS_LEN		32
#define STATUS_HAS_MEDIA	0x40
#define STATUS_UP		0xa1
#define STATUS_NEGOTIATED	BIT(0)
#define SPEED_100G		BIT(10)

#define EVENTS_WANTED		BIT(0)

/* But for PHY_ENABLED, which is the link's. */
static u8 active_phy[PHY_SETTINGS_LEN];

static void default_phy(u8 *phy)
{
	memset(phy, 0, PHY_SETTINGS_LEN);
	store_le(phy, 8, PHY_100G_COPPER);
	phy[PHY_FLAGS_AT] = PHY_ENABLED;
}

void e810_link_reset(void)
{
	default_phy(active_phy);
}

static void write_status(u8 *status)
{
	memset(status, 0, STATUS_LEN);
	status[2] = STATUS_HAS_MEDIA;
	store_le(status + 6, 2, port_max_frame() + ETH_FCS_LEN);
	if (!port_link_is_up())
		return;
	status[2] |= STATUS_UP;
	status[3] = STATUS_NEGOTIATED;
	store_le(status + 10, 2, SPEED_100G);
	store_le(status + 16, 8, PHY_100G_COPPER);
}

void e810_report_link(void)
{
	u8 params[ADMIN_PARAMS_LEN] = { [2] = EVENTS_WANTED }, status[STATUS_LEN];

	write_status(status);
	if (admin_post_event(OPCODE_GET_LINK, params, status, sizeof(status)))
		port_signal(E810_ADMIN_CAUSE);
}

enum admin_status e810_get_link(struct admin_command *cmd)
{
	cmd->params[2] = port_link_subscribe(cmd->params[2]);
	write_status(cmd->buffer);
	return ADMIN_OK;
}

enum admin_status e810_get_phy(struct admin_command *cmd)
{
	memset(cmd->buffer, 0, cmd->len);
	if (field_get(REPORT_WHAT, cmd->params[2]) != REPORT_ACTIVE) {
		default_phy(cmd->buffer);
		return ADMIN_OK;
	}
	memcpy(cmd->buffer, active_phy, PHY_SETTINGS_LEN);
	cmd->buffer[PHY_FLAGS_AT] &= ~PHY_ENABLED;
	cmd->buffer[PHY_FLAGS_AT] |= port_link_is_enabled() ? PHY_ENABLED : 0;
	return ADMIN_OK;
}

enum admin_status e810_set_phy(struct admin_command *cmd)
{
	memcpy(active_phy, cmd->buffer, PHY_SETTINGS_LEN);
	active_phy[PHY_FLAGS_AT] &= ~PHY_APPLY_NOW;
	port_enable_link(active_phy[PHY_FLAGS_AT] & PHY_ENABLED);
	return ADMIN_OK;
}

enum admin_status e810_restart_link(struct admin_command *cmd)
{
	port_enable_link(cmd->params[2] & RESTART_ENABLED);
	return ADMIN_OK;
}
