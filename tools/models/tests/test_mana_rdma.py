# SPDX-License-Identifier: GPL-2.0-only
"""What the mana model's RDMA device does for a driver that keeps to the interface."""

import random
import struct

import mana_driver as hw
import pytest
from mana_driver import ACKED, ERROR, FIRST_PSN, RECEIVED, quads, words
from process import until
from vfio import PAGE

DATA = random.Random(1).randbytes(3000)


def finish(qp):
    """Wait until all that was posted is acknowledged."""
    qp.arm()
    entry = qp.cq.wait()
    assert (entry.type, entry.queue, entry.is_sq) == (ACKED, qp.reads.id, False)
    assert entry.words[:2] == (qp.msn - 1, (qp.psn - 1) % 2**24)


def fatal_events(mana):
    return [queue for kind, queue in mana.eq.events() if kind == hw.FATAL]


def counters(mana):
    reply = mana.command(hw.PORT_COUNTERS, quads(mana.adapter), 272, reply_version=2)
    return struct.unpack("<34Q", reply.body)


def test_queue_ids_have_their_roles(mana):
    mana.use_fast_registration()
    qp = mana.create_qp("kernel")
    assert [wq.id - qp.sq.id for wq in (qp.responder, qp.memory)] == [1, 2]
    assert (qp.sq.id % 4, qp.rq.id % 4, qp.reads.id - qp.rq.id) == (0, 0, 1)
    assert qp.rq.id >= 4 and mana.create_qp("ud", gsi=True).rq.id == 1


def test_sends_wrap_every_ring_and_report_free_running_offsets(mana):
    one, other = mana.pair()
    source, target = mana.buffer(DATA), mana.buffer(bytes(3000))
    halves = [(source[0], source[1], 1000), (source[0] + 1000, source[1], 1500)]
    for number in range(140):
        offset = other.rq.receive(target)
        one.post(hw.SEND_IMM, *halves, hw.NOTHING, imm=number)
        entry = other.cq.wait()
        assert (entry.type, entry.queue) == (RECEIVED + 1, other.rq.id)
        assert entry.words[:4] == (2500, one.psn - 1, number, offset)
        finish(one)
    assert offset > PAGE and mana.pci.load(target[0], 3000) == DATA[:2500] + bytes(500)


def test_writes_and_reads_move_their_data(mana):
    one, other = mana.pair()
    source, middle, back = mana.buffer(DATA), mana.buffer(bytes(3000)), mana.buffer(bytes(3000))
    other.rq.receive()
    one.post(hw.WRITE_IMM, source, remote=middle, imm=0x01020304)
    one.post(hw.READ, back, remote=middle)
    finish(one)
    assert mana.pci.load(back[0], 3000) == DATA
    entry = other.cq.poll()
    assert (entry.type, entry.words[0], entry.words[2]) == (6, 3000, 0x01020304)
    assert counters(mana)[29:32] == (0, 1, 1)


def test_an_armed_psn_fires_once_and_not_before_its_time(mana):
    one, other = mana.pair()
    one.arm(FIRST_PSN + 1)
    one.post(hw.WRITE)
    assert one.cq.poll() is None
    for _ in range(2):
        one.post(hw.WRITE)
    assert (one.cq.poll().words[1], one.cq.poll()) == (FIRST_PSN + 1, None)
    one.arm(FIRST_PSN)
    assert one.cq.poll().words[1] == 0


def test_a_cq_starts_armed_and_then_fires_by_its_index(mana):
    one, other = mana.pair()

    def events_after_a_message():
        other.rq.receive()
        one.post(hw.SEND)
        return len(mana.eq.events())

    assert [events_after_a_message(), events_after_a_message()] == [1, 0]
    other.cq.arm()
    assert mana.eq.events() == [(hw.COMPLETION, other.cq.id)]
    other.cq.arm(ahead=3)
    assert events_after_a_message() == 0
    other.cq.arm(ahead=3)
    assert events_after_a_message() == 1


def test_the_path_reaches_the_wire(mana):
    qp = mana.connect(mana.create_qp(), 0x123456, ip=hw.PEER_IP, mac=hw.PEER_MAC, dscp=26)
    qp.post(hw.SEND_IMM, imm=0x01020304)
    sent = mana.model.wire.receive()
    assert (sent[:6], sent[15], sent[26:34]) == (hw.PEER_MAC, 0x68, hw.OWN_IP + hw.PEER_IP)
    assert (sent[34:38].hex(), sent[47:50].hex(), sent[51:58].hex()) == (
        "c12312b7", "123456", "fffffe01020304")


