# SPDX-License-Identifier: GPL-2.0-only
"""conda-forge's rdma-core, for when Debian testing has none to give.

micromamba is optional, and runs outside the root, where the user has set it up.
"""

import json
import shutil
from pathlib import Path

from . import paths, store
from .errors import LabError
from .steps import say, step

NAME = "rdma-core-conda"
# In a guest. The libraries have it built in.
_PREFIX = Path("/usr/lib/rdma-core")
_LINKS = {"bin": "usr/bin", "lib": "usr/lib/x86_64-linux-gnu"}


def _fill(folder: Path) -> None:
    """Lay the package out as an unpacked Debian one is. What it depends on, the root has."""
    environment = folder / "environment"
    step("fetching rdma-core from conda-forge",
         ["micromamba", "create", "--yes", "--override-channels", "--channel=conda-forge",
          "--no-deps", f"--prefix={environment}", f"--relocate-prefix={_PREFIX}", "rdma-core"])
    record, = (environment / "conda-meta").glob("rdma-core-*.json")
    say(f"taking rdma-core {json.loads(record.read_text())['version']}")

    home = folder / _PREFIX.relative_to("/")
    home.parent.mkdir(parents=True)
    environment.rename(home)
    (folder / "etc").mkdir()
    for file in (*home.glob("bin/*"), *home.glob("lib/lib*.so.1")):
        links = folder / _LINKS[file.parent.name]
        links.mkdir(exist_ok=True)
        (links / file.name).symlink_to(_PREFIX / file.relative_to(home))


def prepare() -> None:
    """Failing is no error: whoever needs the package says that it is missing."""
    if not shutil.which("micromamba"):
        return
    try:
        store.entry(paths.cache() / NAME, "conda-forge's rdma-core", _fill)
    except LabError as error:
        say(str(error))
