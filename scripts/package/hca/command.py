# SPDX-License-Identifier: GPL-2.0-only
"""Running other programs, and ending our own with one line."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

# Under `make install` these would carry that make's arguments into DKMS's.
_NOT_PASSED_ON = ("MAKEFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MFLAGS")

# An ordinary user's PATH lacks these, and modinfo is there.
_ADMIN_PATH = ("/usr/local/sbin", "/usr/sbin", "/sbin")

_INTERRUPTS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


class Refusal(Exception):
    """Why a command cannot go on, in one line."""


def say(text: str) -> None:
    print(f"hca-drivers: {text}", flush=True)


def run(*argv: str | Path, capture: bool = True,
        cwd: Path | None = None) -> "subprocess.CompletedProcess[str]":
    """An interrupt ends the program and all that it has started, and waits for it."""
    env = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
    stream = subprocess.PIPE if capture else None
    try:
        process = subprocess.Popen(argv, env=env | {"LC_ALL": "C"}, cwd=cwd, text=True,
                                   errors="replace", stdin=subprocess.DEVNULL, stdout=stream,
                                   stderr=stream, start_new_session=True)
    except FileNotFoundError:
        raise Refusal(f"the program {argv[0]} is missing: install it first") from None
    try:
        out, err = process.communicate()
    except KeyboardInterrupt:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.communicate()
        raise
    return subprocess.CompletedProcess(argv, process.returncode, out, err)


def output(*argv: str | Path, cwd: Path | None = None) -> str:
    """Return the output of a program that has to succeed."""
    done = run(*argv, cwd=cwd)
    if done.returncode:
        reason = done.stderr.strip().splitlines() or [f"status {done.returncode}"]
        raise Refusal(f"{argv[0]} failed: {reason[-1]}")
    return done.stdout


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off interrupts until the end."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def start(main: Callable[[], int]) -> NoReturn:
    os.umask(0o022)
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), *_ADMIN_PATH])
    # So that a lost terminal or a shutdown rolls an install back, as Ctrl-C does.
    for number in _INTERRUPTS:
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(main())
    except (Refusal, OSError) as error:
        print(f"hca-drivers: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("hca-drivers: interrupted", file=sys.stderr)
        sys.exit(130)
