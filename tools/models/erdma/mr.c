// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions. Page tables stay in guest memory, and are read at each access. */
#include "erdma.h"

#define MAX_PAGE_SHIFT	30
#define TABLE_BITS	9	/* log2 of the entries in a table of 4 KiB */

static struct roce_mr local_dma = {
	.key = DMA_LKEY, .access = ROCE_ACCESS_LOCAL_READ | ROCE_ACCESS_LOCAL_WRITE,
	.valid = true, .any_pd = true, .physical = true,
};

static struct mr *mr_at(u32 index)
{
	return index < MAX_MRS ? device.mrs[index] : NULL;
}

struct roce_mr *mr_find_region(void *dev, u32 key)
{
	struct mr *mr = mr_at(key >> 8);

	if (key == DMA_LKEY)
		return &local_dma;
	return mr ? &mr->region : NULL;
}

static bool page_address(const struct mr *mr, u64 index, u64 *bus)
{
	if (!mr->level) {
		*bus = mr->inline_pages[index];
		return true;
	}
	*bus = mr->table;
	for (unsigned int level = mr->level; level; level--) {
		u64 slot = index >> (level - 1) * mr->table_bits;

		/* The top table holds whatever is left of the index. */
		if (level < mr->level)
			slot %= BIT(mr->table_bits);
		if (!dma_read(*bus + slot * sizeof(*bus), bus, sizeof(*bus), "an MR's page table"))
			return false;
		*bus = le64toh(*bus);
	}
	return true;
}

int mr_page(void *dev, const struct roce_mr *region, u64 index, u64 *bus)
{
	return !page_address(container_of(region, struct mr, region), index, bus);
}

static unsigned int decode_rights(u32 rights)
{
	return (rights & ERDMA_RIGHT_LOCAL_READ ? ROCE_ACCESS_LOCAL_READ : 0) |
	       (rights & ERDMA_RIGHT_LOCAL_WRITE ? ROCE_ACCESS_LOCAL_WRITE : 0) |
	       (rights & ERDMA_RIGHT_REMOTE_READ ? ROCE_ACCESS_REMOTE_READ : 0) |
	       (rights & ERDMA_RIGHT_REMOTE_WRITE ? ROCE_ACCESS_REMOTE_WRITE : 0) |
	       (rights & ERDMA_RIGHT_ATOMIC ? ROCE_ACCESS_REMOTE_ATOMIC : 0);
}

static bool pages_usable(const struct mr *mr)
{
	const struct roce_mr *region = &mr->region;
	/* The kernel's NVMe host grants every right to pages that it has mapped for reading. */
	bool written = mr->type != ERDMA_MR_FAST_REG &&
		       region->access & ~(ROCE_ACCESS_LOCAL_READ | ROCE_ACCESS_REMOTE_READ);
	u64 page_size = BIT(region->page_shift), offset = region->page_offset;

	for (u64 index = 0, left = region->length; left; index++, offset = 0) {
		u64 part = MIN(left, page_size - offset), bus;

		if (!page_address(mr, index, &bus))
			return false;
		if (bus % page_size)
			return refuse("mr-layout", "page %" PRIu64 " of key %#x is unaligned",
				      index, region->key);
		if (!dma_check(bus + offset, part, written, "an MR's page"))
			return false;
		left -= part;
	}
	return true;
}

static bool table_mapped(const struct mr *mr)
{
	return dma_check(mr->table, mr->capacity * sizeof(u64), false, "an MR's page table");
}

/* A fast-register MR's pages are its user's to unmap, once no peer will use them. */
void mr_check_mapped(const struct mr *mr)
{
	if (mr->type == ERDMA_MR_USER)
		pages_usable(mr);
	else if (mr->type == ERDMA_MR_FAST_REG)
		table_mapped(mr);
}

static void set_range(struct roce_mr *region, u64 iova, u64 length, u64 pages)
{
	region->iova = iova;
	region->length = length;
	region->page_offset = iova % BIT(region->page_shift);
	region->page_count = pages;
}

