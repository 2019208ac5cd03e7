# SPDX-License-Identifier: GPL-2.0-only
"""The part of scripts/lab that runs on the user's machine: build the root, and enter it."""

import argparse
import contextlib
import os
import re
import sys
import termios
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from . import conda, entry, options, paths, root, sandbox
from .errors import UsageError


def _binds(chosen: argparse.Namespace) -> dict[Path, Path]:
    """The user's own files and folders, by their names in the root."""
    binds = {}
    if chosen.share:
        if not chosen.share.is_dir():
            raise UsageError(f"--share: {chosen.share} is not a folder")
        binds[options.SHARE] = chosen.share.resolve()
    if chosen.logs:
        if chosen.logs.exists() and not chosen.logs.is_dir():
            raise UsageError(f"--logs: {chosen.logs} is not a folder")
        chosen.logs.mkdir(parents=True, exist_ok=True)
        binds[options.LOGS] = chosen.logs.resolve()
    if chosen.pcap:
        if chosen.pcap.is_dir():
            raise UsageError(f"--pcap: {chosen.pcap} is a folder")
        try:
            chosen.pcap.touch()
        except OSError as error:
            raise UsageError(f"--pcap: {chosen.pcap}: {error.strerror}") from None
        binds[options.PCAP] = chosen.pcap.resolve()
    return binds


@contextlib.contextmanager
def _terminal_restored() -> Iterator[None]:
    """Undo "shell"'s raw mode, even if the lab's inner part is killed."""
    saved = termios.tcgetattr(0) if os.isatty(0) else None
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):
            if saved and termios.tcgetattr(0) != saved:
                termios.tcsetattr(0, termios.TCSANOW, saved)


def _may_need_latest_rdma_core(argv: list[str]) -> bool:
    """Also looks into the command of "exec", which is how single tests are run."""
    return "--all" in argv or bool(re.search("--rdma-core[ =]latest", " ".join(argv)))


def _enter() -> int:
    chosen = options.parse(sys.argv[1:])
    binds = _binds(chosen) if "share" in chosen else {}
    inner = ["python3", "-P", "-m", "lab.inside", *sys.argv[1:]]
    if paths.inside() and chosen.verb == "exec":
        os.execvp(inner[0], inner)
    sandbox.check()
    # Entering again from inside gives this run a PID namespace of its own.
    folder = Path("/") if paths.inside() else root.prepare()
    if not paths.inside() and _may_need_latest_rdma_core(sys.argv):
        conda.prepare()
    with _terminal_restored():
        return sandbox.run(folder, inner, binds)


def main() -> NoReturn:
    entry.catch_signals()
    entry.run(_enter)
