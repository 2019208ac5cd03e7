# SPDX-License-Identifier: GPL-2.0-only
"""Scripts and people see the same device under our driver as under the in-tree one."""

import json
import re

import differences
import pytest
from watching import adapter_path, rdma


def from_sysfs(host):
    """Each file's mode and contents. What a counter holds is not the driver's doing."""
    text = host.run("""
        cd /sys/class
        find infiniband/$HCA_DEV/ infiniband_verbs/uverbs*/ -name power -prune -o \\
            -printf '%p:%M\\n'
        echo =
        grep -rs --exclude-dir=power --exclude='*_cnt' --exclude=dev --exclude=uevent '' \\
            infiniband/$HCA_DEV/ infiniband_verbs/uverbs*/
        true""").stdout
    for kind, part in zip(("mode", "file"), text.split("=\n", 1)):
        for line in part.splitlines():
            name, _, value = line.partition(":")
            yield f"{kind} {name}", value


def from_devinfo(host):
    name = other = ""
    for line in host.run("ibv_devinfo -v").stdout.splitlines():
        key, colon, value = line.partition(":")
        name = key.strip() if colon else name
        if name == "hca_id" and colon:
            other = "" if value.strip() == host.dev else f"{value.strip()} "
        yield f"devinfo {other}{name}" + ("" if colon else f" {line.strip()}"), value.strip()


def from_rdma(host):
    for what in "dev", "link", "resource":
        for key, value in rdma(host, f"-d {what} show")[0].items():
            # The kernel numbers devices anew each time.
            if key != "ifindex":
                yield f"rdma {what} {key}", json.dumps(value)
    counters = host.run("rdma statistic show link $HCA_DEV/1", check=False).stdout
    yield "rdma statistic", " ".join(re.findall(r"\b[a-z_]{5,}\b", counters))


def from_system(host, module):
    for name, command in {
        "device": "ls /sys/class/infiniband",
        "aliases": f"modinfo -F alias {module}",
        "parameters": f"modinfo -F parm {module}",
        "driver": f"basename $(readlink {adapter_path(host)}/driver)",
        "device files": f"ls {adapter_path(host)}/",
        "interrupts": f"grep -o '[^ ]*{module}.*' /proc/interrupts",
        "regions": f"grep -c ': {module}$' /proc/iomem",
    }.items():
        yield name, " ".join(host.run(command, check=False).stdout.split())


def appearance(rig, driver):
    rig.use_driver(driver)
    host = rig.host
    return dict([*from_sysfs(host), *from_devinfo(host), *from_rdma(host),
                 *from_system(host, host.module)])


@pytest.mark.rig(driver="in-tree")
def test_same_appearance(rig):
    # Kernel RC shows only in a few limits, which differences.py can list.
    if lacking := rig.adapter.in_tree_lacks[rig.plan.series] - {"kernel-rc", "query-qp"}:
        pytest.skip(f"no reference: {rig.adapter.why_not('in-tree', rig.plan.series, lacking)}")
    ours, theirs = appearance(rig, "ours"), appearance(rig, "in-tree")
    (rig.logs / "appearance.json").write_text(json.dumps([theirs, ours], indent=1))
    assert {"devinfo max_qp", "rdma link state", f"file infiniband/{rig.host.dev}/node_type",
            "driver"} <= {name for name, value in theirs.items() if value}
    assert theirs["interrupts"] or "parent" in rig.adapter.features
    changed = {name for name, _ in ours.items() ^ theirs.items()}
    differences.check((f"{name}: {theirs.get(name)} -> {ours.get(name)}" for name in changed),
                      differences.DROP_IN.get(rig.adapter.module, ()), rig.plan)
