# SPDX-License-Identifier: GPL-2.0-only
"""What the E810's RDMA function does for a driver that is right, and its faults."""

import random
import struct

import ice_driver
import irdma_driver as hw
import pytest
from irdma_driver import Cq, Qp, quads
from process import MAC, until
from vfio import PAGE

DATA = random.Random(1).randbytes(3 * PAGE)
GROUP, GROUP_MAC = "239.1.2.3", bytes.fromhex("01005e010203")


def held(d, buffer):
    return d.pci.load(*buffer[:2])


def part(buffer, offset, length):
    return buffer[0] + offset, length, buffer[2]


def to_peer(d, retries=7):
    """An RC QP whose peer is on the wire."""
    d.arp(2, hw.PEER_MAC)
    qp = Qp(d, 3).change(4, 31, 0, hw.halves(hw.PEER_IP)[0]).change(6, 63, 48, 2)
    return qp.change(16, 53, 48, retries).create().move(hw.RTR, hw.RTS)


def test_tables_at_their_largest_take_about_200_mb(bare_irdma):
    d = bare_irdma.start()
    buffer = d.pci.alloc()
    d.do(hw.QUERY_FPM, w4=buffer)
    most = [word & 0xffffffff for word in struct.unpack("<22Q", d.pci.load(buffer, 176))]
    d.commit(dict(enumerate(most[1:6] + [0] + most[6:])) | {15: 0})
    assert most[1] == 16384 and 195e6 < d.bases[hw.PBLES] < 210e6


@pytest.mark.parametrize("setting, alignment", [("packed", 512), ("aligned", hw.SEGMENT)])
def test_place_of_the_pbles(bare_irdma, setting, alignment):
    bare_irdma.model.set(pbles=setting)
    bases = bare_irdma.start().commit().bases
    assert bases[hw.PBLES] == max(bases) and bases[hw.PBLES] % alignment == 0
    assert (bases[hw.PBLES] < hw.SEGMENT) == (setting == "packed")


def test_features_and_many_segments(bare_irdma):
    d = bare_irdma.start().commit({hw.PBLES: 1 << 22})
    buffer = d.pci.alloc()
    d.do(hw.QUERY_FEATURES, 64, w4=buffer)
    assert d.pci.load(buffer, 8) == quads(2 << 32 | 1 << 16)
    select, value = 0x80008000, d.segment | 512 << 2 | 3
    d.pci.store(buffer, quads(*(word for n in range(3, 11) for word in (select | n, value))))
    d.do(hw.SET_SEGMENTS, 8, w0=select, w1=value, w2=buffer, w4=1 << 63 | select | 1, w5=value,
         w6=1 << 63 | select | 2, w7=value)
    assert d.back(4, 0, 0).model.objects("segments") == [0, 1, 2, 3, 5, 6, 7, 8, 9, 10]


def test_messages_over_laps_of_every_ring(irdma):
    a, b = irdma.pair()
    source, sink = irdma.region(0x101, DATA), irdma.region(0x202, bytes(len(DATA)))
    for turn in range(90):
        pieces = [part(source, turn + 100 * n, 100) for n in range(12 + turn % 2)]
        b.receive(part(sink, 0, 1000), part(sink, 1000, 1000))
        a.post(hw.SEND, *pieces)
        sent, arrival = a.cq.poll(), b.cq.poll()
        assert (sent.is_send, sent.op, sent.qpn, sent.cookie) == (1, hw.SEND, 3, 0xa03)
        assert sent.index == turn * 8 % 512
        assert (arrival.index, arrival.length, arrival.op) == (turn * 2 % 16, 100 * len(pieces), 2)
        assert held(irdma, sink)[:arrival.length] == DATA[turn:turn + arrival.length]
    assert irdma.pci.load(a.shadow, 8) == quads(a.sq.index % 512)


@pytest.mark.parametrize("length", [0, 8, 9, 39, 40, 101])
def test_inline(irdma, length):
    a, b = irdma.pair()
    sink = irdma.region(0x202)
    b.receive(sink)
    a.post_inline(DATA[:length])
    assert b.cq.poll().length == length
    assert held(irdma, sink) == DATA[:length].ljust(PAGE, b"\0")


