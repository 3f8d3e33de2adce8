"""fabric_planes, or the one plane that fabric_subnet_managers describes."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._core import identifiers
from ...module_utils._core.types import Json
from ...module_utils._core.values import Problems, listed, suggestion
from ...module_utils._facts.ports import selector
from ...module_utils._opensm import settings
from ...module_utils._opensm.layout import DEFAULT_PLANE
from .networks import Match
from .reading import Fields, structured

KEYS = ("name", "port", "subnet_managers", "subnet_prefix", "opensm_options")
# One below the highest, which stays free for taking over by hand.
MASTER_PRIORITY = 14


def subnet_prefix(raw: object) -> str:
    if isinstance(raw, int) and raw >> 56 == 0xFE:
        return identifiers.guid_text(raw)
    groups = re.fullmatch(r"([0-9a-f]{1,4}(?::[0-9a-f]{1,4}){0,3})::(?:/64)?", str(raw).lower())
    try:
        return identifiers.guid("".join(g.zfill(4) for g in groups[1].split(":")).ljust(16, "0") if groups else raw)
    except ValueError:
        raise ValueError('not a subnet prefix such as "0xfe80000000000001"') from None


def read_options(raw: Any, problems: Problems, where: str) -> tuple[Json, Json]:
    """Part the keys from the rest, so that they can be kept out of logs."""
    options = structured(raw) or {}
    if not isinstance(options, dict):
        problems.add(where, "(not shown)", "expected a mapping of opensm.conf options")
        return {}, {}
    secrets = {name: value for name, value in options.items() if name in settings.SECRETS}
    plain = {name: value for name, value in options.items() if name not in secrets}
    return settings.read_settings(plain, problems, where), settings.read_secrets(secrets, problems, where)


def read_managers(raw: Any, hosts: list[str], match: Match, problems: Problems, where: str) -> list[str]:
    managers = match(structured(raw), where)
    for name in sorted(set(managers) - set(hosts)):
        problems.add(where, name, "it is not among fabric_hosts")
    if len(managers) > MASTER_PRIORITY:
        problems.add(where, raw, f"it names {len(managers)} hosts, and there are {MASTER_PRIORITY} priorities")
    return managers


def read_plane(common: tuple[Json, Json], hosts: list[str], match: Match, fields: Fields) -> Json:
    problems, where = fields.problems, fields.where
    for key in ("name", "subnet_managers"):
        if fields.raw(key) is None:
            problems.found.append(f"{where}: `{key}` is required. With subnet_managers: [] a switch runs the SM.")
    options, secrets = read_options(fields.raw("opensm_options"), problems, f"{where}.opensm_options")
    prefix = fields.read("subnet_prefix", subnet_prefix)
    return {
        "name": fields.read("name", identifiers.plain_name, where),
        "port": fields.read("port", selector),
        "subnet_managers": read_managers(
            fields.raw("subnet_managers"), hosts, match, problems, f"{where}.subnet_managers"
        ),
        "opensm_options": {**common[0], **options, **({"subnet_prefix": prefix} if prefix else {})},
        "keys": {**common[1], **secrets},
    }


def read_planes(wide: Json, hosts: list[str], match: Match, problems: Problems) -> list[Json]:
    common = read_options(wide["fabric_opensm_options"], problems, "fabric_opensm_options")
    flat, given = wide["fabric_subnet_managers"], listed(wide["fabric_planes"])
    if not given:
        managers = read_managers(flat, hosts, match, problems, "fabric_subnet_managers")
        options, secrets = common
        return [
            {
                "name": DEFAULT_PLANE,
                "port": None,
                "subnet_managers": managers,
                "opensm_options": options,
                "keys": secrets,
            }
        ]
    if flat:
        problems.add("fabric_subnet_managers", flat, "fabric_planes names each plane's own. Keep one of the two")
    planes = [
        read_plane(common, hosts, match, Fields(raw, KEYS, problems, f"fabric_planes[{index}]"))
        for index, raw in enumerate(given)
    ]
    for key in ("name", "port"):
        values = [plane[key] for plane in planes]
        if len(set(values)) < len(values) or (len(planes) > 1 and None in values):
            problems.add("fabric_planes", values, f"each plane needs a {key} of its own")
    return planes


def place_networks(networks: list[Json], planes: list[Json], problems: Problems) -> None:
    by_name = {plane["name"]: plane for plane in planes}
    for network in (network for network in networks if network["type"] == "ipoib"):
        where = f"fabric_networks[{network['name']}]"
        name = network["plane"] or (planes[0]["name"] if len(planes) == 1 else None)
        plane = by_name.get(name)
        if plane is None:
            problems.add(f"{where}.plane", name, f"name one of fabric_planes. {suggestion(name or '', by_name)}")
            continue
        network["plane"] = name
        if not (network["port"] or network["bond"] or network["rails"]):
            network["port"] = plane["port"]
        if network["service_level"] and plane["subnet_managers"] and plane["opensm_options"].get("qos") != "TRUE":
            cause = "opensm ignores it unless QoS is on. Set qos: true in the opensm options"
            problems.add(f"{where}.service_level", network["service_level"], cause)
