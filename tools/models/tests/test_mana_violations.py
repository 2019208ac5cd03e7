# SPDX-License-Identifier: GPL-2.0-only
"""Each mistake of a mana driver's is recorded as one violation, of the right kind."""

import re
from pathlib import Path

import mana_driver as hw
import pytest
from frames import TCP, UDP, frame
from mana_driver import NOTHING, Cq, Qp, Wq, quads, words
from vfio import PAGE

MISTAKES = []


def mistake(kind, text):
    """Note a function that errs on a device that has been probed."""
    def note(function):
        MISTAKES.append(pytest.param(function, kind, text, id=f"{kind}: {text}"))
    return note


def refused(kind, text):
    """Note a function whose last command must also fail."""
    def note(function):
        @mistake(kind, text)
        def _(d):
            function(d)
            assert d.last.status
    return note


def fatal(text, kind="rc", violation="wqe-format"):
    """Note a function that errs on a connected QP, which must then report an error."""
    def note(function):
        @mistake(violation, text)
        def _(d):
            d.key = d.use_fast_registration()
            qp, _ = d.pair(kind)
            function(d, qp)
            assert hw.ERROR in [entry.type for entry in iter(qp.cq.poll, None)]
    return note


def without(d, setting):
    d.model.control("set", **{setting: "off"})
    return d


def start_without_a_trailer(d):
    qp = d.create_qp(qp=changed(Qp(d, "rc", d.create_cq(), d.page),
                                sq=Wq(d, extra=16, page=d.page)))
    for state, mask in zip((hw.INIT, hw.RTR, hw.RTS), hw.MASKS["rc"]):
        d.move(qp, state, mask)


def changed(thing, **values):
    vars(thing).update(values)
    return thing


def port_wq(d, is_sq=True):
    d.bind()
    return d.create_wq(is_sq)


mistake("access-size", "in DOORBELLS_AT")(lambda d: d.pci.read(8))
mistake("access-size", "a doorbell of 4")(lambda d: d.doorbell(d.page, 0, 0, size=4))
mistake("register-unknown", "0x20")(lambda d: d.pci.read(0x20))
mistake("register-unknown", "0x820 of page")(lambda d: d.doorbell(d.page, 0x820, 0))
mistake("register-read-only", "MAILBOX_AT")(lambda d: d.pci.write(0x18, 0, 8))
mistake("register-value", "0x3 written")(lambda d: d.ask_mailbox(3))
mistake("register-value", "vector 16")(lambda d: d.open_channel(vector=16))

refused("command-unknown", "0x63")(lambda d: d.command(99))
refused("command-format", "of version 2")(lambda d: d.command(hw.LIST_DEVICES, b"", 72, version=2))
refused("command-format", "in 52 bytes")(lambda d: d.command(hw.CREATE_PD, bytes(12), 16))
refused("command-format", "leaves 40 bytes")(lambda d: d.command(hw.CREATE_PD, bytes(8), 8))
refused("command-format", "2 pages in a message")(
    lambda d: d.command(hw.CREATE_REGION, quads(2 * PAGE) + words(0, 0, 2, 2) + quads(0), 8))
refused("command-format", "no length for device memory")(lambda d: d.create_mr(
    hw.DM, quads(d.make(hw.ALLOC_DM, quads(8, 0)), 0, 1, 8), version=1))
refused("command-field", "for device 2.0")(
    lambda d: d.command(hw.DESTROY_ADAPTER, quads(d.adapter), device=hw.ETHERNET))
refused("command-field", "byte 44 of CREATE_PD")(lambda d: d.create_pd(1 << 32))
refused("command-field", "flags 0x8")(lambda d: d.create_pd(8))
refused("command-field", "allow an MR of type 1")(lambda d: d.create_mr(hw.GPA, pd=d.create_pd()))
refused("command-field", "allow an MR of type 3")(lambda d: d.create_mr(hw.FMR, words(0, 4)))
refused("command-field", "max_pages is 505")(
    lambda d: d.create_mr(hw.FMR, words(0, 505), d.create_pd(2)))
