# SPDX-License-Identifier: GPL-2.0-only
"""The kernel memory that an idle device holds: what binding adds, and unbinding gives back.

The second half of this file runs in the guest.
"""

import contextlib
import re
import statistics
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lab.session import Host

_PAGE = 4096
_CYCLES = 5
# Long enough for the port to come up, and for what is freed after a grace period.
_SETTLE_SECONDS = 1.5


def idle_bytes(host: "Host") -> float:
    result = host.run(["python3", "-SB", __file__, host.module], timeout=600)
    host.wait_for_port()
    return float(result.stdout)


def capacity(host: "Host") -> dict[str, float]:
    """How many objects that memory is good for."""
    text = host.run("ibv_devinfo -v -d $HCA_DEV").stdout
    return {name: float(count)
            for name, count in re.findall(r"\b(max_(?:qp|cq|mr)):\s+(\d+)", text)}


def _slab_bytes() -> int:
    """Whole slabs would hide small objects, so this counts the objects."""
    rows = (line.split() for line in Path("/proc/slabinfo").read_text().splitlines()[2:])
    return sum(int(row[1]) * int(row[3]) for row in rows)


def _kernel_bytes(shrinkers: list[Path]) -> int:
    time.sleep(_SETTLE_SECONDS)
    # A slab cache takes the objects that it keeps at hand for used.
    for shrink in shrinkers:
        # hfi1 has a cache for each device.
        with contextlib.suppress(FileNotFoundError):
            shrink.write_text("1")
    Path("/proc/sys/vm/stat_refresh").write_text("1")

    zones = Path("/proc/zoneinfo").read_text()
    pages = {name: sum(map(int, re.findall(rf"^\s+{name}:?\s+(\d+)$", zones, re.MULTILINE)))
             for name in ("nr_free_pages", "count", "nr_slab_reclaimable", "nr_slab_unreclaimable",
                          "nr_file_pages", "nr_anon_pages", "nr_page_table_pages")}
    # The total of all pages is the same each time, and drops out of the differences.
    return _slab_bytes() - sum(pages.values()) * _PAGE


def _measure(module: str) -> float:
    functions = sorted(entry for entry in Path("/sys/module", module, "drivers").glob("*/*")
                       if (entry / "driver").exists())
    shrinkers = [cache / "shrink" for cache in Path("/sys/kernel/slab").iterdir()
                 if not cache.is_symlink()]
    changes = []
    before = _kernel_bytes(shrinkers)
    for action in ("unbind", "bind") * _CYCLES:
        for function in functions:
            function.with_name(action).write_text(function.name)
        after = _kernel_bytes(shrinkers)
        changes.append(abs(after - before))
        before = after
    return statistics.median_low(changes)


if __name__ == "__main__":
    print(_measure(sys.argv[1]))
