// SPDX-License-Identifier: GPL-2.0-only
/* Regions: lists of pages, which wait for a ring or an MR to take them over. */
#include "mana.h"

#define MAX_PAGE_ORDER	19

bool pages_check_mapped(const struct pages *pages, bool write, const char *what)
{
	u64 left = pages->length, offset = pages->offset;

	for (u32 i = 0; i < pages->count && left; i++, offset = 0) {
		u64 part = MIN(left, BIT(pages->shift) - offset);

		if (!dma_check(pages->bus[i] + offset, part, write, what))
			return false;
		left -= part;
	}
	return true;
}

struct region *region_named(struct command *cmd, const char *name, __le64 handle)
{
	struct region *region = object_named(cmd, name, KIND_REGION, handle);

	if (!region || region->pages.count == region->expected)
		return region;
	violation("mr-layout", "a region is used with %u of its %u pages", region->pages.count,
		  region->expected);
	return NULL;
}

struct pages region_take(struct region *region)
{
	struct pages pages = region->pages;

	region->pages.bus = NULL;
	object_free(region);
	return pages;
}

static bool list_is_valid(const struct command *cmd, const struct region *region,
			  const __le64 *list, u32 more)
{
	if (cmd->size != (const u8 *)list - cmd->bytes + (u64)more * sizeof(*list))
		return refuse("command-format", "%u pages in a message of %u bytes", more,
			      cmd->size);
	if (!more || more > region->expected - region->pages.count)
		return refuse("mr-layout", "%u more pages for a region that has %u of %u", more,
			      region->pages.count, region->expected);
	for (u32 i = 0; i < more; i++)
		if (le64toh(list[i]) % BIT(region->pages.shift))
			return refuse("mr-layout", "a page of order %u at %#" PRIx64,
				      region->pages.shift - MANA_HW_PAGE_SHIFT, LOAD(list[i]));
	return true;
}

static void append(struct command *cmd, struct region *region, const __le64 *list, u32 more)
{
	struct pages *pages = &region->pages;

	/* It grows with what has come, since the total is only the driver's word. */
	pages->bus = resize(pages->bus, ((size_t)pages->count + more) * sizeof(*pages->bus));
	for (u32 i = 0; i < more; i++)
		pages->bus[pages->count++] = le64toh(list[i]);
	if (pages->count < region->expected)
		cmd->status = MANA_HW_STATUS_MORE_PAGES;
}

static bool layout_is_valid(u64 length, u32 offset, u32 order, u32 total)
{
	u64 sizes = MANA_HW_PAGE_SIZES | (settings.huge_pages ? MANA_HW_HUGE_PAGE_SIZES : 0);
	u64 page_size = MANA_HW_PAGE_SIZE << MIN(order, MAX_PAGE_ORDER + 1);

	if (!(page_size & sizes))
		return refuse("not-offered", "this device has no pages of order %u", order);
	if (!length || length > INT64_MAX || offset >= page_size ||
	    howmany(offset + length, page_size) != total)
		return refuse("mr-layout",
			      "%" PRIu64 " bytes from offset %u, in %u pages of order %u",
			      length, offset, total, order);
	return true;
}

bool cmd_create_region(struct command *cmd)
{
	const struct mana_hw_create_region_req *req = request_of(cmd);
	struct mana_hw_handle_reply *reply = reply_of(cmd);
	u32 order = FIELD(cmd, "page_order", req->page_order);
	u32 more = FIELD(cmd, "count", req->count);
	struct region *region, wanted = {
		.pages.length = FIELD(cmd, "length", req->length),
		.pages.offset = ADDRESS(cmd, "offset", req->offset),
		.pages.shift = MANA_HW_PAGE_SHIFT + order,
		.expected = FIELD(cmd, "total_pages", req->total_pages),
	};

	if (!layout_is_valid(wanted.pages.length, wanted.pages.offset, order, wanted.expected) ||
	    !list_is_valid(cmd, &wanted, req->pages, more))
		return false;
	region = object_new(KIND_REGION);
	if (!region)
		return false;
	wanted.object = region->object;
	*region = wanted;
	append(cmd, region, req->pages, more);
	STORE(reply->handle, trace_id(cmd->record, "region", region->object.handle));
	return true;
}

bool cmd_extend_region(struct command *cmd)
{
	const struct mana_hw_extend_region_req *req = request_of(cmd);
	struct region *region = object_named(cmd, "region", KIND_REGION, req->region);
	u32 more = FIELD(cmd, "count", req->count);

	if (!region || !RESERVED(cmd, req->reserved) ||
	    !list_is_valid(cmd, region, req->pages, more))
		return false;
	append(cmd, region, req->pages, more);
	return true;
}

bool cmd_destroy_region(struct command *cmd)
{
	const struct mana_hw_handle_req *req = request_of(cmd);

	return object_destroy(object_named(cmd, "region", KIND_REGION, req->handle));
}
