// SPDX-License-Identifier: GPL-2.0-only
/* The link controller: its RAM window, its commands, and its messages to the host. */
#include "wfr.h"

#define STATUS_INVALID			1
#define IDLE_BACKLOG			8
#define LANE_MASK			(BIT(WFR_LANES) - 1)
#define BEST_QUALITY			5
#define PROBE_MS			60000
#define LOOK_MS				20
#define VERSION_MAJOR			1
#define VERSION_MINOR			27

/* In the command that writes the LCB. The rest of the value is in WFR_HOST_REPLY. */
#define LCB_NUMBER			GENMASK_ULL(7, 0)
#define LCB_LOW_BITS			GENMASK_ULL(47, 8)

const char *const dc8051_commands[] = {
	"LOAD_CONFIG", "READ_CONFIG", "SET_PHY", "SEND_IDLE", "LCB_OWNER", "READ_IDLE",
	"READ_LCB", "WRITE_LCB", NULL
};

static struct {
	bool runs, disabled;
	u8 ram[WFR_RAM_DATA_BYTES];
	unsigned int write_address;
	/* A message stays until the host has both cleared its flag and read it. */
	u64 posted, backlog;
	bool unread;
	u64 idle[IDLE_BACKLOG], last_idle;
	unsigned int idles;
	u64 polled_at;
} dc;

static u32 general(unsigned int field)
{
	return load_le(dc.ram + WFR_GENERAL_ADDRESS(field), sizeof(u32));
}

u32 dc8051_setting(unsigned int lane, unsigned int field)
{
	return lane == WFR_GENERAL ? general(field) :
				     load_le(dc.ram + WFR_LANE_ADDRESS(lane, field), sizeof(u32));
}

static void set_general(unsigned int field, u64 mask, u32 value)
{
	store_le(dc.ram + WFR_GENERAL_ADDRESS(field), sizeof(u32),
		 (general(field) & ~mask) | field_put(mask, value));
}

static void post_backlog(void)
{
	if (!dc.backlog || dc.unread || *reg_at(WFR_8051_ERR_STATUS) & WFR_8051_ERR_INFO)
		return;
	dc.posted = dc.backlog;
	dc.backlog = 0;
	dc.unread = true;
	error_raise_at(WFR_8051_ERR_STATUS, WFR_8051_ERR_INFO);
}

static bool alive(void)
{
	return dc.runs && !fault_firmware_dead();
}

static void tell_host(u64 message)
{
	if (!alive())
		return;
	dc.backlog |= message;
	post_backlog();
}

u64 dc8051_read_info(const struct access *access)
{
	u64 info = dc.posted;

	dc.unread = false;
	post_backlog();
	return info;
}

void dc8051_write_err_clear(const struct access *access)
{
	post_backlog();
}

bool dc8051_ask_host(u8 type)
{
	if (!alive())
		return false;
	*reg_at(WFR_HOST_REQUEST) = WFR_CMD_GO | field_put(WFR_CMD_CODE, type);
	tell_host(WFR_MSG_HOST_REQUEST);
	return true;
}

void dc8051_write_host_reply(const struct access *access)
{
	if (!(access->value & ~access->old & *reg_at(WFR_HOST_REQUEST) & WFR_CMD_GO))
		return;
	*reg_at(WFR_HOST_REQUEST) = 0;
	count("host_requests",
	      field_get(WFR_CMD_CODE, access->value) == WFR_CMD_SUCCESS ? "served" : "refused");
}

u64 dc8051_read_state(const struct access *access)
{
	static const u8 states[] = {
		[PHASE_OFF] = WFR_PHY_OFFLINE, [PHASE_POLLING] = WFR_PHY_POLLING,
		[PHASE_VERIFY] = WFR_PHY_VERIFY_CAP, [PHASE_READY] = WFR_PHY_VERIFY_CAP + 1,
		[PHASE_UP] = WFR_PHY_UP,
	};

	return (dc.disabled ? WFR_PHY_DISABLED : states[ports[0].phase]) |
	       field_put(WFR_8051_FIRMWARE, alive() ? WFR_8051_READY : 0);
}

static void note_neighbour(const struct port *port)
{
	set_general(WFR_CFG_REMOTE_PHY, UINT32_MAX, port->remote.phy);
	set_general(WFR_CFG_REMOTE_FABRIC, UINT32_MAX, port->remote.fabric);
	set_general(WFR_CFG_REMOTE_WIDTH, UINT32_MAX, port->remote.width);
	set_general(WFR_CFG_REMOTE_DEVICE, UINT32_MAX, port->remote.device);
	set_general(WFR_CFG_LOCAL_LNI, WFR_LNI_RX_LANES, LANE_MASK);
	*reg_at(WFR_REMOTE_GUID) = port->remote.guid;
	*reg_at(WFR_REMOTE_PORT) = port->remote.number;
}

