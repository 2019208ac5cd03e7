# SPDX-License-Identifier: GPL-2.0-only
# libFuzzer targets. fuzz/NAME.c is one, and is linked with what NAME-fuzz lists below.

FUZZERS ?= $(basename $(notdir $(wildcard fuzz/*.c)))
# The warning is of static_assert() without a message, which the kernel allows.
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link -Wno-c23-extensions \
	-fsanitize-coverage-ignorelist=fuzz/unwatched

# Every object needs clang's instrumentation, so they get a folder and a make of their own.
fuzz:
	@$(MAKE) --no-print-directory O=$(O)/fuzzers CC=clang CFLAGS='$(FUZZ_CFLAGS)' SANITIZE=1 \
		$(FUZZERS:%=$(O)/fuzzers/%-fuzz)
	@FUZZ_SECONDS='$(FUZZ_SECONDS)' fuzz/run $(FUZZERS:%=$(O)/fuzzers/%-fuzz)

$(O)/%-fuzz: $(O)/fuzz/%.o
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ -ljson-c

$(O)/roce-fuzz: $(ENGINE) $(O)/roce/tests/rig.o
$(O)/iwarp-fuzz: $(IWARP) $(O)/roce/tests/rig.o $(O)/iwarp/tests/stream.o
$(O)/erdma-device-fuzz $(O)/erdma-handshake-fuzz: $(call objects,$(wildcard erdma/*.c)) \
	$(filter-out %/main.o,$(SHARED))
$(O)/mana-device-fuzz: $(call objects,$(wildcard mana/*.c)) $(filter-out %/main.o,$(SHARED))
$(O)/e810-device-fuzz $(O)/x722-device-fuzz: $(O)/fuzz/port/rig.o
$(O)/e810-device-fuzz $(O)/x722-device-fuzz $(O)/irdma-device-fuzz: \
	$(call objects,$(wildcard irdma/*.c)) \
	$(filter-out %/main.o,$(SHARED))
$(O)/wfr-device-fuzz: $(call objects,$(wildcard hfi2/*.c)) $(filter-out %/main.o,$(SHARED))
$(O)/ether-fuzz: $(call objects,$(wildcard ether/*.c) core/util.c)
