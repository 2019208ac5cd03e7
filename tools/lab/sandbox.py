# SPDX-License-Identifier: GPL-2.0-only
"""Entering the root.

Everything in it runs in one PID namespace whose first process dies with the lab.
That is why no process is left behind, even after SIGKILL.
"""

import contextlib
import json
import os
import re
import select
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import paths
from .errors import LabError

_PASSED_ON = re.compile(r"HCA_.*|PYTEST_.*|TERM|CI|NO_COLOR|(?i:(https?|no)_proxy)")


def kvm_works() -> bool:
    """/dev/kvm can exist and yet hang every guest, so ask the CPU too."""
    flags = re.search(r"^flags\b.*\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return flags is not None and os.access("/dev/kvm", os.R_OK | os.W_OK)


def _environment() -> dict[str, str]:
    passed = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    return passed | {
        "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
        "HOME": "/root",
        "LANG": "C.UTF-8",
        "DEBIAN_FRONTEND": "noninteractive",
        "PYTHONPATH": str(paths.SOURCE / "tools"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "HCA_LAB_CHECKOUT": str(paths.checkout()),
        "HCA_LAB_CACHE": str(paths.cache()),
    }


def _namespaces() -> list[str]:
    as_root = ["--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"]
    return ["--die-with-parent", "--unshare-pid", "--unshare-ipc",
            *(as_root if os.geteuid() else [])]


def _options(root: Path, binds: Mapping[Path, Path]) -> list[str | Path]:
    options: list[str | Path] = [*_namespaces()]
    options += ["--bind", root, "/", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys",
                "/sys", "--perms", "1777", "--tmpfs", "/tmp", "--tmpfs", "/run"]
    for name in ("/etc/resolv.conf", "/etc/hosts"):
        options += ["--ro-bind-try", name, name]
    if kvm_works():
        options += ["--dev-bind", "/dev/kvm", "/dev/kvm"]
    checkout, cache = paths.checkout(), paths.cache()
    mounts = {checkout: checkout, cache: cache, paths.SOURCE: checkout, paths.CACHE: cache}
    for target, source in sorted({**mounts, **binds}.items()):
        options += ["--bind", source, target]
    here = Path.cwd()
    return options + ["--chdir", here if here.is_relative_to(checkout) else checkout]


def check() -> None:
    """Fail in one line, before any root is built, if this machine will not let us enter one."""
    result = subprocess.run(["bwrap", *_namespaces(), "--ro-bind", "/", "/", "--proc", "/proc",
                             "true"], text=True, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        advice = ("run this command with sudo, or allow user namespaces" if os.geteuid()
                  else "a container must be privileged")
        raise LabError(f"cannot make a sandbox ({' '.join(result.stderr.split())}); {advice}")


def run(root: Path, argv: Sequence[str], binds: Mapping[Path, Path]) -> int:
    """Run `argv` in the root, and return once all that it started has gone.

    `binds` maps further paths in the root to folders and files of this machine.
    """
    reader, writer = os.pipe()
    command = ["--info-fd", str(writer), *_options(root, binds), "--", *argv]
    bwrap = subprocess.Popen([shutil.which("bwrap") or "bwrap", *command], env=_environment(),
                             pass_fds=[writer])
    os.close(writer)
    first = None
    try:
        with open(reader) as info, contextlib.suppress(ValueError, OSError):
            first = os.pidfd_open(json.load(info)["child-pid"])
        status = bwrap.wait()
        return status if status >= 0 else 128 - status
    finally:
        if first is not None:
            _end_namespace(first)
        bwrap.kill()
        bwrap.wait()


def _end_namespace(first: int) -> None:
    """The first process of a PID namespace ends only after all the others have."""
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(first, signal.SIGKILL)
    select.select([first], [], [])
    os.close(first)
