# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's own ice on the E810 model. The peer's software judges what it sends."""

import pytest
from traffic import PING, carries_traffic, follows_the_link, spreads_flows, wait_for

from lab.session import HostSpec, Lab
from lab.spec import NO_DRIVER

RDMA_FUNCTION = "/sys/bus/auxiliary/devices/ice.roce.*"


def follows_events(host):
    follows_the_link(host)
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


@pytest.mark.long
@pytest.mark.parametrize("kernel", ["latest", "6.12", "6.1"])
def test_iwarp_is_switched_on_whenever_ice_loads(kernel):
    with Lab(HostSpec("e810-iwarp", NO_DRIVER, kernel)) as lab:
        host, = lab.hosts
        for _ in range(2):
            assert host.run("ls /sys/bus/auxiliary/devices").stdout.startswith("ice.iwarp.")
            host.reload_parent()
    assert lab.new_problems() == []
