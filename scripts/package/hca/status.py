# SPDX-License-Identifier: GPL-2.0-only
"""hca-status: gathers one report, and prints it for people or as JSON."""

import argparse
import json
from dataclasses import asdict, dataclass

from . import catalog, initramfs, problems, selection, source
from .command import Refusal
from .kernel import Build, Kernel, loaded
from .problems import Problem

FORMAT = 1


@dataclass(frozen=True)
class Adapter:
    address: str
    product: str
    driver: str
    module: str | None
    origin: str | None
    rdma_devices: list[str]


@dataclass(frozen=True)
class Module:
    name: str
    loaded: Build | None
    on_disk: Build | None
    path: str | None


@dataclass(frozen=True)
class Report:
    format: int
    kernel: str
    selected: list[str]
    adapters: list[Adapter]
    modules: list[Module]
    problems: list[Problem]
    unchecked: list[str]
    notes: list[str]


def adapter(driver: catalog.Driver, device: catalog.Device) -> Adapter:
    module = device.bound_module
    build = loaded(module) if module else None
    return Adapter(device.address, driver.product(device) or "", driver.name, module,
                   build.origin if build else "in-tree" if module else None,
                   device.rdma_devices)


def module(kernel: Kernel, name: str) -> Module:
    file = kernel.module(name)
    return Module(name, loaded(name), file.build if file else None,
                  str(file.path) if file else None)


def gather(kernel: Kernel) -> Report:
    drivers = catalog.drivers().values()
    found, unchecked = [], []
    # Plain DKMS stores no selection, so what is installed stands for it.
    selected = [driver.name for driver in drivers if kernel.has_ours(driver)]
    try:
        selected = selection.load(catalog.drivers()) or selected
    except selection.Unreadable as reason:
        found.append(problems.of_selection(reason, selected))
    for driver in drivers:
        found += problems.of_driver(kernel, driver, selected)
    found += problems.of_loaded_modules(kernel)
    found += problems.of_core(kernel)
    image = initramfs.image(kernel)
    try:
        found += problems.of_initramfs(kernel, image) if image else ()
    except (Refusal, OSError) as reason:
        unchecked.append(f"{image}: {reason}")
    modules = [module(kernel, name) for name in catalog.modules()]
    return Report(FORMAT, kernel.release, selected,
                  [adapter(driver, device) for driver in drivers for device in driver.present()],
                  [entry for entry in modules if entry.loaded or entry.on_disk], found, unchecked,
                  [note for driver in drivers for note in problems.notes(kernel, driver, selected)])


def show(report: Report) -> None:
    print(f"Kernel {report.kernel}; selected drivers: {' '.join(report.selected) or 'none'}")
    print("\nAdapters:" if report.adapters else "\nNo supported adapter is present.")
    for entry in report.adapters:
        driven = f"{entry.module} ({entry.origin})" if entry.module else "no driver"
        print(f"  {entry.address}  {entry.product}:", ", ".join([driven, *entry.rdma_devices]))
    if report.modules:
        print("\nModules:")
    for item in report.modules:
        print(f"  {item.name}\n    loaded:  {item.loaded or 'no'}")
        print(f"    on disk: {item.on_disk}, {item.path}" if item.on_disk else "    on disk: no")
    print("\nProblems:" if report.problems else "\nNo problem found.")
    for problem in report.problems:
        print(f"  {problem.text}\n    as root: {problem.fix}")
    for text in report.unchecked:
        print(f"Not checked: {text}")
    for text in report.notes:
        print(f"Note: {text}")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="hca-status", description="Report on RDMA adapters and the modules that drive them.")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--version", action="version", version=f"%(prog)s {source.version()}")
    args = parser.parse_args()
    report = gather(Kernel.running())
    if args.json:
        print(json.dumps(asdict(report), indent=2))
    else:
        show(report)
    return int(bool(report.problems))
