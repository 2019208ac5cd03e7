# SPDX-License-Identifier: GPL-2.0-only
"""drivers/catalog, and the machine's devices seen through it."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from . import source

COMMON = "hca_common"


@dataclass(frozen=True)
class Device:
    path: Path
    modalias: str

    @property
    def address(self) -> str:
        return self.path.name

    @property
    def bound_module(self) -> str | None:
        driver = self.path / "driver"
        if not driver.exists():
            return None
        # A built-in driver has no module link.
        return (driver / "module" if (driver / "module").exists() else driver).resolve().name


@dataclass
class Driver:
    name: str
    module: str = ""
    provider: str = ""
    adapters: dict[str, str] = field(default_factory=dict)  # modalias glob to product name

    def product(self, device: Device) -> str | None:
        """Return what a device is called, if this driver drives it."""
        return next((product for glob, product in self.adapters.items()
                     if fnmatchcase(device.modalias, glob)), None)

    def present(self) -> list[Device]:
        return [device for device in devices() if self.product(device)]


@cache
def drivers() -> dict[str, Driver]:
    found: dict[str, Driver] = {}
    for line in (source.ROOT / "drivers/catalog").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        name, key, value, *text = line.split()
        driver = found.setdefault(name, Driver(name))
        if key == "module":
            driver.module = value
        elif key == "provider":
            driver.provider = value
        elif key == "device":
            driver.adapters[value] = " ".join(text)
    return found


def modules() -> list[str]:
    return [COMMON, *(driver.module for driver in drivers().values())]


@cache
def devices() -> list[Device]:
    return [Device(file.parent, file.read_text().strip()) for bus in ("pci", "auxiliary")
            for file in sorted(Path("/sys/bus", bus).glob("devices/*/modalias"))]
