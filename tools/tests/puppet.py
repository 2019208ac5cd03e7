# SPDX-License-Identifier: GPL-2.0-only
"""A process in a guest that makes verbs and rdma_cm calls for a test: programs/puppet.c."""

import errno
import os
import queue
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import NamedTuple

from rigs import program
from stock import PORTS
from watching import rdma

from lab.session import Host

SOURCES = ("puppet.c", "puppet_verbs.c", "puppet_cm.c")

PAGE = 4096
# How long to wait for what must come, and for what must not
PATIENCE_MS = 60_000
GLANCE_MS = 100

Access = IntFlag("Access", "LOCAL_WRITE REMOTE_WRITE REMOTE_READ REMOTE_ATOMIC")
Flag = IntFlag("Flag", "FENCE SIGNALED SOLICITED INLINE")
Op = IntEnum("Op", "WRITE WRITE_IMM SEND SEND_IMM READ SWAP ADD", start=0)
State = IntEnum("State", "RESET INIT RTR RTS SQD SQE ERR", start=0)
Cm = IntEnum("Cm", "ADDR_RESOLVED ADDR_ERROR ROUTE_RESOLVED ROUTE_ERROR CONNECT_REQUEST "
             "CONNECT_RESPONSE CONNECT_ERROR UNREACHABLE REJECTED ESTABLISHED DISCONNECTED "
             "DEVICE_REMOVAL MULTICAST_JOIN MULTICAST_ERROR ADDR_CHANGE TIMEWAIT_EXIT", start=0)
Async = IntEnum("Async", {"CQ_ERR": 0, "QP_FATAL": 1, "DEVICE_FATAL": 8, "PORT_ACTIVE": 9,
                          "PORT_ERR": 10, "GID_CHANGE": 18})
SUCCESS, FLUSHED = 0, 5
READ_WRITE = Access.LOCAL_WRITE | Access.REMOTE_WRITE | Access.REMOTE_READ


class Completion(NamedTuple):
    wr_id: int
    status: int
    opcode: int
    length: int
    imm: int


class CmEvent(NamedTuple):
    kind: Cm
    status: int     # Without its sign
    id: int
    data: bytes


class Region(NamedTuple):
    addr: int
    length: int
    iova: int
    mr: int
    lkey: int
    rkey: int


