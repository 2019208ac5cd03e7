# SPDX-License-Identifier: GPL-2.0-only
"""Usage: layout.py KDIR ROOT

Prints the offsets within ice's private structs that compat/ice.h needs. They come from the
BTF of the kernel that KDIR describes, whose files are in KDIR or installed below ROOT.
The running kernel is never asked.
"""

import sys
from pathlib import Path

import btf
import unpack

MODULE = "drivers/net/ethernet/intel/ice/ice.ko"

# A wrong base would turn a module's names and types into others, so each type is checked.
MEMBERS = {
    "ice_pf": {"pdev": "struct pci_dev*", "hw": "struct ice_hw", "vsi": "struct ice_vsi**",
               "msix_entries": "struct msix_entry*", "num_rdma_msix": "u16",
               "rdma_base_vector": "u16"},
    "ice_hw": {"hw_addr": "u8*", "pf_id": "u8"},
    "ice_vsi": {"netdev": "struct net_device*", "back": "struct ice_pf*", "vsi_num": "u16"},
}


class Refusal(Exception):
    """Why the layout cannot be known, in one line."""


def first_file(what: str, places: list[Path], usual: Path) -> Path:
    for path in places:
        if path.is_file():
            return path
    raise Refusal(f"the layout of ice comes from the BTF in {what}, and there is no {usual}")


def kernel_types(kdir: Path, root: Path, release: str) -> btf.Types:
    # The vmlinux of a headers package has its BTF and nothing else, not even a version.
    path = kdir / "vmlinux"
    image = path.read_bytes() if path.is_file() else None
    if image is None:
        usual = root / f"boot/vmlinuz-{release}"
        path = first_file("the kernel's image",
                          [*sorted(kdir.glob("arch/*/boot/*Image")), usual,
                           root / f"boot/vmlinux-{release}",
                           root / f"lib/modules/{release}/vmlinuz"], usual)
        image = unpack.containing(path, f"Linux version {release} ".encode())
    if image is None:
        raise Refusal(f"{path} is not an image of Linux {release} that can be unpacked")
    try:
        return btf.Types(image)
    except btf.Malformed as reason:
        raise Refusal(f"{path} {reason}") from None


def check_build(path: Path, sections: dict[str, bytes], kdir: Path, release: str) -> None:
    """The module has to be the one that the headers describe."""
    if f"vermagic={release} ".encode() not in sections.get(".modinfo", b""):
        raise Refusal(f"{path} is not for Linux {release}")
    # With CONFIG_MODVERSIONS, these checksums cover struct ice_pf. Without, they are 0.
    checksums = sections.get("__kcrctab", b"") + sections.get("__kcrctab_gpl", b"")
    for line in (kdir / "Module.symvers").read_text().splitlines():
        if f"\t{MODULE.removesuffix('.ko')}\t" in line:
            number, symbol = line.split()[:2]
            if int(number, 16) and int(number, 16).to_bytes(4, "little") not in checksums:
                raise Refusal(f"{path} and the headers disagree on the symbol {symbol}")


def add_module(types: btf.Types, kdir: Path, root: Path, release: str) -> Path:
    names = [f"{top}/{release}/kernel/{MODULE}{suffix}" for suffix in ("", ".xz", ".zst", ".gz")
             for top in ("lib/modules", "usr/lib/modules")]
    path = first_file("its module", [kdir / MODULE, *(root / name for name in names)],
                      root / names[0])
    sections = unpack.sections(path)
    check_build(path, sections, kdir, release)
    try:
        types.add(sections.get(".BTF", b""))
    except btf.Malformed as reason:
        raise Refusal(f"{path} {reason}") from None
    return path


def offset(copies: list[dict[str, btf.Member]], name: str, spelling: str) -> int | None:
    found = {members.get(name) for members in copies}
    member = found.pop() if len(found) == 1 else None
    return member.offset if member and member.type == spelling else None


def header(kdir: Path, root: Path) -> str:
    release = (kdir / "include/generated/utsrelease.h").read_text().split('"')[1]
    config = (kdir / "include/config/auto.conf").read_text().splitlines()
    built_in = "CONFIG_ICE=y" in config
    option = "CONFIG_DEBUG_INFO_BTF" if built_in else "CONFIG_DEBUG_INFO_BTF_MODULES"
    if f"{option}=y" not in config:
        raise Refusal(f"{kdir} lacks {option}, and only BTF has the layout of its ice")

    types = kernel_types(kdir, root, release)
    source = f"Linux {release}" if built_in else add_module(types, kdir, root, release)
    lines = [f"/* From the BTF of Linux {release}. */"]
    for struct, members in MEMBERS.items():
        copies = types.structs(struct)
        for name, spelling in members.items():
            at = offset(copies, name, spelling)
            if at is None:
                raise Refusal(f"the BTF of {source} has no {struct}.{name} of type {spelling}")
            lines.append(f"#define HCA_{struct.upper()}_{name.upper()} {at}")
    return "\n".join(lines)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        print(header(Path(sys.argv[1]), Path(sys.argv[2])))
    except (Refusal, unpack.Unreadable, OSError) as reason:
        sys.exit(str(reason))


if __name__ == "__main__":
    main()
