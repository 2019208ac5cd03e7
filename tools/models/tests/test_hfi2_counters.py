# SPDX-License-Identifier: GPL-2.0-only
"""WFR's counters and error bits."""

import hfi2_driver as hw
import pytest
from hfi2_driver import Driver, Engine, Receiver, Sender, packet, train, with_pbc
from process import until

INTERRUPTS, EAGER_STALLS, EGRESS_ERR = 0x110d00, 0x10004b0, 0x1800080


@pytest.fixture
def pair(start, executable):
    program = executable.with_name("hfi2-model")
    one = Driver(start(executable=program)).probe(1)
    two = Driver(start("--mac", "02:00:00:00:00:02", executable=program)).probe(2)
    with hw.cable(one.model, two.model):
        train(one, two)
        one.activate(), two.activate()
        yield one, two


@pytest.fixture
def wfr(start, executable):
    return Driver(start("--partner", "built-in", executable=executable.with_name("hfi2-model")))


def test_interrupts_are_counted_by_kind(wfr):
    wanted = [0] * 6
    for source, kind in {0: 0, 191: 0, 192: 1, 239: 1, 240: 2, 256: 3, 416: 4, 576: 5}.items():
        wfr.route(source, 1)
        wfr.write(hw.INT_FORCE + source // 64 * 8, 1 << source % 64)
        wanted[kind] += 1
        until(lambda: [wfr.read(INTERRUPTS + 8 * n) for n in range(6)] == wanted)


def test_the_lcb_counts_flits(pair):
    one, two = pair
    receiver = Receiver(two, 0)
    Sender(one, 0).send(packet(bytes(40)))
    receiver.receive()
    assert [end.command(hw.READ_LCB, offset // 8) for end in pair for offset in (0x410, 0x418)] == [
        0, 8, 8, 0]


def test_a_wait_for_eager_buffers_is_counted(pair):
    one, two = pair
    engine = Engine(one)
    Receiver(two, 0, hw.WAIT_EAGER)
    assert two.read(EAGER_STALLS) == 0
    for _ in range(hw.BUFFERS + 1):
        engine.send(with_pbc(packet(bytes(2052))))
    until(lambda: two.read(EAGER_STALLS))


def test_a_refused_packet_names_its_engine(pair):
    one = pair[0]
    engine = Engine(one, 3)
    one.write(engine.base + 0xa0, 0xffff0009)
    engine.send(with_pbc(packet()))
    until(lambda: one.read(EGRESS_ERR) == 1 << 19)


@pytest.mark.parametrize("block, register, source", [
    ("core", 0x40, 0), ("receive", 0x1000060, 1), ("misc", hw.MISC_ERR, 2), ("pio", 0x1800040, 4),
    ("sdma", 0x1800060, 5), ("egress", EGRESS_ERR, 6), ("send", 0x18000e0, 7)])
def test_an_error_bit_can_be_injected(wfr, block, register, source):
    wfr.write(register + 8, 4)
    wfr.model.control("event", type="error", block=block, bit=2)
    assert wfr.read(register) == 4 and wfr.raised(source)


def test_only_counters_can_be_advanced_and_narrow_ones_wrap(wfr):
    for register, wanted in (0x1000400, 0x7fffffff), (0x1000500, 0x17fffffff):
        for amount in 0xffffffff, 0x80000000:
            wfr.model.control("event", type="count", register=register, amount=amount)
        assert wfr.read(register) == wanted
    request = b'{"cmd": "event", "type": "count", "register": 16, "amount": 1}'
    assert not wfr.model.ask(request)["ok"]