class Puppet:
    """puppet.NAME(...) makes the call of that name, and raises OSError if it fails."""

    def __init__(self, host: Host, uid: int = 0, device: str = "") -> None:
        self.host = host
        self._output: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.job = host.start([self.executable()], stdin=True, stdout=self._output.put)
        if uid:
            self.setuid(uid)
        self.pid, self.pd_handle = self.open(device or host.dev)

    def executable(self) -> str:
        return program(*SOURCES)

    def call(self, name: str, *arguments: int | str) -> list[int]:
        words = (word if isinstance(word, str) else str(int(word)) for word in arguments)
        self.job.write(f"{name} {' '.join(words)}\n".encode())
        line = b""
        for _ in range(2 * PATIENCE_MS // 100):
            try:
                line += self._output.get(timeout=0.1)
            except queue.Empty:
                if self.job.status is not None:
                    raise EOFError(f"the puppet ended in {name} with status {self.job.status}\n"
                                   f"{self.job.stderr}") from None
            if line.endswith(b"\n"):
                *results, error = map(int, line.split())
                if error:
                    raise OSError(error, f"{name} on {self.host.name}: {os.strerror(error)}")
                return results
        raise TimeoutError(f"{name} on {self.host.name} did not return")

    def __getattr__(self, name):
        def call(*arguments):
            results = self.call(name, *arguments)
            return results[0] if len(results) == 1 else results

        return call

    def exit(self) -> None:
        self.job.close_stdin()
        self.job.wait()

    def pinned_kib(self) -> int:
        status = self.host.run(["cat", f"/proc/{self.pid}/status"]).stdout
        return int(re.search(r"VmPin:\s+(\d+)", status)[1])

    def read(self, addr: int, length: int) -> bytes:
        return bytes(self.call("peek", addr, length))

    def register(self, addr: int, length: int, access: int = READ_WRITE,
                 iova: int | None = None) -> Region:
        iova = addr if iova is None else iova
        return Region(addr, length, iova, *self.reg_mr(addr, length, iova, access))

    def region(self, length: int = PAGE, access: int = READ_WRITE) -> Region:
        return self.register(self.map(length), length, access)

    def next_cm(self, expected: Cm | None = None) -> CmEvent:
        kind = Cm.TIMEWAIT_EXIT
        while kind == Cm.TIMEWAIT_EXIT:
            kind, status, cm_id, *data = self.cm_event(PATIENCE_MS)
        event = CmEvent(Cm(kind), status, cm_id, bytes(data))
        assert expected in (None, event.kind), event
        return event

    def next_async(self) -> tuple[int, int]:
        """The next event's type and object. A RoCE port's GIDs change along with much else."""
        while (event := self.async_event(PATIENCE_MS))[0] == Async.GID_CHANGE:
            pass
        return tuple(event)

    def listener(self, addr: str | None = None) -> int:
        """Listen on a new port, and return it."""
        port = next(PORTS)
        self.listen(self.create_id(), addr or self.host.addr, port)
        return port

    def end(self, cm_id: int = 0, depth: int = 16, vector: int = 0) -> "End":
        cq, _ = self.create_cq(2 * depth, vector)
        return End(self, cm_id, cq, *self.create_qp(cq, depth, cm_id))

    def route(self, addr: str, port: int) -> int:
        """Return a new id that is ready to connect."""
        cm_id = self.create_id()
        self.resolve_addr(cm_id, addr, port)
        self.next_cm(Cm.ADDR_RESOLVED)
        self.resolve_route(cm_id)
        self.next_cm(Cm.ROUTE_RESOLVED)
        return cm_id

    def dial(self, addr: str, port: int, data: bytes = b"", **options: int) -> "End":
        end = self.end(self.route(addr, port), **options)
        self.connect(end.id, 0, *data)
        return end


@dataclass
class End:
    """An RC QP, its one CQ, and its rdma_cm id if it has one."""

    puppet: Puppet
    id: int
    cq: int
    qp: int
    qpn: int

    def receive(self, region: Region, wr_id: int = 0) -> None:
        self.puppet.post_recv(self.qp, wr_id, region.iova, region.length, region.lkey)

    def post(self, op: Op, local: Region, remote: Region | None = None, *, length: int = 0,
             offset: int = 0, flags: int = 0, wr_id: int = 0, values: tuple[int, ...] = ()) -> None:
        """`offset` is into `remote`. `values` are the immediate data, or an atomic's operands."""
        target = (remote.iova + offset, remote.rkey) if remote else (0, 0)
        self.puppet.post_send(self.qp, wr_id, local.iova, length or local.length, local.lkey, op,
                              flags | Flag.SIGNALED, *target, *values)

    def completion(self) -> Completion:
        return Completion(*self.puppet.poll(self.cq, PATIENCE_MS))

    def do(self, *arguments, **options) -> int:
        """Post a request, and return the status of its completion."""
        self.post(*arguments, **options)
        return self.completion().status

    def state(self) -> State:
        try:
            return State(self.puppet.query_qp(self.qp)[0])
        except OSError as error:
            if error.errno != errno.EOPNOTSUPP:
                raise
        # The provider has no such verb, so the driver is asked through netlink.
        qp, = rdma(self.puppet.host, f"resource show qp lqpn {self.qpn}")
        return State[qp["state"]]


def both(rig) -> list[Puppet]:
    """A puppet on the host and one on the peer. Starting one takes longer than most tests."""
    program(*SOURCES)
    with ThreadPoolExecutor() as pool:
        return list(pool.map(Puppet, (rig.host, rig.peer)))


def connect(client: Puppet, server: Puppet, **options: int) -> tuple[End, End]:
    """Connect two puppets through rdma_cm. They may be on one host."""
    return connect_to(client, server, server.host.addr, server.listener(), **options)


def connect_to(client: Puppet, server: Puppet, addr: str, port: int,
               **options: int) -> tuple[End, End]:
    """The same, for a server that is listening already."""
    active = client.dial(addr, port, **options)
    passive = server.end(server.next_cm(Cm.CONNECT_REQUEST).id, **options)
    server.accept(passive.id)
    client.next_cm(Cm.ESTABLISHED)
    server.next_cm(Cm.ESTABLISHED)
    return active, passive


def pair(rig, **options: int) -> tuple[End, End]:
    """The two ends of a new connection: the host's, which is the active one, and the peer's."""
    return connect(*both(rig), **options)


def exchange(sender: End, receiver: End, length: int = 3000) -> None:
    """Send one message and check it."""
    source, sink = sender.puppet.region(length), receiver.puppet.region(length)
    sender.puppet.fill(source.addr, length, 7)
    receiver.receive(sink)
    assert sender.do(Op.SEND, source) == SUCCESS
    arrival = receiver.completion()
    assert (arrival.status, arrival.length) == (SUCCESS, length)
    assert receiver.puppet.matching(sink.addr, length, 7) == length
