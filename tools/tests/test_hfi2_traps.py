# SPDX-License-Identifier: GPL-2.0-only
"""The traps that an Omni-Path port sends its subnet manager."""

import itertools
import struct
from dataclasses import dataclass

import pytest
from puppet import SUCCESS, Op, pair
from rigs import HERE
from test_hfi2 import CHECKED, OURS, PORT, REFERENCE, hfi2, read, rigs
from watching import eventually

from lab.layout import in_guest

# Each test starts the subnet manager again.
pytestmark = pytest.mark.long

GET, SET, TRAP, REPRESS = 1, 2, 5, 7
NOTICE, NODE_INFO, PORT_INFO, PKEY_TABLE = 0x02, 0x11, 0x15, 0x16
# The modifier for one port, or for one block
ONE = 1 << 24
# A MAD's common header, and an SMP's M_Key
HEADER = struct.Struct(">BBBBH2xQH2xIQ")
# In PortInfo
STATES, PROTECTION, MKEY_VIOLATIONS, PKEY_VIOLATIONS, MKEY = 19, 22, 30, 32, 112
SECURITY, INFORMATION = 0x82, 0x84
# What trap 144 says has changed, other than the capabilities
DESCRIPTION = 1
JKR_SENDS = 16


@dataclass(frozen=True)
class Trap:
    tid: int
    kind: int
    number: int
    issuer: int
    details: bytes

    @property
    def changes(self):
        return int.from_bytes(self.details[12:14]) if self.number == 144 else 0


class Manager:
    """Stands in for opa-fm on the peer."""

    def __init__(self, rig):
        self.lid, self.own_lid = (int(read(host, "lid"), 16) for host in rig.lab.hosts)
        self._peer = rig.peer
        self._pkey_index = rig.peer.run(f"cat {PORT}/pkeys/[0-9]").stdout.split().index("0xffff")
        rig.host.stop_manager()
        self._tids = itertools.count(1)
        self._relay = rig.peer.start(["python3", "-S", in_guest(HERE / "programs/mad_relay.py")],
                                     stdin=True)
        self._relay.wait_for_output("ready")

    def leave(self):
        self._relay.kill()

    def send(self, method, attribute, data=b"", *, modifier=0, mkey=0, tid):
        mad = HEADER.pack(0x80, 1, 0x80, method, 0, tid, attribute, modifier, mkey) + data
        self._relay.write(f"{self.lid} {self._pkey_index} {mad.ljust(512, bytes(1)).hex()}\n"
                          .encode())

    def _arrivals(self):
        """Each is the source's LID, the method, the status, the TID, and the data."""
        self._peer.kernel_log()
        for line in self._relay.stdout.split("\n")[:-1]:
            lid, mad = int(line.split()[0]), bytes.fromhex(line.split()[1])
            yield lid, *HEADER.unpack_from(mad)[3:6], mad[HEADER.size:]

    def answers(self):
        """The kernel has put its agent's number in the high half of each TID."""
        return {tid & 0xffffffff: (status, data)
                for _, method, status, tid, data in self._arrivals() if method != TRAP}

    def ask(self, method, attribute, data=b"", **fields):
        tid = next(self._tids)
        self.send(method, attribute, data, tid=tid, **fields)
        status, answer = eventually(lambda: self.answers().get(tid), what="no answer")
        assert status == 0
        return bytearray(answer)

    def traps(self, number, changes=0):
        found = [Trap(tid, *struct.unpack_from(">B3xH2xI20x64s", data))
                 for lid, method, _, tid, data in self._arrivals()
                 if (lid, method) == (self.lid, TRAP)]
        return [trap for trap in found if (trap.number, trap.changes) == (number, changes)]

    def await_traps(self, number, count, changes=0):
        return eventually(lambda: self.traps(number, changes), lambda seen: len(seen) >= count,
                          f"trap {number}", seconds=60)

    def repress(self, trap, mkey=0):
        """The answer to a later request shows that the port has seen it."""
        self.send(REPRESS, NOTICE, tid=trap.tid, mkey=mkey)
        self.ask(GET, NODE_INFO, mkey=mkey)

    def set_mkey(self, mkey, protection, old=0):
        info = self.ask(GET, PORT_INFO, modifier=ONE, mkey=old)
        info[STATES] = 0
        info[PROTECTION] = info[PROTECTION] & 0x3f | protection << 6
        info[MKEY:MKEY + 8] = mkey.to_bytes(8)
        self.ask(SET, PORT_INFO, info, modifier=ONE, mkey=old)

    def port_counter(self, offset, mkey=0):
        return int.from_bytes(self.ask(GET, PORT_INFO, modifier=ONE, mkey=mkey)[offset:offset + 2])


