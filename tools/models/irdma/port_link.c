// SPDX-License-Identifier: GPL-2.0-only
/* The cable and the MAC. Only a power cycle resets the latter. */
#include "port.h"

#define EVENTS_WANTED		BIT(0)
#define EVENTS_CHANGE		BIT(1)

static struct {
	bool enabled;
	u16 max_frame;
	bool events;
} state;

static bool unplugged;

void port_link_reset(void)
{
	state.enabled = true;
	state.max_frame = PORT_MAX_FRAME;
	state.events = false;
}

bool port_link_is_enabled(void)
{
	return state.enabled;
}

bool port_link_is_up(void)
{
	return !unplugged && state.enabled;
}

size_t port_max_frame(void)
{
	return state.max_frame - ETH_FCS_LEN;
}

static void change(bool *what, bool value)
{
	bool was_up = port_link_is_up();

	*what = value;
	if (state.events && was_up != port_link_is_up())
		port_chip()->report_link();
}

void port_plug_cable(bool in)
{
	change(&unplugged, !in);
}

void port_enable_link(bool on)
{
	change(&state.enabled, on);
}

u8 port_link_subscribe(u8 flags)
{
	if (flags & EVENTS_CHANGE)
		state.events = flags & EVENTS_WANTED;
	return state.events;
}

enum admin_status port_set_mac(struct admin_command *cmd)
{
	u16 max_frame = trace_field(cmd->record, "max_frame", load_le(cmd->params, 2));

	if (max_frame < ETH_ZLEN + ETH_FCS_LEN || max_frame > PORT_MAX_FRAME)
		return admin_refuse("command-field", "frames of up to %u bytes", max_frame);
	state.max_frame = max_frame;
	return ADMIN_OK;
}

bool port_link_admits(size_t len)
{
	if (port_link_is_up() && len <= port_max_frame())
		return true;
	count("port", port_link_is_up() ? "dropped_too_long" : "dropped_link_down");
	return false;
}

enum port_cast port_cast_of(const u8 *frame)
{
	if (load_be(frame, MAC_LEN) == GENMASK_ULL(47, 0))
		return PORT_BROADCAST;
	return frame[0] & 1 ? PORT_MULTICAST : PORT_UNICAST;
}

void port_count_frame(u32 bytes, u32 frames, u32 cast_stride, const u8 *frame, size_t len)
{
	port_reg_count(bytes, len + ETH_FCS_LEN);
	port_reg_count(frames + port_cast_of(frame) * cast_stride, 1);
}
