# SPDX-License-Identifier: GPL-2.0-only
"""Other Debian releases' rdma-core, unpacked for a guest to lay over the root's."""

import functools
from pathlib import Path

from . import apt, conda, paths, store, versions
from .errors import LabError, Unavailable

_SUITES = {"44": "bookworm", "latest": "testing"}
_PACKAGES = ("libibverbs1", "librdmacm1", "librdmacm1t64", "ibverbs-providers", "ibverbs-utils",
             "rdmacm-utils")


def _fetch(name: str, folder: Path) -> None:
    with apt.archive(_SUITES[name]) as archive:
        found = archive.versions(*_PACKAGES)
        offered = found["libibverbs1"]
        if name == "latest":
            version = versions.newest(offered)
        else:
            series = [v for v in offered if v.startswith(f"{name}.")]
            version = versions.choose(f"rdma-core-{name}", series)
        wanted = [f"{package}={version}" for package in _PACKAGES if version in found[package]]
        if name != "latest":
            # The root's perftest needs symbols that older libraries lack.
            wanted.append(f"perftest/{_SUITES[name]}")
        archive.unpack(f"rdma-core {version}", wanted, folder)


def _entry(name: str) -> Path:
    return store.entry(paths.STATE / f"rdma-core-{name}", f"rdma-core {name}",
                       functools.partial(_fetch, name))


@functools.cache
def _why_not_latest() -> str | None:
    """Ask the archive once, however many tests want to know."""
    try:
        _entry("latest")
    except LabError as error:
        return f"rdma-core latest needs micromamba, since Debian testing cannot serve it: {error}"
    return None


def prepare(name: str) -> Path | None:
    """Return the files of a value of --rdma-core, or None for the root's own."""
    if name == "latest" and (reason := _why_not_latest()):
        if (paths.CACHE / conda.NAME).exists():
            return paths.CACHE / conda.NAME
        raise Unavailable(reason)
    return _entry(name) if name in _SUITES else None
