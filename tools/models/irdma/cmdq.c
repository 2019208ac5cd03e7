// SPDX-License-Identifier: GPL-2.0-only
/* The command queue: its start and end, and the way from a command to its handler. */
#include "function.h"

#define MINOR_REFUSED	1
#define MAX_WORDS	(sizeof(struct irdma_qp_context) / sizeof(u64))

enum trait {
	EARLY = 1 << 0,		/* it may come before HMC_READY */
	PERIODIC = 1 << 1,
	GEN1_ONLY = 1 << 2,
	GEN2_ONLY = 1 << 3,
	IWARP_ONLY = 1 << 4,
	TWIN = 1 << 5,		/* it stands in for the later one of the same name */
};

#define COMMAND(name, serve, layout, traits) { #name, IRDMA_CMD_##name, serve, layout, traits }
#define GEN1_COMMAND(name, op, serve, layout) { #name, op##_CMD_##name, serve, layout, GEN1_ONLY }

static const struct handler {
	const char *name;
	unsigned int op;
	bool (*serve)(struct command *cmd);
	const struct layout *layout;
	unsigned int traits;
} handlers[] = {
	COMMAND(QUERY_FEATURES, cmd_query_features, buffer_layout, EARLY | GEN2_ONLY),
	COMMAND(QUERY_FPM, cmd_query_fpm, buffer_layout, EARLY),
	COMMAND(COMMIT_FPM, cmd_commit_fpm, buffer_layout, EARLY),
	COMMAND(SET_SEGMENTS, cmd_set_segments, segments_layout, EARLY),
	COMMAND(HMC_READY, cmd_hmc_ready, buffer_layout, EARLY),
	COMMAND(CREATE_CEQ, cmd_create_ceq, ceq_layout, 0),
	COMMAND(DESTROY_CEQ, cmd_destroy_ceq, ceq_layout, 0),
	COMMAND(CREATE_AEQ, cmd_create_aeq, aeq_layout, 0),
	COMMAND(DESTROY_AEQ, cmd_destroy_aeq, aeq_layout, 0),
	COMMAND(CREATE_CQ, cmd_create_cq, cq_layout, GEN2_ONLY),
	COMMAND(MODIFY_CQ, cmd_modify_cq, cq_layout, GEN2_ONLY),
	COMMAND(DESTROY_CQ, cmd_destroy_cq, cq_layout, GEN2_ONLY),
	COMMAND(CREATE_QP, cmd_create_connection, connection_layout, IWARP_ONLY | TWIN),
	COMMAND(MODIFY_QP, cmd_modify_connection, connection_layout, IWARP_ONLY | TWIN),
	COMMAND(CREATE_QP, cmd_create_qp, qp_layout, 0),
	COMMAND(MODIFY_QP, cmd_modify_qp, qp_layout, 0),
	COMMAND(DESTROY_QP, cmd_destroy_qp, qp_layout, 0),
	COMMAND(SUSPEND_QP, cmd_suspend_qp, pause_layout, GEN2_ONLY),
	COMMAND(RESUME_QP, cmd_resume_qp, pause_layout, GEN2_ONLY),
	COMMAND(FLUSH, cmd_flush, flush_layout, 0),
	COMMAND(ALLOC_STAG, cmd_alloc_stag, mr_layout, GEN2_ONLY),
	COMMAND(REGISTER_MR, cmd_register_mr, mr_layout, GEN2_ONLY),
	COMMAND(FREE_STAG, cmd_free_stag, mr_layout, GEN2_ONLY),
	COMMAND(SET_ARP, cmd_set_arp, arp_layout, 0),
	COMMAND(CREATE_AH, cmd_create_ah, ah_layout, GEN2_ONLY),
	COMMAND(DESTROY_AH, cmd_destroy_ah, ah_layout, GEN2_ONLY),
	COMMAND(CREATE_GROUP, cmd_create_group, group_layout, GEN2_ONLY),
	COMMAND(MODIFY_GROUP, cmd_modify_group, group_layout, GEN2_ONLY),
	COMMAND(DESTROY_GROUP, cmd_destroy_group, group_layout, GEN2_ONLY),
	COMMAND(SCHED_NODE, cmd_sched_node, node_layout, GEN2_ONLY),
	COMMAND(READ_STATS, cmd_read_stats, stats_layout, PERIODIC | GEN2_ONLY),
	COMMAND(SET_PORT, cmd_set_port, port_layout, IWARP_ONLY),
	COMMAND(SET_FLOW, cmd_set_flow, flow_layout, IWARP_ONLY),
	GEN1_COMMAND(CREATE_CQ, IRDMA, cmd_create_cq, gen1_cq_layout),
	GEN1_COMMAND(DESTROY_CQ, IRDMA, cmd_destroy_cq, gen1_cq_layout),
	GEN1_COMMAND(ALLOC_STAG, IRDMA, cmd_alloc_stag, gen1_mr_layout),
	GEN1_COMMAND(REGISTER_MR, IRDMA, cmd_register_mr, gen1_mr_layout),
	GEN1_COMMAND(FREE_STAG, IRDMA, cmd_free_stag, gen1_mr_layout),
	GEN1_COMMAND(ALLOC_MAC, IRDMA_GEN1, cmd_alloc_mac, no_layout),
	GEN1_COMMAND(SET_MAC, IRDMA_GEN1, cmd_set_mac, mac_layout),
};

