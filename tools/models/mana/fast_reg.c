// SPDX-License-Identifier: GPL-2.0-only
/* Fast registration, as the vendor's patch series does it. No released driver has it. */
#include "mana.h"

#define ATTR_BITS	(MANA_HW_FAST_REG_PAGE_ORDER | MANA_HW_FAST_REG_ACCESS | \
			 MANA_HW_FAST_REG_TYPE)
#define ALWAYS_SET	(MANA_HW_ACCESS_INVALIDATE | MANA_HW_ACCESS_FAST_REG)

struct payload {
	__le64 pages[MANA_HW_MAX_FAST_REG_PAGES + sizeof(struct mana_hw_fast_reg) / sizeof(u64)];
	u32 room;		/* for pages, before the descriptor */
	struct mana_hw_fast_reg descriptor;
};

static bool descriptor_is_valid(const struct mana_hw_fast_reg *descriptor)
{
	u64 sizes = MANA_HW_PAGE_SIZES | (settings.huge_pages ? MANA_HW_HUGE_PAGE_SIZES : 0);
	struct mana_hw_fast_reg known = {
		.attrs = descriptor->attrs & htole32(ATTR_BITS),
		.iova = descriptor->iova, .length = descriptor->length,
	};
	u32 attrs = LOAD(descriptor->attrs);

	if (memcmp(descriptor, &known, sizeof(known)) ||
	    field_get(MANA_HW_FAST_REG_TYPE, attrs) != MANA_HW_MR_GVA ||
	    ~field_get(MANA_HW_FAST_REG_ACCESS, attrs) & ALWAYS_SET ||
	    !(MANA_HW_PAGE_SIZE << field_get(MANA_HW_FAST_REG_PAGE_ORDER, attrs) & sizes))
		return refuse("wqe-format",
			      "a fast registration with the attributes %#x, or reserved bits",
			      attrs);
	return true;
}

static enum mana_hw_error read_payload(const struct qp *qp, const struct roce_sge *list,
				       struct payload *payload)
{
	const size_t unit = sizeof(payload->descriptor);

	if (list->length < unit || list->length % unit || list->length > sizeof(payload->pages)) {
		violation("wqe-format", "a fast registration in %u bytes", list->length);
		return MANA_HW_ERR_MEMORY_LENGTH;
	}
	if (roce_buffer_read(engine, qp->pd->object.id, list, payload->pages))
		return MANA_HW_ERR_TX_DATA_RIGHTS;
	payload->room = (list->length - unit) / sizeof(u64);
	memcpy(&payload->descriptor, payload->pages + payload->room, unit);
	return descriptor_is_valid(&payload->descriptor) ? 0 : MANA_HW_ERR_MEMORY_OPCODE;
}

static enum mana_hw_error map_pages(struct mr *mr, const struct payload *payload)
{
	u32 attrs = LOAD(payload->descriptor.attrs);
	unsigned int shift = MANA_HW_PAGE_SHIFT + field_get(MANA_HW_FAST_REG_PAGE_ORDER, attrs);
	u64 iova = LOAD(payload->descriptor.iova), length = LOAD(payload->descriptor.length);
	u64 offset = iova % BIT(shift), needed = howmany(offset + length, BIT(shift));
	struct roce_mr *region = &mr->region;

	if (length > INT64_MAX || needed > payload->room)
		return MANA_HW_ERR_MEMORY_LENGTH;
	if (needed > mr->pages.count)
		return MANA_HW_ERR_MEMORY_PAGES;
	for (u32 i = 0; i < needed; i++) {
		if (LOAD(payload->pages[i]) % BIT(shift) != MANA_HW_PAGE_VALID) {
			violation("mr-layout", "page %u of a fast registration is %#" PRIx64, i,
				  LOAD(payload->pages[i]));
			return MANA_HW_ERR_MEMORY_LENGTH;
		}
		mr->pages.bus[i] = LOAD(payload->pages[i]) & ~MANA_HW_PAGE_VALID;
	}
	region->access = mr_rights(field_get(MANA_HW_FAST_REG_ACCESS, attrs));
	region->iova = iova;
	region->length = length;
	region->page_shift = shift;
	region->page_offset = offset;
	region->page_count = needed;
	region->pages = mr->pages.bus;
	return MANA_HW_ERR_NONE;
}

enum mana_hw_error fast_register(const struct qp *qp, u32 key, const struct roce_sge *list)
{
	struct roce_mr *region = mr_find_region(NULL, key);
	struct mr *mr = region ? container_of(region, struct mr, region) : NULL;
	enum mana_hw_error error;
	struct payload payload;

	if (!mr || mr->type != MANA_HW_MR_FMR)
		return MANA_HW_ERR_MEMORY_INDEX;
	if (mr->pd != qp->pd)
		return MANA_HW_ERR_MEMORY_PD;
	if (region->valid)
		return MANA_HW_ERR_MEMORY_RIGHTS;
	error = read_payload(qp, list, &payload) ?: map_pages(mr, &payload);
	if (error)
		return error;
	region->key = key;
	region->valid = true;
	return MANA_HW_ERR_NONE;
}
