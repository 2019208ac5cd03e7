// SPDX-License-Identifier: GPL-2.0-only
/* From a request to its handler: headers, versions and sizes. */
#include "mana.h"

#define STATUS_FAILED	1
#define MAX_VERSION	5
#define MAX_TRACED	256	/* bytes of a request; the rest would be page addresses */

enum trait {
	HAS_LIST = 1 << 0,	/* the request is longer than its size in the table */
	EARLY = 1 << 1,		/* it may come before its device is registered */
	PERIODIC = 1 << 2,
};

/* No driver needs these, and they all cope with a device that lacks them. */
static bool cmd_unsupported(struct command *cmd)
{
	cmd->status = MANA_HW_STATUS_UNSUPPORTED;
	return false;
}

#define SIZE(name)	sizeof(struct mana_hw_##name)
#define PLAIN		SIZE(request)
#define HANDLE		SIZE(handle_req)
#define EMPTY		SIZE(reply)
#define COMMAND(name)	#name, MANA_HW_CMD_##name

/* Sizes are by version, from 1, and 0 if no driver sends it. A reply's is the least. */
static const struct handler {
	const char *name;
	u32 code;
	bool (*serve)(struct command *cmd);
	u16 request[MAX_VERSION], reply[MAX_VERSION];
	unsigned int traits;
} handlers[] = {
	{ COMMAND(VERIFY_VERSION), cmd_verify_version, { SIZE(verify_version_req) },
	  { SIZE(verify_version_reply) }, 0 },
	{ COMMAND(QUERY_RESOURCES), cmd_query_resources, { PLAIN }, { SIZE(resources_reply) }, 0 },
	{ COMMAND(LIST_DEVICES), cmd_list_devices, { PLAIN },
	  { offsetof(struct mana_hw_list_devices_reply, devices[16]) }, 0 },
	{ COMMAND(REGISTER_DEVICE), cmd_register_device, { PLAIN },
	  { SIZE(register_device_reply) }, EARLY },
	{ COMMAND(DEREGISTER_DEVICE), cmd_deregister_device, { PLAIN }, { EMPTY }, 0 },
	{ COMMAND(TEST_EQ), cmd_test_eq, { SIZE(test_eq_req) }, { EMPTY }, 0 },
	{ COMMAND(CREATE_EQ), cmd_create_eq, { SIZE(create_eq_req) }, { SIZE(id_reply) }, 0 },
	{ COMMAND(DISABLE_EQ), cmd_disable_eq, { SIZE(disable_eq_req) }, { EMPTY }, 0 },
	{ COMMAND(ALLOC_RESOURCE), cmd_alloc_resource, { SIZE(alloc_resource_req) },
	  { SIZE(id_reply) }, 0 },
	{ COMMAND(FREE_RESOURCE), cmd_free_resource, { SIZE(free_resource_req) }, { EMPTY }, 0 },
	{ COMMAND(CREATE_REGION), cmd_create_region, { SIZE(create_region_req) },
	  { SIZE(handle_reply) }, HAS_LIST },
	{ COMMAND(EXTEND_REGION), cmd_extend_region, { SIZE(extend_region_req) }, { EMPTY },
	  HAS_LIST },
	{ COMMAND(DESTROY_REGION), cmd_destroy_region, { HANDLE }, { EMPTY }, 0 },
	{ COMMAND(CREATE_PD), cmd_create_pd, { SIZE(create_pd_req) }, { SIZE(create_pd_reply) },
	  0 },
	{ COMMAND(DESTROY_PD), cmd_destroy_pd, { HANDLE }, { EMPTY }, 0 },
	{ COMMAND(CREATE_MR), cmd_create_mr, { SIZE(create_mr_req), SIZE(create_mr_req) },
	  { SIZE(create_mr_reply) }, 0 },
	{ COMMAND(DESTROY_MR), cmd_destroy_mr, { HANDLE }, { EMPTY }, 0 },
	{ COMMAND(QUERY_TIMEOUT), cmd_query_timeout, { SIZE(timeout_req) },
	  { SIZE(timeout_reply) }, 0 },
	{ COMMAND(ALLOC_DM), cmd_alloc_dm, { SIZE(alloc_dm_req) }, { SIZE(handle_reply) }, 0 },
	{ COMMAND(FREE_DM), cmd_free_dm, { HANDLE }, { EMPTY }, 0 },

	{ COMMAND(QUERY_ETHERNET), cmd_query_ethernet, { sizeof(struct query_ethernet_req) },
	  { QUERY_ETHERNET_V1_SIZE, sizeof(struct query_ethernet_reply),
	    sizeof(struct query_ethernet_reply) }, EARLY },
	{ COMMAND(QUERY_STATISTICS), cmd_query_statistics, { HANDLE },
	  { sizeof(struct statistics_reply), sizeof(struct statistics_reply) }, PERIODIC },
	{ COMMAND(BIND_VPORT), cmd_bind_vport, { SIZE(bind_vport_req) },
	  { SIZE(bind_vport_reply) }, 0 },
	{ COMMAND(CREATE_WQ), cmd_create_wq, { MANA_HW_CREATE_WQ_V1_SIZE, 0, SIZE(create_wq_req) },
	  { MANA_HW_CREATE_WQ_REPLY_V1_SIZE, SIZE(create_wq_reply) }, 0 },
	{ COMMAND(DESTROY_WQ), cmd_destroy_wq, { SIZE(destroy_wq_req) }, { EMPTY }, 0 },
	{ COMMAND(FENCE_RQ), cmd_fence_rq, { HANDLE }, { EMPTY }, 0 },
	{ COMMAND(STEER), cmd_steer,
	  { MANA_HW_STEER_V1_SIZE, SIZE(steer_req), 0, 0, SIZE(steer_req) },
	  { EMPTY, SIZE(steer_reply) }, HAS_LIST },
	{ COMMAND(QUERY_VPORT), cmd_query_vport, { PLAIN + sizeof(u32) },
	  { sizeof(struct query_vport_reply) }, 0 },
	{ "QUERY_LINK", CMD_QUERY_LINK, cmd_query_link, { HANDLE },
	  { 0, sizeof(struct query_link_reply) }, 0 },
	{ "LIMIT_RATE", CMD_LIMIT_RATE, cmd_unsupported, { HANDLE + sizeof(u64) }, { EMPTY }, 0 },
	{ "QUERY_PHY", CMD_QUERY_PHY, cmd_unsupported, { HANDLE }, { EMPTY }, 0 },

	{ COMMAND(QUERY_CAPS), cmd_query_caps, { PLAIN },
	  { 0, 0, MANA_HW_CAPS_OLD_SIZE, SIZE(caps_reply) }, 0 },
	{ COMMAND(CREATE_ADAPTER), cmd_create_adapter, { 0, SIZE(create_adapter_req) },
	  { SIZE(handle_reply) }, 0 },
	{ COMMAND(DESTROY_ADAPTER), cmd_destroy_adapter, { HANDLE }, { EMPTY }, 0 },
	{ COMMAND(SET_IP), cmd_set_ip, { SIZE(set_ip_req) }, { EMPTY }, 0 },
	{ COMMAND(SET_MAC), cmd_set_mac, { SIZE(set_mac_req) }, { EMPTY }, 0 },
	{ COMMAND(CREATE_UD_QP), cmd_create_ud_qp, { SIZE(create_ud_qp_req) },
	  { MANA_HW_UD_REPLY_SIZE }, 0 },
	{ COMMAND(DESTROY_UD_QP), cmd_destroy_ud_qp, { SIZE(destroy_req) }, { EMPTY }, 0 },
	{ COMMAND(CREATE_CQ), cmd_create_cq, { SIZE(create_cq_req) }, { SIZE(create_cq_reply) },
	  0 },
	{ COMMAND(DESTROY_CQ), cmd_destroy_cq, { SIZE(destroy_req) }, { EMPTY }, 0 },
	{ COMMAND(CREATE_RC_QP), cmd_create_rc_qp, { SIZE(create_rc_qp_req) },
	  { MANA_HW_RC_REPLY_SIZE }, 0 },
	{ COMMAND(DESTROY_QP), cmd_destroy_qp, { SIZE(destroy_req) }, { EMPTY }, 0 },
	{ COMMAND(MODIFY_QP), cmd_modify_qp, { MANA_HW_MODIFY_QP_V1_SIZE, 0, SIZE(modify_qp_req) },
	  { EMPTY }, 0 },
	{ COMMAND(CREATE_UC_QP), cmd_create_uc_qp, { SIZE(create_uc_qp_req) },
	  { MANA_HW_UC_REPLY_SIZE }, 0 },
	{ COMMAND(PORT_COUNTERS), cmd_port_counters, { HANDLE },
	  { MANA_HW_PORT_COUNTERS_V1_SIZE, SIZE(port_counters_reply) }, 0 },
	{ COMMAND(DEVICE_COUNTERS), cmd_device_counters, { HANDLE },
	  { SIZE(device_counters_reply) }, 0 },
};

