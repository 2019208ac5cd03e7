# SPDX-License-Identifier: GPL-2.0-only
"""An object that a guest's build compiled with a warning must not pass `make check` unseen."""

import contextlib

import pytest

from lab import kbuild


def build(folder, outcome):
    with contextlib.suppress(InterruptedError), folder.watched() as warnings:
        (folder.path / "drivers").mkdir(parents=True, exist_ok=True)
        if outcome == "interrupted":
            raise InterruptedError
        warnings += kbuild.warnings({"warned": "qp.c:1: warning: unused\n",
                                     "quiet": "Skipping BTF generation for erdma.ko\n"}[outcome])


@pytest.mark.parametrize("outcomes, kept", [
    (["quiet"], True),
    (["quiet", "quiet"], True),
    (["quiet", "warned"], False),
    (["warned", "quiet"], False),
    (["quiet", "interrupted", "quiet"], False),
])
def test_only_objects_without_a_warning_are_kept(tmp_path, outcomes, kept):
    folder = kbuild.Folder(None, tmp_path / "6.12")
    for outcome in outcomes:
        build(folder, outcome)
    folder.drop_doubtful()
    assert (folder.path / "drivers").exists() == kept
