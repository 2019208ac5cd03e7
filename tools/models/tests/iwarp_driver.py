# SPDX-License-Identifier: GPL-2.0-only
"""The iWARP half of an irdma driver for both generations, and a peer that is played by hand.

As in irdma_driver, the numbers are written out, so that they and hw_iwarp.h check each other.
"""

import struct
from collections import namedtuple
from ipaddress import ip_address

import frames
import irdma_driver as hw
from irdma_driver import Cq, Ring, bits, halves, number, quads
from process import MAC, until

SET_PORT, SET_FLOW = 0x23, 0x25
IWARP, RAW, CLOSING, TERMINATE = 1, 2, 3, 5
CONNECTION, LISTENER = 1, 2
RESET, NO_TERMINATE, NO_FIN, UNHASH = 1 << 58, 1 << 57, 1 << 56, 1 << 55
HAND_OVER = 1 << 59 | 1 << 47 | 1 << 43 | 1 << 42
ANNOUNCE, AWAIT_PEER, STREAM, LOCAL_FENCE = 0x30, 1 << 59, 1 << 58, 1 << 61
FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16
OWN_PORT, PEER_PORT, PEER_ARP, PD = 7471, 40000, 2, 5
OWN_SEQ, PEER_SEQ = 0x7ffffff0, 0xfffffff0
BUFFER = 1520

Event = namedtuple("Event", "code source index state tcp_state has_frame")
Segment = namedtuple("Segment", "seq ack flags payload")


def crc32c(data):
    crc = 0xffffffff
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (crc & 1) * 0x82f63b78
    return crc ^ 0xffffffff


def fpdu(ddp):
    framed = struct.pack(">H", len(ddp)) + ddp + bytes(-(len(ddp) + 2) % 4)
    return framed + struct.pack("<I", crc32c(framed))


def tagged(opcode, stag, offset, payload=b""):
    return fpdu(struct.pack(">BBIQ", 0xc1, 0x40 | opcode, stag, offset) + payload)


def untagged(opcode, queue, msn, payload=b"", stag=0):
    return fpdu(struct.pack(">BBIIII", 0x41, 0x40 | opcode, stag, queue, msn, 0) + payload)


def read_request(msn, sink, length, source):
    """Both buffers are (STag, offset)."""
    return untagged(1, 1, msn, struct.pack(">IQIIQ", *sink, length, *source))


class Path:
    """A connection's addresses, as the device sees them."""

    def __init__(self, own=hw.OWN_IP, peer=hw.PEER_IP, ports=(OWN_PORT, PEER_PORT), tag=0):
        self.own, self.peer, self.ports, self.tag = own, peer, ports, tag
        self.ipv4, self.loops = ip_address(own).version == 4, own == peer
        self.arp, self.mac = (hw.OWN_ARP, MAC) if self.loops else (PEER_ARP, hw.PEER_MAC)
        self.network = 18 if tag else 14
        self.transport = self.network + (20 if self.ipv4 else 40)

    def frame(self, inbound, flags, seq, ack=0, payload=b""):
        order = -1 if inbound else 1
        source, dest = (self.own, self.peer)[::order]
        plain = frames.frame(frames.TCP, payload, source, dest, self.ports[::order],
                             sequence=seq % (1 << 32), flags=flags, ack=ack % (1 << 32),
                             window=0xffff)
        plain = b"".join((self.mac, MAC)[::order]) + plain[12:]
        return frames.tagged(plain, self.tag) if self.tag else plain

    def parse(self, frame):
        """An outbound frame, whose headers must be right to the byte."""
        seq, ack, flags, window = struct.unpack_from(">IIxBH", frame, self.transport + 4)
        length, = struct.unpack_from(">H", frame, self.network + (2 if self.ipv4 else 4))
        frame = frame[:(self.network if self.ipv4 else self.transport) + length]
        segment = Segment(seq, ack, flags, frame[self.transport + 20:])
        expected = self.frame(False, flags, seq, ack, segment.payload)
        at = self.transport + 14
        assert frame[:at] == expected[:at]
        assert frames.ones_sum(frame[at:at + 4]) == frames.ones_sum(expected[at:at + 4])
        return segment


