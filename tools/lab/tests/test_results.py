# SPDX-License-Identifier: GPL-2.0-only
"""make test must count each way of failing as a failure."""

import json
import subprocess

import pytest

from lab import results, suite
from lab.errors import LabError
from lab.results import Tally


@pytest.mark.parametrize("text, expected", [
    ("1..3|ok 1|not ok 2 x|ok 3 # SKIP why", Tally(1, 1, 1)),
    ("1..3|ok 1", Tally(1, 2)),
    ("ok 1|1..1|1..1|ok 1", Tally(2)),
    ("ok 1|Bail out! why", Tally(1, 1)),
    ("# not ok|okay|  ok 1", Tally()),
])
def test_tap(text, expected):
    assert results.from_tap(text.split("|")) == expected


def test_junit(tmp_path):
    cases = "".join(f"<testcase>{inner}</testcase>"
                    for inner in ("", "<failure/>", "<skipped/><error/>", "<skipped/>"))
    (tmp_path / "report").write_text(f"<testsuite>{cases}</testsuite>")
    assert results.from_junit(tmp_path / "report") == Tally(1, 2, 1)


def test_kunit(tmp_path):
    def group(statuses, *groups):
        return {"test_cases": [{"status": s} for s in statuses], "sub_groups": groups}

    report = group(["PASS"], group(["SKIP", "FAIL"], group(["ERROR"])))
    (tmp_path / "report").write_text(json.dumps(report))
    assert results.from_kunit(tmp_path / "report") == Tally(1, 2, 1)


@pytest.mark.parametrize("read", [results.from_junit, results.from_kunit])
def test_a_missing_or_cut_report_fails(read, tmp_path):
    assert read(tmp_path / "report").given_status(0).failed
    (tmp_path / "report").write_text("<")
    assert read(tmp_path / "report").given_status(0).failed


@pytest.mark.parametrize("script, expected", [
    ("echo ok 1", Tally(1)), ("echo ok 1; exit 1", Tally(1, 1)), ("true", Tally(0, 1))])
def test_a_runner_that_crashes_or_passes_nothing_fails(script, expected):
    assert suite.tap(["sh", "-c", script]) == expected


def test_a_broken_stage_fails_the_run_and_lets_the_rest_go_on(capsys):
    def broken():
        raise LabError("no kernel")

    assert suite.run_stages({"first": broken, "second": lambda: Tally(2, 0, 1)}) == 1
    output = capsys.readouterr()
    assert output.out.endswith("\n2 passed, 1 failed, 1 skipped\n")
    assert output.err == "lab: no kernel\n"
    assert suite.run_stages({"only": lambda: Tally(1)}) == 0


def test_tests_beside_the_stages_wait_their_turn_and_can_fail(tmp_path, capsys):
    (tmp_path / "test_pair.py").write_text(
        f"import os\ndef test_late(): assert os.path.exists({str(tmp_path / 'built')!r})\n"
        "def test_wrong(): assert False\n")
    building = subprocess.Popen(["sh", "-c", "sleep 3; touch built"], cwd=tmp_path)
    assert suite.pytest_after(building, str(tmp_path / "test_pair.py"))() == Tally(1, 1)
    assert "FAILED" in capsys.readouterr().out
