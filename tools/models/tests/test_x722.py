# SPDX-License-Identifier: GPL-2.0-only
"""The X722: its port, and what generation 1 of the RDMA function does otherwise."""

import random
import struct

import i40e_driver as hw
import ice_driver as admin
import irdma_driver as rdma
import iwarp_driver as iw
import pytest
from frames import TCP, UDP, frame, tagged
from i40e_driver import RxQueue, TxQueue
from process import MAC
from test_e810_port import NOT_FOUND, OTHER_MAC, PLAIN, arrives, offload, segmenting
from test_mana_ethernet import HASHES, KEY, V6

INTERRUPTED, RESET, ADMIN = 1, 1 << 20, 1 << 30
TAGGED, CHECKED, BAD_IP, BAD_TRANSPORT = 1 << 2, 1 << 3, 1 << 22, 1 << 23
UNICAST, BROADCAST = 1, 4
EVERYONE = b"\xff" * 6


def to(mac):
    return mac + PLAIN[6:]


def link_is_up(i40e, flags=b"\0"):
    return bool(i40e.do(admin.GET_LINK, flags).params[4] & 1)


def read_nvm(i40e, word, words):
    reply = i40e.command(admin.READ_FLASH, struct.pack("<2xHI", 2 * words, 2 * word),
                         bytes(2 * words))
    return reply.status or struct.unpack(f"<{words}H", reply.buffer)


# The firmware

def test_the_chip_is_chosen_at_the_start_and_outlasts_a_reset(i40e):
    for _ in range(2):
        assert (i40e.pci.read(0, region=7), i40e.pci.read(8, 1, region=7)) == (0x37d08086, 9)
        i40e.pci.function_reset()
    assert not i40e.model.ask(b'{"cmd": "set", "chip": "e810"}')["ok"]


@pytest.mark.parametrize("setting", ["on", "off"])
def test_capabilities_follow_the_setting(i40e, setting):
    i40e.model.set(rdma=setting)
    reply = i40e.do(admin.CAPABILITIES, buffer=bytes(1280))
    listed = dict(struct.unpack_from("<H2xI", reply.buffer, 32 * i) for i in range(reply.params[4]))
    assert listed[0x51] == (setting == "on")
    assert i40e.do(admin.READ_MAC, buffer=bytes(24)).buffer[:6] == MAC


def test_the_nvm_has_a_checksum_and_says_that_lldp_runs(i40e):
    i40e.do(admin.TAKE_LOCK, b"\1")
    size = 512 << (i40e.pci.read(0xb6100) >> 5 & 7)
    nvm = [word for at in range(0, size, 2048) for word in read_nvm(i40e, at, 2048)]
    skipped = {at for pointer in (0x2f, 0x3e) for at in range(nvm[pointer], nvm[pointer] + 512)}
    assert sum(word for at, word in enumerate(nvm) if at not in skipped) % 65536 == 0xbaba
    pointer = nvm[0x48] + 0x31
    assert nvm[0] >> 6 & 3 == 1 and nvm[pointer + nvm[pointer] + 1] & 15
    assert read_nvm(i40e, size, 1) == 14


def test_one_of_four_ports_is_enabled(i40e):
    assert [i40e.do(hw.READ_REGISTER, struct.pack("<4xI", 0xb8120 + 4 * port)).params[12]
            for port in range(4)] == [0, 1, 1, 1]


# Interrupts, the link and resets

def test_a_link_event_waits_for_its_cause_to_be_enabled(i40e):
    i40e.unmask(0)
    assert link_is_up(i40e, b"\3")
    i40e.model.control("event", type="link-down")
    assert (i40e.events(), i40e.pci.interrupts(0)) == ([(admin.GET_LINK, b"")], 0)
    i40e.pci.write(hw.OTHER_ENABLED, ADMIN)
    assert i40e.pci.interrupts(0) == 1
    assert [i40e.pci.read(hw.OTHER_PENDING) for _ in range(2)] == [ADMIN | INTERRUPTED, 0]
    assert not link_is_up(i40e)


def test_the_driver_takes_the_link_down_by_allowing_no_phy(i40e):
    types = i40e.do(hw.GET_PHY, buffer=bytes(536)).buffer[:4]
    queue = RxQueue(i40e)
    for allowed in bytes(4), types:
        i40e.do(hw.SET_PHY, allowed)
        assert i40e.do(hw.GET_PHY, buffer=bytes(536)).buffer[:4] == allowed
        assert link_is_up(i40e) == bool(arrives(i40e, queue, PLAIN)) == any(allowed)


