# SPDX-License-Identifier: GPL-2.0-only
"""Page tables, where bus addresses are not physical ones."""

import pytest
from fault_victim import Victim, on_debug

BOUNCING = dict(kernel="latest", peer="none",
                host=dict(kernel_args=("swiotlb=force,track_hiwater",)))


@pytest.mark.long
@on_debug(needs="cm queues")
def test_scattered_pages_behind_an_iommu(rig):
    with Victim(rig) as victim:
        victim.do("scatter", rig.host.addr)


@pytest.mark.long
@pytest.mark.rig(needs="cm kernel-rc queues", **BOUNCING)
def test_fast_registration_through_bounce_buffers(rig):
    """User memory cannot work here at all, since nobody can sync it."""
    victim = Victim(rig)
    victim.client("once")
    victim.do("write", "/sys/kernel/debug/swiotlb/io_tlb_used_hiwater", 0)
    victim.run("kernel")
    assert int(victim.do("read", "/sys/kernel/debug/swiotlb/io_tlb_used_hiwater")) >= 64