static const struct handler unknown = { .name = "UNKNOWN" };

const char *command_name(unsigned int n)
{
	return n < ARRAY_SIZE(handlers) ? handlers[n].name : NULL;
}

static const struct handler *find_handler(const struct command *cmd)
{
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (handlers[i].code == le32toh(cmd->hdr.request.command))
			return &handlers[i];
	return &unknown;
}

bool command_zeroes(const struct command *cmd, const void *member, size_t size)
{
	for (const u8 *byte = member; size--; byte++)
		if (*byte)
			return refuse("command-field", "byte %td of %s is reserved, but is %#x",
				      byte - cmd->bytes, find_handler(cmd)->name, *byte);
	return true;
}

bool command_in_range(const char *name, u64 value, u64 min, u64 max)
{
	return (value >= min && value <= max) ||
	       refuse("command-field", "%s is %" PRIu64 ", outside %" PRIu64 " to %" PRIu64, name,
		      value, min, max);
}

void reverse_bytes(u8 *to, const u8 *from, size_t len)
{
	while (len)
		*to++ = from[--len];
}

static u16 size_of_version(const u16 sizes[MAX_VERSION], const struct mana_hw_message *message)
{
	u16 version = le16toh(message->version);

	return version && version <= MAX_VERSION ? sizes[version - 1] : 0;
}

