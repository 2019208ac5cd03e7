# SPDX-License-Identifier: GPL-2.0-only
"""The files that a driver loads from /lib/firmware. They suit the models alone."""

import functools
import struct
import zlib
from pathlib import Path

from . import builds
from .devices import Device

_FORMAT = bytes((1, 0, 0, 0))
_NAME = b"HCA lab package"
_BUFFER_SIZE = 4096
_SEGMENT_FOR_E810 = 0x10
_SECTION_IDENTITY = 1

_WFR_PARTS = ("dc8051", "fabric", "sbus", "pcie")
_RSA_BYTES = 256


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


def wfr_image(part: str) -> bytes:
    """A file in the format of WFR's firmware, whose code is a line of text.

    The chip checks the signature. Its model takes a CRC of the header and the code for one.
    """
    code = f"HCA lab stand-in for the {part} firmware".encode().ljust(64, b"\0")
    key_dwords = _RSA_BYTES // 4
    # The header, the modulus, the exponent and the signature
    header_dwords = 32 + key_dwords + 1 + key_dwords
    header = struct.pack("<10I88x", 6, header_dwords, 0x10000, 0, 0x8086, 0,
                         header_dwords + len(code) // 4, key_dwords, key_dwords, 1)
    signature = struct.pack("<I", zlib.crc32(header + code)).ljust(_RSA_BYTES, b"\0")
    modulus, exponent = b"\xff" * _RSA_BYTES, struct.pack("<I", 0x10001)
    r2, mu = b"\x01".ljust(_RSA_BYTES, b"\0"), struct.pack("<Q", 1)
    return header + modulus + exponent + signature + r2 + mu + code


def _files(device: Device) -> dict[str, bytes]:
    if device.parent == "ice":
        return {"intel/ice/ddp/ice.pkg": _ice_package()}
    if device.name == "wfr":
        return {f"hfi1_{part}.fw": wfr_image(part) for part in _WFR_PARTS}
    return {}


@functools.cache
def folder(device: Device) -> Path | None:
    """What to add to /lib/firmware for this device, if anything."""
    if not (files := _files(device)):
        return None
    top = builds.scratch()
    for name, content in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content)
    return top
