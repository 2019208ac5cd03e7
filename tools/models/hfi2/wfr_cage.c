// SPDX-License-Identifier: GPL-2.0-only
/* The first unit's QSFP cage: its pins, and the module's end of the I2C bus. */
#include "wfr.h"

#define QSFP_DEVICE			0x50
#define CAGE(name)			(WFR_QSFP(0) + WFR_QSFP_##name)

static enum cable fitted;	/* what is in the cage */
static bool pulled, in_reset;
static u64 signals = WFR_QSFP_INT_N | WFR_QSFP_PRESENT_N;

static struct {
	enum { IDLE, DEVICE, OFFSET, WRITING, READING } step;
	unsigned int clocks;	/* of this byte; the ninth is for its acknowledgment */
	u8 byte, offset;
	bool holds_data_low;
} i2c;

/* The setting may have changed since the last look, which swaps the module. */
static void follow_module(void)
{
	enum cable wanted = pulled ? CABLE_FIXED : settings.cable;
	bool held = wanted > CABLE_COPPER && !(*reg_at(CAGE(OUT)) & WFR_QSFP_RESET_N);

	if (wanted == fitted && held == in_reset)
		return;
	fitted = wanted;
	in_reset = held;
	memset(&i2c, 0, sizeof(i2c));
	module_start(held ? CABLE_FIXED : wanted);
}

static bool answers(void)
{
	return fitted != CABLE_FIXED && !in_reset;
}

void cage_review(void)
{
	u64 before = signals, edges;

	if (settings.cable == CABLE_FIXED)
		pulled = false;
	follow_module();
	signals = (fitted == CABLE_FIXED ? WFR_QSFP_PRESENT_N : 0) |
		  (answers() && module_interrupts() ? 0 : WFR_QSFP_INT_N);
	edges = (signals ^ before) & (signals ^ *reg_at(CAGE(INVERT)));
	if (edges)
		error_raise_at(CAGE(STATUS), edges);
	port_darken(settings.cable != CABLE_FIXED && !(answers() && module_passes_signal()));
}

bool cage_plug(bool plugged)
{
	if (settings.cable == CABLE_FIXED)
		return false;
	pulled = !plugged;
	cage_review();
	return true;
}

bool cage_raise_alarms(void)
{
	bool raised;

	cage_review();
	raised = module_raise_alarms();
	cage_review();
	return raised;
}

bool cage_allows_polling(void)
{
	cage_review();
	if (in_reset)
		return refuse("cable-tuning", "the module is in reset");
	return module_is_tuned();
}

void cage_function_reset(void)
{
	*reg_at(CAGE(OUT)) = 0;
	cage_review();
}

static void take_byte(void)
{
	i2c.holds_data_low = true;
	if (i2c.step == DEVICE && i2c.byte >> 1 != QSFP_DEVICE) {
		i2c.holds_data_low = false;
		i2c.step = IDLE;
	} else if (i2c.step == DEVICE) {
		i2c.step = i2c.byte & 1 ? READING : OFFSET;
	} else if (i2c.step == OFFSET) {
		i2c.offset = i2c.byte;
		i2c.step = WRITING;
	} else {
		module_write(i2c.offset++, i2c.byte);
		cage_review();
	}
}

static void clock_rises(bool data)
{
	if (++i2c.clocks <= 8 && i2c.step != READING)
		i2c.byte = i2c.byte << 1 | data;
	else if (i2c.clocks == 9 && i2c.step == READING && data)
		i2c.step = IDLE;
}

static void clock_falls(void)
{
	i2c.holds_data_low = false;
	if (i2c.clocks == 8 && i2c.step != READING) {
		take_byte();
		return;
	}
	if (i2c.clocks == 9) {
		i2c.clocks = 0;
		if (i2c.step == READING) {
			i2c.byte = module_read(i2c.offset++);
			cage_review();
		}
	}
	if (i2c.step == READING && i2c.clocks < 8)
		i2c.holds_data_low = !(i2c.byte << i2c.clocks & 0x80);
}

static void start_or_stop(bool start)
{
	if (start && !(*reg_at(HFI2_ASIC_SCRATCH(0)) & WFR_CLAIM_I2C(0)))
		violation("device-state", "an I2C transfer without a claim on the bus");
	i2c.step = start ? DEVICE : IDLE;
	i2c.clocks = 0;
	i2c.holds_data_low = false;
}

void cage_write_drive(const struct access *access)
{
	u64 low = access->value, changed = low ^ access->old;

	cage_review();
	if (access->index || !answers())
		return;
	if (!(changed & WFR_QSFP_SCL)) {
		/* The data line moves while the clock is high. */
		if (changed & WFR_QSFP_SDA && !(low & WFR_QSFP_SCL))
			start_or_stop(low & WFR_QSFP_SDA);
	} else if (i2c.step == IDLE) {
		i2c.holds_data_low = false;
	} else if (low & WFR_QSFP_SCL) {
		clock_falls();
	} else {
		clock_rises(!(low & WFR_QSFP_SDA) && !i2c.holds_data_low);
	}
}

void cage_write_out(const struct access *access)
{
	cage_review();
}

u64 cage_read_in(const struct access *access)
{
	u64 low = *reg_at(WFR_QSFP(access->index) + WFR_QSFP_DRIVE) & (WFR_QSFP_SCL | WFR_QSFP_SDA);

	cage_review();
	if (!access->index)
		low |= (~signals & (WFR_QSFP_INT_N | WFR_QSFP_PRESENT_N)) |
		       (i2c.holds_data_low ? WFR_QSFP_SDA : 0);
	return ~low & WFR_QSFP_PINS;
}
