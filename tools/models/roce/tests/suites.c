// SPDX-License-Identifier: GPL-2.0-only
#include "rig.h"

const char * const engine_name = "roce";

const struct test * const suites[] = {
	packet_tests, transfer_tests, recovery_tests, error_tests, state_tests, datagram_tests,
	unreliable_tests, soak_tests, NULL
};
