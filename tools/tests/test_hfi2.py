# SPDX-License-Identifier: GPL-2.0-only
"""hfi2: the fabric's tools, IPoIB, and what users and the vendor have reported of hfi1."""

import errno
import re

import pytest
import stock
from puppet import (FLUSHED, SOURCES, SUCCESS, Async, Op, Puppet, State, connect, exchange, pair)
from rigs import program
from watching import becomes, driver_binding, driver_objects, eventually

PORT = "/sys/class/infiniband/$HCA_DEV/ports/1"


def hfi2(**wish):
    return pytest.mark.rig(module="hfi2", **wish)


def rigs(*marks):
    def decorate(test):
        for mark in marks:
            test = mark(test)
        return test

    return decorate


OURS = hfi2(peer="ours")
WITH_HFI1 = hfi2(peer="in-tree")
# It shows that a case and the model ask nothing unusual.
REFERENCE = hfi2(driver="in-tree", peer="in-tree", only="own-link")
CHECKED = hfi2(peer="ours", kernel="debug")


class HfiPuppet(Puppet):
    def executable(self):
        return program(*SOURCES, "puppet_hfi2.c")

    def create_qp(self, *arguments):
        return self.gathering_qp(*arguments)


def read(host, name):
    return host.run(f"cat {PORT}/{name}").stdout.strip()


def packets(host, name):
    return host.model.command("counters")["counters"].get("packets", {}).get(name, 0)


def pingpong(client, server, transport, size=2048, iterations=20):
    """Connect by LID, and have the data checked."""
    port = next(stock.PORTS)
    command = f"ibv_{transport}_pingpong -d $HCA_DEV -p {port} -s {size} -n {iterations} -r 8 -e -c"
    serving = server.serve(command, tcp_port=port)
    output = client.run(f"{command} $HCA_PEER").stdout + serving.wait().stdout
    assert output.count(f"{iterations} iters in") == 2 and "invalid data" not in output, output


def exchange_and_leave(rig):
    """An open device can be neither unbound nor unloaded."""
    ends = pair(rig)
    exchange(*ends)
    for end in ends:
        end.puppet.exit()


def check_opainfo(host):
    """It asks the port's subnet and performance agents."""
    text = host.run("opainfo -p 1").stdout
    assert text.startswith(f"{host.dev}:1 "), text
    assert re.search(r"PortState:\s+Active", text) and re.search(r"LinkWidth\s+Act: 4 ", text), text
    assert int(re.search(r"\sLID: (0x\w+)", text)[1], 16) == int(read(host, "lid"), 16)
    assert int(re.search(r"Xmit Data:.*Pkts:\s+(\d+)", text)[1]) > 0


def check_subnet(rig):
    """From each end, the manager's directory has both ports, and the other's agent answers."""
    lids = [int(read(host, "lid"), 16) for host in rig.lab.hosts]
    for host, other, lid in zip(rig.lab.hosts, reversed(rig.lab.hosts), reversed(lids)):
        listed = host.run("opasaquery -o lid").stdout
        assert sorted(int(word, 16) for word in re.findall(r"0x\w+", listed)) == sorted(lids)
        name = other.run("cat /sys/class/infiniband/$HCA_DEV/node_desc").stdout.strip()
        assert name and name in host.run(f"opasmaquery -l {lid} -o desc").stdout


@rigs(OURS, REFERENCE, hfi2(peer="none"))
def test_opainfo(rig):
    check_opainfo(rig.host)


@rigs(OURS, WITH_HFI1, REFERENCE, hfi2(peer="ours", peer_device="jkr"))
def test_subnet_manager(rig):
    check_subnet(rig)


@rigs(OURS, WITH_HFI1, REFERENCE)
def test_ipoib(rig):
    """ping checks what comes back. Above 2 KiB, a packet goes in fragments."""
    for host in rig.lab.hosts:
        output = host.run("""set -e
            for size in 0 57 1001 2016 9000; do ping -c 1 -W 60 -s $size -p c3a5 $HCA_PEER; done
            ping -c 1 -W 60 $HCA_PEER6""").stdout
        assert output.count(" 1 received") == 6 and "wrong data" not in output, output


