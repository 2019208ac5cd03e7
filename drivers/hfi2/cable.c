// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cable in WFR's cage, and what the 8051 has to know of the channel before it trains.
 * A module takes up to seconds to start, so the link's tick comes back to it instead of waiting.
 */
#include <linux/delay.h>

#include "cable.h"

/* SFF-8679's times: for the supply to settle, to start, and to reach full power. */
#define INRUSH		(HZ / 2)
#define START		(INRUSH + 2 * HZ)
#define POWER_UP_MS	300
#define LEAVE_MS	10000

#define MAX_CABLE_LOSS	36

/* Starts to count the time that a module needs. */
static void notice_module(struct hfi2_module *module)
{
	if (module->seen)
		return;
	module->seen = true;
	module->seen_at = jiffies;
}

static bool is_missing(struct hfi2_link *link)
{
	struct hfi2_module *module = &link->cage->module;
	bool emptied = hfi2_cage_was_emptied(link);
	bool missing = hfi2_cage_pin(link, WFR_QSFP_PRESENT_N);

	if (module->seen && (emptied || missing)) {
		dev_info(hfi2_device(link->dev), "the cable has been removed\n");
		memset(module, 0, sizeof(*module));
	}
	if (!missing)
		notice_module(module);
	return missing;
}

int hfi2_cable_init(struct hfi2_link *link)
{
	int err = hfi2_cage_init(link);

	/* A module that is there starts while the firmware loads. */
	if (!err && link->board.port_type == WFR_PORT_QSFP)
		is_missing(link);
	return err;
}

static bool has_page(const u8 *memory, unsigned int page)
{
	if (page && memory[QSFP_STATUS] & QSFP_ONE_PAGE)
		return false;
	return page == 0 || page == 3 || memory[QSFP_OPTIONS] & QSFP_HAS_PAGE(page);
}

static int read_memory(struct hfi2_link *link, u8 *memory)
{
	int err;

	memset(memory, 0, QSFP_BYTES);
	err = hfi2_cage_read(link, QSFP_STATUS, memory + QSFP_STATUS, 1);
	if (err || memory[QSFP_STATUS] & QSFP_NOT_READY)
		return err ?: -EBUSY;

	err = hfi2_cage_read(link, 0, memory, QSFP_PAGE_BYTES);
	for (unsigned int page = 0; page < QSFP_PAGES && !err; page++) {
		unsigned int start = QSFP_BYTE(page, QSFP_PAGE_BYTES);

		if (has_page(memory, page))
			err = hfi2_cage_read(link, start, memory + start, QSFP_PAGE_BYTES);
	}
	return err;
}

static int meet_module(struct hfi2_link *link)
{
	struct hfi2_module *module = &link->cage->module;
	struct device *device = hfi2_device(link->dev);
	int err;

	/* What a module has adapted itself to must not carry over to the next link. */
	if (module->used) {
		hfi2_cage_reset_module(link);
		memset(module, 0, sizeof(*module));
		notice_module(module);
	}
	if (module->known)
		return 0;
	if (time_before(jiffies, module->seen_at + INRUSH))
		return -EAGAIN;

	err = read_memory(link, module->memory);
	if (err && time_before(jiffies, module->seen_at + START))
		return -EAGAIN;
	if (err) {
		if (link->offline_reason != OPA_LINKDOWN_REASON_NOT_INSTALLED)
			dev_warn(device, "cannot read the cable's memory: %d\n", err);
		return OPA_LINKDOWN_REASON_NOT_INSTALLED;
	}
	module->known = true;
	dev_info(device, "cable %*pE %*pE of power class %u\n", QSFP_NAME_BYTES,
		 module->memory + QSFP_VENDOR, QSFP_NAME_BYTES, module->memory + QSFP_PART,
		 hfi2_module_class(module->memory));
	return 0;
}

static int tell_module(struct hfi2_link *link, unsigned int address, u8 value)
{
	int err = hfi2_cage_write(link, address, value);

	if (err)
		dev_warn_ratelimited(hfi2_device(link->dev),
				     "cannot write byte %u of the cable's memory: %d\n", address,
				     err);
	else
		link->cage->module.memory[address] = value;
	return err;
}

static int set_light(struct hfi2_link *link, bool on)
{
	link->cage->module.lit = on;
	return tell_module(link, QSFP_TX_OFF, on ? 0 : QSFP_TX_LANES);
}

static int set_all_lanes(struct hfi2_link *link, u8 field, u32 value)
{
	int err = 0;

	for (int lane = 0; lane < WFR_LANES && !err; lane++)
		err = hfi2_8051_set(link, lane, field, value);
	return err;
}

