# SPDX-License-Identifier: GPL-2.0-only
"""irdma's verbs, where the shared tests end: its ABI, and what other adapters lack."""

import errno
import functools
import itertools
import json

import pytest
import stock
from irdma_abi import (CQ_MEMORY, QP_MEMORY, SHADOW, SRQ_MEMORY, create_cq, create_qp, offer,
                       open_context, withdraw)
from kernel_client import verdict
from puppet import (FLUSHED, GLANCE_MS, PAGE, READ_WRITE, SOURCES, SUCCESS, Access, Cm, End, Op,
                    Puppet, Region, State, connect, exchange)
from regions import MIB, probe
from rigs import program
from test_irdma import irdma, roce
from watching import becomes, objects

IRDMA = irdma()
ROCE = roce()

RC, UD = 2, 4
# By parent, the chip's inline bytes, buffers of a request, generation and features.
# A completion takes as many slots as the generation's number.
CHIPS = {"ice": (101, 13, 2, 0b11), "i40e": (48, 3, 1, 0)}
GRH = 40
EVERY_QP = 0xffffff
TRANSLATION, PD, ACCESS = 1, 2, 4
REMOTE_ACCESS_ERROR = 10
QP_ACCESS_EVENT = 3


class IrdmaPuppet(Puppet):
    def executable(self):
        return program(*SOURCES, "puppet_irdma.c")

    @functools.cached_property
    def _gids(self):
        return stock.gids(self.host)

    def source(self, ipv6=False):
        return self._gids[self.host.addr6 if ipv6 else self.host.addr]

    def sized_end(self, kind=RC, inline=0):
        cq, _ = self.create_cq(32, 0)
        return End(self, 0, cq, *self.sized_qp(cq, kind, inline))

    def datagram_end(self):
        end = self.sized_end(UD)
        self.start_ud(end.qp)
        return end

    def join(self, *ends):
        """Connect two QPs of this process, which is faster than rdma_cm."""
        for end, other in ends, reversed(ends):
            for state in State.INIT, State.RTR, State.RTS:
                self.modify_qp(end.qp, state, other.qpn, self.source(), f"::ffff:{self.host.addr}")
        return ends

    def loop(self):
        """With iWARP, only rdma_cm connects."""
        if self.host.spec.hardware.wire == "iWARP":
            return connect(self, self)
        return self.join(self.end(), self.end())


def refusal(action, *arguments, **options):
    with pytest.raises(OSError) as raised:
        action(*arguments, **options)
    return raised.value.errno


def assert_refused(rig, end, *request):
    status = end.do(*request)
    if "verdicts" in rig.adapter.features:
        assert status == REMOTE_ACCESS_ERROR
    else:
        for _ in range(2):
            end.puppet.next_cm(Cm.DISCONNECTED)
        assert end.state() == State.ERR


def is_silent(end):
    return refusal(end.puppet.poll, end.cq, GLANCE_MS) == errno.ETIME


@IRDMA
def test_abi_negotiation(rig):
    process = IrdmaPuppet(rig.host)
    newest = open_context(process, mask=0b1001)
    inline, sges, generation, features = CHIPS[rig.host.spec.hardware.parent]
    assert newest == (5, features, sges, inline, generation, 0b111)
    assert open_context(process, abi=4, tail=bytes(8), reply=96) == newest
    assert open_context(process, mask=0).mask == 0b110
    # As rdma-core 44 asks
    assert open_context(process, mask=None, junk=0xa5, reply=64) == newest._replace(mask=0)

    for flaw, error in [({"abi": 3}, errno.EINVAL), ({"abi": 6}, errno.EINVAL),
                        ({"mask": 0b10001}, errno.EOPNOTSUPP),
                        ({"tail": b"\1" * 8}, errno.EOPNOTSUPP), ({"reply": 56}, errno.EINVAL),
                        ({"mask": None, "reply": 16}, errno.EOPNOTSUPP)]:    # libi40iw
        assert refusal(open_context, process, **flaw) == error, flaw


