# SPDX-License-Identifier: GPL-2.0-only
"""The E810's port: its firmware, interrupts, resets and Ethernet queues."""

import random
import struct

import ice_driver as hw
import pytest
from frames import TCP, UDP, frame, tagged
from ice_driver import RxQueue, TxQueue
from process import MAC, until
from test_mana_ethernet import HASHES, KEY, V6

NOT_PERMITTED, NOT_FOUND, INVALID, FULL = 1, 2, 14, 16
NVM_LOCK, PACKAGE_LOCK = b"\1", b"\4"
RESET_PENDING = 1 << 20
CHECKED, BAD_IP, BAD_TRANSPORT, TAGGED = 1 << 3, 1 << 4, 1 << 5, 1 << 13
PLAIN = frame(UDP, b"some payload of more than 18 bytes")
OTHER_MAC = bytes.fromhex("020000000099")


def offload(protocol, v6=False, ip_checksum=False):
    """The bits of a transmit descriptor that say where the headers are."""
    return ((1 if v6 else 3 if ip_checksum else 2) << 9 | (1 if protocol == TCP else 3) << 12
            | 7 << 16 | (10 if v6 else 5) << 23 | (5 if protocol == TCP else 2) << 30)


def segmenting(length, mss):
    return 1 << 4 | length << 30 | mss << 50


def from_wire(ice, data):
    """Return once the model has dealt with the frame."""
    before = ice.model.counter("wire", "received")
    ice.model.wire.send(data)
    until(lambda: ice.model.counter("wire", "received") > before)


def arrives(ice, queue, data):
    from_wire(ice, data)
    return queue.take()


def ids(ice, opcode, kind, *numbers):
    reply = ice.command(opcode, b"\1",
                        struct.pack(f"<2H{len(numbers)}H", kind, len(numbers), *numbers))
    return reply.status or list(struct.unpack_from(f"<{len(numbers)}H", reply.buffer, 4))


def download(ice, name=b"test"):
    ice.do(hw.TAKE_LOCK, PACKAGE_LOCK)
    ice.do(hw.DOWNLOAD_PACKAGE, b"\1", struct.pack("<2HI2H4s32s", 1, 48, 1, 12, 36, b"\1\3", name))
    ice.do(hw.DROP_LOCK, PACKAGE_LOCK)


def packages(ice):
    listed = ice.do(hw.LIST_PACKAGES, buffer=bytes(164)).buffer
    return [(listed[8:36].rstrip(b"\0"), listed[41])] * listed[0]


def link_is_up(status):
    return bool(status[2] & 1)


# The firmware

@pytest.mark.parametrize("rdma", ["on", "off"])
def test_capabilities_follow_the_setting(ice, rdma):
    ice.model.set(rdma=rdma)
    reply = ice.do(hw.CAPABILITIES, buffer=bytes(4096))
    listed = dict(struct.unpack_from("<H2xI", reply.buffer, 32 * i) for i in range(reply.params[4]))
    assert (listed[0x51], listed[0x43]) == (rdma == "on", 64)
    assert ice.do(hw.READ_MAC, buffer=bytes(16)).buffer[2:8] == MAC


def test_the_flash_has_an_end(ice):
    def read(offset):
        return ice.command(hw.READ_FLASH, struct.pack("<I2xH", offset, 2), bytes(2))

    ice.do(hw.TAKE_LOCK, NVM_LOCK)
    assert read(2 * 0x42).buffer == b"\x08\x80"
    assert [read(offset).status for offset in (0xfffe, 0xffff)] == [0, INVALID]


def test_each_kind_of_resource_has_its_own_ids(ice):
    assert ids(ice, hw.ALLOCATE_IDS, 0x58, 0, 0, 0) == [0, 1, 2]
    assert ids(ice, hw.ALLOCATE_IDS, 0x60, 0) == [0]
    assert ids(ice, hw.FREE_IDS, 0x58, 1) == [1]
    assert ids(ice, hw.FREE_IDS, 0x58, 1) == NOT_FOUND
    assert ids(ice, hw.ALLOCATE_IDS, 0x58, *[0] * 127) == FULL
    assert ids(ice, hw.ALLOCATE_IDS, 0x58, 0, 0) == [1, 3]


