"""Findings about one host's adapters, drivers and limits."""

from __future__ import annotations

import re

from ...module_utils._core.types import Json
from ...module_utils._facts import ports
from ...module_utils._facts.adapters import is_passed_through
from .catalogue import finding

NO_FIRMWARE = re.compile(r"firmware.*(fail|not found|-2\b)|(fail|unable|cannot).*firmware", re.IGNORECASE)


def idle_adapter(host: str, adapter: Json, health: Json) -> Json:
    address, messages = adapter["pci_address"], health["kernel_messages"].get(adapter["pci_address"], [])
    card = f"{adapter['product']} [{adapter['vendor_id']}:{adapter['device_id']}]"
    firmware = [message for message in messages if NO_FIRMWARE.search(message)]
    unloaded = [module for module in adapter["modules"] if module not in health["loaded_modules"]]
    if firmware:
        return finding("firmware_missing", host, address, f"{card}; the kernel says: {firmware[-1]}")
    if adapter["driver"] and unloaded:
        return finding(
            "module_not_loaded", host, address, f"{unloaded[-1]} is not loaded, so {card} has no RDMA device"
        )
    said = f"; the kernel says: {messages[-1]}" if messages else ""
    return finding(
        "adapter_without_driver", host, address, f"{card} needs {' and '.join(adapter['modules']) or 'a driver'}{said}"
    )


def adapter_findings(host: str, facts: Json, health: Json) -> list[Json]:
    idle = [adapter for adapter in facts["adapters"] if not adapter["devices"] and not is_passed_through(adapter)]
    found = [idle_adapter(host, a, health) for a in idle if a["infiniband"] or not facts["devices"]]
    if not facts["devices"] and not found:
        return [finding("no_adapter", host, None, "there is no RDMA device, and no PCI device that could be one")]
    for adapter in (
        adapter for adapter in facts["adapters"] if adapter["devices"] and not adapter["physical_function"]
    ):
        link = adapter["pcie"]
        if None not in link.values() and (
            link["width"] < link["max_width"] or link["speed_gts"] < link["max_speed_gts"]
        ):
            evidence = (
                f"PCIe x{link['width']} at {link['speed_gts']:g} GT/s; "
                f"the card can do x{link['max_width']} at {link['max_speed_gts']:g} GT/s"
            )
            found.append(finding("pcie_link_degraded", host, adapter["pci_address"], evidence))
    return found


def verbs_findings(host: str, facts: Json, health: Json, needs_ipoib: bool) -> list[Json]:
    needed = ["ib_uverbs", "rdma_ucm"] + ["ib_umad"] * bool(ports.managed_ports(facts)) + ["ib_ipoib"] * needs_ipoib
    unloaded = [name for name in needed if name not in health["loaded_modules"]]
    found = [finding("module_not_loaded", host, None, f"not loaded: {', '.join(unloaded)}")] if unloaded else []
    for device in facts["devices"]:
        if device["verbs_offered"] and device["verbs"] is False:
            evidence = f"the kernel offers {device['name']}, but libibverbs cannot open it"
            found.append(finding("no_verbs_provider", host, device["name"], evidence))
        elif device["verbs_offered"] is False:
            found.append(finding("verbs_not_offered", host, device["name"], "it has no uverbs device"))
    return found


def stack_findings(host: str, facts: Json, health: Json) -> list[Json]:
    stack, found = facts["stack"], []
    if stack["stale_modules"]:
        loaded = f" (version {stack['loaded_version']})" if stack["loaded_version"] else ""
        evidence = f"{stack['name']} {stack['version']} is installed, "
        evidence += f"but another {stack['stale_modules'][0]}{loaded} is loaded"
        found.append(finding("driver_not_current", host, None, evidence))
    if health["mixed_packages"]:
        listing = ", ".join(f"{name} {version}" for name, version in sorted(health["mixed_packages"].items()))
        found.append(finding("mixed_stacks", host, None, listing))
    for module in health["dependent_modules"]:
        symbols = module["mismatched_symbols"]
        if symbols:
            evidence = (
                f"{module['path']} disagrees with the stack about {', '.join(symbols[:3])}{', ...' * bool(symbols[3:])}"
            )
            found.append(finding("dependent_module_mismatch", host, None, evidence))
    return found


def host_findings(host: str, survey: Json, needs_ipoib: bool, thresholds: Json) -> list[Json]:
    facts, health = survey["facts"], survey["health"]
    found = adapter_findings(host, facts, health)
    if not facts["devices"]:
        return found
    low = {who: kib for who, kib in health["memlock_kib"].items() if kib < thresholds["min_memlock_kib"]}
    if low:
        found.append(finding("memlock_too_low", host, None, "; ".join(f"{who}: {kib} KiB" for who, kib in low.items())))
    return found + verbs_findings(host, facts, health, needs_ipoib) + stack_findings(host, facts, health)