@irdma(needs="resize-cq")
def test_queue_memory_is_checked(rig):
    process = Puppet(rig.host)
    for kind, length, layout in [(CQ_MEMORY, PAGE, {"cq": 2}), (CQ_MEMORY, PAGE, {"cq": 0}),
                                 (CQ_MEMORY, SHADOW - 8, {"cq": 1}),
                                 (CQ_MEMORY, PAGE, {"cq": 1, "offset": 256}),
                                 (QP_MEMORY, 5 * PAGE, {"sq": 4, "rq": 1}),
                                 (SRQ_MEMORY, 2 * PAGE, {"rq": 1}), (7, PAGE, {})]:
        assert refusal(offer, process, kind, length, **layout) == errno.EINVAL, (kind, layout)
    assert refusal(offer, process, CQ_MEMORY, PAGE, cq=1, read_only=True) == errno.EFAULT
    assert process.pinned_kib() == 0

    def cq_memory(length):
        return offer(process, CQ_MEMORY, length, cq=1)[0]

    def qp_memory(sq, rq):
        return offer(process, QP_MEMORY, (sq + rq) * PAGE + SHADOW, sq=sq, rq=rq)[0]

    ring, shadow = cq_memory(PAGE), cq_memory(SHADOW)
    cq = create_cq(process, 128, ring, shadow)
    for flawed in [(130, cq_memory(PAGE), cq_memory(SHADOW)), (4, cq_memory(SHADOW), 0),
                   (128, ring, cq_memory(SHADOW)), (128, cq_memory(PAGE), shadow),
                   (128, qp_memory(4, 1), cq_memory(SHADOW))]:
        assert refusal(create_cq, process, *flawed) == errno.EINVAL
    for memory in qp_memory(3, 1), qp_memory(4, 0), cq_memory(PAGE), process.map(PAGE):
        assert refusal(create_qp, process, cq, memory) == errno.EINVAL
    assert create_qp(process, cq, qp_memory(4, 1)) == (256, 128)


@irdma(needs="resize-cq")
def test_a_queue_keeps_its_memory_pinned(rig):
    process = Puppet(rig.host)
    parts = [offer(process, CQ_MEMORY, length, cq=1) for length in (PAGE, SHADOW, PAGE)]
    create_cq(process, 128, parts[0][0], parts[1][0])
    for _, handle in parts:
        withdraw(process, handle)
    assert process.pinned_kib() == 8
    assert refusal(create_cq, process, 128, parts[2][0], parts[2][0]) == errno.EINVAL


@irdma(providers=True, needs="resize-cq")
def test_resize_keeps_completions_in_order(rig):
    """Also when the CQ shrinks below what it holds, and when its ring needs a page list."""
    own, other = IrdmaPuppet(rig.host).loop()
    process, numbers = own.puppet, itertools.count()
    region = process.region(64)

    def arrive(count):
        for wr_id in itertools.islice(numbers, count):
            own.receive(region, wr_id)
            assert other.do(Op.WRITE_IMM, region, region, values=(wr_id,)) == SUCCESS

    arrive(6)
    for size in 2000, 3:
        process.resize_cq(own.cq, size)
        assert 2 * (size + 1) in [cq["depth"] for cq in objects(rig.host, "cqs")]
        arrive(2)
    assert [(done.wr_id, done.imm) for done in (own.completion() for _ in range(10))] == [
        (n, n) for n in range(10)]
    for wr_id in range(10, 20):
        arrive(1)
        assert own.completion().wr_id == wr_id
    assert is_silent(own)


@roce(providers=True)
def test_inline_data_of_every_length(rig):
    """The 300 writes go round the send ring, so both values of the valid bit are met."""
    process, most = IrdmaPuppet(rig.host), CHIPS["ice"][0]
    own, _ = process.join(process.sized_end(inline=most), process.end())
    target = process.region()
    assert process.inline_sweep(own.qp, target.addr, target.rkey, most, 3) == 300
    assert refusal(process.sized_end, inline=most + 1) == errno.EINVAL


