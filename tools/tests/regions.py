# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of memory regions share."""

import contextlib

from puppet import SUCCESS, End, Op, Puppet, Region

MIB = 1 << 20
GIB = 1 << 30


def probe(initiator: End, target: End, region: Region, offsets, length: int = 64) -> None:
    """Write at each offset and have the target's CPU look; then the same the other way."""
    local = initiator.puppet.region(length)
    for seed, offset in enumerate(offsets, 1):
        initiator.puppet.fill(local.addr, length, seed)
        assert initiator.do(Op.WRITE, local, region, offset=offset) == SUCCESS
        assert target.puppet.matching(region.addr + offset, length, seed) == length
        target.puppet.fill(region.addr + offset, length, seed + 1000)
        assert initiator.do(Op.READ, local, region, offset=offset) == SUCCESS
        assert initiator.puppet.matching(local.addr, length, seed + 1000) == length


@contextlib.contextmanager
def huge_pages(puppet: Puppet, count: int, size: int):
    """Set huge pages aside for a process, which is ended to get them back."""
    pool = f"/sys/kernel/mm/hugepages/hugepages-{size >> 10}kB/nr_hugepages"
    assert int(puppet.host.run(f"echo {count} >{pool}; cat {pool}").stdout) == count
    yield
    puppet.exit()
    puppet.host.run(f"echo 0 >{pool}")
