# SPDX-License-Identifier: GPL-2.0-only
"""An installed kernel, running or not, and the modules that modprobe would load for it."""

import os
import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from . import catalog, source
from .command import Refusal, output, run

MODULES = Path("/lib/modules")

# DKMS moves a module here when it installs another of the same name.
DISPLACED = Path("/var/lib/dkms", source.NAME, "original_module")

# The parts of the RDMA core that our modules import symbols from.
CORE = ("ib_core", "ib_uverbs", "iw_cm")


@dataclass(frozen=True)
class Build:
    """What tells one build of a module from another, on disk or loaded."""

    origin: str  # "ours", "in-tree" or "other"
    version: str | None
    srcversion: str | None

    def __str__(self) -> str:
        return f"{self.origin} {self.version}" if self.version else self.origin


@dataclass(frozen=True)
class ModuleFile:
    path: Path
    build: Build
    aliases: list[str]


def modinfo(*argv: str | Path) -> ModuleFile | None:
    """Return None for a module that is missing or built in."""
    done = run("modinfo", "-0", *argv)
    pairs = [(match[1], match[2]) for entry in done.stdout.split("\0")
             if (match := re.fullmatch(r"(\w+)[:=]\s*(.*)", entry, re.S))]
    fields = dict(pairs)
    if done.returncode or not fields.get("filename", "").startswith("/"):
        return None
    if catalog.COMMON in (fields.get("name"), *fields.get("depends", "").split(",")):
        origin = "ours"
    else:
        origin = "in-tree" if fields.get("intree") == "Y" else "other"
    return ModuleFile(Path(fields["filename"]),
                      Build(origin, fields.get("version"), fields.get("srcversion")),
                      [value for key, value in pairs if key == "alias"])


def loaded(module: str) -> Build | None:
    folder = Path("/sys/module", module)
    if not (folder / "initstate").exists():
        return None

    def attribute(name: str) -> str | None:
        return (folder / name).read_text().strip() if (folder / name).exists() else None

    if module == catalog.COMMON or Path("/sys/module", catalog.COMMON, "holders", module).exists():
        origin = "ours"
    else:
        origin = "other" if "O" in (attribute("taint") or "") else "in-tree"
    return Build(origin, attribute("version"), attribute("srcversion"))


@dataclass(frozen=True, order=True)
class Kernel:
    release: str

    def __str__(self) -> str:
        return self.release

    @staticmethod
    def running() -> "Kernel":
        return Kernel(platform.release())

    @staticmethod
    def with_headers() -> list["Kernel"]:
        """Headers whose kernel is not installed have no modules.dep, and do not count."""
        kernels = [Kernel(file.parent.name) for file in sorted(MODULES.glob("*/modules.dep"))]
        return [kernel for kernel in kernels if kernel.has_headers()]

    @property
    def headers(self) -> Path:
        return MODULES / self.release / "build"

    def has_headers(self) -> bool:
        return (self.headers / "include/config/auto.conf").exists()

    def lacks(self, option: str) -> bool:
        """False also where no file says how this kernel is configured."""
        for file in (self.headers / "include/config/auto.conf", Path(f"/boot/config-{self}")):
            if os.access(file, os.R_OK):
                return not re.search(f"^{option}=", file.read_text(), re.M)
        return False

    def supports(self, names: list[str]) -> tuple[list[catalog.Driver], str]:
        """Return the drivers that this kernel's options allow, and a line for each other one."""
        done = run(source.ROOT / "scripts/buildable", self.headers, *names)
        return [catalog.drivers()[name] for name in done.stdout.split()], done.stderr

    def module(self, name: str) -> ModuleFile | None:
        return modinfo("-k", self.release, name)

    def has_ours(self, driver: catalog.Driver) -> bool:
        module = self.module(driver.module)
        return module is not None and module.build.origin == "ours"

    def displaced_module(self, name: str) -> ModuleFile | None:
        """Return the module that ours replaces, or would replace."""
        current = self.module(name)
        if current and current.build.origin != "ours":
            return current
        # Some releases of DKMS leave the kernel's own module where it is.
        files = [*(DISPLACED / self.release).rglob(f"{name}.ko*"),
                 *(MODULES / self.release / "kernel/drivers/infiniband").rglob(f"{name}.ko*")]
        return next((modinfo(file) for file in files if file.suffix != ".origin"), None)

    def orphans(self, driver: catalog.Driver) -> list[catalog.Device]:
        """Return the devices that would lose their driver if ours took its name."""
        theirs = self.displaced_module(driver.module)
        return [device for device in catalog.devices() if theirs and not driver.product(device)
                and any(fnmatchcase(device.modalias, alias) for alias in theirs.aliases)]

    def foreign_core(self) -> str | None:
        """Say how the RDMA core differs from the one that the headers describe, if it does."""
        return self._foreign(CORE)

    def foreign_parent(self, driver: catalog.Driver) -> str | None:
        """The same for the modules below a driver, which vendors also ship by themselves."""
        return self._foreign(driver.parents)

    def _foreign(self, names: Iterable[str]) -> str | None:
        for name in names:
            module = self.module(name)
            if not module:
                continue
            if module.build.origin != "in-tree":
                return f"{module.path} is not the kernel's own {name}"
            symbol = self._mismatched_export(module.path)
            if symbol:
                return f"{module.path} and the headers disagree on the symbol {symbol}"
        return None

    def _mismatched_export(self, module: Path) -> str | None:
        symvers = self.headers / "Module.symvers"
        config = self.headers / "include/config/auto.conf"
        if not symvers.exists() or "CONFIG_MODVERSIONS=y\n" not in config.read_text():
            return None
        known = symvers.read_text()
        for line in output("modprobe", "--show-exports", module).splitlines():
            crc, symbol = line.split()
            if f"{crc}\t{symbol}\t" not in known:
                return symbol
        return None

    def require_safe(self, drivers: list[catalog.Driver]) -> None:
        """Refuse an install that would break something that works."""
        foreign = self.foreign_core()
        if foreign:
            raise Refusal(f"{self} has a foreign RDMA core: {foreign}")
        for driver in drivers:
            for device in self.orphans(driver):
                raise Refusal(f"refusing {driver.name} on {self}: only the module that it would"
                              f" replace drives {driver.describe_other(device)};"
                              " name the other drivers with DRIVERS=")
            if foreign := self.foreign_parent(driver):
                raise Refusal(f"refusing {driver.name} on {self}: {foreign};"
                              " name the other drivers with DRIVERS=")
