# SPDX-License-Identifier: GPL-2.0-only
"""The stored selection. selections/ holds what each release wrote; never edit those files."""

import pytest
from install_trees import HERE, load_package

selection = load_package("selection")
KNOWN = ("erdma", "irdma")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "etc/selection"


def stored(path, data):
    path.parent.mkdir()
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("release, drivers", [("0.1.0", ["erdma"])])
def test_what_a_release_wrote_still_opens(release, drivers):
    known = load_package("catalog").drivers()
    assert selection.load(known, HERE / f"selections/{release}.selection") == drivers


def test_the_format_that_is_written_has_a_fixture(path):
    selection.save(["erdma"], path)
    assert path.read_bytes() in [file.read_bytes() for file in HERE.glob("selections/*")]


def test_save_load_and_forget(path):
    assert selection.load(KNOWN, path) is None
    selection.save(["irdma"], path)
    selection.save(["irdma", "erdma"], path)
    assert selection.load(KNOWN, path) == ["erdma", "irdma"]
    selection.forget(KNOWN, path)
    assert not path.parent.exists()


@pytest.mark.parametrize("data", [
    b"\xef\xbb\xbfformat 1\r\ndrivers erdma irdma\r\n",
    b"\n  format\t1 \n\n# caf\xe9\ndrivers irdma,erdma, erdma  # both",
])
def test_a_file_as_an_editor_saves_it(path, data):
    assert selection.load(KNOWN, stored(path, data)) == ["erdma", "irdma"]


@pytest.mark.parametrize("data, message", [
    (b"# new\nformat 2\nanything\n", ":2: format 2 is from a later release"),
    (b"format 0\ndrivers erdma\n", ":1: expected 'format 1'"),
    (b"drivers erdma\n", ":1: expected 'format 1'"),
    (b"", ": expected 'format 1'"),
    (b"format 1\n", ": expected 'drivers'"),
    (b"format 1\ndrivers", ":2: expected 'drivers' and at least one name"),
    (b"format 1\ndrivers erd", ":2: this release has no driver called 'erd'"),
    (b"format 1\ndrivers erdma\nirdma\n", ":3: expected nothing after"),
    ("format 1\ndrivers erdma\n".encode("utf-16"), ": not UTF-8 text"),
    (b"format 1\ndrivers erdma\n" + b"#" * 65536, ": larger than 65536 bytes"),
], ids=lambda value: value.strip(": ") if isinstance(value, str) else "")
def test_a_damaged_or_later_file_is_refused_and_kept(path, data, message):
    stored(path, data)
    for action in (selection.load, selection.forget):
        with pytest.raises(selection.Unreadable) as refusal:
            action(KNOWN, path)
        assert str(refusal.value).startswith(f"{path}{message}")
    assert path.read_bytes() == data
