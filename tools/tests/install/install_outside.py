# SPDX-License-Identifier: GPL-2.0-only
"""The other end of run-outside: make and dracut, with the arguments that the guest gave them."""

import re
import shutil
import tarfile
import tempfile
import threading
import traceback
from pathlib import Path

from install_archive import rdma_dracut_module
from install_trees import run

from lab import paths, store
from lab.steps import jobs


def _synchronise(archive, tree):
    """Make the sources equal the archive's, and keep the time of those that already do."""
    left = {path for path in tree.rglob("*")
            if path.is_file() and not path.is_relative_to(tree / "out")}
    for member in filter(tarfile.TarInfo.isfile, archive):
        path, data = tree / member.name, archive.extractfile(member).read()
        if path not in left or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(member.mode)
        left.discard(path)
    for path in left:
        path.unlink()


class Outside(threading.Thread):
    def __init__(self, share, drivers):
        super().__init__(daemon=True)
        self.share, self.work = share, paths.BUILD / "dkms" / drivers
        self.stopping = threading.Event()

    def run(self):
        while not self.stopping.wait(0.1):
            for request in self.share.glob("*.??????/arguments"):
                arguments = request.read_text().replace("/mnt/share", str(self.share))
                request.unlink()
                self.serve(request.parent, arguments.splitlines())

    def serve(self, job, arguments):
        tool = {"make": self.make, "dracut": self.dracut}[job.stem]
        try:
            with tarfile.open(job / "input.tar") as given, \
                    tarfile.open(job / "output.tar", "w") as made:
                done = tool(arguments, given, made)
            status, log = done.returncode, done.stdout
        except Exception:
            status, log = 1, traceback.format_exc()
        (job / "log").write_text(log)
        (job / "draft").write_text(str(status))
        (job / "draft").rename(job / "status")

    def make(self, arguments, given, made):
        # One lasting folder for each kernel and compiler, so that the probes seldom run.
        release = re.search(r"KERNELRELEASE=(\S+)", " ".join(arguments))[1]
        tree = self.work / (release + "-llvm" * ("LLVM=1" in arguments))
        with store.locked(tree, "a build for DKMS"):
            _synchronise(given, tree)
            done = run("make", *arguments, f"-j{jobs()}", cwd=tree, check=False)
            for module in tree.rglob("*.ko"):
                made.add(module, module.relative_to(tree))
                module.unlink()
        return done

    @staticmethod
    def dracut(arguments, given, made):
        """With rdma-core's module, as on Fedora and its kin."""
        *options, image, release = arguments
        with tempfile.TemporaryDirectory() as name:
            top = Path(name)
            given.extractall(top, filter="tar")
            base = shutil.copytree("/usr/lib/dracut", top / "dracut")
            (base / "modules.d/05rdma").mkdir()
            shutil.copy(rdma_dracut_module(), base / "modules.d/05rdma/module-setup.sh")
            done = run("dracut", f"--confdir={top}/etc/dracut.conf.d", f"--tmpdir={top}",
                       f"--kmoddir={top}/lib/modules/{release}", *options, top / "image", release,
                       check=False, dracutbasedir=str(base))
            if done.returncode == 0:
                made.add(top / "image", image)
        return done