def test_a_package_outlasts_a_function_reset_but_not_the_cores(ice):
    assert packages(ice) == []
    download(ice)
    ice.pci.write(hw.FUNCTION_CONTROL, 1)
    assert ice.pci.read(hw.FUNCTION_CONTROL) == 0
    assert packages(ice.rebuild()) == [(b"test", 1)]
    assert ice.do(hw.TAKE_LOCK, PACKAGE_LOCK).params[12] == 2
    ice.pci.write(hw.RESET_TRIGGER, 1)
    assert packages(ice.rebuild()) == []


def test_only_a_rule_that_names_an_admin_command_strikes_it(ice):
    ice.model.control("fail-command", count=0)
    ice.model.control("fail-command", name="ADMIN_ADD_QSETS", status=FULL)
    assert ice.add_qset(1) is None and ice.model.objects("qsets") == []
    assert ice.add_qset(1) and ice.model.objects("qsets") == [1]
    assert [record["status"] for record in ice.model.trace("admin-command")
            if record["name"] == "ADMIN_ADD_QSETS"] == [FULL, 0]
    assert ice.model.trace("command") == []


@pytest.mark.parametrize("execute", [False, True])
def test_a_dropped_command_leaves_the_head_behind(ice, execute):
    ice.model.control("drop-command", name="ADMIN_ALLOCATE_IDS", execute=execute)
    ice.submit(hw.ALLOCATE_IDS, b"\1", struct.pack("<3H", 0x58, 1, 0))
    assert not ice.answered()
    assert ids(ice, hw.ALLOCATE_IDS, 0x58, 0) == [execute]


def test_a_delayed_command_is_answered_late_or_after_a_reset_never(ice):
    ice.model.control("delay-command", name="ADMIN_GET_VERSION", ms=5)
    assert ice.do(hw.GET_VERSION).params[13:15] == b"\1\5"
    ice.model.control("delay-command", name="ADMIN_GET_VERSION", ms=600_000)
    ice.submit(hw.GET_VERSION)
    assert not ice.answered()
    ice.pci.write(hw.FUNCTION_CONTROL, 1)
    ice.rebuild()
    assert ice.model.counter("admin_commands", "ADMIN_GET_VERSION") == 1


# The scheduler

def test_queue_sets_have_the_class_of_their_branch(ice):
    assert list(ice.class_nodes()) == [0]
    ice.set_classes([0, 0, 0, 2, 1, 0, 0, 0])
    assert list(ice.class_nodes()) == [0, 1, 2]
    assert ice.pci.read(0x1d26c0) == 0o12000
    assert ice.add_qset(7) != ice.add_qset(9, 2)
    assert ice.model.control("objects")["objects"]["qsets"] == [{"id": 7, "class": 0},
                                                                {"id": 9, "class": 2}]
    assert ice.remove_queue(hw.QSET | 7) == 0 and ice.model.objects("qsets") == [9]
    ice.set_classes([0] * 8)
    assert list(ice.class_nodes()) == [0]


def test_nodes_move_and_go_only_when_empty(ice):
    def delete(parent, node):
        return ice.command(hw.DELETE_NODES, b"\1", struct.pack("<IH2xI", parent, 1, node)).status

    top = ice.class_nodes()[0]
    left, right = ice.add_node(top), ice.add_node(top)
    child = ice.add_node(left)
    assert delete(top, left) == NOT_PERMITTED
    ice.do(hw.MOVE_NODES, b"\1", struct.pack("<2IH2xI", left, right, 1, child))
    described = ice.do(hw.GET_NODE, b"\1", struct.pack("<4xI16x", child)).buffer
    assert struct.unpack_from("<2I", described) == (right, child)
    assert (delete(top, left), delete(top, right)) == (0, NOT_PERMITTED)


# Interrupts, the link and resets

def test_a_vector_masks_itself_and_keeps_what_comes_meanwhile(ice):
    queue = TxQueue(ice)
    queue.send(PLAIN)
    ice.route(hw.TX_CAUSE, 1)
    assert ice.pci.interrupts(1) == 0
    for _ in range(3):
        queue.send(PLAIN)
    assert ice.pci.interrupts(1) == 1
    for expected in 1, 0:
        ice.unmask(1)
        assert ice.pci.interrupts(1) == expected


