# SPDX-License-Identifier: GPL-2.0-only
"""Just enough of an erdma driver to work the model, and to get each step wrong on purpose.

Its numbers are written out and not read from hw.h, so that the two check each other.
"""

import struct
from collections import namedtuple

from process import MAC, until
from vfio import PAGE

CONTROL, STATUS, RESET, INIT = 0x10, 0x14, 1, 2
AEQ_DB, EQ_DB, COMMAND_DB, COMMAND_CQ_DB = 0x50, 0x100, 0x200, 0x300
SQ_DB, RQ_DB, CQ_DB = 0x5f000, 0x61000, 0x79000
ARM, SOLICITED_ONLY = 1 << 31, 1 << 30

(QUERY_DEVICE, CREATE_QP, DESTROY_QP, MODIFY_QP, CREATE_CQ, DESTROY_CQ, REFLUSH) = range(7)
REG_MR, DEREG_MR, SET_GID, CREATE_AH, DESTROY_AH, QUERY_QP = 8, 9, 14, 15, 16, 17
CREATE_EQ, DESTROY_EQ, QUERY_FW, SET_MTU, GET_STATS, CONFIGURE = range(0x100, 0x106)
ALLOC_DB, FREE_DB = 0x108, 0x109

WRITE, READ, SEND, SEND_IMM, RECV, RECV_INV, RECV_IMM = 0, 1, 2, 3, 4, 6, 12
SEND_INV, FAST_REG, READ_INV, CMP_SWAP, FETCH_ADD = 13, 14, 16, 17, 18
SIGNALLED, SOLICITED, INLINE = 1 << 22, 1 << 23, 1 << 25
FLUSHED, RETRIES_EXCEEDED = 15, 16
ALL_RIGHTS, READ_RIGHTS = 0x1f, 0x0a

OWN_IP, PEER_IP = bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])
PEER_MAC = bytes.fromhex("02aabbccddee")

