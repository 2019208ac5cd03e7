# SPDX-License-Identifier: GPL-2.0-only
"""The core: the command line, vfio-user, PCI, DMA, the wire and the reports."""

import errno
import os
import socket
import struct
import subprocess

import pytest
import vfio
from erdma_driver import CONTROL, GET_STATS, INIT, PEER_MAC, STATUS, quads, words
from process import MAC, PATIENCE, Port, until
from vfio import CONFIG, PAGE, PCI_COMMAND, RAM, RAM_SIZE

FRAME = MAC + PEER_MAC + b"\x88\xb5" + b"for experiments"
NEEDED = ["--mac", "02:00:00:00:00:01", "--vfio", "vfio"]


@pytest.mark.parametrize("options, status, complaint", [
    ([], 2, "--mac and --vfio are required"),
    ([*NEEDED, "--mac", "03:00:00:00:00:01"], 2, "not a unicast MAC"),
    ([*NEEDED, "--mac", "02:00:00:00:00:01:02"], 2, "not a unicast MAC"),
    ([*NEEDED, "--mode", "opa"], 2, "--mode cannot be 'opa'"),
    ([*NEEDED, "--speed"], 2, "unrecognized option"),
    ([*NEEDED, "stray"], 2, "unexpected argument"),
    ([*NEEDED, "--wire-listen", "a", "--wire-connect", "b"], 2, "not both"),
    ([*NEEDED, "--vfio", "x" * 108], 1, "takes 1 to 107 bytes"),
    ([*NEEDED, "--control", "no/such"], 1, "cannot listen on no/such"),
    ([*NEEDED, "--trace", "no/such"], 1, "cannot write no/such"),
])
def test_a_wrong_command_line_gets_one_line(executable, tmp_path, options, status, complaint):
    result = subprocess.run([executable, *options], cwd=tmp_path, capture_output=True, text=True,
                            timeout=PATIENCE)
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (status, "") and complaint in line


def test_it_ends_with_its_client_and_removes_its_sockets(model):
    model.pci.socket.close()
    assert model.process.wait(PATIENCE) == 0
    assert not any(file.is_socket() for file in model.folder.iterdir())


def test_a_second_client_is_turned_away(model):
    assert model.connect("vfio").recv(1) == b""
    assert model.pci.read(0, 4, CONFIG) == 0x107f1ded


def test_the_function_describes_itself(model):
    pci = model.pci
    assert b'"max_msg_fds"' in pci.call(vfio.VERSION, words(0))
    sizes = [struct.unpack("=16xQ8x", pci.call(vfio.REGION_INFO, words(32, 0, index) + bytes(20)))
             for index in range(9)]
    assert [index for index, (size,) in enumerate(sizes) if size] == [0, 2, CONFIG]
    assert pci.call(vfio.IRQ_INFO, words(16, 0, vfio.MSIX, 0))[12:] == words(32)
    assert pci.read(pci.capability(0x11) + 2, 2, CONFIG) == 31
    pci.write(0x10, 2**64 - 1, 8, CONFIG)
    assert pci.read(0x10, 8, CONFIG) == 2**64 - sizes[0][0] | 4
    pci.write(0, 0, 4, CONFIG)
    assert pci.read(0, 4, CONFIG) == 0x107f1ded


