# SPDX-License-Identifier: GPL-2.0-only
"""As much of the X722's two drivers as tests of the model need."""

import struct

import ice_driver
import irdma_driver
from ice_driver import ENABLED, Arrival
from irdma_driver import SEGMENT, Cq, Ring, number
from process import MAC

FUNCTION_CONTROL = 0x92400
VECTOR_CONTROL, CHAIN, FIRST_VECTOR_CONTROL = 0x34800 - 4, 0x35000 - 4, 0x38480
CEQ_CAUSE, AEQ_CAUSE, RX_CAUSE, TX_CAUSE = 0x36800, 0x38700, 0x3a000, 0x3c000
OTHER_PENDING, OTHER_ENABLED = 0x38780, 0x38800
SEGMENT_COMMAND, SEGMENT_LOW, SEGMENT_HIGH = 0xc0000, 0xc0100, 0xc0200
TX_CONTEXTS, TX_COUNT, RX_CONTEXTS, RX_COUNT = range(0xc6200, 0xc6600, 0x100)
TX_ENABLE, TX_TAIL, RX_ENABLE, RX_TAIL = 0x100000, 0x108000, 0x120000, 0x128000

GET_SWITCH, GET_VSI, ADD_FILTERS, REMOVE_FILTERS = 0x200, 0x212, 0x250, 0x251
SET_PROMISCUOUS, GET_PHY, SET_PHY, READ_REGISTER = 0x254, 0x600, 0x601, 0xff03
QUEUES = 8

ALLOC_MAC, SET_MAC, FREE = 0x14, 0x0e, 1 << 62
# The least that 8 QPs need
COUNTS = [8, 16, 0, 1024, 16, 0, 64, 16384, 256, 1024, 64, 256, 0, 0, 1 << 19, *[0] * 7]

_GEN1_REGISTERS = {
    irdma_driver.COMMAND_DB: 0x8000, irdma_driver.TAIL: 0x8080, irdma_driver.STATUS: 0x8100,
    irdma_driver.SETUP_LOW: 0x8180, irdma_driver.SETUP_HIGH: 0x8200,
    irdma_driver.ERROR_CODES: 0x8880, irdma_driver.CRITICAL: 0xb4000,
    irdma_driver.PAGE_FORGET: 0xc0300, irdma_driver.CQ_ARM: 0x131080,
    irdma_driver.CQ_ACK: 0x131100, irdma_driver.AEQ_RETURN: 0x131180, irdma_driver.SQ_DB: 0x138c00,
    irdma_driver.USER_PAGE: 0x3f0000, irdma_driver.USER_PAGE + 0x40: 0x3f0040}


