# SPDX-License-Identifier: GPL-2.0-only

obj-$(CONFIG_HCA_COMMON_KUNIT_TEST) += common/
obj-$(CONFIG_HCA_ERDMA_KUNIT_TEST) += erdma/
obj-$(CONFIG_HCA_HFI2_KUNIT_TEST) += hfi2/
obj-$(CONFIG_HCA_IRDMA_KUNIT_TEST) += irdma/
obj-$(CONFIG_HCA_MANA_KUNIT_TEST) += mana/

include $(src)/../drivers/flags.mk
