// SPDX-License-Identifier: GPL-2.0-only
/* The module in the cage: its memory as SFF-8636 lays it out, and what it has to be told. */
#include "wfr.h"

#define START_MS			300

/* The lower page and then the upper ones, in a row. */
#define HALF				128
#define PAGE3(offset)			(3 * HALF + (offset))
#define MEMORY_BYTES			PAGE3(2 * HALF)

#define STATUS				2
#define NOT_READY			BIT(0)
#define ONE_PAGE			BIT(2)
#define FIRST_FLAGS			3
#define HEAT_FLAGS			6
#define RX_POWER_FLAGS			9
#define LAST_FLAGS			21
#define DEGREES				22
#define TX_OFF				86
#define POWER				93
#define RETIMERS			98
#define PAGE				127
#define FEATURES			129
#define CONTROLS			193
#define BYPASSES			194
#define OPTIONS				195
#define LIMITS				PAGE3(224)
#define AMPLITUDES			PAGE3(225)
#define EQUALIZER			PAGE3(234)
#define EMPHASIS			PAGE3(236)
#define AMPLITUDE			PAGE3(238)
#define ADAPTIVE			PAGE3(241)

struct byte {
	u16 address;
	u8 value;
};

/*
 * What each is after a reset, and what it and the 8051 must have been told when the port
 * polls. The latter follows from the presets in wfr_board.c.
 */
static const struct kind {
	const char *part;
	bool active, too_hungry;
	struct byte initial[16], tuned[12];
	u8 loss;
	u32 features, shape;
} kinds[] = {
	[CABLE_COPPER] = {
		"model-copper-1m ",
		.initial = { { STATUS, ONE_PAGE }, { 146, 1 }, { 147, 0xa0 },
			     { 186, 3 }, { 187, 4 }, { 188, 5 }, { 189, 8 } },
		.loss = 14,
	},
	/* Class 5, with every control. It has less equalization and amplitude than is wanted. */
	[CABLE_OPTICAL] = {
		"model-optical   ", true,
		.initial = { { DEGREES, 40 }, { FEATURES, 0xcd }, { CONTROLS, 0x0f },
			     { RETIMERS, 0xf0 }, { LIMITS, 0x67 }, { AMPLITUDES, 0x07 },
			     { ADAPTIVE, 0x0f } },
		.tuned = { { POWER, 0x05 }, { RETIMERS, 0x0f }, { ADAPTIVE, 0 },
			   { EQUALIZER, 0x66 }, { EQUALIZER + 1, 0x66 }, { EMPHASIS, 0x33 },
			   { EMPHASIS + 1, 0x33 }, { AMPLITUDE, 0x22 }, { AMPLITUDE + 1, 0x22 } },
		.loss = 3, .features = WFR_CABLE_RETIMER | WFR_CABLE_EQUALIZER, .shape = 0x00030602,
	},
	/* Class 2, with retimers, two amplitudes and page 2. */
	[CABLE_OPTICAL_LOW] = {
		"model-optical-2 ", true,
		.initial = { { DEGREES, 35 }, { FEATURES, 0x4c }, { CONTROLS, 0x01 },
			     { OPTIONS, 0x80 }, { AMPLITUDES, 0x0a }, { AMPLITUDE, 0x11 },
			     { AMPLITUDE + 1, 0x11 }, { 3 * HALF, 0x5a } },
		.tuned = { { POWER, 0x01 }, { RETIMERS, 0xff }, { AMPLITUDE, 0x33 },
			   { AMPLITUDE + 1, 0x33 } },
		.loss = 3, .features = WFR_CABLE_RETIMER, .shape = 0x0e050401,
	},
	[CABLE_OPTICAL_HIGH] = {
		"model-optical-7 ", true, true,
		.initial = { { FEATURES, 0xcf } },
	},
};

static const struct kind *kind = &kinds[CABLE_FIXED];
static u8 memory[MEMORY_BYTES];
static bool greeted;		/* the status has been read since the module became ready */

static void become_ready(struct timer *timer)
{
	memory[STATUS] &= ~NOT_READY;
	cage_review();
}

static struct timer starter = { .expired = become_ready };

static void put_sum(unsigned int first, unsigned int end)
{
	for (unsigned int at = first; at < end; at++)
		memory[end] += memory[at];
}

void module_start(enum cable which)
{
	timer_cancel(&starter);
	kind = &kinds[which];
	greeted = false;
	memset(memory, 0, sizeof(memory));
	if (which == CABLE_FIXED)
		return;

	memory[0] = 0x11;
	memory[128] = 0x11;
	memory[130] = 0x23;
	memory[140] = 0xff;
	memory[BYPASSES] = kind->active ? 0xc0 : 0;
	memory[222] = 0x67;
	memcpy(memory + 148, "hca-drivers     ", 16);
	memcpy(memory + 168, kind->part, 16);
	memcpy(memory + 184, "1 ", 2);
	memcpy(memory + 196, "0               260101  ", 24);
	for (const struct byte *byte = kind->initial; byte->address; byte++)
		memory[byte->address] = byte->value;
	put_sum(128, 191);
	put_sum(192, 223);

	if (kind->active) {
		count("cable", "starts");
		memory[STATUS] |= NOT_READY;
		timer_set(&starter, loop_now() + START_MS * NS_PER_MS);
	}
}

