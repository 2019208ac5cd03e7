# SPDX-License-Identifier: GPL-2.0-only
"""In iWARP mode, MODIFY_QP is held to the MPA frames that crossed the wire."""

import struct

import pytest
from erdma_driver import DESTROY_QP, MODIFY_QP, OWN_IP, PEER_IP, PEER_MAC, words
from process import MAC

SYN, ACK = 0x02, 0x10
OWN_PORT, PEER_PORT = 40000, 7174
# Both streams wrap inside their MPA frame.
OWN_FIRST, PEER_FIRST = 2**32 - 5, 2**32 - 20
OWN_QP, PEER_QP = 2, 77
PRIVATE = b"private"
RTS, CUBIC = 2, 1


def mpa(cookie, congestion=CUBIC):
    return (b"MPA ID Req Frame" + struct.pack(">BBHII", 0, 129, len(PRIVATE), cookie, congestion)
            + PRIVATE)


def segment(driver, outgoing, at, data=b"", flags=ACK, ip_start=0x45, tcp_words=5,
            port=OWN_PORT):
    """Pass a TCP segment, `at` bytes into its stream, through the model."""
    own, peer = (MAC, OWN_IP, port), (PEER_MAC, PEER_IP, PEER_PORT)
    source, target = (own, peer) if outgoing else (peer, own)
    seq = ((OWN_FIRST if outgoing else PEER_FIRST) + at) % 2**32
    frame = (target[0] + source[0] + b"\x08\x00"
             + struct.pack(">BxH4xBB2x4s4s", ip_start, 40 + len(data), 64, 6, source[1], target[1])
             + struct.pack(">HHI4xBB6x", source[2], target[2], seq, tcp_words << 4, flags) + data)
    ports = [driver.model.nic, driver.model.wire][::1 if outgoing else -1]
    ports[0].send(frame)
    assert ports[1].receive() == frame


@pytest.fixture
def qp(iwarp):
    """A QP whose TCP connection is open."""
    segment(iwarp, True, -1, flags=SYN)
    segment(iwarp, False, -1, flags=SYN | ACK)
    return iwarp.create_qp(OWN_QP)


def connect(driver, cookie=PEER_QP, sent=0, received=0, congestion=CUBIC, port=OWN_PORT,
            peer=PEER_IP):
    """`sent` and `received` are added to the right sequence numbers."""
    send_seq, recv_seq = ((first + len(mpa(0)) + error) % 2**32
                          for first, error in ((OWN_FIRST, sent), (PEER_FIRST, received)))
    return driver.command(MODIFY_QP, words(RTS << 24 | congestion << 20 | OWN_QP, cookie) + peer
                          + OWN_IP + struct.pack(">HH", port, PEER_PORT)
                          + words(send_seq, recv_seq)).status


def test_payload_goes_to_the_peer_that_the_handshake_showed(iwarp, qp):
    segment(iwarp, True, 0, mpa(OWN_QP))
    segment(iwarp, False, 22, mpa(PEER_QP)[22:])
    segment(iwarp, False, 0, mpa(PEER_QP)[:22])
    assert connect(iwarp) == 0
    qp.send(b"data")
    frame = iwarp.model.wire.receive()
    assert (frame[:6], frame[30:34], frame[47:50]) == (PEER_MAC, PEER_IP, bytes([0, 0, PEER_QP]))


def test_ends_that_differ_fall_back_to_cubic(iwarp, qp):
    segment(iwarp, True, 0, mpa(OWN_QP, congestion=2))
    segment(iwarp, False, 0, mpa(PEER_QP, congestion=3))
    assert connect(iwarp, congestion=2) == 1
    assert "congestion control 2, not 1" in iwarp.model.take_violations()[0]
    assert connect(iwarp) == 0


@pytest.mark.parametrize("told, error, text", [
    (OWN_QP, {"cookie": 78}, "quotes cookie 78"),
    (OWN_QP, {"sent": 1}, "sends from"),
    (OWN_QP, {"received": -1}, "receives from"),
    (OWN_QP, {"received": 1}, "receives from"),
    (OWN_QP, {"port": 1}, "which no connection has"),
    (OWN_QP, {"peer": bytes([192, 0, 2, 9])}, "never seen"),
    (3, {}, "told its peer cookie 3"),
])
def test_a_command_that_contradicts_the_wire(iwarp, qp, told, error, text):
    segment(iwarp, True, 0, mpa(told))
    segment(iwarp, False, 0, mpa(PEER_QP))
    assert connect(iwarp, **error) == 1
    [violation] = iwarp.model.take_violations()
    assert violation.startswith("iwarp-handshake: ") and text in violation


@pytest.mark.parametrize("sent, violations", [(0, 0), (-len(PRIVATE), 1)])
def test_the_passive_side_is_checked_when_its_reply_leaves(iwarp, qp, sent, violations):
    segment(iwarp, False, 0, mpa(PEER_QP))
    assert (connect(iwarp, sent=sent), iwarp.model.take_violations()) == (0, [])
    segment(iwarp, True, 0, mpa(OWN_QP))
    assert len(iwarp.model.take_violations()) == violations


@pytest.mark.parametrize("flaw", [{"ip_start": 0x65}, {"tcp_words": 4}, {"tcp_words": 15}])
def test_a_segment_that_no_stack_would_take_does_not_count(iwarp, qp, flaw):
    segment(iwarp, False, 0, mpa(PEER_QP), **flaw)
    assert connect(iwarp) == 1
    assert "before the peer's MPA frame" in iwarp.model.take_violations()[0]


def test_a_flood_of_connections_pushes_out_only_the_oldest(iwarp, qp):
    segment(iwarp, False, 0, mpa(PEER_QP))
    for port in range(1, 16384):
        segment(iwarp, False, -1, flags=SYN, port=port)
    assert connect(iwarp) == 0
    segment(iwarp, False, -1, flags=SYN, port=16384)
    iwarp.command(DESTROY_QP, words(OWN_QP))
    iwarp.create_qp(OWN_QP, qp.cq)
    assert connect(iwarp) == 1
    assert "which no connection has" in iwarp.model.take_violations()[0]
