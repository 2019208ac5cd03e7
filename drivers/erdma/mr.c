// SPDX-License-Identifier: GPL-2.0-only
/* Protection domains and memory regions. */

#include <linux/dma-mapping.h>

#include "cmd.h"
#include "common/udata.h"

/* One contiguous table of 4 MiB, the most that a device without trees is given. */
#define ERDMA_MAX_FLAT_PAGES (SZ_4M / sizeof(__le64))

static_assert(ERDMA_INLINE_PAGES == HCA_PAGES_DIRECT);

/* The device has no object for a PD: it only compares the numbers. */
int erdma_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct erdma_dev *dev = to_erdma_dev(ibpd->device);
	int ret = hca_udata_none(udata) ?: hca_ids_alloc(&dev->pds, GFP_KERNEL);

	if (ret < 0)
		return ret;
	to_erdma_pd(ibpd)->number = ret;
	return 0;
}

int erdma_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	hca_ids_free(&to_erdma_dev(ibpd->device)->pds, to_erdma_pd(ibpd)->number);
	return 0;
}

static struct erdma_mr *erdma_mr_alloc(struct erdma_dev *dev, enum erdma_mr_type type)
{
	struct erdma_mr *mr = kzalloc_obj(*mr);
	int index;

	if (!mr)
		return ERR_PTR(-ENOMEM);

	index = hca_ids_alloc(&dev->mrs, GFP_KERNEL);
	if (index < 0) {
		kfree(mr);
		return ERR_PTR(index);
	}

	/* No device is known to have been given any key byte but 0 in a command. */
	mr->key = FIELD_PREP(ERDMA_KEY_INDEX, index);
	mr->ibmr.lkey = mr->key;
	mr->ibmr.rkey = mr->key;
	mr->type = type;
	return mr;
}

static size_t erdma_fast_size(const struct erdma_mr *mr)
{
	/* kmalloc() aligns a power of two, so the table stays inside one page. */
	return roundup_pow_of_two(mr->fast.capacity) * sizeof(__le64);
}

static void erdma_mr_free(struct erdma_dev *dev, struct erdma_mr *mr)
{
	switch (mr->type) {
	case ERDMA_MR_USER:
		hca_pages_unpin(&mr->pages);
		break;
	case ERDMA_MR_FAST_REG:
		if (mr->fast.table.entries)
			dma_unmap_single(erdma_device(dev), mr->fast.table.dma,
					 erdma_fast_size(mr), DMA_TO_DEVICE);
		kfree(mr->fast.table.entries);
		break;
	case ERDMA_MR_DMA:
		break;
	}
	hca_ids_free(&dev->mrs, FIELD_GET(ERDMA_KEY_INDEX, mr->key));
	kfree(mr);
}

/* Registers a region, unless setting it up has ended in @err. Frees it on failure. */
static struct ib_mr *erdma_mr_finish(struct ib_pd *ibpd, struct erdma_mr *mr, int access, int err)
{
	struct erdma_dev *dev = to_erdma_dev(ibpd->device);

	if (!err)
		err = erdma_cmd_reg_mr(dev, mr, to_erdma_pd(ibpd)->number, erdma_rights(access));
	if (!err)
		return &mr->ibmr;

	erdma_mr_free(dev, mr);
	return ERR_PTR(err);
}

static struct hca_pages_format erdma_mr_format(const struct erdma_caps *caps, u64 length)
{
	struct hca_pages_format format = {
		.sizes = ERDMA_MR_PAGE_SIZES,
		.direct = ERDMA_INLINE_PAGES,
		.flat = caps->table_trees ? HCA_PAGES_PER_TABLE : ERDMA_MAX_FLAT_PAGES,
		.levels = caps->table_trees ? ERDMA_MAX_LEVEL : 1,
	};

	/* Only a tree carries a long length, so use pages small enough to need one. */
	if (length > U32_MAX)
		format.sizes &= GENMASK_ULL(ilog2((length - 1) / HCA_PAGES_PER_TABLE), 0);
	return format;
}

