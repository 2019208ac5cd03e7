// SPDX-License-Identifier: GPL-2.0-only
#include <net/devlink.h>

static_assert(sizeof(&devlink_set_features));
