// SPDX-License-Identifier: GPL-2.0-only

#include <linux/export.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "mmap.h"

struct hca_mmap_page {
	struct rdma_user_mmap_entry entry;
	unsigned long pfn;
};

/**
 * hca_mmap_offer() - let a context map one page of a BAR
 * @context: the context
 * @page: the page's physical address
 *
 * The context learns where from rdma_user_mmap_get_offset(), and the offer ends
 * with rdma_user_mmap_entry_remove().
 *
 * Return: the entry, or an ERR_PTR().
 */
struct rdma_user_mmap_entry *hca_mmap_offer(struct ib_ucontext *context, phys_addr_t page)
{
	struct hca_mmap_page *offer = kzalloc_obj(*offer);
	int err;

	if (!offer)
		return ERR_PTR(-ENOMEM);

	offer->pfn = PHYS_PFN(page);
	err = rdma_user_mmap_entry_insert(context, &offer->entry, PAGE_SIZE);
	if (err) {
		kfree(offer);
		return ERR_PTR(err);
	}
	return &offer->entry;
}
EXPORT_SYMBOL_NS_GPL(hca_mmap_offer, "HCA_COMMON");

/**
 * hca_mmap() - the mmap verb of a driver that maps only offered pages
 * @context: the caller's context
 * @vma: the mapping to fill
 *
 * Return: 0, or a negative errno; -EINVAL if @vma matches no offer.
 */
int hca_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(context, vma);
	int err;

	if (!entry)
		return -EINVAL;

	err = rdma_user_mmap_io(context, vma, container_of(entry, struct hca_mmap_page, entry)->pfn,
				PAGE_SIZE, pgprot_device(vma->vm_page_prot), entry);
	rdma_user_mmap_entry_put(entry);
	return err;
}
EXPORT_SYMBOL_NS_GPL(hca_mmap, "HCA_COMMON");

/**
 * hca_mmap_free() - the mmap_free verb that goes with hca_mmap()
 * @entry: an offer that has ended and is no longer mapped
 */
void hca_mmap_free(struct rdma_user_mmap_entry *entry)
{
	kfree(container_of(entry, struct hca_mmap_page, entry));
}
EXPORT_SYMBOL_NS_GPL(hca_mmap_free, "HCA_COMMON");
