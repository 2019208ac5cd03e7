// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions and windows, and the WQEs that give them their memory. */
#include "function.h"

#define REMOTE_RIGHTS	(IRDMA_RIGHT_REMOTE_READ | IRDMA_RIGHT_REMOTE_WRITE)

#define MR_FIELDS(prefix) \
	{ "start", IN_CMD(mr.start), AS_ADDRESS, WHOLE }, \
	{ "pd", IN_CMD(mr.extent), AS_ID, prefix##_MR_PD }, \
	{ "length", IN_CMD(mr.extent), AS_FIELD, IRDMA_MR_LENGTH }, \
	{ "stag", IN_CMD(mr.stag), AS_ID, IRDMA_STAG_INDEX | IRDMA_STAG_KEY }, \
	{ "by_address", IN_HEADER, AS_FIELD, IRDMA_MR_BY_ADDRESS }, \
	{ "remote", IN_HEADER, AS_FIELD, IRDMA_MR_REMOTE }, \
	{ "rights", IN_HEADER, AS_FIELD, IRDMA_MR_RIGHTS }, \
	{ "page_code", IN_HEADER, AS_FIELD, IRDMA_LIST_PAGE }, \
	{ "list_kind", IN_HEADER, AS_FIELD, IRDMA_LIST_KIND }, \
	{ "region", IN_HEADER, AS_FIELD, IRDMA_MR_REGION }, \
	{ "window_type_1", IN_HEADER, AS_FIELD, IRDMA_MR_WINDOW_TYPE_1 }, \
	{ "first_page", IN_CMD(mr.address), AS_ADDRESS, WHOLE }, \
	{ "first_pble", IN_CMD(mr.first_pble), AS_ID, IRDMA_PBLE_INDEX }

const struct layout mr_layout[] = { MR_FIELDS(IRDMA), {} };
const struct layout gen1_mr_layout[] = { MR_FIELDS(IRDMA_GEN1), {} };

/* Bits of the index that the table does not need are part of the key. */
static u32 stag_index(u32 stag)
{
	u32 size = BIT(IRDMA_STAG_MIN_INDEX_BITS);

	while (size < function.tables[IRDMA_FPM_MR].count)
		size *= 2;
	return field_get(IRDMA_STAG_INDEX, stag) % size;
}

static struct mr *find(u32 stag)
{
	return object_find(KIND_MR, stag_index(stag));
}

/* Whether a QP may use the physical STag is checked when its WQE is read. */
struct roce_mr *mr_find_region(void *dev, u32 key)
{
	static struct roce_mr physical = {
		.key = IRDMA_STAG_PHYSICAL, .valid = true, .any_pd = true, .physical = true,
		.access = ROCE_ACCESS_LOCAL_READ | ROCE_ACCESS_LOCAL_WRITE,
	};
	struct mr *mr = find(key);

	if (key == IRDMA_STAG_PHYSICAL)
		return &physical;
	return mr ? &mr->region : NULL;
}

int mr_find_page(void *dev, const struct roce_mr *region, u64 index, u64 *bus)
{
	return !list_page(&container_of(region, struct mr, region)->pages, index, bus);
}

static bool is_window(const struct mr *mr)
{
	return mr->type == MR_WINDOW_1 || mr->type == MR_WINDOW_2;
}

static bool is_mapped(const struct mr *mr)
{
	return list_check_mapped(&mr->pages, mr->region.page_offset, mr->region.length,
				 mr->rights & IRDMA_RIGHT_LOCAL_WRITE, "a memory region");
}

/* The pages of a fast registration may go while it is valid, as they do when its QP fails. */
void mr_check_mapped(const struct mr *mr)
{
	if (mr->type == MR_PLAIN)
		is_mapped(mr);
}

static void grant(struct mr *mr, u32 stag, u32 rights)
{
	mr->rights = rights;
	mr->region.key = stag;
	mr->region.valid = true;
	mr->region.access = (rights & IRDMA_RIGHT_LOCAL_READ ? ROCE_ACCESS_LOCAL_READ : 0) |
			    (rights & IRDMA_RIGHT_LOCAL_WRITE ? ROCE_ACCESS_LOCAL_WRITE : 0) |
			    (rights & IRDMA_RIGHT_REMOTE_READ ? ROCE_ACCESS_REMOTE_READ : 0) |
			    (rights & IRDMA_RIGHT_REMOTE_WRITE ? ROCE_ACCESS_REMOTE_WRITE : 0);
}

static bool rights_are_valid(u32 rights)
{
	return rights & IRDMA_RIGHT_LOCAL_READ &&
	       (rights & IRDMA_RIGHT_LOCAL_WRITE || !(rights & IRDMA_RIGHT_REMOTE_WRITE));
}

/* @header is that of a command or a WQE. */
static bool take_pages(struct mr *mr, u64 header, u64 address, u64 first_pble)
{
	static const unsigned int shifts[4] = {
		[IRDMA_PAGE_4K] = 12, [IRDMA_PAGE_2M] = 21, [IRDMA_PAGE_1G] = 30,
	};
	enum irdma_list_kind kind = field_get(IRDMA_LIST_KIND, header);

	mr->pages = (struct page_list){
		.kind = kind,
		.shift = shifts[field_get(IRDMA_LIST_PAGE, header)],
		.first = kind == IRDMA_LIST_NONE ? address : first_pble,
	};
	if (!(BIT(mr->pages.shift) & OF_GENERATION(IRDMA_GEN2, PAGE_SIZES)) ||
	    (kind != IRDMA_LIST_NONE && kind != IRDMA_LIST_FLAT && kind != IRDMA_LIST_TREE))
		return refuse("mr-layout", "no such page size or kind of list: %#" PRIx64, header);
	return kind != IRDMA_LIST_NONE || !(address % BIT(mr->pages.shift)) ||
	       refuse("mr-layout", "%#" PRIx64 " starts no page of 2^%u", address, mr->pages.shift);
}

static void take_range(struct mr *mr, u64 start, u64 length, bool by_address)
{
	struct roce_mr *region = &mr->region;

	mr->by_address = by_address;
	region->iova = by_address ? start : 0;
	region->length = length;
	region->page_shift = mr->pages.shift;
	region->page_offset = start % BIT(mr->pages.shift);
	region->page_count = howmany(region->page_offset + length, BIT(mr->pages.shift));
}

static bool add(const struct command *cmd, struct mr *made)
{
	u32 index = stag_index(le64toh(cmd->in.mr.stag));
	struct mr *mr;

	if (!index)
		return refuse("command-field", "STag 0 is the physical one");
	if (!object_is_new(KIND_MR, index))
		return false;
	mr = object_new(KIND_MR, index);
	made->object = mr->object;
	made->region.pd = GET(OF_GENERATION(IRDMA, MR_PD), cmd->in.mr.extent);
	*mr = *made;
	return true;
}

bool cmd_register_mr(struct command *cmd)
{
	const struct irdma_cmd_mr *in = &cmd->in.mr;
	u32 rights = field_get(IRDMA_MR_RIGHTS, cmd->header);
	u64 length = GET(IRDMA_MR_LENGTH, in->extent);
	struct mr mr = { .type = length ? MR_PLAIN : MR_ALL_MEMORY, .region.physical = !length };

	if (!(cmd->header & IRDMA_MR_REGION) || cmd->header & IRDMA_MR_WINDOW_TYPE_1)
		return refuse("command-field", "a window cannot be registered");
	if (!rights_are_valid(rights) ||
	    !(rights & REMOTE_RIGHTS) != !(cmd->header & IRDMA_MR_REMOTE))
		return refuse("command-field", "rights %#x do not fit each other or the flag",
			      rights);
	if (!in_range("the length", length, 0, IRDMA_MR_MAX_BYTES) ||
	    !take_pages(&mr, cmd->header, le64toh(in->address), le64toh(in->first_pble)))
		return false;
	if (!length && (in->start || in->address || mr.pages.kind != IRDMA_LIST_NONE))
		return refuse("mr-layout", "a region has pages, but no length");
	take_range(&mr, le64toh(in->start), length, cmd->header & IRDMA_MR_BY_ADDRESS);
	grant(&mr, le64toh(in->stag), rights);
	return is_mapped(&mr) && add(cmd, &mr);
}

bool cmd_alloc_stag(struct command *cmd)
{
	const struct irdma_cmd_mr *in = &cmd->in.mr;
	struct mr mr = {
		.type = cmd->header & IRDMA_MR_WINDOW_TYPE_1 ? MR_WINDOW_1 : MR_WINDOW_2,
		.region.key = le64toh(in->stag),
		.may_be_remote = cmd->header & IRDMA_MR_REMOTE,
		.max_length = GET(IRDMA_MR_LENGTH, in->extent),
	};

	if (in->start || in->address || in->first_pble ||
	    cmd->header & (IRDMA_MR_BY_ADDRESS | IRDMA_MR_RIGHTS | IRDMA_LIST_KIND))
		return refuse("command-field", "an STag is allocated with memory or rights");
	if (cmd->header & IRDMA_MR_REGION) {
		mr.type = MR_FAST;
		if (!in_range("the length", mr.max_length, 1, IRDMA_MR_MAX_BYTES))
			return false;
	}
	mr.region.can_invalidate = mr.type != MR_WINDOW_1;
	return add(cmd, &mr);
}

static bool has_windows(const struct mr *mr)
{
	if (!(mr->rights & IRDMA_RIGHT_BIND))
		return false;
	for (const struct mr *other = NULL; (other = object_next(KIND_MR, other));)
		if (is_window(other) && other->region.valid && other->parent == mr->object.id)
			return true;
	return false;
}

bool cmd_free_stag(struct command *cmd)
{
	struct mr *mr = object_named(KIND_MR, stag_index(le64toh(cmd->in.mr.stag)));
	u32 pd = GET(OF_GENERATION(IRDMA, MR_PD), cmd->in.mr.extent);

	if (!mr || !in_range("the PD", pd, mr->region.pd, mr->region.pd) ||
	    !in_range("the region flag", field_get(IRDMA_MR_REGION, cmd->header), !is_window(mr),
		      !is_window(mr)))
		return false;
	/* Processes bind windows without the driver, so this is no violation. */
	if (has_windows(mr)) {
		cmd->minor = IRDMA_MINOR_WRONG_STATE;
		return false;
	}
	return object_destroy(mr);
}

static enum irdma_ae check_owner(const struct qp *qp, const struct mr *mr)
{
	if (!mr)
		return IRDMA_AE_STAG_FREE;
	return mr->region.pd == qp->pd ? 0 : IRDMA_AE_STAG_OTHER_PD;
}

enum irdma_ae mr_fast_register(const struct qp *qp, const struct irdma_wqe *wqe)
{
	u64 header = le64toh(wqe->header), length = GET(IRDMA_FAST_REG_LENGTH, wqe->target);
	u32 stag = field_get(IRDMA_WQE_STAG, header), rights = field_get(IRDMA_WQE_RIGHTS, header);
	u32 first_pble = GET(IRDMA_FAST_REG_PBLE_HIGH, wqe->source) << 16 |
			 GET(IRDMA_FAST_REG_PBLE_LOW, wqe->target);
	struct mr *mr = find(stag);

	if (!(qp->rights & IRDMA_CTX_FAST_REG))
		return IRDMA_AE_NOT_PRIVILEGED;
	if (check_owner(qp, mr))
		return check_owner(qp, mr);
	if (is_window(mr))
		return IRDMA_AE_REG_WINDOW;
	if (mr->region.valid)
		return IRDMA_AE_REG_STILL_VALID;
	if (!rights_are_valid(rights) || (rights & REMOTE_RIGHTS && !mr->may_be_remote))
		return IRDMA_AE_REG_RIGHTS;
	if (length > mr->max_length)
		return IRDMA_AE_REG_LENGTH;
	if (!take_pages(mr, header, le64toh(wqe->source) & IRDMA_FAST_REG_ADDRESS, first_pble))
		return IRDMA_AE_REG_PAGE_SIZE;
	take_range(mr, le64toh(wqe->start), length, header & IRDMA_WQE_BY_ADDRESS);
	grant(mr, stag, rights);
	return 0;
}

static enum irdma_ae check_window(const struct qp *qp, const struct mr *window, u64 header)
{
	bool type_1 = header & IRDMA_WQE_WINDOW_TYPE_1;

	if (!(qp->rights & IRDMA_CTX_BIND))
		return IRDMA_AE_BIND_DISABLED;
	if (check_owner(qp, window))
		return check_owner(qp, window);
	if (!is_window(window))
		return IRDMA_AE_BIND_NOT_WINDOW;
	if (window->type != (type_1 ? MR_WINDOW_1 : MR_WINDOW_2))
		return IRDMA_AE_BIND_TYPE;
	if (type_1 && !(header & IRDMA_WQE_BY_ADDRESS))
		return IRDMA_AE_BIND_TYPE_1_ZERO_BASED;
	return !type_1 && window->region.valid ? IRDMA_AE_BIND_STILL_VALID : 0;
}

static enum irdma_ae check_parent(const struct qp *qp, const struct mr *parent,
				  const struct irdma_wqe *wqe)
{
	u32 rights = GET(IRDMA_WQE_RIGHTS, wqe->header);
	u32 stag = GET(OF_GENERATION(IRDMA, BIND_REGION), wqe->source);

	if (check_owner(qp, parent))
		return check_owner(qp, parent);
	if (is_window(parent))
		return IRDMA_AE_BIND_TO_WINDOW;
	if (parent->type != MR_PLAIN || parent->region.key != stag)
		return IRDMA_AE_BIND_REGION_INVALID;
	if (!parent->by_address)
		return IRDMA_AE_BIND_ZERO_BASED;
	if (!(parent->rights & IRDMA_RIGHT_BIND) || rights & ~REMOTE_RIGHTS ||
	    (rights & IRDMA_RIGHT_REMOTE_WRITE && !(parent->rights & IRDMA_RIGHT_LOCAL_WRITE)))
		return IRDMA_AE_BIND_RIGHTS;
	if (roce_mr_check(&parent->region, stag, qp->pd, 0, le64toh(wqe->start),
			  le64toh(wqe->target)))
		return IRDMA_AE_BIND_BOUNDS;
	return 0;
}

enum irdma_ae mr_bind(const struct qp *qp, const struct irdma_wqe *wqe)
{
	u32 stag = GET(OF_GENERATION(IRDMA, BIND_WINDOW), wqe->source);
	struct mr *window = find(stag);
	struct mr *parent = find(GET(OF_GENERATION(IRDMA, BIND_REGION), wqe->source));
	u64 header = le64toh(wqe->header), start = le64toh(wqe->start);
	enum irdma_ae error = check_window(qp, window, header);

	if (error)
		return error;
	/* This is how a window of type 1 is taken off its region. */
	if (window->type == MR_WINDOW_1 && !wqe->target) {
		window->region.valid = false;
		return 0;
	}
	error = check_parent(qp, parent, wqe);
	if (error)
		return error;
	window->parent = parent->object.id;
	window->pages = parent->pages;
	take_range(window, start, le64toh(wqe->target), header & IRDMA_WQE_BY_ADDRESS);
	window->region.page_offset = parent->region.page_offset + (start - parent->region.iova);
	window->region.page_count = parent->region.page_count;
	window->region.qpn = window->type == MR_WINDOW_2 ? qp->object.id : 0;
	grant(window, stag, field_get(IRDMA_WQE_RIGHTS, header));
	stats_count(STAT_BINDS);
	return 0;
}
