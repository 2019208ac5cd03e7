# SPDX-License-Identifier: GPL-2.0-only
"""The next kernel must not have a device that still writes to the last one's memory."""

import pytest
from fault_victim import Load, Victim
from watching import eventually

from lab.layout import in_guest

pytestmark = [pytest.mark.long, pytest.mark.wrecks]


def await_console(host, text):
    eventually(lambda: text in host.layout.log("console.log").read_text(errors="replace"),
               what=f"the console does not say {text!r}")


def halt_under_load(rig):
    """Return the objects that the device has once the CPU has stopped."""
    victim = Victim(rig)
    load = Load(victim)
    victim.worker.start("halt")
    await_console(rig.host, "System halted")
    load.assert_no_violation_but_its_doorbells()
    left = {kind: found for kind, found in victim.objects().items() if found}
    # Nobody is left in the guest to answer the checks that follow a test.
    rig.lab.stop()
    return left


@pytest.mark.rig(needs="cm kernel-rc")
def test_halt_leaves_the_device_quiet(rig):
    assert halt_under_load(rig) == {}


@pytest.mark.rig(kernel="latest", needs="cm kernel-rc")
def test_kexec_leaves_the_device_quiet(rig):
    host = rig.host
    victim = Victim(rig)
    load = Load(victim)
    victim.do("kexec-load", in_guest(host.kernel.image), victim.do("read", "/proc/cmdline"))
    victim.worker.start("kexec")

    def boots_and_objects():
        # A guest between two kernels cannot be asked, but its log comes in during any wait.
        objects = victim.objects()
        return host.layout.log("kernel.log").read_text().count("] Linux version "), objects

    _, left = eventually(boots_and_objects, lambda seen: seen[0] == 2, "no new kernel")
    assert not any(left.values())
    load.assert_no_violation_but_its_doorbells()
    host.bring_up()
    if host.subnet:
        host.wait_for_port()
    Victim(rig).run("verbs")
