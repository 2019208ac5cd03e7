# SPDX-License-Identifier: GPL-2.0-only
"""The real erdma, from an install to traffic after a reboot, and back out again."""

import contextlib
import re
import shutil

import pytest
from install_machine import boot
from install_trees import HERE, make, real_tree, run

from lab import builds
from lab.session import HostSpec

pytestmark = pytest.mark.long

DEVICE = "erdma-roce"
PEER = HostSpec("rxe")
NEEDED = ("ib_uverbs", "rdma_ucm", "iw_cm", "virtio_net")
OURS = ["updates/dkms/erdma.ko", "updates/dkms/hca_common.ko"]
CLONE = "git -c safe.directory='*' clone -q /mnt/share/origin /root/clone"

# The lab mounts each kernel's full set of modules at every boot, over the slim ones.
UNMOUNT = "for d in /lib/modules/*/kernel; do ! mountpoint -q $d || umount $d; done"

# As small as an image can be that runs udev and mounts the lab's root.
DRACUT = """
dracutmodules="base rootfs-block udev-rules virtiofs rdma"
hostonly=no
compress=cat
do_strip=no
do_hardlink=no
early_microcode=no
"""


def origin(share):
    tree = real_tree(share / "origin")
    run("git", "init", "-q", cwd=tree)
    run("git", "add", ".", cwd=tree)
    run("git", "-c", "user.name=test", "-c", "user.email=test@test.invalid", "commit", "-qm",
        "Test", cwd=tree)
    return tree


def held(machine, image):
    """Where an image has the driver and the common module."""
    text = machine.output(f"cpio -t --quiet <{image} | grep -E '/(erdma|hca_common).ko' || true")
    return sorted(line.partition(f"{machine.release}/")[2] for line in text.splitlines())


def prepare(machine):
    """Make this a machine that boots with the in-tree driver in its initramfs."""
    [in_tree] = builds.in_tree_modules(machine.host.kernel, machine.host.spec.hardware)
    share = machine.lab.share
    # Debian leaves it out, so the lab has built it apart. Mark it as a kernel's build would.
    (share / "erdma.ko").write_bytes(re.sub(
        rb"author=[^\0]*", lambda field: b"intree=Y".ljust(len(field[0]), b"\0"),
        in_tree.read_bytes(), count=1))
    (share / "dracut.conf").write_text(DRACUT)
    machine.slim(*NEEDED)
    machine.run(UNMOUNT)
    machine.run(f"""set -e; cd /mnt/share
        install -D -m644 -t /lib/modules/{machine.release}/kernel/drivers/infiniband/hw/erdma \
            erdma.ko
        cp dracut.conf /etc/dracut.conf.d; depmod
        dracut {machine.image} {machine.release}; cp {machine.image} before.img""")
    assert held(machine, machine.image) == ["kernel/drivers/infiniband/hw/erdma/erdma.ko"]


class Installed:
    """A disk on which `make install` has run, in a clone that is gone."""

    def __init__(self, folder):
        self.disk, self.share = folder / "disk", folder / "share"
        origin(self.share)
        with boot(self.spec(self.disk), folder=folder) as machine:
            prepare(machine)
            self.pristine = machine.snapshot()
            self.said = machine.output(
                f"{CLONE} && make -C /root/clone install KVER={machine.release}")
            machine.run(f"rm -r /root/clone; cp {machine.image} /mnt/share/after.img")

    @staticmethod
    def spec(disk, kernel="6.12", **fields):
        others = tuple(name for name in ("6.1", "6.12", "latest") if name != kernel)
        return HostSpec(DEVICE, "none", kernel, disk=disk, more_kernels=others, **fields)

    @contextlib.contextmanager
    def reboot(self, folder, *peer, **fields):
        """Boot the folder's own copy of the disk."""
        if not (folder / "disk").exists():
            run("cp", "--sparse=always", self.disk, folder)
            shutil.copytree(self.share, folder / "share")
        with boot(self.spec(folder / "disk", **fields), *peer, folder=folder) as machine:
            machine.run(UNMOUNT)
            yield machine


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("installed"))


def coldplug(machine):
    """What a boot does for the devices that the initramfs has left without a driver."""
    machine.run("/usr/lib/systemd/systemd-udevd --daemon >/dev/null 2>&1;"
                " udevadm trigger --action=add --subsystem-match=pci; udevadm settle")


