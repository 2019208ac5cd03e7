# SPDX-License-Identifier: GPL-2.0-only
"""Cache entries that survive concurrent and interrupted builds."""

import contextlib
import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from .steps import say


def digest(*parts: str) -> str:
    """A short name that changes whenever one of the parts does."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


@contextlib.contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Exclude other labs from `path`. The kernel drops the lock if we die."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(path.name + ".lock"), "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another lab that is busy with {what}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def entry(path: Path, what: str, fill: Callable[[Path], None]) -> Path:
    """Return the folder `path`, which `fill` makes on first use.

    It is filled under another name and then renamed, so one that exists is whole.
    """
    if path.exists():
        return path
    with locked(path, what):
        if not path.exists():
            partial = path.with_name(path.name + ".partial")
            fill(emptied(partial))
            partial.rename(path)
    return path


def emptied(folder: Path) -> Path:
    """Make `folder` exist with nothing in it."""
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


def record(path: Path, text: str) -> None:
    """Write a small file that a reader sees whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text)
    partial.replace(path)