/*
 * Real training takes seconds, and hfi1 counts on that: it polls before it registers its
 * device, and reports the link to the RDMA core without a check. An emulated guest's speed
 * is unknown, so training lasts while the host has started send contexts but no engine.
 */
static bool host_is_probing(void)
{
	bool contexts = false;

	for (unsigned int n = 0; n < HFI2_SDMA_ENGINES; n++)
		if (*reg(ROLE_SDMA_CTRL, n))
			return false;
	for (unsigned int n = 0; n < WFR_CONTEXTS; n++)
		contexts |= *reg(ROLE_SC_CTRL, n) & HFI2_SC_CTRL_ENABLE;
	return contexts && loop_now() - dc.polled_at < PROBE_MS * NS_PER_MS;
}

static void ask_to_verify(struct timer *timer)
{
	timer_cancel(timer);
	if (ports[0].phase != PHASE_VERIFY)
		return;
	if (host_is_probing())
		timer_set(timer, loop_now() + LOOK_MS * NS_PER_MS);
	else
		tell_host(WFR_MSG_VERIFY_CAP);
}

static struct timer asker = { .expired = ask_to_verify };

void dc8051_phase_changed(struct port *port)
{
	if (port->phase == PHASE_VERIFY) {
		note_neighbour(port);
		ask_to_verify(&asker);
	} else if (port->phase == PHASE_UP) {
		set_general(WFR_CFG_LOCAL_WIDTH, WFR_WIDTH_TX, WFR_LANES);
		set_general(WFR_CFG_LOCAL_WIDTH, WFR_WIDTH_RX, WFR_LANES);
		set_general(WFR_CFG_QUALITY, WFR_QUALITY, BEST_QUALITY);
		tell_host(WFR_MSG_LINK_UP);
	} else {
		set_general(WFR_CFG_DOWN, WFR_DOWN_REASON,
			    port->remote_reason ? WFR_DOWN_BY_NEIGHBOUR : WFR_DOWN_LOST);
		set_general(WFR_CFG_QUALITY, WFR_QUALITY_REMOTE_REASON, port->remote_reason);
		tell_host(WFR_MSG_LINK_DOWN);
	}
}

void dc8051_idle_message(struct port *port, u64 message)
{
	if (field_get(WFR_IDLE_TYPE, message) != WFR_IDLE_SMA || dc.idles == IDLE_BACKLOG)
		return;
	dc.idle[dc.idles++] = message;
	tell_host(WFR_MSG_SMA);
}

/* Each command returns whether it succeeded, and leaves its answer in @data. */

static u8 *config_field(json_object *record, u64 data)
{
	unsigned int field = trace_field(record, "field", field_get(WFR_CONFIG_FIELD, data));
	unsigned int lane = trace_field(record, "lane", field_get(WFR_CONFIG_LANE, data));

	if (lane == WFR_GENERAL && field < WFR_GENERAL_FIELDS)
		return dc.ram + WFR_GENERAL_ADDRESS(field);
	if (lane < WFR_LANES && field < WFR_LANE_FIELDS)
		return dc.ram + WFR_LANE_ADDRESS(lane, field);
	violation("command-field", "no setting %#x of lane %u", field, lane);
	return NULL;
}

static bool load_config(json_object *record, u64 *data)
{
	u8 *field = config_field(record, *data);
	u32 value = trace_field(record, "value", field_get(WFR_CONFIG_VALUE, *data));

	if (field)
		store_le(field, sizeof(value), value);
	*data = 0;
	return field;
}

static bool read_config(json_object *record, u64 *data)
{
	const u8 *field = config_field(record, *data);

	*data = field ? load_le(field, sizeof(u32)) : 0;
	return field;
}

static bool start_polling(struct port *port)
{
	u32 tx = general(WFR_CFG_TX), width = general(WFR_CFG_LOCAL_WIDTH);

	if (port->phase != PHASE_OFF)
		return refuse("link-state", "Polling is asked for, and the port is not offline");
	if (!firmware_serdes_runs())
		return refuse("link-state", "Polling, but the SerDes run no checked firmware");
	if ((tx & WFR_TX_LANES) != LANE_MASK || !(field_get(WFR_TX_RATE, tx) & 2) ||
	    !(width & BIT(WFR_LANES - 1)))
		return refuse("not-offered", "not 4 lanes of 25 Gb/s: %#x, %#x", tx, width);
	if (!field_get(WFR_FABRIC_VL15_CREDITS, general(WFR_CFG_LOCAL_FABRIC)))
		return refuse("link-state", "Polling, with no VL15 credits for the neighbour");
	if (!cage_allows_polling())
		return false;

	port->local.phy = general(WFR_CFG_LOCAL_PHY);
	port->local.fabric = general(WFR_CFG_LOCAL_FABRIC);
	port->local.width = (width & WFR_WIDTH_OFFERED) |
			    field_put(WFR_WIDTH_REMOTE_RATE, field_get(WFR_TX_RATE, tx));
	port->local.device = general(WFR_CFG_LOCAL_DEVICE);
	dc.disabled = false;
	dc.unread = false;
	dc.idles = 0;
	dc.polled_at = loop_now();
	port_poll(port);
	return true;
}

