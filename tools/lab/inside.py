# SPDX-License-Identifier: GPL-2.0-only
"""The part of scripts/lab that runs in the root: do what the command line says."""

import argparse
import os
import signal
import sys
from typing import NoReturn

from . import builds, demo, entry, kernels, kunit, options, packages, paths, run, suite
from .errors import LabError


def _exec(command: list[str]) -> int:
    packages.require(*packages.GROUPS)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except FileNotFoundError:
        raise LabError(f"the lab's root has no {command[0]}; see scripts/lab install") from None


def _path(chosen: argparse.Namespace) -> int:
    packages.require("build")
    if chosen.what == "source":
        path = kernels.source(builds.series(chosen.kernel))
    else:
        # With the image and the modules, from which irdma's build takes its BTF.
        path = builds.kernel(chosen.kernel).headers
    print(paths.for_user(path))
    return 0


def _bench(device: str | None) -> NoReturn:
    packages.require("build", "guest", "tools")
    os.chdir(paths.checkout())
    os.execvp("python3", ["python3", "-m", "bench", *(["--device", device] if device else [])])


def _dispatch() -> int:
    chosen = options.parse(sys.argv[1:])
    match chosen.verb:
        case "run" | "shell":
            return run.main(chosen)
        case "exec":
            return _exec(chosen.command)
        case "path":
            return _path(chosen)
        case "demo":
            return demo.main(chosen.device)
        case "kunit":
            return kunit.main(chosen.filter)
        case "test":
            return suite.main(chosen.all, chosen.device)
        case "bench":
            _bench(chosen.device)
        case "install":
            packages.install(chosen.packages)
    return 0


if __name__ == "__main__":
    # The outer part cleans up after an interruption, by ending the PID namespace.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    entry.run(_dispatch)
