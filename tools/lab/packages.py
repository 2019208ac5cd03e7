# SPDX-License-Identifier: GPL-2.0-only
"""The root's packages, in groups that are installed when something first needs them."""

import re
from collections.abc import Sequence
from pathlib import Path

from . import apt, paths, store, versions
from .errors import LabError

GROUPS = {
    "build": "gcc make libc6-dev libjson-c-dev pkgconf kmod xz-utils bubblewrap",
    "guest": """qemu-system-x86 qemu-system-common qemu-system-data seabios/trixie-backports
                virtiofsd busybox-static
                rdma-core ibverbs-providers ibverbs-utils rdmacm-utils perftest
                libibverbs-dev librdmacm-dev iproute2 iputils-ping pciutils procps""",
    "tools": "python3-pyverbs nvme-cli fio tcpdump ethtool strace e2fsprogs",
    "kernel": "bc bison flex libelf-dev libssl-dev lz4 perl rsync",
    "test": "python3-pytest tshark git",
    "dkms": "dkms dh-dkms debhelper dpkg-dev lintian dracut-core udev openssl ccache",
    "check": """flake8 mypy shellcheck sparse coccinelle libpython3-dev ocaml-findlib perl git
                python3-docutils man-db dwarves clang lld llvm libclang-rt-dev
                gcc-aarch64-linux-gnu libc6-dev-i386""",
}

_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+(:[a-z0-9]+)?([=/][A-Za-z0-9+.:~-]+)?")


def require(*groups: str) -> None:
    """Make sure that the named groups are in the root."""
    def missing() -> list[str]:
        return [group for group in groups if not _stamp(group).exists()]

    if not missing():
        return
    with apt.archive() as archive:
        # Another lab may have been first.
        if wanted := missing():
            names = list(dict.fromkeys(name for group in wanted for name in GROUPS[group].split()))
            archive.install(f"the lab's packages ({', '.join(wanted)})", _pin(archive, names))
            for group in wanted:
                store.record(_stamp(group), "")


def check_names(names: Sequence[str]) -> None:
    """Refuse what apt would take as an option, a pattern or a removal."""
    for name in names:
        if not _NAME.fullmatch(name) or name.endswith("-"):
            raise LabError(f"{name!r} is not the name of a Debian package")


def install(names: Sequence[str]) -> None:
    """Add packages of the user's choice."""
    check_names(names)
    with apt.archive() as archive:
        known = set(archive.names(""))
        for name in names:
            if re.split("[:=/]", name)[0] not in known:
                raise LabError(f"Debian 13 has no package named {name}")
        archive.install(" ".join(names), names)


def _stamp(group: str) -> Path:
    return paths.STATE / f"group-{group}-{store.digest(*GROUPS[group].split())}"


def _pin(archive: apt.Archive, names: list[str]) -> list[str]:
    """Hold QEMU and rdma-core to the lock file. Only backports' QEMU has vfio-user."""
    if "qemu-system-x86" not in names:
        return names
    found = archive.versions("qemu-system-x86", "rdma-core")
    qemu = versions.choose("qemu", [v for v in found["qemu-system-x86"] if "~bpo" in v])
    rdma = versions.choose("rdma-core-56", [v for v in found["rdma-core"] if v.startswith("56.")])
    pins = {"rdma-core": rdma} | {name: qemu for name in names if name.startswith("qemu-")}
    return [f"{name}={pins[name]}" if name in pins else name for name in names]
