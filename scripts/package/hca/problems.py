# SPDX-License-Identifier: GPL-2.0-only
"""What hca-status looks for. Each problem comes with the command that mends it."""

import os
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import catalog, initramfs, selection, source
from .catalog import Device, Driver
from .kernel import Kernel, loaded

_LIBRARY_FOLDERS = ("lib", "lib64", "lib/*", "local/lib", "local/lib64", "local/lib/*")


@dataclass(frozen=True)
class Problem:
    kind: str
    text: str
    fix: str


def _install_package(debian: str, fedora: str) -> str:
    return f"dnf install {fedora}" if shutil.which("dnf") else f"apt install --reinstall {debian}"


def _installer(*arguments: str) -> str:
    """Before the first install, and after plain DKMS, the installer is only in the source."""
    program = "hca-install" if shutil.which("hca-install") else source.ROOT / "scripts/hca-install"
    return shlex.join([str(program), *arguments])


def _select(kernel: Kernel, names: list[str]) -> str:
    if not names:
        return _installer("--remove")
    command = _installer("--drivers", " ".join(names))
    if kernel.has_headers():
        return command
    return f"{_install_package(f'linux-headers-{kernel}', f'kernel-devel-{kernel}')} && {command}"


def _signatures_enforced() -> bool:
    switch = Path("/sys/module/module/parameters/sig_enforce")
    lockdown = Path("/sys/kernel/security/lockdown")
    return (os.access(switch, os.R_OK) and switch.read_text().strip() == "Y"
            or os.access(lockdown, os.R_OK) and "[none]" not in lockdown.read_text())


def _unbound(kernel: Kernel, driver: Driver, device: Device, selected: list[str]) -> Problem:
    text = f"{device.address} has no driver"
    module = kernel.module(driver.module)
    if loaded(driver.module):
        bus = (device.path / "subsystem").resolve()
        return Problem("unbound", f"{text}, though {driver.module} is loaded; dmesg may say why",
                       f"echo {device.address} > {bus}/drivers_probe")
    if not module:
        return Problem("no-module", f"{text}: {kernel} has no {driver.module}",
                       _select(kernel, sorted({*selected, driver.name})))
    if module.build.origin == "ours" and _signatures_enforced():
        return Problem("not-loaded", f"{text}: {driver.module} is not loaded, and this kernel"
                       " takes only modules signed with an enrolled key",
                       f"modprobe {driver.module} || mokutil --import {_certificate()}")
    return Problem("not-loaded", f"{text}: {driver.module} is not loaded",
                   f"modprobe {driver.module}")


def _certificate() -> Path:
    ubuntu = Path("/var/lib/shim-signed/mok/MOK.der")
    return ubuntu if ubuntu.exists() else Path("/var/lib/dkms/mok.pub")


def _has_provider(name: str) -> bool:
    configured = any(Path(etc, "libibverbs.d", f"{name}.driver").exists()
                     for etc in ("/etc", "/usr/local/etc"))
    return configured and any(any(Path("/usr").glob(f"{folder}/libibverbs/lib{name}-rdmav*.so"))
                              for folder in _LIBRARY_FOLDERS)


def _left_out(kernel: Kernel, driver: Driver) -> bool:
    """Whether the kernel's options rule the driver out, which no install would mend."""
    return kernel.has_headers() and not kernel.supports([driver.name])[0]


def of_selection(reason: selection.Unreadable, installed: list[str]) -> Problem:
    keep = shlex.join(["mv", "--backup=numbered", str(selection.STORED), f"{selection.STORED}.old"])
    install = _installer("--if-needed", "--drivers", " ".join(installed) or "auto")
    return Problem("bad-selection", str(reason), f"{keep} && {install}")


def of_driver(kernel: Kernel, driver: Driver, selected: list[str]) -> Iterator[Problem]:
    ours = kernel.has_ours(driver)
    if driver.name in selected and not ours and not _left_out(kernel, driver):
        yield Problem("not-installed", f"{driver.name} is selected, but not installed for {kernel}",
                      _select(kernel, selected))
    for device in driver.present():
        if not device.bound_module:
            yield _unbound(kernel, driver, device, selected)
    if driver.present() and not _has_provider(driver.provider):
        yield Problem("no-provider", f"rdma-core has no {driver.provider} provider, so programs"
                      " see no device", _install_package("ibverbs-providers", "libibverbs"))
    if ours:
        yield from _of_replacing(kernel, driver, selected)
    for device in driver.functions_without_rdma() if kernel.lacks(driver.in_tree) else ():
        yield Problem("no-rdma-function", f"{device.bound_module} offers no RDMA on"
                      f" {device.address}, for which it needs a kernel with {driver.in_tree}",
                      _install_package("linux-image-$(dpkg --print-architecture)", "kernel"))


def _of_replacing(kernel: Kernel, driver: Driver, selected: list[str]) -> Iterator[Problem]:
    """What the installer would have refused, had it been there then."""
    without = _select(kernel, [name for name in selected if name != driver.name])
    for device in kernel.orphans(driver):
        yield Problem("in-tree-only", f"only the module that our {driver.module} replaces drives"
                      f" {driver.describe_other(device)}", without)
    if foreign := kernel.foreign_parent(driver):
        yield Problem("foreign-parent", f"our {driver.module} cannot work with a module"
                      f" that it builds on: {foreign}", without)


def notes(kernel: Kernel, driver: Driver, selected: list[str]) -> Iterator[str]:
    """Why a driver that might be expected is not installed or not used. These are no faults."""
    for device, product in driver.offers().items():
        if not driver.product(device):
            yield (f"{device.address} ({product}) keeps the kernel's own driver; once"
                   f" {driver.name} is installed, `driverctl set-override {device.address}"
                   f" {driver.module}` hands it over")
    if kernel.has_ours(driver):
        return
    if kernel.has_headers() and (driver.name in selected or driver.present()):
        yield from (line.removeprefix("hca-drivers: ")
                    for line in kernel.supports([driver.name])[1].splitlines())
    for device in kernel.orphans(driver) if driver.others else ():
        yield (f"{driver.name} cannot be installed: only the module that it would replace"
               f" drives {driver.describe_other(device)}")


def of_loaded_modules(kernel: Kernel) -> Iterator[Problem]:
    in_memory = {name: build for name in catalog.modules() if (build := loaded(name))}
    on_disk = {name: kernel.module(name) for name in in_memory}
    # The drivers hold the common module, so they go first and bring it back themselves.
    steps = [f"rmmod {' '.join(reversed(in_memory))}"]
    steps += [f"modprobe {name}" for name, module in on_disk.items()
              if module and name != catalog.COMMON]
    for name, module in on_disk.items():
        if not module or module.build != in_memory[name]:
            yield Problem("stale-module", f"the loaded {name} ({in_memory[name]}) is not the one"
                          f" on disk ({module.build if module else 'none'})", " && ".join(steps))


def of_core(kernel: Kernel) -> Iterator[Problem]:
    foreign = kernel.foreign_core() if kernel.module(catalog.COMMON) else None
    if foreign:
        yield Problem("foreign-core", f"our modules cannot work with this RDMA core: {foreign}",
                      _installer("--remove"))


def of_initramfs(kernel: Kernel, image: Path) -> Iterator[Problem]:
    stale = initramfs.outdated(kernel, image)
    if stale:
        yield Problem("stale-initramfs", f"{image} holds an outdated {' and '.join(stale.modules)}",
                      shlex.join(stale.rebuild))
