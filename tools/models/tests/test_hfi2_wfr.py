# SPDX-License-Identifier: GPL-2.0-only
"""WFR's own blocks, and the link and data path that both Omni-Path chips share."""

import struct
import zlib

import hfi2_driver as hw
import pytest
import vfio
from hfi2_driver import Driver, Engine, I2c, Receiver, Sender, packet, train, with_pbc
from process import until


@pytest.fixture
def start_wfr(start, executable):
    return lambda *options: Driver(start(*options, executable=executable.with_name("hfi2-model")))


@pytest.fixture
def bare(start_wfr):
    return start_wfr("--partner", "built-in")


@pytest.fixture
def wfr(bare):
    return bare.probe()


@pytest.fixture
def lone(wfr):
    train(wfr)
    wfr.activate()
    return wfr


@pytest.fixture
def cabled(start_wfr):
    one, two = start_wfr().probe(1), start_wfr("--mac", "02:00:00:00:00:02").probe(2)
    with hw.cable(one.model, two.model):
        yield one, two


@pytest.fixture
def pair(cabled):
    train(*cabled)
    for driver in cabled:
        driver.activate()
    return cabled


def kinds(driver):
    return [text.split(":")[0] for text in driver.model.take_violations()]


def await_count(driver, group, name, wanted=1):
    until(lambda: driver.model.counter(group, name) >= wanted)
    assert driver.model.counter(group, name) == wanted


def settle(driver):
    """Let the model's loop turn, so that what was going to happen has."""
    for _ in range(3):
        driver.model.control("faults")


def pattern(size, seed=0):
    return bytes((seed + i * 7) % 251 for i in range(size))


def test_it_is_silicon_of_a_late_stepping(bare):
    assert bare.pci.read(0, 4, vfio.CONFIG) == 0x24f08086
    bare.pci.write(0x10, 0xffffffff, 4, vfio.CONFIG)
    assert bare.pci.read(0x10, 4, vfio.CONFIG) == 2 ** 32 - (64 << 20) | 4
    assert (bare.read(0) & 0xf0, bare.read(8) >> 8 & 0xff) == (0x10, 0)
    assert [bare.read(offset) for offset in (0x1000010, 0x1800010, 0x1800018)] == [160, 160, 16]
    assert bare.read(hw.GUID) == 0x0011750133445500


@pytest.mark.parametrize("load", [Driver.load_serdes, Driver.load_8051])
def test_firmware_is_checked_by_what_arrived(bare, load):
    assert not load(bare, hw.CODE[:-1] + b"!")
    assert bare.read(hw.MISC_ERR) == 0x20
    assert load(bare)


def test_the_8051_is_ready_only_with_firmware(bare):
    assert bare.read(hw.STATE) == hw.OFFLINE
    bare.write(hw.CPU_RESET, 0)
    assert (kinds(bare), bare.read(hw.STATE)) == (["device-state"], hw.OFFLINE)
    assert bare.load_8051()
    assert (bare.read(hw.STATE), bare.setting(0xe) >> 16) == (0xa00090, 1 << 8 | 27)


def test_polling_needs_the_serdes(bare):
    assert not bare.load_serdes(b"damaged!") and bare.load_8051()
    bare.offer()
    assert bare.try_command(hw.SET_PHY, hw.POLLING)[0] != hw.SUCCESS
    assert kinds(bare) == ["link-state"]


def test_a_slow_sbus_request_has_a_handshake(bare):
    bare.write(hw.CLAIMS, 1)
    bare.sbus(0x4f, 0, 0, 0x22)
    assert bare.read(0x400010) == 0
    bare.write(hw.SBUS_EXECUTE, 1)
    assert (bare.read(0x400010) & 0x1f, bare.read(0x400018)) == (0x13, 0x10001)
    bare.write(hw.SBUS_EXECUTE, 0)
    assert bare.read(0x400010) & 3 == 0


