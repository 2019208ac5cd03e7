# SPDX-License-Identifier: GPL-2.0-only
"""Omni-Path chips see only packets and links, so that is where their faults are done."""

import pytest
import stock
from fault_pings import abandon_pings, await_traffic, start_pings, stop_pings
from fault_victim import Load, Victim, on_each_kernel
from test_bad_entries import cases
from test_recovery import upset_under_load
from test_sweeps import REFUSAL
from watching import eventually

pytestmark = pytest.mark.long

PAIR = dict(module="hfi2", peer="ours")


def bounce_link(victim):
    victim.host.set_link(False)
    eventually(lambda: victim.port_file("state"), lambda state: "ACTIVE" not in state, "the port")
    victim.host.set_link(True)
    victim.rejoin_subnet()


@on_each_kernel(**PAIR)
def test_each_kind_of_command_of_a_new_link_is_refused(rig):
    """The sweep of probe ends before the subnet manager comes."""
    with Victim(rig) as victim:
        before = victim.counters("commands")
        bounce_link(victim)
        names = victim.counters("commands") - before
        assert names
        for name in names:
            victim.model.command("fail-command", name=name, status=REFUSAL)
            bounce_link(victim)
            assert victim.struck(), name
            victim.recover()
            # The manager's requests would hide that the driver no longer hears of the link.
            bounce_link(victim)
            stock.rping(rig.host, rig.peer)


@on_each_kernel(**PAIR)
def test_late_replies_and_lost_interrupts_are_made_up_for(rig):
    with Victim(rig) as victim:
        resets = victim.resets()
        victim.model.command("delay-command", ms=300, count=3)
        victim.model.command("lose-interrupt", vector=0, count=3)
        bounce_link(victim)
        assert victim.struck() == 6
        victim.model.command("clear-faults")

        # The watchdog takes a second or two, which is longer than a QP of rdma_cm's would try.
        for nth in range(1, 7):
            victim.model.command("lose-interrupt", nth=nth)
            while not victim.struck():
                rig.host.run("ping -c 1 -W 60 -s 5000 $HCA_PEER")
            victim.model.command("clear-faults")
        # This outlasts the wait for the last of them.
        rig.host.run("ping -c 4 -W 60 -s 5000 $HCA_PEER")
        stock.rping(rig.host, rig.peer, size=60000)
        assert victim.resets() == resets


@on_each_kernel(**PAIR)
def test_halted_queues_start_again(rig):
    with Victim(rig) as victim:
        resets = victim.resets()
        server, client = start_pings(rig)
        for kind, event in ("send_contexts", "halt-context"), ("sdma_engines", "halt-engine"):
            await_traffic(victim, client)
            for queue in victim.objects()[kind]:
                victim.model.command("event", type=event, queue=queue["id"])
        await_traffic(victim, client)
        if "own-link" in rig.adapter.features:
            victim.model.command("event", type="freeze")
            await_traffic(victim, client)
            assert "frozen the chip" in victim.log()
        stop_pings(server, client)
        assert victim.resets() == resets


@on_each_kernel(**PAIR)
def test_each_field_of_what_traffic_reads(rig):
    """A chip that names the wrong buffer delivers the wrong bytes, and nobody can tell."""
    with Victim(rig) as victim:
        for case in cases(victim, "traffic"):
            print(case)
            resets = victim.resets()
            victim.model.command("corrupt", nth=2, **case)
            while not victim.struck():
                rig.host.run("ping -q -c 40 -l 8 -i 0.02 -w 10 -s 200 $HCA_PEER; "
                             "ping -q -c 2 -i 0.1 -w 2 -s 5000 $HCA_PEER", check=False)
            victim.model.command("clear-faults")
            # The watchdog may be the one to notice.
            reached = not rig.host.run("ping -c 1 -w 5 $HCA_PEER", check=False).status
            if not reached or victim.resets() != resets:
                victim.recover()
                stock.rping(rig.host, rig.peer)
        # A driver that is told of credits or buffers that are not real may use or return them.
        victim.assert_violations_match("queue-overrun: .*", "doorbell-index: .* eager head .*")
        stock.rping(rig.host, rig.peer)


@on_each_kernel(only="own-link")
def test_a_lost_heartbeat_is_recovered_from(rig):
    upset_under_load(rig, lambda victim: victim.model.command("event", type="lost-heartbeat"))


@on_each_kernel(only="cport")
def test_a_hot_chip_waits_for_the_operator(rig):
    with Victim(rig) as victim:
        load = Load(victim)
        victim.dismiss_manager()
        victim.model.command("event", type="too-hot")
        assert load.kernel_end()[0]
        load.user_end()
        eventually(lambda: victim.do("list", "/sys/class/infiniband/*"), lambda found: not found)
        assert victim.is_bound() and "too hot" in victim.log()
        victim.rebind()


@on_each_kernel(**PAIR)
def test_kill_and_unbind_with_packets_in_the_chip(rig):
    with Victim(rig) as victim:
        for _ in range(2):
            server, client = start_pings(rig)
            await_traffic(victim, client)
            stalls = victim.counters("stalls").total()
            rig.set(hold_credits="on")
            eventually(lambda: victim.counters("stalls").total() > stalls, what="nothing waits")
            abandon_pings(server, client)
            victim.run("unbind")
            victim.assert_device_released()
            rig.set(hold_credits="off")
            victim.run("probe")
            victim.recover()


@pytest.mark.rig(kernel="latest", host=dict(kernel_args=("swiotlb=force,track_hiwater",)), **PAIR)
def test_payloads_through_bounce_buffers(rig):
    """The driver maps each packet, so this works for processes too."""
    mark = "/sys/kernel/debug/swiotlb/io_tlb_used_hiwater"
    rig.host.run(f"echo 0 >{mark}")
    stock.rping(rig.host, rig.peer, size=60000)
    assert int(rig.host.run(f"cat {mark}").stdout) >= 30
