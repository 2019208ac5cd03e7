# SPDX-License-Identifier: GPL-2.0-only
"""Where irdma's build gets the layout of ice from, and when it gives up. No guest is needed."""

import gzip
import lzma
import re
import shutil

import pytest
from install_trees import PROJECT, edit, run

from lab import builds, packages

ICE = "drivers/net/ethernet/intel/ice/ice.ko"
HEADER = PROJECT / "drivers/compat/ice/header"


class Target:
    """What the build reads of a kernel's headers, and a root that the kernel is installed in."""

    def __init__(self, series, folder):
        self.kernel = kernel = builds.kernel(series)
        self.kdir, self.root = folder / "headers", folder / "root"
        self.config = self.kdir / "include/config/auto.conf"
        self.symvers = self.kdir / "Module.symvers"
        self.image = self.root / f"boot/vmlinuz-{kernel.release}"
        self.module = self.root / f"lib/modules/{kernel.release}/kernel/{ICE}"
        for name in ("include/config/auto.conf", "include/generated/utsrelease.h",
                     "Module.symvers", "vmlinux"):
            if (kernel.headers / name).exists():
                place(kernel.headers / name, self.kdir / name)
        place(kernel.image, self.image)
        place(kernel.modules / "kernel" / ICE, self.module)

    def header(self):
        return run(HEADER, self.kdir, KROOT=str(self.root)).stdout

    def buildable(self, **variables):
        """The drivers that are kept, and the lines about the others."""
        *lines, kept = run(PROJECT / "scripts/buildable", self.kdir, KROOT=str(self.root),
                           **variables).stdout.splitlines()
        return kept.split(), lines

    def reason(self, **variables):
        """irdma has to be left out in one line, and the other drivers kept."""
        kept, [line] = self.buildable(**variables)
        assert "irdma" not in kept and {"erdma", "mana"} <= set(kept)
        assert line.startswith("hca-drivers: leaving out irdma: ")
        return line


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def patch(path, old, new):
    data = path.read_bytes()
    assert old in data and len(old) == len(new)
    path.write_bytes(data.replace(old, new))


def vmlinux(image):
    data = image.read_bytes()
    return lzma.LZMADecompressor().decompress(data[data.index(b"\xfd7zXZ\0"):])


@pytest.fixture
def target(tmp_path):
    return Target("6.12", tmp_path)


@pytest.fixture
def oldest(tmp_path):
    """Its headers have no vmlinux."""
    target = Target("6.1", tmp_path)
    assert not (target.kdir / "vmlinux").exists()
    return target


@pytest.mark.parametrize("series", ["6.1", "6.12"])
def test_pahole_agrees_on_each_offset(series, tmp_path):
    packages.require("check")
    target = Target(series, tmp_path)
    base = target.kdir / "vmlinux"
    if not base.exists():
        base = tmp_path / "base"
        base.write_bytes(vmlinux(target.image))
    offsets = re.findall(r"^#define HCA_(ICE_[A-Z]+)_(\w+) (\d+)$", target.header(), re.M)
    assert len(offsets) == 11
    dumps = {name: run("pahole", "-F", "btf", f"--btf_base={base}", "-C", name.lower(),
                       target.module).stdout for name in {row[0] for row in offsets}}
    for name, member, offset in offsets:
        assert re.search(rf"^\t\S.* {member.lower()};\s+/\* +{offset} ", dumps[name], re.M), member


@pytest.mark.parametrize("suffix, compress", [(".xz", lambda data: lzma.compress(data, preset=0)),
                                              (".gz", lambda data: gzip.compress(data, 1))])
def test_a_compressed_module(target, suffix, compress):
    plain = target.header()
    target.module.with_suffix(f".ko{suffix}").write_bytes(compress(target.module.read_bytes()))
    target.module.unlink()
    assert target.header() == plain


@pytest.mark.long
def test_an_image_that_is_not_compressed(oldest):
    """As on arm64, where it is no ELF file either."""
    plain = oldest.header()
    oldest.image.write_bytes(vmlinux(oldest.image)[4096:])
    assert oldest.header() == plain


