"""Whose opensm is installed: NVIDIA's, or the upstream one that the distributions package."""

from __future__ import annotations

import re

from ..._core import callers
from ..._core.errors import Unfit
from ..._core.host import Host
from ..._core.shapes import Partition
from ..._fabric.partitions import VIRTUAL_PORTS
from ..._host.opensm.dry_run import effective_settings


def is_nvidias(host: Host) -> bool:
    """Whether an opensm is installed, and is NVIDIA's.

    `opensm --version` would read the site's file, and send its keys to syslog.
    """
    if not host.has("opensm"):
        return False
    defaults, banner = effective_settings(host, {})
    return "master_sm_priority" in defaults or bool(re.search(r"^OpenSM \S*MLNX", banner, re.MULTILINE))


def master_priority(host: Host, settings: dict[str, str]) -> int:
    """The priority that the daemon shows as master. NVIDIA's then raises it to master_sm_priority."""
    raised = settings.get("master_sm_priority") or effective_settings(host, {})[0].get("master_sm_priority", "0")
    return max(int(settings["sm_priority"]), int(raised, 0))


def needing_nvidias(partitions: list[Partition]) -> list[str]:
    return [partition["name"] for partition in partitions if VIRTUAL_PORTS in partition["members"]]


def check_members(host: Host, partitions: list[Partition]) -> None:
    names = needing_nvidias(partitions)
    if names and not is_nvidias(host):
        raise Unfit(
            f"Partition {', '.join(names)} has the member {VIRTUAL_PORTS}, which only NVIDIA's opensm knows. The "
            "installed one would drop every partition and open the fabric. Install NVIDIA's, or remove the member; "
            f"once it is in force, that needs {callers.OPENSM_CONSENT}."
        )
