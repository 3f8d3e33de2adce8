"""From endpoints to tests: what each host runs, and in which round."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...module_utils._core.shapes import Survey, TestJob
from ...module_utils._facts.ports import label
from ...module_utils._ipoib.addressing import version
from ...module_utils._link_test import perftest
from .._model.addresses import bare
from .._model.network import Network
from .._model.plan import Plan
from . import pairing
from .assessment import Assessment
from .evidence import Endpoint, TestResult
from .fleet_checks import device_named

FIRST_SERVICE_PORT = 18515
OUTSIDE_PARTNERS = 3
PORT_TESTS = {"quick": (), "standard": ("ibping", "rc_pingpong"), "full": ("ibping", "rc_pingpong", *perftest.TESTS)}


@dataclass
class HostJobs:
    pings: list[TestJob] = field(default_factory=list)
    servers: dict[int, list[TestJob]] = field(default_factory=dict)  # By round.
    clients: dict[int, list[TestJob]] = field(default_factory=dict)
    peers: dict[str, str] = field(default_factory=dict)  # By a client's id: the host of its server.


def first_address(addresses: list[str], ip_version: int) -> str | None:
    return next((bare(address) for address in addresses if version(address) == ip_version), None)


def gid_index(endpoint: Endpoint, address: str) -> int | None:
    gids = [gid for gid in endpoint.port["gids"] if gid["address"] == address]
    return max(gids, key=lambda gid: gid["roce_version"] or "")["index"] if gids else None


class Schedule:
    def __init__(self, plan: Plan, assessment: Assessment, surveys: Mapping[str, Survey], level: str) -> None:
        self.plan, self.surveys, self.level = plan, surveys, level
        self.tests: list[TestResult] = []
        self.jobs: dict[str, HostJobs] = defaultdict(HostJobs)
        self.round_count = 0
        self.exercised: set[tuple[str, str]] = set()
        groups = defaultdict(list)
        for endpoint in assessment.endpoints:
            groups[endpoint.network, endpoint.rail].append(endpoint)
        networks = {network.name: network for network in assessment.networks}
        # The largest first: tests of the port itself run once, on the first network that has it.
        for endpoints in sorted(groups.values(), key=lambda group: -sum(end.full_member for end in group)):
            self.add_group(networks[endpoints[0].network], endpoints)
        fit = {(endpoint.host, endpoint.network) for endpoint in assessment.endpoints}
        for network in assessment.networks:
            if network.is_ipoib and not network.has_interface:
                continue
            for host in surveys:
                if host in network.members and (host, network.name) not in fit:
                    self.record(
                        "ping", network.name, 0, host, None, "a finding on this host or its network prevents it"
                    )

    def record(
        self, test: str, network: str, rail: int, host: str, peer: str | None, skipped: str | None = None
    ) -> TestResult:
        entry = TestResult(
            id=str(len(self.tests)),
            test=test,
            network=network,
            rail=rail,
            host=host,
            peer=peer,
            status="not_run",
            detail=skipped or "the host did not report a result",
        )
        self.tests.append(entry)
        return entry

    def add_ping(self, client: Endpoint, peer: str, addresses: list[str], size: int) -> list[TestResult]:
        entries = []
        for ip_version, test in ((4, "ping"), (6, "ping6")):
            source, target = first_address(client.addresses, ip_version), first_address(addresses, ip_version)
            if source and target:
                entry = self.record(test, client.network, client.rail, client.host, peer)
                job = TestJob(test="ping", interface=client.interface, source=source, address=target, size=size)
                self.jobs[client.host].pings.append({**job, "id": entry["id"]})
                entries.append(entry)
        return entries

    def rails_of(self, host: str, network: Network) -> list[int]:
        return list(self.plan.settings_of(host).ports_in(network))

    def add_outside_pings(self, network: Network, client: Endpoint) -> None:
        """A host that is alone in its run is tried against hosts outside it, which may well be off."""
        others = [
            host
            for host, level in network.members.items()
            if host not in self.surveys and (client.full_member or level == "full")
            if not network.rails or client.rail in self.rails_of(host, network)
        ]
        entries = []
        for peer in others[:OUTSIDE_PARTNERS]:
            planned = self.plan.hosts[peer].addresses.get(network.name, [])
            if network.rails:
                rails = self.rails_of(peer, network)
                planned = planned[rails.index(client.rail) :: len(rails)]
            entries += self.add_ping(client, peer, planned, client.mtu)
        for entry in entries:
            entry["outside"] = True
        if not entries:
            self.record("ping", network.name, client.rail, client.host, None, "no partner is fit to be tested with it")

    def add_duplicate_probe(self, endpoint: Endpoint) -> None:
        address = first_address(endpoint.addresses, 4)
        if address:
            entry = self.record("duplicate", endpoint.network, endpoint.rail, endpoint.host, None)
            entry["port"] = endpoint.interface
            job = TestJob(id=entry["id"], test="duplicate", interface=endpoint.interface, address=address)
            self.jobs[endpoint.host].pings.append(job)

    def obstacle(self, test: str, ends: tuple[Endpoint, Endpoint], ip_version: int | None) -> str | None:
        for end in ends:
            device = device_named(self.surveys[end.host]["facts"], end.port["device"])
            if test != "ibping" and device["verbs"] is False:
                return f"verbs cannot open {device['name']} on {end.host}"
        if test != "rping" and all(end.port["pkeys"][:1] == ["0x7fff"] for end in ends):
            return "this tool uses the default partition, where both are limited members"
        if ip_version is None or (ip_version == 6 and test == "rc_pingpong"):
            return "the two have no IPv4 address in common"
        return None

    def add_pair(self, test: str, client: Endpoint, server: Endpoint, number: int) -> None:
        ip_version = min(set(map(version, client.addresses)) & set(map(version, server.addresses)), default=None)
        source, target = (first_address(end.addresses, ip_version or 4) for end in (client, server))
        skipped = self.obstacle(test, (client, server), ip_version)
        entry = self.record(test, client.network, client.rail, client.host, server.host, skipped)
        entry["port"], entry["peer_port"] = label(client.port), label(server.port)
        if skipped or not source or not target:
            return
        serving = self.jobs[server.host].servers.setdefault(number, [])
        service_port = FIRST_SERVICE_PORT + len(serving)

        def job(endpoint: Endpoint, own_address: str) -> TestJob:
            return TestJob(
                id=entry["id"],
                test=test,
                address=target,
                service_port=service_port,
                rdma_cm=client.port["transport"] == "iwarp",
                device=endpoint.port["device"],
                port=endpoint.port["number"],
                gid_index=gid_index(endpoint, own_address),
            )

        serving.append({**job(server, target), "role": "server"})
        calling = self.jobs[client.host].clients.setdefault(number, [])
        calling.append({**job(client, source), "source": source, "guid": server.port["guid"]})
        self.jobs[client.host].peers[entry["id"]] = server.host
        self.round_count = max(self.round_count, number + 1)

    def port_tests(self, endpoint: Endpoint) -> list[str]:
        transport = endpoint.port["transport"]
        inapplicable = {"ibping": transport != "infiniband", "rc_pingpong": transport == "iwarp"}
        return [test for test in PORT_TESTS[self.level] if not inapplicable.get(test)]

    def add_group(self, network: Network, endpoints: list[Endpoint]) -> None:
        full = [endpoint for endpoint in endpoints if endpoint.full_member]
        limited = [endpoint for endpoint in endpoints if not endpoint.full_member]
        for endpoint in endpoints:
            self.add_duplicate_probe(endpoint)
        pairs = pairing.ping_pairs(full, limited, self.plan.verify.all_pairs)
        for client, server in pairs:
            self.add_ping(client, server.host, server.addresses, min(client.mtu, server.mtu))
        if not pairs:
            for endpoint in endpoints:
                self.add_outside_pings(network, endpoint)
        if self.level != "quick":
            self.add_rounds(endpoints, pairing.rounds_for(full, limited, self.plan.verify.all_pairs))

    def add_rounds(self, endpoints: list[Endpoint], rounds: list[list[tuple[Endpoint, Endpoint]]]) -> None:
        untried = {
            endpoint.host for endpoint in endpoints if (endpoint.host, label(endpoint.port)) not in self.exercised
        }
        paired: set[str] = set()
        for number, pairs in enumerate(rounds):
            for client, server in pairs:
                tests = ["rping"]
                if client.host in untried or server.host in untried:
                    tests += self.port_tests(client)
                for test in tests:
                    self.add_pair(test, client, server, number)
                paired.update((client.host, server.host))
        for endpoint in endpoints:
            if endpoint.host in paired:
                self.exercised.add((endpoint.host, label(endpoint.port)))
            else:
                self.record("rping", endpoint.network, endpoint.rail, endpoint.host, None, "no partner was free for it")