def test_write_with_immediate_and_read(irdma):
    a, b = irdma.pair()
    source, middle, sink = (irdma.region(0x100 * n, data)
                            for n, data in enumerate([DATA, *[bytes(len(DATA))] * 2], 1))
    b.receive()
    a.post(hw.WRITE, source, target=middle[0], key=middle[2], imm=0x01020304, flags=0)
    a.post(hw.READ, sink, target=middle[0], key=middle[2])
    assert [entry.op for entry in a.cq.drain()] == [hw.READ] and held(irdma, sink) == DATA
    arrival = b.cq.poll()
    assert (arrival.op, arrival.extra) == (9, (0x01020304, 0, 0, 1 << 62))
    stats = irdma.stats()
    assert [stats[offset] for offset in range(240, 288, 8)] == [1, 1, 0, 1, 1, 0]


def test_send_queue_needs_its_doorbell(irdma):
    a, b = irdma.pair()
    a.post(hw.WRITE).post(hw.WRITE, ring=False)
    b.post(hw.WRITE)
    assert len(a.cq.drain()) == 1
    assert len(a.ring(hw.USER_PAGE).cq.drain()) == 1


@pytest.mark.parametrize("kind", [hw.FLAT, hw.TREE], ids=["flat", "tree"])
def test_page_lists_are_read_at_use(irdma, kind):
    a, _ = irdma.pair()
    first, second, third = (irdma.pci.alloc() for _ in range(3))
    irdma.set_pbles(100, *[first] * 512, second)
    irdma.set_pbles(5, 100, 612)
    key = irdma.register(0x301, 0x7000_0010, 513 * PAGE - 16, header=hw.BY_ADDRESS | kind,
                         w6=100 if kind == hw.FLAT else 5)
    irdma.set_pbles(612, third)
    a.post(hw.WRITE, irdma.region(0x101, DATA[:8]), target=0x7000_0000 + 512 * PAGE - 4, key=key)
    assert irdma.pci.load(first + PAGE - 4, 4) + irdma.pci.load(third, 4) == DATA[:8]


def test_paged_segment_and_listed_ring(irdma):
    table, page, other, low, high = (irdma.pci.alloc() for _ in range(5))
    irdma.back(1, irdma.pci.store(table, quads(page | 1)), 1)
    index = (hw.SEGMENT - irdma.bases[hw.PBLES]) // 8
    irdma.pci.store(page, quads(low, low))
    cq = Cq(irdma, 9, 256).send(header=hw.LISTED | hw.FLAT, w4=0, w6=index)
    irdma.pci.store(other, quads(high, low))
    irdma.pci.store(table, quads(other | 1))
    irdma.pci.write(hw.PAGE_FORGET, 1 << 15 | 1)
    Qp(irdma, 3, hw.UD, cq=cq).create().move(hw.RTR, hw.RTS).datagram(irdma.ah(), 7)
    cq.ring.address = high
    assert cq.poll().qpn == 3


def test_physical_and_all_memory_keys(irdma):
    a, _ = irdma.pair()
    source, sink = irdma.pci.store(irdma.pci.alloc(), DATA[:99]), irdma.pci.alloc()
    a.post(hw.WRITE, (source, 99, 0), target=sink, key=irdma.register(0x101, 0, 0))
    assert irdma.pci.load(sink, 99) == DATA[:99]


def test_fast_registration_and_invalidation(irdma):
    a, b = irdma.pair()
    pages = [irdma.pci.alloc() for _ in range(2)]
    irdma.set_pbles(0x10004, *reversed(pages))
    source = irdma.region(0x101, DATA[:8])
    irdma.allocate(0x500)
    b.fast_register(0x507, 0x9ffc, 8, pages[1], header=hw.FLAT, pble=0x10004).receive()
    a.post(hw.WRITE, source, target=0x9ffc, key=0x507).post(hw.SEND_INV, key=0x507)
    assert irdma.pci.load(pages[1] + PAGE - 4, 4) + irdma.pci.load(pages[0], 4) == DATA[:8]
    assert [(entry.flags, entry.value) for entry in b.cq.drain()] == [(0, 0), (1, 0x507)]
    b.fast_register(0x508, 0, 8, pages[0]).invalidate(0x508)
    a.post(hw.WRITE, source, key=0x508)
    assert [event[:3] for event in irdma.events()] == [(0x103, hw.FROM_PEER, 4),
                                                       (0x20d, hw.FROM_SQ, 3)]