static const struct handler unknown = { .name = "UNKNOWN" };

#define IN_SETUP(member)	WORD_OF(struct irdma_cmd_setup, member)

static const struct layout setup_layout[] = {
	{ "log_slots", IN_SETUP(config), AS_FIELD, IRDMA_SETUP_LOG_SLOTS },
	{ "protocol", IN_SETUP(config), AS_FIELD, IRDMA_SETUP_PROTOCOL },
	{ "ring", IN_SETUP(ring), AS_ADDRESS, WHOLE },
	{ "profile", IN_SETUP(profile), AS_FIELD, IRDMA_SETUP_PROFILE },
	{ "cookie", IN_SETUP(cookie), AS_ADDRESS, WHOLE },
	{ "generation", IN_SETUP(version), AS_FIELD, IRDMA_SETUP_GENERATION },
	{}
};

static void delay_over(struct timer *timer);
static struct timer delay = { .expired = delay_over };
static bool delay_yields;

static bool is_offered(const struct handler *handler)
{
	return !(handler->traits & (rdma_is_gen1() ? GEN2_ONLY : GEN1_ONLY));
}

const char *rdma_command_name(unsigned int n)
{
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (is_offered(&handlers[i]) && !(handlers[i].traits & TWIN) && !n--)
			return handlers[i].name;
	return NULL;
}

bool in_range(const char *name, u64 value, u64 min, u64 max)
{
	return (value >= min && value <= max) ||
	       refuse("command-field", "%s is %" PRIu64 ", outside %" PRIu64 " to %" PRIu64, name,
		      value, min, max);
}

bool is_aligned(const char *name, u64 address, u64 alignment)
{
	return !(address % alignment) ||
	       refuse("queue-layout", "%s at %#" PRIx64 " is not aligned to %" PRIu64 " bytes",
		      name, address, alignment);
}

bool layout_check(json_object *record, const char *what, const struct layout *layout,
		  const void *words, size_t size)
{
	static u64 (*const trace[])(json_object *record, const char *name, u64 value) = {
		[AS_FIELD] = trace_field, [AS_ID] = trace_id, [AS_ADDRESS] = trace_address,
	};
	u64 known[MAX_WORDS] = {}, word[MAX_WORDS];

	for (size_t i = 0; i < size / sizeof(u64); i++)
		word[i] = load_le((const u8 *)words + i * sizeof(u64), sizeof(u64));
	for (; layout->name; layout++) {
		u64 value = field_get(layout->mask, word[layout->word]);

		trace[layout->as](record, layout->name, value);
		known[layout->word] |= layout->mask;
	}
	for (size_t i = 0; i < size / sizeof(u64); i++)
		if (word[i] & ~known[i])
			return refuse("command-field", "word %zu of %s has reserved bits %#" PRIx64,
				      i, what, word[i] & ~known[i]);
	return true;
}

