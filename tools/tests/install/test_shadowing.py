# SPDX-License-Identifier: GPL-2.0-only
"""The real mana_ib takes over from Debian's own module, and gives way to it again."""

import pytest
from install_machine import boot
from install_trees import real_tree

from lab.session import HostSpec

pytestmark = pytest.mark.long

NEEDED = ("ib_uverbs", "rdma_ucm", "mana", "mana_ib", "virtio_net")
# What udev runs for the device that the Ethernet driver offers
BY_ALIAS = "modprobe -a ib_uverbs rdma_ucm auxiliary:mana.rdma"


def origins(machine):
    return {adapter["origin"] for adapter in machine.status()["adapters"]}


def test_mana_is_chosen_by_its_hardware_and_rolled_back(tmp_path):
    real_tree(tmp_path / "share/tree")
    with boot(HostSpec("mana", "none", "6.12"), HostSpec("rxe"), folder=tmp_path) as machine:
        machine.slim(*NEEDED)
        pristine = machine.snapshot()
        machine.run(BY_ALIAS)
        said = machine.output(f"make -C /mnt/share/tree install KVER={machine.release}")
        assert "shadows the in-tree module" in said
        assert machine.version("erdma") is None

        assert origins(machine) == {"in-tree"}
        machine.run(machine.problems()["stale-module"])
        assert (origins(machine), machine.problems()) == ({"ours"}, {})
        machine.host.wait_for_port()
        assert machine.host.dev == "mana_0"
        machine.run("rdma dev set mana_0 name renamed")
        assert machine.output("cat /sys/class/infiniband_verbs/uverbs0/abi_version") == "1"
        # This kernel's own driver has no rdma_cm.
        server = machine.lab.hosts[1].serve("rping -s -V -C 3", cm_port=7174)
        assert machine.output("rping -c -v -V -C 3 -a $HCA_PEER").count("ping data") == 3
        server.wait()

        machine.run("hca-install --remove")
        assert machine.changes(pristine) == []
        machine.run(f"rmmod mana_ib hca_common && {BY_ALIAS}")
        machine.host.wait_for_port()
        assert machine.output("cat /sys/module/mana_ib/taint") == ""
