# SPDX-License-Identifier: GPL-2.0-only
# make [O=DIR] [RUNS=N] [SEED=N]: fuzzes what parses a peer's bytes, and prints TAP.

O ?= ../../build/kunit-fuzz
RUNS ?= 100000
SEED ?= 1

FLAGS := -O1 -g -Wall -Wextra -Werror -Wno-sign-compare -isystem include -I../../drivers \
	'-D__packed=__attribute__((packed))' \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

.PHONY: check
.DELETE_ON_ERROR:

# Usage: $(call fuzz,NUMBER,TARGET)
fuzz = if $(O)/$(2) -seed=$(SEED) -runs=$(RUNS) -max_len=600 -reload=0 -artifact_prefix=$(O)/ \
		$(O)/corpus/$(2) >$(O)/log 2>&1; then echo 'ok $(1) $(2)'; \
	else tail -n 40 $(O)/log | sed 's/^/\# /'; echo 'not ok $(1) $(2)'; exit 1; fi

# Every run starts from the same inputs: MPA frames of the least and the greatest length,
# a SYN with options over IPv4, data over IPv6 in a VLAN, and Omni-Path with and without a GRH.
check: $(O)/mpa $(O)/packet $(O)/opa
	@rm -rf $(O)/corpus && mkdir -p $(O)/corpus/mpa $(O)/corpus/packet $(O)/corpus/opa
	@printf '\0\1\0MPA ID Req Frame\0\1\0\0' >$(O)/corpus/mpa/request
	@printf '\21\201\77MPA ID Rep Frame\0\201\0\377%0263d' 0 >$(O)/corpus/mpa/reply
	@printf '\0\2\0MPA ID Req Frame\120\2\1\3\200\1\300\1%0255d' 0 >$(O)/corpus/mpa/enhanced
	@printf '%012d\10\0E\0\0\60id\100\0\100\6cksrc.dst.ports...ack.\160\2wickup\2\4\5\264\3\3\7\0' \
		0 >$(O)/corpus/packet/syn
	@printf '%012d\201\0\0\7\206\335\140\0\0\0\0\30\6\100%032dports...ack.\120\30wickupdata' \
		0 0 >$(O)/corpus/packet/data
	@printf '\0\40\0\10\0\2dlwdsl\4\0pkqpn.psn.' >$(O)/corpus/opa/send
	@printf '\0\134\0\0\0\3dlwdsl\140flwby\33h%032d\24\0pkqpn.psn.%028d' 0 0 \
		>$(O)/corpus/opa/atomic
	@echo 1..3
	@$(call fuzz,1,mpa)
	@$(call fuzz,2,packet)
	@$(call fuzz,3,opa)

$(O)/mpa: mpa_fuzz.c ../../drivers/common/mpa.c ../../drivers/common/mpa.h
$(O)/packet: packet_fuzz.c ../../drivers/irdma/packet.c ../../drivers/irdma/packet.h
$(O)/opa: opa_fuzz.c $(addprefix ../../drivers/hfi2/,parse.c parse.h wire.h)

$(O)/mpa $(O)/packet $(O)/opa: $(wildcard include/linux/*.h) Makefile
	@mkdir -p $(@D)
	@clang $(FLAGS) -o $@ $(filter %.c,$^)
