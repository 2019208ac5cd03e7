# SPDX-License-Identifier: GPL-2.0-only
"""The source tree that this program runs from, and the copies of it that DKMS builds."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import selection

ROOT = Path(__file__).resolve().parents[3]
NAME = "hca-drivers"
DKMS_SOURCES = Path("/usr/src")

_PARTS = ("Kbuild", "Makefile", "dkms.conf", "drivers", "include", "scripts/buildable",
          "scripts/mirror", "scripts/hca-install", "scripts/hca-status",
          "scripts/package/dkms-hook", "scripts/package/hca", "scripts/package/man",
          "scripts/package/udev")
_PRODUCT = re.compile(r"^\.|^(modules\.order|hca-ice\.h)$|\.(o|ko|mod|mod\.c|pyc)$")
_VERSION_LINE = re.compile(r"^PACKAGE_VERSION=(.*)$", re.M)
_STAGED = re.compile(r"\+[0-9a-f]{8}$")


def version() -> str:
    return str(_VERSION_LINE.findall((ROOT / "dkms.conf").read_text())[0])


def release() -> str:
    return _STAGED.sub("", version())


def is_staged(name: str) -> bool:
    """Whether a version, or a folder that is named after one, came from stage()."""
    return _STAGED.search(name) is not None


def contents(as_version: str) -> dict[str, bytes]:
    """Return all that building, installing and hca-status need, by relative path."""
    paths = [path for part in _PARTS for path in (ROOT / part, *(ROOT / part).rglob("*"))]
    files = {str(path.relative_to(ROOT)): path.read_bytes() for path in sorted(paths)
             if path.is_file() and not _PRODUCT.search(path.name)}
    files["dkms.conf"] = _VERSION_LINE.sub(f"PACKAGE_VERSION={as_version}",
                                           files["dkms.conf"].decode()).encode()
    return files


def write(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)


def staged_version(drivers: Sequence[str], attempt: int = 0) -> str:
    """Name this source with this selection.

    DKMS holds one build for each version. Giving every change a version of its
    own is what lets the old modules stay until the new ones have been built.
    """
    digest = hashlib.sha256(selection.text(drivers).encode() + b"+" * attempt)
    for name, data in contents(release()).items():
        digest.update(f"{name} {len(data)}\n".encode() + data)
    return f"{release()}+{digest.hexdigest()[:8]}"


def staged_path(staged: str) -> Path:
    return DKMS_SOURCES / f"{NAME}-{staged}"


def stage(staged: str, drivers: Sequence[str], target: Path) -> None:
    """Copy the source to a new folder, all at once or not at all."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{NAME}-", dir=target.parent) as scratch:
        copy = Path(scratch, NAME)
        write(copy, contents(staged) | {"selection": selection.text(drivers).encode()})
        copy.rename(target)


def remove_staged(keep: str | None = None) -> None:
    for path in DKMS_SOURCES.glob(f"{NAME}-*"):
        if is_staged(path.name) and path.name != f"{NAME}-{keep}":
            shutil.rmtree(path)
