# SPDX-License-Identifier: GPL-2.0-only
"""hfi2: what its counters hold, and the files in sysfs that act."""

import pytest
from puppet import Async, Puppet, exchange, pair
from watching import becomes, new_device

DEVICE = "/sys/class/infiniband/$HCA_DEV"
PORT = "ports/1/hw_counters"

# WFR's counter registers, as (first, how many, stride)
REGISTERS = [(0x60, 3, 8), (0x110d00, 6, 8), (0x600100, 9, 8), (0x600180, 64, 8),
             (0x601320, 15, 8), (0x601400, 5, 8), (0x601580, 1, 8), (0x6015f8, 3, 8),
             (0x1000400, 24, 8), (0x1000500, 2, 8), (0x1100058, 2, 0x100), (0x1800300, 7, 8),
             (0x1800400, 30, 8), (0x1a00058, 16, 0x100)]
# More than any traffic of a test adds to one
STEP = 1 << 22


def hfi2(**wish):
    return pytest.mark.rig(module="hfi2", **wish)


def counter(host, name, folder="hw_counters"):
    return int(host.run(f"cat {DEVICE}/{folder}/'{name}'").stdout)


def all_counters(host):
    lines = host.run(f"cd {DEVICE} && grep -r '' hw_counters {PORT}").stdout.splitlines()
    return {name: int(value) for name, _, value in (line.rpartition(":") for line in lines)}


def advance(host, register, amount):
    host.model.command("event", type="count", register=register, amount=amount)


def registers_by_name(rig, driver):
    """Each register gains an amount of its own, by which its counter is then known."""
    rig.use_driver(driver)
    registers = [first + n * stride for first, count, stride in REGISTERS for n in range(count)]
    for number, register in enumerate(registers, 1):
        advance(rig.host, register, number * STEP)
    return {name: value // STEP for name, value in all_counters(rig.host).items() if value >= STEP}


@pytest.mark.long
@hfi2(only="own-link", driver="in-tree")
def test_each_name_has_the_register_that_it_has_in_hfi1(rig):
    ours, theirs = registers_by_name(rig, "ours"), registers_by_name(rig, "in-tree")
    rig.use_driver("in-tree")
    assert len(theirs) > 150
    # These two add up the queues' overflows.
    assert ours.pop(f"{PORT}/RcvHdrOvr") == ours.pop("hw_counters/DRIVER_EgrHdrFull")
    assert ours == theirs


@hfi2(only="own-link")
@hfi2(only="own-link", driver="in-tree", long=True)
def test_error_bits_are_counted(rig):
    """None of these makes a driver freeze the chip."""
    for block, bit, name in (("core", 13, "PcicRetryMemCorErr"), ("receive", 0, "RxDmaCsrCorErr"),
                             ("misc", 12, "MISC_PLL_LOCK_FAIL_ERR"),
                             ("pio", 20, "PioHostAddrMemCorErr"),
                             ("sdma", 3, "SDmaPcieReqTrackingCorErr"),
                             ("egress", 61, "TxEgressFifoCorErr"),
                             ("send", 1, "SendCsrReadBadAddrErr")):
        before = counter(rig.host, name)
        rig.host.model.command("event", type="error", block=block, bit=bit)
        becomes(lambda: counter(rig.host, name), before + 1)


@hfi2(only="own-link")
def test_a_refused_packet_is_a_discard_of_its_vl(rig):
    def counts():
        return [counter(rig.host, "TxSdma11DisallowedPacketErr"),
                *(counter(rig.host, f"XmitDscd{vl},32", PORT) for vl in ("Vl3", ""))]

    before = counts()
    assert rig.host.run(f"cat {DEVICE}/sdma11/vl").stdout == "3\n"
    rig.host.model.command("event", type="error", block="egress", bit=16 + 11)
    becomes(counts, [count + 1 for count in before])


@pytest.mark.long
@hfi2(only="own-link")
def test_wraps_are_caught_while_nobody_reads(rig):
    before = counter(rig.host, "CcePioWrSt,32")
    for _ in range(3):
        advance(rig.host, 0x68, 3 << 30)
        rig.host.run("sleep 6")
    assert counter(rig.host, "CcePioWrSt,32") == before + (9 << 30)


@hfi2(peer="ours")
def test_traffic_counts_interrupts(rig):
    def counts():
        engines = rig.host.run(f"cat {DEVICE}/hw_counters/SDMAInt*").stdout.split()
        return counter(rig.host, "Intr"), sum(map(int, engines))

    before = counts()
    rig.host.run("ping -c 3 -i 0.2 -s 1500 -W 60 $HCA_PEER")
    every, engines = (now - then for now, then in zip(counts(), before))
    assert every > engines > 0


@hfi2()
def test_cpu_list_moves_the_engines_interrupt(rig):
    host, file = rig.host, f"{DEVICE}/sdma2/cpu_list"
    cpu = int(host.run("nproc").stdout) - 1
    irq = int(host.run("grep -m 1 'hfi2.*-sdma2$' /proc/interrupts").stdout.split(":")[0])
    assert host.run(f"cat {file}").stdout == "empty\n"
    assert host.run(f"echo {cpu} >{file} && cat {file} /proc/irq/{irq}/smp_affinity_list"
                    ).stdout.split() == [str(cpu)] * 2
    for wrong in cpu + 1, "1-0", "x":
        assert host.run(f"! echo {wrong} >{file} && cat {file}").stdout == f"{cpu}\n"
    assert host.run(f"echo >{file} && cat {file}").stdout == "empty\n"


@hfi2(peer="ours")
@hfi2(peer="ours", kernel="debug")
@pytest.mark.long
def test_chip_reset(rig):
    host = rig.host
    host.run(f"! echo now >{DEVICE}/chip_reset")
    process = Puppet(host)
    with new_device(host):
        host.run(f"echo reset >{DEVICE}/chip_reset")
        while process.next_async()[0] != Async.DEVICE_FATAL:
            pass
        process.exit()
    exchange(*pair(rig))