@IRDMA
def test_reregistration(rig):
    process = IrdmaPuppet(rig.host)
    own, other = process.loop()
    old, length = process.region(), 3 * MIB
    addr = process.map(length)
    process.scatter(addr, length)
    before = process.pinned_kib()
    process.rereg_mr(old.mr, TRANSLATION, addr, length)
    assert process.pinned_kib() == before + (length - PAGE) // 1024
    region = old._replace(addr=addr, iova=addr, length=length)
    probe(other, own, region, [0, 2 * MIB - 32, length - 64])

    # A change that fails leaves the region as it was.
    assert refusal(process.rereg_mr, region.mr, TRANSLATION, PAGE, PAGE) == errno.EFAULT
    probe(other, own, region, [0])

    local = process.region(64)
    process.rereg_mr(region.mr, ACCESS, 0, 0, Access.REMOTE_READ)
    assert other.do(Op.READ, local, region) == SUCCESS
    assert_refused(rig, other, Op.WRITE, local, region)

    _, other = process.loop()
    process.rereg_mr(region.mr, PD, 0, 0, 0, process.new_pd())
    assert_refused(rig, other, Op.READ, local, region)

    unwritable = process.region(access=Access.REMOTE_READ)
    assert refusal(process.rereg_mr, unwritable.mr, ACCESS, 0, 0, READ_WRITE) == errno.EACCES


@IRDMA
def test_dma_buf(rig):
    if rig.plan.series == "6.1":
        pytest.skip("Debian's Linux 6.1 has no udmabuf to export a buffer")
    own, other = IrdmaPuppet(rig.host).loop()
    addr, descriptor = own.puppet.dmabuf(8 * PAGE)
    region = Region(addr, 8 * PAGE, 1 << 32,
                    *own.puppet.reg_dmabuf(descriptor, 8 * PAGE, 1 << 32, READ_WRITE))
    probe(other, own, region, [0, 8 * PAGE - 64])
    own.puppet.dereg_mr(region.mr)
    assert_refused(rig, other, Op.READ, own.puppet.region(64), region)


@roce(peer="ours")
def test_multicast(rig):
    near, far = IrdmaPuppet(rig.host), IrdmaPuppet(rig.peer)
    sender, source = near.datagram_end(), near.region(500)
    members = [near.datagram_end(), far.datagram_end(), far.datagram_end()]
    sinks = [end.puppet.region() for end in members]

    def reached(handle, seed):
        near.fill(source.addr, source.length, seed)
        near.send_datagram(sender.qp, handle, EVERY_QP, source.addr, source.length, source.lkey)
        assert sender.completion().status == SUCCESS
        return lambda end, sink: (end.completion().length == GRH + source.length and
                                  end.puppet.matching(sink.addr + GRH, 500, seed) == 500)

    for seed, (group, ipv6, mac) in enumerate([("::ffff:239.1.2.3", False, "01:00:5e:01:02:03"),
                                               ("ff0e::1:2:3", True, "33:33:00:02:00:03")]):
        # The port must take the group's frames, which rdma_cm would see to.
        rig.peer.run(f"ip maddress add {mac} dev $HCA_NETDEV")
        handle = near.create_ah(near.source(ipv6), group)
        for end, sink in zip(members, sinks):
            end.puppet.membership(end.qp, group, True)
            for _ in range(2):
                end.receive(sink)
        assert all(map(reached(handle, 10 + seed), members, sinks))

        far.membership(members[1].qp, group, False)
        assert all(map(reached(handle, 20 + seed), members[::2], sinks[::2]))
        assert is_silent(members[1])
        rig.peer.run(f"ip maddress delete {mac} dev $HCA_NETDEV")

    # A process that ends leaves its groups.
    assert len(objects(rig.peer, "groups")) == 2
    far.exit()
    becomes(lambda: objects(rig.peer, "groups"), [])


@ROCE
def test_a_group_has_eight_members(rig):
    process, group = IrdmaPuppet(rig.host), "::ffff:239.1.2.4"
    *members, ninth = [process.datagram_end() for _ in range(9)]
    for end in members:
        process.membership(end.qp, group, True)
    assert refusal(process.membership, ninth.qp, group, True) == errno.ENOMEM
    process.membership(members[0].qp, group, False)
    process.membership(ninth.qp, group, True)
    assert [found["members"] for found in objects(rig.host, "groups")] == [8]


