"""Judging what the hosts reported, before any traffic is sent."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ...module_utils._core.types import Json
from .._model.slices import host_network
from . import fleet_checks
from .endpoints import Endpoint, Tracer
from .host_checks import host_findings
from .inference import infer_networks

HIDES_PORTS = ("no_adapter", "adapter_without_driver", "firmware_missing", "module_not_loaded")
PER_PORT = ("no_link", "port_not_active", "bond_degraded")
# When every member has one of these, the cause is in one place: the subnet manager.
PER_PARTITION = ("pkey_missing", "mtu_capped", "broadcast_group_not_joined")


@dataclass
class State:
    networks: list[Json]
    held: set[str]
    findings: list[Json] = field(default_factory=list)
    endpoints: list[Endpoint] = field(default_factory=list)
    used_ports: fleet_checks.UsedPorts = field(default_factory=dict)


def held_networks(survey: Json) -> set[str]:
    return {entry["network"] for entry in survey["drift"].get("ipoib", {}).get("pending", []) if entry.get("network")}


def judge_host(state: State, host: str, survey: Json, options: dict[str, Json], plan: Json) -> None:
    joined = [network for network in state.networks if host in network["members"]]
    needs_ipoib = any(network["type"] == "ipoib" and network["has_interface"] for network in joined)
    own = host_findings(host, survey, needs_ipoib, plan["verify"]["thresholds"])
    state.findings += own
    if not survey["facts"]["devices"]:
        return
    tracer = Tracer(host, survey["facts"], held_networks(survey), state.held)
    for network in joined:
        tracer.trace(network, options[network["name"]] if options else host_network(plan, network, host))
    explained = {"port_not_found"} if any(f["code"] in HIDES_PORTS and f["port"] for f in own) else set()
    if needs_ipoib and "ib_ipoib" not in survey["health"]["loaded_modules"]:
        explained.add("interface_missing")
    down = {entry["name"] for entry in survey["facts"]["interfaces"] if not entry["up"]}
    parents = {entry["name"]: entry.get("parent") for entry in survey["facts"]["interfaces"]}
    reported = {f["port"] for f in tracer.findings}
    distinct = {
        (f["code"], f["port"], None if f["code"] in PER_PORT else f["network"]): f
        for f in reversed(tracer.findings)
        if f["code"] not in explained and parents.get(f["port"]) not in down & reported
    }
    state.findings += reversed(distinct.values())
    state.endpoints += tracer.endpoints
    state.used_ports[host] = tracer.used_ports


def gather_common(findings: list[Json], networks: list[Json], observed: set[str]) -> list[Json]:
    groups = defaultdict(list)
    for entry in findings:
        if entry["code"] in PER_PARTITION:
            groups[entry["code"], entry["network"]].append(entry)
    members = {network["name"]: observed.intersection(network["members"]) for network in networks}
    common = {
        key: group for key, group in groups.items() if 1 < len(members[key[1]]) == len({f["host"] for f in group})
    }
    kept = [entry for entry in findings if (entry["code"], entry.get("network")) not in common]
    for (_code, name), group in common.items():
        evidence = f"on every member of {name}; on {group[0]['host']}, {group[0]['evidence']}"
        kept.append({**group[0], "host": None, "port": None, "evidence": evidence, "hosts": sorted(members[name])})
    return kept


def judge_state(plan: Json, surveys: dict[str, Json], held: set[str]) -> State:
    """`held` names the networks whose partitions wait for consent."""
    facts = {host: survey["facts"] for host, survey in surveys.items()}
    networks, options = (plan["networks"], {}) if plan["modelled"] else infer_networks(facts)
    state = State(networks, held)
    for host, survey in surveys.items():
        judge_host(state, host, survey, options.get(host, {}), plan)
    expected_rate = plan["verify"]["thresholds"]["expected_rate_gbps"]
    state.findings += fleet_checks.link_rate_findings(state.used_ports, facts, expected_rate)
    state.findings += fleet_checks.firmware_findings(state.used_ports, facts)
    by_network = defaultdict(list)
    for endpoint in state.endpoints:
        by_network[endpoint.network].append(endpoint)
    health = {host: survey["health"] for host, survey in surveys.items()}
    for network in networks:
        if by_network[network["name"]] and not network["mtu"]:
            state.findings += fleet_checks.mtu_findings(by_network[network["name"]])
        state.findings += fleet_checks.roce_findings(by_network[network["name"]], health)
    planned = {
        address.partition("/")[0]: host
        for host, entry in plan["hosts"].items()
        for addresses in entry["addresses"].values()
        for address in addresses
    }
    duplicates = fleet_checks.duplicate_findings(facts, state.endpoints, planned)
    state.findings = gather_common(state.findings + duplicates, networks, set(surveys))
    # Traffic to these would fail for a reason that is already known.
    doubled = {entry["address"] for entry in duplicates}
    mismatched = {(f["host"], f["network"]) for f in state.findings if f["code"] == "roce_version_mismatch"}
    state.endpoints = [
        endpoint
        for endpoint in state.endpoints
        if (endpoint.host, endpoint.network) not in mismatched
        and not any(address.partition("/")[0] in doubled for address in endpoint.addresses)
    ]
    return state