@pytest.fixture
def manager(rig):
    stand_in = Manager(rig)
    yield stand_in
    if not rig.wrecked:
        stand_in.leave()
        rig.host.wait_for_port()


def rewrite_description(host):
    file = "/sys/class/infiniband/$HCA_DEV/node_desc"
    host.run(f'printf %s "$(cat {file})" >{file}')


def outlast_the_description(host, manager):
    """The repeats of another kind of trap are the clock. Opening issm changes the capabilities."""
    before = len(manager.traps(144))
    host.run("cd /sys/class/infiniband/$HCA_DEV/device/infiniband_mad && set -- issm* && "
             ": </dev/infiniband/$1")
    manager.repress(manager.await_traps(144, before + 4)[-1])


@rigs(OURS, REFERENCE, CHECKED)
def test_a_new_description_is_reported_until_the_trap_is_repressed(rig, manager):
    if "cport" in rig.adapter.features:
        rig.set(pass_represses="on")
    rewrite_description(rig.host)
    first, *repeats = manager.await_traps(144, 3, DESCRIPTION)
    assert set(repeats) == {first}
    assert (first.kind, first.issuer) == (INFORMATION, manager.lid)
    capabilities = int(read(rig.host, "cap_mask"), 16) if rig.host.driver == "ours" else 0
    assert struct.unpack_from(">II", first.details) == (manager.lid, capabilities)

    # After each repress, one may have been under way.
    manager.repress(first)
    before = len(manager.traps(144, DESCRIPTION))
    rewrite_description(rig.host)
    later = manager.await_traps(144, before + 4, DESCRIPTION)[before + 1:]
    assert first not in later and len(set(later)) == 1

    manager.repress(later[0])
    before = len(manager.traps(144, DESCRIPTION))
    outlast_the_description(rig.host, manager)
    assert len(manager.traps(144, DESCRIPTION)) <= before + 1


@hfi2(peer="ours", only="cport")
def test_a_trap_ends_though_the_firmware_keeps_the_repress(rig, manager):
    for total in JKR_SENDS, 2 * JKR_SENDS:
        rewrite_description(rig.host)
        manager.await_traps(144, total, DESCRIPTION)
        outlast_the_description(rig.host, manager)
        assert len(manager.traps(144, DESCRIPTION)) == total


@rigs(hfi2(peer="ours", only="own-link"), REFERENCE)
def test_a_wrong_mkey_gets_a_trap_and_no_answer(rig, manager):
    key, wrong = 0x1122334455667788, 0xbad
    before = manager.port_counter(MKEY_VIOLATIONS)
    manager.set_mkey(key, protection=2)
    manager.send(GET, PORT_INFO, modifier=ONE, mkey=wrong, tid=1000)
    trap = manager.await_traps(256, 1)[0]
    assert (trap.kind, trap.issuer) == (SECURITY, manager.lid)
    assert struct.unpack_from(">I4xBxHIQ", trap.details) == (manager.lid, GET, PORT_INFO, ONE,
                                                             wrong)
    assert manager.port_counter(MKEY_VIOLATIONS, key) == before + 1
    assert 1000 not in manager.answers()
    manager.repress(trap, key)
    manager.set_mkey(0, protection=0, old=key)


@pytest.mark.wrecks
@hfi2(peer="ours", only="own-link")
def test_another_partitions_packet_gets_a_trap(rig):
    """The port stays in the partition, but its QP does not. hfi1 lets such a packet through."""
    own, other = pair(rig)
    manager = Manager(rig)
    before = manager.port_counter(PKEY_VIOLATIONS)
    table = manager.ask(GET, PKEY_TABLE, modifier=ONE)
    pkey = int.from_bytes(table[:2])
    manager.ask(SET, PKEY_TABLE, b"\x81\x23" + table[2:14] + table[:2], modifier=ONE)
    own.receive(own.puppet.region())
    other.post(Op.SEND, other.puppet.region())

    trap = manager.await_traps(257, 1)[0]
    assert (trap.kind, trap.issuer) == (SECURITY, manager.lid)
    assert struct.unpack_from(">III36xII", trap.details) == (manager.own_lid, manager.lid, pkey,
                                                             other.qpn, own.qpn)
    assert manager.port_counter(PKEY_VIOLATIONS) > before
    assert other.completion().status != SUCCESS
