# SPDX-License-Identifier: GPL-2.0-only
#
# The targets that use the lab. Each works on a fresh machine.

lab-device = $(if $(DEVICE),--device=$(call quote,$(DEVICE)))

.PHONY: lab-setup lab-help demo test test-all kunit bench

check demo test test-all kunit bench: lab-setup
help: lab-help

lab-setup:
	@scripts/lab setup

demo:
	@scripts/lab demo $(lab-device)

test:
	@scripts/lab test

test-all:
	@scripts/lab test --all $(lab-device)

kunit:
	@scripts/lab kunit

bench:
	@scripts/lab bench $(lab-device)

lab-help:
	@echo 'make demo [DEVICE=NAME]                      show RDMA traffic between two guests'
	@echo 'make test                                    run the checks and the tests'
	@echo 'make test-all [DEVICE=NAME]                  the same over the whole matrix'
	@echo 'make kunit                                   run the KUnit suites'
	@echo 'make bench [DEVICE=NAME]                     compare our drivers with the in-tree ones'
