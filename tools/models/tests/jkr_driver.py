# SPDX-License-Identifier: GPL-2.0-only
"""Just enough of a JKR driver and of a subnet manager. It shares no header with the model."""

import itertools
import struct
from typing import NamedTuple

from hfi2_driver import ENTRIES, ENTRY, PIO, SOP, packet, with_pbc, words
from process import until

MAILBOX_OUT, MAILBOX_IN, RING, STATUS, ENABLE, ACK = (
    0x200000, 0x202000, 0x204000, 0x204020, 0x204028, 0x204038)
FRAGMENT_OUT, FRAGMENT_IN = 0x400020, 0x400028
EMPTY, FULL = 1, 2
REQUEST, NO_REPLY = 1 << 16, 1 << 17
PING, WHO, HOW, START, STOP, TRAP, REPRESS, MAD, UMAD = 0, 1, 2, 3, 4, 5, 6, 7, 9

INGRESS, EGRESS, SDMA = 0x1020000, 0x1b80000, 0x1a00000
PRIVILEGED, KERNEL, USER, ARRAY = 0x1010000, 0x1200000, 0x1600000, 0x4000000
SEND, SEND_CTRL, PIO_INIT, RULES = 0x1800000, 0x1b40000, 0x1b00038, 0x1000600
# The first that is not the firmware's
CONTEXT = 2
BLOCKS, BUFFERS = 256, 8
# For 9B packets, with the checks of the vendor's driver
CHECKS = 0xcbf7 << 48

GET, SET, GET_RESPONSE = 1, 2, 0x81
TRAP_REPRESS, NOTICE = 7, 0x02
NODE_DESCRIPTION, NODE_INFO, PORT_INFO, PKEYS, SL_TO_SC = 0x10, 0x11, 0x15, 0x16, 0x17
SM_INFO, AGGREGATE, SC_TO_SL, SC_TO_VL, PORT_STATE = 0x20, 0x80, 0x82, 0x84, 0x87
ONE, CONFIGURE = 1 << 24, 1 << 9
DOWN, INIT, ARMED, ACTIVE = range(1, 5)
MAD_OFFSET, SMP_DATA = 28, 176
DESCRIPTION = b"the tests' host".ljust(64, b"\0")


class Message(NamedTuple):
    header: int
    payload: bytes

    @property
    def opcode(self):
        return self.header >> 56

    @property
    def status(self):
        return self.header >> 24 & 0xff


class Answer(NamedTuple):
    status: int
    data: bytes


def smp(method, attribute, modifier=0, data=b"", hops=0, key=0):
    """Directed, as it leaves port 1."""
    return (struct.pack(">4BH2BQHHIQ2I", 0x80, 0x81, 0x80, method, 0, hops, hops, 7, attribute, 0,
                        modifier, key, 0xffffffff, 0xffffffff)
            + b"\0\1".ljust(136, b"\0") + data + bytes(-len(data) % 4))


def on_vl15(mad, pkey=0xffff):
    return packet(mad, 0xffff, 0xffff, 0x64, 0, pkey=pkey, sc=15, extra=bytes(8))


def answer_of(mad):
    assert mad[3] == GET_RESPONSE and mad[4] == 0x80
    return Answer(mad[5], mad[SMP_DATA:])


