// SPDX-License-Identifier: GPL-2.0-only
/* Fits what the board wants of an active module to what that module can do. */
#include "cable.h"

#define RATE_25G		100
#define FIRST_HIGH_CLASS	5
/* Up to here a module keeps its retimers on, and our SerDes has a setting of its own for it. */
#define LAST_FRUGAL_CLASS	3

unsigned int hfi2_module_class(const u8 *memory)
{
	unsigned int high = FIELD_GET(QSFP_HIGH_CLASS, memory[QSFP_FEATURES]);

	return high ? FIRST_HIGH_CLASS - 1 + high :
		      1 + FIELD_GET(QSFP_LOW_CLASS, memory[QSFP_FEATURES]);
}

static void add_step(struct hfi2_module_plan *plan, unsigned int address, u8 value)
{
	plan->steps[plan->num_steps].address = address;
	plan->steps[plan->num_steps++].value = value;
}

static void set_lanes(struct hfi2_module_plan *plan, unsigned int address, u8 code)
{
	add_step(plan, address, code << 4 | code);
	add_step(plan, address + 1, code << 4 | code);
}

static void plan_power(struct hfi2_module_plan *plan, const u8 *memory)
{
	u8 mode = (memory[QSFP_POWER] | QSFP_POWER_BY_HOST) & ~QSFP_POWER_LOW;

	if (hfi2_module_class(memory) > 1)
		add_step(plan, QSFP_POWER, mode);
	if (hfi2_module_class(memory) >= FIRST_HIGH_CLASS)
		add_step(plan, QSFP_POWER, mode | QSFP_POWER_CLASS_5);
	plan->power_steps = plan->num_steps;
}

static void plan_retimers(struct hfi2_module_plan *plan, const u8 *memory, const u8 *tx,
			  const u8 *rx)
{
	const struct {
		u8 present, switchable, lanes;
		bool decided, on;
	} ways[] = {
		{ QSFP_HAS_RX_RETIMER, QSFP_CAN_BYPASS_RX, QSFP_RETIMERS_RX,
		  rx[WFR_RX_SET_RETIMER], rx[WFR_RX_RETIMER] },
		{ QSFP_HAS_TX_RETIMER, QSFP_CAN_BYPASS_TX, QSFP_RETIMERS_TX,
		  tx[WFR_TX_SET_RETIMER], tx[WFR_TX_RETIMER] },
	};
	bool frugal = hfi2_module_class(memory) <= LAST_FRUGAL_CLASS;
	u8 touched = 0, on = 0;

	for (int i = 0; i < ARRAY_SIZE(ways); i++) {
		if (!(memory[QSFP_FEATURES] & ways[i].present) ||
		    !(memory[QSFP_BYPASSES] & ways[i].switchable) || !(frugal || ways[i].decided))
			continue;
		touched |= ways[i].lanes;
		if (frugal || ways[i].on)
			on |= ways[i].lanes;
	}
	if (touched)
		add_step(plan, QSFP_RETIMERS, (memory[QSFP_RETIMERS] & ~touched) | on);
}

/* A wish that is beyond the module gets the most that it has. */
static void plan_signal(struct hfi2_module_plan *plan, const u8 *memory, const u8 *tx,
			const u8 *rx)
{
	u8 amplitudes = FIELD_GET(QSFP_AMPLITUDE_CODES, memory[QSFP_AMPLITUDES]);
	u8 equalizer = FIELD_GET(QSFP_MOST_EQUALIZER, memory[QSFP_LIMITS]);
	u8 emphasis = FIELD_GET(QSFP_MOST_EMPHASIS, memory[QSFP_LIMITS]);
	u8 can = memory[QSFP_CONTROLS], amplitude = rx[WFR_RX_AMPLITUDE];

	if (can & QSFP_CAN_ADAPT)
		add_step(plan, QSFP_ADAPTIVE, memory[QSFP_ADAPTIVE] & ~QSFP_TX_LANES);
	if (can & QSFP_CAN_EQUALIZE && tx[WFR_TX_SET_EQUALIZER])
		set_lanes(plan, QSFP_EQUALIZER, min(tx[WFR_TX_EQUALIZER], equalizer));
	if (can & QSFP_CAN_EMPHASIS && rx[WFR_RX_SET_EMPHASIS])
		set_lanes(plan, QSFP_EMPHASIS, min(rx[WFR_RX_EMPHASIS], emphasis));
	if (can & QSFP_CAN_AMPLITUDE && rx[WFR_RX_SET_AMPLITUDE] && amplitudes) {
		if (amplitude >= BITS_PER_BYTE || !(amplitudes & BIT(amplitude)))
			amplitude = __fls(amplitudes);
		set_lanes(plan, QSFP_AMPLITUDE, amplitude);
	}
}

/* Returns 0, or the reason for which the port must stay offline with this module. */
u8 hfi2_module_plan(struct hfi2_module_plan *plan, const struct hfi2_board *board,
		    const u8 *memory)
{
	const u8 *tx = board->tx_presets[!!(memory[QSFP_CONTROLS] & QSFP_CAN_EQUALIZE)];

	*plan = (struct hfi2_module_plan){};
	if (hfi2_module_class(memory) > board->power_class)
		return OPA_LINKDOWN_REASON_POWER_POLICY;
	if (memory[QSFP_RATE] < RATE_25G)
		return OPA_LINKDOWN_REASON_LINKSPEED_POLICY;

	plan_power(plan, memory);
	plan_retimers(plan, memory, tx, board->rx_preset);
	if (!(memory[QSFP_STATUS] & QSFP_ONE_PAGE))
		plan_signal(plan, memory, tx, board->rx_preset);

	plan->lane_shape = FIELD_PREP(WFR_TX_EQ_PRE, tx[WFR_TX_PRE]) |
			   FIELD_PREP(WFR_TX_EQ_ATTENUATION, tx[WFR_TX_ATTENUATION]) |
			   FIELD_PREP(WFR_TX_EQ_POST, tx[WFR_TX_POST]);
	if (hfi2_module_class(memory) <= LAST_FRUGAL_CLASS)
		plan->lane_shape |= WFR_TX_EQ_LOW_POWER;
	return 0;
}
