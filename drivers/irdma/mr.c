// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions of every kind. */

#include <linux/random.h>
#include <rdma/ib_umem.h>

#include "common/udata.h"
#include "verbs.h"

#define IRDMA_REREG_FLAGS (IB_MR_REREG_TRANS | IB_MR_REREG_PD | IB_MR_REREG_ACCESS)

static_assert(IRDMA_FAST_REG_MAX_PAGES <= IRDMA_MAX_FLAT);

/* The bits of a key that select an entry of the device's table. It compares the others. */
static u32 irdma_key_entry(const struct irdma_dev *dev)
{
	u32 bits = max_t(u32, order_base_2(dev->caps.mrs), IRDMA_STAG_MIN_INDEX_BITS);

	return FIELD_PREP(IRDMA_STAG_INDEX, BIT(bits) - 1);
}

static struct irdma_mr *irdma_mr_alloc(struct irdma_dev *dev, enum irdma_mr_kind kind)
{
	struct irdma_mr *mr;
	int ret = irdma_demand(dev);

	if (ret)
		return ERR_PTR(ret);

	mr = kzalloc_obj(*mr);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->kind = kind;
	if (kind == IRDMA_MR_QUEUE)
		return mr;

	ret = irdma_check_number(dev, hca_ids_alloc(&dev->mrs, GFP_KERNEL), "memory regions");
	if (ret < 0) {
		kfree(mr);
		return ERR_PTR(ret);
	}

	mr->key = FIELD_PREP(IRDMA_STAG_INDEX, ret) | (get_random_u32() & ~irdma_key_entry(dev));
	mr->ibmr.lkey = mr->key;
	mr->ibmr.rkey = mr->key;
	return mr;
}

/* Takes the region away from the device, but keeps its key out of use. */
static void irdma_mr_disable(struct irdma_dev *dev, struct irdma_mr *mr)
{
	if (mr->known)
		irdma_cmd_free_key(dev, mr->key, mr->pd);
	mr->known = false;
}

static void irdma_mr_free(struct irdma_dev *dev, struct irdma_mr *mr)
{
	u32 entry = FIELD_GET(IRDMA_STAG_INDEX, mr->key & irdma_key_entry(dev));

	if (mr->buffer)
		irdma_buffer_revoke(mr->buffer);
	irdma_pages_release(dev, &mr->pages);
	if (entry)
		hca_ids_free(&dev->mrs, entry);
	kfree(mr);
}

/* Ends a verb that has made @mr, and then come to @err. */
static struct ib_mr *irdma_mr_finish(struct irdma_dev *dev, struct irdma_mr *mr, int err)
{
	if (!err)
		return &mr->ibmr;

	irdma_mr_free(dev, mr);
	return ERR_PTR(err);
}

/* A region without memory of its own reaches all of it. */
static int irdma_mr_enable(struct irdma_dev *dev, struct irdma_mr *mr)
{
	struct irdma_mr_desc desc = {
		.key = mr->key,
		.pd = mr->pd,
		.rights = irdma_rights(mr->access),
		.remote = mr->access & (IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE),
		.zero_based = mr->access & IB_ZERO_BASED,
		.page_size = mr->pages.page_size,
		.iova = mr->ibmr.iova,
		.length = mr->kind == IRDMA_MR_DMA ? 0 : mr->ibmr.length,
		.pages = mr->pages.span,
	};
	int err = irdma_cmd_register_mr(dev, &desc);

	mr->known = !err;
	return err;
}

static int irdma_check_range(const struct irdma_dev *dev, u64 length, u64 iova)
{
	u64 last;

	/* To the device, a length of 0 would mean all of memory. */
	if (!length || length > dev->limits->mr_size || check_add_overflow(iova, length - 1, &last))
		return -EINVAL;
	return 0;
}

static int irdma_pin_region(struct irdma_dev *dev, struct irdma_pages *pages, u64 address,
			    u64 length, u64 iova, int access)
{
	struct ib_umem *umem = ib_umem_get_va(&dev->ibdev, address, length, access);

	if (IS_ERR(umem))
		return PTR_ERR(umem);
	pages->umem = umem;
	return irdma_pages_list(dev, pages, iova, false);
}

static struct ib_mr *irdma_reg_queue(struct irdma_dev *dev, u64 address, u64 length,
				     const struct irdma_mem_reg_req *req, struct ib_udata *udata)
{
	struct irdma_mr *mr = irdma_mr_alloc(dev, IRDMA_MR_QUEUE);
	struct irdma_buffer *buffer;

	if (IS_ERR(mr))
		return ERR_CAST(mr);

	buffer = irdma_buffer_offer(irdma_udata_context(udata), address, length, req);
	if (!IS_ERR(buffer))
		mr->buffer = buffer;
	return irdma_mr_finish(dev, mr, PTR_ERR_OR_ZERO(buffer));
}

