# SPDX-License-Identifier: GPL-2.0-only
"""Counting what test runners report."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @classmethod
    def of(cls, outcomes: Iterable[str]) -> "Tally":
        """Count the words "passed", "failed" and "skipped"."""
        return cls(**Counter(outcomes))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.passed + other.passed, self.failed + other.failed,
                     self.skipped + other.skipped)

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {self.failed} failed{skipped}"

    def given_status(self, status: int) -> "Tally":
        """A runner that crashed, or that passed nothing, has failed."""
        silent = not self.failed and (status != 0 or not self.passed)
        return self + Tally(failed=1) if silent else self


def from_tap(lines: Iterable[str]) -> Tally:
    """Count one TAP stream, or several in a row. Tests that were planned and never ran fail."""
    outcomes, planned = [], 0
    for line in lines:
        if plan := re.match(r"1\.\.(\d+)", line):
            planned += int(plan[1])
        elif re.match(r"not ok\b|Bail out!", line):
            outcomes.append("failed")
        elif re.match(r"ok\b", line):
            outcomes.append("skipped" if re.search(r"# *skip", line, re.IGNORECASE) else "passed")
    return Tally.of(outcomes + ["failed"] * (planned - len(outcomes)))


def from_junit(report: Path) -> Tally:
    """Count pytest's --junitxml."""
    def outcome(case: ElementTree.Element) -> str:
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            return "failed"
        return "skipped" if "skipped" in tags else "passed"

    try:
        return Tally.of(map(outcome, ElementTree.parse(report).iter("testcase")))
    except (OSError, ElementTree.ParseError):
        return Tally()


def from_kunit(report: Path) -> Tally:
    """Count kunit.py's --json."""
    def outcomes(group: dict[str, Any]) -> Iterator[str]:
        for case in group["test_cases"]:
            yield {"PASS": "passed", "SKIP": "skipped"}.get(case["status"], "failed")
        for subgroup in group["sub_groups"]:
            yield from outcomes(subgroup)

    try:
        return Tally.of(outcomes(json.loads(report.read_text())))
    except (OSError, ValueError):
        return Tally()
