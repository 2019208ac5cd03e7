# SPDX-License-Identifier: GPL-2.0-only
"""What the fault tests must know of a driver and its model. One entry in PROFILES adds one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

# So many stack frames from the driver reach the allocators behind the DMA API.
DEEP = 12


@dataclass(frozen=True)
class Profile:
    # By command, the kind of object that the device keeps if it refuses, with no reset to follow
    kept_if_refused: Mapping[str, str]
    # By kind of entry that the model can corrupt, the workload that has the driver read it:
    # "kernel", "verbs", "probe", or "events" for those that the model writes only when told to.
    # "traffic" is with a peer. It is "" if this device writes none.
    entry_readers: Mapping[str, str]
    # The fields that tell a new entry from an old one
    phase_fields: tuple[str, ...] = ()
    # Those of a completion that do not say which request it is for
    content_fields: tuple[str, ...] = ()
    # The model's types of event, and the kinds of object that they can name
    events: tuple[str, ...] = ()
    event_targets: tuple[str, ...] = ()
    # A command of the "verbs" workload after which the driver frees memory
    destroy_command: str = ""
    # The interrupt vector of command replies
    command_vector: int = 0
    # By kind of object, the violation for ringing one that no longer exists; with its fields
    stale_doorbells: Mapping[str, str] = field(default_factory=dict)
    # MPA: the revision, and the bytes after the header that its length field does not count
    mpa_revision: int = 1
    mpa_extension: int = 0
    # Whether it accepts a peer that asks for markers, and dials again if one hangs up at once
    mpa_markers: bool = False
    mpa_redials: bool = False
    # The most bytes of a segment that the driver gets to see during the handshake, if limited
    mpa_segment: int = 0
    # What the log says when the driver needs a reset, and when it has had one from its parent
    gives_up: str = ""
    parent_has_reset: str = ""
    # What it says if the driver has asked for that reset, which then needs no help
    asks_for_reset: str = "(?!)"
    # If the parent starts the driver from a task of its own: what the log says if that fails
    late_probe_fails: str = ""
    # Within how many stack frames of the driver the whole sweep of probe fails allocations
    probe_frames: int = DEEP
    # The kinds of object that the driver keeps for later use until it is unbound
    cached: tuple[str, ...] = ()
    # Whether it also keeps some DMA memory that its first connection has made it allocate
    fills_a_pool: bool = False
    # By how many mapped pages at a time the parent's pool for received frames can grow
    parents_pool_step: int = 0
    # The commands after whose refusal the parent itself leaves an object in the device
    parent_leaks_after: tuple[str, ...] = ()
    # By what the parent logs if its own allocation fails, the kind of object that it may then lose
    parent_loses: Mapping[str, str] = field(default_factory=dict)
    # By command, the violations that the parent commits if it is refused
    parent_violates_after: Mapping[str, str] = field(default_factory=dict)
    # Whether a queue gets no further event after one that the driver has missed
    awaits_acknowledgement: bool = False
    # The violations of taking apart a device that has kept some object
    teardown_violations: str = "(?!)"
    # The fields of entries that only the parent reads. It warns or spins if they are wrong.
    parents_fields: tuple[tuple[str, str], ...] = ()
    # The cases of programs/limits.c that are no error, since the device has no such limit
    unlimited: tuple[str, ...] = ()
    # Those whose memory the provider registers by a verb of its own, before the one that fails
    registered_first: tuple[str, ...] = ()


# By the name of the driver's module, or of a device that differs from that
PROFILES = {
    "erdma": Profile(
        kept_if_refused={"FREE_DB": "db_sets", "DESTROY_AH": "ahs"},
        entry_readers={"cqe": "kernel", "ceqe": "kernel", "command_eqe": "verbs", "stats": "verbs",
                       "reply": "probe", "aeqe": "events"},
        phase_fields=("owner",),
        content_fields=("opcode", "imm_or_key", "length", "ud"),
        events=("qp-fatal", "qp-rq", "qp-access", "cq-error", "other", "completion"),
        event_targets=("qps", "cqs"),
        destroy_command="DESTROY_QP", command_vector=0,
        stale_doorbells={"qps": "doorbell-queue: [sr]q {id} does not exist",
                         "cqs": "doorbell-queue: cq {id} does not exist"},
        mpa_revision=129, mpa_extension=8),
    "mana_ib": Profile(
        kept_if_refused={"FREE_RESOURCE": "doorbell_pages", "DESTROY_PD": "pds"},
        entry_readers={"cqe": "kernel", "ceqe": "kernel", "reply": "probe", "aeqe": "events"},
        phase_fields=("owner",),
        content_fields=("imm_or_key", "length"),
        events=("qp-fatal", "other", "completion"),
        event_targets=("qps", "cqs"),
        destroy_command="DESTROY_QP", command_vector=0,
        stale_doorbells={"qps": "doorbell-queue: (sq {sq}|rq {id}|(rq|psn) {read_rq}) does not "
                                "exist",
                         "cqs": "doorbell-queue: cq {id} does not exist"},
        gives_up="RDMA is out of service", parent_has_reset="MANA reset cycle completed",
        fills_a_pool=True,
        parent_leaks_after=("CREATE_EQ",),
        parent_violates_after={"DISABLE_EQ": "dma-unmapped: an EQ at .*"},
        teardown_violations="object-busy: .*",
        parents_fields=(("ceqe", "cqn"), ("ceqe", "owner"), ("aeqe", "owner")),
        unlimited=("inline-bytes",)),
    "irdma": Profile(
        kept_if_refused={"DESTROY_AH": "ahs", "SET_FLOW": "flows", "SET_PORT": "ports"},
        entry_readers={"cqe": "kernel", "cqe_extra": "kernel", "ceqe": "kernel",
                       "command_eqe": "verbs", "reply": "probe", "aeqe": "events"},
        phase_fields=("owner",),
        content_fields=("opcode", "imm_or_key", "length"),
        events=("qp-fatal", "qp-rq", "qp-access", "cq-error", "other", "completion"),
        event_targets=("qps", "cqs"),
        destroy_command="DESTROY_QP", command_vector=0,
        stale_doorbells={"qps": "doorbell-queue: there is no QP {id}",
                         "cqs": "doorbell-queue: there is no CQ {id}"},
        gives_up="RDMA is out of service", parent_has_reset="VSI rebuilt",
        asks_for_reset="irdma requests a reset",
        mpa_markers=True, mpa_redials=True, mpa_segment=900,
        parent_loses={"Failed VSI RDMA Qset enable": "qsets"},
        awaits_acknowledgement=True, parents_pool_step=64,
        # max_qp_wr counts the largest requests, and more of the smaller ones fit the ring.
        unlimited=("send-requests",),
        registered_first=("cq-vector",),
        cached=("arps", "nodes", "qsets", "segments")),
    "hfi2": Profile(
        kept_if_refused={},
        entry_readers={"rhf": "traffic", "credit": "traffic", "sdma-head": "", "message": ""},
        gives_up="giving the device up",
        # This reaches an allocation in each function that probe calls: see reliability.rst.
        probe_frames=9,
        # rdmavt ignores the first, and does not check the second.
        unlimited=("inline-bytes", "mr-iova-wraps")),
}
PROFILES["jkr"] = replace(
    PROFILES["hfi2"], entry_readers={**PROFILES["hfi2"].entry_readers, "message": "probe"})
PROFILES["x722"] = replace(
    PROFILES["irdma"], entry_readers={**PROFILES["irdma"].entry_readers, "cqe_extra": ""},
    parents_pool_step=0,
    # i40e does not log its resets.
    parent_has_reset="RDMA is in service again", late_probe_fails="RDMA does not start")
