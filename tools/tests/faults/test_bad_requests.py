# SPDX-License-Identifier: GPL-2.0-only
"""What a user may throw at the uverbs device."""

import errno

from fault_victim import SEED, Victim, guest_program, on_each_kernel

ROUNDS = 20


@on_each_kernel(needs="cm")
def test_fuzzed_requests(rig):
    with Victim(rig) as victim:
        resets, before = victim.resets(), victim.counters("commands")
        result = rig.host.run([guest_program("fuzz.c", "mangle.c", "link.c"), str(SEED),
                               str(ROUNDS)], timeout=120 + 30 * ROUNDS)
        sent, accepted = map(int, result.stdout.split())
        commands = victim.counters("commands") - before
        print(f"{sent} damaged requests, {accepted} accepted; commands: {dict(commands)}")
        # A fuzzer that the core turns away, or that damages nothing, would prove nothing.
        assert sent / 10 < accepted < sent * 9 / 10
        assert commands.total() >= 20 * ROUNDS or "queues" not in rig.adapter.features
        assert victim.resets() == resets, "a user has brought the device down"


@on_each_kernel(needs="cm")
def test_sizes_past_a_limit_are_refused_before_anything_is_pinned(rig):
    with Victim(rig) as victim:
        rig.host.run("echo 1 >/proc/sys/vm/overcommit_memory")
        lines = rig.host.run([guest_program("limits.c", "link.c")]).stdout.splitlines()
        rig.host.run("echo 0 >/proc/sys/vm/overcommit_memory")
        results = {name: (int(error), int(pins)) for name, error, pins in map(str.split, lines)}
        for name, pinned in ("within-qp", "queues" in rig.adapter.features), ("within-mr", True):
            error, pins = results.pop(name)
            assert not error and bool(pins) == pinned, name
        for name in victim.profile.unlimited:
            assert not results.pop(name)[0], name
        for name in ("cq-entries", "cq-vector"):
            # A provider may put an error of its own in place of the kernel's.
            error, pins = results.pop(name)
            assert error and bool(pins) == (name in victim.profile.registered_first), name
        # A device that reports no largest region has no case for one.
        assert len(results.keys() - {"mr-size"}) + len(victim.profile.unlimited) == 8
        assert results == dict.fromkeys(results, (errno.EINVAL, 0))
