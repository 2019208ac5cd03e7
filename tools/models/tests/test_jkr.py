# SPDX-License-Identifier: GPL-2.0-only
"""JKR's registers, and CPORT's mailbox, links and agents."""

import functools
import struct

import hfi2_driver as wfr
import jkr_driver as hw
import pytest
from hfi2_driver import cable, packet, words
from jkr_driver import (ACTIVE, ARMED, CONTEXT, DOWN, GET, INIT, ONE, SET, Driver, give_lid, move,
                        on_vl15, smp)
from process import until

BAD_ATTRIBUTE, BAD_FIELD = 0x0c, 0x1c
SECOND = ("--mac", "02:00:00:00:00:02")


@pytest.fixture
def start_hfi(start, executable):
    return functools.partial(start, executable=executable.with_name("hfi2-model"))


@pytest.fixture
def bare(start_hfi):
    return Driver(start_hfi("--chip", "jkr"))


@pytest.fixture
def jkr(bare):
    return bare.start()


def await_state(driver, state):
    until(lambda: driver.state() == state)


@pytest.fixture
def lone(start_hfi, bare):
    """Cabled to an adapter that has no host."""
    with cable(bare.model, start_hfi("--chip", "jkr", "--unattended", "on", *SECOND)):
        await_state(bare.start(traps=1).open_queues(), INIT)
        yield bare


@pytest.fixture
def trained(start_hfi, bare):
    other = Driver(start_hfi("--chip", "jkr", *SECOND))
    with cable(bare.model, other.model):
        for driver in bare, other:
            driver.start().open_queues()
        for driver in bare, other:
            await_state(driver, INIT)
        yield bare, other


@pytest.fixture
def pair(trained):
    for lid, driver in enumerate(trained, 1):
        give_lid(driver.local, lid)
        assert move(driver.local, ARMED).status == 0
    for driver in trained:
        until(lambda: move(driver.local, ACTIVE).status == 0)
    return trained


def kinds(driver):
    return [text.split(":")[0] for text in driver.model.take_violations()]


def await_count(driver, group, name):
    until(lambda: driver.model.counter(group, name))


def performance(driver, method, attribute, data=b"", version=0x80):
    mad = struct.pack(">4BIQHHI", version, 4, version, method, 0, 7, attribute, 0,
                      ONE * (version == 0x80))
    reply = driver.forward(mad + bytes(40 * (version == 1)) + data)
    return reply[5], reply[24 if version == 0x80 else 64:]


# The chip

def test_identity_and_the_firmwares_share(bare):
    assert bare.pci.read(0, 4, 7) == 0x0001434e and bare.pci.read(0x2e, 2, 7) == 2
    for owners, stride in (0x1b41000, 8), (0x1010030, 0x100):
        assert [bool(bare.read(owners + stride * n)) for n in range(3)] == [True, True, False]
    assert bare.read(hw.SEND_CTRL + 8) == 128 << 48 | 128 << 32
    assert bare.read(hw.PRIVILEGED + 0x108) == 8 << 32 | 8


@pytest.mark.parametrize("offset, value, kind", [
    (hw.SEND_CTRL + 8, 0, "object-busy"),
    (hw.KERNEL + 0x28, 4096, "object-busy"),
    (hw.SEND_CTRL + 8 * CONTEXT, 16 << 48 | 255 << 32, "object-busy"),
    (hw.PRIVILEGED + 0x100 * CONTEXT + 8, 1 << 32 | 15, "object-busy"),
    (hw.ARRAY + (CONTEXT << 17), 1 << 63, "queue-layout"),
    (hw.EGRESS, 1, "register-read-only"),
    (hw.INGRESS + 0x48, CONTEXT, "register-read-only"),
    (hw.INGRESS + 0x8000, 0xffff, "register-read-only"),
    (hw.SEND + 0x2000 * CONTEXT + 0x10, 1 << 16, "not-offered"),
    (hw.KERNEL + 0x2000 * CONTEXT, 0x20, "register-value"),
    (hw.PRIVILEGED + 0x100 * CONTEXT, 1, "register-value"),
    (hw.STATUS, hw.FULL, "register-value"),
    (hw.RING, 4, "doorbell-value"),
    (0x602028, 0, "register-unknown"),
], ids=lambda value: value if isinstance(value, str) else f"{value:x}")
def test_forbidden_writes(bare, offset, value, kind):
    bare.write(offset, value)
    assert kinds(bare) == [kind]


