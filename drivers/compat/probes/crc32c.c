// SPDX-License-Identifier: GPL-2.0-only
#include <linux/build_bug.h>
#include <linux/crc32.h>

static_assert(sizeof(crc32c(0, NULL, 0)));
