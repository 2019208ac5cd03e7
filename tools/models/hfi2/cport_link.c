// SPDX-License-Identifier: GPL-2.0-only
/* CPORT's link state machine. Its idle messages are the wire's, and so the same as WFR's. */

#include "cport.h"
#include "drivers/hfi2/hw_wfr.h"

struct link links[JKR_PORTS];

enum physical_state link_physical_state(const struct port *port)
{
	if (links[port->index].disabled)
		return PHYSICAL_DISABLED;
	if (port->phase == PHASE_OFF)
		return PHYSICAL_OFFLINE;
	return port->phase == PHASE_UP ? PHYSICAL_UP : PHYSICAL_POLLING;
}

static void poll_if_cabled(struct port *port)
{
	if (port->index == chip->wired_port && !links[port->index].disabled)
		port_poll(port);
}

static void note_down(struct port *port, u8 reason)
{
	struct link *link = &links[port->index];

	link->neighbour_armed = false;
	link->configuring = false;
	link->down_reason = link->down_reason ?: reason;
	pma_link_down(port);
	cport_raise(CPORT_TRAP_PORT_STATE);
}

static void take_down(struct port *port, u8 reason)
{
	bool was_up = port->phase == PHASE_UP;

	port_stop(port, reason);
	if (was_up)
		note_down(port, reason);
}

void link_phase_changed(struct port *port)
{
	struct link *link = &links[port->index];

	if (port->phase == PHASE_VERIFY) {
		port_accept(port);
	} else if (port->phase == PHASE_UP) {
		sma_link_up(port);
		cport_raise(CPORT_TRAP_PORT_STATE);
	} else {
		link->neighbour_down_reason = link->neighbour_down_reason ?: port->remote_reason;
		note_down(port, port->remote_reason ? 0 : DOWN_UNKNOWN);
		poll_if_cabled(port);
	}
}

void link_idle_message(struct port *port, u64 message)
{
	if (field_get(WFR_IDLE_TYPE, message) == WFR_IDLE_SMA &&
	    field_get(WFR_IDLE_PAYLOAD, message) == WFR_IDLE_SMA_ARMED)
		links[port->index].neighbour_armed = true;
}

static void enter(struct port *port, enum hfi2_link_state state, unsigned int word)
{
	port->state = state;
	port_send_idle(port, field_put(WFR_IDLE_TYPE, WFR_IDLE_SMA) |
			     field_put(WFR_IDLE_PAYLOAD, word));
	egress_kick();
	cport_raise(CPORT_TRAP_PORT_STATE);
}

bool link_move(struct port *port, unsigned int logical, unsigned int physical)
{
	struct link *link = &links[port->index];

	if (physical == PHYSICAL_POLLING || physical == PHYSICAL_DISABLED) {
		if (logical > HFI2_LINK_DOWN)
			return false;
		link->next_physical = physical;
		return true;
	}
	if (physical && physical != link_physical_state(port))
		return false;
	if (!logical || logical == port->state ||
	    (logical == HFI2_LINK_ARMED && port->state == HFI2_LINK_ACTIVE))
		return true;

	if (logical == HFI2_LINK_ARMED && port->state == HFI2_LINK_INIT && link->configuring)
		enter(port, HFI2_LINK_ARMED, WFR_IDLE_SMA_ARMED);
	else if (logical == HFI2_LINK_ACTIVE && port->state == HFI2_LINK_ARMED &&
		 link->neighbour_armed)
		enter(port, HFI2_LINK_ACTIVE, WFR_IDLE_SMA_ACTIVE);
	else
		return false;
	return true;
}

void link_settle(struct port *port)
{
	struct link *link = &links[port->index];

	if (!link->next_physical)
		return;

	link->disabled = link->next_physical == PHYSICAL_DISABLED;
	link->next_physical = 0;
	take_down(port, link->disabled ? DOWN_DISABLED : DOWN_BOUNCE);
	poll_if_cabled(port);
	cport_raise(CPORT_TRAP_PORT_STATE);
}

void links_start(void)
{
	struct port *port;

	for (port = ports; port < ports + JKR_PORTS; port++)
		if (port->phase == PHASE_OFF)
			poll_if_cabled(port);
}

void links_stop(void)
{
	struct port *port;

	for (port = ports; port < ports + JKR_PORTS; port++)
		take_down(port, DOWN_REBOOT);
	memset(links, 0, sizeof(links));
}
