# SPDX-License-Identifier: GPL-2.0-only
"""The number and the size of hfi2's receive queues, which devlink sets."""

import pytest
from puppet import both, connect_to, exchange, pair
from test_hfi2 import CHECKED, OURS, exchange_and_leave, rigs
from watching import Log, new_device, objects

from lab import devlink

BUFFERS_PER_MB = 16
MOST_QUEUES = 32


def parameters(host):
    return {name: devlink.parameter(host, name)
            for name in ("recv_queues", "recv_headers", "recv_buffer_mb")}


def data_queues(host):
    """The first port's, as the chip has them. Each port's first context is for management."""
    contexts = objects(host, "receive_contexts")
    ports = int(host.run("ls /sys/class/infiniband/$HCA_DEV/ports | wc -l").stdout)
    return contexts[1:len(contexts) // ports]


def sizes(host):
    return [(queue["entries"], queue["buffers"]) for queue in data_queues(host)]


def sizes_for(recv_queues, recv_headers, recv_buffer_mb):
    return [(recv_headers, recv_buffer_mb * BUFFERS_PER_MB)] * recv_queues


@pytest.fixture
def tuned(rig):
    """For a test that changes the parameters."""
    before = parameters(rig.host)
    yield rig.host
    if not rig.wrecked:
        rig.host.kill_jobs()
        devlink.reload(rig.host, **before)


@OURS
def test_values_out_of_range_are_refused(rig):
    host = rig.host
    defaults = {"recv_queues": int(host.run("nproc").stdout), "recv_headers": 2048,
                "recv_buffer_mb": 4}
    for name, values, limits in (("recv_queues", (0, 33), "from 1 to 32"),
                                 ("recv_headers", (128, 3000, 16384), "two from 256 to 8192"),
                                 ("recv_buffer_mb", (0, 33), "from 1 to 32")):
        for value in values:
            log = Log(host)
            result = devlink.set_parameter(host, name, value, check=False)
            # Linux 6.1 cannot give a formatted message to the process.
            assert result.status and limits in result.stderr + log.text()
    assert parameters(host) == defaults
    assert sizes(host) == sizes_for(**defaults)


@pytest.mark.long
@rigs(OURS, CHECKED)
def test_connections_spread_over_the_most_queues(rig, tuned):
    values = {"recv_queues": MOST_QUEUES, "recv_headers": 256, "recv_buffer_mb": 1}
    devlink.reload(tuned, **values)
    assert sizes(tuned) == sizes_for(**values)

    own, other = both(rig)
    port = own.listener()
    connections = [connect_to(other, own, tuned.addr, port) for _ in range(MOST_QUEUES)]
    before = data_queues(tuned)
    for ends in connections:
        exchange(*ends)
    assert all(old["tail"] != new["tail"] for old, new in zip(before, data_queues(tuned)))
    # This goes round both rings of one queue.
    exchange(*connections[0], 3 << 20)


@pytest.mark.long
@OURS
def test_the_largest_queue_outlasts_a_reset(rig, tuned):
    values = {"recv_queues": 1, "recv_headers": 8192, "recv_buffer_mb": 32}
    devlink.reload(tuned, **values)
    assert sizes(tuned) == sizes_for(**values)
    exchange_and_leave(rig)

    with new_device(tuned):
        tuned.run("echo 1 >/sys/class/infiniband/$HCA_DEV/device/reset")
    assert (sizes(tuned), parameters(tuned)) == (sizes_for(**values), values)
    # The buffers are used in turn, so this reaches the last.
    exchange(*reversed(pair(rig)), 33 << 20)
