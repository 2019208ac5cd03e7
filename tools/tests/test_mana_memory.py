# SPDX-License-Identifier: GPL-2.0-only
"""The Azure adapter's types of memory region, and who can have which."""

import errno

import pytest
import stock
from mana_puppet import ManaPuppet, mana
from puppet import PAGE, READ_WRITE, SUCCESS, Async, Op, Puppet, Region, connect, pair
from regions import probe
from watching import census, commands, objects

# enum ibv_access_flags
ZERO_BASED = 1 << 5
KERNEL_TYPES = {"dma", "fast-reg"}
# The PD flags that allow those two
KERNEL_FLAGS = 0b11

CONNECTED = mana(peer="ours")


def region_with(host, key):
    region, = [mr for mr in objects(host, "mrs") if mr["key"] == key]
    return region


def pd_flags(host):
    return {pd["id"]: pd["flags"] for pd in objects(host, "pds")}


@mana(providers=True, needs="user-rc")
def test_no_access_flag_gives_a_user_a_kernel_region(rig):
    process = Puppet(rig.host)
    addr, made = process.map(PAGE), set()
    for access in 0, *(READ_WRITE | 1 << bit for bit in range(32)):
        try:
            region = process.register(addr, PAGE, access)
        except OSError as error:
            assert error.errno in (errno.EINVAL, errno.EOPNOTSUPP)
            continue
        seen = region_with(rig.host, region.lkey)
        assert seen["type"] == ("zero-based" if access & ZERO_BASED else "user")
        assert seen["length"] == PAGE and not pd_flags(rig.host)[seen["pd"]] & KERNEL_FLAGS
        made.add(seen["type"])
    assert made == {"user", "zero-based"}


@CONNECTED
def test_a_user_qp_cannot_use_the_keys_of_kernel_clients(rig):
    """An NVMe host holds regions of both types. Each attempt costs a connection."""
    with stock.nvme_disk(rig.host, rig.peer):
        flags = pd_flags(rig.host)
        regions = [mr for mr in objects(rig.host, "mrs") if mr["type"] in KERNEL_TYPES]
        assert all(flags[mr["pd"]] == KERNEL_FLAGS for mr in regions)
        keys = {mr["type"]: mr["key"] for mr in regions}
        assert keys.keys() == KERNEL_TYPES

        processes = Puppet(rig.host), Puppet(rig.peer)
        for key in keys.values():
            forged = Region(addr=0, length=64, iova=1 << 20, mr=0, lkey=key, rkey=key)
            for remotely in False, True:
                own, other = connect(*processes)
                sink = other.puppet.region()
                other.puppet.fill(sink.addr, 64, 3)
                if remotely:
                    other.post(Op.READ, sink, forged, length=64)
                else:
                    own.post(Op.WRITE, forged, sink)
                for end in (own, other) if remotely else (own,):
                    assert end.puppet.next_async() == (Async.QP_FATAL, end.qp)
                assert other.puppet.matching(sink.addr, 64, 3) == 64


@CONNECTED
def test_zero_based_region(rig):
    own, other = pair(rig)
    region = own.puppet.register(own.puppet.map(3 * PAGE), 3 * PAGE, READ_WRITE | ZERO_BASED)
    probe(other, own, region._replace(iova=0), [0, 3 * PAGE - 64])


@CONNECTED
@pytest.mark.parametrize("pages, extensions", [(504, 0), (505, 1), (1009, 1), (1010, 2)])
def test_page_lists_at_the_end_of_a_message(rig, pages, extensions):
    own, other = pair(rig)
    addr = own.puppet.map(pages * PAGE)
    own.puppet.scatter(addr, pages * PAGE)
    before = commands(rig.host).get("EXTEND_REGION", 0)
    region = own.puppet.register(addr, pages * PAGE)
    assert commands(rig.host).get("EXTEND_REGION", 0) - before == extensions
    probe(other, own, region, [503 * PAGE, region.length - 1], length=1)


@mana()
@pytest.mark.parametrize("command, nth", [("CREATE_REGION", 1), ("EXTEND_REGION", 1),
                                          ("EXTEND_REGION", 2), ("CREATE_MR", 1)])
def test_a_refused_registration_leaves_nothing(rig, command, nth):
    process = Puppet(rig.host)
    addr, before = process.map_repeated(1010 * PAGE, PAGE), census(rig.host)
    rig.host.model.command("fail-command", name=command, nth=nth)
    with pytest.raises(OSError) as refusal:
        process.register(addr, 1010 * PAGE)
    assert refusal.value.errno == errno.EPROTO
    assert census(rig.host) == before and process.pinned_kib() == 0


@mana()
def test_a_region_that_the_device_keeps_stays_pinned(rig):
    process = Puppet(rig.host)
    region = process.region()
    rig.host.model.command("fail-command", name="DESTROY_MR")
    with pytest.raises(OSError):
        process.dereg_mr(region.mr)
    assert process.pinned_kib() == 4
    process.dereg_mr(region.mr)
    assert process.pinned_kib() == 0


@CONNECTED
def test_windows(rig):
    process = ManaPuppet(rig.host)
    for kind in 1, 2:
        process.alloc_mw(kind)
    assert {"window-1", "window-2"} <= {mr["type"] for mr in objects(rig.host, "mrs")}
    process.exit()
    assert {mr["type"] for mr in objects(rig.host, "mrs")} <= KERNEL_TYPES


@CONNECTED
def test_device_memory(rig):
    """The CPU cannot reach it, so the peer reads back what it wrote."""
    own, other = connect(ManaPuppet(rig.host), Puppet(rig.peer))
    memory = own.puppet.alloc_dm(4 * PAGE)
    region = Region(0, PAGE, 0, *own.puppet.reg_dm(memory, PAGE, PAGE, READ_WRITE | ZERO_BASED))
    assert region_with(rig.host, region.rkey)["type"] == "device-memory"
    source, sink = other.puppet.region(), other.puppet.region()
    other.puppet.fill(source.addr, PAGE, 5)
    assert other.do(Op.WRITE, source, region) == other.do(Op.READ, sink, region) == SUCCESS
    assert other.puppet.matching(sink.addr, PAGE, 5) == PAGE
    own.puppet.exit()
    assert census(rig.host)["dms"] == 0


@CONNECTED
def test_dma_buf(rig):
    own, other = connect(ManaPuppet(rig.host), Puppet(rig.peer))
    addr, descriptor = own.puppet.dmabuf(8 * PAGE)
    keys = own.puppet.reg_dmabuf(descriptor, 8 * PAGE, 1 << 32, READ_WRITE)
    probe(other, own, Region(addr, 8 * PAGE, 1 << 32, *keys), [0, 8 * PAGE - 64])
