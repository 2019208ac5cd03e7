# SPDX-License-Identifier: GPL-2.0-only
"""UC on the Azure adapter. No released provider has it, so these tests play the provider."""

import errno
import ipaddress
import struct

import pytest
import stock
from mana_puppet import ManaPuppet, mana
from puppet import PAGE, Access, State
from watching import becomes, objects

CREATE_QP, MODIFY_QP = 24, 26
# The attributes that the verbs require of each transition
MASKS = {State.INIT: 0x39, State.RTR: 0x101181, State.RTS: 0x10001}
MTU, MTU_CODE = 1024, 3
SEND, WRITE = 2, 5
SQ_DOORBELL, RQ_DOORBELL = 0, 0x400
BLOCK = 32


class UcQp:
    def __init__(self, process, cq_handle, comp_mask=0, ring_size=PAGE):
        self.process = process
        self.sq, self.page = process.map(4 * PAGE), process.map(PAGE)
        self.rq = self.sq + PAGE
        self.psn = self.sent = 0
        reply = self.page + 1024
        core = struct.pack("<QQ9I4B", reply, 0, process.pd_handle, cq_handle, cq_handle, 0,
                           16, 16, 1, 1, 0, 0, 3, 0, 0)
        driver = struct.pack("<3Q4I", self.sq, self.rq, self.rq + PAGE, PAGE, PAGE, ring_size,
                             comp_mask)
        self._command(CREATE_QP, core + driver, reply_length=48)
        self.handle, self.qpn, self.sq_id, self.rq_id = struct.unpack("<2I24x2I",
                                                                      process.read(reply, 40))

    def _command(self, number, body, reply_length=0):
        request = struct.pack("<IHH", number, (8 + len(body)) // 4, reply_length // 4) + body
        self.process.poke(self.page, *request)
        self.process.command(self.page, len(request))

    def connect(self, other):
        host = self.process.host
        gid = ipaddress.ip_address(f"::ffff:{other.process.host.addr}").packed
        path = gid + struct.pack("<8x2B4x2B", stock.gids(host)[host.addr], 64, 1, 1)
        for state, mask in MASKS.items():
            self._command(MODIFY_QP, path + struct.pack(
                "<32x2I12x2I4xBxB5xB7x", self.handle, mask, other.qpn, Access.REMOTE_WRITE,
                state, MTU_CODE, 1))

    def receive(self, region):
        self.process.poke(self.rq, *struct.pack("<2I8xQ2I", 0, 2 << 8 | 1, region.iova,
                                                region.lkey, region.length))
        self.process.ring(RQ_DOORBELL, self.rq_id, 1)

    def post(self, op, local, remote=None):
        """Each request takes two blocks, and asks for no completion."""
        target = (*divmod(remote.iova, 2**32), remote.rkey, local.length) if remote else (0,) * 4
        entry = struct.pack("<8IQ2I", 0, MTU << 16 | 6 << 8 | 1, self.psn << 8 | op, self.sent + 1,
                            *target, local.iova, local.lkey, local.length)
        self.process.poke(self.sq + 2 * BLOCK * self.sent, *entry)
        self.psn += -(-local.length // MTU)
        self.sent += 1
        self.process.ring(SQ_DOORBELL, self.sq_id, 2 * self.sent)


def new_qp(host):
    process = ManaPuppet(host)
    return UcQp(process, process.create_cq(16, 0)[1])


@mana()
def test_uc_qp_is_created(rig):
    process = ManaPuppet(rig.host)
    _, cq_handle = process.create_cq(16, 0)
    for flaw, error in ({"comp_mask": 1}, errno.EOPNOTSUPP), ({"ring_size": 100}, errno.EINVAL):
        with pytest.raises(OSError) as refusal:
            UcQp(process, cq_handle, **flaw)
        assert refusal.value.errno == error and process.pinned_kib() == 4

    own = UcQp(process, cq_handle)
    qp, = [qp for qp in objects(rig.host, "qps") if qp["type"] == "uc"]
    assert (qp["sq"], qp["id"]) == (own.sq_id, own.rq_id)


@mana(peer="ours")
@mana(peer="in-tree", long=True)
def test_uc_carries_sends_and_writes(rig):
    length = 3000
    own, other = new_qp(rig.host), new_qp(rig.peer)
    own.connect(other)
    other.connect(own)
    for sender, receiver in (own, other), (other, own):
        source = sender.process.region(length)
        sender.process.fill(source.addr, length, 7)
        inbox, window = receiver.process.region(length), receiver.process.region(length)
        receiver.receive(inbox)
        sender.post(SEND, source)
        sender.post(WRITE, source, window)
        for sink in inbox, window:
            becomes(lambda: receiver.process.matching(sink.addr, length, 7), length)
