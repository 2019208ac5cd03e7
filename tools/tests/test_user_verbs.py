# SPDX-License-Identifier: GPL-2.0-only
"""Queues, events and counters, as a process sees them."""

import errno
import struct

import pytest
from puppet import (FLUSHED, GLANCE_MS, PAGE, PATIENCE_MS, READ_WRITE, SUCCESS, Access, Async,
                    Flag, Op, Puppet, State, connect, exchange, pair)
from watching import becomes, census, rdma

CONNECTED = pytest.mark.rig(peer="ours", needs="cm")
NOBODY = 65534


def assert_no_event(end):
    with pytest.raises(OSError) as silence:
        end.puppet.cq_event(end.cq, GLANCE_MS)
    assert silence.value.errno == errno.ETIME


@pytest.mark.rig(peer="ours", needs="cm", providers=True)
def test_immediate_and_inline_data(rig):
    own, other = pair(rig)
    source, sink = own.puppet.region(), other.puppet.region()
    optional = {"send-immediate": Op.SEND_IMM, "write-immediate": Op.WRITE_IMM}
    ops = [Op.SEND, *(op for name, op in optional.items() if name in rig.adapter.features)]
    for seed, op in enumerate(ops, 1):
        own.puppet.fill(source.addr, 32, seed)
        other.receive(sink, wr_id=seed)
        assert own.do(op, source, sink, length=32, flags=Flag.INLINE,
                      values=(0x01020304,)) == SUCCESS
        arrival = other.completion()
        assert (arrival.wr_id, arrival.status, arrival.imm) == (seed, SUCCESS,
                                                                0x01020304 * (op != Op.SEND))
        assert other.puppet.matching(sink.addr, 32, seed) == 32


@pytest.mark.rig(peer="ours", needs="cm atomics", providers=True)
@pytest.mark.rig(peer="software", needs="cm atomics")
def test_atomic_results(rig):
    for own, other in (ends := pair(rig)), reversed(ends):
        result = own.puppet.region(8)
        cell = other.puppet.region(8, READ_WRITE | Access.REMOTE_ATOMIC)
        large = 0x0102030405060708
        for op, values, before in [(Op.ADD, (large,), 0), (Op.SWAP, (1, 5), large),
                                   (Op.SWAP, (large, 6), large), (Op.ADD, (1,), 6)]:
            assert own.do(op, result, cell, values=values) == SUCCESS
            assert own.puppet.read(result.addr, 8) == struct.pack("<Q", before)
        assert other.puppet.read(cell.addr, 8) == struct.pack("<Q", 7)


@pytest.mark.rig(peer="ours", needs="cm", providers=True)
def test_completion_events(rig):
    """One event for each arming, and only for the completions that it asks for."""
    own, other = pair(rig)
    sink, source = own.puppet.region(), other.puppet.region()

    def arrive(flags=0):
        own.receive(sink)
        assert other.do(Op.SEND, source, flags=flags) == SUCCESS
        assert own.completion().status == SUCCESS

    for _ in range(6):
        own.puppet.arm(own.cq)
        arrive()
        own.puppet.cq_event(own.cq, PATIENCE_MS)
    arrive()
    assert_no_event(own)

    if "solicited" not in rig.adapter.features:
        with pytest.raises(OSError):
            own.puppet.arm(own.cq, True)
        return
    own.puppet.arm(own.cq, True)
    arrive()
    assert_no_event(own)
    arrive(Flag.SOLICITED)
    own.puppet.cq_event(own.cq, PATIENCE_MS)


@pytest.mark.rig(peer="none", needs="cm", host={"cpus": 2}, long=True)
def test_second_completion_vector(rig):
    sender, receiver = connect(Puppet(rig.host), Puppet(rig.host), vector=1)
    receiver.puppet.arm(receiver.cq)
    exchange(sender, receiver)
    receiver.puppet.cq_event(receiver.cq, PATIENCE_MS)


@CONNECTED
@pytest.mark.parametrize("depth", [1, 128, 4096])
def test_ring_sizes(rig, depth):
    """Rings of one page, a few and many are described to a device in different ways."""
    own, other = pair(rig, depth=min(depth, rig.adapter.deepest_queue))
    for _ in range(3):
        exchange(own, other)
        exchange(other, own)


@CONNECTED
def test_error_state_flushes(rig):
    own, _ = pair(rig)
    sink = own.puppet.region()
    for wr_id in range(5):
        own.receive(sink, wr_id)
    own.puppet.modify_qp(own.qp, State.ERR)
    assert [own.completion()[:2] for _ in range(5)] == [(wr_id, FLUSHED) for wr_id in range(5)]
    assert own.state() == State.ERR


@pytest.mark.parametrize("depth, vector", [(1 << 22, 0), (16, 1000)], ids=["depth", "vector"])
def test_bad_cq_is_refused(rig, depth, vector):
    process = Puppet(rig.host)
    with pytest.raises(OSError):
        process.create_cq(depth, vector)
    assert process.pinned_kib() == 0


@pytest.mark.rig(needs="cm")
def test_unprivileged_processes_on_one_host(rig):
    rig.host.run("chmod 666 /dev/infiniband/*")
    exchange(*connect(Puppet(rig.host, NOBODY), Puppet(rig.host, NOBODY)))


@CONNECTED
def test_killed_process_leaves_nothing(rig):
    def held():
        if "own-verbs" not in rig.adapter.features:
            # The device knows nothing of these, so the kernel is asked.
            totals, = rdma(rig.host, "resource show")
            return {kind: totals[kind] for kind in ("qp", "cq", "mr")}
        return {kind: census(rig.host)[kind] for kind in ("qps", "cqs", "mrs")}

    before = held()
    own, other = pair(rig)
    exchange(own, other)
    assert all(held()[kind] > before[kind] for kind in before)
    own.puppet.job.kill()
    becomes(held, before)


def test_port_events(rig):
    if "omni-path" in rig.adapter.features:
        pytest.skip("the port needs its manager to come back; test_hfi2.py has that case")
    process = Puppet(rig.host)
    for up, event, state in (False, Async.PORT_ERR, "DOWN"), (True, Async.PORT_ACTIVE, "ACTIVE"):
        if rig.plan.series in rig.adapter.deaf_to_link:
            rig.host.run(f"ip link set $HCA_NETDEV {'up' if up else 'down'}")
        else:
            rig.host.set_link(up)
        assert process.next_async() == (event, 1)
        assert state in rig.host.run("cat /sys/class/infiniband/$HCA_DEV/ports/1/state").stdout


@pytest.mark.rig(peer="ours", needs="cm")
def test_jumbo_frames(rig):
    if "omni-path" in rig.adapter.features:
        pytest.skip("the subnet manager sets the port's MTU, not the network interface")
    for host in rig.lab.hosts:
        host.run("ip link set $HCA_NETDEV mtu 4200")
    assert "active_mtu:\t\t4096" in rig.host.run("ibv_devinfo").stdout
    exchange(*pair(rig), 5 * PAGE)
    for host in rig.lab.hosts:
        host.run("ip link set $HCA_NETDEV mtu 1500")
