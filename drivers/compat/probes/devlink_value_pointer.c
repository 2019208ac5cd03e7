// SPDX-License-Identifier: GPL-2.0-only
#include <net/devlink.h>

int validate(struct devlink *devlink, u32 id, union devlink_param_value *value,
	     struct netlink_ext_ack *extack);

const struct devlink_param param = { .validate = validate };
