# SPDX-License-Identifier: GPL-2.0-only
"""Each mistake of a driver's is recorded as one violation, of the right kind."""

import re
from pathlib import Path

import erdma_driver as hw
import pytest
import test_hfi2_wfr
import test_irdma_violations as irdma
import test_iwarp
import vfio
from erdma_driver import ARM, CONTROL, INIT, RESET, Driver, buffer, gid, quads, words
from vfio import PAGE

MISTAKES = []


def mistake(kind, text, *options):
    """Note a function that errs on a running RoCEv2 device, which was started with `options`."""
    def note(function):
        MISTAKES.append(pytest.param(function, kind, text, options, id=f"{kind}: {text}"))
    return note


def refused(kind, text, op, body=b"", *options, blocks=4):
    """Note a command that must also fail."""
    @mistake(kind, text, *options)
    def _(d):
        assert d.command(op, body, blocks).status == 1


mistake("access-size", "3 bytes")(lambda d: d.pci.read(0, 3))
mistake("access-size", "in VERSION")(lambda d: d.pci.read(0, 2))
mistake("access-size", "a doorbell of 4")(lambda d: d.pci.write(hw.SQ_DB, 0))
mistake("register-unknown", "0x58")(lambda d: d.pci.write(0x58, 0))
mistake("register-unknown", "0x200")(lambda d: d.pci.read(hw.COMMAND_DB, 8))
mistake("register-read-only", "MAC_LOW")(lambda d: d.pci.write(0x18, 0))
mistake("register-value", "CONTROL")(lambda d: d.pci.write(CONTROL, RESET | INIT))
mistake("device-state", "init while running")(lambda d: d.pci.write(CONTROL, INIT))
mistake("device-state", "CMD_DEPTH written")(lambda d: d.pci.write(0x30, 16))

refused("command-unknown", "opcode 0x7", 7)
refused("command-format", "CREATE_CQ in 32 bytes", hw.CREATE_CQ, blocks=1)
refused("command-field", "CQ number 0", hw.CREATE_CQ)
refused("command-field", "QP 8192", hw.CREATE_QP, words(8192))
refused("command-field", "MR 16384", hw.REG_MR, words(16384))
refused("command-field", "valid = 0", hw.REG_MR, words(1))
refused("command-field", "EQ 32", hw.CREATE_EQ, quads(0) + bytes([32, 32, 3, 1]))
refused("command-field", "GID index 32", hw.SET_GID, words(32))
refused("command-field", "family flag", hw.SET_GID, words(1 << 16) + gid(hw.OWN_IP))
refused("command-field", "AH 4096", hw.CREATE_AH, words(1, 4096))
refused("command-field", "an MTU of 67", hw.SET_MTU, words(67))
refused("command-field", "statistics buffer", hw.GET_STATS, quads(0, vfio.RAM) + words(255))
refused("command-field", "4 KiB pages", hw.CONFIGURE, words(1 << 31 | 16))
refused("command-field", "sets of three", hw.ALLOC_DB, words(1))
refused("not-offered", "SET_GID", hw.SET_GID, b"", "--mode", "iwarp")
refused("not-offered", "ALLOC_DB", hw.ALLOC_DB, words(7), "--extend-db", "off")
refused("object-missing", "QP 7", hw.DESTROY_QP, words(7))
refused("object-missing", "CQ 4294967295", hw.DESTROY_CQ, words(2**32 - 1))
refused("object-missing", "MR 7", hw.DEREG_MR, words(7))
refused("object-missing", "AH 0", hw.DESTROY_AH, words(1, 0))
refused("object-missing", "for a path", hw.CREATE_AH, words(1, 0))
refused("object-missing", "EQ 2", hw.DESTROY_EQ, quads(0) + bytes([2, 2, 0, 1]))
refused("dma-unmapped", "the statistics buffer", hw.GET_STATS, quads(0, 2**64 - 8) + words(256))
refused("doorbell-page", "page 128 was not", hw.FREE_DB, words(7, 128 << 16))

