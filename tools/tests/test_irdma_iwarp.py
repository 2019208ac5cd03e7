# SPDX-License-Identifier: GPL-2.0-only
"""irdma's iWARP, on both chips: its wire, its exception queue, and a hostile network."""

import subprocess
from collections import Counter

import pytest
import stock
from puppet import Cm, Puppet, connect, connect_to, exchange, pair
from rigs import HERE
from test_irdma import resets
from watching import becomes, census, eventually, objects

from lab.layout import in_guest

MOST_HALF_OPEN = 512
SEND_SLOTS = 256


def iwarp(**wish):
    return pytest.mark.rig(module="irdma", only="iwarp", **wish)


@iwarp(peer="ours")
@iwarp(driver="in-tree", peer="ours", long=True)
def test_split_fpdus_are_joined(rig):
    def diverted():
        return rig.host.model.command("counters")["counters"]["iwarp"]["rx_diverted"]

    rig.set(rig.peer, fpdus="split")
    before = diverted()
    own, other = pair(rig)
    for length in 1, 1400, 50000:
        exchange(other, own, length)
    stock.rping(rig.host, rig.peer)
    assert diverted() > before


@iwarp(peer="ours")
def test_a_connection_inside_a_vlan(rig):
    for number, host in enumerate(rig.lab.hosts, 1):
        host.run("ip link add link $HCA_NETDEV name tagged up type vlan id 5"
                 f" && ip address add 198.51.100.{number}/24 dev tagged")
    client, server = Puppet(rig.host), Puppet(rig.peer)
    ends = connect_to(client, server, "198.51.100.2", server.listener("198.51.100.2"))
    exchange(*ends)
    exchange(*reversed(ends))
    for process in client, server:
        process.exit()
        process.host.run("ip link delete tagged")


@pytest.mark.wrecks
@iwarp(peer="in-tree", long=True)
def test_the_port_mapper_keeps_rdma_off_the_hosts_ports(rig):
    """The host's TCP has the very port on which each listener is asked for."""
    def ports(host):
        return {port["id"] for port in objects(host, "ports")}

    def puppet(host):
        process = Puppet(host)
        host.run(f"taskset -p 1 {process.pid}")
        return process

    # The kernel's iw_cm crashes if the mapper answers before the asking task has gone to sleep.
    for host in rig.lab.hosts:
        host.serve("exec taskset 1 chrt --idle 0 iwpmd --systemd")
        eventually(lambda: host.run("ss -Huln sport 3935").stdout, what="no port mapper")
    for server, client in rig.lab.hosts, reversed(rig.lab.hosts):
        listening, before = puppet(server), ports(server)
        port = listening.listener()
        web = server.start(f"exec python3 -uS -m http.server -b $HCA_ADDR {port}")
        web.wait_for_output("Serving HTTP")
        mapped, = ports(server) - before
        assert mapped != port

        ends = connect_to(puppet(client), listening, server.addr, port)
        exchange(*ends)
        exchange(*reversed(ends))
        client.run(["bash", "-c", f"exec 3<>/dev/tcp/{server.addr}/{port}"])
        for end in ends:
            end.puppet.exit()
        becomes(lambda: ports(server), before)


@iwarp(peer="ours")
def test_a_function_reset_ends_sessions_and_rdma_returns(rig):
    own, _ = pair(rig)
    before = resets(rig.host)
    rig.host.run("echo 1 >/sys/class/net/$HCA_NETDEV/device/reset")
    while own.puppet.next_cm().kind != Cm.DEVICE_REMOVAL:
        pass
    own.puppet.exit()
    eventually(lambda: resets(rig.host) > before, what="no reset")
    rig.host.wait_for_port()
    exchange(*pair(rig))


@iwarp(peer="ours", long=True)
def test_a_listener_outlasts_a_flood(rig):
    """The peer's own TCP would reset each half-open connection, so it is made deaf to them."""
    host, peer = rig.host, rig.peer
    server = Puppet(host)
    port = server.listener()
    idle = census(host)
    peer.run("ping -c 1 $HCA_PEER && ip rule add priority 5 ipproto tcp sport 1024-9999 blackhole")
    flood = peer.start(["python3", "-S", in_guest(HERE / "programs/tcp_abuse.py"), host.addr,
                        str(port), str(3 * MOST_HALF_OPEN)])
    most = Counter()
    while flood.status is None:
        most |= Counter(census(host)) - Counter(idle)
    flood.wait()
    peer.run("ip rule delete priority 5")
    # A newcomer and the one that it displaces overlap. A handle lasts until its sends have left.
    assert most["flows"] <= MOST_HALF_OPEN + 1 and most["ahs"] <= MOST_HALF_OPEN + SEND_SLOTS
    assert max(most["flows"], most["ahs"]) > MOST_HALF_OPEN // 2

    ends = connect_to(Puppet(peer), server, host.addr, port)
    exchange(*ends)
    for end in ends:
        end.puppet.exit()
    becomes(lambda: (census(host)["flows"], census(host)["ahs"]), (0, 0))


@iwarp(peer="software", host={"sanitize": True})
def test_wireshark_finds_no_bad_crc(rig):
    for ipv6 in False, True:
        stock.rping(rig.host, rig.peer, ipv6, size=500)
    text = subprocess.run(["tshark", "-n", "-r", rig.pcap, "-V", "-Y", "iwarp_mpa",
                           "-o", "tcp.try_heuristic_first:TRUE",
                           "--disable-protocol", "rpcordma", "--disable-protocol", "smb_direct"],
                          check=True, capture_output=True, text=True).stdout
    assert "Good CRC32" in text and "Bad CRC32" not in text and "Malformed" not in text
    for name in "Send", "Write", "Read Request", "Read Response":
        assert f"OpCode: {name} (" in text


@pytest.mark.rig(only="i40e", peer="none", host={"second": "e810-iwarp"})
def test_two_adapters_in_one_guest(rig):
    host = rig.host
    near, far = Puppet(host), Puppet(host, device=host.env["HCA_PEER_DEV"])
    ends = connect_to(near, far, host.env["HCA_PEER"], far.listener(host.env["HCA_PEER"]))
    exchange(*ends, 20000)
    exchange(*reversed(ends), 20000)
    for model in host.model, host.second_model:
        assert model.command("counters")["counters"]["wire"]["received"] > 20000 // 1500


@pytest.mark.rig(module="irdma", only="roce", long=True)
def test_devlink_switches_between_roce_and_iwarp(rig):
    host = rig.host
    for old, new, transport in ("roce", "iwarp", "iWARP"), ("iwarp", "roce", "InfiniBand"):
        for name, value in (old, "false"), (new, "true"):
            host.run("devlink dev param set pci/$(basename $(readlink /sys/class/net/$HCA_NETDEV"
                     f"/device)) name enable_{name} value {value} cmode runtime")
        host.wait_for_port()
        assert transport in host.run("ibv_devinfo -d $HCA_DEV").stdout
        ends = connect(Puppet(host), Puppet(host))
        exchange(*ends)
        for end in ends:
            end.puppet.exit()
