# SPDX-License-Identifier: GPL-2.0-only
"""Running the cases of client/, a kernel consumer that connects a device to itself."""

from rigs import HERE

_CONTROL = "/sys/kernel/debug/hca_test_client"
# The features that have LACKS_* bits in client/client.h
_OPTIONAL = ("send-immediate", "write-immediate", "verdicts", "own-verbs")


def verdict(rig, case: str) -> str:
    """"ok", or the case's first expectation that failed."""
    lacks = sum(1 << bit for bit, name in enumerate(_OPTIONAL) if name not in rig.adapter.features)
    return rig.host.run(f"[ -e {_CONTROL} ] || insmod {rig.module(HERE / 'client')} && "
                        f"echo {case} $HCA_ADDR {lacks} >{_CONTROL} && cat {_CONTROL}",
                        timeout=600).stdout
