// SPDX-License-Identifier: GPL-2.0-only
#include <linux/build_bug.h>
#include <rdma/ib_user_ioctl_verbs.h>

static_assert(RDMA_DRIVER_MANA);
