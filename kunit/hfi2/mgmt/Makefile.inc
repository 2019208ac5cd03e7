# SPDX-License-Identifier: GPL-2.0-only

obj-y += $(addprefix mgmt/,fake_port.o agent_test.o cport_test.o files_test.o link_test.o)
obj-y += mgmt/counters_test.o
obj-y += mgmt/congestion_test.o
obj-y += mgmt/optics_test.o
obj-y += mgmt/fake_pcie.o mgmt/pcie_test.o
