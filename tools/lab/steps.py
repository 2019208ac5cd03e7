# SPDX-License-Identifier: GPL-2.0-only
"""Running the tools that prepare the lab, and showing progress."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from .errors import LabError

Argv = Sequence[str | Path]

PROGRESS_SECONDS = 30
TAIL_LINES = 30


def say(text: str) -> None:
    """Tell the user something. Standard output belongs to the guest's command."""
    print(f"lab: {text}", file=sys.stderr, flush=True)


def jobs() -> int:
    """How many compilers to run at once."""
    return len(os.sched_getaffinity(0))


def step(what: str, argv: Argv, *, cwd: Path | None = None, quiet: bool = False,
         verdict: str | None = None) -> str:
    """Run a tool and return its output, which is shown only if it fails.

    `what` reads like "building the models". A quiet step is announced only if it is slow.
    If the tool explains itself in a line that starts with `verdict`, that line is the report.
    """
    if not quiet:
        say(what)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            process = subprocess.Popen(argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log,
                                       stderr=subprocess.STDOUT)
        except FileNotFoundError as error:
            raise LabError(f"{what} failed: {error.filename} is missing") from None
        status = _wait(what, process)
        log.seek(0)
        text = log.read()
    if not status:
        return text
    for line in text.splitlines():
        if verdict and line.startswith(verdict):
            raise LabError(f"{what} failed: {line.removeprefix(verdict)}")
    for line in text.splitlines()[-TAIL_LINES:]:
        print(f"  {line}", file=sys.stderr)
    raise LabError(f"{what} failed with status {status}")


def _wait(what: str, process: "subprocess.Popen[bytes]") -> int:
    started = time.monotonic()
    try:
        while True:
            try:
                return process.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                minutes, seconds = divmod(int(time.monotonic() - started), 60)
                say(f"still {what} ({minutes}:{seconds:02})")
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait()
