# SPDX-License-Identifier: GPL-2.0-only
"""Just enough of an irdma driver to work the model, and to get each step wrong on purpose.

Its numbers are written out and not read from hw.h, so that the two check each other.
"""

import struct
from collections import namedtuple
from ipaddress import ip_address

import ice_driver
from process import MAC, until
from vfio import PAGE

COMMAND_DB, TAIL, STATUS, SETUP_LOW, SETUP_HIGH = 0x500800, 0x500880, 0x50a000, 0x50a080, 0x50a100
ERROR_CODES, PAGE_FORGET, CRITICAL = 0x50a200, 0x520300, 0x534000
SQ_DB, CQ_ARM, CQ_ACK, AEQ_RETURN, USER_PAGE = 0x504400, 0x502c00, 0x502c80, 0x502d00, 0x7f0000

CREATE_QP, MODIFY_QP, DESTROY_QP, CREATE_CQ, MODIFY_CQ, DESTROY_CQ = range(6)
ALLOC_STAG, REGISTER_MR, FREE_STAG, SET_ARP, QUERY_FEATURES = 0x09, 0x0a, 0x0d, 0x0f, 0x12
CREATE_CEQ, DESTROY_CEQ, CREATE_AEQ, DESTROY_AEQ, CREATE_AH = 0x16, 0x18, 0x19, 0x1b, 0x1c
DESTROY_AH, SET_SEGMENTS, QUERY_FPM, COMMIT_FPM, FLUSH = 0x1e, 0x1f, 0x20, 0x21, 0x22
CREATE_GROUP, MODIFY_GROUP, DESTROY_GROUP, SUSPEND_QP, RESUME_QP, HMC_READY = range(0x26, 0x2c)
SCHED_NODE, READ_STATS = 0x2c, 0x2e

RC, UD = 3, 4
INIT, RTS, SQD, RTR, ERROR = 1, 2, 3, 4, 6
WRITE, READ, SEND, SEND_INV, SEND_SOLICITED, BIND, FAST_REG, LOCAL_INV, NOP = (
    0, 1, 3, 4, 5, 8, 9, 10, 12)
SIGNALLED, INLINE, IMMEDIATE = 1 << 62, 1 << 57, 1 << 47
ALL_RIGHTS, REGION, REMOTE, BY_ADDRESS = 0x1f, 1 << 43, 1 << 53, 1 << 59
FLAT, TREE, LISTED = 1 << 44, 3 << 44, 1 << 47
# Of a QP: inbound writes and reads, and binding. A kernel's has three more.
USER, KERNEL = 0xb0 << 16, 0x3b8 << 16
FROM_RQ, FROM_CQ, FROM_SQ, FROM_PEER = 1, 2, 5, 9
FLUSH_SQ, FLUSH_RQ = 1 << 61, 1 << 62
WRONG_STATE = 0x8002

SEGMENT = 2 << 20
OWN_IP, PEER_IP, PEER_MAC = "192.0.2.1", "192.0.2.2", bytes.fromhex("02aabbccddee")
OWN_ARP, PD, QKEY = 1, 0x10005, 0x1234
# Places in the buffer of COMMIT_FPM, and the least that 8 QPs need
QPS, READ_IN, PBLES = 0, 9, 14
COUNTS = [8, 16, 0, 1024, 16, 0, 64, 128, 32, 4096, 256, 256, 4, 16, 1 << 19, 0, 256, 16, 8, 1,
          0, 0]

Reply = namedtuple("Reply", "failed minor result")
Cqe = namedtuple("Cqe", "is_send op failed code index qpn value length cookie flags extra")
Event = namedtuple("Event", "code source queue index state overflow")


