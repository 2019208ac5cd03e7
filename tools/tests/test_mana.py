# SPDX-License-Identifier: GPL-2.0-only
"""The Azure adapter: its firmware's versions, its parent's events, and its failures."""

import errno
import re
import subprocess
import time

import pytest
import stock
from kernel_client import verdict
from mana_puppet import mac_of, mana, restore_network
from puppet import Async, Puppet, State, connect, exchange, pair
from watching import adapter_binding, becomes, census, commands, objects, rdma

CONNECTED = mana(peer="ours")
# Only its Ethernet driver passes on what the device asks for.
WITH_EVENTS = mana(peer="ours", kernel="latest", long=True)


def devices(host):
    return host.run("ls /sys/class/infiniband").stdout.split()


@CONNECTED
@pytest.mark.parametrize("firmware", ["ignore", "refuse"])
def test_older_firmware(rig, firmware):
    rig.use_driver("ours", newer_versions=firmware)
    exchange(*pair(rig))
    assert "rx_packets 0" in rig.host.run("rdma statistic show link $HCA_DEV/1").stdout


@CONNECTED
@pytest.mark.parametrize("command", ["MODIFY_QP", "CREATE_MR"])
def test_an_unknown_version_is_tried_once(rig, command):
    rig.use_driver("ours")
    start = len(rig.host.model.trace())
    rig.host.model.command("fail-command", name=command, status=0xffffffff)
    exchange(*pair(rig))
    versions = [record.get("fields", {}).get("version") for record in rig.host.model.trace()[start:]
                if record["type"] == "command" and record["name"] == command]
    assert len(versions) > 1 and set(versions[1:]) == {1}
    rig.use_driver("ours")


@mana()
@pytest.mark.parametrize("feature", ["extended_wqe", "plain_sq"])
def test_kernel_rc_needs_the_devices_word(rig, feature):
    rig.use_driver("ours", **{feature: "off"})
    assert "MEM_MGT_EXTENSIONS" not in rig.host.run("ibv_devinfo -v -d $HCA_DEV").stdout
    assert verdict(rig, "send").endswith("end->mr")
    assert {pd["flags"] for pd in objects(rig.host, "pds")} == {1}


@mana()
def test_kernel_rc_without_its_optional_features(rig):
    rig.use_driver("ours", msn_in_wqe="off", fmr_metadata="off", error_cqes="off")
    for case in "send", "rdma", "flush":
        assert verdict(rig, case) == "ok"


@mana()
def test_a_forbidden_transition_does_not_reach_the_device(rig):
    process = Puppet(rig.host)
    end, before = process.end(), commands(rig.host)["MODIFY_QP"]
    with pytest.raises(OSError) as refusal:
        process.modify_qp(end.qp, State.RTS)
    assert refusal.value.errno == errno.EINVAL and commands(rig.host)["MODIFY_QP"] == before


@CONNECTED
def test_fatal_event(rig):
    own, _ = pair(rig)
    rig.host.model.command("event", type="qp-fatal", queue=own.qpn + 4000)
    rig.host.model.command("event", type="qp-fatal", queue=own.qpn)
    assert own.puppet.next_async() == (Async.QP_FATAL, own.qp)
    assert own.state() == State.ERR


@mana()
def test_an_event_for_a_destroyed_cq_is_harmless(rig):
    """The Ethernet driver would warn of it, which fails any test."""
    process, before = Puppet(rig.host), {cq["id"] for cq in objects(rig.host, "cqs")}
    cq, _ = process.create_cq(16, 0)
    number, = {cq["id"] for cq in objects(rig.host, "cqs")} - before
    process.destroy_cq(cq)
    rig.host.model.command("event", type="completion", queue=number)
    exchange(*connect(process, Puppet(rig.host)))


@CONNECTED
def test_counters_move(rig):
    def received():
        return rdma(rig.host, f"statistic show link {rig.host.dev}/1")[0]["rx_bytes"]

    own, other = pair(rig)
    before = received()
    exchange(other, own, 50000)
    assert received() - before >= 50000


@mana()
@pytest.mark.parametrize("mtu, active", [(4096, 2048), (4200, 4096)])
def test_path_mtu_leaves_room_for_headers(rig, mtu, active):
    text = rig.host.run(f"ip link set $HCA_NETDEV mtu {mtu}; ibv_devinfo -d $HCA_DEV; "
                        "ip link set $HCA_NETDEV mtu 1500").stdout
    assert re.search(rf"active_mtu:\s+{active} ", text)


@mana(peer="ours", host={"sanitize": True, "iommu": True})
def test_traffic_class_becomes_the_dscp(rig):
    stock.perftest(rig.host, rig.peer, "ib_write_bw", "--tos 104 -s 777")
    text = subprocess.run(
        ["tshark", "-n", "-r", rig.pcap, "-Y", "infiniband.reth.dmalen == 777", "-T", "fields",
         "-e", "ip.dsfield.dscp"], check=True, capture_output=True, text=True).stdout
    assert set(text.split()) == {"26"}


