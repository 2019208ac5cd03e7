# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's own i40e and irdma on the X722 model. The peer's software judges what they send."""

import pytest
from traffic import PING, PINGS, RPING, carries_traffic, follows_the_link, rping, spreads_flows

from lab.session import HostSpec, Lab
from lab.spec import NO_DRIVER

pytestmark = pytest.mark.long
on_each_kernel = pytest.mark.parametrize("kernel", ["latest", "6.12", "6.1"])

RDMA_FUNCTION = "/sys/bus/auxiliary/devices/i40e.iwarp.*"
DRIVER = "/sys/bus/pci/drivers/i40e"


def survives_resets(host):
    def rebuilds():
        return host.model.command("counters")["counters"]["admin_commands"]["ADMIN_DRIVER_VERSION"]

    for request in "pfr", "corer", None:
        before = rebuilds()
        if request:
            host.run(f"echo {request} | tee /sys/kernel/debug/i40e/*/command")
        else:
            host.model.command("event", type="core-reset")
        for _ in range(300):
            if rebuilds() > before:
                break
            host.run("sleep 0.2")
        assert rebuilds() > before
        host.run(f"{PING} $HCA_PEER")


@on_each_kernel
def test_the_ethernet_driver(kernel):
    with Lab(HostSpec("x722", NO_DRIVER, kernel, iommu=True, sanitize=True),
             HostSpec("rxe", NO_DRIVER)) as lab:
        host, peer = lab.hosts
        host.run(f"ls -d {RDMA_FUNCTION} && {PING} $HCA_PEER")
        spreads_flows(host, peer)
        carries_traffic(host, peer)
        follows_the_link(host)
        survives_resets(host)
        warnings = host.run("dmesg --level=crit,err,warn").stdout
        assert [line for line in warnings.splitlines() if "i40e 0000:" in line] == []
        host.run(f"basename {DRIVER}/0000:* >{DRIVER}/unbind && [ ! -e {RDMA_FUNCTION} ]")
        host.reload_parent()
        host.run(f"ls -d {RDMA_FUNCTION} && {PING} $HCA_PEER")
    assert lab.new_problems() == []


@on_each_kernel
def test_the_kernels_irdma_talks_to_siw(kernel):
    """Its listener refuses siw, which asks for no ready-to-receive."""
    with Lab(HostSpec("x722", "in-tree", kernel, sanitize=True), HostSpec("siw")) as lab:
        host, peer = lab.hosts
        rping(host, peer)
        host.unload_driver()
        assert host.model.command("objects")["objects"]["macs"] == []
    assert lab.new_problems() == []


def test_an_x722_and_an_e810_in_one_guest():
    with Lab(HostSpec("x722", "in-tree", second="e810-iwarp")) as lab:
        host, = lab.hosts
        assert host.dev != host.env["HCA_PEER_DEV"]
        host.run(f"{PING} $HCA_PEER && {PING} $HCA_PEER6")
        for server in "$HCA_PEER", "$HCA_ADDR":
            job = host.serve(f"{RPING} -s -a {server}")
            assert host.run(f"{RPING} -v -c -a {server}").stdout.count("ping data: ") == PINGS
            job.wait()
        for model in host.model, host.second_model:
            assert model.command("counters")["counters"]["wire"]["received"] > 2 * PINGS
    assert lab.new_problems() == []
