# SPDX-License-Identifier: GPL-2.0-only
"""What is particular to erdma: its page tables, doorbells, ABI, counters and tracepoints."""

import errno
import re

import pytest
import stock
from erdma_abi import create_cq, create_qp
from kernel_client import verdict
from puppet import PAGE, PATIENCE_MS, Async, Puppet, State, connect, exchange, pair
from regions import GIB, MIB, huge_pages, probe
from watching import adapter_binding, objects, rdma

ERDMA = pytest.mark.rig(module="erdma")
CONNECTED = pytest.mark.rig(module="erdma", peer="ours")
TRACING = "/sys/kernel/tracing"
NOBODY = 65534


def in_device(host, region):
    mr, = [mr for mr in objects(host, "mrs") if mr["key"] == region.rkey]
    return mr


def small_pages(puppet, pages):
    """A region of 4 KiB pages. One too large for the guest repeats its first 16 MiB."""
    length = pages * PAGE
    if length > 64 * MIB:
        addr = puppet.map_repeated(length, 16 * MIB)
    else:
        addr = puppet.map(length)
        puppet.scatter(addr, length)
    region = puppet.register(addr, length)
    if in_device(puppet.host, region)["page_shift"] == 12:
        return region
    # The frames happen to make up larger pages, but cannot be in step with both iovas.
    puppet.dereg_mr(region.mr)
    return puppet.register(addr, length, iova=addr + PAGE)


@CONNECTED
@pytest.mark.parametrize("pages, level", [(1, 0), (4, 0), (5, 1), (512, 1), (513, 2),
                                          (512 * 512, 2), (512 * 512 + 1, 3)])
