# SPDX-License-Identifier: GPL-2.0-only
# The RoCEv2 engine. The including Makefile sets O, CFLAGS and LDFLAGS, links
# ROCE_SRCS into each model, and runs ROCE_TESTS, which print TAP.

ROCE_DIR := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
ROCE_SRCS := $(wildcard $(ROCE_DIR)/*.c)
ROCE_TESTS :=
