# SPDX-License-Identifier: GPL-2.0-only
# make [O=DIR] [SANITIZE=1] [check|fuzz]; see Documentation/models.rst.

O ?= ../../build/models$(if $(filter 1,$(SANITIZE)),-sanitize)
VENDORS := erdma hfi2 irdma mana

CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu17 -D_GNU_SOURCE -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes
# A callback takes its type's parameters whether it needs them or not.
override CFLAGS += -Wno-unused-parameter
ifeq ($(SANITIZE),1)
override CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
# A system directory, because it wraps <linux/types.h>.
INCLUDES := -isystem include -I. -I../..

MODELS := $(VENDORS:%=$(O)/%-model)

.PHONY: all check fuzz clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
all: $(MODELS)

objects = $(patsubst %.c,$(O)/%.o,$(1))
ENGINE := $(call objects,$(wildcard roce/*.c))
IWARP := $(call objects,$(wildcard iwarp/*.c ether/*.c) core/util.c) $(ENGINE)
SHARED := $(sort $(call objects,$(wildcard core/*.c)) $(IWARP))

.SECONDEXPANSION:
$(MODELS): $(O)/%-model: $$(call objects,$$(wildcard $$*/*.c)) $(SHARED)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ljson-c

# Rows of a register map give their leading members by position, and leave the rest 0.
$(O)/hfi2/%.o $(O)/fuzz/wfr-device.o: WARNINGS := -Wno-missing-field-initializers

$(O)/%.o: %.c $(O)/flags
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) $(INCLUDES) -MD -MP -c -o $@ $<

# Rewritten only when the flags change, so that SANITIZE=1 cannot reuse plain objects.
$(O)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(CC) $(CFLAGS) $(LDFLAGS)' | cmp -s - $@ || echo '$(CC) $(CFLAGS) $(LDFLAGS)' >$@

$(O)/roce-test: $(ENGINE) $(call objects,$(wildcard roce/tests/*.c))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(O)/iwarp-test: $(IWARP) $(call objects,$(wildcard iwarp/tests/*.c) roce/tests/main.c) \
		$(O)/roce/tests/rig.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

check: $(MODELS) $(O)/roce-test $(O)/iwarp-test
	@$(O)/roce-test; status=$$?; $(O)/iwarp-test || status=1; \
		python3 -B -m pytest -p no:terminal -p no:cacheprovider --models=$(abspath $(O)) tests && \
		exit $$status

include fuzz/build.mk

clean:
	rm -f $(MODELS) $(O)/roce-test $(O)/iwarp-test $(O)/flags $(O)/*/*.[od] $(O)/*/*/*.[od]
	rm -rf $(O)/fuzzers

-include $(wildcard $(O)/*/*.d $(O)/*/*/*.d)
