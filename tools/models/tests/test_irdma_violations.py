# SPDX-License-Identifier: GPL-2.0-only
"""Each mistake of an irdma driver's is recorded as one violation, of the right kind."""

import re
from pathlib import Path

import ice_driver
import irdma_driver as hw
import pytest
import test_iwarp
from irdma_driver import Cq, Qp, quads
from process import MAC
from vfio import PAGE

GROUP = "239.1.2.3"


def write(offset, value, size=4):
    return lambda d: d.pci.write(offset, value, size)


def then(*steps):
    return lambda d: [step(d) for step in steps]


def segments(header=0, **words):
    return lambda d: d.start().commit().command(
        hw.SET_SEGMENTS, header, **{"w0": 0x80008000, "w1": d.segment | 512 << 2 | 3} | words)


def context(*change):
    return lambda d: Qp(d, 3).change(*change).create()


def later(*change):
    return lambda d: Qp(d, 3).create().change(*change).move(hw.RTR)


def on_qp(act):
    return lambda d: act(d.pair()[0])


def bad_receive(header):
    def act(d):
        a, b = d.pair()
        b.receive(header=header)
        a.post(hw.SEND)
    return act


def step_back(d):
    d.model.control("die", how="firmware")
    d.pci.write(hw.COMMAND_DB, (d.commands.index + 2) % 16)
    d.pci.write(hw.COMMAND_DB, (d.commands.index + 1) % 16)


def never_poll(d):
    d.replies = None
    for _ in range(32):
        d.arp(2, MAC)


def stale_page(d):
    table, first, second = (d.pci.alloc() for _ in range(3))
    d.back(1, d.pci.store(table, quads(d.pci.store(first, quads(first)) | 1)), 1)
    index = (hw.SEGMENT - d.bases[hw.PBLES]) // 8
    d.register(0x101, 0, 8, header=hw.FLAT, w6=index)
    d.pci.store(table, quads(second | 1))
    d.register(0x202, 0, 8, header=hw.FLAT, w6=index)


def overwritten_entry(d):
    qp = Qp(d, 3).create()
    d.pci.store(d.segment + d.bases[hw.QPS] + 3 * 512, bytes(8))
    qp.send(hw.DESTROY_QP, 0)


def unmapped(make, end):
    def act(d):
        d.pci.unmap(make(d))
        end(d)
    return act


def read_only_ring(d):
    cq = Cq(d, 9)
    d.pci.unmap(cq.ring.address)
    d.pci.map(cq.ring.address, PAGE, writable=False)
    cq.send()


def unaligned_pble(d):
    d.set_pbles(0, d.pci.alloc() + 8)
    d.register(0x101, 0, 8, header=hw.FLAT)


def unregistered_leaf(d):
    d.node(3, 1, flags=1 << 61)
    d.node(3, 1, action=1, flags=3 << 61)


def mixed_path(d):
    qp = Qp(d, 3).create().change(0, 3, 3, 0).change(4, 47, 32, 0xffff)
    qp.move(hw.RTR)


def group(*steps):
    def act(d):
        d.ud(3)
        for opcode, address, qpns, number in steps:
            d.group(opcode, address, *qpns, group=number)
    return act


# These start from a device whose command queue is down.
EARLY = [
    ("access-size", "in CMD_TAIL", lambda d: d.pci.read(hw.TAIL, 2)),
    ("register-unknown", "no register to access", write(hw.USER_PAGE + 8, 0)),
    ("register-unknown", "cannot be read", lambda d: d.pci.read(hw.SQ_DB)),
    ("register-read-only", "cannot be written", write(hw.CRITICAL, 0)),
    ("register-value", "takes only 0", write(hw.STATUS, 1)),
    ("register-value", "PAGE_FORGET does not take", write(hw.PAGE_FORGET, 1)),
    ("device-state", "before the command queue is up", write(hw.COMMAND_DB, 1)),
    ("device-state", "is set up while it runs", lambda d: d.start().start()),
    ("device-state", "is written while", then(hw.Driver.start, write(hw.TAIL, 0))),
    ("device-state", "before HMC_READY", lambda d: Cq(d.start(), 0).send()),
    ("device-state", "have their sizes already", lambda d: d.start().commit().commit()),
    ("device-state", "segments before", lambda d: d.start().back(0, d.segment)),
    ("device-state", "HMC_READY comes once", lambda d: d.ready().command(hw.HMC_READY)),
    ("not-offered", "only RoCEv2 and iWARP", lambda d: d.start(config=3 << 8 | 3 << 3)),
    ("command-field", "of the setup has reserved bits", lambda d: d.start(profile=9)),
    ("command-field", "the generation is 1", lambda d: d.start(version=0)),
    ("queue-layout", "is not aligned", lambda d: d.start(offset=256)),
    ("command-field", "no power of two", lambda d: d.start().commit({hw.QPS: 6})),
    ("command-field", "read_in is 2048", lambda d: d.start().commit({hw.READ_IN: 2048})),
    ("command-field", "a segment is given as", segments(w0=0)),
    ("command-field", "a segment's index is 3", segments(w0=0x80008003)),
    ("command-format", "leave a gap", segments(1)),
    ("dma-unmapped", "a segment at", segments(w1=512 << 2 | 3)),
    ("object-exists", "is backed already", lambda d: d.ready().back(0, d.segment)),
    ("hmc-missing", "is not backed", lambda d: d.start().commit().command(hw.HMC_READY)),
    ("hmc-missing", "has no page",
     lambda d: d.start().commit().back(0, d.segment, 1).command(hw.HMC_READY)),
    ("doorbell-queue", "there is no AEQ", then(hw.Driver.ready, write(hw.AEQ_RETURN, 1))),
]

