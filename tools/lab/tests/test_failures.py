# SPDX-License-Identifier: GPL-2.0-only
"""However the lab fails, it says one line, ends with a status to match, and leaves no process."""

import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from lab import channel
from lab.errors import LabError, TimeLimit
from lab.guest.protocol import Kind, encode
from lab.watch import Watch

USAGE, TIME_LIMIT, FAILED = 2, 124, 125
FOREVER = ("--", "sh", "-c", "echo up; sleep inf")

# With no driver bound, read a register that the device does not have.
BAD_READ = """
import glob, mmap, os
[device] = map(os.path.realpath, glob.glob("/sys/bus/pci/drivers/erdma/0*"))
open(f"{device}/driver/unbind", "w").write(os.path.basename(device))
open(f"{device}/enable", "w").write("1")
memoryview(mmap.mmap(os.open(f"{device}/resource0", os.O_RDWR), 4096)).cast("I")[0x800 // 4]
"""


@pytest.mark.parametrize("options, complaint", [
    (["--device", "mlx5"], "lab: unknown device 'mlx5'; choose from erdma-iwarp, erdma-roce"),
    (["--share", "/no/such"], "lab: --share: /no/such is not a folder"),
    (["--pcap", "/tmp"], "lab: --pcap: /tmp is a folder"),
    (["--pcap", "/no/such/file"], "lab: --pcap: /no/such/file: No such file or directory"),
    (["--logs", "/etc/passwd"], "lab: --logs: /etc/passwd is not a folder"),
])
def test_a_wrong_option(labs, options, complaint):
    assert labs.start("run", *options, "--", "true").fails(USAGE).startswith(complaint)


def test_a_command_that_the_root_lacks(labs):
    assert "has no no-such-tool" in labs.start("exec", "--", "no-such-tool").fails(FAILED)


def test_a_package_that_debian_lacks(labs):
    run = labs.start("install", "no-such-package")
    assert run.fails(FAILED) == "lab: Debian 13 has no package named no-such-package"


def test_a_missing_qemu(tmp_path):
    with pytest.raises(LabError, match="^cannot start host1: qemu-none is missing$"):
        Watch().start("host1", ["qemu-none"], tmp_path / "log")


def test_a_splat_fails_a_command_that_succeeded(labs):
    run = labs.start("run", "--device", "rxe", "--", "sh", "-c",
                     "echo '<4>WARNING: CPU: 0 PID: 1 at planted.c:1' > /dev/kmsg")
    match = re.fullmatch(r"lab: kernel splat on host1: WARNING: .* planted.c:1 \(logs: (.*)\)",
                         run.fails(FAILED))
    assert "planted.c" in (Path(match[1]) / "host1-kernel.log").read_text()
    shutil.rmtree(match[1])


def test_a_violation_fails_a_command_that_succeeded(labs, tmp_path):
    run = labs.start("run", "--logs", tmp_path, "--", "python3", "-c", BAD_READ)
    assert run.fails(FAILED).startswith("lab: model violation on host1: register-unknown: ")


@pytest.mark.long
def test_a_guest_that_panics(labs, tmp_path):
    run = labs.start("run", "--logs", tmp_path, "--", "sh", "-c", "echo c > /proc/sysrq-trigger")
    assert run.fails(FAILED).startswith("lab: host1 crashed: Kernel panic")


@pytest.mark.parametrize("program, name", [
    ("erdma-model", "the model of host1"),
    pytest.param("qemu-system-x86_64", "host1", marks=pytest.mark.long),
    pytest.param("virtiofsd", "the file server of host1", marks=pytest.mark.long),
])
def test_a_process_that_dies(labs, tmp_path, program, name):
    run = labs.start("run", "--logs", tmp_path, *FOREVER)
    run.wait_for(b"up")
    os.kill(run.pid_of(program), signal.SIGKILL)
    assert run.fails(FAILED).startswith(f"lab: {name} died (SIGKILL)")


def test_the_time_limit(labs, tmp_path):
    run = labs.start("run", "--device", "rxe", "--logs", tmp_path, "--timeout", "2", *FOREVER)
    assert run.fails(TIME_LIMIT) == "lab: the time limit of 2 s has passed"


@pytest.mark.long
def test_a_guest_that_hangs_needs_no_time_limit(labs, tmp_path):
    run = labs.start("run", "--logs", tmp_path, *FOREVER)
    run.wait_for(b"up")
    os.kill(run.pid_of("qemu-system-x86_64"), signal.SIGSTOP)
    assert run.fails(TIME_LIMIT) == "lab: host1 hangs: it has been silent for 60 s"


def test_an_agent_that_falls_silent_ends_any_wait(tmp_path, monkeypatch):
    monkeypatch.setattr(channel, "SILENCE_SECONDS", 1)
    ours, agent = socket.socketpair()
    with ours, agent:
        agent.sendall(encode(Kind.READY, 0))
        line = channel.Channel("host1", Watch(), ours, tmp_path / "log")
        with pytest.raises(TimeLimit, match="^host1 hangs"):
            line.start("true", ["true"], {}, "/", None, None, None).wait(timeout=30)


@pytest.mark.parametrize("number, send", [
    (signal.SIGINT, os.killpg),  # As a terminal does
    (signal.SIGTERM, os.kill),
    (signal.SIGKILL, os.kill),
    pytest.param(signal.SIGHUP, os.killpg, marks=pytest.mark.long),
], ids=lambda value: getattr(value, "name", None))
def test_a_signal_ends_the_lab_and_all_that_it_started(labs, tmp_path, number, send):
    run = labs.start("run", "--logs", tmp_path, "--peer", "erdma-iwarp", *FOREVER)
    run.pid_of("qemu-system-x86_64")
    assert {"erdma-model", "virtiofsd"} <= set(run.processes().values())
    send(run.process.pid, number)
    assert run.finish() == -number
    assert run.stderr == ([] if number == signal.SIGKILL else [f"lab: ended by {number.name}"])
