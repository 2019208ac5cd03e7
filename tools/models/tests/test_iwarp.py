# SPDX-License-Identifier: GPL-2.0-only
"""The irdma model in iWARP mode, as an E810 and as an X722."""

import functools
import os
import subprocess

import i40e_driver
import ice_driver
import irdma_driver as hw
import iwarp_driver as iw
import pytest
from irdma_driver import quads
from iwarp_driver import ACK, FIN, RST, SYN, Path, Peer, tagged, untagged
from process import until

ESTABLISHED, CLOSED, RESET_RECEIVED, FIN_RECEIVED = 0x50e, 0x501, 0x502, 0x503
RESET_SENT, TERMINATE_SENT, RESET_NOT_SENT, TERMINATE_RECEIVED = 0x601, 0x602, 0x603, 0x509
TCP_CLOSED, TCP_OPEN, TCP_CLOSE_WAIT, TCP_TIME_WAIT = 1, 5, 6, 11
REORDER_TABLES = {20: 256, 21: 16}
REQUEST = b"MPA ID Req Frame\x40\1\0\0"
REPLY = b"MPA ID Rep Frame\x40\1\0\0"

each_path = pytest.mark.parametrize("path", [
    Path(), Path(tag=0x6007), Path("2001:db8::1", "2001:db8::2"),
], ids=["ipv4", "vlan", "ipv6"])


@pytest.fixture(params=["e810", "x722"])
def host(request):
    if request.param == "x722":
        return iw.Host(request.getfixturevalue("gen1"), True)
    driver = request.getfixturevalue("bare_irdma")
    driver.start = functools.partial(driver.start, config=3 << 8 | 1 << 3)
    driver.commit = functools.partial(driver.commit, REORDER_TABLES)
    return iw.Host(driver.probe(), False)


def opened(host):
    if not host.gen1:
        assert host.event() == (ESTABLISHED, 0, 0, hw.RTS, TCP_OPEN, 0)


def connect(host, path=Path()):
    """The device is the side that connects, and says so with an empty write."""
    qp, peer = host.qp(path).open_with(hw.WRITE).modify(hw.RTS, iw.HAND_OVER), Peer(host, path)
    peer.expect(tagged(0, 0, 0))
    opened(host)
    return qp, peer


def accept(host, path):
    """All steps of the side that listens, from the peer's SYN on."""
    peer, queue = Peer(host, path), host.listen
    host.port()
    host.flow(path, iw.LISTENER)
    peer.seq, peer.ack = iw.PEER_SEQ - len(REQUEST) - 1, iw.OWN_SEQ - 1
    peer.send(flags=SYN)
    assert queue.take_tcp(path).flags == SYN
    qp = host.qp(path)
    queue.transmit(path, path.frame(False, SYN | ACK, peer.ack, peer.seq), host.ah(path))
    assert peer.receive() == (iw.OWN_SEQ - 1, peer.seq, SYN | ACK, b"")
    peer.send(REQUEST)
    assert queue.take_tcp(path).payload == REQUEST
    qp.open_with(hw.SEND, host.region(REPLY), iw.STREAM | iw.AWAIT_PEER)
    qp.modify(hw.RTS, iw.HAND_OVER)
    peer.expect(REPLY)
    return qp, peer


@each_path
def test_accept_then_wait_for_the_peers_first_fpdu(host, path):
    qp, peer = accept(host, path)
    qp.post(hw.SEND, host.region(b"early"))
    assert not host.events() and host.model.counter("iwarp", "tx_fpdus") == 0
    peer.send(iw.read_request(1, (0xabcd, 0), 0, (0x1234, 0)))
    assert {peer.receive().payload for _ in "ab"} == {tagged(2, 0xabcd, 0),
                                                      untagged(3, 0, 1, b"early")}
    opened(host)
    assert not qp.cq.poll()
    peer.send()
    assert qp.cq.wait()[:5] == (1, hw.SEND, 0, 0, qp.opening)


def test_connect_with_an_empty_read(host):
    host.qp(Path()).open_with(hw.READ, (0, 0, 0xabcd)).modify(hw.RTS, iw.HAND_OVER)
    peer = Peer(host, Path())
    peer.expect(iw.read_request(1, (0xabcd, 0), 0, (0x1234, 0)))
    assert not host.events()
    peer.send(tagged(2, 0xabcd, 0))
    opened(host)


