# SPDX-License-Identifier: GPL-2.0-only
"""A running device model."""

import json
import signal
from pathlib import Path
from typing import Any

from . import builds
from .control import JsonLines, Message
from .devices import Device
from .errors import LabError
from .layout import Layout
from .spec import HostSpec
from .watch import START_SECONDS, Watch

_VIOLATION = "violation: "


class Model:
    def __init__(self, spec: HostSpec, device: Device, layout: Layout, watch: Watch) -> None:
        executable, *options = device.model
        argv: list[str | Path] = [
            builds.model(executable, spec.sanitize), *options, "--mac", layout.mac,
            "--vfio", layout.socket("vfio"),
            "--wire-listen" if layout.listens else "--wire-connect", layout.wire,
            "--control", layout.socket("control")]
        if device.beside_nic:
            argv += ["--nic", layout.socket("nic")]
        if spec.trace:
            argv += ["--trace", layout.log("trace.jsonl")]
        if layout.pcap:
            argv += ["--pcap", layout.pcap]
        self._layout = layout
        self._watch = watch
        self._control: JsonLines | None = None
        self._reported = 0
        self.child = watch.start(f"the model of {layout.name}", argv, layout.log("model.log"))
        watch.until(lambda: "ready\n" in self.child.output(), START_SECONDS,
                    f"{self.child.name} did not start")

    def command(self, cmd: str, /, **arguments: Any) -> Message:
        """Send a command to the control socket and return the reply, unless it is a refusal."""
        if not self._control:
            self._control = JsonLines(self._layout.socket("control"), self._watch, self.child.name)
        self._control.send({"cmd": cmd, **arguments})
        reply = self._control.receive()
        if not reply["ok"]:
            raise LabError(f"{self.child.name} refused {cmd}: {reply['error']}")
        return reply

    def violations(self) -> list[str]:
        """Every violation so far, as "KIND: text"."""
        return [line.removeprefix(_VIOLATION) for line in self.child.output().splitlines()
                if line.startswith(_VIOLATION)]

    def new_violations(self) -> list[str]:
        """Those that no earlier call has returned."""
        new = self.violations()[self._reported:]
        self._reported += len(new)
        return new

    def trace(self) -> list[Message]:
        """The records that the model has written so far."""
        *whole, _ = self._layout.log("trace.jsonl").read_text().split("\n")
        return [json.loads(line) for line in whole]

    def stop(self) -> str | None:
        """End the model. If it ends badly, as after a sanitizer's report, say how."""
        if self._control:
            self._control.close()
        expected = self.child.may_exit
        self.child.stop(signal.SIGTERM)
        clean = self.child.process.returncode in (0, -signal.SIGTERM)
        return None if expected or clean else self.child.obituary()
