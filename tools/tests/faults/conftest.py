# SPDX-License-Identifier: GPL-2.0-only
"""A debug guest takes minutes to boot, so a short run has one: the seed picks its device."""

import pytest
from adapters import ADAPTERS
from fault_victim import HERE, SEED


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    devices = config.getoption("device") or list(ADAPTERS)
    chosen = devices[(SEED - 1) % len(devices)]
    for item in items:
        plan = item.callspec.params.get("rig") if item.path.parent == HERE else None
        if plan and plan.kernel == "debug" and plan.adapter.name != chosen:
            item.add_marker(pytest.mark.long)
