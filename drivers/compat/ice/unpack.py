# SPDX-License-Identifier: GPL-2.0-only
"""The contents of kernel images and modules, however they are compressed."""

import lzma
import re
import struct
import subprocess
import zlib
from collections.abc import Iterator
from pathlib import Path

_MAGIC = {b"\xfd7zXZ\0": "xz", b"\x1f\x8b\x08": "gzip", b"\x28\xb5\x2f\xfd": "zstd",
          b"\x02\x21\x4c\x18": "lz4"}
_ELF = b"\x7fELF\x02\x01"  # 64 bits, little-endian


class Unreadable(Exception):
    """Why a file's contents are not to be had."""


def _expand(method: str, data: bytes) -> bytes:
    """Other bytes may follow the stream. What only looks like a stream gives nothing."""
    try:
        if method == "xz":
            return lzma.LZMADecompressor().decompress(data)
        if method == "gzip":
            return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(data)
    except (lzma.LZMAError, zlib.error):
        return b""
    return subprocess.run([method, "-dc"], input=data, capture_output=True).stdout


def _streams(data: bytes) -> Iterator[tuple[str, bytes]]:
    for match in re.finditer(b"|".join(map(re.escape, _MAGIC)), data):
        yield _MAGIC[match[0]], data[match.start():]


def containing(path: Path, mark: bytes) -> bytes | None:
    """Return the first compressed stream in the file that has `mark`, else the file if it has."""
    data = path.read_bytes()
    missing = None
    for method, stream in () if data.startswith(_ELF) else _streams(data):
        try:
            expanded = _expand(method, stream)
        except FileNotFoundError:
            missing = missing or method
            continue
        if mark in expanded:
            return expanded
    if mark in data:
        return data
    if missing:
        raise Unreadable(f"{missing} is missing, which unpacks {path}")
    return None


def sections(path: Path) -> dict[str, bytes]:
    """A module's sections, by name."""
    data = containing(path, _ELF) or b""
    try:
        table, size, count, names = struct.unpack_from("<Q10x3H", data, 40)
        rows = [struct.unpack_from("<I20x2Q", data, table + size * i) for i in range(count)]
        strings = data[rows[names][1]:][:rows[names][2]]
    except (struct.error, IndexError, OverflowError):
        raise Unreadable(f"{path} is no 64-bit little-endian module") from None
    return {strings[name:].partition(b"\0")[0].decode(errors="replace"): data[start:start + length]
            for name, start, length in rows}
