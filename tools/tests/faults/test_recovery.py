# SPDX-License-Identifier: GPL-2.0-only
"""The device fails, is reset or goes away under load, and traffic works again without a reboot."""

import re

import pytest
from fault_victim import Load, Victim, guest_program, on_debug, on_each_kernel
from stock import NQN, nvme_target
from watching import HANG_SECONDS, binding, eventually

from lab import qemu

KERNEL_CLIENT = "cm kernel-rc"


def run_into_dead_firmware(victim, how):
    victim.model.command("die", how=how)
    if "queues" in victim.rig.adapter.features:
        assert not victim.attempt("verbs").ok
        return

    def ask():
        victim.port_file("counters/link_error_recovery")
        return victim.log()

    eventually(ask, lambda log: victim.profile.gives_up in log, "the driver does not notice")


def command_timeout(victim):
    run_into_dead_firmware(victim, "until-reset")


def function_reset(victim):
    victim.do("write", f"{victim.function_folder}/reset", 1)


def inject_pci_error(victim, name):
    """The port above the function reports it, and the kernel recovers all that is below."""
    line = f"pcie_aer_inject_error {qemu.SLOT_ID} {name}"
    assert victim.host.qmp("human-monitor-command", **{"command-line": line}).startswith("OK")


def pci_error(victim, name="MALF_TLP"):
    inject_pci_error(victim, name)
    eventually(victim.log, lambda log: "device recovery successful" in log, "no recovery")


def nonfatal_pci_error(victim):
    pci_error(victim, "COMP_TIME")


def firmware_ignores_reset(victim):
    run_into_dead_firmware(victim, "until-function-reset")
    function_reset(victim)


def slow(upset):
    return pytest.param(upset, marks=pytest.mark.long)


def assert_flushed(load):
    fatal, flushed = load.kernel_end()
    assert fatal
    assert flushed >= 2, "each end had a receive outstanding"
    load.user_end()


def upset_under_load(rig, upset):
    with Victim(rig) as victim:
        load = Load(victim)
        resets = victim.resets()
        upset(victim)
        assert_flushed(load)
        assert victim.resets() > resets
        victim.recover()
        victim.run("kernel")


@on_each_kernel(needs=f"{KERNEL_CLIENT} reset")
@pytest.mark.parametrize("upset", [pci_error, slow(nonfatal_pci_error), slow(function_reset),
                                   slow(command_timeout), slow(firmware_ignores_reset)])
def test_recovers_under_load(rig, upset):
    upset_under_load(rig, upset)


@on_debug(needs=f"{KERNEL_CLIENT} reset")
def test_recovers_with_the_checkers_watching(rig):
    upset_under_load(rig, function_reset)


def connect_disk(victim, port):
    options = (f"transport=rdma,traddr={victim.rig.peer.addr},trsvcid={port},nqn={NQN},"
               "nr_io_queues=1,queue_size=16,keep_alive_tmo=120")
    eventually(lambda: victim.worker.attempt("write", "/dev/nvme-fabrics", options),
               lambda seen: seen.ok, "NVMe does not connect")
    return eventually(lambda: victim.do("list", "/dev/nvme*n1"), what="no disk appears")


def disconnect_disk(victim):
    victim.do("write", victim.do("list", "/sys/class/nvme/*/delete_controller"), 1)


def assert_nvme_writes_survive(rig, upset):
    journal = guest_program("journal.c")
    rig.host.run("modprobe nvme_rdma")
    with Victim(rig) as victim, nvme_target(rig.peer) as port:
        writer = rig.host.start([journal, "write", connect_disk(victim, port), "7"], stdin=True)
        writer.wait_for_output("writing")
        upset(victim)
        # The NVMe host deletes a controller whose device goes, unless it has let go of it already.
        eventually(lambda: writer.status is not None or "Successfully reconnected" in victim.log(),
                   what="the writes neither fail nor go on")
        if reconnected := writer.status is None:
            writer.close_stdin()
        count = re.search(r"acknowledged (\d+)", writer.wait(HANG_SECONDS).stdout)[1]
        if reconnected:
            disconnect_disk(victim)

        eventually(lambda: victim.do("list", "/dev/nvme*n1"), lambda disks: not disks, "old disk")
        victim.recover()
        result = rig.host.run([journal, "verify", connect_disk(victim, port), "7", count])
        assert result.stdout == f"verified {min(int(count), 255)}\n"
        disconnect_disk(victim)
        # The core keeps the CQs that it has lent to NVMe for as long as the device is there.
        victim.rebind()


