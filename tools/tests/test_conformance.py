# SPDX-License-Identifier: GPL-2.0-only
"""Our driver sends the device only what the in-tree driver does, for the same work."""

import re

import differences
import pytest
import workload

SENT_BY_DRIVER = ("command", "register-write", "register-read", "doorbell", "request")


def describe(record, placement):
    """One line, without addresses and ids, and without what the device answered."""
    fields = {} if record["type"] == "register-read" else record.get("fields", {})
    line = " ".join([record["type"], record["name"],
                     *(f"{name}={value}" for name, value in sorted(fields.items()))])
    for lines, names in placement.items():
        if re.search(lines, line):
            line = re.sub(rf" \w*{names}=\d+", "", line)
    return line


def vocabulary(rig, driver):
    """All that a driver says from its probe to its removal."""
    model = rig.host.model
    rig.use_driver(driver, trace_data_path="on")
    rig.host.unload_driver()
    start = len(model.trace())
    rig.host.load_driver()
    workload.run(rig, without=rig.adapter.in_tree_lacks[rig.plan.series])
    rig.host.unload_driver()
    lines = {describe(record, differences.PLACEMENT.get(rig.adapter.module, {}))
             for record in model.trace()[start:] if record["type"] in SENT_BY_DRIVER}
    rig.host.load_driver()
    (rig.logs / f"vocabulary-{driver}.txt").write_text("\n".join(sorted(lines)))
    return lines


@pytest.mark.rig(driver="in-tree", peer="in-tree", needs="cm counters")
def test_same_vocabulary(rig):
    ours, theirs = vocabulary(rig, "ours"), vocabulary(rig, "in-tree")
    assert {line.split()[0] for line in ours} == {
        kind for kind in SENT_BY_DRIVER
        if "registers" in rig.adapter.features or not kind.startswith("register")}
    differences.check(ours - theirs, differences.CONFORMANCE.get(rig.adapter.module, ()),
                      rig.plan)
