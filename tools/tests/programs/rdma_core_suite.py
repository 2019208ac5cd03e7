# SPDX-License-Identifier: GPL-2.0-only
"""Runs modules of rdma-core's test suite in a guest, and prints each outcome as JSON.

Usage: rdma_core_suite.py FOLDER DEVICE MODULE...

Each test has a process of its own, since some crash the interpreter. Forking spares them the
imports, which take seconds under emulation.
"""

import importlib
import json
import os
import random
import signal
import sys
import unittest

SECONDS_PER_TEST = 120


def cases(suite):
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]


def report(case, outcome, detail):
    print("\noutcome:", json.dumps([case.id(), outcome, detail]), flush=True)


def run(case):
    signal.alarm(SECONDS_PER_TEST)
    # Both drivers must get the same attributes, some of which libibverbs itself refuses.
    random.seed(case.id())
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    if not result.wasSuccessful():
        report(case, "failed", (result.errors + result.failures)[0][1])
    elif result.skipped:
        report(case, "skipped", result.skipped[0][1])
    else:
        report(case, "passed", "")


def main(folder, device, *modules):
    sys.path[:0] = [folder, f"{folder}/tests"]
    # The suite reads its options from the command line.
    sys.argv[1:] = ["--dev", device]
    importlib.import_module("args_parser").parser.parse_args()
    for case in cases(unittest.defaultTestLoader.loadTestsFromNames(
            [f"tests.{module}" for module in modules])):
        if not (child := os.fork()):
            run(case)
            os._exit(0)
        if status := os.waitpid(child, 0)[1]:
            report(case, "failed", f"wait status {status}")


if __name__ == "__main__":
    main(*sys.argv[1:])
