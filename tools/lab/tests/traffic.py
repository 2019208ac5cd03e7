# SPDX-License-Identifier: GPL-2.0-only
"""Checked traffic between two hosts, for the tests of adapters that are also the NIC."""

import shlex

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
