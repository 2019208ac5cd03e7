// SPDX-License-Identifier: GPL-2.0-only
#include <net/mana/gdma.h>

static_assert(offsetof(struct gdma_context, pf_cap_flags1));
