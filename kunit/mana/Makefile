# SPDX-License-Identifier: GPL-2.0-only

# The module's own list of objects, built in here instead. fake_parent.c replaces one.
include $(src)/../../drivers/mana/Kbuild
obj-m :=
mana_ib-y := $(addprefix ../../drivers/mana/,$(filter-out parent.o,$(mana_ib-y)))

ccflags-y += -include $(src)/seam.h

obj-y += mana_ib.o fake_parent.o objects.o
obj-y += cmd_test.o poll_test.o post_test.o user_test.o