@pytest.mark.parametrize("type_1", [True, False], ids=["type-1", "type-2"])
def test_window(irdma, type_1):
    a, b = irdma.pair()
    source, sink = irdma.region(0x101, DATA[:8]), irdma.region(0x202, bytes(2 * PAGE), rights=0x13)
    irdma.allocate(0x600, type_1 << 42, 0)
    b.bind(0x601, sink[2], sink[0] + 5000, 8, type_1=type_1)
    a.post(hw.WRITE, source, target=sink[0] + 5000, key=0x601)
    assert held(irdma, sink)[4999:5009] == b"\0" + DATA[:8] + b"\0"
    free = {"w1": hw.PD << 46, "w2": sink[2]}
    assert irdma.command(hw.FREE_STAG, hw.REGION, **free).minor == hw.WRONG_STATE
    b.post(hw.WRITE, source, target=sink[0] + 5000 + type_1, key=0x601)
    assert irdma.events()[0][:3] == (0x108 if type_1 else 0x104, hw.FROM_PEER, 3)
    irdma.do(hw.FREE_STAG, w1=hw.PD << 46, w2=0x600)
    irdma.do(hw.FREE_STAG, hw.REGION, **free)


def fast(d, qp, stag=0x500, length=8, **options):
    d.allocate(0x500, options.pop("flags", hw.REGION | hw.REMOTE))
    return qp.fast_register(stag, 0, length, d.pci.alloc(), **options)


def bind(d, qp, length=8, rights=hw.ALL_RIGHTS, type_1=False):
    start, _, key = d.region(0x101, rights=rights)
    return qp.bind(d.allocate(0x600, 0, 0), key, start, length, type_1=type_1)


def without_arp(d, qp):
    d.do(hw.SET_ARP, hw.OWN_ARP)
    qp.post(hw.WRITE)


@pytest.mark.parametrize("code, rights, act", [
    (0x106, hw.KERNEL, lambda d, qp: qp.post(hw.WRITE, (*d.region(0x101)[:2], 0x102))),
    (0x105, hw.KERNEL, lambda d, qp: qp.post(hw.WRITE, d.region(0x101, pd=hw.PD & 0xffff))),
    (0x108, hw.KERNEL, lambda d, qp: qp.post(hw.WRITE, part(d.region(0x101), 1, PAGE))),
    (0x109, hw.KERNEL, lambda d, qp: qp.post(hw.READ, d.region(0x101, rights=1))),
    (0x11c, hw.USER, lambda d, qp: qp.post(hw.WRITE, (d.pci.alloc(), 8, 0))),
    (0x11c, hw.USER, fast),
    (0x102, hw.KERNEL, lambda d, qp: fast(d, qp, 0x700)),
    (0x10c, hw.KERNEL, lambda d, qp: fast(d, qp, d.region(0x101)[2])),
    (0x10d, hw.KERNEL, lambda d, qp: fast(d, qp, flags=0)),
    (0x10e, hw.KERNEL, lambda d, qp: fast(d, qp, flags=hw.REGION)),
    (0x110, hw.KERNEL, lambda d, qp: fast(d, qp, length=4 * PAGE + 1)),
    (0x118, hw.KERNEL, lambda d, qp: bind(d, qp, rights=0xf)),
    (0x119, hw.KERNEL, lambda d, qp: bind(d, qp, PAGE + 1)),
    (0x120, hw.KERNEL, lambda d, qp: bind(d, qp, type_1=True)),
    (0x11b, hw.KERNEL & ~(1 << 23), bind),
    (0x314, hw.KERNEL & ~(1 << 20), lambda d, qp: qp.post(hw.READ)),
    (0x401, hw.KERNEL, without_arp),
], ids=lambda value: hex(value) if isinstance(value, int) else "")
def test_a_bad_request_raises_an_event_and_no_cqe(irdma, code, rights, act):
    qp, _ = irdma.pair(rights)
    qp.post(hw.NOP, flags=0)
    act(irdma, qp)
    assert irdma.events() == [(code, hw.FROM_SQ, 3, 1, hw.ERROR, 0)] and not qp.cq.poll()
    assert qp.move(hw.RTS).driver.last.minor == hw.WRONG_STATE


