// SPDX-License-Identifier: GPL-2.0-only
/* hca_common is a library: it keeps no state and calls no driver. */

#include <linux/module.h>

MODULE_DESCRIPTION("Helpers shared by the hca-drivers RDMA drivers");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