static u64 pages_spanned(const struct roce_mr *region)
{
	return howmany(region->page_offset + region->length, BIT(region->page_shift));
}

static bool decode_tree(struct command *cmd, struct mr *mr, u64 *length)
{
	const struct erdma_cmd_reg_mr *in = &cmd->reg_mr;
	u32 order = cmd_field(cmd, "table_order", ERDMA_MR_TABLE_ORDER, in->layout);

	*length |= (u64)cmd_field(cmd, "length_high", WHOLE, in->length_high) << 32;
	mr->capacity |= (u64)cmd_field(cmd, "pages_high", WHOLE, in->pages_high) <<
			ERDMA_MR_PAGES_BITS;
	mr->table_bits = TABLE_BITS + order;
	if (!settings.mtt_va)
		return refuse("not-offered", "this device has no page tables of level %u",
			      mr->level);
	if (order)
		return refuse("mr-layout", "tables that are not the host's page size");
	if (mr->capacity > BIT(mr->level * mr->table_bits))
		return refuse("mr-layout", "%" PRIu64 " pages at level %u", mr->capacity,
			      mr->level);
	return true;
}

static bool decode_user(struct command *cmd, struct mr *mr)
{
	const struct erdma_cmd_reg_mr *in = &cmd->reg_mr;
	u64 iova = trace_address(cmd->record, "iova", le64toh(in->iova));
	u64 length = cmd_field(cmd, "length", WHOLE, in->length);

	if (mr->level > 1 && !decode_tree(cmd, mr, &length))
		return false;
	if (!length || length > BIT(LOG_MR_SIZE) || iova + length - 1 < iova)
		return refuse("mr-layout", "%" PRIu64 " bytes at %#" PRIx64, length, iova);
	set_range(&mr->region, iova, length, mr->capacity);
	if (pages_spanned(&mr->region) != mr->capacity)
		return refuse("mr-layout", "%" PRIu64 " bytes in %" PRIu64 " pages of 2^%u bytes",
			      length, mr->capacity, mr->region.page_shift);
	if (!mr->level && mr->capacity > ERDMA_INLINE_PAGES)
		return refuse("mr-layout", "%" PRIu64 " pages at level 0", mr->capacity);
	for (u64 i = 0; !mr->level && i < mr->capacity; i++)
		mr->inline_pages[i] = le64toh(in->pages[i]);
	return pages_usable(mr);
}

static bool decode_paged(struct command *cmd, struct mr *mr, u32 version)
{
	const struct erdma_cmd_reg_mr *in = &cmd->reg_mr;

	mr->region.page_shift = cmd_field(cmd, "page_shift", ERDMA_MR_PAGE_SHIFT, in->layout);
	mr->level = cmd_field(cmd, "level", ERDMA_MR_LEVEL, in->layout);
	mr->capacity = cmd_field(cmd, "pages", ERDMA_MR_PAGES, in->layout);
	mr->table = trace_address(cmd->record, mr->level ? "table" : "page", le64toh(in->table));
	if (mr->region.page_shift < ERDMA_PAGE_SHIFT || mr->region.page_shift > MAX_PAGE_SHIFT)
		return refuse("mr-layout", "pages of 2^%u bytes", mr->region.page_shift);
	if (version != (mr->level > 1 ? 1 : 0))
		return refuse("mr-layout", "version %u at level %u", version, mr->level);
	if (mr->type == ERDMA_MR_USER)
		return decode_user(cmd, mr);
	if (mr->level != 1)
		return refuse("mr-layout", "a fast-register MR at level %u", mr->level);
	mr->region.can_invalidate = true;
	return table_mapped(mr);
}