static bool set_phy(json_object *record, u64 *data)
{
	u8 state = trace_field(record, "state", field_get(WFR_SET_PHY_STATE, *data));
	u8 reason = trace_field(record, "reason", field_get(WFR_SET_PHY_REASON, *data));
	struct port *port = &ports[0];

	*data = 0;
	switch (state) {
	case WFR_PHY_POLLING:
		return start_polling(port);
	case WFR_PHY_UP:
		if (port->phase != PHASE_VERIFY)
			return refuse("link-state", "LinkUp is asked for outside VerifyCap");
		if (*reg_at(WFR_ACCESS) & WFR_ACCESS_LCB || *reg_at(WFR_LCB_TX_FIFO_RESET))
			return refuse("link-state", "LinkUp, LCB in reset or not handed over");
		port_accept(port);
		return true;
	case WFR_PHY_OFFLINE:
	case WFR_PHY_DISABLED:
		if (port->phase == PHASE_UP)
			set_general(WFR_CFG_DOWN, WFR_DOWN_REASON, WFR_DOWN_BY_HOST);
		dc.disabled = state == WFR_PHY_DISABLED;
		dc.backlog = 0;
		port_stop(port, reason);
		return true;
	default:
		return refuse("command-field", "no physical state %#x", state);
	}
}

static bool send_idle(json_object *record, u64 *data)
{
	port_send_idle(&ports[0], trace_field(record, "message", *data));
	*data = 0;
	return true;
}

static bool lcb_owner(json_object *record, u64 *data)
{
	u64 wish = trace_field(record, "owner", *data);

	*data = 0;
	return wish == WFR_LCB_TO_HOST || wish == WFR_LCB_TO_8051 ||
	       refuse("command-field", "LCB_OWNER: %#" PRIx64, wish);
}

static bool read_idle(json_object *record, u64 *data)
{
	if (trace_field(record, "type", *data) != WFR_IDLE_SMA)
		return refuse("not-offered", "idle messages of type %" PRIu64, *data);
	if (dc.idles) {
		dc.last_idle = dc.idle[0];
		memmove(dc.idle, dc.idle + 1, --dc.idles * sizeof(*dc.idle));
	}
	if (dc.idles)
		tell_host(WFR_MSG_SMA);
	*data = dc.last_idle;
	return true;
}

static u64 *lcb_register(json_object *record, u64 number)
{
	if (trace_field(record, "register", number) < WFR_LCB_BYTES / 8 &&
	    reg_exists(WFR_LCB + 8 * number))
		return reg_at(WFR_LCB + 8 * number);
	violation("register-unknown", "number %#" PRIx64 " of the LCB", number);
	return NULL;
}

static bool read_lcb(json_object *record, u64 *data)
{
	const u64 *slot = lcb_register(record, *data);

	*data = slot ? *slot : 0;
	*reg_at(WFR_HOST_REQUEST) = (u16)*reg_at(WFR_HOST_REQUEST) | *data >> 48 << 16;
	return slot;
}

static bool write_lcb(json_object *record, u64 *data)
{
	u64 *slot = lcb_register(record, field_get(LCB_NUMBER, *data));
	u64 high = (u32)*reg_at(WFR_HOST_REPLY) >> 8;

	if (slot)
		*slot = trace_field(record, "value", field_get(LCB_LOW_BITS, *data) | high << 40);
	*data = 0;
	return slot;
}

static bool (*const handlers[])(json_object *record, u64 *data) = {
	load_config, read_config, set_phy, send_idle, lcb_owner, read_idle, read_lcb, write_lcb,
};

static void reply(u8 status, u64 data)
{
	*reg_at(WFR_REPLY) = WFR_CMD_GO | field_put(WFR_CMD_CODE, status) |
			     field_put(WFR_CMD_DATA, data);
}

