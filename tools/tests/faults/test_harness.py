# SPDX-License-Identifier: GPL-2.0-only
"""The checks can fail. And kmemleak, which is slow, looks once at all that a boot has done."""

import re

import pytest
from fault_victim import Victim, on_debug, on_each_kernel
from watching import eventually

# Linux 7.3 keeps its hold on a process whose ioctl to open a device fails. No driver takes one.
PART_OF_A_PROCESS = r" (copy_process|__sys_setuid|__x64_sys_setgroups)\+"


@on_each_kernel(needs="cm")
def test_an_open_process_shows_as_leaks_until_it_is_killed(rig):
    with Victim(rig) as victim:
        worker = victim.worker
        ticket = worker.start("stream", rig.host.addr)
        text = eventually(lambda: worker.output(ticket), lambda text: text.endswith("\n"))
        assert text.startswith("streaming ")
        leaks = victim.leaks()
        assert "pinned_pages" in leaks
        if "queues" in rig.adapter.features:
            assert {"qps", "cqs", "mrs"} <= set(leaks)
            assert "dma_maps" in leaks or not rig.host.spec.strict_iommu
        victim.do("kill", text.split()[1])
        assert worker.wait(ticket).status == 128 + 9


@pytest.mark.wrecks
@on_debug(needs="cm kernel-rc")
def test_planted_bugs_are_caught_and_nothing_else_has_leaked(rig):
    victim = Victim(rig)
    rig.expect(r"kmemleak: \d+ new suspected")
    rig.expect(r"BUG: KASAN: slab-use-after-free in plant_use_after_free")

    victim.do(*victim.client("leak"))
    victim.do(*victim.client("use-after-free"))
    # rdmavt's clients map nothing.
    if "queues" in rig.adapter.features:
        rig.expect(r"model violation on host1: dma-unmapped: .*payload")
        assert not victim.worker.attempt(*victim.client("dma-after-unmap")).ok

    reports = victim.kmemleak()
    assert [report for report in reports if "plant_leak" in report]
    others = [report for report in reports
              if "plant_leak" not in report and not re.search(PART_OF_A_PROCESS, report)]
    (rig.logs / "kmemleak.txt").write_text("".join(reports))
    assert not others, f"{len(others)} other leaks, the first of them{others[0]}"
