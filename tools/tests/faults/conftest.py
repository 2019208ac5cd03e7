# SPDX-License-Identifier: GPL-2.0-only
"""A debug guest takes minutes to boot, so a short run has one: the seed picks its device."""

import pytest
from adapters import ADAPTERS
from fault_profiles import PROFILES
from fault_victim import HERE, SEED


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    devices = [name for name in config.getoption("device") or ADAPTERS
               if ADAPTERS[name].module in PROFILES]
    chosen = devices[(SEED - 1) % len(devices)] if devices else None
    for item in list(items):
        plan = item.callspec.params.get("rig") if item.path.parent == HERE else None
        # These tests are for a driver that can reset its device. Others bring their own.
        if plan and plan.adapter.name not in devices:
            config.hook.pytest_deselected(items=[item])
            items.remove(item)
        elif plan and plan.kernel == "debug" and plan.adapter.name != chosen:
            item.add_marker(pytest.mark.long)
