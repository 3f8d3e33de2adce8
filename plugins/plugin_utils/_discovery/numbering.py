"""The rule behind a cluster's addresses, so that only the exceptions are written down. Pure."""

from __future__ import annotations

import contextlib
import ipaddress
import itertools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._model.host_numbers import NoNumber, as_address, number_in_name
from .._model.inventory import HostVariables
from .._verify.fleet_checks import usual
from .groups import stem_of

DEFAULT_STRIDE = 256
# Addresses made from GUIDs, and serial numbers in names, lie further apart. They follow no rule.
LARGEST_STEP = 2**32


@dataclass
class Addressing:
    """A network's fixed addresses in one subnet."""

    subnet: str
    addresses: dict[str, list[str]]  # By host, in the order of its rails.

    def places(self, host: str) -> list[int]:
        base = int(ipaddress.ip_network(self.subnet).network_address)
        return [int(ipaddress.ip_address(address)) - base for address in self.addresses[host]]


Networks = Mapping[str, list[Addressing]]  # By name, each with its IPv4 subnet first.


@dataclass
class Numbering:
    offsets: dict[str, int] = field(default_factory=dict)  # By network,
    strides: dict[str, int] = field(default_factory=dict)  # as these are.
    management_subnet: str | None = None
    variables: dict[str, HostVariables] = field(default_factory=lambda: defaultdict(dict))


def stride_of(addressing: Addressing) -> int:
    steps = []
    for host in addressing.addresses:
        for first, second in itertools.pairwise(addressing.places(host)):
            if 0 < second - first <= LARGEST_STEP:
                steps.append(second - first)
    return usual(steps or [DEFAULT_STRIDE])


def offsets_by_name(numbers: Mapping[str, int]) -> dict[str, int]:
    """The offset of each host whose number follows from its name as it does for most of its namesakes."""
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for host, number in numbers.items():
        with contextlib.suppress(NoNumber):
            families[stem_of(host)][host] = number - number_in_name(host)
    offsets: dict[str, int] = {}
    for family in families.values():
        common = usual(family.values())
        following = [host for host, offset in family.items() if offset == common]
        if (len(following) > 1 or len(family) == 1) and abs(common) <= LARGEST_STEP:
            offsets.update(dict.fromkeys(following, common))
    return offsets


def parallel_subnet(
    numbers: Mapping[str, int], reached_as: Mapping[str, str], subnets: list[str]
) -> tuple[str | None, list[str]]:
    """A management subnet in which hosts have the place that they have on the fabric, and those hosts."""
    addresses = {host: address for host in numbers if (address := as_address(reached_as[host]))}
    starts = {host: int(reached) - numbers[host] for host, reached in addresses.items() if reached.version == 4}
    start = usual(starts.values()) if starts else 0
    hosts = [host for host in starts if starts[host] == start and numbers[host] > 0]
    if len(hosts) < 2 or not 0 < start < 2**32:
        return None, []
    bits = max(8, (max(numbers[host] for host in hosts) + 1).bit_length())
    subnet = ipaddress.IPv4Network((start, 32 - bits), strict=False)
    is_taken = any(subnet.overlaps(ipaddress.ip_network(other)) for other in subnets)
    return (None, []) if is_taken or int(subnet.network_address) != start else (str(subnet), hosts)


def find_numbers(networks: Networks, numbering: Numbering) -> dict[str, int]:
    """Each host's number, which is its place in its largest network. It also notes the offsets and strides."""
    numbers: dict[str, int] = {}
    for name, (first, *_others) in sorted(networks.items(), key=lambda entry: -len(entry[1][0].addresses)):
        places = {host: first.places(host)[0] for host in first.addresses}
        offset = usual([place - numbers[host] for host, place in places.items() if host in numbers] or [0])
        if abs(offset) > LARGEST_STEP:
            offset = 0
        numbering.offsets[name], numbering.strides[name] = offset, stride_of(first)
        numbers = {**{host: place - offset for host, place in places.items()}, **numbers}
    return numbers


def choose_rule(
    networks: Networks, numbers: dict[str, int], reached_as: Mapping[str, str], numbering: Numbering
) -> set[str]:
    """Note the rule that explains most hosts' numbers, and give those hosts."""
    by_name = offsets_by_name(numbers)
    subnets = [addressing.subnet for addressing in itertools.chain(*networks.values())]
    subnet, by_place = parallel_subnet(numbers, reached_as, subnets)
    if len(by_place) > len(by_name):
        numbering.management_subnet = subnet
        return set(by_place)
    for host, offset in by_name.items():
        numbering.variables[host]["fabric_host_number"] = {"from": "name", "offset": offset} if offset else "name"
    return set(by_name)


def find_numbering(networks: Networks, reached_as: Mapping[str, str]) -> Numbering:
    """The rule, and the addresses of each host that does not follow it."""
    numbering = Numbering()
    numbers = find_numbers(networks, numbering)
    ruled = choose_rule(networks, numbers, reached_as, numbering)
    exceptions: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for name, families in networks.items():
        for addressing in families:
            for host, addresses in addressing.addresses.items():
                start = numbers.get(host, 0) + numbering.offsets[name]
                expected = [start + rail * numbering.strides[name] for rail in range(len(addresses))]
                if host not in ruled or addressing.places(host) != expected:
                    exceptions[host].setdefault(name, []).extend(addresses)
    for host, by_network in exceptions.items():
        numbering.variables[host]["fabric_addresses"] = by_network
    return numbering
