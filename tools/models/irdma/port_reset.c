// SPDX-License-Identifier: GPL-2.0-only
/* The resets of the function and of the chip's core. None takes any time. */
#include "port.h"

#define CONTROL_RESET		BIT(0)
#define TRIGGER_CORE		BIT(0)
#define TRIGGER_GLOBAL		BIT(1)
#define STATUS_TYPE		GENMASK(3, 2)
#define TYPE_CORE		1
#define TYPE_GLOBAL		2

static void reset_core(struct timer *timer);

static struct timer grace = { .expired = reset_core };

void port_reset(enum port_reset depth)
{
	timer_cancel(&grace);
	rdma_reset(depth != PORT_RESET_POWER);
	port_regs_reset(depth == PORT_RESET_PF && port_chip()->counters_outlast_pf_reset);
	admin_reset();
	port_irq_reset();
	port_tx_reset();
	port_rx_reset();
	if (depth == PORT_RESET_POWER)
		port_link_reset();
	port_chip()->reset(depth);
}

static void reset_for_driver(enum port_reset depth)
{
	json_object *record = trace_begin("reset", "device");

	put_text(record, "depth", depth == PORT_RESET_PF ? "pf" : "core");
	/* A reset would hide leaks, so the trace keeps what it swept away. */
	model.add_objects(put_object(record, "objects"));
	trace_end(record);
	count("resets", "device");
	fault_note_reset(depth != PORT_RESET_PF);
	port_reset(depth);
}

/* The driver may not have read the announcement yet, so that outlasts the reset. */
static void reset_core(struct timer *timer)
{
	u32 status = port_reg_get(port_chip()->at.reset_status);
	u32 pending = port_reg_get(port_chip()->at.other_pending);

	reset_for_driver(PORT_RESET_CORE);
	port_reg_set(port_chip()->at.reset_status, status);
	port_reg_set(port_chip()->at.other_pending,
		     pending & (PORT_OTHER_RESET | PORT_OTHER_INTERRUPTED));
}

static void announce(u32 type, u32 ms)
{
	port_reg_set(port_chip()->at.reset_status, field_put(STATUS_TYPE, type));
	port_signal_other(PORT_OTHER_RESET);
	if (ms && admin_is_open())
		timer_set(&grace, loop_now() + ms * NS_PER_MS);
	else
		reset_core(&grace);
}

void port_announce_reset(u32 ms)
{
	announce(TYPE_CORE, ms);
}

void port_admin_size_written(u32 index, u32 value)
{
	if (grace.pending && !admin_is_open())
		reset_core(&grace);
}

void port_function_control_written(u32 index, u32 value)
{
	if (value & ~CONTROL_RESET)
		violation("register-value", "%#x written to the function's control", value);
	else if (value)
		reset_for_driver(PORT_RESET_PF);
}

void port_reset_trigger_written(u32 index, u32 value)
{
	if (value == TRIGGER_CORE || value == TRIGGER_GLOBAL)
		announce(value == TRIGGER_CORE ? TYPE_CORE : TYPE_GLOBAL,
			 port_chip()->trigger_grace_ms);
	else
		violation("register-value", "%#x written to the reset trigger", value);
}
