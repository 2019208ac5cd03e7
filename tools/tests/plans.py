# SPDX-License-Identifier: GPL-2.0-only
"""From a test's `rig` marks to the machines that it runs on."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adapters import ADAPTERS, FEATURES, Adapter

from lab import builds
from lab.session import HostSpec
from lab.spec import RDMA_CORES, one_of

PEERS = ("ours", "in-tree", "software", "any", "none")


@dataclass(frozen=True)
class Wish:
    """The arguments of a `rig` mark."""

    driver: str = "ours"
    # "any" is for a test that needs one host: it joins the pair that other tests boot.
    peer: str = "any"
    # The peer's device, if it is another vendor's
    peer_device: str | None = None
    # Features without which the test is skipped, and those without which it makes no sense
    needs: str = ""
    only: str = ""
    # The folder of drivers/ that a vendor's own test is for
    module: str | None = None
    # One kernel, in place of the rotation or the matrix
    kernel: str | None = None
    # Whether --all repeats the test with each release of rdma-core
    providers: bool = False
    # Whether only --all runs the test on this rig
    long: bool = False
    # Further fields of the first host's HostSpec
    host: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        one_of("peer", self.peer, PEERS)
        for feature in (self.needs + " " + self.only).split():
            one_of("feature", feature, FEATURES)


@dataclass(frozen=True)
class Selection:
    """The command line's choice. An empty list leaves its axis open."""

    everything: bool
    devices: Sequence[str]
    kernels: Sequence[str]
    rdma_cores: Sequence[str]


@dataclass(frozen=True)
class Plan:
    adapter: Adapter
    wish: Wish
    kernel: str
    rdma_core: str

    @property
    def series(self) -> str:
        return builds.series(self.kernel)

    @property
    def is_long(self) -> bool:
        wish = self.wish
        own_boot = wish.host or wish.kernel or wish.peer_device or wish.peer in ("software", "none")
        return wish.long or (self.adapter.one_boot and bool(own_boot))

    @property
    def is_tallied(self) -> bool:
        """Whether a pass counts towards counts.json: every run of this series includes it."""
        return (not self.wish.kernel and self.kernel == self.series
                and self.rdma_core == RDMA_CORES[0])

    @property
    def name(self) -> str:
        parts = [self.adapter.name, self.kernel, self.wish.driver]
        if self.rdma_core != RDMA_CORES[0]:
            parts.insert(2, f"core{self.rdma_core}")
        if self.wish.peer not in ("any", "none"):
            foreign = self._soft or self.wish.peer_device
            parts.append(f"to-{self._peer_device if foreign else self.wish.peer}")
        return "-".join(parts)

    @property
    def _soft(self) -> bool:
        return self.wish.peer == "software"

    @property
    def _alone(self) -> bool:
        """On the debug kernel a JKR needs its partner for the subnet manager: see lab.rst."""
        return self.wish.peer == "none" and not (self.kernel == "debug" and self.adapter.partner)

    @property
    def _peer_device(self) -> str:
        if self._soft:
            return self.adapter.software_peer or "software"
        return self.wish.peer_device or self.adapter.partner or self.adapter.name

    @property
    def drivers(self) -> tuple[str, str | None]:
        """The driver of each host, or None where the test does not care."""
        return self.wish.driver, self.wish.peer if self.wish.peer in ("ours", "in-tree") else None

    @property
    def boot(self) -> str:
        """Plans that agree in this share their machines, since drivers change without a boot."""
        peer = "" if self._alone else self._peer_device
        return repr((self.adapter.name, self.kernel, self.rdma_core, peer,
                     sorted(self.wish.host.items())))

    def specs(self) -> list[HostSpec]:
        """The peer has the latest kernel, whose in-tree drivers have the most features."""
        first = HostSpec(self.adapter.name, self.wish.driver, self.kernel, self.rdma_core,
                         **self.wish.host)
        if self._alone:
            return [first]
        return [first, HostSpec(self._peer_device, self.drivers[1] or "ours",
                                rdma_core=self.rdma_core)]

    def why_not(self) -> str | None:
        needs = frozenset(self.wish.needs.split())
        if self._soft and not self.adapter.software_peer:
            return f"{self.adapter.name} has no standard wire"
        if self.kernel == "debug" and "second" in self.wish.host:
            return "the debug kernel has no routing rules, which two adapters need"
        if lacking := sorted(needs & self.adapter.provider_lacks.get(self.rdma_core, frozenset())):
            return (f"the provider of rdma-core {self.rdma_core} for {self.adapter.name} "
                    f"has no {FEATURES[lacking[0]]}")
        partner = ADAPTERS[self.adapter.partner or self.adapter.name]
        return (self.adapter.why_not(self.wish.driver, self.series, needs)
                or partner.why_not(self.wish.peer, "latest", needs))


def _kernels(adapter: Adapter, wish: Wish, selection: Selection) -> Sequence[str]:
    if wish.kernel:
        return [wish.kernel] if wish.kernel in (selection.kernels or [wish.kernel]) else []
    if selection.kernels:
        return [name for name in selection.kernels if builds.series(name) in adapter.kernels]
    return adapter.kernels if selection.everything else [adapter.short_run_kernel]


def _rdma_cores(wish: Wish, selection: Selection) -> Sequence[str]:
    chosen = selection.rdma_cores or (RDMA_CORES if selection.everything else RDMA_CORES[:1])
    return [name for name in chosen if wish.providers or name == RDMA_CORES[0]]


def plans(wish: Wish, selection: Selection) -> Iterator[Plan]:
    for name in selection.devices or ADAPTERS:
        adapter = ADAPTERS[name]
        if wish.module in (None, adapter.module) and set(wish.only.split()) <= adapter.features:
            for kernel, rdma_core in itertools.product(_kernels(adapter, wish, selection),
                                                       _rdma_cores(wish, selection)):
                yield Plan(adapter, wish, kernel, rdma_core)
