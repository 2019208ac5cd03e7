# SPDX-License-Identifier: GPL-2.0-only
"""UNIX sockets that carry one JSON object a line: a model's control socket, and QMP."""

import contextlib
import json
import socket
from pathlib import Path
from typing import Any

from .errors import Died, LabError, TimeLimit
from .watch import START_SECONDS, Watch

Message = dict[str, Any]


def connect(path: Path, watch: Watch, owner: str) -> socket.socket:
    """Connect to a socket of a process that may still be starting."""
    connection = socket.socket(socket.AF_UNIX)
    with contextlib.ExitStack() as on_error:
        on_error.enter_context(connection)
        watch.until(lambda: connection.connect_ex(str(path)) == 0, START_SECONDS,
                    f"{owner} did not start")
        on_error.pop_all()
    return connection


class JsonLines:
    def __init__(self, path: Path, watch: Watch, owner: str) -> None:
        self._owner = owner
        self._socket = connect(path, watch, owner)
        self._socket.settimeout(START_SECONDS)
        self._lines = self._socket.makefile("rb")

    def send(self, message: Message) -> None:
        # If the other end has gone, receive() says so.
        with contextlib.suppress(ConnectionError):
            self._socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> Message:
        try:
            line = self._lines.readline()
        except TimeoutError:
            raise TimeLimit(f"{self._owner} did not answer within {START_SECONDS} s") from None
        except ConnectionError:
            line = b""
        if not line:
            raise Died(f"{self._owner} has gone")
        message: Message = json.loads(line)
        return message

    def close(self) -> None:
        self._lines.close()
        self._socket.close()


class Qmp(JsonLines):
    """QEMU's monitor. Debian's python3-qemu-qmp would bring asyncio along for these few lines."""

    def __init__(self, path: Path, watch: Watch, owner: str) -> None:
        super().__init__(path, watch, owner)
        self.receive()
        self.execute("qmp_capabilities", {})

    def execute(self, command: str, arguments: Message) -> Any:
        self.send({"execute": command, "arguments": arguments})
        while "event" in (reply := self.receive()):
            pass
        if "error" in reply:
            raise LabError(f"QEMU refused {command}: {reply['error']['desc']}")
        return reply["return"]
