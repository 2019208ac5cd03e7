# SPDX-License-Identifier: GPL-2.0-only
"""Reads struct layouts from BTF, as Documentation/bpf/btf.rst in Linux describes it."""

import re
import struct
from dataclasses import dataclass

_INT, _POINTER, _STRUCT, _FORWARD = 1, 2, 4, 7
# typedef, volatile, const, restrict, and a tag such as __iomem
_TRANSPARENT = (8, 9, 10, 11, 18)

# By kind, the 32-bit words that follow a type's first three: once, and for each of its items.
_TAILS = {1: (1, 0), 2: (0, 0), 3: (3, 0), 4: (0, 3), 5: (0, 3), 6: (0, 2), 7: (0, 0), 8: (0, 0),
          9: (0, 0), 10: (0, 0), 11: (0, 0), 12: (0, 0), 13: (0, 2), 14: (1, 0), 15: (0, 3),
          16: (0, 0), 17: (1, 0), 18: (0, 0), 19: (0, 3)}

# Little-endian, version 1, with the types right behind the header.
_HEADER = re.compile(rb"\x9f\xeb\x01\0\x18\0\0\0\0\0\0\0(.{12})", re.S)
_DEEPEST = 16


class Malformed(Exception):
    """The bytes are not BTF, or not on top of the given base."""


@dataclass(frozen=True)
class Member:
    offset: int
    type: str


def _sections(data: bytes) -> tuple[bytes, bytes]:
    """Find the types and the strings. A kernel's image has no table of sections to go by."""
    found = []
    for match in _HEADER.finditer(data):
        length, strings_at, strings_length = struct.unpack("<3I", match[1])
        middle = match.end() + length
        end = middle + strings_length
        if length and length % 4 == 0 and strings_at == length and data[end - 1:end] == b"\0":
            found.append((data[match.end():middle], data[middle:end]))
    if not found:
        raise Malformed("has no BTF")
    # A BPF program that is built into the kernel brings a little of its own.
    return max(found, key=lambda sections: len(sections[0]))


class Types:
    """A kernel's types, to which one module's can be added."""

    def __init__(self, image: bytes) -> None:
        self._words: list[int] = [0, 0, 0]  # Type 0 is void
        self._starts = [0]
        self._strings = b""
        self.add(image)

    def add(self, data: bytes) -> None:
        """A module's ids and string offsets go on from where the kernel's end."""
        types, strings = _sections(data)
        self._strings += strings
        words, at = self._words, len(self._words)
        words += struct.unpack(f"<{len(types) // 4}I", types)
        try:
            while at < len(words):
                self._starts.append(at)
                once, each = _TAILS[words[at + 1] >> 24 & 0x1f]
                at += 3 + once + each * (words[at + 1] & 0xffff)
        except LookupError:
            raise Malformed("has BTF that is damaged, or of a newer kind") from None
        if at != len(words):
            raise Malformed("has BTF that is cut short")

    def _name(self, offset: int) -> str:
        return self._strings[offset:offset + 128].partition(b"\0")[0].decode(errors="replace")

    def _kind(self, at: int) -> int:
        return self._words[at + 1] >> 24 & 0x1f

    def _describe(self, number: int, depth: int = 0) -> str:
        """Spell a type without its typedefs, and an integer as u8, s16 and so on."""
        if number >= len(self._starts) or depth > _DEEPEST:
            return "unknown"
        at = self._starts[number]
        kind, target = self._kind(at), self._words[at + 2]
        if kind in _TRANSPARENT:
            return self._describe(target, depth + 1)
        if kind == _POINTER:
            return self._describe(target, depth + 1) + "*"
        if kind == _INT:
            return f"{'s' if self._words[at + 3] >> 24 & 1 else 'u'}{8 * target}"
        if kind in (_STRUCT, _FORWARD):
            return f"struct {self._name(self._words[at])}"
        return "unknown"

    def _members(self, at: int) -> dict[str, Member]:
        """Bit fields are left out, so that none passes for a whole integer."""
        found = {}
        for item in range(at + 3, at + 3 + 3 * (self._words[at + 1] & 0xffff), 3):
            name, number, bits = self._words[item:item + 3]
            if bits < 1 << 24 and bits % 8 == 0:
                found[self._name(name)] = Member(bits // 8, self._describe(number))
        return found

    def structs(self, name: str) -> list[dict[str, Member]]:
        """The members of each struct of this name. BTF may describe one more than once."""
        wanted = {match.start() for match in re.finditer(name.encode() + b"\0", self._strings)}
        return [self._members(at) for at in self._starts
                if self._words[at] in wanted and self._kind(at) == _STRUCT]
