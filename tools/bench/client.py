# SPDX-License-Identifier: GPL-2.0-only
"""Drives the kernel client, and reads the model's counters around each of its runs."""

import contextlib
import statistics
from collections.abc import Iterator
from pathlib import Path

from lab.channel import Job
from lab.errors import LabError
from lab.session import Host

from .table import Figures

DATA_PATH = ("post_send", "post_send_sges", "post_send_chain", "post_recv", "poll_cq",
             "poll_cq_shared")
# How many other objects exist while one more is measured. A second number shows growth.
CONTROL_PATH = {"reg_mr_4k": (100, 1000), "reg_mr_2m": (100, 1000), "reg_mr_256m": (0,),
                "create_cq": (100, 1000), "create_qp": (100, 1000), "connect": (100, 1000)}
CASES = (*DATA_PATH, *CONTROL_PATH)
# Between two hosts, for a driver that runs the transport. Each has the operations of a round.
TRANSFERS = {"rc_send_64": 16, "rc_write_64k": 4}

_FILE = "/sys/kernel/debug/hca_bench"
_LOOP_INSTRUCTIONS = 100_000
_STEP_SECONDS = 900


class Client:
    def __init__(self, host: Host, datagrams: bool) -> None:
        self._host = host
        self._datagrams = datagrams
        self._overhead = 0.0

    def __enter__(self) -> "Client":
        module = self._host.build_module(Path(__file__).parent / "kernel")
        self._host.run(["insmod", module, f"address={self._host.addr}",
                        f"peer={self._host.env['HCA_PEER']}", f"datagrams={self._datagrams:d}"])
        self._overhead = self._calibrate("nothing", "loop", tolerance=0.0001)
        self._calibrate("nap", "nap_and_loop", tolerance=0.01)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if not error:
            self._host.run(["rmmod", "hca_bench"])

    def measure(self, case: str) -> Figures:
        if case in DATA_PATH:
            figures = self._run(case, 0, sleeps=False)
            figures[case] -= self._overhead
            # Polling touches no register: what was counted is the posting that feeds it.
            return {case: figures[case]} if case.startswith("poll") else figures

        few, *many = CONTROL_PATH[case]
        figures = self._run(case, few, sleeps=True)
        for held in many:
            figures[f"{case}_growth"] = self._run(case, held, sleeps=True)[case] / figures[case]
        return figures

    def transfer(self, case: str, receiver: "Client") -> Figures:
        """The instructions of one operation, on this host and the receiver together."""
        halves = (receiver, "receiver"), (self, "sender")
        for client, half in halves:
            client._step(f"prepare {case}:{half} 0")
        # Its sweeps would be counted.
        self._host.stop_manager()
        jobs = [client._start("run") for client in (self, receiver)]
        sent, received = ([int(line) for line in job.wait(_STEP_SECONDS).stdout.split()]
                          for job in jobs)
        for client, _ in reversed(halves):
            client._step("finish")
        self._host.wait_for_port()
        return {case: round((sum(sent) + sum(received)) / len(sent) / TRANSFERS[case])}

    def _calibrate(self, without: str, with_loop: str, tolerance: float) -> float:
        """Check the meter on a loop of known length, and return what it counts without one."""
        base, looped = (self._run(case, 0, sleeps=False)[case] for case in (without, with_loop))
        if abs(looped - base - _LOOP_INSTRUCTIONS) > tolerance * _LOOP_INSTRUCTIONS:
            raise LabError(f"the meter counts {looped - base:.0f} instructions in a loop of "
                           f"{_LOOP_INSTRUCTIONS}")
        # A nap of milliseconds would be millions of instructions if idle time were counted.
        if base > _LOOP_INSTRUCTIONS / 10:
            raise LabError(f"the meter counts {base:.0f} instructions for {without!r}")
        return base

    def _start(self, line: str) -> Job:
        return self._host.start(["sh", "-c", 'echo "$1" | dd status=none of="$0" && cat "$0"',
                                 _FILE, line])

    def _step(self, line: str) -> str:
        return self._start(line).wait(_STEP_SECONDS).stdout

    def _activity(self) -> tuple[int, int]:
        """Register accesses and commands so far."""
        counters = self._host.model.command("counters")["counters"]
        registers, doorbells, commands = (sum(counters.get(group, {}).values())
                                          for group in ("registers", "doorbells", "commands"))
        return registers + doorbells, commands

    @contextlib.contextmanager
    def _slow_commands(self) -> Iterator[None]:
        """Have every caller that can sleep do so, as it would on hardware."""
        model = self._host.model
        for name in model.command("describe")["commands"]:
            # Address handles are made in atomic context, where a delay would be counted.
            # For the same reason, they must not have to wait behind another command.
            # Admin commands are the Ethernet driver's.
            if not name.endswith("_AH") and not name.startswith("ADMIN_"):
                model.command("delay-command", name=name, ms=2, count=0, yields=True)
        yield
        model.command("clear-faults")

    def _run(self, case: str, held: int, sleeps: bool) -> Figures:
        self._step(f"prepare {case} {held}")
        with self._slow_commands() if sleeps else contextlib.nullcontext():
            before = self._activity()
            rounds = [int(line) for line in self._step("run").split()]
            after = self._activity()
        self._step("finish")

        valid = [cost for cost in rounds if cost >= 0]
        if len(valid) <= len(rounds) / 2:
            raise LabError(f"{case}: only {len(valid)} of {len(rounds)} rounds were valid")
        return {case: statistics.median(valid),
                f"{case}_mmio": (after[0] - before[0]) / len(rounds),
                f"{case}_commands": (after[1] - before[1]) / len(rounds)}
