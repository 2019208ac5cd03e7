# SPDX-License-Identifier: GPL-2.0-only
#
# The targets that use the lab. Each works on a fresh machine.

lab-device = $(if $(DEVICE),--device=$(call quote,$(DEVICE)))

.PHONY: lab-setup lab-help demo test test-all kunit

check demo test test-all kunit: lab-setup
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

lab-help:
	@echo 'make demo [DEVICE=NAME]                      show RDMA traffic between two guests'
	@echo 'make test                                    run the checks and the tests'
	@echo 'make test-all [DEVICE=NAME]                  the same over the whole matrix'
	@echo 'make kunit                                   run the KUnit suites'
