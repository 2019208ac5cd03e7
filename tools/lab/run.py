# SPDX-License-Identifier: GPL-2.0-only
"""scripts/lab run, and scripts/lab shell."""

import argparse
import contextlib
import os
import select
import shutil
import signal
import tempfile
import termios
import threading
import tty
from collections.abc import Iterator
from pathlib import Path

from . import options, packages, paths
from .channel import Job, Sink
from .errors import LabError
from .guest.protocol import CHUNK
from .session import Host, Lab
from .steps import say


def _writer(fd: int) -> Sink:
    def write(data: bytes) -> None:
        while data:
            select.select([], [fd], [])
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(fd, data):]
    return write


class PeerOutput:
    """Passes the peer's output to standard error in whole lines, marked as the peer's."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._partial = b""

    def __call__(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        self._sink(b"".join(b"peer: %s\n" % line for line in lines))
        if len(self._partial) > CHUNK:
            self.flush()

    def flush(self) -> None:
        if self._partial:
            self(b"\n")


def _feed(job: Job) -> None:
    """Copy our standard input to a job, from a thread that is never waited for."""
    def copy() -> None:
        with contextlib.suppress(OSError, LabError):
            while data := os.read(0, CHUNK):
                job.write(data)
        job.close_stdin()
    threading.Thread(target=copy, daemon=True).start()


def _run_command(host: Host, command: list[str]) -> int:
    # Reading a terminal would stop a lab that runs in the background.
    piped = not os.isatty(0)
    job = host.start(command, stdin=piped, stdout=_writer(1), stderr=_writer(2))
    if piped:
        _feed(job)
    return job.wait(timeout=None, check=False).status


def _run_shell(host: Host) -> int:
    if not os.isatty(0):
        return _run_command(host, ["bash"])

    def size() -> tuple[int, int]:
        columns, rows = os.get_terminal_size(0)
        return rows, columns

    say(f"{host.dev} is active on {host.netdev} at {host.addr}; exit the shell to stop")
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)
    try:
        job = host.start(["bash", "-l"], env={"TERM": os.environ.get("TERM", "vt100")},
                         terminal=size(), stdout=_writer(1))
        signal.signal(signal.SIGWINCH, lambda *_: job.resize(*size()))
        _feed(job)
        return job.wait(timeout=None, check=False).status
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


@contextlib.contextmanager
def _peer_running(peer: Host, command: str | None) -> Iterator[None]:
    if command is None:
        yield
        return
    output = PeerOutput(_writer(2))
    job = peer.start(command, stdout=output, stderr=output)
    job.wait_until_idle()
    yield
    # A server may have results to write once its client has gone.
    job.wait_until_idle(quiet=1.5)
    output.flush()
    if job.status:
        say(f"the peer's command ended with status {job.status}")


@contextlib.contextmanager
def logs_kept_on_failure() -> Iterator[Path]:
    """A folder for a lab's logs. If a LabError passes, it is kept, and the error names it."""
    (paths.BUILD / "logs").mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="", dir=paths.BUILD / "logs"))
    try:
        yield folder
    except LabError as error:
        if any(folder.iterdir()):
            raise type(error)(f"{error} (logs: {paths.for_user(folder)})") from None
        folder.rmdir()
        raise
    shutil.rmtree(folder)


def fail_on_problems(lab: Lab) -> None:
    """Stop the lab, and raise if there was a splat or a violation."""
    problems = lab.new_problems()
    lab.stop()
    problems += lab.new_problems()
    if problems:
        more = f", and {len(problems) - 1} more" if problems[1:] else ""
        raise LabError(problems[0] + more)


def _session(chosen: argparse.Namespace, logs: Path) -> int:
    specs = options.hosts(chosen)
    packages.require("build", "guest", "tools")
    with Lab(*specs, share=chosen.share and options.SHARE, pcap=chosen.pcap and options.PCAP,
             logs=logs, time_limit=chosen.timeout) as lab:
        with _peer_running(lab.hosts[-1], chosen.peer_cmd):
            host = lab.hosts[0]
            status = _run_command(host, chosen.command) if "command" in chosen else _run_shell(host)
        fail_on_problems(lab)
    return status


def main(chosen: argparse.Namespace) -> int:
    if chosen.logs:
        return _session(chosen, options.LOGS)
    with logs_kept_on_failure() as logs:
        return _session(chosen, logs)
