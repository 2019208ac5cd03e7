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

# Without KVER= or KDIR=, the installer takes every kernel that has headers.
install-kernels = $(if $(filter command,$(origin KDIR)),$(or $(kernel-release),$(KDIR)), \
	$(if $(filter command,$(origin KVER)),$(KVER)))

.PHONY: modules install uninstall deb clean check help

modules:
	@drivers=$$(scripts/buildable $(kdir) $(foreach d,$(DRIVERS),$(call quote,$(d)))) && \
	out=$$(scripts/mirror $(call quote,$(out))) && \
	$(MAKE) --no-print-directory -C $(kdir) M="$$out" HCA_DRIVERS="$$drivers" \
		$(if $(KROOT),KROOT=$(call quote,$(abspath $(KROOT)))) $(toolchain) modules

install:
	@scripts/hca-install $(if $(DRIVERS),--drivers=$(call quote,$(DRIVERS))) \
		$(foreach k,$(install-kernels),--kernel=$(call quote,$(k)))

uninstall:
	@scripts/hca-install --remove

deb:
	@scripts/package/build-deb build

clean:
	rm -rf build

check:
	@scripts/lab exec -- scripts/check $(foreach c,$(ONLY),--only=$(call quote,$(c))) \
		$(foreach p,$(PATHS),$(call quote,$(p)))

help:
	@echo 'make [KDIR=DIR] [O=DIR] [DRIVERS="NAME..."]  build the modules'
	@echo 'make install [DRIVERS="NAME..."] [KVER=REL]  install them through DKMS'
	@echo 'make uninstall                               bring back what was there'
	@echo 'make deb                                     package them, in build/'
	@echo 'make check [ONLY=CHECK] [PATHS=PATH]         run the static checks'
	@echo 'make clean                                   remove build/'

-include tools/lab/lab.mk
