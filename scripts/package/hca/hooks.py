# SPDX-License-Identifier: GPL-2.0-only
"""Gives a plain `dkms add` or `dkms install`, as for a new kernel, the installer's guards."""

import os
import sys

from . import catalog, plan, selection, source
from .command import Refusal, say
from .kernel import Kernel

FROZEN = source.ROOT / "selection"


def post_add() -> None:
    if source.is_staged(source.version()):
        return
    # DKMS ignores a failure here, and without this file it builds nothing.
    FROZEN.unlink(missing_ok=True)
    names = plan.choose(os.environ.get("DRIVERS") or None)
    if not names:
        raise Refusal("no supported adapter is present: remove this version, and add it again"
                      " with DRIVERS= set")
    selection.save(names, FROZEN)
    say(f"selected: {' '.join(names)}")


def pre_install(kernel: Kernel) -> None:
    names = selection.load(catalog.drivers(), FROZEN)
    if not names:
        raise Refusal("no driver is selected: add it again with DRIVERS= set")
    # dkms.conf has already said which drivers are left out.
    kernel.require_safe(kernel.supports(names)[0])


def main() -> int:
    match sys.argv[1:]:
        case ["post-add"]:
            post_add()
        case ["pre-install", release]:
            pre_install(Kernel(release))
        case _:
            raise Refusal("usage: dkms-hook post-add | pre-install RELEASE")
    return 0
