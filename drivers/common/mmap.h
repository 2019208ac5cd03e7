/* SPDX-License-Identifier: GPL-2.0-only */
/* Doorbell pages that a user context may map. */
#ifndef HCA_MMAP_H
#define HCA_MMAP_H

#include <rdma/ib_verbs.h>

struct rdma_user_mmap_entry *hca_mmap_offer(struct ib_ucontext *context, phys_addr_t page);
int hca_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void hca_mmap_free(struct rdma_user_mmap_entry *entry);

#endif