def test_pio_and_the_receive_flags(pair):
    one, two = pair
    for length in 0, 64, 3000, 3000:
        data = packet(bytes(i % 251 for i in range(length)))
        one.send(data)
        assert two.receive() == data
    # 9B, port 1, no error, and the second eager buffer
    assert (two.rhf >> 54 & 3, two.rhf >> 60, two.rhf >> 16 & 0x3fff) == (3, 0, 1)
    assert wfr.Driver.raised(two, 356 + CONTEXT)


def test_sdma_takes_the_checks_of_a_context(pair):
    one, two = pair
    ring, data = one.pci.alloc(), one.pci.alloc()
    for offset, value in ((0x1b00b00, 392 << 16), (hw.SDMA + 0x10, ring), (hw.SDMA + 0x18, 64),
                          (hw.SDMA, 1)):
        one.write(offset, value)

    def send(slot, message):
        one.pci.store(data, one.pbc(message))
        one.pci.store(ring + 32 * slot, struct.pack("<4Q", data, 1 << 31 | 28 << 16, data + 28,
                                                    1 << 30 | len(message) - 20 << 16))
        one.write(hw.SDMA + 0x20, 2 * slot + 2)
        until(lambda: one.read(hw.SDMA + 0x28) == 2 * slot + 2)

    one.write(hw.EGRESS + 0x5000 + 8 * CONTEXT, 0xffffff << 32 | 1)
    send(0, packet(b"lost", slid=9))
    send(1, packet(b"good" * 500))
    assert two.receive() == packet(b"good" * 500)
    assert one.model.counter("packets", "refused") == 1


@pytest.mark.parametrize("flip, kind", [(1 << 21, "packet-format"), (1 << 32, "packet-format"),
                                        (1 << 16, "packet-check"), (1 << 20, "packet-check")],
                         ids=["l2", "dlid", "other-port", "16b"])
def test_bad_pbc(pair, flip, kind):
    data = pair[0].pbc(packet())
    pair[0].send_blocks(struct.pack("<Q", words(data)[0] ^ flip) + data[8:])
    assert kinds(pair[0]) == [kind]


def test_context_hears_only_the_ports_that_enable_it(pair):
    one, two = pair
    two.write(hw.INGRESS + 0x2000 + 8 * CONTEXT, 0)
    one.send(packet())
    await_count(two, "packets", "dropped_context_disabled")
    assert not two.poll()


def test_error_word_of_a_packet_without_a_buffer(pair):
    one, two = pair
    one.send(packet(bytes(8192)))
    two.receive()
    assert two.rhf >> 63 and words(two.pci.load(two.errors, 8)) == [1 << 59]


# The mailbox

def test_who_and_how(jkr):
    assert words(jkr.call(hw.WHO).payload)[2] == 0x0011750133445500
    how = jkr.call(hw.HOW).payload
    # Both are down; the first polls, and the second has no cable.
    assert (how[0], how[4], how[5], how[24]) == (0x11, 2, 9, 1)


def test_messages_of_two_fragments(jkr):
    payload = bytes(i % 253 for i in range(2076))
    assert jkr.call(hw.PING, payload).payload == payload


def test_interrupt_needs_every_enable_and_comes_once(bare):
    bare.write(0x120000, 1 << 32)
    bare.write(wfr.INT_ENABLE, 1 << 4)
    bare.write(hw.ENABLE, 3)
    assert wfr.Driver.raised(bare, 4)
    assert not bare.pci.interrupts(1)
    bare.write(0x80000, 1 << 4)
    until(lambda: bare.pci.interrupts(1))

    # The grant is still pending, so the reply brings no interrupt.
    wfr.Driver.clear(bare, 4)
    bare.put_fragment(struct.pack("<Q", hw.WHO << 56 | hw.REQUEST | 8))
    assert bare.read(0x204030) == 3 and not wfr.Driver.raised(bare, 4)


def test_numbering_is_strict_until_a_ping_restarts_it(jkr):
    next(jkr.numbers)
    assert jkr.call(hw.WHO).status == 1 and kinds(jkr) == ["command-format"]
    next(jkr.numbers)
    jkr.notify(hw.PING)
    assert jkr.call(hw.WHO).status == 0


