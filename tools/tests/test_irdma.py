# SPDX-License-Identifier: GPL-2.0-only
"""irdma: its memory and its limit, its parent's changes, and its failures."""

import contextlib
import errno
import re

import pytest
import stock
from puppet import (FLUSHED, GLANCE_MS, PAGE, SUCCESS, Async, Cm, Op, Puppet, State, connect_to,
                    exchange, pair)
from watching import (Log, adapter_binding, becomes, commands, driver_objects, eventually,
                      new_device, objects)

from bench import memory
from lab import devlink

MIB = 1 << 20
SEGMENT = 2 * MIB
DEFAULT_QPS = {"ice": 4096, "i40e": 1024}
# QP 0, QP 1, and one that only iWARP uses
RESERVED_QPS = 3
# A flat page list cannot be longer than a segment.
FLAT_PAGES = SEGMENT // 8
HARMLESS = 0x0001024d
TRACING = "/sys/kernel/tracing"


def roce(**wish):
    return pytest.mark.rig(module="irdma", only="roce", **wish)


def irdma(**wish):
    """For what both transports share. A short run tries it with one."""
    on_iwarp = pytest.mark.rig(module="irdma", only="iwarp", **wish | {"long": True})
    return lambda test: on_iwarp(roce(**wish)(test))


CONNECTED = irdma(peer="ours")
WITH_ALARMS = irdma(peer="ours", needs="alarms")
ON_ROCE = roce(peer="ours")


def default_qps(host):
    return DEFAULT_QPS[host.spec.hardware.parent]


def devinfo(host, name):
    return int(re.search(rf"\b{name}:\s+(\d+)", host.run("ibv_devinfo -v -d $HCA_DEV").stdout)[1])


def resets(host):
    """Those of the whole function. The model also counts the end of a command queue as one."""
    depths = [record["depth"] for record in host.model.trace()
              if record["type"] == "reset" and "depth" in record]
    # i40e follows each reset of the core with one of the function.
    return len(depths) - (depths.count("core") if host.spec.hardware.parent == "i40e" else 0)


def pinned_pages(host):
    text = host.run("cat /proc/sys/vm/stat_refresh /proc/vmstat").stdout
    pins = dict(re.findall(r"nr_foll_pin_(\w+) (\d+)", text))
    return int(pins["acquired"]) - int(pins["released"])


def quarantined(host):
    """How many buffers are kept. Each holds the module, as the driver does."""
    return int(host.run("cat /sys/module/hca_common/refcnt").stdout) - 1


@contextlib.contextmanager
def one_reset(host):
    """The block causes exactly one, after which the port is active again."""
    before = resets(host)
    with new_device(host):
        yield
        becomes(lambda: resets(host), before + 1)
    # devlink comes last.
    becomes(lambda: len(devlink.handles(host)), 1)
    assert resets(host) == before + 1


def reset_function(host):
    with one_reset(host):
        host.run("echo 1 >/sys/class/net/$HCA_NETDEV/device/reset")


def shown_limit(host):
    return devlink.parameter(host, "max_qps")


@pytest.fixture
def limited(rig):
    """For a test that changes the limit."""
    yield rig.host
    if not rig.wrecked:
        devlink.reload(rig.host, max_qps=default_qps(rig.host))


# Memory and the limit

@irdma()
def test_the_tables_take_a_quarter_of_in_trees_and_all_go_back(rig):
    host = rig.host
    rig.use_driver("in-tree")
    in_tree, most = len(objects(host, "segments")), devinfo(host, "max_qp")
    rig.use_driver("ours")
    assert devinfo(host, "max_qp") == default_qps(host) - RESERVED_QPS < most
    assert 0 < 4 * len(objects(host, "segments")) <= in_tree

    unbind, bind = adapter_binding(host)
    host.run(unbind)
    assert not driver_objects(host) and not quarantined(host)
    host.run(bind)
    host.wait_for_port()


@irdma(long=True)
def test_an_idle_port_holds_a_quarter_of_in_trees_memory(rig):
    ours = memory.idle_bytes(rig.host)
    rig.use_driver("in-tree")
    in_tree = memory.idle_bytes(rig.host)
    print(f"{ours / MIB:.1f} MiB against {in_tree / MIB:.1f}")
    assert 0 < ours <= in_tree / 4


