"""Following each network from the model down to a working interface. The first thing that is wrong is the finding."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass, field

from ...module_utils._core import identifiers
from ...module_utils._core.errors import FabricError
from ...module_utils._core.types import Json
from ...module_utils._facts import ports
from ...module_utils._ipoib.layout import IPOIB_HEADER
from ...module_utils._opensm.partitions import MTU_CODES, actual_table
from .catalogue import finding


@dataclass
class Endpoint:
    """A host's end of a network, or of one of its rails, that is fit to be tested."""

    host: str
    network: str
    rail: int
    port: Json
    interface: str
    addresses: list[str]
    mtu: int
    full_member: bool = True


@dataclass
class Tracer:
    host: str
    facts: Json
    held: set[str]  # Networks whose change waits for consent: they need to work, not to match the model.
    held_partitions: set[str]
    findings: list[Json] = field(default_factory=list)
    endpoints: list[Endpoint] = field(default_factory=list)
    used_ports: dict[str, tuple[str | None, Json]] = field(default_factory=dict)  # By label: plane and port.

    def note(self, code: str, network: Json, port: str | None, evidence: str) -> None:
        self.findings.append(finding(code, self.host, port, evidence, network=network["name"]))

    def port_problem(self, network: Json, port: Json) -> tuple[str, str] | None:
        if port["state"] == "down":
            return "no_link", f"the port is Down ({port['physical_state']})"
        if port["state"] != "active":
            return "port_not_active", f"the port has a link, but its state is {port['state']}"
        if not network["pkey"] or network["type"] != "ipoib":
            return None
        is_full, key = actual_table(port["pkeys"]).get(network["pkey"]), identifiers.pkey_text(network["pkey"])
        if is_full is None:
            return "pkey_missing", f"the P_Key table of {port['guid']} has {', '.join(port['pkeys'])}, but not {key}"
        level = network["members"][self.host]
        is_master_in_default = network["pkey"] == identifiers.DEFAULT_PKEY and port["runs_subnet_manager"]
        if (
            level
            and is_full != (level == "full")
            and not is_master_in_default
            and network["name"] not in self.held_partitions
        ):
            held = "full" if is_full else "limited"
            return "pkey_membership_wrong", f"the port is a {held} member of {key}, and should be a {level} one"
        return None

    def link_on(self, network: Json, port: Json) -> Json | None:
        """Found by GUID and key, so that it does not matter who named it."""
        family = [entry for entry in self.facts["interfaces"] if entry.get("port_guid") == port["guid"]]
        if network["pkey"] in (None, identifiers.DEFAULT_PKEY):
            return next((entry for entry in family if entry["kind"] == "port"), None)
        keyed = [entry for entry in family if entry["pkey"] == identifiers.pkey_text(network["pkey"])]
        return max(keyed, key=lambda entry: len(entry["addresses"]), default=None)

    def check_interface(self, network: Json, link: Json, interface: Json, wanted: list[str]) -> bool:
        name, strict = interface["name"], network["name"] not in self.held
        missing = [address for address in wanted if address not in interface["addresses"]] if strict else []
        if not interface["up"]:
            self.note("interface_down", network, name, f"{name} is down")
        elif not interface["carrier"]:
            self.note("broadcast_group_not_joined", network, name, f"the port is Active, but {name} has no carrier")
        elif missing or not interface["addresses"]:
            held = ", ".join(interface["addresses"]) or "no address"
            self.note("address_missing", network, name, f"{name} has {held}, and lacks {', '.join(missing) or 'one'}")
        else:
            if strict:
                self.check_sizes(network, link, interface)
            return True
        return False

    def check_sizes(self, network: Json, link: Json, interface: Json) -> None:
        name, mtu = interface["name"], interface["mtu"]
        if network["type"] == "ipoib" and network["mode"] and link["mode"] not in (None, network["mode"]):
            self.note(
                "mode_mismatch", network, name, f"{link['name']} is in {link['mode']} mode, not {network['mode']}"
            )
        elif network["mtu"] and mtu != network["mtu"]:
            capped = link.get("mode") == "datagram" and mtu < network["mtu"] and mtu + IPOIB_HEADER in MTU_CODES
            self.note("mtu_capped" if capped else "mtu_mismatch", network, name, f"MTU is {mtu}, not {network['mtu']}")

    def add_endpoint(self, network: Json, rail: int, port: Json, interface: Json, wanted: list[str]) -> None:
        addresses = [address for address in wanted if address in interface["addresses"]]
        versions = {":" in address for address in addresses}
        if network["dhcp"] or not addresses:
            addresses += [address for address in interface["addresses"] if (":" in address) not in versions]
        is_full = actual_table(port["pkeys"]).get(network["pkey"] or identifiers.DEFAULT_PKEY, True)
        self.endpoints.append(
            Endpoint(self.host, network["name"], rail, port, interface["name"], addresses, interface["mtu"], is_full)
        )

    def trace_port(self, network: Json, rail: int, port: Json, wanted: list[str]) -> None:
        problem = self.port_problem(network, port)
        if problem:
            self.note(problem[0], network, ports.label(port), problem[1])
        elif network["has_interface"]:
            link = self.link_on(network, port)
            if link is None:
                self.note("interface_missing", network, ports.label(port), "the port has no interface for this network")
            elif self.check_interface(network, link, link, wanted):
                self.add_endpoint(network, rail, port, link, wanted)

    def trace_bond(self, network: Json, members: list[Json], wanted: list[str]) -> None:
        problems = [(port, self.port_problem(network, port)) for port in members]
        sound = [(port, self.link_on(network, port)) for port, problem in problems if not problem]
        joined = [(port, link) for port, link in sound if link and link["bond"]]
        for port, problem in problems:
            if problem:
                code = "bond_degraded" if sound and problem[0] == "no_link" else problem[0]
                self.note(code, network, ports.label(port), problem[1])
        if not sound or not network["has_interface"]:
            return
        bond = next((i for i in self.facts["interfaces"] if joined and i["name"] == joined[0][1]["bond"]), None)
        if bond is None:
            self.note("interface_missing", network, ports.label(sound[0][0]), "no bond holds this network's ports")
            return
        for port, link in sound:
            if not link or link["bond"] != bond["name"]:
                self.note("bond_degraded", network, ports.label(port), f"the port is not a member of {bond['name']}")
        port, link = next((pair for pair in joined if pair[1]["name"] == bond.get("active_member")), joined[0])
        if self.check_interface(network, link, bond, wanted):
            self.add_endpoint(network, 0, port, bond, wanted)

    def trace_ipoib(self, network: Json, options: Json) -> None:
        chosen = ports.network_ports(self.facts, options)
        self.used_ports.update({ports.label(port): (network["plane"], port) for port in chosen})
        if options.get("bond"):
            self.trace_bond(network, chosen, options.get("addresses", []))
            return
        for rail, (port, place) in enumerate(zip(chosen, options.get("rails") or [options])):
            self.trace_port(network, rail, port, place.get("addresses", []))

    def trace_ethernet(self, network: Json, options: Json) -> None:
        subnets = [ipaddress.ip_network(network[key]) for key in ("subnet", "subnet6") if network[key]]

        def own_addresses(interface: Json) -> list[str]:
            return [
                a
                for a in interface["addresses"]
                if not subnets or any(ipaddress.ip_interface(a).ip in s for s in subnets)
            ]

        def carriers(port: Json) -> list[Json]:
            names = {gid["interface"] for gid in port["gids"]}
            return [entry for entry in self.facts["interfaces"] if entry["name"] in names and own_addresses(entry)]

        candidates = [port for port in ports.all_ports(self.facts) if port["transport"] == network["type"]]
        chosen = [ports.find_port(self.facts, name, candidates) for name in ports.named_ports(options)]
        chosen = chosen or [port for port in candidates if carriers(port)] or candidates[:1]
        if not chosen:
            raise FabricError(
                f"This host has no {network['type']} port. Ports: {ports.catalogue(ports.all_ports(self.facts))}."
            )
        for rail, port in enumerate(chosen):
            self.used_ports[ports.label(port)] = (None, port)
            problem, interfaces = self.port_problem(network, port), carriers(port)
            if problem:
                self.note(problem[0], network, ports.label(port), problem[1])
            elif not interfaces:
                evidence = f"{port['interface']} has no address in {' or '.join(map(str, subnets)) or 'any subnet'}"
                self.note("address_missing", network, ports.label(port), evidence)
            elif self.check_interface(network, interfaces[0], interfaces[0], []):
                self.add_endpoint(network, rail, port, interfaces[0], own_addresses(interfaces[0]))

    def trace(self, network: Json, options: Json) -> None:
        try:
            (self.trace_ipoib if network["type"] == "ipoib" else self.trace_ethernet)(network, options)
        except FabricError as error:
            everything = ports.managed_ports(self.facts)
            if network["type"] == "ipoib" and everything and not any(map(ports.is_cabled, everything)):
                self.note("no_link", network, ports.label(everything[0]), "none of the host's ports has a link")
            else:
                self.note("port_not_found", network, None, str(error))
