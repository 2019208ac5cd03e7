// SPDX-License-Identifier: GPL-2.0-only
#include "common/standin.h"

static int __init standin_init(void)
{
	return hca_standin();
}
module_init(standin_init);

MODULE_DESCRIPTION("Stand-in that shadows an in-tree module");
MODULE_IMPORT_NS("HCA_COMMON");
MODULE_LICENSE("GPL");
MODULE_VERSION(HCA_VERSION);
