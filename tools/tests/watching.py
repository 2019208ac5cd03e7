# SPDX-License-Identifier: GPL-2.0-only
"""Looking at a host from outside: its model's objects, its log, and its place in sysfs."""

import contextlib
import json
import re
import time

from lab.session import Host

# Nothing is timed. Whatever takes longer than this is taken to hang.
HANG_SECONDS = 240


def objects(host: Host, kind: str) -> list[dict]:
    return host.model.command("objects")["objects"][kind]


def census(host: Host) -> dict[str, int]:
    """How many objects of each kind the device holds."""
    return {kind: len(items) for kind, items in host.model.command("objects")["objects"].items()}


def driver_objects(host: Host) -> dict[str, int]:
    """The kinds of object that the device holds, but for those an Ethernet parent has too."""
    shared = ("wqs", "eqs") if host.spec.hardware.parent == "mana" else ()
    return {kind: count for kind, count in census(host).items() if count and kind not in shared}


def commands(host: Host) -> dict[str, int]:
    """How often the device has had each command."""
    return host.model.command("counters")["counters"].get("commands", {})


def rdma(host: Host, arguments: str) -> list[dict]:
    return json.loads(host.run(f"rdma -j {arguments}").stdout)


def eventually(observe, good=bool, what="", seconds=HANG_SECONDS):
    """Return the first observation that is good."""
    deadline = time.monotonic() + seconds
    while not good(seen := observe()):
        assert time.monotonic() < deadline, f"{what}: still {seen}"
        time.sleep(0.2)
    return seen


def becomes(observe, wanted) -> None:
    eventually(observe, lambda seen: seen == wanted, f"not {wanted}", seconds=60)


class Log:
    """What a host's kernel says from now on."""

    def __init__(self, host: Host):
        self._host, self._start = host, len(host.kernel_log())

    def text(self) -> str:
        return "\n".join(self._host.kernel_log()[self._start:])

    def wait(self, pattern: str) -> re.Match:
        return eventually(lambda: re.search(pattern, self.text()), what=pattern)


@contextlib.contextmanager
def new_device(host: Host):
    """The block makes the driver start over, after which the port is active again."""
    def devices():
        return {device["ifindex"] for device in rdma(host, "dev show")}

    old = devices()
    yield
    # The old one can stay for some time, as under i40e after a reset by the PCI core.
    eventually(lambda: devices() - old, what="no new device")
    host.wait_for_port()


def binding(host: Host, device: str) -> tuple[str, str]:
    """The commands that unbind devices in sysfs from their one driver, and that bind them again."""
    *places, driver = host.run(f"set -- {device}; realpath $@ $1/driver").stdout.split()
    loop = f"for name in {' '.join(place.rpartition('/')[2] for place in places)}; do echo $name"
    return f"{loop} >{driver}/unbind || exit; done", f"{loop} >{driver}/bind || exit; done"


def adapter_path(host: Host) -> str:
    """A pattern for the bound device in sysfs. Not every driver links to it from its class."""
    name = {"": "*[0-9].[0-9]", "mana": "*.rdma.*", "ice": "ice.*",
            "i40e": "i40e.*"}[host.spec.hardware.parent]
    return f"/sys/module/{host.module}/drivers/*/{name}"


def driver_binding(host: Host) -> tuple[str, str]:
    """For all the devices that the driver has."""
    return binding(host, f"/sys/module/{host.module}/drivers/*/*.[0-9]")


def adapter_binding(host: Host) -> tuple[str, str]:
    return binding(host, adapter_path(host))
