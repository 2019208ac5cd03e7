// SPDX-License-Identifier: GPL-2.0-only
/* The X722's PHY: one copper cable of 10 Gb/s. Its status fits a command's parameters. */
#include "x722.h"

#define OPCODE_GET_LINK		0x0607

#define PHY_10G_COPPER		0x16
#define SPEED_10G		BIT(3)
#define PHY_LINK_ENABLED	BIT(3)
#define REPORT_INITIAL		BIT(1)
#define RESTART_ENABLED		BIT(2)

#define STATUS_UP		BIT(0)
#define STATUS_HAS_MEDIA	BIT(6)
#define MODULE_QUALIFIED	BIT(7)

static void write_status(u8 *params)
{
	u8 flags = port_link_subscribe(params[0]);

	memset(params, 0, ADMIN_PARAMS_LEN);
	params[0] = flags;
	params[2] = PHY_10G_COPPER;
	params[3] = port_link_is_up() ? SPEED_10G : 0;
	params[4] = STATUS_HAS_MEDIA | field_put(STATUS_UP, port_link_is_up());
	params[5] = MODULE_QUALIFIED;
	store_le(params + 8, 2, port_max_frame() + ETH_FCS_LEN);
}

void x722_report_link(void)
{
	u8 params[ADMIN_PARAMS_LEN] = {};

	write_status(params);
	if (admin_post_event(OPCODE_GET_LINK, params, "", 0))
		port_signal_other(X722_OTHER_ADMIN);
}

enum admin_status x722_get_link(struct admin_command *cmd)
{
	write_status(cmd->params);
	return ADMIN_OK;
}

/* The driver takes the link down by allowing no type of PHY. */
enum admin_status x722_get_phy(struct admin_command *cmd)
{
	memset(cmd->buffer, 0, cmd->len);
	if (cmd->params[0] & REPORT_INITIAL || port_link_is_enabled())
		store_le(cmd->buffer, 4, BIT(PHY_10G_COPPER));
	cmd->buffer[4] = SPEED_10G;
	cmd->buffer[5] = PHY_LINK_ENABLED;
	return ADMIN_OK;
}

enum admin_status x722_set_phy(struct admin_command *cmd)
{
	port_enable_link(load_le(cmd->params, 4) & BIT(PHY_10G_COPPER));
	return ADMIN_OK;
}

enum admin_status x722_restart_link(struct admin_command *cmd)
{
	port_enable_link(cmd->params[0] & RESTART_ENABLED);
	return ADMIN_OK;
}
