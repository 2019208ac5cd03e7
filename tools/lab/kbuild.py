# SPDX-License-Identifier: GPL-2.0-only
"""Where our modules are built. Guests and `make check` share one folder for each kernel."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import paths, store
from .kernels import Kernel

# Kbuild says this where a headers package has no vmlinux.
_HARMLESS = "Skipping BTF generation"


def warnings(text: str) -> list[str]:
    """The lines of a build's output that matter."""
    return [line for line in text.splitlines() if line.strip() and _HARMLESS not in line]


@dataclass(frozen=True)
class Folder:
    kernel: Kernel
    path: Path

    @property
    def _mark(self) -> Path:
        """Exists while no object here is known to have been compiled with a warning."""
        return self.path.with_name(self.path.name + ".clean")

    @property
    def _is_clean(self) -> bool:
        return self._mark.exists() or not (self.path / "drivers").exists()

    def make(self, *options: str) -> list[str]:
        """The command line of a build that prints only warnings and errors."""
        return ["make", "-s", "-C", str(paths.SOURCE), f"KDIR={self.kernel.headers}",
                f"O={self.path}", "W=1", *self.kernel.make_options, *options]

    def drop_doubtful(self) -> None:
        """See that the next build repeats the warnings of earlier ones."""
        if not self._is_clean:
            shutil.rmtree(self.path / "drivers")

    @contextlib.contextmanager
    def watched(self) -> Iterator[list[str]]:
        """Surround a build, which adds its warnings to the list."""
        was_clean = self._is_clean
        self._mark.unlink(missing_ok=True)
        found: list[str] = []
        yield found
        if was_clean and not found:
            self._mark.touch()


@contextlib.contextmanager
def folder(kernel: Kernel) -> Iterator[Folder]:
    """Have a kernel's folder to ourselves."""
    path = paths.BUILD / "modules" / kernel.release
    with store.locked(path, "our modules"):
        yield Folder(kernel, path)
