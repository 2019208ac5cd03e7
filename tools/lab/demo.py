# SPDX-License-Identifier: GPL-2.0-only
"""make demo: two hosts, and RDMA traffic between them."""

import sys

from . import paths
from .errors import LabError
from .run import fail_on_problems, logs_kept_on_failure
from .session import Host, HostSpec, Lab
from .steps import say

_PINGS = 5
_PORT = 7174
_RPING = f"rping -p {_PORT} -C {_PINGS} -S 48 -V"
_PERFTEST = f"ib_write_bw -d $HCA_DEV -p {_PORT + 1} -R -F -s 4096 -n 1000"


def _show(host: Host, title: str, command: str) -> str:
    print(f"\n== {title}\n{host.name}# {command}", flush=True)
    result = host.run(command, check=False)
    print(result.stdout, end="", flush=True)
    print(result.stderr, end="", file=sys.stderr, flush=True)
    if result.status:
        raise LabError(f"{result.command} ended with status {result.status}")
    return result.stdout


def _traffic(client: Host, server: Host) -> None:
    _show(client, "The device", "ibv_devinfo -d $HCA_DEV")

    job = server.serve(f"{_RPING} -s -a $HCA_ADDR", cm_port=_PORT)
    output = _show(client, "RDMA read and write, with the data verified",
                   f"{_RPING} -v -c -a $HCA_PEER")
    # rping can end with status 0 after a lost connection.
    if output.count("ping data: ") != _PINGS:
        raise LabError(f"rping verified {output.count('ping data: ')} of {_PINGS} pings")
    print(f"rping verified all {_PINGS} pings.")
    job.kill()

    job = server.serve(_PERFTEST, cm_port=_PORT + 1)
    _show(client, "perftest (its figures measure the emulator, not an adapter)",
          f"{_PERFTEST} $HCA_PEER")
    job.wait()


def main(device: str) -> int:
    spec = HostSpec(device, trace=False)
    pcap = paths.SOURCE / "build/demo.pcap"
    with logs_kept_on_failure() as logs:
        lab = Lab(spec, spec, pcap=pcap, logs=logs)
        say(f"booting two hosts with {device} on Linux {lab.hosts[0].kernel.release}")
        with lab:
            _traffic(*lab.hosts)
            fail_on_problems(lab)
    print(f"\nThe packet capture is in {paths.for_user(pcap)}")
    return 0
