# SPDX-License-Identifier: GPL-2.0-only
"""The mana model's Ethernet port, and through it the shared offloads."""

import random
import struct

import mana_driver as hw
import pytest
from frames import TCP, UDP, frame, tagged
from mana_driver import quads, words
from process import until

SENT, RECEIVED, FENCE, TRUNCATED, TOO_LONG, UNREADABLE, DISABLED = (
    0x40 | kind for kind in (32, 1, 3, 4, 34, 37, 38))
IPV4, IPV6, IP_SUM, TCP_SUM, UDP_SUM, NO_CQE = (1 << bit for bit in range(2, 8))
V6 = {"source": "2001:db8::2", "dest": "2001:db8::1"}

# The key and the answers of Microsoft's "Verifying the RSS Hash Calculation"
KEY = bytes.fromhex("6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b4"
                    "77cb2da38030f20c6a42b73bbeac01fa")
HASHES = [("66.9.149.187", "161.142.100.80", (2794, 1766), 0x323e8fc2, 0x51ccc178),
          ("199.92.111.2", "65.69.140.83", (14230, 4739), 0xd718262a, 0xc626b0ea),
          ("3ffe:2501:200:1fff::7", "3ffe:2501:200:3::1", (2794, 1766), 0x2cc18cd5, 0x40207d3d)]


@pytest.fixture
def sq(mana):
    mana.bind()
    return mana.create_wq(is_sq=True)


@pytest.fixture
def rq(mana):
    mana.bind()
    queue = mana.create_wq(is_sq=False)
    mana.steer(queue)
    return queue


def arrive(mana, rq, data, room=2000, key=None):
    """Return the completion, and what the buffer holds."""
    address = mana.pci.alloc()
    rq.receive((address, key or mana.port_key, room))
    mana.model.wire.send(data)
    entry = rq.cq.wait()
    return entry, mana.pci.load(address, entry.words[1])


def statistics(mana):
    return struct.unpack("<28Q", mana.command(hw.STATISTICS, quads(2**27 - 1), 224).body)[1:]


def test_a_frame_is_gathered_and_counted(mana, sq):
    data = frame(UDP, b"hello", mac=b"\xff" * 6)
    entry = mana.transmit(sq, data[:9], data[9:30], data[30:])
    assert (entry.type, entry.queue, entry.is_sq) == (SENT, sq.id, True)
    assert mana.model.wire.receive() == data
    assert statistics(mana)[19:26] == (len(data), 0, 0, 1, len(data), 0, 0)
    assert mana.port_eq.events() == [(hw.COMPLETION, sq.cq.id)]


def test_only_a_failure_overrides_a_suppressed_completion(mana, sq):
    assert mana.transmit(sq, bytes(60), flags=NO_CQE) is None
    assert mana.transmit(sq, bytes(9100), flags=NO_CQE).type == TOO_LONG


@pytest.mark.parametrize("protocol, flag", [(TCP, TCP_SUM), (UDP, UDP_SUM)])
@pytest.mark.parametrize("family, version, transport", [({}, IPV4, 34), (V6, IPV6, 54)])
def test_checksums_are_filled_in(mana, sq, protocol, flag, family, version, transport):
    mana.transmit(sq, frame(protocol, b"odd", checksums="seeded", **family),
                  flags=version | IP_SUM | flag, transport=transport)
    assert mana.model.wire.receive() == frame(protocol, b"odd", **family)


@pytest.mark.parametrize("family, version, transport", [({}, IPV4, 34), (V6, IPV6, 54)])
def test_segments_are_whole_tagged_packets(mana, sq, family, version, transport):
    data = random.Random(1).randbytes(2501)
    headers = frame(TCP, b"", sequence=2**32 - 1500, flags=0x99, number=0xffff,
                    checksums="unsized", **family)
    assert mana.transmit(sq, headers, data, flags=version | IP_SUM | TCP_SUM, transport=transport,
                         mss=1000, tag=7 << 20 | 1 << 19 | 5 << 16 | 8).type == SENT
    for index, flags in enumerate((0x90, 0x10, 0x19)):
        assert mana.model.wire.receive() == tagged(
            frame(TCP, data[1000 * index:][:1000], sequence=(1000 * index - 1500) % 2**32,
                  flags=flags, number=(index - 1) % 2**16, **family), 0xb007)
    assert mana.model.counter("wire", "sent") == 3