@CONNECTED
def test_addresses_follow_a_master(rig):
    def seen():
        known = {entry["gid"] for entry in objects(rig.host, "gids")}
        return ("192.0.2.9" in stock.gids(rig.host), f"{0xffffc0000209:032x}" in known,
                rdma(rig.host, f"link show {rig.host.dev}/1")[0]["netdev"])

    rig.host.run("""set -e
        modprobe bridge
        ip link add br0 address 02:00:00:00:00:99 type bridge
        ip address add 192.0.2.9/24 dev br0
        ip link set br0 up
        ip link set $HCA_NETDEV master br0""")
    becomes(seen, (True, True, "br0"))
    assert {entry["mac"] for entry in objects(rig.host, "macs")} == {
        "020000000099", mac_of(rig.host).replace(":", "")}

    rig.host.run("ip link set $HCA_NETDEV nomaster")
    becomes(seen, (False, False, rig.host.netdev))
    rig.host.run("ip link del br0")
    restore_network(rig.host)
    exchange(*pair(rig))


def strand_a_connection_request(rig):
    process = Puppet(rig.host)
    end = process.end(process.route(rig.peer.addr, next(stock.PORTS)))
    rig.set(hold_datagrams="on")
    process.connect(end.id)
    return process


@CONNECTED
def test_unbind_while_qp1_holds_sends(rig):
    unbind, bind = adapter_binding(rig.host)
    process = strand_a_connection_request(rig)
    rig.host.run(unbind, timeout=15)
    process.exit()
    rig.set(hold_datagrams="off")
    rig.host.run(bind)
    rig.host.wait_for_port()
    exchange(*pair(rig))


@WITH_EVENTS
def test_suspension_while_qp1_holds_sends(rig):
    process, start = strand_a_connection_request(rig), time.monotonic()
    rig.host.model.command("event", type="suspend")
    # librdmacm has opened the raw packet device too, which stays.
    becomes(lambda: census(rig.host)["adapters"], 0)
    assert time.monotonic() - start < 15 and rig.host.dev not in devices(rig.host)
    process.exit()
    rig.set(hold_datagrams="off")
    rig.host.model.command("event", type="resume")
    rig.host.wait_for_port()
    exchange(*pair(rig))


@WITH_EVENTS
def test_memory_is_kept_until_a_reset_is_over(rig):
    own, other = pair(rig)
    exchange(own, other)
    pinned = own.puppet.pinned_kib()
    rig.host.model.command("event", type="reset")
    becomes(lambda: devices(rig.host), [])
    assert own.puppet.pinned_kib() == pinned > 0

    other.puppet.exit()
    rig.host.wait_for_port()
    assert own.puppet.pinned_kib() == 0
    exchange(*pair(rig))


@CONNECTED
@pytest.mark.wrecks
def test_a_queue_that_the_device_keeps_stays_pinned(rig):
    """Only unbinding the Ethernet driver stops the device for sure."""
    # The Ethernet driver destroys the EQs, though a CQ is left on one.
    rig.expect("object-busy")
    process = Puppet(rig.host)
    end = process.end()
    pinned = process.pinned_kib()
    rig.host.model.command("fail-command", name="DESTROY_QP")
    process.destroy_qp(end.qp)
    process.destroy_cq(end.cq)
    assert process.next_async()[0] == Async.DEVICE_FATAL
    with pytest.raises(OSError) as refusal:
        process.region()
    assert refusal.value.errno == errno.ENODEV

    rig.host.run(adapter_binding(rig.host)[0])
    assert process.pinned_kib() == pinned > 0
    function = rig.host.run("basename $(readlink /sys/class/net/$HCA_NETDEV/device)").stdout.strip()
    rig.host.run(f"echo {function} >/sys/bus/pci/drivers/mana/unbind")
    assert process.pinned_kib() == 0

    rig.host.run(f"echo {function} >/sys/bus/pci/drivers/mana/bind")
    restore_network(rig.host)
    exchange(*pair(rig))


@mana()
@pytest.mark.parametrize("command", ["QUERY_CAPS", "CREATE_ADAPTER", "SET_MAC", "CREATE_PD",
                                     "CREATE_CQ", "CREATE_UD_QP", "MODIFY_QP", "SET_IP"])
def test_a_refusal_during_probe_leaves_nothing(rig, command):
    unbind, bind = adapter_binding(rig.host)
    rig.host.run(unbind)
    before = census(rig.host)
    rig.host.model.command("fail-command", name=command)
    rig.host.run(f"{bind} && {unbind}", check=False)
    assert rig.host.model.command("faults")["faults"][0]["struck"] == 1
    assert census(rig.host) == before
    rig.host.run(bind)
    rig.host.wait_for_port()


@mana()
def test_a_refusal_of_each_command_of_a_qp_leaves_nothing(rig):
    process = Puppet(rig.host)
    cq, _ = process.create_cq(16, 0)
    before = census(rig.host), process.pinned_kib()
    # Four regions, then the QP
    for nth in range(1, 6):
        rig.host.model.command("fail-command", nth=nth)
        with pytest.raises(OSError):
            process.create_qp(cq, 16, 0)
        assert (census(rig.host), process.pinned_kib()) == before
    process.create_qp(cq, 16, 0)


@mana(peer="ours", long=True)
def test_storage_over_a_lossy_wire(rig):
    with stock.nvme_disk(rig.host, rig.peer) as disk:
        for host in rig.lab.hosts:
            host.model.command("packets", drop=1, seed=1)
        stock.fio_verify(rig.host, disk, 2)
        for host in rig.lab.hosts:
            host.model.command("clear-faults")
    assert rdma(rig.peer, "statistic show link $HCA_DEV/1")[0]["requester_oos_nak"]