struct ib_mr *erdma_reg_user_mr(struct ib_pd *ibpd, u64 addr, u64 length, u64 iova, int access,
				struct ib_dmah *dmah, struct ib_udata *udata)
{
	struct erdma_dev *dev = to_erdma_dev(ibpd->device);
	struct hca_pages_format format = erdma_mr_format(&dev->caps, length);
	struct erdma_mr *mr;
	int err;

	if (dmah)
		return ERR_PTR(-EOPNOTSUPP);
	if (length > dev->caps.max_mr_size)
		return ERR_PTR(-EINVAL);
	err = hca_udata_none(udata);
	if (err)
		return ERR_PTR(err);

	mr = erdma_mr_alloc(dev, ERDMA_MR_USER);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->ibmr.iova = iova;
	mr->ibmr.length = length;
	err = hca_pages_pin(&mr->pages, &dev->ibdev, &format, addr, length, iova, access);
	return erdma_mr_finish(ibpd, mr, access, err);
}

struct ib_mr *erdma_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct erdma_mr *mr = erdma_mr_alloc(to_erdma_dev(ibpd->device), ERDMA_MR_DMA);

	return IS_ERR(mr) ? ERR_CAST(mr) : erdma_mr_finish(ibpd, mr, access, 0);
}

static int erdma_fast_table_alloc(struct erdma_dev *dev, struct erdma_mr *mr)
{
	__le64 *entries = kzalloc(erdma_fast_size(mr), GFP_KERNEL);

	if (!entries)
		return -ENOMEM;

	mr->fast.table.dma = dma_map_single(erdma_device(dev), entries, erdma_fast_size(mr),
					    DMA_TO_DEVICE);
	if (dma_mapping_error(erdma_device(dev), mr->fast.table.dma)) {
		kfree(entries);
		return -ENOMEM;
	}
	mr->fast.table.entries = entries;
	return 0;
}

struct ib_mr *erdma_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	/* The region starts invalid, and each registration brings its own rights. */
	const int access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE;
	struct erdma_dev *dev = to_erdma_dev(ibpd->device);
	struct erdma_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > ERDMA_MAX_FAST_REG_PAGES)
		return ERR_PTR(-EINVAL);

	mr = erdma_mr_alloc(dev, ERDMA_MR_FAST_REG);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->fast.capacity = max_pages;
	return erdma_mr_finish(ibpd, mr, access, erdma_fast_table_alloc(dev, mr));
}

static int erdma_fast_add_page(struct ib_mr *ibmr, u64 addr)
{
	struct erdma_mr *mr = to_erdma_mr(ibmr);

	if (unlikely(mr->fast.count == mr->fast.capacity))
		return -ENOMEM;

	mr->fast.table.entries[mr->fast.count++] = cpu_to_le64(addr);
	return 0;
}

int erdma_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		    unsigned int *sg_offset)
{
	struct device *device = erdma_device(to_erdma_dev(ibmr->device));
	struct erdma_mr *mr = to_erdma_mr(ibmr);
	int mapped;

	/* The page size was fixed with the region, and no request can change it. */
	if (mr->type != ERDMA_MR_FAST_REG || ibmr->page_size != PAGE_SIZE)
		return -EINVAL;

	dma_sync_single_for_cpu(device, mr->fast.table.dma, erdma_fast_size(mr), DMA_TO_DEVICE);
	mr->fast.count = 0;
	mapped = ib_sg_to_pages(ibmr, sg, sg_nents, sg_offset, erdma_fast_add_page);
	dma_sync_single_for_device(device, mr->fast.table.dma, erdma_fast_size(mr), DMA_TO_DEVICE);
	return mapped;
}

int erdma_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct erdma_dev *dev = to_erdma_dev(ibmr->device);

	/* After a fast registration, the device knows the region by its latest key. */
	erdma_cmd_dereg_mr(dev, ibmr->lkey);
	erdma_mr_free(dev, to_erdma_mr(ibmr));
	return 0;
}
