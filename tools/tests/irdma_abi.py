# SPDX-License-Identifier: GPL-2.0-only
"""Requests to irdma, made without the provider so that they can be old or have flaws.

Each function raises OSError if the kernel refuses.
"""

import struct
from typing import NamedTuple

from puppet import PAGE, Access, Puppet

_GET_CONTEXT, _REG_MR, _DEREG_MR, _CREATE_CQ, _CREATE_QP = 0, 9, 13, 18, 24
_RC = 2
QP_MEMORY, CQ_MEMORY, SRQ_MEMORY = 1, 2, 3
SHADOW = 64


class Context(NamedTuple):
    abi: int
    features: int
    sges: int
    inline: int
    generation: int
    mask: int


def _submit(process: Puppet, command: int, body: bytes, reply: int,
            call: str = "command") -> bytes:
    page = process.map(PAGE)
    if reply:
        body = struct.pack("<Q", page + PAGE - reply) + body
    request = struct.pack("<IHH", command, (8 + len(body)) // 4, reply // 4) + body
    process.poke(page, *request)
    process.call(call, page, len(request))
    return process.read(page + PAGE - reply, reply)


def open_context(process: Puppet, abi: int = 5, mask: int | None = 1, junk: int = 0,
                 tail: bytes = b"", reply: int = 80) -> Context:
    """Without a `mask` the request has its first length. `junk` fills its reserved bytes."""
    request = bytes([junk] * 4 + [abi] + [junk] * 3)
    request += b"" if mask is None else struct.pack("<Q", mask)
    answer = _submit(process, _GET_CONTEXT, request + tail, 8 + reply, "first_command")
    return Context(*struct.unpack_from("<20xB3xQ8xI4xI18xBxQ", answer.ljust(88, b"\0")))


def offer(process: Puppet, kind: int, length: int, *, cq: int = 0, sq: int = 0, rq: int = 0,
          offset: int = 0, read_only: bool = False) -> tuple[int, int]:
    """Register new memory for a queue, with these counts of pages. Return address and handle."""
    addr = process.map(length + PAGE)
    if read_only:
        process.protect(addr, length)
    addr += offset
    body = struct.pack("<3Q2I4H", addr, length, addr, process.pd_handle,
                       0 if read_only else Access.LOCAL_WRITE, kind, cq, rq, sq)
    return addr, struct.unpack("<3I", _submit(process, _REG_MR, body, 12))[0]


def withdraw(process: Puppet, handle: int) -> None:
    _submit(process, _DEREG_MR, struct.pack("<I", handle), 0)


def create_cq(process: Puppet, slots: int, ring: int, shadow: int) -> int:
    """Return its handle."""
    body = struct.pack("<QIIiI2Q", 0, slots, 0, -1, 0, ring, shadow)
    return struct.unpack("<4I", _submit(process, _CREATE_CQ, body, 16))[0]


def create_qp(process: Puppet, cq_handle: int, memory: int, depth: int = 64) -> tuple[int, int]:
    """With one buffer to a request. Return how many requests each ring has room for."""
    body = struct.pack("<Q9I4B2Q", 0, process.pd_handle, cq_handle, cq_handle, 0, depth, depth,
                       1, 1, 0, 0, _RC, 0, 0, memory, 0)
    return struct.unpack_from("<2I", _submit(process, _CREATE_QP, body, 32 + 24), 36)
