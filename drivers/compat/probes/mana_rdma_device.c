// SPDX-License-Identifier: GPL-2.0-only
/* The Ethernet driver knows of the RDMA device, and shares its vectors between EQs. */
#include <net/mana/gdma.h>

static_assert(offsetof(struct gdma_context, mana_ib));
static_assert(offsetof(struct gdma_queue_spec, eq.msix_index));
static_assert(GDMA_EQE_RNIC_QP_FATAL);
