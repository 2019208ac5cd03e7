# SPDX-License-Identifier: GPL-2.0-only
"""hca-install: builds for every kernel first, and only then replaces what is installed."""

import argparse
import fcntl
import itertools
import os
import shutil
from collections.abc import Iterable

from . import catalog, dkms, initramfs, links, plan, selection, source
from .catalog import Driver
from .command import Refusal, output, say, uninterrupted
from .kernel import Kernel, loaded


def choose_version(names: list[str], work: dict[Kernel, list[Driver]], before: dkms.State) -> str:
    """A build that left a driver out for want of a file that has come since is not reused."""
    versions = (source.staged_version(names, attempt) for attempt in itertools.count())
    return next(version for version in versions
                if all(dkms.has_built(version, kernel, driver.module)
                       for kernel, drivers in work.items() for driver in drivers
                       if (version, kernel) in before.built))


def build_all(version: str, work: dict[Kernel, list[Driver]], before: dkms.State,
              required: set[Kernel]) -> dict[Kernel, list[Driver]]:
    """Return the part of the work that was built. An old kernel left lying about is passed over."""
    built = {}
    for kernel, drivers in work.items():
        try:
            if (version, kernel) not in before.built:
                dkms.build(version, kernel)
            built[kernel] = drivers
        except dkms.Unsupported as reason:
            if kernel in required:
                raise
            say(f"leaving out a kernel: {reason}")
    if work and not built:
        raise Refusal("no kernel is supported")
    return built


def activate(version: str, kernel: Kernel, drivers: list[Driver], current: str | None) -> None:
    if current != version:
        # Uninstalling first brings back what a driver that is no longer selected had replaced.
        if current:
            dkms.act("uninstall", current, kernel)
        dkms.act("install", version, kernel)
    if not (kernel.headers.parent / "modules.dep").exists():
        return
    # DKMS can pass over one module and still succeed, and depmod can prefer another.
    for name in (catalog.COMMON, *(driver.module for driver in drivers)):
        module = kernel.module(name)
        if not module or module.build.version != version:
            raise Refusal(f"modprobe on {kernel} finds {module.path if module else 'nothing'}"
                          f" in place of our {name}")


def roll_back(version: str, before: dkms.State) -> None:
    now = dkms.state()
    for kernel, current in now.installed.items():
        if current != before.installed.get(kernel):
            dkms.act("uninstall", current, kernel)
    for kernel, previous in before.installed.items():
        if now.installed.get(kernel) != previous:
            dkms.act("install", previous, kernel)
    if version not in before.versions:
        if version in now.versions:
            dkms.act("remove", version)
        if source.staged_path(version) != source.ROOT:
            shutil.rmtree(source.staged_path(version), ignore_errors=True)
    say("the installed modules are as they were")


def refresh(kernels: Iterable[Kernel]) -> None:
    """Deal with the copies that outlive a change on disk: in an initramfs, and in memory."""
    for kernel in kernels:
        image = initramfs.image(kernel)
        try:
            if image and (stale := initramfs.outdated(kernel, image)):
                say(f"rebuilding {image}, which holds an outdated {' and '.join(stale.modules)}")
                output(*stale.rebuild)
        except (Refusal, OSError) as reason:
            say(f"warning: {image} may be out of date: {reason}")
    for name in catalog.modules():
        build = loaded(name)
        on_disk = Kernel.running().module(name) if build else None
        if build and (not on_disk or build != on_disk.build):
            say(f"the previous {name} ({build}) stays loaded until it is unloaded, or a reboot")


def warn_of_overrides(kept: list[str]) -> None:
    """A device that was handed to a driver of ours gets no other when that one is gone."""
    for driver in catalog.drivers().values():
        for device in driver.offers():
            if driver.name not in kept and driver.product(device):
                say(f"warning: {device.address} is still reserved for {driver.module};"
                    f" give it back with: driverctl unset-override {device.address}")


def install(names: list[str], releases: list[str], if_needed: bool) -> None:
    before = dkms.state()
    kernels = plan.kernels(releases, before)
    work = plan.make(names, kernels)
    if not work:
        reason = (f"no kernel can support {' or '.join(names)}" if kernels
                  else "no installed kernel has its headers")
        if before.installed or not if_needed:
            raise Refusal(reason)
        say(f"{reason}; DKMS will build for the next kernel or headers that are installed")
    plan.announce(work)
    version = choose_version(names, work, before)
    staged = source.staged_path(version)
    try:
        if not staged.exists():
            source.stage(version, names, staged)
        if version not in before.versions:
            dkms.act("add", version)
        work = build_all(version, work, before, {*map(Kernel, releases), *before.installed})
        for kernel, drivers in work.items():
            activate(version, kernel, drivers, before.installed.get(kernel))
    except BaseException:
        try:
            with uninterrupted():
                roll_back(version, before)
        except Refusal as reason:
            say(f"the previous modules could not all be brought back: {reason}")
        raise

    with uninterrupted():
        selection.save(names)
        links.point_at(staged)
        for old in sorted(before.versions - {version}):
            dkms.act("remove", old)
        refresh(sorted({*work, *before.installed}))
        source.remove_staged(keep=version)
    warn_of_overrides(names)
    say(f"installed {version}; hca-status shows what is in use")


def remove(keep_selection: bool) -> None:
    before = dkms.state()
    for version in sorted(before.versions):
        dkms.act("remove", version)
    refresh(sorted(before.installed))
    links.remove()
    try:
        if not keep_selection:
            selection.forget(catalog.drivers())
    except selection.Unreadable:
        say(f"keeping {selection.STORED}, which this release cannot read")
    source.remove_staged()
    warn_of_overrides([])
    say("removed" if before.versions else "nothing was installed")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hca-install", description="Install, upgrade or remove hca-drivers through DKMS.")
    parser.add_argument("--drivers", metavar="NAMES",
                        help="the drivers to install, or auto for those whose hardware is present"
                             " (default: the stored selection, else auto)")
    parser.add_argument("--kernel", action="append", default=[], metavar="RELEASE",
                        help="a kernel to install for; may be repeated (default: all with headers)")
    parser.add_argument("--if-needed", action="store_true",
                        help="succeed when there is no driver to install, or no kernel for it")
    parser.add_argument("--remove", action="store_true", help="remove every version")
    parser.add_argument("--keep-selection", action="store_true",
                        help="with --remove: keep the stored selection")
    args = parser.parse_args()
    if args.remove and (args.drivers is not None or args.kernel or args.if_needed):
        parser.error("--remove removes every driver from every kernel, and takes no choice")
    if args.keep_selection and not args.remove:
        parser.error("--keep-selection needs --remove")
    return args


def main() -> int:
    args = arguments()
    if os.geteuid():
        raise Refusal("installing and removing need root")
    source.DKMS_SOURCES.mkdir(exist_ok=True)
    try:
        # Held until this process ends. Locking the folder leaves no file behind.
        fcntl.flock(os.open(source.DKMS_SOURCES, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Refusal("another hca-install is running") from None

    if args.remove:
        with uninterrupted():
            remove(args.keep_selection)
    elif names := plan.choose(args.drivers):
        install(names, args.kernel, args.if_needed)
    else:
        reason = ("no supported adapter is present and no driver is selected: name some with"
                  f" DRIVERS= or hca-install --drivers (from: {' '.join(catalog.drivers())})")
        if not args.if_needed:
            raise Refusal(reason)
        say(reason)
    return 0
