# SPDX-License-Identifier: GPL-2.0-only
"""Each fault of the control socket does what it says, when it says, and then stops."""

import pytest
import vfio
from erdma_driver import (AEQ_DB, ARM, COMMAND_CQ_DB, CONTROL, GET_STATS, INIT, PEER_MAC,
                          QUERY_DEVICE, QUERY_FW, RESET, STATUS, Ring, quads, words)
from process import MAC, PATIENCE, until

FRAME = MAC + PEER_MAC + b"\x88\xb5"


def test_the_nth_command_of_a_name_fails_count_times(roce):
    roce.model.control("fail-command", name="QUERY_FW", nth=2, count=2, status=9)
    ops = [QUERY_FW, QUERY_DEVICE, QUERY_FW, QUERY_DEVICE, QUERY_FW, QUERY_FW]
    assert [roce.command(op).status for op in ops] == [0, 0, 9, 0, 9, 0]
    assert roce.model.control("faults")["faults"] == [
        {"id": 0, "cmd": "fail-command", "matched": 4, "struck": 2}]
    assert len(roce.model.trace("fault")) == 2


def test_commands_fail_without_effect_until_the_faults_are_cleared(roce):
    roce.model.control("fail-command", count=0)
    for _ in range(3):
        roce.create_cq()
        assert (roce.last.status, roce.model.objects("cqs")) == (1, [])
    roce.model.control("clear-faults")
    roce.create_cq()
    assert (roce.last.status, roce.model.objects("cqs")) == (0, [1])


def test_two_rules_strike_in_turn(roce):
    for status in (5, 6):
        roce.model.control("fail-command", status=status)
    assert [roce.command(QUERY_FW).status for _ in range(3)] == [5, 6, 0]


def test_a_delayed_command_is_answered_later(roce):
    roce.model.control("delay-command", ms=20)
    assert (roce.command(QUERY_FW) or until(roce.reply)).result0 == 0x200
    assert roce.model.control("faults")["faults"][0]["struck"] == 1


def test_a_delayed_command_holds_up_the_next_until_a_reset(roce):
    roce.model.control("delay-command", ms=3_600_000)
    assert [roce.command(QUERY_FW), roce.command(QUERY_DEVICE)] == [None, None]
    roce.pci.write(CONTROL, RESET)
    assert roce.probe().last.status == 0


def test_a_delay_that_yields_ends_with_the_next_command(roce):
    roce.model.control("delay-command", ms=3_600_000, yields=True)
    assert roce.command(QUERY_FW) is None
    assert roce.command(QUERY_DEVICE).result0 == 0x200
    assert roce.reply().status == 0


@pytest.mark.parametrize("execute, cqs", [(False, []), (True, [1])])
def test_a_dropped_command_has_no_reply(roce, execute, cqs):
    roce.model.control("drop-command", execute=execute)
    roce.create_cq()
    assert (roce.last, roce.model.objects("cqs")) == (None, cqs)
    assert roce.command(QUERY_FW).index == roce.commands.index - 4


def test_a_lost_interrupt_leaves_its_entry(roce):
    roce.model.control("lose-interrupt", vector=0)
    roce.model.control("event", type="completion", queue=5)
    roce.model.control("event", type="qp-access", queue=6)
    assert (roce.pci.interrupts(0), roce.pci.interrupts(1)) == (0, 1)
    assert (roce.eq.events(), roce.aeq.events()) == ([(5, 0)], [(2 << 16, 6)])
    assert roce.model.counter("interrupts", "lost") == 1
    roce.aeq.ring(AEQ_DB, ARM)
    assert roce.pci.interrupts(0) == 1


def test_a_flood_of_events_stops_at_a_full_queue(roce):
    assert roce.model.control("event", type="cq-error", queue=3, count=100)["posted"] == 8
    assert roce.aeq.events() == [(3 << 16, 3)] * 8


def test_a_field_is_set_or_flipped(roce):
    roce.model.control("corrupt", entry="reply", field="result0_low", value=0x30)
    roce.model.control("corrupt", entry="reply", field="result0_low", xor=0x30, nth=2)
    assert [roce.command(QUERY_FW).result0 for _ in range(3)] == [0x30, 0x230, 0x200]


