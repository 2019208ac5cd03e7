# SPDX-License-Identifier: GPL-2.0-only
"""The devices under test. One entry in ADAPTERS gives a device every shared test."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lab.devices import DEVICES
from lab.spec import RDMA_CORES

# The order in which devices take their turn in a short run
ROTATION = ("6.12", "latest", "6.1")

# What a test can ask for, worded to end the sentence "... has no"
FEATURES = {
    "iwarp": "iWARP connection manager",
    "roce": "RoCEv2",
    "gid-table": "table of GIDs in the device",
    "cm": "rdma_cm",
    "ipv6": "IPv6 on its wire",
    "atomics": "atomics",
    "user-ud": "UD in the stock provider",
    "kernel-ud": "UD for kernel clients",
    "kernel-rc": "RC with fast registration for kernel clients",
    "counters": "hardware counters",
    "disassociate": "unbinding with open contexts",
    "user-rc": "RC for processes",
    "inline": "inline data",
    "solicited": "arming for solicited completions alone",
    "global-rkey": "remote access to a DMA region",
    "ud-immediate": "immediate data in datagrams",
    "send-immediate": "immediate data with a send",
    "write-immediate": "immediate data with a write",
    "verdicts": "answer to a send or write: its completion means only that TCP has delivered it",
    "query-qp": "query of a QP's state",
    "reset": "reset or PCI error handling for the RDMA driver: its parent owns the function",
    "own-function": "PCI function and command interrupt apart from its parent's",
    "registers": "registers for the RDMA driver",
    "alarms": "word of the device's errors from its parent",
    "classes": "change of traffic classes",
    "resize-cq": "resizing of CQs",
    "i40e": "i40e underneath",
    "parent": "Ethernet driver underneath",
    "own-verbs": "say in posting requests and mapping pages, which rdmavt does",
    "queues": "queue pairs, completions, events or commands for verbs: the CPU runs its transport",
    "nic": "network function with a driver of its own",
    "omni-path": "Omni-Path port",
    "own-link": "link and agents that the driver runs itself",
    "cport": "firmware that runs its links and agents",
}


@dataclass(frozen=True)
class Adapter:
    name: str
    features: frozenset[str]
    # By kernel series, what the in-tree driver lacks. A series that is absent has no such driver.
    in_tree_lacks: Mapping[str, frozenset[str]]
    # The kernel's software device for the same wire, if the wire is a standard one
    software_peer: str | None = None
    # The device of the usual peer, if this one has no in-tree driver to be paired with
    partner: str | None = None
    kernels: tuple[str, ...] = ROTATION
    # By release of rdma-core, what its provider lacks
    provider_lacks: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # The kernel series whose Ethernet driver does not hear of a change of the carrier
    deaf_to_link: tuple[str, ...] = ()
    # Whether a short run leaves out the tests that would need other machines than the usual pair
    one_boot: bool = False
    # The most requests that a test may ask a queue to hold
    deepest_queue: int = 4096
    # By release of rdma-core, the inline size for a perftest that does not know the device
    perftest_inline: Mapping[str, int] = field(default_factory=dict)
    # The model's counters of the packets that it has received, and of those sent again.
    # Without "queues", the last is the driver's.
    packet_counters: tuple[str, str, str] = ("transport", "rx_packets", "tx_retransmits")
    # How many bytes the in-tree driver adds to the private data that it receives
    in_tree_private_excess: int = 0
    # The default of each model setting that a test may change
    settings: Mapping[str, str] = field(default_factory=dict)
    # By kernel series, the settings without which the in-tree driver cannot run
    in_tree_settings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # Violations that the in-tree driver commits, as {regular expression: cause}
    in_tree_violations: Mapping[str, str] = field(default_factory=dict)

    @property
    def module(self) -> str:
        return DEVICES[self.name].module

    @property
    def short_run_kernel(self) -> str:
        """Devices with a parent share their driver's kernel, which saves building it again."""
        first = next(name for name, other in ADAPTERS.items() if other.module == self.module)
        turn = list(ADAPTERS).index(first if self.one_boot else self.name) % len(ROTATION)
        return next(name for name in ROTATION[turn:] + ROTATION if name in self.kernels)

    def why_not(self, driver: str, series: str, needs: frozenset[str]) -> str | None:
        """The reason why `driver` cannot serve a test that needs these features, if any."""
        if lacking := sorted(needs - self.features):
            return f"{self.name} has no {FEATURES[lacking[0]]}"
        if driver != "in-tree":
            return None
        if series not in self.in_tree_lacks:
            return f"Linux {series} has no in-tree driver for {self.name}"
        if lacking := sorted(needs & self.in_tree_lacks[series]):
            return f"Linux {series}'s in-tree driver for {self.name} has no {FEATURES[lacking[0]]}"
        return None


def _set(names: str = "") -> frozenset[str]:
    return frozenset(names.split())


_LIKE_INFINIBAND = "send-immediate write-immediate verdicts"

_ERDMA_FEATURES = _set("cm atomics kernel-rc counters disassociate user-rc inline "
                       "solicited global-rkey query-qp reset own-function registers "
                       f"own-verbs queues nic {_LIKE_INFINIBAND}")
