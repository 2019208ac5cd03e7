# SPDX-License-Identifier: GPL-2.0-only
"""What a host is made of."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .devices import DEVICES, Device
from .errors import LabError
from .kernels import SERIES

# The first of each is the default.
KERNELS = (*SERIES, "debug")
DRIVERS = ("ours", "in-tree")
RDMA_CORES = ("56", "44", "latest")

# Loads no RDMA driver and leaves /lib/modules as the distribution has it.
NO_DRIVER = "none"


def one_of(what: str, value: str, known: Collection[str]) -> str:
    """Return `value` if it is known."""
    if value not in known:
        raise LabError(f"unknown {what} {value!r}; choose from {', '.join(known)}")
    return value


@dataclass(frozen=True)
class HostSpec:
    device: str = next(iter(DEVICES))
    driver: str = DRIVERS[0]            # rxe and siw are in-tree whatever this says
    kernel: str = KERNELS[0]
    rdma_core: str = RDMA_CORES[0]
    memory_mb: int = 2048
    cpus: int = 1                       # A second makes an emulated guest much slower
    iommu: bool = False                 # Strict; the debug kernel always has it
    sanitize: bool = False              # Run the model under ASan and UBSan
    trace: bool = True                  # Have the model write its trace
    icount: bool = False                # One guest nanosecond is one instruction
    kernel_args: tuple[str, ...] = ()
    qemu_args: tuple[str, ...] = ()
    disk: Path | None = None            # Keeps what the guest writes; made on first use
    initrd: Path | None = None          # Must handle root=virtiofs:root and init=
    more_kernels: tuple[str, ...] = ()  # Also present in /lib/modules
    second: str | None = None           # Another adapter, which takes the place of a second host

    def __post_init__(self) -> None:
        one_of("device", self.device, DEVICES)
        if self.driver != NO_DRIVER:
            one_of("driver", self.driver, DRIVERS)
        for kernel in (self.kernel, *self.more_kernels):
            one_of("kernel", kernel, KERNELS)
        one_of("rdma-core", self.rdma_core, RDMA_CORES)
        if self.disk and self.kernel == "debug":
            raise LabError("the debug kernel has no file system for a disk")
        if self.second:
            self._check_second(DEVICES[one_of("device", self.second, DEVICES)])

    def _check_second(self, second: Device) -> None:
        if second.module != self.hardware.module or second.parent == self.hardware.parent:
            raise LabError(f"{self.device} and {second.name} cannot share a host; that takes "
                           "the same RDMA driver, and two different Ethernet drivers")
        if self.kernel == "debug":
            raise LabError("the debug kernel has no routing rules, which two adapters need")

    @property
    def hardware(self) -> Device:
        return DEVICES[self.device]

    @property
    def adapters(self) -> tuple[Device, ...]:
        return (self.hardware, *([DEVICES[self.second]] if self.second else []))

    @property
    def cpu_count(self) -> int:
        """`cpus`, or more if an adapter needs them."""
        return max(self.cpus, *(device.min_cpus for device in self.adapters))

    @property
    def strict_iommu(self) -> bool:
        return self.iommu or self.kernel == "debug"
