# SPDX-License-Identifier: GPL-2.0-only
"""Running the stock tools between two hosts."""

import contextlib
import itertools
import json
import re
from ipaddress import IPv6Address

from adapters import ADAPTERS

from lab.session import Host

# A port that a connection has just left may not be free yet.
PORTS = itertools.count(20000)
_PINGS = 4
_ITERATIONS = 20
# perftest's server listens for UD only after its first connection. A client that is ahead of it
# gets this answer from the server's kernel, and may crash as it tries again.
_NO_UD_LISTENER = "RDMA_CM_EVENT_UNREACHABLE; error: 1."
_NVMET = "/sys/kernel/config/nvmet"
NQN = "nqn.2014-08.org.example:lab"


def rping(client: Host, server: Host, ipv6: bool = False, size: int = 3000) -> None:
    """Send, read and write messages of several packets, and have their data checked."""
    address = server.addr6 if ipv6 else server.addr
    port = next(PORTS)
    options = f"-V -C {_PINGS} -S {size} -p {port} -a {address}"
    job = server.serve(f"rping -s {options}", cm_port=port)
    output = client.run(f"rping -c -v {options}").stdout
    job.wait()
    assert output.count("ping data: rdma-ping-") == _PINGS, output


def perftest(client: Host, server: Host, tool: str, options: str = "") -> None:
    sizes = [size for host in (client, server) if host.spec.device in ADAPTERS
             if (size := ADAPTERS[host.spec.device].perftest_inline.get(host.spec.rdma_core))]
    if sizes and "_lat" in tool and "read" not in tool:
        options += f" -I {min(sizes)}"
    for port in itertools.islice(PORTS, 3):
        command = f"{tool} -R -F -d $HCA_DEV -n {_ITERATIONS} -p {port} {options}"
        job = server.serve(command, cm_port=port)
        result = client.run(f"{command} {server.addr}", check=False)
        if not result.status or _NO_UD_LISTENER not in result.stderr:
            break
        job.kill()
    output = result.check().stdout
    job.wait()
    assert re.search(rf"^ *\d+ +{_ITERATIONS} +[\d.]+ ", output, re.MULTILINE), output


def gids(host: Host) -> dict[str, int]:
    """The index of each GID, by its IP address."""
    text = host.run("cd /sys/class/infiniband/$HCA_DEV/ports/1/gids; grep -s '[1-9a-f]' * || :")
    entries = (line.split(":", 1) for line in text.stdout.splitlines())
    return {str(IPv6Address(gid).ipv4_mapped or IPv6Address(gid)): int(index)
            for index, gid in entries}


def rc_pingpong(client: Host, server: Host, ipv6: bool = False) -> None:
    """Connect through ibv_modify_qp() alone, and have the data checked."""
    def command(host: Host) -> str:
        index = gids(host)[host.addr6 if ipv6 else host.addr]
        return f"ibv_rc_pingpong -d $HCA_DEV -g {index} -p {port} -n {_ITERATIONS} -r 8 -e -c"

    port = next(PORTS)
    job = server.serve(command(server), tcp_port=port)
    output = client.run(f"{command(client)} {server.addr}").stdout + job.wait().stdout
    assert output.count(f"{_ITERATIONS} iters in") == 2 and "invalid data" not in output, output


@contextlib.contextmanager
def nvme_target(target: Host):
    """Export 32 MiB of the target's memory, and yield the port.

    After a failure the rig boots afresh, so only success is followed by tidying up.
    """
    port, subsystem = next(PORTS), f"{_NVMET}/subsystems/{NQN}"
    target.run(f"""set -e
        modprobe -a nvmet-rdma loop
        mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
        truncate -s 32M /dev/shm/disk
        mkdir -p {subsystem}/namespaces/1 {_NVMET}/ports/1
        cd {subsystem}
        echo 1 >attr_allow_any_host
        losetup --find --show /dev/shm/disk >namespaces/1/device_path
        echo 1 >namespaces/1/enable
        cd {_NVMET}/ports/1
        echo rdma >addr_trtype
        echo ipv4 >addr_adrfam
        echo {target.addr} >addr_traddr
        echo {port} >addr_trsvcid
        ln -s {subsystem} subsystems/""")
    yield port
    target.run(f"""set -e
        rm {_NVMET}/ports/1/subsystems/{NQN}
        rmdir {_NVMET}/ports/1 {subsystem}/namespaces/1 {subsystem}
        losetup --detach-all
        rm /dev/shm/disk""")


@contextlib.contextmanager
def nvme_disk(client: Host, target: Host):
    """Yield the client's block device for some of the target's memory."""
    loading = client.start("modprobe nvme-rdma")
    with nvme_target(target) as port:
        loading.wait()
        client.run(f"nvme connect -t rdma -a {target.addr} -s {port} -n {NQN} -Q 32")
        yield client.run("until ls /dev/nvme?n1; do sleep 0.1; done").stdout.strip()
        client.run(f"nvme disconnect -n {NQN}")


def fio_verify(client: Host, disk: str, mebibytes: int = 8) -> None:
    """Write blocks that go inline, in one page and in many, then read and check each."""
    output = client.run(f"fio --name=verify --filename={disk} --size={mebibytes}M --direct=1 "
                        "--ioengine=libaio --iodepth=16 --rw=randwrite --bsrange=512-256k "
                        "--verify=crc32c --verify_fatal=1 --output-format=json").stdout
    job, = json.loads(output[output.index("{"):])["jobs"]
    assert job["error"] == 0
    assert job["read"]["io_bytes"] == job["write"]["io_bytes"] >= mebibytes << 19