static bool is_well_formed(const struct handler *handler, const struct command *cmd)
{
	const struct mana_hw_message *request = &cmd->hdr.request, *reply = &cmd->hdr.reply;
	u16 size = size_of_version(handler->request, request);
	u16 reply_size = size_of_version(handler->reply, reply);

	if (request->reserved || reply->reserved || reply->command != request->command ||
	    le32toh(request->size) != cmd->size)
		return refuse("command-format", "the header of %s contradicts itself or its buffer",
			      handler->name);
	if (!size || !reply_size)
		return refuse("command-format", "%s of version %u, for a reply of version %u",
			      handler->name, le16toh(request->version), le16toh(reply->version));
	if (cmd->size < size || (cmd->size > size && !(handler->traits & HAS_LIST)))
		return refuse("command-format", "%s in %u bytes, not %u", handler->name, cmd->size,
			      size);
	if (le32toh(reply->size) < reply_size || le32toh(reply->size) > MANA_HW_MAX_MESSAGE)
		return refuse("command-format", "%s leaves %u bytes for a reply of %u",
			      handler->name, le32toh(reply->size), reply_size);
	return true;
}

/* The upper half of a command's code is the type of its device, or 0 if any will do. */
static enum mana_hw_device_type family(const struct handler *handler)
{
	return handler->code >> 16;
}