static bool accept_setup(json_object *record, const struct irdma_cmd_setup *setup)
{
	u64 log_slots = GET(IRDMA_SETUP_LOG_SLOTS, setup->config) + 1;
	u64 protocol = GET(IRDMA_SETUP_PROTOCOL, setup->config);
	u64 profile = rdma_is_gen1() ? 0 : IRDMA_PROFILE_DEFAULT;
	u64 generation = rdma_is_gen1() ? 1 : 2;

	function.commands = (struct ring){
		.name = "the command queue", .slots = 1 << log_slots,
		.slot_size = sizeof(union irdma_cmd),
	};
	function.cookie = le64toh(setup->cookie);
	if (!layout_check(record, "the setup", setup_layout, setup, sizeof(*setup)))
		return false;
	if (rdma_is_gen1() && !in_range("the protocol", protocol, 0, 0))
		return false;
	if (!rdma_is_gen1() && protocol != IRDMA_PROTOCOL_ROCE && protocol != IRDMA_PROTOCOL_IWARP)
		return refuse("not-offered", "this model speaks only RoCEv2 and iWARP");
	function.protocol = rdma_is_gen1() ? IRDMA_PROTOCOL_IWARP : protocol;
	return in_range("the number of slots", function.commands.slots, IRDMA_CMD_MIN_SLOTS,
			IRDMA_CMD_MAX_SLOTS) &&
	       in_range("the profile", GET(IRDMA_SETUP_PROFILE, setup->profile), profile,
			profile) &&
	       in_range("the generation", GET(IRDMA_SETUP_GENERATION, setup->version) + 1,
			generation, generation) &&
	       ring_place(&function.commands, 0, le64toh(setup->ring), 0, IRDMA_CMD_RING_ALIGN);
}

void cmdq_start(u64 address)
{
	json_object *record = trace_begin("command", "SETUP");
	struct irdma_cmd_setup setup = {};

	function.up = dma_read(address, &setup, sizeof(setup), "the setup") &&
		      accept_setup(record, &setup);
	function.status = function.up ? IRDMA_CMD_STATUS_UP : IRDMA_CMD_STATUS_FAILED;
	if (!function.up)
		function.error = field_put(IRDMA_CODE_MAJOR, IRDMA_MAJOR_COMMAND) | MINOR_REFUSED;
	put_hex(record, "raw", &setup, sizeof(setup));
	put_int(record, "status", function.up ? 0 : MINOR_REFUSED);
	trace_end(record);
}

void function_clear(bool check_mapped)
{
	if (function.up) {
		json_object *record = trace_begin("reset", "device");

		/* This would hide leaks, so the trace keeps what it swept away. */
		rdma_add_objects(put_object(record, "objects"));
		trace_end(record);
		count("resets", "device");
		if (check_mapped && pci_is_master())
			objects_check_mapped();
	}
	timer_cancel(&delay);
	ceq_release(false);
	objects_clear();
	flows_clear();
	hmc_clear();
	memset(&function, 0, sizeof(function));
}

static const struct handler *find_handler(const struct command *cmd)
{
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (handlers[i].op == field_get(IRDMA_CMD_OP, cmd->header) &&
		    is_offered(&handlers[i]) &&
		    (speaks_iwarp() || !(handlers[i].traits & IWARP_ONLY)))
			return &handlers[i];
	return &unknown;
}

static bool run(const struct handler *handler, struct command *cmd)
{
	union irdma_cmd bare = cmd->in;

	if (!handler->serve)
		return refuse("command-unknown", "opcode %#" PRIx64,
			      field_get(IRDMA_CMD_OP, cmd->header));
	bare.words[IN_HEADER] &= ~htole64(IRDMA_VALID | IRDMA_CMD_OP);
	if (!layout_check(cmd->record, handler->name, handler->layout, &bare, sizeof(bare)))
		return false;
	if (!function.ready && !(handler->traits & EARLY))
		return refuse("device-state", "%s before HMC_READY, or without all tables",
			      handler->name);
	return handler->serve(cmd);
}

