# SPDX-License-Identifier: GPL-2.0-only
"""Just enough of the mana drivers to work the model, and to get each step wrong on purpose.

Its numbers are written out and not read from hw.h, so that the two check each other.
"""

import struct
from collections import namedtuple

from process import MAC, until
from vfio import PAGE

SQ_DB, RQ_DB, PSN_DB, CQ_DB, EQ_DB = 0, 0x400, 0x408, 0x800, 0xff8
CHANNEL, ETHERNET, RDMA = 1, 2, 3
OPEN, CLOSE = 1, 2

VERIFY_VERSION, LIST_DEVICES, REGISTER, DEREGISTER = 1, 3, 4, 5
TEST_EQ, CREATE_EQ, DISABLE_EQ, ALLOC_PAGE, FREE_PAGE = 10, 12, 13, 22, 24
CREATE_REGION, EXTEND_REGION, DESTROY_REGION = 25, 26, 27
CREATE_PD, DESTROY_PD, CREATE_MR, DESTROY_MR = 29, 30, 31, 32
QUERY_TIMEOUT, ALLOC_DM, FREE_DM = 84, 96, 97
STATISTICS, BIND_VPORT, CREATE_WQ, DESTROY_WQ, FENCE, STEER, QUERY_VPORT = range(0x20002, 0x20009)
(QUERY_CAPS, CREATE_ADAPTER, DESTROY_ADAPTER, SET_IP, SET_MAC, CREATE_UD, DESTROY_UD, CREATE_CQ,
 DESTROY_CQ, CREATE_RC, DESTROY_QP) = range(0x30001, 0x3000c)
MODIFY_QP, CREATE_UC, PORT_COUNTERS, DEVICE_COUNTERS = 0x3000d, 0x30020, 0x30022, 0x30023
MORE_PAGES, UNSUPPORTED = 0x105, 0xffffffff

GPA, GVA, FMR, ZERO_BASED, DM, WINDOW_1, WINDOW_2 = range(1, 8)
ALL_RIGHTS = 0xf
UD_SEND, SEND, SEND_IMM, SEND_INV, WRITE, WRITE_IMM, READ = 0, 2, 3, 4, 5, 6, 7
FAST_REG, LOCAL_INV = 10, 12
FENCED, SIGNALLED, EXTENDED, METADATA = 1 << 5, 1 << 6, 1 << 5, 1 << 11
DATAGRAM, RECEIVED, ACKED, MEMORY, ERROR = 1, 3, 7, 8, 34
COMPLETION, FATAL = 3, 176
RESET, INIT, RTR, RTS, STOPPED = 0, 1, 2, 3, 6
# By type of QP, the masks that lead to INIT, RTR and RTS
MASKS = {"rc": (0x39, 0x129181, 0x12e01), "kernel": (0x39, 0x129181, 0x12e01),
         "uc": (0x39, 0x101181, 0x10001), "ud": (0x71, 0x01, 0x10001)}
# Close to the end, so that PSNs wrap
FIRST_PSN = 0xfffffe
QKEY = 0x1234
NOTHING = (1, 0, 0)

OWN_IP, PEER_IP = bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])
PEER_MAC = bytes.fromhex("02aabbccddee")

