# SPDX-License-Identifier: GPL-2.0-only
"""The file that records which drivers are installed, so that an upgrade keeps to them.

Every release has to read each format that an earlier one wrote; see hca-install(8).
"""

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from .command import Refusal

STORED = Path("/etc/hca-drivers/selection")
FORMAT = 1
LARGEST = 64 * 1024


class Unreadable(Refusal):
    """A selection that is damaged, or from a later release. It is never overwritten."""

    def __init__(self, path: Path, line: int | None, reason: str) -> None:
        super().__init__(f"{path}{f':{line}' if line else ''}: {reason};"
                         " correct the file, or move it away and name the drivers again")


def split(names: str) -> list[str]:
    return names.replace(",", " ").split()


def text(drivers: Sequence[str]) -> str:
    return (f"# The drivers that hca-install(8) installs.\nformat {FORMAT}\n"
            f"{' '.join(['drivers', *drivers])}\n")


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """Return the number and the words of each line that has any."""
    with path.open("rb") as file:
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise Unreadable(path, None, f"larger than {LARGEST} bytes")
    if b"\0" in data:
        raise Unreadable(path, None, "not UTF-8 text")
    lines = data.decode("utf-8-sig", "replace").splitlines()
    return [(number, words) for number, line in enumerate(lines, 1)
            if (words := split(line.partition("#")[0]))]


def _check_format(path: Path, line: int | None, words: list[str]) -> None:
    match words:
        case ["format", number] if number == str(FORMAT):
            pass
        case ["format", number] if number.isdecimal() and len(number) < 9 and int(number) > FORMAT:
            raise Unreadable(path, line, f"format {number} is from a later release of hca-drivers,"
                                         f" and this one reads format {FORMAT}")
        case _:
            raise Unreadable(path, line, f"expected 'format {FORMAT}'")


def load(known: Collection[str], path: Path = STORED) -> list[str] | None:
    """Return the selected drivers in the order of `known`, or None where there is no file."""
    try:
        rows = _rows(path)
    except FileNotFoundError:
        return None
    absent: tuple[None, list[str]] = (None, [])
    _check_format(path, *(rows[0] if rows else absent))
    line, words = rows[1] if len(rows) > 1 else absent
    if len(words) < 2 or words[0] != "drivers":
        raise Unreadable(path, line, "expected 'drivers' and at least one name")
    if len(rows) > 2:
        raise Unreadable(path, rows[2][0], "expected nothing after the 'drivers' line")
    for name in words[1:]:
        if name not in known:
            raise Unreadable(path, line, f"this release has no driver called {name!r},"
                                         f" only {' '.join(known)}")
    return [name for name in known if name in words[1:]]


def save(drivers: Sequence[str], path: Path = STORED) -> None:
    """A crash leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    with draft.open("w") as file:
        file.write(text(drivers))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def forget(known: Collection[str], path: Path = STORED) -> None:
    """Delete the file, unless it is Unreadable."""
    load(known, path)
    path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        path.parent.rmdir()