static int describe_channel(struct hfi2_link *link, enum wfr_tuning method, unsigned int loss)
{
	u8 db = min_t(unsigned int, loss, U8_MAX);

	return hfi2_8051_update(link, WFR_CFG_TUNING, WFR_TUNING_METHOD,
				FIELD_PREP(WFR_TUNING_METHOD, method)) ?:
	       set_all_lanes(link, WFR_LANE_LOSS,
			     FIELD_PREP(WFR_LOSS_OUT, db) | FIELD_PREP(WFR_LOSS_IN, db));
}

static int describe_module(struct hfi2_link *link)
{
	const u8 *memory = link->cage->module.memory;
	u32 features = 0;

	if (memory[QSFP_FEATURES] & (QSFP_HAS_RX_RETIMER | QSFP_HAS_TX_RETIMER))
		features |= WFR_CABLE_RETIMER;
	if (memory[QSFP_CONTROLS] & (QSFP_CAN_EMPHASIS | QSFP_CAN_EQUALIZE))
		features |= WFR_CABLE_EQUALIZER;
	return hfi2_8051_update(link, WFR_CFG_CABLE, WFR_CABLE_FEATURES, features);
}

static int tune_passive(struct hfi2_link *link, unsigned int loss)
{
	int err = 0;

	/* The lanes' own defaults come back only with a restart. */
	if (link->cage->lanes_are_shaped) {
		link->cage->lanes_are_shaped = false;
		hfi2_8051_stop(link);
		err = hfi2_8051_start(link);
	}
	return err ?: describe_channel(link, WFR_TUNING_PASSIVE, loss) ?: describe_module(link);
}

static void refuse_module(struct hfi2_link *link, u8 reason)
{
	struct hfi2_module *module = &link->cage->module;
	struct device *device = hfi2_device(link->dev);

	module->refusal = reason;
	if (reason == OPA_LINKDOWN_REASON_LINKSPEED_POLICY)
		dev_err(device, "the cable is not made for 25 Gb/s a lane\n");
	else if (link->board.power_class)
		dev_err(device, "the cable needs power class %u, and the board allows %u\n",
			hfi2_module_class(module->memory), link->board.power_class);
	else
		dev_err(device, "the board's data has nothing on active cables\n");
}

/* Such a module regenerates the signal, so our channel ends at the cage. */
static int tune_active(struct hfi2_link *link)
{
	struct hfi2_module *module = &link->cage->module;
	struct hfi2_module_plan plan;
	u8 reason;
	int err;

	if (module->refusal)
		return module->refusal;
	err = set_light(link, false);
	if (err)
		return err;
	reason = hfi2_module_plan(&plan, &link->board, module->memory);
	if (reason) {
		refuse_module(link, reason);
		return reason;
	}

	for (unsigned int i = 0; i < plan.num_steps; i++) {
		err = tell_module(link, plan.steps[i].address, plan.steps[i].value);
		if (err)
			return err;
		if (i + 1 == plan.power_steps)
			msleep(POWER_UP_MS);
	}
	link->cage->lanes_are_shaped = true;
	return set_light(link, true) ?:
	       describe_channel(link, WFR_TUNING_ACTIVE, link->board.local_loss) ?:
	       describe_module(link) ?: set_all_lanes(link, WFR_LANE_TX_EQ, plan.lane_shape);
}

static int tune_module(struct hfi2_link *link, unsigned int board_loss)
{
	const u8 *memory = link->cage->module.memory;
	int result = meet_module(link);
	u8 loss;

	if (result)
		return result;

	switch (FIELD_GET(QSFP_TRANSMITTER, memory[QSFP_TECHNOLOGY])) {
	case QSFP_COPPER:
	case QSFP_COPPER_EQUALIZED:
		loss = memory[QSFP_LOSS_12GHZ];
		if (!loss || loss > MAX_CABLE_LOSS)
			loss = link->board.default_cable_loss;
		return tune_passive(link, board_loss + loss);
	case QSFP_COPPER_NEAR_END:
	case QSFP_COPPER_LINEAR:
		dev_warn_ratelimited(hfi2_device(link->dev),
				     "no tuning is known for this kind of cable\n");
		return tune_passive(link, 0);
	default:
		return tune_active(link);
	}
}

