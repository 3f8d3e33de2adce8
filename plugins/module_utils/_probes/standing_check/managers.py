"""The subnet managers that the collection runs on this host."""

from __future__ import annotations

from typing import NamedTuple

from ..._core.host import Host
from ..._core.shapes import Links, Port
from ..._fabric.opensm_settings import parse, same_value
from ..._fabric.ports import is_master, managed_ports
from ..._host.opensm.layout import installed_planes
from ..._host.opensm.queries import run_tool
from .verdict import ANSWER_S


class OwnManager(NamedTuple):
    plane: str
    port: Port | None  # None unless it runs.
    is_master: bool
    m_key: str | None


def own_managers(host: Host, links: Links) -> list[OwnManager]:
    found = []
    for plane, layout in installed_planes(host).items():
        options = parse(host.read(layout.settings) or "")
        running = [port for port in managed_ports(links) if port["runs_subnet_manager"]]
        port = next((port for port in running if same_value(port["guid"] or "", options.get("guid", "0"))), None)
        # A frozen one keeps its port, and its port takes it for the master.
        leads = bool(port and is_master(port) and run_tool(host, "saquery", port, "-c", timeout=ANSWER_S).ok)
        found.append(OwnManager(plane, port, leads, options.get("m_key")))
    return found
