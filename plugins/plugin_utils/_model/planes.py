"""fabric_planes, or the one plane that fabric_subnet_managers describes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ...module_utils._core import identifiers
from ...module_utils._core.identifiers import DEFAULT_PLANE
from ...module_utils._core.values import Problems, listed, suggestion
from ...module_utils._fabric import opensm_settings
from ...module_utils._fabric.interface_layout import IPOIB_HEADER, LARGEST_DATAGRAM
from ...module_utils._fabric.network import LARGEST_DATAGRAM_MTU
from ...module_utils._fabric.ports import selector
from .inventory import Match
from .network import Network, PortName
from .reading import Fields, structured
from .thresholds import Limits, read_port_limits
from .ufm import NOT_SHOWN, Ufm, check_on_ufm, read_ufm
from .variables import FabricVariables

KEYS = ("name", "port", "subnet_managers", "subnet_prefix", "opensm_options", "thresholds", "ufm")
# One below the highest, which stays free for a standby that stands in.
MASTER_PRIORITY = 14


@dataclass
class Plane:
    name: str
    port: PortName | None = None
    subnet_managers: list[str] = field(default_factory=list)  # The master first. None of ours if a switch runs it.
    opensm_options: dict[str, str] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)  # Apart from the options, so that they can be kept out of logs.
    thresholds: Limits = field(default_factory=dict)
    ufm: Ufm | None = None


class OpensmSettings(NamedTuple):
    options: dict[str, str]
    keys: dict[str, str]


def subnet_prefix(raw: object) -> str:
    if isinstance(raw, int) and raw >> 56 == 0xFE:
        return identifiers.guid_text(raw)
    groups = re.fullmatch(r"([0-9a-f]{1,4}(?::[0-9a-f]{1,4}){0,3})::(?:/64)?", str(raw).lower())
    try:
        return identifiers.guid("".join(g.zfill(4) for g in groups[1].split(":")).ljust(16, "0") if groups else raw)
    except ValueError:
        raise ValueError('not a subnet prefix such as "0xfe80000000000001"') from None


def read_opensm_settings(raw: object, problems: Problems, where: str) -> OpensmSettings:
    given = structured(raw) or {}
    if not isinstance(given, dict):
        problems.add(where, "(not shown)", "expected a mapping of opensm.conf options")
        return OpensmSettings({}, {})
    keys = {name: value for name, value in given.items() if name in opensm_settings.SECRETS}
    options = {name: value for name, value in given.items() if name not in keys}
    return OpensmSettings(
        opensm_settings.read_settings(options, problems, where), opensm_settings.read_secrets(keys, problems, where)
    )


def read_managers(raw: object, hosts: list[str], match: Match, problems: Problems, where: str) -> list[str]:
    managers = match(structured(raw), where)
    for name in sorted(set(managers) - set(hosts)):
        problems.add(where, name, "it is not among fabric_hosts")
    if len(managers) > MASTER_PRIORITY:
        problems.add(where, raw, f"it names {len(managers)} hosts, and there are {MASTER_PRIORITY} priorities")
    return managers


def read_plane(common: OpensmSettings, hosts: list[str], match: Match, given: Fields) -> Plane:
    problems, where = given.problems, given.where
    ufm = read_ufm(given.raw("ufm"), problems, f"{where}.ufm")
    if ufm and given.raw("subnet_managers"):
        given.reject("subnet_managers", "UFM is this plane's subnet manager. Keep one of the two")
    required = ("name",) if ufm else ("name", "subnet_managers")
    for key in required:
        if given.raw(key) is None:
            problems.found.append(f"{where}: `{key}` is required. With subnet_managers: [] a switch runs the SM.")
    of_the_plane = read_opensm_settings(given.raw("opensm_options"), problems, f"{where}.opensm_options")
    options = {**common.options, **of_the_plane.options}
    if prefix := given.read("subnet_prefix", subnet_prefix):
        options["subnet_prefix"] = prefix
    return Plane(
        name=given.read_or("name", identifiers.plain_name, where),
        port=given.read("port", selector),
        subnet_managers=read_managers(given.raw("subnet_managers"), hosts, match, problems, f"{where}.subnet_managers"),
        opensm_options=options,
        keys={**common.keys, **of_the_plane.keys},
        thresholds=read_port_limits(given, "thresholds"),
        ufm=ufm,
    )


def plane_fields(raw: object, problems: Problems, where: str) -> Fields:
    if isinstance(structured(raw), dict):
        return Fields(raw, KEYS, problems, where)
    # It may hold a UFM's token or opensm's keys.
    problems.add(where, NOT_SHOWN, "expected a mapping of keys and values. Check its brackets and quotes")
    return Fields({}, KEYS, problems, where)


def read_planes(shared: FabricVariables, hosts: list[str], match: Match, problems: Problems) -> list[Plane]:
    common = read_opensm_settings(shared.opensm_options, problems, "fabric_opensm_options")
    entries = listed(shared.planes)
    if not entries:
        managers = read_managers(shared.subnet_managers, hosts, match, problems, "fabric_subnet_managers")
        return [Plane(DEFAULT_PLANE, None, managers, common.options, common.keys)]
    if shared.subnet_managers:
        cause = "fabric_planes names each plane's own. Keep one of the two"
        problems.add("fabric_subnet_managers", shared.subnet_managers, cause)
    planes = [
        read_plane(common, hosts, match, plane_fields(raw, problems, f"fabric_planes[{index}]"))
        for index, raw in enumerate(entries)
    ]
    names, ports = [plane.name for plane in planes], [plane.port for plane in planes]
    if len(set(names)) < len(names):
        problems.add("fabric_planes", names, "each plane needs a name of its own")
    if len(set(ports)) < len(ports) or (len(planes) > 1 and None in ports):
        problems.add("fabric_planes", ports, "each plane needs a port of its own")
    return planes


def place_networks(networks: list[Network], planes: list[Plane], problems: Problems) -> None:
    by_name = {plane.name: plane for plane in planes}
    for network in networks:
        if not network.is_ipoib:
            continue
        where = f"fabric_networks[{network.name}]"
        if not network.plane and len(planes) == 1:
            network.plane = planes[0].name
        plane = by_name.get(network.plane or "")
        if plane is None:
            cause = f"name one of fabric_planes. {suggestion(network.plane or '', by_name)}"
            problems.add(f"{where}.plane", network.plane, cause)
            continue
        if not network.port_names:
            network.port = plane.port
        if network.service_level and plane.subnet_managers and plane.opensm_options.get("qos") != "TRUE":
            cause = "opensm ignores it unless QoS is on. Set qos: true in the opensm options"
            problems.add(f"{where}.service_level", network.service_level, cause)
    for network in networks:
        if (plane := by_name.get(network.plane or "")) and plane.ufm:
            check_on_ufm(network, [other for other in networks if other.plane == plane.name], problems)


def check_datagram_sizes(networks: list[Network], planes: list[Plane], problems: Problems) -> None:
    """Refuse a datagram MTU that InfiniBand cannot carry. Only Omni-Path can, and opensm does not manage it."""
    ours, largest = {plane.name for plane in planes if plane.subnet_managers}, LARGEST_DATAGRAM["infiniband"]
    for network in networks:
        is_too_large = (
            network.mode == "datagram" and largest + IPOIB_HEADER < (network.mtu or 0) <= LARGEST_DATAGRAM_MTU
        )
        if network.plane in ours and is_too_large:
            cause = f"InfiniBand carries datagrams of {largest} bytes at most. Use {largest}, or mode: connected"
            problems.add(f"fabric_networks[{network.name}].mtu", network.mtu, cause)
