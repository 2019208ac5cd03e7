// SPDX-License-Identifier: GPL-2.0-only
/* The number and the size of the receive queues. A change takes effect with a reload. */

#include "chip.h"
#include "compat/devlink.h"

enum {
	HFI2_PARAM_RECV_QUEUES = DEVLINK_PARAM_GENERIC_ID_MAX + 1,
	HFI2_PARAM_RECV_HEADERS,
	HFI2_PARAM_RECV_BUFFER_MB,
};

struct hfi2_range {
	u32 least;
	u32 most;
	bool power_of_2;
	size_t offset;		/* in struct hfi2_settings */
};

/* In the order of the ids. */
static const struct hfi2_range hfi2_ranges[] = {
	{ 1, HFI2_MAX_RECV_QUEUES, false, offsetof(struct hfi2_settings, recv_queues) },
	{ 256, 8192, true, offsetof(struct hfi2_settings, recv_headers) },
	{ 1, 32, false, offsetof(struct hfi2_settings, recv_buffer_mb) },
};

static u32 *hfi2_setting(struct hfi2_function *func, u32 index)
{
	return (void *)&func->settings + hfi2_ranges[index].offset;
}

static int hfi2_check_param(struct devlink *devlink, u32 id, union devlink_param_value *value,
			    struct netlink_ext_ack *extack)
{
	const struct hfi2_range *range = &hfi2_ranges[id - HFI2_PARAM_RECV_QUEUES];

	if (value->vu32 >= range->least && value->vu32 <= range->most &&
	    (!range->power_of_2 || is_power_of_2(value->vu32)))
		return 0;

	NL_SET_ERR_MSG_FMT_MOD(extack, "The value must be %sfrom %u to %u",
			       range->power_of_2 ? "a power of two " : "", range->least,
			       range->most);
	return -EINVAL;
}

HCA_ADAPT_PARAM_VALIDATE(hfi2_check_param)

#define HFI2_PARAM(id, name) \
	DEVLINK_PARAM_DRIVER(id, name, DEVLINK_PARAM_TYPE_U32, \
			     BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), NULL, NULL, hfi2_check_param_op)

static const struct devlink_param hfi2_params[] = {
	HFI2_PARAM(HFI2_PARAM_RECV_QUEUES, "recv_queues"),
	HFI2_PARAM(HFI2_PARAM_RECV_HEADERS, "recv_headers"),
	HFI2_PARAM(HFI2_PARAM_RECV_BUFFER_MB, "recv_buffer_mb"),
};

static_assert(ARRAY_SIZE(hfi2_params) == ARRAY_SIZE(hfi2_ranges));

static int hfi2_reload_down(struct devlink *devlink, bool netns_change,
			    enum devlink_reload_action action, enum devlink_reload_limit limit,
			    struct netlink_ext_ack *extack)
{
	struct hfi2_function *func = devlink_priv(devlink);

	if (netns_change) {
		NL_SET_ERR_MSG_MOD(extack, "An Omni-Path adapter cannot change its namespace");
		return -EOPNOTSUPP;
	}

	guard(mutex)(&func->lock);
	set_bit(HFI2_HOLD_RELOAD, &func->holds);
	hfi2_stop(func);
	return 0;
}

static int hfi2_reload_up(struct devlink *devlink, enum devlink_reload_action action,
			  enum devlink_reload_limit limit, u32 *performed,
			  struct netlink_ext_ack *extack)
{
	struct hfi2_function *func = devlink_priv(devlink);
	int err;

	*performed = BIT(action);

	guard(mutex)(&func->lock);
	for (u32 i = 0; i < ARRAY_SIZE(hfi2_params); i++) {
		union devlink_param_value value;

		err = devl_param_driverinit_value_get(devlink, hfi2_params[i].id, &value);
		if (err)
			return err;
		*hfi2_setting(func, i) = value.vu32;
	}

	if (READ_ONCE(func->holds) != BIT(HFI2_HOLD_RELOAD)) {
		NL_SET_ERR_MSG_MOD(extack, "The adapter has failed; see the kernel's log");
		return -EIO;
	}

	/* After a failure, nothing but another reload starts the device. */
	err = hfi2_start(func);
	if (!err)
		clear_bit(HFI2_HOLD_RELOAD, &func->holds);
	else if (err == -ENOMEM || err == -ENOSPC)
		NL_SET_ERR_MSG_MOD(extack, "Ask for fewer or smaller queues, and reload again");
	return err;
}

static const struct devlink_ops hfi2_devlink_ops = {
	.reload_actions = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT),
	.reload_down = hfi2_reload_down,
	.reload_up = hfi2_reload_up,
};

/* Returns a zeroed function. */
struct hfi2_function *hfi2_devlink_alloc(struct pci_dev *pdev)
{
	struct devlink *devlink = devlink_alloc(&hfi2_devlink_ops, sizeof(struct hfi2_function),
						&pdev->dev);

	return devlink ? devlink_priv(devlink) : NULL;
}

void hfi2_devlink_free(struct hfi2_function *func)
{
	devlink_free(priv_to_devlink(func));
}

int hfi2_devlink_register(struct hfi2_function *func)
{
	struct devlink *devlink = priv_to_devlink(func);
	int err;

	err = devlink_params_register(devlink, hfi2_params, ARRAY_SIZE(hfi2_params));
	if (err)
		return err;

	devl_lock(devlink);
	for (u32 i = 0; i < ARRAY_SIZE(hfi2_params); i++) {
		union devlink_param_value value = { .vu32 = *hfi2_setting(func, i) };

		devl_param_driverinit_value_set(devlink, hfi2_params[i].id, &value);
	}
	devl_unlock(devlink);
	hca_devlink_allow_reload(devlink);
	devlink_register(devlink);
	return 0;
}

void hfi2_devlink_unregister(struct hfi2_function *func)
{
	struct devlink *devlink = priv_to_devlink(func);

	devlink_unregister(devlink);
	devlink_params_unregister(devlink, hfi2_params, ARRAY_SIZE(hfi2_params));
}