refused("command-field", "an MR of type 8")(lambda d: d.create_mr(8))
refused("command-field", "rights 0x41")(lambda d: d.register(d.pci.alloc(), 1, 0x41))
refused("command-field", "the vector is 16")(lambda d: d.create_eq(hw.RDMA, 16))
refused("command-field", "belongs to device 2")(lambda d: d.create_cq(eq=d.port_eq))
refused("command-field", "IPv4 address of type 2")(lambda d: d.set_ip(hw.PEER_IP, kind=2))
refused("command-field", "send_sges is 31")(lambda d: d.create_qp(sges=31))
refused("command-field", "the other command")(
    lambda d: d.command(hw.DESTROY_QP, quads(d.adapter, d.create_qp("ud").handle)))
refused("not-offered", "no fast registration")(lambda d: without(d, "extended-wqe").create_pd(2))
refused("not-offered", "flags 0x18")(lambda d: without(d, "plain-sq").create_qp("kernel"))
refused("not-offered", "order 10")(
    lambda d: without(d, "huge-pages").start_region([0], 1, order=10))
refused("not-offered", "DEVICE_COUNTERS")(
    lambda d: without(d, "device-counters").command(hw.DEVICE_COUNTERS, quads(d.adapter), 32))
refused("object-exists", "device 3")(lambda d: d.command(hw.REGISTER, b"", 12, hw.RDMA))
refused("object-exists", "an adapter")(
    lambda d: d.command(hw.CREATE_ADAPTER, quads(d.eq.id, 0), 8, version=2))
refused("object-exists", "GSI")(lambda d: [d.create_qp("ud", gsi=True) for _ in range(2)])
refused("object-missing", "no MR")(
    lambda d: [d.command(hw.DESTROY_MR, quads(d.mr)) for _ in range(2)])
refused("object-missing", "no PD")(lambda d: d.command(hw.DESTROY_PD, quads(d.mr)))
refused("object-missing", "no adapter")(lambda d: d.command(hw.DESTROY_ADAPTER, quads(0)))
refused("object-missing", "page 99")(lambda d: d.create_cq(page=99))
refused("object-missing", "never added")(lambda d: d.set_ip(hw.PEER_IP, op=2))
refused("object-missing", "no Ethernet RQ")(lambda d: d.steer(port_wq(d)))
refused("object-busy", "PD 4")(lambda d: d.command(hw.DESTROY_PD, quads(d.pd)))
refused("object-busy", "CQ 2")(
    lambda d: d.command(hw.DESTROY_CQ, quads(d.adapter, d.create_qp().cq.handle)))
refused("object-busy", "EQ 2")(
    lambda d: d.command(hw.DISABLE_EQ, words(4, d.eq.id, 1), device=hw.RDMA))
refused("object-busy", "doorbell page 4")(
    lambda d: d.command(hw.FREE_PAGE, words(27, 1, d.create_cq(d.alloc_page()).page)))
refused("object-busy", "adapter still has 1")(
    lambda d: (d.create_cq(), d.command(hw.DESTROY_ADAPTER, quads(d.adapter))))
refused("object-busy", "device 3 still")(lambda d: d.command(hw.DEREGISTER, device=hw.RDMA))
refused("object-busy", "port still has a queue")(lambda d: (port_wq(d), d.bind(d.pdn)))
refused("device-state", "not bound")(lambda d: changed(d, port_page=2).create_wq(True))
refused("doorbell-page", "came with a device")(
    lambda d: d.command(hw.FREE_PAGE, words(27, 1, d.page)))
refused("doorbell-page", "another device's")(lambda d: d.create_cq(page=2))
refused("mr-layout", "4097 bytes")(lambda d: d.start_region([0], PAGE + 1))
refused("mr-layout", "order 1 at 0x1000")(lambda d: d.start_region([PAGE], 1, order=1))
refused("mr-layout", "1 of its 2 pages")(
    lambda d: d.create_mr(hw.GVA, quads(d.start_region([0], 2 * PAGE, total=2), 0, 1)))
refused("mr-layout", "1 more pages")(
    lambda d: d.command(hw.EXTEND_REGION, quads(d.start_region([0], 1), 1, 0)))
refused("mr-layout", "address 0x1 for")(
    lambda d: d.create_mr(hw.GVA, quads(d.region(d.pci.alloc(), 8), 1, 1)))
