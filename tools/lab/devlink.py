# SPDX-License-Identifier: GPL-2.0-only
"""The devlink parameters of a host's RDMA driver."""

import json

from .channel import Result
from .errors import LabError
from .host import Host


def handle(host: Host) -> str:
    """A parent has an instance of its own, on the PCI bus."""
    bus = "auxiliary/" if host.spec.hardware.parent else "pci/"
    listed = json.loads(host.run("devlink -j dev").stdout)["dev"]
    names: list[str] = [name for name in listed if name.startswith(bus)]
    if len(names) != 1:
        raise LabError(f"{host.module} has {len(names)} devlink instances on {host.name}")
    return names[0]


def parameter(host: Host, name: str) -> int:
    shown = host.run(["devlink", "-j", "dev", "param", "show", handle(host), "name", name])
    (param,), = json.loads(shown.stdout)["param"].values()
    return int(param["values"][0]["value"])


def set_parameter(host: Host, name: str, value: int, check: bool = True) -> Result:
    """It takes effect with the next reload."""
    return host.run(["devlink", "dev", "param", "set", handle(host), "name", name,
                     "value", str(value), "cmode", "driverinit"], check=check)


def reload(host: Host, **values: int) -> None:
    """Start the device again with these parameters, and wait for its port."""
    for name, value in values.items():
        set_parameter(host, name, value)
    host.run(["devlink", "dev", "reload", handle(host)])
    host.wait_for_port()
