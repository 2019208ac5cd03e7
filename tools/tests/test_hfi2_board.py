# SPDX-License-Identifier: GPL-2.0-only
"""WFR's board: cables in its cage, and a slow PCIe link. hfi1 runs each case too."""

import pytest
from puppet import exchange, pair
from test_hfi2 import exchange_and_leave
from watching import Log, eventually


def wfr(driver, **wish):
    return pytest.mark.rig(module="hfi2", only="own-link", driver=driver, peer=driver, long=True,
                           **wish)


HFI1, OURS, CHECKED = wfr("in-tree"), wfr("ours"), wfr("ours", kernel="debug")


def counter(host, group, name):
    return host.model.command("counters")["counters"].get(group, {}).get(name, 0)


def port_state(host):
    return host.run("cat /sys/class/infiniband/$HCA_DEV/ports/1/state").stdout


def function(host):
    return host.run("realpath /sys/class/infiniband/$HCA_DEV/device").stdout.strip()


def event_is_logged(host, event, *patterns):
    log = Log(host)
    host.model.command("event", type=event)
    for pattern in patterns:
        log.wait(pattern)


def pull_cable(host):
    was_up, resets = "DOWN" not in port_state(host), counter(host, "resets", "8051")
    event_is_logged(host, "module-out", "removed")
    eventually(lambda: port_state(host), lambda state: "DOWN" in state, "the port")
    if was_up and host.driver == "in-tree":
        # hfi1 counts on the cage being empty until it has halted the 8051.
        eventually(lambda: counter(host, "resets", "8051") > resets, what="the 8051's halt")


def link_returns(rig, tunings):
    """The model counts a tuning once it has checked the module's and the 8051's settings."""
    eventually(lambda: counter(rig.host, "cable", "tuned") > tunings, what="a tuning")
    rig.host.wait_for_port()
    exchange_and_leave(rig)


@HFI1
@OURS
@pytest.mark.parametrize("cable", ["copper", "optical", "optical-class-2"])
def test_cable_is_tuned(rig, cable):
    tunings = counter(rig.host, "cable", "tuned")
    rig.use_driver(rig.host.driver, cable=cable)
    link_returns(rig, tunings)
    assert "model-" + cable.replace("-class", "") in rig.host.run("opainfo -p 1").stdout


@HFI1
@OURS
def test_module_is_reset_for_a_new_link(rig):
    host = rig.host
    rig.use_driver(host.driver, cable="optical")
    starts, tunings = counter(host, "cable", "starts"), counter(host, "cable", "tuned")
    host.set_link(False)
    eventually(lambda: port_state(host), lambda state: "DOWN" in state, "the port")
    host.set_link(True)
    link_returns(rig, tunings)
    assert counter(host, "cable", "starts") > starts


@HFI1
@OURS
@CHECKED
def test_cables_are_swapped(rig):
    """The copper one must not inherit what the 8051 was told of the first."""
    host = rig.host
    rig.use_driver(host.driver, cable="optical")
    pull_cable(host)
    rig.set(cable="optical-class-7")
    # hfi1 reads the module once more before it is done, and must not find another meanwhile.
    event_is_logged(host, "module-in", "power restrictions(?s:.*)not ready|needs power class 7")
    assert "DOWN" in port_state(host)

    for cable in "copper", "optical-class-2":
        pull_cable(host)
        tunings = counter(host, "cable", "tuned")
        rig.set(cable=cable)
        host.model.command("event", type="module-in")
        link_returns(rig, tunings)


@HFI1
@OURS
def test_alarms_are_logged(rig):
    rig.use_driver(rig.host.driver, cable="optical")
    event_is_logged(rig.host, "module-alarm", "temperature (is )?too high", "power (is )?too low")
    assert "ACTIVE" in port_state(rig.host)
    exchange(*pair(rig))


def load_on_a_slow_link(rig, setting):
    host, slot = rig.host, function(rig.host)
    host.unload_driver()
    rig.set(pcie=setting)
    assert host.run(f"cat {slot}/current_link_speed").stdout.startswith("5.0 GT/s")
    if host.driver == "in-tree":
        # It restores only BAR 0 after the reset, and the model has its MSI-X table in BAR 2.
        copy = "dd bs=4 skip=6 seek=6 count=2 conv=notrunc"
        host.run(f"{copy} if={slot}/config of=/tmp/bar && modprobe hfi1")
        host.unload_driver()
        host.run(f"{copy} if=/tmp/bar of={slot}/config")
    host.load_driver()
    assert host.run(f"cat {slot}/current_link_speed").stdout.startswith("8.0 GT/s")


@HFI1
@OURS
@CHECKED
@pytest.mark.parametrize("setting, tries", [("5gt", 1), ("5gt-retry", 2)])
def test_slow_pcie_link_is_retrained(rig, setting, tries):
    before = counter(rig.host, "firmware", "pcie")
    load_on_a_slow_link(rig, setting)
    assert counter(rig.host, "firmware", "pcie") == before + tries
    exchange(*pair(rig))


@OURS
def test_slow_pcie_link_works_without_its_firmware(rig):
    host, file = rig.host, "/lib/firmware/hfi1_pcie.fw"
    resets = counter(host, "resets", "machine")
    host.run(f"mv {file} /tmp/pcie.fw")
    try:
        rig.use_driver("ours", pcie="5gt")
    finally:
        host.run(f"mv /tmp/pcie.fw {file}")
    assert host.run(f"cat {function(host)}/current_link_speed").stdout.startswith("5.0 GT/s")
    assert counter(host, "resets", "machine") == resets
    exchange(*pair(rig))


def is_for_the_board(record):
    if record["type"] != "register-write":
        return record["type"] in ("cable", "pcie")
    receiver = record.get("fields", {}).get("value", 0) & 0xff
    return (record["name"].startswith(("SWAP", "QSFP"))
            or record["name"] == "SBUS_REQUEST" and (8 <= receiver <= 0x27 or receiver == 0xfd))


@HFI1
def test_board_is_told_only_what_hfi1_tells_it(rig):
    host, told = rig.host, {}
    for driver in "in-tree", "ours":
        rig.use_driver(driver)
        start = len(host.model.trace())
        load_on_a_slow_link(rig, "5gt")
        rig.use_driver(driver, cable="optical")
        tunings = counter(host, "cable", "tuned")
        host.set_link(False)
        eventually(lambda: port_state(host), lambda state: "DOWN" in state, "the port")
        host.set_link(True)
        link_returns(rig, tunings)
        pull_cable(host)
        told[driver] = {(record["type"], record["name"], *sorted(record["fields"].items()))
                        for record in host.model.trace()[start:] if is_for_the_board(record)}
    assert {line[0] for line in told["ours"]} == {"register-write", "cable", "pcie"}
    assert not told["ours"] - told["in-tree"]