bool module_interrupts(void)
{
	for (unsigned int at = FIRST_FLAGS; at <= LAST_FLAGS; at++)
		if (memory[at])
			return true;
	return !greeted && !(memory[STATUS] & NOT_READY);
}

bool module_passes_signal(void)
{
	return !(memory[STATUS] & NOT_READY) && !memory[TX_OFF];
}

bool module_raise_alarms(void)
{
	if (!kind->active)
		return false;
	memory[DEGREES] = 80;
	memory[HEAT_FLAGS] |= 0x80;
	memory[RX_POWER_FLAGS + 1] |= 0x04;
	return true;
}

static unsigned int address_of(u8 offset)
{
	return offset < HALF ? offset : memory[PAGE] * HALF + offset;
}

u8 module_read(u8 offset)
{
	u8 value = memory[address_of(offset)];

	if (offset == STATUS && !(value & NOT_READY))
		greeted = true;
	if (offset >= FIRST_FLAGS && offset <= LAST_FLAGS && value) {
		count("cable", "flags_read");
		memory[offset] = 0;
	}
	return value;
}

static bool has_page(u8 page)
{
	if (!page || memory[STATUS] & ONE_PAGE)
		return !page;
	return page == 3 || (page < 3 && memory[OPTIONS] & 0x20 << page);
}

static bool both_at_most(u8 value, u8 most)
{
	return value >> 4 <= most && (value & 15) <= most;
}

static bool supports(unsigned int address, u8 value)
{
	u8 can = memory[CONTROLS], codes = memory[AMPLITUDES];

	switch (address) {
	case TX_OFF:
		return value <= 0x0f;
	case POWER:
		return !kind->too_hungry && value <= (memory[FEATURES] & 3 ? 7 : 3);
	case RETIMERS:
		return true;
	case EQUALIZER ... EQUALIZER + 1:
		return can & 4 && both_at_most(value, memory[LIMITS] >> 4);
	case EMPHASIS ... EMPHASIS + 1:
		return can & 2 && both_at_most(value, memory[LIMITS] & 15);
	case AMPLITUDE ... AMPLITUDE + 1:
		return can & 1 && codes >> (value >> 4) & codes >> (value & 15) & 1;
	case ADAPTIVE:
		return can & 8 && value <= 0x0f;
	}
	return false;
}

static bool takes(unsigned int address, u8 value)
{
	json_object *record;

	if (address == PAGE)
		return has_page(value) || refuse("cable-setting", "there is no page %u", value);

	record = trace_begin("cable", "write");
	trace_field(record, "address", address);
	trace_field(record, "value", value);
	trace_end(record);
	if (!kind->active || !supports(address, value))
		return refuse("cable-setting", "byte %u cannot be %#x", address, value);
	if (memory[STATUS] & NOT_READY)
		return refuse("cable-setting", "byte %u is set while the module starts", address);
	if (address != TX_OFF && memory[TX_OFF] != 0x0f)
		return refuse("cable-setting", "byte %u is set with a transmitter on", address);
	return true;
}

void module_write(u8 offset, u8 value)
{
	if (takes(address_of(offset), value))
		memory[address_of(offset)] = value;
}

static bool controller_is_tuned(void)
{
	enum wfr_tuning method = field_get(WFR_TUNING_METHOD,
					   dc8051_setting(WFR_GENERAL, WFR_CFG_TUNING));
	u32 features = dc8051_setting(WFR_GENERAL, WFR_CFG_CABLE) & WFR_CABLE_FEATURES;
	u32 loss = field_put(WFR_LOSS_OUT, kind->loss) | field_put(WFR_LOSS_IN, kind->loss);

	if (method != (kind->active ? WFR_TUNING_ACTIVE : WFR_TUNING_PASSIVE) ||
	    features != kind->features)
		return refuse("cable-tuning", "method %u and features %#x", method, features);
	for (unsigned int lane = 0; lane < WFR_LANES; lane++)
		if (dc8051_setting(lane, WFR_LANE_LOSS) != loss ||
		    dc8051_setting(lane, WFR_LANE_TX_EQ) != kind->shape)
			return refuse("cable-tuning", "lane %u has loss %#x and equalizer %#x",
				      lane, dc8051_setting(lane, WFR_LANE_LOSS),
				      dc8051_setting(lane, WFR_LANE_TX_EQ));
	return true;
}

bool module_is_tuned(void)
{
	if (!kind->part)
		return true;
	if (kind->too_hungry)
		return refuse("cable-tuning", "the module needs more power than the board has");
	if (!module_passes_signal())
		return refuse("cable-tuning", "a transmitter is off");
	for (const struct byte *byte = kind->tuned; byte->address; byte++)
		if (memory[byte->address] != byte->value)
			return refuse("cable-tuning", "byte %u is %#x, and not %#x", byte->address,
				      memory[byte->address], byte->value);
	if (!controller_is_tuned())
		return false;
	count("cable", "tuned");
	return true;
}
