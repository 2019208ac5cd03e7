// SPDX-License-Identifier: GPL-2.0-only
/* User contexts, each with a doorbell page of its own, and protection domains. */

#include <rdma/mana-abi.h>

#include "common/udata.h"
#include "verbs.h"

static struct mana_ib_context *to_mana_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct mana_ib_context, ibcontext);
}

int mana_ib_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct mana_ib_alloc_ucontext_resp resp = { .comp_mask = MANA_IB_UCNTX_ALLOC_PDN_SUPPORT };
	struct mana_ib_context *context = to_mana_context(ibcontext);
	struct mana_ib_dev *dev = to_mana_dev(ibcontext->device);
	int err;

	/* The reply does not depend on the page, so nothing has to be undone for it. */
	err = hca_udata_none(udata) ?: hca_udata_write(udata, &resp) ?:
	      mana_ib_cmd_alloc_doorbells(dev, &context->doorbell_page);
	if (err)
		return err;

	err = mana_ib_parent_doorbell_pfn(dev, context->doorbell_page, &context->doorbell_pfn);
	if (err)
		mana_ib_cmd_free_doorbells(dev, context->doorbell_page);
	return err;
}

void mana_ib_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	mana_ib_cmd_free_doorbells(to_mana_dev(ibcontext->device),
				   to_mana_context(ibcontext)->doorbell_page);
}

/* The core takes the doorbell page away, and does so only if this verb exists. */
void mana_ib_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

int mana_ib_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff)
		return -EINVAL;

	return rdma_user_mmap_io(ibcontext, vma, to_mana_context(ibcontext)->doorbell_pfn,
				 PAGE_SIZE, pgprot_writecombine(vma->vm_page_prot), NULL);
}

static int mana_ib_alloc_user_pd(struct mana_ib_dev *dev, struct mana_ib_pd *pd,
				 struct ib_udata *udata)
{
	struct mana_ib_alloc_pd_resp resp = {};
	struct mana_ib_alloc_pd req;
	int err;

	/* The first providers send nothing. */
	err = __hca_udata_read(udata, &req, sizeof(req), udata->inlen ? sizeof(req) : 0);
	if (err)
		return err;
	if (req.comp_mask & ~MANA_IB_PD_SHORT_PDN || req.reserved)
		return -EOPNOTSUPP;

	err = mana_ib_cmd_create_pd(dev, req.comp_mask ? MANA_HW_PD_SHORT_NUMBER : 0, &pd->handle,
				    &pd->pdn);
	if (err)
		return err;

	resp.pdn = pd->pdn;
	err = hca_udata_write(udata, &resp);
	if (err)
		mana_ib_cmd_destroy_pd(dev, pd->handle);
	return err;
}

int mana_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mana_ib_dev *dev = to_mana_dev(ibpd->device);
	struct mana_ib_pd *pd = to_mana_pd(ibpd);
	u32 flags = MANA_HW_PD_ALLOW_GPA;

	if (udata)
		return mana_ib_alloc_user_pd(dev, pd, udata);

	if (mana_ib_has_kernel_rc(dev))
		flags |= MANA_HW_PD_ALLOW_FMR;
	pd->kernel = true;
	return mana_ib_cmd_create_pd(dev, flags, &pd->handle, &pd->pdn);
}

/* An empty PD that the device keeps costs only its number, so this never fails. */
int mana_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	mana_ib_cmd_destroy_pd(to_mana_dev(ibpd->device), to_mana_pd(ibpd)->handle);
	return 0;
}
