// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions and windows. A key is an id and a byte that tells its lives apart. */
#include "mana.h"

#define KEY_ID		GENMASK(31, 8)
#define KNOWN_ACCESS	GENMASK(5, 0)
#define WRITES		(ROCE_ACCESS_LOCAL_WRITE | ROCE_ACCESS_REMOTE_WRITE)

struct roce_mr *mr_find_region(void *dev, u32 key)
{
	struct mr *mr = object_at(KIND_MR, field_get(KEY_ID, key));

	return mr ? &mr->region : NULL;
}

/* The atomic right is taken, but the device has no atomic operations. */
unsigned int mr_rights(u32 access)
{
	return (access & MANA_HW_ACCESS_LOCAL_READ ? ROCE_ACCESS_LOCAL_READ : 0) |
	       (access & MANA_HW_ACCESS_LOCAL_WRITE ? ROCE_ACCESS_LOCAL_WRITE : 0) |
	       (access & MANA_HW_ACCESS_REMOTE_READ ? ROCE_ACCESS_REMOTE_READ : 0) |
	       (access & MANA_HW_ACCESS_REMOTE_WRITE ? ROCE_ACCESS_REMOTE_WRITE : 0);
}

void mr_open(struct mr *mr, enum mana_hw_mr_type type, struct pd *pd)
{
	mr->type = type;
	mr->pd = object_hold(pd);
	mr->region.key = field_put(KEY_ID, mr->object.id) | (u8)(mr->object.handle >> 32);
	mr->region.pd = pd->object.id;
	mr->region.can_invalidate = type == MANA_HW_MR_FMR || type == MANA_HW_MR_WINDOW_2;
	if (type == MANA_HW_MR_GPA) {
		mr->region.valid = true;
		mr->region.physical = true;
		mr->region.access = ROCE_ACCESS_LOCAL_READ | ROCE_ACCESS_LOCAL_WRITE;
	}
}

/* A fast registration's pages belong to one transfer, and may be gone after it. */
void mr_check_mapped(const struct mr *mr)
{
	if (mr->type != MANA_HW_MR_FMR)
		pages_check_mapped(&mr->pages, mr->region.access & WRITES, "an MR's page");
}

void mr_close(struct mr *mr)
{
	object_drop(mr->pd);
	object_drop(mr->dm);
	free(mr->pages.bus);
}

/* The request's bytes from @from on mean nothing for this type. */
static bool rest_is_zero(const struct command *cmd, const void *from)
{
	return command_zeroes(cmd, from, cmd->bytes + cmd->size - (const u8 *)from);
}

static bool take_access(struct command *cmd, struct mr *mr, __le32 member)
{
	u32 access = FIELD(cmd, "access", member);

	if (access & ~KNOWN_ACCESS)
		return refuse("command-field", "an MR with the rights %#x", access);
	mr->region.access = mr_rights(access);
	mr->region.valid = true;
	return true;
}

static bool over_region(struct command *cmd, struct mr *mr, __le64 handle, u64 iova)
{
	struct region *region = region_named(cmd, "region", handle);
	const struct pages *pages = region ? &region->pages : NULL;

	if (!region)
		return false;
	if (mr->type == MANA_HW_MR_GVA &&
	    (iova % BIT(pages->shift) != pages->offset || pages->length - 1 > UINT64_MAX - iova))
		return refuse("mr-layout", "address %#" PRIx64 " for %" PRIu64 " bytes at %u",
			      iova, pages->length, pages->offset);
	if (!pages_check_mapped(pages, mr->region.access & WRITES, "an MR's page"))
		return false;
	mr->pages = region_take(region);
	mr->region.iova = iova;
	mr->region.length = mr->pages.length;
	mr->region.page_shift = mr->pages.shift;
	mr->region.page_offset = mr->pages.offset;
	mr->region.page_count = mr->pages.count;
	mr->region.pages = mr->pages.bus;
	return true;
}

