// SPDX-License-Identifier: GPL-2.0-only
/* The limit on QPs. The device takes its tables' sizes once, so a change needs a reload. */

#include <linux/auxiliary_bus.h>

#include "compat/devlink.h"
#include "control.h"

#define IRDMA_PARAM_MAX_QPS (DEVLINK_PARAM_GENERIC_ID_MAX + 1)

static int irdma_check_max_qps(struct devlink *devlink, u32 id, union devlink_param_value *value,
			       struct netlink_ext_ack *extack)
{
	const struct irdma_binding *binding = devlink_priv(devlink);

	if (is_power_of_2(value->vu32) && value->vu32 >= IRDMA_FEWEST_QPS &&
	    value->vu32 <= binding->most_qps)
		return 0;

	NL_SET_ERR_MSG_FMT_MOD(extack, "max_qps must be a power of two from %u to %u",
			       IRDMA_FEWEST_QPS, binding->most_qps);
	return -EINVAL;
}

HCA_ADAPT_PARAM_VALIDATE(irdma_check_max_qps)

static const struct devlink_param irdma_params[] = {
	DEVLINK_PARAM_DRIVER(IRDMA_PARAM_MAX_QPS, "max_qps", DEVLINK_PARAM_TYPE_U32,
			     BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), NULL, NULL,
			     irdma_check_max_qps_op),
};

static int irdma_reload_down(struct devlink *devlink, bool netns_change,
			     enum devlink_reload_action action, enum devlink_reload_limit limit,
			     struct netlink_ext_ack *extack)
{
	if (netns_change) {
		NL_SET_ERR_MSG_MOD(extack, "Use \"rdma dev set\" to change the namespace");
		return -EOPNOTSUPP;
	}

	irdma_binding_down(devlink_priv(devlink));
	return 0;
}

static int irdma_reload_up(struct devlink *devlink, enum devlink_reload_action action,
			   enum devlink_reload_limit limit, u32 *performed,
			   struct netlink_ext_ack *extack)
{
	union devlink_param_value qps;
	int err;

	*performed = BIT(action);
	err = devl_param_driverinit_value_get(devlink, IRDMA_PARAM_MAX_QPS, &qps) ?:
	      irdma_binding_up(devlink_priv(devlink), qps.vu32);
	if (err == -ENOMEM)
		NL_SET_ERR_MSG_MOD(extack, "Too little memory: lower max_qps, and reload again");
	return err;
}

static const struct devlink_ops irdma_devlink_ops = {
	.reload_actions = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT),
	.reload_down = irdma_reload_down,
	.reload_up = irdma_reload_up,
};

/* Returns a zeroed binding. */
struct irdma_binding *irdma_devlink_alloc(struct irdma_parent *parent)
{
	struct devlink *devlink = devlink_alloc(&irdma_devlink_ops, sizeof(struct irdma_binding),
						&parent->adev->dev);

	return devlink ? devlink_priv(devlink) : NULL;
}

void irdma_devlink_free(struct irdma_binding *binding)
{
	devlink_free(priv_to_devlink(binding));
}

int irdma_devlink_register(struct irdma_binding *binding)
{
	union devlink_param_value qps = { .vu32 = binding->dev->caps.qps };
	struct devlink *devlink = priv_to_devlink(binding);
	int err;

	err = devlink_params_register(devlink, irdma_params, ARRAY_SIZE(irdma_params));
	if (err)
		return err;

	devl_lock(devlink);
	devl_param_driverinit_value_set(devlink, IRDMA_PARAM_MAX_QPS, &qps);
	devl_unlock(devlink);
	hca_devlink_allow_reload(devlink);
	devlink_register(devlink);
	return 0;
}

void irdma_devlink_unregister(struct irdma_binding *binding)
{
	struct devlink *devlink = priv_to_devlink(binding);

	devlink_unregister(devlink);
	devlink_params_unregister(devlink, irdma_params, ARRAY_SIZE(irdma_params));
}
