# SPDX-License-Identifier: GPL-2.0-only
"""Passes Omni-Path SMPs between the first port and a pipe, and takes a subnet manager's traps.

A line in is "LID PKEY_INDEX HEX". A line out is "LID HEX", for a trap or an answer.
"""

import fcntl
import os
import struct
import sys
import threading

REGISTER_AGENT2 = 0xc0281b04
# struct ib_user_mad_hdr: agent, status, timeout, then QP, Q_Key, LID, and the P_Key's index
NATIVE, ADDRESS, INDEX = struct.Struct("=III8x"), struct.Struct(">IIH26x"), struct.Struct("=H6x")
HEADER_BYTES = NATIVE.size + ADDRESS.size + INDEX.size
GET, SET, TRAP = 1, 2, 5
PATIENCE_MS = 60_000


def register(port):
    request = bytearray(struct.pack("=8xBB6xQ16x", 1, 0x80, 1 << TRAP))
    fcntl.ioctl(port, REGISTER_AGENT2, request)
    return struct.unpack_from("=I", request)[0]


def listen(port):
    while data := os.read(port, 4096):
        # A request that had no answer comes back with a status.
        if not NATIVE.unpack_from(data)[1]:
            print(ADDRESS.unpack_from(data, NATIVE.size)[2], data[HEADER_BYTES:].hex(), flush=True)


def main():
    # A port takes traps only while this is open.
    os.open("/dev/infiniband/issm0", os.O_RDWR)
    port = os.open("/dev/infiniband/umad0", os.O_RDWR)
    agent = register(port)
    threading.Thread(target=listen, args=[port], daemon=True).start()
    print("ready", file=sys.stderr, flush=True)
    for line in sys.stdin:
        lid, index, text = line.split()
        mad = bytes.fromhex(text)
        os.write(port, NATIVE.pack(agent, 0, PATIENCE_MS * (mad[3] in (GET, SET)))
                 + ADDRESS.pack(0, 0, int(lid)) + INDEX.pack(int(index)) + mad)


main()
