"""A host's number: as given, from its name, or from its place in the management subnet."""

from __future__ import annotations

import ipaddress
import re
import socket
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ...module_utils._core.values import Problems, choice, integer
from .causes import THE_HOSTS, HostProblems, on_hosts
from .inventory import HostVariables
from .reading import Fields, structured

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
IpSubnet = ipaddress.IPv4Network | ipaddress.IPv6Network
SOURCES = ("name", "dns")
LOOKUPS_AT_ONCE = 32
read_number = integer(0, 2**64)
WAYS_TO_A_NUMBER = (
    "Set fabric_host_number to a number, to `name` or to `dns`; or set fabric_addresses; "
    "or give ansible_host as an address in fabric_management_subnet"
)


class Rule(NamedTuple):
    source: str | None  # None if it could not be read.
    offset: int


def read_rule(raw: object, problems: Problems) -> Rule | int | None:
    where, value = on_hosts("fabric_host_number"), structured(raw)
    if isinstance(value, str) and value[:1].isalpha():
        return Rule(problems.read(where, value, choice(*SOURCES)), 0)
    if not isinstance(value, dict):
        return problems.read(where, value, read_number)
    given = Fields(value, ("from", "offset"), problems, where)
    if given.raw("from") is None:
        problems.add(where, value, "say where the number comes from: `from: name` or `from: dns`")
    return Rule(given.read("from", choice(*SOURCES)), given.read_or("offset", integer(-(2**32), 2**64), 0))


def octal_spelling(host: str, number: object) -> str | None:
    """The digits of the host's name, if the number is their octal reading. It is text where its spelling is known."""
    if not isinstance(number, int):
        return None
    for digits in re.findall(r"\d+", host):
        if re.fullmatch(r"[0-7]{1,18}", digits) and int(digits, 8) == number != int(digits):
            return str(int(digits))
    return None


def as_address(text: str) -> Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None


def reached_as(host: str, variables: HostVariables) -> str:
    return str(variables.get("ansible_host") or host).strip()


def look_up(names: list[str]) -> dict[str, list[str] | str]:
    """Give each name's addresses, or why it has none."""
    outages: list[str] = []

    def addresses_of(name: str) -> list[str] | str:
        if outages:  # Each further name would wait as long, and for the same answer.
            return outages[0]
        try:
            return [str(entry[4][0]) for entry in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]
        except UnicodeError:
            return "it is not a DNS name"
        except OSError as error:
            if error.errno == socket.EAI_AGAIN:
                outages.append(str(error.strerror))
            return str(error.strerror)

    with ThreadPoolExecutor(LOOKUPS_AT_ONCE) as pool:
        return dict(zip(names, pool.map(addresses_of, names)))


class NoNumber(Exception):
    def __init__(self, cause: str, remedy: str, example: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.example = cause, remedy, example


def place_in(subnet: IpSubnet, address: Address) -> int | None:
    """How far into the subnet the address is. None if it is no host's address there."""
    if address not in subnet:
        return None
    place = int(address) - int(subnet.network_address)
    # The first address is the subnet's own, and IPv4's last is the broadcast; point-to-point subnets have neither.
    is_reserved = place == 0 or (subnet.version == 4 and address == subnet.broadcast_address)
    return None if is_reserved and subnet.num_addresses > 2 else place


def names_to_look_up(variables: Mapping[str, HostVariables]) -> list[str]:
    names = []
    for host, values in variables.items():
        rule, name = read_rule(values.get("fabric_host_number"), Problems()), reached_as(host, values)
        if isinstance(rule, Rule) and rule.source == "dns" and not as_address(name):
            names.append(name)
    return names


class HostNumbers:
    def __init__(self, variables: Mapping[str, HostVariables], management: str | None) -> None:
        self.variables = variables
        self.management = ipaddress.ip_network(management) if management else None
        self.looked_up = look_up(names_to_look_up(variables)) if management else {}
        self.found: dict[str, int] = {}
        self.unsaid: dict[str, str] = {}  # Hosts that need a number while the model names no way to one: how reached.

    def of(self, host: str, problems: HostProblems) -> int | None:
        """The host's number. With None it has a problem, or is among `unsaid`."""
        try:
            number = self.work_out(host, problems)
        except NoNumber as error:
            example = f" ({error.example})" if error.example else ""
            message = f"{THE_HOSTS}: no host number, since {error.cause}{example}. {error.remedy}."
            problems.add_example(error.cause, message)
            return None
        if number is not None:
            self.found[host] = number
        return number

    def work_out(self, host: str, problems: HostProblems) -> int | None:
        variables = self.variables[host]
        given, name = variables.get("fabric_host_number"), reached_as(host, variables)
        if given in (None, ""):
            if self.management:
                return self.place_among([name], WAYS_TO_A_NUMBER)
            self.unsaid[host] = name
            return None
        if digits := octal_spelling(host, given):
            cause = (
                f"if that was written 0{digits}, YAML has read it as octal. Write `fabric_host_number: {digits}` "
                f'if that was meant, or `fabric_host_number: "{given}"` to keep the addresses'
            )
            problems.add(on_hosts("fabric_host_number"), given, cause)
            return None
        rule = read_rule(given, problems)
        if not isinstance(rule, Rule):
            return rule
        if rule.source == "name":
            return rule.offset + number_in_name(host)
        if rule.source == "dns":
            return rule.offset + self.place_by_dns(name)
        return None

    def place_by_dns(self, name: str) -> int:
        addresses = self.looked_up.get(name, [name])
        if isinstance(addresses, str):
            cause = f"the controller cannot look the name up: {addresses}"
            raise NoNumber(cause, "Correct DNS, or set fabric_host_number to a number")
        return self.place_among(addresses, "Correct DNS or fabric_management_subnet, or give the number")

    def place_among(self, texts: list[str], remedy: str) -> int:
        """The place in the management subnet of the one address among these that is there."""
        subnet = self.management
        if not subnet:
            raise NoNumber("fabric_management_subnet is not set", "Set it to the subnet of the addresses in DNS")
        addresses = filter(None, map(as_address, texts))
        places = {place for address in addresses if (place := place_in(subnet, address)) is not None}
        if len(places) != 1:
            amount = "several addresses" if places else "no address"
            raise NoNumber(f"it has {amount} in {subnet}", remedy, ", ".join(sorted(set(texts))))
        return places.pop()


def number_in_name(host: str) -> int:
    """All the digits of the first label: 7 for gpu007.dc2.example.org, and 312 for r3n12."""
    digits = re.sub(r"[^0-9]", "", host.partition(".")[0])
    if as_address(host) or not 0 < len(digits) < 20:
        raise NoNumber("the name has no number in its first label", "Set fabric_host_number to a number")
    return int(digits)
