# SPDX-License-Identifier: GPL-2.0-only
# make [O=DIR] [SANITIZE=1] [check]; see Documentation/models.rst.

O ?= ../../build/models$(if $(filter 1,$(SANITIZE)),-sanitize)
VENDORS := erdma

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

.PHONY: all check clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
all: $(MODELS)

include roce/build.mk

objects = $(patsubst %.c,$(O)/%.o,$(1))
SHARED := $(call objects,$(wildcard core/*.c) $(ROCE_SRCS))

.SECONDEXPANSION:
$(MODELS): $(O)/%-model: $$(call objects,$$(wildcard $$*/*.c)) $(SHARED)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ljson-c $(ROCE_LIBS)

$(O)/%.o: %.c $(O)/flags
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(INCLUDES) -MD -MP -c -o $@ $<

# Rewritten only when the flags change, so that SANITIZE=1 cannot reuse plain objects.
$(O)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(CC) $(CFLAGS) $(LDFLAGS)' | cmp -s - $@ || echo '$(CC) $(CFLAGS) $(LDFLAGS)' >$@

$(ROCE_TESTS): $(O)/flags

check: $(MODELS) $(ROCE_TESTS)
	@$(ROCE_TESTS)

clean:
	rm -f $(MODELS) $(ROCE_TESTS) $(O)/flags $(O)/*/*.[od]

-include $(wildcard $(O)/*/*.d)
