# SPDX-License-Identifier: GPL-2.0-only
# The transports' suites, for the makefile above. They replace the chip with fake_fabric.c.

CFLAGS_../../drivers/hfi2/send.o += \
	$(foreach call,pio_send pio_drained sdma_send sdma_kick,-Dhfi2_$(call)=hfi2_fabric_$(call))
CFLAGS_../../drivers/hfi2/marks.o += -Dhfi2_pio_send=hfi2_fabric_pio_send
CFLAGS_../../drivers/hfi2/verbs.o += -Dhfi2_mgmt_attach=hfi2_fabric_attach

obj-y += verbs/fake_fabric.o verbs/ends.o
obj-y += verbs/rc_test.o verbs/retry_test.o verbs/hostile_test.o verbs/unreliable_test.o
obj-y += verbs/queue_test.o verbs/marks_test.o
