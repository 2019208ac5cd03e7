# SPDX-License-Identifier: GPL-2.0-only
"""A vfio-user client that stands in for QEMU and a guest's memory."""

import mmap
import os
import socket
import struct

VERSION, DMA_MAP, DMA_UNMAP, DEVICE_INFO, REGION_INFO = 1, 2, 3, 4, 5
IRQ_INFO, SET_IRQS, REGION_READ, REGION_WRITE, RESET = 7, 8, 9, 10, 13
HEADER = struct.Struct("=HHIII")
CONFIG, MSIX = 7, 2
PCI_COMMAND, MEMORY, MASTER = 4, 2, 4

PAGE = 4096
# Above 4 GiB, so that an address's upper half counts.
RAM, RAM_SIZE = 5 << 32, 8 << 20


class Client:
    """Every message asks for a reply, so its effects are there when a call returns."""

    def __init__(self, connection):
        self.socket = connection
        self.memfd = os.memfd_create("guest")
        os.ftruncate(self.memfd, RAM_SIZE)
        self._ram = mmap.mmap(self.memfd, RAM_SIZE)
        self._free = RAM
        self._vectors = [os.eventfd(0, os.EFD_NONBLOCK) for _ in range(2)]

    def close(self):
        self._ram.close()
        for fd in (self.memfd, *self._vectors):
            os.close(fd)

    def call(self, command, body=b"", fds=()):
        """Return the reply's body, or raise its error."""
        socket.send_fds(self.socket, [HEADER.pack(7, command, 16 + len(body), 0, 0) + body], fds)
        number, answered, size, flags, error = HEADER.unpack(receive(self.socket, HEADER.size))
        assert (number, answered, flags) == (7, command, 0x21 if error else 1)
        if error:
            raise OSError(error, os.strerror(error))
        return receive(self.socket, size - HEADER.size)

    def read(self, offset, size=4, region=0):
        reply = self.call(REGION_READ, struct.pack("=QII", offset, region, size))
        return int.from_bytes(reply[16:], "little")

    def write(self, offset, value, size=4, region=0):
        self.call(REGION_WRITE,
                  struct.pack("=QII", offset, region, size) + value.to_bytes(size, "little"))

    def map(self, bus, size, writable=True, backing=None):
        offset = (backing or bus) - RAM
        self.call(DMA_MAP, struct.pack("=IIQQQ", 32, 3 if writable else 1, offset, bus, size),
                  [self.memfd])

    def unmap(self, bus, size=PAGE):
        self.call(DMA_UNMAP, struct.pack("=IIQQ", 24, 0, bus, size))

    def enable(self):
        """Do what QEMU and the PCI core do before a driver's probe."""
        self.map(RAM, RAM_SIZE)
        self.call(SET_IRQS, struct.pack("=5I", 20, 0x24, MSIX, 0, 2), self._vectors)
        self.write(PCI_COMMAND, MEMORY | MASTER, 2, CONFIG)

    def capability(self, wanted):
        offset = self.read(0x34, 1, CONFIG)
        while self.read(offset, 1, CONFIG) != wanted:
            offset = self.read(offset + 1, 1, CONFIG)
            assert offset, f"no capability {wanted:#x}"
        return offset

    def function_reset(self):
        self.write(self.capability(0x10) + 8, 0x8000, 2, CONFIG)

    def interrupts(self, vector):
        """How many have come since the last call."""
        try:
            return os.eventfd_read(self._vectors[vector])
        except BlockingIOError:
            return 0

    def alloc(self, size=PAGE):
        bus, self._free = self._free, self._free + size + -size % PAGE
        assert self._free <= RAM + RAM_SIZE
        return bus

    def load(self, bus, size):
        return self._ram[bus - RAM:bus - RAM + size]

    def store(self, bus, data):
        self._ram[bus - RAM:bus - RAM + len(data)] = data
        return bus


def receive(connection, size):
    data = b""
    while len(data) < size:
        part = connection.recv(size - len(data))
        if not part:
            raise EOFError("the model has closed the socket")
        data += part
    return data
