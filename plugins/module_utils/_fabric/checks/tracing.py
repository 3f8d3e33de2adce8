"""Following each network from the model down to a working interface. The first thing that is wrong is the finding."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._core.codes import Code
from ..._core.errors import FabricError
from ..._core.identifiers import DEFAULT_PKEY, FULL_MEMBER, pkey_text
from ..._core.shapes import Finding, Links, LiveInterface, Port, PortChoice
from .. import ports
from ..addressing import version
from ..catalogue import finding
from ..interface_layout import IPOIB_HEADER
from ..network import ExpectedNetwork, is_ipoib, partition_key
from ..partitions import MTU_CODES, actual_table
from ..port_kinds import port_of_kind
from .endpoint import Endpoint, first_key


class Problem(NamedTuple):
    code: Code
    evidence: str


def addresses_in(interface: LiveInterface, subnets: list[str]) -> list[str]:
    networks = list(map(ipaddress.ip_network, subnets))
    return [
        address
        for address in interface["addresses"]
        if not networks or any(ipaddress.ip_interface(address).ip in network for network in networks)
    ]


def ethernet_carrier(facts: Links, port: Port, subnets: list[str]) -> LiveInterface | None:
    """Of several with an address there, the one with the widest prefix: a tunnel may borrow the address as a /32."""
    names = {gid["interface"] for gid in port["gids"]}
    carriers = [entry for entry in facts["interfaces"] if entry["name"] in names and addresses_in(entry, subnets)]

    def has_peers(entry: LiveInterface) -> bool:
        return any(ipaddress.ip_interface(a).network.num_addresses > 1 for a in addresses_in(entry, subnets))

    return max(carriers, key=has_peers, default=None)


@dataclass
class Tracer:
    host: str
    facts: Links
    # A network whose change waits for consent needs to work, not to match the model.
    waiting_interfaces: set[str]
    waiting_partitions: set[str]
    findings: list[Finding] = field(default_factory=list)
    endpoints: list[Endpoint] = field(default_factory=list)
    carried: dict[str, tuple[Port, list[str]]] = field(default_factory=dict)  # With its networks, by label.

    def use(self, port: Port, network: ExpectedNetwork) -> None:
        self.carried.setdefault(ports.label(port), (port, []))[1].append(network["name"])

    def note(self, code: Code, network: ExpectedNetwork, port: str | None, evidence: str) -> None:
        self.findings.append(finding(code, self.host, port, evidence, network=network["name"]))

    def port_problem(self, network: ExpectedNetwork, port: Port) -> Problem | None:
        if port["state"] == "down":
            return Problem("no_link", f"the port is Down ({port['physical_state']})")
        if port["state"] != "active":
            return Problem("port_not_active", f"the port has a link, but its state is {port['state']}")
        if not network["pkey"] or not is_ipoib(network):
            return None
        is_full, key = actual_table(port["pkeys"]).get(network["pkey"]), pkey_text(network["pkey"])
        if is_full is None:
            keys = ", ".join(port["pkeys"])
            return Problem("pkey_missing", f"the P_Key table of {port['guid']} has {keys}, but not {key}")
        wanted, actual = network["membership"], "full" if is_full else "limited"
        is_manager_in_default = network["pkey"] == DEFAULT_PKEY and port["runs_subnet_manager"]
        if wanted in (None, actual) or is_manager_in_default or network["name"] in self.waiting_partitions:
            return None
        return Problem("pkey_membership_wrong", f"the port is a {actual} member of {key}, and should be a {wanted} one")

    def link_on(self, network: ExpectedNetwork, port: Port) -> LiveInterface | None:
        """Found by GUID and key, so that it does not matter who named it."""
        family = [entry for entry in self.facts["interfaces"] if entry.get("port_guid") == port["guid"]]
        keyed = [entry for entry in family if entry["pkey"] == pkey_text(partition_key(network))]
        if partition_key(network) == DEFAULT_PKEY and not keyed:
            return next((entry for entry in family if entry["kind"] == "port"), None)
        # When another key leaves index 0, the port's own interface comes into the default partition beside its child.
        return max(
            keyed, key=lambda entry: (entry["network"] == network["name"], len(entry["addresses"])), default=None
        )

    def check_interface(
        self, network: ExpectedNetwork, link: LiveInterface, interface: LiveInterface, wanted: list[str]
    ) -> bool:
        name, must_match = interface["name"], network["name"] not in self.waiting_interfaces
        missing = [address for address in wanted if must_match and address not in interface["addresses"]]
        if not interface["up"]:
            self.note("interface_down", network, name, f"{name} is down")
        elif not interface["carrier"]:
            self.note("broadcast_group_not_joined", network, name, f"the port is Active, but {name} has no carrier")
        elif missing or not interface["addresses"]:
            present = ", ".join(interface["addresses"]) or "no address"
            self.note(
                "address_missing", network, name, f"{name} has {present}, and lacks {', '.join(missing) or 'one'}"
            )
        else:
            if must_match and network["name"] not in self.waiting_partitions:
                self.check_sizes(network, link, interface)
            return True
        return False

    def check_sizes(self, network: ExpectedNetwork, link: LiveInterface, interface: LiveInterface) -> None:
        name, mtu, mode = interface["name"], interface["mtu"] or 0, link.get("mode")
        if is_ipoib(network) and network["mode"] and mode not in (None, network["mode"]):
            self.note("mode_mismatch", network, name, f"{link['name']} is in {mode} mode, not {network['mode']}")
        elif network["mtu"] and mtu != network["mtu"]:
            is_capped = mode == "datagram" and mtu < network["mtu"] and mtu + IPOIB_HEADER in MTU_CODES
            self.note(
                "mtu_capped" if is_capped else "mtu_mismatch", network, name, f"MTU is {mtu}, not {network['mtu']}"
            )

    def add_endpoint(
        self, network: ExpectedNetwork, rail: int, port: Port, interface: LiveInterface, wanted: list[str]
    ) -> None:
        addresses = [address for address in wanted if address in interface["addresses"]]
        versions = set(map(version, addresses))
        if network["dhcp"] or not addresses:
            addresses += [address for address in interface["addresses"] if version(address) not in versions]
        # A port's own interface is in the partition at index 0, whichever that is.
        pkey = int(interface.get("pkey") or "0xffff", 16) | FULL_MEMBER
        is_full, mtu = actual_table(port["pkeys"]).get(pkey, True), interface["mtu"] or 0
        self.endpoints.append(
            Endpoint(self.host, network["name"], rail, port, interface["name"], addresses, mtu, pkey, is_full)
        )

    def add_verbs_endpoint(self, network: ExpectedNetwork, rail: int, port: Port) -> None:
        pkey = network["pkey"] or first_key(port) | FULL_MEMBER
        is_full = actual_table(port["pkeys"]).get(pkey, True)
        self.endpoints.append(Endpoint(self.host, network["name"], rail, port, "", [], 0, pkey, is_full))

    def trace_port(self, network: ExpectedNetwork, rail: int, port: Port, wanted: list[str]) -> None:
        if problem := self.port_problem(network, port):
            self.note(problem.code, network, ports.label(port), problem.evidence)
        elif not network["has_interface"]:
            self.add_verbs_endpoint(network, rail, port)
        elif (link := self.link_on(network, port)) is None:
            self.note("interface_missing", network, ports.label(port), "the port has no interface for this network")
        elif self.check_interface(network, link, link, wanted):
            self.add_endpoint(network, rail, port, link, wanted)

    def trace_bond(self, network: ExpectedNetwork, members: list[Port], wanted: list[str]) -> None:
        problems = [(port, self.port_problem(network, port)) for port in members]
        sound = [(port, self.link_on(network, port)) for port, problem in problems if not problem]
        joined = [(port, link) for port, link in sound if link and link["bond"]]
        for port, problem in problems:
            if problem:
                code = "bond_degraded" if sound and problem.code == "no_link" else problem.code
                self.note(code, network, ports.label(port), problem.evidence)
        if not sound or not network["has_interface"]:
            for rail, (port, _link) in enumerate(sound):
                self.add_verbs_endpoint(network, rail, port)
            return
        bond_name = joined[0][1]["bond"] if joined else None
        bond = next((entry for entry in self.facts["interfaces"] if entry["name"] == bond_name), None)
        if bond is None:
            self.note("interface_missing", network, ports.label(sound[0][0]), "no bond holds this network's ports")
            return
        for port, link in sound:
            if not link or link["bond"] != bond_name:
                self.note("bond_degraded", network, ports.label(port), f"the port is not a member of {bond_name}")
        port, active = next((pair for pair in joined if pair[1]["name"] == bond.get("active_member")), joined[0])
        if self.check_interface(network, active, bond, wanted):
            self.add_endpoint(network, 0, port, bond, wanted)
        # The bond's traffic says nothing of its spares.
        for rail, spare in enumerate((other for other, _link in sound if other is not port), 1):
            self.add_verbs_endpoint(network, rail, spare)

    def trace_ipoib(self, network: ExpectedNetwork, choice: PortChoice, rails: list[int]) -> None:
        if len(choice.get("rails", [])) > 1:  # One that is not found must not keep the others from being tested.
            for number, rail in zip(rails, choice["rails"]):
                self.trace(network, {"name": network["name"], "rails": [rail]}, [number])
            return
        chosen = ports.network_ports(self.facts, choice)
        is_outside = not any(ports.holds_key(port, partition_key(network)) for port in chosen)
        if is_outside and network["name"] in self.waiting_partitions:  # Its joining is pending.
            return
        for port in chosen:
            self.use(port, network)
        if choice.get("bond"):
            self.trace_bond(network, chosen, choice.get("addresses", []))
        elif choice.get("rails"):
            for number, port, rail in zip(rails, chosen, choice["rails"]):
                self.trace_port(network, number, port, rail.get("addresses", []))
        else:
            self.trace_port(network, 0, chosen[0], choice.get("addresses", []))

    def trace_ethernet(self, network: ExpectedNetwork, choice: PortChoice, rails: list[int]) -> None:
        candidates = [port for port in ports.all_ports(self.facts) if port["transport"] == network["type"]]
        chosen = [ports.find_port(self.facts, name, candidates) for name in ports.named_ports(choice)]
        addressed = [port for port in candidates if ethernet_carrier(self.facts, port, network["subnets"])]
        chosen = chosen or addressed or candidates[:1]
        if not chosen:
            present = ports.catalogue(ports.all_ports(self.facts))
            raise FabricError(f"This host has no {network['type']} port. Ports: {present}.")
        for rail, port in zip(rails or range(len(chosen)), chosen):
            self.use(port, network)
            problem, carrier = self.port_problem(network, port), ethernet_carrier(self.facts, port, network["subnets"])
            if problem:
                self.note(problem.code, network, ports.label(port), problem.evidence)
            elif not carrier:
                evidence = f"{port['interface']} has no address in {' or '.join(network['subnets']) or 'any subnet'}"
                self.note("address_missing", network, ports.label(port), evidence)
            elif self.check_interface(network, carrier, carrier, []):
                self.add_endpoint(network, rail, port, carrier, addresses_in(carrier, network["subnets"]))

    def trace(self, network: ExpectedNetwork, choice: PortChoice, rails: list[int]) -> None:
        """`rails` has the numbers of those that the host has."""
        try:
            if is_ipoib(network):
                self.trace_ipoib(network, choice, rails)
            else:
                self.trace_ethernet(network, choice, rails)
        except FabricError as error:
            managed = ports.managed_ports(self.facts)
            if is_ipoib(network) and managed and not any(map(ports.is_cabled, managed)):
                self.note("no_link", network, ports.label(managed[0]), "none of the host's ports has a link")
            else:
                named = [str(name) for name in ports.named_ports(choice) if not port_of_kind(name)]
                self.note("port_not_found", network, named[0] if len(named) == 1 else None, str(error))
