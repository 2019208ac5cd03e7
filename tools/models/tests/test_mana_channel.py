# SPDX-License-Identifier: GPL-2.0-only
"""The mana model's hardware channel, with its versions, settings, faults and events."""

import struct

import mana_driver as hw
import pytest
from mana_driver import Driver, quads, words
from process import until


def caps(mana):
    return mana.command(hw.QUERY_CAPS, b"", 80, reply_version=4)


def test_the_introduction_interrupts_again_while_entries_are_left(start_mana):
    mana = Driver(start_mana())
    assert mana.open_channel() == 0
    eq = mana.channel_eq
    (_, word), = eq.events(most=1)
    eq.id, eq.page = word & 0xffff, word >> 16
    rounds = []
    while mana.pci.interrupts(0):
        rounds.append(len(eq.events(most=4)))
    assert rounds == [4, 4, 2]


def test_replies_wrap_the_channel_for_more_than_eight_laps(mana):
    for _ in range(300):
        assert mana.command(hw.LIST_DEVICES, b"", 72).body[:20] == words(3, 0, 1, 2, 3)
    mana.model.set(rdma="off")
    assert mana.command(hw.LIST_DEVICES, b"", 72).body[:20] == words(2, 0, 1, 2, 0)


def test_a_test_event_reaches_its_own_eq_and_vector(mana):
    assert mana.command(hw.TEST_EQ, words(mana.eq.id), device=hw.RDMA).status == 0
    assert (mana.pci.interrupts(1), mana.eq.events(), mana.port_eq.events()) == (1, [(64, 0)], [])


@pytest.mark.parametrize("setting, bit", [
    ("error-cqes", 4), ("device-counters", 5), ("msn-in-wqe", 7), ("fmr-metadata", 8),
    ("extended-wqe", 9), ("plain-sq", 14)])
def test_a_setting_withdraws_its_feature(mana, setting, bit):
    mana.model.control("set", **{setting: "off"})
    assert caps(mana).body[72:] == quads(0x43b0 - (1 << bit))


def test_the_time_out_can_be_shortened(mana):
    for setting, expected in (("long", 30000), ("short", 2000)):
        mana.model.set(command_timeout=setting)
        assert mana.make(hw.QUERY_TIMEOUT, quads(30000)) == expected


def test_old_firmware_refuses_newer_versions(mana):
    mana.model.set(newer_versions="refuse")
    qp = mana.create_qp()
    assert caps(mana).status == mana.move(qp, hw.INIT, 0x39).status == hw.UNSUPPORTED
    assert mana.command(hw.QUERY_CAPS, b"", 72, reply_version=3).status == 0
    mana.connect(qp, version=1)
    mana.bind()
    assert mana.steer(mana.create_wq(is_sq=False)).status == 0


def test_old_firmware_can_also_skip_the_newer_fields(mana):
    mana.model.set(newer_versions="ignore")
    assert (caps(mana).version, len(mana.last.body)) == (3, 72)
    one, other = mana.pair(access=0)
    other.rq.receive()
    one.post(hw.WRITE_IMM)
    assert other.cq.wait().type == 6


def test_a_failed_command_changes_nothing(mana):
    mana.model.control("fail-command", name="CREATE_CQ", status=hw.UNSUPPORTED)
    mana.create_cq()
    assert mana.last.status == hw.UNSUPPORTED
    assert (mana.model.objects("cqs"), len(mana.model.objects("regions"))) == ([], 1)


def test_only_its_name_strikes_the_periodic_command(mana):
    def statistics():
        return mana.command(hw.STATISTICS, quads(1), 224).status

    mana.model.control("fail-command")
    assert (statistics(), caps(mana).status) == (0, 1)
    mana.model.control("fail-command", name="QUERY_STATISTICS")
    assert (statistics(), mana.model.counter("commands", "QUERY_STATISTICS")) == (1, 0)


@pytest.mark.parametrize("execute", [False, True])
def test_a_dropped_command_is_not_answered(mana, execute):
    mana.model.control("drop-command", execute=execute)
    assert mana.command(hw.CREATE_PD, quads(0), 16) is None
    assert (caps(mana).status, len(mana.model.objects("pds"))) == (0, 1 + execute)