class Qp(hw.Qp):
    def __init__(self, host, qpn, kind=IWARP, cq=None):
        super().__init__(host.driver, qpn, kind, cq=cq)
        self.host, self.q2, self.opening = host, self.pci.alloc(), 1 if host.gen1 else 3
        self.context = dict.fromkeys(range(32), 0) | {
            1: self.sq.address, 2: self.rq.address, 17: self.cq.number << 32 | self.cq.number,
            21: 0xa00 + qpn, 22: host.driver.qset << 16}
        if kind == IWARP:
            self.context |= {
                0: 1 << 62 | 1 << 8 | (not host.gen1) << 2 | 1, 3: 7 << 12 | 2 << 8, 18: self.q2,
                19: 0 if host.gen1 else number(MAC) << 16, 20: 1 << 28 | 0x3b0 << 16}
            self.change(22, 43, 32, 2)
            self.sq.index = self.opening

    def _fragments(self, buffers, valid):
        if not self.host.gen1:
            return super()._fragments(buffers, valid)
        return [quads(address, key << 32 | length) for address, length, key in buffers]

    def put(self, header, head=bytes(16), target=0, rest=()):
        if self.host.gen1 and rest and self.sq.index % 2:
            super().put(hw.NOP << 32)
        return super().put(header, head, target, rest)

    def open_with(self, op, buffer=(0, 0, 0), flags=0):
        """Write the kernel's WQEs."""
        posted, self.sq.index = self.sq.index, 0
        self.post(op, buffer, key=0x1234 * (op == hw.READ), flags=flags, ring=False)
        if not self.host.gen1:
            self.put(LOCAL_FENCE | hw.NOP << 32).put(ANNOUNCE << 32)
        self.sq.index = posted
        return self

    def describe(self, path, send=OWN_SEQ, receive=PEER_SEQ):
        self.context[0] |= 1 << 15 | bool(path.tag) << 5 | path.ipv4 << 3
        self.context[3] |= path.ports[1] << 48 | path.ports[0] << 32 | 64
        self.context[3] |= self.host.driver.mac_index << 16 if self.host.gen1 else 0
        self.context[20] |= 1 << 16 | 4
        self.context[4], self.context[5] = halves(path.peer)
        self.context[23], self.context[24] = halves(path.own)
        self.context |= {
            6: path.arp << 48 | path.tag << 32 | 1440 << 16,
            7: PD << 48 | 2 << 40 | 2 << 32 | 5 << 28 | 1 << 20, 10: 0x3fffc << 32 | send,
            11: 0x3fffc << 32 | receive, 12: send << 32 | send, 14: 2880 << 32, 16: 8 << 48}
        return self

    def modify(self, state, flags=0, **words):
        self.pci.store(self._context, quads(*self.context.values()))
        self.driver.command(hw.MODIFY_QP, state << 60 | flags | self.kind << 48 | self.number,
                            w2=self._context, w5=self.shadow, **words)
        return self


class RawQp(Qp):
    def __init__(self, host, qpn):
        super().__init__(host, qpn, RAW, Cq(host.driver, qpn).send())
        self.cq.has_extras = not host.gen1  # There the same bit marks a tagged frame.
        self.sq.slots, self.rq, self.arrived = 8, Ring(self.pci, 4, 32), []
        self.context |= {2: self.rq.address, 3: 1 << 12, 6: BUFFER << 16, 8: int(host.gen1),
                         20: 1 << 25}
        self.buffers = [self.pci.alloc() for _ in range(4)]

    def create(self, header=hw.RTS << 60 | 1 << 47):
        super().create(header)
        for _ in self.buffers:
            self._refill()
        return self

    def _refill(self):
        buffer = self.buffers[self.rq.index % 4], BUFFER, 0
        self.rq.put(self._fragments([buffer], self.rq.valid)[0] + quads(0, self.rq.valid << 63))

    def _poll(self):
        """Return how many sends have completed."""
        entries = self.cq.drain()
        self.arrived += [entry for entry in entries if not entry.is_send]
        return sum(entry.is_send for entry in entries)

    def take(self):
        until(lambda: self._poll() or self.arrived)
        entry = self.arrived.pop(0)
        data = self.pci.load(self.buffers[entry.index], entry.length)
        self._refill()
        return entry, data

    def take_tcp(self, path):
        data = self.take()[1][path.transport if self.host.gen1 else 40:]
        return Segment(*struct.unpack_from(">IIxB", data, 4), data[20:])

    def transmit(self, path, frame, ah=1, loopback=False, words=5):
        """The device is to fill in the checksum."""
        frame = frame[:path.transport + 16] + b"\xde\xad" + frame[path.transport + 18:]
        if self.host.gen1:
            header, target = loopback << 44, (
                path.network // 2 << 56 | (path.transport - path.network) // 4 << 48 | 1 << 30
                | (3 if path.ipv4 else 1) << 28 | words << 24)
        else:
            frame, header, target = frame[path.transport:], words << 42 | ah, 0
        buffer = self.pci.store(self.pci.alloc(), frame), len(frame), 0
        self.put(hw.SIGNALLED | hw.SEND << 32 | header,
                 self._fragments([buffer], self.sq.valid)[0], target).ring()
        assert self._poll() == 1


