// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory that the device accesses. A buffer is pinned or allocated, described,
 * handed over to a new object, taken back when that is destroyed, and freed.
 * It may be freed at any of these steps.
 */

#include <rdma/ib_umem.h>
#include <rdma/iter.h>

#include "cmd.h"
#include "common/quarantine.h"

/* Pins a user's ring. */
int mana_ib_buffer_pin(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer, u64 addr, u32 size)
{
	struct ib_umem *umem;

	if (!size || !IS_ALIGNED(addr, MANA_HW_PAGE_SIZE))
		return -EINVAL;

	umem = ib_umem_get_va(&dev->ibdev, addr, size, IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	buffer->umem = umem;
	return 0;
}

static int mana_ib_describe_umem(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer, u64 iova)
{
	struct ib_umem *umem = buffer->umem;
	unsigned long page_size = ib_umem_find_best_pgsz(umem, dev->caps.page_sizes, iova);
	struct mana_ib_page_list list;
	struct ib_block_iter iter;
	size_t pages;
	int err;

	if (!page_size)
		return -EINVAL;
	pages = ib_umem_num_dma_blocks(umem, page_size);
	if (pages > U32_MAX)
		return -EINVAL;

	err = mana_ib_cmd_begin_region(dev, &list, umem->length,
				       ib_umem_dma_offset(umem, page_size), ilog2(page_size),
				       pages);
	if (err)
		return err;

	rdma_umem_for_each_dma_block(umem, &iter, page_size) {
		err = mana_ib_cmd_add_page(dev, &list, rdma_block_iter_dma_address(&iter));
		if (err)
			break;
	}
	buffer->region = mana_ib_cmd_end_region(&list);
	return err;
}

static int mana_ib_describe_ring(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer)
{
	const struct hca_ring *ring = &buffer->ring;
	struct mana_ib_page_list list;
	u32 offset;
	int err;

	err = mana_ib_cmd_begin_region(dev, &list, ring->size, 0, MANA_HW_PAGE_SHIFT,
				       ring->size >> MANA_HW_PAGE_SHIFT);
	if (err)
		return err;

	for (offset = 0; !err && offset < ring->size; offset += MANA_HW_PAGE_SIZE)
		err = mana_ib_cmd_add_page(dev, &list, ring->dma + offset);
	buffer->region = mana_ib_cmd_end_region(&list);
	return err;
}

/* Makes the buffer's region. For a ring @iova is 0, which makes it start on a page. */
int mana_ib_buffer_describe(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer, u64 iova)
{
	return buffer->umem ? mana_ib_describe_umem(dev, buffer, iova) :
			      mana_ib_describe_ring(dev, buffer);
}

void mana_ib_buffer_hand_over(struct mana_ib_buffer *buffer)
{
	buffer->region = MANA_HW_NO_REGION;
	buffer->exposed = true;
}

/* @destroy_err is how the command ended that was to destroy the buffer's object. */
void mana_ib_buffer_take_back(struct mana_ib_buffer *buffer, int destroy_err)
{
	if (!destroy_err)
		buffer->exposed = false;
}

/* Destroys a region that no object is known to have taken over. */
void mana_ib_buffer_withdraw(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer)
{
	if (buffer->region == MANA_HW_NO_REGION)
		return;

	/* If this fails, a creation that seemed to fail may have succeeded. */
	if (mana_ib_cmd_destroy_region(dev, buffer->region))
		buffer->exposed = true;
	buffer->region = MANA_HW_NO_REGION;
}

void mana_ib_buffer_free(struct mana_ib_dev *dev, struct mana_ib_buffer *buffer)
{
	if (!buffer->umem && !buffer->ring.entries)
		return;

	mana_ib_buffer_withdraw(dev, buffer);
	if (buffer->exposed)
		hca_quarantine(dev->parent.dev, buffer->umem, &buffer->ring);
	else if (buffer->umem)
		ib_umem_release(buffer->umem);
	else
		hca_ring_free(&buffer->ring, dev->parent.dev);
}
