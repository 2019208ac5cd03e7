# SPDX-License-Identifier: GPL-2.0-only
"""Stock tools between two hosts: the reference, our driver, and the two together."""

import pytest


@pytest.mark.rig(peer="ours", needs="cm", providers=True)
@pytest.mark.rig(driver="in-tree", peer="in-tree", needs="cm")
def test_rping(rig):
    server = rig.peer.serve("rping -s -V -C 3")
    client = rig.host.run("rping -c -v -V -C 3 -a $HCA_PEER")
    server.wait()
    assert client.stdout.count("ping data: rdma-ping-") == 3
