# SPDX-License-Identifier: GPL-2.0-only
"""Chooses the checks, runs them side by side and prints TAP."""

import argparse
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import coccinelle, kbuild, linters, text, uapi
from .tree import ROOT, CannotRun, NothingToCheck, Tree

# The slowest come first, so that the last core does not finish long after the others.
CHECKS: dict[str, Callable[[Tree], list[str]]] = {
    "checkpatch": linters.checkpatch,
    "build-6.12": partial(kbuild.build, series="6.12"),
    "build-latest": partial(kbuild.build, series="latest"),
    "build-6.1": partial(kbuild.build, series="6.1"),
    "coccinelle-kernel": coccinelle.kernel_rules,
    "sparse": partial(kbuild.sparse, series="6.12"),
    "mypy": linters.mypy,
    "coccinelle-design": coccinelle.design_rules,
    "uapi": uapi.layouts,
    "kernel-doc": linters.kernel_doc,
    "flake8": linters.flake8,
    "shellcheck": linters.shellcheck,
    "rst": linters.rst,
    "man": linters.man,
    "spdx": text.spdx,
    "version-tests": text.version_tests,
    "function-length": text.function_length,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="check", description="Run the static checks.")
    parser.add_argument("--only", action="append", choices=CHECKS, metavar="CHECK",
                        help="run this check alone; may be repeated")
    parser.add_argument("--list", action="store_true", help="print the checks' names")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH",
                        help="files or folders to check (default: all)")
    args = parser.parse_args()
    for path in args.paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is no file or folder of this project")
    return args


def verdict(tree: Tree, name: str) -> list[str] | None:
    try:
        return CHECKS[name](tree)
    except NothingToCheck:
        return None
    except (CannotRun, OSError) as error:
        return str(error).splitlines()


def main() -> int:
    args = arguments()
    names = [name for name in CHECKS if name in (args.only or CHECKS)]
    if args.list:
        print("\n".join(names))
        return 0

    failed = False
    print(f"1..{len(names)}", flush=True)
    with tempfile.TemporaryDirectory(prefix="hca-check-") as scratch, \
            ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        tree = Tree([path.resolve() for path in args.paths] or [ROOT], Path(scratch))
        results = pool.map(partial(verdict, tree), names)
        for number, (name, findings) in enumerate(zip(names, results), 1):
            skip = " # SKIP no file of its kind" if findings is None else ""
            print(f"{'not ok' if findings else 'ok'} {number} {name}{skip}")
            print("".join(f"# {line}\n" for line in findings or ()), end="", flush=True)
            failed |= bool(findings)
    return int(failed)