int hfi2_cable_tune(struct hfi2_link *link)
{
	unsigned int board_loss = link->board.local_loss + link->board.remote_loss;

	switch (link->board.port_type) {
	case WFR_PORT_DISCONNECTED:
		return OPA_LINKDOWN_REASON_DISCONNECTED;
	case WFR_PORT_VARIABLE:
		if (hfi2_cage_pin(link, WFR_QSFP_PRESENT_N))
			return OPA_LINKDOWN_REASON_CHASSIS_CONFIG;
		fallthrough;
	case WFR_PORT_FIXED:
		return describe_channel(link, WFR_TUNING_PASSIVE, board_loss);
	case WFR_PORT_QSFP:
		if (is_missing(link))
			return OPA_LINKDOWN_REASON_LOCAL_MEDIA_NOT_INSTALLED;
		return tune_module(link, board_loss);
	default:
		return describe_channel(link, WFR_TUNING_UNKNOWN, 0);
	}
}

/* Once the 8051 has been told to go offline. The neighbor sees that by the light going out. */
void hfi2_cable_darken(struct hfi2_link *link, bool was_up)
{
	struct hfi2_module *module = &link->cage->module;

	if (!module->lit)
		return;
	hfi2_await(link->dev, WFR_8051_STATE, WFR_PHY_MAJOR, WFR_PHY_OFFLINE, LEAVE_MS);
	if (is_missing(link) || !module->lit)
		return;
	set_light(link, false);
	module->used = was_up;
}

static void report_alarms(struct hfi2_link *link)
{
	static const struct {
		const char *name;
		u8 address, bytes, mask;
	} sensors[] = {
		{ "temperature", QSFP_FLAGS_HEAT, 1, 0xf0 },
		{ "supply voltage", QSFP_FLAGS_SUPPLY, 1, 0xf0 },
		{ "received power", QSFP_FLAGS_RX_POWER, 2, 0xff },
		{ "bias current", QSFP_FLAGS_TX_BIAS, 2, 0xff },
		{ "transmitted power", QSFP_FLAGS_TX_POWER, 2, 0xff },
	};
	static const struct {
		const char *name;
		u8 flags;
	} limits[] = { { "low", QSFP_FLAGS_LOW }, { "high", QSFP_FLAGS_HIGH } };
	/* Without a link, only the temperature means anything. */
	size_t count = link->port->phys_state == HFI2_PHYS_LINK_UP ? ARRAY_SIZE(sensors) : 1;
	struct hfi2_module *module = &link->cage->module;
	u8 flags[QSFP_MONITORS];
	u16 alarms = 0;

	/* The pin is released only when every flag has been read. */
	if (hfi2_cage_read(link, 0, flags, sizeof(flags)))
		return;
	for (size_t i = 0; i < count; i++) {
		const u8 *at = flags + sensors[i].address;
		u8 raised = (at[0] | at[sensors[i].bytes - 1]) & sensors[i].mask;

		for (size_t j = 0; j < ARRAY_SIZE(limits); j++) {
			u16 alarm = BIT(ARRAY_SIZE(limits) * i + j);

			if (!(raised & limits[j].flags))
				continue;
			alarms |= alarm;
			if (!(module->alarms & alarm))
				dev_warn(hfi2_device(link->dev), "the cable's %s is too %s\n",
					 sensors[i].name, limits[j].name);
		}
	}
	module->alarms = alarms;
}

/* For each tick. Returns false unless the cable that was last tuned is still there. */
bool hfi2_cable_watch(struct hfi2_link *link)
{
	struct hfi2_module *module = &link->cage->module;

	if (link->board.port_type == WFR_PORT_VARIABLE)
		return !hfi2_cage_pin(link, WFR_QSFP_PRESENT_N);
	if (link->board.port_type != WFR_PORT_QSFP)
		return true;
	if (is_missing(link) || !module->known)
		return false;

	if (hfi2_cage_pin(link, WFR_QSFP_INT_N))
		module->alarms = 0;
	else
		report_alarms(link);
	return true;
}

/*
 * For CableInfo, within one page. Only the monitors are read afresh, since reading the flags
 * would clear them. Pages that the module lacks leave @data as it is.
 */
int hfi2_cable_read(struct hfi2_link *link, size_t address, u8 *data, size_t length)
{
	size_t first = max_t(size_t, address, QSFP_MONITORS);
	size_t end = min_t(size_t, address + length, QSFP_MONITORS_END);
	struct hfi2_module *module = &link->cage->module;

	if (is_missing(link) || !module->known)
		return -ENODEV;
	if (address + length > QSFP_BYTES)
		return 0;
	memcpy(data, module->memory + address, length);
	return first < end ? hfi2_cage_read(link, first, data + first - address, end - first) : 0;
}
