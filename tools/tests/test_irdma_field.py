# SPDX-License-Identifier: GPL-2.0-only
"""What has gone wrong for users of Intel's adapters and its own driver, tried on ours."""

import errno
import re

import pytest
import stock
from kernel_client import verdict
from puppet import FLUSHED, GLANCE_MS, PATIENCE_MS, Op, Puppet, State, connect, exchange, pair
from rigs import program
from test_irdma import default_qps, irdma, resets, roce
from watching import Log, adapter_binding, becomes, driver_objects, objects

from lab import devlink

MIB = 1 << 20
# A quarter of the 210 MB that Intel publishes
BUDGET = 52_500_000


def ours_and_reference(test):
    """The in-tree driver's run shows that the case and the model ask nothing unusual."""
    return roce(providers=True)(roce(driver="in-tree", long=True)(test))


def run_case(host, case):
    """Return how many completions programs/irdma_field.c has checked."""
    index = stock.gids(host)[host.addr]
    return int(host.run(f"{program('irdma_field.c')} {case} $HCA_DEV {index}").stdout)


def free_bytes(host):
    """Pages that a CPU keeps at hand are free too."""
    zones = host.run("cat /proc/sys/vm/stat_refresh /proc/zoneinfo").stdout
    return 4096 * sum(map(int, re.findall(r"^\s+(?:nr_free_pages|count:)\s+(\d+)$", zones, re.M)))


def assert_silent(call, cq):
    with pytest.raises(OSError) as silence:
        call(cq, GLANCE_MS)
    assert silence.value.errno == errno.ETIME


@irdma()
def test_an_unused_port_stays_within_its_budget(rig):
    """TrueNAS blacklisted irdma for the 160 to 210 MB that it takes for each port."""
    host = rig.host
    unbind, bind = adapter_binding(host)
    host.run(unbind)
    before = free_bytes(host)
    host.run(bind)
    host.wait_for_port()
    tables, taken = 2 * MIB * len(objects(host, "segments")), before - free_bytes(host)
    host.run(unbind)
    kept = before - free_bytes(host)
    assert not driver_objects(host)
    host.run(bind)
    host.wait_for_port()
    # The rest of the guest does not stand still.
    assert 0 < tables - 2 * MIB < taken < BUDGET and kept < 2 * MIB


@irdma(peer="ours", needs="alarms")
def test_a_host_memory_error_costs_ethernet_nothing(rig):
    """ice's issue 12: these errors had the NIC reset for people who did not use RDMA."""
    host = rig.host
    log, before = Log(host), resets(host)

    def lines():
        return log.text().count("host memory error")

    ping = host.start("ping -i 0.05 -q $HCA_PEER & read line; kill -INT $!; wait", stdin=True)
    host.run("ping -c 1 $HCA_PEER")
    host.model.command("event", type="hmc-error")
    becomes(lines, 1)
    host.run("ping -c 3 -i 0.1 $HCA_PEER")
    ping.close_stdin()
    sent, received = re.search(r"(\d+) packets transmitted, (\d+)", ping.wait().stdout).groups()
    # The last may be on its way.
    assert int(received) >= max(1, int(sent) - 1)
    assert (lines(), resets(host)) == (1, before)


@irdma(peer="ours", needs="alarms", long=True)
def test_a_critical_error_costs_one_reset(rig):
    host, before = rig.host, resets(rig.host)
    exchange(*pair(rig))
    host.model.command("event", type="critical-error")
    becomes(lambda: resets(host), before + 1)
    host.wait_for_port()
    exchange(*pair(rig))
    assert resets(host) == before + 1


@ours_and_reference
def test_requests_posted_in_the_error_state_complete(rig):
    """Ceph's pull request 25447: a send that came after the error never completed."""
    process = Puppet(rig.host)
    end, buffer = process.end(), process.region()
    process.modify_qp(end.qp, State.INIT)
    process.modify_qp(end.qp, State.ERR)
    for wr_id in 1, 3, 5:
        end.post(Op.SEND, buffer, wr_id=wr_id)
        assert end.completion()[:2] == (wr_id, FLUSHED)
        end.receive(buffer, wr_id + 1)
        assert end.completion()[:2] == (wr_id + 1, FLUSHED)
    assert_silent(process.poll, end.cq)


@irdma()
def test_a_kernel_clients_requests_in_the_error_state_complete(rig):
    assert verdict(rig, "flush") == "ok"


@ours_and_reference
def test_no_doorbell_is_missed_as_the_device_goes_idle(rig):
    """rdma-core's commit f277eb0ff: MPI jobs stalled when the provider saved doorbells."""
    assert run_case(rig.host, "idle-doorbells") == 16 * 3 * 512


@irdma(long=True)
def test_an_event_that_outlives_its_cq(rig):
    """Linux's commit 2529aead5167: such an event was taken for a pointer to the CQ."""
    host = rig.host

    def numbers():
        return {cq["id"] for cq in objects(host, "cqs")}

    # Numbers rotate, so with few of them the CQ's own soon comes back.
    devlink.reload(host, max_qps=128)
    process, other = Puppet(host), Puppet(host)
    survivor, its_peer = connect(process, other)
    before = numbers()
    doomed = Puppet(host)
    ends = connect(doomed, other)
    host.model.command("event", type="hold-completions")
    for own, far in ends, (survivor, its_peer):
        own.puppet.arm(own.cq)
        exchange(own, far)
    taken = numbers() - before
    doomed.destroy_qp(ends[0].qp)
    doomed.destroy_cq(ends[0].cq)
    freed, = taken - numbers()

    for _ in range(256):
        heir, _ = process.create_cq(16, 0)
        if freed in numbers():
            break
        process.destroy_cq(heir)
    assert freed in numbers()
    assert host.model.command("event", type="release-completions")["posted"] >= 2
    process.cq_event(survivor.cq, PATIENCE_MS)
    assert_silent(process.cq_event, survivor.cq)
    assert_silent(process.poll, heir)
    process.arm(survivor.cq)
    exchange(survivor, its_peer)
    process.cq_event(survivor.cq, PATIENCE_MS)
    devlink.reload(host, max_qps=default_qps(host))


@ours_and_reference
def test_inline_data_in_pieces(rig):
    """rdma-core's commit c87c1dfb3: the provider mangled inline data of several buffers."""
    assert run_case(rig.host, "inline-pieces") == 3 * (2 * 102 + 512)


@ours_and_reference
def test_a_cq_shrinks_under_its_completions(rig):
    """rdma-core's pull request 1366: this chip lets a CQ shrink below what it holds."""
    assert run_case(rig.host, "shrink-cq") == 100 + 40 + 4 + 100 + 1
