# SPDX-License-Identifier: GPL-2.0-only
"""Holds each ABI header to the kernel's header of the same name."""

import re
from pathlib import Path

from .tree import ROOT, CannotRun, Tree, output, run

WORD_SIZES = ("-m32", "-m64")

# One of pahole's lines: "__u32 name[2]; /* offset size */".
MEMBER = re.compile(r"(\w+)(?:\[\d*\])*(?::\d+)?(?: __attribute__\(.*\))?;"
                    r"\s*/\*\s*(\d+(?::\s*\d+)?)\s+(\d+) \*/")


def compiler(word_size: str) -> list[str]:
    # The system's asm/ headers serve both word sizes, but -m32 does not look there.
    multiarch = output("gcc", "-print-multiarch").strip()
    return ["gcc", word_size, "-idirafter", f"/usr/include/{multiarch}", "-x", "c"]


def facts(header: Path, word_size: str, scratch: Path) -> dict[str, str]:
    """Return each size, offset and enumerator that the compiler derives from a header."""
    target = scratch / "uapi.o"
    output(*compiler(word_size), "-g", "-fno-eliminate-unused-debug-types",
           "-c", header, "-o", target)
    text = header.read_text()
    found: dict[str, str] = {}
    dump = output("pahole", "-F", "dwarf", target)
    for name in re.findall(r"^(?:struct|union) (\w+) \{", text, re.M):
        layout = re.search(rf"^(?:struct|union) {name} \{{$.*?^\}}", dump, re.M | re.S)
        members = MEMBER.findall(layout[0]) if layout else []
        if not members:
            raise CannotRun(f"cannot find {name} in pahole's output:\n{dump}")
        found |= {f"{name}.{member}": f"{size} bytes at {offset}"
                  for member, offset, size in members}
    return found | constants(header, word_size)


def constants(header: Path, word_size: str) -> dict[str, str]:
    """Have the compiler work out the header's sizes, numeric macros and enumerators."""
    text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
    names = re.findall(r"^#define (\w+)[ \t]+[\d(]", text, re.M)
    names += [f"sizeof({tag})" for tag in re.findall(r"^((?:struct|union) \w+) \{", text, re.M)]
    for body in re.findall(r"\benum\b[^{;]*\{(.*?)\}", text, re.S):
        names += re.findall(r"(?:^|,)\s*(\w+)", body)
    source = "".join(f'asm("\\n=>{name} %c0" : : "i"((long)({name})));' for name in names)
    assembly = output(*compiler(word_size), "-include", header, "-S", "-o", "-", "-",
                      stdin=f"void f(void) {{ {source} }}")
    return dict(re.findall(r"^=>(.+) (\S+)$", assembly, re.M))


def differences(name: str, ours: dict[str, str], theirs: dict[str, str], whose: str) -> list[str]:
    return [f"{name}: {key} is {ours.get(key, 'absent')}, but {theirs.get(key, 'absent')} {whose}"
            for key in sorted(ours.keys() | theirs.keys()) if ours.get(key) != theirs.get(key)]


def check_header(name: str, upstream: Path, scratch: Path) -> list[str]:
    for word_size in WORD_SIZES:
        status, text = run(*compiler(word_size), "-std=c90", "-Wall", "-Wextra", "-Wpadded",
                           "-Werror", "-fsyntax-only", name)
        if status:
            return [f"{name}: does not compile alone with {word_size}", *text.splitlines()]
    if not upstream.exists():
        return [f"{name}: the kernel has no such header"]

    ours = {size: facts(ROOT / name, size, scratch) for size in WORD_SIZES}
    findings = differences(name, ours["-m64"], ours["-m32"], "with -m32")
    for size in WORD_SIZES:
        findings += differences(name, ours[size], facts(upstream, size, scratch),
                                f"in the kernel's ({size})")
    return findings


def layouts(tree: Tree) -> list[str]:
    return [finding for name in tree.select(".h", under=("include/uapi/",))
            for finding in check_header(name, tree.kernel("source") / name, tree.scratch)]
