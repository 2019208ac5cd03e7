# SPDX-License-Identifier: GPL-2.0-only
"""Ethernet frames with TCP or UDP, made without the models' own offloads."""

import struct
from ipaddress import ip_address

from process import MAC

TCP, UDP = 6, 17


def ones_sum(data):
    return int.from_bytes(data + bytes(len(data) % 2), "big") % 0xffff or 0xffff


def frame(protocol, payload, source="192.0.2.2", dest="192.0.2.1", ports=(1000, 2000), mac=MAC,
          sequence=0, flags=0x10, number=0, checksums="whole", ack=0, window=99):
    """`checksums` can also be "seeded", as for offload, or "unsized", as for segmentation."""
    addresses = ip_address(source).packed + ip_address(dest).packed
    if protocol == TCP:
        head, tail = struct.pack(">HHIIBBH", *ports, sequence, ack, 0x50, flags, window), bytes(2)
    else:
        head, tail = struct.pack(">HHH", *ports, 8 + len(payload)), b""
    length = 0 if checksums == "unsized" else len(head) + 2 + len(tail) + len(payload)
    checksum = ones_sum(addresses + struct.pack(">HH", protocol, length))
    if checksums == "whole":
        checksum = 0xffff - ones_sum(struct.pack(">H", checksum) + head + tail + payload)
    if len(addresses) == 8:
        start = struct.pack(">BxHHHBB", 0x45, length and 20 + length, number, 0x4000, 64, protocol)
        check = 0xffff - ones_sum(start + addresses) if checksums == "whole" else 0
        network = b"\x08\x00" + start + struct.pack(">H", check) + addresses
    else:
        network = b"\x86\xdd" + struct.pack(">IHBB", 6 << 28, length, protocol, 64) + addresses
    return (mac + bytes.fromhex("02aabbccddee") + network + head + struct.pack(">H", checksum)
            + tail + payload)


def tagged(plain, tci):
    return plain[:12] + struct.pack(">HH", 0x8100, tci) + plain[12:]