static bool is_well_addressed(const struct handler *handler, const struct command *cmd)
{
	u16 type = le16toh(cmd->hdr.device.type);

	if (type > MANA_HW_DEVICE_RDMA || cmd->hdr.device.instance ||
	    (family(handler) && type != family(handler)))
		return refuse("command-field", "%s for device %u.%u", handler->name, type,
			      le16toh(cmd->hdr.device.instance));
	if (type && !device.registered[type] && !(handler->traits & EARLY))
		return refuse("device-state", "%s for device %u, which is not registered",
			      handler->name, type);
	return true;
}

static u16 oldest_version(const u16 sizes[MAX_VERSION])
{
	u16 version = 1;

	while (!sizes[version - 1])
		version++;
	return version;
}

/* Plays firmware that knows only the oldest versions. The Ethernet driver would not survive it. */
static bool agree_on_versions(const struct handler *handler, struct command *cmd)
{
	u16 request = oldest_version(handler->request), reply = oldest_version(handler->reply);
	bool newer_reply = le16toh(cmd->reply.reply.version) > reply;

	if (settings.newer_versions == NEWER_SERVE || family(handler) == MANA_HW_DEVICE_ETHERNET ||
	    (cmd->version == request && !newer_reply))
		return true;
	if (settings.newer_versions == NEWER_REFUSE)
		return cmd_unsupported(cmd);
	cmd->version = request;
	if (newer_reply) {
		STORE(cmd->reply.reply.version, reply);
		cmd->reply_size = handler->reply[reply - 1];
	}
	return true;
}

static bool run(const struct handler *handler, struct command *cmd)
{
	if (!handler->serve) {
		violation("command-unknown", "command %#x", le32toh(cmd->hdr.request.command));
		return cmd_unsupported(cmd);
	}
	if (!is_well_formed(handler, cmd) || !is_well_addressed(handler, cmd))
		return false;
	cmd->reply_size = le32toh(cmd->hdr.reply.size);
	return agree_on_versions(handler, cmd) && handler->serve(cmd);
}

struct command_fault command_fate(const struct command *cmd)
{
	const struct handler *handler = find_handler(cmd);

	return (handler->traits & PERIODIC ? fault_periodic_command : fault_command)(handler->name);
}

static void begin(const struct handler *handler, struct command *cmd)
{
	bool periodic = handler->traits & PERIODIC;

	count(periodic ? "periodic_commands" : "commands", handler->name);
	cmd->record = trace_begin(periodic ? "periodic-command" : "command", handler->name);
	cmd->version = FIELD(cmd, "version", cmd->hdr.request.version);
	FIELD(cmd, "reply_version", cmd->hdr.reply.version);
	FIELD(cmd, "device", cmd->hdr.device.type);
	cmd->reply = (struct mana_hw_reply){
		.reply = cmd->hdr.reply, .device = cmd->hdr.device, .activity = cmd->hdr.activity,
	};
	cmd->reply.reply.id = cmd->hdr.request.id;
}

bool command_serve(struct command *cmd, struct command_fault fault)
{
	bool answers = fault.fate != COMMAND_DROP && fault.fate != COMMAND_DROP_REPLY;
	const struct handler *handler = find_handler(cmd);

	begin(handler, cmd);
	if (fault.fate == COMMAND_FAIL)
		cmd->status = fault.value;
	if (fault.fate == COMMAND_FAIL || fault.fate == COMMAND_DROP || !run(handler, cmd)) {
		cmd->status = cmd->status ?: STATUS_FAILED;
		cmd->reply_size = sizeof(cmd->reply);
	}
	STORE(cmd->reply.status, cmd->status);
	STORE(cmd->reply.reply.size, cmd->reply_size);

	put_hex(cmd->record, "raw", cmd->bytes, MIN(cmd->size, MAX_TRACED));
	if (answers)
		put_int(cmd->record, "status", cmd->status);
	trace_end(cmd->record);
	if (answers && !(handler->traits & PERIODIC))
		fault_corrupt("reply", cmd->reply_bytes);
	return answers;
}