def test_the_rdma_drivers_vectors_are_counted_and_lost_apart(ice):
    def trigger(vector):
        ice.pci.write(hw.VECTOR_CONTROL + 4 * vector, 5)
        return ice.pci.interrupts(vector)

    ice.route(hw.OTHER_CAUSE, 0)
    assert ice.model.counter("registers", "writes") == 0
    ice.route(hw.AEQ_CAUSE, 1)
    assert ice.model.counter("registers", "writes") == 2
    ice.model.control("lose-interrupt")
    assert [trigger(0), trigger(1), trigger(1)] == [1, 0, 1]
    ice.model.control("lose-interrupt", vector=0)
    assert trigger(0) == 0


def test_a_write_adds_to_the_pending_causes(ice):
    for bit in 12, 11:
        ice.pci.write(hw.OTHER_PENDING, 1 << bit)
    assert [ice.pci.read(hw.OTHER_PENDING) for _ in range(2)] == [0b11 << 11, 0]


def test_link_events_come_once_they_are_asked_for(ice):
    ice.route(hw.ADMIN_CAUSE, 0)
    ice.model.control("event", type="link-down")
    assert not link_is_up(ice.do(hw.GET_LINK, b"\0\0\3", bytes(32)).buffer)
    assert (ice.events(), ice.pci.interrupts(0)) == ([], 0)
    for _ in range(2):
        ice.model.control("event", type="link-up")
    ice.do(hw.RESTART_LINK, b"\0\0\2")
    assert [(opcode, link_is_up(body)) for opcode, body in ice.events()] == [
        (hw.GET_LINK, True), (hw.GET_LINK, False)]
    assert ice.pci.interrupts(0) == 1
    assert not arrives(ice, RxQueue(ice), PLAIN)


def test_a_full_event_ring_overflows(ice):
    ice.do(hw.GET_LINK, b"\0\0\3", bytes(32))
    for kind in ("link-down", "link-up") * 4:
        assert not ice.pci.read(hw.EVENTS + hw.SIZE) & 1 << 29
        ice.model.control("event", type=kind)
    assert ice.pci.read(hw.EVENTS + hw.SIZE) & 1 << 29 and len(ice.events()) == 7


@pytest.mark.parametrize("ms", [None, 0, 5])
def test_a_core_reset_is_announced(ice, ms):
    ice.pci.write(hw.OTHER_ENABLED, RESET_PENDING)
    ice.route(hw.OTHER_CAUSE, 0)
    ice.add_qset(3)
    ice.steer_rdma()
    ice.model.control("event", type="core-reset", **({} if ms is None else {"ms": ms}))
    assert ice.pci.interrupts(0) == 1
    if ms is None:
        assert ice.model.objects("vsi_filters") == [ice.vsi]
        ice.pci.write(hw.COMMANDS + hw.SIZE, 0)
    reset, = until(lambda: ice.model.trace("reset"))
    assert (reset["depth"], reset["objects"]["qsets"]) == ("core", [{"id": 3, "class": 0}])
    assert ice.model.objects("qsets") == ice.model.objects("vsi_filters") == []
    assert ice.pci.read(hw.RESET_STATUS) == 1 << 2
    assert [ice.pci.read(hw.OTHER_PENDING) for _ in range(2)] == [RESET_PENDING, 0]


# Sending

def test_frames_are_gathered_padded_and_tagged_around_the_ring(ice):
    queue = TxQueue(ice, size=8)
    for _ in range(3):
        assert queue.send(PLAIN[:5], PLAIN[5:20], PLAIN[20:], flags=1 << 7 | 0x6005 << 48)
        assert ice.model.wire.receive() == tagged(PLAIN, 0x6005)
        assert queue.send(PLAIN[:17])
        assert ice.model.wire.receive() == PLAIN[:17] + bytes(43)
    assert ice.pci.read(0x30a000 + 8 * ice.vsi, 8) == 6


