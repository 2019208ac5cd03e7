# SPDX-License-Identifier: GPL-2.0-only
"""The command line. It is parsed outside the root, to refuse it early, and again inside."""

import argparse
import math
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NoReturn

from . import packages
from .devices import DEVICES
from .errors import LabError, UsageError
from .spec import DRIVERS, KERNELS, RDMA_CORES, HostSpec, one_of

# Where --share, --pcap and --logs are bound in the root
SHARE = Path("/run/lab/share")
PCAP = Path("/run/lab/capture.pcap")
LOGS = Path("/run/lab/logs")

_DEFAULT = HostSpec()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


def _choice(parser: argparse.ArgumentParser, name: str, known: Collection[str]) -> None:
    parser.add_argument(f"--{name}", type=lambda value: one_of(name, value, known),
                        default=next(iter(known)), metavar="|".join(known),
                        help="default: %(default)s")


def _number(kind: type[float], least: float, most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) <= most:
            limits = f"at least {least}" if most == math.inf else f"from {least} to {most}"
            raise argparse.ArgumentTypeError(f"must be {limits}")
        return kind(text)
    return number


def _peer(text: str) -> tuple[str, str | None]:
    device, colon, driver = text.partition(":")
    return one_of("device", device, DEVICES), one_of("driver", driver, DRIVERS) if colon else None


def _guest_options(parser: argparse.ArgumentParser) -> None:
    _choice(parser, "device", DEVICES)
    _choice(parser, "kernel", KERNELS)
    _choice(parser, "driver", DRIVERS)
    _choice(parser, "rdma-core", RDMA_CORES)
    add = parser.add_argument
    add("--share", type=Path, metavar="DIR", help="a folder that guests have at /mnt/share")
    add("--pcap", type=Path, metavar="FILE", help="capture the wire")
    add("--peer", type=_peer, metavar="DEVICE[:DRIVER]",
        help="boot a second host; with --peer-cmd alone it is like the first")
    add("--second", type=lambda value: one_of("device", value, DEVICES), metavar="DEVICE",
        help="put another adapter in the guest, at the other end of the wire")
    add("--peer-cmd", metavar="SH", help="a shell command that the second host starts first")
    add("--timeout", type=_number(float, 1), metavar="SECONDS",
        help="fail if booting and running take longer")
    add("--memory", type=_number(int, 256, 1 << 19), default=_DEFAULT.memory_mb, metavar="MIB",
        help="of each guest; default: %(default)s")
    add("--cpus", type=_number(int, 1, 8), default=_DEFAULT.cpus, metavar="N",
        help="of each guest, unless its device needs more; default: %(default)s")
    add("--logs", type=Path, metavar="DIR",
        help="keep consoles, kernel logs and the models' traces here")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="scripts/lab", allow_abbrev=False,
                     description="Run RDMA software in QEMU guests with modelled adapters.")
    verbs = parser.add_subparsers(dest="verb", metavar="COMMAND", required=True)

    def verb(name: str, text: str) -> argparse.ArgumentParser:
        return verbs.add_parser(name, help=text, description=text, allow_abbrev=False)

    run = verb("run", "run a command as root in a guest whose port is active")
    _guest_options(run)
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="-- CMD...")
    _guest_options(verb("shell", "open a terminal in a guest"))
    verb("install", "add Debian packages to the lab").add_argument(
        "packages", nargs="+", metavar="PACKAGE")
    verb("exec", "run a command in the lab's root, without a guest").add_argument(
        "command", nargs=argparse.REMAINDER, metavar="-- CMD...")
    path = verb("path", "print where a kernel's headers or source are in the lab's root")
    _choice(path, "kernel", KERNELS)
    path.add_argument("what", choices=("headers", "source"))
    verb("setup", "install what this machine lacks, and build the lab's root")
    _choice(verb("demo", "show RDMA traffic between two hosts"), "device", DEVICES)
    verb("kunit", "run the KUnit suites").add_argument(
        "filter", nargs="?", metavar="GLOB", help="only these suites, or SUITE.CASE")
    test = verb("test", "run the static checks, KUnit and all other tests")
    test.add_argument("--all", action="store_true", help="the whole matrix, and the long runs")
    test.add_argument("--device", type=lambda value: one_of("device", value, DEVICES),
                      help="of the guest tests, only this device's")
    verb("bench", "count what our drivers and the in-tree ones cost").add_argument(
        "--device", type=lambda value: one_of("device", value, DEVICES), help="only this device")
    return parser


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Raise UsageError for anything that can be seen to be wrong without the root."""
    try:
        options = _parser().parse_args(argv)
        if options.verb == "install":
            packages.check_names(options.packages)
        if getattr(options, "second", None):
            if options.peer:
                raise LabError("give --peer or --second, not both")
            hosts(options)
    except LabError as error:
        raise UsageError(error) from None
    if "command" in options:
        if options.command[:1] == ["--"]:
            del options.command[0]
        if not options.command:
            raise UsageError(f"no command given; use scripts/lab {options.verb} -- CMD...")
    return options


def hosts(options: argparse.Namespace) -> list[HostSpec]:
    """The hosts that "run" or "shell" is asked to boot."""
    ends = [(options.device, options.driver)]
    if not options.second and (options.peer or options.peer_cmd is not None):
        ends.append(options.peer or ends[0])
    return [HostSpec(device, driver or options.driver, options.kernel, options.rdma_core,
                     memory_mb=options.memory, cpus=options.cpus, trace=options.logs is not None,
                     second=options.second)
            for device, driver in ends]
