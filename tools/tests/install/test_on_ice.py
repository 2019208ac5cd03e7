# SPDX-License-Identifier: GPL-2.0-only
"""irdma as an operator meets it: what it would orphan, hca-status, and the kernel's ice."""

import json
import re
import shutil
from pathlib import Path

import pytest
from install_machine import boot
from install_trees import PROJECT, edit, load_package, make, real_tree
from watching import Log

from lab import builds, paths
from lab.layout import in_guest
from lab.session import HostSpec

catalog, command, kernel, problems = map(load_package, ("catalog", "command", "kernel", "problems"))

STATUS = f"{paths.SOURCE}/scripts/hca-status --json"
CHILD = "ice.roce.1"
FUNCTION = "$(basename $(realpath /sys/class/net/$HCA_NETDEV/device))"
IN_TREE = "kernel/drivers/infiniband/hw/irdma/irdma.ko"

# Here the installer gets made-up devices and each kernel's real modules.


class Target(kernel.Kernel):
    """A kernel of the lab's, in which `ours` says whether our irdma is installed."""

    ours = False
    parent = "in-tree"

    @property
    def lab(self):
        return builds.kernel(self.release)

    @property
    def headers(self):
        return self.lab.headers

    def has_ours(self, driver):
        return self.ours

    def displaced_module(self, name):
        return kernel.modinfo(self.lab.modules / IN_TREE)

    def module(self, name):
        if name != "ice":
            return None
        found = kernel.modinfo(self.lab.modules / "kernel/drivers/net/ethernet/intel/ice/ice.ko")
        return kernel.ModuleFile(found.path, kernel.Build(self.parent, None, None), [])


class Installed(Target):
    ours = True


@pytest.fixture
def plug(monkeypatch, tmp_path):
    """plug(NAME, MODALIAS, DRIVER) adds a device to those that the installer sees."""
    devices = []
    monkeypatch.setattr(catalog, "devices", lambda: devices)

    def add(name, modalias, driver=None):
        (tmp_path / name).mkdir(parents=True)
        if driver:
            (tmp_path / driver).mkdir(exist_ok=True)
            (tmp_path / name / "driver").symlink_to(tmp_path / driver)
        devices.append(catalog.Device(tmp_path / name, modalias))

    return add


IRDMA = catalog.drivers()["irdma"]


def kinds(target):
    return {problem.kind: problem for problem in problems.of_driver(target, IRDMA, [])}


@pytest.mark.parametrize("series, alias, product", [
    ("latest", "idpf.8086.rdma.core", "Intel IPU"),
])
def test_an_adapter_that_only_in_tree_drives(plug, series, alias, product):
    Target(series).require_safe([IRDMA])
    plug(f"{alias}.0", f"auxiliary:{alias}")
    named = f"{alias}.0 ({product})"
    with pytest.raises(command.Refusal, match=f"refusing irdma .* drives {re.escape(named)}"):
        Target(series).require_safe([IRDMA])

    [note] = problems.notes(Target(series), IRDMA, [])
    assert note.endswith(named) and kinds(Target(series)) == {}
    problem = kinds(Installed(series))["in-tree-only"]
    assert problem.text.endswith(named) and problem.fix.endswith("hca-install --remove")


@pytest.mark.parametrize("alias", ["i40e.iwarp", "ice.iwarp"])
def test_an_iwarp_adapter_keeps_a_driver(plug, alias):
    plug(f"{alias}.0", f"auxiliary:{alias}")
    Target("6.12").require_safe([IRDMA])
    assert [device.address for device in IRDMA.present()] == [f"{alias}.0"]


def test_an_adapter_that_this_kernel_does_not_drive_either(plug):
    plug("idpf.8086.rdma.core.0", "auxiliary:idpf.8086.rdma.core")
    Target("6.12").require_safe([IRDMA])
    assert kinds(Installed("6.12")) == {}


def test_an_ice_that_is_not_the_kernels_own(plug, monkeypatch):
    monkeypatch.setattr(Target, "parent", "other")
    with pytest.raises(command.Refusal, match="refusing irdma .* not the kernel's own ice"):
        Target("latest").require_safe([IRDMA])
    assert list(kinds(Installed("latest"))) == ["foreign-parent"]


def test_a_kernel_whose_ice_offers_no_rdma(plug, monkeypatch, tmp_path):
    plug("0000:01:00.0", "pci:v00008086d00001592sv00008086", "ice")
    assert kinds(Target("latest")) == {}

    config = tmp_path / "include/config/auto.conf"
    config.parent.mkdir(parents=True)
    shutil.copy(Target("latest").headers / "include/config/auto.conf", config)
    edit(config, "^CONFIG_INFINIBAND_IRDMA=m\n", "")
    monkeypatch.setattr(Target, "headers", tmp_path)
    assert "0000:01:00.0, for which it needs a kernel with CONFIG_INFINIBAND_IRDMA" in kinds(
        Target("latest"))["no-rdma-function"].text
    [note] = problems.notes(Target("latest"), IRDMA, ["irdma"])
    assert note.endswith("without which its ice offers no RDMA")

    # An older ice offers it all the same.
    plug(f"0000:01:00.0/{CHILD}", "auxiliary:ice.roce", "irdma")
    assert "no-rdma-function" not in kinds(Target("latest"))


# On the model


def sh(host, script, **options):
    return host.run(script, **options).stdout.strip()


def status(host):
    return json.loads(sh(host, STATUS, check=False, timeout=300))


def switch(host, off, on):
    for protocol, value in ((off, "false"), (on, "true")):
        host.run(f"devlink dev param set pci/{FUNCTION} name enable_{protocol} value {value}"
                 " cmode runtime")


