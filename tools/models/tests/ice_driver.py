# SPDX-License-Identifier: GPL-2.0-only
"""As much of the E810's Ethernet driver as tests of the model need."""

import struct
from collections import namedtuple

from process import MAC, until

COMMANDS, EVENTS = 0x80000, 0x80080
LOW, HIGH, SIZE, HEAD, TAIL = range(0, 0x500, 0x100)
FUNCTION_CONTROL, RESET_STATUS, RESET_TRIGGER = 0x91000, 0xb8188, 0xb8190
VECTOR_CONTROL, TX_CAUSE, RX_CAUSE = 0x160000, 0x140000, 0x150000
CEQ_CAUSE, AEQ_CAUSE, ADMIN_CAUSE = 0x15c000, 0x16cb00, 0x16c800
OTHER_ENABLED, OTHER_PENDING, OTHER_CAUSE = 0x16c900, 0x16ca00, 0x16ca80
RX_ENABLE, RX_CONTEXT, RX_TAIL, TX_TAIL = 0x120000, 0x280000, 0x290000, 0x2c0000
ENABLED = 1 << 30

GET_VERSION, TAKE_LOCK, DROP_LOCK, CAPABILITIES, READ_MAC = 1, 8, 9, 0xa, 0x107
ALLOCATE_IDS, FREE_IDS, ADD_VSI, UPDATE_VSI, FREE_VSI = 0x208, 0x209, 0x210, 0x211, 0x213
ADD_RULES, UPDATE_RULES, REMOVE_RULES = 0x2a0, 0x2a1, 0x2a2
GET_TOPOLOGY, ADD_NODES, GET_NODE, MOVE_NODES = 0x400, 0x401, 0x404, 0x408
GET_CLASSES, DELETE_NODES = 0x40e, 0x40f
SET_MAC, RESTART_LINK, GET_LINK, READ_FLASH, SET_DCB = 0x603, 0x605, 0x607, 0x701, 0xa08
SET_RSS_KEY, SET_RSS_TABLE = 0xb02, 0xb03
ADD_TX_QUEUES, REMOVE_QUEUES, ADD_QSETS = 0xc30, 0xc31, 0xc33
DOWNLOAD_PACKAGE, LIST_PACKAGES = 0xc40, 0xc43

BY_TYPE, BY_MAC, BY_CAST, BY_VLAN = 0, 1, 3, 4
QSET = 1 << 15
LEAF_PARENT_LAYER = 7

# Bits of a transmit descriptor
LAST, REPORT = 1 << 4, 1 << 5

_SLOTS = 8
_DESCRIPTOR = struct.Struct("<4H8x8s2I")

Reply = namedtuple("Reply", "status params buffer")
Arrival = namedtuple("Arrival", "type status tag hash data")


