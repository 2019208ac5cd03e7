# SPDX-License-Identifier: GPL-2.0-only
"""Installing, upgrading and removing with DKMS in one guest, on stand-in drivers."""

import contextlib
import signal

import pytest
from install_machine import SECONDS, boot
from install_trees import break_tree, configure_for_clang, copy_headers, make, standin_tree

from lab import builds, packages
from lab.session import HostSpec

ADAPTER = "0000:01:00.0"
CHIPSET = "0000:00:1f.0"
UNINSTALL = "make -C /mnt/share/v1 uninstall"
STATUS = "/mnt/share/v1/scripts/hca-status"
AS_NOBODY = "PATH=/usr/local/bin:/usr/bin setpriv --reuid=nobody"
SELECTION = "/etc/hca-drivers/selection"
PLAIN_REMOVE = "dkms remove hca-drivers/1.0 --all && rm -r /usr/src/hca-drivers-1.0"

# A module of another stack, where OFED puts its own.
FOREIGN_CORE = """cd /lib/modules/$(uname -r) && mkdir -p updates/ofed &&
    sed s/intree=Y/intree=N/ $(modinfo -n ib_core) >updates/ofed/ib_core.ko && depmod"""
OWN_CORE = "rm -r /lib/modules/$(uname -r)/updates && depmod"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    share = folder / "share"
    standin_tree(share / "v1")
    standin_tree(share / "v2", "2.0")
    standin_tree(share / "with space")
    break_tree(standin_tree(share / "broken", "3.0"))
    for name in ("v1", "v2", "broken"):
        make(share / name, "deb")
    spec = HostSpec(driver="none", kernel="6.12", more_kernels=("latest",))
    with boot(spec, folder=folder, drivers="standin") as machine:
        machine.other = builds.kernel("latest").release
        for release in (machine.release, machine.other):
            machine.slim("ib_uverbs", "iw_cm", "lpc_ich", release=release)
        yield machine


@contextlib.contextmanager
def left_as_found(guest):
    """A test has to undo its changes by the means that it is testing."""
    before = guest.snapshot()
    yield guest
    guest.run("rmmod erdma; rmmod hca_common; echo 1 >/sys/bus/pci/rescan")
    changes = guest.changes(before)
    if changes:
        guest.run(f"dpkg --purge hca-drivers-dkms; {UNINSTALL}; rm -rf /usr/src/hca-*", check=False)
    assert changes == []


@pytest.fixture
def machine(guest):
    with left_as_found(guest):
        yield guest


def install(machine, tree, options=""):
    return machine.output(f"make -C /mnt/share/{tree} install KVER={machine.release} {options}")


def hide(machine, address):
    machine.run(f"echo 1 >/sys/bus/pci/devices/{address}/remove")


def healthy_report(machine, version):
    """All of format 1, which monitoring relies on."""
    def module(name):
        build = {"origin": "ours", "version": version,
                 "srcversion": machine.output(f"cat /sys/module/{name}/srcversion")}
        return {"name": name, "loaded": build, "on_disk": build,
                "path": f"/lib/modules/{machine.release}/updates/dkms/{name}.ko"}

    in_tree = {"name": "lpc_ich", "loaded": None,
               "on_disk": {"origin": "in-tree", "version": None, "srcversion": None},
               "path": f"/lib/modules/{machine.release}/kernel/drivers/mfd/lpc_ich.ko"}
    return {"format": 1, "kernel": machine.release, "selected": ["erdma"],
            "adapters": [{"address": ADAPTER, "product": "Alibaba Elastic RDMA", "driver": "erdma",
                          "module": "erdma", "origin": "ours", "rdma_devices": []}],
            "modules": [module("hca_common"), module("erdma"), in_tree],
            "problems": [], "unchecked": [], "notes": []}


