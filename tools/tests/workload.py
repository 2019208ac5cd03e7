# SPDX-License-Identifier: GPL-2.0-only
"""A run through all that a device does, which is the same each time but for addresses."""

from kernel_client import verdict
from puppet import FLUSHED, PAGE, READ_WRITE, Access, Cm, State, both, connect, exchange
from regions import probe


def from_user_space(rig, features):
    processes = both(rig)
    own, other = connect(*processes)
    for pages in 1, 4, 5, 513:
        # One page over and over cannot happen to make up a larger one.
        addr = own.puppet.map_repeated(pages * PAGE, PAGE)
        access = READ_WRITE | Access.REMOTE_ATOMIC if pages == 4 else READ_WRITE
        probe(other, own, own.puppet.register(addr, pages * PAGE, access), [0])
    own.puppet.arm(own.cq)
    exchange(own, other)
    if "query-qp" in features:
        assert own.state() == State.RTS
    own.receive(own.puppet.region())
    own.puppet.disconnect(own.id)
    other.puppet.next_cm(Cm.DISCONNECTED)
    assert own.completion().status == FLUSHED
    other.puppet.disconnect(other.id)
    own.puppet.next_cm(Cm.DISCONNECTED)

    exchange(*connect(*reversed(processes), depth=min(1024, rig.adapter.deepest_queue)))
    processes[0].end()
    for process in processes:
        process.exit()


def from_the_kernel(rig, features):
    """Every case starts by connecting two RC QPs."""
    cases = {"kernel-rc": "send rdma invalidate notify flush drain", "inline": "inline",
             "global-rkey": "dma_mr", "solicited": "solicited", "atomics": "atomics",
             "kernel-ud": "plain_datagram", "ud-immediate": "datagram"}
    for feature in sorted(cases.keys() & features) if "kernel-rc" in features else ():
        for case in cases[feature].split():
            assert verdict(rig, case) == "ok"


def bounce_link(host):
    host.set_link(False)
    host.run("while grep -q ACTIVE /sys/class/infiniband/*/ports/1/state; do sleep 0.2; done")
    host.set_link(True)
    host.wait_for_port()


def run(rig, without=frozenset()):
    if "own-link" in rig.adapter.features:
        bounce_link(rig.host)
    from_user_space(rig, rig.adapter.features - without)
    from_the_kernel(rig, rig.adapter.features - without)
    rig.host.run("""set -e
        rdma statistic show link $HCA_DEV/1
        ip link set $HCA_NETDEV mtu 1400
        ip link set $HCA_NETDEV mtu 1500""")
