# SPDX-License-Identifier: GPL-2.0-only
"""A guest's /lib/modules, and the initramfs of kernels that cannot mount virtiofs alone."""

import functools
import re
import shutil
from pathlib import Path

from . import builds, paths
from .devices import Device
from .errors import LabError
from .kernels import Kernel
from .spec import NO_DRIVER
from .steps import step

_TO_MOUNT_ROOT = ("virtio_pci", "virtiofs")
_TO_START_AGENT = ("overlay", "virtio_console", "virtio_net")
_TO_MOUNT_DISK = ("virtio_blk", "ext4")


def index(kernel: Kernel, device: Device, driver: str) -> Path:
    """A /lib/modules/RELEASE in which modprobe finds the chosen driver."""
    if device.parent and not any(kernel.modules.rglob(f"{device.parent}.ko")):
        raise LabError(f"Linux {kernel.release} has no {device.parent} Ethernet driver, "
                       f"which {device.name} needs")
    if driver == NO_DRIVER:
        return _index(kernel, ())
    if driver == "ours" and device.model:
        return _index(kernel, builds.our_modules(kernel, device))
    return _index(kernel, builds.in_tree_modules(kernel, device))


@functools.cache
def _index(kernel: Kernel, updates: tuple[Path, ...]) -> Path:
    top = builds.scratch()
    folder = top / "lib/modules" / kernel.release
    (folder / "updates").mkdir(parents=True)
    (folder / "kernel").symlink_to(kernel.modules / "kernel")
    for name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        shutil.copy(kernel.modules / name, folder)
    for module in updates:
        shutil.copy(module, folder / "updates")
    step("indexing the kernel's modules", ["depmod", "-b", top, kernel.release], quiet=True)
    return folder


def _load_order(folder: Path, names: tuple[str, ...]) -> list[Path]:
    text = step("listing the modules that a guest boots with",
                ["modprobe", "-d", folder.parents[2], "-S", folder.name, "--show-depends", "-a",
                 *names], quiet=True)
    return [Path(file) for file in dict.fromkeys(re.findall(r"^insmod (\S+)", text, re.MULTILINE))]


def early(folder: Path, disk: bool) -> list[Path]:
    """The modules of an index that guest/init loads, in order."""
    return _load_order(folder, _TO_START_AGENT + (_TO_MOUNT_DISK if disk else ()))


@functools.cache
def initramfs(folder: Path) -> Path | None:
    """An initramfs that mounts the root, if the kernel of this index needs one."""
    needed = _load_order(folder, _TO_MOUNT_ROOT)
    if not needed:
        return None
    tree = builds.scratch()
    shutil.copy("/usr/bin/busybox", tree)
    shutil.copy(paths.PACKAGE / "guest/initramfs-init", tree / "init")
    for position, module in enumerate(needed):
        shutil.copy(module, tree / f"{position:02}-{module.name}")
    archive = builds.scratch() / "initramfs"
    step("packing an initramfs",
         ["sh", "-c", 'find . | busybox cpio -o -H newc > "$0"', archive], cwd=tree, quiet=True)
    return archive
