# SPDX-License-Identifier: GPL-2.0-only
"""The lock file, and what to take when a locked version has left the archive."""

import functools
import subprocess
from collections.abc import Collection

from . import paths
from .errors import LabError
from .steps import say

LOCK_FILE = paths.PACKAGE / "versions.lock"


def locked() -> dict[str, str]:
    """Map each name in the lock file to its Debian version."""
    lines = (line.partition("#")[0].split() for line in LOCK_FILE.read_text().splitlines())
    return {name: version for name, version in filter(None, lines)}


def newest(versions: Collection[str]) -> str:
    """The highest of some versions, in Debian's order."""
    def later(one: str, other: str) -> str:
        lower = subprocess.call(["dpkg", "--compare-versions", one, "lt", other]) == 0
        return other if lower else one

    return functools.reduce(later, versions)


def choose(name: str, available: Collection[str]) -> str:
    """Pick the locked version of `name` from those of its series, or else the newest."""
    wanted = locked()[name]
    if wanted in available:
        return wanted
    if not available:
        raise LabError(f"the Debian archive has no version of {name}")
    taken = newest(available)
    say(f"{name} {wanted} has left the archive; taking {taken}")
    return taken
