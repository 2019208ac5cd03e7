# SPDX-License-Identifier: GPL-2.0-only
"""The files that an Ethernet driver loads from /lib/firmware. They suit the models alone."""

import functools
import struct
from pathlib import Path

from . import builds

_FORMAT = bytes((1, 0, 0, 0))
_NAME = b"HCA lab package"
_BUFFER_SIZE = 4096
_SEGMENT_FOR_E810 = 0x10
_SECTION_IDENTITY = 1


def _ice_package() -> bytes:
    """A parser's program with nothing but a name and a version that ice supports.

    Without one, ice stays in safe mode, where it offers no RDMA. It leaves the signature to
    the device, and so does not miss Intel's.
    """
    identity = struct.pack("<4B28sI", 1, 3, 0, 0, _NAME, 0)
    table = struct.Struct("<HHIHH")
    buffer = table.pack(1, table.size + len(identity), _SECTION_IDENTITY, table.size,
                        len(identity)) + identity
    # No list of devices, none of NVM versions, and one buffer
    body = struct.pack("<3I", 0, 0, 1) + buffer.ljust(_BUFFER_SIZE, b"\0")
    segment = struct.Struct("<I4sI32s")
    header = struct.Struct("<4sII")
    return (header.pack(_FORMAT, 1, header.size)
            + segment.pack(_SEGMENT_FOR_E810, _FORMAT, segment.size + len(body), _NAME) + body)


@functools.cache
def folder(parent: str) -> Path | None:
    """What to add to /lib/firmware for this Ethernet driver, if anything."""
    if parent != "ice":
        return None
    top = builds.scratch()
    (top / "intel/ice/ddp").mkdir(parents=True)
    (top / "intel/ice/ddp/ice.pkg").write_bytes(_ice_package())
    return top
