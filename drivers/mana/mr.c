// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions of every type, windows, and device memory. */

#include <rdma/ib_umem.h>

#include "common/udata.h"
#include "verbs.h"

#define MANA_IB_USER_ACCESS (IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | \
			     IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC | \
			     IB_ACCESS_MW_BIND | IB_ZERO_BASED | IB_ACCESS_OPTIONAL)

struct mana_ib_dm {
	struct ib_dm ibdm;
	u64 handle;
};

static struct mana_ib_dm *to_mana_dm(struct ib_dm *ibdm)
{
	return container_of(ibdm, struct mana_ib_dm, ibdm);
}

/* Every region is made here. Takes over @buffer, which may be empty, in any case. */
static struct ib_mr *mana_ib_create_mr(struct ib_pd *ibpd, struct mana_ib_mr_params *params,
				       struct mana_ib_buffer *buffer)
{
	bool reaches_all = params->type == MANA_HW_MR_GPA || params->type == MANA_HW_MR_FMR;
	struct mana_ib_dev *dev = to_mana_dev(ibpd->device);
	struct mana_ib_pd *pd = to_mana_pd(ibpd);
	struct mana_ib_mr *mr = kzalloc_obj(*mr);
	struct mana_ib_mr_keys keys;
	int err;

	params->pd = pd->handle;
	if (!mr)
		err = -ENOMEM;
	else if (reaches_all && !pd->kernel)
		err = -EPERM;
	else
		err = mana_ib_cmd_create_mr(dev, params, &keys);
	if (err) {
		mana_ib_buffer_free(dev, buffer);
		kfree(mr);
		return ERR_PTR(err);
	}

	mana_ib_buffer_hand_over(buffer);
	mr->buffer = *buffer;
	mr->handle = keys.handle;
	mr->max_pages = params->max_pages;
	mr->ibmr.lkey = keys.lkey;
	mr->ibmr.rkey = keys.rkey;
	return &mr->ibmr;
}

static int mana_ib_check_range(u64 length, u64 iova, int access, const struct ib_dmah *dmah)
{
	u64 last;

	if (dmah)
		return -EOPNOTSUPP;
	if (access & ~MANA_IB_USER_ACCESS || !length || check_add_overflow(iova, length - 1, &last))
		return -EINVAL;
	return 0;
}

/* Takes over @umem in any case. */
static struct ib_mr *mana_ib_reg_umem(struct ib_pd *ibpd, struct ib_umem *umem, u64 iova,
				      int access)
{
	struct mana_ib_dev *dev = to_mana_dev(ibpd->device);
	struct mana_ib_buffer buffer = { .umem = umem };
	struct mana_ib_mr_params params = {
		.type = access & IB_ZERO_BASED ? MANA_HW_MR_ZERO_BASED : MANA_HW_MR_GVA,
		.access = mana_ib_access(access),
		.start = iova,
	};
	int err;

	err = mana_ib_buffer_describe(dev, &buffer, iova);
	if (err) {
		mana_ib_buffer_free(dev, &buffer);
		return ERR_PTR(err);
	}
	params.source = buffer.region;
	return mana_ib_create_mr(ibpd, &params, &buffer);
}

struct ib_mr *mana_ib_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
				  struct ib_dmah *dmah, struct ib_udata *udata)
{
	int err = hca_udata_none(udata) ?: mana_ib_check_range(length, iova, access, dmah);
	struct ib_umem *umem;

	if (err)
		return ERR_PTR(err);

	umem = ib_umem_get_va(ibpd->device, start, length, access & ~IB_ACCESS_OPTIONAL);
	return IS_ERR(umem) ? ERR_CAST(umem) : mana_ib_reg_umem(ibpd, umem, iova, access);
}

struct ib_mr *mana_ib_reg_dmabuf(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova, int fd,
				 int access, struct ib_dmah *dmah)
{
	int err = mana_ib_check_range(length, iova, access, dmah);
	struct ib_umem_dmabuf *pinned;

	if (err)
		return ERR_PTR(err);

	pinned = ib_umem_dmabuf_get_pinned(ibpd->device, offset, length, fd,
					   access & ~IB_ACCESS_OPTIONAL);
	if (IS_ERR(pinned))
		return ERR_CAST(pinned);
	return mana_ib_reg_umem(ibpd, &pinned->umem, iova, access);
}

struct ib_mr *mana_ib_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct mana_ib_mr_params params = { .type = MANA_HW_MR_GPA };
	struct mana_ib_buffer none = {};

	/* The command has no field for rights, so remote ones cannot be asked for. */
	if (access & ~IB_ACCESS_LOCAL_WRITE)
		return ERR_PTR(-EOPNOTSUPP);
	return mana_ib_create_mr(ibpd, &params, &none);
}