Reply = namedtuple("Reply", "status index result0 result1")
Cqe = namedtuple("Cqe", "op status index qpn imm length")


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def quads(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def buffer(address, length, key):
    return quads(address) + words(length, key)


def gid(ip):
    return bytes(10) + b"\xff\xff" + ip


def path(ip, mac, gid_index=0):
    return struct.pack("<IBBHHH6s2x16s", 0, 0, 64, 0, 0xc000, gid_index, mac, gid(ip))


class Ring:
    def __init__(self, pci, depth, size=32):
        self.depth, self.size, self.index = depth, size, 0
        self.address, self.record = pci.alloc(depth * size), pci.alloc()
        self.log_depth = depth.bit_length() - 1
        self._pci = pci

    def _slot(self):
        return self.address + self.index % self.depth * self.size

    def put(self, data):
        for start in range(0, len(data), self.size):
            self._pci.store(self._slot(), data[start:start + self.size].ljust(self.size, b"\0"))
            self.index += 1

    def take(self):
        """The next entry, if the device has written it. An EQ's header is little-endian."""
        owner = self._pci.load(self._slot(), 4)[3 if self.size == 16 else 0] >> 7
        if owner == self.index // self.depth % 2:
            return None
        entry = self._pci.load(self._slot(), self.size)
        self.index += 1
        return entry

    def events(self):
        """Take all entries of an EQ, as (header less the owner, queue)."""
        entries = (struct.unpack("<II8x", entry) for entry in iter(self.take, None))
        return [(header & 0x7fffffff, queue) for header, queue in entries]

    def ring(self, offset, value):
        self._pci.store(self.record, quads(value))
        self._pci.write(offset, value, 8)


class Cq(Ring):
    def __init__(self, pci, number, depth):
        super().__init__(pci, depth)
        self.number, self.arms = number, 0

    def poll(self):
        if entry := self.take():
            header, index, qpn, imm, length = struct.unpack(">III4sI12x", entry)
            return Cqe(header >> 16 & 0xff, header & 0xff, index, qpn, imm, length)

    def wait(self):
        return until(self.poll)

    def arm(self, seen=0, flags=ARM, page=CQ_DB):
        """`seen` counts the events that software has taken."""
        self.arms += 1
        self.ring(page, self.arms << 56 | self.number << 32 | flags | seen % 4 << 28 | self.index)


class Qp:
    def __init__(self, pci, number, cq):
        self.number, self.cq = number, cq
        self.sq, self.rq = Ring(pci, 16), Ring(pci, 16)

    def post(self, op, body, count=0, flags=SIGNALLED, page=SQ_DB):
        more = (len(body) + 7) // 32
        end = self.sq.index + more + 1
        self.sq.put(quads(count << 56 | more << 52 | self.number << 32 | op << 27 | flags | end)
                    + body)
        self.sq.ring(page, self.number << 32 | end)

    def send(self, data, op=SEND, imm=bytes(4), flags=SIGNALLED):
        self.post(op, imm + words(len(data)) + data, len(data), flags | INLINE)

    def write(self, data, address, key):
        self.post(WRITE, words(0, len(data), key) + quads(address) + words(0) + data, len(data),
                  SIGNALLED | INLINE)

    def send_datagram(self, data, ah=0):
        self.post(SEND, words(0, len(data), 0x11, 9, ah, 0) + data, len(data), SIGNALLED | INLINE)

    def receive(self, address=0, length=0, key=0, page=RQ_DB):
        doorbell = self.number << 32 | self.rq.index + 1
        self.rq.put(quads(doorbell, 0) + buffer(address, length, key))
        self.rq.ring(page, doorbell)


class Driver:
    """Methods that create an object do not insist that the device agrees: see `last`."""

    def __init__(self, model):
        self.model, self.pci = model, model.pci
        self.last = None
        self.pci.enable()

    def program(self):
        pci = self.pci
        self.commands, self.replies = Ring(pci, 16), Ring(pci, 16)
        self.command_eq, self.aeq = Ring(pci, 8, 16), Ring(pci, 8, 16)
        for ring, address, depth, record in (
                (self.commands, 0x20, 0x30, 0x60), (self.replies, 0x28, 0x30, 0x68),
                (self.command_eq, 0x38, 0x34, 0x70), (self.aeq, 0x40, 0x48, 0x78)):
            pci.write(address, ring.address & 0xffffffff)
            pci.write(address + 4, ring.address >> 32)
            pci.write(depth, ring.depth)
            pci.write(record, ring.record, 8)

    def probe(self):
        self.program()
        self.pci.write(CONTROL, INIT)
        assert self.pci.read(STATUS) == INIT
        self.eq = self.create_eq(1)
        self.dma_key = self.command(QUERY_DEVICE).result1 >> 32
        return self

    def reply(self):
        if entry := self.replies.take():
            header, index, *halves = struct.unpack(">6I8x", entry)
            return Reply(header & 0xff, index, halves[0] | halves[1] << 32,
                         halves[2] | halves[3] << 32)

    def command(self, op, body=b"", blocks=4):
        """Return the reply, if it comes at once."""
        end = self.commands.index + blocks
        entry = quads(blocks - 1 << 52 | op << 16 | end) + body
        self.commands.put(entry.ljust(32 * blocks, b"\0")[:32 * blocks])
        self.commands.ring(COMMAND_DB, end)
        self.last = self.reply()
        return self.last

    def create_eq(self, number, depth=8):
        eq = Ring(self.pci, depth, 16)
        self.command(CREATE_EQ, quads(eq.address) + bytes([number, number, eq.log_depth, 1])
                     + quads(eq.record))
        return eq

    def create_cq(self, number=1, depth=16, eqn=1, offset=0, db_page=0, cq=None, level=0):
        cq = cq or Cq(self.pci, number, depth)
        self.command(CREATE_CQ, words(cq.log_depth << 24 | number) + quads(cq.address)
                     + words(1 << 16 | level << 15 | bool(db_page) << 11 | eqn)
                     + quads(cq.record) + words(offset, db_page))
        return cq

    def create_qp(self, number=2, cq=None, datagram=False, pd=1, db_pages=(0, 0)):
        """`db_pages` are those that the command quotes for the RQ and the SQ."""
        qp = Qp(self.pci, number, cq or self.create_cq(number))
        self.command(CREATE_QP, words(4 << 20 | number, 4 << 20 | pd,
                                      any(db_pages) << 25 | qp.cq.number, qp.cq.number)
                     + quads(qp.sq.address, qp.rq.address) + words(2, 2)
                     + quads(qp.sq.record, qp.rq.record) + bytes(48)
                     + struct.pack("<HHI", *db_pages, datagram))
        return qp

    def alloc_db(self):
        """The pages that commands quote, as (SQ, CQ, RQ)."""
        return struct.unpack("<H2xHH", quads(self.command(ALLOC_DB, words(7)).result0))

    def table(self, addresses):
        return self.pci.store(self.pci.alloc(8 * len(addresses)), quads(*addresses))

    def reg_mr(self, pages, iova=0, length=None, level=0, rights=ALL_RIGHTS, index=1, pd=1):
        """Register user memory, and return its key."""
        entries = pages
        for _ in range(level):
            entries = [self.table(entries[at:at + 512]) for at in range(0, len(entries), 512)]
        length = len(pages) * PAGE - iova % PAGE if length is None else length
        self.command(REG_MR, words(1 << 31 | (level > 1) << 28 | 0x5a << 20 | index,
                                   pd << 12 | rights << 1) + quads(iova)
                     + words(length, 12 << 27 | level << 20 | len(pages)) + quads(*entries))
        return index << 8 | 0x5a

    def alloc_fast_mr(self, table, capacity, index=1):
        self.command(REG_MR, words(index, 1 << 12 | 1 << 6) + quads(0)
                     + words(0, 12 << 27 | 1 << 20 | capacity) + quads(table))

    def add_gid(self):
        self.command(SET_GID, words(0) + gid(OWN_IP))

    def move(self, qp, state, mask=1, peer=0, route=bytes(36)):
        """MODIFY_QP in RoCEv2 mode."""
        return self.command(MODIFY_QP,
                            words(state << 24 | qp.number, peer, mask, 0x11, 100, 100) + route)

    def connect(self, qp, peer, route):
        for step in ((1, 0x03), (2, 0x35, peer, route), (3, 0x09)):
            assert self.move(qp, *step).status == 0
        return qp

    def pair(self):
        """Two RoCEv2 QPs of this device, connected to each other."""
        self.add_gid()
        return [self.connect(self.create_qp(number), 5 - number, path(OWN_IP, MAC))
                for number in (2, 3)]

    def datagram_qp(self):
        """A UD QP, and address handle 0 for the wire's other end."""
        self.add_gid()
        self.command(CREATE_AH, words(1, 0) + path(PEER_IP, PEER_MAC))
        return self.connect(self.create_qp(datagram=True), 0, path(PEER_IP, PEER_MAC))
