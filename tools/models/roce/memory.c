// SPDX-License-Identifier: GPL-2.0-only
/* Keys, rights and ranges, and every DMA that the engine makes. */
#include <string.h>

#include "internal.h"

const char *roce_mr_fault_name(enum roce_mr_fault fault)
{
	switch (fault) {
	case ROCE_MR_OK:
		return "no fault";
	case ROCE_MR_BAD_KEY:
		return "no region has this key";
	case ROCE_MR_INVALID:
		return "the region is not valid";
	case ROCE_MR_BAD_PD:
		return "the region is in another PD";
	case ROCE_MR_BAD_QP:
		return "the window is bound to another QP";
	case ROCE_MR_NO_RIGHT:
		return "the region does not allow this";
	case ROCE_MR_BAD_RANGE:
		return "outside the region";
	case ROCE_MR_DMA_FAILED:
		return "DMA failed";
	}
	return "unknown fault";
}

enum roce_mr_fault roce_mr_fault_of(const char *why)
{
	for (enum roce_mr_fault fault = ROCE_MR_BAD_KEY; fault <= ROCE_MR_DMA_FAILED; fault++)
		if (why && !strcmp(why, roce_mr_fault_name(fault)))
			return fault;
	return ROCE_MR_OK;
}

static bool covers(const struct roce_mr *mr, uint64_t addr, uint64_t length)
{
	uint64_t offset = addr - mr->iova, last;

	if (addr < mr->iova || offset > mr->length || length > mr->length - offset)
		return false;
	if (!length || mr->memory)
		return true;
	/* The driver gave both the length and the pages, and they need not agree. */
	if (mr->page_shift >= 64 ||
	    __builtin_add_overflow(mr->page_offset, offset + length - 1, &last))
		return false;
	return last >> mr->page_shift < mr->page_count;
}

enum roce_mr_fault roce_mr_check(const struct roce_mr *mr, uint32_t key, uint32_t pd,
				 unsigned int access, uint64_t addr, uint64_t length)
{
	if (!mr || mr->key != key)
		return ROCE_MR_BAD_KEY;
	if (!mr->valid)
		return ROCE_MR_INVALID;
	if (mr->pd != pd && !mr->any_pd)
		return ROCE_MR_BAD_PD;
	if (access & ~mr->access)
		return ROCE_MR_NO_RIGHT;
	if (length && length - 1 > UINT64_MAX - addr)
		return ROCE_MR_BAD_RANGE;
	return mr->physical || covers(mr, addr, length) ? ROCE_MR_OK : ROCE_MR_BAD_RANGE;
}

static struct roce_mr *find_mr(struct roce_domain domain, uint32_t key)
{
	return domain.ops->find_mr(domain.dev, key);
}

static bool is_for_another(const struct roce_mr *mr, uint32_t qpn)
{
	return mr && mr->valid && mr->qpn && mr->qpn != qpn;
}

/* An empty range touches nothing, so its key may be anything. */
enum roce_mr_fault roce_sge_check(struct roce_domain domain, const struct roce_sge *sge,
				  unsigned int access)
{
	const struct roce_mr *mr;

	if (!sge->length)
		return ROCE_MR_OK;
	mr = find_mr(domain, sge->key);
	if (is_for_another(mr, domain.qpn))
		return ROCE_MR_BAD_QP;
	return roce_mr_check(mr, sge->key, domain.pd, access, sge->addr, sge->length);
}

uint64_t roce_sge_total(const struct roce_sge *sge, unsigned int count)
{
	uint64_t total = 0;

	while (count--)
		total += sge[count].length;
	return total;
}

/* Finds the bus address of @addr, and cuts @len to what is contiguous from there. */
static bool translate(struct roce_domain domain, const struct roce_mr *mr, uint64_t addr,
		      uint64_t *bus, uint32_t *len)
{
	uint64_t position, page_size, index;

	if (mr->physical) {
		*bus = addr;
		return true;
	}
	position = mr->page_offset + (addr - mr->iova);
	page_size = 1ULL << mr->page_shift;
	index = position >> mr->page_shift;
	position &= page_size - 1;

	if (mr->pages)
		*bus = mr->pages[index];
	else if (!domain.ops->mr_page || domain.ops->mr_page(domain.dev, mr, index, bus))
		return false;
	*bus += position;
	*len = MIN(*len, page_size - position);
	return true;
}