def test_flush_gives_one_cqe_for_each_queue(irdma):
    a, b = irdma.pair()
    small = irdma.region(0x101, bytes(8))
    b.receive(small).receive(small).receive(small)
    a.post(hw.SEND, flags=0).post(hw.SEND, irdma.region(0x202)).post(hw.SEND)
    assert [event[:4] for event in irdma.events()] == [(0x303, hw.FROM_RQ, 4, 2),
                                                       (0x208, hw.FROM_SQ, 3, 1)]
    b.cq.drain()
    assert (a.move(hw.ERROR).cq.poll(), b.move(hw.ERROR).cq.poll()) == (None, None)
    assert (a.flush().minor, b.flush().minor) == (3, 2)
    assert [entry[:5] for entry in a.cq.drain() + b.cq.drain()] == [
        (1, hw.SEND, 1, 0x10002, 1), (0, 0, 1, 0x10001, 2)]
    assert a.flush().minor == 0 and not a.post(hw.SEND).receive().cq.poll()
    assert a.flush().minor not in (0, 2, 3)
    assert [(entry.is_send, entry.index) for entry in a.cq.drain()] == [(1, 3), (0, 0)]


def test_flush_can_raise_an_event(irdma):
    irdma.pair()
    irdma.do(hw.FLUSH, 1 << 59 | 3, w1=5 << 16 | 0x700)
    assert irdma.events() == [(0x700, 5, 3, 0, hw.RTS, 0)]


def test_retries_run_out(irdma):
    irdma.model.set(retries="short")
    to_peer(irdma, retries=1).post(hw.WRITE)
    assert until(irdma.events)[0][:3] == (0x50a, hw.FROM_SQ, 3)
    stats = irdma.stats()
    assert (stats[112], stats[104], stats[232]) == (2, 2 * 60, 2)


def test_a_path_follows_its_arp_entry(irdma):
    qp = to_peer(irdma)
    irdma.arp(2, GROUP_MAC)
    qp.post(hw.WRITE)
    assert irdma.model.wire.receive()[:12] == GROUP_MAC + MAC


def test_suspended_qp_moves_to_another_queue_set(irdma):
    a, b = irdma.pair()
    for qp in a, b:
        irdma.do(hw.SUSPEND_QP, qp.number)
    assert irdma.events() == [(0x900, 0, qpn, 0, hw.RTS, 0) for qpn in (3, 4)]
    assert not a.post(hw.WRITE).cq.poll() and not irdma.node(2, 1, action=2).failed
    irdma.do(hw.RESUME_QP, 3, w2=irdma.leaf(2))
    assert a.cq.poll()


def test_sqd_waits_for_what_is_in_flight(irdma):
    a, b = irdma.pair()
    a.post(hw.SEND).move(hw.SQD).post(hw.WRITE)
    assert irdma.events() == [] and a.flush().minor == hw.WRONG_STATE
    b.receive()
    assert until(irdma.events) == [(0x900, 0, 3, 0, hw.SQD, 0)] and len(a.cq.drain()) == 1
    assert a.move(hw.RTS).cq.poll().op == hw.WRITE


def test_datagrams(irdma):
    sender, kernel, user = irdma.ud(3), irdma.ud(4), irdma.ud(5, hw.USER)
    source, sink = irdma.region(0x101, DATA[:100]), irdma.region(0x202, bytes(140))
    kernel.receive(sink)
    sender.datagram(irdma.ah(tag=0x2005), 4, irdma.region(0x303, bytes(101))).datagram(1, 4, source)
    arrival = kernel.cq.poll()
    assert (arrival.index, arrival.length, arrival.value, arrival.flags) == (0, 140, 3, 1)
    assert arrival.extra == (0, 0, 0x2005 << 48 | hw.number(MAC), 3 << 60)
    assert held(irdma, sink)[40:] == DATA[:100]
    user.receive(sink)
    sender.datagram(irdma.ah(2, "2001:db8::1", "2001:db8::1"), 5, source)
    assert user.cq.poll()[-2:] == (0, None)


@pytest.mark.parametrize("code, ah, length", [(0x406, 3, 8), (0x133, 2, 8), (0x132, 1, 1025)])
def test_bad_datagram(irdma, code, ah, length):
    irdma.ah(1)
    irdma.ah(2, pd=7)
    irdma.ud(1).datagram(ah, 1, irdma.region(0x101, bytes(length)))
    assert irdma.events() == [(code, hw.FROM_SQ, 1, 0, hw.ERROR, 0)]