bool cmd_reg_mr(struct command *cmd)
{
	const struct erdma_cmd_reg_mr *in = &cmd->reg_mr;
	u32 index = cmd_id(cmd, "index", ERDMA_MR_INDEX, in->id);
	u32 version = cmd_field(cmd, "version", ERDMA_MR_VERSION, in->id);
	bool valid = cmd_field(cmd, "valid", ERDMA_MR_VALID, in->id);
	struct mr mr = { .type = cmd_field(cmd, "type", ERDMA_MR_TYPE, in->access) };

	mr.region.key = index << 8 | cmd_field(cmd, "key_byte", ERDMA_MR_KEY_BYTE, in->id);
	mr.region.pd = cmd_id(cmd, "pd", ERDMA_MR_PD, in->access);
	mr.region.access = decode_rights(cmd_field(cmd, "rights", ERDMA_MR_RIGHTS, in->access));
	mr.region.physical = mr.type == ERDMA_MR_DMA;
	/* A DMA MR works although drivers create it invalid. */
	mr.region.valid = mr.type != ERDMA_MR_FAST_REG;
	if (index >= MAX_MRS || mr.region.pd >= ERDMA_MAX_PDS)
		return refuse("command-field", "MR %u in PD %u", index, mr.region.pd);
	if (mr.type > ERDMA_MR_DMA || (mr.type == ERDMA_MR_USER ? !valid : valid))
		return refuse("command-field", "an MR of type %u with valid = %u", mr.type, valid);
	if (device.mrs[index])
		return refuse("object-exists", "MR %u", index);
	if (mr.type != ERDMA_MR_DMA && !decode_paged(cmd, &mr, version))
		return false;
	device.mrs[index] = memcpy(zalloc(sizeof(mr)), &mr, sizeof(mr));
	return true;
}

bool cmd_dereg_mr(struct command *cmd)
{
	u32 index = cmd_id(cmd, "index", ERDMA_MR_INDEX, cmd->word.value);
	u8 key_byte = cmd_id(cmd, "key_byte", ERDMA_MR_KEY_BYTE, cmd->word.value);
	struct mr *mr = mr_at(index);

	/* Software changes a fast-register key before the device hears of it. */
	if (!mr || (mr->type != ERDMA_MR_FAST_REG && (u8)mr->region.key != key_byte))
		return refuse("object-missing", "MR %u with key byte %u", index, key_byte);
	mr_check_mapped(mr);
	device.mrs[index] = NULL;
	free(mr);
	return true;
}

static bool fill_fast(struct mr *mr, const struct erdma_sqe *sqe, const u8 *pages)
{
	u32 attrs = le32toh(sqe->reg.attrs), count = field_get(ERDMA_FAST_REG_PAGES, attrs);

	mr->level = field_get(ERDMA_FAST_REG_LEVEL, attrs);
	mr->region.key = le32toh(sqe->reg.key);
	mr->region.access = decode_rights(field_get(ERDMA_FAST_REG_RIGHTS, attrs));
	mr->region.valid = true;
	set_range(&mr->region, le64toh(sqe->reg.iova), le32toh(sqe->reg.length), count);
	if (count > mr->capacity || (mr->region.length && pages_spanned(&mr->region) > count))
		return refuse("mr-layout", "%" PRIu64 " bytes in %u pages, of an MR for %" PRIu64,
			      mr->region.length, count, mr->capacity);
	for (u32 i = 0; !mr->level && i < count; i++)
		mr->inline_pages[i] = load_le(pages + i * sizeof(u64), sizeof(u64));
	return pages_usable(mr);
}

/* The work request carries the whole entry, whose level and size have been checked. */
enum roce_status mr_fast_register(void *owner, const struct roce_send_wr *wr)
{
	const struct qp *qp = owner;
	struct erdma_sqe sqe;
	struct mr *mr, filled;

	memcpy(&sqe, wr->data, sizeof(sqe));
	mr = mr_at(le32toh(sqe.reg.key) >> 8);
	if (!mr || mr->type != ERDMA_MR_FAST_REG || mr->region.pd != qp->pd || mr->region.valid)
		return ROCE_WC_LOC_PROT_ERR;
	filled = *mr;
	if (!fill_fast(&filled, &sqe, wr->data + sizeof(sqe)))
		return ROCE_WC_LOC_QP_OP_ERR;
	*mr = filled;
	return ROCE_WC_SUCCESS;
}
