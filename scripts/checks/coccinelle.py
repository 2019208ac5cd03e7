# SPDX-License-Identifier: GPL-2.0-only
"""Semantic patches: the kernel's that apply to us, and ours for the design's rules."""

import re
import shutil
from pathlib import Path

from . import memo
from .tree import ROOT, SAMPLES, CannotRun, Tree, output, read

RULES = ROOT / "scripts/coccinelle"

# The one place where a rule's subject is allowed.
EXEMPT = {"raw-udata": "drivers/common/udata."}


def spatch(rule: Path, files: list[str]) -> list[str]:
    """`files` may also be the options that name a folder."""
    options = re.search(r"^// *Options:(.*)", rule.read_text(), re.M)
    text = output("spatch", "--very-quiet", "--no-show-diff", "-D", "report",
                  *(options[1].split() if options else ()), "--no-includes",
                  "--macro-file", RULES / "macros.h", "--sp-file", rule, *files)
    return [line for line in text.splitlines() if re.match(r"\S+:\d+:", line)]


def kernel_rules(tree: Tree) -> list[str]:
    files = tree.c_files(("drivers/",))
    names = [line for line in (RULES / "kernel-rules").read_text().splitlines()
             if line and not line.startswith("#")]
    folder = tree.kernel("source") / "scripts/coccinelle"
    missing = [name for name in names if not (folder / f"{name}.cocci").exists()]
    if missing:
        raise CannotRun(f"the kernel no longer has these rules: {' '.join(missing)}")
    rules = [folder / f"{name}.cocci" for name in names]
    return memo.per_file(files, [*rules, RULES / "macros.h"],
                         lambda due: apply_all(rules, due, tree.scratch / "coccinelle"))


def apply_all(rules: list[Path], files: list[str], view: Path) -> list[str]:
    """Only in a folder does spatch pass over the files that lack a rule's words."""
    sample = f"{SAMPLES}kernel-rules.c"
    for name in (*files, sample):
        (view / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, view / name)
    findings = [f"{finding.removeprefix(f'{view}/')} [{rule.stem}]" for rule in rules
                for finding in spatch(rule, ["--include-headers", "--dir", str(view)])]
    if not any(finding.startswith(sample) for finding in findings):
        raise CannotRun(f"the kernel's rules missed the mistake in {sample}")
    return [finding for finding in findings if not finding.startswith(sample)]


def catches_its_sample(rule: Path) -> list[str]:
    """A rule has to report the sample's lines that are marked bad, and no others."""
    sample = f"{SAMPLES}{rule.stem}.c"
    marked = {number for number, line in enumerate(read(sample).splitlines(), 1)
              if line.endswith("/* bad */")}
    if not marked:
        return [f"{sample}: no line is marked bad"]
    found = {int(line.split(":")[1]) for line in spatch(rule, [sample])}
    return [f"{sample}:{number}: {rule.name} {'misses' if number in marked else 'wrongly reports'}"
            " this line" for number in sorted(marked ^ found)]


def design_rules(tree: Tree) -> list[str]:
    tree.select("", under=("drivers/", "scripts/coccinelle/"))
    files = [name for name in tree.files
             if name.startswith("drivers/") and name.endswith((".c", ".h"))]
    findings = []
    for rule in sorted(RULES.glob("*.cocci")):
        findings += catches_its_sample(rule)
        subject = [name for name in files if not name.startswith(EXEMPT.get(rule.stem, "/"))]
        if subject:
            findings += spatch(rule, subject)
    return findings
