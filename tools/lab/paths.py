# SPDX-License-Identifier: GPL-2.0-only
"""Where things are, outside the lab's root and inside it."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# Inside the root, the checkout and the cache also have these fixed names.
# Builds use them, because kbuild cannot cope with a space or a colon in a path.
SOURCE = Path("/lab/src")
CACHE = Path("/lab/cache")
BUILD = SOURCE / "build/lab"

# What has been installed in a root is recorded in that root.
STATE = Path("/var/lib/hca-lab")


def inside() -> bool:
    """Tell whether this process runs in the lab's root."""
    return "HCA_LAB_CHECKOUT" in os.environ


def checkout() -> Path:
    """The source tree, by the name that the user knows."""
    return Path(os.environ.get("HCA_LAB_CHECKOUT") or PACKAGE.parent.parent)


def cache() -> Path:
    """The cache folder, by the name that the user knows."""
    if chosen := os.environ.get("HCA_LAB_CACHE"):
        return Path(chosen).resolve()
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return (Path(base) / "hca-lab").resolve()


def for_user(path: Path) -> Path:
    """Rewrite a path under a fixed name so that it holds outside the root too."""
    for fixed, own in ((SOURCE, checkout()), (CACHE, cache())):
        if path.is_relative_to(fixed):
            return own / path.relative_to(fixed)
    return path
