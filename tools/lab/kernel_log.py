# SPDX-License-Identifier: GPL-2.0-only
"""Reading a guest kernel's log."""

import itertools
import re
from collections.abc import Iterable

# The first line of each kind of report
_SPLAT = re.compile(
    r"^(\[[ \d.]+\] )?(?P<text>"
    r"(watchdog: )?BUG[: ]|kernel BUG at|WARNING: |Oops[: ]|Kernel panic|UBSAN: "
    r"|general protection fault|divide error|invalid opcode"
    r"|INFO: (task .* blocked|trying to register non-static key)"
    r"|(rcu: )?INFO: rcu_\w+ (self-)?detected|kmemleak: \d+ new suspected"
    r"|DMA-API: (?!preallocated|debugging enabled|dma_debug_entry pool)|DMAR: \[DMA "
    r"|list_(add|del) corruption|refcount_t: |ODEBUG: (?!selftest)|irq \d+: nobody cared)")

# Warnings that the kernel's own modules always cause, each with the line before it
_INEVITABLE = re.compile(
    # Linux 7.3 objects to the format of hfi1's trace events.
    r"Event hfi1_\w+ has double dereference.*\n.* test_double_dereference"
    # Linux 6.1's rdmavt copies a request to the first member of a union.
    r'|field-spanning write .* "&wqe->wr" at .*/rdmavt/qp\.c.*\n.* rvt_post_send')

# A record of /dev/kmsg. Lines that start with a space are its metadata.
_RECORD = re.compile(r"^\d+,\d+,(\d+),[^;]*;(.*)$", re.MULTILINE)


def parse_records(data: bytes) -> list[str]:
    """Turn records of /dev/kmsg into lines as dmesg prints them."""
    return [f"[{int(micros) / 1e6:12.6f}] {line}"
            for micros, text in _RECORD.findall(data.decode(errors="replace"))
            for line in text.split(r"\x0a")]


def find_splats(lines: Iterable[str]) -> list[str]:
    """The lines with which the kernel starts to report a bug, without their time stamps."""
    return [line[match.start("text"):] for before, line in itertools.pairwise(["", *lines])
            if (match := _SPLAT.match(line)) and not _INEVITABLE.search(f"{before}\n{line}")]