class Driver:
    """It serves the firmware's requests whenever it waits, and keeps them in `requests`."""

    def __init__(self, model):
        self.model, self.pci = model, model.pci
        self.pci.enable()
        self.requests = []
        self.numbers = itertools.count()
        self._replies = []
        self._partial = b""

    def read(self, offset):
        return self.pci.read(offset, 8)

    def write(self, offset, value):
        self.pci.write(offset, value, 8)

    # The mailbox

    def put_fragment(self, data, index=0, last=True):
        self.write(FRAGMENT_OUT, len(data) << 48 | 0x7e << 32 | (not index) << 31 | last << 30
                   | index << 28)
        for i, word in enumerate(words(data)):
            self.write(MAILBOX_OUT + 8 * i, word)
        self.write(RING, FULL)

    def post(self, header, payload=b""):
        header |= next(self.numbers) % 64 << 18 | 8 + len(payload)
        data = struct.pack("<Q", header) + payload
        for start in range(0, len(data), 2048):
            until(lambda: self.read(STATUS) & EMPTY)
            self.write(ACK, EMPTY)
            self.put_fragment(data[start:start + 2048], start // 2048, start + 2048 >= len(data))

    def take(self):
        """Return a whole message, if one has come."""
        while self.read(STATUS) & FULL:
            self.write(ACK, FULL)
            word = self.read(FRAGMENT_IN)
            length = word >> 48
            self._partial += b"".join(struct.pack("<Q", self.read(MAILBOX_IN + at))
                                      for at in range(0, length, 8))[:length]
            self.write(RING, EMPTY)
            if word >> 30 & 1:
                data, self._partial = self._partial, b""
                header, = words(data[:8])
                assert header & 0x7fff == len(data)
                return Message(header, data[8:])
        return None

    def serve(self):
        while message := self.take():
            if not message.header & REQUEST:
                self._replies.append(message)
                continue
            self.requests.append(message)
            payload = bytearray(message.payload if message.opcode == MAD else b"")
            if payload:
                payload[MAD_OFFSET + 3] = GET_RESPONSE
                if payload[MAD_OFFSET + 17] == NODE_DESCRIPTION:
                    payload[-64:] = DESCRIPTION
            if not message.header & NO_REPLY:
                self.post(message.header >> 32 << 32, bytes(payload))

    def call(self, opcode, payload=b"", port=0):
        self.post(opcode << 56 | port << 48 | 0x1234 << 32 | REQUEST, payload)
        until(lambda: self.serve() or self._replies)
        reply = self._replies.pop()
        assert reply.header >> 32 == opcode << 24 | port << 16 | 0x1234
        return reply

    def notify(self, opcode, payload=b""):
        self.post(opcode << 56 | REQUEST | NO_REPLY, payload)

    def start(self, traps=0):
        self.notify(PING)
        assert self.call(STOP, bytes(8)).status == 0
        assert self.call(START, struct.pack("<HHI", 0, 1, traps)).status == 0
        return self

    def forward(self, mad, port=1):
        reply = self.call(MAD, (bytes(27) + b"\2" + mad)[:2048], port)
        assert reply.status == 0
        return reply.payload[MAD_OFFSET:]

    def local(self, *arguments, port=1, **options):
        return answer_of(self.forward(smp(*arguments, **options), port))

    def state(self):
        return self.local(GET, PORT_STATE, ONE).data[3] & 15

    # The data path

    def open_queues(self, rules=True):
        self.credits, self.queue = self.pci.alloc(), self.pci.alloc(ENTRY * ENTRIES)
        self.buffers, self.errors = self.pci.alloc(BUFFERS * 4096), self.pci.alloc()
        self.fill = self.taken = 0
        privileged, kernel = PRIVILEGED + 0x100 * CONTEXT, KERNEL + 0x2000 * CONTEXT
        self.write(privileged + 8, 1 << 32 | 16)
        for i in range(BUFFERS):
            self.write(ARRAY + (CONTEXT << 17) + 8 * i,
                       1 << 63 | 1 << 46 | (self.buffers >> 12) + i)
        for offset, value in (
                (kernel + 0x28, self.queue), (kernel + 0x30, 1), (kernel + 0x38, 4),
                (kernel + 0x50, 1), (kernel + 0x60, self.errors), (privileged, 0x20),
                (kernel, 0x901), (INGRESS + 0x2000 + 8 * CONTEXT, 0xac << 56 | 9 << 24),
                (INGRESS + 0x100, CONTEXT * 0x0101), (INGRESS + 0x28, 0x80 << 16),
                (EGRESS + 0x30, 0x80 << 16), (INGRESS, 0x23),
                (SEND + 0x2000 * CONTEXT + 0x10, 1), (SEND + 0x2000 * CONTEXT + 0x20, self.credits),
                (EGRESS + 0x1000 + 8 * CONTEXT, CHECKS), (PIO_INIT, CONTEXT << 8 | 2),
                (SEND_CTRL + 8 * CONTEXT, BLOCKS << 48 | 256 << 32 | 1)):
            self.write(offset, value)
        if rules:
            # VL15 with a MAD's response bit
            for offset, value in ((0x300, CONTEXT), (0x100, 199 << 16 | 60), (0x200, 0x01010f0f),
                                  (0, 2 << 60 | 1 << 40 | 1)):
                self.write(RULES + offset, value)
        return self

    @staticmethod
    def pbc(data, vl=0, port=0):
        return with_pbc(data, vl, CONTEXT << 56 | int.from_bytes(data[2:4], "big") << 32 | 3 << 20
                        | port << 16)

    def send(self, data, vl=0, port=0):
        self.send_blocks(self.pbc(data, vl, port))

    def send_blocks(self, data):
        data += bytes(-len(data) % 64)
        start, self.fill = self.fill * 64, self.fill + len(data) // 64
        for i, word in enumerate(words(data)):
            self.write(PIO + (CONTEXT << 16) + (start + 8 * i) % (64 * BLOCKS) + SOP * (i < 8),
                       word)

    def poll(self):
        """Return the next packet, if one has come. Its flags stay in self.rhf."""
        entry = self.pci.load(self.queue + self.taken % ENTRIES * ENTRY, ENTRY)
        rhf = words(entry)[-1]
        if rhf >> 56 & 15 != self.taken % 13 + 1:
            return None
        self.rhf, data = rhf, entry[4 * (rhf >> 44 & 0x1ff):-8]
        if rhf & 1 << 15:
            index = rhf >> 16 & 0x3fff
            data += self.pci.load(self.buffers + 4096 * index + 64 * (rhf >> 32 & 0xfff),
                                  4 * (rhf & 0xfff) - len(data) - 4)
            self.write(USER + 0x2000 * CONTEXT + 0x18, index)
        self.taken += 1
        self.write(USER + 0x2000 * CONTEXT + 8, self.taken % ENTRIES * ENTRY // 4)
        return data

    def receive(self):
        return until(self.poll)

    # The manager

    def remote(self, *arguments, far_host=None, **options):
        self.send(on_vl15(smp(*arguments, hops=1, **options)), 15)
        return answer_of(until(lambda: far_host and far_host.serve() or self.poll())[MAD_OFFSET:])


def give_lid(ask, lid):
    info = bytearray(ask(GET, PORT_INFO, ONE | CONFIGURE).data)
    info[0:4], info[108:112], info[19] = lid.to_bytes(4, "big"), (1).to_bytes(4, "big"), 0
    assert ask(SET, PORT_INFO, ONE, bytes(info)).status == 0


def move(ask, logical, physical=0):
    return ask(SET, PORT_STATE, ONE, bytes((0, 0, 0, physical << 4 | logical, 0, 0, 0, 0)))