mistake("object-missing", "completion EQ 2")(lambda d: d.create_cq(eqn=2))
mistake("object-exists", "EQ 1")(lambda d: d.create_eq(1))
mistake("object-exists", "CQ 1")(lambda d: (d.create_cq(), d.create_cq()))
mistake("object-exists", "QP 2")(lambda d: d.create_qp(cq=d.create_qp().cq))
mistake("object-exists", "MR 1")(lambda d: [d.reg_mr([d.pci.alloc()]) for _ in range(2)])
mistake("object-exists", "GID 0")(lambda d: (d.add_gid(), d.add_gid()))
mistake("object-busy", "CQ 2")(lambda d: d.command(hw.DESTROY_CQ, words(d.create_qp().cq.number)))
mistake("queue-layout", "too many for its 1 pages")(lambda d: d.create_cq(depth=256))
mistake("queue-layout", "starts 16 bytes")(lambda d: d.create_cq(offset=16))
mistake("mr-layout", "is unaligned")(lambda d: d.reg_mr([d.pci.alloc() + 8]))
mistake("mr-layout", "4097 bytes in 1 pages")(lambda d: d.reg_mr([vfio.RAM], length=PAGE + 1))
mistake("mr-layout", "5 pages at level 0")(lambda d: d.reg_mr([vfio.RAM] * 5))
mistake("mr-layout", "bytes at 0xfff")(lambda d: d.reg_mr([vfio.RAM] * 2, iova=2**64 - 1))
mistake("not-offered", "level 2", "--mtt-va", "off")(lambda d: d.reg_mr([vfio.RAM], level=2))
mistake("dma-unmapped", "an MR's page at")(lambda d: d.reg_mr([vfio.RAM, PAGE]))
mistake("qp-state", "from state 0 to 3")(lambda d: d.move(d.create_qp(), 3))
mistake("qp-state", "REFLUSH")(lambda d: d.command(hw.REFLUSH, words(d.create_qp().number)))
mistake("qp-state", "from state 0 to 4", "--mode", "iwarp")(lambda d: d.move(d.create_qp(), 4))
mistake("command-field", "with mask 0")(lambda d: d.move(d.create_qp(), 1, mask=0))

mistake("doorbell-page", "page 128 is not")(lambda d: d.pci.write(128 * PAGE, 0, 8))
mistake("doorbell-queue", "sq 9")(lambda d: d.pci.write(hw.SQ_DB, 9 << 32, 8))
mistake("doorbell-queue", "EQ 2")(lambda d: d.pci.write(hw.EQ_DB + 16, ARM, 8))
mistake("doorbell-index", "the command SQ")(lambda d: d.commands.ring(hw.COMMAND_DB, 100))
mistake("doorbell-index", "the AEQ")(lambda d: d.aeq.ring(hw.AEQ_DB, ARM | 1))
mistake("doorbell-index", "the RQ")(lambda d: d.create_qp().rq.ring(hw.RQ_DB, 2 << 32 | 17))
mistake("doorbell-index", "CQ 1")(lambda d: d.create_cq().ring(hw.CQ_DB, 1 << 32 | ARM | 1))
mistake("doorbell-value", "the command SQ")(lambda d: d.commands.ring(hw.COMMAND_DB, 1 << 32))
mistake("doorbell-value", "the SQ")(lambda d: d.create_qp().sq.ring(hw.SQ_DB, 2 << 32 | 1 << 16))
mistake("doorbell-value", "without the arm bit")(lambda d: d.create_cq().arm(flags=0))
mistake("doorbell-record", "the RQ")(lambda d: (d.create_qp(), d.pci.write(hw.RQ_DB, 2 << 32, 8)))
mistake("doorbell-record", "a completion EQ")(lambda d: d.pci.write(hw.EQ_DB + 8, ARM, 8))


@mistake("device-state", "a command before init")
def _(d):
    d.pci.write(CONTROL, RESET)
    d.command(hw.QUERY_FW)


@mistake("device-state", "bus mastering is off")
def _(d):
    d.pci.write(vfio.PCI_COMMAND, vfio.MEMORY, 2, vfio.CONFIG)
    d.command(hw.QUERY_FW)


@mistake("queue-layout", "a depth of 24")
def _(d):
    d.pci.write(CONTROL, RESET)
    d.program()
    d.pci.write(0x48, 24)
    d.pci.write(CONTROL, INIT)
    assert not d.pci.read(hw.STATUS) & INIT


@mistake("command-format", "header 0 at")
def _(d):
    d.commands.put(bytes(32))
    d.commands.ring(hw.COMMAND_DB, d.commands.index)


@mistake("object-missing", "key byte 0")
def _(d):
    d.command(hw.DEREG_MR, words(d.reg_mr([d.pci.alloc()]) >> 8))


@mistake("object-busy", "EQ 1")
def _(d):
    d.create_cq()
    d.command(hw.DESTROY_EQ, quads(0) + bytes([1, 1, 0, 1]))


@mistake("object-busy", "doorbell page")
def _(d):
    sq, cq, rq = d.alloc_db()
    d.create_cq(db_page=cq)
    d.command(hw.FREE_DB, words(7, sq << 16 | rq, cq << 16))


@mistake("doorbell-page", "not allocated for this use")
def _(d):
    d.create_cq(db_page=d.alloc_db()[2])


@mistake("doorbell-owner", "cq 1")
def _(d):
    own, other = d.alloc_db(), d.alloc_db()
    d.create_cq(db_page=own[1]).arm(page=other[2] * PAGE)


@mistake("doorbell-value", "one arm count")
def _(d):
    cq = d.create_cq()
    cq.arm()
    cq.arms -= 1
    cq.arm()


