# SPDX-License-Identifier: GPL-2.0-only
"""Debian's kernels: one version of each series, with its headers and source."""

import contextlib
import functools
import json
import re
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from . import apt, packages, paths, store, versions
from .steps import jobs, step


@dataclass(frozen=True)
class Series:
    prefix: str = ""            # What its versions start with
    suite: str | None = None    # Where it is, if not in Debian 13


SERIES = {
    "latest": Series(),
    "6.12": Series("6.12."),
    "6.1": Series("6.1.", "bookworm"),
}

# Modules for hardware that no guest has. Without them depmod takes about a second.
_UNUSED = """sound drivers/gpu drivers/media drivers/iio drivers/staging drivers/usb drivers/hid
             drivers/input drivers/comedi drivers/hwmon drivers/platform drivers/bluetooth
             drivers/isdn drivers/mtd drivers/net/wireless drivers/net/usb drivers/net/can
             drivers/accel drivers/ata drivers/mmc net/wireless net/mac80211""".split()


@dataclass(frozen=True)
class Kernel:
    """A kernel that is ready to boot and to build modules for."""

    name: str       # The value of --kernel
    release: str    # uname -r
    image: Path
    modules: Path   # Laid out like /lib/modules/RELEASE
    headers: Path   # KDIR
    # The Module.symvers of each module that was compiled later than the headers
    more_symbols: tuple[Path, ...] = ()

    @property
    def make_options(self) -> list[str]:
        """What a build against the headers needs besides."""
        files = " ".join(map(str, self.more_symbols))
        return [f"KBUILD_EXTRA_SYMBOLS={files}"] if files else []


@dataclass(frozen=True)
class Release:
    """The packages that a series has resolved to."""

    series: str
    release: str
    version: str

    @property
    def source_package(self) -> str:
        return "linux-source-" + ".".join(self.version.split(".")[:2])

    @property
    def folder(self) -> Path:
        return paths.CACHE / "linux" / self.version.replace("~", "-")


@functools.cache
def resolve(series: str) -> Release:
    """Choose a series' version once for each root."""
    state = paths.STATE / f"linux-{series}.json"
    if not state.exists():
        with apt.archive(SERIES[series].suite) as archive:
            offered = _offered(archive, series)
            chosen = offered[versions.choose(f"linux-{series}", offered)]
            store.record(state, json.dumps(asdict(chosen)))
    return Release(**json.loads(state.read_text()))


def _offered(archive: apt.Archive, series: str) -> dict[str, Release]:
    """The versions with an image, headers and source. The image often lags the others."""
    pattern = rf"linux-image-({re.escape(SERIES[series].prefix)}[\d.]+(\+deb\d+|-\d+)-amd64)"
    matches = (re.fullmatch(pattern, name) for name in archive.names("linux-image-"))
    releases = [match[1] for match in matches if match]
    found = archive.versions(*archive.names("linux-source-"),
                             *(f"linux-{part}-{r}" for r in releases
                               for part in ("image", "headers")))
    both = (Release(series, release, version) for release in releases
            for version in found[f"linux-image-{release}"] & found[f"linux-headers-{release}"])
    return {r.version: r for r in both if r.version in found.get(r.source_package, ())}


def headers(series: str) -> Path:
    """Install a series' headers in the root, with the compiler that goes with them."""
    chosen = resolve(series)
    package = f"linux-headers-{chosen.release}"
    stamp = paths.STATE / package
    if not stamp.exists():
        with apt.archive(SERIES[series].suite) as archive, tempfile.TemporaryDirectory() as work:
            kbuild = [name for name in archive.dependencies(f"{package}={chosen.version}")
                      if name.startswith(("linux-headers-", "linux-kbuild-"))]
            archive.install(f"the headers of Linux {chosen.release}",
                            [str(_image_placeholder(chosen, Path(work))),
                             *(f"{name}={chosen.version}" for name in (package, *kbuild))])
            store.record(stamp, "")
    return Path("/usr/src") / package


