"""From what is wanted of a card to the keys that this card has for it. Pure."""

from __future__ import annotations

import re

from ..._core.errors import Unfit, refuse
from ..._core.shapes import Adapter
from ..._core.values import suggestion
from .mstconfig import Value, means
from .options import WantedAdapter

LINK_TYPES = {"ib": "1", "eth": "2"}
# The tool neither shows nor sets these until another key has a certain value for the next boot.
UNLOCKED_BY = {
    r"MAX_ACC_OUT_READ|FORCE_ETH_PCI_SUBCLASS|IBM_CAPI_EN": ("ADVANCED_PCI_SETTINGS", "1"),
    r"DISABLE_SLOT_POWER_LIMITER": ("ADVANCED_POWER_SETTINGS", "1"),
    r"PF_NUM_OF_VF": ("PF_NUM_OF_VF_VALID", "1"),
    r"INTERNAL_CPU_(PAGE_SUPPLIER|ESWITCH_MANAGER|IB_VPORT0|OFFLOAD_ENGINE)": ("INTERNAL_CPU_MODEL", "1"),
    r"USER_PROGRAMMABLE_CC|ROCE_CC_STEERING_EXT": ("ROCE_CC_LEGACY_DCQCN", "0"),
    r"IP_OVER_VXLAN_PORT": ("IP_OVER_VXLAN_EN", "1"),
    r"SAFE_MODE_THRESHOLD": ("SAFE_MODE_ENABLE", "1"),
}
# Class 3 in the tool's database. Such a key is read and set only for the PCI function that the tool is given.
PER_FUNCTION = re.compile(
    r"""LEGACY_BOOT_PROTOCOL|BOOT_(?!\w+_P\d$)\w+|UEFI_\w+|IP_VER|WOL_MAGIC_EN|ECPF_\w+|\w+_EMU_MNG_\w+
    |PF_(TOTAL_SF|SF_BAR_SIZE|SD_GROUP|VF_BAR2_MODE|DEVICE_ID(_ENABLE)?|NUM_(OF_VF|PF_MSIX|VF_MSIX|SAT_PF))
    |PCI_WR_ORDERING|ROCE_CONTROL|MULTI_PORT_VHCA_EN|SILENT_MODE|MKEY_BY_NAME_RANGE
    |PORT_OWNER|ALLOW_RD_COUNTERS|RENEG_ON_CHANGE|TRACER_ENABLE""",
    re.VERBOSE,
)


def is_per_function(key: str) -> bool:
    return bool(PER_FUNCTION.fullmatch(key.upper()))


def per_port(kinds: list[str], count: int, address: str) -> list[str]:
    if len(kinds) > max(count, 1):
        raise Unfit(f"port_types has {len(kinds)} entries, and {address} has {count} that can be set. Shorten it.")
    return kinds * count if len(kinds) == 1 else kinds


def link_type_keys(present: dict[str, Value]) -> list[str]:
    return sorted(key for key in present if re.fullmatch(r"LINK_TYPE_P\d", key))


def is_fixed_otherwise(kinds: list[str], present: dict[str, Value], adapter: Adapter) -> bool:
    """Whether the card has one port type only, and another is wanted."""
    fixed = "ib" if adapter["infiniband"] else "eth"
    return not link_type_keys(present) and any(kind != fixed for kind in kinds)


def port_keys(kinds: list[str], present: dict[str, Value], adapter: Adapter) -> dict[str, str]:
    if is_fixed_otherwise(kinds, present, adapter):
        raise Unfit(
            f"The port type of {adapter['pci_address']} is fixed: it is not a VPI card. Leave port_types unset."
        )
    keys = link_type_keys(present)
    if not keys:
        return {}
    return {key: LINK_TYPES[kind] for key, kind in zip(keys, per_port(kinds, len(keys), adapter["pci_address"]))}


def boot_keys(boot_rom: str, present: dict[str, Value]) -> dict[str, str]:
    uefi = "1" if boot_rom in ("uefi", "both") else "0"
    legacy = "1" if boot_rom in ("legacy", "both") else "0"
    wanted = {
        r"EXP_ROM_UEFI_\w+_ENABLE": uefi,
        r"EXP_ROM_PXE_ENABLE|LEGACY_BOOT_PROTOCOL(_P\d)?": legacy,
        r"BOOT_OPTION_ROM_EN(_P\d)?": "0" if boot_rom == "none" else "1",
    }
    keys = {}
    for pattern, value in wanted.items():
        keys.update({key: value for key in present if re.fullmatch(pattern, key)})
    return keys or {"EXP_ROM_PXE_ENABLE": legacy}


def lock_of(key: str, present: dict[str, Value]) -> tuple[str, str] | None:
    """The key that hides this one now, and the value that it needs."""
    for pattern, (lock, value) in UNLOCKED_BY.items():
        if re.fullmatch(pattern, key.upper()) and lock in present and not means(present[lock].next_boot, value):
            return lock, value
    return None


def keys_of(entry: WantedAdapter, present: dict[str, Value], adapter: Adapter) -> dict[str, str]:
    """All that the item asks for, spelt as the card spells it."""
    keys = port_keys(entry["port_types"], present, adapter)
    count = entry["virtual_functions"]
    if count is not None:
        keys["SRIOV_EN"] = "1" if count else "0"
    if count:
        keys["NUM_OF_VFS"] = str(count)
    if entry["boot_rom"]:
        keys.update(boot_keys(entry["boot_rom"], present))
    spelt = {key.lower(): key for key in present}
    keys.update({spelt.get(key.lower(), key): value for key, value in entry["settings"].items()})
    return keys


def why_not_settable(key: str, keys: dict[str, str], present: dict[str, Value]) -> str | None:
    """The end of a sentence about the card, or None if the key can be set, now or once the other `keys` are."""
    if key not in present:
        lock = lock_of(key, present)
        if not lock:
            return f"has no setting {key}. {suggestion(key, present)}"
        name, needed = lock
        if name not in keys or means(present[name].next_boot, keys[name]):
            return f"has {key} only with {name}: {needed}. Add that to settings."
    elif present[key].next_boot.startswith("Array"):
        return f"has {key} as an array. Name each element, as in {key}[0]."
    elif present[key].read_only and not means(present[key].next_boot, keys[key]):
        return f"has {key} as read-only. Leave it unset."
    return None


def wanted_keys(
    entry: WantedAdapter, present: dict[str, Value], adapter: Adapter, per_function_only: bool
) -> dict[str, str]:
    """Give the keys with their values, or refuse them. One that `present` lacks appears once the others are set."""
    keys = keys_of(entry, present, adapter)
    wanted = {key: value for key, value in keys.items() if is_per_function(key) or not per_function_only}
    problems = []
    for key in wanted:
        if cause := why_not_settable(key, keys, present):
            problems.append(f"The {adapter['product']} at {adapter['pci_address']} {cause}")
    refuse(problems, Unfit)
    return wanted
