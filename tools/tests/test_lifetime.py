# SPDX-License-Identifier: GPL-2.0-only
"""Loading, unbinding, and losing the network interface."""

import pytest
from puppet import Async, Cm, Op, Puppet, exchange, pair
from watching import adapter_path, becomes, binding, driver_binding, driver_objects


def devices(host):
    return host.run("ls /sys/class/infiniband").stdout.split()


def test_modprobe_pulls_in_the_common_module(rig):
    """The device's modalias is all that udev knows."""
    if "own-link" in rig.adapter.features:
        pytest.skip("a WFR's alias loads hfi1, until an operator hands the card over")
    alias = rig.host.run(f"sed -n s/^MODALIAS=//p {adapter_path(rig.host)}/uevent").stdout.strip()
    rig.host.unload_driver()
    rig.host.run("[ ! -e /sys/module/hca_common ]")
    assert not driver_objects(rig.host)
    rig.host.run(["modprobe", alias])
    rig.host.wait_for_port()
    assert rig.host.run("ls /sys/module/hca_common/holders").stdout.split() == [rig.adapter.module]


@pytest.mark.rig(peer="ours", needs="cm disassociate", providers=True)
def test_unbind_with_open_contexts(rig):
    own, other = pair(rig)
    exchange(own, other)
    sink = own.puppet.region()
    unbind, bind = driver_binding(rig.host)

    rig.host.run(unbind)
    assert own.puppet.next_async()[0] == Async.DEVICE_FATAL
    own.puppet.next_cm(Cm.DEVICE_REMOVAL)
    assert own.puppet.pinned_kib() == 0 and not driver_objects(rig.host)
    with pytest.raises(OSError):
        own.puppet.region()

    # To the peer's connection manager, the old QP's number is taken until it lets go.
    other.puppet.exit()

    # The doorbells that the process still has mapped must not reach the next binding.
    rig.host.run(bind)
    rig.host.wait_for_port()
    exchange(*reversed(pair(rig)))
    doorbells = rig.host.model.command("counters")["counters"]["doorbells"].get("rq")
    own.receive(sink)
    if doorbells is None:
        # Receives have none here. That of a QP that has gone is a violation.
        own.post(Op.SEND, sink)
    assert rig.host.model.command("counters")["counters"]["doorbells"].get("rq") == doorbells
    own.puppet.exit()


@pytest.mark.rig(peer="ours", module="erdma")
def test_network_interface_goes_and_returns(rig):
    process = Puppet(rig.host)
    unbind, bind = binding(rig.host, f"/sys/class/net/{rig.host.netdev}/device")
    rig.host.run(unbind)
    becomes(lambda: devices(rig.host), [])
    while process.next_async()[0] != Async.DEVICE_FATAL:
        pass

    rig.host.run(bind)
    rig.host.restore_network()
    rig.host.wait_for_port()
    exchange(*pair(rig))