static struct irdma_mr *irdma_user_mr_alloc(struct ib_pd *ibpd, u64 length, u64 iova, int access)
{
	struct irdma_mr *mr = irdma_mr_alloc(to_irdma_dev(ibpd->device), IRDMA_MR_USER);

	if (!IS_ERR(mr)) {
		/* A dma-buf can be revoked before the core has filled this in. */
		mr->ibmr.device = ibpd->device;
		mr->ibmr.iova = iova;
		mr->ibmr.length = length;
		mr->pd = irdma_pd_number(ibpd);
		mr->access = access;
	}
	return mr;
}

struct ib_mr *irdma_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length, u64 iova, int access,
				struct ib_dmah *dmah, struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibpd->device);
	struct irdma_mem_reg_req req = { .reg_type = IRDMA_MEMREG_TYPE_MEM };
	struct irdma_mr *mr;
	int err;

	if (dmah)
		return ERR_PTR(-EOPNOTSUPP);
	err = irdma_check_range(dev, length, iova);
	if (!err && udata)
		err = hca_udata_read(udata, &req, sq_pages) ?: __hca_udata_write(udata, NULL, 0);
	if (err)
		return ERR_PTR(err);
	if (req.reg_type != IRDMA_MEMREG_TYPE_MEM)
		return irdma_reg_queue(dev, address, length, &req, udata);

	mr = irdma_user_mr_alloc(ibpd, length, iova, access);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	err = irdma_pin_region(dev, &mr->pages, address, length, iova, access) ?:
	      irdma_mr_enable(dev, mr);
	return irdma_mr_finish(dev, mr, err);
}

/* The exporter takes the memory back as soon as this returns. */
static void irdma_dmabuf_revoked(void *data)
{
	struct irdma_mr *mr = data;

	irdma_mr_disable(to_irdma_dev(mr->ibmr.device), mr);
}

struct ib_mr *irdma_reg_dmabuf(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova, int fd,
			       int access, struct ib_dmah *dmah)
{
	struct irdma_dev *dev = to_irdma_dev(ibpd->device);
	int err = dmah ? -EOPNOTSUPP : irdma_check_range(dev, length, iova);
	struct ib_umem_dmabuf *dmabuf;
	struct irdma_mr *mr;

	if (err)
		return ERR_PTR(err);
	mr = irdma_user_mr_alloc(ibpd, length, iova, access);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	dmabuf = ib_umem_dmabuf_get_pinned_revocable_and_lock(&dev->ibdev, offset, length, fd,
							      access);
	if (IS_ERR(dmabuf))
		return irdma_mr_finish(dev, mr, PTR_ERR(dmabuf));

	mr->pages.umem = &dmabuf->umem;
	err = irdma_pages_list(dev, &mr->pages, iova, false) ?: irdma_mr_enable(dev, mr);
	if (!err)
		ib_umem_dmabuf_set_revoke_locked(dmabuf, irdma_dmabuf_revoked, mr);
	ib_umem_dmabuf_revoke_unlock(dmabuf);
	return irdma_mr_finish(dev, mr, err);
}

static int irdma_check_rereg(const struct irdma_mr *mr, int flags, u64 length, u64 iova, int access)
{
	if (mr->kind != IRDMA_MR_USER)
		return -EINVAL;
	if ((flags & ~IRDMA_REREG_FLAGS) || mr->pages.umem->is_dmabuf)
		return -EOPNOTSUPP;
	if (flags & IB_MR_REREG_TRANS)
		return irdma_check_range(to_irdma_dev(mr->ibmr.device), length, iova);
	/* Pages that were pinned for reading may be shared with other processes. */
	return ib_access_writable(access) && !mr->pages.umem->writable ? -EACCES : 0;
}

/* The key stays the same. Only if the device refuses is the region left unusable. */
struct ib_mr *irdma_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address, u64 length, u64 iova,
				  int access, struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibmr->device);
	struct irdma_mr *mr = to_irdma_mr(ibmr);
	struct irdma_pages other = {};
	int err;

	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;

	/* The provider's request says "ordinary region", which is all zeroes. */
	err = hca_udata_none(udata) ?: irdma_check_rereg(mr, flags, length, iova, access) ?:
	      irdma_demand(dev);
	if (!err && (flags & IB_MR_REREG_TRANS))
		err = irdma_pin_region(dev, &other, address, length, iova, access);
	if (err)
		goto out;

	irdma_mr_disable(dev, mr);
	mr->access = access;
	mr->pd = irdma_pd_number(flags & IB_MR_REREG_PD ? ibpd : ibmr->pd);
	if (flags & IB_MR_REREG_TRANS) {
		swap(mr->pages, other);
		ibmr->iova = iova;
		ibmr->length = length;
	}
	err = irdma_mr_enable(dev, mr);