@pytest.mark.parametrize("asked", [True, False], ids=["by the driver", "by an event"])
def test_a_core_reset_waits_for_the_admin_queue_to_close(i40e, asked):
    i40e.pci.write(hw.OTHER_ENABLED, RESET)
    i40e.unmask(0)
    if asked:
        i40e.pci.write(admin.RESET_TRIGGER, 1)
    else:
        i40e.model.control("event", type="core-reset")
    assert (i40e.pci.interrupts(0), i40e.pci.read(hw.OTHER_PENDING)) == (1, RESET | INTERRUPTED)
    assert link_is_up(i40e) and i40e.model.counter("resets", "device") == 0
    i40e.pci.write(admin.COMMANDS + admin.SIZE, 0)
    assert i40e.model.counter("resets", "device") == 1
    assert (i40e.pci.read(admin.RESET_STATUS), i40e.pci.read(admin.RESET_TRIGGER)) == (1 << 2, 0)


def test_news_of_a_sudden_reset_outlasts_it(i40e):
    i40e.pci.write(hw.OTHER_ENABLED, RESET)
    i40e.model.control("event", type="core-reset", ms=0)
    i40e.unmask(0)
    assert (i40e.pci.interrupts(0), i40e.pci.read(hw.OTHER_PENDING)) == (1, RESET | INTERRUPTED)


def test_a_function_reset_keeps_only_the_counters(gen1):
    i40e = gen1.ice
    TxQueue(i40e).send(PLAIN)
    i40e.pci.write(hw.FUNCTION_CONTROL, 1)
    assert [i40e.pci.read(at) for at in (hw.FUNCTION_CONTROL, hw.TX_ENABLE)] == [0, 0]
    assert gen1.model.objects("macs") == gen1.model.objects("cqs") == []
    assert i40e.pci.read(0x33c000 + 8 * i40e.counters, 8) == 1
    i40e.rebuild()
    gen1.probe()


# Frames

def test_the_head_is_written_back_and_descriptors_are_left_alone(i40e):
    queue = TxQueue(i40e, 2, size=8)
    i40e.route(hw.TX_CAUSE + 8, 1)
    for _ in range(4):
        assert not queue.send(PLAIN[:5], PLAIN[5:20], PLAIN[20:], flags=3 << 6 | 0x6005 << 48)
        assert i40e.model.wire.receive() == tagged(PLAIN, 0x6005)
        assert queue.head == queue.tail
    assert i40e.pci.interrupts(1) == 1


def test_a_queue_that_is_enabled_again_starts_at_slot_0(i40e):
    for sent in PLAIN, to(OTHER_MAC):
        TxQueue(i40e).send(sent)
        assert (i40e.model.wire.receive(), i40e.pci.read(hw.TX_ENABLE)) == (sent, 5)
        i40e.pci.write(hw.TX_ENABLE, 4)
        assert i40e.pci.read(hw.TX_ENABLE) == 0


def test_segments(i40e):
    data = random.Random(1).randbytes(2501)
    TxQueue(i40e).send(frame(TCP, data, checksums="unsized"), flags=offload(TCP, ip_checksum=True),
                       context=segmenting(len(data), 1000))
    for number, at in enumerate(range(0, len(data), 1000)):
        assert i40e.model.wire.receive() == frame(TCP, data[at:at + 1000], sequence=at,
                                                  number=number)


def test_a_descriptor_has_the_type_the_verdict_and_the_tag(i40e):
    def described(data, flipped=None):
        arrival = arrives(i40e, queue, bytes(b ^ (at == flipped) for at, b in enumerate(data)))
        return (arrival.type, arrival.status & (TAGGED | CHECKED | BAD_IP | BAD_TRANSPORT),
                arrival.tag)

    queue = RxQueue(i40e)
    assert described(PLAIN, 22) == (24, CHECKED | BAD_IP, 0)
    assert described(frame(TCP, b"data", **V6), 75) == (92, CHECKED | BAD_TRANSPORT, 0)
    assert described(tagged(PLAIN, 0x2005)) == (24, CHECKED | TAGGED, 0x2005)
    i40e.update_vsi(2, {12: b"\x1b"})
    assert arrives(i40e, queue, tagged(PLAIN, 5)).data == tagged(PLAIN, 5)
    jumbo = frame(UDP, random.Random(2).randbytes(8972))
    assert arrives(i40e, queue, jumbo).data == jumbo