refused("mr-layout", "8 bytes at 1 of 8")(
    lambda d: d.create_mr(hw.DM, quads(d.make(hw.ALLOC_DM, quads(8, 0)), 1, 1, 8)))
refused("queue-layout", "12288 bytes")(lambda d: d.create_cq(cq=Cq(d, 3 * PAGE, page=d.page)))
refused("queue-layout", "an SQ of 4096")(
    lambda d: d.create_qp(qp=Qp(d, "uc", d.create_cq(), d.page)))
refused("queue-layout", "trailer")(start_without_a_trailer)
refused("dma-unmapped", "an MR's page")(lambda d: d.register(PAGE, 1))
refused("qp-state", "from state 0 to 3")(lambda d: d.move(d.create_qp(), hw.RTS, 0x12e01))
refused("qp-state", "mask 0x31")(lambda d: d.move(d.create_qp(), hw.INIT, 0x31))
refused("qp-state", "mask 0x79")(lambda d: d.move(d.create_qp(), hw.INIT, 0x79))

mistake("doorbell-page", "page 9")(lambda d: d.doorbell(9, hw.SQ_DB, 0))
mistake("doorbell-owner", "cq 2")(lambda d: changed(d.create_cq(), page=d.alloc_page()).arm())
mistake("doorbell-owner", "rq 4")(
    lambda d: changed(d.create_qp(page=d.alloc_page()).rq, page=d.page).receive())
mistake("doorbell-owner", "psn 5")(lambda d: changed(d.create_qp().reads, page=2).doorbell(
    hw.PSN_DB, 0, 1 << 24))
mistake("doorbell-owner", "was rung on page 4")(
    lambda d: changed(d.requests, page=d.alloc_page()).doorbell(hw.SQ_DB, d.requests.index))
mistake("doorbell-queue", "sq 4 does not")(lambda d: d.create_qp().rq.doorbell(hw.SQ_DB, 0))
mistake("doorbell-queue", "device's own")(lambda d: d.create_qp().responder.doorbell(hw.SQ_DB, 0))
mistake("doorbell-queue", "psn 4")(lambda d: d.create_qp().rq.doorbell(hw.PSN_DB, 0, 1 << 24))
mistake("doorbell-queue", "cq 9")(lambda d: d.doorbell(d.page, hw.CQ_DB, 9))
mistake("doorbell-value", "arm bit")(lambda d: d.create_qp().reads.doorbell(hw.PSN_DB, 0))
mistake("doorbell-value", "psn was rung")(lambda d: d.create_qp().arm(1 << 24))
mistake("doorbell-index", "to 16")(lambda d: d.create_qp().rq.doorbell(hw.RQ_DB, 16))
mistake("doorbell-index", "to 4294967264")(lambda d: port_wq(d).doorbell(hw.SQ_DB, 2**32 - 32))
mistake("doorbell-index", "index 512")(lambda d: d.create_cq().doorbell(hw.CQ_DB, 512))
mistake("doorbell-index", "lag by -1")(lambda d: d.eq.arm(ahead=1))
mistake("queue-overrun", "holds 4128")(
    lambda d: [rq.receive() for rq in [d.create_qp().rq] * 129])
mistake("queue-overrun", "EQ 2 is full")(
    lambda d: [d.command(hw.TEST_EQ, words(d.eq.id), device=hw.RDMA) for _ in range(257)])

mistake("wqe-format", "holds a command")(lambda d: d.requests.send(bytes(24), [NOTHING]))
mistake("wqe-format", "another CQ, SQ or port")(lambda d: port_wq(d).send(bytes(8), [NOTHING]))
mistake("wqe-format", "for IP version 4")(
    lambda d: d.transmit(port_wq(d), frame(UDP, b""), flags=0x48))
mistake("wqe-format", "that is not there")(
    lambda d: d.transmit(port_wq(d), frame(TCP, b""), flags=0x24, transport=35))
mistake("wqe-format", "headers apart")(
    lambda d: d.transmit(port_wq(d), frame(TCP, b"ab"), flags=0x24, transport=34, mss=1))

