# SPDX-License-Identifier: GPL-2.0-only
"""Debian's archive, as seen from inside the root."""

import contextlib
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import paths, root, store
from .errors import LabError
from .steps import step

# A first run opens the archive some twenty times, and needs its lists only once.
_FRESH_SECONDS = 900

# Indexing manual pages would add to every later install.
_NO_MAN_INDEX = "echo man-db man-db/auto-update boolean false | debconf-set-selections"


def _lists_stamp(suite: str | None) -> Path:
    return paths.STATE / f"lists-{suite or root.SUITE}"


class Archive:
    """The root's own suites, and optionally one more that only this object sees."""

    def __init__(self, suite: str | None) -> None:
        self._options: list[str] = []
        if suite:
            folder = paths.STATE / "suites" / suite
            sources = Path("/etc/apt/sources.list").read_text()
            store.record(folder / "suite.list", root.derive_sources(sources, suite))
            self._options = ["-o", f"Dir::Etc::SourceParts={folder}",
                             "-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="]
        stamp = _lists_stamp(suite)
        if not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) > _FRESH_SECONDS:
            self._update()
            store.record(stamp, "")

    def _update(self) -> None:
        # By default apt only warns of a suite that it cannot reach, and offers the others.
        step("reading Debian's package lists",
             ["apt-get", *self._options, "--error-on=any", "update"], quiet=True, verdict="E: ")

    def _query(self, *arguments: str) -> str:
        return step("searching Debian's package lists",
                    ["apt-cache", *self._options, *arguments], quiet=True)

    def names(self, prefix: str) -> list[str]:
        """The packages whose names start with `prefix`."""
        return self._query("pkgnames", prefix).split()

    def versions(self, *packages: str) -> dict[str, set[str]]:
        """The versions of each package that can be downloaded."""
        found: dict[str, set[str]] = {package: set() for package in packages}
        for name, version in re.findall(r"^ *(\S+) \| +(\S+) \|", self._query("madison", *packages),
                                        re.MULTILINE):
            found.setdefault(name, set()).add(version)
        return found

    def dependencies(self, package: str) -> list[str]:
        """The packages that `package` depends on directly."""
        return re.findall(r"Depends: (\S+)", self._query("depends", package))

    def install(self, what: str, packages: Sequence[str]) -> None:
        """Install packages in the root, after finishing any install that was interrupted."""
        wrapper = _ownership_wrapper()
        tidy = paths.STATE / "dpkg-is-tidy"
        if not tidy.exists():
            # dpkg fails where a package is half unpacked, which --fix-broken then mends.
            step("preparing dpkg",
                 [*wrapper, "sh", "-c",
                  f"{_NO_MAN_INDEX}; dpkg --configure -a; apt-get -y --fix-broken install"],
                 quiet=True)
        tidy.unlink(missing_ok=True)
        step(f"installing {what}",
             [*wrapper, "apt-get", *self._options, "-y", "install", "--", *packages])
        store.record(tidy, "")
        step("removing downloads", ["apt-get", "clean"], quiet=True)

    def unpack(self, what: str, packages: Sequence[str], target: Path) -> None:
        """Put the files of packages in `target` without installing them."""
        with tempfile.TemporaryDirectory() as name:
            step(f"fetching {what}", ["apt-get", *self._options, "download", *packages],
                 cwd=Path(name), verdict="E: ")
            for deb in Path(name).iterdir():
                step(f"unpacking {what}", [*_ownership_wrapper(), "dpkg-deb", "-x", deb, target],
                     quiet=True)


def _ownership_wrapper() -> list[str]:
    """An ordinary user's namespace has one user id, so dpkg's chown has to be faked."""
    if int(Path("/proc/self/uid_map").read_text().split()[2]) > 1:
        return []
    return ["env", "FAKEROOTDONTTRYCHOWN=1", "fakeroot"]


@contextlib.contextmanager
def archive(suite: str | None = None) -> Iterator[Archive]:
    """Have apt to ourselves, with fresh package lists."""
    with store.locked(paths.STATE / "apt", "Debian packages"):
        try:
            yield Archive(suite)
        except LabError:
            # The archive may have moved on.
            _lists_stamp(suite).unlink(missing_ok=True)
            raise
