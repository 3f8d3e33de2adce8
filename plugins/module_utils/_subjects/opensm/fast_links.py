"""Upstream opensm on NDR and faster links, where ports come up but large packets are reported to be lost."""

from __future__ import annotations

import re

from ..._core.host import Host
from ..._core.shapes import Port
from ..._fabric.ports import label
from ..._host.opensm import queries
from . import build

NDR_LANE_GBPS = 100
# For a master that does not tell. The model's first manager has it, and so has NVIDIA's as master.
USUAL_MASTER_PRIORITY = 14


def is_at_risk(host: Host, port: Port) -> bool:
    """Whether upstream opensm would manage an NDR or faster port. By the lane: a split NDR cable equals HDR."""
    lane_gbps = (port["rate_gbps"] or 0) / (port["width"] or 4)
    return lane_gbps >= NDR_LANE_GBPS and not build.is_nvidias(host)


def warning(port: Port) -> str:
    return (
        f"Port {label(port)} runs at {port['speed']}, where the distributions' opensm is reported to bring ports up "
        "but lose packets above about 400 bytes. If large pings or MPI fail, use NVIDIA's subnet manager."
    )


def working_master(host: Host, port: Port) -> tuple[str, int] | None:
    """Give its GUID and priority. An M_Key silences sminfo, but not the subnet administrator."""
    if master := queries.subnet_manager(host, port):
        return master["guid"], master["priority"]
    record = queries.ask(host, "saquery", port, "NR", str(port["sm_lid"]))
    guid = re.search(r"port_guid\.+(0x[0-9a-f]{16})", record)
    return (guid[1], USUAL_MASTER_PRIORITY) if guid else None


def displaced_manager(host: Host, port: Port, priority: int, peers: list[str]) -> str | None:
    """Name the manager whose work one that starts here could take over, at once or as its standby."""
    if port["state"] != "active":
        return None
    if port["runs_subnet_manager"]:
        return "the subnet manager that runs on this port"
    if not host.has("sminfo"):
        return "a subnet manager that cannot be asked without infiniband-diags"
    master = working_master(host, port)
    if not master:
        return None
    guid, masters_priority = master
    if guid in peers and masters_priority > priority:  # As when a bare fabric's standby follows its master.
        return None
    return f"the subnet manager at {guid}"
