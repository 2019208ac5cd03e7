# SPDX-License-Identifier: GPL-2.0-only
"""What the same faults do to the kernel's erdma, for Documentation/reliability.rst.

Each test passes while the defect is there. When one fails, correct that page.
"""

import pytest
from fault_victim import Victim
from test_dma_paths import BOUNCING
from test_recovery import function_reset, inject_pci_error
from test_shutdown import halt_under_load
from watching import binding, eventually

pytestmark = pytest.mark.long


def in_tree(**wish):
    return pytest.mark.rig(**dict(driver="in-tree", module="erdma", only="iwarp", kernel="latest",
                                  peer="none") | wish)


def working_victim(rig):
    victim = Victim(rig)
    victim.run("verbs")
    return victim


def await_log(victim, text):
    eventually(lambda: text in victim.log(), what=f"the kernel does not say {text!r}")


@in_tree()
def test_one_timeout_is_final_and_frees_what_the_device_holds(rig):
    victim = working_victim(rig)
    before, resets = victim.holdings(), victim.resets()
    victim.model.command("drop-command", name="DESTROY_QP")
    victim.attempt("verbs")
    after = victim.holdings()
    assert after["qps"] > before["qps"] and after["pinned_pages"] == before["pinned_pages"]
    assert not victim.attempt("verbs").ok
    assert victim.resets() == resets
    # Whether the model notices depends on what the freed tables have been reused for.
    rig.excuse("model violation on host1: dma-unmapped")
    rig.use_driver("in-tree")


@in_tree()
def test_a_function_reset_goes_unnoticed(rig):
    victim = working_victim(rig)
    function_reset(victim)
    assert not victim.attempt("verbs").ok
    assert victim.is_active()
    assert victim.model.new_violations()[0].startswith("device-state: a command before init")
    rig.use_driver("in-tree")
    victim.model.new_violations()


@pytest.mark.wrecks
@in_tree()
def test_a_pci_error_is_not_recovered_from(rig):
    victim = working_victim(rig)
    inject_pci_error(victim, "MALF_TLP")
    await_log(victim, "device recovery failed")


@pytest.mark.wrecks
@in_tree()
def test_halt_leaves_the_device_running(rig):
    assert "qps" in halt_under_load(rig)


@pytest.mark.wrecks
@in_tree()
def test_unbinding_the_network_interface_hangs(rig):
    victim = Victim(rig)
    unbind, _ = binding(rig.host, "/sys/class/net/$HCA_NETDEV/device")
    rig.host.start(unbind)
    await_log(victim, "unregister_netdevice: waiting for")


@pytest.mark.wrecks
@in_tree()
def test_a_wrapping_iova_divides_by_zero(rig):
    rig.expect("divide error")
    victim = Victim(rig)
    victim.worker.start("wrap", rig.host.addr)
    await_log(victim, "get_mtt_entries")


@pytest.mark.wrecks
@in_tree(kernel="debug")
def test_a_corrupt_opcode_and_a_second_accept_break_memory_safety(rig):
    victim = Victim(rig)
    rig.expect(r"UBSAN: array-index-out-of-bounds in .*erdma_cq\.c")
    victim.model.command("corrupt", entry="cqe", field="opcode", value=19)
    victim.worker.wait(victim.worker.start(*victim.client("once")))

    victim.worker.start("accept-twice", rig.host.addr)
    await_log(victim, "BUG: KASAN: slab-use-after-free")
    # One use after free sets off a number of other reports.
    rig.expect("kernel splat")
    assert "erdma_accept" in victim.log()


@pytest.mark.wrecks
@in_tree(**BOUNCING)
def test_fast_registration_breaks_under_bounce_buffers(rig):
    victim = Victim(rig)
    outcome = victim.worker.wait(victim.worker.start(*victim.client("once")))
    assert not outcome.ok
    print(outcome, *victim.model.new_violations(), sep="\n")
