"""Joining all findings: each root cause once, and waivers applied."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._core.shapes import Finding, Survey
from ...module_utils._facts.ports import label, managed_ports
from .._model.verification import Waiver
from .catalogue import hosts_of

SEVERITIES = ("error", "warning", "info")
# A finding on a host, and those on the same host that only follow from it.
CONSEQUENCES = {
    "link_width_degraded": ("link_degraded", "bandwidth_low", "latency_high", "performance_outlier"),
    "link_speed_degraded": ("link_degraded", "bandwidth_low", "latency_high", "performance_outlier"),
    "pcie_link_degraded": ("performance_outlier",),
    "no_link": ("cable_missing",),
    "host_unreachable": ("not_converged", "step_failed"),
    "step_failed": (
        "not_converged",
        "interface_missing",
        "address_missing",
        "port_not_found",
        "memlock_too_low",
        "subnet_manager_down",
    ),
    "bandwidth_low": ("performance_outlier",),
    "mixed_stacks": ("no_verbs_provider",),
}
# What every port shows while there is no subnet manager.
WITHOUT_A_MANAGER = ("port_not_active", "broadcast_group_not_joined", "ping_failed", "rdma_test_failed")
FROM_AN_UNEXPECTED_MASTER = ("pkey_missing", "pkey_membership_wrong", "mtu_capped")


def attribute_to_hosts(findings: list[Finding], surveys: Mapping[str, Survey]) -> None:
    """Give a cable's finding the host at its end."""
    owners = {
        port["guid"]: (host, label(port)) for host, survey in surveys.items() for port in managed_ports(survey["facts"])
    }
    for entry in findings:
        for end in entry.get("ends", []):
            if end["port_guid"] and end["port_guid"] in owners:
                entry["host"], entry["port"] = owners[end["port_guid"]]


def without_consequences(findings: list[Finding]) -> list[Finding]:
    on_host = {
        (entry["host"], code) for entry in findings for code in CONSEQUENCES.get(entry["code"], ()) if entry["host"]
    }
    everywhere: set[str] = set()
    for entry in findings:
        if entry["code"] == "no_subnet_manager":
            everywhere.update(WITHOUT_A_MANAGER)
        elif entry["code"] == "unexpected_subnet_manager" and entry["is_master"]:
            everywhere.update(FROM_AN_UNEXPECTED_MASTER)
    return [
        entry for entry in findings if (entry["host"], entry["code"]) not in on_host and entry["code"] not in everywhere
    ]


def apply_waivers(findings: list[Finding], waivers: list[Waiver]) -> list[Finding]:
    marked: list[Finding] = [{**entry, "waived": False} for entry in findings]
    for waiver in reversed(waivers):  # The first that fits gives the reason.
        hosts = set(waiver.hosts or [])
        for entry in marked:
            fits = waiver.hosts is None or (bool(hosts_of(entry)) and hosts.issuperset(hosts_of(entry)))
            if fits and entry["code"] == waiver.code:
                entry["waived"], entry["waiver_reason"] = True, waiver.reason
    return marked


def conclude(findings: list[Finding], waivers: list[Waiver]) -> list[Finding]:
    marked = apply_waivers(findings, waivers)
    # A waived finding explains nothing: what follows from it must still be seen.
    kept = without_consequences([entry for entry in marked if not entry["waived"]])
    kept += [entry for entry in marked if entry["waived"]]
    return sorted(kept, key=lambda f: (f["waived"], SEVERITIES.index(f["severity"]), f["code"], f["host"] or ""))


def is_error(entry: Finding) -> bool:
    return entry["severity"] == "error" and not entry["waived"]