@pytest.mark.parametrize("version, access, kind", [(3, 2, ERROR), (3, 4, ACKED), (1, 0, ACKED)])
def test_only_version_3_can_close_a_qp_to_reads(mana, version, access, kind):
    one, _ = mana.pair(version=version, access=access)
    one.post(hw.READ, mana.buffer(DATA), remote=mana.buffer(DATA))
    one.arm()
    assert one.cq.wait().type == kind


def test_a_remote_error_names_the_psn_on_both_sides(mana):
    one, other = mana.pair()
    source = mana.buffer(DATA)
    one.post(hw.WRITE, source, remote=source)
    one.post(hw.WRITE, source, remote=(source[0] + 1, source[1]))
    for qp, code, queue in ((one, 0x162, one.reads), (other, 0x83, other.rq)):
        entry = qp.cq.wait()
        assert (*entry[:2], entry.words[1], *entry[3:]) == (ERROR, code, 1, queue.id, False)
    assert sorted(fatal_events(mana)) == [one.rq.id, other.rq.id]
    assert [counters(mana)[index] for index in (9, 14, 20)] == [1, 1, 2]


def test_keys_of_other_pds_are_refused(mana):
    kernel_keys = mana.dma_key, mana.told[9], mana.devices[hw.ETHERNET][1]
    address, key, _ = mana.buffer(DATA)
    mana.pd = mana.create_pd()
    for foreign in (key, *kernel_keys):
        one, _ = mana.pair()
        one.post(hw.SEND, (address, foreign, 8))
        entry = one.cq.wait()
        assert (*entry[:2], *entry[3:]) == (ERROR, 0x206, one.sq.id, True)


def test_the_key_to_all_memory_and_a_window_give_a_peer_nothing(mana):
    source = mana.buffer(DATA)
    for key in (mana.dma_key, mana.create_mr(hw.WINDOW_1), mana.create_mr(hw.WINDOW_2)):
        one, _ = mana.pair()
        one.post(hw.READ, source, remote=(source[0], key))
        assert one.cq.wait().code == 0x162


def test_without_error_cqes_there_is_only_the_event(start_mana):
    mana = hw.Driver(start_mana()).probe(error_cqes=False)
    one, other = mana.pair()
    other.rq.receive(mana.buffer(bytes(10)))
    one.post(hw.SEND, mana.buffer(DATA))
    assert len(fatal_events(mana)) == 2 and not one.cq.poll() and not other.cq.poll()


def test_retries_run_out_as_the_qp_says(mana):
    one, _ = mana.pair(retries=1)
    one.post(hw.SEND)
    assert one.cq.wait().code == 0x164
    mana.model.set(retries="short")
    lonely = mana.connect(mana.create_qp(), 9, ip=hw.PEER_IP, mac=hw.PEER_MAC, retries=1)
    lonely.post(hw.SEND)
    assert (lonely.cq.wait().code, mana.model.counter("wire", "sent")) == (0x1c6, 2)


def test_stopping_gives_each_busy_side_one_error(mana):
    one, other = mana.pair()
    one.post(hw.WRITE)
    one.post(hw.SEND)
    for _ in range(2):
        one.rq.receive()
    for qp in (one, one, other):
        assert mana.move(qp, hw.STOPPED).status == 0
    sent, received = iter(one.cq.poll, None)
    assert (*sent[:2], sent.words[1], sent.queue) == (ERROR, 0x1c7, FIRST_PSN + 1, one.reads.id)
    assert (*received[:2], received.queue, other.cq.poll()) == (ERROR, 0x1c7, one.rq.id, None)


def test_stopping_a_failed_qp_reports_only_its_other_side(mana):
    one, _ = mana.pair()
    one.post(hw.SEND, (0, 0, 1))
    one.rq.receive()
    mana.move(one, hw.STOPPED)
    assert [(entry.code, entry.queue) for entry in iter(one.cq.poll, None)] == [
        (0x206, one.sq.id), (0x1c7, one.rq.id)]


def test_a_reset_starts_afresh(mana):
    one, other = mana.pair()
    other.rq.receive()
    one.post(hw.WRITE)
    for qp in (one, other):
        assert (mana.move(qp, hw.RESET).status, qp.cq.poll()) == (0, None)
        qp.rewind()
    mana.connect(one, other.rq.id)
    mana.connect(other, one.rq.id).rq.receive()
    one.post(hw.SEND)
    assert other.cq.wait().words[3] == 0 and fatal_events(mana) == []