@CONNECTED
def test_the_log_says_how_to_raise_the_limit_and_a_reset_keeps_it(rig, limited):
    host = limited
    devlink.reload(host, max_qps=128)
    process, log = Puppet(host), Log(host)
    cq, _ = process.create_cq(16, 0)
    for _ in range(128 - RESERVED_QPS):
        process.create_qp(cq, 1, 0)
    with pytest.raises(OSError) as refusal:
        process.create_qp(cq, 1, 0)
    assert refusal.value.errno == errno.ENOSPC
    process.exit()

    host.run(log.wait(r"out of QPs; .*: (devlink dev param set .*)")[1])
    host.wait_for_port()
    assert devinfo(host, "max_qp") == 256 - RESERVED_QPS

    reset_function(host)
    assert (devinfo(host, "max_qp"), shown_limit(host)) == (256 - RESERVED_QPS, 256)
    exchange(*pair(rig))


@CONNECTED
def test_the_limit_goes_as_high_as_in_trees_and_no_higher(rig, limited):
    host = limited
    rig.use_driver("in-tree")
    most = devinfo(host, "max_qp") + RESERVED_QPS
    rig.use_driver("ours")
    log = Log(host)
    for qps in 0, 64, 5000, 2 * most:
        result = devlink.set_parameter(host, "max_qps", qps, check=False)
        assert result.status and f"from 128 to {most}" in result.stderr + log.text()
    assert shown_limit(host) == default_qps(host)

    devlink.reload(host, max_qps=most)
    assert devinfo(host, "max_qp") == most - RESERVED_QPS
    exchange(*pair(rig))


def read_back(own, other, region, offsets):
    """The peer writes to each place of `region`, and the bytes arrive there."""
    source = other.puppet.region(64)
    for seed, offset in enumerate(offsets, 1):
        other.puppet.fill(source.addr, 64, seed)
        assert other.do(Op.WRITE, source, region, offset=offset) == SUCCESS
        # With iWARP, a write completes before it has been placed.
        becomes(lambda: own.puppet.matching(region.addr + offset, 64, seed), 64)


@CONNECTED
@pytest.mark.parametrize("pages, kind", [(FLAT_PAGES, 1), (FLAT_PAGES + 1, 3)],
                         ids=["flat", "tree"])
