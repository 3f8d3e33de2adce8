"""Questions to the fabric, through infiniband-diags. None means that nothing answered."""

from __future__ import annotations

import re

from ..._core.commands import Result
from ..._core.host import Host
from ..._core.identifiers import guid_text
from ..._core.shapes import AnsweringManager, BroadcastGroup, Port, PortPlace
from ..._fabric.partitions import RATE_CODES

SM_STATES = {0: "inactive", 1: "discovering", 2: "standby", 3: "master"}


def run_tool(host: Host, tool: str, port: PortPlace, *arguments: str, timeout: float = 30) -> Result:
    return host.run([tool, "-C", port["device"], "-P", str(port["number"]), *arguments], check=False, timeout=timeout)


def ask(host: Host, tool: str, port: PortPlace, *arguments: str) -> str:
    return run_tool(host, tool, port, *arguments).out


def subnet_manager(host: Host, port: PortPlace, lid: int | None = None) -> AnsweringManager | None:
    """Ask the one at a LID, or else the one that this port takes for its master."""
    text = ask(host, "sminfo", port, str(lid)) if lid else ask(host, "sminfo", port)
    match = re.search(r"sm lid (\d+) sm guid 0x([0-9a-f]+),.* priority (\d+) state (\d)", text)
    if not match:
        return None
    guid, state = guid_text(int(match[2], 16)), SM_STATES.get(int(match[4]))
    return {"lid": int(match[1]), "guid": guid, "priority": int(match[3]), "state": state}


def subnet_managers(host: Host, port: PortPlace) -> list[AnsweringManager]:
    """Every one that answers, the master first."""
    master = subnet_manager(host, port)
    if not master:
        return []
    listing = ask(host, "saquery", port, "-s").partition("IsSMdisabled")[0]
    lids = {int(lid, 0) for lid in re.findall(r"EndPortLid\.+(\w+)", listing)} - {master["lid"]}
    others = [subnet_manager(host, port, lid) for lid in sorted(lids)]
    return [master, *(other for other in others if other)]


def survey_managers(host: Host, port: PortPlace, known_lids: list[int]) -> list[AnsweringManager]:
    """Every one that answers, also at `known_lids`, which a silent master cannot list."""
    found = subnet_managers(host, port)
    others = sorted(set(known_lids) - {manager["lid"] for manager in found})
    return found + [manager for lid in others if (manager := subnet_manager(host, port, lid))]


def administrator_is_silent(host: Host, port: PortPlace) -> bool:
    result = run_tool(host, "saquery", port, "-c")
    return host.has("saquery") and not result.ok and "Failed to open" not in result.output


def masters_by_port(host: Host, ports: list[Port]) -> dict[str, str]:
    active = [port for port in ports if port["state"] == "active" and port["transport"] == "infiniband"]
    if not host.has("sminfo"):
        return {}
    return {port["guid"]: master["guid"] for port in active if (master := subnet_manager(host, port))}


def broadcast_group(host: Host, port: PortPlace, pkey: int) -> BroadcastGroup | None:
    text = ask(host, "saquery", port, "--mgid", f"ff12:401b:{pkey:x}::ffff:ffff", "MCMR")
    # The top two bits of the MTU and the rate only say "exactly".
    codes = {name: int(value, 16) & 0x3F for name, value in re.findall(r"\b(mtu|rate|sl)\.+(0x\w+)", text.lower())}
    if "mtu" not in codes:
        return None
    group: BroadcastGroup = {"mtu": 128 << codes["mtu"]}
    for rate, code in RATE_CODES.items():
        if code == codes.get("rate"):
            group["rate_gbps"] = rate
    if "sl" in codes:
        group["service_level"] = codes["sl"]
    return group


def broadcast_mtu(host: Host, port: PortPlace, pkey: int) -> int | None:
    group = broadcast_group(host, port, pkey)
    return group["mtu"] if group else None


def remote_pkeys(host: Host, port: PortPlace, guid: str) -> list[str] | None:
    return re.findall(r"\b0x[0-9a-f]{4}\b", ask(host, "smpquery", port, "-G", "pkeys", guid)) or None
