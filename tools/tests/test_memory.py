# SPDX-License-Identifier: GPL-2.0-only
"""User memory regions, as the peer sees them."""

import errno

import pytest
from puppet import PAGE, READ_WRITE, SUCCESS, Access, Cm, Op, Puppet, pair
from regions import GIB, MIB, huge_pages, probe
from watching import commands

pytestmark = pytest.mark.rig(peer="ours", needs="cm")


def test_unaligned_region_at_another_iova(rig):
    own, other = pair(rig)
    region = own.puppet.register(own.puppet.map(8 * PAGE) + 123, 7 * PAGE, iova=(1 << 40) + 123)
    probe(other, own, region, [0, PAGE - 150, region.length - 64])


def test_huge_pages(rig):
    own, other = pair(rig)
    with huge_pages(own.puppet, 6, 2 * MIB):
        region = own.puppet.register(own.puppet.map(12 * MIB, 21) + 5000, 11 * MIB)
        probe(other, own, region, [0, 2 * MIB - 5032, 7 * MIB, region.length - 64])


def test_over_4_gib(rig):
    """Each 16 MiB of the region are the same huge pages."""
    own, other = pair(rig)
    with huge_pages(own.puppet, 8, 2 * MIB):
        length = 4 * GIB + 16 * MIB
        region = own.puppet.register(own.puppet.map_repeated(length, 16 * MIB, 21), length)
        probe(other, own, region, [0, 4 * GIB - 32, 4 * GIB + 3 * MIB, length - 64])


@pytest.mark.parametrize("op, access, offset", [
    (Op.WRITE, READ_WRITE, 1),
    (Op.READ, READ_WRITE, 1),
    (Op.WRITE, READ_WRITE & ~Access.REMOTE_WRITE, 0),
    (Op.READ, READ_WRITE & ~Access.REMOTE_READ, 0),
], ids=["write-past-end", "read-past-end", "write-without-right", "read-without-right"])
def test_access_is_confined(rig, op, access, offset):
    # Several packets: Debian's mana provider 56.1 takes a failed request of one for a success.
    length = 2100
    own, other = pair(rig)
    region = own.puppet.register(own.puppet.map(PAGE), length, access)
    local = other.puppet.region(length)
    other.puppet.fill(local.addr, length, 1)
    if other.do(op, local, region, offset=offset) == SUCCESS:
        assert op == Op.WRITE and "verdicts" not in rig.adapter.features
        other.puppet.next_cm(Cm.DISCONNECTED)
    # iWARP checks each segment by itself, and places those that lie inside the region.
    start = length if offset and "verdicts" not in rig.adapter.features else 0
    assert not any(own.puppet.read(region.addr + start, length + 1 - start))
    assert other.puppet.matching(local.addr, length, 1) == length


def test_key_dies_with_its_region(rig):
    own, other = pair(rig)
    old = own.puppet.region()
    probe(other, own, old, [0])
    own.puppet.dereg_mr(old.mr)
    assert own.puppet.register(old.addr, PAGE).rkey != old.rkey
    assert other.do(Op.READ, other.puppet.region(), old) != SUCCESS


@pytest.mark.parametrize("length, iova", [(0, 0), (1 << 46, 0), (4 * PAGE, 2**64 - PAGE)],
                         ids=["empty", "oversized", "wrapping"])
def test_bad_range_is_refused_at_once(rig, length, iova):
    if iova and "own-verbs" not in rig.adapter.features:
        pytest.skip("rdmavt registers the regions, and does not check their addresses")
    process = Puppet(rig.host)
    addr = process.map(4 * PAGE)
    before = commands(rig.host)
    with pytest.raises(OSError) as refusal:
        process.register(addr, length, iova=iova)
    assert refusal.value.errno == errno.EINVAL
    assert commands(rig.host) == before and process.pinned_kib() == 0


def test_pins_are_returned(rig):
    process = Puppet(rig.host)
    region = process.region(3 * MIB)
    assert process.pinned_kib() == 3 * 1024
    process.dereg_mr(region.mr)
    assert process.pinned_kib() == 0