/* One copy between a buffer and guest memory. Exactly one pointer is set. */
struct copy {
	uint8_t *to_buffer;
	const uint8_t *from_buffer;
	unsigned int access;
	uint32_t done;
};

static void copy_on_device(struct copy *copy, uint8_t *memory, uint32_t len)
{
	if (copy->to_buffer)
		memcpy(copy->to_buffer + copy->done, memory, len);
	else
		memcpy(memory, copy->from_buffer + copy->done, len);
	copy->done += len;
}

static enum roce_mr_fault copy_range(struct roce_domain domain, struct copy *copy, uint32_t key,
				     uint64_t addr, uint32_t len)
{
	const struct roce_ops *ops = domain.ops;
	void *dev = domain.dev;
	const struct roce_mr *mr = ops->find_mr(dev, key);
	enum roce_mr_fault fault = roce_mr_check(mr, key, domain.pd, copy->access, addr, len);

	if (fault)
		return fault;
	if (mr->memory) {
		copy_on_device(copy, mr->memory + (addr - mr->iova), len);
		return ROCE_MR_OK;
	}
	while (len) {
		uint32_t run = len;
		uint64_t bus;
		int err;

		if (!translate(domain, mr, addr, &bus, &run))
			return ROCE_MR_DMA_FAILED;
		if (copy->to_buffer)
			err = ops->dma_read(dev, bus, copy->to_buffer + copy->done, run);
		else
			err = ops->dma_write(dev, bus, copy->from_buffer + copy->done, run);
		if (err)
			return ROCE_MR_DMA_FAILED;
		copy->done += run;
		addr += run;
		len -= run;
	}
	return ROCE_MR_OK;
}

/* The caller has made sure that the list holds @offset + @len bytes. */
static enum roce_mr_fault copy_list(struct roce_domain domain, struct copy *copy,
				    const struct roce_sge *sge, uint32_t offset, uint32_t len)
{
	for (; copy->done < len; sge++) {
		enum roce_mr_fault fault;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		if (offset > UINT64_MAX - sge->addr)
			return ROCE_MR_BAD_RANGE;
		fault = copy_range(domain, copy, sge->key, sge->addr + offset,
				   MIN(sge->length - offset, len - copy->done));
		if (fault)
			return fault;
		offset = 0;
	}
	return ROCE_MR_OK;
}

enum roce_mr_fault roce_gather(struct roce_domain domain, const struct roce_sge *sge,
			       unsigned int access, uint32_t offset, void *buf, uint32_t len)
{
	struct copy copy = { .to_buffer = buf, .access = access };

	return copy_list(domain, &copy, sge, offset, len);
}

enum roce_mr_fault roce_scatter(struct roce_domain domain, const struct roce_sge *sge,
				unsigned int access, uint32_t offset, const void *buf,
				uint32_t len)
{
	struct copy copy = { .from_buffer = buf, .access = access };

	return copy_list(domain, &copy, sge, offset, len);
}

enum roce_mr_fault roce_buffer_read(struct roce_engine *engine, uint32_t pd,
				    const struct roce_sge *sge, void *buf)
{
	struct copy copy = { .to_buffer = buf, .access = ROCE_ACCESS_LOCAL_READ };
	struct roce_domain domain = { engine->ops, engine->dev, pd, 0 };

	return copy_list(domain, &copy, sge, 0, sge->length);
}

enum roce_mr_fault roce_buffer_write(struct roce_engine *engine, uint32_t pd,
				     const struct roce_sge *sge, const void *buf)
{
	struct copy copy = { .from_buffer = buf, .access = ROCE_ACCESS_LOCAL_WRITE };
	struct roce_domain domain = { engine->ops, engine->dev, pd, 0 };

	return copy_list(domain, &copy, sge, 0, sge->length);
}

/* Invalidating twice is allowed: a consumer cannot always know that the peer already has. */
enum roce_mr_fault roce_invalidate(struct roce_domain domain, uint32_t key)
{
	struct roce_mr *mr = find_mr(domain, key);

	if (!mr || (mr->valid && mr->key != key))
		return ROCE_MR_BAD_KEY;
	if (mr->pd != domain.pd)
		return ROCE_MR_BAD_PD;
	if (is_for_another(mr, domain.qpn))
		return ROCE_MR_BAD_QP;
	if (!mr->can_invalidate)
		return ROCE_MR_NO_RIGHT;
	mr->valid = false;
	return ROCE_MR_OK;
}
