/* SPDX-License-Identifier: GPL-2.0-only */
/* devlink's parameters and reload, in their newest form. */
#ifndef HCA_COMPAT_DEVLINK_H
#define HCA_COMPAT_DEVLINK_H

#include <net/devlink.h>

#ifndef HCA_HAVE_DEVL_PARAMS
#define devl_param_driverinit_value_get devlink_param_driverinit_value_get
#define devl_param_driverinit_value_set(devlink, id, value) \
	devlink_param_driverinit_value_set(devlink, id, *(value))
#elif !defined(HCA_HAVE_DEVLINK_VALUE_POINTER)
#define devl_param_driverinit_value_set(devlink, id, value) \
	devl_param_driverinit_value_set(devlink, id, *(value))
#endif

/* Defines fn_op, a parameter's check in the form that this kernel calls. */
#ifdef HCA_HAVE_DEVLINK_VALUE_POINTER
#define HCA_ADAPT_PARAM_VALIDATE(fn)						\
static int fn##_op(struct devlink *devlink, u32 id, union devlink_param_value *value, \
		   struct netlink_ext_ack *extack)				\
{										\
	return fn(devlink, id, value, extack);					\
}
#else
#define HCA_ADAPT_PARAM_VALIDATE(fn)						\
static int fn##_op(struct devlink *devlink, u32 id, union devlink_param_value value, \
		   struct netlink_ext_ack *extack)				\
{										\
	return fn(devlink, id, &value, extack);					\
}
#endif

static inline void hca_devlink_allow_reload(struct devlink *devlink)
{
#ifdef HCA_HAVE_DEVLINK_FEATURES
	devlink_set_features(devlink, DEVLINK_F_RELOAD);
#endif
}

/* A kernel that can only pass on constant text gets the rest in its log. */
#ifndef NL_SET_ERR_MSG_FMT_MOD
#define NL_SET_ERR_MSG_FMT_MOD(extack, fmt, ...) do {			\
	pr_info(fmt "\n", ##__VA_ARGS__);				\
	NL_SET_ERR_MSG_MOD(extack, "See the kernel's log");		\
} while (0)
#endif

#endif /* HCA_COMPAT_DEVLINK_H */
