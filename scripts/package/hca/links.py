# SPDX-License-Identifier: GPL-2.0-only
"""Links the commands, their manuals and the udev rule of the installed source into /usr/local."""

import contextlib
from pathlib import Path

from . import source

PREFIX = Path("/usr/local")

# Where each link goes below a prefix, and what it points to in the source.
TARGETS = {
    "bin/hca-status": "scripts/hca-status",
    "sbin/hca-install": "scripts/hca-install",
    "share/man/man1/hca-status.1": "scripts/package/man/hca-status.1",
    "share/man/man8/hca-install.8": "scripts/package/man/hca-install.8",
    "lib/udev/rules.d/75-hca-drivers.rules": "scripts/package/udev/75-hca-drivers.rules",
}

# Folders that every system has. Those below them go with their last link.
_STANDARD = ("bin", "sbin", "lib", "share/man")

# The Debian package's copy of the source. That package has its own links, in /usr.
PACKAGED = Path("/usr/share", source.NAME)


def remove() -> None:
    for name in TARGETS:
        link = PREFIX / name
        if link.is_symlink() and str(link.readlink()).startswith(str(source.staged_path(""))):
            link.unlink()
            for folder in link.parents:
                if folder.relative_to(PREFIX).as_posix() in _STANDARD:
                    break
                with contextlib.suppress(OSError):
                    folder.rmdir()


def point_at(staged: Path) -> None:
    remove()
    if source.ROOT == PACKAGED:
        return
    for name, target in TARGETS.items():
        link = PREFIX / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(staged / target)
