# SPDX-License-Identifier: GPL-2.0-only
"""Checks that hand files to a stock tool."""

import re
from fnmatch import fnmatch
from pathlib import PurePath

from . import memo
from .tree import ROOT, NothingToCheck, Tree, complaints, read


def exempt(finding: str) -> bool:
    """Whether scripts/checkpatch-exemptions covers a line of checkpatch's."""
    match = re.match(r"(.*?):\d+: \w+:(\w+):", finding)
    rows = (line.split() for line in read("scripts/checkpatch-exemptions").splitlines())
    return match is not None and any(fnmatch(match[1], row[0]) and match[2] in row[1:]
                                     for row in rows if row and row[0] != "#")


def checkpatch(tree: Tree) -> list[str]:
    files = tree.c_files()
    # checkpatch leaves a cache in its current folder, so give it a view of the project.
    view = tree.scratch / "checkpatch"
    view.mkdir()
    for entry in ROOT.glob("[!.]*"):
        (view / entry.name).symlink_to(entry)
    program = tree.kernel("source") / "scripts/checkpatch.pl"

    def check(due: list[str]) -> list[str]:
        findings = complaints(program, "--strict", "--no-tree", "--root=.", "--terse",
                              "--no-summary", "--show-types", "--color=never", "--file", *due,
                              cwd=view)
        return [finding for finding in findings if not exempt(finding)]

    return memo.per_file(files, [program, ROOT / "scripts/checkpatch-exemptions"], check)


def kernel_doc(tree: Tree) -> list[str]:
    files = tree.c_files()
    return complaints("python3", "-B", tree.kernel("source") / "scripts/kernel-doc",
                      "-none", "-Wall", *files)


def flake8(tree: Tree) -> list[str]:
    return complaints("flake8", *tree.select(".py", interpreter=("python3",)))


def is_test(name: str) -> bool:
    path = PurePath(name)
    return "tests" in path.parts or path.name.startswith("test_")


def mypy(tree: Tree) -> list[str]:
    files = [name for name in tree.select(".py", interpreter=("python3",)) if not is_test(name)]
    if not files:
        raise NothingToCheck
    return complaints("mypy", "--config-file", ROOT / "setup.cfg", "--no-error-summary",
                      "--cache-dir", tree.scratch / "mypy", *files)


def shellcheck(tree: Tree) -> list[str]:
    files = tree.select(".sh", "dkms.conf", interpreter=("sh", "bash"))
    return complaints("shellcheck", "--format=gcc", *files)


def rst(tree: Tree) -> list[str]:
    return [line for name in tree.select(".rst")
            for line in complaints("rst2pseudoxml", "--report=warning", name, "/dev/null")]


def man(tree: Tree) -> list[str]:
    return complaints("groff", "-man", "-t", "-ww", "-z", *tree.select(".1", ".8"))