out:
	irdma_pages_release(dev, &other);
	return err ? ERR_PTR(err) : NULL;
}

struct ib_mr *irdma_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct irdma_dev *dev = to_irdma_dev(ibpd->device);
	struct irdma_mr *mr = irdma_mr_alloc(dev, IRDMA_MR_DMA);

	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->pd = irdma_pd_number(ibpd);
	mr->access = access;
	mr->pages.page_size = IRDMA_PAGE_SIZE;
	return irdma_mr_finish(dev, mr, irdma_mr_enable(dev, mr));
}

/*
 * Lets a QP of @ibpd send coherent memory that lies within one page. The region's iova
 * is no address, since a process may see it. The core does not know of the region.
 */
struct ib_mr *irdma_reg_own(struct ib_pd *ibpd, dma_addr_t address, u32 length)
{
	struct irdma_dev *dev = to_irdma_dev(ibpd->device);
	struct irdma_mr *mr = irdma_mr_alloc(dev, IRDMA_MR_OWN);

	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->ibmr.device = ibpd->device;
	mr->ibmr.iova = IRDMA_PAGE_SIZE + address % IRDMA_PAGE_SIZE;
	mr->ibmr.length = length;
	mr->pd = irdma_pd_number(ibpd);
	mr->access = IB_ACCESS_LOCAL_WRITE;
	mr->pages.page_size = IRDMA_PAGE_SIZE;
	mr->pages.span.start = round_down(address, IRDMA_PAGE_SIZE);
	return irdma_mr_finish(dev, mr, irdma_mr_enable(dev, mr));
}

struct ib_mr *irdma_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	struct irdma_dev *dev = to_irdma_dev(ibpd->device);
	struct irdma_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > IRDMA_FAST_REG_MAX_PAGES)
		return ERR_PTR(-EINVAL);

	mr = irdma_mr_alloc(dev, IRDMA_MR_FAST);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->pd = irdma_pd_number(ibpd);
	err = irdma_pbl_alloc(dev, &mr->pages.pbl, max_pages, true) ?:
	      irdma_cmd_alloc_key(dev, mr->key, mr->pd, (u64)max_pages * PAGE_SIZE);
	mr->known = !err;
	return irdma_mr_finish(dev, mr, err);
}

static int irdma_fast_add_page(struct ib_mr *ibmr, u64 address)
{
	struct irdma_mr *mr = to_irdma_mr(ibmr);

	if (unlikely(mr->mapped == mr->pages.pbl.count))
		return -ENOMEM;

	if (!mr->mapped)
		mr->first_page = address;
	irdma_pbl_set(to_irdma_dev(ibmr->device), &mr->pages.pbl, mr->mapped++, address);
	return 0;
}

int irdma_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		    unsigned int *sg_offset)
{
	struct irdma_mr *mr = to_irdma_mr(ibmr);

	if (mr->kind != IRDMA_MR_FAST || !is_power_of_2(ibmr->page_size) ||
	    !(ibmr->page_size & to_irdma_dev(ibmr->device)->limits->page_sizes))
		return -EINVAL;

	mr->mapped = 0;
	return ib_sg_to_pages(ibmr, sg, sg_nents, sg_offset, irdma_fast_add_page);
}

int irdma_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct irdma_dev *dev = to_irdma_dev(ibmr->device);
	struct irdma_mr *mr = to_irdma_mr(ibmr);
	struct ib_umem *umem = mr->pages.umem;

	if (umem && umem->is_dmabuf) {
		struct ib_umem_dmabuf *dmabuf = to_ib_umem_dmabuf(umem);

		/* In quarantine, the memory outlives the region. */
		ib_umem_dmabuf_revoke_lock(dmabuf);
		irdma_mr_disable(dev, mr);
		ib_umem_dmabuf_set_revoke_locked(dmabuf, NULL, NULL);
		ib_umem_dmabuf_revoke_unlock(dmabuf);
	} else {
		irdma_mr_disable(dev, mr);
	}
	irdma_mr_free(dev, mr);
	return 0;
}
