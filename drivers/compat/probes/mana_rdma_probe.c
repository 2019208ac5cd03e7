// SPDX-License-Identifier: GPL-2.0-only
/* The Ethernet driver registers the RDMA device, and gives it an auxiliary device. */
#include <net/mana/mana.h>

static_assert(sizeof(mana_rdma_probe(NULL)));
