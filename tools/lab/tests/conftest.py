# SPDX-License-Identifier: GPL-2.0-only
"""The `long` marker, and the `labs` fixture, which runs scripts/lab as a user does."""

import pytest
from running import Labs


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the long tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs only with --all")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("all"):
        long = [item for item in items if item.get_closest_marker("long")]
        config.hook.pytest_deselected(items=long)
        items[:] = [item for item in items if item not in long]


@pytest.fixture
def labs():
    with Labs() as started:
        yield started
