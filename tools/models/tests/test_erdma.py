# SPDX-License-Identifier: GPL-2.0-only
"""What the erdma model does for a driver that makes no mistake."""

import random
import struct

import erdma_driver as hw
import pytest
from erdma_driver import ARM, FLUSHED, Driver, buffer, quads, words
from vfio import PAGE

ERROR = 6


def test_the_registers_give_the_mode_and_the_mac(roce, iwarp):
    assert [driver.pci.read(0x0c) for driver in (iwarp, roce)] == [0, 1]
    assert (roce.pci.read(0x1c), roce.pci.read(0x18)) == (0x0211, 0x22334455)


@pytest.mark.parametrize("setting, bit", [("atomics", 31), ("mtt-va", 29), ("extend-db", 27)])
def test_a_setting_withdraws_its_capability(roce, setting, bit):
    before = roce.command(hw.QUERY_DEVICE).result0
    roce.model.control("set", **{setting: "off"})
    assert before - roce.command(hw.QUERY_DEVICE).result0 == 1 << bit


def test_commands_of_any_stride_wrap_both_rings(iwarp):
    for blocks in [1, 2, 3, 4] * 10:
        first = iwarp.commands.index
        assert iwarp.command(hw.QUERY_FW, b"junk" * 30, blocks) == (0, first, 0x200, 0)


def test_a_reply_interrupts_only_when_armed(roce):
    roce.replies.ring(hw.COMMAND_CQ_DB, ARM | roce.replies.index)
    assert roce.pci.interrupts(0) == 0
    for _ in range(2):
        roce.command(hw.QUERY_FW)
    assert (roce.pci.interrupts(0), len(roce.command_eq.events())) == (1, 1)


def test_an_eq_interrupts_once_for_each_arm(roce):
    for lap in range(3):
        roce.model.control("event", type="completion", queue=lap, count=7)
        assert (roce.pci.interrupts(1), roce.eq.events()) == (1, [(lap, 0)] * 7)
        roce.eq.ring(hw.EQ_DB + 8, ARM | roce.eq.index)
        assert roce.pci.interrupts(1) == 0


def deliver(one, other, flags=0):
    other.receive()
    one.send(b"", flags=hw.SIGNALLED | flags)
    assert one.cq.wait().status == 0


def test_an_arm_that_is_behind_fires_and_a_stale_one_does_not(roce):
    one, other = roce.pair()
    deliver(one, other)
    assert roce.eq.events() == []
    other.cq.arm()
    assert roce.eq.events() == [(3, 0)]
    other.cq.arm()
    assert (roce.eq.events(), roce.model.counter("arms", "stale")) == ([], 1)
    other.cq.arm(seen=1)
    assert roce.eq.events() == [(3, 0)]


def test_an_arm_for_solicited_completions_waits_for_one(roce):
    one, other = roce.pair()
    other.cq.arm(flags=ARM | hw.SOLICITED_ONLY)
    deliver(one, other)
    assert roce.eq.events() == []
    deliver(one, other, hw.SOLICITED)
    assert roce.eq.events() == [(3, 0)]


def test_sends_wrap_and_complete_with_their_first_index(roce):
    one, other = roce.pair()
    target = roce.pci.alloc()
    for number in range(20):
        first, data = one.sq.index, bytes([number + 1]) * 70
        other.receive(target, PAGE, roce.dma_key)
        one.send(data, hw.SEND_IMM, b"abcd")
        assert other.cq.wait() == (hw.RECV_IMM, 0, number, 3, b"dcba", 70)
        assert one.cq.wait()[:4] == (hw.SEND_IMM, 0, first, 2)
        assert roce.pci.load(target, 71) == data + b"\0"


@pytest.mark.parametrize("level, count", [(0, 4), (1, 512), (2, 514), (3, 514)])
def test_each_table_level_finds_scattered_pages(roce, level, count):
    one, _ = roce.pair()
    pages = [roce.pci.alloc() for _ in range(count)]
    random.Random(level).shuffle(pages)
    key = roce.reg_mr(pages, iova=7 * PAGE + 5, level=level)
    one.write(b"across", (7 + count - 1) * PAGE - 2, key)
    assert one.cq.wait().status == 0
    assert roce.pci.load(pages[-2] + PAGE - 2, 2) + roce.pci.load(pages[-1], 4) == b"across"


def test_a_cq_of_one_page_has_no_table_at_either_level(roce):
    roce.add_gid()
    one, other = (roce.connect(roce.create_qp(number, roce.create_cq(number, level=number - 2)),
                               5 - number, hw.path(hw.OWN_IP, hw.MAC)) for number in (2, 3))
    deliver(one, other)
    assert other.cq.wait().status == 0


def test_a_read_names_the_local_buffer_first(roce):
    one, _ = roce.pair()
    local, key = roce.pci.alloc(), roce.reg_mr([roce.pci.store(roce.pci.alloc(), b"remote")])
    one.post(hw.READ, words(0, 6, roce.dma_key) + quads(local) + words(0) + buffer(0, 6, key))
    assert (one.cq.wait().status, roce.pci.load(local, 6)) == (0, b"remote")


@pytest.mark.parametrize("op, compare, after", [
    (hw.FETCH_ADD, 0, 12), (hw.CMP_SWAP, 5, 7), (hw.CMP_SWAP, 6, 5)])
def test_atomics(roce, op, compare, after):
    one, _ = roce.pair()
    local, remote = roce.pci.alloc(), roce.pci.store(roce.pci.alloc(), quads(5))
    key = roce.reg_mr([remote])
    one.post(op, quads(0, 7, compare) + buffer(0, 0, key) + buffer(local, 8, roce.dma_key))
    assert one.cq.wait().status == 0
    assert roce.pci.load(local, 8) + roce.pci.load(remote, 8) == quads(5, after)


