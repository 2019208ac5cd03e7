# SPDX-License-Identifier: GPL-2.0-only
"""The data path of kernel consumers. The cases are in client/."""

import pytest
from kernel_client import verdict

RC = "cm kernel-rc"


def ours_and_reference(needs):
    """The in-tree driver's run shows that the case and the model ask nothing unusual."""
    return lambda test: pytest.mark.rig(needs=needs)(
        pytest.mark.rig(driver="in-tree", needs=needs, long=True, kernel="latest")(test))


@ours_and_reference(RC)
@pytest.mark.parametrize("case", ["send", "rdma", "invalidate", "fresh_key", "notify", "flush",
                                  "drain"])
def test_connected(rig, case):
    assert verdict(rig, case) == "ok"


@ours_and_reference(f"{RC} inline")
def test_inline_data(rig):
    assert verdict(rig, "inline") == "ok"


@ours_and_reference(f"{RC} global-rkey")
def test_remote_access_to_all_memory(rig):
    assert verdict(rig, "dma_mr") == "ok"


@ours_and_reference(f"{RC} solicited")
def test_solicited_events(rig):
    assert verdict(rig, "solicited") == "ok"


@ours_and_reference(f"{RC} atomics")
def test_atomics(rig):
    assert verdict(rig, "atomics") == "ok"


@ours_and_reference(f"{RC} kernel-ud")
def test_plain_datagrams(rig):
    assert verdict(rig, "plain_datagram") == "ok"


@ours_and_reference(f"{RC} kernel-ud ud-immediate")
def test_datagrams(rig):
    assert verdict(rig, "datagram") == "ok"


@pytest.mark.rig(needs=RC)
@pytest.mark.parametrize("case", ["bad_requests", "recv_full", "send_full", "send_full_mixed",
                                  "send_depth"])
def test_limits(rig, case):
    assert verdict(rig, case) == "ok"


@pytest.mark.long
@pytest.mark.rig(needs=f"{RC} queues")
def test_a_reused_qp_number_gets_no_stale_completion(rig):
    """Under hfi2, both the numbers and the CQs are rdmavt's."""
    assert verdict(rig, "stale_completions") == "ok"


@pytest.mark.rig(needs=f"{RC} own-verbs")
def test_a_larger_page_works_or_is_refused(rig):
    assert verdict(rig, "page_size") == "ok"
