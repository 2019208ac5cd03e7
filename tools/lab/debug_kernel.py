# SPDX-License-Identifier: GPL-2.0-only
"""The one kernel that the lab compiles, for both "--kernel debug" and KUnit.

Both use one build folder. The debug kernel is a copy taken with no suite hooked in,
so it holds none of our code, and a KUnit run only compiles the suites and links again.
"""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from . import kernels, packages, paths, store
from .steps import jobs, step

CONFIG = paths.PACKAGE / "debug.config"
SERIES = "latest"


@dataclass(frozen=True)
class Deferred:
    option: str
    folder: str
    imports_from: tuple[str, ...] = ()


# Configured, so that the kernel has what they need, but too slow to compile for every user.
DEFERRED = {
    "hfi1": Deferred("CONFIG_INFINIBAND_HFI1", "drivers/infiniband/hw/hfi1"),
    "i40e": Deferred("CONFIG_I40E", "drivers/net/ethernet/intel/i40e"),
    "ice": Deferred("CONFIG_ICE", "drivers/net/ethernet/intel/ice"),
    "idpf": Deferred("CONFIG_IDPF", "drivers/net/ethernet/intel/idpf"),
    "irdma": Deferred("CONFIG_INFINIBAND_IRDMA", "drivers/infiniband/hw/irdma",
                      ("i40e", "ice", "idpf")),
}
# One build of our irdma serves both, so a kernel that is given one gets the other too.
_PARENTS = ("i40e", "ice")


@dataclass(frozen=True)
class Tree:
    """A kernel source tree that also builds whatever is in drivers/hca."""

    source: Path
    objects: Path

    @property
    def hook(self) -> Path:
        return self.source / "drivers/hca"

    def set_hook(self, kconfig: str, makefile: str) -> None:
        for name, text in (("Kconfig", kconfig), ("Makefile", makefile)):
            file = self.hook / name
            if not file.exists() or file.read_text() != text:
                file.write_text(text)

    def kunit(self, verb: str, *configs: Path) -> list[str | Path]:
        """The command line of the kernel's kunit.py for this tree."""
        return [self.source / "tools/testing/kunit/kunit.py", verb, "--arch=x86_64",
                f"--build_dir={self.objects}", f"--jobs={jobs()}",
                *(f"--make_options={module.option}=" for module in DEFERRED.values()),
                *(f"--kunitconfig={config}" for config in (CONFIG, *configs))]


@contextlib.contextmanager
def tree() -> Iterator[Tree]:
    """Have the build tree to ourselves. An interrupted build resumes where it stopped."""
    packages.require("build", "kernel")
    folder = kernels.resolve(SERIES).folder
    source = store.entry(folder / "debug-source", "the kernel's source", _link_source)
    with store.locked(folder / "debug-objects", "the debug kernel"):
        yield Tree(source, folder / "debug-objects")


def _link_source(folder: Path) -> None:
    step("copying the kernel's source", ["cp", "-alT", kernels.source(SERIES), folder], quiet=True)
    (folder / "drivers/hca").mkdir()
    for name, line in (("Kconfig", 'source "drivers/hca/Kconfig"'), ("Makefile", "obj-y += hca/")):
        # record() replaces the file, which leaves the other hard link as it was.
        file = folder / "drivers" / name
        store.record(file, f"{file.read_text()}{line}\n")


def prepare() -> kernels.Kernel:
    """Build the debug kernel on first use."""
    options = (line for line in CONFIG.read_text().splitlines() if "CONFIG_" in line)
    name = f"debug-{store.digest(*options)}"
    packages.require("build", "kernel")
    folder = store.entry(kernels.resolve(SERIES).folder / name, "the debug kernel", _build)
    release = (folder / "headers/include/config/kernel.release").read_text().strip()
    return kernels.Kernel("debug", release, folder / "vmlinuz",
                          folder / "lib/modules" / release, folder / "headers")


def _build(folder: Path) -> None:
    with tree() as kernel:
        kernel.set_hook("", "")
        step("building the debug kernel, which takes about 20 CPU-minutes once",
             kernel.kunit("build"))
        make = ["make", "-C", str(kernel.objects)]
        step("copying the debug kernel's modules",
             [*make, f"INSTALL_MOD_PATH={folder}", "modules_install"], quiet=True)
        export = f"{kernel.source}/scripts/package/install-extmod-build {folder}/headers"
        step("copying the debug kernel's headers",
             [*make, "run-command", f"KBUILD_RUN_COMMAND={export}"], quiet=True)
        shutil.copy(kernel.objects / ".config", folder / "headers")
        shutil.copy(kernel.objects / "arch/x86/boot/bzImage", folder / "vmlinuz")
        shutil.copy(kernel.objects / "vmlinux", folder)


def _compile(kernel: kernels.Kernel, name: str) -> Path:
    """Compile a deferred module on first use. Its folder has it and its Module.symvers."""
    module = DEFERRED[name]

    def build(folder: Path) -> None:
        symbols = tuple(_compile(kernel, other) / "Module.symvers" for other in module.imports_from)
        kernels.extract(SERIES, folder / "source", module.folder)
        objects = folder / "source" / module.folder
        # A trace header names itself by a path that starts two folders below the tree's top.
        traces = f"KCFLAGS=-I{folder / 'source' / Path(*Path(module.folder).parts[:2])}"
        step(f"building {name} for the debug kernel, which takes some CPU-minutes once",
             ["make", f"-j{jobs()}", "-C", kernel.headers, f"M={objects}", "modules", traces,
              *replace(kernel, more_symbols=symbols).make_options])
        for file in (f"{name}.ko", "Module.symvers"):
            (objects / file).rename(folder / file)
        shutil.rmtree(folder / "source")

    return store.entry(kernel.image.parent / "deferred" / name, f"the debug kernel's {name}", build)


def with_parent(kernel: kernels.Kernel, name: str) -> kernels.Kernel:
    """The debug kernel as it would be if this Ethernet driver had not been deferred."""
    if name not in _PARENTS:
        return kernel
    built = {parent: _compile(kernel, parent) for parent in _PARENTS}

    def link(folder: Path) -> None:
        step("copying the debug kernel's modules", ["cp", "-alT", kernel.modules, folder],
             quiet=True)
        for parent, files in built.items():
            target = folder / "kernel" / DEFERRED[parent].folder
            target.mkdir(parents=True)
            (target / f"{parent}.ko").hardlink_to(files / f"{parent}.ko")

    modules = store.entry(built[name].with_name(f"modules-with-{'-'.join(built)}"),
                          "the debug kernel", link)
    return replace(kernel, modules=modules,
                   more_symbols=tuple(files / "Module.symvers" for files in built.values()))


def deferred_modules(kernel: kernels.Kernel, name: str) -> tuple[Path, ...]:
    """A deferred module, with those that it imports from and that the kernel lacks."""
    return tuple(_compile(kernel, each) / f"{each}.ko"
                 for each in (name, *DEFERRED[name].imports_from)
                 if not (kernel.modules / "kernel" / DEFERRED[each].folder).exists())
