# SPDX-License-Identifier: GPL-2.0-only
#
# `make help` lists the targets. Kbuild describes the modules.

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build

# A value as one shell word.
quote = '$(subst ','\'',$(1))'

kdir = $(call quote,$(KDIR))
kernel-release = $(shell cut -s -d '"' -f 2 $(kdir)/include/generated/utsrelease.h 2>/dev/null)
kernel-has = $(shell grep -s '^CONFIG_$(1)=y' $(kdir)/include/config/auto.conf)

# As in kbuild, O= counts only on the command line. Kbuild must not see it:
# there it names the kernel's own output folder.
out = $(if $(filter command line,$(origin O)),$(O),build/modules/$(kernel-release))
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
unexport O

# Follow the kernel's toolchain unless the caller has chosen one.
toolchain = $(if $(LLVM)$(filter command line,$(origin CC)),, \
	$(if $(call kernel-has,CC_IS_CLANG),$(if $(call kernel-has,LD_IS_LLD),LLVM=1,CC=clang)))

.PHONY: modules clean check help

modules:
	@drivers=$$(scripts/buildable $(kdir) $(foreach d,$(DRIVERS),$(call quote,$(d)))) && \
	out=$$(scripts/mirror $(call quote,$(out))) && \
	$(MAKE) --no-print-directory -C $(kdir) M="$$out" HCA_DRIVERS="$$drivers" \
		$(toolchain) modules

clean:
	rm -rf build

check:
	@scripts/lab exec -- scripts/check

help:
	@echo 'make [KDIR=DIR] [O=DIR] [DRIVERS="NAME..."]  build the modules'
	@echo 'make check                                   run the static checks'
	@echo 'make clean                                   remove build/'

-include tools/lab/lab.mk
