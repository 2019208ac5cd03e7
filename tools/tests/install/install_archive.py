# SPDX-License-Identifier: GPL-2.0-only
"""What only the long tests need from Debian's archive. It is kept in the lab's cache."""

import contextlib
import tempfile
from pathlib import Path

from install_trees import run

from lab import kernels, paths, store


@contextlib.contextmanager
def _private_apt(line_type, architecture):
    """Yield an apt-get with its own lists, which leaves the root's as they are, and its folder."""
    lines = [line for file in Path("/etc/apt").rglob("*.list")
             for line in file.read_text().splitlines() if line.startswith("deb ")]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "lists/partial").mkdir(parents=True)
        (work / "sources.list").write_text("".join(f"{line_type}{line[3:]}\n" for line in lines))
        settings = (f"Dir::State::Lists={work}/lists", "Dir::State::status=/dev/null",
                    f"Dir::Etc::SourceList={work}/sources.list", "Dir::Etc::SourceParts=-",
                    f"Dir::Cache={work}", f"APT::Architecture={architecture}",
                    f"APT::Architectures={architecture}")
        apt = ["apt-get", *(f"-o{setting}" for setting in settings)]
        run(*apt, "update")
        yield apt, work


def arm64_headers(series):
    """They share their -common and kbuild packages with the amd64 headers in the root."""
    amd64, chosen = kernels.headers(series), kernels.resolve(series)
    package = amd64.name.replace("-amd64", "-arm64")

    def fetch(folder):
        with _private_apt("deb", "arm64") as (apt, work):
            run(*apt, "download", f"{package}={chosen.version}", cwd=work)
            run("dpkg-deb", "--extract", *work.glob("*.deb"), folder)

    return store.entry(chosen.folder / "arm64", "the arm64 headers", fetch) / "usr/src" / package


def arm64_root(series):
    """The image and the modules that go with those headers, as if installed below a folder."""
    chosen = kernels.resolve(series)
    package = f"linux-image-{chosen.release}".replace("-amd64", "-arm64")

    def fetch(folder):
        with _private_apt("deb", "arm64") as (apt, work):
            run(*apt, "download", f"{package}={chosen.version}", cwd=work)
            run("sh", "-c", "dpkg-deb --fsys-tarfile *.deb |"
                ' tar -x -C "$0" --wildcards "*/vmlinuz-*" "*/ice.ko*"', folder, cwd=work)

    return store.entry(chosen.folder / "arm64-root", "the arm64 kernel", fetch)


def rdma_dracut_module():
    """rdma-core's module-setup.sh for dracut. Debian has it only in the source package."""
    def fetch(folder):
        with _private_apt("deb-src", "amd64") as (apt, work):
            run(*apt, "source", "--download-only", "--tar-only", "rdma-core", cwd=work)
            run("tar", "-xf", *work.glob("rdma-core_*.orig.tar.?z"), "-C", folder,
                "--strip-components=2", "--wildcards", "*/redhat/rdma.modules-setup.sh")

    return store.entry(paths.STATE / "rdma-dracut", "rdma-core", fetch) / "rdma.modules-setup.sh"
