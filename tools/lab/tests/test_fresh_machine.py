# SPDX-License-Identifier: GPL-2.0-only
"""scripts/lab on machines that lack its tools. Each is a PATH of stand-ins that note their use."""

import os
import shutil

import pytest
from running import SCRIPT, Run


class Machine:
    def __init__(self, folder, labs):
        self.folder, self._labs = folder, labs
        (folder / "calls").touch()
        for name in ("env", "readlink", "uname"):
            (folder / name).symlink_to(shutil.which(name))
        self.tool("id", "echo 0")

    def tool(self, name, script=""):
        (self.folder / name).unlink(missing_ok=True)
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def noted(self, name, script=""):
        self.tool(name, f'echo "{name} $*" >>"$PATH/calls"\n{script}')

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def lab(self, *arguments) -> Run:
        return self._labs.start(*arguments, script=SCRIPT,
                                env={"PATH": os.fspath(self.folder), "HCA_LAB_CHECKOUT": ""})


@pytest.fixture
def machine(tmp_path, labs):
    return Machine(tmp_path, labs)


def test_another_distribution_gets_the_package_names(machine):
    machine.tool("python3")
    assert machine.lab("setup").fails(125) == (
        "lab: missing: bubblewrap mmdebstrap; install these packages (Debian's names) first")


def test_only_setup_installs_anything(machine):
    machine.noted("apt-get")
    assert '"scripts/lab setup" installs them' in machine.lab("run", "--", "true").fails(125)
    assert machine.calls() == []


def test_root_installs_without_sudo_and_goes_on(machine):
    machine.noted("apt-get")
    machine.tool("python3", "echo the lab")
    run = machine.lab("setup")
    assert (run.finish(), run.stdout) == (0, b"the lab\n")
    assert machine.calls() == ["apt-get -qq update", "apt-get -qq install bubblewrap mmdebstrap"]


def test_an_ordinary_user_installs_through_sudo(machine):
    machine.tool("id", "echo 1000")
    machine.tool("python3")
    machine.tool("apt-get", "exit 100")
    assert machine.lab("setup").fails(125).endswith("install these packages as root")
    machine.noted("sudo")
    assert machine.lab("setup").finish() == 0
    assert machine.calls()[-1].endswith(" apt-get -qq install bubblewrap mmdebstrap uidmap")


def test_a_failed_install_ends_the_setup(machine):
    machine.tool("apt-get", "exit 100")
    run = machine.lab("setup")
    assert run.finish() == 125
    assert run.stderr[-1] == "lab: could not install python3 bubblewrap mmdebstrap"


def test_another_architecture_is_refused_before_anything_is_installed(machine):
    machine.tool("uname", "echo aarch64")
    machine.noted("apt-get")
    assert machine.lab("setup").fails(125) == "lab: the lab needs an x86-64 machine, not aarch64"
    assert machine.calls() == []


def test_a_machine_without_namespaces_is_told_so_before_a_root_is_built(machine):
    (machine.folder / "python3").symlink_to(shutil.which("python3"))
    machine.noted("mmdebstrap")
    machine.tool("bwrap", "echo bwrap: not permitted >&2; exit 1")
    assert machine.lab("setup").fails(125).startswith(
        "lab: cannot make a sandbox (bwrap: not permitted); ")
    assert machine.calls() == []
