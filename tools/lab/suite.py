# SPDX-License-Identifier: GPL-2.0-only
"""make test: every stage in turn, whatever became of the last, and one total."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import IO

from . import builds, debug_kernel, kernels, kunit, packages, paths, results, store
from .devices import DEVICES
from .errors import LabError
from .results import Tally
from .steps import Argv, say

# All that a short run has time for, of a device with an Ethernet driver or a subnet manager
_BRIEF = ("test_traffic.py", "test_kernel_verbs.py", "test_mana*.py", "test_irdma*.py",
          "test_hfi2.py")


def tap(argv: Argv) -> Tally:
    """Run a program that prints TAP, showing it as it comes."""
    lines = []
    with subprocess.Popen(argv, cwd=paths.SOURCE, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, text=True, errors="replace") as process:
        assert process.stdout
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    return results.from_tap(lines).given_status(process.returncode)


def pytest(*arguments: str, log: IO[str] | None = None) -> Tally:
    report = builds.scratch() / "junit.xml"
    status = subprocess.call(
        ["python3", "-m", "pytest", "-p", "no:cacheprovider", "-ra", "--durations=5",
         f"--junitxml={report}", *arguments], cwd=paths.SOURCE, stdin=subprocess.DEVNULL,
        stdout=log, stderr=log)
    return results.from_junit(report).given_status(status)


def pytest_after(process: "subprocess.Popen[bytes]", *arguments: str) -> Callable[[], Tally]:
    """Run tests beside the other stages once `process` has ended. Return the stage that reports."""
    # Two threads must not both be the first to ask for scratch space, so this one does.
    log = (builds.scratch() / "log").open("w+", errors="replace")
    tallies: list[Tally] = []

    def work() -> None:
        process.wait()
        tallies.append(pytest(*arguments, log=log))

    def report() -> Tally:
        worker.join()
        log.seek(0)
        print(log.read(), end="", flush=True)
        return tallies[0] if tallies else Tally(failed=1)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    return report


def _models(target: str) -> Tally:
    with store.locked(builds.models_folder(sanitize=True), "the models"):
        return tap([*builds.make_models(sanitize=True), "-s", target])


def _fuzzers() -> Tally:
    return _models("fuzz") + tap(["make", "-s", "-C", paths.SOURCE / "kunit/fuzz"])


def _devices_by_stage() -> dict[str, list[str]]:
    """pytest's options for each stage of a short run that boots devices."""
    stages: dict[str, list[str]] = {}
    for name, device in DEVICES.items():
        if device.model:
            stage = ("Guests" if device.beside_nic
                     else "Omni-Path" if device.managed else "Other guests")
            stages.setdefault(stage, []).append(f"--device={name}")
    return stages


def run_stages(stages: Mapping[str, Callable[[], Tally]]) -> int:
    """Run all stages, print their tallies with the total last, and return an exit status."""
    summary, total = [], Tally()
    for name, stage in stages.items():
        print(f"\n== {name}", flush=True)
        started = time.monotonic()
        try:
            tally = stage()
        except (LabError, OSError) as error:
            say(str(error))
            tally = Tally(failed=1)
        summary.append(f"{name:<14} {time.monotonic() - started:5.0f} s   {tally}")
        total += tally
    print("\n== Summary", *summary, total, sep="\n", flush=True)
    return 1 if total.failed else 0


def main(everything: bool, device: str | None) -> int:
    packages.require("build", "kernel")
    # Fetched now, or the build below would wait until all other packages are in.
    kernels.source_archive(debug_kernel.SERIES)
    # The debug kernel takes longest, so it is built on the CPU time that the rest leave over.
    # If that fails, the first stage that needs it tries again and shows why.
    building = subprocess.Popen(["nice", "-n19", sys.executable, "-P", "-m", "lab.inside", "path",
                                 "--kernel=debug", "headers"], stdin=subprocess.DEVNULL,
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    packages.require(*packages.GROUPS)
    extent = ["--all"] if everything else []
    selection = [*extent, *(["--device", device] if device else [])]
    beside = {}
    if not selection:
        brief = _devices_by_stage()
        selection = brief.pop("Guests")
        files = [str(file) for pattern in _BRIEF
                 for file in sorted((paths.SOURCE / "tools/tests").glob(pattern))]
        # These get the CPU that the debug kernel's build has left. As one run, they would
        # outlast all other stages, and leave a core idle.
        beside = {stage: pytest_after(building, *files, *devices)
                  for stage, devices in brief.items()}
    return run_stages({
        "Static checks": lambda: tap([paths.SOURCE / "scripts/check"]),
        "Models": lambda: _models("check"),
        "Fuzzers": _fuzzers,
        "Lab": lambda: pytest("tools/lab/tests", *extent),
        "Benchmark": lambda: pytest("tools/bench/tests"),
        "Guests": lambda: pytest("tools/tests", *selection),
        "KUnit": kunit.run,
        **beside,
    })
