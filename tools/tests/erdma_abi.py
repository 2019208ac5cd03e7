# SPDX-License-Identifier: GPL-2.0-only
"""Requests to create erdma's queues, made without the provider so that they can have flaws.

Each function returns the errno, or 0.
"""

import struct

from puppet import PAGE, Puppet

_CREATE_CQ, _CREATE_QP = 18, 24
_RC = 2
_RING_BYTES = 16 * PAGE
_REPLY_BYTES = 128


def _submit(process: Puppet, command: int, core: bytes, *, length: int = _RING_BYTES,
            ring_offset: int = 0, record_offset: int = 0, read_only: bool = False,
            reserved: int = 0, extra: int = 0) -> int:
    """`extra` bytes of ones are added to the driver's part, or if negative, bytes are cut."""
    ring, records, page = (process.map(size) for size in (_RING_BYTES + PAGE, 2 * PAGE, PAGE))
    if read_only:
        process.protect(ring, _RING_BYTES)
    driver = struct.pack("<QQII", records + record_offset, ring + ring_offset, length, reserved)
    driver = driver[:extra] if extra < 0 else driver + b"\xff" * extra
    body = struct.pack("<QQ", page + PAGE - _REPLY_BYTES, 0) + core + driver
    request = struct.pack("<IHH", command, (8 + len(body)) // 4, _REPLY_BYTES // 4) + body
    process.poke(page, *request)
    try:
        process.command(page, len(request))
    except OSError as error:
        return error.errno
    return 0


def create_cq(process: Puppet, _: int = 0, **flaws) -> int:
    """A CQ whose ring takes 8 pages."""
    return _submit(process, _CREATE_CQ, struct.pack("<IIiI", 1024, 0, -1, 0), **flaws)


def create_qp(process: Puppet, cq_handle: int, **flaws) -> int:
    """A QP whose rings take 3 pages."""
    core = struct.pack("<9I4B", process.pd_handle, cq_handle, cq_handle, 0, 64, 64, 1, 1, 0,
                       0, _RC, 0, 0)
    return _submit(process, _CREATE_QP, core, **flaws)
