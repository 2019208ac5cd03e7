# SPDX-License-Identifier: GPL-2.0-only
"""Counts the retpoline calls that a module's post and poll verbs can reach, from its code."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from lab import builds
from lab.errors import LabError
from lab.kernels import Kernel
from lab.session import Host
from lab.steps import step

_VERB = re.compile(r"_(post_send|post_recv|poll_cq)$")
_THUNK = "__x86_indirect_thunk_"

_SECTION = re.compile(r"Disassembly of section (\S+):")
_FUNCTION = re.compile(r"([0-9a-f]+) <([^>]+)>:")
_BRANCH = re.compile(r"\s(?:call|j[a-z]+)\s+([0-9a-f]+) <")
_RELOCATION = re.compile(r"R_X86_64_\w+\s+([\w.]+)([+-]0x[0-9a-f]+)?")


def branches(disassembly: str) -> dict[str, list[str]]:
    """For each function in one module's "objdump -dr", the function that each branch enters."""
    starts: dict[str, list[tuple[int, str]]] = defaultdict(list)
    found: list[tuple[str, str, int]] = []
    section = function = ""
    after_branch = False
    for line in disassembly.splitlines():
        branch = _BRANCH.search(line)
        if branch:
            found.append((function, section, int(branch[1], 16)))
        elif after_branch and (match := _RELOCATION.search(line)):
            # The printed target was a placeholder. Addends count from the operand's start.
            found[-1] = (function, match[1], int(match[2] or "0", 16) + 4)
        elif match := _FUNCTION.fullmatch(line):
            function = match[2]
            starts[section].append((int(match[1], 16), function))
        elif match := _SECTION.fullmatch(line):
            section = match[1]
        after_branch = bool(branch)

    result = defaultdict(list)
    for function, symbol, offset in found:
        if places := starts.get(symbol):
            symbol = places[bisect.bisect(places, offset, key=lambda place: place[0]) - 1][1]
        result[function].append(symbol)
    return result


def count_in(targets: Mapping[str, list[str]]) -> int:
    """Count the calls of a thunk that the verbs can reach, given the results of branches()."""
    pending = [name for name in targets if _VERB.search(name) and not name.startswith("__")]
    if not pending:
        raise LabError("the module has no post or poll verb")
    reached = set(pending)
    while pending:
        # A tracepoint's call is patched in only while someone traces.
        new = {name for name in targets.get(pending.pop(), ())
               if name not in reached and not name.startswith("__SCT__tp_func_")}
        reached |= new
        pending += new
    return sum(target.startswith(_THUNK) for name in reached for target in targets.get(name, ()))


def _count(modules: Iterable[Path]) -> int:
    targets: dict[str, list[str]] = {}
    for module in modules:
        targets |= branches(step("disassembling a module",
                                 ["objdump", "-dr", "--no-show-raw-insn", module], quiet=True))
    return count_in(targets)


def count_for(host: Host) -> int:
    """Count in the driver that the host has loaded."""
    device, kernel = host.spec.hardware, host.kernel
    if host.driver == "ours":
        return _count(builds.our_modules(kernel, device))
    return _count(builds.in_tree_modules(kernel, device)
                  or (kernel.modules / "kernel" / device.folder).glob("*.ko"))


def check_method(kernel: Kernel) -> None:
    """The kernel's irdma polls through tables of functions, so a count of none is a fault."""
    if not _count([kernel.modules / "kernel/drivers/infiniband/hw/irdma/irdma.ko"]):
        raise LabError("found no indirect call in the in-tree irdma, so the count is unsound")
