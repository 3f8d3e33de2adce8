"""Joining all findings: each root cause once, and waivers applied."""

from __future__ import annotations

from collections import defaultdict

from ...module_utils._core.shapes import Finding
from ...module_utils._fabric.catalogue import hosts_of
from .._model.verification import Waiver

SEVERITIES = ("error", "warning", "info")
SLOWNESS = ("bandwidth_low", "latency_high", "performance_outlier", "path_slow")
# A finding on a host, and those on the same host that only follow from it.
CONSEQUENCES = {
    "link_width_degraded": ("link_degraded", *SLOWNESS),
    "link_speed_degraded": ("link_degraded", *SLOWNESS),
    "pcie_link_too_slow": SLOWNESS,
    "error_counters_rising": ("packets_lost", "path_slow", "roce_packets_lost", "bit_errors_high"),
    "link_flapping": ("packets_lost", "path_slow"),
    "packets_lost": ("traffic_shaped",),
    "path_slow": ("traffic_shaped",),
    "ping_failed": ("traffic_shaped",),
    "large_packets_lost": ("traffic_shaped",),
    "tcp_failed": ("traffic_shaped",),
    "pcie_link_degraded": ("performance_outlier",),
    "duplicate_address": ("route_wrong",),
    "no_link": ("cable_missing",),
    "host_unreachable": ("not_converged", "step_failed", "cable_missing"),
    "step_failed": (
        "not_converged",
        "adapter_without_driver",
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
WITHOUT_A_MANAGER = ("port_not_active", "broadcast_group_not_joined", "ping_failed", "tcp_failed", "rdma_test_failed")
FROM_AN_UNEXPECTED_MASTER = ("pkey_missing", "pkey_membership_wrong", "pkey_unexpected", "mtu_capped")
# These are commonly true of a whole fleet.
SAID_ONCE = (
    "verbs_not_offered",
    "port_not_in_model",
    "port_untested",
    "neighbour_table_too_small",
    "gpudirect_unavailable",
    "gpu_traffic_through_cpu",
    "gpu_far_from_adapter",
)


def is_on_another_port(entry: Finding, cause: Finding) -> bool:
    """Only two labels, such as mlx5_0:1, can be compared."""
    names = [own["port"] or "" for own in (entry, cause)]
    return names[0] != names[1] and all(name.count(":") == 1 for name in names)


def without_consequences(findings: list[Finding]) -> list[Finding]:
    causes = defaultdict(list)
    for entry in findings:
        for code in CONSEQUENCES.get(entry["code"], ()) if entry["host"] else ():
            causes[entry["host"], code].append(entry)
    unmanaged = {network for entry in findings for network in entry.get("networks", [])}
    has_unexpected_master = any(entry.get("is_master") for entry in findings)

    def follows(entry: Finding) -> bool:
        return (
            any(not is_on_another_port(entry, cause) for cause in causes.get((entry["host"], entry["code"]), []))
            or (entry["code"] in WITHOUT_A_MANAGER and entry.get("network") in unmanaged)
            or (entry["code"] in FROM_AN_UNEXPECTED_MASTER and has_unexpected_master)
        )

    return [entry for entry in findings if not follows(entry)]


def said_once(findings: list[Finding]) -> list[Finding]:
    kept, groups = [entry for entry in findings if entry["code"] not in SAID_ONCE], defaultdict(list)
    for entry in findings:
        if entry["code"] in SAID_ONCE:
            groups[entry["code"], entry["evidence"], entry["waived"]].append(entry)
    for group in groups.values():
        first, hosts = group[0], list(dict.fromkeys(host for entry in group for host in hosts_of(entry)))
        if len(group) > 1:
            first["port"] = None
        if len(hosts) > 1:
            first.update({"host": None, "hosts": hosts})
        kept.append(first)
    return kept


def apply_waivers(findings: list[Finding], waivers: list[Waiver]) -> list[Finding]:
    marked: list[Finding] = [{**entry, "waived": False} for entry in findings]
    for waiver in reversed(waivers):  # The first that fits gives the reason.
        hosts = set(waiver.hosts or [])
        for entry in marked:
            fits = waiver.hosts is None or (bool(hosts_of(entry)) and hosts.issuperset(hosts_of(entry)))
            if fits and entry["code"] == waiver.code:
                entry["waived"], entry["waiver_reason"] = True, waiver.reason
    return marked


def in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f["waived"], SEVERITIES.index(f["severity"]), f["code"], f["host"] or ""))


def conclude(findings: list[Finding], waivers: list[Waiver]) -> list[Finding]:
    marked = apply_waivers(findings, waivers)
    # A waived finding explains nothing: what follows from it must still be seen.
    kept = without_consequences([entry for entry in marked if not entry["waived"]])
    kept += [entry for entry in marked if entry["waived"]]
    return in_order(said_once(kept))


def is_error(entry: Finding) -> bool:
    return entry["severity"] == "error" and not entry["waived"]
