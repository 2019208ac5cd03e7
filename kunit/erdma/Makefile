# SPDX-License-Identifier: GPL-2.0-only

# The module's own list of objects, built in here instead.
include $(src)/../../drivers/erdma/Kbuild
obj-m :=
erdma-y := $(addprefix ../../drivers/erdma/,$(erdma-y))

ccflags-y += -include $(src)/seam.h

obj-y += erdma.o fake_device.o fake_host.o objects.o peer.o
obj-y += cmd_test.o cmdq_test.o device_test.o event_test.o iwarp_test.o poll_test.o
obj-y += post_test.o roce_test.o user_test.o
