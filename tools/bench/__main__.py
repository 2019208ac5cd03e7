# SPDX-License-Identifier: GPL-2.0-only
"""Measure each device with both drivers, print a table, and write build/bench.json."""

import argparse
import dataclasses
import json

from lab import builds, devlink, entry, paths
from lab.devices import DEVICES
from lab.errors import LabError
from lab.run import fail_on_problems, logs_kept_on_failure
from lab.session import Host, HostSpec, Lab
from lab.steps import say

from . import indirect, memory, table
from .client import CASES, TRANSFERS, Client
from .table import Figures, Row

_MODELLED = [name for name, device in DEVICES.items() if device.model]
# The devices whose in-tree driver has no RC for kernel clients
_ON_DATAGRAMS = ("mana",)
# The drivers that set memory aside for all the objects that they offer
_SIZED_AT_PROBE = ("irdma",)
# Enough for the 1,000 connections of `connect_growth`, each with both its ends on one device
_QPS = 2048
_REPORT = paths.SOURCE / "build/bench.json"


def _spec(device: str) -> HostSpec:
    # Without posting, a register write ends only when the model has acted on it. That makes
    # the counters exact, and keeps the host's speed out of a driver's polling loops.
    return HostSpec(device, icount=True, trace=False, memory_mb=3072,
                    kernel_args=("transparent_hugepage=never",),
                    qemu_args=("-global", "vfio-user-pci.x-no-posted-writes=on"))


def _measure(host: Host, driver: str, cases: list[str]) -> Figures:
    say(f"measuring {host.spec.device}, driver: {driver}")
    host.use_driver(driver)
    figures: Figures = {"indirect_calls": indirect.count_for(host),
                        "idle_memory": memory.idle_bytes(host)}
    if host.spec.hardware.module in _SIZED_AT_PROBE:
        figures |= memory.capacity(host)
        if figures["max_qp"] < _QPS:
            devlink.reload(host, max_qps=_QPS)
    datagrams = host.spec.device in _ON_DATAGRAMS
    with Client(host, datagrams) as client:
        for case in cases:
            if driver == "ours" or case != "connect" or not datagrams:
                figures |= client.measure(case)
    return figures


def _measure_transfers(lab: Lab, driver: str, cases: list[str]) -> Figures:
    """The verbs themselves are rdmavt's, and a host's packets to itself are never built."""
    say(f"measuring {lab.hosts[0].spec.device}, driver: {driver}")
    for host in lab.hosts:
        if host.driver != driver:
            host.use_driver(driver)
    figures: Figures = {"idle_memory": memory.idle_bytes(lab.hosts[0])}
    with Client(lab.hosts[0], False) as sender, Client(lab.hosts[1], False) as receiver:
        for case in cases:
            figures |= sender.transfer(case, receiver)
    return figures


def _compare_transfers(device: str, cases: list[str]) -> list[Row]:
    spec = _spec(device)
    with logs_kept_on_failure() as logs, Lab(spec, spec, logs=logs) as lab:
        ours = _measure_transfers(lab, "ours", cases)
        if problems := lab.new_problems():
            raise LabError(problems[0])
        lacking = spec.kernel in spec.hardware.in_tree_lacking
        in_tree = {} if lacking else _measure_transfers(lab, "in-tree", cases)
        for host in lab.hosts:
            host.model.new_violations()
        fail_on_problems(lab)
    return table.rows(device, ours, in_tree)


def _compare(device: str, cases: list[str]) -> list[Row]:
    managed = DEVICES[device].managed
    cases = [case for case in cases if (case in TRANSFERS) == managed]
    if not cases:
        return []
    if managed:
        return _compare_transfers(device, cases)
    with logs_kept_on_failure() as logs, Lab(_spec(device), logs=logs) as lab:
        # The meter follows one CPU. i40e needs a second only while it shares out its vectors.
        for cpu in range(1, DEVICES[device].min_cpus):
            lab.hosts[0].run(f"echo 0 >/sys/devices/system/cpu/cpu{cpu}/online")
        ours = _measure(lab.hosts[0], "ours", cases)
        if problems := lab.new_problems():
            raise LabError(problems[0])
        in_tree = _measure(lab.hosts[0], "in-tree", cases)
        # The in-tree drivers' violations are the tests' business; a splat voids the figures.
        lab.hosts[0].model.new_violations()
        fail_on_problems(lab)
    return table.rows(device, ours, in_tree)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--device", choices=_MODELLED)
    parser.add_argument("--case", choices=(*CASES, *TRANSFERS), action="append",
                        help="measure only this, and write no report")
    options = parser.parse_args()
    entry.catch_signals()

    indirect.check_method(builds.kernel(HostSpec().kernel))
    rows = [row for device in ([options.device] if options.device else _MODELLED)
            for row in _compare(device, options.case or [*CASES, *TRANSFERS])]
    print(table.render(rows))
    if not options.case:
        _REPORT.write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=2) + "\n")
        print(f"The figures are in {paths.for_user(_REPORT)}")
    return 0


if __name__ == "__main__":
    entry.run(main)
