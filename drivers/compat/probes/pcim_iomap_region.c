// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pci.h>

static_assert(sizeof(pcim_iomap_region(NULL, 0, NULL)));
