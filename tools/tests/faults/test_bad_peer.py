# SPDX-License-Identifier: GPL-2.0-only
"""iWARP's connection manager against a peer with cut, oversized and junk MPA frames."""

import random
import re
import struct

import pytest
from fault_victim import HERE, SEED, Victim, Worker, on_debug, on_each_kernel, profile_of
from watching import HANG_SECONDS

REQUEST, REPLY = b"MPA ID Req Frame", b"MPA ID Rep Frame"
MARKERS, REJECT = 0x80, 0x20
PORT = 7198

with_mpa_peer = on_each_kernel(peer="ours", only="iwarp")


def frame(profile, key, private=b"", flags=0, revision=None, length=None):
    return (key + struct.pack(">BBH", flags, profile.mpa_revision if revision is None else revision,
                              len(private) if length is None else length)
            + bytes(profile.mpa_extension) + private)


def bad_frames(profile, key, other_key):
    """Each with how it ends. If the peer waits, the driver must see by itself that it is bad."""
    good = frame(profile, key, b"private")
    junk = random.Random(SEED)
    return [*((good[:size], "close") for size in (0, 1, 16, 19, 20, 21, len(good) - 1)),
            *((frame(profile, key, bytes(size)), "wait") for size in (513, 65535)),
            (frame(profile, key, length=65535), "wait"),
            (frame(profile, key, length=200), "close"),
            (frame(profile, other_key), "wait"),
            (frame(profile, key.lower()), "trickle"),
            (frame(profile, key, revision=0x7f), "wait"),
            *([] if profile.mpa_markers else [(frame(profile, key, flags=MARKERS), "wait")]),
            *((junk.randbytes(size), "wait") for size in (20, 300, 5000))]


def start_peer(rig, role, address, frames):
    job = rig.peer.start(["python3", "-S", str(HERE / "programs/mpa_peer.py"), role, address,
                          str(PORT), str(profile_of(rig).mpa_segment)], stdin=True)
    job.write("".join(f"{data.hex()} {ending}\n" for data, ending in frames).encode())
    job.close_stdin()
    job.wait_for_output("ready\n")
    return job


def answers(job):
    return [bytes.fromhex(line) for line in job.wait(HANG_SECONDS).stdout.splitlines()[1:]]


def accepts(answer):
    return answer.startswith(REPLY) and not answer[len(REPLY)] & REJECT


class Listener:
    """A process on the host that accepts whatever it is offered."""

    def __init__(self, rig):
        self._rig = rig
        self._worker = Worker(rig.host)
        self._ticket = self._worker.start("accept", rig.host.addr, PORT)
        self._worker.job.wait_for_output("listening\n")

    def send(self, frames):
        return answers(start_peer(self._rig, "connect", self._rig.host.addr, frames))

    def stop(self):
        """Return the length of each offer's private data."""
        self._worker.job.kill()
        return list(map(int, re.findall(r"offered (\d+)", self._worker.output(self._ticket))))


@with_mpa_peer
def test_a_listener_outlasts_bad_requests(rig):
    with Victim(rig) as victim:
        profile = victim.profile
        bad = bad_frames(profile, REQUEST, REPLY) + [(REQUEST, "hold")] * 20
        good = [(frame(profile, REQUEST, bytes(255)), "wait"),
                (frame(profile, REQUEST, b"slow"), "trickle")]
        listener = Listener(rig)
        said = listener.send(bad + good)
        assert list(map(accepts, said)) == [False] * len(bad) + [True] * len(good)
        assert listener.stop() == [255, 4]


@pytest.mark.long
@on_debug(peer="ours", only="iwarp")
def test_a_listener_outlasts_failed_allocations(rig):
    """These are made by work items, which the sweeps of a process cannot reach."""
    with Victim(rig) as victim:
        victim.aim_allocation_faults()
        listener = Listener(rig)
        for interval in (5, 7, 11):
            victim.set_injector("failslab", interval=interval, times=4, probability=100)
            assert listener.send([(bytes(20), "wait")] * 24) == [b""] * 24
            assert victim.do("read", "/sys/kernel/debug/failslab/times") == "0"
        victim.set_injector("failslab", interval=1, probability=0)
        assert accepts(*listener.send([(frame(victim.profile, REQUEST), "wait")]))
        assert listener.stop() == [0]


@with_mpa_peer
def test_a_connect_fails_on_bad_replies(rig):
    with Victim(rig) as victim:
        bad = [*bad_frames(victim.profile, REPLY, REQUEST),
               (frame(victim.profile, REPLY, b"no", flags=REJECT), "wait")]
        # The first of them is no answer at all.
        replies = [*bad[:victim.profile.mpa_redials], *bad,
                   (frame(victim.profile, REPLY, b"yes"), "trickle")]
        peer = start_peer(rig, "listen", rig.peer.addr, replies)
        for case in bad:
            outcome = victim.worker.attempt("connect", rig.peer.addr, PORT)
            # Any other text would be the program's own time-out.
            assert re.match("RDMA_CM_EVENT_(REJECTED|CONNECT_ERROR)", outcome.text), case
        victim.do("connect", rig.peer.addr, PORT)
        assert [answer[:len(REQUEST)] for answer in answers(peer)] == [REQUEST] * len(replies)


@pytest.mark.long
@with_mpa_peer
def test_a_silent_peer_is_given_up_on(rig):
    with Victim(rig) as victim:
        listener = Listener(rig)
        assert listener.send([(REQUEST, "wait")]) == [b""]
        assert listener.stop() == []
        peer = start_peer(rig, "listen", rig.peer.addr, [(REPLY, "wait")])
        outcome = victim.worker.attempt("connect", rig.peer.addr, PORT)
        assert outcome.text.startswith("RDMA_CM_EVENT_UNREACHABLE")
        answers(peer)


@on_each_kernel(only="iwarp")
def test_a_connected_qp_cannot_be_accepted_again(rig):
    with Victim(rig) as victim:
        victim.do("accept-twice", rig.host.addr)
