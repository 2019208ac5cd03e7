# SPDX-License-Identifier: GPL-2.0-only
"""WFR's board: active modules in its cage, and a PCIe link that has to be retrained."""

import hfi2_driver as hw
import pytest
import vfio
from hfi2_driver import Driver, I2c
from process import until

PINS, INVERT, OUT, ENABLE, STATUS, CLEAR = (0x400240 + at for at in (0, 16, 24, 32, 40, 48))
INT_N, PRESENT_N = 8, 16
TX_OFF, POWER, RETIMERS, PAGE = 86, 93, 98, 127
# What hfi1 makes of the board's presets: the module's bytes, and the 8051's two words.
TUNINGS = {
    "optical": ({POWER: 5, RETIMERS: 0x0f, PAGE: 3, 241: 0, 234: 0x66, 235: 0x66, 236: 0x33,
                 237: 0x33, 238: 0x22, 239: 0x22}, 0x24, 0x00030602),
    "optical-class-2": ({POWER: 1, RETIMERS: 0xff, PAGE: 3, 238: 0x33, 239: 0x33}, 0x20,
                        0x0e050401),
}
LINK_STATUS, LINK_TARGET, SWAP, SWAP_STATUS = 0x52, 0x70, 0x400100, 0x400108


@pytest.fixture
def wfr(start, executable):
    return Driver(start("--partner", "built-in", executable=executable.with_name("hfi2-model")))


def kinds(driver):
    return [text.split(":")[0] for text in driver.model.take_violations()]


def insert(wfr, cable):
    wfr.model.set(cable=cable)
    wfr.write(hw.CLAIMS, 5)
    wfr.write(OUT, 0x1f)
    until(lambda: not wfr.read(PINS) & INT_N)
    bus = I2c(wfr)
    assert bus.read(2, 1) == b"\0"
    return bus


def tune(wfr, bus, cable, without=None):
    stores, features, shape = TUNINGS[cable]
    for offset, value in [(TX_OFF, 15), *stores.items(), (TX_OFF, 0)]:
        if offset != without or value == 15 and offset == TX_OFF:
            bus.write(offset, value)
    words = {"method": [(4, 2, 1 << 24)], "features": [(4, 3, features)],
             "loss": [(lane, 5, 0x03030000) for lane in range(4)],
             "shape": [(lane, 0, shape) for lane in range(4)]}
    words.pop(without, None)
    for lane, field, value in sum(words.values(), []):
        wfr.command(hw.LOAD_CONFIG, field << 40 | lane << 32 | value)


def polls(wfr):
    wfr.offer()
    return wfr.try_command(hw.SET_PHY, hw.POLLING)[0] == hw.SUCCESS


@pytest.mark.parametrize("cable", TUNINGS)
def test_a_tuned_module_carries_a_link_while_it_shines(wfr, cable):
    bus = insert(wfr.probe(), cable)
    tune(wfr, bus, cable)
    hw.train(wfr)
    assert wfr.read(hw.STATE) & 0xff == hw.UP
    bus.write(TX_OFF, 1)
    assert wfr.read(hw.STATE) & 0xff == hw.OFFLINE


@pytest.mark.parametrize("without", [TX_OFF, POWER, RETIMERS, 234, 237, 239, 241, "method",
                                     "features", "loss", "shape"])
def test_polling_needs_every_setting(wfr, without):
    tune(wfr, insert(wfr.probe(), "optical"), "optical", without)
    assert not polls(wfr) and kinds(wfr) == ["cable-tuning"]


@pytest.mark.parametrize("cable, offset, value", [
    ("optical", 234, 0x67), ("optical", 236, 0x80), ("optical", 238, 0x33), ("optical", 224, 0),
    ("optical", PAGE, 2), ("optical-class-2", 234, 0), ("optical-class-2", POWER, 5),
    ("optical-class-7", POWER, 1)])
def test_a_module_refuses_what_it_cannot_do(wfr, cable, offset, value):
    bus = insert(wfr, cable)
    bus.write(TX_OFF, 15)
    bus.write(PAGE, 3)
    before = bus.read(offset, 1)
    bus.write(offset, value)
    assert (kinds(wfr), bus.read(offset, 1)) == (["cable-setting"], before)


def test_a_module_is_set_up_in_the_dark_and_under_a_claim(wfr):
    bus = insert(wfr, "optical")
    bus.write(POWER, 1)
    assert kinds(wfr) == ["cable-setting"]
    wfr.write(hw.CLAIMS, 0)
    bus.write(TX_OFF, 15)
    assert kinds(wfr) == ["device-state"]


