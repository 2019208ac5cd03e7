# SPDX-License-Identifier: GPL-2.0-only
"""The `rig` fixture: options, parametrisation by device, shared boots, and the check after tests.

Documentation/testing.rst says how to use it.
"""

import counts
import pytest
from adapters import ADAPTERS
from plans import Selection, Wish, plans
from rigs import HERE, Rig

from lab.errors import LabError, Unavailable
from lab.spec import KERNELS, RDMA_CORES


class Bench:
    """Holds the one rig that is running."""

    def __init__(self):
        self.rig = None
        self._boots = 0

    def take(self, plan):
        if not self.rig:
            self._boots += 1
            try:
                self.rig = Rig(plan, self._boots)
            except Unavailable as error:
                pytest.skip(str(error))
            self.rig.lab.start()
        self.rig.begin(plan)
        return self.rig

    def clear(self):
        rig, self.rig = self.rig, None
        return rig.stop() if rig else []


BENCH = Bench()


def pytest_addoption(parser):
    group = parser.getgroup("hca", "devices and kernels")
    group.addoption("--all", action="store_true", help="run the whole matrix and the long tests")
    group.addoption("--record", action="store_true", help="write the passes to counts.json")
    for name, choices in (("device", ADAPTERS), ("kernel", KERNELS), ("rdma-core", RDMA_CORES)):
        group.addoption(f"--{name}", action="append", default=[], choices=list(choices),
                        help=f"use only this {name}; can be repeated")


def pytest_configure(config):
    for text in ("long: runs only with --all",
                 "rig(**wish): the machines for the rig fixture; see Wish in plans.py",
                 "wrecks: the next test needs a fresh boot"):
        config.addinivalue_line("markers", text)


def pytest_generate_tests(metafunc):
    selection = Selection(*map(metafunc.config.getoption, ("all", "device", "kernel", "rdma_core")))
    if "tallied" in metafunc.fixturenames:
        metafunc.parametrize("tallied", [pytest.param(plan, id=plan.name) for plan
                                         in plans(Wish(), selection) if plan.is_tallied] or [None])
    if "rig" not in metafunc.fixturenames:
        return
    wishes = [Wish(**mark.kwargs) for mark in metafunc.definition.iter_markers("rig")] or [Wish()]
    wanted = [plan for wish in wishes for plan in plans(wish, selection)]
    # "--kernel debug" must not repeat a test that has a mark of its own for that kernel.
    own_marks = {plan.name for plan in wanted if plan.wish.kernel}
    cases = []
    for plan in (plan for plan in wanted if plan.wish.kernel or plan.name not in own_marks):
        marks = [pytest.mark.long] if plan.is_long else []
        if reason := plan.why_not():
            marks.append(pytest.mark.skip(reason=reason))
        cases.append(pytest.param(plan, id=plan.name, marks=marks))
    metafunc.parametrize("rig", cases or [pytest.param(None, id="unselected")], indirect=True)


def plan_of(item):
    return item.callspec.params.get("rig") if hasattr(item, "callspec") else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    whole = (set(HERE.glob("test_*.py")) <= {item.path for item in items}
             and not any(map(config.getoption, ("keyword", "markexpr", "deselect"))))

    def wanted(item):
        if "tallied" in item.fixturenames:
            return whole and item.callspec.params["tallied"]
        if "rig" in item.fixturenames and not plan_of(item):
            return False
        return config.getoption("all") or not item.get_closest_marker("long")

    def turn(item):
        plan = plan_of(item)
        if not plan:
            return ("tallied" in item.fixturenames,)
        driver, peer_driver = plan.drivers
        # On a fresh machine, the debug kernel is still being built while the others run.
        return (False, plan.kernel == "debug", plan.boot, bool(item.get_closest_marker("wrecks")),
                driver != "ours", peer_driver == "in-tree")

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = sorted(filter(wanted, items), key=turn)


@pytest.fixture
def rig(request):
    running = BENCH.take(request.param)
    if request.node.get_closest_marker("wrecks"):
        running.wreck()
    return running


@pytest.fixture
def count(rig, pytestconfig):
    """count(what, passes) fails if counts.json has more for this device and kernel series."""
    return lambda what, passes: counts.check(rig.adapter.name, rig.plan.series, what, passes,
                                             pytestconfig.getoption("record"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if not plan_of(item):
        return (yield)
    try:
        result = yield
    except pytest.skip.Exception:
        fail_on(BENCH.rig.end())
        raise
    except BaseException as error:
        BENCH.rig.wreck()
        try:
            for problem in BENCH.rig.end():
                error.add_note(problem)
        except LabError as death:
            error.add_note(str(death))
        raise
    fail_on(BENCH.rig.end())
    return result


def fail_on(problems):
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    plan = plan_of(item)
    if (report.when == "call" and report.passed and plan and plan.is_tallied
            and item.path.parent == HERE and not item.get_closest_marker("long")):
        counts.PASSES[plan.adapter.name, plan.series] += 1
    if report.failed and plan and BENCH.rig:
        BENCH.rig.wreck()
        report.sections.append(("guests", BENCH.rig.evidence()))
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    result = yield
    following = plan_of(nextitem)
    if BENCH.rig and (BENCH.rig.wrecked or not following or following.boot != BENCH.rig.plan.boot):
        fail_on(BENCH.clear())
    return result


def pytest_sessionfinish():
    BENCH.clear()