static void answer(const struct command *cmd, u32 slot, bool failed)
{
	u32 code = field_put(IRDMA_CODE_MAJOR, failed ? IRDMA_MAJOR_COMMAND : 0) | cmd->minor;
	struct cq *cq = object_find(KIND_CQ, IRDMA_CMD_CQN);
	struct irdma_cqe cqe = {
		.cookie = htole64(function.cookie),
		.detail = htole64(cmd->result),
		.header = htole64(IRDMA_CQE_SEND | field_put(IRDMA_CQE_FAILED, failed) |
				  field_put(IRDMA_CQE_OP, field_get(IRDMA_CMD_OP, cmd->header)) |
				  field_put(IRDMA_CQE_INDEX, slot) | code),
	};

	function.tail = (slot + 1) % function.commands.slots | (failed ? IRDMA_CMD_TAIL_FAILED : 0);
	if (failed)
		function.error = code;
	if (cq)
		cq_post(cq, &cqe, NULL);
}

static void serve(const struct handler *handler, struct command *cmd, struct command_fault fault)
{
	bool answers = fault.fate != COMMAND_DROP && fault.fate != COMMAND_DROP_REPLY;
	u32 slot = function.fetched++ % function.commands.slots;
	bool periodic = handler->traits & PERIODIC, failed;

	count(periodic ? "periodic_commands" : "commands", handler->name);
	cmd->record = trace_begin(periodic ? "periodic-command" : "command", handler->name);
	if (fault.fate == COMMAND_FAIL)
		cmd->minor = fault.value;
	failed = fault.fate == COMMAND_FAIL || fault.fate == COMMAND_DROP || !run(handler, cmd);
	if (failed && !cmd->minor)
		cmd->minor = MINOR_REFUSED;
	put_hex(cmd->record, "raw", &cmd->in, sizeof(cmd->in));
	if (answers) {
		put_int(cmd->record, "status", failed ? cmd->minor : 0);
		put_int(cmd->record, "result0", failed ? 0 : cmd->result | cmd->minor);
	}
	trace_end(cmd->record);
	if (answers)
		answer(cmd, slot, failed);
}

static bool fetch(struct command *cmd)
{
	*cmd = (struct command){};
	if (function.fetched % function.commands.slots == function.rung || fault_firmware_dead() ||
	    !pci_is_master())
		return false;
	if (!ring_fetch(&function.commands, function.fetched, &cmd->in))
		return refuse("doorbell-index", "command %" PRIu64 " was rung, but is not valid",
			      function.fetched % function.commands.slots);
	cmd->header = le64toh(cmd->in.words[IN_HEADER]);
	return true;
}

/* With @delayed, the first command has already met its fault. */
static void work(bool delayed)
{
	struct command cmd;

	for (; !delay.pending && fetch(&cmd); delayed = false) {
		const struct handler *handler = find_handler(&cmd);
		struct command_fault fault = { .fate = COMMAND_RUN };

		if (!delayed && handler->traits & PERIODIC)
			fault = fault_periodic_command(handler->name);
		else if (!delayed)
			fault = fault_command(handler->name);
		delay_yields = fault.yields;
		if (fault.fate == COMMAND_DELAY)
			timer_set(&delay, loop_now() + fault.value * NS_PER_MS);
		else
			serve(handler, &cmd, fault);
	}
}

static void delay_over(struct timer *timer)
{
	work(true);
}

void cmdq_doorbell(u32 slot)
{
	u32 mask = function.commands.slots - 1, fetched = function.fetched;

	if (slot > mask || ((slot - fetched) & mask) < ((function.rung - fetched) & mask)) {
		violation("doorbell-index", "the command queue goes from slot %u to %u",
			  function.rung, slot);
		return;
	}
	function.rung = slot;
	if (delay.pending && delay_yields) {
		timer_cancel(&delay);
		work(true);
	} else {
		work(false);
	}
}
