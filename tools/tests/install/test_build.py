# SPDX-License-Identifier: GPL-2.0-only
"""What `make` does with odd kernels, toolchains and paths. No guest is needed."""

import pytest
from install_trees import configure_for_clang, copy_headers, edit, make, modinfo, run, standin_tree

from lab import kernels, packages


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return standin_tree(tmp_path_factory.mktemp("build") / "tree")


@pytest.fixture(scope="module")
def results(tree):
    """The probes' results for 6.12."""
    make(tree, f"KDIR={kernels.headers('6.12')}", "O=build/reference", "DRIVERS=erdma")
    return (tree / "build/reference/hca-probes.h").read_text()


@pytest.fixture
def headers(tmp_path):
    return copy_headers(kernels.headers("6.12"), tmp_path / "headers")


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def our_lines(done):
    assert done.returncode != 0
    return [line for line in done.stdout.splitlines() if line.startswith("hca-drivers: ")]


def test_one_folder_serves_two_kernels_whatever_uname_says(tree, results, tmp_path):
    script(tmp_path / "bin/uname", '[ "$1" = -r ] && echo 4.18.0 || exec /usr/bin/uname "$@"')
    out, found = tmp_path / "out", {}
    sources = sorted(tree.glob("[!b]*/**/*"))
    for series in ("6.1", "6.12"):
        arguments = (f"KDIR={kernels.headers(series)}", f"O={out}", "DRIVERS=erdma")
        make(tree, *arguments, PATH=f"{tmp_path}/bin:/usr/sbin:/usr/bin")
        found[series] = (out / "hca-probes.h").read_text()
        vermagic = modinfo("vermagic", out / "drivers/erdma/erdma.ko")
        assert vermagic.split()[0] == kernels.resolve(series).release
    assert found["6.12"] == results != found["6.1"]
    assert "PROBE" not in make(tree, *arguments).stdout
    assert sorted(tree.glob("[!b]*/**/*")) == sources


def test_a_false_version_number_changes_no_probe(tree, results, headers, tmp_path):
    edit(headers / "include/generated/uapi/linux/version.h",
         r"(LINUX_VERSION_(CODE|MAJOR|PATCHLEVEL)) \d+", r"\1 4")
    make(tree, f"KDIR={headers}", f"O={tmp_path}/out", "DRIVERS=erdma")
    assert (tmp_path / "out/hca-probes.h").read_text() == results


@pytest.mark.parametrize("pattern, action, reason", [
    ("*probes/*", "echo 'fatal error: no cc1 here'; exit 1", "rejects a probe that must pass"),
    ("*probes/*", "exit 0", "accepts a probe that must fail"),
    ("*must_fail*", "kill -9 $$", "probe must_fail ended with status 137"),
])
def test_a_broken_toolchain_stops_the_build(tree, tmp_path, pattern, action, reason):
    compiler = script(tmp_path / "cc", f'case "$*" in {pattern}) {action};; esac; exec gcc "$@"')
    done = make(tree, f"KDIR={kernels.headers('6.12')}", f"O={tmp_path}/out", "DRIVERS=erdma",
                f"CC={compiler}", check=False)
    [line] = our_lines(done)
    assert reason in line
    assert ("no cc1 here" in done.stdout) == ("no cc1 here" in action)
    assert not list(tmp_path.rglob("*.o"))


def test_an_unknown_kernel_is_refused_in_one_line(tree, headers, tmp_path):
    shadow = headers / "arch/x86/include/generated/rdma/ib_verbs.h"
    shadow.parent.mkdir()
    shadow.write_text("struct ib_device_ops { int (*create_cq)(void); };\n")
    done = make(tree, f"KDIR={headers}", f"O={tmp_path}/out", "DRIVERS=erdma", check=False)
    [line] = our_lines(done)
    assert "this kernel is not supported" in line and "error:" not in done.stdout


@pytest.mark.parametrize("pattern, replacement, reason", [
    ("^CONFIG_INFINIBAND=m\n", "", "lacks CONFIG_INFINIBAND"),
    (r"\Z", "CONFIG_INFINIBAND_ERDMA=y\n", "built in (CONFIG_INFINIBAND_ERDMA=y)"),
])
def test_prerequisites_are_named_before_compiling(tree, headers, tmp_path, pattern, replacement,
                                                  reason):
    edit(headers / "include/config/auto.conf", pattern, replacement)
    done = make(tree, f"KDIR={headers}", f"O={tmp_path}/out", "DRIVERS=erdma", check=False)
    [line] = our_lines(done)
    assert line.endswith(reason) and not (tmp_path / "out").exists()


def test_an_unbuildable_driver_does_not_block_the_rest(tree, results):
    done = make(tree, f"KDIR={kernels.headers('6.12')}", "O=build/reference")
    assert "leaving out exotic" in done.stdout
    built = {module.name for module in (tree / "build/reference").rglob("*.ko")}
    assert built == {"hca_common.ko", "erdma.ko", "lpc_ich.ko"}


def test_a_path_with_a_space_is_named_as_the_cause(tmp_path):
    tree = standin_tree(tmp_path / "my drivers")
    done = make(tree, f"KDIR={kernels.headers('6.12')}", "DRIVERS=erdma", check=False)
    [line] = our_lines(done)
    assert "path with a space" in line and not (tree / "build").exists()


@pytest.mark.long
def test_a_clang_kernel_gets_clang(tree, results, headers, tmp_path):
    packages.require("check")
    configure_for_clang(headers)
    make(tree, f"KDIR={headers}", f"O={tmp_path}/out", "DRIVERS=erdma")
    assert " clang " in (tmp_path / "out/.hca-probes.h.cmd").read_text()
    assert (tmp_path / "out/hca-probes.h").read_text() == results
    for module in ("common/hca_common", "erdma/erdma"):
        comment = run("readelf", "-p", ".comment", f"{tmp_path}/out/drivers/{module}.ko").stdout
        assert "clang" in comment and "GCC" not in comment
