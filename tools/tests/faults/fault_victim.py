# SPDX-License-Identifier: GPL-2.0-only
"""The host that faults are done to: its workloads, its recovery, and what it must not leak."""

import itertools
import os
import random
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from fault_profiles import DEEP, PROFILES
from rigs import program
from watching import HANG_SECONDS, Log, adapter_path, driver_objects, eventually

HERE = Path(__file__).parent
SEED = int(os.environ.get("HCA_SEED", "1"))

# The outcomes of programs/link.h
OK, FAILED = 0, 1

CLIENT = "/sys/kernel/debug/fault_client"
_KMEMLEAK = "/sys/kernel/debug/kmemleak"
# kmemleak overlooks younger objects.
_KMEMLEAK_AGE_SECONDS = 5


def on_debug(**wish):
    """A debug guest needs a CPU to itself, so by default the test asks for no peer."""
    return pytest.mark.rig(kernel="debug", **{"peer": "none"} | wish)


def on_each_kernel(**wish):
    """Joins the other tests' boots, and with --all runs on the debug kernel too."""
    return lambda test: on_debug(long=True, **wish)(pytest.mark.rig(**wish)(test))


def profile_of(rig):
    return PROFILES.get(rig.adapter.name) or PROFILES[rig.adapter.module]


def guest_program(*names):
    return program(*(HERE / "programs" / name for name in names))


def sample(items, count, topic):
    """Some of `items`, in their order. The choice depends on the seed and on `topic`."""
    items = list(items)
    chosen = random.Random(f"{SEED} {topic}").sample(range(len(items)), min(count, len(items)))
    return [items[i] for i in sorted(chosen)]


@dataclass(frozen=True)
class Outcome:
    status: int
    # How many allocations short of the failing one it ended
    left: int
    text: str

    @property
    def ok(self):
        return self.status == OK


class Worker:
    """programs/worker.c in a guest."""

    def __init__(self, host):
        self.job = host.start([guest_program("worker.c", "link.c")], stdin=True)
        self._tags = itertools.count()

    def start(self, *words, nth=0, background=True):
        """Return a ticket for wait()."""
        tag = f"{'&' if background else ''}{next(self._tags)}"
        since = len(self.job.stdout)
        self.job.write(f"{tag} {nth} {' '.join(map(str, words))}\n".encode())
        return tag, since

    def output(self, ticket):
        return self.job.stdout[ticket[1]:]

    def ended(self, ticket):
        return f" #{ticket[0]}\n" in self.output(ticket)

    def wait(self, ticket, seconds=HANG_SECONDS):
        self.job.wait_for_output(f" #{ticket[0]}\n", seconds)
        end = re.search(rf"(\d+) (\d+) #{ticket[0]}\n", self.output(ticket))
        text = re.sub(r"(?m)^\d+ \d+ #&\d+\n", "", self.output(ticket)[:end.start()])
        return Outcome(int(end[1]), int(end[2]), text.strip())

    def attempt(self, *words, nth=0):
        """Run an operation that may fail, but may neither crash nor see wrong data."""
        outcome = self.wait(self.start(*words, nth=nth, background=False))
        assert outcome.status in (OK, FAILED), f"{words}: {outcome}"
        return outcome

    def do(self, *words):
        outcome = self.attempt(*words)
        assert outcome.ok, f"{words}: {outcome}"
        return outcome.text