Reply = namedtuple("Reply", "status version body")
Cqe = namedtuple("Cqe", "type code words queue is_sq")


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def quads(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def gid(ip):
    return bytes(10) + b"\xff\xff" + ip


class Ring:
    def __init__(self, driver, size=PAGE, extra=0, page=None):
        self.driver, self.pci = driver, driver.pci
        self.address, self.size, self.extra = driver.pci.alloc(size + extra), size, extra
        self.page, self.id, self.handle, self.index = page, None, None, 0

    def region(self):
        return self.driver.region(self.address, self.size + self.extra)

    def doorbell(self, offset, high, low=0):
        self.driver.doorbell(self.page, offset, high << 32 | low | self.id)


class Wq(Ring):
    def put(self, client, buffers, form=0, control=0, size=0):
        """Write an entry whose buffers are (address, key, length), and return its offset."""
        body = client + b"".join(struct.pack("<QII", *buffer) for buffer in buffers)
        padding = (size - 8 - len(body)) // 16 if size else 0
        code = {8: 2, 24: 6, 40: 7}[len(client)]
        entry = words(form | padding, control | code << 8 | len(buffers) + padding) + body
        first = self.index
        for start in range(0, size or len(entry), 32):
            self.pci.store(self.address + self.index % self.size,
                           entry[start:start + 32].ljust(32, b"\0"))
            self.index += 32
        return first

    def send(self, *entry, **options):
        self.put(*entry, **options)
        self.doorbell(SQ_DB, self.index)

    def receive(self, *buffers, client=bytes(8)):
        offset = self.put(client, buffers or [NOTHING])
        self.doorbell(RQ_DB, self.index)
        return offset


class Filled(Ring):
    """A ring that the device writes."""

    def _take(self, size):
        lap, slot = divmod(self.index, self.size // size)
        address = self.address + slot * size
        if self.pci.load(address + size - 1, 1)[0] >> 5 != (lap + 1) % 8:
            return None
        self.index += 1
        return struct.unpack(f"<{size // 4}I", self.pci.load(address, size))

    def _arm(self, offset, size, ahead):
        entries = self.size // size
        self.doorbell(offset, 1 << 31 | (entries + self.index + ahead) % (8 * entries))


class Eq(Filled):
    def events(self, most=None):
        """Take entries as (type, first word), and arm."""
        found = []
        while len(found) != most and (entry := self._take(16)):
            found.append((entry[3] & 0xff, entry[0]))
        if self.id is not None:
            self.arm()
        return found

    def arm(self, ahead=0):
        self._arm(EQ_DB, 16, ahead)


class Cq(Filled):
    def poll(self):
        if entry := self._take(64):
            return Cqe(entry[0] & 0xff, entry[0] >> 8, entry[1:15], entry[15] & 0xffffff,
                       bool(entry[15] >> 24 & 1))

    def wait(self):
        return until(self.poll)

    def arm(self, ahead=0):
        self._arm(CQ_DB, 64, ahead)


class Qp:
    """Of the kinds in MASKS. "kernel" is RC with extended entries and a memory queue."""

    def __init__(self, driver, kind, cq, page):
        self.kind, self.cq, self.handle = kind, cq, None
        self.sq = Wq(driver, extra=16 * (kind == "rc"), page=page)
        self.rq, self.responder, self.memory, self.reads = (Wq(driver, page=page) for _ in range(4))
        if kind == "rc":
            driver.pci.store(self.sq.address + PAGE, b"RLBK" + words(16))
        self.rewind()

    def rewind(self):
        self.psn, self.msn, self.fsn, self.read_number = FIRST_PSN, 1, 1, 1
        self.fence = False
        for wq in (self.sq, self.rq, self.memory, self.reads):
            wq.index = 0

    def arm(self, psn=None):
        """By default for all that has been posted."""
        self.reads.doorbell(PSN_DB, (self.psn - 1) % 2**24 if psn is None else psn, 1 << 24)

    def post(self, op, *buffers, remote=(0, 0), imm=0, flags=SIGNALLED, mtu=1024):
        length = sum(buffer[2] for buffer in buffers)
        extended = self.kind == "kernel"
        client = words(self.psn << 8 | flags | FENCED * self.fence | op, self.msn)
        if op >= WRITE:
            client += words(remote[0] >> 32, remote[0] % 2**32, remote[1], length)
        else:
            client += words(imm, 0, 0, 0)
        if extended or op == WRITE_IMM:
            client += words(self.read_number if op == READ else imm, self.fsn * self.fence, 0, 0)
        if op == READ:
            self.reads.receive(*buffers, client=words(self.psn, self.msn * extended))
            self.read_number += 1
            buffers = ()
        self.sq.send(client, buffers or [NOTHING], EXTENDED * extended,
                     mtu << 16 | self.fence << 13, 128 * extended)
        self.psn = (self.psn + max(1, -(-length // 1024))) % 2**24
        self.msn, self.fence = self.msn + 1, False

    def post_memory(self, op, key, buffer=NOTHING, flags=SIGNALLED, ring=True):
        client = words(self.fsn << 8 | flags | op, self.msn, key, 0, 0, 0, 0, self.psn, 0, 0)
        (self.memory.send if ring else self.memory.put)(client, [buffer], EXTENDED,
                                                        METADATA * (op == FAST_REG))
        self.fsn, self.fence = self.fsn + 1, True

    def post_datagram(self, vector, qpn, *buffers, flags=SIGNALLED, mtu=1024):
        self.sq.send(words(flags | UD_SEND, qpn, QKEY, 0, 0, 0), [vector, *buffers],
                     control=mtu << 16 | METADATA)


class Driver:
    """Methods that create an object do not insist that the device agrees: see `last`."""

    def __init__(self, model):
        self.model, self.pci = model, model.pci
        self.pci.enable()
        self.last = None
        self._doorbells, self.mailbox = self.pci.read(8, 8), self.pci.read(0x18, 8)
        self._request, self._reply = self.pci.alloc(), self.pci.alloc()

    def doorbell(self, page, offset, value, size=8):
        self.pci.write(self._doorbells + page * PAGE + offset, value, size)

    def ask_mailbox(self, control, text=b""):
        """Return the status."""
        for at in range(0, len(text), 4):
            self.pci.write(self.mailbox + at, int.from_bytes(text[at:at + 4], "little"))
        self.pci.write(self.mailbox + 28, control)
        answer = self.pci.read(self.mailbox + 28)
        assert answer & 0xffff00ff == 0x80 | control & 0xff
        return answer >> 8

    def open_channel(self, vector=0):
        rings = self.channel_eq, self.channel_cq, self.replies, self.requests = (
            Eq(self), Cq(self), Wq(self), Wq(self))
        text = b"".join((ring.address // PAGE).to_bytes(6, "little") for ring in rings)
        return self.ask_mailbox(OPEN, text + struct.pack("<HH", 0, vector))

    def connect_channel(self):
        assert self.open_channel() == 0
        first, *middle, last = self.channel_eq.events()
        assert (first[0], {kind for kind, _ in middle}, last[0]) == (129, {130}, 131)
        self.told = {word >> 24: word & 0xffffff for _, word in middle}
        for ring, number in ((self.channel_eq, first[1] & 0xffff), (self.channel_cq, self.told[1]),
                             (self.replies, self.told[2]), (self.requests, self.told[3])):
            ring.id, ring.page = number, first[1] >> 16
        self.replies.receive((self._reply, self.told[9], PAGE))
        return self

    def probe(self, error_cqes=True):
        self.connect_channel()
        self.devices = {device: struct.unpack("<III", self.command(REGISTER, b"", 12, device).body)
                        for device in (ETHERNET, RDMA)}
        self.page = self.devices[RDMA][2]
        self.eq, self.port_eq = self.create_eq(RDMA), self.create_eq(ETHERNET)
        self.adapter = self.make(CREATE_ADAPTER, quads(self.eq.id, 2 * error_cqes), version=2)
        self.command(SET_MAC, quads(self.adapter) + words(1) + MAC[::-1] + bytes(6))
        self.set_ip(OWN_IP)
        self.pd = self.create_pd(1)
        self.dma_key = self.create_mr(GPA)
        self.vport, = struct.unpack("<24xQ", self.command(QUERY_VPORT, words(0), 32).body)
        return self

    def reply(self):
        while entry := self.channel_cq.poll():
            if not entry.is_sq:
                assert entry.words[2] == self.replies.index - 32
                reply = self.pci.load(self._reply, entry.words[5])
                version, number, size, activity, status = struct.unpack_from("<8xHHI4xII", reply)
                assert (number, size, activity) == (9, len(reply), 77)
                self.replies.receive((self._reply, self.told[9], PAGE))
                return Reply(status, version, reply[32:])

    def command(self, code, body=b"", results=0, device=None, version=1, reply_version=1):
        """Return the reply, if it comes at once. `results` is its size without the header."""
        device = code >> 16 if device is None else device
        request = struct.pack("<IIHHIIIHHIII", 0, code, version, 9, 40 + len(body),
                              0, code, reply_version, 0, 32 + results, device, 77) + body
        self.requests.send(words(0, 0, 0, 0, self.channel_cq.id, self.requests.id),
                           [(self.pci.store(self._request, request), self.told[9], len(request))])
        self.last = self.reply()
        return self.last

    def make(self, code, body, results=8, **options):
        """Return the handle that the reply starts with, or 0."""
        return int.from_bytes(self.command(code, body, results, **options).body[:8], "little")

    def _word(self, at):
        return int.from_bytes(self.last.body[at:at + 4], "little")

    def start_region(self, pages, length, offset=0, total=None, order=0):
        return self.make(CREATE_REGION, quads(length)
                         + words(offset, order, total or len(pages), len(pages)) + quads(*pages))

    def region(self, address, length):
        pages = range(address - address % PAGE, address + length, PAGE)
        return self.start_region(pages, length, address % PAGE)

    def create_eq(self, device, vector=1):
        pdn, _, page = self.devices[device]
        eq = Eq(self, page=page)
        eq.id = self.make(CREATE_EQ, words(4, 0, pdn, page) + quads(eq.region())
                          + words(0, PAGE, 3, vector, 0, 0, 0, 0), 4, device=device)
        return eq

    def set_ip(self, ip, op=1, kind=1):
        return self.command(SET_IP, quads(self.adapter) + words(op, kind) + gid(ip)[::-1])

    def alloc_page(self):
        return self.make(ALLOC_PAGE, words(27, 1, 1, 0), 4)

    def create_pd(self, flags=0):
        """Return its handle, and note its number in `pdn`."""
        handle = self.make(CREATE_PD, quads(flags), 16)
        self.pdn = self._word(8)
        return handle

    def create_mr(self, kind, body=b"", pd=None, version=2):
        """Return its key, and note its handle in `mr`."""
        self.mr = self.make(CREATE_MR, quads(pd or self.pd, kind) + body.ljust(32, b"\0"), 16,
                            version=version)
        return self._word(8)

    def register(self, address, length, rights=ALL_RIGHTS, pd=None):
        return self.create_mr(GVA, quads(self.region(address, length), address, rights), pd)

    def buffer(self, data):
        """Registered memory that holds `data`, as (address, key, length)."""
        address = self.pci.store(self.pci.alloc(len(data)), data)
        return address, self.register(address, len(data)), len(data)

    def fast_list(self, pages, iova, length, attributes=2 << 24 | 0xcf << 16):
        entries = quads(*(page | 1 for page in pages))
        data = entries + bytes(-len(entries) % 64) + quads(attributes << 32, 0, iova, length)
        return self.pci.store(self.pci.alloc(), data), self.dma_key, len(data) + 32

    def create_cq(self, page=None, cq=None, eq=None):
        cq = cq or Cq(self, page=page or self.page)
        cq.handle = self.make(CREATE_CQ, quads(self.adapter, cq.region())
                              + words((eq or self.eq).id, cq.page), 16)
        cq.id = self._word(8)
        return cq

    def create_qp(self, kind="rc", pd=None, page=None, qp=None, gsi=False, sges=3):
        qp = qp or Qp(self, kind, self.create_cq(page), page or self.page)
        limits = words(qp.sq.page, 16, 16, sges, 3)
        if kind == "ud":
            code, queues, rest = CREATE_UD, (qp.sq, qp.rq), words(1 if gsi else 4) + limits
        elif kind == "uc":
            code, queues, rest = CREATE_UC, (qp.sq, qp.rq, qp.memory), quads(0) + limits + words(0)
        else:
            kernel = kind == "kernel"
            queues = (qp.sq, qp.responder, qp.memory if kernel else None, qp.reads, qp.rq)
            code, rest = CREATE_RC, quads(0, 0, 0x18 if kernel else 2) + limits + words(4 * kernel)
        regions = [wq.region() if wq else 0 for wq in queues]
        qp.handle = self.make(code, quads(self.adapter, pd or self.pd, qp.cq.handle, qp.cq.handle,
                                          *regions) + rest, 8 + (len(queues) + 1) // 2 * 8)
        for position, wq in enumerate(queues):
            if wq:
                wq.id = self._word(8 + 4 * position)
        return qp

    def move(self, qp, state, mask=1, peer=0, ip=OWN_IP, mac=MAC, version=3, access=6,
             psn=FIRST_PSN, dscp=0, retries=7):
        path = (gid(OWN_IP)[::-1] + gid(ip)[::-1] + MAC[::-1] + mac[::-1]
                + struct.pack("<BBBBHHI", 1, 1, 64, dscp, 0xc123, 4791, 0))
        body = (quads(self.adapter, qp.handle, mask)
                + words(state, 3, psn, psn, peer, 4, retries, retries, 1, 0) + path)
        if version == 3:
            body += quads(0) + words(QKEY, access) + bytes([14, 4]) + bytes(6)
        return self.command(MODIFY_QP, body, version=version)

    def connect(self, qp, peer=0, **options):
        for state, mask in zip((INIT, RTR, RTS), MASKS[qp.kind]):
            assert self.move(qp, state, mask, peer, **options).status == 0
        return qp

    def pair(self, kind="rc", **options):
        """Two QPs of this device, connected to each other."""
        one, other = self.create_qp(kind), self.create_qp(kind)
        return self.connect(one, other.rq.id, **options), self.connect(other, one.rq.id, **options)

    def use_fast_registration(self):
        """Move to a PD that allows it, and return the key of a free MR for four pages."""
        self.pd = self.create_pd(3)
        self.dma_key = self.create_mr(GPA)
        return self.create_mr(FMR, words(0, 4))

    def vector(self, ip=OWN_IP, mac=MAC, source=OWN_IP, route=64):
        data = (bytes(10) + b"\xff\xff" + ip[::-1] + mac[::-1] + b"\x23\xc1"
                + bytes(12) + source[::-1] + words(route, 0))
        return self.pci.store(self.pci.alloc(), data), self.dma_key, len(data)

    def bind(self, pdn=None, page=None):
        """By default to the Ethernet device's own PD and page."""
        own_pdn, self.port_key, own_page = self.devices[ETHERNET]
        self.port_page = page or own_page
        self.tx_offset = self.make(BIND_VPORT, quads(self.vport)
                                   + words(pdn or own_pdn, self.port_page), 4) & 0xffff

    def create_wq(self, is_sq):
        wq = Wq(self, page=self.port_page)
        wq.cq = Cq(self, page=self.port_page)
        self.command(CREATE_WQ, quads(self.vport, 1 if is_sq else 2, wq.region(), wq.cq.region())
                     + words(PAGE, PAGE, 0, self.port_eq.id), 16)
        wq.id, wq.cq.id, wq.handle = struct.unpack("<IIQ", self.last.body or bytes(16))
        return wq

    def steer(self, *rqs, key=bytes(40), receive=1, hash_types=0x3f):
        table = (rqs[index % len(rqs)].handle for index in range(64))
        return self.command(STEER, quads(self.vport)
                            + struct.pack("<HHIIBBBxQ40s4xH2x", 64, 120, receive, len(rqs) > 1,
                                          1, 1, 1, rqs[0].handle, key, hash_types)
                            + quads(*table), version=5)

    def transmit(self, sq, *parts, flags=0, transport=0, tag=None, mss=0, key=None):
        client = words(sq.cq.id << 8 | flags | (tag is not None),
                       self.tx_offset << 24 | sq.id & 0xfffc00 | transport)
        if tag is not None:
            client += words(tag, 0, 0, 0)
        buffers = [(self.pci.store(self.pci.alloc(len(part)), part), key or self.port_key,
                    len(part)) for part in parts]
        sq.send(client, buffers, len(parts[0]) << 24 if mss else 0,
                mss << 16 | METADATA * bool(mss))
        return sq.cq.poll()
