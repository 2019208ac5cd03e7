# SPDX-License-Identifier: GPL-2.0-only

obj-$(CONFIG_HCA_COMMON_KUNIT_TEST) += common/

include $(src)/../drivers/flags.mk