static bool over_device_memory(struct command *cmd, struct mr *mr)
{
	const struct mana_hw_create_mr_req *req = request_of(cmd);
	struct dm *dm = object_named(cmd, "dm", KIND_DM, req->dm.handle);
	u64 offset = FIELD(cmd, "offset", req->dm.offset);
	u64 length = FIELD(cmd, "length", req->dm.length);

	if (!dm || !RESERVED(cmd, req->dm.reserved) || !take_access(cmd, mr, req->dm.access))
		return false;
	if (le16toh(cmd->hdr.request.version) < MANA_HW_CREATE_MR_VERSION)
		return refuse("command-format", "version 1 has no length for device memory");
	if (offset > dm->length || length > dm->length - offset)
		return refuse("mr-layout", "%" PRIu64 " bytes at %" PRIu64 " of %" PRIu64, length,
			      offset, dm->length);
	/* Firmware that skips the length cannot make this MR. */
	if (cmd->version < MANA_HW_CREATE_MR_VERSION)
		return false;
	mr->dm = object_hold(dm);
	mr->region.memory = dm->memory + offset;
	mr->region.length = length;
	return true;
}

static bool for_fast_registration(struct command *cmd, struct mr *mr)
{
	const struct mana_hw_create_mr_req *req = request_of(cmd);
	u32 room = FIELD(cmd, "max_pages", req->fmr.max_pages);

	if (!RESERVED(cmd, req->fmr.reserved) || !rest_is_zero(cmd, &req->fmr + 1) ||
	    !command_in_range("max_pages", room, 1, MANA_HW_MAX_FAST_REG_PAGES))
		return false;
	mr->pages = (struct pages){ .count = room, .bus = zalloc(room * sizeof(u64)) };
	return true;
}

static bool pd_allows(const struct mr *mr, u32 flag)
{
	return mr->pd->flags & flag ||
	       refuse("command-field", "PD %u does not allow an MR of type %u", mr->pd->object.id,
		      mr->type);
}

static bool fill(struct command *cmd, struct mr *mr)
{
	const struct mana_hw_create_mr_req *req = request_of(cmd);

	switch (mr->type) {
	case MANA_HW_MR_GPA:
		return pd_allows(mr, MANA_HW_PD_ALLOW_GPA) && rest_is_zero(cmd, &req->gva);
	case MANA_HW_MR_GVA:
		return rest_is_zero(cmd, &req->gva.access + 1) &&
		       take_access(cmd, mr, req->gva.access) &&
		       over_region(cmd, mr, req->gva.region, ADDRESS(cmd, "iova", req->gva.iova));
	case MANA_HW_MR_FMR:
		return pd_allows(mr, MANA_HW_PD_ALLOW_FMR) && for_fast_registration(cmd, mr);
	case MANA_HW_MR_ZERO_BASED:
		return rest_is_zero(cmd, &req->zero_based.access + 1) &&
		       take_access(cmd, mr, req->zero_based.access) &&
		       over_region(cmd, mr, req->zero_based.region, 0);
	case MANA_HW_MR_DM:
		return over_device_memory(cmd, mr);
	case MANA_HW_MR_WINDOW_1:
	case MANA_HW_MR_WINDOW_2:
		/* No public source has the entry that binds one, so it stays invalid. */
		return rest_is_zero(cmd, &req->gva);
	}
	return refuse("command-field", "an MR of type %u", mr->type);
}

bool cmd_create_mr(struct command *cmd)
{
	const struct mana_hw_create_mr_req *req = request_of(cmd);
	struct mana_hw_create_mr_reply *reply = reply_of(cmd);
	struct pd *pd = object_named(cmd, "pd", KIND_PD, req->pd);
	struct mr *mr = pd && RESERVED(cmd, req->reserved) ? object_new(KIND_MR) : NULL;

	if (!mr)
		return false;
	mr_open(mr, FIELD(cmd, "type", req->type), pd);
	if (!fill(cmd, mr)) {
		object_free(mr);
		return false;
	}
	STORE(reply->handle, trace_id(cmd->record, "mr", mr->object.handle));
	STORE(reply->lkey, trace_id(cmd->record, "key", mr->region.key));
	STORE(reply->rkey, mr->region.key);
	return true;
}

bool cmd_destroy_mr(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);

	return object_destroy(object_named(cmd, "mr", KIND_MR, req->handle));
}
