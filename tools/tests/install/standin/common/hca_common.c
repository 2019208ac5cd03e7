// SPDX-License-Identifier: GPL-2.0-only
#include "common/standin.h"

int hca_standin(void)
{
	return 0;
}
EXPORT_SYMBOL_NS_GPL(hca_standin, "HCA_COMMON");

MODULE_DESCRIPTION("Stand-in for the common module");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
