# SPDX-License-Identifier: GPL-2.0-only
"""Checked traffic between two hosts, which goes on while a test does its harm."""

import signal

from stock import PORTS
from watching import HANG_SECONDS, eventually

RPING = "rping -V -S 60000"


def start_pings(rig):
    """rping sends, reads and writes, and compares the bytes."""
    command = f"exec {RPING} -p {next(PORTS)}"
    server = rig.peer.start(f"{command} -s")
    eventually(lambda: rig.peer.run("rdma resource show cm_id").stdout,
               lambda ids: "LISTEN" in ids and "rping" in ids, "rping does not listen")
    return server, rig.host.start(f"{command} -c -a $HCA_PEER")


def await_traffic(victim, client):
    def packets():
        assert (client.status, client.stderr) == (None, "")
        group, received, _ = victim.rig.adapter.packet_counters
        return victim.counters(group)[received]

    goal = packets() + 300
    eventually(packets, lambda count: count > goal, "no traffic")


def stop_pings(server, client):
    assert (client.status, client.stderr) == (None, "")
    assert client.kill().status in (-signal.SIGKILL, 128 + signal.SIGKILL)
    # The server ends by itself only if the killed client's connection is taken down.
    assert "data mismatch" not in server.wait(HANG_SECONDS, check=False).stderr


def abandon_pings(*jobs):
    """They may have failed, but not for wrong data."""
    for job in jobs:
        assert "data mismatch" not in job.kill().stderr


def resume_pings(rig, *jobs):
    """A subnet manager can take longer to bring a port back than a QP goes on trying."""
    abandon_pings(*jobs)
    return start_pings(rig)