def test_bad_messages_are_refused_and_the_connection_lives_on(model):
    pci = model.pci
    pci.map(RAM, PAGE)
    for error, command, body, *fds in [
        (errno.ENOTSUP, 6, b""), (errno.ENOTSUP, 0xffff, b""),
        (errno.ENOTSUP, vfio.VERSION, words(1)),
        (errno.EINVAL, vfio.DMA_MAP, b"short"),
        (errno.EINVAL, vfio.DMA_MAP, words(32, 3) + quads(0, 0, 0)),
        (errno.EINVAL, vfio.DMA_MAP, words(32, 3) + quads(0, 2**64 - 1, 2)),
        (errno.EINVAL, vfio.DMA_MAP, words(32, 3) + quads(1, 0, RAM_SIZE), pci.memfd),
        (errno.EEXIST, vfio.DMA_MAP, words(32, 3) + quads(0, RAM + PAGE - 1, 2), pci.memfd),
        (errno.EINVAL, vfio.REGION_INFO, words(32, 0, 9) + bytes(20)),
        (errno.EINVAL, vfio.IRQ_INFO, words(16, 0, 5, 0)),
        (errno.EINVAL, vfio.SET_IRQS, words(20, 0x24, vfio.MSIX, 32, 1), pci.memfd),
        (errno.EINVAL, vfio.SET_IRQS, words(20, 0x24, vfio.MSIX, 0, 2), pci.memfd),
        (errno.EINVAL, vfio.REGION_READ, quads(4093) + words(CONFIG, 4)),
        (errno.EINVAL, vfio.REGION_READ, quads(0) + words(0, 4097)),
        (errno.EINVAL, vfio.REGION_READ, quads(0) + words(1, 4)),
        (errno.EINVAL, vfio.REGION_WRITE, quads(0) + words(CONFIG, 4) + b"ab"),
    ]:
        with pytest.raises(OSError) as refusal:
            pci.call(command, body, fds)
        assert refusal.value.errno == error, (command, body)
    held = [os.readlink(fd.path) for fd in os.scandir(f"/proc/{model.process.pid}/fd")]
    assert not any("memfd" in name for name in held)


@pytest.mark.parametrize("size", [15, 1 << 20])
def test_a_message_of_impossible_size_ends_the_model(model, size):
    model.status = 1
    model.pci.socket.sendall(vfio.HEADER.pack(0, vfio.VERSION, size, 0, 0))
    model.process.wait(PATIENCE)
    assert f"claims {size} bytes" in model.log()


def test_a_posted_write_in_pieces_gets_no_reply(model):
    message = vfio.HEADER.pack(1, vfio.REGION_WRITE, 33, 0x10, 0) + quads(0x3c) + words(CONFIG, 1)
    for byte in message + b"\x2a":
        model.pci.socket.sendall(bytes([byte]))
        model.control("faults")
    assert model.pci.read(0x3c, 1, CONFIG) == 0x2a


def test_bars_answer_only_once_memory_is_enabled(model):
    assert model.pci.read(0) == 0xffffffff
    model.pci.enable()
    assert model.pci.read(0) == 1


@pytest.mark.parametrize("cause", ["function", "machine"])
def test_a_reset_returns_to_power_on(roce, cause):
    roce.pair()
    roce.pci.function_reset() if cause == "function" else roce.pci.call(vfio.RESET)
    assert not any(roce.model.control("objects")["objects"].values())
    assert (roce.pci.read(PCI_COMMAND, 2, CONFIG), roce.model.counter("resets", cause)) == (0, 1)
    roce.pci.write(PCI_COMMAND, vfio.MEMORY | vfio.MASTER, 2, CONFIG)
    assert roce.pci.read(STATUS) == 0
    assert roce.probe().last.status == 0


def get_stats(driver, address):
    return driver.command(GET_STATS, quads(0, address) + words(256)).status


def test_dma_follows_the_iommu_across_windows(roce):
    high, low = roce.pci.store(roce.pci.alloc(), b"?" * PAGE), roce.pci.alloc()
    roce.pci.map(PAGE, PAGE, backing=low)
    roce.pci.map(2 * PAGE, PAGE, backing=high)
    assert get_stats(roce, 2 * PAGE - 1) == 0
    assert roce.pci.load(low + PAGE - 1, 1) + roce.pci.load(high, 1) == b"\x66\x55"
    assert roce.pci.load(high + 254, 2) == b"\0?"


def test_unmapping_the_middle_of_a_window_keeps_both_ends(roce):
    first = roce.pci.alloc(3 * PAGE)
    roce.pci.unmap(first + PAGE)
    assert roce.model.control("objects")["dma_maps"] == 2
    assert [get_stats(roce, first + at) for at in (PAGE - 256, 2 * PAGE)] == [0, 0]
    assert roce.pci.load(first + 2 * PAGE, 2) == b"\x66\x55"
    assert [get_stats(roce, first + at) for at in (PAGE - 255, 2 * PAGE - 1)] == [1, 1]
    assert len(roce.model.take_violations()) == 2


