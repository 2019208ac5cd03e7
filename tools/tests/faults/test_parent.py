# SPDX-License-Identifier: GPL-2.0-only
"""Recovery where only the Ethernet driver underneath can reset the device."""

import pytest
from fault_victim import Load, Victim, on_debug, on_each_kernel
from test_recovery import KERNEL_CLIENT, assert_nvme_writes_survive, function_reset
from watching import eventually

# Older Ethernet drivers ignore what the device asks for.
WITH_EVENTS = dict(module="mana_ib", needs=KERNEL_CLIENT)
ON_INTEL = dict(module="irdma", needs=KERNEL_CLIENT)


def await_reset(victim):
    victim.excuse_the_parents_locking()
    eventually(victim.log, lambda log: victim.profile.parent_has_reset in log, "no reset")


def device_asks_for_a_reset(victim):
    victim.model.command("event", type="reset")
    await_reset(victim)


def command_timeout(victim):
    victim.model.command("event", type="timeout", ms=2000)
    victim.model.command("die", how="until-reset")
    assert not victim.attempt("verbs").ok
    assert victim.profile.gives_up in victim.log()
    await_reset(victim)


def critical_error(victim):
    victim.model.command("event", type="critical-error")
    await_reset(victim)


def core_reset(victim):
    victim.model.command("event", type="core-reset")
    await_reset(victim)


def silent_firmware(victim):
    victim.model.command("die", how="until-reset")
    assert not victim.attempt("verbs").ok
    await_reset(victim)


def skip_unheard(rig, upset):
    reason = rig.adapter.why_not("ours", rig.plan.series, frozenset({"alarms"}))
    if upset is critical_error and reason:
        pytest.skip(reason)


def survive(rig, upset):
    with Victim(rig) as victim:
        load = Load(victim)
        resets = victim.resets()
        upset(victim)
        load.kernel_end()
        load.user_end()
        assert victim.resets() > resets
        victim.recover()
        victim.run("kernel")


@pytest.mark.long
@on_debug(**WITH_EVENTS)
@pytest.mark.rig(kernel="latest", **WITH_EVENTS)
@pytest.mark.parametrize("upset", [device_asks_for_a_reset, command_timeout])
def test_the_parent_resets_under_load(rig, upset):
    survive(rig, upset)


@pytest.mark.long
@on_each_kernel(**ON_INTEL)
@pytest.mark.parametrize("upset", [critical_error, core_reset, silent_firmware, function_reset])
def test_an_intel_parent_resets_under_load(rig, upset):
    skip_unheard(rig, upset)
    survive(rig, upset)


@pytest.mark.long
@on_each_kernel(peer="ours", **ON_INTEL)
@pytest.mark.parametrize("upset", [critical_error, silent_firmware])
def test_acknowledged_nvme_writes_survive_a_reset_by_an_intel_parent(rig, upset):
    skip_unheard(rig, upset)
    assert_nvme_writes_survive(rig, upset)


@on_each_kernel(only="parent", needs=KERNEL_CLIENT)
def test_the_parent_is_bound_again_under_load(rig):
    survive(rig, Victim.restart_parent)


@pytest.mark.long
@pytest.mark.rig(kernel="latest", peer="ours", **WITH_EVENTS)
@pytest.mark.parametrize("upset", [device_asks_for_a_reset, command_timeout])
def test_acknowledged_nvme_writes_survive_the_parents_reset(rig, upset):
    assert_nvme_writes_survive(rig, upset)


@pytest.mark.long
@pytest.mark.rig(kernel="6.12", module="mana_ib", needs="cm")
@pytest.mark.parametrize("execute", [False, True], ids=["dropped", "unanswered"])
def test_a_destroy_never_completes_and_nobody_resets(rig, execute):
    with Victim(rig) as victim:
        victim.model.command("drop-command", name=victim.profile.destroy_command, execute=execute)
        victim.attempt("verbs")
        assert victim.struck() and victim.is_out_of_service()
        assert victim.leaks()["pinned_pages"]


@pytest.mark.long
@pytest.mark.wrecks
@pytest.mark.rig(module="mana_ib", needs=KERNEL_CLIENT)
def test_the_parent_warns_of_an_event_for_no_cq(rig):
    """The splat is wholly the parent's: the event never reaches the RDMA driver."""
    victim = Victim(rig)
    rig.expect(r"WARNING: .*mana_gd_process_eq")
    victim.model.command("event", type="completion", queue=0xfffff)
    victim.run("kernel")


@pytest.mark.long
@pytest.mark.wrecks
@pytest.mark.rig(kernel="6.12", module="mana_ib", needs=KERNEL_CLIENT)
def test_surprise_removal_of_the_parent_under_load(rig):
    """The RDMA device goes first. The parent then takes minutes to give up on its own queues."""
    rig.set(command_timeout="short")
    rig.host.reload_parent()
    victim = Victim(rig)
    load = Load(victim)
    victim.model.command("die", how="bus")
    victim.worker.start("write", f"{victim.function_folder}/remove", 1)
    load.kernel_end()
    load.user_end()
    eventually(victim.is_bound, lambda bound: not bound, "the driver stays")


@pytest.mark.long
@pytest.mark.wrecks
@pytest.mark.rig(kernel="latest", driver="in-tree", module="mana_ib")
def test_the_parent_crashes_if_a_command_times_out_as_it_leaves(rig):
    """Its reset and its removal both delete the RDMA device. No code of ours is loaded."""
    victim = Victim(rig)
    rig.expect("NULL pointer dereference|Oops|WARNING")
    victim.model.command("die", how="bus")
    victim.worker.start("write", f"{victim.function_folder}/remove", 1)
    eventually(victim.log, lambda log: "mana_rdma_remove" in log, "no crash")
