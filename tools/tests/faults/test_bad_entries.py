# SPDX-License-Identifier: GPL-2.0-only
"""The device lies: each field of what it writes is corrupted, and events come from nowhere.

A workload may then fail, but it must end, no request may complete twice, and the kernel must
come to no harm.
"""

import itertools
import random

import pytest
from fault_victim import SEED, Load, Victim, on_each_kernel, profile_of, sample
from watching import eventually


def damages(bits, topic):
    """The smallest change, the largest value, and one more."""
    if bits == 1:
        return [{"xor": 1}]
    return [{"xor": 1}, {"value": 2**bits - 1},
            {"xor": random.Random(f"{SEED} {topic}").randrange(2, 2**bits)}]


def cases(victim, reader):
    entries = victim.model.command("describe")["entries"]
    assert set(entries) == set(victim.profile.entry_readers), "the profile misses an entry"
    return [dict(entry=entry, field=field, **damage)
            for entry, fields in entries.items() if victim.profile.entry_readers[entry] == reader
            for field, bits in fields.items() for damage in damages(bits, field)
            if (entry, field) not in victim.profile.parents_fields]


def corrupt(victim, workload, case, nth):
    """Return whether there was an `nth` such entry."""
    resets = victim.resets()
    victim.model.command("corrupt", nth=nth, **case)
    outcome = victim.attempt(workload)
    struck = victim.struck()
    victim.model.command("clear-faults")
    print(f"{case} at {nth}: {outcome.text or 'ok'}")
    assert struck or outcome.ok, f"failed by itself: {outcome}"
    if victim.resets() != resets and workload != "probe":
        victim.recover()
    return struck


def count_entries(victim, workload, case):
    """How many entries of this kind the workload has the device write."""
    victim.model.command("corrupt", entry=case["entry"], field=case["field"], xor=0, count=0)
    victim.run(workload)
    count = victim.struck()
    victim.model.command("clear-faults")
    return count


def corrupt_completions(victim, chosen):
    """Each case at a seeded place among the entries of the kernel consumer."""
    counts = {}
    for case in chosen:
        if case["entry"] not in counts:
            counts[case["entry"]] = count_entries(victim, "kernel", case)
        nth, = sample(range(1, counts[case["entry"]] + 1), 1, str(case))
        # How many events a run has depends on timing, but there is always a first.
        assert corrupt(victim, "kernel", case, nth) or corrupt(victim, "kernel", case, 1)
        # A lost entry can stall a queue of the core's, which only a new device gets going.
        if not victim.attempt("kernel").ok:
            print("bound again")
            victim.rebind()


@pytest.mark.rig(needs="cm kernel-rc queues")
def test_some_corrupt_completions(rig):
    with Victim(rig) as victim:
        # An entry that gets lost costs whole time-outs, so those are left to the long test.
        corrupt_completions(victim, [case for case in cases(victim, "kernel")
                                     if case["field"] in victim.profile.content_fields])


@pytest.mark.long
@on_each_kernel(needs="cm kernel-rc queues")
def test_each_field_of_completions(rig):
    with Victim(rig) as victim:
        corrupt_completions(victim, cases(victim, "kernel"))


@pytest.mark.long
@on_each_kernel(needs="cm queues")
def test_each_field_of_what_verbs_read(rig):
    with Victim(rig) as victim:
        for case in cases(victim, "verbs"):
            assert corrupt(victim, "verbs", case, 1)
            if victim.profile.awaits_acknowledgement:
                victim.rebind()
        victim.rebind()


@pytest.mark.long
@on_each_kernel(needs="cm")
def test_each_field_of_replies_to_probe(rig):
    if "probe" not in profile_of(rig).entry_readers.values():
        pytest.skip(f"{rig.adapter.name} replies in registers, and writes no entries for it")
    with Victim(rig) as victim:
        victim.run("unbind")
        chosen = cases(victim, "probe")
        replies = count_entries(victim, "probe", chosen[0])
        for case in chosen:
            for nth in sample(range(1, replies + 1), 2, str(case)):
                if victim.is_bound():
                    victim.run("unbind")
                while not corrupt(victim, "probe", case, nth):
                    # A subnet manager's requests are among the entries, so their number varies.
                    assert victim.host.subnet and nth > 1
                    nth //= 2
                    victim.run("unbind")
                if victim.parent:
                    # The device keeps what it has made and then denied, until it is reset.
                    victim.restart_parent(violations=".*")
        victim.rebind()
        # A driver that is told of limits or failures that are not real may act on them.
        print(*victim.model.new_violations(), sep="\n")


def flood(victim, count):
    """Every type of event for every queue, and for numbers that name none."""
    objects = victim.objects()
    numbers = {found["id"] for kind in victim.profile.event_targets for found in objects[kind]}
    events = set(itertools.product(victim.profile.events, numbers | {0, 0xfffff}))
    if ("ceqe", "cqn") in victim.profile.parents_fields:
        # The parent warns of any other: see test_parent.py.
        cqs = {found["id"] for found in objects["cqs"]}
        events = {(kind, number) for kind, number in events
                  if kind != "completion" or number in cqs}
    return sum(victim.model.command("event", type=kind, queue=number, count=count)["posted"]
               for kind, number in sorted(events))


@on_each_kernel(needs="cm kernel-rc disassociate queues")
def test_event_floods_while_queues_come_and_go(rig):
    with Victim(rig) as victim:
        worker = victim.worker
        for case in cases(victim, "events"):
            if case["field"] not in victim.profile.phase_fields:
                victim.model.command("corrupt", nth=3, count=2, **case)
        for workload in ("verbs", "kernel"):
            ticket = worker.start(*victim.operation(workload))
            posted = flood(victim, 2)
            while not worker.ended(ticket) and posted < 2000:
                posted += flood(victim, 2)
            assert worker.wait(ticket).status <= 1
        assert victim.struck()
        victim.recover()

        load = Load(victim)
        for case in cases(victim, "events"):
            if case["field"] in victim.profile.phase_fields:
                victim.model.command("corrupt", nth=50, **case)
        assert flood(victim, 4)
        # An error of a queue that the driver itself needs leads to a reset, and a new device.
        victim.is_out_of_service()
        eventually(victim.is_bound, what="the driver is not bound again")
        victim.run("unbind")
        load.kernel_end()
        load.user_end()
        victim.model.command("clear-faults")
        victim.run("probe")
