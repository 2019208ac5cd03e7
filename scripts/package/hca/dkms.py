# SPDX-License-Identifier: GPL-2.0-only
"""Our entries in DKMS."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from .command import Refusal, output, run, uninterrupted
from .kernel import Kernel
from .source import NAME

# What drivers/compat/probe says of a kernel that we have no shims for.
_UNSUPPORTED = "hca-drivers: this kernel is not supported"


class Unsupported(Refusal):
    """The probes have turned a kernel down."""


@dataclass(frozen=True)
class State:
    versions: set[str]
    built: set[tuple[str, Kernel]]
    installed: dict[Kernel, str]


def state() -> State:
    found = State(set(), set(), {})
    for line in output("dkms", "status", "-m", NAME).splitlines():
        match = re.match(rf"{NAME}[/,] ?([^,:]+)(?:, ([^,]+), [^:]+)?: (\w+)", line)
        if not match:
            continue
        version, release, status = match.groups()
        found.versions.add(version)
        if release:
            found.built.add((version, Kernel(release)))
        if status == "installed":
            found.installed[Kernel(release)] = version
    return found


def has_built(version: str, kernel: Kernel, module: str) -> bool:
    return any(Path("/var/lib/dkms", NAME, version, kernel.release).glob(f"*/module/{module}.ko*"))


def act(action: str, version: str, kernel: Kernel | None = None) -> None:
    scope = ["-k", kernel.release] if kernel else ["--all"] if action == "remove" else []
    # Cut short, any step but a build leaves modules that DKMS no longer knows of.
    with contextlib.nullcontext() if action == "build" else uninterrupted():
        done = run("dkms", action, "-m", NAME, "-v", version, *scope, capture=False)
    if done.returncode:
        raise Refusal(f"dkms {action} of {version} failed" + (f" for {kernel}" if kernel else ""))


def build(version: str, kernel: Kernel) -> None:
    try:
        act("build", version, kernel)
    except Refusal:
        # The log goes when the failed version is removed, so show it now.
        log = Path("/var/lib/dkms", NAME, version, "build/make.log")
        text = log.read_text(errors="replace") if log.exists() else ""
        if _UNSUPPORTED in text:
            raise Unsupported(f"{kernel} is not supported: its RDMA interfaces are older than"
                              " Linux 6.1's or newer than we know") from None
        print(text, end="", flush=True)
        raise