class Driver:
    def __init__(self, model):
        self.model, self.pci = model, model.pci
        self.vsi = None
        self._rings = {ring: self.pci.alloc() for ring in (COMMANDS, EVENTS)}
        self._buffer = self.pci.alloc()
        self._next = self._next_event = 0
        self._leaf_parents = {}

    def probe(self):
        """Open the admin queue, and make a VSI that gets the frames for the port's address."""
        self.pci.enable()
        return self.rebuild()

    def rebuild(self):
        """The same after a reset."""
        self._leaf_parents = {}
        self.open_admin_queue()
        self.vsi, = struct.unpack_from("<H", self.do(ADD_VSI, buffer=bytes(128)).params)
        self.mac_rule = self.add_rule(BY_MAC, MAC)
        return self

    # The admin queue

    def open_admin_queue(self):
        self._next = self._next_event = 0
        for slot in range(_SLOTS):
            self._fill(EVENTS, slot, 0, b"", self.pci.alloc(), 4096)
        for ring, address in self._rings.items():
            self.pci.write(ring + SIZE, 1 << 31 | _SLOTS)
            self.pci.write(ring + LOW, address & 0xffffffff)
            self.pci.write(ring + HIGH, address >> 32)
        self.pci.write(EVENTS + TAIL, _SLOTS - 1)

    def _fill(self, ring, slot, opcode, params, address, length):
        return self.pci.store(self._rings[ring] + 32 * slot, _DESCRIPTOR.pack(
            0x1400 if length else 0, opcode, length, 0, params, address >> 32,
            address & 0xffffffff))

    def submit(self, opcode, params=b"", buffer=b""):
        """Return the descriptor's address."""
        slot = self._fill(COMMANDS, self._next, opcode, params,
                          self.pci.store(self._buffer, buffer) if buffer else 0, len(buffer))
        self._next = (self._next + 1) % _SLOTS
        self.pci.write(COMMANDS + TAIL, self._next)
        return slot

    def answered(self):
        return self.pci.read(COMMANDS + HEAD) == self._next

    def command(self, opcode, params=b"", buffer=b""):
        slot = self.submit(opcode, params, buffer)
        until(self.answered)
        flags, _, _, status = struct.unpack("<4H", self.pci.load(slot, 8))
        assert flags & 7 == (7 if status else 3)
        return Reply(status, self.pci.load(slot + 16, 16), self.pci.load(self._buffer, len(buffer)))

    def do(self, opcode, params=b"", buffer=b""):
        reply = self.command(opcode, params, buffer)
        assert not reply.status, self.model.take_violations()
        return reply

    def events(self):
        """The opcode and body of each event since the last call. Slots are not given back."""
        found = []
        while self._next_event != self.pci.read(EVENTS + HEAD):
            _, opcode, length, _, _, high, low = _DESCRIPTOR.unpack(
                self.pci.load(self._rings[EVENTS] + 32 * self._next_event, 32))
            found.append((opcode, self.pci.load(high << 32 | low, length)))
            self._next_event += 1
        return found

    # Interrupts

    def route(self, cause, vector):
        self.pci.write(cause, ENABLED | vector)
        self.unmask(vector)

    def unmask(self, vector):
        self.pci.write(VECTOR_CONTROL + 4 * vector, 3)

    # The switch

    def update_vsi(self, section, fields):
        """`fields` are bytes by their offset in the context."""
        context = bytearray(struct.pack("<H126x", 1 << section))
        for offset, data in fields.items():
            context[offset:offset + len(data)] = data
        self.do(UPDATE_VSI, struct.pack("<H", self.vsi), context)

    def steer_rdma(self, on=True):
        self.update_vsi(7, {80: bytes([on])})

    def add_rule(self, recipe, mac=bytes(6), rest=b"", action=None, for_tx=False):
        """`rest` is what follows the addresses. Return the rule's id."""
        rule = struct.pack("<H2xH2xI2xH6s6x4s", for_tx, recipe,
                           self.vsi << 4 if action is None else action, 16, mac, rest)
        return struct.unpack_from("<H", self.do(ADD_RULES, b"\1", rule).buffer, 12)[0]

    def remove_rule(self, number):
        return self.command(REMOVE_RULES, b"\1", struct.pack("<12xH2x", number)).status

    # The scheduler

    def set_classes(self, by_priority):
        """Give each of the eight priorities a traffic class."""
        ets = struct.pack(">HIx", 127 << 9 | 25, 0x0080c209) + bytes.fromhex(
            "".join(map(str, by_priority))) + bytes(16)
        self.do(SET_DCB, struct.pack("<2xH", len(ets)), ets)

    def class_nodes(self):
        ids = struct.unpack_from("<8I", self.do(GET_CLASSES, buffer=bytes(64)).buffer, 32)
        return {number: node for number, node in enumerate(ids) if node != 0xffffffff}

    def add_node(self, parent):
        reply = self.do(ADD_NODES, b"\1", struct.pack("<IH26x", parent, 1))
        return struct.unpack_from("<I", reply.buffer, 12)[0]

    def leaf_parent(self, traffic_class=0):
        if traffic_class not in self._leaf_parents:
            node = self.class_nodes()[traffic_class]
            for _ in range(LEAF_PARENT_LAYER - 1):
                node = self.add_node(node)
            self._leaf_parents[traffic_class] = node
        return self._leaf_parents[traffic_class]

    def add_qset(self, handle, traffic_class=0):
        """Return the id of its node, or None."""
        reply = self.command(ADD_QSETS, b"\1", struct.pack(
            "<IH2xH22x", self.leaf_parent(traffic_class), 1, handle))
        return None if reply.status else struct.unpack_from("<I", reply.buffer, 12)[0]

    def remove_queue(self, queue, traffic_class=0):
        """For a queue set, add QSET to its handle."""
        return self.command(REMOVE_QUEUES, b"\0\1", struct.pack(
            "<IBxH", self.leaf_parent(traffic_class), 1, queue)).status


class TxQueue:
    doorbell = TX_TAIL

    def __init__(self, driver, number=0, size=32):
        self.pci, self.number, self.size, self.tail = driver.pci, number, size, 0
        self.ring = self.pci.alloc()
        context = self.ring >> 7 | driver.vsi << 80 | size << 135
        self.status = driver.command(ADD_TX_QUEUES, b"\1", struct.pack(
            "<IB3xH6x22s18x", driver.leaf_parent(), 1, number,
            context.to_bytes(22, "little"))).status

    def post(self, *descriptors):
        """Each is an address and a word. Return whether the last has been reported done."""
        for descriptor in descriptors:
            slot = self.pci.store(self.ring + 16 * self.tail, struct.pack("<QQ", *descriptor))
            self.tail = (self.tail + 1) % self.size
        self.pci.write(self.doorbell + 4 * self.number, self.tail)
        return self.pci.load(slot + 8, 1)[0] & 15 == 15

    def send(self, *parts, flags=0, context=None):
        words = [flags | len(part) << 34 for part in parts]
        words[-1] |= LAST | REPORT
        return self.post(*([(0, 1 | context)] if context else []),
                         *((self.pci.store(self.pci.alloc(len(part)), part), word)
                           for part, word in zip(parts, words)))


class RxQueue:
    def __init__(self, driver, number=0, size=8, buffer_len=2048, max_frame=9728, mode=0xc):
        self.pci, self.number, self.size, self.head = driver.pci, number, size, 0
        self.ring = self.pci.alloc()
        self._buffers = [self.pci.alloc(2048) for _ in range(size)]
        context = (self.ring >> 7 << 32 | size << 89 | buffer_len >> 7 << 102 | mode << 114
                   | max_frame << 174)
        for word in range(8):
            self.pci.write(RX_CONTEXT + 0x2000 * word + 4 * number,
                           context >> 32 * word & 0xffffffff)
        self.pci.write(RX_ENABLE + 4 * number, 1)
        self.refill()

    def refill(self):
        for slot, address in enumerate(self._buffers):
            self.pci.store(self.ring + 32 * slot, struct.pack("<Q24x", address))
        self.pci.write(RX_TAIL + 4 * self.number, (self.head - 1) % max(self.size, 1))

    def take(self):
        """The frame that has arrived, if any."""
        data = b""
        while True:
            kind, length, status, tag, rss = struct.unpack(
                "<2xHH2xHHI", self.pci.load(self.ring + 32 * self.head, 16))
            if not status & 1:
                assert not data
                return None
            data += self.pci.load(self._buffers[self.head], length)
            self.head = (self.head + 1) % self.size
            if status & 2:
                self.refill()
                return Arrival(kind, status, tag, rss, data)
