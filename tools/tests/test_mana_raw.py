# SPDX-License-Identifier: GPL-2.0-only
"""Raw packet QPs of the Azure adapter, which are all that it has on Linux 6.1."""

import contextlib
import errno
import re
import shutil
import socket
import struct

import pytest
from mana_puppet import RawPuppet, mac_of, mana, restore_network
from watching import becomes, census

from lab import packages

# enum ibv_rx_hash_fields
ADDRESSES_AND_PORTS, INNER = 0xff, 1 << 31
RECEIVED, SENT = 1, 32
BUFFER, BUFFERS = 2048, 64
FLOWS = 32

# Sends a datagram from each of some ports, once or for ever.
SENDER = """
import socket, sys, time
while True:
    for port in range(30000, 30000 + int(sys.argv[2])):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.bind(("", port))
            sender.sendto(b"flow %d." % port, (sys.argv[1], 9))
    if len(sys.argv) < 4:
        break
"""
LISTENER = """
import socket
listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
listener.bind(("", 7777))
print(listener.recv(100).decode())
"""


def on_each_kernel(test):
    return mana(peer="ours", providers=True)(
        mana(peer="ours", kernel="6.1", providers=True, long=True)(test))


@contextlib.contextmanager
def port_given_up(rig):
    """The interface is down, so the peer has to be told where its address is."""
    neighbour = f"ip neighbour {{}} {rig.host.addr} lladdr {mac_of(rig.host)} dev $HCA_NETDEV"
    rig.peer.run(neighbour.format("replace"))
    rig.host.run("ip link set $HCA_NETDEV down")
    yield
    restore_network(rig.host)
    rig.host.run("ping -c 1 -w 20 $HCA_PEER")
    rig.peer.run(neighbour.format("del"))


def send_flows(rig, *endless):
    return rig.peer.start(["python3", "-S", "-c", SENDER, rig.host.addr, str(FLOWS), *endless])


def receive_queues(process, count):
    cqs = [process.raw_cq() for _ in range(count)]
    return cqs, [process.raw_wq(cq) for cq in cqs]


def post_buffers(process, wq):
    region = process.region(BUFFER * BUFFERS)
    process.raw_receive(wq, region.addr, BUFFERS, BUFFER, region.lkey)
    return region


def datagram(rig, payload):
    ip = struct.pack("!BBHIBBH4s4s", 0x45, 0, 28 + len(payload), 0, 64, socket.IPPROTO_UDP, 0,
                     *(socket.inet_aton(host.addr) for host in (rig.host, rig.peer)))
    checksum = -sum(struct.unpack("!10H", ip)) % 0xffff
    macs = bytes.fromhex((mac_of(rig.peer) + mac_of(rig.host)).replace(":", ""))
    return (macs + b"\x08\x00" + ip[:10] + struct.pack("!H", checksum) + ip[12:]
            + struct.pack("!4H", 9, 7777, 8 + len(payload), 0) + payload)


def refusal(call, *arguments):
    with pytest.raises(OSError) as refused:
        call(*arguments)
    return refused.value.errno


@on_each_kernel
def test_frames_go_out_and_flows_are_spread(rig):
    process = RawPuppet(rig.host)
    with port_given_up(rig):
        send_cq = process.raw_cq()
        sender = process.raw_sender(send_cq)
        frame, region = datagram(rig, b"from a raw packet QP"), process.region()
        process.poke(region.addr, *frame)
        listener = rig.peer.serve(["python3", "-S", "-c", LISTENER])
        process.raw_send(sender, region.addr, len(frame), region.lkey)
        assert listener.wait().stdout == "from a raw packet QP\n"
        assert process.call("raw_entries", send_cq) == [SENT]

        cqs, wqs = receive_queues(process, 4)
        process.raw_receiver(ADDRESSES_AND_PORTS, *wqs)
        regions = [post_buffers(process, wq) for wq in wqs]
        send_flows(rig).wait()

        def flows():
            return [[int(port) for i in range(len(process.call("raw_entries", cq)))
                     for port in re.findall(rb"flow (\d+)\.",
                                            process.read(region.addr + i * BUFFER, 64))]
                    for cq, region in zip(cqs, regions)]

        becomes(lambda: sorted(sum(flows(), [])), list(range(30000, 30000 + FLOWS)))
        assert all(flows())
        process.exit()


