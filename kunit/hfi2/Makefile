# SPDX-License-Identifier: GPL-2.0-only

# The module's own list of objects, built in here instead. The fixture replaces probe.
include $(src)/../../drivers/hfi2/Kbuild
obj-m :=
hfi2-y := $(addprefix ../../drivers/hfi2/,$(filter-out main.o devlink.o,$(hfi2-y)))

ccflags-y += -include $(src)/seam.h
# These files of the chip's call the transports or port management.
$(foreach o,device irq rcv sdma wait,$(eval CFLAGS_../../drivers/hfi2/$(o).o += -DHFI2_FAKE_PEERS))
CFLAGS_../../drivers/hfi2/firmware.o += -DHFI2_FAKE_FILES

obj-y += hfi2.o fake_chip.o fake_host.o
obj-y += device_test.o pio_test.o rcv_test.o sdma_test.o

include $(src)/verbs/Makefile.inc
include $(src)/mgmt/Makefile.inc
