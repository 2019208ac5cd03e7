# SPDX-License-Identifier: GPL-2.0-only
"""The devices that a guest can have. One entry in DEVICES adds one."""

from dataclasses import dataclass, replace

OMNI_PATH = "Omni-Path"


@dataclass(frozen=True)
class Device:
    name: str
    # The kernel module, and the folder of the kernel's source that holds the in-tree one
    module: str
    folder: str
    config: str
    # Two devices can talk if they have the same wire
    wire: str
    # The model's executable and options; or, with no model, the type for "rdma link add"
    model: tuple[str, ...] = ()
    link_type: str = ""
    # The kernel's Ethernet driver, if the adapter is also the guest's NIC
    parent: str = ""
    # What devlink is to set once that has loaded, in order, each as NAME=VALUE
    parent_settings: tuple[str, ...] = ()
    # With fewer, the Ethernet driver offers no RDMA
    min_cpus: int = 1
    # A shell pattern for the RDMA device's name, if the driver registers others too
    rdma_name: str = "*"
    # The kernel series whose source has no such driver
    in_tree_lacking: tuple[str, ...] = ()
    # The name of the kernel's own module, if ours has another
    in_tree_name: str = ""

    @property
    def our_folder(self) -> str:
        """Our driver's folder in drivers/. With the kernel's module name, it has its folder's."""
        return self.module if self.in_tree_name else self.folder.rpartition("/")[2]

    @property
    def managed(self) -> bool:
        """Whether the port needs a subnet manager, and has IPoIB in place of Ethernet."""
        return self.wire == OMNI_PATH

    @property
    def beside_nic(self) -> bool:
        """Whether the guest's network interface is a virtio NIC."""
        return not self.parent and not self.managed

    def module_of(self, driver: str) -> str:
        """The module that a value of --driver stands for."""
        return self.in_tree_name if self.in_tree_name and driver == "in-tree" else self.module


_ERDMA = ("erdma", "drivers/infiniband/hw/erdma", "CONFIG_INFINIBAND_ERDMA")
_IRDMA = ("irdma", "drivers/infiniband/hw/irdma", "CONFIG_INFINIBAND_IRDMA")
_HFI = ("hfi2", "drivers/infiniband/hw/hfi1", "CONFIG_INFINIBAND_HFI1", OMNI_PATH)

DEVICES = {device.name: device for device in (
    Device("erdma-iwarp", *_ERDMA, "erdma", model=("erdma-model", "--mode", "iwarp")),
    Device("erdma-roce", *_ERDMA, "RoCEv2", model=("erdma-model", "--mode", "roce")),
    Device("mana", "mana_ib", "drivers/infiniband/hw/mana", "CONFIG_MANA_INFINIBAND", "RoCEv2",
           model=("mana-model",), parent="mana", rdma_name="mana_*", in_tree_lacking=("6.1",)),
    Device("e810-roce", *_IRDMA, "RoCEv2", model=("irdma-model",), parent="ice"),
    Device("e810-iwarp", *_IRDMA, "iWARP", model=("irdma-model",), parent="ice",
           parent_settings=("enable_roce=false", "enable_iwarp=true")),
    Device("x722", *_IRDMA, "iWARP", model=("irdma-model", "--chip", "x722"), parent="i40e",
           min_cpus=2),
    Device("wfr", *_HFI, model=("hfi2-model", "--chip", "wfr"), in_tree_name="hfi1"),
    Device("jkr", *_HFI, model=("hfi2-model", "--chip", "jkr"), in_tree_name="hfi1",
           in_tree_lacking=("latest", "6.12", "6.1")),
    Device("rxe", "rdma_rxe", "drivers/infiniband/sw/rxe", "CONFIG_RDMA_RXE", "RoCEv2",
           link_type="rxe"),
    Device("siw", "siw", "drivers/infiniband/sw/siw", "CONFIG_RDMA_SIW", "iWARP",
           link_type="siw"),
)}

# What a lone guest's Omni-Path port is cabled to: an adapter whose firmware needs no host
UNATTENDED = replace(DEVICES["jkr"], model=(*DEVICES["jkr"].model, "--unattended", "on"))