def test_filters_by_address_and_vlan(i40e):
    def passing():
        return [vlan for vlan in (None, 5, 6)
                if arrives(i40e, queue, tagged(PLAIN, vlan) if vlan else PLAIN)]

    queue = RxQueue(i40e)
    assert passing() == [None, 5, 6] and not arrives(i40e, queue, to(OTHER_MAC))
    assert [i40e.filter(hw.REMOVE_FILTERS, MAC).status for _ in range(2)] == [0, NOT_FOUND]
    assert passing() == []
    assert [i40e.filter(hw.ADD_FILTERS, MAC, vlan).buffer[12] for vlan in (0, 5)] == [1, 1]
    assert passing() == [None, 5]


def test_promiscuous_modes(i40e):
    queue, frames = RxQueue(i40e), [to(OTHER_MAC), to(EVERYONE), tagged(to(EVERYONE), 5)]
    for change, expected in [((BROADCAST, True, 5), [2]), ((UNICAST,), [0, 2]),
                             ((BROADCAST,), [0, 1, 2]), ((UNICAST | BROADCAST, False), [2])]:
        i40e.promiscuous(*change)
        assert [n for n, sent in enumerate(frames) if arrives(i40e, queue, sent)] == expected


def test_flows_are_spread_by_their_hash(i40e):
    queues = [RxQueue(i40e, number) for number in (4, 5)]
    i40e.update_vsi(6, {30: struct.pack("<H", 4), 62: struct.pack("<H", 1 << 9)})
    named = struct.pack("<H", 1 << 15 | i40e.vsi_number)
    i40e.do(admin.SET_RSS_KEY, named, KEY + bytes(12))
    i40e.do(admin.SET_RSS_TABLE, named, b"\1\0" * 256)
    for source, dest, ports, _, expected in HASHES:
        sent = frame(TCP, b"", source, dest, ports)
        assert arrives(i40e, queues[1 - expected % 2], sent).hash == expected


# The RDMA function

def test_every_maximum_fits_the_segments_and_takes_about_130_mib(bare_gen1):
    buffer = bare_gen1.pci.alloc()
    bare_gen1.start().do(rdma.QUERY_FPM, w4=buffer)
    words = struct.unpack("<22Q", bare_gen1.pci.load(buffer, 176))
    counts = [word & 0xffffffff for word in (*words[1:6], 0, *words[6:15], *[0] * 7)]
    assert not bare_gen1.commit(dict(enumerate(counts))).last.failed
    fixed = bare_gen1.bases[rdma.PBLES]
    assert 125 << 20 < fixed < 140 << 20
    assert fixed + 8 * counts[rdma.PBLES] <= (words[0] >> 32) * rdma.SEGMENT


def test_a_ceq_interrupts_through_its_chain(gen1):
    gen1.do(rdma.CREATE_CEQ, 1, w2=16, w4=gen1.pci.alloc())
    rdma.Cq(gen1, 3).send(header=1 << 49 | 1 << 24)
    assert gen1.model.control("objects")["objects"]["cqs"][1]["eq"] == 1
    before = gen1.model.counter("registers", "writes")
    gen1.ice.route_ceq(0, 1)
    assert gen1.model.counter("registers", "writes") == before + 3
    for expected in 1, 0:
        gen1.replies.arm()
        gen1.arp(2, MAC)
        assert (gen1.notices(), gen1.pci.interrupts(1)) == ([0], expected)
        gen1.pci.write(hw.CHAIN + 4, 0x7ff)
        gen1.ice.unmask(1)


def test_source_addresses_come_and_go(gen1):
    second = gen1.do(hw.ALLOC_MAC).result
    gen1.do(hw.SET_MAC, second, w4=rdma.number(OTHER_MAC))
    gen1.do(hw.SET_MAC, hw.FREE | gen1.mac_index)
    assert gen1.model.control("objects")["objects"]["macs"] == [
        {"id": second, "mac": OTHER_MAC.hex()}]
    assert [gen1.command(hw.ALLOC_MAC).failed for _ in range(64)][-1]


def test_a_region_has_its_pd_two_bits_higher(gen1):
    gen1.allocate(0x100)
    assert gen1.model.take_violations()[0].startswith("command-field: word 1")
    gen1.register(0x100, 0, 0, pd=7 << 2)
    assert gen1.model.control("objects")["objects"]["mrs"][0]["pd"] == 7
    gen1.do(rdma.FREE_STAG, rdma.REGION, w1=7 << 48, w2=0x100)


