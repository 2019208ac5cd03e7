# SPDX-License-Identifier: GPL-2.0-only
"""Debian's Omni-Path subnet manager and tools, unpacked and set up for an emulated guest."""

import functools
from pathlib import Path
from xml.etree import ElementTree

from . import apt, builds, paths, store
from .errors import LabError

# Installing them would bring in Perl and a service. The libraries that they need are in the root.
_PACKAGES = ("opa-fm", "opa-basic-tools", "driverctl")

# Where a guest's manager writes. guest/setup knows it too.
LOG = "/var/log/opa-fm.log"

# What differs from Debian's opafm.xml, below its element Common
_SETTINGS = {
    # The least that it takes; its pools grow with this.
    "Shared/SubnetSize": "40",
    "Shared/SslSecurityEnable": "0",
    "Shared/CoreDumpLimit": "0",
    "Shared/LogFile": LOG,
    "Shared/LogMode": "2",
    # Between two adapters, no switch sends a trap when the link comes back.
    "Sm/SweepInterval": "30",
    # In milliseconds. An emulated guest can stall for seconds.
    "Sm/MinRespTimeout": "0",
    "Sm/RespTimeout": "5000",
    # Tests take the link down more often than a sound cable would.
    "Sm/LongTermPortQuarantine/Enable": "0",
    # Its polling would show in every trace and count.
    "Pm/Start": "0",
}


def _fetch(folder: Path) -> None:
    with apt.archive() as archive:
        archive.unpack("the Omni-Path manager and tools", _PACKAGES, folder)


def tools() -> Path:
    """The files of the packages."""
    return store.entry(paths.STATE / f"omni-path-{store.digest(*_PACKAGES)}",
                       "the Omni-Path tools", _fetch)


@functools.cache
def configuration() -> Path:
    """An opafm.xml for two ports."""
    tree = ElementTree.parse(tools() / "etc/opa-fm/opafm.xml")
    for path, value in _SETTINGS.items():
        section, _, name = path.rpartition("/")
        parent = tree.find(f"Common/{section}")
        if parent is None:
            raise LabError(f"Debian's opafm.xml has no element Common/{section}")
        element = parent.find(name)
        (ElementTree.SubElement(parent, name) if element is None else element).text = value
    file = builds.scratch() / "opafm.xml"
    tree.write(file, encoding="utf-8", xml_declaration=True)
    return file
