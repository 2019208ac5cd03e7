# SPDX-License-Identifier: GPL-2.0-only
"""Checked traffic between two hosts, for the tests of adapters that are also the NIC."""

import shlex

PING = "ping -c 1 -w 30"
PINGS = 20
RPING = f"rping -C {PINGS} -S 5000 -V"

# With an address it sends; without, it receives and compares.
STREAM = shlex.join(["python3", "-Sc", """
import random, socket, sys
data = random.Random(1).randbytes(1 << 20)
if sys.argv[1:]:
    socket.create_connection((sys.argv[1], 7001)).sendall(data)
else:
    server = socket.create_server(("", 7001), family=socket.AF_INET6, dualstack_ipv6=True)
    sys.exit(server.accept()[0].makefile("rb").read() != data)
"""])

FLOWS = ["python3", "-Sc", """
import os, socket
for port in range(4000, 4064):
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"flow", (os.environ["HCA_PEER"], port))
"""]


def stream(sender, receiver, address):
    job = receiver.serve(STREAM)
    sender.run(f"{STREAM} {address}")
    job.wait()


def rping(client, server):
    job = server.serve(f"{RPING} -s -a $HCA_ADDR")
    assert client.run(f"{RPING} -v -c -a $HCA_PEER").stdout.count("ping data: ") == PINGS
    job.wait()


def wait_for(host, condition):
    host.run(f"until {condition}; do sleep 0.2; done")


def carries_traffic(host, peer):
    host.run(f"{PING} $HCA_PEER && {PING} $HCA_PEER6")
    stream(host, peer, peer.addr)
    stream(peer, host, host.addr6)
    for number, end in enumerate((host, peer), 1):
        end.run("ip link set $HCA_NETDEV mtu 9000"
                " && ip link add link $HCA_NETDEV name tagged up type vlan id 5"
                f" && ip address add 2001:db8:5::{number}/64 dev tagged nodad")
    host.run(f"{PING} -s 8900 -M do $HCA_PEER")
    stream(host, peer, "2001:db8:5::2")
    stream(peer, host, "2001:db8:5::1")
    assert peer.run("nstat -asz TcpInCsumErrors").stdout.split()[-2] == "0"


def spreads_flows(host, peer):
    def interrupts():
        text = host.run("grep -e -$HCA_NETDEV-TxRx /proc/interrupts").stdout
        return [sum(map(int, line.split()[1:3])) for line in text.splitlines()]

    before = interrupts()
    peer.run(FLOWS)
    peer.run(f"{PING} $HCA_PEER")
    assert [now > then for now, then in zip(interrupts(), before)] == [True] * 2


def follows_the_link(host):
    for up in False, True:
        host.set_link(up)
        wait_for(host, f"grep -q {up:d} /sys/class/net/$HCA_NETDEV/carrier")
