// SPDX-License-Identifier: GPL-2.0-only
#include <net/mana/mana.h>

static_assert(offsetof(struct mana_port_context, eqs));
