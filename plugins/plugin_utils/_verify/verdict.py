"""Joining all findings: each root cause once, and waivers applied."""

from __future__ import annotations

from ...module_utils._core.types import Json
from ...module_utils._facts.ports import label, managed_ports

SEVERITIES = ("error", "warning", "info")
# A finding on a host, and those on the same host that only follow from it.
CONSEQUENCES = {
    "link_width_degraded": ("link_degraded", "bandwidth_low", "latency_high", "performance_outlier"),
    "link_speed_degraded": ("link_degraded", "bandwidth_low", "latency_high", "performance_outlier"),
    "pcie_link_degraded": ("performance_outlier",),
    "no_link": ("cable_missing",),
    "host_unreachable": ("not_converged", "step_failed"),
    "step_failed": ("not_converged", "interface_missing", "address_missing"),
    "bandwidth_low": ("performance_outlier",),
    "mixed_stacks": ("no_verbs_provider",),
}
# What every port shows while there is no subnet manager.
WITHOUT_A_MANAGER = ("port_not_active", "broadcast_group_not_joined", "ping_failed", "rdma_test_failed")
FROM_AN_UNEXPECTED_MASTER = ("pkey_missing", "pkey_membership_wrong", "mtu_capped")


def attribute_to_hosts(findings: list[Json], facts: dict[str, Json]) -> None:
    """Give a cable's finding the host at its end."""
    owners = {port["guid"]: (host, label(port)) for host, own in facts.items() for port in managed_ports(own)}
    for entry in findings:
        for end in entry.get("ends", []):
            if end["port_guid"] in owners:
                entry["host"], entry["port"] = owners[end["port_guid"]]


def without_consequences(findings: list[Json]) -> list[Json]:
    follow = {
        (entry["host"], code) for entry in findings for code in CONSEQUENCES.get(entry["code"], ()) if entry["host"]
    }
    everywhere: set[str] = set()
    for entry in findings:
        if entry["code"] == "no_subnet_manager":
            everywhere.update(WITHOUT_A_MANAGER)
        elif entry["code"] == "unexpected_subnet_manager" and "as master" in entry["evidence"]:
            everywhere.update(FROM_AN_UNEXPECTED_MASTER)
    return [
        entry for entry in findings if (entry["host"], entry["code"]) not in follow and entry["code"] not in everywhere
    ]


def waiver_for(entry: Json, waivers: list[Json]) -> Json | None:
    hosts = set(entry.get("hosts") or [entry["host"]])
    fitting = (w for w in waivers if w["code"] == entry["code"] and (w["hosts"] is None or hosts <= w["hosts"]))
    return next(fitting, None)


def settle(findings: list[Json], waivers: list[Json]) -> list[Json]:
    waivers = [{**waiver, "hosts": None if waiver["hosts"] is None else set(waiver["hosts"])} for waiver in waivers]
    judged = []
    for entry in findings:
        waiver = waiver_for(entry, waivers)
        judged.append({**entry, "waived": bool(waiver), **({"waiver_reason": waiver["reason"]} if waiver else {})})
    # A waived finding explains nothing: what follows from it must still be seen.
    kept = without_consequences([entry for entry in judged if not entry["waived"]])
    kept += [entry for entry in judged if entry["waived"]]
    return sorted(kept, key=lambda f: (f["waived"], SEVERITIES.index(f["severity"]), f["code"], f["host"] or ""))


def is_error(entry: Json) -> bool:
    return entry["severity"] == "error" and not entry["waived"]