@pytest.mark.parametrize("opcode, payload, port, status, kind", [
    (99, b"", 0, 2, "command-unknown"),
    (hw.WHO, bytes(8), 0, 3, "command-format"),
    (hw.START, struct.pack("<HHI", 0, 3, 0), 0, 5, "command-field"),
    (hw.MAD, bytes(27) + b"\2" + smp(GET, hw.NODE_INFO), 3, 3, "command-field"),
    (hw.MAD, bytes(28) + smp(GET, hw.NODE_INFO), 1, 3, "command-field"),
    (hw.MAD, bytes(2056), 1, 3, "command-format"),
], ids=["opcode", "length", "option", "port", "source-qp", "long-mad"])
def test_bad_requests(jkr, opcode, payload, port, status, kind):
    assert jkr.call(opcode, payload, port).status == status and kinds(jkr) == [kind]


def test_mad_before_start(bare):
    assert bare.call(hw.MAD, bytes(27) + b"\2" + smp(GET, hw.NODE_INFO), 1).status == 3
    assert kinds(bare) == ["device-state"]


@pytest.mark.parametrize("data, index, last", [(bytes(16), 1, True), (bytes(16), 0, False),
                                               (bytes(16), 0, True), (bytes(4), 0, True)],
                         ids=["no-first", "not-full", "length", "no-header"])
def test_bad_fragments(jkr, data, index, last):
    jkr.put_fragment(data, index, last)
    assert kinds(jkr) == ["command-format"] and jkr.call(hw.WHO).status == 0


def test_faults(jkr):
    jkr.model.control("fail-command", name="WHO", status=4)
    assert jkr.call(hw.WHO).status == 4

    jkr.model.control("drop-command", name="HOW")
    jkr.post(hw.HOW << 56 | hw.REQUEST)
    assert not jkr.take() and jkr.read(hw.STATUS) == hw.EMPTY

    jkr.model.control("delay-command", name="WHO", ms=60000)
    jkr.post(hw.WHO << 56 | hw.REQUEST)
    assert jkr.read(hw.STATUS) == 0
    jkr.write(hw.RING, hw.FULL)
    assert kinds(jkr) == ["queue-overrun"]


def test_dead_firmware_keeps_the_mailbox(jkr):
    jkr.model.control("die", how="firmware")
    jkr.post(hw.WHO << 56 | hw.REQUEST)
    assert jkr.read(hw.STATUS) == 0
    jkr.model.control("clear-faults")
    assert until(jkr.take).opcode == hw.WHO


def test_trap_waits_for_its_repress(bare):
    def traps():
        bare.serve()
        return [words(message.payload)[0] for message in bare.requests]

    bare.start(traps=1 << 10)
    for _ in range(3):
        bare.model.control("event", type="too-hot")
    assert traps() == [1 << 10]
    bare.notify(hw.REPRESS, struct.pack("<Q", 1 << 10))
    assert traps() == [1 << 10] * 2


# The subnet agent

def test_host_is_shown_each_answer_and_can_fill_it_in(jkr):
    assert jkr.local(GET, hw.NODE_DESCRIPTION) == (0, hw.DESCRIPTION)
    shown, = jkr.requests
    assert shown.header >> 48 == hw.MAD << 8 | 1 and shown.payload[31] == GET


def test_answer_must_come_back_as_a_response(jkr):
    jkr.post(hw.MAD << 56 | 1 << 48 | hw.REQUEST, bytes(27) + b"\2" + smp(GET, hw.NODE_INFO))
    shown = jkr.take()
    jkr.post(shown.header >> 32 << 32, shown.payload)
    assert kinds(jkr) == ["command-format"] and jkr.take().status == 0


def test_node_info_in_both_forms(jkr):
    for port in 1, 2:
        data = jkr.local(GET, hw.NODE_INFO, port=port).data
        assert struct.unpack(">4B20xQH6xB3x", data) == (
            0x80, 0x80, 1, 2, 0x0011750033445500 | port << 32, 32, port)
    mad = jkr.forward(struct.pack(">4B12xH", 1, 0x81, 1, GET, hw.NODE_INFO).ljust(256, b"\0"))
    assert len(mad) == 256 and mad[64:68] == b"\x80\x80\1\2"