@rigs(OURS, WITH_HFI1, REFERENCE)
@pytest.mark.parametrize("transport, size", [("rc", 30000), ("uc", 30000), ("ud", 2048)])
def test_connecting_by_lid(rig, transport, size):
    pingpong(rig.host, rig.peer, transport, size, iterations=10)


@rigs(OURS, WITH_HFI1, REFERENCE, CHECKED)
def test_sends_of_many_pieces(rig):
    """hfi1 wrote past its descriptors for a packet of six pieces that needed padding."""
    own, other = connect(HfiPuppet(rig.host), Puppet(rig.peer))
    message, spread = own.puppet.map(4096), own.puppet.region(17 * 4096)
    sink = other.puppet.region()
    before = packets(rig.host, "sdma")
    cases = [(pieces, length) for pieces in range(1, 17) for length in range(3000, 3004)]
    for seed, (pieces, length) in enumerate(cases, 1):
        own.puppet.fill(message, length, seed)
        other.receive(sink)
        own.puppet.send_pieces(own.qp, message, length, pieces, spread.addr, spread.lkey)
        assert own.completion().status == SUCCESS
        arrival = other.completion()
        assert (arrival.status, arrival.length) == (SUCCESS, length)
        assert other.puppet.matching(sink.addr, length, seed) == length, (pieces, length)
    assert packets(rig.host, "sdma") - before >= len(cases)


@rigs(OURS, CHECKED)
def test_link_is_lost_under_waiting_sends(rig):
    """hfi1 never returned from destroying a QP whose packets waited for a link that had gone."""
    count = 200
    (flushed, _), (destroyed, _) = pair(rig, depth=count), pair(rig, depth=count)
    rig.set(hold_credits="on")
    for end in flushed, destroyed:
        source = end.puppet.region(64)
        for wr_id in range(count):
            end.post(Op.SEND, source, wr_id=wr_id)
    rig.host.set_link(False)
    eventually(lambda: read(rig.host, "state"), lambda state: "DOWN" in state, "the port")

    destroyed.puppet.destroy_qp(destroyed.qp)
    flushed.puppet.modify_qp(flushed.qp, State.ERR)
    completions = [flushed.completion() for _ in range(count)]
    assert [completion.wr_id for completion in completions] == list(range(count))
    # The first may have run out of retries before the QP was stopped.
    assert completions[0].status != SUCCESS
    assert {completion.status for completion in completions[1:]} == {FLUSHED}

    rig.set(hold_credits="off")
    rig.host.set_link(True)
    rig.host.wait_for_port()
    exchange(*pair(rig))


@rigs(OURS, REFERENCE)
def test_port_events(rig):
    process = Puppet(rig.host)
    rig.host.set_link(False)
    while process.next_async() != (Async.PORT_ERR, 1):
        pass
    rig.host.set_link(True)
    rig.host.wait_for_port()
    while process.next_async() != (Async.PORT_ACTIVE, 1):
        pass
    exchange(*pair(rig))


@OURS
def test_renamed_device(rig):
    """udev gives such names, and PSM2 then found no device. The peer runs the manager."""
    names = [host.dev for host in rig.lab.hosts]

    def rename(*wanted):
        rig.host.stop_manager()
        for host, name in zip(rig.lab.hosts, wanted):
            host.run(f"rdma dev set $HCA_DEV name {name}")
        rig.host.wait_for_port()
        assert [host.dev for host in rig.lab.hosts] == list(wanted)

    rename("opap134s0", "opap134s0")
    check_opainfo(rig.host)
    check_subnet(rig)
    exchange(*pair(rig))
    rename(*names)


@pytest.mark.long
@rigs(OURS, CHECKED)
def test_unbind_under_traffic_and_counter_reads(rig):
    """hfi1's refresh of its counters ran after the device had been freed."""
    unbind, bind = driver_binding(rig.host)
    # Paced by the replies. At a flood's 100 a second, a debug guest may never leave softirq.
    rig.peer.start("while :; do ping -q -A -s 4000 -w 5 $HCA_PEER; sleep 0.2; done")
    rig.host.start(f"while :; do grep -rs '' {PORT}/counters {PORT}/hw_counters >/dev/null; "
                   "sleep 0.2; done")
    for _ in range(3):
        enough = packets(rig.host, "received") + 20
        eventually(lambda: packets(rig.host, "received"), lambda seen: seen > enough, "traffic")
        rig.host.run(unbind)
        becomes(lambda: driver_objects(rig.host), {})
        rig.host.run(bind)
        rig.host.wait_for_port()
    exchange(*pair(rig))