class Driver(ice_driver.Driver):
    """`vsi` is what the RDMA function calls the VSI, and `seid` what the switch does."""

    def rebuild(self):
        self.open_admin_queue()
        self.seid, = struct.unpack_from("<H", self.do(GET_SWITCH, buffer=bytes(512)).buffer, 18)
        reply = self.do(GET_VSI, struct.pack("<H", self.seid), bytes(128))
        self.vsi, (self.vsi_number,) = 0, struct.unpack_from("<H", reply.params, 2)
        self.qset, self.counters = struct.unpack_from("<H14xH", reply.buffer, 96)
        self.contexts = self.pci.alloc()
        for offset, value in ((SEGMENT_HIGH, self.contexts >> 32),
                              (SEGMENT_LOW, self.contexts & 0xffffffff | 512 << 2 | 3),
                              (SEGMENT_COMMAND, 1 << 31), (TX_COUNT, QUEUES),
                              (RX_CONTEXTS, QUEUES * 128 // 512), (RX_COUNT, QUEUES)):
            self.pci.write(offset, value)
        return self

    def unmask(self, vector):
        self.pci.write(VECTOR_CONTROL + 4 * vector if vector else FIRST_VECTOR_CONTROL, 3)

    def route_ceq(self, ceq, vector):
        self.pci.write(CHAIN + 4 * vector, 2 << 11 | ceq)
        self.unmask(vector)
        self.pci.write(CEQ_CAUSE + 4 * ceq, ENABLED | 0x7ff << 16 | vector)

    def update_vsi(self, section, fields):
        context = bytearray(struct.pack("<H126x", 1 << section))
        for offset, data in fields.items():
            context[offset:offset + len(data)] = data
        self.do(ice_driver.UPDATE_VSI, struct.pack("<H", self.seid), context)

    def steer_rdma(self, on=True):
        self.update_vsi(7, {78: bytes([on << 4])})

    def filter(self, opcode, mac, vlan=None, exact=True):
        flags = exact | (vlan is None) * (4 if opcode == ADD_FILTERS else 8)
        return self.command(opcode, struct.pack("<2H", 1, 1 << 15 | self.seid),
                            struct.pack("<6s2H2xB3x", mac, vlan or 0, flags, 0xff))

    def promiscuous(self, casts, on=True, vlan=None):
        self.do(SET_PROMISCUOUS, struct.pack("<4H", casts * on, casts, self.seid,
                                             0 if vlan is None else 1 << 15 | vlan))


class TxQueue(ice_driver.TxQueue):
    doorbell = TX_TAIL

    def __init__(self, driver, queue=0, size=32, qset=None):
        self.pci, self.number, self.size, self.tail = driver.pci, queue, size, 0
        self.ring = self.pci.alloc()
        context = (self.ring >> 7 << 32 | 1 << 160 | size << 161 | self.ring + 16 * size << 192
                   | (qset or driver.qset) << 980)
        self.pci.store(driver.contexts + 128 * queue, context.to_bytes(128, "little"))
        self.pci.write(TX_ENABLE + 4 * queue, 1)

    @property
    def head(self):
        return int.from_bytes(self.pci.load(self.ring + 16 * self.size, 4), "little")


class RxQueue:
    def __init__(self, driver, queue=0, size=8, mode=8):
        self.pci, self.number, self.size, self.head = driver.pci, queue, size, 0
        self.ring = self.pci.alloc()
        self._buffers = [self.pci.alloc(2048) for _ in range(size)]
        context = self.ring >> 7 << 32 | size << 89 | 16 << 102 | mode << 114 | 9728 << 174
        self.pci.store(driver.contexts + 128 * QUEUES + 32 * queue, context.to_bytes(32, "little"))
        self.refill()
        self.pci.write(RX_ENABLE + 4 * queue, 1)

    def refill(self):
        for slot, address in enumerate(self._buffers):
            self.pci.store(self.ring + 16 * slot, struct.pack("<Q8x", address))
        self.pci.write(RX_TAIL + 4 * self.number, (self.head - 1) % self.size)

    def take(self):
        """The frame that has arrived, if any."""
        data = b""
        while True:
            tag, rss, word = struct.unpack("<2xHIQ", self.pci.load(self.ring + 16 * self.head, 16))
            if not word & 1:
                assert not data
                return None
            data += self.pci.load(self._buffers[self.head], word >> 38)
            self.head = (self.head + 1) % self.size
            if word & 2:
                self.refill()
                return Arrival(word >> 30 & 0xff, word & 0x3fffffff, tag, rss, data)


class _Gen1Bar:
    """Takes the offsets of generation 2, so that the same code drives both."""

    def __init__(self, pci):
        self._pci = pci

    def __getattr__(self, name):
        return getattr(self._pci, name)

    def read(self, offset, *size):
        return self._pci.read(_GEN1_REGISTERS.get(offset, offset), *size)

    def write(self, offset, *value):
        self._pci.write(_GEN1_REGISTERS.get(offset, offset), *value)


class Gen1(irdma_driver.Driver):
    def __init__(self, parent):
        self.model, self.pci, self.ice = parent.model, _Gen1Bar(parent.pci), parent
        self.commands = self.replies = self.last = self.mac_index = None
        self.qset, self.segment = parent.qset, self.pci.alloc(SEGMENT)

    def start(self, config=3 << 8, profile=0, version=0):
        return super().start(config, profile, version)

    def commit(self, changes={}):
        return super().commit(dict(enumerate(COUNTS)) | changes)

    def probe(self):
        self.ready()
        self.replies = Cq(self, 0)
        self.replies.send(header=1 << 49 | 1 << 46)
        self.ceq, self.aeq = Ring(self.pci, 16, 8), Ring(self.pci, 16, 16)
        self.do(irdma_driver.CREATE_CEQ, w2=16, w4=self.ceq.address)
        self.do(irdma_driver.CREATE_AEQ, w2=16, w4=self.aeq.address)
        self.mac_index = self.do(ALLOC_MAC).result
        self.do(SET_MAC, self.mac_index, w4=number(MAC))
        self.arp(irdma_driver.OWN_ARP, MAC)
        self.ice.steer_rdma()
        assert self.model.take_violations() == []
        return self
