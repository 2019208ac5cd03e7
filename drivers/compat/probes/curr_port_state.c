// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_verbs.h>

static_assert(sizeof(ib_get_curr_port_state(NULL)));
