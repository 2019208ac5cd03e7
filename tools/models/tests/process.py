# SPDX-License-Identifier: GPL-2.0-only
"""A model's process, and the far end of each of its sockets."""

import json
import socket
import subprocess
import time

import vfio

MAC = bytes.fromhex("021122334455")
# Only there to end a test that would hang.
PATIENCE = 60


def until(found):
    deadline = time.monotonic() + PATIENCE
    while not (result := found()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.002)
    return result


class Port:
    """The wire or the NIC."""

    def __init__(self, connection):
        self.socket = connection

    def send(self, frame):
        self.socket.sendall(len(frame).to_bytes(4, "big") + frame)

    def receive(self):
        return vfio.receive(self.socket, int.from_bytes(vfio.receive(self.socket, 4), "big"))


class Model:
    def __init__(self, executable, folder, options):
        self.folder = folder
        self.status = 0  # What it is expected to end with
        self._sockets = []
        files = [word for name in ("vfio", "nic", "wire-listen", "control", "trace", "pcap")
                 for word in (f"--{name}", folder / name)]
        with open(folder / "log", "w") as log:
            self.process = subprocess.Popen([executable, "--mac", MAC.hex(":"), *files, *options],
                                            stdout=subprocess.PIPE, stderr=log)
        with self.process.stdout as output:
            assert output.readline() == b"ready\n", self.log()
        self.pci = vfio.Client(self.connect("vfio"))
        self.nic, self.wire = Port(self.connect("nic")), Port(self.connect("wire-listen"))
        self._control = self.connect("control")
        self._replies = self._control.makefile("rb")
        # Its sockets were the last to connect, so all have been accepted once it answers.
        self.control("faults")

    def connect(self, name):
        connection = socket.socket(socket.AF_UNIX)
        self._sockets.append(connection)
        connection.settimeout(PATIENCE)
        connection.connect(str(self.folder / name))
        return connection

    def ask(self, line):
        self._control.sendall(line + b"\n")
        return json.loads(self._replies.readline() or "null")

    def control(self, cmd, /, **arguments):
        reply = self.ask(json.dumps({"cmd": cmd, **arguments}).encode())
        assert reply and reply["ok"], (reply, self.log())
        return reply

    def set(self, **settings):
        self.control("set", **{name.replace("_", "-"): value for name, value in settings.items()})

    def counter(self, group, name):
        return self.control("counters")["counters"].get(group, {}).get(name, 0)

    def objects(self, kind):
        return [entry["id"] for entry in self.control("objects")["objects"][kind]]

    def take_violations(self):
        return [f"{entry['kind']}: {entry['text']}"
                for entry in self.control("violations", clear=True)["violations"]]

    def trace(self, kind):
        records = map(json.loads, (self.folder / "trace").read_text().splitlines())
        return [record for record in records if record["type"] == kind]

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def close(self):
        try:
            if self.process.poll() is None:
                assert self.take_violations() == []
        finally:
            self.process.terminate()
            status = self.process.wait(PATIENCE)
            for thing in (self.pci, self._replies, *self._sockets):
                thing.close()
            assert status == self.status and "Sanitizer" not in self.log(), self.log()
