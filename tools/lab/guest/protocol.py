# SPDX-License-Identifier: GPL-2.0-only
"""The frames that the lab and a guest's agent exchange over a virtio serial port."""

import enum
import struct

PORT_NAME = "hca-lab"
CHUNK = 32768

_HEADER = struct.Struct("!BII")


class Kind(enum.IntEnum):
    # To the agent
    START = 1       # JSON: argv, env, cwd, terminal
    STDIN = 2       # Empty for end of file; answered by TAKEN
    SIGNAL = 3      # Its number, in decimal
    RESIZE = 4      # JSON: [rows, columns]
    POLL = 5        # Answered by STATE, after all of the kernel's log so far
    # From the agent
    READY = 6       # Repeated as a heartbeat
    STDOUT = 7
    STDERR = 8
    TAKEN = 9
    EXIT = 10       # The status as a shell gives it, in decimal
    STATE = 11      # Not empty if one of the job's processes is running
    KERNEL_LOG = 12


def encode(kind: Kind, job: int, payload: bytes = b"") -> bytes:
    return _HEADER.pack(kind, job, len(payload)) + payload


class Decoder:
    """Cuts a byte stream into frames."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def feed(self, data: bytes) -> list[tuple[Kind, int, bytes]]:
        self._pending += data
        frames = []
        while len(self._pending) >= _HEADER.size:
            kind, job, length = _HEADER.unpack_from(self._pending)
            end = _HEADER.size + length
            if len(self._pending) < end:
                break
            frames.append((Kind(kind), job, bytes(self._pending[_HEADER.size:end])))
            del self._pending[:end]
        return frames
