# SPDX-License-Identifier: GPL-2.0-only
"""Spares a check the work that found nothing last time. No finding is ever remembered."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from .tree import ROOT

KEPT = ROOT / "build/check"


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


def per_file(files: list[str], rules: Iterable[Path],
             check: Callable[[list[str]], list[str]]) -> list[str]:
    """Run a check on those files that have not passed as they are, under these rules."""
    code = sorted(Path(__file__).parent.glob("*.py"))
    salt = _digest(*(path.read_bytes() for path in (*rules, *code)))
    stamps = {name: KEPT / "passed" / _digest(salt.encode(), name.encode(),
                                              (ROOT / name).read_bytes()) for name in files}
    due = [name for name in files if not stamps[name].exists()]
    findings = check(due) if due else []
    faulty = {finding.partition(":")[0] for finding in findings}
    # A finding that names none of the files, as from a crash, clears none of them.
    if faulty <= set(due):
        (KEPT / "passed").mkdir(parents=True, exist_ok=True)
        for name in set(due) - faulty:
            stamps[name].touch()
    return findings
