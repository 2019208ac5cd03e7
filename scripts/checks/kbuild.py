# SPDX-License-Identifier: GPL-2.0-only
"""Checks that compile the modules."""

import re
import shutil
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from . import memo
from .tree import ROOT, SAMPLES, CannotRun, Tree, complaints, output, read, run

BUILD_INPUTS = ("drivers/", "include/", "Kbuild", "Makefile")

# Kbuild says this where a headers package has no vmlinux.
HARMLESS = re.compile(r"Skipping BTF generation")


def catalog(key: str) -> list[list[str]]:
    """Return the folder and the values of each catalog line with this key."""
    rows = (line.split() for line in read("drivers/catalog").splitlines())
    return [[row[0], *row[2:]] for row in rows if row[1:2] == [key] and row[0] != "#"]


def make(headers: Path, out: Path, *options: str) -> list[str]:
    lines = complaints("make", "-s", "-k", f"KDIR={headers}", f"O={out}", "W=1", *options)
    return [line.replace(f"{out}/", "") for line in lines if not HARMLESS.search(line)]


def our_abi_was_compiled(out: Path) -> list[str]:
    """Kbuild's dependency files name each header by the path it was found at."""
    dependencies = [word for file in out.glob("drivers/*/.*.o.cmd")
                    for word in file.read_text().split()]
    findings = []
    for header in sorted(ROOT.glob("include/uapi/rdma/*.h")):
        name = header.relative_to(ROOT)
        seen = {word for word in dependencies if word.endswith(f"/rdma/{header.name}")}
        ours = {word for word in seen if (out / word).samefile(header)}
        findings += [f"{name}: {word} was compiled in its place" for word in seen - ours]
        if not seen:
            findings.append(f"{name}: no object was compiled with it")
    return findings


def modules_match_catalog(out: Path) -> list[str]:
    """The installer and hca-status go by the catalog and by the version."""
    findings = []
    for folder, module in [["common", "hca_common"], *catalog("module")]:
        file = out / "drivers" / folder / f"{module}.ko"
        aliases = output("modinfo", "-F", "alias", file).split()
        listed = [row[1] for row in catalog("device") if row[0] == folder]
        buses = ("pci:", "auxiliary:")
        findings += [f"drivers/catalog: lacks {module}'s alias {alias}" for alias in aliases
                     if alias.startswith(buses) and not any(Path(alias).match(g) for g in listed)]
        findings += [f"drivers/catalog: {module} has no alias like {glob}" for glob in listed
                     if not any(Path(alias).match(glob) for alias in aliases)]
        if not output("modinfo", "-F", "version", file).strip():
            findings.append(f"drivers/{folder}: no MODULE_VERSION")
    return findings


def built(tree: Tree, series: str) -> AbstractContextManager[tuple[Path, list[str]]]:
    tree.select("", under=BUILD_INPUTS)
    return memo.build(tree, series, partial(make, tree.kernel("headers", series)))


def build(tree: Tree, series: str) -> list[str]:
    with built(tree, series) as (out, findings):
        return findings or our_abi_was_compiled(out) + modules_match_catalog(out)


def sparse(tree: Tree, series: str) -> list[str]:
    options = ("C=2", "CF=-D__CHECK_ENDIAN__")
    with built(tree, series) as (out, findings):
        headers = tree.kernel("headers", series)
        findings = findings or make(headers, out, *options)

        # Kbuild skips a sparse that it finds too old, and sparse stops warning
        # after an error in a header. Both would look like clean code.
        sample = out / "drivers/sample"
        sample.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / SAMPLES / "endianness.c", sample)
        (sample / "Kbuild").write_text("obj-m := endianness.o\n")
        _, text = run("make", "-s", "-C", headers, f"M={out}", "HCA_DRIVERS=sample", "W=1",
                      *options, "drivers/sample/endianness.o")
    if not findings and "restricted __be32" not in text:
        raise CannotRun(f"sparse missed the mistake in {SAMPLES}endianness.c:\n{text}")
    return findings
