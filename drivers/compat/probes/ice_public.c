// SPDX-License-Identifier: GPL-2.0-only
/* ice describes its function in public structs. */
#include <linux/pci.h>
#include <linux/net/intel/iidc_rdma.h>
#include <linux/net/intel/iidc_rdma_ice.h>

static_assert(offsetof(struct iidc_rdma_priv_dev_info, hw_addr));
