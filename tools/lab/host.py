# SPDX-License-Identifier: GPL-2.0-only
"""One guest with its RDMA device."""

import itertools
import shlex
import signal
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import (builds, control, fabric, firmware, kernel_log, modules, packages, paths, qemu,
               rdma_core)
from .channel import COMMAND_SECONDS, Channel, Job, Result, Sink
from .errors import LabError, TimeLimit
from .layout import IPOIB_NETDEV, NETDEV, SECOND_NETDEV, Layout, in_guest
from .model import Model
from .spec import DRIVERS, NO_DRIVER, HostSpec, one_of
from .steps import step
from .watch import START_SECONDS, Child, Watch

# A string is a shell command; a sequence is run as it is.
Command = str | Sequence[str]

_SETUP = str(paths.SOURCE / "tools/lab/guest/setup")
# The debug kernel takes two minutes on an idle machine.
_BOOT_SECONDS = 900
_DISK_SIZE = "8G"


class Host:
    """A Lab makes, starts and stops these."""

    def __init__(self, spec: HostSpec, layout: Layout, watch: Watch,
                 second: Layout | None = None) -> None:
        """Build and fetch all that the host needs, but start nothing.

        `second` is the place of the second adapter, if the spec has one.
        """
        self.spec = spec
        self.name = layout.name
        self.driver = spec.driver
        self.kernel = builds.kernel(spec.kernel, spec.hardware.parent)
        self.netdev = IPOIB_NETDEV if spec.hardware.managed else NETDEV
        self.env = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root",
                    "USER": "root", "LANG": "C.UTF-8", **layout.environment(self.netdev)}
        self.addr, self.addr6 = self.env["HCA_ADDR"], self.env["HCA_ADDR6"]
        self.layout = layout
        self._second = second
        if second:
            self.env["HCA_PEER_NETDEV"] = SECOND_NETDEV
        self._watch = watch
        self._index = modules.index(self.kernel, spec.hardware, spec.driver)
        self._more_kernels = [builds.kernel(name) for name in spec.more_kernels]
        self._rdma_core = rdma_core.prepare(spec.rdma_core)
        self._models: list[Model] = []
        self._channel: Channel | None = None
        self._qmp: control.Qmp | None = None
        self._children: list[Child] = []
        self._splats_from = 0
        # The hosts on this one's Omni-Path link, itself too. The last runs the subnet manager.
        self.subnet: Sequence[Host] = ()
        if spec.hardware.managed:
            fabric.configuration()
        if spec.hardware.model:
            builds.model(spec.hardware.model[0], spec.sanitize)
        if spec.disk and not spec.disk.exists():
            packages.require("tools")
            step("making a disk", ["mkfs.ext4", "-q", spec.disk, _DISK_SIZE], quiet=True)

    @property
    def dev(self) -> str:
        """The name of the RDMA device."""
        return self.env["HCA_DEV"]

    @property
    def module(self) -> str:
        """The name of the driver's module."""
        return self.spec.hardware.module_of(self.driver)

    @property
    def model(self) -> Model:
        if not self._models:
            raise LabError(f"{self.spec.device} has no model")
        return self._models[0]

    @property
    def second_model(self) -> Model:
        if not self._models[1:]:
            raise LabError(f"{self.name} has no second adapter")
        return self._models[1]

    @property
    def _agent(self) -> Channel:
        if not self._channel:
            raise LabError(f"{self.name} is not running")
        return self._channel

    # Commands

    def start(self, command: Command, *, env: Mapping[str, str] | None = None, cwd: str = "/root",
              stdin: bool = False, terminal: tuple[int, int] | None = None,
              stdout: Sink | None = None, stderr: Sink | None = None) -> Job:
        """Start a command as root. Its output is collected, or else handed to the sinks.

        With `stdin`, or a `terminal` of (rows, columns), Job.write() feeds it.
        """
        text = command if isinstance(command, str) else shlex.join(command)
        argv = ["sh", "-c", command] if isinstance(command, str) else list(command)
        job = self._agent.start(repr(text), argv, {**self.env, **(env or {})}, cwd, terminal,
                                stdout, stderr)
        if not stdin and not terminal:
            job.close_stdin()
        return job

    def run(self, command: Command, *, timeout: float = COMMAND_SECONDS, check: bool = True,
            env: Mapping[str, str] | None = None, cwd: str = "/root") -> Result:
        """Run a command to its end. Past the time limit it is killed."""
        job = self.start(command, env=env, cwd=cwd)
        try:
            return job.wait(timeout, check)
        except TimeLimit as error:
            job.send_signal(signal.SIGKILL)
            raise TimeLimit(f"{error}\n{job.stdout}{job.stderr}".rstrip()) from None

    def serve(self, command: Command, *, env: Mapping[str, str] | None = None,
              cm_port: int | None = None, tcp_port: int | None = None) -> Job:
        """Start a server, and return once it has gone to sleep waiting for its client.

        A slow start can pass for sleep, so name the port of one that listens with rdma_cm or TCP.
        """
        job = self.start(command, env=env)
        port = cm_port or tcp_port
        listeners = (f"rdma resource show cm_id state LISTEN src-port {port}" if cm_port
                     else f"ss -Hltn sport = :{port} 2>/dev/null")
        deadline = time.monotonic() + COMMAND_SECONDS
        while port and job.status is None and not self.run(listeners).stdout.strip():
            if time.monotonic() > deadline:
                raise TimeLimit(f"nothing listens on port {port} of {self.name}")
        job.wait_until_idle()
        return job

    def kill_jobs(self) -> None:
        """End every job that is still running."""
        for job in list(self._agent.jobs.values()):
            job.kill()

    def build_module(self, folder: Path) -> str:
        """Compile a test's module for this host's kernel, and return the path for insmod."""
        return in_guest(builds.module(folder, self.kernel))

    # The driver

    def use_driver(self, driver: str) -> None:
        """Unload the driver and load `driver`, without a reboot."""
        self._index = modules.index(self.kernel, self.spec.hardware,
                                    one_of("driver", driver, DRIVERS))
        self.unload_driver()
        self.driver = driver
        self._setup("driver", self.kernel.release, in_guest(self._index))
        self.load_driver()

    def load_driver(self) -> None:
        """Load what modprobe finds for the device, and wait for the port."""
        self._load()
        self.wait_for_port()

    def _load(self) -> None:
        if self.subnet:
            self._setup("load_hfi", self.module)
        else:
            self._setup("load", self.module, self.spec.hardware.link_type)

    def unload_driver(self) -> None:
        if self in self.subnet[-1:]:
            self.stop_manager()
        self._setup("unload", self.module, self.spec.hardware.link_type)

    def reload_parent(self) -> None:
        """Reload the adapter's Ethernet driver, which resets the device, and then the driver."""
        if not self.spec.hardware.parent:
            raise LabError(f"{self.spec.device} has no Ethernet driver of its own")
        self.unload_driver()
        self._load_parents()
        self.restore_network()
        if self.driver != NO_DRIVER:
            self.load_driver()

    def _load_parents(self) -> None:
        # Interfaces are numbered in the order in which their drivers load.
        for device, netdev in zip(self.spec.adapters, (NETDEV, SECOND_NETDEV)):
            if files := firmware.folder(device):
                self._setup("firmware", in_guest(files))
            if device.parent:
                self._setup("parent", device.parent, netdev)
        self.configure_parents()

    def configure_parents(self) -> None:
        """Give the Ethernet drivers their settings, which they forget when they are unbound."""
        for device, netdev in zip(self.spec.adapters, (NETDEV, SECOND_NETDEV)):
            if device.parent_settings:
                self._setup("devlink_settings", netdev, *device.parent_settings)

    def restore_network(self) -> None:
        """Give the network interface its addresses, and bring it up."""
        self._setup("network")
        if self._second:
            self._setup("second_network")

    def wait_for_port(self) -> None:
        """Wait for an active port, and note its device's name."""
        pattern = self.spec.hardware.rdma_name
        if self.subnet:
            self._wait_for_subnet()
        elif self._second:
            self.env["HCA_DEV"] = self._setup("port", pattern, NETDEV)
            self.env["HCA_PEER_DEV"] = self._setup("port", pattern, SECOND_NETDEV)
        else:
            self.env["HCA_DEV"] = self._setup("port", pattern)

    def _wait_for_subnet(self) -> None:
        """A link trains only with a driver at each end, and then both ports need the manager."""
        if not all(host._setup("devices") for host in self.subnet):
            return
        states = [host._setup("trained") for host in self.subnet]
        manager = self.subnet[-1]
        manager._setup("manager", "keep" if set(states) == {"ACTIVE"} else "restart")
        try:
            for host in self.subnet:
                host.env["HCA_DEV"] = host._setup("managed_port")
            manager._setup("swept")
            for host in self.subnet:
                host._setup("ipoib")
            for host, other in itertools.permutations(self.subnet, 2):
                host._setup("neighbour", other._setup("link_address"))
        except LabError as error:
            log = manager.run(["cat", fabric.LOG], check=False).stdout
            manager.layout.log("opa-fm.log").write_text(log)
            raise type(error)(f"{error}; see also {manager.name}-opa-fm.log") from None

    def stop_manager(self) -> None:
        """End the subnet manager, which keeps its device open. wait_for_port() starts another.

        The ports stay active, but no path can be looked up and no group joined.
        """
        self.subnet[-1]._setup("stop_manager")

    # The kernel

    def kernel_log(self) -> list[str]:
        """The kernel's log since boot, up to date if the host is running."""
        if not self._channel:
            return []
        if self._children:
            self._channel.poll()
        return list(self._channel.kernel_log)

    def new_splats(self) -> list[str]:
        """The first line of each kernel bug report that no earlier call has returned."""
        log = self.kernel_log()
        lines, self._splats_from = log[self._splats_from:], len(log)
        return kernel_log.find_splats(lines)

    def new_problems(self) -> list[str]:
        """New splats and violations, a line for each."""
        violations = [text for model in self._models for text in model.new_violations()]
        return [*(f"kernel splat on {self.name}: {text}" for text in self.new_splats()),
                *(f"model violation on {self.name}: {text}" for text in violations)]

    # The machine

    def qmp(self, command: str, /, **arguments: Any) -> Any:
        """Run a QMP command and return its result."""
        return self._monitor().execute(command, arguments)

    def set_link(self, up: bool) -> None:
        """Give the network interface its carrier, or take it away."""
        if self.subnet:
            self.model.command("link", up=up)
        elif self.spec.hardware.parent:
            self.model.command("link", up=up)
            self.model.command("event", type="link-up" if up else "link-down")
        else:
            self.qmp("set_link", name=qemu.NIC_ID, up=up)

    def _monitor(self) -> control.Qmp:
        if not self._qmp:
            self._qmp = control.Qmp(self.layout.socket("qmp"), self._watch, self.name)
        return self._qmp

    # For Lab

    def power_on(self) -> None:
        """Start the processes. When this returns, the wire's other end can connect."""
        spec, layout, watch = self.spec, self.layout, self._watch
        early = modules.early(self._index, disk=spec.disk is not None)
        (layout.folder / "early-modules").write_text("".join(f"{file}\n" for file in early))
        self._models = []
        for device, place in zip(spec.adapters, (layout, self._second)):
            if device.model and place:
                self._models.append(Model(spec, device, place, watch))
        self._serve_folder("root", Path("/"), writable=False)
        self._serve_folder("share", layout.share, writable=True)
        argv = qemu.command(spec, layout, self.kernel,
                            spec.initrd or modules.initramfs(self._index), self._second)
        self._children.append(
            watch.start(self.name, argv, layout.log("qemu.log"), layout.log("console.log")))
        connection = control.connect(layout.socket("agent"), watch, self.name)
        self._channel = Channel(self.name, watch, connection, layout.log("kernel.log"))
        if layout.listens:
            watch.until(layout.wire.exists, START_SECONDS, f"{self.name} did not start")

    def _serve_folder(self, tag: str, folder: Path, writable: bool) -> None:
        name, socket = f"the file server of {self.name}", self.layout.socket(tag)
        self._children.append(self._watch.start(name, qemu.virtiofsd(socket, folder, writable),
                                                self.layout.log(f"virtiofsd-{tag}.log")))
        self._watch.until(socket.exists, START_SECONDS, f"{name} did not start")

    def bring_up(self) -> None:
        """Wait for the boot, then set up the guest as far as an active port.

        On Omni-Path that takes both hosts, and so a call of wait_for_port() afterwards.
        """
        self._watch.until(lambda: self._agent.ready, _BOOT_SECONDS, f"{self.name} did not boot")
        self._setup("system", self.name, str(paths.checkout()))
        for kernel in (self.kernel, *self._more_kernels):
            index = (self._index if kernel is self.kernel
                     else modules.index(kernel, self.spec.hardware, NO_DRIVER))
            self._setup("kernel", kernel.release, in_guest(kernel.modules), str(kernel.headers),
                        in_guest(index))
        if self._rdma_core:
            self._setup("rdma_core", in_guest(self._rdma_core))
        self._load_parents()
        if self.subnet:
            self._setup("omni_path", in_guest(fabric.tools()), in_guest(fabric.configuration()))
        else:
            self.restore_network()
        if self.driver != NO_DRIVER:
            self._setup("driver", self.kernel.release, in_guest(self._index))
            self._load()
            if not self.subnet:
                self.wait_for_port()

    def _setup(self, name: str, *arguments: str) -> str:
        job = self._agent.start(f"the setup step {name!r}", [_SETUP, name, *arguments], self.env,
                                "/", None, None, None)
        result = job.wait(check=False)
        if result.status:
            splats = kernel_log.find_splats(self._agent.kernel_log)
            clues = splats[:1] or result.stderr.splitlines()[-1:]
            raise LabError(": ".join([f"{result.command} failed", *clues]))
        return result.stdout.strip()

    def power_off(self) -> list[str]:
        """Pull the plug, and report a model that ends badly."""
        if self._qmp:
            self._qmp.close()
        while self._children:
            self._children.pop().stop()
        if self._channel:
            self._channel.close()
        return [complaint for model in self._models if (complaint := model.stop())]
