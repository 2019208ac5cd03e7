# SPDX-License-Identifier: GPL-2.0-only
"""Checked traffic between the RoCEv2 adapters of two vendors."""

import pytest
import stock
from puppet import Puppet, connect, exchange


@pytest.mark.long
@pytest.mark.rig(module="mana_ib", peer="ours", peer_device="erdma-roce")
@pytest.mark.rig(module="irdma", only="roce", peer="ours", peer_device="erdma-roce")
@pytest.mark.rig(module="irdma", only="roce", peer="ours", peer_device="mana")
def test_with_another_vendor(rig):
    for client, server in (rig.host, rig.peer), (rig.peer, rig.host):
        ends = connect(Puppet(client), Puppet(server))
        exchange(*ends, 20000)
        exchange(*reversed(ends), 20000)
        stock.rping(client, server, ipv6=client is rig.peer)
    with stock.nvme_disk(rig.host, rig.peer) as disk:
        stock.fio_verify(rig.host, disk, 2)