def test_multicast(irdma):
    sender, *members = (irdma.ud(qpn) for qpn in (3, 4, 5))
    for qp in members * 2:
        qp.receive(irdma.region(0x100 * (qp.number + 2 * qp.rq.index)))
    irdma.arp(2, GROUP_MAC)
    irdma.group(hw.CREATE_GROUP, GROUP, 4, 5)
    sender.datagram(irdma.ah(to=GROUP, arp=2), 0xffffff)
    assert [len(qp.cq.drain()) for qp in members] == [1, 1]

    irdma.group(hw.MODIFY_GROUP, GROUP, 5)
    irdma.ice.add_rule(ice_driver.BY_MAC, GROUP_MAC)
    irdma.model.wire.send(irdma.model.wire.receive())
    assert members[1].cq.wait().value == 3 and not members[0].cq.poll()
    assert (irdma.stats()[48], irdma.stats()[136]) == (1, 1)
    irdma.do(hw.DESTROY_GROUP, 1)


def test_arming(irdma):
    a, b = irdma.pair()

    def arrive(op=hw.SEND):
        b.receive()
        a.post(op, flags=0)
        return irdma.notices()

    irdma.ice.route(ice_driver.CEQ_CAUSE, 1)
    b.cq.arm(step=0)
    assert arrive() == []
    b.cq.arm(2)
    assert arrive() == [] and arrive(hw.SEND_SOLICITED) == [6] and irdma.pci.interrupts(1) == 1
    # What is unread fires at once, but not before the last event has been acknowledged.
    b.cq.arm(doorbell=hw.USER_PAGE + 0x40)
    assert irdma.notices() == []
    irdma.pci.write(hw.CQ_ACK, 6)
    assert irdma.notices() == [6]
    irdma.pci.write(hw.CQ_ACK, 6)
    b.cq.drain()
    b.cq.arm()
    assert irdma.notices() == [] and arrive() == [6]


def test_resize_leaves_the_old_ring_to_the_host(irdma):
    a, _ = irdma.pair()
    a.post(hw.WRITE).post(hw.WRITE)
    old, a.cq.ring = a.cq.ring, hw.Ring(irdma.pci, 4, 32)
    a.cq.send(hw.MODIFY_CQ, 1 << 43).arm()
    assert irdma.notices() == [5]
    a.post(hw.WRITE)
    assert len(list(iter(old.take, None))) == 2 and [e.index for e in a.cq.drain()] == [2]


def test_cq_overflow(irdma):
    qp = Qp(irdma, 3, hw.UD, cq=Cq(irdma, 9, 4).send()).create().move(hw.RTR, hw.RTS)
    irdma.ah()
    for _ in range(5):
        qp.datagram(1, 7)
    assert irdma.events() == [(0x203, hw.FROM_CQ, 9, 0, 0, 0)] and len(qp.cq.drain()) == 3


def test_aeq_overflow(irdma):
    irdma.pair()
    for _ in range(17):
        irdma.do(hw.SUSPEND_QP, 3)
    assert [event.overflow for event in irdma.events()] == [0] * 15 + [1]


def test_stop_and_reset_sweep_everything_away(irdma):
    irdma.pair()
    irdma.stop()
    assert irdma.pci.read(hw.STATUS) == 0 and irdma.model.objects("qps") == []
    assert len(irdma.model.trace("reset")[-1]["objects"]["qps"]) == 2
    assert irdma.ready().pci.read(hw.STATUS) == 1
    irdma.pci.write(ice_driver.FUNCTION_CONTROL, 1)
    assert irdma.pci.read(hw.STATUS) == 0 and irdma.model.objects("segments") == []
    # The driver cannot know of the reset yet, so this is no violation.
    irdma.pci.write(hw.SQ_DB, 3)


def test_trace(irdma):
    irdma.model.set(trace_data_path="on")
    irdma.pair()[0].post(hw.WRITE)
    record = irdma.model.trace("command")[-1]
    assert (record["name"], record["status"], len(record["raw_context"])) == ("MODIFY_QP", 0, 512)
    assert (record["fields"]["mtu"], record["ids"]["peer_qpn"]) == (1024, 3)
    assert [irdma.model.trace(kind)[-1]["name"] for kind in ("doorbell", "request", "completion")
            ] == ["sq", "WRITE", "success"]


