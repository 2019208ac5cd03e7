// SPDX-License-Identifier: GPL-2.0-only
/* Protection domains. */
#include "mana.h"

#define KNOWN_FLAGS	(MANA_HW_PD_ALLOW_GPA | MANA_HW_PD_ALLOW_FMR | MANA_HW_PD_SHORT_NUMBER)

/* So every number is a short one. */
static_assert(MAX_PDS <= UINT16_MAX);

bool cmd_create_pd(struct command *cmd)
{
	const struct mana_hw_create_pd_req *req = request_of(cmd);
	struct mana_hw_create_pd_reply *reply = reply_of(cmd);
	u32 flags = FIELD(cmd, "flags", req->flags);
	struct pd *pd;

	if (flags & ~KNOWN_FLAGS)
		return refuse("command-field", "a PD with the flags %#x", flags);
	if (flags & MANA_HW_PD_ALLOW_FMR && !settings.extended_wqe)
		return refuse("not-offered", "this device has no fast registration");
	if (!RESERVED(cmd, req->reserved))
		return false;
	pd = object_new(KIND_PD);
	if (!pd)
		return false;
	pd->flags = flags;
	STORE(reply->handle, trace_id(cmd->record, "pd", pd->object.handle));
	STORE(reply->pdn, trace_id(cmd->record, "pdn", pd->object.id));
	return true;
}

bool cmd_destroy_pd(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);

	return object_destroy(object_named(cmd, "pd", KIND_PD, req->handle));
}
