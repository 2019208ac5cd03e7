# SPDX-License-Identifier: GPL-2.0-only

# The module's own list of objects, built in here instead. fake_parent.c replaces one.
include $(src)/../../drivers/irdma/Kbuild
obj-m :=
irdma-y := $(addprefix ../../drivers/irdma/,$(filter-out parent.o,$(irdma-y)))

ccflags-y += -include $(src)/seam.h

obj-y += irdma.o fake_device.o fake_parent.o objects.o
obj-y += cmd_test.o device_test.o pble_test.o poll_test.o post_test.o qp_test.o user_test.o