# Faults

def test_failed_dropped_and_late_commands(irdma):
    irdma.model.control("fail-command", status=0x8029)
    irdma.stats()
    irdma.arp(2, MAC)
    assert irdma.last == (1, 0x8029, 0) and irdma.model.objects("arps") == [1]

    irdma.model.control("drop-command")
    irdma.model.control("drop-command", execute=True)
    for index in 3, 4:
        irdma.submit(hw.SET_ARP, 3 << 42 | index)
    assert not irdma.replies.poll() and irdma.model.objects("arps") == [1, 4]

    irdma.model.control("delay-command", ms=500)
    for index in 5, 6:
        irdma.submit(hw.SET_ARP, 3 << 42 | index)
    assert not irdma.answered()
    until(irdma.answered)
    assert irdma.model.objects("arps") == [1, 4, 5, 6] and len(irdma.replies.drain()) == 2


def test_dead_firmware_leaves_the_data_path_running(irdma):
    a, _ = irdma.pair()
    irdma.model.control("die", how="until-reset")
    irdma.submit(hw.SUSPEND_QP, 3)
    irdma.stop()
    assert not irdma.answered() and irdma.pci.read(hw.STATUS) == 1 and a.post(hw.WRITE).cq.poll()
    irdma.pci.write(ice_driver.FUNCTION_CONTROL, 1)
    irdma.ready()


def test_corrupt_entries(irdma):
    a, b = irdma.pair()
    for entry, field, value in [("cqe", "qpn", 77), ("ceqe", "cqn", 0xc09), ("aeqe", "type", 5),
                                ("reply", "result0", 9), ("cqe_extra", "vlan_tag", 1)]:
        irdma.model.control("corrupt", entry=entry, field=field, value=value)
    b.receive().cq.arm()
    a.post(hw.SEND, imm=1)
    arrival = b.cq.poll()
    assert (arrival.qpn, arrival.extra[2], irdma.notices()) == (77, 1 << 48, [9])
    assert irdma.do(hw.SUSPEND_QP, 3).result == 9 and irdma.events()[0].code == 5


@pytest.mark.parametrize("name, arguments, code, source", [
    ("qp-fatal", {}, 0x700, 0), ("qp-rq", {}, 0x303, 1), ("qp-access", {}, 0x109, 9),
    ("cq-error", {}, 0x203, 2), ("other", {}, 0xabc, 0),
    ("async", {"code": 0x520, "source": 13}, 0x520, 13)])
def test_injected_event(irdma, name, arguments, code, source):
    reply = irdma.model.control("event", type=name, queue=0x40001, count=99, **arguments)
    assert irdma.events() == [(code, source, 0x40001, 0, 0, 0)] * 8 and reply["posted"] == 8


def test_injected_overflow_and_completions(irdma):
    irdma.model.control("event", type="aeq-overflow")
    assert irdma.events()[0].overflow
    cq = Cq(irdma, 9).send()
    irdma.model.control("event", type="hold-completions")
    irdma.model.control("event", type="completion", queue=9, count=2)
    assert not cq.send(hw.DESTROY_CQ).driver.notices()
    assert irdma.model.control("event", type="release-completions")["posted"] == 2
    assert irdma.notices() == [9, 9]
    irdma.pci.write(hw.CQ_ACK, 9)


@pytest.mark.parametrize("name, arguments, bit, register, value", [
    ("hmc-error", {}, 26, 0x520400, 0x80000100), ("push-error", {}, 27, hw.CRITICAL, 0),
    ("critical-error", {"code": 0x1024d}, 28, hw.CRITICAL, 0x1024d)])
def test_alarm(irdma, name, arguments, bit, register, value):
    irdma.model.control("event", type=name, **arguments)
    assert irdma.pci.read(ice_driver.OTHER_PENDING) >> bit & 1
    assert irdma.pci.read(register) == value


@pytest.mark.parametrize("request_text", ['"qp-fatal", "queue": 1', '"completion", "queue": 1',
                                          '"aeq-overflow"'])
def test_events_need_a_driver(bare_irdma, request_text):
    reply = bare_irdma.model.ask(f'{{"cmd": "event", "type": {request_text}}}'.encode())
    assert not reply["ok"] and "event queue" in reply["error"]
