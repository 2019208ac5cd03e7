# SPDX-License-Identifier: GPL-2.0-only
"""The Omni-Path model's congestion marks, and its account of the rates that a driver asks for."""

import hfi2_driver as hw
import pytest
from hfi2_driver import Driver, Engine, Receiver, Sender, packet, train, with_pbc

FECN, BECN = 1 << 31, 1 << 30
SEND_RATE, RECEIVED_FECN, RECEIVED_BECN = 0x18000a8, 0x600240, 0x600290


@pytest.fixture
def pair(start, executable):
    one, two = (Driver(start("--mac", f"02:00:00:00:00:0{lid}",
                             executable=executable.with_name("hfi2-model"))).probe(lid)
                for lid in (1, 2))
    with hw.cable(one.model, two.model):
        train(one, two)
        one.activate()
        two.activate()
        yield one, two


def group(driver, name):
    return driver.model.control("counters")["counters"].get(name, {})


@pytest.mark.parametrize("grh", [b"", bytes(40)])
def test_data_is_marked_while_the_setting_is_on(pair, grh):
    one, two = pair
    sender, engine, receiver = Sender(one, 0), Engine(one), Receiver(two, 0)
    plain, marked = packet(grh=grh), packet(grh=grh, qpn=FECN | 2)
    one.model.set(mark_fecn="on")
    sender.send(plain)
    assert receiver.receive()[0] == marked
    engine.send(with_pbc(plain))
    assert receiver.receive()[0] == marked
    Sender(one, 1).send(packet(sc=15), vl=15)
    assert receiver.receive()[0] == packet(sc=15)

    one.model.set(mark_fecn="off")
    sender.send(plain)
    assert receiver.receive()[0] == plain
    assert (group(one, "congestion"), group(two, "congestion")) == ({"marked": 2}, {"fecn": 2})
    assert two.read(RECEIVED_FECN) == two.read(RECEIVED_FECN + 8) == 2


def test_notifications_are_counted_by_kind(pair):
    one, two = pair
    sender, receiver = Sender(one, 0), Receiver(two, 0)
    for sent in packet(qpn=BECN | 2), packet(qpn=BECN | 2, opcode=0x80):
        sender.send(sent)
        assert receiver.receive()[0] == sent
    assert group(two, "congestion") == {"becn": 1, "cnp": 1}
    assert (two.read(RECEIVED_BECN), two.read(RECEIVED_FECN)) == (2, 0)


def test_packets_are_counted_by_the_rate_that_they_ask_for(pair):
    one, two = pair
    sender, receiver = Sender(one, 0), Receiver(two, 0)
    for gap, delay in (0, 0), (700, 0), (700, 65535), (0, 9):
        one.write(SEND_RATE, gap)
        sender.send(packet(), flags=delay << 32)
        receiver.receive()
        assert one.model.control("objects")["objects"]["links"][0]["gap"] == gap
    assert group(one, "gaps_set") == {"0": 2, "700": 2}
    assert group(one, "packets_by_gap") == {"700": 2}
    assert group(one, "packets_by_delay") == {"65535": 1, "9": 1}

    one.write(SEND_RATE, 1 << 16)
    assert [text.split(":")[0] for text in one.model.take_violations()] == ["register-value"]