def test_table_levels(rig, pages, level):
    own, other = pair(rig)
    region = small_pages(own.puppet, pages)
    mr = in_device(rig.host, region)
    assert (mr["level"], mr["page_shift"]) == (level, 12)
    probe(other, own, region, [0, region.length // 2 - 32, region.length - 64])


@CONNECTED
def test_huge_pages_shorten_the_table(rig):
    process = Puppet(rig.host)
    with huge_pages(process, 4, 2 * MIB):
        mr = in_device(rig.host, process.register(process.map(8 * MIB, 21), 8 * MIB))
        assert mr["page_shift"] >= 21 and mr["level"] == 0


@pytest.mark.rig(module="erdma", peer="ours", long=True, host={
    "memory_mb": 4096, "kernel_args": ("hugepagesz=1G", "hugepages=1")})
def test_over_4_gib_in_gigantic_pages(rig):
    own, other = pair(rig)
    region = own.puppet.register(own.puppet.map_repeated(5 * GIB, GIB, 30), 5 * GIB)
    assert in_device(rig.host, region)["length"] == 5 * GIB
    probe(other, own, region, [0, 4 * GIB - 32, 5 * GIB - 64])


@pytest.mark.rig(module="erdma", long=True)
def test_no_key_is_zero_after_the_indices_wrap(rig):
    process = Puppet(rig.host)
    limit = int(re.search(r"max_mr:\s+(\d+)", rig.host.run("ibv_devinfo -v").stdout)[1])
    addr = process.map(PAGE)
    assert min(process.cycle_mr(addr, 1024) for _ in range(limit // 1024 + 1)) == 1 << 8


@CONNECTED
def test_oldest_device(rig):
    """No page table trees, no atomics, and doorbells that all contexts share."""
    rig.use_driver("ours", mtt_va="off", atomics="off", extend_db="off")
    assert "ATOMIC_NONE" in rig.host.run("ibv_devinfo -v").stdout
    own, other = pair(rig)
    region = small_pages(own.puppet, 2000)
    assert in_device(rig.host, region)["level"] == 1
    probe(other, own, region, [0, region.length - 64])
    exchange(own, other)

    # Only a tree can say that a region is this long.
    with huge_pages(own.puppet, 8, 2 * MIB), pytest.raises(OSError) as refusal:
        own.puppet.register(own.puppet.map_repeated(4 * GIB, 16 * MIB, 21), 4 * GIB)
    assert refusal.value.errno == errno.EINVAL

    rig.host.run("chmod 666 /dev/infiniband/*")
    with pytest.raises(OSError):
        Puppet(rig.host, NOBODY)


@ERDMA
def test_contexts_have_their_own_doorbells(rig):
    """The model reports a doorbell that comes through another context's page."""
    before = len(objects(rig.host, "db_sets"))
    processes = Puppet(rig.host), Puppet(rig.host)
    assert len(objects(rig.host, "db_sets")) == before + 2
    ends = connect(*processes)
    for sender, receiver in ends, reversed(ends):
        receiver.puppet.arm(receiver.cq)
        exchange(sender, receiver)
        receiver.puppet.cq_event(receiver.cq, PATIENCE_MS)
    for process in processes:
        process.exit()
    assert len(objects(rig.host, "db_sets")) == before


BAD_CQS = {
    "short-ring": {"length": PAGE},
    "unaligned-ring": {"ring_offset": 4},
    "read-only-ring": {"read_only": True},
    "unaligned-record": {"record_offset": PAGE - 4},
    "reserved-field": {"reserved": 1},
    "cut-request": {"extra": -8},
    "unknown-tail": {"extra": 8},
}
BAD_QPS = {
    "short-ring": {"length": PAGE},
    "unaligned-ring": {"ring_offset": 0x24},
    "unaligned-record": {"record_offset": 4},
    "record-across-pages": {"record_offset": PAGE - 8},
    "reserved-field": {"reserved": 1},
    "cut-request": {"extra": -8},
    "unknown-tail": {"extra": 8},
}


@ERDMA
@pytest.mark.parametrize("create, flaws", [(create_cq, BAD_CQS), (create_qp, BAD_QPS)],
                         ids=["cq", "qp"])
def test_flawed_requests_are_refused(rig, create, flaws):
    process = Puppet(rig.host)
    _, cq_handle = process.create_cq(16)
    pinned = process.pinned_kib()
    errors = {name: create(process, cq_handle, **flaw) for name, flaw in flaws.items()}
    assert errors == dict.fromkeys(flaws, errno.EINVAL) | {
        "reserved-field": errno.EOPNOTSUPP, "unknown-tail": errno.EOPNOTSUPP,
        **({"read-only-ring": errno.EFAULT} if "read-only-ring" in flaws else {})}
    assert process.pinned_kib() == pinned
    assert create(process, cq_handle) == 0


@ERDMA
def test_asynchronous_events(rig):
    process = Puppet(rig.host)
    end = process.end(depth=64)
    cqn, = [cq["id"] for cq in objects(rig.host, "cqs") if cq["depth"] == 128]
    for kind in "qp-fatal", "qp-access":
        rig.host.model.command("event", type=kind, queue=end.qpn)
        assert process.next_async() == (Async.QP_FATAL, end.qp)
    rig.host.model.command("event", type="cq-error", queue=cqn)
    assert process.next_async() == (Async.CQ_ERR, end.cq)


@CONNECTED
def test_counters(rig):
    def read(host):
        return rdma(host, "statistic show link $HCA_DEV/1")[0]

    own, other = pair(rig)
    before = [read(host) for host in rig.lab.hosts]
    exchange(own, other, 100_000)
    sender, receiver = ({name: value - old[name] for name, value in read(host).items()
                         if name.endswith("_cnt")} for host, old in zip(rig.lab.hosts, before))
    assert sender["tx_reqs_cnt"] >= 1 and receiver["rx_packets_cnt"] >= 100_000 // 1500
    assert sender["tx_bytes_cnt"] >= 100_000 > sender["rx_bytes_cnt"]
    assert receiver["rx_bytes_cnt"] >= 100_000 > receiver["tx_bytes_cnt"]


@ERDMA
def test_device_learns_the_mtu_at_probe(rig):
    rig.host.run("ip link set $HCA_NETDEV mtu 2200")
    unbind, bind = adapter_binding(rig.host)
    rig.host.run(unbind)
    start = len(rig.host.model.trace())
    rig.host.run(f"{bind}; ip link set $HCA_NETDEV mtu 1500")
    rig.host.wait_for_port()
    assert [record["fields"]["mtu"] for record in rig.host.model.trace()[start:]
            if record["name"] == "SET_MTU"] == [2200, 1500]


@ERDMA
def test_memory_windows_are_not_advertised(rig):
    assert re.search(r"max_mw:\s+0\n", rig.host.run("ibv_devinfo -v").stdout)


@ERDMA
def test_one_doorbell_for_a_chain(rig):
    def sends():
        counters = rig.host.model.command("counters")["counters"]
        return counters["doorbells"].get("sq", 0), counters.get("requests", {}).get("WRITE", 0)

    before = sends()
    assert verdict(rig, "send_full") == "ok"
    doorbells, writes = (now - then for now, then in zip(sends(), before))
    # One more registers the target, and RoCE's connection manager sends up to five.
    assert writes == 16 and doorbells <= (7 if "roce" in rig.adapter.features else 2)


@pytest.mark.rig(module="erdma", peer="ours", only="iwarp")
def test_congestion_control_falls_back_to_cubic(rig):
    rig.use_driver("ours", congestion="hpcc-rtt")
    start = len(rig.host.model.trace())
    stock.rping(rig.host, rig.peer)
    assert [record["fields"]["congestion"] for record in rig.host.model.trace()[start:]
            if record["name"] == "MODIFY_QP" and record["fields"]["state"] == 2] == [1]


@CONNECTED
def test_tracepoints(rig):
    rig.host.run(f"echo >{TRACING}/trace; echo 1 >{TRACING}/events/erdma/enable")
    own, _ = pair(rig)
    assert verdict(rig, "flush") == "ok"
    text = rig.host.run(f"echo 0 >{TRACING}/events/erdma/enable; cat {TRACING}/trace").stdout
    assert re.search(r"erdma_command: \S+ opcode=0x001 status=0x0 err=0", text)
    assert re.search(rf"erdma_qp_state: \S+ qpn={own.qpn} from=\d to={State.RTS}", text)
    assert re.search(r"erdma_error_completion: \S+ qpn=\d+ queue=recv index=0 status=15", text)
    assert ("state=established" in text) == ("iwarp" in rig.adapter.features)


@ERDMA
def test_resource_details(rig):
    process = Puppet(rig.host)
    process.end(depth=64)
    small_pages(process, 600)
    text = rig.host.run(f"for kind in qp cq mr; do rdma -dd resource show $kind pid {process.pid};"
                        " done").stdout
    cqn, = [cq["id"] for cq in objects(rig.host, "cqs") if cq["depth"] == 128]
    for detail in ("max_send_wr 64", "max_recv_wr 64", f"hw_cqn {cqn}", "page_shift 12",
                   "pages 600", "table_level 2"):
        assert detail in text
