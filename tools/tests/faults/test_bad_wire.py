# SPDX-License-Identifier: GPL-2.0-only
"""Checked traffic between two hosts, over a wire that loses packets or its link."""

import signal
import time

import pytest
from fault_victim import SEED, Victim, on_each_kernel
from watching import HANG_SECONDS, eventually

PORT = 7199
RPING = f"rping -V -S 60000 -p {PORT}"


def start_pings(rig):
    """rping sends, reads and writes, and compares the bytes."""
    server = rig.peer.start(f"exec {RPING} -s")
    eventually(lambda: rig.peer.run("rdma resource show cm_id").stdout,
               lambda ids: "LISTEN" in ids and "rping" in ids, "rping does not listen")
    return server, rig.host.start(f"exec {RPING} -c -a $HCA_PEER")


def await_traffic(victim, client):
    def packets():
        assert client.status is None, client.stderr
        group, received, _ = victim.rig.adapter.packet_counters
        return victim.counters(group)[received]

    goal = packets() + 300
    eventually(packets, lambda count: count > goal, "no traffic")


def retransmits(rig):
    group, _, again = rig.adapter.packet_counters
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


def stop_pings(server, client):
    assert (client.status, client.stderr) == (None, "")
    assert client.kill().status in (-signal.SIGKILL, 128 + signal.SIGKILL)
    # The server ends by itself only if the killed client's connection is taken down.
    assert "data mismatch" not in server.wait(HANG_SECONDS, check=False).stderr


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
                if rig.plan.series in rig.adapter.deaf_to_link:
                    time.sleep(1)
                else:
                    eventually(victim.is_active, lambda active: active == up, "the port's state")
            await_traffic(victim, client)
        stop_pings(server, client)
        assert victim.resets() == resets