def assert_ours_carries_traffic(machine):
    machine.run("modprobe -a ib_uverbs rdma_ucm")
    machine.host.wait_for_port()
    assert machine.output("modinfo -n erdma").endswith("/updates/dkms/erdma.ko")
    for module in ("erdma", "hca_common"):
        assert (machine.output(f"cat /sys/module/{module}/srcversion")
                == machine.output(f"modinfo -F srcversion {module}"))
    server = machine.lab.hosts[1].serve("rping -s -V -C 3", cm_port=7174)
    assert machine.output("rping -c -v -V -C 3 -a $HCA_PEER").count("ping data") == 3
    server.wait()
    report = machine.status()
    assert (report["problems"], report["unchecked"]) == ([], [])
    assert [adapter["origin"] for adapter in report["adapters"]] == ["ours"]


def test_the_initramfs_binds_ours_and_removal_undoes_it(installed, tmp_path):
    assert "shadows the in-tree module" in installed.said
    with installed.reboot(tmp_path, PEER, initrd=installed.share / "after.img") as machine:
        assert held(machine, machine.image) == OURS
        machine.run("modprobe ib_uverbs")
        machine.host.wait_for_port()
        assert machine.host.dev == "erdma_0"
        machine.run("rdma dev set erdma_0 name renamed")
        assert_ours_carries_traffic(machine)
        assert machine.output("cat /sys/class/infiniband_verbs/uverbs0/abi_version") == "1"

        machine.run("hca-install --remove")
        assert machine.changes(installed.pristine) == []
        assert held(machine, machine.image) == held(machine, "/mnt/share/before.img")


def test_enforced_signatures_need_the_key_enrolled(installed, tmp_path):
    enforcing = "/sys/module/module/parameters/sig_enforce"
    with installed.reboot(tmp_path, kernel_args=("module.sig_enforce=1",)) as machine:
        assert "Key was rejected by service" in machine.refusal("modprobe erdma")
        # Its image is of no interest here, and slow to look into.
        machine.run(f"rm {machine.image}")
        assert "mokutil --import /var/lib/dkms/mok.pub" in machine.problems()["not-loaded"]
    with installed.reboot(tmp_path) as machine:
        ring = machine.output("grep secondary_trusted_keys /proc/keys").split()[0]
        machine.run(f"insmod {machine.host.build_module(HERE / 'enrol')} keyring=0x{ring}")
        machine.run(f"echo 1 >{enforcing} && grep -x Y {enforcing} && modprobe erdma")
        # Out of tree, but not unsigned.
        assert machine.output("cat /sys/module/erdma/taint /sys/module/hca_common/taint") == "O\nO"


def test_a_stale_initramfs_is_reported_and_mended(installed, tmp_path):
    with installed.reboot(tmp_path, initrd=installed.share / "before.img") as machine:
        machine.run(f"cp /mnt/share/before.img {machine.image}")
        report = machine.status()
        assert [adapter["origin"] for adapter in report["adapters"]] == ["in-tree"]
        assert {p["kind"] for p in report["problems"]} == {"stale-initramfs", "stale-module"}
        for problem in report["problems"]:
            machine.run(problem["fix"])
        assert held(machine, machine.image) == OURS
        assert machine.output("cat /sys/module/erdma/version") == machine.version("erdma")

        # Left to itself, rdma-core's dracut module goes by folder, and finds neither.
        machine.run(f"dracut --force {machine.image} {machine.release}")
        assert held(machine, machine.image) == []


@pytest.mark.parametrize("series", ["6.1", "latest"])
def test_a_new_kernel_gets_the_driver_by_itself(installed, tmp_path, series):
    release = builds.kernel(series).release
    with installed.reboot(tmp_path) as machine:
        machine.run(f"mount --bind {builds.kernel(series).modules}/kernel"
                    f" /lib/modules/{release}/kernel")
        machine.slim(*NEEDED, release=release)
        assert machine.version("erdma", release) is None
        machine.run(f"/etc/kernel/postinst.d/dkms {release}")
    with installed.reboot(tmp_path, PEER, kernel=series) as machine:
        coldplug(machine)
        assert_ours_carries_traffic(machine)


@pytest.mark.parametrize("all_in_guest", [False, True], ids=["outside", "own_compiler"])
def test_the_package_carries_traffic(tmp_path, all_in_guest):
    """With the guest's own compiler, nothing stands in for anything."""
    make(real_tree(tmp_path / "share/tree"), "deb")
    with boot(HostSpec(DEVICE, "none", "6.12"), PEER, folder=tmp_path,
              all_in_guest=all_in_guest) as machine:
        machine.slim(*NEEDED)
        pristine = machine.snapshot()
        machine.run("dpkg -i /mnt/share/tree/build/*.deb")
        coldplug(machine)
        assert_ours_carries_traffic(machine)
        machine.run("dpkg --purge hca-drivers-dkms")
        assert machine.changes(pristine) == []
