# SPDX-License-Identifier: GPL-2.0-only
"""The recorded numbers of passes, by device and kernel series. A fall fails."""

import json
from collections import Counter
from pathlib import Path

FILE = Path(__file__).with_name("counts.json")

# This run's, by device and series
PASSES: Counter[tuple[str, str]] = Counter()


def check(device: str, series: str, what: str, passes: int, record: bool) -> bool:
    """Return whether there is a count to hold the passes to."""
    counts = json.loads(FILE.read_text())
    recorded = counts.setdefault(device, {}).setdefault(series, {})
    if record:
        recorded[what] = passes
        FILE.write_text(json.dumps(counts, indent=2, sort_keys=True) + "\n")
    assert passes >= recorded.get(what, 0), (
        f"{what} on {device} with Linux {series}: {passes} passes, down from {recorded[what]}")
    return what in recorded
