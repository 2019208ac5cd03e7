# SPDX-License-Identifier: GPL-2.0-only
"""A host's place in a lab: its addresses, sockets and files.

A second adapter in one host has the place that a second host would.
"""

from dataclasses import dataclass
from pathlib import Path

NETDEV = "eth0"
SECOND_NETDEV = "eth1"
IPOIB_NETDEV = "ib0"


def in_guest(path: Path) -> str:
    """The name under which guests can read a file of the lab's root."""
    return f"/run/host{path}"


@dataclass(frozen=True)
class Layout:
    number: int         # 1 or 2
    folder: Path        # For sockets
    logs: Path
    share: Path
    wire: Path
    listens: bool       # This end of the wire starts first, and the other connects to it
    pcap: Path | None

    @property
    def name(self) -> str:
        return f"host{self.number}"

    @property
    def mac(self) -> str:
        return f"02:00:00:00:00:{self.number:02x}"

    def socket(self, name: str) -> Path:
        return self.folder / f"{name}.sock"

    def log(self, name: str) -> Path:
        return self.logs / f"{self.name}-{name}"

    def environment(self, netdev: str) -> dict[str, str]:
        """The addresses, from the ranges that are set aside for documentation."""
        peer = 3 - self.number
        return {"HCA_NETDEV": netdev,
                "HCA_ADDR": f"192.0.2.{self.number}", "HCA_PEER": f"192.0.2.{peer}",
                "HCA_ADDR6": f"2001:db8::{self.number}", "HCA_PEER6": f"2001:db8::{peer}"}
