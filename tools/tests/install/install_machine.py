# SPDX-License-Identifier: GPL-2.0-only
"""A guest as an operator's machine."""

import contextlib
import json
import time

from install_outside import Outside
from install_trees import HERE

from lab import packages, paths
from lab.session import Lab

TOOLS = paths.SOURCE / HERE.relative_to(HERE.parents[2])
SECONDS = 3600

# All that an install may touch, with each file's checksum and each link's target.
SNAPSHOT = """
    find /lib/modules/ /usr/local /etc/hca-drivers /usr/src/hca-* /var/lib/dkms/hca-* \
        -type l -printf '%p -> %l\\n' -o -type f -exec cksum {} + -o -print 2>/dev/null | sort
"""


class Machine:
    def __init__(self, lab):
        self.lab = lab
        self.host = lab.hosts[0]
        self.release = self.host.kernel.release
        self.image = f"/boot/initrd.img-{self.release}"

    def slim(self, *modules, release=None):
        self.run(f"{TOOLS}/slim-modules {release or self.release} {' '.join(modules)}")

    def run(self, command, check=True):
        """Run a shell command; its stdout holds both streams."""
        started = time.monotonic()
        result = self.host.run(f"exec 2>&1; {command}", timeout=SECONDS, check=False)
        if command != SNAPSHOT:
            print(f"# {command}  [{time.monotonic() - started:.0f} s]\n{result.stdout}", flush=True)
        assert not check or result.status == 0, f"{command}\n{result.stdout}"
        return result

    def output(self, command):
        return self.run(command).stdout.strip()

    def refusal(self, command):
        """Run a command that has to fail and to change nothing."""
        before = self.snapshot()
        result = self.run(command, check=False)
        assert result.status != 0, result.stdout
        assert self.changes(before) == []
        return result.stdout

    def snapshot(self):
        return self.output(SNAPSHOT).splitlines()

    def changes(self, snapshot):
        return sorted(set(snapshot) ^ set(self.snapshot()))

    def version(self, module, release=None):
        """The version of what modprobe would load: "" if it has none, None if there is none."""
        result = self.run(f"modinfo -k {release or self.release} -F version {module}", check=False)
        return None if result.status else result.stdout.strip()

    def status(self, program="hca-status"):
        result = self.run(f"{program} --json", check=False)
        assert result.status in (0, 1), result.stdout
        report = json.loads(result.stdout)
        assert result.status == bool(report["problems"])
        return report

    def problems(self, program="hca-status"):
        """Each kind of problem, with its fix."""
        return {problem["kind"]: problem["fix"] for problem in self.status(program)["problems"]}


@contextlib.contextmanager
def boot(*specs, folder, drivers="real", all_in_guest=False):
    """Boot a lab whose first host is the machine. The folder's "share" is /mnt/share."""
    packages.require("dkms")
    share = folder / "share"
    share.mkdir(exist_ok=True)
    outside = Outside(share, drivers)
    outside.start()
    try:
        with Lab(*specs, share=share) as lab:
            machine = Machine(lab)
            machine.run("rm -f /var/lib/man-db/auto-update")  # Or dpkg would index every manual
            if not all_in_guest:
                machine.run("for tool in make dracut; do"
                            f" ln -sf {TOOLS}/run-outside /usr/local/bin/$tool; done")
            yield machine
            machine.run("sync")
            assert lab.new_problems() == []
    finally:
        outside.stopping.set()
        outside.join()