@pytest.mark.parametrize("protocol", [TCP, UDP])
@pytest.mark.parametrize("where", [{}, V6], ids=["ipv4", "ipv6"])
def test_checksums_and_segments(ice, protocol, where):
    queue, data = TxQueue(ice), random.Random(1).randbytes(2501)
    flags = offload(protocol, bool(where), ip_checksum=True)
    queue.send(frame(protocol, data, checksums="seeded", **where), flags=flags)
    assert ice.model.wire.receive() == frame(protocol, data, **where)
    queue.send(frame(protocol, data, checksums="unsized", **where), flags=flags,
               context=segmenting(len(data), 1000))
    for number, at in enumerate(range(0, len(data), 1000)):
        assert ice.model.wire.receive() == frame(protocol, data[at:at + 1000], sequence=at,
                                                 number=number, **where)


def test_a_rule_keeps_frames_from_the_wire(ice):
    queue = TxQueue(ice)
    ice.add_rule(hw.BY_TYPE, rest=b"\x88\x08", action=1 << 18, for_tx=True)
    assert queue.send(PLAIN[:12] + b"\x88\x08" + bytes(46)) and queue.send(PLAIN)
    assert ice.model.wire.receive() == PLAIN


# Receiving

def test_the_switch_passes_what_a_rule_asks_for(ice):
    def passed():
        return [bool(arrives(ice, queue, frame(UDP, b"", mac=mac)))
                for mac in (MAC, OTHER_MAC, b"\1" + bytes(5), b"\xff" * 6)]

    queue = RxQueue(ice)
    assert passed() == [True, False, False, False]
    ice.add_rule(hw.BY_CAST, b"\3")
    assert [ice.remove_rule(ice.mac_rule) for _ in range(2)] == [0, NOT_FOUND]
    assert passed() == [False, False, True, False]
    ice.add_rule(hw.BY_MAC, b"\xff" * 6, for_tx=True)
    ice.add_rule(hw.BY_CAST, b"\2")
    assert passed() == [True] * 4


def test_vlans_are_pruned_and_tags_stripped(ice):
    queue = RxQueue(ice)
    arrival = arrives(ice, queue, tagged(PLAIN, 0x2006))
    assert (arrival.data, arrival.tag, arrival.status & TAGGED) == (PLAIN, 0x2006, TAGGED)
    ice.update_vsi(0, {4: b"\1"})
    ice.update_vsi(2, {12: b"\x18"})
    ice.do(hw.ADD_RULES, b"\1", struct.pack("<H2x3H", 5, 9, 1, ice.vsi))
    ice.add_rule(hw.BY_VLAN, rest=b"\x81\0\0\5", action=1 << 14 | 9 << 4 | 2, for_tx=True)
    assert not arrives(ice, queue, tagged(PLAIN, 6))
    assert arrives(ice, queue, tagged(PLAIN, 0x2005)).data == tagged(PLAIN, 0x2005)


def test_received_checksums_are_judged(ice):
    def verdict(data, flipped=None):
        data = bytes(byte ^ (at == flipped) for at, byte in enumerate(data))
        arrival = arrives(ice, queue, data)
        return arrival.type, arrival.status & (CHECKED | BAD_IP | BAD_TRANSPORT)

    queue = RxQueue(ice)
    assert verdict(PLAIN) == (24, CHECKED)
    assert verdict(PLAIN, 22) == (24, CHECKED | BAD_IP)
    assert verdict(frame(TCP, b"data", **V6), 75) == (92, CHECKED | BAD_TRANSPORT)
    assert verdict(PLAIN, 12) == (1, 0)


def test_long_frames_take_several_buffers_or_are_dropped(ice):
    queue = RxQueue(ice, size=4, max_frame=8000)
    fits = frame(UDP, random.Random(2).randbytes(3 * 2048 - 42))
    for _ in range(2):
        assert arrives(ice, queue, fits).data == fits
    assert not arrives(ice, queue, fits + b"\0")
    assert ice.pci.read(0x294c04 + 4 * ice.vsi) == 1
    ice.do(hw.SET_MAC, struct.pack("<H", 1518))
    assert arrives(ice, queue, fits[:1514]) and not arrives(ice, queue, fits[:1515])


