# SPDX-License-Identifier: GPL-2.0-only
"""One boot with the model under ASan and UBSan, a strict IOMMU, and a capture of the wire.

A sanitizer's report ends the model, and a leak shows when the rig is shut down. Both fail.
"""

import subprocess

import pytest
import stock
import workload
from puppet import PAGE, SUCCESS, Op, pair

INSTRUMENTED = {"peer": "ours", "needs": "cm", "host": {"sanitize": True, "iommu": True}}


@pytest.mark.rig(**INSTRUMENTED)
def test_workload(rig):
    with open(f"/proc/{rig.host.model.child.process.pid}/maps") as maps:
        assert "libasan" in maps.read()
    workload.run(rig)
    rig.use_driver("ours")
    stock.rping(rig.host, rig.peer)


@pytest.mark.rig(**INSTRUMENTED)
def test_scattered_pages_behind_an_iommu(rig):
    """The IOMMU joins pages into segments, and page tables must not assume that it has not."""
    length = 1100 * PAGE
    own, other = pair(rig)
    addr = own.puppet.map(length)
    own.puppet.scatter(addr, length)
    region = own.puppet.register(addr, length, iova=addr + PAGE)
    source = other.puppet.region(length)
    other.puppet.fill(source.addr, length, 11)
    assert other.do(Op.WRITE, source, region) == SUCCESS
    # On iWARP, only a read that follows shows that the bytes have been placed.
    assert other.do(Op.READ, source, region, length=1) == SUCCESS
    assert own.puppet.matching(addr, length, 11) == length


@pytest.mark.rig(only="roce", **INSTRUMENTED)
def test_wireshark_reads_the_capture(rig):
    for ipv6 in False, True:
        stock.rping(rig.host, rig.peer, ipv6)
    fields = ("_ws.malformed", "_ws.col.protocol", "_ws.col.info", "ipv6.version")
    text = subprocess.run(
        ["tshark", "-n", "-r", rig.pcap, "-Y", "udp.dstport == 4791", "-T", "fields",
         # Heuristics would take the tests' payload for a storage protocol's.
         "--disable-protocol", "rpcordma", "--disable-protocol", "smb_direct",
         *(word for field in fields for word in ("-e", field))],
        check=True, capture_output=True, text=True).stdout
    packets = [line.split("\t") for line in text.splitlines()]
    assert [packet for packet in packets if packet[0]] == []
    for version in "", "6":
        seen = {packet[2] for packet in packets if packet[3] == version}
        for name in ("CM: ConnectRequest", "CM: ConnectReply", "CM: ReadyToUse", "RC Send Only",
                     "RC RDMA Write First", "RC RDMA Write Last", "RC RDMA Read Request",
                     "RC RDMA Read Response Middle", "RC Acknowledge", "CM: DisconnectRequest"):
            assert any(name in summary for summary in seen), name
