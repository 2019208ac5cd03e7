# SPDX-License-Identifier: GPL-2.0-only

# The module's own list of objects, built in here instead.
include $(src)/../../drivers/common/Kbuild
obj-m :=
hca_common-y := $(addprefix ../../drivers/common/,$(hca_common-y))

ccflags-y += -include $(src)/seam.h
# A context's mmap entries need the core's private struct ib_uverbs_file.
CFLAGS_fake_user.o += -I$(srctree)/drivers/infiniband/core

obj-y += hca_common.o fake_bus.o fake_user.o hex.o objects.o
obj-y += ids_test.o mmap_test.o mpa_test.o pages_test.o ring_test.o table_test.o udata_test.o