@on_each_kernel(peer="ours", needs=f"{KERNEL_CLIENT} reset")
@pytest.mark.parametrize("upset", [command_timeout, slow(function_reset), slow(pci_error)])
def test_acknowledged_nvme_writes_survive(rig, upset):
    assert_nvme_writes_survive(rig, upset)


@pytest.mark.long
@on_each_kernel(needs="cm reset queues")
@pytest.mark.parametrize("execute", [False, True], ids=["dropped", "unanswered"])
def test_a_destroy_never_completes(rig, execute):
    """The model reports memory that is unmapped before the device has let go of it."""
    with Victim(rig) as victim:
        resets = victim.resets()
        victim.model.command("drop-command", name=victim.profile.destroy_command, execute=execute)
        victim.attempt("verbs")
        assert victim.struck()
        assert victim.resets() > resets


@on_each_kernel(needs="cm own-function queues")
def test_late_replies_and_lost_interrupts_need_no_reset(rig):
    with Victim(rig) as victim:
        resets = victim.resets()
        victim.model.command("delay-command", name=victim.profile.destroy_command, ms=500)
        victim.model.command("lose-interrupt", vector=victim.profile.command_vector, count=3)
        victim.run("verbs")
        assert victim.struck() >= 2
        assert victim.resets() == resets


@on_each_kernel(needs=KERNEL_CLIENT)
def test_unbind_under_load(rig):
    with Victim(rig) as victim:
        fatal, _ = Load(victim).outlast(*victim.operation("unbind"))
        assert fatal == ("disassociate" not in rig.adapter.features)
        victim.run("probe")


@pytest.mark.long
@on_each_kernel(needs=f"{KERNEL_CLIENT} reset")
def test_unbind_with_dead_firmware(rig):
    with Victim(rig) as victim:
        load = Load(victim)
        victim.model.command("die", how="firmware")
        load.outlast(*victim.operation("unbind"), released=False)
        victim.model.command("clear-faults")
        victim.run("probe")


@on_each_kernel(needs=f"{KERNEL_CLIENT} own-function")
def test_surprise_removal_under_load(rig):
    with Victim(rig) as victim:
        load = Load(victim)
        victim.model.command("die", how="bus")
        fatal, flushed = load.outlast("write", f"{victim.function_folder}/remove", 1)
        assert fatal and flushed >= 2
        victim.model.command("clear-faults")
        victim.rescan()


@pytest.mark.long
@on_each_kernel(needs=KERNEL_CLIENT)
def test_orderly_removal_under_load(rig):
    """What a slot's eject button does. QEMU aborts if it has to delete a vfio-user device."""
    with Victim(rig) as victim:
        Load(victim).outlast("write", f"{victim.function_folder}/remove", 1)
        assert not victim.do("list", "/sys/class/infiniband/*")
        victim.rescan()
        victim.note_restart()


@on_each_kernel(needs=f"{KERNEL_CLIENT} own-function nic")
def test_the_network_interface_is_unbound_and_returns(rig):
    host = rig.host
    with Victim(rig) as victim:
        unbind, bind = binding(host, "/sys/class/net/$HCA_NETDEV/device")
        load = Load(victim)
        host.run(unbind)
        load.kernel_end()
        load.user_end()
        eventually(lambda: victim.do("list", "/sys/class/infiniband/*"), lambda found: not found)
        host.run(bind)
        host.restore_network()
