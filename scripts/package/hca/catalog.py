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

    @property
    def override(self) -> str | None:
        """The only driver that may bind, if the operator has named one."""
        file = self.path / "driver_override"
        name = file.read_text().strip() if file.exists() else ""
        return None if name in ("", "(null)") else name

    @property
    def rdma_devices(self) -> list[str]:
        """A driver of an auxiliary device registers them below the PCI function."""
        folder = self.path.resolve()
        if self.modalias.startswith("auxiliary:"):
            folder = folder.parent
        return sorted(path.name for path in folder.glob("infiniband/*"))


def _name_of(device: Device, names: dict[str, str]) -> str | None:
    return next((name for glob, name in names.items() if fnmatchcase(device.modalias, glob)), None)


@dataclass
class Driver:
    name: str
    module: str = ""
    provider: str = ""
    in_tree: str = ""
    adapters: dict[str, str] = field(default_factory=dict)  # modalias glob to product name
    offered: dict[str, str] = field(default_factory=dict)   # the same, for those it takes if asked
    others: dict[str, str] = field(default_factory=dict)    # the same, for those it lacks
    parents: list[str] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)

    def product(self, device: Device) -> str | None:
        """Return what a device is called, if this driver drives it."""
        offered = _name_of(device, self.offered)
        if offered and device.override == self.module:
            return offered
        return _name_of(device, self.adapters)

    def offers(self) -> dict[Device, str]:
        """Name the devices that it could drive, whether they were handed to it or not."""
        return {device: name for device in devices() if (name := _name_of(device, self.offered))}

    def describe_other(self, device: Device) -> str:
        """Name a device that only the kernel's own module drives."""
        return f"{device.address} ({_name_of(device, self.others) or device.modalias})"

    def present(self) -> list[Device]:
        return [device for device in devices() if self.product(device)]

    def functions_without_rdma(self) -> list[Device]:
        """Return the PCI functions whose Ethernet driver has made no device for RDMA."""
        with_rdma = {device.path.resolve().parent for device in devices()
                     if _name_of(device, self.adapters | self.others)}
        return [device for device in devices()
                if any(fnmatchcase(device.modalias, glob) for glob in self.functions)
                and device.bound_module in self.parents and device.path.resolve() not in with_rdma]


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
        elif key == "offered":
            driver.offered[value] = " ".join(text)
        elif key == "other":
            driver.others[value] = " ".join(text)
        elif key == "in-tree":
            driver.in_tree = f"CONFIG_{value}"
        elif key == "parent":
            driver.parents.append(value)
        elif key == "function":
            driver.functions.append(value)
    return found


def modules() -> list[str]:
    return [COMMON, *(driver.module for driver in drivers().values())]


def _modalias(folder: Path) -> str:
    """The auxiliary bus has no file of that name, so take it from what udev is told."""
    lines = (folder / "uevent").read_text().splitlines()
    return next((line.removeprefix("MODALIAS=") for line in lines
                 if line.startswith("MODALIAS=")), "")


@cache
def devices() -> list[Device]:
    return [Device(folder, _modalias(folder)) for bus in ("pci", "auxiliary")
            for folder in sorted(Path("/sys/bus", bus).glob("devices/*"))]
