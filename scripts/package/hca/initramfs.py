# SPDX-License-Identifier: GPL-2.0-only
"""Copies of our modules, or of those they replace, inside a kernel's initramfs."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import catalog
from .command import Refusal, output
from .kernel import Kernel, modinfo


@dataclass(frozen=True)
class Outdated:
    modules: list[str]
    rebuild: list[str]  # the command


def image(kernel: Kernel) -> Path | None:
    names = (f"initrd.img-{kernel}", f"initramfs-{kernel}.img", f"initrd-{kernel}")
    return next((path for name in names if (path := Path("/boot", name)).exists()), None)


def _rebuild_command(kernel: Kernel, file: Path, contents: list[str], keep: list[str]) -> list[str]:
    """Use the generator that made the image: a machine can have both installed."""
    if any(path.endswith("/conf/initramfs.conf") for path in contents):
        return ["update-initramfs", "-u", "-k", kernel.release]
    if not any(path.endswith("/dracut-lib.sh") for path in contents):
        raise Refusal("it holds an outdated module, and is from neither dracut nor initramfs-tools")
    # rdma-core's dracut module selects drivers/infiniband, and ours are not in that folder.
    return ["dracut", "--force", *(["--add-drivers", " ".join(keep)] if keep else []),
            str(file), kernel.release]


def _unpack(file: Path, folder: Path) -> list[str]:
    """Return the paths of the image's files. This reads it once; a listing reads it many times."""
    file.open("rb").close()  # Only root may read it on many machines, and the tools hide that.
    if shutil.which("unmkinitramfs"):
        output("unmkinitramfs", file, folder)
    elif shutil.which("lsinitrd"):
        output("lsinitrd", "--unpack", file, cwd=folder)
    else:
        raise Refusal("neither lsinitrd nor unmkinitramfs is installed")
    contents = [f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names]
    if not contents:
        raise Refusal("nothing could be unpacked from it")
    return contents


def outdated(kernel: Kernel, file: Path) -> Outdated | None:
    """Find the modules that the image would load in place of those on disk."""
    stale, keep = [], []
    with tempfile.TemporaryDirectory(prefix="hca-initramfs-") as scratch:
        contents = _unpack(file, Path(scratch))
        for name in catalog.modules():
            copies = [modinfo(path) for path in contents if f"/{name}.ko" in path]
            on_disk = kernel.module(name) if copies else None
            if any(not copy or not on_disk or copy.build != on_disk.build for copy in copies):
                stale.append(name)
            if on_disk and name != catalog.COMMON:
                keep.append(name)
    return Outdated(stale, _rebuild_command(kernel, file, contents, keep)) if stale else None