@mistake("dma-read-only", "an MR's page")
def _(d):
    d.pci.map(PAGE, PAGE, writable=False, backing=d.pci.alloc())
    d.reg_mr([PAGE], rights=hw.READ_RIGHTS, index=2)
    assert d.last.status == 0
    d.reg_mr([PAGE])


@mistake("dma-alignment", "a CQ")
def _(d):
    cq = hw.Cq(d.pci, 1, 16)
    d.pci.map(PAGE, PAGE, backing=cq.address + 1)
    cq.address = PAGE
    qp = d.create_qp(cq=d.create_cq(cq=cq))
    qp.receive()
    d.move(qp, 6)


@mistake("dma-unmapped", "the RQ")
def _(d):
    d.pci.unmap(d.create_qp().rq.address)
    d.command(hw.DESTROY_QP, words(2))


@mistake("dma-unmapped", "a doorbell record")
def _(d):
    d.pci.unmap(d.create_cq().record)
    d.command(hw.DESTROY_CQ, words(1))


@mistake("dma-unmapped", "the AEQ")
def _(d):
    d.pci.unmap(d.aeq.address)
    d.pci.write(CONTROL, RESET)


@mistake("dma-unmapped", "an MR's page")
def _(d):
    page = d.pci.alloc()
    d.reg_mr([page])
    d.pci.unmap(page)
    d.command(hw.DEREG_MR, words(0x5a << 20 | 1))


@mistake("dma-unmapped", "payload")
def _(d):
    one, other = d.pair()
    other.receive(PAGE, 1, d.dma_key)
    one.send(b"x")
    assert other.cq.wait().status


@mistake("queue-overrun", "the SQ")
def _(d):
    one, other = d.pair()
    for _ in range(16):
        other.receive()
        one.send(b"", flags=0)
        other.cq.wait()
    one.send(b"")


@mistake("queue-overrun", "is full")
def _(d):
    d.model.control("event", type="completion", queue=9, count=8)
    qp = d.create_qp()
    qp.cq.arm()
    qp.receive()
    d.move(qp, 6)


def malformed(text, op, body, count=0, flags=0, *options):
    @mistake("wqe-format", text, *options)
    def _(d):
        qp = d.pair()[0]
        qp.post(op, body, count, flags)
        assert qp.cq.wait().status == 8


malformed("an unknown opcode", 31, b"")
malformed("the direct bit", hw.SEND, b"", 0, 1 << 26)
malformed("too many buffers", hw.SEND, b"", 7)
malformed("or inline bytes", hw.WRITE, b"", 97, hw.INLINE)
malformed("not its payload's", hw.SEND, words(0, 5) + buffer(0, 4, 0), 1)
malformed("a wrong block count", hw.SEND, bytes(56))
malformed("two lengths", hw.READ, words(0, 5).ljust(24, b"\0") + buffer(0, 4, 0))
malformed("a key to invalidate", hw.READ_INV, words(0x200, 0, 0x100).ljust(40, b"\0"))
malformed("its level cannot hold", hw.FAST_REG, quads(0) + words(0, 0, 5 << 12))
malformed("an atomic", hw.FETCH_ADD, bytes(56), 0, 0, "--atomics", "off")
malformed("header", hw.SEND, bytes(152))


@mistake("wqe-format", "an address handle")
def _(d):
    qp = d.datagram_qp()
    qp.send_datagram(b"", ah=1)
    qp.cq.wait()


@mistake("wqe-format", "the receive at index 0")
def _(d):
    qp = d.create_qp()
    qp.rq.ring(hw.RQ_DB, 2 << 32 | 1)
    d.move(qp, 6)


@pytest.mark.parametrize("make, kind, text, options", MISTAKES)
def test_mistake(start, make, kind, text, options):
    driver = Driver(start("--mode", "roce", *options)).probe()
    make(driver)
    [violation] = driver.model.take_violations()
    assert violation.startswith(f"{kind}: ") and text in violation


def test_every_kind_is_provoked_and_documented():
    models = Path(__file__).parents[1]
    source = "".join(file.read_text() for file in models.glob("*/*.c"))
    kinds = set(re.findall(r'\b(?:violation|refuse)\("([a-z-]+)"', source))
    # test_handshake.py and test_hfi2_board.py provoke these.
    elsewhere = {"iwarp-handshake", "cable-setting", "cable-tuning", "pcie-retraining"}
    assert kinds == ({case.values[1] for case in MISTAKES} | elsewhere
                     | {case[0] for case in irdma.EARLY + irdma.LATER} | test_iwarp.KINDS
                     | test_hfi2_wfr.KINDS)
    manual = "".join((models / "../../Documentation" / page).read_text()
                     for page in ("models.rst", "e810-model.rst", "hfi2-model.rst"))
    assert [kind for kind in kinds if f"``{kind}``" not in manual] == []
