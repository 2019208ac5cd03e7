# SPDX-License-Identifier: GPL-2.0-only
"""Builds hca-drivers-dkms with dpkg-deb alone.

dh_dkms is not used, because its scripts remove the old modules before the new
ones have been built. The package's scripts call hca-install instead.
"""

import email.utils
import gzip
import hashlib
import os
import sys
import tempfile
import time
from pathlib import Path
from string import Template

from . import links, source
from .command import Refusal, output

PACKAGE = f"{source.NAME}-dkms"
TEMPLATES = source.ROOT / "scripts/package/debian"
MAINTAINER = "hca-drivers <hca-drivers@hca-drivers.invalid>"


def _render(name: str, values: dict[str, str]) -> bytes:
    """Neither control nor the changelog may keep a template's licence comment."""
    lines = (TEMPLATES / name).read_text().splitlines(keepends=True)
    text = "".join(line for line in lines if not line.startswith("#"))
    return Template(text).substitute(values).encode()


def _payload(values: dict[str, str]) -> dict[str, bytes]:
    tree = source.contents(source.release())
    files = {f"{links.PACKAGED.relative_to('/')}/{name}": data for name, data in tree.items()}
    for name, target in links.TARGETS.items():
        if name.startswith("share/man/"):
            files[f"usr/{name}.gz"] = gzip.compress(tree[target], mtime=0)
        elif name.startswith("lib/"):
            files[f"usr/{name}"] = tree[target]
    files[f"usr/share/doc/{PACKAGE}/copyright"] = _render("copyright", values)
    files[f"usr/share/doc/{PACKAGE}/changelog.gz"] = gzip.compress(_render("changelog", values),
                                                                   mtime=0)
    return files


def _control(files: dict[str, bytes], values: dict[str, str]) -> dict[str, bytes]:
    size = sum(-(-len(data) // 1024) for data in files.values())
    sums = "".join(f"{hashlib.md5(data).hexdigest()}  {name}\n" for name, data in files.items())
    return {"control": _render("control", values | {"size": str(size)}), "md5sums": sums.encode(),
            **{name: (TEMPLATES / name).read_bytes() for name in ("postinst", "prerm", "postrm")}}


def build(folder: Path) -> Path:
    maintainer = MAINTAINER
    if "DEBEMAIL" in os.environ:
        maintainer = email.utils.formataddr((os.environ.get("DEBFULLNAME", source.NAME),
                                             os.environ["DEBEMAIL"]))
    when = float(os.environ.get("SOURCE_DATE_EPOCH", time.time()))
    values = {"version": source.release(), "maintainer": maintainer,
              "date": email.utils.formatdate(when).replace("-0000", "+0000")}
    files = _payload(values)
    target = folder / f"{PACKAGE}_{source.release()}_all.deb"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="hca-deb-") as scratch:
        root = Path(scratch, PACKAGE)
        source.write(root, files)
        source.write(root / "DEBIAN", _control(files, values))
        for name, script in links.TARGETS.items():
            if name.startswith(("bin/", "sbin/")):
                link = root / "usr" / name
                link.parent.mkdir(exist_ok=True)
                link.symlink_to(f"../share/{source.NAME}/{script}")
        output("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, target.absolute())
    return target


def main() -> int:
    if len(sys.argv) != 2:
        raise Refusal("usage: build-deb FOLDER")
    print(build(Path(sys.argv[1])))
    return 0