def test_refusals_change_nothing(machine):
    command = "make -C /mnt/share/v1 install"
    assert "no driver is called 'ermda'" in machine.refusal(f"{command} DRIVERS=ermda")
    assert "no kernel headers" in machine.refusal(f"{command} KVER=5.4.0")
    assert "lacks CONFIG_EXOTIC_BUS" in machine.refusal(f"{command} DRIVERS=exotic")
    assert f"replace drives {CHIPSET}" in machine.refusal(f"{command} DRIVERS=spare")
    hide(machine, ADAPTER)
    assert "no supported adapter is present" in machine.refusal(command)


def test_foreign_core_is_refused(machine):
    """First one in updates/, as OFED installs it; then the kernel's own with other symbols."""
    core = f"/lib/modules/{machine.release}/kernel/drivers/infiniband/core/ib_core.ko"
    command = "make -C /mnt/share/v1 install"
    machine.run(FOREIGN_CORE)
    assert "ofed/ib_core.ko is not the kernel's own" in machine.refusal(command)
    machine.run(f"{OWN_CORE}; cp {core} /tmp/core;"
                f" cp {builds.kernel('6.1').modules}/kernel/drivers/infiniband/core/ib_core.ko"
                f" {core}")
    assert "and the headers disagree on the symbol" in machine.refusal(command)
    machine.run(f"cp /tmp/core {core}")


def test_install_load_and_remove(machine):
    assert machine.problems(STATUS) == {
        "no-module": "/mnt/share/v1/scripts/hca-install --drivers erdma"}
    assert f"erdma (for {ADAPTER}) shadows nothing" in install(machine, "v1")
    first = machine.version("erdma")
    assert first.startswith("1.0+") and machine.version("hca_common") == first
    assert machine.version("lpc_ich") == ""
    machine.run(machine.problems()["not-loaded"])
    assert machine.status(f"{AS_NOBODY} hca-status") == healthy_report(machine, first)
    machine.run(UNINSTALL)


@pytest.mark.long
def test_a_failed_upgrade_and_a_good_one(machine):
    install(machine, "v1")
    first = machine.version("erdma")
    assert "forced compile error" in machine.refusal(
        f"make -C /mnt/share/broken install KVER={machine.release}")
    machine.run("modprobe erdma")

    # The choice survives, though nothing would be detected now.
    hide(machine, ADAPTER)
    assert "--force" not in install(machine, "v2")
    second = machine.version("erdma")
    assert second.startswith("2.0+")
    text = machine.run("hca-status", check=False).stdout
    assert f"loaded:  ours {first}" in text and f"on disk: ours {second}" in text
    machine.run(machine.problems()["stale-module"])
    assert machine.output("cat /sys/module/erdma/version") == second
    machine.run(UNINSTALL)


@pytest.mark.long
def test_changing_the_selection_restores_in_tree_modules(machine):
    hide(machine, CHIPSET)
    text = install(machine, "v1", "DRIVERS='erdma spare exotic'")
    assert "shadows the in-tree module" in text and "leaving out exotic" in text
    assert machine.version("lpc_ich").startswith("1.0+")

    machine.run("echo 1 >/sys/bus/pci/rescan")
    fix = machine.problems()["in-tree-only"]
    machine.run(f"{fix} --kernel {machine.release}")
    assert machine.version("lpc_ich") == ""
    assert machine.version("erdma").startswith("1.0+")
    machine.run(UNINSTALL)


@pytest.mark.long
def test_a_driver_that_was_left_out_for_want_of_a_file(machine):
    """As irdma is, where the headers are installed before their kernel."""
    hide(machine, CHIPSET)
    machine.run("touch /tmp/no-spare")
    assert "leaving out spare" in install(machine, "v1", "DRIVERS='erdma spare'")
    assert machine.version("lpc_ich") == ""
    assert machine.status()["notes"] == ["leaving out spare: a file has yet to come"]

    machine.run("rm /tmp/no-spare")
    machine.run(machine.problems()["not-installed"] + f" --kernel {machine.release}")
    assert machine.version("lpc_ich").startswith("1.0+")
    machine.run(UNINSTALL)