def written(driver, entry, **fault):
    """Have a fresh device write one entry of a kind, and return its bits."""
    driver.pci.write(CONTROL, RESET)
    qp, stats = driver.probe().create_qp(), Ring(driver.pci, 1, 4)
    qp.receive()
    qp.cq.arm()
    ring, act = {
        "cqe": (qp.cq, lambda: driver.move(qp, 6)),
        "ceqe": (driver.eq, lambda: driver.move(qp, 6)),
        "reply": (driver.replies, lambda: driver.command(QUERY_FW)),
        "command_eqe": (driver.command_eq, lambda: driver.replies.ring(COMMAND_CQ_DB, ARM)),
        "aeqe": (driver.aeq, lambda: driver.model.control("event", type="other", queue=1)),
        "stats": (stats, lambda: driver.command(GET_STATS, quads(0, stats.address) + words(256))),
    }[entry]
    address = ring.address + ring.index * ring.size
    if fault:
        driver.model.control("corrupt", entry=entry, **fault)
    act()
    return int.from_bytes(driver.pci.load(address, ring.size), "big")


def test_each_described_field_changes_bits_of_its_own(roce):
    entries = roce.model.control("describe")["entries"]
    assert set(entries) == {"cqe", "reply", "ceqe", "command_eqe", "aeqe", "stats"}
    for entry, fields in entries.items():
        sound, taken = written(roce, entry), 0
        for field, width in fields.items():
            changed = sound ^ written(roce, entry, field=field, xor=2**width - 1)
            assert changed.bit_count() == width and not changed & taken, (entry, field)
            taken |= changed


def arrivals(driver, qp, **fault):
    """Send 50 numbered datagrams under a fault, and list those that reach the wire."""
    model = driver.model
    model.control("packets", **fault)
    for number in range(50):
        qp.send_datagram(bytes([number] * 4))
        assert qp.cq.wait().status == 0
    model.control("packets")
    # Any frame releases one that is held back, so the second marks the end.
    for mark in (254, 255):
        qp.send_datagram(bytes([mark] * 4))
        qp.cq.wait()
    return [number for number in iter(lambda: model.wire.receive()[-5], 255) if number != 254]


def test_the_seed_decides_which_packets_are_dropped(roce):
    qp = roce.datagram_qp()
    some = arrivals(roce, qp, drop=40, seed=1)
    assert 0 < len(some) == 50 - roce.model.counter("wire", "dropped_fault") < 50
    assert some == arrivals(roce, qp, drop=40, seed=1) != arrivals(roce, qp, drop=40, seed=2)
    assert (arrivals(roce, qp, drop=100), arrivals(roce, qp)) == ([], list(range(50)))


def test_reordered_packets_all_arrive(roce):
    qp = roce.datagram_qp()

    def out_of_order():
        # A frame waits only so long for the next, and this machine may be slower.
        numbers = arrivals(roce, qp, reorder=100)
        assert sorted(numbers) == list(range(50))
        return numbers != sorted(numbers)

    until(out_of_order)


def test_a_link_that_is_down_passes_nothing_either_way(model):
    model.control("link", up=False)
    model.nic.send(FRAME + b"lost")
    model.wire.send(FRAME + b"lost")
    until(lambda: model.counter("wire", "dropped_link_down") == 2)
    model.control("link", up=True)
    model.nic.send(FRAME + b"out")
    model.wire.send(FRAME + b"in")
    assert (model.wire.receive(), model.nic.receive()) == (FRAME + b"out", FRAME + b"in")


def comes_up(driver):
    driver.pci.write(vfio.PCI_COMMAND, vfio.MEMORY | vfio.MASTER, 2, vfio.CONFIG)
    driver.pci.write(CONTROL, RESET)
    return driver.pci.read(STATUS) == RESET and driver.probe().last.status == 0


@pytest.mark.parametrize("how, after_reset, after_function_reset", [
    ("until-reset", True, True), ("until-function-reset", False, True),
    ("firmware", False, False), ("bus", False, False)])
def test_what_revives_a_dead_device(roce, how, after_reset, after_function_reset):
    flr = roce.pci.capability(0x10) + 8
    roce.model.control("die", how=how)
    assert roce.command(QUERY_FW) is None
    assert comes_up(roce) == after_reset
    roce.pci.write(flr, 0x8000, 2, vfio.CONFIG)
    assert comes_up(roce) == after_function_reset
    roce.model.control("clear-faults")
    assert comes_up(roce)


def test_dead_firmware_leaves_the_data_path_running(roce):
    one, other = roce.pair()
    roce.model.control("die", how="firmware")
    other.receive()
    one.send(b"")
    assert (other.cq.wait().status, roce.pci.read(STATUS)) == (0, INIT)


def test_a_device_off_the_bus_reads_as_all_ones(roce):
    roce.model.control("die", how="bus")
    assert roce.pci.read(STATUS) == roce.pci.read(0, 4, vfio.CONFIG) == 0xffffffff


def test_the_model_exits_when_told_to(model):
    model.status = 1
    assert model.ask(b'{"cmd":"die","how":"exit"}') is None
    model.process.wait(PATIENCE)
    assert "told to die" in model.log()
