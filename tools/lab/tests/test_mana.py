# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's own drivers on the mana model. The peer's software judges what it sends."""

import pytest
from traffic import FLOWS, PINGS, rping, stream, wait_for

from lab.errors import LabError
from lab.session import HostSpec, Lab
from lab.spec import NO_DRIVER


def received_by_queue(host):
    return [queue["completions"] for queue in host.model.command("objects")["objects"]["wqs"]
            if queue["type"] == "rq"]


@pytest.mark.long
@pytest.mark.parametrize("kernel", ["latest", "6.12", "6.1"])
def test_the_ethernet_driver_uses_every_offload(kernel):
    with Lab(HostSpec("mana", NO_DRIVER, kernel, cpus=2, iommu=True, sanitize=True),
             HostSpec("rxe", NO_DRIVER)) as lab:
        host, peer = lab.hosts
        stream(host, peer, peer.addr)
        stream(peer, host, host.addr6)
        for number, end in enumerate(lab.hosts, 1):
            end.run("ip link set $HCA_NETDEV mtu 9000"
                    " && ip link add link $HCA_NETDEV name tagged up type vlan id 5"
                    f" && ip address add 2001:db8:5::{number}/64 dev tagged nodad")
        stream(host, peer, "2001:db8:5::2")
        host.run("ping -c 1 -s 8900 -M do $HCA_PEER")
        assert host.model.command("counters")["counters"]["offloads"].keys() == {
            "checksummed", "segmented", "tags_inserted"}
        assert peer.run("nstat -asz TcpInCsumErrors").stdout.split()[-2] == "0"

        before = received_by_queue(host)
        peer.run(FLOWS)
        peer.run("ping -c 1 $HCA_PEER")
        assert [now - then > 8 for now, then in zip(received_by_queue(host), before)] == [True] * 2

        host.reload_parent()
        host.run("ping -c 1 -w 10 $HCA_PEER")
    assert lab.new_problems() == []


@pytest.mark.long
def test_the_in_tree_driver_follows_the_events():
    with Lab(HostSpec("mana", "in-tree", iommu=True, sanitize=True),
             HostSpec("erdma-roce", "in-tree")) as lab:
        host, peer = lab.hosts
        rping(host, peer)
        counted = host.run("cd /sys/class/infiniband/$HCA_DEV/ports/1/hw_counters"
                           " && cat rx_read_requests rx_write_requests")
        assert counted.stdout.split() == [str(PINGS)] * 2

        for up, state in ((False, "DOWN"), (True, "ACTIVE")):
            host.set_link(up)
            wait_for(host, f"grep -q {state} /sys/class/infiniband/$HCA_DEV/ports/1/state")

        host.model.command("event", type="suspend")
        wait_for(host, "[ ! -e /sys/class/infiniband/$HCA_DEV ]")
        host.model.command("event", type="resume")
        host.wait_for_port()
        rping(peer, host)

        host.model.command("event", type="reset")
        wait_for(host, "dmesg | grep -q 'reset cycle completed'")
        host.wait_for_port()
        rping(host, peer)
    assert lab.new_problems() == []


def test_a_kernel_without_the_in_tree_driver_is_named():
    with pytest.raises(LabError, match="^Linux 6.1 has no in-tree mana_ib$"):
        Lab(HostSpec("mana", "in-tree", "6.1"))
