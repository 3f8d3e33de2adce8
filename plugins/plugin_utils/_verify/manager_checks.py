"""Findings about a plane's subnet managers, from the ports' state and from asking the fabric."""

from __future__ import annotations

from collections import defaultdict

from ...module_utils._core.types import Json
from ...module_utils._facts.ports import is_cabled, label, managed_ports
from .catalogue import finding
from .fleet_checks import UsedPorts

Places = list[tuple[str, Json]]


def plane_ports(plan: Json, used: UsedPorts, facts: dict[str, Json]) -> dict[str, Places]:
    """The InfiniBand ports on each plane. Without a model, all are taken to be on one."""
    planes: dict[str, Places] = defaultdict(list)
    for host, entries in used.items():
        for plane, port in entries.values():
            if port["transport"] == "infiniband":
                planes[plane or "default"].append((host, port))
    if len(planes) == 1:  # An opensm that binds to a port outside the model's networks still counts.
        (places,) = planes.values()
        masters = {port["sm_lid"] for _host, port in places}
        places += [
            (host, port)
            for host, own in facts.items()
            for port in managed_ports(own)
            if port["runs_subnet_manager"] and label(port) not in used.get(host, {}) and port["sm_lid"] in masters
        ]
    return planes


def choose_probe(plane: Json, places: Places, loaded: dict[str, list[str]]) -> tuple[str, Json] | None:
    """One port asks the fabric for everyone: that of a subnet manager if possible, since it has the tools."""
    able = [(host, port) for host, port in places if port["state"] == "active" and "ib_umad" in loaded[host]]
    return min(able, key=lambda place: place[0] not in plane["subnet_managers"], default=None)


def judge_plane(plane: Json, places: Places, answered: list[Json] | None, plan: Json) -> list[Json]:
    """`answered` is None if the fabric could not be asked."""
    named, title = plane["subnet_managers"], f"plane {plane['name']}" if len(plan["planes"]) > 1 else "the fabric"
    owners = {port["guid"]: (host, label(port)) for host, port in places}
    cabled = [port for _host, port in places if is_cabled(port)]
    running = {port["guid"] for port in cabled if port["runs_subnet_manager"]} | {sm["guid"] for sm in answered or []}
    local_masters = [port for port in cabled if port["lid"] and port["lid"] == port["sm_lid"]]
    masters = [sm["guid"] for sm in answered or [] if sm["state"] == "master"]
    masters = masters or [port["guid"] for port in local_masters if port["runs_subnet_manager"]]
    never_configured = bool(cabled) and all(port["state"] != "active" for port in cabled)
    if not masters and (never_configured or answered == [] or (answered is None and local_masters)):
        sign = "every port is Initializing" if never_configured else "none answers; its ports are Active from before"
        return [
            finding(
                "no_subnet_manager",
                named[0] if named and named[0] in dict(places) else None,
                None,
                f"on {title}, {sign}",
            )
        ]
    if not plan["managers_modelled"] or plan["partial_inventory"] or plan["manager"] != "opensm":
        return []
    found, seen = [], {host for host, _port in places}
    for guid in sorted(running):
        host, port = owners.get(guid, (None, None))
        is_stranger = host is None and bool(named) and seen.issuperset(named)
        if is_stranger or (host and host not in named):
            evidence = f"a subnet manager runs at {guid}, as {'master' if guid in masters else 'standby'} of {title}"
            found.append(finding("unexpected_subnet_manager", host, port, evidence))
    up = [host for host in named if any(owners.get(guid, [None])[0] == host for guid in running)]
    linked = {host for host, port in places if port["state"] == "active"}
    found += [
        finding("subnet_manager_down", host, None, f"it runs none for {title}")
        for host in named
        if host in linked and host not in up
    ]
    master = owners.get(masters[0], [None])[0] if masters else None
    if up and master in named and named.index(master) > named.index(up[0]):
        found.append(
            finding("wrong_master", master, None, f"it is master of {title}, though {up[0]} comes first and runs")
        )
    return found
