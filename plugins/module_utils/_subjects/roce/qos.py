"""Flow control and trust on an Ethernet port: through dcb, or through NVIDIA's mlnx_qos where that is installed."""

from __future__ import annotations

import re

from ..._core.errors import Unfit
from ..._core.host import Host
from ..._core.reapply import Setting
from ..._host.facts.interfaces import NET
from .options import WantedPort

PRIORITIES = range(8)
CONGESTION_DSCP = 48  # That of the notifications with which a receiver slows a sender.


def ask(host: Host, argv: list[str], name: str) -> str:
    result = host.run(argv, check=False, timeout=30)
    if not result.ok:
        raise Unfit(f"{name} cannot do PFC or DSCP trust: `{' '.join(argv)}` says: {result.output} Leave them unset.")
    return result.out


def listing(priorities: list[int]) -> str:
    return ", ".join(map(str, priorities)) or "no priority"


def through_dcb(host: Host, name: str, wanted: WantedPort) -> list[Setting]:
    settings, requires = [], f"{NET}/{name}"
    if wanted["pfc"] is not None:
        now = [
            int(number)
            for number in re.findall(r"\b(\d):on\b", ask(host, ["dcb", "pfc", "show", "dev", name, "prio-pfc"], name))
        ]
        switches = " ".join(["all:off", *(f"{priority}:on" for priority in wanted["pfc"])])
        # Otherwise the card's firmware negotiates with the switch, and overrides this.
        commands = [f"dcb dcbx set dev {name} host ieee || true", f"dcb pfc set dev {name} prio-pfc {switches}"]
        settings.append(Setting(f"PFC on {listing(wanted['pfc'])} of {name}", commands, now == wanted["pfc"], requires))
    if wanted["trust"]:  # There is no switch for it: a driver trusts DSCP while it has any mapping.
        mapped = set(re.findall(r"\d+:\d", ask(host, ["dcb", "-N", "app", "show", "dev", name, "dscp-prio"], name)))
        needed = sorted({f"{dscp}:{dscp >> 3}" for dscp in ((wanted["tos"] or 0) >> 2, CONGESTION_DSCP)})
        if wanted["trust"] == "dscp":
            command, holds = f"dcb app replace dev {name} dscp-prio {' '.join(needed)}", mapped.issuperset(needed)
        else:
            command, holds = f"dcb app flush dev {name} dscp-prio", not mapped
        settings.append(Setting(f"trust {wanted['trust']} on {name}", [command], holds, requires))
    return settings


def through_mlnx_qos(host: Host, name: str, wanted: WantedPort) -> list[Setting]:
    text, settings, requires = ask(host, ["mlnx_qos", "-i", name], name), [], f"{NET}/{name}"
    if wanted["pfc"] is not None:
        flags = [str(int(priority in wanted["pfc"])) for priority in PRIORITIES]
        row = re.search(r"^\s*enabled\s+(.*)", text, re.MULTILINE)
        summary, command = f"PFC on {listing(wanted['pfc'])} of {name}", f"mlnx_qos -i {name} --pfc {','.join(flags)}"
        settings.append(Setting(summary, [command], bool(row and row[1].split() == flags), requires))
    if wanted["trust"]:
        summary, command = f"trust {wanted['trust']} on {name}", f"mlnx_qos -i {name} --trust {wanted['trust']}"
        settings.append(Setting(summary, [command], f"trust state: {wanted['trust']}" in text, requires))
    return settings


def link_settings(host: Host, name: str, wanted: WantedPort) -> list[Setting]:
    """Changing one of these makes the driver retrain the link."""
    if wanted["pfc"] is None and not wanted["trust"]:
        return []
    is_nvidias = host.has("mlnx_qos") and (host.link_name(f"{NET}/{name}/device/driver") or "").startswith("mlx")
    if is_nvidias:
        return through_mlnx_qos(host, name, wanted)
    return through_dcb(host, name, wanted)
