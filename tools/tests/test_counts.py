# SPDX-License-Identifier: GPL-2.0-only
"""A test that quietly stops running, or starts to be skipped, lowers a count."""

import counts
import pytest


def test_passes_have_not_fallen(tallied, pytestconfig):
    """This runs last, and only if no test of this folder was left out."""
    device, series = tallied.adapter.name, tallied.series
    if not counts.check(device, series, "tests", counts.PASSES[device, series],
                        pytestconfig.getoption("record")):
        pytest.skip(f"no count is recorded for {device} on {series}; run with --record")
