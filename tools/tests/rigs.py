# SPDX-License-Identifier: GPL-2.0-only
"""Running machines that tests take turns on."""

import functools
import re
import shutil
import time
from pathlib import Path

from plans import Plan

from lab import builds, paths, store
from lab.kernels import Kernel
from lab.layout import in_guest
from lab.session import Host, Lab, build_program

HERE = Path(__file__).parent
# Two runs at once must not write over each other.
LOGS = paths.BUILD / "tests" / time.strftime("%Y%m%d-%H%M%S")
_TAIL_LINES = 60


@functools.cache
def program(*sources: str | Path) -> str:
    """Compile C files, named from programs/ or in full, once. Return the path in any guest."""
    return build_program(*(HERE / "programs" / source for source in sources))


@functools.cache
def _module(folder: Path, kernel: Kernel) -> str:
    """A build takes as long as a boot, so its result is kept for later runs."""
    texts = [file.read_text() for file in sorted(folder.rglob("*")) if file.is_file()]
    version = store.digest(str(kernel.headers), str(kernel.image.stat().st_mtime), *texts)
    kept = store.entry(paths.BUILD / "test-modules" / version, f"the module in {folder.name}",
                       lambda place: shutil.copy(builds.module(folder, kernel), place))
    return in_guest(Path(shutil.copy(next(kept.glob("*.ko")), builds.scratch())))


class Rig:
    """`host` has the device, kernel and driver under test. `peer` is at the wire's other end."""

    def __init__(self, plan: Plan, number: int) -> None:
        self.plan = plan
        self.logs = LOGS / f"{number:02}-{plan.adapter.name}-{plan.kernel}"
        self.logs.mkdir(parents=True, exist_ok=True)
        self.pcap = self.logs / "wire.pcap" if plan.wish.host.get("sanitize") else None
        self.lab = Lab(*plan.specs(), logs=self.logs, pcap=self.pcap)
        self.host = self.lab.hosts[0]
        self.adapter = plan.adapter
        self.wrecked = False
        self._settings: dict[Host, dict[str, str]] = {host: {} for host in self.lab.hosts}
        self._expected: list[str] = []
        self._excused: list[str] = []
        self._log_starts = [0 for _ in self.lab.hosts]
        self._problems: list[str] = []

    @property
    def peer(self) -> Host:
        assert self.plan.wish.peer not in ("any", "none"), "the rig mark asks for no peer"
        return self.lab.hosts[1]

    # For tests

    def wreck(self) -> None:
        """Have the next test start from a fresh boot."""
        self.wrecked = True

    def expect(self, pattern: str) -> None:
        """Require a splat or violation that matches, and excuse all that do, in this test."""
        self._expected.append(pattern)

    def excuse(self, pattern: str) -> None:
        """Allow, in this test, a splat or violation that is wholly due to code that is not ours."""
        self._excused.append(pattern)

    def use_driver(self, driver: str, host: Host | None = None, /, **settings: str) -> None:
        """Load a driver afresh, with these model settings (mtt_va="off") and else the defaults.

        The next test gets back what its own mark asks for.
        """
        host = host or self.host
        self._collect()
        host.unload_driver()
        self._collect()
        wanted = self._base_settings(host, driver)
        wanted.update({name.replace("_", "-"): value for name, value in settings.items()})
        self._apply(host, wanted)
        host.use_driver(driver)

    def set(self, host: Host | None = None, /, **settings: str) -> None:
        """Change model settings for this test, without loading the driver again."""
        host = host or self.host
        self._apply(host, self._settings[host] | {name.replace("_", "-"): value
                                                  for name, value in settings.items()})

    def module(self, folder: Path) -> str:
        """Compile a test's kernel module for `host`. Return the path for insmod."""
        return _module(folder, self.host.kernel)

    # For conftest.py

    def begin(self, plan: Plan) -> None:
        """Get ready for a test."""
        self.plan = plan
        self._expected, self._excused = [], []
        self._log_starts = [len(host.kernel_log()) for host in self.lab.hosts]
        for host, driver in zip(self.lab.hosts, plan.drivers):
            if driver and (host.driver != driver
                           or self._settings[host] != self._base_settings(host, driver)):
                self.use_driver(driver, host)

    def end(self) -> list[str]:
        """Tidy up after a test, and return what went wrong behind its back."""
        if not self.wrecked:
            for host in self.lab.hosts:
                host.kill_jobs()
                if host.spec.hardware.model:
                    host.model.command("clear-faults")
        self._collect()
        problems, self._problems = self._problems, []
        if any(problem.startswith("kernel splat") for problem in problems):
            self.wreck()
        missing = [f"expected, but not seen: {pattern}" for pattern in self._expected
                   if not any(re.search(pattern, problem) for problem in problems)]
        return missing + [problem for problem in problems if not any(
            re.search(pattern, problem) for pattern in self._expected + self._excused)]

    def stop(self) -> list[str]:
        self.lab.stop()
        # A kernel that a test has crashed on purpose goes on complaining.
        late = self._expected if self.wrecked else []
        return [problem for problem in self.lab.new_problems() if not self._known(problem)
                and not any(re.search(pattern, problem) for pattern in late)]

    def evidence(self) -> str:
        """The end of each log, as far as it belongs to this test."""
        parts = [f"All logs: {self.logs}"]
        for host, start in zip(self.lab.hosts, self._log_starts):
            for name, first in (("kernel.log", start), ("model.log", 1)):
                file = host.layout.log(name)
                lines = file.read_text(errors="replace").splitlines() if file.exists() else []
                if lines[first:]:
                    parts += [f"--- {file.name}", *lines[first:][-_TAIL_LINES:]]
        return "\n".join(parts)

    def _collect(self) -> None:
        """Sort out new problems while it is still known which driver caused them."""
        self._problems += [problem for problem in self.lab.new_problems()
                           if not self._known(problem)]

    def _known(self, problem: str) -> bool:
        return any(host.driver == "in-tree"
                   and re.match(f"model violation on {host.name}: {pattern}", problem)
                   for host in self.lab.hosts for pattern in self.adapter.in_tree_violations)

    def _base_settings(self, host: Host, driver: str) -> dict[str, str]:
        if driver != "in-tree":
            return {}
        return dict(self.adapter.in_tree_settings.get(builds.series(host.spec.kernel), {}))

    def _apply(self, host: Host, settings: dict[str, str]) -> None:
        defaults = {name: self.adapter.settings[name] for name in self._settings[host] | settings}
        if defaults:
            host.model.command("set", **defaults | settings)
        self._settings[host] = settings
