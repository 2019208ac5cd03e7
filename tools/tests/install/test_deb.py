# SPDX-License-Identifier: GPL-2.0-only
"""The package as a file, and the manual pages in it. test_install.py installs one."""

import re
import shutil

import pytest
from install_trees import PROJECT, make, real_tree, run

from lab import packages


def build(tree):
    make(tree, "deb", SOURCE_DATE_EPOCH="1700000000")
    [file] = tree.glob("build/hca-drivers-dkms_*_all.deb")
    return file


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    return build(real_tree(tmp_path_factory.mktemp("deb") / "tree"))


def test_lintian_has_nothing_to_say(deb):
    packages.require("dkms")
    assert run("lintian", "--allow-root", "--display-info", "--pedantic", deb).stdout == ""


def test_the_package_is_reproducible_and_holds_no_build_product(deb, tmp_path):
    tree = shutil.copytree(deb.parents[1], tmp_path / "another place")
    for name in ("cq.o", ".cq.o.cmd", "erdma.ko", "erdma.mod.c", "modules.order"):
        (tree / "drivers/erdma" / name).write_text("left by a build\n")
    assert build(tree).read_bytes() == deb.read_bytes()


@pytest.mark.parametrize("command, page", [("bin/hca-status", "man1/hca-status.1"),
                                           ("sbin/hca-install", "man8/hca-install.8")])
def test_each_option_is_in_the_manual(deb, tmp_path, command, page):
    run("dpkg-deb", "--extract", deb, tmp_path)
    options = set(re.findall(r"--[a-z-]+", run(tmp_path / "usr" / command, "--help").stdout))
    manual = run("zcat", tmp_path / f"usr/share/man/{page}.gz").stdout.replace("\\-", "-")
    assert set(re.findall(r"^\.BI? (--[a-z-]+)", manual, re.M)) == options - {"--help"}


def test_each_kind_of_problem_is_in_the_manual():
    code = (PROJECT / "scripts/package/hca/problems.py").read_text()
    manual = (PROJECT / "scripts/package/man/hca-status.1").read_text().replace("\\-", "-")
    section = manual.partition(".SH PROBLEMS")[2].partition(".SH")[0]
    assert set(re.findall(r'Problem\("([a-z-]+)"', code)) == set(
        re.findall(r"^\.TP\n\.B (\S+)", section, re.M))