def test_only_steered_segments_reach_the_function_and_its_counters(gen1):
    host, path, queue = iw.Host(gen1, True), iw.Path(), RxQueue(gen1.ice)
    syn = path.frame(True, iw.SYN, 1, 0, bytes(10))
    host.port()
    host.flow(path, iw.LISTENER)
    for steered in True, False, True:
        gen1.ice.steer_rdma(steered)
        assert bool(arrives(gen1.ice, queue, syn)) != steered
    before = gen1.model.counter("registers", "reads")
    # Bytes and packets of IPv4, then segments, received and sent
    assert [gen1.pci.read(at, 8) for at in (0x10200, 0x10400, 0x13000, 0x13400)] == [
        2 * (len(syn) - 14), 2, 2, 0]
    assert gen1.model.counter("periodic_registers", "reads") == 4
    assert gen1.model.counter("registers", "reads") == before


def test_an_admin_command_can_be_failed_by_name(i40e):
    i40e.model.control("fail-command", name="ADMIN_GET_VSI", status=12)
    named = struct.pack("<H", i40e.seid)
    assert [i40e.command(hw.GET_VSI, named, bytes(128)).status for _ in range(2)] == [12, 0]


# Violations

def without_contexts(gen1):
    gen1.pci.write(hw.SEGMENT_LOW, 0)
    gen1.pci.write(hw.SEGMENT_COMMAND, 1 << 31)
    RxQueue(gen1.ice)


def restarted(gen1, **setup):
    gen1.stop()
    return gen1.start(**setup)


VIOLATIONS = [
    ("register-unknown: no register", lambda d: d.ice.pci.write(rdma.COMMAND_DB, 0)),
    ("register-unknown: this function", lambda d: d.pci.read(0x10604)),
    ("access-size: 4 bytes of counter", lambda d: d.pci.read(0x10200)),
    ("register-value: CEQ 0", lambda d: d.ice.route(hw.CEQ_CAUSE, 4)),
    ("device-state: the driver", lambda d: read_nvm(d.ice, 0, 1)),
    ("not-offered: the firmware", lambda d: d.ice.command(hw.READ_REGISTER)),
    ("not-offered: a filter", lambda d: d.ice.filter(hw.ADD_FILTERS, MAC, exact=False)),
    ("not-offered: queue contexts", lambda d: d.pci.write(hw.SEGMENT_COMMAND, 1 << 31 | 1)),
    ("not-offered: the mode", lambda d: RxQueue(d.ice, mode=0xc)),
    ("object-missing: VSI 0", lambda d: d.ice.command(hw.GET_VSI, buffer=bytes(128))),
    ("hmc-missing: queue 0", without_contexts),
    ("hmc-missing: queue 8", lambda d: TxQueue(d.ice, hw.QUEUES)),
    ("queue-set", lambda d: TxQueue(d.ice, qset=1)),
    ("command-field: the protocol", lambda d: restarted(d, config=3 << 8 | 1 << 3)),
    ("command-field: the profile", lambda d: restarted(d, profile=1)),
    ("command-field: the generation", lambda d: restarted(d, version=1 << 16)),
    ("command-field: xmit is", lambda d: restarted(d).commit({7: 8192})),
    ("command-field: ahs is", lambda d: restarted(d).commit({13: 1})),
    *((f"command-unknown: opcode {opcode:#x}", lambda d, opcode=opcode: d.command(opcode))
      for opcode in (rdma.QUERY_FEATURES, rdma.MODIFY_CQ, rdma.CREATE_AH, rdma.SCHED_NODE,
                     rdma.READ_STATS)),
    ("command-field: word 3", lambda d: rdma.Cq(d, 3).send(header=1 << 49 | 1 << 22)),
    ("object-missing: there is no VSI", lambda d: rdma.Cq(d, 3).send(w7=6 << 8)),
    ("mr-layout", lambda d: d.register(0x100, 0, 1, pd=4, header=2 << 46)),
    ("object-missing: there is no MAC", lambda d: d.command(hw.SET_MAC, 0, w4=2)),
    ("command-field: ffffffffffff", lambda d: d.command(hw.SET_MAC, d.mac_index,
                                                        w4=rdma.number(EVERYONE))),
]


@pytest.mark.parametrize("text, action", VIOLATIONS, ids=[text for text, _ in VIOLATIONS])
def test_violation(gen1, text, action):
    action(gen1)
    violation, = gen1.model.take_violations()
    assert violation.startswith(text)


def test_generation_2_has_no_table_of_addresses(irdma):
    assert irdma.command(hw.ALLOC_MAC).failed
    assert irdma.model.take_violations() == ["command-unknown: opcode 0x14"]