@each_path
def test_what_the_listen_queue_says_of_a_segment(host, path):
    host.port()
    host.flow(path, iw.LISTENER)
    frame = path.frame(True, SYN, 1, payload=b"x")
    for _ in range(6):
        host.model.wire.send(frame + bytes(8))
        entry, data = host.listen.take()
        assert (entry.qpn, entry.cookie) == (1, 0xa01)
        if host.gen1:
            assert (data, entry.value, bool(entry.extra)) == (frame, not path.ipv4, bool(path.tag))
        else:
            assert data[20 * path.ipv4:] == frame[path.network:] and entry.flags == path.ipv4
            assert entry.extra[2:] == (path.tag << 48 | hw.number(hw.PEER_MAC),
                                       1 << 61 | bool(path.tag) << 60)


def test_other_segments_go_to_the_ethernet_driver(host):
    lan = (i40e_driver if host.gen1 else ice_driver).RxQueue(host.driver.ice)
    path, syn = Path(), Path().frame(True, SYN, 1, payload=bytes(6))

    def is_passed_on(frame):
        host.model.wire.send(frame)
        return until(lan.take) and not host.listen.cq.poll()

    host.flow(path, iw.LISTENER)
    assert is_passed_on(syn)
    host.port()
    assert is_passed_on(path.frame(True, SYN | ACK, 1))
    assert is_passed_on(syn[:-1] + b"\1")
    assert is_passed_on(Path(own="192.0.2.9").frame(True, SYN, 1))
    host.model.wire.send(syn)
    assert host.listen.take_tcp(path).seq == 1
    host.flow(path, iw.LISTENER, add=False)
    assert is_passed_on(syn)
    assert (host.model.objects("ports"), host.model.objects("flows")) == ([iw.OWN_PORT], [])


def test_a_flood_fills_the_listen_queue_and_no_more(host):
    host.port()
    host.flow(Path(), iw.LISTENER)
    for seq in range(10):
        host.model.wire.send(Path().frame(True, SYN, seq))
    until(lambda: host.model.counter("dropped", "segments_without_buffer") == 6)
    assert [host.listen.take_tcp(Path()).seq for _ in range(4)] == [0, 1, 2, 3]


def test_each_message_from_the_host(host):
    qp, peer = connect(host)
    parts = [host.region(data) for data in (b"one", b"two", b"three")]
    qp.post(hw.SEND_INV, *parts, key=0x777)
    peer.expect(untagged(4, 0, 1, b"onetwothree", 0x777))
    qp.post(hw.WRITE, parts[0], key=0x888, target=1 << 40)
    peer.expect(tagged(0, 0x888, 1 << 40, b"one"))
    address, _, key = parts[2]
    qp.post(hw.READ, parts[2], key=0x999, target=12)
    peer.expect(iw.read_request(1, (key, address), 5, (0x999, 12)))
    peer.send(tagged(2, key, address, b"seven"))
    assert [qp.cq.wait().op for _ in parts] == [hw.SEND_INV, hw.WRITE, hw.READ]
    assert host.pci.load(address, 5) == b"seven"


def test_each_message_from_the_peer(host):
    qp, peer = connect(host)
    head, tail, (address, _, key) = (host.region(bytes(4)) for _ in range(3))
    qp.receive(head, tail)
    peer.send(tagged(0, key, address, b"data") + untagged(5, 0, 1, b"abcdef")
              + iw.read_request(1, (7, 8), 4, (key, address)))
    peer.expect(tagged(2, 7, 8, b"data"))
    entry = qp.cq.wait()
    assert (entry.is_send, entry.length, entry.flags) == (0, 6, 2)
    assert host.pci.load(head[0], 4) + host.pci.load(tail[0], 4) == b"abcdef\0\0"


