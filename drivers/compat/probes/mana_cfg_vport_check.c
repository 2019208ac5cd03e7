// SPDX-License-Identifier: GPL-2.0-only
#include <net/mana/mana.h>

static_assert(sizeof(mana_cfg_vport(NULL, 0, 0, true)));
