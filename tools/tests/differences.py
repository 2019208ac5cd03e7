# SPDX-License-Identifier: GPL-2.0-only
"""Where our drivers may differ from the in-tree ones, and why."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from plans import Plan


@dataclass(frozen=True)
class Difference:
    # A regular expression for whole lines of the comparison
    pattern: str
    reason: str
    # The kernel series on which it shows, and the devices, unless those are all of the driver's
    series: str = "latest 6.12 6.1"
    devices: str = ""


_BEFORE_7 = "6.12 6.1"
_E810 = "e810-roce e810-iwarp"
_INTEL_IWARP = "e810-iwarp x722"

# Lines are "NAME: IN-TREE'S VALUE -> OURS", with None for what is absent.
DROP_IN = {
    "erdma": (
        Difference(r"devinfo max_mw: \d+ -> 0", "No driver has verbs for memory windows."),
        Difference(r"regions: 2 -> 1",
                   "The driver claims the one BAR that it maps. The other is the MSI-X table."),
    ),
    "mana_ib": (
        Difference(r"devinfo device_cap_flags(_ex)?: 0x0*1000 -> 0x0*201000"
                   r"|devinfo device_cap_flags MEM_MGT_EXTENSIONS: None -> ",
                   "Kernel clients have fast registration."),
        Difference(r"devinfo max_cqe: \d+ -> 262144",
                   "A CQ can serve many QPs, so a QP's depth is not its limit."),
        Difference(r"devinfo max_mw: 0 -> \d+", "Windows can be allocated."),
    ),
    "irdma": (
        Difference(r"aliases: .* -> i40iw( auxiliary:(ice.roce|ice.iwarp|i40e.iwarp)){3}",
                   "It does not drive the IPU."),
        Difference(r"devinfo device_cap_flags(_ex)?: 0x0*22[01]000 -> 0x0*20[01]000"
                   r"|devinfo device_cap_flags MEM_WINDOW:  -> None"
                   r'|rdma dev caps: \[(.*)"MEM_WINDOW", (.*)\] -> \[\2\3\]',
                   "There are no memory windows."),
        Difference(r"devinfo max_(qp|cq|mr|ah|mcast_grp|total_mcast_qp_attach): \d+ -> \d+",
                   "These follow max_qps."),
        Difference(r"devinfo max_cqe: \d+ -> (524286|1048572)", "No larger CQ can be made."),
        Difference(r"devinfo max_mcast_qp_attach: 8 -> 0", "iWARP has no multicast.",
                   devices=_INTEL_IWARP),
        Difference(r"devinfo port_lid: 1 -> 0|file infiniband/\w+/ports/1/lid: 0x1 -> 0x0",
                   "RoCE has no LIDs."),
        Difference(r"devinfo max_mw: \d+ -> 0", "There are no memory windows.", series=_BEFORE_7),
        Difference(r"devinfo (completion timestamp_mask|xrc_odp_caps).*(1ffff|not supported).*",
                   "The chip has no time stamps in completions.", series=_BEFORE_7,
                   devices=_E810),
        Difference(r"interrupts: irdma -> irdma-\S+-AEQ irdma-\S+-CEQ-0( \S+-CEQ-1)?",
                   "Interrupts have their later names.", series="6.1"),
        Difference(r"(mode|file) \S+/hw_counters/(RxECNMrkd|cnp\w+): \S+ -> None",
                   "The chip does not count these, and later drivers leave them out.",
                   series="6.1", devices="x722"),
        Difference(r"(mode|file) \S+/hw_counters/(iw|tcp)\w+: \S+ -> None"
                   r"|(mode|file) \S+/hw_counters/(In|Out|Rdma|Retrans)\w+: None -> \S+",
                   "Counters have their later names.", series=_BEFORE_7),
    ),
    "hfi2": (
        Difference(r"aliases: .* -> pci:v0000434Ed00000001\S+|driver: hfi1 -> hfi2",
                   "It takes a WFR only when asked to."),
        Difference(r"parameters: .+ -> ", "There are no module parameters."),
        Difference(r"interrupts: hfi1_0 .* ->( hfi2_0-[a-z]+\d+)+",
                   "Interrupts have the name of their driver."),
        Difference(r"(mode|file) \S+/(n(free)?ctxts|hw_counters/DRIVER_CtxtsOpen): \S+ -> None",
                   "There is no character device for PSM2 and OPX."),
        Difference(r"(mode|file) \S+/hw_counters/TidWait: \S+ -> None", "There is no TID RDMA."),
        Difference(r"(mode|file) \S+/hw_counters/KmemWait: \S+ -> None",
                   "Sending allocates no memory."),
        Difference(r"(mode|file) \S+/hw_counters/SDMA(IdInt|PrIntCn)\d+,32: \S+ -> None",
                   "Engines have no idle or progress interrupts."),
        Difference(r"(mode|file) \S+/hw_counters/Unaligned: \S+ -> None",
                   "It stands for no event: hfi1 never adds to it."),
        Difference(r"(mode|file) \S+/hw_counters/RcvHdrOvr([2-9]|\d\d): \S+ -> None",
                   "There is one for each receive queue, and hfi1 has more of those."),
        Difference(r"(mode|file) \S+/hw_counters/(RcvHdrOvr|RcvErr): None -> (-r--r--r--|0)",
                   "These are new."),
        Difference(r"file \S+/hw_counters/(SDMAErrCt\d+,32|SDmaHaltErr): \d+ -> 0",
                   "A halt that the driver has asked for is no error."),
        Difference(r"file \S+/hw_counters/SwLinkUp,32: 0 -> [1-9]\d*", "hfi1 never adds to it."),
        Difference(r"file \S+/sdma\d+/vl: 0 -> [1-7]",
                   "An engine keeps its VL, however many the subnet manager uses."),
        Difference(r"file \S+/(counters/(port|multicast)_(rcv|xmit)_(data|packets)|hw_counters/("
                   r"Dc(Mc)?(Rcv|Xmit)(Flits|Pkts)|DcRx(Flit|Pkt)Vl(0|15)|DcPrf[RT]xFlit"
                   r"|[RT]x(Pkt|Words)|Tx(Flit|Pkt)VL(0|15)|LoopPkts|SDEDscFdCn\d+,32"
                   r"|PioDrain)): \d+ -> \d+",
                   "The subnet manager's traffic differs from run to run."),
        Difference(r"file \S+/hw_counters/(Intr|DRIVER_KernIntr|SDMAInt\d+,32"
                   r"|Cce(Err|Sdma|Misc|RcvAv|SndCr)Int,32): \d+ -> \d+",
                   "So does the number of interrupts."),
        Difference(r"regions: 2 -> 1", "The driver claims the one BAR that it maps."),
    ),
}

# Lines are "TYPE NAME FIELD=VALUE...", for what only our driver sends.
CONFORMANCE: dict[str, tuple[Difference, ...]] = {
    "erdma": (),
    "mana_ib": (
        Difference(r"command CREATE_PD device=0 flags=3 .*",
                   "A kernel client's PD allows fast registration."),
    ),
    "irdma": (
        Difference(r"command COMMIT_FPM .* qps=(4096|1024) .*"
                   r"|command (CREATE|DESTROY)_[AC]EQ .* slots=(2048|4096|8192|12288|16384)",
                   "The tables and event queues are sized for max_qps."),
        Difference(r"command (CREATE|DESTROY)_CQ .* slots=(768|512)\b.*"
                   r"|command CREATE_QP .* kind=2 .* rq_size=6 .* sq_size=6 .*",
                   "The listen and exception queues have 256 entries.", devices=_INTEL_IWARP),
        Difference(r"command REGISTER_MR .* length=284 .*",
                   "The region of an MPA reply is as long as the longest.", devices=_INTEL_IWARP),
        Difference(r"register-write CEQ_CAUSE value=(6148|134158340)",
                   "Removal turns off the first CEQ's interrupt too, as in-tree does for others."),
        Difference(r"command (CREATE|MODIFY)_QP .* bind=0 .*", "There are no memory windows.",
                   series=_BEFORE_7),
        Difference(r"command QUERY_FEATURES bytes=272", "It asks as 7.3 does.", series=_BEFORE_7,
                   devices=_E810),
        Difference(r"command (CREATE|DESTROY)_CQ .* slots=(258|516|1284|2050)\b.*",
                   "A kernel CQ has the spare slots that 7.3 gives it.", series=_BEFORE_7),
    ),
    "hfi2": (
        Difference(r"register-read DCC_ERR",
                   "It looks each second, where hfi1 reads it only after an interrupt."),
        Difference(f"register-write EPROM_COMMAND value={0xab << 24}",
                   "hfi1 extends the sign of this 32-bit command."),
        Difference(f"register-write (RC_CTRL value=({0x52d}|{0x56c})|RC_HEADER_COUNT value=32"
                   f"|RC_EAGER value=({2 << 32}|{8 << 32}))",
                   "There are more and smaller eager buffers, and fewer headers for management."),
        Difference(f"register-write RECV_CTRL value=({0x56}|{0x57})",
                   "Without accelerated IPoIB, no RSM rule is needed."),
        Difference(f"register-write (SC_CTRL value=({512 << 48}|{512 << 48 | 1})"
                   "|SC_CREDIT_CTRL value=256)",
                   "A send context has 512 blocks, and returns them by halves."),
        Difference(f"register-write SDMA_RING value=({0x400}|{0x40400})",
                   "An engine has 1024 descriptors."),
        Difference(r"request DESCRIPTOR first=0 header_mode=0 interrupt=[01] last=1 write_head=0",
                   "A burst's end interrupts, as each packet's does with hfi1's sdma_idle_cnt=0."),
        Difference(r"request PIO control=2048 paced=1 vl=0",
                   "IPoIB's broadcasts keep to their group's rate, as hfi1's verbs do."),
    ),
}

# Fields that follow from where the kernel has put a process's pages, or from which end of an
# iWARP connection is the first to give it up, as {lines: fields}
PLACEMENT = {
    "erdma": {r"CREATE_(CQ|QP) (?=.*private_db=1).*log_depth=(8|9|1\d)\b":
              r"(page_order|pages|level)"},
    "mana_ib": {r"CREATE_REGION .*length=(32768|65536|65552|131072|131088) ":
                r"(page_order|count|pages)"},
    "irdma": {r"_QP .*privileged=0": "listed", r"_CQ .*slots=(1025|4098) ": "(list_kind|listed)",
              r"MODIFY_QP .* iwarp=1 .* state=[56] ": "(privileged|fast_reg|listed|ird_code)"},
}


def check(lines: Iterable[str], allowed: Collection[Difference], plan: Plan) -> None:
    """Every line must be allowed, and every allowance must still be needed."""
    patterns = [entry.pattern for entry in allowed if plan.series in entry.series.split()
                and plan.adapter.name in (entry.devices.split() or [plan.adapter.name])]
    lines = sorted(lines)
    complaints = [f"not allowed: {line}" for line in lines
                  if not any(re.fullmatch(pattern, line) for pattern in patterns)]
    complaints += [f"no longer needed: {pattern}" for pattern in patterns
                   if not any(re.fullmatch(pattern, line) for line in lines)]
    assert not complaints, "\n".join(complaints)
