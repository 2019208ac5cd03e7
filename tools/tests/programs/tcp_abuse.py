# SPDX-License-Identifier: GPL-2.0-only
"""Sends a listener on the lab's wire what no TCP would: tcp_abuse.py ADDRESS PORT COUNT

COUNT SYNs are never followed up. Each of the later half comes twice, with a cut one and seeded
junk. The first half go alone, so that they fill the listener's table before they time out.
"""

import random
import socket
import struct
import sys
import time

SYN = 0x02


def checksum(data):
    total = sum(struct.unpack(f"!{(len(data) + 1) // 2}H", data + bytes(len(data) % 2)))
    while total >> 16:
        total = (total & 0xffff) + (total >> 16)
    return total ^ 0xffff


def main(address, port, count):
    chance = random.Random(1)
    wire = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP)
    wire.connect((address, 0))
    ends = socket.inet_aton(wire.getsockname()[0]) + socket.inet_aton(address)

    def send(source, flags, words=5, rest=b"", length=None):
        head = struct.pack("!HHIIBBH", source, int(port), source << 8, 0, words << 4, flags, 4096)
        tail = bytes(2) + rest
        pseudo = ends + struct.pack("!HH", socket.IPPROTO_TCP, len(head) + 2 + len(tail))
        total = checksum(pseudo + head + bytes(2) + tail)
        wire.send((head + struct.pack("!H", total) + tail)[:length])

    half = int(count) // 2
    for source in range(1024, 1024 + half):
        send(source, SYN)
        # An emulated guest would drop most of a faster flood unseen.
        time.sleep(0.003)
    for source in range(1024 + half, 1024 + 2 * half):
        send(source, SYN)
        send(source, SYN)
        send(source + 20000, SYN, length=chance.randrange(1, 20))
        send(source + 30000, chance.randrange(256), chance.randrange(16),
             chance.randbytes(chance.randrange(100)))
        time.sleep(0.01)


main(*sys.argv[1:])
