# SPDX-License-Identifier: GPL-2.0-only

# The module's own list of objects, built in here instead.
# Fakes replace the parents and host.c.
include $(src)/../../drivers/irdma/Kbuild
obj-m :=
irdma-y := $(addprefix ../../drivers/irdma/,$(filter-out parent%.o host.o,$(irdma-y)))

ccflags-y += -include $(src)/seam.h

obj-y += irdma.o fake_device.o fake_network.o fake_parent.o objects.o
obj-y += cmd_test.o device_test.o pble_test.o poll_test.o post_test.o qp_test.o user_test.o
obj-y += conn_test.o gen1_test.o handshake_test.o packet_test.o stream_test.o