def test_page_lists_get_memory_as_they_need_it(rig, pages, kind):
    rig.use_driver("ours")
    own, other = pair(rig)
    before = len(objects(rig.host, "segments"))
    addr = own.puppet.map_repeated(pages * PAGE, 4 * MIB + PAGE)
    for _ in range(2):
        region = own.puppet.register(addr, pages * PAGE)
        mr, = (mr for mr in objects(rig.host, "mrs") if mr["key"] == region.rkey)
        assert (mr["list_kind"], mr["page_shift"]) == (kind, 12)
        read_back(own, other, region, [0, region.length // 2 - 32, region.length - 64])
        own.puppet.dereg_mr(region.mr)
        assert len(objects(rig.host, "segments")) == before + 1


# Resets and failures

@CONNECTED
@pytest.mark.parametrize("how", ["function", "core"])
def test_a_reset_of_the_parent_ends_sessions_and_rdma_returns(rig, how):
    host = rig.host
    pinned = pinned_pages(host)
    own, other = pair(rig)
    exchange(own, other)
    if how == "function":
        reset_function(host)
    else:
        with one_reset(host):
            host.model.command("event", type="core-reset")
    # An iWARP connection may be ended first.
    event = own.puppet.next_cm()
    if "iwarp" in rig.adapter.features and event.kind == Cm.DISCONNECTED:
        event = own.puppet.next_cm()
    assert event.kind == Cm.DEVICE_REMOVAL
    assert pinned_pages(host) == pinned
    exchange(*pair(rig))


@WITH_ALARMS
def test_minor_alarms_reset_nothing(rig):
    host, log = rig.host, Log(rig.host)
    own, other = pair(rig)
    before = resets(host)
    host.model.command("event", type="hmc-error")
    log.wait("host memory error")
    host.model.command("event", type="critical-error", code=HARMLESS)
    log.wait(f"critical error {HARMLESS:#010x}")
    exchange(own, other)
    assert resets(host) == before
    assert log.text().count("host memory error") == 1 and "out of service" not in log.text()


def alarm_of(rig):
    return "critical-error" if "alarms" in rig.adapter.features else "aeq-overflow"


@CONNECTED
@pytest.mark.parametrize("alarm", ["critical-error", "aeq-overflow"])
def test_a_failure_in_use_resets_once(rig, alarm):
    if alarm not in ("aeq-overflow", alarm_of(rig)):
        pytest.skip("i40e passes no alarm on")
    host, log = rig.host, Log(rig.host)
    pinned = pinned_pages(host)
    own, _ = pair(rig)
    with one_reset(host):
        host.model.command("event", type=alarm)
    # The parent takes the link down for its reset, which may come first.
    if (event := own.puppet.next_async()[0]) == Async.PORT_ERR:
        event = own.puppet.next_async()[0]
    assert event == Async.DEVICE_FATAL
    assert log.text().count("RDMA is in service again") == 1
    assert pinned_pages(host) == pinned
    exchange(*pair(rig))


@CONNECTED
@pytest.mark.parametrize("waker", ["verb", "bind"])
def test_an_idle_driver_holds_the_reset_back(rig, waker):
    host, log = rig.host, Log(rig.host)
    before = resets(host)
    host.model.command("event", type=alarm_of(rig))
    log.wait("no reset until RDMA is used")
    host.run("ibv_devinfo -d $HCA_DEV && ping -c 2 -w 30 $HCA_PEER")
    if waker == "bind":
        unbind, bind = adapter_binding(host)
        host.run(unbind)
        assert quarantined(host)
    assert resets(host) == before and "requests a reset" not in log.text()

    with one_reset(host):
        if waker == "bind":
            # i40e starts the driver later, so only the log tells of the failure.
            assert host.run(bind, check=False).status or log.wait("RDMA does not start")
        else:
            with pytest.raises(OSError) as refusal:
                Puppet(host).create_cq(16, 0)
            assert refusal.value.errno == errno.ENODEV
    assert not quarantined(host)
    exchange(*pair(rig))


@irdma(long=True)
def test_a_region_that_the_device_keeps_stays_pinned_until_the_reset(rig):
    host, log = rig.host, Log(rig.host)
    pinned = pinned_pages(host)
    process = Puppet(host)
    region = process.region(16 * PAGE)
    host.model.command("drop-command", name="FREE_STAG")
    process.dereg_mr(region.mr)
    process.exit()
    assert "a command timed out" in log.text() and pinned_pages(host) == pinned + 16
    reset_function(host)
    assert pinned_pages(host) == pinned


@CONNECTED
def test_an_event_that_comes_after_its_cq_has_gone(rig):
    host = rig.host
    (doomed, first), (survivor, second) = pair(rig), pair(rig)
    host.model.command("event", type="hold-completions")
    for own, other in (doomed, first), (survivor, second):
        own.puppet.arm(own.cq, 0)
        exchange(own, other)
    # Its process cannot end: rdma_cm may wait for an event of QP 1's.
    doomed.puppet.destroy_qp(doomed.qp)
    doomed.puppet.destroy_cq(doomed.cq)
    assert host.model.command("event", type="release-completions")["posted"] >= 2
    survivor.puppet.cq_event(survivor.cq, 60_000)
    with pytest.raises(OSError):
        survivor.puppet.cq_event(survivor.cq, GLANCE_MS)


@ON_ROCE
def test_rdma_cm_outlives_a_failure_of_qp1(rig):
    host, before = rig.host, resets(rig.host)
    established = pair(rig)
    for _ in range(2):
        log = Log(host)
        host.model.command("event", type="qp-fatal", queue=1)
        log.wait("QP 1 had failed, and was started again")
        exchange(*pair(rig))
    exchange(*established)
    assert resets(host) == before


@irdma()
def test_a_lost_interrupt_and_a_late_answer_need_no_reset(rig):
    host, log = rig.host, Log(rig.host)
    process = Puppet(host)
    host.model.command("delay-command", name="REGISTER_MR", ms=300)
    host.model.command("corrupt", entry="command_eqe", field="cqn", value=0xfffff)
    process.dereg_mr(process.region().mr)
    assert all(fault["struck"] for fault in host.model.command("faults")["faults"])
    assert "out of service" not in log.text()
    # The command queue has had its last event.
    rig.use_driver("ours")


# The interface's changes

@ON_ROCE
def test_the_path_mtu_follows_the_interface(rig):
    def set_mtu(mtu):
        for host in rig.host, rig.peer:
            host.run(f"ip link set $HCA_NETDEV mtu {mtu}")
            host.wait_for_port()

    own, other = pair(rig)
    for mtu, active in (4096, 2048), (9000, 4096), (1500, 1024):
        set_mtu(mtu)
        assert devinfo(rig.host, "active_mtu") == active
        exchange(own, other, 20000)
        if mtu == 9000:
            exchange(*pair(rig), 20000)
            contexts = [record.get("fields") for record in rig.host.model.trace()
                        if record["name"] == "MODIFY_QP"]
            assert contexts[-1]["mtu"] == active


@ON_ROCE
def test_a_connection_inside_a_vlan(rig):
    for number, host in enumerate((rig.host, rig.peer), 1):
        host.run("ip link add link $HCA_NETDEV name tagged up type vlan id 5 egress-qos-map 0:3"
                 f" && ip address add 198.51.100.{number}/24 dev tagged")
        eventually(lambda: f"198.51.100.{number}" in stock.gids(host), seconds=60)

    client, server = Puppet(rig.host), Puppet(rig.peer)
    start = len(rig.host.model.trace())
    active, passive = connect_to(client, server, "198.51.100.2", server.listener("198.51.100.2"))
    exchange(active, passive)
    exchange(passive, active)
    for name in "CREATE_AH", "MODIFY_QP":
        *_, last = (record["fields"] for record in rig.host.model.trace()[start:]
                    if record["name"] == name)
        assert last["tagged"] and last["vlan_tag"] == 3 << 13 | 5

    for process in client, server:
        process.exit()
        process.host.run("ip link delete tagged")


TWO_CLASSES = "prio-tc all:0 0:1 tc-tsa 0:ets 1:ets tc-bw 0:30 1:70"
ONE_CLASS = "prio-tc all:0 tc-bw all:0 0:100"
# ice needs a queue for each class, and has one for each CPU.
WITH_CLASSES = irdma(peer="ours", needs="classes", host={"cpus": 2})


def assign_classes(host, settings):
    host.run(f"dcb ets set dev $HCA_NETDEV {settings}")
    host.wait_for_port()


def class_of(host, qpn):
    qp, = (qp for qp in objects(host, "qps") if qp["id"] == qpn)
    leaf, = (node for node in objects(host, "nodes") if node["leaf"] and node["qset"] == qp["qset"])
    assert not qp["suspended"]
    return leaf["class"]


@WITH_CLASSES
def test_a_connection_moves_with_its_traffic_class(rig):
    host = rig.host
    own, other = pair(rig)
    log, before = Log(host), commands(host).get("SUSPEND_QP", 0)
    assert class_of(host, own.qpn) == 0
    assign_classes(host, TWO_CLASSES)
    assert (class_of(host, own.qpn), class_of(host, 1)) == (1, 1)
    # Besides the connection's own, there is QP 1, or else the listen and the exception queue.
    assert commands(host)["SUSPEND_QP"] == before + (2 if "roce" in rig.adapter.features else 3)
    exchange(own, other)
    exchange(*pair(rig))

    assign_classes(host, ONE_CLASS)
    assert class_of(host, own.qpn) == 0
    exchange(other, own)
    assert "did not stop" not in log.text()


@WITH_CLASSES
def test_a_connection_outlives_a_class_that_ice_cannot_set_up(rig):
    host = rig.host
    own, other = pair(rig)
    log = Log(host)
    host.model.command("fail-command", name="ADMIN_ADD_QSETS", count=1, status=1)
    assign_classes(host, TWO_CLASSES)
    assert "sends in class 0" in log.text() and class_of(host, own.qpn) == 0
    exchange(own, other)
    assign_classes(host, ONE_CLASS)


@WITH_CLASSES
def test_a_qp_without_any_class_is_flushed(rig):
    host = rig.host
    own, _ = pair(rig)
    own.receive(own.puppet.region())
    host.model.command("fail-command", name="ADMIN_ADD_QSETS", count=0, status=1)
    assign_classes(host, TWO_CLASSES)
    assert own.completion().status == FLUSHED and own.state() == State.ERR
    host.model.command("clear-faults")
    own.puppet.exit()
    assign_classes(host, ONE_CLASS)
    rig.use_driver("ours")
    exchange(*pair(rig))


@CONNECTED
def test_a_returning_peer_costs_no_arp_command(rig):
    def visit():
        for end in pair(rig):
            end.puppet.exit()
        return commands(rig.host)["SET_ARP"]

    assert visit() == visit()


@CONNECTED
def test_tracepoints(rig):
    host = rig.host
    host.run(f"echo >{TRACING}/trace; echo 1 >{TRACING}/events/irdma/enable")
    own, _ = pair(rig)
    host.model.command("event", type="qp-fatal", queue=own.qpn)
    assert own.puppet.next_async()[0] == Async.QP_FATAL
    text = host.run(f"echo 0 >{TRACING}/events/irdma/enable; cat {TRACING}/trace").stdout
    assert re.search(r"irdma_command: \S+ opcode=0x01 major=0x0 minor=0x0 err=0", text)
    assert re.search(rf"irdma_async_event: \S+ id={own.qpn} code=0x700", text)
    assert re.search(rf"irdma_qp_state: \S+ qpn={own.qpn} from=3 to=[56]", text)