@pytest.mark.parametrize("host", ["x722"], indirect=True)
def test_formats_of_generation_1(host):
    qp, peer = connect(host)
    data = bytes(range(48))
    for msn, size in enumerate((16, 17, 48), 1):
        qp.put(hw.INLINE | size << 48 | hw.SEND << 32, data[:16], 0, [data[16:]] * (size > 16))
        qp.ring()
        peer.expect(untagged(3, 0, msn, data[:size]))
    # Of two fragments, the place after the second is left as it was.
    first, second = qp._fragments([host.region(b"ab"), host.region(b"cd")], 0)
    qp.put(1 << 38 | hw.SEND << 32, first, 0, [second + b"\xff" * 16]).ring()
    peer.expect(untagged(3, 0, 4, b"abcd"))

    host.driver.do(hw.ALLOC_STAG, hw.REGION | hw.REMOTE, w1=iw.PD << 48 | 4096, w2=0x3000)
    qp.fast_register(0x3001, 0, 8, host.pci.alloc())
    qp.put(hw.SIGNALLED | hw.LOCAL_INV << 32, quads(0, 0x3001 << 32)).ring()
    assert [qp.cq.wait().op for _ in "ab"] == [hw.FAST_REG, hw.LOCAL_INV]
    qp.post(hw.READ, host.region(b"sink", rights=3))
    assert host.event()[:2] == (0x109, hw.FROM_SQ)


@pytest.mark.parametrize("host", ["e810"], indirect=True)
def test_immediate_data(host):
    qp, peer = connect(host)
    qp.receive().post(hw.WRITE, host.region(b"x"), key=1, imm=0x01020304, flags=0)
    peer.expect(tagged(0, 1, 0, b"x"))
    peer.expect(untagged(8, 0, 1, b"\0\0\0\0\1\2\3\4"))
    peer.send(untagged(8, 0, 1, b"\0\0\0\0\5\6\7\x08"))
    assert qp.cq.wait().extra == (0x05060708, 0, 0, 1 << 62)


@each_path
def test_a_split_fpdu_goes_through_the_exception_queue(host, path):
    qp, peer = connect(host, path)
    (address, _, key), queue, ah = host.region(bytes(8)), host.exceptions, host.ah(path, 2, True)
    for lap in range(3):
        whole = tagged(0, key, address, b"who%d" % lap)
        cut = tagged(0, key, address + 4, b"cut%d" % lap)
        first = (peer.seq + len(whole)) % (1 << 32)
        peer.send(whole + cut[:6])
        peer.send(cut[6:])
        assert [queue.take_tcp(path).payload for _ in "ab"] == [whole + cut[:6], cut[6:]]
        assert host.pci.load(qp.q2 + 64, 4) == first.to_bytes(4, "little")
        assert host.pci.load(address, 4) == whole[16:20]
        assert host.pci.load(address + 4, 4) != cut[16:20]
        queue.transmit(path, path.frame(True, ACK, first, 0, cut), ah, loopback=True)
        assert host.pci.load(address + 4, 4) == cut[16:20]


def test_the_setting_splits_each_fpdu(host):
    qp, peer = connect(host)
    host.model.set(fpdus="split")
    qp.post(hw.SEND, host.region(b"payload"))
    assert peer.receive().payload + peer.receive().payload == untagged(3, 0, 1, b"payload")


def test_a_connection_to_the_device_itself(host):
    there = Path(peer=hw.OWN_IP)
    back = Path(peer=hw.OWN_IP, ports=there.ports[::-1])
    a, b = host.qp(there), host.qp(back, 4, send=iw.PEER_SEQ, receive=iw.OWN_SEQ)
    host.listen.transmit(there, there.frame(False, SYN, 9), host.ah(there), loopback=True)
    assert host.listen.take_tcp(back).seq == 9
    b.open_with(hw.NOP).modify(hw.RTS, iw.HAND_OVER)
    a.open_with(hw.READ).modify(hw.RTS, iw.HAND_OVER)
    data = os.urandom(50000)
    source, sink = host.region(data), host.region(bytes(len(data)))
    a.post(hw.READ, sink, key=source[2], target=source[0])
    assert a.cq.wait().length == len(data) and host.pci.load(*sink[:2]) == data


def test_the_host_closes(host):
    qp, peer = connect(host)
    qp.receive().modify(iw.CLOSING)
    assert peer.receive().flags == FIN | ACK
    peer.send(flags=FIN | ACK)
    assert host.event() == (CLOSED, 0, 0, iw.CLOSING, TCP_TIME_WAIT, 0)
    assert qp.flush().minor == 2 and qp.cq.poll().failed
    qp.modify(hw.ERROR).send(hw.DESTROY_QP, iw.UNHASH)
    assert not host.events() and host.model.objects("flows") == []