@pytest.mark.rig(module="irdma", peer="none")
def test_status_follows_the_protocol(rig):
    host = rig.host
    report = status(host)
    assert report["adapters"] == [{
        "address": CHILD, "product": "Intel Ethernet 800 series, RoCEv2", "driver": "irdma",
        "module": "irdma", "origin": "ours", "rdma_devices": ["irdma0"]}]
    assert report["problems"] == []

    switch(host, "roce", "iwarp")
    try:
        report = status(host)
        [adapter] = report["adapters"]
        assert (adapter["address"], adapter["origin"]) == ("ice.iwarp.1", "ours")
        assert adapter["rdma_devices"] and report["problems"] == []
    finally:
        switch(host, "iwarp", "roce")
    host.wait_for_port()


@pytest.mark.rig(module="irdma", peer="none")
def test_what_udev_and_providers_go_by(rig):
    host = rig.host
    assert {"i40iw", "auxiliary:ice.roce"} == set(sh(host, "modinfo -F alias irdma").split())
    assert sh(host, "cat /sys/class/infiniband_verbs/uverbs0/abi_version") == "5"
    assert sh(host, "basename $(realpath /sys/class/infiniband/irdma0/device)") == sh(
        host, f"echo {FUNCTION}")

    host.run("rdma dev set irdma0 name rocep1s0")
    try:
        assert "PORT_ACTIVE" in sh(host, "ibv_devinfo -d rocep1s0")
    finally:
        host.run("rdma dev set rocep1s0 name irdma0")


@pytest.mark.rig(module="irdma", peer="none")
def test_unbind_resize_bind(rig):
    """The steps of Documentation/install.rst."""
    host, resize = rig.host, "ethtool -L $HCA_NETDEV combined {}"
    driver = sh(host, f"realpath /sys/bus/auxiliary/devices/{CHILD}/driver")
    queues = int(sh(host, "ethtool -l $HCA_NETDEV | grep Combined | tail -1").split()[1])
    assert queues > 1 and "busy" in host.run(resize.format(1), check=False).stderr

    for count in (1, queues):
        host.run(f"echo {CHILD} >{driver}/unbind && {resize.format(count)} &&"
                 f" echo {CHILD} >{driver}/bind")
        assert sh(host, "ethtool -l $HCA_NETDEV | grep Combined | tail -1").endswith(f"\t{count}")
        host.wait_for_port()
    assert not any("requests a reset" in line for line in host.kernel_log())


# Each offset, how far it is moved, and what the driver then names. The function's number and
# the VSI's are only held to a range, so they are moved onto a part of a kernel pointer.
WRONG = {"PF_PDEV": (8, "ice_pf.pdev"), "PF_HW": (8, "ice_hw.hw_addr"),
         "PF_VSI": (8, "ice_vsi.back"), "PF_MSIX_ENTRIES": (8, "ice_pf.msix_entries"),
         "PF_RDMA_BASE_VECTOR": (None, "ice_pf.msix_entries"),
         "HW_PF_ID": (None, "ice_hw.pf_id"), "VSI_NETDEV": (16, "ice_vsi.netdev"),
         "VSI_VSI_NUM": (None, "ice_vsi.vsi_num")}


def wrong_modules(target):
    """Yield irdma.ko as built with each wrong offset. The folder lasts, since a build is slow."""
    out = paths.BUILD / "wrong-layout" / target.release
    header = out / "drivers/irdma/hca-ice.h"
    arguments = (PROJECT, f"KDIR={target.headers}", f"O={out}", "DRIVERS=irdma")
    header.unlink(missing_ok=True)
    make(*arguments)
    right = header.read_text()
    for name, (step, member) in WRONG.items():
        header.write_text(right)
        edit(header, rf"(HCA_ICE_{name}) (\d+)", rf"\1 (\2 + {step})" if step else r"\1 6")
        make(*arguments)
        yield Path(shutil.copy(out / "drivers/irdma/irdma.ko", builds.scratch())), member


@pytest.mark.long
@pytest.mark.rig(module="irdma", peer="none", kernel="6.1")
@pytest.mark.rig(module="irdma", peer="none", kernel="6.12")
def test_a_wrong_layout_is_refused_at_probe(rig):
    host = rig.host
    modules = list(wrong_modules(host.kernel))
    host.run("rmmod irdma")
    for module, member in modules:
        log = Log(host)
        assert sh(host, f"insmod {in_guest(module)}; ls /sys/class/infiniband; rmmod irdma") == ""
        assert f"built for another ice: {member} is not" in log.text()
    host.load_driver()


@pytest.mark.long
@pytest.mark.parametrize("series", ["6.1", "6.12", "latest"])
def test_dkms_with_the_real_driver(series, tmp_path):
    real_tree(tmp_path / "share/tree")
    with boot(HostSpec("e810-roce", "in-tree", series), folder=tmp_path) as machine:
        machine.slim("irdma", "ib_uverbs", "iw_cm")
        # As on a real machine, the image is in /boot and the headers hold no module.
        machine.run(f"cd /lib/modules/{machine.release}/build &&"
                    f" cp arch/x86/boot/bzImage /boot/vmlinuz-{machine.release} &&"
                    " rm -r arch/x86/boot drivers")
        before, install = machine.snapshot(), "make -C /mnt/share/tree install"

        assert f"irdma (for {CHILD}) shadows the in-tree module" in machine.output(install)
        machine.run(machine.problems()["stale-module"])
        machine.host.wait_for_port()
        report = machine.status()
        assert report["problems"] == [] and report["adapters"][0]["origin"] == "ours"

        machine.run("make -C /mnt/share/tree uninstall")
        assert machine.changes(before) == []
        assert machine.output("modinfo -n irdma").endswith(IN_TREE)