def test_a_qp_that_has_failed_refuses_to_go_on_without_blame(mana):
    one, _ = mana.pair()
    one.post(hw.SEND, (0, 0, 1))
    assert [mana.move(one, state).status for state in (hw.RTS, hw.STOPPED)] == [1, 0]


@pytest.mark.parametrize("count", [504, 505, 1009, 1010])
def test_a_region_takes_its_pages_in_several_messages(mana, count):
    first, last = mana.pci.alloc(), mana.pci.alloc()
    pages = [first] * (count - 1) + [last]
    region = mana.start_region(pages[:504], count * PAGE, total=count)
    for start in range(504, count, 505):
        assert mana.last.status == hw.MORE_PAGES
        part = pages[start:start + 505]
        mana.command(hw.EXTEND_REGION, quads(region, len(part), *part))
    assert mana.last.status == 0
    key = mana.create_mr(hw.GVA, quads(region, 1 << 40, hw.ALL_RIGHTS))
    one, _ = mana.pair()
    one.post(hw.WRITE, mana.buffer(b"!"), remote=((1 << 40) + count * PAGE - 1, key))
    finish(one)
    assert mana.pci.load(last + PAGE - 1, 1) == b"!" and mana.model.objects("regions") == []


def test_a_zero_based_mr_starts_at_its_first_byte(mana):
    address = mana.pci.alloc(2 * PAGE) + 4000
    key = mana.create_mr(hw.ZERO_BASED, quads(mana.region(address, 3005), hw.ALL_RIGHTS))
    one, _ = mana.pair()
    one.post(hw.WRITE, mana.buffer(DATA), remote=(5, key))
    finish(one)
    assert mana.pci.load(address + 5, 3000) == DATA


def test_device_memory_is_shared_by_its_mrs_and_runs_out(mana):
    memory = mana.make(hw.ALLOC_DM, quads(3 << 20, 0))
    whole, part = (mana.create_mr(hw.DM, quads(memory, offset, hw.ALL_RIGHTS, length))
                   for offset, length in ((0, 8000), (100, 3000)))
    back = mana.buffer(bytes(3000))
    one, _ = mana.pair()
    one.post(hw.WRITE, mana.buffer(DATA), remote=(100, whole))
    one.post(hw.WRITE, (0, part, 3000), remote=back)
    finish(one)
    assert mana.pci.load(back[0], 3000) == DATA
    one.post(hw.WRITE, (1, part, 3000), remote=back)
    assert one.cq.wait().code == 0x206
    assert mana.command(hw.ALLOC_DM, quads(2 << 20, 0), 8).status == 1


def test_uc_completes_only_signalled_sends(mana):
    one, other = mana.pair("uc")
    target = mana.buffer(bytes(3000))
    other.rq.receive(target)
    one.post(hw.WRITE, flags=0)
    one.post(hw.SEND, mana.buffer(DATA))
    entry = one.cq.poll()
    assert (entry.type, entry.words[0], *entry[3:]) == (hw.DATAGRAM, 64, one.sq.id, True)
    assert (one.cq.poll(), other.cq.poll().type) == (None, RECEIVED)
    assert mana.pci.load(target[0], 3000) == DATA


def test_a_datagram_arrives_behind_its_ip_header(mana):
    one, other = mana.pair("ud")
    target = mana.buffer(bytes(140))
    other.rq.receive(target)
    for data in (DATA[:101], DATA[:100]):
        one.post_datagram(mana.vector(route=26 << 20 | 9), other.rq.id, mana.buffer(data), flags=0)
        assert one.cq.poll()[:2] == (hw.DATAGRAM, 0)
    entry, held = other.cq.poll(), mana.pci.load(target[0], 140)
    assert (entry.type, entry.words[:2], entry.words[3]) == (hw.DATAGRAM, (140, one.rq.id), 0)
    assert (held[21], held[28], held[32:]) == (0x68, 9, hw.OWN_IP * 2 + DATA[:100])


def test_datagrams_can_be_held_or_left_without_a_cqe(mana):
    one, _ = mana.pair("ud")
    mana.model.set(hold_datagrams="on", unsignalled_datagrams="silent")
    one.post_datagram(mana.vector(), 9, hw.NOTHING)
    assert one.cq.poll() is None
    mana.model.set(hold_datagrams="off")
    for flags in (0, hw.SIGNALLED):
        one.post_datagram(mana.vector(), 9, hw.NOTHING, flags=flags)
    assert [entry.words[0] for entry in iter(one.cq.poll, None)] == [0, 128]