@pytest.mark.parametrize("cable, port_type", [("fixed", 2), ("copper", 4)])
def test_the_eprom_describes_the_board(bare, cable, port_type):
    bare.model.set(cable=cable)
    bare.write(hw.CLAIMS, 2)
    bare.write(0x400308, 3 << 24 | 0x20000)
    image = b"".join(struct.pack("<I", bare.read(0x400310)) for _ in range(128))
    words, records, at = hw.words(image, 4), {}, 2
    while at < words[1]:
        end = at + 2 + (words[at] >> 16 & 0xfff)
        assert words[at] ^ words[at + 1] == 0xffffffff
        assert zlib.crc32(image[4 * at + 8:4 * end]) == words[end]
        records[words[at] >> 28, words[at] & 0x3f] = words[at + 2:end]
        at = end + 1
    assert (image[:4], image[4 * at:4 * at + 8]) == (b"APO=", b"egamiAPO")

    def field(table, number):
        start, bits = records[table, 0][number] & 0x7fff, records[table, 0][number] >> 16
        return records[table, 1][start // 32] >> start % 32 & (1 << bits) - 1
    assert (field(1, 6), field(2, 1)) == (5, port_type)


def test_a_copper_cable_answers_on_i2c(bare):
    assert bare.read(0x400240) == 0x1f
    bare.model.set(cable="copper")
    assert bare.read(0x400240) == 0x07
    bare.write(hw.CLAIMS, 4)
    bus = I2c(bare)
    assert bus.read(146, 5) == b"\x01\xa0hca"
    assert bus.read(2, 1) == b"\x04" and bare.read(0x400240) & 8
    bus.start()
    assert not bus.exchange(0xa2)[1]


def test_the_lcb_is_reached_through_the_8051(lone):
    lone.write(0x602118, 0xabcd << 16 | 0xef << 8)
    lone.command(hw.WRITE_LCB, 0x123456789a << 8 | 0x350 // 8)
    assert lone.command(hw.READ_LCB, 0x350 // 8) == 0xef123456789a
    assert lone.read(0x602120) >> 16 == 0xabcd
    lone.read(hw.LCB + 0x350)
    assert (kinds(lone), lone.read(0x600050)) == (["device-state"], 1 << 39)


def test_commands_can_fail_be_late_or_get_lost(wfr):
    load, read = 3 << 40 | 4 << 32, (hw.READ_CONFIG, 3 << 40 | 4 << 32)
    wfr.model.control("fail-command", name="LOAD_CONFIG", status=0xfe)
    assert wfr.try_command(hw.LOAD_CONFIG, load | 5)[0] == 0xfe and wfr.command(*read) == 0
    wfr.model.control("drop-command", name="LOAD_CONFIG", execute=True)
    wfr.start_command(hw.LOAD_CONFIG, load | 6)
    assert wfr.read(hw.REPLY) == 0 and wfr.command(*read) == 6
    wfr.model.control("delay-command", ms=30)
    assert wfr.command(*read) == 6
    wfr.model.control("delay-command", ms=50000)
    wfr.start_command(*read)
    assert wfr.read(hw.REPLY) == 0


def test_dead_firmware_returns_with_the_8051s_reset(wfr):
    wfr.model.control("die", how="until-reset")
    wfr.start_command(hw.READ_CONFIG)
    assert (wfr.read(hw.REPLY), wfr.read(hw.STATE) >> 16) == (0, 0)
    wfr.write(hw.CPU_RESET, 1)
    wfr.write(hw.CPU_RESET, 0)
    assert wfr.command(hw.READ_CONFIG) == 0


def test_a_message_waits_until_the_last_has_been_read(wfr):
    wfr.poll()
    wfr.write(hw.INFO_FLAG + 8, until(lambda: wfr.read(hw.INFO_FLAG)))
    wfr.model.control("event", type="lcb-reset")
    assert (wfr.read(hw.INFO_FLAG), wfr.read(hw.INFO)) == (0, hw.VERIFY_CAP)
    assert (wfr.message(), wfr.read(0x602120)) == (hw.HOST_REQUEST, 0x701)
    wfr.write(0x602118, 0x201)
    assert wfr.read(0x602120) == 0


def test_training_waits_for_a_host_that_is_half_started(wfr):
    Sender(wfr, 0)
    wfr.poll()
    await_count(wfr, "link", "verify")
    assert wfr.read(hw.INFO_FLAG) == 0
    Engine(wfr, 3)
    assert wfr.message() == hw.VERIFY_CAP


def test_a_source_interrupts_once_until_it_is_cleared(bare):
    def force():
        bare.write(hw.INT_FORCE + 32, 1 << 44)
        settle(bare)
        return bare.pci.interrupts(1)
    assert force() == 0
    bare.route(300, 1)
    assert (force(), force()) == (1, 0)
    bare.clear(300)
    bare.model.control("lose-interrupt", vector=1)
    assert force() == 0 and bare.raised(300)
    bare.clear(300)
    assert (force(), bare.pci.interrupts(0)) == (1, 0)


def test_two_ports_train_and_learn_of_each_other(cabled):
    one, two = cabled
    one.route(250, 1)
    one.poll()
    assert one.read(hw.STATE) & 0xff == hw.POLLING
    two.poll()
    one.accept()
    assert until(lambda: one.pci.interrupts(1)) and one.logical_state() == hw.DOWN
    two.accept()
    for driver, other in ((one, two), (two, one)):
        driver.await_link()
        assert (driver.read(hw.STATE) & 0xff, driver.logical_state()) == (hw.UP, hw.INIT)
        assert driver.read(hw.REMOTE_GUID) == other.read(hw.GUID)
        assert [driver.setting(field) for field in (9, 0xf, 0x10, 0x11, 0x15)] == [
            0x4408, 0x10, 0x31100b, 0x20008, 0x24f011]
    assert one.read(hw.GUID) != two.read(hw.GUID)


def test_idle_messages_arrive_in_order(pair):
    one, two = pair
    for message in (0x103, 0x203):
        one.command(hw.SEND_IDLE, message)
    seen = []
    while len(seen) < 2:
        assert two.message() == hw.SMA
        seen.append(two.command(hw.READ_IDLE, 3))
    assert seen == [0x103, 0x203]


def test_the_built_in_partner_arms_when_we_do(lone):
    lone.command(hw.SEND_IDLE, 0x103)
    assert (lone.message(), lone.command(hw.READ_IDLE, 3)) == (hw.SMA, 0x103)
    assert lone.read(hw.REMOTE_GUID) not in (0, lone.read(hw.GUID))


def test_the_neighbour_learns_why_a_link_went_down(pair):
    one, two = pair
    one.go_offline(reason=33)
    assert (two.message(), two.logical_state()) == (hw.LINK_DOWN, hw.DOWN)
    assert (two.setting(0x16), two.setting(0x14) >> 16 & 0xff) == (0xb, 33)
    two.go_offline()
    train(one, two)


@pytest.mark.parametrize("cut, mend", [
    ({"cmd": "link", "up": False}, {"cmd": "clear-faults"}),
    ({"cmd": "event", "type": "link-down"}, {"cmd": "event", "type": "link-up"})])
def test_both_ends_see_a_pulled_cable(pair, cut, mend):
    def ask(cmd, **arguments):
        pair[0].model.control(cmd, **arguments)
    ask(**cut)
    for driver in pair:
        assert (driver.message(), driver.setting(0x16)) == (hw.LINK_DOWN, 0xa)
        driver.go_offline()
        driver.poll()
    assert [driver.read(hw.STATE) & 0xff for driver in pair] == [hw.POLLING] * 2
    ask(**mend)
    for step in (Driver.accept, Driver.await_link):
        for driver in pair:
            step(driver)


def test_a_neighbour_that_dies_takes_the_link_down(pair):
    one, two = pair
    two.model.process.terminate()
    two.model.process.wait()
    assert one.message() == hw.LINK_DOWN


def test_a_function_reset_ends_everything_but_the_shared_block(pair):
    one, two = pair
    Sender(one, 3), Engine(one), Receiver(one, 0)
    one.write(hw.CLAIMS, 1 << 16)
    one.function_reset()
    assert not any(one.model.control("objects")["objects"].values())
    assert (two.message(), one.read(hw.CLAIMS)) == (hw.LINK_DOWN, 1 << 16)
    two.go_offline()
    train(one.probe(), two)


def test_pio_carries_every_size_around_all_three_rings(pair):
    sender, receiver = Sender(pair[0], 11), Receiver(pair[1], 0)
    for i in range(100):
        payload = pattern(i * 36 % 900, i)
        sender.send(packet(payload, psn=i))
        assert receiver.receive() == (packet(payload, psn=i)[:20], payload)
        assert receiver.rhf >> 53 == 0 and receiver.rhf & 0x7fff == 2 << 12 | len(payload) // 4 + 6
    assert sender.credit() == 1 << 13 | sender.fill
    assert pair[0].read(0x6001a0) == pair[1].read(0x6001a8) == pair[1].read(0x6001f8) == 100


@pytest.mark.parametrize("opcode, extra, grh", [
    (0x0a, 16, 0), (0x0b, 20, 0), (0x0d, 4, 0), (0x0e, 0, 0), (0x12, 12, 0), (0x13, 28, 40),
    (0x17, 4, 0), (0x26, 16, 0), (0x64, 8, 0), (0x65, 12, 40), (0x80, 0, 0)])
def test_the_opcode_says_where_the_payload_starts(pair, opcode, extra, grh):
    receiver = Receiver(pair[1], 0)
    sent = packet(b"data", opcode=opcode, extra=pattern(extra), grh=pattern(grh))
    Sender(pair[0], 0).send(sent)
    assert receiver.receive() == (sent[:-4], b"data")


def test_packets_written_out_of_order_leave_in_order(pair):
    sender, receiver = Sender(pair[0], 0), Receiver(pair[1], 0)
    stores = [store for i in (1, 2) for store in sender.stores(with_pbc(packet(pattern(100, i))))]
    for store in reversed(stores):
        pair[0].write(*store)
    assert [receiver.receive()[1] for _ in range(2)] == [pattern(100, 1), pattern(100, 2)]


def test_credits_return_by_request_by_force_and_by_threshold(lone):
    sender = Sender(lone, 5, threshold=4)
    sender.send(packet())
    assert (sender.credit(), lone.read(sender.base + 0x18)) == (0, 1 << 32)
    sender.send(packet(), flags=hw.RETURN_CREDIT)
    assert sender.credit() == 1 << 12 | 2 and not lone.raised(576 + 5)
    sender.send(packet())
    lone.write(sender.base + 0x10, 1 << 17 | 4)
    lone.write(sender.base + 0x28, 1)
    assert sender.credit() == 1 << 15 | 3 and lone.raised(576 + 5)
    sender.send(packet(bytes(200)))
    assert sender.credit() == 1 << 13 | 7


def test_held_credits_stop_data_but_not_management(lone):
    sender, management, engine = Sender(lone, 0), Sender(lone, 1), Engine(lone)
    lone.model.set(hold_credits="on")
    sender.send(packet())
    engine.send(with_pbc(packet()))
    management.send(packet(sc=15), vl=15)
    settle(lone)
    assert (sender.credit(), lone.read(0x1800800), engine.head()) == (0, 1, 0)
    assert management.credit() & 0x7ff == 1
    lone.model.set(hold_credits="off")
    until(lambda: sender.credit() and engine.head())


def test_a_vl_waits_for_its_credits(lone):
    sender = Sender(lone, 0)
    sender.send(packet(sc=2), vl=2)
    assert sender.credit() == 0
    lone.write(hw.VL_CREDITS + 16, 1 << 16)
    until(sender.credit)


def test_only_management_crosses_before_active(cabled):
    one, two = cabled
    train(one, two)
    sender, receiver = Sender(one, 0), Receiver(two, 3)
    two.write(0x1000048, 3)
    sender.send(packet(b"data"))
    sender.send(packet(b"mgmt", dlid=0xffff, sc=15, pkey=0xffff, qpn=0), vl=15)
    assert receiver.receive()[1] == b"mgmt"
    assert (sender.credit() & 0x7ff, one.read(0x1800328)) == (2, 1)


def test_qp_map_rules_and_multicast_choose_the_context(pair):
    one, two = pair
    sender, receivers = Sender(one, 0), [Receiver(two, n) for n in range(4)]
    # The rule is hfi1's for IPoIB: QP numbers 0x81xxxx, spread by a byte of the DETH.
    for offset, value in ((0x1000100, 1 << 24), (0x1000030, 2), (0x1000610, 2 << 60 | 8 << 32 | 4),
                          (0x1000710, 3 << 60 | 248 << 48 | 3 << 44 | 251 << 32 | 80 << 16 | 48),
                          (0x1000810, 0x81ff0203), (0x1000908, 3 << 8 * (5 ^ 3))):
        two.write(offset, value)
    deth = bytes([0, 0, 0, 0, 5 << 3 | 3, 0, 0, 0])
    for n, fields in enumerate([{"qpn": 4}, {"qpn": 7}, {"dlid": 0xc001}, {"qpn": 0x810007}]):
        sender.send(packet(pattern(4, n), opcode=0x64, extra=deth, **fields))
        assert receivers[n].receive()[1] == pattern(4, n)


@pytest.mark.parametrize("fields, counter", [
    ({"dlid": 3}, "dropped_lid"), ({"pkey": 0x8002}, "dropped_pkey"),
    ({"pkey": 0x7fff}, "dropped_pkey"), ({"qpn": 0x800001}, "dropped_kdeth")])
def test_a_port_filters_what_is_not_for_it(pair, fields, counter):
    sender, receiver = Sender(pair[0], 0), Receiver(pair[1], 0)
    sender.send(packet(b"lost", **fields))
    sender.send(packet(b"kept", pkey=0xffff))
    assert receiver.receive()[1] == b"kept" and pair[1].model.counter("packets", counter) == 1


def test_the_fifth_sc_bit_and_bypass_packets_cross(pair):
    sender, receiver = Sender(pair[0], 0), Receiver(pair[1], 0)
    sender.send(packet(), flags=hw.SC4)
    assert receiver.receive() and receiver.rhf >> 27 & 1
    sender.send(pattern(48), flags=hw.BYPASS)
    assert receiver.receive() == (pattern(48)[:16], pattern(48)[16:])
    assert receiver.rhf >> 12 & 7 == 4


def test_a_full_header_queue_drops_and_counts(pair):
    sender, receiver = Sender(pair[0], 0), Receiver(pair[1], 0, hw.WRITE_TAIL)
    for _ in range(hw.ENTRIES + 2):
        sender.send(packet())
    await_count(pair[1], "packets", "dropped_queue_full", 3)
    assert pair[1].read(receiver.base + 0x58) == 3
    assert hw.words(pair[1].pci.load(receiver.tail_word, 8)) == [31 * 32]
    receiver.restart()
    assert pair[1].pci.load(receiver.tail_word, 8) == bytes(8)


def test_full_eager_buffers_leave_only_the_header(pair):
    engine, receiver = Engine(pair[0]), Receiver(pair[1], 0)
    for i in range(hw.BUFFERS + 1):
        engine.send(with_pbc(packet(pattern(4096, i))))
    payloads = [receiver.receive(release=False)[1] for _ in range(hw.BUFFERS + 1)]
    assert payloads == [pattern(4096, i) for i in range(hw.BUFFERS)] + [b""]
    assert receiver.rhf >> 53 == 1 << 6


def test_a_context_that_stalls_holds_the_sender_and_loses_nothing(pair):
    one, two = pair
    engine, receiver = Engine(one), Receiver(two, 0, hw.WAIT_EAGER | hw.WAIT_HEADER)
    sent = 0
    while not one.model.counter("stalls", "congested"):
        engine.send(with_pbc(packet(pattern(sent % 2 * 400, sent))))
        sent += 1
        until(lambda: engine.head() == sent % hw.RING or one.model.counter("stalls", "congested"))
    assert sent > hw.ENTRIES
    for i in range(sent):
        assert receiver.receive()[1] == pattern(i % 2 * 400, i)


def test_without_a_time_out_the_count_brings_the_interrupt(pair):
    sender, receiver = Sender(pair[0], 0), Receiver(pair[1], 0)
    pair[1].write(receiver.base + 0x50, 0)
    pair[1].write(receiver.user + 8, 2 << 32)
    for wanted in (False, True):
        sender.send(packet())
        receiver.receive(release=False)
        assert pair[1].raised(256) == wanted


def test_packets_can_be_lost_and_flags_corrupted(pair):
    one, two = pair
    sender, receiver = Sender(one, 0), Receiver(two, 0)
    one.model.control("packets", drop=100)
    sender.send(packet(b"lost"))
    one.model.control("clear-faults")
    two.model.control("corrupt", entry="rhf", field="high_bits", value=0x400)
    sender.send(packet(b"kept"))
    assert receiver.receive()[1] == b"kept" and receiver.rhf >> 63


def test_sdma_gathers_through_five_laps(pair):
    engine, receiver = Engine(pair[0], 15), Receiver(pair[1], 0)
    for i in range(110):
        data = with_pbc(packet(pattern(4 * i + 4, i)))
        engine.send(data[:9], data[9:30], data[30:], flags=hw.WRITE_HEAD)
        assert receiver.receive()[1] == pattern(4 * i + 4, i)
    assert hw.words(pair[0].pci.load(engine.head_word, 8)) == [engine.head()] == [330 % hw.RING]


@pytest.mark.parametrize("source, offset, value, flags", [
    (192, 0x38, 0, hw.INTERRUPT), (208, 0x50, 1, 0), (224, 0x48, 200, 0)])
def test_each_sdma_interrupt_has_its_own_cause(lone, source, offset, value, flags):
    engine = Engine(lone, 2)
    lone.write(engine.base + offset, value)
    engine.send(with_pbc(packet()), flags=flags)
    until(engine.head)
    assert [first for first in (192, 208, 224) if lone.raised(first + 2)] == [source]


def test_header_generation_edits_a_copy(pair):
    engine, receiver = Engine(pair[0]), Receiver(pair[1], 0)
    low, high = (1 << 31 | first << 24 | 6 << 16 for first in (16, 0))
    header = 9 << 8 | 7 << 4
    engine.send(with_pbc(packet(b"1111", psn=0x1ffff)), first=1 << 13 | 9 << 8)
    engine.put(hw.FIRST, low << 32 | 3 << 13 | header)
    engine.put(high | 0x0200, 0, generation=False)
    engine.put(hw.LAST | engine.buffer(b"2222"), 0)
    engine.put(hw.FIRST, (low | 0x0500) << 32 | 2 << 13 | header)
    engine.put(hw.LAST | engine.buffer(b"3333"), 0)
    engine.ring_doorbell()
    for payload, psn in ((b"1111", 0x1ffff), (b"2222", 0x20000), (b"3333", 0x10005)):
        assert b"".join(receiver.receive()) == packet(payload, psn=psn)


def test_a_freeze_stops_all_until_each_part_is_restarted(pair):
    one, two = pair
    parts = sender, engine, _ = Sender(one, 0), Engine(one), Receiver(one, 0)
    receiver = Receiver(two, 0)
    engine.send(with_pbc(packet(b"1111")))
    receiver.receive()
    one.model.control("event", type="freeze")
    assert (one.read(hw.CORE_STATUS), one.read(0x1800040), engine.head()) == (15, 2, 1)
    one.write(hw.CORE_CTRL, 0x200)
    sender.send(packet(b"lost"))
    assert (one.read(hw.CORE_STATUS), engine.head(), one.read(sender.base + 8)) == (0, 0, 1)
    assert one.model.objects("receive_contexts") == []
    for part in parts:
        part.restart()
    sender.send(packet(b"2222"))
    engine.send(with_pbc(packet(b"3333")))
    assert [receiver.receive()[1] for _ in range(2)] == [b"2222", b"3333"]


def test_halts_can_be_injected_and_recovered(lone):
    sender, engine = Sender(lone, 4), Engine(lone, 1)
    lone.clear(16 + 1)
    lone.model.control("event", type="halt-context", queue=4)
    lone.model.control("event", type="halt-engine", queue=1)
    assert sender.credit() == 1 << 14 | 1 << 11 and lone.raised(32 + 4)
    assert lone.read(engine.base + 8) == 1 << 56 and lone.raised(16 + 1)
    assert not lone.model.ask(b'{"cmd": "event", "type": "halt-engine", "queue": 1}')["ok"]
    sender.restart(), engine.restart()
    sender.send(packet())
    engine.send(with_pbc(packet()))
    await_count(lone, "packets", "sent", 2)


@pytest.mark.parametrize("offset, value, sent, bit, blamed", [
    (0xa0, 0xffff0009, packet(), 4, False), (0x88, 0, packet(sc=1), 6, False),
    (0x88, 1, packet(), 1, True), (0x88, 0, packet() + bytes(4), 17, True),
    (0x88, 0, packet(opcode=0x0a), 14, True), (0xa8, 0xff05, packet(), 5, True)],
    ids=["slid", "vl-map", "vl", "length", "short", "opcode"])
def test_a_failed_check_halts_the_context(lone, offset, value, sent, bit, blamed):
    sender = Sender(lone, 0)
    lone.write(sender.base + offset, value)
    sender.send(sent)
    assert (lone.read(sender.base + 0x40), lone.read(0x1800f00)) == (2, 1 << bit)
    assert kinds(lone) == ["packet-check"] * blamed
    assert lone.model.counter("packets", "sent") == 0


@pytest.mark.parametrize("descriptors, error", [
    (lambda good: [(good | hw.LAST, 0)], 0x10),
    (lambda good: [(good | hw.FIRST | hw.LAST, 4)], 0x2),
    (lambda good: [(good - (1 << 48) | hw.FIRST | hw.LAST, 0)], 0x1),
    (lambda good: [(good + (4 << 48) | hw.FIRST | hw.LAST, 0)], 0x80),
    (lambda good: [(good | hw.FIRST, 0), (good | 0x3fff << 48, 0)], 0x4),
    (lambda good: [(hw.FIRST | hw.LAST, 2 << 13)], 0x400)],
    ids=["first", "generation", "padding", "length", "long", "no-header"])
def test_a_bad_descriptor_halts_the_engine(lone, descriptors, error):
    engine = Engine(lone)
    for descriptor in descriptors(engine.buffer(with_pbc(packet()))):
        engine.put(*descriptor)
    engine.ring_doorbell()
    assert (until(engine.errors), kinds(lone)) == (error | 0x40, ["descriptor-format"])


def overrun(driver, hold):
    sender = Sender(driver, 0, blocks=2, threshold=100)
    driver.model.set(hold_credits=hold)
    for _ in range(3):
        sender.send(packet())


def without_sop(driver):
    for offset, word in Sender(driver, 0).stores(with_pbc(packet())):
        driver.write(offset - hw.SOP, word)


def enable_without_init(driver):
    sender = Sender(driver, 0)
    driver.write(sender.base, 16 << 48)
    driver.write(sender.base, 16 << 48 | 1)


def unmapped_buffer(driver):
    receiver = Receiver(driver, 0)
    driver.pci.unmap(receiver.buffers + 4096)
    receiver.restart()


def unpadded(driver):
    engine = Engine(driver)
    engine.send(with_pbc(packet()) + b"!")
    until(engine.errors)


def link_block_in_reset(driver):
    driver.write(hw.DC_CTRL, 1)
    driver.read(hw.GUID)


MISUSES = [
    ("register-unknown", lambda d: d.read(0x1000)),
    ("register-unknown", lambda d: d.read(hw.SC + 0x100 * 160)),
    ("register-read-only", lambda d: d.write(hw.SDMA + 0x28, 0)),
    ("register-value", lambda d: d.write(hw.CORE_CTRL, 0x300)),
    ("access-size", lambda d: d.pci.read(0, 4)),
    ("device-state", link_block_in_reset),
    ("device-state", enable_without_init),
    ("device-state", lambda d: d.sbus(1, 3, 0)),
    ("device-state", lambda d: d.write(Engine(d).base, 4)),
    ("command-unknown", lambda d: d.try_command(9)),
    ("command-format", lambda d: d.write(hw.CMD, 0x201)),
    ("command-field", lambda d: d.try_command(hw.READ_CONFIG, 0x17 << 40 | 4 << 32)),
    ("link-state", lambda d: d.try_command(hw.SET_PHY, hw.POLLING)),
    ("link-state", lambda d: d.try_command(hw.SET_PHY, hw.UP)),
    ("object-missing", lambda d: d.write(hw.PIO, 0)),
    ("queue-layout", lambda d: (Sender(d, 0, blocks=65), Sender(d, 1))),
    ("queue-overrun", lambda d: overrun(d, "on")),
    ("queue-overrun", lambda d: overrun(d, "off")),
    ("pio-format", without_sop),
    ("pio-format", lambda d: d.write(hw.PIO + 64 * Sender(d, 0).blocks, 0)),
    ("packet-format", lambda d: Sender(d, 0).send(packet(), vl=9)),
    ("not-offered", lambda d: Sender(d, 0).send(packet(), flags=1 << 29)),
    ("doorbell-index", lambda d: d.write(Engine(d).base + 0x20, hw.RING)),
    ("doorbell-index", lambda d: d.write(Receiver(d, 0).user + 8, 32)),
    ("doorbell-index", lambda d: d.write(Receiver(d, 0).user + 0x18, 1)),
    ("packet-check", lambda d: Sender(d, 0).send(packet(opcode=0x0a))),
    ("descriptor-format", unpadded),
    ("dma-unmapped", unmapped_buffer),
]
KINDS = {kind for kind, _ in MISUSES}


@pytest.mark.parametrize("kind, misuse", MISUSES, ids=[kind for kind, _ in MISUSES])
def test_misuse_is_a_violation(lone, kind, misuse):
    misuse(lone)
    assert kinds(lone) == [kind]


def test_a_link_cannot_skip_armed(wfr):
    train(wfr)
    wfr.write(hw.PORT_CONFIG, hw.ACTIVE << 48)
    assert (kinds(wfr), wfr.logical_state()) == (["link-state"], hw.INIT)


def test_foreign_frames_on_the_wire_are_only_counted(start_wfr):
    driver = start_wfr()
    for frame in (bytes(60), bytes(12) + b"\x88\xb5", bytes(12) + b"\x88\xb5" + bytes(9)):
        driver.model.wire.send(frame)
    await_count(driver, "packets", "dropped_malformed", 3)
