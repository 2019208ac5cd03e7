# SPDX-License-Identifier: GPL-2.0-only
"""One or two hosts on a wire. This is where tests start.

    with Lab(HostSpec("erdma-roce"), HostSpec("rxe")) as lab:
        client, server = lab.hosts
        server.serve("rping -s -C 3")
        client.run("rping -c -C 3 -V -a $HCA_PEER")
        assert lab.new_problems() == []
"""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import builds, packages, paths
from .devices import UNATTENDED
from .errors import LabError
from .host import Host
from .layout import Layout, in_guest
from .model import Model
from .spec import HostSpec
from .watch import Watch

__all__ = ["Host", "HostSpec", "Lab", "build_program"]


def build_program(*sources: Path, flags: Sequence[str] = ()) -> str:
    """Compile a test's C program, and return its path in any guest."""
    return in_guest(builds.program(sources, flags))


class Lab:
    def __init__(self, *specs: HostSpec, share: Path | None = None, pcap: Path | None = None,
                 logs: Path | None = None, time_limit: float | None = None) -> None:
        """Build and fetch all that the hosts need, but start nothing.

        Both guests see the folder `share` at /mnt/share. `logs` receives consoles, kernel
        logs and traces. Without these two, folders are made that go when the lab stops.
        `time_limit` is in seconds from start().
        """
        if not paths.inside():
            raise LabError('guests boot only in the lab\'s root; use "scripts/lab exec"')
        if len(specs) not in (1, 2):
            raise LabError("a lab has one host or two")
        if len(specs) > 1 and any(spec.second for spec in specs):
            raise LabError("a host with two adapters has both ends of the wire, and so no peer")
        if len({spec.hardware.managed for spec in specs}) > 1:
            raise LabError(f"no cable joins {specs[0].device} and {specs[1].device}")
        packages.require("build", "guest")
        self._folder = builds.scratch()
        self._watch = Watch()
        self._late_problems: list[str] = []
        self._running = False
        self._time_limit = time_limit
        self.share = share or self._subfolder("share")
        self.logs = logs or self._subfolder("logs")
        self.logs.mkdir(parents=True, exist_ok=True)
        self.pcap = pcap
        # A model is preferred as the end that listens and captures: it sees both directions.
        listener = next((i for i, spec in enumerate(specs) if spec.hardware.model), 0)
        ends = [Layout(i + 1, self._subfolder(str(i + 1)), self.logs, self.share,
                       self._folder / "wire.sock", listens=i == listener,
                       pcap=pcap if i == listener else None) for i in range(2)]
        self.hosts = tuple(Host(spec, layout, self._watch, ends[1] if spec.second else None)
                           for spec, layout in zip(specs, ends))
        self._far_end = ends[1]
        self._neighbour: Model | None = None
        for host in self.hosts:
            host.subnet = self.hosts if host.spec.hardware.managed else ()

    def _subfolder(self, name: str) -> Path:
        (self._folder / name).mkdir()
        return self._folder / name

    def start(self) -> None:
        """Boot the hosts side by side, and return when their ports are active."""
        self._running = True
        if self._time_limit:
            self._watch.limit(self._time_limit)
        with ThreadPoolExecutor() as pool:
            try:
                for host in sorted(self.hosts, key=lambda host: not host.layout.listens):
                    host.power_on()
                first = self.hosts[0]
                if len(first.subnet) == 1:
                    self._neighbour = Model(first.spec, UNATTENDED, self._far_end, self._watch)
                for _ in pool.map(Host.bring_up, self.hosts):
                    pass
                if first.subnet:
                    first.wait_for_port()
            except BaseException:
                self.stop()
                raise

    def new_problems(self) -> list[str]:
        """The splats and violations that no earlier call has returned.

        While the lab runs, this raises Died if a model or a guest has. Once it has stopped,
        this also reports a model that ended badly, as one with a leak does under ASan.
        """
        if self._running:
            self._watch.check()
            return [problem for host in self.hosts for problem in host.new_problems()]
        problems, self._late_problems = self._late_problems, []
        return problems

    def stop(self) -> None:
        """End all processes at once. A guest with a disk should run "sync" first."""
        if not self._running:
            return
        self._running = False
        self._watch.abandon()
        for host in self.hosts:
            self._late_problems += host.power_off()
        if self._neighbour and (complaint := self._neighbour.stop()):
            self._late_problems.append(complaint)
        for child in self._watch.children:
            child.stop()
        self._late_problems += [problem for host in self.hosts for problem in host.new_problems()]
        shutil.rmtree(self._folder, ignore_errors=True)

    def __enter__(self) -> "Lab":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