def test_sends_wait_for_room_on_the_wire(mana, sq):
    headers = frame(TCP, b"", checksums="unsized")
    done = [mana.transmit(sq, headers, bytes(64000), flags=IPV4 | TCP_SUM, transport=34, mss=8000)
            for _ in range(20)]
    assert done[0] and not done[-1]
    assert [len(mana.model.wire.receive()) for _ in range(160)] == [8054] * 160
    assert [sq.cq.wait().type for entry in done if not entry][-1] == SENT


def test_a_tag_is_stripped_and_reported(mana, rq):
    entry, data = arrive(mana, rq, tagged(frame(UDP, b"x"), 0x2123))
    assert (entry.type, entry.words[0] & 0x1fff, data) == (RECEIVED, 0x1123, frame(UDP, b"x"))


@pytest.mark.parametrize("data, flip, verdicts", [
    (frame(TCP, b"abc"), None, 0b000101), (frame(UDP, b"abc") + bytes(15), None, 0b010001),
    (frame(TCP, b"abc"), 22, 0b000110), (frame(TCP, b"abc"), -1, 0b001001),
    (frame(UDP, b"abc", **V6), -1, 0b100000), (frame(TCP, b"abc", **V6), None, 0b000100),
    (frame(TCP, b"abc"), 21, 0b000010), (frame(TCP, b"abc")[:-1], None, 0)],
    ids=["tcp", "padded", "bad ip", "bad tcp", "bad udp", "ipv6", "fragment", "cut short"])
def test_checksums_are_judged(mana, rq, data, flip, verdicts):
    data = bytearray(data)
    if flip:
        data[flip] ^= 1
    assert arrive(mana, rq, bytes(data))[0].words[0] >> 25 == verdicts


@pytest.mark.parametrize("source, dest, ports, by_address, by_port", HASHES)
def test_the_hash_picks_the_queue(mana, source, dest, ports, by_address, by_port):
    mana.bind()
    queues = [mana.create_wq(is_sq=False) for _ in range(5)]
    shift = 3 * (":" in source)
    for types, kind, expected in ((0x3f, 2, by_port), (0x2d, 1, by_address)):
        mana.steer(*queues, key=KEY, hash_types=types)
        entry, _ = arrive(mana, queues[expected % 64 % 5], frame(TCP, b"", source, dest, ports))
        assert (entry.words[3], entry.words[0] >> 16 & 0x1ff) == (expected, kind << shift)
    assert arrive(mana, queues[0], b"\xff" * 60)[0].words[3] == 0


def test_frames_that_find_no_place_are_counted(mana, rq):
    assert arrive(mana, rq, frame(UDP, bytes(100)), room=100)[0].type == TRUNCATED
    mana.model.wire.send(frame(UDP, b""))
    mana.model.wire.send(frame(UDP, b"", mac=hw.PEER_MAC))
    until(lambda: mana.model.counter("dropped", "frames_for_others"))
    mana.steer(rq, receive=0)
    mana.model.wire.send(frame(UDP, b""))
    until(lambda: statistics(mana)[:3] == (1, 1, 0))


def test_a_fence_completes_on_the_queue(mana, rq):
    assert mana.command(hw.FENCE, quads(rq.handle)).status == 0
    assert rq.cq.poll()[::3] == (FENCE, rq.id)


def test_a_raw_queue_takes_only_the_keys_of_its_pd(mana):
    pd = mana.create_pd()
    mana.bind(mana.pdn, mana.alloc_page())
    sq, rq = mana.create_wq(is_sq=True), mana.create_wq(is_sq=False)
    mana.steer(rq)
    for key in (mana.port_key, mana.dma_key, mana.told[9]):
        assert mana.transmit(sq, bytes(60), key=key).type == UNREADABLE
        entry, data = arrive(mana, rq, frame(UDP, b""), key=key)
        assert (entry.type, any(data)) == (TRUNCATED, False)
    key = mana.register(mana.pci.alloc(0), 0x10000, pd=pd)
    assert mana.transmit(sq, bytes(60), key=key).type == SENT
    assert arrive(mana, rq, frame(UDP, b""), key=key)[1] == frame(UDP, b"")


def test_a_destroyed_queue_frees_its_cq_id_at_once(mana, sq):
    assert mana.command(hw.DESTROY_WQ, words(1, 0) + quads(sq.handle)).status == 0
    assert mana.create_cq().id == sq.cq.id


def test_sends_still_complete_once_a_reset_is_asked_for(mana, sq):
    mana.model.control("event", type="reset")
    assert mana.transmit(sq, bytes(60)).type == DISABLED
    assert mana.model.counter("wire", "sent") == 0
