# SPDX-License-Identifier: GPL-2.0-only

# The Makefile passes the drivers that the target kernel can support.
HCA_DRIVERS ?= $(shell awk '/^[a-z]/ && $$2 == "module" { print $$1 }' $(src)/drivers/catalog)

obj-m := drivers/common/ $(HCA_DRIVERS:%=drivers/%/)

include $(src)/drivers/flags.mk
