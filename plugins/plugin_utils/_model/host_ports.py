"""fabric_ports, and which of a network's ports a host has."""

from __future__ import annotations

from ...module_utils._core.values import Problems, integer, matching, suggestion
from ...module_utils._fabric import cards
from ...module_utils._fabric.port_kinds import PortOfKind, plain_model
from ...module_utils._fabric.ports import selector
from .network import MOST_PORTS, Network, PortName
from .reading import Fields, structured

NamedPorts = dict[str, PortName | list[PortName] | None]  # Null says that the host has no such port.
PRODUCTS = {plain_model(card.product): card.product for card in cards.KNOWN.values()}
board_id = matching(r"[A-Z]{2,4}_?[0-9][0-9A-Z_]{4,20}", "a board id")
link_rate = matching(r"[1-9][0-9]{0,3}(\.[0-9])?", "a link's rate in Gb/s, such as 400")


def card_model(raw: object) -> str:
    try:
        return PRODUCTS.get(plain_model(str(raw))) or board_id(raw)
    except ValueError:
        raise ValueError(
            f"neither a card's product nor a board id such as MT_0000000838. {suggestion(raw, PRODUCTS.values())}"
        ) from None


def read_kind(raw: object, problems: Problems, where: str) -> list[PortName]:
    given = Fields(raw, ("model", "rate_gbps", "count"), problems, where)
    if given.raw("model") is None and given.raw("rate_gbps") is None:
        problems.add(where, raw, "say which ports these are, by model or rate_gbps")
    model, rate = given.read("model", card_model), given.read("rate_gbps", link_rate)
    count = given.read_or("count", integer(1, MOST_PORTS), 1)
    return [PortOfKind(model, float(rate or 0), position + 1, count).spell() for position in range(count)]


def read_named(raw: object, problems: Problems, where: str) -> PortName | list[PortName] | None:
    value, problems_before = structured(raw), len(problems.found)
    if value in (None, "", []):
        return None
    if isinstance(value, dict):
        ports = read_kind(value, problems, where)
    elif isinstance(value, list):
        ports = problems.read_each(where, value, selector)
        if None in value or len(set(ports)) < len(ports) or len(ports) > MOST_PORTS:
            problems.add(where, value, f"name each port once, with no gaps, and at most {MOST_PORTS}")
    else:
        ports = [problems.read(where, value, selector) or ""]
    if len(problems.found) > problems_before:
        # Still a port, and one of its own, or the host would be reported for having none or one twice as well.
        return f"unread{problems_before}"
    return ports[0] if len(ports) == 1 else ports


def read_ports(raw: object, problems: Problems, where: str) -> NamedPorts:
    given = structured(raw) or {}
    if not isinstance(given, dict):
        problems.add(where, given, 'expected a mapping such as {rail0: "0000:18:00.0"}')
        return {}
    return {str(name): read_named(value, problems, f"{where}.{name}") for name, value in given.items()}


def ports_called(name: PortName, named: NamedPorts) -> list[PortName]:
    meant = named.get(str(name), name)
    if meant is None:
        return []
    return meant if isinstance(meant, list) else [meant]


def own_ports(network: Network, named: NamedPorts) -> dict[int, PortName]:
    """The host's ports in the network, by their place in its list: a rail keeps its number whatever others lack."""
    ports: dict[int, PortName] = {}
    for place, name in enumerate(network.port_names):
        start = max(place, max(ports, default=-1) + 1)
        ports.update(enumerate(ports_called(name, named), start))
    return ports


def check_own_ports(network: Network, named: NamedPorts, problems: Problems, where: str) -> None:
    ports, names = own_ports(network, named), network.port_names
    several = [name for name in names if len(ports_called(name, named)) > 1]
    if names and not ports:
        cause = f"the host has none of the ports of network {network.name}. Define one, or leave it out of `members`"
        problems.add(where, ", ".join(map(str, names)), cause)
    elif network.port and several:
        problems.add(where, network.port, f"it is several ports, so network {network.name} must say `rails` or `bond`")
    elif network.rails and several and several != names[-1:]:
        cause = f"it is several ports, so it must come last in the rails of {network.name}, or the next have no number"
        problems.add(where, several[0], cause)
    elif len(set(ports.values())) < len(ports):
        problems.add(where, ", ".join(map(str, names)), f"network {network.name} would get one port twice")
    elif network.rails and 0 < len(network.interface) <= max(ports):
        cause = f"these are {max(ports) + 1} rails, and network {network.name} has too few names in `interface`"
        problems.add(where, ", ".join(map(str, names)), cause)
