# SPDX-License-Identifier: GPL-2.0-only
"""Checks that compile the modules."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from lab import builds, kbuild, paths
from lab.errors import LabError

from .tree import ROOT, SAMPLES, CannotRun, Tree, complaints, output, read, run

BUILD_INPUTS = ("drivers/", "include/", "Kbuild", "Makefile")


def catalog(key: str) -> list[list[str]]:
    """Return the folder and the values of each catalog line with this key."""
    rows = (line.split() for line in read("drivers/catalog").splitlines())
    return [[row[0], *row[2:]] for row in rows if row[1:2] == [key] and row[0] != "#"]


def make(folder: kbuild.Folder, *options: str) -> list[str]:
    text = "\n".join(complaints(*folder.make("-k", *options)))
    return kbuild.warnings(text.replace(f"{folder.path}/", ""))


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


@contextlib.contextmanager
def built(tree: Tree, series: str) -> Iterator[tuple[kbuild.Folder, list[str]]]:
    """Build all drivers, and hold their folder."""
    tree.select("", under=BUILD_INPUTS)
    if not paths.inside():
        raise CannotRun("this check needs the lab's root; use `make check`")
    try:
        kernel = builds.kernel(series)
    except LabError as error:
        raise CannotRun(str(error)) from None
    with kbuild.folder(kernel) as folder:
        folder.drop_doubtful()
        with folder.watched() as findings:
            findings += make(folder)
        yield folder, findings


def build(tree: Tree, series: str) -> list[str]:
    with built(tree, series) as (folder, findings):
        return findings or our_abi_was_compiled(folder.path) + modules_match_catalog(folder.path)


def sparse(tree: Tree, series: str) -> list[str]:
    options = ("C=2", "CF=-D__CHECK_ENDIAN__")
    with built(tree, series) as (folder, findings):
        out, headers = folder.path, folder.kernel.headers
        findings = findings or make(folder, *options)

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
