# SPDX-License-Identifier: GPL-2.0-only
"""Defects of the latest kernel's own erdma driver. faults/ has those that wreck a kernel.

Each test has a counterpart that holds our driver to the right behaviour. One that fails here
means that the kernel has been mended, and that the claim must go.
"""

import re

import pytest
from erdma_abi import create_cq, create_qp
from kernel_client import verdict
from puppet import PAGE, Puppet
from regions import GIB

pytestmark = pytest.mark.long


def in_tree(**wish):
    return pytest.mark.rig(**{"module": "erdma", "driver": "in-tree", "kernel": "latest",
                              # The code at fault serves both modes.
                              "only": "iwarp"} | wish)


@in_tree()
@pytest.mark.parametrize("create, flaw, violation", [
    (create_cq, {"length": PAGE}, "queue-layout"),
    (create_cq, {"record_offset": PAGE - 4}, "unaligned doorbell record"),
    (create_qp, {"ring_offset": 0x24}, "queue-layout"),
], ids=["short-cq", "unaligned-record", "unaligned-qp"])
def test_flawed_request_reaches_the_device(rig, create, flaw, violation):
    process = Puppet(rig.host)
    rig.expect(violation)
    create(process, process.create_cq(16)[1], **flaw)


@in_tree()
def test_device_is_given_a_read_only_ring_to_write(rig):
    assert create_cq(Puppet(rig.host), read_only=True) == 0


@in_tree(peer="ours", host={"memory_mb": 4096, "kernel_args": ("hugepagesz=1G", "hugepages=1")})
def test_long_region_is_truncated(rig):
    process = Puppet(rig.host)
    rig.expect("mr-layout")
    with pytest.raises(OSError):
        process.register(process.map_repeated(5 * GIB, GIB, 30), 5 * GIB)
    assert [record["fields"]["length"] for record in rig.host.model.trace()
            if record["name"] == "REG_MR"][-1] == GIB


@in_tree()
def test_key_is_zero_after_the_indices_wrap(rig):
    process = Puppet(rig.host)
    addr = process.map(PAGE)
    assert min(process.cycle_mr(addr, 1024) for _ in range(17)) == 0


@in_tree()
@pytest.mark.parametrize("case, expectation, violation", [
    ("page_size", "status", "mr-layout"),
    ("recv_full", "ENOMEM", "doorbell-index|wqe-format"),
    ("send_full", "taken >= DEPTH", ""),
    ("send_depth", "posted == depth", ""),
    ("stale_completions", "ib_poll_cq", ""),
], ids=["page_size", "recv_full", "send_full", "send_depth", "stale"])
def test_kernel_verbs(rig, case, expectation, violation):
    if violation:
        rig.expect(violation)
    outcome = verdict(rig, case)
    assert outcome != "ok" and expectation in outcome


@in_tree()
def test_device_is_not_told_the_mtu_at_probe(rig):
    rig.host.run("ip link set $HCA_NETDEV mtu 2200")
    start = len(rig.host.model.trace())
    rig.use_driver("in-tree")
    rig.host.run("ip link set $HCA_NETDEV mtu 1500")
    assert [record["fields"]["mtu"] for record in rig.host.model.trace()[start:]
            if record["name"] == "SET_MTU"] == [1500]


@in_tree()
def test_memory_windows_are_advertised_without_their_verbs(rig):
    assert int(re.search(r"max_mw:\s+(\d+)", rig.host.run("ibv_devinfo -v").stdout)[1]) > 0
