"""Who is master once a subnet manager of this host stops."""

from __future__ import annotations

from functools import partial

from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Port
from ..._core.waiting import wait_until
from ..._fabric import ports
from ..._host.facts.devices import read_devices
from ..._host.opensm import queries


def mastered_ports(host: Host) -> list[Port]:
    """The host's ports on which a subnet manager runs as master."""
    local = ports.managed_ports({"devices": read_devices(host), "interfaces": []})
    managing = [port for port in local if port["runs_subnet_manager"] and port["state"] == "active"]
    return [port for port in managing if port["sm_lid"] == port["lid"]]


def has_successor(host: Host, port: Port) -> bool:
    """Whether another subnet manager answers on this port's subnet, and could take over."""
    others = [other for other in queries.subnet_managers(host, port) if other["guid"] != port["guid"]]
    return any(other["state"] != "inactive" for other in others)


def answering_managers(host: Host, guid: str | None) -> list[str]:
    """The port GUIDs of the masters and standbys that this port of the host can hear."""
    local = ports.managed_ports({"devices": read_devices(host), "interfaces": []})
    port = next((port for port in local if port["guid"] == guid and port["state"] == "active"), None)
    heard = queries.subnet_managers(host, port) if port else []
    return [manager["guid"] for manager in heard if manager["state"] in ("master", "standby")]


def await_successor(host: Host, port: Port, timeout: int) -> None:
    def has_master() -> bool:
        answer = queries.subnet_manager(host, port)
        return bool(answer and answer["state"] == "master")

    if not wait_until(has_master, timeout, interval=2):
        raise FabricError(
            f"{timeout} s after the master on port {ports.label(port)} stopped, no standby has taken over. "
            "Look at the standbys' logs, or raise timeout."
        )


def hand_over(changes: Changes, mastered: list[Port], timeout: int) -> None:
    """After the step that stops a daemon, wait for a standby on each port that has one.

    A standby needs four missed polls to notice: 40 s by default.
    """
    for port in mastered:
        if has_successor(changes.host, port):
            summary = f"wait for a standby to take over from port {ports.label(port)}"
            changes.add(summary, partial(await_successor, changes.host, port, timeout))
