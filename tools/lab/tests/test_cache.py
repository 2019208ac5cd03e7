# SPDX-License-Identifier: GPL-2.0-only
"""The cache, the lock file, and the steps that fill the one from the other."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import apt, packages, paths, root, store, versions
from lab.errors import LabError
from lab.steps import step


def test_an_interrupted_entry_is_made_anew(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.entry(tmp_path / "entry", "it", interrupted)
    assert not (tmp_path / "entry").exists()
    made = store.entry(tmp_path / "entry", "it", lambda folder: (folder / "whole").touch())
    assert [file.name for file in made.iterdir()] == ["whole"]


def test_labs_that_race_fill_an_entry_once(tmp_path):
    fills = []

    def fill(folder):
        fills.append(step("filling", ["sleep", "0.1"], quiet=True))

    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda _: store.entry(tmp_path / "entry", "it", fill), range(4)))
    assert len(fills) == 1 and all(folder.is_dir() for folder in made)


def test_the_lock_file_names_the_root(tmp_path, monkeypatch):
    before, text = root.location(), versions.LOCK_FILE.read_text()
    monkeypatch.setattr(versions, "LOCK_FILE", tmp_path / "lock")
    versions.LOCK_FILE.write_text(f"# A comment\n{text}")
    assert root.location() == before
    versions.LOCK_FILE.write_text(f"{text}qemu 1\n")
    assert root.location() != before


def test_the_locked_version_wins_over_a_newer_one(capsys):
    locked = versions.locked()["qemu"]
    assert versions.choose("qemu", ["9:1", locked]) == locked
    assert capsys.readouterr().err == ""


def test_a_version_that_has_left_gives_way_to_the_newest(capsys):
    assert versions.choose("qemu", ["1.9-1", "1.10-1", "1.10-1~bpo1"]) == "1.10-1"
    assert "has left the archive; taking 1.10-1" in capsys.readouterr().err
    with pytest.raises(LabError, match="no version of qemu"):
        versions.choose("qemu", [])


def test_other_suites_come_from_the_roots_own_mirrors():
    sources = ("deb file:/a trixie main\ndeb file:/a trixie-updates main\n"
               "deb [arch=amd64] file:/b trixie-security main\n")
    assert root.derive_sources(sources, "bookworm") == (
        "deb file:/a bookworm main\ndeb [arch=amd64] file:/b bookworm-security main\n")
    assert root.derive_sources(sources, "testing") == "deb file:/a testing main\n"
    with pytest.raises(LabError, match="no mirror"):
        root.derive_sources("", "testing")


def test_a_step_shows_its_output_only_if_it_fails(capsys):
    assert step("working", ["echo", "fine"]) == "fine\n"
    with pytest.raises(LabError, match="^working failed with status 3$"):
        step("working", ["sh", "-c", "echo why; exit 3"], quiet=True)
    assert capsys.readouterr().err == "lab: working\n  why\n"


def test_a_step_names_a_missing_tool():
    with pytest.raises(LabError, match="^working failed: no-such-tool is missing$"):
        step("working", ["no-such-tool"])


@pytest.fixture
def apt_calls(tmp_path, monkeypatch):
    """An empty root whose apt only notes its calls, and knows no package named "bad"."""
    calls = []

    def fake_step(_what, argv, **_options):
        calls.append(" ".join(argv))
        if "bad" in argv:
            raise LabError("apt failed")
        return ""

    monkeypatch.setattr(paths, "STATE", tmp_path)
    monkeypatch.setattr(apt, "step", fake_step)
    monkeypatch.setattr(packages, "GROUPS", {"a": "x y", "b": "y z", "c": "w", "d": "bad"})
    return calls


def test_missing_groups_share_one_install_and_one_update(apt_calls):
    for groups in ("ab", "ab", "ac"):
        packages.require(*groups)
    assert [call.partition(" install -- ")[2] for call in apt_calls if " -- " in call] == [
        "x y z", "w"]
    assert sum(call.endswith(" update") for call in apt_calls) == 1


def test_after_a_failed_install_the_next_starts_afresh(apt_calls):
    with pytest.raises(LabError):
        packages.require("a", "d")
    apt_calls.clear()
    packages.require("a")
    assert apt_calls[0].endswith(" update") and "dpkg --configure -a" in apt_calls[1]
    assert apt_calls[2].endswith(" -- x y")
