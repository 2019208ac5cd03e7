# SPDX-License-Identifier: GPL-2.0-only
"""The metrics' units and targets, and the table that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

# Values by metric
Figures = dict[str, float]

# For each unit, the most that ours may be as a share of in-tree's; then the exceptions.
_SHARES = {"instructions": 1.05, "accesses": 1.0, "commands": 1.0, "bytes": 1.0}
_OWN_SHARES = {"post_send_chain": 0.7, "poll_cq": 0.7, "rc_send_64": 0.7, "rc_write_64k": 0.9}
_DEVICE_SHARES = {("e810-roce", "idle_memory"): 0.25}
# The most that ours may be, whatever in-tree's is.
_LIMITS = {"ratio": 1.05, "calls": 0.0}

_UNITS = {"_mmio": "accesses", "_commands": "commands", "_growth": "ratio", "_memory": "bytes",
          "_calls": "calls", "max_qp": "objects", "max_cq": "objects", "max_mr": "objects"}


@dataclass(frozen=True)
class Row:
    """An entry of bench.json."""

    device: str
    metric: str
    unit: str
    ours: float
    in_tree: float | None


def _unit(metric: str) -> str:
    return next((unit for end, unit in _UNITS.items() if metric.endswith(end)), "instructions")


def _rounded(value: float) -> float:
    return round(value) if value == round(value) else round(value, 2)


def rows(device: str, ours: Figures, in_tree: Figures) -> list[Row]:
    return [Row(device, metric, _unit(metric), _rounded(value),
                _rounded(in_tree[metric]) if metric in in_tree else None)
            for metric, value in ours.items()]


def _verdict(row: Row) -> tuple[str, str]:
    """The target, and whether it is missed."""
    if row.unit in _LIMITS:
        target, most = f"{_LIMITS[row.unit]:g}", _LIMITS[row.unit]
    elif row.in_tree is None or row.unit not in _SHARES:
        return "", ""
    else:
        share = _DEVICE_SHARES.get((row.device, row.metric),
                                   _OWN_SHARES.get(row.metric, _SHARES[row.unit]))
        target, most = f"{share:g} x", share * row.in_tree
    return target, "MISSED" if row.ours > most else ""


def render(table: Sequence[Row]) -> str:
    lines = [("device", "metric", "unit", "ours", "in-tree", "ratio", "at most", "")]
    lines += [(row.device, row.metric, row.unit, f"{row.ours:,}",
               "-" if row.in_tree is None else f"{row.in_tree:,}",
               f"{row.ours / row.in_tree:.2f}" if row.in_tree else "-", *_verdict(row))
              for row in table]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(cell.ljust(width) if column < 3 else cell.rjust(width)
                               for column, (cell, width) in enumerate(zip(line, widths))).rstrip()
                     for line in lines)
