# SPDX-License-Identifier: GPL-2.0-only
"""The lab's child processes, and waiting in a way that notices when one dies."""

import contextlib
import math
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

from . import kernel_log
from .errors import Died, LabError, TimeLimit
from .steps import Argv

_POLL_SECONDS = 0.05
_EXIT_SECONDS = 10
START_SECONDS = 60


class Child:
    """A model, a QEMU or a virtiofsd, with its output in a file."""

    def __init__(self, name: str, argv: Argv, log: Path, console: Path | None = None) -> None:
        self.name = name
        self.log = log
        self.may_exit = False
        self._console = console
        try:
            with open(log, "wb") as output:
                # Its own session keeps a terminal's signals for the lab alone.
                self.process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output,
                                                stderr=output, start_new_session=True)
        except FileNotFoundError:
            raise LabError(f"cannot start {name}: {argv[0]} is missing") from None

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def check(self) -> None:
        if not self.may_exit and self.process.poll() is not None:
            raise Died(self.obituary())

    def obituary(self) -> str:
        """One line on how the process ended, with the best clue to why."""
        status = self.process.returncode
        if self._console and status == 0:
            splats = kernel_log.find_splats(self._console.read_text(errors="replace").splitlines())
            return f"{self.name} crashed: {splats[0]}" if splats else f"{self.name} shut down"
        how = signal.Signals(-status).name if status < 0 else f"status {status}"
        lines = [line for line in self.output().splitlines() if line not in ("", "ready")]
        clues = [line for line in lines if line.startswith("SUMMARY: ")] or lines[-1:]
        return f"{self.name} died ({how})" + (f": {clues[0]}" if clues else "")

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.may_exit = True
        self.process.send_signal(how)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(_EXIT_SECONDS)
        self.process.kill()
        self.process.wait()


class Watch:
    """One for each lab. Every wait goes through it."""

    def __init__(self) -> None:
        self.children: list[Child] = []
        self._changed = threading.Condition()
        self._abandoned = False
        self._limit = self._deadline = math.inf

    def start(self, name: str, argv: Argv, log: Path, console: Path | None = None) -> Child:
        child = Child(name, argv, log, console)
        self.children.append(child)
        return child

    def notify(self) -> None:
        """Wake those who wait, to look again."""
        with self._changed:
            self._changed.notify_all()

    def limit(self, seconds: float) -> None:
        """Make every wait fail once `seconds` have passed."""
        self._limit, self._deadline = seconds, time.monotonic() + seconds

    def abandon(self) -> None:
        """Make every wait fail, now and later."""
        self._abandoned = True

    def check(self) -> None:
        """Raise Died if a child has.

        A guest that ends takes its model and virtiofsd with it, and has been started after
        them. So look at the newest child first.
        """
        if self._abandoned:
            raise Died("the lab has stopped")
        if time.monotonic() > self._deadline:
            raise TimeLimit(f"the time limit of {self._limit:g} s has passed")
        for child in reversed(self.children):
            if not child.may_exit and child.process.poll() is not None:
                # They see its sockets close a moment before it can be reaped.
                time.sleep(4 * _POLL_SECONDS)
                break
        for child in reversed(self.children):
            child.check()

    def until(self, done: Callable[[], object], seconds: float | None, complaint: str) -> None:
        """Wait for `done`, or raise TimeLimit with "`complaint` within N s"."""
        started = time.monotonic()
        with self._changed:
            while not done():
                self.check()
                if seconds is not None and time.monotonic() - started > seconds:
                    raise TimeLimit(f"{complaint} within {seconds:g} s")
                self._changed.wait(_POLL_SECONDS)
