# SPDX-License-Identifier: GPL-2.0-only
# make [O=DIR] [RUNS=N] [SEED=N]: fuzzes drivers/common/mpa.c, and prints TAP.

O ?= ../../build/kunit-fuzz
RUNS ?= 100000
SEED ?= 1

FLAGS := -O1 -g -Wall -Wextra -Werror -Wno-sign-compare -isystem include -I../../drivers \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
SOURCES := mpa_fuzz.c ../../drivers/common/mpa.c

.PHONY: check
.DELETE_ON_ERROR:

# Every run starts from the same two frames, a request and a reply of the greatest length.
check: $(O)/mpa
	@rm -rf $(O)/corpus && mkdir $(O)/corpus
	@printf '\0\1\0MPA ID Req Frame\0\1\0\0' >$(O)/corpus/request
	@printf '\21\201\77MPA ID Rep Frame\0\201\0\377%0263d' 0 >$(O)/corpus/reply
	@echo 1..1
	@if $< -seed=$(SEED) -runs=$(RUNS) -max_len=600 -reload=0 -artifact_prefix=$(O)/ \
		$(O)/corpus >$(O)/log 2>&1; then echo 'ok 1 mpa'; \
	else tail -n 40 $(O)/log | sed 's/^/# /'; echo 'not ok 1 mpa'; exit 1; fi

$(O)/mpa: $(SOURCES) ../../drivers/common/mpa.h $(wildcard include/linux/*.h) Makefile
	@mkdir -p $(@D)
	@clang $(FLAGS) -o $@ $(SOURCES)
