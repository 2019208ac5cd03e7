// SPDX-License-Identifier: GPL-2.0-only
/* The resets of the function and of the chip's core. None takes any time. */
#include "e810.h"

#define CONTROL_RESET		BIT(0)
#define TRIGGER_CORE		BIT(0)
#define TRIGGER_GLOBAL		BIT(1)
#define STATUS_TYPE		GENMASK(3, 2)
#define TYPE_CORE		1
#define TYPE_GLOBAL		2

static void reset_core(struct timer *timer);

static struct timer grace = { .expired = reset_core };

void e810_reset(enum e810_reset depth)
{
	timer_cancel(&grace);
	rdma_reset(depth != E810_RESET_POWER);
	port_regs_reset();
	admin_reset();
	e810_irq_reset();
	e810_firmware_reset(depth);
	e810_vsis_reset();
	e810_switch_reset();
	e810_scheduler_reset();
	e810_tx_reset();
	e810_rx_reset();
	if (depth == E810_RESET_POWER)
		e810_link_reset();
}

static void reset_for_driver(enum e810_reset depth)
{
	json_object *record = trace_begin("reset", "device");

	put_text(record, "depth", depth == E810_RESET_PF ? "pf" : "core");
	/* A reset would hide leaks, so the trace keeps what it swept away. */
	model.add_objects(put_object(record, "objects"));
	trace_end(record);
	count("resets", "device");
	fault_note_reset(depth != E810_RESET_PF);
	e810_reset(depth);
}

/* The driver may not have read the announcement yet, so that outlasts the reset. */
static void reset_core(struct timer *timer)
{
	u32 status = port_reg_get(E810_RESET_STATUS), pending = port_reg_get(E810_OTHER_PENDING);

	reset_for_driver(E810_RESET_CORE);
	port_reg_set(E810_RESET_STATUS, status);
	port_reg_set(E810_OTHER_PENDING, pending & E810_OTHER_RESET);
}

static void announce(u32 type, u32 ms)
{
	port_reg_set(E810_RESET_STATUS, field_put(STATUS_TYPE, type));
	e810_signal_other(E810_OTHER_RESET);
	if (ms && admin_is_open())
		timer_set(&grace, loop_now() + ms * NS_PER_MS);
	else
		reset_core(&grace);
}

void e810_announce_reset(u32 ms)
{
	announce(TYPE_CORE, ms);
}

void e810_admin_size_written(u32 index, u32 value)
{
	if (grace.pending && !admin_is_open())
		reset_core(&grace);
}

void e810_function_control_written(u32 index, u32 value)
{
	if (value & ~CONTROL_RESET)
		violation("register-value", "%#x written to the function's control", value);
	else if (value)
		reset_for_driver(E810_RESET_PF);
}

void e810_reset_trigger_written(u32 index, u32 value)
{
	if (value == TRIGGER_CORE || value == TRIGGER_GLOBAL)
		announce(value == TRIGGER_CORE ? TYPE_CORE : TYPE_GLOBAL, 0);
	else
		violation("register-value", "%#x written to the reset trigger", value);
}
