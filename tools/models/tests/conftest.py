# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures that start models, and a report in TAP like that of the engine's tests."""

import contextlib
import functools
import tempfile
from pathlib import Path

import i40e_driver
import ice_driver
import irdma_driver
import mana_driver
import pytest
from erdma_driver import Driver
from process import Model


def pytest_addoption(parser):
    parser.addoption("--models", type=Path, required=True, help="the folder of the executables")


@pytest.fixture
def executable(request):
    return request.config.getoption("models").resolve() / "erdma-model"


@pytest.fixture
def start(executable):
    """Start a model. After the test it must end cleanly, with no violation left untaken."""
    with contextlib.ExitStack() as stack:
        def start_model(*options, executable=executable):
            # pytest's own folders can be too deep for a socket's path.
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
            return stack.enter_context(contextlib.closing(Model(executable, folder, options)))
        yield start_model


@pytest.fixture
def model(start):
    return start("--mode", "roce")


@pytest.fixture
def roce(model):
    return Driver(model).probe()


@pytest.fixture
def iwarp(start):
    return Driver(start("--mode", "iwarp")).probe()


@pytest.fixture
def start_mana(start, executable):
    return functools.partial(start, executable=executable.with_name("mana-model"))


@pytest.fixture
def mana(start_mana):
    return mana_driver.Driver(start_mana()).probe()


@pytest.fixture
def start_irdma(start, executable):
    return functools.partial(start, executable=executable.with_name("irdma-model"))


@pytest.fixture
def ice(start_irdma):
    return ice_driver.Driver(start_irdma()).probe()


@pytest.fixture
def bare_irdma(start_irdma):
    return irdma_driver.Driver(start_irdma())


@pytest.fixture
def irdma(bare_irdma):
    return bare_irdma.probe()


@pytest.fixture
def i40e(start_irdma):
    return i40e_driver.Driver(start_irdma("--chip", "x722")).probe()


@pytest.fixture
def bare_gen1(i40e):
    return i40e_driver.Gen1(i40e)


@pytest.fixture
def gen1(bare_gen1):
    return bare_gen1.probe()


class Tap:
    def __init__(self):
        self._count = 0
        self._failures = []

    def pytest_collectreport(self, report):
        if report.failed:
            print(f"Bail out! {report.longreprtext}")

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self._failures += report.longreprtext.splitlines()

    def pytest_runtest_logfinish(self, nodeid):
        self._count += 1
        name = nodeid.rpartition("/")[2].replace("#", "")
        print(f"{'not ok' if self._failures else 'ok'} {self._count} {name}",
              *(f"# {line}" for line in self._failures), sep="\n", flush=True)
        self._failures = []

    def pytest_sessionfinish(self):
        print(f"1..{self._count}")


def pytest_configure(config):
    if not config.pluginmanager.has_plugin("terminal"):
        config.pluginmanager.register(Tap())
