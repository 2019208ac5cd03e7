# SPDX-License-Identifier: GPL-2.0-only

# The module's own list of objects, built in here instead.
include $(src)/../../drivers/common/Kbuild
obj-m :=
obj-y += $(addprefix ../../drivers/common/,$(hca_common-y))

obj-y += ids_test.o
