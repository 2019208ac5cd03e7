// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_umem.h>

static_assert(sizeof(ib_umem_dmabuf_get_pinned_revocable_and_lock(NULL, 0, 0, 0, 0)));
