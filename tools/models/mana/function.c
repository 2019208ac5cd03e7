// SPDX-License-Identifier: GPL-2.0-only
/* Commands about the function as a whole, and its two devices. */
#include "mana.h"

#define PROTOCOL		1
#define SHORT_TIMEOUT_MS	2000

/* A device comes with a PD, a key to all memory and a doorbell page. Its type is their id. */
static const enum kind possessions[] = { KIND_MR, KIND_PD, KIND_PAGE };

void function_register(enum mana_hw_device_type type)
{
	for (size_t i = 0; i < ARRAY_SIZE(possessions); i++)
		((struct object *)object_new_at(possessions[i], type))->inner = true;
	mr_open(object_at(KIND_MR, type), MANA_HW_MR_GPA, object_at(KIND_PD, type));
	device.registered[type] = true;
}

u32 function_key(enum mana_hw_device_type type)
{
	return ((struct mr *)object_at(KIND_MR, type))->region.key;
}

bool cmd_verify_version(struct command *cmd)
{
	const struct mana_hw_verify_version_req *req = request_of(cmd);
	struct mana_hw_verify_version_reply *reply = reply_of(cmd);
	u64 oldest = FIELD(cmd, "min_protocol", req->min_protocol);

	FIELD(cmd, "caps", req->caps[0]);
	if (!command_in_range("the device's protocol", PROTOCOL, oldest,
			      FIELD(cmd, "max_protocol", req->max_protocol)))
		return false;
	STORE(reply->protocol, PROTOCOL);
	STORE(reply->caps[0], MANA_HW_CAP_QUERY_TIMEOUT |
			      (settings.huge_pages ? MANA_HW_CAP_HUGE_PAGES : 0));
	return true;
}

bool cmd_query_resources(struct command *cmd)
{
	struct mana_hw_resources_reply *reply = reply_of(cmd);

	STORE(reply->sqs, MAX_PORT_WQS / 2);
	STORE(reply->rqs, MAX_PORT_WQS / 2);
	STORE(reply->cqs, MAX_CQS);
	STORE(reply->eqs, MAX_EQS);
	STORE(reply->doorbell_pages, MAX_PAGES);
	STORE(reply->mrs, MAX_MRS);
	STORE(reply->vectors, VECTORS);
	return true;
}

static enum mana_hw_device_type last_device(void)
{
	return settings.rdma ? MANA_HW_DEVICE_RDMA : MANA_HW_DEVICE_ETHERNET;
}

bool cmd_list_devices(struct command *cmd)
{
	struct mana_hw_list_devices_reply *reply = reply_of(cmd);

	STORE(reply->count, last_device());
	for (u32 type = MANA_HW_DEVICE_CHANNEL; type <= last_device(); type++)
		STORE(reply->devices[type - 1].type, type);
	return true;
}

bool cmd_register_device(struct command *cmd)
{
	struct mana_hw_register_device_reply *reply = reply_of(cmd);
	u16 type = le16toh(cmd->hdr.device.type);

	if (!command_in_range("the device", type, MANA_HW_DEVICE_ETHERNET, last_device()))
		return false;
	if (device.registered[type])
		return refuse("object-exists", "device %u is registered", type);
	function_register(type);
	STORE(reply->pdn, type);
	STORE(reply->key, function_key(type));
	STORE(reply->doorbell_page, type);
	return true;
}

/* Every queue of a device leads to one of its EQs, and those use its doorbell page. */
bool cmd_deregister_device(struct command *cmd)
{
	u16 type = le16toh(cmd->hdr.device.type);
	struct object *page = object_at(KIND_PAGE, type), *pd = object_at(KIND_PD, type);

	if (!command_in_range("the device", type, MANA_HW_DEVICE_ETHERNET, MANA_HW_DEVICE_RDMA))
		return false;
	if (page->users || pd->users > 1)
		return refuse("object-busy", "device %u still has queues", type);
	for (size_t i = 0; i < ARRAY_SIZE(possessions); i++)
		object_free(object_at(possessions[i], type));
	device.registered[type] = false;
	return true;
}

bool cmd_query_timeout(struct command *cmd)
{
	const struct mana_hw_timeout_req *req = request_of(cmd);
	struct mana_hw_timeout_reply *reply = reply_of(cmd);
	u32 proposed = FIELD(cmd, "milliseconds", req->milliseconds);

	STORE(reply->milliseconds, settings.short_timeout ? SHORT_TIMEOUT_MS : proposed);
	return RESERVED(cmd, req->reserved);
}
