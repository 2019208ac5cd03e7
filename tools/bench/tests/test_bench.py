# SPDX-License-Identifier: GPL-2.0-only
"""The parts of the benchmark that need no guest."""

import subprocess
from pathlib import Path

import pytest

from bench import indirect, table
from lab import builds
from lab.errors import LabError

SOURCE = """
void (*hook)(void);
__attribute__((noinline)) static void helper(void) { hook(); hook(); }
__attribute__((noinline, cold)) static void rare(void) { hook(); }
void unrelated(void) { hook(); }
void x_post_send(int error) { helper(); if (error) rare(); }
void x_poll_cq(void) { helper(); }
"""


def indirect_calls(source, folder):
    subprocess.run(["gcc", "-O2", "-mindirect-branch=thunk-extern", "-mindirect-branch-register",
                    "-fcf-protection=none", "-xc", "-c", "-o", folder / "x.o", "-"],
                   input=source, text=True, check=True)
    text = subprocess.check_output(["objdump", "-dr", "--no-show-raw-insn", folder / "x.o"],
                                   text=True)
    return indirect.count_in(indirect.branches(text))


def test_calls_are_counted_once_across_sections_and_only_if_reachable(tmp_path):
    assert indirect_calls(SOURCE, tmp_path) == 3


def test_a_module_without_verbs_is_no_proof_of_none(tmp_path):
    with pytest.raises(LabError, match="no post or poll verb"):
        indirect_calls("void (*hook)(void); void f(void) { hook(); }", tmp_path)


@pytest.mark.parametrize("metric, ours, in_tree, missed", [
    ("poll_cq", 70, 100, False), ("poll_cq", 71, 100, True),
    ("post_send", 105, 100, False), ("post_send", 106, 100, True),
    ("rc_send_64", 70, 100, False), ("rc_send_64", 71, 100, True),
    ("rc_write_64k", 90, 100, False), ("rc_write_64k", 91, 100, True),
    ("connect_mmio", 40, 40, False), ("connect_mmio", 41, 40, True),
    ("post_send_commands", 0, 0, False), ("indirect_calls", 1, 17, True),
    ("create_qp_growth", 1.2, 3, True), ("post_recv", 500, None, False)])
def test_a_miss_is_marked(metric, ours, in_tree, missed):
    rows = table.rows("d", {metric: ours}, {} if in_tree is None else {metric: in_tree})
    assert rows[0].in_tree == in_tree
    assert table.render(rows).endswith("MISSED") == missed


@pytest.mark.parametrize("metric, ours, missed", [
    ("idle_memory", 25, False), ("idle_memory", 26, True), ("max_qp", 200, False)])
def test_the_e810_has_a_target_of_its_own_for_memory(metric, ours, missed):
    rows = table.rows("e810-roce", {metric: ours}, {metric: 100})
    assert table.render(rows).endswith("MISSED") == missed


def test_the_kernel_client_builds():
    module = builds.module(Path(table.__file__).parent / "kernel", builds.kernel("latest"))
    assert module.name == "hca_bench.ko"
