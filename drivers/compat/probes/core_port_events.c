// SPDX-License-Identifier: GPL-2.0-only
/* The core gained this override together with its own port events. */
#include <rdma/ib_verbs.h>

const struct ib_device_ops ops = { .report_port_event = NULL };
