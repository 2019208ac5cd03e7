# SPDX-License-Identifier: GPL-2.0-only
"""Running scripts/lab, and finding every process that stems from it."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from lab import paths

SCRIPT = paths.checkout() / "scripts/lab"
# Only there to end a test that would hang.
PATIENCE = 600


def until(found, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := found()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


class Run:
    """One scripts/lab. Its descendants inherit a mark in their environment."""

    def __init__(self, arguments, script=SCRIPT, env=None, **options):
        mark = uuid.uuid4().hex
        self._mark = f"HCA_TEST_MARK={mark}".encode()
        self._files = {name: tempfile.TemporaryFile() for name in ("stdout", "stderr")}
        self.process = subprocess.Popen(
            # Under nohup, the lab would rightly ignore SIGHUP.
            ["/usr/bin/env", "--default-signal=HUP", "/bin/sh", script, *arguments],
            env={**os.environ, **(env or {}), "HCA_TEST_MARK": mark},
            **{"stdin": subprocess.DEVNULL, "start_new_session": True, **self._files, **options})

    def _read(self, name):
        fd = self._files[name].fileno()
        return os.pread(fd, os.fstat(fd).st_size, 0)

    @property
    def stdout(self):
        return self._read("stdout")

    @property
    def stderr(self):
        """Its lines, less the progress reports of a cold cache or a busy machine."""
        progress = tuple(f"lab: {word} " for word in (
            "still", "waiting for", "building", "fetching", "unpacking", "installing the"))
        return [line for line in self._read("stderr").decode(errors="replace").splitlines()
                if not line.startswith(progress) or " failed" in line]

    def processes(self):
        """Map the id of each live descendant to its program's name."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self._mark in (folder / "environ").read_bytes().split(b"\0"):
                    found[int(folder.name)] = (folder / "exe").readlink().name
        return found

    def _while_running(self, found, what):
        def look():
            running = self.process.poll() is None
            result = found()
            assert result or running, f"the lab ended before {what}: {self.stderr}"
            return result
        return until(look, what)

    def pid_of(self, program):
        return self._while_running(
            lambda: [pid for pid, name in self.processes().items() if name == program], program)[0]

    def wait_for(self, text):
        self._while_running(lambda: text in self.stdout, text)

    def finish(self):
        """Return its status. By then nothing that it started may be left."""
        status = self.process.wait(PATIENCE)
        if status == -signal.SIGKILL:
            # The lab could not wait for the kernel to end the rest.
            until(lambda: not self.processes(), "the lab's processes to end")
        assert self.processes() == {}
        return status

    def fails(self, status):
        """Return the one line with which it failed."""
        assert (self.finish(), len(self.stderr)) == (status, 1), self.stderr
        return self.stderr[0]

    def close(self):
        self.process.kill()
        self.process.wait()
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for file in self._files.values():
            file.close()


class Labs(contextlib.ExitStack):
    def start(self, *arguments, **options):
        return self.enter_context(contextlib.closing(Run(arguments, **options)))
