# SPDX-License-Identifier: GPL-2.0-only
"""Just enough of a WFR driver, in the order of hfi1's steps. It shares no header with the model."""

import contextlib
import socket
import struct
import threading
import zlib

import vfio
from process import until

CORE_CTRL, CORE_STATUS, DC_CTRL = 0x10, 0x18, 0xb8
INT_MAP, INT_STATUS, INT_ENABLE, INT_CLEAR, INT_FORCE = (
    0x110500, 0x110800, 0x110900, 0x110a00, 0x110b00)
SBUS, SBUS_EXECUTE, CLAIMS = 0x400000, 0x400008, 0x400020
RSA_COMMAND, FW_CTRL, MISC_ERR = 0x500a08, 0x501000, 0x502000
PORT_CONFIG, PORT_LID, LCB = 0x600008, 0x600010, 0x601000
CMD, REPLY, GUID, REMOTE_GUID, STATE = 0x602028, 0x602030, 0x602038, 0x602040, 0x602060
CPU_RESET, INFO, INFO_FLAG, ACCESS = 0x602068, 0x6020d8, 0x6020e0, 0x602110
RECV_CTRL, SEND_CTRL, PIO_INIT, VL_CREDITS = 0x1000000, 0x1800000, 0x1800038, 0x1800600
RC, RC_USER, ARRAY, SC, SDMA = 0x1100000, 0x1300000, 0x1200000, 0x1900000, 0x1a00000
PIO, SOP = 0x2000000, 0x1000000

LOAD_CONFIG, READ_CONFIG, SET_PHY, SEND_IDLE, LCB_OWNER, READ_IDLE, READ_LCB, WRITE_LCB = (
    range(1, 9))
SUCCESS = 2
POLLING, UP, OFFLINE = 0x20, 0x50, 0x90
SMA, HOST_REQUEST, VERIFY_CAP, LINK_UP, LINK_DOWN = 4, 0x20, 0x40, 0x80, 0x100
DOWN, INIT, ARMED, ACTIVE = range(1, 5)
RETURN_CREDIT, BYPASS, SC4 = 1 << 25, 1 << 28, 1 << 30
FIRST, LAST, WRITE_HEAD, INTERRUPT = 1 << 63, 1 << 62, 1, 2
WAIT_EAGER, WAIT_HEADER, WRITE_TAIL = 4, 8, 0x40
# What hfi1 enables for a kernel context.
CHECKS = 0x2fc3f7

HEADER, CODE = bytes(range(128)), b"stand-in" * 4
ENTRY, ENTRIES, BUFFERS, RING = 128, 32, 8, 64


def words(data, size=8):
    return [int.from_bytes(data[at:at + size], "little") for at in range(0, len(data), size)]


def packet(payload=b"", dlid=2, slid=1, opcode=4, qpn=2, psn=0, pkey=0x8001, sc=0, extra=b"",
           grh=b""):
    """A 9B packet without its ICRC."""
    rest = grh + struct.pack(">BBHII", opcode, 0, pkey, qpn, psn) + extra + payload
    return struct.pack(">BBHHH", sc << 4 & 0xff, 3 if grh else 2, dlid, len(rest) // 4 + 3,
                       slid) + rest


