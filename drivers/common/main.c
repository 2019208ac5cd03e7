// SPDX-License-Identifier: GPL-2.0-only
/* hca_common is a library: it keeps no state and calls no driver. */

#include <linux/module.h>

#include "version.h"

/**
 * hca_version() - the release of hca-drivers
 *
 * The installer knows our modules by their use of hca_common, so a driver that needs
 * nothing else from here has to call this.
 *
 * Return: the version, as modinfo shows it.
 */
const char *hca_version(void)
{
	return HCA_VERSION;
}
EXPORT_SYMBOL_NS_GPL(hca_version, "HCA_COMMON");

MODULE_DESCRIPTION("Helpers shared by the hca-drivers RDMA drivers");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
