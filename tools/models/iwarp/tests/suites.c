// SPDX-License-Identifier: GPL-2.0-only
#include "stream.h"

const char * const engine_name = "iwarp";

const struct test * const suites[] = { wire_tests, message_tests, tcp_tests, fault_tests, NULL };
