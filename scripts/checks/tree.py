# SPDX-License-Identifier: GPL-2.0-only
"""The files under check, and what the checks need in order to look at them."""

import os
import subprocess
import threading
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Code that runs in the kernel, as opposed to the models and test programs.
KERNEL_CODE = ("drivers/", "include/", "kunit/")
SAMPLES = "scripts/coccinelle/samples/"


class CannotRun(Exception):
    """A check reached no verdict, which counts as a failure."""


class NothingToCheck(Exception):
    """None of the chosen files is of the check's kind."""


def run(*argv: str | Path, stdin: str = "", cwd: Path = ROOT) -> tuple[int, str]:
    """Return a command's status, and both of its output streams as one."""
    # Under `make check`, these would carry that make's arguments into ours.
    env = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")}
    try:
        done = subprocess.run(argv, cwd=cwd, env=env, input=stdin, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace")
    except FileNotFoundError:
        raise CannotRun(f"{argv[0]} is missing; `make check` runs where it is installed") from None
    return done.returncode, done.stdout


def output(*argv: str | Path, stdin: str = "") -> str:
    """Return the output of a command that has to succeed."""
    status, text = run(*argv, stdin=stdin)
    if status:
        raise CannotRun(f"{argv[0]} ended with status {status}:\n{text}")
    return text


def complaints(*argv: str | Path, cwd: Path = ROOT) -> list[str]:
    """Run a tool that is silent and succeeds when all is well."""
    status, text = run(*argv, cwd=cwd)
    if status and not text.strip():
        return [f"{argv[0]} ended with status {status}"]
    return [line for line in text.splitlines() if line.strip()]


def read(name: str) -> str:
    return (ROOT / name).read_text(errors="replace")


def project_files() -> Iterator[str]:
    """Yield what .gitignore lets in, without needing git: a release has no .git."""
    patterns = [line.rstrip("/") for line in read(".gitignore").splitlines()
                if line and not line.startswith("#")] + [".git"]

    def wanted(path: Path) -> bool:
        return not any(fnmatch(f"/{path}" if p.startswith("/") else path.name, p)
                       for p in patterns)

    for folder, folders, files in os.walk(ROOT):
        here = Path(folder).relative_to(ROOT)
        folders[:] = [name for name in folders if wanted(here / name)]
        yield from (str(here / name) for name in files
                    if wanted(here / name) and not (ROOT / here / name).is_symlink())


class Tree:
    def __init__(self, paths: Sequence[Path], scratch: Path) -> None:
        self.scratch = scratch
        self.files = sorted(name for name in project_files()
                            if any((ROOT / name).is_relative_to(path) for path in paths))
        self._lock = threading.Lock()  # covers _lab_paths, and runs one lab command at a time
        self._lab_paths: dict[tuple[str, str], Path] = {}

    def select(self, *suffixes: str, under: tuple[str, ...] = ("",),
               interpreter: tuple[str, ...] = ()) -> list[str]:
        """Return the chosen files with one of these suffixes or interpreters."""
        def matches(name: str) -> bool:
            if name.endswith(suffixes):
                return True
            first = read(name).partition("\n")[0] if interpreter else ""
            return first.startswith("#!") and first.replace(" ", "/").endswith(
                tuple(f"/{program}" for program in interpreter))

        found = [name for name in self.files if name.startswith(under) and matches(name)]
        if not found:
            raise NothingToCheck
        return found

    def c_files(self, under: tuple[str, ...] = ("",)) -> list[str]:
        found = [name for name in self.select(".c", ".h", under=under)
                 if not name.startswith(SAMPLES)]
        if not found:
            raise NothingToCheck
        return found

    def kernel(self, part: str, series: str = "latest") -> Path:
        """Return the lab's "headers" or "source" of a kernel."""
        with self._lock:
            if (part, series) not in self._lab_paths:
                text = output(ROOT / "scripts/lab", "path", "--kernel", series, part)
                self._lab_paths[part, series] = Path(text.splitlines()[-1])
            return self._lab_paths[part, series]