# These start from one that has been probed.
LATER = [
    ("command-unknown", "opcode 0x3f", lambda d: d.command(0x3f)),
    ("command-field", "of SET_ARP has reserved bits", lambda d: d.command(hw.SET_ARP, w7=1)),
    ("doorbell-index", "was rung, but is not valid",
     lambda d: d.pci.write(hw.COMMAND_DB, d.commands.index + 1)),
    ("doorbell-index", "goes from slot", step_back),
    ("doorbell-index", "AEQEs are returned", write(hw.AEQ_RETURN, 1)),
    ("doorbell-queue", "there is no QP 3", write(hw.SQ_DB, 3)),
    ("doorbell-queue", "there is no CQ 3", write(hw.CQ_ARM, 3)),
    ("doorbell-queue", "there can be no CQ", write(hw.CQ_ACK, 16)),
    ("doorbell-record", "is armed for nothing", lambda d: d.replies.arm(0)),
    ("queue-overrun", "the command CQ is full", never_poll),

    ("object-busy", "goes while CQs exist", lambda d: d.back(0, 0, 0)),
    ("hmc-missing", "entry 524288 of", lambda d: d.register(0x101, 0, 8, header=hw.FLAT,
                                                            w6=1 << 19)),
    ("hmc-stale", "changed without notice", stale_page),
    ("hmc-corrupt", "has been overwritten", overwritten_entry),

    ("command-field", "CQ 16, of 16", lambda d: Cq(d, 16).send()),
    ("object-exists", "CQ 9 exists", lambda d: Cq(d, 9).send().send()),
    ("object-missing", "there is no CEQ 1", lambda d: Cq(d, 9).send(header=1 << 49 | 1 << 22)),
    ("object-missing", "there is no VSI", lambda d: Cq(d, 9).send(w7=0)),
    ("object-missing", "there is no VSI 0", lambda d: d.command(hw.CREATE_CEQ, 1)),
    ("object-busy", "CEQ 0 has 1 users", lambda d: Cq(d, 9).send().driver.command(hw.DESTROY_CEQ)),
    ("object-busy", "CQ 5 has 2 users", on_qp(lambda qp: qp.cq.send(hw.DESTROY_CQ))),
    ("queue-layout", "neither contiguous nor", lambda d: Cq(d, 9).send(header=hw.LISTED)),
    ("command-field", "the resize flag", lambda d: Cq(d, 9).send().send(hw.MODIFY_CQ, 0)),
    ("dma-read-only", "a CQ at", read_only_ring),
    ("dma-unmapped", "a CQ at",
     unmapped(lambda d: Cq(d, 9).send().ring.address, lambda d: d.command(hw.DESTROY_CQ, 9))),
    ("dma-unmapped", "a memory region at", unmapped(lambda d: d.region(0x101)[0], hw.Driver.stop)),
    ("dma-unmapped", "an RQ at", unmapped(lambda d: d.ud(3).rq.address,
                                          write(ice_driver.FUNCTION_CONTROL, 1))),

    ("command-field", "is the physical one", lambda d: d.region(0x01)),
    ("command-field", "a window cannot be", lambda d: d.region(0x101, header=1 << 42)),
    ("command-field", "do not fit each other", lambda d: d.region(0x101, rights=9)),
    ("command-field", "allocated with memory", lambda d: d.allocate(0x100, hw.REGION | hw.FLAT)),
    ("command-field", "the PD is 0",
     lambda d: d.command(hw.FREE_STAG, hw.REGION, w2=d.region(0x101)[2])),
    ("mr-layout", "no such page size", lambda d: d.region(0x101, header=3 << 46)),
    ("mr-layout", "starts no page", lambda d: d.register(0x101, 0, 8, w4=d.segment + 8)),
    ("mr-layout", "which starts no page", unaligned_pble),
    ("mr-layout", "has pages, but no length", lambda d: d.register(0x101, 0, 0, w4=d.segment)),

    ("object-missing", "there is no ARP entry 2", lambda d: d.ah(arp=2)),
    ("command-field", "without loopback", lambda d: d.ah(flags=0)),
    ("command-field", "names no UD QP", then(hw.Driver.pair,
                                             lambda d: d.group(hw.CREATE_GROUP, GROUP, 3))),
    ("command-field", "is a member twice", group((hw.CREATE_GROUP, GROUP, [3, 3], 1))),
    ("object-exists", "another group has", group((hw.CREATE_GROUP, GROUP, [3], 1),
                                                 (hw.CREATE_GROUP, GROUP, [3], 2))),
    ("command-field", "changes its address", group((hw.CREATE_GROUP, GROUP, [3], 1),
                                                   (hw.MODIFY_GROUP, "239.9.9.9", [3], 1))),

    ("command-field", "does not belong at depth", lambda d: d.node(3, 1)),
    ("object-busy", "node 1 has 1 users", lambda d: d.node(1, action=2)),
    ("object-busy", "sends through node", then(hw.Driver.pair, lambda d: d.node(2, 1, action=2))),
    ("queue-set", "the port has no queue set", unregistered_leaf),
    ("queue-set", "no enabled leaf has",
     lambda d: Qp(d, 3).change(22, 25, 16, 999).create().move(hw.RTR, hw.RTS)),

    ("command-field", "QP 1 is reserved", lambda d: Qp(d, 1).create()),
    ("command-field", "of a QP's context has reserved bits", context(9, 0, 0, 1)),
    ("command-field", "a path MTU of", context(6, 29, 16, 1000)),
    ("command-field", "the highest PSN", context(10, 23, 0, 1)),
    ("command-field", "changes its rings", later(21, 7, 0, 0)),
    ("command-field", "mixes IPv4 and IPv6", mixed_path),
    ("queue-layout", "an SQ of 256 quanta", context(3, 15, 12, 6)),
    ("qp-state", "is created with", lambda d: Qp(d, 3).create(hw.INIT << 60)),
    ("qp-state", "goes from state 1 to 2", lambda d: Qp(d, 3).create().move(hw.RTS)),
    ("qp-state", "goes from state 6 to 1", on_qp(lambda qp: qp.move(hw.ERROR, hw.INIT))),
    ("qp-state", "is flushed in state", on_qp(Qp.flush)),
    ("command-field", "a flush of nothing", on_qp(lambda qp: qp.flush(0))),

    ("wqe-format", "an unknown opcode", on_qp(lambda qp: qp.post(0x3f))),
    ("wqe-format", "bits that this opcode lacks", on_qp(lambda qp: qp.post(hw.READ, imm=1))),
    ("wqe-format", "does not fit its place", on_qp(lambda qp: qp.put(15 << 38).ring())),
    ("wqe-format", "a later quantum is not valid", on_qp(lambda qp: qp.post_inline(bytes(9), 0))),
    ("wqe-format", "too much inline data", on_qp(lambda qp: qp.post_inline(bytes(102)))),
    ("wqe-format", "no empty fragment fills",
     on_qp(lambda qp: qp.put(1 << 38, rest=[quads(0, 0, 0, 1 << 63)]).ring())),
    ("wqe-format", "a fragment is not valid",
     on_qp(lambda qp: qp.put(0, quads(0, 8 << 32)).ring())),
    ("wqe-format", "bits that a receive lacks", bad_receive(hw.SIGNALLED)),
    ("wqe-format", "of an RQ of QP 4: it does not fit", bad_receive(4 << 38)),
]


@pytest.mark.parametrize("kind, text, act", [pytest.param(*case, id=f"{case[0]}: {case[1]}")
                                             for case in EARLY + LATER])
def test_violation(bare_irdma, kind, text, act):
    act(bare_irdma.probe() if (kind, text, act) in LATER else bare_irdma)
    found = bare_irdma.model.take_violations()
    assert len(found) == 1 and found[0].startswith(f"{kind}: ") and text in found[0], found
    if kind == "wqe-format":
        assert bare_irdma.events()[0].state == hw.ERROR


def test_every_kind_is_provoked():
    folder = Path(__file__).parents[1] / "irdma"
    texts = (file.read_text() for file in folder.glob("*.c"))
    kinds = {kind for text in texts if '"function.h"' in text
             for kind in re.findall(r'(?:refuse|violation)\("([a-z-]+)"', text)}
    assert kinds and kinds <= {case[0] for case in EARLY + LATER} | test_iwarp.KINDS
