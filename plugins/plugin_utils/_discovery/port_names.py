"""Names for the ports that networks use, and what each name means on a host. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain
from typing import TypedDict

from ...module_utils._core.shapes import Facts, Port
from ...module_utils._fabric.port_kinds import PortOfKind, ports_of_kind
from ...module_utils._fabric.ports import is_cabled, label, managed_ports
from .planes import PortsByHost, free_name


class WrittenKind(TypedDict, total=False):
    model: str
    rate_gbps: float
    count: int


WrittenPorts = WrittenKind | str | list[str]


def kind_of(ports: list[Port], facts: Facts, trusts_rates: bool) -> WrittenKind | None:
    """The plainest description that selects these ports, in this order, and no others."""
    product = next(device["product"] for device in facts["devices"] if device["name"] == ports[0]["device"])
    rate = max(port["rate_gbps"] or 0 for port in ports)
    by_rate = [(product, rate), (None, rate)] if trusts_rates else []
    for model, rate_gbps in [(product, None), *by_rate]:
        kind = PortOfKind(model, rate_gbps, 1, len(ports))
        if (model or rate_gbps) and ports_of_kind(kind, facts["devices"], managed_ports(facts)) == ports:
            written = WrittenKind(model=model) if model else WrittenKind()
            if rate_gbps:
                written["rate_gbps"] = rate_gbps
            if len(ports) > 1:
                written["count"] = len(ports)
            return written
    return None


def place_of(port: Port, facts: Facts) -> str:
    address = port["pci_address"]
    is_alone = sum(other["pci_address"] == address for other in managed_ports(facts)) == 1
    return address if address and is_alone else label(port)


def describe_ports(ports: list[Port], facts: Facts, trusts_rates: bool) -> WrittenPorts:
    places = [place_of(port, facts) for port in ports]
    return kind_of(ports, facts, trusts_rates) or (places if len(places) > 1 else places[0])


class PortNames:
    """Networks that use the same ports share a name for them."""

    def __init__(self) -> None:
        self.meanings: dict[str, PortsByHost] = {}
        self.planes: dict[str, str] = {}

    def on_plane(self, plane: str) -> dict[str, PortsByHost]:
        return {name: meaning for name, meaning in self.meanings.items() if self.planes[name] == plane}

    def add(self, wanted: str, plane: str, ports: PortsByHost) -> str:
        name = free_name(wanted, self.meanings)
        self.meanings[name], self.planes[name] = dict(ports), plane
        return name

    def for_network(self, network: str, plane: str, ports: PortsByHost) -> str:
        for name, meaning in self.on_plane(plane).items():
            if all(meaning.get(host, host_ports) == host_ports for host, host_ports in ports.items()):
                meaning.update(ports)
                return name
        return self.add(f"{network if self.on_plane(plane) else plane}_ports", plane, ports)

    def for_managers(self, plane: str, ports: Mapping[str, Port]) -> str:
        """A name for the managers' ports. A subnet manager takes the first of the ports that a name stands for."""
        for name, meaning in self.on_plane(plane).items():
            if all(meaning.get(host, [port])[0] == port for host, port in ports.items()):
                meaning.update({host: [port] for host, port in ports.items() if host not in meaning})
                return name
        return self.add(f"{plane}_manager", plane, {host: [port] for host, port in ports.items()})

    def of_host(self, host: str, facts: Facts) -> dict[str, WrittenPorts]:
        named = {name: meant[host] for name, meant in self.meanings.items() if host in meant}
        # Once a dead link is mended, its rate would select other ports.
        trusts_rates = all(map(is_cabled, chain(*named.values())))
        return {name: describe_ports(ports, facts, trusts_rates) for name, ports in named.items()}
