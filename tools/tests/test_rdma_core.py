# SPDX-License-Identifier: GPL-2.0-only
"""rdma-core's own suite: whatever passes on the in-tree driver passes on ours."""

import compileall
import gzip
import json
import re
from pathlib import Path

import pytest
from rigs import HERE

from lab import builds
from lab.layout import in_guest

INSTALLED = Path("/usr/share/doc/rdma-core/tests")
FOR_OTHER_HARDWARE = re.compile(r"test_(mlx5|efa|cuda)")
SHORT = ("test_addr", "test_cq", "test_cq_events", "test_device", "test_mr", "test_pd")


@pytest.fixture(scope="module")
def suite():
    """Debian ships the suite as documentation, partly compressed."""
    package = builds.scratch() / "tests"
    package.mkdir()
    for file in INSTALLED.glob("*.py*"):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        (package / file.name.removesuffix(".gz")).write_bytes(data)
    # As shipped, this imports the tests of every vendor.
    (package / "__init__.py").write_text("")
    compileall.compile_dir(package, quiet=2)
    return package


def start(host, suite, modules):
    return host.start(["python3", in_guest(HERE / "programs/rdma_core_suite.py"),
                       in_guest(suite.parent), host.dev, *modules])


def outcomes(job):
    lines = re.findall(r"^outcome: (.*)", job.wait(timeout=1800).stdout, re.MULTILINE)
    return {name: (outcome, detail) for name, outcome, detail in map(json.loads, lines)}


@pytest.mark.rig(peer="in-tree")
@pytest.mark.parametrize("part", ["short", pytest.param("rest", marks=pytest.mark.long)])
def test_rdma_core_suite(rig, suite, part, count):
    """The peer runs the latest in-tree driver at the same time."""
    if rig.adapter.module == "irdma":
        # It follows from that driver's race over a group: see its violations in adapters.py.
        rig.excuse(r"kernel splat on host2: WARNING: .* uverbs_destroy_ufile_hw")
    modules = SHORT if part == "short" else sorted(
        file.stem for file in suite.glob("test_*.py")
        if file.stem not in SHORT and not FOR_OTHER_HARDWARE.match(file.stem))
    ours, reference = map(outcomes, [start(host, suite, modules) for host in rig.lab.hosts])
    (rig.logs / f"rdma-core-{part}.json").write_text(
        json.dumps({"ours": ours, "in-tree": reference}, indent=1))
    passing = [name for name, (outcome, _) in reference.items() if outcome == "passed"]
    assert passing
    assert {name: ours[name] for name in passing if ours[name][0] != "passed"} == {}
    count(f"rdma-core-{part}", sum(outcome == "passed" for outcome, _ in ours.values()))
