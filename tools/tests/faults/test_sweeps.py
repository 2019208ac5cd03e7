# SPDX-License-Identifier: GPL-2.0-only
"""Each command and each allocation of a workload fails in turn."""

import itertools

import pytest
from fault_profiles import DEEP
from fault_victim import Victim, on_debug, on_each_kernel, sample
from watching import driver_objects

PART = 2
# A status that tells our refusals from the model's own
REFUSAL = 0x5a
NEVER = 1_000_000


class Sweep:
    """Runs a workload with one fault, and then puts things back for the next."""

    def __init__(self, victim, workload):
        self.victim = victim
        self.workload = workload
        self.failures = 0

    def prepare(self):
        victim = self.victim
        if self.workload == "probe" and victim.is_bound():
            victim.run("unbind")
        elif self.workload == "unbind" and not victim.is_bound():
            victim.run("probe")

    def finish(self):
        if self.workload in ("probe", "unbind"):
            self.victim.rebind()

    def strike(self, nth):
        """Return the workload's outcome, and whether it came as far as the fault."""
        raise NotImplementedError

    def needs_the_parent(self):
        return self.victim.is_out_of_service()

    def restart_parent(self):
        self.victim.restart_parent()

    def step(self, nth):
        victim = self.victim
        self.prepare()
        resets = victim.resets()
        outcome, struck = self.strike(nth)
        print(f"{self.workload} {nth}: {outcome.text or 'ok'}")
        assert struck or outcome.ok, f"failed by itself: {outcome}"
        self.failures += not outcome.ok
        if self.needs_the_parent():
            # What the device has kept, only a reset by the parent takes away.
            self.restart_parent()
        elif self.workload == "unbind" or (self.workload == "probe" and not outcome.ok):
            victim.assert_device_released()
        elif victim.resets() != resets and self.workload != "probe":
            victim.recover()
        return struck

    def run(self):
        steps = sum(1 for _ in itertools.takewhile(self.step, itertools.count(1)))
        assert steps and (self.failures or self.workload == "unbind"), "no fault had an effect"
        self.finish()


class CommandSweep(Sweep):
    def strike(self, nth):
        victim = self.victim
        victim.model.command("fail-command", nth=nth, status=REFUSAL)
        outcome = victim.attempt(self.workload)
        struck = victim.struck()
        victim.model.command("clear-faults")
        return outcome, struck

    def last_refused(self):
        return next(record["name"] for record in reversed(self.victim.model.trace())
                    if record.get("status") == REFUSAL)

    def needs_the_parent(self):
        victim = self.victim
        return victim.parent and (super().needs_the_parent() or self.workload == "unbind"
                                  or self.last_refused() in victim.profile.parent_leaks_after)

    def restart_parent(self):
        profile = self.victim.profile
        own = profile.parent_violates_after.get(self.last_refused(), "(?!)")
        self.victim.restart_parent(f"{profile.teardown_violations}|{own}")

    def run(self):
        victim = self.victim
        start = len(victim.model.trace())
        super().run()
        # What the device would not let go of since its last reset is no leak of the driver's.
        for record in reversed(victim.model.trace()[start:]):
            if record["type"] == "reset":
                break
            if record.get("status") == REFUSAL and record["name"] in victim.profile.kept_if_refused:
                victim.excuse(victim.profile.kept_if_refused[record["name"]])


class AllocationSweep(Sweep):
    def run_part(self):
        self.prepare()
        outcome = self.victim.attempt(self.workload, nth=NEVER)
        assert outcome.ok, outcome
        # The count varies a little from run to run, so the last ones may never come.
        for nth in sample(range(1, (NEVER - outcome.left) * 3 // 4), PART, self.workload):
            assert self.step(nth)
        self.finish()

    def strike(self, nth):
        self._log_start = len(self.victim.log())
        outcome = self.victim.attempt(self.workload, nth=nth)
        return outcome, not outcome.left

    def needs_the_parent(self):
        victim = self.victim
        lost = {kind: 1 for text, kind in victim.profile.parent_loses.items()
                if text in victim.log()[self._log_start:]}
        return super().needs_the_parent() or bool(lost) and driver_objects(victim.host) == lost


@on_each_kernel(needs="cm kernel-rc")
@pytest.mark.parametrize("workload", ["probe", "unbind", "verbs", "kernel"])
def test_each_command_is_refused(rig, workload):
    if workload in ("verbs", "kernel") and (
            reason := rig.adapter.why_not("ours", rig.plan.series, frozenset({"queues"}))):
        pytest.skip(reason)
    with Victim(rig) as victim:
        CommandSweep(victim, workload).run()
    if victim.parent:
        # Binding the driver again would not rid the device of what it has kept.
        victim.restart_parent()
        victim.recover()


@on_debug(needs="cm kernel-rc")
def test_some_allocations_fail(rig):
    with Victim(rig) as victim:
        victim.aim_allocation_faults()
        for workload in ("probe", "verbs", "kernel")[bool(victim.profile.late_probe_fails):]:
            AllocationSweep(victim, workload).run_part()


@pytest.mark.long
@on_debug(needs="cm kernel-rc")
@pytest.mark.parametrize("workload", ["probe", "verbs", "kernel"])
def test_each_allocation_fails(rig, workload):
    with Victim(rig) as victim:
        if workload == "probe" and victim.profile.late_probe_fails:
            pytest.skip("the parent starts the driver in a task that cannot be given the fault")
        victim.aim_allocation_faults(victim.profile.probe_frames if workload == "probe" else DEEP)
        AllocationSweep(victim, workload).run()


@pytest.mark.long
@on_debug(only="roce", needs="cm")
def test_each_allocation_of_the_driver_itself_fails_in_probe(rig):
    """These include the ones for QP 1, which a client of the core makes."""
    with Victim(rig) as victim:
        victim.aim_allocation_faults(frames=6)
        AllocationSweep(victim, "probe").run()
