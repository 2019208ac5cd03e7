# SPDX-License-Identifier: GPL-2.0-only
"""Congestion control on Omni-Path: from a switch's mark to the sender's gap, and back to none."""

import re
import struct
from collections import Counter

import pytest
from puppet import SUCCESS, Op, pair
from test_hfi2 import CHECKED, OURS, PORT, REFERENCE, WITH_HFI1, hfi2, pingpong, read, rigs
from watching import becomes, eventually, objects

# Each test starts the subnet manager twice.
pytestmark = pytest.mark.long

CONFIGURATION = "/etc/opa-fm/opafm.xml"
# One BECN takes an SL to the table's end, and it needs two seconds to come back.
# opa-fm takes the largest value of a field for none.
INCREASE, PERIOD, LIMIT = 254, 65534, 31
# This one stays as Debian has it.
THRESHOLD = 8
SL_RULE = struct.Struct("<BxHBB")
SERVICES = {"rc": "Reliable Connection", "uc": "Unreliable Connection", "ud": "Unreliable Datagram"}


def binary(host, name):
    return bytes.fromhex(host.run(f"od -An -v -tx1 {PORT}/CCMgtA/{name}").stdout)


def rules(host):
    return set(SL_RULE.iter_unpack(binary(host, "cc_setting_bin")[6:]))


def paces(host):
    """JKR's firmware keeps the manager's tables from the driver."""
    return host.spec.device == "wfr"


def gap(host):
    return objects(host, "links")[0]["gap"]


def counts(host):
    groups = host.model.command("counters")["counters"]
    return {name: Counter(groups.get(name, {}))
            for name in ("congestion", "gaps_set", "packets_by_gap")}


def since(host, before):
    return {name: now - before[name] for name, now in counts(host).items()}


def restart_manager(rig, edit, wanted):
    rig.host.stop_manager()
    rig.lab.hosts[-1].run(edit)
    rig.host.wait_for_port()
    for host in filter(paces, rig.lab.hosts):
        becomes(lambda: rules(host), {wanted})


@pytest.fixture
def controlled(rig):
    """opa-fm has CongestionControl on."""
    values = {"Enable": 1, "Increase": INCREASE, "Timer": PERIOD, "Limit": LIMIT}
    edits = ";".join(f"s|<{name}>[0-9]*<|<{name}>{value}<|" for name, value in values.items())
    try:
        restart_manager(rig, f"sed -i.off '/<CongestionControl>/,/<.CongestionControl>/{{{edits}}}'"
                        f" {CONFIGURATION}", (INCREASE, PERIOD, THRESHOLD, 0))
        yield
    finally:
        for host in rig.lab.hosts:
            rig.set(host, mark_fecn="off")
            host.run(f"echo off >{PORT}/CCMgtA/cc_prescan")
        restart_manager(rig, f"mv {CONFIGURATION}.off {CONFIGURATION}", (0, 0, 0, 0))


def gaps_of_table(host):
    """In clocks of 805 MHz. Each is a multiple of the longest packet's time at 100 Gb/s."""
    last, *entries = struct.unpack(f"<{LIMIT + 2}H", binary(host, "cc_table_bin"))
    assert last == LIMIT
    mtu = max(map(int, read(host, "vl2mtu/[0-7]").split()))
    clocks = (mtu + 124) * 8 * 805 // 100000
    return [(clocks >> (entry >> 14)) * (entry & 0x3fff) for entry in entries]


def check_log(sender, receiver, service):
    text = sender.run("opasmaquery -o hficonglog").stdout
    assert int(re.search(r"Log Events: (\d+)", text)[1]) > 0, text
    # hfi1 shows its ring from the start, whatever is new.
    if sender.driver == "ours":
        assert re.search(rf"Service Type: {SERVICES[service]}\s+Remote LID: "
                         rf"{int(read(receiver, 'lid'), 16)}\n", text), text


def check_loop(rig, sender, receiver, traffic, answer, service):
    """Marks what `sender` sends during `traffic`, which must bring it an `answer`."""
    before = {host: counts(host) for host in (sender, receiver)}
    rig.set(sender, mark_fecn="on")
    traffic()
    rig.set(sender, mark_fecn="off")
    eventually(lambda: since(sender, before[sender])["congestion"][answer], what=answer, seconds=30)
    if paces(sender):
        eventually(lambda: since(sender, before[sender])["gaps_set"], what="a gap", seconds=30)
    becomes(lambda: gap(sender), 0)

    sent, received = since(sender, before[sender]), since(receiver, before[receiver])
    assert set(received["congestion"]) == {"fecn"} and not received["gaps_set"]
    if not paces(sender):
        assert not sent["gaps_set"]
        return
    table, seen = gaps_of_table(sender), set(map(int, sent["gaps_set"]))
    assert {0, table[-1]} < seen <= set(table)
    assert sent["packets_by_gap"]
    check_log(sender, receiver, service)


def both_ways(rig):
    return (rig.host, rig.peer), (rig.peer, rig.host)


@rigs(REFERENCE, OURS, WITH_HFI1, CHECKED)
def test_marks_slow_the_sender_down(rig, controlled):
    for sender, receiver in both_ways(rig):
        check_loop(rig, sender, receiver, lambda: pingpong(sender, receiver, "rc"), "becn", "rc")

        # Without this, hfi1 leaves the marks of UC and UD unanswered.
        if receiver.driver == "in-tree":
            receiver.run(f"echo on >{PORT}/CCMgtA/cc_prescan")
        for transport in "uc", "ud":
            check_loop(rig, sender, receiver, lambda: pingpong(sender, receiver, transport), "cnp",
                       transport)

        receiver.run(f"echo on >{PORT}/CCMgtA/cc_prescan")
        check_loop(rig, sender, receiver, lambda: pingpong(sender, receiver, "rc"), "cnp", "rc")
        receiver.run(f"echo off >{PORT}/CCMgtA/cc_prescan")


@rigs(REFERENCE, OURS, WITH_HFI1)
def test_marked_responses_slow_the_responder_down(rig, controlled):
    ends = pair(rig)
    for reader, owner in ends, reversed(ends):
        source, sink = owner.puppet.region(), reader.puppet.region()
        owner.puppet.fill(source.addr, source.length, 5)

        def reads():
            for _ in range(10):
                assert reader.do(Op.READ, sink, source) == SUCCESS

        check_loop(rig, owner.puppet.host, reader.puppet.host, reads, "cnp", "rc")
        assert reader.puppet.matching(sink.addr, sink.length, 5) == sink.length


@rigs(REFERENCE, hfi2(peer="ours", only="own-link"))
def test_tools_read_what_the_manager_has_set(rig, controlled):
    host = rig.host
    text = host.run("opasmaquery -o conginfo && opasmaquery -o hficongcon").stdout
    assert re.search(r"Table Capacity: 31\b", text) and re.search(r"Log Size: 96\b", text), text
    shown = re.findall(r"Entry \d+: Shift (\d), Multiplier: (\d+)", text)[:LIMIT + 1]
    entries = [int(shift) << 14 | int(factor) for shift, factor in shown]
    assert entries[-1] > entries[1] > 0
    assert binary(host, "cc_table_bin") == struct.pack(f"<{LIMIT + 2}H", LIMIT, *entries)
    assert binary(host, "cc_setting_bin")[:6] == struct.pack("<IH", 0xffffffff, 1)