def test_the_peer_closes(host):
    qp, peer = connect(host)
    peer.send(flags=FIN | ACK)
    assert host.event() == (FIN_RECEIVED, 0, 0, hw.RTS, TCP_CLOSE_WAIT, 0)
    qp.modify(iw.CLOSING)
    assert peer.receive().flags == FIN | ACK
    peer.send()
    assert host.event() == (CLOSED, 0, 0, iw.CLOSING, TCP_CLOSED, 0)


def test_the_host_resets(host):
    qp, peer = connect(host)
    qp.modify(hw.ERROR, iw.RESET)
    assert peer.receive().flags & RST
    assert host.event() == (RESET_SENT, 0, 0, hw.ERROR, TCP_CLOSED, 0)
    qp.modify(hw.ERROR, iw.RESET | iw.UNHASH)
    assert host.event().code == RESET_NOT_SENT and host.model.objects("flows") == []


def test_the_peer_resets(host):
    qp, peer = connect(host)
    qp.post(hw.READ, host.region(b"x"))
    peer.send(flags=RST)
    assert host.event() == (RESET_RECEIVED, 0, 0, hw.ERROR, TCP_CLOSED, 0)
    assert qp.modify(iw.CLOSING).driver.last.minor == hw.WRONG_STATE
    assert qp.flush().minor == 3 and qp.cq.poll()[:5] == (1, hw.READ, 1, 0x10002, qp.opening)


def test_a_silent_peer(host):
    host.model.set(retries="short")
    host.qp(Path()).change(16, 53, 48, 1).open_with(hw.WRITE).modify(hw.RTS, iw.HAND_OVER)
    assert host.event() == (0x50a, 0, 0, hw.ERROR, TCP_CLOSED, 0)
    assert host.model.counter("iwarp", "tx_retransmits") == 1


def test_a_bad_write_is_terminated(host):
    qp, peer = connect(host, Path(tag=7))
    bad = tagged(0, 0x4242, 0, b"data")
    peer.send(tagged(0, 0, 0) + bad)
    assert host.event() == (0x106, hw.FROM_PEER, 0, iw.TERMINATE, TCP_OPEN, 1)
    assert host.pci.load(qp.q2 + 72 + 54, len(bad)) == bad
    message = b"\x11\0\xc0\0" + bad[:16]
    host.pci.store(qp.q2, message)
    qp.modify(iw.TERMINATE, iw.NO_FIN, w1=len(message) % 16 << 48)
    assert host.event().code == TERMINATE_SENT
    peer.expect(untagged(7, 2, 1, message))
    qp.modify(iw.TERMINATE, iw.NO_TERMINATE)
    assert peer.receive().flags == FIN | ACK
    peer.send(flags=FIN | ACK)
    assert host.event().code == CLOSED


@pytest.mark.parametrize("payload, event", [
    (untagged(7, 2, 1, bytes(4)), (TERMINATE_RECEIVED, 0, 0)),
    (untagged(3, 0, 1)[:-1] + b"?", (0x505, hw.FROM_PEER, 0)),
    (untagged(3, 0, 1) + untagged(3, 0, 2, b"long"), (0x303, hw.FROM_RQ, 2)),
    (b"".join(untagged(3, 0, msn) for msn in (1, 2, 3)), (0x306, hw.FROM_PEER, 0)),
    (iw.read_request(1, (1, 0), 4, (0, 4096)), (0x109, 13, 0)),
], ids=["terminate", "crc", "too-long", "no-receive", "physical-stag"])
def test_fpdus_that_stop_the_qp(host, payload, event):
    qp, peer = connect(host)
    qp.receive().receive()
    peer.send(payload)
    assert host.event() == (*event, iw.TERMINATE, TCP_OPEN, 1)


def test_flush_of_a_qp_that_never_connected(host):
    qp = iw.Qp(host, 3).create().post(hw.SEND).modify(hw.ERROR)
    assert qp.flush().minor == 3 and qp.cq.poll().index == qp.opening


