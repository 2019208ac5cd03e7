# SPDX-License-Identifier: GPL-2.0-only
"""The real drivers under clang, and for arm64. `make check` builds them with gcc for x86-64."""

import pytest
from install_archive import arm64_headers, arm64_root
from install_trees import configure_for_clang, copy_headers, load_package, make, real_tree, run

from lab import builds, kernels, packages

pytestmark = pytest.mark.long


def build(headers, out, *options, left_out=()):
    """Build with W=1, allow no warning, and return the modules."""
    packages.require("check")
    text = make(real_tree(out.with_name("tree")), "-s", f"KDIR={headers}", f"O={out}", "W=1",
                *options).stdout
    expected = ("Skipping BTF", "the compiler differs", "kernel was built by", "You are using",
                *(f"leaving out {name}: " for name in left_out))
    assert [line for line in text.splitlines() if not any(e in line for e in expected)] == []
    modules = list(out.rglob("*.ko"))
    assert {module.stem for module in modules} == (set(load_package("catalog").modules())
                                                   - set(left_out))
    return modules


@pytest.mark.parametrize("series", kernels.SERIES)
def test_clang(series, tmp_path):
    original = builds.kernel(series).headers
    headers = configure_for_clang(copy_headers(original, tmp_path / "headers"))
    # The copy lacks it, and irdma takes the layout of an older ice from its BTF.
    if (original / "vmlinux").exists():
        (headers / "vmlinux").symlink_to(original / "vmlinux")
    for module in build(headers, tmp_path / "out"):
        comment = run("readelf", "-p", ".comment", module).stdout
        assert "clang" in comment and "GCC" not in comment


@pytest.mark.parametrize("series", ["latest", "6.12"])
def test_arm64(series, tmp_path):
    headers = copy_headers(arm64_headers(series), tmp_path / "headers")
    # Only the older ice needs its BTF read.
    root = [] if series == "latest" else [f"KROOT={arm64_root(series)}"]
    for module in build(headers, tmp_path / "out", "ARCH=arm64",
                        "CROSS_COMPILE=aarch64-linux-gnu-", *root, left_out=["hfi2"]):
        assert "AArch64" in run("readelf", "-h", module).stdout