@pytest.mark.parametrize("mr, flip", [
    ({}, 1), ({"pd": 2}, 0), ({"rights": hw.READ_RIGHTS}, 0), ({"length": 3}, 0)],
    ids=["key", "pd", "rights", "range"])
def test_a_write_without_access_writes_nothing(roce, mr, flip):
    one, _ = roce.pair()
    page = roce.pci.alloc()
    one.write(b"data", 0, roce.reg_mr([page], **mr) ^ flip)
    assert (one.cq.wait().status, roce.pci.load(page, 4)) == (5, bytes(4))
    assert roce.aeq.events() == [(2 << 16, 3)]


def test_the_local_dma_key_gives_a_peer_nothing(roce):
    one, _ = roce.pair()
    page = roce.pci.alloc()
    one.write(b"data", page, roce.dma_key)
    assert (one.cq.wait().status, roce.pci.load(page, 4)) == (5, bytes(4))


@pytest.mark.parametrize("level", [0, 1])
def test_a_fast_key_works_until_a_send_invalidates_it(roce, level):
    one, other = roce.pair()
    page, key = roce.pci.alloc(), 0x177
    roce.alloc_fast_mr(roce.table([page if level else 0]), 1)
    other.post(hw.FAST_REG, quads(0) + words(PAGE, key, 1 << 12 | level << 6 | 0x3e, 0)
               + (b"" if level else quads(page)))
    assert other.cq.wait()[:2] == (hw.FAST_REG, 0)
    other.receive()
    one.write(b"good", 0, key)
    one.send(b"", hw.SEND_INV, words(key))
    one.write(b"late", 0, key)
    assert [one.cq.wait().status for _ in range(3)] == [0, 0, 5]
    assert other.cq.wait() == (hw.RECV_INV, 0, 0, 3, struct.pack(">I", key), 0)
    assert roce.pci.load(page, 4) == b"good"


def test_a_read_invalidates_its_buffer_even_by_a_stale_key_byte(roce):
    one, _ = roce.pair()
    page, key = roce.pci.alloc(), 0x178
    remote = roce.reg_mr([roce.pci.store(roce.pci.alloc(), b"data")], index=2)
    roce.alloc_fast_mr(roce.table([page]), 1)
    one.post(hw.FAST_REG, quads(0) + words(PAGE, key, 1 << 12 | 1 << 6 | 0x3e))
    for op, status in ((hw.FAST_REG, 0), (hw.READ_INV, 0), (hw.READ, 10)):
        if op != hw.FAST_REG:
            one.post(op, words(key - 1, 4, key, 0, 0, 0) + buffer(0, 4, remote))
        assert one.cq.wait()[:2] == (op, status)
    assert roce.pci.load(page, 4) == b"data"


def flushed(cq):
    return [(cqe.status, cqe.index) for cqe in iter(cq.poll, None)]


def test_later_posts_are_flushed_once_and_only_by_reflush(roce):
    qp = roce.create_qp()
    qp.receive()
    roce.move(qp, ERROR)
    qp.receive()
    assert flushed(qp.cq) == [(FLUSHED, 0)]
    for index in (2, 2, 1):
        roce.command(hw.REFLUSH, words(qp.number, 0, index))
    assert flushed(qp.cq) == [(FLUSHED, 1)]
    roce.model.set(flush_on_doorbell="on")
    qp.receive()
    assert flushed(qp.cq) == [(FLUSHED, 2)]


def test_a_message_waits_for_its_receive(roce):
    one, other = roce.pair()
    one.send(b"")
    assert one.cq.poll() is None
    other.receive()
    assert (one.cq.wait().status, other.cq.wait().status) == (0, 0)


def test_a_missing_receive_can_be_fatal(start):
    driver = Driver(start("--mode", "roce", "--no-receive", "fail")).probe()
    one, _ = driver.pair()
    one.send(b"")
    assert one.cq.wait().status
    assert [qp["failed"] for qp in driver.model.control("objects")["objects"]["qps"]] == [True] * 2


def test_a_silent_peer_exhausts_the_retries(roce):
    roce.model.set(retries="short")
    roce.add_gid()
    qp = roce.connect(roce.create_qp(), 9, hw.path(hw.PEER_IP, hw.PEER_MAC))
    qp.send(b"")
    assert qp.cq.wait().status == hw.RETRIES_EXCEEDED
    assert roce.command(hw.QUERY_QP, words(qp.number)).result0 >> 48 == ERROR


def test_private_doorbells_are_rung_on_the_swapped_pages(roce):
    sq, cq, rq = roce.alloc_db()
    qp = roce.create_qp(cq=roce.create_cq(db_page=cq), db_pages=(rq, sq))
    qp.receive(page=cq * PAGE)
    qp.cq.arm(page=rq * PAGE)
    roce.move(qp, ERROR)
    assert (flushed(qp.cq), roce.eq.events()) == ([(FLUSHED, 0)], [(1, 0)])


def test_a_reset_records_what_it_sweeps_away(roce):
    qp = roce.create_qp()
    roce.pci.write(hw.CONTROL, hw.RESET)
    assert [entry["id"] for entry in roce.model.trace("reset")[0]["objects"]["qps"]] == [2]
    assert (roce.pci.read(hw.STATUS), roce.model.objects("qps")) == (hw.RESET, [])
    qp.receive()
    assert roce.model.counter("doorbells", "ignored") == 1
