# SPDX-License-Identifier: GPL-2.0-only
"""The command lines of QEMU and virtiofsd."""

import json
import re
from pathlib import Path

from . import paths, sandbox
from .guest.protocol import PORT_NAME
from .kernels import Kernel
from .layout import Layout
from .spec import HostSpec

# Names for QMP. Those of a second adapter end in 2.
ADAPTER_ID = "hca"
SLOT_ID = "hca-port"
NIC_ID = "nic"

_INIT = paths.SOURCE / "tools/lab/guest/init"


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def virtiofsd(socket: Path, folder: Path, writable: bool) -> list[str]:
    """Serve a folder. The lab's root is its sandbox already."""
    return ["/usr/libexec/virtiofsd", f"--socket-path={socket}", f"--shared-dir={folder}",
            "--sandbox=none", "--seccomp=none", "--log-level=warn", "--no-announce-submounts",
            "--inode-file-handles=never",
            *(["--cache=auto"] if writable else ["--cache=always", "--readonly"])]


def clock_arguments(cpuinfo: str) -> list[str]:
    """An emulated CPU reads the host's TSC. BogoMIPS are twice its rate, whatever the CPU's is.

    Left to measure that on a busy host, a guest can end up with a clock many times too fast.
    """
    found = re.search(r"(?m)^bogomips\s*: (\d+\.\d+)$", cpuinfo)
    return [f"tsc_early_khz={round(float(found[1]) * 500)}"] if found else []


def _kernel_command_line(spec: HostSpec, layout: Layout) -> str:
    root = "root=virtiofs:root" if spec.initrd else "root=root rootfstype=virtiofs"
    words = [root, "ro", f"init={_INIT}", f"hca_lab.folder={layout.folder}", "console=ttyS0",
             "loglevel=5", "log_buf_len=4M", "printk.time=1", "printk.devkmsg=on", "panic=-1",
             "net.ifnames=0", "mitigations=off", "no_timer_check", "tsc=reliable",
             "cryptomgr.notests"]
    if not spec.icount and not sandbox.kvm_works():
        words += clock_arguments(Path("/proc/cpuinfo").read_text())
    if spec.strict_iommu:
        words += ["intel_iommu=on", "iommu.strict=1"]
    if spec.kernel == "debug":
        words += ["kasan_multi_shot"]
    if spec.disk:
        words += ["hca_lab.disk"]
    return " ".join([*words, *spec.kernel_args])


def _machine(spec: HostSpec) -> list[str]:
    if sandbox.kvm_works() and not spec.icount:
        options = ["-accel", "kvm", "-cpu", "host"]
    else:
        # Emulated vector instructions are slower than the plain code that they replace.
        # Without RDRAND, the boot spends seconds on gathering entropy.
        # With a thread for each CPU, one may still run code that another has patched, and
        # the kernel then dies of a breakpoint that it has taken away.
        options = ["-accel", "tcg,thread=single" if spec.cpu_count > 1 else "tcg",
                   "-cpu", "Nehalem,+pdpe1gb,+rdrand"]
    if spec.icount:
        options += ["-icount", "shift=0"]
    # Models and virtiofsd map the guest's memory, so it must be shared.
    options += ["-machine", "q35,memory-backend=ram,sata=off,smbus=off,i8042=off,vmport=off",
                "-object", f"memory-backend-memfd,id=ram,size={spec.memory_mb}M,share=on",
                "-smp", str(spec.cpu_count),
                "-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off"]
    if spec.strict_iommu:
        # In caching mode each map and unmap reaches the model.
        options += ["-device", "intel-iommu,caching-mode=on,intremap=off"]
    return options


def _virtio_nic(spec: HostSpec, layout: Layout) -> list[str]:
    modelled = bool(spec.hardware.model)
    address = {"type": "unix", "path": str(layout.socket("nic") if modelled else layout.wire)}
    backend = {"type": "stream", "id": "wire", "addr": address,
               "server": layout.listens and not modelled}
    return ["-netdev", json.dumps(backend),
            "-device", f"virtio-net-pci,id={NIC_ID},netdev=wire,mac={layout.mac},romfile="]


def _adapter(layout: Layout, second: bool = False) -> list[str]:
    suffix = "2" if second else ""
    adapter = {"driver": "vfio-user-pci", "id": ADAPTER_ID + suffix, "bus": SLOT_ID + suffix,
               "socket": {"type": "unix", "path": str(layout.socket("vfio"))}}
    return ["-device", f"pcie-root-port,id={SLOT_ID}{suffix},chassis={1 + second}",
            "-device", json.dumps(adapter)]


def _network(spec: HostSpec, layout: Layout) -> list[str]:
    options = _virtio_nic(spec, layout) if spec.hardware.beside_nic else []
    if spec.hardware.model:
        options += _adapter(layout)
    elif layout.pcap:
        options += ["-object", f"filter-dump,id=dump,netdev=wire,file={_escaped(layout.pcap)}"]
    return options


def command(spec: HostSpec, layout: Layout, kernel: Kernel, initrd: Path | None,
            second: Layout | None = None) -> list[str]:
    """Boot a host. QEMU waits for the lab to connect to the agent's socket."""
    argv = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot",
            *_machine(spec), "-kernel", str(kernel.image),
            "-append", _kernel_command_line(spec, layout),
            "-chardev", f"file,id=console,path={_escaped(layout.log('console.log'))}",
            "-serial", "chardev:console",
            "-qmp", f"unix:{layout.socket('qmp')},server=on,wait=off",
            "-chardev", f"socket,id=agent,path={layout.socket('agent')},server=on,wait=on",
            "-device", "virtio-serial-pci,max_ports=2",
            "-device", f"virtserialport,chardev=agent,name={PORT_NAME}"]
    for tag in ("root", "share"):
        argv += ["-chardev", f"socket,id={tag},path={layout.socket(tag)}",
                 "-device", f"vhost-user-fs-pci,chardev={tag},tag={tag}"]
    if initrd:
        argv += ["-initrd", str(initrd)]
    if spec.disk:
        argv += ["-drive", f"if=virtio,format=raw,cache=unsafe,file={_escaped(spec.disk)}"]
    argv += _network(spec, layout)
    if second:
        argv += _adapter(second, second=True)
    return [*argv, *spec.qemu_args]