def test_aggregate_is_shown_member_by_member(jkr):
    def member(attribute, data, modifier=0):
        return struct.pack(">HHI", attribute, len(data) // 8, modifier) + data

    good = member(hw.SL_TO_SC, bytes(range(32, 64))) + member(hw.SC_TO_VL, bytes(32), ONE)
    assert jkr.local(SET, hw.AGGREGATE, 2, good) == (0, good)
    assert [(shown.payload[45], shown.payload[-32:]) for shown in jkr.requests] == [
        (hw.SL_TO_SC, bytes(range(32, 64))), (hw.SC_TO_VL, bytes(32))]

    status, data = jkr.local(GET, hw.AGGREGATE, 2, member(0x99, bytes(8)) + good)
    assert status == BAD_ATTRIBUTE and data[2] == 0x80 and len(data) == 16


def test_pkeys_reach_the_chip(jkr):
    assert jkr.local(SET, hw.PKEYS, ONE | 31, b"\x80\x05" * 32) == (0, b"\x80\x05" * 32)
    assert jkr.read(hw.INGRESS + 0x8000 + 8 * 255) == 0x8005800580058005
    assert jkr.local(GET, hw.PKEYS, 2 * ONE | 31).status == BAD_FIELD


def test_states_come_in_order(lone):
    assert move(lone.local, ARMED).status == BAD_FIELD, "no manager has begun"
    give_lid(lone.local, 1)
    assert move(lone.local, ACTIVE).status == BAD_FIELD
    assert move(lone.local, ARMED).status == 0
    assert move(lone.local, ACTIVE).status == BAD_FIELD, "the neighbour is not armed"
    assert lone.local(SET, hw.SC_TO_VL, ONE, bytes(32)).status == BAD_FIELD

    give_lid(lone.remote, 2)
    assert move(lone.remote, ARMED).status == 0
    for ask in lone.local, lone.remote:
        assert move(ask, ACTIVE).data[3] == 5 << 4 | ACTIVE


def test_unattended_neighbour_answers_over_the_wire(lone):
    info = lone.local(GET, hw.PORT_INFO, ONE).data
    assert info[208:216] == lone.remote(GET, hw.NODE_INFO).data[16:24] != bytes(8)
    assert lone.local(GET, hw.PKEYS, ONE).data[2:6] == b"\x7f\xff\xff\xff"


def test_far_host_is_shown_what_comes_over_the_wire(trained):
    one, two = trained
    assert one.remote(GET, hw.NODE_DESCRIPTION, far_host=two) == (0, hw.DESCRIPTION)


def test_responses_reach_the_host_only_by_a_rule(lone):
    lone.write(hw.RULES, 2 << 60 | 2 << 40 | 1)
    lone.send(on_vl15(smp(GET, hw.NODE_INFO, hops=1)), 15)
    await_count(lone, "firmware", "dropped")
    assert not lone.poll()


def test_sm_info_is_for_the_hosts_manager(trained):
    one, two = trained
    data = on_vl15(smp(GET, hw.SM_INFO, hops=1))
    one.send(data, 15)
    message = until(two.take)
    assert message.opcode == hw.UMAD and message.header & hw.NO_REPLY
    assert message.payload == data.ljust(28 + 256, b"\0")
    assert two.forward(smp(GET, hw.SM_INFO)) == b""


def test_a_repress_reaches_the_host_only_if_the_firmware_passes_it(trained):
    one, two = trained
    data = on_vl15(smp(hw.TRAP_REPRESS, hw.NOTICE, hops=1))
    one.send(data, 15)
    until(lambda: two.model.counter("firmware", "dropped") == 1)
    assert not two.take()

    two.model.set(pass_represses="on")
    one.send(data, 15)
    message = until(two.take)
    assert (message.opcode, message.payload) == (hw.UMAD, data.ljust(28 + 256, b"\0"))


def test_keys_guard_the_agent(trained):
    one, two = trained
    info = bytearray(two.local(GET, hw.PORT_INFO, ONE).data)
    info[19], info[119] = 0, 9
    two.local(SET, hw.PORT_INFO, ONE, bytes(info))
    one.send(on_vl15(smp(SET, hw.SL_TO_SC, 0, bytes(32), hops=1, key=8)), 15)
    one.send(on_vl15(smp(SET, hw.SL_TO_SC, 0, bytes(32), hops=1, key=9), pkey=0x7fff), 15)
    assert one.remote(SET, hw.SC_TO_SL, 0, bytes(32), key=9, far_host=two).status == 0
    assert two.model.counter("firmware", "dropped") == 2
    assert two.local(GET, hw.SL_TO_SC).data == bytes(range(32))
    assert two.local(GET, hw.PORT_INFO, ONE).data[31] == 1


# The link

def test_cable_is_pulled_and_returns(lone):
    lone.serve()
    assert [message.opcode for message in lone.requests].count(hw.TRAP) == 1
    lone.notify(hw.REPRESS, struct.pack("<Q", 1))
    lone.model.control("link", up=False)
    await_state(lone, DOWN)
    assert [message.opcode for message in lone.requests].count(hw.TRAP) == 2
    lone.model.control("link", up=True)
    await_state(lone, INIT)


def test_bounce_is_answered_first_and_disabling_lasts(lone):
    assert move(lone.remote, 0, physical=2).status == 0
    until(lambda: lone.local(GET, hw.PORT_INFO, ONE).data[46] == 39)
    await_state(lone, INIT)
    move(lone.local, DOWN, physical=3)
    assert lone.local(GET, hw.PORT_STATE, ONE).data[3] == 3 << 4 | DOWN
    move(lone.local, 0, physical=2)
    await_state(lone, INIT)


def test_stop_takes_the_link_down(pair):
    one, two = pair
    one.call(hw.STOP, bytes(8))
    await_state(two, DOWN)
    assert not any(one.model.control("objects")["objects"][kind] for kind in ("links", "sessions"))


def test_with_a_wfr(start_hfi, bare):
    other = wfr.Driver(start_hfi(*SECOND)).probe(lid=2)
    with cable(bare.model, other.model):
        bare.start().open_queues()
        wfr.train(other)
        receiver, sender = wfr.Receiver(other, 0), wfr.Sender(other, 1)
        await_state(bare, INIT)
        give_lid(bare.local, 1)
        move(bare.local, ARMED)
        assert other.message() == wfr.SMA and other.command(wfr.READ_IDLE, 3) >> 8 == 1
        other.activate()
        other.command(wfr.SEND_IDLE, 1 << 8 | 3)
        until(lambda: move(bare.local, ACTIVE).status == 0)

        bare.send(packet(b"from JKR"))
        assert receiver.receive()[1] == b"from JKR"
        sender.send(packet(b"from WFR", dlid=1, slid=2))
        assert bare.receive()[20:] == b"from WFR"


# The performance agent

def test_counters_in_every_form(pair):
    one, two = pair
    for _ in range(3):
        one.send(packet(bytes(104)))
        two.receive()
    port, vl0 = bytes(31) + b"\2", b"\0\0\0\1"

    status, data = performance(one, GET, 0x40, b"\1\0\0\0" + vl0)
    assert status == 0 and len(data) == 216 + 112 and data[209] == 5
    assert {struct.unpack_from(">4Q", data, start) for start in (8, 216)} == {(48, 0, 3, 0)}
    data = performance(two, GET, 0x42, port + vl0)[1]
    assert len(data) == 176 + 104 and struct.unpack_from(">4Q", data, 48) == (0, 48, 0, 3)
    assert len(performance(two, GET, 0x43, port + vl0)[1]) == 136 + 8
    data = performance(one, GET, 0x12, b"\0\1", 1)[1]
    assert struct.unpack_from(">4I", data, 24) == (96, 0, 3, 0)
    assert struct.unpack_from(">5Q", performance(one, GET, 0x1d, b"\0\1", 1)[1], 8) == (
        96, 0, 3, 0, 3)

    assert performance(one, SET, 0x41, port + b"\x80\0\0\0")[0] == 0
    assert struct.unpack_from(">3Q", performance(one, GET, 0x40, bytes(8))[1], 8) == (0, 0, 3)
    assert performance(one, GET, 0x42, bytes(31) + b"\4")[0] == BAD_FIELD
    assert performance(one, SET, 0x40)[0] == BAD_ATTRIBUTE
