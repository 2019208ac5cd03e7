// SPDX-License-Identifier: GPL-2.0-only
/* Device memory. The host has no window into it, so only MRs reach it. */
#include "mana.h"

void dm_close(struct dm *dm)
{
	device.device_memory_used -= dm->length;
	free(dm->memory);
}

/* No command reports the limits, so asking for too much is no violation. */
bool cmd_alloc_dm(struct command *cmd)
{
	const struct mana_hw_alloc_dm_req *req = request_of(cmd);
	struct mana_hw_handle_reply *reply = reply_of(cmd);
	u64 length = FIELD(cmd, "length", req->length);
	struct dm *dm;

	FIELD(cmd, "alignment", req->alignment);
	if (!RESERVED(cmd, req->flags) || !command_in_range("the length", length, 1, UINT64_MAX) ||
	    length > DEVICE_MEMORY - device.device_memory_used)
		return false;
	dm = object_new(KIND_DM);
	if (!dm)
		return false;
	dm->length = length;
	dm->memory = zalloc(length);
	device.device_memory_used += length;
	STORE(reply->handle, trace_id(cmd->record, "dm", dm->object.handle));
	return true;
}

bool cmd_free_dm(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);

	return object_destroy(object_named(cmd, "dm", KIND_DM, req->handle));
}