def test_flows_are_spread_by_their_hash(ice):
    queues = [RxQueue(ice, number) for number in (4, 5)]
    ice.update_vsi(6, {30: struct.pack("<H", 4), 62: struct.pack("<H", 1 << 11)})
    ice.do(hw.SET_RSS_KEY, struct.pack("<H", ice.vsi), KEY + bytes(12))
    ice.do(hw.SET_RSS_TABLE, struct.pack("<H", ice.vsi), b"\1\0" * 32)
    for source, dest, ports, _, expected in HASHES:
        sent = frame(TCP, b"", source, dest, ports)
        assert arrives(ice, queues[1 - expected % 2], sent).hash == expected


# Violations

def overlong_gather(ice):
    TxQueue(ice).send(*[PLAIN[:8]] * 9)


def unmapped_frame(ice):
    TxQueue(ice).post((1 << 50, hw.LAST | 60 << 34))


def closed_admin_queue(ice):
    ice.pci.write(hw.COMMANDS + hw.SIZE, 0)
    ice.pci.write(hw.COMMANDS + hw.TAIL, 1)


VIOLATIONS = [
    ("register-unknown", lambda ice: ice.pci.read(0x1000)),
    ("register-unknown", lambda ice: ice.pci.write(hw.VECTOR_CONTROL + 4 * 64, 1)),
    ("register-read-only", lambda ice: ice.pci.write(hw.RESET_STATUS, 0)),
    ("access-size", lambda ice: ice.pci.read(hw.OTHER_CAUSE, 2)),
    ("register-value: a cause", lambda ice: ice.pci.write(hw.CEQ_CAUSE, hw.ENABLED | 64)),
    ("register-value: 0x4", lambda ice: ice.pci.write(hw.RESET_TRIGGER, 4)),
    ("device-state: a command", closed_admin_queue),
    ("doorbell-index: the admin", lambda ice: ice.pci.write(hw.COMMANDS + hw.TAIL, 8)),
    ("command-unknown", lambda ice: ice.command(0x7777)),
    ("command-format", lambda ice: ice.command(hw.ADD_VSI, buffer=bytes(127))),
    ("command-format", lambda ice: ice.command(hw.ADD_RULES, b"\1", bytes(14) + b"\1\0")),
    ("device-state: the driver", lambda ice: ice.command(hw.READ_FLASH, buffer=bytes(2))),
    ("not-offered: the firmware", lambda ice: ids(ice, hw.ALLOCATE_IDS, 0x7f, 0)),
    ("object-missing: VSI", lambda ice: ice.command(hw.UPDATE_VSI, buffer=bytes(128))),
    ("object-exists: queue set", lambda ice: [ice.add_qset(1) for _ in range(2)]),
    ("object-missing: node", lambda ice: ice.remove_queue(hw.QSET | 1)),
    ("command-field: node", lambda ice: [ice.add_qset(handle) for handle in range(9)]),
    ("command-field: a node of layer 7", lambda ice: ice.command(
        hw.ADD_NODES, b"\1", struct.pack("<IH26x", ice.leaf_parent(), 1))),
    ("command-field: transmit queue", lambda ice: TxQueue(ice, 64)),
    ("doorbell-index: the tail", lambda ice: TxQueue(ice).post((0, 1))),
    ("wqe-format: a frame", overlong_gather),
    ("wqe-format: headers", lambda ice: TxQueue(ice).send(PLAIN[:40], flags=offload(UDP))),
    ("wqe-format: 76 bytes", lambda ice: TxQueue(ice).send(
        PLAIN, flags=offload(UDP), context=segmenting(1, 100))),
    ("dma-unmapped", unmapped_frame),
    ("queue-layout", lambda ice: RxQueue(ice, size=0)),
    ("not-offered: the mode", lambda ice: RxQueue(ice, mode=0xd)),
]


@pytest.mark.parametrize("text, action", VIOLATIONS, ids=[text for text, _ in VIOLATIONS])
def test_violation(ice, text, action):
    action(ice)
    violation, = ice.model.take_violations()
    assert violation.startswith(text)