struct ib_mr *mana_ib_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	struct mana_ib_mr_params params = { .type = MANA_HW_MR_FMR, .max_pages = max_pages };
	struct mana_ib_buffer list = {};
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > MANA_HW_MAX_FAST_REG_PAGES)
		return ERR_PTR(-EINVAL);

	err = hca_ring_alloc(&list.ring, to_mana_dev(ibpd->device)->parent.dev, 1,
			     mana_ib_fast_reg_offset(max_pages) + sizeof(struct mana_hw_fast_reg));
	return err ? ERR_PTR(err) : mana_ib_create_mr(ibpd, &params, &list);
}

static int mana_ib_append_page(struct ib_mr *ibmr, u64 addr)
{
	struct mana_ib_mr *mr = to_mana_mr(ibmr);
	__le64 *list = mr->buffer.ring.entries;

	if (mr->pages == mr->max_pages)
		return -ENOMEM;
	list[mr->pages++] = cpu_to_le64(addr | MANA_HW_PAGE_VALID);
	return 0;
}

int mana_ib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		      unsigned int *sg_offset)
{
	if (!is_power_of_2(ibmr->page_size) ||
	    !(ibmr->page_size & to_mana_dev(ibmr->device)->caps.page_sizes))
		return -EINVAL;

	to_mana_mr(ibmr)->pages = 0;
	return ib_sg_to_pages(ibmr, sg, sg_nents, sg_offset, mana_ib_append_page);
}

int mana_ib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(ibmr->device);
	struct mana_ib_mr *mr = to_mana_mr(ibmr);
	int err = mana_ib_cmd_destroy_mr(dev, mr->handle);

	if (err && !READ_ONCE(dev->failed)) {
		/* A user has to learn that peers still reach the memory, and can try again. */
		if (!to_mana_pd(ibmr->pd)->kernel)
			return err;
		mana_ib_fail(dev, MANA_HW_CMD_DESTROY_MR, err);
	}

	mana_ib_buffer_take_back(&mr->buffer, err);
	mana_ib_buffer_free(dev, &mr->buffer);
	kfree(mr);
	return 0;
}

int mana_ib_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct mana_ib_mr_params params = {
		.type = ibmw->type == IB_MW_TYPE_1 ? MANA_HW_MR_WINDOW_1 : MANA_HW_MR_WINDOW_2,
		.pd = to_mana_pd(ibmw->pd)->handle,
	};
	struct mana_ib_mr_keys keys;
	int err;

	if (ibmw->type != IB_MW_TYPE_1 && ibmw->type != IB_MW_TYPE_2)
		return -EINVAL;

	err = hca_udata_none(udata) ?:
	      mana_ib_cmd_create_mr(to_mana_dev(ibmw->device), &params, &keys);
	if (err)
		return err;

	container_of(ibmw, struct mana_ib_mw, ibmw)->handle = keys.handle;
	ibmw->rkey = keys.rkey;
	return 0;
}

int mana_ib_dealloc_mw(struct ib_mw *ibmw)
{
	struct mana_ib_dev *dev = to_mana_dev(ibmw->device);
	int err = mana_ib_cmd_destroy_mr(dev, container_of(ibmw, struct mana_ib_mw, ibmw)->handle);

	return READ_ONCE(dev->failed) ? 0 : err;
}

struct ib_dm *mana_ib_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
			       struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct mana_ib_dm *dm;
	int err;

	if (attr->flags)
		return ERR_PTR(-EOPNOTSUPP);
	if (!attr->length)
		return ERR_PTR(-EINVAL);

	dm = kzalloc_obj(*dm);
	if (!dm)
		return ERR_PTR(-ENOMEM);

	err = mana_ib_cmd_alloc_dm(to_mana_dev(ibdev), attr->length, attr->alignment, &dm->handle);
	if (err) {
		kfree(dm);
		return ERR_PTR(err);
	}
	return &dm->ibdm;
}

int mana_ib_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	mana_ib_cmd_free_dm(to_mana_dev(ibdm->device), to_mana_dm(ibdm)->handle);
	kfree(to_mana_dm(ibdm));
	return 0;
}

/* The core has checked that the range lies within @ibdm. */
struct ib_mr *mana_ib_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm, struct ib_dm_mr_attr *attr,
				struct uverbs_attr_bundle *attrs)
{
	int err = mana_ib_check_range(attr->length, attr->offset, attr->access_flags, NULL);
	struct mana_ib_mr_params params = {
		.type = MANA_HW_MR_DM,
		.access = mana_ib_access(attr->access_flags),
		.source = to_mana_dm(ibdm)->handle,
		.start = attr->offset,
		.length = attr->length,
	};
	struct mana_ib_buffer none = {};

	return err ? ERR_PTR(err) : mana_ib_create_mr(ibpd, &params, &none);
}
