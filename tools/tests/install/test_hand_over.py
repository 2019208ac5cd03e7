# SPDX-License-Identifier: GPL-2.0-only
"""An Omni-Path 100 adapter is hfi2's only once the operator says so. The sysfs here is made up."""

import pytest
from install_trees import PROJECT, load_package

catalog, install, links, plan, problems = map(
    load_package, ("catalog", "install", "links", "plan", "problems"))

WFR = "pci:v00008086d000024F0sv00008086sd00002628bc02sc08i00"
JKR = "pci:v0000434Ed00000001sv0000434Esd00000002bc02sc08i00"


class KernelWithOurs:
    def has_ours(self, driver):
        return True


@pytest.fixture
def plug(tmp_path, monkeypatch):
    def plug(modalias, override="(null)"):
        folder = tmp_path / "0000:18:00.0"
        folder.mkdir()
        (folder / "driver_override").write_text(f"{override}\n")
        monkeypatch.setattr(catalog, "devices", lambda: [catalog.Device(folder, modalias)])
        monkeypatch.setattr(plan.selection, "load", lambda known: None)
    return plug


def notes():
    return list(problems.notes(KernelWithOurs(), catalog.drivers()["hfi2"], ["hfi2"]))


@pytest.mark.parametrize("override", ["(null)", "", "vfio-pci"])
def test_a_wfr_stays_with_its_driver(plug, override, capsys):
    plug(WFR, override)
    assert plan.choose("auto") == []
    [note] = notes()
    assert "driverctl set-override 0000:18:00.0 hfi2" in note
    install.warn_of_overrides([])
    assert tuple(capsys.readouterr()) == ("", "")


@pytest.mark.parametrize("modalias, override", [(WFR, "hfi2"), (JKR, "(null)")])
def test_an_adapter_of_hfi2_selects_it(plug, modalias, override):
    plug(modalias, override)
    assert plan.choose("auto") == ["hfi2"]
    assert notes() == []


def test_removal_tells_how_to_give_a_wfr_back(plug, capsys):
    plug(WFR, "hfi2")
    install.warn_of_overrides(["hfi2"])
    assert tuple(capsys.readouterr()) == ("", "")
    install.warn_of_overrides(["erdma"])
    assert "driverctl unset-override 0000:18:00.0" in "".join(capsys.readouterr())


def test_the_udev_rule_comes_and_goes(tmp_path, monkeypatch):
    prefix = tmp_path / "local"
    for name in ("bin", "sbin", "lib", "share/man"):
        (prefix / name).mkdir(parents=True)
    before = sorted(prefix.rglob("*"))
    monkeypatch.setattr(links, "PREFIX", prefix)
    monkeypatch.setattr(links.source, "DKMS_SOURCES", tmp_path)
    staged = links.source.staged_path("1.0+00000000")
    staged.symlink_to(PROJECT)

    links.point_at(staged)
    assert 'DRIVERS=="hfi2"' in (prefix / "lib/udev/rules.d/75-hca-drivers.rules").read_text()
    links.remove()
    assert sorted(prefix.rglob("*")) == before
