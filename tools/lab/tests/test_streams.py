# SPDX-License-Identifier: GPL-2.0-only
"""What comes out of a guest: the agent's frames, the kernel's log and the peer's output."""

import pytest

from lab import kernel_log
from lab.guest.protocol import CHUNK, Decoder, Kind, encode
from lab.run import PeerOutput


@pytest.mark.parametrize("size", [1, 8, 9, 10, 1000])
def test_frames_survive_any_cut(size):
    frames = [(Kind.STDOUT, 1, bytes(range(256))), (Kind.READY, 0, b""), (Kind.EXIT, 1, b"0")]
    data, decoder = b"".join(encode(*frame) for frame in frames), Decoder()
    assert [frame for at in range(0, len(data), size)
            for frame in decoder.feed(data[at:at + size])] == frames


def test_log_records_read_like_dmesg():
    data = b"6,1,1500000,-;one; two\\x0athree\n SUBSYSTEM=pci\n"
    assert kernel_log.parse_records(data) == ["[    1.500000] one; two", "[    1.500000] three"]


@pytest.mark.parametrize("text", [
    "BUG: KASAN: slab-use-after-free in f+0x1/0x2", "WARNING: CPU: 0 PID: 1 at x.c:1 f",
    "WARNING: possible circular locking dependency detected", "kernel BUG at mm/slub.c:1!",
    "Oops: general protection fault", "UBSAN: shift-out-of-bounds in x.c:1:2",
    "INFO: task rping:1 blocked for more than 120 seconds.", "refcount_t: underflow",
    "watchdog: BUG: soft lockup - CPU#0 stuck for 22s!", "rcu: INFO: rcu_preempt detected stalls",
    "kmemleak: 1 new suspected memory leaks", "DMA-API: erdma: device driver frees DMA memory",
    "DMAR: [DMA Write NO_PASID] Request device", "Kernel panic - not syncing: x"])
def test_a_splat_is_found(text):
    assert kernel_log.find_splats([f"[   12.000001] {text}", text]) == [text, text]


@pytest.mark.parametrize("text", [
    "DMA-API: preallocated 65536 debug entries", "ODEBUG: selftest passed",
    "erdma: DEBUG: x", "Spectre V2 : WARNING: Unprivileged eBPF is enabled"])
def test_an_ordinary_line_is_no_splat(text):
    assert kernel_log.find_splats([f"[    0.100000] {text}"]) == []


def test_the_peer_speaks_in_whole_marked_lines():
    written = bytearray()
    output = PeerOutput(written.extend)
    for piece in (b"on", b"e\ntwo\nthr", b"ee"):
        output(piece)
    assert written == b"peer: one\npeer: two\n"
    output.flush()
    assert written.endswith(b"two\npeer: three\n")
    output(b"x" * (CHUNK + 1))
    assert written.endswith(b"x\n")


@pytest.mark.parametrize("before, warning", [
    ("Event hfi1_txq_poll has double dereference in TP_printk: REC->sde",
     "WARNING: kernel/trace/trace_events.c:420 at test_double_dereference.cold+0x3c/0x4b"),
    ('memcpy: detected field-spanning write (size 80) of single field "&wqe->wr" at '
     "drivers/infiniband/sw/rdmavt/qp.c:2041 (size 40)",
     "WARNING: CPU: 0 PID: 93 at drivers/infiniband/sw/rdmavt/qp.c:2041 rvt_post_send+0x7e6")])
def test_a_warning_is_passed_over_only_after_its_own_line(before, warning):
    assert kernel_log.find_splats([before, warning]) == []
    other = before.replace("hfi1", "hfi2").replace("wqe->wr", "wqe->sge")
    assert kernel_log.find_splats([other, warning]) == [warning]