fatal("has PSN 5")(lambda d, qp: changed(qp, psn=5).post(hw.SEND))
fatal("has MSN 0")(lambda d, qp: changed(qp, msn=0).post(hw.SEND))
fatal("has MTU 512")(lambda d, qp: qp.post(hw.SEND, mtu=512))
fatal("has opcode 1")(lambda d, qp: qp.post(1))
fatal("has opcode 7", "uc")(lambda d, qp: qp.sq.send(words(7) + bytes(20), [NOTHING]))
fatal("has the header 0, 0x600")(lambda d, qp: qp.sq.send(bytes(24), []))
fatal("32 were rung")(
    lambda d, qp: (qp.sq.put(bytes(24), [NOTHING]), qp.sq.doorbell(hw.SQ_DB, 32)))
fatal("RQ is empty")(lambda d, qp: qp.sq.send(
    words(qp.psn << 8 | hw.READ, 1) + bytes(16), [NOTHING], control=1024 << 16))
fatal("remote length 9")(lambda d, qp: qp.sq.send(
    words(qp.psn << 8 | hw.WRITE, 1, 0, 0, 0, 9), [NOTHING], control=1024 << 16))
fatal("has size 64", "kernel")(lambda d, qp: changed(qp, kind="rc").post(hw.SEND))
fatal("read number 2", "kernel")(lambda d, qp: changed(qp, read_number=2).post(hw.READ))
fatal("has FSN 2", "kernel")(lambda d, qp: changed(qp, fsn=2).post_memory(hw.LOCAL_INV, d.key))
fatal("without a fence", "kernel")(
    lambda d, qp: (qp.post_memory(hw.LOCAL_INV, d.key), changed(qp, fence=False).post(hw.SEND)))
fatal("metadata bit 1", "kernel")(lambda d, qp: qp.post_memory(
    hw.FAST_REG, without(d, "fmr-metadata").key, d.fast_list([0], 0, 1)))
fatal("attributes 0x20f0000", "kernel")(
    lambda d, qp: qp.post_memory(hw.FAST_REG, d.key, d.fast_list([0], 0, 1, 0x20f0000)))
fatal("page 0 of a fast", "kernel", "mr-layout")(
    lambda d, qp: qp.post_memory(hw.FAST_REG, d.key, d.fast_list([8], 0, 1)))
fatal("no extended entries", "kernel", "not-offered")(
    lambda d, qp: (without(d, "extended-wqe"), qp.post(hw.SEND)))
fatal("not an address vector", "ud")(lambda d, qp: qp.post_datagram(d.vector(), 9))
fatal("MTU of 1500", "ud")(lambda d, qp: qp.post_datagram(d.vector(), 9, NOTHING, mtu=1500))
fatal("reserved bits in", "ud")(lambda d, qp: qp.post_datagram(d.vector(route=256), 9, NOTHING))


@refused("command-field", "rq_psn is 16777216")
def _(d):
    qp = d.create_qp()
    d.move(qp, hw.INIT, 0x39)
    d.move(qp, hw.RTR, hw.MASKS["rc"][1], psn=1 << 24)


@refused("device-state", "not registered")
def _(d):
    d.connect_channel().command(hw.QUERY_VPORT, words(0), 32)


@mistake("object-busy", "still steers")
def _(d):
    rq = port_wq(d, is_sq=False)
    d.steer(rq)
    assert d.command(hw.DESTROY_WQ, quads(2, rq.handle)).status == 0


@mistake("dma-unmapped", "a requester's RQ")
def _(d):
    qp = d.create_qp()
    d.pci.unmap(qp.reads.address)
    assert d.command(hw.DESTROY_QP, quads(d.adapter, qp.handle)).status == 0


@mistake("dma-unmapped", "an EQ")
def _(d):
    d.pci.unmap(d.eq.address)
    assert d.ask_mailbox(hw.CLOSE) == 0


@pytest.mark.parametrize("err, kind, text", MISTAKES)
def test_mistake(mana, err, kind, text):
    err(mana)
    violation, = mana.model.take_violations()
    assert violation.startswith(f"{kind}: ") and text in violation


def test_every_kind_in_the_source_is_provoked():
    source = "".join(file.read_text() for file in Path(__file__).parents[1].glob("mana/*.c"))
    kinds = set(re.findall(r'\b(?:violation|refuse)\("([a-z-]+)"', source))
    assert kinds and kinds <= {case.values[1] for case in MISTAKES}