@ROCE
def test_equal_address_handles_share_one(rig):
    process = IrdmaPuppet(rig.host)
    end, region = process.datagram_end(), process.region()
    before = {found["id"] for found in objects(rig.host, "ahs")}

    def added():
        return len({found["id"] for found in objects(rig.host, "ahs")} - before)

    first, second = (process.create_ah(process.source(), f"::ffff:{rig.host.addr}")
                     for _ in range(2))
    process.destroy_ah(first)
    assert added() == 1
    end.receive(region)
    process.send_datagram(end.qp, second, end.qpn, region.addr + 2048, 100, region.lkey)
    assert [end.completion().status for _ in range(2)] == [SUCCESS] * 2
    process.destroy_ah(second)
    becomes(added, 0)


@roce(providers=True)
def test_work_after_an_error_completes_once(rig):
    own, other = IrdmaPuppet(rig.host).loop()
    process, region = own.puppet, own.puppet.region(64)
    assert own.do(Op.WRITE, region, region, offset=1) == REMOTE_ACCESS_ERROR
    assert {tuple(process.next_async()) for _ in range(2)} == {
        (QP_ACCESS_EVENT, end.qp) for end in (own, other)}

    # The provider asks for no flush until it knows of the error.
    own.post(Op.SEND, region, wr_id=1)
    process.set_state(own.qp, State.ERR)
    assert own.completion()[:2] == (1, FLUSHED)
    own.post(Op.SEND, region, wr_id=2)
    assert own.completion()[:2] == (2, FLUSHED)
    own.receive(region, 3)
    assert own.completion()[:2] == (3, FLUSHED)
    assert is_silent(own)


@ROCE
def test_reset_and_drained_states(rig):
    own, other = ends = IrdmaPuppet(rig.host).loop()
    process, region = own.puppet, own.puppet.region(64)
    for end in ends:
        process.set_state(end.qp, State.RESET)
    exchange(*process.join(*ends))

    process.set_state(own.qp, State.SQD)
    own.post(Op.WRITE, region, region)
    assert own.state() == State.SQD and is_silent(own)
    process.set_state(own.qp, State.RTS)
    assert own.completion().status == SUCCESS

    # The provider leaves its requests in the rings, so these QPs cannot start again.
    for end in ends:
        process.set_state(end.qp, State.RESET)
        assert refusal(process.modify_qp, end.qp, State.INIT) == errno.EINVAL


@ROCE
@pytest.mark.parametrize("case", ["laps", "first_error", "reset", "datagram_drain"])
def test_kernel_qps(rig, case):
    assert verdict(rig, case) == "ok"


@IRDMA
def test_counters_and_details(rig):
    def counters():
        # The core answers from its own copy for 10 ms.
        return json.loads(rig.host.run("sleep 0.1; rdma -j statistic show link").stdout)[0]

    own, other = IrdmaPuppet(rig.host).loop()
    region = own.puppet.region(64)
    before = counters()
    for op in Op.WRITE, Op.WRITE, Op.READ:
        assert own.do(op, region, region) == SUCCESS
    after = counters()
    assert {name: after[name] - before[name] for name in after if "Rdma" in name} == {
        "InRdmaReads": 1, "OutRdmaReads": 1, "InRdmaWrites": 2, "OutRdmaWrites": 2,
        "InRdmaSends": 0, "OutRdmaSends": 0, "RdmaBnd": 0, "RdmaInv": 0}

    text = rig.host.run("for kind in qp cq mr; do rdma -dd resource show $kind; done").stdout
    slots = 33 * CHIPS[rig.host.spec.hardware.parent][2]
    for detail in "max_send_wr 127", f"slots {slots}", "for_queue 1", "page_size 4096":
        assert f"drv_{detail}" in text
    # Only a kernel QP has this, and only RoCE has one of the core's.
    assert ("drv_sq_head" in text) == ("roce" in rig.adapter.features)
