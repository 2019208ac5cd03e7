# SPDX-License-Identifier: GPL-2.0-only
"""The lab's end of the line to a guest's agent, and the commands that run over it."""

import contextlib
import itertools
import json
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import kernel_log
from .errors import CommandFailed, TimeLimit
from .guest.protocol import CHUNK, Decoder, Kind, encode
from .watch import Watch

Sink = Callable[[bytes], None]

COMMAND_SECONDS = 120.0
SILENCE_SECONDS = 60
_IDLE_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Result:
    command: str
    status: int
    stdout: str
    stderr: str

    def check(self) -> "Result":
        """Raise CommandFailed, with the output, unless the status is 0."""
        if self.status:
            raise CommandFailed(f"{self.command} ended with status {self.status}\n"
                                f"{self.stdout}{self.stderr}".rstrip())
        return self


class Job:
    """A command that has been started in a guest."""

    def __init__(self, channel: "Channel", number: int, command: str,
                 sinks: Mapping[Kind, Sink | None]) -> None:
        self.status: int | None = None
        self._channel = channel
        self._number = number
        self._command = f"{command} on {channel.name}"
        self._sinks = sinks
        self._output = {Kind.STDOUT: bytearray(), Kind.STDERR: bytearray()}
        self._taken = True

    @property
    def stdout(self) -> str:
        """What it has printed so far."""
        return self._output[Kind.STDOUT].decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._output[Kind.STDERR].decode(errors="replace")

    def wait(self, timeout: float | None = COMMAND_SECONDS, check: bool = True) -> Result:
        """Wait for the end. After TimeLimit the job is still running."""
        self._channel.until(lambda: self.status is not None, timeout,
                            f"{self._command} did not finish")
        assert self.status is not None
        result = Result(self._command, self.status, self.stdout, self.stderr)
        return result.check() if check else result

    def wait_for_output(self, text: str, timeout: float = COMMAND_SECONDS) -> None:
        """Wait until it has printed `text`. Mind that C buffers what it writes to a pipe."""
        def printed() -> bool:
            return text in self.stdout or text in self.stderr

        self._channel.until(lambda: printed() or self.status is not None, timeout,
                            f"{self._command} did not print {text!r}")
        if not printed():
            raise CommandFailed(f"{self._command} ended without printing {text!r}\n"
                                f"{self.stdout}{self.stderr}")

    def wait_until_idle(self, limit: float = 10.0, quiet: float = 0.3) -> None:
        """Wait until it has ended or has slept for `quiet` seconds, as a ready server does.

        One that spins is given `limit` seconds.
        """
        started = busy_at = time.monotonic()
        while self.status is None and time.monotonic() < min(started + limit, busy_at + quiet):
            time.sleep(_IDLE_SAMPLE_SECONDS)
            if self._channel.poll(self._number):
                busy_at = time.monotonic()

    def send_signal(self, number: int) -> None:
        """Signal every process of the job's session."""
        self._channel.send(Kind.SIGNAL, self._number, b"%d" % number)

    def kill(self, number: int = signal.SIGKILL) -> Result:
        """Signal it and wait for the end."""
        self.send_signal(number)
        return self.wait(check=False)

    def write(self, data: bytes) -> None:
        """Feed its standard input, as fast as it reads."""
        for start in range(0, len(data), CHUNK):
            self._taken = False
            self._channel.send(Kind.STDIN, self._number, data[start:start + CHUNK])
            self._channel.watch.until(lambda: self._taken or self.status is not None, None, "")

    def close_stdin(self) -> None:
        self._channel.send(Kind.STDIN, self._number)

    def resize(self, rows: int, columns: int) -> None:
        self._channel.send(Kind.RESIZE, self._number, json.dumps([rows, columns]).encode())

    def deliver(self, kind: Kind, payload: bytes) -> None:
        """Take a frame from the agent."""
        if kind is Kind.EXIT:
            self.status = int(payload)
        elif kind is Kind.TAKEN:
            self._taken = True
        elif sink := self._sinks[kind]:
            try:
                sink(payload)
            except OSError:
                self.send_signal(signal.SIGPIPE)
        else:
            self._output[kind] += payload


class Channel:
    """A thread reads the agent's frames, changes the state here, and wakes the watch."""

    def __init__(self, name: str, watch: Watch, connection: socket.socket, log: Path) -> None:
        self.name = name
        self.watch = watch
        self.ready = False
        self.kernel_log: list[str] = []
        self.jobs: dict[int, Job] = {}
        self._socket = connection
        self._log = log
        log.write_text("")
        self._numbers = itertools.count(1)
        self._states: list[bool] = []
        self._polls = 0
        self._silent_seconds = 0
        self._sending = threading.RLock()  # Keeps the frames of two threads apart
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, kind: Kind, number: int, payload: bytes = b"") -> None:
        # If QEMU has gone, the next wait says why.
        with self._sending, contextlib.suppress(OSError):
            self._socket.sendall(encode(kind, number, payload))

    def start(self, command: str, argv: Sequence[str], env: Mapping[str, str], cwd: str,
              terminal: tuple[int, int] | None, stdout: Sink | None, stderr: Sink | None) -> Job:
        number = next(self._numbers)
        job = Job(self, number, command, {Kind.STDOUT: stdout, Kind.STDERR: stderr})
        self.jobs[number] = job
        request = {"argv": argv, "env": env, "cwd": cwd, "terminal": terminal}
        self.send(Kind.START, number, json.dumps(request).encode())
        return job

    def poll(self, number: int = 0) -> bool:
        """Bring the kernel's log up to date, and tell whether job `number` is busy."""
        with self._sending:
            turn = self._polls
            self._polls += 1
            self.send(Kind.POLL, number)
        self.until(lambda: len(self._states) > turn, None, "")
        return self._states[turn]

    def until(self, done: Callable[[], object], seconds: float | None, complaint: str) -> None:
        """Like Watch.until(), but also fail if the agent's heartbeat stops."""
        def done_or_hung() -> object:
            if self._silent_seconds >= SILENCE_SECONDS:
                raise TimeLimit(f"{self.name} hangs: it has been silent for {SILENCE_SECONDS} s")
            return done()

        self.watch.until(done_or_hung, seconds, complaint)

    def close(self) -> None:
        self._socket.close()

    def _read(self) -> None:
        decoder = Decoder()
        with contextlib.suppress(OSError, ValueError):  # The socket has been closed
            while data := self._receive():
                for frame in decoder.feed(data):
                    self._dispatch(*frame)
                self.watch.notify()

    def _receive(self) -> bytes:
        # Counting, unlike a clock, leaves out the time for which the lab itself was stopped.
        while not select.select([self._socket], [], [], 1)[0]:
            self._silent_seconds += self.ready
        self._silent_seconds = 0
        return self._socket.recv(4 * CHUNK)

    def _dispatch(self, kind: Kind, number: int, payload: bytes) -> None:
        if kind is Kind.READY:
            self.ready = True
        elif kind is Kind.STATE:
            self._states.append(bool(payload))
        elif kind is Kind.KERNEL_LOG:
            lines = kernel_log.parse_records(payload)
            self.kernel_log += lines
            with open(self._log, "a") as log:
                log.writelines(f"{line}\n" for line in lines)
        elif job := self.jobs.get(number):
            job.deliver(kind, payload)
            if kind is Kind.EXIT:
                del self.jobs[number]
