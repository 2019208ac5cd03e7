// SPDX-License-Identifier: GPL-2.0-only
#include <net/mana/gdma.h>

static_assert(sizeof(mana_gd_get_gic(NULL, false, NULL)));
