# SPDX-License-Identifier: GPL-2.0-only
"""The devlink parameters of a host's RDMA driver."""

import json

from .channel import Result
from .errors import LabError
from .host import Host


def handles(host: Host) -> list[str]:
    """A parent has an instance of its own, on the PCI bus."""
    bus = "auxiliary/" if host.spec.hardware.parent else "pci/"
    listed = json.loads(host.run("devlink -j dev").stdout)["dev"]
    return [name for name in listed if name.startswith(bus)]


def handle(host: Host) -> str:
    names = handles(host)
    if len(names) != 1:
        raise LabError(f"{host.module} has {len(names)} devlink instances on {host.name}")
    return names[0]


def parameter(host: Host, name: str) -> int:
    shown = host.run(["devlink", "-j", "dev", "param", "show", handle(host), "name", name])
    (param,), = json.loads(shown.stdout)["param"].values()
    return int(param["values"][0]["value"])


def _setting(instance: str, name: str, value: int) -> list[str]:
    return ["devlink", "dev", "param", "set", instance, "name", name, "value", str(value),
            "cmode", "driverinit"]


def set_parameter(host: Host, name: str, value: int, check: bool = True) -> Result:
    """It takes effect with the next reload."""
    return host.run(_setting(handle(host), name, value), check=check)


def reload(host: Host, **values: int) -> None:
    """Start the device again with these parameters, and wait for its port."""
    instance = handle(host)
    for name, value in values.items():
        host.run(_setting(instance, name, value))
    host.run(["devlink", "dev", "reload", instance])
    host.wait_for_port()
