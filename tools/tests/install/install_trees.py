# SPDX-License-Identifier: GPL-2.0-only
"""Copies of the project to build and install, and commands on the lab's side."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]


def load_package(name):
    """Import a module of the installer."""
    folder = str(PROJECT / "scripts/package")
    if folder not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(f"hca.{name}")


def run(*argv, cwd=None, check=True, **variables):
    """Run a command; its stdout holds both streams."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    done = subprocess.run(list(map(str, argv)), cwd=cwd, env=env | variables, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert not check or done.returncode == 0, done.stdout
    return done


def make(tree, *arguments, **options):
    return run("make", f"-j{len(os.sched_getaffinity(0))}", *arguments, cwd=tree, **options)


def modinfo(field, module):
    return run("modinfo", "-F", field, module).stdout.strip()


def real_tree(target):
    """What a clone holds, less the lab."""
    target.mkdir(parents=True)
    for name in ("Makefile", "Kbuild", "dkms.conf", "setup.cfg", ".gitignore"):
        shutil.copy(PROJECT / name, target)
    for name in ("drivers", "include", "scripts"):
        shutil.copytree(PROJECT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
    return target


def standin_tree(target, version="1.0"):
    """The real build and packaging around drivers that compile in no time."""
    real_tree(target)
    for folder in (target / "drivers").iterdir():
        if folder.is_dir() and folder.name != "compat":
            shutil.rmtree(folder)
    # Each probe takes as long as a driver's file, and no stand-in has a parent.
    for probe in (target / "drivers/compat/probes").iterdir():
        if re.match("mana_(?!driver_id)|devl|ice_", probe.name):
            probe.unlink()
    shutil.copytree(HERE / "standin", target / "drivers", dirs_exist_ok=True)
    edit(target / "dkms.conf", "^PACKAGE_VERSION=.*", f"PACKAGE_VERSION={version}")
    return target


def break_tree(tree):
    edit(tree / "drivers/erdma/erdma.c", r"\Z", '#error "forced compile error"\n')
    return tree


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.M)
    assert count, f"{path} has no {pattern}"
    path.write_text(text)


def copy_headers(headers, target):
    """The part of Debian's headers that is particular to one kernel, for a test to falsify."""
    installed = Path("/usr/src", headers.name)
    shutil.copytree(headers, target, symlinks=True, ignore=shutil.ignore_patterns("vmlinux"))
    for link in target.iterdir():
        if link.is_symlink():
            link.unlink()
            link.symlink_to((installed / (headers / link.name).readlink()).resolve())
    makefile = target / "Makefile"
    makefile.write_text(makefile.read_text().replace(f"={installed}\n", f"={target}\n"))
    return target


def configure_for_clang(headers):
    """Debian ships no clang kernel, so take out what only gcc can do from a copy's options."""
    edit(headers / ".kernelvariables", r"^CC = .*\n|\Z", "")
    config = headers / "include/config/auto.conf"
    edit(config, "^CONFIG_CC_IS_GCC=y", "CONFIG_CC_IS_CLANG=y")
    edit(config, "-Wimplicit-fallthrough=5", "-Wimplicit-fallthrough")
    edit(config, "^CONFIG_FTRACE_MCOUNT_USE_CC=y", "CONFIG_FTRACE_MCOUNT_USE_OBJTOOL=y")
    config.write_text(config.read_text().replace("UBSAN_BOUNDS_STRICT=", "UBSAN_ARRAY_BOUNDS="))
    edit(config, r"^CONFIG_(GCC_\w+|CC_NO_\w+|CC_HAS_MIN_FUNCTION_ALIGNMENT)=.*\n", "")
    edit(headers / "include/generated/autoconf.h",
         r"^#define CONFIG_(CC_IS_GCC|GCC_\w+|CC_HAS_NAMED_AS\w*|USE_X86_SEG_SUPPORT) .*\n", "")
    return headers