@rigs(OURS, CHECKED)
def test_unbind_waits_for_open_contexts(rig):
    """rdmavt cannot take a context away, so the chip stops first and its users are told."""
    own, other = pair(rig)
    exchange(own, other)
    unbind, bind = driver_binding(rig.host)
    unbinding = rig.host.start(unbind)
    while own.puppet.next_async()[0] != Async.DEVICE_FATAL:
        pass
    assert not {"send_contexts", "receive_contexts", "sdma_engines"} & set(driver_objects(rig.host))
    assert unbinding.status is None

    own.puppet.exit()
    other.puppet.exit()
    unbinding.wait()
    rig.host.run(bind)
    rig.host.wait_for_port()
    exchange(*pair(rig))


@rigs(hfi2(), REFERENCE, CHECKED)
def test_service_levels_are_bounded(rig):
    """hfi1 read its table of 32 with any service level."""
    process = HfiPuppet(rig.host)
    process.create_ah(0)
    process.create_ah(31)
    for level in 32, 255:
        with pytest.raises(OSError) as refusal:
            process.create_ah(level)
        assert refusal.value.errno == errno.EINVAL


@hfi2(only="own-link")
def test_wfr_is_taken_only_when_asked(rig):
    """MPI over PSM2 or OPX needs hfi1."""
    host = rig.host
    slot = host.run("realpath /sys/class/infiniband/$HCA_DEV/device").stdout.strip()
    host.unload_driver()
    host.run(f"echo >{slot}/driver_override && modprobe hfi2")
    host.run(f"[ ! -e {slot}/driver ]")
    assert host.run(f"modprobe -R $(cat {slot}/modalias)").stdout.split() == ["hfi1"]
    host.unload_driver()
    host.load_driver()
    assert host.run(f"readlink {slot}/driver").stdout.endswith("/hfi2\n")


@pytest.mark.wrecks
@hfi2(peer="ours", only="own-link", long=True)
def test_driverctl_hands_a_wfr_over_and_back(rig):
    host = rig.host
    slot = host.run("realpath /sys/class/infiniband/$HCA_DEV/device").stdout.strip()
    address = slot.rpartition("/")[2]
    host.run("modprobe hfi1")
    steps = {"hfi1": f"unset-override {address}", "hfi2": f"set-override {address} hfi2"}
    for driver, step in steps.items():
        host.run(f"driverctl --nosave {step}")
        assert host.run(f"readlink {slot}/driver").stdout.endswith(f"/{driver}\n")
        host.wait_for_port()
        exchange_and_leave(rig)


@hfi2(only="own-link")
def test_damaged_firmware_is_refused(rig):
    host, file = rig.host, "/lib/firmware/hfi1_dc8051.fw"
    host.unload_driver()
    host.run(f"cp {file} /tmp/good && printf X | dd of={file} bs=1 seek=930 conv=notrunc")
    host.run("modprobe hfi2 && [ -z \"$(ls /sys/class/infiniband)\" ]")
    host.unload_driver()
    host.run(f"mv /tmp/good {file}")
    host.load_driver()


@hfi2(only="cport")
def test_second_port_waits_for_a_cable(rig):
    ports = "/sys/class/infiniband/$HCA_DEV/ports"
    states, *gids = rig.host.run(f"cat {ports}/2/state {ports}/[12]/gids/0").stdout.splitlines()
    assert "DOWN" in states and gids[0] != gids[1]


@hfi2(only="cport")
def test_port_counters_come_from_the_firmware(rig):
    before = int(read(rig.host, "counters/port_xmit_packets"))
    rig.host.run("ping -c 5 -i 0.2 -W 60 $HCA_PEER")
    assert int(read(rig.host, "counters/port_xmit_packets")) >= before + 5
