// SPDX-License-Identifier: GPL-2.0-only
/* The PHY and the MAC: one cable of 100 Gb/s. Only a power cycle resets them. */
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
#define EVENTS_CHANGE		BIT(1)

static struct {
	u8 phy[PHY_SETTINGS_LEN];
	u16 max_frame;
	bool events;
} state;

static bool unplugged;

static void default_phy(u8 *phy)
{
	memset(phy, 0, PHY_SETTINGS_LEN);
	store_le(phy, 8, PHY_100G_COPPER);
	phy[PHY_FLAGS_AT] = PHY_ENABLED;
}

void e810_link_reset(void)
{
	default_phy(state.phy);
	state.max_frame = E810_MAX_FRAME;
	state.events = false;
}

bool e810_link_is_up(void)
{
	return !unplugged && state.phy[PHY_FLAGS_AT] & PHY_ENABLED;
}

size_t port_max_frame(void)
{
	return state.max_frame - ETH_FCS_LEN;
}

static void write_status(u8 *status)
{
	memset(status, 0, STATUS_LEN);
	status[2] = STATUS_HAS_MEDIA;
	store_le(status + 6, 2, state.max_frame);
	if (!e810_link_is_up())
		return;
	status[2] |= STATUS_UP;
	status[3] = STATUS_NEGOTIATED;
	store_le(status + 10, 2, SPEED_100G);
	store_le(status + 16, 8, PHY_100G_COPPER);
}

static void report_change(bool was_up)
{
	u8 params[ADMIN_PARAMS_LEN] = { [2] = EVENTS_WANTED }, status[STATUS_LEN];

	if (!state.events || was_up == e810_link_is_up())
		return;
	write_status(status);
	if (admin_post_event(OPCODE_GET_LINK, params, status, sizeof(status)))
		e810_signal(E810_ADMIN_CAUSE);
}

void e810_plug_cable(bool in)
{
	bool was_up = e810_link_is_up();

	unplugged = !in;
	report_change(was_up);
}

enum admin_status e810_get_link(struct admin_command *cmd)
{
	if (cmd->params[2] & EVENTS_CHANGE)
		state.events = cmd->params[2] & EVENTS_WANTED;
	cmd->params[2] = state.events;
	write_status(cmd->buffer);
	return ADMIN_OK;
}

enum admin_status e810_get_phy(struct admin_command *cmd)
{
	memset(cmd->buffer, 0, cmd->len);
	if (field_get(REPORT_WHAT, cmd->params[2]) == REPORT_ACTIVE)
		memcpy(cmd->buffer, state.phy, PHY_SETTINGS_LEN);
	else
		default_phy(cmd->buffer);
	return ADMIN_OK;
}

enum admin_status e810_set_phy(struct admin_command *cmd)
{
	bool was_up = e810_link_is_up();

	memcpy(state.phy, cmd->buffer, PHY_SETTINGS_LEN);
	state.phy[PHY_FLAGS_AT] &= ~PHY_APPLY_NOW;
	report_change(was_up);
	return ADMIN_OK;
}

enum admin_status e810_restart_link(struct admin_command *cmd)
{
	bool was_up = e810_link_is_up();

	state.phy[PHY_FLAGS_AT] &= ~PHY_ENABLED;
	if (cmd->params[2] & RESTART_ENABLED)
		state.phy[PHY_FLAGS_AT] |= PHY_ENABLED;
	report_change(was_up);
	return ADMIN_OK;
}

enum admin_status e810_set_mac(struct admin_command *cmd)
{
	u16 max_frame = trace_field(cmd->record, "max_frame", load_le(cmd->params, 2));

	if (max_frame < ETH_ZLEN + ETH_FCS_LEN || max_frame > E810_MAX_FRAME)
		return admin_refuse("command-field", "frames of up to %u bytes", max_frame);
	state.max_frame = max_frame;
	return ADMIN_OK;
}
