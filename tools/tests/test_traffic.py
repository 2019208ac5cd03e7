# SPDX-License-Identifier: GPL-2.0-only
"""Stock tools between two hosts: the reference, our driver, and ours with others."""

import re

import pytest
import stock


def rigs(*pairs, **wish):
    """One rig for each (driver, peer). Ours with ours is repeated with each provider."""
    def decorate(test):
        for driver, peer in pairs:
            test = pytest.mark.rig(driver=driver, peer=peer, providers=peer == "ours", **wish)(test)
        return test

    return decorate


def need_an_event_for_each_completion(rig):
    if rig.plan.rdma_core == "44":
        pytest.skip("Debian 12's ib_send_lat -e takes a receive's event for a send's, "
                    "with the in-tree driver too")
    if "omni-path" in rig.adapter.features:
        pytest.skip("rdmavt can give a completion two events, and ib_send_lat -e takes each for "
                    "a completion, with hfi1 too")


REFERENCE = ("in-tree", "in-tree")
OURS = ("ours", "ours")
MIXED = (("ours", "in-tree"), ("ours", "software"))


def both_ways(rig):
    return (rig.host, rig.peer), (rig.peer, rig.host)


@pytest.mark.rig(providers=True)
@pytest.mark.rig(driver="in-tree")
def test_devinfo(rig):
    text = rig.host.run("ibv_devinfo -d $HCA_DEV").stdout
    transport = "iWARP" if "iwarp" in rig.adapter.features else "InfiniBand"
    assert re.search(rf"transport:\s+{transport}", text) and "PORT_ACTIVE" in text


@rigs(REFERENCE, OURS, *MIXED, ("in-tree", "software"), needs="cm")
def test_rping(rig):
    # The in-tree irdma refuses a request that does not ask for a ready-to-receive, as siw's.
    one_way = rig.plan.wish.driver == "in-tree" and rig.peer.spec.device == "siw"
    for client, server in both_ways(rig)[:1 if one_way else 2]:
        stock.rping(client, server)


@rigs(REFERENCE, OURS, *MIXED, needs="cm ipv6")
def test_rping_ipv6(rig):
    for client, server in both_ways(rig):
        stock.rping(client, server, ipv6=True)


@rigs(REFERENCE, OURS, *MIXED, only="roce", needs="user-rc")
@pytest.mark.parametrize("ipv6", [False, True], ids=["ipv4", "ipv6"])
def test_connecting_without_rdma_cm(rig, ipv6):
    stock.rc_pingpong(rig.host, rig.peer, ipv6)


@rigs(OURS, needs="cm")
@rigs(REFERENCE, needs="cm", long=True)
@pytest.mark.parametrize("tool", ["ib_send_bw", "ib_write_bw", "ib_read_bw", "ib_send_lat -e",
                                  "ib_read_bw -e"], ids=lambda tool: tool.replace(" ", ""))
def test_perftest(rig, tool):
    """Writes have no event-driven mode. On iWARP, "ib_send_bw -e" can sleep through a credit."""
    if tool == "ib_send_lat -e":
        need_an_event_for_each_completion(rig)
    stock.perftest(rig.host, rig.peer, tool)


@rigs(OURS, needs="cm atomics")
@rigs(REFERENCE, needs="cm atomics", long=True)
@pytest.mark.parametrize("options", ["-A FETCH_AND_ADD", "-A CMP_AND_SWAP -e"],
                         ids=["add-polled", "swap-events"])
def test_perftest_atomics(rig, options):
    stock.perftest(rig.host, rig.peer, "ib_atomic_bw", options)


@rigs(OURS, needs="user-ud")
@pytest.mark.parametrize("events", ["", "-e"], ids=["polled", "events"])
def test_perftest_datagrams(rig, events):
    if events:
        need_an_event_for_each_completion(rig)
    stock.perftest(rig.host, rig.peer, "ib_send_lat", f"-c UD -s 512 {events}")


@rigs(OURS, needs="cm", long=True)
@pytest.mark.parametrize("tool", ["ib_send_lat", "ib_write_lat", "ib_read_lat"])
def test_perftest_latency(rig, tool):
    stock.perftest(rig.host, rig.peer, tool)


@rigs(*MIXED, needs="cm", long=True)
@pytest.mark.parametrize("tool", ["ib_send_bw", "ib_write_bw", "ib_read_bw", "ib_atomic_bw"])
def test_perftest_with_others(rig, tool):
    if tool == "ib_atomic_bw" and "atomics" not in rig.adapter.features:
        pytest.skip(f"{rig.adapter.name} has no atomics")
    for client, server in both_ways(rig):
        stock.perftest(client, server, tool)


@pytest.mark.rig(peer="ours", needs="cm kernel-rc")
@rigs(REFERENCE, *MIXED, needs="cm kernel-rc", long=True)
@pytest.mark.parametrize("role", ["client", pytest.param("target", marks=pytest.mark.long)])
def test_nvme(rig, role):
    client, target = both_ways(rig)[role == "target"]
    with stock.nvme_disk(client, target) as disk:
        stock.fio_verify(client, disk)
