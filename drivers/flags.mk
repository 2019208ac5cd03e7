# SPDX-License-Identifier: GPL-2.0-only
#
# How driver code is compiled. Include this last in the topmost kbuild file of
# a build; it covers that file's objects and every folder below it.

hca-drivers := $(realpath $(dir $(lastword $(MAKEFILE_LIST))))
hca-root := $(realpath $(hca-drivers)/..)
hca-version := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(hca-root)/dkms.conf)
hca-probes := $(obj)/hca-probes.h

# Kbuild searches LINUXINCLUDE before ccflags-y, and our ABI headers have to
# win over the kernel's files of the same name.
LINUXINCLUDE := -I$(hca-root)/include/uapi $(LINUXINCLUDE)

subdir-ccflags-y += -I$(hca-drivers) -Werror=switch
subdir-ccflags-y += -DHCA_VERSION='"$(hca-version)"'
subdir-ccflags-y += -include $(abspath $(hca-probes))
subdir-ccflags-y += -include $(hca-drivers)/compat/compat.h

# Kbuild reruns a command whose text has changed. Naming the kernel in that
# text is what ties cached results to one kernel: time stamps cannot, because
# header packages install files with old ones.
hca-kernel-id = $(realpath $(objtree)) $(KERNELRELEASE) \
	$(shell cat $(objtree)/include/generated/autoconf.h \
		$(if $(KBUILD_EXTMOD),$(wildcard $(objtree)/Module.symvers)) | cksum)

# Read before kbuild appends subdir-ccflags-y, which needs the probes' results.
hca-kernel-cflags := $(KBUILD_CFLAGS)

quiet_cmd_hca_probe = PROBE   $@
      cmd_hca_probe = : $(hca-kernel-id); \
	$(CONFIG_SHELL) $(hca-drivers)/compat/probe $@ \
	$(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
	-include $(srctree)/include/linux/compiler_types.h \
	$(KBUILD_CPPFLAGS) $(hca-kernel-cflags) $(KBUILD_CFLAGS_MODULE) \
	-DKBUILD_MODNAME='"probe"' -DKBUILD_BASENAME='"probe"'

$(hca-probes): $(hca-drivers)/compat/probe $(wildcard $(hca-drivers)/compat/probes/*.c) FORCE
	$(call if_changed,hca_probe)

# `make clean` reads this file too, and has no FORCE of its own.
PHONY += FORCE
FORCE:

targets += hca-probes.h
clean-files += hca-probes.log

hca-parts := $(foreach o,$(obj-y) $(obj-m),$(o:/=) $($(o:.o=-y)))
$(addprefix $(obj)/,$(hca-parts)): $(hca-probes)