class Victim:
    """A context that ends by showing that traffic works, and that nothing has leaked."""

    def __init__(self, rig):
        self.rig = rig
        self.host = rig.host
        self.model = rig.host.model
        self.profile = profile_of(rig)
        self.worker = Worker(self.host)
        self.do = self.worker.do
        self.parent = self.host.spec.hardware.parent
        self.driver_folder, _, self.bound = self.do("list", adapter_path(self.host)).rpartition("/")
        self._pci_driver = f"/sys/bus/pci/drivers/{self.parent or rig.adapter.module}"
        self._function = Path(self.do("list", f"{self._pci_driver}/0000:*")).name
        self.function_folder = f"/sys/bus/pci/devices/{self._function}"
        self._restarted_at = 0
        # Whether an Omni-Path port is known to lack its subnet manager
        self._unmanaged = False
        # The violations that a Load's process can cause as its device goes
        self.stale_doorbells = []
        self._log = Log(self.host)
        self._has_client = False
        self._baseline = None

    def __enter__(self):
        if self.profile.fills_a_pool and self.host.spec.strict_iommu:
            self.run("verbs")
        if self.host.subnet:
            self.rig.excuse(r"WARNING: .*mm/vmalloc\.c:\d+ (at )?(vfree|__vunmap)")
        self._baseline = self.holdings()
        return self

    def __exit__(self, error, *_):
        if not error:
            # rdmavt frees a receive ring twice if it cannot write its reply.
            for report in self.log().split("Trying to vfree() nonexistent")[1:]:
                assert re.search(r"\] +rvt_create_qp\+", report.partition("</TASK>")[0]), report
            self.recover()
            self.assert_no_leaks()
            kind = self.do("read", f"/sys/class/infiniband/{self.host.dev}/node_type")
            assert ("RNIC" in kind) == ("iwarp" in self.rig.adapter.features)

    # Workloads

    def operation(self, name):
        """The worker's request for a workload, or for "unbind"."""
        if name == "kernel":
            return self.client("once")
        return {"verbs": ("verbs", self.host.addr),
                "probe": ("write", f"{self.driver_folder}/bind", self.bound),
                "unbind": ("write", f"{self.driver_folder}/unbind", self.bound)}[name]

    def client(self, mode):
        """The worker's request for a run of client/fault_client.c."""
        if not self._has_client:
            self.do("insmod", self.rig.module(HERE / "client"))
            self._has_client = True
        return "write", CLIENT, mode, self.host.addr

    def attempt(self, name, nth=0):
        if name == "unbind":
            self.dismiss_manager()
        elif name != "probe" and self._unmanaged:
            self.rejoin_subnet()
        start = len(self.log())
        outcome = self.worker.attempt(*self.operation(name), nth=nth)
        if name == "probe" and outcome.ok and self.host.subnet:
            self.await_link()
        if name == "probe" and outcome.ok and self.profile.late_probe_fails:
            return self._await_late_probe(start)
        return outcome

    def _await_late_probe(self, start):
        def failure():
            return re.search(f"{self.profile.late_probe_fails}.*", self.log()[start:])

        # The devlink instance comes last.
        eventually(lambda: failure() or self.do("list", "/sys/class/infiniband_verbs/uverbs*")
                   and not self.host.run(["devlink", "dev", "show", f"auxiliary/{self.bound}"],
                                         check=False).status,
                   what="the parent does not start the driver")
        return Outcome(FAILED, 0, failure()[0]) if failure() else Outcome(OK, 0, "")

    def run(self, name):
        outcome = self.attempt(name)
        assert outcome.ok, f"{name}: {outcome}"

    def aim_allocation_faults(self, frames=DEEP):
        """Count only what is allocated or copied within so many stack frames of the driver.

        One function can be spared. At DEEP it is the one in which the core's clients take a new
        device on, with many hundreds of their own allocations. Else it is DMA debugging's own.
        """
        # The kernel ignores a failure to make a file in /proc/irq, and warns as it removes it.
        self.rig.excuse(r"WARNING: fs/proc/generic\.c:\d+ at remove_proc_entry")
        names = f"{self.rig.adapter.module}|hca_common|rdmavt"
        spans = [(int(start, 16), int(start, 16) + int(size)) for size, start in re.findall(
            rf"(?m)^(?:{names}) (\d+) .* (0x\w+)", self.do("read", "/proc/modules"))]
        spared = self._code_of("add_client_context" if frames == DEEP else "add_dma_entry")
        aim = {"require_start": hex(min(spans)[0]), "require_end": hex(max(spans)[1]),
               "reject_start": hex(spared[0]), "reject_end": hex(spared[1]),
               "stacktrace_depth": frames, "verbose": 0}
        self.set_injector("failslab", ignore_gfp_wait=0, **aim)
        self.set_injector("fail_page_alloc", ignore_gfp_wait=0, min_order=0, **aim)
        self.set_injector("fail_usercopy", **aim)

    def _code_of(self, function):
        lines = self.host.run(["grep", "-m1", "-A1", f" {function}$", "/proc/kallsyms"]).stdout
        start, end = (int(line.split()[0], 16) for line in lines.splitlines())
        assert 0 < start < end
        return start, end

    def set_injector(self, injector, **settings):
        for name, value in settings.items():
            self.do("write", f"/sys/kernel/debug/{injector}/{name.replace('_', '-')}", value)

    # Observations

    def log(self):
        """What the kernel has said since this was made."""
        return self._log.text()

    def counters(self, group):
        return Counter(self.model.command("counters")["counters"].get(group, {}))

    def resets(self):
        """How often the device has been reset, or the driver has asked for that."""
        resets = self.counters("resets")
        # That is how a WFR ends each link.
        del resets["freeze"]
        gives_up = self.profile.gives_up
        return resets.total() + (self.log().count(gives_up) if gives_up else 0)

    def is_out_of_service(self):
        """Whether the driver waits for a reset that its parent will not do by itself."""
        def since_reset():
            return self.log()[self._restarted_at:].rpartition(self.profile.parent_has_reset)[2]

        if not self.parent:
            return False
        eventually(since_reset, lambda log: not re.search(self.profile.asks_for_reset, log),
                   "the parent does not reset")
        return self.profile.gives_up in since_reset()

    def struck(self):
        return sum(fault["struck"] for fault in self.model.command("faults")["faults"])

    def objects(self):
        return self.model.command("objects")["objects"]

    def is_bound(self):
        return bool(self.do("list", f"{self.driver_folder}/{self.bound}"))

    def port_file(self, name):
        """It is empty if there is no device."""
        return self.do("read", f"/sys/class/infiniband/{self.host.dev}/ports/1/{name}")

    def is_active(self):
        return "ACTIVE" in self.port_file("state")

    # Omni-Path

    def dismiss_manager(self):
        """One on this host has the device open, and so would keep it from going."""
        if self.host in self.host.subnet[-1:] and not self._unmanaged:
            self.host.stop_manager()
        self._unmanaged = bool(self.host.subnet)

    def await_link(self):
        eventually(lambda: self.port_file("state"), lambda state: state and "DOWN" not in state,
                   "the link does not train")

    def rejoin_subnet(self):
        """A new device, or a new link, needs the manager and its address again."""
        if self._unmanaged or not (self.is_active() and self.do(
                "read", f"/sys/class/net/{self.host.netdev}/carrier") == "1"):
            self.dismiss_manager()
            self.await_link()
            self.host.wait_for_port()
            self._unmanaged = False

    # Recovery

    def recover(self):
        """End all faults, and wait until traffic works. Only a parent may need help with that."""
        self.model.command("clear-faults")
        if self.is_out_of_service():
            self.restart_parent()

        def traffic():
            if self.host.subnet:
                self.rejoin_subnet()
            return self.attempt("verbs")

        eventually(traffic, lambda seen: seen.ok, "traffic does not recover")

    def restart_parent(self, violations=None):
        for action in "unbind", "bind":
            self.do("write", f"{self._pci_driver}/{action}", self._function)
        self.note_restart(violations)

    def note_restart(self, violations=None):
        """The PCI function has been bound anew, and with it the network interface, if any."""
        self.excuse_the_parents_locking()
        self.host.configure_parents()
        if self.profile.late_probe_fails:
            assert self._await_late_probe(len(self.log())).ok
        self.host.restore_network()
        self._restarted_at = len(self.log())
        self.assert_violations_match(violations or self.profile.teardown_violations,
                                     *self.stale_doorbells)

    def rescan(self):
        """Bring back a function that was removed. A WFR has forgotten whose it was."""
        self.do("write", "/sys/bus/pci/rescan", 1)
        if not self.is_bound() and self.host.subnet:
            self.do("write", f"{self.function_folder}/driver_override", self.host.module)
            self.run("probe")

    def excuse_the_parents_locking(self):
        """With lockdep, Linux 7.3's mana warns of it whenever it stops or starts its queues."""
        if self.parent == "mana":
            self.rig.excuse(r"WARNING: include/net/netdev_lock\.h:\d+ at "
                            r"(\w*napi|netif_set_real_num)")

    def assert_violations_match(self, *patterns):
        assert [text for text in self.model.new_violations()
                if not any(re.fullmatch(pattern, text) for pattern in patterns)] == []

    def rebind(self):
        if self.is_bound():
            self.run("unbind")
        self.run("probe")

    # Leaks

    def device_holdings(self):
        """The model's objects by kind, and the DMA mappings that the IOMMU has told it of."""
        reply = self.model.command("objects")
        return Counter(dma_maps=reply["dma_maps"],
                       **{kind: len(objects) for kind, objects in reply["objects"].items()
                          if kind not in self.profile.cached})

    def holdings(self):
        self.do("read", "/proc/sys/vm/stat_refresh")
        pins = dict(re.findall(r"nr_foll_pin_(\w+) (\d+)", self.do("read", "/proc/vmstat")))
        held = self.device_holdings()
        held["pinned_pages"] = int(pins["acquired"]) - int(pins["released"])
        return held

    def excuse(self, kind):
        """Allow the device one more object of a kind."""
        self._baseline[kind] += 1

    def leaks(self):
        more = self.holdings() - self._baseline
        # A lone guest receives no frames.
        if self.profile.parents_pool_step and len(self.rig.lab.hosts) > 1:
            more["dma_maps"] %= self.profile.parents_pool_step
        return dict(+more)

    def assert_no_leaks(self):
        # The connection managers let go of some things only after a while.
        eventually(self.leaks, lambda leaks: not leaks, "leaked", seconds=90)

    def assert_device_released(self):
        """The device has no object left, and none of its memory stays mapped."""
        left = driver_objects(self.host)
        if self.parent:
            # A process has one for each device of the adapter. Leak checks find them later.
            left.pop("doorbell_pages", None)
        assert not left
        if self.host.spec.strict_iommu and not self.parent:
            assert self.device_holdings()["dma_maps"] == 0

    def kmemleak(self):
        """A report for each object that was lost since the boot. Only the second scan tells."""
        self.do("write", _KMEMLEAK, "scan")
        time.sleep(_KMEMLEAK_AGE_SECONDS)
        self.do("write", _KMEMLEAK, "scan")
        return self.do("read", _KMEMLEAK).split("unreferenced object")[1:]