def _image_placeholder(chosen: Release, work: Path) -> Path:
    """Some headers depend on their image, which would bring in an initramfs generator."""
    store.record(work / "package/DEBIAN/control",
                 f"Package: hca-lab-image-{chosen.release}\nVersion: 1\nArchitecture: all\n"
                 f"Provides: linux-image-{chosen.release} (= {chosen.version})\n"
                 "Description: stands in for a kernel that the lab keeps in its cache\n")
    step("making a placeholder package",
         ["dpkg-deb", "--build", "--nocheck", work / "package", work / "image.deb"], quiet=True)
    return work / "image.deb"


def source_archive(series: str) -> Path:
    """Debian's tarball of a series' source."""
    chosen = resolve(series)

    def fetch(folder: Path) -> None:
        with apt.archive(SERIES[series].suite) as archive:
            archive.unpack(f"the source of Linux {chosen.version}",
                           [f"{chosen.source_package}={chosen.version}"], folder)

    folder = store.entry(chosen.folder / "tarball", "the kernel's source", fetch)
    return folder / f"usr/src/{chosen.source_package}.tar.xz"


def extract(series: str, target: Path, *members: str) -> None:
    """Unpack some folders of a series' source, or all of it."""
    packages.require("build")
    top, whole = resolve(series).source_package, resolve(series).folder / "source"
    if members and whole.exists():
        # Even one folder would cost decompressing the whole tarball.
        for member in members:
            shutil.copytree(whole / member, target / member)
        return
    step(f"unpacking {', '.join(members) or 'the source'} of Linux {resolve(series).version}",
         ["tar", "-x", "--no-same-owner", "-I", "xz -T0", "-f", source_archive(series),
          "-C", target, "--strip-components=1", *(f"{top}/{member}" for member in members)])


def source(series: str) -> Path:
    """A series' whole source tree, which nothing writes to."""
    return store.entry(resolve(series).folder / "source", "the kernel's source",
                       lambda folder: extract(series, folder))


def prepare(series: str) -> Kernel:
    """Fetch one of Debian's kernels."""
    packages.require("build")
    chosen = resolve(series)
    kdir = headers(series)
    folder = store.entry(chosen.folder / "binary", f"Linux {chosen.release}",
                         lambda folder: _unpack_binary(chosen, folder))
    _link_for_btf(folder, kdir)
    return Kernel(series, chosen.release, folder / "vmlinuz", folder / "modules", kdir)


def _link_for_btf(folder: Path, kdir: Path) -> None:
    """irdma's build reads two files that the root has not installed, but finds in a build tree."""
    ice = "drivers/net/ethernet/intel/ice/ice.ko"
    for name, file in (("arch/x86/boot/bzImage", "vmlinuz"), (ice, f"modules/kernel/{ice}")):
        (kdir / name).parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            (kdir / name).symlink_to(folder / file)


def _unpack_binary(chosen: Release, folder: Path) -> None:
    """Installing the image would also make an initramfs, which takes long and has no use."""
    files = folder / "files"
    with apt.archive(SERIES[chosen.series].suite) as archive:
        image = f"linux-image-{chosen.release}"
        parts = [name for name in archive.dependencies(f"{image}={chosen.version}")
                 if name.endswith(chosen.release)]
        archive.unpack(f"Linux {chosen.release}",
                       [f"{name}={chosen.version}" for name in (image, *parts)], files)
    next(path for path in files.rglob("vmlinuz*") if not path.is_symlink()).rename(
        folder / "vmlinuz")
    modules = folder / "modules"
    next(files.rglob(f"lib/modules/{chosen.release}")).rename(modules)
    shutil.rmtree(files)
    for unused in _UNUSED:
        if (modules / "kernel" / unused).is_dir():
            shutil.rmtree(modules / "kernel" / unused)
    # An emulated guest would spend seconds on this at every boot.
    step("decompressing the kernel's modules",
         ["sh", "-c", f"find . -name '*.ko.xz' -print0 | xargs -0r -n100 -P{jobs()} unxz"],
         cwd=modules, quiet=True)
