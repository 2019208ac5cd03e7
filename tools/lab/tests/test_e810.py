# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's own ice on the E810 model. The peer's software judges what it sends."""

import pytest
from traffic import FLOWS, stream, wait_for

from lab.session import HostSpec, Lab
from lab.spec import NO_DRIVER

RDMA_FUNCTION = "/sys/bus/auxiliary/devices/ice.roce.*"
PING = "ping -c 1 -w 30"


def carries_traffic(host, peer):
    host.run(f"{PING} $HCA_PEER && {PING} $HCA_PEER6")
    stream(host, peer, peer.addr)
    stream(peer, host, host.addr6)
    for number, end in enumerate((host, peer), 1):
        end.run("ip link set $HCA_NETDEV mtu 9000"
                " && ip link add link $HCA_NETDEV name tagged up type vlan id 5"
                f" && ip address add 2001:db8:5::{number}/64 dev tagged nodad")
    host.run(f"{PING} -s 8900 -M do $HCA_PEER")
    stream(host, peer, "2001:db8:5::2")
    stream(peer, host, "2001:db8:5::1")
    assert peer.run("nstat -asz TcpInCsumErrors").stdout.split()[-2] == "0"


def spreads_flows(host, peer):
    def interrupts():
        text = host.run("grep ice-$HCA_NETDEV-TxRx /proc/interrupts").stdout
        return [sum(map(int, line.split()[1:3])) for line in text.splitlines()]

    before = interrupts()
    peer.run(FLOWS)
    peer.run(f"{PING} $HCA_PEER")
    assert [now > then for now, then in zip(interrupts(), before)] == [True] * 2


def follows_events(host):
    for up in False, True:
        host.set_link(up)
        wait_for(host, f"grep -q {up:d} /sys/class/net/$HCA_NETDEV/carrier")
    host.model.command("event", type="core-reset")
    wait_for(host, f"dmesg | grep -q 'VSI rebuilt' && [ -e {RDMA_FUNCTION} ]")
    host.run(f"{PING} $HCA_PEER")


def changes_classes(host):
    host.run("dcb ets set dev $HCA_NETDEV prio-tc all:0 3:1 tc-tsa 0:ets 1:ets tc-bw 0:50 1:50")
    *_, last = (record for record in host.model.trace() if record["name"] == "ADMIN_SET_DCB")
    assert last["fields"]["classes"] == 0b11
    host.run(f"{PING} $HCA_PEER")


@pytest.mark.long
@pytest.mark.parametrize("kernel", ["latest", "6.12", "6.1"])
def test_the_ethernet_driver(kernel):
    with Lab(HostSpec("e810-roce", NO_DRIVER, kernel, cpus=2, iommu=True, sanitize=True),
             HostSpec("rxe", NO_DRIVER)) as lab:
        host, peer = lab.hosts
        # In safe mode, ice would have a carrier but no RDMA function.
        host.run(f"ls -d {RDMA_FUNCTION}")
        spreads_flows(host, peer)
        carries_traffic(host, peer)
        follows_events(host)
        changes_classes(host)
        host.reload_parent()
        host.run(f"ls -d {RDMA_FUNCTION} && {PING} $HCA_PEER")
    assert lab.new_problems() == []
