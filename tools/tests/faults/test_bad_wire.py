# SPDX-License-Identifier: GPL-2.0-only
"""Checked traffic between two hosts, over a wire that loses packets or its link."""

import time

import pytest
from fault_pings import await_traffic, resume_pings, start_pings, stop_pings
from fault_victim import SEED, Victim, on_each_kernel
from watching import eventually


def retransmits(rig):
    group, _, again = rig.adapter.packet_counters
    if "queues" not in rig.adapter.features:
        file = f"/sys/class/infiniband/$HCA_DEV/ports/1/hw_counters/{again}"
        return sum(int(host.run(f"cat {file}").stdout) for host in rig.lab.hosts)
    return sum(host.model.command("counters")["counters"][group][again] for host in rig.lab.hosts)


@on_each_kernel(peer="ours", needs="cm")
def test_one_percent_of_packets_is_lost(rig):
    with Victim(rig) as victim:
        before = retransmits(rig)
        server, client = start_pings(rig)
        await_traffic(victim, client)
        for seed, host in enumerate(rig.lab.hosts, SEED):
            host.model.command("packets", drop=1, reorder=1, seed=seed)
        for _ in range(8):
            await_traffic(victim, client)
        rig.peer.model.command("clear-faults")
        victim.model.command("clear-faults")
        assert retransmits(rig) > before
        stop_pings(server, client)


@on_each_kernel(peer="ours", needs="cm")
@pytest.mark.parametrize("flaps", [1, pytest.param(5, marks=pytest.mark.long)])
def test_link_flaps_are_ridden_through(rig, flaps):
    with Victim(rig) as victim:
        resets = victim.resets()
        server, client = start_pings(rig)
        await_traffic(victim, client)
        for _ in range(flaps):
            for up in (False, True):
                victim.model.command("link", up=up)
                rig.host.set_link(up)
                if up and rig.host.subnet:
                    victim.rejoin_subnet()
                elif rig.plan.series in rig.adapter.deaf_to_link:
                    time.sleep(1)
                else:
                    eventually(victim.is_active, lambda active: active == up, "the port's state")
            if rig.host.subnet:
                server, client = resume_pings(rig, server, client)
            await_traffic(victim, client)
        stop_pings(server, client)
        assert victim.resets() == resets