def test_wireshark_decodes_the_capture(host):
    qp, peer = accept(host, Path())
    peer.send(tagged(0, 0, 0))
    buffer = host.region(bytes(1001))
    for op in hw.SEND, hw.SEND_INV, hw.WRITE, hw.READ:
        qp.post(op, buffer, key=1)
        peer.receive()
        peer.send()
    peer.send(iw.read_request(1, (1, 0), 9, (buffer[2], buffer[0])))
    peer.receive()
    qp.modify(iw.TERMINATE)
    peer.receive()
    host.model.process.terminate()
    host.model.process.wait()
    decoded = subprocess.run(
        ["tshark", "-Vr", host.model.folder / "pcap", "-o", "tcp.check_checksum:TRUE",
         "--disable-protocol", "rpcordma", "--disable-protocol", "smb_direct"],
        capture_output=True, text=True, check=True).stdout
    assert decoded.count("Good CRC32") >= 8
    assert not any(word in decoded for word in ("Bad CRC", "Malformed", "incorrect"))
    for name in ("Send", "Send with Invalidate", "Write", "Read Request", "Read Response",
                 "Terminate"):
        assert f"OpCode: {name} (" in decoded


def rts(qp):
    return qp.modify(hw.RTS, iw.HAND_OVER)


def return_bytes(host, payload, loopback=True):
    """Hand something back in place of the 20 bytes that were diverted."""
    _, peer = connect(host)
    for part in tagged(0, 0, 0)[:8], tagged(0, 0, 0)[8:]:
        peer.send(part)
        host.exceptions.take()
    host.exceptions.transmit(Path(), Path().frame(True, ACK, iw.PEER_SEQ, 0, payload),
                             host.ah(Path(), back=loopback), loopback)


MISTAKES = [
    ("object-missing: port", lambda h: h.port(add=False)),
    ("object-missing: the host has no flow", lambda h: h.flow(Path(), add=False)),
    ("object-missing: the host has no flow", lambda h: rts(iw.Qp(h, 3).create().describe(Path()))),
    ("object-missing: the host has no flow", lambda h: (connect(h), h.flow(Path(), add=False))),
    ("object-exists: the flow", lambda h: (h.flow(Path()), h.flow(Path()))),
    ("object-busy: QP 3 still", lambda h: connect(h)[0].send(hw.DESTROY_QP, 0)),
    ("command-field: the flow's QP", lambda h: h.flow(Path(), qpn=2)),
    ("command-field: a raw QP's number", lambda h: iw.RawQp(h, 5).create()),
    ("command-field: the kind", lambda h: iw.Qp(h, 3, hw.RC).create()),
    ("command-field: the kind", lambda h: h.listen.modify(hw.ERROR)),
    ("command-field: the TCP state", lambda h: rts(h.qp(Path()).change(7, 31, 28, 4))),
    ("command-field: the unacknowledged", lambda h: rts(h.qp(Path()).change(12, 63, 32, 1))),
    ("command-field: the exception queue", lambda h: rts(h.qp(Path()).change(22, 43, 32, 1))),
    ("command-field: QP 3 has no receive", lambda h: rts(h.qp(Path()).change(11, 63, 32, 0))),
    ("command-field: word 25", lambda h: rts(h.qp(Path()).change(25, 0, 0, 1))),
    ("command-field: a terminate", lambda h: connect(h)[0].modify(iw.TERMINATE, w1=8 << 48)),
    ("not-offered: this model has no MPA", lambda h: rts(h.qp(Path()).change(20, 22, 22, 1))),
    ("qp-state: QP 3 goes to RTS", lambda h: h.qp(Path()).modify(hw.RTS, 1 << 43)),
    ("qp-state: QP 3 goes from", lambda h: h.qp(Path()).modify(iw.CLOSING)),
    ("qp-state: QP 3 goes from", lambda h: connect(h)[0].modify(iw.CLOSING, iw.RESET)),
    ("exception-order", lambda h: return_bytes(h, tagged(0, 0, 0)[:16])),
    ("exception-order", lambda h: return_bytes(h, 2 * tagged(0, 0, 0))),
    ("wqe-format: a send of QP 2", lambda h: return_bytes(h, tagged(0, 0, 0), loopback=False)),
    ("wqe-format: a send of QP 1",
     lambda h: h.listen.transmit(Path(), Path().frame(False, SYN, 0), h.ah(Path()), words=6)),
]
KINDS = {text.partition(":")[0] for text, _ in MISTAKES}


@pytest.mark.parametrize("text, mistake", MISTAKES, ids=[text for text, _ in MISTAKES])
def test_violation(host, text, mistake):
    mistake(host)
    found, = host.model.take_violations()
    assert found.startswith(text)


def test_roce_has_no_steering_commands(irdma):
    assert irdma.command(iw.SET_PORT, 1 << 62, w2=1).failed
    assert irdma.model.take_violations() == ["command-unknown: opcode 0x23"]
