// SPDX-License-Identifier: GPL-2.0-only
#include <net/devlink.h>

static_assert(__same_type(devlink_set_features(NULL, 0), void));
