# SPDX-License-Identifier: GPL-2.0-only
"""Rules that a look at the text decides."""

import re

from .tree import KERNEL_CODE, Tree, read

# Formats without comments, files kept as a release wrote them, and the licence texts.
NO_LICENCE_LINE = re.compile(r"^LICENSES/|\.(json|jsonl|pcap|png|selection)$")
LONGEST_FUNCTION = 100


def spdx(tree: Tree) -> list[str]:
    findings = []
    for name in tree.select(""):
        if NO_LICENCE_LINE.search(name):
            continue
        licence = "GPL-2.0-only"
        if name.startswith("include/uapi/"):
            licence += " WITH Linux-syscall-note"
        line = f"SPDX-License-Identifier: {licence}"
        if not any(text.removesuffix(" */").removesuffix(" -->").endswith(line)
                   for text in read(name).splitlines()[:2]):
            findings.append(f"{name}:1: the first two lines lack '{line}'")
    return findings


def version_tests(tree: Tree) -> list[str]:
    test = re.compile(r"\b(LINUX_VERSION_\w+|KERNEL_VERSION|RHEL_RELEASE\w*|linux/version\.h)\b")
    findings = []
    for name in tree.c_files(KERNEL_CODE):
        for number, line in enumerate(read(name).splitlines(), 1):
            if test.search(line):
                findings.append(f"{name}:{number}: tests the kernel's version; add a probe")
            elif "HCA_HAVE_" in line and not name.startswith("drivers/compat/"):
                findings.append(f"{name}:{number}: a probe's result belongs in compat.h")
    return findings


def function_length(tree: Tree) -> list[str]:
    """Kernel style leaves the first column to a function's own braces."""
    findings = []
    for name in tree.c_files():
        start = 0
        for number, line in enumerate(read(name).splitlines(), 1):
            if line == "{":
                start = number
            elif line == "}" and start:
                if number - start - 1 > LONGEST_FUNCTION:
                    findings.append(f"{name}:{start}: function of {number - start - 1} lines;"
                                    f" the limit is {LONGEST_FUNCTION}")
                start = 0
    return findings