@pytest.mark.long
def test_plain_dkms_from_a_path_with_a_space(machine):
    """For a kernel that is not running, whose headers go before the removal."""
    hide(machine, CHIPSET)
    machine.run("DRIVERS='erdma spare' dkms add '/mnt/share/with space'")
    machine.run(f"dkms autoinstall -k {machine.other}")
    assert machine.version("lpc_ich", machine.other) == "1.0"
    assert machine.version("erdma") is None
    assert machine.output(f"modinfo -k {machine.other} -F vermagic erdma").startswith(machine.other)
    build = f"/lib/modules/{machine.other}/build"
    machine.run(f"mv {build} /tmp && {PLAIN_REMOVE} && mv /tmp/build {build}")


@pytest.mark.long
def test_deb(machine):
    def dpkg(tree):
        return f"dpkg -i /mnt/share/{tree}/build/*.deb"

    hide(machine, ADAPTER)
    assert "no supported adapter is present" in machine.output(dpkg("v1"))
    assert machine.version("erdma") is None
    machine.run(f"DRIVERS=erdma {dpkg('v2')}")
    first = machine.version("erdma")
    assert first.startswith("2.0+") and machine.version("erdma", machine.other) == first

    # The other kernel goes, as its package would take it.
    machine.run(f"/etc/kernel/prerm.d/dkms {machine.other} &&"
                f" rm /lib/modules/{machine.other}/modules.dep")
    assert "forced compile error" in machine.refusal(dpkg("broken"))
    machine.run("modprobe erdma")

    # Going back to an earlier release is an upgrade like any other.
    machine.run(dpkg("v1"))
    assert machine.version("erdma").startswith("1.0+")
    assert machine.output("command -v hca-status") == "/usr/bin/hca-status"
    assert "stale-module" in machine.problems()
    machine.run(f"depmod {machine.other}")
    machine.run("dpkg --remove hca-drivers-dkms && test -e /etc/hca-drivers/selection")
    assert machine.version("erdma") is None
    machine.run("dpkg --purge hca-drivers-dkms")


def test_status_finds_a_missing_provider(machine):
    machine.run("mv /etc/libibverbs.d/erdma.driver /tmp")
    try:
        assert "ibverbs-providers" in machine.problems(STATUS)["no-provider"]
    finally:
        machine.run("mv /tmp/erdma.driver /etc/libibverbs.d")


def test_a_selection_of_a_later_format_is_refused_and_kept(machine):
    later = "format 2\ndrivers erdma"
    machine.run(f"mkdir /etc/hca-drivers; echo '{later}' >{SELECTION}")
    assert "format 2 is from a later release" in machine.refusal(
        "make -C /mnt/share/v1 install DRIVERS=erdma")
    assert f"keeping {SELECTION}" in machine.output(UNINSTALL)
    hide(machine, ADAPTER)
    machine.run(machine.problems(STATUS)["bad-selection"])
    assert machine.output(f"cat {SELECTION}.old && rm -r /etc/hca-drivers") == later


@pytest.mark.long
def test_an_image_build(machine):
    """The builder has no adapter, and a kernel that is none of the image's."""
    hide(machine, ADAPTER)
    machine.run("mkdir /tmp/bin; printf '#!/bin/sh\\n[ \"$1\" = -r ] && echo 4.18.0 ||"
                " exec /usr/bin/uname \"$@\"\\n' >/tmp/bin/uname; chmod +x /tmp/bin/uname")
    text = machine.output("PATH=/tmp/bin:$PATH make -C /mnt/share/v1 install DRIVERS=erdma"
                          f" KVER={machine.other} </dev/null")
    assert f"the running kernel, {machine.release}, gets no driver" in text
    assert machine.output(f"modinfo -k {machine.other} -F vermagic erdma").startswith(machine.other)
    assert machine.version("erdma") is None
    machine.run(UNINSTALL)