def test_a_kernel_without_btf(target):
    edit(target.config, r"^CONFIG_DEBUG_INFO_BTF_MODULES=y\n", "")
    assert "lacks CONFIG_DEBUG_INFO_BTF_MODULES" in target.reason()


def test_a_module_whose_btf_was_stripped(target):
    run("objcopy", "--remove-section=.BTF", target.module)
    assert target.reason().endswith("ice.ko has no BTF")


def test_no_module(target):
    target.module.unlink()
    assert target.reason().endswith(f"there is no {target.module}")


def test_no_image(oldest):
    oldest.image.unlink()
    assert oldest.reason().endswith(f"there is no {oldest.image}")


def test_the_image_of_another_kernel(target):
    (target.kdir / "vmlinux").unlink()
    place(builds.kernel("6.1").image, target.image)
    assert f"is not an image of Linux {target.kernel.release}" in target.reason()


def test_the_types_of_another_kernel(target):
    """A module's BTF does not say which kernel's it continues."""
    place(builds.kernel("latest").headers / "vmlinux", target.kdir / "vmlinux")
    assert "has no ice_pf.pdev" in target.reason()


def test_the_module_of_another_kernel(target):
    place(builds.kernel("6.1").modules / "kernel" / ICE, target.module)
    assert f"is not for Linux {target.kernel.release}" in target.reason()


def test_a_module_from_another_build_of_the_same_release(target):
    edit(target.symvers, r"^0x\w+(\tice_add_rdma_qset\t)", r"0x12345678\1")
    assert target.reason().endswith("disagree on the symbol ice_add_rdma_qset")


def test_a_member_that_has_gone(target):
    patch(target.module, b"\0rdma_base_vector\0", b"\0rdma_last_vector\0")
    assert target.reason().endswith("has no ice_pf.rdma_base_vector of type u16")


def test_a_member_of_another_type(target):
    """The name passes to a member of 8 bits."""
    patch(target.module, b"\0num_rdma_msix\0", b"\0num_rdma_xxxx\0")
    patch(target.module, b"\0wakeup_reason\0", b"\0num_rdma_msix\0")
    assert target.reason().endswith("has no ice_pf.num_rdma_msix of type u16")


@pytest.mark.parametrize("length", [0, 100, 1 << 20])
def test_a_module_that_is_cut_short(target, length):
    target.module.write_bytes(target.module.read_bytes()[:length])
    assert target.reason().endswith("is no 64-bit little-endian module")


@pytest.mark.parametrize("program", ["python3", "zstd"])
def test_a_program_that_is_missing(target, tmp_path, program):
    target.module.with_suffix(".ko.zst").write_bytes(b"\x28\xb5\x2f\xfd")
    target.module.unlink()
    (tmp_path / "bin").mkdir()
    for name in {"awk", "dirname", "grep", "sed", "python3"} - {program}:
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    assert f"{program} is missing" in target.reason(PATH=f"{tmp_path}/bin")


def test_the_public_interface_needs_no_btf_but_the_kernels_own_irdma(tmp_path):
    target = Target("latest", tmp_path)
    shutil.rmtree(target.root)
    edit(target.config, r"^CONFIG_DEBUG_INFO_BTF.*\n", "")
    assert "irdma" in target.buildable()[0]
    edit(target.config, r"^CONFIG_INFINIBAND_IRDMA=m\n", "")
    assert "lacks CONFIG_INFINIBAND_IRDMA, without which its ice offers no RDMA" in target.reason()


def test_an_older_ice_offers_rdma_without_the_kernels_own_irdma(target):
    edit(target.config, r"^CONFIG_INFINIBAND_IRDMA=m\n", "")
    assert "irdma" in target.buildable()[0]


def test_an_ice_that_is_configured_but_built_apart(tmp_path):
    target = Target("latest", tmp_path)
    place(target.symvers, tmp_path / "extra")
    edit(target.symvers, r"^.*\tice_.*\n", "")
    assert run(PROJECT / "drivers/compat/parents", target.kdir).stdout == "i40e\n"
    edit(target.symvers, r"^.*\ti40e_.*\n", "")
    assert target.reason().endswith("lacks the export of ice_add_rdma_qset")
    assert "irdma" in target.buildable(KBUILD_EXTRA_SYMBOLS=f"{tmp_path}/extra")[0]