def with_pbc(data, vl=0, flags=0):
    return struct.pack("<Q", flags | 2 << 26 | vl << 12 | len(data) // 4 + 2) + data


class Sender:
    def __init__(self, driver, n, blocks=16, threshold=1):
        self.driver, self.n, self.blocks, self.base = driver, n, blocks, SC + 0x100 * n
        self.line = driver.pci.alloc()
        driver.write(self.base + 0x10, threshold)
        driver.write(self.base + 0x20, self.line)
        driver.write(self.base + 0x48, 0x1f)
        driver.write(self.base + 0x80, CHECKS)
        self.restart()

    def restart(self):
        ctrl = self.blocks << 48 | self.n * 64 << 32
        self.driver.write(self.base, ctrl)
        self.driver.write(PIO_INIT, self.n << 8 | 2)
        self.driver.write(self.base, ctrl | 1)
        self.fill = 0

    def stores(self, data):
        """Claim blocks for a packet, and return the stores that fill them."""
        data += bytes(-len(data) % 64)
        start, self.fill = self.fill * 64, self.fill + len(data) // 64
        return [(PIO + (self.n << 16) + (start + 8 * i) % (64 * self.blocks) + SOP * (i < 8), word)
                for i, word in enumerate(words(data))]

    def send(self, data, vl=0, flags=0):
        for store in self.stores(with_pbc(data, vl, flags)):
            self.driver.write(*store)

    def credit(self):
        return words(self.driver.pci.load(self.line + self.n % 8 * 8, 8))[0]


class Engine:
    def __init__(self, driver, n=0):
        self.driver, self.base = driver, SDMA + 0x100 * n
        self.ring, self.head_word = driver.pci.alloc(), driver.pci.alloc()
        self.data = driver.pci.alloc(1 << 16)
        for offset, value in ((0x10, self.ring), (0x30, self.head_word), (0xb0, 392 << 16),
                              (0x68, (1 << 19) - 1), (0x80, CHECKS)):
            driver.write(self.base + offset, value)
        self.restart()

    def restart(self):
        for offset, value in ((0, 2), (0x70, (1 << 19) - 1), (0, 0xc), (0x18, RING),
                              (0x18, RING | 4 << 16), (0x20, 0), (0, 9)):
            self.driver.write(self.base + offset, value)
        self.tail = self.used = 0

    def put(self, qw0, qw1, generation=True):
        qw1 |= (self.tail // RING % 4 << 2) * generation
        self.driver.pci.store(self.ring + self.tail % RING * 16, struct.pack("<QQ", qw0, qw1))
        self.tail += 1

    def buffer(self, data):
        self.used += len(data)
        return self.driver.pci.store(self.data + self.used - len(data), data) | len(data) << 48

    def send(self, *pieces, flags=0, first=0):
        for i, piece in enumerate(pieces, 1):
            last = i == len(pieces)
            self.put(self.buffer(piece) | FIRST * (i == 1) | LAST * last,
                     flags * last | first * (i == 1))
        self.ring_doorbell()

    def ring_doorbell(self):
        self.driver.write(self.base + 0x20, self.tail % RING)

    def head(self):
        return self.driver.read(self.base + 0x28)

    def errors(self):
        return self.driver.read(self.base + 0x60)


class Receiver:
    def __init__(self, driver, n, flags=0):
        self.driver, self.n, self.flags = driver, n, flags
        self.base, self.user = RC + 0x100 * n, RC_USER + 0x1000 * n
        self.queue, self.tail_word = driver.pci.alloc(ENTRY * ENTRIES), driver.pci.alloc()
        self.buffers = driver.pci.alloc(BUFFERS * 4096)
        for i in range(BUFFERS):
            page = (self.buffers >> 12) + i
            driver.write(ARRAY + 8 * (BUFFERS * n + i), 1 << 63 | 1 << 36 | page)
        for offset, value in ((0x10, 1 << 32 | n), (0x28, self.queue), (0x30, 1), (0x38, 4),
                              (0x48, self.tail_word), (0x50, 10)):
            driver.write(self.base + offset, value)
        self.restart()

    def restart(self):
        self.driver.write(self.base, 0)
        self.driver.pci.store(self.queue, bytes(ENTRY * ENTRIES))
        self.driver.write(self.user + 8, 0)
        self.driver.write(self.user + 0x18, 0)
        self.driver.write(self.base, 0x121 | self.flags)
        self.taken = 0

    def entry(self):
        entry = self.driver.pci.load(self.queue + self.taken % ENTRIES * ENTRY, ENTRY)
        return entry if words(entry)[-1] >> 28 & 15 == self.taken % 13 + 1 else None

    def receive(self, release=True):
        """Return the next packet's header and payload. Its flags stay in self.rhf."""
        until(self.entry)
        entry = self.entry()
        self.rhf = rhf = words(entry)[-1]
        header, payload = entry[4 * (rhf >> 44 & 0x1ff):-8], b""
        if rhf & 1 << 15:
            icrc = 4 * (rhf >> 12 & 7 == 2)
            payload = self.driver.pci.load(
                self.buffers + 4096 * (rhf >> 16 & 0x7ff) + 64 * (rhf >> 32 & 0xfff),
                4 * (rhf & 0xfff) - len(header) - icrc)
        self.taken += 1
        if release and payload:
            self.driver.write(self.user + 0x18, rhf >> 16 & 0x7ff)
        if release:
            self.driver.write(self.user + 8, self.taken % ENTRIES * ENTRY // 4)
        return header, payload


class I2c:
    def __init__(self, driver):
        self.driver, self.low = driver, 0

    def set(self, line, high):
        self.low = self.low & ~line | line * (not high)
        self.driver.write(0x400248, self.low)

    def start(self):
        for line, high in ((2, 1), (1, 1), (2, 0), (1, 0)):
            self.set(line, high)

    def clock(self, bit):
        self.set(2, bit)
        self.set(1, 1)
        seen = self.driver.read(0x400240) >> 1 & 1
        self.set(1, 0)
        return seen

    def exchange(self, byte, last=1):
        """Return the byte on the bus, and whether it was acknowledged."""
        return sum(self.clock(byte >> i & 1) << i for i in range(7, -1, -1)), not self.clock(last)

    def read(self, offset, size):
        self.start()
        assert self.exchange(0xa0)[1] and self.exchange(offset)[1]
        self.start()
        assert self.exchange(0xa1)[1]
        return bytes(self.exchange(0xff, i == size - 1)[0] for i in range(size))

    def write(self, offset, value):
        self.start()
        assert all(self.exchange(byte)[1] for byte in (0xa0, offset, value))


class Driver:
    def __init__(self, model):
        self.model, self.pci = model, model.pci
        self.pci.enable()
        self.write(DC_CTRL, 0)

    def read(self, offset):
        return self.pci.read(offset, 8)

    def write(self, offset, value):
        self.pci.write(offset, value, 8)

    def function_reset(self):
        self.write(DC_CTRL, 1)
        self.pci.function_reset()
        self.pci.write(vfio.PCI_COMMAND, vfio.MEMORY | vfio.MASTER, 2, vfio.CONFIG)
        self.write(DC_CTRL, 0)

    def sbus(self, receiver, address, data, command=0x21):
        self.write(SBUS, data << 32 | command << 16 | address << 8 | receiver)

    def load_key(self):
        for offset in (0x500400, 0x500000, 0x500a10):
            self.write(offset, 1)
        for word in words(HEADER):
            self.write(0x500a00, word)

    def signature_holds(self):
        self.write(0x500200, zlib.crc32(HEADER + CODE))
        self.write(RSA_COMMAND, 1)
        assert self.read(FW_CTRL) >> 2 == 0
        self.write(RSA_COMMAND, 2)
        return {2: True, 3: False}[self.read(FW_CTRL) >> 2]

    def load_serdes(self, code=CODE):
        self.write(CLAIMS, 1)
        self.write(SBUS_EXECUTE, 2)
        for lane in range(1, 5):
            self.sbus(lane, 0xfd, 0xe1 << 4 | 0xe4 << 16)
        self.load_key()
        for step in ((7, 0x11), (7, 0x10), (0, 0x40000000),
                     *((0xa, word) for word in words(code, 4)), (0, 0), (0xb, 0xc0000)):
            self.sbus(0xe4, *step)
        good = self.signature_holds()
        self.sbus(0xe4, 7, 2)
        self.write(SBUS_EXECUTE, 0)
        self.write(CLAIMS, 0)
        return good

    def load_8051(self, code=CODE):
        self.write(CPU_RESET, 0x1f)
        self.write(CPU_RESET, 1)
        self.load_key()
        self.write(FW_CTRL, 0)
        self.write(0x602000, 0x101)
        self.write(0x602008, 1 << 24)
        for word in words(code):
            self.write(0x602010, word)
            assert self.read(0x602018) == 1 << 16
        self.write(0x602008, 0)
        self.write(0x602000, 0)
        self.write(FW_CTRL, 2)
        good = self.signature_holds()
        if good:
            self.write(CPU_RESET, 0)
        return good

    def start_command(self, code, data=0):
        self.write(CMD, data << 16 | code << 8)
        self.write(CMD, data << 16 | code << 8 | 1)

    def try_command(self, code, data=0):
        self.start_command(code, data)
        reply = until(lambda: self.read(REPLY))
        self.write(CMD, 0)
        return reply >> 8 & 0xff, reply >> 16

    def command(self, code, data=0):
        status, answer = self.try_command(code, data)
        assert status == SUCCESS, self.model.log()
        return answer

    def setting(self, field):
        self.write(0x602008, 4 * field)
        self.write(0x602008, 4 * field | 1 << 16)
        return self.read(0x602020) >> 32 * (field % 2) & 0xffffffff

    def message(self):
        flag = until(lambda: self.read(INFO_FLAG))
        self.write(INFO_FLAG + 8, flag)
        return self.read(INFO)

    def probe(self, lid=1):
        self.function_reset()
        assert self.load_serdes() and self.load_8051()
        for offset, value in ((0x6020f0, 3), (0x18000a0, 0x80 << 16), (0x1000028, 0x80 << 16),
                              (0x18000b0, 0x0706050403020100), (0x18000b8, 15 << 56),
                              (0x18000d0, 0xa1fa1fa1fa1f), (0x18000d8, 543 << 48 | 0xa1f),
                              (0x1000200, 0x7fff << 16 | 0x8001), (0x1000038, 4 << 16),
                              (PORT_LID, 0xffff << 16 | lid), (SEND_CTRL, 1), (RECV_CTRL, 0x37)):
            self.write(offset, value)
        return self

    def offer(self):
        for field, value in ((6, 2 << 24 | 15), (7, 0x10), (8, 0x31100b), (9, 8), (10, 0x24f011)):
            self.command(LOAD_CONFIG, field << 40 | 4 << 32 | value)

    def poll(self):
        self.offer()
        self.command(SET_PHY, POLLING)

    def accept(self):
        assert self.message() == VERIFY_CAP
        self.write(ACCESS, 2)
        self.command(SET_PHY, UP)

    def await_link(self):
        assert self.message() == LINK_UP
        for vl in (0, 1, 15):
            self.write(VL_CREDITS + 8 * vl, 272)

    def go_offline(self, reason=0):
        self.command(SET_PHY, reason << 8 | OFFLINE)
        self.write(ACCESS, 3)

    def logical_state(self):
        return self.read(PORT_CONFIG) >> 48

    def activate(self):
        for state in (ARMED, ACTIVE):
            self.write(PORT_CONFIG, state << 48)

    def raised(self, source):
        return bool(self.read(INT_STATUS + source // 64 * 8) >> source % 64 & 1)

    def clear(self, source):
        self.write(INT_CLEAR + source // 64 * 8, 1 << source % 64)

    def route(self, source, vector):
        self.write(INT_MAP + source // 8 * 8, vector << source % 8 * 8)
        self.write(INT_ENABLE + source // 64 * 8, 1 << source % 64)


@contextlib.contextmanager
def cable(*models):
    """Join two models' wires. When one model ends, the other's wire ends too."""
    def carry(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    ends = [model.wire.socket for model in models]
    threads = [threading.Thread(target=carry, args=pair) for pair in (ends, ends[::-1])]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            ends[0].shutdown(socket.SHUT_RDWR)
        for thread in threads:
            thread.join()


def train(*drivers):
    for step in (Driver.poll, Driver.accept, Driver.await_link):
        for driver in drivers:
            step(driver)