def test_without_bus_mastering_nothing_is_written_or_raised(roce):
    roce.pci.write(PCI_COMMAND, vfio.MEMORY, 2, CONFIG)
    roce.model.control("event", type="other", queue=1)
    assert (roce.aeq.events(), roce.pci.interrupts(0)) == ([], 0)
    assert roce.model.counter("dma", "blocked") == 1


def test_an_interrupt_waits_for_its_vector(roce):
    roce.pci.call(vfio.SET_IRQS, words(20, 0x21, vfio.MSIX, 0, 0))
    roce.model.control("event", type="other", queue=1)
    assert roce.pci.interrupts(0) == 0
    roce.pci.unmap(RAM, RAM_SIZE)
    roce.pci.enable()
    assert roce.pci.interrupts(0) == 1


def test_other_frames_pass_both_ways_and_are_captured(model):
    model.wire.send(b"runt")
    model.wire.send(FRAME)
    assert model.nic.receive() == FRAME
    model.nic.send(FRAME[::-1])
    assert model.wire.receive() == FRAME[::-1]
    assert model.counter("wire", "dropped_runt") == 1
    model.process.terminate()
    model.process.wait(PATIENCE)
    record = words(len(FRAME), len(FRAME))
    capture = (model.folder / "pcap").read_bytes()
    assert capture[:4] == words(0xa1b2c3d4) and len(capture) == 24 + 2 * (16 + len(FRAME))
    assert capture[32:].startswith(record + FRAME) and capture.endswith(record + FRAME[::-1])


def test_an_oversized_frame_costs_only_that_connection(model):
    model.wire.socket.sendall(b"\xff" * 4)
    assert model.wire.socket.recv(1) == b""
    Port(model.connect("wire-listen")).send(FRAME)
    assert model.nic.receive() == FRAME


def test_a_wire_that_is_not_read_drops_frames_and_blocks_nothing(model):
    for _ in range(100):
        model.nic.send(FRAME.ljust(60000))
    assert until(lambda: model.counter("wire", "dropped_full"))


def test_the_wire_connects_late_and_again(executable, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with subprocess.Popen([executable, *NEEDED, "--wire-connect", "wire"],
                          stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            with socket.create_server("wire", family=socket.AF_UNIX) as listener:
                listener.settimeout(PATIENCE)
                for _ in range(2):
                    listener.accept()[0].close()
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_violation_is_in_the_log_and_the_trace(roce):
    roce.pci.write(CONTROL, INIT)
    [text] = roce.model.take_violations()
    assert roce.model.log() == f"violation: {text}\n"
    [record] = roce.model.trace("violation")
    assert f"{record['name']}: {record['text']}" == text


def test_a_storm_of_one_violation_does_not_hide_another(roce):
    for _ in range(150):
        roce.pci.read(0x800)
    roce.pci.write(STATUS, 0)
    reply = roce.model.control("violations", clear=True)
    assert reply["kinds"] == {"register-unknown": 150, "register-read-only": 1}
    assert len(reply["violations"]) == len(roce.model.log().splitlines()) == 101


def test_commands_and_registers_are_traced_and_counted(roce):
    reads = roce.model.counter("registers", "reads")
    roce.pci.read(STATUS)
    assert roce.model.counter("registers", "reads") == reads + 1
    assert roce.model.trace("register-read")[-1]["fields"] == {"value": INIT}
    cq = roce.create_cq(9, depth=32)
    record = roce.model.trace("command")[-1]
    assert (record["name"], record["status"], record["ids"]["cqn"]) == ("CREATE_CQ", 0, 9)
    assert (record["fields"]["log_depth"], record["addresses"]["addr"]) == (5, cq.address)
    assert roce.model.counter("commands", "CREATE_CQ") == 1


def test_the_data_path_is_traced_on_request(roce):
    qp = roce.create_qp()
    qp.receive()
    assert roce.model.trace("doorbell") == []
    roce.model.set(trace_data_path="on")
    qp.receive()
    assert [record["name"] for record in roce.model.trace("doorbell")] == ["rq"]