class Load:
    """Checked traffic from a process and from a kernel consumer, until something stops it."""

    def __init__(self, victim):
        self._victim = victim
        self._worker = worker = victim.worker
        self._log = Log(victim.host)
        # Flushing unasked is safe only for a driver that can stop its device.
        self._kernel = worker.start(*victim.client("stream-drained" if victim.parent else "stream"))
        self._await_start(self._kernel, lambda: "fault_client: streaming" in self._log.text())
        others = self._queues()
        self._user = worker.start("stream", victim.host.addr)
        self._await_start(self._user, self._pid)
        # The core destroys a process's queues first, and takes its doorbells away only then.
        patterns = victim.profile.stale_doorbells
        victim.stale_doorbells = [patterns[kind].format(**found)
                                  for (kind, number), found in self._queues().items()
                                  if (kind, number) not in others]

    def _await_start(self, ticket, started):
        eventually(lambda: started() or self._worker.ended(ticket), what="the load does not start")
        assert started(), self._worker.output(ticket)

    def _queues(self):
        objects = self._victim.objects()
        return {(kind, found["id"]): found for kind in self._victim.profile.stale_doorbells
                for found in objects[kind]}

    def _pid(self):
        return re.search(r"streaming (\d+)\n", self._worker.output(self._user))

    def kernel_end(self):
        """Wait for the consumer, all of whose requests must have completed exactly once.

        Return whether it saw the fatal event, and how many were flushed before it drained.
        """
        outcome = self._worker.wait(self._kernel)
        assert outcome.ok, outcome
        fatal, flushed = re.search(r"stopped: fatal=(\d) flushed=(\d+)", self._log.text()).groups()
        return fatal == "1", int(flushed)

    def outlast(self, *request, released=True):
        """Take the device away by the worker's request. Return what kernel_end() does.

        Most drivers finish with the process still there. The others must have told it.
        Unless the device is deaf, it must then be `released`.
        """
        victim = self._victim
        victim.dismiss_manager()
        ticket = self._worker.start(*request)

        def finish():
            outcome = self._worker.wait(ticket)
            assert outcome.ok, outcome
            if released:
                victim.assert_device_released()

        if at_once := "disassociate" in victim.rig.adapter.features:
            finish()
        result = self.kernel_end()
        self.user_end()
        if not at_once:
            finish()
        return result

    def user_end(self):
        """Wait for the process to notice. It keeps its context open until this kills it."""
        eventually(lambda: self._worker.output(self._user),
                   lambda text: "stopped: " in text or self._worker.ended(self._user),
                   "the process does not notice")
        self._victim.do("kill", self._pid()[1])
        assert self._worker.wait(self._user).status == 128 + 9
        self.assert_no_violation_but_its_doorbells()

    def assert_no_violation_but_its_doorbells(self):
        self._victim.assert_violations_match(*self._victim.stale_doorbells)
        self._victim.stale_doorbells = []