static void execute(struct command_fault fault)
{
	unsigned int n = field_get(WFR_CMD_CODE, *reg_at(WFR_CMD)) - WFR_CMD_LOAD_CONFIG;
	u64 data = field_get(WFR_CMD_DATA, *reg_at(WFR_CMD));
	json_object *record = trace_begin("command", dc8051_commands[n]);
	u8 status = fault.value;

	put_int(record, "raw", data);
	if (fault.fate != COMMAND_FAIL)
		status = handlers[n](record, &data) ? WFR_CMD_SUCCESS : STATUS_INVALID;
	put_int(record, "status", status);
	trace_end(record);
	if (fault.fate != COMMAND_DROP_REPLY)
		reply(status, status == WFR_CMD_SUCCESS ? data : 0);
}

static void execute_late(struct timer *timer)
{
	if (alive())
		execute((struct command_fault){ COMMAND_RUN });
}

static struct timer delay = { .expired = execute_late };

static void take_command(unsigned int code)
{
	struct command_fault fault;

	if (code < WFR_CMD_LOAD_CONFIG || code > WFR_CMD_WRITE_LCB) {
		violation("command-unknown", "8051 command %#x", code);
		reply(STATUS_INVALID, 0);
		return;
	}
	count("commands", dc8051_commands[code - WFR_CMD_LOAD_CONFIG]);
	fault = fault_command(dc8051_commands[code - WFR_CMD_LOAD_CONFIG]);
	if (fault.fate == COMMAND_DELAY)
		timer_set(&delay, loop_now() + fault.value * NS_PER_MS);
	else if (fault.fate != COMMAND_DROP)
		execute(fault);
}

void dc8051_write_command(const struct access *access)
{
	if (!(access->value & WFR_CMD_GO)) {
		timer_cancel(&delay);
		*reg_at(WFR_REPLY) = 0;
	} else if (access->value != (access->old | WFR_CMD_GO) || access->old & WFR_CMD_GO) {
		violation("command-format", "8051 command %#" PRIx64 " starts before it is set up",
			  access->value);
		*access->slot = access->old;
	} else if (!dc.runs) {
		violation("device-state", "a command, but the 8051 runs no firmware");
	} else if (alive()) {
		take_command(field_get(WFR_CMD_CODE, access->value));
	}
}

void dc8051_write_ram_ctrl(const struct access *access)
{
	unsigned int address = field_get(WFR_RAM_ADDRESS, access->value);

	*reg_at(WFR_RAM_STATUS) = 0;
	dc.write_address = address;
	if (!(access->value & ~access->old & WFR_RAM_READ))
		return;
	if (*reg_at(WFR_RAM_SETUP) & WFR_RAM_CODE || address >= sizeof(dc.ram)) {
		violation("register-value", "no data of the 8051 at %#x", address);
		return;
	}
	*reg_at(WFR_RAM_READ_DATA) = load_le(dc.ram + (address & ~7), sizeof(u64));
	*reg_at(WFR_RAM_STATUS) = WFR_RAM_DONE;
}

void dc8051_write_ram_data(const struct access *access)
{
	if (!(*reg_at(WFR_RAM_CTRL) & WFR_RAM_WRITE) ||
	    *reg_at(WFR_RAM_SETUP) != (WFR_RAM_CODE | WFR_RAM_ADVANCE) ||
	    *reg_at(WFR_8051_RESET) != WFR_8051_RESET_CPU) {
		violation("device-state", "a write to the 8051's RAM that is not set up for code");
	} else if (dc.write_address >= WFR_RAM_CODE_BYTES) {
		violation("register-value", "the 8051's code is longer than its RAM");
	} else {
		firmware_add_8051(access->value);
		dc.write_address += sizeof(u64);
		*reg_at(WFR_RAM_STATUS) = WFR_RAM_DONE;
	}
}

static void stop_cpu(void)
{
	timer_cancel(&delay);
	memset(&dc, 0, sizeof(dc));
	port_stop(&ports[0], 0);
}

void dc8051_write_reset(const struct access *access)
{
	if (access->value & WFR_8051_RESET_ALL & ~WFR_8051_RESET_CPU)
		firmware_erase_8051();
	if (access->value & WFR_8051_RESET_CPU) {
		if (dc.runs)
			count("resets", "8051");
		fault_note_reset(false);
		stop_cpu();
	} else if (!dc.runs && firmware_8051_is_valid()) {
		dc.runs = true;
		set_general(WFR_CFG_VERSION, WFR_VERSION_MAJOR, VERSION_MAJOR);
		set_general(WFR_CFG_VERSION, WFR_VERSION_MINOR, VERSION_MINOR);
	} else if (!dc.runs) {
		violation("device-state", "the 8051 is started without checked firmware");
	}
}

void dc8051_reset(void)
{
	firmware_erase_8051();
	stop_cpu();
}