def quads(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def bits(word, high, low):
    return word >> low & (1 << high - low + 1) - 1


def number(mac):
    return int.from_bytes(mac, "big")


def halves(address):
    return divmod(int(ip_address(address)), 1 << 64)[::-1]


class Ring:
    def __init__(self, pci, slots, size):
        self.pci, self.slots, self.size, self.index = pci, slots, size, 0
        self.address = pci.alloc(slots * size)

    @property
    def valid(self):
        return 1 - self.index // self.slots % 2

    def _slot(self):
        return self.address + self.index % self.slots * self.size

    def put(self, data):
        self.pci.store(self._slot(), data.ljust(self.size, b"\0"))
        self.index += 1

    def take(self):
        words = struct.unpack(f"<{self.size // 8}Q", self.pci.load(self._slot(), self.size))
        if words[-1] >> 63 != self.valid:
            return None
        self.index += 1
        return (*words[:-1], bits(words[-1], 62, 0))


class Cq:
    has_extras = True

    def __init__(self, driver, cqn, slots=32):
        self.driver, self.pci, self.number = driver, driver.pci, cqn
        self.ring, self.shadow = Ring(self.pci, slots, 32), self.pci.alloc()
        self.sequence = self.resizes = 0

    def send(self, opcode=CREATE_CQ, header=1 << 49 | 1 << 48 | 1 << 46, **changes):
        words = {"w0": self.ring.slots, "w1": 0xc00 + self.number, "w4": self.ring.address,
                 "w5": self.shadow, "w7": self.driver.ice.vsi << 8}
        self.driver.command(opcode, header | self.number, **words | changes)
        return self

    def poll(self):
        if not (words := self.ring.take()):
            return None
        length, cookie, detail, header = words
        extra = (self.ring.take() if self.has_extras else True) if header >> 50 & 1 else None
        self.pci.store(self.shadow, quads(self.ring.index % self.ring.slots))
        return Cqe(header >> 62, bits(header, 61, 56), bits(header, 55, 55), bits(header, 31, 0),
                   bits(header, 46, 32), bits(detail, 55, 32), bits(detail, 31, 0), length, cookie,
                   bits(header, 54, 53), extra)

    def drain(self):
        return list(iter(self.poll, None))

    def wait(self):
        return until(self.poll)

    def arm(self, what=3, step=1, doorbell=CQ_ARM):
        """`what` is 2 for solicited completions alone."""
        self.sequence += step
        self.pci.store(self.shadow + 32,
                       quads(self.sequence % 4 << 16 | what << 14 | self.resizes))
        self.pci.write(doorbell, self.number)


class Qp:
    def __init__(self, driver, qpn, kind=RC, rights=KERNEL, cq=None):
        self.driver, self.pci, self.number, self.kind = driver, driver.pci, qpn, kind
        self.cq = cq or Cq(driver, qpn + 2).send()
        self.sq, self.rq = Ring(self.pci, 512, 32), Ring(self.pci, 8, 64)
        self.shadow, self._context = self.pci.alloc(), self.pci.alloc()
        self.context = dict.fromkeys(range(32), 0) | {
            0: PD >> 16 << 20 | 1 << 8 | 1 << 3, 1: self.sq.address, 2: self.rq.address,
            3: 4791 << 48 | 0xc000 << 32 | 7 << 12 | 2 << 8 | 64, 4: halves(OWN_IP)[0],
            6: OWN_ARP << 48 | 1024 << 16, 7: (PD & 0xffff) << 48, 8: QKEY << 32,
            16: 7 << 54 | 7 << 48, 17: self.cq.number << 32 | self.cq.number,
            19: number(MAC) << 16, 20: rights | 1 << 16 | 4, 21: 0xa00 + qpn,
            22: driver.qset << 16, 23: halves(OWN_IP)[0]}

    def change(self, word, high, low, value):
        self.context[word] += value - bits(self.context[word], high, low) << low
        return self

    def send(self, opcode, header):
        self.pci.store(self._context, quads(*self.context.values()))
        self.driver.command(opcode, header | self.kind << 48 | self.number, w2=self._context,
                            w5=self.shadow)
        return self

    def create(self, header=INIT << 60 | 1 << 51 | 1 << 47):
        return self.send(CREATE_QP, header)

    def move(self, *states):
        for state in states:
            sets = {RTR: 1 << 59 | 1 << 47, RTS: 1 << 59 | 1 << 47 | 1 << 42}.get(state, 0)
            self.send(MODIFY_QP, state << 60 | sets)
        return self

    def flush(self, which=FLUSH_SQ | FLUSH_RQ, codes=0x10002_00010001):
        return self.driver.command(FLUSH, which | 1 << 60 | self.number, w2=codes)

    def _fragments(self, buffers, valid):
        return [quads(address, valid << 63 | length << 32 | key)
                for address, length, key in buffers]

    def put(self, header, head=bytes(16), target=0, rest=()):
        """Write a send WQE, after the NOPs that keep it inside a chunk."""
        while self.sq.index % 8 + 1 + len(rest) > 8:
            self.put(NOP << 32)
        self.sq.put(head + quads(target, self.sq.valid << 63 | header))
        for quantum in rest:
            self.sq.put(quantum)
        return self

    def ring(self, doorbell=SQ_DB):
        self.pci.write(doorbell, self.number)
        return self

    def post(self, op, *buffers, target=0, key=0, imm=None, flags=SIGNALLED, ring=True):
        # Padding may carry the WQE into the next lap.
        valid = 1 - (self.sq.index + (len(buffers) + (imm is not None)) // 2) // 512 % 2
        parts = ([] if imm is None else [quads(imm, 0)]) + self._fragments(buffers, valid)
        parts += self._fragments([(0, 0, 0)] * (1 - len(parts) % 2), valid)
        self.put(flags | (imm is not None) * IMMEDIATE | len(parts) - 1 << 38 | op << 32 | key,
                 parts[0], target, [a + b for a, b in zip(parts[1::2], parts[2::2])])
        return self.ring() if ring else self

    def post_inline(self, data, valid=1):
        rest = [data[at:at + 31].ljust(31, b"\0") + bytes([valid << 7])
                for at in range(8, len(data), 31)]
        return self.put(SIGNALLED | INLINE | len(data) << 48 | SEND << 32,
                        bytes(8) + data[:8].ljust(8, b"\0"), 0, rest).ring()

    def datagram(self, ah, qpn, *buffers, **options):
        return self.post(SEND, *buffers, target=qpn << 32 | QKEY, key=ah, **options)

    def fast_register(self, stag, start, length, page, rights=ALL_RIGHTS, header=0, pble=0):
        return self.put(SIGNALLED | 1 << 53 | rights << 48 | FAST_REG << 32 | header | stag,
                        quads(start, page | pble >> 16), (pble & 0xffff) << 48 | length).ring()

    def bind(self, window, region, start, length, rights=0xc, type_1=False):
        return self.put(SIGNALLED | type_1 << 54 | 1 << 53 | rights << 48 | BIND << 32,
                        quads(start, region << 32 | window), length).ring()

    def invalidate(self, stag):
        return self.put(SIGNALLED | LOCAL_INV << 32, quads(0, stag)).ring()

    def receive(self, *buffers, header=0):
        parts = self._fragments([*buffers, *[(0, 0, 0)] * 3], self.rq.valid)
        self.rq.put(parts[0] + quads(0, self.rq.valid << 63 | len(buffers) // 2 * 2 << 38 | header)
                    + parts[1] + parts[2])
        return self


class Driver:
    def __init__(self, model):
        self.model, self.pci = model, model.pci
        self.ice = ice_driver.Driver(model).probe()
        self.commands = self.replies = self.last = self.qset = None
        self.segment = self.pci.alloc(SEGMENT)

    # From power-on to a working device, step by step

    def start(self, config=3 << 8 | 2 << 3, profile=1, version=1 << 16, offset=0):
        self.commands, self.replies = Ring(self.pci, 16, 64), None
        setup = self.pci.store(self.pci.alloc(), quads(
            config, self.commands.address + offset, profile, 0xc0c0, version, 0, 0, 0))
        self.pci.write(SETUP_HIGH, setup >> 32)
        self.pci.write(SETUP_LOW, setup & 0xffffffff)
        return self

    def stop(self):
        self.pci.write(SETUP_HIGH, 0)
        self.pci.write(SETUP_LOW, 0)

    def commit(self, changes={}):
        counts = dict(enumerate(COUNTS)) | changes
        buffer = self.pci.store(self.pci.alloc(), quads(*counts.values()))
        self.command(COMMIT_FPM, 176, w4=buffer)
        self.bases = [(word >> 32) * 512
                      for word in struct.unpack("<22Q", self.pci.load(buffer, 176))]
        return self

    def back(self, index, address, kind=3):
        """`kind` is 1 for a paged segment, and 0 for none."""
        self.command(SET_SEGMENTS, w0=0x80008000 | index, w1=address | 512 << 2 | kind)
        return self

    def ready(self):
        self.start().commit().back(0, self.segment).do(HMC_READY)
        return self

    def probe(self):
        self.ready()
        self.replies = Cq(self, 0)
        self.replies.send(header=1 << 49 | 1 << 46)
        self.ceq, self.aeq = Ring(self.pci, 16, 8), Ring(self.pci, 16, 16)
        self.do(CREATE_CEQ, w2=16, w4=self.ceq.address, w7=self.ice.vsi << 8)
        self.do(CREATE_AEQ, w2=16, w4=self.aeq.address)
        self.node(0)
        self.node(1)
        self.qset = self.leaf(2)
        self.arp(OWN_ARP, MAC)
        self.ice.steer_rdma()
        assert self.model.take_violations() == []
        return self

    # Commands

    def submit(self, opcode, header=0, **words):
        """The other words are w0 to w7."""
        words["w3"] = self.commands.valid << 63 | opcode << 32 | header
        self.commands.put(quads(*(words.get(f"w{n}", 0) for n in range(8))))
        self.pci.write(COMMAND_DB, self.commands.index % 16)

    def answered(self):
        return self.pci.read(TAIL) & 0x7ff == self.commands.index % 16

    def command(self, opcode, header=0, **words):
        self.submit(opcode, header, **words)
        until(self.answered)
        failed = self.pci.read(TAIL) >> 31
        self.last = Reply(failed, failed * self.pci.read(ERROR_CODES) & 0xffff, 0)
        if entry := self.replies and self.replies.poll():
            assert (entry.index, entry.failed) == ((self.commands.index - 1) % 16, failed)
            assert (entry.cookie, entry.code >> 16) == (0xc0c0, 0xffff * failed)
            self.last = Reply(failed, entry.code & 0xffff, entry.value)
        return self.last

    def do(self, opcode, header=0, **words):
        assert not self.command(opcode, header, **words).failed, self.model.take_violations()
        return self.last

    def node(self, node, parent=0, action=0, flags=1 << 62, weight=1):
        return self.command(SCHED_NODE, flags | 1 << 59 | action << 52 | parent << 16 | node,
                            w4=self.ice.vsi << 48 | weight << 32)

    def leaf(self, node):
        qset = self.node(node, 1, flags=1 << 61).result
        self.ice.add_qset(qset)
        self.node(node, 1, action=1, flags=3 << 61)
        return qset

    def arp(self, index, mac):
        self.command(SET_ARP, 3 << 42 | index, w2=number(mac))

    def ah(self, ah=1, to=OWN_IP, source=OWN_IP, arp=OWN_ARP, pd=PD, flags=1 << 62, tag=0):
        (low, high), (source_low, source_high) = halves(to), halves(source)
        self.command(CREATE_AH, flags | bool(tag) << 60 | (not high) << 59 | ah,
                     w0=number(MAC) << 16, w1=(pd & 0xffff) << 48 | tag,
                     w2=arp << 48 | 64 << 32 | pd >> 16 << 20, w4=low, w5=high, w6=source_low,
                     w7=source_high)
        return ah

    def group(self, opcode, address, *qpns, group=1):
        members = self.pci.store(self.pci.alloc(), quads(*(1 << 31 | qpn for qpn in qpns)))
        self.command(opcode, 1 << 60 | group, w4=members, w6=halves(address)[0])

    def register(self, stag, start, length, rights=ALL_RIGHTS, header=BY_ADDRESS, pd=PD, **words):
        self.command(REGISTER_MR, header | REGION | bool(rights & 0xc) * REMOTE | rights << 48,
                     w0=start, w1=pd << 46 | length, w2=stag, **words)
        return stag

    def allocate(self, stag, header=REGION | REMOTE, length=4 * PAGE):
        self.command(ALLOC_STAG, header, w1=PD << 46 | length, w2=stag)
        return stag

    def region(self, stag, data=bytes(PAGE), **options):
        """A buffer that holds `data`, as (address, length, key)."""
        address = self.pci.store(self.pci.alloc(len(data)), data)
        return address, len(data), self.register(stag, address, len(data), w4=address, **options)

    def set_pbles(self, index, *values):
        self.pci.store(self.segment + self.bases[PBLES] + 8 * index, quads(*values))

    def stats(self):
        buffer = self.pci.alloc()
        self.do(READ_STATS, w4=buffer)
        return dict(zip(range(0, 1024, 8), struct.unpack("<128Q", self.pci.load(buffer, 1024))))

    # Queues

    def pair(self, rights=KERNEL):
        """Two RC QPs that are connected to each other."""
        ends = [Qp(self, qpn, rights=rights).change(8, 23, 0, 7 - qpn) for qpn in (3, 4)]
        return [qp.create().move(RTR, RTS) for qp in ends]

    def ud(self, qpn, rights=KERNEL):
        return Qp(self, qpn, UD, rights).create().move(RTR, RTS)

    def events(self):
        """Take all asynchronous events, and give their slots back."""
        found = [Event(bits(word, 45, 34), bits(word, 53, 50),
                       bits(word, 46, 46) << 18 | bits(word, 17, 0), bits(word, 32, 18),
                       bits(word, 56, 54), bits(word, 33, 33))
                 for _, word in iter(self.aeq.take, None)]
        self.pci.write(AEQ_RETURN, len(found))
        return found

    def notices(self):
        """The CQs that the CEQ names."""
        return [cookie - 0xc00 for cookie, in iter(self.ceq.take, None)]
