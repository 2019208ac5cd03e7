# SPDX-License-Identifier: GPL-2.0-only
"""make kunit: our suites in the debug kernel, run by the kernel's own kunit.py."""

import subprocess

from . import builds, debug_kernel, packages, paths, results
from .errors import LabError
from .results import Tally
from .steps import step

_CONFIG = paths.SOURCE / "kunit/.kunitconfig"
_COPIED = ("kunit", "drivers", "include", "dkms.conf")
_SECONDS = 600

# A report from one of the kernel's checkers ends the run, and so fails it.
_KERNEL_ARGS = ("panic_on_warn=1", "panic_on_taint=0x20", "kasan.fault=panic", "panic=-1",
                "no_timer_check")
# The suites use none of these, which take most of an emulated boot.
_UNUSED = ("kmemleak=off", "dma_debug=off", "acpi=off", "pci=off")


def _hook_in(tree: debug_kernel.Tree) -> None:
    # Checkouts share this tree, so contents decide what is rebuilt, and times do not.
    step("copying the suites into the kernel's tree",
         ["rsync", "--recursive", "--links", "--perms", "--checksum", "--delete",
          *(paths.SOURCE / name for name in _COPIED), tree.hook], quiet=True)
    tree.set_hook('source "drivers/hca/kunit/Kconfig"\n', "obj-y += kunit/\n")


def run(only: str | None = None) -> Tally:
    """Run the suites, or those that match a glob."""
    if not _CONFIG.exists():
        raise LabError(f"{paths.for_user(_CONFIG)} is missing")
    packages.require("guest")
    debug_kernel.prepare()
    report = builds.scratch() / "kunit.json"
    with debug_kernel.tree() as tree:
        _hook_in(tree)
        status = subprocess.call(
            [*tree.kunit("run", _CONFIG), f"--json={report}", f"--timeout={_SECONDS}",
             *(f"--kernel_args={argument}" for argument in (*_KERNEL_ARGS, *_UNUSED)),
             *(["--", only] if only else [])], stdin=subprocess.DEVNULL)
    return results.from_kunit(report).given_status(status)


def main(only: str | None) -> int:
    tally = run(only)
    print(tally)
    return 1 if tally.failed else 0
