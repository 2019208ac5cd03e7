# SPDX-License-Identifier: GPL-2.0-only
"""Running the cases of client/, a kernel consumer that connects a device to itself."""

from rigs import HERE

_CONTROL = "/sys/kernel/debug/hca_test_client"


def verdict(rig, case: str) -> str:
    """"ok", or the case's first expectation that failed."""
    return rig.host.run(f"[ -e {_CONTROL} ] || insmod {rig.module(HERE / 'client')} && "
                        f"echo {case} $HCA_ADDR >{_CONTROL} && cat {_CONTROL}",
                        timeout=600).stdout