def test_a_delayed_command_holds_up_the_next(mana):
    mana.model.control("delay-command", ms=1000)
    assert mana.command(hw.CREATE_PD, quads(0), 16) is None and caps(mana) is None
    assert [len(until(mana.reply).body) for _ in range(2)] == [16, 80]


def test_entries_can_be_corrupted(mana):
    mana.model.control("corrupt", entry="reply", field="result2", value=99999, nth=2)
    assert mana.create_cq().id == 99999
    one, other = mana.pair()
    mana.model.control("corrupt", entry="cqe", field="offset", xor=64)
    mana.model.control("corrupt", entry="ceqe", field="cqn", value=5555)
    other.rq.receive()
    one.post(hw.SEND)
    assert (other.cq.wait().words[3], mana.eq.events()) == (64, [(hw.COMPLETION, 5555)])


@pytest.mark.parametrize("arguments, entry", [
    ({"type": "link-up"}, (133, 2 << 24)), ({"type": "link-down"}, (133, 3 << 24)),
    ({"type": "timeout", "ms": 500}, (133, 1 << 24 | 500)), ({"type": "suspend"}, (134, 1 << 28)),
    ({"type": "resume"}, (134, 2 << 28)), ({"type": "reset"}, (135, 0))])
def test_the_ethernet_drivers_events_come_on_the_channel(mana, arguments, entry):
    mana.channel_eq.events()
    assert mana.model.control("event", **arguments)["posted"] == 1
    assert mana.channel_eq.events() == [entry]


def test_the_rdma_drivers_events_leave_room_for_real_ones(mana):
    assert mana.model.control("event", type="qp-fatal", queue=8, count=999)["posted"] == 128
    assert mana.eq.events() == [(hw.FATAL, 8)] * 128


def test_an_event_needs_its_queue(start_mana):
    reply = start_mana().ask(b'{"cmd": "event", "type": "reset"}')
    assert reply == {"ok": False, "error": "no driver has set up the event queue"}


def test_after_a_reset_event_only_a_new_channel_works(mana):
    one, other = mana.pair()
    old_pd = mana.pd
    mana.model.control("event", type="reset")
    other.rq.receive()
    one.post(hw.SEND)
    assert (other.cq.poll(), caps(mana), mana.ask_mailbox(hw.CLOSE)) == (None, None, 0)
    one.post(hw.SEND)
    assert len(mana.model.trace("reset")[-1]["objects"]["qps"]) == 2
    assert mana.probe().pd != old_pd and mana.model.objects("qps") == []


@pytest.mark.parametrize("how, status", [("until-reset", 0), ("until-function-reset", 1)])
def test_dead_firmware_keeps_the_data_path(mana, how, status):
    one, other = mana.pair()
    mana.model.control("die", how=how)
    assert [caps(mana) for _ in range(100)] == [None] * 100
    other.rq.receive()
    one.post(hw.SEND)
    assert other.cq.wait().type == hw.RECEIVED
    assert mana.ask_mailbox(hw.CLOSE) == status
    mana.pci.function_reset()
    mana.pci.write(4, 6, 2, 7)
    assert caps(mana.probe()).status == 0


def test_the_trace_decodes_commands_and_the_data_path(mana):
    mana.model.set(trace_data_path="on")
    one, _ = mana.pair(dscp=26)
    one.post(hw.WRITE)
    one.arm()
    to_rtr = [record for record in mana.model.trace("command") if record["name"] == "MODIFY_QP"][1]
    assert to_rtr["fields"].items() >= {"version": 3, "state": 2, "path_mtu": 3, "dscp": 26}.items()
    assert (to_rtr["ids"]["qpn"], to_rtr["status"]) == (one.rq.id, 0)
    assert struct.unpack_from("<4xI", bytes.fromhex(to_rtr["raw"])) == (hw.MODIFY_QP,)
    assert [record["name"] for kind in ("request", "completion")
            for record in mana.model.trace(kind)] == ["write", "acked"]
    assert mana.model.control("counters")["counters"]["doorbells"] == {"sq": 1, "psn": 1}