_ERDMA_SETTINGS = {
    "atomics": "on", "mtt-va": "on", "extend-db": "on", "congestion": "cubic",
    "no-receive": "retry", "flush-on-doorbell": "off", "retries": "long", "trace-data-path": "off",
}
_ERDMA_VIOLATIONS: dict[str, str] = {}

_MANA_SETTINGS = {
    "rdma": "on", "huge-pages": "on", "error-cqes": "on", "device-counters": "on",
    "msn-in-wqe": "on", "fmr-metadata": "on", "extended-wqe": "on", "plain-sq": "on",
    "newer-versions": "serve", "retries": "long", "hold-datagrams": "off",
    "trace-data-path": "off", "command-timeout": "long",
}

_IRDMA_SETTINGS = {"rdma": "on", "pbles": "packed", "retries": "long", "trace-data-path": "off",
                   "fpdus": "whole"}

_IRDMA_FEATURES = _set("ipv6 cm user-rc kernel-rc counters disassociate inline solicited "
                       "global-rkey query-qp parent registers own-verbs queues")
_E810_FEATURES = "alarms classes resize-cq"
_IRDMA_VIOLATIONS = {
    r"command-field: the number of slots is \d{7}, outside":
        "It doubles a CQ's size after checking it.",
    r"command-field: the number of members is 0,":
        "If two QPs leave a group at once, it can send the first change after both have gone.",
}

_HFI2_FEATURES = _set("omni-path ipv6 cm user-rc kernel-rc user-ud kernel-ud ud-immediate atomics "
                      "counters solicited global-rkey query-qp reset own-function registers "
                      f"{_LIKE_INFINIBAND}")
_HFI2_SETTINGS = {"hold-credits": "off", "mark-fecn": "off", "trace-data-path": "off",
                  "cable": "fixed", "pcie": "8gt"}
_HFI2_COUNTERS = ("packets", "received", "RcResend")
_HFI1_VIOLATIONS = {
    r"register-unknown: write at 0x4001[c-f][08]":
        "On a second try to retrain PCIe, it writes its list of orders behind the first one.",
}


def _irdma(name: str, features: str, software_peer: str, **more: Any) -> Adapter:
    return Adapter(name, _IRDMA_FEATURES | _set(features),
                   in_tree_lacks=dict.fromkeys(ROTATION, _set()), software_peer=software_peer,
                   one_boot=True, settings=_IRDMA_SETTINGS, in_tree_violations=_IRDMA_VIOLATIONS,
                   **more)


def _irdma_iwarp(name: str, features: str, **more: Any) -> Adapter:
    return _irdma(name, f"iwarp {features}", "siw", in_tree_private_excess=4,
                  packet_counters=("iwarp", "rx_segments", "tx_retransmits"), **more)


ADAPTERS = {adapter.name: adapter for adapter in (
    Adapter("erdma-iwarp", _ERDMA_FEATURES | _set("iwarp"),
            in_tree_lacks={"latest": _set(), "6.12": _set(),
                           "6.1": _set("atomics counters disassociate")},
            settings=_ERDMA_SETTINGS,
            # 6.1 has no REFLUSH command, so its ib_drain_qp() would wait for ever.
            in_tree_settings={"6.1": {"flush-on-doorbell": "on"}},
            in_tree_violations=_ERDMA_VIOLATIONS),
    Adapter("erdma-roce", _ERDMA_FEATURES | _set("roce gid-table ipv6 kernel-ud ud-immediate"),
            in_tree_lacks={"latest": _set(), "6.12": _set("cm kernel-ud")},
            software_peer="rxe",
            settings=_ERDMA_SETTINGS,
            in_tree_violations=_ERDMA_VIOLATIONS),
    # 6.1 has raw packet alone, which test_mana_raw.py asks for by name.
    Adapter("mana", _set("roce ipv6 cm kernel-rc kernel-ud counters disassociate user-rc "
                         f"query-qp parent gid-table own-verbs queues {_LIKE_INFINIBAND}"),
            in_tree_lacks={"latest": _set("kernel-rc query-qp"),
                           "6.12": _set("cm kernel-rc kernel-ud counters query-qp")},
            software_peer="rxe",
            kernels=("6.12", "latest"),
            deaf_to_link=("6.12", "6.1"),
            one_boot=True,
            provider_lacks={"44": _set("cm user-rc")},
            settings=_MANA_SETTINGS),
    _irdma("e810-roce", f"roce user-ud kernel-ud ud-immediate {_LIKE_INFINIBAND} {_E810_FEATURES}",
           "rxe", perftest_inline={"44": 101}),
    _irdma_iwarp("e810-iwarp", f"write-immediate {_E810_FEATURES}", perftest_inline={"44": 101}),
    _irdma_iwarp("x722", "i40e", deepest_queue=512, perftest_inline=dict.fromkeys(RDMA_CORES, 48)),
    Adapter("wfr", _HFI2_FEATURES | _set("own-link"), in_tree_lacks=dict.fromkeys(ROTATION, _set()),
            one_boot=True, settings=_HFI2_SETTINGS, packet_counters=_HFI2_COUNTERS,
            in_tree_violations=_HFI1_VIOLATIONS),
    Adapter("jkr", _HFI2_FEATURES | _set("cport"), in_tree_lacks={}, partner="wfr",
            one_boot=True, settings=_HFI2_SETTINGS | {"pass-represses": "off"},
            packet_counters=_HFI2_COUNTERS),
)}