@pytest.mark.long
def test_a_package_ahead_of_the_headers(machine):
    machine.run("for link in /lib/modules/*/build; do mv $link $link.away; done")
    text = machine.output("dpkg -i /mnt/share/v1/build/*.deb")
    assert "no installed kernel has its headers" in text
    assert f"linux-headers-{machine.release}" in machine.problems()["not-installed"]
    machine.run("for link in /lib/modules/*/build.away; do mv $link ${link%.away}; done")
    machine.run(f"/etc/kernel/header_postinst.d/dkms {machine.release}")
    assert machine.version("erdma").startswith("1.0+")
    machine.run("dpkg --purge hca-drivers-dkms")


@pytest.mark.long
def test_a_new_kernel_that_supports_no_driver_is_passed_over(machine):
    machine.run("DRIVERS=exotic dkms add /mnt/share/v1")
    text = machine.output(f"/etc/kernel/postinst.d/dkms {machine.other}")
    assert "leaving out exotic" in text and "was skipped" in text
    machine.run(PLAIN_REMOVE)


@pytest.mark.long
def test_dkms_on_a_clang_kernel(machine):
    packages.require("check")
    configure_for_clang(copy_headers(machine.host.kernel.headers, machine.lab.share / "clang"))
    machine.run("dkms add /mnt/share/v1 && dkms build hca-drivers/1.0"
                " --kernelsourcedir /mnt/share/clang")
    built = f"/var/lib/dkms/hca-drivers/1.0/{machine.release}/x86_64"
    assert "LLVM=1" in machine.output(f"grep '# command' {built}/log/make.log")
    for module in ("hca_common", "erdma"):
        comment = machine.output(f"readelf -p .comment {built}/module/{module}.ko")
        assert "clang" in comment and "GCC" not in comment
    machine.run(PLAIN_REMOVE)


@pytest.mark.long
class TestWithAVersionInstalled:
    @pytest.fixture(scope="class", autouse=True)
    def version(self, guest):
        with left_as_found(guest):
            install(guest, "v1")
            yield guest.version("erdma")
            guest.run(UNINSTALL)

    def test_a_failed_switch_brings_it_back(self, machine):
        """The new version builds and the old one is uninstalled, but then DKMS fails."""
        machine.run("printf '#!/bin/sh\\ncase \"$*\" in install*2.0+*) exit 1;; esac\\n"
                    "exec /usr/sbin/dkms \"$@\"\\n' >/tmp/dkms; chmod +x /tmp/dkms")
        text = machine.refusal("PATH=/tmp:$PATH make -C /mnt/share/v2 install"
                               f" KVER={machine.release}")
        assert "Deleting /lib/modules" in text and "dkms install of 2.0" in text

    @pytest.mark.parametrize("step", ["Building module", "Installing /lib/modules"])
    def test_an_interrupted_upgrade_is_undone(self, machine, step):
        job = machine.host.start(["/mnt/share/v2/scripts/hca-install", "--kernel", machine.release])
        job.wait_for_output(step, timeout=SECONDS)
        job.send_signal(signal.SIGTERM)
        result = job.wait(SECONDS, check=False)
        assert result.status == 130 and "as they were" in result.stdout
        assert machine.run("pgrep -x dkms", check=False).stdout == ""

    def test_status_mends_a_missed_build_and_an_unbound_adapter(self, machine, version):
        machine.run(f"dkms uninstall hca-drivers/{version}")
        machine.run(machine.problems()["not-installed"] + f" --kernel {machine.release}")
        machine.run(f"modprobe erdma; echo {ADAPTER} >/sys/bus/pci/drivers/erdma/unbind")
        machine.run(machine.problems()["unbound"])
        assert machine.problems() == {}

    def test_a_foreign_core_that_comes_later(self, machine, version):
        """hca-status reports it, and DKMS does not install beside it on its own."""
        machine.run(FOREIGN_CORE)
        assert machine.problems()["foreign-core"] == "hca-install --remove"
        machine.run(f"dkms uninstall hca-drivers/{version}")
        assert "has a foreign RDMA core" in machine.refusal("dkms autoinstall")
        machine.run(f"{OWN_CORE} && dkms autoinstall")

    def test_two_installers_do_not_meet(self, machine):
        text = machine.refusal("flock /usr/src hca-install --remove")
        assert "another hca-install is running" in text
