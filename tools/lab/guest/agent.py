# SPDX-License-Identifier: GPL-2.0-only
"""Runs the lab's commands in a guest, and passes on their output and the kernel's log.

qemu-guest-agent cannot do this job: it returns output only when a command has ended,
and has no terminal.
"""

import json
import os
import select
import subprocess
import termios
import time
from collections.abc import Callable

from .protocol import CHUNK, PORT_NAME, Decoder, Kind, encode

# A pipe holds less than this, so a job's last words are all sent before its status.
_DRAIN_CHUNKS = 64
_HEARTBEAT_SECONDS = 2


class Job:
    """A command, as the leader of its own session."""

    def __init__(self, payload: bytes) -> None:
        request = json.loads(payload)
        terminal = request["terminal"] is not None
        if terminal:
            self.stdin, child = os.openpty()
            termios.tcsetwinsize(self.stdin, request["terminal"])
            self.outputs = {os.dup(self.stdin): Kind.STDOUT}
            theirs = [child, child, child]
        else:
            (stdin, self.stdin), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
            self.outputs = {out: Kind.STDOUT, err: Kind.STDERR}
            theirs = [stdin, stdout, stderr]
        # setsid also reports a command that cannot run, with a shell's status for it.
        self.process = subprocess.Popen(
            ["/usr/bin/setsid", *(["--ctty"] if terminal else []), "--", *request["argv"]],
            env=request["env"], cwd=request["cwd"],
            stdin=theirs[0], stdout=theirs[1], stderr=theirs[2])
        for fd in set(theirs):
            os.close(fd)
        for fd in (self.stdin, *self.outputs):
            os.set_blocking(fd, False)
        self.unwritten = b""


def _session(leader: int) -> dict[int, bytes]:
    """The state of each process of a session."""
    states = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            if pid == leader or os.getsid(pid) == leader:
                with open(f"/proc/{pid}/stat", "rb") as stat:
                    states[pid] = stat.read().rpartition(b") ")[2][:1]
        except OSError:
            continue
    return states


class Agent:
    def __init__(self, port: int) -> None:
        self._port = port
        self._decoder = Decoder()
        self._kmsg = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        self._jobs: dict[int, Job] = {}
        self._readers: dict[int, Callable[[], object]] = {
            port: self._receive, self._kmsg: self._pass_kernel_log}

    def serve(self) -> None:
        self._send(Kind.READY, 0)
        while True:
            writers = {job.stdin: number for number, job in self._jobs.items() if job.unwritten}
            readable, writable, _ = select.select(self._readers, writers, [], _HEARTBEAT_SECONDS)
            # One event at a time, as handling it may close the others' descriptors.
            if writable:
                self._write_stdin(writers[writable[0]])
            elif not readable:
                self._send(Kind.READY, 0)
            else:
                # Moving it to the back keeps a chatty job from starving the rest.
                handler = self._readers[readable[0]] = self._readers.pop(readable[0])
                handler()

    def _send(self, kind: Kind, number: int, payload: bytes = b"") -> None:
        frame = encode(kind, number, payload)
        while frame:
            frame = frame[os.write(self._port, frame):]

    def _receive(self) -> None:
        for kind, number, payload in self._decoder.feed(os.read(self._port, CHUNK)):
            job = self._jobs.get(number)
            if kind is Kind.START:
                self._start(number, payload)
            elif kind is Kind.POLL:
                self._pass_kernel_log()
                busy = job and {b"R", b"D"} & set(_session(job.process.pid).values())
                self._send(Kind.STATE, number, b"busy" if busy else b"")
            elif job:
                self._control(job, kind, payload)

    def _control(self, job: Job, kind: Kind, payload: bytes) -> None:
        if kind is Kind.STDIN and payload:
            job.unwritten += payload
        elif kind is Kind.STDIN:
            self._close_stdin(job)
        elif kind is Kind.RESIZE and job.stdin >= 0:
            termios.tcsetwinsize(job.stdin, json.loads(payload))
        elif kind is Kind.SIGNAL:
            for pid in _session(job.process.pid):
                try:
                    os.kill(pid, int(payload))
                except ProcessLookupError:
                    continue

    def _start(self, number: int, payload: bytes) -> None:
        try:
            job = self._jobs[number] = Job(payload)
        except (OSError, ValueError) as error:
            self._send(Kind.STDERR, number, f"{error}\n".encode())
            self._send(Kind.EXIT, number, b"126")
            return
        for fd in job.outputs:
            self._watch_output(number, job, fd)
        exited = os.pidfd_open(job.process.pid)
        self._readers[exited] = lambda: self._finish(number, exited)

    def _watch_output(self, number: int, job: Job, fd: int) -> None:
        self._readers[fd] = lambda: self._pass_output(number, job, fd)

    def _pass_output(self, number: int, job: Job, fd: int) -> bool:
        """Send on what a job has written, and tell whether there may be more right now."""
        try:
            data = os.read(fd, CHUNK)
        except BlockingIOError:
            return False
        except OSError:
            data = b""  # A terminal's way to say end of file
        if data:
            self._send(job.outputs[fd], number, data)
        else:
            del self._readers[fd], job.outputs[fd]
            os.close(fd)
        return bool(data)

    def _write_stdin(self, number: int) -> None:
        job = self._jobs[number]
        try:
            job.unwritten = job.unwritten[os.write(job.stdin, job.unwritten):]
        except BlockingIOError:
            return
        except OSError:
            job.unwritten = b""  # The job has closed its input
        if not job.unwritten:
            self._send(Kind.TAKEN, number)

    def _close_stdin(self, job: Job) -> None:
        if job.stdin >= 0:
            os.close(job.stdin)
            job.stdin = -1

    def _finish(self, number: int, exited: int) -> None:
        """Report a job's end. Its pipes stay open for any daemon that it has left."""
        del self._readers[exited]
        os.close(exited)
        job = self._jobs.pop(number)
        self._close_stdin(job)
        for fd in list(job.outputs):
            for _ in range(_DRAIN_CHUNKS):
                if not self._pass_output(number, job, fd):
                    break
        self._pass_kernel_log()
        status = job.process.wait()
        self._send(Kind.EXIT, number, b"%d" % (status if status >= 0 else 128 - status))

    def _pass_kernel_log(self) -> None:
        records = []
        while True:
            try:
                records.append(os.read(self._kmsg, CHUNK))
            except BlockingIOError:
                break
            except BrokenPipeError:
                records.append(b"4,0,0,-;WARNING: the kernel's log overflowed\n")
        if records:
            self._send(Kind.KERNEL_LOG, 0, b"".join(records))


def _open_port() -> int:
    """Wait for the port, which QEMU names a moment after the driver has loaded."""
    while True:
        for port in os.listdir("/sys/class/virtio-ports"):
            try:
                with open(f"/sys/class/virtio-ports/{port}/name") as name:
                    if name.read().strip() == PORT_NAME:
                        return os.open(f"/dev/{port}", os.O_RDWR)
            except FileNotFoundError:
                continue
        time.sleep(0.05)


def main() -> None:
    Agent(_open_port()).serve()
