# SPDX-License-Identifier: GPL-2.0-only
"""Bootstrapping the Debian root. Packages come later, as they are needed."""

import os
import re
from pathlib import Path

from . import paths, store, versions
from .errors import LabError
from .steps import step

SUITE = "trixie"
BACKPORTS = f"{SUITE}-backports"

BOOTSTRAP = ("--variant=apt", "--architectures=amd64",
             "--include=python3,ca-certificates,fakeroot")

FILES = {
    "etc/apt/apt.conf.d/90lab": (
        'APT::Install-Recommends "false";\n'
        'APT::Sandbox::User "root";\n'
        'APT::Get::List-Cleanup "false";\n'
        'Acquire::Languages "none";\n'
        'Acquire::Retries "3";\n'
        'Dpkg::Use-Pty "false";\n'),
    "etc/dpkg/dpkg.cfg.d/lab": "force-unsafe-io\npath-exclude=/usr/share/locale/*\n",
    # No package may start a daemon while it is being installed.
    "usr/sbin/policy-rc.d": "#!/bin/sh\nexit 101\n",
}

# Going through tar gives a tree that the user owns, whichever mode mmdebstrap is in,
# and that never has anything mounted in it.
_PIPELINE = 'mmdebstrap "${@:2}" | tar -x -C "$1" --exclude="./dev/*"'


def location() -> Path:
    """Where the root for this recipe and lock file is, or will be."""
    key = store.digest(SUITE, *BOOTSTRAP, repr(FILES), repr(versions.locked()))
    return paths.cache() / f"root-{key}"


def prepare() -> Path:
    """Return the root, building it on first use."""
    return store.entry(location(), "the Debian root", _bootstrap)


def derive_sources(sources: str, suite: str) -> str:
    """Give the apt lines for `suite` on the mirrors that serve the root's own suite."""
    pockets = "(-security)?" if "-" not in suite and suite != "testing" else "()"
    pattern = re.compile(rf"^(deb .*\S) {SUITE}{pockets} main$", re.MULTILINE)
    lines = [f"{start} {suite}{pocket} main\n" for start, pocket in pattern.findall(sources)]
    if not lines:
        raise LabError(f"the root's sources.list names no mirror for {SUITE}")
    return "".join(lines)


def _bootstrap(root: Path) -> None:
    mode = "root" if os.geteuid() == 0 else "unshare"
    mirror = [url] if (url := os.environ.get("HCA_LAB_MIRROR")) else []
    step(f"building a Debian 13 root in {paths.cache()}",
         ["bash", "-o", "pipefail", "-c", _PIPELINE, "bash", root,
          f"--mode={mode}", *BOOTSTRAP, SUITE, "-", *mirror])
    for name, text in FILES.items():
        (root / name).write_text(text)
        (root / name).chmod(0o755 if text.startswith("#!") else 0o644)
    sources = (root / "etc/apt/sources.list").read_text()
    (root / "etc/apt/sources.list.d/backports.list").write_text(derive_sources(sources, BACKPORTS))
