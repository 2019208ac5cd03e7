# SPDX-License-Identifier: GPL-2.0-only
"""Decides which drivers go to which kernels. Nothing here changes the machine."""

import re
import sys

from . import catalog, selection, source
from .catalog import Driver
from .command import Refusal, say
from .dkms import State
from .kernel import Kernel


def choose(wanted: str | None) -> list[str]:
    """Take the named drivers, else the stored ones, else those whose hardware is present."""
    known = catalog.drivers()
    # Read even where it is about to be replaced, so that an unreadable file is not lost.
    stored = selection.load(known)
    names = stored if wanted is None else selection.split(wanted)
    if names is None or names == ["auto"]:
        return [name for name, driver in known.items() if driver.present()]
    for name in names or [""]:
        if name not in known:
            raise Refusal(f"no driver is called {name!r}; choose from: {' '.join(known)}")
    return [name for name in known if name in names]


def kernels(releases: list[str], state: State) -> list[Kernel]:
    """A kernel that has an older version is always taken, since that version is about to go."""
    for release in releases:
        if not re.fullmatch(r"\d[\w.+~-]*", release):
            raise Refusal(f"'{release}' is not a kernel release, as `uname -r` prints it")
    found = sorted({*(map(Kernel, releases) if releases else Kernel.with_headers()),
                    *state.installed})
    for kernel in found:
        if kernel.has_headers():
            continue
        other_way = ""
        if kernel in state.installed:
            other_way = f", or run: dkms remove {source.NAME}/{state.installed[kernel]} -k {kernel}"
        raise Refusal(f"no kernel headers in {kernel.headers}: install them{other_way}")
    return found


def buildable(kernel: Kernel, names: list[str]) -> list[Driver]:
    drivers, reasons = kernel.supports(names)
    sys.stderr.write(reasons)
    return drivers


def make(names: list[str], targets: list[Kernel]) -> dict[Kernel, list[Driver]]:
    plan = {kernel: drivers for kernel in targets if (drivers := buildable(kernel, names))}
    for kernel, drivers in plan.items():
        kernel.require_safe(drivers)
    return plan


def announce(plan: dict[Kernel, list[Driver]]) -> None:
    for kernel, drivers in plan.items():
        for driver in drivers:
            adapters = ", ".join(device.address for device in driver.present()) or "no adapter yet"
            theirs = kernel.displaced_module(driver.module)
            shadows = f"the {theirs.build.origin} module {theirs.path}" if theirs else "nothing"
            say(f"{kernel}: {driver.name} (for {adapters}) shadows {shadows}")
    if Kernel.running() not in plan:
        say(f"the running kernel, {Kernel.running()}, gets no driver")
