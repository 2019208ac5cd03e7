// SPDX-License-Identifier: GPL-2.0-only
/* User contexts: their doorbell pages, and the doorbell records in their memory. */

#include <rdma/erdma-abi.h>
#include <rdma/ib_umem.h>

#include "cmd.h"
#include "common/mmap.h"
#include "common/udata.h"

/* Providers pack records tightly, so one pinned page serves hundreds of queues. */
struct erdma_record_page {
	struct ib_umem *umem;
	unsigned long index;
	unsigned int users;
};

static struct erdma_context *to_erdma_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct erdma_context, ibcontext);
}

static struct erdma_record_page *erdma_record_page_pin(struct erdma_context *context,
						       unsigned long index)
{
	struct erdma_record_page *page = kzalloc_obj(*page);
	int err;

	if (!page)
		return ERR_PTR(-ENOMEM);

	page->index = index;
	page->umem = ib_umem_get_va(context->ibcontext.device, index << PAGE_SHIFT, PAGE_SIZE, 0);
	if (IS_ERR(page->umem)) {
		err = PTR_ERR(page->umem);
		goto err_free;
	}

	err = xa_insert(&context->record_pages, index, page, GFP_KERNEL);
	if (!err)
		return page;

	ib_umem_release(page->umem);
err_free:
	kfree(page);
	return ERR_PTR(err);
}

int erdma_record_pin(struct erdma_context *context, struct erdma_user_record *record,
		     u64 addr, size_t size)
{
	struct erdma_record_page *page;

	if (!IS_ALIGNED(addr, ERDMA_RECORD_SIZE) || offset_in_page(addr) + size > PAGE_SIZE)
		return -EINVAL;

	guard(mutex)(&context->record_lock);
	page = xa_load(&context->record_pages, addr >> PAGE_SHIFT) ?:
	       erdma_record_page_pin(context, addr >> PAGE_SHIFT);
	if (IS_ERR(page))
		return PTR_ERR(page);

	page->users++;
	record->page = page;
	record->dma = sg_dma_address(page->umem->sgt_append.sgt.sgl) + offset_in_page(addr);
	return 0;
}

/* A record that was never pinned is left alone. */
void erdma_record_unpin(struct erdma_context *context, struct erdma_user_record *record)
{
	struct erdma_record_page *page = record->page;

	guard(mutex)(&context->record_lock);
	if (!page || --page->users)
		return;

	xa_erase(&context->record_pages, page->index);
	ib_umem_release(page->umem);
	kfree(page);
}

static void erdma_doorbells_free(struct erdma_dev *dev, struct erdma_context *context)
{
	/* The pages stay allocated, and so out of use, until the next reset. */
	if (dev->caps.private_db && erdma_cmd_free_db(dev, &context->db) == -EREMOTEIO)
		ibdev_warn_ratelimited(&dev->ibdev, "the device keeps a context's doorbells\n");
}

/* Finds the offsets in BAR 0 at which a context rings each kind of doorbell. */
static int erdma_doorbells_alloc(struct erdma_dev *dev, struct erdma_context *context,
				 u64 offsets[ERDMA_DB_COUNT])
{
	resource_size_t bar_size = pci_resource_len(dev->func->pdev, ERDMA_BAR_REGS);
	int kind, err;

	if (!dev->caps.private_db) {
		/* Whoever has these pages can ring anybody's queues. */
		if (!capable(CAP_SYS_RAWIO))
			return -EPERM;
		/* A larger page would take in the control registers. */
		if (PAGE_SIZE != ERDMA_PAGE_SIZE)
			return -EOPNOTSUPP;

		offsets[ERDMA_DB_SQ] = ERDMA_SHARED_SQ_DB;
		offsets[ERDMA_DB_RQ] = ERDMA_SHARED_RQ_DB;
		offsets[ERDMA_DB_CQ] = ERDMA_SHARED_CQ_DB;
		return 0;
	}

	err = erdma_cmd_alloc_db(dev, &context->db);
	if (err)
		return err;

	/* Crossed on purpose: see ERDMA_DB_PAGE_CQ. */
	offsets[ERDMA_DB_SQ] = (u64)context->db.sq << PAGE_SHIFT;
	offsets[ERDMA_DB_RQ] = (u64)context->db.cq << PAGE_SHIFT;
	offsets[ERDMA_DB_CQ] = (u64)context->db.rq << PAGE_SHIFT;

	for (kind = 0; kind < ERDMA_DB_COUNT; kind++) {
		if (!offsets[kind] || offsets[kind] + PAGE_SIZE > bar_size) {
			ibdev_err_ratelimited(&dev->ibdev, "no doorbells can be at offset %#llx\n",
					      offsets[kind]);
			erdma_doorbells_free(dev, context);
			return -EPROTO;
		}
	}
	return 0;
}

static int erdma_doorbells_offer(struct erdma_dev *dev, struct erdma_context *context,
				 const u64 offsets[ERDMA_DB_COUNT], struct ib_udata *udata)
{
	struct erdma_uresp_alloc_ctx resp = { .dev_id = dev->func->pdev->device };
	phys_addr_t bar = pci_resource_start(dev->func->pdev, ERDMA_BAR_REGS);
	struct rdma_user_mmap_entry *offer;
	int kind;

	for (kind = 0; kind < ERDMA_DB_COUNT; kind++) {
		offer = hca_mmap_offer(&context->ibcontext, bar + offsets[kind]);
		if (IS_ERR(offer))
			return PTR_ERR(offer);
		context->offers[kind] = offer;
	}

	resp.sdb = rdma_user_mmap_get_offset(context->offers[ERDMA_DB_SQ]);
	resp.rdb = rdma_user_mmap_get_offset(context->offers[ERDMA_DB_RQ]);
	resp.cdb = rdma_user_mmap_get_offset(context->offers[ERDMA_DB_CQ]);
	return hca_udata_write(udata, &resp);
}

int erdma_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct erdma_context *context = to_erdma_context(ibcontext);
	struct erdma_dev *dev = to_erdma_dev(ibcontext->device);
	u64 offsets[ERDMA_DB_COUNT];
	int err;

	/* A context that cannot learn where its doorbells are is of no use. */
	if (udata->outlen < offsetofend(struct erdma_uresp_alloc_ctx, cdb))
		return -EINVAL;
	err = hca_udata_none(udata);
	if (err)
		return err;

	mutex_init(&context->record_lock);
	xa_init(&context->record_pages);

	if (!atomic_add_unless(&dev->contexts, 1, ERDMA_MAX_CONTEXTS))
		return -ENOMEM;

	err = erdma_doorbells_alloc(dev, context, offsets);
	if (err) {
		atomic_dec(&dev->contexts);
		return err;
	}

	err = erdma_doorbells_offer(dev, context, offsets, udata);
	if (err)
		erdma_dealloc_ucontext(ibcontext);
	return err;
}

void erdma_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct erdma_context *context = to_erdma_context(ibcontext);
	struct erdma_dev *dev = to_erdma_dev(ibcontext->device);
	int kind;

	for (kind = 0; kind < ERDMA_DB_COUNT; kind++)
		rdma_user_mmap_entry_remove(context->offers[kind]);
	erdma_doorbells_free(dev, context);
	xa_destroy(&context->record_pages);
	atomic_dec(&dev->contexts);
}

/*
 * The core revokes the mappings and destroys the objects by itself, but only for
 * a driver that has this verb. Otherwise it waits for every user to exit.
 */
void erdma_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}
