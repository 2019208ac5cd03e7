# SPDX-License-Identifier: GPL-2.0-only
"""Puppets with the calls of programs/puppet_mana.c, and what mana's tests share."""

import functools

import pytest
from puppet import SOURCES, Puppet
from rigs import HERE

from lab.session import Host, build_program


def mana(**wish):
    return pytest.mark.rig(module="mana_ib", **wish)


@functools.cache
def _executable() -> str:
    return build_program(*(HERE / "programs" / name for name in (*SOURCES, "puppet_mana.c")),
                         flags=["-lmana"])


class ManaPuppet(Puppet):
    def executable(self) -> str:
        return _executable()


class RawPuppet(ManaPuppet):
    """Opens the device that has raw packet QPs, which is a second one on newer kernels."""

    def open(self, name: str) -> list[int]:
        names = self.host.run("ls /sys/class/infiniband").stdout.split()
        return self.open_raw(next((other for other in names if other.startswith("manae")), name))


def mac_of(host: Host) -> str:
    return host.run("cat /sys/class/net/$HCA_NETDEV/address").stdout.strip()


def restore_network(host: Host) -> None:
    host.restore_network()
    host.wait_for_port()