def test_a_datagram_from_a_removed_address_is_dropped(mana):
    one, _ = mana.pair("ud")
    vector = mana.vector(hw.PEER_IP, hw.PEER_MAC)
    mana.set_ip(hw.OWN_IP)
    for sent in (1, 1):
        mana.set_ip(hw.OWN_IP, op=2)
        one.post_datagram(vector, 9, hw.NOTHING)
        assert (one.cq.poll().code, mana.model.counter("wire", "sent")) == (0, sent)


def test_a_datagram_over_its_mtu_ends_the_qp(mana):
    one, _ = mana.pair("ud")
    one.post_datagram(mana.vector(), 9, mana.buffer(DATA[:257]), mtu=256)
    assert one.cq.poll()[:2] == (ERROR, 0x217) and fatal_events(mana) == [one.rq.id]


def test_a_fast_registration_lasts_until_the_peer_invalidates_it(mana):
    key = mana.use_fast_registration() ^ 0x55
    one, other = mana.pair("kernel")
    low, high, source = mana.pci.alloc(), mana.pci.alloc(), mana.buffer(DATA)
    one.post_memory(hw.FAST_REG, key, mana.fast_list([high, low], 0x7c00, 3000))
    entry = one.cq.poll()
    assert (entry.type, entry.words[1], *entry[3:]) == (hw.MEMORY, 1, one.memory.id, True)
    one.rq.receive()
    other.post(hw.WRITE, source, remote=(0x7c00, key))
    other.post(hw.READ, source, remote=(0x7c00, key))
    finish(other)
    other.post(hw.SEND_INV, imm=key)
    entry = one.cq.wait()
    assert (entry.type, entry.words[2]) == (5, key)
    assert mana.pci.load(high + 0xc00, 0x400) + mana.pci.load(low, 1976) == DATA
    other.post(hw.WRITE, source, remote=(0x7c00, key))
    assert other.cq.wait().code == 0x162


def test_a_fenced_send_waits_for_the_memory_queue(mana):
    key = mana.use_fast_registration()
    one, other = mana.pair("kernel")
    page, target = mana.pci.store(mana.pci.alloc(), DATA), mana.buffer(bytes(3000))
    other.rq.receive(target)
    one.post_memory(hw.FAST_REG, key, mana.fast_list([page], 0, 3000), flags=0, ring=False)
    one.post(hw.SEND, (0, key, 3000))
    assert other.cq.poll() is None
    one.post_memory(hw.LOCAL_INV, key)
    assert (other.cq.wait().type, one.cq.wait().words[1]) == (RECEIVED, 2)
    assert mana.pci.load(target[0], 3000) == DATA
    one.post(hw.SEND, (0, key, 3000))
    assert until(one.cq.poll)[:2] == (ERROR, 0x206)


@pytest.mark.parametrize("case, code", [("twice", 0x224), ("too many", 0x225), ("user", 0x221),
                                        ("other pd", 0x223), ("too long", 0x226)])
def test_a_bad_registration_fails_with_its_number(mana, case, code):
    key = mana.use_fast_registration()
    if case == "other pd":
        mana.use_fast_registration()
    one, _ = mana.pair("kernel")
    pages = {"too many": 5, "too long": 9}.get(case, 1)
    payload = mana.fast_list([mana.pci.alloc()] * min(pages, 8), 0, pages * PAGE)
    if case == "twice":
        one.post_memory(hw.FAST_REG, key, payload, flags=0)
    one.post_memory(hw.FAST_REG, mana.buffer(DATA)[1] if case == "user" else key, payload)
    entry = one.cq.wait()
    assert (*entry[:2], entry.words[1], entry.queue) == (ERROR, code, one.fsn - 1, one.memory.id)


def test_everything_can_be_destroyed_again(mana):
    page = mana.alloc_page()
    qp = mana.create_qp(page=page)
    for code, body, device in (
            (hw.DESTROY_QP, quads(mana.adapter, qp.handle), None),
            (hw.DESTROY_CQ, quads(mana.adapter, qp.cq.handle), None),
            (hw.FREE_PAGE, words(27, 1, page), None), (hw.DESTROY_MR, quads(mana.mr), None),
            (hw.DESTROY_PD, quads(mana.pd), None), (hw.DESTROY_ADAPTER, quads(mana.adapter), None),
            (hw.DISABLE_EQ, words(4, mana.eq.id, 1), hw.RDMA), (hw.DEREGISTER, b"", hw.RDMA),
            (hw.DISABLE_EQ, words(4, mana.port_eq.id, 1), hw.ETHERNET)):
        assert mana.command(code, body, device=device).status == 0
    assert not any(mana.model.control("objects")["objects"].values())