def test_a_reset_makes_a_module_forget(wfr):
    bus = insert(wfr, "optical")
    bus.write(TX_OFF, 15)
    wfr.write(OUT, 0x1b)
    bus.start()
    assert not bus.exchange(0xa0)[1]
    assert insert(wfr, "optical").read(TX_OFF, 1) == b"\0"


def test_the_status_notes_the_edges_that_are_asked_for(wfr):
    bus = insert(wfr, "optical")
    for register, value in (INVERT, INT_N), (CLEAR, 0x1f), (ENABLE, INT_N | PRESENT_N):
        wfr.write(register, value)
    wfr.model.control("event", type="module-alarm")
    assert (wfr.read(STATUS), wfr.read(hw.INT_STATUS + 24)) == (INT_N, 1 << 242 % 64)
    assert bus.read(6, 5) == b"\x80\0\0\0\x04" and wfr.read(PINS) & INT_N
    assert bus.read(6, 5) == bytes(5)

    wfr.write(CLEAR, INT_N)
    wfr.model.control("event", type="module-out")
    assert (wfr.read(STATUS), wfr.read(PINS) & PRESENT_N) == (PRESENT_N, PRESENT_N)
    wfr.write(CLEAR, PRESENT_N)
    wfr.model.control("event", type="module-in")
    assert not (wfr.read(STATUS) | wfr.read(PINS)) & PRESENT_N


def speed(wfr):
    return wfr.pci.read(LINK_STATUS, 2, vfio.CONFIG) & 15


def load_master(wfr, opening, address, code):
    wfr.load_key()
    wfr.sbus(0xfd, 1, opening)
    for word in hw.words(code, 4):
        wfr.sbus(0xfd, address, word)
    if wfr.signature_holds():
        wfr.sbus(0xfd, 1, 0x140)


def retrain(wfr, without=None):
    def config(offset, value, size=4):
        wfr.pci.write(offset, value, size, vfio.CONFIG)

    def presets():
        config(0x894, 24 << 6 | 8)
        for index in range(11):
            config(0x89c, index)
            config(0x898, 4 << 12 | 20 << 6)
        config(0x8a8, 4 << 8)

    steps = {
        "master": lambda: load_master(wfr, 0x240, 0x14, hw.CODE),
        "code": lambda: load_master(wfr, 0xd40, 4, hw.CODE),
        "groups": lambda: [wfr.sbus(8 + 2 * lane, 0xfd, 0xe20e00) for lane in range(16)],
        "coders": lambda: [wfr.sbus(9 + 2 * lane, 3, 0x22132) for lane in range(16)],
        "presets": presets,
        "orders": lambda: wfr.write(0x400180, 0x60050),
        "target": lambda: config(LINK_TARGET, 3, 2),
        "hold": lambda: wfr.write(hw.DC_CTRL, 1),
    }
    wfr.write(hw.CLAIMS, 1)
    wfr.write(hw.SBUS_EXECUTE, 2)
    for name, step in steps.items():
        if name != without:
            step()
    wfr.write(SWAP, 0x400 | 0xe2 << 2 | 1)
    wfr.pci.call(vfio.RESET)
    wfr.pci.write(vfio.PCI_COMMAND, vfio.MEMORY | vfio.MASTER, 2, vfio.CONFIG)


@pytest.mark.parametrize("setting, speeds", [("5gt", [3]), ("5gt-retry", [2, 3])])
def test_a_slow_link_is_retrained(wfr, setting, speeds):
    assert speed(wfr) == 3
    wfr.model.set(pcie=setting)
    assert speed(wfr) == 2
    for wanted in speeds:
        retrain(wfr)
        assert (wfr.read(SWAP_STATUS), speed(wfr)) == (1, wanted)
    wfr.function_reset()
    assert (wfr.model.counter("resets", "function"), speed(wfr)) == (1, 3)
    wfr.pci.call(vfio.RESET)
    assert speed(wfr) == 2


@pytest.mark.parametrize("without", ["master", "code", "groups", "coders", "presets", "orders",
                                     "target", "hold"])
def test_retraining_needs_every_step(wfr, without):
    wfr.model.set(pcie="5gt")
    retrain(wfr, without)
    assert (kinds(wfr), speed(wfr)) == (["pcie-retraining"], 2)


def test_an_illegal_preset_is_reported(wfr):
    wfr.model.set(pcie="5gt")
    wfr.pci.write(0x894, 24 << 6 | 8, 4, vfio.CONFIG)
    for cursors, verdict in (9 << 12 | 15 << 6, 1), (8 << 12 | 16 << 6, 0), (23 << 6, 1):
        wfr.pci.write(0x898, cursors, 4, vfio.CONFIG)
        assert wfr.pci.read(0x8a4, 4, vfio.CONFIG) == verdict
