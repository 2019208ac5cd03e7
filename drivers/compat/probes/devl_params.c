// SPDX-License-Identifier: GPL-2.0-only
#include <net/devlink.h>

static_assert(sizeof(devl_param_driverinit_value_get(NULL, 0, NULL)));