@on_each_kernel
def test_port_returns_to_its_interface_under_a_flood(rig):
    """The interface's CQs get the ids that the QP's had, and must get none of their packets."""
    before = census(rig.host)
    process = RawPuppet(rig.host)
    with port_given_up(rig):
        sender = process.raw_sender(process.raw_cq())
        cqs, wqs = receive_queues(process, 2)
        receiver = process.raw_receiver(ADDRESSES_AND_PORTS, *wqs)
        for wq in wqs:
            post_buffers(process, wq)
        flood = send_flows(rig, "endless")
        becomes(lambda: process.call("raw_entries", cqs[0])[:1], [RECEIVED])
        process.destroy_qp(receiver)
        process.destroy_qp(sender)
    # The CQs go only now that their old ids are the interface's.
    process.exit()
    rig.host.run("ping -c 1 -w 20 $HCA_PEER")
    flood.kill()
    becomes(lambda: census(rig.host), before)


@on_each_kernel
def test_queues_are_checked_and_can_be_used_again(rig):
    process, rival = RawPuppet(rig.host), RawPuppet(rig.host)
    cq = process.raw_cq()
    assert refusal(process.raw_sender, cq) == errno.EBUSY
    with port_given_up(rig):
        _, (first, second) = receive_queues(process, 2)
        for _ in range(2):
            sender = process.raw_sender(cq)
            assert refusal(process.raw_sender, cq) == errno.EBUSY
            assert refusal(rival.raw_sender, rival.raw_cq()) == errno.EBUSY
            assert refusal(process.raw_receiver, INNER, first) == errno.EOPNOTSUPP
            assert refusal(process.raw_receiver, 0, first, process.raw_wq(cq)) == errno.EBUSY

            receiver = process.raw_receiver(0, first, second, first, first)
            assert census(rig.host)["wqs"] == 3
            assert refusal(process.raw_receiver, 0, *receive_queues(process, 1)[1]) == errno.EBUSY
            process.destroy_qp(sender)
            process.destroy_qp(receiver)
            assert (census(rig.host)["wqs"], census(rig.host)["regions"]) == (0, 0)


@mana(peer="ours", kernel="6.1", long=True)
def test_an_old_kernel_says_why_it_has_no_roce(rig):
    assert sum("no RoCE" in line for line in rig.host.kernel_log()) >= 1
    assert census(rig.host)["adapters"] == 0


@mana(peer="ours", long=True)
def test_dpdk_forwards(rig):
    """testpmd swaps each frame's MAC addresses and sends it back."""
    if not shutil.which("dpdk-testpmd"):
        packages.install(["dpdk-dev"])
    function = rig.host.run("basename $(readlink /sys/class/net/$HCA_NETDEV/device)").stdout.strip()
    with port_given_up(rig):
        testpmd = rig.host.start(
            f"stdbuf -oL dpdk-testpmd --lcores 0@0,1@0 --no-huge -m 256 --no-telemetry "
            f"--iova-mode=va -a {function} -- -i --forward-mode=macswap --rxq=2 --txq=2 "
            "--rxd=128 --txd=128 --total-num-mbufs=2048 --rss-udp --auto-start", stdin=True)
        becomes(lambda: "testpmd>" in testpmd.stdout or testpmd.status is not None, True)
        assert testpmd.status is None, testpmd.stdout + testpmd.stderr

        capture = rig.peer.serve(f"tcpdump -n -l -c {FLOWS} -Q in -i $HCA_NETDEV udp port 9")
        send_flows(rig).wait()
        ports = re.findall(r"\.(3\d{4}) > ", capture.wait().stdout)
        assert sorted(map(int, ports)) == list(range(30000, 30000 + FLOWS))

        testpmd.write(b"stop\nquit\n")
        output = testpmd.wait().stdout
        queues = re.findall(r"RX Port= 0/Queue= (\d).*\n *RX-packets: [1-9]", output)
        assert queues == ["0", "1"], output
