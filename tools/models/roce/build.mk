# SPDX-License-Identifier: GPL-2.0-only
# The RoCEv2 engine. The including Makefile sets O, CFLAGS and LDFLAGS, links
# ROCE_SRCS into each model, and runs ROCE_TESTS, which print TAP.

ROCE_DIR := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
ROCE_SRCS := $(wildcard $(ROCE_DIR)/*.c)
ROCE_TESTS := $(O)/roce-test

roce_headers := $(wildcard $(ROCE_DIR)/*.h $(ROCE_DIR)/tests/*.h)
roce_test_srcs := $(filter-out %/fuzz.c,$(wildcard $(ROCE_DIR)/tests/*.c))

$(O)/roce-test: $(ROCE_SRCS) $(roce_test_srcs) $(roce_headers)
	@mkdir -p $(@D)
	$(CC) $(filter-out -MMD -MP,$(CFLAGS)) $(LDFLAGS) -o $@ $(filter %.c,$^)

$(O)/roce-fuzz: $(ROCE_SRCS) $(ROCE_DIR)/tests/rig.c $(ROCE_DIR)/tests/fuzz.c $(roce_headers)
	@mkdir -p $(@D)
	clang -g -O1 -Wall -Wextra -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -o $@ $(filter %.c,$^)

FUZZ_SECONDS ?= 60

.PHONY: roce-fuzz
roce-fuzz: $(O)/roce-fuzz
	@mkdir -p $(O)/roce-corpus
	$< -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(O)/ $(O)/roce-corpus