class Host:
    def __init__(self, driver, gen1):
        self.driver, self.model, self.pci, self.gen1 = driver, driver.model, driver.pci, gen1
        self.listen, self.exceptions = RawQp(self, 1).create(), RawQp(self, 2).create()
        driver.arp(PEER_ARP, hw.PEER_MAC)
        self._stags = iter(range(0x1a5, 0x2000, 0x100))
        assert self.model.take_violations() == []

    def region(self, data, rights=hw.ALL_RIGHTS):
        return self.driver.region(next(self._stags), data, rights=rights,
                                  pd=PD << 2 if self.gen1 else PD)

    def port(self, port=OWN_PORT, add=True):
        self.driver.command(SET_PORT, add << 62, w2=port)

    def flow(self, path, kind=CONNECTION, add=True, qpn=1):
        remote, port = (halves(path.peer), path.ports[1]) if kind == CONNECTION else ((0, 0), 0)
        local = halves(path.own)
        self.driver.command(
            SET_FLOW, add << 61 | path.ipv4 << 60 | bool(path.tag) << 59 | kind << 42,
            w0=number(MAC), w1=qpn << 32 | port << 16 | path.ports[0],
            w2=(path.tag & 0xfff) << 32 | self.driver.qset, w4=remote[0], w5=remote[1],
            w6=local[0], w7=local[1])

    def ah(self, path, ah=1, back=False):
        """With `back`, the one through which the exception queue returns segments."""
        to, source = (path.own, path.peer) if back else (path.peer, path.own)
        if not self.gen1:
            self.driver.ah(ah, to, source, hw.OWN_ARP if back else path.arp, 0,
                           (back or path.loops) << 62, path.tag)
        return ah

    def qp(self, path, qpn=3, **numbers):
        """One that is ready for its opening WQEs and the move to RTS."""
        self.port(path.ports[0])
        self.flow(path)
        return Qp(self, qpn).create().describe(path, **numbers)

    def events(self):
        found = [Event(bits(word, 45, 34), bits(word, 53, 50), bits(word, 32, 18),
                       bits(word, 56, 54), bits(word, 60, 57), bits(word, 62, 61))
                 for _, word in iter(self.driver.aeq.take, None)]
        self.pci.write(hw.AEQ_RETURN, len(found))
        return found

    def event(self):
        event, = until(self.events)
        return event


class Peer:
    def __init__(self, host, path):
        self.wire, self.path = host.model.wire, path
        self.seq, self.ack = PEER_SEQ, OWN_SEQ

    def send(self, payload=b"", flags=ACK):
        self.wire.send(self.path.frame(True, flags, self.seq, self.ack, payload))
        self.seq += len(payload) + bool(flags & (SYN | FIN))

    def receive(self):
        """The next segment that is neither a bare ACK nor sent again."""
        while True:
            segment = self.path.parse(self.wire.receive())
            if segment.seq == self.ack % (1 << 32) and (segment.payload or segment.flags & 7):
                self.ack += len(segment.payload) + bool(segment.flags & (SYN | FIN))
                return segment

    def expect(self, payload):
        assert self.receive().payload == payload
        self.send()
