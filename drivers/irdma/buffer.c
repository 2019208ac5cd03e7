// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pinned user memory. A provider registers a queue's memory like a region, and
 * then names it by its address when it creates the queue. From then on the
 * queue keeps it pinned, whatever becomes of the registration.
 */

#include <rdma/ib_umem.h>

#include "verbs.h"

static bool irdma_umem_is_contiguous(struct ib_umem *umem)
{
	dma_addr_t next = sg_dma_address(umem->sgt_append.sgt.sgl);
	struct scatterlist *sg;
	unsigned int i;

	for_each_sgtable_dma_sg(&umem->sgt_append.sgt, sg, i) {
		if (sg_dma_address(sg) != next)
			return false;
		next += sg_dma_len(sg);
	}
	return true;
}

/* The bus address of the byte at @offset, which is within the memory. */
static dma_addr_t irdma_umem_address(struct ib_umem *umem, u64 offset)
{
	struct scatterlist *sg = umem->sgt_append.sgt.sgl;

	for (offset += ib_umem_offset(umem); offset >= sg_dma_len(sg); sg = sg_next(sg))
		offset -= sg_dma_len(sg);
	return sg_dma_address(sg) + offset;
}

/* Describes pages->umem, with the largest pages and the shortest list that will do. */
int irdma_pages_list(struct irdma_dev *dev, struct irdma_pages *pages, u64 iova, bool ring)
{
	unsigned long sizes = ring ? IRDMA_PAGE_SIZE : dev->limits->page_sizes;
	struct ib_umem *umem = pages->umem;
	int err;

	pages->page_size = ib_umem_find_best_pgsz(umem, sizes, iova);
	if (!pages->page_size)
		return -EINVAL;

	if (irdma_umem_is_contiguous(umem)) {
		pages->span.layout = IRDMA_CONTIGUOUS;
		pages->span.start = round_down(irdma_umem_address(umem, 0), pages->page_size);
		return 0;
	}

	err = irdma_pbl_alloc(dev, &pages->pbl, ib_umem_num_dma_blocks(umem, pages->page_size),
			      ring);
	if (err)
		return err;
	irdma_pbl_fill(dev, &pages->pbl, umem, pages->page_size);
	pages->span = irdma_pbl_span(&pages->pbl);
	return 0;
}

/* Whatever part is zeroed is left alone. */
void irdma_pages_release(struct irdma_dev *dev, struct irdma_pages *pages)
{
	if (pages->pbl.count)
		irdma_pbl_free(dev, &pages->pbl);
	irdma_umem_release(dev, pages->umem);
	memset(pages, 0, sizeof(*pages));
}

static u64 irdma_cq_layout_size(enum irdma_gen gen, u64 pages, u64 length)
{
	switch (gen) {
	case IRDMA_GEN1:
		return pages * IRDMA_PAGE_SIZE + sizeof(struct irdma_cq_shadow);
	case IRDMA_GEN2:
		/* A shadow area claims a page, but is registered with its own length. */
		if (pages == 1)
			return clamp_t(u64, length, sizeof(struct irdma_cq_shadow),
				       IRDMA_PAGE_SIZE);
		break;
	}
	return pages * IRDMA_PAGE_SIZE;
}

/* How many bytes the device may touch, or 0 if no queue can have this layout. */
static u64 irdma_layout_size(enum irdma_gen gen, const struct irdma_mem_reg_req *layout, u64 length)
{
	u64 pages;

	switch (layout->reg_type) {
	case IRDMA_MEMREG_TYPE_QP:
		pages = layout->sq_pages + layout->rq_pages;
		return pages * IRDMA_PAGE_SIZE + sizeof(struct irdma_qp_shadow);
	case IRDMA_MEMREG_TYPE_CQ:
		return irdma_cq_layout_size(gen, layout->cq_pages, length);
	default:
		return 0;
	}
}

static void irdma_buffer_free(struct kref *users)
{
	struct irdma_buffer *buffer = container_of(users, struct irdma_buffer, users);

	irdma_pages_release(to_irdma_dev(buffer->context->ibcontext.device), &buffer->pages);
	kfree(buffer);
}

/* NULL is ignored. */
void irdma_buffer_put(struct irdma_buffer *buffer)
{
	if (buffer)
		kref_put(&buffer->users, irdma_buffer_free);
}

static unsigned long irdma_buffer_index(u64 address)
{
	return address >> IRDMA_PAGE_SHIFT;
}

/* Pins a queue's memory, for irdma_buffer_take() to find until irdma_buffer_revoke(). */
struct irdma_buffer *irdma_buffer_offer(struct irdma_context *context, u64 address, u64 length,
					const struct irdma_mem_reg_req *layout)
{
	struct irdma_dev *dev = to_irdma_dev(context->ibcontext.device);
	u64 size = irdma_layout_size(dev->gen, layout, length);
	struct irdma_buffer *buffer;
	struct ib_umem *umem;
	int err;

	if (!size || size > length || !IS_ALIGNED(address, IRDMA_PAGE_SIZE))
		return ERR_PTR(-EINVAL);

	buffer = kzalloc_obj(*buffer);
	if (!buffer)
		return ERR_PTR(-ENOMEM);
	kref_init(&buffer->users);
	buffer->context = context;
	buffer->address = address;
	buffer->layout = *layout;

	/* The device writes here, whichever rights the caller has asked for. */
	umem = ib_umem_get_va(&dev->ibdev, address, size, IB_ACCESS_LOCAL_WRITE);
	err = PTR_ERR_OR_ZERO(umem);
	if (!err) {
		buffer->pages.umem = umem;
		/* After some errors a provider frees memory that it has left registered. */
		err = irdma_pages_list(dev, &buffer->pages, address, true) ?:
		      xa_err(xa_store(&context->buffers, irdma_buffer_index(address), buffer,
				      GFP_KERNEL));
	}
	if (!err)
		return buffer;

	irdma_buffer_put(buffer);
	return ERR_PTR(err);
}

void irdma_buffer_revoke(struct irdma_buffer *buffer)
{
	xa_cmpxchg(&buffer->context->buffers, irdma_buffer_index(buffer->address), buffer, NULL, 0);
	irdma_buffer_put(buffer);
}

/* Each buffer serves one queue. Returns it for irdma_buffer_put(), or NULL. */
struct irdma_buffer *irdma_buffer_take(struct irdma_context *context, u64 address,
				       enum irdma_memreg_type type)
{
	struct irdma_buffer *buffer;

	xa_lock(&context->buffers);
	buffer = xa_load(&context->buffers, irdma_buffer_index(address));
	if (buffer && buffer->address == address && buffer->layout.reg_type == type) {
		__xa_erase(&context->buffers, irdma_buffer_index(address));
		kref_get(&buffer->users);
	} else {
		buffer = NULL;
	}
	xa_unlock(&context->buffers);
	return buffer;
}

/* The bus address of one of the pages that the buffer's layout names. */
dma_addr_t irdma_buffer_page(const struct irdma_buffer *buffer, u32 page)
{
	return irdma_umem_address(buffer->pages.umem, (u64)page * IRDMA_PAGE_SIZE);
}
