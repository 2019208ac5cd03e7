# SPDX-License-Identifier: GPL-2.0-only
"""Compiling for guests: models, drivers, and the programs and modules of tests.

A result is copied to a new scratch folder and never changed there. A guest can therefore
cache it, and a rebuild by another lab cannot pull it away.
"""

import functools
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import debug_kernel, kbuild, kernels, packages, paths, store
from .devices import Device
from .errors import LabError
from .kernels import Kernel
from .steps import jobs, step


@functools.cache
def _scratch_top() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="lab-", dir="/tmp")


def scratch() -> Path:
    """A new folder that lasts as long as this process, with a path short enough for sockets."""
    return Path(tempfile.mkdtemp(prefix="", dir=_scratch_top().name))


def _keep(file: Path) -> Path:
    return Path(shutil.copy(file, scratch()))


def series(name: str) -> str:
    """The Debian series that a value of --kernel takes its source from."""
    return debug_kernel.SERIES if name == "debug" else name


@functools.cache
def kernel(name: str, parent: str = "") -> Kernel:
    """The kernel that a value of --kernel stands for, with this Ethernet driver if it has one."""
    if parent:
        return debug_kernel.with_parent(kernel(name), parent) if name == "debug" else kernel(name)
    return debug_kernel.prepare() if name == "debug" else kernels.prepare(name)


def models_folder(sanitize: bool) -> Path:
    """Where the models are built."""
    return paths.BUILD / ("models-sanitized" if sanitize else "models")


def make_models(sanitize: bool) -> list[str]:
    """The make command line for the models."""
    return ["make", f"-j{jobs()}", "-C", str(paths.SOURCE / "tools/models"),
            f"O={models_folder(sanitize)}", *(["SANITIZE=1"] if sanitize else [])]


@functools.cache
def model(executable: str, sanitize: bool) -> Path:
    """Bring a model up to date."""
    packages.require("build")
    with store.locked(models_folder(sanitize), "the models"):
        step("building the models", make_models(sanitize), quiet=True)
        return _keep(models_folder(sanitize) / executable)


@functools.cache
def our_modules(target: Kernel, device: Device) -> tuple[Path, ...]:
    """Bring our driver for a device up to date, with the common module."""
    with kbuild.folder(target) as folder, folder.watched() as warnings:
        warnings += kbuild.warnings(step(
            f"building our {device.module} for {target.release}",
            folder.make(f"-j{jobs()}", f"DRIVERS={device.our_folder}"), quiet=True,
            verdict="hca-drivers: "))
        return tuple(_keep(module) for name in ("common", device.our_folder)
                     for module in (folder.path / "drivers" / name).glob("*.ko"))


def in_tree_modules(target: Kernel, device: Device) -> tuple[Path, ...]:
    """Build the kernel's own driver, unmodified, if this kernel does not come with it."""
    name = device.module_of("in-tree")
    if series(target.name) in device.in_tree_lacking:
        raise LabError(f"Linux {target.name} has no in-tree "
                       + (f"driver for {device.name}" if device.in_tree_name else name))
    if (target.modules / "kernel" / device.folder).exists():
        return ()
    if target.name == "debug" and name in debug_kernel.DEFERRED:
        return debug_kernel.deferred_modules(target, name)

    def build(folder: Path) -> None:
        kernels.extract(series(target.name), folder, device.folder)
        step(f"building the in-tree {name} for {target.release}",
             ["make", f"-j{jobs()}", "-C", target.headers, f"M={folder / device.folder}",
              f"{device.config}=m", "modules"])

    folder = store.entry(target.image.parent / "in-tree" / name, f"the in-tree {name}", build)
    return tuple(folder.rglob("*.ko"))


def program(sources: Sequence[Path], flags: Sequence[str] = ()) -> Path:
    """Compile a C program, linked with libibverbs and librdmacm and named after its first file."""
    packages.require("build", "guest")
    output = scratch() / sources[0].stem
    step(f"building {output.name}",
         ["gcc", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-o", output, *sources, *flags,
          "-libverbs", "-lrdmacm"], quiet=True)
    return output


def module(folder: Path, target: Kernel) -> Path:
    """Compile the one kernel module that the Kbuild file in `folder` describes."""
    copy = Path(shutil.copytree(folder, scratch() / "module"))
    step(f"building the module in {folder.name}",
         ["make", f"-j{jobs()}", "-C", target.headers, f"M={copy}", "modules"], quiet=True)
    built = list(copy.glob("*.ko"))
    if len(built) != 1:
        raise LabError(f"{folder} builds {len(built)} modules instead of one")
    return built[0]
